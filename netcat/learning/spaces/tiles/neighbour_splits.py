"""Node splits by the tile of one neighbour, where that tile predicts the other neighbours.

They look at tiles and never at states, so they cannot count along a run, which would limit a map's size.
"""

import numpy as np

from netcat.core.arrays import BoolArray, FloatArray, IntArray, compute_offsets, find_unique_rows
from netcat.grid.geometry import ALL_DIRECTIONS
from netcat.learning.spaces.tiles.cells import CellTable, StateSplit
from netcat.stochastic.multiplicities import n_log_n

MIN_RELATIVE_GAIN = 0.2  # One round makes the splits whose gain is at least this fraction of the best.


def find_neighbour_split(
    cells: CellTable, state_values: IntArray, min_gain: float, max_added_count: int
) -> tuple[StateSplit, float] | None:
    """Return a split of the states that gain most from one, and its total gain in nats; or None.

    Args:
        cells: The examples.
        state_values: The result of `compute_state_values`.
        min_gain: The gain in log-likelihood that a split needs, beyond one nat for each added parameter.
        max_added_count: The most states to split.
    """
    is_cell = (cells.neighbours >= 0).all(axis=1)
    neighbour_values = state_values[cells.states[cells.neighbours]]
    first_rows, row_of_cell = find_unique_rows(*neighbour_values[is_cell].T, cells.states[is_cell])
    row_weights = np.bincount(row_of_cell, cells.weights[is_cell])
    row_states, row_values = cells.states[is_cell][first_rows], neighbour_values[is_cell][first_rows]

    state_count = len(state_values)
    gains = np.zeros(state_count)
    tested_directions, tested_values = np.zeros((2, state_count), int)
    for state in np.unique(row_states):
        rows = row_states == state
        gains[state], tested_directions[state], tested_values[state] = _choose_test(
            row_values[rows], row_weights[rows]
        )
    ranking = np.argsort(-gains, kind="stable")[: max(max_added_count, 0)]
    split_states = ranking[gains[ranking] >= max(min_gain, MIN_RELATIVE_GAIN * gains.max())]
    if not len(split_states):
        return None

    copy_counts = np.ones(state_count, int)
    copy_counts[split_states] = 2
    first_copies = compute_offsets(copy_counts)
    parents = np.arange(state_count).repeat(copy_counts)
    observed_values = neighbour_values[np.arange(len(is_cell)), tested_directions[cells.states]]
    passes_test = (copy_counts[cells.states] == 2) & (observed_values == tested_values[cells.states])
    allows: BoolArray = np.ones((len(ALL_DIRECTIONS), len(parents), len(parents)), bool)
    for state in split_states:
        has_value = state_values[parents] == tested_values[state]
        allows[tested_directions[state], first_copies[state] : first_copies[state + 1]] = (
            ~has_value,
            has_value,
        )
    return StateSplit(parents, first_copies[cells.states] + passes_test, allows), float(
        gains[split_states].sum()
    )


def _choose_test(neighbour_values: IntArray, weights: FloatArray) -> tuple[float, int, int]:
    """Return the best net gain, direction and tile of a test on the neighbours of one state's cells."""
    distinct_values, indices = zip(*(np.unique(column, return_inverse=True) for column in neighbour_values.T))
    best = 0.0, 0, 0
    for direction in ALL_DIRECTIONS:
        value_count = len(distinct_values[direction])
        gains = np.zeros(value_count)
        for other in ALL_DIRECTIONS:
            if other == direction:
                continue
            other_count = len(distinct_values[other])
            keys = indices[direction] * other_count + indices[other]
            passing = np.bincount(keys, weights, value_count * other_count).reshape(value_count, other_count)
            totals = passing.sum(axis=0, keepdims=True)
            information = _compute_log_likelihood(passing) + _compute_log_likelihood(totals - passing)
            gains += np.maximum(information - _compute_log_likelihood(totals) - (other_count - 1), 0)
        if gains.max() > best[0]:
            best = float(gains.max()), direction, int(distinct_values[direction][gains.argmax()])
    return best


def _compute_log_likelihood(counts: FloatArray) -> FloatArray:
    """Return the log-likelihood of each row of `counts` under its own frequencies."""
    return n_log_n(counts).sum(axis=1) - n_log_n(counts.sum(axis=1))
