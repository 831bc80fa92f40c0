"""The edits that a repair may make: to the edges of a drawing, or to the tiles of a map."""

from collections.abc import Collection
from typing import Any, Protocol

import numpy as np

from netcat.core.arrays import IntArray
from netcat.core.budget import SearchBudget
from netcat.core.errors import BadInput
from netcat.core.network import Network
from netcat.grid.encoding import GridEncoding
from netcat.grid.geometry import ALL_DIRECTIONS, BoxSize, Point, get_neighbour
from netcat.grid.repair.adjacency import build_adjacency
from netcat.grid.repair.conflicts import ConflictDetector
from netcat.grid.repair.maxsat import solve_maxsat
from netcat.grid.repair.result import Edit, Region, TileEdit
from netcat.grid.tiles import NO_VALUE, build_tile_set
from netcat.patterns.grid import GRID_LABELS
from netcat.patterns.tiles import lay_out_nodes, require_tile_map


class Editor(Protocol):
    """A pattern under repair, with the detector of its conflicts. It has a `period` if it wraps around."""

    detector: ConflictDetector
    period: BoxSize | None

    def find_nodes(self, points: Collection[Point]) -> IntArray:
        """Return the detector's node at each of `points`, or -1."""

    def locate_nodes(self, nodes: list[int]) -> set[Point]:
        """Return the points of the detector's `nodes`."""

    def solve_region(self, region: Region, budget: SearchBudget) -> list[Any]:
        """Return the fewest edits of the original pattern after which every point of `region` has a tile."""

    def apply_edits(self, current_edits: set[Any]) -> dict[int, list[int]]:
        """Replace the applied edits by `current_edits`, and return the neighbours of each affected node."""


class DrawingEditor:
    """The `Editor` that inserts and deletes the edges of `drawing`."""

    def __init__(self, drawing: Network, grammar: Network, spare_node_count: int) -> None:
        self.period: BoxSize | None = None
        self._grammar = grammar
        self._adjacency = build_adjacency(drawing, spare_node_count)
        self.detector = ConflictDetector(self._adjacency.neighbours, build_tile_set(grammar))
        self._applied_edits: set[Edit] = set()
        self._added_node_by_point: dict[Point, int] = {}

    def locate_nodes(self, nodes: list[int]) -> set[Point]:
        """Return the points of the original or added `nodes`."""
        x, y, _ = self._adjacency
        added_points = list(self._added_node_by_point)
        return {
            (int(x[node]), int(y[node])) if node < len(x) else added_points[node - len(x)] for node in nodes
        }

    def solve_region(self, region: Region, budget: SearchBudget) -> list[Edit]:
        """Return the fewest edits of the original drawing after which every point of `region` has a tile."""
        encoding = GridEncoding(self._grammar, sorted(region), closed=False)
        nodes = self.find_nodes(encoding.points)
        has_edge = (self.detector.state.neighbours[nodes] >= 0) & (nodes[:, None] >= 0)
        # For each possible edit, as a tuple of its fields, the literal that is true if it is not made.
        soft_literals: dict[tuple[int, int, str, bool], int] = {}
        for point, has_edge_by_direction in zip(encoding.points, has_edge.tolist()):
            for direction, is_present in enumerate(has_edge_by_direction):
                x, y = get_neighbour(point, direction) if direction & 1 else point
                if direction & 1 and (x, y) in region:
                    continue  # The edge is handled at its first node.
                label = GRID_LABELS[direction >> 1]
                is_original = is_present != (Edit(x, y, label, is_present) in self._applied_edits)
                edge_literal = encoding.encode_edge(point, direction)
                soft_literals[x, y, label, not is_original] = edge_literal if is_original else -edge_literal
        solve_maxsat(encoding, soft_literals.values(), budget)
        return [Edit(*fields) for fields, literal in soft_literals.items() if not encoding.is_true(literal)]

    def find_nodes(self, points: Collection[Point]) -> IntArray:
        """Return the original or added node at each of `points`, or -1."""
        added_nodes = np.array([self._added_node_by_point.get(point, -1) for point in points], int)
        return np.maximum(self._adjacency.find_nodes(points), added_nodes)

    def apply_edits(self, current_edits: set[Edit]) -> dict[int, list[int]]:
        """Record `current_edits` as applied, and return the new neighbours of each affected node."""
        changed_edits = current_edits ^ self._applied_edits
        self._applied_edits = current_edits
        points = sorted({point for edit in changed_edits for point in edit.ends})
        node_by_point = dict(zip(points, self.find_nodes(points).tolist()))
        neighbours_by_node = {}
        for point in points:
            if node_by_point[point] >= 0:
                neighbours = self.detector.state.neighbours[node_by_point[point]].tolist()
            else:
                node_by_point[point] = len(self._adjacency.x) + len(self._added_node_by_point)
                self._added_node_by_point[point] = node_by_point[point]
                neighbours = [-1] * len(ALL_DIRECTIONS)
            neighbours_by_node[node_by_point[point]] = neighbours
        for edit in changed_edits:
            source, target = (node_by_point[point] for point in edit.ends)
            is_present = edit.inserted == (edit in current_edits)  # A withdrawn edit has the opposite effect.
            neighbours_by_node[source][edit.direction] = target if is_present else -1
            neighbours_by_node[target][edit.direction ^ 1] = source if is_present else -1
        return neighbours_by_node


class TileEditor:
    """The `Editor` that changes the tiles of the map `pattern`."""

    def __init__(self, pattern: Network, grammar: Network) -> None:
        tile_map = require_tile_map(pattern, "drawing")
        self._grammar = grammar
        self._tile_map = tile_map
        self._tiles = build_tile_set(grammar)
        height, width = tile_map.indices.shape
        self.period: BoxSize | None = (width, height) if tile_map.wrap else None
        self._layout = lay_out_nodes(width, height, tile_map.wrap)
        self._node_grid = np.full((width + 2, height + 2), -1)
        self._node_grid[self._layout.x + 1, self._layout.y + 1] = np.arange(len(self._layout.x))
        self._index_by_value = {value: index for index, value in enumerate(self._tiles.values)}
        value_indices = [
            self._index_by_value.get(value, len(self._tiles.values)) for value in tile_map.values
        ]
        self._original_values = np.full(len(self._layout.x), NO_VALUE)
        self._original_values[: width * height] = np.take(value_indices, tile_map.indices.ravel())
        self.detector = ConflictDetector(self._layout.neighbours, self._tiles)
        self.detector.state.values[:] = self._original_values
        self._applied_edits: set[TileEdit] = set()

    def find_nodes(self, points: Collection[Point]) -> IntArray:
        """Return the cell or frame node at each of `points`, or -1."""
        indices = np.array(list(points), int).reshape(-1, 2) + 1
        # An index beyond the frame is replaced by that of a corner, where there is no node.
        indices[((indices < 0) | (indices >= self._node_grid.shape)).any(axis=1)] = 0
        return self._node_grid[indices[:, 0], indices[:, 1]]

    def locate_nodes(self, nodes: list[int]) -> set[Point]:
        """Return the points of `nodes`."""
        return set(zip(self._layout.x[nodes].tolist(), self._layout.y[nodes].tolist()))

    def solve_region(self, region: Region, budget: SearchBudget) -> list[TileEdit]:
        """Return the fewest changes of the original map after which every node in `region` has a tile."""
        tiles, tile_map = self._tiles, self._tile_map
        points = sorted(region)
        node_by_point = {
            point: node for point, node in zip(points, self.find_nodes(points).tolist()) if node >= 0
        }
        encoding = GridEncoding(self._grammar, node_by_point, closed=False, period=self.period)
        soft_literals = {}
        for point, node in node_by_point.items():
            mask = int((self._layout.neighbours[node] >= 0) @ (1 << np.array(ALL_DIRECTIONS)))
            value = self._original_values[node]
            fitting_tiles = [
                tile for tile in tiles.tiles_by_mask[mask] if (tiles.value_indices[tile] < 0) == (value < 0)
            ]
            encoding.add_clause([encoding.encode_occupied(point, fitting_tiles)])
            if value != NO_VALUE:
                same_tiles = tiles.tiles_by_value[value] if value < len(tiles.values) else []
                soft_literals[point] = encoding.encode_occupied(point, same_tiles)
        if not encoding.solve_within_budget(budget):
            height, width = tile_map.indices.shape
            raise BadInput(
                f"the grammar accepts no tile map of {width} by {height} cells, so there is no repair"
            )
        solve_maxsat(encoding, soft_literals.values(), budget)
        return [
            TileEdit(
                *point,
                tile_map.values[tile_map.indices.flat[node_by_point[point]]],
                tiles.values[tiles.value_indices[encoding.get_tile(point)]],
            )
            for point, literal in soft_literals.items()
            if not encoding.is_true(literal)
        ]

    def apply_edits(self, current_edits: set[TileEdit]) -> dict[int, list[int]]:
        """Record `current_edits` as applied, and return the neighbours of each cell whose tile changes."""
        changed_nodes = self.find_nodes([(edit.x, edit.y) for edit in current_edits ^ self._applied_edits])
        self._applied_edits = current_edits
        values = self.detector.state.values
        values[changed_nodes] = self._original_values[changed_nodes]
        for edit in current_edits:
            values[self._node_grid[edit.x + 1, edit.y + 1]] = self._index_by_value[edit.new]
        return {node: self._layout.neighbours[node].tolist() for node in changed_nodes.tolist()}
