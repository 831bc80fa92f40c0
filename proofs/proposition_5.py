"""Proposition 5, about a node split r from N' to N."""

from netcat import Network, Portion, accepts, identity, is_ambiguous, parse, split
from netcat.laws import Bounds, Choices, law, suppose, validate_homomorphism
from netcat.laws.prover import (
    MapTerm,
    are_equal,
    assume_hypothesis,
    fixes_labels,
    implies,
    is_homomorphism,
    is_simple,
    prove_conclusion,
    prove_lemma,
)
from netcat.strategies import generate_node_split

from ._formulas import declare_theorem_about, evaluate_if_small, is_parse
from ._split_formulas import NodeSplit, Split, describe_split, has_every_copy
from .category import a_composite_is_a_homomorphism
from .proposition_4 import a_parse_has_a_lift, prove_lifts_equal


def generate_node_split_and_pattern(choose: Choices) -> tuple[Network, Portion, Network]:
    """Return a grammar, the portion of a node split, and a pattern that the grammar accepts."""
    grammar, portion = generate_node_split(choose)
    return grammar, portion, choose.parse(grammar).dom


# A parse p into N has a lift into N', and a parse q into N' gives the parse r ∘ q.
@law(
    "Proposition 5(a)",
    over=generate_node_split_and_pattern,
    exhaustive=2,
    proof=[a_parse_has_a_lift, a_composite_is_a_homomorphism],
)
def a_node_split_keeps_the_language(grammar: Network, portion: Portion, pattern: Network) -> None:
    """L(N') = L(N): the split maps to the grammar, and accepts whatever the grammar does."""
    r = validate_homomorphism(split(grammar, portion))
    suppose(parse(pattern, grammar))
    assert parse(pattern, r.dom), "the grammar accepts the pattern, and its split does not"
    suppose(pattern.nodes)


def generate_node_split_and_drawings(choose: Choices) -> tuple[Network, Portion, list[Network]]:
    """Return a grammar, the portion of a node split, and two drawings, of which it accepts the first."""
    drawings = [choose.grid_pattern(), choose.grid_pattern()]
    grammar = drawings[0]
    for _ in range(2):
        grammar = choose.out_of(grammar, fix_labels=True).cod
    return grammar, choose.node_portion(grammar), drawings


@law("Proposition 5(a)", over=generate_node_split_and_drawings, examples=50, bounds=Bounds(max_hooks=4))
def a_node_split_keeps_the_grid_language(grammar: Network, portion: Portion, drawings: list[Network]) -> None:
    """GL(N') = GL(N): the split accepts and rejects the same drawings."""
    expected = accepts(drawings, grammar)
    assert accepts(drawings, split(grammar, portion).dom) == expected
    suppose(any(expected))


@declare_theorem_about(NodeSplit, q1="P -> N'", q2="P -> N'")
def two_parses_into_the_split_are_equal(node_split: NodeSplit, q1: MapTerm, q2: MapTerm) -> None:
    """If N is unambiguous then r ∘ q1 = r ∘ q2, and so q1 = q2 by Proposition 4."""
    p1, p2 = q1 >> node_split.r, q2 >> node_split.r
    assume_hypothesis(fixes_labels(q1) & fixes_labels(q2), "q1 and q2 fix labels")
    assume_hypothesis(
        implies(is_parse(p1) & is_parse(p2), are_equal(p1, p2)), "N is unambiguous, for these two maps"
    )
    for p in p1, p2:
        prove_lemma(is_homomorphism(p), "the composite is a homomorphism")
    prove_lemma(are_equal(p1, p2), "r ∘ q1 = r ∘ q2", using=["N is unambiguous", "the composite"])
    prove_lifts_equal(node_split, q1, q2)


def generate_unambiguous_node_split(choose: Choices) -> tuple[Network, Portion]:
    """Return an unambiguous grammar, and the portion of a node split."""
    grammar = choose.grammar(unambiguous=True)
    return grammar, choose.node_portion(grammar)


@law(
    "Proposition 5(b)",
    over=generate_unambiguous_node_split,
    exhaustive=2,
    examples=50,
    proof=two_parses_into_the_split_are_equal,
)
def a_node_split_keeps_unambiguity(grammar: Network, portion: Portion) -> None:
    """N' is unambiguous if N is."""
    suppose(not portion.transparent and not is_ambiguous(grammar))
    r = split(grammar, portion)
    assert not is_ambiguous(r.dom), "the split is ambiguous"
    if has_every_copy(r, portion):
        evaluate_if_small(
            two_parses_into_the_split_are_equal, *[identity(r.dom)] * 2, *describe_split(r, portion)
        )


@declare_theorem_about(Split)
def the_split_of_a_simple_network_is_simple(node_split: Split) -> None:
    """A folded edge of N' lies over a folded edge, and parallel edges lie over parallel edges."""
    assume_hypothesis(is_simple(node_split.r.cod), "N is simple")
    prove_conclusion(is_simple(node_split.r.dom), "N' is simple")


@law(
    "Proposition 5(c)", over=generate_node_split, exhaustive=2, proof=the_split_of_a_simple_network_is_simple
)
def a_node_split_keeps_simplicity(grammar: Network, portion: Portion) -> None:
    """N' is simple if N is."""
    suppose(grammar.is_simple)
    r = split(grammar, portion)
    assert r.dom.is_simple, "the split has a folded edge or parallel edges"
    if has_every_copy(r, portion):
        evaluate_if_small(the_split_of_a_simple_network_is_simple, *describe_split(r, portion))
