"""The view that suits a pattern: a drawing, a tile map, a string or a graph, with a disc for each node."""

from collections.abc import Collection, Sequence

import numpy as np

from netcat.core.arrays import IntArray
from netcat.core.errors import BadInput
from netcat.core.network import Network
from netcat.formats.grid.tile_images import get_tile_colour
from netcat.formats.grid.tile_text import is_character_tile
from netcat.patterns.graphs import to_networkx
from netcat.patterns.grid import get_coordinate_columns, get_grid_embedding
from netcat.patterns.strings import find_path_edges
from netcat.patterns.tiles import TileMap, decode_tile_map
from netcat.rendering.figures import Figure, build_placeholder
from netcat.rendering.legend import MAX_DRAWN_NODE_COUNT, Legend, format_label
from netcat.rendering.palette import CHARCOAL, GREY, blend_colours, get_node_letter
from netcat.rendering.scene import MAX_BOX_COUNT, MAX_LINK_COUNT, TILE_SIZE, Box, Diagram, Link
from netcat.rendering.style import Style
from netcat.rendering.text import format_name, measure_text
from netcat.rendering.views.grammars import CardView, summarise_network

MAX_TAGGED_NODE_COUNT = 1_500  # a larger pattern has dots in place of tagged discs
MAX_DRAWING_EXTENT = 500  # in grid cells
MAX_CARD_NODE_COUNT = 8  # a larger graph pattern is drawn without its hooks
_MAX_NODES_PER_VERTEX = 4  # an encoded graph also has nodes for labels and undirected edges
_STRING_ROW_WIDTH = 800
_STRING_ROW_HEIGHT = 52


def has_fixed_layout(network: Network) -> bool:
    """Return whether `network` is a drawing, a tile map or a string, which need no Graphviz."""
    if not network.edge_count:
        return False
    if decode_tile_map(network) is not None:
        return True
    return get_grid_embedding(network) is not None or find_path_edges(network) is not None


def prefers_discs(network: Network) -> bool:
    """Return whether discs suit `network` better than cards."""
    return network.is_pattern and (has_fixed_layout(network) or network.node_count > MAX_CARD_NODE_COUNT)


def render_pattern(
    pattern: Network, style: Style, legend: Legend | None = None, ringed_nodes: Collection[int] = ()
) -> Figure:
    """Return `pattern` as a drawing, a string or a graph.

    Args:
        pattern: A network with one edge-end at each hook.
        style: The user's options.
        legend: The colours and tags of the nodes; by default they are plain dots.
        ringed_nodes: The indices of the nodes to highlight.
    """
    max_node_count = (
        MAX_DRAWN_NODE_COUNT if has_fixed_layout(pattern) else _MAX_NODES_PER_VERTEX * MAX_BOX_COUNT
    )
    if pattern.node_count <= max_node_count:
        if (tile_map := decode_tile_map(pattern)) is not None:
            return _build_tile_diagram(pattern, tile_map, legend, ringed_nodes)
        boxes = _build_discs(pattern, legend, ringed_nodes)
        if (diagram := _build_diagram(pattern, style, boxes, is_coloured=legend is not None)) is not None:
            return diagram
    return build_pattern_placeholder(pattern, style)


def build_pattern_placeholder(pattern: Network, style: Style) -> Figure:
    """Return the summary that stands for a pattern that is too large to draw."""

    def build_full_diagram() -> Diagram:
        return CardView(pattern, style, Legend.build_from_grammar(pattern, style)).build_diagram()

    return build_placeholder(summarise_network(pattern), build_full_diagram)


def _build_tile_diagram(
    pattern: Network, tile_map: TileMap, legend: Legend | None, ringed_nodes: Collection[int]
) -> Diagram:
    """Return a square for each cell, in the colour of its tile or, with `legend`, of its grammar node."""
    height, width = tile_map.indices.shape
    colours = [get_tile_colour(value) for value in tile_map.values]
    colours = [blend_colours(colour[:7], int(colour[7:] or "ff", 16) / 255) for colour in colours]
    titles = [value.strip() if is_character_tile(value) else "" for value in tile_map.values]
    boxes = [
        Box(titles[index], colours[index], "tile", position=(TILE_SIZE * column, TILE_SIZE * row))
        for (row, column), index in np.ndenumerate(tile_map.indices)
    ]
    if (embedding := get_coordinate_columns(pattern)) is not None:
        # A node of the frame stands for the cell beside it.
        cells = (height - 1 - embedding.y.clip(0, height - 1)) * width + embedding.x.clip(0, width - 1)
        if legend is not None:
            for node in np.flatnonzero(pattern.hook_counts > 1).tolist():
                boxes[cells[node]] = boxes[cells[node]]._replace(colour=legend.colours[node])
        for node in ringed_nodes:
            boxes[cells[node]] = boxes[cells[node]]._replace(ringed=True)
    return Diagram(sorted(boxes, key=lambda box: box.ringed), [])  # A ring overlaps the adjacent cells.


def _build_discs(pattern: Network, legend: Legend | None, ringed_nodes: Collection[int]) -> list[Box]:
    if legend is None or pattern.node_count > MAX_TAGGED_NODE_COUNT:
        colours = [CHARCOAL] * pattern.node_count if legend is None else legend.colours
        return [Box("", colour, "dot", ringed=node in ringed_nodes) for node, colour in enumerate(colours)]
    return [
        Box(tag, colour, "disc", ringed=node in ringed_nodes, tooltip=format_name(name, 200))
        for node, (name, colour, tag) in enumerate(zip(pattern.node_names, legend.colours, legend.tags))
    ]


def _build_diagram(pattern: Network, style: Style, boxes: list[Box], is_coloured: bool) -> Diagram | None:
    """Return the diagram of `pattern` with the given discs, or None if it is too large."""
    edge_nodes = pattern.edge_nodes.tolist()
    if pattern.edge_count and (embedding := get_grid_embedding(pattern)) is not None:
        colour = GREY if is_coloured else CHARCOAL
        links = [Link(source, target, "", colour, 2, directed=False) for source, target in edge_nodes]
        return _position_drawing(boxes, links, embedding.x, embedding.y)
    labels = list(map(format_label, pattern.labels))
    links = [
        Link(source, target, labels[label])
        for (source, target), label in zip(edge_nodes, pattern.label_indices.tolist())
    ]
    if pattern.edge_count and (path_edges := find_path_edges(pattern)) is not None:
        return _position_string(boxes, links, [links[edge] for edge in path_edges])
    try:
        diagram = _decode_graph(pattern, style, boxes)
    except BadInput:  # the pattern encodes no graph, so every node is shown
        diagram = Diagram(boxes, links, "neato")
    return diagram if len(diagram.boxes) <= MAX_BOX_COUNT and len(diagram.links) <= MAX_LINK_COUNT else None


def _position_drawing(boxes: list[Box], links: list[Link], xs: IntArray, ys: IntArray) -> Diagram | None:
    if max(np.ptp(xs), np.ptp(ys)) > MAX_DRAWING_EXTENT:
        return None
    dot_spacing = 10 if len(boxes) > MAX_TAGGED_NODE_COUNT else 20
    cell_size = 36 if boxes[0].style == "disc" else dot_spacing
    positions = zip((cell_size * (xs - xs.min())).tolist(), (cell_size * (ys.max() - ys)).tolist())
    return Diagram([box._replace(position=position) for box, position in zip(boxes, positions)], links)


def _position_string(boxes: list[Box], links: list[Link], path: Sequence[Link]) -> Diagram:
    """Place the nodes along `path` in rows that run alternately rightwards and leftwards."""
    cell_width = max(44, 28 + max(measure_text(link.label) for link in links))
    column_count = max(int(_STRING_ROW_WIDTH // cell_width), int(len(links) ** 0.5))
    for index, node in enumerate([path[0].source, *(link.target for link in path)]):
        row, column = divmod(index, column_count)
        if row % 2:
            column = column_count - 1 - column
        boxes[node] = boxes[node]._replace(position=(cell_width * column, _STRING_ROW_HEIGHT * row))
    return Diagram(boxes, links)


def _decode_graph(pattern: Network, style: Style, boxes: list[Box]) -> Diagram:
    """Return only the vertices and edges of an encoded graph. A ring on another node moves to a vertex."""
    graph = to_networkx(pattern)
    vertex_by_name = {name: index for index, name in enumerate(graph)}
    ringed_nodes = {node for node, box in enumerate(boxes) if box.ringed}
    hidden_ringed_nodes = {node for node in ringed_nodes if pattern.node_names[node] not in vertex_by_name}
    edge_nodes = pattern.edge_nodes.tolist()
    ringed_nodes |= {source for source, target in edge_nodes if target in hidden_ringed_nodes}
    vertices = []
    for vertex, (name, label) in enumerate(graph.nodes(data="label")):
        node = pattern.node_names.index_by_name[name]
        box = boxes[node]
        title = ":".join(filter(None, [_format_optional_label(label), box.title]))
        if not title and style.names != "none":
            title = style.format_name(name) if style.shows_names else get_node_letter(vertex)
        colour = GREY if box.style == "dot" else box.colour
        vertices.append(box._replace(title=title, style="disc", colour=colour, ringed=node in ringed_nodes))
    links = [
        Link(
            vertex_by_name[source],
            vertex_by_name[target],
            _format_optional_label(label),
            directed=graph.is_directed(),
        )
        for source, target, label in graph.edges(data="label")
    ]
    return Diagram(vertices, links, "neato")


def _format_optional_label(label: object) -> str:
    return "" if label is None else format_name(label)
