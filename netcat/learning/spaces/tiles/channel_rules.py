"""The search for rules about the contacts of a run, however long it is.

A *marking* colours the runs that have certain contacts, because those never occur with certain others. An
*orientation* points each cell of a path towards one end, because a path never has two ends of that class.
An *alternation* colours the cells of a straight run in turn, because its end determines its length's parity.
"""

from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array

from netcat.algebra.components import label_graph_components
from netcat.core.arrays import BoolArray, IntArray, build_mask
from netcat.learning.evidence import MAX_EVIDENCE_PER_EXAMPLE, MIN_PROBABILITY
from netcat.learning.spaces.tiles.cells import CellTable
from netcat.learning.spaces.tiles.channels import (
    AXIS_COUNT,
    FRAME_VALUE,
    Channel,
    Runs,
    compute_contact_keys,
    count_pairs,
    find_runs,
    rank_values,
)

HALF_SCORE_STATE_COUNT = 50
MIN_VIOLATION_COUNT = 4
BASE_STATE_ALLOWANCE = 8  # A split may add this many states, and one more for each violation in the dreams.
DECISIVE_STATE_ALLOWANCE = 24
# A rule that shows in this fraction of the units is decisive. Runs of the most frequent tile are the gaps
# between objects, and have many accidental regularities, so a rule along them needs that much in any case.
MAJOR_UNIT_FRACTION = 0.5
MINOR_THRESHOLD_FACTOR = 1.5  # Any other rule rests on the counts of dreams, which are only approximate.


class RuleType(Enum):
    """How a rule colours the cells of a run."""

    MARKING = auto()
    ORIENTATION = auto()
    ALTERNATION = auto()


class ChannelRule(NamedTuple):
    """A rule that the examples obey and some dreams break.

    Attributes:
        channel: The channel whose runs it constrains.
        source_mask: Marks the contact keys that colour a run, towards which it points, or where it starts.
        type: How it colours a run.
        evidence: The evidence for the rule, in nats.
        violation_count: The runs in the dreams that break it.
    """

    channel: Channel
    source_mask: BoolArray
    type: RuleType
    evidence: float
    violation_count: int

    def compute_score(self) -> float:
        """Return the evidence, discounted for the states that the split adds."""
        return self.evidence / (1 + self.channel.added_state_count / HALF_SCORE_STATE_COUNT)


def list_channel_rules(
    cells: CellTable,
    dreams: CellTable,
    channels: list[Channel],
    state_values: IntArray,
    threshold: float,
) -> list[ChannelRule]:
    """Return the rules with enough evidence: at most one of each type for each channel.

    A rule's evidence is the lesser of two: against the independence of a run's contacts, and against the
    current grammar, whose dreams say how many violations the examples should have had.

    Args:
        cells: The examples.
        dreams: Samples of the current grammar.
        channels: The channels to search.
        state_values: The result of `compute_state_values`.
        threshold: The evidence that a rule needs, before allowing for the number of pairs of tiles.
    """
    threshold += 2 * np.log(state_values.max() + 1)
    major_evidence = MAJOR_UNIT_FRACTION * MAX_EVIDENCE_PER_EXAMPLE * (cells.units.max() + 1)
    is_background = state_values == rank_values(cells, state_values)[0]
    rules: list[ChannelRule] = []
    for channel in channels:
        min_evidence = max(threshold, min(MINOR_THRESHOLD_FACTOR * threshold, major_evidence))
        decisive_evidence = major_evidence
        has_background = channel.has_hook[is_background].any()
        if has_background:
            min_evidence, decisive_evidence = max(threshold, major_evidence), np.inf
        search = _RuleSearch(channel, cells, dreams, state_values, min_evidence, decisive_evidence)
        rules += filter(None, [search.find_marking(), search.find_orientation()])
        rules += filter(None, [] if has_background else [search.find_alternation()])
    return rules


class _RuleSearch:
    """The search for a rule along `channel` with at least `min_evidence`.

    With `decisive_evidence` against the independence of contacts, one violation can be enough.
    """

    def __init__(
        self,
        channel: Channel,
        cells: CellTable,
        dreams: CellTable,
        state_values: IntArray,
        min_evidence: float,
        decisive_evidence: float,
    ) -> None:
        self._channel = channel
        self._dreams = dreams
        self._state_values = state_values
        self._min_evidence = min_evidence
        self._decisive_evidence = decisive_evidence
        self._key_count = int(compute_contact_keys(channel, state_values).max()) + 1
        self._runs = find_runs(channel, cells, state_values)
        # A run from frame to frame, or around a wrapped map, measures the map and not an object.
        contact_nodes = self._runs.members[self._runs.contact_slots // AXIS_COUNT]
        contact_values = state_values[
            cells.states[cells.neighbours[contact_nodes, self._runs.contact_directions]]
        ]
        has_inner_end = build_mask(
            len(self._runs.run_of_slot), self._runs.contact_runs[contact_values != FRAME_VALUE]
        )
        self._has_spanning_run = not has_inner_end[self._runs.run_of_slot[::AXIS_COUNT]].all()
        self._size_ratio = len(cells.states) / max(len(dreams.states), 1)
        units = cells.units[contact_nodes]
        has_key = build_mask(
            (cells.units.max() + 1) * self._key_count, units * self._key_count + self._runs.contact_keys
        )
        self._max_evidence_by_key = MAX_EVIDENCE_PER_EXAMPLE * has_key.reshape(-1, self._key_count).sum(
            axis=0
        )

    def _count_contacts(self, runs: Runs) -> csr_array:
        """Return the sparse table of the number of contacts of each run with each key. No row is empty."""
        return count_pairs(runs.contact_runs, runs.contact_keys, self._key_count)

    @cached_property
    def _dream_runs(self) -> Runs:
        return find_runs(self._channel, self._dreams, self._state_values)

    @cached_property
    def _dream_contacts(self) -> csr_array:
        return self._count_contacts(self._dream_runs)

    def _build_rule(
        self, source_mask: BoolArray, rule_type: RuleType, evidence: float, is_violation: BoolArray
    ) -> ChannelRule | None:
        violation_count = int(is_violation.sum())
        min_violation_count = max(self._channel.added_state_count - DECISIVE_STATE_ALLOWANCE, 1)
        if evidence < self._decisive_evidence:
            evidence = min(evidence, violation_count * self._size_ratio)
            min_violation_count = max(
                self._channel.added_state_count - BASE_STATE_ALLOWANCE, MIN_VIOLATION_COUNT
            )
        if evidence < self._min_evidence or violation_count < min_violation_count:
            return None
        return ChannelRule(self._channel, source_mask, rule_type, float(evidence), violation_count)

    def find_marking(self) -> ChannelRule | None:
        """Return the marking for the contact whose significant exclusions the dreams break most often."""
        if self._max_evidence_by_key.max() < self._min_evidence:
            return None
        incidence = self._count_contacts(self._runs).sign()
        joint_counts = (incidence.T @ incidence).toarray()
        run_counts = joint_counts.diagonal()
        sides = np.arange(self._key_count) & 1
        is_tested = (joint_counts == 0) & ((sides[:, None] != sides) | (not self._channel.is_straight))
        is_frequent = np.minimum(run_counts, self._max_evidence_by_key) >= self._min_evidence / 2
        if not is_tested[is_frequent][:, is_frequent].any():
            return None

        # The runs that a contact could be in are those with a contact that the grammar lets it meet. Others,
        # such as the cross-sections of a wall among its lengths, would dilute the evidence.
        dream_incidence = self._dream_contacts.sign()
        dream_joint_counts = (dream_incidence.T @ dream_incidence).toarray()
        can_meet = csr_array(joint_counts + dream_joint_counts)
        comparable_counts = (incidence @ can_meet).count_nonzero(axis=0)
        fractions = run_counts / np.maximum(comparable_counts[:, None], 1)
        evidence = -run_counts[:, None] * np.log(np.maximum(1 - fractions, MIN_PROBABILITY))
        evidence = np.minimum(evidence, self._max_evidence_by_key[:, None]) * is_tested
        evidence = np.minimum(evidence, evidence.T)
        violation_counts = dream_joint_counts * (evidence >= self._min_evidence)
        key = violation_counts.sum(axis=1).argmax()
        excluded_mask = violation_counts[key] > 0
        has_same_exclusions = ~joint_counts[:, excluded_mask].any(axis=1)
        has_evidence = evidence[:, excluded_mask].sum(axis=1) >= self._min_evidence / 2
        source_mask = (sides == sides[key]) & has_same_exclusions & has_evidence
        is_violation = (dream_incidence @ source_mask > 0) & (dream_incidence @ excluded_mask > 0)
        return self._build_rule(
            source_mask, RuleType.MARKING, evidence[key, excluded_mask].max(initial=0), is_violation
        )

    def find_orientation(self) -> ChannelRule | None:
        """Return the orientation, if the runs are paths whose two ends are always in opposite classes."""
        channel, runs, key_count = self._channel, self._runs, self._key_count
        hook_counts = channel.has_hook.sum(axis=1) // (1 + channel.is_crossing)
        if channel.is_straight or hook_counts.max() != 2:
            return None
        # Each path joins two keys. In the double cover of the graph of those pairs, the two copies of a key
        # are in different components if and only if its own component is bipartite.
        first_keys, second_keys = runs.contact_keys[runs.contact_runs.argsort(kind="stable")].reshape(-1, 2).T
        sources, targets = np.append(first_keys, second_keys), np.append(second_keys, first_keys) + key_count
        lower, upper = label_graph_components(2 * key_count, sources, targets).reshape(2, -1)
        evidence = min(len(first_keys) * np.log(2), self._max_evidence_by_key.max())
        if (lower == upper).any() or evidence < self._min_evidence:
            return None
        source_mask = build_mask(key_count, runs.contact_keys) & (lower < upper)
        return self._build_rule(
            source_mask, RuleType.ORIENTATION, evidence, self._dream_contacts @ source_mask != 1
        )

    def find_alternation(self) -> ChannelRule | None:
        """Return an alternation, if the runs with some contact vary in length but not in its parity."""
        runs, key_count = self._runs, self._key_count
        if not self._channel.is_straight or self._has_spanning_run:
            return None
        lengths = runs.compute_contact_lengths()
        length_count = 2 * (lengths.max() // 2 + 1)
        keys = runs.contact_keys * length_count + lengths
        counts = np.bincount(keys, minlength=key_count * length_count).reshape(key_count, length_count)
        has_parity = counts.reshape(key_count, -1, 2).any(axis=1)
        # Runs of the commonest length say nothing about parity.
        evidence = np.minimum(
            (counts.sum(axis=1) - counts.max(axis=1)) * np.log(2), self._max_evidence_by_key
        )
        evidence[has_parity.all(axis=1)] = 0
        key = evidence.argmax()
        if evidence[key] < self._min_evidence:
            return None
        dream_runs = self._dream_runs
        dream_parities = dream_runs.compute_contact_lengths()[dream_runs.contact_keys == key] % 2
        source_mask = np.arange(key_count) & 1 != key & 1
        return self._build_rule(
            source_mask, RuleType.ALTERNATION, evidence[key], ~has_parity[key, dream_parities]
        )
