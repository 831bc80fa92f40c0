"""The last step of most constructions: from copies of nodes and edges to the arrays of a network.

One kernel numbers the hooks, removes nodes with a bare hook until there are none, and writes what remains
into one buffer. It takes linear time, and keeps the order of the elements.
"""

from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple

import numpy as np

from netcat.core.arrays import INT32, BoolArray, IntArray
from netcat.core.homomorphism import Homomorphism, wrap_homomorphism_arrays
from netcat.core.names import Name, Names
from netcat.core.network import Network, wrap_network_arrays
from netcat.runtime.borrowing import view_arrays
from netcat.runtime.jit import compile_when_profitable

type ArrayGroup = tuple[IntArray, ...]


class BaseArrays(NamedTuple):
    """The attributes of a ``Network`` that are copied, as read-only 32-bit arrays. Hooks may be bare."""

    hook_offsets: IntArray
    ends: IntArray
    label_indices: IntArray
    labels: tuple[Name, ...]


class Assembly(NamedTuple):
    """The largest network that some copies form.

    Attributes:
        hook_offsets, ends, label_indices, labels: As for a ``Network``.
        maps: The index in the base of each node, hook and edge.
        is_node_removed, is_edge_removed: 1 for each of the given copies that is not in the network, else 0.
    """

    hook_offsets: IntArray
    ends: IntArray
    label_indices: IntArray
    labels: tuple[Name, ...]
    maps: tuple[IntArray, IntArray, IntArray]
    is_node_removed: IntArray
    is_edge_removed: IntArray

    def build_homomorphism(self, base: Network, names: Iterable[Names] | None = None) -> Homomorphism:
        """Return the map from the network to ``base``.

        Args:
            base: The network that was copied.
            names: The distinct names of the nodes, hooks and edges. By default, those of their originals.
        """
        if names is None:
            names = map(Names.take_read_only, base.element_names, self.maps)
        dom = wrap_network_arrays(self.hook_offsets, self.ends, self.label_indices, self.labels, *names)
        return wrap_homomorphism_arrays(dom, base, *self.maps)


def assemble_subnetwork(
    base: Network | BaseArrays, edge_nodes: IntArray, is_node_removed: BoolArray, is_edge_removed: BoolArray
) -> Assembly:
    """Return the largest network in ``base`` that has none of the removed elements.

    Args:
        base: The network.
        edge_nodes: The two nodes of each of its edges, as 32-bit integers, shape (edge_count, 2).
        is_node_removed: The nodes to remove first. The array is overwritten.
        is_edge_removed: The edges to remove first. The array is overwritten.
    """
    element_counts = len(base.hook_offsets) - 1, len(base.ends)
    assert (len(is_node_removed), len(is_edge_removed)) == element_counts, "the masks must match base"
    nodes = np.arange(len(is_node_removed), dtype=INT32)
    edges = np.arange(len(is_edge_removed), dtype=INT32)
    flags = is_node_removed.view(np.int8), is_edge_removed.view(np.int8)
    return assemble_copies(base, nodes, edges, edge_nodes.ravel(), base.hook_offsets.item(-1), flags)


def assemble_copies(
    base: Network | BaseArrays,
    node_map: IntArray,
    edge_map: IntArray,
    node_of_end: IntArray,
    hook_count: int,
    removal_flags: ArrayGroup | None = None,
) -> Assembly:
    """Return the largest network that copies of elements of ``base`` form. Index arrays must be 32-bit.

    Args:
        base: The network to copy.
        node_map: The original of each node.
        edge_map: The original of each edge.
        node_of_end: The node of each edge-end, which is a copy of the node at the original's end.
        hook_count: The total number of hooks on the nodes.
        removal_flags: The initial ``is_node_removed`` and ``is_edge_removed``, as 8-bit integers.
    """
    node_count, edge_count = len(node_map), len(edge_map)
    removal_flags = removal_flags or (np.zeros(node_count, np.int8), np.zeros(edge_count, np.int8))
    hook_degrees = np.zeros(hook_count, INT32)
    node_tables = np.zeros((3, node_count), INT32)
    label_tables = np.zeros((2, len(base.labels)), INT32)
    output = np.empty(2 * node_count + 1 + hook_count + 4 * edge_count, INT32)
    node_count, hook_count, edge_count, label_count = _assemble_copies(
        (node_map, edge_map, hook_degrees),
        node_of_end,
        (base.hook_offsets, base.ends, base.label_indices),
        removal_flags,
        (node_tables, label_tables, output),
    )
    del hook_degrees, node_tables  # Free the workspace before the output is copied.

    ends_stop = 2 * edge_count
    labels_stop = ends_stop + edge_count
    edges_stop = labels_stop + edge_count
    hooks_stop = edges_stop + hook_count
    nodes_stop = hooks_stop + node_count
    buffer = np.frombuffer(output[: nodes_stop + node_count + 1].tobytes(), INT32)
    labels = (
        base.labels if label_count == len(base.labels) else compress(base.labels, label_tables[0].tolist())
    )
    return Assembly(
        buffer[nodes_stop:],
        buffer[:ends_stop].reshape(-1, 2),
        buffer[ends_stop:labels_stop],
        tuple(labels),
        (buffer[hooks_stop:nodes_stop], buffer[edges_stop:hooks_stop], buffer[labels_stop:edges_stop]),
        *removal_flags,
    )


@compile_when_profitable
def _assemble_copies(
    copies: ArrayGroup, node_of_end: IntArray, base: ArrayGroup, removal_flags: ArrayGroup, tables: ArrayGroup
) -> tuple[int, int, int, int]:
    """Write the network into ``output``, and return its numbers of nodes, hooks, edges and labels.

    ``output`` receives ``ends``, ``label_indices``, the edge, hook and node maps, and ``hook_offsets``.
    """
    node_map, edge_map, hook_degrees = view_arrays(copies)
    end_nodes = view_arrays(node_of_end)
    base_offsets, base_ends, base_label_indices = view_arrays(base)
    is_node_removed, is_edge_removed = view_arrays(removal_flags)
    node_tables, label_tables, output = view_arrays(tables)
    # The copy of base hook `h` on node `n` is hook `shifts[n] + h`.
    shifts, last_ends, removal_stack = node_tables[0], node_tables[1], node_tables[2]
    is_label_used, new_label_indices = label_tables[0], label_tables[1]

    # Number the hooks, and chain the edge-ends at each node into a linked list. `output` is still free.
    hook_count = 0
    for node in range(len(node_map)):
        shifts[node] = hook_count - base_offsets[node_map[node]]
        hook_count += base_offsets[node_map[node] + 1] - base_offsets[node_map[node]]
        last_ends[node] = -1
    previous_ends = output
    for end in range(len(end_nodes)):
        node = end_nodes[end]
        if is_node_removed[node] or is_node_removed[end_nodes[end ^ 1]]:
            is_edge_removed[end >> 1] = 1
        if not is_edge_removed[end >> 1]:
            hook_degrees[shifts[node] + base_ends[edge_map[end >> 1], end & 1]] += 1
            previous_ends[end] = last_ends[node]
            last_ends[node] = end

    # Remove each node with a bare hook, and then its edges, which can leave other hooks bare.
    stack_size = 0
    for node in range(len(node_map)):
        for hook in range(base_offsets[node_map[node]], base_offsets[node_map[node] + 1]):
            if not hook_degrees[shifts[node] + hook] and not is_node_removed[node]:
                is_node_removed[node] = 1
                removal_stack[stack_size] = node
                stack_size += 1
    while stack_size:
        stack_size -= 1
        end = last_ends[removal_stack[stack_size]]
        while end >= 0:
            if not is_edge_removed[end >> 1]:
                is_edge_removed[end >> 1] = 1
                node = end_nodes[end ^ 1]
                hook = shifts[node] + base_ends[edge_map[end >> 1], ~end & 1]
                hook_degrees[hook] -= 1
                if not hook_degrees[hook] and not is_node_removed[node]:
                    is_node_removed[node] = 1
                    removal_stack[stack_size] = node
                    stack_size += 1
            end = previous_ends[end]

    # Count what remains, and renumber the hooks and labels.
    node_count = hook_count = edge_count = label_count = 0
    for node in range(len(node_map)):
        if not is_node_removed[node]:
            shifts[node] = hook_count - base_offsets[node_map[node]]
            hook_count += base_offsets[node_map[node] + 1] - base_offsets[node_map[node]]
            node_count += 1
    for edge in range(len(edge_map)):
        if not is_edge_removed[edge]:
            is_label_used[base_label_indices[edge_map[edge]]] = 1
            edge_count += 1
    for label in range(len(is_label_used)):
        new_label_indices[label] = label_count
        label_count += is_label_used[label]

    index = 0
    for edge in range(len(edge_map)):
        if not is_edge_removed[edge]:
            original = edge_map[edge]
            output[2 * index] = shifts[end_nodes[2 * edge]] + base_ends[original, 0]
            output[2 * index + 1] = shifts[end_nodes[2 * edge + 1]] + base_ends[original, 1]
            output[2 * edge_count + index] = new_label_indices[base_label_indices[original]]
            output[3 * edge_count + index] = original
            index += 1
    index = 4 * edge_count + hook_count
    for node in range(len(node_map)):
        if not is_node_removed[node]:
            original = node_map[node]
            for hook in range(base_offsets[original], base_offsets[original + 1]):
                output[4 * edge_count + shifts[node] + hook] = hook
            output[index] = original
            output[index + node_count] = shifts[node] + base_offsets[original]
            index += 1
    output[index + node_count] = hook_count
    return node_count, hook_count, edge_count, label_count
