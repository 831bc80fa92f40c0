"""What a format tells the table reader, and what the reader returns."""

import re
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from operator import attrgetter
from typing import NamedTuple

import attrs

from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.formats.sources import Source

MAX_PREAMBLE_ROWS = 10  # the rows in which titles and the header are sought


class Layout(Enum):
    """The shape of a table's rows, which determines what could be data.

    Attributes:
        RECORDS: Each row has the same two or more columns, as in an edge list.
        SEQUENCES: A row has any number of arbitrary symbols, so almost any line could be data.
        ITEMS: A row has a syntax of its own, as in a lexicon, in which ``#`` starts a comment.
    """

    RECORDS = auto()
    SEQUENCES = auto()
    ITEMS = auto()


class Row(NamedTuple):
    """A row of a table: its first line number, its text without any comment, and its fields."""

    number: int
    text: str
    fields: list[str]


get_fields = attrgetter("fields")


@attrs.frozen
class TableSchema:
    """The description of a line-oriented format.

    Attributes:
        layout: The shape of the rows.
        split_line: A function from a line to its fields, or None if a delimiter separates the fields.
            A header that names the columns implies a delimiter even if this function is given.
        find_columns: A function from a row's normalised fields to the indices of the required columns,
            which returns None unless the row is a header that names them.
        is_title: A function that returns whether the first of some rows cannot be data, for a format whose
            syntax decides that.
        has_free_text: Whether a field of a record can hold any text, so that no comment follows one. The
            header of other records is judged against all their rows, which are therefore read at once.
    """

    layout: Layout
    split_line: Callable[[str], list[str]] | None = None
    find_columns: Callable[[list[str]], list[int] | None] = lambda names: None
    is_title: Callable[[list[Row]], bool] | None = None
    has_free_text: bool = False


class Table(NamedTuple):
    """A table without its comments, rules and titles.

    Attributes:
        rows: The data rows.
        delimiter: The delimiter, with a space for any whitespace, or None if the schema split the lines.
        header: The header row, if there is one.
        columns: The indices of the columns that the options select or the header names, if either does.
    """

    rows: Iterator[Row]
    delimiter: str | None
    header: Row | None
    columns: list[int] | None


def normalise_names(fields: Iterable[str]) -> list[str]:
    """Return `fields` as column names: in lower case, and with only their letters and digits.

    >>> normalise_names(["Source ID", "case:concept:name"])
    ['sourceid', 'caseconceptname']
    """
    return [re.sub(r"[\W_]+", "", field).casefold() for field in fields]


def find_named_columns(patterns: Iterable[str], names: list[str]) -> list[int] | None:
    """Return the index of the first of `names` that matches each of `patterns`, or None if one has none."""
    matches = [
        [index for index, name in enumerate(names) if re.fullmatch(pattern, name)] for pattern in patterns
    ]
    return [indices[0] for indices in matches] if all(matches) else None


def build_ambiguity_error(
    source: Source, line: int, text: str, reading: str = "a header or title,", option: str = "header"
) -> BadInput:
    """Return the error for `text`, at `line`, which could be `reading` or data. The flag `option` decides."""
    choice = f"use --{option} to skip it or --no-{option} to read it"
    return source.build_error(f"{format_value(text.strip())} could be {reading} or data; {choice}", line)


def count_columns(fields: list[str]) -> int:
    """Return the number of `fields`, excluding empty ones at the end."""
    return max((index + 1 for index, field in enumerate(fields) if field), default=0)
