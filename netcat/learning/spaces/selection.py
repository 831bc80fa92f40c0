"""The choice of an instance space for a set of examples."""

from collections.abc import Callable, Sequence

from netcat.core.errors import BadInput
from netcat.core.network import Network
from netcat.learning.config import DEFAULT_CONFIG, WakeDreamConfig
from netcat.learning.spaces.protocol import InstanceSpace
from netcat.patterns.grid import get_grid_embedding
from netcat.patterns.kinds import PatternKind, detect_pattern_kind
from netcat.patterns.strings import is_string
from netcat.patterns.tiles import decode_tile_map
from netcat.patterns.trees import are_rooted_trees, decode_ordered_tree
lazy from netcat.learning.spaces.graphs.space import GraphSpace
lazy from netcat.learning.spaces.grid import GridSpace
lazy from netcat.learning.spaces.strings.space import StringSpace
lazy from netcat.learning.spaces.tiles.space import TileSpace
lazy from netcat.learning.spaces.trees.space import TreeSpace

_MEMBERSHIP_TESTS: frozendict[PatternKind, Callable[[Network], bool]] = frozendict(
    {
        PatternKind.GRID: lambda pattern: get_grid_embedding(pattern, embed_strings=True) is not None,
        PatternKind.STRING: is_string,
        PatternKind.TREE: lambda pattern: are_rooted_trees([pattern]),
        PatternKind.GRAPH: lambda pattern: pattern.is_pattern,
        PatternKind.TILES: lambda pattern: decode_tile_map(pattern) is not None,
    }
)


def has_pattern_kind(pattern: Network, kind: PatternKind) -> bool:
    """Return whether `pattern` is a valid pattern of `kind`. A pattern can be valid for several kinds."""
    return _MEMBERSHIP_TESTS[kind](pattern)


def select_instance_space(
    patterns: Sequence[Network],
    kind: PatternKind | None = None,
    config: WakeDreamConfig = DEFAULT_CONFIG,
    repeat_counts: Sequence[int] | None = None,
) -> InstanceSpace:
    """Return the instance space of `patterns`.

    Args:
        patterns: At least one pattern.
        kind: The kind of the patterns, or None to detect it.
        config: The tuning values of the space.
        repeat_counts: The number of examples that each pattern stands for; by default, one.

    Raises:
        BadInput: If a pattern is not valid for `kind`.
    """
    if kind is None:
        kind = detect_pattern_kind(patterns)
    else:
        for pattern in patterns:
            if not has_pattern_kind(pattern, kind):
                raise BadInput(f"kind is '{kind}', but an example is not a {kind} pattern: {pattern.summary}")
    if kind is PatternKind.GRID:
        return GridSpace.build_for_patterns(patterns, config)
    if kind is PatternKind.TILES:
        return TileSpace.build_for_patterns(patterns, config)
    if kind is PatternKind.TREE and all(map(decode_ordered_tree, patterns)):
        return TreeSpace.build_for_patterns(patterns, repeat_counts or [1] * len(patterns), config)
    # The crossover of two paths is a path, so trees and graphs that are all paths are learnt as strings.
    if kind is PatternKind.STRING or all(map(is_string, patterns)):
        return StringSpace(kind, config)
    return GraphSpace(kind, config)
