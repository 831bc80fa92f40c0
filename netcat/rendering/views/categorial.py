"""Views of categorial grammars: recursive automata, derivations and specialisation steps."""

from collections.abc import Hashable, Mapping
from functools import singledispatch

import attrs

from netcat.categorial.automata import FINAL, Automaton, Call, automaton
from netcat.categorial.categories import S
from netcat.categorial.constraints import Step
from netcat.categorial.derivations import Derivation
from netcat.categorial.grammars import Grammar
from netcat.rendering.figures import Arrow, Figure, Panel, build_placeholder, build_row
from netcat.rendering.palette import CHARCOAL, GREEN, compute_node_colour
from netcat.rendering.primitives import Point
from netcat.rendering.scene import Box, Diagram, Link
from netcat.rendering.style import Style
from netcat.rendering.text import format_name, measure_text
from netcat.rendering.views.automata import Transition, render_states
from netcat.rendering.views.context import ViewContext

MAX_WORD_COUNT = 200  # in a derivation
_LEVEL_HEIGHT = 46


@singledispatch
def render_categorial_value(value: object, context: ViewContext) -> Figure:
    """Return the figure of a value from ``netcat.categorial``, or None for any other value."""
    return None


@render_categorial_value.register
def _render_lexicon(grammar: Grammar, context: ViewContext) -> Figure:
    return _render_recursive_automaton(automaton(grammar).simplify(), context)


@render_categorial_value.register
def _render_recursive_automaton(machine: Automaton, context: ViewContext) -> Figure:
    calls = (transition.label for transition in machine.transitions if isinstance(transition.label, Call))
    called_states = dict.fromkeys(call.state for call in calls)
    colours: dict[Hashable, str] = {
        state: compute_node_colour(index) for index, state in enumerate(called_states)
    }
    return _render_coloured_automaton(machine, colours, context.style)


def _render_coloured_automaton(
    machine: Automaton, colours: Mapping[Hashable, str], style: Style, ring_coloured: bool = False
) -> Figure:
    transitions = [
        Transition(
            move.source, move.label, move.target, move.label.state if isinstance(move.label, Call) else None
        )
        for move in machine.transitions
    ]
    if not style.shows_names:  # a call's label is the name of a state
        style = attrs.evolve(style, names="full")
    ringed_states = colours.keys() if ring_coloured else ()
    return render_states(list(machine.states), transitions, [S], [FINAL], colours, style, ringed_states)


@render_categorial_value.register
def _render_derivation(derivation: Derivation, context: ViewContext) -> Figure:
    """Return the tree above its words. The line to each functor is the thicker."""
    structure = derivation.structure
    if len(structure.words) > MAX_WORD_COUNT:
        return build_placeholder(f"a derivation of {len(structure.words):,} words")
    titles = [format_name(category, 40) for category in derivation.categories]
    applications = structure.list_applications()
    min_widths = [measure_text(title) for title in titles]
    for node, functor, argument in reversed(applications):  # a parent may be wider than its words
        for child in functor, argument:
            min_widths[child] = max(min_widths[child], min_widths[node] / 2)
    positions: dict[int, Point] = {}
    word_boxes = []
    left = 0.0
    for node, word in structure.iterate_leaves():
        width = max(min_widths[node], measure_text(format_name(word))) + 18
        positions[node] = left + width / 2, 0.0
        word_boxes.append(Box(format_name(word), CHARCOAL, "text", position=(left + width / 2, 24)))
        left += width
    links = []
    for node, functor, argument in applications:
        (functor_x, functor_y), (argument_x, argument_y) = positions[functor], positions[argument]
        positions[node] = (functor_x + argument_x) / 2, min(functor_y, argument_y) - _LEVEL_HEIGHT
        links.append(Link(node, functor, "", CHARCOAL, 2.2, directed=False))
        links.append(Link(node, argument, directed=False))
    boxes = [
        Box(title, compute_node_colour(0), "text", position=positions[node])
        for node, title in enumerate(titles)
    ]
    return Diagram(boxes + word_boxes, links)


@render_categorial_value.register
def _render_step(step: Step, context: ViewContext) -> Figure:
    """Return the automaton before and after a sentence. A state that changes has the colour of its image."""
    images = {state: step.substitution(state) for state in step.before.subcategories}
    changed_images = dict.fromkeys(image for state, image in images.items() if state != image)
    colours_after: dict[Hashable, str] = {
        image: compute_node_colour(index) for index, image in enumerate(changed_images)
    }
    colours_before: dict[Hashable, str] = {
        state: colours_after[image] for state, image in images.items() if image in colours_after
    }
    colours_after |= dict.fromkeys(set(step.after.subcategories) - set(images.values()), GREEN)
    figures = []
    for grammar, colours in (step.before, colours_before), (step.after, colours_after):
        machine = Automaton(move for move in automaton(grammar).transitions if not move.is_idle)
        figures.append(_render_coloured_automaton(machine, colours, context.style, context.style.monochrome))
    return Panel("\n".join(str(step).splitlines()[:12]), build_row(figures[0], Arrow(""), figures[1]))
