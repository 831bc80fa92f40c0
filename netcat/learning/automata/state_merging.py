"""A deterministic automaton from the prefix tree of the examples, by statistical state merging.

The most frequent transition whose target is undecided goes first. Its target merges into the most likely of
the states whose futures a likelihood-ratio test cannot distinguish from its own. If there is no such state,
it becomes a new state.
"""

from functools import partial
from typing import Any, NamedTuple

import attrs
import numpy as np

from netcat.core.arrays import BoolArray, FloatArray, IntArray, compute_compact_indices
from netcat.learning.automata.counts import TransitionCounts
from netcat.learning.automata.forest import Forest, intern_pairs
from netcat.runtime.jit import compile_kernel
from netcat.stochastic.multiplicities import compute_mixing_entropy, n_log_n

EVIDENCE_THRESHOLD = 6.0  # nats that a test must reach to keep two states apart
MAX_COMPARISON_DEPTH = 8
MIN_TESTED_COUNT = 4.0  # Nodes with a lower total count are not tested.
# Paths with less than this fraction of a future are not compared. They hardly affect the likelihood, and a
# large sample has so many that some would fail the test by chance.
MIN_PATH_FRACTION = 0.01
# Each round decides the undecided arcs that have at least this fraction of the highest count.
ROUND_COUNT_FRACTION = 0.8
MAX_LINEAR_SEARCH_DEGREE = 8  # The arcs of a node with a higher degree are also stored in a dictionary.

# A call that is not inlined would update the reference count of every array of a PrefixGraph.
compile_inline = partial(compile_kernel, inline="always")
_compute_mixing_entropy = compile_kernel(compute_mixing_entropy)


class PrefixGraph(NamedTuple):
    """The prefix tree while it is folded. Arc ``v`` leaves ``source[v]``, and initially enters node ``v``.

    Attributes:
        source, slot, arc_weight, target: The fields of each arc, whose weight is its count of uses.
        first_arc: The first arc that leaves each node, or -1.
        next_arc: The next arc that leaves the same node, or -1.
        total_weight: The sum of the weights of each node's arcs.
        degree: The number of each node's arcs.
        slot_frequency: Each slot's fraction of all counts.
        stack: Scratch memory for the pairs of nodes that remain to be compared or folded.
    """

    source: IntArray
    slot: IntArray
    arc_weight: FloatArray
    target: IntArray
    first_arc: IntArray
    next_arc: IntArray
    total_weight: FloatArray
    degree: IntArray
    slot_frequency: FloatArray
    stack: IntArray


def learn_transitions(
    forest: Forest,
    max_state_count: int,
    weights: FloatArray,
    counts_leaves: BoolArray,
    compare_absences_only: bool = False,
) -> tuple[IntArray, IntArray, IntArray, FloatArray]:
    """Learn a deterministic automaton that starts in state 0.

    Args:
        forest: The examples.
        max_state_count: The limit on the number of states.
        weights: The weight of each tree.
        counts_leaves: For each tree, whether its leaves count as evidence of stopping.
        compare_absences_only: Whether two futures differ only where one lacks a slot that the other uses.

    Returns:
        The source, slot, target and count of each transition.
    """
    # Each counted leaf gets a child in slot 0, so that stopping is a transition too.
    leaves = ((forest.signature == 0) & counts_leaves[forest.tree]).nonzero()[0]
    parents = np.concatenate([forest.parent, leaves])
    slots = np.concatenate([forest.slot, np.zeros_like(leaves)])
    trees = np.concatenate([forest.tree, forest.tree[leaves]])
    node_weights = weights[trees] * forest.signature_table.node_fraction_of_slot[slots]

    representatives = intern_pairs(parents, -1 - slots)
    is_representative = representatives == np.arange(len(representatives))
    prefixes = compute_compact_indices(is_representative)[representatives]
    prefix_counts = np.bincount(prefixes, node_weights).astype(float)
    graph = _build_prefix_graph(prefixes[parents[is_representative]], slots[is_representative], prefix_counts)
    arcs, states = _merge_states(graph, max_state_count, compare_absences_only)
    return states[graph.source[arcs]], graph.slot[arcs], states[graph.target[arcs]], graph.arc_weight[arcs]


def learn_deterministic_counts(forest: Forest, max_state_count: int) -> TransitionCounts:
    """Return the automaton that ``learn_transitions`` finds for equally weighted trees."""
    table = forest.signature_table
    weights = np.ones(forest.tree_count)
    sources, slots, targets, weighted_counts = learn_transitions(
        forest, max_state_count, weights, weights > 0
    )
    start_counts = np.append(float(forest.tree_count), np.zeros(sources.max()))
    counts = np.rint(weighted_counts / table.node_fraction_of_slot[slots])
    automaton = TransitionCounts(table, slots, sources, np.where(slots, targets, 0), counts, start_counts)
    signature_counts = table.count_signatures(automaton.slot_counts)
    log_likelihood = n_log_n(signature_counts).sum() - n_log_n(signature_counts.sum(axis=0)).sum()
    return attrs.evolve(automaton, log_likelihood=float(log_likelihood))


def _build_prefix_graph(sources: IntArray, slots: IntArray, counts: FloatArray) -> PrefixGraph:
    """Return the tree with the given arcs, which are not yet attached to their nodes."""
    size = len(sources)
    slot_counts = np.bincount(slots[1:], counts[1:], 1).astype(float)
    return PrefixGraph(
        source=sources,
        slot=slots,
        arc_weight=counts,
        target=np.arange(size),
        first_arc=np.full(size, -1),
        next_arc=np.full(size, -1),
        total_weight=np.zeros(size),
        degree=np.zeros(size, np.int64),
        slot_frequency=slot_counts / slot_counts.sum(),
        stack=np.empty((size + 1, 3), np.int64),
    )


@compile_kernel
def _merge_states(
    graph: PrefixGraph, max_state_count: int, compare_absences_only: bool
) -> tuple[IntArray, IntArray]:
    """Fold the tree into an automaton. Return its arcs, and the state of each node or -1."""
    slot, arc_weight, target = graph.slot, graph.arc_weight, graph.target
    arc_by_key = {-1: 0}  # Keyed by node and slot. This entry only determines the types.
    for arc in range(1, len(slot)):
        _attach_arc(graph, arc_by_key, arc, graph.source[arc])
        graph.total_weight[graph.source[arc]] += arc_weight[arc]
    state_nodes = [0]
    state_of_node = np.full(len(slot), -1)
    state_of_node[0] = 0
    entry_counts = np.zeros(
        (len(graph.slot_frequency), max_state_count), np.float32
    )  # arcs by slot and target
    while True:
        state_arcs = []
        max_undecided_count = 0.0
        for node in state_nodes:
            arc = graph.first_arc[node]
            while arc >= 0:
                state_arcs.append(arc)
                if slot[arc] and state_of_node[target[arc]] < 0:
                    max_undecided_count = max(max_undecided_count, arc_weight[arc])
                arc = graph.next_arc[arc]
        if not max_undecided_count:
            return np.array(state_arcs), state_of_node
        for arc in state_arcs:
            is_decided = not slot[arc] or state_of_node[target[arc]] >= 0
            if is_decided or arc_weight[arc] < ROUND_COUNT_FRACTION * max_undecided_count:
                continue
            threshold = EVIDENCE_THRESHOLD if len(state_nodes) < max_state_count else np.inf
            best_state = -1
            best_score = -np.inf
            for state, node in enumerate(state_nodes):
                log_prior = np.log(entry_counts[slot[arc], state] + 0.5)
                score = (
                    _score_merge(graph, arc_by_key, node, arc, threshold, compare_absences_only) + log_prior
                )
                if score > best_score:
                    best_state = state
                    best_score = score
            if best_state < 0:
                best_state = state_of_node[arc] = len(state_nodes)
                state_nodes.append(arc)
            else:
                target[arc] = state_nodes[best_state]
                _fold_subtree(graph, arc_by_key, state_nodes[best_state], arc)
            entry_counts[slot[arc], best_state] += 1


@compile_inline
def _attach_arc(graph: PrefixGraph, arc_by_key: Any, arc: int, node: int) -> None:
    graph.source[arc] = node
    graph.next_arc[arc] = graph.first_arc[node]
    graph.first_arc[node] = arc
    graph.degree[node] += 1
    if graph.degree[node] > MAX_LINEAR_SEARCH_DEGREE:
        unindexed_count = graph.degree[node] if graph.degree[node] == MAX_LINEAR_SEARCH_DEGREE + 1 else 1
        for _ in range(unindexed_count):
            arc_by_key[node * len(graph.slot_frequency) + graph.slot[arc]] = arc
            arc = graph.next_arc[arc]


@compile_inline
def _find_arc(graph: PrefixGraph, arc_by_key: Any, node: int, slot: int) -> int:
    """Return the arc that leaves ``node`` by ``slot``, or -1."""
    key = node * len(graph.slot_frequency) + slot
    arc = graph.first_arc[node]
    if graph.degree[node] > MAX_LINEAR_SEARCH_DEGREE:
        return arc_by_key[key] if key in arc_by_key else -1
    while arc >= 0 and graph.slot[arc] != slot:
        arc = graph.next_arc[arc]
    return arc


@compile_kernel
def _fold_subtree(graph: PrefixGraph, arc_by_key: Any, kept_node: int, folded_node: int) -> None:
    """Add the counts of the tree below ``folded_node`` to the paths that leave ``kept_node``."""
    stack = graph.stack
    stack[0, 0], stack[0, 1] = kept_node, folded_node
    stack_size = 1
    while stack_size:
        stack_size -= 1
        kept_node, folded_node = stack[stack_size, 0], stack[stack_size, 1]
        graph.total_weight[kept_node] += graph.total_weight[folded_node]
        next_arc = graph.first_arc[folded_node]
        while next_arc >= 0:
            arc = next_arc
            next_arc = graph.next_arc[arc]
            kept_arc = _find_arc(graph, arc_by_key, kept_node, graph.slot[arc])
            if kept_arc < 0:
                _attach_arc(graph, arc_by_key, arc, kept_node)
            else:
                graph.arc_weight[kept_arc] += graph.arc_weight[arc]
                stack[stack_size, 0], stack[stack_size, 1] = graph.target[kept_arc], arc
                stack_size += 1


@compile_kernel
def _score_merge(
    graph: PrefixGraph,
    arc_by_key: Any,
    kept_node: int,
    new_node: int,
    threshold: float,
    compare_absences_only: bool,
) -> float:
    """Return the nats by which ``kept_node`` predicts ``new_node``'s future better than slot frequencies.

    The result is -inf if a test distinguishes the two futures with ``threshold`` nats of evidence.
    """
    slot, arc_weight, total_weight, stack = graph.slot, graph.arc_weight, graph.total_weight, graph.stack
    min_path_count = 0.0 if compare_absences_only else MIN_PATH_FRACTION * arc_weight[new_node]
    score = pooled_statistic = pooled_degrees_of_freedom = 0.0
    stack[0, 0], stack[0, 1], stack[0, 2] = kept_node, new_node, MAX_COMPARISON_DEPTH
    stack_size = 1
    while stack_size:
        stack_size -= 1
        kept_node, new_node, remaining_depth = (
            stack[stack_size, 0],
            stack[stack_size, 1],
            stack[stack_size, 2],
        )
        kept_total = total_weight[kept_node]
        new_total = total_weight[new_node]
        is_tested = min(kept_total, new_total) >= MIN_TESTED_COUNT
        degrees_of_freedom = graph.degree[kept_node] - 1.0
        total_entropy = statistic = _compute_mixing_entropy(kept_total, new_total) if is_tested else 0.0
        kept_shared_count = new_shared_count = 0.0  # on the slots that both nodes use
        arc = graph.first_arc[new_node]
        while arc >= 0:
            kept_arc = _find_arc(graph, arc_by_key, kept_node, slot[arc])
            kept_count = 0.0
            if kept_arc < 0:
                degrees_of_freedom += 1
            else:
                kept_count = arc_weight[kept_arc]
                kept_shared_count += kept_count
                new_shared_count += arc_weight[arc]
                if is_tested:
                    statistic -= _compute_mixing_entropy(kept_count, arc_weight[arc])
                if slot[arc] and remaining_depth > 1 and arc_weight[arc] >= min_path_count:
                    stack[stack_size, 0] = graph.target[kept_arc]
                    stack[stack_size, 1] = arc
                    stack[stack_size, 2] = remaining_depth - 1
                    stack_size += 1
            smoothed_ratio = (kept_count / graph.slot_frequency[slot[arc]] + 2) / (kept_total + 2)
            score += arc_weight[arc] * np.log(smoothed_ratio)
            arc = graph.next_arc[arc]
        if is_tested and compare_absences_only:
            shared_entropy = min(
                _compute_mixing_entropy(kept_shared_count, new_total),
                _compute_mixing_entropy(kept_total, new_shared_count),
            )
            if _is_significant(total_entropy - shared_entropy, 1.0, threshold):
                return -np.inf
        elif is_tested:
            pooled_statistic += statistic
            pooled_degrees_of_freedom += degrees_of_freedom
            if _is_significant(statistic, degrees_of_freedom, threshold):
                return -np.inf
            if _is_significant(pooled_statistic, pooled_degrees_of_freedom, threshold):
                return -np.inf
    return score


@compile_kernel
def _is_significant(log_ratio: float, degrees_of_freedom: float, threshold: float) -> bool:
    """Return whether ``log_ratio`` has a p-value below ``exp(-threshold)`` (Laurent and Massart)."""
    return log_ratio > degrees_of_freedom / 2 + np.sqrt((degrees_of_freedom + 1e-9) * threshold) + threshold
