"""The part of a grammar that finite patterns use. An edge is useful iff some flow passes through it."""

from collections.abc import Iterator

import numpy as np

from netcat.algebra.components import pieces
from netcat.algebra.subnetworks import restrict_network
from netcat.core.arrays import BoolArray, IntArray, build_mask
from netcat.core.coercion import GrammarLike, convert_to_network
from netcat.core.errors import BadInput
from netcat.core.homomorphism import Homomorphism
from netcat.core.messages import format_value
from netcat.core.names import Name
from netcat.core.network import Network
from netcat.language.flows.config import DEFAULT_FLOW_CONFIG, FlowConfig
from netcat.language.flows.equations import FlowEquations
from netcat.language.flows.realisation import extract_marked_component, realise_flow, renumber_domain
from netcat.language.flows.tree_completion import are_all_edges_in_trees

MAX_SUMMED_FLOW_COUNT = 6  # in one random pattern


def build_flow_equations(grammar: Network, config: FlowConfig = DEFAULT_FLOW_CONFIG) -> FlowEquations:
    """Return the equations that the multiplicities of every parse satisfy. Edges precede nodes."""
    return FlowEquations.build_from_incidence(grammar.ends, grammar.node_of_hook, grammar.node_count, config)


def useful_part(grammar: GrammarLike, *, config: FlowConfig = DEFAULT_FLOW_CONFIG) -> Homomorphism:
    """Return the inclusion of the nodes and edges that some finite pattern uses.

    Near-linear if every edge is in a tree or entropy scaling converges, as is usual. Otherwise it solves one
    linear programme.

    Args:
        grammar: Any grammar.
        config: The flow solver's thresholds and budgets.

    >>> infinite_only = Network({"n": [1, 2, 3]}, {"e": (1, 2, "H"), "f": (1, 3, "H")})
    >>> useful_part(infinite_only).dom
    Network(nodes={}, edges={})
    """
    grammar = convert_to_network(grammar, "grammar")
    support = _compute_useful_mask(grammar, config)
    return restrict_network(grammar, support[grammar.edge_count :], support[: grammar.edge_count])


def _compute_useful_mask(grammar: Network, config: FlowConfig) -> BoolArray:
    """Mark the useful edges, and then the useful nodes."""
    unknown_count = grammar.edge_count + grammar.node_count
    if unknown_count > config.scaling_min_unknowns and are_all_edges_in_trees(grammar):
        return np.ones(unknown_count, bool)
    return build_flow_equations(grammar, config).compute_support()


def is_empty(grammar: GrammarLike, *, config: FlowConfig = DEFAULT_FLOW_CONFIG) -> bool:
    """Return whether no finite pattern with a node parses.

    Args:
        grammar: Any grammar.
        config: The flow solver's thresholds and budgets.
    """
    grammar = convert_to_network(grammar, "grammar")
    return not _compute_useful_mask(grammar, config).any()


def witness(
    grammar: GrammarLike, *, node: Name = None, edge: Name = None, config: FlowConfig = DEFAULT_FLOW_CONFIG
) -> Homomorphism | None:
    """Return the parse of a small connected pattern, or None if there is none.

    Args:
        grammar: Any grammar.
        node: If given, the parse must use this node.
        edge: If given, the parse must use this edge.
        config: The flow solver's thresholds and budgets.

    Raises:
        TooLarge: If the pattern found has over ten million edges. Even the smallest can be that large.

    >>> path = Network({"s": [1], "n": [2, 3], "t": [4]}, {"a": (1, 2, "a"), "z": (3, 4, "z")})
    >>> witness(path, edge="z").nodes
    {0: 's', 1: 'n', 2: 't'}
    """
    grammar = convert_to_network(grammar, "grammar")
    unknown_count = grammar.edge_count + grammar.node_count
    if node is not None and edge is not None:
        raise BadInput(
            f"node and edge are mutually exclusive, got {format_value(node)} and {format_value(edge)}"
        )
    if node is not None:
        target_mask = build_mask(unknown_count, [grammar.edge_count + grammar.node_names.index(node, "node")])
    elif edge is not None:
        target_mask = build_mask(unknown_count, [grammar.edge_names.index(edge, "edge")])
    else:
        target_mask = np.ones(unknown_count, bool)
    return find_parse_through(grammar, target_mask, config)


def find_parse_through(
    grammar: Network, target_mask: BoolArray, config: FlowConfig = DEFAULT_FLOW_CONFIG
) -> Homomorphism | None:
    """Return the parse of a connected pattern that uses an element of ``target_mask`` (edges, then nodes)."""
    flow = build_flow_equations(grammar, config).find_flow(target_mask)
    if flow is None:
        return None
    parse = realise_flow(grammar, flow)
    node_mask = target_mask[grammar.edge_count + parse.node_map]
    return extract_marked_component(parse, node_mask, target_mask[parse.edge_map])


def has_multicyclic_pattern(grammar: Network) -> bool:
    """Return whether some connected pattern of ``grammar`` has more hooks than twice its nodes.

    If not, no connected pattern has two cycles, nor a cycle and a folded edge.
    """
    surpluses = grammar.hook_counts.astype(np.int64) - 2
    if surpluses.max(initial=0) <= 0:
        return False
    # One more equation makes one more unknown the total surplus of hooks.
    equations = build_flow_equations(grammar)
    nodes = np.flatnonzero(surpluses)
    total = equations.unknown_count
    extended = FlowEquations(
        np.append(equations.rows, np.full(len(nodes) + 1, equations.equation_count)),
        np.concatenate([equations.columns, grammar.edge_count + nodes, [total]]),
        np.concatenate([equations.signs, surpluses[nodes], [-1]]),
        total + 1,
    )
    return extended.has_flow_through(build_mask(total + 1, [total]))


def list_covering_flows(grammar: Network) -> list[IntArray]:
    """Return small flows that together use every useful element of ``grammar``."""
    equations = build_flow_equations(grammar)
    flows = []
    uncovered_mask = equations.compute_support()
    while (flow := equations.find_flow(uncovered_mask)) is not None:
        flows.append(flow)
        uncovered_mask &= flow == 0
    return flows


def generate_random_parses(grammar: Network, count: int, seed: int = 0) -> Iterator[Homomorphism]:
    """Yield parses of connected patterns: the components of ``count`` random sums of small flows."""
    rng = np.random.default_rng(seed)
    flows = list_covering_flows(grammar)
    for _ in range(count if flows else 0):
        total_flow = rng.choice(flows, rng.integers(1, MAX_SUMMED_FLOW_COUNT + 1)).sum(axis=0)
        parse = realise_flow(grammar, total_flow, rng)
        for component in pieces(parse.dom):
            yield renumber_domain(component >> parse)
