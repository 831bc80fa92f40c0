"""Views of the results of learners, searches and laws."""

from functools import singledispatch

import attrs

from netcat.algebra.splitting import Portion
from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.grid.repair.result import Repair
from netcat.language.ambiguity import Ambiguity
from netcat.language.language import Language
from netcat.laws.results import Counterexample, Verdict
from netcat.learning.result import Learnt
from netcat.patterns.kinds import PatternKind
from netcat.rendering.figures import Figure, Panel, build_column
from netcat.rendering.views.context import ViewContext
from netcat.rendering.views.dispatch import render_value
from netcat.rendering.views.grammars import render_grammar
from netcat.rendering.views.history import render_history, render_refinement
from netcat.rendering.views.homomorphisms import render_two_parses
from netcat.rendering.views.parses import render_repair
from netcat.rewriting.history import History
from netcat.rewriting.refinement import Refinement
from netcat.rewriting.steps import Step


@singledispatch
def render_result(value: object, context: ViewContext) -> Figure:
    """Return the figure of a result, or None for any other value."""
    return None


render_result.register(History, render_history)
render_result.register(Refinement, render_refinement)
render_result.register(Repair, render_repair)


@render_result.register
def _render_learnt(learnt: Learnt, context: ViewContext) -> Figure:
    context = attrs.evolve(context, kind=learnt.kind, factors=learnt.factors)
    return render_value(learnt.history if context.is_paged else learnt.multiplicities, context)


@render_result.register
def _render_language(language: Language, context: ViewContext) -> Figure:
    kind = PatternKind.STRING if language.domain == "string" else context.kind
    return render_grammar(language.grammar, context.style, kind=kind)


@render_result.register
def _render_step(step: Step, context: ViewContext) -> Figure:
    return Panel(step.kind, render_value(step.arrow, context))


@render_result.register
def _render_ambiguity(ambiguity: Ambiguity, context: ViewContext) -> Figure:
    first, second = ambiguity
    return render_two_parses(first, second, context.style)


@render_result.register
def _render_verdict(verdict: Verdict, context: ViewContext) -> Figure:
    counterexample = verdict.counterexample
    return Panel(
        verdict.format_row(), None if counterexample is None else render_value(counterexample, context)
    )


@render_result.register
def _render_counterexample(counterexample: Counterexample, context: ViewContext) -> Figure:
    """Return the reason, then each argument. A portion is drawn on the first network among them."""
    grammar = next((value for value in counterexample.arguments.values() if isinstance(value, Network)), None)
    panels = [Panel("\n".join(f"Counterexample: {counterexample.reason}".splitlines()[:8]))]
    for name, value in counterexample.arguments.items():
        argument_context = ViewContext(context.style, grammar if isinstance(value, Portion) else None)
        try:
            panels.append(Panel(name, render_value(value, argument_context)))
        except BadInput:
            panels.append(Panel(f"{name} = {format_value(value)}"))
    return build_column(*panels)
