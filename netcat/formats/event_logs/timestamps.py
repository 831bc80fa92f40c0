"""The order of events by their timestamps.

Only the order within a case is used, so a timestamp is ambiguous only if its readings order some case
differently.
"""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

lazy from dateutil import parser as date_parser

from netcat.core.messages import format_value
from netcat.formats.options import DATE_ORDERS
from netcat.formats.sources import Source

MAX_TIMESTAMP_LENGTH = 100  # characters
_MIDNIGHT = " 00:00:00 "
_DEFAULT_DATE = datetime(4, 1, 1)  # a leap year that no log has
_NUMBER = re.compile(r"[-+]?\d++(?:[.,]\d*+)?(?:[eE][-+]?\d{1,3})?")
_NUMERIC_DATE = re.compile(r"(?<![\d/.-])(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?!\d)")
_YEAR_FIRST_DATE = re.compile(r"\d{4}(?:[-/. ]+\d\d?[-/. ]+\d|\d{4}(?:\D|$))")
_CLOCK = re.compile(
    r"[T:_]?(?<!\d)(\d\d?)(?::|(?<=\d{4} \d\d)\.)(\d\d)(?:[:.](\d\d)(?:[.,:](\d++))?)?(?!\d)"
    r"(?:\s*+([AaPp])\.?[Mm]\b\.?)?"
)
_CLOCK_ONLY = re.compile(rf"{_MIDNIGHT}\s*+[A-Z]*+(?:[-+][\d:]++)?")
_SUBMICROSECOND_DIGITS = re.compile(r":\d\d[.,]\d{6}(\d++)")
_ZONE_NAME = re.compile(r"\[?\b([A-Z][a-z]{3,}/[A-Z][\w/-]++)\]?$")
# dateutil reads GMT+1 as POSIX does, west of Greenwich, but logs mean east. JavaScript adds a zone's name.
_ZONE_DECORATION = re.compile(r"(?:GMT|UTC) ?(?=[-+]\d)|(?<=\d) ?\([^()]*+\)$")
# The abbreviations with one usual meaning, which CST, IST and BST do not have.
_OFFSET_HOURS_BY_ABBREVIATION = frozendict(
    WET=0, WEST=1, CET=1, CEST=2, EET=2, EEST=3, MSK=3, JST=9, KST=9, AEST=10, AEDT=11, NZST=12, NZDT=13,
    EST=-5, EDT=-4, MST=-7, MDT=-6, PST=-8, PDT=-7,
)  # fmt: skip


class _Reading(NamedTuple):
    """One interpretation of all timestamps.

    Attributes:
        date_order: The order of the fields in a date such as 01/02/03, if the timestamps have such dates.
        keys: The sort key of each timestamp.
        period: The interval at which the timestamps repeat, if they lack the year or the date.
    """

    date_order: str | None
    keys: list[Any]
    period: timedelta | None = None


class _UnreadableTimestamp(Exception):
    """The timestamp at `index` cannot be read, for the reason `cause`."""

    def __init__(self, index: int, cause: str) -> None:
        self.index = index
        self.cause = cause


def resembles_timestamp(text: str) -> bool:
    """Return whether `text` is short, and has a numeric date or a time of day."""
    patterns = _NUMERIC_DATE, _CLOCK, re.compile(r"\d{4}([-/.])\d\d?\1\d|\b\d\d?[- ][A-Z][a-z]{2,8}[- ]\d\d")
    return len(text) <= MAX_TIMESTAMP_LENGTH // 2 and any(pattern.search(text) for pattern in patterns)


def is_time_of_day(text: str) -> bool:
    """Return whether `text` is a time without a date."""
    return bool(_CLOCK_ONLY.fullmatch(_CLOCK.sub(_MIDNIGHT, text, count=1)))


def sort_events(
    source: Source, cases: Sequence[Sequence[int]], timestamps: list[str], lines: Sequence[int]
) -> list[list[int]]:
    """Return the event indices of each case in order of time. Simultaneous events keep their order.

    Args:
        source: The file, whose options may give the format and the zone of the timestamps.
        cases: The indices of each case's events, in the order of the file.
        timestamps: The text of each event's timestamp.
        lines: The line of each event.

    Raises:
        BadInput: If a timestamp cannot be read, or if two readings give different orders.
    """
    try:
        first_reading, *other_readings = _read_timestamps(source, timestamps)
        sorted_cases = _sort_cases(cases, first_reading, timestamps)
        for reading in other_readings:
            for events, other_events in zip(sorted_cases, _sort_cases(cases, reading, timestamps)):
                if events != other_events:
                    index = next(left for left, right in zip(events, other_events) if left != right)
                    date_orders = f"{first_reading.date_order} or {reading.date_order}"
                    cause = f"is ambiguous, and its case depends on it; give --time-format {date_orders}"
                    raise _UnreadableTimestamp(index, cause)
    except _UnreadableTimestamp as error:
        message = f"the timestamp {format_value(timestamps[error.index])} {error.cause}"
        raise source.build_error(message, lines[error.index]) from None
    return sorted_cases


def _sort_cases(cases: Sequence[Sequence[int]], reading: _Reading, timestamps: list[str]) -> list[list[int]]:
    keys = reading.keys
    if _SUBMICROSECOND_DIGITS.search("\n".join(timestamps)):  # datetime discards those digits
        remainders = map(_SUBMICROSECOND_DIGITS.search, timestamps)
        keys = list(zip(keys, (match[1].rstrip("0") if match else "" for match in remainders)))
    sorted_cases = []
    for events in cases:
        try:
            sorted_events = sorted(events, key=keys.__getitem__)
        except TypeError:
            index = next(index for index in events if reading.keys[index].tzinfo is None)
            cause = "has no time zone, but another in its case has one; give --time-zone"
            raise _UnreadableTimestamp(index, cause) from None
        if reading.period and sorted_events != list(events):
            gaps = (reading.keys[later] - reading.keys[earlier] for earlier, later in pairwise(sorted_events))
            if max(gaps) > reading.period / 2:
                cause = (
                    "lacks a date or a year, so it could be first or last in its case; "
                    "complete it, or keep the order of the file with --time-column ''"
                )
                raise _UnreadableTimestamp(sorted_events[0], cause)
        sorted_cases.append(sorted_events)
    return sorted_cases


def _read_timestamps(source: Source, timestamps: list[str]) -> list[_Reading]:
    """Return every reading that fits all `timestamps`."""
    time_format = source.options.time_format
    zone = ZoneInfo(source.options.time_zone) if source.options.time_zone else None
    if max(map(len, timestamps), default=0) > MAX_TIMESTAMP_LENGTH:
        index = timestamps.index(max(timestamps, key=len))
        raise _UnreadableTimestamp(index, f"has more than {MAX_TIMESTAMP_LENGTH} characters")
    if time_format and time_format not in DATE_ORDERS:
        cause = f"does not fit --time-format {format_value(time_format)}"
        moments = _parse_each(lambda text: datetime.strptime(text, time_format), timestamps, cause)
        readings = [_Reading(None, moments)]
    elif all(map(_NUMBER.fullmatch, timestamps)):  # Unix times, spreadsheet serials or positions
        return [_Reading(None, [Decimal(text.replace(",", ".")) for text in timestamps])]
    else:
        try:
            readings = [_Reading(None, list(map(datetime.fromisoformat, timestamps)))]
        except ValueError:
            readings = _read_free_form(timestamps, time_format, zone)
    for reading in readings if zone else ():
        reading.keys[:] = [
            moment if moment.tzinfo else moment.replace(tzinfo=zone) for moment in reading.keys
        ]
    return readings


def _parse_each[Value](
    parse: Callable[[str], Value], texts: list[str], cause: str = "cannot be read; give --time-format"
) -> list[Value]:
    """Return the value of each of `texts`, parsing equal texts once."""
    value_by_text = {}
    for text in dict.fromkeys(texts):
        try:
            value_by_text[text] = parse(text)
        except ValueError, ArithmeticError, LookupError:
            raise _UnreadableTimestamp(texts.index(text), cause) from None
    return list(map(value_by_text.__getitem__, texts))


def _read_free_form(timestamps: list[str], date_order: str | None, zone: ZoneInfo | None) -> list[_Reading]:
    """Read with dateutil. It is slow, so it gets each distinct day once, with the time set to midnight."""
    days, times = map(list, zip(*_parse_each(_split_time_of_day, timestamps)))
    distinct_days = set(days)
    separators = {match[2] for match in map(_NUMERIC_DATE.search, distinct_days) if match}
    date_orders = [date_order] if date_order else DATE_ORDERS[: len(DATE_ORDERS) if separators else 1]
    readings = []
    errors = []
    for order in date_orders:
        unknown_zones: set[str] = set()
        cause = "cannot be read; give --time-format"
        if separators:
            cause = f"is not a valid {order} date" + " like those above it" * (date_order is None)
        try:
            midnights = _parse_each(partial(_parse_day, order, zone, unknown_zones), days, cause)
        except _UnreadableTimestamp as error:
            errors.append(error)
            continue
        if unknown_zones and len({midnight.tzname() for midnight in midnights}) > 1:
            index = next(index for index, day in enumerate(midnights) if day.tzname() in unknown_zones)
            raise _UnreadableTimestamp(index, "has an ambiguous or unknown time zone; give --time-zone")
        period = None
        if any(midnight.year == _DEFAULT_DATE.year for midnight in midnights):
            period = timedelta(1 if any(map(_CLOCK_ONLY.fullmatch, distinct_days)) else 366)
        moments = [midnight + time for midnight, time in zip(midnights, times)]
        readings.append(_Reading(order, moments, period))
        if separators == {"."}:  # no convention with dots puts the month first
            break
    if not readings:
        last_error = max(errors, key=lambda error: error.index)
        if not _NUMERIC_DATE.search(days[last_error.index]) or (last_error.index == 0 and date_order is None):
            last_error.cause = "cannot be read; give --time-format"
        raise last_error
    return readings


def _split_time_of_day(text: str) -> tuple[str, timedelta]:
    """Return `text` with midnight in place of its time of day, and that time."""
    match = _CLOCK.search(text)
    if match is None:
        return text, timedelta()
    hour, minute, second = int(match[1]), int(match[2]), int(match[3] or 0)
    if hour > (12 if match[5] else 24) or minute > 59 or second > 60:
        raise ValueError(text)
    if match[5]:
        hour = hour % 12 + 12 * (match[5] in "Pp")
    microsecond = int(match[4][:6].ljust(6, "0")) if match[4] else 0
    day = text[: match.start()] + _MIDNIGHT + text[match.end() :]
    return day, timedelta(0, 3600 * hour + 60 * minute + second, microsecond)


def _parse_day(date_order: str, zone: ZoneInfo | None, unknown_zones: set[str], text: str) -> datetime:
    """Return the moment in `text`, and add its zone's abbreviation to `unknown_zones` if it has no offset."""

    def resolve_zone(abbreviation: str | None, offset_seconds: int | None) -> tzinfo | None:
        if offset_seconds is not None:
            return timezone(timedelta(seconds=offset_seconds))
        if abbreviation is None:
            return ZoneInfo(zone_name[1]) if zone_name else None
        for month in (1, 7) if zone else ():
            moment = datetime(2020, month, 1, tzinfo=zone)
            if moment.tzname() == abbreviation:
                return timezone(moment.replace(tzinfo=UTC) - moment)
        if abbreviation not in _OFFSET_HOURS_BY_ABBREVIATION:
            unknown_zones.add(abbreviation)
        return timezone(timedelta(hours=_OFFSET_HOURS_BY_ABBREVIATION.get(abbreviation, 0)), abbreviation)

    zone_name = _ZONE_NAME.search(text)
    text = _ZONE_DECORATION.sub("", _ZONE_NAME.sub("", text))
    # dateutil falls back to another order for each date that does not fit, so give it the year first.
    if match := _NUMERIC_DATE.search(text):
        field_indices = {"day-first": (4, 3, 1), "month-first": (4, 1, 3), "year-first": (1, 3, 4)}
        year, month, day = match.group(*field_indices[date_order])
        if len(year) == 1 or len(day) > 2:
            raise ValueError(text)
        full_year = date_parser.parserinfo().convertyear(int(year))
        text = f"{text[: match.start()]} {full_year:04}-{month}-{day} {text[match.end() :]}"
    elif not (_YEAR_FIRST_DATE.match(text) or _CLOCK_ONLY.fullmatch(text) or _has_month_name(text)):
        raise ValueError(text)
    return date_parser.parse(text, default=_DEFAULT_DATE, tzinfos=resolve_zone)


def _has_month_name(text: str) -> bool:
    return any(map(date_parser.parserinfo().month, re.findall(r"[A-Za-z]{3,}", text)))
