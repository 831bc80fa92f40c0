"""Stepwise EM for a nondeterministic automaton."""

from itertools import cycle, islice
from typing import Any, NamedTuple

import numpy as np

from netcat.learning.automata.counts import TransitionCounts
from netcat.learning.automata.forest import Forest
from netcat.learning.distribution.inside_outside import Float32Array, SubtreeBatch, Workspace

COUNT_FLOOR = 1e-7  # Added to every count, so that every probability is positive.
MIN_REPORTED_COUNT = 1e-3
LEARNING_RATE = 0.7
CONVERGENCE_LEARNING_RATE = 0.25
CONVERGENCE_STEP_COUNT = 16
FULL_PASS_COUNT = 2
MAX_CHARGED_BATCH_COUNT = 10  # of a full pass, so that a large sample does not use up the work budget


class DenseCounts(NamedTuple):
    """Expected counts, with an entry for every possible transition.

    Attributes:
        transitions: Shape (slot_count, state_count, state_count), by slot, source and target.
        starts: Shape (state_count,).
    """

    transitions: Any
    starts: Any

    @property
    def state_count(self) -> int:
        """The number of states."""
        return len(self.starts)


class Fit(NamedTuple):
    """A converged model, as dense counts and as an automaton with its likelihood."""

    counts: DenseCounts
    automaton: TransitionCounts


class EMTrainer:
    """Stepwise EM over the mini-batches of a forest.

    Args:
        forest: The examples.
        batch_node_count: The approximate number of nodes in a mini-batch.

    Attributes:
        work: The work done so far, in units of about a nanosecond.
    """

    def __init__(self, forest: Forest, batch_node_count: int) -> None:
        batch_count = min(max(round(forest.node_count / batch_node_count), 1), forest.tree_count)
        # Round-robin assignment in order of size gives every batch the same distribution of sizes.
        batch_of_tree = np.bincount(forest.tree).argsort(kind="stable").argsort() % batch_count
        self.signature_table = forest.signature_table
        self.work = 0.0
        self._batches = [
            SubtreeBatch.build_from_forest(forest.select_trees(batch_of_tree == index))
            for index in range(batch_count)
        ]
        self._batch_cycle = cycle(self._batches)
        self._workspace = Workspace()

    def run_steps(
        self, counts: DenseCounts, step_count: int, rate: float = LEARNING_RATE, is_sparse: bool = False
    ) -> DenseCounts:
        """Move ``counts`` towards the expected counts of each of the next mini-batches.

        Args:
            counts: The current model.
            step_count: The number of mini-batches.
            rate: The weight of each mini-batch's estimate.
            is_sparse: Whether to suppress transitions with a count of about 1 or less.
        """
        rate = rate if len(self._batches) > 1 else 1
        batch_weight = rate * len(self._batches)
        for batch in islice(self._batch_cycle, step_count):
            probabilities = self._estimate_probabilities(counts, is_sparse)
            _, transitions, starts = batch.compute_expected_counts(*probabilities, self._workspace)
            counts = DenseCounts(
                (1 - rate) * counts.transitions + batch_weight * transitions,
                (1 - rate) * counts.starts + batch_weight * starts,
            )
            self.work += self._estimate_work(batch, counts.state_count)
        return counts

    def converge_model(self, counts: DenseCounts, step_count: int = CONVERGENCE_STEP_COUNT) -> Fit:
        """Run ``step_count`` sparse steps from ``counts``, and then sparse EM on all the examples."""
        counts = self.run_steps(counts, step_count, CONVERGENCE_LEARNING_RATE, is_sparse=True)
        for _ in range(FULL_PASS_COUNT):
            probabilities = self._estimate_probabilities(counts, is_sparse=True)
            results = [
                batch.compute_expected_counts(*probabilities, self._workspace) for batch in self._batches
            ]
            log_likelihood, transitions, starts = map(sum, zip(*results))
            counts = DenseCounts(transitions, starts)
            charged_batches = self._batches[:MAX_CHARGED_BATCH_COUNT]
            self.work += sum(self._estimate_work(batch, counts.state_count) for batch in charged_batches)
        slots, sources, targets = (counts.transitions > MIN_REPORTED_COUNT).nonzero()
        used_counts = counts.transitions[slots, sources, targets].astype(float)
        automaton = TransitionCounts(
            self.signature_table, slots, sources, targets, used_counts, counts.starts, log_likelihood
        )
        return Fit(counts, automaton)

    def _estimate_probabilities(
        self, counts: DenseCounts, is_sparse: bool
    ) -> tuple[Float32Array, Float32Array, Float32Array]:
        """Return the emission, transition and start probabilities: the maximisation step."""
        transitions, starts = ((n * n / (n + 1) if is_sparse else n) + COUNT_FLOOR for n in counts)
        slot_counts = transitions.sum(axis=2)
        emission = self.signature_table.compute_signature_probabilities(slot_counts)
        transition = transitions / slot_counts[:, :, None]
        start = starts / starts.sum()
        return emission.astype(np.float32), transition.astype(np.float32), start.astype(np.float32)

    def _estimate_work(self, batch: SubtreeBatch, state_count: int) -> float:
        """Return the approximate nanoseconds of one step on ``batch``, by a fixed cost model."""
        child_work = len(batch.children) * (40 + 2 * state_count + state_count**2 / 16)
        matrix_work = state_count**2 * (8 * self.signature_table.slot_count + len(batch.runs) / 4)
        return child_work + 1000 * len(batch.runs) + matrix_work + 1e5
