"""Exact inclusion on patterns with at most one cycle, with a smallest counterexample.

The search builds subtrees of the left grammar, smallest first. All that matters about a subtree is the left
hook that it attaches to, and the set of right hooks that it could attach to. A subtree is discarded if an
earlier one at the same hook has a subset of its right hooks, so the remaining sets form an antichain.
A path with subtrees attached is summarised likewise, by a relation between right hooks.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from heapq import heappop, heappush
from itertools import count, product
from math import inf
from typing import Any, NamedTuple

import attrs

from netcat.core.budget import SearchBudget
from netcat.core.network import Network
from netcat.language.flows.realisation import check_witness_size
from netcat.language.links import FOLDED, Link, build_link, build_linked_pattern, list_hook_arcs
from netcat.patterns.trees import count_parent_hooks, is_rooted

NO_HOOK = -1
STEPS_PER_COMBINATION = 4
COMPARISONS_PER_STEP = 8

type _RankMasks = dict[int, int]  # for some right nodes, a bit mask of their hooks by rank
type _Priority = tuple[int, int]  # among entries of one size: the size of a set, and a sequence number
type _Relation = frozenset[tuple[int, int]]


@attrs.frozen(eq=False)
class _Subtree:
    """A node with subtrees at all its hooks but one, and the edge at that one; or else a folded edge.

    Attributes:
        size: The number of nodes, which is 0 for a folded edge.
        directed_label: The directed label of the edge's end at the subtree's own node.
        children: The subtrees at the other hooks.
        right_hooks: The hooks of the right grammar that the edge's free end can be parsed at.
        rank_masks: The same hooks, by node.
    """

    size: int
    directed_label: int
    children: tuple[_Subtree, ...]
    right_hooks: frozenset[int]
    rank_masks: _RankMasks


class _CycleStep(NamedTuple):
    """A node on a cycle, with its subtrees and the edge to the next node.

    Attributes:
        target_hook: The left hook at which the next node is entered.
        successors: For each right hook at which this node is entered, those at which the next one is.
    """

    size: int
    directed_label: int
    children: tuple[_Subtree, ...]
    target_hook: int
    successors: dict[int, frozenset[int]]


class Counterexample(NamedTuple):
    """A pattern in compressed form, whose ``size`` in nodes can be exponential in the grammars.

    Attributes:
        roots: The subtrees at each node of the cycle, or at the one root of a pattern without a cycle.
        cycle_labels: For each node of the cycle, the directed label of its edge to the next.
    """

    size: int
    roots: Sequence[tuple[_Subtree, ...]]
    cycle_labels: Sequence[int]
    labels: tuple[Any, ...]

    def build_pattern(self) -> Network:
        """Return the pattern, or raise ``TooLarge``."""
        check_witness_size(self.size - 1)
        node_count = len(self.roots)
        links: list[Link] = [
            build_link(node, (node + 1) % node_count, label) for node, label in enumerate(self.cycle_labels)
        ]
        pending = [(node, subtree) for node, subtrees in enumerate(self.roots) for subtree in subtrees]
        while pending:
            parent, subtree = pending.pop()
            if subtree.size == 0:
                links.append((parent, FOLDED, subtree.directed_label // 2))
            else:
                links.append(build_link(node_count, parent, subtree.directed_label))
                pending += [(node_count, child) for child in subtree.children]
                node_count += 1
        return build_linked_pattern(node_count, links, self.labels)


class AntichainSearch:
    """The search for a smallest pattern that ``left`` accepts and ``right`` rejects.

    It is exponential in ``right``, and in the number of hooks of a node, in the worst case.
    """

    def __init__(self, left: Network, right: Network, budget: SearchBudget) -> None:
        budget.spend_steps(left.edge_count + right.edge_count)
        self._budget = budget
        self._labels = left.labels
        self._has_hookless_counterexample = bool(right.hook_counts.all() and not left.hook_counts.all())
        offsets = left.hook_offsets.tolist()
        self._sibling_hooks = [range(offsets[node], offsets[node + 1]) for node in left.node_of_hook.tolist()]
        self._left_arcs = list_hook_arcs(left, left.labels)
        if is_rooted(left) and (left.hook_counts[count_parent_hooks(left) == 0] <= 1).all():
            # Every tree has a root with one hook, so subtrees need only be built towards the root.
            self._left_arcs = [[arc for arc in arcs if arc[0] % 2] for arcs in self._left_arcs]

        self._right_offsets = right.hook_offsets.tolist()
        self._right_nodes = right.node_of_hook.tolist()
        self._right_hook_counts = right.hook_counts.tolist()
        self._right_hooks_by_count: dict[int, list[int]] = defaultdict(list)
        self._right_targets: dict[tuple[int, int], list[int]] = defaultdict(list)
        self._right_folded_hooks: dict[int, set[int]] = defaultdict(set)
        for hook, arcs in enumerate(list_hook_arcs(right, left.labels)):
            self._right_hooks_by_count[self._right_hook_counts[self._right_nodes[hook]]].append(hook)
            for directed_label, target in arcs:
                self._right_targets[hook, directed_label].append(target)
                if target == hook:
                    self._right_folded_hooks[directed_label].add(hook)

        self._subtrees: list[list[_Subtree]] = [[] for _ in range(left.hook_count)]
        self._antichains: dict[tuple[int, int], list[frozenset[int]]] = defaultdict(list)
        self._queue: list[tuple[int, _Priority, int, frozenset[int], tuple[_Subtree, ...]]] = []
        self._queued_sizes: dict[tuple[int, frozenset[int]], int] = {}
        self._sequence_numbers = count()

    def find_tree(self, *, allow_folded_edges: bool = False) -> Counterexample | None:
        """Return a smallest counterexample without a cycle, or None. Call this once, and first."""
        if self._has_hookless_counterexample:
            return Counterexample(1, [()], [], self._labels)
        leaf_hooks = frozenset(self._right_hooks_by_count[1])
        folded_edges: dict[int, list[_Subtree]] = defaultdict(list)
        for hook, arcs in enumerate(self._left_arcs):
            if arcs and len(self._sibling_hooks[hook]) == 1:
                self._enqueue_node(1, hook, leaf_hooks, ())
            for directed_label, target in arcs:
                if allow_folded_edges and target == hook and directed_label % 2 == 0:
                    right_hooks = frozenset(self._right_folded_hooks[directed_label])
                    folded_edges[hook].append(self._build_subtree(0, directed_label, (), right_hooks))
                    self._add_subtree(hook, folded_edges[hook][-1])

        # A tree is completed at a node with one hook, or at a folded edge. It always has one of them.
        while self._queue:
            size, _, hook, parent_hooks, children = heappop(self._queue)
            if hook == NO_HOOK:
                return Counterexample(size, [children], [], self._labels)
            if size > self._queued_sizes[hook, parent_hooks]:
                continue
            for folded_edge in folded_edges.get(hook, ()):
                if parent_hooks.isdisjoint(folded_edge.right_hooks):
                    return Counterexample(size, [(*children, folded_edge)], [], self._labels)
            subtree_by_label: dict[int, _Subtree] = {}
            for directed_label, target in self._left_arcs[hook]:
                if directed_label not in subtree_by_label:
                    right_hooks = self._cross_edge(parent_hooks, directed_label)
                    subtree_by_label[directed_label] = self._build_subtree(
                        size, directed_label, children, right_hooks
                    )
                subtree = subtree_by_label[directed_label]
                if len(self._sibling_hooks[target]) > 1:
                    self._add_subtree(target, subtree)
                elif subtree.right_hooks.isdisjoint(leaf_hooks):
                    self._enqueue_node(size + 1, NO_HOOK, frozenset(), (subtree,))
        return None

    def _enqueue_node(
        self, size: int, hook: int, parent_hooks: frozenset[int], children: tuple[_Subtree, ...]
    ) -> None:
        """Queue a node whose free left ``hook`` can be parsed at ``parent_hooks``, unless it is known."""
        if size < self._queued_sizes.get((hook, parent_hooks), inf):
            self._queued_sizes[hook, parent_hooks] = size
            priority = (len(parent_hooks), next(self._sequence_numbers))  # Subsets precede their supersets.
            heappush(self._queue, (size, priority, hook, parent_hooks, children))

    def _build_subtree(
        self, size: int, directed_label: int, children: tuple[_Subtree, ...], right_hooks: frozenset[int]
    ) -> _Subtree:
        return _Subtree(size, directed_label, children, right_hooks, self._group_by_node(right_hooks))

    def _group_by_node(self, right_hooks: Iterable[int]) -> _RankMasks:
        rank_masks: _RankMasks = {}
        for hook in right_hooks:
            node = self._right_nodes[hook]
            rank_masks[node] = rank_masks.get(node, 0) | 1 << hook - self._right_offsets[node]
        return rank_masks

    def _cross_edge(self, right_hooks: Iterable[int], directed_label: int) -> frozenset[int]:
        """Return the right hooks opposite an edge-end with ``directed_label`` at any of ``right_hooks``."""
        targets: list[int] = []
        for hook in right_hooks:
            targets += self._right_targets.get((hook, directed_label), ())
        self._budget.spend_steps(1 + len(targets) // 2)
        return frozenset(targets)

    def _add_subtree(self, hook: int, subtree: _Subtree) -> None:
        """Record ``subtree`` at the left ``hook`` unless it is subsumed, and queue the nodes it completes."""
        siblings = self._sibling_hooks[hook]
        hook_count = len(siblings)
        right_hooks = frozenset(
            right_hook
            for right_hook in subtree.right_hooks
            if self._right_hook_counts[self._right_nodes[right_hook]] == hook_count
        )
        # An antichain is indexed by the least member of each set, which a superset must contain.
        for least_hook in (NO_HOOK, *right_hooks):
            earlier_sets = self._antichains.get((hook, least_hook), ())
            self._budget.spend_steps(1 + len(earlier_sets) // COMPARISONS_PER_STEP)
            if any(map(right_hooks.issuperset, earlier_sets)):
                return
        self._antichains[hook, min(right_hooks, default=NO_HOOK)].append(right_hooks)
        self._subtrees[hook].append(subtree)
        for parent_hook in siblings:
            if parent_hook != hook and self._left_arcs[parent_hook]:
                for other_children in self._combine_subtrees(hook, parent_hook):
                    children = (subtree, *other_children)
                    parent_hooks = self._find_parent_hooks([child.rank_masks for child in children])
                    size = 1 + sum(child.size for child in children)
                    self._enqueue_node(size, parent_hook, parent_hooks, children)

    def _combine_subtrees(self, first_hook: int, second_hook: int) -> Iterator[tuple[_Subtree, ...]]:
        """Yield each choice of a subtree for every hook of a left node except the two given."""
        siblings = self._sibling_hooks[first_hook]
        self._budget.spend_steps(len(siblings))
        return product(*(self._subtrees[hook] for hook in siblings if hook not in (first_hook, second_hook)))

    def _find_parent_hooks(self, children: list[_RankMasks]) -> frozenset[int]:
        """Return each right hook that is left over when ``children`` attach to the rest of its node."""
        candidates = min(children, key=len)
        self._budget.spend_steps(len(children) * (STEPS_PER_COMBINATION + len(candidates)))
        parent_hooks = []
        for node in candidates:
            if self._right_hook_counts[node] == len(children) + 1:
                rank_masks = tuple([child.get(node, 0) for child in children])
                offset = self._right_offsets[node]
                parent_hooks += [offset + rank for rank in find_spare_ranks(rank_masks)]
        return frozenset(parent_hooks)

    def find_cycle(self, size_limit: float = inf) -> Counterexample | None:
        """Return a smallest counterexample with one cycle and fewer than ``size_limit`` nodes, or None.

        `find_tree` must have returned None, or a counterexample with ``size_limit`` nodes. A cycle is
        traversed from its least left hook. It is rejected iff its relation has no fixed point.
        """
        steps_by_hook: dict[int, list[_CycleStep]] = {}
        antichains: dict[tuple[int, int, Any], list[_Relation]] = defaultdict(list)
        # An entry is: size, priority, start hook, current hook, relation, linked list of steps.
        queue: list[tuple[int, _Priority, int, int, _Relation, Any]] = []
        identities = {
            hook_count: frozenset(zip(hooks, hooks))
            for hook_count, hooks in self._right_hooks_by_count.items()
        }
        for hook, siblings in enumerate(self._sibling_hooks):
            if len(siblings) > 1:
                identity = identities.get(len(siblings), frozenset())
                queue.append((0, (0, next(self._sequence_numbers)), hook, hook, identity, None))
        while queue:
            size, _, start_hook, hook, relation, path = heappop(queue)
            if path and hook == start_hook and all(first != last for first, last in relation):
                return self._build_cycle(size, path)
            earlier_relations = [
                earlier
                for pair in (None, *relation)
                for earlier in antichains.get((start_hook, hook, pair), ())
            ]
            self._budget.spend_steps(1 + len(relation) + len(earlier_relations) // COMPARISONS_PER_STEP)
            if any(map(relation.issuperset, earlier_relations)):
                continue
            antichains[start_hook, hook, min(relation, default=None)].append(relation)
            if hook not in steps_by_hook:
                steps_by_hook[hook] = list(self._generate_cycle_steps(hook))
            for step in steps_by_hook[hook]:
                if step.target_hook >= start_hook and size + step.size < size_limit:
                    successors = step.successors
                    composite = frozenset(
                        [(first, last) for first, middle in relation for last in successors.get(middle, ())]
                    )
                    self._budget.spend_steps(STEPS_PER_COMBINATION + len(relation) + 2 * len(composite))
                    entry = (start_hook, step.target_hook, composite, (step, path))
                    priority = (len(composite), next(self._sequence_numbers))
                    heappush(queue, (size + step.size, priority, *entry))
        return None

    def _generate_cycle_steps(self, entry_hook: int) -> Iterator[_CycleStep]:
        """Yield each way to continue a cycle that enters a left node at ``entry_hook``."""
        siblings = self._sibling_hooks[entry_hook]
        for exit_hook in siblings:
            arcs = [arc for arc in self._left_arcs[exit_hook] if len(self._sibling_hooks[arc[1]]) > 1]
            if exit_hook == entry_hook or not arcs:
                continue
            for children in self._combine_subtrees(entry_hook, exit_hook):
                rank_masks = [child.rank_masks for child in children]
                exits_by_entry = {
                    hook: self._find_parent_hooks([self._group_by_node([hook]), *rank_masks])
                    for hook in self._right_hooks_by_count.get(len(siblings), ())
                }
                successors_by_label = {
                    label: {
                        hook: self._cross_edge(exits, label)
                        for hook, exits in exits_by_entry.items()
                        if exits
                    }
                    for label in {label for label, _ in arcs}
                }
                size = 1 + sum(child.size for child in children)
                self._budget.spend_steps(len(arcs))
                for label, target in arcs:
                    yield _CycleStep(size, label, children, target, successors_by_label[label])

    def _build_cycle(self, size: int, path: Any) -> Counterexample:
        steps = []
        while path:
            step, path = path
            steps.append(step)
        steps.reverse()
        cycle_labels = [step.directed_label for step in steps]
        return Counterexample(size, [step.children for step in steps], cycle_labels, self._labels)


@lru_cache(maxsize=2**16)
def find_spare_ranks(rank_masks: tuple[int, ...]) -> tuple[int, ...]:
    """Return each of k ranks that is unmatched in some matching of all the k - 1 ``rank_masks``."""
    ranks = range(len(rank_masks) + 1)
    child_by_rank: dict[int, int] = {}
    rank_by_child: dict[int, int | None] = dict.fromkeys(range(len(rank_masks)))
    for new_child in range(len(rank_masks)):
        # Search breadth first for an augmenting path.
        predecessors: dict[int, int] = {}
        queue = [new_child]
        free_rank = None
        for child in queue:
            new_ranks = [rank for rank in ranks if rank_masks[child] >> rank & 1 and rank not in predecessors]
            predecessors |= dict.fromkeys(new_ranks, child)
            free_rank = next((rank for rank in new_ranks if rank not in child_by_rank), None)
            if free_rank is not None:
                break
            queue += [child_by_rank[rank] for rank in new_ranks]
        if free_rank is None:
            return ()
        while free_rank is not None:
            child = predecessors[free_rank]
            child_by_rank[free_rank] = child
            rank_by_child[child], free_rank = free_rank, rank_by_child[child]
    # A matched rank can be spare too if its child can move to a spare rank.
    spare_ranks = [rank for rank in ranks if rank not in child_by_rank]
    for spare_rank in spare_ranks:
        movable = [rank for rank, child in child_by_rank.items() if rank_masks[child] >> spare_rank & 1]
        for rank in movable:
            del child_by_rank[rank]
        spare_ranks += movable
    return tuple(spare_ranks)
