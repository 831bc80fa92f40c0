"""Building a parse from a flow."""

import numpy as np

from netcat.algebra.components import label_components
from netcat.algebra.prenetwork import PreNetwork
from netcat.algebra.subnetworks import restrict_network
from netcat.core.arrays import BoolArray, IntArray
from netcat.core.errors import TooLarge
from netcat.core.homomorphism import Homomorphism, build_homomorphism_unchecked
from netcat.core.network import Network

MAX_WITNESS_EDGE_COUNT = 10_000_000


def check_witness_size(edge_count: int) -> None:
    """Raise ``TooLarge`` if a pattern with ``edge_count`` edges is too large to build."""
    if edge_count > MAX_WITNESS_EDGE_COUNT:
        size = f"{edge_count:,}" if edge_count < 10**24 else f"over 2^{edge_count.bit_length() - 1}"
        raise TooLarge(
            f"a witness exists, but the one found has {size} edges; the limit is {MAX_WITNESS_EDGE_COUNT:,}"
        )


def convert_edge_counts(edge_counts: IntArray) -> IntArray:
    """Convert ``edge_counts`` from Python integers to int64, after `check_witness_size` on their sum."""
    check_witness_size(sum(edge_counts.tolist()))
    return edge_counts.astype(np.int64)


def realise_flow(grammar: Network, flow: IntArray, rng: np.random.Generator | None = None) -> Homomorphism:
    """Return a parse with the multiplicities ``flow``. Its pattern may be disconnected.

    Args:
        grammar: The codomain.
        flow: The number of copies of each edge, and then of each node.
        rng: If given, edge-ends are assigned to hooks at random, and otherwise in order.
    """
    edge_map = np.arange(grammar.edge_count).repeat(convert_edge_counts(flow[: grammar.edge_count]))
    node_map = np.arange(grammar.node_count).repeat(flow[grammar.edge_count :].astype(np.int64))
    copies = PreNetwork.copy_nodes(grammar, node_map)
    _, hook_map, _ = copies.maps
    hook_order = rng.permutation(len(hook_map)) if rng else np.arange(len(hook_map))
    ends = hook_order[assign_edge_ends(hook_map[hook_order], grammar.ends[edge_map])]
    return copies.attach_edges(edge_map, ends).build_homomorphism()


def renumber_domain(f: Homomorphism) -> Homomorphism:
    """Return ``f`` with the elements of its domain named by their indices."""
    return build_homomorphism_unchecked(f.dom.renamed(), f.cod, *f.maps)


def assign_edge_ends(hook_keys: IntArray, end_keys: IntArray) -> IntArray:
    """Assign each edge-end to a distinct hook with an equal key.

    Args:
        hook_keys: The key of each hook, shape (hook_count,).
        end_keys: The key of each edge-end, shape (edge_count, 2). A permutation of ``hook_keys``.

    Returns:
        The hook index of each edge-end, shape (edge_count, 2).
    """
    hook_indices = np.empty(end_keys.size, np.int64)
    hook_indices[end_keys.ravel().argsort(kind="stable")] = hook_keys.argsort(kind="stable")
    return hook_indices.reshape(-1, 2)


def extract_marked_component(parse: Homomorphism, node_mask: BoolArray, edge_mask: BoolArray) -> Homomorphism:
    """Restrict ``parse`` to the smallest component with an element in ``node_mask`` or ``edge_mask``.

    The elements of the resulting pattern are named by their indices.
    """
    pattern = parse.dom
    component_of_node = label_components(pattern)
    component_of_edge = component_of_node[pattern.edge_nodes[:, 0]]
    candidates = np.concatenate([component_of_node[node_mask], component_of_edge[edge_mask]])
    smallest = candidates[np.bincount(component_of_node)[candidates].argmin()]
    inclusion = restrict_network(pattern, component_of_node == smallest, component_of_edge == smallest)
    return renumber_domain(inclusion >> parse)
