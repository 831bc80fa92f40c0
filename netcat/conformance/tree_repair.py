"""The repair of an ordered tree by the fewest edits: relabelled vertices, and deleted or inserted leaves."""

from difflib import SequenceMatcher
from typing import Any, Literal, NamedTuple

import attrs

from netcat.core.arrays import IntArray
from netcat.core.budget import SearchBudget
from netcat.core.errors import BadInput
from netcat.core.network import Network
from netcat.parsing.trees.matching import UNREACHABLE, TreeMatcher, get_tree_matcher
from netcat.patterns.documents import (
    PathFormatter,
    decode_document_label,
    format_vertex_label,
    specialise_label,
)
from netcat.patterns.tree_automata import START, Rule
from netcat.patterns.trees import NO_VERTEX, FlatTree, Tree, build_tree_pattern, flatten_tree

INITIAL_MAX_COST = 4
MAX_COST_FACTOR = 4  # by which the cap on costs grows, until it exceeds the cost of the repair
STEPS_PER_VERTEX = 20
MAX_INSERTED_VERTICES = 10**6


class TreeEdit(NamedTuple):
    """One edit of a tree. `str(edit)` describes it.

    Attributes:
        path: The path, in the original tree, to the edited vertex or to the parent of an inserted one.
        action: "relabel" a vertex, or "delete" or "insert" a vertex with all its descendants.
        found: The old label, or None for an insertion.
        expected: The new label, or None for a deletion.
        cost: The number of vertices affected.
        vertex: The preorder index of the vertex that `path` leads to.
    """

    path: str
    action: Literal["relabel", "delete", "insert"]
    found: Any
    expected: Any
    cost: int
    vertex: int

    def __str__(self) -> str:
        if self.action == "relabel":
            change = f"replace {format_vertex_label(self.found)} by {format_vertex_label(self.expected)}"
        else:
            label = self.found if self.action == "delete" else self.expected
            size = f" ({self.cost:,} vertices)" if self.cost > 1 else ""
            change = f"{self.action} {format_vertex_label(label)}{size}"
        return f"at {self.path}: {change}"


@attrs.frozen
class TreeRepair:
    """A nearest tree that a grammar accepts.

    Attributes:
        tree: The repaired tree, as nested (label, children) pairs.
        edits: The edits that produce it, in document order.
        origins: For each of its vertices in preorder, that of the original tree, or -1 if it is new.
    """

    tree: Tree = attrs.field(repr=False, hash=False)
    edits: tuple[TreeEdit, ...]
    origins: tuple[int, ...] = attrs.field(repr=False)

    @property
    def pattern(self) -> Network:
        """The pattern of the repaired tree."""
        return build_tree_pattern(self.tree)

    @property
    def cost(self) -> int:
        """The number of vertices that are relabelled, deleted or inserted."""
        return sum(edit.cost for edit in self.edits)


def repair_tree(pattern: Network, grammar: Network, max_steps: int) -> TreeRepair:
    """Return a cheapest repair of the ordered tree `pattern`. For a fixed grammar and cost it is linear.

    Raises:
        BadInput: If `grammar` accepts no ordered tree of a moderate size.
        OutOfBudget: If the search exceeds `max_steps`, and a few more for each vertex.
    """
    tree = flatten_tree(pattern)
    matcher = get_tree_matcher(grammar)
    if matcher.min_sizes[START] > MAX_INSERTED_VERTICES:
        raise BadInput(f"grammar must accept an ordered tree of at most {MAX_INSERTED_VERTICES:,} vertices")
    budget = SearchBudget(max_steps + STEPS_PER_VERTEX * len(tree.labels), activity="the repair")
    max_cost = INITIAL_MAX_COST
    while (costs := matcher.get_cost_table(max_cost).compute_forest_costs(tree, budget))[0][
        START
    ] >= max_cost:
        max_cost = min(max_cost * MAX_COST_FACTOR, UNREACHABLE)
    return _Traceback(tree, matcher, costs).build_repair()


class _Task(NamedTuple):
    """A forest to repair: `vertex` and its later siblings, into `state`, appended to `output`.

    `parent` is `NO_VERTEX` below an inserted vertex, where no further edit is listed.
    """

    vertex: int
    state: int
    parent: int
    output: list[Tree]


class _Traceback:
    """Reads a cheapest sequence of edits off the costs of the forests."""

    def __init__(self, tree: FlatTree, matcher: TreeMatcher, costs: list[IntArray]) -> None:
        self._tree = tree
        self._matcher = matcher
        self._costs = costs
        self._paths = PathFormatter(tree)
        self._sizes = [1] * len(tree.labels)
        for vertex in range(len(tree.labels) - 1, 0, -1):
            self._sizes[tree.parents[vertex]] += self._sizes[vertex]
        self._edits: list[TreeEdit] = []
        self._origins: list[int] = []

    def build_repair(self) -> TreeRepair:
        roots: list[Tree] = []
        pending = [_Task(0, START, NO_VERTEX, roots)]
        while pending:
            task = pending.pop()
            if task.vertex != NO_VERTEX or not self._matcher.automaton.is_nullable[task.state]:
                pending += self._apply_move(task)
        return TreeRepair(roots[0], tuple(self._edits), tuple(self._origins))

    def _apply_move(self, task: _Task) -> list[_Task]:
        """Make one optimal move, and return the remaining forests, the next one last.

        Of equally cheap moves, the first of these is made: a match, a new value for the same name, a
        deletion, an insertion, and any other relabelling.
        """
        vertex, tree, costs = task.vertex, self._tree, self._costs
        cost = costs[vertex][task.state]
        rules = self._matcher.automaton.rules[task.state]
        relabellings: list[Rule] = []
        if vertex != NO_VERTEX:
            known_labels = self._matcher.get_known_labels(tree.labels[vertex])
            child_costs, sibling_costs = costs[tree.first_children[vertex]], costs[tree.next_siblings[vertex]]
            for rule in rules:
                if rule[0] in known_labels and child_costs[rule[1]] + sibling_costs[rule[2]] == cost:
                    return self._keep_vertex(task, rule, tree.labels[vertex])
            relabellings = [
                rule for rule in rules if 1 + child_costs[rule[1]] + sibling_costs[rule[2]] == cost
            ]
            relabellings.sort(key=lambda rule: _measure_label_distance(tree.labels[vertex], rule[0]))
            is_minor = (
                relabellings and not _measure_label_distance(tree.labels[vertex], relabellings[0][0])[0]
            )
            if is_minor or task.state == START:
                return self._relabel_vertex(task, relabellings[0])
            if self._sizes[vertex] + sibling_costs[task.state] == cost:
                self._record_edit(vertex, "delete", tree.labels[vertex], None, self._sizes[vertex])
                return [task._replace(vertex=tree.next_siblings[vertex])]
        for rule in rules:
            if 1 + self._matcher.min_sizes[rule[1]] + self._get_cost(vertex, rule[2]) == self._get_cost(
                vertex, task.state
            ):
                return self._insert_vertex(task, rule)
        return self._relabel_vertex(task, relabellings[0])

    def _get_cost(self, vertex: int, state: int) -> int:
        return int((self._matcher.min_sizes if vertex == NO_VERTEX else self._costs[vertex])[state])

    def _keep_vertex(self, task: _Task, rule: Rule, label: Any) -> list[_Task]:
        children: list[Tree] = []
        task.output.append((label, children))
        self._origins.append(task.vertex)
        return [
            task._replace(vertex=self._tree.next_siblings[task.vertex], state=rule[2]),
            _Task(self._tree.first_children[task.vertex], rule[1], task.vertex, children),
        ]

    def _relabel_vertex(self, task: _Task, rule: Rule) -> list[_Task]:
        old_label = self._tree.labels[task.vertex]
        new_label = specialise_label(rule[0], old_label)
        self._record_edit(task.vertex, "relabel", old_label, new_label, 1)
        return self._keep_vertex(task, rule, new_label)

    def _insert_vertex(self, task: _Task, rule: Rule) -> list[_Task]:
        label, child_state, sibling_state = rule
        children: list[Tree] = []
        task.output.append((label, children))
        self._origins.append(NO_VERTEX)
        if task.parent != NO_VERTEX:
            self._record_edit(
                task.parent, "insert", None, label, 1 + int(self._matcher.min_sizes[child_state])
            )
        return [task._replace(state=sibling_state), _Task(NO_VERTEX, child_state, NO_VERTEX, children)]

    def _record_edit(
        self,
        vertex: int,
        action: Literal["relabel", "delete", "insert"],
        found: Any,
        expected: Any,
        cost: int,
    ) -> None:
        self._edits.append(TreeEdit(self._paths.format_path(vertex), action, found, expected, cost, vertex))


def _measure_label_distance(old_label: Any, new_label: Any) -> tuple[bool, bool, float]:
    """Return whether the name and the type of a document's label change, and how much its spelling does."""
    old, new = decode_document_label(old_label), decode_document_label(new_label)
    if old is None or new is None:
        return False, False, 0
    similarity = SequenceMatcher(None, format_vertex_label(old_label), format_vertex_label(new_label)).ratio()
    return new.name not in (old.name, None), old.type != new.type, -similarity
