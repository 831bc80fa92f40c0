"""The source network as the solver reads it, and the maps that are extracted from a solution.

An *arc* is an edge-end, seen from its node. Arcs are ordered by hook, so in a pattern arc `i` belongs to
hook `i`. A *directed label* is `2 * label_index + side`, where side 0 is the edge's first end.
"""

from typing import NamedTuple

import numpy as np

from netcat.core.arrays import IntArray, compute_compact_indices
from netcat.core.network import Network
from netcat.runtime.binary_search import find_lower_bound
from netcat.runtime.borrowing import view_arrays
from netcat.runtime.jit import compile_when_profitable

# An arc's code is its directed label, shifted left by FLAG_BIT_COUNT, with these flags in the low bits.
STARTS_HOOK = 1  # the arc is the first one of its hook
IS_FOLDED = 2  # both ends of the edge are at one hook, and share this arc
FLAG_BIT_COUNT = 2

NODE_STRIDE = 4


class PatternIndex(NamedTuple):
    """The arcs of a source network.

    Attributes:
        hook_offsets: The first hook of each node, shape (node_count + 1,).
        arc_offsets: The first arc of each node, shape (node_count + 1,).
        node_of_hook: The node of each hook, shape (hook_count,).
        neighbour_hooks: The hook at the other end of each arc, shape (arc_count,).
        arc_codes: The directed label and flags of each arc, shape (arc_count,).
    """

    hook_offsets: IntArray
    arc_offsets: IntArray
    node_of_hook: IntArray
    neighbour_hooks: IntArray
    arc_codes: IntArray

    @property
    def source_hooks(self) -> IntArray:
        """The hook that each arc belongs to, shape (arc_count,)."""
        return compute_compact_indices(self.arc_codes & STARTS_HOOK)


def build_pattern_index(
    network: Network, target_label_indices: IntArray, class_count: int
) -> tuple[PatternIndex, IntArray]:
    """Return the index of `network`, and the initial domain of each of its hooks.

    Args:
        network: The source network.
        target_label_indices: The label that each edge's image must have, shape (edge_count,).
        class_count: The number of hook classes in the target. Set `class_count + d` holds the classes
            that have directed label `d`.
    """
    hook_offsets, ends, hook_count = network.hook_offsets, network.ends, network.hook_count
    has_one_end_per_hook = ends.size == hook_count
    arc_count = hook_count if has_one_end_per_hook else ends.size - np.count_nonzero(ends[:, 0] == ends[:, 1])

    # Allocate once, in NumPy: unlike numba it requests huge pages, and page faults dominate a large parse.
    buffer = np.empty(2 * (arc_count + hook_count) + NODE_STRIDE, np.int32)
    neighbour_hooks = buffer[:arc_count]
    arc_codes = buffer[arc_count : 2 * arc_count]
    domains = buffer[2 * arc_count : 2 * arc_count + hook_count]
    node_of_hook = buffer[2 * arc_count + hook_count :]
    outputs = neighbour_hooks, arc_codes, domains, node_of_hook

    if has_one_end_per_hook:
        arc_offsets = hook_offsets
        _fill_index((hook_offsets, ends, ends, target_label_indices), class_count, outputs)
    else:
        arc_of_end, first_arc_of_hook = _sort_ends_by_hook(ends, hook_count)
        arc_offsets = first_arc_of_hook[hook_offsets]
        # Match the read-only arrays of the other branch, or numba compiles the kernels twice.
        arc_of_end.flags.writeable = False
        arc_offsets.flags.writeable = False
        _fill_index((hook_offsets, ends, arc_of_end, target_label_indices), class_count, outputs)
        arc_codes &= ~STARTS_HOOK
        arc_codes[first_arc_of_hook[:-1]] |= STARTS_HOOK
    return PatternIndex(
        hook_offsets, arc_offsets, node_of_hook[:hook_count], neighbour_hooks, arc_codes
    ), domains


@compile_when_profitable
def _sort_ends_by_hook(ends: IntArray, hook_count: int) -> tuple[IntArray, IntArray]:
    """Return the arc of each edge-end, and the first arc of each hook, by counting sort."""
    first_arc_of_hook = np.zeros(hook_count + 1, np.int32)
    arc_of_end = np.empty((len(ends), 2), np.int32)
    for edge in range(len(ends)):
        first_arc_of_hook[ends[edge, 0]] += 1
        first_arc_of_hook[ends[edge, 1]] += ends[edge, 0] != ends[edge, 1]
    for hook in range(hook_count):
        first_arc_of_hook[hook + 1] += first_arc_of_hook[hook]
    for edge in range(len(ends)):
        for side in range(2):
            has_own_arc = side == 0 or ends[edge, 0] != ends[edge, 1]
            first_arc_of_hook[ends[edge, side]] -= has_own_arc
            arc_of_end[edge, side] = first_arc_of_hook[ends[edge, side]]
    return arc_of_end, first_arc_of_hook


@compile_when_profitable
def _fill_index(inputs: tuple[IntArray, ...], class_count: int, outputs: tuple[IntArray, ...]) -> None:
    """Fill `outputs`, the last of which has NODE_STRIDE spare items. Every arc gets the flag STARTS_HOOK."""
    hook_offsets, ends, arc_of_end, target_label_indices = view_arrays(inputs)
    neighbour_hooks, arc_codes, domains, node_of_hook = view_arrays(outputs)
    for edge in range(len(ends)):
        first_hook = ends[edge][0]
        second_hook = ends[edge][1]
        first_arc = arc_of_end[edge][0]
        second_arc = arc_of_end[edge][1]
        directed_label = 2 * target_label_indices[edge]
        arc_code = directed_label << FLAG_BIT_COUNT | IS_FOLDED * (first_hook == second_hook) | STARTS_HOOK
        # The first end is written last, so it wins in a folded edge.
        neighbour_hooks[second_arc] = first_hook
        neighbour_hooks[first_arc] = second_hook
        arc_codes[second_arc] = arc_code | 1 << FLAG_BIT_COUNT
        arc_codes[first_arc] = arc_code
        domains[second_hook] = class_count + directed_label + 1
        domains[first_hook] = class_count + directed_label

    # Writing NODE_STRIDE items at a time avoids unpredictable branches. Later nodes overwrite the excess.
    for node in range(len(hook_offsets) - 1):
        hook = hook_offsets[node]
        while hook < hook_offsets[node + 1]:
            for rank in range(NODE_STRIDE):
                node_of_hook[hook + rank] = node
            hook += NODE_STRIDE


@compile_when_profitable
def write_hook_map(arrays: tuple[IntArray, ...]) -> None:
    """Write a hook map of a solution, in which a node's hooks take each class's members in order.

    Args:
        arrays: The class of each hook; `GrammarIndex.member_offsets` and `members`; a zero for each class;
            and the output.
    """
    hook_classes, member_offsets, members, used_counts, hook_map = view_arrays(arrays)
    for hook in range(len(hook_classes)):
        hook_class = hook_classes[hook]
        position = member_offsets[hook_class] + used_counts[hook_class]
        hook_map[hook] = members[position]
        has_unused_member = position + 1 < member_offsets[hook_class + 1]
        used_counts[hook_class] = (used_counts[hook_class] + 1) * has_unused_member


@compile_when_profitable
def write_node_and_edge_maps(source_arrays: tuple[IntArray, ...], image_table: tuple[IntArray, ...]) -> None:
    """Complete a hook map. Each edge gets the first possible image, and hookless nodes are skipped.

    Args:
        source_arrays: The source's hook offsets and ends; the label that each edge's image must have; the
            hook map; and the two outputs.
        image_table: `GrammarIndex.image_table`.
    """
    hook_offsets, ends, target_label_indices, hook_map, node_map, edge_map = view_arrays(source_arrays)
    target_node_of_hook, edge_offsets, edge_keys, sorted_edges = view_arrays(image_table)
    for node in range(len(node_map)):
        if hook_offsets[node] < hook_offsets[node + 1]:
            node_map[node] = target_node_of_hook[hook_map[hook_offsets[node]]]
    for edge in range(len(ends)):
        first_hook = hook_map[ends[edge][0]]
        key = np.int64(hook_map[ends[edge][1]]) << 32 | target_label_indices[edge]
        # The key is present, so the last candidate needs no comparison.
        position = find_lower_bound(
            edge_keys, edge_offsets[first_hook], edge_offsets[first_hook + 1] - 1, key
        )
        edge_map[edge] = sorted_edges[position]
