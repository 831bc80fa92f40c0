"""Languages of strings, as finite automata."""

from collections.abc import Iterator, Sequence
from itertools import islice
from math import isqrt
from typing import Any, Self

import numpy as np

from netcat.core.arrays import IntArray
from netcat.core.budget import SearchBudget
from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.language.domains.base import RankedRepresentation, Ranking, has_cycle, sum_rows
from netcat.patterns.automata import build_indexed_automaton
from netcat.patterns.automaton_grammars import build_automaton_grammar
from netcat.patterns.indexed_automata import IndexedAutomaton
from netcat.patterns.strings import is_string, string_pattern, string_symbols
lazy from netcat.language.generating_functions import build_rational_function

ADDITIONS_PER_STEP = 8


class StringRepresentation(RankedRepresentation[IndexedAutomaton]):
    """A language of strings, as a trim automaton."""

    domain = "string"
    max_size = 100_000

    def _convert_grammar(self, grammar: Network) -> IndexedAutomaton:
        return build_indexed_automaton(grammar)

    def build_grammar(self, budget: SearchBudget) -> Network:
        return build_automaton_grammar(self.automaton)

    def check_membership(self, items: list[Any]) -> list[bool]:
        if set(map(type, items)) <= {str, list, tuple}:
            return self._accept_words(items)
        indices = [
            index for index, item in enumerate(items) if not isinstance(item, Network) or is_string(item)
        ]
        words = [
            string_symbols(items[index]) if isinstance(items[index], Network) else items[index]
            for index in indices
        ]
        verdicts = [False] * len(items)
        for index, verdict in zip(indices, self._accept_words(words)):
            verdicts[index] = verdict
        return verdicts

    def _accept_words(self, words: list[Any]) -> list[bool]:
        automaton = self.automaton
        try:
            return automaton.accept_words(words).tolist()
        except TypeError:
            raise BadInput(
                f"items must be patterns or sequences of hashable symbols, got {format_value(words)}"
            ) from None

    def find_counterexample(self, other: Self, budget: SearchBudget) -> Network | None:
        word = self.automaton.find_counterexample(other.automaton, budget)
        return None if word is None else string_pattern(word)

    def is_included(self, other: Self, budget: SearchBudget) -> bool:
        return self.automaton.find_counterexample(other.automaton, budget) is None

    def try_equality(self, other: Self) -> bool | None:
        return self.automaton.try_equivalence(other.automaton)

    def is_empty(self, budget: SearchBudget) -> bool:
        return self.automaton.state_count == 0

    def is_finite(self) -> bool:
        sources, _, targets = self.automaton.transitions
        return not has_cycle(self.automaton.state_count, sources, targets)

    def build_ranking(self, size: int, budget: SearchBudget) -> Ranking:
        return _StringRanking(self._get_unambiguous_automaton(budget), size)

    def compute_generating_function(self, budget: SearchBudget) -> Any:
        automaton = self._get_unambiguous_automaton(budget)
        term_count = 2 * automaton.state_count + 2
        budget.spend_steps(term_count * len(automaton.moves) // ADDITIONS_PER_STEP)
        vectors = islice(_generate_path_counts(automaton), term_count)
        return build_rational_function([sum(vector[automaton.initial_mask]) for vector in vectors], budget)


def _generate_path_counts(automaton: IndexedAutomaton, vector: IntArray | None = None) -> Iterator[IntArray]:
    """Yield each state's number of accepting paths for successive lengths, from 0 or from ``vector``."""
    _, _, targets = automaton.transitions
    counts = automaton.final_mask.astype(int).astype(object) if vector is None else vector
    while True:
        yield counts
        counts = sum_rows(counts[targets], automaton.offsets)


class _StringRanking(Ranking):
    """The accepting paths of one length, in lexicographic order of their transitions.

    Path counts are stored for about the square root of ``size`` lengths. The others are recomputed.
    """

    def __init__(self, automaton: IndexedAutomaton, size: int) -> None:
        self._automaton = automaton
        self._size = size
        self._stride = isqrt(size) + 1
        self._checkpoints = []
        for length, vector in zip(range(size + 1), _generate_path_counts(automaton)):
            if length % self._stride == 0:
                self._checkpoints.append(vector)
        self._total_counts = vector.tolist()
        self.member_count = sum(vector[automaton.initial_mask])

    def _generate_descending_counts(self) -> Iterator[list[int]]:
        """Yield the path counts for each length from ``size - 1`` down to 0."""
        for index, checkpoint in reversed(list(enumerate(self._checkpoints))):
            length_count = min(self._stride, self._size - index * self._stride)
            vectors = list(islice(_generate_path_counts(self._automaton, checkpoint), length_count))
            yield from (vector.tolist() for vector in reversed(vectors))

    def build_members(self, ranks: Sequence[int]) -> list[Network]:
        automaton = self._automaton
        offsets = automaton.offsets.tolist()
        _, symbols, targets = (column.tolist() for column in automaton.transitions)
        initial_states = np.flatnonzero(automaton.initial_mask).tolist()
        positions = []  # For each member, its current state and its rank among the paths from there.
        for rank in ranks:
            for state in initial_states:
                if rank < self._total_counts[state]:
                    break
                rank -= self._total_counts[state]
            positions.append((state, rank))
        words: list[list[Any]] = [[] for _ in positions]
        for counts in self._generate_descending_counts():
            for index, (state, rank) in enumerate(positions):
                transition = offsets[state]
                while rank >= counts[targets[transition]]:
                    rank -= counts[targets[transition]]
                    transition += 1
                words[index].append(automaton.alphabet[symbols[transition]])
                positions[index] = (targets[transition], rank)
        return list(map(string_pattern, words))
