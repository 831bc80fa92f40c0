"""Localisation of a rejection: the node at which parsing fails, and what the grammar allows there."""

from typing import Literal, NamedTuple

from netcat.algebra.components import pieces
from netcat.core.arrays import IntArray
from netcat.core.network import Network
from netcat.parsing.search import find_parse
from netcat.parsing.solver.config import DEFAULT_SOLVER_CONFIG, SolverConfig
from netcat.parsing.solver.monitor import ConflictMonitor
from netcat.parsing.solver.pattern_index import FLAG_BIT_COUNT, STARTS_HOOK
from netcat.parsing.solver.problem import ConstraintProblem
from netcat.parsing.solver.registers import REJECTED

# Propagation first runs this many synchronous rounds, so that it finds the most local conflict.
LOCAL_ROUND_COUNT = 4

type Reason = Literal["shape", "context", "cycle"]


class Conflict(NamedTuple):
    """A pattern node at which parsing fails. Every element is given by its index.

    Attributes:
        node: The pattern node.
        reason: As for `Rejection`.
        fitting_nodes: The grammar nodes that have the edges of `node`.
        allowed_nodes: For each hook of `node`, the grammar nodes that its neighbour there can be joined to.
    """

    node: int
    reason: Reason
    fitting_nodes: list[int]
    allowed_nodes: list[list[int]]


def locate_conflict(
    pattern: Network,
    grammar: Network,
    monitor: ConflictMonitor | None = None,
    config: SolverConfig = DEFAULT_SOLVER_CONFIG,
) -> Conflict:
    """Return a conflict of a pattern that is known to have no parse.

    Args:
        pattern: The rejected network.
        grammar: The grammar that rejects it.
        monitor: Limits the search for the rejected component, if there are several.
        config: The tuning parameters of the parser.
    """
    if grammar.hook_counts.all() and not pattern.hook_counts.all():
        return Conflict(int(pattern.hook_counts.argmin()), "shape", [], [])

    problem = ConstraintProblem.build_from_networks(pattern, grammar, config)
    for round_index in range(LOCAL_ROUND_COUNT + 1):
        visible_domains = problem.domains.copy() if round_index < LOCAL_ROUND_COUNT else None
        if problem.advance_search(0, visible_domains)[0] == REJECTED:
            return inspect_node(problem, problem.conflict_node, "context" if round_index else "shape")
        problem.restart_search()

    # The domains are arc consistent, so the conflict lies on a cycle. Backtracking keeps failing near it.
    *other_components, component = pieces(pattern)
    monitor = monitor or ConflictMonitor()
    for candidate in other_components:
        if find_parse(candidate.dom, grammar, monitor, config) is None:
            component = candidate
            break
    component_problem = ConstraintProblem.build_from_networks(component.dom, grammar, config)
    component_problem.advance_search()
    return inspect_node(problem, int(component.node_map[component_problem.conflict_node]), "cycle")


def inspect_node(problem: ConstraintProblem, node: int, reason: Reason) -> Conflict:
    """Return the conflict at `node`, given the current domains of its neighbours in `problem`."""
    return Conflict(node, reason, _find_fitting_nodes(problem, node), _find_allowed_nodes(problem, node))


def _find_fitting_nodes(problem: ConstraintProblem, node: int) -> list[int]:
    """Return the grammar nodes that `node` could map to, if only the labels of its edges mattered."""
    pattern, index = problem.source, problem.grammar_index
    local_problem = ConstraintProblem(pattern, problem.target, index, problem.target_label_indices)
    if not pattern.hook_counts[node] or local_problem.revise_single_node(node) == REJECTED:
        return []
    domain = local_problem.domains[pattern.hook_offsets[node]]
    return _list_nodes(index.node_of_class, index.get_classes(domain))


def _find_allowed_nodes(problem: ConstraintProblem, node: int) -> list[list[int]]:
    index, pattern_index = problem.grammar_index, problem.pattern_index
    arcs = slice(*pattern_index.arc_offsets[node : node + 2])
    allowed_nodes = []
    for neighbour_hook, arc_code in zip(
        pattern_index.neighbour_hooks[arcs].tolist(), pattern_index.arc_codes[arcs].tolist()
    ):
        if not arc_code & STARTS_HOOK:  # Only in a network that is not a pattern; the first arc suffices.
            continue
        reverse_label = (arc_code >> FLAG_BIT_COUNT) ^ 1
        classes = []
        for neighbour_class in index.get_classes(problem.domains[neighbour_hook]):
            classes += index.find_successors(neighbour_class, reverse_label)
        allowed_nodes.append(_list_nodes(index.node_of_class, classes))
    return allowed_nodes


def _list_nodes(node_of_class: IntArray, classes: list[int]) -> list[int]:
    return sorted(set(node_of_class[classes].tolist()))
