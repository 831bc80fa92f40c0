"""What the JSON and XML readers share: the sorting of keys, and the locations of vertices."""

from collections.abc import Callable, Sequence

import attrs

from netcat.core.errors import TooLarge
from netcat.core.network import Network
from netcat.formats.entries import Entry
from netcat.formats.sources import Source
from netcat.patterns.documents import JSON_MEMBER, XML_ATTRIBUTE
from netcat.patterns.kinds import PatternKind
from netcat.patterns.trees import Tree, build_tree_pattern, find_vertex_of_node

MAX_NESTING_DEPTH = 500
MAX_VERTEX_COUNT = 2**22  # in one document

type Location = tuple[int, int]


def check_document_size(depth: int, vertex_count: int, source: Source, line: int) -> None:
    """Raise `TooLarge` if the document at `line` has reached a `depth` or `vertex_count` past its limit."""
    if depth > MAX_NESTING_DEPTH:
        raise TooLarge(
            f"{source.format_location(line)}: a document may be nested at most {MAX_NESTING_DEPTH} deep"
        )
    if vertex_count > MAX_VERTEX_COUNT:
        raise TooLarge(
            f"{source.format_location(line)}: a document may have at most {MAX_VERTEX_COUNT:,} values"
        )


@attrs.define
class _Locator:
    """Returns the line and column of a node. The locations are computed on the first call."""

    pattern: Network
    source_indices: list[int]
    compute_locations: Callable[[], Sequence[Location]]
    locations: Sequence[Location] = ()

    def __call__(self, node: int) -> Location:
        self.locations = self.locations or self.compute_locations()
        vertices = range(len(self.source_indices))
        vertex = node - 1 if node - 1 in vertices else find_vertex_of_node(self.pattern, vertices, node)
        return self.locations[self.source_indices[vertex]]


def build_document_entry(
    vertices: list[Tree], compute_locations: Callable[[], Sequence[Location]], file: str, line: int, text: str
) -> Entry:
    """Sort the members and attributes of a document by name, and return its entry.

    Args:
        vertices: The subtrees of the document in the order of its text, the whole document first.
        compute_locations: Returns the line and column of each of `vertices`.
        file: The file's name.
        line: The line at which the document starts.
        text: The document's text, or the empty string if it is not UTF-8.
    """
    source_index = {id(vertex): index for index, vertex in enumerate(vertices)}
    source_indices = []
    pending = [vertices[0]]
    while pending:
        vertex = pending.pop()
        source_indices.append(source_index[id(vertex)])
        vertex[1].sort(key=_get_sort_key)
        pending += reversed(vertex[1])
    pattern = build_tree_pattern(vertices[0])
    locator = _Locator(pattern, source_indices, compute_locations)
    return Entry(pattern, file, line, text.split("\n") if text else (), locator, kind=PatternKind.TREE)


def _get_sort_key(vertex: Tree) -> tuple[bool, str]:
    syntax, name, _, _ = vertex[0]
    return (False, name) if syntax in (JSON_MEMBER, XML_ATTRIBUTE) else (True, "")
