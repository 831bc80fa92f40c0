"""The children that each context lacks, as one family for the test of absence."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from netcat.learning.absence import Combinations, compute_absence_threshold
from netcat.learning.spaces.trees.tallies import Tally, sum_tallies

MAX_RARE_SUPPORT = 2  # an outcome with so few examples suggests that others have not been seen yet
# Classes, bounds and splits reject some unseen trees too, so this test is stricter than its default.
MAX_REJECTION_RATE = 0.005
STRICTNESS = 3  # This cubes the false discovery rate.


class OutcomeTable(NamedTuple):
    """The outcomes of one context, such as the symbols at a position or after a sibling.

    Attributes:
        observed: The outcomes in the context.
        background: The outcomes in all similar contexts, including this one.
        likely_outcomes: Those whose absence needs evidence of its own.
    """

    observed: Mapping[int, Tally]
    background: Mapping[int, Tally]
    likely_outcomes: frozenset[int] = frozenset()

    def find_commonest_outcome(self) -> int:
        """Return the outcome that occurs most often in the context, or -1 if there is none."""
        return max(sorted(self.observed), key=lambda outcome: self.observed[outcome].count, default=-1)

    def compute_evidence(self) -> Iterator[tuple[int, float]]:
        """Yield each outcome of the background, with the evidence that its absence has or would have.

        If the context has no other rare outcome, the unlikely unseen ones share their joint evidence.
        """
        context = sum_tallies(self.observed.values())
        total_count = sum(tally.count for tally in self.background.values())
        unlikely_outcomes = self.background.keys() - self.observed.keys() - self.likely_outcomes
        unseen = sum_tallies(map(self.background.__getitem__, sorted(unlikely_outcomes)))
        rare_outcomes = {
            outcome for outcome, tally in self.observed.items() if tally.support <= MAX_RARE_SUPPORT
        }
        for outcome, tally in self.background.items():
            if rare_outcomes <= {outcome} and outcome not in self.likely_outcomes:
                tally = sum_tallies([unseen, tally]) if outcome in self.observed else unseen
            context_evidence = context.compute_absence_evidence(tally.count / total_count)
            yield outcome, min(context_evidence, tally.compute_absence_evidence(context.count / total_count))


def find_absent_outcomes(
    tables: Sequence[OutcomeTable], example_count: float, evidence_threshold: float
) -> list[frozenset[int]]:
    """Return the outcomes that are significantly absent from each of `tables`, which are tested together."""
    rows = [
        (index, outcome, evidence, table.observed.get(outcome, Tally()).example_bits)
        for index, table in enumerate(tables)
        for outcome, evidence in table.compute_evidence()
    ]
    combinations = Combinations(
        np.array([evidence for _, _, evidence, _ in rows]),
        np.array([example_bits.bit_count() for *_, example_bits in rows], float),
        np.array([example_bits.bit_length() for *_, example_bits in rows], int),
        example_count,
    )
    threshold = compute_absence_threshold(combinations, STRICTNESS * evidence_threshold, MAX_REJECTION_RATE)
    absent_outcomes = defaultdict(set)
    for row in np.flatnonzero(combinations.find_absent_rows(threshold)).tolist():
        index, outcome, _, _ = rows[row]
        absent_outcomes[index].add(outcome)
    return [frozenset(absent_outcomes[index]) for index in range(len(tables))]
