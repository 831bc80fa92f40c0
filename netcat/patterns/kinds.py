"""The kind of data that a pattern encodes, and its detection."""

from collections.abc import Iterable
from enum import StrEnum, auto

from netcat.core.network import Network, require_network
from netcat.patterns.grid import get_grid_embedding, get_named_embedding, has_grid_labels
from netcat.patterns.strings import is_string
from netcat.patterns.tiles import decode_tile_map, has_tile_labels
from netcat.patterns.trees import are_rooted_trees, count_child_hooks, is_rooted


class PatternKind(StrEnum):
    """The kind of data that patterns encode, or that a grammar describes.

    Attributes:
        GRID: Drawings, whose edges are unit steps right (H) or up (V).
        STRING: Directed paths, whose edges carry the symbols.
        TREE: Rooted trees, whose edges point away from the root.
        GRAPH: Any patterns.
        TILES: Tile maps, whose edges carry a tile as well as an axis.
    """

    GRID = auto()
    STRING = auto()
    TREE = auto()
    GRAPH = auto()
    TILES = auto()


def detect_pattern_kind(patterns: Iterable[Network]) -> PatternKind:
    """Return the first of `STRING`, `GRID`, `TILES`, `TREE` and `GRAPH` that describes every pattern.

    Element names matter only where the structure is ambiguous. A path that only goes right or up is
    isomorphic to a string over H and V. A collection of nothing but such paths is `GRID` if all their node
    names are coordinates, and otherwise `STRING`. Near-linear in the total size of the patterns.

    Args:
        patterns: The patterns to classify. An empty collection has the kind `GRAPH`.

    >>> from netcat import sample, string_pattern
    >>> print(detect_pattern_kind(pattern.renamed() for pattern in sample("staircases", 3)))
    grid
    >>> print(detect_pattern_kind([string_pattern("HV"), string_pattern("HVHV")]))
    string
    """
    patterns = list(patterns)
    for pattern in patterns:
        require_network(pattern, "pattern")
    if not patterns:
        return PatternKind.GRAPH
    if all(map(is_string, patterns)):
        has_coordinates = all(pattern.edge_count and get_named_embedding(pattern) for pattern in patterns)
        return PatternKind.GRID if has_coordinates else PatternKind.STRING
    if all(map(_is_drawing, patterns)):
        return PatternKind.GRID
    if all(decode_tile_map(pattern) is not None for pattern in patterns):
        return PatternKind.TILES
    if are_rooted_trees(patterns):
        return PatternKind.TREE
    return PatternKind.GRAPH


def _is_drawing(pattern: Network) -> bool:
    return pattern.edge_count > 0 and get_grid_embedding(pattern, embed_strings=True) is not None


def detect_grammar_kind(grammar: Network) -> PatternKind:
    """Return the kind of pattern that a grammar describes, for a grammar with no recorded kind.

    The kind is `STRING` if the grammar is rooted and no node has two children. Otherwise it is `GRID` if
    the labels are H and V, `TILES` if they are those of tile maps, `TREE` if the grammar is rooted, and
    `GRAPH` in every other case.

    Args:
        grammar: The grammar to classify.

    >>> from netcat import initial_grammar
    >>> print(detect_grammar_kind(initial_grammar([2])), detect_grammar_kind(initial_grammar([2], "ab")))
    grid graph
    """
    require_network(grammar, "grammar")
    rooted = is_rooted(grammar)
    if rooted and count_child_hooks(grammar).max() <= 1:
        return PatternKind.STRING
    if grammar.edge_count and has_grid_labels(grammar):
        return PatternKind.GRID
    if has_tile_labels(grammar):
        return PatternKind.TILES
    return PatternKind.TREE if rooted else PatternKind.GRAPH
