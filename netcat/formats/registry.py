"""The table of pattern formats."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from netcat.formats.compression import get_content_suffix
lazy from netcat.formats.entries import ReadTask
lazy from netcat.formats.event_logs.table import read_event_log
lazy from netcat.formats.event_logs.xes import read_xes
lazy from netcat.formats.graphs.dot import read_dot
lazy from netcat.formats.graphs.edge_list import read_arcs, read_edges
lazy from netcat.formats.graphs.graphml import read_graphml
lazy from netcat.formats.graphs.networkx_formats import read_gexf, read_gml
lazy from netcat.formats.graphs.node_link import read_node_link, read_node_link_lines
lazy from netcat.formats.graphs.tu import read_tu
lazy from netcat.formats.grid.reader import read_drawings
lazy from netcat.formats.grid.tile_images import read_tiles
lazy from netcat.formats.sequences import (
    read_abbadingo,
    read_characters,
    read_pautomac,
    read_rows,
    read_stamina,
    read_tokens,
)
lazy from netcat.formats.sources import Source
lazy from netcat.formats.trees.json_trees import read_json_trees
lazy from netcat.formats.trees.xml_trees import read_xml_trees

DEFAULT_FORMAT = "drawing"


class Format(NamedTuple):
    """A file format for patterns.

    Attributes:
        load_reader: A function that returns the reader. The indirection delays the reader's lazy import
            until a file needs it.
        suffixes: The file suffixes that select this format.
        directory_marker: For a format whose unit is a directory, a glob that matches a file in it.
    """

    load_reader: Callable[[], Callable[[Source], Iterator[ReadTask]]]
    suffixes: tuple[str, ...] = ()
    directory_marker: str | None = None


FORMATS = frozendict(
    {
        "drawing": Format(lambda: read_drawings, (".txt", ".md", ".markdown", ".rst")),
        "tiles": Format(lambda: read_tiles, (".tiles", ".png")),
        "graphml": Format(lambda: read_graphml, (".graphml",)),
        "gml": Format(lambda: read_gml, (".gml",)),
        "gexf": Format(lambda: read_gexf, (".gexf",)),
        "node-link": Format(lambda: read_node_link, (".json",)),
        "node-link-lines": Format(lambda: read_node_link_lines, (".jsonl", ".ndjson")),
        "dot": Format(lambda: read_dot, (".dot", ".gv")),
        "edges": Format(lambda: read_edges, (".edges", ".edgelist")),
        "arcs": Format(lambda: read_arcs, (".arcs",)),
        "tu": Format(lambda: read_tu, directory_marker="*_graph_indicator.txt"),
        "json-tree": Format(lambda: read_json_trees),
        "xml-tree": Format(lambda: read_xml_trees),
        "characters": Format(lambda: read_characters, (".strings", ".chars")),
        "tokens": Format(lambda: read_tokens, (".traces", ".tokens", ".seq")),
        "rows": Format(lambda: read_rows),
        "event-log": Format(lambda: read_event_log, (".csv", ".tsv", ".xes")),
        "xes": Format(lambda: read_xes),
        "pautomac": Format(lambda: read_pautomac, (".pautomac",)),
        "abbadingo": Format(lambda: read_abbadingo, (".abbadingo",)),
        "stamina": Format(lambda: read_stamina, (".stamina",)),
    }
)


def get_format_by_suffix(path: Path) -> str | None:
    """Return the name of the format that the suffix of `path` selects, ignoring a compression suffix."""
    suffix = get_content_suffix(path)
    return next((name for name, format in FORMATS.items() if suffix in format.suffixes), None)


def detect_directory_format(directory: Path) -> str | None:
    """Return the name of the format whose marker file is in `directory`, if any."""
    for name, format in FORMATS.items():
        if format.directory_marker and any(directory.glob(format.directory_marker)):
            return name
    return None
