"""Proposition 7(f), about the pullback of two steps r1 and r2, each a node split or a pruning.

The proof for a node split is in _pulled_back_splits.py.
"""

from typing import Any

from netcat import (
    Homomorphism,
    Portion,
    carry,
    identity,
    pullback,
    split,
)
from netcat.laws import (
    Bounds,
    Choices,
    is_same_refinement,
    law,
    suppose,
)
from netcat.laws.prover import assume_hypothesis, is_injective, prove_conclusion

from ._formulas import declare_theorem_about, evaluate_if_small
from ._pullback_formulas import Pullback, describe_pullback
from ._pulled_back_splits import (
    a_node_has_at_most_two_copies,
    a_split_is_unique_up_to_isomorphism,
    describe_two_splits,
    the_leg_splits_the_nodes_that_see_both_signs,
    two_splits_compose_to_one,
)
from ._split_formulas import NodeSplit, describe_split


def build_injective_example() -> dict[str, Any]:
    """Return the pullback of the identity along a node split."""
    r = NodeSplit.build_example()["N' -> N"]
    return dict(zip(Pullback.TYPES.values(), describe_pullback(pullback(r, identity(r.cod)))))


@declare_theorem_about(Pullback, build_injective_example)
def an_injection_pulls_back_to_an_injection(square: Pullback) -> None:
    """If r2 is injective, then the first component of a pair determines the second."""
    assume_hypothesis(is_injective(square.r2), "r2 is injective")
    prove_conclusion(is_injective(square.left), "π1 is injective")


def generate_step_and_pruning(choose: Choices) -> tuple[Homomorphism, Homomorphism]:
    """Return a pruning or node split of a grammar, and a pruning of it."""
    base = choose.grammar()
    return choose.refinement(base), choose.pruning(base)


@law(
    "Proposition 7(f)",
    over=generate_step_and_pruning,
    exhaustive=1,
    examples=50,
    proof=an_injection_pulls_back_to_an_injection,
)
def a_pruning_pulls_back_to_a_pruning(r1: Homomorphism, r2: Homomorphism) -> None:
    """If r2 is a pruning then π1 is one, where an isomorphism counts as a pruning."""
    suppose(r2.is_injective)
    square = pullback(r1, r2)
    leg = square.left
    evaluate_if_small(an_injection_pulls_back_to_an_injection, *describe_pullback(square))
    assert leg.is_injective
    assert is_same_refinement(leg, carry(r2, along=r1).arrow)
    suppose(leg.dom.nodes and not leg.is_isomorphism)


def generate_map_and_node_split(choose: Choices) -> tuple[Homomorphism, Portion]:
    """Return a label-fixing map into a grammar, and the portion of a node split of the grammar."""
    base = choose.grammar()
    return choose.into(base, fix_labels=True), choose.node_portion(base)


@law(
    "Proposition 7(f), along any map",
    over=generate_map_and_node_split,
    examples=20,
    bounds=Bounds(max_nodes=3, max_hooks=3),
)
def a_node_split_pulls_back_to_splits_of_its_preimages(r1: Homomorphism, portion: Portion) -> None:
    """π1 splits each preimage node that sees both signs, and removes no node."""
    r2 = split(r1.cod, portion)
    square = pullback(r1, r2)
    assert square.left.is_surjective
    evaluate_if_small(
        the_leg_splits_the_nodes_that_see_both_signs,
        r1,
        square.left,
        square.right,
        *describe_split(r2, portion),
    )
    suppose(not square.left.is_isomorphism)


def generate_step_and_node_split(choose: Choices) -> tuple[Homomorphism, Portion]:
    """Return a pruning or node split of a grammar, and the portion of a node split of it."""
    base = choose.grammar()
    return choose.refinement(base), choose.node_portion(base)


@law(
    "Proposition 7(f)",
    over=generate_step_and_node_split,
    exhaustive=1,
    examples=50,
    proof=[
        the_leg_splits_the_nodes_that_see_both_signs,
        a_node_has_at_most_two_copies,
        two_splits_compose_to_one,
        a_split_is_unique_up_to_isomorphism,
    ],
)
def a_node_split_pulls_back_to_at_most_two(r1: Homomorphism, portion: Portion) -> None:
    """If r1 is a step and r2 a node split, π1 splits the nodes that have both signs: at most two."""
    composite = identity(r1.dom)
    steps = []
    while next_portion := find_node_with_both_signs(composite >> r1, portion):
        steps.append((split(composite.dom, next_portion), next_portion))
        composite = steps[-1][0] >> composite
    r2 = split(r1.cod, portion)
    assert len(steps) <= 2
    square = pullback(r1, r2)
    assert is_same_refinement(composite, square.left)
    assert is_same_refinement(composite, carry(r2, along=r1).arrow)
    if len(steps) == 2:
        evaluate_if_small(two_splits_compose_to_one, *describe_two_splits(*steps[0], *steps[1]))
        evaluate_if_small(
            the_leg_splits_the_nodes_that_see_both_signs,
            r1,
            square.left,
            square.right,
            *describe_split(r2, portion),
        )
    suppose(steps)


def find_node_with_both_signs(f: Homomorphism, portion: Portion) -> Portion | None:
    """Return the split of a node of ``f.dom`` whose edge-ends map to both signs of ``portion``, if any."""
    for hook, node in f.dom.hooks.items():
        if f.hooks[hook] in portion.governing.values():
            edges = [edge for edge, (*hooks, _) in f.dom.edges.items() if hook in hooks]
            signs = {(edge, hook): portion.indicators[f.edges[edge], f.hooks[hook]] for edge in edges}
            if len(set(signs.values())) == 2:
                return Portion({node: hook}, signs)
    return None
