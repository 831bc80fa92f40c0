"""The edit distance from a word to an automaton, by a dynamic programme over positions and states.

Column `i` has a *cell* for each state that the first `i` symbols can reach within a bound on the number of
edits. A column's cells are consecutive rows of one array, in order of cost. Among paths of equal cost, the
least penalty wins, and then the path whose edits come last.
"""

import numpy as np

from netcat.core.arrays import IntArray
from netcat.patterns.automaton_kernels import SYMBOL_SHIFT, TARGET_MASK
from netcat.runtime.binary_search import find_lower_bound
from netcat.runtime.jit import compile_kernel

CELL_FIELD_COUNT = 6
STATE, COST, PENALTY, PARENT, ACTION, SYMBOL = range(CELL_FIELD_COUNT)
INSERT, DELETE, SUBSTITUTE, MATCH = range(4)
SUBSTITUTION_PENALTY = 2**36  # exceeds the penalties of a path's moves

# Every path edits a symbol that the automaton lacks, so that edit has no cost here. A word begins with
# START, which every path deletes, so that insertions can precede its first real symbol.
UNKNOWN, START = -1, -2


@compile_kernel
def fill_columns(
    offsets: IntArray,
    moves: IntArray,
    move_penalties: IntArray,
    word: IntArray,
    position: int,
    max_cost: int,
    cells: IntArray,
    column_stop: int,
) -> tuple[int, int, int]:
    """Append columns to `cells` until the word ends, a column is empty, or the next one may not fit.

    Args:
        offsets: The automaton's offsets, as in `IndexedAutomaton`.
        moves: Its moves.
        move_penalties: The penalty of each move.
        word: The symbol indices.
        position: The index in `word` of the next symbol.
        max_cost: The bound on a cell's cost.
        cells: Shape (capacity, CELL_FIELD_COUNT). It starts with the column for `position`.
        column_stop: The number of cells in that column.

    Returns:
        The position reached, and the start and stop of its column in `cells`.
    """
    state_count = len(offsets) - 1
    cell_of_state = np.full(state_count, -1)
    column_start = 0
    while position < len(word) and column_start < column_stop <= len(cells) - state_count:
        symbol = word[position]
        stop = insertion_cursor = column_stop
        edit_cursor = match_cursor = column_start
        cost = cells[column_start, COST]
        while cost <= max_cost and (edit_cursor < column_stop or insertion_cursor < stop):
            level_start = stop
            match_stop = match_cursor
            while match_stop < column_stop and cells[match_stop, COST] == cost:
                match_stop += 1
            edit_stop = match_stop if symbol < 0 else match_cursor
            for action in range(MATCH + 1):
                if action == INSERT:
                    sources = range(insertion_cursor, level_start)
                elif action == MATCH:
                    sources = range(match_cursor, match_stop if symbol >= 0 else match_cursor)
                else:
                    sources = range(edit_cursor, edit_stop if symbol != START or action == DELETE else 0)
                for source in sources:
                    state = cells[source, STATE]
                    first_move, move_stop = offsets[state], offsets[state + 1]
                    if action == MATCH:
                        first_move = find_lower_bound(moves, first_move, move_stop, symbol << SYMBOL_SHIFT)
                    elif action == DELETE:
                        move_stop = first_move + 1  # one pseudo-move, which stays in the state
                    source_penalty = cells[source, PENALTY] + SUBSTITUTION_PENALTY * (action == SUBSTITUTE)
                    for move in range(first_move, move_stop):
                        target, move_symbol, penalty = state, symbol, source_penalty
                        if action != DELETE:
                            target = moves[move] & TARGET_MASK
                            move_symbol = moves[move] >> SYMBOL_SHIFT
                            penalty += move_penalties[move]
                        if action == MATCH and move_symbol != symbol:
                            break
                        cell = cell_of_state[target]
                        if cell < column_stop:
                            cell = cell_of_state[target] = stop
                            stop += 1
                        elif cell < level_start or cells[cell, PENALTY] <= penalty:
                            continue
                        cells[cell, STATE] = target
                        cells[cell, COST] = cost
                        cells[cell, PENALTY] = penalty
                        cells[cell, PARENT] = source
                        cells[cell, ACTION] = action
                        cells[cell, SYMBOL] = move_symbol
            insertion_cursor = level_start
            edit_cursor = edit_stop
            match_cursor = match_stop
            cost += 1
            # The costs in a column can differ by the word's length, so skip the levels without a source.
            if insertion_cursor == stop and edit_cursor == match_cursor < column_stop:
                cost = cells[match_cursor, COST]
        column_start, column_stop = column_stop, stop
        position += 1
    return position, column_start, column_stop


@compile_kernel
def find_best_final_cell(cells: IntArray, start: int, stop: int, final_mask: np.ndarray) -> int:
    """Return the cell from `start` to `stop` in a final state with the least cost and penalty, or -1."""
    best = -1
    for cell in range(start, stop):
        if best >= 0 and cells[cell, COST] > cells[best, COST]:
            break
        if final_mask[cells[cell, STATE]] and (best < 0 or cells[cell, PENALTY] < cells[best, PENALTY]):
            best = cell
    return best


@compile_kernel
def trace_edits(
    cells: IntArray, cell: int, position: int, first_column_size: int
) -> tuple[int, list[tuple[int, int, int]]]:
    """Follow the parents of `cell`, which is in the column for `position`, back to the first column.

    Returns:
        The cell reached, and the index in the word, the action and the symbol of each edit, last first.
    """
    edits = []
    while cell >= first_column_size:
        action = cells[cell, ACTION]
        if action != INSERT:
            position -= 1
        if action != MATCH and cells[cell, SYMBOL] != START:
            edits.append((position, action, cells[cell, SYMBOL]))
        cell = cells[cell, PARENT]
    return cell, edits
