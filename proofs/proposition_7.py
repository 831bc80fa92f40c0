"""Proposition 7. Any two maps r1 and r2 into one network N0 have a pullback N, with legs π1 and π2.

Clause (f) is in proposition_7f.py. The construction of N is checked against its definition in limits.py.
"""

from netcat import (
    Homomorphism,
    Network,
    accepts,
    is_ambiguous,
    lifts,
    pullback,
)
from netcat.laws import (
    Choices,
    are_jointly_injective,
    law,
    suppose,
    take_first,
    validate_homomorphism,
)
from netcat.laws.prover import (
    MapTerm,
    all_of,
    are_equal,
    assume_hypothesis,
    fixes_labels,
    implies,
    is_homomorphism,
    is_simple,
    prove_conclusion,
    prove_lemma,
)
from netcat.strategies import generate_cospan

from ._formulas import declare_theorem_about, evaluate_if_small, is_parse
from ._pullback_formulas import Pullback, describe_pullback


@declare_theorem_about(Pullback)
def the_apex_is_simple(square: Pullback) -> None:
    """A folded pair has folded components, and parallel pairs have parallel components."""
    assume_hypothesis(is_simple(square.r1.dom), "N1 is simple")
    assume_hypothesis(is_simple(square.r2.dom), "N2 is simple")
    prove_conclusion(is_simple(square.left.dom), "N is simple")


@law("Proposition 7(a)", over=generate_cospan, exhaustive=1, examples=50, proof=the_apex_is_simple)
def a_pullback_of_simple_networks_is_simple(r1: Homomorphism, r2: Homomorphism) -> None:
    """If N1 and N2 are simple then so is N."""
    suppose(r1.dom.is_simple and r2.dom.is_simple)
    square = pullback(r1, r2)
    assert square.apex.is_simple
    evaluate_if_small(the_apex_is_simple, *describe_pullback(square))
    suppose(square.apex.edges)


@declare_theorem_about(Pullback)
def the_legs_are_homomorphisms_that_commute(square: Pullback) -> None:
    """A hook of one component determines the hook of the other, since both maps are bijective on hooks."""
    prove_conclusion(is_homomorphism(square.left), "π1 is a homomorphism")
    prove_conclusion(is_homomorphism(square.right), "π2 is a homomorphism")
    prove_conclusion(are_equal(square.left >> square.r1, square.right >> square.r2), "r1 ∘ π1 = r2 ∘ π2")


@law("Proposition 7(b)", over=generate_cospan, exhaustive=1, proof=the_legs_are_homomorphisms_that_commute)
def the_square_commutes(r1: Homomorphism, r2: Homomorphism) -> None:
    """N is a network, its legs are homomorphisms, and r1 ∘ π1 = r2 ∘ π2."""
    square = pullback(r1, r2)
    assert validate_homomorphism(square.left) >> r1 == validate_homomorphism(square.right) >> r2
    evaluate_if_small(the_legs_are_homomorphisms_that_commute, *describe_pullback(square))
    suppose(square.apex.edges)


@declare_theorem_about(Pullback, f="P -> N1", g="P -> N2")
def a_cone_has_a_mediator(square: Pullback, f: MapTerm, g: MapTerm) -> None:
    """The pairs (f(x), g(x)) have no bare hook, so they are in N. They are the values of k."""
    assume_hypothesis(are_equal(f >> square.r1, g >> square.r2), "r1 ∘ f = r2 ∘ g")
    k = square.mediate(f, g)
    prove_conclusion(is_homomorphism(k), "k is a homomorphism")
    prove_conclusion(
        are_equal(k >> square.left, f) & are_equal(k >> square.right, g), "π1 ∘ k = f and π2 ∘ k = g"
    )


@declare_theorem_about(Pullback, k1="P -> N", k2="P -> N")
def a_cone_has_at_most_one_mediator(square: Pullback, k1: MapTerm, k2: MapTerm) -> None:
    """A pair is determined by its components."""
    assume_hypothesis(are_equal(k1 >> square.left, k2 >> square.left), "π1 ∘ k1 = π1 ∘ k2")
    assume_hypothesis(are_equal(k1 >> square.right, k2 >> square.right), "π2 ∘ k1 = π2 ∘ k2")
    prove_conclusion(are_equal(k1, k2), "k1 = k2")


def generate_cone(choose: Choices) -> tuple[Homomorphism, ...]:
    """Return r1, r2, f and g with ``f >> r1 == g >> r2``."""
    r1, r2 = generate_cospan(choose)
    f = choose.into(r1.dom) if choose.below(2) else choose.parse(r1.dom)
    return r1, r2, f, choose.one_of(take_first(lifts(f >> r1, along=r2)))


@law(
    "Proposition 7(c)",
    over=generate_cone,
    exhaustive=1,
    examples=60,
    proof=[a_cone_has_a_mediator, a_cone_has_at_most_one_mediator],
)
def a_cone_factors_uniquely(r1: Homomorphism, r2: Homomorphism, f: Homomorphism, g: Homomorphism) -> None:
    """If r1 ∘ f = r2 ∘ g, then exactly one k has π1 ∘ k = f and π2 ∘ k = g."""
    suppose(f >> r1 == g >> r2)
    square = pullback(r1, r2)
    k = validate_homomorphism(square.mediate(f, g))
    assert k >> square.left == f
    assert k >> square.right == g
    assert are_jointly_injective(square.left, square.right)
    evaluate_if_small(a_cone_has_a_mediator, f, g, *describe_pullback(square))
    suppose(f.dom.edges)


@declare_theorem_about(Pullback, q="P -> N")
def both_grammars_accept_what_the_pullback_does(square: Pullback, q: MapTerm) -> None:
    """If q is a parse into N, then π1 ∘ q and π2 ∘ q are parses into N1 and N2."""
    assume_hypothesis(fixes_labels(square.r1) & fixes_labels(square.r2), "r1 and r2 fix labels")
    assume_hypothesis(fixes_labels(q), "q fixes labels")
    prove_composites_are_parses(square, q)


def prove_composites_are_parses(square: Pullback, *parses: MapTerm) -> None:
    """Conclude that each of ``parses``, followed by either leg, is a parse."""
    for leg in square.left, square.right:
        prove_lemma(
            is_homomorphism(leg),
            "the leg is a homomorphism",
            using=["r1 is a", "r2 is a", "of its hook pairs"],
        )
        for q in parses:
            prove_conclusion(
                is_homomorphism(q >> leg),
                "the composite is a homomorphism",
                using=["the leg", "is a homomorphism: is surjective"],
            )
            prove_conclusion(fixes_labels(q >> leg), "the composite fixes labels")


@declare_theorem_about(Pullback, p1="P -> N1", p2="P -> N2")
def the_pullback_accepts_what_both_grammars_do(square: Pullback, p1: MapTerm, p2: MapTerm) -> None:
    """Two parses of one pattern form a cone, since N0 is unambiguous. Its mediator is a parse into N."""
    base_parses = p1 >> square.r1, p2 >> square.r2
    assume_hypothesis(fixes_labels(square.r1) & fixes_labels(square.r2), "r1 and r2 fix labels")
    assume_hypothesis(fixes_labels(p1) & fixes_labels(p2), "p1 and p2 fix labels")
    assume_hypothesis(
        implies(all_of(*map(is_parse, base_parses)), are_equal(*base_parses)),
        "N0 is unambiguous, for these two maps",
    )
    for p in base_parses:
        prove_lemma(is_homomorphism(p), "the composite is a homomorphism")
    prove_lemma(
        are_equal(*base_parses), "the parses form a cone", using=["N0 is unambiguous", "the composite"]
    )
    k = square.mediate(p1, p2)
    prove_conclusion(is_homomorphism(k), "k is a homomorphism")
    prove_conclusion(fixes_labels(k), "k fixes labels")


def generate_cospan_and_patterns(choose: Choices) -> tuple[Homomorphism, Homomorphism, list[Network]]:
    """Return two label-fixing maps into an unambiguous grammar, and a pattern of each one's domain."""
    base = choose.grammar(unambiguous=True)
    r1, r2 = choose.into(base, fix_labels=True), choose.into(base, fix_labels=True)
    return r1, r2, [choose.parse(r1.dom).dom, choose.parse(r2.dom).dom]


@law(
    "Proposition 7(d)",
    over=generate_cospan_and_patterns,
    exhaustive=1,
    examples=25,
    proof=[both_grammars_accept_what_the_pullback_does, the_pullback_accepts_what_both_grammars_do],
)
def the_language_is_the_intersection(r1: Homomorphism, r2: Homomorphism, patterns: list[Network]) -> None:
    """If N0 is unambiguous then L(N) = L(N1) ∩ L(N2). This covers the patterns in the grid."""
    suppose(not is_ambiguous(r1.cod))
    expected = [left and right for left, right in zip(accepts(patterns, r1.dom), accepts(patterns, r2.dom))]
    assert accepts(patterns, pullback(r1, r2).apex) == expected
    suppose(any(is_accepted and pattern.edges for is_accepted, pattern in zip(expected, patterns)))


@law("Proposition 7(d)")
def the_intersection_needs_an_unambiguous_base() -> None:
    """Two copies of one pattern that map to different parallel edges have an empty pullback."""
    pattern = Network({"s": [1], "t": [2]}, {"e": (1, 2, "H")})
    base = Network({"s": [1], "t": [2]}, {"e": (1, 2, "H"), "f": (1, 2, "H")})
    r1, r2 = (Homomorphism(pattern, base, edges={"e": image}) for image in "ef")
    assert pullback(r1, r2).apex == Network()


@declare_theorem_about(Pullback, k1="P -> N", k2="P -> N")
def two_parses_into_the_pullback_are_equal(square: Pullback, k1: MapTerm, k2: MapTerm) -> None:
    """Their composites with each leg are parses into an unambiguous grammar, and so are equal."""
    assume_hypothesis(fixes_labels(square.r1) & fixes_labels(square.r2), "r1 and r2 fix labels")
    assume_hypothesis(fixes_labels(k1) & fixes_labels(k2), "k1 and k2 fix labels")
    for name, leg in ("N1", square.left), ("N2", square.right):
        p1, p2 = k1 >> leg, k2 >> leg
        assume_hypothesis(
            implies(is_parse(p1) & is_parse(p2), are_equal(p1, p2)),
            f"{name} is unambiguous, for these two maps",
        )
    prove_composites_are_parses(square, k1, k2)
    for leg in square.left, square.right:
        prove_lemma(
            are_equal(k1 >> leg, k2 >> leg),
            "the composites are equal",
            using=["unambiguous", "the composite is"],
        )
    prove_conclusion(are_equal(k1, k2), "k1 = k2")


def generate_mostly_unambiguous_cospan(choose: Choices) -> tuple[Homomorphism, Homomorphism]:
    """Return two label-fixing maps into one grammar, whose domains are often unambiguous."""
    base = choose.grammar(unambiguous=bool(choose.below(2)))
    r1 = choose.pruning(base) if choose.below(2) else choose.into(base, fix_labels=True)
    r2 = choose.refinement(base) if choose.below(2) else choose.into(base, fix_labels=True)
    return r1, r2


@law(
    "Proposition 7(e)",
    over=generate_mostly_unambiguous_cospan,
    exhaustive=1,
    examples=30,
    proof=two_parses_into_the_pullback_are_equal,
)
def a_pullback_of_unambiguous_networks_is_unambiguous(r1: Homomorphism, r2: Homomorphism) -> None:
    """If N1 and N2 are unambiguous then so is N."""
    suppose(not is_ambiguous(r1.dom) and not is_ambiguous(r2.dom))
    apex = pullback(r1, r2).apex
    assert not is_ambiguous(apex)
    suppose(apex.edges)
