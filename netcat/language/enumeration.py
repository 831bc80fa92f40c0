"""Enumerating the connected patterns of a grammar that have a given number of nodes.

Nodes are numbered breadth first from one with the most hooks, and each is given all its edges in turn. The
search branches on the pattern alone, and carries the set of its partial parses, so ambiguity does not
multiply the branches.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import batched
from typing import NamedTuple

import numpy as np

from netcat.algebra.batch import Batch
from netcat.core.budget import SearchBudget
from netcat.core.network import Network
from netcat.language.links import FOLDED, Link, build_link, build_linked_pattern, list_hook_arcs
from netcat.parsing.search import check_batch_membership
from netcat.symmetry.isomorphism import canonical_form

STEPS_PER_BRANCH = 5
STEPS_PER_CANONICAL_FORM = 300
MEMBERSHIP_BATCH_SIZE = 256

# A partial parse: for the current node and each later one, the grammar hooks that have no edge yet.
type _Frontier = tuple[tuple[int, ...], ...]


class _Action(NamedTuple):
    """One edge at the current node. A node's edges are added in increasing order of these fields.

    Attributes:
        neighbour: The index of the node at the other end. It is `FOLDED` for a folded edge.
        directed_label: The directed label of the end at the current node.
        new_hook_count: The neighbour's number of hooks if this edge creates it, and otherwise 0.
    """

    neighbour: int
    directed_label: int
    new_hook_count: int


class _PartialPattern(NamedTuple):
    """A state of the search.

    Attributes:
        current: The first node that has an unused hook.
        links: The edges so far, as a linked list.
        min_action: The lower bound on the current node's next edge.
        min_new_neighbour: The lower bound on (directed label, hook count) for the next node that it creates.
    """

    node_count: int
    current: int
    frontiers: set[_Frontier]
    links: tuple | None
    min_action: tuple[int, ...] = ()
    min_new_neighbour: tuple[int, ...] = ()


class _PatternEnumerator:
    """A depth-first search that reaches each pattern at least once, and usually once for each root."""

    def __init__(self, grammar: Network, size: int, is_acyclic: bool, budget: SearchBudget) -> None:
        budget.spend_steps(grammar.edge_count + 1)
        self.size = size
        self.is_acyclic = is_acyclic
        self.budget = budget
        arcs = list_hook_arcs(grammar, grammar.labels)
        # Hooks of one node that have the same arcs are interchangeable, so the first represents them all.
        first_hooks: dict[tuple[int, frozenset[tuple[int, int]]], int] = {}
        self.node_of_hook = grammar.node_of_hook.tolist()
        representatives = [
            first_hooks.setdefault((node, frozenset(arcs[hook])), hook)
            for hook, node in enumerate(self.node_of_hook)
        ]
        self.arcs = [sorted({(label, representatives[hook]) for label, hook in row}) for row in arcs]
        offsets = grammar.hook_offsets.tolist()
        self.node_hooks = [
            tuple(sorted(representatives[offsets[node] : offsets[node + 1]]))
            for node in range(grammar.node_count)
        ]

    def generate_link_lists(self) -> Iterator[list[Link]]:
        """Yield the links of each pattern."""
        for root_hook_count in sorted(set(map(len, self.node_hooks))):
            frontiers: set[_Frontier] = {
                (hooks,) for hooks in self.node_hooks if len(hooks) == root_hook_count
            }
            stack = [_PartialPattern(1, 0, frontiers, None)]
            while stack:
                partial = _skip_complete_nodes(stack.pop())
                if partial.current < partial.node_count:
                    stack += self._generate_branches(partial, root_hook_count)
                elif partial.node_count == self.size:
                    links = []
                    remaining = partial.links
                    while remaining:
                        link, remaining = remaining
                        links.append(link)
                    self.budget.spend_steps(len(links))
                    yield links[::-1]

    def _generate_branches(self, partial: _PartialPattern, max_hook_count: int) -> Iterator[_PartialPattern]:
        successors: dict[_Action, set[_Frontier]] = defaultdict(set)
        for frontier in partial.frontiers:
            for action, successor in self._generate_successors(partial, frontier, max_hook_count):
                if action >= partial.min_action:
                    successors[action].add(successor)
        for action in sorted(successors, reverse=True):
            node_count = partial.node_count + bool(action.new_hook_count)
            unused_hook_count = sum(map(len, next(iter(successors[action]))))
            if self.is_acyclic and node_count + unused_hook_count > self.size:
                continue
            min_new_neighbour = action[1:] if action.new_hook_count else partial.min_new_neighbour
            link = build_link(partial.current, action.neighbour, action.directed_label)
            links = (link, partial.links)
            yield _PartialPattern(
                node_count, partial.current, successors[action], links, action[:2], min_new_neighbour
            )

    def _generate_successors(
        self, partial: _PartialPattern, frontier: _Frontier, max_hook_count: int
    ) -> Iterator[tuple[_Action, _Frontier]]:
        """Yield each edge that the partial parse ``frontier`` allows at the current node, and its result."""
        for hook in dict.fromkeys(frontier[0]):
            reduced = (_remove_item(frontier[0], hook), *frontier[1:])
            self.budget.spend_steps(STEPS_PER_BRANCH + len(self.arcs[hook]) * (1 + len(frontier) // 2))
            for label, opposite_hook in self.arcs[hook]:
                hooks = self.node_hooks[self.node_of_hook[opposite_hook]]
                can_create_node = partial.node_count < self.size and len(hooks) <= max_hook_count
                if can_create_node and (label, len(hooks)) >= partial.min_new_neighbour:
                    action = _Action(partial.node_count, label, len(hooks))
                    yield action, (*reduced, _remove_item(hooks, opposite_hook))
                if self.is_acyclic:
                    continue
                is_outgoing = label % 2 == 0  # A loop or a folded edge is added from its first end only.
                if is_outgoing and opposite_hook == hook:
                    yield _Action(FOLDED, label, 0), reduced
                for offset in range(0 if is_outgoing else 1, len(reduced)):
                    if opposite_hook in reduced[offset]:
                        remaining = _remove_item(reduced[offset], opposite_hook)
                        successor = (*reduced[:offset], remaining, *reduced[offset + 1 :])
                        yield _Action(partial.current + offset, label, 0), successor


def _skip_complete_nodes(partial: _PartialPattern) -> _PartialPattern:
    """Advance ``partial.current`` to a node that has an unused hook, or past the last node."""
    frontier = next(iter(partial.frontiers))
    skipped_count = next((offset for offset, hooks in enumerate(frontier) if hooks), len(frontier))
    if skipped_count == 0:
        return partial
    frontiers = {frontier[skipped_count:] for frontier in partial.frontiers}
    return _PartialPattern(partial.node_count, partial.current + skipped_count, frontiers, partial.links)


def _remove_item(items: tuple[int, ...], item: int) -> tuple[int, ...]:
    index = items.index(item)
    return items[:index] + items[index + 1 :]


def enumerate_patterns(
    grammar: Network, size: int, budget: SearchBudget, *, is_acyclic: bool = False
) -> Iterator[Network]:
    """Yield the canonical form of each connected pattern with ``size`` nodes that ``grammar`` accepts."""
    seen = set()
    for links in _PatternEnumerator(grammar, size, is_acyclic, budget).generate_link_lists():
        budget.spend_steps(STEPS_PER_CANONICAL_FORM)
        pattern = canonical_form(build_linked_pattern(size, links, grammar.labels))
        if pattern not in seen:
            seen.add(pattern)
            yield pattern


def find_rejected_pattern(left: Network, right: Network, size: int, budget: SearchBudget) -> Network | None:
    """Return a connected pattern with ``size`` nodes that ``left`` accepts and ``right`` rejects, or None."""
    link_lists = _PatternEnumerator(left, size, False, budget).generate_link_lists()
    for candidates in batched(link_lists, MEMBERSHIP_BATCH_SIZE, strict=False):
        node_offsets = size * np.arange(len(candidates) + 1)
        links = [
            (source + offset, target if target == FOLDED else target + offset, label_index)
            for offset, candidate in zip(node_offsets.tolist(), candidates)
            for source, target, label_index in candidate
        ]
        union = build_linked_pattern(node_offsets[-1], links, left.labels)
        verdicts = check_batch_membership(Batch(union, node_offsets), right)
        if not verdicts.all():
            return build_linked_pattern(size, candidates[verdicts.argmin()], left.labels)
    return None
