"""Samples of the connected drawings in a box, weighted to reproduce a grammar's multiplicities."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from random import Random

import attrs
import numpy as np

from netcat.core.arrays import FloatArray
from netcat.core.budget import SearchBudget
from netcat.core.errors import OutOfBudget
from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network
from netcat.grid.enumeration import DrawingEnumerator
from netcat.grid.geometry import (
    ALL_DIRECTIONS,
    DirectionMasks,
    build_drawing,
    translate_points,
    translate_to_origin,
)
from netcat.grid.sampling.sampler import BoxSampler
from netcat.grid.sampling.weights import WeightedGrammar, fit_log_corrections
from netcat.grid.tiles import build_tile_set
from netcat.patterns.grid import build_vertical_mask
lazy from netcat.parsing.search import parse

MIN_MULTIPLICITY = 1e-6  # Stands for 0, so that a box with only unseen drawings still has a distribution.
EXACT_FIT_RIDGE = 1e-4
CHAIN_FIT_RIDGE = 0.05  # Larger, because a finite sample says little about distant weights.


@attrs.frozen(kw_only=True)
class DrawingSamplingConfig:
    """How much work the samples take.

    Attributes:
        max_enumerated_count: A box with at most this many drawings is sampled exactly.
        sweep_count: The sweeps of the Markov chain between two samples of a box with more.
        fit_round_count: The rounds in which that chain is sampled and its weights fitted.
        fit_sample_count: The samples in each round, one sweep apart.
    """

    max_enumerated_count: int = 1000
    sweep_count: int = 50
    fit_round_count: int = 8
    fit_sample_count: int = 400


DEFAULT_CONFIG = DrawingSamplingConfig()


def sample_drawings(
    weighted: WeightedGrammar,
    width: int,
    height: int,
    rng: Random,
    max_steps: int,
    config: DrawingSamplingConfig = DEFAULT_CONFIG,
) -> Iterator[Network]:
    """Yield samples for ever, or nothing if the box has no drawing.

    The distribution has the most entropy among those with the mean multiplicities of `weighted`, or the
    nearest means that the box allows. Without multiplicities, it is uniform.

    Raises:
        OutOfBudget: If `max_steps` neither find one drawing nor prove that there is none.
    """
    enumerator = DrawingEnumerator(weighted.grammar, width, height)
    drawings: list[Network] = []
    is_complete = False
    budget = SearchBudget(max_steps, activity="the search for a drawing")
    with suppress(OutOfBudget):
        masks_iterator = iter(lambda: enumerator.find_next_drawing(budget), None)
        for masks in islice(masks_iterator, config.max_enumerated_count + 1):
            drawings.append(build_drawing(masks))
        is_complete = len(drawings) <= config.max_enumerated_count
    if not drawings and not is_complete:
        raise budget.build_error()
    if not is_complete:
        yield from _run_chain(weighted, drawings[-1], width, height, rng, config)
    elif drawings:
        cumulative_weights = _fit_exact_weights(weighted, drawings).cumsum().tolist()
        while True:
            yield rng.choices(drawings, cum_weights=cumulative_weights)[0]


def _fit_exact_weights(weighted: WeightedGrammar, drawings: list[Network]) -> FloatArray:
    if not weighted.has_multiplicities:
        return np.ones(len(drawings))
    grammar = weighted.grammar
    edge_maps = (_parse_member(drawing, grammar).edge_map for drawing in drawings)
    count_rows = np.array([np.bincount(edge_map, minlength=grammar.edge_count) for edge_map in edge_maps])
    log_weights = count_rows @ np.where(weighted.edge_counts > 0, 0, np.log(MIN_MULTIPLICITY))
    corrections = fit_log_corrections(count_rows, log_weights, weighted.edge_counts, EXACT_FIT_RIDGE)
    scores = log_weights + count_rows @ corrections
    return np.exp(scores - scores.max())


def _run_chain(
    weighted: WeightedGrammar,
    start: Network,
    width: int,
    height: int,
    rng: Random,
    config: DrawingSamplingConfig,
) -> Iterator[Network]:
    """Yield states of a Markov chain from `start`, with weights fitted to its own earlier samples."""
    grammar = weighted.grammar
    tiles = build_tile_set(grammar)
    allowed_tiles = np.zeros((height + 2, width + 2, len(tiles) + 1), bool)
    allowed_tiles[1:-1, 1:-1] = True
    allowed_tiles[..., -1] = True
    sampler = BoxSampler(tiles, np.ones(grammar.edge_count, bool), allowed_tiles, False, rng)
    sampler.set_tiles(translate_points(_parse_into_tiles(start, grammar), 1, 1))

    node_weights = np.maximum(weighted.node_counts, MIN_MULTIPLICITY)
    edge_factors = np.maximum(weighted.compute_edge_factors(), MIN_MULTIPLICITY)
    sampler.set_weights(node_weights, edge_factors)
    sampler.mix_tiling(config.sweep_count)
    for _ in range(config.fit_round_count if weighted.has_multiplicities else 0):
        count_rows = np.empty((config.fit_sample_count, grammar.edge_count))
        for row in count_rows:
            sampler.mix_tiling(1)
            row[:] = sampler.count_edges(grammar.edge_count)
        corrections = fit_log_corrections(
            count_rows, np.zeros(len(count_rows)), weighted.edge_counts, CHAIN_FIT_RIDGE
        )
        edge_factors *= np.exp(corrections / max(np.abs(corrections).max(), 1))
        sampler.set_weights(node_weights, edge_factors)
    while True:
        sampler.mix_tiling(config.sweep_count)
        tiling = sampler.get_tiles()
        rows, columns = (tiling < len(tiles)).nonzero()
        masks: DirectionMasks = {
            point: tiles.direction_masks[tile]
            for point, tile in zip(zip(columns.tolist(), rows.tolist()), tiling[rows, columns].tolist())
        }
        yield build_drawing(translate_to_origin(masks))


def _parse_member(drawing: Network, grammar: Network) -> Homomorphism:
    drawing_parse = parse(drawing, grammar)
    assert drawing_parse is not None
    return drawing_parse


def _parse_into_tiles(drawing: Network, grammar: Network) -> dict[tuple[int, int], int]:
    """Return the tile at each point of `drawing`, which `grammar` accepts."""
    tile_by_hooks = {tuple(hooks): tile for tile, hooks in enumerate(build_tile_set(grammar).hooks.tolist())}
    hooks = np.full((drawing.node_count, len(ALL_DIRECTIONS)), -1)
    directions = 2 * build_vertical_mask(drawing)[:, None] + np.arange(2)
    hooks[drawing.edge_nodes, directions] = _parse_member(drawing, grammar).hook_map[drawing.ends]
    return {point: tile_by_hooks[tuple(row)] for point, row in zip(drawing.node_names, hooks.tolist())}
