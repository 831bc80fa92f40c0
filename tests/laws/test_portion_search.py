"""The internal state of Choose-Split, against the real split of each portion that it holds."""

import numpy as np

from netcat import cost, estimate_split, lift, lifts, multiplicities, obj, split
from netcat.laws import Bounds, is_ascending, is_close, law, suppose, take_first
from netcat.learning.online.choose_split import PortionSearch
from netcat.learning.online.parameters import PAPER_PARAMETERS
from netcat.strategies import generate_parse

BOUNDS = Bounds(max_nodes=3, max_hooks=3, max_pattern_nodes=12)


def generate_parse_and_seed(choose):
    return generate_parse(choose), choose.below(4)


def list_surviving_portions(p, seed):
    """Return a few searches that have seen `p`, each with a node of a portion that step 2.15 kept."""
    rng = np.random.default_rng(seed)
    survivors = []
    for _ in range(3):
        search = PortionSearch(p.cod, PAPER_PARAMETERS, rng)
        search.observe_parse(p)
        state = search.state
        nodes = np.unique(state.portion[(state.age > 0) & (state.n_nodes > 0)])
        survivors += [(search, node) for node in nodes.tolist()]
    return survivors[:4]


def test_stored_means_and_gains_are_those_of_the_lifted_parse():
    @law("Section 6.9", over=generate_parse_and_seed, examples=30, bounds=BOUNDS)
    def check_state(p, seed):
        suppose(p.dom.is_simple)  # Otherwise the multiplicities are not a flow.
        total_v = 0.0
        for search, node in list_surviving_portions(p, seed):
            state, portion = search.state, search.build_portion(node)
            r = split(p.cod, portion)
            weights, base_weights = multiplicities(lift(p, along=r)), multiplicities(p)
            expected = estimate_split(portion, r, weights)
            node_mask = state.portion == node
            hook_mask = node_mask[p.cod.node_of_hook] & ~state.governing
            end_mask = (hook_mask[p.cod.ends] & (state.n_edges > 0)[:, None]).ravel()
            assert np.allclose(state.m_nodes[node_mask], expected.node_colour_means[node_mask])
            assert np.allclose(state.m_ends[end_mask], expected.end_colour_means[end_mask])
            assert is_ascending(0, state.u[node_mask].sum(), obj(weights) - obj(base_weights))
            assert is_close(state.v[node_mask].sum(), cost(weights) - cost(base_weights))
            total_v += state.v[node_mask].sum()
        suppose(total_v > 0)

    assert check_state.run().status == "holds"


def test_parse_lifts_uniquely_along_a_surviving_portion():
    @law("Section 6.8", over=generate_parse_and_seed, examples=30, bounds=BOUNDS)
    def check_lifts(p, seed):
        survivors = list_surviving_portions(p, seed)
        for search, node in survivors:
            assert len(take_first(lifts(p, along=split(p.cod, search.build_portion(node))), 2)) == 1
        suppose(survivors)

    assert check_lifts.run().status == "holds"
