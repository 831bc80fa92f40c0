"""The DOT language, with Graphviz's meaning of defaults, subgraphs, edge keys and strict graphs.

Unlike Graphviz, this parser keeps a bare name such as 10.0.0.1 or db-1 whole, skips Markdown fences, and
counts the edges that a graph implies before it creates any. It is also several times as fast as PyGraphviz.
"""

import re
from collections.abc import Collection, Iterator
from functools import cache, reduce
from itertools import islice, pairwise
from operator import itemgetter
from typing import NamedTuple, NoReturn

import attrs

from netcat.core.errors import TooLarge
from netcat.core.messages import format_value
from netcat.formats.sources import Source

type Attributes = dict[str, str]  # never modified, so that elements can share one

MAX_BRACE_DEPTH = 100
MAX_HTML_DEPTH = 8  # of angle brackets; a label with ordinary tags has 2

_QUOTED = r'"(?:[^"\\]++|\\.)*+"'
_HTML = reduce(lambda inner, _: rf"<(?:[^<>]++|{inner})*+>", range(MAX_HTML_DEPTH - 1), r"<[^<>]*+>")
_COMMENT = r"(?://|#)[^\n]*+|/\*.*?(?:\*/|\Z)"
_SPACE = rf"\s*+(?:(?:{_COMMENT}|```\w*+)\s*+)*+"
_BARE_PART = r"[^\s\0-\x2d/:-@\[-^`{-\x7f]++"  # letters, digits, _, dots, and any character outside ASCII
_NAME = (
    rf"(?:{_QUOTED}|{_HTML})(?:{_SPACE}\+{_SPACE}(?:{_QUOTED}|{_HTML}))*+|-?{_BARE_PART}(?:-{_BARE_PART})*+"
)
_ATTRIBUTE_LIST = rf"""\[(?:[^\]"</#]++|{_QUOTED}|{_HTML}|{_COMMENT}|/)*+\]"""
# An unclosed string or list takes the rest of the text, so that no later token is scanned to the end again.
_TOKEN = re.compile(rf'{_SPACE}(--|->|{_NAME}|{_ATTRIBUTE_LIST}|["<\[].*+|.|\Z)', re.DOTALL)
_NAME_PATTERN = re.compile(_NAME, re.DOTALL)
_ATTRIBUTE = re.compile(rf"{_SPACE}({_NAME}){_SPACE}={_SPACE}({_NAME}){_SPACE}[;,]?", re.DOTALL)
_LIST_END = re.compile(rf"{_SPACE}\]", re.DOTALL)
_STRING_PART = re.compile(rf"({_QUOTED}|{_HTML})|{_COMMENT}", re.DOTALL)
_QUOTED_ESCAPE = re.compile(r'\\(["\n\\])')
_QUOTED_ESCAPE_VALUES = frozendict({'"': '"', "\n": "", "\\": "\\\\"})
_KEYWORDS = frozenset({"strict", "graph", "digraph", "subgraph", "node", "edge"})


class DotGraph(NamedTuple):
    """A graph in a DOT file.

    Attributes:
        line: Its first line.
        directed: Whether it is a ``digraph``.
        vertices: The attributes of each vertex, by name, in order of first mention.
        edges: The tail's index, the head's index and the attributes of each edge, in order of those indices.
        strict: Whether it cannot have parallel edges.
    """

    line: int
    directed: bool
    vertices: dict[str, Attributes]
    edges: list[tuple[int, int, Attributes]]
    strict: bool


def parse_dot(text: str, source: Source) -> Iterator[DotGraph]:
    """Yield each graph in `text`, the contents of `source`.

    >>> [graph] = parse_dot("digraph { edge [w=1]; b -> {a c} [x=y] }", Source("a.dot"))
    >>> list(graph.vertices), graph.edges[0]
    (['b', 'a', 'c'], (0, 1, {'w': '1', 'x': 'y'}))
    """
    return _Parser(text, source).parse_graphs()


@attrs.define
class _Scope:
    """A graph or subgraph: its vertices, its named subgraphs, and the defaults that it sets itself."""

    parent: _Scope | None
    vertices: set[int] = attrs.field(factory=set)
    subgraphs: dict[str, _Scope] = attrs.field(factory=dict)
    defaults: dict[str, Attributes] = attrs.field(factory=lambda: {"node": {}, "edge": {}})


class _Parser:
    """A recursive descent over the tokens of a file. The last token is empty."""

    def __init__(self, text: str, source: Source) -> None:
        self._text = text
        self._source = source
        self._tokens: list[str] = _TOKEN.findall(text)
        self._position = 0
        self._max_edge_count = source.options.limits.max_implied_edges
        self._decode_name = cache(_decode_name)
        self._parse_attribute_list = cache(_parse_attribute_list)
        self._matches = _TOKEN.finditer(text)  # Locates tokens, only as far as needed.
        self._located_position, self._located_offset, self._line = -1, 0, 1

    def parse_graphs(self) -> Iterator[DotGraph]:
        while self._tokens[self._position]:
            if self._accept(";"):
                continue
            line = self._find_line()
            strict = self._accept("strict")
            directed = self._accept("digraph")
            if not (directed or self._accept("graph")):
                self._raise_syntax_error()
            self._operator = "->" if directed else "--"
            self._index_by_vertex: dict[str, int] = {}
            self._vertex_attributes: list[Attributes] = []
            self._edge_groups: list[tuple[Collection[int], Collection[int], Attributes, Attributes]] = []
            self._implied_edge_count = 0
            self._graph_line = line
            if self._tokens[self._position] != "{":
                self._take_name()
            self._parse_body(_Scope(None), {"node": {}, "edge": {}}, 1)
            vertices = dict(zip(self._index_by_vertex, self._vertex_attributes))
            yield DotGraph(line, directed, vertices, self._expand_edges(directed, strict), strict)

    def _parse_body(self, scope: _Scope, inherited: dict[str, Attributes], depth: int) -> None:
        """Parse a pair of braces and the statements between them."""
        if depth > MAX_BRACE_DEPTH:
            raise TooLarge(f"{self._source.name}: braces may be nested at most {MAX_BRACE_DEPTH} deep")
        if not self._accept("{"):
            self._raise_syntax_error()
        defaults = {target: inherited[target] | scope.defaults[target] for target in inherited}
        while (token := self._tokens[self._position]) != "}":
            if token == ";":
                self._position += 1
            elif (target := token.lower()) in ("node", "edge", "graph"):
                self._position += 1
                if not self._tokens[self._position].startswith("["):
                    self._raise_syntax_error()
                attributes = self._take_attributes()
                for mapping in (defaults, scope.defaults) if target != "graph" else ():
                    mapping[target] = mapping[target] | attributes
            elif token and self._tokens[self._position + 1] == "=":
                self._take_name()
                self._position += 1
                self._take_name()
            else:
                self._parse_statement(scope, defaults, depth)
        self._position += 1

    def _parse_statement(self, scope: _Scope, defaults: dict[str, Attributes], depth: int) -> None:
        """Parse a subgraph, a list of vertices, or a chain of those joined by edge operators."""
        operands = [self._parse_operand(scope, defaults, depth)]
        while self._tokens[self._position] == self._operator:
            self._position += 1
            operands.append(self._parse_operand(scope, defaults, depth))
        attributes = self._take_attributes()
        if len(operands) == 1 and isinstance(operands[0], list):
            for vertex in operands[0]:
                self._vertex_attributes[vertex] = self._vertex_attributes[vertex] | attributes
        for tails, heads in pairwise(operands):
            edge_count = len(tails) * len(heads)
            self._implied_edge_count += edge_count * (edge_count > 1)
            if self._implied_edge_count > self._max_edge_count:
                location = self._source.format_location(self._graph_line)
                raise TooLarge(
                    f"{location}: vertex lists and subgraphs may imply at most {self._max_edge_count:,} edges"
                )
            if edge_count:  # Copy the operands, since a subgraph can gain vertices later.
                self._edge_groups.append((tuple(tails), tuple(heads), defaults["edge"], attributes))

    def _parse_operand(
        self, scope: _Scope, defaults: dict[str, Attributes], depth: int
    ) -> list[int] | set[int]:
        """Return the vertices of a list, or the set of those of a subgraph."""
        tokens = self._tokens
        if tokens[self._position] == "{" or self._accept("subgraph"):
            subgraph = _Scope(scope)
            if tokens[self._position] != "{":
                subgraph = scope.subgraphs.setdefault(self._take_name(), subgraph)
            self._parse_body(subgraph, defaults, depth + 1)
            return subgraph.vertices
        vertices = []
        while True:
            vertex = self._index_by_vertex.setdefault(self._take_name(), len(self._index_by_vertex))
            if vertex == len(self._vertex_attributes):
                self._vertex_attributes.append(defaults["node"])
            vertices.append(vertex)
            member_scope = scope
            while member_scope.parent and vertex not in member_scope.vertices:
                member_scope.vertices.add(vertex)
                member_scope = member_scope.parent
            while tokens[self._position] == ":":  # a port or a compass point
                self._position += 1
                self._take_name()
            if tokens[self._position] != ",":
                return vertices
            self._position += 1

    def _expand_edges(self, directed: bool, strict: bool) -> list[tuple[int, int, Attributes]]:
        """Return the edges. One that repeats the ends of another, and its key unless `strict`, updates it."""
        edges: list[tuple[int, int, Attributes]] = []
        index_by_identity: dict[tuple[object, ...], int] = {}
        for tails, heads, defaults, attributes in self._edge_groups:
            all_attributes = defaults | attributes if defaults else attributes
            key = "" if strict else attributes.get("key")
            for tail in tails:
                for head in heads:
                    index = len(edges)
                    if key is not None:
                        ends = (tail, head) if directed or tail < head else (head, tail)
                        index = index_by_identity.setdefault((ends, key), index)
                    if index == len(edges):
                        edges.append((tail, head, all_attributes))
                    else:
                        edges[index] = (*edges[index][:2], edges[index][2] | attributes)
        return sorted(edges, key=itemgetter(0, 1))

    def _accept(self, keyword: str) -> bool:
        is_next = self._tokens[self._position].lower() == keyword
        self._position += is_next
        return is_next

    def _take_name(self) -> str:
        name = self._decode_name(self._tokens[self._position])
        if name is None:
            self._raise_syntax_error()
        self._position += 1
        return name

    def _take_attributes(self) -> Attributes:
        """Return the attributes in the next lists, if there are any."""
        attributes: Attributes = {}
        while (token := self._tokens[self._position]).startswith("["):
            if (listed := self._parse_attribute_list(token)) is None:
                self._raise_syntax_error()
            attributes = attributes | listed if attributes else listed
            self._position += 1
        return attributes

    def _find_line(self) -> int:
        """Return the line of the current token. Positions only advance, so all calls take linear time."""
        for match in islice(self._matches, self._position - self._located_position):
            self._line += self._text.count("\n", self._located_offset, match.start(1))
            self._located_offset = match.start(1)
        self._located_position = self._position
        return self._line

    def _raise_syntax_error(self) -> NoReturn:
        token = self._tokens[self._position]
        cause = f"syntax error near {format_value(token)}" if token else "the text ends inside a graph"
        if token in ("--", "->"):
            cause += "; an edge of a graph is written --, and one of a digraph ->"
        elif '"' in _STRING_PART.sub("", token[:1000]):
            cause += "; a string may lack its endquote"
        raise self._source.build_error(f"not valid DOT: {cause}", self._find_line())


def _decode_name(token: str) -> str | None:
    """Return the text that `token` stands for, or None if it is not a name."""
    if not _NAME_PATTERN.fullmatch(token) or token.lower() in _KEYWORDS:
        return None
    return "".join(map(_unquote_string, _STRING_PART.findall(token))) if token[0] in '"<' else token


def _unquote_string(text: str) -> str:
    if text.startswith('"') and "\\" in text:
        return _QUOTED_ESCAPE.sub(lambda match: _QUOTED_ESCAPE_VALUES[match[1]], text[1:-1])
    return text[1:-1]


def _parse_attribute_list(token: str) -> Attributes | None:
    """Return the attributes in the bracketed list `token`, or None if it is malformed."""
    attributes = {}
    offset = 1
    while match := _ATTRIBUTE.match(token, offset):
        name, value = (_decode_name(text) for text in match.groups())
        attributes[name or ""] = match[2] if value is None else value
        offset = match.end()
    return attributes if _LIST_END.fullmatch(token, offset) else None
