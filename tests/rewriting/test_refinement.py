import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netcat import Refinement, carry, factor, isomorphism, pullback
from netcat.core.errors import BadInput, EndpointMismatch
from netcat.strategies import networks
from tests.language.cases import RANDOMS, WORDS, generate_refinement, sparse_networks


def test_refinement_is_a_validated_hashable_value():
    refinement = Refinement(WORDS).split_node("n1", ["firsta"]).prune(edges=[("lasta", 0, None)])
    first_step, second_step = refinement.steps
    assert refinement.arrow == second_step >> first_step
    assert refinement.arrow.dom == refinement.grammar
    assert {refinement} == {Refinement.build_from(first_step).then(second_step)}
    with pytest.raises(EndpointMismatch):
        Refinement(WORDS, [second_step, first_step])
    with pytest.raises(BadInput, match=r"base must be a Network, got 'words\.json'"):
        Refinement("words.json")


@settings(max_examples=25)
@given(st.just(WORDS) | sparse_networks(extra=8) | networks(), RANDOMS)
def test_carry_has_the_church_rosser_property(base, rng):
    left = generate_refinement(rng, base, 3)
    right = generate_refinement(rng, base, 3)
    carried = carry(left, along=right)
    assert isomorphism(right.then(carried).grammar, left.then(carry(right, along=left)).grammar)
    assert not left.steps or carried.arrow == pullback(right.arrow, left.arrow).left
    for step, carried_step in zip(left.steps, carried.steps, strict=True):
        if step.is_injective:
            assert carried_step.is_injective
        else:
            assert all(factor_step.is_surjective for factor_step in factor(carried_step).steps)
