"""Saved homomorphisms, refinements and histories, and grammar files in the notation."""

import json

import pytest
from hypothesis import given

import netcat as nc
from netcat import strategies
from netcat.formats.grammars import load_document
from tests.rewriting.test_replay import WORDS, forbid_bb


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("arrows") / "value.json"


@pytest.fixture(scope="module")
def learnt():
    words = [first + "c" * count + last for first, last in ("ad", "be") for count in range(6)] * 10
    return nc.learn(map(nc.string_pattern, words))


@given(arrow=strategies.homomorphisms())
def test_homomorphism_round_trip(path, arrow):
    for expected in arrow, nc.relabel(arrow.dom, dict.fromkeys(arrow.dom.labels, ("new", 1))):
        nc.save(expected, path)
        assert nc.load_homomorphism(path) == expected


def test_refinement_round_trip_keeps_its_operations(path):
    portion = nc.Portion({"m": "m.in"}, {(0, "m.in"): 0, (1, "m.in"): 1}, {2: {0: 1, 1: 0}, 3: {}})
    for expected in forbid_bb(WORDS), nc.Refinement(WORDS).split(portion), nc.Refinement(WORDS):
        nc.save(expected, path)
        actual = nc.load_refinement(path)
        assert (actual, actual.operations) == (expected, expected.operations)
        assert actual.replay(WORDS) == expected
        assert (nc.load(path), nc.load_homomorphism(path)) == (expected.grammar, expected.arrow)


def test_history_round_trip_keeps_merges_and_measures(path, learnt):
    last = nc.Step("prune", nc.identity(learnt.grammar), evidence=float("inf"))
    expected = nc.History(learnt.history.initial, [*learnt.history, last])
    assert {step.kind for step in expected} == {"split", "prune", "merge"}
    nc.save(expected, path)
    assert nc.load_history(path) == expected
    assert nc.load(path) == learnt.grammar
    assert nc.load_refinement(path) == expected.build_refinement()


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("edge_map", [0]),
        ("node_map", [0, 0, 0, 0]),
        ("hook_map", [99] * 6),
        ("hook_map", "none"),
        ("kind", "prune"),
        ("kind", "merge"),
        ("kind", "rotate"),
        ("before", {}),
        ("labels", [["a", "b"]]),
        ("labels", [1]),
        ("evidence", None),
        ("operation", {"name": "prune", "arguments": [{"code": "1"}], "keywords": {}}),
    ],
)
def test_a_corrupt_step_is_refused(path, key, value):
    nc.save(forbid_bb(WORDS), path)
    document = json.loads(path.read_text())
    document["steps"][0][key] = value
    path.write_text(json.dumps(document))
    with pytest.raises(nc.BadInput, match=path.name):
        nc.load_refinement(path)


def test_a_file_of_another_type_is_named(path):
    nc.save(WORDS, path)
    with pytest.raises(nc.BadInput, match="got no steps"):
        nc.load_history(path)
    nc.save(nc.identity(WORDS), path)
    with pytest.raises(nc.BadInput, match="got a homomorphism"):
        nc.load(path)


def test_notation_file_keeps_multiplicities_and_kind(tmp_path, learnt):
    nc.save(learnt, tmp_path / "words.grammar")
    document = load_document(tmp_path / "words.grammar")
    assert (document.multiplicities, document.recorded_kind) == (learnt.multiplicities, "string")
    nc.save(nc.Network(), tmp_path / "empty.grammar")
    assert nc.load(tmp_path / "empty.grammar") == nc.Network()


def test_node_multiplicities_follow_from_the_edges(tmp_path):
    (tmp_path / "coin.grammar").write_text("s -h-> t * 0.75\ns -t-> t * 0.25\n")
    assert dict(nc.load_multiplicities(tmp_path / "coin.grammar").nodes) == {"s": 1, "t": 1}


@pytest.mark.parametrize(
    ("text", "location"),
    [("s -a-> t\ns -b t", "2:6"), ("s -a-> t * 1\ns -b-> t", "2:1"), ("%kind song", "1:2")],
)
def test_notation_file_error_has_line_and_column(tmp_path, text, location):
    (tmp_path / "bad.grammar").write_text(text)
    with pytest.raises(nc.BadInput, match=f"bad.grammar:{location}: "):
        nc.load(tmp_path / "bad.grammar")


def test_notation_file_refuses_what_it_cannot_hold(tmp_path):
    with pytest.raises(nc.BadInput, match="only a grammar"):
        nc.save(forbid_bb(WORDS), tmp_path / "a.grammar")
    with pytest.raises(nc.BadInput, match="no key but kind"):
        nc.save(WORDS, tmp_path / "a.grammar", author="me")
    assert not list(tmp_path.iterdir())
