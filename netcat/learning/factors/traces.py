"""Strings as flat arrays of label indices."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import attrs
import numpy as np

from netcat.algebra.batch import Batch
from netcat.core.arrays import FloatArray, IntArray, compute_offsets, expand_runs
from netcat.core.names import Name
from netcat.core.network import Network
from netcat.learning.absence import PairTable

MAX_FACTOR_SYMBOL_COUNT = 62  # with one bit for all other symbols and one for the end, a set fits in 64 bits


@attrs.frozen(eq=False)
class Traces:
    """Weighted strings. String `i` is `symbols[offsets[i] : offsets[i + 1]]`, and has `weights[i]`."""

    symbols: IntArray
    offsets: IntArray
    weights: FloatArray

    @classmethod
    def build_from_batch(cls, batch: Batch, weights: FloatArray) -> Self:
        """Convert normalised strings, so that position `i` is edge `i` of their union."""
        offsets = compute_offsets(np.diff(batch.node_offsets) - 1)
        return cls(batch.union.label_indices.astype(np.int32), offsets, weights)

    @cached_property
    def trace_of_position(self) -> IntArray:
        """The index of the string that contains each position."""
        return np.arange(len(self)).repeat(np.diff(self.offsets))

    @cached_property
    def frequent_symbols(self) -> tuple[int, ...]:
        """The symbols that factors may read, in ascending order."""
        counts = np.bincount(self.symbols, self.weights[self.trace_of_position])
        symbols = np.argsort(-counts, kind="stable")[:MAX_FACTOR_SYMBOL_COUNT]
        return tuple(sorted(symbols[counts[symbols] > 0].tolist()))

    def project_onto(self, symbols: tuple[int, ...]) -> Self:
        """Delete all but `symbols`, and replace each of those by its index in `symbols`."""
        rank_of_symbol = np.full(max(self.symbols.max(initial=0), *symbols) + 1, -1, np.int32)
        rank_of_symbol[list(symbols)] = np.arange(len(symbols))
        ranks = rank_of_symbol[self.symbols]
        return type(self)(ranks[ranks >= 0], compute_offsets(ranks >= 0)[self.offsets], self.weights)

    def select_traces(self, indices: IntArray) -> Self:
        """Return the strings at `indices`."""
        lengths = np.diff(self.offsets)[indices]
        run, rank = expand_runs(lengths)
        symbols = self.symbols[self.offsets[indices][run] + rank]
        return type(self)(symbols, compute_offsets(lengths), self.weights[indices])

    def count_bigrams(self, symbol_count: int) -> PairTable:
        """Return the table of consecutive symbols, in which `symbol_count` starts and ends each string."""
        previous = np.insert(self.symbols, self.offsets[:-1], symbol_count)
        following = np.insert(self.symbols, self.offsets[1:], symbol_count)
        trace_indices = np.arange(len(self)).repeat(np.diff(self.offsets) + 1)
        return PairTable(previous, following, trace_indices, self.weights, (symbol_count + 1,) * 2)

    def build_batch(self, labels: Sequence[Name]) -> Batch:
        """Return the strings as patterns, given the name of each label index."""
        node_offsets = self.offsets + np.arange(len(self) + 1)
        hook_counts = np.full(node_offsets[-1], 2)
        hook_counts[node_offsets[:-1]] -= 1
        hook_counts[node_offsets[1:] - 1] -= 1
        ends = np.arange(2 * len(self.symbols)).reshape(-1, 2)
        return Batch(Network.from_arrays(hook_counts, ends, self.symbols, labels), node_offsets)

    def __add__(self, other: Traces) -> Self:
        offsets = np.append(self.offsets, other.offsets[1:] + len(self.symbols))
        return type(self)(
            np.append(self.symbols, other.symbols), offsets, np.append(self.weights, other.weights)
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1
