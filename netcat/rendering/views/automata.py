"""The view of an automaton: states joined by labelled transitions."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from netcat.core.names import sort_names
from netcat.patterns.automata import Automaton
from netcat.rendering.figures import Figure, build_placeholder
from netcat.rendering.palette import CHARCOAL, GREY, get_node_letter
from netcat.rendering.scene import MAX_BOX_COUNT, MAX_LINK_COUNT, Box, Diagram, Link
from netcat.rendering.style import Style
from netcat.rendering.text import escape_and_truncate, format_name

_MAX_TEXT_LENGTH = 40


class Transition(NamedTuple):
    """A transition to draw. One that calls a state is dashed, in that state's colour."""

    source: Hashable
    label: object
    target: Hashable
    called_state: Hashable | None = None


def render_finite_automaton(automaton: Automaton, style: Style) -> Figure:
    """Return `automaton`, with an arrow into each initial state and a double outline on each final one."""
    transitions = [Transition(*transition) for transition in sort_names(automaton.transitions)]
    states = {state for transition in transitions for state in (transition.source, transition.target)}
    all_states = sort_names(states | automaton.initial | automaton.final)
    return render_states(all_states, transitions, sort_names(automaton.initial), automaton.final, {}, style)


def render_states(
    states: Sequence[Hashable],
    transitions: Sequence[Transition],
    initial_states: Iterable[Hashable],
    final_states: Collection[Hashable],
    colours: Mapping[Hashable, str],
    style: Style,
    ringed_states: Collection[Hashable] = (),
) -> Figure:
    """Return the diagram of a finite or recursive automaton.

    Args:
        states: Every state, in drawing order.
        transitions: The transitions. Those with equal ends and an equal called state share a link.
        initial_states: The states that get an entry arrow.
        final_states: The states that get a double outline.
        colours: The colour of each state that is not grey.
        style: The user's options.
        ringed_states: The states to highlight.
    """
    index_by_state = {state: index for index, state in enumerate(states)}
    labels_by_link = defaultdict(list)
    for source, label, target, called_state in transitions:
        labels_by_link[source, target, called_state].append(format_name(label, _MAX_TEXT_LENGTH))
    boxes = [
        Box(
            format_state(state, index, style),
            colours.get(state, GREY),
            "final" if state in final_states else "state",
            ringed=state in ringed_states,
            tooltip=str(state),
        )
        for state, index in index_by_state.items()
    ]
    links = []
    for state in initial_states:
        links.append(Link(len(boxes), index_by_state[state], colour=CHARCOAL))
        boxes.append(Box("", CHARCOAL, "dot"))
    for (source, target, called_state), labels in labels_by_link.items():
        is_call = called_state is not None
        label = escape_and_truncate(", ".join(labels), _MAX_TEXT_LENGTH)
        colour = colours.get(called_state, GREY) if is_call else CHARCOAL
        links.append(Link(index_by_state[source], index_by_state[target], label, colour, dashed=is_call))
    diagram = Diagram(boxes, links, rank_separation=0.5)
    if len(states) > MAX_BOX_COUNT or len(labels_by_link) > MAX_LINK_COUNT:
        return build_placeholder(
            f"{len(states):,} states and {len(transitions):,} transitions", lambda: diagram
        )
    return diagram


def format_state(state: Hashable, index: int, style: Style) -> str:
    """Return the title of the state with the name `state` and the number `index`."""
    if style.shows_names:
        return style.format_name(state, _MAX_TEXT_LENGTH)
    return get_node_letter(index) if style.names == "letters" else ""
