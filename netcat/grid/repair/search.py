"""Search for the nearest drawing or tile map that a grammar accepts, with work that is local to the faults.

A *region* is a connected set of points around some conflicts. Solving a region with its boundary left
unconstrained takes no more edits than any complete repair makes there, and regions share no edge. So if the
minimal edits of all regions make the whole drawing parse, no repair has fewer. Until they do, the new
conflicts enlarge the regions.
"""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain, count
from typing import NamedTuple

import attrs

from netcat.core.budget import SearchBudget
from netcat.core.coercion import GrammarLike
from netcat.core.errors import OutOfBudget, TooLarge
from netcat.core.network import Network, require_network
from netcat.grid.encoding import DEFAULT_STEP_BUDGET
from netcat.grid.geometry import BoxSize, Point
from netcat.grid.repair.editors import DrawingEditor, Editor, TileEditor
from netcat.grid.repair.result import AnyEdit, Region, Repair, Unrepaired
from netcat.grid.tiles import build_tile_set, convert_to_grid_grammar
lazy from netcat.parsing.search import parse


def repair(drawing: Network, grammar: GrammarLike, *, budget: int = DEFAULT_STEP_BUDGET) -> Repair:
    """Find the fewest edits, to edges or to tiles, that make a grammar accept a pattern.

    A repaired drawing may be disconnected or empty, and a tile map keeps its size. The cost is about one
    parse, plus a search around each fault.

    Args:
        drawing: The drawing or tile map to repair.
        grammar: A grammar, or a refinement or result that has one.
        budget: The limit on search steps for each region around a fault. Each region that exceeds it halves
            the limit for the remaining regions.

    Raises:
        BadInput: If `grammar` does not describe patterns of that kind, or has no tile map of that size.
        Unrepaired: If some region exceeds `budget`. This is a subclass of `OutOfBudget`.

    >>> from netcat import grid_pattern
    >>> square = [(0, 0, "H"), (0, 1, "H"), (0, 0, "V"), (1, 0, "V")]
    >>> repair(grid_pattern(square[:3]), grammar=grid_pattern(square)).edits
    (Edit(x=1, y=0, label='V', inserted=True),)
    """
    require_network(drawing, "drawing")
    return RepairSearch(
        drawing, convert_to_grid_grammar(grammar, "grammar"), RepairConfig(budget)
    ).find_repair()


@attrs.frozen
class RepairConfig:
    """The limits of a repair search.

    Attributes:
        max_region_steps: The initial step budget of each region.
        min_halved_steps: The value below which abandoned regions do not reduce that budget.
        spare_node_count: The number of nodes that insertions can add before the arrays are reallocated.
    """

    max_region_steps: int = DEFAULT_STEP_BUDGET
    min_halved_steps: int = 1000
    spare_node_count: int = 256


class _RegionSolution(NamedTuple):
    """The fewest edits in a region, and the steps spent on it and on the regions that it absorbed."""

    edits: list[AnyEdit]
    spent_steps: int


class RepairSearch:
    """The state of one search for a repair of `drawing` under `grammar`.

    Attributes:
        encoded_point_count: The total size of the regions solved so far, which measures the local work.
    """

    def __init__(self, drawing: Network, grammar: Network, config: RepairConfig) -> None:
        self.encoded_point_count = 0
        self._drawing = drawing
        self._grammar = grammar
        self._config = config
        self._max_region_steps = config.max_region_steps
        tiles = build_tile_set(grammar)
        self._editor: Editor = (
            TileEditor(drawing, grammar)
            if tiles.values
            else DrawingEditor(drawing, grammar, config.spare_node_count)
        )
        self._solutions: dict[Region, _RegionSolution] = {}
        self._abandoned_points: set[Point] = set()

    def find_repair(self) -> Repair:
        """Enlarge and solve regions until no conflict remains outside the abandoned ones.

        Raises:
            Unrepaired: If some region was abandoned.
        """
        initial_conflict_points = self._find_conflict_points()
        conflict_points = initial_conflict_points
        for margin in count(1):
            if not conflict_points:
                break
            self._update_regions(conflict_points, margin)
            conflict_points = self._find_conflict_points()
        result = self._build_repair()
        if self._abandoned_points:
            regions = _split_into_regions(self._abandoned_points, self._editor.period)
            suspects = [region & initial_conflict_points or region for region in regions]
            suspects.sort(key=lambda points: -max(y for _, y in points))
            raise Unrepaired(tuple(suspects), result)
        return result

    def _collect_edits(self) -> set[AnyEdit]:
        return set(chain.from_iterable(solution.edits for solution in self._solutions.values()))

    def _build_repair(self) -> Repair:
        """Return the current edits, grouped into faults."""
        edits = sorted(self._collect_edits(), key=lambda edit: (-edit.y, edit))
        period = self._editor.period
        neighbourhoods = _split_into_regions(
            _dilate_points(((edit.x, edit.y) for edit in edits), 1, period), period
        )
        neighbourhood_of_point = {point: region for region in neighbourhoods for point in region}
        faults: dict[Region, list[AnyEdit]] = {}
        for edit in edits:
            faults.setdefault(neighbourhood_of_point[edit.x, edit.y], []).append(edit)
        return Repair(self._drawing, tuple(map(tuple, faults.values())))

    def _update_regions(self, conflict_points: set[Point], margin: int) -> None:
        """Add the points within `margin` of `conflict_points`, and solve each region that changes."""
        old_solutions = self._solutions
        old_region_of_point = {point: region for region in old_solutions for point in region}
        if conflict_points <= old_region_of_point.keys():
            # Only a wrong guess can conflict inside solved regions. Enlarge them, to ensure progress.
            conflict_points = conflict_points.union(
                *{old_region_of_point[point] for point in conflict_points}
            )
        points = _dilate_points(conflict_points, margin, self._editor.period) | old_region_of_point.keys()
        self._solutions = {}
        for region in sorted(_split_into_regions(points, self._editor.period), key=len):
            if region in old_solutions:
                self._solutions[region] = old_solutions[region]
                continue
            absorbed_regions = {
                old_region_of_point[point] for point in region if point in old_region_of_point
            }
            budget = SearchBudget(self._max_region_steps)
            budget.charge_steps(
                len(region) + sum(old_solutions[part].spent_steps for part in absorbed_regions)
            )
            if budget.is_exhausted or not region.isdisjoint(self._abandoned_points):
                self._abandon_region(region)
                continue
            self.encoded_point_count += len(region)
            try:
                edits = self._editor.solve_region(region, budget)
            except OutOfBudget, TooLarge:
                self._abandon_region(region)
            else:
                self._solutions[region] = _RegionSolution(edits, budget.spent_steps)

    def _abandon_region(self, region: Region) -> None:
        self._abandoned_points |= region
        floor = min(self._max_region_steps, self._config.min_halved_steps)
        self._max_region_steps = max(self._max_region_steps // 2, floor)

    def _find_conflict_points(self) -> set[Point]:
        """Return the points of the conflicts that remain after the current edits."""
        editor = self._editor
        neighbour_changes = editor.apply_edits(self._collect_edits())
        abandoned_nodes = editor.find_nodes(self._abandoned_points)
        nodes, is_certain = editor.detector.find_conflicts(
            neighbour_changes, abandoned_nodes[abandoned_nodes >= 0]
        )
        points = editor.locate_nodes(nodes)
        return points if is_certain or not points else self._confirm_conflicts(points)

    def _confirm_conflicts(self, points: set[Point]) -> set[Point]:
        """Return the `points` of conflicts that may be due to a guess, if the parser rejects the drawing too.

        If the parser exceeds the budget, the points are abandoned.
        """
        if self._abandoned_points:  # The search fails in any case.
            return set()
        try:
            witness = parse(self._build_repair().drawing, self._grammar, budget=self._max_region_steps)
        except OutOfBudget:
            self._abandon_region(frozenset(points))
            return set()
        return points if witness is None else set()


def _wrap_points(points: set[Point], period: BoxSize | None) -> set[Point]:
    return points if period is None else {(x % period[0], y % period[1]) for x, y in points}


def _dilate_points(points: Iterable[Point], margin: int, period: BoxSize | None) -> set[Point]:
    """Return the points within Chebyshev distance `margin` of `points`."""
    offsets = range(-margin, margin + 1)
    widened_points = {(x + offset, y) for x, y in points for offset in offsets}
    return _wrap_points({(x, y + offset) for x, y in widened_points for offset in offsets}, period)


def _split_into_regions(points: Collection[Point], period: BoxSize | None) -> Iterator[Region]:
    """Yield the 4-connected components of `points`, in order of their smallest points."""
    unvisited_points = set(points)
    for start in sorted(points):
        if start in unvisited_points:
            unvisited_points.remove(start)
            region = [start]
            for x, y in region:
                neighbours = {(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)}
                adjacent_points = unvisited_points & _wrap_points(neighbours, period)
                unvisited_points -= adjacent_points
                region += adjacent_points
            yield frozenset(region)
