"""The scene model: boxes joined by links, before they are laid out."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from netcat.rendering.palette import GREY
from netcat.rendering.primitives import Picture, Point
from netcat.rendering.text import measure_text

HEADER_HEIGHT = 24  # of a card
ROW_HEIGHT = 16  # of each row of hooks on a card
TILE_SIZE = 16
GLYPH_WIDTH = 20  # of the icon that shows a node's shape in the grid
SMALL_FONT_SIZE = 10  # of hook names and annotations
LABEL_FONT_SIZE = 11  # of link labels
FRAME_PADDING = 4

# The largest diagram that Graphviz is asked to lay out.
MAX_BOX_COUNT = 100
MAX_LINK_COUNT = 300


class Port(NamedTuple):
    """A hook on the side of a card, with the hook's index in its network."""

    label: str
    hook: int
    governing: bool = False


class PortReference(NamedTuple):
    """The side and the row of a port on its card."""

    side: Literal["left", "right"]
    row: int


class Badge(NamedTuple):
    """A short text on a coloured background, near one end of a link."""

    text: str
    colour: str


class Box(NamedTuple):
    """A vertex of a diagram.

    Attributes:
        style: A ``card`` has ports, a ``disc`` or ``dot`` is a pattern's node, a ``tile`` is a cell of
            a map, a ``state`` or ``final`` state belongs to an automaton, ``text`` has no outline, and a
            ``frame`` holds `content`.
        annotation: Smaller text after a card's title.
        glyph_vectors: The unit vectors that a card's icon shows.
        ringed: Whether a ring highlights the box.
        position: The centre, in a diagram that needs no layout.
        loop_count: The number of loops for which the layout reserves space above the box.
        content: The picture inside a frame.
    """

    title: str
    colour: str = GREY
    style: Literal["card", "disc", "dot", "tile", "state", "final", "text", "frame"] = "card"
    annotation: str = ""
    left_ports: Sequence[Port] = ()
    right_ports: Sequence[Port] = ()
    glyph_vectors: Sequence[Point] = ()
    ringed: bool = False
    tooltip: str = ""
    position: Point | None = None
    loop_count: int = 0
    content: Picture | None = None

    @property
    def size(self) -> tuple[float, float]:
        """The width, which is an even integer, and the height."""
        height: float
        if self.style == "dot":
            return 6, 6
        if self.style == "tile":
            return TILE_SIZE, TILE_SIZE
        if self.style == "card":
            width, height = self._measure_card()
        elif self.style == "disc":
            width, height = max(measure_text(self.title) + 4, 20), 20
        elif self.content is not None:
            width, height = self.content.width + 2 * FRAME_PADDING, self.content.height + 2 * FRAME_PADDING
        else:
            width, height = measure_text(self.title) + 18, HEADER_HEIGHT + 2
        return 2 * round(width / 2), height

    def _measure_card(self) -> tuple[float, float]:
        header_width = measure_text(self.title) + (GLYPH_WIDTH if self.glyph_vectors else 0)
        if self.annotation:
            header_width += measure_text(self.annotation, SMALL_FONT_SIZE) + 6
        ports = (*self.left_ports, *self.right_ports)
        port_width = max((measure_text(port.label, SMALL_FONT_SIZE) for port in ports), default=0)
        row_count = max(len(self.left_ports), len(self.right_ports))
        return max(header_width + 14, 2 * port_width + 32), HEADER_HEIGHT + ROW_HEIGHT * row_count

    @property
    def centre(self) -> Point:
        """The position of a box that has one."""
        assert self.position is not None
        return self.position

    def locate_port(self, port: PortReference, distance: float = 0) -> Point:
        """Return the point that is `distance` outside `port`, horizontally."""
        width, height = self.size
        x, y = self.centre
        outward = 1 if port.side == "right" else -1
        return x + outward * (width / 2 + distance), y + HEADER_HEIGHT + ROW_HEIGHT * (
            port.row + 0.5
        ) - height / 2


class Link(NamedTuple):
    """An edge of a diagram, between the boxes with indices `source` and `target`.

    Attributes:
        ports: The port at each end, or None if the link ends at the boxes' outlines.
        badges: The badge at each end, if any.
    """

    source: int
    target: int
    label: str = ""
    colour: str = GREY
    width: float = 1.3
    dashed: bool = False
    directed: bool = True
    ports: tuple[PortReference, PortReference] | None = None
    badges: tuple[Badge | None, ...] = (None, None)


class Diagram(NamedTuple):
    """Boxes and links, which Graphviz positions unless every box has a position.

    Attributes:
        engine: The Graphviz engine.
        rank_separation: The least gap between ranks under ``dot``, in inches.
        is_vertical: Whether the ranks run from top to bottom, and not from left to right.
    """

    boxes: Sequence[Box]
    links: Sequence[Link] = ()
    engine: Literal["dot", "neato"] = "dot"
    rank_separation: float = 0.3
    is_vertical: bool = False

    @property
    def is_positioned(self) -> bool:
        """Whether the diagram needs no layout."""
        return all(box.position is not None for box in self.boxes)


class Route(NamedTuple):
    """The Bézier control points of a link, the tip of its arrowhead, and the centre of its label."""

    curve: Sequence[Point]
    arrow_tip: Point | None
    label_position: Point
