"""Writing cases as a table of events."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.formats.lines import normalise_text
from netcat.formats.sources import CONTROL_CHARACTERS

_FORMULA = re.compile(r"[=@]|[-+](?![\d.]++\Z)")  # the start of a cell that a spreadsheet would evaluate


def format_event_table(cases: Iterable[tuple[str, Sequence[object]]], delimiter: str = ",") -> Iterator[str]:
    """Yield a header, and then the rows of each case, as text with line endings.

    Args:
        cases: The id and the activities of each case.
        delimiter: The character between the fields.

    Raises:
        BadInput: If the table would not read back as `cases`, or a spreadsheet would evaluate a cell.

    >>> print(*format_event_table([("7", ["open", "pay, twice"])]), sep="", end="")
    case,activity
    "7","open"
    "7","pay, twice"
    """
    yield f"case{delimiter}activity\n"
    identifiers = set()
    for identifier, activities in cases:
        if not activities or identifier in identifiers:
            problem = "occurs twice" if activities else "has no event"
            raise _build_error(f"case {format_value(identifier)} {problem}")
        identifiers.add(identifier)
        for value in {identifier, *activities}:
            if not isinstance(value, str) or not value or normalise_text(value).strip() != value:
                raise _build_error(f"{format_value(value)} would not read back")
            if _FORMULA.match(value) or CONTROL_CHARACTERS.search(value):
                raise _build_error(f"{format_value(value)} would not stay text in a spreadsheet")
        text = io.StringIO()
        writer = csv.writer(text, delimiter=delimiter, lineterminator="\n", quoting=csv.QUOTE_ALL)
        writer.writerows((identifier, activity) for activity in activities)
        yield text.getvalue()


def _build_error(cause: str) -> BadInput:
    return BadInput(f"a table of events cannot hold these cases, since {cause}; use --json or -o NAME.traces")
