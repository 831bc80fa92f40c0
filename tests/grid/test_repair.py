import pickle
from itertools import product
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netcat import Network, grid_pattern, initial_grammar, parse, repair
from netcat.core.errors import BadInput
from netcat.grid.repair.adjacency import build_adjacency
from netcat.grid.repair.conflicts import ConflictDetector
from netcat.grid.repair.result import Edit, Unrepaired
from netcat.grid.repair.search import RepairConfig, RepairSearch
from netcat.grid.tiles import build_tile_set
from netcat.patterns.populations import get_population
from tests.algebra.cases import shuffle_network
from tests.grid.oracles import (
    STAIRCASES,
    build_local_grammar,
    build_matching_grammar,
    compute_maxsat_distance,
    generate_grid_grammars,
    get_edge_set,
    list_edge_slots,
    toggle_random_edges,
)
from tests.populations import POPULATIONS, build_frame, trace_path

build_staircase = get_population("staircases").make
EDGE_SLOTS = sorted(list_edge_slots(set(product(range(4), range(3)))))
NO_NODES = np.zeros(0, int)


def validate_repair(result, grammar):
    """Assert that the repaired drawing parses, and that the edits are its difference from the original."""
    edges_before = get_edge_set(result.original)
    edges_after = get_edge_set(result.drawing)
    assert parse(result.drawing, grammar) is not None
    assert sorted(result.edits) == sorted(
        Edit(*edge, edge in edges_after) for edge in edges_before ^ edges_after
    )
    return result


def repair_and_validate(drawing, grammar):
    result = repair(drawing, grammar)
    assert result.original == drawing
    return validate_repair(result, grammar)


@settings(max_examples=100)
@given(generate_grid_grammars(), st.sets(st.sampled_from(EDGE_SLOTS), min_size=1, max_size=10))
def test_edit_count_equals_that_of_whole_drawing_maxsat(grammar, edges):
    drawing = grid_pattern(edges)
    assert len(repair_and_validate(drawing, grammar).edits) == compute_maxsat_distance(drawing, grammar, 3)


@pytest.mark.parametrize("name", POPULATIONS)
def test_additional_populations_are_repaired_minimally(name):
    population = POPULATIONS[name]
    grammar = population.build_grammar()
    rng = Random(0)
    for edit_count in 1, 2, 3:
        small = toggle_random_edges(rng, population.make(*population.sample_sizes(rng, 2, 3)), edit_count)
        assert len(repair_and_validate(small, grammar).edits) == compute_maxsat_distance(small, grammar, 2)
        large = toggle_random_edges(rng, population.draw(rng, large=True), edit_count)
        assert len(repair_and_validate(large, grammar).edits) <= edit_count


@pytest.mark.parametrize("name", ["staircases", "tessellations", "carpets"])
def test_original_drawing_is_restored(name):
    grammar = STAIRCASES if name == "staircases" else build_local_grammar(name, 1)
    rng = Random(0)
    for edit_count in 0, 1, 2, 3, 6:
        original = get_population(name).sample_member(rng, large=True)
        assert (
            repair_and_validate(toggle_random_edges(rng, original, edit_count), grammar).drawing == original
        )


def test_distant_faults_are_separate_and_the_work_is_local():
    encoded_point_counts = []
    for step_count in 30, 3000:
        removed_edges = [(2 * step_count, step_count - 5, "V"), (20, 11, "H"), (30, 0, "H")]
        drawing = grid_pattern(get_edge_set(build_staircase(step_count)) - set(removed_edges))
        search = RepairSearch(drawing, STAIRCASES, RepairConfig())
        result = validate_repair(search.find_repair(), STAIRCASES)
        assert result.faults == tuple((Edit(*edge, True),) for edge in removed_edges)
        encoded_point_counts.append(search.encoded_point_count)
    assert 0 < encoded_point_counts[0] == encoded_point_counts[1] < 200


def test_conflict_between_distant_points_is_repaired():
    """Each end of the bar is valid alone, but they turn in opposite directions."""
    drawing = grid_pattern(trace_path(0, 1, "D" + "R" * 200 + "D"))
    assert len(repair_and_validate(drawing, POPULATIONS["dumbbells"].build_grammar()).edits) == 2


def test_conflict_that_propagation_misses_is_repaired():
    """The grammar is a cycle of 8 nodes that may turn anywhere, so only the length of a loop is wrong."""
    hook_pairs = [(f"{node}>", f"{(node + 1) % 8}<") for node in range(8)]
    edges = [(*pair[::order], label) for pair in hook_pairs for order in (1, -1) for label in "HV"]
    grammar = Network({node: [f"{node}<", f"{node}>"] for node in range(8)}, dict(enumerate(edges)))
    assert not repair_and_validate(grid_pattern(build_frame(5, 3)), grammar).edits
    drawing = grid_pattern(build_frame(4, 3))
    assert (
        len(repair_and_validate(drawing, grammar).edits) == compute_maxsat_distance(drawing, grammar, 2) == 4
    )


CARPET = get_population("carpets").make(3, 3)


@pytest.mark.parametrize(
    ("drawing", "grammar", "has_multiword_domains"),
    [(build_staircase(9), STAIRCASES, False), (CARPET, CARPET, True)],
)
@settings(max_examples=30)
@given(data=st.data())
def test_incremental_domains_equal_recomputed_domains(drawing, grammar, has_multiword_domains, data):
    neighbours = build_adjacency(drawing, 0).neighbours
    tiles = build_tile_set(grammar)
    reference = ConflictDetector(neighbours.copy(), tiles)
    assert reference.find_conflicts({}, NO_NODES) == ([], True)
    assert (reference.state.domains.shape[1] > 1) == has_multiword_domains

    edge_ends = st.sampled_from(list(map(tuple, np.argwhere(neighbours >= 0).tolist())))
    broken_neighbours = neighbours.copy()
    for node, direction in data.draw(st.sets(edge_ends, min_size=3, max_size=3)):
        broken_neighbours[node, direction] = -1
        broken_neighbours[neighbours[node, direction], direction ^ 1] = -1
    broken_nodes = np.flatnonzero((broken_neighbours != neighbours).any(axis=1))
    detector = ConflictDetector(broken_neighbours, tiles)
    assert detector.find_conflicts({}, NO_NODES)[0]
    assert detector.find_conflicts({node: neighbours[node].tolist() for node in broken_nodes}, NO_NODES) == (
        [],
        True,
    )
    assert (detector.state.domains == reference.state.domains).all()


def test_insertions_may_exceed_the_spare_nodes_of_a_shuffled_drawing():
    staircase = build_staircase(5)
    broken = shuffle_network(Random(0), grid_pattern(get_edge_set(staircase) - {(4, 0, "H"), (5, 0, "H")}))
    result = RepairSearch(broken, STAIRCASES, RepairConfig(spare_node_count=0)).find_repair()
    assert validate_repair(result, STAIRCASES).drawing == staircase


def test_repair_needs_coordinates_only_for_a_disconnected_drawing():
    edges = get_edge_set(build_staircase(5)) - {(4, 0, "H")}
    assert repair_and_validate(grid_pattern(edges).renamed(), STAIRCASES).drawing == build_staircase(5)
    with pytest.raises(BadInput, match="drawing must be connected or have coordinates"):
        repair(grid_pattern(edges - {(10, 2, "V")}).renamed(), STAIRCASES)


def test_ambiguous_grammar_is_supported():
    grammar = initial_grammar([2, 3, 4])
    rng = Random(0)
    for name in "carpets", "tessellations":
        drawing = toggle_random_edges(rng, get_population(name).make(4, 4), 4)
        assert len(repair_and_validate(drawing, grammar).edits) <= 4


def test_fault_over_budget_is_located_and_the_others_are_repaired():
    """One step is an edge too wide, and only moving a whole side would correct that."""
    edges = set(trace_path(0, 0, "R" * 401 + "U" * 200 + "LLD" * 100 + "L" + "LLD" * 100))
    with pytest.raises(Unrepaired) as exception_info:
        repair(grid_pattern(edges - {(300, 0, "H")}), STAIRCASES, budget=2000)
    error = pickle.loads(pickle.dumps(exception_info.value))
    assert error.partial.edits == (Edit(300, 0, "H", True),)
    [suspect] = error.suspects
    assert all(abs(x - 200) + abs(y - 100) < 5 for x, y in suspect)
    assert "no repair" in str(error)


def test_budget_also_limits_the_parser():
    """An odd number of points has no perfect matching, which takes a SAT solver exponential time to prove."""
    grammar = build_matching_grammar()
    even_lattice, odd_lattice = (
        grid_pattern(list_edge_slots(set(product(range(side), repeat=2)))) for side in (4, 21)
    )
    assert repair(even_lattice, grammar).edits == ()
    with pytest.raises(Unrepaired) as exception_info:
        repair(odd_lattice, grammar, budget=200)
    assert exception_info.value.partial.edits == ()


def test_empty_drawing_and_empty_grammar_are_supported():
    assert repair(grid_pattern([]), STAIRCASES).edits == ()
    assert repair_and_validate(grid_pattern([(-5, -5, "H")]), Network()).drawing.edge_count == 0


def test_repair_rejects_a_network_that_is_not_a_drawing():
    with pytest.raises(BadInput, match="not a drawing"):
        repair(STAIRCASES, STAIRCASES)
