"""Text notation for categories, Montague types, words and sentences."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, reduce

from netcat.categorial.categories import (
    BACKWARD,
    BASIC_NAME_PATTERN,
    FORWARD,
    MAX_CATEGORY_DEPTH,
    VARIABLE_NAME_PATTERN,
    Basic,
    Category,
    Functor,
    S,
    Variable,
    build_size_error,
)
from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.core.quoting import quote_token, unquote_token

Sentence = str | Sequence[str]
Words = tuple[str, ...]

_CATEGORY_TOKEN_PATTERN = re.compile(rf"{BASIC_NAME_PATTERN.pattern}|\|[1-9][0-9]{{0,8}}\||\S")
_PLAIN_WORD_PATTERN = re.compile(r"\w(?:[\w'-]*\w)?")


def category(text: str | Category) -> Category:
    """Parse a category. ``A/B/C`` is ``(A/B)/C`` and ``C\\B\\A`` is ``C\\(B\\A)``; a mixture needs brackets.

    Args:
        text: The notation to parse. A `Category` is returned unchanged.

    >>> category("S/IV/CN")
    category('(S/IV)/CN')
    """
    if isinstance(text, Category):
        return text
    if not isinstance(text, str):
        raise BadInput(f"malformed category {format_value(text)}: expected a string such as 'S/NP'")
    return _parse_category(text)


@lru_cache(maxsize=4096)
def _parse_category(text: str) -> Category:
    tokens = _CATEGORY_TOKEN_PATTERN.findall(unicodedata.normalize("NFKC", text))
    try:
        return parse_bracketed(tokens, _parse_atom, _combine_operands, MAX_CATEGORY_DEPTH)
    except BadInput as error:
        raise BadInput(f"malformed category {format_value(text)}: {error}") from None


def parse_bracketed[Value](
    tokens: Iterable[str],
    parse_atom: Callable[[str], Value],
    combine_operands: Callable[[list[Value], list[str]], Value],
    max_depth: int | None = None,
) -> Value:
    """Parse an expression of atoms, slashes and round brackets, without recursion.

    Args:
        tokens: The tokens of the expression.
        parse_atom: Converts a token that is neither a slash nor a bracket.
        combine_operands: Combines the operands and slashes within one pair of brackets.
        max_depth: The limit on nested brackets, or None for no limit.
    """
    levels: list[tuple[list[Value], list[str]]] = [([], [])]
    for token in ("(", *tokens, ")"):
        operands, slashes = levels[-1]
        if len(levels) == 1 and operands:
            raise BadInput("a ')' has no matching '('")
        is_slash = token in (FORWARD, BACKWARD) or (token[0] == "|" and len(token) > 2)
        follows_operand = len(operands) > len(slashes)
        if (is_slash or token == ")") != follows_operand:
            missing = "a slash" if follows_operand else "an operand"
            location = "at the end or before a ')'" if token == ")" else f"before {format_value(token)}"
            raise BadInput(f"{missing} is missing {location}")
        if token == "(":
            levels.append(([], []))
            if max_depth and len(levels) > max_depth + 2:
                raise build_size_error()
        elif token == ")":
            levels.pop()
            outer_operands, _ = levels[-1]
            outer_operands.append(combine_operands(operands, slashes))
        elif is_slash:
            slashes.append(token)
        else:
            operands.append(parse_atom(token))
    if len(levels) > 1:
        raise BadInput("a '(' is never closed")
    outer_operands, _ = levels[0]
    return outer_operands[0]


def _parse_atom(token: str) -> Category:
    if not BASIC_NAME_PATTERN.fullmatch(token):
        raise BadInput(f"{format_value(token)} is not a name, a slash or a round bracket")
    variable_match = VARIABLE_NAME_PATTERN.fullmatch(token)
    return Variable(int(variable_match[1])) if variable_match else Basic(token)


def _combine_operands(operands: list[Category], slashes: list[str]) -> Category:
    if set(slashes) <= {FORWARD}:
        return reduce(Category.__truediv__, operands)
    if set(slashes) == {BACKWARD}:
        return reduce(lambda result, argument: argument.under(result), reversed(operands))
    if len(slashes) > 1:
        raise BadInput("add brackets to show which slash is outermost")
    direction = Variable(int(slashes[0].strip("|")))
    return Functor(operands[0], direction, operands[1])


def parse_montague_type(text: str, variable_numbers: Iterator[int]) -> Category:
    """Parse a Montague type as a category: ``t`` is S, and each ``<a,b>`` has its own direction variable.

    Args:
        text: The type.
        variable_numbers: The source of unused numbers for the direction variables.

    >>> parse_montague_type("<<e,t>,t>", iter(range(1, 9)))
    category('S|1|(S|2|e)')
    """
    error = BadInput(f"malformed type {format_value(text)}: expected e, t, or <a,b> for types a and b")
    if not isinstance(text, str):
        raise error
    stack: list[Category | str] = []
    for token in re.findall(r"\w+|\S", text.lower()):
        if token in ">⟩〉)":
            match stack[-4:]:
                case ["<" | "⟨" | "〈" | "(", Category() as argument, ",", Category() as result]:
                    stack[-4:] = [argument.under(result)]
                case _:
                    raise error
        elif token == "t":
            stack.append(S)
        else:
            stack.append(Basic(token) if token.isalpha() else token)
    if len(stack) != 1 or isinstance(stack[0], str):
        raise error
    return _replace_directions(stack[0], variable_numbers)


def _replace_directions(term: Category, variable_numbers: Iterator[int]) -> Category:
    """Return ``term`` with a new variable in place of each direction."""
    if not isinstance(term, Functor):
        return term
    result = _replace_directions(term.result, variable_numbers)
    direction = Variable(next(variable_numbers))
    argument = _replace_directions(term.argument, variable_numbers)
    return Functor(result, direction, argument)


@contextmanager
def add_word_context(word: str) -> Iterator[None]:
    """Prefix the message of a "malformed ..." error with the word that the category or type belongs to."""
    try:
        yield
    except BadInput as error:
        raise BadInput(f"the word {format_value(word)} has a {error}") from None


def split_sentence(sentence: Sentence) -> Words:
    """Return the words of ``sentence``. A string is split at whitespace."""
    if isinstance(sentence, str):
        return tuple(sentence.split())
    if isinstance(sentence, Iterable):
        words = tuple(sentence)
        if all(isinstance(word, str) for word in words):
            return words
    raise BadInput(f"sentence must be a string or a sequence of strings, got {format_value(sentence)}")


def quote_word(word: str) -> str:
    """Return the token for ``word`` in a file. It is quoted if it could contain syntax."""
    return quote_token(word, force=not _PLAIN_WORD_PATTERN.fullmatch(word))


def unquote_word(token: str) -> str:
    """Return the word that ``token`` denotes. A bare token is normalised to Unicode NFC."""
    word = unquote_token(token)
    return unicodedata.normalize("NFC", word) if word == token else word


def format_sentence(words: Iterable[str]) -> str:
    """Return ``words`` as one line of a file of sentences."""
    return " ".join(map(quote_word, words))
