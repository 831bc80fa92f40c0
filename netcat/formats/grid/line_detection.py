"""Decide which characters of a text are lines, and which of those are joined. Linear in the text."""

import numpy as np

from netcat.algebra.components import label_graph_components
from netcat.core.arrays import BoolArray, IntArray, build_mask
from netcat.formats.grid.box_characters import (
    ALL_DIRECTIONS,
    ARM_WEIGHTS,
    BOX_DRAWING_CODES,
    DOWN,
    HORIZONTAL,
    LEFT,
    RIGHT,
    UP,
    VERTICAL,
    get_direction_mask,
)

# A cell's flags are its direction mask and these two bits.
ASCII_LINE = 16
TEXT = 32


def _build_flag_table() -> IntArray:
    flags = np.full(BOX_DRAWING_CODES.stop, TEXT, np.uint8)
    flags[[ord(" "), ord("\n")]] = 0
    for character in ARM_WEIGHTS:
        if mask := get_direction_mask(character):
            flags[ord(character)] = mask | ASCII_LINE if character.isascii() else mask
    return flags


_FLAGS_BY_CODE = _build_flag_table()
_REQUIRED_AXES = np.zeros(BOX_DRAWING_CODES.stop, np.uint8)  # the lines that make a character a junction
_REQUIRED_AXES[list(b"oO*")] = 1
_REQUIRED_AXES[list(b".,'`/\\")] = 2


class Page:
    """The result of `normalise_display_width`, as a flat array of cells in reading order.

    Rows count from 1, because a blank row is added before and after `text`.

    Attributes:
        line_character_count: The number of characters that have arms.
        block_of_row: For each row, the number of blank rows up to it, which the rows of a block share.
    """

    def __init__(self, text: str) -> None:
        self._codes = np.frombuffer(f"\n{text}\n\n".encode("utf-16-le"), "<u2")
        self._flags = _FLAGS_BY_CODE[self._codes]
        self._row_offsets = np.concatenate([[0], (self._codes == ord("\n")).nonzero()[0] + 1])
        self.line_character_count = np.count_nonzero(self._flags & ALL_DIRECTIONS)
        self.block_of_row = (self._compute_row_maxima() == 0).cumsum()

    def find_edges(self) -> tuple[IntArray, IntArray, BoolArray]:
        """Return the row and column of each edge's left or lower end, and whether the edge is vertical."""
        if (self._flags & ASCII_LINE).any():
            self._mark_junctions()
            self._mark_alignment_colons()
            self._unmark_characters_in_words()
            self._unmark_punctuation()
        first_cells, _, is_vertical = self._find_joined_cells()
        rows = self._find_rows(first_cells)
        return rows, first_cells - self._row_offsets[rows], is_vertical

    def _compute_row_maxima(self) -> IntArray:
        return np.maximum.reduceat(self._flags, self._row_offsets[:-1])

    def _find_rows(self, cells: IntArray) -> IntArray:
        return self._row_offsets.searchsorted(cells, "right") - 1

    def _shift_rows(self, cells: IntArray, row_step: int) -> IntArray:
        """Return the cells `row_step` rows below `cells`. Past the end of a row, that is its line feed."""
        rows = self._find_rows(cells)
        shifted = cells - self._row_offsets[rows] + self._row_offsets[rows + row_step]
        return np.minimum(shifted, self._row_offsets[rows + row_step + 1] - 1)

    def _find_joined_cells(self) -> tuple[IntArray, IntArray, BoolArray]:
        """Return the left or lower cell of each edge, its other cell, and whether it is vertical."""
        flags = self._flags
        left = (((flags[:-1] & RIGHT) != 0) & ((flags[1:] & LEFT) != 0)).nonzero()[0]
        lower = ((flags & UP) != 0).nonzero()[0]
        upper = self._shift_rows(lower, -1)
        is_joined = (flags[upper] & DOWN) != 0
        first_cells = np.concatenate([left, lower[is_joined]])
        second_cells = np.concatenate([left + 1, upper[is_joined]])
        return first_cells, second_cells, np.arange(len(first_cells)) >= len(left)

    def _meets_vertical_line(self, cells: IntArray) -> BoolArray:
        above = self._flags[self._shift_rows(cells, -1)] & ALL_DIRECTIONS
        below = self._flags[self._shift_rows(cells, 1)] & ALL_DIRECTIONS
        return (above == VERTICAL) | (below == VERTICAL)

    def _mark_junctions(self) -> None:
        """Outside a word, make ``o`` a junction if a line meets it, and ``.`` or ``/`` if two lines do."""
        flags = self._flags
        cells = _REQUIRED_AXES[self._codes].nonzero()[0]
        cells = cells[((flags[cells - 1] | flags[cells + 1]) & TEXT) == 0]
        meets_left = flags[cells - 1] & ALL_DIRECTIONS == HORIZONTAL
        meets_right = flags[cells + 1] & ALL_DIRECTIONS == HORIZONTAL
        axis_counts = (meets_left | meets_right).astype(np.uint8) + self._meets_vertical_line(cells)
        flags[cells[axis_counts >= _REQUIRED_AXES[self._codes[cells]]]] = ASCII_LINE | ALL_DIRECTIONS

    def _mark_alignment_colons(self) -> None:
        """Make the colons in ``+:--:+``, which align a table's column, part of the horizontal line."""
        cells = (self._codes == ord(":")).nonzero()[0]
        before = self._flags[cells - 1]
        after = self._flags[cells + 1]
        is_in_line = (before & after == ASCII_LINE | HORIZONTAL) & (before != after)
        self._flags[cells[is_in_line]] = ASCII_LINE | HORIZONTAL

    def _unmark_characters_in_words(self) -> None:
        """Make the symbols in ``a|b``, ``C++`` and ``2-3`` text, unless a vertical line runs through them."""
        flags = self._flags
        cells = ((flags & ASCII_LINE) != 0).nonzero()[0]
        before = flags[cells - 1]
        after = flags[cells + 1]
        run_first = cells - ((before & RIGHT) != 0)
        run_last = cells + ((after & LEFT) != 0)
        touches_only_text = (flags[run_first - 1] | flags[run_last + 1]) & (TEXT | HORIZONTAL) == TEXT
        is_ascii_run = flags[run_first] & flags[run_last] >= ASCII_LINE
        is_short_run = (run_last - run_first < 2) & touches_only_text & is_ascii_run
        is_bar = flags[cells] & ALL_DIRECTIONS == VERTICAL
        cells = cells[np.where(is_bar, (before & after) == TEXT, is_short_run)]
        cells = cells[(flags[cells] & ALL_DIRECTIONS != ALL_DIRECTIONS) | ~self._meets_vertical_line(cells)]
        if not len(cells):
            return
        # Group the cells into vertical runs, and keep a run only if a line continues from both of its ends.
        columns = cells - self._row_offsets[self._find_rows(cells)]
        cells = cells[columns.argsort(kind="stable")]
        above = self._shift_rows(cells, -1)
        below = self._shift_rows(cells, 1)
        starts_run = np.concatenate([[True], below[:-1] != cells[1:]])
        continues_up = (flags[above[starts_run]] & DOWN) != 0
        continues_down = (flags[below[np.roll(starts_run, -1)]] & UP) != 0
        run_of_cell = starts_run.cumsum() - 1
        flags[cells[~(continues_up & continues_down)[run_of_cell]]] = TEXT

    def _unmark_punctuation(self) -> None:
        """Make small components such as ``--``, ``+=`` and stacked bars text if they lie wholly among text.

        A cell is among text if its row has text, if it underlines or overlines a title, or if it is inside
        a table that has text and its component has no wall between junctions, as a maze does. A component
        with a box-drawing character or a horizontal wall is certainly a line.
        """
        first_cells, second_cells, _ = self._find_joined_cells()
        cells = build_mask(len(self._flags), np.concatenate([first_cells, second_cells])).nonzero()[0]
        flags = self._flags[cells]
        if not (flags & ASCII_LINE).any():
            return
        ends = np.stack([cells.searchsorted(first_cells), cells.searchsorted(second_cells)])
        components = label_graph_components(len(cells), *ends)

        def spread_to_component(mask: BoolArray) -> BoolArray:
            return build_mask(len(cells), components[mask])[components]

        is_wall = _find_walls(flags, ends)
        is_horizontal_wall = is_wall & (flags & ALL_DIRECTIONS == HORIZONTAL)
        is_certain = spread_to_component((flags < ASCII_LINE) | is_horizontal_wall)

        rows = self._find_rows(cells)
        row_count = len(self.block_of_row)
        row_has_text = self._compute_row_maxima() >= TEXT
        row_has_line = build_mask(row_count, rows[is_certain])
        is_title = row_has_text & ~row_has_line
        is_underline = (flags == ASCII_LINE | HORIZONTAL) & (is_title[rows - 1] | is_title[rows + 1])

        borders = np.concatenate([[0], cells[is_certain], [len(self._flags) - 1]])
        next_border = borders.searchsorted(cells)
        has_left_border = borders[next_border - 1] >= self._row_offsets[rows]
        has_right_border = borders[next_border] < self._row_offsets[rows + 1]
        block_is_table = build_mask(row_count + 1, self.block_of_row[row_has_text & row_has_line])
        is_in_table = has_left_border & has_right_border & block_is_table[self.block_of_row[rows]]

        is_among_text = row_has_text[rows] | is_underline | (is_in_table & ~spread_to_component(is_wall))
        self._flags[cells[~spread_to_component(is_certain | ~is_among_text)]] = TEXT


def _find_walls(flags: IntArray, ends: IntArray) -> BoolArray:
    """Return whether each cell is in a run that goes from one junction to another.

    Args:
        flags: The flags of each cell, shape (cell_count,).
        ends: The two cells of each edge, shape (2, edge_count).
    """
    is_junction = (flags & ALL_DIRECTIONS == ALL_DIRECTIONS)[ends]
    run_of_cell = label_graph_components(len(flags), *ends[:, ~is_junction.any(axis=0)])
    cells_at_junctions = ends[is_junction[::-1] & ~is_junction]
    return np.bincount(run_of_cell[cells_at_junctions], minlength=len(flags))[run_of_cell] == 2
