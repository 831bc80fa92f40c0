"""The options of `learn`, the `Learner` protocol and `WakeDreamConfig`."""

import inspect
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netcat import (
    BadInput,
    DistributionLearner,
    Network,
    OnlineLearner,
    WakeDreamConfig,
    WakeDreamLearner,
    accepts,
    initial_grammar,
    learn,
    sample,
    strategies,
    string_pattern,
)

WORDS = [
    string_pattern(first + "c" * length + last) for first, last in ("ad", "be") for length in range(6)
] * 10


@pytest.mark.parametrize(
    ("learner", "options"),
    [
        (WakeDreamLearner(), {}),
        (OnlineLearner(max_rounds=3), {"method": "online", "rounds": 3}),
        (DistributionLearner(), {"goal": "distribution"}),
    ],
    ids=["wake-dream", "online", "distribution"],
)
def test_learner_is_picklable_and_agrees_with_learn(learner, options):
    intermediate_results = []
    restored_learner = pickle.loads(pickle.dumps(learner))
    result = restored_learner.learn_grammar(WORDS, seed=1, callback=intermediate_results.append)
    assert result.history == learn(WORDS, 1, **options).history
    assert all(accepts(WORDS, result.grammar))
    assert intermediate_results[-1].grammar == result.grammar
    assert {intermediate.kind for intermediate in [*intermediate_results, result]} == {"string"}


def test_callback_receives_every_prefix_of_the_history():
    intermediate_results = []
    steps = learn(WORDS, watch=intermediate_results.append).history.steps
    assert len(steps) >= 3
    assert [result.history.steps for result in intermediate_results] == [
        steps[:count] for count in range(len(steps) + 1)
    ]


@settings(max_examples=30)
@given(st.lists(strategies.patterns(), min_size=1, max_size=8), st.integers(1, 4))
def test_result_accepts_every_example_in_any_order(patterns, copy_count):
    result = learn(patterns * copy_count)
    assert all(accepts(patterns, result.grammar))
    assert result.outliers == ()
    assert learn(reversed(patterns * copy_count)).history == result.history


def test_tries_returns_the_smallest_grammar():
    examples = sample("staircases", 100, seed=1)
    expected = min(learn(examples, seed).grammar.node_count for seed in (0, 1))
    assert learn(examples, tries=2).grammar.node_count == expected


@pytest.mark.parametrize("value", [0, 0.1, None])
@pytest.mark.parametrize("options", [{}, {"method": "online"}, {"goal": "distribution"}])
def test_misspelt_option_is_rejected_whatever_its_value(options, value):
    with pytest.raises(TypeError, match="'outlier'"):
        learn(WORDS, outlier=value, **options)


def test_signature_of_learn_can_be_inspected():
    assert {"kind", "halting", "rounds", "parameters"} < set(inspect.signature(learn).parameters)


@pytest.mark.parametrize(
    ("examples", "options", "message"),
    [
        ([], {}, "no examples"),
        ([initial_grammar([2])], {}, "example 1 is not a pattern"),
        (Network(), {}, "a list of patterns"),
        (["text"], {}, "example 1 is not a pattern.*got str"),
        (WORDS, {"outliers": 2}, "outliers must be a fraction between 0 and 0.5, got 2"),
        (WORDS, {"outliers": "0.1"}, "outliers must be a fraction"),
        (WORDS, {"outliers": float("nan")}, "outliers must be a fraction"),
        (WORDS, {"tries": 0}, "tries must be a positive integer, got 0"),
        (WORDS, {"seed": 1.5}, "seed must be an integer, got 1.5"),
        (WORDS, {"method": "other"}, "method must be one of 'wake-dream', 'online', got 'other'"),
        (WORDS, {"goal": "other"}, "goal must be one of"),
        (WORDS, {"kind": "drawing"}, "kind must be one of 'grid', 'string'"),
        (WORDS, {"start": "grammar.json"}, "start must be a Network"),
        (WORDS, {"method": "online", "outliers": 0.1}, "'outliers'"),
        (WORDS, {"method": "online", "goal": "distribution"}, "requires the goal 'language'"),
        (WORDS, {"goal": "distribution", "tries": 2}, "'tries'"),
        (WORDS, {"goal": "distribution", "start": Network()}, "'start'"),
        (WORDS, {"rounds": 3}, "'rounds'"),
        (WORDS, {"rounds": 0}, "'rounds'"),
    ],
)
def test_invalid_argument_is_named(examples, options, message):
    with pytest.raises(BadInput, match=message):
        learn(examples, **options)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("evidence_threshold", 0),
        ("evidence_per_added_node", float("nan")),
        ("working_dream_count", 2.5),
        ("search_penalty_limits", ()),
        ("search_penalty_limits", (-1,)),
        ("min_box_side", 49),
    ],
)
def test_invalid_config_field_is_named(field, value):
    with pytest.raises(BadInput, match=f"{field} must be"):
        WakeDreamConfig(**{field: value})


def test_evidence_threshold_decides_whether_a_rule_is_learnt():
    """The 100 words with an inner loop give at most 100 nats."""
    crossed_word = string_pattern("accce")
    for threshold, expected in (6, False), (200, True):
        learner = WakeDreamLearner(config=WakeDreamConfig(evidence_threshold=threshold))
        assert accepts([crossed_word], learner.learn_grammar(WORDS).grammar) == [expected]


@pytest.mark.parametrize("options", [{}, {"method": "online"}, {"goal": "distribution"}, {"tries": 2}])
def test_expired_time_limit_returns_an_early_grammar_that_accepts_the_examples(options):
    result = learn(WORDS, time_limit=0, **options)
    assert all(accepts(WORDS, result.grammar))
    assert (result.examples, result.outliers) == (tuple(WORDS), ())
    if "goal" not in options:  # the distribution learner has a single candidate here
        assert result.is_timed_out
        assert len(result.history) < len(learn(WORDS, **options).history)


def test_time_limit_that_is_not_reached_changes_nothing():
    result = learn(WORDS, time_limit=1e6)
    assert result == learn(WORDS)
    assert not result.is_timed_out


@pytest.mark.parametrize("value", [-1, float("nan"), "10"])
def test_invalid_time_limit_is_named(value):
    with pytest.raises(BadInput, match="time_limit must be a non-negative number of seconds"):
        learn(WORDS, time_limit=value)
