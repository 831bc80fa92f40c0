"""Estimates of the effect of a split (section 6.3) or a merge (section 7), made without carrying it out."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import attrs
import numpy as np

from netcat.algebra.merging import merge
from netcat.algebra.splitting import Portion
from netcat.core.arrays import (
    BoolArray,
    FloatArray,
    IntArray,
    build_mask,
    compute_offsets,
    expand_runs,
    find_unique_rows,
)
from netcat.core.errors import BadInput
from netcat.core.homomorphism import Homomorphism, require_same_network
from netcat.core.messages import format_value
from netcat.core.names import Name
from netcat.runtime.jit import compile_kernel
from netcat.stochastic.multiplicities import Multiplicities, compute_mixing_entropy


@compile_kernel
def big_lambda(m: float) -> float:
    """Return the paper's Λ: minus the entropy of a colour, -1 or +1, whose mean is `m`.

    >>> big_lambda(1.0), round(big_lambda(0.0), 3)
    (0.0, -0.693)
    """
    if not abs(m) < 1:
        return 0.0
    positive_probability = (1 + m) / 2
    negative_probability = (1 - m) / 2
    positive_term = positive_probability * np.log(positive_probability)
    return positive_term + negative_probability * np.log(negative_probability)


@compile_kernel
def compute_node_gains(
    ends: IntArray,
    node_of_hook: IntArray,
    governing_mask: BoolArray,
    n_nodes: FloatArray,
    n_edges: FloatArray,
    m_nodes: FloatArray,
    m_ends: FloatArray,
    u: FloatArray,
    v: FloatArray,
) -> None:
    """Compute each node's term of U and of V (equation 29).

    Args:
        ends: The two hooks of each edge.
        node_of_hook: The node of each hook.
        governing_mask: Whether each hook is a governing hook.
        n_nodes: The multiplicity of each node.
        n_edges: The multiplicity of each edge.
        m_nodes: The mean colour of each node.
        m_ends: The mean colour of each edge-end, at index `2 * edge + side`.
        u: Receives the terms of U, shape (node_count,).
        v: Receives the terms of V, shape (node_count,).
    """
    for node in range(len(u)):
        u[node] = 0
        v[node] = big_lambda(m_nodes[node])
    for end in range(len(m_ends)):
        edge = end >> 1
        hook = ends[edge, end & 1]
        if not governing_mask[hook]:
            node = node_of_hook[hook]
            u[node] += n_edges[edge] * (big_lambda(m_ends[end]) - v[node])
    governed_hook_counts = np.zeros(len(u))  # the paper's k - 1
    for hook in range(len(node_of_hook)):
        governed_hook_counts[node_of_hook[hook]] += not governing_mask[hook]
    for node in range(len(u)):
        v[node] *= -governed_hook_counts[node] * n_nodes[node]


@attrs.frozen(eq=False)
class SplitEstimate:
    """A portion's mean colours (equations 9 and 10), and its U and V (equations 12 and 13).

    Attributes:
        node_colour_means: Each node's mean colour; 0 outside the portion, or where the multiplicity is 0.
        end_colour_means: The same for each edge-end, at index `2 * edge + side`.
        u: The estimated gain in Obj.
        v: The gain in Cost.
    """

    node_colour_means: FloatArray = attrs.field(repr=False)
    end_colour_means: FloatArray = attrs.field(repr=False)
    u: float
    v: float

    @property
    def fissility(self) -> float:
        """U divided by V, or 0 if V is 0."""
        return self.u / self.v if self.v > 0 else 0.0


def estimate_split(portion: Portion, r: Homomorphism, weights: Multiplicities) -> SplitEstimate:
    """Return the estimates for a signed portion.

    Args:
        portion: A portion whose colours are -1 and +1.
        r: The result of splitting `portion`.
        weights: The multiplicities of `r.dom`.
    """
    require_same_network(weights.network, r.dom, "weights must belong to the domain of r")
    if not set(portion.colours) <= {-1, 1}:
        raise BadInput(f"portion must have the colours -1 and +1, got {format_value(portion.colours)}")
    grammar = r.cod
    portion_mask = build_mask(grammar.node_count, grammar.node_names.find_indices(portion.governing, "node"))
    governing_hooks = grammar.hook_names.find_indices(portion.governing.values(), "hook")
    governing_mask = build_mask(grammar.hook_count, governing_hooks)

    # A split names each copy of a node by the pair of its original name and its colour.
    copies = zip(r.dom.node_names, r.node_map)
    node_colours = np.array([name[1] if portion_mask[node] else 0 for name, node in copies], float)
    end_colours = node_colours[r.dom.edge_nodes.ravel()]
    end_map = (2 * r.edge_map[:, None] + [0, 1]).ravel()
    m_nodes = _compute_group_means(r.node_map, weights.of_nodes, node_colours, grammar.node_count)
    m_ends = _compute_group_means(end_map, weights.of_edges.repeat(2), end_colours, 2 * grammar.edge_count)

    coarse_weights = weights >> r
    n_nodes, n_edges = coarse_weights.of_nodes, coarse_weights.of_edges
    u, v = np.zeros((2, grammar.node_count))
    compute_node_gains(
        grammar.ends, grammar.node_of_hook, governing_mask, n_nodes, n_edges, m_nodes, m_ends, u, v
    )
    return SplitEstimate(m_nodes, m_ends, float(u[portion_mask].sum()), float(v[portion_mask].sum()))


def _compute_group_means(
    group_indices: IntArray, weights: FloatArray, values: FloatArray, group_count: int
) -> FloatArray:
    """Return the weighted mean of `values` in each group, or 0 where the group has no weight."""
    totals = np.bincount(group_indices, weights, group_count)
    return np.bincount(group_indices, weights * values, group_count) / np.where(totals > 0, totals, 1)


def compute_hook_overlaps(weights: Multiplicities) -> dict[tuple[int, int], float]:
    """Return, for each pair of hook indices with matching edge-ends, the sum of the paper's I over them.

    Two ends match if they have the same label, side and opposite hook. The time is linear in such pairs.
    """
    grammar = weights.network
    hook_of_end = grammar.ends.ravel()
    opposite_hooks = grammar.ends[:, ::-1].ravel()
    sides = np.arange(2 * grammar.edge_count) & 1
    _, group_of_end = find_unique_rows(opposite_hooks, sides, grammar.label_indices.repeat(2))
    group_sizes = np.bincount(group_of_end)
    left_ends, ranks = expand_runs(group_sizes[group_of_end])
    right_ends = group_of_end.argsort()[compute_offsets(group_sizes)[group_of_end[left_ends]] + ranks]

    left_hooks, right_hooks = hook_of_end[left_ends], hook_of_end[right_ends]
    first_rows, pair_indices = find_unique_rows(left_hooks, right_hooks)
    entropies = compute_mixing_entropy(weights.of_edges[left_ends >> 1], weights.of_edges[right_ends >> 1])
    hook_pairs = zip(left_hooks[first_rows].tolist(), right_hooks[first_rows].tolist())
    return dict(zip(hook_pairs, np.bincount(pair_indices, entropies).tolist()))


def compute_bound_from_overlap(
    overlap: float, hook_count: int, left_weight: float, right_weight: float
) -> float:
    """Return the bound of equation 35, which is infinite if the merge saves no Cost.

    Args:
        overlap: The total overlap of the paired hooks.
        hook_count: The number of hooks of each of the two nodes.
        left_weight: The multiplicity of one node.
        right_weight: The multiplicity of the other.
    """
    saved_cost = (hook_count - 1) * float(compute_mixing_entropy(left_weight, right_weight))
    return 1 - overlap / saved_cost if hook_count > 1 and saved_cost > 0 else float("inf")


def compute_immiscibility_bound(
    weights: Multiplicities, left: Name, right: Name, hooks: Mapping[Any, Any] | None = None
) -> float:
    """Return the paper's upper bound on the immiscibility of a merge (equation 35).

    The bound holds if the grammar has no parallel edges.

    Args:
        weights: The multiplicities of the grammar.
        left: The name of the node that is merged away.
        right: The name of the node that it is merged into.
        hooks: The pairing of their hooks, as for `merge`.

    >>> from netcat import Network
    >>> twins = Network({"s": [0], "x": [1, 2], "y": [3, 4]},
    ...                 {"a": (0, 1, "a"), "b": (2, 0, "b"), "c": (0, 3, "a"), "d": (4, 0, "b")})
    >>> compute_immiscibility_bound(Multiplicities(twins, [4, 1, 1], [1, 1, 1, 1]), "x", "y")
    -1.0
    """
    grammar = weights.network
    overlaps = compute_hook_overlaps(weights)
    hook_map = merge(grammar, left, right, hooks).hook_map
    nodes = grammar.node_names.find_indices([left, right])
    left_hooks, right_hooks = (range(*grammar.hook_offsets[node : node + 2]) for node in nodes)
    hook_pairs = [pair for pair in product(left_hooks, right_hooks) if hook_map[pair[0]] == hook_map[pair[1]]]
    overlap = sum(overlaps.get(pair, 0.0) for pair in hook_pairs)
    return compute_bound_from_overlap(overlap, len(left_hooks), *weights.of_nodes[nodes])
