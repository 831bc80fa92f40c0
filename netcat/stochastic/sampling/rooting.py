"""The rooted grammar of the strings or trees that a grammar accepts, whatever else it accepts.

The online learner gives one hook several roles, and smoothing lets any edge follow any other. A *port* is a
hook with one role. A node is copied for each way to enter it by one hook, or by none, and leave by the rest.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from netcat.algebra.pairing import join_on_equal_keys
from netcat.algebra.prenetwork import PreNetwork
from netcat.core.names import encode_names
from netcat.patterns.trees import CHILD, ROOT, SIBLING, get_tree_role, has_tree_labels
from netcat.stochastic.multiplicities import Multiplicities

type Roles = tuple[str | None, ...]

ANY_ROLES: Roles = (None,)


class _Port(NamedTuple):
    """An exit by edges with the role `roles[0]`, or an entry to a node whose exits have `roles`.

    Outside ordered trees, `roles` is `ANY_ROLES`.
    """

    hook: int
    is_entry: bool
    roles: Roles


def build_rooted_weights(weights: Multiplicities, is_string: bool) -> Multiplicities:
    """Return weights on a rooted grammar that has the rooted trees of `weights.network`.

    If the labels are those of ordered trees, every tree of the result encodes one.

    Args:
        weights: Their copies keep them, so the result need not balance.
        is_string: Whether a root must have one child only.
    """
    grammar = weights.network
    is_ordered = has_tree_labels(grammar)
    role_pairs = [_get_roles(label) if is_ordered else (ANY_ROLES, ANY_ROLES) for label in grammar.labels]
    edges = np.flatnonzero(weights.of_edges)
    ports, port_indices = encode_names(
        [
            _Port(hook, bool(side), role_pairs[label][side])
            for ends, label in zip(grammar.ends[edges].tolist(), grammar.label_indices[edges].tolist())
            for side, hook in enumerate(ends)
        ]
    )
    index_by_port = {port: index for index, port in enumerate(ports)}
    entries_by_node = defaultdict[int, list[_Port]](list)
    for port in ports:
        if port.is_entry:
            entries_by_node[int(grammar.node_of_hook[port.hook])].append(port)

    nodes: list[int] = []
    port_of_hook: list[int] = []
    for node in range(grammar.node_count):
        hooks = range(*grammar.hook_offsets[node : node + 2])
        root_roles = (ROOT,) if is_ordered else ANY_ROLES
        entries: list[_Port | None] = [*entries_by_node[node], *[None] * (len(hooks) == 1 or not is_string)]
        for entry in entries:
            for copy in _list_copies(hooks, entry, entry.roles if entry else root_roles):
                if all(port in index_by_port for port in copy):
                    nodes.append(node)
                    port_of_hook += map(index_by_port.__getitem__, copy)

    # An edge is copied for each hook with its first port, and then for each with its second.
    rows, sources = join_on_equal_keys(port_indices[::2], np.array(port_of_hook, int), "edges")
    kept_rows, targets = join_on_equal_keys(port_indices[1::2][rows], np.array(port_of_hook, int), "edges")
    edge_map = edges[rows[kept_rows]]
    rooted = PreNetwork.build_from_arrays(
        grammar.hook_counts[nodes],
        np.column_stack([sources[kept_rows], targets]),
        grammar.label_indices[edge_map],
        grammar.labels,
    ).remove_bare_hooks()
    kept_nodes, _, kept_edges = rooted.maps
    return Multiplicities(
        rooted.build_network(), weights.of_nodes[nodes][kept_nodes], weights.of_edges[edge_map][kept_edges]
    )


def _get_roles(label: Any) -> tuple[Roles, Roles]:
    """Return the `roles` of the two ports of an edge of an ordered tree with `label`."""
    role = get_tree_role(label)
    if not isinstance(label, tuple):
        return (role,), ()
    return (role,), (CHILD,) if role == ROOT else (CHILD, SIBLING)


def _list_copies(hooks: range, entry: _Port | None, roles: Roles) -> Iterator[list[_Port]]:
    """Yield the ports of `hooks` for each assignment of `roles` to the hooks other than that of `entry`."""
    exits = [hook for hook in hooks if entry is None or hook != entry.hook]
    assignments = [roles * len(exits)] if roles == ANY_ROLES else permutations(roles)
    for assignment in assignments:
        if len(assignment) == len(exits):
            yield [
                *filter(None, [entry]),
                *(_Port(hook, False, (role,)) for hook, role in zip(exits, assignment)),
            ]
