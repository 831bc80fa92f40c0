import pickle
import random
from itertools import islice
from math import inf, isclose, log

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import netcat
from netcat import BadInput, TooLarge, grow, score, scores, string_pattern
from netcat.algebra.batch import Batch
from netcat.learning.automata.forest import Forest
from netcat.learning.distribution.config import DistributionConfig
from netcat.learning.distribution.inside_outside import SubtreeBatch, Workspace
from netcat.learning.distribution.learner import DistributionLearner
from netcat.patterns.kinds import PatternKind
from tests.strings import ProbabilisticAutomaton, enumerate_words, generate_expression_tree

learn_distribution = DistributionLearner().learn_grammar


def learn_within_budget(patterns, work_budget, **options):
    config = DistributionConfig(work_budget=work_budget, **options)
    return DistributionLearner(config=config).learn_grammar(patterns)


def build_patterns(strings):
    return [string_pattern(string) for string in strings]


def estimate_divergence(source, learnt):
    """Return the mean nats that `learnt` loses on a new string, compared with the true model `source`."""
    strings = source.sample_strings(1000)
    true_scores = [source.compute_log_probability(string) for string in strings]
    return np.mean(true_scores - scores(build_patterns(strings), learnt.multiplicities))


def is_unit_flow(weights):
    """Return whether `weights` are balanced at every hook, and are the means of one tree."""
    grammar = weights.network
    hook_weights = np.bincount(grammar.ends.ravel(), weights.of_edges.repeat(2))
    is_balanced = np.allclose(hook_weights, weights.of_nodes[grammar.node_of_hook], rtol=1e-6, atol=0)
    return is_balanced and isclose(weights.of_nodes.sum() - weights.of_edges.sum(), 1, rel_tol=1e-6)


@pytest.fixture(scope="module")
def deterministic_source():
    return ProbabilisticAutomaton(8, 4, fan_out=1, seed=0)


@pytest.fixture(scope="module")
def deterministic_result(deterministic_source):
    return learn_distribution(build_patterns(deterministic_source.sample_strings(5000)))


def test_deterministic_source_is_recovered(deterministic_source, deterministic_result):
    assert estimate_divergence(deterministic_source, deterministic_result) < 0.01
    assert deterministic_result.grammar.node_count <= 8 + 4
    assert deterministic_result.kind == PatternKind.STRING
    assert is_unit_flow(deterministic_result.multiplicities)


def test_large_sample_adds_no_states():
    source = ProbabilisticAutomaton(12, 10, fan_out=1, seed=12)
    grammar = learn_distribution(build_patterns(source.sample_strings(20_000))).grammar
    assert np.count_nonzero(grammar.hook_counts == 2) == 12 + 1  # with the backoff state


def test_history_transports_a_parse_to_the_final_grammar(deterministic_result):
    history = deterministic_result.history
    *_, parse = history.carry(netcat.parse(string_pattern(history.initial.labels), history.initial))
    assert parse.checked().cod == deterministic_result.grammar
    assert [step.kind for step in history] == ["split", "merge"]
    assert all(step.arrow.checked() for step in history)


def test_unseen_strings_and_symbols_have_finite_scores(deterministic_result):
    strings = [[int(symbol) for symbol in word] for word in enumerate_words("0123", 4)]
    strings += [["new", 1, "other"], [3] * 5000]
    assert np.isfinite(scores(build_patterns(strings), deterministic_result.multiplicities)).all()


def test_smoothed_probabilities_sum_to_one():
    weights = learn_distribution(build_patterns(["", "a", "a", "ab"] * 200)).multiplicities
    assert 0.9999 < np.exp(scores(build_patterns(enumerate_words("ab?", 7)), weights)).sum() <= 1
    assert isclose(score(string_pattern("a"), weights), log(0.5), abs_tol=0.01)


def test_em_search_recovers_a_nondeterministic_source():
    source = ProbabilisticAutomaton(6, 4, fan_out=2, seed=1)
    results = []
    learnt = learn_distribution(build_patterns(source.sample_strings(3000)), callback=results.append)
    assert estimate_divergence(source, learnt) < min(0.03, estimate_divergence(source, results[0]) / 2)
    assert results[-1] == learnt
    assert learnt.grammar.node_count < 15
    assert is_unit_flow(learnt.multiplicities)
    assert all(step.arrow.checked() for step in learnt.history)


def test_small_sample_has_low_divergence():
    source = ProbabilisticAutomaton(30, 6, fan_out=1, seed=1030)
    learnt = learn_within_budget(
        build_patterns(source.sample_strings(1000)), 10**9, max_restart_state_count=32
    )
    assert estimate_divergence(source, learnt) < 0.15


def test_result_is_independent_of_example_order():
    short_strings = ProbabilisticAutomaton(3, 2, fan_out=1, seed=0).sample_strings(20)
    examples = build_patterns(["aab" * 150, "aab" * 100, *short_strings])
    assert learn_distribution(examples, seed=3) == learn_distribution(examples[::-1], seed=3)


def test_one_long_string_is_enough():
    rng = random.Random(0)
    training_string, test_string = ("".join(rng.choices(["aab", "abbc"], k=1500)) for _ in range(2))
    weights = learn_distribution(build_patterns([training_string])).multiplicities
    assert score(string_pattern(test_string), weights) > -1500 * log(2) * 1.05


def test_rooted_trees_are_learnt():
    rng = random.Random(0)
    learnt = learn_distribution(generate_expression_tree(rng) for _ in range(2000))
    weights = learnt.multiplicities
    assert is_unit_flow(weights) and learnt.kind == PatternKind.TREE
    assert all(step.arrow.checked() for step in learnt.history)
    graph = nx.DiGraph([(0, 1), (0, 2), (2, 3), (2, 4)])
    nx.set_node_attributes(graph, dict(enumerate(["sum", "x", "product", "y", "y"])), "label")
    assert isclose(score(netcat.from_networkx(graph), weights), log(2 / 4 * 9 / 16), abs_tol=0.05)
    nx.set_node_attributes(graph, {3: "x"}, "label")
    assert -inf < score(netcat.from_networkx(graph), weights) < -6
    assert all(nx.is_arborescence(netcat.to_networkx(tree)) for tree in islice(grow(weights), 200))


def test_dependence_between_siblings_is_learnt():
    rng = random.Random(0)

    def build_tree(left_label, right_label):
        arcs = [(0, 1, "left"), (0, 2, "right"), (1, 3, left_label), (2, 4, right_label)]
        return netcat.from_networkx(nx.DiGraph((u, v, {"label": label}) for u, v, label in arcs))

    weights = learn_distribution(build_tree(*rng.choice("ab") * 2) for _ in range(500)).multiplicities
    assert isclose(score(build_tree("a", "a"), weights), log(0.5), abs_tol=0.1)
    assert score(build_tree("a", "b"), weights) < -4


def test_expected_counts_are_the_gradient_of_the_log_likelihood():
    rng = np.random.default_rng(0)
    trees = [generate_expression_tree(random.Random(seed)) for seed in range(20)]
    forest = Forest.build_from_batch(Batch.build_from_networks(trees + build_patterns(["", "ab", "bab"])))
    table = forest.signature_table
    shapes = (len(table.signatures), 3), (table.slot_count, 3, 3), (3,)
    emission, transition, start = (rng.uniform(0.1, 1, shape).astype(np.float32) for shape in shapes)

    def compute_log_likelihood(transition):
        inside = emission[forest.signature].astype(float)
        for node in reversed(range(forest.tree_count, len(inside))):
            inside[forest.parent[node]] *= transition[forest.slot[node]] @ inside[node]
        return np.log(inside[: forest.tree_count] @ start).sum()

    batch = SubtreeBatch.build_from_forest(forest)
    log_likelihood, counts, start_counts = batch.compute_expected_counts(
        emission, transition, start, Workspace()
    )
    expected = compute_log_likelihood(transition)
    assert isclose(log_likelihood, expected, rel_tol=1e-5)
    assert isclose(start_counts.sum(), 23, rel_tol=1e-5)
    for index in islice(np.ndindex(transition.shape), 9, None, 4):
        perturbed = transition.astype(float)
        perturbed[index] *= 1 + 1e-6
        assert isclose(counts[index], (compute_log_likelihood(perturbed) - expected) * 1e6, rel_tol=1e-3)


@pytest.mark.parametrize("strings", [[""], ["a"], ["<unk>"], [["<unk>", "a"]], ["ab", "ba"], ["a" * 3000]])
def test_tiny_sample_gives_a_distribution(strings):
    weights = learn_distribution(build_patterns(strings)).multiplicities
    assert is_unit_flow(weights)
    assert np.isfinite(scores(build_patterns([*strings, "", "xyz"]), weights)).all()


@st.composite
def draw_rooted_tree(draw):
    graph = nx.DiGraph()
    graph.add_node(0, label=draw(st.sampled_from([None, "p"])))
    for node in range(1, draw(st.sampled_from([1, 3, 30]))):
        graph.add_edge(draw(st.integers(0, node - 1)), node, label=draw(st.sampled_from("ab")))
    return netcat.from_networkx(graph)


@settings(max_examples=30)
@given(st.lists(draw_rooted_tree(), min_size=1, max_size=6))
def test_any_forest_gives_a_distribution(examples):
    weights = learn_within_budget(examples, 10**7, initial_state_count=4).multiplicities
    assert is_unit_flow(weights)
    assert (scores(examples, weights) > -inf).all()


@pytest.mark.parametrize(
    "graph",
    [nx.cycle_graph(3, nx.DiGraph), nx.path_graph(3), nx.DiGraph([(0, 1), (2, 3), (3, 2)]), nx.DiGraph()],
)
def test_pattern_that_is_not_a_rooted_tree_is_rejected(graph):
    with pytest.raises(BadInput, match="example 2 is neither"):
        learn_distribution([string_pattern("a"), netcat.from_networkx(graph)])


def test_invalid_arguments_name_the_parameter():
    with pytest.raises(BadInput, match="at least one example"):
        learn_distribution([])
    with pytest.raises(BadInput, match="example 1 must be a Network, got str"):
        learn_distribution(["ab"])
    with pytest.raises(BadInput, match="max_state_count must be a positive integer, got 0"):
        DistributionLearner(max_state_count=0)


def test_learner_respects_its_limits():
    examples = build_patterns(["abc", "abcabc"] * 50)
    learner = pickle.loads(pickle.dumps(DistributionLearner(max_state_count=1)))
    assert np.count_nonzero(learner.learn_grammar(examples).grammar.hook_counts == 2) == 1 + 1
    with pytest.raises(TooLarge, match="the limit is 3"):
        DistributionLearner(config=DistributionConfig(max_edge_count=3)).learn_grammar(examples)
