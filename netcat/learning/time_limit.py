"""Runs any learner under a wall-clock limit, and returns its latest result if the limit is reached."""

import logging
import time
from collections.abc import Iterable, Iterator

import attrs

from netcat.core.network import Network
from netcat.learning.deadline import DeadlineReached, check_deadline, set_deadline
from netcat.learning.protocol import Learner, LearningCallback
from netcat.learning.result import Learnt
from netcat.patterns.kinds import PatternKind
from netcat.rewriting.steps import SplitStep
lazy from netcat.parsing.search import accepts
lazy from netcat.stochastic.smoothing import smooth_multiplicities


@attrs.frozen
class TimeLimitedLearner:
    """A `Learner` that stops `learner` at the first checkpoint after `seconds`, once it has a grammar.

    Attributes:
        learner: The learner to run.
        seconds: The limit.
        earlier_examples: The examples of the result that `learner` resumes from.
        reads_stream: Whether `learner` may be given an endless iterator, which must not be stored.
    """

    learner: Learner
    seconds: float
    earlier_examples: tuple[Network, ...] = ()
    reads_stream: bool = False

    def learn_grammar(
        self,
        patterns: Iterable[Network],
        *,
        seed: int = 0,
        kind: PatternKind | None = None,
        callback: LearningCallback | None = None,
    ) -> Learnt:
        """Return the result of `learner`, or its latest intermediate one. See `Learner`."""
        deadline = time.monotonic() + self.seconds
        is_stream = self.reads_stream and isinstance(patterns, Iterator)
        patterns = patterns if is_stream else tuple(patterns)
        latest_results: list[Learnt] = []

        def record_result(result: Learnt) -> None:
            latest_results[:] = [result]
            if callback is not None:
                callback(result)
            if not result.history or not isinstance(result.history[-1], SplitStep):  # a pruning may follow
                check_deadline()

        try:
            with set_deadline(lambda: bool(latest_results) and time.monotonic() >= deadline):
                return self.learner.learn_grammar(patterns, seed=seed, kind=kind, callback=record_result)
        except DeadlineReached:
            [result] = latest_results
        logging.getLogger("netcat").warning(
            f"Stopped at the time limit of {self.seconds:g} s. The grammar is the best so far."
        )
        if is_stream:
            return attrs.evolve(result, is_timed_out=True)
        examples = (*self.earlier_examples, *patterns)
        outliers = tuple(
            index for index, is_accepted in enumerate(accepts(examples, result.grammar)) if not is_accepted
        )
        multiplicities = smooth_multiplicities(result.multiplicities, len(examples))
        return attrs.evolve(
            result, multiplicities=multiplicities, outliers=outliers, examples=examples, is_timed_out=True
        )
