"""The evidence that two states of a tile grammar are never adjacent."""

import attrs
import numpy as np

from netcat.core.arrays import BoolArray, FloatArray, IntArray
from netcat.core.network import Network
from netcat.learning.absence import Combinations, compute_absence_threshold
from netcat.learning.config import WakeDreamConfig
from netcat.learning.evidence import MAX_EVIDENCE_PER_EXAMPLE, MIN_PROBABILITY
from netcat.learning.examples import Examples
from netcat.learning.spaces.tiles.cells import CellTable

SCALING_ROUND_COUNT = 20
SAFETY_FACTOR = 2  # It divides the evidence of an unseen edge, because adjacent cells are not independent.
DECISIVE_UNIT_FRACTION = 0.6
MIN_TESTED_COUNT = 1  # An edge with a smaller expected count keeps that count as its evidence.


def evaluate_unseen_adjacencies(examples: Examples, cells: CellTable, config: WakeDreamConfig) -> FloatArray:
    """Return the evidence against each edge of `examples.grammar` if it is significant, and otherwise 0.

    The null hypothesis is that the two hooks of an edge are independent, given the edges that the grammar
    has. The units of `cells` are the examples of the test of absence.
    """
    grammar = examples.grammar
    unit_count = int(cells.units.max()) + 1
    unit_of_edge = cells.units[examples.batch.union.edge_nodes[:, 0]]
    adjacencies = Combinations.build_from_occurrences(
        np.zeros(grammar.edge_count), examples.parse.edge_map, unit_of_edge, np.ones(unit_count)
    )
    state_uses = cells.count_states_by_unit(grammar.node_count)

    result = np.zeros(grammar.edge_count)
    while True:
        # Removing edges raises the expected counts of the others at their hooks.
        evidence = _fit_expected_counts(grammar, examples.counts.of_edges, result == 0)
        edges = np.flatnonzero((adjacencies.support <= 1) & (evidence >= MIN_TESTED_COUNT))
        evidence[edges] = _compute_absence_evidence(state_uses, grammar.edge_nodes[edges], evidence[edges])
        adjacencies = attrs.evolve(adjacencies, evidence=np.where(result > 0, result, evidence))
        is_absent = adjacencies.find_absent_rows(_compute_threshold(adjacencies, config)) & (result == 0)
        if not is_absent.any():
            return result
        result[is_absent] = evidence[is_absent]


def _compute_threshold(adjacencies: Combinations, config: WakeDreamConfig) -> float:
    """Return a threshold that rejects no example left out, because the errors of many prunings add up.

    Decisive evidence may reject the usual few, so that one faulty map cannot stop all pruning.
    """
    evidence = adjacencies.evidence / np.where(adjacencies.support == 0, SAFETY_FACTOR, 1)
    discounted = attrs.evolve(adjacencies, evidence=evidence)
    base_threshold = SAFETY_FACTOR * config.evidence_threshold  # This squares the false discovery rate.
    strict_threshold = SAFETY_FACTOR * compute_absence_threshold(discounted, base_threshold, 0)
    decisive_evidence = DECISIVE_UNIT_FRACTION * MAX_EVIDENCE_PER_EXAMPLE * adjacencies.example_count
    usual_threshold = SAFETY_FACTOR * config.compute_absence_threshold(discounted)
    return min(strict_threshold, max(usual_threshold, decisive_evidence))


def _fit_expected_counts(grammar: Network, edge_counts: FloatArray, edge_mask: BoolArray) -> FloatArray:
    """Return counts on `edge_mask` that are a product of a factor for each hook, and have its true total."""
    expected_counts = edge_mask.astype(float)
    hook_totals = [np.bincount(hooks, edge_counts) for hooks in grammar.ends.T]
    for _ in range(SCALING_ROUND_COUNT):
        for hooks, totals in zip(grammar.ends.T, hook_totals):
            expected_counts *= (totals / np.maximum(np.bincount(hooks, expected_counts), MIN_PROBABILITY))[
                hooks
            ]
    return expected_counts


def _compute_absence_evidence(
    state_uses: FloatArray, edge_nodes: IntArray, expected_counts: FloatArray
) -> FloatArray:
    """Return -ln P(no use) of each edge, from the state that gives less, with a cap for each unit."""
    evidence_by_side = []
    for states in edge_nodes.T:
        trial_counts = state_uses[states]
        probabilities = expected_counts / trial_counts.sum(axis=1)
        evidence_per_trial = -np.log(np.maximum(1 - probabilities, MIN_PROBABILITY))
        evidence_by_unit = np.minimum(trial_counts * evidence_per_trial[:, None], MAX_EVIDENCE_PER_EXAMPLE)
        evidence_by_side.append(evidence_by_unit.sum(axis=1))
    return np.minimum(*evidence_by_side)
