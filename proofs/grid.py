"""The grid language: enumeration, generation, comparison and repair, against every drawing in a small box."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import combinations, product
from typing import Any

from netcat import (
    Network,
    as_text,
    compare,
    complete,
    drawings,
    from_text,
    generate,
    grid_edges,
    grid_pattern,
    relabel,
    repair,
)
from netcat.laws import Bounds, Choices, law, suppose

from ._definitions import find_components, is_accepted, list_node_pairs

type GridEdge = tuple[int, int, str]
type Drawing = frozenset[GridEdge]

WIDTH, HEIGHT = 3, 2
BOUNDS = Bounds(max_nodes=3, max_hooks=3, max_labels=2)


def list_box_edges(xs: range, ys: range) -> list[GridEdge]:
    """Return the edges between the points with the coordinates ``xs`` and ``ys``."""
    return [(x, y, "H") for x, y in product(xs[:-1], ys)] + [(x, y, "V") for x, y in product(xs, ys[:-1])]


def move_to_origin(edges: Iterable[GridEdge]) -> Drawing:
    """Return ``edges``, translated so that their least x and y are 0."""
    edges = list(edges)
    left, bottom = min(x for x, _, _ in edges), min(y for _, y, _ in edges)
    return frozenset((x - left, y - bottom, label) for x, y, label in edges)


@cache
def list_box_drawings() -> dict[Drawing, Network]:
    """Return every connected drawing that fits the box, at the origin, and its pattern."""
    edges = list_box_edges(range(WIDTH), range(HEIGHT))
    subsets = (subset for size in range(1, len(edges) + 1) for subset in combinations(edges, size))
    patterns = {drawing: grid_pattern(sorted(drawing)) for drawing in map(move_to_origin, subsets)}
    return {drawing: pattern for drawing, pattern in patterns.items() if len(find_components(pattern)) == 1}


def find_members(grammar: Network) -> set[Drawing]:
    """Return the drawings of the box that brute force parses."""
    return {drawing for drawing, pattern in list_box_drawings().items() if is_accepted(pattern, grammar)}


def choose_grid_grammar(choose: Choices) -> Network:
    """Return a grammar with the labels H and V that accepts at least one drawing of the box."""
    grammar = choose.one_of(list_box_drawings().values())
    for _ in range(2):
        grammar = choose.out_of(grammar, fix_labels=True).cod
    labels: dict[Any, str] = {
        label: choose.one_of("HV") for label in grammar.labels if label not in ("H", "V")
    }
    return relabel(grammar, labels).cod


@law("Grid", over=lambda choose: choose.few_of(list_box_edges(range(-1, 3), range(-1, 2)), 1), examples=30)
def a_grid_pattern_has_a_node_at_each_end(edges: list[GridEdge]) -> None:
    """An H edge points right and a V edge points up, and a node is named by its point."""
    pattern = grid_pattern(edges)
    expected = [((x, y), (x + (label == "H"), y + (label == "V")), label) for x, y, label in edges]
    labels = [label for _, _, label in pattern.edges.values()]
    assert sorted((*pair, label) for pair, label in zip(list_node_pairs(pattern), labels)) == sorted(expected)
    assert pattern.is_pattern and sorted(grid_edges(pattern)) == sorted(edges)


@law("Grid", over=lambda choose: choose.few_of(list_box_edges(range(-1, 3), range(-1, 3)), 1), examples=30)
def a_drawing_is_read_back_from_its_text(edges: list[GridEdge]) -> None:
    """Box-drawing characters keep every edge, up to translation, whether or not the drawing is connected."""
    [pattern] = from_text(as_text(grid_pattern(edges)))
    assert frozenset(grid_edges(pattern)) == move_to_origin(edges)


@law("Grid", over=choose_grid_grammar, examples=10, bounds=BOUNDS)
def drawings_and_generate_yield_each_member_once(grammar: Network) -> None:
    """Both yield exactly the connected drawings of the box that the grammar accepts."""
    expected = Counter(find_members(grammar))
    for members in drawings(grammar, WIDTH, HEIGHT), generate(grammar, WIDTH, HEIGHT):
        assert Counter(move_to_origin(grid_edges(pattern)) for pattern in members) == expected


def generate_similar_grammars(choose: Choices) -> tuple[Network, Network]:
    """Return a grid grammar, and a pruning or node split of it."""
    grammar = choose_grid_grammar(choose)
    return grammar, choose.refinement(grammar).dom


@law("Grid", over=generate_similar_grammars, examples=10, bounds=BOUNDS)
def compare_finds_a_difference_iff_there_is_one(left: Network, right: Network) -> None:
    """It returns a drawing of the box that exactly one of the grammars accepts, or ``None`` if none is."""
    expected = find_members(left) ^ find_members(right)
    difference = compare(left, right, WIDTH, HEIGHT)
    if difference is None:
        assert not expected
    else:
        assert move_to_origin(grid_edges(difference.drawing)) in expected
        assert is_accepted(difference.drawing, difference.accepted_by)
        assert not is_accepted(difference.drawing, difference.rejected_by)


def generate_damaged_drawing(choose: Choices) -> tuple[Network, Drawing, Drawing]:
    """Return a grid grammar, a drawing that it accepts, and one or two edges to insert or delete."""
    grammar = choose_grid_grammar(choose)
    member = choose.one_of(sorted(find_members(grammar), key=sorted))
    return grammar, member, frozenset(choose.few_of(list_box_edges(range(WIDTH), range(HEIGHT)), 1)[:2])


@law("Grid", over=generate_damaged_drawing, examples=10, bounds=BOUNDS)
def a_repair_is_accepted_and_minimal(grammar: Network, member: Drawing, damage: Drawing) -> None:
    """The repair is accepted, has no more edits than the damage, and has two only if no single one works."""
    damaged = member ^ damage
    suppose(damaged)
    result: Any = repair(grid_pattern(sorted(damaged)), grammar)
    repaired = frozenset(grid_edges(result.drawing))
    assert is_accepted(grid_pattern(sorted(repaired)), grammar)
    edit_count = len(repaired ^ damaged)
    assert edit_count <= len(damage)
    assert (edit_count == 0) == is_accepted(grid_pattern(sorted(damaged)), grammar)
    if edit_count == 2:
        for edge in list_box_edges(range(-1, WIDTH + 1), range(-1, HEIGHT + 1)):
            assert not is_accepted(grid_pattern(sorted(damaged ^ {edge})), grammar), f"{edge} is enough"


@law("Grid", over=generate_damaged_drawing, examples=8, bounds=BOUNDS)
def a_part_of_a_member_is_completed(grammar: Network, member: Drawing, removed: Drawing) -> None:
    """The completion is connected and accepted, and has every edge of the part in its place."""
    part = member - removed
    suppose(part and part != member)
    completion = complete(grid_pattern(sorted(part)), grammar, margin=2)
    assert completion is not None and part <= set(grid_edges(completion))
    assert len(find_components(completion)) == 1 and is_accepted(completion, grammar)
