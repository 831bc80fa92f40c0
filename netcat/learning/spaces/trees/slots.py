"""The edges of a tree grammar and of its examples, described as slots that a vertex fills or leaves empty."""

from functools import cached_property

import numpy as np

from netcat.core.arrays import FloatArray, IntArray, find_unique_rows
from netcat.core.names import encode_names
from netcat.core.network import Network
from netcat.learning.examples import Examples
from netcat.patterns.trees import CHILD, ROOT, SIBLING, get_tree_role

ROLES = CHILD, SIBLING, ROOT
CHILD_INDEX, SIBLING_INDEX, ROOT_INDEX = range(len(ROLES))
NO_SYMBOL = 0  # the symbol of an empty slot
NO_SLOT = NO_HOOK = -1


def find_origins(predecessors: IntArray, is_origin: IntArray) -> IntArray:
    """Return the first origin on each item's chain of `predecessors`, itself included, by pointer jumping."""
    origins = np.where(is_origin, np.arange(len(predecessors)), predecessors)
    while not np.array_equal(next_origins := origins[origins], origins):
        origins = next_origins
    return origins


def classify_rows(owners: IntArray, owner_count: int, *columns: IntArray) -> IntArray:
    """Return a class for each of `owner_count` owners, equal for those with the same set of rows."""
    first_rows, _ = find_unique_rows(owners, *columns)
    rows = np.column_stack(columns)[first_rows]
    offsets = owners[first_rows].searchsorted(np.arange(1, owner_count))
    return encode_names([own_rows.tobytes() for own_rows in np.split(rows, offsets)])[1].astype(np.int64)


class SlotGrammar:
    """The edges of a rooted grammar of ordered trees, by role and symbol.

    A *marker* is a property of an edge, together with the role of the next slot, that can set the colour of
    that slot. There is one for each symbol and role, and one for the children of the edges of each state.

    Args:
        network: The grammar.

    Attributes:
        vertex_labels: For each symbol but `NO_SYMBOL`, whether it is a root, and its label.
        roles: The index in `ROLES` of each edge.
        symbols: The symbol of each edge. A root has a different symbol from other vertices with its label.
        state_of_hook: Equal for the hooks that have the same edges to the same hooks.
        states: The state of the hook that each edge leaves.
        hooks_by_role: The child hook and the sibling hook of each node, or `NO_HOOK`. Shape (2, node_count).
        next_hooks: The same for the node that each edge enters, shape (2, edge_count).
    """

    def __init__(self, network: Network) -> None:
        self.network = network
        roles = np.array([ROLES.index(get_tree_role(label)) for label in network.labels])
        vertex_labels = [
            (label[0] == ROOT, label[1]) if isinstance(label, tuple) else None for label in network.labels
        ]
        distinct_labels, symbols = encode_names([None, *vertex_labels])
        self.vertex_labels = distinct_labels
        self.symbol_count = len(distinct_labels)
        self.roles = roles[network.label_indices]
        self.symbols = symbols[1:][network.label_indices].astype(np.int64)

        sources, targets = network.ends.T
        self.state_of_hook = classify_rows(sources, network.hook_count, self.symbols, targets)
        self.state_count = int(self.state_of_hook.max()) + 1
        self.states = self.state_of_hook[sources]
        self.marker_count = 2 * self.symbol_count + self.state_count

        is_slot = self.roles != ROOT_INDEX
        self.hooks_by_role = np.full((2, network.node_count), NO_HOOK)
        self.hooks_by_role[self.roles[is_slot], network.edge_nodes[is_slot, 0]] = sources[is_slot]
        self.next_hooks = self.hooks_by_role[:, network.edge_nodes[:, 1]]

    def get_markers(self, edges: IntArray, next_roles: IntArray) -> IntArray:
        """Return two markers for each of `edges`, the first with priority, shape (2, len(edges))."""
        symbol_markers = 2 * self.symbols[edges] + next_roles
        state_markers = np.where(
            next_roles == CHILD_INDEX, 2 * self.symbol_count + self.states[edges], symbol_markers
        )
        return np.stack([symbol_markers, state_markers])


class SlotTable:
    """The slots of the examples: one for each of their edges.

    Args:
        examples: The examples, parsed in `grammar.network`.
        grammar: Their grammar.

    Attributes:
        symbols: The symbol in each slot.
        predecessors: The slot of the parent or previous sibling that it hangs from, or `NO_SLOT`.
        markers: The markers between it and its predecessor, shape (2, slot_count). A root has `root_marker`.
        contexts: Equal for the slots with the same state, role and label of their parent.
        first_slots: The slot of its first sibling.
    """

    def __init__(self, examples: Examples, grammar: SlotGrammar) -> None:
        self.grammar = grammar
        self.example_weights = examples.weights
        self.edges = examples.parse.edge_map
        sources, targets = examples.batch.union.edge_nodes.T
        self.example_indices = examples.batch.pattern_index_of_node[sources]
        self.weights = examples.weights[self.example_indices]
        self.symbols = grammar.symbols[self.edges]
        self.states = grammar.states[self.edges]
        entering_slots = np.full(examples.batch.union.node_count, NO_SLOT)
        entering_slots[targets] = np.arange(len(targets))
        self.predecessors = entering_slots[sources]

        roles = grammar.roles[self.edges]
        self.is_sibling = roles == SIBLING_INDEX
        self.root_marker = grammar.marker_count
        self.markers = grammar.get_markers(self.edges[self.predecessors], roles).astype(np.int32)
        self.markers[:, roles == ROOT_INDEX] = self.root_marker
        self.first_slots = find_origins(self.predecessors, ~self.is_sibling)
        parent_markers = self.markers[0, self.first_slots]
        first_rows, self.contexts = find_unique_rows(self.states, parent_markers, roles)
        self.context_count = len(first_rows)
        self.context_weights = np.bincount(self.contexts, self.weights)

    @cached_property
    def _slots_by_symbol(self) -> list[IntArray]:
        order = self.symbols.argsort(kind="stable")
        return np.split(order, self.symbols[order].searchsorted(np.arange(1, self.grammar.symbol_count)))

    def get_occurrences(self, symbol: int) -> IntArray:
        """Return the slots that hold `symbol`."""
        return self._slots_by_symbol[symbol]

    def compute_support(self, slots: IntArray) -> float:
        """Return the total weight of the examples that contain one of `slots`."""
        return float(self.example_weights[np.unique(self.example_indices[slots])].sum())

    def compute_context_fractions(self, slots: IntArray) -> FloatArray:
        """Return the fraction of the weight of each context that lies in `slots`."""
        return (
            np.bincount(self.contexts[slots], self.weights[slots], self.context_count) / self.context_weights
        )
