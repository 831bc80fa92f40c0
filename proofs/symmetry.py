"""Isomorphism, canonical forms and automorphisms, against brute force and networks of known symmetry."""

from collections import Counter
from math import factorial, prod
from typing import Any

from netcat import Homomorphism, Network, automorphisms, canonical_form, isomorphism
from netcat.laws import Choices, law, suppose, take_first, validate_homomorphism
from netcat.strategies import generate_grammar

from ._definitions import list_isomorphisms, tabulate_map
from .parsing import BRUTE_FORCE_BOUNDS, MAX_MAP_COUNT, assert_is_parse


def generate_copy(choose: Choices) -> Homomorphism:
    """Return an isomorphism to a grammar or a pattern from a shuffled copy."""
    return choose.copy(choose.pattern() if choose.below(3) == 2 else choose.grammar())


@law("Isomorphism", over=generate_copy)
def a_copy_is_recognised(f: Homomorphism) -> None:
    """Between a network and a shuffled copy, an isomorphism is found, and the canonical forms are equal."""
    suppose(f.is_isomorphism)
    g = isomorphism(f.dom, f.cod)
    assert_is_parse(g, f.dom, f.cod)
    assert g is not None and validate_homomorphism(g).is_isomorphism
    assert canonical_form(f.dom) == canonical_form(f.cod)
    suppose(f.dom.edge_count > 1)


def generate_rewired_pair(choose: Choices) -> tuple[Network, Network]:
    """Return a network, and a copy in which two edges have exchanged one of their ends or their labels."""
    network = choose.grammar()
    edges: dict[Any, list[Any]] = {name: list(edge) for name, edge in network.edges.items()}
    left, right = edges[choose.one_of(edges)], edges[choose.one_of(edges)]
    left_index, right_index = choose.one_of([(0, 0), (0, 1), (2, 2)])
    left[left_index], right[right_index] = right[right_index], left[left_index]
    return network, choose.copy(Network(dict(network.nodes), edges)).dom


@law("Isomorphism", over=generate_rewired_pair, bounds=BRUTE_FORCE_BOUNDS)
def isomorphism_agrees_with_brute_force(left: Network, right: Network) -> None:
    """An isomorphism is found, and the canonical forms are equal, iff some homomorphism is a bijection."""
    expected = list_isomorphisms(left, right)
    f = isomorphism(left, right)
    assert tabulate_map(f) in expected if f is not None else not expected
    assert (canonical_form(left) == canonical_form(right)) == bool(expected)


@law("Isomorphism", over=generate_grammar, bounds=BRUTE_FORCE_BOUNDS, examples=50)
def automorphisms_are_counted(network: Network) -> None:
    """The order of the group is the number of bijective homomorphisms from the network to itself."""
    assert automorphisms(network).order == len(list_isomorphisms(network, network))


@law("Isomorphism", over=generate_grammar, exhaustive=2, bounds=BRUTE_FORCE_BOUNDS, examples=30)
def automorphisms_are_listed_and_the_canonical_form_is_a_copy(network: Network) -> None:
    """Iteration yields each automorphism once. Brute force finds an isomorphism to the canonical form."""
    expected = list_isomorphisms(network, network)
    suppose(len(expected) < MAX_MAP_COUNT)
    assert Counter(map(tabulate_map, take_first(automorphisms(network), MAX_MAP_COUNT))) == Counter(expected)
    assert list_isomorphisms(network, canonical_form(network))


def build_ring_union(lengths: list[int], hub_count: int) -> Network:
    """Return undirected rings, and ``hub_count`` nodes that each have an edge to every node of the rings."""
    cells = [(ring, index) for ring, length in enumerate(lengths) for index in range(length)]
    edges: list[Any] = [((hub, cell), (cell, hub), "spoke") for hub in range(hub_count) for cell in cells]
    for ring, index in cells:
        ends = ((ring, index), "next"), ((ring, (index + 1) % lengths[ring]), "previous")
        edges += [(*ends, "a"), (*reversed(ends), "a")]
    nodes: dict[Any, Any] = {
        cell: [(cell, side) for side in ("next", "previous", *range(hub_count))] for cell in cells
    }
    nodes |= {hub: [(hub, cell) for cell in cells] for hub in range(hub_count)}
    return Network(nodes, dict(enumerate(edges)))


def generate_ring_unions(choose: Choices) -> tuple[list[int], list[int], int]:
    """Return two lists of lengths with equal sums, and a number of hubs."""
    left = [3 + choose.below(4) for _ in range(2 + choose.below(4))]
    right = choose.order(left)
    if right[0] > 3 and choose.below(2):
        right[0] -= 1
        right[1] += 1
    return left, right, choose.below(3)


@law("Isomorphism", over=generate_ring_unions, examples=20)
def rings_are_distinguished_although_colours_are_not(
    left: list[int], right: list[int], hub_count: int
) -> None:
    """Unions of rings are isomorphic iff they have the same lengths. A ring of n nodes has 2n symmetries."""
    left_network, right_network = build_ring_union(left, hub_count), build_ring_union(right, hub_count)
    expected = sorted(left) == sorted(right)
    assert (isomorphism(left_network, right_network) is not None) == expected
    assert (canonical_form(left_network) == canonical_form(right_network)) == expected
    order = prod((2 * length) ** count * factorial(count) for length, count in Counter(left).items())
    assert automorphisms(left_network).order == order * factorial(hub_count)
