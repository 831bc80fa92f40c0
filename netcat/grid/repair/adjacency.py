"""Index of a large drawing for local work: the neighbours of each node, and the node at each point."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from netcat.core.arrays import IntArray, copy_read_only
from netcat.core.network import Network
from netcat.grid.geometry import ALL_DIRECTIONS, Point, require_embedding
from netcat.patterns.grid import (
    GRID_LABELS,
    build_grid_pattern_from_arrays,
    extract_edge_arrays,
    get_coordinate_columns,
    has_grid_labels,
)
from netcat.runtime.binary_search import find_lower_bound
from netcat.runtime.jit import compile_kernel, to_unsigned_index


class GridAdjacency(NamedTuple):
    """The nodes of a drawing, sorted by y and then by x.

    Attributes:
        x: The x coordinate of each node, shape (node_count,).
        y: The y coordinate of each node, shape (node_count,).
        neighbours: The node in each direction, or -1. Shape (node_count + spare_node_count, 4).
    """

    x: IntArray
    y: IntArray
    neighbours: IntArray

    def find_nodes(self, points: Collection[Point]) -> IntArray:
        """Return the node at each of `points`, or -1."""
        return _find_nodes(self.x, self.y, np.array(list(points), np.int64).reshape(-1, 2))


def build_adjacency(drawing: Network, spare_node_count: int) -> GridAdjacency:
    """Index `drawing`, and append `spare_node_count` rows without neighbours for nodes to be added later.

    This takes one pass if the drawing is laid out as `grid_pattern` builds it. Any other is rebuilt first.

    Raises:
        BadInput: If `drawing` is not a drawing.
    """
    coordinates = get_coordinate_columns(drawing)
    if coordinates is not None and has_grid_labels(drawing):
        neighbours = np.full((drawing.node_count + spare_node_count, len(ALL_DIRECTIONS)), -1, np.int32)
        label_directions = copy_read_only([2 * GRID_LABELS.index(label) for label in drawing.labels])
        incidence = drawing.hook_offsets, drawing.ends, drawing.label_indices
        node_of_hook = np.zeros(drawing.hook_count + 1, np.uint32)
        if _fill_neighbours(*coordinates, *incidence, label_directions, node_of_hook, neighbours):
            return GridAdjacency(*coordinates, neighbours)
    require_embedding(drawing, "drawing")
    return build_adjacency(build_grid_pattern_from_arrays(*extract_edge_arrays(drawing)), spare_node_count)


@compile_kernel
def _fill_neighbours(
    x: IntArray,
    y: IntArray,
    hook_offsets: IntArray,
    ends: IntArray,
    label_indices: IntArray,
    label_directions: IntArray,
    node_of_hook: IntArray,
    neighbours: IntArray,
) -> bool:
    """Fill `neighbours`, with the zeroed array `node_of_hook` as scratch space.

    Returns:
        Whether the result is valid: the nodes are sorted, and the edges are distinct unit steps.
    """
    is_valid = 2 * len(ends) == hook_offsets[-1]
    for node in range(1, len(x)):
        is_valid &= (y[node - 1] < y[node]) | ((y[node - 1] == y[node]) & (x[node - 1] < x[node]))
        node_of_hook[to_unsigned_index(hook_offsets[node])] = node
    current_node = to_unsigned_index(0)
    for hook in range(len(node_of_hook)):
        current_node = max(current_node, node_of_hook[hook])
        node_of_hook[hook] = current_node
    for edge in range(len(ends)):
        source = node_of_hook[to_unsigned_index(ends[edge, 0])]
        target = node_of_hook[to_unsigned_index(ends[edge, 1])]
        direction = to_unsigned_index(label_directions[to_unsigned_index(label_indices[edge])])
        is_valid &= (x[target] - x[source] == (direction == 0)) & (y[target] - y[source] == (direction != 0))
        is_valid &= neighbours[source, direction] < 0
        neighbours[source, direction] = target
        neighbours[target, to_unsigned_index(direction + 1)] = source
    return is_valid


@compile_kernel
def _find_nodes(x: IntArray, y: IntArray, points: IntArray) -> IntArray:
    nodes = np.empty(len(points), np.int64)
    for index in range(len(points)):
        point_x = points[index, 0]
        point_y = points[index, 1]
        row_start = find_lower_bound(y, 0, len(y), point_y)
        row_stop = find_lower_bound(y, row_start, len(y), point_y + 1)
        node = find_lower_bound(x, row_start, row_stop, point_x)
        nodes[index] = node if node < row_stop and x[node] == point_x else -1
    return nodes
