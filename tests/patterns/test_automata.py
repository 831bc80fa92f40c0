import pickle
import re

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netcat import Automaton, accepts, from_automaton, strategies, string_pattern, to_automaton
from netcat.core.errors import BadInput, TooLarge
from tests.oracles import enumerate_homomorphisms_by_brute_force
from tests.strings import TOMITA, enumerate_words

WORDS = enumerate_words("ab", 5)
WORD_PATTERNS = [string_pattern(word) for word in WORDS]


@st.composite
def generate_automaton_parts(draw, symbols=("a", "b")):
    states = st.integers(0, draw(st.integers(0, 4)))
    transitions = draw(st.lists(st.tuples(states, st.sampled_from(symbols), states), max_size=12))
    return transitions, draw(st.lists(states, max_size=2)), draw(st.lists(states, max_size=3))


AUTOMATA = generate_automaton_parts().map(lambda parts: Automaton(*parts))


@settings(max_examples=150)
@given(AUTOMATA)
def test_grammar_accepts_what_its_automaton_accepts(automaton):
    grammar = from_automaton(automaton)
    assert accepts(WORD_PATTERNS, grammar) == [automaton.accepts(word) for word in WORDS]
    assert to_automaton(grammar).minimal() == automaton.minimal()


@given(strategies.networks(max_nodes=4))
def test_automaton_accepts_the_strings_of_any_grammar(grammar):
    automaton = to_automaton(grammar)
    for word in enumerate_words("ab", 3):
        expected = any(enumerate_homomorphisms_by_brute_force(string_pattern(word), grammar))
        assert automaton.accepts(word) == expected


@given(AUTOMATA)
def test_minimal_automaton_has_one_state_for_each_residual(automaton):
    minimal = automaton.minimal()
    states = minimal.initial | {target for _, _, target in minimal.transitions}
    residuals = {
        tuple(map(Automaton(minimal.transitions, [state], minimal.final).accepts, WORDS)) for state in states
    }
    assert len(residuals) == len(states)
    assert all(map(any, residuals))
    assert list(map(minimal.accepts, WORDS)) == list(map(automaton.accepts, WORDS))


def test_determinisation_raises_above_max_state_count():
    counter = [(state, symbol, state + 1) for state in range(1, 9) for symbol in "ab"]
    automaton = Automaton([(0, "a", 0), (0, "b", 0), (0, "a", 1), *counter], [0], [9])
    with pytest.raises(TooLarge, match="more than 100 states"):
        automaton.minimal(max_state_count=100)


@given(generate_automaton_parts(symbols=("a", "b", "")))
def test_epsilon_transitions_agree_with_reachability_in_the_product_graph(parts):
    transitions, initial, final = parts
    automaton = Automaton(transitions, initial, final)
    for word in enumerate_words("ab", 3):
        graph = nx.DiGraph()
        graph.add_nodes_from(["source", "sink"])
        graph.add_edges_from(("source", (state, 0)) for state in initial)
        graph.add_edges_from(((state, len(word)), "sink") for state in final)
        graph.add_edges_from(
            ((source, offset), (target, offset + len(symbol)))
            for source, symbol, target in transitions
            for offset in range(len(word) + 1)
            if "".join(word).startswith(symbol, offset)
        )
        assert automaton.accepts(word) == nx.has_path(graph, "source", "sink")
    assert "" not in from_automaton(automaton).labels


def test_empty_token_of_a_grammar_stays_a_symbol():
    tokens = ["a", "", "b"]
    automaton = pickle.loads(pickle.dumps(to_automaton(string_pattern(tokens)))).minimal()
    assert automaton.accepts(tokens)
    assert not automaton.accepts("ab")
    assert accepts([string_pattern(tokens), string_pattern("ab")], from_automaton(automaton)) == [True, False]


@pytest.mark.parametrize(
    ("start", "end"),
    [("q0", "q1"), (0, 1), ((0, 0), (0, 1)), (frozenset([0]), frozenset([0, 1])), ("", "a"), (b"p", b"q")],
)
def test_single_state_need_not_be_in_a_collection(start, end):
    transitions = [(start, "a", end)]
    assert Automaton(transitions, start, end) == Automaton(transitions, [start], [end])


@pytest.mark.parametrize("collection_type", [tuple, frozenset, set, list, iter])
def test_collection_of_states_is_read_item_by_item(collection_type):
    automaton = Automaton([("p", "a", "q")], collection_type(["p", "q"]), collection_type([]))
    assert (automaton.initial, automaton.final) == ({"p", "q"}, set())


def test_state_without_transitions_can_be_initial_and_final():
    assert Automaton([], "q0", "q0").initial == {"q0"}


@pytest.mark.parametrize(
    ("transitions", "initial", "message"),
    [
        ([("A", "a", "B")], "AB", "initial could be one state or a collection"),
        ([(0, "a", 1), (1, "a", (0, 1))], (0, 1), "initial could be one state or a collection"),
        ([(0, "a", 1)], [[0]], "initial must contain hashable states"),
        ([(0, 1)], [0], "transitions must be hashable triples"),
    ],
)
def test_ambiguous_or_invalid_arguments_raise(transitions, initial, message):
    with pytest.raises(BadInput, match=message):
        Automaton(transitions, initial, [])


TOMITA_DEFINITIONS = {
    1: lambda word: "0" not in word,
    2: lambda word: re.fullmatch("(10)*", word),
    3: lambda word: not re.search("(?<!1)1(11)*(?!1)(.*1)?0(00)*(?!0)", word),
    4: lambda word: "000" not in word,
    5: lambda word: word.count("0") % 2 == word.count("1") % 2 == 0,
    6: lambda word: (word.count("0") - word.count("1")) % 3 == 0,
    7: lambda word: re.fullmatch("0*1*0*1*", word),
}


@pytest.mark.parametrize("number", TOMITA_DEFINITIONS)
def test_tomita_automaton_matches_its_definition(number):
    for word in enumerate_words("01", 9):
        assert TOMITA[number].accepts(word) == bool(TOMITA_DEFINITIONS[number](word))
