import pickle
import random
from collections import Counter
from itertools import combinations, islice, product

import pytest
import sympy
from hypothesis import given, settings

from netcat import (
    Automaton,
    Language,
    compute_minimisation,
    from_automaton,
    merge,
    string_pattern,
    string_symbols,
    to_automaton,
)
from netcat.core.errors import BadInput, OutOfBudget, TooLarge
from tests.algebra.cases import build_rings
from tests.language.cases import RANDOMS, assert_series, count_outcomes

MAX_LENGTH = 5
WORDS = ["".join(word) for length in range(MAX_LENGTH + 1) for word in product("abc", repeat=length)]
Z = sympy.Symbol("z")


def generate_automaton(rng):
    states = range(rng.randint(1, 4))
    alphabet = rng.choice(["ab", "ab", "bc"])
    transitions = [triple for triple in product(states, alphabet, states) if rng.random() < 1.3 / len(states)]
    initial = rng.sample(states, min(rng.randint(1, 2), len(states)))
    return Automaton(transitions, initial, [state for state in states if rng.random() < 0.6])


AUTOMATA = RANDOMS.map(generate_automaton)


def build_language(automaton, **options):
    return Language(from_automaton(automaton), "string", **options)


def list_words(automaton):
    return set(filter(automaton.accepts, WORDS))


def format_word(pattern):
    return "".join(string_symbols(pattern))


def assert_members(language, expected):
    verdicts = [word in expected for word in WORDS]
    assert language.check_membership(WORDS) == verdicts
    assert Language(language.grammar, "string").check_membership(map(list, WORDS)) == verdicts


def build_nth_from_last(position):
    """Return the automaton of the words with an a at `position` from the end. Its DFA is exponential."""
    transitions = [(0, "a", 0), (0, "b", 0), (0, "a", 1)]
    transitions += [(state, symbol, state + 1) for state in range(1, position) for symbol in "ab"]
    return Automaton(transitions, [0], [position])


@settings(max_examples=40)
@given(AUTOMATA, AUTOMATA)
def test_operations_agree_with_sets_of_words(left_automaton, right_automaton):
    left, right = build_language(left_automaton), build_language(right_automaton)
    left_words, right_words = list_words(left_automaton), list_words(right_automaton)
    assert_members(left & right, left_words & right_words)
    assert_members(left | right, left_words | right_words)
    assert_members(left - right, left_words - right_words)
    assert_members(left ^ right, left_words ^ right_words)
    assert_members(left + right, {prefix + suffix for prefix in left_words for suffix in right_words})
    assert_members(left.build_reversal(), {word[::-1] for word in left_words})
    assert_members(left.build_complement("ca"), {word for word in WORDS if "b" not in word} - left_words)
    closure = {""}
    for word in WORDS:
        if any(word[:cut] in closure and word[cut:] in left_words for cut in range(len(word))):
            closure.add(word)
    assert_members(left.build_closure(), closure)


def test_counterexample_is_a_shortest_word():
    def check(left_automaton, right_automaton):
        left, right = build_language(left_automaton), build_language(right_automaton)
        assert left == build_language(left_automaton.minimal())
        assert (left == right) == (left_automaton.minimal() == right_automaton.minimal())
        pattern = left.find_counterexample(right)
        assert (left <= right) == (right >= left) == (pattern is None) == (not left - right)
        assert (left < right) == (pattern is None and left != right)
        lengths = [len(word) for word in list_words(left_automaton) - list_words(right_automaton)]
        if pattern is None:
            assert not lengths
            return None
        word = format_word(pattern)
        assert left_automaton.accepts(word) and not right_automaton.accepts(word)
        assert len(word) == min(lengths, default=len(word))
        return min(len(word), 2)

    outcomes = count_outcomes(check, AUTOMATA, AUTOMATA, example_count=100)
    assert all(outcomes[length] > 5 for length in (None, 0, 1, 2))


@settings(max_examples=30)
@given(AUTOMATA)
def test_members_by_size_agree_with_brute_force(automaton):
    language = build_language(automaton)
    words = list_words(automaton)
    counts = [sum(len(word) == size for word in words) for size in range(MAX_LENGTH + 1)]
    assert [language.count_members(size) for size in range(MAX_LENGTH + 1)] == counts
    members = [
        format_word(member) for size in range(MAX_LENGTH + 1) for member in language.enumerate_members(size)
    ]
    assert sorted(members) == sorted(words)
    assert_series(
        language.compute_generating_function(), [language.count_members(size) for size in range(40)]
    )
    # An infinite language of an automaton with at most 4 states has a word of 4 to 7 symbols.
    assert language.is_finite() == (not any(language.count_members(size) for size in range(4, 8)))
    smallest = language.find_smallest_member()
    assert (smallest and smallest.edge_count) == min(map(len, words), default=None)


def test_fibonacci_language_is_counted_exactly():
    language = build_language(Automaton([(0, "a", 0), (0, "b", 1), (1, "a", 0)], [0], [0, 1]))
    assert language.count_members(1000) == sympy.fibonacci(1002)
    assert language.compute_generating_function() == (1 + Z) / (1 - Z - Z**2)
    assert format_word(next(language.enumerate_members(1000))) == "a" * 1000


def test_generating_function_with_coefficients_above_64_bits():
    transitions = [(state, symbol, (state + 1) % 30) for state in range(30) for symbol in range(10)]
    language = build_language(Automaton(transitions, [0], [0]))
    assert language.compute_generating_function() == 1 / (1 - 10**30 * Z**30)


def test_samples_are_uniform_over_words_although_paths_are_not():
    contains_a = Automaton([(0, "a", 0), (0, "b", 0), (0, "a", 1), (1, "a", 1), (1, "b", 1)], [0], [1])
    language = build_language(contains_a)
    samples = language.sample_members(3, 1400, seed=1)
    frequencies = Counter(map(format_word, samples))
    assert len(frequencies) == 7 and all(150 < frequency < 250 for frequency in frequencies.values())
    assert samples[:20] == language.sample_members(3, 20, seed=1) != language.sample_members(3, 20, seed=2)


def test_exponential_determinisation_is_avoided_where_possible():
    language = build_language(build_nth_from_last(40), budget=100_000)
    assert language == build_language(build_nth_from_last(40), budget=100_000)
    assert Language(language.grammar, "acyclic") <= Language(language.grammar, "acyclic")
    assert language.check_membership(["a" * 9000, "a" * 9000 + "b" * 40]) == [True, False]
    assert language.count_members(100) == 2**99
    assert all(format_word(member)[-40] == "a" for member in language.sample_members(100, 5))
    assert all(member in language for member in islice(language.enumerate_members(41), 40))
    with pytest.raises(OutOfBudget, match="the complement exceeded its budget of 100,000 steps"):
        language.build_complement("ab")


def test_membership_of_patterns_and_sequences():
    language = build_language(Automaton([(0, "H", 0), (0, "open", 0), (0, "😀", 0)], [0], [0]))
    items = [string_pattern("HH"), build_rings(2), ["open", "H"], "open", "H😀", "", ("close",), "\ud800"]
    assert language.check_membership(items) == [True, False, True, False, True, True, False, False]
    assert language.check_membership(["H😀", "\ud800", "\U0010ffff"]) == [True, False, False]
    assert language.check_membership([]) == []


def test_language_is_picklable_and_converts_to_an_automaton():
    automaton = build_nth_from_last(2)
    language = build_language(automaton) & build_language(automaton)
    assert pickle.loads(pickle.dumps(language)) == language
    assert to_automaton(language).minimal() == automaton.minimal()


@pytest.mark.parametrize(
    ("operation", "message"),
    [
        (lambda language: Language(language.grammar, "strings"), "domain must be one of .* got 'strings'"),
        (lambda language: language <= Language(language.grammar), "same domain, got 'string' and 'all'"),
        (lambda language: Language(language.grammar).sample_members(2, 1), "requires the domain 'string' or"),
        (
            lambda language: Language(language.grammar, "tree").build_closure(),
            "requires the domain 'string',",
        ),
        (lambda language: language.count_members(-1), "size must be a non-negative integer, got -1"),
        (lambda language: language.enumerate_members(2.5), "size must be a non-negative integer, got 2.5"),
        (lambda language: language.sample_members(1, 1), "has none of size 1"),
        (lambda language: language.check_membership("ab"), "items must be a collection, got str"),
        (lambda language: language.check_membership([3]), "items must be patterns or sequences"),
        (lambda language: language.find_counterexample(language.grammar), "other must be a Language"),
    ],
)
def test_invalid_argument_raises(operation, message):
    with pytest.raises(BadInput, match=message):
        operation(build_language(build_nth_from_last(2)))


def test_size_above_the_limit_raises():
    with pytest.raises(TooLarge, match="size must be at most 100,000"):
        build_language(build_nth_from_last(2)).count_members(10**9)


def test_constructions_that_outgrow_their_initial_capacity():
    language = build_language(build_nth_from_last(11))
    assert len(to_automaton(language).minimal().transitions) == 2 * 2**11
    assert language.build_complement("ab").count_members(20) == 2**19
    cycles = [Automaton([(i, "a", (i + 1) % length) for i in range(length)], [0], [1]) for length in (61, 67)]
    intersection = build_language(cycles[0]) & build_language(cycles[1])
    assert intersection.grammar.node_count == 2 + 61 * 67
    assert intersection.check_membership(["a" * 4088, "a" * 4087, "a" * 62]) == [True, False, False]


def test_membership_with_many_transitions_from_one_state():
    language = build_language(Automaton([(0, symbol, 0) for symbol in range(0, 100, 2)], [0], [0]))
    assert language.check_membership([[symbol, 4] for symbol in range(100)]) == [True, False] * 50


@given(AUTOMATA)
def test_every_merge_of_a_minimised_grammar_adds_a_string(automaton):
    for source in automaton, automaton.deterministic():
        language = build_language(source)
        arrow, is_minimal = compute_minimisation(language)
        assert is_minimal and Language(arrow.cod, "string") == language
        entry_hooks = {second for _, second, _ in arrow.cod.edges.values()}
        hooks_by_node = {
            node: sorted(hooks, key=entry_hooks.__contains__) for node, hooks in arrow.cod.nodes.items()
        }
        for left, right in combinations([node for node in hooks_by_node if len(hooks_by_node[node]) == 2], 2):
            merged = merge(arrow.cod, left, right, dict(zip(hooks_by_node[left], hooks_by_node[right]))).cod
            assert Language(merged, "string") != language


def test_deterministic_grammar_is_minimised_without_testing_merges():
    rng = random.Random(0)
    transitions = [(state, symbol, rng.randrange(1000)) for state in range(1000) for symbol in "ab"]
    language = build_language(Automaton(transitions, [0], range(500)))
    assert compute_minimisation(language, budget=0).is_minimal
