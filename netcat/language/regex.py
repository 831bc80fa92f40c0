"""Regular expressions, compiled to string languages by Glushkov's construction."""

import re
import string
from collections.abc import Iterable
from functools import cache, reduce
from typing import Any

import attrs
import lark

from netcat.core.errors import BadInput, NotationError, TooLarge
from netcat.core.messages import format_value
from netcat.core.names import Name
from netcat.core.quoting import QUOTED_TOKEN, unquote_token
from netcat.language.language import Language
from netcat.patterns.automata import Automaton, from_automaton

MAX_POSITION_COUNT = 100_000  # symbols and classes, once repetitions are expanded
MAX_TRANSITION_COUNT = 2_000_000
MAX_NESTING_DEPTH = 100

_OPERATOR_RULES = r"""
?alternatives: sequence ("|" sequence)*
sequence: factor*
?factor: atom | atom QUANTIFIER -> repetition
?atom: _GROUP_START alternatives ")" | "." -> wildcard | symbols
QUANTIFIER.2: /([*+?]|\{(\d{1,9}(,\d{0,9})?|,\d{1,9})\})\??/
_GROUP_START: /\((\?:|\?P?<[A-Za-z_]\w*>)?/
"""
_CHARACTER_GRAMMAR = (
    _OPERATOR_RULES
    + r"""
?start: _START_ANCHOR? alternatives _END_ANCHOR?
symbols: CHARACTER | CLASS
CHARACTER: /\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|[dDwWsSfnrtv]|[^A-Za-z0-9])|[^\\|()\[*+?.^$]/
CLASS: /\[\^?+\]?+(\\.|[^\]\\])*\]/s
_START_ANCHOR: "^"
_END_ANCHOR: "$"
"""
)
_TOKEN_GRAMMAR = (
    _OPERATOR_RULES
    + rf"""
?start: alternatives
symbols: TOKEN | CLASS_START TOKEN+ "]"
TOKEN: /{QUOTED_TOKEN}|[^\s|()\[\]{{}}*+?.^$"]+/
CLASS_START: /\[\^?/
%ignore /\s+/
"""
)


@cache
def _build_parser(tokens: bool) -> lark.Lark:
    return lark.Lark(_TOKEN_GRAMMAR if tokens else _CHARACTER_GRAMMAR, parser="lalr")


@attrs.frozen
class _Fragment:
    """A subexpression's possible first and last positions, and whether it matches the empty string."""

    first: frozenset[int] = frozenset()
    last: frozenset[int] = frozenset()
    is_nullable: bool = True


class _GlushkovBuilder:
    """Builds an automaton with a state for each symbol of the expression, and the initial state 0."""

    def __init__(self, alphabet: frozenset[Name] | None, tokens: bool) -> None:
        self.alphabet = alphabet
        self.tokens = tokens
        self.symbols_by_position: list[frozenset[Name]] = [frozenset()]
        self.transitions: set[tuple[int, Name, int]] = set()
        self.visit_count = 0

    def build_automaton(self, tree: lark.Tree) -> Automaton:
        fragment = self.build_fragment(tree, depth=0)
        self.connect_positions([0], fragment.first)
        final = fragment.last | {0} if fragment.is_nullable else fragment.last
        return Automaton(self.transitions, [0], list(final), empty_is_symbol=True)

    def build_fragment(self, tree: Any, depth: int) -> _Fragment:
        """Add new positions for ``tree``, which lies within ``depth`` operators."""
        self.visit_count += 1
        if depth > 3 * MAX_NESTING_DEPTH:  # A group adds up to three levels to the tree.
            raise TooLarge(f"expression may nest groups at most {MAX_NESTING_DEPTH} deep")
        if self.visit_count > 10 * MAX_POSITION_COUNT or len(self.symbols_by_position) > MAX_POSITION_COUNT:
            raise TooLarge(
                f"expression may have at most {MAX_POSITION_COUNT:,} symbols, counting repetitions"
            )
        if tree.data == "repetition":
            return self.build_repetition(*tree.children, depth=depth + 1)
        if tree.data in ("symbols", "wildcard"):
            position = frozenset([len(self.symbols_by_position)])
            self.symbols_by_position.append(self.resolve_symbols(tree.children))
            return _Fragment(position, position, False)
        parts = [self.build_fragment(child, depth + 1) for child in tree.children]
        if tree.data == "sequence":
            return reduce(self.concatenate_fragments, parts, _Fragment())
        first = frozenset[int]().union(*(part.first for part in parts))
        last = frozenset[int]().union(*(part.last for part in parts))
        return _Fragment(first, last, any(part.is_nullable for part in parts))

    def build_repetition(self, operand: lark.Tree, quantifier: lark.Token, *, depth: int) -> _Fragment:
        min_count, max_count = _parse_quantifier(quantifier)
        copy_count = max(min_count, 1) if max_count is None else max_count
        if copy_count > MAX_POSITION_COUNT:
            raise TooLarge(f"a repetition count may be at most {MAX_POSITION_COUNT:,}, got {quantifier}")
        copies = [self.build_fragment(operand, depth) for _ in range(copy_count)]
        if max_count is None:
            self.connect_positions(copies[-1].last, copies[-1].first)
        # Nesting the optional copies, as in (x(x)?)?, keeps the number of transitions linear.
        suffix = _Fragment()
        for index in reversed(range(copy_count)):
            suffix = self.concatenate_fragments(copies[index], suffix)
            if index >= min_count:
                suffix = attrs.evolve(suffix, is_nullable=True)
        return suffix

    def concatenate_fragments(self, left: _Fragment, right: _Fragment) -> _Fragment:
        self.connect_positions(left.last, right.first)
        first = left.first | right.first if left.is_nullable else left.first
        last = left.last | right.last if right.is_nullable else right.last
        return _Fragment(first, last, left.is_nullable and right.is_nullable)

    def connect_positions(self, sources: Iterable[int], targets: frozenset[int]) -> None:
        for source in sources:
            for target in targets:
                self.transitions.update(
                    (source, symbol, target) for symbol in self.symbols_by_position[target]
                )
                if len(self.transitions) > MAX_TRANSITION_COUNT:
                    raise TooLarge(f"expression may need at most {MAX_TRANSITION_COUNT:,} transitions")

    def resolve_symbols(self, parts: list[lark.Token]) -> frozenset[Name]:
        """Return the symbols that one symbol or class matches. The wildcard has no ``parts``."""
        if not parts:
            return self.require_alphabet(".")
        if not self.tokens:
            return self.resolve_characters(parts[0])
        symbols = frozenset(unquote_token(str(part)) for part in parts if part.type == "TOKEN")
        return self.require_alphabet("[^") - symbols if parts[0] == "[^" else self.check_symbols(symbols)

    def resolve_characters(self, token: lark.Token) -> frozenset[Name]:
        """Return the characters that ``token`` matches, as `re` defines for ASCII classes."""
        if len(token) == 1:
            return self.check_symbols(frozenset([str(token)]))
        try:
            matcher = re.compile(token, re.ASCII)
        except re.PatternError as error:
            raise NotationError(error.msg, token.line or 1, (token.column or 1) + (error.pos or 0)) from None
        if token.startswith("[^") or {r"\D", r"\W", r"\S"}.intersection(re.findall(r"\\.", token)):
            self.require_alphabet(token)
        candidates = _list_candidate_characters(token) if self.alphabet is None else self.alphabet
        return frozenset(
            symbol for symbol in candidates if isinstance(symbol, str) and matcher.fullmatch(symbol)
        )

    def require_alphabet(self, construct: str) -> frozenset[Name]:
        if self.alphabet is None:
            raise BadInput(f"alphabet is required for {format_value(str(construct))}, got None")
        return self.alphabet

    def check_symbols(self, symbols: frozenset[Name]) -> frozenset[Name]:
        if self.alphabet is not None and not symbols <= self.alphabet:
            unknown = min(symbols - self.alphabet, key=str)
            raise BadInput(
                f"alphabet must contain every symbol of expression, but lacks {format_value(unknown)}"
            )
        return symbols


def _list_candidate_characters(token: str) -> Iterable[str]:
    """Return a superset of the characters that the class or escape ``token``, not negated, can match."""
    code_points = [ord(character) for character in token + string.printable]
    code_points += [int(digits, 16) for digits in re.findall(r"\\[xuU]([0-9a-fA-F]{2,8})", token)]
    return map(chr, range(min(max(*code_points, 0xFF), 0x10FFFF) + 1))


def _parse_quantifier(quantifier: lark.Token) -> tuple[int, int | None]:
    """Return the minimum and maximum number of repetitions. A lazy quantifier matches the same strings."""
    if quantifier[0] != "{":
        return {"*": (0, None), "+": (1, None), "?": (0, 1)}[quantifier[0]]
    lower, comma, upper = quantifier.strip("{}?").partition(",")
    min_count = int(lower or 0)
    if comma and not upper:
        return min_count, None
    max_count = int(upper or lower)
    if max_count < min_count:
        cause = f"the minimum of a repetition must not exceed its maximum, got {quantifier}"
        raise NotationError(cause, quantifier.line or 1, quantifier.column or 1)
    return min_count, max_count


def compile_regex(
    expression: str, alphabet: Iterable[Name] | None = None, *, tokens: bool = False
) -> Language:
    """Return the `Language` of the strings that a regular expression matches in full.

    Args:
        expression: The syntax of `re`, without back-references, look-around and flags: ``|``, groups,
            ``* + ? {m,n}``, ``.``, classes and escapes. ``\\d``, ``\\w`` and ``\\s`` are ASCII.
        alphabet: Every symbol. It is required for ``.`` and for negated classes.
        tokens: Whether a symbol is a word or a quoted string, separated from the next by whitespace,
            rather than one character. A class is then a list of symbols, such as ``[^open close]``.

    Raises:
        NotationError: With the column, if ``expression`` breaks the syntax.
        TooLarge: If the repetitions expand to over 100,000 symbols or 2,000,000 transitions.

    >>> compile_regex("(a|b)*") == compile_regex("(a*b*)*")
    True
    >>> compile_regex("open (read | write)* close", tokens=True).count_members(5)
    8
    """
    if not isinstance(expression, str):
        raise BadInput(f"expression must be a string, got {format_value(expression)}")
    try:
        tree = _build_parser(tokens).parse(expression)
    except lark.UnexpectedInput as error:
        if isinstance(error, lark.UnexpectedToken) and error.token.type == "$END":
            raise NotationError("a group or class is not closed", 1, len(expression) + 1) from None
        found = expression[error.pos_in_stream :][:10]
        raise NotationError(
            f"unexpected or unsupported {format_value(found)}", error.line, error.column
        ) from None
    builder = _GlushkovBuilder(None if alphabet is None else frozenset(alphabet), tokens)
    return Language(from_automaton(builder.build_automaton(tree)), "string")
