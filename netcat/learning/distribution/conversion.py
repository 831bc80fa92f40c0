"""Conversion of an automaton to a stochastic grammar, with a history of one split and one merge.

The history is reconstructed from the final automaton. The initial grammar has a root node and an inner node
for each *group* of signatures: the leaf, all signatures with one child, and each larger signature alone. The
split copies every node for each state. The merge joins the copies that need no state, so that a string
grammar has one start, one end, and one node for the empty string.
"""

from collections.abc import Sequence
from functools import partial

import attrs
import numpy as np

from netcat.algebra.merging import build_quotient
from netcat.algebra.prenetwork import PreNetwork
from netcat.algebra.subnetworks import find_maximal_subnetwork
from netcat.core.arrays import FloatArray, IntArray, compute_compact_indices, compute_offsets, expand_runs
from netcat.core.homomorphism import Homomorphism, build_homomorphism_unchecked
from netcat.core.network import Network
from netcat.learning.automata.counts import TransitionCounts
from netcat.learning.automata.signature_table import SignatureTable
from netcat.learning.builder import HistoryBuilder
from netcat.learning.distribution.refitting import subtract_patterns
from netcat.learning.distribution.smoothing import find_vertex_label_slots, remove_smoothing, smooth_automaton
from netcat.learning.naming import assign_short_names
from netcat.learning.result import Learnt
from netcat.patterns.kinds import PatternKind
from netcat.rewriting.history import History
from netcat.rewriting.steps import MergeStep, SplitStep
from netcat.stochastic.multiplicities import Multiplicities, fissility


def compute_signature_groups(table: SignatureTable) -> IntArray:
    """Return the group index of each signature. Groups are numbered in order, and a leaf's is 0."""
    starts_group = (table.child_counts > 1) | (np.diff(table.child_counts, prepend=-1) > 0)
    return compute_compact_indices(starts_group)


def convert_to_result(automaton: TransitionCounts, kind: PatternKind) -> Learnt:
    """Smooth ``automaton``, and return its grammar with multiplicities that are the grammar's own means."""
    table = automaton.signature_table
    initial, slot_of_edge = _build_initial_grammar(table)
    model, visit_counts = smooth_automaton(automaton)

    # Each edge has a copy for each transition of its slot.
    transition_counts = np.bincount(model.slots)
    edge_map, ranks = expand_runs(transition_counts[slot_of_edge])
    first_positions = compute_offsets(transition_counts)[slot_of_edge[edge_map]]
    transitions = model.slots.argsort(kind="stable")[first_positions + ranks]
    edge_nodes = initial.edge_nodes[edge_map].astype(np.int64)
    edge_weights, empty_probability = _compute_edge_weights(model, visit_counts, transitions, edge_nodes)
    is_used = edge_weights > 0
    end_states = np.stack([model.sources[transitions], model.targets[transitions]], axis=1)
    end_keys = edge_nodes * model.state_count + end_states
    refinement, merge = _build_split_and_merge(
        initial, model.state_count, end_keys[is_used], edge_map[is_used]
    )
    weights = _build_multiplicities(refinement.dom, edge_weights[is_used], empty_probability)

    builder = HistoryBuilder(History(initial), weights >> refinement, kind=kind)
    builder.apply_step(SplitStep(refinement, fissility(refinement, weights)), weights)
    builder.apply_step(MergeStep(merge, fissility(merge, weights)), weights >> merge)
    unsmoothed_weights = _compute_edge_weights(
        *remove_smoothing(automaton, model), transitions[is_used], edge_nodes[is_used]
    )
    unsmoothed = _build_multiplicities(refinement.dom, *unsmoothed_weights) >> merge
    return attrs.evolve(
        builder.build_result(),
        unsmoothed=_restrict_to_support(unsmoothed),
        refit_without=partial(_refit_without, automaton, kind),
    )


def _refit_without(
    automaton: TransitionCounts, kind: PatternKind, patterns: Sequence[Network]
) -> Multiplicities:
    return convert_to_result(subtract_patterns(automaton, patterns), kind).multiplicities


def _compute_edge_weights(
    model: TransitionCounts, visit_counts: FloatArray, transitions: IntArray, edge_nodes: IntArray
) -> tuple[FloatArray, float]:
    """Return the mean multiplicity of each edge, and the probability of the pattern without edges.

    Args:
        model: The automaton.
        visit_counts: The mean number of non-root nodes in each of its states.
        transitions: The transition of each edge.
        edge_nodes: The two nodes of the initial grammar that each edge's nodes copy, shape (edge_count, 2).
    """
    table = model.signature_table
    signature_probabilities = table.compute_signature_probabilities(model.slot_counts)
    first_signatures = np.diff(compute_signature_groups(table), prepend=-1).nonzero()[0]
    group_probabilities = np.add.reduceat(signature_probabilities, first_signatures)
    slots = model.slots[transitions]
    sources = model.sources[transitions]
    parents, children = edge_nodes.T

    parent_counts = np.stack([model.start_counts, visit_counts])[parents % 2, sources]
    edge_weights = parent_counts * signature_probabilities[table.signature_of_slot[slots], sources]
    slot_counts = model.slot_counts[slots, sources]
    target_probabilities = model.counts[transitions] / np.where(slot_counts > 0, slot_counts, 1)
    edge_weights *= target_probabilities * group_probabilities[children // 2, model.targets[transitions]]
    return edge_weights, model.start_counts @ group_probabilities[0]


def _build_multiplicities(
    grammar: Network, edge_weights: FloatArray, empty_probability: float
) -> Multiplicities:
    node_weights = np.full(grammar.node_count, empty_probability)  # Only the hookless node keeps this.
    hook_weights = np.bincount(grammar.ends.ravel(), edge_weights.repeat(2))
    node_weights[grammar.node_of_hook] = hook_weights
    return Multiplicities(grammar, node_weights, edge_weights)


def _restrict_to_support(weights: Multiplicities) -> Multiplicities:
    support = find_maximal_subnetwork(weights.network, weights.of_nodes > 0, weights.of_edges > 0)
    return Multiplicities(support.dom, weights.of_nodes[support.node_map], weights.of_edges[support.edge_map])


def _build_initial_grammar(table: SignatureTable) -> tuple[Network, IntArray]:
    """Return the initial grammar, and the slot of each edge.

    Group ``g`` has the root node ``2g`` and the inner node ``2g + 1``, whose first hook leads to its parent.
    """
    groups = compute_signature_groups(table)
    group_count = int(groups[-1]) + 1
    group_child_counts = table.child_counts[groups.searchsorted(np.arange(group_count))]
    hook_counts = group_child_counts.repeat(2) + np.tile([0, 1], group_count)
    hook_offsets = compute_offsets(hook_counts)

    # A child in a slot for a vertex label is a leaf, in group 0. Any other child may be in any group.
    signatures, child_ranks = expand_runs(table.child_counts)
    is_vertex_label = find_vertex_label_slots(table)[table.child_slots]
    children, target_groups = expand_runs(np.where(is_vertex_label & ~is_vertex_label.all(), 1, group_count))
    root_nodes = 2 * groups[signatures[children]]
    root_hooks = hook_offsets[root_nodes] + child_ranks[children]
    inner_hooks = hook_offsets[root_nodes + 1] + 1 + child_ranks[children]
    parent_hooks = hook_offsets[2 * target_groups + 1]
    ends = np.stack([np.concatenate([root_hooks, inner_hooks]), np.tile(parent_hooks, 2)], axis=1)
    slots = np.tile(table.child_slots[children], 2)

    node_names = ["empty", "end"]
    for group, child_count in enumerate(group_child_counts[1:], 1):
        node_names += [f"r{group}.", f"n{group}."] if child_count > 1 else ["start", "s"]
    grammar = Network.from_arrays(hook_counts, ends, table.label_of_slot[slots], table.labels)
    return assign_short_names(grammar, node_names), slots


def _build_split_and_merge(
    initial: Network, state_count: int, end_keys: IntArray, edge_map: IntArray
) -> tuple[Homomorphism, Homomorphism]:
    """Return the split of ``initial`` by states, and the merge of the copies with at most one hook.

    Args:
        initial: The initial grammar.
        state_count: The number of states.
        end_keys: The two nodes of each new edge, each as ``node of initial * state_count + state``.
        edge_map: The edge of ``initial`` that each new edge copies.
    """
    node_keys = np.union1d(end_keys, [0])  # Key 0 is the hookless node.
    node_map, states = np.divmod(node_keys, state_count)
    copies = PreNetwork.copy_nodes(initial, node_map)
    copies = copies.attach_edges_between_copies(edge_map, node_keys.searchsorted(end_keys))

    nodes = np.arange(len(node_keys))
    is_stateless = copies.hook_counts <= 1
    node_representatives = np.where(is_stateless, node_map.searchsorted(node_map), nodes)
    hook_representatives = copies.locate_hook_copies(
        node_representatives[copies.node_of_hook], copies.maps[1]
    )
    omits_state = is_stateless & (node_representatives == nodes)
    node_names = [
        f"{initial.node_names[node]}{'' if omit else state}"
        for node, state, omit in zip(node_map, states, omits_state)
    ]
    grammar = assign_short_names(copies.build_network(), node_names)
    refinement = build_homomorphism_unchecked(grammar, initial, *copies.maps)
    return refinement, build_quotient(grammar, node_representatives, hook_representatives)
