"""The recorder of a learner's steps."""

from collections import deque

from netcat.core.network import Network
from netcat.learning.protocol import LearningCallback
from netcat.learning.result import Learnt
from netcat.patterns.kinds import PatternKind
from netcat.rewriting.history import History
from netcat.rewriting.steps import Step
from netcat.stochastic.multiplicities import Multiplicities


class HistoryBuilder:
    """Accumulates steps, and passes each intermediate result to a callback.

    Args:
        history: The steps taken so far. `History(grammar)` has none.
        multiplicities: The mean multiplicities of the last grammar of `history`.
        kind: The kind of the examples, which every result records.
        callback: Called with the intermediate result after each step.

    Attributes:
        multiplicities: The current estimate. A learner may replace it between steps.
        factors: The factors that the steps have applied.
    """

    def __init__(
        self,
        history: History,
        multiplicities: Multiplicities,
        *,
        kind: PatternKind | None = None,
        callback: LearningCallback | None = None,
    ) -> None:
        self.multiplicities = multiplicities
        self.kind = kind
        self.callback = callback
        self.factors: tuple[Network, ...] = ()
        self._initial = history.initial
        self._steps = list(history.steps)
        self._pending_results: deque[Learnt] = deque()

    @property
    def grammar(self) -> Network:
        """The current grammar."""
        return self.multiplicities.network

    @property
    def step_count(self) -> int:
        """The number of steps recorded."""
        return len(self._steps)

    def apply_step(self, step: Step, multiplicities: Multiplicities, *, defer_callback: bool = False) -> None:
        """Append a step to the history.

        Args:
            step: A step that starts at the current grammar.
            multiplicities: The mean multiplicities of `step.after`.
            defer_callback: Queue the intermediate result, because the learner may yet discard the step.
                The next call of `flush_callbacks`, or the next step that is not deferred, delivers it.
        """
        self._steps.append(step)
        self.multiplicities = multiplicities
        self.report_result(defer_callback=defer_callback)

    def report_result(self, *, defer_callback: bool = False) -> None:
        """Pass the current result to the callback, or queue it if `defer_callback` is true."""
        if self.callback is not None:
            self._pending_results.append(self.build_result())
        if not defer_callback:
            self.flush_callbacks()

    def flush_callbacks(self) -> None:
        """Pass the queued results to the callback, oldest first."""
        while self.callback is not None and self._pending_results:
            self.callback(self._pending_results.popleft())

    def build_result(self) -> Learnt:
        """Return the current result."""
        return Learnt(
            History(self._initial, self._steps), self.multiplicities, kind=self.kind, factors=self.factors
        )
