"""Patterns as lists of links between nodes. Up to isomorphism, that is all there is to a pattern."""

from collections.abc import Sequence

import numpy as np

from netcat.core.names import Name
from netcat.core.network import Network

type Link = tuple[int, int, int]  # the source node, the target node or FOLDED, and a label index

FOLDED = -1


def build_link(node: int, neighbour: int, directed_label: int) -> Link:
    """Return the link of an edge whose end at ``node`` has the directed label ``2 * label index + side``."""
    label_index, side = divmod(directed_label, 2)
    return (neighbour, node, label_index) if side else (node, neighbour, label_index)


def build_linked_pattern(node_count: int, links: Sequence[Link], labels: Sequence[Name]) -> Network:
    """Return the pattern that has an edge for each of ``links``, with a new hook for each edge-end."""
    table = np.array(links, np.int64).reshape(-1, 3)
    end_nodes = table[:, :2].ravel()
    unfolded_ends = np.flatnonzero(end_nodes != FOLDED)
    hooks = np.zeros(len(end_nodes), np.int64)
    hooks[unfolded_ends[end_nodes[unfolded_ends].argsort(kind="stable")]] = np.arange(len(unfolded_ends))
    folded_ends = np.flatnonzero(end_nodes == FOLDED)
    hooks[folded_ends] = hooks[folded_ends - 1]
    hook_counts = np.bincount(end_nodes[unfolded_ends], minlength=node_count)
    return Network.from_arrays(hook_counts, hooks.reshape(-1, 2), table[:, 2], labels)


def list_hook_arcs(grammar: Network, labels: Sequence[Name]) -> list[list[tuple[int, int]]]:
    """Return the distinct (directed label, opposite hook) pairs of the edge-ends at each hook.

    Args:
        grammar: Any network.
        labels: The labels that directed labels index. Edges with another label are omitted.
    """
    index_by_label = {label: index for index, label in enumerate(labels)}
    label_indices = [index_by_label.get(label) for label in grammar.labels]
    arcs: list[dict[tuple[int, int], None]] = [{} for _ in range(grammar.hook_count)]
    for (first_hook, second_hook), own_index in zip(grammar.ends.tolist(), grammar.label_indices.tolist()):
        label_index = label_indices[own_index]
        if label_index is not None:
            arcs[first_hook][2 * label_index, second_hook] = None
            arcs[second_hook][2 * label_index + 1, first_hook] = None
    return list(map(list, arcs))
