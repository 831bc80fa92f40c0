import operator
from itertools import permutations
from math import factorial, prod

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from netcat import TooLarge
from netcat.algebra.bipartite_matching import WORKSPACE_ROW_COUNT, filter_options
from netcat.algebra.permanent import sum_group_assignments


@st.composite
def draw_grouped_matrix(draw):
    """Draw the sizes of some column groups, and a row of small weights by group for each column."""
    group_sizes = draw(st.lists(st.integers(1, 2), min_size=1, max_size=3))
    row = st.lists(st.integers(0, 2), min_size=len(group_sizes), max_size=len(group_sizes))
    return group_sizes, np.array([draw(row) for _ in range(sum(group_sizes))])


def list_assignments(group_sizes):
    return permutations(np.arange(len(group_sizes)).repeat(group_sizes).tolist())


def compute_sum(group_sizes, matrix, max_state_count=100):
    rows = [[(group, weight) for group, weight in enumerate(row) if weight] for row in matrix.tolist()]
    return sum_group_assignments(
        rows, group_sizes, unit=1, add=operator.add, multiply=operator.mul, max_state_count=max_state_count
    )


@given(draw_grouped_matrix())
def test_marked_options_are_those_in_a_perfect_matching(case):
    group_sizes, matrix = case
    matchings = [
        groups for groups in list_assignments(group_sizes) if matrix[range(len(matrix)), groups].all()
    ]
    rows, groups = np.array(matrix.nonzero(), np.int32)
    offsets = rows.searchsorted(range(len(matrix) + 1)).astype(np.int32)
    keep_mask = np.zeros(len(rows), np.int32)
    capacities = np.array(group_sizes, np.int32)
    scratch = np.empty((WORKSPACE_ROW_COUNT, len(matrix) + 1), np.int32), np.empty_like(keep_mask)
    has_matching = filter_options(
        groups.copy(), offsets[:-1], offsets[1:], 0, len(capacities), capacities, keep_mask, *scratch
    )
    assert has_matching == bool(matchings)
    assert keep_mask.tolist() == [
        any(matching[row] == group for matching in matchings) for row, group in zip(rows, groups)
    ]


@given(draw_grouped_matrix())
def test_group_assignments_give_the_permanent(case):
    group_sizes, matrix = case
    permanent = sum(matrix[range(len(matrix)), groups].prod() for groups in list_assignments(group_sizes))
    assert (compute_sum(group_sizes, matrix) or 0) * prod(map(factorial, group_sizes)) == permanent


def test_permanent_raises_when_state_limit_is_exceeded():
    with pytest.raises(TooLarge, match="more than 5 states"):
        compute_sum([1] * 4, np.ones((4, 4), int), max_state_count=5)
