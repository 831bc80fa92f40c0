"""Dreams (section 10): random connected drawings of a grammar, each forced to contain a random walk."""

from collections.abc import Iterator, Sequence
from random import Random

import numpy as np

from netcat.core.arrays import IntArray
from netcat.core.homomorphism import Homomorphism, build_homomorphism_unchecked
from netcat.core.network import Network
from netcat.grid.encoding import GridEncoding, ParsedDrawing
from netcat.grid.geometry import Point, get_neighbour
from netcat.patterns.grid import build_grid_pattern_from_arrays, build_vertical_mask

type TileMoves = list[tuple[int, list[int]]]  # Each direction of a tile, with the tiles compatible there.

# Without a reset, each dream extends the previous one, and all become large.
PHASE_RESET_PROBABILITY = 0.25


def generate_dreams(
    encoding: GridEncoding,
    seed: int = 0,
    *,
    max_walk_length: int = 8,
    max_conflicts: int = 100,
    max_consecutive_failures: int = 200,
) -> Iterator[ParsedDrawing]:
    """Yield distinct connected parsed drawings, each of which contains a random walk at a random position.

    Args:
        encoding: The grammar, and the points to draw on.
        seed: The seed of the walks.
        max_walk_length: The limit on the edges of a walk.
        max_conflicts: The limit on solver conflicts for each walk.
        max_consecutive_failures: The iterator ends once this many walks in a row give no new drawing.

    >>> from netcat.grid.geometry import list_box_points
    >>> rule = Network({"a": [1], "b": [2, 3], "c": [4]}, {i + j: (i, j, "H") for i, j in [(1, 2), (3, 4)]})
    >>> [len(dream.grammar_edges) for dream in generate_dreams(GridEncoding(rule, list_box_points(5, 1)))]
    [2]
    """
    moves_by_tile = [
        [(direction, list(tiles)) for direction, tiles in neighbours.items()]
        for neighbours in encoding.tiles.neighbours
    ]
    if not moves_by_tile or not encoding.points:
        return
    rng = Random(seed)
    seen_keys = set()
    failure_count = 0
    while failure_count < max_consecutive_failures:
        failure_count += 1
        walk = _sample_walk(encoding, moves_by_tile, max_walk_length, rng)
        if rng.random() < PHASE_RESET_PROBABILITY:
            encoding.reset_phases()
        assumptions = [encoding.first_variable[point] + tile for point, tile in walk.items()]
        if encoding.solve(assumptions, max_conflicts):
            dream = encoding.extract_parsed_drawing(next(iter(walk)))
            key = _compute_translation_invariant_key(dream)
            if key not in seen_keys:
                seen_keys.add(key)
                failure_count = 0
                yield dream


def _sample_walk(
    encoding: GridEncoding, moves_by_tile: list[TileMoves], max_length: int, rng: Random
) -> dict[Point, int]:
    """Return the tile at each point of a self-avoiding walk of compatible tiles, in order."""
    point = rng.choice(encoding.points)
    tile = rng.randrange(len(moves_by_tile))
    walk = {point: tile}
    for _ in range(rng.randint(1, max_length)):
        moves = []
        for direction, tiles in moves_by_tile[tile]:
            neighbour = get_neighbour(point, direction)
            if neighbour in encoding.first_variable and neighbour not in walk:
                moves.append((neighbour, tiles))
        if not moves:
            break
        point, tiles = rng.choice(moves)
        tile = rng.choice(tiles)
        walk[point] = tile
    return walk


def _compute_translation_invariant_key(drawing: ParsedDrawing) -> bytes:
    x, y, grammar_edges = drawing
    columns = np.stack([x - x.min(), y - y.min(), grammar_edges])
    return columns[:, np.lexsort(columns)].tobytes()


def build_dream_parse(grammar: Network, dreams: Sequence[ParsedDrawing]) -> tuple[Homomorphism, IntArray]:
    """Stack `dreams` vertically as one drawing.

    Returns:
        The parse of that drawing into `grammar`, and the index in `dreams` of each of its nodes.
    """
    x, y, grammar_edges = np.hstack([np.zeros((3, 0), int), *map(np.stack, dreams)])
    row_stride = int(np.ptp(y)) + 2 if len(y) else 1
    dream_of_edge = np.arange(len(dreams)).repeat([len(dream.x) for dream in dreams])
    y = y + row_stride * dream_of_edge
    vertical = build_vertical_mask(grammar)[grammar_edges]
    pattern = build_grid_pattern_from_arrays(x, y, vertical)

    edge_order = np.lexsort((vertical, x, y))  # The order in which a drawing lists its edges.
    edge_map = grammar_edges[edge_order]
    hook_map = np.zeros(pattern.hook_count, int)
    hook_map[pattern.ends] = grammar.ends[edge_map]
    node_map = grammar.node_of_hook[hook_map[pattern.hook_offsets[:-1]]]
    dream_of_node = np.zeros(pattern.node_count, int)
    dream_of_node[pattern.edge_nodes] = dream_of_edge[edge_order, None]
    return build_homomorphism_unchecked(pattern, grammar, node_map, hook_map, edge_map), dream_of_node
