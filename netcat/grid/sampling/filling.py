"""One pass of weighted choices that gives each site of a lattice a tile."""

from typing import Any

import numpy as np

from netcat.grid.sampling.lattice import (
    NO_SITE,
    ONE,
    UNDECIDED,
    WIDTH,
    WORD_BITS,
    Lattice,
    TileTables,
    find_lowest_bit,
    list_window,
    reset_window,
    restrict_site,
)
from netcat.runtime.borrowing import view_arrays
from netcat.runtime.jit import compile_kernel

RADIUS_GROWTH_FACTOR = 1.25


@compile_kernel
def draw_uniform(random_state: Any) -> float:
    random_state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = random_state[0]
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return ((bits ^ bits >> np.uint64(31)) >> np.uint64(11)) * 2.0**-53


@compile_kernel
def choose_tile(tables: TileTables, lattice: Lattice, site: Any, forced_tile: Any) -> tuple[int, float]:
    """Draw a tile of a domain, or take `forced_tile`, and return it with its probability of being drawn."""
    total_weight = 0.0
    chosen_tile = forced_tile
    chosen_weight = 0.0
    # Reservoir sampling from one number: what is left of it after each comparison is again uniform.
    uniform = draw_uniform(lattice.random_state)
    for word in range(lattice.domains.shape[1]):
        bits = lattice.domains[site, word]
        while bits:
            tile = WORD_BITS * word + find_lowest_bit(bits)
            bits &= bits - ONE
            weight = tables.proposal_weights[tile]
            for direction in range(4):
                neighbour = lattice.neighbours[site, direction]
                if neighbour != NO_SITE and lattice.tiles[neighbour] != UNDECIDED:
                    weight *= tables.factors[direction ^ 1, lattice.tiles[neighbour], tile]
            total_weight += weight
            if forced_tile != UNDECIDED:
                chosen_weight += weight * (tile == forced_tile)
            elif uniform * total_weight < weight or chosen_tile == UNDECIDED:
                chosen_tile, chosen_weight = tile, weight
                uniform = draw_uniform(lattice.random_state)
            else:
                uniform = (uniform * total_weight - weight) / (total_weight - weight)
    return chosen_tile, chosen_weight / total_weight


@compile_kernel
def fill_lattice(owned_tables: TileTables, owned_lattice: Lattice, max_reset_site_count: int) -> bool:
    """Choose a tile for each undecided site in order, starting from arc-consistent domains.

    At a dead end, the sites around it are reset. The radius grows until the scan gets further than before.

    Returns:
        Whether every site was decided before `max_reset_site_count` sites had been reset.
    """
    tables = view_arrays(owned_tables)
    lattice = view_arrays(owned_lattice)
    width = lattice.shape[WIDTH]
    site: Any = np.int64(0)
    furthest_dead_end = NO_SITE
    radius = 1.0
    while site < len(lattice.tiles):
        if lattice.tiles[site] != UNDECIDED:
            site += 1
            continue
        tile, _ = choose_tile(tables, lattice, site, np.int64(UNDECIDED))
        conflict_site = restrict_site(tables, lattice, site, tile, np.bool_(True))
        if conflict_site != NO_SITE:
            conflict_site = restrict_site(tables, lattice, site, tile, np.bool_(False))
        if conflict_site == NO_SITE:
            continue
        radius = 1.0 if site > furthest_dead_end else min(radius * RADIUS_GROWTH_FACTOR, len(lattice.tiles))
        furthest_dead_end = max(furthest_dead_end, site)
        margin = int(radius) + 1
        left = min(site % width, conflict_site % width) - margin
        bottom = min(site // width, conflict_site // width) - margin
        right = max(site % width, conflict_site % width) + margin
        top = max(site // width, conflict_site // width) + margin
        window_size = list_window(lattice, left, bottom, right - left + 1, top - bottom + 1)
        max_reset_site_count -= window_size
        if max_reset_site_count < 0:
            return False
        reset_window(tables, lattice, window_size)
        for index in range(window_size):
            site = min(site, np.int64(lattice.window[index]))
    return True
