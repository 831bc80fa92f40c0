import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from netcat import (
    Network,
    from_networkx,
    grid_edges,
    grid_pattern,
    initial_grammar,
    isomorphism,
    strategies,
    string_pattern,
)
from netcat.core.errors import BadInput, TooLarge
from netcat.patterns.grid import MAX_COORDINATE, get_grid_embedding, split_into_row_blocks
from tests.algebra.cases import shuffle_network
from tests.grid.oracles import get_edge_target
from tests.populations import translate_to_origin

EDGE_LISTS = st.lists(st.tuples(st.integers(-3, 3), st.integers(-3, 3), st.sampled_from("HV")), max_size=30)


def build_labelled_digraph(*edges):
    return from_networkx(
        nx.MultiDiGraph([(source, target, {"label": label}) for source, target, label in edges])
    )


@given(EDGE_LISTS)
def test_drawing_joins_the_points_that_its_edges_touch(edges):
    pattern = grid_pattern(iter(edges))
    endpoints_by_edge = {
        name: (pattern.hooks[first], pattern.hooks[second], label)
        for name, (first, second, label) in pattern.edges.items()
    }
    assert endpoints_by_edge == {edge: (edge[:2], get_edge_target(*edge), edge[2]) for edge in edges}
    assert pattern.is_pattern
    assert pattern == grid_pattern(reversed(edges))
    assert sorted(grid_edges(Network(pattern.nodes, pattern.edges))) == sorted(set(edges))


@pytest.mark.parametrize(
    "edge",
    [
        (-(2**63), 0, "H"),
        (0, 2**63 - 1, "H"),
        (0, 0, "h"),
        (0.5, 0, "H"),
        (0, 0),
        "abc",
        (2**40, 0, "H"),
        (10**30, 0, "V"),
        None,
    ],
)
def test_invalid_grid_edge_raises(edge):
    with pytest.raises(BadInput):
        grid_pattern([(0, 0, "H"), edge])


def test_drawing_may_use_the_extreme_coordinates():
    extremes = -MAX_COORDINATE, MAX_COORDINATE
    edges = {(x, y, label) for x in extremes for y in extremes for label in "HV"}
    assert set(grid_edges(grid_pattern(edges))) == edges


@pytest.mark.parametrize("labels", ["", "H", "V", "VH"])
def test_drawing_equals_the_network_with_its_nodes_and_edges(labels):
    pattern = grid_pattern((0, 0, label) for label in labels)
    assert pattern == Network(pattern.nodes, pattern.edges)
    assert pattern.labels == tuple(sorted(labels))


def test_string_is_embedded_only_on_request():
    assert get_grid_embedding(string_pattern("HV")) is None
    assert get_grid_embedding(Network({(0, 0): [1], (2, 0): [2]}, {"e": (1, 2, "H")})) is None
    x, y = get_grid_embedding(string_pattern("HV"), embed_strings=True)
    assert (x.tolist(), y.tolist()) == ([0, 1, 1], [0, 0, 1])


@given(strategies.grid_patterns(max_edges=30), st.randoms(use_true_random=False))
def test_connected_drawing_is_recovered_up_to_translation(drawing, rng):
    anonymous = shuffle_network(rng, drawing).renamed()
    assert set(grid_edges(anonymous)) == translate_to_origin(grid_edges(drawing))


@given(EDGE_LISTS.filter(bool))
def test_components_are_recovered_without_overlap(edges):
    drawing = grid_pattern(edges)
    assert isomorphism(grid_pattern(grid_edges(drawing.renamed())), drawing) is not None


@pytest.mark.parametrize(
    "edges",
    [
        pytest.param([(0, 1, "H"), (1, 2, "V"), (0, 2, "V")], id="cycle does not close"),
        pytest.param([(0, 1, "H"), (1, 2, "V"), (0, 3, "V"), (3, 4, "H")], id="nodes coincide"),
        pytest.param([(0, 1, "H"), (0, 1, "H")], id="edges coincide"),
        pytest.param([(0, 1, "H"), (0, 1, "V")], id="parallel edges disagree"),
        pytest.param([(0, 0, "H")], id="loop"),
        pytest.param([(0, 1, "H"), (0, 2, "x")], id="other label"),
    ],
)
def test_pattern_that_cannot_be_drawn_has_no_embedding(edges):
    pattern = build_labelled_digraph(*edges)
    assert get_grid_embedding(pattern, embed_strings=True) is None
    with pytest.raises(BadInput, match="not a drawing"):
        grid_edges(pattern)


@given(st.lists(EDGE_LISTS.filter(bool), min_size=1, max_size=4))
def test_row_blocks_equal_the_drawings_that_the_page_is_made_of(blocks):
    rows_per_block = 10
    page_edges = [
        [(x, y - 5 - rows_per_block * index, label) for x, y, label in edges]
        for index, edges in enumerate(blocks)
    ]
    page = grid_pattern(edge for edges in page_edges for edge in edges)
    actual = split_into_row_blocks(page, np.arange(len(blocks)).repeat(rows_per_block))
    assert len(actual) == len(blocks)
    for block, edges in zip(actual, reversed(page_edges)):
        x, y = zip(*grid_pattern(edges).node_names)
        assert block == (grid_pattern(translate_to_origin(edges)), min(x), -min(y), -max(y))


def test_initial_grammar_joins_every_hook_to_every_other():
    grammar = initial_grammar([3, 2, 2])
    assert grammar.is_simple
    assert grammar.hook_counts.tolist() == [2, 3]
    assert grammar.edge_count == 5 * 4 * 2


@pytest.mark.parametrize(
    ("hook_counts", "error"), [([-1, 2], BadInput), ([2.5], BadInput), ([10**6], TooLarge)]
)
def test_initial_grammar_validates_hook_counts(hook_counts, error):
    with pytest.raises(error, match="hook_counts"):
        initial_grammar(hook_counts)
