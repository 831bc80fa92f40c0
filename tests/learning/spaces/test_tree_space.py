"""The default learner on ordered trees, against membership tests that know nothing of grammars."""

from copy import deepcopy
from functools import cache
from itertools import filterfalse, islice
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netcat import Language, accepts, build_tree_pattern, extract_tree, grow, learn, repair, scores
from tests.tree_populations import (
    OPERATORS,
    has_no_nested_link,
    has_valid_exits,
    has_yielding_generators,
    is_well_typed,
    iterate_subtrees,
    sample_expression,
    sample_markup,
    sample_module,
    sample_program,
)

POPULATIONS = {
    "exits": (sample_program, has_valid_exits, [["exit", "print", "assign"], ["if", "loop", "procedure"]]),
    "links": (sample_markup, has_no_nested_link, [["link", "bold", "span", "italic"]]),
    "yields": (sample_module, has_yielding_generators, [["yield", "call"], ["function", "generator"]]),
    "types": (
        sample_expression,
        is_well_typed,
        [
            [label for label, (operands, _) in OPERATORS.items() if len(operands) == count]
            for count in range(3)
        ],
    ),
}
TREES = st.recursive(
    st.tuples(st.sampled_from("abc"), st.just([])),
    lambda children: st.tuples(st.sampled_from("abc"), st.lists(children, max_size=4)),
    max_leaves=8,
)


def learn_trees(trees, **options):
    return learn(map(build_tree_pattern, trees), **options)


def check_trees(trees, grammar):
    return accepts(map(build_tree_pattern, trees), grammar)


def build_list(labels, parent="list"):
    return parent, [(label, []) for label in labels]


@cache
def learn_population(name):
    rng = Random(0)
    return learn_trees(POPULATIONS[name][0](rng) for _ in range(500))


def mutate_tree(tree, label_groups, rng):
    """Return a copy of `tree` in which one vertex below the root has another label of its group."""
    tree = deepcopy(tree)
    children = rng.choice([children for _, children in iterate_subtrees(tree) if children])
    index = rng.randrange(len(children))
    label, grandchildren = children[index]
    children[index] = (
        rng.choice(next((group for group in label_groups if label in group), [label])),
        grandchildren,
    )
    return tree


@pytest.mark.parametrize("name", POPULATIONS)
def test_rule_at_any_depth_separates_unseen_trees_from_mutants(name):
    sample_tree, is_valid, label_groups = POPULATIONS[name]
    rng = Random(1)
    unseen = [sample_tree(rng) for _ in range(200)]
    invalid = [mutant for tree in unseen * 3 if not is_valid(mutant := mutate_tree(tree, label_groups, rng))]
    grammar = learn_population(name).grammar
    assert len(invalid) > 30
    assert np.mean(check_trees(unseen, grammar)) >= 0.99
    assert np.mean(check_trees(invalid, grammar)) <= 0.02


def test_hundred_examples_give_most_of_a_type_system():
    rng = Random(0)
    grammar = learn_trees(sample_expression(rng) for _ in range(100)).grammar
    unseen = [sample_expression(rng) for _ in range(200)]
    mutants = [mutate_tree(tree, POPULATIONS["types"][2], rng) for tree in unseen]
    assert np.mean(check_trees(unseen, grammar)) >= 0.95
    assert np.mean(check_trees(list(filterfalse(is_well_typed, mutants)), grammar)) <= 0.2


def test_required_descendant_is_generated_and_repaired_at_any_depth():
    learnt = learn_population("yields")
    assert all(map(has_yielding_generators, map(extract_tree, islice(grow(learnt.multiplicities), 100))))
    trees = [("call", []), ("yield", [])]
    for _ in range(200):
        trees = [("if", [tree, ("call", [])]) for tree in trees]
    trees = [("module", [("generator", [tree])]) for tree in trees]
    assert check_trees(trees, learnt) == [False, True]
    result = repair(build_tree_pattern(trees[0]), learnt)
    assert result.cost == 1 and has_yielding_generators(result.tree)


def test_rule_holds_far_deeper_than_any_example():
    def nest_exit(labels):
        tree = "exit", []
        for label in reversed(labels):
            tree = label, [("print", []), tree]
        return tree

    branches = ["if"] * 300
    paths = [["loop", *branches], branches, ["loop", *branches, "procedure", *branches]]
    trees = [nest_exit(["program", *path]) for path in paths]
    learnt = learn_population("exits")
    assert check_trees(trees, learnt.grammar) == [True, False, False]
    assert check_trees(trees, learnt.history.initial) == [True, True, True]


def test_history_has_a_split_that_keeps_the_language_and_a_pruning_that_narrows_it():
    split_step, prune_step, *_ = learn_population("exits").history
    before, copied, pruned = (
        Language(grammar, "tree") for grammar in (split_step.before, split_step.after, prune_step.after)
    )
    assert (split_step.kind, prune_step.kind) == ("split", "prune")
    assert split_step.evidence > 6 and split_step.dreams > 0
    assert before == copied and pruned < copied
    assert not has_valid_exits(extract_tree(copied.find_counterexample(pruned)))


def test_independent_labels_get_no_split():
    rng = Random(0)

    def sample_tree():
        label = rng.choice("xxxyyzzab")
        return label, [sample_tree() for _ in range(rng.randint(1, 3) * (label in "ab"))]

    learnt = learn_trees(("root", [sample_tree(), sample_tree()]) for _ in range(500))
    assert [step.kind for step in learnt.history] == ["merge"]
    assert learnt.grammar.node_count < learnt.history.initial.node_count
    assert Language(learnt.grammar, "tree") == Language(learnt.history.initial, "tree")


def test_unseen_length_of_a_list_is_accepted():
    learnt = learn_trees(build_list("x" * length) for length in [*range(1, 7), *range(8, 21)] * 10)
    assert check_trees([build_list("x" * length) for length in (7, 100, 0)], learnt) == [True, True, False]


@pytest.mark.parametrize(
    ("examples", "accepted", "rejected"),
    [
        (["xx"], ["xx"], ["x", "xxx"]),
        (["td", "tdtd", "tdtdtd"], ["td" * 9], ["t", "dt", "tdd", "ttd"]),
        (["hbf", "hbbf", "hbbbb", "hb"], ["hbbbbbbf", "hbb"], ["bf", "hf", "hhb", "hbfb", "hbff"]),
        (["axc", "bxd"], ["axc", "bxd"], ["axd", "bxc", "ax"]),
    ],
)
def test_order_and_number_of_children_need_evidence(examples, accepted, rejected):
    trees = list(map(build_list, accepted + rejected))
    verdicts = check_trees(trees, learn_trees(map(build_list, examples * 60)))
    assert verdicts == [True] * len(accepted) + [False] * len(rejected)
    assert all(check_trees(trees, learn_trees(map(build_list, examples))))


def test_rare_parent_accepts_the_children_of_similar_parents():
    rng = Random(0)
    examples = [("root", [build_list(rng.choices("xyz", k=rng.randint(1, 4)))]) for _ in range(100)]
    learnt = learn_trees([*examples, ("root", [build_list("x", "set")])])
    trees = [("root", [build_list(labels, "set")]) for labels in ("zy", ["list"])]
    assert check_trees(trees, learnt) == [True, False]


@settings(max_examples=25)
@given(st.lists(st.tuples(TREES, st.sampled_from([1, 1, 15, 40])), min_size=1, max_size=8))
def test_examples_are_accepted_in_any_order(repeated_trees):
    trees = [tree for tree, count in repeated_trees for _ in range(count)]
    grammar = learn_trees(trees).grammar
    assert all(check_trees([tree for tree, _ in repeated_trees], grammar))
    assert learn_trees(reversed(trees)).grammar == grammar


def test_generated_trees_obey_the_rule():
    learnt = learn_population("exits")
    trees = list(map(extract_tree, islice(grow(learnt.multiplicities), 200)))
    assert all(map(has_valid_exits, trees))
    assert any(label == "exit" for tree in trees for label, _ in iterate_subtrees(tree))


def test_every_member_has_a_finite_score():
    learnt = learn_trees([build_list("ab"), ("list", [build_list("c")])])
    language = Language(learnt.grammar, "tree")
    members = [member for size in range(1, 5) for member in language.enumerate_members(size)]
    values = scores(members, learnt.multiplicities)
    assert len(members) > 20 and np.isfinite(values).all() and np.exp(values).sum() <= 1


def test_learning_resumes_and_refines_a_given_grammar():
    rng = Random(2)
    trees = [sample_program(rng) for _ in range(300)]
    invalid = [("program", [("if", [("exit", [])])])]
    first = learn_trees(trees[:10])
    assert check_trees(invalid, learn_trees(trees, start=first)) == [False]
    initial = learn_population("exits").history.initial
    assert check_trees(invalid, learn_trees(trees, start=initial)) == [False]
