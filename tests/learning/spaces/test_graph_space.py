"""The wake-dream learner on trees and graphs."""

import random
from itertools import islice

import networkx as nx
import pytest

from netcat import accepts, from_networkx, learn, sample_graphs
from tests.graphs import GRAPH_CLASSES, generate_random_graph, shuffle_graph
from tests.planted import PLANTED_GRAMMARS, build_planted_grammar, sample_planted_pattern


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("name", PLANTED_GRAMMARS)
def test_planted_grammar_is_recovered(name, directed):
    rng = random.Random(0)
    planted_grammar = build_planted_grammar(PLANTED_GRAMMARS[name], directed)
    result = learn([sample_planted_pattern(rng, name, directed) for _ in range(300)])
    larger_members = [sample_planted_pattern(rng, name, directed, 15, 120) for _ in range(20)]
    assert all(accepts(larger_members, planted_grammar))
    assert all(accepts(larger_members, result.grammar))
    samples = [parse.dom for parse in islice(sample_graphs(result.multiplicities), 400)]
    assert sum(accepts(samples, planted_grammar)) >= 0.95 * len(samples)


@pytest.mark.parametrize("graph_class", GRAPH_CLASSES)
def test_grammar_and_verdicts_are_invariant_under_isomorphism(graph_class):
    rng = random.Random(0)
    graphs = [generate_random_graph(rng, graph_class, [None, "a"], max_node_count=3) for _ in range(120)]
    patterns = [from_networkx(shuffle_graph(rng, graph)) for graph in graphs]
    isomorphic_patterns = [from_networkx(shuffle_graph(rng, graph)) for graph in graphs]
    grammar = learn(patterns[:40]).grammar
    assert grammar == learn(reversed(isomorphic_patterns[:40])).grammar
    verdicts = accepts(patterns, grammar)
    assert verdicts == accepts(isomorphic_patterns, grammar)
    assert all(verdicts[:40])
    assert not all(verdicts)


def generate_ternary_tree(rng):
    graph = nx.DiGraph()
    graph.add_node(0, label=rng.choice("abc"))
    for node in range(1, rng.randint(4, 14)):
        parent = rng.choice([candidate for candidate in graph if graph.out_degree(candidate) < 3])
        graph.add_node(node, label=rng.choice("abc"))
        graph.add_edge(parent, node)
    return from_networkx(graph)


def test_small_sample_of_trees_with_interchangeable_hooks_generalises():
    rng = random.Random(0)
    grammar = learn([generate_ternary_tree(rng) for _ in range(40)]).grammar
    assert sum(accepts([generate_ternary_tree(rng) for _ in range(100)], grammar)) >= 85


def test_repeats_of_a_graph_with_interchangeable_hooks_give_no_evidence():
    result = learn([from_networkx(nx.wheel_graph(size)) for size in range(5, 9)] * 30)
    assert not any(step.kind == "split" for step in result.history)
