"""Tile maps: generation beside a compiled WaveFunctionCollapse, and learning, parsing and repair.

The peer is the overlapping model with 3 by 3 windows: support counters for propagation, a heap for the cell
of least entropy, and a restart after a contradiction. Both start from a finished model of the examples. The
peer is about five times as fast as the npm package `wavefunctioncollapse` 2.1.0.
"""

import heapq
from collections import Counter
from random import Random
from typing import NamedTuple

import numba
import numpy as np

import netcat as nc
from tests.benchmarks.harness import Row, measure_call, measure_seconds
from tests.grid.tile_populations import TILE_POPULATIONS

WINDOW = 3
OUTSIDE = "\0"
STEPS = np.array([(0, 1), (0, -1), (1, 0), (-1, 0)])
MAX_ATTEMPT_COUNT = 2
PEER_POPULATIONS = "candles", "bridges"  # On the others, the peer ends in contradictions or takes minutes.


class WindowModel(NamedTuple):
    """Windows of maps. `compatible[offsets[d, w] : offsets[d, w + 1]]` can follow `w` in direction `d`."""

    windows: np.ndarray
    weights: np.ndarray
    offsets: np.ndarray
    compatible: np.ndarray


def build_window_model(maps):
    """Count the window around each cell. Windows include the outside, so the peer learns the border too."""
    counts = Counter()
    for rows in maps:
        padded = np.pad(np.array([list(map(ord, row)) for row in rows]), 1, constant_values=ord(OUTSIDE))
        views = np.lib.stride_tricks.sliding_window_view(padded, (WINDOW, WINDOW))
        counts.update(map(tuple, views.reshape(-1, WINDOW**2).tolist()))
    windows = np.array(list(counts)).reshape(-1, WINDOW, WINDOW)
    right = (windows[:, None, :, 1:] == windows[None, :, :, :-1]).all(axis=(2, 3))
    down = (windows[:, None, 1:] == windows[None, :, :-1]).all(axis=(2, 3))
    is_compatible = np.stack([right, right.T, down, down.T])
    ends = np.append(0, is_compatible.sum(axis=2).cumsum())
    offsets = np.stack([ends[direction * len(windows) :][: len(windows) + 1] for direction in range(4)])
    return WindowModel(windows, np.array(list(counts.values()), float), offsets, is_compatible.nonzero()[2])


@numba.njit
def collapse_wave(wave, weights, offsets, compatible, seed):
    """Reduce `wave`, shape (height, width, window_count), to one window a cell. Return False on failure."""
    np.random.seed(seed)
    height, width, window_count = wave.shape
    is_allowed = wave.copy()
    wave[:] = True
    supports = np.empty((height, width, window_count, 4), np.int16)
    for direction in range(4):
        supports[:, :, :, direction] = offsets[direction ^ 1, 1:] - offsets[direction ^ 1, :-1]
    weighted_logs = weights * np.log(weights)
    counts = np.full((height, width), window_count)
    weight_sums = np.full((height, width), weights.sum())
    log_sums = np.full((height, width), weighted_logs.sum())
    noise = 1e-6 * np.random.random((height, width))
    entropies = np.zeros((height, width))
    is_changed = np.ones((height, width), np.bool_)
    changed_cells = [(row, column) for row in range(height) for column in range(width)]
    stack = np.empty((wave.size, 3), np.int16)
    heap = [(0.0, 0, 0) for _ in range(0)]

    def remove_window(row, column, window, stack_size):
        wave[row, column, window] = False
        counts[row, column] -= 1
        weight_sums[row, column] -= weights[window]
        log_sums[row, column] -= weighted_logs[window]
        stack[stack_size, 0], stack[stack_size, 1], stack[stack_size, 2] = row, column, window
        if not is_changed[row, column]:
            is_changed[row, column] = True
            changed_cells.append((np.int64(row), np.int64(column)))
        return stack_size + 1

    stack_size = 0
    for row, column, window in zip(*np.nonzero(~is_allowed)):
        stack_size = remove_window(row, column, window, stack_size)
    while True:
        while stack_size:
            stack_size -= 1
            old_row, old_column, window = stack[stack_size, 0], stack[stack_size, 1], stack[stack_size, 2]
            for direction in range(4):
                row, column = old_row + STEPS[direction, 0], old_column + STEPS[direction, 1]
                if 0 <= row < height and 0 <= column < width:
                    for index in range(offsets[direction, window], offsets[direction, window + 1]):
                        other = compatible[index]
                        supports[row, column, other, direction] -= 1
                        if not supports[row, column, other, direction] and wave[row, column, other]:
                            stack_size = remove_window(row, column, other, stack_size)
        for row, column in changed_cells:
            is_changed[row, column] = False
            if not counts[row, column]:
                return False
            if counts[row, column] > 1:
                total = weight_sums[row, column]
                entropies[row, column] = np.log(total) - log_sums[row, column] / total + noise[row, column]
                heapq.heappush(heap, (entropies[row, column], row, column))
        changed_cells.clear()
        while heap and (counts[heap[0][1:]] == 1 or entropies[heap[0][1:]] != heap[0][0]):
            heapq.heappop(heap)
        if not heap:
            return True
        _, row, column = heapq.heappop(heap)
        remaining_weight = np.random.random() * weight_sums[row, column]
        for window in range(window_count):
            if wave[row, column, window]:
                is_chosen = 0 <= remaining_weight < weights[window]
                remaining_weight -= weights[window]
                if not is_chosen:
                    stack_size = remove_window(row, column, window, stack_size)


def generate_with_windows(model, width, height, seed=0):
    """Return the rows of a map whose windows are all in `model`, or None if every attempt fails."""
    is_outside = model.windows == ord(OUTSIDE)
    rows, columns = np.indices((height, width, 1))[:2]
    is_allowed = (is_outside[:, 0, 1] == (rows == 0)) & (is_outside[:, -1, 1] == (rows == height - 1))
    is_allowed &= (is_outside[:, 1, 0] == (columns == 0)) & (is_outside[:, 1, -1] == (columns == width - 1))
    for attempt in range(MAX_ATTEMPT_COUNT):
        wave = is_allowed.copy()
        if collapse_wave(wave, *model[1:], MAX_ATTEMPT_COUNT * seed + attempt):
            return ["".join(map(chr, row)) for row in model.windows[wave.argmax(axis=2), 1, 1].tolist()]
    return None


def measure_population(name, scale, side):
    population, rng = TILE_POPULATIONS[name], Random(0)
    maps = [population.sample_map(rng) for _ in range(100 * min(scale, 10))]
    patterns = list(map(nc.build_tile_pattern, maps))
    nc.learn(patterns[:2])
    seconds, learnt = measure_call(lambda: nc.learn(patterns))
    yield Row(f"Learn {name}", f"{len(maps):,} maps", seconds, note=f"{learnt.grammar.node_count} nodes")

    def generate_map():
        return next(nc.generate(learnt, side, side))

    size = f"{side} x {side}"
    pattern = generate_map()
    rows = nc.extract_tiles(pattern)
    row = Row(
        f"Generate {name}",
        size,
        measure_seconds(generate_map),
        note=f"valid: {population.count_features(rows) is not None}",
    )
    if scale == 1 and name in PEER_POPULATIONS:
        model = build_window_model(maps)
        generate_with_windows(model, 20, 16)
        peer_seconds, peer_rows = measure_call(lambda: generate_with_windows(model, side, side))
        outcome = (
            "failed" if peer_rows is None else f"valid: {population.count_features(peer_rows) is not None}"
        )
        note = f"{row.note}; peer {outcome}, {len(model.weights)} windows"
        row = row._replace(peer="WaveFunctionCollapse, compiled", peer_seconds=peer_seconds, note=note)
    yield row
    yield Row(f"Parse {name}", size, measure_seconds(lambda: nc.parse(pattern, learnt.grammar), 2))

    partial = nc.build_tile_pattern(rows[: side // 2] + ["?" * side] * (side - side // 2))
    seconds = measure_seconds(lambda: nc.complete(partial, learnt), 2)
    yield Row(f"Complete {name}", size, seconds, note="the lower half")
    cells = list(map(list, rows))
    for _ in range(5):
        cells[rng.randrange(side)][rng.randrange(side)] = "?"
    damaged = nc.build_tile_pattern(cells)
    yield Row(f"Repair {name}", size, measure_seconds(lambda: nc.repair(damaged, learnt), 2), note="5 faults")


def measure_rows(scale):
    side = round(128 * scale**0.5) if scale < 100 else 498
    for name in "candles", "bridges", "pipes", "rooms":
        yield from measure_population(name, scale, side)
