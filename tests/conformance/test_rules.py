import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from netcat import (
    check_conformance,
    compile_regex,
    explain,
    find_broken_rules,
    learn,
    parse,
    picture,
    save,
    string_pattern,
)
from tests.cli.helpers import run_command, write_text_file


@pytest.mark.parametrize(
    ("regex", "word", "position", "message"),
    [
        ("(c|r)+x", "zx", 1, "'x' needs an earlier 'c' or 'r'"),
        ("(ab)*", "azbb", 3, "'b' needs another 'a' before it"),
        ("a*b*", "aba", 2, "'a' cannot come after 'b'"),
        ("a?", "aza", 2, "'a' occurs at most once"),
        ("aaa", "aaaa", 3, "'a' occurs at most 3 times"),
        ("ab|ba|abba", "bab", 2, "'b' cannot come after 'b', 'a'"),
        ("(a|b|c|d)x", "x", 0, "'x' comes too early"),
        ("s(a|b|c|d)x", "sx", 1, "'x' cannot be next after 's'"),
        ("s(a|b|c|d)", "s", 1, "the string cannot end after 's'"),
        ("a|b", "z", 1, "'a' or 'b' must occur"),
        ("(ab)*", "abaz", 4, "'a' needs a later 'b'"),
        ("aaa", "aa", 2, "'a' must follow 'a', 'a'"),
    ],
)
def test_rule_is_worded_from_the_factor(regex, word, position, message):
    assert find_broken_rules(string_pattern(word), [compile_regex(regex).grammar]) == [(position, message, 0)]


FACTORS = [compile_regex(regex).grammar for regex in ("(ab)*", "c?", "b*c|cb")]


@given(st.text("abcz", max_size=6))
def test_rule_is_broken_exactly_if_its_factor_rejects_the_projection(word):
    projections = [string_pattern(symbol for symbol in word if symbol in factor.labels) for factor in FACTORS]
    expected = {index for index, factor in enumerate(FACTORS) if parse(projections[index], factor) is None}
    assert {rule.factor for rule in find_broken_rules(string_pattern(word), FACTORS)} == expected


def test_learnt_rules_reach_rejections_summaries_and_pictures(tmp_path):
    rng = random.Random(0)
    orders = (rng.sample("abc" * 2, 6) for _ in range(300))
    learnt = learn(
        string_pattern(f"{chain}{order[:index].count(chain)}" for index, chain in enumerate(order))
        for order in orders
    )
    line, rule = "a1 a0 b0 b1 c0 c1", "'a1' needs an earlier 'a0'"
    suspect = string_pattern(line.split())
    assert explain(suspect, learnt).message.endswith(f"; broken rule: {rule}")
    assert (rule, 2) in check_conformance([suspect] * 2, learnt).broken_rules
    save(learnt, tmp_path / "g.json")
    paths = tmp_path / "g.json", write_text_file(tmp_path / "a.traces", line)
    for options in [], ["--json"], ["--summary"]:
        assert rule in run_command("parse", *paths, *options).out
    assert picture(learnt).svg().count("Factor ") == len(learnt.factors) > 0
    assert run_command("draw", paths[0]).out.count("Factor ") == len(learnt.factors)
