"""Proposition 2, about an isomorphism f from N1 to N2."""

from netcat import Homomorphism, identity, inverse, relabel
from netcat.laws import Choices, law, suppose, validate_homomorphism
from netcat.laws.prover import (
    MapTerm,
    all_of,
    are_equal,
    assume_hypothesis,
    declare_theorem,
    is_homomorphism,
    is_injective,
    is_isomorphism,
    is_surjective,
    prove_conclusion,
    state_definition,
)

from ._formulas import maps_into_codomain


@declare_theorem(f="N1 -> N2", g="N2 ~> N1")
def the_inverse_function_is_an_isomorphism(f: MapTerm, g: MapTerm) -> None:
    """Apply f to both sides of each condition on the inverse function g, and cancel it."""
    assume_hypothesis(is_isomorphism(f), "f is a bijection")
    state_definition(
        all_of(
            inverse_has_values_in_the_domain=maps_into_codomain(g),
            inverse_is_undone_by_f=are_equal(g >> f, MapTerm(f.cod, f.cod)),
        )
    )
    prove_conclusion(is_homomorphism(g), "g is a homomorphism")
    prove_conclusion(is_injective(g), "g is injective")
    prove_conclusion(is_surjective(g), "g is surjective")


def generate_isomorphism(choose: Choices) -> Homomorphism:
    """Return an isomorphism that may permute the labels."""
    f = choose.copy(choose.grammar())
    return f >> relabel(f.cod, dict(zip(f.cod.labels, choose.order(f.cod.labels))))


@law("Proposition 2", over=generate_isomorphism, exhaustive=1, proof=the_inverse_function_is_an_isomorphism)
def the_inverse_is_an_isomorphism(f: Homomorphism) -> None:
    """The inverse function of a bijective homomorphism is a bijective homomorphism."""
    suppose(f.is_isomorphism)
    g = validate_homomorphism(inverse(f))
    the_inverse_function_is_an_isomorphism(f, g)
    assert g.is_isomorphism
    assert f >> g == identity(f.dom)
    assert g >> f == identity(f.cod)
    suppose(f.dom.edges)
