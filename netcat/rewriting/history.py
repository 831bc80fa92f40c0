"""Histories: the splits, prunings and merges that led to a grammar."""

from typing import Self

from netcat.rewriting.chain import StepChain
from netcat.rewriting.steps import MergeStep
lazy from netcat.rewriting.refinement import Refinement


class History(StepChain):
    """An initial grammar and a sequence of steps, each starting where the last one ended.

    Attributes:
        initial: The grammar that the first step applies to.
        steps: The `Step` values, in the order applied.
    """

    __slots__ = ()

    @classmethod
    def build_from_refinement(cls, refinement: Refinement) -> Self:
        """Return the history with a `PruneStep` for each injective arrow, and a `SplitStep` for each other.

        Args:
            refinement: The chain of arrows to convert.
        """
        return cls(refinement.base, refinement.chain.steps)

    def build_refinement(self) -> Refinement:
        """Return the splits and prunings as a refinement of ``initial``, whose arrow is ``span()[0]``.

        A step that follows a merge is pulled back along it (Proposition 7).
        """
        refining_arrows, _ = self.commute_merges()
        refining_steps = [step for step in self.steps if not isinstance(step, MergeStep)]
        # The arguments of a step that was pulled back name elements of another grammar.
        operations = [
            step.operation if step.arrow is arrow else None
            for step, arrow in zip(refining_steps, refining_arrows)
        ]
        return Refinement(self.initial, refining_arrows, operations=operations)
