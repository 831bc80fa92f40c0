"""The options and size limits of the file readers."""

from collections.abc import Iterable
lazy from zoneinfo import ZoneInfo

import attrs

from netcat.core.errors import BadInput
from netcat.core.messages import format_value

DATE_ORDERS = "day-first", "month-first", "year-first"
_DELIMITER_ALIASES = frozendict({"tab": "\t", "\\t": "\t", "space": " "})


@attrs.frozen(kw_only=True)
class ReadLimits:
    """The sizes above which a reader raises ``TooLarge``, and the sizes of its units of work.

    Attributes:
        max_file_size: The characters in a file that is read whole, after decompression.
        max_line_length: The characters in one line of a streamed file.
        max_drawing_area: The characters in one drawing, excluding trailing whitespace.
        max_drawing_rows: The rows in one drawing.
        max_line_characters: The line characters in one drawing.
        max_event_count: The events in a table, or in one trace of an XES log.
        max_implied_edges: The edges of a DOT graph from statements such as ``{a b} -> c, d``.
        chunk_size: The characters read at a time.
        job_size: The approximate number of hooks that one parallel job reads.
    """

    max_file_size: int = 2**28
    max_line_length: int = 2**24
    max_drawing_area: int = 2**27
    max_drawing_rows: int = 2**22
    max_line_characters: int = 2**23
    max_event_count: int = 2**24
    max_implied_edges: int = 2_000_000
    chunk_size: int = 2**16
    job_size: int = 2**16


def _convert_delimiter(delimiter: str | None) -> str | None:
    if delimiter is None:
        return None
    character = _DELIMITER_ALIASES.get(str(delimiter), delimiter)
    if not isinstance(character, str) or len(character) != 1 or character in '"\r\n':
        raise BadInput(
            "delimiter must be 'tab', 'space' or one character other than a quote or a line break, "
            f"got {format_value(delimiter)}"
        )
    return character


def _convert_columns(columns: str | Iterable[str | int] | None) -> tuple[str | int, ...]:
    if isinstance(columns, str):
        columns = [int(name) if name.strip().isdecimal() else name.strip() for name in columns.split(",")]
    converted = tuple(columns or ())
    for column in converted:
        if not (column > 0 if type(column) is int else isinstance(column, str) and column):
            raise BadInput(f"columns must contain names or numbers from 1, got {format_value(column)}")
    return converted


def _convert_column(column: str | int | None) -> str | int | None:
    if isinstance(column, str) and column.strip().isdecimal():
        column = int(column)
    if not (column > 0 if type(column) is int else isinstance(column, str | None)):
        raise BadInput(f"a column must be a name or a number from 1, got {format_value(column)}")
    return column


def _validate_time_format(_: object, field: attrs.Attribute, value: object) -> None:
    if value is not None and value not in DATE_ORDERS and not (isinstance(value, str) and "%" in value):
        raise BadInput(
            f"{field.name} must be {', '.join(DATE_ORDERS)} or a format such as '%d/%m/%Y %H:%M', "
            f"got {format_value(value)}"
        )


def _validate_time_zone(_: object, field: attrs.Attribute, value: str | None) -> None:
    try:
        if value is not None:
            ZoneInfo(value)
    except KeyError, ValueError, TypeError, OSError:
        message = f"{field.name} must be a name such as UTC or Europe/Paris, got {format_value(value)}"
        raise BadInput(message) from None


def _validate_flag(_: object, field: attrs.Attribute, value: object) -> None:
    if value is not None and not isinstance(value, bool):
        raise BadInput(f"{field.name} must be True, False or None, got {format_value(value)}")


@attrs.frozen(kw_only=True)
class ReadOptions:
    """How to read files that have more than one plausible reading.

    An option that is ``None`` is inferred. A reader ignores the options that its format does not have.

    Attributes:
        header: Whether the first row of a table is a header or title (true) or data (false).
        delimiter: The character between the fields of a table; ``"space"`` means any whitespace.
        columns: The columns to read, by header name or by number from 1, as a sequence or joined by commas.
            For an edge list, they are the source, the target and optionally the label. For an event log,
            they are the case, the activity and optionally the time.
        comments: Whether text that could be either data or a comment, such as ``#rain``, is a comment.
        node_label: The attribute that holds a vertex's label; the empty string reads no labels.
        edge_label: The attribute or column that holds an edge's label; the empty string reads no labels.
        case_column: The column, or XES attribute, that holds an event's case id.
        activity_column: The one that holds its activity, or an XES classifier. ``+`` joins several.
        time_column: The one that holds its timestamp; the empty string keeps the order of the file.
        time_format: ``"day-first"``, ``"month-first"``, ``"year-first"`` or a ``strptime`` format.
        time_zone: The IANA zone of the timestamps that have no offset.
        limits: The size limits.

    >>> options = ReadOptions(delimiter="tab", columns="caller,3")
    >>> options.delimiter, options.columns
    ('\\t', ('caller', 3))
    """

    header: bool | None = attrs.field(default=None, validator=_validate_flag)
    delimiter: str | None = attrs.field(default=None, converter=_convert_delimiter)
    columns: tuple[str | int, ...] = attrs.field(default=(), converter=_convert_columns)
    comments: bool | None = attrs.field(default=None, validator=_validate_flag)
    node_label: str | None = None
    edge_label: str | None = None
    case_column: str | int | None = attrs.field(default=None, converter=_convert_column)
    activity_column: str | int | None = attrs.field(default=None, converter=_convert_column)
    time_column: str | int | None = attrs.field(default=None, converter=_convert_column)
    time_format: str | None = attrs.field(default=None, validator=_validate_time_format)
    time_zone: str | None = attrs.field(default=None, validator=_validate_time_zone)
    limits: ReadLimits = attrs.field(factory=ReadLimits, repr=False)
