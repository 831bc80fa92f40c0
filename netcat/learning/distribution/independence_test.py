"""A test of whether the states of a deterministic automaton capture all dependence on the past."""

import numpy as np

from netcat.core.arrays import FloatArray, IntArray
from netcat.learning.automata.counts import TransitionCounts
from netcat.learning.automata.forest import Forest
from netcat.stochastic.multiplicities import n_log_n

SIGNIFICANCE_STANDARD_DEVIATIONS = 3


def detect_residual_dependence(forest: Forest, automaton: TransitionCounts, rng: np.random.Generator) -> bool:
    """Return whether, within the states of a deterministic ``automaton``, signatures depend on their context.

    This is a permutation test. A node's context is the transition that entered it, with either the previous
    sibling's signature or the transition before. The likelihood of the signatures given their contexts is
    compared with the likelihood after shuffling the signatures within each state.
    """
    table = forest.signature_table
    transition_table = np.zeros(automaton.slot_counts.shape, np.int64)
    transition_table[automaton.slots, automaton.sources] = automaton.targets
    states = forest.compute_states(transition_table)
    parent = forest.parent
    has_parent = parent >= 0
    # Each of these codes is 0 if the node has no such context.
    entry_codes = has_parent * (1 + states[parent] * table.slot_count + forest.slot)
    sibling_codes = (has_parent & (parent == np.roll(parent, 1))) * (1 + np.roll(forest.signature, 1))
    parent_entry_codes = has_parent * entry_codes[parent]
    shuffled_signatures = _shuffle_within_groups(forest.signature, states, rng)
    for history_codes in sibling_codes, parent_entry_codes:
        contexts = (entry_codes * (transition_table.size + 1) + history_codes) * len(table.signatures)
        observed_counts = _count_values(contexts + forest.signature)
        shuffled_counts = _count_values(contexts + shuffled_signatures)
        log_ratio = n_log_n(observed_counts).sum() - n_log_n(shuffled_counts).sum()
        if log_ratio > SIGNIFICANCE_STANDARD_DEVIATIONS * np.sqrt(np.count_nonzero(shuffled_counts > 1)):
            return True
    return False


def _shuffle_within_groups(values: IntArray, groups: IntArray, rng: np.random.Generator) -> IntArray:
    # NumPy uses a radix sort for 8-bit and 16-bit keys.
    order = groups.astype(np.min_scalar_type(groups.max())).argsort(kind="stable")
    grouped_values = np.split(values[order], np.bincount(groups).cumsum()[:-1])
    shuffled = np.empty_like(values)
    shuffled[order] = np.concatenate([rng.permutation(group_values) for group_values in grouped_values])
    return shuffled


def _count_values(values: IntArray) -> FloatArray:
    return np.unique(values, return_counts=True)[1].astype(float)
