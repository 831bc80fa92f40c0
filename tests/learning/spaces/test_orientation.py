"""The depth-first traversal, and the order that it gives to interchangeable hooks."""

import networkx as nx
import numpy as np
from hypothesis import given, settings

from netcat import from_networkx, strategies
from netcat.learning.spaces.graphs.orientation import orient_hooks, traverse_depth_first


def compute_end_ranks(pattern):
    return pattern.ends - pattern.hook_offsets[pattern.edge_nodes]


@settings(max_examples=200)
@given(strategies.patterns(max_nodes=8))
def test_edge_is_on_a_cycle_unless_it_is_a_bridge_or_folded(pattern):
    is_outgoing, is_on_cycle = traverse_depth_first(pattern, np.arange(pattern.node_count))
    endpoints = pattern.edge_nodes.tolist()
    for edge, hooks in enumerate(pattern.ends.tolist()):
        remainder = nx.MultiGraph(endpoints[:edge] + endpoints[edge + 1 :])
        remainder.add_nodes_from(range(pattern.node_count))
        expected = hooks[0] != hooks[1] and nx.has_path(remainder, *endpoints[edge])
        assert is_on_cycle[hooks].tolist() == [expected, expected]
        assert is_outgoing[list(set(hooks))].sum() == 1


def test_cycle_gets_a_consistent_direction():
    oriented = orient_hooks(from_networkx(nx.cycle_graph(9)), np.random.default_rng(0)).checked().cod
    assert (compute_end_ranks(oriented).sum(axis=1) == 1).all()


def test_tree_is_rooted_at_the_signature_that_every_example_has_once():
    forest = nx.disjoint_union_all([nx.balanced_tree(2, depth) for depth in (2, 3, 4)])
    oriented = orient_hooks(from_networkx(forest), np.random.default_rng(0)).checked().cod
    vertex_ranks, middle_ranks = compute_end_ranks(oriented).T
    is_at_root = oriented.hook_counts[oriented.edge_nodes[:, 0]] == 2
    assert ((middle_ranks == 1) == ((vertex_ranks == 0) & ~is_at_root)).all()
