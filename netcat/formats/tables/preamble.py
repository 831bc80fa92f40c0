"""The one rule for the rows above a table's data: titles, and the header.

A row that could be data is never dropped, and a row that is plainly a title or header is never data.
Where both readings are plausible, the ``header`` option must decide.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, filterfalse

from netcat.core.messages import format_value
from netcat.formats.sources import Source
from netcat.formats.tables.schema import (
    MAX_PREAMBLE_ROWS,
    Layout,
    Row,
    TableSchema,
    build_ambiguity_error,
    count_columns,
    get_fields,
    normalise_names,
)

_LETTER = re.compile(r"[^\W\d_]")
_WORD = re.compile(r"[^\W\d_]{3}")
_COMMON_COLUMN_NAME = re.compile(
    r"(?:label|relation|predicate|weight|type|id|trace|sequence|string|event|step|col|column|activity|u)s?\d*"
)


class Preamble:
    """Classifies the first rows of one table.

    Args:
        source: The file.
        schema: Its format.
        sample: Its first rows, including rules.
        is_delimited: Whether a delimiter separates the fields.
    """

    def __init__(self, source: Source, schema: TableSchema, sample: list[Row], is_delimited: bool) -> None:
        self._source = source
        self._schema = schema
        self._is_delimited = is_delimited
        self._is_records = schema.layout is Layout.RECORDS
        self._rows = list(filter(get_fields, sample))
        self._underlines = {row.number - 1: row.text.strip() for row in filterfalse(get_fields, sample)}
        # Counting only the values of the first rows is much faster, and nearly always enough.
        values = {
            value for row in self._rows[: MAX_PREAMBLE_ROWS + 1] for value in (*row.fields, *row.text.split())
        }
        self._row_counts = Counter(filter(values.__contains__, self._iterate_fields()))

    def _iterate_fields(self) -> Iterator[str]:
        fields_by_row = map(get_fields, self._rows)
        return chain.from_iterable(fields_by_row if self._is_records else map(set, fields_by_row))

    def find_header(self) -> tuple[Row | None, int]:
        """Return the header, if any, and the number of the first line after the titles and the header."""
        option = self._source.options.header
        if option is False or not self._rows:
            return None, 0
        title_count = 0
        while title_count < min(len(self._rows) - 1, MAX_PREAMBLE_ROWS) and self._is_title(title_count):
            title_count += 1
        header_index = self._find_named_header(title_count)
        if header_index is None:
            row = self._rows[title_count]
            is_underlined_header = "|" in self._underlines.get(row.number, "") and self._is_delimited
            if is_underlined_header or (option and (title_count == 0 or self._is_novel(row))):
                header_index = title_count
            elif self._could_be_header(title_count):
                raise build_ambiguity_error(self._source, row.number, row.text)
        for title in self._rows[: title_count if header_index is None else header_index]:
            self._source.log_warning(
                f"{format_value(title.text.strip())} is skipped as a title", title.number
            )
        data_index = title_count if header_index is None else header_index + 1
        last_number = self._rows[data_index - 1].number if data_index else -1
        header = None if header_index is None else self._rows[header_index]
        return header, last_number + 1 + (last_number in self._underlines)

    def _find_named_header(self, title_count: int) -> int | None:
        """Return the index of a row that names the schema's columns and has no data above it."""
        for index, row in enumerate(self._rows[:MAX_PREAMBLE_ROWS]):
            if index < title_count or not (columns := self._find_columns(row)):
                continue
            above = self._rows[title_count:index]
            names = [row.fields[column] for column in columns]
            if above and not (self._is_records and all(map(self._is_novel, above))):
                return None
            if self._source.options.header:
                return index
            if self._are_numbered_like_data(names, index):
                return None
            other_names = normalise_names(field for field in row.fields if field not in names)
            is_plain = not any(map(self._is_shared, names)) or any(
                map(_COMMON_COLUMN_NAME.fullmatch, other_names)
            )
            if is_plain and count_columns(row.fields) not in (count_columns(title.fields) for title in above):
                return index
            if not above or (is_plain and index + 1 < len(self._rows)):
                raise build_ambiguity_error(self._source, row.number, row.text)
            return None
        return None

    def _find_columns(self, row: Row) -> list[int] | None:
        columns = self._schema.find_columns(normalise_names(row.fields))
        return columns if columns and (self._is_delimited or len(columns) == len(row.fields)) else None

    def _are_numbered_like_data(self, names: list[str], index: int) -> bool:
        """Return whether `names` are like ``node1 node2`` above ``node2 node3``."""
        stems = {name.rstrip("0123456789") for name in names} - set(names)
        next_fields = chain.from_iterable(row.fields for row in self._rows[index + 1 : index + 2])
        return any(field.rstrip("0123456789") in stems for field in next_fields)

    def _is_title(self, index: int) -> bool:
        """Return whether the row at `index` is plainly a title."""
        row = self._rows[index]
        text = row.text.strip()
        if self._find_columns(row) or self._is_escaped(row):
            return False
        if self._schema.is_title and self._schema.is_title(self._rows[index:]):
            return True
        if not (_WORD.search(text) and self._is_novel(row)):
            return False
        others = self._rows[index + 1 :]
        underline = self._underlines.get(row.number, "")
        if underline and not underline.strip("-=") and not self._could_separate_rows(underline, text):
            return True
        if text.endswith(":") and (text[0].isupper() or self._schema.layout is not Layout.SEQUENCES):
            return not any(other.text.rstrip().endswith(":") for other in others)
        if not self._is_records:
            return False
        width = count_columns(row.fields)
        precedes_header = any(map(self._find_columns, others[:MAX_PREAMBLE_ROWS]))
        if width > 3:
            is_set_apart = precedes_header or others[0].number > row.number + 1
            return is_set_apart and all(len(other.fields) < width for other in others)
        has_known_words = any(word in self._row_counts for word in text.split() if word not in row.fields)
        return width < 2 and (precedes_header or len(text.split()) > 1) and not has_known_words

    def _could_separate_rows(self, underline: str, text: str) -> bool:
        is_repeated = sum(rule == underline for rule in self._underlines.values()) > 1
        is_short = len(underline) < len(text) and not text[0].isupper()
        return self._schema.layout is not Layout.ITEMS and (is_repeated or is_short)

    def _could_be_header(self, index: int) -> bool:
        """Return whether the row at `index` is unlike the later rows in the way of a header or title."""
        row = self._rows[index]
        others = self._rows[index + 1 :]
        if not others or self._is_escaped(row) or self._schema.is_title:
            return False
        has_word = bool(_WORD.search(row.text))
        is_set_apart = (
            has_word and len(others) > 1 and row.number + 1 < others[0].number == others[1].number - 1
        )
        if self._schema.layout is Layout.ITEMS:
            return is_set_apart and self._is_novel(row)
        if self._is_delimited and not row.fields[0] and all(other.fields[0] for other in others):
            return True  # the unnamed index column of a data frame
        has_capitals = _is_capitalised(row.text) and not any(_is_capitalised(other.text) for other in others)
        has_only_word = has_word and not any(_LETTER.search(other.text) for other in others)
        if not self._is_novel(row):
            return has_capitals and (is_set_apart or has_only_word)
        has_column_name = _COMMON_COLUMN_NAME.fullmatch(normalise_names(row.fields)[0])
        if is_set_apart or has_capitals or has_column_name or row.text.rstrip().endswith(":"):
            return True
        if not self._is_delimited:
            return has_only_word
        return self._differs_in_type(row, others) or self._is_only_isolated_row(row, others)

    def _differs_in_type(self, row: Row, others: list[Row]) -> bool:
        """Return whether a column has text in `row` and numbers in all `others`, or the reverse."""
        tests: list[Callable[[str], object]] = [
            _LETTER.search,
            str.isdecimal,
            *[_WORD.search] * self._is_records,
        ]
        for column, field in enumerate(row.fields):
            values = [other.fields[column] for other in others if column < len(other.fields)]
            if any(values) and any(test(field) and not any(map(test, values)) for test in tests):
                return True
        return False

    def _is_only_isolated_row(self, row: Row, others: list[Row]) -> bool:
        """Return whether `row` is a full row of words, and all `others` share a value with another row."""
        names = self._get_key_fields(row)
        width = count_columns(row.fields)
        self._row_counts = Counter(self._iterate_fields())
        return (
            all(_WORD.search(name) and not self._is_shared(name) for name in names)
            and not all(name[-1].isdigit() for name in self._get_key_fields(others[0]) + names)
            and all(count_columns(other.fields) <= width for other in others)
            and all(any(map(self._is_shared, self._get_key_fields(other))) for other in others)
        )

    def _is_escaped(self, row: Row) -> bool:
        """Return whether `row` starts with a quoted token, which marks it as data."""
        return not self._is_delimited and row.text.lstrip().startswith('"')

    def _is_novel(self, row: Row) -> bool:
        """Return whether most of the key fields of `row` occur in no other row."""
        fields = set(self._get_key_fields(row))
        return 2 * sum(map(self._is_shared, fields)) < len(fields)

    def _get_key_fields(self, row: Row) -> list[str]:
        return list(filter(None, row.fields))[: 2 if self._is_records else None]

    def _is_shared(self, field: str) -> bool:
        """Return whether more than one row has `field`, or a record has it twice, as a loop does."""
        return self._row_counts[field] > 1


def _is_capitalised(text: str) -> bool:
    words = [] if text.islower() else re.findall(r"[^\W\d_]{2,}", text)
    return any(word.istitle() or (word.isupper() and len(word) > 2) for word in words)
