"""Event logs in XES (IEEE 1849), read one trace at a time."""

import shlex
from collections.abc import Iterator
from functools import lru_cache
from typing import NoReturn
from xml.parsers import expat

from netcat.core.errors import TooLarge
from netcat.core.messages import format_value
from netcat.formats.entries import ReadTask
from netcat.formats.event_logs.columns import ACTIVITY_SEPARATOR, get_selection
from netcat.formats.event_logs.timestamps import sort_events
from netcat.formats.lines import normalise_text
from netcat.formats.sources import Source
from netcat.formats.string_records import StringRecord, build_string_tasks

MAX_DEPTH = 100  # nested elements
_NAME_KEY = "concept:name"
_TIMESTAMP_KEY = "time:timestamp"
_LOG_DEPTH, _TRACE_DEPTH, _EVENT_DEPTH, _EVENT_ATTRIBUTE_DEPTH = 1, 2, 3, 4


def read_xes(source: Source) -> Iterator[ReadTask]:
    """Read each trace of an XES log. Memory use is that of the longest trace."""
    return build_string_tasks(source, _XesReader(source).read_cases())


class _XesReader:
    """Builds cases from the callbacks of the XML parser."""

    def __init__(self, source: Source) -> None:
        selection = get_selection(source.options)
        if numbers := [value for value in selection.values() if isinstance(value, int)]:
            raise source.build_error(f"an XES attribute must be selected by its key, got {numbers[0]}")
        self._source = source
        self._case_key = selection["case"]
        self._activity_selection = str(selection["activity"] or _NAME_KEY)
        self._activity_keys = self._activity_selection.split(ACTIVITY_SEPARATOR)
        self._selected_time_key = selection["time"]
        self._depth = 0
        self._trace_line = 0  # 0 outside a trace
        self._trace_attributes: dict[str, str] = {}
        self._event_attributes: dict[str, str] | None = None  # None outside an event
        self._activities: list[str] = []
        self._timestamps: list[str] = []
        self._event_lines: list[int] = []
        self._finished_cases: list[StringRecord] = []
        self._parser = expat.ParserCreate()
        self._parser.StartElementHandler = self._start_element
        self._parser.EndElementHandler = self._end_element
        self._parser.EntityDeclHandler = lambda *_: self._raise_error("XES does not use XML entities")

    def read_cases(self) -> Iterator[StringRecord]:
        """Yield each trace as soon as the chunk with its end is parsed."""
        limits = self._source.options.limits
        size = 0
        try:
            for chunk in self._source.read_byte_chunks():
                chunk = chunk if size else chunk.lstrip()  # XML forbids whitespace before its declaration
                size += len(chunk)
                self._parser.Parse(chunk)
                if size - max(self._parser.CurrentByteIndex, 0) > 2 * limits.max_line_length:
                    raise TooLarge(
                        f"{self._source.name}: a tag may hold at most {limits.max_line_length:,} bytes"
                    )
                yield from self._finished_cases
                self._finished_cases.clear()
            self._parser.Parse(b"", True)
        except expat.ExpatError as error:
            message = f"not valid XES: {expat.ErrorString(error.code)}"
            raise self._source.build_error(message, error.lineno) from None
        except LookupError as error:  # the declaration names an unknown encoding
            raise self._source.build_error(f"not valid XES: {error}", 1) from None
        yield from self._finished_cases

    def _start_element(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth = depth = self._depth + 1
        if depth == _EVENT_ATTRIBUTE_DEPTH:
            if self._event_attributes is not None:
                self._event_attributes[attributes.get("key", "")] = attributes.get("value", "")
            return
        tag = tag.rpartition(":")[2]
        if depth == _EVENT_DEPTH and self._trace_line:
            if tag == "event":
                self._event_attributes = {}
                self._event_lines.append(self._parser.CurrentLineNumber)
            else:
                self._trace_attributes[attributes.get("key", "")] = attributes.get("value", "")
        elif depth == _TRACE_DEPTH:
            self._start_log_child(tag, attributes)
        elif depth == _LOG_DEPTH and tag != "log":
            self._raise_error(f"not valid XES: the root element must be 'log', got {format_value(tag)}")
        elif depth > MAX_DEPTH:
            raise TooLarge(f"{self._source.name}: elements may be nested at most {MAX_DEPTH} deep")

    def _start_log_child(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "trace":
            self._trace_line = self._parser.CurrentLineNumber
        elif tag == "event":
            self._raise_error("this event is outside any trace, so it has no case")
        elif tag == "classifier" and attributes.get("name") == self._activity_selection:
            try:
                self._activity_keys = shlex.split(attributes.get("keys", "")) or self._activity_keys
            except ValueError as error:
                self._raise_error(f"not valid XES: the keys of this classifier cannot be read: {error}")

    def _end_element(self, _: str) -> None:
        self._depth = depth = self._depth - 1
        if depth >= _EVENT_DEPTH:
            return
        if self._event_attributes is not None:
            self._end_event(self._event_attributes)
        elif depth == _LOG_DEPTH and self._trace_line:
            self._end_trace()

    def _end_event(self, attributes: dict[str, str]) -> None:
        values = [_normalise_value(attributes.get(key, "")) for key in self._activity_keys]
        if not all(values):
            key = self._activity_keys[values.index("")]
            self._raise_missing_key("event", key, attributes, "activity", self._event_lines[-1])
        time_key = _TIMESTAMP_KEY if self._selected_time_key is None else str(self._selected_time_key)
        if self._selected_time_key and time_key not in attributes:
            self._raise_missing_key("event", time_key, attributes, "time", self._event_lines[-1])
        self._activities.append(ACTIVITY_SEPARATOR.join(values))
        self._timestamps.append(attributes.get(time_key, "").strip() if time_key else "")
        self._event_attributes = None
        max_count = self._source.options.limits.max_event_count
        if len(self._activities) > max_count:
            raise TooLarge(f"{self._source.name}: a trace may hold at most {max_count:,} events")

    def _end_trace(self) -> None:
        key = str(self._case_key or _NAME_KEY)
        identifier = self._trace_attributes.get(key) or self._trace_attributes.get(key.removeprefix("case:"))
        if self._case_key and identifier is None:
            self._raise_missing_key("trace", key, self._trace_attributes, "case", self._trace_line)
        order = list(range(len(self._activities)))
        if all(self._timestamps):  # otherwise the order of the document applies, as the standard says
            [order] = sort_events(self._source, [order], self._timestamps, self._event_lines)
        activities = tuple(map(self._activities.__getitem__, order))
        event_lines = list(map(self._event_lines.__getitem__, order))
        identifier = identifier and _normalise_value(identifier)
        self._finished_cases.append(
            StringRecord(self._trace_line, activities, case=identifier, event_lines=event_lines)
        )
        self._trace_line = 0
        for collection in self._trace_attributes, self._activities, self._timestamps, self._event_lines:
            collection.clear()

    def _raise_missing_key(
        self, tag: str, key: str, attributes: dict[str, str], role: str, line: int
    ) -> NoReturn:
        keys = format_value([name for name, value in attributes.items() if value])
        message = f"this {tag} has no {format_value(key)}; --{role}-column can select one of {keys}"
        raise self._source.build_error(message, line)

    def _raise_error(self, message: str) -> NoReturn:
        raise self._source.build_error(message, self._parser.CurrentLineNumber)


@lru_cache(4096)
def _normalise_value(text: str) -> str:
    return normalise_text(text).strip()
