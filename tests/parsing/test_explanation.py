import pickle
from itertools import product

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netcat import (
    Automaton,
    Network,
    explain,
    from_automaton,
    from_networkx,
    grid_pattern,
    parse,
    strategies,
    string_pattern,
)
from tests.graphs import build_colouring_grammar

WORDS = ["".join(word) for length in range(8) for word in product("ab", repeat=length)]


def build_labelled_path(*labels, graph_class=nx.Graph):
    graph = nx.path_graph("pqrstu"[: len(labels)], graph_class)
    nx.set_node_attributes(graph, dict(zip(graph, labels)), "label")
    return from_networkx(graph)


def list_box_edges(width):
    return [(x, y, "H") for x in range(width) for y in (0, 1)] + [(0, 0, "V"), (width, 0, "V")]


def test_string_is_rejected_at_the_end_of_its_longest_viable_prefix():
    checked_words = []

    @settings(max_examples=60)
    @given(
        st.sets(
            st.tuples(st.integers(0, 2), st.sampled_from("ab"), st.integers(0, 2)), min_size=3, max_size=7
        )
    )
    def check_automaton(transitions):
        automaton = Automaton(transitions, [0], [2])
        grammar = from_automaton(automaton)
        accepted_words = filter(automaton.accepts, WORDS)
        prefixes = {word[:length] for word in accepted_words for length in range(len(word) + 1)}
        for word in WORDS[:31] if prefixes else ():
            if not automaton.accepts(word):
                expected = max(length for length in range(len(word) + 1) if word[:length] in prefixes)
                assert explain(string_pattern(word), grammar).node == expected
                checked_words.append(word)

    check_automaton()
    assert len(checked_words) > 500


@pytest.mark.parametrize(
    ("word", "reason", "found", "fitting", "message"),
    [
        ("", "shape", (), (), "found the end at the start; here the grammar allows 'a'"),
        ("ax", "shape", (("a", "in"), ("x", "out")), (), "found 'x' after 'a'; here the grammar allows 'b'"),
        (
            "ac",
            "context",
            (("a", "in"), ("c", "out")),
            (3,),
            "found 'c' after 'a'; here the grammar allows 'b'",
        ),
        (
            "abacc",
            "shape",
            (("c", "in"), ("c", "out")),
            (),
            "found 'c' after 'c'; here the grammar allows the end",
        ),
    ],
)
def test_rejected_string_is_described_by_its_symbols(word, reason, found, fitting, message):
    pattern = string_pattern(word)
    rejection = explain(pattern, string_pattern("abac"))
    assert (rejection.reason, rejection.found, rejection.fitting) == (reason, found, fitting)
    assert str(rejection) == rejection.message == message
    assert tuple(rejection.expected) == pattern.nodes[rejection.node]


def test_string_is_explained_whatever_the_order_of_its_elements():
    pattern, grammar = string_pattern("abc"), string_pattern("abd")
    reordered = Network(
        dict(reversed(list(pattern.nodes.items()))), dict(reversed(list(pattern.edges.items())))
    )
    assert explain(reordered, grammar) == explain(pattern, grammar)


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        (
            build_labelled_path("web", "web", "web"),
            "node 'q' has the label 'web' and 2 edges; no node of the grammar has",
        ),
        (
            build_labelled_path("web", "hub", "disk"),
            "found 'disk', but the grammar's labelled vertices have only",
        ),
        (
            build_labelled_path("web", "hub", "db", graph_class=nx.DiGraph),
            "the grammar has no directed edges",
        ),
        (
            build_labelled_path("web", "hub", "web"),
            "node 'q' has the label 'hub' and 2 edges, so it can be 'q'; here its",
        ),
        (string_pattern("ab"), "the grammar has no directed edges"),
    ],
)
def test_rejected_graph_is_described_by_its_vertices_and_labels(pattern, message):
    actual = str(explain(pattern, build_labelled_path("web", "hub", "db")))
    assert message in actual
    assert "'end'" not in actual


def test_rejection_names_the_node_and_what_the_grammar_allows():
    grammar = grid_pattern(list_box_edges(2))
    spur = explain(grid_pattern([*list_box_edges(2), (2, 0, "H")]), grammar)
    assert (spur.node, spur.reason, spur.fitting) == ((2, 0), "shape", ())
    assert sorted(spur.found) == [("H", "in"), ("H", "out"), ("V", "out")]
    narrow = explain(grid_pattern(list_box_edges(1)), grammar)
    assert (narrow.node, narrow.reason, narrow.fitting) == ((0, 0), "context", ((0, 0),))
    assert narrow.expected[0, 0, "right"] == ((1, 0),)


def test_rejected_drawing_is_described_by_its_characters_whatever_its_names():
    grammar = grid_pattern(list_box_edges(2))
    drawing = grid_pattern([*list_box_edges(2), (2, 0, "H")])
    rejection = explain(drawing, grammar)
    assert rejection.message.startswith(
        "found ┴, which the grammar lacks; here the node to the right allows "
    )
    assert explain(drawing.renamed(), grammar).message == rejection.message


def test_conflict_around_a_cycle_is_located_on_that_cycle():
    lollipop = nx.path_graph(60)
    lollipop.add_edge(57, 59)
    pattern = from_networkx(lollipop)
    rejection = explain(pattern, build_colouring_grammar(2, [1, 2, 3]))
    edge_nodes = [
        {pattern.hooks[first], pattern.hooks[second]} for first, second, _ in pattern.edges.values()
    ]
    neighbourhood = set().union(*(nodes for nodes in edge_nodes if rejection.node in nodes))
    assert rejection.reason == "cycle"
    assert neighbourhood & {57, 58, 59}


@pytest.mark.parametrize("cycle_lengths", [(3, 4, 4), (4, 3, 4), (4, 4, 3)])
def test_conflict_is_located_in_the_rejected_component(cycle_lengths):
    graph = nx.disjoint_union_all(map(nx.cycle_graph, cycle_lengths))
    pattern = from_networkx(graph)
    rejection = explain(pattern, build_colouring_grammar(2, [2]))
    components = nx.Graph(
        (pattern.hooks[first], pattern.hooks[second]) for first, second, _ in pattern.edges.values()
    )
    assert len(nx.node_connected_component(components, rejection.node) & set(graph)) == 3


@pytest.mark.parametrize(
    "labels", ["ab", "HV", [("end", None), ("node", "x"), None]], ids=["plain", "grid", "graph"]
)
def test_every_rejection_is_a_value_with_a_node_and_a_message(labels):
    rejections = []

    @settings(max_examples=150)
    @given(strategies.patterns(labels=labels), strategies.networks(labels=labels))
    def check_pair(pattern, grammar):
        rejection = explain(pattern, grammar)
        assert (rejection is None) == (parse(pattern, grammar) is not None)
        if rejection is not None:
            assert tuple(rejection.expected) == pattern.nodes[rejection.node]
            assert 0 < len(rejection.message) < 500
            assert pickle.loads(pickle.dumps(rejection)) in {rejection}
            rejections.append(rejection)

    check_pair()
    assert len(rejections) > 50
