"""A stochastic tree automaton, represented by how often the examples use each transition."""

from functools import cached_property

import attrs
import numpy as np

from netcat.core.arrays import FloatArray, IntArray
from netcat.learning.automata.signature_table import SignatureTable


@attrs.frozen(eq=False)
class TransitionCounts:
    """An automaton in which a state chooses a signature, and then a state for each child.

    Attributes:
        signature_table: The alphabet.
        slots, sources, targets, counts: For transition ``i``, ``counts[i]`` children in slot ``slots[i]`` of
            a node in state ``sources[i]`` are in state ``targets[i]``.
        start_counts: The number of roots in each state.
        log_likelihood: The log likelihood of the examples.
    """

    signature_table: SignatureTable
    slots: IntArray
    sources: IntArray
    targets: IntArray
    counts: FloatArray
    start_counts: FloatArray
    log_likelihood: float = 0.0

    @property
    def state_count(self) -> int:
        """The number of states."""
        return len(self.start_counts)

    @cached_property
    def slot_counts(self) -> FloatArray:
        """The count of each slot in each state, shape (slot_count, state_count)."""
        totals = np.zeros((self.signature_table.slot_count, self.state_count))
        np.add.at(totals, (self.slots, self.sources), self.counts)
        return totals

    @cached_property
    def description_length(self) -> float:
        """The nats that encode each used transition's target and probability, and then the examples."""
        nats_per_transition = np.log(self.state_count) + 1
        return float(np.count_nonzero(self.counts > 0.5) * nats_per_transition) - self.log_likelihood
