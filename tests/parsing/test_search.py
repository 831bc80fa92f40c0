from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, islice, permutations, product

import attrs
import networkx as nx
import numpy as np
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from netcat import (
    BadInput,
    Network,
    Refinement,
    SolverConfig,
    accepts,
    explain,
    from_networkx,
    grid_pattern,
    homomorphisms,
    identity,
    initial_grammar,
    lift,
    lifts,
    parse,
    relabel,
    split_node,
    strategies,
    string_pattern,
)
from netcat.algebra.batch import build_disjoint_union
from netcat.core.homomorphism import build_homomorphism_unchecked
from netcat.parsing.solver.monitor import ConflictMonitor
from netcat.parsing.solver.problem import ConstraintProblem
from netcat.parsing.solver.registers import REJECTED
from tests.graphs import build_colouring_grammar
from tests.oracles import enumerate_homomorphisms_by_brute_force
from tests.parsing.cases import (
    build_clique,
    build_directed_colouring_grammar,
    build_graph_pattern,
    build_ring,
    draw_classed_grammar,
    draw_near_pattern,
    draw_network_pair,
    enumerate_hook_maps_by_sat,
)

SAT_ONLY = SolverConfig(max_undos_per_hook=0)
# The tables and the trail are enlarged again and again, and the memo is cleared after every few entries.
SMALL_TABLES = SolverConfig(initial_capacity=1, max_memo_entries=4)


def test_homomorphisms_match_brute_force_with_backtracking_and_with_sat():
    result_counts = []

    @settings(max_examples=400)
    @given(draw_network_pair())
    def check_pair(pair):
        expected = list(islice(enumerate_homomorphisms_by_brute_force(*pair), 100))
        assume(len(expected) < 100)
        for config in SolverConfig(), SAT_ONLY:
            actual = [f.checked({}) for f in homomorphisms(*pair, config=config)]
            assert len(actual) == len(expected)
            assert set(actual) == set(expected)
            assert (explain(*pair, config=config) is None) == bool(expected)
        result_counts.append(len(expected))

    check_pair()
    assert sum(count > 1 for count in result_counts) > 100


@pytest.mark.parametrize("max_undos_per_hook", [0, 1e-5, 1], ids=["sat", "handover", "backtracking"])
def test_interleaved_searches_match_a_direct_sat_encoding(max_undos_per_hook):
    max_result_count = 50
    case_counts = Counter()

    @settings(max_examples=60, suppress_health_check=list(HealthCheck))
    @given(draw_classed_grammar(), st.sampled_from([1, 8]), st.data())
    def check_grammar(grammar, max_pairwise_literals, data):
        config = attrs.evolve(
            SMALL_TABLES, max_undos_per_hook=max_undos_per_hook, max_pairwise_literals=max_pairwise_literals
        )
        sources = [data.draw(draw_near_pattern(grammar)) for _ in range(4)]
        expected_sets = [
            set(islice(enumerate_hook_maps_by_sat(source, grammar), max_result_count)) for source in sources
        ]
        assert accepts(sources, grammar, config=config) == list(map(bool, expected_sets))

        searches = [homomorphisms(source, grammar, config=config) for source in sources]
        rounds = [[next(search, None) for search in searches] for _ in range(max_result_count)]
        for source, expected, results in zip(sources, expected_sets, zip(*rounds)):
            actual = [f for f in results if f]
            assert len(set(actual)) == len(actual) >= len(expected)
            assert all(f.checked({}) for f in actual[::10])
            if len(actual) < max_result_count:
                assert {tuple(f.hook_map.tolist()) for f in actual} == expected
                case_counts[min(len(expected), 2)] += 1
            rejection = explain(source, grammar, config=config)
            assert rejection is None if expected else repr(rejection.node) in str(rejection)

    check_grammar()
    assert case_counts[0] > 20
    assert case_counts[2] > 20


def test_threads_share_a_grammar_and_resume_each_others_searches():
    patterns = [from_networkx(nx.gnm_random_graph(30, 55, seed)) for seed in range(40)]
    grammar = build_colouring_grammar(3, range(14))
    searches = [homomorphisms(pattern, grammar, config=SMALL_TABLES) for pattern in patterns]
    with ThreadPoolExecutor(4) as pool:
        first_results = list(pool.map(lambda search: next(search, None), searches))
        second_results = list(pool.map(lambda search: next(search, None), searches))
    assert all(f.checked({}) for f in first_results + second_results if f)
    assert list(map(bool, second_results)) == accepts(patterns, grammar)
    assert None in second_results and any(second_results)


def test_parse_does_not_depend_on_the_memo():
    patterns = [from_networkx(nx.gnm_random_graph(40, 80, seed)) for seed in range(20)]
    expected = [parse(pattern, build_colouring_grammar(4, range(14))) for pattern in patterns]
    grammar = build_colouring_grammar(4, range(15))
    actual = [parse(pattern, grammar, config=SMALL_TABLES) for pattern in reversed(patterns)]
    assert [dict(p.nodes) for p in expected] == [dict(p.nodes) for p in reversed(actual)]


def test_large_easy_colouring_needs_no_sat_solver():
    pattern = from_networkx(nx.gnm_random_graph(3000, 4500, 0))
    assert parse(pattern, build_colouring_grammar(3, range(14)), budget=0).checked({})


@pytest.mark.parametrize(("edge_count", "is_colourable"), [(14, True), (22, False)])
def test_hard_pattern_is_parsed_by_components(edge_count, is_colourable):
    graphs = [nx.gnm_random_graph(10, edge_count, seed) for seed in range(4)]
    grammar = build_colouring_grammar(3, range(9))
    result = parse(from_networkx(nx.disjoint_union_all(graphs)), grammar, config=SAT_ONLY)
    assert all(accepts(map(from_networkx, graphs), grammar, config=SAT_ONLY)) == is_colourable
    assert result.checked({}) if is_colourable else result is None


@pytest.mark.parametrize("last_label", ["x", "y", "z"])
def test_constraints_propagate_backwards_through_a_large_pattern(last_label):
    """The last edge of each path decides all its nodes, which come earlier in the node order."""
    grammar = Network(
        {"start": ["s"], "end": ["e"]} | {node: [(node, 0), (node, 1)] for node in "xy"},
        {(node, "first"): ("s", (node, 0), "a") for node in "xy"}
        | {(node, "loop"): ((node, 1), (node, 0), "a") for node in "xy"}
        | {(node, "last"): ((node, 1), "e", node) for node in "xy"},
    )
    graph = nx.DiGraph()
    graph.add_nodes_from(product(range(20), range(300)))
    for position, path in product(range(19), range(300)):
        final_label = last_label if path == 0 else "x"
        graph.add_edge((position, path), (position + 1, path), label="a" if position < 18 else final_label)
    result = parse(from_networkx(graph), grammar)
    assert result is None if last_label == "z" else result.checked({}).nodes[1, 0] == last_label


def test_solution_count_matches_the_chromatic_polynomial():
    pattern, grammar = from_networkx(nx.petersen_graph()), build_colouring_grammar(3, [3])
    problem = ConstraintProblem.build_from_networks(pattern, grammar, SAT_ONLY)
    assert sum(1 for _ in problem.iterate_solutions()) == 120


def test_each_pattern_of_a_batch_gets_its_own_verdict():
    verdicts = set()

    @settings(max_examples=60)
    @given(strategies.networks(), st.lists(strategies.patterns(), min_size=4, max_size=12))
    def check_batch(grammar, patterns):
        batch = [Network(), *patterns]
        expected = [
            next(enumerate_homomorphisms_by_brute_force(pattern, grammar), None) is not None
            for pattern in batch
        ]
        assert accepts(batch, grammar) == expected
        assert accepts([], grammar) == []
        verdicts.update(expected[1:])

    check_batch()
    assert verdicts == {True, False}


def test_lifts_are_the_homomorphisms_over_a_parse():
    lift_counts = []

    @settings(max_examples=200)
    @given(strategies.homomorphisms(max_nodes=2, labels="a"), strategies.patterns(max_nodes=2, labels="a"))
    def check_refinement(r, pattern):
        fine_parses = list(islice(enumerate_homomorphisms_by_brute_force(pattern, r.dom), 500))
        assume(len(fine_parses) < 500)
        for p in islice(enumerate_homomorphisms_by_brute_force(pattern, r.cod), 3):
            expected = {q for q in fine_parses if q >> r == p}
            assert set(lifts(p, along=r)) == expected
            lift_counts.append(len(expected))

    check_refinement()
    assert sum(map(bool, lift_counts)) > 5


def test_lifts_along_a_relabelling_have_one_image_for_each_label():
    lift_counts = []

    @settings(max_examples=100)
    @given(strategies.parses(max_nodes=2, max_hooks=2), st.booleans())
    def check_parse(fine_parse, merges_pattern_labels):
        grammar, pattern = fine_parse.cod, fine_parse.dom
        assume(pattern.edge_count <= 4)
        r = relabel(grammar, dict.fromkeys(grammar.labels, "x"))
        coarse_maps = (fine_parse >> r).maps
        if merges_pattern_labels:
            pattern = relabel(pattern, dict.fromkeys(pattern.labels, "x")).cod
        # Merging the parallel edges of the relabelled grammar leaves a choice of label.
        edge_names = list(dict.fromkeys(r.cod.edges.values()))
        coarse = Network(r.cod.nodes, {edge: edge for edge in edge_names})
        edge_map = np.array([edge_names.index(edge) for edge in r.cod.edges.values()], int)
        r = build_homomorphism_unchecked(grammar, coarse, r.node_map, r.hook_map, edge_map)
        p = build_homomorphism_unchecked(pattern, coarse, *coarse_maps[:2], edge_map[coarse_maps[2]])

        expected = set()
        for edge_images in product(*(np.flatnonzero(edge_map == image) for image in p.edge_map)):
            label_pairs = set(zip(pattern.label_indices, grammar.label_indices[list(edge_images)]))
            if len(label_pairs) == len(pattern.labels):
                expected.add(edge_images)
        actual = [tuple(q.edge_map) for q in lifts(p, r) if q >> r == p]
        assert len(actual) == len(list(lifts(p, r))) == len(expected)
        assert set(actual) == expected
        lift_counts.append(len(actual))

    check_parse()
    assert sum(count > 1 for count in lift_counts) > 3


def test_lift_prunes_label_maps_by_propagation():
    """Two paths collapse onto one. Of the 2**40 label maps, only one for each path has a lift."""
    coarse = string_pattern(range(40))
    paths = [string_pattern([(position, (position + path) % 2) for position in range(40)]) for path in (0, 1)]
    maps = (np.tile(element_map, 2) for element_map in identity(coarse).maps)
    r = build_homomorphism_unchecked(build_disjoint_union(paths), coarse, *maps)
    assert sorted(q.node_map[0] for q in lifts(identity(coarse), r)) == [0, 41]


def test_refinement_stands_for_its_grammar_or_its_arrow():
    grammar = Network(
        {"s": ["s"], "n": ["in", "out"], "t": ["t"]},
        {"a": ("s", "in", "a"), "b": ("s", "in", "b"), "z": ("out", "t", "z")},
    )
    r = split_node(grammar, "in", ["a"])
    refinement = Refinement(grammar, [r])
    pattern = string_pattern("az")
    assert lift(parse(pattern, grammar), refinement) == parse(pattern, refinement) == parse(pattern, r.dom)
    assert list(lifts(parse(pattern, grammar), refinement)) == list(homomorphisms(pattern, refinement))
    assert accepts([pattern, string_pattern("z")], refinement) == [True, False]
    assert explain(string_pattern("aa"), refinement) == explain(string_pattern("aa"), r.dom)


def test_thrashing_search_gives_the_right_verdict():
    clique = build_clique(8)
    assert accepts([clique], build_directed_colouring_grammar(7, 7)) == [False]
    assert explain(clique, build_directed_colouring_grammar(7, 7)).reason == "cycle"
    assert len(set(parse(clique, build_directed_colouring_grammar(8, 7)).checked({}).nodes.values())) == 8


def test_proof_that_no_further_parse_exists_does_not_thrash():
    # If the switch is off, the vertices are unconstrained. If it is on, they need an impossible colouring.
    clique = build_graph_pattern([*(("switch", vertex) for vertex in range(9)), *combinations(range(9), 2)])
    colourings = build_directed_colouring_grammar(8, 9)
    on, off, free = ([(node, rank) for rank in range(9)] for node in ("on", "off", "free"))
    edges = [*product(off, free, "e"), *product(free, free, "e"), *product(on, colourings.hooks, "e")]
    nodes = {"off": off, "free": free, "on": on, **colourings.nodes}
    grammar = Network(nodes, dict(enumerate([*edges, *colourings.edges.values()])))
    assert sum(1 for _ in ConstraintProblem.build_from_networks(clique, grammar).iterate_solutions()) == 2

    # MiniSat finds both solutions and gives up on the proof. CaDiCaL must not find them again.
    problem = ConstraintProblem.build_from_networks(
        clique, grammar, attrs.evolve(SAT_ONLY, max_minisat_slices=1)
    )
    conflict_counts = []
    solutions = problem.iterate_solutions(ConflictMonitor(progress=conflict_counts.append))
    assert [len(conflict_counts) for _ in solutions] == [0, 0]
    assert conflict_counts


def test_permutations_of_hundreds_of_hooks_are_not_enumerated():
    star = build_graph_pattern([(0, leaf) for leaf in range(1, 201)])
    hooks = range(200)
    hub = {"hub": list(hooks)}
    one_class = Network(hub | {"leaf": ["l"]}, {hook: (hook, "l", "e") for hook in hooks})
    leaves = {f"leaf{hook}": [f"l{hook}"] for hook in hooks}
    many_classes = Network(hub | leaves, {hook: (hook, f"l{hook}", "e") for hook in hooks})
    for grammar in one_class, many_classes:
        assert len({f.checked({}) for f in islice(homomorphisms(star, grammar), 3)}) == 3
    unmatchable = Network(hub | {"leaf": ["l"]}, {hook: (hook, "l", "e" if hook else "f") for hook in hooks})
    assert parse(star, unmatchable) is None


def test_propagation_keeps_exactly_the_options_in_some_perfect_matching():
    degree = 6
    leaves = {label: [("leaf", label)] for label in range(degree)}
    star = Network(
        {"hub": range(degree), **leaves}, {label: (label, ("leaf", label), label) for label in leaves}
    )
    label_set = st.frozensets(st.integers(0, degree - 1), min_size=2, max_size=4)
    is_narrowed = []

    @settings(max_examples=150)
    @given(st.lists(label_set, min_size=degree, max_size=degree))
    def check_hub(label_sets):
        edges = {
            (hook, label): (hook, "in", label) for hook, labels in enumerate(label_sets) for label in labels
        }
        grammar = Network({"hub": range(degree), "leaf": ["in"]}, edges)
        matchings = [
            hooks
            for hooks in permutations(range(degree))
            if all(edge in edges for edge in zip(hooks, leaves))
        ]
        problem = ConstraintProblem.build_from_networks(star, grammar)
        assert (problem.advance_search(max_undos_per_hook=0)[0] != REJECTED) == bool(matchings)
        index = problem.grammar_index
        for label, expected in enumerate(map(set, zip(*matchings))):
            actual = set()
            for hook_class in index.get_classes(problem.domains[label]):
                actual.update(index.members[slice(*index.member_offsets[hook_class : hook_class + 2])])
            assert actual == expected
            is_narrowed.append(len(expected) < sum(label in labels for labels in label_sets))

    check_hub()
    assert sum(is_narrowed) > 50


def test_argument_of_the_wrong_type_gets_a_hint():
    loop = build_ring(1)
    with pytest.raises(BadInput, match=r"pattern must be a Network, got Refinement; pass its \.grammar"):
        parse(Refinement(loop), loop)
    with pytest.raises(BadInput, match="string_pattern"):
        accepts(["ab"], loop)
    with pytest.raises(BadInput, match="one of its items"):
        explain([loop], loop)


@pytest.mark.parametrize(
    ("field", "value"), [("initial_capacity", 1000), ("max_memo_entries", 0), ("max_undos_per_hook", -1)]
)
def test_invalid_config_names_the_field_and_the_value(field, value):
    with pytest.raises(BadInput, match=f"{field} must be .*, got {value}"):
        SolverConfig(**{field: value})


def test_large_ring_grammar_accepts_only_multiples_of_its_length():
    assert parse(build_ring(30_000), build_ring(1000)).checked({}).is_surjective
    assert parse(build_ring(301), build_ring(100)) is None


def test_deep_search_needs_no_recursion():
    horizontal_edges = [(x, x // 2, "H") for x in range(50_000)]
    vertical_edges = [(x, x // 2 - 1, "V") for x in range(2, 50_000, 2)]
    assert parse(grid_pattern(horizontal_edges + vertical_edges), initial_grammar([1, 2])).checked({})
