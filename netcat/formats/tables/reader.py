"""Read a table: choose its delimiter, split its rows, and separate its header from its data."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import partial
from itertools import chain, islice
from operator import attrgetter

import attrs

from netcat.core.messages import format_value
from netcat.formats.lines import SAMPLE_LINE_COUNT, NumberedLine, read_content_lines
from netcat.formats.sources import Source
from netcat.formats.tables.delimiters import detect_delimiter
from netcat.formats.tables.preamble import Preamble
from netcat.formats.tables.rows import RowSplitter
from netcat.formats.tables.schema import (
    Layout,
    Row,
    Table,
    TableSchema,
    build_ambiguity_error,
    find_named_columns,
    get_fields,
    normalise_names,
)

_EXCEL_DELIMITER_LINE = re.compile(r'"?sep=(.)"?')


def read_table(source: Source, schema: TableSchema, lines: Iterable[NumberedLine] | None = None) -> Table:
    """Return the table in a file, with its rows as a stream.

    Args:
        source: The file. Its options override what is inferred from its text.
        schema: The file's format.
        lines: The file's lines, if the format preprocesses those of `read_content_lines`.

    Raises:
        BadInput: If the delimiter, the header or a comment is ambiguous. The message names the option
            that decides.
    """
    selection = source.options.columns
    selected_names = normalise_names(column for column in selection if isinstance(column, str))
    if selected_names:
        schema = attrs.evolve(schema, find_columns=partial(find_named_columns, selected_names))
        source = attrs.evolve(source, options=attrs.evolve(source.options, header=True))

    lines = iter(read_content_lines(source) if lines is None else lines)
    sample_lines = list(islice(lines, SAMPLE_LINE_COUNT))
    delimiter = source.options.delimiter
    if sample_lines and (declaration := _EXCEL_DELIMITER_LINE.fullmatch(sample_lines[0][1].strip(" "))):
        delimiter = delimiter or declaration[1]
        del sample_lines[0]
    delimiter = delimiter or detect_delimiter(source, schema, sample_lines)

    splitter = RowSplitter(source, schema, delimiter, sample_lines)
    rows = chain.from_iterable(splitter.split_batches(chain(sample_lines, lines)))
    is_read_whole = schema.layout is Layout.RECORDS and not schema.has_free_text
    sample = list(islice(rows, None if is_read_whole else SAMPLE_LINE_COUNT))
    header, first_line = Preamble(source, schema, sample, delimiter is not None).find_header()
    names = normalise_names(header.fields) if header else []
    selected_columns = [_find_selected_column(source, column, header, names) for column in selection]
    columns = selected_columns or schema.find_columns(names)
    header_text = header.text if header and schema.layout is Layout.RECORDS else None
    needs_check = header_text or schema.layout is Layout.SEQUENCES
    is_data = partial(_check_data_row, source, schema.layout, header_text) if needs_check else get_fields
    first_index = bisect_left(sample, first_line, key=attrgetter("number"))
    data = filter(is_data, chain(sample[first_index:], rows))
    return Table(data, delimiter, header, columns)


def _find_selected_column(source: Source, column: str | int, header: Row | None, names: list[str]) -> int:
    if isinstance(column, int):
        return column - 1
    [name] = normalise_names([column])
    if name not in names:
        fields = format_value(header.fields if header else [])
        message = f"--columns names {format_value(column)}, but the header has {fields}"
        raise source.build_error(message, header.number if header else None)
    return names.index(name)


def _check_data_row(source: Source, layout: Layout, header_text: str | None, row: Row) -> bool:
    """Return whether `row` is data and not a rule. Raise if it could be either, or repeats the header."""
    if row.text == header_text:
        message = "this row repeats the header; delete it, or quote its fields differently if it is data"
        raise source.build_error(message, row.number)
    if not row.fields and layout is Layout.SEQUENCES and not source.options.comments:
        raise build_ambiguity_error(source, row.number, row.text, "a rule", "comments")
    return bool(row.fields)
