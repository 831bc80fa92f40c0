"""An incremental SAT encoding whose models are a grammar's parsed drawings on a set of grid points."""

from collections import deque
from collections.abc import Iterable, Sequence
from math import inf
from typing import NamedTuple

import numpy as np
from pysat.solvers import Minicard

from netcat.core.arrays import IntArray
from netcat.core.budget import SearchBudget
from netcat.core.errors import TooLarge
from netcat.core.network import Network
from netcat.grid.geometry import BoxSize, DirectionMasks, Point, get_neighbour
from netcat.grid.tiles import build_tile_set
from netcat.patterns.grid import DIRECTION_VECTORS
from netcat.runtime.sat import run_sat_call, solve_interruptibly

# A step is one conflict of the SAT solver, or an amount of other work that takes about as long.
DEFAULT_STEP_BUDGET = 50_000
PROPAGATIONS_PER_STEP = 1000
MODEL_VARIABLES_PER_STEP = 1000
MAX_VARIABLES = 10_000_000


class ParsedDrawing(NamedTuple):
    """For each edge of a drawing, the coordinates of its first node and the grammar edge that it maps to."""

    x: IntArray
    y: IntArray
    grammar_edges: IntArray


class GridEncoding:
    """A SAT solver whose models are the parsed drawings on `points`, even empty and disconnected ones.

    There is a variable for each point and tile, and a clause for each hook of that tile. The `encode_`
    methods define further literals on first use. The same sequence of calls gives the same models.

    Args:
        grammar: The grammar that parses the drawings.
        points: The points that a drawing may occupy.
        closed: Whether every edge must have both its ends in `points`.
        period: The size of the box at the origin, if its opposite sides are adjacent.

    Attributes:
        first_variable: The variable of tile 0 at each point. That of tile `t` is `t` higher.
        false_literal: A literal that is false in every model.

    >>> from netcat.grid.geometry import RIGHT, list_box_points
    >>> bar = Network({"a": ["out"], "b": ["in"]}, {"e": ("out", "in", "H")})
    >>> encoding = GridEncoding(bar, list_box_points(2, 2))
    >>> encoding.solve([encoding.encode_edge((0, 1), RIGHT)])
    True
    >>> encoding.extract_tiles((0, 1))
    {(0, 1): 0, (1, 1): 1}
    >>> encoding.solve([encoding.encode_edge((1, 1), RIGHT)])
    False
    """

    def __init__(
        self, grammar: Network, points: Iterable[Point], *, closed: bool = True, period: BoxSize | None = None
    ) -> None:
        self.grammar = grammar
        self.tiles = build_tile_set(grammar)
        self.points = list(dict.fromkeys(points))
        self._tile_count = len(self.tiles)
        self.variable_count = self._tile_count * len(self.points)
        if self.variable_count > MAX_VARIABLES:
            raise TooLarge(
                f"a search with this grammar can cover {MAX_VARIABLES // self._tile_count:,} points at most, "
                f"got {len(self.points):,}"
            )
        self.first_variable = {point: 1 + index * self._tile_count for index, point in enumerate(self.points)}
        self._solver = Minicard()
        self._disjunction_cache: dict[tuple[int, ...], int] = {}
        self._mask_cache: dict[tuple[Point, int], int] = {}
        self._model: list[int] = []
        self.false_literal = self.add_variable()
        self.add_clause([-self.false_literal])
        self._add_tile_constraints(closed, period)
        self.reset_phases()

    def _add_tile_constraints(self, closed: bool, period: BoxSize | None) -> None:
        """Require a compatible neighbour at each hook of each tile, and at most one tile at each point."""
        first_variables = np.array(list(self.first_variable.values()), int)
        for direction, (dx, dy) in enumerate(DIRECTION_VECTORS):
            tiles = self.tiles.tiles_by_direction[direction]
            neighbours = [(x + dx, y + dy) for x, y in self.points]
            if period is not None:
                neighbours = [(x % period[0], y % period[1]) for x, y in neighbours]
            neighbour_variables = np.array([self.first_variable.get(point, 0) for point in neighbours], int)
            has_neighbour = neighbour_variables > 0
            if closed:
                boundary_variables = first_variables[~has_neighbour].tolist()
                self.add_clauses([-variable - tile] for variable in boundary_variables for tile in tiles)
            source_column = first_variables[has_neighbour, None]
            neighbour_column = neighbour_variables[has_neighbour, None]
            for tile in tiles:
                compatible_tiles = list(self.tiles.neighbours[tile][direction])
                self.add_clauses(
                    np.hstack([-source_column - tile, neighbour_column + compatible_tiles]).tolist()
                )
        if self._tile_count > 1:
            for tile_variables in (first_variables[:, None] + np.arange(self._tile_count)).tolist():
                self._solver.add_atmost(tile_variables, 1)

    def add_variable(self) -> int:
        """Return a new variable."""
        self.variable_count += 1
        return self.variable_count

    def add_clause(self, clause: Sequence[int]) -> None:
        """Require at least one literal of `clause` to be true."""
        self._solver.add_clause(clause)

    def add_clauses(self, clauses: Iterable[Sequence[int]]) -> None:
        """Add each of `clauses`."""
        deque(map(self._solver.add_clause, clauses), maxlen=0)  # Exhausts the iterator without a Python loop.

    def add_cardinality_limit(self, literals: list[int], max_true_count: int) -> None:
        """Require at most `max_true_count` of `literals` to be true."""
        self._solver.add_atmost(literals, max_true_count)

    def exclude_component(self, masks: DirectionMasks) -> None:
        """Exclude the models that have the connected component `masks`, at that position."""
        self.add_clause([-self.encode_mask(point, mask) for point, mask in masks.items()])

    def encode_disjunction(self, literals: Iterable[int]) -> int:
        """Return a literal that is true if and only if at least one of `literals` is."""
        operands = tuple(literal for literal in literals if literal != self.false_literal)
        if len(operands) < 2:
            return operands[0] if operands else self.false_literal
        disjunction = self._disjunction_cache.get(operands)
        if disjunction is None:
            disjunction = self.add_variable()
            self._disjunction_cache[operands] = disjunction
            self.add_clauses([[-disjunction, *operands], *([disjunction, -operand] for operand in operands)])
        return disjunction

    def encode_conjunction(self, literals: Iterable[int]) -> int:
        """Return a literal that is true if and only if all of `literals` are."""
        return -self.encode_disjunction(-literal for literal in literals)

    def encode_occupied(self, point: Point, tiles: Iterable[int] | None = None) -> int:
        """Return a literal that is true if and only if one of `tiles`, by default any tile, is at `point`."""
        first_variable = self.first_variable.get(point)
        if first_variable is None:
            return self.false_literal
        tiles = range(self._tile_count) if tiles is None else tiles
        return self.encode_disjunction([first_variable + tile for tile in tiles])

    def encode_mask(self, point: Point, mask: int) -> int:
        """Return a literal that is true if and only if `point` has the direction mask `mask`."""
        if (point, mask) not in self._mask_cache:
            self._mask_cache[point, mask] = self.encode_occupied(point, self.tiles.tiles_by_mask[mask])
        return self._mask_cache[point, mask]

    def encode_edge(self, point: Point, direction: int) -> int:
        """Return a literal that is true if and only if an edge leaves `point` in `direction`.

        Both ends of an edge give the same literal.
        """
        if direction & 1:
            neighbour = get_neighbour(point, direction)
            if neighbour in self.first_variable:
                return self.encode_occupied(neighbour, self.tiles.tiles_by_direction[direction ^ 1])
        return self.encode_occupied(point, self.tiles.tiles_by_direction[direction])

    def reset_phases(self) -> None:
        """Start the next search from the empty drawing. By default it starts from the last model."""
        self._solver.set_phases(range(-self.variable_count, 0))

    def set_phases(self, literals: Iterable[int]) -> None:
        """Make the next search try `literals` first."""
        self._solver.set_phases(literals)

    def is_unit_consistent(self, assumptions: Sequence[int]) -> bool:
        """Return whether unit propagation from `assumptions` finds no conflict."""
        is_consistent, _ = run_sat_call(lambda: self._solver.propagate(assumptions))
        return is_consistent

    def solve(self, assumptions: Sequence[int] = (), max_conflicts: int | None = None) -> bool | None:
        """Search for a model in which all of `assumptions` are true.

        Args:
            assumptions: Literals that apply to this call only.
            max_conflicts: The limit on conflicts, or None for no limit. It also limits the propagations.

        Returns:
            Whether there is such a model, or None if the search reached the limit.
        """
        max_propagations = None
        if max_conflicts is not None:
            # Assigning every variable takes propagations even if there is no conflict.
            max_propagations = PROPAGATIONS_PER_STEP * max_conflicts + 4 * self.variable_count
            max_conflicts = max(max_conflicts, 1)
        is_satisfiable = solve_interruptibly(self._solver, assumptions, max_conflicts, max_propagations)
        if is_satisfiable:
            self._model = self._solver.get_model()
        return is_satisfiable

    def solve_within_budget(self, budget: SearchBudget, assumptions: Sequence[int] = ()) -> bool:
        """Return whether some model satisfies `assumptions`, and charge the work to `budget`.

        Raises:
            OutOfBudget: If the remaining steps of `budget` do not decide it.
        """
        if budget.is_exhausted:
            raise budget.build_error()
        remaining_steps = budget.remaining_steps
        statistics_before = self._solver.accum_stats()
        is_satisfiable = self.solve(assumptions, None if remaining_steps == inf else int(remaining_steps))
        statistics_after = self._solver.accum_stats()
        conflict_count = statistics_after["conflicts"] - statistics_before["conflicts"]
        propagation_count = statistics_after["propagations"] - statistics_before["propagations"]
        search_steps = max(conflict_count, propagation_count // PROPAGATIONS_PER_STEP)
        budget.charge_steps(1 + search_steps + self.variable_count // MODEL_VARIABLES_PER_STEP)
        if is_satisfiable is None:
            raise budget.build_error()
        return is_satisfiable

    def get_unsatisfiable_core(self) -> list[int]:
        """Return assumptions of the last, unsatisfiable call that cannot all be true."""
        return self._solver.get_core()

    def is_true(self, literal: int) -> bool:
        """Return whether `literal` is true in the last model."""
        return self._model[abs(literal) - 1] == literal

    def get_tile(self, point: Point) -> int:
        """Return the tile at `point` in the last model, or a negative number if there is none."""
        first_variable = self.first_variable[point]
        tile_literals = self._model[first_variable - 1 : first_variable - 1 + self._tile_count]
        return max(tile_literals or [0]) - first_variable  # Only a true literal is positive.

    def extract_tiles(self, start: Point) -> dict[Point, int]:
        """Return the tile at each point of the last model's component that contains `start`, if any.

        Linear in the size of the component.
        """
        start_tile = self.get_tile(start)
        if start_tile < 0:
            return {}
        neighbours = self.tiles.neighbours
        tile_by_point = {start: start_tile}
        queue = [start]
        for x, y in queue:
            for direction in neighbours[tile_by_point[x, y]]:
                dx, dy = DIRECTION_VECTORS[direction]
                neighbour = x + dx, y + dy
                if neighbour not in tile_by_point:
                    tile_by_point[neighbour] = self.get_tile(neighbour)
                    queue.append(neighbour)
        return tile_by_point

    def extract_masks(self, start: Point) -> DirectionMasks:
        """Return the last model's component that contains `start`, unparsed."""
        masks = self.tiles.direction_masks
        return {point: masks[tile] for point, tile in self.extract_tiles(start).items()}

    def extract_parsed_drawing(self, start: Point) -> ParsedDrawing:
        """Return the last model's component that contains `start`, with its parse."""
        tile_by_point = self.extract_tiles(start)
        neighbours = self.tiles.neighbours
        fields: list[int] = []
        for point, tile in tile_by_point.items():
            for direction, edge_by_neighbour in neighbours[tile].items():
                if not direction & 1:
                    fields += *point, edge_by_neighbour[tile_by_point[get_neighbour(point, direction)]]
        return ParsedDrawing(*np.array(fields, np.int32).reshape(-1, 3).T)
