import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from netcat import (
    Automaton,
    Network,
    from_automaton,
    from_networkx,
    grid_pattern,
    initial_grammar,
    sample,
    strategies,
    string_pattern,
)
from netcat.core.errors import BadInput
from netcat.patterns.kinds import PatternKind, detect_grammar_kind, detect_pattern_kind
from netcat.patterns.populations import POPULATIONS
from netcat.patterns.strings import is_string
from tests.algebra.cases import shuffle_network
from tests.grid.oracles import STAIRCASES


def build_directed_graph(edges):
    return from_networkx(nx.DiGraph(edges))


@pytest.mark.parametrize("name", POPULATIONS)
def test_renamed_drawings_are_grid_patterns(name):
    drawings = sample(name, 5)
    assert detect_pattern_kind(drawings) is PatternKind.GRID
    assert detect_pattern_kind(drawing.renamed() for drawing in drawings) is PatternKind.GRID


def test_strings_over_h_and_v_are_strings():
    assert detect_pattern_kind(string_pattern("HV" * count) for count in range(1, 5)) is PatternKind.STRING


def test_coordinate_names_decide_only_for_paths_that_go_right_or_up():
    paths = [grid_pattern([(0, 0, "H"), (1, 0, "V")]), grid_pattern([(3, 3, "V")])]
    assert detect_pattern_kind(paths) is PatternKind.GRID
    assert detect_pattern_kind(path.renamed() for path in paths) is PatternKind.STRING


def test_path_among_other_drawings_is_a_drawing():
    path = grid_pattern([(0, 0, "H"), (1, 0, "V")])
    assert detect_pattern_kind([path.renamed(), *sample("triangles", 1)]) is PatternKind.GRID


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        ([string_pattern(""), string_pattern("ab")], PatternKind.STRING),
        ([string_pattern("ab"), build_directed_graph([(0, 1), (0, 2)])], PatternKind.TREE),
        ([build_directed_graph([(1, 0), (2, 0)])], PatternKind.GRAPH),
        ([build_directed_graph([(0, 1), (2, 3), (3, 2)])], PatternKind.GRAPH),
        ([from_networkx(nx.path_graph(3))], PatternKind.GRAPH),
        ([*sample("triangles", 1), string_pattern("ab")], PatternKind.GRAPH),
        ([Network({"n": ["in", "out"]}, {"e": ("out", "in", "H")})], PatternKind.GRAPH),
        ([Network()], PatternKind.GRAPH),
        ([], PatternKind.GRAPH),
    ],
)
def test_pattern_kind_is_the_most_specific_common_kind(patterns, expected):
    assert detect_pattern_kind(patterns) is expected


@given(strategies.patterns(labels="HV") | strategies.grid_patterns(), st.randoms(use_true_random=False))
def test_pattern_kind_is_invariant_under_isomorphism(pattern, rng):
    copy = shuffle_network(rng, pattern).renamed()
    reference = pattern.renamed() if is_string(pattern) else pattern
    assert detect_pattern_kind([copy]) is detect_pattern_kind([reference])


@given(strategies.patterns())
def test_strings_and_trees_agree_with_networkx(pattern):
    graph = nx.MultiDiGraph()
    graph.add_nodes_from(pattern.nodes)
    graph.add_edges_from(
        (pattern.hooks[first], pattern.hooks[second]) for first, second, _ in pattern.edges.values()
    )
    if not graph or not nx.is_arborescence(graph):
        expected = PatternKind.GRAPH
    elif max(degree for _, degree in graph.out_degree) > 1:
        expected = PatternKind.TREE
    else:
        expected = PatternKind.STRING
    assert detect_pattern_kind([pattern]) is expected


@pytest.mark.parametrize(
    ("grammar", "expected"),
    [
        (STAIRCASES, PatternKind.GRID),
        (initial_grammar([1, 2]), PatternKind.GRID),
        (from_automaton(Automaton([(0, "H", 1), (1, "V", 0)], [0], [0])), PatternKind.STRING),
        (build_directed_graph([(0, 1), (0, 2)]), PatternKind.TREE),
        (initial_grammar([2], "ab"), PatternKind.GRAPH),
        (Network(), PatternKind.GRAPH),
    ],
)
def test_grammar_kind_is_detected(grammar, expected):
    assert detect_grammar_kind(grammar) is expected
    assert detect_grammar_kind(grammar.renamed()) is expected


def test_detection_rejects_a_value_that_is_not_a_network():
    with pytest.raises(BadInput, match="string_pattern"):
        detect_pattern_kind(["ab"])
