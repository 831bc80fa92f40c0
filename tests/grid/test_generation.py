from contextlib import suppress
from itertools import islice, pairwise, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netcat import (
    Refinement,
    accepts,
    compare,
    complete,
    drawings,
    generate,
    grid_pattern,
    initial_grammar,
    repair,
)
from netcat.core.errors import BadInput, OutOfBudget
from netcat.patterns.populations import get_population
from tests.grid.oracles import (
    STAIRCASES,
    compute_grid_language,
    generate_grid_grammars,
    get_edge_set,
    is_connected,
    list_edge_slots,
)
from tests.populations import POPULATIONS

build_staircase = get_population("staircases").make


def measure_size(drawing):
    return tuple(max(axis) + 1 for axis in zip(*drawing.node_names))


@settings(max_examples=25)
@given(generate_grid_grammars())
def test_generate_yields_the_whole_language_once(grammar):
    generated = list(generate(grammar, 3, 2))
    expected = compute_grid_language(grammar, 3, 2)
    assert len(generated) == len(expected)
    assert set(map(get_edge_set, generated)) == expected
    full_size_drawings = {drawing for drawing in generated if measure_size(drawing) == (3, 2)}
    assert set(generate(grammar, 3, 2, exact=True)) == full_size_drawings


@pytest.mark.parametrize("grammar", [initial_grammar([2]), POPULATIONS["combs"].build_grammar()])
def test_drawings_are_seeded_varied_connected_and_fill_the_box(grammar):
    generated = list(islice(generate(grammar, 15, 10), 8))
    assert generated == list(islice(generate(grammar, 15, 10), 8))
    assert generated != list(islice(generate(grammar, 15, 10, seed=1), 8))
    edge_sets = list(map(get_edge_set, generated))
    assert all(accepts(generated, grammar))
    assert all(map(is_connected, edge_sets))
    assert set(map(measure_size, generated)) == {(15, 10)}
    assert sum(len(previous ^ current) for previous, current in pairwise(edge_sets)) > 7 * 10


def test_unlike_excludes_drawings_at_any_position_and_under_any_names():
    translated = grid_pattern((x + 3, y - 9, label) for x, y, label in get_edge_set(build_staircase(4)))
    expected = [build_staircase(3), build_staircase(1)]
    assert list(generate(STAIRCASES, 10, 10, unlike=[translated, build_staircase(2)])) == expected
    assert list(generate(STAIRCASES, 10, 10, unlike=[translated.renamed(), build_staircase(2)])) == expected


def test_completion_is_the_smallest_in_the_box():
    completions = []
    slots = sorted(list_edge_slots(set(product(range(3), repeat=2))))

    @settings(max_examples=150)
    @given(generate_grid_grammars(), st.sampled_from("HV"), st.sampled_from(slots))
    def check_completion(grammar, corner_label, extra_edge):
        partial = {(0, 0, corner_label), (2, 1, "V"), extra_edge}
        edge_counts = [len(edges) for edges in compute_grid_language(grammar, 3, 3) if partial <= edges]
        if grammar.labels == ("x",):
            with pytest.raises(BadInput, match="must be a grammar of drawings"):
                complete(grid_pattern(partial), grammar, margin=0)
            return
        completion = complete(grid_pattern(partial), grammar, margin=0)
        if edge_counts:
            assert completion.edge_count == min(edge_counts)
            assert partial <= get_edge_set(completion)
            completions.append(completion)
        else:
            assert completion is None

    check_completion()
    assert len(completions) > 15


def build_partial_staircase():
    return grid_pattern(
        edge for edge in get_edge_set(build_staircase(6)) if edge[0] < 7 and edge[:2] != (3, 0)
    )


def test_completion_extends_past_the_bounding_box():
    assert complete(build_partial_staircase(), STAIRCASES) == build_staircase(4)
    assert complete(build_partial_staircase(), STAIRCASES, margin=0) is None


def test_completion_needs_coordinates_only_for_a_disconnected_drawing():
    connected = grid_pattern(get_edge_set(build_staircase(3)) - {(3, 0, "H")})
    assert complete(connected.renamed(), STAIRCASES) == build_staircase(3)
    with pytest.raises(BadInput, match="partial must be connected or have coordinates"):
        complete(build_partial_staircase().renamed(), STAIRCASES)


def test_complete_rejects_invalid_arguments():
    with pytest.raises(BadInput, match="partial must have at least one edge"):
        complete(grid_pattern([]), STAIRCASES)
    with pytest.raises(BadInput, match="margin must be non-negative, got -1"):
        complete(build_staircase(1), STAIRCASES, margin=-1)


def test_zero_budget_raises():
    with pytest.raises(OutOfBudget):
        complete(grid_pattern([(0, 0, "H")]), STAIRCASES, budget=0)
    with pytest.raises(OutOfBudget):
        list(generate(STAIRCASES, 9, 5, budget=0))


@pytest.mark.parametrize("budget", [1, 3, 10, 30, 100, 1000])
def test_small_budget_gives_a_right_answer_or_raises(budget):
    partial = build_partial_staircase()
    broken = grid_pattern(get_edge_set(build_staircase(5)) - {(4, 0, "H"), (5, 0, "H")})
    with suppress(OutOfBudget):
        completion = complete(partial, STAIRCASES, budget=budget)
        assert completion in get_population("staircases")
        assert get_edge_set(partial) <= get_edge_set(completion)
    with suppress(OutOfBudget):
        assert set(generate(STAIRCASES, 7, 4, budget=budget)) == set(map(build_staircase, [1, 2, 3]))
    with suppress(OutOfBudget):
        assert repair(broken, STAIRCASES, budget=budget).drawing == build_staircase(5)


def test_refinement_stands_for_its_grammar():
    refinement = Refinement(STAIRCASES)
    staircase = build_staircase(1)
    partial = grid_pattern(get_edge_set(staircase) - {(0, 0, "H")})
    assert list(drawings(refinement, 3, 2)) == list(generate(refinement, 3, 2)) == [staircase]
    assert complete(partial, refinement) == repair(partial, refinement).drawing == staircase
    assert compare(refinement, initial_grammar([2]), 3, 3).rejected_by == STAIRCASES


def test_large_box_is_filled_by_repeating_motifs():
    assert list(islice(generate(STAIRCASES, 160, 80), 2)) == [build_staircase(79), build_staircase(78)]


def test_large_box_is_filled_by_repeating_bands():
    grammar = POPULATIONS["combs"].build_grammar()
    drawing = next(generate(grammar, 149, 70, exact=True))
    assert measure_size(drawing) == (149, 70)
    assert accepts([drawing], grammar) == [True]
    assert is_connected(get_edge_set(drawing))
