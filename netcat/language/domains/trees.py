"""Languages of ordered trees, as tree automata."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
lazy import sympy

from netcat.core.arrays import compute_lengths, compute_offsets
from netcat.core.budget import SearchBudget
from netcat.core.network import Network
from netcat.language.domains.base import RankedRepresentation, Ranking, has_cycle, sum_rows
from netcat.language.domains.patterns import AcyclicRepresentation
from netcat.parsing.trees.matching import generalise_documents
from netcat.patterns.tree_automata import START, TreeAutomaton
from netcat.patterns.trees import Tree, build_tree_pattern
lazy from netcat.language.generating_functions import build_algebraic_system, solve_algebraic_system


class TreeRepresentation(RankedRepresentation[TreeAutomaton]):
    """A language of ordered trees, as a tree automaton."""

    domain = "tree"
    max_size = 2000

    _acyclic: AcyclicRepresentation | None = None

    def _convert_grammar(self, grammar: Network) -> TreeAutomaton:
        return TreeAutomaton.build_from_grammar(grammar)

    def build_grammar(self, budget: SearchBudget) -> Network:
        return self._get_acyclic(budget).grammar

    def _get_acyclic(self, budget: SearchBudget) -> AcyclicRepresentation:
        """Return the same patterns as an acyclic language, whose grammar accepts no other tree."""
        if self._acyclic is None:
            self._acyclic = AcyclicRepresentation(self.automaton.build_grammar(budget))
        return self._acyclic

    def check_membership(self, items: list[Any]) -> list[bool]:
        patterns = [item if isinstance(item, Network) else build_tree_pattern(item) for item in items]
        acyclic = self._get_acyclic(SearchBudget(None))
        return acyclic.check_membership(list(generalise_documents(patterns, acyclic.grammar)))

    def find_counterexample(self, other: Self, budget: SearchBudget) -> Network | None:
        return self._get_acyclic(budget).find_counterexample(other._get_acyclic(budget), budget)

    def is_included(self, other: Self, budget: SearchBudget) -> bool:
        return self._get_acyclic(budget).is_included(other._get_acyclic(budget), budget)

    def is_empty(self, budget: SearchBudget) -> bool:
        return not self.automaton.rules[START]

    def is_finite(self) -> bool:
        state_rules = self.automaton.rules
        arcs = [
            (state, operand)
            for state, rules in enumerate(state_rules)
            for rule in rules
            for operand in rule[1:]
        ]
        return not has_cycle(len(state_rules), *np.array(arcs, int).reshape(-1, 2).T)

    def build_ranking(self, size: int, budget: SearchBudget) -> Ranking:
        return _TreeRanking(self._get_unambiguous_automaton(budget), size)

    def compute_generating_function(self, budget: SearchBudget) -> Any:
        system = build_algebraic_system(self._get_unambiguous_automaton(budget))
        closed_form = solve_algebraic_system(system)
        if closed_form is not None:
            return closed_form
        return sympy.Tuple(
            *(sympy.Eq(unknown, expression, evaluate=False) for unknown, expression in system.items())
        )


class _TreeRanking(Ranking):
    """The runs of one size, by the recursive method. Counting takes a quadratic number of multiplications."""

    def __init__(self, automaton: TreeAutomaton, size: int) -> None:
        self._rules = automaton.rules
        self._size = size
        self._index_by_pair: dict[tuple[int, int], int] = {}
        pair_of_rule = [
            self._index_by_pair.setdefault((child, sibling), len(self._index_by_pair))
            for rules in automaton.rules
            for _, child, sibling in rules
        ]
        children, siblings = np.array(list(self._index_by_pair), int).reshape(-1, 2).T
        rule_offsets = compute_offsets(compute_lengths(automaton.rules))
        # By number of vertices: the forests of each state, and those of a rule with each pair of states.
        self._counts = np.zeros((size + 1, len(automaton.rules)), object)
        self._pair_counts = np.zeros((size + 1, len(children)), object)
        self._counts[0] = list(map(int, automaton.is_nullable))
        for length in range(1, size + 1):
            products = self._counts[:length, children] * self._counts[length - 1 :: -1, siblings]
            self._pair_counts[length] = products.sum(axis=0)
            self._counts[length] = sum_rows(self._pair_counts[length, pair_of_rule], rule_offsets)
        self.member_count = self._counts[size, START]

    def build_members(self, ranks: Sequence[int]) -> list[Network]:
        return [build_tree_pattern(self._build_tree(rank)) for rank in ranks]

    def _build_tree(self, root_rank: int) -> Tree:
        roots: list[Tree] = []
        pending = [(START, self._size, root_rank, roots)]
        while pending:
            state, size, rank, forest = pending.pop()
            if size == 0:
                continue
            for label, child, sibling in self._rules[state]:  # noqa: B007 (the chosen rule is used below)
                rule_count = self._pair_counts[size, self._index_by_pair[child, sibling]]
                if rank < rule_count:
                    break
                rank -= rule_count
            for index in range(size):  # Sizes are tried from both ends, where most of the weight is.
                child_size = size - 1 - index // 2 if index % 2 else index // 2
                sibling_count = self._counts[size - 1 - child_size, sibling]
                split_count = self._counts[child_size, child] * sibling_count
                if rank < split_count:
                    break
                rank -= split_count
            child_rank, sibling_rank = divmod(rank, sibling_count)
            children: list[Tree] = []
            forest.append((label, children))
            pending.append((sibling, size - 1 - child_size, sibling_rank, forest))
            pending.append((child, child_size, child_rank, children))
        return roots[0]
