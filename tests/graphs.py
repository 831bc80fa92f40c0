"""Random graphs, and functions that compare and shuffle them."""

from collections import Counter
from itertools import combinations, product

import networkx as nx

from netcat import Network, from_networkx

GRAPH_CLASSES = nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph


def build_label_attributes(label):
    return {} if label is None else {"label": label}


def generate_random_graph(rng, graph_class, labels=(None, "a", "b"), max_node_count=5):
    """Return a graph that may be empty, or have loops, parallel edges and isolated nodes."""
    graph = graph_class()
    for node in range(rng.randint(0, max_node_count)):
        graph.add_node(node, **build_label_attributes(rng.choice(labels)))
    for index in range(rng.randint(0, 2 * len(graph))):
        key = [f"key{index}"] if graph.is_multigraph() else []
        endpoints = rng.choices(list(graph), k=2)
        graph.add_edge(*endpoints, *key, **build_label_attributes(rng.choice(labels)))
    return graph


def extract_graph_contents(graph, keys=True):
    """Return the class, labelled nodes and multiset of labelled edges of `graph`, for comparison."""
    convert_endpoints = tuple if graph.is_directed() else frozenset
    key_option = {"keys": True} if keys and graph.is_multigraph() else {}
    edges = Counter(
        (convert_endpoints(edge[:2]), *edge[2:]) for edge in graph.edges(data="label", **key_option)
    )
    return type(graph), dict(graph.nodes(data="label")), edges


def shuffle_graph(rng, graph):
    """Return an isomorphic graph with permuted nodes and edges, and undirected edges reversed at random."""
    new_index = dict(zip(graph, rng.sample(range(len(graph)), len(graph))))
    shuffled = type(graph)()
    shuffled.add_nodes_from(sorted((new_index[node], data) for node, data in graph.nodes(data=True)))
    for source, target, data in rng.sample(list(graph.edges(data=True)), graph.number_of_edges()):
        if not graph.is_directed() and rng.random() >= 0.5:
            source, target = target, source
        shuffled.add_edge(new_index[source], new_index[target], **data)
    return shuffled


def build_cycle_chain(cycle_lengths, path_length=1, graph_class=nx.Graph, first_cycle_label=None):
    """Return the pattern of a row of cycles, each followed by a path of `path_length` edges."""
    graph = graph_class([(0, 1)])
    for index, cycle_length in enumerate(cycle_lengths):
        first_node = len(graph) - 1
        label = None if index else first_cycle_label
        nx.add_cycle(graph, range(first_node, first_node + cycle_length), label=label)
        nx.add_path(graph, range(len(graph) - 1, len(graph) + path_length))
    return from_networkx(graph)


def build_colouring_grammar(colour_count, degrees):
    """Return a grammar of the undirected graphs with vertex degrees in `degrees` and a proper colouring."""
    vertices = {
        (colour, degree): [(colour, degree, rank) for rank in range(degree)]
        for colour, degree in product(range(colour_count), sorted(degrees))
    }
    middle_nodes = {
        ("middle", *pair): [(pair, colour) for colour in pair]
        for pair in combinations(range(colour_count), 2)
    }
    edges = (
        (vertex_hook, middle_hook, ("end", None))
        for middle_hooks, vertex_hooks in product(middle_nodes.values(), vertices.values())
        for middle_hook, vertex_hook in product(middle_hooks, vertex_hooks)
        if vertex_hook[0] == middle_hook[1]
    )
    return Network(vertices | middle_nodes, dict(enumerate(edges)))
