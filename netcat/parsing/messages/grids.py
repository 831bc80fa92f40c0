"""Conflicts in drawings and tile maps, described by characters and directions."""

from functools import lru_cache

import numpy as np

from netcat.core.messages import format_value, join_items
from netcat.core.network import Network
from netcat.parsing.messages.nodes import MAX_LISTED_LABELS, EdgeEnd, format_nodes
from netcat.parsing.rejection import Conflict
from netcat.patterns.grid import (
    DIRECTIONS,
    GRID_LABELS,
    LIGHT_BOX_CHARACTERS,
    list_node_direction_masks,
)
from netcat.patterns.tiles import decode_edge_labels, find_neighbours

DIRECTION_PHRASES = {"right": "to the right", "left": "to the left", "up": "above", "down": "below"}


def describe_drawing_conflict(conflict: Conflict, ends: list[EdgeEnd], grammar: Network) -> str:
    """Return the message for `conflict` in a drawing, whose node has the edge-ends `ends`."""
    direction_by_hook = {end.hook: 2 * GRID_LABELS.index(end.label) + end.side for end in ends}
    directions = [direction_by_hook[hook] for hook in sorted(direction_by_hook)]
    direction_mask = sum(1 << direction for direction in set(directions))
    character = LIGHT_BOX_CHARACTERS[direction_mask]
    if conflict.reason == "cycle":
        return f"every node fits locally, but no assignment fits all the cycles through this {character}"

    if conflict.fitting_nodes:
        fitting = f"which can be {_format_grid_nodes(grammar, tuple(conflict.fitting_nodes), direction_mask)}"
    else:
        fitting = "which the grammar lacks"
    constraints = []
    for direction, nodes in zip(directions, conflict.allowed_nodes):
        allowed = _format_grid_nodes(grammar, tuple(nodes), direction_mask, direction)
        constraints.append(f"{DIRECTION_PHRASES[DIRECTIONS[direction]]} allows {allowed}")
    return f"found {character}, {fitting}; here the node {', and the one '.join(constraints)}"


_get_direction_masks = lru_cache(maxsize=2)(list_node_direction_masks)


@lru_cache(maxsize=1024)
def _format_grid_nodes(
    grammar: Network, nodes: tuple[int, ...], found_mask: int, direction: int | None = None
) -> str:
    """Name those of `nodes` that can have `found_mask`. If none can, list their characters instead.

    With `direction`, only characters that have an edge in that direction are listed.
    """
    masks_by_node = _get_direction_masks(grammar)
    matching_nodes = [node for node in nodes if found_mask in masks_by_node[node]]
    if matching_nodes:
        return format_nodes(grammar, matching_nodes)
    masks = {mask for node in nodes for mask in masks_by_node[node]}
    if direction is not None:
        masks = {mask for mask in masks if mask >> direction & 1}
    return " ".join(sorted(LIGHT_BOX_CHARACTERS[mask] for mask in masks)) or "nothing"


def move_to_unknown_tile(conflict: Conflict, pattern: Network, grammar: Network) -> Conflict:
    """Return the conflict at the first cell whose tile `grammar` lacks, or else `conflict`."""
    known_values = set(decode_edge_labels(grammar)[0])
    values, _, value_of_edge = decode_edge_labels(pattern)
    unknown_indices = [index for index, value in enumerate(values) if value not in known_values]
    cells = pattern.edge_nodes[np.isin(value_of_edge, unknown_indices), 0]
    return Conflict(int(cells.min()), "shape", [], []) if len(cells) else conflict


def describe_tile_conflict(conflict: Conflict, pattern: Network, grammar: Network) -> str:
    """Return the message for `conflict` in the tile map `pattern`."""
    values, axes, value_of_edge = decode_edge_labels(pattern)
    value_of_node = np.full(pattern.node_count, -1)
    value_of_node[pattern.edge_nodes[:, 0]] = value_of_edge
    neighbours = find_neighbours(pattern, axes)
    cell = conflict.node if value_of_node[conflict.node] >= 0 else int(neighbours[conflict.node].max())
    value = values[value_of_node[cell]]
    known_values = decode_edge_labels(grammar)[0]
    if value not in known_values:
        known = join_items(list(map(format_value, known_values)), MAX_LISTED_LABELS, "and")
        return f"found {format_value(value)}, but the grammar's tiles are {known}"
    phrases = [
        f"{'the border' if index < 0 else format_value(values[index])} {DIRECTION_PHRASES[direction]}"
        for direction, index in zip(DIRECTIONS, value_of_node[neighbours[cell]].tolist())
    ]
    surroundings = join_items(phrases, len(phrases), "and")
    return f"found {format_value(value)} with {surroundings}; the rest of the map does not allow that here"
