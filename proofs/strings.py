"""Languages of strings, regular expressions and alignments, against Python's ``re`` on every short string."""

import operator
import re
from collections import Counter
from functools import cache

from sympy import Poly, Symbol, fraction

from netcat import (
    Alignment,
    Language,
    Network,
    OutOfBudget,
    check_conformance,
    compile_regex,
    find_broken_rules,
    repair,
    sample_patterns,
    string_pattern,
    string_symbols,
)
from netcat.laws import Choices, call_or_none, is_close, law, suppose, take_first

from ._cases import list_words

MAX_LENGTH = 6
WORDS = list(map("".join, list_words(MAX_LENGTH)))
ATOMS = "a", "b", ".", "[^a]", "[a-b]", "()"
REPETITIONS = "*", "+", "?", "{2}", "{0,2}", "{2,}"


def choose_expression(choose: Choices, depth: int = 3) -> str:
    """Return a regular expression over a and b."""
    match choose.below(6) if depth else 0:
        case 0:
            return choose.one_of(ATOMS)
        case 1 | 2 | 3:
            return choose_expression(choose, depth - 1) + choose_expression(choose, depth - 1)
        case 4:
            return f"({choose_expression(choose, depth - 1)}|{choose_expression(choose, depth - 1)})"
    return f"({choose_expression(choose, min(depth - 1, 1))}){choose.one_of(REPETITIONS)}"


def find_members(expression: str) -> set[str]:
    """Return the strings of ``WORDS`` that ``re`` matches in full."""
    return set(filter(re.compile(expression).fullmatch, WORDS))


def spell_pattern(pattern: Network | None) -> str:
    """Return the string that ``pattern`` spells."""
    assert pattern is not None
    return "".join(string_symbols(pattern))


def assert_has_members(language: Language, expected: set[str]) -> None:
    """Assert that of ``WORDS``, ``language`` contains exactly ``expected``."""
    assert language.check_membership(WORDS) == [word in expected for word in WORDS]


@law("Regular expressions", over=choose_expression, examples=30)
def an_expression_has_the_strings_that_re_matches(expression: str) -> None:
    """Membership, enumeration, counts, samples and the smallest member all agree with ``re``."""
    language, members = compile_regex(expression, "ab"), find_members(expression)
    suppose(members)
    assert_has_members(language, members)
    counts = Counter(map(len, members))
    assert [language.count_members(size) for size in range(MAX_LENGTH + 1)] == [
        counts[n] for n in range(MAX_LENGTH + 1)
    ]
    size = max(counts, key=lambda length: (length <= 4, length))
    assert sorted(map(spell_pattern, language.enumerate_members(size))) == sorted(
        x for x in members if len(x) == size
    )
    assert all(len(x) == size and x in members for x in map(spell_pattern, language.sample_members(size, 3)))
    smallest = spell_pattern(language.find_smallest_member())
    assert smallest in members and len(smallest) == min(counts)
    assert all(
        re.fullmatch(expression, spell_pattern(x)) for x in take_first(sample_patterns(language.grammar), 2)
    )


@law("Regular expressions", over=["a", "(ab|b)*", "a*b*a*", "(a|ba)*b?", "(aa)+|.{3}", "a{0,3}b?"])
def the_generating_function_has_the_counts(expression: str) -> None:
    """Its denominator times the series of counts is its numerator, and is constant iff the set is finite."""
    language, z = compile_regex(expression, "ab"), Symbol("z")
    function = language.compute_generating_function()
    numerator, denominator = fraction(function.subs(dict.fromkeys(function.free_symbols, z)).cancel())
    series = sum(z ** len(word) for word in find_members(expression))
    assert all(
        power > MAX_LENGTH or not value
        for (power,), value in Poly(denominator * series - numerator, z).terms()
    )
    assert language.is_finite() == (denominator.is_number) == (not re.search("[*+]", expression))


@law(
    "Regular expressions",
    over=lambda choose: (choose_expression(choose, 2), choose_expression(choose, 2)),
    examples=15,
)
def operations_on_strings_are_those_on_sets(left_text: str, right_text: str) -> None:
    """So are concatenation, closure, reversal and complement. A counterexample is a shortest one."""
    left, right = compile_regex(left_text, "ab"), compile_regex(right_text, "ab")
    left_words, right_words = find_members(left_text), find_members(right_text)
    assert_has_members(left & right, left_words & right_words)
    assert_has_members(left | right, left_words | right_words)
    assert_has_members(left - right, left_words - right_words)
    assert_has_members(left ^ right, left_words ^ right_words)
    assert_has_members(left + right, {x + y for x in left_words for y in right_words})
    closure = {""}
    for word in WORDS:  # Shorter strings come first.
        if any(word[:index] in closure and word[index:] in left_words for index in range(len(word))):
            closure.add(word)
    assert_has_members(left.build_closure(), closure)
    assert_has_members(left.build_reversal(), {word[::-1] for word in left_words})
    assert_has_members(left.build_complement("ab"), set(WORDS) - left_words)
    counterexample = left.find_counterexample(right)
    assert (left <= right) == (counterexample is None)
    if counterexample is None:
        assert left_words <= right_words
    else:
        word = spell_pattern(counterexample)
        assert re.fullmatch(left_text, word) and not re.fullmatch(right_text, word)
        assert all(len(word) <= len(other) for other in left_words - right_words)


@law("Budgets", over=lambda choose: (choose_expression(choose), choose_expression(choose)), examples=10)
def a_spent_budget_raises_and_never_answers(left_text: str, right_text: str) -> None:
    """Under any budget an inclusion has its true verdict or none. More steps never lose the verdict."""
    left, right = compile_regex(left_text, "ab"), compile_regex(right_text, "ab")
    verdicts = [
        call_or_none(
            OutOfBudget,
            operator.le,
            *(Language(x.grammar, "string", budget=8**power) for x in (left, right)),
        )
        for power in range(8)
    ]
    open_count = verdicts.count(None)
    assert verdicts[open_count:] == [left <= right] * (len(verdicts) - open_count) != []
    suppose(open_count)


@cache
def compute_edit_distance(left: str, right: str) -> int:
    """Return the fewest insertions, deletions and substitutions that turn ``left`` into ``right``."""
    if not left or not right:
        return len(left + right)
    return min(
        compute_edit_distance(left[1:], right[1:]) + (left[0] != right[0]),
        compute_edit_distance(left[1:], right) + 1,
        compute_edit_distance(left, right[1:]) + 1,
    )


def generate_log(choose: Choices) -> tuple[str, list[str]]:
    """Return a regular expression, and strings of up to three symbols, some of which it does not know."""
    return choose_expression(choose), [
        "".join(choose.one_of("abc") for _ in range(choose.below(4))) for _ in range(3)
    ]


@law("Alignment", over=generate_log, examples=25)
def an_alignment_has_the_fewest_edits(expression: str, words: list[str]) -> None:
    """Its edits give a member, and no member is nearer. The summary of a log adds up its alignments."""
    members = find_members(expression)
    suppose(members and min(map(len, members)) <= 3)  # Then a nearest member has at most MAX_LENGTH symbols.
    grammar = compile_regex(expression, "ab").grammar
    distances = [min(compute_edit_distance(word, member) for member in members) for word in words]
    for word, distance in zip(words, distances):
        alignment = repair(string_pattern(word), grammar)
        assert isinstance(alignment, Alignment) and len(alignment.edits) == distance
        symbols = list(word)
        for edit in reversed(alignment.edits):
            removed = slice(edit.position, edit.position + (edit.action != "insert"))
            symbols[removed] = [] if edit.action == "delete" else [edit.expected]
        assert "".join(symbols) == spell_pattern(alignment.pattern) and "".join(symbols) in members
    summary = check_conformance(map(string_pattern, words), grammar)
    assert (summary.case_count, summary.accepted_count, summary.edit_count) == (
        len(words),
        distances.count(0),
        sum(distances),
    )
    max_edit_count = sum(max(len(word), min(map(len, members))) for word in words)
    assert is_close((1 - summary.fitness) * max_edit_count, sum(distances))
    suppose(any(distances))


@law("Alignment", over=generate_log, examples=20)
def a_rule_is_broken_iff_its_factor_rejects(expression: str, words: list[str]) -> None:
    """A factor sees only the subsequence of its own symbols."""
    factor = compile_regex(expression, "ab").grammar
    symbols = {label for label in factor.labels if label in ("a", "b")}
    suppose(symbols)
    for word in words:
        is_accepted = re.fullmatch(expression, "".join(symbol for symbol in word if symbol in symbols))
        assert len(find_broken_rules(string_pattern(word), [factor])) == (0 if is_accepted else 1)
