"""Graphs in node-link JSON, as NetworkX and D3 write it."""

import json
from collections.abc import Iterator
from functools import partial
from itertools import chain, repeat
from typing import Any

lazy import networkx as nx

from netcat.core.errors import BadInput, NetcatError
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.formats.entries import Entry, ReadTask
from netcat.formats.graphs.builder import (
    CHARACTERS_PER_HOOK,
    build_pattern_from_records,
    extract_labels,
    extract_values,
    require_normalised_labels,
    warn_if_unlabelled,
)
from netcat.formats.json_values import encode_name, parse_json
from netcat.formats.options import ReadOptions
from netcat.formats.sources import Source
from netcat.patterns.graphs import to_networkx
from netcat.patterns.kinds import PatternKind, detect_pattern_kind
from netcat.runtime.garbage_collection import pause_garbage_collection
lazy from netcat.formats.grammars import decode_document


def read_node_link(source: Source) -> Iterator[ReadTask]:
    """Read one graph, an array of graphs, or a pattern that `save` wrote."""
    text = source.read_text()
    size = len(text) // CHARACTERS_PER_HOOK
    if not text.lstrip().startswith("["):
        yield ReadTask(size, partial(_read_document, source, text))
        return
    documents = parse_json(text, source, unique=False)
    for number, document in enumerate(documents, 1):
        yield ReadTask(size // len(documents), partial(_build_entries, source, document, number))


def read_node_link_lines(source: Source) -> Iterator[ReadTask]:
    """Read one graph from each line."""
    for number, line in enumerate(source.read_lines(), 1):
        if text := line.strip():
            yield ReadTask(len(text) // CHARACTERS_PER_HOOK, partial(_read_line, source, text, number))


@pause_garbage_collection()
def format_node_link(pattern: Network) -> str:
    """Return the graph of `pattern` as one line of node-link JSON.

    Raises:
        BadInput: If a label would be read back as another value.

    >>> format_node_link(Network({"x": [1, 2]}, {"e": (1, 2, "a")}))
    '{"directed": true, "multigraph": false, "graph": {}, "nodes": [{"id": "x"}], "edges": [{"label": "a", ...
    """
    require_normalised_labels(pattern)
    for label in pattern.labels:
        encode_name(label)  # raises for a value that JSON cannot represent
    document = nx.node_link_data(to_networkx(pattern), edges="edges")
    return json.dumps(document, ensure_ascii=False, default=lambda name: json.loads(encode_name(name)))


def is_saved_network(document: Any) -> bool:
    """Return whether the JSON value `document` is a saved network, and not a node-link graph."""
    if not isinstance(document, dict):
        return False
    nodes = document.get("nodes")
    return isinstance(nodes, dict) or ("format" in document and not _is_array_of_objects(nodes))


def _is_array_of_objects(value: Any) -> bool:
    return type(value) is list and set(map(type, value)) <= {dict}


def _read_document(source: Source, text: str) -> list[Entry]:
    document = parse_json(text, source, unique=False)
    if is_saved_network(document):
        document = parse_json(text, source)  # its keys are names, which must be unique
    return _build_entries(source, document, None)


def _read_line(source: Source, text: str, number: int) -> list[Entry]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        message = f"each line must be valid JSON, got {format_value(text)}: {getattr(error, 'msg', error)}"
        raise source.build_error(message, number) from None
    return _build_entries(source, document, number)


def _build_entries(source: Source, document: Any, line: int | None) -> list[Entry]:
    try:
        if is_saved_network(document):
            pattern, kind = _decode_saved_pattern(document)
        else:
            pattern = _build_pattern(document if isinstance(document, dict) else {}, source.options)
            kind = PatternKind.GRAPH
    except NetcatError as error:
        raise source.build_error(str(error), line) from None
    except RecursionError:
        raise source.build_error("its values are nested too deeply", line) from None
    return [Entry(pattern, source.name, line or 1, kind=kind)]


def _decode_saved_pattern(document: dict[str, Any]) -> tuple[Network, PatternKind]:
    saved = decode_document(document)
    if not saved.network.is_pattern:
        raise BadInput("this is a grammar, not a pattern: some hook has several edges")
    return saved.network, saved.recorded_kind or detect_pattern_kind([saved.network])


def _build_pattern(document: dict[str, Any], options: ReadOptions) -> Network:
    nodes: Any = document.get("nodes")
    edges: Any = document.get("edges", document.get("links"))
    if not (_is_array_of_objects(nodes) and _is_array_of_objects(edges)):
        raise BadInput('a node-link graph has arrays of objects under "nodes" and under "edges" or "links"')
    directed = document.get("directed", False)
    multigraph = document.get("multigraph", True)
    for key, value in ("directed", directed), ("multigraph", multigraph):
        if type(value) is not bool:
            raise BadInput(f'"{key}" must be true or false, without quotes, got {format_value(value)}')
    node_ids = extract_values(nodes, "id", range(len(nodes)))
    vertex_labels = dict(zip(node_ids, extract_labels(options, "node", nodes)))
    if len(vertex_labels) < len(nodes) or None in vertex_labels:
        _raise_for_invalid_id(nodes, node_ids)
    sources = extract_values(edges, "source")
    targets = extract_values(edges, "target")
    keys = extract_values(edges, "key") if multigraph else repeat(None)
    records = zip(sources, targets, keys, extract_labels(options, "edge", edges))
    try:
        pattern = build_pattern_from_records(vertex_labels, records, directed, multigraph)
    except KeyError as error:
        raise BadInput(
            f'"source" and "target" must be ids of nodes, got {format_value(error.args[0])}'
        ) from None
    warn_if_unlabelled(options, pattern, chain.from_iterable(chain(nodes, edges)))
    return pattern


def _raise_for_invalid_id(nodes: list[dict[str, Any]], node_ids: list[Any]) -> None:
    used_ids = {None}
    for node, node_id in zip(nodes, node_ids):
        if node_id in used_ids:
            raise BadInput(f'each node needs a unique "id", got {format_value(node)}')
        used_ids.add(node_id)
