"""The initial grammar for graphs whose cycles have fixed sizes."""

import random

import networkx as nx
import pytest

from netcat import accepts, from_networkx, learn
from netcat.algebra.batch import build_disjoint_union
from netcat.learning.spaces.graphs.unrolling import build_unrolled_grammar
from tests.graphs import build_cycle_chain


def sample_cycle_chains(cycle_lengths, graph_class=nx.Graph):
    rng = random.Random(0)
    return [
        build_cycle_chain(rng.choices(cycle_lengths, k=rng.randint(1, 3)), rng.randint(1, 3), graph_class)
        for _ in range(80)
    ]


def build_labelled_cycle(labels):
    graph = nx.cycle_graph(len(labels))
    nx.set_node_attributes(graph, dict(enumerate(labels)), "label")
    return from_networkx(graph)


@pytest.mark.parametrize("graph_class", [nx.Graph, nx.DiGraph])
def test_fixed_cycle_lengths_are_learnt_and_path_lengths_stay_free(graph_class):
    grammar = learn(sample_cycle_chains([5] + [6] * 8, graph_class)).grammar
    cycles = [build_cycle_chain([length], graph_class=graph_class) for length in range(3, 10)]
    assert accepts(cycles, grammar) == [length in (5, 6) for length in range(3, 10)]
    assert accepts([build_cycle_chain([6, 5] * 9, 40, graph_class)], grammar) == [True]


@pytest.mark.parametrize("cycle_lengths", [range(3, 9), [3] * 8 + [4] * 4 + [5] * 2 + [6]])
def test_free_cycle_lengths_stay_free(cycle_lengths):
    assert accepts([build_cycle_chain([31, 17])], learn(sample_cycle_chains(cycle_lengths)).grammar) == [True]


def test_free_family_coexists_with_fixed_family():
    examples = [build_cycle_chain([3 + index % 9, 6, 6], first_cycle_label="free") for index in range(60)]
    grammar = build_unrolled_grammar(build_disjoint_union(examples))
    patterns = [build_cycle_chain(lengths, first_cycle_label="free") for lengths in ([31, 6], [6, 7])]
    assert accepts(patterns, grammar) == [True, False]


def test_component_with_varied_labels_accepts_new_assignments():
    rng = random.Random(0)
    examples = [build_labelled_cycle(rng.choices("abc", k=8)) for _ in range(40)]
    grammar = build_unrolled_grammar(build_disjoint_union(examples))
    assert accepts(map(build_labelled_cycle, ["aaaaaaaa", "abcabcab", "abcabca"]), grammar) == [
        True,
        True,
        False,
    ]


def test_grammar_at_max_size_is_not_built():
    examples = build_disjoint_union(sample_cycle_chains([6]))
    assert build_unrolled_grammar(examples, max_size=build_unrolled_grammar(examples).edge_count) is None
