"""Sampling of strings and rooted trees from a stochastic grammar, with the probabilities of `score`."""

from bisect import bisect
from collections.abc import Callable, Iterator
from itertools import chain, count, pairwise

import numpy as np

from netcat.core.arrays import build_mask, compute_offsets
from netcat.core.errors import BadInput, OutOfBudget
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.patterns.graphs import build_pattern_from_edge_list
from netcat.patterns.strings import string_pattern
from netcat.patterns.trees import count_parent_hooks, is_rooted
from netcat.stochastic.log_probabilities import LogProbabilities
from netcat.stochastic.multiplicities import Multiplicities, require_multiplicities

DEFAULT_MAX_NODE_COUNT = 2_000_000
RANDOM_BLOCK_SIZE = 1024  # uniform variates drawn from NumPy at once


def grow(
    weights: Multiplicities, seed: np.random.Generator | int = 0, max_node_count: int = DEFAULT_MAX_NODE_COUNT
) -> Iterator[Network]:
    """Return an endless iterator of independent strings or rooted trees.

    A root is chosen, and then an edge for each open hook, each in proportion to its multiplicity. The time
    is linear in the size of the pattern.

    Args:
        weights: The multiplicities of a rooted grammar.
        seed: A seed, or a NumPy generator.
        max_node_count: The limit on the size of one pattern.

    Raises:
        BadInput: Unless the grammar is rooted, with weight on a root and on every hook that is reached.
        OutOfBudget: If a pattern exceeds `max_node_count`.

    >>> from netcat import multiplicities, identity, string_symbols
    >>> string_symbols(next(grow(multiplicities(identity(string_pattern("ab"))))))
    ['a', 'b']
    """
    require_multiplicities(weights, "weights")
    if not is_rooted(weights.network) or not weights.of_nodes[count_parent_hooks(weights.network) == 0].any():
        raise BadInput(
            f"weights must belong to a rooted grammar, but {weights.network.summary} has no root with a "
            "positive multiplicity; see sample_graphs"
        )
    return _iterate_trees(ChoiceTable(weights), np.random.default_rng(seed), max_node_count)


def _iterate_trees(table: ChoiceTable, rng: np.random.Generator, max_node_count: int) -> Iterator[Network]:
    variates = chain.from_iterable(rng.random(RANDOM_BLOCK_SIZE).tolist() for _ in count())
    while derivation := table.derive_tree(
        lambda hook: table.draw_choice(hook, next(variates)), max_node_count
    ):
        yield table.build_tree(derivation)
    raise OutOfBudget(
        f"a pattern exceeded {max_node_count:,} nodes; with these multiplicities it may never end"
    )


class ChoiceTable:
    """The choices that derive the trees of a rooted grammar with the multiplicities `weights`.

    A *choice* is an edge or a root with positive weight. Those of each hook are consecutive, and the roots
    come last, as the choices of the virtual hook `root_hook`.

    Attributes:
        edges: The edge of each choice but the roots.
        nodes: The node that each choice adds.
        offsets: The first choice of each hook, and then the number of choices.
        probabilities: The probability of each choice among those of its hook.
        child_hooks: The hooks that each choice opens.
    """

    def __init__(self, weights: Multiplicities) -> None:
        log_probabilities = LogProbabilities(weights)
        self._grammar = grammar = weights.network
        self.root_hook = grammar.hook_count
        edges = weights.of_edges.nonzero()[0]
        self.edges = edges = edges[grammar.ends[edges, 0].argsort(kind="stable")]
        roots = (log_probabilities.root_mask & (weights.of_nodes > 0)).nonzero()[0]
        edge_counts = np.bincount(grammar.ends[edges, 0], minlength=grammar.hook_count)
        self.offsets: list[int] = compute_offsets(np.append(edge_counts, len(roots))).tolist()
        self.probabilities = np.exp(
            np.append(log_probabilities.of_ends[edges, 0], log_probabilities.of_nodes[roots])
        )
        self._cumulative_probabilities = self.probabilities.cumsum().tolist()
        child_hooks_of_node = _list_child_hooks(grammar)
        self.nodes = np.append(grammar.edge_nodes[edges, 1], roots)
        self.child_hooks = [child_hooks_of_node[node] for node in self.nodes.tolist()]

    def draw_choice(self, hook: int, variate: float) -> int:
        """Return the choice of `hook` that the uniform `variate` selects."""
        start, stop = self.offsets[hook], self.offsets[hook + 1]
        if start == stop:
            hook_name = format_value(self._grammar.hook_names[hook])
            raise BadInput(f"weights must cover every reachable hook, but hook {hook_name} has no weight")
        threshold = (self._cumulative_probabilities[start - 1] if start else 0) + variate
        return bisect(self._cumulative_probabilities, threshold, start, stop - 1)

    def derive_tree(self, select_choice: Callable[[int], int], max_node_count: float) -> list[int] | None:
        """Return `select_choice(hook)` for each node, breadth first, or None past `max_node_count` nodes."""
        queue = [self.root_hook]
        derivation: list[int] = []
        for hook in queue:
            choice = select_choice(hook)
            if len(derivation) >= max_node_count:
                return None
            derivation.append(choice)
            queue += self.child_hooks[choice]
        return derivation

    def build_tree(self, derivation: list[int]) -> Network:
        """Build the pattern of a result of `derive_tree`. Its edge `i` enters node `i + 1`."""
        grammar = self._grammar
        parents = [node for node, choice in enumerate(derivation) for _ in self.child_hooks[choice]]
        label_indices = grammar.label_indices[self.edges[derivation[1:]]]
        if parents == list(range(len(parents))):
            return string_pattern([grammar.labels[index] for index in label_indices.tolist()])
        end_nodes = np.stack([parents, np.arange(1, len(derivation))], axis=1).ravel()
        return build_pattern_from_edge_list(len(derivation), end_nodes, label_indices, grammar.labels)


def _list_child_hooks(grammar: Network) -> list[list[int]]:
    """Return, for each node, its hooks that have an outgoing edge."""
    has_outgoing_edge = build_mask(grammar.hook_count, grammar.ends[:, 0]).tolist()
    hook_ranges = (range(start, stop) for start, stop in pairwise(grammar.hook_offsets.tolist()))
    return [[hook for hook in hooks if has_outgoing_edge[hook]] for hooks in hook_ranges]
