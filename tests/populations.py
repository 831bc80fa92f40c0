"""Populations of drawings that are not in the paper. Each is exactly the grid language of `build_grammar()`.

Each point of a member has a role, and the reference grammar has a node for each role and signature. It is
therefore derived from the construction, independently of the learner.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from random import Random

from netcat import Network, grid_pattern
from netcat.patterns.grid import DIRECTION_VECTORS, grid_edges

VECTOR_BY_MOVE = dict(zip("RLUD", DIRECTION_VECTORS))


def trace_path(x, y, moves):
    """Yield the edges of the path from (x, y) that follows `moves`, a string over R, L, U and D."""
    for dx, dy in map(VECTOR_BY_MOVE.get, moves):
        yield min(x, x + dx), min(y, y + dy), "H" if dx else "V"
        x += dx
        y += dy


def build_frame(width, height):
    return set(trace_path(0, 0, "R" * width + "U" * height + "L" * width + "D" * height))


def translate_to_origin(edges):
    min_x = min(x for x, _, _ in edges)
    min_y = min(y for _, y, _ in edges)
    return frozenset((x - min_x, y - min_y, label) for x, y, label in edges)


def build_role_grammar(patterns, get_role):
    """Return the grammar with a node for each signature and `get_role(pattern, x, y)` in `patterns`."""
    nodes = {}
    edges = {}
    for pattern in patterns:
        hook_map = {}
        for (x, y), hooks in pattern.nodes.items():
            directions = [direction for *_, direction in hooks]
            node = "".join(direction[0] for direction in directions) + f" {get_role(pattern, x, y)}"
            nodes[node] = [f"{node}.{direction}" for direction in directions]
            hook_map.update(zip(hooks, nodes[node]))
        for first_hook, second_hook, label in pattern.edges.values():
            edges[hook_map[first_hook], hook_map[second_hook], label] = None
    return Network(nodes, {f"e{index}": edge for index, edge in enumerate(edges)})


@dataclass(frozen=True)
class Population:
    """A family of drawings, indexed by a sequence of positive sizes.

    Attributes:
        build_edges: Maps the sizes to a set of edges.
        get_role: Maps x, y and the sizes to the state of the reference grammar at that point.
        sample_sizes: Maps a random generator and approximate lower and upper bounds to sizes.
        infer_sizes: Maps edges at the origin, their width and their height to the only possible sizes.
        box: The width and height, in nodes, of a box in which to search for non-members.
    """

    build_edges: Callable
    get_role: Callable
    sample_sizes: Callable
    infer_sizes: Callable
    box: tuple

    def make(self, *sizes):
        return grid_pattern(translate_to_origin(self.build_edges(*sizes)))

    def draw(self, rng, *, large=False):
        bounds = (13, 30) if large else (1, 12)
        return self.make(*self.sample_sizes(rng, *bounds))

    def __contains__(self, pattern):
        edges = translate_to_origin(grid_edges(pattern))
        width = max(x + (label == "H") for x, _, label in edges)
        height = max(y + (label == "V") for _, y, label in edges)
        sizes = self.infer_sizes(edges, width, height)
        return bool(sizes) and min(sizes) > 0 and translate_to_origin(self.build_edges(*sizes)) == edges

    @cache  # noqa: B019 (the populations are never freed)
    def build_grammar(self):
        rng = Random(0)
        distinct_sizes = dict.fromkeys(tuple(self.sample_sizes(rng, 1, 5)) for _ in range(300))
        sizes_by_pattern = {grid_pattern(self.build_edges(*sizes)): sizes for sizes in distinct_sizes}
        return build_role_grammar(
            sizes_by_pattern, lambda pattern, x, y: self.get_role(x, y, *sizes_by_pattern[pattern])
        )


def sample_size_pair(rng, min_size, max_size):
    return rng.randint(min_size, max_size), rng.randint(min_size, max_size)


def sample_size_list(rng, min_length, max_length, max_size=None):
    return [rng.randint(1, max_size or max_length) for _ in range(rng.randint(min_length, max_length))]


def build_comb(*tooth_lengths):
    """Return a horizontal line with a vertical tooth at every other point, and a free end on each side."""
    edges = set(trace_path(0, 0, "RR" * len(tooth_lengths)))
    for index, length in enumerate(tooth_lengths):
        edges.update(trace_path(2 * index + 1, 0, "U" * length))
    return edges


def build_lattice(width, height):
    """Return a rectangle filled with unit squares."""
    return {edge for x in range(width) for y in range(height) for edge in trace_path(x, y, "RULD")}


def build_wall(brick_count, odd_row_count):
    """Return bricks of width 2 in an odd number of rows, every other row offset by half a brick."""
    width = 2 * brick_count
    height = 2 * odd_row_count - 1
    horizontal_edges = {(x, y, "H") for x in range(width) for y in range(height)}
    vertical_edges = {(x, y, "V") for y in range(height) for x in range(y % 2, width, 2)}
    return build_frame(width, height) | horizontal_edges | vertical_edges


def build_flags(*sides):
    """Return a vertical line with a unit edge to the right (side 1) or left (side 2) at each inner point."""
    vertical_edges = set(trace_path(0, 0, "U" * (len(sides) + 1)))
    return vertical_edges | {(1 - side, y, "H") for y, side in enumerate(sides, 1)}


def build_dumbbell(length, turn):
    """Return a horizontal line whose two ends both turn up (turn 1) or both turn down (turn 2)."""
    move = "UD"[turn - 1]
    return {*trace_path(0, 0, "R" * length), *trace_path(0, 0, move), *trace_path(length, 0, move)}


def build_shelves(width, *overhangs):
    """Return a ladder with rungs 3 apart. An inner rung extends past both rails (2) or neither (1)."""
    edges = build_frame(width + 1, 3 * len(overhangs) + 3)
    for index, overhang in enumerate(overhangs, 1):
        edges.update(trace_path(1 - overhang, 3 * index, "R" * (width + 2 * overhang - 1)))
    return edges


def build_square(side):
    """Return a square with a staircase along its diagonal, which forces its sides to be equal."""
    return build_frame(side + 1, side + 1) | set(trace_path(0, 1, "RU" * side))


def _find_first_vertical_column(edges):
    return min((x for x, _, label in edges if label == "V"), default=0)


def _infer_comb_sizes(edges, width, height):
    return [sum((x, label) == (column, "V") for x, _, label in edges) for column in range(1, width, 2)]


def _infer_shelf_sizes(edges, width, height):
    rail_x = _find_first_vertical_column(edges)
    overhangs = [1 + (rail_x > 0 and (0, y, "H") in edges) for y in range(3, height, 3)]
    return [width - 2 * rail_x - 1, *overhangs] if overhangs else []


def _infer_flag_sizes(edges, width, height):
    line_x = _find_first_vertical_column(edges)
    return [1 + ((line_x - 1, y, "H") in edges) for y in range(1, height)]


def _get_border(x, y, width, height):
    """Return the initials of the borders (left, right, bottom, top) that contain the point."""
    return "LR"[x > 0] * (x in (0, width)) + "BT"[y > 0] * (y in (0, height))


def _get_shelf_role(x, y, width, *overhangs):
    is_inner_rung = y % 3 == 0 and 0 < y <= 3 * len(overhangs)
    overhang = overhangs[y // 3 - 1] if is_inner_rung else 0
    is_bottom_rail = y < 3 and x in (0, width + 1)
    return _get_border(x, y, width + 1, 3 * len(overhangs) + 3), y % 3, overhang, is_bottom_rail


def _get_square_role(x, y, side):
    is_upper_border = y > x and (x == 0 or y == side + 1)
    return _get_border(x, y, side + 1, side + 1) + "+" * is_upper_border + "=" * (y == x + 1)


def _get_constant_role(*_):
    return ""


POPULATIONS = {
    # Nodes with one hook.
    "combs": Population(build_comb, _get_constant_role, sample_size_list, _infer_comb_sizes, (9, 5)),
    "flags": Population(
        build_flags,
        _get_constant_role,
        lambda rng, low, high: sample_size_list(rng, low, high, max_size=2),
        _infer_flag_sizes,
        (6, 8),
    ),
    # Dense in two dimensions.
    "lattices": Population(
        build_lattice, _get_constant_role, sample_size_pair, lambda _, width, height: (width, height), (9, 9)
    ),
    "walls": Population(
        build_wall,
        lambda x, y, columns, rows: (_get_border(x, y, 2 * columns, 2 * rows - 1), x % 2, y % 2),
        lambda rng, low, high: (rng.randint(low, high), rng.randint(low, max(low, high // 2 + 1))),
        lambda _, width, height: (width // 2, (height + 1) // 2),
        (11, 10),
    ),
    # Parity, and counting modulo 3.
    "even boxes": Population(
        lambda columns, rows: build_frame(2 * columns, rows),
        lambda x, y, columns, rows: (_get_border(x, y, 2 * columns, rows), x % 2),
        sample_size_pair,
        lambda _, width, height: (width // 2, height),
        (12, 8),
    ),
    "thirds": Population(
        lambda columns, rows: build_frame(3 * columns, rows),
        lambda x, y, columns, rows: (_get_border(x, y, 3 * columns, rows), x % 3),
        sample_size_pair,
        lambda _, width, height: (width // 3, height),
        (14, 8),
    ),
    "even lattices": Population(
        lambda columns, rows: build_lattice(2 * columns, rows),
        lambda x, y, *_: x % 2,
        sample_size_pair,
        lambda _, width, height: (width // 2, height),
        (10, 8),
    ),
    # Long-range agreement.
    "dumbbells": Population(
        build_dumbbell,
        lambda x, y, length, turn: turn,
        lambda rng, low, high: (rng.randint(low, 2 * high), rng.randint(1, 2)),
        lambda edges, width, height: (width, 1 + ((0, 1, "H") in edges)),
        (12, 6),
    ),
    "shelves": Population(
        build_shelves,
        _get_shelf_role,
        lambda rng, low, high: [
            rng.randint(low, high),
            *sample_size_list(rng, low, high // 2 + 1, max_size=2),
        ],
        _infer_shelf_sizes,
        (9, 13),
    ),
    "squares": Population(
        build_square,
        _get_square_role,
        lambda rng, low, high: [rng.randint(low, high + 6)],
        lambda _, width, height: [width - 1],
        (10, 10),
    ),
}
