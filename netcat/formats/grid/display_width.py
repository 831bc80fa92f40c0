"""Lay text out as a terminal shows it, so that a column of a drawing is a column of characters."""

import re
import unicodedata
from enum import IntEnum, auto
from functools import lru_cache

lazy from wcwidth import wcswidth

from netcat.formats.lines import ESCAPE_SEQUENCE_PATTERN

_NOT_SINGLE_WIDTH = re.compile(r"[^\t\n -~\u2500-\u257f]")  # a character whose width must be looked up
_MEASURED_RUN = re.compile(r"[^\S\t ]|[0-9#*]?[^\s!-~\u2500-\u257f]+")  # an unusual space, or non-ASCII text
_VERTICAL_ARM = re.compile(r"(?![┄┅┈┉╌╍═╴╶╸╺╼╾])[|+\u2502-\u257f]")


class _WidthRule(IntEnum):
    """The ways in which programs measure text when they pad it."""

    TERMINAL = auto()
    SUM_OF_CHARACTER_WIDTHS = auto()
    CHARACTER_COUNT = auto()


def normalise_display_width(text: str) -> str:
    r"""Return `text` with one character for each terminal cell.

    Non-ASCII text becomes ``x``, tabs stop every 8 cells, and escape sequences are removed. Programs
    disagree about widths, so each row is measured by the rule that best aligns it with the row above.

    >>> normalise_display_width("│漢\u00a0e\u0301\t│")
    '│xx e   │'
    """
    if not _NOT_SINGLE_WIDTH.search(text):
        return text.expandtabs()
    rows = [""]
    for row in ESCAPE_SEQUENCE_PATTERN.sub("", text).split("\n"):
        if _NOT_SINGLE_WIDTH.search(row):
            rows.append(_align_row(row, _find_vertical_arms(rows[-1])))
        else:
            rows.append(row.expandtabs())
    return "\n".join(rows[1:])


def _align_row(row: str, columns_above: set[int]) -> str:
    terminal_layout = _lay_out_row(row, _WidthRule.TERMINAL)
    if _find_vertical_arms(terminal_layout) <= columns_above:
        return terminal_layout
    layouts = (_lay_out_row(row, rule) for rule in _WidthRule)
    return max(layouts, key=lambda layout: len(_find_vertical_arms(layout) & columns_above))


def _lay_out_row(row: str, rule: _WidthRule) -> str:
    return _MEASURED_RUN.sub(lambda run: _build_placeholder(run[0], rule), row).expandtabs()


def _find_vertical_arms(row: str) -> set[int]:
    return {match.start() for match in _VERTICAL_ARM.finditer(row)}


@lru_cache(4096)
def _build_placeholder(run: str, rule: _WidthRule) -> str:
    visible = "".join(character for character in run if unicodedata.category(character) != "Cc")
    if rule is _WidthRule.TERMINAL:
        width = wcswidth(visible)
    elif rule is _WidthRule.SUM_OF_CHARACTER_WIDTHS:
        width = sum(map(wcswidth, visible))
    else:
        width = len(visible)
    return (" " if run.isspace() else "x") * width
