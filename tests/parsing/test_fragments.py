from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netcat import (
    BadInput,
    Multiplicities,
    Network,
    Refinement,
    TooLarge,
    initial_grammar,
    parse,
    parse_fragments,
    sample,
    string_pattern,
)
from netcat.algebra.batch import build_disjoint_union
from netcat.parsing.fragments.joining import copy_and_join
from netcat.parsing.fragments.pruning import PARSED, REJECTED, search_fragments
from netcat.patterns.populations import POPULATIONS
from tests.oracles import enumerate_homomorphisms_by_brute_force
from tests.parsing.cases import build_ring, draw_network_pair

# A parse into this grammar is an edge colouring with three different colours at each node.
EDGE_COLOURING_GRAMMAR = Network({"n": [0, 1, 2]}, {colour: (colour, colour, "a") for colour in range(3)})


def compute_edge_fragments_by_definition(pattern, grammar, parsimonious):
    """Return the set E1 of sections 4.2 and 4.3."""

    def compute_signature(network, hook):
        hooks = network.nodes[network.hooks[hook]]
        edges = network.edges.values()
        return len(hooks), {(edge[2], side) for edge in edges for side in (0, 1) if edge[side] in hooks}

    def are_compatible(grammar_hook, pattern_hook):
        grammar_degree, grammar_labels = compute_signature(grammar, grammar_hook)
        pattern_degree, pattern_labels = compute_signature(pattern, pattern_hook)
        return grammar_degree == pattern_degree and (pattern_labels <= grammar_labels or not parsimonious)

    return {
        (grammar_edge, pattern_edge)
        for grammar_edge, (*grammar_hooks, grammar_label) in grammar.edges.items()
        for pattern_edge, (*pattern_hooks, pattern_label) in pattern.edges.items()
        if grammar_label == pattern_label and all(map(are_compatible, grammar_hooks, pattern_hooks))
    }


@pytest.mark.parametrize("parsimonious", [False, True])
def test_stages_and_verdict_match_brute_force(parsimonious):
    verdict_counts = Counter()

    @settings(max_examples=250)
    @given(draw_network_pair(only_patterns=True), st.integers(0, 1000))
    def check_pair(pair, seed):
        pattern, grammar = pair
        run = parse_fragments(pattern, grammar, parsimonious=parsimonious, seed=seed)
        edges = compute_edge_fragments_by_definition(pattern, grammar, parsimonious)
        hooks = {
            hook_pair
            for grammar_edge, pattern_edge in edges
            for hook_pair in zip(grammar.edges[grammar_edge][:2], pattern.edges[pattern_edge][:2])
        }
        nodes = {
            (grammar.hooks[grammar_hook], pattern.hooks[pattern_hook])
            for grammar_hook, pattern_hook in hooks
            if pattern.nodes[pattern.hooks[pattern_hook]][0] == pattern_hook
        }
        assert Counter(run.copied_edges.edges) == Counter(edges) and not run.copied_edges.hooks
        assert Counter(run.copied_hooks.hooks) == Counter(hooks) and not run.copied_hooks.nodes
        assert {node for node in run.copied_nodes.nodes if pattern.nodes[node[1]]} == nodes
        expected_parses = enumerate_homomorphisms_by_brute_force(pattern, grammar)
        assert next(expected_parses, None) is None if run.parse is None else run.parse in expected_parses
        verdict_counts[run.parse is not None] += 1

    check_pair()
    assert min(verdict_counts[True], verdict_counts[False]) > 30


def test_parsimony_distinguishes_more_labels_than_one_word_holds():
    edges = {label: (0, 1, label) for label in range(100)}
    edges |= {"on": (2, 3, 6), "in": (0, 4, 70), "out": (5, 3, 70)}
    grammar = Network({"s": [0], "n": [1, 2], "t": [3], "m": [4, 5]}, edges)
    pattern = string_pattern([70, 70])
    expected = compute_edge_fragments_by_definition(pattern, grammar, parsimonious=True)
    assert set(parse_fragments(pattern, grammar).copied_edges.edges) == expected


def test_backtracking_decides_edge_colourings_without_the_main_parser():
    outcome_counts = Counter()

    @settings(max_examples=150)
    @given(st.permutations(range(36)), st.integers(0, 1000))
    def check_cubic_graph(hooks, seed):
        pattern = Network.from_arrays([3] * 12, np.reshape(hooks, (-1, 2)), [0] * 18, ["a"])
        _, joined = copy_and_join(pattern, EDGE_COLOURING_GRAMMAR, True)
        outcome = search_fragments(joined, pattern, np.zeros(3), np.random.default_rng(seed)).outcome
        assert outcome == (REJECTED if parse(pattern, EDGE_COLOURING_GRAMMAR) is None else PARSED)
        result = parse_fragments(pattern, EDGE_COLOURING_GRAMMAR, seed=seed).parse
        assert result.checked({}) is result if outcome == PARSED else result is None
        outcome_counts[outcome] += 1

    check_cubic_graph()
    assert min(outcome_counts[PARSED], outcome_counts[REJECTED]) > 20


def test_thrashing_search_terminates():
    even_rings = Network({"n": [0, 1]}, {colour: (colour, colour, "H") for colour in range(2)})
    small_rings = [build_ring(2)] * 60
    assert parse_fragments(build_disjoint_union([*small_rings, build_ring(101)]), even_rings).parse is None
    _, g = parse_fragments(build_disjoint_union([*small_rings, build_ring(100)]), even_rings).span()
    assert g.is_isomorphism


@pytest.mark.parametrize("population", POPULATIONS)
def test_step_five_loses_no_parse_in_the_initial_grammar(population):
    for pattern in sample(population, 10):
        run = parse_fragments(pattern, initial_grammar(pattern.hook_counts.tolist()))
        assert run.parse.checked({}).dom == pattern


@pytest.mark.parametrize("seed", range(5))
def test_gradient_ascent_favours_the_most_used_edges(seed):
    grammar, pattern = initial_grammar([2], "a"), build_ring(9, "a")
    for edge in grammar.edges:
        weights = Multiplicities(grammar, {}, {edge: 50})
        run = parse_fragments(pattern, grammar, n_edges=weights.of_edges, seed=seed)
        assert set(run.parse.edges.values()) == {edge}


def test_too_many_fragments_raise_too_large():
    stars = Network.from_arrays([13, 13], [(hook, 13 + hook) for hook in range(13)], [0] * 13, ["a"])
    with pytest.raises(TooLarge, match="30,000,000 fragments"):
        parse_fragments(stars, initial_grammar([13], "a"))


def test_source_must_be_a_pattern():
    with pytest.raises(BadInput, match="one edge at each hook"):
        parse_fragments(initial_grammar([2]), initial_grammar([2]))


@pytest.mark.parametrize("n_edges", [[1, -1, 1], [1, 1], "abc"])
def test_invalid_edge_multiplicities_are_reported(n_edges):
    with pytest.raises(BadInput, match=r"n_edges must .* each of the 3 edges, got"):
        parse_fragments(build_ring(2), EDGE_COLOURING_GRAMMAR, n_edges=n_edges)


def test_refinement_stands_for_its_grammar():
    assert parse_fragments(build_ring(2), Refinement(build_ring(1))).parse == parse(
        build_ring(2), build_ring(1)
    )


def test_empty_networks():
    assert parse_fragments(Network(), Network()).parse is not None
    assert parse_fragments(build_ring(2), Network()).parse is None
