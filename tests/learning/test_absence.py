"""The test of absence, and its effect on the initial grammar of each kind of pattern."""

import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from netcat import accepts, grid_pattern, learn, string_pattern
from netcat.learning.absence import Combinations, PairTable, compute_absence_threshold
from tests.populations import trace_path


def build_family(evidence, support, example_count=1000):
    evidence, support = np.array(evidence, float), np.array(support, float)
    return Combinations(evidence, support, np.arange(len(support)), example_count)


def test_single_absence_needs_three_expected_occurrences():
    assert compute_absence_threshold(build_family([50, 3.1], [50, 0])) == 3.1
    assert compute_absence_threshold(build_family([50, 2.9], [50, 0])) == math.inf


@pytest.mark.parametrize("forbidden_fraction", [0, 0.1, 0.6])
def test_false_discovery_rate_is_controlled(forbidden_fraction):
    rng = np.random.default_rng(0)
    false_fractions = []
    for _ in range(200):
        rates = np.exp(rng.normal(0.5, 1.5, 300))
        is_forbidden = rng.random(300) < forbidden_fraction
        family = build_family(rates, rng.poisson(rates) * ~is_forbidden, example_count=10_000)
        is_absent = family.find_absent_rows(compute_absence_threshold(family))
        false_fractions.append((is_absent & ~is_forbidden).sum() / max(is_absent.sum(), 1))
        assert is_absent[is_forbidden & (rates > 8)].all()
    assert np.mean(false_fractions) <= 0.05 + 2 * np.std(false_fractions) / len(false_fractions) ** 0.5


def test_threshold_rises_above_combinations_that_too_many_examples_have_alone():
    evidence, support = [*[90] * 60, 40, 30, 25, 20, 10], [*[0] * 60, 0, 1, 0, 1, 0]
    thresholds = [compute_absence_threshold(build_family(evidence, support, count)) for count in (10, 20, 40)]
    assert thresholds == [40, 25, 10]


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 3), st.integers(0, 2)), min_size=1, max_size=30))
def test_pair_table_matches_the_dense_table(occurrences):
    weights = np.array([1.0, 1.0, 3.0])
    rows, columns, example_indices = np.array(occurrences).T
    counts = np.zeros((5, 4, 3))
    np.add.at(counts, (rows, columns, example_indices), weights[example_indices])
    support = (counts > 0) @ weights
    evidence = np.outer(counts.sum(axis=(1, 2)), counts.sum(axis=(0, 2)) / counts.sum())
    table = PairTable(rows, columns, example_indices, weights, (5, 4))
    family = table.combinations
    actual = np.column_stack([family.evidence, family.support]).repeat(family.sizes.astype(int), axis=0)
    assert sorted(map(tuple, actual)) == sorted(zip(evidence.ravel(), support.ravel()))
    assert np.array_equal(table.build_allowed_mask(1.5), (support > 0) | (evidence < 1.5))
    assert np.array_equal(table.build_allowed_mask(1.5, slice(2, 4)), table.build_allowed_mask(1.5)[2:4])


def test_drawings_keep_an_unseen_adjacency_of_two_rare_corners():
    def build_path(moves):
        return grid_pattern(trace_path(0, 0, moves))

    lines = [build_path("R" * length) for length in range(3, 9)] * 10
    initial = learn([*lines, build_path("RRRUUU"), build_path("UUURRR")]).history.initial
    assert accepts(map(build_path, ["RRURR", "R"]), initial) == [True, False]


def test_strings_keep_the_unseen_successors_of_a_rare_symbol():
    rng = random.Random(0)
    traces = [["open", *rng.choices("abcdefghij", k=rng.randint(1, 6)), "close"] for _ in range(200)] + [
        ["open", "a", "rare", "b", "close"]
    ]
    grammar = learn(map(string_pattern, traces)).grammar
    unseen_traces = [["open", "c", "rare", "d", "close"], ["open", "c", "open", "d", "close"]]
    assert accepts(map(string_pattern, unseen_traces), grammar) == [True, False]
