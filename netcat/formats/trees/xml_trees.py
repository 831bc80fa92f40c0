"""The format ``xml-tree``: one XML document, or several in a row."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any, NoReturn
from xml.parsers import expat
lazy from xml.sax.saxutils import escape, quoteattr

from netcat.core.errors import BadInput, TooLarge
from netcat.core.messages import format_value
from netcat.formats.entries import Entry, NoPattern, ReadTask
from netcat.formats.sources import Source
from netcat.formats.trees.documents import Location, build_document_entry, check_document_size
from netcat.patterns.documents import (
    PLACEHOLDERS,
    XML_ATTRIBUTE,
    XML_ELEMENT,
    XML_TEXT,
    DocumentLabel,
    decode_document_label,
    detect_scalar_type,
)
from netcat.patterns.trees import Tree

XML_NAMESPACE = "http://www.w3.org/XML/1998/namespace"
PARSE_BLOCK_SIZE = 2**12  # The parser copies a whole block, however early its document ends.
_NEXT_DOCUMENT = expat.errors.codes[expat.errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT]
_LEADING_WHITESPACE = re.compile(rb"[ \t\r\n]*(?=<[^\0])")


class _DocumentParser:
    """Collects the vertices of one document, in the order of its text.

    Args:
        source: The file.
        line: The line at which the document starts.
    """

    def __init__(self, source: Source, line: int) -> None:
        self.vertices: list[Tree] = []
        self.locations: list[Location] = []
        self._source = source
        self._line = line
        self._open_children: list[list[Tree]] = [[]]
        self._text_parts: list[str] = []
        self._text_location = line, 1
        self._parser = expat.ParserCreate(namespace_separator="}")
        self._parser.StartElementHandler = self._start_element
        self._parser.EndElementHandler = self._end_element
        self._parser.CharacterDataHandler = self._add_text
        self._parser.EntityDeclHandler = self._parser.SkippedEntityHandler = self._reject_entity

    def parse_document(self, data: memoryview) -> int:
        """Parse the document at the start of `data`, and return its length in bytes."""
        try:
            for start in range(0, len(data), PARSE_BLOCK_SIZE):
                self._parser.Parse(data[start : start + PARSE_BLOCK_SIZE])
            self._parser.Parse(b"", True)
        except expat.ExpatError as error:
            index = self._parser.ErrorByteIndex
            if error.code == _NEXT_DOCUMENT and data[index : index + 1] == b"<":
                return index
            location = f"{self._source.name}:{self._line + error.lineno - 1}:{error.offset + 1}"
            raise BadInput(f"{location}: not valid XML: {expat.ErrorString(error.code)}") from None
        except (LookupError, ValueError) as error:
            if isinstance(error, BadInput | TooLarge):
                raise
            raise self._source.build_error(
                f"the XML encoding is not supported: {error}", self._line
            ) from None
        return len(data)

    def _get_location(self) -> Location:
        return self._line + self._parser.CurrentLineNumber - 1, self._parser.CurrentColumnNumber + 1

    def _add_vertex(self, label: tuple[Any, ...], location: Location) -> list[Tree]:
        vertex: Tree = label, []
        self._open_children[-1].append(vertex)
        self.vertices.append(vertex)
        self.locations.append(location)
        return vertex[1]

    def _start_element(self, name: str, attributes: dict[str, str]) -> None:
        self._flush_text()
        location = self._get_location()
        check_document_size(len(self._open_children), len(self.vertices), self._source, location[0])
        self._open_children.append(
            self._add_vertex((XML_ELEMENT, _expand_name(name), "element", None), location)
        )
        for key, value in attributes.items():
            self._add_vertex((XML_ATTRIBUTE, _expand_name(key), detect_scalar_type(value), value), location)

    def _end_element(self, _name: str) -> None:
        self._flush_text()
        self._open_children.pop()

    def _add_text(self, text: str) -> None:
        if not self._text_parts:
            self._text_location = self._get_location()
        self._text_parts.append(text)

    def _flush_text(self) -> None:
        text = "".join(self._text_parts)
        self._text_parts.clear()
        if text.strip():
            self._add_vertex((XML_TEXT, "", detect_scalar_type(text), text), self._text_location)

    def _reject_entity(self, name: str, *_: object) -> NoReturn:
        message = f"entities other than XML's own are not supported, got {format_value(name)}"
        raise self._source.build_error(message, self._get_location()[0])


def _expand_name(name: str) -> str:
    """Return ``{namespace}local`` for a name that the parser reports with a namespace."""
    return f"{{{name}" if "}" in name else name


def read_xml_trees(source: Source) -> Iterator[ReadTask]:
    """Yield a task for each XML document of `source`. Comments and processing instructions are skipped."""
    data = bytearray()
    max_size = source.options.limits.max_file_size
    for chunk in source.read_byte_chunks():
        data += chunk
        if len(data) > max_size:
            raise TooLarge(f"{source.name}: a file of this format may hold at most {max_size:,} bytes")
    if not data.strip():
        raise NoPattern("the file is empty")
    whitespace = _LEADING_WHITESPACE.match(data)
    start = whitespace.end() if whitespace else 0
    line = 1 + data.count(b"\n", 0, start)
    while start < len(data):
        parser = _DocumentParser(source, line)
        stop = start + parser.parse_document(memoryview(data)[start:])
        yield ReadTask(
            4 * len(parser.vertices), partial(_read_document, bytes(data[start:stop]), source, line)
        )
        line += data.count(b"\n", start, stop)
        start = stop


def _read_document(data: bytes, source: Source, line: int) -> list[Entry]:
    parser = _DocumentParser(source, line)
    parser.parse_document(memoryview(data))
    text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n").rstrip()
    is_utf_8 = "\ufffd" not in text and "\0" not in text
    compute_locations = parser.locations.copy
    return [
        build_document_entry(parser.vertices, compute_locations, source.name, line, text if is_utf_8 else "")
    ]


def format_xml_tree(tree: Tree, indent: int | None = None) -> str:
    """Return `tree` as XML text, with a placeholder for each wildcard.

    Args:
        tree: A tree with the labels of an XML document.
        indent: The spaces for each level of elements without text, or None to add no whitespace.
    """
    parts = []
    pending: list[str | tuple[Tree, str, int]] = [(tree, "", 0)]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            parts.append(item)
            continue
        (label, children), outer_namespace, depth = item
        fields = _decode_xml_label(label)
        if fields.syntax != XML_ELEMENT:
            parts.append(escape(_get_literal(fields), {"\r": "&#13;"}))
            continue
        namespace, name = _split_name(fields)
        child_fields = [_decode_xml_label(child[0]) for child in children]
        declaration = "" if namespace == outer_namespace else f" xmlns={quoteattr(namespace)}"
        parts.append(f"<{name}{declaration}{''.join(_format_attributes(child_fields))}")
        content = [child for child, other in zip(children, child_fields) if other.syntax != XML_ATTRIBUTE]
        if not content:
            parts.append("/>")
            continue
        is_inline = indent is None or any(other.syntax == XML_TEXT for other in child_fields)
        inner, outer = (
            "" if is_inline else "\n" + " " * (indent or 0) * level for level in (depth + 1, depth)
        )
        parts.append(">")
        pending.append(f"{outer}</{name}>")
        for child in reversed(content):
            pending += [(child, namespace, depth + 1), inner]
    return "".join(parts)


def _decode_xml_label(label: Any) -> DocumentLabel:
    fields = decode_document_label(label)
    if fields is None or fields.is_json:
        raise BadInput(f"each label of tree must be that of an XML node, got {format_value(label)}")
    return fields


def _get_literal(fields: DocumentLabel) -> str:
    return PLACEHOLDERS[fields.type] if fields.value is None else fields.value


def _split_name(fields: DocumentLabel) -> tuple[str, str]:
    namespace, _, local_name = (fields.name or "").removeprefix("{").rpartition("}")
    return namespace, local_name


def _format_attributes(children: list[DocumentLabel]) -> Iterator[str]:
    attributes = {_split_name(fields): fields for fields in children if fields.syntax == XML_ATTRIBUTE}
    prefixes = {"": "", XML_NAMESPACE: "xml:"}
    for (namespace, name), fields in attributes.items():
        if namespace not in prefixes:
            prefix = f"ns{len(prefixes) - 1}"
            prefixes[namespace] = f"{prefix}:"
            yield f" xmlns:{prefix}={quoteattr(namespace)}"
        yield f" {prefixes[namespace]}{name}={quoteattr(_get_literal(fields))}"
