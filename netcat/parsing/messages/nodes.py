"""The edge-ends and node names that messages list."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from netcat.core.messages import format_value, join_items
from netcat.core.network import Network

MAX_LISTED_NODES = 3
MAX_LISTED_LABELS = 8


class EdgeEnd(NamedTuple):
    """An edge-end at the conflict's node. Side 0 is the edge's first end."""

    label: Any
    side: int
    hook: int
    neighbour_hook: int


def list_edge_ends(pattern: Network, node: int) -> list[EdgeEnd]:
    """Return the edge-ends at `node`, in order of edge. A folded edge has only its first."""
    hooks = pattern.ends.ravel()
    is_at_node = (hooks >= pattern.hook_offsets[node]) & (hooks < pattern.hook_offsets[node + 1])
    ends = []
    for end in is_at_node.nonzero()[0].tolist():
        edge, side = divmod(end, 2)
        hook, neighbour_hook = int(hooks[end]), int(hooks[end ^ 1])
        if side == 0 or hook != neighbour_hook:
            ends.append(EdgeEnd(pattern.labels[pattern.label_indices[edge]], side, hook, neighbour_hook))
    return ends


def get_node_names(grammar: Network, nodes: Iterable[int]) -> tuple[Any, ...]:
    """Return the names of the grammar nodes with the indices `nodes`."""
    return tuple(map(grammar.node_names.__getitem__, nodes))


def format_nodes(grammar: Network, nodes: Iterable[int]) -> str:
    """Return the names of the first few of `nodes`, as alternatives."""
    return join_items(list(map(format_value, get_node_names(grammar, nodes))), MAX_LISTED_NODES)
