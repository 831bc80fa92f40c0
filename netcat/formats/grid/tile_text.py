"""Tile maps as text: one character a tile, and a blank line between two maps."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from unicodedata import iter_graphemes

import attrs

from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.formats.entries import Entry, ReadTask
from netcat.formats.lines import NumberedLine, read_content_lines
from netcat.formats.sources import CONTROL_CHARACTERS, Source
from netcat.patterns.kinds import PatternKind
from netcat.patterns.tiles import MAX_CELL_COUNT, TileMap, require_tile_map

HOOKS_PER_CELL = 4
_INNER_SPACE = re.compile(r"\S +\S")


def read_tile_text(source: Source) -> Iterator[ReadTask]:
    """Read the maps in a `.tiles` file.

    Spaces around the rows are ignored, unless the file uses the space as a tile: between two other tiles, or
    to give the rows of a map equal lengths.
    """
    lines = list(read_content_lines(source.make_rereadable(), fence_characters="`"))
    blocks = _split_into_blocks([(number, text.strip()) for number, text in lines])
    has_inner_space = any(_INNER_SPACE.search(text) for _, text in lines)
    keeps_spaces = has_inner_space
    if has_inner_space or not all(map(_is_rectangular, blocks)):
        padded_blocks = _split_into_blocks(lines)
        keeps_spaces = has_inner_space or all(map(_is_rectangular, padded_blocks))
        blocks = padded_blocks if keeps_spaces else blocks
    text_by_line = dict(lines)
    for block in blocks:
        original_rows = [text_by_line[number] for number, _ in block]
        indent = 0 if keeps_spaces else len(original_rows[0]) - len(original_rows[0].lstrip())
        size = HOOKS_PER_CELL * sum(len(text) for _, text in block)
        yield ReadTask(size, partial(_read_block, source, block, original_rows, indent))


def _split_into_blocks(lines: Sequence[NumberedLine]) -> list[list[NumberedLine]]:
    """Group the consecutive non-empty lines. A gap in the line numbers is a Markdown fence."""
    non_empty_lines = [line for line in lines if line[1]]
    groups = groupby(enumerate(non_empty_lines), lambda item: item[1][0] - item[0])
    return [[line for _, line in group] for _, group in groups]


def split_into_tiles(text: str) -> Sequence[str]:
    """Return the characters of `text` as a reader sees them: an emoji or an accented letter is one."""
    return text if text.isascii() else list(map(str, iter_graphemes(text)))


def _is_rectangular(block: list[NumberedLine]) -> bool:
    return len({len(split_into_tiles(text)) for _, text in block}) == 1


def _read_block(
    source: Source, block: list[NumberedLine], original_rows: list[str], indent: int
) -> list[Entry]:
    first_line = block[0][0]
    rows = [split_into_tiles(text) for _, text in block]
    width = len(rows[0])
    for (number, text), row in zip(block, rows):
        if "\t" in text or CONTROL_CHARACTERS.search(text):
            raise source.build_error("a tile must not be a tab or a control character", number)
        if len(row) != width:
            hint = (
                "spaces are tiles here, even at the end of a row"
                if " " in text + block[0][1]
                else "there are no titles or comments"
            )
            message = f"the rows of a tile map must have equal lengths, got {len(row)} after {width}; {hint}"
            raise source.build_error(message, number)
    if width * len(rows) > MAX_CELL_COUNT:
        raise source.build_error(f"a tile map may have at most {MAX_CELL_COUNT:,} cells", first_line)
    pattern = TileMap.build_from_rows(rows).build_pattern()
    locate = partial(locate_cell, pattern, width, len(rows), first_line, indent + 1)
    return [Entry(pattern, source.name, first_line, original_rows, locate, kind=PatternKind.TILES)]


def locate_cell(
    pattern: Network, width: int, height: int, first_line: int, first_column: int, node: int
) -> tuple[int, int]:
    """Return the line and column of `node`. A node of the frame has those of the cell beside it."""
    x, y = pattern.node_names[node]
    return first_line + height - 1 - min(max(y, 0), height - 1), first_column + min(max(x, 0), width - 1)


def wrap_entry(entry: Entry) -> Entry:
    """Return the tile map `entry` with its opposite sides adjacent. The cells keep their locations."""
    if entry.kind is not PatternKind.TILES:
        raise BadInput(f"{entry.place()}: --wrap needs a tile map, got a pattern of kind '{entry.kind}'")
    tile_map = require_tile_map(entry.pattern, "entry")
    return attrs.evolve(entry, pattern=tile_map._replace(wrap=True).build_pattern())


def patch_tile_text(entry: Entry, replacements: Iterable[tuple[int, int, str]]) -> str:
    """Return the text of `entry` with each (line, column, tile) of `replacements` applied."""
    rows = [list(split_into_tiles(row)) for row in entry.rows]
    for line, column, tile in replacements:
        if not is_character_tile(tile):
            raise BadInput(
                f"{entry.place()}: the tile {format_value(tile)} cannot be written as one character"
            )
        rows[line - entry.line][column - 1] = tile
    return "\n".join(map("".join, rows))


def is_character_tile(value: object) -> bool:
    """Return whether `value` is one printable character, which a `.tiles` file can hold."""
    if not isinstance(value, str) or len(split_into_tiles(value)) != 1:
        return False
    return value == " " or not (value.isspace() or CONTROL_CHARACTERS.search(value))


def format_tile_text(pattern: Network) -> str:
    """Return the rows of the tile map `pattern`, without a final newline.

    Raises:
        BadInput: If a tile is not one printable character.
    """
    tile_map = require_tile_map(pattern, "pattern")
    for value in tile_map.values:
        if not is_character_tile(value):
            raise BadInput(f"a tile must be one character to be written as text, got {format_value(value)}")
    return "\n".join(map("".join, tile_map.list_rows()))
