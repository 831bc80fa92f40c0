import pickle
from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netcat import NetcatError, Network, from_networkx, grid_pattern, parse, to_networkx
from tests.graphs import GRAPH_CLASSES, build_colouring_grammar, extract_graph_contents, generate_random_graph

RANDOM_GENERATORS = st.randoms(use_true_random=True)


@pytest.mark.parametrize("graph_class", GRAPH_CLASSES)
@settings(max_examples=150)
@given(rng=RANDOM_GENERATORS)
def test_graph_round_trips(graph_class, rng):
    graph = generate_random_graph(rng, graph_class, labels=[None, "a", "", 0, ("node", "a"), ("edge", None)])
    pattern = from_networkx(graph)
    assert pattern.is_pattern
    assert pattern.is_simple
    decoded = to_networkx(pickle.loads(pickle.dumps(pattern)))
    assert extract_graph_contents(decoded) == extract_graph_contents(graph)


@pytest.mark.parametrize("graph_class", GRAPH_CLASSES)
@settings(max_examples=50)
@given(rng=RANDOM_GENERATORS)
def test_graph_is_decoded_without_element_names(graph_class, rng):
    graph = generate_random_graph(rng, graph_class)
    decoded = to_networkx(from_networkx(graph).renamed())
    assert extract_graph_contents(decoded, keys=False)[1:] == extract_graph_contents(graph, keys=False)[1:]


def test_vertex_names_may_collide_with_the_added_nodes():
    graph = nx.Graph([(0, 1), (("edge", 0, 1), ("label", 0))])
    graph.nodes[0]["label"] = "a"
    pattern = from_networkx(graph)
    assert len(set(pattern.nodes)) == pattern.node_count == 7
    assert extract_graph_contents(to_networkx(pattern)) == extract_graph_contents(graph)


def test_labels_are_python_values_of_the_named_attributes():
    graph = nx.DiGraph([(0, 1, {"bond": np.int64(2)}), (1, 2, {"bond": float("nan")})])
    graph.nodes[0]["atom"] = np.str_("C")
    assert repr(from_networkx(graph, "atom", "bond").labels) == "(None, 2, ('node', 'C'))"


def test_drawing_is_decoded_as_a_directed_graph():
    assert list(to_networkx(grid_pattern([(0, 0, "H")])).edges(data="label")) == [((0, 0), (1, 0), "H")]


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ([(1, 2, "a"), (1, 3, "a"), (4, 3, "a")], "not a pattern"),
        ([(1, 2, "a"), (4, 3, ("end", "a"))], "both directed and undirected"),
        ([(1, 2, ("end", "a")), (4, 3, ("end", "b"))], "two half-edges with equal labels"),
        ([(2, 1, ("node", "a")), (3, 4, ("node", "b"))], "at most one label"),
    ],
)
def test_to_networkx_rejects_an_invalid_encoding(edges, message):
    with pytest.raises(NetcatError, match=message):
        to_networkx(Network({"x": [1], "y": [2, 3], "z": [4]}, dict(enumerate(edges))))


@pytest.mark.parametrize("graph", [[(0, 1)], nx.Graph([(0, 1, {"label": ["a"]})])])
def test_from_networkx_rejects_invalid_arguments(graph):
    with pytest.raises(NetcatError):
        from_networkx(graph)


@settings(max_examples=30)
@given(st.sets(st.sampled_from(list(combinations(range(6), 2))), min_size=6, max_size=11))
def test_parsing_decides_colourability(edges):
    graph = nx.empty_graph(6)
    graph.add_edges_from(sorted(edges))
    expected = any(
        all(colours[source] != colours[target] for source, target in edges)
        for colours in product(range(3), repeat=6)
    )
    assert (parse(from_networkx(graph), build_colouring_grammar(3, range(6))) is not None) == expected


def test_vertex_with_hundreds_of_interchangeable_hooks_is_parsed():
    grammar = build_colouring_grammar(2, {1, 2, 500})
    star = nx.star_graph(500)
    assert parse(from_networkx(star), grammar).checked({})
    star.add_edge(1, 2)
    assert parse(from_networkx(star), grammar) is None
