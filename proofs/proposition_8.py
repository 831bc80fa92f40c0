"""Proposition 8. If p and q are positive with equal sums, then Σ p ln(p/q) ≥ 0, with equality iff p = q.

The sums are equal, so adding q - p to each term changes nothing. Each term is then positive unless p = q,
and the proposition follows by induction on the number of terms.
"""

import math
from typing import Any

from sympy import Symbol, limit, log, symbols

from netcat.laws import Choices, is_ascending, is_close, law, suppose
from netcat.laws.prover import (
    Formula,
    RealTerm,
    all_of,
    assume_hypothesis,
    assume_principle,
    compute_logarithms,
    declare_theorem,
    iff,
    prove_conclusion,
)

p, q = symbols("p q", positive=True)
TERM = p * log(p / q) + q - p


@law("Proposition 8", symbolic=True)
def each_term_is_positive_unless_equal() -> None:
    """p ln(p/q) + q - p is strictly convex in p, and it and its slope vanish at p = q."""
    assert TERM.diff(p, 2).is_positive
    assert TERM.subs(p, q) == TERM.diff(p).subs(p, q) == 0


@law("Proposition 8", symbolic=True)
def the_inequality_extends_to_zero_terms() -> None:
    """As p tends to 0 the term tends to q. So it also holds with zeros, if q = 0 implies p = 0."""
    assert limit(TERM, p, 0, "+") == q
    t = Symbol("t", positive=True)
    assert limit(TERM.subs({p: t * p, q: t * q}, simultaneous=True), t, 0, "+") == 0


def is_invariant(divergence: RealTerm, p_sum: RealTerm, q_sum: RealTerm, are_all_equal: Formula) -> Formula:
    """Return the statement about some terms that Σ p ln(p/q) ≥ Σp - Σq, with equality iff each p is q."""
    return (divergence >= p_sum - q_sum) & iff(divergence == p_sum - q_sum, are_all_equal)


SUM_TYPES: dict[str, Any] = {"divergence": "real", "p_sum": "real", "q_sum": "real", "are_all_equal": "bool"}


@declare_theorem(**SUM_TYPES, example=lambda: (0, 0, 0, True))
def the_invariant_holds_of_no_terms(
    divergence: RealTerm, p_sum: RealTerm, q_sum: RealTerm, are_all_equal: Formula
) -> None:
    """The base case: every sum is 0."""
    assume_hypothesis(all_of(divergence == 0, p_sum == 0, q_sum == 0, are_all_equal), "there are no terms")
    prove_conclusion(is_invariant(divergence, p_sum, q_sum, are_all_equal), "the invariant")


@declare_theorem(p="real", q="real", **SUM_TYPES, example=lambda: (1, 2, 2 * math.log(2), 2, 1, False))
def one_more_term_keeps_the_invariant(
    p: RealTerm, q: RealTerm, divergence: RealTerm, p_sum: RealTerm, q_sum: RealTerm, are_all_equal: Formula
) -> None:
    """The induction step."""
    assume_hypothesis(p > 0, "p is positive")
    assume_hypothesis(q > 0, "q is positive")
    assume_hypothesis(is_invariant(divergence, p_sum, q_sum, are_all_equal), "the induction hypothesis")
    ln_p, ln_q = compute_logarithms(p, q)
    prove_conclusion(
        is_invariant(divergence + p * (ln_p - ln_q), p_sum + p, q_sum + q, are_all_equal & (p == q)),
        "the invariant",
    )


@declare_theorem(**SUM_TYPES, example=lambda: (math.log(2), 3, 3, False))
def the_invariant_gives_the_inequality(
    divergence: RealTerm, p_sum: RealTerm, q_sum: RealTerm, are_all_equal: Formula
) -> None:
    """With equal sums, the invariant is the proposition."""
    assume_principle(
        "induction on the number of terms", is_invariant(divergence, p_sum, q_sum, are_all_equal)
    )
    assume_hypothesis(p_sum == q_sum, "the sums are equal")
    prove_conclusion((divergence >= 0) & iff(divergence == 0, are_all_equal), "Proposition 8")


def generate_lists_with_equal_sums(choose: Choices) -> tuple[list[int], list[int]]:
    """Return two lists of positive integers with the same length and the same sum."""
    length = 2 + choose.below(choose.size)
    left = [1 + choose.below(9) for _ in range(length)]
    right = [1 + choose.below(9) for _ in range(length)]
    return [value * sum(right) for value in left], [value * sum(left) for value in right]


@law(
    "Proposition 8",
    over=generate_lists_with_equal_sums,
    proof=[
        the_invariant_holds_of_no_terms,
        one_more_term_keeps_the_invariant,
        the_invariant_gives_the_inequality,
    ],
)
def the_sum_is_positive_unless_equal(p_values: list[float], q_values: list[float]) -> None:
    """The sum is 0 at p = q, and otherwise at least (Σ|p - q|)² / 2Σp, by Pinsker's inequality."""
    suppose(min(*p_values, *q_values) > 0 and is_close(math.fsum(p_values), math.fsum(q_values)))
    divergence = math.fsum(x * math.log(x / y) for x, y in zip(p_values, q_values))
    distance = math.fsum(abs(x - y) for x, y in zip(p_values, q_values))
    assert is_ascending(distance**2 / (2 * math.fsum(p_values)), divergence)
    assert (divergence == 0) == (p_values == q_values)
    sums = 0.0, 0.0, 0.0, True
    for x, y in zip(p_values, q_values):
        one_more_term_keeps_the_invariant(x, y, *sums)
        sums = sums[0] + x * math.log(x / y), sums[1] + x, sums[2] + y, sums[3] and x == y
    the_invariant_gives_the_inequality(*sums)
    suppose(p_values != q_values)
