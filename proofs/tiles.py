"""Tile maps: their encoding, enumeration, completion and repair, against every map of a small box."""

from collections import Counter
from functools import cache
from itertools import product
from typing import Any

from netcat import (
    Network,
    PatternKind,
    Repair,
    build_tile_pattern,
    complete,
    detect_grammar_kind,
    detect_pattern_kind,
    drawings,
    extract_tiles,
    generate,
    list_tile_variants,
    repair,
)
from netcat.laws import Choices, law, suppose

type Rows = tuple[str, ...]

WIDTH, HEIGHT = 3, 2
TILES = ".#x"


def choose_rows(choose: Choices, width: int = WIDTH, height: int = HEIGHT) -> Rows:
    """Return the rows of a tile map, top first."""
    return tuple("".join(choose.one_of(TILES) for _ in range(width)) for _ in range(height))


def read_rows(pattern: Network | None) -> Rows:
    """Return the rows of ``pattern`` as strings."""
    assert pattern is not None
    return tuple(map("".join, extract_tiles(pattern)))


def generate_map(choose: Choices) -> tuple[Rows, bool]:
    """Return rows of any small size, and whether they wrap around."""
    return choose_rows(choose, 1 + choose.below(4), 1 + choose.below(4)), bool(choose.below(2))


@law("Tile maps", over=generate_map, examples=25)
def a_cell_labels_its_edges_with_its_tile(rows: Rows, wrap: bool) -> None:
    """Its edges lead right and up, around the map if it wraps. The variants are the map's symmetries."""
    pattern, width, height = build_tile_pattern(rows, wrap=wrap), len(rows[0]), len(rows)
    edges = {(pattern.hooks[a], label): pattern.hooks[b] for a, b, label in pattern.edges.values()}
    for x, y in product(range(width), range(height)):
        tile = rows[-1 - y][x]
        assert edges[(x, y), ("H", tile)] == ((x + 1) % width if wrap else x + 1, y)
        assert edges[(x, y), ("V", tile)] == (x, (y + 1) % height if wrap else y + 1)
    assert pattern.is_pattern and pattern.node_count == width * height + (0 if wrap else 2 * (width + height))
    assert read_rows(pattern) == rows and detect_pattern_kind([pattern]) == PatternKind.TILES

    variants = {rows, tuple(row[::-1] for row in rows)}
    variants |= {variant[::-1] for variant in variants}
    assert set(map(read_rows, list_tile_variants(pattern, symmetry=4))) == variants
    variants |= {tuple(map("".join, zip(*variant))) for variant in variants}
    assert set(map(read_rows, list_tile_variants(pattern, symmetry=8))) == variants


@cache
def list_adjacencies(rows: Rows) -> frozenset[tuple[Any, ...]]:
    """Return the axis and the two tiles of each pair of neighbours. The frame's tile is ``None``."""
    lines = [("H", row) for row in rows] + [("V", column[::-1]) for column in zip(*rows)]
    return frozenset((axis, *pair) for axis, line in lines for pair in zip([None, *line], [*line, None]))


def build_adjacency_grammar(examples: list[Rows]) -> Network:
    """Return the grammar with a node for each tile, and an edge for each adjacency of ``examples``."""
    nodes: dict[Any, dict[Any, None]] = {}
    edges = {}
    for adjacency in sorted(frozenset().union(*map(list_adjacencies, examples)), key=str):
        axis, source, target = adjacency
        hooks = (source or (axis, "start"), axis, "out"), (target or (axis, "end"), axis, "in")
        edges[adjacency] = *hooks, axis if source is None else (axis, source)
        for hook in hooks:
            nodes.setdefault(hook[0], {})[hook] = None
    return Network({node: list(hooks) for node, hooks in nodes.items()}, edges)


def find_members(examples: list[Rows], width: int, height: int) -> list[Rows]:
    """Return the maps of the given size that have only adjacencies of ``examples``."""
    allowed = frozenset().union(*map(list_adjacencies, examples))
    candidates = product(map("".join, product(TILES, repeat=width)), repeat=height)
    return [rows for rows in candidates if list_adjacencies(rows) <= allowed]


def choose_examples(choose: Choices) -> list[Rows]:
    """Return one or two maps that fill the box."""
    return [choose_rows(choose) for _ in range(1 + choose.below(2))]


@law("Tile maps", over=choose_examples, examples=6)
def enumeration_and_generation_yield_each_map_once(examples: list[Rows]) -> None:
    """``drawings`` yields the accepted maps within the box, and an exact ``generate`` those that fill it."""
    grammar = build_adjacency_grammar(examples)
    assert detect_grammar_kind(grammar) == PatternKind.TILES
    sizes = product(range(1, WIDTH + 1), range(1, HEIGHT + 1))
    expected = Counter(rows for size in sizes for rows in find_members(examples, *size))
    assert Counter(map(read_rows, drawings(grammar, WIDTH, HEIGHT))) == expected
    assert Counter(map(read_rows, generate(grammar, WIDTH, HEIGHT, exact=True))) == Counter(
        find_members(examples, WIDTH, HEIGHT)
    )


def count_differences(left: Rows, right: Rows) -> int:
    """Return the number of cells in which two maps of one size differ."""
    return sum(x != y for x, y in zip("".join(left), "".join(right)))


@law("Tile maps", over=lambda choose: (choose_examples(choose), choose_rows(choose)), examples=10)
def a_repair_changes_the_fewest_tiles(examples: list[Rows], rows: Rows) -> None:
    """The result is a nearest member. Marking its x tiles unknown, a completion is a member that fits."""
    grammar, members = build_adjacency_grammar(examples), find_members(examples, WIDTH, HEIGHT)
    result = repair(build_tile_pattern(rows), grammar)
    assert isinstance(result, Repair) and read_rows(result.drawing) in members
    distance = min(count_differences(rows, member) for member in members)
    assert len(result.edits) == count_differences(rows, read_rows(result.drawing)) == distance

    partial = tuple(row.replace("x", "?") for row in rows)
    fitting = [
        member for member in members if count_differences(partial, member) == "".join(partial).count("?")
    ]
    completion = complete(build_tile_pattern(partial), grammar)
    assert read_rows(completion) in fitting if fitting else completion is None
    suppose(distance)
