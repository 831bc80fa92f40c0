"""Strings as patterns (section 3.1): a path whose edges carry the symbols, with one hook at each end."""

from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from netcat.core.arrays import IntArray, copy_read_only
from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.core.names import Name, Names, sort_names
from netcat.core.network import Network, wrap_network_arrays

UNKNOWN_SYMBOL = "<unk>"  # In a smoothed grammar, the label that scores every out-of-vocabulary symbol.
MAX_CACHED_LENGTH = 1000  # Strings of equal length up to this share their structure arrays.


class _PathStructure(NamedTuple):
    """The attributes of a string pattern that depend only on its length."""

    hook_offsets: IntArray
    ends: IntArray
    element_names: list[Names]


def _build_path_structure(length: int) -> _PathStructure:
    hook_count = 2 * length
    hook_offsets = np.arange(-1, hook_count + 2, 2).clip(0, hook_count)
    ends = np.arange(hook_count).reshape(-1, 2)
    element_names = [Names.build_from_values(range(count)) for count in (length + 1, hook_count, length)]
    return _PathStructure(copy_read_only(hook_offsets), copy_read_only(ends), element_names)


_get_cached_path_structure = cache(_build_path_structure)


def _get_path_structure(length: int) -> _PathStructure:
    if length <= MAX_CACHED_LENGTH:
        return _get_cached_path_structure(length)
    return _build_path_structure(length)


def string_pattern(symbols: Iterable[Name]) -> Network:
    """Build the path that spells a string of characters or a list of tokens.

    Edge `i` carries symbol `i`, from node `i` to node `i + 1`. The empty string is one node without hooks.

    Args:
        symbols: Hashable values, in order. No value is reserved.

    >>> string_pattern("ab")
    Network(nodes={0: (0,), 1: (1, 2), 2: (3,)}, edges={0: (0, 1, 'a'), 1: (2, 3, 'b')})
    >>> string_pattern("")
    Network(nodes={0: ()}, edges={})
    """
    try:
        word = symbols.tolist() if isinstance(symbols, np.ndarray) else list(symbols)
        labels = tuple(sort_names(set(word)))
    except TypeError:
        raise BadInput(
            f"symbols must be a sequence of hashable symbols, got {format_value(symbols)}"
        ) from None
    index_by_label = dict(zip(labels, range(len(labels))))
    label_indices = copy_read_only(list(map(index_by_label.__getitem__, word)))
    hook_offsets, ends, element_names = _get_path_structure(len(word))
    return wrap_network_arrays(hook_offsets, ends, label_indices, labels, *element_names)


def is_canonical_string(pattern: Network) -> bool:
    """Return whether `pattern` is a string with its elements in the order that `string_pattern` gives."""
    hook_offsets, ends, _ = _get_path_structure(len(pattern.ends))
    if pattern.hook_offsets is hook_offsets and pattern.ends is ends:
        return True
    has_same_offsets = pattern.hook_offsets.tobytes() == hook_offsets.tobytes()
    return has_same_offsets and pattern.ends.tobytes() == ends.tobytes()


def is_string(pattern: Network) -> bool:
    """Return whether `pattern` is one directed path, whatever the names and order of its elements."""
    return find_path_edges(pattern) is not None


def find_path_edges(pattern: Network) -> IntArray | None:
    """Return the edge indices of a string from first to last, or None if `pattern` is not a string."""
    length = pattern.edge_count
    if pattern.node_count != length + 1 or pattern.hook_count != 2 * length:
        return None
    if is_canonical_string(pattern):
        return np.arange(length)
    sources, targets = pattern.node_of_hook[pattern.ends].T.tolist()
    outgoing_edge_by_node = {node: edge for edge, node in enumerate(sources)}
    node = min(set(sources) - set(targets), default=None)
    path_edges = []
    while node in outgoing_edge_by_node:
        edge = outgoing_edge_by_node.pop(node)
        path_edges.append(edge)
        node = targets[edge]
    is_simple_path = len(path_edges) == length == len(set(targets))
    return np.array(path_edges) if is_simple_path else None


def string_symbols(pattern: Network) -> list[Any]:
    """Return the symbols of a string pattern. This is the inverse of `string_pattern`.

    Args:
        pattern: A directed path. The names and order of its elements do not matter.

    >>> string_symbols(string_pattern(["open", "close"]))
    ['open', 'close']
    """
    path_edges = find_path_edges(pattern)
    if path_edges is None:
        raise BadInput(f"pattern must be one directed path, got {pattern.summary}, which is not a string")
    return [pattern.labels[index] for index in pattern.label_indices[path_edges].tolist()]
