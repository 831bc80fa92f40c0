import json
import random

import networkx as nx
import pytest

from netcat import BadInput, PatternKind, from_networkx, read_entries, save, string_pattern, to_networkx
from tests.formats.helpers import list_edges
from tests.graphs import extract_graph_contents


@pytest.mark.parametrize(
    ("pattern", "keys", "expected_kind"),
    [
        (from_networkx(nx.path_graph(3)), {}, PatternKind.GRAPH),
        (string_pattern("HV"), {}, PatternKind.STRING),
        (string_pattern("HV"), {"kind": "grid"}, PatternKind.GRID),
    ],
)
def test_saved_pattern_is_read_with_its_kind(tmp_path, pattern, keys, expected_kind):
    save(pattern, tmp_path / "p.json", **keys)
    [entry] = read_entries(tmp_path / "p.json")
    assert (entry.pattern, entry.kind) == (pattern, expected_kind)


@pytest.mark.parametrize("value", ["d3", 1, 2])
def test_key_named_format_does_not_make_a_grammar(read_file, value):
    document = {"format": value, "nodes": [{"id": "u"}], "links": [{"source": "u", "target": "u"}]}
    assert list_edges(*read_file("g.json", json.dumps(document))) == [("u", "u", None)]


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("multigraph", [False, True])
@pytest.mark.parametrize("keys", [[{}], [{"key": "p"}, {"key": "q"}]])
def test_repeated_edges_are_read_as_networkx_reads_them(read_file, directed, multigraph, keys):
    rng = random.Random(0)
    edges = [
        {"source": rng.randrange(3), "target": rng.randrange(3), "label": index} | rng.choice(keys)
        for index in range(20)
    ]
    document = {"directed": directed, "multigraph": multigraph, "nodes": [{}] * 3, "edges": edges}
    [pattern] = read_file("g.json", json.dumps(document))
    expected = nx.node_link_graph(document, edges="edges")
    assert extract_graph_contents(to_networkx(pattern)) == extract_graph_contents(expected)


def test_unread_attributes_of_an_unlabelled_graph_are_logged(read_file, caplog):
    read_file("g.json", '{"nodes": [{"id": 0, "element": "C"}], "edges": []}')
    assert "'element'" in caplog.text and "--node-label" in caplog.text


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "g.json",
            '{"nodes": [{"id": 1}], "links": [{"source": "1", "target": 1}]}',
            "ids of nodes, got '1'",
        ),
        ("g.json", '{"nodes": [{"id": 1}, {"id": 1}], "links": []}', 'unique "id"'),
        ("g.json", '{"nodes": [{"label": 0}, {"label": false}], "links": []}', "0 and False are equal"),
        ("g.json", '{"directed": "false", "nodes": [], "links": []}', "true or false"),
        ("g.json", '{"nodes": {"n": [1]}, "edges": {"a": [1, 1, 0], "b": [1, 1, 1]}}', "a grammar"),
        ("g.jsonl", '{"nodes": [], "edges": []}\n{"atoms": []}', "g.jsonl:2: a node-link graph"),
    ],
)
def test_error_names_its_cause(read_file, name, text, message):
    with pytest.raises(BadInput, match=message):
        read_file(name, text)
