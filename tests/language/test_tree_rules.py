"""The printed rules of a tree grammar, read back by an independent interpreter."""

import re
from random import Random

import pytest

from netcat import BadInput, Language, build_tree_pattern, format_tree_rules, learn, string_pattern
from tests.tree_populations import sample_program


def build_list(word):
    return "list", [(label, []) for label in word]


def compile_rule(rules, name):
    """Return the rule for `name` as a Python regular expression, with shared ends expanded."""
    return re.sub(r"&\d+", lambda match: f"({compile_rule(rules, match[0])})", rules[name]).replace(" ", "")


@pytest.mark.parametrize("seed", range(25))
def test_rule_matches_exactly_the_accepted_children(seed):
    rng = Random(seed)
    words = ["".join(rng.choices("abc", k=rng.randint(0, 4))) for _ in range(rng.randint(1, 3))]
    words.append("".join(sorted(rng.choices("abc", k=3))))
    learnt = learn(build_tree_pattern(build_list(word)) for word in words * rng.choice([1, 12, 40]))
    rules = dict(line.split(" -> ") for line in format_tree_rules(learnt).split("\n"))
    probes = words + ["".join(rng.choices("abc", k=rng.randint(0, 5))) for _ in range(150)]
    expected = Language(learnt.grammar, "tree").check_membership(map(build_list, probes))
    regex = re.compile(compile_rule(rules, "list"))
    assert [bool(regex.fullmatch(probe)) for probe in probes] == list(expected)


def test_context_dependent_label_has_numbered_rules():
    rng = Random(0)
    learnt = learn(build_tree_pattern(sample_program(rng)) for _ in range(400))
    assert format_tree_rules(learnt).split("\n") == [
        "$root -> program",
        "program -> (assign | if | loop | print | procedure)+",
        "if -> (assign | if | loop | print | procedure)+",
        "loop -> (assign | exit | if#2 | loop | print | procedure)+",
        "procedure -> (assign | if | loop | print | procedure)+",
        "if#2 -> (assign | exit | if#2 | loop | print | procedure)+",
    ]


def test_long_choice_is_named():
    learnt = learn(build_tree_pattern(build_list(word)) for word in ["abcdefgh", "a"])
    assert format_tree_rules(learnt).split("\n")[1:] == ["list -> $1*", "$1 -> a | b | c | d | e | f | g | h"]


def test_grammar_of_strings_is_refused():
    with pytest.raises(BadInput, match="labels of build_tree_pattern"):
        format_tree_rules(string_pattern("ab"))
