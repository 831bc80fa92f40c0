"""Subnetworks and prunings, against their definitions as sets of nodes and edges."""

from typing import Any

from netcat import Homomorphism, Network, NotANetwork, join, meet, prune, subnetwork
from netcat.laws import Choices, call_or_none, law, suppose, validate_homomorphism

from ._definitions import ELEMENT_TYPES, NameMap, remove_bare_hooks


def select_entries(mapping: NameMap, names: Any) -> dict[Any, Any]:
    """Return the entries of ``mapping`` whose key is in ``names``, in the order of ``mapping``."""
    return {name: value for name, value in mapping.items() if name in names}


def assert_is_inclusion(i: Homomorphism, network: Network, nodes: NameMap, edges: NameMap) -> None:
    """Assert that ``i`` is the inclusion in ``network`` of exactly ``nodes`` and ``edges``."""
    assert i.cod == network
    assert (dict(i.dom.nodes), dict(i.dom.edges)) == (nodes, edges)
    assert all(x == image for part in ELEMENT_TYPES for x, image in getattr(i, part).items())
    validate_homomorphism(i)


def generate_removal(choose: Choices) -> tuple[Network, list[Any], list[Any]]:
    """Return a network, a few of its nodes and a few of its edges."""
    network = choose.grammar()
    return network, choose.few_of(network.nodes), choose.few_of(network.edges)


@law("Subnetworks", over=generate_removal, exhaustive=1, examples=50)
def pruning_removes_elements_and_then_bare_hooks(
    network: Network, nodes: list[Any], edges: list[Any]
) -> None:
    """The named elements go. Then each node with a bare hook goes, with its edges, until none is left."""
    kept_nodes = select_entries(network.nodes, set(network.nodes) - set(nodes))
    kept_edges = select_entries(network.edges, set(network.edges) - set(edges))
    i = prune(network, nodes, edges)
    assert_is_inclusion(i, network, *remove_bare_hooks(kept_nodes, kept_edges))
    suppose(i.dom.nodes and i.dom != network)


def generate_selection(choose: Choices) -> tuple[Network, list[Any], list[Any] | None]:
    """Return a network, and nodes and edges of it that form a subnetwork or nearly do."""
    network = choose.grammar()
    part = prune(network, choose.few_of(network.nodes)[:1], choose.few_of(network.edges)[:2]).dom
    nodes = list(dict.fromkeys([*part.nodes, *choose.few_of(network.nodes)[:1]]))
    edges = list(dict.fromkeys([*part.edges, *choose.few_of(network.edges)[:1]]))
    return network, nodes, choose.one_of([None, edges])


@law("Subnetworks", over=generate_selection, exhaustive=1)
def a_subnetwork_has_exactly_the_named_elements(
    network: Network, nodes: list[Any], edges: list[Any] | None
) -> None:
    """It exists iff the edges end at all hooks of the nodes and no others. By default it is induced."""
    hooks = {hook for node in nodes for hook in network.nodes[node]}
    induced_edges = [edge for edge, (*ends, _) in network.edges.items() if hooks.issuperset(ends)]
    expected_edges = select_entries(network.edges, induced_edges if edges is None else edges)
    i = call_or_none(NotANetwork, subnetwork, network, nodes, edges)
    assert (i is not None) == (hooks == {hook for edge in expected_edges.values() for hook in edge[:2]})
    if i is not None:
        assert_is_inclusion(i, network, select_entries(network.nodes, nodes), expected_edges)
    suppose(nodes)


def generate_two_prunings(choose: Choices) -> tuple[Homomorphism, Homomorphism]:
    """Return two inclusions into one network."""
    network = choose.grammar()
    return choose.pruning(network), choose.pruning(network)


@law("Subnetworks", over=generate_two_prunings, exhaustive=1, examples=50)
def subnetworks_form_a_lattice(i: Homomorphism, j: Homomorphism) -> None:
    """The join is the union, and the meet is the intersection without its bare hooks."""
    left, right = i.dom, j.dom
    union = join(i, j)
    assert_is_inclusion(union, i.cod, {**left.nodes, **right.nodes}, {**left.edges, **right.edges})
    intersection = select_entries(left.nodes, right.nodes), select_entries(left.edges, right.edges)
    assert_is_inclusion(meet(i, j), i.cod, *remove_bare_hooks(*intersection))
    suppose(union.dom not in (left, right))
