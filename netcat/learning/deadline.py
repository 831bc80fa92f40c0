"""Checkpoints at which a learner can be stopped. Without a deadline, they do nothing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_IS_EXPIRED: ContextVar[Callable[[], bool] | None] = ContextVar("is_expired", default=None)


class DeadlineReached(Exception):
    """Stops a learner. `TimeLimitedLearner` catches it, and returns the latest intermediate result."""


@contextmanager
def set_deadline(is_expired: Callable[[], bool]) -> Iterator[None]:
    """Make `check_deadline` raise whenever `is_expired()` is true, within this context."""
    token = _IS_EXPIRED.set(is_expired)
    try:
        yield
    finally:
        _IS_EXPIRED.reset(token)


def check_deadline() -> None:
    """Raise `DeadlineReached` if the current deadline has passed."""
    is_expired = _IS_EXPIRED.get()
    if is_expired is not None and is_expired():
        raise DeadlineReached
