"""Drawings: patterns in the image grid (section 3.1). An H edge points right, and a V edge points up.

Direction `2 * axis + side` is that side's end of an edge along that axis, so `direction ^ 1` is the opposite
direction. This is the only module that reads coordinates out of element names.
"""

from collections.abc import Iterable
from functools import partial
from itertools import product
from operator import index, itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.sparse.csgraph import breadth_first_order

from netcat.algebra.components import build_sparse_adjacency, label_components
from netcat.core.arrays import BoolArray, IntArray, copy_read_only
from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.core.names import Names, NameSlice
from netcat.core.network import Network, build_network_unchecked, wrap_network_arrays
from netcat.patterns.strings import is_string

type GridEdge = tuple[int, int, str]

GRID_LABELS = "H", "V"
DIRECTIONS = "right", "left", "up", "down"
DIRECTION_VECTORS = (1, 0), (-1, 0), (0, 1), (0, -1)
MAX_COORDINATE = 2**29
LIGHT_BOX_CHARACTERS = " ╶╴─╵└┘┴╷┌┐┬│├┤┼"  # Indexed by direction mask: bit `d` is set for direction `d`.

# A hook key packs y, x + MAX_COORDINATE and the direction, so that sorting the keys groups hooks by node.
_X_SHIFT = 2
_Y_SHIFT = 33
_X_MASK = 2**31 - 1
# The key of an edge's second hook minus the key of its first hook, for H and for V.
_SECOND_HOOK_KEY_OFFSETS = np.array([(1 << _X_SHIFT) + 1, (1 << _Y_SHIFT) + 1])


class GridEmbedding(NamedTuple):
    """The coordinates of the nodes of a drawing, each of shape (node_count,)."""

    x: IntArray
    y: IntArray


class RowBlock(NamedTuple):
    """A drawing cut out of a page and translated to the origin, with its bounds on the page."""

    pattern: Network
    left_column: int
    bottom_row: int
    top_row: int


def grid_pattern(edges: Iterable[GridEdge]) -> Network:
    """Build the drawing with the given unit edges.

    A node is named `(x, y)`, a hook `(x, y, direction)`, and an edge `(x, y, label)`.

    Args:
        edges: Triples `(x, y, "H")` for the edge that points right from (x, y), and `(x, y, "V")` for the
            edge that points up. Order and repetition do not matter.

    >>> grid_pattern([(0, 0, "H"), (1, 0, "V")]).nodes[1, 0]
    ((1, 0, 'left'), (1, 0, 'up'))
    """
    edges = edges if isinstance(edges, list | tuple) else list(edges)
    try:
        x = np.fromiter(map(index, map(itemgetter(0), edges)), np.int64, len(edges))
        y = np.fromiter(map(index, map(itemgetter(1), edges)), np.int64, len(edges))
        vertical = np.fromiter((GRID_LABELS.index(label) for _, _, label in edges), np.int8, len(edges))
    except TypeError, ValueError, LookupError, OverflowError:
        invalid_value = next((edge for edge in edges if not _is_grid_edge(edge)), edges)
        raise BadInput(
            f"edges must contain (x, y, 'H' or 'V') with integer x and y, got {format_value(invalid_value)}"
        ) from None
    return build_grid_pattern_from_arrays(x, y, vertical)


def _is_grid_edge(edge: object) -> bool:
    match edge:
        case (int(x), int(y), "H" | "V"):
            return max(abs(x), abs(y)) <= MAX_COORDINATE
    return False


def build_grid_pattern_from_arrays(x: ArrayLike, y: ArrayLike, vertical: ArrayLike) -> Network:
    """Build a drawing as `grid_pattern` does, from arrays of shape (edge_count,).

    Args:
        x: The x coordinate of each edge's first node.
        y: The y coordinate of each edge's first node.
        vertical: Whether each edge is labelled V.
    """
    x = np.asarray(x, np.int64)
    y = np.asarray(y, np.int64)
    _check_coordinate_range(np.array([x, y]))
    first_hook_keys = y << _Y_SHIFT | (x + MAX_COORDINATE) << _X_SHIFT | np.asarray(vertical, np.int8) << 1
    first_hook_keys.sort()
    first_hook_keys = first_hook_keys[_find_run_boundaries(first_hook_keys)[:-1]]
    edge_count = len(first_hook_keys)
    axes = copy_read_only(first_hook_keys >> 1 & 1)

    hook_keys = np.concatenate([first_hook_keys, first_hook_keys + _SECOND_HOOK_KEY_OFFSETS[axes]])
    sort_order = hook_keys.argsort(kind="stable")
    hook_of_end = np.empty(len(hook_keys), np.int32)
    hook_of_end[sort_order] = np.arange(len(hook_keys), dtype=np.int32)
    hook_keys = hook_keys[sort_order]
    del sort_order  # Lowers the peak memory use.

    hook_offsets = _find_run_boundaries(hook_keys >> _X_SHIFT).nonzero()[0]
    hook_x = copy_read_only((hook_keys >> _X_SHIFT & _X_MASK) - MAX_COORDINATE)
    hook_y = copy_read_only(hook_keys >> _Y_SHIFT)

    def select_coordinate_columns(hooks: IntArray) -> tuple[tuple[type, IntArray], ...]:
        return (int, copy_read_only(hook_x[hooks])), (int, copy_read_only(hook_y[hooks]))

    node_names = Names(select_coordinate_columns(hook_offsets[:-1]))
    hook_names = Names(((int, hook_x), (int, hook_y), (DIRECTIONS, copy_read_only(hook_keys & 3))))
    edge_names = Names((*select_coordinate_columns(hook_of_end[:edge_count]), (GRID_LABELS, axes)))

    vertical_count = np.count_nonzero(axes)
    used_labels = ("H",) * int(vertical_count < edge_count) + ("V",) * int(vertical_count > 0)
    label_indices = axes if "H" in used_labels else np.zeros_like(axes)
    ends = hook_of_end.reshape(2, -1).T
    return build_network_unchecked(
        hook_offsets, ends, label_indices, used_labels, node_names, hook_names, edge_names
    )


def _check_coordinate_range(coordinates: IntArray) -> None:
    # Viewed as unsigned, a coordinate below the range is above it, so one comparison tests both bounds.
    shifted = (coordinates + MAX_COORDINATE).view(np.uint64)
    if shifted.max(initial=0) > 2 * MAX_COORDINATE:
        invalid_value = int(coordinates.flat[shifted.argmax()])
        raise BadInput(f"grid coordinates must be within ±{MAX_COORDINATE:,}, got {invalid_value:,}")


def _find_run_boundaries(sorted_keys: IntArray) -> BoolArray:
    """Return whether each of the `len(sorted_keys) + 1` gaps starts or ends a run of equal keys."""
    is_boundary = np.ones(len(sorted_keys) + 1, bool)
    is_boundary[1:-1] = sorted_keys[1:] != sorted_keys[:-1]
    return is_boundary


def decode_grid_label(label: object) -> tuple[int, tuple[Any, ...]] | None:
    """Return the axis of an edge with `label`, and the tile that it carries in a tuple of length 0 or 1.

    >>> decode_grid_label("H"), decode_grid_label(("V", "#")), decode_grid_label("x")
    ((0, ()), (1, ('#',)), None)
    """
    match label:
        case "H" | "V":
            return GRID_LABELS.index(label), ()
        case (("H" | "V") as axis_label, tile):
            return GRID_LABELS.index(axis_label), (tile,)
    return None


def has_grid_labels(network: Network) -> bool:
    """Return whether every edge of `network` is labelled H or V."""
    return set(network.labels) <= set(GRID_LABELS)


def build_vertical_mask(network: Network) -> BoolArray:
    """Return whether each edge of `network` is labelled V."""
    return np.array([label == "V" for label in network.labels], bool)[network.label_indices]


def get_grid_embedding(pattern: Network, *, embed_strings: bool = False) -> GridEmbedding | None:
    """Return coordinates that draw a pattern in the grid, or None if there are none.

    If the node names are such coordinates, they are returned. Otherwise the coordinates are recovered from
    the H and V edges, in near-linear time. That fixes each connected component up to translation, so the
    components are placed from left to right on the x axis, with an empty column between them.

    Args:
        pattern: Any network.
        embed_strings: Whether to recover coordinates for a string over the symbols H and V, which is
            isomorphic to a drawing. Pass True if the pattern is known to be a drawing.

    >>> square = grid_pattern([(5, 5, "H"), (5, 6, "H"), (5, 5, "V"), (6, 5, "V")])
    >>> get_grid_embedding(square).x.tolist(), get_grid_embedding(square.renamed()).x.tolist()
    ([5, 6, 5, 6], [0, 1, 0, 1])
    """
    if not pattern.is_pattern or not has_grid_labels(pattern):
        return None
    named_embedding = get_named_embedding(pattern)
    if named_embedding is not None:
        return named_embedding
    if not pattern.edge_count or (not embed_strings and is_string(pattern)):
        return None
    return _recover_embedding(pattern)


def get_named_embedding(pattern: Network) -> GridEmbedding | None:
    """Return the node names of `pattern` as coordinates, or None unless they draw it in the grid."""
    if not pattern.is_pattern or not has_grid_labels(pattern):
        return None
    embedding = get_coordinate_columns(pattern)
    if embedding is None:
        names = pattern.node_names
        if not all(type(name) is tuple and _is_grid_edge((*name, "H")) for name in names):
            return None
        embedding = GridEmbedding(*np.array(names.values, np.int32).reshape(-1, 2).T)
    return embedding if _has_distinct_unit_edges(pattern, embedding) else None


def get_coordinate_columns(pattern: Network) -> GridEmbedding | None:
    """Return the node names of `pattern` if they are stored as two integer arrays, or else None.

    This takes constant time, and does not check that the coordinates agree with the edges.
    """
    match pattern.node_names.columns:
        case ((x_table, x), (y_table, y)) if x_table is int and y_table is int:
            assert x is not None and y is not None
            return GridEmbedding(x, y)
    return None


def _has_distinct_unit_edges(pattern: Network, embedding: GridEmbedding) -> bool:
    """Return whether each edge is the unit step that its label names, and no two edges coincide."""
    x, y = embedding
    sources, targets = pattern.edge_nodes.T
    vertical = build_vertical_mask(pattern)
    if (x[targets] - x[sources] != ~vertical).any() or (y[targets] - y[sources] != vertical).any():
        return False
    return bool(np.bincount(2 * sources + vertical).max(initial=0) <= 1)


def _recover_embedding(pattern: Network) -> GridEmbedding | None:
    """Compute coordinates from the edges. Return None if a cycle does not close or two nodes coincide."""
    component_of_node = label_components(pattern)
    roots = np.unique(component_of_node, return_index=True)[1]
    coordinates = _compute_offsets_from_roots(pattern, roots)

    lower_corners = np.zeros((len(roots), 2), np.int64)
    np.minimum.at(lower_corners, component_of_node, coordinates)
    coordinates -= lower_corners[component_of_node]
    x, y = coordinates.T
    strides = np.zeros(len(roots), np.int64)
    np.maximum.at(strides, component_of_node, x + 2)
    x += (strides.cumsum() - strides)[component_of_node]

    point_keys = np.sort(y << 32 | x)
    if (point_keys[1:] == point_keys[:-1]).any():
        return None
    embedding = GridEmbedding(copy_read_only(x), copy_read_only(y))
    return embedding if _has_distinct_unit_edges(pattern, embedding) else None


def _compute_offsets_from_roots(pattern: Network, roots: IntArray) -> IntArray:
    """Sum the edge vectors along a spanning forest, given one root in each connected component.

    Returns:
        The position of each node relative to its root, shape (node_count, 2).
    """
    sources, targets = pattern.edge_nodes.T
    super_root = pattern.node_count
    adjacency = build_sparse_adjacency(
        super_root + 1, np.append(sources, np.full(len(roots), super_root)), np.append(targets, roots)
    )
    ancestors = breadth_first_order(adjacency, super_root, directed=False)[1]
    ancestors[super_root] = super_root

    axes = build_vertical_mask(pattern).astype(np.intp)
    offsets = np.zeros((super_root + 1, 2), np.int64)
    for parents, children, sign in (sources, targets, 1), (targets, sources, -1):
        is_tree_edge = ancestors[children] == parents
        offsets[children[is_tree_edge], axes[is_tree_edge]] = sign
    # Pointer jumping: each pass doubles the length of the path that an offset covers.
    while (ancestors != super_root).any():
        offsets += offsets[ancestors]
        ancestors = ancestors[ancestors]
    return offsets[:super_root]


def compute_hook_directions(grammar: Network) -> list[set[int]]:
    """Return the directions in which each hook of `grammar` can point, as indices into `DIRECTIONS`."""
    directions: list[set[int]] = [set() for _ in range(grammar.hook_count)]
    decoded_labels = list(map(decode_grid_label, grammar.labels))
    for (first_hook, second_hook), label_index in zip(grammar.ends.tolist(), grammar.label_indices.tolist()):
        if (decoded_label := decoded_labels[label_index]) is not None:
            axis, _ = decoded_label
            directions[first_hook].add(2 * axis)
            directions[second_hook].add(2 * axis + 1)
    return directions


def list_node_placements(grammar: Network) -> list[list[tuple[int, ...]]]:
    """Return, for each node of `grammar`, every way to point its hooks in distinct directions.

    A placement gives the direction of each of the node's hooks, in order. A node without hooks has none.

    >>> list_node_placements(Network({"n": ["in", "out"]}, {"e": ("out", "in", "H")}))
    [[(1, 0)]]
    """
    hook_directions = list(map(sorted, compute_hook_directions(grammar)))
    placements = []
    for first_hook, hook_count in zip(grammar.hook_offsets.tolist(), grammar.hook_counts.tolist()):
        fits_grid = 0 < hook_count <= len(DIRECTIONS)
        choices = product(*hook_directions[first_hook : first_hook + hook_count]) if fits_grid else ()
        placements.append([choice for choice in choices if len(set(choice)) == hook_count])
    return placements


def list_node_direction_masks(grammar: Network) -> list[list[int]]:
    """Return, for each node of `grammar`, the sorted direction masks of its placements.

    >>> [[mask]] = list_node_direction_masks(Network({"n": ["in", "out"]}, {"e": ("out", "in", "H")}))
    >>> LIGHT_BOX_CHARACTERS[mask]
    '─'
    """
    return [
        sorted({sum(1 << direction for direction in placement) for placement in placements})
        for placements in list_node_placements(grammar)
    ]


def extract_edge_arrays(pattern: Network) -> tuple[IntArray, IntArray, BoolArray]:
    """Return the arguments from which `build_grid_pattern_from_arrays` builds the drawing `pattern`.

    Raises:
        BadInput: If `pattern` has no embedding in the grid.
    """
    embedding = get_grid_embedding(pattern, embed_strings=True)
    if embedding is None:
        raise BadInput(
            f"pattern must have an embedding in the grid, got {pattern.summary}, which is not a drawing"
        )
    sources = pattern.node_of_hook[pattern.ends[:, 0]]
    return embedding.x[sources], embedding.y[sources], build_vertical_mask(pattern)


def grid_edges(pattern: Network) -> list[GridEdge]:
    """Return the edges `(x, y, label)` of a drawing. This is the inverse of `grid_pattern`.

    Args:
        pattern: A drawing. If its node names are not coordinates, the coordinates are recovered from its
            edges, with the lower left corner at the origin.
    """
    columns = (column.tolist() for column in extract_edge_arrays(pattern))
    return [(x, y, GRID_LABELS[vertical]) for x, y, vertical in zip(*columns)]


def split_into_row_blocks(page: Network, block_of_row: IntArray) -> list[RowBlock]:
    """Cut a drawing into blocks of consecutive rows, each equal to what `grid_pattern` builds for it.

    A drawing lists its elements from the bottom up, so those of a block are consecutive. The arithmetic is
    done once for the whole page, and each block then costs a few slices.

    Args:
        page: A non-empty result of `build_grid_pattern_from_arrays`, in which row `r` has `y == -r`.
        block_of_row: The non-negative block index of each row. No edge may join two blocks.

    Returns:
        The non-empty blocks, from the bottom of the page to the top.
    """
    element_names = page.element_names
    x_columns = [np.asarray(names.columns[0][1]) for names in element_names]
    y_columns = [np.asarray(names.columns[1][1]) for names in element_names]
    element_offsets = [np.diff(block_of_row[-y], prepend=-1, append=-1).nonzero()[0] for y in y_columns]
    node_offsets, hook_offsets, edge_offsets = element_offsets
    min_x = np.minimum.reduceat(x_columns[0], node_offsets[:-1])
    min_y = y_columns[0][node_offsets[:-1]]
    max_y = y_columns[0][node_offsets[1:] - 1]

    name_slices = []
    for names, x, y, offsets in zip(element_names, x_columns, y_columns, element_offsets):
        local_x = copy_read_only(x - min_x.repeat(np.diff(offsets)))
        local_y = copy_read_only(y - min_y.repeat(np.diff(offsets)))
        local_names = Names(((int, local_x), (int, local_y), *names.columns[2:]))
        name_slices.append(map(partial(NameSlice, local_names), offsets[:-1].tolist(), offsets[1:].tolist()))

    edge_counts = np.diff(edge_offsets)
    axes = np.asarray(page.edge_names.columns[2][1])
    min_axes = np.minimum.reduceat(axes, edge_offsets[:-1])
    max_axes = np.maximum.reduceat(axes, edge_offsets[:-1])
    label_indices = copy_read_only(axes - min_axes.repeat(edge_counts))
    ends = copy_read_only(page.ends - hook_offsets[:-1].astype(np.int32).repeat(edge_counts)[:, None])
    # The hook offsets of a block have one more entry than it has nodes.
    padded_offsets = np.insert(page.hook_offsets[:-1], node_offsets[1:], hook_offsets[1:])
    local_offsets = copy_read_only(padded_offsets - hook_offsets[:-1].repeat(np.diff(node_offsets) + 1))
    offset_bounds = (node_offsets + np.arange(len(node_offsets))).tolist()
    edge_bounds = edge_offsets.tolist()

    patterns = []
    block_rows = zip(min_axes.tolist(), max_axes.tolist(), *name_slices)
    for block, (min_axis, max_axis, *block_names) in enumerate(block_rows):
        edges = slice(edge_bounds[block], edge_bounds[block + 1])
        block_offsets = local_offsets[offset_bounds[block] : offset_bounds[block + 1]]
        labels = GRID_LABELS[min_axis : max_axis + 1]
        pattern = wrap_network_arrays(block_offsets, ends[edges], label_indices[edges], labels, *block_names)
        patterns.append(pattern)
    return list(map(RowBlock, patterns, min_x.tolist(), (-min_y).tolist(), (-max_y).tolist()))
