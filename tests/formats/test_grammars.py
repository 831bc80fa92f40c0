import json
import math
import random
from pathlib import Path

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from netcat import (
    History,
    Learnt,
    Multiplicities,
    NetcatError,
    Network,
    PatternKind,
    accepts,
    from_networkx,
    grid_pattern,
    load,
    load_multiplicities,
    load_pattern_kind,
    sample,
    save,
    score,
    string_pattern,
)
from netcat.core.errors import BadInput, TooLarge
from netcat.formats.grammars import decode_document, load_document
from netcat.strategies import networks
from tests.formats.helpers import allow_shared_fixtures
from tests.oracles import generate_random_network

NAMES = [
    "# a", 'say "x"', "<b>|", "two\nlines", "\x1b[2J", "漢", "\ud800", "", "1", 1, -2.5, None, (),
    ("a", (1, None)), "multiplicities", "nodes", 2**80,
]  # fmt: skip
RING = {"nodes": {"n": ["in", "out"]}, "edges": {"e": ["out", "in", "H"]}}


@allow_shared_fixtures
@given(networks(max_nodes=2, max_hooks=2, labels=NAMES), st.permutations(NAMES), st.randoms())
def test_any_names_round_trip_with_their_multiplicities(tmp_path, plain_network, names, rng):
    node_count, hook_count, edge_count = plain_network.element_counts
    edge_names = names[::-1][:edge_count] if edge_count <= len(names) else None
    network = plain_network.renamed(names[:node_count], names[1 : hook_count + 1], edge_names)
    node_values = [rng.random() for _ in network.nodes]
    edge_values = [rng.random() for _ in network.edges]
    multiplicities = Multiplicities(network, node_values, edge_values)
    path = tmp_path / "grammar.json"
    save(multiplicities, path, note={"by": ["a", 1]})
    assert (load(path), load_multiplicities(path)) == (network, multiplicities)
    assert load_document(path).extra == {"note": {"by": ["a", 1]}}


def test_learnt_kind_is_saved(tmp_path):
    grammar = Network(**RING)
    learnt = Learnt(History(grammar, ()), Multiplicities(grammar, {}, {}), kind=PatternKind.GRAPH)
    save(learnt, tmp_path / "g.json.gz")
    assert load_pattern_kind(tmp_path / "g.json.gz") is PatternKind.GRAPH


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, PatternKind.GRID),
        ({"kind": PatternKind.STRING}, PatternKind.STRING),
        ({"kind": "my own note"}, PatternKind.GRID),
        ({"kind": ["string"]}, PatternKind.GRID),
    ],
)
def test_kind_is_the_recorded_one_or_else_detected(tmp_path, keys, expected):
    path = tmp_path / "g.json"
    save(Network(**RING), path, **keys)
    assert load_pattern_kind(path) is expected
    assert load_document(path).extra == keys


def test_node_that_load_would_refuse_is_not_saved(tmp_path):
    hooks = range(100_002)
    network = Network({"n": hooks}, {hook: (hook, hook + 1, "a") for hook in hooks[::2]})
    with pytest.raises(TooLarge, match="at most 100,000 hooks"):
        save(network, tmp_path / "g.json")


@pytest.mark.parametrize("network", [Network(), grid_pattern([(0, 0, "H"), (0, 0, "V")])])
def test_plain_network_has_no_multiplicities(network, tmp_path):
    save(network, tmp_path / "g.json")
    assert (load(tmp_path / "g.json"), load_multiplicities(tmp_path / "g.json")) == (network, None)


def test_file_has_the_constructors_shape(tmp_path):
    path = tmp_path / "g.json"
    save(Network(**RING), path)
    assert json.loads(path.read_text()) == {"format": 1, **RING}
    path.write_bytes(b"\xef\xbb\xbf" + json.dumps(RING, indent=1).replace("\n", "\r\n").encode())
    assert load(path) == Network(**RING)
    path.write_text(f"```json\n{json.dumps(RING)}\n```\n")
    assert load(path) == Network(**RING)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" ", "empty"),
        ("// note\n{}", "g.json:1:1: .*got '//'"),
        ('{"nodes": {', r"g.json:1:12: not valid JSON"),
        ("[]", "a grammar is a JSON object"),
        ('{"format": 2, "vertices": []}', "newer netcat"),
        ('{"format": "xml"}', '"format" must be 1'),
        ('{"nodes": {"n": [], "n": []}, "edges": {}}', "'n' is given twice"),
        ('{"nodes": [[[1], []], [[1], []]], "edges": {}}', r"\(1,\) is given twice"),
        ('{"nodes": {"n": ["h"]}, "edges": {}}', "every hook needs an edge"),
        ('{"nodes": {}, "edges": {"e": ["a", "b", "H"]}}', "'a', which no node has"),
        (
            json.dumps(RING | {"multiplicities": {"nodes": {"n": -1}, "edges": {}}}),
            "non-negative multiplicity",
        ),
        pytest.param("[" * 100_000, "nested at most", id="deep file"),
        pytest.param(
            '{"nodes": {"n": ' + "[" * 200 + "]" * 200 + '}, "edges": {}}', "nested at most", id="deep name"
        ),
        pytest.param(
            json.dumps({"nodes": {"n": [0] * 100_001}, "edges": {}}), "at most 100,000 hooks", id="hooks"
        ),
    ],
)
def test_damaged_grammar_names_the_file_and_the_cause(text, cause, tmp_path):
    (tmp_path / "g.json").write_text(text)
    with pytest.raises((BadInput, TooLarge), match=cause) as error:
        load(tmp_path / "g.json")
    assert "g.json" in str(error.value) and "\n" not in str(error.value)


def test_name_that_cannot_be_saved_leaves_the_old_file(tmp_path):
    path = tmp_path / "g.json"
    path.write_text("old")
    with pytest.raises(BadInput, match="cannot be saved"):
        save(Network({frozenset(): []}), path)
    assert path.read_text() == "old"


FORMAT_1 = Path(__file__).with_name("format_1")  # as version 0.1.0 wrote them: never write these again


def convert_lists_to_tuples(value):
    return tuple(map(convert_lists_to_tuples, value)) if isinstance(value, list) else value


@pytest.mark.parametrize("path", sorted(FORMAT_1.iterdir()), ids=lambda path: path.stem)
def test_file_in_format_1_opens_whole(path):
    saved = json.loads(path.read_text(encoding="utf-8"))
    document = load_document(path)
    assert saved.pop("format") == 1
    multiplicities = saved.pop("multiplicities", None)
    assert (multiplicities is None) == (document.multiplicities is None)
    for tables, value in (saved, document.network), (multiplicities or {}, document.multiplicities):
        for key in {"nodes", "edges"} & set(tables):
            table = tables.pop(key)
            pairs = [
                convert_lists_to_tuples(list(pair))
                for pair in (table.items() if isinstance(table, dict) else table)
            ]
            assert repr(list(getattr(value, key).items())) == repr(pairs)  # so 1, 1.0 and True differ
    assert document.extra == saved


@pytest.mark.parametrize(
    ("name", "member", "non_member"),
    [
        ("wake_dream", sample("triangles", 1)[0], sample("staircases", 1)[0]),
        ("online", sample("trellises", 1)[0], sample("triangles", 1, large=True)[0]),
        ("strings", string_pattern("ab" * 9), string_pattern("aba")),
        ("graphs", from_networkx(nx.path_graph(30)), from_networkx(nx.star_graph(3))),
    ],
)
def test_learnt_grammar_in_format_1_keeps_its_language(name, member, non_member):
    assert accepts([member, non_member], load(FORMAT_1 / f"{name}.json")) == [True, False]


def test_learnt_distribution_in_format_1_keeps_its_probabilities():
    multiplicities = load_multiplicities(FORMAT_1 / "distribution.json")  # half of its examples were "ab"
    assert math.exp(score(string_pattern("ab"), multiplicities)) == pytest.approx(0.5, abs=0.05)


def mutate_value(rng, value):
    if isinstance(value, dict | list) and value and rng.random() < 0.8:
        value = value.copy()
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if rng.random() < 0.15:
            del value[key]
        else:
            value[key] = mutate_value(rng, value[key])
        return value
    return rng.choice(
        [None, True, 0, -1, 1.5, 1e999, 10**400, "n0", "", [], {}, [[]], [[1, 2]], {"a": {}}, [value]]
    )


def test_any_json_is_read_or_refused(tmp_path):
    rng = random.Random(1)
    path = tmp_path / "g.json"
    values = []
    success_count = 0
    for _ in range(30):
        network = generate_random_network(rng, nodes=2, hooks=2)
        network = network.renamed() if rng.random() < 0.5 else network
        save(Multiplicities(network, {}, {}), path)
        values.append(json.loads(path.read_text()))
    for value in values * 50:
        try:
            document = decode_document(mutate_value(rng, value))
        except NetcatError:
            continue
        success_count += 1
        save(document.network, path)
        assert load(path) == document.network
    assert 50 < success_count < 1000
