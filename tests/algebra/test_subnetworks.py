from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netcat import (
    EndpointMismatch,
    Network,
    NotAHomomorphism,
    NotANetwork,
    identity,
    image,
    inclusion,
    join,
    meet,
    pieces,
    prune,
    strategies,
    subnetwork,
)
from netcat.algebra.prenetwork import PreNetwork
from netcat.algebra.subnetworks import corestrict_homomorphism
from tests.algebra.cases import FIGURE_10, PARALLEL, STRINGS, get_contents, remove_bare_hooks_by_brute_force


def test_prune_leaves_the_largest_subnetwork():
    outcomes = Counter()

    @settings(max_examples=200)
    @given(strategies.networks(max_nodes=5, max_hooks=2), st.randoms(use_true_random=True))
    def check_prune(network, rng):
        removed_edges = [edge for edge in network.edges if rng.random() < 0.4]
        other_edges = {edge: fields for edge, fields in network.edges.items() if edge not in removed_edges}
        pruning = prune(network, edges=removed_edges).checked({})
        result = pruning.dom
        assert get_contents(result) == get_contents(
            remove_bare_hooks_by_brute_force(network.nodes, other_edges)
        )
        assert pruning == inclusion(result, network) == image(pruning)
        assert pruning == subnetwork(network, result.nodes, result.edges)
        outcomes["cascade"] += result.edge_count < len(other_edges)

    check_prune()
    assert outcomes["cascade"] > 20


def test_subnetwork_requires_an_edge_at_every_hook():
    with pytest.raises(NotANetwork, match="'out' has none"):
        subnetwork(FIGURE_10, ["s", "n"], ["a"])


def test_meet_removes_nodes_whose_hooks_have_no_common_edge():
    assert meet(prune(PARALLEL, edges="e"), prune(PARALLEL, edges="f")).dom == Network()
    assert join(prune(STRINGS, edges="c"), subnetwork(STRINGS, "n")) == identity(STRINGS)


def test_pieces_are_the_connected_components():
    network = Network({"x": [1], "isolated": [], "y": [2], "z": [3]}, {"e": (1, 3, "a"), "f": (2, 2, "a")})
    assert [list(piece.checked({}).dom.nodes) for piece in pieces(network)] == [
        ["x", "z"],
        ["isolated"],
        ["y"],
    ]
    assert pieces(Network()) == []


def test_corestriction_requires_an_inclusion_that_covers_the_image():
    grammar = Network({"s": [1], "t": [2]}, {label: (1, 2, label) for label in "ab"})
    only_a = prune(grammar, edges=["b"])
    with pytest.raises(NotAHomomorphism, match="lacks edge 'a'"):
        corestrict_homomorphism(only_a, prune(grammar, edges=["a"]))
    with pytest.raises(EndpointMismatch):
        corestrict_homomorphism(only_a, prune(grammar.renamed()))


def test_prenetwork_tracks_origins_through_attachment_and_removal():
    copies = PreNetwork.copy_nodes(STRINGS, [1, 2, 0, 1])  # n, t, s, n
    copies = copies.attach_edges_between_copies([0, 0], [[2, 0], [2, 3]]).attach_edges_between_copies(
        [2], [[3, 1]]
    )
    with pytest.raises(NotANetwork, match="every hook needs an edge"):
        copies.build_network()
    r = copies.remove_bare_hooks().build_homomorphism().checked({})
    assert (dict(r.nodes), dict(r.edges)) == ({0: "t", 1: "s", 2: "n"}, {0: "a", 1: "d"})
    assert copies.remove_bare_hooks(edge_mask=np.array([True, False, True])).build_network() == Network()
