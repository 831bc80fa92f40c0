"""Points, boxes and unparsed drawings.

Directions are indices into `DIRECTIONS`. The axis of a direction is `direction >> 1`, its opposite is
`direction ^ 1`, and it is negative (left or down) if `direction & 1`. A *direction mask* has bit `direction`
set for each edge at a point.
"""

from collections.abc import Iterable, Mapping
from itertools import product
from numbers import Integral

import numpy as np

from netcat.algebra.components import label_components
from netcat.core.errors import BadInput, TooLarge
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.patterns.grid import (
    DIRECTION_VECTORS,
    DIRECTIONS,
    GridEmbedding,
    build_grid_pattern_from_arrays,
    get_grid_embedding,
    get_named_embedding,
)

type Point = tuple[int, int]
type BoxSize = tuple[int, int]  # The width and the height, in nodes.
type DirectionMasks = Mapping[Point, int]  # An unparsed drawing: the direction mask at each of its points.

ALL_DIRECTIONS = range(len(DIRECTIONS))
RIGHT, LEFT, UP, DOWN = ALL_DIRECTIONS
MAX_BOX_POINTS = 250_000


def validate_box_size(width: int, height: int) -> None:
    """Raise `BadInput` or `TooLarge` unless a box of `width` by `height` nodes can be searched."""
    if not all(isinstance(side, Integral) and side >= 1 for side in (width, height)):
        raise BadInput(
            "width and height must be integers of at least 1, "
            f"got {format_value(width)} by {format_value(height)}"
        )
    if width * height > MAX_BOX_POINTS:
        raise TooLarge(f"a box must have at most {MAX_BOX_POINTS:,} points, got {width:,} by {height:,}")


def list_box_points(width: int, height: int, left: int = 0, bottom: int = 0) -> list[Point]:
    """Return the points of the `width` by `height` box with its lower left corner at (`left`, `bottom`)."""
    validate_box_size(width, height)
    return list(product(range(left, left + width), range(bottom, bottom + height)))


def compute_bounding_box(points: Iterable[Point]) -> tuple[int, int, int, int]:
    """Return the `(width, height, left, bottom)` of the smallest box that contains `points`."""
    xs, ys = zip(*points)
    left = min(xs)
    bottom = min(ys)
    return max(xs) - left + 1, max(ys) - bottom + 1, left, bottom


def get_neighbour(point: Point, direction: int) -> Point:
    """Return the point one step from `point` in `direction`."""
    dx, dy = DIRECTION_VECTORS[direction]
    return point[0] + dx, point[1] + dy


def project_point(point: Point, direction: int) -> int:
    """Return the signed distance of `point` from the origin along `direction`."""
    coordinate = point[direction >> 1]
    return -coordinate if direction & 1 else coordinate


def translate_points(values: Mapping[Point, int], dx: int, dy: int) -> dict[Point, int]:
    """Return `values` with every key translated by (`dx`, `dy`)."""
    return {(x + dx, y + dy): value for (x, y), value in values.items()}


def translate_to_origin(values: Mapping[Point, int]) -> dict[Point, int]:
    """Return `values` with the keys translated so that the smallest x and the smallest y are 0."""
    _, _, left, bottom = compute_bounding_box(values)
    return translate_points(values, -left, -bottom)


def build_drawing(masks: DirectionMasks) -> Network:
    """Build the pattern that has the direction masks `masks`."""
    edges = [(*point, axis) for point, mask in masks.items() for axis in (0, 1) if mask >> 2 * axis & 1]
    return build_grid_pattern_from_arrays(*np.array(edges, int).reshape(-1, 3).T)


def require_embedding(pattern: Network, parameter: str) -> GridEmbedding:
    """Return the embedding of a drawing, for an operation that depends on the distances between its nodes.

    Args:
        pattern: The drawing.
        parameter: The name of the argument, for the error message.

    Raises:
        BadInput: If `pattern` has no embedding, or if nothing fixes the positions of its components.
    """
    embedding = get_named_embedding(pattern)
    if embedding is not None:
        return embedding
    embedding = get_grid_embedding(pattern, embed_strings=True)
    if embedding is None:
        raise BadInput(
            f"{parameter} must have an embedding in the grid, got {pattern.summary}, which is not a drawing"
        )
    if label_components(pattern).any():
        raise BadInput(
            f"{parameter} must be connected or have coordinates as node names, got {pattern.summary}, "
            "whose components have no relative position; build it with grid_pattern"
        )
    return embedding
