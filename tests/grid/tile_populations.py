"""Populations of tile maps, each with a rule that no small window sees, and a checker that shares no code."""

import re
from collections.abc import Callable
from itertools import pairwise, product
from random import Random
from typing import NamedTuple

STEPS = {"R": (0, 1), "L": (0, -1), "U": (-1, 0), "D": (1, 0)}
OPPOSITES = dict(zip("RLUD", "LRDU"))
PIPE_ARMS = {"─": "LR", "│": "DU", "┌": "DR", "┐": "DL", "└": "RU", "┘": "LU"}
PIPE_BY_ARMS = {arms: character for character, arms in PIPE_ARMS.items()}


class TilePopulation(NamedTuple):
    """`count_features` returns the number of long features of a valid map, and None for an invalid one."""

    sample_map: Callable[[Random], list[str]]
    count_features: Callable[[list[str]], int | None]


def transpose_rows(rows):
    return list(map("".join, zip(*rows)))


def count_matches(lines, line_pattern, feature_pattern):
    if all(re.fullmatch(line_pattern, line) for line in lines):
        return sum(len(re.findall(feature_pattern, line)) for line in lines)
    return None


def sample_candles(rng):
    """Candles stand on a shelf. Each has a holder and a flame of one of three colours, and drips of wax."""
    height = rng.randint(12, 15)
    columns = ["="]
    for _ in range(rng.randint(4, 8)):
        holder = rng.choice("xyz")
        wax = "".join(rng.choices("I;", [5, 1], k=rng.randint(3, 9)))
        columns += [holder + wax + holder.upper()] + ["="] * rng.randint(1, 2)
    return transpose_rows([column.ljust(height, ".") for column in columns])[::-1]


def count_candles(rows):
    return count_matches(transpose_rows(rows[::-1]), r"(=|x[I;]+X|y[I;]+Y|z[I;]+Z)\.+", "[I;]{4,}")


def sample_bridges(rng):
    """Horizontal bridges float anywhere, and the brackets at their ends match."""
    width = rng.randint(20, 28)
    rows = []
    for _ in range(rng.randint(4, 7)):
        row = "." * rng.randint(1, 5)
        while len(row) + (length := rng.randint(4, 10)) + 3 <= width:
            opening, closing = rng.choice(["()", "[]"])
            row += opening + "-" * length + closing + "." * rng.randint(1, 6)
        rows += [row[:width].ljust(width, ".")] + ["." * width] * rng.randint(1, 2)
    return ["." * width, *rows]


def count_bridges(rows):
    return count_matches(rows, r"(\.|\(-+\)|\[-+\])+", "-{4,}")


def sample_locks(rng, filler="."):
    """Nothing joins a key to the door that follows it in its row, but they match."""
    width = rng.randint(14, 20)
    rows = []
    for _ in range(rng.randint(4, 6)):
        row, key = rng.choices(filler, k=width), rng.choice("pq")
        row[rng.randrange(width // 2 - 2)], row[rng.randrange(width // 2 + 2, width)] = key, key.upper()
        rows += ["".join(row), "#" * width]
    return rows


def count_locks(rows):
    rows = [re.sub("[,*]", ".", row) for row in rows]
    return count_matches(rows, r"#+|\.*((p\.*P|q\.*Q)\.*)*", r"[pq]\.{3,}[PQ]")


def sample_pipes(rng, get_character=PIPE_BY_ARMS.get):
    """Pipes turn in every direction, and lead from a source to the sink of the same letter."""
    width, height = rng.randint(18, 24), rng.randint(14, 18)
    tiles = {}
    for _ in range(40):
        path, moves = [(rng.randrange(height), rng.randrange(width))], ""
        for _ in range(rng.randint(2, 4)):
            moves += rng.choice(
                "UD" if moves[-1:] in ("R", "L") else "RL" if moves else "RLUD"
            ) * rng.randint(2, 5)
        for move in moves:
            path.append((path[-1][0] + STEPS[move][0], path[-1][1] + STEPS[move][1]))
        is_inside = all(0 < row < height - 1 and 0 < column < width - 1 for row, column in path)
        touch_count = sum(abs(a - c) + abs(b - d) <= 1 for (a, b), (c, d) in product(path, path))
        nearby = {(row + a, column + b) for row, column in path for a, b in product((-1, 0, 1), repeat=2)}
        if is_inside and touch_count == 3 * len(path) - 2 and nearby.isdisjoint(tiles):
            source = rng.choice("ab")
            arms = ["".join(sorted(OPPOSITES[before] + after)) for before, after in pairwise(moves)]
            tiles |= zip(path, [source, *map(get_character, arms), source.upper()])
    return ["".join(tiles.get((row, column), ".") for column in range(width)) for row in range(height)]


def list_components(rows, characters):
    """Return each 4-connected set of cells whose tiles are among `characters`, as a mapping to the tiles."""
    unvisited = {
        (row, column): tile
        for row, line in enumerate(rows)
        for column, tile in enumerate(line)
        if tile in characters
    }
    components = []
    while unvisited:
        queue = [unvisited.popitem()]
        for (row, column), _ in queue:
            neighbours = [(row + a, column + b) for a, b in STEPS.values()]
            queue += [(cell, unvisited.pop(cell)) for cell in neighbours if cell in unvisited]
        components.append(dict(queue))
    return components


def count_pipes(rows):
    """A closed loop is valid, and is not counted: no finite grammar excludes every one."""
    count = 0
    for tiles in list_components(rows, set("".join(rows)) - {"."}):
        for (row, column), tile in tiles.items():
            arms = "".join(sorted(move for move, (a, b) in STEPS.items() if (row + a, column + b) in tiles))
            if len(arms) != (1 if tile.isalpha() else 2) or PIPE_ARMS.get(tile, arms) != arms:
                return None
        ends = "".join(sorted(filter(str.isalpha, tiles.values())))
        if ends not in ("", "Aa", "Bb"):
            return None
        count += bool(ends) and len(tiles) > 5
    return count


def sample_rooms(rng):
    """Rooms are rectangles, with the same tile inside and outside, and four corners of one material."""
    width, height = rng.randint(20, 26), rng.randint(16, 20)
    tiles, reserved = {}, set()
    for _ in range(25):
        room_width, room_height = rng.randint(4, 9), rng.randint(4, 8)
        left, top = rng.randint(1, width - room_width - 1), rng.randint(1, height - room_height - 1)
        rows, columns = range(top, top + room_height), range(left, left + room_width)
        if reserved.isdisjoint(product(rows, columns)):
            reserved.update(product(range(top - 1, rows.stop + 1), range(left - 1, columns.stop + 1)))
            corner = rng.choice("+o")
            for row, column in product(rows, columns):
                side_count = (row in (top, rows[-1])) + (column in (left, columns[-1]))
                tiles[row, column] = (".", "#", corner)[side_count]
    return ["".join(tiles.get((row, column), ".") for column in range(width)) for row in range(height)]


def count_rooms(rows):
    components = list_components(rows, "#+o")
    for tiles in components:
        (top, bottom), (left, right) = ((min(axis), max(axis)) for axis in zip(*tiles))
        box = product(range(top, bottom + 1), range(left, right + 1))
        outline = {(row, column) for row, column in box if row in (top, bottom) or column in (left, right)}
        corners = {cell: tile for cell, tile in tiles.items() if tile != "#"}
        if outline != set(tiles) or set(corners) != set(product((top, bottom), (left, right))):
            return None
        if len(set(corners.values())) > 1:
            return None
    return len(components)


def sample_stairs(rng):
    """Diagonal stairs rise to the right, from a letter to its capital. No two steps share a side."""
    width, height = rng.randint(20, 26), rng.randint(14, 18)
    tiles = {}
    for _ in range(20):
        length = rng.randint(5, 9)
        bottom, left = rng.randint(length, height - 2), rng.randint(1, width - length - 1)
        path = [(bottom - step, left + step) for step in range(length)]
        nearby = {(row + a, column + b) for row, column in path for a, b in product(range(-2, 3), repeat=2)}
        if nearby.isdisjoint(tiles):
            letter = rng.choice("ab")
            tiles |= zip(path, letter + "/" * (length - 2) + letter.upper())
    return ["".join(tiles.get((row, column), ".") for column in range(width)) for row in range(height)]


def count_stairs(rows):
    sheared_rows = ["." * index + row + "." * (len(rows) - index) for index, row in enumerate(rows)]
    return count_matches(transpose_rows(sheared_rows[::-1]), r"(\.|a/+A|b/+B)+", "/{3,}")


def sample_towers(rng):
    """The top of each tower tells whether its height is even or odd."""
    columns = ["#"]
    for height in rng.choices(range(3, 9), k=rng.randint(4, 8)):
        columns += ["r" + "|" * height + "EO"[height % 2]] + ["#"] * rng.randint(1, 2)
    return transpose_rows([column.ljust(11, ".") for column in columns])[::-1]


def count_towers(rows):
    return count_matches(transpose_rows(rows[::-1]), r"(#|r(\|\|)+E|r\|(\|\|)*O)\.+", r"\|{4,}")


TILE_POPULATIONS = {
    "candles": TilePopulation(sample_candles, count_candles),
    "bridges": TilePopulation(sample_bridges, count_bridges),
    "locks": TilePopulation(sample_locks, count_locks),
    "cluttered locks": TilePopulation(lambda rng: sample_locks(rng, "....,*"), count_locks),
    "pipes": TilePopulation(sample_pipes, count_pipes),
    "vines": TilePopulation(lambda rng: sample_pipes(rng, lambda _: "*"), count_pipes),
    "rooms": TilePopulation(sample_rooms, count_rooms),
    "stairs": TilePopulation(sample_stairs, count_stairs),
    "towers": TilePopulation(sample_towers, count_towers),
}
