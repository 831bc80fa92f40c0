"""Running a kernel's Python source on small inputs, until compiling it is worth the time."""

import threading
import time
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np


@attrs.frozen
class InterpretationLimits:
    """When a kernel is interpreted. The limits affect speed only, as both modes give the same results.

    Attributes:
        max_input_size: The most array elements in the first argument, which measures the work.
        max_total_size: The most array elements in all the arguments, which include preallocated tables.
        max_seconds: The total CPU time that a process may spend interpreting.
    """

    max_input_size: int = 2000
    max_total_size: int = 100_000
    max_seconds: float = 0.1


class _ThreadState(threading.local):
    is_interpreting = False


class Interpreter:
    """Runs kernels in Python, and accounts for the time spent."""

    def __init__(self, limits: InterpretationLimits) -> None:
        self.limits = limits
        self.spent_seconds = 0.0
        self.thread_state = _ThreadState()

    @property
    def is_exhausted(self) -> bool:
        """Whether the time limit has been reached."""
        return self.spent_seconds >= self.limits.max_seconds

    def accepts_arguments(self, arguments: tuple[Any, ...]) -> bool:
        """Return whether a call with ``arguments`` is within the limits."""
        if self.is_exhausted or _count_elements(arguments[0]) > self.limits.max_input_size:
            return False
        return _count_elements(arguments) <= self.limits.max_total_size

    def run_function(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        """Call ``function`` with numba's semantics: integers wrap, and floating-point errors are silent."""
        start = time.thread_time()
        self.thread_state.is_interpreting = True
        try:
            with np.errstate(all="ignore"):
                return _convert_scalars(function(*arguments, **keywords))
        finally:
            self.thread_state.is_interpreting = False
            self.spent_seconds += time.thread_time() - start


def _count_elements(value: object) -> int:
    if isinstance(value, np.ndarray):
        return value.size
    return sum(map(_count_elements, value)) if isinstance(value, tuple) else 0


def _convert_scalars(result: Any) -> Any:
    """Return ``result`` with Python numbers in place of NumPy scalars, as a compiled kernel does."""
    if type(result) is tuple:
        return tuple(map(_convert_scalars, result))
    return result.item() if isinstance(result, np.generic) else result
