"""The pullback of a string grammar with a factor, and the merge of the nodes that have equal futures.

Both are specialised to strings, because the learner evaluates hundreds of them for each one that it keeps.
Unlike `pullback`, the product never builds a pair of nodes that no string reaches.
"""

from typing import NamedTuple, Self

import numpy as np

from netcat.algebra.merging import build_quotient
from netcat.algebra.prenetwork import PreNetwork
from netcat.core.arrays import BoolArray, IntArray, build_mask, compute_compact_indices, compute_offsets
from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network
from netcat.learning.factors.automata import REJECT, Factor
from netcat.runtime.jit import compile_kernel

HASH_ROUNDS_PER_CHECK = 4


class StringGraph(NamedTuple):
    """A rooted string grammar without its hooks.

    Attributes:
        is_root: Marks the nodes that no edge enters.
        edge_offsets: The offset in `edge_order` of the edges that leave each node.
        edge_order: The edges, sorted by source and then by label.
        targets: The target of each edge.
        label_indices: The label of each edge.
    """

    is_root: BoolArray
    edge_offsets: IntArray
    edge_order: IntArray
    targets: IntArray
    label_indices: IntArray

    @classmethod
    def build_from_arrays(cls, node_count: int, edge_nodes: IntArray, label_indices: IntArray) -> Self:
        """Index the edges, given the source and target of each in `edge_nodes`, shape (edge_count, 2)."""
        sources, targets = edge_nodes.T
        return cls(
            ~build_mask(node_count, targets),
            compute_offsets(np.bincount(sources, minlength=node_count)),
            (sources * np.int64(label_indices.max(initial=0) + 1) + label_indices).argsort(kind="stable"),
            targets.astype(np.int64),
            label_indices.astype(np.int64),
        )


class Product(NamedTuple):
    """The useful part of a pullback, as arrays.

    Attributes:
        node_map: The grammar node of each node.
        node_states: The factor's state at each node.
        edge_map: The grammar edge of each edge.
        edge_nodes: The source and target of each edge.
        representatives: For each node, the first node with the same future.
    """

    node_map: IntArray
    node_states: IntArray
    edge_map: IntArray
    edge_nodes: IntArray
    representatives: IntArray

    @property
    def representative_mask(self) -> BoolArray:
        """Marks the nodes that remain after the merge."""
        return self.representatives == np.arange(len(self.representatives))

    def count_merged_edges(self) -> int:
        """Return the number of edges that remain after the merge."""
        return int(self.representative_mask[self.edge_nodes[:, 0]].sum())

    def build_projection(self, grammar: Network) -> Homomorphism:
        """Return the leg of the pullback that ends at `grammar`."""
        copies = PreNetwork.copy_nodes(grammar, self.node_map)
        return copies.attach_edges_between_copies(self.edge_map, self.edge_nodes).build_homomorphism()

    def build_merge(self, apex: Network) -> Homomorphism:
        """Return the merge of the nodes with equal futures, given `apex`, which is indexed like this."""
        hook_of_end = np.zeros((apex.node_count, 2), np.int64)
        hook_representatives = np.empty(apex.hook_count, np.int64)
        for side in 0, 1:
            hook_of_end[self.edge_nodes[:, side], side] = apex.ends[:, side]
            hook_representatives[apex.ends[:, side]] = hook_of_end[
                self.representatives[self.edge_nodes[:, side]], side
            ]
        return build_quotient(apex, self.representatives, hook_representatives)


def compute_product(
    graph: StringGraph, factor: Factor, label_count: int, max_edge_count: int
) -> Product | None:
    """Return the pullback of `graph` and `factor` over the grammar of all strings of `label_count` labels.

    Return None if the roots reach `max_edge_count` edges or more.
    """
    capacity = min(len(graph.targets) * len(factor.is_final) + 1, max_edge_count)
    pairs, edge_map, edge_nodes, is_useful = _explore_pairs(
        graph, factor.build_table(label_count), factor.is_final, capacity
    )
    if len(edge_map) == capacity:
        return None
    is_useful_edge = is_useful[edge_nodes[:, 1]]
    edge_map = edge_map[is_useful_edge]
    edge_nodes = compute_compact_indices(is_useful)[edge_nodes[is_useful_edge]]
    node_map, node_states = np.divmod(pairs[is_useful], len(factor.is_final))
    representatives = _find_equal_futures(graph.is_root[node_map], edge_nodes, graph.label_indices[edge_map])
    return Product(node_map, node_states, edge_map, edge_nodes, representatives)


@compile_kernel
def _explore_pairs(
    graph: StringGraph, table: IntArray, is_final: BoolArray, capacity: int
) -> tuple[IntArray, IntArray, IntArray, BoolArray]:
    """Search breadth-first from the roots, for at most `capacity` edges.

    A node that ends a string has one copy, with state 0.

    Returns:
        Each pair reached, as `node * state_count + state`; the grammar edge and the two pairs of each edge;
        and whether a string can be completed from each pair.
    """
    state_count = len(is_final)
    offsets = graph.edge_offsets
    index_of_pair = np.full(len(graph.is_root) * state_count, -1, np.int32)
    pairs = np.empty(len(graph.is_root) + capacity, np.int64)
    edge_map = np.empty(capacity, np.int64)
    edge_nodes = np.empty((len(edge_map), 2), np.int64)
    is_useful = np.zeros(len(pairs), np.bool_)
    pair_count = edge_count = 0
    for node in range(len(graph.is_root)):
        if graph.is_root[node]:
            pairs[pair_count] = node * state_count
            pair_count += 1

    source = 0
    while source < pair_count:
        node, state = divmod(pairs[source], state_count)
        is_useful[source] = offsets[node] == offsets[node + 1] and (is_final[0] or not graph.is_root[node])
        for edge in graph.edge_order[offsets[node] : offsets[node + 1]]:
            target_node = graph.targets[edge]
            next_state = table[state, graph.label_indices[edge]]
            ends_string = offsets[target_node] == offsets[target_node + 1]
            if next_state == REJECT or (ends_string and not is_final[next_state]) or edge_count == capacity:
                continue
            pair = target_node * state_count + (0 if ends_string else next_state)
            if index_of_pair[pair] < 0:
                index_of_pair[pair] = pair_count
                pairs[pair_count] = pair
                pair_count += 1
            edge_map[edge_count] = edge
            edge_nodes[edge_count, 0] = source
            edge_nodes[edge_count, 1] = index_of_pair[pair]
            edge_count += 1
        source += 1

    has_changed = True
    while has_changed:
        has_changed = False
        for edge in range(edge_count - 1, -1, -1):
            if is_useful[edge_nodes[edge, 1]] and not is_useful[edge_nodes[edge, 0]]:
                is_useful[edge_nodes[edge, 0]] = has_changed = True
    return pairs[:pair_count], edge_map[:edge_count], edge_nodes[:edge_count], is_useful[:pair_count]


def _find_equal_futures(is_root: BoolArray, edge_nodes: IntArray, label_indices: IntArray) -> IntArray:
    """Return each node's first bisimilar node, by Moore's partition refinement on 64-bit hashes."""
    hashes = is_root.astype(np.uint64)
    class_count = 0
    while True:
        hashes = _refine_hashes(edge_nodes, label_indices, hashes)
        previous_count = class_count
        class_count = 1 + int(np.count_nonzero(np.diff(np.sort(hashes))))
        if class_count == previous_count:
            _, first_nodes, class_of_node = np.unique(hashes, return_index=True, return_inverse=True)
            return first_nodes[class_of_node]


@compile_kernel
def _refine_hashes(edge_nodes: IntArray, label_indices: IntArray, hashes: IntArray) -> IntArray:
    """Combine each node's hash with the labels and target hashes of its edges, several times."""
    for _ in range(HASH_ROUNDS_PER_CHECK):
        refined = hashes * np.uint64(3)
        for edge in range(len(label_indices)):
            # The finaliser of SplitMix64.
            value = hashes[edge_nodes[edge, 1]] + np.uint64(label_indices[edge] + 1) * np.uint64(
                0x9E3779B97F4A7C15
            )
            value = (value ^ value >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
            value = (value ^ value >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
            refined[edge_nodes[edge, 0]] += value ^ value >> np.uint64(31)
        hashes = refined
    return hashes
