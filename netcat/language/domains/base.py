"""The operations that the representation of a language provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from netcat.algebra.components import label_graph_components
from netcat.core.arrays import IntArray
from netcat.core.budget import SearchBudget
from netcat.core.errors import BadInput, TooLarge
from netcat.core.network import Network

MIN_BATCH_SIZE = 16  # members that are built together during enumeration
MAX_BATCH_SIZE = 4096


class Representation(ABC):
    """A language over one domain. Each method implements the `Language` method or operator of its name."""

    domain: ClassVar[str]

    @abstractmethod
    def build_grammar(self, budget: SearchBudget) -> Network: ...

    @abstractmethod
    def check_membership(self, items: list[Any]) -> list[bool]: ...

    @abstractmethod
    def find_counterexample(self, other: Self, budget: SearchBudget) -> Network | None: ...

    @abstractmethod
    def is_included(self, other: Self, budget: SearchBudget) -> bool: ...

    def try_equality(self, other: Self) -> bool | None:
        """Return whether the languages are equal, or None if that requires two inclusion tests."""
        return None

    @abstractmethod
    def is_empty(self, budget: SearchBudget) -> bool: ...

    @abstractmethod
    def intersect(self, other: Self, budget: SearchBudget) -> Self: ...

    @abstractmethod
    def unite(self, other: Self) -> Self: ...

    @abstractmethod
    def enumerate_members(self, size: int, budget: SearchBudget) -> Iterator[Network]: ...

    def count_members(self, size: int, budget: SearchBudget) -> int:
        return sum(1 for _ in self.enumerate_members(size, budget))


class BooleanAutomaton(Protocol):
    """The operations that automata on strings and on trees have in common."""

    def intersect(self, other: Self, budget: SearchBudget) -> Self: ...

    def unite(self, other: Self) -> Self: ...

    def subtract(self, other: Self, budget: SearchBudget) -> Self: ...

    def disambiguate(self, budget: SearchBudget) -> Self: ...


class RankedRepresentation[Automaton: BooleanAutomaton](Representation):
    """A language with an automaton, whose members of each size can be counted and indexed by rank.

    Args:
        source: The automaton, or a grammar that is converted to one on first use.
    """

    max_size: ClassVar[int]

    def __init__(self, source: Network | Automaton) -> None:
        self._source = source
        self._unambiguous: Automaton | None = None

    @property
    def automaton(self) -> Automaton:
        if isinstance(self._source, Network):
            self._source = self._convert_grammar(self._source)
        return self._source

    @abstractmethod
    def _convert_grammar(self, grammar: Network) -> Automaton: ...

    def _get_unambiguous_automaton(self, budget: SearchBudget) -> Automaton:
        if self._unambiguous is None:
            self._unambiguous = self.automaton.disambiguate(budget)
        return self._unambiguous

    def intersect(self, other: Self, budget: SearchBudget) -> Self:
        return type(self)(self.automaton.intersect(other.automaton, budget))

    def unite(self, other: Self) -> Self:
        return type(self)(self.automaton.unite(other.automaton))

    def subtract(self, other: Self, budget: SearchBudget) -> Self:
        return type(self)(self.automaton.subtract(other.automaton, budget))

    @abstractmethod
    def is_finite(self) -> bool: ...

    @abstractmethod
    def compute_generating_function(self, budget: SearchBudget) -> Any: ...

    @abstractmethod
    def build_ranking(self, size: int, budget: SearchBudget) -> Ranking:
        """Index the members of ``size``, which is at most ``max_size``."""

    def _rank_members(self, size: int, budget: SearchBudget) -> Ranking:
        if size > self.max_size:
            raise TooLarge(f"size must be at most {self.max_size:,} for domain {self.domain!r}, got {size:,}")
        return self.build_ranking(size, budget)

    def count_members(self, size: int, budget: SearchBudget) -> int:
        return self._rank_members(size, budget).member_count

    def enumerate_members(self, size: int, budget: SearchBudget) -> Iterator[Network]:
        ranking = self._rank_members(size, budget)
        start = 0
        while start < ranking.member_count:
            stop = min(start + min(max(start, MIN_BATCH_SIZE), MAX_BATCH_SIZE), ranking.member_count)
            yield from ranking.build_members(range(start, stop))
            start = stop

    def sample_members(self, size: int, count: int, rng: Random, budget: SearchBudget) -> list[Network]:
        ranking = self._rank_members(size, budget)
        if count and not ranking.member_count:
            raise BadInput(
                f"size must be the size of some member, but the language has none of size {size:,}"
            )
        return ranking.build_members([rng.randrange(ranking.member_count) for _ in range(count)])


class Ranking(ABC):
    """A bijection from ``range(member_count)`` to the members of one size."""

    member_count: int

    @abstractmethod
    def build_members(self, ranks: Sequence[int]) -> list[Network]:
        """Return the member of each of ``ranks``."""


def sum_rows(values: IntArray, offsets: IntArray) -> IntArray:
    """Return the sum of each run ``values[offsets[i] : offsets[i + 1]]``, as Python integers."""
    sums = np.zeros(len(offsets) - 1, object)
    nonempty_rows = np.flatnonzero(np.diff(offsets))
    sums[nonempty_rows] = np.add.reduceat(values, offsets[nonempty_rows])
    return sums


def has_cycle(state_count: int, sources: IntArray, targets: IntArray) -> bool:
    """Return whether the directed graph with arcs from ``sources`` to ``targets`` has a cycle."""
    components = label_graph_components(state_count, sources, targets, strong=True)
    return bool((components[sources] == components[targets]).any())
