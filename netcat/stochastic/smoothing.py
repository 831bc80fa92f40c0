"""Smoothing of mean multiplicities, so that every pattern that the grammar accepts has a finite score."""

from contextlib import suppress

import numpy as np
lazy from scipy.sparse.csgraph import breadth_first_order

from netcat.algebra.components import build_sparse_adjacency
from netcat.core.arrays import BoolArray, FloatArray, IntArray, build_mask
from netcat.core.errors import OutOfBudget
from netcat.core.network import Network
from netcat.language.usefulness import build_flow_equations
from netcat.patterns.trees import count_child_hooks, is_rooted
from netcat.stochastic.multiplicities import Multiplicities

MAX_BALANCED_EDGE_COUNT = 2000  # Solving the flow equations of a larger grammar can take seconds.
MIN_FOREST_COMPONENT_COUNT = 0.5  # Patterns with this many more nodes than edges, on average, count as trees.


def smooth_multiplicities(weights: Multiplicities, example_count: float) -> Multiplicities:
    """Add one pseudo-example, spread over the whole grammar, if some useful element has multiplicity 0.

    The pseudo-example is a flow, so multiplicities that balance at every hook still do; in a large grammar
    that is not rooted, it only approximates one. The result keeps the mean number of trees if `weights`
    are those of trees, and otherwise the mean number of nodes.

    Args:
        weights: The mean multiplicities of some examples. They are returned as they are if every node and
            edge that a finite pattern can use has a positive one.
        example_count: The number of those examples.

    >>> coin = Network({"s": [0], "t": [1]}, {"heads": (0, 1, "h"), "tails": (0, 1, "t")})
    >>> smooth_multiplicities(Multiplicities(coin, [1, 1], [1, 0]), 3).edges
    {'heads': 0.875, 'tails': 0.125}
    """
    grammar = weights.network
    observed = np.concatenate([weights.of_edges, weights.of_nodes])
    if observed.all():
        return weights
    prior = _compute_prior(grammar)
    if observed[prior > 0].all():
        return weights

    edges, nodes = slice(grammar.edge_count), slice(grammar.edge_count, None)
    if not observed[nodes].any():
        return Multiplicities(grammar, prior[nodes], prior[edges])
    size_ratio = prior[nodes].sum() / observed[nodes].sum()
    tree_count = observed[nodes].sum() - observed[edges].sum()
    conserved_ratio = size_ratio
    if tree_count >= MIN_FOREST_COMPONENT_COUNT:
        conserved_ratio = (prior[nodes].sum() - prior[edges].sum()) / tree_count
    # Scale the prior so that it exceeds one example neither in size nor in the conserved quantity.
    prior_weight = 1 / ((example_count + 1) * max(size_ratio, abs(conserved_ratio)))
    smoothed = (1 - prior_weight * conserved_ratio) * observed + prior_weight * prior
    return Multiplicities(grammar, smoothed[nodes], smoothed[edges])


def _compute_prior(grammar: Network) -> FloatArray:
    """Return a flow that is positive on every useful edge and node, with the edges first."""
    if is_rooted(grammar) and count_child_hooks(grammar).max() <= 1:
        prior = _compute_string_prior(grammar)
        if prior.all():  # Otherwise an edge that no string uses may still lie on a ring.
            return prior
    # Only a rooted grammar defines probabilities, so only there is an exact flow worth any cost.
    if grammar.edge_count <= MAX_BALANCED_EDGE_COUNT or is_rooted(grammar):
        with suppress(OutOfBudget):
            return build_flow_equations(grammar).compute_positive_flow()
    return _compute_unbalanced_prior(grammar)


def _compute_unbalanced_prior(grammar: Network) -> FloatArray:
    """Give each node weight 1, and each edge an equal share of its hooks. This only approximates a flow."""
    hook_degrees = np.bincount(grammar.ends.ravel(), minlength=grammar.hook_count)
    return np.concatenate([1 / hook_degrees[grammar.ends].mean(axis=1), np.ones(grammar.node_count)])


def _compute_string_prior(grammar: Network) -> FloatArray:
    """Return the flow of one shortest string through each useful edge, in near-linear time."""
    sources, targets = grammar.edge_nodes.T
    is_start = ~build_mask(grammar.node_count, targets)
    is_end = ~build_mask(grammar.node_count, sources)
    forward_order, entry_edges = _build_search_tree(is_start, sources, targets)
    backward_order, exit_edges = _build_search_tree(is_end, targets, sources)
    is_useful = build_mask(grammar.node_count, forward_order)[sources]
    is_useful &= build_mask(grammar.node_count, backward_order)[targets]

    edge_flow = is_useful.astype(float)
    for order, tree_edges, parents in (
        (forward_order, entry_edges, sources),
        (backward_order, exit_edges, targets),
    ):
        demand = np.bincount(parents[is_useful], minlength=grammar.node_count)
        for node in order[tree_edges[order] >= 0][::-1].tolist():
            edge_flow[tree_edges[node]] += demand[node]
            demand[parents[tree_edges[node]]] += demand[node]
    inflow, outflow = (np.bincount(nodes, edge_flow, grammar.node_count) for nodes in (targets, sources))
    return np.concatenate([edge_flow, np.maximum(inflow, outflow) + (is_start & is_end)])


def _build_search_tree(is_root: BoolArray, sources: IntArray, targets: IntArray) -> tuple[IntArray, IntArray]:
    """Return the nodes that the roots reach, breadth-first, and the tree edge into each node, or -1."""
    super_root = len(is_root)
    roots = is_root.nonzero()[0]
    adjacency = build_sparse_adjacency(
        super_root + 1, np.append(sources, np.full(len(roots), super_root)), np.append(targets, roots)
    )
    order, predecessors = breadth_first_order(adjacency, super_root)
    tree_edges = (predecessors[targets] == sources).nonzero()[0]
    edge_of_node = np.full(super_root, -1)
    edge_of_node[targets[tree_edges]] = tree_edges
    return order[1:], edge_of_node
