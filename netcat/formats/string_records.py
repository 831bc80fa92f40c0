"""The strings that a reader has found, and the tasks that turn them into entries."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import accumulate, islice
from typing import NamedTuple

lazy from wcwidth import wcwidth

from netcat.formats.entries import Entry, ReadTask
from netcat.formats.sources import Source
from netcat.patterns.kinds import PatternKind
from netcat.patterns.strings import string_pattern
from netcat.runtime.garbage_collection import pause_garbage_collection
from netcat.runtime.parallel import batch_by_weight

PLAIN_FIELD = re.compile(r'[^\s,;"]+')
TAB_WIDTH = 8


class StringRecord(NamedTuple):
    """A string in a file: either one line, or a case of an event log.

    Attributes:
        line: Its first line number.
        symbols: Its symbols, as a hashable sequence.
        rows: The text of its line, or nothing for a case.
        positive: As in `Entry`.
        prefix_field_count: The fields of its line that precede the symbols.
        case: The case's id, if it has one.
        event_lines: The line of each of the case's events.
    """

    line: int
    symbols: Sequence[str]
    rows: tuple[str, ...] = ()
    positive: bool | None = True
    prefix_field_count: int = 0
    case: str | None = None
    event_lines: Sequence[int] = ()


def build_string_tasks(source: Source, records: Iterable[StringRecord]) -> Iterator[ReadTask]:
    """Yield tasks that return an entry for each of `records`."""
    batches = batch_by_weight(records, source.options.limits.job_size, _estimate_size)
    for batch in iter(pause_garbage_collection()(partial(next, batches, None)), None):
        yield ReadTask(sum(map(_estimate_size, batch)), partial(_build_entries, source.name, batch))


def _estimate_size(record: StringRecord) -> int:
    return 10 + 2 * len(record.symbols)


def _build_entries(file: str, records: list[StringRecord]) -> list[Entry]:
    build_pattern = cache(string_pattern)  # most traces of a log repeat another
    kind = PatternKind.STRING
    return [
        Entry(build_pattern(symbols), file, line, rows, _NodeLocator(record), positive, kind=kind, case=case)
        for record, (line, symbols, rows, positive, _, case, _) in zip(records, records)
    ]


class _NodeLocator:
    """Gives the line and column of the symbol that leaves a node, or for the last node of the string's end.

    A case has no columns, so its nodes are at the start of their events' lines.
    """

    def __init__(self, record: StringRecord) -> None:
        self._record = record

    def __call__(self, node: int) -> tuple[int, int]:
        lines = self._record.event_lines or [self._record.line]
        return lines[min(node, len(lines) - 1)], self._columns[node] if self._record.rows else 1

    @cached_property
    def _columns(self) -> list[int]:
        [text] = self._record.rows
        prefix_fields = islice(PLAIN_FIELD.finditer(text), self._record.prefix_field_count)
        start = end = max((field.end() for field in prefix_fields), default=0)
        offsets = []
        for symbol in self._record.symbols:
            if (offset := text.find(symbol, end)) >= 0:
                start, end = offset, offset + len(symbol)
            offsets.append(start)
        column_by_offset = list(accumulate(text, _advance_column, initial=1))
        return [column_by_offset[offset] for offset in (*offsets, end)]


def _advance_column(column: int, character: str) -> int:
    return column + (
        TAB_WIDTH - (column - 1) % TAB_WIDTH if character == "\t" else max(wcwidth(character), 0)
    )
