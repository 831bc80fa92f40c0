"""A library of operations. Each is a plain function that ``laws.check_operation`` and ``learn`` accept."""

from netcat.algebra.copying import copy_nodes
from netcat.core.coercion import GrammarLike, convert_to_network
from netcat.core.homomorphism import Homomorphism
from netcat.core.names import Name
from netcat.core.network import Network
from netcat.logic.terms import Formula, Term
from netcat.rewriting.operations import declare_arguments

__all__ = [
    "count_modulo",
    "detach_edge",
    "reverse_edges",
    "split_by_label",
    "split_by_neighbour",
    "subdivide_edge",
    "unroll_loop",
]


def detach_edge(grammar: GrammarLike, edge: Name) -> Homomorphism:
    """Give an edge its own copy, number 1, of the node that it enters.

    Args:
        grammar: The old grammar.
        edge: The edge.
    """
    target = convert_to_network(grammar, "grammar").get_edge(edge)
    return copy_nodes(
        grammar,
        2,
        select=lambda node: node == target.second.node,
        allow=lambda end, copy: (end.hook != target.second) | ((end.edge == target) == (copy == 1)),
    )


def split_by_label(grammar: GrammarLike, hook: Name, label: Name) -> Homomorphism:
    """Split a node in two by whether the edge at one of its hooks has a given label.

    Args:
        grammar: The old grammar.
        hook: The hook.
        label: The label of the edges that copy 1 receives.
    """
    entry = convert_to_network(grammar, "grammar").get_hook(hook)
    return copy_nodes(
        grammar,
        2,
        select=lambda node: node == entry.node,
        allow=lambda end, copy: (end.hook != entry) | ((end.edge.label == label) == (copy == 1)),
    )


def split_by_neighbour(grammar: GrammarLike, hook: Name, neighbour_node: Name) -> Homomorphism:
    """Split a node in two by whether the edge at one of its hooks leads to a given node.

    Args:
        grammar: The old grammar.
        hook: The hook.
        neighbour_node: The node at the other end of the edges that copy 1 receives.
    """
    grammar = convert_to_network(grammar, "grammar")
    entry = grammar.get_hook(hook)
    neighbour = grammar.get_node(neighbour_node)
    return copy_nodes(
        grammar,
        2,
        select=lambda node: node == entry.node,
        allow=lambda end, copy: (end.hook != entry) | ((end.opposite_hook.node == neighbour) == (copy == 1)),
    )


@declare_arguments(copy_count=[2, 3])
def unroll_loop(grammar: GrammarLike, edge: Name, copy_count: int = 2) -> Homomorphism:
    """Copy a node so that copy ``i`` follows ``i`` consecutive uses of a loop, and the last copy any more.

    Args:
        grammar: The old grammar.
        edge: An edge between two hooks of one node. Any other edge gives the identity.
        copy_count: The number of copies.
    """
    loop = convert_to_network(grammar, "grammar").get_edge(edge)
    return copy_nodes(
        grammar,
        copy_count,
        select=lambda node: (node == loop.second.node) & _is_loop_into(loop, loop.second),
        allow=lambda end, copy: (end.hook != loop.second) | (end.edge == loop) | (copy == 0),
        link=lambda other, first, second: (other != loop) | (second == min(first + 1, copy_count - 1)),
    )


@declare_arguments(modulus=[2, 3])
def count_modulo(grammar: GrammarLike, hook: Name, label: Name, modulus: int = 2) -> Homomorphism:
    """Copy a node so that copy ``i`` follows ``i`` loops with a given label, modulo a number.

    Strings and trees keep their parses. A ring of loops does not: it has no lift, or ``modulus`` lifts.

    Args:
        grammar: The old grammar.
        hook: The hook that the loops enter. Any other edge at it resets the count to 0.
        label: The label to count.
        modulus: The number of copies.
    """
    entry = convert_to_network(grammar, "grammar").get_hook(hook)

    def link(edge: Term, first: int, second: int) -> Formula:
        counts = (edge.label == label) & (second == (first + 1) % modulus)
        keeps_count = (edge.label != label) & (second == first)
        return ~_is_loop_into(edge, entry) | counts | keeps_count

    return copy_nodes(
        grammar,
        modulus,
        select=lambda node: node == entry.node,
        allow=lambda end, copy: (end.hook != entry) | _is_loop_into(end.edge, entry) | (copy == 0),
        link=link,
    )


def reverse_edges(grammar: GrammarLike, label: Name) -> Network:
    """Return the grammar in which every edge with a given label points the other way.

    Args:
        grammar: The old grammar.
        label: The label.
    """
    grammar = convert_to_network(grammar, "grammar")
    reversed_edges = {
        edge: (second, first, label)
        for edge, (first, second, edge_label) in grammar.edges.items()
        if edge_label == label
    }
    return Network(grammar.nodes, {**grammar.edges, **reversed_edges})


def subdivide_edge(grammar: GrammarLike, edge: Name) -> Network:
    """Return the grammar in which an edge is replaced by two with its label, through a new node.

    Args:
        grammar: The old grammar.
        edge: The edge. It becomes ``(edge, 0)`` and ``(edge, 1)``, through the node ``(edge, "middle")``.
    """
    grammar = convert_to_network(grammar, "grammar")
    first, second, label = grammar.edges[grammar.get_edge(edge).name]
    entry_hook, exit_hook = (edge, "in"), (edge, "out")
    other_edges = {name: fields for name, fields in grammar.edges.items() if name != edge}
    new_edges = {(edge, 0): (first, entry_hook, label), (edge, 1): (exit_hook, second, label)}
    return Network({**grammar.nodes, (edge, "middle"): [entry_hook, exit_hook]}, other_edges | new_edges)


def _is_loop_into(edge: Term, hook: Term) -> Formula:
    """Return the formula that ``edge`` enters ``hook`` from another hook of the same node."""
    return (edge.second == hook) & (edge.first != hook) & (edge.first.node == hook.node)
