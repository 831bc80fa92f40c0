"""Enlargement of a small parsed drawing to fill a large box, by repeating parts of it. No parse is searched.

An aligned band of columns or rows is repeated in place. Where there is none, as in a staircase, several
*motifs* are repeated at once, and an integer program chooses counts for which every cycle still closes.
"""

from collections.abc import Iterator
from itertools import islice, product
from random import Random
from typing import NamedTuple

import numpy as np
lazy from scipy.optimize import Bounds, LinearConstraint, milp

from netcat.algebra.components import label_graph_components
from netcat.grid.generation.tiling import Tiling
from netcat.grid.geometry import BoxSize, Point, get_neighbour, translate_points

type Cut = list[tuple[Point, Point]]  # Parallel edges, each from its first point to its second.

MAX_MOTIF_WIDTH = 8
MAX_MOTIF_POINT_COUNT = 40
MAX_TRIED_POINT_COUNT = 200  # At which one search for motifs starts.
MAX_MOTIF_COUNT = 24  # In one integer program.
MAX_CONSECUTIVE_FAILURES = 4
MAX_BRANCH_NODE_COUNT = 200  # Of the integer program's search.


class Motif(NamedTuple):
    """A connected part of a band, which can follow its own copy.

    Attributes:
        points: Its points.
        entry: The edges that enter it from the left or from below.
        shift: The translation from those edges to the ones that leave it on the opposite side.
    """

    points: list[Point]
    entry: Cut
    shift: Point


def enlarge_tiling(tiling: Tiling, box_size: BoxSize, rng: Random) -> Tiling:
    """Return a connected tiling within `box_size`, made by repeating parts of `tiling` while that fits."""
    failure_count = 0
    while failure_count < MAX_CONSECUTIVE_FAILURES and tiling.size != box_size:
        old_size = tiling.size
        for axis in rng.sample(range(2), 2):
            if slack := box_size[axis] - tiling.size[axis]:
                # Doubling at most in one step repeats several different bands, and bounds the steps.
                max_growth = min(slack, tiling.size[axis])
                tiling = tiling.stretch_randomly(axis, max_growth, rng, repeat=True) or tiling
        if tiling.size == old_size:
            tiling = _repeat_motifs(tiling, box_size, rng) or tiling
        failure_count = 0 if tiling.size != old_size else failure_count + 1
    return tiling


def _generate_motifs(tiling: Tiling, sources: list[Point], axis: int) -> Iterator[Motif]:
    """Yield, for each of `sources`, the narrowest motif along `axis` whose entry starts there, if any."""
    tile_by_point, neighbours = tiling.tile_by_point, tiling.tiles.neighbours
    direction = 2 * axis
    for source in sources:
        if direction not in neighbours[tile_by_point[source]]:
            continue
        start = get_neighbour(source, direction)
        for width in range(1, MAX_MOTIF_WIDTH + 1):
            points, entry, exit_edges = _explore_band(tiling, start, axis, width)
            if entry[0][0] != source or len(points) > MAX_MOTIF_POINT_COUNT:
                break
            shifts = {
                (last[0] - first[0], last[1] - first[1]) for (first, _), (last, _) in zip(entry, exit_edges)
            }
            if len(entry) == len(exit_edges) and len(shifts) == 1:
                tile_pairs = (
                    (tile_by_point[last], tile_by_point[first])
                    for (_, first), (last, _) in zip(entry, exit_edges)
                )
                if all(first in neighbours[last][direction] for last, first in tile_pairs):
                    yield Motif(points, entry, shifts.pop())
                    break


def _explore_band(tiling: Tiling, start: Point, axis: int, width: int) -> tuple[list[Point], Cut, Cut]:
    """Return the component of `start` in the `width` lines from it, and the edges into and out of that.

    The search stops early if the component is too large for a motif.
    """
    points, visited_points = [start], {start}
    entry, exit_edges = [], []
    for point in islice(points, MAX_MOTIF_POINT_COUNT):
        for direction in tiling.tiles.neighbours[tiling.tile_by_point[point]]:
            neighbour = get_neighbour(point, direction)
            if neighbour[axis] < start[axis]:
                entry.append((neighbour, point))
            elif neighbour[axis] >= start[axis] + width:
                exit_edges.append((point, neighbour))
            elif neighbour not in visited_points:
                visited_points.add(neighbour)
                points.append(neighbour)
    return points, sorted(entry), sorted(exit_edges)


def _choose_motifs(tiling: Tiling, rng: Random) -> list[Motif]:
    """Return random disjoint motifs. Their kinds take turns, so that a long run excludes no other."""
    points = list(tiling.tile_by_point)
    sources = rng.sample(points, min(len(points), MAX_TRIED_POINT_COUNT))
    motifs = [*_generate_motifs(tiling, sources, 0), *_generate_motifs(tiling, sources, 1)]
    rng.shuffle(motifs)
    motifs_by_kind: dict[tuple[Point, int], list[Motif]] = {}
    for motif in motifs:
        motifs_by_kind.setdefault((motif.shift, tiling.tile_by_point[motif.points[0]]), []).append(motif)
    chosen_motifs: list[Motif] = []
    used_points: set[Point] = set()
    for rank, group in product(range(MAX_MOTIF_COUNT), motifs_by_kind.values()):
        if rank < len(group) and used_points.isdisjoint(group[rank].points):
            used_points.update(group[rank].points)
            chosen_motifs.append(group[rank])
    return chosen_motifs[:MAX_MOTIF_COUNT]


def _repeat_motifs(tiling: Tiling, box_size: BoxSize, rng: Random) -> Tiling | None:
    """Cut `tiling` at the entries of some motifs, and insert copies there. Return None if points collide."""
    motifs = _choose_motifs(tiling, rng)
    if not motifs:
        return None
    part_by_point = _label_rigid_parts(tiling, motifs)
    # Copies of a motif have one position only if all its entry edges come from one part.
    motifs = [motif for motif in motifs if len({part_by_point[source] for source, _ in motif.entry}) == 1]
    part_by_point = _label_rigid_parts(tiling, motifs)
    solution = _solve_repeat_counts(part_by_point, motifs, box_size, rng) if motifs else None
    if solution is None:
        return None
    offsets, repeat_counts = solution
    placed_tiles = [
        ((x + offsets[part][0], y + offsets[part][1]), tiling.tile_by_point[x, y])
        for (x, y), part in part_by_point.items()
    ]
    for motif, repeat_count in zip(motifs, repeat_counts):
        tile_by_point = {point: tiling.tile_by_point[point] for point in motif.points}
        dx, dy = offsets[part_by_point[motif.entry[0][0]]]
        for rank in range(repeat_count):
            placed_tiles += translate_points(
                tile_by_point, dx + rank * motif.shift[0], dy + rank * motif.shift[1]
            ).items()
    tile_by_point = dict(placed_tiles)
    return Tiling(tiling.tiles, tile_by_point) if len(tile_by_point) == len(placed_tiles) else None


def _label_rigid_parts(tiling: Tiling, motifs: list[Motif]) -> dict[Point, int]:
    """Return the connected component of each point, once the entry edges of `motifs` are removed."""
    index_by_point = {point: index for index, point in enumerate(tiling.tile_by_point)}
    removed_edges = {edge for motif in motifs for edge in motif.entry}
    edges = [
        (index_by_point[point], index_by_point[neighbour])
        for point, tile in tiling.tile_by_point.items()
        for direction in tiling.tiles.neighbours[tile]
        if not direction & 1 and (point, neighbour := get_neighbour(point, direction)) not in removed_edges
    ]
    parts = label_graph_components(len(index_by_point), *np.array(edges, int).reshape(-1, 2).T)
    return dict(zip(index_by_point, parts.tolist()))


def _solve_repeat_counts(
    part_by_point: dict[Point, int], motifs: list[Motif], box_size: BoxSize, rng: Random
) -> tuple[list[list[int]], list[int]] | None:
    """Return an offset for each part and a count for each motif that add much and fit the box, or None."""
    part_count = max(part_by_point.values()) + 1
    # A motif's first copy moves with the part before it, and its last with its own. The others lie between.
    members = [
        *part_by_point.items(),
        *((point, part_by_point[motif.entry[0][0]]) for motif in motifs for point in motif.points),
    ]
    points, parts = map(np.array, zip(*members))
    min_offsets, max_offsets = np.full((part_count, 2), -np.inf), np.full((part_count, 2), np.inf)
    np.maximum.at(min_offsets, parts, -points)
    np.minimum.at(max_offsets, parts, np.array(box_size) - 1 - points)

    offset_count = 2 * part_count
    equations = np.zeros((len(motifs), 2, offset_count + len(motifs)))
    for (index, motif), axis in product(enumerate(motifs), range(2)):
        source, target = motif.entry[0]
        equations[index, axis, 2 * part_by_point[target] + axis] += 1
        equations[index, axis, 2 * part_by_point[source] + axis] -= 1
        equations[index, axis, offset_count + index] = -motif.shift[axis]
    gains = [rng.uniform(1, 2) * sum(map(abs, motif.shift)) for motif in motifs]
    result = milp(
        np.append(np.zeros(offset_count), np.negative(gains)),
        integrality=1,
        bounds=Bounds(
            np.append(min_offsets, np.zeros(len(motifs))),
            np.append(max_offsets, np.full(len(motifs), max(box_size))),
        ),
        constraints=LinearConstraint(equations.reshape(2 * len(motifs), -1), 0, 0),
        options={"node_limit": MAX_BRANCH_NODE_COUNT},
    )
    if result.x is None:
        return None
    values = result.x.round().astype(int)
    return values[:offset_count].reshape(-1, 2).tolist(), values[offset_count:].tolist()
