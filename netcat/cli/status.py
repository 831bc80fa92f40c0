"""Exit statuses, and the conversion of exceptions and signals to them."""

import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from types import FrameType
from typing import NoReturn, TextIO

import typer

from netcat.cli.terminal import PROGRAM_NAME, print_diagnostic
from netcat.core.errors import NetcatError

_TERMINATION_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_SIGNAL_STATUS_BASE = 128  # a shell reports a process killed by signal n as 128 + n


class ExitStatus(IntEnum):
    """What a command reports. `NO` is only ever an answer, never a failure to find one."""

    SUCCESS = 0
    NO = 1
    FAILURE = 2
    INTERRUPTED = 130
    CLOSED_PIPE = 141


class Terminated(KeyboardInterrupt):
    """The process received SIGTERM or SIGHUP. Code that handles Ctrl-C handles this too."""

    def __init__(self, signal_number: int) -> None:
        super().__init__(signal_number)
        self.exit_status = _SIGNAL_STATUS_BASE + signal_number


@contextmanager
def exit_on_error() -> Iterator[None]:
    """Turn any exception in the block into a message and an exit status other than `NO`."""
    try:
        try:
            with unwrap_interrupts():
                yield
        finally:
            flush_or_discard(sys.stdout)
    except typer.Exit:
        raise
    except Terminated as termination:
        sys.exit(termination.exit_status)
    except KeyboardInterrupt:
        sys.exit(ExitStatus.INTERRUPTED)
    except BrokenPipeError:
        sys.exit(ExitStatus.CLOSED_PIPE)
    except NetcatError as error:
        exit_with_failure(str(error))
    except OSError as error:
        exit_with_failure(
            f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
        )
    except MemoryError:
        exit_with_failure("there is not enough memory for this job")
    except Exception as error:
        print_diagnostic(traceback.format_exc().rstrip())
        exit_with_failure(f"stopped by an unexpected {type(error).__name__}")


def flush_or_discard(stream: TextIO) -> None:
    """Flush `stream`. On failure, redirect it to the null device, so that the error is raised once."""
    try:
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise


def exit_with_failure(message: str) -> NoReturn:
    """Print `message` as an error, and exit with `ExitStatus.FAILURE`."""
    print_diagnostic(f"{PROGRAM_NAME}: {message}")
    sys.exit(ExitStatus.FAILURE)


@contextmanager
def raise_on_termination() -> Iterator[None]:
    """Make Ctrl-C, SIGTERM and SIGHUP raise ``KeyboardInterrupt`` in the block, so that it can save its work.

    A signal that is ignored, as under ``nohup``, stays ignored.
    """
    is_main_thread = threading.current_thread() is threading.main_thread()
    signals = [
        number
        for number in _TERMINATION_SIGNALS
        if is_main_thread and signal.getsignal(number) is signal.SIG_DFL
    ]
    for number in signals:
        signal.signal(number, _raise_terminated)
    try:
        with unwrap_interrupts():
            yield
    finally:
        for number in signals:
            signal.signal(number, signal.SIG_DFL)


def _raise_terminated(signal_number: int, frame: FrameType | None) -> NoReturn:
    raise Terminated(signal_number)


@contextmanager
def unwrap_interrupts() -> Iterator[None]:
    """Re-raise an interrupt that reached compiled code, which reports it as the cause of a SystemError."""
    try:
        yield
    except SystemError as error:
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):
            raise cause from None
        raise
