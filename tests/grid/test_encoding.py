import subprocess
import sys
from itertools import islice
from random import Random

import pytest
from hypothesis import example, given, settings

from netcat import Network, drawings, grid_pattern, initial_grammar
from netcat.core.budget import SearchBudget
from netcat.core.errors import BadInput, OutOfBudget, TooLarge
from netcat.grid.dreams import build_dream_parse, generate_dreams
from netcat.grid.encoding import GridEncoding
from netcat.grid.geometry import list_box_points
from tests.grid.oracles import (
    STAIRCASES,
    build_local_grammar,
    compute_grid_language,
    generate_grid_grammars,
    get_edge_set,
    is_connected,
)
from tests.populations import POPULATIONS, translate_to_origin


def test_enumeration_agrees_with_parsing_every_drawing():
    drawing_counts = []

    @settings(max_examples=150)
    @example(initial_grammar([1, 2, 3, 4]))
    @given(generate_grid_grammars())
    def check_grammar(grammar):
        edge_sets = list(map(get_edge_set, drawings(grammar, 3, 3)))
        assert len(edge_sets) == len(set(edge_sets))
        assert set(edge_sets) == compute_grid_language(grammar, 3, 3)
        drawing_counts.append(len(edge_sets))

    check_grammar()
    assert sum(drawing_counts) > 2000


def test_enumeration_counts_the_cycles_of_a_grid_graph():
    """A grid of 4 by 4 points has 213 cycles, if a drawing counts once for each position."""
    coordinates = [zip(*drawing.node_names) for drawing in drawings(initial_grammar([2]), 4, 4)]
    assert sum((4 - max(x)) * (4 - max(y)) for x, y in coordinates) == 213


@pytest.mark.parametrize("name", POPULATIONS)
def test_additional_populations_have_exact_grammars(name):
    population = POPULATIONS[name]
    language = set(drawings(population.build_grammar(), *population.box))
    assert len(language) > 5
    assert all(drawing in population for drawing in language)
    rng = Random(0)
    for _ in range(50):
        member = population.draw(rng)
        fits_box = all(max(axis) < side for axis, side in zip(zip(*member.node_names), population.box))
        assert member in population
        assert (member in language) == fits_box


@pytest.mark.parametrize("grammar", [initial_grammar([2, 3]), build_local_grammar("stalagmites", 0)])
def test_dreams_are_seeded_distinct_connected_parses(grammar):
    def list_dreams(seed):
        return list(islice(generate_dreams(GridEncoding(grammar, list_box_points(10, 10)), seed), 40))

    dreams = list_dreams(0)
    parse, dream_of_node = build_dream_parse(grammar, dreams)
    assert parse.checked({}) == build_dream_parse(grammar, list_dreams(0))[0]
    assert parse != build_dream_parse(grammar, list_dreams(1))[0]
    edge_sets = [get_edge_set(build_dream_parse(grammar, [dream])[0].dom) for dream in dreams]
    assert all(map(is_connected, edge_sets))
    assert len(set(map(translate_to_origin, edge_sets))) > 30
    node_counts = [(dream_of_node == index).sum() for index in range(40)]
    assert node_counts == [grid_pattern(edges).node_count for edges in edge_sets]


def test_dreams_end_when_the_box_has_no_more():
    assert len(list(generate_dreams(GridEncoding(STAIRCASES, list_box_points(7, 7))))) == 3


@pytest.mark.parametrize("grammar", [Network(), Network({"n": []}), initial_grammar([3], "H")])
def test_grammar_without_tiles_has_no_drawings(grammar):
    assert not list(generate_dreams(GridEncoding(grammar, list_box_points(3, 3))))
    assert not list(drawings(grammar, 3, 3))


def test_undecided_search_is_not_reported_as_unsatisfiable():
    encoding = GridEncoding(initial_grammar([2]), list_box_points(7, 7))
    # Cycles in a bipartite graph cannot cover an odd number of points, which is hard to prove.
    occupied_literals = [encoding.encode_occupied(point) for point in encoding.points]
    assert encoding.solve(occupied_literals, max_conflicts=5) is None
    budget = SearchBudget(5)
    with pytest.raises(OutOfBudget, match="budget of 5 steps"):
        encoding.solve_within_budget(budget, occupied_literals)
    assert budget.is_exhausted
    assert encoding.solve_within_budget(SearchBudget(None), occupied_literals[1:]) is True
    with pytest.raises(OutOfBudget):
        next(drawings(STAIRCASES, 9, 9, budget=0))


INTERRUPT_SCRIPT = """
import os, signal, subprocess, sys, time
from netcat import initial_grammar
from netcat.grid.encoding import GridEncoding
from netcat.grid.geometry import list_box_points

signal.signal(signal.SIGINT, signal.default_int_handler)
encoding = GridEncoding(initial_grammar([2]), list_box_points(21, 21))
literals = [encoding.encode_occupied(point) for point in encoding.points]
for action in (lambda: encoding.solve(literals)), (lambda: time.sleep(60)):
    try:
        subprocess.Popen(["sh", "-c", f"sleep 0.3; kill -INT {os.getpid()}"])
        action()
    except KeyboardInterrupt:
        print("interrupted")
"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_interrupting_the_solver_raises_keyboard_interrupt_and_restores_the_handler():
    process = subprocess.run(
        [sys.executable, "-c", INTERRUPT_SCRIPT], capture_output=True, text=True, timeout=120
    )
    assert (process.returncode, process.stdout.split()) == (0, ["interrupted"] * 2), process.stderr


@pytest.mark.parametrize(
    ("width", "height", "error"), [(0, 3, BadInput), (2.5, 3, BadInput), (10**6, 10**6, TooLarge)]
)
def test_invalid_box_size_raises(width, height, error):
    with pytest.raises(error):
        drawings(STAIRCASES, width, height)
