"""What every graph reader shares: the choice and normalisation of labels, and the pattern's construction."""

import logging
import re
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from itertools import repeat
from typing import Any, Literal

from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.core.names import Name
from netcat.core.network import Network
from netcat.formats.lines import normalise_text
from netcat.formats.options import ReadOptions
from netcat.patterns.graphs import decode_label, encode_graph

type ElementType = Literal["node", "edge"]
type EdgeRecord = tuple[Any, Any, Any, Any]  # the source, the target, a key or None, and the label

CHARACTERS_PER_HOOK = 8  # the approximate size of a graph file, for balancing parallel jobs
_DEFAULT_LABEL_ATTRIBUTE = re.compile(r"(?:(?:node|vertex|edge)[ _]?)?label|label[ve]", re.IGNORECASE)
_STRUCTURAL_ATTRIBUTES = frozenset({"id", "key", "source", "target"})


def build_pattern_from_records(
    vertex_labels: Mapping[Any, Name], edges: Iterable[EdgeRecord], directed: bool, multigraph: bool
) -> Network:
    """Return the pattern of a graph, with its labels normalised.

    As in NetworkX, an edge replaces an earlier one with the same ends and key, and a multigraph numbers
    the edges that have no key.

    Args:
        vertex_labels: The label of each vertex, or None.
        edges: The edges.
        directed: Whether the edges are directed.
        multigraph: Whether the graph can have parallel edges.

    Raises:
        KeyError: If an edge has an end that is not in `vertex_labels`.

    >>> list(build_pattern_from_records({"x": None}, [("x", "x", None, "a")] * 2, True, True).edges)
    [('edge', 'x', 'x', 0), ('edge', 'x', 'x', 1)]
    """
    index_by_vertex = dict(zip(vertex_labels, range(len(vertex_labels))))
    label_by_edge: dict[tuple[int, int, Name], Name] = {}
    last_key: dict[tuple[int, int], int] = {}
    for source, target, key, label in edges:
        first = index_by_vertex[source]
        second = index_by_vertex[target]
        if second < first and not directed:
            first, second = second, first
        if not multigraph:
            key = None
        elif key is None:
            key = 0
            while (first, second, key) in label_by_edge:
                key = last_key[first, second] = last_key.get((first, second), 0) + 1
        label_by_edge[first, second, key] = label
    return encode_graph(
        list(vertex_labels),
        _normalise_labels(list(vertex_labels.values())),
        list(label_by_edge),
        _normalise_labels(list(label_by_edge.values())),
        directed,
        multigraph,
    )


def normalise_label(label: Name) -> Name:
    """Return `label` as every reader does: text is normalised and stripped, and empty text is None."""
    return (normalise_text(label).strip() or None) if isinstance(label, str) else label


def _normalise_labels(labels: list[Name]) -> list[Name]:
    distinct_labels = set(labels)
    if not distinct_labels.isdisjoint((0, 1)):
        booleans = {label for label in labels if type(label) is bool}
        for label in labels if booleans else ():
            if type(label) is not bool and label in booleans:
                raise BadInput(
                    f"the labels {label} and {bool(label)} are equal in Python; write one as a string"
                )
    replacements = {label: normalise_label(label) for label in distinct_labels if isinstance(label, str)}
    if all(label == replacement for label, replacement in replacements.items()):
        return labels
    return [replacements[label] if isinstance(label, str) else label for label in labels]


def require_normalised_labels(pattern: Network) -> None:
    """Raise `BadInput` if a reader would change a label of `pattern`, so that it cannot be written."""
    for _, label in map(decode_label, pattern.labels):
        normalised = normalise_label(label)
        if normalised != label:
            raise BadInput(
                f"the label {format_value(label)} would be read back as {format_value(normalised)}, "
                "because the readers of graph files normalise text; use `save` to keep it"
            )


def select_label_attributes(
    options: ReadOptions, element_type: ElementType, available: Collection[str]
) -> list[str]:
    """Return the attributes that hold the labels of nodes or edges, in order of precedence.

    Args:
        options: The reading options, which may name the attribute.
        element_type: Whether the attributes are those of nodes or edges.
        available: The names of the attributes that those elements have.

    Raises:
        BadInput: If the named attribute is absent, and the elements have others.
    """
    requested = options.node_label if element_type == "node" else options.edge_label
    if requested is None:
        matches = filter(_DEFAULT_LABEL_ATTRIBUTE.fullmatch, available)
        return sorted(matches, key=lambda name: (len(name), name.swapcase()))
    if requested in available:
        return [requested]
    if requested and (others := set(available) - _STRUCTURAL_ATTRIBUTES):
        raise BadInput(
            f"--{element_type}-label must be one of {format_value(sorted(others))}, "
            f"got {format_value(requested)}"
        )
    return []


def extract_labels(
    options: ReadOptions, element_type: ElementType, records: list[dict[str, Any]]
) -> list[Any]:
    """Return the label in each of `records`, which are the attributes of nodes or of edges."""
    labels = [None] * len(records)
    for attribute in reversed(select_label_attributes(options, element_type, set().union(*records))):
        labels = extract_values(records, attribute, labels)
    return labels


def extract_values(
    records: list[dict[str, Any]], key: str, defaults: Iterable[Any] = repeat(None)
) -> list[Any]:
    """Return the value of `key` in each of `records`, or its item of `defaults`, with lists as tuples."""
    values = list(map(dict.get, records, repeat(key), defaults))
    return values if {list, dict}.isdisjoint(map(type, values)) else list(map(_convert_to_name, values))


def _convert_to_name(value: Any) -> Name:
    if type(value) is dict:
        raise BadInput(f"an id or a label must be a string, a number or an array, got {format_value(value)}")
    return tuple(map(_convert_to_name, value)) if type(value) is list else value


def warn_if_unlabelled(options: ReadOptions, pattern: Network, attributes: Iterable[str]) -> None:
    """If `pattern` has no labels, name its other `attributes`, unless `options` chose to read none."""
    if "" in (options.node_label, options.edge_label) or not set(pattern.labels) <= {None, ("end", None)}:
        return
    unread = {name for name in set(attributes) if not _DEFAULT_LABEL_ATTRIBUTE.fullmatch(name)}
    if unread := unread - _STRUCTURAL_ATTRIBUTES:
        _warn_once(
            "A graph has no labels, and its attributes %s are not read; see --node-label and --edge-label.",
            format_value(sorted(unread)),
        )


_warn_once = cache(logging.getLogger("netcat").warning)
