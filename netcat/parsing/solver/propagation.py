"""The compiled search: arc consistency, and depth-first backtracking.

Revising a node is a function of the domains at both ends of its arcs, and is memoised. Most nodes therefore
cost one lookup, whatever the size of the grammar.
"""

from typing import Any, NamedTuple

import numpy as np

from netcat.core.arrays import IntArray
from netcat.parsing.solver.pattern_index import STARTS_HOOK, PatternIndex
from netcat.parsing.solver.registers import (
    ACCEPTED,
    BACKTRACK_LIMIT_REACHED,
    CONFLICT_NODE,
    DEPTH,
    FIRST_UNDECIDED_HOOK,
    HAS_CONFLICT,
    HAS_STARTED,
    PATTERN,
    QUEUE_HEAD,
    QUEUE_TAIL,
    REJECTED,
    TRAIL_LENGTH,
    UNDO_COUNT,
)
from netcat.parsing.solver.revision import (
    ARC_CODE,
    ARC_COUNT,
    CELL_SIZE,
    EMPTY_DOMAIN,
    HASH_MULTIPLIER,
    HEADER_SIZE,
    MEMO_LENGTH,
    NARROWS_NEIGHBOUR,
    NEIGHBOUR_DOMAIN,
    NEW_DOMAIN,
    NEXT_ENTRY,
    NO_ENTRY,
    OLD_DOMAIN,
    TABLE_FULL,
    GrammarArrays,
    RevisionTables,
    intern_set,
    revise_node,
)
from netcat.runtime.borrowing import view_arrays
from netcat.runtime.jit import compile_into_callers, compile_kernel, compile_when_profitable

BASE_UNDO_ALLOWANCE = 1000  # added to the hook count in the undo limit, as a SAT solver is slow to start
MAX_CACHED_NODE_COUNT = 5000  # a larger pattern does not fit the processor's cache
REVERSE_SWEEP_RATIO = 64  # sweep backwards if the first sweep requeued more than one node in this many
MIN_LOOKBACK = 100  # trail entries examined to select a branch variable; each undo adds one
MAX_LOOKBACK = 2000
IS_PROPAGATED = -2

type NodeSpan = tuple[Any, Any, Any]  # a node's first arc, the end of its arcs, and the hook before its first


class SearchState(NamedTuple):
    """The arrays of a `ConstraintProblem` that the search changes.

    Attributes:
        registers: The scalars, at the indices in the module `registers`.
        domains: The domain of each hook.
        visible_domains: Where the domains of neighbours are read. Normally `domains` itself.
        queue: A ring buffer of the nodes to revise. Its length is a power of two.
        is_queued: Whether each node is in `queue`.
        trail: A hook and its old domain, for each change since the first choice point.
        choice_points: The length of the trail and the first undecided hook, for each open choice.
    """

    registers: IntArray
    domains: IntArray
    visible_domains: IntArray
    queue: IntArray
    is_queued: IntArray
    trail: IntArray
    choice_points: IntArray


@compile_when_profitable
def advance_search(
    pattern_arrays: tuple[IntArray, ...],
    state_arrays: tuple[IntArray, ...],
    grammar_arrays: tuple[IntArray, ...],
    table_arrays: tuple[IntArray, ...],
    batch_arrays: tuple[IntArray, IntArray],
    max_undos_per_hook: float,
) -> bool:
    """Write a verdict for each remaining pattern of a batch. The last keeps its state, so it can resume.

    The arrays come in plain tuples, on which numba dispatches faster than on named ones.

    Args:
        pattern_arrays: The fields of a `PatternIndex`.
        state_arrays: The fields of a `SearchState`.
        grammar_arrays: The fields of a `GrammarArrays`.
        table_arrays: The fields of a `RevisionTables`.
        batch_arrays: The first node of each pattern, followed by the node count; and the verdicts.
        max_undos_per_hook: The undone domain changes per hook at which a pattern gets the verdict
            BACKTRACK_LIMIT_REACHED. With 0, that happens at its first choice point.

    Returns:
        False if a table or the trail is too small. The caller then enlarges it, and calls again.
    """
    arcs = PatternIndex(*view_arrays(pattern_arrays))
    state = SearchState(*view_arrays(state_arrays))
    grammar = GrammarArrays(*view_arrays(grammar_arrays))
    tables = RevisionTables(*view_arrays(table_arrays))
    node_offsets, verdicts = view_arrays(batch_arrays)
    registers = state.registers
    class_count = len(grammar.node_of_class)

    while registers[PATTERN] < len(verdicts):
        pattern = registers[PATTERN]
        node_start = node_offsets[pattern]
        node_count = node_offsets[pattern + 1] - node_start
        hook_start = arcs.hook_offsets[node_start]
        hook_stop = arcs.hook_offsets[node_start + node_count]
        if not registers[HAS_STARTED]:
            registers[HAS_STARTED] = 1
            registers[QUEUE_HEAD] = registers[DEPTH] = registers[TRAIL_LENGTH] = 0
            registers[HAS_CONFLICT] = registers[UNDO_COUNT] = 0
            registers[FIRST_UNDECIDED_HOOK] = hook_start
            registers[QUEUE_TAIL] = node_count
            for rank in range(node_count):
                state.queue[rank] = node_start + rank
                state.is_queued[node_start + rank] = 1

        # `revise_node` is called from here, as numba optimises a kernel again at each level of its callers.
        status = _propagate_domains(arcs, state, tables, node_start, node_count)
        if status >= 0 and revise_node(grammar, tables, status):
            continue
        if status != IS_PROPAGATED:
            return False

        undecided_hook = registers[FIRST_UNDECIDED_HOOK]
        while undecided_hook < hook_stop and state.domains[undecided_hook] < class_count:
            undecided_hook += 1
        registers[FIRST_UNDECIDED_HOOK] = undecided_hook

        if registers[HAS_CONFLICT] and not registers[DEPTH]:
            verdicts[pattern] = REJECTED
        elif not registers[HAS_CONFLICT] and undecided_hook == hook_stop:
            verdicts[pattern] = ACCEPTED
        elif registers[UNDO_COUNT] >= max_undos_per_hook * (BASE_UNDO_ALLOWANCE + hook_stop - hook_start):
            verdicts[pattern] = BACKTRACK_LIMIT_REACHED
        elif _take_branch(arcs, state, tables, class_count):
            continue
        else:
            return False
        if pattern == len(verdicts) - 1:
            break
        registers[PATTERN] += 1
        registers[HAS_STARTED] = 0
    return True


@compile_into_callers
def _enqueue_node(state: SearchState, node: Any) -> None:
    if not state.is_queued[node]:
        state.is_queued[node] = 1
        state.queue[state.registers[QUEUE_TAIL] & (len(state.queue) - 1)] = node
        state.registers[QUEUE_TAIL] += 1


@compile_kernel
def _sort_queue_backwards(
    arcs: PatternIndex, state: SearchState, first_node: Any, node_count: int, class_count: int
) -> None:
    """Put the queued nodes in descending order, with those that are likely to enter the queue later."""
    state.registers[QUEUE_TAIL] = state.registers[QUEUE_HEAD]
    for node in range(first_node + node_count - 1, first_node - 1, -1):
        hook = arcs.hook_offsets[node]
        if state.is_queued[node] or (hook < len(state.domains) and state.domains[hook] >= class_count):
            state.is_queued[node] = 0
            _enqueue_node(state, np.int32(node))


@compile_into_callers
def _record_domain(state: SearchState, hook: Any) -> None:
    """Put the domain of `hook` on the trail."""
    change = state.trail[state.registers[TRAIL_LENGTH]]
    change[0] = hook
    change[1] = state.domains[hook]
    state.registers[TRAIL_LENGTH] += 1


@compile_into_callers
def _matches_entry(
    arcs: PatternIndex, state: SearchState, tables: RevisionTables, entry: Any, span: NodeSpan
) -> bool:
    """Return whether the key of `entry` is the current state of a node's arcs."""
    arc, arc_stop, hook = span
    memo = tables.memo
    if memo[entry + ARC_COUNT] != arc_stop - arc:
        return False
    cell = entry + HEADER_SIZE
    while arc < arc_stop:
        arc_code = arcs.arc_codes[arc]
        hook += arc_code & STARTS_HOOK
        difference = memo[cell + ARC_CODE] ^ arc_code
        difference |= memo[cell + OLD_DOMAIN] ^ state.domains[hook]
        neighbour_domain = tables.twin_sets[state.visible_domains[arcs.neighbour_hooks[arc]]]
        difference |= memo[cell + NEIGHBOUR_DOMAIN] ^ neighbour_domain
        if difference:
            return False
        cell += CELL_SIZE
        arc += 1
    return True


@compile_into_callers
def _write_key(
    arcs: PatternIndex, state: SearchState, tables: RevisionTables, entry: int, span: NodeSpan
) -> Any:
    """Write the current state of a node's arcs into `entry`, and return its hash code."""
    arc, arc_stop, hook = span
    memo = tables.memo
    memo[entry + ARC_COUNT] = arc_stop - arc
    hash_code: Any = np.int64(0)
    cell = entry + HEADER_SIZE
    while arc < arc_stop:
        arc_code = memo[cell + ARC_CODE] = arcs.arc_codes[arc]
        hook += arc_code & STARTS_HOOK
        domain = memo[cell + OLD_DOMAIN] = state.domains[hook]
        neighbour_domain = tables.twin_sets[state.visible_domains[arcs.neighbour_hooks[arc]]]
        memo[cell + NEIGHBOUR_DOMAIN] = neighbour_domain
        hash_code += arc_code + (np.int64(domain) << 14) + (np.int64(neighbour_domain) << 28)
        hash_code *= HASH_MULTIPLIER
        cell += CELL_SIZE
        arc += 1
    return hash_code


@compile_kernel
def _propagate_domains(
    arcs: PatternIndex, state: SearchState, tables: RevisionTables, first_node: Any, node_count: int
) -> Any:
    """Apply memoised revisions until the queue or a domain is empty.

    Returns:
        IS_PROPAGATED; TABLE_FULL; or the hash slot for a missing entry, whose key is at the end of the memo.
    """
    registers = state.registers
    memo = tables.memo
    memo_slots = tables.memo_slots
    if registers[HAS_CONFLICT]:
        return IS_PROPAGATED
    has_choices = registers[DEPTH] > 0
    sweep_stop = -1 if has_choices or node_count <= MAX_CACHED_NODE_COUNT else node_count
    head = registers[QUEUE_HEAD]
    entry: Any = np.int32(NO_ENTRY)
    was_predicted = True
    while head < registers[QUEUE_TAIL]:
        # When the first sweep ends, a second sweep reads memory in order, unlike a long queue.
        if head == sweep_stop and REVERSE_SWEEP_RATIO * (registers[QUEUE_TAIL] - head) > node_count:
            _sort_queue_backwards(arcs, state, first_node, node_count, len(tables.stamps[0]))
        node = state.queue[head & (len(state.queue) - 1)]
        arc: Any = np.int64(arcs.arc_offsets[node])
        arc_stop = np.int64(arcs.arc_offsets[node + 1])
        arc_count = arc_stop - arc
        hook = arcs.hook_offsets[node] - 1
        span = arc, arc_stop, hook
        if has_choices and registers[TRAIL_LENGTH] + arc_count > len(state.trail):
            return TABLE_FULL

        # Patterns are repetitive, so predict the entry. That avoids the latency of hashing.
        previous_entry = entry
        entry = predicted_entry = memo[previous_entry + NEXT_ENTRY]
        if not (was_predicted and _matches_entry(arcs, state, tables, entry, span)):
            new_entry = tables.counters[MEMO_LENGTH] + HEADER_SIZE
            if new_entry + HEADER_SIZE + CELL_SIZE * arc_count > len(memo):
                return TABLE_FULL
            slot = _write_key(arcs, state, tables, new_entry, span) >> 40
            while True:
                slot = (slot + 1) & (len(memo_slots) - 1)
                entry = memo_slots[slot]
                if entry == NO_ENTRY:
                    return slot
                if _matches_entry(arcs, state, tables, entry, span):
                    break
            memo[previous_entry + NEXT_ENTRY] = entry
            was_predicted = entry == predicted_entry
        head += 1
        registers[QUEUE_HEAD] = head
        state.is_queued[node] = 0

        cell = entry + HEADER_SIZE
        if arc_count and memo[cell + NEW_DOMAIN] == EMPTY_DOMAIN:
            registers[HAS_CONFLICT] = 1
            registers[CONFLICT_NODE] = node
            break
        while arc < arc_stop:
            hook += arcs.arc_codes[arc] & STARTS_HOOK
            if has_choices and memo[cell + NEW_DOMAIN] != memo[cell + OLD_DOMAIN]:
                _record_domain(state, hook)
            state.domains[hook] = memo[cell + NEW_DOMAIN]
            if memo[cell + NARROWS_NEIGHBOUR]:
                _enqueue_node(state, arcs.node_of_hook[arcs.neighbour_hooks[arc]])
            cell += CELL_SIZE
            arc += 1
    return IS_PROPAGATED


@compile_kernel
def _select_branch_variable(
    arcs: PatternIndex, state: SearchState, set_offsets: IntArray, class_count: int
) -> Any:
    """Return a recently narrowed hook with the fewest classes, then most arcs; or the first undecided."""
    registers = state.registers
    best_hook = registers[FIRST_UNDECIDED_HOOK]
    best_priority = np.inf
    for age in range(registers[TRAIL_LENGTH]):
        if age >= MIN_LOOKBACK + registers[UNDO_COUNT] or age >= MAX_LOOKBACK:
            break
        hook = state.trail[registers[TRAIL_LENGTH] - 1 - age][0]
        domain = state.domains[hook]
        if domain >= class_count:
            node = arcs.node_of_hook[hook]
            arc_count = arcs.arc_offsets[node + 1] - arcs.arc_offsets[node]
            priority = set_offsets[domain + 1] - set_offsets[domain] + 1 / arc_count
            if priority < best_priority:
                best_hook = hook
                best_priority = priority
    return best_hook


@compile_kernel
def _take_branch(arcs: PatternIndex, state: SearchState, tables: RevisionTables, class_count: int) -> bool:
    """Assign a hook its first class or, after a conflict, undo the last choice and exclude it.

    Returns:
        False if a table is too small.
    """
    registers = state.registers
    trail = state.trail
    set_offsets = tables.set_offsets
    if registers[TRAIL_LENGTH] >= len(trail):
        return False
    if registers[HAS_CONFLICT]:
        choice_point = state.choice_points[registers[DEPTH] - 1]
        trail_length = choice_point[0]
        hook = np.int64(trail[trail_length][0])
        old_domain = trail[trail_length][1]
        new_domain = intern_set(
            tables, tables.set_pool[set_offsets[old_domain] + 1 : set_offsets[old_domain + 1]]
        )
        if new_domain == TABLE_FULL:
            return False
        while registers[QUEUE_HEAD] < registers[QUEUE_TAIL]:
            state.is_queued[state.queue[registers[QUEUE_HEAD] & (len(state.queue) - 1)]] = 0
            registers[QUEUE_HEAD] += 1
        while registers[TRAIL_LENGTH] > trail_length:
            registers[TRAIL_LENGTH] -= 1
            registers[UNDO_COUNT] += 1
            change = trail[registers[TRAIL_LENGTH]]
            state.domains[change[0]] = change[1]
        registers[HAS_CONFLICT] = 0
        registers[DEPTH] -= 1
        registers[FIRST_UNDECIDED_HOOK] = choice_point[1]
    else:
        hook = np.int64(_select_branch_variable(arcs, state, set_offsets, class_count))
        choice_point = state.choice_points[registers[DEPTH]]
        choice_point[0] = registers[TRAIL_LENGTH]
        choice_point[1] = registers[FIRST_UNDECIDED_HOOK]
        registers[DEPTH] += 1
        new_domain = tables.set_pool[set_offsets[state.domains[hook]]]
    if registers[DEPTH]:
        _record_domain(state, hook)
    state.domains[hook] = new_domain

    node = arcs.node_of_hook[hook]
    source_hook = arcs.hook_offsets[node] - 1
    for arc in range(arcs.arc_offsets[node], arcs.arc_offsets[node + 1]):
        source_hook += arcs.arc_codes[arc] & STARTS_HOOK
        if source_hook == hook:
            _enqueue_node(state, arcs.node_of_hook[arcs.neighbour_hooks[arc]])
    _enqueue_node(state, node)
    return True
