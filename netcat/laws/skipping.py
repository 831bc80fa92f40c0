"""The exceptions that skip a case, and so are neither evidence for a law nor a refutation of it."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum

from hypothesis.errors import HypothesisDeprecationWarning, UnsatisfiedAssumption

from netcat.core.errors import OutOfBudget, TooLarge
from netcat.language.limits import Undecided


class HypothesisNotMet(Exception):
    """A case does not meet a law's hypothesis, or meets it only trivially."""


class SkipReason(StrEnum):
    """Why a case does not count as evidence."""

    HYPOTHESIS = "hypothesis not met"
    UNDECIDED = "undecided"
    OUT_OF_BUDGET = "out of budget"
    TOO_LARGE = "too large"
    NOT_BUILT = "not built"
    DUPLICATE = "duplicate"


# The reasons for which a case may be a counterexample that could not be recognised.
INCONCLUSIVE_REASONS = SkipReason.UNDECIDED, SkipReason.OUT_OF_BUDGET, SkipReason.TOO_LARGE


def suppose(condition: object) -> None:
    """Skip the current case unless a condition holds.

    At the start of a law this states its hypothesis. At the end, it says which cases are not trivial.

    Args:
        condition: Any value. A false one skips the case.
    """
    if not condition:
        raise HypothesisNotMet


def find_skip_reason(error: Exception) -> SkipReason | None:
    """Return why ``error`` skips a case, or ``None`` if it is a failure.

    Raises:
        KeyboardInterrupt: If Ctrl-C caused ``error``. Compiled code reports it as another exception.
    """
    cause: BaseException | None = error
    seen_ids = set()
    while cause is not None and id(cause) not in seen_ids:
        if isinstance(cause, KeyboardInterrupt):
            raise cause from None
        seen_ids.add(id(cause))
        cause = cause.__cause__ or cause.__context__
    match error:
        case HypothesisNotMet() | UnsatisfiedAssumption():
            return SkipReason.HYPOTHESIS
        case Undecided():
            return SkipReason.UNDECIDED
        case OutOfBudget():
            return SkipReason.OUT_OF_BUDGET
        case TooLarge() | MemoryError():
            return SkipReason.TOO_LARGE
    return None


@contextmanager
def allow_assume() -> Iterator[None]:
    """Silence the warning that ``hypothesis.assume`` and ``reject`` give outside a Hypothesis test."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*outside a property-based test", HypothesisDeprecationWarning)
        yield
