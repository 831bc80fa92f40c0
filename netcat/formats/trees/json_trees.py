"""The format ``json-tree``: one or more JSON documents, as in a ``.json`` or a JSON Lines file."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import count, filterfalse
from typing import Any, NoReturn

from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.formats.entries import Entry, NoPattern, ReadTask
from netcat.formats.sources import Source
from netcat.formats.trees.documents import (
    MAX_NESTING_DEPTH,
    Location,
    build_document_entry,
    check_document_size,
)
from netcat.patterns.documents import (
    JSON_ITEM,
    JSON_MEMBER,
    PLACEHOLDERS,
    DocumentLabel,
    decode_document_label,
)
from netcat.patterns.trees import Tree

CHARACTERS_PER_HOOK = 4
_WHITESPACE = re.compile(r"[ \t\n\r]*")
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"(?P<colon>\s*:)?|[\[{]|[^\s\[\]{},]+')


class _Number(str):
    """A number, spelt as in the document."""

    __slots__ = ()


def _reject_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


def _build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {format_value(key)} is given twice in one object")
    return members


_DECODER = json.JSONDecoder(
    object_pairs_hook=_build_object, parse_float=_Number, parse_int=_Number, parse_constant=_reject_constant
)


def read_json_trees(source: Source) -> Iterator[ReadTask]:
    """Yield a task for each JSON document of `source`. Documents are separated by whitespace."""
    text = source.read_text()
    line, stop = 1, 0
    if not text.strip():
        raise NoPattern("the file is empty")
    while (start := _skip_whitespace(text, stop)) < len(text):
        line += text.count("\n", stop, start)
        indentation = text[stop:start].rpartition("\n")[2]
        try:
            value, stop = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise BadInput(
                f"{source.name}:{error.lineno}:{error.colno}: not valid JSON: {error.msg}"
            ) from None
        except RecursionError:
            check_document_size(MAX_NESTING_DEPTH + 1, 0, source, line)
        except ValueError as error:
            raise source.build_error(f"not valid JSON: {error}", line) from None
        if text[stop : stop + 1].strip() and not isinstance(value, dict | list):
            raise source.build_error(
                f"not valid JSON: {format_value(text[start : stop + 20].split()[0])}", line
            )
        document = indentation + text[start:stop]
        yield ReadTask(len(document) // CHARACTERS_PER_HOOK, partial(_read_document, document, source, line))
        line += document.count("\n")


def _skip_whitespace(text: str, index: int) -> int:
    match = _WHITESPACE.match(text, index)
    return index if match is None else match.end()


def _read_document(text: str, source: Source, line: int) -> list[Entry]:
    vertices = _convert_value(_DECODER.decode(text), source, line)
    return [build_document_entry(vertices, partial(_locate_values, text, line), source.name, line, text)]


def _convert_value(document: Any, source: Source, line: int) -> list[Tree]:
    """Return the subtree of each value of `document`, in the order of its text."""
    vertices: list[Tree] = []
    pending: list[tuple[str, str, Any, list[Tree], int]] = [(JSON_ITEM, "", document, [], 1)]
    while pending:
        syntax, name, value, siblings, depth = pending.pop()
        children: list[Tree] = []
        literal = None
        if isinstance(value, dict):
            value_type = "object"
            pending += [
                (JSON_MEMBER, key, item, children, depth + 1) for key, item in reversed(value.items())
            ]
        elif isinstance(value, list):
            value_type = "array"
            pending += [(JSON_ITEM, "", item, children, depth + 1) for item in reversed(value)]
        elif isinstance(value, str):
            value_type, literal = "number" if isinstance(value, _Number) else "string", str(value)
        elif value is None:
            value_type = "null"
        else:
            value_type, literal = "boolean", "true" if value else "false"
        if literal is None:
            check_document_size(depth, len(vertices) + len(pending), source, line)
        vertex = (syntax, name, value_type, literal), children
        siblings.append(vertex)
        vertices.append(vertex)
    return vertices


def _locate_values(text: str, line: int) -> list[Location]:
    """Return the location of each value of a document, or of its key if it has one."""
    locations = []
    line_start = previous_start = 0
    follows_key = False
    for token in _TOKEN.finditer(text):
        start = token.start()
        if newline_count := text.count("\n", previous_start, start):
            line += newline_count
            line_start = text.rfind("\n", 0, start) + 1
        if not follows_key:
            locations.append((line, start - line_start + 1))
        follows_key, previous_start = token["colon"] is not None, start
    return locations


def format_json_tree(tree: Tree, indent: int | None = None) -> str:
    """Return `tree` as JSON text, with a placeholder for each wildcard.

    Args:
        tree: A tree with the labels of a JSON document.
        indent: The spaces for each level of nesting, or None for a single line.
    """
    parts = []
    pending: list[str | tuple[Tree, int]] = [(tree, 0)]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            parts.append(item)
            continue
        (label, children), depth = item
        fields = _decode_json_label(label)
        if fields.type not in ("object", "array"):
            literal = PLACEHOLDERS[fields.type] if fields.value is None else fields.value
            parts.append(_quote_string(literal) if fields.type == "string" else literal)
            continue
        opening, closing = "{}" if fields.type == "object" else "[]"
        inner, outer = ("" if indent is None else "\n" + " " * indent * level for level in (depth + 1, depth))
        prefixes = _format_keys(children) if fields.type == "object" else [""] * len(children)
        parts.append(opening)
        pending.append(outer + closing if children else closing)
        for index in reversed(range(len(children))):
            separator = f",{inner or ' '}" if index else inner
            pending += [(children[index], depth + 1), separator + prefixes[index]]
    return "".join(parts)


def _decode_json_label(label: Any) -> DocumentLabel:
    fields = decode_document_label(label)
    if fields is None or not fields.is_json:
        raise BadInput(f"each label of tree must be that of a JSON value, got {format_value(label)}")
    return fields


def _format_keys(members: list[Tree]) -> list[str]:
    """Return the key of each member with its colon. A wildcard or a repeated key gets an unused one."""
    names = [_decode_json_label(label).name for label, _ in members]
    unused_names = set(names)
    all_names = frozenset(names)
    new_names = filterfalse(all_names.__contains__, (f"key{number}" for number in count(1)))
    keys = []
    for name in names:
        keys.append(name if name is not None and name in unused_names else next(new_names))
        unused_names.discard(name)
    return [f"{_quote_string(key)}: " for key in keys]


def _quote_string(text: str) -> str:
    """Return `text` as a JSON string, in which an unpaired surrogate is escaped."""
    return json.dumps(text, ensure_ascii=False).encode(errors="backslashreplace").decode()
