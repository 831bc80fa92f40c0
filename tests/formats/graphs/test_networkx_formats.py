import random

import networkx as nx
import pytest

from netcat import BadInput, from_networkx, isomorphism, to_networkx
from tests.formats.helpers import get_vertex_labels, list_edges
from tests.graphs import GRAPH_CLASSES, generate_random_graph


@pytest.mark.parametrize("graph_class", GRAPH_CLASSES)
@pytest.mark.parametrize(("name", "generate"), [("g.gml", nx.generate_gml), ("g.gexf", nx.generate_gexf)])
def test_networkx_output_reads_back(read_file, graph_class, name, generate):
    rng = random.Random(0)
    for _ in range(8):
        graph = generate_random_graph(rng, graph_class, ["a", "é"])
        nx.set_node_attributes(graph, nx.get_node_attributes(graph, "label"), "role")
        [pattern] = read_file(name, "\n".join(generate(graph)), node_label="role")
        assert isomorphism(pattern, from_networkx(graph)) is not None


def test_gml_may_repeat_labels_and_edges(read_file):
    [pattern] = read_file(
        "g.gml",
        """Creator "a graph [ tool"
        graph
        [ directed 1 node [ id 4 label "é" ] node [ id 5 label "é" ]
          edge [ source 4 target 5 label "x" ] edge [ source 4 target 5 ] ]""",
    )
    assert get_vertex_labels(pattern) == {4: "é", 5: "é"}
    assert list_edges(pattern) == [(4, 5, "x"), (4, 5, None)]


def build_gexf(nodes, edges=""):
    attribute = '<attribute id="0" title="role" type="string"><default>host</default></attribute>'
    return (
        f'<gexf xmlns="http://gexf.net/1.3" version="1.3"><graph><attributes class="node">{attribute}'
        f"</attributes><nodes>{nodes}</nodes><edges>{edges}</edges></graph></gexf>"
    )


def test_gexf_labels_defaults_and_edge_types(read_file):
    edges = '<edge id="0" source="p" target="q" type="directed"/>' * 2
    text = build_gexf('<node id="p" label="web"/><node id="q"/>', edges)
    [pattern] = read_file("g.gexf", text)
    assert get_vertex_labels(pattern) == {"p": "web", "q": None}
    assert to_networkx(pattern).is_directed()
    assert list_edges(pattern) == [("p", "q", None)] * 2
    assert get_vertex_labels(*read_file("g.gexf", text, node_label="role")) == {"p": "host", "q": "host"}
    assert get_vertex_labels(*read_file("g.gexf", text.replace("web", "p"))) == {"p": None, "q": None}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.gml", "graph [ node [ id 1 ] node [ id 1 ] ]", "not valid GML: node id 1 is duplicated"),
        ("g.gml", "graph [" + " a [" * 5000, "not valid GML"),
        ("g.gexf", build_gexf('<node id="p"/>' * 2), "'p' is repeated"),
        ("g.gexf", build_gexf('<node id="p"/>', '<edge source="p" target="q"/>'), "id of a node, got 'q'"),
        ("g.gexf", '<!DOCTYPE g [<!ENTITY a "b">]><gexf/>', "entities"),
    ],
    ids=range(5),
)
def test_error_names_its_cause(read_file, name, text, message):
    with pytest.raises(BadInput, match=f"{name}: .*{message}"):
        read_file(name, text)
