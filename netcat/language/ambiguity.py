"""Ambiguity. A grammar is ambiguous iff its product with itself has a useful element off the diagonal.

The product is never built. Its flows are the weights on pairs of edges that give each pair of nodes a
matrix of equal row and column sums, because such a matrix is a sum of bijections (Birkhoff and König).
"""

from collections.abc import Iterator
from typing import NamedTuple

import attrs
import numpy as np
lazy from scipy.optimize import linear_sum_assignment

from netcat.algebra.limits import compute_hook_ranks
from netcat.algebra.pairing import join_on_equal_keys
from netcat.algebra.products import ProductSupport
from netcat.core.arrays import BoolArray, IntArray, build_mask, compute_offsets, expand_runs, find_unique_rows
from netcat.core.coercion import GrammarLike, convert_to_network
from netcat.core.display import NotebookDisplayMixin
from netcat.core.errors import OutOfBudget
from netcat.core.homomorphism import Homomorphism, build_homomorphism_unchecked
from netcat.core.network import Network
from netcat.language.flows.config import DEFAULT_FLOW_CONFIG, FlowConfig
from netcat.language.flows.equations import FlowEquations
from netcat.language.flows.realisation import (
    MAX_WITNESS_EDGE_COUNT,
    assign_edge_ends,
    convert_edge_counts,
    extract_marked_component,
)
from netcat.language.usefulness import build_flow_equations
lazy from netcat.algebra.product_support import find_product_edge_pairs

SUBPROBLEM_MIN_PAIR_COUNT = 1000  # with more pairs of edges, parts of the self-product are tried first
SUBPROBLEM_MAX_PAIR_COUNT = 5 * 10**6  # with more, selecting those parts is too expensive
DENSE_PAIRS_PER_EDGE = 8


@attrs.frozen(kw_only=True)
class AmbiguityConfig:
    """The limits of the ambiguity test.

    Attributes:
        max_candidate_pairs: The limit on pairs of edges with equal labels and hook counts. Above it, only
            an ambiguity between edges that join the same two nodes can be found.
        max_solved_pairs: The limit on pairs of edges in one system of flow equations.
        flow: The flow solver's thresholds and budgets.
    """

    max_candidate_pairs: int = 3 * 10**8
    max_solved_pairs: int = 10**6
    flow: FlowConfig = DEFAULT_FLOW_CONFIG


DEFAULT_AMBIGUITY_CONFIG = AmbiguityConfig()


class Ambiguity(NamedTuple):
    """Two different parses, ``first`` and ``second``, of one connected pattern."""

    first: Homomorphism
    second: Homomorphism

    @property
    def pattern(self) -> Network:
        """The domain of both parses."""
        return self.first.dom

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return NotebookDisplayMixin._repr_mimebundle_(self)  # type: ignore[arg-type]


class _Subproblem(NamedTuple):
    """The flow equations of a part of the self-product.

    Attributes:
        edge_pairs: The pairs of edges, shape (2, pair_count). They are the first unknowns.
        off_diagonal_mask: The unknowns that are pairs of different edges.
        is_complete: Whether the part is the whole self-product, so that a negative answer is conclusive.
    """

    edge_pairs: IntArray
    equations: FlowEquations
    off_diagonal_mask: BoolArray
    is_complete: bool


def is_ambiguous(grammar: GrammarLike, *, config: AmbiguityConfig = DEFAULT_AMBIGUITY_CONFIG) -> bool:
    """Return whether some finite pattern has two parses. Polynomial in the grammar's size, hooks included.

    Args:
        grammar: Any grammar.
        config: The limits of the test.

    Raises:
        OutOfBudget: If a limit in ``config`` is exceeded.
    """
    grammar = convert_to_network(grammar, "grammar")
    if np.count_nonzero(grammar.hook_counts == 0) > 1:
        return True
    for _, equations, off_diagonal_mask, is_complete in _generate_subproblems(grammar, config):
        if is_complete:
            return equations.has_flow_through(off_diagonal_mask)
        if equations.propose_support(off_diagonal_mask) is not None:
            return True
    return False


def ambiguity(
    grammar: GrammarLike, *, config: AmbiguityConfig = DEFAULT_AMBIGUITY_CONFIG
) -> Ambiguity | None:
    """Return two different parses of one small connected pattern, or None if no finite pattern has two.

    Args:
        grammar: Any grammar.
        config: The limits of the test.

    Raises:
        OutOfBudget: If a limit in ``config`` is exceeded.
        TooLarge: If the pattern found has over ten million edges. ``is_ambiguous`` still answers.

    >>> first, second = ambiguity(Network({"s": [1], "t": [2]}, {"e": (1, 2, "H"), "f": (1, 2, "H")}))
    >>> first.dom == second.dom, first.edges, second.edges
    (True, {0: 'e'}, {0: 'f'})
    """
    grammar = convert_to_network(grammar, "grammar")
    hookless_nodes = np.flatnonzero(grammar.hook_counts == 0)
    if len(hookless_nodes) > 1:
        pattern = Network({0: []})
        parses = [
            build_homomorphism_unchecked(pattern, grammar, [node], [], []) for node in hookless_nodes[:2]
        ]
        return Ambiguity(*parses)
    for edge_pairs, equations, off_diagonal_mask, is_complete in _generate_subproblems(grammar, config):
        find_flow = equations.find_flow if is_complete else equations.propose_flow
        flow = find_flow(off_diagonal_mask)
        if flow is None or (not is_complete and flow.sum() >= MAX_WITNESS_EDGE_COUNT):
            continue
        used_pairs = np.flatnonzero(flow[: edge_pairs.shape[1]])
        first, second = _realise_parse_pair(grammar, edge_pairs[:, used_pairs], flow[used_pairs])
        differences = (first.node_map != second.node_map, first.edge_map != second.edge_map)
        return Ambiguity(
            extract_marked_component(first, *differences), extract_marked_component(second, *differences)
        )
    return None


def _generate_subproblems(grammar: Network, config: AmbiguityConfig) -> Iterator[_Subproblem]:
    """Yield the equations of each part from `_generate_edge_pairs` that has a pair off the diagonal."""
    for edge_pairs, is_complete in _generate_edge_pairs(grammar, config):
        off_diagonal_pairs = np.flatnonzero(edge_pairs[0] != edge_pairs[1])
        if off_diagonal_pairs.size:
            support = ProductSupport.build_from_edge_pairs(grammar, grammar, edge_pairs)
            edge_rows, node_pair_of_row = _compute_incidence(support)
            equations = FlowEquations.build_from_incidence(
                edge_rows, node_pair_of_row, support.nodes.shape[1], config.flow
            )
            off_diagonal_mask = build_mask(equations.unknown_count, off_diagonal_pairs)
            yield _Subproblem(edge_pairs, equations, off_diagonal_mask, is_complete)


def _generate_edge_pairs(grammar: Network, config: AmbiguityConfig) -> Iterator[tuple[IntArray, bool]]:
    """Yield (edge pairs, is_complete) for some parts of the self-product, and last for the whole of it."""
    end_nodes = grammar.edge_nodes.T
    _, edge_classes = find_unique_rows(grammar.label_indices, *grammar.hook_counts[end_nodes])
    candidate_count = _count_equal_pairs(edge_classes)
    if candidate_count > config.max_candidate_pairs:
        # Two parses that differ only in their bijections of hooks can still be found.
        _, parallel_classes = find_unique_rows(grammar.label_indices, *end_nodes)
        if _count_equal_pairs(parallel_classes) <= config.max_solved_pairs:
            yield np.array(join_on_equal_keys(parallel_classes, parallel_classes, "edges")), False
        raise OutOfBudget(
            f"the ambiguity test has {candidate_count:,} pairs of edges to try; "
            f"the limit is {config.max_candidate_pairs:,}"
        )

    edge_pairs = np.array(find_product_edge_pairs(grammar, grammar))
    pair_count = edge_pairs.shape[1]
    if pair_count > max(SUBPROBLEM_MIN_PAIR_COUNT, DENSE_PAIRS_PER_EDGE * grammar.edge_count):
        # With so many pairs, the edges of one small pattern are likely to have a second parse.
        equations = build_flow_equations(grammar, config.flow)
        pattern_support = equations.propose_support(np.ones(equations.unknown_count, bool))
        if pattern_support is not None:
            pair_mask = pattern_support[edge_pairs[0]]
            if pair_mask.sum() <= config.max_solved_pairs // 20:
                yield edge_pairs[:, pair_mask], False
    if (edge_pairs[0] == edge_pairs[1]).all():
        return
    if pair_count < SUBPROBLEM_MAX_PAIR_COUNT:
        parts = _expand_from_diagonal(ProductSupport.build_from_edge_pairs(grammar, grammar, edge_pairs))
    else:
        parts = iter([edge_pairs])
    for part in parts:
        if part.shape[1] > config.max_solved_pairs:
            raise OutOfBudget(
                f"the ambiguity test has {pair_count:,} pairs of edges to solve for; "
                f"the limit is {config.max_solved_pairs:,}"
            )
        yield part, part.shape == edge_pairs.shape


def _count_equal_pairs(classes: IntArray) -> int:
    return int(np.square(np.bincount(classes)).sum())


def _compute_incidence(support: ProductSupport) -> tuple[IntArray, IntArray]:
    """Return the four equations of each pair of edges, and the pair of nodes of each equation.

    A pair of nodes has an equation for each hook of its left node, and then for each hook of its right node.
    """
    hook_counts = support.left.hook_counts[support.nodes[0]]
    node_pairs = support.node_pair_of_hook_pair
    first_rows = compute_offsets(2 * hook_counts)[node_pairs]
    left_ranks, right_ranks = compute_hook_ranks(support.left)[support.hooks]
    left_rows = first_rows + left_ranks
    right_rows = first_rows + hook_counts[node_pairs] + right_ranks
    node_pair_of_row, _ = expand_runs(2 * hook_counts)
    return np.hstack([left_rows[support.ends], right_rows[support.ends]]), node_pair_of_row


def _expand_from_diagonal(support: ProductSupport) -> Iterator[IntArray]:
    """Yield the edge pairs of growing parts of a self-product. Most ambiguities lie near the diagonal.

    Each round adds the pairs of nodes that have the fewest hooks without an edge into the current part.
    """
    edge_rows, node_pair_of_row = _compute_incidence(support)
    pair_count = len(edge_rows)
    end_nodes = support.node_pair_of_hook_pair[support.ends]
    node_mask = support.nodes[0] == support.nodes[1]
    yielded_count = 0
    while pair_count > SUBPROBLEM_MIN_PAIR_COUNT and 3 * yielded_count < pair_count and not node_mask.all():
        is_attached = build_mask(len(node_pair_of_row), edge_rows[node_mask[end_nodes[:, 1]]][:, ::2])
        is_attached[edge_rows[node_mask[end_nodes[:, 0]]][:, 1::2]] = True
        unattached_counts = np.where(node_mask, np.inf, np.bincount(node_pair_of_row, ~is_attached))
        added_count = 1 + node_mask.sum() // 4
        node_mask[unattached_counts.argsort(kind="stable")[:added_count]] = True
        edge_mask = node_mask[end_nodes].all(axis=1)
        if edge_mask.sum() > 2 * yielded_count and not edge_mask.all():
            yielded_count = int(edge_mask.sum())
            yield support.edges[:, edge_mask]
    yield support.edges


def _realise_parse_pair(grammar: Network, edge_pairs: IntArray, weights: IntArray) -> list[Homomorphism]:
    """Return the two parses of one pattern that has ``weights[i]`` edges over ``edge_pairs[:, i]``."""
    support = ProductSupport.build_from_edge_pairs(grammar, grammar, edge_pairs)
    pair_of_edge = np.arange(len(weights)).repeat(convert_edge_counts(weights))
    hook_pair_weights = np.bincount(support.ends[pair_of_edge].ravel())
    node_blocks, hook_blocks = [], []
    for pair_indices, matrices in support.iterate_blocks(hook_pair_weights):
        for node_pair, matrix in zip(support.nodes.T[pair_indices], matrices):
            first_hooks = grammar.hook_offsets[node_pair, None].astype(np.int64)
            while matrix.any():  # Birkhoff's decomposition into bijections
                bijection = linear_sum_assignment(matrix == 0)
                copy_count = matrix[bijection].min()
                matrix[bijection] -= copy_count
                node_blocks.append(np.tile(node_pair[:, None], copy_count))
                hook_blocks.append(np.tile(first_hooks + bijection, copy_count))
    node_maps = np.hstack(node_blocks)
    hook_maps = np.hstack(hook_blocks)
    edge_maps = edge_pairs[:, pair_of_edge]
    end_images = grammar.ends[edge_maps].astype(np.int64)
    hook_keys = hook_maps[0] * grammar.hook_count + hook_maps[1]
    end_keys = end_images[0] * grammar.hook_count + end_images[1]
    pattern = Network.from_arrays(
        grammar.hook_counts[node_maps[0]],
        assign_edge_ends(hook_keys, end_keys),
        grammar.label_indices[edge_maps[0]],
        grammar.labels,
    )
    parse_maps = zip(node_maps, hook_maps, edge_maps)
    return [build_homomorphism_unchecked(pattern, grammar, *maps) for maps in parse_maps]
