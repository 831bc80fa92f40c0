"""Tile maps: grid patterns whose edges carry a tile as well as an axis.

Each cell is a node with four hooks. The edges that leave it to the right and upwards are labelled
`("H", tile)` and `("V", tile)`. Around the cells lies a *frame* of nodes with one hook each, whose edges have
the plain labels of a drawing. A map that wraps around has no frame.
"""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NamedTuple, Self

import numpy as np

from netcat.core.arrays import IntArray, compute_offsets, copy_read_only
from netcat.core.errors import BadInput, TooLarge
from netcat.core.messages import format_value
from netcat.core.names import Names, encode_names, is_nan
from netcat.core.network import Network, build_network_unchecked, compact_labels, require_network
from netcat.patterns.grid import DIRECTIONS, GRID_LABELS, decode_grid_label

RIGHT, LEFT, UP, DOWN = range(len(DIRECTIONS))
MAX_CELL_COUNT = 2**22
SYMMETRY_ORDERS = 1, 2, 4, 8


class TileMap(NamedTuple):
    """A tile map as an array.

    Attributes:
        values: The tiles, which may include unused ones.
        indices: The index into `values` of each cell, top row first. Shape (height, width).
        wrap: Whether opposite sides are adjacent.
    """

    values: tuple[Any, ...]
    indices: IntArray
    wrap: bool = False

    @classmethod
    def build_from_rows(cls, rows: Iterable[Iterable[Hashable]], wrap: bool = False) -> Self:
        """Validate and index `rows`, the argument of `build_tile_pattern`."""
        if isinstance(rows, str):
            raise BadInput("rows must be a list of rows, got one string; pass its .splitlines()")
        try:
            cell_rows = [row.tolist() if isinstance(row, np.ndarray) else list(row) for row in rows]
            values, indices = encode_names([tile for row in cell_rows for tile in row])
        except TypeError:
            raise BadInput(f"rows must contain rows of hashable tiles, got {format_value(rows)}") from None
        if not values or any(map(is_nan, values)):
            raise BadInput(f"rows must contain at least one tile, and no NaN, got {format_value(rows)}")
        width = len(cell_rows[0])
        for number, row in enumerate(cell_rows, 1):
            if len(row) != width:
                raise BadInput(
                    f"rows must have equal lengths, got {width} tiles in row 1 and {len(row)} in row {number}"
                )
        return cls(tuple(values), indices.reshape(-1, width), wrap)

    def list_rows(self) -> list[list[Any]]:
        """Return the tiles of each row, top first."""
        return [[self.values[index] for index in row] for row in self.indices.tolist()]

    def build_pattern(self) -> Network:
        """Build the pattern. Its first nodes are the cells in reading order, and the frame follows."""
        height, width = self.indices.shape
        if height * width > MAX_CELL_COUNT:
            raise TooLarge(
                f"a tile map may have at most {MAX_CELL_COUNT:,} cells, got {width:,} by {height:,}"
            )
        x, y, neighbours = lay_out_nodes(width, height, self.wrap)
        has_hook = neighbours >= 0
        hook_indices = (has_hook.cumsum() - 1).reshape(has_hook.shape)
        node_of_hook, hook_directions = has_hook.nonzero()
        sources, axes = has_hook[:, [RIGHT, UP]].nonzero()
        targets = neighbours[sources, 2 * axes]
        ends = np.column_stack([hook_indices[sources, 2 * axes], hook_indices[targets, 2 * axes + 1]])

        value_of_node = np.full(len(x), len(self.values))  # The last entry of the label table is the frame's.
        value_of_node[: height * width] = self.indices.ravel()
        label_table = [*((axis, value) for value in self.values for axis in GRID_LABELS), *GRID_LABELS]
        label_indices, labels = compact_labels(2 * value_of_node[sources] + axes, label_table)

        def build_names(nodes: IntArray | slice, *columns: tuple[Any, IntArray]) -> Names:
            tables = (int, x[nodes]), (int, y[nodes]), *columns
            return Names(tuple((table, copy_read_only(indices)) for table, indices in tables))

        return build_network_unchecked(
            compute_offsets(has_hook.sum(axis=1)),
            ends,
            label_indices,
            labels,
            build_names(slice(None)),
            build_names(node_of_hook, (DIRECTIONS, hook_directions)),
            build_names(sources, (GRID_LABELS, axes)),
        )


class NodeLayout(NamedTuple):
    """The nodes of a tile pattern: their coordinates, and the node in each direction or -1."""

    x: IntArray
    y: IntArray
    neighbours: IntArray


def lay_out_nodes(width: int, height: int, wrap: bool) -> NodeLayout:
    """Return the nodes of a map of `width` by `height` cells, in the order of `TileMap.build_pattern`."""
    cells = np.arange(width * height, dtype=np.int32).reshape(height, width)
    rows, columns = np.divmod(cells.ravel(), width)
    x, y = [columns], [height - 1 - rows]
    shifts = (-1, 1), (1, 1), (1, 0), (-1, 0)
    neighbours = [np.stack([np.roll(cells, shift, axis).ravel() for shift, axis in shifts], axis=1)]
    sides = [] if wrap else [cells[:, -1], cells[:, 0], cells[0], cells[-1]]
    for direction, side in enumerate(sides):
        neighbours[0][side, direction] = sum(map(len, x)) + np.arange(len(side))
        frame_neighbours = np.full((len(side), len(DIRECTIONS)), -1, np.int32)
        frame_neighbours[:, direction ^ 1] = side
        neighbours.append(frame_neighbours)
        x.append(x[0][side] + (direction == RIGHT) - (direction == LEFT))
        y.append(y[0][side] + (direction == UP) - (direction == DOWN))
    return NodeLayout(np.concatenate(x), np.concatenate(y), np.concatenate(neighbours))


def build_tile_pattern(rows: Iterable[Iterable[Hashable]], *, wrap: bool = False) -> Network:
    """Build the pattern of a tile map. A cell is named `(x, y)`, with `(0, 0)` at the bottom left.

    Args:
        rows: Rows of equal length, top first. A tile is any hashable value, so a row may be a string.
        wrap: Whether opposite sides are adjacent, as in a repeating texture.

    >>> build_tile_pattern(["..#", ".##"]).edges[2, 1, "H"]
    ((2, 1, 'right'), (3, 1, 'left'), ('H', '#'))
    """
    return TileMap.build_from_rows(rows, wrap).build_pattern()


def extract_tiles(pattern: Network) -> list[Any]:
    """Return the rows of a tile map, top first. This is the inverse of `build_tile_pattern`.

    A row is a string if every tile of the map is one character, and otherwise a list.

    Args:
        pattern: A tile map, under any names.

    >>> extract_tiles(build_tile_pattern(["..#", ".##"])), extract_tiles(build_tile_pattern([[1, 20]]))
    (['..#', '.##'], [[1, 20]])
    """
    tile_map = require_tile_map(pattern, "pattern")
    rows = tile_map.list_rows()
    if all(isinstance(value, str) and len(value) == 1 for value in tile_map.values):
        return list(map("".join, rows))
    return rows


def list_tile_variants(pattern: Network, *, wrap: bool = False, symmetry: int = 1) -> list[Network]:
    """Return the examples that one tile map stands for. Tiles are moved, and never turned into other tiles.

    Args:
        pattern: A tile map.
        wrap: Whether to make its opposite sides adjacent.
        symmetry: 1 gives the map alone, and 2 adds its left-right mirror image. 4 also turns both upside
            down, and 8 also turns all four by a right angle.

    >>> [extract_tiles(variant) for variant in list_tile_variants(build_tile_pattern(["ab"]), symmetry=2)]
    [['ab'], ['ba']]
    """
    if symmetry not in SYMMETRY_ORDERS:
        raise BadInput(f"symmetry must be 1, 2, 4 or 8, got {format_value(symmetry)}")
    tile_map = require_tile_map(pattern, "pattern")
    arrays = [tile_map.indices]
    for transform in np.fliplr, np.flipud, np.transpose:
        if len(arrays) < symmetry:
            arrays += list(map(transform, arrays))
    return [TileMap(tile_map.values, array, wrap or tile_map.wrap).build_pattern() for array in arrays]


def has_tile_labels(network: Network) -> bool:
    """Return whether `network` has only the labels of tile maps, and at least one carries a tile."""
    decoded_labels = list(map(decode_grid_label, network.labels))
    return None not in decoded_labels and any(isinstance(label, tuple) for label in network.labels)


def decode_edge_labels(network: Network) -> tuple[tuple[Any, ...], IntArray, IntArray]:
    """Return the tiles in the labels of `network`, and the axis and tile index of each edge, or -1."""
    decoded_labels = [decode_grid_label(label) or (-1, ()) for label in network.labels]
    values = tuple(dict.fromkeys(value for _, payload in decoded_labels for value in payload))
    index_by_value = {value: index for index, value in enumerate(values)}
    label_axes = np.array([axis for axis, _ in decoded_labels], np.int32)
    label_values = np.array([index_by_value[item[0]] if item else -1 for _, item in decoded_labels], np.int32)
    return values, label_axes[network.label_indices], label_values[network.label_indices]


def find_neighbours(pattern: Network, axes: IntArray) -> IntArray:
    """Return the node in each direction from each node of `pattern`, or -1, given the axis of each edge."""
    neighbours = np.full((pattern.node_count, len(DIRECTIONS)), -1, np.int32)
    sources, targets = pattern.edge_nodes.T
    neighbours[sources, 2 * axes] = targets
    neighbours[targets, 2 * axes + 1] = sources
    return neighbours


def decode_tile_map(pattern: Network) -> TileMap | None:
    """Return the map that `pattern` encodes, or None if it is not a tile map. Names are ignored.

    A map that wraps around starts at its first node. Linear in the size of `pattern`.
    """
    if not has_tile_labels(pattern) or not pattern.is_pattern:
        return None
    values, axes, value_of_edge = decode_edge_labels(pattern)
    neighbours = find_neighbours(pattern, axes)
    is_cell = pattern.hook_counts == len(DIRECTIONS)
    if not is_cell.any() or not np.array_equal((neighbours >= 0).sum(axis=1), pattern.hook_counts):
        return None
    sources = pattern.node_of_hook[pattern.ends[:, 0]]
    value_of_node = np.full(pattern.node_count, -1, np.int32)
    value_of_node[sources] = value_of_edge
    if (value_of_node[sources] != value_of_edge).any() or ((value_of_node >= 0) != is_cell).any():
        return None

    wrap = bool(is_cell.all())
    corner = int((is_cell & ~is_cell[neighbours[:, LEFT]] & ~is_cell[neighbours[:, UP]]).argmax())
    top_row = list(_follow_cells(neighbours, is_cell, corner, RIGHT))
    height = sum(1 for _ in _follow_cells(neighbours, is_cell, corner, DOWN))
    if height * len(top_row) != is_cell.sum():
        return None
    cells = np.empty((height, len(top_row)), np.int32)
    cells[0] = top_row
    for row in range(1, height):
        cells[row] = neighbours[cells[row - 1], DOWN]

    # The pattern is a map if matching its nodes with those of the standard layout preserves all neighbours.
    expected = lay_out_nodes(len(top_row), height, wrap).neighbours
    sides = [] if wrap else [cells[:, -1], cells[:, 0], cells[0], cells[-1]]
    nodes = np.concatenate([cells.ravel(), *(neighbours[side, index] for index, side in enumerate(sides))])
    is_bijection = len(nodes) == pattern.node_count and np.bincount(nodes % len(nodes)).max() == 1
    if not is_bijection or (neighbours[nodes] != np.where(expected < 0, -1, nodes[expected])).any():
        return None
    return TileMap(values, value_of_node[cells], wrap)


def _follow_cells(neighbours: IntArray, is_cell: IntArray, start: int, direction: int) -> Iterator[int]:
    """Yield the cells from `start` in `direction`, until the frame or until the path returns to `start`."""
    node = start
    while is_cell[node]:
        yield node
        node = int(neighbours[node, direction])
        if node == start:
            return


def require_tile_map(pattern: Network, parameter: str) -> TileMap:
    """Return the map that `pattern` encodes, or raise `BadInput`, naming `parameter`."""
    require_network(pattern, parameter)
    tile_map = decode_tile_map(pattern)
    if tile_map is None:
        raise BadInput(f"{parameter} must be a tile map, got {pattern.summary}; see build_tile_pattern")
    return tile_map
