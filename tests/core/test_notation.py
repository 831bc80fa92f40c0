"""The text notation: what people type, its errors, and that it inverts for every network."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from netcat import (
    BadInput,
    Network,
    NotationError,
    format_grammar,
    read_grammar_text,
    split_node,
    strategies,
    string_pattern,
)

FIGURE_10 = Network(
    {"s": ["s"], "m": ["m.in", "m.out"], "t": ["t"]},
    {
        0: ("s", "m.in", "a"),
        1: ("s", "m.in", "b"),
        2: ("m.out", "m.in", "c"),
        3: ("m.out", "t", "d"),
        4: ("m.out", "t", "e"),
    },
)
ATOMS = (
    st.text(max_size=4)
    | st.text('01a.@?-"#>,; \n%', max_size=3)
    | st.sampled_from(["None", "True", "1e5", "n.in", "n", "007", "?x", "a-b", "-"])
    | st.integers()
    | st.floats(allow_nan=False)
    | st.booleans()
    | st.none()
)
NAMES = st.recursive(
    ATOMS,
    lambda items: st.lists(items, max_size=3).map(tuple) | st.frozensets(items, max_size=2),
    max_leaves=4,
)


@pytest.mark.parametrize(
    "text",
    [
        "s -a,b-> m.in; m.out -c-> m.in; m.out -d,e-> t",
        "s-a,b->m.in;m.out-c->m.in;m.out-d,e->t;",
        "# Figure 10\r\n\r\n\ts - a, b -> m.in  # entry\r\nm.out --c--> m.in\r\nm.out -d,e-> t\r\n",
        's –“a”,"b"→ m."in"\nm.out\u00a0-c-> m.in\n"m".out -d,e-> t',
        's[@s]; m[in, out]\n0: s -a-> m.in; s -b-> m@"m.in"; m.out -c-> m.in; m.out -d,e-> t',
    ],
)
def test_spellings_of_one_grammar_are_equal(text):
    assert read_grammar_text(text) == FIGURE_10


def test_bare_digits_are_text_in_a_label_and_integers_in_a_name():
    network = read_grammar_text("0 -1,(1),log-in,+,(x, 2, None)-> 1")
    assert list(network.nodes) == [0, 1]
    assert [label for *_, label in network.edges.values()] == ["1", 1, "log-in", "+", ("x", 2, None)]


@given(strategies.networks(), st.data())
def test_formatting_then_reading_restores_any_network(network, data):
    node_names, hook_names, edge_names, labels = (
        data.draw(st.lists(NAMES, min_size=count, max_size=count, unique=True))
        for count in (*network.element_counts, len(network.labels))
    )
    arrays = network.hook_counts, network.ends, network.label_indices
    for expected in (
        network,
        network.renamed(),
        Network.from_arrays(*arrays, labels, node_names, hook_names, edge_names),
    ):
        actual = read_grammar_text(format_grammar(expected))
        assert actual == expected
        assert list(map(type, actual.labels)) == list(map(type, expected.labels))


def test_str_is_the_notation_for_a_small_network_and_a_summary_otherwise():
    assert str(FIGURE_10) == "s -a,b-> m.in\nm.out -c-> m.in\nm.out -d,e-> t"
    assert str(string_pattern("a" * 500)) == "<network of 501 nodes and 500 edges>"
    assert str(string_pattern([b"a"])) == "<network of 2 nodes and 1 edges>"
    refined = split_node(FIGURE_10, "m.in", [0]).dom
    assert read_grammar_text(str(refined)) == refined


def test_a_name_without_notation_is_refused():
    with pytest.raises(BadInput, match="got b'a'"):
        format_grammar(string_pattern([b"a"]))


@pytest.mark.parametrize(
    ("text", "line", "column", "cause"),
    [
        ("s -a-> t\ns -> t", 2, 3, "an arrow with a label"),
        ("s -a t", 1, 6, "expected '->'"),
        ("s -a->", 1, 7, "expected a name, got the end of the line"),
        ("s -a-> t u", 1, 10, "the end of the statement"),
        ("s -a-> m\nm -b-> t", 2, 1, "as in m.in or m.out"),
        ("s -a-> m\nm.out -b-> t", 1, 8, "as in m.in or m.out"),
        ("m[in, out]\nm.out -a-> m.inn", 2, 12, "declared with the hooks"),
        ("m[in, out]\ns -a-> m.in", 1, 1, "'m.out' has none"),
        ("m[]\nm[]", 2, 1, "already declared on line 1"),
        ("m[in, in]", 1, 1, "must be distinct"),
        ("s@1 -a-> t@1", 1, 10, "already on node 's'"),
        ("e: s -a-> t\ne: s -b-> t", 2, 4, "already named 'e'"),
        ("e: s -a,b-> t", 1, 1, "must have one label"),
        ("?x -a-> t", 1, 1, "only occur in a rule"),
        ("s -?x-> t", 1, 1, "only occur in a rule"),
        ("s -a-> t * -1", 1, 12, "at least 0"),
        ("(" * 200 + "a" + ",)" * 200 + "[]", 1, 100, "at most 100 deep"),
    ],
)
def test_error_gives_line_column_and_cause(text, line, column, cause):
    with pytest.raises(NotationError) as raised:
        read_grammar_text(text)
    assert cause in raised.value.cause
    assert (raised.value.line, raised.value.column) == (line, column)


@given(st.text('st.@-a>,;[]()"*1:?%\n ', max_size=14))
def test_any_text_is_read_or_gets_a_located_error(text):
    try:
        network = read_grammar_text(text)
    except NotationError as error:
        assert 1 <= error.line <= text.count("\n") + 1
        assert "expected ," not in error.cause
    else:
        assert read_grammar_text(format_grammar(network)) == network
