"""The interface that every learner implements."""

from collections.abc import Callable, Iterable
from typing import Protocol

from netcat.core.network import Network
from netcat.learning.result import Learnt
from netcat.patterns.kinds import PatternKind

type LearningCallback = Callable[[Learnt], object]
"""Receives each intermediate result. Its return value is ignored."""


class Learner(Protocol):
    """An immutable, picklable learning algorithm. Its options are constructor arguments."""

    def learn_grammar(
        self,
        patterns: Iterable[Network],
        *,
        seed: int = 0,
        kind: PatternKind | None = None,
        callback: LearningCallback | None = None,
    ) -> Learnt:
        """Learn a grammar from positive examples.

        Args:
            patterns: The examples.
            seed: The seed of every random choice.
            kind: The kind of the examples, or None to detect it. The result records it.
            callback: Called with the intermediate result after each step.
        """
