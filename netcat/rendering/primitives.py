"""Pictures as lines, shapes and text. Units are pixels, and y points down."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import attrs
import numpy as np
from numpy.typing import ArrayLike

from netcat.core.arrays import FloatArray
from netcat.core.display import NotebookDisplayMixin
from netcat.rendering.palette import BLACK, CHARCOAL, WHITE
lazy from netcat.rendering.svg import format_svg

type Point = tuple[float, float]
POINTS_PER_PIXEL = 0.75  # as in CSS; PDF and TikZ measure in points
DASH_PATTERN = 5, 4  # the lengths of a dash and of the gap after it
_SAMPLES_PER_SEGMENT = 24


class Line(NamedTuple):
    """A polyline or, if `curved`, a chain of cubic Bézier curves. A `filled` line is a polygon."""

    points: Sequence[Point]
    colour: str = CHARCOAL
    width: float = 1.2
    dashed: bool = False
    curved: bool = False
    filled: bool = False


class Shape(NamedTuple):
    """A rectangle with corners of the given `radius`. A `fill` of None is transparent."""

    centre: Point
    width: float
    height: float
    radius: float
    fill: str | None = WHITE
    colour: str = CHARCOAL
    outline_width: float = 1.2
    tooltip: str = ""


class Text(NamedTuple):
    """One line of text. `alignment` is 0 if it starts at `position`, 0.5 if centred, and 1 if it ends."""

    position: Point
    text: str
    font_size: float = 12
    colour: str = CHARCOAL
    alignment: float = 0.5
    bold: bool = False


type Primitive = Line | Shape | Text


class Group(NamedTuple):
    """Primitives that are all translated by `offset`."""

    offset: Point
    primitives: tuple[Primitive, ...]


@attrs.frozen(repr=False)
class Picture(NotebookDisplayMixin):
    """A finished picture, which a notebook displays.

    Attributes:
        width: The width in pixels.
        height: The height in pixels.
        groups: The primitives, in painting order.
    """

    width: float
    height: float
    groups: tuple[Group, ...] = ()

    @classmethod
    def build_from_primitives(
        cls, width: float, height: float, primitives: Sequence[Primitive], offset: Point = (0, 0)
    ) -> Self:
        """Return a picture of `width` by `height` with one group, of `primitives` at `offset`."""
        return cls(width, height, (Group(offset, tuple(primitives)),))

    def translate_groups(self, dx: float, dy: float) -> Iterator[Group]:
        """Yield each group, moved right by `dx` and down by `dy`."""
        for (x, y), primitives in self.groups:
            yield Group((x + dx, y + dy), primitives)

    def svg(self) -> str:
        """Return an SVG element with no ids, styles or scripts, so that any page can embed it."""
        return format_svg(self)

    def __repr__(self) -> str:
        return f"<picture of {self.width:.0f} by {self.height:.0f} pixels>"


def convert_to_monochrome(picture: Picture) -> Picture:
    """Return `picture` in black and white only: tinted fills become white, and all else black."""
    groups = (Group(offset, tuple(map(_remove_colour, primitives))) for offset, primitives in picture.groups)
    return Picture(picture.width, picture.height, tuple(groups))


def _remove_colour(primitive: Primitive) -> Primitive:
    stroke = WHITE if primitive.colour == WHITE else BLACK
    if not isinstance(primitive, Shape) or primitive.fill in (None, WHITE):
        return primitive._replace(colour=stroke)
    is_solid = primitive.colour in (WHITE, primitive.fill)
    return primitive._replace(colour=stroke, fill=BLACK if is_solid else WHITE)


def sample_curve(curve: ArrayLike) -> FloatArray:
    """Return closely spaced points on a chain of cubic Bézier curves, or on a two-point line."""
    control_points = np.asarray(curve, float)
    if len(control_points) == 2:
        control_points = control_points.repeat(2, axis=0)
    t = np.linspace(0, 1, _SAMPLES_PER_SEGMENT)[:, None]
    bernstein_basis = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    segment_starts = range(0, len(control_points) - 3, 3)
    return np.vstack([bernstein_basis @ control_points[start : start + 4] for start in segment_starts])
