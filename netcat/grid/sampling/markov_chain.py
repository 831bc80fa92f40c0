"""A Markov chain on the tilings of a lattice, whose moves refill a random window."""

from typing import Any

import numpy as np

from netcat.grid.sampling.filling import choose_tile, draw_uniform
from netcat.grid.sampling.lattice import (
    NO_SITE,
    ONE,
    UNDECIDED,
    WIDTH,
    WORD_BITS,
    ZERO,
    Lattice,
    TileTables,
    list_window,
    reset_window,
    restrict_site,
)
from netcat.runtime.borrowing import view_arrays
from netcat.runtime.jit import compile_kernel

MEAN_WINDOW_SIDE = 3.0
FULL_SIDE_PROBABILITY = 0.15  # That a window spans the lattice along an axis.


@compile_kernel
def _fill_window(tables: TileTables, lattice: Lattice, window_size: int, is_forced: Any) -> float:
    """Choose the tiles of the window afresh or, if `is_forced`, take `window_tiles`, with no backtracking.

    Returns:
        The logarithm of the result's weight divided by its probability, or minus infinity at a dead end.
    """
    window = lattice.window
    reset_window(tables, lattice, window_size)
    log_ratio = 0.0
    for index in range(window_size):
        site = np.int64(window[index])
        if lattice.tiles[site] == UNDECIDED:
            forced_tile = np.int64(lattice.window_tiles[index] if is_forced else UNDECIDED)
            tile, probability = choose_tile(tables, lattice, site, forced_tile)
            if restrict_site(tables, lattice, site, tile, np.bool_(True)) != NO_SITE:
                return -np.inf
            log_ratio -= np.log(probability)
    for index in range(window_size):
        lattice.is_queued[window[index]] = True
    for index in range(window_size):
        site = np.int64(window[index])
        tile = lattice.tiles[site]
        weight = tables.weights[tile]
        for direction in range(4):
            neighbour = lattice.neighbours[site, direction]
            # A pair inside the window is counted at its first site only.
            if neighbour != NO_SITE and not (direction & 1 and lattice.is_queued[neighbour]):
                weight *= tables.factors[direction, tile, lattice.tiles[neighbour]]
        log_ratio += np.log(weight)
    for index in range(window_size):
        lattice.is_queued[window[index]] = False
    return log_ratio


@compile_kernel
def _count_placements(tables: TileTables, lattice: Lattice) -> int:
    """Return the positions that the drawing can have inside the outer ring, or 0 unless it is connected."""
    width = lattice.shape[WIDTH]
    height = len(lattice.tiles) // width
    sites = lattice.queue
    occupied_count = 0
    for site in range(len(lattice.tiles)):
        if tables.direction_masks[lattice.tiles[site]]:
            occupied_count += 1
            sites[0] = site
    if not occupied_count:
        return 0
    left, right, bottom, top = width, 0, height, 0
    lattice.is_queued[sites[0]] = True
    reached_count = 1
    index = 0
    while index < reached_count:
        row, column = divmod(np.int64(sites[index]), width)
        left, right, bottom, top = min(left, column), max(right, column), min(bottom, row), max(top, row)
        for direction in range(4):
            neighbour = lattice.neighbours[sites[index], direction]
            has_edge = tables.direction_masks[lattice.tiles[sites[index]]] >> direction & 1
            if has_edge and not lattice.is_queued[neighbour]:
                lattice.is_queued[neighbour] = True
                sites[reached_count] = neighbour
                reached_count += 1
        index += 1
    for index in range(reached_count):
        lattice.is_queued[sites[index]] = False
    return (width - 2 - right + left) * (height - 2 - top + bottom) * (reached_count == occupied_count)


@compile_kernel
def _draw_interval(random_state: Any, length: int) -> tuple[int, int]:
    """Return the start and size of a window along an axis of `length` sites. It may overhang either end."""
    if draw_uniform(random_state) < FULL_SIDE_PROBABILITY:
        return 0, length
    size = min(1 + int(-MEAN_WINDOW_SIDE * np.log(1 - draw_uniform(random_state))), length)
    return int(draw_uniform(random_state) * (length + size - 1)) - size + 1, size


@compile_kernel
def resample_windows(
    owned_tables: TileTables, owned_lattice: Lattice, site_count: int, is_drawing: bool
) -> None:
    """Run Metropolis-Hastings on a complete tiling, with random windows that cover `site_count` sites in all.

    The stationary probability of a tiling is proportional to its weight. If `is_drawing` is true, the
    tiling stays one connected component, and its weight is shared among the positions that it can have.
    """
    tables = view_arrays(owned_tables)
    lattice = view_arrays(owned_lattice)
    placement_count = _count_placements(tables, lattice) if is_drawing else 1
    while site_count > 0:
        left, width = _draw_interval(lattice.random_state, lattice.shape[WIDTH])
        bottom, height = _draw_interval(lattice.random_state, len(lattice.tiles) // lattice.shape[WIDTH])
        window_size = list_window(lattice, left, bottom, width, height)
        site_count -= window_size
        for index in range(window_size):
            lattice.window_tiles[index] = lattice.tiles[lattice.window[index]]
        old_log_ratio = _fill_window(tables, lattice, window_size, np.bool_(True))
        acceptance = np.exp(_fill_window(tables, lattice, window_size, np.bool_(False)) - old_log_ratio)
        new_placement_count = _count_placements(tables, lattice) if is_drawing and acceptance else 1
        threshold = draw_uniform(lattice.random_state) * new_placement_count / placement_count
        if new_placement_count and threshold < acceptance:
            placement_count = new_placement_count
            continue
        for index in range(window_size):
            site, tile = lattice.window[index], lattice.window_tiles[index]
            for word in range(lattice.domains.shape[1]):
                lattice.domains[site, word] = ZERO
            lattice.domains[site, tile // WORD_BITS] = ONE << np.uint64(tile % WORD_BITS)
            lattice.tiles[site] = tile
