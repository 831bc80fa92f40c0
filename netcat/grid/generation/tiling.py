"""A connected parsed drawing at the origin, and the queries that local search makes on it."""

from collections.abc import Collection, Mapping
from functools import cached_property
from random import Random

from netcat.grid.geometry import (
    LEFT,
    DirectionMasks,
    Point,
    compute_bounding_box,
    get_neighbour,
    translate_points,
)
from netcat.grid.tiles import TileSet
from netcat.patterns.grid import DIRECTION_VECTORS

NO_DIRECTION = -1


class Tiling:
    """A connected parsed drawing, translated to the origin.

    Attributes:
        tiles: The tiles of the grammar.
        tile_by_point: The tile at each point of the drawing.
        size: The width and height of the bounding box.
    """

    def __init__(self, tiles: TileSet, tile_by_point: Mapping[Point, int]) -> None:
        width, height, left, bottom = compute_bounding_box(tile_by_point)
        self.tiles = tiles
        self.tile_by_point = translate_points(tile_by_point, -left, -bottom)
        self.size = width, height

    def compute_masks(self) -> DirectionMasks:
        """Return the drawing without its parse."""
        masks = self.tiles.direction_masks
        return {point: masks[tile] for point, tile in self.tile_by_point.items()}

    @cached_property
    def side_points(self) -> list[list[Point]]:
        """For each direction, the sorted points of the drawing on that side of its bounding box."""
        width, height = self.size
        return [
            sorted(point for point in self.tile_by_point if point[direction >> 1] == coordinate)
            for direction, coordinate in enumerate([width - 1, 0, height - 1, 0])
        ]

    def stretch_randomly(
        self, axis: int, max_band_width: int, rng: Random, *, repeat: bool = False
    ) -> Tiling | None:
        """Repeat a random band of columns or rows that is compatible with its own copy.

        Args:
            axis: 0 to repeat columns, or 1 to repeat rows.
            max_band_width: The limit on the number of columns or rows to add.
            rng: Chooses the band.
            repeat: Whether to add as many copies as that limit allows, and not just one.

        Returns:
            The larger tiling, or None if there is no such band or repeating it disconnects the drawing.
        """
        direction = 2 * axis
        neighbours = self.tiles.neighbours
        # Cut `i` lies between lines `i` and `i + 1`. It has the two tiles of each edge across it.
        cuts: list[dict[int, tuple[int, int]]] = [{} for _ in range(self.size[axis] - 1)]
        for point, tile in self.tile_by_point.items():
            if direction in neighbours[tile]:
                cuts[point[axis]][point[1 - axis]] = tile, self.tile_by_point[get_neighbour(point, direction)]
        edge_positions = list(map(frozenset, cuts))
        for upper_cut in rng.sample(range(len(cuts)), len(cuts)):
            nearby_cuts = range(max(upper_cut - max_band_width, 0), upper_cut)
            aligned_cuts = [cut for cut in nearby_cuts if edge_positions[cut] == edge_positions[upper_cut]]
            for lower_cut in rng.sample(aligned_cuts, len(aligned_cuts)):
                if all(
                    cuts[lower_cut][position][1] in neighbours[tile][direction]
                    for position, (tile, _) in cuts[upper_cut].items()
                ):
                    copy_count = max_band_width // (upper_cut - lower_cut) if repeat else 1
                    return self._repeat_band(axis, lower_cut, upper_cut, copy_count)
        return None

    def _repeat_band(self, axis: int, lower_cut: int, upper_cut: int, copy_count: int) -> Tiling | None:
        """Return the tiling with the band between two cuts repeated, or None if that is disconnected."""
        prefix = {point: tile for point, tile in self.tile_by_point.items() if point[axis] <= upper_cut}
        suffix = {point: tile for point, tile in self.tile_by_point.items() if point[axis] > lower_cut}
        band_width = upper_cut - lower_cut
        dx, dy = (0, band_width) if axis else (band_width, 0)
        band = {point: tile for point, tile in suffix.items() if point[axis] <= upper_cut}
        for rank in range(1, copy_count):
            prefix |= translate_points(band, rank * dx, rank * dy)
        stretched = Tiling(self.tiles, prefix | translate_points(suffix, copy_count * dx, copy_count * dy))
        tree = ShortestPathTree(stretched, stretched.side_points[LEFT][0])
        return stretched if len(tree.entry_direction) == len(stretched.tile_by_point) else None


class ShortestPathTree:
    """The breadth-first search tree of `tiling` from the point `root`.

    Attributes:
        entry_direction: The direction in which the path from the root enters each point, nearest first.
        branch_points: The sorted points at which that path is compatible with more than one tile.
    """

    def __init__(self, tiling: Tiling, root: Point) -> None:
        self.tiling = tiling
        self.entry_direction = {root: NO_DIRECTION}
        self.branch_points: list[Point] = []
        neighbours = tiling.tiles.neighbours
        queue = [root]
        for x, y in queue:
            for direction, compatible_tiles in neighbours[tiling.tile_by_point[x, y]].items():
                dx, dy = DIRECTION_VECTORS[direction]
                neighbour = x + dx, y + dy
                if neighbour not in self.entry_direction:
                    self.entry_direction[neighbour] = direction
                    queue.append(neighbour)
                    if len(compatible_tiles) > 1:
                        self.branch_points.append(neighbour)
        self.branch_points.sort()

    def get_compatible_tiles(self, point: Point) -> Collection[int]:
        """Return the tiles that could be at `point`, given the path that leads to it."""
        direction = self.entry_direction[point]
        parent_tile = self.tiling.tile_by_point[get_neighbour(point, direction ^ 1)]
        return self.tiling.tiles.neighbours[parent_tile][direction]

    def trace_path(self, point: Point) -> list[Point]:
        """Return the points from the root to `point`, inclusive."""
        path = [point]
        while (direction := self.entry_direction[path[-1]]) != NO_DIRECTION:
            path.append(get_neighbour(path[-1], direction ^ 1))
        return path[::-1]

    @cached_property
    def nearest_side_points(self) -> list[Point]:
        """For each direction, the point on that side of the bounding box that is nearest to the root."""
        sides = map(set, self.tiling.side_points)
        return [next(filter(side.__contains__, self.entry_direction)) for side in sides]
