"""The conformance of a whole log: its fitness, and its deviations by frequency."""

from collections import Counter
from functools import lru_cache, partial
from typing import Any, NamedTuple

import attrs

from netcat.conformance.alignment import Alignment, EditAction, describe_edit
from netcat.core.network import Network
lazy from netcat.conformance.rules import check_factors

MAX_CACHED_VARIANTS = 2**14

type _DeviationKey = tuple[EditAction, Any, Any]


class Deviation(NamedTuple):
    """An edit that some strings of a log need, at any position. `str(deviation)` describes the edit.

    Attributes:
        action: "insert", "delete" or "substitute".
        found: The symbol that is removed, or None for an insertion.
        expected: The symbol that is added, or None for a deletion.
        case_count: The strings that need the edit.
        edit_count: The times that they need it.
        first_case: The index in the log of the first such string.
        first_position: The position of the edit in that string.
    """

    action: EditAction
    found: Any
    expected: Any
    case_count: int
    edit_count: int
    first_case: int
    first_position: int

    def __str__(self) -> str:
        return describe_edit(self.action, self.found, self.expected)


@attrs.frozen
class Conformance:
    """A summary of the alignments of a log's strings to a grammar.

    Attributes:
        case_count: The strings in the log.
        accepted_count: Those that need no edit.
        edit_count: The edits that all of them need.
        fitness: One minus `edit_count` as a fraction of the sum of each `Alignment.max_edit_count`.
        deviations: The distinct edits, starting with the one that the most strings need.
        broken_rules: The message of each broken rule and how many strings break it, commonest first.
    """

    case_count: int
    accepted_count: int
    edit_count: int
    fitness: float
    deviations: tuple[Deviation, ...]
    broken_rules: tuple[tuple[str, int], ...]


class ConformanceBuilder:
    """Summarises a stream of alignments, in memory that is proportional to the distinct deviations.

    Args:
        factors: The factors of the grammar, as in `Learnt.factors`.

    Attributes:
        case_count: The alignments added so far.
    """

    def __init__(self, factors: tuple[Network, ...] = ()) -> None:
        self._check_factors = lru_cache(MAX_CACHED_VARIANTS)(partial(check_factors, factors))
        self._has_factors = bool(factors)
        self._rule_counts = Counter[str]()
        self.case_count = 0
        self._accepted_count = 0
        self._max_edit_count = 0
        self._case_counts = Counter[_DeviationKey]()
        self._edit_counts = Counter[_DeviationKey]()
        self._first_locations: dict[_DeviationKey, tuple[int, int]] = {}

    def add_alignment(self, alignment: Alignment) -> list[int]:
        """Count `alignment`, and return the positions of its edits that are the first of their deviation."""
        keys = [(edit.action, edit.found, edit.expected) for edit in alignment.edits]
        new_positions = []
        for key, edit in zip(keys, alignment.edits):
            if key not in self._first_locations:
                self._first_locations[key] = self.case_count, edit.position
                new_positions.append(edit.position)
        if keys:
            self._edit_counts.update(keys)
            self._case_counts.update(set(keys))
            if self._has_factors:
                self._rule_counts.update(dict.fromkeys(map(str, self._check_factors(alignment.original)), 1))
        self.case_count += 1
        self._accepted_count += not keys
        self._max_edit_count += alignment.max_edit_count
        return new_positions

    def build_summary(self) -> Conformance:
        """Return the summary of the alignments added so far."""
        deviations = [
            Deviation(*key, self._case_counts[key], self._edit_counts[key], *location)
            for key, location in self._first_locations.items()
        ]
        deviations.sort(key=lambda deviation: (-deviation.case_count, -deviation.edit_count))
        edit_count = self._edit_counts.total()
        fitness = 1 - edit_count / max(self._max_edit_count, 1)
        broken_rules = tuple(self._rule_counts.most_common())
        return Conformance(
            self.case_count, self._accepted_count, edit_count, fitness, tuple(deviations), broken_rules
        )
