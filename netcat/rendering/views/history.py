"""The view of a history or a refinement: one stage after another, as in the paper's Figure 11."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, pairwise

from netcat.core.errors import NetcatError
from netcat.core.homomorphism import Homomorphism
from netcat.core.messages import format_count
from netcat.core.network import Network
from netcat.parsing.search import parse
from netcat.patterns.kinds import PatternKind, detect_grammar_kind
from netcat.rendering.figures import Figure, Panel, Stages, build_row
from netcat.rendering.legend import Legend
from netcat.rendering.style import Style
from netcat.rendering.views.context import ViewContext
from netcat.rendering.views.grammars import render_grammar
from netcat.rendering.views.patterns import render_pattern
from netcat.rewriting.history import History
from netcat.rewriting.refinement import Refinement
from netcat.rewriting.steps import MergeStep, PruneStep, Step
lazy from netcat.grid.generation.search import generate

MAX_STAGE_COUNT = 100  # a longer history shows its first and last stages
_EXAMPLE_BOX_SIZE = 12, 10
_MAX_LISTED_FIBRE_COUNT = 3
_MAX_LISTED_NAME_COUNT = 6


def render_refinement(refinement: Refinement, context: ViewContext) -> Stages:
    """Return the stages of `refinement`, in which an injective step counts as a pruning."""

    return render_history(History.build_from_refinement(refinement), context)


def render_history(history: History, context: ViewContext) -> Stages:
    """Return the grammar at each stage, beside its parse of one pattern.

    The pattern is ``context.pattern`` or, for a grid grammar, a generated drawing. A pruning shares a
    stage with the step before it. A node keeps its colour for as long as it keeps its name.
    """
    style, grammars = context.style, history.grammars
    pattern = _generate_example(grammars[-1], context.kind) if context.pattern is None else context.pattern
    parses = [None] * len(grammars) if pattern is None else _compute_parses(history, pattern)
    node_names = dict.fromkeys(name for grammar in reversed(grammars) for name in grammar.node_names)
    palette_index_by_name = {name: index for index, name in enumerate(node_names)}
    stage_starts = [
        index for index, step in enumerate(history) if index == 0 or not isinstance(step, PruneStep)
    ]
    step_ranges = list(pairwise([0, *stage_starts, len(history)]))
    panels = []
    for stage_number, (start, stop) in enumerate(step_ranges, 1):
        if MAX_STAGE_COUNT // 2 < stage_number <= len(step_ranges) - MAX_STAGE_COUNT // 2:
            continue
        grammar = grammars[stop]
        palette_indices = [palette_index_by_name[name] for name in grammar.node_names]
        legend = Legend.build_from_grammar(grammar, style, palette_indices)
        description = "; ".join(_describe_step(step, style) for step in history.steps[start:stop])
        size = f"{format_count(grammar.node_count, 'node')}, {format_count(grammar.edge_count, 'edge')}"
        caption = f"Step {stage_number}: {description or 'the initial grammar'} ({size})"
        is_tagged = pattern is not None or style.names == "letters"
        cards = render_grammar(grammar, style, legend, tagged=is_tagged, kind=context.kind)
        panels.append(Panel(caption, build_row(cards, _render_parse(pattern, parses[stop], legend, style))))
    return Stages(panels)


def _render_parse(
    pattern: Network | None, homomorphism: Homomorphism | None, legend: Legend, style: Style
) -> Figure:
    if pattern is None:
        return None
    if homomorphism is None:
        return Panel("rejected", render_pattern(pattern, style))
    return render_pattern(pattern, style, legend.pull_back(homomorphism))


def _generate_example(grammar: Network, kind: PatternKind | None) -> Network | None:
    if grammar.edge_count and (kind or detect_grammar_kind(grammar)) is PatternKind.GRID:
        with suppress(NetcatError):
            drawings = islice(generate(grammar, *_EXAMPLE_BOX_SIZE), 3)
            return max(drawings, key=lambda drawing: drawing.edge_count, default=None)
    return None


def _compute_parses(history: History, pattern: Network) -> list[Homomorphism | None]:
    """Return a parse for each grammar. They are found last first, so that a split's parses agree."""
    parses = [parse(pattern, history.grammars[-1])]
    for step in reversed(history.steps):
        if parses[-1] is None or isinstance(step, MergeStep):
            parses.append(parse(pattern, step.before))
        else:
            parses.append(parses[-1] >> step.arrow)
    return parses[::-1]


def _describe_step(step: Step, style: Style) -> str:
    if isinstance(step, PruneStep):
        node_count = step.before.node_count - step.after.node_count
        edges = format_count(step.before.edge_count - step.after.edge_count, "edge")
        return f"prune {format_count(node_count, 'node')} and {edges}" if node_count else f"prune {edges}"
    fibres = defaultdict(list)
    for name, image in step.arrow.nodes.items():
        fibres[image].append(style.format_name(name))
    template = "{fibre} into {image}" if isinstance(step, MergeStep) else "{image} into {fibre}"
    clauses = [
        template.format(image=style.format_name(image), fibre=_join_names(names))
        for image, names in fibres.items()
        if len(names) > 1
    ]
    if clauses and not style.shows_names:
        return step.kind
    if len(clauses) > _MAX_LISTED_FIBRE_COUNT:
        clauses[_MAX_LISTED_FIBRE_COUNT:] = [f"and {len(clauses) - _MAX_LISTED_FIBRE_COUNT} more"]
    return f"{step.kind} {', '.join(clauses) or 'edges'}"


def _join_names(names: Sequence[str]) -> str:
    if len(names) > _MAX_LISTED_NAME_COUNT:
        return f"{len(names)} nodes"
    return f"{', '.join(names[:-1])} and {names[-1]}"
