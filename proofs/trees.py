"""Ordered trees: their encoding, languages and repair, against every small tree."""

from collections import Counter
from functools import cache
from itertools import product
from typing import Any

from netcat import (
    Language,
    Network,
    PatternKind,
    TreeRepair,
    build_tree_pattern,
    detect_pattern_kind,
    extract_tree,
    repair,
)
from netcat.laws import Choices, law, suppose

from ._cases import Tree, choose_tree
from ._definitions import is_accepted

type FrozenTree = tuple[str, tuple[FrozenTree, ...]]

MAX_SIZE = 4


def freeze_tree(tree: Any) -> FrozenTree:
    """Return ``tree`` with tuples in place of lists."""
    return tree[0], tuple(map(freeze_tree, tree[1]))


def count_vertices(tree: FrozenTree) -> int:
    """Return the size of ``tree``."""
    return 1 + sum(map(count_vertices, tree[1]))


@cache
def list_forests(size: int) -> list[tuple[FrozenTree, ...]]:
    """Return the sequences of trees with ``size`` vertices in all, labelled a or b."""
    return [
        ((label, children), *siblings)
        for child_count in range(size)
        for label, children, siblings in product(
            "ab", list_forests(child_count), list_forests(size - 1 - child_count)
        )
    ] or [()]


@cache
def list_small_trees() -> dict[FrozenTree, Network]:
    """Return every tree of up to ``MAX_SIZE`` vertices, and its pattern."""
    trees = [
        (label, children) for size in range(MAX_SIZE) for children in list_forests(size) for label in "ab"
    ]
    return {tree: build_tree_pattern(tree) for tree in trees}


def find_members(grammar: Network) -> set[FrozenTree]:
    """Return the small trees that brute force parses."""
    labels = set(grammar.labels)
    return {
        tree
        for tree, pattern in list_small_trees().items()
        if labels.issuperset(pattern.labels) and is_accepted(pattern, grammar)
    }


@law("Trees", over=lambda choose: choose_tree(choose, 3), examples=30)
def a_tree_is_encoded_by_first_child_and_next_sibling(tree: Tree) -> None:
    """Following the edges from the root gives the tree, and so does ``extract_tree`` under any names."""
    pattern = build_tree_pattern(tree)
    exits: dict[Any, dict[str, Any]] = {node: {} for node in pattern.nodes}
    for first, second, label in pattern.edges.values():
        role, vertex_label = (label, None) if isinstance(label, str) else label
        exits[pattern.hooks[first]][role] = vertex_label, pattern.hooks[second]

    def read_forest(node: Any, role: str) -> list[Tree]:
        if role not in exits[node]:
            return []
        label, vertex = exits[node][role]
        return [(label, read_forest(vertex, "child")), *read_forest(vertex, "sibling")]

    [root] = [node for node in exits if "root" in exits[node]]
    assert read_forest(root, "root") == [tree] == [extract_tree(pattern.renamed())]
    assert pattern.is_pattern and pattern.edge_count == 2 * count_vertices(freeze_tree(tree))
    assert not tree[1] or detect_pattern_kind([pattern]) == PatternKind.TREE


def choose_tree_grammar(choose: Choices) -> Network:
    """Return a grammar with a node for each role and label, and the edges that a few trees use."""
    nodes: dict[Any, list[Any]] = {}
    edges = {}
    for _ in range(1 + choose.below(3)):
        pattern = build_tree_pattern(choose_tree(choose, 2))
        states = {pattern.hooks[second]: label for _, second, label in pattern.edges.values()}
        for first, _, label in pattern.edges.values():
            source = states.get(pattern.hooks[first], "start")
            exit_hook = source, "last" if label == "last" or label[0] == "sibling" else "leaf"
            edges[exit_hook, label] = exit_hook, (label, "in"), label
    for hook in dict.fromkeys(hook for edge in edges.values() for hook in edge[:2]):
        nodes.setdefault(hook[0], []).append(hook)
    return Network(nodes, edges)


@law("Trees", over=lambda choose: (choose_tree_grammar(choose), choose_tree_grammar(choose)), examples=10)
def a_language_of_trees_has_the_trees_that_parse(grammar: Network, other: Network) -> None:
    """Enumeration, counting, difference and a smallest counterexample agree with brute force."""
    language, members = Language(grammar, "tree"), find_members(grammar)
    difference = members - find_members(other)
    for size in range(1, MAX_SIZE + 1):
        expected = [tree for tree in members if count_vertices(tree) == size]
        assert Counter(freeze_tree(extract_tree(x)) for x in language.enumerate_members(size)) == Counter(
            expected
        )
        assert language.count_members(size) == len(expected)
    trees = list_small_trees()
    assert (language - Language(other, "tree")).check_membership(trees.values()) == [
        tree in difference for tree in trees
    ]
    counterexample = language.find_counterexample(Language(other, "tree"))
    if counterexample is None:
        assert not difference
    else:
        assert is_accepted(counterexample, grammar) and not is_accepted(counterexample, other)
        size = count_vertices(freeze_tree(extract_tree(counterexample)))
        assert all(size <= count_vertices(tree) for tree in difference)


@cache
def compute_distance(left: tuple[FrozenTree, ...], right: tuple[FrozenTree, ...]) -> int:
    """Return the fewest vertices of a forest to relabel, or to delete or insert with their subtrees."""
    if not left or not right:
        return sum(map(count_vertices, left + right))
    (left_label, left_children), (right_label, right_children) = left[0], right[0]
    matching_cost = (left_label != right_label) + compute_distance(left_children, right_children)
    return min(
        matching_cost + compute_distance(left[1:], right[1:]),
        count_vertices(left[0]) + compute_distance(left[1:], right),
        count_vertices(right[0]) + compute_distance(left, right[1:]),
    )


@law("Trees", over=lambda choose: (choose_tree_grammar(choose), choose_tree(choose, 2)), examples=15)
def a_repaired_tree_is_a_nearest_member(grammar: Network, tree: Tree) -> None:
    """The result is accepted, its cost is its distance from the tree, and no small member is nearer."""
    result = repair(build_tree_pattern(tree), grammar)
    assert isinstance(result, TreeRepair) and is_accepted(result.pattern, grammar)
    original = (freeze_tree(tree),)
    assert result.cost == compute_distance(original, (freeze_tree(result.tree),))
    assert all(result.cost <= compute_distance(original, (member,)) for member in find_members(grammar))
    suppose(result.cost)
