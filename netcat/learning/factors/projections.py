"""Candidate factors for one or two symbols, each part of which occurs in several examples."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from netcat.core.arrays import IntArray, compute_offsets
from netcat.learning.factors.automata import REJECT, Factor, build_bigram_factor, minimise_factor
from netcat.learning.factors.traces import Traces
from netcat.runtime.jit import compile_kernel

MAX_FINITE_LENGTH = 16  # of a projection that is listed explicitly
MAX_FINITE_COUNT_VALUES = 3  # a symbol that occurs more different numbers of times is taken to be unbounded


def propose_pair_factors(traces: Traces, min_support: float) -> Iterator[Factor]:
    """Yield at most one factor for each symbol and each pair of symbols among the frequent ones.

    It accepts exactly the observed projections if each occurs in `min_support` examples. Failing that, it
    accepts the strings of the observed 2-grams of the projections, if each of those does.
    """
    positions_by_symbol = np.split(
        traces.symbols.argsort(kind="stable"), compute_offsets(np.bincount(traces.symbols))[1:-1]
    )
    support = np.zeros(len(positions_by_symbol))
    is_bounded = np.zeros(len(positions_by_symbol), bool)
    for symbol, positions in enumerate(positions_by_symbol):
        trace_indices, counts = np.unique(traces.trace_of_position[positions], return_counts=True)
        support[symbol] = traces.weights[trace_indices].sum()
        is_bounded[symbol] = len(np.unique(counts)) <= MAX_FINITE_COUNT_VALUES
    frequent_symbols = [symbol for symbol in traces.frequent_symbols if support[symbol] >= min_support]

    for symbols in *combinations(frequent_symbols, 1), *combinations(frequent_symbols, 2):
        positions = np.sort(
            np.concatenate([positions_by_symbol[symbol] for symbol in symbols]), kind="stable"
        )
        ranks = (traces.symbols[positions] != symbols[0]).astype(np.int64)
        codes, bigram_sets = _summarise_projections(ranks, traces.trace_of_position[positions], len(traces))
        factor = None
        if is_bounded[list(symbols)].all() and codes.min() > 0:
            distinct_codes, code_indices = np.unique(codes, return_inverse=True)
            if np.bincount(code_indices, traces.weights).min() >= min_support:
                factor = _build_finite_factor(symbols, distinct_codes.tolist())
        if factor is None:
            weight_by_set = np.bincount(bigram_sets, traces.weights)
            bigram_support = weight_by_set @ (np.arange(len(weight_by_set))[:, None] >> np.arange(9) & 1)
            if bigram_support[bigram_support > 0].min() >= min_support:
                order = [*range(1, len(symbols) + 1), 0]
                factor = build_bigram_factor(symbols, bigram_support.reshape(3, 3)[np.ix_(order, order)] > 0)
        if factor is not None:
            yield factor


@compile_kernel
def _summarise_projections(
    ranks: IntArray, trace_indices: IntArray, trace_count: int
) -> tuple[IntArray, IntArray]:
    """Summarise each trace's projection, given the rank (0 or 1) and the trace of each symbol in order.

    Returns:
        The projection as a binary number with a leading 1, or 0 if it is longer than `MAX_FINITE_LENGTH`.
        And its set of 2-grams, in which bit `3 * i + j` means that j follows i, and 0 is the start or end.
    """
    codes = np.ones(trace_count, np.int64)
    bigram_sets = np.zeros(trace_count, np.int64)
    previous = np.zeros(trace_count, np.int64)
    for index in range(len(ranks)):
        trace = trace_indices[index]
        codes[trace] = 2 * codes[trace] + ranks[index] if 0 < codes[trace] < 1 << MAX_FINITE_LENGTH else 0
        bigram_sets[trace] |= 1 << (3 * previous[trace] + ranks[index] + 1)
        previous[trace] = ranks[index] + 1
    for trace in range(trace_count):
        bigram_sets[trace] |= 1 << (3 * previous[trace])
    return codes, bigram_sets


def _build_finite_factor(symbols: tuple[int, ...], codes: list[int]) -> Factor:
    """Return the prefix tree of the projections that `codes` encode."""
    prefixes = sorted({code >> shift for code in codes for shift in range(code.bit_length())})
    state_by_prefix = {prefix: state for state, prefix in enumerate(prefixes)}
    transitions = [
        [state_by_prefix.get(2 * prefix + rank, REJECT) for rank in range(len(symbols))]
        for prefix in prefixes
    ]
    return minimise_factor(Factor(symbols, np.array(transitions), np.isin(prefixes, codes)))
