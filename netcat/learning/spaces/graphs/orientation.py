"""An order for interchangeable hooks, from a depth-first traversal of each example."""

import numpy as np

from netcat.algebra.components import label_components
from netcat.core.arrays import BoolArray, FloatArray, IntArray, find_unique_rows
from netcat.core.homomorphism import Homomorphism, build_homomorphism_unchecked
from netcat.core.network import Network
from netcat.patterns.graphs import build_pattern_from_edge_list
from netcat.patterns.signatures import build_signature_parse
from netcat.runtime.jit import compile_kernel


def orient_hooks(pattern: Network, rng: np.random.Generator) -> Homomorphism:
    """Return an isomorphism that sorts each node's hooks so that trees and chains have a direction.

    The bridge towards the root comes first, then the hooks by which a chain on a cycle enters and leaves,
    then the other bridges. Ties are broken at random, so the order adds no spurious regularity.
    """
    signature_of_node = build_signature_parse(pattern).node_map
    shuffle = _sort_hooks(pattern, rng.random(pattern.hook_count))
    is_outgoing, is_on_cycle = traverse_depth_first(shuffle.cod, rank_root_candidates(pattern, rng))

    # A chain joins two branch points of a bridge component. Direct it towards the greater signature.
    cycle_degrees = np.bincount(pattern.node_of_hook, is_on_cycle)
    is_at_branch = is_on_cycle & (cycle_degrees[pattern.node_of_hook] > 2)
    inner_hook_pairs = (is_on_cycle & ~is_at_branch).nonzero()[0].reshape(-1, 2)
    hook_pairs = np.concatenate([shuffle.cod.ends, inner_hook_pairs])
    hook_graph = build_pattern_from_edge_list(
        pattern.hook_count, hook_pairs.ravel(), np.zeros(len(hook_pairs), int), [None]
    )
    chain_of_hook = label_components(hook_graph)
    signed_signatures = is_at_branch * np.where(is_outgoing, 1, -1) * signature_of_node[pattern.node_of_hook]
    signature_decrease = np.bincount(chain_of_hook, signed_signatures)
    is_reversed = signature_decrease > rng.random(len(signature_decrease)) - 0.5
    is_outgoing ^= is_on_cycle & is_reversed[chain_of_hook]

    sort_keys = np.where(is_outgoing & ~is_at_branch, 3 - is_on_cycle, is_on_cycle)
    return shuffle >> _sort_hooks(shuffle.cod, sort_keys)


def rank_root_candidates(pattern: Network, rng: np.random.Generator) -> IntArray:
    """Return the nodes, starting with those whose signature is closest to occurring once per component."""
    signature_of_node = build_signature_parse(pattern).node_map
    first_occurrences, _ = find_unique_rows(signature_of_node, label_components(pattern))
    component_counts = np.bincount(signature_of_node[first_occurrences])
    scores = component_counts / np.sqrt(np.bincount(signature_of_node))
    return np.lexsort((rng.random(pattern.node_count), signature_of_node, -scores[signature_of_node]))


def _sort_hooks(pattern: Network, sort_keys: FloatArray) -> Homomorphism:
    """Return the isomorphism that sorts each node's hooks by `sort_keys`."""
    hook_map = np.lexsort((sort_keys, pattern.node_of_hook)).argsort()
    image = Network.from_arrays(
        pattern.hook_counts, hook_map[pattern.ends], pattern.label_indices, pattern.labels
    )
    return build_homomorphism_unchecked(
        pattern, image, np.arange(pattern.node_count), hook_map, np.arange(pattern.edge_count)
    )


def traverse_depth_first(pattern: Network, roots: IntArray) -> tuple[BoolArray, BoolArray]:
    """Traverse `pattern` from each unvisited node of `roots` in turn, and find its bridges.

    Returns:
        For each hook, whether the traversal leaves by it, and whether its edge lies on a cycle.
    """
    opposite_hook = np.empty(pattern.hook_count, np.int32)
    opposite_hook[pattern.ends] = pattern.ends[:, ::-1]
    return _find_bridges(pattern.hook_offsets, pattern.node_of_hook, opposite_hook, roots.astype(np.int64))


@compile_kernel
def _find_bridges(
    hook_offsets: IntArray, node_of_hook: IntArray, opposite_hook: IntArray, roots: IntArray
) -> tuple[BoolArray, BoolArray]:
    """Run Tarjan's bridge-finding algorithm without recursion."""
    is_outgoing = np.zeros(len(opposite_hook), np.bool_)
    is_on_cycle = np.ones(len(opposite_hook), np.bool_)
    depth = np.full(len(hook_offsets), -1)
    low_link = depth.copy()  # the least depth that an edge from the node's subtree reaches
    entry_hook = np.full(len(hook_offsets), -1)
    next_hook = hook_offsets.copy()
    for node in roots:
        if depth[node] >= 0:
            continue
        depth[node] = low_link[node] = 0
        while next_hook[node] < hook_offsets[node + 1] or entry_hook[node] >= 0:
            hook = next_hook[node]
            if hook == hook_offsets[node + 1]:
                parent_hook = opposite_hook[entry_hook[node]]
                parent = node_of_hook[parent_hook]
                is_on_cycle[entry_hook[node]] = is_on_cycle[parent_hook] = low_link[node] < depth[node]
                low_link[parent] = min(low_link[parent], low_link[node])
                node = parent
                continue
            next_hook[node] += 1
            if is_outgoing[opposite_hook[hook]]:
                continue
            is_outgoing[hook] = True
            is_on_cycle[hook] = opposite_hook[hook] != hook
            neighbour = node_of_hook[opposite_hook[hook]]
            if depth[neighbour] < 0:
                depth[neighbour] = low_link[neighbour] = depth[node] + 1
                entry_hook[neighbour] = opposite_hook[hook]
                node = neighbour
            else:
                low_link[node] = min(low_link[node], depth[neighbour])
    return is_outgoing, is_on_cycle
