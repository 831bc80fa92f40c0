"""The sites of a box with their possible tiles, and compiled arc consistency between them.

The *domain* of a site is a bit set of tiles, in words of 64 bits. A tiling's weight is the product of a
weight for each tile and a factor for each pair of adjacent tiles.

A kernel is compiled again for each literal argument, so constants are passed as NumPy scalars.
"""

from typing import Any, NamedTuple

import numpy as np

from netcat.core.arrays import FloatArray, IntArray
from netcat.runtime.borrowing import view_arrays
from netcat.runtime.jit import compile_into_callers, compile_kernel

WORD_BITS = 64
NO_SITE = -1
UNDECIDED = -1
WIDTH, WRAP = range(2)
ONE = np.uint64(1)
ZERO = np.uint64(0)
# A de Bruijn multiplication maps each power of two to a distinct top six bits.
DE_BRUIJN_SEQUENCE = np.uint64(0x03F79D71B4CB0A89)
BIT_INDICES = np.argsort((DE_BRUIJN_SEQUENCE << np.arange(WORD_BITS, dtype=np.uint64)) >> np.uint64(58))


class TileTables(NamedTuple):
    """The constraints and weights of the tiles.

    Attributes:
        supports: `supports[direction, chunk, bits]` is the domain that is compatible, one step in
            `direction`, with any of the tiles `bits` of the `chunk`-th group of 4 or 8 tiles.
        factors: `factors[direction, tile, neighbour]` is the factor of two adjacent tiles.
        weights: The weight of each tile.
        proposal_weights: The weights by which choices are made. Metropolis-Hastings corrects the difference.
        direction_masks: The directions in which each tile has a hook.
    """

    supports: Any
    factors: FloatArray
    weights: FloatArray
    proposal_weights: FloatArray
    direction_masks: IntArray


class Lattice(NamedTuple):
    """The sites, row by row from the bottom, and the working arrays of one sampler.

    Attributes:
        shape: At `WIDTH`, the sites in a row; at `WRAP`, whether opposite sides are adjacent.
        neighbours: The site in each direction, or -1.
        initial_domains: The domains before any choice.
        domains: The current domains, shape (site_count, word_count).
        tiles: The only tile of each domain, or `UNDECIDED`.
        queue: A ring buffer of the sites whose domains have changed.
        is_queued: Membership of `queue`.
        trail_sites: The sites changed since the last choice.
        trail_length: Their number, shape (1,).
        trail_domains: The domain that each of those had, by site.
        is_on_trail: Membership of `trail_sites`.
        scratch_domain: Room for one domain.
        window: Room for a list of sites.
        window_tiles: Room for a tile for each of them.
        random_state: The state of a SplitMix64 generator, shape (1,).
    """

    shape: IntArray
    neighbours: IntArray
    initial_domains: Any
    domains: Any
    tiles: IntArray
    queue: IntArray
    is_queued: Any
    trail_sites: IntArray
    trail_length: IntArray
    trail_domains: Any
    is_on_trail: Any
    scratch_domain: Any
    window: IntArray
    window_tiles: IntArray
    random_state: Any


@compile_kernel
def find_lowest_bit(bits: Any) -> Any:
    return BIT_INDICES[(bits & (~bits + ONE)) * DE_BRUIJN_SEQUENCE >> np.uint64(58)]


@compile_into_callers
def _find_only_tile(domains: Any, site: Any) -> Any:
    """Return the tile of a non-empty domain if it has only one, and otherwise `UNDECIDED`."""
    tile = UNDECIDED
    bit_count = 0
    for word in range(domains.shape[1]):
        bits = domains[site, word]
        if bits:
            bit_count += 2 if bits & (bits - ONE) else 1
            tile = WORD_BITS * word + find_lowest_bit(bits)
    return tile if bit_count == 1 else UNDECIDED


@compile_kernel
def _propagate_domains(tables: TileTables, lattice: Lattice, queue_length: Any) -> int:
    """Enforce arc consistency from the queued sites, and record the old domains on the trail.

    Returns:
        A site whose domain would become empty, or `NO_SITE`.
    """
    supports = tables.supports
    domains, support, queue = lattice.domains, lattice.scratch_domain, lattice.queue
    word_count = domains.shape[1]
    chunk_mask = np.uint64(supports.shape[2] - 1)
    chunk_bits = np.uint64(find_lowest_bit(chunk_mask + ONE))
    chunks_per_word = WORD_BITS // np.int64(chunk_bits)
    queue_start = 0
    conflict_site: Any = NO_SITE
    while queue_length:
        queue_length -= 1
        site = np.int64(queue[queue_start])
        queue_start = queue_start + 1 if queue_start + 1 < len(queue) else 0
        lattice.is_queued[site] = False
        for direction in range(4 if conflict_site == NO_SITE else 0):
            if lattice.neighbours[site, direction] == NO_SITE:
                continue
            neighbour = np.int64(lattice.neighbours[site, direction])
            if lattice.tiles[neighbour] != UNDECIDED and lattice.tiles[site] == UNDECIDED:
                continue  # The neighbour checks this pair, at less cost.
            for word in range(word_count):
                support[word] = ZERO
            for source_word in range(word_count):
                bits = domains[site, source_word]
                chunk = source_word * chunks_per_word
                while bits:
                    if bits & chunk_mask:
                        for word in range(word_count):
                            support[word] |= supports[direction, chunk, bits & chunk_mask, word]
                    bits >>= chunk_bits
                    chunk += 1
            removed_bits = ZERO
            remaining_bits = ZERO
            for word in range(word_count):
                removed_bits |= domains[neighbour, word] & ~support[word]
                remaining_bits |= domains[neighbour, word] & support[word]
            if not remaining_bits:
                conflict_site = neighbour
                break
            if removed_bits:
                _record_domain(lattice, neighbour)
                for word in range(word_count):
                    domains[neighbour, word] &= support[word]
                lattice.tiles[neighbour] = _find_only_tile(domains, neighbour)
                if not lattice.is_queued[neighbour]:
                    lattice.is_queued[neighbour] = True
                    queue_stop = queue_start + queue_length
                    queue[queue_stop - len(queue) * (queue_stop >= len(queue))] = neighbour
                    queue_length += 1
    return conflict_site


@compile_into_callers
def _record_domain(lattice: Lattice, site: Any) -> None:
    if not lattice.is_on_trail[site]:
        lattice.is_on_trail[site] = True
        lattice.trail_sites[lattice.trail_length[0]] = site
        lattice.trail_length[0] += 1
        for word in range(lattice.domains.shape[1]):
            lattice.trail_domains[site, word] = lattice.domains[site, word]


@compile_kernel
def _clear_trail(lattice: Lattice, undo: Any) -> None:
    """Empty the trail. If `undo` is true, first restore the domains on it."""
    for index in range(lattice.trail_length[0]):
        site = np.int64(lattice.trail_sites[index])
        lattice.is_on_trail[site] = False
        if undo:
            for word in range(lattice.domains.shape[1]):
                lattice.domains[site, word] = lattice.trail_domains[site, word]
            lattice.tiles[site] = _find_only_tile(lattice.domains, site)
    lattice.trail_length[0] = 0


@compile_kernel
def restrict_site(tables: TileTables, lattice: Lattice, site: Any, tile: int, keep: Any) -> int:
    """Keep only `tile` at `site`, or else remove it. On a conflict, undo that and return its site."""
    domains = lattice.domains
    _record_domain(lattice, site)
    for word in range(domains.shape[1]):
        bit = ONE << np.uint64(tile % WORD_BITS) if word == tile // WORD_BITS else ZERO
        domains[site, word] &= bit if keep else ~bit
    lattice.tiles[site] = _find_only_tile(domains, site)
    lattice.queue[0] = site
    lattice.is_queued[site] = True
    conflict_site = _propagate_domains(tables, lattice, np.int64(1))
    _clear_trail(lattice, conflict_site != NO_SITE)
    return conflict_site


@compile_kernel
def list_window(lattice: Lattice, left: int, bottom: int, width: int, height: int) -> int:
    """List in `window` a rectangle's sites, wrapped or clipped, and return their number."""
    column_count = lattice.shape[WIDTH]
    row_count = len(lattice.tiles) // column_count
    if lattice.shape[WRAP]:
        right, top = left + min(width, column_count), bottom + min(height, row_count)
    else:
        right, top = min(left + width, column_count), min(bottom + height, row_count)
        left, bottom = max(left, 0), max(bottom, 0)
    window_size = 0
    for row in range(bottom, top):
        for column in range(left, right):
            lattice.window[window_size] = row % row_count * column_count + column % column_count
            window_size += 1
    return window_size


@compile_kernel
def reset_window(tables: TileTables, lattice: Lattice, window_size: int) -> bool:
    """Give the window's sites their initial domains, propagate, and return whether none became empty."""
    for index in range(window_size):
        site = np.int64(lattice.window[index])
        for word in range(lattice.domains.shape[1]):
            lattice.domains[site, word] = lattice.initial_domains[site, word]
        lattice.tiles[site] = _find_only_tile(lattice.domains, site)
        lattice.is_queued[site] = True
        lattice.queue[index] = site
    queue_length = window_size
    for index in range(window_size):
        for direction in range(4):
            neighbour = lattice.neighbours[lattice.window[index], direction]
            if neighbour != NO_SITE and not lattice.is_queued[neighbour]:
                lattice.is_queued[neighbour] = True
                lattice.queue[queue_length] = neighbour
                queue_length += 1
    conflict_site = _propagate_domains(tables, lattice, queue_length)
    _clear_trail(lattice, np.bool_(False))
    return conflict_site == NO_SITE


@compile_kernel
def initialise_domains(owned_tables: TileTables, owned_lattice: Lattice) -> bool:
    """Give every site its initial domain, propagate, and return whether every domain is still non-empty.

    The window must list every site.
    """
    return reset_window(view_arrays(owned_tables), view_arrays(owned_lattice), len(owned_lattice.tiles))
