"""The test that decides, for every kind of pattern, which unseen combinations are forbidden.

A combination is anything that a grammar can allow or forbid by itself: two consecutive symbols, two adjacent
signatures, the degrees of a vertex. An instance space lists them with their counts. An unseen combination is
allowed unless its evidence reaches the threshold that `compute_absence_threshold` returns for the whole list.
"""

from collections.abc import Sequence
from functools import cached_property
from math import exp, inf
from typing import Self

import attrs
import numpy as np

from netcat.core.arrays import BoolArray, FloatArray, IntArray

EVIDENCE_THRESHOLD = 6.0  # a p-value of about 1 in 400
MAX_REJECTION_RATE = 0.05
MIN_CALIBRATION_EXAMPLE_COUNT = 5  # with fewer, most combinations belong to a single example
MIN_RATE = 1e-12
MAX_RATE = 700.0  # exp overflows soon after this


@attrs.frozen(eq=False)
class Combinations:
    """A family of combinations, seen and unseen, that are tested together. Each array has one item a row.

    Attributes:
        evidence: -ln P(no occurrence) under the null hypothesis, which is about the expected count.
        support: The number of examples that contain the combination.
        example_indices: The example that contains it, where `support` is 1. Other items are ignored.
        example_count: The number of examples.
        sizes: The number of combinations that the row stands for; by default, 1.
    """

    evidence: FloatArray
    support: FloatArray
    example_indices: IntArray
    example_count: float
    sizes: FloatArray = attrs.field(default=attrs.Factory(lambda self: np.ones(len(self.support)), True))

    @classmethod
    def build_from_occurrences(
        cls, evidence: FloatArray, rows: IntArray, example_indices: IntArray, weights: FloatArray
    ) -> Self:
        """Count the support of each row of `evidence`.

        Args:
            evidence: The evidence of each combination.
            rows: The combination of each occurrence.
            example_indices: The example of each occurrence.
            weights: How often each example was seen.
        """
        keys = np.unique(rows.astype(np.int64) * len(weights) + example_indices)
        distinct_rows, distinct_examples = np.divmod(keys, len(weights))
        example_of_row = np.zeros(len(evidence), np.int64)
        example_of_row[distinct_rows] = distinct_examples
        support = np.bincount(distinct_rows, weights[distinct_examples], len(evidence))
        return cls(evidence, support, example_of_row, float(weights.sum()))

    @classmethod
    def concatenate_families(cls, families: Sequence[Combinations]) -> Self:
        """Return the rows of all `families`, at least one, which count the same examples."""
        return cls(
            np.concatenate([family.evidence for family in families]),
            np.concatenate([family.support for family in families]),
            np.concatenate([family.example_indices for family in families]),
            families[0].example_count,
            np.concatenate([family.sizes for family in families]),
        )

    def find_absent_rows(self, threshold: float) -> BoolArray:
        """Mark the unseen rows whose evidence is at least `threshold`."""
        return (self.support == 0) & (self.evidence >= threshold)

    def find_singletons(self, threshold: float) -> IntArray:
        """Return the examples that `threshold` would reject if each were left out in turn."""
        return np.unique(self.example_indices[(self.support == 1) & (self.evidence >= threshold)])


def compute_absence_threshold(
    combinations: Combinations,
    evidence_threshold: float = EVIDENCE_THRESHOLD,
    max_rejection_rate: float = MAX_REJECTION_RATE,
) -> float:
    """Return the least evidence at which an absence is significant, or infinity if none is.

    The correction for multiple tests is a step-up procedure, like that of Benjamini and Hochberg, in which
    a single absence needs about half of `evidence_threshold`. It uses the lesser of two estimates of the
    false discoveries above a threshold. One assumes that no combination is forbidden. The other extrapolates
    from the seen combinations, and from one more at the threshold: each stands for 1 / (exp(r) - 1) valid
    ones that were missed, where its rate r is its evidence, clipped to within 1 below its support.

    Args:
        combinations: The family of tests.
        evidence_threshold: The false discovery rate is exp(-`evidence_threshold` / 2), by default 5%.
        max_rejection_rate: The fraction of the examples that the threshold may reject if each is left out in
            turn. This limit holds even where the null hypothesis fits badly.

    >>> support = np.array([40.0, 0, 0])
    >>> compute_absence_threshold(Combinations(np.array([30, 8, 0.5]), support, np.zeros(3, int), 50))
    8.0
    """
    order = np.argsort(-combinations.evidence, kind="stable")
    evidence, support, sizes = (
        column[order] for column in (combinations.evidence, combinations.support, combinations.sizes)
    )
    is_unseen = support == 0
    miss_odds = _compute_miss_odds(evidence)
    extrapolated_counts = sizes * ~is_unseen * _compute_miss_odds(evidence.clip(support - 1, support))
    false_discovery_counts = np.minimum(
        (sizes * miss_odds).cumsum(), extrapolated_counts.cumsum() + miss_odds
    )
    discovery_counts = (sizes * is_unseen).cumsum()
    last_tied_rows = np.searchsorted(-evidence, -evidence, "right") - 1
    is_controlled = false_discovery_counts <= exp(-evidence_threshold / 2) * discovery_counts
    is_significant = is_unseen & is_controlled[last_tied_rows]
    is_significant &= evidence > _compute_held_out_quantile(combinations, max_rejection_rate)
    return float(evidence[is_significant].min(initial=inf))


def _compute_miss_odds(rates: FloatArray) -> FloatArray:
    """Return the odds that a Poisson count with each of `rates` is 0."""
    return 1 / np.expm1(rates.clip(MIN_RATE, MAX_RATE))


def _compute_held_out_quantile(combinations: Combinations, rejection_rate: float) -> float:
    """Return the evidence that only `rejection_rate` of the examples exceed in a combination of their own."""
    if combinations.example_count < MIN_CALIBRATION_EXAMPLE_COUNT:
        return 0
    singletons = (combinations.support == 1).nonzero()[0]
    singletons = singletons[np.argsort(-combinations.evidence[singletons], kind="stable")]
    _, first_rows = np.unique(combinations.example_indices[singletons], return_index=True)
    maxima = combinations.evidence[singletons[np.sort(first_rows)]]
    rank = int(rejection_rate * combinations.example_count)
    return float(maxima[rank]) if rank < len(maxima) else 0


class PairTable:
    """A sparse contingency table, under the null hypothesis that rows and columns are independent.

    Its time and memory are linear in the occurrences, however many cells there are.

    Args:
        rows: The row of each occurrence.
        columns: Its column.
        example_indices: Its example.
        weights: How often each example was seen.
        shape: The numbers of rows and columns.

    Attributes:
        row_counts: The occurrences in each row.
        column_fractions: The fraction of the occurrences in each column.
        seen_rows: The row of each cell that occurs, in ascending order.
        seen_columns: The column of each of those cells.
        seen_combinations: Those cells.
    """

    def __init__(
        self,
        rows: IntArray,
        columns: IntArray,
        example_indices: IntArray,
        weights: FloatArray,
        shape: tuple[int, int],
    ) -> None:
        occurrence_weights = weights[example_indices]
        self.row_counts = np.bincount(rows, occurrence_weights, shape[0])
        self.column_fractions = np.bincount(columns, occurrence_weights, shape[1]) / max(
            self.row_counts.sum(), 1
        )
        cells, cell_indices = np.unique(rows.astype(np.int64) * shape[1] + columns, return_inverse=True)
        self.seen_rows, self.seen_columns = np.divmod(cells, shape[1])
        evidence = self.row_counts[self.seen_rows] * self.column_fractions[self.seen_columns]
        self.seen_combinations = Combinations.build_from_occurrences(
            evidence, cell_indices, example_indices, weights
        )
        self._occurrences = cell_indices, example_indices

    @cached_property
    def combinations(self) -> Combinations:
        """The cells. Unseen cells whose rows and columns have equal totals share one row of the result."""
        counts, row_classes, row_sizes = np.unique(self.row_counts, return_inverse=True, return_counts=True)
        fractions, column_classes, column_sizes = np.unique(
            self.column_fractions, return_inverse=True, return_counts=True
        )
        sizes = np.outer(row_sizes, column_sizes).astype(float)
        np.subtract.at(sizes, (row_classes[self.seen_rows], column_classes[self.seen_columns]), 1)
        evidence = np.outer(counts, fractions)[sizes > 0]
        zeros = np.zeros(len(evidence))
        unseen = Combinations(
            evidence, zeros, zeros.astype(int), self.seen_combinations.example_count, sizes[sizes > 0]
        )
        return Combinations.concatenate_families([self.seen_combinations, unseen])

    def list_examples(self, seen_index: int) -> IntArray:
        """Return the example of each occurrence of the seen cell at `seen_index`."""
        cell_indices, example_indices = self._occurrences
        return example_indices[cell_indices == seen_index]

    def build_allowed_mask(self, threshold: float, rows: slice = slice(None)) -> BoolArray:
        """Mark the cells in the range `rows` that are seen, or have less evidence than `threshold`."""
        start, stop, _ = rows.indices(len(self.row_counts))
        is_allowed = np.outer(self.row_counts[rows], self.column_fractions) < threshold
        cells = slice(*self.seen_rows.searchsorted([start, stop]))
        is_allowed[self.seen_rows[cells] - start, self.seen_columns[cells]] = True
        return is_allowed
