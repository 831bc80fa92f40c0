"""Proposition 4 for a portion with two signs: lifts are colourings, and without a ring there is just one."""

from typing import Any

from netcat import Homomorphism, Portion, lifts, split
from netcat.laws import Bounds, Choices, law, suppose, take_first
from netcat.laws.prover import (
    Element,
    Formula,
    MapTerm,
    all_of,
    are_equal,
    assume_hypothesis,
    assume_principle,
    fixes_labels,
    forall,
    iff,
    implies,
    is_homomorphism,
    prove_conclusion,
    prove_lemma,
)
from netcat.strategies import generate_portion

from ._formulas import (
    Predicate,
    declare_theorem_about,
    evaluate_if_small,
    list_orientations,
)
from ._split_formulas import Split, describe_split, has_every_copy

BOUNDS = Bounds(max_nodes=4, max_hooks=4, max_pattern_nodes=12)


def build_colouring_example() -> dict[str, Any]:
    """Return the values of ``Split.build_example``, and the positive nodes of its pattern."""
    values = Split.build_example()
    return values | {"{node of P}": list_positive_nodes(values["P -> N'"], values["{node of N'}"])}


def list_positive_nodes(q: Homomorphism, positive_copies: set[Any]) -> set[Any]:
    """Return the nodes that ``q`` sends to one of ``positive_copies``."""
    return {node for node, copy in q.nodes.items() if copy in positive_copies}


@declare_theorem_about(Split, build_colouring_example, p="P -> N", is_positive="{node of P}")
def a_colouring_gives_a_lift(portion_split: Split, p: MapTerm, is_positive: Predicate) -> None:
    """If the signs of a pattern's nodes follow the indicators and the transparent edges, they give a lift."""
    assume_hypothesis(fixes_labels(p), "p fixes labels")
    assume_hypothesis(portion_split.is_colouring(p, is_positive), "the signs form a colouring")
    q = portion_split.lift_colouring(p, is_positive)
    prove_conclusion(is_homomorphism(q), "q is a homomorphism")
    prove_conclusion(fixes_labels(q) & are_equal(q >> portion_split.r, p), "q is a parse over p")


@declare_theorem_about(Split, q="P -> N'")
def a_lift_gives_a_colouring(portion_split: Split, q: MapTerm) -> None:
    """Conversely, the signs of the images of a lift form a colouring."""
    is_colouring = portion_split.is_colouring(
        q >> portion_split.r, lambda x: portion_split.is_positive_copy(q(x))
    )
    prove_conclusion(is_colouring, "the signs form a colouring")


def generate_portion_and_parse(choose: Choices) -> tuple[Portion, Homomorphism]:
    """Return a portion with two signs, and a parse into the grammar that it splits."""
    grammar, portion = generate_portion(choose)
    return portion, choose.parse(grammar)


def split_without_removal(p: Homomorphism, portion: Portion) -> Homomorphism:
    """Return the split of ``p.cod``. Skip the case if a copy has a bare hook, or the pattern is empty."""
    r = split(p.cod, portion)
    suppose(p.dom.nodes and has_every_copy(r, portion))
    return r


@law(
    "Portion split, lifts",
    over=generate_portion_and_parse,
    exhaustive=1,
    examples=20,
    bounds=BOUNDS,
    proof=[a_colouring_gives_a_lift, a_lift_gives_a_colouring],
)
def lifts_are_the_colourings(portion: Portion, p: Homomorphism) -> None:
    """If no copy has a bare hook, the lifts of a parse are given by the signs that follow the portion."""
    r = split_without_removal(p, portion)
    description = describe_split(r, portion)
    lifted = take_first(lifts(p, along=r), 2)
    assert lifted
    for q in lifted:
        evaluate_if_small(a_lift_gives_a_colouring, q, *description)
        evaluate_if_small(a_colouring_gives_a_lift, p, list_positive_nodes(q, description[1]), *description)


@declare_theorem_about(Split, q1="P -> N'", q2="P -> N'")
def two_lifts_agree_without_a_ring(portion_split: Split, q1: MapTerm, q2: MapTerm) -> None:
    """If two lifts agree at the node from which a node takes its sign, they agree at that node too."""
    p, nodes = q1 >> portion_split.r, q1.dom.nodes
    assume_hypothesis(are_equal(p, q2 >> portion_split.r), "r ∘ q1 = r ∘ q2")

    def do_signs_agree(x: Element) -> Formula:
        return iff(portion_split.is_positive_copy(q1(x)), portion_split.is_positive_copy(q2(x)))

    def do_sources_agree(x: Element) -> Formula:
        def agrees_across(e: Element) -> Formula:
            return all_of(
                *(
                    implies(
                        all_of(
                            h.node == x, portion_split.is_governing(p(h)), portion_split.is_transparent(p(e))
                        ),
                        do_signs_agree(far.node),
                    )
                    for h, far in list_orientations(e)
                )
            )

        return forall(q1.dom.edges, agrees_across)

    step = forall(nodes, lambda x: implies(do_sources_agree(x), do_signs_agree(x)))
    portion_split.prove_governing_edges_exist(p)
    prove_lemma(step, "the induction step", using=["has a governing edge", "only portion nodes"])
    principle = implies(step, forall(nodes, do_signs_agree))
    assume_principle("induction along transparent edges, which form no ring in the pattern", principle)
    prove_conclusion(are_equal(q1, q2), "q1 = q2")


def generate_acyclic_portion_and_parse(choose: Choices) -> tuple[Portion, Homomorphism]:
    """Return a signed portion with no transparent cycle, and a parse into the grammar that it splits."""
    grammar = choose.grammar()
    return choose.portion(grammar, cycles=False), choose.parse(grammar)


@law(
    "Portion split, induction step",
    over=generate_acyclic_portion_and_parse,
    examples=20,
    bounds=BOUNDS,
    proof=two_lifts_agree_without_a_ring,
)
def a_parse_without_a_ring_has_at_most_one_lift(portion: Portion, p: Homomorphism) -> None:
    """If no copy has a bare hook and the pattern has no ring, any two lifts of a parse are equal."""
    r = split_without_removal(p, portion)
    lifted = take_first(lifts(p, along=r), 2)
    assert len(lifted) == 1
    evaluate_if_small(two_lifts_agree_without_a_ring, lifted[0], lifted[-1], *describe_split(r, portion))
