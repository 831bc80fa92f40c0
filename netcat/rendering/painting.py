"""Conversion of positioned boxes and routed links to primitives."""

from collections.abc import Iterator, Sequence
from math import hypot

import numpy as np

from netcat.rendering.palette import BLACK, CHARCOAL, RED, WHITE, blend_colours
from netcat.rendering.primitives import Line, Picture, Point, Primitive, Shape, Text, sample_curve
from netcat.rendering.scene import (
    GLYPH_WIDTH,
    HEADER_HEIGHT,
    LABEL_FONT_SIZE,
    SMALL_FONT_SIZE,
    Box,
    Diagram,
    Link,
    PortReference,
    Route,
)
from netcat.rendering.text import measure_text

_PADDING = 6  # around a diagram
_RING_MARGIN = 8
_FILL_FRACTIONS = frozendict(disc=0.4, tile=0.55, state=0.2, final=0.2)  # of the box's colour


def paint_positioned_diagram(diagram: Diagram) -> Picture:
    """Return the picture of a diagram whose boxes all have positions, with straight links."""
    routes = [build_straight_route(link, diagram.boxes) for link in diagram.links]
    return paint_diagram(diagram, routes, mask_labels=False)


def build_straight_route(link: Link, boxes: Sequence[Box]) -> Route:
    """Return the route of `link` between two positioned `boxes`, with its label beside the line."""
    source, target = boxes[link.source], boxes[link.target]
    (source_x, source_y), (target_x, target_y) = source.centre, target.centre
    middle_x, middle_y = (source_x + target_x) / 2, (source_y + target_y) / 2
    is_horizontal = source_y == target_y
    if is_horizontal:
        label_position = middle_x, middle_y - 11
    else:
        label_position = middle_x + 7 + measure_text(link.label) / 2, middle_y
    if not link.directed:
        gap = 10 if source.style == "text" else 0
        return Route([(source_x, source_y + gap), (target_x, target_y - gap)], None, label_position)
    target_radius = target.size[0 if is_horizontal else 1] / 2
    arrow_tip = _move_towards(target.centre, source.centre, target_radius + 2)
    return Route([source.centre, _move_towards(arrow_tip, source.centre, 7)], arrow_tip, label_position)


def paint_diagram(diagram: Diagram, routes: Sequence[Route], *, mask_labels: bool) -> Picture:
    """Return the picture of a diagram, cropped to its contents.

    Args:
        diagram: A diagram whose boxes all have positions.
        routes: The route of each link.
        mask_labels: Whether labels lie on their lines, and so need a white background.
    """
    primitives: list[Primitive] = []
    extreme_points = [point for route in routes for point in route.curve]
    for link, route in zip(diagram.links, routes):
        primitives += _paint_link(link, route)
    for box in diagram.boxes:
        primitives += _paint_box(box)
        margin = _RING_MARGIN if box.ringed else 0
        width, height = box.size
        extreme_points += _list_corners(box.centre, width / 2 + margin, height / 2 + margin)
    for link, route in zip(diagram.links, routes):
        primitives += _paint_badges(link, route)
        if not link.label:
            continue
        label_width = measure_text(link.label, LABEL_FONT_SIZE)
        if mask_labels:
            primitives.append(Shape(route.label_position, label_width + 3, 11, 3, WHITE, WHITE, 0))
        label_colour = blend_colours(link.colour, 0.7, BLACK)
        primitives.append(Text(route.label_position, link.label, LABEL_FONT_SIZE, label_colour))
        extreme_points += _list_corners(route.label_position, label_width / 2, 6)
    xs, ys = zip(*extreme_points or [(0, 0)])
    left, top = min(xs) - _PADDING, min(ys) - _PADDING
    picture = Picture.build_from_primitives(
        max(xs) + _PADDING - left, max(ys) + _PADDING - top, primitives, (-left, -top)
    )
    groups = list(picture.groups)
    for box in diagram.boxes:
        if box.content is not None:
            x, y = box.centre
            groups += box.content.translate_groups(
                x - box.content.width / 2 - left, y - box.content.height / 2 - top
            )
    return Picture(picture.width, picture.height, tuple(groups))


def _list_corners(centre: Point, half_width: float, half_height: float) -> list[Point]:
    x, y = centre
    return [(x - half_width, y - half_height), (x + half_width, y + half_height)]


def _move_towards(start: Point, end: Point, distance: float) -> Point:
    dx, dy = end[0] - start[0], end[1] - start[1]
    fraction = distance / (hypot(dx, dy) or 1)
    return start[0] + fraction * dx, start[1] + fraction * dy


def _paint_link(link: Link, route: Route) -> Iterator[Primitive]:
    yield Line(route.curve, link.colour, link.width, link.dashed, curved=len(route.curve) > 2)
    if route.arrow_tip is None:
        return
    tip_x, tip_y = route.arrow_tip
    base_x, base_y = _move_towards(route.arrow_tip, route.curve[-1], 8)
    normal_x, normal_y = 0.38 * (base_y - tip_y), 0.38 * (tip_x - base_x)
    corners = [
        route.arrow_tip,
        (base_x + normal_x, base_y + normal_y),
        (base_x - normal_x, base_y - normal_y),
    ]
    yield Line(corners, link.colour, 0.5, filled=True)


def _paint_badges(link: Link, route: Route) -> Iterator[Primitive]:
    for badge, curve in zip(link.badges, (route.curve, route.curve[::-1])):
        if badge is None:
            continue
        text_width = measure_text(badge.text, SMALL_FONT_SIZE)
        points = sample_curve(curve)
        is_clear_of_box = np.hypot(*(points - points[0]).T) > 14 + text_width / 2
        centre = tuple(points[is_clear_of_box.argmax()])
        yield Shape(centre, text_width + 8, 14, 7, blend_colours(badge.colour, 0.8, BLACK), WHITE, 1)
        yield Text(centre, badge.text, SMALL_FONT_SIZE, WHITE, bold=True)


def _paint_box(box: Box) -> Iterator[Primitive]:
    centre = box.centre
    width, height = box.size
    if box.ringed:
        yield Shape(centre, width + 10, height + 10, min(height / 2, 12) + 5, None, RED, 2.5)
    if box.style == "card":
        yield Shape(centre, width, height, 6, blend_colours(box.colour, 0.25), box.colour, 1.6, box.tooltip)
        yield from _paint_card_header(box)
        yield from _paint_ports(box)
    elif box.style == "frame":
        yield Shape(centre, width, height, 8, None, blend_colours(box.colour, 0.5), 0.6)
    elif box.style == "tile":
        # A tile with a character is tinted, so that the character is legible.
        fill = blend_colours(box.colour, _FILL_FRACTIONS["tile"]) if box.title else box.colour
        yield Shape(centre, width, height, 0, fill, blend_colours(fill, 0.95), 0.3, box.tooltip)
        if box.title:
            yield Text(centre, box.title)
    elif box.style == "text":
        if box.title:
            yield Text(centre, box.title, colour=blend_colours(box.colour, 0.8, BLACK))
    else:
        fill = box.colour if box.style == "dot" else blend_colours(box.colour, _FILL_FRACTIONS[box.style])
        yield Shape(centre, width, height, height / 2, fill, box.colour, 1.4, box.tooltip)
        if box.style == "final":
            yield Shape(centre, width - 6, height - 6, height / 2 - 3, None, box.colour, 1.2)
        if box.title and box.style != "dot":
            yield Text(centre, box.title)


def _paint_card_header(box: Box) -> Iterator[Primitive]:
    width, height = box.size
    x, y = box.centre
    left = x - width / 2 + 7
    middle = y - height / 2 + HEADER_HEIGHT / 2 + 1
    if box.glyph_vectors:
        glyph_x = left + 7
        yield Shape((glyph_x, middle), 16, 16, 2, WHITE, WHITE, 0)
        for dx, dy in box.glyph_vectors:
            yield Line(
                sorted([(glyph_x - dx, middle - dy), (glyph_x + 7 * dx, middle + 7 * dy)]), CHARCOAL, 2
            )
        left += GLYPH_WIDTH
    if box.title:
        yield Text((left, middle), box.title, alignment=0, bold=True)
    if box.annotation:
        yield Text((x + width / 2 - 6, middle), box.annotation, SMALL_FONT_SIZE, alignment=1)


def _paint_ports(box: Box) -> Iterator[Primitive]:
    ports = [(PortReference("left", row), port) for row, port in enumerate(box.left_ports)]
    ports += [(PortReference("right", row), port) for row, port in enumerate(box.right_ports)]
    for reference, port in ports:
        size, radius, fill = (11, 1, RED) if port.governing else (6, 3, CHARCOAL)
        yield Shape(box.locate_port(reference), size, size, radius, fill, WHITE, 0.8)
        if port.label:
            alignment = 1 if reference.side == "right" else 0
            yield Text(box.locate_port(reference, -8), port.label, SMALL_FONT_SIZE, alignment=alignment)
