"""Rejections in the user's terms: a drawing's characters, a string's symbols, or a graph's vertices."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any, Literal

import attrs

from netcat.core.coercion import GrammarLike, convert_to_network
from netcat.core.messages import format_value, join_items
from netcat.core.names import Name, sort_names
from netcat.core.network import Network, require_network
from netcat.parsing.messages.graphs import describe_graph_conflict
from netcat.parsing.messages.grids import (
    describe_drawing_conflict,
    describe_tile_conflict,
    move_to_unknown_tile,
)
from netcat.parsing.messages.nodes import MAX_LISTED_LABELS, EdgeEnd, get_node_names, list_edge_ends
from netcat.parsing.rejection import Reason, inspect_node, locate_conflict
from netcat.parsing.search import find_parse
from netcat.parsing.solver.config import DEFAULT_SOLVER_CONFIG, SolverConfig
from netcat.parsing.solver.monitor import ConflictMonitor, ProgressCallback, validate_search_options
from netcat.parsing.solver.problem import ConstraintProblem
from netcat.parsing.trees.explanation import find_tree_fault
from netcat.parsing.trees.matching import generalise_document
from netcat.patterns.automata import Automaton, to_automaton
from netcat.patterns.graphs import EDGE, decode_label
from netcat.patterns.grid import (
    get_coordinate_columns,
    get_grid_embedding,
    has_grid_labels,
)
from netcat.patterns.strings import find_path_edges, string_pattern
from netcat.patterns.tiles import decode_tile_map
from netcat.patterns.trees import FlatTree, decode_ordered_tree, has_tree_labels

type DirectedLabel = tuple[Any, Literal["out", "in"]]


@attrs.frozen
class Rejection:
    """A node at which a pattern fails to parse. `str(rejection)` is its message.

    Attributes:
        node: The name of the pattern node. In a string, it is the node before the first impossible symbol.
        reason: "shape" if no grammar node has such edges; "context" if the neighbours exclude those that do;
            "cycle" if every node is locally consistent, but no assignment satisfies all the cycles.
        found: The label and direction of each edge at the node.
        fitting: The grammar nodes that have such edges.
        expected: For each hook of the node, the grammar nodes that the neighbour there can be joined to.
        message: The explanation that the `parse` command prints.
        path: In an ordered tree, the path to the vertex. `fitting` and `expected` are then empty.
    """

    node: Any
    reason: Reason
    found: tuple[DirectedLabel, ...]
    fitting: tuple[Any, ...]
    expected: Mapping[Any, tuple[Any, ...]] = attrs.field(converter=frozendict)
    message: str
    path: str | None = None

    def __str__(self) -> str:
        return self.message


def explain(
    pattern: Network,
    grammar: GrammarLike,
    *,
    budget: int | None = None,
    progress: ProgressCallback | None = None,
    config: SolverConfig = DEFAULT_SOLVER_CONFIG,
) -> Rejection | None:
    """Return where and why a grammar rejects a pattern, or None if the pattern has a parse.

    Args:
        pattern: The network to parse.
        grammar: A network, or a refinement, history or learner's result that ends in one.
        budget: The maximum number of SAT conflicts. By default, unlimited.
        progress: As for `parse`.
        config: The tuning parameters of the parser.

    Raises:
        OutOfBudget: If the search exceeds `budget`.

    >>> print(explain(string_pattern("ac"), string_pattern("ab")))
    found 'c' after 'a'; here the grammar allows 'b'
    """
    require_network(pattern, "pattern")
    grammar = convert_to_network(grammar, "grammar")
    validate_search_options(budget, progress)
    monitor = ConflictMonitor(budget, progress)
    if find_parse(generalise_document(pattern, grammar), grammar, monitor, config) is not None:
        return None
    return explain_rejection(pattern, grammar, monitor, config)


def explain_rejection(
    pattern: Network,
    grammar: Network,
    monitor: ConflictMonitor | None = None,
    config: SolverConfig = DEFAULT_SOLVER_CONFIG,
) -> Rejection:
    """Run `explain`, without parsing again, on a `pattern` that `grammar` is known to reject."""
    tree = decode_ordered_tree(pattern) if has_tree_labels(grammar) else None
    if tree is not None:
        return _explain_tree(pattern, tree, grammar)
    is_drawing = _is_drawing(pattern)
    is_tile_map = decode_tile_map(pattern) is not None
    if not is_drawing and not is_tile_map:
        rejection = _explain_string(pattern, grammar)
        if rejection is not None:
            return rejection

    conflict = locate_conflict(pattern, grammar, monitor, config)
    if is_tile_map:
        conflict = move_to_unknown_tile(conflict, pattern, grammar)
    ends = list_edge_ends(pattern, conflict.node)
    if is_tile_map:
        message = describe_tile_conflict(conflict, pattern, grammar)
    elif is_drawing and ends and not set(grammar.labels).isdisjoint(pattern.labels):
        message = describe_drawing_conflict(conflict, ends, grammar)
    else:
        message = describe_graph_conflict(conflict, ends, pattern, grammar)
    hooks = range(*pattern.hook_offsets[conflict.node : conflict.node + 2])
    return Rejection(
        pattern.node_names[conflict.node],
        conflict.reason,
        _get_directed_labels(ends),
        get_node_names(grammar, conflict.fitting_nodes),
        {
            pattern.hook_names[hook]: get_node_names(grammar, nodes)
            for hook, nodes in zip(hooks, conflict.allowed_nodes)
        },
        message,
    )


def _get_directed_labels(ends: Iterable[EdgeEnd]) -> tuple[DirectedLabel, ...]:
    return tuple((end.label, "in" if end.side else "out") for end in ends)


def _explain_tree(pattern: Network, tree: FlatTree, grammar: Network) -> Rejection:
    fault = find_tree_fault(tree, grammar)
    node = int(pattern.edge_nodes[tree.edges[fault.vertex], 1])
    found = _get_directed_labels(list_edge_ends(pattern, node))
    reason: Reason = "context" if fault.is_known else "shape"
    return Rejection(pattern.node_names[node], reason, found, (), {}, fault.message, fault.path)


def _is_drawing(pattern: Network) -> bool:
    if not has_grid_labels(pattern):
        return False
    # The first test takes constant time, and covers every drawing that was read or generated.
    return get_coordinate_columns(pattern) is not None or get_grid_embedding(pattern) is not None


def _explain_string(pattern: Network, grammar: Network) -> Rejection | None:
    """Explain a string at its first impossible symbol. Return None if either argument has no string."""
    if not all(label is not None and decode_label(label)[0] == EDGE for label in pattern.labels):
        return None  # The labels are those of an encoded graph.
    path_edges = find_path_edges(pattern)
    if path_edges is None:
        return None
    automaton, compute_successors = _get_automaton(grammar)
    states = automaton.initial
    if not states:
        return None

    symbols = [pattern.labels[index] for index in pattern.label_indices[path_edges].tolist()]
    position = 0
    for symbol in symbols:
        successors = compute_successors(states, symbol)
        if not successors:
            break
        states = successors
        position += 1

    previous_symbols = symbols[max(position - 1, 0) : position]
    next_symbols = symbols[position : position + 1]
    found = format_value(next_symbols[0]) if next_symbols else "the end"
    location = f"after {format_value(previous_symbols[0])}" if previous_symbols else "at the start"
    message = f"found {found} {location}; here the grammar allows {_format_continuations(grammar, states)}"

    incoming_hooks = [pattern.ends[path_edges[position - 1], 1]] if previous_symbols else []
    outgoing_hooks = [pattern.ends[path_edges[position], 0]] if next_symbols else []
    hooks = incoming_hooks + outgoing_hooks
    fitting, allowed = _inspect_string_node(
        grammar, (*previous_symbols, *next_symbols), len(previous_symbols)
    )
    return Rejection(
        pattern.node_names[pattern.node_of_hook[hooks[0]] if hooks else 0],
        "context" if fitting else "shape",
        (*((symbol, "in") for symbol in previous_symbols), *((symbol, "out") for symbol in next_symbols)),
        fitting,
        {pattern.hook_names[hook]: nodes for hook, nodes in zip(hooks, allowed)},
        message,
    )


@lru_cache(maxsize=2)
def _get_automaton(grammar: Network) -> tuple[Automaton, Callable[[frozenset[Any], Name], frozenset[Any]]]:
    """Return the automaton of `grammar`, and its memoised transition function on sets of states."""
    automaton = to_automaton(grammar)
    return automaton, lru_cache(maxsize=4096)(automaton.compute_successors)


@lru_cache(maxsize=1024)
def _format_continuations(grammar: Network, states: frozenset[Any]) -> str:
    automaton, _ = _get_automaton(grammar)
    symbols = {symbol for state in states for symbol in automaton.transition_table.get(state, ())}
    continuations = ["the end"] if states & automaton.final else []
    continuations += map(format_value, sort_names(symbols))
    return join_items(continuations, MAX_LISTED_LABELS)


@lru_cache(maxsize=1024)
def _inspect_string_node(
    grammar: Network, symbols: tuple[Name, ...], node: int
) -> tuple[tuple[Any, ...], list[tuple[Any, ...]]]:
    """Return the fitting and the allowed grammar nodes at `node` of the string `symbols`, by name."""
    problem = ConstraintProblem.build_from_networks(string_pattern(symbols), grammar)
    conflict = inspect_node(problem, node, "context")
    allowed = [get_node_names(grammar, nodes) for nodes in conflict.allowed_nodes]
    return get_node_names(grammar, conflict.fitting_nodes), allowed
