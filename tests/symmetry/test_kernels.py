"""The search gives the same results interpreted and compiled, and can be interrupted."""

import os
import pickle
import signal
import subprocess
import sys
from random import Random

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netcat import Network, canonical_form, from_networkx, strategies
from netcat.patterns.graphs import build_pattern_from_edge_list
from netcat.symmetry.network_labelling import FORM, GROUP, ISOMORPHISM, search_networks
from netcat.symmetry.packed_pairs import KEY_SHIFT, VALUE_MASK, sort_by_key
from tests.algebra.cases import shuffle_network
from tests.symmetry.cases import build_shrikhande_graph, draw_covering_network, draw_multigraph

SEARCH_SCRIPT = """
import pickle, sys
from netcat.symmetry.network_labelling import search_networks
pickle.dump([search_networks(*arguments) for arguments in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)
"""


def get_arrays(network):
    return network.ends, network.hook_offsets, network.label_indices


def test_interpreted_and_compiled_searches_agree():
    rings = nx.disjoint_union_all(map(nx.cycle_graph, [3, 4, 3, 5, 3]))
    graphs = build_shrikhande_graph(), nx.frucht_graph(), nx.balanced_tree(2, 4), rings
    networks = list(map(from_networkx, graphs))

    @settings(max_examples=40)
    @given(st.one_of(strategies.networks(), draw_covering_network(), draw_multigraph().map(from_networkx)))
    def collect_network(network):
        networks.append(network)

    collect_network()
    calls = [
        (get_arrays(network), get_arrays(shuffle_network(Random(0), network)), goal, 2**62)
        for network in networks
        for goal in (FORM, ISOMORPHISM, GROUP)
    ]
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    output = subprocess.check_output(
        [sys.executable, "-c", SEARCH_SCRIPT], input=pickle.dumps(calls), env=environment
    )
    np.testing.assert_equal(
        pickle.loads(output), [search_networks.run_compiled(*arguments) for arguments in calls]
    )


@given(st.lists(st.integers(0, 3) | st.integers(0, VALUE_MASK), min_size=20, max_size=60))
def test_sort_by_key_sorts_only_its_range(keys):
    original = np.array(keys) << KEY_SHIFT | np.arange(len(keys))
    pairs = original.copy()
    sort_by_key(pairs, 1, len(keys) - 1)
    assert (pairs >> KEY_SHIFT).tolist() == [keys[0], *sorted(keys[1:-1]), keys[-1]]
    assert sorted(pairs) == sorted(original)


def test_signal_handlers_run_during_a_search():
    node_count = 30_000  # The network is regular and rigid, so the search has a branch for each node.
    rings = np.arange(node_count), np.random.default_rng(0).permutation(node_count)
    node_of_end = np.concatenate([np.column_stack([ring, np.roll(ring, 1)]) for ring in rings]).ravel()
    network = build_pattern_from_edge_list(node_count, node_of_end, np.arange(2).repeat(node_count), "ab")
    search_networks.run_compiled(get_arrays(Network()), get_arrays(Network()), FORM, 0)
    signal_count = 0

    def interrupt_third_time(*_):  # Signals that wait until the kernel returns are merged into one.
        nonlocal signal_count
        signal_count += 1
        if signal_count == 3:
            raise KeyboardInterrupt

    previous_handler = signal.signal(signal.SIGVTALRM, interrupt_third_time)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.005, 0.005)
    try:
        with pytest.raises(KeyboardInterrupt):
            canonical_form(network)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous_handler)
