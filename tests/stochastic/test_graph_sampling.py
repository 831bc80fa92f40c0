from collections import Counter
from itertools import chain, islice, product
from random import Random

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings

from netcat import (
    BadInput,
    Multiplicities,
    Network,
    Refinement,
    TooLarge,
    accepts,
    build_tree_pattern,
    extract_tree,
    from_networkx,
    grow,
    initial_grammar,
    is_empty,
    pieces,
    sample_graphs,
    sample_patterns,
    strategies,
    string_pattern,
    string_symbols,
    to_networkx,
)
from netcat.language.flows.tree_completion import compute_completion_sizes
from netcat.patterns.signatures import build_signature_parse
from netcat.patterns.trees import are_rooted_trees
from tests.tree_populations import iterate_subtrees

PATHS = Network(
    {"s": ["s"], "n": ["in", "out"], "t": ["t"]},
    {first + second: (first, second, "x") for first in ("s", "out") for second in ("in", "t")},
)
GEOMETRIC_PATHS = Multiplicities(PATHS, [1, 1, 1], [0.5] * 4)
RINGS = Multiplicities(PATHS, {"n": 8}, {"outin": 8})


def take_samples(iterator, count=9):
    return list(islice(iterator, count))


@settings(max_examples=150)
@given(strategies.networks() | strategies.patterns())
def test_every_non_empty_grammar_gives_parses_of_connected_patterns(grammar):
    if is_empty(grammar):
        with pytest.raises(BadInput, match="no finite pattern"):
            sample_graphs(grammar)
        return
    for parse in take_samples(sample_graphs(grammar), 3):
        assert parse.checked({}).cod == grammar
        assert parse.dom.is_pattern
        assert len(pieces(parse.dom)) == 1


def test_trees_follow_the_distribution_of_their_multiplicities():
    length_counts = Counter(
        parse.dom.edge_count for parse in take_samples(sample_graphs(GEOMETRIC_PATHS), 3000)
    )
    frequencies = [length_counts[length] / 3000 for length in (1, 2, 3)]
    assert frequencies == pytest.approx([1 / 2, 1 / 4, 1 / 8], abs=0.03)


def test_elements_with_zero_multiplicity_are_never_sampled():
    parses = take_samples(sample_graphs(RINGS), 50)
    assert {node for parse in parses for node in parse.nodes.values()} == {"n"}
    assert len({parse.dom.node_count for parse in parses}) > 5


def test_cubic_graphs_have_the_requested_size():
    grammar = build_signature_parse(from_networkx(nx.petersen_graph())).cod
    for parse in take_samples(sample_graphs(grammar, size=500), 5):
        assert 375 <= parse.dom.node_count <= 625
        assert {degree for _, degree in to_networkx(parse.dom).degree} == {3}


def test_seed_determines_the_samples():
    first, repeated, reseeded = (take_samples(sample_graphs(PATHS, seed)) for seed in (1, 1, 2))
    assert first == repeated != reseeded


def test_flows_are_sampled_when_growth_does_not_terminate():
    grammar = from_networkx(nx.random_regular_graph(3, 200, seed=0))
    weights = Multiplicities(
        grammar, np.geomspace(1e-6, 1e-2, grammar.node_count), np.ones(grammar.edge_count)
    )
    for parse in take_samples(sample_graphs(weights), 2):
        assert parse.checked({}).dom.is_pattern
        assert parse.dom.node_count % grammar.node_count == 0


def test_empty_language_is_detected_despite_positive_multiplicities():
    infinite_only = Network({"n": [1, 2, 3]}, {"e": (1, 2, "H"), "f": (1, 3, "H")})
    with pytest.raises(BadInput, match="no finite pattern"):
        next(sample_graphs(Multiplicities(infinite_only, [1], [1, 1])))


@pytest.mark.parametrize(("size", "error"), [(0, BadInput), (2.5, BadInput), (10**7, TooLarge)])
def test_invalid_size_is_reported(size, error):
    with pytest.raises(error, match=f"size must be .*, got {size:,}"):
        sample_patterns(GEOMETRIC_PATHS, size=size)


def test_sample_patterns_uses_the_exact_sampler_for_rooted_multiplicities():
    assert take_samples(sample_patterns(GEOMETRIC_PATHS, 3)) == take_samples(grow(GEOMETRIC_PATHS, 3))


@pytest.mark.parametrize("grammar", [RINGS, Refinement(from_networkx(nx.cycle_graph(3)))])
def test_sample_patterns_uses_the_graph_sampler_if_there_is_no_tree(grammar):
    expected = [parse.dom for parse in take_samples(sample_graphs(grammar, 3, 12))]
    assert take_samples(sample_patterns(grammar, 3, 12)) == expected


@pytest.mark.parametrize("grammar", [GEOMETRIC_PATHS, PATHS])
@pytest.mark.parametrize("size", [4, 400])
def test_rooted_grammar_gives_strings_of_a_size_however_unlikely(grammar, size):
    for pattern in take_samples(sample_patterns(grammar, size=size)):
        assert 0.75 * size <= len(string_symbols(pattern)) + 1 <= 1.25 * size


def test_size_keeps_the_relative_probabilities_if_it_is_likely():
    counts = Counter(
        pattern.node_count for pattern in take_samples(sample_patterns(GEOMETRIC_PATHS, 0, 4), 1400)
    )
    assert [counts[size] / 1400 for size in (3, 4, 5)] == pytest.approx([4 / 7, 2 / 7, 1 / 7], abs=0.04)


@pytest.mark.parametrize("size", [None, 1, 3000])
def test_supercritical_tree_grammar_gives_finite_trees_that_avoid_its_endless_part(size):
    hooks = {"root": ["root"], "fork": ["in", 1, 2, 3], "leaf": ["leaf"], "trap": ["trap", "next"]}
    pairs = [*product(["root", 1, 2, 3], ["in", "leaf", "trap"]), ("next", "trap")]
    grammar = Network(hooks, {pair: (*pair, pair[1]) for pair in pairs})
    trees = take_samples(sample_patterns(grammar, size=size), 3)
    assert are_rooted_trees(trees) and all(accepts(trees, grammar))
    assert size is None or all(abs(tree.node_count - size) <= max(size / 4, 1) for tree in trees)


def test_finite_language_gives_its_nearest_size():
    assert string_symbols(next(sample_patterns(string_pattern("abc"), size=100))) == list("abc")


def test_large_grammar_without_multiplicities_gives_small_patterns():
    """Most edges lead to a node with three hooks, so equal weights alone would never terminate."""
    rng = Random(0)
    forks = [[(node, side) for side in range(3)] for node in range(300)]
    hooks = list(chain.from_iterable(forks))
    pairs = {(hook, other) for hook in hooks for other in rng.sample(hooks, 3) if other != hook}
    pairs |= {(hook, "leaf") for hook in hooks}
    grammar = Network(
        dict(enumerate([*forks, ["leaf"]])), {pair: (*pair, "x") for pair in sorted(pairs, key=str)}
    )
    for parse in take_samples(sample_graphs(grammar, size=60), 5):
        assert parse.checked({}).dom.is_pattern
        assert 45 <= parse.dom.node_count <= 75


@given(strategies.networks() | strategies.patterns())
def test_completion_sizes_are_the_least_fixed_point(grammar):
    sizes = np.full(grammar.hook_count, np.inf)
    for _ in range(grammar.hook_count + 1):
        for hook, entered in [*grammar.ends, *grammar.ends[:, ::-1]]:
            other_hooks = grammar.node_of_hook == grammar.node_of_hook[entered]
            other_hooks[entered] = False
            sizes[hook] = min(sizes[hook], 1 + sizes[other_hooks].sum())
    assert compute_completion_sizes(grammar).of_hooks.tolist() == sizes.tolist()


def test_strings_come_from_a_grammar_whose_hooks_have_several_roles():
    grammar = initial_grammar([1, 2], "ab")
    for pattern in take_samples(sample_patterns(grammar, size=200, kind="string")):
        assert 150 <= len(string_symbols(pattern)) <= 250


@pytest.mark.parametrize("size", [None, 100])
def test_ordered_trees_come_from_a_grammar_that_accepts_any_graph_of_their_labels(size):
    tree = build_tree_pattern(("a", [("b", [("a", [])]), ("b", [])]))
    patterns = take_samples(sample_patterns(initial_grammar([1, 2, 3], tree.labels), size=size))
    labels = {label for pattern in patterns for label, _ in iterate_subtrees(extract_tree(pattern))}
    assert labels == {"a", "b"}
    assert size is None or all(75 <= pattern.node_count <= 125 for pattern in patterns)


@pytest.mark.parametrize("is_directed", [False, True])
def test_dense_samples_are_simple_on_request(is_directed):
    graph = nx.random_regular_graph(6, 12, seed=0)
    grammar = build_signature_parse(from_networkx(graph.to_directed() if is_directed else graph)).cod
    for parse in take_samples(sample_graphs(grammar, size=80, simple=True), 5):
        links = list(to_networkx(parse.checked({}).dom).edges())
        assert len(pieces(parse.dom)) == 1 and 60 <= parse.dom.node_count <= 100
        assert len(set(links)) == len(links) and all(source != target for source, target in links)
