"""Candidate splits for strings: a deterministic automaton, run along the governing hooks, is one portion.

An automaton is a table of shape (slot_count, state_count) whose entry is the next state. A slot is a symbol,
except that slot 0 is the end of the string. The start state is 0.
"""

from collections.abc import Iterator

import numpy as np

from netcat.algebra.splitting import Portion, split
from netcat.algebra.subnetworks import find_maximal_subnetwork
from netcat.core.arrays import FloatArray, IntArray
from netcat.core.homomorphism import Homomorphism
from netcat.core.names import Name
from netcat.core.network import Network
from netcat.learning.automata.forest import Forest
from netcat.learning.automata.state_merging import learn_transitions
from netcat.learning.examples import Examples
from netcat.patterns.trees import is_rooted

MAX_STATE_COUNT = 24
MAX_CONGRUENCE_SLOT_COUNT = 64
MIN_SURPLUS_EXAMPLE_COUNT = 10  # examples beyond the number of unknowns, so that a congruence is not chance
MODULI = 2, 3, 5, 7
LARGE_PRIME = 1_000_003


def propose_automaton_splits(examples: Examples, evidence_threshold: float) -> Iterator[Homomorphism]:
    """Yield a pruned split for each automaton that the strings in `examples` suggest.

    Some automata come from merging the states of the prefix tree. Others compute a weighted count of
    symbols that is constant over the examples modulo a small prime, and need no short examples.
    """
    if not is_rooted(examples.grammar):
        return
    forest = Forest.build_from_batch(examples.batch)
    if forest.signature_table.child_counts.max() != 1:
        return
    automata = *_find_congruence_automata(forest), *_learn_merged_automata(forest, examples.weights)
    for automaton in {automaton.tobytes(): automaton for automaton in automata}.values():
        yield _split_by_automaton(examples, forest, automaton, evidence_threshold)


def _split_by_automaton(
    examples: Examples, forest: Forest, automaton: IntArray, evidence_threshold: float
) -> Homomorphism:
    """Give each inner node a copy for each state, and prune the transitions that the examples clearly avoid.

    They are pruned here because each copy of such a transition may have too little evidence by itself.
    """
    table = forest.signature_table
    slot_by_label = {
        table.labels[label]: slot for slot, label in enumerate(table.label_of_slot.tolist()) if slot
    }
    portion = _build_automaton_portion(examples.grammar, automaton, slot_by_label)
    r = split(examples.grammar, portion)

    counts = np.zeros(automaton.shape)
    np.add.at(counts, (forest.signature, forest.compute_states(automaton)), examples.weights[forest.tree])
    marginal_products = np.outer(counts.sum(axis=1), counts.sum(axis=0))
    is_absent = (counts == 0) & (marginal_products > 2 * evidence_threshold * counts.sum())

    state_of_node = np.array(
        [copy[1] if original in portion.governing else 0 for copy, original in r.nodes.items()], int
    )
    sources, targets = r.dom.edge_nodes.T
    slots = np.array([slot_by_label.get(label, 0) for label in r.dom.labels], int)[r.dom.label_indices]
    states = state_of_node[sources]
    is_absent_ending = (r.dom.hook_counts[targets] == 1) & is_absent[0, automaton[slots, states]]
    return find_maximal_subnetwork(r.dom, edges=~is_absent[slots, states] & ~is_absent_ending) >> r


def _build_automaton_portion(
    grammar: Network, automaton: IntArray, slot_by_label: dict[Name, int]
) -> Portion:
    """Return the portion of all inner nodes whose colours are the states of `automaton`."""
    node_of_hook = grammar.hooks
    inner_edges = {
        name: edge for name, edge in grammar.edges.items() if len(grammar.nodes[node_of_hook[edge[1]]]) == 2
    }
    governing = {node_of_hook[target_hook]: target_hook for _, target_hook, _ in inner_edges.values()}
    indicators = {}
    transparent = {}
    for name, (source_hook, target_hook, label) in inner_edges.items():
        next_states = dict(enumerate(automaton[slot_by_label.get(label, 0)].tolist()))
        if node_of_hook[source_hook] in governing:
            transparent[name] = next_states
        else:
            indicators[name, target_hook] = next_states[0]
    return Portion(governing, indicators, transparent, range(automaton.shape[1]))


def _learn_merged_automata(forest: Forest, weights: FloatArray) -> Iterator[IntArray]:
    """Yield automata by state merging, ignoring first the ends of the longest strings and then all ends.

    Samples are often truncated, so the position at which a string ends may carry no information.
    """
    slot_count = len(forest.signature_table.slot_index_by_key)
    lengths = np.bincount(forest.tree)
    for is_end_informative in lengths < lengths.max(), np.zeros(len(lengths), bool):
        sources, slots, targets, _ = learn_transitions(
            forest, MAX_STATE_COUNT + 1, weights, is_end_informative, compare_absences_only=True
        )
        if 0 < targets.max() < MAX_STATE_COUNT:
            automaton = np.tile(np.arange(targets.max() + 1), (slot_count, 1))
            automaton[slots, sources] = np.where(slots, targets, sources)
            yield automaton


def _find_congruence_automata(forest: Forest) -> Iterator[IntArray]:
    """Yield a counter for each weighted symbol count that is constant modulo one of `MODULI`."""
    slot_count = len(forest.signature_table.slot_index_by_key)
    if slot_count > min(MAX_CONGRUENCE_SLOT_COUNT, forest.tree_count - MIN_SURPLUS_EXAMPLE_COUNT):
        return
    symbol_counts = np.zeros((forest.tree_count, slot_count), np.int64)
    np.add.at(symbol_counts, (forest.tree, forest.slot), 1)
    differences = np.unique(symbol_counts - symbol_counts[0], axis=0)
    is_variable = differences.any(axis=0)
    integer_nullity = len(_compute_null_space(differences, LARGE_PRIME))  # these hold for every modulus
    for modulus in MODULI:
        basis = _compute_null_space(differences, modulus)
        if len(basis) <= integer_nullity:
            continue
        for increments in basis:
            if increments[is_variable].any():
                yield (increments[:, None] + np.arange(modulus)) % modulus


def _compute_null_space(rows: IntArray, prime: int) -> IntArray:
    """Return a basis of the vectors orthogonal to all `rows` modulo `prime`, by Gaussian elimination."""
    augmented = np.concatenate([rows % prime, np.eye(rows.shape[1], dtype=np.int64)]).T
    while True:
        nonzero_columns = augmented[:, : len(rows)].any(axis=0).nonzero()[0]
        if not len(nonzero_columns):
            return augmented[:, len(rows) :]
        column = augmented[:, nonzero_columns[0]]
        pivot = int(column.argmax())
        factors = column * pow(int(column[pivot]), -1, prime) % prime
        augmented = (augmented - np.outer(factors, augmented[pivot])) % prime
        augmented = np.delete(augmented, pivot, axis=0)
