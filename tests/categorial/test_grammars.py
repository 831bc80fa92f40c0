import pickle
from collections import Counter
from itertools import islice, product
from math import comb

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netcat import Homomorphism, Network
from netcat.categorial import (
    Automaton,
    Call,
    Grammar,
    S,
    Structure,
    Substitution,
    Variable,
    as_derivation,
    as_network,
    as_parse,
    automaton,
    category,
    language_size,
    rank,
    structure,
)
from netcat.categorial.ranking import count_derivations
from netcat.core.errors import BadInput, OutOfBudget, TooLarge, UnknownName
from tests.categorial import oracles
from tests.language.cases import count_outcomes

PAPER_GRAMMAR = Grammar({"John": "S/IV", "runs": "IV", "a": "(S/IV)/CN", "man": "CN"})
NEGATION_GRAMMAR = Grammar({"p": "S", "not": "S/S"})
SENTENCES = [words for length in range(1, 5) for words in product("abc", repeat=length)]
CATEGORIES = [
    "S", "N", "S/N", "N\\S", "S/S", "S\\S", "N/N", "(N\\S)/N", "S/(N\\S)", "(S\\S)/S", "N/S", "S/(S/N)",
]  # fmt: skip
CATEGORY_LISTS = st.lists(st.sampled_from(CATEGORIES), min_size=1, max_size=4, unique=True)
GRAMMARS = st.fixed_dictionaries(dict.fromkeys("abc", CATEGORY_LISTS)).map(Grammar)


@pytest.mark.parametrize("text", ["S", "x12", "(N\\S)/N", "N\\(S/x1)", "(S|1|e)/NP[sg]", "S|2|(S|1|e)"])
def test_category_round_trips_through_text(text):
    assert str(category(text)) == text


def test_repeated_slash_needs_no_brackets():
    assert category(" A / B/C") == category("(A/B)/C")
    assert category("C\\B\\A") == category("C\\(B\\A)")


@pytest.mark.parametrize(
    "text", ["", "S/", "/S", "(S", "S)", "S)(S", "S)/(S", "()", "S N", "N\\S/N", "S|e", "S/<", 7]
)
def test_malformed_category_error_names_the_word(text):
    with pytest.raises(BadInput, match="'runs' has a malformed category"):
        Grammar({"runs": text})


@pytest.mark.parametrize("text", ["(" * 10**5 + "S" + ")" * 10**5, "S" + "/S" * 10**4], ids=["()", "/"])
def test_category_raises_above_the_depth_limit(text):
    with pytest.raises(TooLarge):
        category(text)


@pytest.mark.parametrize("shape", ["", "ww", "/w", "w/w", "xww", "/www"])
def test_structure_rejects_a_shape_that_is_not_a_tree(shape):
    with pytest.raises(BadInput):
        Structure(("a",) * shape.count("w"), shape)


def test_values_are_hashable_and_picklable():
    values = [
        PAPER_GRAMMAR,
        PAPER_GRAMMAR.parse("a man runs"),
        automaton(PAPER_GRAMMAR),
        Substitution({Variable(1): category("S/N")}),
    ]
    assert set(pickle.loads(pickle.dumps(values))) == set(values)


@settings(max_examples=15)
@given(GRAMMARS)
def test_parser_agrees_with_enumerating_structures(grammar):
    derivation_counts = {}
    for words in SENTENCES:
        expected = Counter()
        for tree in oracles.enumerate_structures(words):
            expected[structure(tree)] = oracles.list_root_categories(tree, grammar).count(S)
        derivations = list(grammar.derivations(words))
        assert Counter(derivation.structure for derivation in derivations) == expected
        assert len(set(derivations)) == len(derivations) == grammar.count(words)
        assert grammar.accepts(words) == bool(derivations)
        derivation_counts[words] = len(derivations)
    language = [words for words in SENTENCES if derivation_counts[words]]
    grammar_automaton = automaton(grammar)
    assert grammar_automaton.language(4) == language
    assert all(
        grammar_automaton.accepts(words) == (words in language) for words in SENTENCES if len(words) < 4
    )
    assert language_size(grammar, 4) == len(language)
    assert count_derivations(grammar, 4) == sum(derivation_counts.values())


def test_argument_with_the_wrong_direction_is_rejected():
    assert not Grammar({"f": "S/(S/N)", "g": "N\\S"}).accepts("f g")


def test_derivations_are_counted_without_enumeration():
    grammar = Grammar({"p": "S", "and": "(S\\S)/S"})
    sentence = " and ".join("p" * 41)
    assert grammar.count(sentence) == comb(80, 40) // 41
    assert len(set(islice(grammar.derivations(sentence), 5))) == 5


def test_derivation_depth_is_unlimited():
    derivation = NEGATION_GRAMMAR.parse(["not"] * 3000 + ["p"])
    assert structure(str(derivation.structure)) == derivation.structure
    assert as_derivation(as_parse(derivation, NEGATION_GRAMMAR)) == derivation


def test_unknown_word_error_suggests_a_known_word():
    with pytest.raises(UnknownName, match=r"'john' is not in the lexicon; did you mean 'John'"):
        PAPER_GRAMMAR.parse("john runs")
    assert not PAPER_GRAMMAR.accepts("")


def test_simplified_automaton_matches_figure_1():
    assert len(automaton(PAPER_GRAMMAR).transitions) == 12
    assert str(automaton(PAPER_GRAMMAR).simplify()).splitlines() == [
        "CN -man-> F", "IV -runs-> F", "S -[S/IV]-> IV", "S/IV -John-> F", "S/IV -a-> CN",
    ]  # fmt: skip


def test_automaton_of_no_grammar_has_a_language_but_no_derivations():
    recursive_automaton = Automaton(
        [("S", Call("A"), "F"), ("A", Call("F"), "F"), ("F", "a", "F"), ("S", Call("S"), "S")]
    )
    assert recursive_automaton.language(2) == [(), ("a",), ("a", "a")]
    with pytest.raises(BadInput, match="neither a word nor an application"):
        recursive_automaton.derivations("a")


def test_automaton_accepts_exactly_the_sentences_that_it_lists():
    sentences = [words for length in range(5) for words in product("ab", repeat=length)]
    states = st.sampled_from("SFAB")
    labels = st.sampled_from("ab") | states.map(Call)

    def check(transitions):
        recursive_automaton = Automaton(transitions)
        language = recursive_automaton.language(4)
        assert list(filter(recursive_automaton.accepts, sentences)) == language
        return len(language)

    transition_lists = st.lists(st.tuples(states, labels, states), min_size=7, max_size=7, unique=True)
    language_sizes = count_outcomes(check, transition_lists, example_count=150)
    assert 300 < sum(language_sizes.elements()) < 3000


def test_automaton_accepts_a_long_sentence():
    assert automaton(NEGATION_GRAMMAR).accepts("not " * 5000 + "p")
    assert not automaton(NEGATION_GRAMMAR).accepts("not " * 5000)


def test_rank_counts_derivations_when_budget_is_exceeded(caplog):
    grammar = oracles.build_lexicon(oracles.ENGLISH)
    with pytest.raises(OutOfBudget):
        language_size(grammar, 30, budget=1000)
    assert rank([grammar], 30, budget=1000) == [(count_derivations(grammar, 30), grammar)]
    assert "count derivations" in caplog.text


def test_ring_without_a_root_is_a_pattern_but_not_a_derivation():
    network = as_network(NEGATION_GRAMMAR)
    nodes = {
        node: hooks for node, hooks in network.nodes.items() if node not in [("word", "p"), ("root", "S")]
    }
    edges = {name: edge for name, edge in network.edges.items() if edge[2] not in ("p", "root")}
    ring = Network(nodes, edges)
    assert ring.is_pattern
    with pytest.raises(BadInput, match="one root"):
        as_derivation(Homomorphism(ring, network, edges={edge: edge for edge in edges}))
