"""Checks of the arguments from which a network is built. Each raises ``NotANetwork`` or yields violations."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from netcat.core.arrays import IntArray, are_all_true, are_indices_below, build_mask, convert_to_int32
from netcat.core.errors import NotANetwork, Violation
from netcat.core.messages import format_value
from netcat.core.names import Name, Names, is_nan

ELEMENT_TYPES = "node", "hook", "edge"


def build_unhashable_error(error: TypeError) -> NotANetwork:
    """Return the error for a name or label that raised ``error`` when it was iterated or hashed."""
    return NotANetwork([Violation("names and labels must be sequences of hashable values", None, str(error))])


def convert_network_arrays(
    hook_counts: ArrayLike, ends: ArrayLike, label_indices: ArrayLike
) -> tuple[IntArray, IntArray, IntArray]:
    """Return the three array arguments of ``Network.from_arrays`` as 32-bit arrays of the right shapes."""
    count_array = convert_to_int32(hook_counts)
    if count_array is None or count_array.ndim != 1 or not are_indices_below(count_array, 2**31):
        raise _build_array_error("hook_counts must contain a non-negative integer for each node", hook_counts)
    end_array = convert_to_int32(ends)
    if end_array is None or end_array.size % 2 or (end_array.size and end_array.shape[1:] not in ((), (2,))):
        raise _build_array_error("ends must contain two hook indices for each edge", ends)
    label_array = convert_to_int32(label_indices)
    if label_array is None or label_array.shape != (end_array.size // 2,):
        raise _build_array_error("label_indices must contain one index for each edge", label_indices)
    return count_array, end_array if end_array.shape[1:] == (2,) else end_array.reshape(-1, 2), label_array


def _build_array_error(rule: str, value: object) -> NotANetwork:
    return NotANetwork([Violation(rule, None, f"got {format_value(value)}")])


def find_type_violations(nodes: Any, edges: Any) -> Iterator[Violation]:
    """Yield the parts of the arguments ``nodes`` and ``edges`` of ``Network`` that have the wrong type."""
    if not isinstance(nodes, Mapping) or not isinstance(edges, Mapping):
        invalid_value = edges if isinstance(nodes, Mapping) else nodes
        rule = "nodes and edges must be mappings from names"
        yield Violation(rule, invalid_value, f"got {format_value(invalid_value)}")
        return
    value_types = {*map(type, nodes.values()), *map(type, edges.values())}
    if value_types <= {tuple, list} and set(map(len, edges.values())) <= {3}:
        return
    for node, hooks in nodes.items():
        if isinstance(hooks, str | bytes | Mapping | set | frozenset) or not isinstance(hooks, Iterable):
            found = f"{format_value(node)} has {format_value(hooks)}"
            yield Violation("a node must have a list of hooks", node, found)
    for name, edge in edges.items():
        if not isinstance(edge, tuple | list) or len(edge) != 3:
            found = f"{format_value(name)} is {format_value(edge)}"
            yield Violation("an edge must be (first hook, second hook, label)", name, found)


def find_incidence_violations(nodes: Mapping[Any, Any], edges: Mapping[Any, Any]) -> Iterator[Violation]:
    """Yield each hook that is on two of ``nodes``, and each of ``edges`` that ends at an unknown hook."""
    node_by_hook: dict[Name, Name] = {}
    for node, hooks in nodes.items():
        for hook in hooks:
            if hook in node_by_hook:
                first_node = format_value(node_by_hook[hook])
                found = f"{format_value(hook)} is on {first_node} and again on {format_value(node)}"
                yield Violation("a hook must belong to one node", hook, found)
            node_by_hook[hook] = node
    for name, edge in edges.items():
        for hook in edge[:2]:
            if hook not in node_by_hook:
                found = f"{format_value(name)} ends at {format_value(hook)}, which no node has"
                yield Violation("an edge must join two hooks", name, found)


def find_name_violations(
    element_counts: Sequence[int], element_names: Sequence[Names]
) -> Iterator[Violation]:
    """Yield a violation for each element type whose number of distinct names is not its element count."""
    for element_type, element_count, names in zip(ELEMENT_TYPES, element_counts, element_names):
        table, indices = names.columns[0]
        # Names in any other representation were derived by a construction that keeps them distinct.
        is_explicit = indices is None and isinstance(table, tuple) and len(names.columns) == 1
        name_count = len(names)
        distinct_count = len(set(table)) if is_explicit else name_count
        if not name_count == distinct_count == element_count:
            found = f"got {name_count} names, {distinct_count} of them distinct, for {element_count}"
            yield Violation(f"each {element_type} must have a distinct name", None, found)


def find_index_violations(indices: IntArray, limit: int, index_type: str) -> Iterator[Violation]:
    """Yield the first edge whose entry in the 32-bit array ``indices`` is not in ``range(limit)``."""
    if not are_indices_below(indices, limit):
        limit = min(limit, 2**31)
        edge = int(np.argwhere((indices < 0) | (indices >= limit))[0, 0])
        rule = f"a {index_type} index must be non-negative and below {limit}"
        yield Violation(rule, edge, f"edge {edge} has {indices[edge].tolist()}")


def check_labels(labels: Sequence[Name]) -> None:
    """Raise ``NotANetwork`` if one of ``labels`` is NaN."""
    if any(map(is_nan, labels)):
        raise NotANetwork([Violation("a label must equal itself", None, "got NaN")])


def check_bare_hooks(ends: IntArray, hook_names: Names) -> None:
    """Raise ``NotANetwork`` if one of the hooks called ``hook_names`` does not occur in ``ends``."""
    # At most ends.size hooks have an edge, so a mistakenly huge hook count needs no huge mask.
    hook_count = len(hook_names)
    checked_count = min(hook_count, ends.size + NotANetwork.MAX_VIOLATION_COUNT)
    has_edge = build_mask(checked_count, ends if checked_count == hook_count else ends[ends < checked_count])
    if not are_all_true(has_edge):
        raise NotANetwork(
            Violation("every hook needs an edge", name, f"{format_value(name)} has none")
            for name in map(hook_names.__getitem__, np.flatnonzero(~has_edge))
        )
