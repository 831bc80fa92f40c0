"""Rules that pass state upward: each vertex with one label has a descendant with another, at any depth.

The split records at each hook whether its forest contains the descendant's label.
"""

from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array

from netcat.algebra.limits import join_on_equal_keys
from netcat.algebra.prenetwork import PreNetwork
from netcat.algebra.subnetworks import find_maximal_subnetwork
from netcat.core.arrays import BoolArray, FloatArray, IntArray, build_mask
from netcat.language.flows.tree_completion import compute_completion_sizes
from netcat.learning.evidence import MAX_EVIDENCE_PER_EXAMPLE, MIN_PROBABILITY
from netcat.learning.examples import Examples
from netcat.learning.spaces.protocol import SpaceStep
from netcat.learning.spaces.trees.slots import (
    CHILD_INDEX,
    NO_SLOT,
    NO_SYMBOL,
    SlotGrammar,
    SlotTable,
)

MAX_ITERATION_COUNT = 100  # A forest that is deeper than this is taken to contain every label.
MIN_PROBABILITY_CHANGE = 1e-4
NODE_COLOUR_COUNT = 4  # a bit for each slot of a vertex


class DescendantRule(NamedTuple):
    """Each vertex with the symbol `ancestor` has `descendant` below it, with `evidence` in nats."""

    ancestor: int
    descendant: int
    evidence: float


def list_descendant_rules(table: SlotTable, threshold: float) -> list[DescendantRule]:
    """Return the rules without an exception that have `threshold` nats, the strongest first.

    The null hypothesis is the current grammar, in which each hook chooses its edge independently.
    """
    max_evidence = [
        MAX_EVIDENCE_PER_EXAMPLE * table.compute_support(table.get_occurrences(symbol))
        for symbol in range(table.grammar.symbol_count)
    ]
    pairs = [pair for pair in _list_invariant_pairs(table) if max_evidence[pair[0]] >= threshold]
    if not pairs:
        return []
    descendants = np.unique([descendant for _, descendant in pairs])
    probabilities = _compute_lack_probabilities(table, descendants)
    rules = []
    for ancestor, descendant in pairs:
        slots = table.get_occurrences(ancestor)
        hooks = table.grammar.next_hooks[CHILD_INDEX, table.edges[slots]]
        success_probabilities = 1 - probabilities[hooks, descendants.searchsorted(descendant)]
        evidence = -table.weights[slots] @ np.log(np.maximum(success_probabilities, MIN_PROBABILITY))
        rules.append(DescendantRule(ancestor, descendant, min(float(evidence), max_evidence[ancestor])))
    return sorted((rule for rule in rules if rule.evidence >= threshold), key=lambda rule: -rule.evidence)


def _list_invariant_pairs(table: SlotTable) -> list[tuple[int, int]]:
    """Return each pair of symbols such that the second occurs below every occurrence of the first."""
    symbols = table.symbols.tolist()
    forest_bits = [0] * len(
        symbols
    )  # the symbols of the vertex in a slot, its descendants and later siblings
    common_bits: dict[int, int] = {}
    # The empty slots come last, and the others are in preorder.
    for slot, predecessor, is_sibling in reversed(
        list(zip(range(len(symbols)), table.predecessors.tolist(), table.is_sibling.tolist()))
    ):
        if predecessor != NO_SLOT:
            bits = forest_bits[slot] | 1 << symbols[slot]
            forest_bits[predecessor] |= bits
            if not is_sibling:
                common_bits[symbols[predecessor]] = common_bits.get(symbols[predecessor], bits) & bits
    return [
        (ancestor, descendant)
        for ancestor, bits in sorted(common_bits.items())
        for descendant in range(NO_SYMBOL + 1, bits.bit_length())
        if bits >> descendant & 1
    ]


def _compute_lack_probabilities(table: SlotTable, symbols: IntArray) -> FloatArray:
    """Return the probability that the forest at each hook lacks each of `symbols`. The last row is 1."""
    grammar, hook_count = table.grammar, table.grammar.network.hook_count
    edges, edge_of_slot = np.unique(table.edges, return_inverse=True)
    hooks, edge_counts = grammar.network.ends[edges, 0], np.bincount(edge_of_slot, table.weights)
    edge_probabilities = edge_counts / np.bincount(hooks, edge_counts)[hooks]
    choices = csr_array((edge_probabilities, (hooks, np.arange(len(edges)))), (hook_count, len(edges)))
    is_other_symbol = grammar.symbols[edges, None] != symbols
    child_hooks, sibling_hooks = grammar.next_hooks[:, edges]
    probabilities = np.zeros((hook_count + 1, len(symbols)))
    probabilities[-1] = 1
    for _ in range(MAX_ITERATION_COUNT):
        updated = choices @ (is_other_symbol * probabilities[child_hooks] * probabilities[sibling_hooks])
        change = (updated - probabilities[:-1]).max()
        probabilities[:-1] = updated
        if change < MIN_PROBABILITY_CHANGE:
            break
    return probabilities


class DescendantSplit:
    """The part of `grammar` that must know whether a forest contains the descendant of `rule`.

    Attributes:
        is_relevant: Marks the hooks below the ancestor whose forests may contain it. The last item is false.
    """

    def __init__(self, grammar: SlotGrammar, rule: DescendantRule) -> None:
        self._grammar = grammar
        self._rule = rule
        network, next_hooks = grammar.network, grammar.next_hooks
        hooks = network.ends[:, 0]
        is_descendant = grammar.symbols == rule.descendant
        may_contain = build_mask(network.hook_count + 1, hooks[is_descendant])
        while not may_contain[reached := hooks[may_contain[next_hooks].any(axis=0)]].all():
            may_contain[reached] = True
        is_below = build_mask(
            network.hook_count + 1, next_hooks[CHILD_INDEX, grammar.symbols == rule.ancestor]
        )
        while not is_below[reached := next_hooks[:, is_below[hooks] & ~is_descendant]].all():
            is_below[reached] = True
        self.is_relevant: BoolArray = may_contain & is_below
        node_bits = (1 << np.arange(2)) @ self.is_relevant[grammar.hooks_by_role]
        self._has_copy = np.arange(NODE_COLOUR_COUNT) & ~node_bits[:, None] == 0

    @property
    def edge_count(self) -> int:
        """An upper bound on the edges that the split adds."""
        network = self._grammar.network
        return int(self._has_copy.sum(axis=1)[network.edge_nodes].prod(axis=1).sum()) - network.edge_count

    def build_step(self, examples: Examples) -> SpaceStep:
        """Split the grammar, and prune the ancestor's edges to forests without the descendant."""
        grammar, rule = self._grammar, self._rule
        network = grammar.network
        parents, colours = self._has_copy.nonzero()
        edges, sources = join_on_equal_keys(network.edge_nodes[:, 0], parents, "edges")
        rows, targets = join_on_equal_keys(network.edge_nodes[edges, 1], parents, "edges")
        edges, sources = edges[rows], sources[rows]
        is_full = (grammar.symbols[edges] == rule.descendant) | (colours[targets] > 0)
        is_consistent = is_full == (colours[sources] >> grammar.roles[edges] & 1)
        is_consistent |= ~self.is_relevant[network.ends[edges, 0]]
        edges, sources, targets = edges[is_consistent], sources[is_consistent], targets[is_consistent]
        copies = PreNetwork.copy_nodes(network, parents)
        copies = copies.attach_edges_between_copies(edges, np.column_stack([sources, targets]))
        _, _, kept_edges = copies.find_surviving_elements()
        refinement = copies.remove_bare_hooks().build_homomorphism()

        is_violation = (grammar.symbols[edges] == rule.ancestor) & (colours[targets] >> CHILD_INDEX & 1 == 0)
        pruning = find_maximal_subnetwork(refinement.dom, edges=~is_violation[kept_edges])
        is_in_tree = np.isfinite(compute_completion_sizes(pruning.dom).of_ends).all(axis=1)
        pruning = find_maximal_subnetwork(pruning.dom, edges=is_in_tree) >> pruning
        return SpaceStep(refinement, examples.lift_along(refinement), pruning, rule.evidence, rule.evidence)
