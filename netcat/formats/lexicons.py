"""The files of categorial grammars: lexicons, types, sentences and structures, one item a line."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from operator import attrgetter
from typing import NamedTuple

import attrs

from netcat.categorial.categories import S
from netcat.categorial.derivations import Structure, structure
from netcat.categorial.grammars import Grammar
from netcat.categorial.notation import (
    add_word_context,
    category,
    parse_montague_type,
    quote_word,
    unquote_word,
)
from netcat.core.errors import BadInput, NetcatError, TooLarge
from netcat.core.messages import format_value
from netcat.core.quoting import QUOTED_TOKEN
from netcat.formats.directories import log_skipped_paths, walk_directory
from netcat.formats.json_values import parse_json
from netcat.formats.lines import LIST_MARKER
from netcat.formats.options import ReadOptions
from netcat.formats.sources import PathLike, Paths, Source, build_source, build_sources
from netcat.formats.tables.reader import read_table
from netcat.formats.tables.schema import Layout, Row, Table, TableSchema, count_columns, find_named_columns
from netcat.runtime.garbage_collection import pause_garbage_collection

MAX_ITEM_LENGTH = 1_000_000  # characters

_TOKEN = re.compile(rf"{QUOTED_TOKEN}(?=[\s,;:=|]|$)|\S+")
_WORD = rf"{QUOTED_TOKEN}|(?:(?!->)[^\s,;:=|→\[\"])++"
_LIST_ENTRY = re.compile(
    rf"(?P<words>(?:{_WORD})(?:\s*,\s*(?:{_WORD}))*+)\s*(?P<separator>::?=?|=|->|→)(?P<value>.*)"
)
_COLUMN_ENTRY = re.compile(rf"(?P<words>{_WORD})(?P<separator>\s*[,;|]|\s+)(?P<value>.*)")
_ALTERNATIVE = re.compile(r"(?:\[[^][]*\]|\|\d+\||[^,;|\t])+")
_CATEGORY_SYNTAX = re.compile(r"\w\s*\)*\s*[/\\]\s*\(*\s*[A-Za-z]|[<⟨]|:-")
_LOWERCASE_AXIOM = re.compile(r"(?<![\w\[=])s\b")
_LIST_ITEM = re.compile(rf"(?:{LIST_MARKER.pattern})\s")
_get_text = attrgetter("text")
_QUOTES = "\"'`"


class Line(NamedTuple):
    """An item's text, with its file and line number."""

    source: Source
    number: int
    text: str

    @property
    def location(self) -> str:
        """``file:line``."""
        return self.source.format_location(self.number)

    @contextmanager
    def add_error_location(self) -> Iterator[None]:
        """Prefix this line's location to any `NetcatError` raised in the block."""
        try:
            yield
        except NetcatError as error:
            raise type(error)(f"{self.location}: {error}") from None


def read_lexicon(path: PathLike, *, options: ReadOptions | None = None) -> Grammar:
    """Return the grammar in lines ``word, word: category, category``, in two columns, or in a JSON object.

    In a lexicon with no ``S``, the axiom is ``s``.

    Args:
        path: The file, or ``-`` for standard input.
        options: The header, delimiter and columns, where the file leaves them ambiguous.
    """
    source = build_source(path, options)
    entries = [
        (line, word, text.strip().strip(_QUOTES))
        for line, word, value in _read_word_entries(source)
        for text in _ALTERNATIVE.findall(value) or [value]
    ]
    basic_names = {name for _, _, text in entries for name in re.findall(r"[\w'*.+-]+", text)}
    pairs = []
    for line, word, text in entries:
        with line.add_error_location(), add_word_context(word):
            pairs.append((word, category(text if "S" in basic_names else _LOWERCASE_AXIOM.sub("S", text))))
    if basic_names.isdisjoint({str(S), "s"}):
        source.log_warning("no category mentions S, the category of sentences, so nothing will parse")
    return Grammar(pairs)


def read_types(path: PathLike, *, options: ReadOptions | None = None) -> dict[str, str]:
    """Return each word's Montague type, from a file with the layout of a lexicon.

    Args:
        path: The file, or ``-`` for standard input.
        options: The header, delimiter and columns, where the file leaves them ambiguous.
    """
    types: dict[str, str] = {}
    for line, word, value in _read_word_entries(build_source(path, options)):
        text = value.strip(_QUOTES)
        first_text = types.setdefault(word, text)
        with line.add_error_location(), add_word_context(word):
            if parse_montague_type(text, count()) != parse_montague_type(first_text, count()):
                raise BadInput(f"second type, {format_value(text)}, but a rigid grammar allows it only one")
    return types


@pause_garbage_collection()
def read_sentences(path: Paths, *, options: ReadOptions | None = None) -> list[list[str]]:
    """Return the words of each line. A full stop, ``!`` or ``?`` joined to the last word is dropped.

    Args:
        path: A file or directory, or an iterable of them. ``-`` is standard input.
        options: The header, delimiter and columns, where a file leaves them ambiguous.
    """
    return [row.fields for source in _list_sources(path, options) for row in _read_sentence_rows(source)]


def read_structures(path: Paths, *, options: ReadOptions | None = None) -> list[Structure]:
    """Return the structure on each line, such as ``(a / man) / runs``.

    Args:
        path: A file or directory, or an iterable of them. ``-`` is standard input.
        options: The header, delimiter and columns, where a file leaves them ambiguous.
    """
    return [tree for _, tree in read_structure_lines(path, options=options)]


def read_sentence_lines(
    path: Paths, *, options: ReadOptions | None = None
) -> Iterator[tuple[Line, list[str]]]:
    """Yield each sentence with its line. See `read_sentences`."""
    for source in _list_sources(path, options):
        for number, text, words in _read_sentence_rows(source):
            yield Line(source, number, text.strip()), words


def read_structure_lines(
    path: Paths, *, options: ReadOptions | None = None
) -> Iterator[tuple[Line, Structure]]:
    """Yield each structure with its line. See `read_structures`."""
    for source in _list_sources(path, options):
        for line in _read_lines(source, _STRUCTURES, "structure"):
            with line.add_error_location():
                tree = structure(line.text)
            yield line, tree


def _list_sources(path: Paths, options: ReadOptions | None) -> Iterator[Source]:
    for source in build_sources(path, options):
        if not (source.path and source.path.is_dir()):
            yield source
            continue
        files = []
        for listing in walk_directory(source.path):
            files += listing.files
            log_skipped_paths(listing.skipped)
        if not files:
            raise source.build_error("this directory has no file in it")
        yield from build_sources(sorted(files), options)


def _read_items(source: Source, schema: TableSchema, item_name: str) -> list[Row]:
    """Return the data rows of `source`, without list markers or the columns that are not read."""
    table = read_table(source, schema)
    rows = list(table.rows)
    if rows and max(map(len, map(_get_text, rows))) > MAX_ITEM_LENGTH:
        location = source.format_location(next(row.number for row in rows if len(row.text) > MAX_ITEM_LENGTH))
        raise TooLarge(f"{location}: a line may hold at most {MAX_ITEM_LENGTH:,} characters")

    def replace_text(row: Row, text: str) -> Row:
        return Row(row.number, text, (schema.split_line or str.split)(text))

    # If the header names only the item's columns, whole lines hold the item, and may have more cells.
    is_whole = table.header and table.columns == list(range(count_columns(table.header.fields)))
    if table.columns and not is_whole:
        rows = [replace_text(row, _extract_columns(source, table, row, table.columns)) for row in rows]
    elif table.delimiter:
        rows = [replace_text(row, row.text) for row in rows]
    rows = [row for row in rows if row.text.strip(",; \t")]
    if not rows:
        raise source.build_error(f"there is no {item_name} in it")
    if all(_LIST_ITEM.match(row.text.strip()) for row in rows):
        return [replace_text(row, row.text.split(None, 1)[1]) for row in rows]
    return rows


def _read_lines(source: Source, schema: TableSchema, item_name: str) -> list[Line]:
    return [Line(source, number, text.strip()) for number, text, _ in _read_items(source, schema, item_name)]


def _read_sentence_rows(source: Source) -> list[Row]:
    split_words = _split_csv_sentence if source.suffix == ".csv" else _split_sentence
    rows = _read_items(source, attrs.evolve(_SENTENCES, split_line=split_words), "sentence")
    return [row for row in rows if any(row.fields) or split_words(row.text)]


def _split_sentence(text: str) -> list[str]:
    text = text.rstrip()
    if text[-1:] in ".!?" and re.match(r"\w", text[-2:-1]):
        text = text[:-1]
    return list(map(unquote_word, _TOKEN.findall(text))) if '"' in text else text.split()


def _split_csv_sentence(text: str) -> list[str]:
    return _split_sentence(re.sub(r'[,;"]', " ", text))


def _extract_columns(source: Source, table: Table, row: Row, columns: list[int]) -> str:
    column_count = len(table.header.fields if table.header else row.fields)
    if len(row.fields) <= max(columns) or any(row.fields[column_count:]):
        expected_count = max(column_count, max(columns) + 1)
        message = f"expected a cell for each of {expected_count} columns, got {len(row.fields)}"
        raise source.build_error(message, row.number)
    *words, value = (row.fields[column] for column in columns)
    return ": ".join([*map(quote_word, words), value])


def _read_word_entries(source: Source) -> Iterator[tuple[Line, str, str]]:
    """Yield each word of a lexicon, with its line and the text of its categories or type."""
    if source.suffix == ".json":
        yield from _read_json_entries(source)
        return
    for line in _read_lines(source, _WORD_ENTRIES, "word"):
        if line.text.startswith(":-") or re.match(r"\S+\s*=>", line.text):
            message = "this is NLTK's notation, where S\\NP takes an NP on its left; write 'word: NP\\S'"
            raise source.build_error(message, line.number)
        entry = _match_entry(line.text)
        if not entry or not entry["value"].strip(",; \t"):
            message = f"expected a line like 'John: S/IV', got {format_value(line.text)}"
            raise source.build_error(message, line.number)
        for word in re.findall(_WORD, entry["words"]):
            yield line, unquote_word(word), entry["value"].strip().strip(",; \t")


def _read_json_entries(source: Source) -> Iterator[tuple[Line, str, str]]:
    document = parse_json(source.read_text(), source)
    if not isinstance(document, dict) or not document:
        raise source.build_error(f'expected an object like {{"John": "S/IV"}}, got {format_value(document)}')
    for word, texts in document.items():
        for text in texts if isinstance(texts, list) else [texts]:
            if not isinstance(text, str):
                message = f"the word {format_value(word)} needs text like 'S/IV', got {format_value(text)}"
                raise source.build_error(message)
            yield Line(source, 1, text), word, text


def _match_entry(text: str) -> re.Match[str] | None:
    text = text.strip().strip("|").strip()
    return _LIST_ENTRY.fullmatch(text) or _COLUMN_ENTRY.fullmatch(text)


def _is_lexicon_title(rows: list[Row]) -> bool:
    """Return whether the first of `rows` has no category syntax, and is not laid out like the last."""
    first = _match_entry(rows[0].text)
    last = _match_entry(rows[-1].text)
    if _CATEGORY_SYNTAX.search(rows[0].text) or not last:
        return False
    if not first or not first["value"].strip(",; \t") or re.search(r"\w +\w", first["value"]):
        return True
    is_set_apart = rows[1].number > rows[0].number + 1
    return is_set_apart and first["separator"] == " " and last["separator"] != " "


def _is_structure_title(rows: list[Row]) -> bool:
    return (
        len(rows[0].fields) > 1
        and set(rows[0].text).isdisjoint('/\\"()')
        and not _LIST_ITEM.match(rows[0].text)
    )


_WORD_ENTRIES = TableSchema(
    Layout.ITEMS,
    re.compile(r"[^\s:=→>-]+").findall,
    partial(find_named_columns, ["words?|tokens?", "cat|categor(?:y|ies)|types?"]),
    _is_lexicon_title,
)
_SENTENCES = TableSchema(Layout.ITEMS, str.split, partial(find_named_columns, ["sentences?"]))
_STRUCTURES = TableSchema(
    Layout.ITEMS, str.split, partial(find_named_columns, ["structures?"]), _is_structure_title
)
