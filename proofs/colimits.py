"""Coproducts, coequalisers and pushouts, against the equivalence relation that defines each."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from netcat import Homomorphism, Network, NoColimit, coequaliser, coproduct, pushout
from netcat.laws import Bounds, Choices, call_or_none, law, suppose, validate_homomorphism
from netcat.strategies import generate_cospan, generate_parallel_maps, generate_span

from ._definitions import ELEMENT_TYPES, compute_equivalence_classes, moves_labels

type Element = tuple[int, str, Any]  # the index of a network, an element type, and a name
type Partition = set[frozenset[Element]]

BOUNDS = Bounds(max_pattern_nodes=24)


def compute_fibres(legs: Sequence[Homomorphism], element_types: Sequence[str] = ELEMENT_TYPES) -> Partition:
    """Return the preimage of each element of the legs' codomain. With none empty, mediators are unique."""
    cod = legs[0].cod
    fibres: dict[Any, set[Element]] = {(part, x): set() for part in element_types for x in getattr(cod, part)}
    for index, leg in enumerate(legs):
        for part in element_types:
            for x, image in getattr(leg, part).items():
                fibres[part, image].add((index, part, x))
    return set(map(frozenset, fibres.values()))


def compute_identifications(
    networks: Sequence[Network],
    maps: tuple[Homomorphism, Homomorphism] | None = None,
    element_types: Sequence[str] = ELEMENT_TYPES,
) -> Partition:
    """Return the least equivalence that joins f(x), in the first network, to g(x), in the last."""
    elements = [
        (index, part, x)
        for index, network in enumerate(networks)
        for part in element_types
        for x in getattr(network, part)
    ]
    pairs = []
    if maps is not None:
        f, g = maps
        pairs = [
            ((0, part, image), (len(networks) - 1, part, getattr(g, part)[x]))
            for part in element_types
            for x, image in getattr(f, part).items()
        ]
    return compute_equivalence_classes(elements, pairs)


def identifies_hooks_of_one_node(partition: Partition, networks: Sequence[Network]) -> bool:
    """Return whether some class of ``partition`` has two hooks of one node."""
    for members in partition:
        nodes = [(index, networks[index].hooks[x]) for index, part, x in members if part == "hooks"]
        if len(set(nodes)) < len(nodes):
            return True
    return False


@law("Coproduct", over=generate_cospan, exhaustive=1, examples=50)
def two_maps_factor_through_the_coproduct(f: Homomorphism, g: Homomorphism) -> None:
    """Exactly one k has k ∘ i1 = f and k ∘ i2 = g. Free labels are kept apart, and others are shared."""
    free_labels = moves_labels(f) or moves_labels(g)
    cospan = coproduct(f.dom, g.dom, free_labels=free_labels)
    legs = [validate_homomorphism(cospan.left), validate_homomorphism(cospan.right)]
    k = validate_homomorphism(cospan.mediate(f, g))
    assert [leg >> k for leg in legs] == [f, g]
    assert compute_fibres(legs) == compute_identifications([f.dom, g.dom])
    for index, leg in enumerate(legs):
        assert all(image == (index, x) for part in ELEMENT_TYPES for x, image in getattr(leg, part).items())
        assert all(image == ((index, x) if free_labels else x) for x, image in leg.labels.items())
    suppose(f.dom.edges and g.dom.edges)


def assert_explains_obstruction(f: Homomorphism, g: Homomorphism) -> None:
    """Assert that the error of ``coequaliser`` has a chain of identifications between two hooks of a node."""
    try:
        coequaliser(f, g)
    except NoColimit as error:
        first, last = error.chain[0], error.chain[-1]
        assert first != last and f.cod.hooks[first] == f.cod.hooks[last] == error.node
        assert [{f.hooks[hook], g.hooks[hook]} for hook in error.through] == list(
            map(set, pairwise(error.chain))
        )


def generate_parallel_maps_and_cocone(
    choose: Choices,
) -> tuple[Homomorphism, Homomorphism, Homomorphism | None]:
    """Return two parallel maps, and a map out of their coequaliser if they have one."""
    f, g = generate_parallel_maps(choose)
    result = call_or_none(NoColimit, coequaliser, f, g)
    return f, g, None if result is None else choose.out_of(result.apex)


@law("Coequaliser", over=generate_parallel_maps_and_cocone, examples=40, bounds=BOUNDS)
def a_coequaliser_exists_unless_hooks_clash(f: Homomorphism, g: Homomorphism, k: Homomorphism | None) -> None:
    """Identifying f(x) with g(x) gives the coequaliser, unless that identifies two hooks of one node."""
    expected = compute_identifications([f.cod], (f, g))
    result = call_or_none(NoColimit, coequaliser, f, g)
    assert (result is None) == identifies_hooks_of_one_node(expected, [f.cod])
    if result is None:
        assert_explains_obstruction(f, g)
    else:
        assert compute_fibres([validate_homomorphism(result.arrow)]) == expected
        if k is not None and k.dom == result.apex:
            assert result.mediate(result.arrow >> k) == k
    suppose(result is not None)


def generate_span_and_cocone(choose: Choices) -> tuple[Homomorphism, Homomorphism, Homomorphism | None]:
    """Return two maps with one domain, and a map out of their pushout if they have one."""
    f, g = generate_span(choose)
    result = call_or_none(NoColimit, pushout, f, g)
    return f, g, None if result is None else choose.out_of(result.apex)


@law("Pushout", over=generate_span_and_cocone, exhaustive=1, examples=50, bounds=BOUNDS)
def a_pushout_exists_unless_hooks_clash(f: Homomorphism, g: Homomorphism, k: Homomorphism | None) -> None:
    """The same holds for pushouts. Two hooks of a node are never identified if one map is injective."""
    networks = [f.cod, g.cod]
    expected = compute_identifications(networks, (f, g))
    result = call_or_none(NoColimit, pushout, f, g)
    assert (result is None) == identifies_hooks_of_one_node(expected, networks)
    assert result is not None or not (f.is_injective or g.is_injective)
    if result is not None:
        legs = [validate_homomorphism(result.left), validate_homomorphism(result.right)]
        assert compute_fibres(legs) == expected
        if moves_labels(f) or moves_labels(g):
            assert compute_fibres(legs, ["labels"]) == compute_identifications(networks, (f, g), ["labels"])
        else:
            assert not any(map(moves_labels, legs))
        if k is not None and k.dom == result.apex:
            assert result.mediate(result.left >> k, result.right >> k) == k
    suppose(result is not None and f.dom.edges)
