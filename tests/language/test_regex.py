"""Regular expressions, against the `re` module."""

import re
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from netcat import BadInput, NotationError, TooLarge, compile_regex

ALPHABET = "ab1."
WORDS = ["".join(symbols) for length in range(5) for symbols in product(ALPHABET, repeat=length)]
ATOMS = st.sampled_from(
    ["a", "b", "1", "", ".", r"\.", r"\d", r"\W", r"\x61", "[a-b]", "[^a]", "[.1]", r"[\w]"]
)
QUANTIFIERS = st.sampled_from(["*", "+", "?", "*?", "{2}", "{0}", "{1,2}", "{2,}", "{,2}"])
EXPRESSIONS = st.recursive(
    ATOMS,
    lambda parts: st.one_of(
        st.builds("{}{}".format, parts, parts),
        st.builds("{}|{}".format, parts, parts),
        st.builds("({}){}".format, parts, QUANTIFIERS),
        st.builds("(?:{})".format, parts),
    ),
    max_leaves=5,
)


@given(EXPRESSIONS)
def test_membership_agrees_with_re(expression):
    expected = [re.fullmatch(expression, word) is not None for word in WORDS]
    assert list(compile_regex(expression, ALPHABET).check_membership(WORDS)) == expected


@pytest.mark.parametrize(
    ("expression", "size", "expected"),
    [
        (r"^\d{3}$", 3, 1000),
        ("[α-γ]_", 2, 3),
        ("a b", 3, 1),
        ("a{x}", 4, 1),
        (r"[]\-]", 1, 2),
        ("(?P<n>a)|b", 1, 2),
    ],
)
def test_member_count_without_an_alphabet(expression, size, expected):
    assert compile_regex(expression).count_members(size) == expected


def test_tokens_are_symbols_of_several_characters():
    alphabet = ["log-in", "read", "my file", "close"]
    language = compile_regex('log-in [^log-in close]{1,2} ("my file" | close)', alphabet, tokens=True)
    traces = [
        ["log-in", "read", "close"],
        ["log-in", "my file", "read", "my file"],
        ["log-in", "close", "close"],
    ]
    assert list(language.check_membership(traces)) == [True, True, False]


@pytest.mark.parametrize(
    ("expression", "column"),
    [
        ("a(b", 4),
        ("ab)", 3),
        ("*a", 1),
        ("a**", 3),
        (r"(a)\1", 4),
        ("(?=a)", 2),
        ("a[b", 2),
        ("a{3,2}", 2),
        ("a[b-a]", 3),
    ],
)
def test_a_syntax_error_gives_its_column(expression, column):
    with pytest.raises(NotationError) as raised:
        compile_regex(expression)
    assert raised.value.column == column


def test_the_alphabet_is_required_and_checked():
    for expression in "a.", "[^a]", r"\D":
        with pytest.raises(BadInput, match="alphabet is required"):
            compile_regex(expression)
    with pytest.raises(BadInput, match="lacks 'c'"):
        compile_regex("abc", "ab")


@pytest.mark.parametrize("expression", ["(a{1000}){1000}", "(){999999999}", "(b|a" * 200 + ")*" * 200])
def test_an_expression_past_a_limit_is_refused(expression):
    with pytest.raises(TooLarge):
        compile_regex(expression)
