"""Writing patterns in a format that suits their kind, to a file or to standard output."""

from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from netcat.cli.output import find_partial_path, is_standard_output
from netcat.cli.status import raise_on_termination, unwrap_interrupts
from netcat.cli.terminal import print_diagnostic, print_result
from netcat.core.errors import BadInput, OutOfBudget
from netcat.core.messages import format_count
from netcat.core.network import Network
from netcat.formats.atomic_write import write_atomically
from netcat.formats.compression import get_content_suffix
from netcat.formats.registry import DEFAULT_FORMAT, FORMATS, get_format_by_suffix
from netcat.patterns.documents import detect_document_format
from netcat.patterns.grid import decode_grid_label
from netcat.patterns.kinds import PatternKind
lazy from netcat.formats.graphs.dot import format_dot
lazy from netcat.formats.graphs.node_link import format_node_link
lazy from netcat.formats.grid.tile_images import IMAGE_SUFFIX, write_tiles
lazy from netcat.formats.grid.tile_text import format_tile_text, is_character_tile
lazy from netcat.formats.grid.writer import as_text
lazy from netcat.formats.sequences import are_single_characters, format_strings
lazy from netcat.formats.trees.writing import format_document

IMAGE_FORMAT = "image"  # A tile map as a PNG file


def select_output_format(
    kind: PatternKind, labels: Collection[Any], output: Path | None = None, *, force_dot: bool = False
) -> str:
    """Return the name of the format in which to write patterns, so that they read back unchanged.

    Args:
        kind: The kind of the patterns.
        labels: Every label that they can have.
        output: The output file, whose suffix chooses among the formats that can hold the patterns.
        force_dot: Whether DOT is the only format allowed.

    Raises:
        BadInput: If the suffix of `output` names a format that cannot hold the patterns.
    """
    candidates = ["node-link-lines", "dot"]
    if force_dot:
        candidates = ["dot"]
    elif kind is PatternKind.TILES:
        if output is not None and get_content_suffix(output) == IMAGE_SUFFIX:
            return IMAGE_FORMAT
        tiles = [tile for _, payload in filter(None, map(decode_grid_label, labels)) for tile in payload]
        if not all(map(is_character_tile, tiles)):
            raise BadInput("these tiles are not characters, so write an image, with --output FILE.png")
        candidates = ["tiles"]
    elif kind is PatternKind.TREE and (document_format := detect_document_format(labels)):
        return document_format  # No suffix selects this format, so any is allowed.
    elif kind is PatternKind.GRID:
        candidates.insert(0, "drawing")
    elif kind is PatternKind.STRING and all(isinstance(label, str) for label in labels):
        candidates[:0] = ["characters", "tokens"] if are_single_characters(labels) else ["tokens"]
    suffix_format = None if output is None else get_format_by_suffix(output)
    if suffix_format in candidates:
        return suffix_format
    if suffix_format in (None, DEFAULT_FORMAT):  # any text may be saved as .txt
        return candidates[0]
    suffix = FORMATS[candidates[0]].suffixes[0]
    raise BadInput(f"{output}: these patterns would not read back from it; end its name in {suffix}")


def format_patterns(patterns: Iterable[Network], format: str) -> Iterator[str]:
    """Yield the text of each pattern, without its final newline, in a format from `select_output_format`."""
    match format:
        case "drawing" | "tiles":
            format_pattern = as_text if format == "drawing" else format_tile_text
            for index, pattern in enumerate(patterns):
                yield ("\n" if index else "") + format_pattern(pattern)
        case "characters" | "tokens":
            yield from format_strings(patterns, format == "characters")
        case "json-tree" | "xml-tree":
            yield from map(format_document, patterns)
        case "dot":
            yield from map(format_dot, patterns)
        case _:
            yield from map(format_node_link, patterns)


def write_patterns(patterns: Iterable[Network], format: str, output: Path | None) -> int:
    """Write `patterns` in `format`, and return their number.

    If a signal or a search budget stops `patterns` early, those produced so far are written before the
    exception propagates: to `output` if it does not exist yet, and otherwise beside it.
    """
    if format == IMAGE_FORMAT and output is not None:
        images = list(islice(patterns, 2))
        if len(images) > 1:
            raise BadInput(f"{output}: an image holds one tile map, but there are several")
        if images:
            write_tiles(images, output)
        return len(images)
    interruptions: list[BaseException] = []

    def generate_until_interrupted() -> Iterator[Network]:
        try:  # a formatter may read ahead, so it must see the end of the patterns and not the exception
            with unwrap_interrupts():
                yield from patterns
        except (KeyboardInterrupt, OutOfBudget) as error:
            interruptions.append(error)

    file_path = None if is_standard_output(output) else output
    texts: list[str] = []
    emit_text = print_result if file_path is None else texts.append
    pattern_count = 0
    try:
        with raise_on_termination():
            for text in format_patterns(generate_until_interrupted(), format):
                emit_text(text)
                pattern_count += 1
    except KeyboardInterrupt as error:
        interruptions.append(error)
    if file_path is not None and texts:
        if interruptions and file_path.is_file():
            file_path = find_partial_path(file_path)
        write_atomically(file_path, "\n".join(texts) + "\n")
        if interruptions:
            print_diagnostic(
                f"Stopped early; {file_path} has the {format_count(len(texts), 'pattern')} so far."
            )
    if interruptions:
        raise interruptions[0]
    return pattern_count
