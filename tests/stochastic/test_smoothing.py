from itertools import islice
from math import isfinite

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netcat import (
    Multiplicities,
    Network,
    accepts,
    from_networkx,
    initial_grammar,
    learn,
    load_multiplicities,
    multiplicities,
    parse,
    sample_graphs,
    save,
    score,
    scores,
    strategies,
    string_pattern,
    useful_part,
    witness,
)
from netcat.stochastic.smoothing import MAX_BALANCED_EDGE_COUNT, smooth_multiplicities
from tests.parsing.cases import build_ring
from tests.strings import enumerate_words

SHORT_STRINGS = [string_pattern(word) for word in enumerate_words("ab", 6)]


def assert_flow_balances(weights):
    grammar = weights.network
    hook_totals = np.bincount(grammar.ends.ravel(), weights.of_edges.repeat(2), grammar.hook_count)
    assert hook_totals == pytest.approx(weights.of_nodes[grammar.node_of_hook], rel=1e-4)


def assert_witnesses_have_finite_scores(weights):
    for edge in useful_part(weights.network).dom.edges:
        assert isfinite(score(witness(weights.network, edge=edge).dom, weights))


def test_smoothing_gives_a_flow_whose_support_is_the_useful_part():
    smoothed_cases = []

    @settings(max_examples=120)
    @given(strategies.multiplicities(), st.integers(1, 100))
    def check_flow(weights, example_count):
        smoothed = smooth_multiplicities(weights, example_count)
        useful = useful_part(weights.network)
        assert smoothed.of_nodes.nonzero()[0].tolist() == useful.node_map.tolist()
        assert smoothed.of_edges.nonzero()[0].tolist() == useful.edge_map.tolist()
        assert_flow_balances(smoothed)
        assert (smoothed.of_edges >= weights.of_edges * example_count / (example_count + 1) - 1e-9).all()
        is_positive = weights.of_nodes[useful.node_map].all() and weights.of_edges[useful.edge_map].all()
        assert (smoothed is weights) == is_positive
        smoothed_cases.append(not is_positive)

    check_flow()
    assert sum(smoothed_cases) > 20


def test_smoothed_string_probabilities_sum_to_one():
    grammar = Network(
        {"s": ["s"], "n": ["in", "out"], "t": ["t"]},
        {first + second: (first, second, "x") for first in ("s", "out") for second in ("in", "t")},
    )
    weights = smooth_multiplicities(Multiplicities(grammar, {"s": 1, "t": 1}, {"st": 1}), 9)
    probabilities = np.exp(scores((string_pattern("x" * length) for length in range(1, 200)), weights))
    assert probabilities[0] >= 0.9 and probabilities.all()
    assert probabilities.sum() == pytest.approx(1) and weights.nodes["s"] == pytest.approx(1)
    assert all(
        sample.dom.node_count == sample.dom.edge_count + 1 for sample in islice(sample_graphs(weights), 50)
    )


def test_large_cyclic_grammar_is_smoothed_by_at_most_one_example():
    grammar = initial_grammar([2], range(1100))
    weights = multiplicities(parse(build_ring(4, label=0), grammar))
    smoothed = smooth_multiplicities(weights, 99)
    assert grammar.edge_count > MAX_BALANCED_EDGE_COUNT
    assert smoothed.of_nodes.sum() == pytest.approx(4)
    assert np.abs(smoothed.of_edges - weights.of_edges).sum() <= 2 * 4 / 100 + 1e-9
    assert isfinite(score(build_ring(3, label=1099), smoothed))


def test_grammar_whose_only_flows_are_exponentially_large_is_smoothed():
    depth = 1100  # The weights span more orders of magnitude than a float does.
    nodes = {level: [(level, hook) for hook in ("up", "left", "right")] for level in range(depth)}
    nodes |= {"root": ["root"], "leaf": [(depth, "up")], "single": []}
    edges = [((level, hook), (level + 1, "up"), "x") for level in range(depth) for hook in ("left", "right")]
    grammar = Network(nodes, dict(enumerate([("root", (0, "up"), "x"), *edges])))
    smoothed = smooth_multiplicities(Multiplicities(grammar, {"single": 1}, {}), 5)
    assert smoothed.of_nodes.all() and smoothed.of_edges.all()


@pytest.mark.parametrize("options", [{}, {"goal": "distribution"}], ids=["language", "distribution"])
@settings(max_examples=15)
@given(words=st.lists(st.text("ab", max_size=6), min_size=1, max_size=4))
def test_learnt_grammar_gives_a_finite_score_to_every_accepted_string(options, words):
    result = learn(map(string_pattern, words), **options)
    has_finite_score = np.isfinite(scores(SHORT_STRINGS, result.multiplicities))
    assert has_finite_score[accepts(SHORT_STRINGS, result.grammar)].all()


def test_edge_that_no_example_uses_has_a_finite_score_after_saving(tmp_path):
    result = learn(map(string_pattern, ["abc", "aca", "abbbc"]))
    save(result, tmp_path / "grammar.json")
    weights = load_multiplicities(tmp_path / "grammar.json")
    assert_flow_balances(weights)
    assert_witnesses_have_finite_scores(weights)


def test_learnt_graph_grammar_gives_finite_scores():
    graphs = [nx.cycle_graph(4), nx.star_graph(3), nx.path_graph(4), nx.lollipop_graph(3, 2)]
    assert_witnesses_have_finite_scores(learn(map(from_networkx, graphs)).multiplicities)


def test_online_learner_gives_finite_scores_when_its_input_ends_early():
    result = learn(iter([string_pattern("ab"), string_pattern("abb")]), method="online")
    assert_witnesses_have_finite_scores(result.multiplicities)
