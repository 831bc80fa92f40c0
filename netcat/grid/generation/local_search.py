"""Local search that grows large drawings from small ones.

Asking a SAT solver directly for a connected drawing that fills a box is intractable. Each query here is easy:
keep some paths of the current drawing, add a walk that leads further out, and let the solver complete the
rest. Where a band of the drawing is compatible with its own copy, repeating it needs no solver at all.
"""

import heapq
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from random import Random
from typing import NamedTuple

from netcat.grid.encoding import GridEncoding
from netcat.grid.generation.tiling import ShortestPathTree, Tiling
from netcat.grid.geometry import (
    ALL_DIRECTIONS,
    BoxSize,
    Point,
    compute_bounding_box,
    list_box_points,
    project_point,
)
from netcat.patterns.grid import DIRECTION_VECTORS

type PlacedTile = tuple[Point, int]
type TileLiterals = dict[Point, int]  # For each point, the variable of one tile there.

BASE_CONFLICT_LIMIT = 300  # For each solver call. The limit grows with the drawing.
MAX_START_ATTEMPTS = 30
MAX_BRANCH_POINTS_PER_MOVE = 12
MAX_SOLVER_CALLS_PER_MOVE = 5
MAX_EXPANSIONS_PER_WALK_STEP = 50
MAX_REMEMBERED_MOVES = 8
# A run ends after this many consecutive moves without growth. The lower limit applies to a drawing that is
# within `NEARLY_FULL_SLACK` of the box, or that has the size at which the best earlier run ended.
MAX_CONSECUTIVE_FAILURES = 150
MAX_CONSECUTIVE_FAILURES_AT_LIMIT = 30
NEARLY_FULL_SLACK = 2

REPLAY_PROBABILITY = 0.8  # Of repeating a move that has caused growth.
OUTWARD_PROBABILITY = 0.8  # That a new move extends a side, rather than changing the interior.
STRETCH_PROBABILITY = 0.4  # That an outward move first tries to repeat a band.
KEEP_BRANCH_PROBABILITY = 0.6  # Of keeping the path to each side of the drawing.
BRANCH_POINT_DECAY_RATE = 0.35  # Of the probability of a branch point, by its line's rank from the side.


class Move(NamedTuple):
    """A change to a drawing. Repeating it on a larger drawing has a similar effect.

    Attributes:
        direction: The direction of the new walk.
        distance: How far the walk should extend past that side, or 0 for a walk from anywhere.
        seed: The seed of the move's other random choices.
    """

    direction: int
    distance: int
    seed: int


class _WalkPlan(NamedTuple):
    """The constraints on one new walk, in the coordinates of the box.

    Attributes:
        start: The point at which the walk leaves the old drawing.
        start_tiles: The tiles that the walk may start with.
        direction: The direction in which the walk should advance.
        goal: The projection on `direction` at which the walk may stop.
        stem: The path of the old drawing that leads to `start`, which is always kept.
        branches: Other paths of the old drawing, which are kept unless they conflict with the walk.
        corners: Two opposite corners of the old drawing's bounding box.
    """

    start: Point
    start_tiles: list[int]
    direction: int
    goal: int
    stem: TileLiterals
    branches: list[TileLiterals]
    corners: list[Point]


class LocalSearchGenerator:
    """Grows random connected drawings.

    Args:
        encoding: An encoding whose points are a box at the origin.
        rng: The source of all random choices.
    """

    def __init__(self, encoding: GridEncoding, rng: Random) -> None:
        self.box_size: BoxSize = compute_bounding_box(encoding.points)[:2]
        self._encoding = encoding
        self._rng = rng
        self._largest_final_size = 0, 0
        self._successful_moves: deque[Move] = deque(maxlen=MAX_REMEMBERED_MOVES)
        # Most moves fail, and the next move then needs a tree of the same tiling.
        self._get_tree = lru_cache(maxsize=8)(ShortestPathTree)
        self._empty_line_literals: dict[tuple[int, int], int] = {}

    def grow_tilings(self) -> Iterator[Tiling]:
        """Yield the tilings of one run, until they stop growing. Width and height never decrease.

        A move that caused growth is tried again, because it usually adds one more repeat of a motif.
        """
        tiling = self._find_small_tiling()
        if tiling is None:
            return
        yield tiling
        failure_count = 0
        untried_moves = list(self._successful_moves)
        while failure_count < self._get_failure_limit(tiling.size):
            failure_count += 1
            width, height = tiling.size
            slack = self.box_size[0] - width, self.box_size[1] - height
            move = self._choose_move(tiling.size, slack, untried_moves)
            axis = move.direction >> 1
            stretched = None
            if move.distance and self._rng.random() < STRETCH_PROBABILITY:
                stretched = tiling.stretch_randomly(axis, slack[axis], self._rng)
            candidate = stretched or self._apply_move(tiling, slack, move)
            if candidate is None or candidate.size[0] < width or candidate.size[1] < height:
                continue
            if candidate.size != tiling.size:
                if move.distance and stretched is None and move not in self._successful_moves:
                    self._successful_moves.append(move)
                failure_count = 0
                untried_moves = list(self._successful_moves)
            tiling = candidate
            yield tiling
        self._largest_final_size = max(tiling.size, self._largest_final_size, key=sum)

    def _get_failure_limit(self, size: BoxSize) -> int:
        is_nearly_full = all(
            box_side - side <= NEARLY_FULL_SLACK for box_side, side in zip(self.box_size, size)
        )
        if is_nearly_full or size == self._largest_final_size:
            return MAX_CONSECUTIVE_FAILURES_AT_LIMIT
        return MAX_CONSECUTIVE_FAILURES

    def _find_small_tiling(self) -> Tiling | None:
        """Find a tiling around a random tile at a random point, with more padding on each attempt."""
        encoding = self._encoding
        if not len(encoding.tiles):
            return None
        for attempt in range(MAX_START_ATTEMPTS):
            point = self._rng.choice(encoding.points)
            tile = self._rng.randrange(len(encoding.tiles))
            encoding.reset_phases()
            assumptions = [
                encoding.first_variable[point] + tile,
                *self._encode_empty_border([point], 3 + attempt),
            ]
            if encoding.solve(assumptions, BASE_CONFLICT_LIMIT):
                return Tiling(encoding.tiles, encoding.extract_tiles(point))
        return None

    def _choose_move(self, size: BoxSize, slack: BoxSize, untried_moves: list[Move]) -> Move:
        """Choose a move for a drawing of `size`. A replayed move is removed from `untried_moves`."""
        rng = self._rng
        open_directions = [direction for direction in ALL_DIRECTIONS if slack[direction >> 1]]
        untried_moves[:] = [move for move in untried_moves if move.direction in open_directions]
        if untried_moves and rng.random() < REPLAY_PROBABILITY:
            move = untried_moves.pop(rng.randrange(len(untried_moves)))
            max_distance = slack[move.direction >> 1]
            return (
                move
                if move.distance <= max_distance
                else move._replace(distance=rng.randint(1, max_distance))
            )
        if open_directions and rng.random() < OUTWARD_PROBABILITY:
            direction = rng.choice(open_directions)
            max_distance = min(3 + size[direction >> 1] // 4, slack[direction >> 1])
            return Move(direction, rng.randint(1, max_distance), rng.getrandbits(32))
        return Move(rng.randrange(len(ALL_DIRECTIONS)), 0, rng.getrandbits(32))

    def _apply_move(self, tiling: Tiling, slack: BoxSize, move: Move) -> Tiling | None:
        """Find a tiling that resembles `tiling` and contains a new walk, or return None."""
        encoding = self._encoding
        first_variable = encoding.first_variable
        rng = Random(move.seed)
        direction = move.direction
        axis = direction >> 1
        offset = [round(free_lines * rng.choice([0, 0.5, 1])) for free_lines in slack]
        if move.distance:  # Leave all the free space on the side to be extended.
            offset[axis] = slack[axis] * (direction & 1)
        dx, dy = offset

        def get_tile_literals(points: Iterable[Point]) -> TileLiterals:
            tile_by_point = tiling.tile_by_point
            return {(x + dx, y + dy): first_variable[x + dx, y + dy] + tile_by_point[x, y] for x, y in points}

        tree = self._get_tree(tiling, _sample_by_rank(tiling.side_points[direction ^ 1], rng))
        padding = rng.choice([1, 3, 6])
        branch_points = _sample_branch_points(tree, direction if move.distance else None, rng)
        for branch_point in islice(branch_points, MAX_BRANCH_POINTS_PER_MOVE):
            stem = get_tile_literals(tree.trace_path(branch_point))
            start, old_tile_literal = stem.popitem()
            if encoding.is_unit_consistent([*stem.values(), -old_tile_literal]):
                break
        else:
            return None
        encoding.reset_phases()
        encoding.set_phases(get_tile_literals(tiling.tile_by_point).values())

        corners = [(dx, dy), (dx + tiling.size[0] - 1, dy + tiling.size[1] - 1)]
        if move.distance:
            goal = max(project_point(corner, direction) for corner in corners) + move.distance
        else:
            goal = project_point(start, direction) + rng.randint(1, 1 + self.box_size[axis] // 2)
        branches = []
        for side in ALL_DIRECTIONS:
            if rng.random() < KEEP_BRANCH_PROBABILITY and not (move.distance and side == direction):
                path = tree.trace_path(tree.nearest_side_points[side])
                if branch_point not in path:
                    branches.append(get_tile_literals(path))
        old_tile = tiling.tile_by_point[branch_point]
        start_tiles = [tile for tile in tree.get_compatible_tiles(branch_point) if tile != old_tile]
        plan = _WalkPlan(start, start_tiles, direction, goal, stem, branches, corners)
        return self._solve_with_walk(plan, padding, BASE_CONFLICT_LIMIT + 2 * len(tiling.tile_by_point), rng)

    def _solve_with_walk(
        self, plan: _WalkPlan, padding: int, max_conflicts: int, rng: Random
    ) -> Tiling | None:
        """Find a tiling that contains a walk for `plan`, within `padding` of the old drawing and the walk.

        After a failure, the unsatisfiable core says what to relax: a branch, the padding, or the walk.
        """
        encoding = self._encoding
        branches = plan.branches
        banned_tiles: set[PlacedTile] = set()
        walk: list[PlacedTile] = []
        for _ in range(MAX_SOLVER_CALLS_PER_MOVE):
            kept_literals = plan.stem.copy()
            for branch in branches:
                kept_literals |= branch
            walk = walk or self._find_walk(plan, kept_literals, banned_tiles, rng)
            if not walk:
                return None
            walk_by_literal = {encoding.first_variable[point] + tile: (point, tile) for point, tile in walk}
            border_literals = self._encode_empty_border(
                [*plan.corners, *(point for point, _ in walk)], padding
            )
            assumptions = [*kept_literals.values(), *walk_by_literal, *border_literals]
            is_satisfiable = encoding.solve(assumptions, max_conflicts)
            if is_satisfiable is None:
                return None
            if is_satisfiable:
                return Tiling(encoding.tiles, encoding.extract_tiles(plan.start))

            core = set(encoding.get_unsatisfiable_core())
            conflicting_points = {point for point, literal in kept_literals.items() if literal in core}
            conflicting_points.difference_update(plan.stem)
            if conflicting_points:
                branches = [branch for branch in branches if conflicting_points.isdisjoint(branch)]
            elif not core.isdisjoint(border_literals):
                padding = 2 * padding + 2
            else:
                conflicting_tiles = [placed for literal, placed in walk_by_literal.items() if literal in core]
                banned_tiles.update(conflicting_tiles[-1:])
                walk = []
        return None

    def _find_walk(
        self, plan: _WalkPlan, blocked_points: Collection[Point], banned_tiles: set[PlacedTile], rng: Random
    ) -> list[PlacedTile]:
        """Find a walk of compatible tiles that gets near `plan.goal`, by randomised best-first search."""
        neighbours = self._encoding.tiles.neighbours
        box_points = self._encoding.first_variable
        noise = rng.choice([1, 3])
        start_states = [
            (plan.start, tile) for tile in plan.start_tiles if (plan.start, tile) not in banned_tiles
        ]
        if not start_states:
            return []
        predecessors: dict[PlacedTile, PlacedTile | None] = dict.fromkeys(start_states)
        heap = sorted((rng.random(), state) for state in start_states)
        goal_dx, goal_dy = DIRECTION_VECTORS[plan.direction]
        box_limit = 0 if plan.direction & 1 else self.box_size[plan.direction >> 1] - 1
        goal = min(plan.goal, box_limit)
        best_state = heap[0][1]
        best_progress = project_point(plan.start, plan.direction)

        for _ in range(MAX_EXPANSIONS_PER_WALK_STEP * (goal - best_progress)):
            if not heap or best_progress >= goal:
                break
            state = heapq.heappop(heap)[1]
            (x, y), tile = state
            progress = goal_dx * x + goal_dy * y
            if progress > best_progress:
                best_state = state
                best_progress = progress
            predecessor = predecessors[state]
            previous_point = predecessor and predecessor[0]
            for direction, compatible_tiles in neighbours[tile].items():
                dx, dy = DIRECTION_VECTORS[direction]
                next_point = x + dx, y + dy
                if (
                    next_point not in box_points
                    or next_point in blocked_points
                    or next_point == previous_point
                ):
                    continue
                for next_tile in compatible_tiles:
                    next_state = next_point, next_tile
                    if next_state not in predecessors and next_state not in banned_tiles:
                        predecessors[next_state] = state
                        priority = noise * rng.random() - progress - goal_dx * dx - goal_dy * dy
                        heapq.heappush(heap, (priority, next_state))

        walk = [best_state]
        while predecessor := predecessors[walk[-1]]:
            walk.append(predecessor)
        return walk[::-1]

    def _encode_empty_border(self, points: Iterable[Point], padding: int) -> list[int]:
        """Return assumptions that confine a component to the bounding box of `points` plus `padding`."""
        return [
            self._encode_empty_line(axis, coordinate)
            for axis, coordinates in enumerate(zip(*points))
            for coordinate in (min(coordinates) - padding - 1, max(coordinates) + padding + 1)
            if 0 <= coordinate < self.box_size[axis]
        ]

    def _encode_empty_line(self, axis: int, coordinate: int) -> int:
        """Return a literal that excludes every tile from a column (`axis` 0) or a row (`axis` 1)."""
        if (axis, coordinate) not in self._empty_line_literals:
            encoding = self._encoding
            width, height = self.box_size
            is_empty = encoding.add_variable()
            if axis:
                points = list_box_points(width, 1, bottom=coordinate)
            else:
                points = list_box_points(1, height, left=coordinate)
            tiles = range(len(encoding.tiles))
            encoding.add_clauses(
                [-is_empty, -encoding.first_variable[point] - tile] for point in points for tile in tiles
            )
            self._empty_line_literals[axis, coordinate] = is_empty
        return self._empty_line_literals[axis, coordinate]


def _sample_branch_points(tree: ShortestPathTree, direction: int | None, rng: Random) -> Iterator[Point]:
    """Yield random branch points of `tree` for ever. Given a `direction`, favour those near that side."""
    points_by_line: dict[int, list[Point]] = {}
    for point in tree.branch_points:
        points_by_line.setdefault(0 if direction is None else point[direction >> 1], []).append(point)
    is_positive_direction = direction is not None and not direction & 1
    lines = [points_by_line[line] for line in sorted(points_by_line, reverse=is_positive_direction)]
    while lines:
        line_rank = int(rng.expovariate(BRANCH_POINT_DECAY_RATE)) % len(lines)
        yield _sample_by_rank(lines[line_rank], rng)


def _sample_by_rank(sorted_points: Sequence[Point], rng: Random) -> Point:
    """Sample a point by its relative rank, with extra weight on the first and the last.

    The same seed therefore selects the corresponding point of a larger drawing.
    """
    relative_rank = min(max(rng.uniform(-0.3, 1.3), 0), 1)
    return sorted_points[round((len(sorted_points) - 1) * relative_rank)]
