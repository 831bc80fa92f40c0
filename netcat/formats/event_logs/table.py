"""Event logs as tables with a row for each event."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from operator import itemgetter
from sys import intern

import attrs

from netcat.core.errors import TooLarge
from netcat.core.messages import format_value
from netcat.formats.entries import NoPattern, ReadTask
from netcat.formats.event_logs.columns import (
    ACTIVITY_SEPARATOR,
    Role,
    Selection,
    find_required_columns,
    get_selection,
    match_columns,
)
from netcat.formats.event_logs.timestamps import is_time_of_day, resembles_timestamp, sort_events
from netcat.formats.lines import SAMPLE_LINE_COUNT
from netcat.formats.sources import Source
from netcat.formats.string_records import StringRecord, build_string_tasks
from netcat.formats.tables.reader import read_table
from netcat.formats.tables.schema import Layout, Row, TableSchema, normalise_names
from netcat.runtime.garbage_collection import pause_garbage_collection
lazy from netcat.formats.event_logs.xes import read_xes


def read_event_log(source: Source) -> Iterator[ReadTask]:
    """Read each case of a table of events or, if the file's suffix is ``.xes``, each trace."""
    if source.suffix == ".xes":
        return read_xes(source)
    return build_string_tasks(source, _read_cases(source))


def _read_cases(source: Source) -> Iterator[StringRecord]:
    """Yield the cases in order of first appearance."""
    selection = get_selection(source.options)
    schema = TableSchema(Layout.RECORDS, has_free_text=True)
    header_option = source.options.header
    if isinstance(selection["case"], int) and isinstance(selection["activity"], int):
        usual_selection: Selection = {"case": None, "activity": None}
        schema = attrs.evolve(schema, find_columns=partial(find_required_columns, usual_selection))
    else:
        schema = attrs.evolve(schema, find_columns=partial(find_required_columns, selection))
        header_option = header_option is not False
    options = attrs.evolve(source.options, header=header_option, columns=())
    table = read_table(attrs.evolve(source, options=options), schema)
    sample = list(islice(table.rows, SAMPLE_LINE_COUNT))
    if not sample and not table.header:
        return
    columns = _ColumnResolver(source, selection, table.header, sample)
    events = _EventTable(source, columns)
    with pause_garbage_collection():
        events.add_rows(chain(sample, table.rows))
        sorted_cases = events.sort_cases()
    for (identifier, file_order), time_order in zip(events.indices_by_case.items(), sorted_cases):
        activities = tuple(map(events.activities.__getitem__, time_order))
        event_lines = list(map(events.lines.__getitem__, time_order))
        yield StringRecord(events.lines[file_order[0]], activities, case=identifier, event_lines=event_lines)


class _ColumnResolver:
    """Finds the columns of each role. The values of several columns are joined.

    Attributes:
        case: The columns of the case id.
        activity: The columns of the activity.
        time: The columns of the timestamp; none if the rows are in order.
        width: The number of columns in the table.
    """

    def __init__(self, source: Source, selection: Selection, header: Row | None, sample: list[Row]) -> None:
        self._source = source
        self._selection = selection
        self._sample = sample
        self._first_row = header or sample[0]
        self._names = normalise_names(header.fields) if header else []
        self.width = len(self._first_row.fields)
        self.case = self._find_required("case")
        self.activity = self._find_required("activity")
        self.time = [] if selection["time"] == "" else self._find_named("time") or self._find_time_by_value()
        if selection["time"] is None and self.time:
            self.time = self._find_date_column(self.time[0]) + self.time

    def _find_required(self, role: Role) -> list[int]:
        if columns := self._find_named(role):
            return columns
        hint = f"give --{role}-column or, for another kind of table, --format rows or --format edges"
        if self._first_row.text.lstrip().startswith("<"):
            hint = "for XES, give --format xes"
        message = f"no column of {format_value(self._first_row.fields)} is the {role} of an event log; {hint}"
        raise NoPattern(message)

    def _find_named(self, role: Role) -> list[int]:
        selected = self._selection[role]
        columns = match_columns(role, selected, self._names)
        if selected is None:
            return self._require_one(role, columns)
        if not columns or max(columns) >= self.width:
            fields = format_value(self._first_row.fields)
            message = f"the {role} column must be one of {fields}, got {format_value(selected)}"
            raise self._source.build_error(message, self._first_row.number)
        return columns

    def _require_one(self, role: Role, candidates: list[int]) -> list[int]:
        if len(candidates) > 1:
            names = [self._first_row.fields[index] if self._names else index + 1 for index in candidates]
            message = f"the {role} could be any of the columns {format_value(names)}; give --{role}-column"
            raise self._source.build_error(message, self._first_row.number)
        return candidates

    def _find_time_by_value(self) -> list[int]:
        """Return the column whose values are timestamps, preferring a time of day to its date."""
        other_columns = (index for index in range(self.width) if index not in self.case + self.activity)
        candidates = [index for index in other_columns if self._has_only(resembles_timestamp, index)]
        if len(candidates) == 2 and self._has_only(is_time_of_day, candidates[1]):
            del candidates[0]
        return self._require_one("time", candidates)

    def _find_date_column(self, time_column: int) -> list[int]:
        """Return the column with the date, if `time_column` has only the time of day."""
        if not self._has_only(is_time_of_day, time_column):
            return []
        date_name = self._names[time_column].replace("time", "date") if self._names else ""
        if "date" in date_name and date_name in self._names[:time_column] + self._names[time_column + 1 :]:
            return [self._names.index(date_name)]
        candidates = [index for index in range(self.width) if self._has_only(resembles_timestamp, index)]
        return self._require_one(
            "time", [index for index in candidates if not self._has_only(is_time_of_day, index)]
        )

    def _has_only(self, predicate: Callable[[str], bool], column: int) -> bool:
        """Return whether `column` has values in the sample, and all satisfy `predicate`."""
        values = [value for row in self._sample for value in row.fields[column : column + 1] if value]
        return bool(values) and all(map(predicate, values))


class _EventTable:
    """The events of a log, by column.

    Attributes:
        indices_by_case: The indices of each case's events, in the order of the file.
        activities: The activity of each event.
        lines: The line of each event.
    """

    def __init__(self, source: Source, columns: _ColumnResolver) -> None:
        self._source = source
        self._columns = columns
        self._timestamps: list[str] = []
        self.indices_by_case: dict[str, list[int]] = defaultdict(list)
        self.activities: list[str] = []
        self.lines = array("q")

    def add_rows(self, rows: Iterator[Row]) -> None:
        """Add an event for each of `rows`, and keep none of their other fields."""
        columns = self._columns
        max_count = self._source.options.limits.max_event_count
        while batch := list(islice(rows, 4096)):
            lines, _, fields = zip(*batch)
            if set(map(len, fields)) != {columns.width}:
                fields = tuple(map(self._fit_width, batch))
            cases = _join_columns(fields, columns.case, ACTIVITY_SEPARATOR)
            activities = _join_columns(fields, columns.activity, ACTIVITY_SEPARATOR)
            for role, values in ("case", cases), ("activity", activities):
                if not all(values):
                    raise self._source.build_error(f"this event has no {role}", lines[values.index("")])
            for index, case in enumerate(cases, len(self.lines)):
                self.indices_by_case[case].append(index)
            self.activities += map(intern, activities)
            self._timestamps += _join_columns(fields, columns.time, " ") if columns.time else ()
            self.lines.extend(lines)
            if len(self.lines) > max_count:
                raise TooLarge(f"{self._source.name}: a table may hold at most {max_count:,} events")

    def _fit_width(self, row: Row) -> list[str]:
        width = self._columns.width
        if any(row.fields[width:]):
            message = f"expected {width} fields, got {len(row.fields)}; quote a value that has the delimiter"
            raise self._source.build_error(message, row.number)
        return row.fields + [""] * (width - len(row.fields))

    def sort_cases(self) -> list[list[int]]:
        """Return the indices of each case's events, in order of time."""
        cases = list(self.indices_by_case.values())
        if not any(self._timestamps):
            return cases
        if not all(self._timestamps):
            message = "this event has no timestamp; to keep the order of the file, give --time-column ''"
            raise self._source.build_error(message, self.lines[self._timestamps.index("")])
        return sort_events(self._source, cases, self._timestamps, self.lines)


def _join_columns(rows: tuple[list[str], ...], columns: list[int], separator: str) -> list[str]:
    """Return the value in `columns` for each of `rows`: the non-empty fields, joined by `separator`."""
    values = map(itemgetter(*columns), rows)
    return list(values) if len(columns) == 1 else [separator.join(filter(None, parts)) for parts in values]
