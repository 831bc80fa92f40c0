"""Sequential components: maximal sets of symbols of which no two are concurrent.

The projection of a process onto such a set is one thread of control. Its 2-grams describe the thread's
sequences, choices, loops and optional steps, however the other threads interleave with it.
"""

import numpy as np

from netcat.core.arrays import BoolArray, FloatArray
from netcat.learning.factors.traces import Traces

# Two symbols are concurrent if each directly follows the other, and each can occur first. The rarer of the
# two orders needs this count, and this fraction of the count of the other, so that noise does not qualify.
MIN_ORDER_COUNT = 2
MIN_ADJACENCY_RATIO = 0.05
MIN_PRECEDENCE_RATIO = 0.01
MIN_CONCURRENT_FRACTION = 0.25  # of the adjacencies of two different symbols


class ConcurrencyRelation:
    """Which of the frequent symbols of `traces` are concurrent."""

    def __init__(self, traces: Traces) -> None:
        self._symbols = np.array(traces.frequent_symbols)
        projected = traces.project_onto(traces.frequent_symbols)
        adjacency_counts = _count_adjacencies(projected, len(self._symbols))
        precedence_counts = _count_precedences(projected, len(self._symbols))
        self._is_concurrent = _find_two_way_pairs(adjacency_counts, MIN_ADJACENCY_RATIO)
        self._is_concurrent &= _find_two_way_pairs(precedence_counts, MIN_PRECEDENCE_RATIO)
        self._affinities = adjacency_counts + adjacency_counts.T

    @property
    def is_prevalent(self) -> bool:
        """Whether so many adjacent symbols are concurrent that their 2-grams describe the examples badly."""
        concurrent_count = self._affinities[self._is_concurrent].sum()
        return bool(concurrent_count > MIN_CONCURRENT_FRACTION * self._affinities.sum())

    def list_components(self) -> list[tuple[int, ...]]:
        """Return components that cover each symbol, and then the most frequent sequential adjacencies."""
        if not self._is_concurrent.any():
            return []
        uncovered_counts = np.where(self._is_concurrent, 0, self._affinities)
        np.fill_diagonal(uncovered_counts, uncovered_counts.max() + 1)
        components: list[tuple[int, ...]] = []
        while uncovered_counts.max() >= MIN_ORDER_COUNT and len(components) < 2 * len(self._symbols):
            seeds = np.divmod(uncovered_counts.argmax(), len(self._symbols))
            members = self._grow_component(seeds, uncovered_counts)
            uncovered_counts[np.ix_(members, members)] = 0
            components.append(tuple(self._symbols[members].tolist()))
        return components

    def _grow_component(self, seeds: tuple[int, int], uncovered_counts: FloatArray) -> BoolArray:
        """Add the symbol that is most often adjacent to the members, until each is concurrent with one."""
        is_member = np.isin(np.arange(len(self._symbols)), seeds)
        while (is_candidate := ~is_member & ~self._is_concurrent[is_member].any(axis=0)).any():
            scores = (self._affinities + uncovered_counts)[is_member].sum(axis=0)
            is_member[np.where(is_candidate, scores, -1).argmax()] = True
        return is_member


def _count_adjacencies(traces: Traces, symbol_count: int) -> FloatArray:
    """Return how often each symbol directly precedes each other symbol."""
    trace_indices = traces.trace_of_position
    first, second = traces.symbols[:-1], traces.symbols[1:]
    weights = traces.weights[trace_indices[1:]] * (np.diff(trace_indices) == 0) * (first != second)
    return np.bincount(first * symbol_count + second, weights, symbol_count**2).reshape(-1, symbol_count)


def _count_precedences(traces: Traces, symbol_count: int) -> FloatArray:
    """Return the number of examples in which each symbol first occurs before each other symbol does."""
    absent = len(traces.symbols)
    first_positions = np.full((symbol_count, len(traces)), absent)
    np.minimum.at(first_positions, (traces.symbols, traces.trace_of_position), np.arange(absent))
    is_present = first_positions < absent
    return np.array([((row < first_positions) & is_present) @ traces.weights for row in first_positions])


def _find_two_way_pairs(counts: FloatArray, min_ratio: float) -> BoolArray:
    required_counts = np.maximum(MIN_ORDER_COUNT, min_ratio * np.maximum(counts, counts.T))
    return np.minimum(counts, counts.T) >= required_counts
