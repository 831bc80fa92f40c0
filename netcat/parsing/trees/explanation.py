"""The first vertex at which an ordered tree leaves a grammar, with its path and what is allowed there."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from netcat.core.messages import join_items
from netcat.core.names import sort_names
from netcat.core.network import Network
from netcat.parsing.trees.matching import get_tree_matcher
from netcat.patterns.documents import (
    DocumentLabel,
    decode_document_label,
    format_vertex_label,
    format_vertex_path,
    list_matching_labels,
)
from netcat.patterns.tree_automata import START, TreeAutomaton
from netcat.patterns.trees import NO_VERTEX, FlatTree

MAX_LISTED_LABELS = 12


class TreeFault(NamedTuple):
    """Where a tree is rejected.

    Attributes:
        vertex: The vertex that is not allowed, or the parent of a missing one.
        path: The path to `vertex`.
        is_known: Whether the grammar has the vertex's label anywhere.
        message: The path, what was found and what is allowed.
    """

    vertex: int
    path: str
    is_known: bool
    message: str


class _Slot(NamedTuple):
    """A position among the children of `parent`, and the automaton's states there and at the first child."""

    parent: int
    previous: int
    vertex: int
    states: Collection[int]
    initial_states: Collection[int]


def find_tree_fault(tree: FlatTree, grammar: Network) -> TreeFault:
    """Return the first fault, in document order, of a `tree` that `grammar` rejects."""
    matcher = get_tree_matcher(grammar)
    automaton = matcher.automaton
    costs = matcher.get_cost_table(1).compute_forest_costs(tree)
    slot = _Slot(NO_VERTEX, NO_VERTEX, 0, {START}, {START})
    while slot.vertex != NO_VERTEX:
        known_labels = matcher.get_known_labels(tree.labels[slot.vertex])
        rules = [rule for state in slot.states for rule in automaton.rules[state] if rule[0] in known_labels]
        if not rules:
            break
        first_child = tree.first_children[slot.vertex]
        next_states = {sibling for _, child, sibling in rules if costs[first_child][child] == 0}
        if next_states:
            slot = slot._replace(
                previous=slot.vertex, vertex=tree.next_siblings[slot.vertex], states=next_states
            )
        else:
            child_states = {child for _, child, _ in rules}
            slot = _Slot(slot.vertex, NO_VERTEX, first_child, child_states, child_states)
    vertex, description = _describe_key_fault(tree, slot, automaton) or _describe_fault(tree, slot, automaton)
    path = format_vertex_path(tree, vertex)
    return TreeFault(
        vertex, path, bool(matcher.get_known_labels(tree.labels[vertex])), f"at {path}: {description}"
    )


def _collect_labels(automaton: TreeAutomaton, states: Iterable[int]) -> list[Any]:
    return sort_names({label for state in states for label, _, _ in automaton.rules[state]})


def _collect_later_labels(automaton: TreeAutomaton, states: Iterable[int]) -> list[Any]:
    """Return the labels that can occur anywhere among the siblings that start in one of `states`."""
    return _collect_labels(automaton, automaton.list_sibling_states(states))


def _join_texts(texts: Iterable[str]) -> str:
    return join_items(list(dict.fromkeys(texts)), MAX_LISTED_LABELS)


def _describe_fault(tree: FlatTree, slot: _Slot, automaton: TreeAutomaton) -> tuple[int, str]:
    """Describe a fault among ordered children."""
    labels = _collect_labels(automaton, slot.states)
    allowed = [format_vertex_label(label) for label in labels if _decode_keyed_label(label) is None]
    allowed = allowed or list(map(format_vertex_label, labels))
    position = (
        "" if slot.previous == NO_VERTEX else f" after {format_vertex_label(tree.labels[slot.previous])}"
    )
    if slot.vertex == NO_VERTEX:
        found = f"nothing{position}" if position else "no child"
        return slot.parent, f"found {found}; here the grammar requires {_join_texts(allowed)}"

    label = tree.labels[slot.vertex]
    text = _join_texts(allowed)
    if not allowed:
        text = "nothing more" if position else "nothing"
    elif any(automaton.is_nullable[state] for state in slot.states):
        text += ", or nothing more" if position else ", or nothing"
    if _is_excluded_by_context(tree, slot, automaton):
        position = (
            f", which {format_vertex_label(tree.labels[slot.parent])} may contain only in another context"
        )
    return slot.vertex, f"found {format_vertex_label(label)}{position}; here the grammar allows {text}"


def _is_excluded_by_context(tree: FlatTree, slot: _Slot, automaton: TreeAutomaton) -> bool:
    """Return whether the parent's label allows this child elsewhere in a tree, but not here."""
    if slot.parent == NO_VERTEX:
        return False
    labels, parent_labels = (set(list_matching_labels(tree.labels[v])) for v in (slot.vertex, slot.parent))
    other_states = {child for rules in automaton.rules for label, child, _ in rules if label in parent_labels}
    return labels.isdisjoint(_collect_later_labels(automaton, slot.initial_states)) and not labels.isdisjoint(
        _collect_later_labels(automaton, other_states)
    )


def _decode_keyed_label(label: Any) -> DocumentLabel | None:
    fields = decode_document_label(label)
    return fields if fields is not None and fields.is_keyed else None


def _describe_key_fault(tree: FlatTree, slot: _Slot, automaton: TreeAutomaton) -> tuple[int, str] | None:
    """Describe a fault among members or attributes, whose order is not the user's, or return None."""
    found = None if slot.vertex == NO_VERTEX else _decode_keyed_label(tree.labels[slot.vertex])
    labels = _collect_labels(automaton, slot.states)
    allowed = list(filter(None, map(_decode_keyed_label, labels)))
    if found is not None:
        contents = [fields.format_content() for fields in allowed if fields.name == found.name]
        if contents:
            return (
                slot.vertex,
                f"found {found.format_content()}; here the grammar allows {_join_texts(contents)}",
            )

    # Keys are sorted, so the last one that can come next is required if nothing else can.
    named = [fields for fields in allowed if fields.name is not None]
    can_skip = len(allowed) < len(labels) or any(automaton.is_nullable[state] for state in slot.states)
    if named and not can_skip and (found is None or (named[-1].name or "") < (found.name or "")):
        required = named[-1]
        contents = [fields.format_content() for fields in named if fields.name == required.name]
        return (
            slot.parent,
            f"found no {required.format_name()}; here the grammar requires it, as {_join_texts(contents)}",
        )
    if found is None:
        return None

    anywhere = list(
        filter(None, map(_decode_keyed_label, _collect_later_labels(automaton, slot.initial_states)))
    )
    noun = "key" if found.is_json else "attribute"
    if any(fields.name == found.name for fields in anywhere):
        return slot.vertex, (
            f"found the {noun} {found.format_name()}, which the other {noun}s exclude; "
            f"here the grammar allows {_join_texts(fields.format_name() for fields in allowed)}"
        )
    wildcard_contents = [fields.format_content() for fields in allowed if fields.name is None]
    if wildcard_contents:
        return (
            slot.vertex,
            f"found {found.format_content()}; here the grammar allows {_join_texts(wildcard_contents)}",
        )
    names = _join_texts(fields.format_name() for fields in anywhere) if anywhere else f"no {noun}"
    return slot.vertex, f"found the {noun} {found.format_name()}; here the grammar allows {names}"
