"""Minimising a grammar by merging nodes, while its language stays the same."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import combinations, pairwise, permutations, product
from typing import NamedTuple

import numpy as np

from netcat.algebra.limits import compute_hook_ranks
from netcat.core.arrays import IntArray, build_mask, find_unique_rows
from netcat.core.budget import SearchBudget
from netcat.core.coercion import GrammarLike, convert_to_network
from netcat.core.errors import OutOfBudget, TooLarge
from netcat.core.homomorphism import Homomorphism, identity
from netcat.core.network import Network
from netcat.language.flows.realisation import realise_flow
from netcat.language.language import Language, build_representation
from netcat.language.limits import DEFAULT_MAX_STEPS, Undecided
from netcat.language.links import list_hook_arcs
from netcat.language.unsplitting import merge_hook_pairs, undo_splits
from netcat.language.usefulness import list_covering_flows, useful_part
from netcat.parsing.search import parse
from netcat.patterns.automata import build_indexed_automaton
from netcat.patterns.automaton_kernels import partition_states
from netcat.patterns.trees import is_rooted

STEPS_PER_MERGE = 1500
STEPS_PER_EDGE = 2
MERGE_BUDGET_FRACTION = 0.05  # of the remaining steps, for the inclusion test of one merge
MIN_SAMPLE_EDGE_COUNT = 200  # of the random pattern that a merge is tested on first
MAX_SAMPLE_EDGE_COUNT = 20_000


class Minimisation(NamedTuple):
    """The result of `compute_minimisation`.

    Attributes:
        arrow: A surjective map from the grammar onto one with the same language.
        is_minimal: Whether it is proved that every further merge of nodes changes the language. For a
            rooted grammar, only merges that keep the direction of each hook count.
    """

    arrow: Homomorphism
    is_minimal: bool


def minimise_grammar(grammar: GrammarLike | Language, *, budget: int = DEFAULT_MAX_STEPS) -> Homomorphism:
    """Return the arrow from a grammar onto a smaller one with the same language.

    Unless a warning is logged, the result is minimal among the merges of ``grammar``: merging any two of
    its nodes changes the language. An unrelated grammar may still be smaller. A rooted grammar stays rooted.
    The arrow maps useless elements too, so apply `useful_part` first to remove them.

    Args:
        grammar: A grammar, whose language on all patterns is kept; or a `Language`, which is kept on its
            domain. For a deterministic grammar of strings, the result of the latter is no larger than the
            grammar of the minimal automaton.
        budget: The limit on steps for testing merges. Past it, the merges proved so far are returned.

    >>> from netcat import split_node
    >>> grammar = Network({"s": [1], "t": [2]}, {label: (1, 2, label) for label in "ab"})
    >>> minimise_grammar(split_node(grammar, 2, ["a"]).dom).nodes
    {'s': 's', ('t', 0): ('t', 0), ('t', 1): ('t', 0)}
    """
    arrow, is_minimal = compute_minimisation(grammar, budget=budget)
    if not is_minimal:
        logging.getLogger("netcat").warning(
            "The grammar may not be minimal: some merges were undecided with budget=%s.", budget
        )
    return arrow


def compute_minimisation(grammar: GrammarLike | Language, *, budget: int = DEFAULT_MAX_STEPS) -> Minimisation:
    """Return the arrow of `minimise_grammar`, and whether its codomain is proved to be minimal.

    Args:
        grammar: A grammar, or a `Language`.
        budget: The limit on steps for testing merges.
    """
    domain = grammar.domain if isinstance(grammar, Language) else "all"
    network = grammar.grammar if isinstance(grammar, Language) else convert_to_network(grammar, "grammar")
    keep_directions = is_rooted(network)
    arrow = undo_splits(network, keep_directions=keep_directions)
    if keep_directions and domain != "all":
        arrow >>= _merge_bisimilar_nodes(arrow.cod)
        arrow >>= undo_splits(arrow.cod, keep_directions=True)
        if domain == "string" and _has_distinct_deterministic_states(arrow.cod):
            return Minimisation(arrow, is_minimal=True)
    search = _MergeSearch(arrow.cod, domain, keep_directions, SearchBudget(budget))
    try:
        search.try_all_merges()
    except OutOfBudget:
        search.is_conclusive = False
    return Minimisation(arrow >> search.arrow, search.is_conclusive)


def _merge_bisimilar_nodes(grammar: Network) -> Homomorphism:
    """Merge nodes of a rooted grammar that have equal edges to equivalent children. This keeps its trees.

    The grammar is read as an automaton from each node to its outgoing hooks, and from those to nodes.
    Edges of one hook that have the same symbol are numbered, which makes that automaton deterministic.
    """
    ranks = compute_hook_ranks(grammar)
    first_hooks, second_hooks = grammar.ends.T
    children = grammar.edge_nodes[:, 1]
    _, edge_symbols = find_unique_rows(
        grammar.label_indices, grammar.hook_counts[children], ranks[second_hooks]
    )
    _, groups = find_unique_rows(first_hooks, edge_symbols)
    order = groups.argsort(kind="stable")
    occurrences = np.empty(len(groups), np.int64)
    occurrences[order] = np.arange(len(groups)) - groups[order].searchsorted(groups[order])
    _, edge_symbols = find_unique_rows(edge_symbols, occurrences)
    exits = np.unique(first_hooks)
    exit_nodes = grammar.node_of_hook[exits]
    _, exit_symbols = find_unique_rows(grammar.hook_counts[exit_nodes], ranks[exits])

    sources = np.concatenate([exit_nodes, grammar.node_count + first_hooks]).astype(np.int64)
    symbols = np.concatenate([exit_symbols, len(exits) + edge_symbols]).astype(np.int64)
    targets = np.concatenate([grammar.node_count + exits, children]).astype(np.int64)
    is_hookless = build_mask(
        grammar.node_count + grammar.hook_count, np.flatnonzero(grammar.hook_counts == 0)
    )
    classes = partition_states(sources, symbols, targets, is_hookless, len(symbols))[: grammar.node_count]
    first_nodes, class_indices = find_unique_rows(classes)
    representatives = grammar.hook_offsets[first_nodes[class_indices]][grammar.node_of_hook] + ranks
    return merge_hook_pairs(grammar, np.arange(grammar.hook_count), representatives)


def _has_distinct_deterministic_states(grammar: Network) -> bool:
    """Return whether a rooted grammar is a minimal deterministic automaton, with one start and one end.

    Each inner node then has a prefix that reaches no other, and any two differ in some suffix. Merging them
    would accept a new string, so no merge needs a test.
    """
    automaton = build_indexed_automaton(grammar)
    state_nodes = grammar.node_of_hook[automaton.keep_mask[: grammar.hook_count]]
    is_inner = grammar.hook_counts[state_nodes] == 2
    other_hook_counts = np.delete(grammar.hook_counts, state_nodes)
    if np.count_nonzero(~is_inner) != 1 or sorted(other_hook_counts.tolist()) not in ([1], [0, 1]):
        return False
    sources, symbols, targets = automaton.transitions
    symbols = 2 * symbols + automaton.final_mask[targets]  # The last symbol of a string is another symbol.
    if len(find_unique_rows(sources, symbols)[0]) < len(sources):
        return False
    classes = partition_states(sources, symbols, targets, automaton.final_mask, 2 * len(automaton.alphabet))
    inner_classes = classes[: len(state_nodes)][is_inner]
    return len(np.unique(inner_classes)) == len(inner_classes)


class _MergeSearch:
    """Tests each merge of two nodes once. A merge that adds a pattern still adds it after other merges.

    Attributes:
        arrow: The merges accepted so far.
        is_conclusive: Whether every merge tested so far was decided.
    """

    def __init__(self, grammar: Network, domain: str, keep_directions: bool, budget: SearchBudget) -> None:
        self.grammar = grammar
        self.domain = domain
        self.budget = budget
        self.arrow = identity(grammar)
        self.is_conclusive = True
        self._representation = build_representation(grammar, domain)
        self._is_entered = build_mask(
            grammar.hook_count, grammar.ends[:, 1] if keep_directions else []
        ).tolist()
        self._offsets = grammar.hook_offsets.tolist()
        self._arcs = list(map(frozenset, list_hook_arcs(grammar, grammar.labels)))
        self._refuter = _MergeRefuter(grammar) if domain == "all" else None

    def try_all_merges(self) -> None:
        """Merge each node into the first earlier one that it can be merged with."""
        remaining_by_hook_count: dict[int, list[int]] = defaultdict(list)
        for node, hook_count in enumerate(self.grammar.hook_counts.tolist()):
            remaining = remaining_by_hook_count[hook_count]
            candidates = (
                pairs for earlier in remaining for pairs in self._generate_bijections(earlier, node)
            )
            if not any(map(self._try_merge, candidates)):
                remaining.append(node)

    def _generate_bijections(self, left_node: int, right_node: int) -> Iterator[list[tuple[int, int]]]:
        """Yield the pairs of hooks of each bijection, except those that only exchange twin hooks."""
        left_hooks = range(self._offsets[left_node], self._offsets[left_node + 1])
        right_hooks = range(self._offsets[right_node], self._offsets[right_node + 1])
        seen = set()
        for images in permutations(right_hooks):
            self.budget.spend_steps(len(images))
            key = tuple(self._arcs[hook] for hook in images)
            pairs = list(zip(left_hooks, images))
            if key not in seen and all(
                self._is_entered[left] == self._is_entered[right] for left, right in pairs
            ):
                seen.add(key)
                yield pairs

    def _try_merge(self, hook_pairs: list[tuple[int, int]]) -> bool:
        """Apply the merge of ``hook_pairs`` if it provably keeps the language, and return whether it does."""
        if self._refuter and self._refuter.adds_label_pair(hook_pairs, self.budget):
            return False
        current = self.arrow.cod
        self.budget.spend_steps(STEPS_PER_MERGE + STEPS_PER_EDGE * current.edge_count)
        arrow = self.arrow >> merge_hook_pairs(current, *self.arrow.hook_map[np.transpose(hook_pairs)])
        if self._refuter and self._refuter.adds_random_pattern(arrow, self.budget):
            return False
        merged = build_representation(arrow.cod, self.domain)
        try:
            if not merged.is_included(
                self._representation, self.budget.allocate_fraction(MERGE_BUDGET_FRACTION)
            ):
                return False
        except Undecided, OutOfBudget:
            self.is_conclusive = False
            return False
        self.arrow = arrow
        return True


class _MergeRefuter:
    """Two quick tests that can show that a merge adds a pattern, on the domain of all patterns."""

    def __init__(self, grammar: Network) -> None:
        self._grammar = grammar
        self._rng = np.random.default_rng(0)
        inclusion = useful_part(grammar)
        self._labels: list[frozenset[int]] = [frozenset()] * grammar.hook_count  # the useful directed labels
        for hook, arcs in zip(inclusion.hook_map.tolist(), list_hook_arcs(inclusion.dom, grammar.labels)):
            self._labels[hook] = frozenset(label for label, _ in arcs)
        offsets = grammar.hook_offsets.tolist()
        # (hook count, label, label) for each two edges that can meet at a node
        self._label_pairs: set[tuple[int, int, int]] = set()
        for signature in {tuple(self._labels[start:stop]) for start, stop in pairwise(offsets)}:
            for first_labels, second_labels in permutations(signature, 2):
                self._label_pairs.update(product([len(signature)], first_labels, second_labels))

    def adds_label_pair(self, hook_pairs: list[tuple[int, int]], budget: SearchBudget) -> bool:
        """Return whether the merge lets two edges meet at a node, whose labels never meet in the grammar."""
        labels = [self._labels[left] | self._labels[right] for left, right in hook_pairs]
        budget.spend_steps(len(labels) ** 2)
        return not all(
            self._label_pairs.issuperset(product([len(labels)], first_labels, second_labels))
            for first_labels, second_labels in combinations(labels, 2)
        )

    @cached_property
    def _flow(self) -> IntArray | None:
        """A flow that uses every useful element at least twice, or None if the one found is too large."""
        if self._grammar.edge_count <= MAX_SAMPLE_EDGE_COUNT // 20:
            with suppress(OutOfBudget, TooLarge):
                flow = np.sum(list_covering_flows(self._grammar), axis=0)
                edge_count = sum(flow[: self._grammar.edge_count]) if np.ndim(flow) else 0
                if 0 < edge_count <= MAX_SAMPLE_EDGE_COUNT:
                    return flow.astype(np.int64) * max(2, MIN_SAMPLE_EDGE_COUNT // edge_count)
        return None

    def adds_random_pattern(self, arrow: Homomorphism, budget: SearchBudget) -> bool:
        """Return whether the grammar rejects one large random pattern of its merge ``arrow.cod``."""
        if self._flow is None:
            return False
        unknown_map = np.concatenate([arrow.edge_map, arrow.cod.edge_count + arrow.node_map])
        pattern = realise_flow(
            arrow.cod, np.bincount(unknown_map, self._flow).astype(np.int64), self._rng
        ).dom
        budget.spend_steps(pattern.edge_count // 2)
        try:
            return parse(pattern, self._grammar, budget=0) is None
        except OutOfBudget:
            return False
