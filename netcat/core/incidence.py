"""The representation that networks and open networks share, and its views by name."""

from collections.abc import Mapping
from typing import Any

import attrs

from netcat.core.arrays import IntArray
from netcat.core.names import LazyMapping, Names


@attrs.frozen(init=False, eq=False, repr=False)
class Incidence:
    """Named nodes, hooks and edges, in read-only arrays. ``Network`` describes the attributes."""

    hook_offsets: IntArray
    ends: IntArray
    label_indices: IntArray
    labels: tuple[Any, ...]
    node_names: Names
    hook_names: Names
    edge_names: Names

    @property
    def nodes(self) -> Mapping[Any, tuple[Any, ...]]:
        """The hooks of each node."""

        def get_hooks(node: int) -> tuple[Any, ...]:
            return self.hook_names.values[self.hook_offsets.item(node) : self.hook_offsets.item(node + 1)]

        return LazyMapping(self.node_names, get_hooks)

    @property
    def edges(self) -> Mapping[Any, tuple[Any, Any, Any]]:
        """The first hook, second hook and label of each edge."""

        def get_fields(edge: int) -> tuple[Any, Any, Any]:
            hook_names = self.hook_names.values
            label = self.labels[self.label_indices.item(edge)]
            return hook_names[self.ends.item(edge, 0)], hook_names[self.ends.item(edge, 1)], label

        return LazyMapping(self.edge_names, get_fields)

    @property
    def node_count(self) -> int:
        """The number of nodes."""
        return len(self.hook_offsets) - 1

    @property
    def edge_count(self) -> int:
        """The number of edges."""
        return len(self.ends)

    @property
    def element_names(self) -> tuple[Names, Names, Names]:
        """``node_names``, ``hook_names`` and ``edge_names``."""
        return self.node_names, self.hook_names, self.edge_names
