"""The smallest trees that complete the hooks of a grammar. They prove usefulness without any arithmetic."""

from heapq import heapify, heappop, heappush
from math import inf
from typing import NamedTuple

import numpy as np

from netcat.core.arrays import FloatArray, compute_offsets
from netcat.core.network import Network


class CompletionSizes(NamedTuple):
    """The fewest nodes that an acyclic completion adds, or infinity if every completion has a cycle.

    Attributes:
        of_hooks: For an open copy of each hook, shape (hook_count,).
        of_ends: The same, if the hook takes each edge-end, shape (edge_count, 2).
    """

    of_hooks: FloatArray
    of_ends: FloatArray


def compute_completion_sizes(grammar: Network) -> CompletionSizes:
    """Return the size of the smallest tree behind each hook, by Knuth's generalisation of Dijkstra's method.

    The *entry size* of a hook counts its node, and the completions of the node's other hooks.

    >>> path = Network({"s": [1], "n": [2, 3], "t": [4]}, {"a": (1, 2, "a"), "z": (3, 4, "z")})
    >>> compute_completion_sizes(path).of_hooks.tolist()
    [2.0, 1.0, 1.0, 2.0]
    """
    hook_of_end = grammar.ends.ravel()
    opposite_hooks = hook_of_end[hook_of_end.argsort(kind="stable") ^ 1]
    end_offsets = compute_offsets(np.bincount(hook_of_end, minlength=grammar.hook_count)).tolist()
    hook_offsets, node_of_hook = grammar.hook_offsets.tolist(), grammar.node_of_hook.tolist()
    open_counts = grammar.hook_counts.tolist()
    node_totals = [1.0] * grammar.node_count
    hook_sizes = [inf] * grammar.hook_count
    entry_sizes = np.full(grammar.hook_count, inf)
    is_open = np.ones(grammar.hook_count, bool)
    heap = [(1.0, hook) for hook, node in enumerate(node_of_hook) if open_counts[node] == 1]
    heapify(heap)
    entry_sizes[[hook for _, hook in heap]] = 1
    while heap:
        size, entered_hook = heappop(heap)
        hooks = opposite_hooks[end_offsets[entered_hook] : end_offsets[entered_hook + 1]]
        for hook in set(hooks[is_open[hooks]].tolist()):
            is_open[hook], hook_sizes[hook] = False, size
            node = node_of_hook[hook]
            node_totals[node] += size
            open_counts[node] -= 1
            if open_counts[node] > 1:
                continue
            # The last open hook can be entered first, and the others once it has a size too.
            for other in range(hook_offsets[node], hook_offsets[node + 1]):
                if other != hook and (not open_counts[node] or is_open[other]):
                    entry_sizes[other] = node_totals[node] - (0 if is_open[other] else hook_sizes[other])
                    heappush(heap, (float(entry_sizes[other]), other))
    return CompletionSizes(np.array(hook_sizes), entry_sizes[grammar.ends[:, ::-1]])


def are_all_edges_in_trees(grammar: Network) -> bool:
    """Return whether each edge of `grammar` is the image of an edge of some finite tree."""
    return bool(np.isfinite(compute_completion_sizes(grammar).of_ends).all())
