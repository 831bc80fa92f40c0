"""A sampler of parsed patterns in a box, for drawings and tile maps alike."""

from collections.abc import Mapping
from random import Random
from typing import Any

import numpy as np

from netcat.core.arrays import BoolArray, FloatArray, IntArray
from netcat.grid.geometry import ALL_DIRECTIONS, RIGHT, UP, Point
from netcat.grid.sampling.filling import fill_lattice
from netcat.grid.sampling.lattice import NO_SITE, WORD_BITS, Lattice, TileTables, initialise_domains
from netcat.grid.sampling.markov_chain import resample_windows
from netcat.grid.tiles import TileSet
from netcat.patterns.grid import DIRECTION_VECTORS

MAX_BYTE_TABLE_TILE_COUNT = 512  # With more tiles, the support tables are indexed by 4 bits and not 8.


class BoxSampler:
    """Samples a tile for each point of a box and of the ring around it, which holds a tile map's frame.

    A point outside the pattern has the *blank* tile, whose index is `len(tiles)`.

    Args:
        tiles: The tiles of the grammar.
        edge_mask: Marks the grammar edges that samples may use.
        allowed_tiles: Marks the tiles that each point may have, shape (rows, columns, tile_count + 1), with
            the bottom row first. Points beyond the array impose nothing.
        wrap: Whether opposite sides of the array are adjacent.
        rng: The source of the sampler's seed.

    Attributes:
        is_consistent: False if propagation alone proves that there is no tiling.
    """

    def __init__(
        self, tiles: TileSet, edge_mask: BoolArray, allowed_tiles: BoolArray, wrap: bool, rng: Random
    ) -> None:
        self.tiles = tiles
        self._shape = allowed_tiles.shape[:2]
        masks = np.array([*tiles.direction_masks, 0], np.int32)
        lacks_hook = (masks >> np.array(ALL_DIRECTIONS)[:, None] & 1) == 0
        opposites = np.array(ALL_DIRECTIONS) ^ 1
        self._is_unlinked = lacks_hook[:, :, None] & lacks_hook[opposites][:, None, :]
        self._edges = np.pad(tiles.edges, [(0, 0), (0, 1), (0, 1)], constant_values=-1)
        is_compatible = np.append(edge_mask, False)[self._edges] | self._is_unlinked
        chunk_bits = 8 if len(masks) <= MAX_BYTE_TABLE_TILE_COUNT else 4
        supports = _build_supports(is_compatible, chunk_bits)
        factors = is_compatible.astype(np.float32, order="C")
        self._tables = TileTables(supports, factors, np.ones(len(masks)), np.ones(len(masks)), masks)

        self._lattice = _build_lattice(_pack_bits(allowed_tiles), wrap, rng)
        self.is_consistent = bool(self._lattice.initial_domains.any(axis=1).all())
        self.is_consistent = self.is_consistent and initialise_domains(self._tables, self._lattice)
        self._lattice.initial_domains[:] = self._lattice.domains
        self._initial_tiles = self._lattice.tiles.copy()

    @property
    def site_count(self) -> int:
        """The number of points."""
        return len(self._lattice.tiles)

    def set_weights(self, node_weights: FloatArray, edge_factors: FloatArray) -> None:
        """Set the positive weight of each grammar node and edge that samples may use."""
        tile_weights = node_weights[self.tiles.nodes]
        self._tables.factors[:] = np.append(edge_factors, 0)[self._edges] + self._is_unlinked
        self._tables.weights[:-1] = tile_weights
        # At a point that no edge enters yet, the blank tile is proposed at least half of the time.
        self._tables.proposal_weights[:-1] = tile_weights / max(tile_weights.sum(), 1)

    def fill_box(self, max_reset_site_count: int) -> bool:
        """Make a new tiling, point by point. Return False if dead ends reset more points than the limit."""
        self._lattice.domains[:] = self._lattice.initial_domains
        self._lattice.tiles[:] = self._initial_tiles
        return self.is_consistent and fill_lattice(self._tables, self._lattice, max_reset_site_count)

    def set_tiles(self, tile_by_point: Mapping[Point, int]) -> None:
        """Make the tiling that has `tile_by_point`, by column and row, and is otherwise blank."""
        tiles = np.full(self._shape, len(self.tiles), np.int32)
        columns, rows = np.array(list(tile_by_point)).T
        tiles[rows, columns] = list(tile_by_point.values())
        self._lattice.tiles[:] = tiles.ravel()
        self._lattice.domains[:] = _pack_bits(tiles.reshape(-1, 1) == np.arange(len(self.tiles) + 1))

    def mix_tiling(self, sweep_count: float) -> None:
        """Advance the Markov chain from the current tiling, until it has covered the box that many times."""
        if sweep_count:
            site_count = int(sweep_count * self.site_count)
            resample_windows(self._tables, self._lattice, site_count, not self.tiles.values)

    def get_tiles(self) -> IntArray:
        """Return a copy of the current tiling, with the bottom row first."""
        return self._lattice.tiles.reshape(self._shape).copy()

    def count_edges(self, edge_count: int) -> IntArray:
        """Return the multiplicity of each of the grammar's `edge_count` edges in the current tiling."""
        tiles, neighbours = self._lattice.tiles, self._lattice.neighbours
        counts = np.zeros(edge_count + 1, np.int64)
        for direction in RIGHT, UP:
            sites = np.flatnonzero(neighbours[:, direction] != NO_SITE)
            edges = self._edges[direction, tiles[sites], tiles[neighbours[sites, direction]]]
            counts += np.bincount(edges + 1, minlength=edge_count + 1)
        return counts[1:]


def _pack_bits(mask: BoolArray) -> Any:
    """Return the last axis of `mask` as words of 64 bits."""
    packed = np.packbits(mask, axis=-1, bitorder="little")
    words = np.zeros((*packed.shape[:-1], -(-mask.shape[-1] // WORD_BITS) * WORD_BITS // 8), np.uint8)
    words[..., : packed.shape[-1]] = packed
    return words.view("<u8").astype(np.uint64, copy=False)


def _build_supports(is_compatible: BoolArray, chunk_bits: int) -> Any:
    supports_of_tile = np.pad(
        _pack_bits(is_compatible), [(0, 0), (0, -is_compatible.shape[1] % chunk_bits), (0, 0)]
    )
    supports_of_bit = supports_of_tile.reshape(
        len(ALL_DIRECTIONS), -1, chunk_bits, supports_of_tile.shape[-1]
    )
    supports = np.zeros_like(supports_of_bit[:, :, :1])
    for bit in range(chunk_bits):  # Each pass doubles the entries, until there is one for every chunk value.
        supports = np.concatenate([supports, supports | supports_of_bit[:, :, bit, None]], axis=2)
    return np.ascontiguousarray(supports)


def _build_lattice(domain_rows: Any, wrap: bool, rng: Random) -> Lattice:
    height, width, word_count = domain_rows.shape
    site_count = width * height
    sites = np.arange(site_count, dtype=np.int32).reshape(height, width)
    padded_sites = np.pad(sites, 1, "wrap") if wrap else np.pad(sites, 1, constant_values=NO_SITE)
    shifted_sites = [
        padded_sites[1 + dy :, 1 + dx :][:height, :width].ravel() for dx, dy in DIRECTION_VECTORS
    ]
    initial_domains = np.ascontiguousarray(domain_rows).reshape(site_count, word_count)
    return Lattice(
        shape=np.array([width, wrap], np.int64),
        neighbours=np.stack(shifted_sites, axis=1),
        initial_domains=initial_domains,
        domains=initial_domains.copy(),
        tiles=np.zeros(site_count, np.int32),
        queue=np.zeros(site_count, np.int32),
        is_queued=np.zeros(site_count, np.uint8),
        trail_sites=np.zeros(site_count, np.int32),
        trail_length=np.zeros(1, np.int64),
        trail_domains=np.zeros_like(initial_domains),
        is_on_trail=np.zeros(site_count, np.uint8),
        scratch_domain=np.zeros(word_count, np.uint64),
        window=np.arange(site_count, dtype=np.int32),
        window_tiles=np.zeros(site_count, np.int32),
        random_state=np.array([rng.getrandbits(64)], np.uint64),
    )
