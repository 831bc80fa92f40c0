"""Writing nodes, hooks and edges in the notation."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from netcat.core.names import Name
from netcat.core.notation.names import (
    check_text_length,
    find_local_name,
    format_label,
    format_name,
    format_word,
)

type HooksByNode = Mapping[Any, Sequence[Any]]
type Edges = Mapping[Any, tuple[Any, Any, Any]]


def format_elements(
    nodes: HooksByNode,
    edges: Edges,
    node_weights: Mapping[Any, float] = frozendict(),
    edge_weights: Mapping[Any, float] = frozendict(),
) -> str:
    """Return the text, one statement a line, that reads back as ``nodes`` and ``edges`` in the same order.

    Args:
        nodes: The hooks of each node.
        edges: The two hooks and the label of each edge. A hook that is on no node is written as a variable.
        node_weights, edge_weights: The multiplicities to write, if any.
    """
    nodes, edges = dict(nodes), dict(edges)
    lines = []
    if node_weights or not _is_order_implied(nodes, edges):
        for node, hooks in nodes.items():
            hook_list = ", ".join(_format_hook(node, hook).removeprefix(".") for hook in hooks)
            lines.append(f"{format_name(node)}[{hook_list}]{_format_weight(node_weights.get(node))}")
    lines += _format_edges(edges, _format_ends(nodes, edges), edge_weights)
    text = "\n".join(lines)
    check_text_length(text)
    return text


def _is_order_implied(nodes: HooksByNode, edges: Edges) -> bool:
    """Return whether the edges mention every node and hook, first in the order of ``nodes``."""
    node_by_hook = {hook: node for node, hooks in nodes.items() for hook in hooks}
    implied: dict[Name, dict[Name, None]] = {}
    for *hooks, _ in edges.values():
        for hook in hooks:
            if hook in node_by_hook:
                implied.setdefault(node_by_hook[hook], {})[hook] = None
    return list(implied) == list(nodes) and all(list(implied[node]) == list(nodes[node]) for node in nodes)


def _format_hook(node: Name, hook: Name) -> str:
    """Return the suffix that selects ``hook`` on ``node``."""
    local_name = find_local_name(node, hook)
    return f"@{format_name(hook)}" if local_name is None else f".{format_word(local_name)}"


def _format_ends(nodes: HooksByNode, edges: Edges) -> dict[Name, str]:
    """Return the text for each hook as the end of an edge."""
    senders = {first for first, _, _ in edges.values()}
    receivers = {second for _, second, _ in edges.values()}
    text_by_hook = {}
    for node, hooks in nodes.items():
        is_bare = list(hooks) == [node] and not (node in senders and node in receivers)
        for hook in hooks:
            text_by_hook[hook] = format_name(node) + ("" if is_bare else _format_hook(node, hook))
    for hook in (senders | receivers) - text_by_hook.keys():
        text_by_hook[hook] = f"?{str(hook).removeprefix('?')}"
    return text_by_hook


def _format_edges(edges: Edges, text_by_hook: dict[Name, str], weights: Mapping[Any, float]) -> Iterator[str]:
    """Yield the edge statements. Consecutive unnamed edges that differ only in their labels share one."""
    rows = []
    for index, (name, (first, second, label)) in enumerate(edges.items()):
        prefix = "" if name == index and not isinstance(name, bool) else f"{format_name(name)}: "
        suffix = _format_weight(weights.get(name))
        rows.append(((prefix + text_by_hook[first], text_by_hook[second] + suffix), format_label(label)))
    for (left, right), group in groupby(rows, key=lambda row: row[0]):
        yield f"{left} -{','.join(label for _, label in group)}-> {right}"


def _format_weight(weight: float | None) -> str:
    return "" if weight is None else f" * {repr(float(weight)).removesuffix('.0')}"
