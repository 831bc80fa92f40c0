"""Connected components."""

from itertools import pairwise
from typing import Any

import numpy as np
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components

from netcat.core.arrays import (
    IntArray,
    compute_offsets,
    copy_read_only,
    find_unique_rows,
    invert_indices,
)
from netcat.core.coercion import GrammarLike, convert_to_network
from netcat.core.homomorphism import Homomorphism, build_homomorphism_unchecked
from netcat.core.names import NameSlice
from netcat.core.network import Network, wrap_network_arrays
from netcat.runtime.jit import compile_when_profitable
from netcat.runtime.union_find import unite_sets


def build_sparse_adjacency(vertex_count: int, sources: IntArray, targets: IntArray) -> Any:
    """Return the SciPy adjacency matrix of the graph with the arcs from ``sources[i]`` to ``targets[i]``."""
    return coo_array((np.ones(len(sources), bool), (sources, targets)), shape=(vertex_count, vertex_count))


def label_graph_components(
    vertex_count: int, sources: IntArray, targets: IntArray, *, strong: bool = False
) -> IntArray:
    """Return the component index of each vertex of a graph.

    Args:
        vertex_count: The number of vertices.
        sources: The first vertex of each arc.
        targets: The second vertex of each arc.
        strong: Whether to find strongly connected components, and not to ignore the arcs' directions.
    """
    if strong:
        return connected_components(build_sparse_adjacency(vertex_count, sources, targets), True, "strong")[1]
    representatives = find_representatives(vertex_count, sources, targets)
    roots = (representatives == np.arange(vertex_count, dtype=np.int32)).nonzero()[0]
    return invert_indices(roots, vertex_count).take(representatives)


def find_representatives(item_count: int, left_items: IntArray, right_items: IntArray) -> IntArray:
    """Return the least item of each item's class, when ``left_items[i]`` is joined to ``right_items[i]``.

    >>> find_representatives(5, np.array([4, 3, 2]), np.array([1, 4, 2])).tolist()
    [0, 1, 2, 1, 1]
    """
    parents = np.arange(item_count, dtype=np.int32)
    _unite_pairs((parents, left_items.astype(np.int32), right_items.astype(np.int32)))
    return parents


@compile_when_profitable
def _unite_pairs(arrays: tuple[IntArray, IntArray, IntArray]) -> None:
    """Given ``(parents, left_items, right_items)``, unite each pair, and make each item's parent its root."""
    parents, left_items, right_items = arrays
    for index in range(len(left_items)):
        unite_sets(parents, left_items[index], right_items[index])
    for item in range(len(parents)):
        parents[item] = parents[parents[item]]  # A parent is a lesser item, so its own parent is the root.


def label_components(network: Network) -> IntArray:
    """Return the index of the connected component of each node of ``network``."""
    return label_graph_components(network.node_count, *network.edge_nodes.T)


def pieces(network: GrammarLike) -> list[Homomorphism]:
    """Return the inclusion of each connected component, in near-linear time however many there are.

    Args:
        network: The codomain.
    """
    network = convert_to_network(network, "network")
    node_components = label_components(network)
    hook_components = node_components[network.node_of_hook]
    edge_components = hook_components[network.ends[:, 0]]
    # Each component has its own label table. The tables are concatenated in `labels`.
    label_edges, label_positions = find_unique_rows(edge_components, network.label_indices)
    labels = [network.labels[index] for index in network.label_indices[label_edges].tolist()]

    # With the elements sorted by component, a component is a slice of each array.
    component_count = node_components.max(initial=-1) + 1
    nodes = node_components.argsort(kind="stable")
    hooks = hook_components.argsort(kind="stable")
    edges = edge_components.argsort(kind="stable")
    groupings = node_components, hook_components, edge_components, edge_components[label_edges]
    offsets = np.array(
        [compute_offsets(np.bincount(grouping, minlength=component_count)) for grouping in groupings]
    )
    _, first_hooks, _, first_labels = offsets
    ends = copy_read_only((hooks.argsort()[network.ends] - first_hooks[edge_components, None])[edges])
    label_indices = copy_read_only((label_positions - first_labels[edge_components])[edges])
    hook_offsets = compute_offsets(network.hook_counts[nodes])
    sorted_names = [names.take(order) for names, order in zip(network.element_names, (nodes, hooks, edges))]

    inclusions = []
    for starts, stops in pairwise(offsets.T.tolist()):
        node_slice, hook_slice, edge_slice, label_slice = map(slice, starts, stops)
        component = wrap_network_arrays(
            copy_read_only(hook_offsets[node_slice.start : node_slice.stop + 1] - hook_slice.start),
            ends[edge_slice],
            label_indices[edge_slice],
            tuple(labels[label_slice]),
            *map(NameSlice, sorted_names, starts, stops),
        )
        maps = nodes[node_slice], hooks[hook_slice], edges[edge_slice]
        inclusions.append(build_homomorphism_unchecked(component, network, *maps))
    return inclusions
