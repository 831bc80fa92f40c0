"""Subnetworks, prunings and images (Proposition 3), each represented by its inclusion."""

from collections.abc import Iterable

import numpy as np

from netcat.algebra.assembly import assemble_subnetwork
from netcat.core.arrays import BoolArray, are_indices_below, build_mask
from netcat.core.coercion import ArrowLike, GrammarLike, convert_to_homomorphism, convert_to_network
from netcat.core.errors import NotAHomomorphism, NotANetwork, Violation
from netcat.core.homomorphism import Homomorphism, build_homomorphism_unchecked, require_same_network
from netcat.core.messages import format_value
from netcat.core.names import Name
from netcat.core.network import Network
from netcat.core.selection import EdgesLike, find_edge_indices
from netcat.core.validation import ELEMENT_TYPES, check_bare_hooks


def restrict_network(network: Network, nodes: BoolArray, edges: BoolArray) -> Homomorphism:
    """Return the inclusion of the elements where the masks ``nodes`` and ``edges`` are true.

    Raises:
        NotANetwork: If those elements do not form a subnetwork.
    """
    part = find_maximal_subnetwork(network, nodes, edges)
    if part.dom.edge_count < np.count_nonzero(edges) or part.dom.node_count < np.count_nonzero(nodes):
        dangling_edges = np.flatnonzero(edges & ~_find_induced_edges(network, nodes))
        NotANetwork.raise_if_any(
            Violation(
                "a subnetwork must contain both nodes of each edge", name, f"{format_value(name)} lacks one"
            )
            for name in map(network.edge_names.__getitem__, dangling_edges)
        )
        hooks = np.flatnonzero(nodes[network.node_of_hook])
        check_bare_hooks(hooks.searchsorted(network.ends[edges]), network.hook_names.take(hooks))
    return part


def find_maximal_subnetwork(
    network: Network, nodes: BoolArray | None = None, edges: BoolArray | None = None
) -> Homomorphism:
    """Return the inclusion of the largest subnetwork within the masks ``nodes`` and ``edges``, if given."""
    removed_nodes = np.zeros(network.node_count, bool) if nodes is None else np.logical_not(nodes)
    removed_edges = np.zeros(network.edge_count, bool) if edges is None else np.logical_not(edges)
    return _remove_elements(network, removed_nodes, removed_edges)


def _remove_elements(network: Network, removed_nodes: BoolArray, removed_edges: BoolArray) -> Homomorphism:
    return assemble_subnetwork(network, network.edge_nodes, removed_nodes, removed_edges).build_homomorphism(
        network
    )


def subnetwork(network: GrammarLike, nodes: Iterable[Name], edges: EdgesLike | None = None) -> Homomorphism:
    """Return the inclusion of the named nodes and edges.

    Args:
        network: The codomain.
        nodes: The names of the nodes to keep.
        edges: The names of the edges to keep, or a selector; by default, every edge between ``nodes``.

    Raises:
        NotANetwork: If a kept hook has no edge, or a kept edge lacks a node.
    """
    network = convert_to_network(network, "network")
    node_mask = build_mask(network.node_count, network.node_names.find_indices(nodes, "node"))
    if edges is None:
        edge_mask = _find_induced_edges(network, node_mask)
    else:
        edge_mask = build_mask(network.edge_count, find_edge_indices(network, edges))
    return restrict_network(network, node_mask, edge_mask)


def prune(network: GrammarLike, nodes: Iterable[Name] = (), edges: EdgesLike = ()) -> Homomorphism:
    """Remove some nodes and edges, then every node left with a bare hook, and return the inclusion.

    Args:
        network: The codomain.
        nodes: The names of the nodes to remove.
        edges: The names of the edges to remove, or a selector from `select_edges`.

    >>> grammar = Network({"s": [1], "t": [2], "u": [3]}, {"a": (1, 2, "a"), "b": (1, 3, "b")})
    >>> prune(grammar, edges=["b"]).dom
    Network(nodes={'s': (1,), 't': (2,)}, edges={'a': (1, 2, 'a')})
    """
    network = convert_to_network(network, "network")
    removed_nodes = build_mask(network.node_count, network.node_names.find_indices(nodes, "node"))
    removed_edges = build_mask(network.edge_count, find_edge_indices(network, edges))
    return _remove_elements(network, removed_nodes, removed_edges)


def image(f: ArrowLike) -> Homomorphism:
    """Return the inclusion of the image of a homomorphism.

    Args:
        f: The homomorphism. The result has the same codomain.
    """
    f = convert_to_homomorphism(f, "f")
    return restrict_network(f.cod, *_compute_image_masks(f))


def inclusion(part: GrammarLike, whole: GrammarLike) -> Homomorphism:
    """Return the map that sends each element of a subnetwork to the element with the same name.

    Args:
        part: The subnetwork.
        whole: The network that contains it.
    """
    part = convert_to_network(part, "part")
    whole = convert_to_network(whole, "whole")
    return Homomorphism(part, whole, *({name: name for name in names} for names in part.element_names))


def meet(one: ArrowLike, other: ArrowLike) -> Homomorphism:
    """Return the inclusion of the largest subnetwork within two images, which can be less than both share.

    Args:
        one: A homomorphism.
        other: A homomorphism with the same codomain.
    """
    network, node_masks, edge_masks = _compute_operand_masks(one, other)
    return find_maximal_subnetwork(network, node_masks.all(axis=0), edge_masks.all(axis=0))


def join(one: ArrowLike, other: ArrowLike) -> Homomorphism:
    """Return the inclusion of the union of two images.

    Args:
        one: A homomorphism.
        other: A homomorphism with the same codomain.
    """
    network, node_masks, edge_masks = _compute_operand_masks(one, other)
    return restrict_network(network, node_masks.any(axis=0), edge_masks.any(axis=0))


def corestrict_homomorphism(f: Homomorphism, inclusion: Homomorphism) -> Homomorphism:
    """Return the unique ``g`` with ``g >> inclusion == f``, for an injective ``inclusion``.

    Raises:
        NotAHomomorphism: If the image of ``inclusion`` does not contain the image of ``f``.
    """
    require_same_network(f.cod, inclusion.cod, "a corestriction requires f.cod == inclusion.cod")
    maps = []
    for element_type, names, f_map, inclusion_map in zip(
        ELEMENT_TYPES, f.cod.element_names, f.maps, inclusion.maps
    ):
        inverse_map = np.full(len(names), -1, np.int32)
        inverse_map.put(inclusion_map, np.arange(len(inclusion_map), dtype=np.int32))
        index_map = inverse_map.take(f_map)
        if not are_indices_below(index_map, len(inclusion_map)):
            rule = "the inclusion must cover the image"
            raise NotAHomomorphism(
                Violation(rule, name, f"it lacks {element_type} {format_value(name)}")
                for name in map(names.__getitem__, f_map[index_map < 0])
            )
        maps.append(index_map)
    return build_homomorphism_unchecked(f.dom, inclusion.dom, *maps)


def _find_induced_edges(network: Network, node_mask: BoolArray) -> BoolArray:
    """Return the mask of the edges whose two nodes are in ``node_mask``."""
    has_node = node_mask.take(network.edge_nodes)
    return has_node[:, 0] & has_node[:, 1]


def _compute_image_masks(f: Homomorphism) -> tuple[BoolArray, BoolArray]:
    """Return the masks of the nodes and of the edges in the image of ``f``."""
    return build_mask(f.cod.node_count, f.node_map), build_mask(f.cod.edge_count, f.edge_map)


def _compute_operand_masks(one: ArrowLike, other: ArrowLike) -> tuple[Network, BoolArray, BoolArray]:
    """Return the common codomain, and the node masks and the edge masks of the two images, a row each."""
    one = convert_to_homomorphism(one, "one")
    other = convert_to_homomorphism(other, "other")
    require_same_network(one.cod, other.cod, "a meet or join requires one.cod == other.cod")
    node_masks, edge_masks = zip(_compute_image_masks(one), _compute_image_masks(other))
    return one.cod, np.array(node_masks), np.array(edge_masks)
