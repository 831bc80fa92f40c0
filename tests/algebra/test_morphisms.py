from random import Random

import pytest
from hypothesis import given, settings

import netcat
from netcat import (
    BadInput,
    DoesNotCommute,
    EndpointMismatch,
    Homomorphism,
    Portion,
    Refinement,
    check_commutes,
    identity,
    image_factorisation,
    inverse,
    prune,
    pullback,
    strategies,
)
from netcat.algebra.diagrams import find_disagreement
from tests.algebra.cases import FIGURE_10, PARALLEL, TWO_WAY_LOOP, build_rings, generate_map_into

SWAP = Homomorphism(TWO_WAY_LOOP, TWO_WAY_LOOP, edges={"e": "f", "f": "e"})
REFINEMENT = Refinement(FIGURE_10).split_node("in", ["a"])


@settings(max_examples=50)
@given(strategies.homomorphisms(max_nodes=3))
def test_image_factorisation_is_a_surjection_then_an_injection(f):
    surjection, injection = image_factorisation(f)
    assert surjection.checked().is_surjective and injection.is_injective and surjection >> injection == f


def test_only_an_isomorphism_has_an_inverse():
    ring = build_rings(3)
    rotation = Homomorphism(ring, ring, edges={(0, index): (0, (index + 1) % 3) for index in range(3)})
    assert rotation >> inverse(rotation) == identity(ring) != rotation >> rotation
    with pytest.raises(BadInput, match="not surjective"):
        inverse(prune(PARALLEL, edges="e"))


def test_non_commuting_diagram_names_the_paths_and_the_element():
    r = generate_map_into(Random(3), TWO_WAY_LOOP, keep=1)
    square = pullback(r, SWAP)
    check_commutes(square.left, r, square.left >> r)
    with pytest.raises(DoesNotCommute, match="right differs from left >> r: hook") as caught:
        check_commutes(left=square.left, r=r, right=square.right)
    assert caught.value.disagreement == find_disagreement(square.right, square.left >> r)
    with pytest.raises(DoesNotCommute, match="the identity differs from arrow 1"):
        check_commutes(SWAP)
    with pytest.raises(EndpointMismatch):
        find_disagreement(SWAP, r)


ARROW_FUNCTIONS = {
    "pullback": lambda r: pullback(r, r),
    "equaliser": lambda r: netcat.equaliser(r, r),
    "coequaliser": lambda r: netcat.coequaliser(r, r),
    "pushout": lambda r: netcat.pushout(r, r),
    "mediate": lambda r: netcat.product(FIGURE_10, FIGURE_10).mediate(r, r),
    "image": netcat.image,
    "image_factorisation": image_factorisation,
    "meet": lambda r: netcat.meet(r, r),
    "join": lambda r: netcat.join(r, r),
    "check_commutes": lambda r: check_commutes(r, other=r),
}
GRAMMAR_FUNCTIONS = {
    "product": lambda grammar: netcat.product(grammar, grammar),
    "coproduct": lambda grammar: netcat.coproduct(grammar, grammar),
    "prune": lambda grammar: prune(grammar, nodes=[("n", 0)]),
    "subnetwork": lambda grammar: netcat.subnetwork(grammar, ["s", ("n", 0), "t"]),
    "inclusion": lambda grammar: netcat.inclusion(grammar, grammar),
    "pieces": netcat.pieces,
    "relabel": lambda grammar: netcat.relabel(grammar, {"a": "z"}),
    "merge": lambda grammar: netcat.merge(grammar, ("n", 0), ("n", 1)),
    "split_node": lambda grammar: netcat.split_node(grammar, "t", [("d", 0, None)]),
    "split": lambda grammar: netcat.split(grammar, Portion({}, {}, colours=[0])),
}


@pytest.mark.parametrize("function", ARROW_FUNCTIONS.values(), ids=ARROW_FUNCTIONS)
def test_refinement_stands_for_its_arrow(function):
    assert function(REFINEMENT) == function(REFINEMENT.arrow)
    with pytest.raises(BadInput, match="must be a Homomorphism or a Refinement, got Network"):
        function(FIGURE_10)


@pytest.mark.parametrize("function", GRAMMAR_FUNCTIONS.values(), ids=GRAMMAR_FUNCTIONS)
def test_refinement_stands_for_its_grammar(function):
    assert function(REFINEMENT) == function(REFINEMENT.grammar)
    with pytest.raises(BadInput, match=r"must be a Network, got Homomorphism; pass its \.dom or \.cod"):
        function(REFINEMENT.arrow)


def test_parse_composes_with_a_refinement():
    p = netcat.parse(netcat.string_pattern("ad"), REFINEMENT.grammar)
    assert p >> REFINEMENT == p >> REFINEMENT.arrow
    assert inverse(Refinement(FIGURE_10)) == identity(FIGURE_10)
