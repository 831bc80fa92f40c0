"""The budget and the progress reports of one parse."""

from collections.abc import Callable
from functools import cached_property
from numbers import Integral

from netcat.core.budget import SearchBudget
from netcat.core.errors import BadInput
from netcat.core.messages import format_value

type ProgressCallback = Callable[[int], object]


class ConflictMonitor:
    """Counts the conflicts of the SAT solver, which is the only part of the parser with exponential cost.

    Args:
        budget: The maximum number of conflicts, or None for no limit.
        progress: Called with the number of conflicts so far, whenever the solver pauses without an answer.
    """

    def __init__(self, budget: int | None = None, progress: ProgressCallback | None = None) -> None:
        self._max_conflicts = budget
        self._progress = progress

    @cached_property
    def _budget(self) -> SearchBudget:
        """Built on first use, because most parses never reach the SAT solver."""
        return SearchBudget(self._max_conflicts, activity="the search for a parse")

    def limit_conflicts(self, conflict_count: int) -> int:
        """Return how many of `conflict_count` further conflicts the budget allows.

        Raises:
            OutOfBudget: If it allows none.
        """
        if self._budget.is_exhausted:
            raise self._budget.build_error()
        return int(min(conflict_count, self._budget.remaining_steps))

    def record_conflicts(self, conflict_count: int, *, is_finished: bool) -> None:
        """Charge `conflict_count` conflicts, and report the total unless the solver `is_finished`."""
        self._budget.charge_steps(conflict_count)
        if self._progress is not None and not is_finished:
            self._progress(self._budget.spent_steps)


def validate_search_options(budget: object, progress: object) -> None:
    """Raise `BadInput` unless `budget` and `progress` are valid arguments for a `ConflictMonitor`."""
    if budget is not None and (
        isinstance(budget, bool) or not isinstance(budget, Integral) or int(budget) < 0
    ):
        raise BadInput(f"budget must be a non-negative integer or None, got {format_value(budget)}")
    if progress is not None and not callable(progress):
        raise BadInput(f"progress must be a function or None, got {format_value(progress)}")
