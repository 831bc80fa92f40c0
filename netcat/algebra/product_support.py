"""The pairs of hooks that occur in the product of two networks, found without building it.

A pair is *active* while it has a pair of edges to another active pair, and lies in a bijection of active
pairs between its two nodes. Bipartite matching decides the second condition, so no cost here grows with k!.
"""

from typing import NamedTuple

import numpy as np

from netcat.algebra.bipartite_matching import WORKSPACE_ROW_COUNT, filter_options
from netcat.algebra.size_limit import check_size_limit
from netcat.core.arrays import BoolArray, IntArray, compute_offsets
from netcat.core.errors import TooLarge
from netcat.core.network import Network
from netcat.runtime.jit import compile_when_profitable

MAX_CANDIDATE_PAIR_COUNT = 2**31  # pairs of hooks, at one byte each
MAX_COUNTED_EDGE_PAIRS = 10**9  # far above the size limit of a product, so counting can stop


class IncidenceIndex(NamedTuple):
    """The edge-ends of a network, sorted by hook and then by directed label.

    Attributes:
        hook_offsets, node_of_hook: As in ``Network``.
        end_offsets: Hook ``h`` has the edge-ends ``range(end_offsets[h], end_offsets[h + 1])``.
        directed_labels: Twice the label index of each edge-end, plus 1 for a second end.
        opposite_hooks: The hook at the other end of each edge-end.
        edges: The edge of each edge-end.
    """

    hook_offsets: IntArray
    node_of_hook: IntArray
    end_offsets: IntArray
    directed_labels: IntArray
    opposite_hooks: IntArray
    edges: IntArray


def find_product_edge_pairs(
    left: Network, right: Network, free_labels: bool = False
) -> tuple[IntArray, IntArray]:
    """Return the pairs of edges that occur in the product. Time and memory follow the number of hook pairs.

    Args:
        left: The first factor.
        right: The second factor.
        free_labels: Whether edges with different labels are paired too.
    """
    candidate_count = max(left.hook_count * right.hook_count, left.node_count * right.node_count)
    if candidate_count > MAX_CANDIDATE_PAIR_COUNT:
        raise TooLarge(
            f"there are {candidate_count:,} pairs of hooks or nodes to try; "
            f"the limit is {MAX_CANDIDATE_PAIR_COUNT:,}"
        )
    index_by_label = {
        label: 0 if free_labels else index for index, label in enumerate(left.labels + right.labels)
    }
    left_index = _build_incidence_index(left, index_by_label)
    right_index = _build_incidence_index(right, index_by_label)
    is_active = left.hook_counts[left.node_of_hook, None] == right.hook_counts[right.node_of_hook]
    max_hook_count = int(min(left.hook_counts.max(initial=0), right.hook_counts.max(initial=0)))
    _deactivate_unsupported_pairs(left_index, right_index, is_active, max_hook_count)

    check_size_limit(np.count_nonzero(is_active), "hooks or more")
    hook_pairs = np.array(np.divmod(np.flatnonzero(is_active), max(right.hook_count, 1)))
    pair_count = _write_edge_pairs(left_index, right_index, is_active, hook_pairs, np.empty((2, 0), np.int64))
    check_size_limit(pair_count, "edges or more")
    edge_pairs = np.empty((2, pair_count), np.int64)
    _write_edge_pairs(left_index, right_index, is_active, hook_pairs, edge_pairs)
    return edge_pairs[0], edge_pairs[1]


def _build_incidence_index(network: Network, index_by_label: dict[object, int]) -> IncidenceIndex:
    label_map = np.array([index_by_label[label] for label in network.labels], np.int64)
    directed_labels = (2 * label_map[network.label_indices, None] + (0, 1)).ravel()
    hooks = network.ends.ravel()
    sorted_ends = np.lexsort((directed_labels, hooks))
    arrays = (
        network.hook_offsets,
        network.node_of_hook,
        compute_offsets(np.bincount(hooks)),
        directed_labels[sorted_ends],
        hooks[sorted_ends ^ 1],
        sorted_ends >> 1,
    )
    return IncidenceIndex(*(array.astype(np.int64) for array in arrays))


@compile_when_profitable
def _deactivate_unsupported_pairs(
    left: IncidenceIndex, right: IncidenceIndex, is_active: BoolArray, max_hook_count: int
) -> None:
    """Revise each pair of nodes in order, and again whenever a neighbouring pair loses a pair of hooks.

    ``is_active[left_hook, right_hook]`` is updated in place. A pair of nodes is numbered row by row.
    """
    left_hook_offsets, left_node_of_hook, left_end_offsets, left_labels, left_opposites, _ = left
    right_hook_offsets, right_node_of_hook, right_end_offsets, right_labels, right_opposites, _ = right
    right_node_count = len(right_hook_offsets) - 1
    is_pending = np.zeros((len(left_hook_offsets) - 1) * right_node_count, np.bool_)
    stack = np.empty(len(is_pending), np.uint32)

    # The matching problem of one pair of nodes. An option is the rank of a right hook.
    options = np.empty(max_hook_count**2, np.int32)
    option_offsets = np.zeros(max_hook_count + 1, np.int32)
    is_matchable = np.empty(len(options), np.int32)
    capacities = np.ones(max_hook_count, np.int32)
    workspace = np.empty((WORKSPACE_ROW_COUNT, max_hook_count + 1), np.int32)
    arcs = np.empty(len(options), np.int32)

    # The steps are closures because numba inlines them.
    def has_active_neighbour(left_hook: int, right_hook: int) -> bool:
        first_match = right_end_offsets[right_hook]
        right_stop = right_end_offsets[right_hook + 1]
        for left_end in range(left_end_offsets[left_hook], left_end_offsets[left_hook + 1]):
            while first_match < right_stop and right_labels[first_match] < left_labels[left_end]:
                first_match += 1
            right_end = first_match
            while right_end < right_stop and right_labels[right_end] == left_labels[left_end]:
                if is_active[left_opposites[left_end], right_opposites[right_end]]:
                    return True
                right_end += 1
        return False

    def solve_matching(left_start: int, right_start: int, hook_count: int) -> bool:
        option_count = 0
        for left_rank in range(hook_count):
            left_hook = left_start + left_rank
            for right_rank in range(hook_count):
                right_hook = right_start + right_rank
                if is_active[left_hook, right_hook] and has_active_neighbour(left_hook, right_hook):
                    options[option_count] = right_rank
                    is_matchable[option_count] = True
                    option_count += 1
            if option_count == option_offsets[left_rank]:
                return False
            option_offsets[left_rank + 1] = option_count
        if option_count == hook_count * hook_count:
            return True
        starts = option_offsets[:hook_count]
        stops = option_offsets[1 : hook_count + 1]
        return filter_options(
            options, starts, stops, 0, hook_count, capacities, is_matchable, workspace, arcs
        )

    def push_neighbours(left_hook: int, right_hook: int, last_revised_pair: int, stack_size: int) -> int:
        first_match = right_end_offsets[right_hook]
        right_stop = right_end_offsets[right_hook + 1]
        for left_end in range(left_end_offsets[left_hook], left_end_offsets[left_hook + 1]):
            left_opposite = left_opposites[left_end]
            row_start = left_node_of_hook[left_opposite] * right_node_count
            if row_start > last_revised_pair:
                continue
            while first_match < right_stop and right_labels[first_match] < left_labels[left_end]:
                first_match += 1
            for right_end in range(first_match, right_stop):
                if right_labels[right_end] != left_labels[left_end]:
                    break
                right_opposite = right_opposites[right_end]
                pair = row_start + right_node_of_hook[right_opposite]
                if (
                    pair <= last_revised_pair
                    and is_active[left_opposite, right_opposite]
                    and not is_pending[pair]
                ):
                    is_pending[pair] = True
                    stack[stack_size] = pair
                    stack_size += 1
        return stack_size

    for newest_pair in range(len(is_pending)):
        stack[0] = newest_pair
        pending_count = 1
        while pending_count:
            pending_count -= 1
            node_pair = np.int64(stack[pending_count])
            is_pending[node_pair] = False
            left_node = node_pair // right_node_count
            right_node = node_pair % right_node_count
            first_row = left_hook_offsets[left_node]
            first_column = right_hook_offsets[right_node]
            block_size = left_hook_offsets[left_node + 1] - first_row
            if block_size != right_hook_offsets[right_node + 1] - first_column:
                continue
            has_matching = solve_matching(first_row, first_column, block_size)
            option = 0
            for row in range(block_size):
                for column in range(block_size):
                    if has_matching and option < option_offsets[row + 1] and options[option] == column:
                        option += 1
                        if is_matchable[option - 1]:
                            continue
                    if is_active[first_row + row, first_column + column]:
                        is_active[first_row + row, first_column + column] = False
                        pending_count = push_neighbours(
                            first_row + row, first_column + column, newest_pair, pending_count
                        )


@compile_when_profitable
def _write_edge_pairs(
    left: IncidenceIndex,
    right: IncidenceIndex,
    is_active: BoolArray,
    hook_pairs: IntArray,
    edge_pairs: IntArray,
) -> int:
    """Count the pairs of edges between the active ``hook_pairs``, and write as many as fit ``edge_pairs``."""
    _, _, left_end_offsets, left_labels, left_opposites, left_edges = left
    _, _, right_end_offsets, right_labels, right_opposites, right_edges = right
    pair_count = 0
    for index in range(hook_pairs.shape[1]):
        left_hook = hook_pairs[0, index]
        first_match = right_end_offsets[hook_pairs[1, index]]
        right_stop = right_end_offsets[hook_pairs[1, index] + 1]
        for left_end in range(left_end_offsets[left_hook], left_end_offsets[left_hook + 1]):
            if left_labels[left_end] & 1:  # Each pair of edges is counted at its first end.
                continue
            while first_match < right_stop and right_labels[first_match] < left_labels[left_end]:
                first_match += 1
            for right_end in range(first_match, right_stop):
                if right_labels[right_end] != left_labels[left_end]:
                    break
                if is_active[left_opposites[left_end], right_opposites[right_end]]:
                    if pair_count < edge_pairs.shape[1]:
                        edge_pairs[0, pair_count] = left_edges[left_end]
                        edge_pairs[1, pair_count] = right_edges[right_end]
                    pair_count += 1
        if pair_count > MAX_COUNTED_EDGE_PAIRS:
            break
    return pair_count
