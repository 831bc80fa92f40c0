"""Dreams by crossover."""

import random
from itertools import product

import numpy as np
import pytest
from hypothesis import given

from netcat import (
    Network,
    accepts,
    identity,
    initial_grammar,
    parse,
    pieces,
    strategies,
    string_pattern,
    string_symbols,
)
from netcat.algebra.batch import build_disjoint_union
from netcat.learning.spaces.crossover import cross_over_examples
from tests.oracles import generate_random_network

STRING_GRAMMAR = Network(
    {"start": ["s"], "n": ["in", "out"], "end": ["e"]},
    {edge: edge for edge in product(["s", "out"], ["in", "e"], "abc")},
)


@given(strategies.parses())
def test_dreams_are_connected_patterns_of_the_grammar(example_parse):
    batch = cross_over_examples(example_parse, 6, np.random.default_rng(0))
    dreams = [batch[index] for index in range(len(batch))]
    assert all(dream.is_pattern and len(pieces(dream)) == 1 for dream in dreams)
    assert all(accepts(dreams, example_parse.cod))


def test_dream_count_is_close_to_the_request():
    rng = random.Random(0)
    nodes = initial_grammar(range(4)).nodes
    hooks = [hook for node_hooks in nodes.values() for hook in node_hooks]
    grammar = Network(nodes, dict(enumerate(product(hooks, hooks, "ab"))))
    examples = [generate_random_network(rng, pattern=True, nodes=5) for _ in range(200)]
    dreams = cross_over_examples(
        parse(build_disjoint_union(examples), grammar), 100, np.random.default_rng(0)
    )
    assert dreams.union.is_pattern
    assert 50 <= len(dreams) <= 100


def test_strings_cross_over_where_their_parses_agree():
    union = build_disjoint_union([string_pattern("aa"), string_pattern("bc")])
    dreams = cross_over_examples(parse(union, STRING_GRAMMAR), 200, np.random.default_rng(0))
    assert {"".join(string_symbols(dreams[index])) for index in range(len(dreams))} == {
        "aa",
        "bc",
        "ac",
        "ba",
    }


@pytest.mark.parametrize("pattern", [Network(), string_pattern("")])
def test_pattern_without_edges_gives_no_dreams(pattern):
    assert len(cross_over_examples(identity(pattern), 5, np.random.default_rng(0))) == 0


def test_max_node_count_bounds_the_batch():
    example_parse = parse(string_pattern("a" * 59), STRING_GRAMMAR)
    dreams = cross_over_examples(example_parse, 50, np.random.default_rng(0), max_node_count=200)
    assert dreams.union.node_count == 240  # two crossovers, each of two strings of 60 nodes
