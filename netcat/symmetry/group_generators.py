"""Generators of a network's automorphism group, from those of the graph that encodes it."""

from collections.abc import Iterator, Sequence

import numpy as np

from netcat.core.arrays import IntArray, compute_offsets, find_unique_rows
from netcat.core.homomorphism import Homomorphism, build_homomorphism_unchecked
from netcat.core.network import Network
from netcat.symmetry.orbits import HEADER_SIZE
from netcat.symmetry.packed_pairs import KEY_SHIFT, VALUE_MASK


def build_generators(
    network: Network, encoding: IntArray, vertex_generators: Sequence[IntArray]
) -> Iterator[Homomorphism]:
    """Yield the lifts of `vertex_generators`, and generators of the automorphisms that move no vertex."""
    edge_count = network.edge_count
    partners = encoding[:edge_count]
    sources, targets = encoding[edge_count : 3 * edge_count].reshape(-1, 2).T & VALUE_MASK
    arc_labels = encoding[edge_count : 3 * edge_count : 2] >> KEY_SHIFT
    tie_breakers = np.minimum(partners, np.arange(edge_count))  # An edge and its partner are ordered alike.
    edge_order = np.lexsort((tie_breakers, arc_labels, targets, sources))
    sources, targets, arc_labels = sources[edge_order], targets[edge_order], arc_labels[edge_order]
    for generator in vertex_generators:
        pairs = generator[HEADER_SIZE:]
        if not len(pairs):
            continue
        vertex_map = np.arange(network.node_count + network.hook_count)
        vertex_map[pairs >> KEY_SHIFT] = pairs & VALUE_MASK
        image_keys = vertex_map[sources] << KEY_SHIFT | vertex_map[targets]
        # The edges between two vertices are already in order, so a stable sort pairs each with its image.
        edge_map = np.empty_like(edge_order)
        edge_map[edge_order[image_keys.argsort(kind="stable")]] = edge_order
        yield _build_from_edge_map(network, edge_map)

    offsets = compute_offsets(np.bincount(find_unique_rows(sources, targets, arc_labels)[1]))
    for group in np.flatnonzero(np.diff(offsets) > 1):
        edges = edge_order[offsets[group] : offsets[group + 1]]
        for edge_map in _permute_parallel_edges(edges, partners):
            yield _build_from_edge_map(network, edge_map)

    isolated_nodes = np.flatnonzero(network.hook_counts == 0)
    for node_map in _permute_rows(isolated_nodes, network.node_count):
        yield build_homomorphism_unchecked(
            network, network, node_map, np.arange(network.hook_count), np.arange(network.edge_count)
        )


def _permute_parallel_edges(edges: IntArray, partners: IntArray) -> Iterator[IntArray]:
    """Yield edge maps that generate the permutations of the parallel `edges`, which their partners follow."""
    if partners[edges[0]] == edges[1]:  # These are undirected loops, which can also be reversed.
        yield from _permute_rows(edges[:2], len(partners))
        yield from _permute_rows(edges.reshape(-1, 2), len(partners))
    elif edges[0] <= partners[edges[0]]:  # Otherwise the partners' own group yields these maps.
        yield from _permute_rows(np.column_stack([edges, partners[edges]]), len(partners))


def _permute_rows(rows: IntArray, size: int) -> Iterator[IntArray]:
    """Yield a transposition and a rotation of `rows`, as permutations of `range(size)`."""
    for row_count in sorted({2, len(rows)}) if len(rows) > 1 else ():
        images = np.arange(size)
        images[rows[:row_count]] = np.roll(rows[:row_count], 1, axis=0)
        yield images


def _build_from_edge_map(network: Network, edge_map: IntArray) -> Homomorphism:
    """Return the automorphism with `edge_map` that fixes the isolated nodes."""
    hook_map = np.empty(network.hook_count, np.int32)
    hook_map.put(network.ends, network.ends.take(edge_map, axis=0))
    node_map = np.arange(network.node_count)
    node_map.put(network.node_of_hook, network.node_of_hook.take(hook_map))
    return build_homomorphism_unchecked(network, network, node_map, hook_map, edge_map)
