"""Generation, completion and repair of tile maps, against parsing every map of a small box."""

from collections import Counter
from functools import cache
from itertools import batched, compress, islice, product
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from netcat import (
    BadInput,
    Network,
    accepts,
    build_tile_pattern,
    complete,
    drawings,
    extract_tiles,
    generate,
    grid_pattern,
    initial_grammar,
    learn,
    multiplicities,
    parse,
    repair,
    string_pattern,
)
from netcat.algebra.batch import Batch
from netcat.grid.sampling.drawings import DrawingSamplingConfig, sample_drawings
from netcat.grid.sampling.weights import WeightedGrammar
from netcat.parsing.search import check_batch_membership
from netcat.patterns.signatures import build_signature_parse
from netcat.stochastic.multiplicities import Multiplicities
from tests.grid.oracles import STAIRCASES, enumerate_all_drawings

STEPS = (("r", "l", "H"), ("u", "d", "V"))


def build_tile_grammar(tile_by_node, is_allowed):
    """Build the grammar with the edges (source, target, axis) that pass `is_allowed`. None is the frame."""
    edges = []
    for (source, target), (first, second, axis) in product(product([*tile_by_node, None], repeat=2), STEPS):
        if (source, target) != (None, None) and is_allowed(source, target, axis):
            label = axis if source is None else (axis, tile_by_node[source])
            edges.append(((source, first), (target, second), label))
    hooks = {hook for edge in edges for hook in edge[:2]}
    nodes = {node: [(node, side) for side in "rlud" if (node, side) in hooks] for node in tile_by_node}
    nodes |= {side: [(None, side)] for side in "rlud" if (None, side) in hooks}
    return Network(nodes, dict(enumerate(edges)))


def build_random_tile_grammar(rng):
    return build_tile_grammar(
        dict(enumerate("aab")),
        lambda source, target, _: rng.random() < (0.85 if None in (source, target) else 0.5),
    )


TILE_GRAMMARS = st.randoms(use_true_random=True).map(build_random_tile_grammar)


@cache
def list_all_maps(width, height, wrap):
    maps = [
        tuple(map("".join, batched(tiles, width, strict=True)))
        for tiles in product("ab", repeat=width * height)
    ]
    return maps, Batch.build_from_networks(build_tile_pattern(rows, wrap=wrap) for rows in maps)


def list_accepted_maps(grammar, width, height, wrap=False):
    maps, batch = list_all_maps(width, height, wrap)
    return list(compress(maps, check_batch_membership(batch, grammar)))


def list_rows(patterns):
    return sorted(tuple(extract_tiles(pattern)) for pattern in patterns)


@settings(max_examples=15)
@given(TILE_GRAMMARS)
def test_generate_and_drawings_yield_the_whole_language_once(grammar):
    for wrap in False, True:
        expected = list_accepted_maps(grammar, 3, 2, wrap)
        assert list_rows(generate(grammar, 3, 2, exact=True, wrap=wrap)) == expected
    smaller_maps = [rows for size in product([1, 2], repeat=2) for rows in list_accepted_maps(grammar, *size)]
    assert list_rows(generate(grammar, 2, 2)) == list_rows(drawings(grammar, 2, 2)) == sorted(smaller_maps)


@settings(max_examples=60)
@given(
    TILE_GRAMMARS,
    st.text("aab?", min_size=8, max_size=8),
    st.sampled_from([(4, 2, False), (4, 2, True), (8, 1, True)]),
)
def test_repair_and_completion_agree_with_brute_force(grammar, tiles, shape):
    width, height, wrap = shape
    pattern = build_tile_pattern(batched(tiles, width, strict=True), wrap=wrap)
    members = list(map("".join, list_accepted_maps(grammar, *shape)))
    distances = [sum(map(str.__ne__, member, tiles)) for member in members]
    completion = complete(pattern, grammar)
    if tiles.count("?") in distances:
        assert distances[members.index("".join(extract_tiles(completion)))] == tiles.count("?")
    else:
        assert completion is None
    if members:
        result = repair(pattern, grammar)
        assert result.drawing.node_count == pattern.node_count
        assert (
            len(result.edits)
            == min(distances)
            == distances[members.index("".join(extract_tiles(result.drawing)))]
        )
    else:
        with pytest.raises(BadInput, match=f"no tile map of {width} by {height}"):
            repair(pattern, grammar)


def test_large_map_of_a_tight_grammar_is_found():
    """Each row must hold whole blocks of three, and the budget leaves nothing for the SAT solver."""

    def is_allowed(source, target, axis):
        if axis == "V":
            return None in (source, target) or (source, target) not in {(1, 1), (3, 1)}
        return (source, target) in {(1, 2), (2, 3)} or (source in (None, 0, 3) and target in (None, 0, 1))

    grammar = build_tile_grammar(dict(enumerate(".<=>")), is_allowed)
    first, second = islice(generate(grammar, 128, 128, budget=0), 2)
    assert all(accepts([first, second], grammar))
    assert first == next(generate(grammar, 128, 128))
    assert "".join(extract_tiles(first)).count("<=>") > 500


def count_edges(patterns, grammar):
    return np.array(
        [np.bincount(parse(item, grammar).edge_map, minlength=grammar.edge_count) for item in patterns]
    )


def measure_distance(patterns, grammar, probabilities, draw_samples):
    """Return the total variation distance of samples from the maximum-entropy distribution."""
    counts = count_edges(patterns, grammar)
    deviations = counts - probabilities @ counts
    fit = minimize(
        lambda theta: (logsumexp(deviations @ theta), softmax(deviations @ theta) @ deviations),
        np.zeros(grammar.edge_count),
        jac=True,
    )
    node_counts = [
        np.bincount(parse(item, grammar).node_map, minlength=grammar.node_count) for item in patterns
    ]
    frequencies = Counter(
        draw_samples(Multiplicities(grammar, probabilities @ node_counts, probabilities @ counts))
    )
    assert set(frequencies) <= set(patterns)
    observed = np.array([frequencies[pattern] for pattern in patterns]) / frequencies.total()
    expected = softmax(deviations @ fit.x)
    assert np.abs(expected - 1 / len(patterns)).sum() / 2 > 0.25  # A uniform sampler would fail.
    distance = np.abs(observed - expected).sum() / 2
    print(f"distance {distance:.3f}")
    return distance


def test_tile_samples_have_the_distribution_of_most_entropy():
    grammar = build_tile_grammar({0: "a", 1: "b"}, lambda *edge: edge != (1, 1, "V"))
    maps = list_accepted_maps(grammar, 3, 2)
    scores = [1.5 * sum(row.count("bb") for row in rows) - rows[0].count("b") for rows in maps]
    patterns = list(map(build_tile_pattern, maps))
    distance = measure_distance(
        patterns, grammar, softmax(scores), lambda weights: islice(generate(weights, 3, 2, sample=True), 4000)
    )
    assert distance < 0.08


@pytest.mark.parametrize("max_enumerated_count", [1000, 1], ids=["exact", "Markov chain"])
def test_drawing_samples_have_the_distribution_of_most_entropy(max_enumerated_count):
    lattice = grid_pattern(
        (x + 4 * index, y, label)
        for index, edges in enumerate(enumerate_all_drawings(3, 2))
        for x, y, label in edges
    )
    grammar = build_signature_parse(lattice).cod
    patterns = list(enumerate_all_drawings(3, 2).values())
    scores = [-1.2 * pattern.edge_count + ("V" in pattern.labels) for pattern in patterns]
    config = DrawingSamplingConfig(
        max_enumerated_count=max_enumerated_count, sweep_count=10, fit_sample_count=1000
    )

    def draw_samples(weights):
        weighted = WeightedGrammar.build_from_argument(weights)
        return islice(sample_drawings(weighted, 3, 2, Random(0), 50_000, config), 4000)

    assert measure_distance(patterns, grammar, softmax(scores), draw_samples) < 0.1


def test_sampled_staircases_have_the_mean_size_of_the_examples():
    examples = [drawing for drawing in drawings(STAIRCASES, 9, 5) if drawing.edge_count != 12]
    weights = multiplicities(parse(drawing, STAIRCASES) for drawing in examples)
    edge_counts = [drawing.edge_count for drawing in islice(generate(weights, 15, 8, sample=True), 2000)]
    assert np.mean(edge_counts) == pytest.approx(
        np.mean([drawing.edge_count for drawing in examples]), rel=0.05
    )


@pytest.mark.parametrize("grammar", [initial_grammar([2], "ab"), lambda: learn([string_pattern("HV")])])
def test_grammar_of_another_kind_is_an_error(grammar):
    grammar = grammar() if callable(grammar) else grammar
    bar = grid_pattern([(0, 0, "H")])
    for function, arguments in (
        (drawings, (grammar, 3, 3)),
        (generate, (grammar, 3, 3)),
        (complete, (bar, grammar)),
        (repair, (bar, grammar)),
    ):
        with pytest.raises(BadInput, match="grammar must be a grammar of drawings or tile maps"):
            function(*arguments)


def test_pattern_must_have_the_kind_of_the_grammar():
    tile_map, bar = build_tile_pattern(["ab"]), grid_pattern([(0, 0, "H")])
    for function in complete, repair:
        with pytest.raises(BadInput, match="must be a tile map"):
            function(bar, tile_map)
        with pytest.raises(BadInput, match="not a drawing"):
            function(tile_map, bar)
    with pytest.raises(BadInput, match="wrap requires a grammar of tile maps"):
        generate(bar, 3, 3, wrap=True)
