"""The dreams that measure the benefit of a factor: examples with one edit, and crossovers of two examples."""

import numpy as np

from netcat.core.arrays import IntArray, compute_offsets, expand_runs
from netcat.learning.factors.traces import Traces

MAX_DREAM_SYMBOL_COUNT = 300_000  # in one set of dreams
# The relative frequencies of deletions, insertions, transpositions and truncations.
EDIT_FREQUENCIES = 2, 2, 2, 1


def generate_edited_traces(traces: Traces, count: int, rng: np.random.Generator) -> Traces:
    """Return up to `count` of `traces`, drawn by weight, each with one edit and with weight 1."""
    originals = rng.choice(len(traces), count, p=traces.weights / traces.weights.sum())
    starts, stops = traces.offsets[originals], traces.offsets[originals + 1]
    edits = np.arange(len(EDIT_FREQUENCIES)).repeat(EDIT_FREQUENCIES)[
        np.arange(count) % sum(EDIT_FREQUENCIES)
    ]
    is_deletion, is_insertion, is_transposition, is_truncation = edits == np.arange(4)[:, None]
    positions = starts + (rng.random(count) * (stops - starts + is_insertion)).astype(np.int64)
    is_transposition &= positions + 1 < stops
    _, first_positions = np.unique(traces.symbols, return_index=True)
    inserted = np.where(is_insertion, rng.choice(first_positions, count), positions + 1)
    suffix_starts = np.where(is_truncation, stops, positions + is_deletion + 2 * is_transposition)
    segments = [
        (starts, positions),
        (inserted, inserted + (is_insertion | is_transposition)),
        (positions, positions + is_transposition),
        (np.minimum(suffix_starts, stops), stops),
    ]
    return _concatenate_segments(traces, segments)


def cross_over_traces(traces: Traces, nodes: IntArray, count: int, rng: np.random.Generator) -> Traces:
    """Return up to `count` strings with weight 1, each a prefix of one of `traces` and a suffix of another.

    Args:
        traces: The examples.
        nodes: The grammar node before each position. The prefix ends at the node where the suffix starts.
        count: The number of crossovers.
        rng: The source of randomness.
    """
    prefix_stops = rng.integers(len(nodes), size=count)
    node_counts = np.bincount(nodes)
    shared_nodes = nodes[prefix_stops]
    ranks = compute_offsets(node_counts)[shared_nodes] + rng.integers(node_counts[shared_nodes])
    suffix_starts = nodes.argsort(kind="stable")[ranks]
    prefix_starts = traces.offsets[traces.trace_of_position[prefix_stops]]
    suffix_stops = traces.offsets[traces.trace_of_position[suffix_starts] + 1]
    return _concatenate_segments(traces, [(prefix_starts, prefix_stops), (suffix_starts, suffix_stops)])


def _concatenate_segments(traces: Traces, segments: list[tuple[IntArray, IntArray]]) -> Traces:
    """Build string i from `traces.symbols[starts[i] : stops[i]]` of each segment, within the size limit."""
    starts, stops = np.array(segments).transpose(1, 2, 0)
    lengths = (stops - starts).sum(axis=1)
    is_kept = lengths.cumsum() - lengths < MAX_DREAM_SYMBOL_COUNT
    runs, ranks = expand_runs((stops - starts)[is_kept].ravel())
    symbols = traces.symbols[starts[is_kept].ravel()[runs] + ranks]
    return Traces(symbols, compute_offsets(lengths[is_kept]), np.ones(is_kept.sum()))
