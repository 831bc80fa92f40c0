"""The syntax of the notation: from text to statements."""

import re
import unicodedata
from functools import cache
from typing import Any, NamedTuple

import lark

from netcat.core.errors import BadInput, NotationError
from netcat.core.messages import format_value
from netcat.core.names import MAX_NAME_DEPTH, Name
from netcat.core.notation.names import (
    CONSTANTS,
    LABEL_WORD,
    WORD,
    Variable,
    build_hook_name,
    check_text_length,
    decode_word,
)
from netcat.core.quoting import QUOTED_TOKEN, unquote_token

_GRAMMAR = rf"""
network: _statement? (_SEPARATOR _statement?)*
rule: network "=>" network
_statement: edges | named_edges | declaration | directive

edges: end _DASH label ("," label)* _ARROW end [weight]
named_edges: name ":" edges
declaration: name "[" (hook ("," hook)* ","?)? "]" [weight]
directive: "%" WORD WORD
weight: "*" NUMBER

end: name -> bare_end
   | name "." (WORD | STRING) -> local_end
   | name "@" name -> global_end
   | VARIABLE -> loose_end
hook: (WORD | STRING) -> local_hook
    | "@" name -> global_hook

name: WORD -> word_name
    | STRING -> text_name
    | collection -> collection_name
?label: (LABEL_WORD | STRING) -> text
      | VARIABLE -> label_variable
      | collection -> collection_label
?collection: "(" literal ")"
           | LEFT_PARENTHESIS (literal "," (literal ("," literal)* ","?)?)? ")" -> tuple_literal
           | LEFT_BRACE (literal ("," literal)* ","?)? "}}" -> set_literal
?literal: NUMBER -> number_literal
        | (WORD | STRING) -> word_literal
        | collection

LEFT_PARENTHESIS: "("
LEFT_BRACE: "{{"
WORD: /{WORD}/
LABEL_WORD: /{LABEL_WORD}/
STRING: /{QUOTED_TOKEN}|“[^”\n]*”/
VARIABLE: /\?{WORD}/
NUMBER.2: /-?[0-9]{{1,1000}}(\.[0-9]+)?([eE][-+]?[0-9]+)?(?!\w)/
_DASH: /[-–—]+(?![->])/
_ARROW: /[-–—]+>|-*→/
_SEPARATOR: /[;\n]/
%ignore /[^\S\n]+/
%ignore /#[^\n]*/
"""
_DESCRIPTION_BY_TERMINAL = frozendict(
    WORD="a name",
    LABEL_WORD="a label",
    NUMBER="a number",
    _DASH="an arrow with a label, such as -a->",
    _ARROW="'->'",
    _SEPARATOR="the end of the statement",
    RPAR="')'",
    RSQB="']'",
    RBRACE="'}'",
    COMMA="','",
)


class Position(NamedTuple):
    """A line and a column of the text, both from 1."""

    line: int
    column: int

    def build_error(self, cause: str) -> NotationError:
        """Return the error that reports ``cause`` at this position."""
        return NotationError(cause, self.line, self.column)


class End(NamedTuple):
    """An edge's end. ``is_bare`` marks a node that is written without a hook; a loose hook has no node."""

    position: Position
    node: Name
    hook: Name
    is_bare: bool = False
    is_loose: bool = False


class EdgeStatement(NamedTuple):
    """One edge for each of ``labels``. ``names`` is empty, or holds the name of the only edge."""

    first: End
    second: End
    labels: list[Name]
    weight: float | None
    names: tuple[Name, ...] = ()


class Declaration(NamedTuple):
    """A node with all its hooks, in order."""

    position: Position
    node: Name
    hooks: list[Name]
    weight: float | None


class Directive(NamedTuple):
    """A line ``%key value``."""

    position: Position
    key: str
    value: str


type Statement = EdgeStatement | Declaration | Directive


class _Value(NamedTuple):
    """A parsed name, with the number of collections that it nests."""

    position: Position
    value: Any
    depth: int = 0


def _locate_token(token: lark.Token) -> Position:
    return Position(token.line or 1, token.column or 1)


def _decode_text(token: lark.Token) -> str:
    return token[1:-1] if token.startswith("“") else unquote_token(str(token))


def _build_collection(constructor: type, bracket: lark.Token, items: tuple[_Value, ...]) -> _Value:
    position = _locate_token(bracket)
    depth = 1 + max((item.depth for item in items), default=0)
    if depth > MAX_NAME_DEPTH:
        raise position.build_error(f"a name may be nested at most {MAX_NAME_DEPTH} deep")
    return _Value(position, constructor(item.value for item in items), depth)


@lark.v_args(inline=True)
class _StatementBuilder(lark.Transformer):
    """Lark calls the method that is named after each rule of `_GRAMMAR`, with the rule's children."""

    def network(self, *statements: Statement) -> list[Statement]:
        return list(statements)

    def rule(self, left: list[Statement], right: list[Statement]) -> tuple[list[Statement], list[Statement]]:
        return left, right

    def edges(self, first: End, *children: Any) -> EdgeStatement:
        *labels, second, weight = children
        return EdgeStatement(first, second, labels, weight)

    def named_edges(self, name: _Value, statement: EdgeStatement) -> EdgeStatement:
        if len(statement.labels) > 1:
            raise name.position.build_error(f"a named edge must have one label, got {len(statement.labels)}")
        return statement._replace(names=(name.value,))

    def declaration(self, node: _Value, *children: Any) -> Declaration:
        *hooks, weight = children
        names = [
            hook.value if isinstance(hook, _Value) else build_hook_name(node.value, hook) for hook in hooks
        ]
        return Declaration(node.position, node.value, names, weight)

    def directive(self, key: lark.Token, value: lark.Token) -> Directive:
        return Directive(_locate_token(key), key.lower(), value.lower())

    def weight(self, number: lark.Token) -> float:
        if not 0 <= float(number) < float("inf"):
            raise _locate_token(number).build_error(
                f"a multiplicity must be finite and at least 0, got {number}"
            )
        return float(number)

    def bare_end(self, node: _Value) -> End:
        return End(node.position, node.value, node.value, is_bare=True)

    def local_end(self, node: _Value, hook: lark.Token) -> End:
        return End(node.position, node.value, build_hook_name(node.value, _decode_text(hook)))

    def global_end(self, node: _Value, hook: _Value) -> End:
        return End(node.position, node.value, hook.value)

    def loose_end(self, variable: lark.Token) -> End:
        return End(_locate_token(variable), None, str(variable), is_loose=True)

    def local_hook(self, token: lark.Token) -> str:
        return _decode_text(token)

    def global_hook(self, name: _Value) -> _Value:
        return name

    def word_name(self, word: lark.Token) -> _Value:
        return _Value(_locate_token(word), decode_word(str(word)))

    def text_name(self, token: lark.Token) -> _Value:
        return _Value(_locate_token(token), _decode_text(token))

    def collection_name(self, collection: _Value) -> _Value:
        return collection

    def text(self, token: lark.Token) -> str:
        return _decode_text(token)

    def label_variable(self, variable: lark.Token) -> Variable:
        return Variable(variable[1:])

    def collection_label(self, collection: _Value) -> Name:
        return collection.value

    def tuple_literal(self, bracket: lark.Token, *items: _Value) -> _Value:
        return _build_collection(tuple, bracket, items)

    def set_literal(self, bracket: lark.Token, *items: _Value) -> _Value:
        return _build_collection(frozenset, bracket, items)

    def number_literal(self, number: lark.Token) -> _Value:
        is_integer = number.lstrip("-").isdigit()
        return _Value(_locate_token(number), int(number) if is_integer else float(number))

    def word_literal(self, token: lark.Token) -> _Value:
        return _Value(_locate_token(token), CONSTANTS.get(token, _decode_text(token)))


@cache
def _build_parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, parser="lalr", start=["network", "rule"], transformer=_StatementBuilder())


def parse_statements(text: str, start: str = "network") -> Any:
    """Return the statements of a network or, if ``start`` is ``"rule"``, those of each side of a rule.

    Raises:
        NotationError: If ``text`` breaks the syntax.
    """
    if not isinstance(text, str):
        raise BadInput(f"text must be a string, got {format_value(text)}")
    check_text_length(text)
    text = unicodedata.normalize("NFC", text)
    try:
        return _build_parser().parse(text, start=start)
    except lark.UnexpectedInput as error:
        raise _convert_syntax_error(error, text, start) from None


def _convert_syntax_error(error: lark.UnexpectedInput, text: str, start: str) -> NotationError:
    is_at_end = isinstance(error, lark.UnexpectedToken) and error.token.type == "$END"
    offset = len(text) if is_at_end else error.pos_in_stream or 0
    position = Position(text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset))
    found = re.compile(r"\S{1,20}").match(text, offset)
    terminals = getattr(error, "interactive_parser").accepts()  # noqa: B009  (Lark sets it for LALR only)
    expected = [description for name, description in _DESCRIPTION_BY_TERMINAL.items() if name in terminals]
    if start == "rule" and is_at_end and "=>" not in text:
        expected = ["'=>' and the right side of the rule"]
    elif "NUMBER" in terminals and "WORD" in terminals:
        expected.remove(_DESCRIPTION_BY_TERMINAL["NUMBER"])
    actual = format_value(found[0]) if found else "the end of the line"
    return position.build_error(f"expected {' or '.join(expected)}, got {actual}")
