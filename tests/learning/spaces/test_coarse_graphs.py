"""Graphs with too many signatures for the examples to cover, and samples from their grammars."""

import random
from functools import cache
from itertools import islice

import networkx as nx
import pytest

from netcat import accepts, from_networkx, learn, sample_graphs, save, to_networkx
from netcat.formats.grammars import load_document
from netcat.patterns.graphs import find_non_simple_edges
from tests.graphs import GRAPH_CLASSES, generate_random_graph


def generate_labelled_graph(rng, directed):
    """Return a simple graph with random labels, except that "exit" labels only the vertices of degree 1."""
    graph = nx.cycle_graph(12, nx.DiGraph if directed else nx.Graph)
    graph.add_edges_from((node, (node + rng.randint(2, 5)) % 12) for node in rng.sample(range(12), 4))
    nx.set_node_attributes(graph, {node: rng.choice("abcdef") for node in graph}, "label")
    for leaf in range(12, 15):
        graph.add_node(leaf, label="exit")
        graph.add_edge(3 * (leaf - 12), leaf)
    nx.set_edge_attributes(graph, {edge: rng.choice("wxyz") for edge in graph.edges}, "label")
    return graph


@cache
def learn_labelled_graphs(directed):
    rng = random.Random(0)
    return learn(from_networkx(generate_labelled_graph(rng, directed)) for _ in range(30))


def count_loops_and_parallel_edges(graph):
    simple_class = nx.DiGraph if graph.is_directed() else nx.Graph
    simple_graph = simple_class((source, target) for source, target, *_ in graph.edges if source != target)
    return graph.number_of_edges() - simple_graph.number_of_edges()


@pytest.mark.parametrize("directed", [True, False])
def test_unseen_signatures_are_accepted_and_significant_absences_are_not(directed):
    rng = random.Random(1)
    graphs = [generate_labelled_graph(rng, directed) for _ in range(40)]
    grammar = learn_labelled_graphs(directed).grammar
    assert sum(accepts(map(from_networkx, graphs), grammar)) >= 30
    for graph in graphs:
        graph.nodes[12]["label"] = "a"
    assert not any(accepts(map(from_networkx, graphs), grammar))


def test_degree_one_above_a_rare_maximum_is_accepted():
    def add_hub(graph, degree):
        graph.add_node("hub", label="a")
        graph.add_edges_from((("hub", node) for node in range(1, 1 + degree)), label="w")
        return from_networkx(graph)

    rng = random.Random(0)
    examples = [from_networkx(generate_labelled_graph(rng, False)) for _ in range(30)]
    grammar = learn([*examples, add_hub(generate_labelled_graph(rng, False), 7)]).grammar
    graph = generate_labelled_graph(rng, False)
    assert accepts([add_hub(graph.copy(), degree) for degree in (8, 10)], grammar) == [True, False]


@pytest.mark.parametrize("directed", [True, False])
def test_samples_are_simple_if_the_examples_are(directed, tmp_path):
    result = learn_labelled_graphs(directed)
    graphs = [to_networkx(parse.checked({}).dom) for parse in islice(sample_graphs(result), 15)]
    assert not any(map(count_loops_and_parallel_edges, graphs))
    assert all(nx.is_connected(graph.to_undirected()) for graph in graphs)
    unrestricted = [to_networkx(parse.dom) for parse in islice(sample_graphs(result, simple=False), 15)]
    assert any(map(count_loops_and_parallel_edges, unrestricted))
    save(result, tmp_path / "grammar.json")
    assert load_document(tmp_path / "grammar.json").has_simple_examples


@pytest.mark.parametrize("graph_class", GRAPH_CLASSES)
def test_non_simple_edges_match_networkx(graph_class):
    rng = random.Random(0)
    for graph in (generate_random_graph(rng, graph_class) for _ in range(30)):
        assert len(find_non_simple_edges(from_networkx(graph))) == count_loops_and_parallel_edges(graph)
