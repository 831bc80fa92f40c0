"""Proposition 9. U(P) ≥ 0, with equality iff each edge-end of J_P has the mean colour of its node.

The proof uses equation 11, so the multiplicities must be a flow. An end whose multiplicity is 0 may have any
mean colour.
"""

import math
from typing import Any

from sympy import log, symbols

from netcat import Multiplicities, Network, Portion, estimate_split, split
from netcat.laws import is_ascending, is_close, is_identically_zero, law, suppose
from netcat.laws.prover import (
    Formula,
    RealTerm,
    all_of,
    assume_hypothesis,
    assume_principle,
    compute_logarithms,
    declare_theorem,
    iff,
    implies,
    prove_conclusion,
    state_definition,
)
from netcat.stochastic.symbolic import big_lambda
from netcat.strategies import generate_weighted_split


@law("Proposition 9", symbolic=True)
def a_hook_contributes_a_divergence() -> None:
    """Λ(mj) - Λ(mn) is a sum as in Proposition 8, plus a multiple of mj - mn that equation 11 cancels.

    The multiple depends on the node alone, so this holds for any number of ends at a hook.
    """
    a, b, c, d = symbols("a b c d", positive=True)
    m_end, m_node = (a - b) / (a + b), (c - d) / (c + d)  # any two numbers between -1 and 1
    divergence = sum((1 + s * m_end) / 2 * log((1 + s * m_end) / (1 + s * m_node)) for s in (-1, 1))
    cancelled_term = (m_end - m_node) * log((1 + m_node) / (1 - m_node)) / 2
    assert is_identically_zero(big_lambda(m_end) - big_lambda(m_node) - divergence - cancelled_term)


def bounds_term(term: RealTerm, m_end: RealTerm, m_node: RealTerm, slope: RealTerm) -> Formula:
    """Return the statement that ``term`` ≥ ``slope`` (mj - mn), with equality iff mj = mn."""
    tangent = slope * (m_end - m_node)
    return (term >= tangent) & iff(term == tangent, m_end == m_node)


def is_mean_colour(m: RealTerm) -> Formula:
    """Return the statement that ``m`` is between -1 and 1."""
    return (m >= -1) & (m <= 1)


@declare_theorem(m_end="real", m_node="real", example=lambda: (0.5, -0.25))
def lambda_lies_above_its_tangent(m_end: RealTerm, m_node: RealTerm) -> None:
    """If -1 < mn < 1, then Λ(mj) - Λ(mn) is bounded by the tangent at mn, whose slope depends on mn alone."""
    assume_hypothesis(is_mean_colour(m_end), "mj is a mean colour")
    assume_hypothesis((m_node > -1) & (m_node < 1), "mn is not ±1")
    lambdas, slope_terms = [], []
    for sign in 1, -1:
        x, y = (1 + sign * m_end) / 2, (1 + sign * m_node) / 2
        ln_x, ln_y = compute_logarithms(x, y)
        lambdas.append(x * ln_x - y * ln_y)
        slope_terms.append(sign * ln_y / 2)
    prove_conclusion(
        bounds_term(lambdas[0] + lambdas[1], m_end, m_node, slope_terms[0] + slope_terms[1]), "the bound"
    )


class HookSums:
    """For some ends at one hook: Σ nj (Λ(mj) - Λ(mn)), Σ nj (mj - mn), and whether each mj is mn."""

    TYPES = frozendict(total="real", imbalance="real", do_colours_agree="bool")

    def __init__(self, total: RealTerm, imbalance: RealTerm, do_colours_agree: Formula) -> None:
        self.total, self.imbalance, self.do_colours_agree = total, imbalance, do_colours_agree

    def add_end(self, n: RealTerm, term: RealTerm, m_end: RealTerm, m_node: RealTerm) -> HookSums:
        """Return the sums with one more end, of multiplicity ``n``, for which Λ(mj) - Λ(mn) is ``term``."""
        return HookSums(
            self.total + n * term,
            self.imbalance + n * (m_end - m_node),
            self.do_colours_agree & (m_end == m_node),
        )

    def is_invariant(self, m_node: RealTerm, slope: RealTerm) -> Formula:
        """Return the invariant. If mn is ±1 there is no tangent, but every mj - mn has the sign of -mn."""
        tangent, agree = slope * self.imbalance, self.do_colours_agree
        inner = (self.total >= tangent) & iff(self.total == tangent, agree)
        extreme = (m_node * self.imbalance <= 0) & implies(self.imbalance == 0, agree & (self.total == 0))
        return implies(is_extreme(m_node), extreme) & implies(~is_extreme(m_node), inner)


def is_extreme(m: RealTerm) -> Formula:
    """Return the statement that ``m`` is -1 or 1."""
    return (m == 1) | (m == -1)


@declare_theorem(m_node="real", slope="real", **HookSums.TYPES, example=lambda: (0.5, 1, 0, 0, True))
def the_invariant_holds_of_no_ends(m_node: RealTerm, slope: RealTerm, **terms: Any) -> None:
    """The base case."""
    sums = HookSums(**terms)
    assume_hypothesis(
        all_of(sums.total == 0, sums.imbalance == 0, sums.do_colours_agree), "there are no ends"
    )
    prove_conclusion(sums.is_invariant(m_node, slope), "the invariant")


@declare_theorem(
    n="real",
    term="real",
    m_end="real",
    m_node="real",
    slope="real",
    **HookSums.TYPES,
    example=lambda: (2, math.log(2), 1, 0, 0, 0, 0, True),
)
def one_more_end_keeps_the_invariant(
    n: RealTerm, term: RealTerm, m_end: RealTerm, m_node: RealTerm, slope: RealTerm, **terms: Any
) -> None:
    """The induction step, for an end that is used. An unused one adds nothing."""
    sums = HookSums(**terms)
    assume_hypothesis(n > 0, "the end is used")
    assume_hypothesis(is_mean_colour(m_end), "mj is a mean colour")
    assume_hypothesis(sums.is_invariant(m_node, slope), "the induction hypothesis")
    definition = all_of(
        a_term_is_zero_at_equal_means=implies(m_end == m_node, term == 0),
        a_term_lies_above_the_tangent=implies(~is_extreme(m_node), bounds_term(term, m_end, m_node, slope)),
    )
    state_definition(definition, "the term is Λ(mj) - Λ(mn), as in lambda_lies_above_its_tangent")
    prove_conclusion(sums.add_end(n, term, m_end, m_node).is_invariant(m_node, slope), "the invariant")


def is_positive_unless(u: RealTerm, do_colours_agree: Formula) -> Formula:
    """Return the statement that ``u`` ≥ 0, with equality iff ``do_colours_agree``."""
    return (u >= 0) & iff(u == 0, do_colours_agree)


@declare_theorem(
    u="real",
    did_colours_agree="bool",
    m_node="real",
    slope="real",
    **HookSums.TYPES,
    example=lambda: (0, True, 0, 0, 2 * math.log(2), 0, False),
)
def one_more_hook_keeps_u_positive(
    u: RealTerm, did_colours_agree: Formula, m_node: RealTerm, slope: RealTerm, **terms: Any
) -> None:
    """Equation 11 cancels the tangents at a hook. U is the sum over the hooks, which starts from 0."""
    sums = HookSums(**terms)
    prove_conclusion(
        implies((u == 0) & did_colours_agree, is_positive_unless(u, did_colours_agree)), "the base case"
    )
    assume_principle("induction on the number of edge-ends at a hook", sums.is_invariant(m_node, slope))
    assume_principle("induction on the number of hooks")
    assume_hypothesis(sums.imbalance == 0, "equation 11")
    assume_hypothesis(is_positive_unless(u, did_colours_agree), "the induction hypothesis")
    prove_conclusion(
        is_positive_unless(u + sums.total, did_colours_agree & sums.do_colours_agree), "Proposition 9"
    )


def compute_lambda(m: float) -> float:
    """Return Λ(m), with 0 ln 0 = 0."""
    return math.fsum(x * math.log(x) for x in ((1 + m) / 2, (1 - m) / 2) if x > 0)


def replay_induction(ends_by_hook: list[tuple[float, list[tuple[float, float]]]]) -> float:
    """Evaluate each step of the proof, given each hook's mn and its ends' (nj, mj), and return U."""
    u, did_colours_agree = 0.0, True
    for m_node, ends in ends_by_hook:
        is_inner = abs(m_node) < 1 - 1e-9
        slope = math.atanh(m_node) if is_inner else 0.0
        total, imbalance, do_colours_agree = 0.0, 0.0, True
        for n, m_end in ends:
            term = compute_lambda(m_end) - compute_lambda(m_node)
            if is_inner:
                lambda_lies_above_its_tangent(m_end, m_node)
            one_more_end_keeps_the_invariant(
                n, term, m_end, m_node, slope, total, imbalance, do_colours_agree
            )
            total += n * term
            imbalance += n * (m_end - m_node)
            do_colours_agree &= abs(m_end - m_node) < 1e-11
        one_more_hook_keeps_u_positive(
            u, did_colours_agree, m_node, slope, total, imbalance, do_colours_agree
        )
        u += total
        did_colours_agree &= do_colours_agree
    return u


@law(
    "Proposition 9",
    over=generate_weighted_split,
    examples=40,
    proof=[
        lambda_lies_above_its_tangent,
        the_invariant_holds_of_no_ends,
        one_more_end_keeps_the_invariant,
        one_more_hook_keeps_u_positive,
    ],
)
def u_is_positive_unless_the_colours_agree(
    grammar: Network, portion: Portion, weights: Multiplicities
) -> None:
    """For a flow, U is at least Σ nj (mj - mn)² / 2 over J_P, and is 0 if that sum is."""
    r = split(grammar, portion)
    estimate = estimate_split(portion, r, weights)
    edge_weights = (weights >> r).edges
    node_means = dict(zip(grammar.nodes, estimate.node_colour_means))
    lower_bound = 0.0
    ends_by_hook: dict[Any, list[tuple[float, float]]] = {}
    for index, (edge, (*hooks, _)) in enumerate(grammar.edges.items()):
        for side, hook in enumerate(hooks):
            node = grammar.hooks[hook]
            if node in portion.governing and hook != portion.governing[node]:
                m_end = estimate.end_colour_means[2 * index + side]
                lower_bound += edge_weights[edge] * (m_end - node_means[node]) ** 2 / 2
                if edge_weights[edge]:
                    ends_by_hook.setdefault(hook, []).append((edge_weights[edge], m_end))
    assert is_ascending(0, lower_bound, estimate.u), f"U is {estimate.u}, below {lower_bound}"
    assert lower_bound > 1e-20 or is_close(estimate.u, 0), f"the colours agree, but U is {estimate.u}"
    suppose(estimate.v > 0)
    hooks_of_portion = [(node_means[grammar.hooks[hook]], ends) for hook, ends in ends_by_hook.items()]
    assert is_close(replay_induction(hooks_of_portion), estimate.u)


@law("Proposition 9, without a flow")
def the_side_conditions_are_needed() -> None:
    """U can be negative if the weights are not a flow, and 0 although an unused end has another colour."""
    edges = {"a": (1, 2, "a"), "b": (1, 2, "b"), "y": (3, 4, "y"), "z": (3, 4, "z")}
    grammar = Network({"s": [1], "n": [2, 3], "t": [4]}, edges)
    portion = Portion.signed({"n": 2}, positive=[("a", 2)], negative=[("b", 2)])
    r = split(grammar, portion)
    node_weights = {"s": 4, ("n", 1): 3, ("n", -1): 1, "t": 4}
    entry_weights = {("a", None, 1): 3, ("b", None, -1): 1}

    unbalanced = Multiplicities(r.dom, node_weights, entry_weights | {("z", 1, None): 2, ("z", -1, None): 2})
    assert estimate_split(portion, r, unbalanced).u < -0.5

    flow = Multiplicities(r.dom, node_weights, entry_weights | {("z", 1, None): 3, ("z", -1, None): 1})
    estimate = estimate_split(portion, r, flow)
    unused_end_mean = estimate.end_colour_means[2 * list(grammar.edges).index("y")]
    assert is_close(estimate.u, 0)
    assert unused_end_mean != estimate.node_colour_means[list(grammar.nodes).index("n")]
