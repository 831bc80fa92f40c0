"""Read line drawings in text as grid patterns. A blank line ends a pattern."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import partial

from netcat.core.errors import BadInput, TooLarge
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.formats.entries import Entry, ReadTask
from netcat.formats.grid.box_characters import ARM_WEIGHTS, LEFT, RIGHT, get_direction_mask
from netcat.formats.grid.display_width import normalise_display_width
from netcat.formats.grid.line_detection import Page
from netcat.formats.lines import ESCAPE_SEQUENCE_PATTERN, FenceTracker, is_fence
from netcat.formats.sources import Source
from netcat.patterns.grid import build_grid_pattern_from_arrays, get_coordinate_columns, split_into_row_blocks
from netcat.patterns.kinds import PatternKind
from netcat.runtime.garbage_collection import pause_garbage_collection

_MARKDOWN_SUFFIXES = ".md", ".markdown"
_FENCE_LINE = re.compile(r"^ *(```|~~~)[^\n|\u2500-\u257f]*$", re.MULTILINE)
_DRAWING_HINT = re.compile(r"[\u2500-\u257f]|\+-+\+")
_TEXT_MAZE = re.compile(
    r"^(?:[ .]*+_[_ .]*+\n *\|[^\n]*_"  # a top wall of underscores, and a row of cells under it
    r"|(?= *[#█] ?[#█] ?[#█])(?: *[#█](?:[#█ .*]|\b\w\b)*+(?:\n|\Z)){3})",  # rows of solid cells
    re.MULTILINE,
)
_DASHES = "\u2010\u2011\u2012\u2013\u2014\u2015\u2212\u2e3a\u2e3b\ufe58\ufe63\uff0d"
_DASH = re.compile(f"[{_DASHES}]")
_HORIZONTAL_CHARACTERS = "".join(
    character for character in ARM_WEIGHTS if get_direction_mask(character) & (LEFT | RIGHT)
)
_HORIZONTAL_RUN = re.compile(
    rf"(?:(?<!\S)[oO*.,'`/\\])?[{re.escape(_HORIZONTAL_CHARACTERS)}{_DASHES}]++(?:[oO*.,'`/\\](?!\w))?"
)


@pause_garbage_collection()
def from_text(text: str) -> list[Network]:
    r"""Return the drawings in a text, each translated so that its least x and y are 0.

    Args:
        text: Drawings in box-drawing or ASCII characters, separated by blank lines.

    >>> from_text("┌─┐\n└─┘") == from_text("A box\n  +-+\n  +-+")
    True
    """
    if not isinstance(text, str):
        raise BadInput(f"text must be a string, got {format_value(text)}")
    return [entry.pattern for task in read_drawings(Source("text", content=text)) for entry in task.read()]


def read_drawings(source: Source) -> Iterator[ReadTask]:
    """Read the drawings in a file. In a Markdown file that has fences, only fenced text is read."""
    if source.suffix in _MARKDOWN_SUFFIXES:
        source = source.make_rereadable()
        if any(map(is_fence, source.read_lines())):
            return _split_into_pages(source, _blank_unfenced_lines(source))
    return _split_into_pages(source, source.read_line_blocks())


def _blank_unfenced_lines(source: Source) -> Iterator[list[str]]:
    tracker = FenceTracker()
    first_line = 1
    has_warned = False
    for lines in source.read_line_blocks():
        for index, line in enumerate(lines):
            if not tracker.consume_line(line):
                lines[index] = ""
                if not has_warned and _DRAWING_HINT.search(line):
                    source.log_warning("lines outside Markdown fences are not read", first_line + index)
                    has_warned = True
        first_line += len(lines)
        yield lines


def _split_into_pages(source: Source, line_blocks: Iterable[list[str]]) -> Iterator[ReadTask]:
    """Regroup `line_blocks` into tasks that each hold whole drawings."""
    limits = source.options.limits
    pending_rows: list[str] = []  # the rows of a drawing that has not ended yet
    pending_area = 0
    first_line = 1
    for lines in line_blocks:
        rows = list(map(str.rstrip, lines))
        first_blank = rows.index("") if "" in rows else len(rows)
        pending_area += _measure_area(rows[:first_blank])
        if (
            pending_area > limits.max_drawing_area
            or len(pending_rows) + first_blank > limits.max_drawing_rows
        ):
            raise TooLarge(
                f"{source.name}: a drawing may cover at most {limits.max_drawing_area:,} characters "
                f"and {limits.max_drawing_rows:,} rows; a blank line ends one"
            )
        if first_blank == len(rows):
            pending_rows += rows
            continue
        page_end = len(rows) - rows[::-1].index("")
        yield _build_task(source, pending_rows + rows[:page_end], first_line)
        first_line += len(pending_rows) + page_end
        pending_rows = rows[page_end:]
        pending_area = _measure_area(pending_rows)
    yield _build_task(source, pending_rows, first_line)


def _measure_area(rows: list[str]) -> int:
    """Return an upper bound on the length of `rows` once their tabs are expanded."""
    text = "".join(rows)
    return len(text) + 7 * text.count("\t")


def _build_task(source: Source, rows: list[str], first_line: int) -> ReadTask:
    text = "\n".join(rows)
    origin = Source(source.name, options=source.options)  # without the content, which a worker does not need
    return ReadTask(len(text), partial(_read_page, origin, text, first_line))


def _read_page(source: Source, text: str, first_line: int) -> list[Entry]:
    if any(wall in text for wall in "_#█") and (maze := _TEXT_MAZE.search(text)):
        source.log_warning(
            "walls of _, # or █ are text, not lines; draw them with +--+ and |, or box-drawing characters",
            first_line + text.count("\n", 0, maze.start()),
        )
    if any(dash in text for dash in _DASHES):
        _check_walls_for_dashes(source, text, first_line)
    cells = normalise_display_width(text)
    page = Page(_FENCE_LINE.sub("", cells) if "```" in cells or "~~~" in cells else cells)
    max_count = source.options.limits.max_line_characters
    if page.line_character_count > max_count:
        raise TooLarge(f"{source.name}: a drawing may have at most {max_count:,} line characters")
    edge_rows, edge_columns, is_vertical = page.find_edges()
    if not len(edge_rows):
        return []
    page_pattern = build_grid_pattern_from_arrays(edge_columns, -edge_rows, is_vertical)
    del edge_rows, edge_columns, is_vertical  # lowers the peak memory of a large drawing
    rows = text.split("\n")
    entries = []
    for pattern, left_column, bottom_row, top_row in reversed(
        split_into_row_blocks(page_pattern, page.block_of_row)
    ):
        locate = partial(_locate_node, pattern, first_line + bottom_row - 1, left_column + 1)
        line = first_line + top_row - 1
        entries.append(
            Entry(pattern, source.name, line, rows[top_row - 1 : bottom_row], locate, kind=PatternKind.GRID)
        )
    return entries


def _check_walls_for_dashes(source: Source, text: str, first_line: int) -> None:
    """Raise if a horizontal wall contains a dash character.

    A word processor substitutes one dash for one or for several hyphens, so the wall's length is unknown.
    """
    for number, row in enumerate(ESCAPE_SEQUENCE_PATTERN.sub("", text).split("\n"), first_line):
        for run in _HORIZONTAL_RUN.finditer(row) if _DASH.search(row) else ():
            dash = _DASH.search(run[0])
            neighbours = row[max(run.start() - 1, 0) : run.start()] + row[run.end() : run.end() + 1]
            is_in_word = any(map(str.isalnum, neighbours))
            if dash and len(run[0]) > 2 and run[0].strip(_DASHES + ".,") and not is_in_word:
                name = unicodedata.name(dash[0]).lower()
                message = (
                    f"the wall {format_value(run[0])} contains U+{ord(dash[0]):04X} ({name}); use - or ─"
                )
                raise source.build_error(message, number)


def _locate_node(pattern: Network, bottom_line: int, left_column: int, node: int) -> tuple[int, int]:
    embedding = get_coordinate_columns(pattern)
    assert embedding is not None
    return bottom_line - int(embedding.y[node]), left_column + int(embedding.x[node])
