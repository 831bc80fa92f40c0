import json
import math
import random
from collections import Counter
from itertools import islice

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netcat import (
    BadInput,
    Calibration,
    DistributionLearner,
    calibrate_threshold,
    canonical_form,
    detect_anomalies,
    from_networkx,
    learn,
    sample_patterns,
    score,
    scores,
    string_pattern,
    string_symbols,
)
from netcat.learning.distribution.config import DistributionConfig


def sample_sessions(count, seed):
    """Return sessions in which the requests have very different frequencies."""
    rng = random.Random(seed)
    requests = [
        rng.choices("abcdefg", [0.45**rank for rank in range(7)], k=rng.randint(1, 3)) for _ in range(count)
    ]
    return [string_pattern(["open", *symbols, "close"]) for symbols in requests]


@pytest.fixture(scope="module")
def distribution():
    return learn(sample_sessions(1000, 0), goal="distribution")


@given(st.lists(st.integers(0, 9), min_size=1, max_size=60), st.integers(1, 99))
def test_threshold_is_the_conformal_quantile(values, percentage):
    calibration = Calibration(tuple(sorted(Counter(values).items(), reverse=True)))
    rank = min(-(-(100 - percentage) * (len(values) + 1) // 100), len(values))
    assert calibration.compute_threshold(percentage / 100) == sorted(values)[rank - 1]


@pytest.mark.parametrize("goal", ["distribution", "language"])
def test_false_alarm_rate_holds_on_new_normal_patterns(distribution, goal):
    learnt = distribution if goal == "distribution" else learn(sample_sessions(1000, 0))
    calibration = calibrate_threshold(learnt)
    normal = sample_sessions(3000, 1)
    for rate in 0.05, 0.2:
        alarm_rate = sum(detect_anomalies(normal, learnt, calibration.compute_threshold(rate))) / len(normal)
        assert rate / 4 < alarm_rate < 1.5 * rate
    abnormal = [string_pattern(line.split()) for line in ("open a", "a close", "open x close")]
    assert detect_anomalies([*abnormal, string_pattern(["open", "a", "close"])], learnt) == [True] * 3 + [
        False
    ]
    assert calibrate_threshold(learnt, reversed(learnt.examples)) == calibration


@pytest.mark.parametrize("goal", ["distribution", "language"])
def test_held_out_example_does_not_support_itself(goal):
    learnt = learn(map(string_pattern, ["ab"] * 49 + ["ac"]), goal=goal)
    (greatest, count), _ = calibrate_threshold(learnt).surprises[:2]
    assert count == 1
    assert greatest > -score(string_pattern("ac"), learnt.multiplicities) + 0.5


@settings(max_examples=25)
@given(st.lists(st.text("abc", max_size=4), min_size=5, max_size=12))
def test_every_small_sample_is_calibrated(words):
    config = DistributionConfig(work_budget=1, initial_state_count=2)
    learnt = DistributionLearner(config=config).learn_grammar(map(string_pattern, words * 2))
    assert all(math.isfinite(surprise) for surprise, _ in calibrate_threshold(learnt).surprises)


def test_refit_equals_the_estimate_from_the_other_examples():
    kept, held_out = (list(map(string_pattern, ["abc"] * 30 + ["xy"] * count)) for count in (10, 50))
    weights = learn(kept + held_out, goal="distribution").refit_without(held_out)
    assert scores(kept, weights) == pytest.approx(
        scores(kept, learn(kept, goal="distribution").multiplicities)
    )
    with pytest.raises(BadInput, match="but one is new"):
        calibrate_threshold(learn(kept, goal="distribution"), [string_pattern("z")] * 5)


def test_calibration_survives_json_and_other_values_are_ignored():
    calibration = Calibration(((math.inf, 1), (2.5, 3)))
    assert Calibration.decode(json.loads(json.dumps(calibration.encode(), allow_nan=False))) == calibration
    for value in None, "yes", {"surprises": []}, {"surprises": [[1, 0]]}, {"surprises": [["x", 1]]}:
        assert Calibration.decode(value) is None


def test_invalid_arguments_are_named(distribution):
    with pytest.raises(BadInput, match="false_alarm_rate must be between 0 and 1, got 5"):
        Calibration(((1.0, 1),)).compute_threshold(5)
    with pytest.raises(BadInput, match="at least 5 patterns, got 2"):
        calibrate_threshold(distribution, sample_sessions(2, 0))
    with pytest.raises(BadInput, match="threshold must be a number"):
        detect_anomalies([], distribution.multiplicities)


def test_samples_of_strings_have_the_frequencies_of_the_examples():
    learnt = learn(map(string_pattern, ["abc"] * 30 + ["xy"] * 10), goal="distribution")
    counts = Counter("".join(string_symbols(pattern)) for pattern in islice(sample_patterns(learnt), 2000))
    assert counts.keys() == {"abc", "xy"}
    assert math.exp(score(string_pattern("abc"), learnt.unsmoothed)) == pytest.approx(0.75)
    smoothed_samples = islice(sample_patterns(learnt.multiplicities), 2000)
    assert len({tuple(string_symbols(pattern)) for pattern in smoothed_samples}) > 2


def test_samples_of_trees_come_from_the_examples():
    trees = [nx.DiGraph([(0, 1, {"label": "l"}), (0, 2, {"label": label})]) for label in "rs"]
    for tree in trees:
        nx.set_node_attributes(tree, {0: "root"}, "label")
    examples = list(map(from_networkx, trees))
    samples = islice(sample_patterns(learn(examples * 20, goal="distribution")), 200)
    assert set(map(canonical_form, samples)) == set(map(canonical_form, examples))
