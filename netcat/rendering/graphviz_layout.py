"""Positions for the boxes of a diagram and routes for its links, from Graphviz."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
lazy import networkx as nx

from netcat.rendering.dot import CARD_MARGIN, LOOP_SPACING, format_dot_graph
from netcat.rendering.graphviz_process import GraphvizConfig, LayoutRequest, run_graphviz
from netcat.rendering.painting import build_straight_route, paint_diagram, paint_positioned_diagram
from netcat.rendering.primitives import Picture, Point, sample_curve
from netcat.rendering.scene import Box, Diagram, Link, Route
from netcat.rendering.text import measure_text

MAX_SINGLE_ROW_CYCLE_LENGTH = 8  # a longer cycle of cards is folded, to keep the picture narrow


def lay_out_diagrams(diagrams: Sequence[Diagram], config: GraphvizConfig) -> list[Picture]:
    """Return the picture of each diagram. One Graphviz process serves all that need a layout."""
    layouts = {index: _Layout(diagram) for index, diagram in enumerate(diagrams) if not diagram.is_positioned}
    responses = dict(
        zip(layouts, run_graphviz([layout.build_request() for layout in layouts.values()], config))
    )
    return [
        layouts[index].paint_response(responses[index])
        if index in layouts
        else paint_positioned_diagram(diagram)
        for index, diagram in enumerate(diagrams)
    ]


class _Layout:
    """The exchange with Graphviz for one diagram.

    Graphviz would draw the loops of a card on top of one another, so it only reserves space for them.
    """

    def __init__(self, diagram: Diagram) -> None:
        loop_counts = Counter(link.source for link in diagram.links if _is_card_loop(link))
        boxes = [box._replace(loop_count=loop_counts[index]) for index, box in enumerate(diagram.boxes)]
        self.diagram = diagram._replace(boxes=boxes)
        self.routed_links = [index for index, link in enumerate(diagram.links) if not _is_card_loop(link)]
        self.reversed_links = _select_reversed_links(diagram)

    def build_request(self) -> LayoutRequest:
        links = [
            _prepare_link(self.diagram.links[index], index in self.reversed_links)
            for index in self.routed_links
        ]
        return LayoutRequest(
            self.diagram.engine, format_dot_graph([("", self.diagram._replace(links=links))])
        )

    def paint_response(self, response: dict[str, Any]) -> Picture:
        centre_by_name = {node["name"]: _parse_point(node["pos"]) for node in response["objects"]}
        boxes = []
        for index, box in enumerate(self.diagram.boxes):
            x, y = centre_by_name[f"n0_{index}"]
            boxes.append(box._replace(position=(x, y + LOOP_SPACING * box.loop_count / 2)))
        edge_by_id = {edge["id"]: edge for edge in response.get("edges", ())}
        edge_by_link = {
            link: edge_by_id.get(f"n0_e{rank}", {}) for rank, link in enumerate(self.routed_links)
        }
        routes: list[Route] = []
        loop_levels = Counter[int]()
        for index, link in enumerate(self.diagram.links):
            if index in edge_by_link:
                route = _parse_route(link, boxes, edge_by_link[index], index in self.reversed_links)
                if not self.diagram.is_vertical:  # There, a label on its line would cover the boxes.
                    route = route._replace(label_position=_choose_label_position(link, route, routes))
                routes.append(route)
            else:
                loop_levels[link.source] += 1
                routes.append(_build_loop_route(link, boxes[link.source], loop_levels[link.source]))
        return paint_diagram(
            self.diagram._replace(boxes=boxes), routes, mask_labels=not self.diagram.is_vertical
        )


def _is_card_loop(link: Link) -> bool:
    return link.source == link.target and link.ports is not None


def _prepare_link(link: Link, is_reversed: bool) -> Link:
    """Return `link` as Graphviz should route it. Between ports, the arrowhead is added afterwards."""
    if link.ports is None:
        return link
    if is_reversed:
        link = link._replace(source=link.target, target=link.source, ports=(link.ports[1], link.ports[0]))
    return link._replace(directed=False)


def _select_reversed_links(diagram: Diagram) -> set[int]:
    """Return the links to lay out from right to left, so that long cycles unfold breadth first."""
    if len(diagram.boxes) <= MAX_SINGLE_ROW_CYCLE_LENGTH:
        return set()
    graph = nx.DiGraph((link.source, link.target) for link in diagram.links if link.ports)
    root_of_box: dict[int, int] = {}
    rank_of_box: dict[int, int] = {}
    for component in nx.strongly_connected_components(graph):
        if len(component) > MAX_SINGLE_ROW_CYCLE_LENGTH:
            root = min(component)
            root_of_box |= dict.fromkeys(component, root)
            search_tree = nx.bfs_tree(graph.subgraph(component), root, sort_neighbors=sorted)
            rank_of_box |= {box: rank for rank, box in enumerate(search_tree)}
    return {
        index
        for index, link in enumerate(diagram.links)
        if link.source in root_of_box
        and root_of_box[link.source] == root_of_box.get(link.target)
        and rank_of_box[link.source] > rank_of_box[link.target]
    }


def _parse_route(link: Link, boxes: Sequence[Box], edge: dict[str, Any], is_reversed: bool) -> Route:
    if "pos" not in edge:  # Graphviz can fail to route an edge
        return build_straight_route(link, boxes)
    fields = edge["pos"].split()
    arrow_tip = _parse_point(fields.pop(0).removeprefix("e,")) if fields[0].startswith("e,") else None
    curve = list(map(_parse_point, fields[::-1] if is_reversed else fields))
    if link.ports:  # extend the curve across the cards' margins, to meet each hook horizontally
        locate_start = partial(boxes[link.source].locate_port, link.ports[0])
        locate_end = partial(boxes[link.target].locate_port, link.ports[1])
        curve[:2] = locate_start(0), locate_start(CARD_MARGIN + 6)
        curve[-2:] = locate_end(CARD_MARGIN + 10), locate_end(9)
        arrow_tip = locate_end(3)
    return Route(curve, arrow_tip, _parse_point(edge.get("lp", fields[0])))


def _build_loop_route(link: Link, box: Box, level: int) -> Route:
    """Return a route over the top of a card, outside the loops with a lower `level`."""
    assert link.ports is not None
    locate_start = partial(box.locate_port, link.ports[0])
    locate_end = partial(box.locate_port, link.ports[1])
    x, y = box.centre
    top = y - box.size[1] / 2 - LOOP_SPACING * level + 3
    overhang = CARD_MARGIN + 5 * level
    start_control, end_control = locate_start(overhang), locate_end(overhang + 5)
    first_half = [locate_start(0), start_control, (start_control[0], top), (x, top)]
    second_half = [(end_control[0], top), end_control, locate_end(9)]
    return Route(first_half + second_half, locate_end(3), (x, top))


def _choose_label_position(link: Link, route: Route, earlier_routes: Sequence[Route]) -> Point:
    """Return a point on `route` near Graphviz's label position, clear of its ends and of earlier labels."""
    candidates = sample_curve(route.curve)
    label_width = measure_text(link.label)
    occupied = np.array([earlier.label_position for earlier in earlier_routes]).reshape(-1, 1, 2)
    overlaps = (np.abs(occupied - candidates) < (label_width + 2, 12)).all(axis=2).any(axis=0)
    penalties = np.hypot(*(candidates - route.label_position).T) + 1000 * overlaps
    for end, badge in zip(candidates[[0, -1]], link.badges):
        clearance = 10 + label_width / 2 + (24 + measure_text(badge.text) if badge else 0)
        penalties += 10 * np.maximum(clearance - np.hypot(*(candidates - end).T), 0)
    return tuple(candidates[penalties.argmin()])


def _parse_point(text: str) -> Point:
    x, y = text.split(",")
    return float(x), -float(y)
