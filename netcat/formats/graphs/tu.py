"""The directories of the TU graph data sets."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from netcat.core.messages import format_value
from netcat.formats.directories import log_skipped_paths
from netcat.formats.entries import Entry, ReadTask
from netcat.formats.graphs.builder import EdgeRecord, build_pattern_from_records
from netcat.formats.lines import read_content_lines
from netcat.formats.sources import Source, build_source
from netcat.patterns.kinds import PatternKind
from netcat.runtime.garbage_collection import pause_garbage_collection

_READ_SUFFIXES = "_A.txt", "_graph_indicator.txt", "_node_labels.txt", "_edge_labels.txt"
_HOOKS_PER_EDGE = 4


class _Graph(NamedTuple):
    vertex_labels: dict[int, Any]
    edges: list[EdgeRecord]


def read_tu(source: Source) -> Iterator[ReadTask]:
    """Read the graphs of a TU directory: NAME_A.txt, NAME_graph_indicator.txt, and any label files.

    The graphs are undirected if every edge is listed in both directions. An entry's line is the graph's
    number in the data set.
    """
    if source.path is None:
        raise source.build_error("a TU data set is a directory, so it cannot come from standard input")
    paths = sorted(source.path.glob("[!.]*")) if source.path.is_dir() else [source.path]
    adjacency_paths = [path for path in paths if path.name.endswith("_A.txt")]
    if not adjacency_paths:
        raise source.build_error("a TU data set is a directory with NAME_A.txt and NAME_graph_indicator.txt")
    unread_paths = [path for path in paths if path.is_file() and not path.name.endswith(_READ_SUFFIXES)]
    log_skipped_paths(
        dict.fromkeys(unread_paths, "it holds no edges, graph indicators or labels of a TU data set")
    )
    for path in adjacency_paths:
        graphs, directed = _read_data_set(path, source)
        for number, graph in graphs.items():
            read = partial(_build_entries, graph, directed, str(path.parent), number)
            yield ReadTask(_HOOKS_PER_EDGE * len(graph.edges), read)


def _build_entries(graph: _Graph, directed: bool, directory: str, number: int) -> list[Entry]:
    pattern = build_pattern_from_records(graph.vertex_labels, graph.edges, directed, multigraph=True)
    return [Entry(pattern, directory, number, kind=PatternKind.GRAPH)]


@pause_garbage_collection()
def _read_data_set(adjacency_path: Path, directory: Source) -> tuple[dict[int, _Graph], bool]:
    """Return each graph by its number, and whether the graphs are directed."""
    prefix = str(adjacency_path).removesuffix("_A.txt")
    adjacency, indicator, node_labels, edge_labels = (
        build_source(prefix + suffix, directory.options) for suffix in _READ_SUFFIXES
    )
    sources, targets = _read_integer_columns(adjacency, 2)
    [graph_numbers] = _read_integer_columns(indicator, 1)
    if not sources:
        raise adjacency.build_error("there is no edge in it")
    if not graph_numbers:
        raise indicator.build_error("there is no vertex in it")
    vertex_count = len(graph_numbers)
    labels = _read_labels(edge_labels, "edges", len(sources), directory.options.edge_label)
    vertex_labels = _read_labels(node_labels, "nodes", vertex_count, directory.options.node_label)
    directed = dict(Counter(zip(sources, targets, labels))) != Counter(zip(targets, sources, labels))
    graphs = {number: _Graph({}, []) for number in sorted(set(graph_numbers))}
    for vertex, (number, label) in enumerate(zip(graph_numbers, vertex_labels), 1):
        graphs[number].vertex_labels[vertex] = label
    for source, target, label in zip(sources, targets, labels):
        are_in_range = 0 < source <= vertex_count and 0 < target <= vertex_count
        if not are_in_range or graph_numbers[source - 1] != graph_numbers[target - 1]:
            raise adjacency.build_error(
                f"an edge must join vertices of one graph, numbered 1 to {vertex_count:,}, "
                f"got {source}, {target}"
            )
        if directed or source <= target:
            graphs[graph_numbers[source - 1]].edges.append((source, target, None, label))
    return graphs, directed


def _read_labels(source: Source, element_name: str, count: int, option: str | None) -> list[Any]:
    """Return `count` labels, which are None if the file is absent or the label `option` is empty."""
    if option == "" or not (source.path and source.path.exists()):
        return [None] * count
    columns = _read_integer_columns(source)
    if len(columns[0]) != count:
        raise source.build_error(
            f"expected a line for each of {count:,} {element_name}, got {len(columns[0]):,}"
        )
    return columns[0] if len(columns) == 1 else list(zip(*columns))


def _read_integer_columns(source: Source, width: int = 0) -> list[list[int]]:
    """Return the `width` columns of a table of integers. If `width` is 0, the first row determines it."""
    values: list[int] = []
    for number, line in read_content_lines(source):
        fields = line.replace(",", " ").replace(";", " ").replace('"', " ").split()
        try:
            values += tuple(map(int, fields))
        except ValueError:
            if line.lstrip().startswith(("#", "sep=")):
                continue
            values += (_parse_integral_float(source, field, number) for field in fields)
        width = width or len(fields)
        if fields and len(fields) != width:
            raise source.build_error(
                f"expected {width} integers on each line, got {format_value(line)}", number
            )
    return [values[column::width] for column in range(width)] or [[]]


def _parse_integral_float(source: Source, field: str, line: int) -> int:
    """Return the integer in a `field` such as ``1.0e+00``, which is how ``numpy.savetxt`` writes one."""
    with suppress(ValueError):
        if float(field).is_integer():
            return int(float(field))
    raise source.build_error(f"expected an integer, got {format_value(field)}", line)
