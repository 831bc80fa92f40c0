"""Figures: diagrams, captions and arrows, arranged in rows and columns."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain, zip_longest
from typing import NamedTuple

from netcat.rendering.graphviz_layout import lay_out_diagrams
from netcat.rendering.graphviz_process import GraphvizConfig
from netcat.rendering.painting import paint_positioned_diagram
from netcat.rendering.palette import GREY
from netcat.rendering.primitives import Group, Picture, Text
from netcat.rendering.scene import Box, Diagram, Link
from netcat.rendering.text import escape_and_truncate, measure_text

CELL_SPACING = 18
CAPTION_FONT_SIZE = 13
CAPTION_LINE_HEIGHT = 18
MAX_CAPTION_LENGTH = 600


class Panel(NamedTuple):
    """A figure under a caption.

    Attributes:
        build_full_diagram: For DOT, builds the diagram that the panel abbreviates.
        is_placeholder: Whether the caption stands for a value that is too large to draw.
    """

    caption: str
    body: Figure = None
    build_full_diagram: Callable[[], Diagram] | None = None
    is_placeholder: bool = False


class Arrow(NamedTuple):
    """A labelled arrow between two cells of a table, along the unit vector (`dx`, `dy`)."""

    label: str
    dx: int = 1
    dy: int = 0


class Table(NamedTuple):
    """Rows of figures, each centred in its cell."""

    rows: Sequence[Sequence[Figure]]


class Stages(NamedTuple):
    """A sequence of panels: a column, except in HTML, which shows one at a time."""

    panels: Sequence[Panel]


class FrameGraph(NamedTuple):
    """Figures in frames, joined by `links` and positioned by Graphviz."""

    panels: Sequence[Panel]
    links: Sequence[Link]


type Figure = Diagram | Panel | Arrow | Table | Stages | FrameGraph | None


def build_row(*figures: Figure) -> Table:
    """Return `figures` from left to right."""
    return Table([figures])


def build_column(*figures: Figure) -> Table:
    """Return `figures` from top to bottom."""
    return Table([[figure] for figure in figures])


def build_placeholder(description: str, build_full_diagram: Callable[[], Diagram] | None = None) -> Panel:
    """Return a panel that gives `description` in place of a value that is too large to draw."""
    return Panel(f"This is too large to draw:\n{description}", None, build_full_diagram, is_placeholder=True)


def iterate_figures(figure: Figure) -> Iterator[Figure]:
    """Yield `figure` and every figure inside it, in reading order."""
    yield figure
    for child in _list_children(figure):
        yield from iterate_figures(child)


def _list_children(figure: Figure) -> Sequence[Figure]:
    match figure:
        case Panel():
            return [figure.body]
        case Table():
            return list(chain.from_iterable(figure.rows))
        case Stages() | FrameGraph():
            return figure.panels
    return []


def collect_dot_diagrams(figure: Figure, caption: str = "") -> Iterator[tuple[str, Diagram]]:
    """Yield each diagram of `figure` unabbreviated, with its nearest caption, or else `caption`."""
    match figure:
        case Diagram():
            yield caption, figure
        case Panel() if figure.build_full_diagram is not None:
            yield caption, figure.build_full_diagram()
        case Panel(body=None):
            yield figure.caption, Diagram([])
        case Panel():
            yield from collect_dot_diagrams(figure.body, figure.caption or caption)
        case _:
            if isinstance(figure, FrameGraph):
                yield (
                    caption,
                    Diagram([Box(panel.caption, style="text") for panel in figure.panels], figure.links),
                )
            for child in _list_children(figure):
                yield from collect_dot_diagrams(child, caption)


def render_figures(figures: Sequence[Figure], config: GraphvizConfig) -> list[Picture]:
    """Return the picture of each figure, with a margin."""
    parts = chain.from_iterable(map(iterate_figures, figures))
    diagram_pictures = iter(lay_out_diagrams([part for part in parts if isinstance(part, Diagram)], config))
    return [_add_margin(_assemble_picture(figure, diagram_pictures, config)) for figure in figures]


def _add_margin(picture: Picture) -> Picture:
    groups = picture.translate_groups(CELL_SPACING / 2, CELL_SPACING / 2)
    return Picture(picture.width + CELL_SPACING, picture.height + CELL_SPACING, tuple(groups))


def _assemble_picture(figure: Figure, diagram_pictures: Iterator[Picture], config: GraphvizConfig) -> Picture:
    """Return the picture of `figure`, taking those of its diagrams from `diagram_pictures` in order."""

    def assemble_child(child: Figure) -> Picture:
        return _assemble_picture(child, diagram_pictures, config)

    match figure:
        case Diagram():
            return next(diagram_pictures)
        case Arrow():
            return _paint_arrow(figure)
        case Panel():
            return _add_caption(figure.caption, assemble_child(figure.body))
        case Table():
            return _arrange_table([list(map(assemble_child, row)) for row in figure.rows], CELL_SPACING)
        case Stages():
            return assemble_child(build_column(*figure.panels))
        case FrameGraph():
            frames = [Box("", GREY, "frame", content=assemble_child(panel)) for panel in figure.panels]
            return lay_out_diagrams([Diagram(frames, figure.links, rank_separation=0.9)], config)[0]
    return Picture(0, 0)


def _paint_arrow(arrow: Arrow) -> Picture:
    length = max(measure_text(arrow.label) + 20, 56) if arrow.dx else 50
    ends = [
        Box("", style="text", position=point) for point in ((0, 0), (length * arrow.dx, length * arrow.dy))
    ]
    return paint_positioned_diagram(Diagram(ends, [Link(0, 1, arrow.label, GREY, 2)]))


def _add_caption(caption: str, body: Picture) -> Picture:
    column_count = min(max(int(body.width / measure_text("x", CAPTION_FONT_SIZE)), 48), 150)
    lines = [
        line
        for paragraph in caption.splitlines()
        for line in textwrap.wrap(escape_and_truncate(paragraph, MAX_CAPTION_LENGTH), column_count)
    ]
    if not lines:
        return body
    texts = [
        Text((0, CAPTION_LINE_HEIGHT * (index + 0.5)), line, CAPTION_FONT_SIZE, alignment=0)
        for index, line in enumerate(lines)
    ]
    width = max(measure_text(line, CAPTION_FONT_SIZE) for line in lines)
    heading = Picture.build_from_primitives(width, CAPTION_LINE_HEIGHT * len(lines), texts)
    return _arrange_table([[heading], [body]], 6)


def _arrange_table(rows: list[list[Picture]], spacing: float) -> Picture:
    columns = zip_longest(*rows, fillvalue=Picture(0, 0))
    widths = [max(cell.width for cell in column) for column in columns]
    heights = [max((cell.height for cell in row), default=0) for row in rows]
    column_offsets = list(accumulate((width + spacing for width in widths), initial=0.0))
    row_offsets = list(accumulate((height + spacing for height in heights), initial=0.0))
    groups: list[Group] = []
    for row, top, height in zip(rows, row_offsets, heights):
        for cell, left, width in zip(row, column_offsets, widths):
            groups += cell.translate_groups(left + (width - cell.width) / 2, top + (height - cell.height) / 2)
    return Picture(max(column_offsets[-1] - spacing, 0), max(row_offsets[-1] - spacing, 0), tuple(groups))
