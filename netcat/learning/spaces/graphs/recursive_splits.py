"""Splits that pass one bit down through a strongly connected part of a tree grammar, of any size."""

from collections.abc import Iterator

import numpy as np

from netcat.algebra.components import label_graph_components
from netcat.algebra.splitting import split
from netcat.core.arrays import BoolArray, FloatArray
from netcat.core.homomorphism import Homomorphism
from netcat.learning.examples import Examples
from netcat.learning.portions import build_portion, compute_exit_table
from netcat.learning.spaces.graphs.orientation import rank_root_candidates, traverse_depth_first

MAX_COMPONENT_COUNT = 3  # the most frequent strongly connected components are tried
MAX_EXIT_HOOK_COUNT = 6  # and the most frequent hooks of each


def propose_recursive_splits(examples: Examples, evidence_threshold: float) -> Iterator[Homomorphism]:
    """Yield, for each recursive component, a split that colours the entries that never lead to some edge.

    Args:
        examples: The parsed examples.
        evidence_threshold: The smallest expected count of the absent edge.
    """
    grammar = examples.grammar
    if grammar.hook_counts.max(initial=0) < 3:
        return
    node_counts = examples.counts.of_nodes
    hook_of_end = grammar.ends.ravel()
    is_parent_hook = _find_parent_hooks(examples)
    entry_ends = (is_parent_hook[grammar.ends] & ~is_parent_hook[grammar.ends[:, ::-1]]).ravel().nonzero()[0]
    parents = grammar.node_of_hook[hook_of_end[entry_ends ^ 1]]
    children = grammar.node_of_hook[hook_of_end[entry_ends]]
    component_of_node = label_graph_components(grammar.node_count, parents, children, strong=True)
    component_weights = np.bincount(component_of_node, node_counts) * (np.bincount(component_of_node) > 1)
    has_choice = np.bincount(hook_of_end) > 1

    for component in np.argsort(-component_weights, kind="stable")[:MAX_COMPONENT_COUNT]:
        in_component = component_of_node == component
        inner_ends = entry_ends[in_component[parents] & in_component[children]]
        governing_mask = in_component[grammar.node_of_hook] & is_parent_hook
        exit_hooks = (in_component[grammar.node_of_hook] & ~is_parent_hook & has_choice).nonzero()[0]
        if not len(inner_ends) or not len(exit_hooks):
            continue
        by_frequency = np.argsort(-node_counts[grammar.node_of_hook[exit_hooks]], kind="stable")
        absences = [
            _find_strongest_absence(compute_exit_table(examples, governing_mask, inner_ends, hook))
            for hook in exit_hooks[by_frequency[:MAX_EXIT_HOOK_COUNT]]
        ]
        expected_count, colours = max(absences, key=lambda absence: absence[0])
        if expected_count >= evidence_threshold:
            indicator_ends = np.setdiff1d(governing_mask[hook_of_end].nonzero()[0], inner_ends)
            colour_rules = {edge: dict[int, int]() for edge in (inner_ends >> 1).tolist()}
            yield split(
                grammar, build_portion(grammar, governing_mask, indicator_ends, colours, colour_rules)
            )


def _find_parent_hooks(examples: Examples) -> BoolArray:
    """Mark the grammar hooks that, in most of their occurrences, are on a bridge towards the root."""
    pattern = examples.batch.union
    roots = rank_root_candidates(pattern, np.random.default_rng(0))
    is_outgoing, is_on_cycle = traverse_depth_first(pattern, roots)
    hook_count = examples.grammar.hook_count
    occurrence_counts = np.bincount(examples.parse.hook_map, minlength=hook_count)
    parent_counts = np.bincount(examples.parse.hook_map, ~is_outgoing & ~is_on_cycle, hook_count)
    return 2 * parent_counts > occurrence_counts


def _find_strongest_absence(exit_table: FloatArray) -> tuple[float, BoolArray]:
    """Find the column of `exit_table` whose empty cells have the largest expected count under independence.

    Returns:
        That expected count, and a mask of the non-empty rows that are empty in that column.
    """
    is_empty = exit_table == 0
    expected_counts = exit_table.sum(axis=1) @ is_empty * exit_table.sum(axis=0) / max(exit_table.sum(), 1)
    return float(expected_counts.max()), is_empty[:, expected_counts.argmax()] & exit_table.any(axis=1)
