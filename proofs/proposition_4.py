"""Proposition 4, about a node split r from N' to N, and a parse p from a pattern P to N.

The paper's r ∘ q is ``q >> r``. For the splits of larger portions, see splits.py.
"""

from netcat import Homomorphism, Portion, lift, lifts, split
from netcat.laws import Choices, law, suppose, take_first, validate_homomorphism
from netcat.laws.prover import (
    Element,
    Formula,
    MapTerm,
    all_of,
    are_equal,
    assume_hypothesis,
    exists,
    fixes_labels,
    forall,
    iff,
    is_homomorphism,
    is_pattern,
    prove_conclusion,
    prove_lemma,
)
from netcat.strategies import generate_node_split

from ._formulas import declare_theorem_about, evaluate_if_small
from ._split_formulas import NodeSplit, describe_split, has_every_copy


@declare_theorem_about(NodeSplit, p="P -> N")
def a_parse_has_a_lift(node_split: NodeSplit, p: MapTerm) -> None:
    """Give each node the sign of the edge at its governing hook. That extends to a parse q over p."""
    pattern = p.dom
    assume_hypothesis(is_pattern(pattern), "P is a pattern")
    assume_hypothesis(fixes_labels(p), "p fixes labels")

    def is_positive(x: Element) -> Formula:
        def is_positive_indicator(e: Element, h: Element) -> Formula:
            is_at_governing_hook = all_of(h.node == x, e.is_incident_to(h), node_split.is_governing(p(h)))
            return is_at_governing_hook & node_split.is_positive_end(p(e), p(h))

        return exists(pattern.edges, pattern.hooks, is_positive_indicator)

    prove_lemma(node_split.is_colouring(p, is_positive), "the signs form a colouring")
    q = node_split.lift_colouring(p, is_positive)
    prove_conclusion(is_homomorphism(q), "q is a homomorphism")
    prove_conclusion(fixes_labels(q), "q fixes labels")
    prove_conclusion(are_equal(q >> node_split.r, p), "r ∘ q = p")


def prove_lifts_equal(node_split: NodeSplit, q1: MapTerm, q2: MapTerm) -> None:
    """Conclude that two maps with one composite are equal: the governing edge fixes each node's sign."""
    node_split.prove_governing_edges_exist(q1 >> node_split.r)
    is_positive = node_split.is_positive_copy
    do_signs_agree = forall(q1.dom.nodes, lambda x: iff(is_positive(q1(x)), is_positive(q2(x))))
    prove_lemma(do_signs_agree, "the signs agree", using=["has a governing edge", "only portion nodes"])
    prove_conclusion(are_equal(q1, q2), "q1 = q2")


@declare_theorem_about(NodeSplit, q1="P -> N'", q2="P -> N'")
def a_parse_has_at_most_one_lift(node_split: NodeSplit, q1: MapTerm, q2: MapTerm) -> None:
    """If r ∘ q1 = r ∘ q2 then q1 = q2."""
    assume_hypothesis(are_equal(q1 >> node_split.r, q2 >> node_split.r), "r ∘ q1 = r ∘ q2")
    prove_lifts_equal(node_split, q1, q2)


def generate_node_split_and_parse(choose: Choices) -> tuple[Portion, Homomorphism]:
    """Return the portion of a node split, and a parse into the grammar that it splits."""
    grammar, portion = generate_node_split(choose)
    return portion, choose.parse(grammar)


@law(
    "Proposition 4",
    over=generate_node_split_and_parse,
    exhaustive=2,
    proof=[a_parse_has_a_lift, a_parse_has_at_most_one_lift],
)
def a_parse_lifts_uniquely(portion: Portion, p: Homomorphism) -> None:
    """Exactly one parse q into the split grammar has r ∘ q = p."""
    suppose(p.dom.is_pattern and not portion.transparent)
    r = split(p.cod, portion)
    lifted = take_first(lifts(p, along=r))
    assert len(lifted) == 1, f"the parse has {len(lifted)} lifts"
    assert validate_homomorphism(lifted[0]) >> r == p
    assert lifted == [lift(p, along=r)]
    suppose(portion.governing.keys() & p.nodes.values())
    if has_every_copy(r, portion):
        evaluate_if_small(a_parse_has_a_lift, p, *describe_split(r, portion))
