"""The target network as the solver reads it, with the domains and revisions memoised for it."""

from functools import cached_property, lru_cache
from itertools import pairwise
from threading import Lock

import numpy as np

from netcat.algebra.bipartite_matching import WORKSPACE_ROW_COUNT
from netcat.core.arrays import IntArray, build_mask, compute_offsets, expand_runs, find_unique_rows
from netcat.core.network import Network
from netcat.parsing.solver.config import SolverConfig
from netcat.parsing.solver.revision import (
    CELL_SIZE,
    COUNTER_COUNT,
    ENTRY_COUNT,
    HEADER_SIZE,
    MEMO_LENGTH,
    REQUIRED_SCRATCH_SIZE,
    SET_COUNT,
)
lazy from netcat.parsing.solver.node_groups import NodeGroup, compute_node_group

CACHED_GRAMMAR_COUNT = 16


class GrammarIndex:
    """The arrays of a target network.

    The hooks of one node that have exactly the same neighbours are interchangeable, and form a *hook
    class*. A *transition* leads from a class, by a directed label, to a class. Classes of different nodes
    with the same transitions are *twins*.

    Args:
        network: The target network.
        label_indices: The label of each edge, shape (edge_count,).
        label_count: The number of labels. Index `label_count` stands for any label that the target lacks.
        config: The sizes of the tables.

    Attributes:
        members: The hooks, sorted by class. Those of class `c` start at `member_offsets[c]`.
        class_sizes: The number of hooks in each class.
        transition_offsets: The first transition of each class. A class's transitions are sorted by label.
        grammar_arrays: The fields of a `GrammarArrays`.
        image_table: The node of each hook; and the edges sorted by first hook, second hook and label, as the
            offset of each first hook, the key `second_hook << 32 | label_index` of each edge, and its index.
        set_pool: The interned sets of classes. Set `i` is `set_pool[set_offsets[i]:set_offsets[i + 1]]`.
        twin_sets: As in `RevisionTables`.
        memo: The memoised revisions, laid out as `revision` describes. `memo_slots` is their hash table.
        lock: Held while the sets or the memo change.
    """

    def __init__(
        self, network: Network, label_indices: IntArray, label_count: int, config: SolverConfig
    ) -> None:
        self.config = config
        self.lock = Lock()
        self.hookless_nodes: list[int] = (network.hook_counts == 0).nonzero()[0].tolist()

        source_hooks = network.ends.ravel()
        neighbour_hooks = network.ends[:, ::-1].ravel()
        directed_labels = (2 * label_indices[:, None] + np.arange(2, dtype=np.int64)).ravel()
        class_of_hook, first_twins = _classify_hooks(network, source_hooks, directed_labels, neighbour_hooks)
        self.class_count = len(first_twins)
        self.has_interchangeable_hooks = self.class_count < network.hook_count
        self.members = class_of_hook.argsort(kind="stable").astype(np.int32)
        self.member_offsets = _compute_group_offsets(class_of_hook, self.class_count)
        self.class_sizes = np.diff(self.member_offsets)
        representatives = self.members[self.member_offsets[:-1]]
        self.node_of_class = network.node_of_hook[representatives]

        # One member of each class has all its transitions.
        is_representative = build_mask(network.hook_count, representatives)[source_hooks]
        source_classes = class_of_hook[source_hooks[is_representative]]
        neighbour_classes = class_of_hook[neighbour_hooks[is_representative]]
        directed_labels = directed_labels[is_representative]
        transitions, _ = find_unique_rows(source_classes, directed_labels, neighbour_classes)
        self.transition_offsets = _compute_group_offsets(source_classes[transitions], self.class_count)
        self.transition_labels = directed_labels[transitions].astype(np.int32)
        self.transition_targets = neighbour_classes[transitions]

        self.grammar_arrays = (
            network.hook_counts.copy(),
            _compute_group_offsets(self.node_of_class, network.node_count),
            self.node_of_class,
            self.class_sizes,
            self.transition_offsets,
            self.transition_labels,
            self.transition_targets,
        )
        self.image_table = network.node_of_hook, *_build_edge_table(network, label_indices)
        # A folded edge depends on the identity of its class, and not only on the class's neighbours.
        folded_classes = source_classes[source_classes == neighbour_classes]
        first_twins[folded_classes] = folded_classes
        self.twin_sets = first_twins
        self._allocate_tables(source_classes, directed_labels, label_count)

    def _allocate_tables(self, source_classes: IntArray, directed_labels: IntArray, label_count: int) -> None:
        """Allocate the memo, and intern the singletons and then the classes with each directed label."""
        capacity = self.config.initial_capacity
        unique_ends, _ = find_unique_rows(directed_labels, source_classes)
        label_set_sizes = np.bincount(directed_labels[unique_ends], minlength=2 * label_count + 2)
        set_sizes = np.concatenate([np.ones(self.class_count, int), label_set_sizes])
        pool = np.concatenate([np.arange(self.class_count, dtype=np.int32), source_classes[unique_ends]])
        self.set_pool = enlarge_array(pool, 2 * len(pool) + 8 * capacity)
        self.set_offsets = compute_offsets(set_sizes)
        label_sets = np.arange(self.class_count, len(set_sizes), dtype=np.int32)
        self.twin_sets = np.concatenate([self.twin_sets, label_sets])
        self._enlarge_set_table(2 * len(set_sizes) + capacity)

        self.counters = np.zeros(COUNTER_COUNT, np.int64)
        self.counters[SET_COUNT] = len(set_sizes)
        self.stamps = np.zeros((2, self.class_count), np.int64)
        self.scratch = np.zeros(capacity, np.int32)
        max_hook_count = self.grammar_arrays[0].max(initial=0)
        self.matching_workspace = np.empty((WORKSPACE_ROW_COUNT, max_hook_count + 1), np.int32)
        self.memo = np.zeros(16 * capacity, np.int32)
        self.memo_slots = np.zeros(4 * capacity, np.int32)

    def _enlarge_set_table(self, capacity: int) -> None:
        """Allow for `capacity` sets. The hash table starts empty, so at worst a set is interned twice."""
        self.set_offsets = enlarge_array(self.set_offsets, capacity)
        self.twin_sets = enlarge_array(self.twin_sets, capacity)
        self.set_slots = np.zeros(2 << int(capacity).bit_length(), np.int32)

    @property
    def table_arrays(self) -> tuple[IntArray, ...]:
        """The fields of a `RevisionTables`."""
        sets = self.set_offsets, self.set_pool, self.set_slots, self.twin_sets
        return (
            self.counters,
            *sets,
            self.memo,
            self.memo_slots,
            self.stamps,
            self.scratch,
            self.matching_workspace,
        )

    @cached_property
    def parallel_edges(self) -> dict[int, list[int]]:
        """Each group of two or more edges with the same hooks and label, keyed by its first edge."""
        _, edge_offsets, edge_keys, sorted_edges = self.image_table
        first_hooks, _ = expand_runs(np.diff(edge_offsets))
        _, group_indices = find_unique_rows(first_hooks, edge_keys)
        group_offsets = compute_offsets(np.bincount(group_indices)).tolist()
        return {
            int(sorted_edges[start]): sorted_edges[start:stop].tolist()
            for start, stop in pairwise(group_offsets)
            if stop - start > 1
        }

    @cached_property
    def node_group(self) -> NodeGroup:
        """The permutations of the nodes that the automorphisms induce."""
        return compute_node_group(self.grammar_arrays)

    def get_classes(self, domain: int) -> list[int]:
        """Return the hook classes in the interned set `domain`."""
        return self.set_pool[self.set_offsets[domain] : self.set_offsets[domain + 1]].tolist()

    def find_successors(self, hook_class: int, directed_label: int) -> list[int]:
        """Return the classes to which a transition with `directed_label` leads from `hook_class`."""
        transitions = slice(self.transition_offsets[hook_class], self.transition_offsets[hook_class + 1])
        has_label = self.transition_labels[transitions] == directed_label
        return self.transition_targets[transitions][has_label].tolist()

    def ensure_capacity(self, arc_count: int) -> None:
        """Enlarge or clear each table that may be too full to revise a node with `arc_count` arcs."""
        if self.counters[REQUIRED_SCRATCH_SIZE] > len(self.scratch):
            self.scratch = np.zeros(2 * self.counters[REQUIRED_SCRATCH_SIZE], np.int32)

        set_count = self.counters[SET_COUNT]
        if set_count + 3 > len(self.set_offsets):
            self._enlarge_set_table(4 * set_count)
        if self.set_offsets[set_count] + 2 * self.class_count > len(self.set_pool):
            self.set_pool = enlarge_array(self.set_pool, 2 * len(self.set_pool))

        required_length = self.counters[MEMO_LENGTH] + CELL_SIZE * arc_count + 2 * HEADER_SIZE
        if required_length > len(self.memo) or 2 * self.counters[ENTRY_COUNT] >= len(self.memo_slots):
            slot_count = min(8 * len(self.memo_slots), 2 * self.config.max_memo_entries)
            self.memo = np.zeros(4 * slot_count + 2 * CELL_SIZE * arc_count, np.int32)
            self.memo_slots = np.zeros(slot_count, np.int32)
            self.counters[ENTRY_COUNT] = 0
            self.counters[MEMO_LENGTH] = 0


def _classify_hooks(
    network: Network, source_hooks: IntArray, directed_labels: IntArray, neighbour_hooks: IntArray
) -> tuple[IntArray, IntArray]:
    """Return each hook's class and each class's first twin, given three columns with a row per edge-end."""
    unique_ends, _ = find_unique_rows(source_hooks, directed_labels, neighbour_hooks)
    end_keys = directed_labels[unique_ends] << 32 | neighbour_hooks[unique_ends]
    key_bytes = end_keys.tobytes()
    byte_offsets = end_keys.itemsize * _compute_group_offsets(source_hooks[unique_ends], network.hook_count)
    neighbourhoods = (key_bytes[start:stop] for start, stop in pairwise(byte_offsets.tolist()))
    class_by_key: dict[tuple[int, bytes], int] = {}
    hook_keys = zip(network.node_of_hook.tolist(), neighbourhoods)
    class_of_hook = [class_by_key.setdefault(key, len(class_by_key)) for key in hook_keys]
    twin_by_neighbourhood: dict[bytes, int] = {}
    first_twins = [twin_by_neighbourhood.setdefault(key[1], index) for key, index in class_by_key.items()]
    return np.array(class_of_hook, np.int32), np.array(first_twins, np.int32)


def _build_edge_table(network: Network, label_indices: IntArray) -> tuple[IntArray, IntArray, IntArray]:
    first_hooks, second_hooks = network.ends.T
    sorted_edges = np.lexsort((label_indices, second_hooks, first_hooks)).astype(np.int32)
    edge_keys = (second_hooks.astype(np.int64) << 32 | label_indices)[sorted_edges]
    return _compute_group_offsets(first_hooks, network.hook_count), edge_keys, sorted_edges


def _compute_group_offsets(group_indices: IntArray, group_count: int) -> IntArray:
    return compute_offsets(np.bincount(group_indices, minlength=group_count)).astype(np.int32)


def enlarge_array(array: IntArray, row_count: int) -> IntArray:
    """Return a copy of `array`, padded with zeros to `row_count` rows."""
    enlarged = np.zeros((row_count, *array.shape[1:]), array.dtype)
    enlarged[: len(array)] = array
    return enlarged


def get_grammar_index(grammar: Network, config: SolverConfig) -> GrammarIndex:
    """Return the index of `grammar` for `config`, from a cache of the most recently used ones."""
    index = _get_index_by_identity(id(grammar), grammar, config)
    if len(index.set_pool) > config.max_pool_size:
        _get_index_by_identity.cache_clear()
        _get_index_by_value.cache_clear()
    return index


@lru_cache(maxsize=CACHED_GRAMMAR_COUNT)
def _get_index_by_identity(_identity: int, grammar: Network, config: SolverConfig) -> GrammarIndex:
    """Avoid comparing a copy of a cached grammar with the original, element by element, on every parse."""
    return _get_index_by_value(grammar, config)


@lru_cache(maxsize=CACHED_GRAMMAR_COUNT)
def _get_index_by_value(grammar: Network, config: SolverConfig) -> GrammarIndex:
    return GrammarIndex(grammar, grammar.label_indices, len(grammar.labels), config)
