"""Rooted trees as patterns, and the encoding of ordered trees by first child and next sibling.

A vertex of an ordered tree is a node with one incoming edge, labelled `(role, label)`. The role is "root",
"child" for a first child, or "sibling" for a later one. The root's edge comes from a node with one hook.
A vertex has one outgoing edge for its first child and, unless it is the root, one for its next sibling.
If there is no such vertex, the edge is labelled "leaf" or "last", and enters a node with one hook.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from netcat.algebra.batch import build_disjoint_union
from netcat.algebra.components import label_components
from netcat.core.arrays import IntArray, build_mask, find_unique_rows
from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.core.names import Name, encode_names
from netcat.core.network import Network, require_network

type Tree = tuple[Any, list[Tree]]

ROOT = "root"
CHILD = "child"
SIBLING = "sibling"
END_LABELS = frozendict({CHILD: "leaf", SIBLING: "last"})  # The label of the edge for a missing vertex.
VERTEX_HOOK_COUNTS = frozendict({ROOT: 2, CHILD: 3, SIBLING: 3})
NO_VERTEX = -1
_ROLE_BY_END_LABEL = frozendict({label: role for role, label in END_LABELS.items()})


def build_tree_pattern(tree: Sequence[Any]) -> Network:
    """Build the pattern of an ordered tree. Linear, and without a limit on depth.

    Node `i + 1` is vertex `i` in preorder, and edge `i` enters it. A tree with n vertices has 2n edges.

    Args:
        tree: A pair (label, children), where the label is hashable and the children are trees. Each
            pair, and each sequence of children, is a list or a tuple.

    >>> pattern = build_tree_pattern(("call", [("f", []), ("x", [])]))
    >>> [label for _, _, label in pattern.edges.values()]
    [('root', 'call'), ('child', 'f'), ('sibling', 'x'), 'leaf', 'leaf', 'last']
    """
    vertex_sources: list[int] = []  # For each edge into a vertex, its first hook.
    vertex_labels: list[Name] = []
    end_sources: list[int] = []
    end_labels: list[Name] = []
    open_sequences: set[int] = set()  # The identities of the children of the current vertex's ancestors.
    pending: list[tuple[int, str, Sequence[Any], int]] = [(0, ROOT, [tree], 0)]
    while pending:
        source_hook, role, siblings, index = pending.pop()
        if index == len(siblings):
            end_sources.append(source_hook)
            end_labels.append(END_LABELS[role])
            open_sequences.discard(id(siblings))
            continue
        label, children = _unpack_vertex(siblings[index])
        if id(children) in open_sequences:
            raise BadInput(f"tree must be finite, but the vertex {format_value(label)} contains itself")
        open_sequences.add(id(children))
        parent_hook = max(3 * len(vertex_sources), 1)
        vertex_sources.append(source_hook)
        vertex_labels.append((role, label))
        if role != ROOT:
            pending.append((parent_hook + 2, SIBLING, siblings, index + 1))
        pending.append((parent_hook + 1, CHILD, children, 0))

    vertex_count = len(vertex_sources)
    try:
        labels, label_indices = encode_names(vertex_labels + end_labels)
    except TypeError as error:
        raise BadInput(f"each label of tree must be hashable: {error}") from None
    hook_counts = np.repeat([1, 2, 3, 1], [1, 1, vertex_count - 1, vertex_count])
    entered_hooks = hook_counts.cumsum()[:-1]
    ends = np.column_stack([vertex_sources + end_sources, entered_hooks])
    return Network.from_arrays(hook_counts, ends, label_indices, labels)


def _unpack_vertex(vertex: Any) -> tuple[Any, Sequence[Any]]:
    if isinstance(vertex, tuple | list) and len(vertex) == 2 and isinstance(vertex[1], tuple | list):
        return vertex[0], vertex[1]
    raise BadInput(
        f"each vertex of tree must be a pair (label, list of children), got {format_value(vertex)}"
    )


def get_tree_role(label: Name) -> str | None:
    """Return `ROOT`, `CHILD` or `SIBLING` for an edge label of an ordered tree, and None for any other.

    A label with a role is a pair if its edge enters a vertex, and otherwise one of `END_LABELS`.
    """
    if isinstance(label, tuple):
        return label[0] if len(label) == 2 and label[0] in VERTEX_HOOK_COUNTS else None
    return _ROLE_BY_END_LABEL.get(label) if isinstance(label, str) else None


def has_tree_labels(network: Network) -> bool:
    """Return whether `network` has edges, and only the labels of ordered trees, some of them on vertices."""
    labels = network.labels
    return all(map(get_tree_role, labels)) and any(isinstance(label, tuple) for label in labels)


class FlatTree(NamedTuple):
    """An ordered tree as lists that are indexed by vertex, in preorder. `NO_VERTEX` marks a missing vertex.

    Attributes:
        labels: The label of each vertex.
        parents: Its parent.
        first_children: Its first child.
        next_siblings: Its next sibling.
        edges: The edge of the pattern that enters it.
    """

    labels: list[Any]
    parents: list[int]
    first_children: list[int]
    next_siblings: list[int]
    edges: list[int]

    def list_children(self, vertex: int) -> list[int]:
        """Return the children of `vertex`, in order."""
        children = []
        child = self.first_children[vertex]
        while child != NO_VERTEX:
            children.append(child)
            child = self.next_siblings[child]
        return children

    def build_subtrees(self) -> list[Tree]:
        """Return the subtree of each vertex, as nested (label, children) pairs."""
        subtrees: list[Tree] = [(label, []) for label in self.labels]
        for subtree, parent in zip(subtrees[1:], self.parents[1:]):
            subtrees[parent][1].append(subtree)
        return subtrees


def extract_tree(pattern: Network) -> Tree:
    """Return the ordered tree (label, list of children) of a pattern. Inverse of `build_tree_pattern`.

    Args:
        pattern: The encoding of a tree. The names and order of its elements do not matter.

    >>> extract_tree(build_tree_pattern(["call", (["f", ()], ["x", ()])]))
    ('call', [('f', []), ('x', [])])
    """
    return flatten_tree(pattern).build_subtrees()[0]


def decode_ordered_tree(pattern: Network) -> FlatTree | None:
    """Return `flatten_tree(pattern)`, or None if `pattern` does not encode an ordered tree."""
    if not has_tree_labels(pattern):
        return None
    try:
        return flatten_tree(pattern)
    except BadInput:
        return None


def flatten_tree(pattern: Network) -> FlatTree:
    """Return the vertices of the ordered tree that `pattern` encodes, or else raise `BadInput`."""
    require_network(pattern, "pattern")

    def build_error(cause: str) -> BadInput:
        return BadInput(f"pattern must encode an ordered tree, as build_tree_pattern does, but {cause}")

    if not pattern.is_pattern or pattern.hook_count != 2 * pattern.edge_count:
        raise build_error("it has a folded edge or a hook with several edges")
    edge_labels = pattern.labels
    roles = list(map(get_tree_role, edge_labels))
    if None in roles:
        raise build_error(f"it has the label {format_value(edge_labels[roles.index(None)])}")
    hook_counts = pattern.hook_counts.tolist()
    sources, targets = pattern.edge_nodes.T.tolist()
    label_indices = pattern.label_indices.tolist()
    edge_by_source = {(sources[edge], roles[index]): edge for edge, index in enumerate(label_indices)}
    root_keys = [key for key in edge_by_source if key[1] == ROOT and hook_counts[key[0]] == 1]
    if len(root_keys) != 1:
        raise build_error(f"it has {len(root_keys)} root edges")

    labels, parents, first_children, next_siblings, edges = tree = FlatTree([], [], [], [], [])
    pending = [(*root_keys[0], NO_VERTEX)]  # a node, the role of its edge, and its vertex
    visited_count = 1
    while pending:
        source, role, previous = pending.pop()
        edge = edge_by_source.get((source, role))
        if edge is None:
            raise build_error(f"node {format_value(pattern.node_names[source])} has no {role} edge")
        label = edge_labels[label_indices[edge]]
        node = targets[edge]
        visited_count += 1
        is_vertex = isinstance(label, tuple)
        if hook_counts[node] != (VERTEX_HOOK_COUNTS[role] if is_vertex else 1):
            raise build_error(f"node {format_value(pattern.node_names[node])} has {hook_counts[node]} hooks")
        if not is_vertex:
            continue
        vertex = len(labels)
        labels.append(label[1])
        parents.append(parents[previous] if role == SIBLING else previous)
        first_children.append(NO_VERTEX)
        next_siblings.append(NO_VERTEX)
        edges.append(edge)
        if role != ROOT:
            (first_children if role == CHILD else next_siblings)[previous] = vertex
            pending.append((node, SIBLING, vertex))
        pending.append((node, CHILD, vertex))
    if visited_count != pattern.node_count:
        raise build_error("it is not connected")
    return tree


def find_vertex_of_node(pattern: Network, vertex_edges: Sequence[int], node: int) -> int:
    """Return the vertex that `node` is or hangs from. `vertex_edges` has the edge that enters each vertex."""
    sources, targets = pattern.edge_nodes.T
    if pattern.hook_counts[node] == 1:
        entering_edges = np.flatnonzero(targets == node)
        if not len(entering_edges):
            return 0
        node = sources[entering_edges[0]]
    return vertex_edges.index(int((targets == node).argmax()))


def relabel_vertices(pattern: Network, tree: FlatTree, labels: Sequence[Name]) -> Network:
    """Return `pattern`, whose vertices are those of `tree`, with `labels` in place of `tree.labels`."""
    edge_labels = [pattern.labels[index] for index in pattern.label_indices.tolist()]
    for edge, label in zip(tree.edges, labels):
        edge_labels[edge] = (edge_labels[edge][0], label)
    distinct_labels, label_indices = encode_names(edge_labels)
    names = pattern.node_names, pattern.hook_names, pattern.edge_names
    return Network.from_arrays(pattern.hook_counts, pattern.ends, label_indices, distinct_labels, *names)


def count_parent_hooks(network: Network) -> IntArray:
    """Return, for each node of `network`, the number of its hooks that some edge enters."""
    return _count_hooks_per_node(network, network.ends[:, 1])


def count_child_hooks(network: Network) -> IntArray:
    """Return, for each node of `network`, the number of its hooks that some edge leaves."""
    return _count_hooks_per_node(network, network.ends[:, 0])


def _count_hooks_per_node(network: Network, hooks: IntArray) -> IntArray:
    hook_mask = build_mask(network.hook_count, hooks)
    return np.bincount(network.node_of_hook[hook_mask], minlength=network.node_count)


def is_rooted(grammar: Network) -> bool:
    """Return whether the trees of `grammar` are rooted, with their edges pointing away from the root.

    This holds if no hook has both an incoming and an outgoing edge, no node has two hooks with incoming
    edges, and some node has none. A grammar of strings is rooted.
    """
    has_outgoing_edge = build_mask(grammar.hook_count, grammar.ends[:, 0])
    if has_outgoing_edge[grammar.ends[:, 1]].any():
        return False
    parent_counts = count_parent_hooks(grammar)
    return bool((parent_counts <= 1).all() and (parent_counts == 0).any())


def is_top_down_deterministic(grammar: Network) -> bool:
    """Return whether `grammar` has one root, and no node has two outgoing edges with one label."""
    if not is_rooted(grammar) or np.count_nonzero(count_parent_hooks(grammar) == 0) != 1:
        return False
    distinct_edges, _ = find_unique_rows(grammar.edge_nodes[:, 0], grammar.label_indices)
    return len(distinct_edges) == grammar.edge_count


def are_rooted_trees(patterns: Sequence[Network]) -> bool:
    """Return whether each of one or more `patterns` is a single tree with edges pointing from its root."""
    if any(pattern.edge_count != pattern.node_count - 1 for pattern in patterns):
        return False
    union = build_disjoint_union(patterns)
    if not union.is_pattern or not is_rooted(union):
        return False
    component_count = int(label_components(union).max()) + 1
    return component_count == len(patterns)
