"""Hard parses use the grammar's automorphisms, and lose no verdict by it."""

from collections import Counter
from itertools import islice, product
from math import factorial

import networkx as nx
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from netcat import Network, OutOfBudget, SolverConfig, from_networkx, homomorphisms, parse
from netcat.parsing.solver.monitor import ConflictMonitor
from netcat.parsing.solver.node_groups import MAX_GENERATOR_COUNT, NodeGroup
from netcat.parsing.solver.problem import ConstraintProblem
from tests.graphs import build_colouring_grammar
from tests.parsing.cases import (
    build_clique,
    build_digraph_grammar,
    build_directed_colouring_grammar,
    build_graph_pattern,
    draw_classed_grammar,
    draw_near_pattern,
    enumerate_hook_maps_by_sat,
)

SAT_ONLY = SolverConfig(max_undos_per_hook=0)
TARGETS = {
    "complete": nx.complete_graph(4).to_directed(),
    "pentagon": nx.cycle_graph(5).to_directed(),
    "tournament": nx.paley_graph(7),
    "wheel": nx.wheel_graph(6).to_directed(),
    "octahedron": nx.octahedral_graph().to_directed(),
    "two triangles": nx.disjoint_union(nx.complete_graph(3), nx.complete_graph(3)).to_directed(),
}


def list_node_maps(pattern, grammar, *, breaks_symmetry):
    problem = ConstraintProblem.build_from_networks(pattern, grammar, SAT_ONLY)
    problem.advance_search()
    assert problem.reached_backtrack_limit
    solutions = problem.iterate_sat_solutions(ConflictMonitor(), breaks_symmetry=breaks_symmetry)
    first_hooks = pattern.hook_offsets[:-1]
    return [tuple(problem.grammar_index.node_of_class[classes[first_hooks]]) for classes in solutions]


@pytest.mark.parametrize("target", TARGETS.values(), ids=TARGETS)
def test_exactly_one_parse_of_each_orbit_remains(target):
    grammar = build_digraph_grammar(target, 3)
    members = [
        np.array([mapping[node] for node in sorted(target)])
        for mapping in nx.isomorphism.DiGraphMatcher(target, target).isomorphisms_iter()
    ]
    adjacency = nx.to_numpy_array(target, sorted(target), bool)
    node_maps = np.array(list(product(range(len(target)), repeat=6)))
    orbit_count = 0
    for graph in (
        nx.circular_ladder_graph(3),
        nx.complete_bipartite_graph(3, 3),
        nx.circulant_graph(6, [2, 3]),
    ):
        pattern = build_graph_pattern(list(graph.edges))
        sources, destinations = pattern.edge_nodes.T
        parses = node_maps[adjacency[node_maps[:, sources], node_maps[:, destinations]].all(axis=1)]
        orbit_by_parse = {tuple(row): min(tuple(member[row]) for member in members) for row in parses}
        actual = list_node_maps(pattern, grammar, breaks_symmetry=True)
        assert sorted(orbit_by_parse[node_map] for node_map in actual) == sorted(set(orbit_by_parse.values()))
        assert len(list_node_maps(pattern, grammar, breaks_symmetry=False)) == len(parses)
        orbit_count += len(actual)
    assert orbit_count > 1


def build_cyclic_cover(grammar, copy_count, shift_by_label):
    """Return copies of `grammar`, in which an edge leads from each copy to one that its label selects."""
    copies = range(copy_count)
    nodes = {
        (node, copy): [(hook, copy) for hook in hooks]
        for node, hooks in grammar.nodes.items()
        for copy in copies
    }
    edges = [
        ((first, copy), (second, (copy + shift) % copy_count), label)
        for (first, second, label), copy in product(grammar.edges.values(), copies)
        for shift in shift_by_label[label]
    ]
    return Network(nodes, dict(enumerate(edges)))


def test_verdicts_on_covers_match_a_direct_sat_encoding():
    verdict_counts = Counter()
    shifts = st.sets(st.integers(0, 2), min_size=1, max_size=2)

    @settings(max_examples=40, suppress_health_check=list(HealthCheck))
    @given(
        draw_classed_grammar(),
        st.integers(2, 3),
        st.fixed_dictionaries({"a": shifts, "b": shifts}),
        st.data(),
    )
    def check_grammar(base, copy_count, shift_by_label, data):
        grammar = build_cyclic_cover(base, copy_count, shift_by_label)
        for _ in range(3):
            pattern = data.draw(draw_near_pattern(base))
            has_parse = next(enumerate_hook_maps_by_sat(pattern, grammar), None) is not None
            result = parse(pattern, grammar, config=SAT_ONLY)
            assert result.checked({}) if has_parse else result is None
            verdict_counts[has_parse] += 1

    check_grammar()
    assert min(verdict_counts[True], verdict_counts[False]) > 15


def test_nodes_whose_hook_classes_differ_in_size_are_not_symmetric():
    nodes = {"x": ["x1", "x2", "x3"], "y": ["y1", "y2", "y3"], "z": ["z1", "z2", "z3"], "leaf": ["leaf"]}
    labels = dict(zip(nodes["x"] + nodes["y"] + nodes["z"], "aab" + "abb" + "baa"))
    grammar = Network(nodes, {hook: (hook, "leaf", label) for hook, label in labels.items()})
    group = ConstraintProblem.build_from_networks(Network(), grammar).grammar_index.node_group
    assert group.orbit_minima.tolist() == [0, 1, 0, 3]


def test_pigeonhole_problem_needs_no_search():
    clique, grammar = build_clique(13), build_directed_colouring_grammar(12, 12)
    assert parse(clique, grammar, budget=10) is None
    assert parse(from_networkx(nx.complete_graph(13)), build_colouring_grammar(12, [12]), budget=10) is None
    with pytest.raises(OutOfBudget):
        parse(clique, grammar, budget=10, config=SolverConfig(max_symmetric_nodes=11))


@pytest.mark.parametrize("max_minisat_slices", [0, 1])
def test_each_solver_lists_every_parse_of_a_symmetric_grammar(max_minisat_slices):
    config = SolverConfig(max_undos_per_hook=0, max_minisat_slices=max_minisat_slices)
    triangle, grammar = build_clique(3), build_directed_colouring_grammar(4, 2)
    parses = list(islice(homomorphisms(triangle, grammar, config=config), 1000))
    assert len(set(parses)) == len(parses) == factorial(4) * 2**3


def test_stabiliser_of_a_large_group_has_few_generators_and_fixes_its_node():
    size = 2 * MAX_GENERATOR_COUNT
    group = NodeGroup(np.array([np.random.default_rng(seed).permutation(size) for seed in range(size)]))
    stabiliser = group.compute_stabiliser(5)
    assert len(stabiliser.generators) <= MAX_GENERATOR_COUNT
    assert stabiliser.orbit_minima.tolist() == [5 if node == 5 else 0 for node in range(size)]
