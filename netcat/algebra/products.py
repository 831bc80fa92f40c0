"""Products. A node of a product is a pair of nodes with a bijection between their hooks."""

import operator
from collections.abc import Callable, Iterator
from functools import lru_cache
from math import factorial, prod

import attrs
import numpy as np

from netcat.algebra.limits import Span, build_pair_labels, compute_hook_ranks
from netcat.algebra.pairing import find_unique_pairs, pair_hookless_nodes
from netcat.algebra.permanent import sum_group_assignments
from netcat.algebra.prenetwork import PreNetwork
from netcat.algebra.product_support import find_product_edge_pairs
from netcat.algebra.size_limit import check_size_limit
from netcat.core.arrays import (
    BoolArray,
    IntArray,
    compute_lengths,
    compute_offsets,
    copy_read_only,
    expand_runs,
    find_unique_rows,
)
from netcat.core.coercion import GrammarLike, convert_to_network
from netcat.core.homomorphism import build_homomorphism_unchecked
from netcat.core.names import Names
from netcat.core.network import Network

MAX_PERMANENT_STATE_COUNT = 100_000  # in counting the bijections between two nodes
MAX_CACHED_BLOCK_SIZE = 5  # Such a block has at most 120 bijections.


@attrs.frozen(eq=False)
class ProductSupport:
    """A product without its bijections: the pairs of edges, hooks and nodes that occur in it.

    Attributes:
        left, right: The factors.
        edges, hooks, nodes: The pairs, as a row of indices into ``left`` and a row into ``right``.
            Hookless nodes are omitted.
        ends: The two hook pairs of each edge pair.
        node_pair_of_hook_pair: The node pair of each hook pair.
        block_positions: The position of each hook pair when each node pair is stored as a k by k block, and
            the blocks are flattened and concatenated.
    """

    left: Network
    right: Network
    edges: IntArray
    hooks: IntArray
    nodes: IntArray
    ends: IntArray
    node_pair_of_hook_pair: IntArray
    block_positions: IntArray

    @classmethod
    def build_from_edge_pairs(cls, left: Network, right: Network, edges: IntArray) -> ProductSupport:
        """Return the support that the pairs ``edges``, shape (2, pair_count), span."""
        hook_columns, ends = find_unique_pairs(
            left.ends[edges[0]].ravel(), right.ends[edges[1]].ravel(), left.hook_count, right.hook_count
        )
        left_hooks, right_hooks = hooks = np.array(hook_columns, np.int64)
        node_columns, node_pairs = find_unique_pairs(
            left.node_of_hook[left_hooks], right.node_of_hook[right_hooks], left.node_count, right.node_count
        )
        nodes = np.array(node_columns, np.int64)
        block_sizes = left.hook_counts[nodes[0]].astype(np.int64)
        block_starts = compute_offsets(block_sizes**2)[node_pairs]
        row_starts = block_starts + compute_hook_ranks(left)[left_hooks] * block_sizes[node_pairs]
        block_positions = row_starts + compute_hook_ranks(right)[right_hooks]
        return cls(left, right, edges, hooks, nodes, ends.reshape(-1, 2), node_pairs, block_positions)

    def iterate_blocks(self, values: IntArray) -> Iterator[tuple[IntArray, IntArray]]:
        """For each k, yield the node pairs with k hooks, and their k by k blocks of ``values``."""
        block_sizes = self.left.hook_counts[self.nodes[0]].astype(np.int64)
        block_offsets = compute_offsets(block_sizes**2)
        flat_blocks = np.zeros(block_offsets[-1], values.dtype)
        flat_blocks[self.block_positions] = values
        for size in np.bincount(block_sizes).nonzero()[0].tolist():
            node_pairs = np.flatnonzero(block_sizes == size)
            positions = block_offsets[node_pairs, None] + np.arange(size * size)
            yield node_pairs, flat_blocks[positions].reshape(-1, size, size)


def product(one: GrammarLike, other: GrammarLike, free_labels: bool = False) -> Span:
    """Build the network whose language is the intersection of two others', with its two projections.

    A node is named ``(n1, n2, b)``, where hook ``i`` of ``n1`` is paired with hook ``b[i]`` of ``n2``;
    a hook is ``(h1, h2, b)`` and an edge ``(e1, e2, b, b')``. Only nodes that survive the removal of bare
    hooks are built.

    Args:
        one: The codomain of the projection ``left``.
        other: The codomain of the projection ``right``.
        free_labels: Whether to pair edges with any labels, and label each pair with its pair of labels.
            By default, paired edges have the same label.

    Raises:
        TooLarge: If the product would have over 30 million nodes, hooks or edges. The message gives the size.

    >>> ring = Network({"n": [1, 2]}, {"e": (1, 2, "H"), "f": (2, 1, "H")})
    >>> list(product(ring, ring).apex.nodes)
    [('n', 'n', (0, 1)), ('n', 'n', (1, 0))]
    """
    left = convert_to_network(one, "one")
    right = convert_to_network(other, "other")
    edge_pairs = np.array(find_product_edge_pairs(left, right, free_labels))
    support = ProductSupport.build_from_edge_pairs(left, right, edge_pairs)

    equal_keys = np.zeros(max(left.node_count, right.node_count), np.int64)
    left_hookless, right_hookless = pair_hookless_nodes(left, right, equal_keys, equal_keys)
    node_pairs, bijection_indices, bijections = _enumerate_product_nodes(support)
    left_nodes = np.concatenate([support.nodes[0][node_pairs], left_hookless])
    right_nodes = np.concatenate([support.nodes[1][node_pairs], right_hookless])
    bijection_indices = np.concatenate([bijection_indices, np.full(len(left_hookless), len(bijections))])
    bijections.append(())

    copies = PreNetwork.copy_nodes(left, left_nodes)
    node_of_hook = copies.node_of_hook
    left_hooks = copies.maps[1]
    flat_bijections = np.fromiter((rank for bijection in bijections for rank in bijection), np.int64)
    bijection_starts = compute_offsets(compute_lengths(bijections))[bijection_indices]
    right_ranks = flat_bijections[bijection_starts[node_of_hook] + compute_hook_ranks(left)[left_hooks]]
    right_hooks = right.hook_offsets[right_nodes][node_of_hook] + right_ranks

    (left_edges, right_edges), ends = _enumerate_product_edges(
        support, left_hooks, right_hooks, len(left_nodes)
    )
    if free_labels:
        label_indices, labels = build_pair_labels(left, right, left_edges, right_edges)
    else:
        label_indices, labels = left.label_indices[left_edges], left.labels

    left_maps = list(map(copy_read_only, (left_nodes, left_hooks, left_edges)))
    right_maps = list(map(copy_read_only, (right_nodes, right_hooks, right_edges)))
    node_tags = Names.build_from_values(bijections).take(bijection_indices)
    suffixes = (
        [node_tags],
        [node_tags.take(node_of_hook)],
        [node_tags.take(nodes) for nodes in node_of_hook[ends].T],
    )
    left_names = map(Names.take, left.element_names, left_maps)
    right_names = map(Names.take, right.element_names, right_maps)
    names = [
        Names.build_from_parts(*pair, *suffix) for *pair, suffix in zip(left_names, right_names, suffixes)
    ]
    apex = Network.from_arrays(copies.hook_counts, ends, label_indices, labels, *names)
    return Span(
        build_homomorphism_unchecked(apex, left, *left_maps),
        build_homomorphism_unchecked(apex, right, *right_maps),
    )


def _enumerate_product_nodes(support: ProductSupport) -> tuple[IntArray, IntArray, list[tuple[int, ...]]]:
    """Return each product node's node pair, the index of its bijection in a list, and that list."""
    # Node pairs with the same block of supported hook pairs have the same bijections.
    block_indices = np.empty(support.nodes.shape[1], np.int64)
    distinct_blocks: list[BoolArray] = []
    for node_pairs, blocks in support.iterate_blocks(np.ones(support.hooks.shape[1], bool)):
        packed_blocks = np.packbits(blocks.reshape(len(node_pairs), -1), axis=1)
        keys = packed_blocks.view(f"V{packed_blocks.shape[1]}")[:, 0]
        _, first_indices, group_indices = np.unique(keys, return_index=True, return_inverse=True)
        block_indices[node_pairs] = len(distinct_blocks) + group_indices
        distinct_blocks.extend(blocks[first_indices])

    bijection_counts = list(map(_count_bijections, distinct_blocks))
    node_counts = list(map(operator.mul, bijection_counts, np.bincount(block_indices).tolist()))
    check_size_limit(sum(node_counts), "nodes")
    check_size_limit(sum(count * len(block) for count, block in zip(node_counts, distinct_blocks)), "hooks")
    node_pairs, ranks = expand_runs(np.array(bijection_counts, np.int64)[block_indices])
    bijections = [bijection for block in distinct_blocks for bijection in _list_bijections(block)]
    return node_pairs, compute_offsets(bijection_counts)[block_indices[node_pairs]] + ranks, bijections


def _enumerate_product_edges(
    support: ProductSupport, left_hooks: IntArray, right_hooks: IntArray, node_count: int
) -> tuple[IntArray, IntArray]:
    """Return each product edge's edge pair, shape (2, edge_count), and its ends, shape (edge_count, 2).

    An edge pair joins every product hook over its first hook pair to every product hook over its second.
    """
    stride = support.right.hook_count
    pair_keys = support.hooks[0] * stride + support.hooks[1]
    hook_pairs = pair_keys.searchsorted(left_hooks * stride + right_hooks)
    fibre_sizes = np.bincount(hook_pairs)
    end_fibre_sizes = fibre_sizes[support.ends]
    copy_counts = end_fibre_sizes.prod(axis=1)
    check_size_limit(int(copy_counts.sum(dtype=object)), f"edges on {node_count:,} nodes")
    edge_pairs, ranks = expand_runs(copy_counts)
    end_ranks = np.stack(np.divmod(ranks, end_fibre_sizes[edge_pairs, 1]), axis=1)
    ends = hook_pairs.argsort(kind="stable")[
        compute_offsets(fibre_sizes)[support.ends[edge_pairs]] + end_ranks
    ]
    return support.edges[:, edge_pairs], ends


def _cache_small_blocks[Result](function: Callable[[BoolArray], Result]) -> Callable[[BoolArray], Result]:
    """Return ``function`` with a cache for small blocks, which recur in the products of small networks."""

    @lru_cache(1024)
    def apply_to_bytes(data: bytes, size: int) -> Result:
        return function(np.frombuffer(data, bool).reshape(size, size))

    def apply_to_block(block: BoolArray) -> Result:
        is_small = len(block) <= MAX_CACHED_BLOCK_SIZE
        return apply_to_bytes(block.tobytes(), len(block)) if is_small else function(block)

    return apply_to_block


@_cache_small_blocks
def _count_bijections(block: BoolArray) -> int:
    """Return the permanent of ``block``."""
    first_columns, column_groups = find_unique_rows(*block)
    group_sizes = np.bincount(column_groups).tolist()
    rows = ([(group, 1) for group in row.nonzero()[0].tolist()] for row in block[:, first_columns])
    assignment_count = sum_group_assignments(
        rows,
        group_sizes,
        unit=1,
        add=operator.add,
        multiply=operator.mul,
        max_state_count=MAX_PERMANENT_STATE_COUNT,
    )
    return (assignment_count or 0) * prod(map(factorial, group_sizes))


@_cache_small_blocks
def _list_bijections(block: BoolArray) -> list[tuple[int, ...]]:
    """Return the permutations ``b`` with ``block[i, b[i]]`` true for every ``i``, in lexicographic order."""
    prefixes = np.zeros((1, 0), np.int32)
    is_free = np.ones((1, len(block)), bool)
    for row_index, row in enumerate(block):
        prefix_indices, columns = (is_free & row).nonzero()
        prefixes = np.column_stack([prefixes[prefix_indices], columns])
        is_free = is_free[prefix_indices]
        is_free[np.arange(len(is_free)), columns] = False
        is_reachable = block[row_index + 1 :].any(axis=0)
        is_extensible = ~(is_free & ~is_reachable).any(axis=1)
        prefixes = prefixes[is_extensible]
        is_free = is_free[is_extensible]
    return list(map(tuple, prefixes.tolist()))
