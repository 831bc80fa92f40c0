"""The compiled search for absent paths: paths that dreams take and examples never do.

A path starts at an indicator end, runs along transparent edges, and leaves a node by an edge-end, its
*exit*, possibly only after a given number of laps modulo k. A depth-first search grows a portion from each
indicator, one move at a time, and tracks the pattern nodes that its colour reaches. A portion's *penalty*
is the logarithm of the number of choices made to reach it, so a forced chain of any length has none.
"""

from typing import Any

import numpy as np

from netcat.core.arrays import FloatArray, IntArray
from netcat.learning.dreaming.path_arrays import (
    COUNTER_DEPTH,
    END_COUNT,
    GRAMMAR_NODE,
    LAP_COUNT,
    LAP_COUNTER,
    MAX_MOVE_COUNT,
    NODE_COUNT,
    PATTERN_INDEX,
    PATTERN_NODE,
    ROUTE_HASH,
    VISIT_COUNT,
    EvidenceScratch,
    GrammarArrays,
    PatternArrays,
    SearchState,
)
from netcat.learning.dreaming.path_evidence import evaluate_absent_paths
from netcat.runtime.borrowing import view_arrays
from netcat.runtime.jit import compile_into_callers, compile_kernel

# A move adds a node; or the last node's edges back into the portion; or its edges to itself, with a new
# lap counter; or those same edges, continuing the current lap counter.
ADD_NODE, ADD_RETURN, ADD_LOOP, ADD_COUNTED_LOOP = range(4)
CYCLE_MOVE_COUNT = 3  # all but ADD_NODE

# A record consists of these fields, followed by `RECORD_END_COUNT` transparent ends.
RECORD_SCORE, RECORD_INDICATOR, RECORD_HOOK, RECORD_PERIOD, RECORD_END_COUNT, RECORD_HEADER_SIZE = range(6)

ROUTE_HASH_MODULUS = 61  # a set of route hashes fits in the bits of one integer
MOVE_STEP_COST = 50
EVALUATION_STEP_COST = 100
UNCLOSED_CYCLE_PENALTY = 1.5  # for adding a node where a loop or a return could be added
MAX_SCORE_RATIO = 8  # a path is recorded only if the best score so far is under this multiple of its own


@compile_kernel
def _list_outgoing_ends(
    grammar: GrammarArrays, state: SearchState, first_index: int, stop_index: int, indicator: int
) -> IntArray:
    """Return the edge-ends by which the colour could leave `state.nodes[first_index:stop_index]`."""
    ends = state.outgoing_ends
    count = 0
    for index in range(first_index, stop_index):
        node = state.nodes[index]
        first_offset = grammar.end_offsets[grammar.hook_offsets[node]]
        stop_offset = grammar.end_offsets[grammar.hook_offsets[node + 1]]
        for offset in range(first_offset, stop_offset):
            end = grammar.ends_by_hook[offset]
            ends[count] = end
            count += grammar.hook_of_end[end] != state.governing_hooks[node] and end >> 1 != indicator >> 1
    return ends[:count]


@compile_kernel
def _apply_move(
    grammar: GrammarArrays, state: SearchState, depth: int, move: int, governing_hook: Any, indicator: int
) -> None:
    """Undo the moves at `depth` and deeper, then add the node and transparent edges of `move`."""
    node_count = state.frames[depth - 1][NODE_COUNT]
    end_count = state.frames[depth - 1][END_COUNT]
    for index in range(node_count, MAX_MOVE_COUNT):
        state.governing_hooks[state.nodes[index]] = -1
        state.nodes[index] = len(state.governing_hooks) - 1
    for index in range(len(state.opening_depths)):
        state.opening_depths[index] *= state.opening_depths[index] < depth
    for index in range(node_count):
        state.has_new_end[state.nodes[index]] = 0

    first_index = 0 if move == ADD_NODE else node_count - 1
    ends = _list_outgoing_ends(grammar, state, first_index, node_count, indicator)
    for index in range(len(ends)):
        end = ends[index]
        target_hook = grammar.hook_of_end[end ^ 1]
        target = grammar.node_of_hook[target_hook]
        source = grammar.node_of_hook[grammar.hook_of_end[end]]
        if move == ADD_NODE:
            is_added = target_hook == governing_hook
        else:
            is_added = state.governing_hooks[target] == target_hook and (target == source) == (
                move >= ADD_LOOP
            )
        if is_added:
            state.opening_depths[end] = depth
            state.transparent_ends[end_count] = end
            state.has_new_end[source] = 1
            end_count += 1
    if move == ADD_NODE:
        state.nodes[node_count] = grammar.node_of_hook[governing_hook]
        state.governing_hooks[grammar.node_of_hook[governing_hook]] = governing_hook
        node_count += 1

    keeps_counter = move in (ADD_NODE, ADD_COUNTED_LOOP)
    state.frames[depth][NODE_COUNT] = node_count
    state.frames[depth][END_COUNT] = end_count
    state.frames[depth][COUNTER_DEPTH] = state.frames[depth - 1][COUNTER_DEPTH] if keeps_counter else depth


@compile_into_callers
def _is_counting_move(frames: IntArray, depth: int, counter: int) -> bool:
    """Return whether the move at `depth` closed a cycle whose laps increment `counter`."""
    return (
        frames[depth][COUNTER_DEPTH] == counter and frames[depth][NODE_COUNT] == frames[depth - 1][NODE_COUNT]
    )


@compile_kernel
def _propagate_colour(
    patterns: PatternArrays, state: SearchState, depth: int, move: int, indicator: int
) -> int:
    """Extend `state.visits` along the edges that the move at `depth` added, and return the steps spent."""
    visits = state.visits
    slot_offsets = patterns.slot_offsets
    end_of_slot = patterns.end_of_slot
    opening_depths = state.opening_depths
    counter = state.frames[depth][COUNTER_DEPTH]
    old_count = state.frames[depth - 1][VISIT_COUNT]
    count = old_count
    if depth == 1:
        for offset in range(patterns.seed_offsets[indicator], patterns.seed_offsets[indicator + 1]):
            node = patterns.seed_nodes[offset]
            visits[count][PATTERN_NODE] = node
            visits[count][LAP_COUNTER] = 0
            visits[count][ROUTE_HASH] = 0
            visits[count][GRAMMAR_NODE] = patterns.image_of_node[node]
            visits[count][PATTERN_INDEX] = patterns.pattern_of_node[node]
            count += 1

    step_count = 0
    visit = 0
    while visit < (old_count if move == ADD_NODE else count):
        if visit < old_count and not state.has_new_end[visits[visit][GRAMMAR_NODE]]:
            visit += 1
            step_count += 2
            continue
        for slot in range(
            slot_offsets[visits[visit][PATTERN_NODE]], slot_offsets[visits[visit][PATTERN_NODE] + 1]
        ):
            step_count += 1
            opening_depth = opening_depths[end_of_slot[slot]]
            if opening_depth == depth or (opening_depth and visit >= old_count):
                neighbour = patterns.neighbour_of_slot[slot]
                lap_count = visits[visit][LAP_COUNT] * (visits[visit][LAP_COUNTER] == counter)
                visits[count][PATTERN_NODE] = neighbour
                visits[count][LAP_COUNT] = lap_count + _is_counting_move(state.frames, opening_depth, counter)
                visits[count][LAP_COUNTER] = counter
                visits[count][GRAMMAR_NODE] = patterns.image_of_node[neighbour]
                visits[count][PATTERN_INDEX] = visits[visit][PATTERN_INDEX]
                # The hash covers the first edge by which each move extended the path.
                route_hash = visits[visit][ROUTE_HASH]
                extended_hash = (5 * route_hash + end_of_slot[slot] + 1) % ROUTE_HASH_MODULUS
                visits[count][ROUTE_HASH] = route_hash if visit >= old_count else extended_hash
                count += 1
        visit += 1
    state.frames[depth][VISIT_COUNT] = count
    return step_count


@compile_kernel
def _select_visits(
    state: SearchState, depth: int, first_visit: int, node: int, selected: IntArray
) -> IntArray:
    """Return the visits to grammar node `node` from `first_visit` on, with the current counter's laps.

    They are written into `selected`.
    """
    visits = state.visits
    counter = state.frames[depth][COUNTER_DEPTH]
    count = 0
    for visit in range(first_visit, state.frames[depth][VISIT_COUNT]):
        if visits[visit][GRAMMAR_NODE] == node:
            selected[count][PATTERN_NODE] = visits[visit][PATTERN_NODE]
            selected[count][ROUTE_HASH] = visits[visit][ROUTE_HASH]
            selected[count][PATTERN_INDEX] = visits[visit][PATTERN_INDEX]
            is_counted = counter > 0 and visits[visit][LAP_COUNTER] == counter
            selected[count][LAP_COUNT] = visits[visit][LAP_COUNT] * is_counted
            count += 1
    return selected[:count]


@compile_kernel
def _compute_move_penalty(
    grammar: GrammarArrays, patterns: PatternArrays, state: SearchState, depth: int, move: int, hook: Any
) -> float:
    """Return the penalty for the move at `depth`, which is infinite if it cannot expose an absent path."""
    old_count = state.frames[depth - 1][VISIT_COUNT]
    count = state.frames[depth][VISIT_COUNT]
    if move != ADD_NODE:
        return 0.0 if count > old_count else np.inf
    unreached_weight = 0.0
    for offset in range(grammar.end_offsets[hook], grammar.end_offsets[hook + 1]):
        unreached_weight += grammar.edge_counts[grammar.ends_by_hook[offset] >> 1]
    dream_visit_count = 0
    for visit in range(old_count, count):
        weight = patterns.weights[state.visits[visit][PATTERN_INDEX]]
        dream_visit_count += weight == 0
        unreached_weight -= weight
    if not dream_visit_count:
        return np.inf
    if unreached_weight > 0.5:
        return 0.0
    # The colour reaches every occurrence of the node, so only lap counts can distinguish them.
    return 1.0 if state.frames[depth][COUNTER_DEPTH] else np.inf


@compile_kernel
def _list_next_moves(
    grammar: GrammarArrays, state: SearchState, depth: int, move: int, indicator: int
) -> tuple[IntArray, bool, bool]:
    """Return the hooks that could govern a new node, and whether a loop and a return can be added.

    A portion grows from its last node or, after a return, from any of its nodes.
    """
    node_count = state.frames[depth][NODE_COUNT]
    hooks = state.next_hooks
    is_listed = state.is_listed
    hook_count = 0
    can_loop = can_return = False
    first_index = 0 if move == ADD_RETURN else node_count - 1
    ends = _list_outgoing_ends(grammar, state, first_index, node_count, indicator)
    for index in range(len(ends)):
        end = ends[index]
        target_hook = grammar.hook_of_end[end ^ 1]
        target = grammar.node_of_hook[target_hook]
        source = grammar.node_of_hook[grammar.hook_of_end[end]]
        if state.governing_hooks[target] < 0 and not is_listed[target_hook]:
            hooks[hook_count] = target_hook
            is_listed[target_hook] = 1
            hook_count += 1
        elif state.governing_hooks[target] == target_hook:
            can_loop = can_loop or (move == ADD_NODE and target == source)
            can_return = can_return or (move != ADD_RETURN and target != source)
    for index in range(hook_count):
        is_listed[hooks[index]] = 0
    return hooks[:hook_count], can_loop, can_return


def search_absent_paths(
    grammar: GrammarArrays,
    patterns: PatternArrays,
    state: SearchState,
    limits: tuple[float, float, float],
    step_budget: int,
    records: IntArray,
) -> int:
    """Write a record for each significant absent path, and return the number of cells written.

    Args:
        grammar: The grammar.
        patterns: The examples and dreams.
        state: An empty portion.
        limits: The largest penalty, the evidence required beyond the penalty, and the largest weight of
            examples on a path that counts as absent.
        step_budget: The steps allowed for each indicator.
        records: Output. A transparent end is stored as `2 * end`, plus 1 if it increments the lap counter.
    """
    stack_capacity = MAX_MOVE_COUNT * (len(grammar.node_of_hook) + CYCLE_MOVE_COUNT) + 1
    stack = np.empty((stack_capacity, 3), np.int64), np.empty(stack_capacity)
    scratch = EvidenceScratch.allocate_empty(grammar, patterns)
    return _search_portions((grammar, patterns, state, scratch, stack, records), limits, step_budget)


@compile_kernel
def _push_move(
    stack: tuple[IntArray, FloatArray], stack_size: Any, depth: Any, move: Any, hook: Any, penalty: float
) -> int:
    """Put a move on the stack of the depth-first search, and return the new size.

    Pass a constant as `np.int64`, or numba compiles this kernel again for its value.
    """
    moves, penalties = stack
    moves[stack_size][0] = depth
    moves[stack_size][1] = move
    moves[stack_size][2] = hook
    penalties[stack_size] = penalty
    return stack_size + 1


@compile_kernel
def _search_portions(arrays: tuple[Any, ...], limits: tuple[float, float, float], step_budget: int) -> int:
    """Run `search_absent_paths` on preallocated arrays."""
    grammar, patterns, state, scratch, stack, records = view_arrays(arrays)
    max_penalty, threshold, tolerance = limits
    moves, penalties = stack
    frames = state.frames
    cell_count = 0
    best_score = 0
    for indicator in range(len(grammar.hook_of_end)):
        root_hook = np.int64(grammar.hook_of_end[indicator])
        stack_size = _push_move(stack, np.int64(0), np.int64(1), np.int64(ADD_NODE), root_hook, 0.0)
        step_count = 0
        while stack_size and step_count < step_budget and grammar.edge_counts[indicator >> 1]:
            stack_size -= 1
            depth = moves[stack_size][0]
            move = moves[stack_size][1]
            governing_hook = moves[stack_size][2]
            penalty = penalties[stack_size]
            _apply_move(grammar, state, depth, move, governing_hook, indicator)
            step_count += _propagate_colour(patterns, state, depth, move, indicator) + MOVE_STEP_COST
            penalty += _compute_move_penalty(grammar, patterns, state, depth, move, governing_hook)
            if penalty == np.inf:
                continue

            # A new node changes only its own visits, whereas a new cycle may change those of every node.
            node_count = frames[depth][NODE_COUNT]
            end_count = frames[depth][END_COUNT]
            counter = frames[depth][COUNTER_DEPTH]
            first_index = node_count - 1 if move == ADD_NODE else 0
            first_visit = frames[depth - 1][VISIT_COUNT] if move == ADD_NODE else 0
            for index in range(first_index, node_count):
                node = state.nodes[index]
                visits = _select_visits(state, depth, first_visit, node, scratch.visits)
                for hook in range(grammar.hook_offsets[node], grammar.hook_offsets[node + 1]):
                    exit_count = grammar.end_offsets[hook + 1] - grammar.end_offsets[hook]
                    if hook == state.governing_hooks[node] or exit_count < 2:
                        continue
                    step_count += len(visits) + EVALUATION_STEP_COST
                    dream_count, period = evaluate_absent_paths(
                        grammar, patterns, scratch, visits, hook, threshold + penalty, tolerance
                    )
                    score = 1000 * dream_count // (node_count * period + 2)
                    record = records[cell_count:]
                    if MAX_SCORE_RATIO * score <= best_score or RECORD_HEADER_SIZE + end_count > len(record):
                        continue
                    best_score = score if score > best_score else best_score
                    record[RECORD_SCORE] = score
                    record[RECORD_INDICATOR] = indicator
                    record[RECORD_HOOK] = hook
                    record[RECORD_PERIOD] = period
                    record[RECORD_END_COUNT] = end_count
                    for rank in range(end_count):
                        end = state.transparent_ends[rank]
                        is_counting = _is_counting_move(frames, state.opening_depths[end], counter)
                        record[RECORD_HEADER_SIZE + rank] = 2 * end + is_counting
                    cell_count += RECORD_HEADER_SIZE + end_count

            if depth == MAX_MOVE_COUNT:
                continue
            next_hooks, can_loop, can_return = _list_next_moves(grammar, state, depth, move, indicator)
            node_penalty = (
                penalty + np.log(len(next_hooks)) + UNCLOSED_CYCLE_PENALTY * (can_loop or can_return)
            )
            for index in range(len(next_hooks) if node_penalty <= max_penalty else 0):
                next_hook = np.int64(next_hooks[index])
                stack_size = _push_move(
                    stack, stack_size, depth + 1, np.int64(ADD_NODE), next_hook, node_penalty
                )
            for next_move, is_possible, next_penalty in (
                (ADD_RETURN, can_return, penalty),
                (ADD_COUNTED_LOOP, can_loop and counter > 0, penalty + 1),
                (ADD_LOOP, can_loop, penalty),
            ):
                if is_possible and next_penalty <= max_penalty:
                    stack_size = _push_move(
                        stack, stack_size, depth + 1, next_move, governing_hook, next_penalty
                    )
    return cell_count
