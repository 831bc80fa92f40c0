"""The view of a large grammar with multiplicities: the part that its examples use most, and its factors."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from itertools import batched

import attrs
import numpy as np

from netcat.core.arrays import IntArray
from netcat.core.messages import format_count
from netcat.patterns.automata import to_automaton
from netcat.patterns.kinds import PatternKind, detect_grammar_kind
from netcat.rendering.figures import Figure, Panel, Stages, Table, build_column
from netcat.rendering.legend import Legend, format_label
from netcat.rendering.palette import CHARCOAL
from netcat.rendering.scene import MAX_BOX_COUNT, MAX_LINK_COUNT, Box, Diagram, Link
from netcat.rendering.style import Style
from netcat.rendering.views.automata import format_state, render_finite_automaton
from netcat.rendering.views.context import ViewContext
from netcat.rendering.views.grammars import MAX_HOOKS_PER_CARD, CardView, compute_link_width
from netcat.stochastic.multiplicities import Multiplicities

MAX_COMPLETE_STRING_EDGES = 40  # A grammar of strings with more is unreadable as cards.
FREQUENT_STRING_EDGES = 24
FREQUENT_CARD_EDGES = 60
MAX_TILED_TRANSITIONS = 16  # A factor with more is too wide for a row.
MAX_TILED_FACTORS = 16
MAX_PAGED_FACTORS = 100
FACTORS_PER_ROW = 2


def render_weighted_grammar(weights: Multiplicities, style: Style, kind: PatternKind | None) -> Figure:
    """Return the cards of the grammar of `weights` or, if it is large, its frequent part.

    That part is chosen by `style.min_multiplicity` if it is positive. DOT has the cards in any case.
    """
    grammar = weights.network
    view = CardView(grammar, style, Legend.build_from_grammar(grammar, style), weights, kind=kind)
    is_string = (kind or detect_grammar_kind(grammar)) is PatternKind.STRING
    if view.fits_layout() and not (is_string and grammar.edge_count > MAX_COMPLETE_STRING_EDGES):
        return view.build_figure()
    if style.min_multiplicity:
        edges = np.flatnonzero(weights.of_edges >= style.min_multiplicity)
    else:
        edges = _select_frequent_paths(weights) if is_string else _select_heaviest_edges(weights)
    nodes = np.unique(grammar.edge_nodes[edges])
    is_drawable = 0 < len(edges) <= MAX_LINK_COUNT and len(nodes) <= MAX_BOX_COUNT
    if not is_drawable or grammar.hook_counts[nodes].max() > MAX_HOOKS_PER_CARD:
        return view.build_figure()
    diagram = (
        _build_states(view, weights, nodes, edges) if is_string else _build_cards(view, weights, nodes, edges)
    )
    fraction = weights.of_edges[edges].sum() / weights.of_edges.sum()
    caption = (
        f"The frequent part: {len(nodes):,} of {grammar.node_count:,} nodes and {len(edges):,} of "
        f"{grammar.edge_count:,} edges, with {np.floor(100 * fraction):.0f}% of the edges' multiplicity."
    )
    return Panel(caption, diagram, view.build_diagram)


def add_factors(figure: Figure, context: ViewContext) -> Figure:
    """Return `figure` and the minimal automaton of each factor in `context`: in rows, or a page each."""
    if not context.factors:
        return figure
    style = attrs.evolve(context.style, names="none")
    automata = dict(enumerate((to_automaton(factor).minimal() for factor in context.factors), 1))
    numbers = [
        number
        for number, automaton in automata.items()
        if context.is_paged or len(automaton.transitions) <= MAX_TILED_TRANSITIONS
    ]
    panels = [
        Panel(
            f"Factor {number} of {len(automata)}: "
            + ", ".join(map(format_label, context.factors[number - 1].labels)),
            render_finite_automaton(automata[number], style),
        )
        for number in numbers[: MAX_PAGED_FACTORS if context.is_paged else MAX_TILED_FACTORS]
    ]
    if context.is_paged:
        return Stages([Panel("The grammar", figure), *panels])
    caption = "Each factor is a rule about its own symbols, and ignores all others."
    if len(panels) < len(context.factors):
        caption += (
            f" This shows {len(panels)} small ones; an HTML page shows up to {MAX_PAGED_FACTORS} of any size."
        )
    if not panels:
        return Panel(f"An HTML page also shows its {format_count(len(automata), 'factor')}.", figure)
    return build_column(figure, Panel(caption, Table(list(batched(panels, FACTORS_PER_ROW, strict=False)))))


def _select_heaviest_edges(weights: Multiplicities) -> IntArray:
    """Return at most `FREQUENT_CARD_EDGES` edges, each heavier than all the others."""
    descending_weights = np.append(-np.sort(-weights.of_edges), np.zeros(FREQUENT_CARD_EDGES + 1))
    return np.flatnonzero(weights.of_edges > descending_weights[FREQUENT_CARD_EDGES])


def _select_frequent_paths(weights: Multiplicities) -> IntArray:
    """Return the heaviest edges of a grammar of strings, each with a heavy path from a start to an end."""
    forward_edges = _find_widest_paths(weights, 0)
    backward_edges = _find_widest_paths(weights, 1)
    edge_nodes = weights.network.edge_nodes.tolist()

    def follow_path(node: int, edge_by_node: dict[int, int], side: int) -> Iterator[int]:
        while node in edge_by_node:
            yield edge_by_node[node]
            node = edge_nodes[edge_by_node[node]][side]

    selected: set[int] = set()
    for edge in (-weights.of_edges).argsort(kind="stable").tolist():
        source, target = edge_nodes[edge]
        path = {edge, *follow_path(source, forward_edges, 0), *follow_path(target, backward_edges, 1)}
        if not weights.of_edges[edge] or (selected and len(selected | path) > FREQUENT_STRING_EDGES):
            break
        selected |= path
    return np.array(sorted(selected), np.int64)


def _find_widest_paths(weights: Multiplicities, side: int) -> dict[int, int]:
    """Return the last edge of a path to each node whose lightest edge is as heavy as possible.

    The paths lead from the starts of strings if `side` is 0, and back from their ends if it is 1.
    """
    grammar = weights.network
    steps_by_node = defaultdict(list)
    for edge, (nodes, weight) in enumerate(zip(grammar.edge_nodes.tolist(), weights.of_edges.tolist())):
        steps_by_node[nodes[side]].append((-weight, edge, nodes[1 - side]))
    origins = np.flatnonzero(grammar.hook_counts == 1).tolist()
    queue = sorted(step for node in origins for step in steps_by_node[node])
    edge_by_node: dict[int, int] = {}
    while queue:
        _, edge, node = heapq.heappop(queue)
        if node not in edge_by_node and grammar.hook_counts[node] == 2:
            edge_by_node[node] = edge
            for step in steps_by_node[node]:
                heapq.heappush(queue, step)
    return edge_by_node


def _build_states(view: CardView, weights: Multiplicities, nodes: IntArray, edges: IntArray) -> Diagram:
    """Return `nodes` as states, from top to bottom, where long labels take the least room."""
    grammar = view.network
    sources = set(grammar.edge_nodes[:, 0].tolist())
    boxes = [
        Box(
            format_state(grammar.node_names[node], node, view.style),
            view.legend.colours[node],
            "state" if node in sources else "final",
        )
        for node in nodes.tolist()
    ]
    max_weight = weights.of_edges[edges].max()
    link_by_key: dict[tuple[int, int], Link] = {}
    edges = edges[(-weights.of_edges[edges]).argsort(kind="stable")]
    for edge, (source, target) in zip(edges.tolist(), nodes.searchsorted(grammar.edge_nodes[edges]).tolist()):
        weight = weights.of_edges[edge]
        label = f" {format_label(grammar.labels[grammar.label_indices[edge]])} ×{weight:.2g}"
        link = Link(source, target, label, CHARCOAL, compute_link_width(weight, max_weight))
        key = source, -1 if source == target else edge  # The loops of a state would cross out their labels.
        if heavier_loop := link_by_key.get(key):
            link = heavier_loop._replace(label=f"{heavier_loop.label},{label}")
        link_by_key[key] = link
    return Diagram(boxes, list(link_by_key.values()), is_vertical=True)


def _build_cards(view: CardView, weights: Multiplicities, nodes: IntArray, edges: IntArray) -> Diagram:
    style = attrs.evolve(view.style, min_multiplicity=float(weights.of_edges[edges].min()))
    diagram = attrs.evolve(view, style=style).build_diagram()
    box_index_by_node = {node: index for index, node in enumerate(nodes.tolist())}
    links = [
        link._replace(source=box_index_by_node[link.source], target=box_index_by_node[link.target])
        for link in diagram.links
    ]
    return Diagram([diagram.boxes[node] for node in box_index_by_node], links)
