import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netcat import Network, coproduct, isomorphism, string_pattern
from netcat.core.errors import BadInput
from netcat.patterns.trees import are_rooted_trees, build_tree_pattern, extract_tree
from tests.algebra.cases import shuffle_network

LABELS = st.sampled_from(["a", "leaf", "root", 0, None, ("child", "a")])
TREES = st.recursive(
    st.tuples(LABELS, st.just([])), lambda trees: st.tuples(LABELS, st.lists(trees, max_size=3)), max_leaves=8
)
LEAF = build_tree_pattern(("a", []))


@settings(max_examples=50)
@given(TREES, st.randoms(use_true_random=True))
def test_tree_round_trips_whatever_the_order_of_elements(tree, rng):
    pattern = build_tree_pattern(tree)
    assert are_rooted_trees([pattern])
    assert extract_tree(shuffle_network(rng, pattern)) == tree


def test_order_of_children_is_encoded():
    left = build_tree_pattern(("f", [("x", []), ("y", [])]))
    right = build_tree_pattern(("f", [("y", []), ("x", [])]))
    assert isomorphism(left, right) is None


def test_depth_is_unlimited_and_subtrees_may_be_shared():
    tree = ("x", ())
    for _ in range(5000):
        tree = ("f", (tree,))
    pattern = build_tree_pattern(("pair", [tree, tree]))
    assert pattern.edge_count == 2 * 10_003
    assert build_tree_pattern(extract_tree(pattern)) == pattern


@pytest.mark.parametrize("tree", ["ab", ("a",), ("a", "bc"), ("a", ["b"]), ("a", None), ([], [])])
def test_malformed_tree_raises(tree):
    with pytest.raises(BadInput, match="of tree must be"):
        build_tree_pattern(tree)


def test_tree_that_contains_itself_raises():
    children = []
    children.append(("a", children))
    with pytest.raises(BadInput, match="contains itself"):
        build_tree_pattern(children[0])


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        (string_pattern("ab"), "the label 'a'"),
        (string_pattern(""), "0 root edges"),
        (coproduct(LEAF, LEAF).apex, "2 root edges"),
        (coproduct(LEAF, string_pattern("")).apex, "not connected"),
        (string_pattern([("root", "a"), "last"]), "no child edge"),
        (string_pattern([("root", "a"), ("child", "a"), "leaf"]), "has 2 hooks"),
        (Network({"n": [0]}, {"e": (0, 0, "leaf")}), "folded"),
    ],
)
def test_extract_tree_names_the_cause(pattern, cause):
    with pytest.raises(BadInput, match=cause):
        extract_tree(pattern)
