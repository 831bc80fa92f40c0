"""Selection of the view for a value, by the value's type.

Registering a view imports the type that it draws. The views therefore form three groups, each loaded only
if the earlier ones have no view, so that drawing a grammar imports no learner, solver or law.
"""

from collections.abc import Mapping
from functools import singledispatch

from netcat.algebra.colimits import Coequaliser, Cospan
from netcat.algebra.limits import Equaliser, Span
from netcat.algebra.splitting import Portion
from netcat.core.errors import BadInput
from netcat.core.homomorphism import Homomorphism
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.patterns.automata import Automaton
from netcat.rendering.figures import Figure, Panel, Stages
from netcat.rendering.views import homomorphisms
from netcat.rendering.views.automata import render_finite_automaton
from netcat.rendering.views.context import ViewContext
from netcat.rendering.views.frequent_part import add_factors, render_weighted_grammar
from netcat.stochastic.multiplicities import Multiplicities
lazy from netcat.rendering.views.categorial import render_categorial_value
lazy from netcat.rendering.views.parses import render_verdict
lazy from netcat.rendering.views.results import render_result

MAX_PANEL_COUNT = 100


@singledispatch
def render_value(value: object, context: ViewContext) -> Figure:
    """Return the figure of `value`.

    Raises:
        BadInput: If no view applies to the type of `value`.
    """
    if (figure := render_categorial_value(value, context)) is not None:
        return figure
    if (figure := render_result(value, context)) is not None:
        return figure
    if type(value) is tuple:  # not registered, because some results are named tuples
        return _render_sequence(list(value), context)
    raise BadInput(f"there is no picture of a value of type {type(value).__name__}: {format_value(value)}")


@render_value.register
def _render_sequence(values: list, context: ViewContext) -> Figure:
    if not 0 < len(values) <= MAX_PANEL_COUNT:
        raise BadInput(f"a list to draw must have from 1 to {MAX_PANEL_COUNT} values, got {len(values):,}")
    return Stages(
        [
            Panel(f"{rank} of {len(values)}", render_value(value, context))
            for rank, value in enumerate(values, 1)
        ]
    )


@render_value.register
def _render_network(network: Network, context: ViewContext) -> Figure:
    if context.grammar is None:
        return homomorphisms.render_network(network, context.style, kind=context.kind)
    return render_verdict(network, context.grammar, context)


@render_value.register
def _render_homomorphism(f: Homomorphism, context: ViewContext) -> Figure:
    return homomorphisms.render_homomorphism(f, context.style, kind=context.kind)


@render_value.register
def _render_multiplicities(multiplicities: Multiplicities, context: ViewContext) -> Figure:
    return add_factors(render_weighted_grammar(multiplicities, context.style, context.kind), context)


@render_value.register
def _render_portion(portion: Portion, context: ViewContext) -> Figure:
    if context.grammar is None:
        raise BadInput("grammar is required to draw a Portion, got None")
    return homomorphisms.render_split(portion, context.grammar, context.style)


@render_value.register
def _render_span(span: Span, context: ViewContext) -> Figure:
    if span.over is None:
        return homomorphisms.render_product(span.left, span.right, context.style)
    r1, r2 = span.over
    return homomorphisms.render_square(
        {"right": span.right, "left": span.left, "r2": r2, "r1": r1}, context.style
    )


@render_value.register
def _render_cospan(cospan: Cospan, context: ViewContext) -> Figure:
    if cospan.under is None:
        return homomorphisms.render_coproduct(cospan.left, cospan.right, context.style)
    f, g = cospan.under
    return homomorphisms.render_square(
        {"g": g, "f": f, "right": cospan.right, "left": cospan.left}, context.style
    )


@render_value.register
def _render_equaliser(equaliser: Equaliser, context: ViewContext) -> Figure:
    return Panel("equaliser", render_value(equaliser.arrow, context))


@render_value.register
def _render_coequaliser(coequaliser: Coequaliser, context: ViewContext) -> Figure:
    return Panel("coequaliser", render_value(coequaliser.arrow, context))


@render_value.register
def _render_automaton(automaton: Automaton, context: ViewContext) -> Figure:
    return render_finite_automaton(automaton, context.style)


@render_value.register
def _render_diagram(entries: Mapping, context: ViewContext) -> Figure:
    return homomorphisms.render_commutative_diagram(entries, context.style)
