"""Networks and maps built from index lists, with readable names.

A generator chooses one element at a time, so it works on lists. Its results are valid by construction, and
nothing here validates them.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, count, pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from netcat.algebra.assembly import assemble_copies
from netcat.core.arrays import INT32, copy_read_only
from netcat.core.homomorphism import Homomorphism, build_homomorphism_unchecked
from netcat.core.names import Names, encode_labels
from netcat.core.network import Network, wrap_network_arrays

type EdgeRow = tuple[int, int, Any]  # first hook index, second hook index, label
type EdgeCopy = tuple[int, int, int]  # first hook index, second hook index, index of the copied edge


def build_from_rows(hook_counts: Sequence[int], edges: Sequence[EdgeRow], prefixes: str = "nhe") -> Network:
    """Return a network whose elements are named by a prefix and an index.

    Args:
        hook_counts: The number of hooks of each node.
        edges: The edges, which must reach every hook.
        prefixes: One character each for the names of nodes, hooks and edges.

    >>> build_from_rows([2], [(0, 1, "a")])
    Network(nodes={'n0': ('h0', 'h1')}, edges={'e0': ('h0', 'h1', 'a')})
    """
    hook_offsets = [0, *accumulate(hook_counts)]
    ends = copy_read_only([hook for edge in edges for hook in edge[:2]]).reshape(-1, 2)
    label_indices, labels = encode_labels([label for _, _, label in edges])
    names = map(_build_numbered_names, prefixes, (len(hook_counts), hook_offsets[-1], len(edges)))
    return wrap_network_arrays(
        copy_read_only(hook_offsets), ends, copy_read_only(label_indices), labels, *names
    )


@lru_cache(256)
def _build_numbered_names(prefix: str, name_count: int) -> Names:
    return Names.build_from_values(_list_numbered_names(prefix, 1 << name_count.bit_length())[:name_count])


@lru_cache(128)
def _list_numbered_names(prefix: str, name_count: int) -> tuple[str, ...]:
    return tuple(f"{prefix}{index}" for index in range(name_count))


def list_edge_rows(network: Network) -> list[EdgeRow]:
    """Return the edges of ``network`` as ``build_from_rows`` takes them."""
    labels = map(network.labels.__getitem__, network.label_indices.tolist())
    return [(first, second, label) for (first, second), label in zip(network.ends.tolist(), labels)]


class NodeCopies(NamedTuple):
    """Copies of the nodes of a network, to which a generator attaches copies of its edges.

    Attributes:
        network: The network.
        nodes: The index of the original, and the range of new hooks, of each copy.
        hook_map: The index of the original of each new hook.
    """

    network: Network
    nodes: list[tuple[int, range]]
    hook_map: list[int]

    @classmethod
    def build_from_counts(cls, network: Network, copy_counts: Sequence[int]) -> Self:
        """Return ``copy_counts[i]`` copies of node ``i`` of ``network``, for each ``i``."""
        nodes = []
        hook_map: list[int] = []
        for node, (start, stop) in enumerate(pairwise(network.hook_offsets.tolist())):
            for _ in range(copy_counts[node]):
                nodes.append((node, range(len(hook_map), len(hook_map) + stop - start)))
                hook_map += range(start, stop)
        return cls(network, nodes, hook_map)

    def list_hook_copies(self) -> list[list[int]]:
        """Return the new hooks over each hook of ``network``."""
        hook_copies: list[list[int]] = [[] for _ in range(self.network.hook_count)]
        for hook, original in enumerate(self.hook_map):
            hook_copies[original].append(hook)
        return hook_copies

    def remove_bare_hooks(self, edges: list[EdgeCopy]) -> tuple[Self, list[EdgeCopy]]:
        """Return the nodes and ``edges`` that form the largest network. Hooks keep their indices."""
        ends = [hook for edge in edges for hook in edge[:2]]
        if len(set(ends)) == len(self.hook_map):
            return self, edges
        node_of_hook = [index for index, (_, hooks) in enumerate(self.nodes) for _ in hooks]
        node_map = np.array([node for node, _ in self.nodes], INT32)
        edge_map = np.array([edge for _, _, edge in edges], INT32)
        node_of_end = np.array([node_of_hook[hook] for hook in ends], INT32)
        part = assemble_copies(self.network, node_map, edge_map, node_of_end, len(self.hook_map))
        nodes = [
            node for node, is_removed in zip(self.nodes, part.is_node_removed.tolist()) if not is_removed
        ]
        edges = [edge for edge, is_removed in zip(edges, part.is_edge_removed.tolist()) if not is_removed]
        return type(self)(self.network, nodes, self.hook_map), edges

    def build_homomorphism(
        self, nodes: list[tuple[int, list[int]]], edges: list[EdgeCopy], prefixes: str
    ) -> Homomorphism:
        """Return the map to ``network`` from the copies ``nodes`` and ``edges``, listed in the given order.

        Args:
            nodes: Items of the attribute ``nodes``, with their hooks in any order.
            edges: The edges, which must reach every hook of ``nodes``.
            prefixes: As for ``build_from_rows``.
        """
        network = self.network
        hooks = [hook for _, node_hooks in nodes for hook in node_hooks]
        position_by_hook = dict(zip(hooks, count()))
        labels, label_indices = network.labels, network.label_indices
        rows = [
            (position_by_hook[first], position_by_hook[second], labels[label_indices.item(edge)])
            for first, second, edge in edges
        ]
        dom = build_from_rows([len(node_hooks) for _, node_hooks in nodes], rows, prefixes)
        node_map = [node for node, _ in nodes]
        hook_map = [self.hook_map[hook] for hook in hooks]
        return build_homomorphism_unchecked(dom, network, node_map, hook_map, [edge for _, _, edge in edges])
