"""Graphs in GraphML. Only the keys that hold labels are decoded, so no other key can cause an error."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.formats.entries import Entry, ReadTask
from netcat.formats.graphs.builder import (
    CHARACTERS_PER_HOOK,
    ElementType,
    build_pattern_from_records,
    select_label_attributes,
    warn_if_unlabelled,
)
from netcat.formats.graphs.xml_documents import collect_node_ids, get_local_name, parse_xml
from netcat.formats.options import ReadOptions
from netcat.formats.sources import Source
from netcat.patterns.kinds import PatternKind

_BOOLEANS = frozendict({"true": True, "1": True, "false": False, "0": False})
_YED_LABEL_TAGS = frozenset({"NodeLabel", "EdgeLabel", "Label"})


class _Key(NamedTuple):
    """The declaration of an attribute. `domain` is the type of element that it is for, or "all"."""

    name: str
    domain: str = "all"
    value_type: str = "string"
    default: str | None = None


def read_graphml(source: Source) -> Iterator[ReadTask]:
    """Read each top-level graph of a GraphML document."""
    text = source.read_text()
    yield ReadTask(len(text) // CHARACTERS_PER_HOOK, partial(_read_document, source, text))


def _read_document(source: Source, text: str) -> list[Entry]:
    try:
        reader = _GraphReader(parse_xml(text, "GraphML"), source.options)
        patterns = list(map(reader.build_pattern, reader.graphs))
    except BadInput as error:
        raise source.build_error(str(error)) from None
    return [
        Entry(pattern, source.name, number, kind=PatternKind.GRAPH)
        for number, pattern in enumerate(patterns, 1)
    ]


class _GraphReader:
    """Builds the patterns of the document with the element `root`.

    Attributes:
        graphs: The top-level graph elements.
    """

    def __init__(self, root: Element, options: ReadOptions) -> None:
        self._options = options
        self._namespace = root.tag.removesuffix("graphml")
        self.graphs = self._find_children(root, "graph")
        self._keys = {}
        for key in self._find_children(root, "key"):
            key_id = key.get("id", "")
            default = key.findtext(f"{self._namespace}default")
            name = key.get("attr.name", key_id)
            self._keys[key_id] = _Key(name, key.get("for", "all"), key.get("attr.type", "string"), default)

    def build_pattern(self, graph: Element) -> Network:
        """Return the pattern of `graph`, including the contents of its yEd groups."""
        if next(graph.iter(f"{self._namespace}hyperedge"), None) is not None:
            raise BadInput("it has hyperedges, which netcat does not read")
        nodes = list(graph.iter(f"{self._namespace}node"))
        subgraphs = list(graph.iter(f"{self._namespace}graph"))
        for node in nodes if len(subgraphs) > 1 else ():
            if self._find_children(node, "graph") and not node.get("yfiles.foldertype"):
                raise BadInput(
                    f"node {format_value(node.get('id'))} holds a nested graph, but is not a yEd group"
                )
        edges, directed = self._collect_edges(subgraphs)
        vertex_labels = dict(zip(collect_node_ids(nodes), self._read_labels(nodes, "node")))
        sources = [edge.get("source") for edge in edges]
        targets = [edge.get("target") for edge in edges]
        records = zip(
            sources, targets, _read_edge_keys(edges, sources, targets), self._read_labels(edges, "edge")
        )
        try:
            pattern = build_pattern_from_records(vertex_labels, records, directed, multigraph=True)
        except KeyError as error:
            raise BadInput(
                f"an edge's end must be the id of a node, got {format_value(error.args[0])}"
            ) from None
        key_ids = (data.get("key", "") for data in graph.iter(f"{self._namespace}data") if not len(data))
        warn_if_unlabelled(self._options, pattern, (self._get_key(key_id).name for key_id in key_ids))
        return pattern

    def _find_children(self, element: Element, name: str) -> list[Element]:
        return element.findall(self._namespace + name)

    def _get_key(self, key_id: str) -> _Key:
        """Return the key with `key_id`. An undeclared key holds strings, and its id is its name."""
        return self._keys.get(key_id) or _Key(key_id)

    def _collect_edges(self, subgraphs: list[Element]) -> tuple[list[Element], bool]:
        """Return the edges of `subgraphs`, the first of which contains the others, and their directedness."""
        edges = []
        directions = set()
        outer_default = subgraphs[0].get("edgedefault")
        for subgraph in subgraphs:
            subgraph_edges = self._find_children(subgraph, "edge")
            default = "true" if subgraph.get("edgedefault", outer_default) == "directed" else "false"
            directions |= {edge.get("directed", default) for edge in subgraph_edges}
            edges += subgraph_edges
        flags = {_decode_value(text, _Key("directed", value_type="boolean")) for text in directions}
        if len(flags) > 1:
            raise BadInput("it has both directed and undirected edges")
        return edges, bool(flags.pop()) if flags else outer_default == "directed"

    def _read_labels(self, elements: list[Element], element_type: ElementType) -> list[Any]:
        """Return the label of each of `elements`: its label key's value, its yEd labels, or the default."""
        key_ids = {data.get("key") for element in elements for data in element}
        keys = {key_id: self._get_key(key_id) for key_id in key_ids if key_id is not None}
        keys |= {key_id: key for key_id, key in self._keys.items() if key.domain in (element_type, "all")}
        names = select_label_attributes(
            self._options, element_type, {key.name for key in keys.values()} if elements else ()
        )
        label_keys = {key_id: key for name in names for key_id, key in keys.items() if key.name == name}
        defaults = (_decode_value(key.default, key) for key in label_keys.values() if key.default)
        default = next(defaults, None)
        reads_yed = (self._options.node_label if element_type == "node" else self._options.edge_label) is None
        data_tag = f"{self._namespace}data"
        labels = []
        for element in elements:
            label = default
            for data in element:
                if len(data):
                    if reads_yed and data.tag == data_tag:
                        label = _read_yed_label(data) or label
                elif key := label_keys.get(data.get("key", "")):
                    label = _decode_value(data.text or "", key)
                    if label is not None:
                        break
            labels.append(label)
        return labels


def _decode_value(text: str, key: _Key) -> Any:
    """Return `text` as a value of the type of `key`, or None if it is blank."""
    text = text.strip()
    if not text or key.value_type == "string":
        return text or None
    try:
        match key.value_type:
            case "int" | "integer" | "long":
                return int(text)
            case "float" | "double":
                return float(text)
            case "boolean":
                return _BOOLEANS[text.lower()]
    except ValueError, KeyError:
        raise BadInput(
            f"{format_value(key.name)} must be of type {key.value_type}, got {format_value(text)}"
        ) from None
    return text


def _read_yed_label(data: Element) -> str:
    """Return the non-empty yEd labels in `data`, one a line, whatever shape contains them."""
    # A group has an open and a closed shape, of which one is active.
    realizers = data.find(".//{*}Realizers")
    if realizers is not None:
        data = next(
            (shape for index, shape in enumerate(realizers) if str(index) == realizers.get("active")), data
        )
    texts = []
    for element in data.iter():
        if get_local_name(element) in _YED_LABEL_TAGS:
            texts.append(
                (element.get("Text") or element.findtext("{*}Label.Text") or element.text or "").strip()
            )
    return "\n".join(filter(None, texts))


def _read_edge_keys(edges: list[Element], sources: list[Any], targets: list[Any]) -> list[Any]:
    """Return the ids of `edges` as multigraph keys, unless one is missing or would merge two edges."""
    ids = [edge.get("id") for edge in edges]
    if not all(ids):
        return [None] * len(edges)
    keys = [int(text) if text and text.isdecimal() and len(text) < 19 else text for text in ids]
    are_distinct = len(set(zip(map(frozenset, zip(sources, targets)), keys))) == len(keys)
    return keys if are_distinct else [None] * len(edges)
