"""The search for the nearest string that a grammar accepts."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import repeat

import numpy as np

from netcat.conformance import alignment_kernels as kernels
from netcat.conformance.alignment import Alignment, EditAction, StringEdit
from netcat.core.arrays import IntArray, compute_compact_indices
from netcat.core.errors import BadInput
from netcat.core.names import Name
from netcat.core.network import Network
from netcat.patterns.automata import build_indexed_automaton, compute_successor_hooks
from netcat.patterns.indexed_automata import IndexedAutomaton
from netcat.stochastic.multiplicities import Multiplicities

DEFAULT_MAX_CELL_COUNT = 2**20  # 48 MB
PENALTY_PER_NAT = 1000
MIN_MOVE_PROBABILITY = 1e-9
_ACTIONS: tuple[EditAction, ...] = "insert", "delete", "substitute"

type _IndexedEdit = tuple[int, int, int]


class Aligner:
    """Aligns strings to one grammar.

    A string of length n takes O(n * edge_count) time, and far less if it needs few edits.

    Args:
        grammar: The grammar, or its multiplicities, with which the likeliest of the nearest strings wins.
        max_cell_count: The cells that are stored at once. A longer search keeps only checkpoints, and
            computes the other columns twice.

    Raises:
        BadInput: If `grammar` accepts no string.
    """

    def __init__(
        self, grammar: Network | Multiplicities, max_cell_count: int = DEFAULT_MAX_CELL_COUNT
    ) -> None:
        network = grammar.network if isinstance(grammar, Multiplicities) else grammar
        automaton = self._automaton = build_indexed_automaton(network)
        if not automaton.state_count:
            raise BadInput(f"grammar must accept some string, but {network.summary} accepts none")
        self._max_cell_count = max(max_cell_count, 2 * automaton.state_count)
        self._index_by_symbol = {symbol: index for index, symbol in enumerate(automaton.alphabet)}
        self._move_penalties = np.zeros(len(automaton.moves), np.int64)
        if isinstance(grammar, Multiplicities):
            self._move_penalties = _compute_move_penalties(automaton, grammar)
        initial_states = np.flatnonzero(automaton.initial_mask)
        self._initial_column = np.zeros((len(initial_states), kernels.CELL_FIELD_COUNT), np.int64)
        self._initial_column[:, kernels.STATE] = initial_states
        self._shortest_length = len(self._find_edits(np.array([kernels.START])))

    def align_symbols(self, symbols: Iterable[Name]) -> Alignment:
        """Return an alignment of `symbols` with the fewest edits and, among those, fewest substitutions."""
        original = tuple(symbols)
        word = np.array([kernels.START, *map(self._index_by_symbol.get, original, repeat(kernels.UNKNOWN))])
        edits = []
        for index, action, symbol in self._find_edits(word):
            found = None if action == kernels.INSERT else original[index - 1]
            expected = None if action == kernels.DELETE else self._automaton.alphabet[symbol]
            edits.append(StringEdit(index - 1, _ACTIONS[action], found, expected))
        return Alignment(original, tuple(edits), max(len(original), self._shortest_length))

    def _find_edits(self, word: IntArray) -> list[_IndexedEdit]:
        """Search with a growing bound on the cost, and without one once that has wasted much work."""
        state_count = self._automaton.state_count
        full_cell_count = (len(word) + 1) * state_count
        cells = np.empty((min(full_cell_count, self._max_cell_count), kernels.CELL_FIELD_COUNT), np.int64)
        max_cost = 1
        spent_cell_count = 0
        while True:
            edits, cell_count = self._search_within(word, max_cost, cells)
            if edits is not None:
                return edits
            spent_cell_count += cell_count
            is_saturated = 2 * spent_cell_count >= full_cell_count
            max_cost += len(word) + state_count if is_saturated else 1 + max_cost // 3

    def _search_within(
        self, word: IntArray, max_cost: int, cells: IntArray
    ) -> tuple[list[_IndexedEdit] | None, int]:
        """Return the edits, or None if they cost more than `max_cost`, and the number of cells computed."""
        automaton = self._automaton

        def fill_segment(position: int, column: IntArray) -> tuple[int, int, int]:
            cells[: len(column)] = column
            tables = automaton.offsets, automaton.moves, self._move_penalties
            return kernels.fill_columns(*tables, word, position, max_cost, cells, len(column))

        checkpoints = [(0, self._initial_column)]
        position, start, stop = fill_segment(*checkpoints[-1])
        cell_count = stop
        while position < len(word) and start < stop:
            checkpoints.append((position, cells[start:stop].copy()))
            position, start, stop = fill_segment(*checkpoints[-1])
            cell_count += stop
        cell = kernels.find_best_final_cell(cells, start, stop, automaton.final_mask)
        if cell < 0:
            return None, cell_count
        edits: list[_IndexedEdit] = []
        while checkpoints:
            _, first_column = checkpoints.pop()
            cell, segment_edits = kernels.trace_edits(cells, cell, position, len(first_column))
            edits += segment_edits
            if checkpoints:
                position, start, _ = fill_segment(*checkpoints[-1])
                cell += start
        return edits[::-1], cell_count


def _compute_move_penalties(automaton: IndexedAutomaton, weights: Multiplicities) -> IntArray:
    """Return minus the log probability of each move of `automaton` given its state, as a scaled integer."""
    grammar = weights.network
    source_hooks, target_hooks = grammar.ends[:, 0], compute_successor_hooks(grammar)
    edge_mask = automaton.keep_mask[source_hooks] & automaton.keep_mask[target_hooks]
    state_of_hook = compute_compact_indices(automaton.keep_mask)
    shape = automaton.state_count, max(len(automaton.alphabet), 1), automaton.state_count
    edge_transitions = state_of_hook[source_hooks], grammar.label_indices, state_of_hook[target_hooks]
    edge_keys = np.ravel_multi_index([column[edge_mask] for column in edge_transitions], shape)
    move_of_edge = np.ravel_multi_index(automaton.transitions, shape).searchsorted(edge_keys)
    move_weights = np.bincount(move_of_edge, weights.of_edges[edge_mask], len(automaton.moves))
    sources = automaton.transitions[0]
    state_weights = np.bincount(sources, move_weights)[sources]
    probabilities = move_weights / np.where(state_weights > 0, state_weights, 1)
    return np.rint(-PENALTY_PER_NAT * np.log(probabilities.clip(MIN_MOVE_PROBABILITY))).astype(np.int64)


get_aligner = lru_cache(maxsize=4)(Aligner)
