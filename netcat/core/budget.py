"""The step budget of a search. Steps are counted, not timed, so results do not depend on the machine."""

from math import inf

import attrs

from netcat.core.errors import OutOfBudget


@attrs.define(eq=False)
class SearchBudget:
    """A limit on the steps of a search, and the number of steps spent.

    Attributes:
        max_steps: The limit, or ``None`` for no limit.
        spent_steps: The steps spent so far, which may exceed the limit.
        activity: The subject of the error message, such as ``"the inclusion test"``.
        parent: The budget that this one was allocated from. It is charged for every step too.

    >>> budget = SearchBudget(100)
    >>> subtask_budget = budget.allocate_fraction(0.25)
    >>> subtask_budget.spend_steps(30)
    Traceback (most recent call last):
    netcat.core.errors.OutOfBudget: the search exceeded its budget of 25 steps
    >>> budget.remaining_steps
    70
    """

    max_steps: int | None
    spent_steps: int = 0
    activity: str = attrs.field(default="the search", kw_only=True)
    parent: SearchBudget | None = attrs.field(default=None, kw_only=True, repr=False)

    @property
    def remaining_steps(self) -> float:
        """The steps that are left: a non-negative ``int``, or infinity if there is no limit."""
        own_steps = inf if self.max_steps is None else max(self.max_steps - self.spent_steps, 0)
        return own_steps if self.parent is None else min(own_steps, self.parent.remaining_steps)

    @property
    def is_exhausted(self) -> bool:
        """Whether no step is left."""
        return self.remaining_steps == 0

    def charge_steps(self, step_count: int) -> None:
        """Count ``step_count`` steps without checking the limit, for work whose result is still usable."""
        self.spent_steps += step_count
        if self.parent is not None:
            self.parent.charge_steps(step_count)

    def spend_steps(self, step_count: int = 1) -> None:
        """Count ``step_count`` steps.

        Raises:
            OutOfBudget: If the total exceeds the limit of this budget or of an ancestor.
        """
        self.spent_steps += step_count
        if self.parent is not None:
            self.parent.spend_steps(step_count)
        if self.max_steps is not None and self.spent_steps > self.max_steps:
            raise self.build_error()

    def allocate_steps(self, step_count: int) -> SearchBudget:
        """Return a budget for a subtask, of ``step_count`` steps or the remaining steps if they are fewer."""
        return SearchBudget(int(min(step_count, self.remaining_steps)), activity=self.activity, parent=self)

    def allocate_fraction(self, fraction: float) -> SearchBudget:
        """Return a budget for a subtask, with ``fraction`` of the remaining steps, rounded down."""
        remaining_steps = self.remaining_steps
        max_steps = None if remaining_steps == inf else int(remaining_steps * fraction)
        return SearchBudget(max_steps, activity=self.activity, parent=self)

    def build_error(self) -> OutOfBudget:
        """Return the error that reports this budget as exhausted."""
        limit = "" if self.max_steps is None else f" of {self.max_steps:,} steps"
        return OutOfBudget(f"{self.activity} exceeded its budget{limit}")
