"""The view that suits a grammar: a card for each node, with a port for each hook."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import Any

import attrs
import numpy as np

from netcat.core.arrays import IntArray
from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network
from netcat.patterns.grid import DIRECTION_VECTORS, compute_hook_directions
from netcat.patterns.kinds import PatternKind, detect_grammar_kind
from netcat.rendering.figures import Figure, Panel, build_placeholder
from netcat.rendering.legend import Legend, format_label
from netcat.rendering.palette import get_node_letter
from netcat.rendering.primitives import Point
from netcat.rendering.scene import MAX_BOX_COUNT, MAX_LINK_COUNT, Box, Diagram, Link, Port, PortReference
from netcat.rendering.style import Style
from netcat.rendering.text import escape_and_truncate, format_name
from netcat.stochastic.multiplicities import Multiplicities

MAX_HOOKS_PER_CARD = 40
MAX_EDGES_PER_LINK = 100  # on average
MAX_LINK_LABEL_LENGTH = 48
_MAX_HOOK_NAME_LENGTH = 14


def render_grammar(network: Network, style: Style, legend: Legend | None = None, **options: Any) -> Figure:
    """Return `network` as cards, or something shorter where the links would be too many to read.

    Args:
        network: Any network.
        style: The user's options.
        legend: The colours and tags of the nodes; by default, one for each node.
        options: Further fields of `CardView`.
    """
    return CardView(
        network, style, legend or Legend.build_from_grammar(network, style), **options
    ).build_figure()


@attrs.frozen
class CardView:
    """A network as cards. Edges enter ports on the left and leave ports on the right.

    Attributes:
        multiplicities: Shown on nodes and edges. Edges below ``style.min_multiplicity`` are hidden.
        image_map: A homomorphism from `network`. Each node and hook then also names its image.
        tagged: Whether titles include the legend's tags, for reading a parse beside the grammar.
        ringed_nodes: The indices of the nodes to highlight.
        kind: The kind of the grammar's patterns, if known. Cards of a grid grammar show their shapes.
    """

    network: Network
    style: Style
    legend: Legend
    multiplicities: Multiplicities | None = None
    image_map: Homomorphism | None = None
    tagged: bool = False
    ringed_nodes: Collection[int] = ()
    kind: PatternKind | None = None

    def build_figure(self) -> Figure:
        """Return the diagram, or an abbreviation that can still give the diagram for DOT."""
        if not self.fits_layout():
            return build_placeholder(summarise_network(self.network), self.build_diagram)
        if self.multiplicities is not None or self.image_map is not None or not _is_complete(self.network):
            return self.build_diagram()
        labels = ", ".join(map(format_label, self.network.labels[:20]))
        caption = f"Edges labelled {labels} join the hooks in every way."
        return Panel(caption, _arrange_in_rows(self.build_boxes()), self.build_diagram)

    def fits_layout(self) -> bool:
        """Return whether the visible part is small enough for Graphviz to lay out legibly."""
        visible_ends = self.network.ends[self._list_visible_edges()]
        return (
            self.network.node_count <= MAX_BOX_COUNT
            and self.network.hook_counts.max(initial=0) <= MAX_HOOKS_PER_CARD
            and len(visible_ends) <= MAX_EDGES_PER_LINK * MAX_LINK_COUNT
            and len(np.unique(visible_ends, axis=0)) <= MAX_LINK_COUNT
        )

    def build_diagram(self) -> Diagram:
        """Return the cards and their links. Edges between the same two hooks share a link."""
        boxes = self.build_boxes()
        visible_edges = self._list_visible_edges()
        edges_by_hooks = defaultdict(list)
        for edge, hooks in zip(visible_edges.tolist(), self.network.ends[visible_edges].tolist()):
            edges_by_hooks[tuple(hooks)].append(edge)
        edge_groups = list(edges_by_hooks.values())
        links = self.build_links([edges[0] for edges in edge_groups], boxes)
        if self.multiplicities is not None:
            weights = self.multiplicities.of_edges
            for edges in edge_groups:  # a long label is truncated, so the heaviest edges come first
                edges.sort(key=lambda edge: -weights[edge])
            if max_weight := weights.max(initial=0):
                widths = (compute_link_width(weights[edges[0]], max_weight) for edges in edge_groups)
                links = [link._replace(width=width) for link, width in zip(links, widths)]
        labels = map(self._format_shared_label, edge_groups)
        return Diagram(boxes, [link._replace(label=label) for link, label in zip(links, labels)])

    def build_boxes(self) -> list[Box]:
        """Return the card of each node. Hooks that appear on both sides come first, so their rows align."""
        network = self.network
        source_hooks, target_hooks = (set(hooks.tolist()) for hooks in network.ends.T)
        two_sided_hooks = source_hooks & target_hooks
        is_grid = (self.kind or detect_grammar_kind(network)) is PatternKind.GRID
        directions = compute_hook_directions(network) if is_grid else None
        boxes = []
        for node, name in enumerate(network.node_names):
            hook_range = range(*network.hook_offsets[node : node + 2])
            hooks = sorted(hook_range, key=lambda hook: hook not in two_sided_hooks)
            ports = [Port(self._format_hook(hook), hook) for hook in hooks]
            box = Box(
                self._format_title(node),
                self.legend.colours[node],
                annotation=self._format_annotation(node),
                left_ports=[port for port in ports if port.hook in target_hooks],
                right_ports=[port for port in ports if port.hook in source_hooks],
                glyph_vectors=_compute_glyph_vectors([directions[hook] for hook in hooks])
                if directions
                else (),
                ringed=node in self.ringed_nodes,
                tooltip=format_name(name, 200),
            )
            boxes.append(box)
        return boxes

    def build_links(self, edges: Sequence[int], boxes: Sequence[Box]) -> list[Link]:
        """Return a link for each of `edges`, in the colour of the card that it leaves."""
        network = self.network
        source_rows = {port.hook: row for box in boxes for row, port in enumerate(box.right_ports)}
        target_rows = {port.hook: row for box in boxes for row, port in enumerate(box.left_ports)}
        links = []
        for edge in edges:
            source_hook, target_hook = network.ends[edge].tolist()
            source, target = network.node_of_hook[[source_hook, target_hook]].tolist()
            ports = (
                PortReference("right", source_rows[source_hook]),
                PortReference("left", target_rows[target_hook]),
            )
            label = format_label(network.labels[network.label_indices[edge]])
            links.append(Link(source, target, label, boxes[source].colour, ports=ports))
        return links

    def _list_visible_edges(self) -> IntArray:
        if self.multiplicities is None:
            return np.arange(self.network.edge_count)
        return np.flatnonzero(self.multiplicities.of_edges >= self.style.min_multiplicity)

    def _format_title(self, node: int) -> str:
        tag = self.legend.tags[node]
        if self.style.names == "none":
            return tag if self.tagged else ""
        if self.style.names == "letters":
            return tag if self.tagged else get_node_letter(node)
        name = self.style.format_name(self.network.node_names[node])
        return f"{tag}: {name}" if self.tagged and tag != name else name

    def _format_annotation(self, node: int) -> str:
        if self.multiplicities is not None:
            return f"×{self.multiplicities.of_nodes[node]:.3g}"
        if self.image_map is None or self.style.names == "none":
            return ""
        image = self.image_map.node_map[node]
        if self.style.names == "letters":
            return f"→{get_node_letter(image)}"
        return f"→{self.style.format_name(self.image_map.cod.node_names[image])}"

    def _format_hook(self, hook: int) -> str:
        if not self.style.shows_names:
            return ""
        text = _format_hook_name(self.network, hook, self.style)
        if self.image_map is None:
            return text
        image_text = _format_hook_name(self.image_map.cod, self.image_map.hook_map[hook], self.style)
        return text if text == image_text else f"{text}→{image_text}"

    def _format_edge(self, edge: int) -> str:
        text = format_label(self.network.labels[self.network.label_indices[edge]])
        if self.multiplicities is not None:
            text += f" ×{self.multiplicities.of_edges[edge]:.3g}"
        if self.image_map is not None and not self.image_map.cod.is_simple and self.style.shows_names:
            text += f"→{self.style.format_name(self.image_map.cod.edge_names[self.image_map.edge_map[edge]])}"
        return text

    def _format_shared_label(self, edges: Sequence[int]) -> str:
        texts = list(map(self._format_edge, edges[:20]))
        cumulative_lengths = accumulate(len(text) + 2 for text in texts)
        shown_count = max(sum(length <= MAX_LINK_LABEL_LENGTH for length in cumulative_lengths), 1)
        label = escape_and_truncate(", ".join(texts[:shown_count]), MAX_LINK_LABEL_LENGTH)
        return label if shown_count == len(edges) else f"{label}, +{len(edges) - shown_count:,} more"


def compute_link_width(weight: float, max_weight: float) -> float:
    """Return the width of the line for an edge with multiplicity `weight`."""
    return 0.9 + 1.8 * (weight / max_weight) ** 0.5


def summarise_network(network: Network) -> str:
    """Return three lines on the size, the hook counts and the labels of `network`."""
    histogram = np.bincount(network.hook_counts)
    hook_summaries = [f"{histogram[count]:,} with {count}" for count in histogram.nonzero()[0][:7]]
    label_names = list(map(format_name, network.labels[:9]))
    return (
        f"{network.node_count:,} nodes and {network.edge_count:,} edges\n"
        f"nodes by hooks: {_join_with_ellipsis(hook_summaries, 6)}\n"
        f"labels: {_join_with_ellipsis(label_names, 8)}"
    )


def _join_with_ellipsis(items: list[str], max_count: int) -> str:
    return ", ".join(items if len(items) <= max_count else [*items[:max_count], "…"])


def _is_complete(network: Network) -> bool:
    """Return whether each label leads from every hook to every other, as in an initial grammar."""
    complete_edge_count = network.hook_count * (network.hook_count - 1) * len(network.labels)
    return network.hook_count > 2 and network.edge_count == complete_edge_count and network.is_simple


def _arrange_in_rows(boxes: Sequence[Box], column_count: int = 4) -> Diagram:
    cell_width = max((box.size[0] for box in boxes), default=0) + 16
    cell_height = max((box.size[1] for box in boxes), default=0) + 16
    cells = (divmod(index, column_count) for index in range(len(boxes)))
    return Diagram(
        [
            box._replace(position=(column * cell_width, row * cell_height))
            for box, (row, column) in zip(boxes, cells)
        ]
    )


def _compute_glyph_vectors(hook_directions: Sequence[Collection[int]]) -> list[Point]:
    """Return the direction of each hook on the page, or nothing unless each has exactly one."""
    if any(len(directions) != 1 for directions in hook_directions):
        return []
    vectors = (DIRECTION_VECTORS[direction] for (direction,) in hook_directions)
    return [(dx, -dy) for dx, dy in vectors]


def _format_hook_name(network: Network, hook: int, style: Style) -> str:
    name = network.hook_names[hook]
    if not style.is_renamed(name):
        name = _strip_node_name(name, network.node_names[network.node_of_hook[hook]])
    return style.format_name(name, _MAX_HOOK_NAME_LENGTH)


def _strip_node_name(hook_name: Any, node_name: Any) -> Any:
    """Return `hook_name` without the parts that repeat `node_name`."""
    if type(hook_name) is type(node_name) is tuple and hook_name != node_name:
        differing_parts = [
            _strip_node_name(hook_part, node_part)
            for hook_part, node_part in zip(hook_name, node_name)
            if hook_part != node_part
        ]
        parts = tuple(dict.fromkeys([*differing_parts, *hook_name[len(node_name) :]])) or hook_name
        return parts[0] if len(parts) == 1 else parts
    if type(hook_name) is tuple and len(hook_name) == 2 and hook_name[0] == node_name:
        return hook_name[1]
    return hook_name.removeprefix(f"{node_name}.") if isinstance(hook_name, str) else hook_name
