"""The estimate that an automaton's states would have had without some of the examples."""

from collections.abc import Sequence

import attrs
import numpy as np

from netcat.algebra.batch import Batch
from netcat.core.arrays import FloatArray
from netcat.core.errors import BadInput
from netcat.core.network import Network
from netcat.learning.automata.counts import TransitionCounts
from netcat.learning.automata.forest import Forest
from netcat.learning.automata.signature_table import SignatureTable
lazy from netcat.learning.distribution.em_trainer import DenseCounts, EMTrainer

MIN_REMAINING_COUNT = 1e-3


def subtract_patterns(automaton: TransitionCounts, patterns: Sequence[Network]) -> TransitionCounts:
    """Return ``automaton`` without the expected counts of ``patterns``, which are some of its examples.

    Raises:
        BadInput: If a pattern has a signature that no example has.
    """
    forest = _convert_signatures(
        Forest.build_from_batch(Batch.build_from_networks(patterns)), automaton.signature_table
    )
    cells = automaton.slots * automaton.state_count + automaton.sources
    is_deterministic = len(np.unique(cells)) == len(cells) and not automaton.start_counts[1:].any()
    count_transitions = _count_deterministic_transitions if is_deterministic else _count_expected_transitions
    transition_counts, start_counts = count_transitions(automaton, forest)
    counts = automaton.counts - transition_counts
    is_kept = counts > MIN_REMAINING_COUNT
    return attrs.evolve(
        automaton,
        slots=automaton.slots[is_kept],
        sources=automaton.sources[is_kept],
        targets=automaton.targets[is_kept],
        counts=counts[is_kept],
        start_counts=(automaton.start_counts - start_counts).clip(0),
    )


def _convert_signatures(forest: Forest, table: SignatureTable) -> Forest:
    """Return ``forest`` with the signature and slot indices of ``table``."""
    own_table = forest.signature_table
    index_by_label = {label: index for index, label in enumerate(table.labels)}
    index_by_signature = {signature: index for index, signature in enumerate(table.signatures)}
    try:
        labels = [*(index_by_label[label] for label in own_table.labels), -1]  # A leaf's label index is -1.
        signatures = [
            index_by_signature[tuple(sorted(labels[label] for label in signature))]
            for signature in own_table.signatures
        ]
    except KeyError:
        raise BadInput("examples must be those that learnt was learnt from, but one is new") from None
    slots = [
        table.slot_index_by_key[signatures[signature], labels[label]]
        for signature, label in own_table.slot_index_by_key
    ]
    return attrs.evolve(
        forest,
        signature_table=table,
        signature=np.array(signatures, forest.signature.dtype)[forest.signature],
        slot=np.array(slots, forest.slot.dtype)[forest.slot],
    )


def _count_deterministic_transitions(
    automaton: TransitionCounts, forest: Forest
) -> tuple[FloatArray, FloatArray]:
    targets = np.zeros(automaton.slot_counts.shape, np.int64)
    targets[automaton.slots, automaton.sources] = automaton.targets
    states = forest.compute_states(targets)
    children = slice(forest.tree_count, None)
    slot_counts = np.zeros(targets.shape)
    np.add.at(slot_counts, (forest.slot[children], states[forest.parent[children]]), 1)
    np.add.at(slot_counts[0], states[forest.signature == 0], 1)
    start_counts = forest.tree_count * (np.arange(automaton.state_count) == 0)
    return slot_counts[automaton.slots, automaton.sources], start_counts.astype(float)


def _count_expected_transitions(automaton: TransitionCounts, forest: Forest) -> tuple[FloatArray, FloatArray]:
    cells = automaton.slots, automaton.sources, automaton.targets
    transitions = np.zeros((*automaton.slot_counts.shape, automaton.state_count))
    transitions[cells] = automaton.counts
    counts = DenseCounts(transitions, automaton.start_counts)
    expected = EMTrainer(forest, forest.node_count).run_steps(counts, 1, is_sparse=True)
    return expected.transitions[cells], expected.starts
