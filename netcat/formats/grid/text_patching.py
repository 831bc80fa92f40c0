"""Insert and delete edges in a drawing's own text, and leave everything else as its author wrote it."""

import re
from collections import Counter
from collections.abc import Collection, Container, Iterable

import numpy as np

from netcat.core.arrays import IntArray
from netcat.formats.entries import Entry
from netcat.formats.grid.box_characters import (
    BOX_DRAWING_CODES,
    DOWN,
    LEFT,
    RIGHT,
    UP,
    VERTICAL,
    LineStyle,
    get_direction_mask,
)
from netcat.formats.grid.display_width import normalise_display_width
from netcat.formats.grid.line_detection import Page
from netcat.formats.lines import ESCAPE_SEQUENCE_PATTERN
from netcat.formats.sources import CONTROL_CHARACTERS
from netcat.patterns.grid import DIRECTION_VECTORS, GridEdge, extract_edge_arrays, get_coordinate_columns

type Cell = tuple[int, int]  # a row and a column, counted from 0

MAX_SHIFT = 3  # the columns by which a misplaced bar, or text that obstructs a line, is moved
MAX_CORRECTION_ROUNDS = 3  # after these, all text is moved clear of the lines
_TOKEN = re.compile(r"[-=|+\u2500-\u257f]|[^-=|+\u2500-\u257f\s]+")
# Replacements that look like line characters, but are read as text.
_TEXT_LOOKALIKES = str.maketrans("-=|+", "\u02d7\ua78a\u00a6\u02d6") | dict.fromkeys(
    BOX_DRAWING_CODES, "\u2022"
)


def patch_drawing_text(entry: Entry, toggled_edges: Iterable[GridEdge]) -> tuple[str, list[int]]:
    """Return the text of a drawing with some edges inserted or deleted. Near-linear in the text.

    The text reads back as the edited drawing. New lines have the style of the lines that they meet,
    unless that would join them wrongly.

    Args:
        entry: The drawing.
        toggled_edges: The edges to delete if the drawing has them, and otherwise to insert.

    Returns:
        The text, and the numbers of the lines in which text was moved to the end of the row.
    """
    editor = _TextEditor(entry, list(toggled_edges))
    editor.draw_edge_ends(editor.toggled_keys, exact=False)
    misread_keys = editor.find_misread_edges()
    for _ in range(MAX_CORRECTION_ROUNDS):
        if not len(misread_keys):
            break
        editor.draw_edge_ends(misread_keys, exact=True)
        misread_keys = editor.find_misread_edges()
    if len(misread_keys):
        editor.displace_all_text()
    return editor.format_text(), sorted(editor.first_line + row for row in editor.displaced_words)


class _TextEditor:
    """The rows of a drawing's text. A row that is being edited is also held as a list of cells.

    Attributes:
        first_line: The line number of row 0.
        toggled_keys: The edges to insert or delete, as sorted keys.
        displaced_words: For each row, the words that a line has displaced.
    """

    def __init__(self, entry: Entry, toggled_edges: list[GridEdge]) -> None:
        embedding = get_coordinate_columns(entry.pattern)
        assert embedding is not None and entry.locate is not None
        node_line, node_column = entry.locate(0)
        origin_row = node_line - entry.line + int(embedding.y[0])
        origin_column = node_column - 1 - int(embedding.x[0])
        edge_rows = [(x, y, label == "V") for x, y, label in toggled_edges]
        x, y, is_vertical = np.array(edge_rows, int).reshape(-1, 3).T
        top_padding = -int((origin_row - y - is_vertical).min(initial=0))
        left_padding = -int((origin_column + x).min(initial=0))
        bottom_padding = int((origin_row - y + 1 - len(entry.rows)).max(initial=0))
        origin_row += top_padding
        origin_column += left_padding
        self.first_line = entry.line - top_padding
        self.toggled_keys = _encode_edges(origin_row - y, origin_column + x, is_vertical)
        x, y, is_vertical = extract_edge_arrays(entry.pattern)
        self._old_keys = _encode_edges(origin_row - y, origin_column + x, is_vertical)
        self._new_keys = np.setxor1d(self._old_keys, self.toggled_keys, assume_unique=True)

        text = "\n" * top_padding + "\n".join(entry.rows) + "\n" * bottom_padding
        self._rows = CONTROL_CHARACTERS.sub("", ESCAPE_SEQUENCE_PATTERN.sub("", text)).split("\n")
        self._layout_rows = normalise_display_width(text).split("\n")
        self._margin = _measure_margin(entry.rows)
        self._style = LineStyle(text)
        indents = (row[: -len(row.lstrip(" \t"))] for row in entry.rows if row.strip())
        self._indent = min(indents, key=lambda indent: len(indent.expandtabs()))
        self._cells_by_row: dict[int, list[str]] = {}
        self.displaced_words: dict[int, list[str]] = {}
        for row in range(len(self._rows) if left_padding else 0):
            self._get_cells(row)[:0] = " " * left_padding

    def draw_edge_ends(self, edge_keys: IntArray, exact: bool) -> None:
        """Give the cells at the ends of `edge_keys` the arms that they need, and if `exact`, no others."""
        pending_cells = _find_end_cells(edge_keys)
        columns_by_row: dict[int, list[int]] = {}
        for row, column in sorted(pending_cells):
            columns_by_row.setdefault(row, []).append(column)
        for row, columns in columns_by_row.items():
            cells = self._get_cells(row, columns[-1] + MAX_SHIFT + 2)
            masks = _compute_direction_masks(self._new_keys, row)
            if not exact:
                self._clear_obstructions(row, columns, masks)
            for column in columns:
                pending_cells.remove((row, column))
                if column in masks:
                    neighbours = self._get_neighbours((row, column), masks[column], pending_cells)
                    cells[column] = self._style.select_character(
                        masks[column], cells[column], neighbours, exact
                    )
                elif exact:  # text that now looks like a line
                    cells[column] = cells[column].translate(_TEXT_LOOKALIKES)
                else:  # the end of a deleted edge
                    cells[column] = " "

    def displace_all_text(self) -> None:
        """Draw every line exactly, and move all text to the ends of the rows, where it cannot be misread."""
        for row in range(len(self._rows)):
            cells = self._get_cells(row)
            masks = _compute_direction_masks(self._new_keys, row)
            words = "".join(" " if column in masks else cell for column, cell in enumerate(cells)).split()
            words += self.displaced_words.get(row, [])
            if words:
                self.displaced_words[row] = words
            cells[:] = (cell if column in masks else " " for column, cell in enumerate(cells))
        self.draw_edge_ends(self._new_keys, exact=True)

    def find_misread_edges(self) -> IntArray:
        """Return the keys of the edges in which the present text differs from the edited drawing."""
        page = Page(normalise_display_width("\n".join(self._format_rows())))
        rows, columns, is_vertical = page.find_edges()
        return np.setxor1d(_encode_edges(rows - 1, columns, is_vertical), self._new_keys, assume_unique=True)

    def format_text(self) -> str:
        """Return the text without the rows that became empty, and indented no further than it was."""
        rows = [row for row in self._format_rows() if row.strip()]
        has_tabs = any("\t" in row for row in rows)
        excess_indent = 0 if has_tabs else max(_measure_margin(rows) - self._margin, 0)
        return "\n".join(row[excess_indent:] for row in rows)

    def _get_cells(self, row: int, min_width: int = 0) -> list[str]:
        """Return at least `min_width` editable cells of `row`. A non-ASCII word is all in its first cell."""
        if row not in self._cells_by_row:
            self._cells_by_row[row] = _split_into_cells(self._rows[row], self._layout_rows[row])
        cells = self._cells_by_row[row]
        cells += " " * (min_width - len(cells))
        return cells

    def _get_neighbours(self, cell: Cell, mask: int, pending_cells: set[Cell]) -> list[str]:
        """Return the character next to `cell` in each direction of `mask`, or a space if it is pending."""
        neighbours = []
        for direction, (x_step, y_step) in enumerate(DIRECTION_VECTORS):
            row = cell[0] - y_step
            column = cell[1] + x_step
            if mask >> direction & 1 and (row, column) not in pending_cells:
                neighbours.append((self._cells_by_row.get(row) or self._layout_rows[row])[column])
            else:
                neighbours.append(" ")
        return neighbours

    def _clear_obstructions(self, row: int, columns: list[int], masks: dict[int, int]) -> None:
        """Clear the `columns` of `row` that a line newly passes through. `masks` has the row's new arms."""
        cells = self._get_cells(row)
        old_masks = _compute_direction_masks(self._old_keys, row)
        line_columns = masks.keys() | old_masks.keys()
        for column in columns:
            if column in old_masks or get_direction_mask(cells[column]) & masks[column]:
                continue  # it is already part of a line, though perhaps an unjoined part
            if masks[column] == VERTICAL:
                bar_column = _find_misplaced_bar(cells, column, line_columns)
                if bar_column is not None:
                    _move_bar(cells, bar_column, column, old_masks)
                if get_direction_mask(cells[column]) == VERTICAL:
                    continue
            if cells[column] == " ":
                continue
            phrase = _find_text_span(cells, column, old_masks, max_gap=1)
            if not _shift_phrase(cells, phrase, column, line_columns):
                word = _find_text_span(cells, column, old_masks, max_gap=0)
                self.displaced_words.setdefault(row, []).append("".join(cells[word]))
                cells[word] = " " * (word.stop - word.start)

    def _format_rows(self) -> list[str]:
        rows = self._rows.copy()
        expanded_indent = self._indent.expandtabs()
        for row, cells in self._cells_by_row.items():
            rows[row] = "".join(cells).rstrip()
            if rows[row].startswith(expanded_indent):
                rows[row] = self._indent + rows[row].removeprefix(expanded_indent)
        text_width = max(map(len, self._layout_rows)) if self.displaced_words else 0
        for row, words in self.displaced_words.items():
            row_width = len("".join(cell[:1] or "x" for cell in self._cells_by_row[row]).rstrip())
            padding = " " * (max(text_width - row_width, 0) + 2)
            rows[row] += padding + " ".join(words).translate(_TEXT_LOOKALIKES)
        return _fill_inner_blank_rows(rows)


def _fill_inner_blank_rows(rows: list[str]) -> list[str]:
    """Put a dot in each blank row between two others, since a blank line would end the drawing."""
    rows = ["" if row.strip() == "." else row for row in rows]  # an earlier dot may no longer be needed
    used_rows = [index for index, row in enumerate(rows) if row.strip()] or [0]
    inner_rows = range(used_rows[0], used_rows[-1])
    filler = " " * _measure_margin(rows) + "."
    return [filler if index in inner_rows and not row.strip() else row for index, row in enumerate(rows)]


def _encode_edges(rows: IntArray, columns: IntArray, is_vertical: IntArray) -> IntArray:
    """Return sorted integer keys for edges, given their left or lower ends."""
    return np.sort(rows.astype(np.int64) << 32 | columns.astype(np.int64) << 1 | is_vertical)


def _decode_edges(keys: IntArray) -> Iterable[tuple[int, int, int]]:
    """Return the row, column and orientation of each of `keys`: the inverse of `_encode_edges`."""
    return zip((keys >> 32).tolist(), (keys >> 1 & 2**31 - 1).tolist(), (keys & 1).tolist())


def _find_end_cells(edge_keys: IntArray) -> set[Cell]:
    cells = set()
    for row, column, is_vertical in _decode_edges(edge_keys):
        cells.add((row, column))
        cells.add((row - 1, column) if is_vertical else (row, column + 1))
    return cells


def _compute_direction_masks(edge_keys: IntArray, row: int) -> dict[int, int]:
    """Return the direction mask at each column of `row` that an edge in `edge_keys` touches."""
    masks: Counter[int] = Counter()
    start, stop = edge_keys.searchsorted([row << 32, row + 2 << 32])
    for edge_row, column, is_vertical in _decode_edges(edge_keys[start:stop]):
        if is_vertical:
            masks[column] += UP if edge_row == row else DOWN
        elif edge_row == row:
            masks[column] += RIGHT
            masks[column + 1] += LEFT
    return masks


def _measure_margin(rows: Iterable[str]) -> int:
    return min((len(row) - len(row.lstrip(" ")) for row in rows if row.strip()), default=0)


def _split_into_cells(row: str, layout_row: str) -> list[str]:
    """Return the cells of `row`, given the same row from `normalise_display_width`."""
    if row.strip() == ".":
        return []
    cells = [" "] * len(layout_row)
    tokens = _TOKEN.findall(row)
    layout_tokens = list(_TOKEN.finditer(layout_row))
    if len(tokens) != len(layout_tokens):
        tokens = list(filter(normalise_display_width, tokens))  # drop those of zero width
    for token, layout_token in zip(tokens, layout_tokens):
        start, stop = layout_token.span()
        cells[start:stop] = token if token == layout_token[0] else [token, *[""] * (stop - start - 1)]
    return cells


def _find_misplaced_bar(cells: list[str], column: int, line_columns: Container[int]) -> int | None:
    """Return the nearest column to `column` with a vertical bar that is not in a line or inside a word."""
    for distance in range(1, MAX_SHIFT + 1):
        for candidate in column + distance, column - distance:
            if candidate < 0 or candidate in line_columns:
                continue
            is_outside_word = " " in (cells[candidate - 1], cells[candidate + 1])
            if is_outside_word and get_direction_mask(cells[candidate]) == VERTICAL:
                return candidate
    return None


def _move_bar(cells: list[str], source: int, target: int, line_columns: Collection[int]) -> None:
    """Move the bar at `source` to `target`, with the text up to the next line, or failing that erase it."""
    start = min(source, target)
    stop = min((column for column in line_columns if column > start), default=len(cells))
    overwritten = cells[target:source] if source > target else cells[stop + source - target : stop]
    if stop > max(source, target) and set(overwritten) == {" "}:
        moved = [" "] * (target - source) + cells[source:stop] + [" "] * (source - target)
        cells[start:stop] = moved[: stop - start]
    else:
        cells[source] = " "


def _find_text_span(cells: list[str], column: int, line_columns: Container[int], max_gap: int) -> slice:
    """Return the span of the text around `column`, up to a line or more than `max_gap` spaces."""
    bounds = []
    for step in -1, 1:
        bound = column
        index = column + step
        while 0 <= index < len(cells) and index not in line_columns and abs(index - bound) <= max_gap + 1:
            if cells[index] != " ":
                bound = index
            index += step
        bounds.append(bound)
    return slice(bounds[0], bounds[1] + 1)


def _shift_phrase(cells: list[str], phrase: slice, column: int, line_columns: Container[int]) -> bool:
    """Move the text in `phrase` to one side of `column` if there is space, and return whether it moved."""
    length = phrase.stop - phrase.start
    cells += " " * (phrase.stop + MAX_SHIFT - len(cells))
    for start in column + 1, column - length:
        if start < 0 or abs(start - phrase.start) > MAX_SHIFT:
            continue
        swept = range(min(start, phrase.start), max(start + length, phrase.stop))
        is_free = all(cells[index] == " " for index in swept if not phrase.start <= index < phrase.stop)
        crosses_line = any(index in line_columns for index in swept if index != column)
        beyond = start + length if start > column else start - 1
        touches_word = beyond in range(len(cells)) and beyond not in line_columns and cells[beyond] != " "
        if is_free and not crosses_line and not touches_word:
            text = cells[phrase]
            cells[phrase] = " " * length
            cells[start : start + length] = text
            return True
    return False
