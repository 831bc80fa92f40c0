"""Search for one connected component that reaches given points, by adding cut constraints lazily."""

from collections.abc import Collection, Iterable
from itertools import chain

from netcat.core.budget import SearchBudget
from netcat.grid.encoding import GridEncoding
from netcat.grid.geometry import (
    ALL_DIRECTIONS,
    DirectionMasks,
    Point,
    compute_bounding_box,
    get_neighbour,
    list_box_points,
)

CUT_POINTS_PER_STEP = 20


class ConnectedSearch:
    """A search for a connected component that contains at least one point of each target.

    The solver knows only that each target is occupied. When a model does that with several components, the
    search adds cuts that force each of them to extend further.

    Args:
        encoding: The encoding to add the constraints to.
        targets: The sets of points that the component must intersect.
    """

    def __init__(self, encoding: GridEncoding, targets: Iterable[Collection[Point]]) -> None:
        self.encoding = encoding
        self._targets = list(targets)
        self._selector = encoding.add_variable()  # The constraints apply only under this assumption.
        for target in self._targets:
            is_occupied = encoding.encode_disjunction(map(encoding.encode_occupied, target))
            encoding.add_clause([-self._selector, is_occupied])

    def find_component(self, budget: SearchBudget) -> DirectionMasks | None:
        """Return a component that intersects every target, or None if there is none.

        Raises:
            OutOfBudget: If `budget` is exhausted first.
        """
        while self.encoding.solve_within_budget(budget, [self._selector]):
            visited_points: set[Point] = set()
            partial_components = []
            for point in chain.from_iterable(self._targets):
                component = None if point in visited_points else self.encoding.extract_masks(point)
                if not component:
                    continue
                if self._intersects_all_targets(component):
                    return component
                visited_points.update(component)
                partial_components.append(component)
            for component in partial_components:
                self._add_cut(component, budget)
                bounding_box = dict.fromkeys(list_box_points(*compute_bounding_box(component)))
                if not self._intersects_all_targets(bounding_box):
                    self._add_cut(bounding_box, budget)
        return None

    def _intersects_all_targets(self, points: Collection[Point]) -> bool:
        return all(any(point in points for point in target) for target in self._targets)

    def _add_cut(self, points: Collection[Point], budget: SearchBudget) -> None:
        """Require an edge to leave `points` if any of them is occupied."""
        encoding = self.encoding
        has_outgoing_edge = encoding.encode_disjunction(
            encoding.encode_edge(point, direction)
            for point in points
            for direction in ALL_DIRECTIONS
            if get_neighbour(point, direction) not in points
        )
        encoding.add_clauses(
            [-self._selector, has_outgoing_edge, -encoding.encode_occupied(point)] for point in points
        )
        budget.charge_steps(len(points) // CUT_POINTS_PER_STEP)
