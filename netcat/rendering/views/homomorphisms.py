"""Views of several networks joined by arrows: homomorphisms, splits, squares and commutative diagrams."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from netcat.algebra.splitting import Portion, split
from netcat.core.errors import BadInput
from netcat.core.homomorphism import Homomorphism
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.patterns.grid import get_grid_embedding
from netcat.rendering.figures import Arrow, Figure, FrameGraph, Panel, Table, build_column, build_row
from netcat.rendering.legend import MAX_DRAWN_NODE_COUNT, Legend
from netcat.rendering.palette import CHARCOAL, GREY, compute_node_colour
from netcat.rendering.scene import MAX_BOX_COUNT, MAX_LINK_COUNT, Badge, Diagram, Link
from netcat.rendering.style import Style
from netcat.rendering.text import format_name
from netcat.rendering.views.grammars import CardView, render_grammar
from netcat.rendering.views.patterns import build_pattern_placeholder, prefers_discs, render_pattern

MAX_DIAGRAM_ENTRY_COUNT = 100


def render_network(network: Network, style: Style, **options: Any) -> Figure:
    """Return `network` as a pattern if it looks like data, and otherwise as cards with `options`."""
    sampled_hook_names = network.hook_names.take(range(min(network.hook_count, 50)))
    has_chosen_names = all(isinstance(name, str) for name in sampled_hook_names)
    if prefers_discs(network) and not has_chosen_names:
        return render_pattern(network, style)
    return render_grammar(network, style, **options)


def render_homomorphism(f: Homomorphism, style: Style, **codomain_options: Any) -> Figure:
    """Return the domain of `f` beside its codomain, in the same colours."""
    legend = Legend.build_from_grammar(f.cod, style)
    label_changes = ", ".join(
        f"{format_name(label)}→{format_name(image)}"
        for label, image in list(f.labels.items())[:6]
        if label != image
    )
    codomain = render_grammar(f.cod, style, legend, tagged=prefers_discs(f.dom), **codomain_options)
    return build_row(_render_domain(f, style, legend), Arrow(label_changes), codomain)


def _is_parse(f: Homomorphism) -> bool:
    return prefers_discs(f.dom) and not f.is_injective


def _render_domain(f: Homomorphism, style: Style, codomain_legend: Legend) -> Figure:
    if f.dom.node_count > MAX_DRAWN_NODE_COUNT:
        return build_pattern_placeholder(f.dom, style)
    legend = codomain_legend.pull_back(f)
    is_large_pattern = f.dom.node_count > MAX_BOX_COUNT and prefers_discs(f.dom)
    if _is_parse(f) or is_large_pattern or get_grid_embedding(f.dom) is not None:
        return render_pattern(f.dom, style, legend)
    return render_grammar(f.dom, style, legend, image_map=f)


def _render_coloured_domain(f: Homomorphism, style: Style) -> Figure:
    """Return ``f.dom`` as cards in the colours of ``f.cod``. In monochrome, cards name their images."""
    legend = Legend.build_from_grammar(f.cod, style).pull_back(f)
    return render_grammar(f.dom, style, legend, image_map=f if style.monochrome else None)


def render_split(portion: Portion, grammar: Network, style: Style) -> Figure:
    """Return `grammar` with `portion` marked on it, above the grammar that the split produces."""
    r = split(grammar, portion)
    legend = Legend.build_from_grammar(grammar, style)
    colours = [
        colour if name in portion.governing else GREY
        for name, colour in zip(grammar.node_names, legend.colours)
    ]
    view = CardView(grammar, style, legend._replace(colours=colours))
    if not view.fits_layout() or grammar.edge_count > MAX_LINK_COUNT:
        return render_homomorphism(r, style)
    squares = "Squares" if style.monochrome else "Red squares"
    caption = f"{squares} are governing hooks, badges are indicators, and dashed edges are transparent."
    result = render_grammar(r.dom, style, view.legend.pull_back(r), image_map=r if style.monochrome else None)
    return build_column(Panel(caption, _mark_portion(view, portion)), Arrow("split", 0, -1), result)


def _mark_portion(view: CardView, portion: Portion) -> Diagram:
    grammar = view.network
    governing_hooks = set(grammar.hook_names.find_indices(portion.governing.values()).tolist())
    boxes = [
        box._replace(
            left_ports=[port._replace(governing=port.hook in governing_hooks) for port in box.left_ports],
            right_ports=[port._replace(governing=port.hook in governing_hooks) for port in box.right_ports],
        )
        for box in view.build_boxes()
    ]
    badge_by_colour = {
        colour: Badge(format_name(colour, 8), compute_node_colour(palette_index))
        for palette_index, colour in enumerate(portion.colours, len(portion.governing) + 5)
    }
    badge_by_end = {end: badge_by_colour[colour] for end, colour in portion.indicators.items()}
    links = []
    for link, (name, (*hooks, _)) in zip(
        view.build_links(range(grammar.edge_count), boxes), grammar.edges.items()
    ):
        transitions = portion.transparent.get(name, {}).items()
        label = link.label + "".join(f" {format_name(old)}→{format_name(new)}" for old, new in transitions)
        badges = tuple(badge_by_end.get((name, hook)) for hook in hooks)
        links.append(link._replace(label=label, dashed=name in portion.transparent, badges=badges))
    return Diagram(boxes, links)


def render_product(left: Homomorphism, right: Homomorphism, style: Style) -> Figure:
    """Return the apex of a product between its factors, in the colours of the left factor."""
    right_legend = Legend.build_from_grammar(right.cod, style)._replace(colours=[GREY] * right.cod.node_count)
    return build_row(
        render_grammar(left.cod, style),
        Arrow("left", -1),
        _render_coloured_domain(left, style),
        Arrow("right"),
        render_grammar(right.cod, style, right_legend),
    )


def render_coproduct(left: Homomorphism, right: Homomorphism, style: Style) -> Figure:
    """Return the apex of a coproduct between its summands, in the colours of the apex."""
    legend = Legend.build_from_grammar(left.cod, style)
    return build_row(
        _render_domain(left, style, legend),
        Arrow("left"),
        render_grammar(left.cod, style, legend),
        Arrow("right", -1),
        _render_domain(right, style, legend),
    )


def render_square(arrows: Mapping[str, Homomorphism], style: Style) -> Figure:
    """Return a commutative square, in the colours of its bottom right corner.

    Args:
        arrows: The top, left, right and bottom arrows by name, in that order. They point right or down.
        style: The user's options.
    """
    top_name, left_name, right_name, bottom_name = arrows
    top, _, right, bottom = arrows.values()
    return Table(
        [
            [
                _render_coloured_domain(top >> right, style),
                Arrow(top_name),
                _render_coloured_domain(right, style),
            ],
            [Arrow(left_name, 0, 1), None, Arrow(right_name, 0, 1)],
            [_render_coloured_domain(bottom, style), Arrow(bottom_name), render_grammar(right.cod, style)],
        ]
    )


def render_commutative_diagram(entries: Mapping[Any, Any], style: Style) -> Figure:
    """Return each network in a frame, with an arrow for each homomorphism. Equal networks are one corner.

    A corner has the colours of the corner at which its first outgoing path ends.

    Args:
        entries: Homomorphisms by name, and optionally networks by name, to title the corners.
        style: The user's options.
    """
    if not 0 < len(entries) <= MAX_DIAGRAM_ENTRY_COUNT:
        raise BadInput(
            f"a diagram must have from 1 to {MAX_DIAGRAM_ENTRY_COUNT} entries, got {len(entries):,}"
        )
    corner_names: dict[Network, list[str]] = {}
    arrows: list[tuple[str, Homomorphism]] = []
    for name, value in entries.items():
        if isinstance(value, Network):
            corner_names.setdefault(value, []).append(format_name(name, 40))
            continue
        arrow = getattr(value, "arrow", value)  # a refinement, a step or an equaliser stands for its arrow
        if not isinstance(arrow, Homomorphism):
            raise BadInput(
                f"diagram entry {format_value(name)} must be a Homomorphism, a Refinement or a Network,"
                f" got {type(value).__name__}"
            )
        arrows.append((format_name(name, 40), arrow))
        corner_names.setdefault(arrow.dom, [])
        corner_names.setdefault(arrow.cod, [])
    colourings = _compose_paths_to_sinks([arrow for _, arrow in arrows])
    has_parses = any(map(_is_parse, colourings.values()))
    panels = [
        Panel(" = ".join(names), _render_corner(corner, colourings.get(corner), style, has_parses))
        for corner, names in corner_names.items()
    ]
    index_by_corner = {corner: index for index, corner in enumerate(corner_names)}
    links = [Link(index_by_corner[f.dom], index_by_corner[f.cod], name, CHARCOAL, 1.6) for name, f in arrows]
    return FrameGraph(panels, links)


def _compose_paths_to_sinks(arrows: list[Homomorphism]) -> dict[Network, Homomorphism]:
    """Return, for each corner that has one, the composite of a shortest path to a corner with no way out."""
    arrows = [f for f in arrows if f.dom != f.cod]
    domains = {f.dom for f in arrows}
    composites: dict[Network, Homomorphism] = {}
    queue = [f for f in arrows if f.cod not in domains]
    for composite in queue:
        if composite.dom not in composites:
            composites[composite.dom] = composite
            queue += (f >> composite for f in arrows if f.cod == composite.dom)
    return composites


def _render_corner(corner: Network, colouring: Homomorphism | None, style: Style, tagged: bool) -> Figure:
    if colouring is None:
        return render_grammar(corner, style, tagged=tagged)
    if _is_parse(colouring):
        return _render_domain(colouring, style, Legend.build_from_grammar(colouring.cod, style))
    return _render_coloured_domain(colouring, style)


def render_two_parses(first: Homomorphism, second: Homomorphism, style: Style) -> Figure:
    """Return two parses of one pattern beside the grammar, with a ring on each node where they differ."""
    pattern = first.dom
    legend = Legend.build_from_grammar(first.cod, style)
    differing_hooks = pattern.ends[first.edge_map != second.edge_map].ravel()
    differing_nodes = np.flatnonzero(first.node_map != second.node_map)
    ringed_nodes = set(np.union1d(pattern.node_of_hook[differing_hooks], differing_nodes).tolist())
    panels = (
        Panel(
            caption,
            render_grammar(pattern, style, legend.pull_back(f), image_map=f, ringed_nodes=ringed_nodes),
        )
        for caption, f in (("first", first), ("second", second))
    )
    return build_row(build_column(*panels), Arrow(""), render_grammar(first.cod, style, legend))
