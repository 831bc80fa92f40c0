"""Merges (section 7), of two nodes or of many at once."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from netcat.core.arrays import IntArray, compute_compact_indices, find_unique_rows
from netcat.core.coercion import GrammarLike, convert_to_network
from netcat.core.errors import BadInput
from netcat.core.homomorphism import Homomorphism, build_homomorphism_unchecked
from netcat.core.messages import format_value
from netcat.core.names import Name
from netcat.core.network import Network


def merge(
    network: GrammarLike, one: Name, other: Name, hooks: Mapping[Any, Any] | None = None
) -> Homomorphism:
    """Merge two nodes, and return the map from the old network to the new.

    Edges that then have the same hooks and label are merged too.

    Args:
        network: The old network.
        one: The node to merge into ``other``.
        other: The node whose name the merged node keeps.
        hooks: The paper's bijection b from the hooks of ``one`` to those of ``other``; by default, in order.

    >>> grammar = Network({"s": [1], "t": [2], "u": [3]}, {"a": (1, 2, "x"), "b": (1, 3, "x")})
    >>> merge(grammar, "u", "t").cod
    Network(nodes={'s': (1,), 't': (2,)}, edges={'a': (1, 2, 'x')})
    """
    network = convert_to_network(network, "network")
    source, target = network.node_names.find_indices([one, other], "node")
    if source == target:
        raise BadInput(f"one and other must be different nodes, got {format_value(one)} twice")
    source_hooks = network.nodes[one]
    target_hooks = network.nodes[other]
    if len(source_hooks) != len(target_hooks):
        raise BadInput(
            f"one and other must have equally many hooks, got {len(source_hooks)} and {len(target_hooks)}"
        )
    bijection = dict(zip(source_hooks, target_hooks)) if hooks is None else hooks
    if set(bijection) != set(source_hooks) or set(bijection.values()) != set(target_hooks):
        raise BadInput(
            f"hooks must map {format_value(source_hooks)} one-to-one onto {format_value(target_hooks)}, "
            f"got {format_value(bijection)}"
        )
    node_representatives = np.arange(network.node_count)
    node_representatives[source] = target
    hook_representatives = np.arange(network.hook_count)
    hook_images = network.hook_names.find_indices(bijection.values())
    hook_representatives[network.hook_names.find_indices(bijection)] = hook_images
    return build_quotient(network, node_representatives, hook_representatives)


def build_quotient(
    network: Network, node_representatives: IntArray, hook_representatives: IntArray
) -> Homomorphism:
    """Merge each node and hook into its representative, then merge edges with the same hooks and label.

    Args:
        network: The domain.
        node_representatives: The index of each node's representative, which must represent itself.
        hook_representatives: The index of each hook's representative, which must represent itself.
    """
    node_mask = node_representatives == np.arange(network.node_count)
    hook_mask = hook_representatives == np.arange(network.hook_count)
    node_map = compute_compact_indices(node_mask)[node_representatives]
    hook_map = compute_compact_indices(hook_mask)[hook_representatives]
    ends = hook_map[network.ends]
    first_edges, edge_groups = find_unique_rows(ends[:, 0], ends[:, 1], network.label_indices)
    kept_edges = np.sort(first_edges)
    edge_map = kept_edges.searchsorted(first_edges)[edge_groups]
    quotient = Network.from_arrays(
        network.hook_counts[node_mask],
        ends[kept_edges],
        network.label_indices[kept_edges],
        network.labels,
        network.node_names.take(node_mask.nonzero()[0]),
        network.hook_names.take(hook_mask.nonzero()[0]),
        network.edge_names.take(kept_edges),
    )
    return build_homomorphism_unchecked(network, quotient, node_map, hook_map, edge_map).checked()
