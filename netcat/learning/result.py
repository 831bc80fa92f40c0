"""The result of a learner: a grammar, its multiplicities, and the steps that produced it."""

from collections.abc import Callable, Sequence

import attrs

from netcat.core.display import NotebookDisplayMixin
from netcat.core.network import Network
from netcat.learning.reports import OperationReport
from netcat.patterns.kinds import PatternKind
from netcat.rewriting.history import History
from netcat.stochastic.multiplicities import Multiplicities


@attrs.frozen
class Learnt(NotebookDisplayMixin):
    """A learner's final or intermediate result.

    Attributes:
        history: The initial grammar and the steps applied to it.
        multiplicities: The mean multiplicities of the final grammar.
        outliers: The indices in `examples` of the patterns that the final grammar rejects.
        examples: The learner's input, for calibration and so that `learn(..., start=result)` can resume.
        kind: The kind of the examples, or None if it is unknown.
        operation_report: For each candidate of the user's operations, whether it was chosen, or why not.
        unsmoothed: For a distribution, the part of the grammar that the examples use, with its
            multiplicities before smoothing. Samples come from it.
        refit_without: For a distribution, returns the multiplicities that its states would have had without
            the given examples.
        factors: String grammars over some of the symbols each. The grammar accepts a string only if each
            factor accepts the subsequence of its own symbols.
        is_timed_out: Whether learning stopped at its time limit.
    """

    history: History
    multiplicities: Multiplicities = attrs.field(repr=False)
    outliers: tuple[int, ...] = ()
    examples: tuple[Network, ...] = attrs.field(default=(), repr=False, eq=False)
    kind: PatternKind | None = attrs.field(default=None, kw_only=True)
    operation_report: OperationReport = attrs.field(
        factory=OperationReport, kw_only=True, repr=False, eq=False
    )
    unsmoothed: Multiplicities | None = attrs.field(default=None, kw_only=True, repr=False)
    refit_without: Callable[[Sequence[Network]], Multiplicities] | None = attrs.field(
        default=None, kw_only=True, repr=False, eq=False
    )
    factors: tuple[Network, ...] = attrs.field(default=(), kw_only=True, repr=False)
    is_timed_out: bool = attrs.field(default=False, kw_only=True)

    @property
    def grammar(self) -> Network:
        """The final grammar."""
        return self.multiplicities.network
