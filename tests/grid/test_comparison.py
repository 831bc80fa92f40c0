from collections import defaultdict
from random import Random

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from netcat import Automaton, Network, accepts, compare, coproduct, from_automaton, initial_grammar, merge
from netcat.core.errors import BadInput, OutOfBudget
from netcat.grid.comparison.search import ComparisonConfig, find_excess_drawing
from tests.grid.oracles import (
    STAIRCASES,
    build_local_grammar,
    compute_grid_language,
    enumerate_all_drawings,
    generate_grid_grammars,
    get_edge_set,
)
from tests.populations import POPULATIONS, build_role_grammar

CONFIGS = [
    pytest.param(ComparisonConfig(max_enumerated_drawings=0), id="circuit only"),
    pytest.param(ComparisonConfig(), id="default"),
]


@st.composite
def generate_similar_grammars(draw):
    """Generate a grammar, and either the same without one edge or an unrelated one."""
    grammar = draw(generate_grid_grammars())
    if draw(st.integers(0, 4)) == 4:
        return grammar, draw(generate_grid_grammars())
    edges = dict(grammar.edges)
    del edges[draw(st.sampled_from(list(edges)))]
    assume(len({hook for edge in edges.values() for hook in edge[:2]}) == grammar.hook_count)
    return grammar, Network(grammar.nodes, edges)


@st.composite
def generate_merged_grammars(draw):
    """Generate a grammar after some merges, and the disjoint union of two drawings that it came from."""
    drawings = st.sampled_from(list(enumerate_all_drawings(3, 3).values()))
    original = coproduct(draw(drawings), draw(drawings)).apex
    merged = original
    for _ in range(draw(st.integers(1, 3))):
        hooks = merged.nodes
        pairs = [(source, target) for source in hooks for target in hooks if source != target]
        pairs = [(source, target) for source, target in pairs if len(hooks[source]) == len(hooks[target])]
        if pairs:
            source, target = draw(st.sampled_from(pairs))
            merged = merge(merged, source, target, dict(zip(hooks[source], hooks[target]))).cod
    assume(merged != original)
    return merged, original


@pytest.mark.parametrize("config", CONFIGS)
@pytest.mark.parametrize("generate_pairs", [generate_similar_grammars, generate_merged_grammars])
def test_excess_drawing_agrees_with_parsing_every_drawing(generate_pairs, config):
    inclusion_verdicts = []

    @settings(max_examples=80, suppress_health_check=[HealthCheck.filter_too_much, HealthCheck.too_slow])
    @given(generate_pairs())
    def check_pair(grammars):
        accepting, rejecting = grammars
        language = compute_grid_language(accepting, 3, 3)
        assume(len(language) > 1 or generate_pairs is generate_merged_grammars)
        expected = language - compute_grid_language(rejecting, 3, 3)
        drawing = find_excess_drawing(accepting, rejecting, 3, 3, config=config)
        if expected:
            assert get_edge_set(drawing) in expected
        else:
            assert drawing is None
        inclusion_verdicts.append(drawing is None)

    check_pair()
    assert min(inclusion_verdicts.count(True), inclusion_verdicts.count(False)) > 10


def build_path_grammar(*paths):
    """Build the grammar of `paths`, in which node names alternate with the moves R, L, U and D."""
    hooks_by_node = defaultdict(dict)
    edges = {}
    for path in paths:
        for source, move, target in zip(path[::2], path[1::2], path[2::2]):
            hooks = (source, "next"), (target, "previous")
            hooks_by_node[source][hooks[0]] = None
            hooks_by_node[target][hooks[1]] = None
            edges[source, target] = *(hooks if move in "RU" else hooks[::-1]), "H" if move in "RL" else "V"
    return Network({node: list(hooks) for node, hooks in hooks_by_node.items()}, edges)


def test_merge_that_adds_only_self_intersecting_patterns_needs_no_search():
    """After x and y are merged, a path that comes down to x could turn back onto its own start."""
    original = build_path_grammar("aDbRxUc", "dRyUeLf", "dRyUc")
    merged = build_path_grammar("aDbRxUc", "dRxUeLf")
    assert find_excess_drawing(merged, original, 400, 400, budget=0) is None


def test_merge_that_adds_a_drawable_path_is_detected():
    original = build_path_grammar("aDbRxUc", "dRyUeRf", "dRyUc")
    merged = build_path_grammar("aDbRxUc", "dRxUeRf")
    assert find_excess_drawing(merged, original, 4, 4).edge_count == 4


def test_cycle_that_lifts_locally_but_not_globally_is_found():
    """The second grammar counts edges modulo 3, so it accepts a cycle of six edges but no square."""
    modulo_3 = Network(
        {residue: [("in", residue), ("out", residue)] for residue in range(3)},
        {
            (residue, label, order): (*[("out", residue), ("in", (residue + 1) % 3)][::order], label)
            for residue in range(3)
            for label in "HV"
            for order in (1, -1)
        },
    )
    assert find_excess_drawing(initial_grammar([2]), modulo_3, 3, 2).edge_count == 4


def test_different_grammars_of_one_language_compare_equal():
    assert compare(STAIRCASES, build_local_grammar("staircases", 1), 16, 10) is None


def build_comb_grammar(get_role):
    rng = Random(0)
    return build_role_grammar([POPULATIONS["combs"].draw(rng) for _ in range(150)], get_role)


def test_language_too_large_to_enumerate_is_compared():
    """The box has over 13 ** 6 combs. One grammar tracks the parity of a tooth, and one bounds its length."""
    combs = POPULATIONS["combs"].build_grammar()
    assert compare(combs, build_comb_grammar(lambda _, x, y: y % 2), 14, 14) is None
    difference = compare(build_comb_grammar(lambda _, x, y: y), combs, 14, 14)
    assert difference.accepted_by == combs
    assert max(y for _, y in difference.drawing.node_names) == 13
    assert accepts([difference.drawing], difference.rejected_by) == [False]


def test_counterexample_is_small():
    difference = compare(STAIRCASES, initial_grammar([2]), 30, 30)
    assert difference.drawing.edge_count == 4
    assert difference.rejected_by == STAIRCASES


def test_exhausted_budget_is_not_reported_as_equality():
    with pytest.raises(OutOfBudget, match="budget of 20 steps"):
        compare(
            POPULATIONS["combs"].build_grammar(), build_comb_grammar(lambda _, x, y: y % 2), 14, 14, budget=20
        )


def build_star_grammar(symbols):
    return from_automaton(Automaton([(0, symbol, 0) for symbol in symbols], [0], [0]))


@pytest.mark.parametrize(
    ("left", "right", "parameter"),
    [
        (build_star_grammar("a"), build_star_grammar("b"), "one"),
        (build_star_grammar("H"), build_star_grammar("Hx"), "other"),
        (build_star_grammar(""), Network(), "one"),
    ],
)
def test_grammars_that_drawings_cannot_distinguish_raise(left, right, parameter):
    with pytest.raises(BadInput, match=f"{parameter} must be a grammar of drawings.*excess"):
        compare(left, right, 5, 5)
