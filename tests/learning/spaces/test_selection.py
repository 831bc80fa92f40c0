"""The kind of the examples selects the instance space, and the result records it."""

import random

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from netcat import (
    BadInput,
    Network,
    PatternKind,
    accepts,
    from_networkx,
    grid_pattern,
    learn,
    sample,
    strategies,
    string_pattern,
)
from netcat.learning.spaces.grid import GridSpace

HV_STRINGS = [string_pattern("HV" * count) for count in range(1, 9)] * 5


def shuffle_elements(pattern, rng):
    """Return an isomorphic pattern without coordinates, with its nodes, hooks and edges in random order."""
    pattern = pattern.renamed()
    nodes = [(node, rng.sample(hooks, len(hooks))) for node, hooks in pattern.nodes.items()]
    edges = list(pattern.edges.items())
    return Network(dict(rng.sample(nodes, len(nodes))), dict(rng.sample(edges, len(edges))))


def test_strings_over_h_and_v_are_learnt_as_any_other_strings():
    result = learn(HV_STRINGS)
    reference = learn([string_pattern("ab" * count) for count in range(1, 9)] * 5).grammar
    assert result.kind is PatternKind.STRING
    assert result.grammar.ends.tolist() == reference.ends.tolist()


def test_renamed_and_shuffled_staircases_give_the_same_history():
    staircases = sample("staircases", 100)
    expected = learn(staircases)
    rng = random.Random(0)
    assert expected.grammar.node_count == 5
    for copies in [p.renamed() for p in staircases], [shuffle_elements(p, rng) for p in staircases]:
        result = learn(copies)
        assert (result.kind, result.history) == (PatternKind.GRID, expected.history)


@given(strategies.grid_patterns(), st.randoms(use_true_random=False))
def test_isomorphic_drawings_have_one_normal_form(drawing, rng):
    assert GridSpace.normalise_pattern(shuffle_elements(drawing, rng)) == GridSpace.normalise_pattern(drawing)


def test_explicit_kind_overrides_detection():
    assert learn(HV_STRINGS, kind="grid").kind is PatternKind.GRID
    assert learn(HV_STRINGS, kind="graph").kind is PatternKind.GRAPH
    staircases = sample("staircases", 30)
    as_graphs = learn(staircases, kind=PatternKind.GRAPH)
    assert as_graphs.kind is PatternKind.GRAPH
    assert as_graphs.history != learn(staircases).history
    assert all(accepts(staircases, as_graphs.grammar))


def test_empty_drawing_is_a_valid_grid_example():
    examples = [grid_pattern([]), *sample("triangles", 20)]
    assert all(accepts(examples, learn(examples, kind="grid").grammar))


def test_trees_and_graphs_are_detected():
    trees = [from_networkx(nx.balanced_tree(2, depth, nx.DiGraph)) for depth in (1, 2, 3)]
    assert learn(trees).kind is PatternKind.TREE
    assert learn([from_networkx(nx.cycle_graph(4))]).kind is PatternKind.GRAPH


def test_resumed_result_keeps_its_kind_while_the_examples_allow():
    earlier = learn(HV_STRINGS, kind="grid")
    assert learn([string_pattern("HVHV")], start=earlier).kind is PatternKind.GRID
    assert learn([string_pattern("ab")], start=earlier).kind is PatternKind.STRING


@pytest.mark.parametrize(
    ("example", "kind"),
    [
        (string_pattern("ab"), "grid"),
        (Network({"n": []}), "grid"),
        (from_networkx(nx.cycle_graph(4)), "string"),
        (from_networkx(nx.cycle_graph(4)), "tree"),
    ],
)
def test_example_of_another_kind_is_rejected(example, kind):
    with pytest.raises(BadInput, match=f"not a {kind} pattern"):
        learn([example], kind=kind)
