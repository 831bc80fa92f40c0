from collections import Counter
from itertools import islice
from math import comb, exp, inf, isclose, log, prod, sqrt

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netcat import (
    BadInput,
    Multiplicities,
    Network,
    OutOfBudget,
    TooLarge,
    accepts,
    from_networkx,
    grow,
    homomorphisms,
    initial_grammar,
    multiplicities,
    obj,
    parse,
    score,
    scores,
    strategies,
    string_pattern,
    surprises,
)
from netcat.algebra.batch import build_disjoint_union
from netcat.patterns.trees import is_rooted
from tests.oracles import enumerate_homomorphisms_by_brute_force
from tests.strings import ProbabilisticAutomaton, enumerate_words


def build_weights(nodes, edges):
    """Take edges as (first hook, second hook, label, weight). A node has the total of its first hook."""
    grammar = Network(nodes, {index: edge[:3] for index, edge in enumerate(edges)})
    node_weights = [sum(edge[3] * edge[:2].count(hooks[0]) for edge in edges) for hooks in nodes.values()]
    return Multiplicities(grammar, node_weights, [edge[3] for edge in edges])


def build_star(labels):
    return from_networkx(nx.DiGraph((-1, leaf, {"label": label}) for leaf, label in enumerate(labels)))


def build_labelled_ring(word):
    edges = ((index, (index + 1) % len(word), {"label": label}) for index, label in enumerate(word))
    return from_networkx(nx.DiGraph(edges))


# Each string of a's has two parses, so its length follows a mixture of two geometric distributions.
AMBIGUOUS = build_weights(
    {"start": ["s"], "p": ["p.in", "p.out"], "q": ["q.in", "q.out"], "end": ["e"]},
    [
        ("s", "p.in", "a", 0.5),
        ("s", "q.in", "a", 0.5),
        ("p.out", "p.in", "a", 0.5),
        ("q.out", "q.in", "a", 1.5),
        ("p.out", "e", "b", 0.5),
        ("q.out", "e", "b", 0.5),
    ],
)
# Binary trees below a unary root. The two children are interchangeable, and each forks with probability 1/4.
BINARY = build_weights(
    {"root": ["r"], "fork": ["up", "x", "y"], "leaf": ["l"]},
    [("r", "up", "a", 0.5), ("r", "l", "a", 0.5)]
    + [(hook, "up", "a", 0.25) for hook in "xy"]
    + [(hook, "l", "a", 0.75) for hook in "xy"],
)


@pytest.mark.parametrize("count", [1, 2, 10, 20_000])
def test_string_is_summed_over_its_parses_without_underflow(count):
    expected = np.logaddexp((count + 1) * log(0.5), log(0.125) + (count - 1) * log(0.75))
    assert isclose(score(string_pattern("a" * count + "b"), AMBIGUOUS), expected)


def test_parse_with_a_very_unlikely_prefix_is_kept():
    nodes = {"start": ["s"], "p": [0, 1], "q": [2, 3], "end": ["e"]}
    likely_edges = [("s", 0, "a", 1), (1, 0, "a", 99), (1, "e", "b", 1)]
    unlikely_edges = [("s", 2, "a", 1), (3, 2, "a", 0.01), (3, "e", "c", 1)]
    actual = score(string_pattern("a" * 1001 + "c"), build_weights(nodes, likely_edges + unlikely_edges))
    assert isclose(actual, log(0.5) + 1000 * log(0.01 / 1.01) - log(1.01))


def test_string_scores_match_matrix_products():
    automaton = ProbabilisticAutomaton(20, 6, fan_out=2, seed=20)
    words = automaton.sample_strings(300)
    actual = scores(map(string_pattern, words), automaton.build_multiplicities())
    assert np.allclose(actual, list(map(automaton.compute_log_probability, words)))


def test_string_probabilities_sum_to_one():
    words = [*enumerate_words("ab", 4), *("a" * count + "b" for count in range(4, 120))]
    assert isclose(np.exp(scores(map(string_pattern, words), AMBIGUOUS)).sum(), 1)


@st.composite
def draw_directed_tree(draw, labels):
    graph = nx.DiGraph()
    graph.add_node(0)
    for vertex in range(1, draw(st.sampled_from([3, 2, 4, 5, 1]))):
        endpoints = draw(st.permutations([draw(st.integers(0, vertex - 1)), vertex]))
        graph.add_edge(*endpoints, label=draw(st.sampled_from(labels)))
    return from_networkx(graph)


def test_tree_scores_match_the_sum_over_all_homomorphisms():
    sparse_weights = strategies.multiplicities(max_nodes=4)
    dense_weights = strategies.multiplicities(initial_grammar([0, 1, 2], "a"))
    totals = []

    @settings(max_examples=250)
    @given(sparse_weights | dense_weights, st.data())
    def check_trees(weights, data):
        grammar = weights.network
        if is_rooted(grammar):
            return
        for _ in range(3):
            tree = data.draw(draw_directed_tree(grammar.labels or "a"))
            total = 0
            for f in enumerate_homomorphisms_by_brute_force(tree, grammar):
                edge_product = prod(weights.of_edges[f.edge_map])
                if edge_product:
                    total += edge_product * prod(weights.of_nodes[f.node_map] ** (1.0 - tree.hook_counts))
            automorphism_count = sum(f.is_isomorphism for f in homomorphisms(tree, tree))
            assert isclose(exp(score(tree, weights)), total / automorphism_count, rel_tol=1e-6)
            totals.append(total)

    check_trees()
    assert np.count_nonzero(totals) > 60


def test_hundreds_of_interchangeable_hooks_give_a_binomial():
    hooks = list(range(300))
    edges = [
        (hook, "l", label, probability) for hook in hooks for label, probability in (("a", 0.25), ("b", 0.75))
    ]
    actual = score(build_star("a" * 100 + "b" * 200), build_weights({"root": hooks, "leaf": ["l"]}, edges))
    assert isclose(actual, log(comb(300, 100)) + 100 * log(0.25) + 200 * log(0.75))


def test_distinct_subtrees_on_interchangeable_hooks_give_a_multinomial():
    edges = [(hook, "l", label, 1 / 40) for hook in range(40) for label in range(40)]
    actual = score(build_star([0, *range(39)]), build_weights({"root": range(40), "leaf": ["l"]}, edges))
    assert isclose(actual, sum(map(log, range(3, 41))) - 40 * log(40))


def test_hard_permanent_raises_too_large():
    edges = [(hook, "l", label, 1 + hook * label) for hook in range(30) for label in range(30)]
    with pytest.raises(TooLarge, match=r"30 hooks .* 20,000 states"):
        score(build_star(range(30)), build_weights({"root": range(30), "leaf": ["l"]}, edges))


@pytest.mark.parametrize("weights", [AMBIGUOUS, BINARY], ids=["strings", "trees"])
def test_sample_frequencies_match_the_scores(weights):
    samples = list(islice(grow(weights, 0), 4000))
    count_by_score = Counter(np.round(scores(samples, weights), 9))
    small_scores = {round(score(sample, weights), 9) for sample in samples[:200] if sample.edge_count <= 5}
    assert len(small_scores) >= 3
    for log_probability in small_scores:
        expected_count = len(samples) * exp(log_probability)
        assert abs(count_by_score[log_probability] - expected_count) < 4 * sqrt(expected_count)
    assert all(accepts(samples[:200], weights.network))
    assert samples[:20] == list(islice(grow(weights, seed=0), 20))


def test_grow_raises_when_it_cannot_start_or_terminate():
    with pytest.raises(BadInput, match="no root"):
        grow(build_weights({"n": [0, 1]}, [(1, 0, "a", 1)]))
    non_terminating = build_weights({"s": ["s"], "n": [0, 1]}, [("s", 0, "a", 1), (1, 0, "a", 1)])
    with pytest.raises(OutOfBudget, match="exceeded 50 nodes"):
        next(grow(non_terminating, max_node_count=50))
    with pytest.raises(BadInput, match="no weight"):
        next(grow(Multiplicities(non_terminating.network, [1, 1], [1, 0])))


@pytest.mark.parametrize("weights", [AMBIGUOUS, BINARY], ids=["strings", "trees"])
def test_surprises_sum_to_minus_the_score(weights):
    for pattern in islice(grow(weights, 1), 30):
        assert isclose(sum(surprises(pattern, weights).values()), -score(pattern, weights))


@pytest.mark.parametrize(("word", "position"), [("aacab", 2), ("aa", 2), ("aba", 2), ("b", 0), ("", 0)])
def test_rejected_string_has_infinite_surprise_at_its_first_impossible_symbol(word, position):
    pattern = string_pattern(word)
    assert [node for node, surprise in surprises(pattern, AMBIGUOUS).items() if surprise == inf] == [position]
    assert score(pattern, AMBIGUOUS) == -inf


def test_surprises_do_not_depend_on_the_order_of_elements():
    pattern = string_pattern("aaab")
    reordered = Network(
        dict(reversed(list(pattern.nodes.items()))), dict(reversed(list(pattern.edges.items())))
    )
    assert dict(surprises(reordered, AMBIGUOUS)) == dict(surprises(pattern, AMBIGUOUS))


def test_mean_score_of_cyclic_examples_is_obj():
    grammar = Network({"n": [0, 1]}, {"a": (1, 0, "a"), "b": (1, 0, "b")})
    examples = [build_labelled_ring("aab"), build_labelled_ring("aaaab")]
    weights = multiplicities(parse(ring, grammar) for ring in examples)
    assert isclose(scores(examples, weights).mean(), obj(weights))
    assert score(build_labelled_ring("c"), weights) == -inf
    assert surprises(build_labelled_ring("c"), weights)[0] == inf


@pytest.mark.parametrize("count", [0, 3, 7])
def test_batched_scores_of_mixed_patterns_match_single_scores(count):
    patterns = [*map(string_pattern, ["ab", "", "aaab"]), build_star("a"), build_star("ab")]
    patterns = [*patterns, *map(string_pattern, ["aab", "c"])][:count]
    expected = [score(pattern, AMBIGUOUS) for pattern in patterns]
    assert scores(iter(patterns), AMBIGUOUS, batch_size=3).tolist() == expected


def test_scores_of_components_are_summed():
    components = [string_pattern("ab"), string_pattern("aaab")]
    assert isclose(score(build_disjoint_union(components), AMBIGUOUS), scores(components, AMBIGUOUS).sum())


def test_score_requires_a_pattern_and_multiplicities():
    with pytest.raises(BadInput, match="weights must be a Multiplicities, got Network"):
        score(string_pattern("a"), AMBIGUOUS.network)
    with pytest.raises(BadInput, match="pattern must have one edge at each hook"):
        score(AMBIGUOUS.network, AMBIGUOUS)
    with pytest.raises(BadInput, match="batch_size must be a positive integer, got 0"):
        scores([], AMBIGUOUS, batch_size=0)
