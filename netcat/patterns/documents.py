"""The vertex labels of JSON and XML documents, and their paths and spellings in messages.

A document is an ordered tree with one vertex for each JSON value, or each XML element, attribute and text.
Its labels hold every key and scalar literally. A grammar's label may have `None` for a value or a JSON key,
and then stands for any.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from netcat.core.messages import format_value
from netcat.core.names import Name
from netcat.core.network import Network
from netcat.patterns.trees import NO_VERTEX, FlatTree

JSON_MEMBER = "json-member"
JSON_ITEM = "json-item"  # an item of an array, or the whole document
XML_ELEMENT = "xml-element"
XML_ATTRIBUTE = "xml-attribute"
XML_TEXT = "xml-text"
JSON_SYNTAXES = JSON_MEMBER, JSON_ITEM
XML_SYNTAXES = XML_ELEMENT, XML_ATTRIBUTE, XML_TEXT
PLACEHOLDERS = frozendict(string="text", number="0", boolean="true", null="null")  # written for any value
MAX_SHOWN_VALUE_LENGTH = 40
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_SYNTAXES = frozenset(JSON_SYNTAXES + XML_SYNTAXES)
_IDENTIFIER = re.compile(r"[A-Za-z_]\w*", re.ASCII)


class DocumentLabel(NamedTuple):
    """The fields of a document's vertex label. The label itself is a plain tuple of them.

    Attributes:
        syntax: One of `JSON_SYNTAXES` or `XML_SYNTAXES`.
        name: The key, tag or attribute name. It is empty for an item or a text, and None for any key.
        type: "object", "array", "null", "element", "string", "number" or "boolean".
        value: The text of a scalar, or None for any value of the type.
    """

    syntax: str
    name: str | None
    type: str
    value: str | None

    @property
    def is_keyed(self) -> bool:
        """Whether the vertex is unordered among its siblings, and so sorted by its unique name."""
        return self.syntax in (JSON_MEMBER, XML_ATTRIBUTE)

    @property
    def is_json(self) -> bool:
        """Whether the vertex belongs to a JSON document."""
        return self.syntax in JSON_SYNTAXES

    @property
    def local_name(self) -> str:
        """The name of an XML element or attribute, without its ``{namespace}``."""
        return (self.name or "").rpartition("}")[2]

    def format_name(self) -> str:
        """Return the name as a document spells it, or the empty string if there is none."""
        if self.syntax == JSON_MEMBER:
            return "any key" if self.name is None else _quote_text(self.name)
        templates = {XML_ELEMENT: "<{}>", XML_ATTRIBUTE: "@{}", XML_TEXT: "text"}
        return templates.get(self.syntax, "").format(self.local_name)

    def format_content(self) -> str:
        """Return the literal value, or else the type."""
        if self.value is None:
            return self.type
        return _quote_text(self.value) if self.type == "string" else self.value[:MAX_SHOWN_VALUE_LENGTH]


def _quote_text(text: str) -> str:
    suffix = "..." if len(text) > MAX_SHOWN_VALUE_LENGTH else ""
    return json.dumps(text[:MAX_SHOWN_VALUE_LENGTH] + suffix, ensure_ascii=False)


def is_document_label(label: Any) -> bool:
    """Return whether the vertex label `label` has the fields of a `DocumentLabel`."""
    return (
        isinstance(label, tuple)
        and len(label) == len(DocumentLabel._fields)
        and label[0] in _SYNTAXES
        and isinstance(label[1], str | None)
        and isinstance(label[2], str)
        and isinstance(label[3], str | None)
    )


def decode_document_label(label: Any) -> DocumentLabel | None:
    """Return the fields of the vertex label `label`, or None if it is not the label of a document."""
    return DocumentLabel._make(label) if is_document_label(label) else None


def is_document(network: Network) -> bool:
    """Return whether `network` is the pattern or a grammar of documents, judging by its last label."""
    label = network.labels[-1] if network.labels else None  # Labels are sorted, with tuples after strings.
    return isinstance(label, tuple) and len(label) == 2 and is_document_label(label[1])


def detect_document_format(edge_labels: Iterable[Name]) -> str | None:
    """Return "json-tree" or "xml-tree" if every vertex label among `edge_labels` belongs to that format."""
    labels = [decode_document_label(label[-1]) for label in edge_labels if isinstance(label, tuple) and label]
    formats = {label and ("json-tree" if label.is_json else "xml-tree") for label in labels}
    return formats.pop() if len(formats) == 1 else None


def detect_scalar_type(text: str) -> str:
    """Return the type that `text` has as the value of an XML attribute or element."""
    text = text.strip()
    return "boolean" if text in ("true", "false") else "number" if _NUMBER.fullmatch(text) else "string"


def normalise_value(syntax: str, value_type: str, value: str) -> str:
    """Return the spelling by which a grammar lists a scalar: no XML whitespace, and ``1`` for ``1.0``."""
    if syntax in XML_SYNTAXES:
        return " ".join(value.split())
    is_plain_decimal = value_type == "number" and "." in value and "e" not in value.lower()
    return value.rstrip("0").removesuffix(".") if is_plain_decimal else value


def specialise_label(label: Any, replaced_label: Any) -> Any:
    """Return a grammar's `label`, with its wildcards filled in from `replaced_label` where they fit."""
    new, old = decode_document_label(label), decode_document_label(replaced_label)
    if new is None or old is None:
        return label
    name = old.name if new.name is None and old.syntax == new.syntax else new.name
    value = new.value
    if value is None and old.value is not None and new.type in ("string", detect_scalar_type(old.value)):
        value = old.value if new.type == "string" else old.value.strip()
    return new.syntax, name, new.type, value


def list_matching_labels(label: Any) -> list[Any]:
    """Return the labels of a grammar that stand for the vertex label `label`, the most specific first.

    >>> list_matching_labels((XML_TEXT, "", "number", "7"))[1:]
    [('xml-text', '', 'number', None), ('xml-text', '', 'string', None)]
    """
    if not is_document_label(label):
        return [label]
    syntax, name, value_type, value = label
    labels = [label, (syntax, name, value_type, None)]
    if value is not None and (normal_value := normalise_value(syntax, value_type, value)) != value:
        labels.insert(1, (syntax, name, value_type, normal_value))
    if syntax == JSON_MEMBER:
        labels.append((syntax, None, value_type, None))
    elif syntax in (XML_ATTRIBUTE, XML_TEXT):  # XML has no types: any text is also a string.
        labels.append((syntax, name, "string", None))
    return labels


def format_vertex_label(label: Any) -> str:
    """Return the vertex label `label` as a user knows it.

    >>> format_vertex_label((JSON_MEMBER, "port", "number", None)), format_vertex_label("If")
    ('"port": number', "'If'")
    """
    fields = decode_document_label(label)
    if fields is None:
        return format_value(label)
    if fields.syntax == XML_ELEMENT:
        return fields.format_name()
    if fields.syntax in (JSON_ITEM, XML_TEXT):
        return fields.format_content()
    return f"{fields.format_name()}{': ' if fields.is_json else '='}{fields.format_content()}"


class PathFormatter:
    """Formats paths in one tree: JSONPath for JSON, and otherwise XPath. Siblings are numbered once."""

    def __init__(self, tree: FlatTree) -> None:
        self._tree = tree
        self._steps: dict[int, str] = {}

    def format_path(self, vertex: int) -> str:
        """Return the path from the root to `vertex`."""
        steps = []
        while vertex != NO_VERTEX:
            parent = self._tree.parents[vertex]
            if vertex not in self._steps:
                self._add_steps(parent)
            steps.append(self._steps[vertex])
            vertex = parent
        return "".join(reversed(steps))

    def _add_steps(self, parent: int) -> None:
        children = [0] if parent == NO_VERTEX else self._tree.list_children(parent)
        steps = [_format_step(self._tree.labels[child]) for child in children]
        step_counts = Counter(steps)
        seen_counts = Counter[str]()
        for index, (child, step) in enumerate(zip(children, steps)):
            seen_counts[step] += 1
            if not step:
                step = "$" if parent == NO_VERTEX else f"[{index}]"
            elif step_counts[step] > 1:
                step += f"[{seen_counts[step]}]"
            self._steps[child] = step


def format_vertex_path(tree: FlatTree, vertex: int) -> str:
    """Return the path from the root of `tree` to `vertex`, as `PathFormatter` does."""
    return PathFormatter(tree).format_path(vertex)


def _format_step(label: Any) -> str:
    """Return the step of a path to a vertex with `label`, without its index. An item has only an index."""
    fields = decode_document_label(label)
    if fields is None:
        return f"/{label if isinstance(label, str) else format_value(label)}"
    if fields.syntax == JSON_MEMBER:
        key = fields.name or ""
        return f".{key}" if _IDENTIFIER.fullmatch(key) else f"[{json.dumps(key, ensure_ascii=False)}]"
    templates = {XML_ELEMENT: "/{}", XML_ATTRIBUTE: "/@{}", XML_TEXT: "/text()"}
    return templates.get(fields.syntax, "").format(fields.local_name)
