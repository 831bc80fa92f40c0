"""Labelled graphs as patterns, and back.

A vertex is a node with a hook for each edge-end. A directed graph edge is a pattern edge. An undirected
graph edge is a middle node with a half-edge labelled `("end", label)` from each of its vertices. A vertex
label is a leaf node at the end of an edge labelled `("node", label)`. No edge is folded.

To tell the two apart, this module calls an edge of the graph a *link*.
"""

from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any

import attrs
import numpy as np
lazy import networkx as nx

from netcat.algebra.batch import build_disjoint_union
from netcat.core.arrays import BoolArray, IntArray, build_mask, compute_offsets
from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.core.names import Name, Names, encode_names, is_nan
from netcat.core.network import Network, build_network_unchecked, compact_labels, require_network
from netcat.runtime.garbage_collection import pause_garbage_collection

type Link = tuple[int, int, Name]  # The indices of the two vertices, and the key in a multigraph.

NODE = "node"
END = "end"
EDGE = "edge"
ROLES = NODE, END, EDGE
_LEAF_PREFIX = "label"


def decode_label(label: Name) -> tuple[str, Any]:
    """Return the role of the pattern label `label`, which is one of `ROLES`, and the graph's own label.

    >>> decode_label(("node", "C")), decode_label("a")
    (('node', 'C'), ('edge', 'a'))
    """
    has_role = isinstance(label, tuple) and len(label) == 2 and label[0] in ROLES
    return label if has_role else (EDGE, label)  # type: ignore[return-value]


def find_half_edges(network: Network) -> BoolArray:
    """Return whether each edge of `network` runs from a vertex to the middle node of an undirected link."""
    is_half_edge_label = np.array([decode_label(label)[0] == END for label in network.labels], bool)
    return is_half_edge_label[network.label_indices]


def group_edges_by_link(pattern: Network) -> tuple[IntArray, IntArray]:
    """Return the edges of `pattern` that are directed links, and the pair of each undirected link."""
    middle_nodes = pattern.edge_nodes[:, 1]
    is_half_edge = find_half_edges(pattern)
    is_half_edge &= np.bincount(middle_nodes, is_half_edge)[middle_nodes] == 2
    order = middle_nodes[is_half_edge].argsort(kind="stable")
    return (~is_half_edge).nonzero()[0], is_half_edge.nonzero()[0][order].reshape(-1, 2)


def find_non_simple_edges(pattern: Network) -> IntArray:
    """Return one edge of each link of `pattern` that is a loop, or is parallel to an earlier link."""
    directed_edges, half_edge_pairs = group_edges_by_link(pattern)
    edge_nodes = pattern.edge_nodes.astype(np.int64)
    vertices = np.vstack([edge_nodes[directed_edges], np.sort(edge_nodes[half_edge_pairs, 0], axis=1)])
    _, first_links = np.unique(vertices[:, 0] * pattern.node_count + vertices[:, 1], return_index=True)
    is_simple = build_mask(len(vertices), first_links) & (vertices[:, 0] != vertices[:, 1])
    return np.concatenate([directed_edges, half_edge_pairs[:, 0]])[~is_simple]


def are_simple_graphs(patterns: Sequence[Network]) -> bool:
    """Return whether there are `patterns`, and none has a loop or parallel links."""
    return bool(patterns) and not len(find_non_simple_edges(build_disjoint_union(patterns)))


@attrs.frozen(eq=False)
class _GraphElementNames:
    """The node names or the edge names of an encoded graph, computed on demand.

    Nodes are listed as vertices, middle nodes, then leaves. Edges are listed as links, then label edges.
    """

    vertices: Sequence[Name]
    links: Sequence[Link]
    labelled_vertices: IntArray
    directed: bool
    multigraph: bool
    names_nodes: bool

    def __len__(self) -> int:
        middle_node_count = 0 if self.directed else len(self.links)
        base_count = len(self.vertices) if self.names_nodes else len(self.links)
        return base_count + middle_node_count + len(self.labelled_vertices)

    def __getitem__(self, index: int) -> Name:
        name_count = len(self)
        index = range(name_count)[index]  # Checks the bounds and resolves a negative index.
        first_label_index = name_count - len(self.labelled_vertices)
        if index >= first_label_index:
            return _LEAF_PREFIX, self.vertices[self.labelled_vertices[index - first_label_index]]
        if self.names_nodes:
            if index < len(self.vertices):
                return self.vertices[index]
            return EDGE, *self._get_link_name(index - len(self.vertices))
        if self.directed:
            return EDGE, *self._get_link_name(index)
        return END, *self._get_link_name(index // 2), index % 2

    def __iter__(self) -> Iterator[Name]:
        return map(self.__getitem__, range(len(self)))

    def _get_link_name(self, link_index: int) -> tuple[Name, ...]:
        source, target, key = self.links[link_index]
        endpoints = self.vertices[source], self.vertices[target]
        return (*endpoints, key) if self.multigraph else endpoints


@pause_garbage_collection()
def from_networkx(graph: nx.Graph, node_label: str = "label", edge_label: str = "label") -> Network:
    """Encode a NetworkX graph as a pattern. Linear in the size of the graph.

    A vertex keeps its name, a middle node is named `("edge", u, v)`, and a leaf `("label", v)`.

    Args:
        graph: A graph or multigraph, directed or not.
        node_label: The vertex attribute that holds the label. Other attributes are ignored.
        edge_label: The edge attribute that holds the label. Other attributes are ignored.

    >>> import networkx as nx
    >>> from_networkx(nx.DiGraph([("x", "y", {"label": "a"})]))
    Network(nodes={'x': (0,), 'y': (1,)}, edges={('edge', 'x', 'y'): (0, 1, 'a')})
    >>> list(from_networkx(nx.Graph([("x", "y")])).nodes)
    ['x', 'y', ('edge', 'x', 'y')]
    """
    if not hasattr(graph, "is_multigraph"):
        raise BadInput(f"graph must be a NetworkX graph, got {format_value(graph)}")
    index_by_vertex = {vertex: index for index, vertex in enumerate(graph)}
    directed = graph.is_directed()
    multigraph = graph.is_multigraph()
    links = []
    link_labels = []
    for vertex, neighbours in graph.adjacency():
        source = index_by_vertex[vertex]
        for neighbour, link_data in neighbours.items():
            target = index_by_vertex[neighbour]
            if directed or target >= source:
                for key, attributes in link_data.items() if multigraph else ((None, link_data),):
                    links.append((source, target, key))
                    link_labels.append(attributes.get(edge_label))
    vertex_labels = [label for _, label in graph.nodes(data=node_label)]
    return encode_graph(list(index_by_vertex), vertex_labels, links, link_labels, directed, multigraph)


def encode_graph(
    vertices: Sequence[Name],
    vertex_labels: Sequence[Name],
    links: Sequence[Link],
    link_labels: Sequence[Name],
    directed: bool,
    multigraph: bool,
) -> Network:
    """Encode a graph that is given as lists, as `from_networkx` does.

    Args:
        vertices: The distinct vertex names.
        vertex_labels: The label of each vertex, or None.
        links: The distinct links, as (source index, target index, key).
        link_labels: The label of each link, or None.
        directed: Whether the links have a direction.
        multigraph: Whether the key of a link is part of its name.
    """
    distinct_vertex_labels, vertex_label_indices = _encode_labels(vertex_labels)
    distinct_link_labels, link_label_indices = _encode_labels(link_labels)
    is_present = np.array([label is not None for label in distinct_vertex_labels], bool)
    labelled_vertices = is_present[vertex_label_indices].nonzero()[0]

    edges_per_link = 1 if directed else 2
    link_edge_count = len(links) * edges_per_link
    first_leaf = len(vertices) + (0 if directed else len(links))
    node_count = first_leaf + len(labelled_vertices)
    sources = np.fromiter(map(itemgetter(0), links), np.int64, len(links))
    targets = np.fromiter(map(itemgetter(1), links), np.int64, len(links))
    edge_nodes = np.empty((link_edge_count + len(labelled_vertices), 2), np.int64)
    link_edges = edge_nodes[:link_edge_count]
    if directed:
        link_edges[:, 0] = sources
        link_edges[:, 1] = targets
        # A label that looks like a role is escaped with an explicit role.
        labels = [
            label if decode_label(label) == (EDGE, label) else (EDGE, label) for label in distinct_link_labels
        ]
    else:
        link_edges[::2, 0] = sources
        link_edges[1::2, 0] = targets
        link_edges[:, 1] = np.arange(len(vertices), first_leaf).repeat(2)
        labels = [(END, label) for label in distinct_link_labels]
    edge_nodes[link_edge_count:, 0] = labelled_vertices
    edge_nodes[link_edge_count:, 1] = np.arange(first_leaf, node_count)
    label_indices = np.concatenate(
        [link_label_indices.repeat(edges_per_link), len(labels) + vertex_label_indices[labelled_vertices]]
    )
    labels += [(NODE, label) for label in distinct_vertex_labels]

    graph_parts = vertices, links, labelled_vertices, directed, multigraph
    node_names = Names(((_GraphElementNames(*graph_parts, names_nodes=True), None),))
    edge_names = Names(((_GraphElementNames(*graph_parts, names_nodes=False), None),))
    if _may_collide_with_added_names(vertices):
        added_names = _wrap_until_disjoint(node_names.values[len(vertices) :], set(vertices))
        node_names = Names.build_from_values((*vertices, *added_names))
    return build_pattern_from_edge_list(
        node_count, edge_nodes.ravel(), label_indices, labels, node_names, edge_names
    )


def build_pattern_from_edge_list(
    node_count: int,
    node_of_end: IntArray,
    label_indices: IntArray,
    labels: Sequence[Name],
    node_names: Names | None = None,
    edge_names: Names | None = None,
) -> Network:
    """Build the pattern with a hook for each edge-end. The arguments are not checked.

    Args:
        node_count: The number of nodes.
        node_of_end: Edge `e` runs from node `node_of_end[2 * e]` to node `node_of_end[2 * e + 1]`.
        label_indices: The index into `labels` of each edge's label, shape (edge_count,).
        labels: The labels, which may include unused ones.
        node_names: By default, the node indices.
        edge_names: By default, the edge indices.
    """
    hook_count = len(node_of_end)
    hook_of_end = np.empty(hook_count, np.int32)
    hook_of_end[node_of_end.argsort(kind="stable")] = np.arange(hook_count)
    return build_network_unchecked(
        compute_offsets(np.bincount(node_of_end, minlength=node_count)),
        hook_of_end.reshape(-1, 2),
        *compact_labels(label_indices, labels),
        Names.build_from_values(range(node_count) if node_names is None else node_names),
        Names.build_from_values(range(hook_count)),
        Names.build_from_values(range(len(label_indices)) if edge_names is None else edge_names),
    )


def _encode_labels(labels: Sequence[Name]) -> tuple[list[Any], IntArray]:
    """Return the distinct labels and the index of each item. NaN, a table's missing value, becomes None."""
    try:
        distinct_labels, label_indices = encode_names(labels)
    except TypeError as error:
        raise BadInput(f"a label must be a hashable value, such as a string or a tuple: {error}") from None
    plain_labels = (label.item() if isinstance(label, np.generic) else label for label in distinct_labels)
    return [None if is_nan(label) else label for label in plain_labels], label_indices


def _may_collide_with_added_names(vertices: Sequence[Name]) -> bool:
    if tuple not in map(type, vertices):
        return False
    return any(type(vertex) is tuple and vertex[:1] in ((_LEAF_PREFIX,), (EDGE,)) for vertex in vertices)


def _wrap_until_disjoint(names: Sequence[Name], reserved_names: set[Name]) -> Sequence[Name]:
    while not reserved_names.isdisjoint(names):
        names = [(name,) for name in names]
    return names


@pause_garbage_collection()
def to_networkx(pattern: Network, node_label: str = "label", edge_label: str = "label") -> nx.Graph:
    """Decode a pattern as a NetworkX graph. This is the inverse of `from_networkx`.

    The result is a multigraph if the pattern came from one, or has parallel edges.

    Args:
        pattern: A pattern. One that does not use the graph encoding gives a directed graph on its nodes.
        node_label: The vertex attribute in which to store the label.
        edge_label: The edge attribute in which to store the label.

    >>> import networkx as nx
    >>> to_networkx(from_networkx(nx.Graph([(1, 2, {"label": "a"})]))).edges(data=True)
    EdgeDataView([(1, 2, {'label': 'a'})])
    """
    require_network(pattern, "pattern")
    if not pattern.is_pattern:
        raise BadInput(
            f"pattern must have one edge at each hook, got {pattern.summary}, which is not a pattern"
        )
    decoded_labels = [decode_label(label) for label in pattern.labels]
    role_of_edge = np.array([ROLES.index(role) for role, _ in decoded_labels], np.int64)[
        pattern.label_indices
    ]
    label_edges, half_edges, arcs = ((role_of_edge == index).nonzero()[0] for index in range(len(ROLES)))
    sources, targets = pattern.edge_nodes.T
    half_edges = half_edges[targets[half_edges].argsort(kind="stable")]  # The halves of a link are adjacent.
    _validate_graph_encoding(pattern, label_edges, half_edges, arcs)

    def build_attributes(attribute: str, edges: IntArray) -> list[dict[str, Any]]:
        labels = (decoded_labels[index][1] for index in pattern.label_indices[edges].tolist())
        return [{} if label is None else {attribute: label} for label in labels]

    link_edges = np.concatenate([arcs, half_edges[::2]])
    link_targets = np.concatenate([targets[arcs], sources[half_edges[1::2]]])
    endpoints = list(zip(sources[link_edges].tolist(), link_targets.tolist()))

    # The edge names of an encoded graph record its class and its multigraph keys.
    (name_table, name_rows), *other_columns = pattern.edge_names.columns
    is_encoded_graph = isinstance(name_table, _GraphElementNames) and not other_columns
    directed = name_table.directed if is_encoded_graph else len(arcs) > 0
    if is_encoded_graph and name_table.multigraph:
        original_edges = link_edges if name_rows is None else name_rows[link_edges]
        link_indices = original_edges if directed else original_edges // 2
        keys = [name_table.links[index][2:] for index in link_indices.tolist()]
        multigraph = True
    else:
        keys = [()] * len(link_edges)
        multigraph = len(set(endpoints if directed else map(frozenset, endpoints))) < len(endpoints)

    if multigraph:
        graph = nx.MultiDiGraph() if directed else nx.MultiGraph()
    else:
        graph = nx.DiGraph() if directed else nx.Graph()
    is_added_node = build_mask(pattern.node_count, targets[role_of_edge != ROLES.index(EDGE)])
    vertices = (~is_added_node).nonzero()[0]
    name_by_vertex = dict(zip(vertices.tolist(), pattern.node_names.take(vertices)))
    labelled_names = (name_by_vertex[vertex] for vertex in sources[label_edges].tolist())
    graph.add_nodes_from(name_by_vertex.values())
    graph.add_nodes_from(zip(labelled_names, build_attributes(node_label, label_edges)))
    graph.add_edges_from(
        (name_by_vertex[source], name_by_vertex[target], *key, attributes)
        for (source, target), key, attributes in zip(
            endpoints, keys, build_attributes(edge_label, link_edges)
        )
    )
    return graph


def _validate_graph_encoding(
    pattern: Network, label_edges: IntArray, half_edges: IntArray, arcs: IntArray
) -> None:
    """Raise `BadInput` unless the edges of each role are arranged as `encode_graph` arranges them."""
    if len(half_edges) and len(arcs):
        raise BadInput(
            f"pattern must encode a NetworkX graph, got {pattern.summary}, "
            "with both directed and undirected edges"
        )
    sources, targets = pattern.edge_nodes.T
    label_counts = np.bincount(sources[label_edges], minlength=pattern.node_count)
    is_leaf = build_mask(pattern.node_count, targets[label_edges])
    half_edge_counts = np.bincount(targets[half_edges], minlength=pattern.node_count)
    is_invalid = label_counts > 1
    is_invalid |= is_leaf & ((pattern.hook_counts != 1) | (label_counts > 0))
    is_invalid |= (half_edge_counts > 0) & ((half_edge_counts != 2) | (pattern.hook_counts != 2))
    if not is_invalid.any():
        half_edge_labels = pattern.label_indices[half_edges]
        is_invalid[targets[half_edges[::2]]] = half_edge_labels[::2] != half_edge_labels[1::2]
    if is_invalid.any():
        node_name = format_value(pattern.node_names[is_invalid.argmax()])
        raise BadInput(
            f"pattern must encode a graph, got {pattern.summary}: node {node_name} is not a vertex with "
            "at most one label, the leaf of a label, or the middle node of two half-edges with equal labels"
        )
