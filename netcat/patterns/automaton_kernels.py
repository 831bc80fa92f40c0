"""Compiled algorithms on finite automata: indexing, trimming, running and minimising.

The transitions of state `p` are `moves[offsets[p] : offsets[p + 1]]`, sorted. A move packs a symbol index
and a target state into one integer, as `symbol << SYMBOL_SHIFT | target`. Every integer array is int64.
"""

import numpy as np

from netcat.core.arrays import BoolArray, IntArray
from netcat.runtime.binary_search import find_lower_bound
from netcat.runtime.jit import compile_kernel, compile_when_profitable, to_unsigned_index

SYMBOL_SHIFT = 32
TARGET_MASK = 2**SYMBOL_SHIFT - 1
MIN_GAP_RATIO = 9
MAX_SCAN_LENGTH = 16

# The rows of a refinable partition, and the two counters in its last column.
ELEMENTS, POSITIONS, BLOCKS, STARTS, STOPS, MARKED_COUNTS, TOUCHED_BLOCKS = range(7)
BLOCK_COUNT, TOUCHED_COUNT = range(2)


@compile_kernel
def sort_unique(values: IntArray, start: int, stop: int, output_start: int) -> int:
    """Sort `values[start:stop]`, copy the distinct values to `output_start`, and return where they end."""
    gap = 1
    while gap < (stop - start) // MIN_GAP_RATIO:  # Shell sort, which is insertion sort on a short run.
        gap = 3 * gap + 1
    while gap:
        for index in range(start + gap, stop):
            value = values[index]
            position = index
            while position >= start + gap and values[position - gap] > value:
                values[position] = values[position - gap]
                position -= gap
            values[position] = value
        gap //= 3
    output_stop = output_start
    for index in range(start, stop):
        if output_stop == output_start or values[index] != values[output_stop - 1]:
            values[output_stop] = values[index]
            output_stop += 1
    return output_stop


@compile_kernel
def _group_by_key(keys: IntArray, values: IntArray, key_count: int) -> tuple[IntArray, IntArray]:
    """Counting-sort `values` by `keys`. Return the offset of each key's group, and the sorted values."""
    offsets = np.zeros(key_count + 2, np.int64)
    for key in keys:
        offsets[key + 2] += 1
    for key in range(key_count):
        offsets[key + 2] += offsets[key + 1]
    grouped = np.empty(len(values), np.int64)
    for index in range(len(keys)):
        grouped[offsets[keys[index] + 1]] = values[index]
        offsets[keys[index] + 1] += 1
    return offsets[:-1], grouped


@compile_kernel
def _mark_reachable(sources: IntArray, targets: IntArray, start_mask: BoolArray) -> BoolArray:
    offsets, successors = _group_by_key(sources, targets, len(start_mask))
    is_reached = start_mask.copy()
    stack = [state for state in range(len(start_mask)) if start_mask[state]]
    while stack:
        state = stack.pop()
        for index in range(offsets[state], offsets[state + 1]):
            if not is_reached[successors[index]]:
                is_reached[successors[index]] = True
                stack.append(successors[index])
    return is_reached


@compile_when_profitable
def index_transitions(
    sources: IntArray,
    symbols: IntArray,
    targets: IntArray,
    initial_mask: BoolArray,
    final_mask: BoolArray,
    trim: bool,
) -> tuple[IntArray, IntArray, BoolArray]:
    """Return `offsets`, `moves` and the mask of the kept states, which are renumbered in order.

    If `trim` is true, only the states on a path from an initial state to a final state are kept.
    """
    keep_mask = np.ones(len(initial_mask), np.bool_)
    if trim:
        is_reachable = _mark_reachable(sources, targets, initial_mask)
        is_productive = _mark_reachable(targets, sources, final_mask)
        for state in range(len(keep_mask)):
            keep_mask[state] = is_reachable[state] and is_productive[state]
    new_indices = np.empty(len(keep_mask), np.int64)
    state_count = 0
    for state in range(len(keep_mask)):
        new_indices[state] = state_count
        state_count += keep_mask[state]
    kept_sources = np.empty(len(sources), np.int64)
    kept_moves = np.empty(len(sources), np.int64)
    kept_count = 0
    for index in range(len(sources)):
        if keep_mask[sources[index]] and keep_mask[targets[index]]:
            kept_sources[kept_count] = new_indices[sources[index]]
            kept_moves[kept_count] = symbols[index] << SYMBOL_SHIFT | new_indices[targets[index]]
            kept_count += 1
    row_offsets, moves = _group_by_key(kept_sources[:kept_count], kept_moves[:kept_count], state_count)
    offsets = np.zeros(state_count + 1, np.int64)
    for state in range(state_count):
        offsets[state + 1] = sort_unique(moves, row_offsets[state], row_offsets[state + 1], offsets[state])
    return offsets, moves[: offsets[-1]], keep_mask


@compile_kernel
def accept_words(
    offsets: IntArray,
    moves: IntArray,
    initial_states: IntArray,
    final_mask: BoolArray,
    word_offsets: IntArray,
    symbols: IntArray,
) -> BoolArray:
    """Return whether each word `symbols[word_offsets[i] : word_offsets[i + 1]]` is accepted."""
    verdicts = np.zeros(len(word_offsets) - 1, np.bool_)
    active = np.empty((2, len(final_mask)), np.int64)  # The current states and the next, alternately.
    last_positions = np.full(len(final_mask), -1)  # The last input position at which each state was entered.
    for word in range(len(verdicts)):
        row = 0
        active_count = len(initial_states)
        for index in range(active_count):
            active[row, index] = initial_states[index]
        for position in range(word_offsets[word], word_offsets[word + 1]):
            symbol = symbols[position]
            next_count = 0
            for index in range(active_count):
                state = active[row, index]
                stop = offsets[state + 1]
                move = offsets[state]
                if stop - move > MAX_SCAN_LENGTH:
                    move = find_lower_bound(moves, move, stop, symbol << SYMBOL_SHIFT)
                else:  # Counting has no branch to mispredict.
                    for position_in_row in range(offsets[state], stop):
                        move += moves[to_unsigned_index(position_in_row)] < symbol << SYMBOL_SHIFT
                while move < stop and moves[move] >> SYMBOL_SHIFT == symbol:
                    target = moves[move] & TARGET_MASK
                    if last_positions[target] != position:
                        last_positions[target] = position
                        active[1 - row, next_count] = target
                        next_count += 1
                    move += 1
            row = 1 - row
            active_count = next_count
            if active_count == 0:
                break
        for index in range(active_count):
            verdicts[word] |= final_mask[active[row, index]]
    return verdicts


@compile_kernel
def _create_partition(size: int) -> IntArray:
    """Return a refinable partition of `size` elements with one block. Blocks are slices of `ELEMENTS`."""
    partition = np.zeros((7, size + 1), np.int32)
    for element in range(size):
        partition[ELEMENTS, element] = element
        partition[POSITIONS, element] = element
    partition[STOPS, 0] = size
    partition[BLOCK_COUNT, -1] = min(size, 1)
    return partition


@compile_kernel
def _mark_element(partition: IntArray, element: int) -> None:
    """Move `element`, which must be unmarked, into the marked prefix of its block."""
    block = partition[BLOCKS, element]
    old_position = partition[POSITIONS, element]
    new_position = partition[STARTS, block] + partition[MARKED_COUNTS, block]
    displaced = partition[ELEMENTS, new_position]
    partition[ELEMENTS, old_position] = displaced
    partition[POSITIONS, displaced] = old_position
    partition[ELEMENTS, new_position] = element
    partition[POSITIONS, element] = new_position
    if partition[MARKED_COUNTS, block] == 0:
        partition[TOUCHED_BLOCKS, partition[TOUCHED_COUNT, -1]] = block
        partition[TOUCHED_COUNT, -1] += 1
    partition[MARKED_COUNTS, block] += 1


@compile_kernel
def _split_marked(partition: IntArray) -> None:
    """Split each block into its marked and unmarked elements. The smaller part becomes a new block."""
    for index in range(partition[TOUCHED_COUNT, -1]):
        block = partition[TOUCHED_BLOCKS, index]
        start = partition[STARTS, block]
        stop = partition[STOPS, block]
        middle = start + partition[MARKED_COUNTS, block]
        partition[MARKED_COUNTS, block] = 0
        if middle == stop:
            continue
        if middle - start <= stop - middle:
            partition[STARTS, block] = middle
            stop = middle
        else:
            partition[STOPS, block] = middle
            start = middle
        new_block = partition[BLOCK_COUNT, -1]
        partition[BLOCK_COUNT, -1] += 1
        partition[STARTS, new_block] = start
        partition[STOPS, new_block] = stop
        for position in range(start, stop):
            partition[BLOCKS, partition[ELEMENTS, position]] = new_block
    partition[TOUCHED_COUNT, -1] = 0


@compile_kernel
def partition_states(
    sources: IntArray, symbols: IntArray, targets: IntArray, final_mask: BoolArray, symbol_count: int
) -> IntArray:
    """Return the bisimulation class of each state of a deterministic automaton, in O(m log n) time.

    This is Valmari and Lehtinen's form of Hopcroft's algorithm, which needs no dead state. It refines a
    partition of the states and a partition of the transitions by each other.
    """
    states = _create_partition(len(final_mask))
    for state in range(len(final_mask)):
        if final_mask[state]:
            _mark_element(states, state)
    _split_marked(states)
    transitions = _create_partition(len(sources))
    indices = np.arange(len(sources))
    symbol_offsets, by_symbol = _group_by_key(symbols, indices, symbol_count)
    for symbol in range(symbol_count):
        for index in range(symbol_offsets[symbol], symbol_offsets[symbol + 1]):
            _mark_element(transitions, by_symbol[index])
        _split_marked(transitions)
    target_offsets, by_target = _group_by_key(targets, indices, len(final_mask))

    state_block = 1
    transition_block = 0
    while transition_block < transitions[BLOCK_COUNT, -1]:
        for position in range(transitions[STARTS, transition_block], transitions[STOPS, transition_block]):
            _mark_element(states, sources[transitions[ELEMENTS, position]])
        _split_marked(states)
        transition_block += 1
        while state_block < states[BLOCK_COUNT, -1]:
            for position in range(states[STARTS, state_block], states[STOPS, state_block]):
                state = states[ELEMENTS, position]
                for index in range(target_offsets[state], target_offsets[state + 1]):
                    _mark_element(transitions, by_target[index])
            _split_marked(transitions)
            state_block += 1
    return states[BLOCKS, :-1].astype(np.int64)
