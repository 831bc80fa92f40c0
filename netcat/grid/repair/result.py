"""The outcomes of a repair."""

from functools import cached_property
from typing import Any

import attrs
import numpy as np

from netcat.core.arrays import IntArray
from netcat.core.display import NotebookDisplayMixin
from netcat.core.errors import OutOfBudget
from netcat.core.messages import format_count
from netcat.core.network import Network, format_summary
from netcat.grid.geometry import Point, get_neighbour
from netcat.patterns.grid import GRID_LABELS, build_grid_pattern_from_arrays, extract_edge_arrays
from netcat.patterns.tiles import build_tile_pattern, require_tile_map

type Region = frozenset[Point]


@attrs.frozen(order=True)
class Edit:
    """The insertion or deletion of one edge of a drawing.

    Attributes:
        x: The x coordinate of the edge's first node.
        y: The y coordinate of the edge's first node.
        label: "H" if the edge points right from there, or "V" if it points up.
        inserted: True for an insertion, and False for a deletion.
    """

    x: int
    y: int
    label: str
    inserted: bool

    @property
    def direction(self) -> int:
        """The direction from the first node to the second, as an index into `DIRECTIONS`."""
        return 2 * GRID_LABELS.index(self.label)

    @property
    def ends(self) -> tuple[Point, Point]:
        """The points of the first node and of the second."""
        return (self.x, self.y), get_neighbour((self.x, self.y), self.direction)


@attrs.frozen(order=True)
class TileEdit:
    """The change of one cell of a tile map.

    Attributes:
        x: The cell's column, from 0 at the left.
        y: The cell's row, from 0 at the bottom.
        old: Its tile before the change.
        new: Its tile after the change.
    """

    x: int
    y: int
    old: Any = attrs.field(order=False)
    new: Any = attrs.field(order=False)


type AnyEdit = Edit | TileEdit


@attrs.frozen
class Repair(NotebookDisplayMixin):
    """A set of edits to a drawing or a tile map.

    Attributes:
        original: The pattern before the edits.
        faults: The edits from top to bottom, in groups of edits that are close to each other.
    """

    original: Network = attrs.field(repr=format_summary)
    faults: tuple[tuple[Any, ...], ...]

    @property
    def edits(self) -> tuple[Any, ...]:
        """The edits of all faults: each an `Edit` of a drawing, or a `TileEdit`."""
        return tuple(edit for fault in self.faults for edit in fault)

    @cached_property
    def drawing(self) -> Network:
        """The edited drawing or tile map, in the coordinates of the original."""
        if not self.faults:
            return self.original
        if isinstance(self.edits[0], TileEdit):
            tile_map = require_tile_map(self.original, "original")
            rows = tile_map.list_rows()
            for edit in self.edits:
                rows[-1 - edit.y][edit.x] = edit.new
            return build_tile_pattern(rows, wrap=tile_map.wrap)
        original_columns = extract_edge_arrays(self.original)
        edit_columns = np.array([(edit.x, edit.y, edit.label == "V") for edit in self.edits]).T
        is_insertion = np.array([edit.inserted for edit in self.edits])
        deleted_keys = _compute_edge_keys(*edit_columns[:, ~is_insertion])
        keep_mask = ~np.isin(_compute_edge_keys(*original_columns), deleted_keys)
        columns = (
            np.append(original_column[keep_mask], edit_column[is_insertion])
            for original_column, edit_column in zip(original_columns, edit_columns)
        )
        return build_grid_pattern_from_arrays(*columns)


def _compute_edge_keys(x: IntArray, y: IntArray, vertical: IntArray) -> IntArray:
    """Return an integer for each edge, which is different for different edges."""
    return 2 * ((y.astype(np.int64) << 31) + x) + vertical


class Unrepaired(OutOfBudget):
    """The budget was exhausted before some faults were repaired. A repair may still exist.

    Attributes:
        suspects: For each such fault, the points of the drawing at which a conflict was found.
        partial: The repair of the other faults.
    """

    def __init__(self, suspects: tuple[Region, ...], partial: Repair) -> None:
        self.suspects = suspects
        self.partial = partial
        super().__init__(suspects, partial)

    def __str__(self) -> str:
        message = f"no repair was found within the budget near {min(self.suspects[0])}"
        other_count = len(self.suspects) - 1
        return f"{message} and in {format_count(other_count, 'other region')}" if other_count else message
