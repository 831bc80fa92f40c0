"""Sampling of tile maps, with weights that are calibrated to reproduce a grammar's multiplicities."""

from functools import cached_property
from random import Random

import attrs
import numpy as np

from netcat.core.arrays import BoolArray, FloatArray, IntArray
from netcat.core.budget import SearchBudget
from netcat.grid.encoding import GridEncoding
from netcat.grid.geometry import ALL_DIRECTIONS, DOWN, LEFT, RIGHT, UP, list_box_points, validate_box_size
from netcat.grid.sampling.sampler import BoxSampler
from netcat.grid.sampling.weights import WeightedGrammar
from netcat.grid.tiles import TileSet, build_tile_set
from netcat.patterns.tiles import TileMap

ANY_VALUE = -1
UNSEEN_EDGE_FACTOR = 1e-4  # The factor of an edge of multiplicity 0, relative to independent tiles.
INITIAL_STEP_SIZE = 0.2
STEP_HALVING_ROUND_COUNT = 4
MAX_ROUND_FACTOR = 5
MIN_STABLE_MAP_COUNT = 5
DAMPING_COUNT = 3  # Added to a target count, so that the noise in a rare edge moves its factor little.
MAX_RELATIVE_EXCESS = 2


@attrs.frozen(kw_only=True)
class SamplingConfig:
    """How much work a sample of a tile map takes.

    Attributes:
        mixing_site_count: The points that the Markov chain visits for one map, in whole sweeps. A larger
            map is therefore filled in one pass.
        max_sweep_count: The most sweeps for one map.
        calibration_round_count: The rounds in which samples are counted and the weights adjusted. A map small
            enough for several sweeps gets a multiple of them.
        calibration_site_count: The points sampled in each round, or more if they make few maps.
        max_calibration_side: The largest width or height of those maps.
        max_resets_per_site: How often, on average, dead ends may reset each point before a pass fails.
    """

    mixing_site_count: int = 1000
    max_sweep_count: int = 8
    calibration_round_count: int = 10
    calibration_site_count: int = 2500
    max_calibration_side: int = 64
    max_resets_per_site: int = 100


DEFAULT_CONFIG = SamplingConfig()


class TileMapSampler:
    """Samples the maps of one size that have given tiles at some cells.

    A sample uses edges of multiplicity 0 only if sampling fails without them. If it fails with them too, a
    SAT solver decides whether there is a map.

    Args:
        weighted: The grammar and its multiplicities.
        required_values: For each cell, top row first, the index into the tile set's `values` of its tile, or
            `ANY_VALUE`.
        wrap: Whether opposite sides of the map are adjacent.
        rng: The source of all random choices.
        config: The amount of work.
    """

    def __init__(
        self,
        weighted: WeightedGrammar,
        required_values: IntArray,
        wrap: bool,
        rng: Random,
        config: SamplingConfig = DEFAULT_CONFIG,
    ) -> None:
        validate_box_size(*required_values.shape[::-1])
        self._weighted = weighted
        self._tiles = build_tile_set(weighted.grammar)
        self._allowed_tiles = _list_allowed_tiles(self._tiles, required_values, wrap)
        self._wrap = wrap
        self._rng = rng
        self._config = config
        grammar = weighted.grammar
        is_frame_edge = (grammar.hook_counts[grammar.edge_nodes] == 1).any(axis=1)
        # Examples that wrap around say nothing about the frame, so it may cut them anywhere.
        self._is_free_edge = is_frame_edge & (not weighted.edge_counts[is_frame_edge].any())
        self._seen_edge_mask = (weighted.compute_edge_factors() > 0) | self._is_free_edge
        self._edge_masks = [self._seen_edge_mask]
        if not self._seen_edge_mask.all():
            self._edge_masks.append(np.ones(grammar.edge_count, bool))
        self._sampler: BoxSampler | None = None
        self._has_sampled = False

    def sample_tiling(self, budget: SearchBudget) -> IntArray | None:
        """Return a random parsed map, as `BoxSampler.get_tiles` does, or None if there is provably none.

        Raises:
            OutOfBudget: If sampling fails, and `budget` does not let the solver decide.
        """
        while self._sampler or self._edge_masks:
            if self._sampler is None:
                edge_mask = self._edge_masks.pop(0)
                self._sampler = BoxSampler(self._tiles, edge_mask, self._allowed_tiles, self._wrap, self._rng)
                if not self._sampler.is_consistent and not self._edge_masks:
                    self._edge_masks.append(edge_mask)
                    self._sampler = None
                    return None
                if self._sampler.is_consistent:
                    self._sampler.set_weights(*self._weights)
            if self._draw_tiling(self._sampler):
                self._has_sampled = True
                return self._sampler.get_tiles()
            if self._has_sampled:  # These edges suffice, so another pass will succeed.
                budget.spend_steps(self._sampler.site_count)
            else:
                self._sampler = None
        return self.find_new_tiling(budget)

    def find_new_tiling(self, budget: SearchBudget) -> IntArray | None:
        """Return a parse of a map that this method has not returned before, or None if none is left."""
        encoding = self._encoding
        if not encoding.solve_within_budget(budget):
            return None
        height, width, _ = self._allowed_tiles.shape
        tiles = np.array([encoding.get_tile(point) for point in encoding.points]).reshape(width, height).T
        tile_map = self.convert_to_map(tiles)
        margin = 0 if self._wrap else 1
        encoding.add_clause(
            [
                -encoding.encode_occupied((column + margin, row + margin), self._tiles.tiles_by_value[value])
                for (row, column), value in np.ndenumerate(tile_map.indices[::-1])
            ]
        )
        return tiles

    @cached_property
    def _encoding(self) -> GridEncoding:
        height, width, _ = self._allowed_tiles.shape
        period = (width, height) if self._wrap else None
        encoding = GridEncoding(self._weighted.grammar, list_box_points(width, height), period=period)
        for x, y in encoding.points:
            *is_allowed, may_be_blank = self._allowed_tiles[y, x].tolist()
            if not may_be_blank:
                encoding.add_clause([encoding.encode_occupied((x, y), np.flatnonzero(is_allowed).tolist())])
        return encoding

    def convert_to_map(self, tiles: IntArray) -> TileMap:
        """Return the map of which `tiles` is a parse."""
        cell_tiles = tiles if self._wrap else tiles[1:-1, 1:-1]
        return TileMap(self._tiles.values, self._tiles.value_indices[cell_tiles[::-1]], self._wrap)

    def _count_sweeps(self, sampler: BoxSampler) -> int:
        """Return the sweeps for a tiling of `sampler`, which are no more than for the requested size."""
        site_count = max(sampler.site_count, self._allowed_tiles[..., 0].size)
        return min(self._config.mixing_site_count // site_count, self._config.max_sweep_count)

    def _draw_tiling(self, sampler: BoxSampler) -> bool:
        """Fill and mix `sampler`. Return False on failure."""
        if not sampler.fill_box(self._config.max_resets_per_site * sampler.site_count):
            return False
        sampler.mix_tiling(self._count_sweeps(sampler))
        return True

    @cached_property
    def _weights(self) -> tuple[FloatArray, FloatArray]:
        """The node weights and edge factors: those of equation (4), corrected by stochastic approximation.

        Equation (4) ignores the grid's cycles. So maps of the examples' mean size are sampled, and each
        factor moves against the error in its multiplicity, by steps that shrink.
        """
        weighted, config = self._weighted, self._config
        grammar = weighted.grammar
        cell_count = max(weighted.node_counts[grammar.hook_counts == len(ALL_DIRECTIONS)].sum(), 1)
        node_weights = np.where(
            weighted.node_counts > 0, weighted.node_counts / cell_count, UNSEEN_EDGE_FACTOR
        )
        edge_factors = weighted.compute_edge_factors() * cell_count
        edge_factors[~self._seen_edge_mask] = UNSEEN_EDGE_FACTOR
        edge_factors[self._is_free_edge] = 1
        sampler = self._build_calibration_sampler(cell_count) if weighted.has_multiplicities else None
        if sampler is None:
            return node_weights, edge_factors

        map_count = max(config.calibration_site_count // sampler.site_count, 1)
        if (
            map_count < MIN_STABLE_MAP_COUNT
        ):  # The cells of a map are correlated, so few maps give noisy counts.
            map_count *= 2
        edge_groups = _group_edges(self._tiles, grammar.edge_count)
        # Only a chain that mixes can reach the exact weights, so only then is a long calibration useful.
        round_factor = min(max(self._count_sweeps(sampler), 1), MAX_ROUND_FACTOR)
        for round_index in range(round_factor * config.calibration_round_count):
            sampler.set_weights(node_weights, edge_factors)
            edge_counts = np.zeros(grammar.edge_count)
            for _ in range(map_count):
                if not self._draw_tiling(sampler):
                    return node_weights, edge_factors
                edge_counts += sampler.count_edges(grammar.edge_count)
            # The size of a map fixes the total of each group.
            group_totals = np.maximum(np.bincount(edge_groups, weighted.edge_counts), np.finfo(float).tiny)
            target_counts = weighted.edge_counts / group_totals[edge_groups]
            target_counts *= np.bincount(edge_groups, edge_counts)[edge_groups]
            step_size = INITIAL_STEP_SIZE / (1 + round_index / (round_factor * STEP_HALVING_ROUND_COUNT))
            errors = (target_counts - edge_counts) / (target_counts + DAMPING_COUNT) * (target_counts > 0)
            edge_factors = edge_factors * np.exp(step_size * np.maximum(errors, -MAX_RELATIVE_EXCESS))
        return node_weights, edge_factors

    def _build_calibration_sampler(self, cell_count: float) -> BoxSampler | None:
        """Return a sampler of maps of the examples' mean size, or None if that size has none."""
        tiles, node_counts = self._tiles, self._weighted.node_counts
        wrap = bool(self._is_free_edge.any())
        sides = [
            node_counts[tiles.nodes[tiles.tiles_by_mask[1 << direction]]].sum() for direction in (UP, RIGHT)
        ]
        if wrap or not all(sides):
            sides = [cell_count**0.5] * 2
        width, height = np.clip(np.round(sides), 1, self._config.max_calibration_side).astype(int).tolist()
        allowed_tiles = _list_allowed_tiles(tiles, np.full((height, width), ANY_VALUE), False)
        sampler = BoxSampler(tiles, self._seen_edge_mask, allowed_tiles, False, self._rng)
        return sampler if sampler.is_consistent else None


def _group_edges(tiles: TileSet, edge_count: int) -> IntArray:
    """Return for each grammar edge a group index, by its axis and by which of its ends is in the frame."""
    groups = np.zeros(edge_count, int)
    is_frame = tiles.value_indices < 0
    for axis, direction in enumerate((RIGHT, UP)):
        sources, targets = (tiles.edges[direction] >= 0).nonzero()
        groups[tiles.edges[direction, sources, targets]] = (
            4 * axis + 2 * is_frame[sources] + is_frame[targets]
        )
    return groups


def _list_allowed_tiles(tiles: TileSet, required_values: IntArray, wrap: bool) -> BoolArray:
    """Return the `allowed_tiles` of a `BoxSampler` for the maps with `required_values`."""
    masks = np.array([*tiles.direction_masks, 0])
    value_indices = np.append(tiles.value_indices, -1)
    is_cell_tile = (value_indices >= 0) & (masks == 2 ** len(ALL_DIRECTIONS) - 1)
    # The last row of the table is that of `ANY_VALUE`.
    cell_table = (
        np.vstack([value_indices == np.arange(len(tiles.values))[:, None], is_cell_tile]) & is_cell_tile
    )
    cells = cell_table[required_values[::-1]]
    if wrap:
        return cells
    allowed_tiles = np.empty((cells.shape[0] + 2, cells.shape[1] + 2, len(masks)), bool)
    allowed_tiles[:] = masks == 0
    allowed_tiles[1:-1, 1:-1] = cells
    is_frame_tile = value_indices < 0
    allowed_tiles[1:-1, 0] = is_frame_tile & (masks == 1 << RIGHT)
    allowed_tiles[1:-1, -1] = is_frame_tile & (masks == 1 << LEFT)
    allowed_tiles[0, 1:-1] = is_frame_tile & (masks == 1 << UP)
    allowed_tiles[-1, 1:-1] = is_frame_tile & (masks == 1 << DOWN)
    return allowed_tiles
