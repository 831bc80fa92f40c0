"""Split lines into fields, and remove comments."""

import csv
import re
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import chain, islice
from operator import itemgetter

from netcat.formats.lines import NumberedLine, is_fence
from netcat.formats.sources import Source
from netcat.formats.tables.delimiters import RULE_PATTERN, WHITESPACE, mask_quoted_fields
from netcat.formats.tables.schema import Layout, Row, TableSchema, build_ambiguity_error, count_columns

BATCH_LINE_COUNT = 256
_CSV_FIELD = r'"(?:[^"]|"")*+"'
_WHITESPACE_FIELD = re.compile(rf"({_CSV_FIELD})(?!\S)|(\([^()]*+\)(?!\S)|\S+)")
_MARKUP_INITIALS = frozenset("#%/;-=_*~─━═—+|:`")  # what a comment, a rule or a fence starts with
_get_initial = itemgetter(slice(1))
_build_row = partial(tuple.__new__, Row)  # twice as fast as the constructor

# For each layout: the lines that are certainly comments, and the start of text that may be one.
_COMMENT_PATTERNS = frozendict(
    {
        Layout.RECORDS: (r"(?:#+|%+|//+)(?: |$)|%%", r"^\s*+(?:[#%]|(?:;+|--) )|(?<=\s)(?:#(?!\d)|// )"),
        Layout.SEQUENCES: (r"#+\s", r"^\s*+(?:#|(?:%+|;+|--|//) )|(?<=\s)(?:#(?!\d)|// )"),
        Layout.ITEMS: ("#", r"(?<=\s)#(?!\S)"),
    }
)


class RowSplitter:
    """Turns the lines of one file into rows.

    Args:
        source: The file.
        schema: Its format.
        delimiter: Its delimiter, or None to use ``schema.split_line``.
        sample: Its first lines, which show what its data look like.
    """

    def __init__(
        self, source: Source, schema: TableSchema, delimiter: str | None, sample: list[NumberedLine]
    ) -> None:
        self._source = source
        self._schema = schema
        self._delimiter = delimiter
        self._split = self._split_delimited if delimiter else schema.split_line or str.split
        self._certain_comment, self._possible_comment = map(re.compile, _COMMENT_PATTERNS[schema.layout])
        self._padded_field = re.compile(rf"((?:^|{re.escape(delimiter or '')}) *{_CSV_FIELD}) +")
        self._sample = [mask_quoted_fields(text.strip()) for _, text in sample]
        self._has_comments = any(map(self._certain_comment.match, self._sample))

    def split_batches(self, lines: Iterator[NumberedLine]) -> Iterator[Iterable[Row]]:
        """Yield the rows of `lines` that are neither blank nor comments, in batches. A rule has no fields."""
        while batch := list(islice(lines, BATCH_LINE_COUNT)):
            numbers, texts = zip(*batch)
            text = "\n".join(texts)
            if '"' not in text and not _has_markup(text, map(_get_initial, map(str.lstrip, texts))):
                has_bare_words = self._delimiter == WHITESPACE and "(" not in text
                fields = list(map(str.split if has_bare_words else self._split, texts))
                if all(map(any, fields)):
                    yield map(_build_row, zip(numbers, texts, fields))
                    continue
            yield self._parse_lines(iter(batch), lines)

    def _parse_lines(
        self, lines: Iterator[NumberedLine], later_lines: Iterator[NumberedLine]
    ) -> Iterator[Row]:
        for number, text in lines:
            if _has_markup(text, text.lstrip()[:1]):
                if self._is_rule(number, text.strip()):
                    yield Row(number, text, [])
                    continue
                text = self._remove_comment(number, text)
            if '"' in text and self._delimiter not in (None, WHITESPACE):
                fields = self._split_quoted(number, text, chain(lines, later_lines))
            else:
                fields = self._split(text)
            if any(fields) or (self._delimiter is None and text.strip()):
                yield _build_row((number, text, fields or [""]))

    def _split_delimited(self, text: str) -> list[str]:
        if self._delimiter != WHITESPACE:
            text = self._strip_margin(text) if self._delimiter == "|" else text
            return list(map(str.strip, text.split(self._delimiter)))
        return [bare or quoted[1:-1].replace('""', '"') for quoted, bare in _WHITESPACE_FIELD.findall(text)]

    def _split_quoted(self, number: int, text: str, lines: Iterator[NumberedLine]) -> list[str]:
        """Return the fields of a row with quotes, taking more of `lines` while a quoted field is open."""
        text = self._strip_margin(text)
        text = self._padded_field.sub(r"\1", text) if '" ' in text else text
        row_lines = chain([f"{text}\n"], (f"{line}\n" for _, line in lines))
        reader = csv.reader(row_lines, delimiter=self._delimiter or ",", skipinitialspace=True, strict=True)
        try:
            return list(map(str.strip, next(reader)))
        except csv.Error as error:
            message = f"a quoted field is not closed properly, or is too long: {error}"
            raise self._source.build_error(message, number) from None

    def _strip_margin(self, text: str) -> str:
        """Remove indentation and a Markdown table's left border, but keep an empty first field."""
        return text if self._delimiter == "\t" else text.lstrip().removeprefix("|" * (self._delimiter == "|"))

    def _is_rule(self, number: int, text: str) -> bool:
        may_skip = self._source.options.comments is not False
        if may_skip and is_fence(text, "`") and text.startswith("`"):
            message = "this Markdown fence is too far from the start of the file; remove the text around it"
            raise self._source.build_error(message, number)
        return bool(RULE_PATTERN.fullmatch(text)) and (
            self._schema.layout is not Layout.SEQUENCES
            or (may_skip and not self._starts_with_known_symbol(text))
        )

    def _remove_comment(self, number: int, text: str) -> str:
        """Return `text` without its comment, or raise if a possible comment could also be data."""
        if self._certain_comment.match(text.strip()):
            return ""
        match = self._possible_comment.search(mask_quoted_fields(text))
        if match is None or match[0].lstrip()[0] == self._delimiter:
            return text
        is_comment = self._source.options.comments
        if is_comment is None:
            is_comment = self._classify_comment(match.string, match.start())
        if is_comment is None:
            raise build_ambiguity_error(self._source, number, text[match.start() :], "a comment", "comments")
        return text[: match.start()].rstrip() if is_comment else text

    def _classify_comment(self, text: str, start: int) -> bool | None:
        """Return whether ``text[start:]`` is a comment, or None if both readings are plausible."""
        before = text[:start].strip()
        if self._schema.layout is Layout.ITEMS:
            return True
        if self._schema.layout is Layout.RECORDS:
            fields = self._split(text)
            is_full_row = len(fields) >= self._max_column_count and not self._has_comments
            if self._schema.has_free_text and (before or is_full_row):
                return False
            if not 2 <= count_columns(fields) <= self._max_column_count:
                return True
            if before and count_columns(self._split(before)) < 2:
                return False
        if not before and self._has_comments and not any(map(str.isalnum, text)):
            return True
        return False if not before and self._starts_with_known_symbol(text) else None

    def _starts_with_known_symbol(self, text: str) -> bool:
        return self._split(text.strip())[0] in self._known_symbols

    @cached_property
    def _known_symbols(self) -> set[str]:
        return set(filter(None, chain.from_iterable(self._sample_fields)))

    @cached_property
    def _max_column_count(self) -> int:
        return max([2, *map(count_columns, self._sample_fields)]) if self._sample_fields else 3

    @cached_property
    def _sample_fields(self) -> list[list[str]]:
        """The fields of the sample lines that are certainly not comments or rules."""
        tests = self._certain_comment.match, self._possible_comment.search, RULE_PATTERN.fullmatch
        return [self._split(text) for text in self._sample if text and not any(test(text) for test in tests)]


def _has_markup(text: str, initials: Iterable[str]) -> bool:
    """Return whether `text`, whose lines start with `initials`, may have a comment, a rule or a fence."""
    return "#" in text or "//" in text or not _MARKUP_INITIALS.isdisjoint(initials)
