"""Generation, enumeration and completion of tile maps."""

from collections.abc import Hashable, Iterator
from functools import partial
from itertools import product
from random import Random

import numpy as np

from netcat.core.budget import SearchBudget
from netcat.core.network import Network
from netcat.grid.geometry import validate_box_size
from netcat.grid.sampling.tile_maps import ANY_VALUE, TileMapSampler
from netcat.grid.sampling.weights import WeightedGrammar
from netcat.grid.tiles import build_tile_set
from netcat.patterns.tiles import TileMap

MAX_CONSECUTIVE_REPEATS = 20  # Samples that were seen before, after which the remaining maps are enumerated.
_build_budget = partial(SearchBudget, activity="the search for a tile map")


def _build_sampler(
    weighted: WeightedGrammar, width: int, height: int, wrap: bool, rng: Random
) -> TileMapSampler:
    validate_box_size(width, height)
    return TileMapSampler(weighted, np.full((height, width), ANY_VALUE), wrap, rng)


def sample_tile_maps(
    weighted: WeightedGrammar, width: int, height: int, wrap: bool, rng: Random, max_steps: int
) -> Iterator[Network]:
    """Yield independent samples of `width` by `height` cells for ever, or nothing if there is none."""
    sampler = _build_sampler(weighted, width, height, wrap, rng)
    while (tiling := sampler.sample_tiling(_build_budget(max_steps))) is not None:
        yield sampler.convert_to_map(tiling).build_pattern()


def generate_tile_maps(
    weighted: WeightedGrammar, width: int, height: int, wrap: bool, exact: bool, rng: Random, max_steps: int
) -> Iterator[Network]:
    """Yield every map in a box, some more than once: larger sizes first, and in each size samples first."""
    for size in _list_sizes(width, height, exact):
        seen_patterns = set()
        repeat_count = 0
        for pattern in sample_tile_maps(weighted, *size, wrap, rng, max_steps):
            repeat_count = repeat_count + 1 if pattern in seen_patterns else 0
            if repeat_count == MAX_CONSECUTIVE_REPEATS:
                yield from _enumerate_size(weighted, *size, wrap, max_steps)
                break
            seen_patterns.add(pattern)
            yield pattern


def enumerate_tile_maps(grammar: Network, width: int, height: int, max_steps: int) -> Iterator[Network]:
    """Yield each map of at most `width` by `height` cells once, larger sizes first."""
    weighted = WeightedGrammar.build_from_argument(grammar)
    for size in _list_sizes(width, height, exact=False):
        yield from _enumerate_size(weighted, *size, False, max_steps)


def _list_sizes(width: int, height: int, exact: bool) -> Iterator[tuple[int, int]]:
    yield width, height
    if not exact:
        sizes = product(range(1, width + 1), range(1, height + 1))
        yield from sorted(sizes, key=lambda size: -size[0] * size[1])[1:]


def _enumerate_size(
    weighted: WeightedGrammar, width: int, height: int, wrap: bool, max_steps: int
) -> Iterator[Network]:
    sampler = _build_sampler(weighted, width, height, wrap, Random(0))
    while (tiling := sampler.find_new_tiling(_build_budget(max_steps))) is not None:
        yield sampler.convert_to_map(tiling).build_pattern()


def complete_tile_map(
    partial_map: TileMap, weighted: WeightedGrammar, unknown: Hashable, rng: Random, max_steps: int
) -> Network | None:
    """Return a sample that agrees with `partial_map` except at `unknown`, or None if there is none."""
    values = build_tile_set(weighted.grammar).values
    if not {*values, unknown}.issuperset(partial_map.values):
        return None
    value_indices = np.array(
        [ANY_VALUE if value == unknown else values.index(value) for value in partial_map.values]
    )
    sampler = TileMapSampler(weighted, value_indices[partial_map.indices], partial_map.wrap, rng)
    tiling = sampler.sample_tiling(SearchBudget(max_steps, activity="the search for a completion"))
    return None if tiling is None else sampler.convert_to_map(tiling).build_pattern()
