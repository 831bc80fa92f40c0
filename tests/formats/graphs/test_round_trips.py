"""Properties that all the graph formats share."""

import json
import random

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from netcat import BadInput, NetcatError, PatternKind, from_networkx, read_entries, to_networkx
from netcat.formats.graphs.dot import format_dot
from netcat.formats.graphs.node_link import format_node_link
from tests.formats.helpers import (
    allow_shared_fixtures,
    get_vertex_labels,
    join_fragments,
    list_edges,
    mutate_text,
)
from tests.graphs import GRAPH_CLASSES, extract_graph_contents, generate_random_graph

LABELS = [None, "a", 'say "b"', "x\ny", "<c> | #d", "back\\", "é → 漢", "node", "%1", "\\%", "&amp;", "\\N"]
NAMES = ['say "b"', "x\ny", "<c> | #d", "C:\\new\\\\", "é → 漢", "node", "%1", "\\%"]
WRITERS = {
    "g.graphml": lambda graph: "".join(line + "\n" for line in nx.generate_graphml(graph)),
    "g.json": lambda graph: json.dumps(nx.node_link_data(graph, edges="links"), indent=1),
    "g.jsonl": lambda graph: format_node_link(from_networkx(graph)),
    "g.dot": lambda graph: format_dot(from_networkx(graph)),
}
OTHER_WRITERS = {
    "g.gml": lambda graph: "\n".join(nx.generate_gml(graph)),
    "g.gexf": lambda graph: "\n".join(nx.generate_gexf(graph)),
    "g.arcs": lambda graph: "\n".join(nx.generate_edgelist(graph)),
}
ALL_WRITERS = WRITERS | OTHER_WRITERS


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("graph_class", GRAPH_CLASSES)
def test_written_graph_reads_back(read_file, name, graph_class):
    rng = random.Random(0)
    for _ in range(8):
        graph = nx.relabel_nodes(generate_random_graph(rng, graph_class, LABELS), dict(enumerate(NAMES)))
        [pattern] = read_file(name, "\ufeff\r\n" + WRITERS[name](graph).replace("\n", "\r\n"))
        actual = extract_graph_contents(to_networkx(pattern), keys=False)
        assert actual[1:] == extract_graph_contents(graph, keys=False)[1:]


TEXTS = join_fragments([*'a \\"\n\r%&;<\u0301', "&lt;", "\\n", "\\N", "charset"], max_size=4)
VALUES = TEXTS | st.sampled_from(
    [None, 1, 2.5, True, ("a", 1), float("inf"), frozenset(), "long " * 4000 + "."]
)


@pytest.mark.parametrize("name", ["g.dot", "g.jsonl"])
@allow_shared_fixtures
@given(vertex=TEXTS, vertex_label=VALUES, edge_label=VALUES)
def test_writer_round_trips_or_raises(read_file, name, vertex, vertex_label, edge_label):
    graph = nx.DiGraph([(vertex, "other", {"label": edge_label})])
    graph.nodes[vertex]["label"] = vertex_label
    try:
        text = WRITERS[name](graph)
    except BadInput as error:
        assert "label" in str(error) or "name" in str(error)
        return
    [pattern] = read_file(name, text)
    assert repr(list_edges(pattern)) == repr([(vertex, "other", edge_label)])
    assert repr(get_vertex_labels(pattern)[vertex]) == repr(vertex_label)


def test_integer_label_is_refused_in_dot_and_kept_in_json(read_file):
    pattern = from_networkx(nx.DiGraph([("a", "b", {"label": 7})]))
    with pytest.raises(BadInput, match=r"must be text, got 7; .*\.jsonl"):
        format_dot(pattern)
    assert list_edges(*read_file("g.jsonl", format_node_link(pattern))) == [("a", "b", 7)]


@pytest.mark.parametrize("name", [name for name in ALL_WRITERS if name not in ("g.jsonl", "g.dot")])
def test_labels_are_normalised_alike(read_file, name):
    graph = nx.DiGraph([("a", "b", {"label": " ne\u0301e\u00a0X "}), ("b", "c", {"label": ""})])
    [pattern] = read_file(name, ALL_WRITERS[name](graph))
    assert [label for *_, label in list_edges(pattern)] == ["née X", None]


def write_with_attributes(name):
    if name == "g.dot":
        return "digraph { a [atom=C, label=x]; b [atom=O]; a -> b [bond=double, label=y] }"
    graph = nx.DiGraph([("a", "b", {"bond": "double", "label": "y"})])
    nx.set_node_attributes(graph, {"a": "C", "b": "O"}, "atom")
    return ALL_WRITERS[name](graph)


@pytest.mark.parametrize("name", ["g.graphml", "g.json", "g.dot", "g.gml", "g.gexf"])
def test_options_choose_the_label_attributes(read_file, name):
    text = write_with_attributes(name)
    [pattern] = read_file(name, text, node_label="atom", edge_label="bond")
    assert list(get_vertex_labels(pattern).values()) == ["C", "O"]
    assert list_edges(pattern)[0][2] == "double"
    [unlabelled] = read_file(name, text, node_label="", edge_label="")
    assert unlabelled.labels == (None,)
    with pytest.raises(BadInput, match=rf"{name}.*--node-label must be one of .*'atom'.*got 'atmo'"):
        read_file(name, text, node_label="atmo")


@pytest.mark.parametrize("name", ALL_WRITERS)
def test_entry_kind_is_graph_even_for_a_path_over_h_and_v(write_file, name):
    graph = nx.DiGraph([("a", "b", {"label": "H"}), ("b", "c", {"label": "V"})])
    [entry] = read_entries(write_file(name, ALL_WRITERS[name](graph)))
    assert entry.kind is PatternKind.GRAPH


@pytest.mark.parametrize("name", ALL_WRITERS)
def test_damaged_file_is_read_or_refused(read_file, name):
    rng = random.Random(0)
    text = ALL_WRITERS[name](nx.MultiGraph([(1, 2, {"label": "a"}), (2, 2)]))
    for _ in range(100):
        try:
            assert all(pattern.is_pattern for pattern in read_file(name, mutate_text(rng, text)))
        except NetcatError as error:
            assert name in str(error) and len(str(error)) < 500


@pytest.mark.parametrize(
    ("name", "text", "expected_lines"),
    [
        ("g.dot", '// graph\n\ngraph {\n a [label="graph"]; graph [x=y]\n}\nstrict digraph { b }', [3, 6]),
        ("g.json", json.dumps([{"nodes": [{"id": 0}], "edges": []}] * 2), [1, 2]),
        ("g.graphml", "<graphml>" + '<graph><node id="a"/></graph>' * 2 + "</graphml>", [1, 2]),
    ],
)
def test_graphs_of_one_file_have_distinct_lines(write_file, name, text, expected_lines):
    assert [entry.line for entry in read_entries(write_file(name, text))] == expected_lines
