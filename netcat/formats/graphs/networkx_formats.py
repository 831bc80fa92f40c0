"""Graphs in GML and GEXF, which NetworkX parses."""

import io
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from xml.etree import ElementTree

import networkx as nx

from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.formats.entries import Entry, ReadTask
from netcat.formats.graphs.builder import (
    CHARACTERS_PER_HOOK,
    build_pattern_from_records,
    extract_labels,
    warn_if_unlabelled,
)
from netcat.formats.graphs.xml_documents import collect_node_ids, parse_xml
from netcat.formats.sources import Source
from netcat.patterns.kinds import PatternKind

MAX_CAUSE_LENGTH = 200  # characters of NetworkX's message
_PARSER_ERRORS = nx.NetworkXError, ValueError, LookupError, TypeError, AttributeError, RecursionError
_GML_GRAPH_START = re.compile(r'(?:"[^"]*+"|#.*+|[^"#])*?\bgraph\s*+\[')
_GML_MULTIGRAPH_FLAG = re.compile(r"^\s*multigraph\s+\d", re.MULTILINE)


def read_gml(source: Source) -> Iterator[ReadTask]:
    """Read the graph of a GML file. A vertex is named by its ``id``."""
    return _generate_task(source, "GML", _parse_gml)


def read_gexf(source: Source) -> Iterator[ReadTask]:
    """Read the graph of a GEXF document. Vertex labels that all repeat the ids are not labels."""
    return _generate_task(source, "GEXF", _parse_gexf)


def _generate_task(source: Source, name: str, parse: Callable[[str], nx.Graph]) -> Iterator[ReadTask]:
    text = source.read_text()
    yield ReadTask(len(text) // CHARACTERS_PER_HOOK, partial(_read_graph, source, name, parse, text))


def _read_graph(source: Source, name: str, parse: Callable[[str], nx.Graph], text: str) -> list[Entry]:
    try:
        graph = parse(text)
        nodes = [graph.graph.get("node_default", {}) | data for _, data in graph.nodes(data=True)]
        edges = [graph.graph.get("edge_default", {}) | data for *_, data in graph.edges(data=True)]
        vertex_labels = dict(zip(graph, extract_labels(source.options, "node", nodes)))
        labels = extract_labels(source.options, "edge", edges)
        records = ((tail, head, None, label) for (tail, head), label in zip(graph.edges(), labels))
        pattern = build_pattern_from_records(vertex_labels, records, graph.is_directed(), multigraph=True)
    except BadInput as error:
        raise source.build_error(str(error)) from None
    except _PARSER_ERRORS as error:
        raise source.build_error(f"not valid {name}: {str(error)[:MAX_CAUSE_LENGTH]}") from None
    warn_if_unlabelled(source.options, pattern, chain(*nodes, *edges))
    return [Entry(pattern, source.name, kind=PatternKind.GRAPH)]


def _parse_gml(text: str) -> nx.Graph:
    # GML allows parallel edges, but NetworkX accepts them only after a flag of its own.
    start = _GML_GRAPH_START.match(text)
    if start and not _GML_MULTIGRAPH_FLAG.search(text):
        text = f"{start[0]} multigraph 1 {text[start.end() :]}"
    return nx.parse_gml(map(str.rstrip, text.split("\n")), label=None)


def _parse_gexf(text: str) -> nx.Graph:
    root = parse_xml(text, "GEXF")
    node_ids = set(collect_node_ids(root.findall(".//{*}node")))
    edges = root.findall(".//{*}edge")
    for edge in edges:
        edge.attrib.pop("id", None)  # NetworkX would merge parallel edges that share an id
        for end in edge.get("source"), edge.get("target"):
            if end not in node_ids:
                raise BadInput(f"an edge's end must be the id of a node, got {format_value(end)}")
    # NetworkX does not let the edges override the graph's default type.
    edge_types = {edge.get("type") for edge in edges}
    for element in root.findall("{*}graph") if edge_types in ({"directed"}, {"undirected"}) else ():
        element.set("defaultedgetype", edges[0].attrib["type"])
    graph = nx.read_gexf(io.BytesIO(ElementTree.tostring(root)))
    if all(label in (vertex, None) for vertex, label in graph.nodes(data="label")):
        for _, data in graph.nodes(data=True):
            data.pop("label", None)
    return graph
