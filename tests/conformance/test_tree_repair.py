"""Repairs and explanations of ordered trees, against exhaustive search."""

from functools import cache
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netcat import (
    BadInput,
    Language,
    Network,
    accepts,
    build_tree_pattern,
    explain,
    extract_tree,
    learn,
    repair,
)
from tests.tree_populations import iterate_subtrees, sample_program

TREES = st.recursive(
    st.tuples(st.sampled_from("abc"), st.just(())),
    lambda children: st.tuples(st.sampled_from("abc"), st.lists(children, max_size=3).map(tuple)),
    max_leaves=5,
)


def freeze_tree(tree):
    return tree[0], tuple(map(freeze_tree, tree[1]))


def count_vertices(forest):
    return sum(1 for tree in forest for _ in iterate_subtrees(tree))


@cache
def measure_forest_distance(left, right):
    """Return the top-down edit distance, by its definition."""
    if not left or not right:
        return count_vertices(left + right)
    return min(
        measure_tree_distance(left[0], right[0]) + measure_forest_distance(left[1:], right[1:]),
        count_vertices(left[:1]) + measure_forest_distance(left[1:], right),
        count_vertices(right[:1]) + measure_forest_distance(left, right[1:]),
    )


def measure_tree_distance(left, right):
    return (left[0] != right[0]) + measure_forest_distance(left[1], right[1])


@cache
def learn_programs():
    rng = Random(0)
    return learn(build_tree_pattern(sample_program(rng)) for _ in range(400)).grammar


@settings(max_examples=80)
@given(st.lists(TREES, min_size=1, max_size=3), TREES)
def test_repair_reaches_the_nearest_member_of_a_finite_language(members, tree):
    language = Language(build_tree_pattern(members[0]), "tree")
    for member in members[1:]:
        language |= Language(build_tree_pattern(member), "tree")
    pattern = build_tree_pattern(tree)
    result = repair(pattern, language.grammar)
    assert freeze_tree(result.tree) in members
    assert result.cost == measure_tree_distance(tree, freeze_tree(result.tree))
    assert result.cost == min(measure_tree_distance(tree, member) for member in members)
    assert (explain(pattern, language.grammar) is None) == (tree in members)


def test_no_member_of_a_recursive_language_is_nearer():
    grammar = learn_programs()
    language = Language(grammar, "tree")
    members = [
        freeze_tree(extract_tree(member)) for size in range(6) for member in language.enumerate_members(size)
    ]
    rng = Random(0)
    for _ in range(30):
        vertices = [(rng.choice(["program", "if", "loop", "exit", "print"]), []) for _ in range(4)]
        for index in range(1, 4):
            rng.choice(vertices[:index])[1].append(vertices[index])
        tree = freeze_tree(vertices[0])
        result = repair(build_tree_pattern(tree), grammar)
        assert result.pattern in language
        assert result.cost == measure_tree_distance(tree, freeze_tree(result.tree))
        assert result.cost <= min(measure_tree_distance(tree, member) for member in members)


def test_deep_and_wide_tree_with_many_faults_is_repaired():
    tree = "if", [("exit", []), ("print", [])] * 30
    for _ in range(3000):
        tree = "if", [tree, ("assign", [])]
    pattern = build_tree_pattern(("program", [tree]))
    result = repair(pattern, learn_programs())
    assert [(edit.found, edit.expected) for edit in result.edits] == [("if", "loop")]
    assert accepts([pattern, result.pattern], learn_programs()) == [False, True]


def test_grammar_without_trees_is_refused():
    with pytest.raises(BadInput, match="must accept an ordered tree"):
        repair(build_tree_pattern(("a", [])), Network())


@pytest.mark.parametrize(
    ("children", "path", "text"),
    [
        (
            [("if", [("print", [])]), ("if", [("exit", [])])],
            "/program/if[2]/exit",
            "'if' may contain only in another context",
        ),
        (
            [("print", []), ("loop", [])],
            "/program/loop",
            "found no child; here the grammar requires 'assign', 'exit'",
        ),
        (
            [("print", [("print", [])])],
            "/program/print/print",
            "found 'print'; here the grammar allows nothing",
        ),
        (
            [("print", []), ("goto", [])],
            "/program/goto",
            "found 'goto' after 'print'; here the grammar allows 'assign'",
        ),
    ],
)
def test_rejection_has_the_path_and_what_is_allowed(children, path, text):
    rejection = explain(build_tree_pattern(("program", children)), learn_programs())
    assert rejection.path == path
    assert rejection.message.startswith(f"at {path}: ") and text in rejection.message
