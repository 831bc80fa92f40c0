"""Language inclusion on all finite connected patterns. It is PSPACE-hard, so several methods are tried.

Each method is sound. It returns a counterexample, returns None for a proof, or raises ``Undecided``.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import batched, count, islice
from math import inf
from random import Random

from netcat.algebra.limits import pullback
from netcat.algebra.morphisms import preserves_labels
from netcat.algebra.products import product
from netcat.algebra.splitting import split
from netcat.core.budget import SearchBudget
from netcat.core.coercion import GrammarLike
from netcat.core.errors import BadInput, OutOfBudget, TooLarge
from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network
from netcat.language.antichains import AntichainSearch
from netcat.language.enumeration import find_rejected_pattern
from netcat.language.flows.realisation import renumber_domain
from netcat.language.lift_completeness import find_unliftable_parse
from netcat.language.limits import DEFAULT_MAX_STEPS, STEPS_PER_CONFLICT, Undecided
from netcat.language.neighbourhoods import choose_separating_splits, has_local_translation
from netcat.language.unsplitting import undo_splits
from netcat.language.usefulness import generate_random_parses, has_multicyclic_pattern, useful_part
from netcat.parsing.search import accepts, homomorphisms, parse
from netcat.rewriting.refinement import Refinement, extract_grammar

QUICK_SEARCH_FRACTION = 0.002  # of the budget, for each search that precedes the expensive proofs
FULL_SEARCH_FRACTION = 0.1
MINIMISATION_FRACTION = 0.025  # for each search for a smaller counterexample
STEPS_PER_OPERATION = 2000  # the charge for a construction on a grammar, in addition to that for its edges
STEPS_PER_EDGE = 10
MERGE_ORDER_COUNT = 60
MAX_PROJECTION_COUNT = 30
MAX_REFINED_EDGE_COUNT = 5000
RANDOM_PATTERN_COUNT = 300
RANDOM_BATCH_SIZE = 50

type _Method = Callable[[], Network | None]


def excess(
    one: GrammarLike | Homomorphism, other: GrammarLike | Homomorphism, *, budget: int = DEFAULT_MAX_STEPS
) -> Network | None:
    """Return a connected pattern that ``one`` accepts and ``other`` rejects, or None if there is none.

    An answer is always correct. The pattern has the fewest nodes possible, unless the search for a smaller
    one exceeds its part of the budget. Within the budget, inclusion is decided in these cases, among others:

    - No pattern of ``one`` has two cycles, as for grammars of strings and of rooted trees.
    - ``other`` is a chain of splits and prunings of unambiguous grammars, and ``one`` maps to its base.
      The chain need not be given.

    Args:
        one: A grammar, a refinement or a learner's result. An arrow stands for its domain.
        other: The second grammar, in any of the same forms. The steps of a refinement guide the proof.
        budget: The limit on the steps of the search.

    Raises:
        Undecided: If neither a pattern nor a proof is found.

    >>> base = Refinement(Network({"s": [1], "t": [2]}, {label: (1, 2, label) for label in "abc"}))
    >>> excess(base.prune(edges=["a"]), base.split_node(2, ["a"])) is None
    True
    >>> excess(base.prune(edges=["a"]), base.prune(edges=["b"]))
    Network(nodes={0: (0,), 1: (1,)}, edges={0: (0, 1, 'b')})
    """
    test = InclusionTest(one, other, SearchBudget(budget, activity="the inclusion test"))
    pattern = test.find_counterexample()
    return None if pattern is None else test.minimise_counterexample(pattern)


def is_included(
    one: GrammarLike | Homomorphism, other: GrammarLike | Homomorphism, *, budget: int = DEFAULT_MAX_STEPS
) -> bool:
    """Return whether ``other`` accepts every pattern that ``one`` accepts. See `excess`.

    Args:
        one: A grammar, a refinement or a learner's result. An arrow stands for its domain.
        other: The second grammar, in any of the same forms.
        budget: The limit on the steps of the search.

    Raises:
        Undecided: If neither a counterexample nor a proof is found.
    """
    test = InclusionTest(one, other, SearchBudget(budget, activity="the inclusion test"))
    return test.find_counterexample() is None


def _convert_to_refinement(value: GrammarLike | Homomorphism, parameter: str) -> Refinement:
    if not isinstance(value, Refinement | Homomorphism):
        return Refinement(extract_grammar(value, parameter))
    refinement = Refinement.build_from(value)
    if not all(map(preserves_labels, refinement.steps)):
        raise BadInput(f"the steps of {parameter} must keep their labels; pass its grammar instead")
    return refinement


class InclusionTest:
    """The methods for one question of inclusion, and the grammars and budget that they share.

    Attributes:
        left: The useful part of the grammar whose patterns are tested.
        right: The grammar that must accept them.
        min_size: A proved lower bound on the number of nodes of a counterexample.
    """

    def __init__(
        self, one: GrammarLike | Homomorphism, other: GrammarLike | Homomorphism, budget: SearchBudget
    ) -> None:
        self._left_chain = _convert_to_refinement(one, "one")
        self._right_chain = _convert_to_refinement(other, "other")
        self._budget = budget
        self._max_conflicts = None if budget.max_steps is None else budget.max_steps // STEPS_PER_CONFLICT
        self._inclusion = renumber_domain(useful_part(self._left_chain.grammar))
        self.left = self._inclusion.dom
        self.right = self._right_chain.grammar
        self.min_size = 1

    def find_counterexample(self) -> Network | None:
        """Return any counterexample, or None. Try each method in order of cost, until one is conclusive."""
        methods: list[_Method] = [
            self._follow_chain,
            self._map_into_right,
            self._map_into_merged,
            partial(self._search_sparse_patterns, QUICK_SEARCH_FRACTION),
            partial(self._search_by_size, QUICK_SEARCH_FRACTION),
            self._map_into_randomly_merged,
            self._lift_along_product,
            self._lift_along_projections,
            self._translate_locally,
            self._refine_left,
            self._search_random_patterns,
            partial(self._search_by_size, FULL_SEARCH_FRACTION),
            lambda: self._search_sparse_patterns(
                1 if self._has_only_sparse_patterns else FULL_SEARCH_FRACTION
            ),
        ]
        for method in methods:
            with suppress(Undecided, OutOfBudget, TooLarge):
                return method()
        raise Undecided(
            "inclusion is undecided: neither a counterexample nor a proof was found "
            f"with budget={self._budget.max_steps}"
        )

    def minimise_counterexample(self, pattern: Network) -> Network:
        """Return a smallest counterexample if the budget allows, and otherwise the smallest one found."""
        for search in (
            self._search_sparse_patterns,
            partial(self._search_by_size, size_limit=pattern.node_count),
        ):
            if pattern.node_count > self.min_size:
                with suppress(Undecided, OutOfBudget, TooLarge):
                    smaller = search(MINIMISATION_FRACTION)
                    if smaller is not None and smaller.node_count < pattern.node_count:
                        pattern = smaller
        return pattern

    def _charge_operation(self, grammar: Network) -> None:
        self._budget.spend_steps(STEPS_PER_OPERATION + STEPS_PER_EDGE * grammar.edge_count)

    @cached_property
    def _useful_right(self) -> Network:
        return useful_part(self.right).dom.renamed()

    @cached_property
    def _merged_right(self) -> Network:
        """A grammar with the language of ``right``, with its splits undone greedily."""
        return undo_splits(self._useful_right).cod

    @cached_property
    def _has_only_sparse_patterns(self) -> bool:
        return not has_multicyclic_pattern(self.left)

    def _find_homomorphism(self, source: Network, target: Network) -> Homomorphism | None:
        return parse(source, target, budget=self._max_conflicts)

    def _follow_chain(self) -> Network | None:
        """Carry each step of the right refinement to ``left``, where it must lose no parse."""
        if not self._right_chain.steps:
            raise Undecided
        is_proved = True
        for step in self._generate_carried_steps():
            try:
                unliftable = find_unliftable_parse(step)
            except Undecided:
                is_proved = False
                continue
            if unliftable is not None:
                if not self._find_homomorphism(unliftable.dom, self.right):
                    return unliftable.dom
                is_proved = False  # The pattern loses one parse but keeps another.
        if not is_proved:
            raise Undecided
        return None

    def _generate_carried_steps(self) -> Iterator[Homomorphism]:
        """Pull the right steps back along a map from ``left`` to their base, or along the product."""
        base = self._right_chain.base
        if self._left_chain.base == base:
            arrow: Homomorphism | None = self._inclusion >> self._left_chain.arrow
        else:
            arrow = self._find_homomorphism(self.left, base)
        if arrow is None:
            span = product(self.left, base)
            yield span.left
            arrow = span.right
        for step in self._right_chain.steps:
            square = pullback(renumber_domain(useful_part(arrow.dom) >> arrow), step)
            yield square.left
            arrow = square.right

    def _map_into_right(self) -> None:
        if not self._find_homomorphism(self.left, self.right):
            raise Undecided

    def _map_into_merged(self) -> None:
        if not self._find_homomorphism(self.left, self._merged_right):
            raise Undecided

    def _map_into_randomly_merged(self) -> None:
        """Undo the splits of ``right`` in other orders, because a greedy merge can block a later one."""
        if self._merged_right.node_count == self._useful_right.node_count:
            raise Undecided
        budget = self._budget.allocate_fraction(FULL_SEARCH_FRACTION)
        rng = Random(0)
        tried = {self._merged_right}
        for _ in range(MERGE_ORDER_COUNT):
            budget.spend_steps(STEPS_PER_OPERATION + STEPS_PER_EDGE * self._useful_right.edge_count)
            merged = undo_splits(self._useful_right, rng).cod
            if merged not in tried and self._find_homomorphism(self.left, merged):
                return
            tried.add(merged)
        raise Undecided

    def _search_sparse_patterns(self, budget_fraction: float) -> Network | None:
        """Decide inclusion on the patterns with at most one cycle."""
        search = AntichainSearch(
            self.left, self._merged_right, self._budget.allocate_fraction(budget_fraction)
        )
        tree = search.find_tree(allow_folded_edges=True)
        try:
            smallest = search.find_cycle(tree.size if tree else inf) or tree
        except OutOfBudget:
            if tree is None:
                raise
            return tree.build_pattern()
        if smallest is None:
            if not self._has_only_sparse_patterns:
                raise Undecided
            return None
        if self._has_only_sparse_patterns:
            self.min_size = smallest.size
        return smallest.build_pattern()

    def _search_by_size(self, budget_fraction: float, size_limit: float = inf) -> Network:
        """Try every pattern of ``left`` with fewer than ``size_limit`` nodes, smallest first."""
        budget = self._budget.allocate_fraction(budget_fraction)
        while self.min_size < size_limit:
            budget.spend_steps(STEPS_PER_OPERATION)
            pattern = find_rejected_pattern(self.left, self._merged_right, self.min_size, budget)
            if pattern is not None:
                return pattern
            self.min_size += 1
        raise Undecided

    def _lift_along_product(self) -> Network | None:
        """A pattern of ``left`` is accepted by ``right`` iff its parse lifts to their product."""
        projection = product(self.left, self._merged_right).left
        budget = self._budget.allocate_fraction(0.5)
        unliftable = find_unliftable_parse(projection, budget)
        return None if unliftable is None else unliftable.dom

    def _lift_along_projections(self) -> Network | None:
        """If every parse lifts along some map from ``right`` to ``left``, inclusion holds."""
        budget = self._budget.allocate_fraction(FULL_SEARCH_FRACTION)
        projections = homomorphisms(self._useful_right, self.left, budget=self._max_conflicts)
        for projection in islice(projections, MAX_PROJECTION_COUNT):
            with suppress(Undecided):
                unliftable = find_unliftable_parse(projection, budget)
                if unliftable is None:
                    return None
                if not self._find_homomorphism(unliftable.dom, self.right):
                    return unliftable.dom
        raise Undecided

    def _translate_locally(self) -> None:
        budget = self._budget.allocate_fraction(FULL_SEARCH_FRACTION)
        if not has_local_translation(self.left, self._merged_right, budget):
            raise Undecided

    def _refine_left(self) -> None:
        """Split the nodes of ``left``, which keeps its language, until it maps to ``right``."""
        refined = self.left
        for round_index in count():
            self._charge_operation(refined)
            portion = choose_separating_splits(refined, self._merged_right, round_index)
            if portion is None or refined.edge_count > MAX_REFINED_EDGE_COUNT:
                break
            refined = split(refined, portion).dom.renamed()
            if self._find_homomorphism(refined, self._merged_right):
                return
        raise Undecided

    def _search_random_patterns(self) -> Network:
        self._charge_operation(self.left)
        patterns = (sample.dom for sample in generate_random_parses(self.left, RANDOM_PATTERN_COUNT))
        for batch in batched(patterns, RANDOM_BATCH_SIZE, strict=False):
            verdicts = accepts(batch, self._merged_right, budget=self._max_conflicts)
            rejected = [pattern for pattern, is_accepted in zip(batch, verdicts) if not is_accepted]
            if rejected:
                return min(rejected, key=lambda pattern: pattern.node_count)
        raise Undecided
