"""The kernels of the constructions: against definitions, and interpreted against compiled."""

import os
import pickle
import subprocess
import sys
from itertools import islice

import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from netcat import pieces, prune, pullback, split, split_node, strategies
from netcat.algebra.components import find_representatives, label_graph_components
from netcat.algebra.pairing import find_unique_pairs, join_on_equal_keys
from tests.algebra.cases import build_rings

ITEM_COUNT = 7
ITEMS = st.integers(0, ITEM_COUNT - 1)
PAIRS = st.lists(st.tuples(ITEMS, ITEMS))
CALL_SCRIPT = """
import pickle, sys
results = [function(*arguments) for function, arguments in pickle.load(sys.stdin.buffer)]
pickle.dump(results, sys.stdout.buffer)
"""


def split_columns(pairs):
    return np.array(pairs, np.int32).reshape(-1, 2).T.copy()


@given(st.lists(ITEMS), st.lists(ITEMS))
def test_join_lists_the_matching_indices_in_order(left_keys, right_keys):
    left_indices, right_indices = join_on_equal_keys(
        np.array(left_keys, int), np.array(right_keys, int), "keys"
    )
    assert list(zip(left_indices, right_indices)) == [
        (left_index, right_index)
        for left_index, left_key in enumerate(left_keys)
        for right_index, right_key in enumerate(right_keys)
        if left_key == right_key
    ]


@given(PAIRS)
def test_unique_pairs_are_sorted_and_indexed(pairs):
    columns, pair_indices = find_unique_pairs(*split_columns(pairs), ITEM_COUNT, ITEM_COUNT)
    expected = sorted(set(pairs))
    assert list(zip(*columns)) == expected
    assert pair_indices.tolist() == list(map(expected.index, pairs))


@given(PAIRS)
def test_components_are_numbered_by_their_least_vertices(pairs):
    graph = nx.Graph(pairs)
    graph.add_nodes_from(range(ITEM_COUNT))
    expected = [min(nx.node_connected_component(graph, vertex)) for vertex in range(ITEM_COUNT)]
    assert find_representatives(ITEM_COUNT, *split_columns(pairs)).tolist() == expected
    labels = label_graph_components(ITEM_COUNT, *split_columns(pairs))
    assert labels.tolist() == list(map(sorted(set(expected)).index, expected))


def test_interpreted_constructions_equal_compiled_ones():
    def generate_calls(choose):
        grammar = choose.grammar()
        return [
            (split, (grammar, choose.portion(grammar))),
            (pullback, (choose.refinement(grammar), choose.refinement(grammar))),
            (prune, (grammar, (), choose.some_of(grammar.edges))),
            (pieces, (grammar,)),
        ]

    calls = [call for case in islice(strategies.every(generate_calls, 2), 0, 10_000, 41) for call in case]
    output = subprocess.check_output(
        [sys.executable, "-c", CALL_SCRIPT],
        input=pickle.dumps(calls),
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
    )
    # A network of this size is never interpreted, so these calls compile the kernels.
    ring = build_rings(1500)
    r = split_node(ring, (0, 0, "in"))
    assert len(pieces(pullback(r, r).apex)) == 1
    assert len(calls) > 200
    assert pickle.loads(output) == [function(*arguments) for function, arguments in calls]
