from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from netcat import (
    BadInput,
    Network,
    PatternKind,
    build_tile_pattern,
    detect_pattern_kind,
    extract_tiles,
    grid_pattern,
    list_tile_variants,
)
from netcat.patterns.tiles import decode_tile_map
from tests.algebra.cases import shuffle_network

TILES = st.sampled_from([0, "ab", None, ("H", 1), "H"])
ROWS = st.integers(1, 4).flatmap(
    lambda width: st.lists(st.lists(TILES, min_size=width, max_size=width), min_size=1, max_size=4)
)


@given(ROWS)
def test_rows_survive_renaming_and_reordering(rows):
    pattern = build_tile_pattern(rows)
    assert Network(pattern.nodes, pattern.edges) == pattern
    shuffled = shuffle_network(Random(0), pattern).renamed()
    assert list(map(list, extract_tiles(shuffled))) == rows
    assert detect_pattern_kind([shuffled]) is PatternKind.TILES
    wrapped = build_tile_pattern(rows, wrap=True)
    assert wrapped.node_count == len(rows) * len(rows[0])
    assert list(map(list, extract_tiles(wrapped))) == rows


def test_arrays_give_plain_values():
    assert build_tile_pattern(np.array([[1, 2]])).labels == build_tile_pattern([[1, 2]]).labels


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("ab\ncd", "one string"),
        ([], "at least one tile"),
        (["ab", "c"], "2 tiles in row 1 and 1 in row 2"),
        ([[[]]], "hashable"),
        (3, "hashable"),
    ],
)
def test_invalid_rows_are_rejected(rows, message):
    with pytest.raises(BadInput, match=message):
        build_tile_pattern(rows)


def test_other_patterns_are_not_tile_maps():
    edges = dict(build_tile_pattern(["aaa", "aaa"]).edges)
    first, second = edges[0, 0, "H"], edges[0, 1, "H"]
    edges[0, 0, "H"], edges[0, 1, "H"] = (first[0], *second[1:]), (second[0], *first[1:])
    assert decode_tile_map(Network(build_tile_pattern(["aaa", "aaa"]).nodes, edges)) is None
    with pytest.raises(BadInput, match="pattern must be a tile map"):
        extract_tiles(grid_pattern([(0, 0, "H")]))


def test_variants_are_the_symmetries_of_the_square():
    variants = list_tile_variants(build_tile_pattern(["ab", "cd"]), symmetry=8)
    expected = ["abcd", "badc", "cdab", "dcba", "acbd", "bdac", "cadb", "dbca"]
    assert ["".join(extract_tiles(variant)) for variant in variants] == expected
    with pytest.raises(BadInput, match="symmetry must be 1, 2, 4 or 8, got 3"):
        list_tile_variants(variants[0], symmetry=3)
