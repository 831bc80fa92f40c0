"""With `outliers`, damaged examples are excluded and the others give the grammar that they give alone."""

import random
import re
from functools import cache
from pathlib import Path

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netcat import (
    accepts,
    compare,
    from_networkx,
    grid_edges,
    grid_pattern,
    initial_grammar,
    learn,
    read_patterns,
    sample,
    strategies,
    string_pattern,
    string_symbols,
    to_automaton,
)
from netcat.learning.config import DEFAULT_CONFIG
from netcat.learning.dreaming.refinement_search import OutlierAllowance
from netcat.learning.wake_dream.corpus import build_corpus
from netcat.learning.wake_dream.local_features import extract_feature_classes
from netcat.learning.wake_dream.outliers import find_local_outliers
from netcat.patterns.populations import POPULATIONS as PAPER_POPULATIONS
from tests.graphs import build_cycle_chain, shuffle_graph
from tests.learning.cached_results import learn_population
from tests.learning.process_models import MODELS, build_automaton, sample_traces
from tests.planted import PLANTED_GRAMMARS, sample_planted_pattern
from tests.populations import POPULATIONS, trace_path
from tests.strings import TOMITA, sample_random_walks, sample_uniform_strings

EXAMPLES_DIRECTORY = Path(__file__).parents[2] / "docs" / "examples"
PROTOCOL = re.compile("connect (refused connect )*(query |begin ((query|write) )+(commit|rollback) )+close")


def read_client_traces():
    return read_patterns(EXAMPLES_DIRECTORY / "clients.traces")


def count_local_outliers(patterns):
    corpus = build_corpus(patterns, None, DEFAULT_CONFIG)
    allowance = OutlierAllowance(total=len(patterns) // 5)
    return corpus.weights[
        find_local_outliers(corpus.batch, corpus.weights, allowance, corpus.space.noise_model)
    ].sum()


@cache
def learn_clean_examples(examples):
    return learn(examples)


def assert_only_appended_examples_are_excluded(clean_examples, damaged_examples, fraction=0.1):
    result = learn([*clean_examples, *damaged_examples], outliers=fraction)
    assert result.outliers == tuple(range(len(clean_examples), len(result.examples)))
    assert result.history == learn_clean_examples(tuple(clean_examples)).history


@pytest.mark.parametrize("fraction", [0.1, 0.5])
def test_clean_traces_give_the_same_history(fraction):
    assert_only_appended_examples_are_excluded(read_client_traces(), [], fraction)


def test_clean_graphs_give_the_same_history():
    assert_only_appended_examples_are_excluded(read_patterns(EXAMPLES_DIRECTORY / "networks.jsonl"), [])


def test_rare_valid_branch_is_kept():
    traces = read_client_traces()
    timeouts = [string_pattern([*string_symbols(trace)[:-1], "timeout"]) for trace in traces[:5]]
    assert_only_appended_examples_are_excluded(traces + timeouts, [])


@pytest.mark.parametrize("count", [30, 100])
def test_clean_samples_have_no_local_outliers(count):
    rng = random.Random(count)
    samples = {name: sample(name, count, seed=count) for name in PAPER_POPULATIONS}
    for name, population in POPULATIONS.items():
        samples[name] = [population.draw(rng) for _ in range(count)]
    for number, automaton in TOMITA.items():
        samples[number] = list(map(string_pattern, sample_uniform_strings(automaton, count, rng)))
    for name in PLANTED_GRAMMARS:
        samples[name] = [sample_planted_pattern(rng, name, count == 30) for _ in range(count)]
    assert [name for name, patterns in samples.items() if count_local_outliers(patterns)] == []


def test_invalid_traces_are_excluded():
    invalid_traces = [
        "connect begin write query close",
        "connect query write close",
        "connect query panic query close",
        "begin write commit close",
    ]
    assert not any(map(PROTOCOL.fullmatch, invalid_traces))
    damaged_examples = [string_pattern(trace.split()) for trace in invalid_traces]
    assert_only_appended_examples_are_excluded(read_client_traces(), damaged_examples)


@pytest.mark.parametrize("name", ["staircases", "tessellations"])
def test_damaged_drawings_are_excluded_and_reported(name):
    rng = random.Random(6)
    examples = sample(name, 200, seed=6)
    damaged_indices = sorted(rng.sample(range(200), 10))
    for index in damaged_indices:
        toggled_edge = (*rng.choice(list(examples[index].nodes)), rng.choice("HV"))
        examples[index] = grid_pattern(set(grid_edges(examples[index])) ^ {toggled_edge})
    result = learn(examples, outliers=0.1)
    assert list(result.outliers) == damaged_indices
    assert compare(result.grammar, learn_population(name).grammar, 12, 12) is None


@pytest.mark.parametrize("outlier_count", [1, 3])
def test_violations_of_a_long_range_rule_are_excluded(outlier_count):
    rng = random.Random(0)
    dumbbells = [POPULATIONS["dumbbells"].draw(rng) for _ in range(200)]
    mismatched = [
        grid_pattern(trace_path(0, 0, "D" + "R" * (3 + index) + "D")) for index in range(outlier_count)
    ]
    assert_only_appended_examples_are_excluded(dumbbells, mismatched)


def test_valid_path_that_is_rare_in_an_unfinished_grammar_is_kept():
    words = sample_random_walks(TOMITA[3], 1000, random.Random(3))
    assert learn(map(string_pattern, words), outliers=0.1).outliers == ()


def test_noisy_concurrent_log_gives_the_exact_process():
    model = MODELS["nested concurrency"]
    traces = sample_traces(model, 600)
    rng = random.Random(0)
    for trace in traces[:24]:
        event = trace.pop(rng.randrange(len(trace)))
        if rng.random() < 0.5:
            trace.insert(rng.randrange(len(trace)), event)
    automaton = build_automaton(model)
    result = learn(map(string_pattern, traces), outliers=0.1)
    assert list(result.outliers) == [
        index for index, trace in enumerate(traces) if not automaton.accepts(trace)
    ]
    assert to_automaton(result.grammar).minimal() == automaton


def test_graph_with_a_forbidden_path_is_excluded():
    networks = read_patterns(EXAMPLES_DIRECTORY / "networks.jsonl")
    assert_only_appended_examples_are_excluded(
        networks, read_patterns(EXAMPLES_DIRECTORY / "exposed-network.dot")
    )


def test_cycle_of_an_unusual_size_is_excluded():
    chains = [build_cycle_chain([6] * (1 + index % 3), 1 + index % 2) for index in range(60)]
    assert_only_appended_examples_are_excluded(chains, [build_cycle_chain([6, 7])])


def test_examples_that_the_start_grammar_rejects_count_as_outliers():
    examples = [grid_pattern([(0, 0, "H")]), *sample("staircases", 19)]
    assert learn(examples, outliers=0.05, start=initial_grammar([2])).outliers == (0,)


def test_fraction_limits_the_excluded_examples():
    examples = [string_pattern("a" + "b" * (index % 7) + "c") for index in range(196)]
    examples += [string_pattern(f"ab{symbol}bc") for symbol in "wxyz"]
    assert learn(examples, outliers=0.02).outliers == (196, 197, 198, 199)
    assert len(learn(examples, outliers=0.01).outliers) == 2


def test_no_example_is_excluded_by_default():
    examples = [*sample("staircases", 50), grid_pattern([(0, 0, "H")])]
    result = learn(examples)
    assert all(accepts(examples, result.grammar))
    assert result.outliers == ()


@settings(max_examples=30)
@given(st.lists(st.tuples(strategies.patterns(), st.sampled_from([1, 2, 40])), min_size=1, max_size=5))
def test_outliers_are_exactly_the_rejected_examples_and_within_the_fraction(counted_patterns):
    examples = [pattern for pattern, count in counted_patterns for _ in range(count)]
    result = learn(examples, outliers=0.25)
    verdicts = accepts(examples, result.grammar)
    assert list(result.outliers) == [index for index, is_accepted in enumerate(verdicts) if not is_accepted]
    assert len(result.outliers) <= len(examples) / 4


def test_adjacency_counts_of_an_undirected_graph_match_networkx():
    graph = shuffle_graph(random.Random(0), nx.gnm_random_graph(30, 50, seed=0))
    corpus = build_corpus([from_networkx(graph)], None, DEFAULT_CONFIG)
    *_, adjacencies = extract_feature_classes(corpus.batch, corpus.weights, 0)
    expected = [count for row in nx.degree_mixing_dict(graph).values() for count in row.values()]
    assert sorted(adjacencies.table.counts.tolist()) == sorted(expected)
