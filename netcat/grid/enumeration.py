"""Enumeration of the drawings that a grammar accepts within a box."""

from collections.abc import Iterator

from netcat.core.budget import SearchBudget
from netcat.core.coercion import GrammarLike
from netcat.core.network import Network
from netcat.grid.encoding import DEFAULT_STEP_BUDGET, GridEncoding
from netcat.grid.geometry import (
    LEFT,
    RIGHT,
    DirectionMasks,
    build_drawing,
    list_box_points,
    translate_to_origin,
    validate_box_size,
)
from netcat.grid.tiles import build_tile_set, convert_to_grid_grammar
lazy from netcat.grid.generation.tile_maps import enumerate_tile_maps

ORIGIN = 0, 0


def drawings(
    grammar: GrammarLike, width: int, height: int, *, budget: int = DEFAULT_STEP_BUDGET
) -> Iterator[Network]:
    """Lazily enumerate the connected drawings, or the tile maps, that a grammar accepts within a box.

    Each drawing occurs once, at the origin, however many parses and positions it has.

    Args:
        grammar: A grammar, or a refinement or result that has one.
        width: The width of the box, in nodes.
        height: The height of the box, in nodes.
        budget: The limit on search steps for each drawing.

    Raises:
        BadInput: If `grammar` describes neither drawings nor tile maps.
        OutOfBudget: If `budget` steps neither find the next drawing nor prove that there is none.

    >>> rule = Network({"a": [1], "b": [2, 3], "c": [4]}, {e: (*e, "H") for e in [(1, 2), (3, 2), (3, 4)]})
    >>> sorted(drawing.edge_count for drawing in drawings(rule, 5, 3))
    [2, 3, 4]
    """
    grammar = convert_to_grid_grammar(grammar, "grammar")
    validate_box_size(width, height)
    if build_tile_set(grammar).values:
        return enumerate_tile_maps(grammar, width, height, budget)
    enumerator = DrawingEnumerator(grammar, width, height)
    return map(build_drawing, enumerator.iterate_drawings(budget))


class DrawingEnumerator:
    """Finds each connected drawing of `grammar` that fits a box of `width` by `height` nodes, once.

    The leftmost point of a drawing's bottom row is fixed at the origin, and the drawing may extend to both
    sides. Without that, the solver would have to refute each dead end again at every position in the box.
    """

    def __init__(self, grammar: Network, width: int, height: int) -> None:
        right_half = list_box_points(width, height)
        left_half = [(-x, y) for x, y in right_half if x and y]
        self._encoding = GridEncoding(grammar, sorted(right_half + left_half))
        self._limit_width(width)
        self._encoding.add_clause([self._encoding.encode_occupied(ORIGIN)])
        self._encoding.reset_phases()

    def _limit_width(self, width: int) -> None:
        """Require the drawing to span at most `width` columns."""
        encoding = self._encoding
        reaches_column = {x: encoding.add_variable() for x in range(1 - width, width)}
        for (x, _), first_variable in encoding.first_variable.items():
            inward_tiles = encoding.tiles.tiles_by_direction[LEFT if x > 0 else RIGHT]
            encoding.add_clauses([-first_variable - tile, reaches_column[x]] for tile in inward_tiles)
        for x in range(1, width):
            encoding.add_clause([-reaches_column[x], -reaches_column[x - width]])
            encoding.add_clause([-reaches_column[x], reaches_column[x - 1]])
            encoding.add_clause([-reaches_column[-x], reaches_column[1 - x]])

    def find_next_drawing(self, budget: SearchBudget) -> DirectionMasks | None:
        """Return a new drawing at the origin, or None if none is left. The search is charged to `budget`."""
        if not self._encoding.solve_within_budget(budget):
            return None
        masks = self._encoding.extract_masks(ORIGIN)
        self._encoding.exclude_component(masks)
        return translate_to_origin(masks)

    def iterate_drawings(self, max_steps: int) -> Iterator[DirectionMasks]:
        """Yield the remaining drawings, with a budget of `max_steps` for each."""
        while masks := self.find_next_drawing(SearchBudget(max_steps, activity="the search for a drawing")):
            yield masks
