"""Printing results and diagnostics, so that text from users' files cannot control the terminal."""

import logging
import sys
from contextlib import suppress

lazy from netcat.formats.sources import CONTROL_CHARACTERS

PROGRAM_NAME = "netcat-grammar"


def escape_control_characters(value: object) -> str:
    r"""Return `value` as text, with each character that a terminal would act on escaped.

    >>> print(escape_control_characters("a\x1b[2Jb"))
    a\x1b[2Jb
    """
    return CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], str(value))


def print_result(value: object = "") -> None:
    """Print `value` on standard output."""
    sys.stdout.write(escape_control_characters(value) + "\n")


def print_diagnostic(value: object = "") -> None:
    """Print progress, a warning or an error on standard error. A failure to write it is ignored."""
    with suppress(OSError):
        sys.stderr.write(escape_control_characters(value) + "\n")


class DiagnosticHandler(logging.Handler):
    """Prints log records as diagnostics. They can quote file names and file contents."""

    def emit(self, record: logging.LogRecord) -> None:
        print_diagnostic(self.format(record))
