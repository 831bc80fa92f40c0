from itertools import product

import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from scipy.sparse import csr_array

from netcat import Network, coproduct, image
from netcat.core.arrays import build_mask
from netcat.core.errors import BadInput, OutOfBudget, TooLarge, UnknownName
from netcat.language.flows.certification import estimate_support_by_scaling, verify_nearby_solution
from netcat.language.flows.config import FlowConfig
from netcat.language.usefulness import build_flow_equations, is_empty, useful_part, witness
from netcat.strategies import networks
from tests.algebra.cases import (
    INFINITE_ONLY,
    LOOP,
    STRINGS,
    build_binary_tree_grammar,
    generate_random_grammar,
)
from tests.language.cases import RANDOMS, assert_connected_parse, count_outcomes, sparse_networks

FLOATING_POINT = FlowConfig(exact_solver_max_unknowns=0)
EXACT = FlowConfig(exact_solver_max_unknowns=10**6)


def find_edges_of_small_flows(grammar, max_weight=4):
    """Return the edges used by some flow with weights up to `max_weight`, by trying every weighting."""
    weights = np.array(list(product(range(max_weight + 1), repeat=grammar.edge_count)), int)
    incidence = [[edge[:2].count(hook) for hook in grammar.hooks] for edge in grammar.edges.values()]
    hook_totals = weights @ np.array(incidence, int).reshape(grammar.edge_count, grammar.hook_count)
    is_balanced = (hook_totals == hook_totals[:, grammar.hook_offsets[grammar.node_of_hook]]).all(axis=1)
    return {edge for edge, is_used in zip(grammar.edges, weights[is_balanced].any(axis=0)) if is_used}


@pytest.mark.parametrize("config", [FLOATING_POINT, EXACT], ids=["floating point", "exact"])
def test_edge_is_useful_iff_it_has_a_witness(config):
    def check(grammar):
        useful = useful_part(grammar, config=config).checked().dom
        if grammar.edge_count <= 6:
            assert find_edges_of_small_flows(grammar) <= set(useful.edges)
        for edge in grammar.edges:
            parse = witness(grammar, edge=edge, config=config)
            assert (parse is not None) == (edge in useful.edges)
            if parse:
                assert_connected_parse(parse)
                assert edge in parse.edges.values()
        assert is_empty(grammar, config=config) == (not useful.nodes)
        assert (witness(grammar, config=config) is None) == (not useful.nodes)
        return 0 < useful.edge_count < grammar.edge_count

    assert (
        count_outcomes(check, sparse_networks() | networks(max_nodes=2, max_hooks=2), example_count=70)[True]
        > 8
    )


@settings(max_examples=30)
@given(sparse_networks(nodes=30, extra=50))
def test_floating_point_and_exact_solvers_agree(grammar):
    assert useful_part(grammar) == useful_part(grammar, config=EXACT)


def test_scaling_solves_a_large_grammar_without_a_linear_programme():
    union = coproduct(generate_random_grammar(np.random.default_rng(0), 3000, each=4), INFINITE_ONLY)
    config = FlowConfig(max_simplex_steps=0, max_exact_steps=0)
    assert useful_part(union.apex, config=config) == image(union.left)


def test_only_a_correct_support_is_verified():
    def check(grammar, rng):
        equations = build_flow_equations(grammar)
        candidate = estimate_support_by_scaling(equations.matrix)
        if not (candidate and candidate.verify_dual_certificate() and candidate.verify_primal_certificate()):
            return False
        support = equations.compute_support()
        assert (candidate.support == support).all()
        flipped = build_mask(len(support), [rng.randrange(len(support))])
        wrong = attrs.evolve(candidate, support=support ^ flipped, flow=np.maximum(candidate.flow, 1))
        assert not (
            wrong.verify_dual_certificate() if support[flipped] else wrong.verify_primal_certificate()
        )
        return True

    assert count_outcomes(check, sparse_networks(nodes=5, extra=5), RANDOMS, example_count=40)[True] > 30


def test_floating_point_solution_with_large_denominators_is_verified():
    config = FlowConfig(max_exact_steps=0)
    dense = generate_random_grammar(np.random.default_rng(0), 300, each=3)
    sparse = generate_random_grammar(np.random.default_rng(0), 300, each=2)
    union = coproduct(dense, sparse)
    assert useful_part(dense, config=config).is_surjective
    assert is_empty(sparse, config=config)
    assert useful_part(union.apex, config=config) == image(union.left)


def test_small_residual_does_not_verify_a_distant_solution():
    doubling_chain = csr_array(np.eye(60, dtype=int) * 2 - np.eye(60, k=1, dtype=int))
    increasing = 2.0 ** (np.arange(60) - 59)
    assert not verify_nearby_solution(doubling_chain, increasing + 1e-7, 0.25)
    assert verify_nearby_solution(doubling_chain[:-1], increasing + 1e-7, 0.25)
    assert not verify_nearby_solution(doubling_chain.T, increasing[::-1] + 1e-7, 0.25)


def test_exact_solver_raises_when_budget_is_exceeded():
    with pytest.raises(OutOfBudget, match="budget of 3 steps"):
        useful_part(STRINGS, config=FlowConfig(max_exact_steps=3))


def test_certification_raises_when_budget_is_exceeded():
    config = FlowConfig(max_certification_steps=1)
    with pytest.raises(OutOfBudget, match="verifying a flow in 2 unknowns"):
        verify_nearby_solution(csr_array([[3, -7]]), np.array([7, 3.001]), 0.25, config)


def test_linear_programme_raises_when_budget_is_exceeded():
    grammar = generate_random_grammar(np.random.default_rng(1), 100, each=3)
    with pytest.raises(OutOfBudget, match=r"linear programme .* budget of 20,000 steps"):
        witness(grammar, config=FlowConfig(max_simplex_steps=20_000))


@pytest.mark.parametrize("seed", [1, 2])
def test_witness_stays_small_when_fractional_flows_have_large_denominators(seed):
    parse = witness(generate_random_grammar(np.random.default_rng(seed), 100, each=3))
    assert_connected_parse(parse)
    assert parse.dom.node_count < 2000


def test_grammar_of_infinite_patterns_is_empty():
    assert is_empty(INFINITE_ONLY) and is_empty(Network())


def test_hookless_node_is_useful():
    assert witness(Network({"dot": [], "other": []}), node="other").nodes == {0: "other"}


def test_witness_takes_one_known_element():
    with pytest.raises(UnknownName):
        witness(LOOP, edge="z")
    with pytest.raises(BadInput, match="node and edge are mutually exclusive"):
        witness(LOOP, node="n", edge="e")


@pytest.mark.parametrize("depth", [20, 35, 60, 350])
def test_useful_part_is_exact_when_the_smallest_pattern_is_exponential(depth):
    grammar = build_binary_tree_grammar(depth)
    assert useful_part(grammar).dom == grammar and not is_empty(grammar)


def test_witness_raises_above_the_size_limit():
    assert witness(build_binary_tree_grammar(12)).dom.node_count == 2**13 - 1
    with pytest.raises(TooLarge, match=f"{2**41 - 2:,} edges"):
        witness(build_binary_tree_grammar(40))
