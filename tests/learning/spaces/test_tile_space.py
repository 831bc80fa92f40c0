from functools import cache
from itertools import islice
from math import inf
from random import Random

import pytest

from netcat import (
    Homomorphism,
    PatternKind,
    accepts,
    build_tile_pattern,
    explain,
    extract_tiles,
    generate,
    learn,
    list_tile_variants,
    repair,
    score,
)
from tests.grid.tile_populations import TILE_POPULATIONS


def sample_patterns(name, count, seed):
    rng = Random(seed)
    return [build_tile_pattern(TILE_POPULATIONS[name].sample_map(rng)) for _ in range(count)]


@cache
def learn_population(name):
    return learn(sample_patterns(name, 60, seed=0))


@pytest.mark.parametrize("name", ["candles", "cluttered locks", "vines", "rooms", "stairs", "towers"])
def test_generated_maps_obey_rules_that_span_any_distance(name):
    learnt = learn_population(name)
    assert learnt.kind is PatternKind.TILES
    assert sum(accepts(sample_patterns(name, 50, seed=2), learnt)) >= 48
    maps = [extract_tiles(pattern) for pattern in islice(generate(learnt, 70, 30, exact=True), 5)]
    feature_counts = list(map(TILE_POPULATIONS[name].count_features, maps))
    assert None not in feature_counts
    assert sum(feature_counts) >= 5 * 8


def test_steps_are_valid_homomorphisms():
    for step in learn_population("candles").history:
        arrow = step.arrow
        assert Homomorphism(arrow.dom, arrow.cod, arrow.nodes, arrow.hooks, arrow.edges) == arrow


def test_mismatch_far_longer_than_any_example_is_rejected_and_repaired():
    learnt = learn_population("candles")
    patterns = [build_tile_pattern(["...", f".{flame}.", *[".I."] * 100, "=x="]) for flame in "XY"]
    assert accepts(patterns, learnt) == [True, False]
    assert "the rest of the map does not allow" in str(explain(patterns[1], learnt))
    assert str(explain(build_tile_pattern(["..", "=!"]), learnt)).startswith(
        "found '!', but the grammar's tiles are"
    )
    assert len(repair(patterns[1], learnt).edits) == 1


def test_unseen_adjacency_is_accepted_without_evidence_but_not_generated():
    learnt = learn([build_tile_pattern(["......", ".a..b.", "......"])])
    assert accepts([build_tile_pattern(["......", "..ab..", "......"])], learnt) == [True]
    rows = extract_tiles(next(generate(learnt, 60, 60)))
    assert {"a", "b"} <= set("".join(rows))
    assert not any("ab" in row for row in rows)


def test_single_example_gives_samples_its_local_shapes():
    """Each corner has just two walls, although the example shows each kind only a few times."""
    rows = extract_tiles(next(generate(learn(sample_patterns("rooms", 1, seed=3)), 60, 60)))
    corners = [(y, x) for y, row in enumerate(rows) for x, tile in enumerate(row) if tile in "+o"]
    assert len(corners) > 20
    for y, x in corners:
        assert (
            sorted(rows[y][x - 1] + rows[y][x + 1]) == sorted(rows[y - 1][x] + rows[y + 1][x]) == ["#", "."]
        )


def test_accepted_map_with_an_unseen_adjacency_has_a_low_finite_score():
    example, other = (build_tile_pattern(["......", row, "......"]) for row in (".a..b.", "..ab.."))
    weights = learn([example]).multiplicities
    assert -inf < score(other, weights) < score(example, weights)


def test_single_wrapped_example_gives_maps_of_any_size_with_or_without_a_frame():
    example = build_tile_pattern(["ab.."] * 4)
    learnt = learn(list_tile_variants(example, wrap=True))
    for width, wrap in (12, True), (7, False):
        pattern = next(generate(learnt, width, 5, wrap=wrap))
        rows = extract_tiles(pattern)
        assert rows == [rows[0]] * 5
        assert rows[0] in "ab.." * 4
        assert accepts([pattern, example], learnt) == [True, True]
