"""Completion of a partial drawing or tile map to one that the grammar accepts."""

from collections.abc import Hashable
from contextlib import suppress
from random import Random

from netcat.core.budget import SearchBudget
from netcat.core.errors import BadInput, OutOfBudget
from netcat.core.network import Network, require_network
from netcat.grid.encoding import DEFAULT_STEP_BUDGET, GridEncoding
from netcat.grid.generation.connectivity import ConnectedSearch
from netcat.grid.geometry import (
    RIGHT,
    UP,
    DirectionMasks,
    Point,
    build_drawing,
    compute_bounding_box,
    list_box_points,
    require_embedding,
)
from netcat.grid.sampling.weights import WeightedGrammar, WeightedGrammarLike
from netcat.grid.tiles import build_tile_set
from netcat.patterns.grid import grid_edges
from netcat.patterns.tiles import require_tile_map
lazy from netcat.grid.generation.tile_maps import complete_tile_map

UNKNOWN_TILE = "?"
MIN_DEFAULT_MARGIN = 8
# Divisors of the remaining budget: for a box other than the largest, and for minimising a completion.
INNER_BOX_BUDGET_DIVISOR = 3
MINIMISATION_BUDGET_DIVISOR = 10


def complete(
    partial: Network,
    grammar: WeightedGrammarLike,
    *,
    margin: int | None = None,
    budget: int = DEFAULT_STEP_BUDGET,
    unknown: Hashable = UNKNOWN_TILE,
    seed: int = 0,
) -> Network | None:
    """Extend a partial drawing to a connected one that the grammar accepts, or fill in a tile map.

    The unknown cells of a tile map are sampled as `generate` samples a whole one.

    The bounding box of a drawing is padded on each side by 0, 1, 2, 4, ... nodes until it contains a
    completion. The result has the fewest edges in that box that the budget can find.

    Args:
        partial: A drawing with at least one edge, whose edges keep their positions; or a tile map.
        grammar: A grammar, or a refinement that has one; or a learner's result or `Multiplicities`.
        margin: A drawing's largest padding. By default, the longer side of the bounding box, and at least 8.
        budget: The limit on search steps.
        unknown: The tile that marks the cells to fill in.
        seed: The seed of the choices for those cells.

    Returns:
        A completion, or None if there is provably none within `margin`.

    Raises:
        BadInput: If `grammar` does not describe patterns of the kind of `partial`.
        OutOfBudget: If `budget` steps neither find a completion nor prove that there is none.

    >>> from netcat import grid_pattern
    >>> square = grid_pattern([(0, 0, "H"), (0, 1, "H"), (0, 0, "V"), (1, 0, "V")])
    >>> complete(grid_pattern([(0, 0, "H"), (0, 0, "V")]), grammar=square) == square
    True
    """
    require_network(partial, "partial")
    weighted = WeightedGrammar.build_from_argument(grammar)
    grammar = weighted.grammar
    if build_tile_set(grammar).values:
        if margin is not None:
            raise BadInput(f"margin must be None for a tile map, which keeps its size, got {margin}")
        return complete_tile_map(
            require_tile_map(partial, "partial"), weighted, unknown, Random(seed), budget
        )
    embedding = require_embedding(partial, "partial")
    if not partial.edge_count:
        raise BadInput(f"partial must have at least one edge, got {partial.summary}")
    width, height, left, bottom = compute_bounding_box(zip(embedding.x.tolist(), embedding.y.tolist()))
    if margin is None:
        margin = max(width, height, MIN_DEFAULT_MARGIN)
    if margin < 0:
        raise BadInput(f"margin must be non-negative, got {margin}")

    required_edges = [((x, y), UP if label == "V" else RIGHT) for x, y, label in grid_edges(partial)]
    total_budget = SearchBudget(budget, activity="the search for a completion")
    for padding in sorted({0, margin, *(2**exponent for exponent in range(margin.bit_length()))}):
        points = list_box_points(width + 2 * padding, height + 2 * padding, left - padding, bottom - padding)
        search = _build_completion_search(grammar, points, required_edges)
        remaining_steps = int(total_budget.remaining_steps)
        completion = None
        if padding == margin:
            completion = search.find_component(total_budget)
        else:
            with suppress(OutOfBudget):  # The largest box contains this one, so it decides the answer.
                box_budget = total_budget.allocate_steps(remaining_steps // INNER_BOX_BUDGET_DIVISOR)
                completion = search.find_component(box_budget)
        if completion is not None:
            minimisation_budget = SearchBudget(remaining_steps // MINIMISATION_BUDGET_DIVISOR)
            return build_drawing(_minimise_edge_count(search, completion, minimisation_budget))
    return None


def _build_completion_search(
    grammar: Network, points: list[Point], required_edges: list[tuple[Point, int]]
) -> ConnectedSearch:
    """Return a search on `points` for a component with every (point, direction) in `required_edges`."""
    encoding = GridEncoding(grammar, points)
    encoding.add_clauses([encoding.encode_edge(point, direction)] for point, direction in required_edges)
    return ConnectedSearch(encoding, [[point] for point, _ in required_edges])


def _minimise_edge_count(
    search: ConnectedSearch, component: DirectionMasks, budget: SearchBudget
) -> DirectionMasks:
    """Return the smallest result of `search` that `budget` can find, starting from `component`.

    The limits on the edge count stay in the encoding, so it cannot be reused.
    """
    encoding = search.encoding
    # Two edges may share a literal, so each gets a counter variable of its own.
    edge_literal_by_counter = {
        encoding.add_variable(): encoding.encode_edge(point, direction)
        for point in encoding.points
        for direction in (RIGHT, UP)
    }
    encoding.add_clauses([counter, -literal] for counter, literal in edge_literal_by_counter.items())
    with suppress(OutOfBudget):
        while True:
            edge_count = sum(mask.bit_count() for mask in component.values()) // 2
            encoding.add_cardinality_limit(list(edge_literal_by_counter), edge_count - 1)
            encoding.reset_phases()
            smaller_component = search.find_component(budget)
            if smaller_component is None:
                break
            component = smaller_component
    return component
