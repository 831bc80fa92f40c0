"""Proving inclusion by splitting the left grammar by neighbourhoods, until it maps to the right one.

A local translation is such a map from the left grammar, with each node split by the edges at all its hooks.
That split is not built, because it has quadratically many edges. A SAT solver chooses instead, for each
edge-end of the left grammar, a set of right hooks, subject to two conditions:

- The right grammar joins every hook for one end of an edge to every hook for its other end.
- For each choice of an edge-end at every hook of a left node, some right node has distinct hooks in the sets.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, count, product
from math import prod

import numpy as np
lazy from pysat.solvers import Solver

from netcat.algebra.product_support import find_product_edge_pairs
from netcat.algebra.splitting import Portion
from netcat.core.budget import SearchBudget
from netcat.core.network import Network
from netcat.language.limits import STEPS_PER_CONFLICT
from netcat.language.links import list_hook_arcs
from netcat.runtime.sat import solve_interruptibly

type _HookVariables = dict[
    int, int
]  # for one edge-end, the variable of each right hook that its set may have


def has_local_translation(left: Network, right: Network, budget: SearchBudget) -> bool:
    """Return whether a local translation exists. If so, ``right`` accepts every pattern of ``left``."""
    if right.hook_counts.all() and not left.hook_counts.all():
        return False
    variables = count(1)
    budget.spend_steps(left.edge_count + right.edge_count)
    with Solver("minisat22") as solver:
        ends_by_hook: list[list[_HookVariables]] = [[] for _ in range(left.hook_count)]
        for hook, hook_variables in _encode_edges(left, right, solver, variables, budget):
            ends_by_hook[hook].append(hook_variables)
        right_nodes: dict[int, list[range]] = defaultdict(list)
        for hooks in _list_hook_ranges(right):
            right_nodes[len(hooks)].append(hooks)
        nodes = [[ends_by_hook[hook] for hook in hooks] for hooks in _list_hook_ranges(left) if hooks]
        clause_count = sum(
            prod(map(len, node)) * len(right_nodes[len(node)]) * len(node) ** 2 for node in nodes
        )
        _reserve_steps(budget, clause_count)
        for node in nodes:
            for ends in product(*node):
                selectors = [
                    _encode_bijection(ends, hooks, solver, variables) for hooks in right_nodes[len(node)]
                ]
                if not any(selectors):
                    return False
                solver.add_clause(list(filter(None, selectors)))
        max_conflicts = int(min(budget.remaining_steps, 2**31)) // STEPS_PER_CONFLICT + 1
        verdict = solve_interruptibly(solver, max_conflicts=max_conflicts)
        budget.charge_steps(STEPS_PER_CONFLICT * solver.accum_stats()["conflicts"])
    if verdict is None:
        raise budget.build_error()
    return verdict


def _reserve_steps(budget: SearchBudget, step_count: int) -> None:
    """Spend ``step_count`` steps in advance. If there are too few, raise without charging any."""
    if step_count > budget.remaining_steps:
        raise budget.build_error()
    budget.spend_steps(step_count)


def _list_hook_ranges(grammar: Network) -> list[range]:
    offsets = grammar.hook_offsets.tolist()
    return list(map(range, offsets, offsets[1:]))


def _encode_edges(
    left: Network, right: Network, solver: Solver, variables: Iterator[int], budget: SearchBudget
) -> Iterator[tuple[int, _HookVariables]]:
    """Add the first condition to ``solver``, and yield each edge-end's left hook and variables."""
    targets: dict[int, dict[int, set[int]]] = defaultdict(dict)  # by directed label, and then by right hook
    for hook, arcs in enumerate(list_hook_arcs(right, left.labels)):
        for directed_label, target in arcs:
            targets[directed_label].setdefault(hook, set()).add(target)
    for (first_hook, second_hook), label_index in zip(left.ends.tolist(), left.label_indices.tolist()):
        successors = targets[2 * label_index]
        first_variables = dict(zip(successors, variables))
        second_variables = dict(zip(targets[2 * label_index + 1], variables))
        _reserve_steps(budget, len(first_variables) * len(second_variables))
        for first, second in product(first_variables, second_variables):
            if second not in successors[first]:
                solver.add_clause([-first_variables[first], -second_variables[second]])
        yield first_hook, first_variables
        yield second_hook, second_variables
        if first_hook == second_hook:  # A folded edge of a pattern is a third kind of end.
            yield first_hook, dict(zip([hook for hook in successors if hook in successors[hook]], variables))


def _encode_bijection(
    ends: tuple[_HookVariables, ...], hooks: range, solver: Solver, variables: Iterator[int]
) -> int | None:
    """Return a variable that implies that ``ends`` have distinct ``hooks``, or None if they cannot."""
    options = [[hook for hook in hooks if hook in end] for end in ends]
    if not all(options):
        return None
    selector = next(variables)
    choices_by_hook = defaultdict(list)
    for end, end_options in zip(ends, options):
        choices = dict(zip(end_options, variables))
        solver.add_clause([-selector, *choices.values()])
        for hook, choice in choices.items():
            solver.add_clause([-choice, end[hook]])
            choices_by_hook[hook].append(choice)
    for rivals in choices_by_hook.values():
        for first, second in combinations(rivals, 2):
            solver.add_clause([-first, -second])
    return selector


def choose_separating_splits(left: Network, right: Network, round_index: int) -> Portion | None:
    """Return node splits of ``left`` that separate edge-ends paired with different hooks of ``right``.

    The elements of ``left`` must be named by their indices. Each node is split in two at most, at a hook
    that varies with ``round_index``. Returns None if the edge-ends at every hook correspond equally.
    """
    right_hooks: list[set[int]] = [set() for _ in range(2 * left.edge_count)]
    right_ends = right.ends.tolist()
    for left_edge, right_edge in np.transpose(find_product_edge_pairs(left, right)).tolist():
        for side in (0, 1):
            right_hooks[2 * left_edge + side].add(right_ends[right_edge][side])
    edges_by_class: list[dict[frozenset[int], list[int]]] = [{} for _ in range(left.hook_count)]
    for edge, hooks in enumerate(left.ends.tolist()):
        for hook in set(hooks):  # The two ends of a folded edge must stay together.
            edges_by_class[hook].setdefault(frozenset(right_hooks[2 * edge + hooks.index(hook)]), []).append(
                edge
            )
    governing = {}
    indicators: dict[tuple[int, int], int] = {}
    for node, node_hooks in left.nodes.items():
        candidates = [hook for hook in node_hooks if len(edges_by_class[hook]) > 1]
        if candidates:
            hook = governing[node] = candidates[round_index % len(candidates)]
            for class_index, edges in enumerate(edges_by_class[hook].values()):
                indicators |= {(edge, hook): class_index % 2 for edge in edges}
    return Portion(governing, indicators) if governing else None
