"""The search for a rule that confines a label by its ancestors or earlier siblings, at any distance.

Such a rule is a *colouring*: it gives a colour to a few markers, and each slot inherits the colour of its
nearest marker. The label never occurs in a slot of colour `FORBIDDEN`, unless the slot's state is
*exempt*, as a condition is from the type of its `if`. A dream is an example with the label put in another
slot, chosen with the probability that the current grammar gives it there.
"""

from collections.abc import Sequence
from math import log, sqrt
from typing import NamedTuple

import numpy as np
lazy from scipy.cluster.hierarchy import fcluster, linkage
lazy from scipy.sparse import csr_array

from netcat.core.arrays import BoolArray, IntArray
from netcat.learning.evidence import MAX_EVIDENCE_PER_EXAMPLE, MIN_PROBABILITY
from netcat.learning.spaces.trees.slots import NO_SLOT, NO_SYMBOL, SlotTable, find_origins

ALLOWED, FORBIDDEN, TRANSPARENT = 0, 1, -1
MIN_DREAM_COUNT = 400
MAX_SAMPLE_SIZE = 1200  # occurrences, and as many dreams
MAX_TRIED_MARKERS = 12  # for each forbidding marker that is added
MAX_SEARCH_COUNT = 3  # a search is repeated with the occurrences that contradicted its result
MAX_SEARCH_DISTANCE = 400  # from a slot to its markers; the result is checked at every distance
MAX_SEARCHED_SIBLINGS = 40
MAX_GROUPED_SUPPORT = 200  # A label in more examples has enough evidence by itself.
MIN_GROUPED_SUPPORT = 5
MAX_GROUPED_LABEL_COUNT = 1000
MAX_GROUP_DISTANCE = 0.25  # one minus the Bhattacharyya coefficient of two labels' contexts
EXEMPT = -1
ABSENT = np.iinfo(np.int16).max  # the distance to a marker that a slot does not have

type Colouring = dict[int, int]
"""The colour of some markers. Slots with no coloured marker are `ALLOWED`."""


class InheritedRule(NamedTuple):
    """A colouring in whose `FORBIDDEN` slots `symbols` never occur.

    Attributes:
        symbols: The confined symbols.
        colouring: The colours of the markers.
        exempt_states: The states whose slots allow `symbols` in either colour.
        evidence: The evidence for the absence, in nats.
        margin: The excess of `evidence` over what the choice of the symbol and markers requires.
        dream_count: The dreams that the rule rejects.
    """

    symbols: Sequence[int]
    colouring: Colouring
    exempt_states: Sequence[int]
    evidence: float
    margin: float
    dream_count: int


def apply_colouring(colouring: Colouring, markers: IntArray, marker_count: int) -> IntArray:
    """Return the colour that each column of `markers` sets, or `TRANSPARENT`."""
    colour_of_marker = np.full(marker_count + 1, TRANSPARENT, np.int8)
    colour_of_marker[marker_count] = ALLOWED
    colour_of_marker[list(colouring)] = list(colouring.values())
    preferred, alternative = colour_of_marker[markers]
    return np.where(preferred == TRANSPARENT, alternative, preferred)


def compute_slot_colours(table: SlotTable, colouring: Colouring) -> IntArray:
    """Return the colour that each slot of `table` inherits."""
    colours = apply_colouring(colouring, table.markers, table.root_marker)
    return colours[find_origins(table.predecessors, colours != TRANSPARENT)]


def compute_absence_evidence(table: SlotTable, occurrences: IntArray, slots: IntArray) -> float:
    """Return the evidence that `occurrences` avoid `slots`, were the two independent in each context."""
    evidence = []
    for trials, successes in (slots, occurrences), (occurrences, slots):
        failure_probabilities = np.maximum(1 - table.compute_context_fractions(successes), MIN_PROBABILITY)
        trial_evidence = -np.log(failure_probabilities)[table.contexts[trials]]
        by_example = np.bincount(table.example_indices[trials], trial_evidence, len(table.example_weights))
        evidence.append(table.example_weights @ np.minimum(by_example, MAX_EVIDENCE_PER_EXAMPLE))
    return float(min(evidence))


def group_similar_symbols(table: SlotTable) -> list[list[int]]:
    """Return groups of infrequent symbols that occur in the same contexts, and so may obey one rule."""
    symbols = [
        symbol
        for symbol in range(NO_SYMBOL + 1, table.grammar.symbol_count)
        if MIN_GROUPED_SUPPORT <= table.compute_support(table.get_occurrences(symbol)) <= MAX_GROUPED_SUPPORT
    ]
    if not 2 <= len(symbols) <= MAX_GROUPED_LABEL_COUNT:
        return []
    counts = csr_array((table.weights, (table.symbols, table.contexts)))[symbols]
    amplitudes = csr_array(counts / counts.sum(axis=1)[:, None]).sqrt()
    distances = (1 - (amplitudes @ amplitudes.T).toarray()[np.triu_indices(len(symbols), 1)]).clip(0)
    clusters = fcluster(linkage(distances, "average"), MAX_GROUP_DISTANCE, "distance")
    return [
        np.compress(clusters == cluster, symbols).tolist()
        for cluster in np.flatnonzero(np.bincount(clusters) > 1)
    ]


def find_inherited_rule(
    table: SlotTable, symbols: Sequence[int], threshold: float, rng: np.random.Generator
) -> InheritedRule | None:
    """Return a rule for `symbols` with `threshold` nats more than its markers cost, if one is found."""
    occurrences = np.concatenate([table.get_occurrences(symbol) for symbol in symbols])
    marker_cost = log(table.root_marker)
    max_evidence = MAX_EVIDENCE_PER_EXAMPLE * table.compute_support(occurrences)
    if max_evidence < threshold + marker_cost:
        return None
    probabilities = table.compute_context_fractions(occurrences)[table.contexts]
    if probabilities[occurrences].min() == 1:
        return None
    dream_weights = (probabilities * table.weights).cumsum()
    dream_count = int(np.clip(2 * len(occurrences), MIN_DREAM_COUNT, MAX_SAMPLE_SIZE))
    quantiles = (np.arange(dream_count) + rng.random(dream_count)) / dream_count
    dreams = dream_weights.searchsorted(quantiles * dream_weights[-1])
    sample = rng.permutation(occurrences)[:MAX_SAMPLE_SIZE]
    # The evidence for forbidding every dream, allowing for the occurrences that share an example.
    total_evidence = sqrt(max_evidence * table.weights[occurrences].sum())
    evidence_per_dream = min(total_evidence, MAX_SAMPLE_SIZE) / dream_count

    for _ in range(MAX_SEARCH_COUNT):
        markers, distances = _measure_distances(table, np.concatenate([sample, dreams]))
        search = _ColouringSearch(
            distances, len(sample), marker_cost / evidence_per_dream, markers == table.root_marker
        )
        colours = {int(markers[index]): colour for index, colour in search.find_colouring().items()}
        if not colours:
            return None
        colouring = {marker: colour for marker, colour in colours.items() if marker <= table.root_marker}
        exempt_states = [marker - table.root_marker - 1 for marker in colours if marker > table.root_marker]
        is_forbidden = compute_slot_colours(table, colouring) == FORBIDDEN
        is_forbidden &= ~np.isin(table.states, exempt_states)
        violations = occurrences[is_forbidden[occurrences]]
        if len(violations):
            sample = np.concatenate([sample, rng.permutation(violations)[:MIN_DREAM_COUNT]])
            continue
        evidence = compute_absence_evidence(
            table, occurrences, (is_forbidden & (probabilities > 0)).nonzero()[0]
        )
        margin = evidence - threshold - marker_cost * len(colours.keys() - {table.root_marker})
        rule = InheritedRule(
            symbols, colouring, exempt_states, evidence, margin, int(is_forbidden[dreams].sum())
        )
        return rule if margin >= 0 else None
    return None


def _measure_distances(table: SlotTable, slots: IntArray) -> tuple[IntArray, IntArray]:
    """Return the markers of `slots`, and the distance from each marker to each slot, or `ABSENT`.

    The exemption of each state follows `root_marker` as one more marker, at the distance `EXEMPT`.
    """
    distances = np.full((table.root_marker + 1 + table.grammar.state_count, len(slots)), ABSENT, np.int16)
    distances[table.root_marker] = ABSENT - 1
    columns = np.arange(len(slots))
    distances[table.root_marker + 1 + table.states[slots], columns] = EXEMPT
    sibling_counts = np.zeros(len(slots), int)
    for step in range(MAX_SEARCH_DISTANCE):
        for priority, markers in enumerate(table.markers[:, slots]):
            distances[markers, columns] = np.minimum(distances[markers, columns], 2 * step + priority)
        sibling_counts = (sibling_counts + 1) * table.is_sibling[slots]
        slots = np.where(
            sibling_counts > MAX_SEARCHED_SIBLINGS, table.first_slots[slots], table.predecessors[slots]
        )
        is_active = slots != NO_SLOT
        slots, columns, sibling_counts = slots[is_active], columns[is_active], sibling_counts[is_active]
        if not len(slots):
            break
    markers = (distances < ABSENT).any(axis=1).nonzero()[0]
    return markers, distances[markers]


class _Move(NamedTuple):
    """A forbidding marker with the allowing markers that it needs, and the net dreams that they reject."""

    gain: float
    colouring: Colouring


class _ColouringSearch:
    """Colours markers greedily, to forbid many dreams and no occurrence.

    Args:
        distances: From each marker to each slot. The occurrences come first, and then the dreams.
        occurrence_count: The number of occurrences.
        marker_cost: The dreams that a marker must be worth.
        is_free: Marks the markers that cost nothing.
    """

    def __init__(
        self, distances: IntArray, occurrence_count: int, marker_cost: float, is_free: BoolArray
    ) -> None:
        self._distances = distances
        self._is_dream = np.arange(distances.shape[1]) >= occurrence_count
        self._marker_cost = marker_cost
        self._is_free = is_free
        self._is_inherited = distances.min(axis=1) != EXEMPT
        self._colouring: Colouring = {}

    def find_colouring(self) -> Colouring:
        """Return the colour of some rows of the distances, or nothing if no marker is worth its cost."""
        while (move := self._choose_move()) is not None:
            self._colouring |= move.colouring
        dream_count = self._colour_slots(self._colouring)[1].sum()
        for marker in list(self._colouring):  # Later markers can make an earlier one redundant.
            smaller = {other: colour for other, colour in self._colouring.items() if other != marker}
            is_forbidden = self._colour_slots(smaller)[1]
            min_dream_count = dream_count - (0 if self._is_free[marker] else self._marker_cost)
            if not (is_forbidden & ~self._is_dream).any() and is_forbidden.sum() > min_dream_count:
                self._colouring, dream_count = smaller, is_forbidden.sum()
        return self._colouring

    def _colour_slots(self, colouring: Colouring) -> tuple[IntArray, BoolArray]:
        """Return the distance from each slot to its nearest coloured marker, and whether that forbids it."""
        nearest = np.full(len(self._is_dream), ABSENT, np.int16)
        is_forbidden = np.zeros(len(nearest), bool)
        for marker, colour in colouring.items():
            is_forbidden[self._distances[marker] < nearest] = colour == FORBIDDEN
            nearest = np.minimum(nearest, self._distances[marker])
        return nearest, is_forbidden

    def _choose_move(self) -> _Move | None:
        nearest, is_forbidden = self._colour_slots(self._colouring)
        is_captured = (self._distances < nearest) & ~is_forbidden
        dream_counts = np.count_nonzero(is_captured[:, self._is_dream], axis=1)
        occurrence_counts = np.count_nonzero(is_captured, axis=1) - dream_counts
        # The surplus of dreams over occurrences, in standard deviations, ranks the markers.
        expected_counts = dream_counts * (~self._is_dream).sum() / self._is_dream.sum()
        surpluses = (expected_counts - occurrence_counts) / np.sqrt(expected_counts + 1)
        surpluses[self._is_free] = np.inf
        candidates = ((dream_counts > self._marker_cost) & self._is_inherited).nonzero()[0]
        candidates = candidates[(-surpluses[candidates]).argsort(kind="stable")[:MAX_TRIED_MARKERS]]
        best = _Move(0, {})
        for marker in candidates.tolist():
            best = self._complete_move(marker, nearest, is_forbidden, best.gain) or best
        return best if best.colouring else None

    def _complete_move(
        self, marker: int, nearest: IntArray, is_forbidden: BoolArray, min_gain: float
    ) -> _Move | None:
        """Forbid `marker`, and cover the occurrences below it by allowing markers, to beat `min_gain`."""
        is_captured = self._distances[marker] < nearest
        nearest = np.minimum(nearest, self._distances[marker])
        violations = (is_captured & ~self._is_dream).nonzero()[0]
        dreams = ((is_captured | is_forbidden) & self._is_dream).nonzero()[0]
        cost = is_forbidden.sum() + (0 if self._is_free[marker] else self._marker_cost)
        colouring = {marker: FORBIDDEN}
        if not len(violations):
            return _Move(len(dreams) - cost, colouring) if len(dreams) - cost > min_gain else None
        best = None
        while len(violations) and len(dreams) - cost - self._marker_cost > min_gain:
            cost += self._marker_cost
            is_covered = self._distances[:, violations] < nearest[violations]
            rows = is_covered.any(axis=1).nonzero()[0]
            if not len(rows):
                break
            is_covered = is_covered[rows]
            is_lost = self._distances[rows][:, dreams] < nearest[dreams]
            covered_counts = np.count_nonzero(is_covered, axis=1)
            lost_counts = np.count_nonzero(is_lost, axis=1)
            # Of markers that are otherwise equal, the nearest allows the least.
            total_distances = (self._distances[rows][:, violations] * is_covered).sum(axis=1)

            # One marker that covers all the rest may beat the greedy sequence.
            last = np.lexsort((total_distances, lost_counts, -covered_counts))[0]
            gain = len(dreams) - lost_counts[last] - cost
            if covered_counts[last] == len(violations) and gain > min_gain:
                best, min_gain = _Move(gain, colouring | {int(rows[last]): ALLOWED}), gain
            choice = np.lexsort((total_distances, -covered_counts / (lost_counts + self._marker_cost)))[0]
            colouring[int(rows[choice])] = ALLOWED
            violations = violations[~is_covered[choice]]
            dreams = dreams[~is_lost[choice]]
        return best
