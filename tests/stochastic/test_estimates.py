from math import log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import xlogy

from netcat import BadInput, Multiplicities, Network, Portion, split
from netcat.stochastic.estimates import compute_immiscibility_bound, estimate_split
from netcat.stochastic.multiplicities import compute_mixing_entropy

# Figure 10 of the paper: (a|b) c* (d|e).
GRAMMAR = Network(
    {"s": ["s"], "n": ["in", "out"]},
    {label: ("s", "in", label) for label in "ab"}
    | {"c": ("out", "in", "c")}
    | {label: ("out", "s", label) for label in "de"},
)


def test_split_of_a_perfect_correlation_gains_its_entropy():
    portion = Portion.signed({"n": "in"}, ["c"], [("a", "in")], [("b", "in")])
    r = split(GRAMMAR, portion)
    edges = {("a", None, 1): 1, ("b", None, -1): 3, ("d", 1, None): 1, ("e", -1, None): 3}
    estimate = estimate_split(portion, r, Multiplicities(r.dom, {"s": 8, ("n", 1): 1, ("n", -1): 3}, edges))
    assert estimate.node_colour_means.tolist() == [0, -0.5]
    assert (estimate.u, estimate.fissility) == pytest.approx((log(4) + 3 * log(4 / 3), 1))


def test_estimate_requires_a_signed_portion():
    portion = Portion({"n": "in"}, {("a", "in"): "red", ("b", "in"): "blue"}, ["c"])
    r = split(GRAMMAR, portion)
    with pytest.raises(BadInput, match="colours -1 and"):
        estimate_split(portion, r, Multiplicities(r.dom, {}, {}))


def test_bound_counts_every_pair_of_matching_ends():
    ends = [(1, 2), (1, 2), (1, 4), (3, 2), (3, 4)]
    grammar = Network({"m": [1, 2], "n": [3, 4]}, {edge: (*hooks, "H") for edge, hooks in enumerate(ends)})
    saved_cost = 5 * log(5) - 3 * log(3) - 2 * log(2)
    bound = compute_immiscibility_bound(Multiplicities(grammar, [3, 2], [1] * 5), "m", "n")
    assert bound == pytest.approx(1 - 6 * 2 * log(2) / saved_cost)


@given(st.floats(0, 1000), st.floats(0, 1000))
def test_mixing_entropy_is_the_increase_in_n_log_n(left, right):
    expected = xlogy(left + right, left + right) - xlogy(left, left) - xlogy(right, right)
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        assert compute_mixing_entropy(left, right) == pytest.approx(expected, abs=1e-9)
        assert compute_mixing_entropy(np.array([left]), np.array([right]))[0] == pytest.approx(
            expected, abs=1e-9
        )
