"""Graphs as tables with one edge a row."""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from itertools import chain
from typing import Any

import attrs

from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.formats.entries import Entry, ReadTask
from netcat.formats.graphs.builder import (
    CHARACTERS_PER_HOOK,
    build_pattern_from_records,
    select_label_attributes,
    warn_if_unlabelled,
)
from netcat.formats.lines import LIST_MARKER, SAMPLE_LINE_COUNT, NumberedLine, read_content_lines
from netcat.formats.sources import Source
from netcat.formats.tables.delimiters import WHITESPACE
from netcat.formats.tables.reader import read_table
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
from netcat.patterns.kinds import PatternKind

_NAME_SUFFIX = "(?:node|vertex)?(?:id|name)?"
_ENDPOINT_NAMES = (
    (f"(?:source|src|from|origin){_NAME_SUFFIX}", f"(?:target|tgt|destination|dest|dst|to){_NAME_SUFFIX}"),
    (f"parent{_NAME_SUFFIX}", f"child{_NAME_SUFFIX}"),
    (f"subject{_NAME_SUFFIX}", f"object{_NAME_SUFFIX}"),
    ("start(?:node|id)", "end(?:node|id)"),
    ("(?:node|vertex|id)1", "(?:node|vertex|id)2"),
)
_RELATION_NAME = "rel|relation|relationship|predicate|interaction"
_DIRECTION_NAME = "direction|(?:is)?directed"
_FORWARD, _BACKWARD, _UNDIRECTED = 1, -1, 0
_ARROWS = frozendict(
    dict.fromkeys(["->", "-->", "=>", "→", "⟶", ">"], _FORWARD)
    | dict.fromkeys(["<-", "<--", "<=", "←", "⟵", "<"], _BACKWARD)
    | dict.fromkeys(["-", "--", "---", "–", "—", "<->", "<-->", "<=>", "↔"], _UNDIRECTED)
)
_ARROW_SYNTAX = re.compile(r"[-=~<>*|\u2190-\u21ff]+")
_DIRECTION_WORDS = frozendict(
    dict.fromkeys(["directed", "forward"], _FORWARD)
    | dict.fromkeys(["backward", "reverse", "reversed"], _BACKWARD)
    | dict.fromkeys(["undirected", "mutual", "both"], _UNDIRECTED)
)
_BOOLEAN_DIRECTIONS = frozendict(
    dict.fromkeys(["true", "yes", "1"], _FORWARD) | dict.fromkeys(["false", "no", "0"], _UNDIRECTED)
)
_ATTRIBUTE_SUFFIX = re.compile(
    r"""([^{"]*[\s,;|])(\{(?:'.*)?\})\s*(?:#.*)?"""
)  # as NetworkX writes attributes


def _find_endpoint_columns(names: list[str]) -> list[int] | None:
    """Return the indices of the source and target columns among the header `names`."""
    for patterns in _ENDPOINT_NAMES:
        if columns := find_named_columns(patterns, names):
            return columns
    # A knowledge graph's triple runs from head to tail, and an arc of graph theory from tail to head.
    columns = find_named_columns([f"head{_NAME_SUFFIX}", f"tail{_NAME_SUFFIX}"], names)
    return columns if not columns or find_named_columns([_RELATION_NAME], names) else sorted(columns)


_SCHEMA = TableSchema(Layout.RECORDS, find_columns=_find_endpoint_columns)


def read_edges(source: Source, directed: bool = False) -> Iterator[ReadTask]:
    """Read one graph, with a row ``u v`` or ``u v label`` for each edge.

    Args:
        source: The file.
        directed: Whether the edges are directed, if no column gives their direction.
    """
    text = source.read_text()
    yield ReadTask(
        len(text) // CHARACTERS_PER_HOOK, partial(_read_graph, attrs.evolve(source, content=text), directed)
    )


def read_arcs(source: Source) -> Iterator[ReadTask]:
    """Read as `read_edges` does, but with directed edges by default."""
    return read_edges(source, directed=True)


def _read_graph(source: Source, directed: bool) -> list[Entry]:
    text = source.content or ""
    if text.startswith("%%MatrixMarket"):  # its first row gives the size of the matrix
        source = attrs.evolve(source, options=attrs.evolve(source.options, header=True, columns=(1, 2, 3)))
        directed = directed and "symmetric" not in text.partition("\n")[0]
    attributes_by_line: dict[int, str] = {}
    lines = read_content_lines(source)
    table = read_table(
        source, _SCHEMA, _detach_attributes(lines, attributes_by_line) if "{" in text else lines
    )
    rows = list(table.rows)
    if not rows:
        return []
    edge_table = _EdgeTable(source, table, rows)
    directions = edge_table.take_directions()
    sources, targets = edge_table.take_endpoints()
    labels = edge_table.take_labels()
    unread_columns = list(edge_table.columns.values())
    if attributes_by_line:
        attribute_texts = [attributes_by_line.get(row.number, "{}") for row in rows]
        labels = _read_attribute_labels(source, rows, attribute_texts, labels)
        unread_columns.append(attribute_texts)
    if directions:
        directed = directions[0] != _UNDIRECTED
        for index in (index for index, direction in enumerate(directions) if direction == _BACKWARD):
            sources[index], targets[index] = targets[index], sources[index]

    # Two rows are one edge only if they agree in every column.
    keys = zip(labels, *unread_columns) if unread_columns else labels
    vertices = dict.fromkeys(chain.from_iterable(zip(sources, targets)))
    with source.locate_errors():
        pattern = build_pattern_from_records(vertices, zip(sources, targets, keys, labels), directed, True)
    if not any(labels) and not source.options.columns and source.options.edge_label is None:
        edge_table.report_unread_columns(pattern, sources, targets, directed)
    return [Entry(pattern, source.name, rows[0].number, kind=PatternKind.GRAPH)]


class _EdgeTable:
    """The columns of an edge list. Each ``take_*`` method removes the columns that it interprets.

    Attributes:
        columns: The values of each column that is not yet interpreted and not empty, by index.
    """

    def __init__(self, source: Source, table: Table, rows: list[Row]) -> None:
        self._source = source
        self._table = table
        self._rows = rows
        self._headings = table.header.fields if table.header else []
        self._names = normalise_names(self._headings)
        fields = list(map(get_fields, rows))
        widths = Counter(map(len, reversed(fields)))
        self._check_widths(widths)
        width = max(widths)
        cells = list(
            chain.from_iterable(
                fields if len(widths) == 1 else (row + [""] * (width - len(row)) for row in fields)
            )
        )
        self.columns = {index: values for index in range(width) if any(values := cells[index::width])}

    def _check_widths(self, widths: Counter[int]) -> None:
        usual_width = max(widths, key=lambda width: (width > 1, widths[width]))
        is_whitespace = self._table.delimiter == WHITESPACE
        if self._table.columns and self._headings:
            usual_width = max(len(self._headings), max(self._table.columns) + 1)
            is_whitespace = False
        for row in self._rows if set(widths) != {usual_width} else ():
            if any(row.fields[max(usual_width, 3 * (not self._headings)) :]) or (
                is_whitespace and len(row.fields) != usual_width
            ):
                raise self._source.build_error(
                    f"expected {usual_width} fields, got {format_value(row.fields)}; quote a name "
                    "that contains the delimiter, or use --header if this is a title",
                    row.number,
                )

    def take_directions(self) -> list[int] | None:
        """Return each row's direction, if a column of arrows or a named column gives it."""
        for index, values in self.columns.items():
            name = self._names[index] if index < len(self._names) else ""
            if index in (self._table.columns or ()):
                continue
            is_infix = index == 1 and len(self.columns) > 2
            has_arrows = is_infix and all(map(_ARROW_SYNTAX.fullmatch, values))
            is_direction = has_arrows or bool(re.fullmatch(_DIRECTION_NAME, name))
            meanings = dict(_ARROWS) if is_direction or is_infix else {}
            if is_direction or name in ("type", "edgetype"):
                meanings |= _DIRECTION_WORDS
            if name.endswith("directed"):
                meanings |= _BOOLEAN_DIRECTIONS
            if not is_direction and meanings.keys().isdisjoint(map(str.lower, values[:SAMPLE_LINE_COUNT])):
                continue
            directions: list[Any] = [meanings.get(value.lower()) for value in values]
            if is_direction or 2 * directions.count(None) < len(directions):
                self._check_directions(directions, values)
                del self.columns[index]
                return directions
        return None

    def _check_directions(self, directions: list[int | None], values: list[str]) -> None:
        for row, direction, value in zip(self._rows, directions, values):
            if direction is None:
                message = (
                    f"a direction must be ->, <-, --, 'directed' or 'undirected', got {format_value(value)}"
                )
                raise self._source.build_error(message, row.number)
            if (direction == _UNDIRECTED) != (directions[0] == _UNDIRECTED):
                raise self._source.build_error("the graph has both directed and undirected edges", row.number)

    def take_endpoints(self) -> tuple[list[str], list[str]]:
        """Return each row's source and target."""
        indices = self._table.columns
        if indices is None:
            indices = [index for index in self.columns if self._headings[index : index + 1] != [""]]
            if len(indices) > (2 if len(self._headings) == len(self._rows[0].fields) else 3):
                message = f"it has {len(indices)} columns; select the source, target and label with --columns"
                raise self._source.build_error(message, self._rows[0].number)
            indices += [-1, -1]
        elif not 2 <= len(set(indices)) == len(indices) <= 3:
            columns = format_value(self._source.options.columns)
            raise self._source.build_error(
                f"--columns must be a source, a target and at most a label, got {columns}"
            )
        sources, targets = (self.columns.pop(index, [""] * len(self._rows)) for index in indices[:2])
        if not (all(sources) and all(targets)):
            row = next(row for row, *ends in zip(self._rows, sources, targets) if not all(ends))
            raise self._source.build_error(
                f"an edge needs two vertices, got {format_value(row.fields)}", row.number
            )
        if self._table.columns is None and len(sources) > 1 and all(map(LIST_MARKER.fullmatch, sources)):
            message = "each row starts with a list marker; select the source and target with --columns"
            raise self._source.build_error(message, self._rows[0].number)
        if self._starts_with_counts(sources, targets):
            raise build_ambiguity_error(self._source, self._rows[0].number, self._rows[0].text)
        return sources, targets

    def _starts_with_counts(self, sources: list[str], targets: list[str]) -> bool:
        """Return whether the first row could be the numbers of vertices and edges in the other rows."""
        is_undecided = not self._headings and self._source.options.header is not False
        has_edge_count = len(targets) > 2 and targets[0] == str(len(targets) - 1)
        return is_undecided and has_edge_count and sources[0] == str(len({*sources[1:], *targets[1:]}))

    def take_labels(self) -> list[Any]:
        """Return each row's label, which is empty if it has none."""
        selected = self._table.columns or []
        if len(selected) == 3:
            indices = selected[2:]
            if all(len(row.fields) <= indices[0] for row in self._rows) and not self._headings:
                raise self._source.build_error(f"--columns selects column {indices[0] + 1}, which no row has")
        elif self._source.options.edge_label == "" or self._source.options.columns:
            indices = []
        elif len(self._headings) < 3 and not selected:
            indices = list(self.columns)
        else:
            with self._source.locate_errors():
                headings = select_label_attributes(self._source.options, "edge", self._headings)
            indices = (
                list(map(self._headings.index, headings))
                or find_named_columns([_RELATION_NAME], self._names)
                or []
            )
        return self.columns.pop(indices[0] if indices else -1, None) or [""] * len(self._rows)

    def report_unread_columns(
        self, pattern: Network, sources: list[str], targets: list[str], directed: bool
    ) -> None:
        """Raise if a column of words distinguishes parallel edges, since it could be their label; or warn."""
        for index, values in self.columns.items():
            if any(map(re.compile(r"\d").search, values)):
                continue
            value_by_ends: dict[object, str] = {}
            for row, value, *ends in zip(self._rows, values, sources, targets):
                if value_by_ends.setdefault(tuple(ends) if directed else frozenset(ends), value) != value:
                    raise self._source.build_error(
                        f"only column {index + 1} distinguishes this edge from an earlier one, "
                        "and it is not read; select the source, target and any label with --columns",
                        row.number,
                    )
        names = [heading for index, heading in enumerate(self._headings) if heading and index in self.columns]
        warn_if_unlabelled(self._source.options, pattern, names)


def _detach_attributes(
    lines: Iterable[NumberedLine], attributes_by_line: dict[int, str]
) -> Iterator[NumberedLine]:
    """Yield `lines` without a trailing dictionary, whose text goes into `attributes_by_line`."""
    for number, text in lines:
        if match := "{" in text and _ATTRIBUTE_SUFFIX.fullmatch(text):
            text = match[1].rstrip(",;| \t")
            attributes_by_line[number] = match[2]
        yield number, text


def _read_attribute_labels(
    source: Source, rows: list[Row], texts: list[str], defaults: list[Any]
) -> list[Any]:
    """Return the label in each row's dictionary in `texts`, or else its item of `defaults`."""
    labels = []
    for row, text, default in zip(rows, texts, defaults):
        try:
            expressions = _parse_dictionary(text)
            names = select_label_attributes(source.options, "edge", expressions)
            labels.append(_evaluate_label(expressions[names[0]]) if names else default)
        except BadInput as error:
            raise source.build_error(str(error), row.number) from None
        except ValueError, SyntaxError, TypeError, AttributeError, MemoryError, RecursionError:
            message = f"the attributes must be a dictionary with a literal label, got {format_value(text)}"
            raise source.build_error(message, row.number) from None
    return labels


@lru_cache(4096)
def _parse_dictionary(text: str) -> dict[str, ast.expr]:
    """Return the unevaluated value of each key in `text`, so that an unread value can be any expression."""
    with warnings.catch_warnings(action="ignore"):  # about invalid escapes
        dictionary: Any = ast.parse(text, mode="eval").body
    return {str(ast.literal_eval(key)): value for key, value in zip(dictionary.keys, dictionary.values)}


def _evaluate_label(expression: ast.expr) -> Any:
    match expression:
        case ast.Call(func=ast.Attribute(value=ast.Name("np" | "numpy")), args=[argument]):
            expression = argument  # a NumPy scalar
    label = ast.literal_eval(expression)
    hash(label)  # raises TypeError for a list or a dictionary
    return label
