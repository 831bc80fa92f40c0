"""Reading and writing graphs in the DOT language."""

import html
import re
from collections.abc import Iterator
from functools import cache, partial
from itertools import chain

from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.formats.entries import Entry, ReadTask
from netcat.formats.graphs.builder import (
    build_pattern_from_records,
    extract_labels,
    require_normalised_labels,
)
from netcat.formats.graphs.dot_syntax import DotGraph, parse_dot
from netcat.formats.lines import normalise_text
from netcat.formats.sources import Source
from netcat.patterns.graphs import to_networkx
from netcat.patterns.kinds import PatternKind
from netcat.runtime.garbage_collection import pause_garbage_collection

_LABEL_ESCAPE = re.compile(r"\\(.)")
_LABEL_ESCAPE_VALUES = frozendict({"n": "\n", "l": "\n", "r": "\n", "\\": "\\"})
_ENTITY = re.compile(r"&#?\w{1,32};")
_UNQUOTABLE_NAME = re.compile(r'\A\Z|(?<!\\)\\(?:\\\\)*+(?:["\n]|\Z)|[\r\0\ud800-\udfff]')
_MAX_QUOTED_LENGTH = 2000  # characters; Graphviz's lexer has a buffer of 16 KiB


def read_dot(source: Source) -> Iterator[ReadTask]:
    """Read each graph of a DOT file. A vertex's name is not its label."""
    graphs = parse_dot(normalise_text(source.read_text()), source)
    while True:
        with pause_garbage_collection():
            graph = next(graphs, None)
        if graph is None:
            return
        yield ReadTask(len(graph.vertices) + 4 * len(graph.edges), partial(_build_entries, source, graph))


def _build_entries(source: Source, graph: DotGraph) -> list[Entry]:
    if "" in graph.vertices:
        raise source.build_error("a vertex name must not be empty", graph.line)
    decode_label = cache(_decode_label)
    names = list(graph.vertices)
    with source.locate_errors(graph.line):
        vertex_labels = extract_labels(source.options, "node", list(graph.vertices.values()))
        edge_labels = extract_labels(source.options, "edge", [attributes for _, _, attributes in graph.edges])
    records = (
        (names[tail], names[head], None, label)
        for (tail, head, _), label in zip(graph.edges, map(decode_label, edge_labels))
    )
    label_by_vertex = dict(zip(names, map(decode_label, vertex_labels)))
    pattern = build_pattern_from_records(label_by_vertex, records, graph.directed, not graph.strict)
    return [Entry(pattern, source.name, graph.line, kind=PatternKind.GRAPH)]


def _decode_label(text: str | None) -> str | None:
    r"""Return a label without its escapes and entities. ``\N``, the vertex's name, is no label."""
    if text is None or text == r"\N":
        return None
    text = _LABEL_ESCAPE.sub(lambda match: _LABEL_ESCAPE_VALUES.get(match[1], match[0]), text)
    return _ENTITY.sub(lambda match: html.unescape(match[0]), text)


@pause_garbage_collection()
def format_dot(pattern: Network) -> str:
    """Return the graph of `pattern` in DOT, with its vertex names as text.

    Raises:
        BadInput: If a label would be read back as another value, or a name cannot be written.

    >>> print(format_dot(Network({"x": [1, 2]}, {"e": (1, 2, "a")})))
    digraph {
      "x"
      "x" -> "x" [label="a"]
    }
    """
    require_normalised_labels(pattern)
    graph = to_networkx(pattern)
    names = {vertex: _quote_name(str(vertex)) for vertex in graph}
    if len(set(names.values())) < len(names):
        raise BadInput("the vertex names in DOT must be distinct as text; use pattern.renamed()")
    keyword, operator = ("digraph", "->") if graph.is_directed() else ("graph", "--")
    format_attributes = cache(_format_attributes)
    node_lines = (
        f"  {names[vertex]}{format_attributes(label)}" for vertex, label in graph.nodes(data="label")
    )
    edge_lines = (
        f"  {names[source]} {operator} {names[target]}{format_attributes(label)}"
        for source, target, label in graph.edges(data="label")
    )
    return "\n".join(chain([keyword + " {"], node_lines, edge_lines, ["}"]))


def _quote_name(name: str) -> str:
    if _UNQUOTABLE_NAME.search(name) or normalise_text(name) != name or len(name) > _MAX_QUOTED_LENGTH:
        raise BadInput(f"DOT cannot represent the vertex name {format_value(name)}; use pattern.renamed()")
    return '"' + name.replace('"', '\\"') + '"'


def _format_attributes(label: object) -> str:
    if label is None:
        return ""
    if not isinstance(label, str) or re.search(r"[\0\ud800-\udfff]", label):
        raise BadInput(
            f"a label in DOT must be text, got {format_value(label)}; node-link JSON (.jsonl) keeps any label"
        )
    text = _ENTITY.sub(lambda match: "&amp;" + match[0][1:], label).replace("\r", "&#13;")
    pieces = (text[start : start + _MAX_QUOTED_LENGTH] for start in range(0, len(text), _MAX_QUOTED_LENGTH))
    escaped = (piece.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") for piece in pieces)
    return ' [label="' + '" + "'.join(escaped) + '"]'
