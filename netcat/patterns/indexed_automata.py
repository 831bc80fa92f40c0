"""Finite automata as arrays: the algorithms that `Automaton` and `Language` share."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, repeat
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

from netcat.core.arrays import (
    BoolArray,
    IntArray,
    build_mask,
    compute_lengths,
    compute_offsets,
)
from netcat.core.budget import SearchBudget
from netcat.core.errors import OutOfBudget, TooLarge
from netcat.core.names import Name, sort_names
from netcat.patterns.automaton_kernels import (
    SYMBOL_SHIFT,
    TARGET_MASK,
    accept_words,
    index_transitions,
    partition_states,
)
from netcat.patterns.exploration_kernels import NO_STATE, OVERFLOW, explore_pairs, explore_subsets

SYMBOLS_PER_DETERMINISATION_STEP = 16
EQUIVALENCE_STEPS_PER_TRANSITION = 6
MIN_CAPACITY = 1024
CAPACITY_GROWTH_FACTOR = 4
UNLIMITED = 2**62
UNKNOWN_SYMBOL_INDEX = 2**30  # Greater than the index of any symbol.


@attrs.frozen(eq=False)
class IndexedAutomaton:
    """A finite automaton whose states and symbols are indices.

    Each operation returns a trim automaton, in which every state is on an accepting path, unless its
    docstring says otherwise.

    Attributes:
        offsets: The start of each state's transitions in `moves`, followed by their total number.
        moves: The symbol and target of each transition, packed and sorted as the kernels require.
        initial_mask: Whether each state is initial.
        final_mask: Whether each state is final.
        alphabet: The symbols, in the order of `sort_names`. Some may be unused.
        keep_mask: Which of the states given to `build_from_arrays` these are.
    """

    offsets: IntArray
    moves: IntArray
    initial_mask: BoolArray
    final_mask: BoolArray
    alphabet: tuple[Name, ...]
    keep_mask: BoolArray

    @classmethod
    def build_from_arrays(
        cls,
        transitions: Sequence[ArrayLike],
        initial_mask: BoolArray,
        final_mask: BoolArray,
        alphabet: tuple[Name, ...],
        *,
        trim: bool = True,
    ) -> IndexedAutomaton:
        """Build an automaton from `transitions`: the sources, symbol indices and targets, in any order."""
        sources, symbols, targets = (np.ascontiguousarray(column, np.int64) for column in transitions)
        offsets, moves, keep_mask = index_transitions(
            sources, symbols, targets, initial_mask, final_mask, trim
        )
        return cls(offsets, moves, initial_mask[keep_mask], final_mask[keep_mask], alphabet, keep_mask)

    @classmethod
    def build_universal(cls, alphabet: tuple[Name, ...]) -> IndexedAutomaton:
        """Build the automaton of all strings over the sorted `alphabet`."""
        states = np.zeros(len(alphabet), np.int64)
        mask = np.ones(1, bool)
        return cls.build_from_arrays((states, np.arange(len(alphabet)), states), mask, mask, alphabet)

    @property
    def state_count(self) -> int:
        """The number of states."""
        return len(self.final_mask)

    @cached_property
    def transitions(self) -> tuple[IntArray, IntArray, IntArray]:
        """The source, symbol index and target of each transition, in lexicographic order."""
        sources = np.arange(self.state_count).repeat(np.diff(self.offsets))
        return sources, self.moves >> SYMBOL_SHIFT, self.moves & TARGET_MASK

    @property
    def is_deterministic(self) -> bool:
        """Whether there is at most one initial state, and one transition for each state and symbol."""
        sources, symbols, _ = self.transitions
        has_choice = ((sources[1:] == sources[:-1]) & (symbols[1:] == symbols[:-1])).any()
        return not has_choice and int(np.count_nonzero(self.initial_mask)) <= 1

    def accept_words(self, words: Sequence[Sequence[Name]]) -> BoolArray:
        """Return whether each of `words`, a string of characters or a sequence of symbols, is accepted."""
        word_offsets = compute_offsets(compute_lengths(words))
        if set(map(type, words)) == {str}:
            symbols = self._encode_text("".join(words))  # type: ignore[arg-type]
        else:
            index_by_symbol = {symbol: index for index, symbol in enumerate(self.alphabet)}
            indices = map(index_by_symbol.get, chain.from_iterable(words), repeat(UNKNOWN_SYMBOL_INDEX))
            symbols = np.fromiter(indices, np.int64, word_offsets[-1])
        automaton = self
        max_steps = len(symbols) // SYMBOLS_PER_DETERMINISATION_STEP
        if max_steps > len(self.moves):  # On a long input, one active state repays the subset construction.
            with suppress(OutOfBudget):
                automaton = self.determinise(SearchBudget(max_steps))
        initial_states = np.flatnonzero(automaton.initial_mask)
        return accept_words(
            automaton.offsets, automaton.moves, initial_states, automaton.final_mask, word_offsets, symbols
        )

    def _encode_text(self, text: str) -> IntArray:
        """Return the symbol index of each character of `text`."""
        index_by_code_point = {
            ord(symbol): index
            for index, symbol in enumerate(self.alphabet)
            if isinstance(symbol, str) and len(symbol) == 1
        }
        table = np.full(max(index_by_code_point, default=0) + 2, UNKNOWN_SYMBOL_INDEX)
        table[list(index_by_code_point)] = list(index_by_code_point.values())
        code_points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
        return table.take(code_points, mode="clip")

    def determinise(self, budget: SearchBudget, max_state_count: int = UNLIMITED) -> IndexedAutomaton:
        """Apply the subset construction, numbering states breadth first. The result is trim if this is."""
        final_mask, sources, moves = self._explore_subsets(NO_STATE, budget, max_state_count=max_state_count)
        if len(final_mask) > max_state_count:
            raise TooLarge(
                f"the deterministic automaton has more than {max_state_count:,} states (max_state_count)"
            )
        return self._build_from_exploration(final_mask, sources, moves, trim=False)

    def minimise(self, budget: SearchBudget, max_state_count: int = UNLIMITED) -> IndexedAutomaton:
        """Return the minimal deterministic automaton of this trim one, numbered canonically."""
        automaton = self if self.is_deterministic else self.determinise(budget, max_state_count)
        sources, symbols, targets = automaton.transitions
        classes = partition_states(sources, symbols, targets, automaton.final_mask, len(self.alphabet))
        class_count = classes.max(initial=-1) + 1
        quotient = IndexedAutomaton.build_from_arrays(
            (classes[sources], symbols, classes[targets]),
            build_mask(class_count, classes[automaton.initial_mask]),
            build_mask(class_count, classes[automaton.final_mask]),
            self.alphabet,
            trim=False,
        )
        return quotient.determinise(SearchBudget(None))  # This only renumbers the states.

    def disambiguate(self, budget: SearchBudget) -> IndexedAutomaton:
        """Return an equivalent automaton in which each string has at most one accepting path.

        This is the minimal automaton, unless that is much larger than this one and this one is unambiguous.
        """
        try:
            return self.minimise(budget, max_state_count=2 * self.state_count + 100)
        except TooLarge:
            square, pairs = self._build_product(self, budget)
            useful_pairs = pairs[square.keep_mask]
            is_unambiguous = (useful_pairs >> SYMBOL_SHIFT == useful_pairs & TARGET_MASK).all()
            return self if is_unambiguous else self.minimise(budget)

    def intersect(self, other: IndexedAutomaton, budget: SearchBudget) -> IndexedAutomaton:
        """Return the automaton of the strings that both automata accept."""
        product, _ = self._build_product(other, budget)
        return product

    def _build_product(
        self, other: IndexedAutomaton, budget: SearchBudget
    ) -> tuple[IndexedAutomaton, IntArray]:
        """Return the product, and the packed pairs of states before trimming."""
        left, right = _align_alphabets(self, other)
        left_initial, right_initial = np.flatnonzero(left.initial_mask), np.flatnonzero(right.initial_mask)
        budget.spend_steps(len(left_initial) * len(right_initial))
        initial_pairs = (left_initial[:, None] << SYMBOL_SHIFT | right_initial).ravel()
        arguments = (left.offsets, left.moves, right.offsets, right.moves, initial_pairs)
        expected_size = min(
            len(left.moves) * len(right.moves) // 4, 256 * (len(left.moves) + len(right.moves))
        )
        pairs, sources, moves = _run_exploration(explore_pairs, arguments, expected_size, budget)
        final_mask = left.final_mask[pairs >> SYMBOL_SHIFT] & right.final_mask[pairs & TARGET_MASK]
        return left._build_from_exploration(final_mask, sources, moves, trim=True), pairs

    def unite(self, other: IndexedAutomaton) -> IndexedAutomaton:
        """Return the disjoint union, in which the states of this automaton come first."""
        left, right = _align_alphabets(self, other)
        return IndexedAutomaton(
            np.concatenate([left.offsets[:-1], right.offsets + len(left.moves)]),
            np.concatenate([left.moves, right.moves + left.state_count]),
            np.concatenate([left.initial_mask, right.initial_mask]),
            np.concatenate([left.final_mask, right.final_mask]),
            left.alphabet,
            np.ones(left.state_count + right.state_count, bool),
        )

    def subtract(self, other: IndexedAutomaton, budget: SearchBudget) -> IndexedAutomaton:
        """Return the automaton of the strings that only this one accepts. Only `other` is determinised."""
        union = self.unite(other)
        return union._build_from_exploration(*union._explore_subsets(self.state_count, budget), trim=True)

    def find_counterexample(self, other: IndexedAutomaton, budget: SearchBudget) -> list[Name] | None:
        """Return a shortest string that this automaton accepts and `other` rejects, or None."""
        union = self.unite(other)
        final_mask, sources, moves = union._explore_subsets(self.state_count, budget, stop_at_final=True)
        if not final_mask.any():
            return None
        word = []
        state = len(final_mask) - 1  # Transition `i` of the search tree enters state `i`.
        while sources[state] != NO_STATE:
            word.append(union.alphabet[moves[state] >> SYMBOL_SHIFT])
            state = sources[state]
        return word[::-1]

    def try_equivalence(self, other: IndexedAutomaton) -> bool | None:
        """Return whether both accept the same strings, or None if that takes more than linear time.

        Both automata are determinised together, which suffices if they are nearly deterministic.
        """
        union = self.unite(other)
        final_flags = union.final_mask.astype(np.uint8)
        final_flags[self.state_count :] *= 2
        budget = SearchBudget(EQUIVALENCE_STEPS_PER_TRANSITION * len(union.moves))
        try:
            subset_flags, _, _ = union._explore_subsets(NO_STATE, budget, final_flags=final_flags)
        except OutOfBudget:
            return None
        return not (subset_flags % 3).any()  # The flags 1 and 2 mean that only one automaton accepts.

    def _explore_subsets(
        self,
        head_count: int,
        budget: SearchBudget,
        *,
        stop_at_final: bool = False,
        max_state_count: int = UNLIMITED,
        final_flags: IntArray | None = None,
    ) -> tuple[IntArray, IntArray, IntArray]:
        final_flags = self.final_mask.view(np.uint8) if final_flags is None else final_flags
        automaton = (self.offsets, self.moves, self.initial_mask.nonzero()[0], final_flags)
        arguments = (*automaton, head_count, stop_at_final, min(max_state_count, UNLIMITED))
        expected_size = len(self.moves) + 8 * self.state_count
        return _run_exploration(explore_subsets, arguments, expected_size, budget)

    def _build_from_exploration(
        self, final_mask: BoolArray, sources: IntArray, moves: IntArray, *, trim: bool
    ) -> IndexedAutomaton:
        final_mask = final_mask.astype(bool)
        initial_count = np.searchsorted(sources, 0)
        initial_mask = build_mask(len(final_mask), moves[:initial_count])
        moves = moves[initial_count:]
        transitions = (sources[initial_count:], moves >> SYMBOL_SHIFT, moves & TARGET_MASK)
        return IndexedAutomaton.build_from_arrays(
            transitions, initial_mask, final_mask, self.alphabet, trim=trim
        )

    def reverse(self) -> IndexedAutomaton:
        """Return the automaton of the reversed strings."""
        return IndexedAutomaton.build_from_arrays(
            self.transitions[::-1], self.final_mask, self.initial_mask, self.alphabet
        )

    def concatenate(self, other: IndexedAutomaton) -> IndexedAutomaton:
        """Return the automaton of a string of this one followed by a string of `other`."""
        union = self.unite(other)
        is_left = np.arange(union.state_count) < self.state_count
        return union._join_states(
            union.final_mask & is_left, union.initial_mask & ~is_left, is_left, ~is_left
        )

    def repeat(self) -> IndexedAutomaton:
        """Return the automaton of the concatenations of zero or more strings of this one."""
        all_states = np.ones(self.state_count, bool)
        return self._join_states(self.final_mask, self.initial_mask, all_states, all_states, is_closure=True)

    def _join_states(
        self,
        exit_mask: BoolArray,
        entry_mask: BoolArray,
        initial_scope: BoolArray,
        final_scope: BoolArray,
        *,
        is_closure: bool = False,
    ) -> IndexedAutomaton:
        """Add a junction state that is entered like `exit_mask` and left like `entry_mask`.

        Only states in `initial_scope` stay initial, and only states in `final_scope` stay final. If
        `is_closure` is true, the junction is initial and final.
        """
        sources, symbols, targets = self.transitions
        junction = self.state_count
        leaves = entry_mask[sources]
        enters = exit_mask[targets]
        junctions = np.full(len(sources), junction)
        variants = [
            np.stack([sources, symbols, targets]),
            np.stack([junctions, symbols, targets])[:, leaves],
            np.stack([sources, symbols, junctions])[:, enters],
            np.stack([junctions, symbols, junctions])[:, leaves & enters],
        ]
        initial_mask = self.initial_mask & initial_scope
        final_mask = self.final_mask & final_scope
        return IndexedAutomaton.build_from_arrays(
            list(np.hstack(variants)),
            np.append(initial_mask, is_closure or (initial_mask & exit_mask).any()),
            np.append(final_mask, is_closure or (final_mask & entry_mask).any()),
            self.alphabet,
        )


def _run_exploration(
    kernel: Callable[..., Any], arguments: Sequence[Any], expected_size: int, budget: SearchBudget
) -> tuple[IntArray, IntArray, IntArray]:
    """Run `kernel` with increasing capacities until it has enough, and charge its steps to `budget`."""
    max_steps = int(min(budget.remaining_steps, UNLIMITED))
    capacity = max(1 << min(expected_size, max_steps).bit_length(), MIN_CAPACITY)
    while True:
        step_count, states, sources, moves = kernel(*arguments, max_steps, capacity)
        if step_count != OVERFLOW:
            budget.spend_steps(step_count)
            return states, sources, moves
        capacity *= CAPACITY_GROWTH_FACTOR


def _align_alphabets(left: IndexedAutomaton, right: IndexedAutomaton) -> tuple[IndexedAutomaton, ...]:
    """Return both automata over the union of their alphabets."""
    if left.alphabet == right.alphabet:
        return left, right
    alphabet = tuple(sort_names(dict.fromkeys(left.alphabet + right.alphabet)))
    index_by_symbol = {symbol: index for index, symbol in enumerate(alphabet)}
    aligned = []
    for automaton in (left, right):
        sources, symbols, targets = automaton.transitions
        new_indices = np.array([index_by_symbol[symbol] for symbol in automaton.alphabet], np.int64)
        transitions = (sources, new_indices[symbols], targets)
        masks = (automaton.initial_mask, automaton.final_mask)
        aligned.append(IndexedAutomaton.build_from_arrays(transitions, *masks, alphabet, trim=False))
    return tuple(aligned)
