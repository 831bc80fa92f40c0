"""Expansion of a solution into homomorphisms.

A solution fixes the class of each hook. It leaves three independent choices: the permutation of
interchangeable hooks, the image of each edge among parallel edges, and the image of each hookless node.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice, permutations
from typing import Any, NamedTuple

import numpy as np

from netcat.core.arrays import IntArray, compute_offsets, find_unique_rows
from netcat.core.homomorphism import Homomorphism, build_homomorphism_unchecked
from netcat.parsing.solver.pattern_index import write_hook_map, write_node_and_edge_maps
from netcat.parsing.solver.problem import ConstraintProblem


class ChoicePoint(NamedTuple):
    """An index into an array, and a function that returns its possible values, the current one first."""

    position: Any
    iterate_values: Callable[[], Iterable[Any]]


def expand_solutions(
    problem: ConstraintProblem,
    solutions: Iterable[IntArray],
    node_keys: tuple[IntArray, IntArray] | None = None,
) -> Iterator[Homomorphism]:
    """Yield each homomorphism that agrees with one of `solutions`, lazily.

    Args:
        problem: The problem that was solved.
        solutions: The class of each hook, for each solution.
        node_keys: A key for each source node, and one for each target node. If given, a hookless node maps
            only to nodes with its own key.
    """
    source = problem.source
    index = problem.grammar_index
    hookless_images = _list_hookless_images(source.hook_counts, index.hookless_nodes, node_keys)
    if not all(hookless_images.values()):
        return

    # Homomorphisms copy their maps, so these buffers are reused.
    node_map = np.empty(source.node_count, np.int32)
    edge_map = np.empty(source.edge_count, np.int32)
    for node, images in hookless_images.items():
        node_map[node] = images[0]
    for hook_classes in solutions:
        hook_map = hook_classes
        if index.has_interchangeable_hooks:
            hook_map = np.empty_like(hook_classes)
            used_counts = np.zeros_like(index.class_sizes)
            write_hook_map((hook_classes, index.member_offsets, index.members, used_counts, hook_map))
        arrays = source.hook_offsets, source.ends, problem.target_label_indices, hook_map, node_map, edge_map
        write_node_and_edge_maps(arrays, index.image_table)
        # Most callers need only one homomorphism, so yield it before setting up the choices.
        yield build_homomorphism_unchecked(source, problem.target, node_map, hook_map, edge_map)
        if index.has_interchangeable_hooks or index.parallel_edges or hookless_images:
            for _ in islice(_iterate_variants(problem, hook_classes, hookless_images, arrays), 1, None):
                yield build_homomorphism_unchecked(source, problem.target, node_map, hook_map, edge_map)


def _iterate_variants(
    problem: ConstraintProblem,
    hook_classes: IntArray,
    hookless_images: dict[int, list[int]],
    arrays: tuple[IntArray, ...],
) -> Iterator[None]:
    """Write each combination of choices into the maps that end `arrays`, and yield after each."""
    hook_map, node_map, edge_map = arrays[-3:]
    node_choices = [ChoicePoint(node, images.copy) for node, images in hookless_images.items()]
    for _ in iterate_combinations(hook_map, _iterate_hook_choices(problem, hook_classes, hook_map)):
        write_node_and_edge_maps(arrays, problem.grammar_index.image_table)
        for _ in iterate_combinations(edge_map, _iterate_edge_choices(problem, edge_map)):
            yield from iterate_combinations(node_map, node_choices)


def _list_hookless_images(
    hook_counts: IntArray, target_nodes: list[int], node_keys: tuple[IntArray, IntArray] | None
) -> dict[int, list[int]]:
    """Return, for each source node whose hook count is 0, those of `target_nodes` that it may map to."""
    if np.count_nonzero(hook_counts) == len(hook_counts):
        return {}
    source_nodes = np.flatnonzero(hook_counts == 0).tolist()
    if node_keys is None:
        return dict.fromkeys(source_nodes, target_nodes)
    source_keys, target_keys = node_keys
    nodes_by_key = defaultdict(list)
    for node in target_nodes:
        nodes_by_key[target_keys[node]].append(node)
    return {node: nodes_by_key[source_keys[node]] for node in source_nodes}


def _iterate_hook_choices(
    problem: ConstraintProblem, hook_classes: IntArray, hook_map: IntArray
) -> Iterator[ChoicePoint]:
    """Yield a choice of permutation for each group of two or more hooks of one node and one class."""
    hooks = (problem.grammar_index.class_sizes[hook_classes] > 1).nonzero()[0]
    if not len(hooks):
        return
    _, group_indices = find_unique_rows(problem.pattern_index.node_of_hook[hooks], hook_classes[hooks])
    sorted_hooks = hooks[group_indices.argsort(kind="stable")]
    group_offsets = compute_offsets(np.bincount(group_indices))
    for group in np.split(sorted_hooks, group_offsets[1:-1]):
        yield ChoicePoint(group, partial(permutations, hook_map[group].tolist()))


def _iterate_edge_choices(problem: ConstraintProblem, edge_map: IntArray) -> Iterator[ChoicePoint]:
    parallel_edges = problem.grammar_index.parallel_edges
    if parallel_edges:
        for edge, image in enumerate(edge_map.tolist()):
            if image in parallel_edges:
                yield ChoicePoint(edge, parallel_edges[image].copy)


def iterate_combinations(array: IntArray, choice_points: Iterable[ChoicePoint]) -> Iterator[None]:
    """Write each combination of values into `array`, and yield after each. Restore `array` at the end.

    The first combination is the current content. The values of a choice point, of which there may be k!,
    are never stored.
    """
    yield
    choice_points = list(choice_points)
    remaining_values: list[Iterator[Any]] = [
        islice(point.iterate_values(), 1, None) for point in choice_points
    ]
    digit = 0
    while digit < len(choice_points):
        position, iterate_values = choice_points[digit]
        value = next(remaining_values[digit], None)
        if value is None:  # Reset this digit, and carry to the next.
            remaining_values[digit] = iter(iterate_values())
            array[position] = next(remaining_values[digit])
            digit += 1
        else:
            array[position] = value
            digit = 0
            yield
