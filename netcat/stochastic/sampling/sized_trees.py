"""Sampling of strings and rooted trees of about a given size, even one that the multiplicities make rare."""

from collections.abc import Iterator
from itertools import count
from math import inf
from random import Random

import numpy as np
lazy from scipy.sparse.csgraph import dijkstra

from netcat.algebra.components import build_sparse_adjacency, label_graph_components
from netcat.algebra.subnetworks import find_maximal_subnetwork
from netcat.core.arrays import BoolArray, FloatArray, IntArray, build_mask
from netcat.core.errors import TooLarge
from netcat.core.network import Network
from netcat.language.flows.tree_completion import compute_completion_sizes
from netcat.patterns.trees import count_parent_hooks
from netcat.stochastic.multiplicities import Multiplicities
from netcat.stochastic.sampling.sizes import (
    MAX_SIZE,
    MAX_SIZE_ATTEMPTS,
    SIZE_TOLERANCE,
    get_default_mean_size,
    sample_target_size,
)
from netcat.stochastic.sampling.trees import ChoiceTable

UNSTEERED_ATTEMPT_COUNT = 20
REDRAW_COUNT = 4  # of a choice that ends a branch, while few branches can grow


def sample_sized_trees(weights: Multiplicities, size: int | None, rng: Random) -> Iterator[Network] | None:
    """Return an endless iterator of the trees of a rooted grammar, or None if it has no finite tree.

    Args:
        weights: The relative weights of the roots, and of the edges at each hook.
        size: The approximate number of nodes. By default it is random.
        rng: The source of all random choices.

    Raises:
        TooLarge: If every tree has more than `MAX_SIZE` nodes.
    """
    grammar = weights.network
    mean_size = get_default_mean_size(grammar)
    inclusion = find_maximal_subnetwork(grammar, weights.of_nodes > 0, weights.of_edges > 0)
    support = inclusion.dom
    sizes = compute_completion_sizes(support)
    node_sizes = 1 + np.bincount(support.node_of_hook, sizes.of_hooks, support.node_count)
    root_sizes = np.where(count_parent_hooks(support) == 0, node_sizes, inf)
    if not np.isfinite(root_sizes).any():
        return None
    if root_sizes.min() > MAX_SIZE:
        raise TooLarge(f"a sample may have at most {MAX_SIZE:,} nodes, but every tree of grammar has more")
    finite_weights = Multiplicities(
        support,
        weights.of_nodes[inclusion.node_map] * (root_sizes <= MAX_SIZE),
        weights.of_edges[inclusion.edge_map] * (sizes.of_ends[:, 0] <= MAX_SIZE),
    )
    sampler = _SizedTreeSampler(finite_weights, sizes.of_ends[:, 0], root_sizes, rng)
    return (sampler.sample_tree(size or sample_target_size(mean_size, rng)) for _ in count())


class _SizedTreeSampler:
    """Derives trees by their probabilities and, if those miss the size, steers the choices towards it.

    Args:
        weights: Multiplicities that are 0 where no finite tree can be completed.
        edge_sizes: The size of the smallest subtree below each edge.
        root_sizes: The size of the smallest tree at each root.
        rng: The source of all random choices.
    """

    def __init__(
        self, weights: Multiplicities, edge_sizes: FloatArray, root_sizes: FloatArray, rng: Random
    ) -> None:
        self._rng = rng
        self._table = table = ChoiceTable(weights)
        hook_of_choice = np.arange(table.root_hook + 1).repeat(np.diff(table.offsets))
        choice_sizes = np.append(edge_sizes[table.edges], root_sizes[table.nodes[len(table.edges) :]])
        hook_sizes = np.full(table.root_hook + 1, inf)
        np.minimum.at(hook_sizes, hook_of_choice, choice_sizes)
        self._min_size = hook_sizes[table.root_hook]
        self._surpluses = choice_sizes - hook_sizes[hook_of_choice]
        self._can_grow = _find_unbounded_nodes(weights.network, table.edges)[table.nodes]
        self._is_unbounded_hook = build_mask(table.root_hook + 1, hook_of_choice[self._can_grow]).tolist()

    def sample_tree(self, size: float) -> Network:
        """Return a tree within the tolerance of `size` nodes, or else the nearest of several attempts."""
        table = self._table
        size = max(size, self._min_size)
        attempts = []
        for attempt in range(MAX_SIZE_ATTEMPTS):
            if attempt < UNSTEERED_ATTEMPT_COUNT:
                derivation = table.derive_tree(self._draw_choice, (1 + SIZE_TOLERANCE) * size)
            else:
                derivation = self._derive_steered_tree(size, may_overshoot=attempt % 2 == 1)
            if derivation is not None:
                attempts.append(derivation)
                if abs(len(derivation) - size) <= max(SIZE_TOLERANCE * size, 1 / 2):
                    break
        return table.build_tree(min(attempts, key=lambda derivation: abs(len(derivation) - size)))

    def _draw_choice(self, hook: int) -> int:
        return self._table.draw_choice(hook, self._rng.random())

    def _derive_steered_tree(self, size: float, may_overshoot: bool) -> list[int] | None:
        """Keep some branches growing until the smallest completion has `size` nodes, and then complete it."""
        table = self._table
        remaining_size = size - self._min_size
        unbounded_count = int(self._is_unbounded_hook[table.root_hook])  # among the open hooks

        def select_choice(hook: int) -> int:
            nonlocal remaining_size, unbounded_count
            is_unbounded = self._is_unbounded_hook[hook]
            unbounded_count -= is_unbounded
            choice = self._draw_choice(hook)
            # A random tree of n nodes has about the square root of n open branches.
            if is_unbounded and unbounded_count**2 < remaining_size:
                for _ in range(REDRAW_COUNT):
                    choice = choice if self._can_grow[choice] else self._draw_choice(hook)
            must_grow = is_unbounded and not unbounded_count and remaining_size > 0
            max_surplus = inf if may_overshoot and remaining_size > 0 else max(remaining_size, 0)
            if self._surpluses[choice] > max_surplus or (must_grow and not self._can_grow[choice]):
                choice = self._draw_restricted_choice(hook, max_surplus, must_grow)
            remaining_size -= self._surpluses[choice]
            unbounded_count += sum(map(self._is_unbounded_hook.__getitem__, table.child_hooks[choice]))
            return choice

        return table.derive_tree(select_choice, inf)

    def _draw_restricted_choice(self, hook: int, max_surplus: float, must_grow: bool) -> int:
        """Draw a choice that adds at most `max_surplus` nodes and, if `must_grow`, preferably can grow."""
        start, stop = self._table.offsets[hook : hook + 2]
        is_allowed = self._surpluses[start:stop] <= max_surplus
        if must_grow and (is_allowed & self._can_grow[start:stop]).any():
            is_allowed &= self._can_grow[start:stop]
        choices = start + np.flatnonzero(is_allowed)
        return self._rng.choices(choices.tolist(), self._table.probabilities[choices].tolist())[0]


def _find_unbounded_nodes(grammar: Network, edges: IntArray) -> BoolArray:
    """Mark the nodes from which a path along `edges` reaches a cycle."""
    sources, targets = grammar.edge_nodes[edges].T
    components = label_graph_components(grammar.node_count, sources, targets, strong=True)
    cyclic_nodes = np.unique(sources[components[sources] == components[targets]])
    if not len(cyclic_nodes):
        return np.zeros(grammar.node_count, bool)
    reversed_arcs = build_sparse_adjacency(grammar.node_count, targets, sources)
    return np.isfinite(dijkstra(reversed_arcs, indices=cyclic_nodes, unweighted=True, min_only=True))
