"""Edge selectors, named copies, and refinements that compose, index and replay."""

import pickle
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

import netcat as nc
from netcat import Refinement, read_grammar_text, select_edges, strategies

WORDS = read_grammar_text("s -a,b-> m.in; m.out -a,b-> m.in; m.out -a,b-> t")


def forbid_bb(grammar):
    split = Refinement(grammar).split_node("m.in", select_edges(label="b"), names=["after_b", "other"])
    return split.prune(edges=select_edges(source="after_b", label="b"))


def list_accepted(grammar, alphabet):
    words = ["".join(symbols) for length in (2, 3, 4) for symbols in product(alphabet, repeat=length)]
    return [
        word
        for word, is_accepted in zip(words, nc.accepts(map(nc.string_pattern, words), grammar))
        if is_accepted
    ]


@given(strategies.networks(), st.data())
def test_find_edges_agrees_with_a_filter(network, data):
    values = {"label": network.labels, "hook": network.hooks} | dict.fromkeys(
        ["node", "source", "target"], network.nodes
    )
    criteria = {
        criterion: data.draw(st.lists(st.sampled_from(list(names)), max_size=2))
        for criterion, names in values.items()
        if names and data.draw(st.booleans())
    }
    expected = []
    for name, (first, second, label) in network.edges.items():
        source, target = network.hooks[first], network.hooks[second]
        fields = {"label": [label], "hook": [first, second], "node": [source, target]}
        fields |= {"source": [source], "target": [target]}
        if all(set(fields[criterion]) & set(allowed) for criterion, allowed in criteria.items()):
            expected.append(name)
    assert network.find_edges(**criteria) == expected


def test_misspelt_criteria_are_errors():
    with pytest.raises(nc.UnknownName, match="no label named 'B'"):
        WORDS.find_edges(label="B")
    with pytest.raises(nc.BadInput, match="got 'lable'"):
        select_edges(lable="b")


def test_named_copies_keep_local_hook_names_through_repeated_splits():
    refinement = forbid_bb(WORDS).split_node("other.in", select_edges(source="s"), names=["first", "later"])
    assert refinement.grammar.nodes["first"] == ("first.in", "first.out")
    assert refinement.arrow.checked().hooks["later.out"] == "m.out"
    with pytest.raises(nc.BadInput, match="each of the 2 copies"):
        nc.split_node(WORDS, "m.in", select_edges(label="b"), names=["only"])
    with pytest.raises(nc.NotANetwork):
        nc.split_node(WORDS, "m.in", select_edges(label="b"), names=["s", "other"])


def test_name_format_names_the_copies_of_a_portion():
    portion = nc.Portion({"m": "m.in"}, {(0, "m.in"): "a", (1, "m.in"): "b"}, [2, 3])
    assert list(nc.split(WORDS, portion, name_format="{node}_{colour}").dom.nodes) == ["s", "m_a", "m_b", "t"]
    with pytest.raises(nc.BadInput, match="name_format"):
        nc.split(WORDS, portion, name_format="{copy}")


def test_replay_applies_the_same_rule_to_another_grammar():
    larger = read_grammar_text("s -c,b,a-> m.in; m.out -a,b,c-> m.in; m.out -a,b,c-> t")
    replayed = forbid_bb(WORDS).replay(larger)
    assert replayed == forbid_bb(larger)
    assert list_accepted(replayed.grammar, "abc") == [
        word for word in list_accepted(larger, "abc") if "bb" not in word
    ]
    assert repr(replayed.operations[1]) == "prune(edges=select_edges(source='after_b', label='b'))"


def test_replay_names_the_step_that_fails():
    with pytest.raises(nc.UnknownName, match="while replaying step 0"):
        forbid_bb(WORDS).replay(read_grammar_text("s -b-> t"))
    with pytest.raises(nc.BadInput, match="step 0 is a bare arrow"):
        Refinement(WORDS).then(nc.prune(WORDS, edges=[0])).replay(WORDS)


def test_apply_records_a_users_operation_and_survives_pickling():
    def remove_label(grammar, label):
        return nc.prune(grammar, edges=select_edges(label=label)) if label in grammar.labels else None

    refinement = Refinement(WORDS).apply(remove_label, "c").apply(remove_label, label="b")
    assert refinement.grammar.labels == ("a",)
    restored = pickle.loads(pickle.dumps(refinement))
    assert restored.replay(read_grammar_text("s -a,b,c-> t"), [remove_label]).grammar.labels == ("a",)
    with pytest.raises(nc.BadInput, match="named 'remove_label'"):
        restored.replay(WORDS)


@pytest.mark.parametrize("index", range(-3, 4))
def test_slices_compose_to_the_whole(index):
    refinement = forbid_bb(WORDS).prune(nodes=["after_b"])
    prefix, suffix = refinement[:index], refinement[index:]
    assert prefix and suffix
    assert prefix >> suffix == refinement
    assert (prefix >> suffix).operations == refinement.operations
    assert suffix.arrow >> prefix.arrow == refinement.arrow
    assert list(refinement) == [refinement[0], refinement[1], refinement[-1]] == list(refinement.steps)
