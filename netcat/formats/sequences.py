"""Files with one string a line: characters, tokens, spreadsheet rows, PAutomaC, Abbadingo and StaMinA."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import cast

from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.core.names import Name
from netcat.core.network import Network
from netcat.core.quoting import QUOTED_TOKEN, quote_token, unquote_token
from netcat.formats.entries import ReadTask
from netcat.formats.lines import LIST_MARKER, SAMPLE_LINE_COUNT, NumberedLine, read_content_lines
from netcat.formats.sources import Source
from netcat.formats.string_records import PLAIN_FIELD, StringRecord, build_string_tasks
from netcat.formats.tables.delimiters import RULE_PATTERN
from netcat.formats.tables.reader import read_table
from netcat.formats.tables.schema import Layout, Row, TableSchema, find_named_columns
from netcat.patterns.strings import UNKNOWN_SYMBOL, string_symbols

EMPTY_STRING = "ε"  # a line with only this symbol is the empty string
_TOKEN = re.compile(rf"{QUOTED_TOKEN}(?!\S)|\S+")
_COMMA_SEPARATED_LINE = re.compile(r'[^\s,;"]++(?:[,;]\s*+[^\s,;]*+)++')
_LINE_PREFIX = re.compile(rf"[-+]1?|{LIST_MARKER.pattern}")
_SPECIAL_TOKEN = re.compile(r"^(?:[#%`~>]|//|--$|sep=|ε$)|[\s,;]")
_SPECIAL_CHARACTERS = re.compile(r"^(?:[\s#%;`~>]|//|-- |sep=|ε$)|\s(?:$|#|//)")
_POLARITY_BY_LABEL = frozendict({"1": True, "+": True, "+1": True, "0": False, "-": False, "-1": None})
_EVENT_LOG_COLUMNS = r"(?:case|trace)(?:id|conceptname)?", r"(?:activity|event|concept)(?:name)?"


def _split_characters(text: str) -> list[str]:
    return cast(list[str], unquote_token(text.strip()))  # The table reader only reads it as a sequence.


def _split_tokens(text: str) -> list[str]:
    return list(map(unquote_token, _TOKEN.findall(text))) if '"' in text else text.split()


def _starts_with_text(rows: list[Row]) -> bool:
    return not rows[0].fields[0].lstrip("+-").isdecimal()


_CHARACTERS = TableSchema(Layout.SEQUENCES, _split_characters)
_TOKENS = TableSchema(Layout.SEQUENCES, _split_tokens)
_ROWS = TableSchema(Layout.SEQUENCES, find_columns=partial(find_named_columns, _EVENT_LOG_COLUMNS))
_COUNTED = TableSchema(Layout.ITEMS, PLAIN_FIELD.findall, is_title=_starts_with_text)


def read_characters(source: Source) -> Iterator[ReadTask]:
    """Read each character of a line as a symbol, apart from surrounding whitespace outside JSON quotes."""
    return build_string_tasks(source, _parse_symbol_lines(source, _CHARACTERS))


def read_tokens(source: Source) -> Iterator[ReadTask]:
    """Read symbols that are separated by whitespace. A symbol that contains any is quoted as in JSON."""
    return build_string_tasks(source, _parse_symbol_lines(source, _TOKENS))


def read_rows(source: Source) -> Iterator[ReadTask]:
    """Read each non-empty cell of a spreadsheet's row as a symbol."""
    table = read_table(source, _ROWS, read_content_lines(source, "`"))
    if table.header and table.columns and not source.options.columns and not source.options.header:
        message = "this header is that of an event log, with a row for each event: use --format event-log"
        raise source.build_error(message, table.header.number)
    return build_string_tasks(source, map(partial(_parse_cells, table.columns), table.rows))


def read_pautomac(source: Source) -> Iterator[ReadTask]:
    """Read the numbers of strings and symbols, and then each string's length and symbols."""
    return build_string_tasks(source, _parse_counted_lines(source, has_labels=False))


def read_abbadingo(source: Source) -> Iterator[ReadTask]:
    """Read as PAutomaC, but each string starts with a label: 1 (positive), 0 (negative) or -1 (unknown)."""
    return build_string_tasks(source, _parse_counted_lines(source, has_labels=True))


def read_stamina(source: Source) -> Iterator[ReadTask]:
    """Read tokens, where each line starts with + (positive), - (negative) or ? (unknown)."""
    return build_string_tasks(
        source, (_parse_signed_row(source, row) for row in read_table(source, _TOKENS).rows)
    )


def _parse_symbol_lines(source: Source, schema: TableSchema) -> Iterator[StringRecord]:
    table = read_table(source, schema, _warn_about_blank_line(source, read_content_lines(source, "`")))
    sample = list(islice(table.rows, SAMPLE_LINE_COUNT))
    if schema is _TOKENS and sample and table.delimiter is None:
        _check_not_another_format(source, sample)
    if table.delimiter or table.columns:
        return map(partial(_parse_cells, table.columns), chain(sample, table.rows))
    empty_texts = (EMPTY_STRING, '""') if schema is _CHARACTERS else (EMPTY_STRING,)
    freeze = str if schema is _CHARACTERS else tuple
    return (
        StringRecord(number, () if text.strip() in empty_texts else freeze(fields), (text,))
        for number, text, fields in chain(sample, table.rows)
    )


def _parse_cells(columns: list[int] | None, row: Row) -> StringRecord:
    fields = [row.fields[column] for column in columns if column < len(row.fields)] if columns else row.fields
    symbols = tuple(filter(None, fields))
    return StringRecord(row.number, () if symbols == (EMPTY_STRING,) else symbols, (row.text,))


def _parse_signed_row(source: Source, row: Row) -> StringRecord:
    if (sign := row.fields[0]) not in ("+", "-", "?"):
        raise source.build_error(f"a line must start with +, - or ?, got {format_value(sign)}", row.number)
    return StringRecord(row.number, tuple(row.fields[1:]), (row.text,), _POLARITY_BY_LABEL.get(sign), 1)


def _warn_about_blank_line(source: Source, lines: Iterator[NumberedLine]) -> Iterator[NumberedLine]:
    """Yield `lines`, and warn about the first blank one that could be meant as the empty string."""
    blank_number = None
    follows_data = True
    for number, text in lines:
        yield number, text
        if not text.strip():
            blank_number = blank_number or (number if follows_data else None)
            continue
        follows_data = not text.lstrip().startswith("#")
        if blank_number and follows_data:
            source.log_warning(
                f"blank lines are skipped; the empty string is written {EMPTY_STRING}", blank_number
            )
            break
        blank_number = None
    yield from lines


def _check_not_another_format(source: Source, rows: list[Row]) -> None:
    """Raise if the first `rows` of a file of tokens have the syntax of another format."""
    first_tokens = {row.text.split()[0] for row in rows}
    has_prefixes = len(rows) > 1 and all(map(_LINE_PREFIX.fullmatch, first_tokens))
    has_prefixes = has_prefixes and all(first_tokens.isdisjoint(row.fields[1:]) for row in rows)
    has_counts = len(rows) > 4 and _is_count_header(rows[0].text.split())
    counted_formats = [
        name
        for name, has_label in (("pautomac", False), ("abbadingo", True))
        if all(_has_valid_length(row.fields, has_label) for row in rows[1:])
    ]
    if 2 * sum(bool(_COMMA_SEPARATED_LINE.fullmatch(row.text.strip())) for row in rows) > len(rows):
        cause = "commas or semicolons separate these symbols: use --format rows"
    elif has_counts and counted_formats:
        cause = f"this has a header and a length on each line: use --format {counted_formats[0]}"
    elif has_prefixes and first_tokens <= {"+", "-"}:
        cause = "each line starts with a sign: use --format stamina"
    elif has_prefixes:
        cause = "each line starts with a list marker or a label: remove it"
    else:
        return
    raise source.build_error(f"{cause}, or --delimiter space to read tokens", rows[0].number)


def _is_count_header(fields: list[str]) -> bool:
    return len(fields) == 2 and all(field.isdecimal() and len(field) < 19 for field in fields)


def _has_valid_length(fields: list[str], has_label: bool) -> bool:
    """Return whether `fields` are a label if `has_label`, a length, and that many symbols."""
    if has_label:
        return fields[0] in _POLARITY_BY_LABEL and _has_valid_length(fields[1:], has_label=False)
    return fields[:1] == [str(len(fields) - 1)]


def _parse_counted_lines(source: Source, has_labels: bool) -> Iterator[StringRecord]:
    """Yield the lines after the header, checked against the header and against their own lengths."""
    name, other_name = ("Abbadingo", "PAutomaC") if has_labels else ("PAutomaC", "Abbadingo")
    rows = (row for row in read_table(source, _COUNTED).rows if any(row.fields))
    header = next(rows, Row(1, "", []))
    if not _is_count_header(header.fields):
        message = f"{name} starts with the number of strings and of symbols, got {format_value(header.text)}"
        raise source.build_error(message, header.number)
    expected_count, alphabet_size = map(int, header.fields)
    prefix_field_count = 2 if has_labels else 1
    alphabet: set[str] = set()
    count = 0
    fits_both_formats = True
    for number, text, fields in rows:
        fits_other_format = _has_valid_length(fields, not has_labels)
        if not _has_valid_length(fields, has_labels):
            syntax = "a label (1, 0 or -1), a length" if has_labels else "a length"
            hint = f"; if the file is {other_name}, use --format {other_name.lower()}" * fits_other_format
            message = (
                f"a line of {name} must be {syntax} and that many symbols, got {format_value(text)}{hint}"
            )
            raise source.build_error(message, number)
        symbols = tuple(fields[prefix_field_count:])
        alphabet.update(symbols)
        if len(alphabet) > alphabet_size:
            raise source.build_error(
                f"the header gives {alphabet_size} symbols, but this line adds more", number
            )
        count += 1
        fits_both_formats &= fits_other_format
        positive = _POLARITY_BY_LABEL[fields[0]] if has_labels else True
        yield StringRecord(number, symbols, (text,), positive, prefix_field_count)
    if count != expected_count:
        message = f"the header gives {expected_count:,} strings, but there are {count:,}"
        raise source.build_error(message, header.number)
    if count and fits_both_formats:
        raise source.build_error(f"every line is '1 0', so this could be {name} or {other_name}; use tokens")


def are_single_characters(labels: Iterable[Name]) -> bool:
    """Return whether all `labels` are single characters, so that strings over them need no separators."""
    return all(len(str(label)) == 1 or label == UNKNOWN_SYMBOL for label in labels)


def format_string(pattern: Network, characters: bool = False, *, force_quotes: bool = False) -> str:
    """Return a string pattern as a line of a file of tokens or characters.

    Args:
        pattern: The string.
        characters: Whether to write the format ``characters``, and not ``tokens``.
        force_quotes: Whether to quote the first symbol, which marks the line as data wherever it stands.

    Raises:
        BadInput: If a symbol would be read back as another value.

    >>> from netcat import string_pattern
    >>> print(format_string(string_pattern(["open", "my file"])), format_string(string_pattern("ab"), True))
    open "my file" ab
    """
    symbols = string_symbols(pattern)
    for symbol in pattern.labels:
        if not isinstance(symbol, str) or (characters and len(symbol) != 1):
            expected = "single characters" if characters else "text"
            raise BadInput(
                f"the symbols in a file of strings must be {expected}, got {format_value(symbol)}; "
                "node-link JSON (.jsonl) keeps any label"
            )
    if not symbols:
        return EMPTY_STRING
    special = _SPECIAL_CHARACTERS if characters else _SPECIAL_TOKEN
    first, *others = ["".join(symbols)] if characters else symbols
    tokens = [quote_token(token, force=bool(special.search(token))) for token in others]
    is_rule = RULE_PATTERN.fullmatch(" ".join([first, *tokens]))
    return " ".join(
        [quote_token(first, force=bool(force_quotes or is_rule or special.search(first))), *tokens]
    )


def format_strings(patterns: Iterable[Network], characters: bool = False) -> Iterator[str]:
    """Yield the lines of a file that reads back as `patterns`. See `format_string`.

    If the reader would take the first lines for a title or for another format, every line is quoted.
    """
    patterns = iter(patterns)
    sample = list(islice(patterns, SAMPLE_LINE_COUNT))
    rows = [format_string(pattern, characters) for pattern in sample]
    force_quotes = not _reads_as_data(rows, _CHARACTERS if characters else _TOKENS)
    for pattern in chain(sample, patterns):
        yield format_string(pattern, characters, force_quotes=force_quotes)


def _reads_as_data(lines: list[str], schema: TableSchema) -> bool:
    if lines and lines[0].endswith(":"):
        return False  # reading it as a title would also log a warning
    try:
        return sum(1 for _ in _parse_symbol_lines(Source("", content="\n".join(lines)), schema)) == len(lines)
    except BadInput:
        return False
