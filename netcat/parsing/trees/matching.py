"""The edit cost of every forest of a tree in every state of a grammar, and the labels that a match uses."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from netcat.core.arrays import BoolArray, IntArray, compute_lengths
from netcat.core.budget import SearchBudget
from netcat.core.network import Network
from netcat.patterns.documents import is_document, list_matching_labels
from netcat.patterns.tree_automata import START, TreeAutomaton
from netcat.patterns.trees import FlatTree, decode_ordered_tree, relabel_vertices

UNREACHABLE = 2**29  # an edit cost that exceeds every real one, and whose triple fits in 32 bits
RULES_PER_STEP = 1000
MAX_CACHED_COSTS = 2**24  # the integers that one table keeps between trees


class TreeMatcher:
    """The rules of a grammar's tree automaton, as arrays that are sorted by state.

    Args:
        grammar: A grammar of ordered trees.
    """

    def __init__(self, grammar: Network) -> None:
        self.automaton = TreeAutomaton.build_from_grammar(grammar).merge_equivalent_states()
        rules = [rule for state_rules in self.automaton.rules for rule in state_rules]
        rule_counts = compute_lengths(self.automaton.rules)
        self.rule_labels = [label for label, _, _ in rules]
        self.rule_states = np.arange(len(rule_counts)).repeat(rule_counts)
        self.rule_children, self.rule_siblings = np.array([rule[1:] for rule in rules], int).reshape(-1, 2).T
        self._rules_by_label = defaultdict[Any, list[int]](list)
        for index, label in enumerate(self.rule_labels):
            self._rules_by_label[label].append(index)
        self._tables: dict[int, CostTable] = {}

    def get_known_labels(self, label: Any) -> tuple[Any, ...]:
        """Return the labels of the grammar that stand for the vertex label `label`, most specific first."""
        return tuple(filter(self._rules_by_label.__contains__, list_matching_labels(label)))

    def build_rule_mask(self, labels: tuple[Any, ...]) -> BoolArray:
        """Mark the rules that have one of `labels`."""
        mask = np.zeros(len(self.rule_labels), bool)
        for label in labels:
            mask[self._rules_by_label[label]] = True
        return mask

    def add_insertions(self, costs: IntArray, child_costs: IntArray | None = None) -> IntArray:
        """Lower `costs` by inserting trees before a forest. `child_costs` default to `costs`."""
        while True:
            inserted_costs = (costs if child_costs is None else child_costs)[self.rule_children]
            new_costs = costs.copy()
            np.minimum.at(new_costs, self.rule_states, 1 + inserted_costs + costs[self.rule_siblings])
            if np.array_equal(new_costs, costs):
                return costs
            costs = new_costs

    @cached_property
    def min_sizes(self) -> IntArray:
        """The number of vertices in the smallest forest of each state."""
        return self.add_insertions(np.where(self.automaton.is_nullable, 0, UNREACHABLE).astype(np.int32))

    def get_cost_table(self, max_cost: int) -> CostTable:
        """Return the table of the costs that are capped at `max_cost`. With 1, it decides membership."""
        table = self._tables.get(max_cost)
        if table is None or table.size > MAX_CACHED_COSTS:
            table = self._tables[max_cost] = CostTable(self, max_cost)
        return table


class CostTable:
    """The fewest edits that make each state accept a forest, capped at `max_cost`.

    The cap leaves few distinct vectors of costs, so most vertices take one look-up.
    """

    def __init__(self, matcher: TreeMatcher, max_cost: int) -> None:
        self._matcher = matcher
        self._max_cost = max_cost
        self._vectors: list[IntArray] = []
        self._index_by_vector: dict[bytes, int] = {}
        self._index_by_operands: dict[tuple[tuple[Any, ...], int, int, int], int] = {}
        self._add_vector(matcher.min_sizes)

    @property
    def size(self) -> int:
        """The number of integers stored."""
        return len(self._vectors) * len(self._vectors[0]) + len(self._index_by_operands)

    def compute_forest_costs(self, tree: FlatTree, budget: SearchBudget | None = None) -> list[IntArray]:
        """Return the costs, by state, of each vertex with its later siblings, then of the empty forest."""
        vertex_count = len(tree.labels)
        indices = [0] * (vertex_count + 1)
        sizes = [0] * (vertex_count + 1)
        known_labels = {label: self._matcher.get_known_labels(label) for label in set(tree.labels)}
        for vertex in reversed(range(vertex_count)):
            child, sibling = tree.first_children[vertex], tree.next_siblings[vertex]
            sizes[vertex] = 1 + sizes[child] + sizes[sibling]
            deletion_cost = min(1 + sizes[child], self._max_cost)
            operands = known_labels[tree.labels[vertex]], indices[child], indices[sibling], deletion_cost
            if operands not in self._index_by_operands:
                if budget is not None:
                    budget.spend_steps(1 + len(self._matcher.rule_labels) // RULES_PER_STEP)
                self._index_by_operands[operands] = self._add_vector(self._compute_vector(*operands))
            indices[vertex] = self._index_by_operands[operands]
        return [self._vectors[index] for index in indices]

    def _compute_vector(
        self, labels: tuple[Any, ...], child: int, sibling: int, deletion_cost: int
    ) -> IntArray:
        matcher = self._matcher
        child_costs, sibling_costs = self._vectors[child], self._vectors[sibling]
        rule_costs = child_costs[matcher.rule_children] + sibling_costs[matcher.rule_siblings]
        costs = np.minimum(sibling_costs + deletion_cost, self._max_cost)
        np.minimum.at(costs, matcher.rule_states, rule_costs + ~matcher.build_rule_mask(labels))
        return costs if self._max_cost == 1 else matcher.add_insertions(costs, matcher.min_sizes)

    def _add_vector(self, costs: IntArray) -> int:
        data = np.minimum(costs, self._max_cost).astype(np.int32).tobytes()
        index = self._index_by_vector.setdefault(data, len(self._vectors))
        if index == len(self._vectors):
            self._vectors.append(np.frombuffer(data, np.int32))
        return index


@lru_cache(maxsize=4)
def get_tree_matcher(grammar: Network) -> TreeMatcher:
    """Return the matcher of `grammar`, which is cached."""
    return TreeMatcher(grammar)


def generalise_documents(patterns: Iterable[Network], grammar: Network) -> Iterable[Network]:
    """Apply `generalise_document` to each of `patterns`, if `grammar` is one of documents."""
    if not is_document(grammar):
        return patterns
    return [generalise_document(item, grammar) if isinstance(item, Network) else item for item in patterns]


def generalise_document(pattern: Network, grammar: Network) -> Network:
    """Return a document with the labels by which `grammar` matches it. Any other pattern is unchanged.

    A key or scalar stays literal where the grammar lists it, and otherwise becomes a wildcard. A rejected
    document stays rejected, because it only gets labels that stand for its own.
    """
    tree = decode_ordered_tree(pattern) if is_document(grammar) and is_document(pattern) else None
    if tree is None:
        return pattern
    matcher = get_tree_matcher(grammar)
    costs = matcher.get_cost_table(1).compute_forest_costs(tree)
    states = [START] * (len(tree.labels) + 1)  # The last item is for the missing vertices.
    labels = []
    for vertex, (label, child, sibling) in enumerate(
        zip(tree.labels, tree.first_children, tree.next_siblings)
    ):
        known_labels = matcher.get_known_labels(label)
        rules = [rule for rule in matcher.automaton.rules[states[vertex]] if rule[0] in known_labels]
        if len(rules) > 1:
            rules.sort(
                key=lambda rule: (
                    costs[child][rule[1]] + costs[sibling][rule[2]],
                    known_labels.index(rule[0]),
                )
            )
        if rules:
            label, states[child], states[sibling] = rules[0]
        elif known_labels:
            label = known_labels[0]
        labels.append(label)
    return relabel_vertices(pattern, tree, labels)
