"""Necessary conditions, as SAT constraints, for a parsed drawing to have no lift along a map of tiles.

The map goes from *fine* tiles to the *coarse* tiles of the encoding. Call a coarse tile *shared* if its
fibre has several fine tiles. An unshared tile determines its lift, so each connected group of shared tiles
lifts or fails independently. If the group is a tree, it fails if and only if every fine tile at some point is
*blocked* in some direction, which means that every compatible fine tile there is blocked further on. A group
with a cycle can block itself, so it always satisfies the constraints.
"""

from collections.abc import Sequence

from pysat.solvers import Minicard

from netcat.core.network import Network
from netcat.grid.encoding import GridEncoding
from netcat.grid.geometry import Point, get_neighbour, list_box_points
from netcat.grid.tiles import TileSet
from netcat.runtime.sat import solve_interruptibly

type LiftsByTile = dict[int, list[int]]  # For each coarse tile, some of the fine tiles in its fibre.

MAX_CONFLICTS = 1000
WINDOW_RADIUS = 3  # Of the neighbourhood in which a lift failure is refuted for drawings of every size.


def find_tile_map(source: TileSet, target: TileSet) -> list[int] | None:
    """Search briefly for a map of tiles that preserves direction masks and compatibility.

    Such a map sends each parsed drawing of `source` to one of `target`, so it proves inclusion.

    Returns:
        The image of each source tile, or None if no map was found within `MAX_CONFLICTS`.
    """
    images_by_tile = [target.tiles_by_mask[mask] for mask in source.direction_masks]
    if not all(images_by_tile):
        return None
    # The variable `first_variables[tile] + image` means that `tile` maps to `image`.
    first_variables = [1 + tile * len(target) for tile in range(len(source))]
    with Minicard() as solver:
        for tile, images in enumerate(images_by_tile):
            variables = [first_variables[tile] + image for image in images]
            solver.add_clause(variables)
            solver.add_atmost(variables, 1)
            for direction, neighbours in source.neighbours[tile].items():
                for variable, image in zip(variables, images):
                    compatible_images = target.neighbours[image][direction]
                    for neighbour in neighbours:
                        supports = [
                            first_variables[neighbour] + neighbour_image
                            for neighbour_image in images_by_tile[neighbour]
                            if neighbour_image in compatible_images
                        ]
                        solver.add_clause([-variable, *supports])
        if not solve_interruptibly(solver, max_conflicts=MAX_CONFLICTS):
            return None
        model = set(solver.get_model())
    return [
        next(image for image in images if first_variable + image in model)
        for first_variable, images in zip(first_variables, images_by_tile)
    ]


def encode_lift_failures(
    encoding: GridEncoding, fine_tiles: TileSet, tile_map: Sequence[int]
) -> dict[Point, int]:
    """Return a literal for each point, such that a component with no lift can make one of its own true.

    Args:
        encoding: The encoding of the coarse grammar, to which the constraints are added.
        fine_tiles: The tiles to lift to.
        tile_map: The coarse tile of each fine tile.
    """
    fibres: list[list[int]] = [[] for _ in range(len(encoding.tiles))]
    for fine_tile, coarse_tile in enumerate(tile_map):
        fibres[coarse_tile].append(fine_tile)
    blocking_tiles = _find_blocking_tiles(encoding.tiles, fine_tiles, tile_map, fibres)
    blockable_directions = [
        [direction for direction in neighbours if (fine_tile, direction) in blocking_tiles]
        for fine_tile, neighbours in enumerate(fine_tiles.neighbours)
    ]
    blockable_fibres = {
        coarse_tile: fibre
        for coarse_tile, fibre in enumerate(fibres)
        if all(blockable_directions[fine_tile] for fine_tile in fibre)
    }
    blocked_literals = {
        point: {key: encoding.add_variable() for key in blocking_tiles} for point in encoding.points
    }
    failure_literals = {point: encoding.add_variable() for point in encoding.points}

    def require_blocked(
        condition: int, point: Point, lifts: LiftsByTile, skipped_direction: int = -1
    ) -> None:
        """If `condition` is true, require a key of `lifts` at `point`, and all its lifts to be blocked."""
        first_variable = encoding.first_variable[point]
        is_blocked = blocked_literals[point]
        encoding.add_clause([-condition, *(first_variable + coarse_tile for coarse_tile in lifts)])
        for coarse_tile, lifted_tiles in lifts.items():
            for fine_tile in lifted_tiles:
                causes = [
                    is_blocked[fine_tile, direction]
                    for direction in blockable_directions[fine_tile]
                    if direction != skipped_direction
                ]
                encoding.add_clause([-condition, -first_variable - coarse_tile, *causes])

    for point, failure_literal in failure_literals.items():
        require_blocked(failure_literal, point, blockable_fibres)
        for (fine_tile, direction), blocked_literal in blocked_literals[point].items():
            neighbour = get_neighbour(point, direction)
            if neighbour in blocked_literals:
                require_blocked(
                    blocked_literal, neighbour, blocking_tiles[fine_tile, direction], direction ^ 1
                )
    return failure_literals


def _find_blocking_tiles(
    coarse_tiles: TileSet, fine_tiles: TileSet, tile_map: Sequence[int], fibres: list[list[int]]
) -> dict[tuple[int, int], LiftsByTile]:
    """Return, by fine tile and direction, the coarse neighbours that may block it, with their valid lifts."""
    blocking_tiles: dict[tuple[int, int], LiftsByTile] = {}
    for fine_tile, coarse_tile in enumerate(tile_map):
        is_shared = len(fibres[coarse_tile]) > 1
        for direction, coarse_neighbours in coarse_tiles.neighbours[coarse_tile].items():
            compatible_tiles = fine_tiles.neighbours[fine_tile][direction]
            for neighbour in coarse_neighbours:
                lifts = [lift for lift in fibres[neighbour] if lift in compatible_tiles]
                # A shared neighbour of an unshared tile is in another group, which reports its own failure.
                may_block = is_shared if len(fibres[neighbour]) > 1 else not lifts
                if may_block:
                    blocking_tiles.setdefault((fine_tile, direction), {})[neighbour] = lifts
    return blocking_tiles


def refute_lift_failures(grammar: Network, fine_tiles: TileSet, tile_map: Sequence[int]) -> bool:
    """Return whether a small window around a point proves that every drawing of `grammar` has a lift.

    `fine_tiles` and `tile_map` are as for `encode_lift_failures`. False means that nothing was proved.
    """
    side = 2 * WINDOW_RADIUS + 1
    window = GridEncoding(grammar, list_box_points(side, side, -WINDOW_RADIUS, -WINDOW_RADIUS), closed=False)
    fails_at_centre = encode_lift_failures(window, fine_tiles, tile_map)[0, 0]
    return window.solve([fails_at_centre], MAX_CONFLICTS) is False
