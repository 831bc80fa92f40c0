"""Languages of all connected patterns, and of acyclic ones, as grammars."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from netcat.algebra.batch import Batch
from netcat.algebra.colimits import coproduct
from netcat.algebra.components import label_components
from netcat.core.budget import SearchBudget
from netcat.core.network import Network
from netcat.language.antichains import AntichainSearch
from netcat.language.domains.base import Representation
from netcat.language.enumeration import enumerate_patterns
from netcat.language.inclusion import InclusionTest
from netcat.language.intersection import combine
from netcat.language.usefulness import is_empty, useful_part
from netcat.parsing.search import check_batch_membership


class PatternRepresentation(Representation):
    """The finite connected patterns of a grammar, including those with cycles and folded edges."""

    domain = "all"
    is_acyclic = False

    def __init__(self, grammar: Network) -> None:
        self.grammar = grammar

    def build_grammar(self, budget: SearchBudget) -> Network:
        return self.grammar

    def check_membership(self, items: list[Any]) -> list[bool]:
        batch = Batch.build_from_networks(items)
        _, first_nodes = np.unique(label_components(batch.union), return_index=True)
        is_member = np.bincount(batch.pattern_index_of_node[first_nodes], minlength=len(items)) == 1
        is_member &= np.array([self._has_valid_edges(item) for item in items], bool)
        candidates = batch if is_member.all() else batch.select_patterns(is_member)
        is_member[is_member.copy()] = check_batch_membership(candidates, self.grammar)
        return is_member.tolist()

    def _has_valid_edges(self, item: Network) -> bool:
        """Return whether ``item`` is in the domain, if it is connected."""
        return item.is_pattern and (not self.is_acyclic or item.edge_count == item.node_count - 1)

    def find_counterexample(self, other: Self, budget: SearchBudget) -> Network | None:
        test = InclusionTest(self.grammar, other.grammar, budget)
        pattern = test.find_counterexample()
        return None if pattern is None else test.minimise_counterexample(pattern)

    def is_included(self, other: Self, budget: SearchBudget) -> bool:
        return InclusionTest(self.grammar, other.grammar, budget).find_counterexample() is None

    def is_empty(self, budget: SearchBudget) -> bool:
        return is_empty(self.grammar)

    def intersect(self, other: Self, budget: SearchBudget) -> Self:
        return type(self)(combine(self.grammar, other.grammar).apex)

    def unite(self, other: Self) -> Self:
        return type(self)(coproduct(self.grammar, other.grammar).apex)

    def enumerate_members(self, size: int, budget: SearchBudget) -> Iterator[Network]:
        if size:
            yield from enumerate_patterns(
                useful_part(self.grammar).dom, size, budget, is_acyclic=self.is_acyclic
            )


class AcyclicRepresentation(PatternRepresentation):
    """The connected patterns of a grammar that have no cycle, loop or folded edge."""

    domain = "acyclic"
    is_acyclic = True

    def find_counterexample(self, other: Self, budget: SearchBudget) -> Network | None:
        counterexample = AntichainSearch(self.grammar, other.grammar, budget).find_tree()
        return None if counterexample is None else counterexample.build_pattern()

    def is_included(self, other: Self, budget: SearchBudget) -> bool:
        return AntichainSearch(self.grammar, other.grammar, budget).find_tree() is None

    def is_empty(self, budget: SearchBudget) -> bool:
        return AntichainSearch(self.grammar, Network(), budget).find_tree() is None
