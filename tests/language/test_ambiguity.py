import sys
from random import Random

import numpy as np
import pytest
import scipy.optimize

from netcat import Network, initial_grammar, merge, product, useful_part
from netcat.core.errors import OutOfBudget
from netcat.language.ambiguity import AmbiguityConfig, ambiguity, is_ambiguous
from netcat.language.flows.config import FlowConfig
from netcat.strategies import networks
from tests.algebra.cases import (
    INFINITE_ONLY,
    PARALLEL,
    STRINGS,
    TWO_WAY_LOOP,
    build_binary_tree_grammar,
    generate_random_grammar,
)
from tests.language.cases import assert_connected_parse, count_outcomes, sparse_networks
from tests.oracles import enumerate_homomorphisms_by_brute_force, generate_random_network


@pytest.mark.parametrize("exact_solver_max_unknowns", [0, 10**6], ids=["floating point", "exact"])
def test_ambiguity_agrees_with_the_self_product_and_with_brute_force(exact_solver_max_unknowns):
    config = AmbiguityConfig(flow=FlowConfig(exact_solver_max_unknowns=exact_solver_max_unknowns))
    rng = Random(2)
    patterns = [generate_random_network(rng, pattern=True, nodes=2) for _ in range(15)]

    def check(grammar):
        parses = ambiguity(grammar, config=config)
        span = product(grammar, grammar)
        inclusion = useful_part(span.apex)
        expected = inclusion >> span.left != inclusion >> span.right
        assert (parses is not None) == is_ambiguous(grammar, config=config) == expected
        if parses:
            assert parses.first != parses.second and parses.pattern == parses.second.dom
            assert_connected_parse(parses.first)
            assert_connected_parse(parses.second)
        else:
            for pattern in patterns:
                assert len(list(enumerate_homomorphisms_by_brute_force(pattern, grammar))) < 2
        return expected, span.left != span.right

    outcomes = count_outcomes(check, sparse_networks(extra=4) | networks(), example_count=170)
    assert all(outcomes[case] > 5 for case in [(True, True), (False, True), (False, False)])


def test_known_ambiguities():
    assert ambiguity(TWO_WAY_LOOP) and ambiguity(PARALLEL) and not ambiguity(STRINGS)
    grammar = Network({"m": [0, 1], "n": [2, 3]}, {"e": (1, 2, "V"), "f": (1, 0, "H"), "g": (0, 3, "H")})
    assert not ambiguity(grammar) and ambiguity(merge(grammar, "m", "n").cod)


def test_grammar_of_infinite_patterns_is_unambiguous():
    assert product(INFINITE_ONLY, INFINITE_ONLY).apex.node_count > 1
    assert ambiguity(INFINITE_ONLY) is None


def test_ambiguity_does_not_enumerate_bijections():
    first, second = ambiguity(initial_grammar([12], "H"))
    assert first.checked() != second.checked()


def test_only_hook_bijections_are_tried_above_the_pair_limit():
    config = AmbiguityConfig(max_candidate_pairs=0)
    assert is_ambiguous(TWO_WAY_LOOP, config=config) and ambiguity(PARALLEL, config=config)
    with pytest.raises(OutOfBudget):
        is_ambiguous(STRINGS, config=config)


@pytest.mark.parametrize("seed", [1, 2])
def test_ambiguous_pattern_stays_small_when_fractional_flows_have_large_denominators(seed):
    for parse in ambiguity(generate_random_grammar(np.random.default_rng(seed), 100, each=3)):
        assert_connected_parse(parse)
        assert parse.dom.node_count < 2000


def test_large_self_product_is_searched_from_the_diagonal():
    first, second = ambiguity(generate_random_grammar(np.random.default_rng(0), 50, each=8))
    assert first.checked() != second.checked() and first.dom.is_pattern


@pytest.mark.parametrize("depth", [20, 35, 60, 350])
def test_verdict_is_exact_when_the_smallest_pattern_is_exponential(depth):
    assert not is_ambiguous(build_binary_tree_grammar(depth))
    assert is_ambiguous(build_binary_tree_grammar(depth, leaf_edges=2))


def test_solvers_get_step_limits_and_no_time_limit():
    """A time limit would make the verdict, and hence a learnt grammar, depend on the machine."""
    option_names = set()
    solver_codes = {scipy.optimize.linprog.__code__, scipy.optimize.milp.__code__}

    def record_options(frame, event, _):
        if event == "call" and frame.f_code in solver_codes:
            option_names.update(frame.f_locals["options"])

    grammar = generate_random_grammar(np.random.default_rng(1), 100, each=3)
    sys.setprofile(record_options)
    try:
        ambiguity(grammar)
    finally:
        sys.setprofile(None)
    assert option_names == {"maxiter", "node_limit"}
    with pytest.raises(OutOfBudget, match="budget of 20,000 steps"):
        is_ambiguous(grammar, config=AmbiguityConfig(flow=FlowConfig(max_simplex_steps=20_000)))
