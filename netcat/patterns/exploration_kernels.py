"""Compiled breadth-first constructions on automata, in the encoding of `automaton_kernels`.

Each kernel has a fixed `capacity`, a power of two. If that is too small, it returns `OVERFLOW` in place of
its step count. If the step count exceeds `max_steps`, the result is incomplete.
"""

from typing import Any

import numpy as np

from netcat.core.arrays import IntArray
from netcat.patterns.automaton_kernels import SYMBOL_SHIFT, TARGET_MASK, sort_unique
from netcat.runtime.jit import compile_kernel

OVERFLOW = -1
NO_STATE = -1
HASH_MULTIPLIER = 6364136223846793005
COMPARISONS_PER_STEP = 16

# The fields of an entry in a pool of subsets. Its members follow. Position 0 ends a hash chain.
NEXT_ENTRY, STATE, HEAD, SIZE, MEMBERS = range(5)


@compile_kernel
def _mix_hash(key: int, value: int) -> int:
    product = (key + value + 2) * HASH_MULTIPLIER
    return product ^ product >> 32


@compile_kernel
def explore_pairs(
    left_offsets: IntArray,
    left_moves: IntArray,
    right_offsets: IntArray,
    right_moves: IntArray,
    initial_pairs: IntArray,
    max_steps: int,
    capacity: int,
) -> tuple[int, IntArray, IntArray, IntArray]:
    """Build the reachable part of the product of two automata over one alphabet.

    Returns:
        The step count; the states, packed as `left << SYMBOL_SHIFT | right`; and each transition's source
        and move. The source `NO_STATE` marks an initial state.
    """
    pairs = np.empty(capacity, np.int64)
    slots = np.zeros(capacity // 2, np.int32)  # A hash table of state indices plus 1, by linear probing.
    sources = np.empty(capacity, np.int64)
    moves = np.empty(capacity, np.int64)
    target_pairs = np.empty(capacity, np.int64)
    state_count = 0
    move_count = 0
    step_count = 0
    source = NO_STATE
    while source < state_count and step_count <= max_steps:
        start = move_count
        if source == NO_STATE:
            for index in range(min(len(initial_pairs), capacity)):
                moves[index] = 0
                target_pairs[index] = initial_pairs[index]
                move_count += 1
        else:
            left = pairs[source] >> SYMBOL_SHIFT
            right = pairs[source] & TARGET_MASK
            right_start = right_offsets[right]
            right_stop = right_offsets[right + 1]
            for left_index in range(left_offsets[left], left_offsets[left + 1]):
                symbol = left_moves[left_index] >> SYMBOL_SHIFT
                while right_start < right_stop and right_moves[right_start] >> SYMBOL_SHIFT < symbol:
                    right_start += 1
                for right_index in range(right_start, right_stop):
                    if right_moves[right_index] >> SYMBOL_SHIFT != symbol or move_count == capacity:
                        break
                    moves[move_count] = symbol << SYMBOL_SHIFT
                    left_target = left_moves[left_index] & TARGET_MASK
                    target_pairs[move_count - start] = left_target << SYMBOL_SHIFT
                    target_pairs[move_count - start] |= right_moves[right_index] & TARGET_MASK
                    move_count += 1
        step_count += 1 + move_count - start
        if move_count == capacity or 4 * (state_count + move_count - start) > capacity:
            return OVERFLOW if step_count <= max_steps else step_count, pairs, sources, moves
        for index in range(start, move_count):
            pair = target_pairs[index - start]
            slot = _mix_hash(pair, pair >> SYMBOL_SHIFT) & len(slots) - 1
            while slots[slot] and pairs[slots[slot] - 1] != pair:
                slot = slot + 1 & len(slots) - 1
            if not slots[slot]:
                pairs[state_count] = pair
                state_count += 1
                slots[slot] = state_count
            sources[index] = source
            moves[index] |= slots[slot] - 1
        source += 1
    return step_count, pairs[:state_count], sources[:move_count], moves[:move_count]


@compile_kernel
def _look_up_subset(
    pool: IntArray,
    chains: IntArray,
    head: int,
    members: IntArray,
    size: int,
    is_exact: bool,
    max_size: int,
    state_limit: int,
) -> tuple[int, int, int]:
    """Find a state below `state_limit` with `head` and at most `max_size` of the sorted `members[:size]`.

    If `is_exact` is true it must have them all, and chains are keyed by a hash of the whole state.
    Otherwise they are keyed by the head and the least member, so one chain is searched for each member.

    Returns:
        The state index or `NO_STATE`; the chain that such a state belongs in; and the comparison count.
    """
    own_chain = 0
    comparison_count = 0
    for start in range(1 if is_exact else size + 1):
        key = _mix_hash(head, head)
        for index in range(start, size if is_exact else min(start + 1, size)):
            key = _mix_hash(key, members[index])
        chain = key & len(chains) - 1
        if start == 0:
            own_chain = chain
        entry = chains[chain]
        while entry:
            comparison_count += 1
            entry_size = pool[entry + SIZE]
            has_valid_size = entry_size == size if is_exact else entry_size <= max_size
            if pool[entry + HEAD] == head and has_valid_size and pool[entry + STATE] < state_limit:
                matched_count = 0
                for index in range(start, size):
                    if matched_count == entry_size or members[index] > pool[entry + MEMBERS + matched_count]:
                        break
                    comparison_count += 1
                    matched_count += members[index] == pool[entry + MEMBERS + matched_count]
                if matched_count == entry_size:
                    return pool[entry + STATE], own_chain, comparison_count
            entry = pool[entry + NEXT_ENTRY]
    return NO_STATE, own_chain, comparison_count + size


@compile_kernel
def explore_subsets(
    offsets: IntArray,
    moves: IntArray,
    initial_states: IntArray,
    final_flags: IntArray,
    head_count: int,
    stop_at_final: bool,
    max_state_count: int,
    max_steps: int,
    capacity: int,
) -> tuple[int, IntArray, IntArray, IntArray]:
    """Run the subset construction, in order of symbols. It stops after `max_state_count + 1` states.

    A state is final if its `final_flags` are not 0. A subset has the union of its members' flags.

    If `head_count` is `NO_STATE`, this determinises the automaton. Otherwise the automaton is a disjoint
    union, whose first `head_count` states are the left operand of a difference. A new state is then one left
    state, the head, with a set of right states; and it is final if only the head is.

    If `stop_at_final` is true, the search stops at the first final state, skips each state that has a
    superset of a no deeper one with the same head (an antichain search), and records only the search tree.

    Returns:
        The step count, the new states' final flags, and each transition's source and move. The source
        `NO_STATE` marks an initial state.
    """
    pool = np.empty(capacity, np.int64)
    chains = np.zeros(capacity // 8, np.int64)
    new_flags = np.empty(capacity // MEMBERS, np.uint8)
    new_sources = np.empty(capacity, np.int64)
    new_moves = np.empty(capacity, np.int64)
    buffer = np.empty(max(len(moves), len(initial_states)), np.int64)
    members = np.empty(len(final_flags), np.int64)
    zero: Any = np.int64(0)  # Numba would compile a callee again for a literal.
    is_exact = not stop_at_final
    pool_size = 1
    state_count = 0
    new_move_count = 0
    step_count = 0
    comparison_count = 0
    level_stop = 0  # The first state that is deeper in the search than `source`.
    source = NO_STATE
    source_entry = 1
    is_stopped = False
    while source < state_count and not is_stopped:
        move_count = 0
        if source == NO_STATE:
            for state in initial_states:
                buffer[move_count] = state
                move_count += 1
        else:
            head = pool[source_entry + HEAD]
            size = pool[source_entry + SIZE]
            for index in range(size):
                members[index] = pool[source_entry + MEMBERS + index]
            source_entry += MEMBERS + size
            if source == level_stop:
                level_stop = state_count
            if stop_at_final:  # A later state at the same depth can subsume this one.
                subset, _, count = _look_up_subset(
                    pool, chains, head, members, size, is_exact, size - 1, level_stop
                )
                comparison_count += count
                if subset != NO_STATE:
                    source += 1
                    continue
            for position in range(size + (head != NO_STATE)):
                state = members[position] if position < size else head
                for index in range(offsets[state], offsets[state + 1]):
                    buffer[move_count] = moves[index]
                    move_count += 1
        step_count += move_count
        move_count = sort_unique(buffer, zero, move_count, zero)

        stop = 0
        while stop < move_count and not is_stopped:
            symbol = buffer[stop] >> SYMBOL_SHIFT
            start = stop
            size = 0
            member_flags = 0
            while stop < move_count and buffer[stop] >> SYMBOL_SHIFT == symbol:
                state = buffer[stop] & TARGET_MASK
                if state >= head_count:  # The heads sort before the members.
                    members[size] = state
                    size += 1
                    member_flags |= final_flags[state]
                stop += 1
            for head_index in range(start, start + 1 if head_count == NO_STATE else stop - size):
                if pool_size + MEMBERS + size > capacity or new_move_count == capacity:
                    return OVERFLOW, new_flags, new_sources, new_moves
                head = NO_STATE if head_count == NO_STATE else buffer[head_index] & TARGET_MASK
                target, chain, count = _look_up_subset(
                    pool, chains, head, members, size, is_exact, size, state_count
                )
                comparison_count += count
                is_new = target == NO_STATE
                if is_new:
                    target = state_count
                    state_count += 1
                    pool[pool_size + NEXT_ENTRY] = chains[chain]
                    pool[pool_size + STATE] = target
                    pool[pool_size + HEAD] = head
                    pool[pool_size + SIZE] = size
                    for index in range(size):
                        pool[pool_size + MEMBERS + index] = members[index]
                    chains[chain] = pool_size
                    pool_size += MEMBERS + size
                    new_flags[target] = (
                        member_flags if head == NO_STATE else final_flags[head] * (member_flags == 0)
                    )
                    step_count += 1 + size
                if is_new or is_exact:
                    new_sources[new_move_count] = source
                    new_moves[new_move_count] = symbol << SYMBOL_SHIFT | target
                    new_move_count += 1
                total_steps = step_count + comparison_count // COMPARISONS_PER_STEP
                is_over_limit = total_steps > max_steps or state_count > max_state_count
                if is_over_limit or (stop_at_final and new_flags[target]):
                    is_stopped = True
                    break
        source += 1
    step_count += comparison_count // COMPARISONS_PER_STEP
    return step_count, new_flags[:state_count], new_sources[:new_move_count], new_moves[:new_move_count]
