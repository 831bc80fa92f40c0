"""The wake-dream learner on strings."""

import random

import pytest

from netcat import Automaton, Examples, accepts, learn, parse, sample, string_pattern, to_automaton
from netcat.learning.spaces.selection import select_instance_space
from tests.strings import TOMITA, sample_random_walks, sample_uniform_strings


def learn_minimal_automaton(words):
    return to_automaton(learn(map(string_pattern, words)).grammar).minimal()


def generate_trace(rng):
    calls = ["open"]
    for block in rng.choices("ab", k=rng.randint(1, 4)):
        calls += [f"begin {block}", *rng.choices("stuvwxy", k=rng.randint(1, 5)), f"end {block}"]
    return [*calls, "close"]


@pytest.mark.parametrize("number", TOMITA)
def test_tomita_language_is_learnt_exactly(number):
    rng = random.Random(number)
    if number % 2:
        words = sample_random_walks(TOMITA[number], 2000, rng, stop_probability=0.4)
    else:
        words = sample_uniform_strings(TOMITA[number], 2000, rng)
    assert learn_minimal_automaton(words) == TOMITA[number].minimal()


def test_weighted_count_of_three_symbols_is_learnt():
    transitions = [
        (state, symbol, (state + weight) % 3) for state in range(3) for weight, symbol in enumerate("abc")
    ]
    language = Automaton(transitions, [0], [1])
    words = sample_uniform_strings(language, 2000, random.Random(0), max_length=10)
    assert learn_minimal_automaton(words) == language.minimal()


def test_loop_is_counted_modulo_three():
    rng = random.Random(0)
    grammar = learn(string_pattern("a" + "bbb" * rng.randint(0, 8) + "c") for _ in range(200)).grammar
    lengths = [length for length in range(40) if parse(string_pattern("a" + "b" * length + "c"), grammar)]
    assert lengths == list(range(0, 40, 3))


def test_drawings_get_no_automaton_splits():
    staircases = sample("staircases", 20)
    grammar = learn(staircases).history.initial
    examples = Examples.build_from_parses([parse(pattern, grammar) for pattern in staircases])
    assert list(select_instance_space(staircases).propose_refinements(examples)) == []


@pytest.mark.parametrize("number", [3, 5])
def test_truncation_of_the_sample_is_not_learnt(number):
    words = sample_uniform_strings(TOMITA[number], 2000, random.Random(2), max_length=10)
    assert learn_minimal_automaton(words) == TOMITA[number].minimal()


def test_length_constraint_of_the_language_is_learnt():
    even_lengths = Automaton([(0, "a", 1), (1, "a", 0)], [0], [0])
    words = sample_uniform_strings(even_lengths, 300, random.Random(0))
    assert learn_minimal_automaton(words) == even_lengths.minimal()


def test_agreement_across_many_symbols_is_learnt():
    rng = random.Random(0)
    grammar = learn(string_pattern(generate_trace(rng)) for _ in range(1000)).grammar
    valid_traces = [generate_trace(rng) for _ in range(50)]
    opposite_end = {"end a": "end b", "end b": "end a"}
    invalid_traces = [[*calls[:-2], opposite_end[calls[-2]], "close"] for calls in valid_traces]
    assert accepts(map(string_pattern, valid_traces + invalid_traces), grammar) == [True] * 50 + [False] * 50


def test_small_sample_over_many_symbols_generalises():
    rng = random.Random(0)
    grammar = learn(string_pattern(generate_trace(rng)) for _ in range(60)).grammar
    assert sum(accepts([string_pattern(generate_trace(rng)) for _ in range(100)], grammar)) >= 80
