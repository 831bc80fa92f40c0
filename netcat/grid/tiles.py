"""A grammar as a set of tiles: each node in every way that its hooks can point in the grid.

What a cell of a tile map shows is called its *value* in this package. A drawing's tiles have no value.
"""

from functools import cached_property, lru_cache
from typing import Any

import attrs
import numpy as np

from netcat.core.arrays import IntArray
from netcat.core.coercion import convert_to_network
from netcat.core.errors import BadInput, TooLarge
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.grid.geometry import ALL_DIRECTIONS, RIGHT, UP
from netcat.patterns.grid import decode_grid_label, list_node_placements
from netcat.patterns.kinds import PatternKind
from netcat.patterns.tiles import decode_edge_labels

MAX_TILE_COUNT = 5000
NO_VALUE = -1


@attrs.frozen(eq=False)
class TileSet:
    """The tiles of a grammar. A tile is a node with a distinct direction for each of its hooks, and a value.

    A parse of a drawing puts a tile at each point, such that the tiles at the ends of each edge are
    compatible: the grammar has an edge with the right label between their hooks.

    Attributes:
        hooks: The grammar hook of each tile in each direction, or -1. Shape (tile_count, 4).
        edges: `edges[direction, tile, neighbour]` is the grammar edge from `tile` to the tile `neighbour`
            one step in `direction`, or -1. Of several parallel edges, it is the first.
        nodes: The grammar node of each tile.
        values: The values in the grammar's labels. A grammar of drawings has none.
        value_indices: The index into `values` of each tile, or `NO_VALUE`.
    """

    hooks: IntArray
    edges: IntArray
    nodes: IntArray
    values: tuple[Any, ...]
    value_indices: IntArray

    @cached_property
    def tiles_by_value(self) -> list[list[int]]:
        """The tiles with each of `values`."""
        return [np.flatnonzero(self.value_indices == value).tolist() for value in range(len(self.values))]

    @cached_property
    def direction_masks(self) -> list[int]:
        """The direction mask of each tile."""
        return ((self.hooks >= 0) @ (1 << np.array(ALL_DIRECTIONS))).tolist()

    @cached_property
    def tiles_by_mask(self) -> list[list[int]]:
        """The tiles with each direction mask."""
        tiles_by_mask: list[list[int]] = [[] for _ in range(1 << len(ALL_DIRECTIONS))]
        for tile, mask in enumerate(self.direction_masks):
            tiles_by_mask[mask].append(tile)
        return tiles_by_mask

    @cached_property
    def tiles_by_direction(self) -> list[list[int]]:
        """The tiles that have a hook in each direction."""
        return [np.flatnonzero(hooks >= 0).tolist() for hooks in self.hooks.T]

    @cached_property
    def neighbours(self) -> list[dict[int, dict[int, int]]]:
        """`neighbours[tile][direction]` maps each compatible tile to the grammar edge that reaches it."""
        neighbours: list[dict[int, dict[int, int]]] = [{} for _ in self.hooks]
        is_compatible = self.edges >= 0
        indices = np.argwhere(is_compatible).tolist()
        for (direction, tile, neighbour), edge in zip(indices, self.edges[is_compatible].tolist()):
            neighbours[tile].setdefault(direction, {})[neighbour] = edge
        return neighbours

    def __len__(self) -> int:
        return len(self.hooks)


@lru_cache(maxsize=4)
def build_tile_set(grammar: Network) -> TileSet:
    """Build the tiles of `grammar`, omitting those with a hook that no tile is compatible with.

    Raises:
        TooLarge: If there are more than `MAX_TILE_COUNT` tiles.

    >>> bar = Network({"a": ["out"], "b": ["in"]}, {"e": ("out", "in", "H")})
    >>> build_tile_set(bar).hooks.tolist()
    [[0, -1, -1, -1], [-1, 1, -1, -1]]
    """
    values, edge_axes, edge_values = decode_edge_labels(grammar)
    values_by_hook: list[set[int]] = [set() for _ in range(grammar.hook_count)]
    for hook, value in zip(grammar.ends[:, 0].tolist(), edge_values.tolist()):
        values_by_hook[hook].add(value)
    rows = []
    for first_hook, placements in zip(grammar.hook_offsets.tolist(), list_node_placements(grammar)):
        for placement in placements:
            row = [first_hook + placement.index(side) if side in placement else -1 for side in ALL_DIRECTIONS]
            value_sets = [values_by_hook[row[side]] for side in (RIGHT, UP) if side in placement]
            rows += [[*row, value] for value in sorted(set.intersection(*value_sets or [{NO_VALUE}]))]
    if len(rows) > MAX_TILE_COUNT:
        raise TooLarge(
            f"the nodes of a grammar must have at most {MAX_TILE_COUNT:,} placements in the grid, "
            f"got {len(rows):,}"
        )
    table = np.array(rows, np.int32).reshape(-1, len(ALL_DIRECTIONS) + 1)
    hooks, value_indices = table[:, :-1], table[:, -1]
    edges = np.empty((len(ALL_DIRECTIONS), len(hooks), len(hooks)), np.int32)
    for axis, direction in enumerate((RIGHT, UP)):
        axis_edges = np.flatnonzero(edge_axes == axis)[::-1]  # The first parallel edge is written last.
        first_hooks, second_hooks = grammar.ends[axis_edges].astype(np.int64).T
        edge_rows, tile_rows = _number_jointly(
            first_hooks * (len(values) + 1) + edge_values[axis_edges] + 1,
            hooks[:, direction].astype(np.int64) * (len(values) + 1) + value_indices + 1,
        )
        edge_columns, tile_columns = _number_jointly(second_hooks, hooks[:, direction ^ 1])
        edge_table = np.full((len(hooks) + 1, len(hooks) + 1), -1, np.int32)
        edge_table[edge_rows, edge_columns] = axis_edges
        edges[direction] = edge_table[np.ix_(tile_rows, tile_columns)]
        edges[direction ^ 1] = edges[direction].T
    while True:
        has_neighbour = (edges >= 0).any(axis=2).T
        keep_mask = ((hooks >= 0) == has_neighbour).all(axis=1)
        if keep_mask.all():
            nodes = grammar.node_of_hook[hooks.max(axis=1)]
            return TileSet(hooks, edges, nodes, values, value_indices)
        hooks, value_indices = hooks[keep_mask], value_indices[keep_mask]
        edges = edges[:, keep_mask][:, :, keep_mask]


def _number_jointly(edge_keys: IntArray, tile_keys: IntArray) -> tuple[IntArray, IntArray]:
    """Return an index below `len(tile_keys)` for each key, or -1 for an edge key that no tile has."""
    distinct_keys, tile_indices = np.unique(tile_keys, return_inverse=True)
    is_known = np.isin(edge_keys, distinct_keys)
    return np.where(is_known, distinct_keys.searchsorted(edge_keys), -1), tile_indices


def convert_to_grid_grammar(value: object, parameter: str) -> Network:
    """Return the grammar of `value`, which must describe drawings or tile maps.

    Raises:
        BadInput: If `value` was learnt from another kind of pattern, or has edges but none of the grid.
    """
    grammar = convert_to_network(value, parameter)
    kind = getattr(value, "kind", None)
    if isinstance(kind, PatternKind) and kind not in (PatternKind.GRID, PatternKind.TILES):
        problem = f"one of kind '{kind}'"
    elif grammar.labels and not any(map(decode_grid_label, grammar.labels)):
        problem = f"one with the labels {format_value(grammar.labels)}"
    else:
        return grammar
    raise BadInput(f"{parameter} must be a grammar of drawings or tile maps, got {problem}")
