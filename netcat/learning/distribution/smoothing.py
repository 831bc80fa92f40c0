"""Smoothing of an automaton, so that every tree over its signatures has a positive probability."""

import attrs
import numpy as np

from netcat.core.arrays import BoolArray, FloatArray
from netcat.learning.automata.counts import TransitionCounts
from netcat.learning.automata.signature_table import SignatureTable
from netcat.patterns.graphs import NODE, decode_label

PRUNING_THRESHOLD = 0.2  # A transition with at most this expected count is removed.
RARE_COUNT_THRESHOLD = 4  # A transition below this count is evidence that unseen transitions exist.
TRUSTED_SLOT_COUNT = 30  # A slot with at least this count never leads to the backoff state.
BACKOFF_PSEUDOCOUNT = 0.7  # The count with which any other slot does.
BACKOFF_SELF_LOOP_PROBABILITY = 0.2


def smooth_automaton(automaton: TransitionCounts) -> tuple[TransitionCounts, FloatArray]:
    """Smooth ``automaton`` so that it generates a finite tree with probability 1.

    Returns:
        The smoothed automaton, with two more states, and the mean number of non-root nodes in each state.
    """
    stop_weight = 1.0
    while True:
        smoothed = _smooth_counts(automaton, stop_weight)
        visit_counts = _compute_visit_counts(smoothed)
        if not (visit_counts < 0).any():
            return smoothed, visit_counts
        stop_weight *= 2


def remove_smoothing(
    automaton: TransitionCounts, smoothed: TransitionCounts
) -> tuple[TransitionCounts, FloatArray]:
    """Return the transitions of ``smoothed`` with the counts of ``automaton``, as ``smooth_automaton`` does.

    A transition that smoothing added has count zero, unless pruning left its state or slot with no other.
    """
    retained_counts = _add_backoff_state(automaton).counts
    counts = np.pad(retained_counts, (0, len(smoothed.counts) - len(retained_counts)))
    slot_counts = attrs.evolve(smoothed, counts=counts).slot_counts
    table = automaton.signature_table
    is_signature_used = table.count_signatures(slot_counts) > 0
    is_needed = is_signature_used[table.signature_of_slot] | ~is_signature_used.any(axis=0)
    is_only_option = (is_needed & (slot_counts == 0))[smoothed.slots, smoothed.sources]
    model = attrs.evolve(smoothed, counts=np.where(is_only_option, smoothed.counts, counts))
    return model, _compute_visit_counts(model).clip(0)


def find_vertex_label_slots(table: SignatureTable) -> BoolArray:
    """Return the mask of the slots that hold the label of a vertex, and so can only lead to a leaf."""
    is_vertex_label = [decode_label(label)[0] == NODE for label in table.labels]
    return np.array([*is_vertex_label, False])[table.label_of_slot]  # A leaf's slot has label index -1.


def _add_backoff_state(automaton: TransitionCounts) -> TransitionCounts:
    """Remove negligible transitions, and append a state that pools the transitions of all other states."""
    is_kept = (automaton.counts > PRUNING_THRESHOLD) | (automaton.slots == 0)
    slots = automaton.slots[is_kept]
    targets = automaton.targets[is_kept]
    counts = automaton.counts[is_kept]
    pooled_counts = np.zeros(automaton.slot_counts.shape)
    np.add.at(pooled_counts, (slots, targets * (slots > 0)), counts)
    pooled_slots, pooled_targets = pooled_counts.nonzero()
    start_threshold = min(PRUNING_THRESHOLD, automaton.start_counts.max() / 2)
    start_counts = np.where(automaton.start_counts > start_threshold, automaton.start_counts, 0)
    return TransitionCounts(
        automaton.signature_table,
        np.append(slots, pooled_slots),
        np.append(automaton.sources[is_kept], np.full(len(pooled_slots), automaton.state_count)),
        np.append(targets, pooled_targets),
        np.append(counts, pooled_counts[pooled_slots, pooled_targets]),
        np.append(start_counts / start_counts.sum(), 0),
    )


def _smooth_counts(automaton: TransitionCounts, stop_weight: float) -> TransitionCounts:
    """Make every slot usable in every state, by adding a backoff state and a state for vertex labels.

    A slot that a state has seldom or never used may lead to the backoff state, which leads back to the other
    states. The signatures share one extra count for each rare transition, after Good and Turing;
    ``stop_weight`` multiplies the share of a leaf.
    """
    table = automaton.signature_table
    backoff_state = automaton.state_count
    leaf_state = backoff_state + 1
    pooled = _add_backoff_state(automaton)
    slot_counts = pooled.slot_counts

    is_rare = (automaton.counts > PRUNING_THRESHOLD) & (automaton.counts < RARE_COUNT_THRESHOLD)
    unseen_count_per_state = (np.count_nonzero(is_rare) + 1) / automaton.state_count
    prior_counts = table.count_signatures(slot_counts[:, backoff_state:]) + 1
    pseudocounts = prior_counts / prior_counts.sum() * unseen_count_per_state
    pseudocounts[0] *= stop_weight
    smoothed_slot_counts = (table.count_signatures(slot_counts) + pseudocounts)[table.signature_of_slot]
    smoothed_slot_counts *= np.maximum(np.bincount(table.child_slots, minlength=table.slot_count), 1)[:, None]

    backoff_probabilities = np.where(
        slot_counts < TRUSTED_SLOT_COUNT, BACKOFF_PSEUDOCOUNT / (BACKOFF_PSEUDOCOUNT + slot_counts), 0
    )
    backoff_probabilities[1:, backoff_state] = np.maximum(
        backoff_probabilities[1:, backoff_state], BACKOFF_SELF_LOOP_PROBABILITY
    )
    retained_slot_counts = smoothed_slot_counts * (1 - backoff_probabilities)
    cells = pooled.slots, pooled.sources
    retained_counts = pooled.counts * retained_slot_counts[cells] / slot_counts[cells]
    backoff_slots, backoff_sources = backoff_probabilities.nonzero()
    backoff_counts = (smoothed_slot_counts * backoff_probabilities)[backoff_slots, backoff_sources]

    # The transitions are the retained ones, those into the backoff state, and the leaf state's stop.
    slots = np.concatenate([pooled.slots, backoff_slots, [0]])
    sources = np.concatenate([pooled.sources, backoff_sources, [leaf_state]])
    targets = np.concatenate([pooled.targets, np.full(len(backoff_slots) + 1, backoff_state)])
    targets[find_vertex_label_slots(table)[slots]] = leaf_state
    counts = np.concatenate([retained_counts, backoff_counts, [1]])
    start_counts = np.append(pooled.start_counts, 0)
    return TransitionCounts(table, slots, sources, targets, counts, start_counts, automaton.log_likelihood)


def _compute_visit_counts(automaton: TransitionCounts) -> FloatArray:
    """Return the mean number of non-root nodes by state. If that is infinite, some are negative."""
    has_child = automaton.slots > 0
    mean_children = np.zeros((automaton.state_count, automaton.state_count))  # by child's and parent's state
    np.add.at(
        mean_children,
        (automaton.targets[has_child], automaton.sources[has_child]),
        automaton.counts[has_child],
    )
    mean_children /= automaton.signature_table.count_signatures(automaton.slot_counts).sum(axis=0)
    root_children = mean_children @ automaton.start_counts

    is_reachable = frontier = root_children > 0
    while frontier.any():
        frontier = mean_children[:, frontier].any(axis=1) & ~is_reachable
        is_reachable = is_reachable | frontier
    growth_matrix = mean_children[is_reachable][:, is_reachable]
    visit_counts = np.zeros(automaton.state_count)
    visit_counts[is_reachable] = np.linalg.solve(
        np.eye(len(growth_matrix)) - growth_matrix, root_children[is_reachable]
    )
    return visit_counts
