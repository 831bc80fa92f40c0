"""Views of a pattern against a grammar: its parse, its rejection, or its repair."""

from contextlib import suppress

from netcat.core.errors import BadInput, OutOfBudget, TooLarge
from netcat.core.messages import format_count
from netcat.core.network import Network
from netcat.parsing.explanation import explain_rejection
from netcat.parsing.search import parse
from netcat.patterns.grid import get_grid_embedding, grid_edges, grid_pattern
from netcat.patterns.tiles import decode_tile_map
from netcat.rendering.figures import Arrow, Figure, Panel, build_row
from netcat.rendering.legend import MAX_DRAWN_NODE_COUNT, Legend
from netcat.rendering.palette import GREEN, GREY, RED
from netcat.rendering.scene import Diagram
from netcat.rendering.views.context import ViewContext
from netcat.rendering.views.grammars import render_grammar
from netcat.rendering.views.homomorphisms import render_homomorphism
from netcat.rendering.views.patterns import build_pattern_placeholder, render_pattern
lazy from netcat.grid.repair.result import Repair
lazy from netcat.grid.repair.search import repair


def render_verdict(pattern: Network, grammar: Network, context: ViewContext) -> Figure:
    """Return the parse of `pattern`, or its rejection; for a drawing or a tile map, with a minimal repair."""
    style = context.style
    is_tile_map = decode_tile_map(pattern) is not None
    if (homomorphism := parse(pattern, grammar)) is not None:
        if is_tile_map:  # A learnt tile grammar is seldom small enough to draw beside it.
            legend = Legend.build_from_grammar(grammar, style).pull_back(homomorphism)
            return Panel("Accepted; coloured by grammar node.", render_pattern(pattern, style, legend))
        return render_homomorphism(
            homomorphism, style, multiplicities=context.multiplicities, kind=context.kind
        )
    rejection = explain_rejection(pattern, grammar)
    caption = f"Rejected at the ring: {rejection.message}."
    if pattern.node_count <= MAX_DRAWN_NODE_COUNT and (
        is_tile_map or get_grid_embedding(pattern) is not None
    ):
        with suppress(OutOfBudget, TooLarge, BadInput):
            return Panel(caption, render_repair(repair(pattern, grammar), context, rejection.node))
    render_network = render_pattern if pattern.is_pattern else render_grammar
    pattern_figure = render_network(pattern, style, ringed_nodes=[pattern.node_names.index(rejection.node)])
    grammar_figure = render_grammar(grammar, style, multiplicities=context.multiplicities, kind=context.kind)
    return Panel(caption, build_row(pattern_figure, grammar_figure))


def render_repair(result: Repair, context: ViewContext, ringed_name: object = None) -> Figure:
    """Return a drawing with its edits and, if `context` has a grammar, the colours of the repaired parse."""
    style, grammar = context.style, context.grammar
    if result.original.node_count > MAX_DRAWN_NODE_COUNT:
        return Panel(f"{len(result.edits):,} edits", build_pattern_placeholder(result.original, style))
    if decode_tile_map(result.original) is not None:
        return _render_tile_repair(result, context, ringed_name)
    union = grid_pattern(grid_edges(result.original) + grid_edges(result.drawing))
    ringed_nodes = [node for node, name in enumerate(union.node_names) if name == ringed_name]
    insertion_count = sum(edit.inserted for edit in result.edits)
    caption = (
        f"Repair: insert {insertion_count} ({'thick' if style.monochrome else 'green'}),"
        f" delete {len(result.edits) - insertion_count} (dashed)"
    )
    if grammar is None or (homomorphism := parse(result.drawing, grammar)) is None:
        return Panel(caption, _mark_edits(render_pattern(union, style, None, ringed_nodes), union, result))
    grammar_legend = Legend.build_from_grammar(grammar, style)
    entry_by_name = dict(zip(result.drawing.node_names, zip(*grammar_legend.pull_back(homomorphism))))
    colours, tags = zip(*(entry_by_name.get(name, (GREY, "")) for name in union.node_names))
    drawing = _mark_edits(render_pattern(union, style, Legend(colours, tags), ringed_nodes), union, result)
    cards = render_grammar(grammar, style, grammar_legend, multiplicities=context.multiplicities, tagged=True)
    return build_row(Panel(caption, drawing), Arrow(""), cards)


def _render_tile_repair(result: Repair, context: ViewContext, ringed_name: object) -> Figure:
    """Return the map before and after the repair, with a ring around each changed cell."""
    original, repaired = result.original, result.drawing
    faulty_nodes = [] if ringed_name is None else [original.node_names.index(ringed_name)]
    changed_nodes = [repaired.node_names.index((edit.x, edit.y)) for edit in result.edits]
    caption = f"Repair: change {format_count(len(result.edits), 'tile')}"
    return build_row(
        Panel("Given", render_pattern(original, context.style, None, faulty_nodes)),
        Arrow(""),
        Panel(caption, render_pattern(repaired, context.style, None, changed_nodes)),
    )


def _mark_edits(figure: Figure, union: Network, result: Repair) -> Figure:
    """Restyle the edited links of `figure`, which shows `union`: the edges before and after the repair."""
    if not isinstance(figure, Diagram):
        return figure
    links = list(figure.links)
    for edit in result.edits:
        edge = union.edge_names.index_by_name[edit.x, edit.y, edit.label]
        if edit.inserted:
            links[edge] = links[edge]._replace(colour=GREEN, width=5)
        else:
            links[edge] = links[edge]._replace(colour=RED, width=3, dashed=True)
    return figure._replace(links=links)
