"""Compiled arc consistency that records why each tile was removed.

A node's *group* is its direction mask or, for a cell of a tile map, `MASK_COUNT` plus its value. Its *domain*
is a bit set of the tiles of that group, eight to a *word*.
"""

from typing import Any, NamedTuple

import numpy as np

from netcat.core.arrays import IntArray
from netcat.runtime.jit import compile_kernel, to_unsigned_index

DIRECTION_COUNT = 4
MASK_COUNT = 2**DIRECTION_COUNT
WORD_BITS = 8
FULL_WORD = 255

# The status of a node. The last two occur only while a conflict is traced.
CONSISTENT, IGNORED, CONFLICTING, TRACED, TRACE_PENDING = range(5)
# The flags of a node while removed tiles are restored.
QUEUED, STACKED, STALE = 1, 2, 4


class SupportTables(NamedTuple):
    """The compatibility of tiles, as bit sets.

    Attributes:
        word_offsets: The group `m` has the words from `word_offsets[m]` to `word_offsets[m + 1]`.
        full_domains: The domain that has every tile of each group.
        supports: `supports[direction, source_word, target_word, bits]` has the tiles of `target_word` that
            are compatible in `direction` with any of the tiles `bits` of `source_word`.
    """

    word_offsets: IntArray
    full_domains: IntArray
    supports: IntArray


class NodeState(NamedTuple):
    """The propagator's arrays, each with a row for each node.

    Attributes:
        neighbours: The node in each direction, or -1.
        values: The index of a cell's value, or -1. The index after the last stands for an unknown value.
        groups: The group.
        statuses: `CONSISTENT`, `IGNORED` or `CONFLICTING`.
        flags: Membership of the work lists. All are 0 between calls.
        domains: The tiles that are still possible.
        removed: For each direction, the tiles that were removed because they had no support there.
        round_domains: The domain at the start of the current round of propagation.
    """

    neighbours: IntArray
    values: IntArray
    groups: IntArray
    statuses: IntArray
    flags: IntArray
    domains: IntArray
    removed: IntArray
    round_domains: IntArray


@compile_kernel
def reset_domains(
    state: NodeState,
    tables: SupportTables,
    multiword_count: int | None,
    stale_nodes: IntArray,
    queue: IntArray,
    stack: IntArray,
) -> int:
    """Give `stale_nodes` full domains, and restore the tiles that other nodes lost because of them.

    Returns:
        The number of nodes put in `queue`, from which propagation must restart.
    """
    neighbours, values, groups, statuses, flags, domains, removed, _ = state
    full_domains = tables.full_domains
    for node in stale_nodes:
        mask = 0
        for direction in range(DIRECTION_COUNT):
            mask |= (neighbours[node, direction] >= 0) << direction
        group = to_unsigned_index(mask if values[node] < 0 else MASK_COUNT + values[node])
        groups[node] = group
        has_tile = full_domains[group, 0]
        statuses[node] = CONSISTENT if has_tile else CONFLICTING if mask else IGNORED
        for word in range(1 if multiword_count is None else multiword_count):
            domains[node, word] = full_domains[group, word]
            for direction in range(DIRECTION_COUNT):
                removed[node, direction, word] = 0
    queue_length = len(stale_nodes)
    for index in range(queue_length):
        queue[index] = stale_nodes[index]
    if queue_length == len(statuses):
        return queue_length

    stack_size = len(stale_nodes)
    for index in range(stack_size):
        stack[index] = stale_nodes[index]
        flags[stale_nodes[index]] = QUEUED | STACKED | STALE
    while stack_size:
        stack_size -= 1
        node = stack[stack_size]
        flags[node] &= QUEUED | STALE
        for direction in range(DIRECTION_COUNT):
            neighbour = neighbours[node, direction]
            if neighbour < 0:
                continue
            if not flags[neighbour]:
                flags[neighbour] = QUEUED
                queue[queue_length] = neighbour
                queue_length += 1
            for word in range(_count_words(tables, groups[neighbour])):
                restored = removed[neighbour, direction ^ 1, word]
                if not flags[node] & STALE:
                    restored &= _compute_support(
                        tables, direction, groups[node], domains[node], groups[neighbour], word
                    )
                domains[neighbour, word] |= restored
                removed[neighbour, direction ^ 1, word] ^= restored
                if restored and not flags[neighbour] & STACKED:
                    flags[neighbour] |= STACKED
                    stack[stack_size] = neighbour
                    stack_size += 1
    for index in range(queue_length):
        flags[queue[index]] = 0
    return queue_length


@compile_kernel
def propagate_domains(
    state: NodeState,
    tables: SupportTables,
    multiword_count: int | None,
    queue: IntArray,
    next_queue: IntArray,
    queue_length: int,
) -> bool:
    """Enforce arc consistency from the nodes in `queue`, and then guess tiles until each node has one.

    A round moves each removal across one edge only, so short conflicts are found before long ones. No guess
    is made once a certain conflict is found.

    Returns:
        Whether no guess was made.
    """
    neighbours, _, groups, statuses, flags, domains, removed, round_domains = state
    word_offsets, _, supports = tables
    node_count = len(domains)
    word_count = 1 if multiword_count is None else multiword_count
    traced_tiles = np.empty_like(domains)
    trace_scratch = np.empty((2, node_count), np.uint32)

    def keep_first_tile(node: Any) -> bool:
        """Reduce the domain of `node` to its first tile. Return whether that changed it."""
        has_tile = False
        is_changed = False
        for word in range(word_count):
            bits = np.int64(domains[node, word])
            kept_bits = 0 if has_tile else bits & -bits
            domains[node, word] = kept_bits
            has_tile = has_tile or bits != 0
            is_changed = is_changed or kept_bits != bits
        return is_changed

    next_guess_node = 0
    is_certain = True
    has_conflict = False
    while True:
        while not queue_length and next_guess_node < node_count and not (has_conflict and is_certain):
            guess_node = to_unsigned_index(next_guess_node)
            if statuses[guess_node] == CONSISTENT and keep_first_tile(guess_node):
                queue[0] = guess_node
                queue_length = 1
                is_certain = False
            next_guess_node += 1
        if not queue_length:
            return is_certain

        for index in range(queue_length):
            node = queue[index]
            flags[node] = 0
            has_conflict = has_conflict or statuses[node] == CONFLICTING
            for word in range(word_count):
                round_domains[node, word] = domains[node, word]
        next_length = 0
        for index in range(queue_length):
            node = queue[index]
            source_start = word_offsets[groups[node]]
            source_stop = word_offsets[groups[node] + 1]
            for direction in range(DIRECTION_COUNT):
                neighbour = to_unsigned_index(neighbours[node, direction])
                if neighbours[node, direction] < 0 or statuses[neighbour] | statuses[node] != CONSISTENT:
                    continue
                # This inlines `_compute_support`, with loops that compile to nothing for a single word.
                target_start = word_offsets[groups[neighbour]]
                removed_bits = 0
                remaining_bits = 0
                target_rank = 0
                while True:
                    domain_word = to_unsigned_index(target_rank)
                    target_word = to_unsigned_index(target_start + target_rank)
                    support = supports[direction, source_start, target_word, round_domains[node, 0]]
                    source_rank = 1
                    while word_count > 1 and source_start + source_rank < source_stop:
                        source_word = to_unsigned_index(source_start + source_rank)
                        source_bits = round_domains[node, to_unsigned_index(source_rank)]
                        support |= supports[direction, source_word, target_word, source_bits]
                        source_rank += 1
                    unsupported_bits = domains[neighbour, domain_word] & ~support
                    if unsupported_bits:
                        removed[neighbour, direction ^ 1, domain_word] |= unsupported_bits
                        domains[neighbour, domain_word] ^= unsupported_bits
                    removed_bits |= unsupported_bits
                    remaining_bits |= domains[neighbour, domain_word]
                    target_rank += 1
                    if word_count == 1 or target_start + target_rank == word_offsets[groups[neighbour] + 1]:
                        break
                if not remaining_bits:
                    _trace_conflict(state, tables, neighbour, traced_tiles, trace_scratch)
                    has_conflict = True
                elif removed_bits and not flags[neighbour]:
                    flags[neighbour] = QUEUED
                    next_queue[to_unsigned_index(next_length)] = neighbour
                    next_length += 1
        queue, next_queue = next_queue, queue
        queue_length = next_length


@compile_kernel
def _trace_conflict(
    state: NodeState, tables: SupportTables, empty_node: Any, traced_tiles: IntArray, scratch: IntArray
) -> None:
    """Mark as `CONFLICTING` the nodes that explain why the domain of `empty_node` is empty.

    If the explanation reaches an earlier conflict, this one is a consequence of it, and is marked `IGNORED`.
    `traced_tiles` holds, for each node reached, the tiles whose removal needs explaining.
    """
    neighbours, _, groups, statuses, _, _, removed, _ = state
    visited_nodes = scratch[0]
    stack = scratch[1]
    unsupported_tiles = np.empty(traced_tiles.shape[1], np.uint8)
    visited_nodes[0] = empty_node
    visited_count = 1
    stack[0] = empty_node
    stack_size = 1
    statuses[empty_node] = TRACE_PENDING
    traced_tiles[empty_node] = FULL_WORD
    final_status = CONFLICTING
    while stack_size:
        stack_size -= 1
        node = stack[stack_size]
        statuses[node] = TRACED
        for direction in range(DIRECTION_COUNT):
            neighbour = neighbours[node, direction]
            unsupported_bits = 0
            for word in range(len(unsupported_tiles)):
                unsupported_tiles[word] = traced_tiles[node, word] & removed[node, direction, word]
                unsupported_bits |= unsupported_tiles[word]
            if not unsupported_bits:
                continue
            if statuses[neighbour] == CONSISTENT:
                statuses[neighbour] = TRACED
                traced_tiles[neighbour] = 0
                visited_nodes[visited_count] = neighbour
                visited_count += 1
            if statuses[neighbour] < TRACED:
                final_status = IGNORED
                continue
            for word in range(_count_words(tables, groups[neighbour])):
                support = _compute_support(
                    tables, direction, groups[node], unsupported_tiles, groups[neighbour], word
                )
                new_bits = support & ~traced_tiles[neighbour, word]
                traced_tiles[neighbour, word] |= new_bits
                if new_bits and statuses[neighbour] == TRACED:
                    statuses[neighbour] = TRACE_PENDING
                    stack[stack_size] = neighbour
                    stack_size += 1
    for index in range(visited_count):
        statuses[visited_nodes[index]] = final_status


@compile_kernel
def _count_words(tables: SupportTables, group: int) -> Any:
    return np.int64(tables.word_offsets[group + 1]) - np.int64(tables.word_offsets[group])


@compile_kernel
def _compute_support(
    tables: SupportTables,
    direction: int,
    source_group: int,
    source_domain: IntArray,
    target_group: int,
    word: int,
) -> int:
    """Return one `word` of the tiles with `target_group` that `source_domain` supports in `direction`."""
    source_start = tables.word_offsets[source_group]
    target_word = tables.word_offsets[target_group] + word
    support = 0
    for rank in range(_count_words(tables, source_group)):
        support |= tables.supports[direction, source_start + rank, target_word, source_domain[rank]]
    return support
