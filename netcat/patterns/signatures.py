"""Node signatures: the labels and directions of the edges at each hook of a node."""

from functools import lru_cache

import numpy as np

from netcat.core.arrays import IntArray, compute_offsets, find_unique_rows
from netcat.core.homomorphism import Homomorphism, build_homomorphism_unchecked
from netcat.core.network import Network

type Signature = tuple[frozenset[int], ...]
"""The set of directed labels at each hook of a grammar node."""


def compute_directed_labels(pattern: Network) -> IntArray:
    """Return `3 * label_index + direction` for each hook of `pattern`.

    The direction is 0 at an edge's first hook, 1 at its second, and 2 at a folded edge.
    """
    first_hooks, second_hooks = pattern.ends.T
    directed_labels = np.empty(pattern.hook_count, np.int64)
    directed_labels[second_hooks] = 3 * pattern.label_indices + 1
    directed_labels[first_hooks] = 3 * pattern.label_indices + 2 * (first_hooks == second_hooks)
    return directed_labels


def build_signature_parse(pattern: Network, hook_colours: IntArray | None = None) -> Homomorphism:
    """Map `pattern` onto the grammar that has a node for each signature, and the edges seen between them.

    Interchangeable hooks keep their relative order.

    Args:
        pattern: The pattern, which may be a disjoint union.
        hook_colours: An integer for each hook. If given, it is part of the signature.
    """
    hook_keys = compute_directed_labels(pattern)
    if hook_colours is not None:
        _, hook_keys = find_unique_rows(hook_keys, hook_colours)
    key_count = hook_keys.max(initial=0) + 1
    sorted_hooks = np.argsort(pattern.node_of_hook * key_count + hook_keys, kind="stable")
    hook_ranks = np.empty_like(sorted_hooks)
    hook_ranks[sorted_hooks] = np.arange(pattern.hook_count) - pattern.hook_offsets[pattern.node_of_hook]

    node_map = np.zeros(pattern.node_count, np.int64)
    grammar_hook_counts: list[int] = []
    for hook_count in np.unique(pattern.hook_counts).tolist():
        nodes = (pattern.hook_counts == hook_count).nonzero()[0]
        key_columns = (
            hook_keys[sorted_hooks[pattern.hook_offsets[nodes] + rank]] for rank in range(hook_count)
        )
        # The constant column gives the table a row for each node even if `hook_count` is 0.
        representatives, signature_index = find_unique_rows(np.zeros_like(nodes), *key_columns)
        node_map[nodes] = len(grammar_hook_counts) + signature_index
        grammar_hook_counts += [hook_count] * len(representatives)

    hook_map = compute_offsets(grammar_hook_counts)[node_map[pattern.node_of_hook]] + hook_ranks
    ends = hook_map[pattern.ends]
    first_edges, edge_map = find_unique_rows(ends[:, 0], ends[:, 1], pattern.label_indices)
    grammar = Network.from_arrays(
        grammar_hook_counts, ends[first_edges], pattern.label_indices[first_edges], pattern.labels
    )
    return build_homomorphism_unchecked(pattern, grammar, node_map, hook_map, edge_map)


@lru_cache(maxsize=1)
def find_hook_neighbours(grammar: Network) -> list[set[tuple[int, int]]]:
    """Return, for each hook, the pair `(2 * label_index + side, opposite_hook)` of each of its edge-ends.

    The result is cached, so the caller must not modify it.
    """
    neighbours: list[set[tuple[int, int]]] = [set() for _ in range(grammar.hook_count)]
    for (first_hook, second_hook), label_index in zip(grammar.ends.tolist(), grammar.label_indices.tolist()):
        neighbours[first_hook].add((2 * label_index, second_hook))
        neighbours[second_hook].add((2 * label_index + 1, first_hook))
    return neighbours


def compute_node_signatures(grammar: Network) -> list[Signature]:
    """Return the signature of each node of `grammar`."""
    labels_by_hook = [
        frozenset(directed_label for directed_label, _ in neighbours)
        for neighbours in find_hook_neighbours(grammar)
    ]
    offsets = grammar.hook_offsets.tolist()
    return [tuple(labels_by_hook[offsets[node] : offsets[node + 1]]) for node in range(grammar.node_count)]
