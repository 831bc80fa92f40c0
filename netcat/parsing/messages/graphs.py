"""Conflicts in graphs, described by vertices, edges and labels."""

from collections import Counter

from netcat.core.messages import format_count, format_value, join_items
from netcat.core.names import Name
from netcat.core.network import Network
from netcat.parsing.messages.nodes import (
    MAX_LISTED_LABELS,
    EdgeEnd,
    format_nodes,
)
from netcat.parsing.rejection import Conflict
from netcat.patterns.graphs import EDGE, END, NODE, decode_label

MAX_LISTED_NEIGHBOURS = 4
MAX_INSPECTED_ENDS = 12  # in the search for those neighbours
ROLE_PHRASES = {NODE: "labelled vertices", END: "undirected edges", EDGE: "directed edges"}


def describe_graph_conflict(
    conflict: Conflict, ends: list[EdgeEnd], pattern: Network, grammar: Network
) -> str:
    """Return the message for `conflict` in any `pattern`, whose node has the edge-ends `ends`."""
    node_name = format_value(pattern.node_names[conflict.node])
    grammar_labels = set(grammar.labels)
    for end in ends:
        if end.label not in grammar_labels:
            return f"at node {node_name}, {_describe_unknown_label(end.label, grammar)}"

    subject = f"node {node_name} has {_describe_edges(ends)}"
    if conflict.reason == "cycle":
        return f"{subject}; every node fits locally, but no assignment fits this whole component"
    if not conflict.fitting_nodes:
        return f"{subject}; no node of the grammar has that shape"
    constraints = []
    for hook, neighbour in _list_neighbours(pattern, conflict.node, ends)[:MAX_LISTED_NEIGHBOURS]:
        allowed_nodes = conflict.allowed_nodes[hook - pattern.hook_offsets[conflict.node]]
        neighbour_name = format_value(pattern.node_names[neighbour])
        constraints.append(f"{neighbour_name} allows {format_nodes(grammar, allowed_nodes)}")
    fitting = format_nodes(grammar, conflict.fitting_nodes)
    return f"{subject}, so it can be {fitting}; here its neighbour {', and '.join(constraints)}"


def _list_neighbours(pattern: Network, node: int, ends: list[EdgeEnd]) -> list[tuple[int, int]]:
    """Return pairs of a hook of `node` and the vertex beyond it; or its label leaves, if it has no other."""
    edge_nodes = pattern.edge_nodes
    vertices, label_leaves = [], []
    for end in ends[:MAX_INSPECTED_ENDS]:
        role, _ = decode_label(end.label)
        neighbour = int(pattern.node_of_hook[end.neighbour_hook])
        if role == END and end.side == 0:  # The neighbour is the middle of an undirected edge.
            endpoints = edge_nodes[edge_nodes[:, 1] == neighbour, 0].tolist()
            neighbour = next((endpoint for endpoint in endpoints if endpoint != node), node)
        if role == NODE:
            label_leaves.append((end.hook, neighbour))
        else:
            vertices.append((end.hook, neighbour))
    return vertices or label_leaves


def _describe_edges(ends: list[EdgeEnd]) -> str:
    """Describe a node's edge-ends as the label and the edges of a vertex."""
    label_phrases, edge_phrases = [], []
    for (label, side), count in Counter((end.label, end.side) for end in ends).items():
        role, value = decode_label(label)
        suffix = "" if value is None else f" {format_value(value)}"
        if role == NODE:
            label_phrases.append(f"the label{suffix}")
        elif role == END and side:
            edge_phrases.append(f"the two ends of an edge{suffix}")
        elif role == END:
            edge_phrases.append(f"{format_count(count, 'edge')}{suffix}")
        else:
            edge_phrases.append(f"{format_count(count, 'edge')}{suffix} {'in' if side else 'out'}")
    return join_items(label_phrases + (edge_phrases or ["no edge"]), MAX_LISTED_LABELS, "and")


def _describe_unknown_label(label: Name, grammar: Network) -> str:
    role, value = decode_label(label)
    known_values = [known for known_role, known in map(decode_label, grammar.labels) if known_role == role]
    if not known_values:
        return f"the grammar has no {ROLE_PHRASES[role]}"
    known = join_items(list(map(_format_label_value, known_values)), MAX_LISTED_LABELS)
    return f"found {_format_label_value(value)}, but the grammar's {ROLE_PHRASES[role]} have only {known}"


def _format_label_value(value: Name) -> str:
    return "no label" if value is None else format_value(value)
