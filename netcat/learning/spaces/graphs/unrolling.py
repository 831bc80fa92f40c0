"""An initial grammar for graphs whose cycles come from a short list, such as the rings of molecules.

A split depends on a few edges only, so it cannot distinguish a ring of six from a ring of seven. Here each
bridge component of the examples becomes a part of the grammar. That leaves little evidence for each node,
so two nodes are joined only if their signatures are adjacent somewhere in the examples.

A *port* is a class of hooks with one directed label at one signature. Two grammar hooks are joined if their
ports are adjacent in the examples, and they have channels with equal identifiers and opposite signs.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from netcat.algebra.prenetwork import PreNetwork
from netcat.core.arrays import BoolArray, IntArray, build_mask, find_unique_rows
from netcat.core.network import Network
from netcat.learning.config import DEFAULT_CONFIG
from netcat.learning.spaces.graphs.bridge_components import (
    BridgeComponent,
    find_bridge_components,
    group_by_isomorphism,
    has_high_coverage,
    partition_by_size_rule,
)
from netcat.patterns.graphs import find_half_edges
from netcat.patterns.signatures import build_signature_parse, compute_directed_labels

# Outside the bridge components, depth is counted modulo this, so every tree parses and no shorter cycle does.
DEPTH_MODULUS = 13

type Channel = tuple[int, int]
"""An identifier and a sign."""
type HookSpecification = tuple[int, Sequence[Channel]]
"""A port and its channels."""
type NodeSpecification = list[HookSpecification]

ANY_DEPTH_CHANNELS = [(0, 1), *((depth, -1) for depth in range(DEPTH_MODULUS))]


class NodePorts(NamedTuple):
    """The sorted ports of a node of the examples."""

    cycle_ports: tuple[int, ...]
    bridge_ports: tuple[int, ...]


def build_unrolled_grammar(
    examples: Network, repeat_counts: IntArray | None = None, max_size: int = DEFAULT_CONFIG.max_unrolled_size
) -> Network | None:
    """Return a grammar with a copy of each bridge component, or None if they do not form a short list.

    If the examples appear to show every assignment of signatures to a component, only those assignments are
    allowed. Otherwise each position accepts every signature seen in a component of that class.

    Args:
        examples: The disjoint union of the examples.
        repeat_counts: For each node, how often its example was seen. By default, once.
        max_size: The result is None if the grammar would have this many nodes or edges.
    """
    components = [
        component
        for component in find_bridge_components(examples)
        for _ in range(1 if repeat_counts is None else repeat_counts[component.nodes[0]])
    ]
    fixed_components, free_families = partition_by_size_rule(components)
    fixed_classes = group_by_isomorphism(fixed_components)
    if not has_high_coverage(fixed_classes):
        return None

    label_of_hook = compute_directed_labels(examples)
    signature_of_node = build_signature_parse(examples).node_map
    port_of_hook = _compute_ports(examples, label_of_hook, signature_of_node)
    label_of_port = dict(zip(port_of_hook.tolist(), label_of_hook.tolist()))
    cycle_hooks = np.concatenate([component.hooks for component in components])
    ports_of_node = _list_node_ports(examples, port_of_hook, build_mask(examples.hook_count, cycle_hooks))
    # An edge of a fixed component has its own channel, after those of the depths.
    channel_of_hook = np.empty(examples.hook_count, np.int64)
    channel_of_hook[examples.ends] = DEPTH_MODULUS + np.arange(examples.edge_count)[:, None]

    def list_observed_ports(group: Sequence[BridgeComponent]) -> list[NodePorts]:
        return sorted({ports_of_node[node] for component in group for node in component.nodes})

    def specify_fixed_nodes(group: Sequence[BridgeComponent]) -> Iterator[NodeSpecification]:
        assignments = group_by_isomorphism(group, signature_of_node)
        if has_high_coverage(assignments):
            for component, *_ in assignments:
                for node, hooks in _iterate_node_hooks(component):
                    cycle_ports = port_of_hook[hooks].tolist()
                    yield _specify_cycle_node(
                        ports_of_node[node], cycle_ports, channel_of_hook[hooks].tolist()
                    )
            return
        for (_, hooks), ports in product(_iterate_node_hooks(group[0]), list_observed_ports(group)):
            for cycle_ports in _list_port_orders(
                ports.cycle_ports, label_of_hook[hooks].tolist(), label_of_port
            ):
                yield _specify_cycle_node(ports, cycle_ports, channel_of_hook[hooks].tolist())

    def specify_nodes() -> Iterator[NodeSpecification]:
        for ports in sorted({ports for ports in ports_of_node if not ports.cycle_ports}):
            yield from _specify_tree_nodes(ports.bridge_ports)
        for family_index, family in enumerate(free_families):
            family_channel = -1 - family_index
            for ports in list_observed_ports(family):
                yield _specify_cycle_node(ports, ports.cycle_ports, [family_channel] * len(ports.cycle_ports))
        for group in fixed_classes:
            yield from specify_fixed_nodes(group)

    return _join_hooks(specify_nodes(), examples, port_of_hook, max_size)


def _compute_ports(examples: Network, label_of_hook: IntArray, signature_of_node: IntArray) -> IntArray:
    """Return each hook's port. The middle node of an undirected edge is classed by its more frequent end."""
    vertex_hooks, middle_hooks = examples.ends[find_half_edges(examples)].T
    middle_nodes = examples.node_of_hook[middle_hooks]
    end_signatures = signature_of_node[examples.node_of_hook[vertex_hooks]]
    order = np.lexsort((end_signatures, -np.bincount(signature_of_node)[end_signatures], middle_nodes))
    primary_ends = order[np.unique(middle_nodes[order], return_index=True)[1]]
    primary_signature = np.full(examples.node_count, -1)
    primary_signature[middle_nodes[primary_ends]] = end_signatures[primary_ends]
    _, port_of_hook = find_unique_rows(
        label_of_hook,
        signature_of_node[examples.node_of_hook],
        primary_signature[examples.node_of_hook],
        build_mask(examples.hook_count, middle_hooks[primary_ends]),
    )
    return port_of_hook


def _list_node_ports(examples: Network, port_of_hook: IntArray, is_on_cycle: BoolArray) -> list[NodePorts]:
    ports = port_of_hook[np.lexsort((port_of_hook, ~is_on_cycle, examples.node_of_hook))].tolist()
    offsets = examples.hook_offsets.tolist()
    cycle_degrees = np.bincount(examples.node_of_hook[is_on_cycle], minlength=examples.node_count).tolist()
    return [
        NodePorts(tuple(ports[start : start + degree]), tuple(ports[start + degree : stop]))
        for start, stop, degree in zip(offsets, offsets[1:], cycle_degrees)
    ]


def _iterate_node_hooks(component: BridgeComponent) -> Iterator[tuple[int, IntArray]]:
    """Yield each node of `component` with its hooks on cycles, as indices in the examples."""
    return zip(component.nodes.tolist(), np.split(component.hooks, component.pattern.hook_offsets[1:-1]))


def _specify_tree_nodes(ports: tuple[int, ...]) -> Iterator[NodeSpecification]:
    """Yield a node for each depth and choice of parent port. The root is a leaf or a bridge component."""
    if len(ports) < 2:
        yield [(port, ANY_DEPTH_CHANNELS) for port in ports]
        return
    for parent_index, depth in product(sorted(set(map(ports.index, ports))), range(DEPTH_MODULUS)):
        parent_channels = [(depth, -1)]
        child_channels = [((depth + 1) % DEPTH_MODULUS, 1)]
        yield [
            (port, parent_channels if index == parent_index else child_channels)
            for index, port in enumerate(ports)
        ]


def _specify_cycle_node(
    ports: NodePorts, cycle_ports: Sequence[int], channel_ids: Sequence[int]
) -> NodeSpecification:
    hooks: NodeSpecification = [
        (port, [(channel_id, 0)]) for port, channel_id in zip(cycle_ports, channel_ids)
    ]
    return hooks + [(port, ANY_DEPTH_CHANNELS) for port in ports.bridge_ports]


def _list_port_orders(
    ports: tuple[int, ...], labels: list[int], label_of_port: dict[int, int]
) -> list[list[int]]:
    """Return the distinct permutations of `ports` whose directed labels are `labels`."""
    if sorted(label_of_port[port] for port in ports) != sorted(labels):
        return []
    prefixes: list[list[int]] = [[]]
    for label in labels:
        prefixes = [
            [*prefix, port]
            for prefix in prefixes
            for port in sorted(set(ports))
            if label_of_port[port] == label and prefix.count(port) < ports.count(port)
        ]
    return prefixes


def _join_hooks(
    specifications: Iterable[NodeSpecification], examples: Network, port_of_hook: IntArray, max_size: int
) -> Network | None:
    """Build the grammar of `specifications`, or return None if it would have `max_size` nodes or edges."""
    nodes = list(islice(specifications, max_size))
    hooks_by_port: dict[int, dict[Channel, list[int]]] = defaultdict(lambda: defaultdict(list))
    for hook, (port, channels) in enumerate(hook for node in nodes for hook in node):
        for channel in channels:
            hooks_by_port[port][channel].append(hook)
    adjacent_ports = np.unique(np.column_stack([port_of_hook[examples.ends], examples.label_indices]), axis=0)
    bicliques = [
        (first_hooks, hooks_by_port[second_port][channel_id, -sign], [label_index])
        for first_port, second_port, label_index in adjacent_ports.tolist()
        for (channel_id, sign), first_hooks in hooks_by_port[first_port].items()
        if (channel_id, -sign) in hooks_by_port[second_port]
    ]
    edge_count = sum(len(first_hooks) * len(second_hooks) for first_hooks, second_hooks, _ in bicliques)
    if max(len(nodes), edge_count) >= max_size:
        return None
    edge_table = np.array(sorted({row for biclique in bicliques for row in product(*biclique)}))
    hook_counts = np.array(list(map(len, nodes)))
    prenetwork = PreNetwork.build_from_arrays(
        hook_counts, edge_table[:, :2], edge_table[:, 2], examples.labels
    )
    return prenetwork.remove_bare_hooks().build_network()
