"""Sampling from any grammar: patterns grow hook by hook, and two open hooks may join to close a cycle."""

import logging
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, repeat
from math import inf
from random import Random

import numpy as np

from netcat.algebra.components import label_components
from netcat.algebra.prenetwork import PreNetwork
from netcat.algebra.subnetworks import find_maximal_subnetwork
from netcat.core.arrays import FloatArray, IntArray, build_mask
from netcat.core.coercion import GrammarLike, convert_to_network
from netcat.core.errors import BadInput
from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network
from netcat.language.flows.realisation import extract_marked_component, realise_flow
from netcat.language.flows.tree_completion import compute_completion_sizes
from netcat.language.usefulness import build_flow_equations, useful_part
from netcat.patterns.graphs import are_simple_graphs, find_non_simple_edges
from netcat.stochastic.multiplicities import Multiplicities
from netcat.stochastic.sampling.simple_graphs import EdgeIndex, build_edge_index, remove_non_simple_links
from netcat.stochastic.sampling.sizes import (
    MAX_SIZE,
    MAX_SIZE_ATTEMPTS,
    SIZE_TOLERANCE,
    check_sample_size,
    get_default_mean_size,
    sample_target_size,
)

MAX_TRIMMED_EDGE_COUNT = 2000  # The useless part of a larger grammar is removed only if growth fails.
MAX_SIMPLE_ATTEMPTS = 100  # patterns grown in search of one without loops or parallel links
MIN_SIZE_ATTEMPTS = 3  # in each of those
MAX_OVERSHOOT_FACTOR = 4  # Growth is abandoned at this multiple of the target size plus the mean size.
WASTE_DIVISOR = 16  # That limit rises by this fraction of the nodes wasted, in case every pattern is large.
MAX_SIZE_CORRECTION = 4  # the largest ratio between a requested size and the target size that achieves it
# Flows replace growth after wasting this many patterns of the grammar's size, and of the requested size.
MAX_WASTED_MEAN_SIZES = 200
MAX_WASTED_REQUESTED_SIZES = 20
ATTEMPT_OVERHEAD = 10  # nodes added to the mean size in that limit
FLOW_SUMMAND_COUNT = 20  # the approximate number of small flows that are added to reach a target size
MAX_FLOW_UNKNOWN_COUNT = 20_000  # over all the flows that are solved for, after which they are reused
TREE_TOLERANCE = 1e-9  # for rounding error in the test that there is one more node than edges
NO_PATTERN_MESSAGE = "grammar has no finite pattern to sample"


def sample_graphs(
    grammar: GrammarLike | Multiplicities,
    seed: int = 0,
    size: int | None = None,
    *,
    simple: bool | None = None,
) -> Iterator[Homomorphism]:
    """Return an endless iterator of parses of random connected patterns.

    An open hook takes a grammar edge in proportion to its multiplicity. The edge leads to another open hook
    or to a new node, as in the configuration model. If the multiplicities are those of trees, no cycle is
    closed, and a tree has probability ∏ n_e / ∏ n_v^(k-1). Otherwise the distribution is not the
    maximum-entropy one of section 3.3. If growth repeatedly fails to terminate, an exact solution of the
    flow equations is wired at random instead.

    Args:
        grammar: A grammar or its multiplicities. A learner's result stands for its multiplicities.
        seed: Determines the samples.
        size: The approximate number of nodes. Each sample is the nearest to it of several attempts.
        simple: Whether to avoid loops and parallel edges. By default, only for a learner's result whose
            examples have none. If no attempt avoids them, the best is returned with a warning.

    Raises:
        BadInput: If the grammar has no finite pattern, or `size` is not a positive integer.
        TooLarge: If `size` exceeds one million, or all the grammar's patterns are huge.

    >>> loop = Network({"n": ["in", "out"]}, {"e": ("out", "in", "H")})
    >>> 75 <= next(sample_graphs(loop, size=100)).dom.node_count <= 125
    True
    """
    check_sample_size(size)
    if simple is None:
        simple = are_simple_graphs(getattr(grammar, "examples", ()))
    grammar = getattr(grammar, "multiplicities", grammar)
    if not isinstance(grammar, Multiplicities):
        grammar = convert_to_network(grammar, "grammar")
    sampler = _GraphSampler(grammar, Random(seed))
    return map(sampler.sample_simple_parse if simple else sampler.sample_parse, repeat(size))


class _GraphSampler:
    """Samples within the *support*: the part of a grammar that has positive weight, or else is useful.

    Edge-end `2 * edge + side` is opposite end `end ^ 1`.
    """

    def __init__(self, grammar: Network | Multiplicities, rng: Random) -> None:
        if isinstance(grammar, Network):
            is_small = grammar.edge_count <= MAX_TRIMMED_EDGE_COUNT
            self._inclusion = useful_part(grammar) if is_small else find_maximal_subnetwork(grammar)
            node_weights = np.ones(self._inclusion.dom.node_count)
            edge_weights = np.ones(self._inclusion.dom.edge_count)
            self._mean_size = get_default_mean_size(self._inclusion.dom)
            self._samples_trees = False
        else:
            self._inclusion = find_maximal_subnetwork(
                grammar.network, grammar.of_nodes > 0, grammar.of_edges > 0
            )
            node_weights = grammar.of_nodes[self._inclusion.node_map]
            edge_weights = grammar.of_edges[self._inclusion.edge_map]
            self._mean_size = min(node_weights.sum(), MAX_SIZE)
            self._samples_trees = bool(node_weights.sum() - edge_weights.sum() > 1 - TREE_TOLERANCE)
        if not len(node_weights):
            raise BadInput(NO_PATTERN_MESSAGE)

        self._rng = rng
        self._has_multiplicities = isinstance(grammar, Multiplicities)
        self._support = support = self._inclusion.dom
        self._node_probabilities = (node_weights / node_weights.sum()).tolist()
        self._cumulative_node_probabilities = list(accumulate(self._node_probabilities))
        self._hook_offsets = support.hook_offsets.tolist()
        self._node_of_hook = support.node_of_hook.tolist()
        self._hook_of_end = support.ends.ravel().tolist()
        self._end_weights = edge_weights.repeat(2).tolist()
        self._ends_of_hook: list[list[int]] = [[] for _ in range(support.hook_count)]
        for end, hook in enumerate(self._hook_of_end):
            self._ends_of_hook[hook].append(end)
        self._cumulative_end_weights = [
            list(accumulate(self._end_weights[end] for end in ends)) for ends in self._ends_of_hook
        ]
        self._shortest_ends_by_hook: dict[int, list[int]] = {}
        self._size_correction = 1.0
        self._has_abandoned_growth = False
        self._flow_by_node: dict[int, IntArray] = {}

    def sample_parse(self, size: int | None) -> Homomorphism:
        """Return a parse into the whole grammar, with about `size` nodes."""
        return self._sample_nearest(size, MAX_SIZE_ATTEMPTS) >> self._inclusion

    def _sample_nearest(self, size: int | None, attempt_count: int) -> Homomorphism:
        """Return a parse into the support: of up to `attempt_count` attempts, the nearest to `size` nodes."""
        if size is None:
            return self._sample_once(None)
        attempts = []
        for _ in range(attempt_count):
            attempts.append(self._sample_once(size * self._size_correction))
            ratio = attempts[-1].dom.node_count / size
            if abs(ratio - 1) <= SIZE_TOLERANCE:
                break
            if ratio > 1:  # Closing the open hooks adds nodes, so the next attempt starts to close earlier.
                self._size_correction = max(self._size_correction / ratio**0.5, 1 / MAX_SIZE_CORRECTION)
            else:
                self._size_correction = min(self._size_correction * (1 + SIZE_TOLERANCE / 8), 1)
        return min(attempts, key=lambda parse: abs(parse.dom.node_count - size))

    def sample_simple_parse(self, size: int | None) -> Homomorphism:
        """Return a sample without loops or parallel links, or else the attempt that has the fewest."""
        attempts = []
        for attempt in range(MAX_SIMPLE_ATTEMPTS):
            # The effort for the size decreases, so that the total stays bounded if no attempt can meet it.
            parse = self._sample_nearest(size, max(MAX_SIZE_ATTEMPTS // (attempt + 1), MIN_SIZE_ATTEMPTS))
            if len(find_non_simple_edges(parse.dom)):
                parse = _extract_largest_component(
                    remove_non_simple_links(parse, self._edge_index, self._rng)
                )
            parse >>= self._inclusion
            if not len(find_non_simple_edges(parse.dom)):
                return parse
            attempts.append(parse)
        logging.getLogger("netcat").warning(
            f"A sample has loops or parallel edges: {MAX_SIMPLE_ATTEMPTS} attempts did not avoid them."
        )
        return min(attempts, key=lambda attempt: len(find_non_simple_edges(attempt.dom)))

    @cached_property
    def _edge_index(self) -> EdgeIndex:
        return build_edge_index(self._support)

    def _sample_once(self, size: float | None) -> Homomorphism:
        """Return a parse into the support, by growth if that terminates, and otherwise from flows."""
        max_wasted_nodes = MAX_WASTED_MEAN_SIZES * (
            max(self._mean_size, self._support.node_count) + ATTEMPT_OVERHEAD
        )
        max_wasted_nodes += MAX_WASTED_REQUESTED_SIZES * (size or 0)
        wasted_nodes = 0.0
        target_size = size or self._mean_size
        while not self._has_abandoned_growth and wasted_nodes < max_wasted_nodes:
            target_size = size or sample_target_size(self._mean_size, self._rng)
            max_node_count = (
                MAX_OVERSHOOT_FACTOR * (target_size + self._mean_size) + wasted_nodes / WASTE_DIVISOR
            )
            if self._samples_trees and size is None:
                # Growth from a random node reaches a tree of n nodes n times too often. This limit is at
                # least n with probability 1/n, which cancels the bias.
                max_node_count = min(1 / (1 - self._rng.random()), MAX_SIZE)
            parse = self._grow_pattern(inf if self._samples_trees else target_size, max_node_count)
            if parse is not None:
                return parse
            wasted_nodes += max_node_count
        self._has_abandoned_growth = not self._samples_trees
        return self._sample_from_flows(target_size)

    def _grow_pattern(self, target_size: float, max_node_count: float) -> Homomorphism | None:
        """Grow from a random node until no hook is open. Return None beyond `max_node_count` nodes."""
        random = self._rng.random
        hook_offsets, hook_of_end = self._hook_offsets, self._hook_of_end
        node_map: list[int] = []
        edge_rows: list[tuple[int, int, int]] = []  # each edge's two pattern hooks, and its image
        open_hooks: dict[int, list[int]] = defaultdict(list)  # the open copies of each grammar hook
        pending_hooks: list[int] = []  # a grammar hook for each copy that was ever open
        hook_count = 0

        def add_node(node: int, attached_hook: int = -1) -> int:
            """Add a copy of `node`, open all its hooks but `attached_hook`, and return that one's copy."""
            nonlocal hook_count
            shift = hook_count - hook_offsets[node]
            hook_count = shift + hook_offsets[node + 1]
            node_map.append(node)
            for hook in range(hook_offsets[node], hook_offsets[node + 1]):
                if hook != attached_hook:
                    open_hooks[hook].append(shift + hook)
                    pending_hooks.append(hook)
            return shift + attached_hook

        add_node(
            bisect(self._cumulative_node_probabilities, random() * self._cumulative_node_probabilities[-1])
        )
        while pending_hooks and len(node_map) <= max_node_count:
            hook = _pop_random_item(pending_hooks, random())
            if not open_hooks[hook]:
                continue
            source = _pop_random_item(open_hooks[hook], random())
            remaining_size = max(target_size - len(node_map), 0)

            ends, cumulative_weights = self._ends_of_hook[hook], self._cumulative_end_weights[hook]
            end = ends[bisect(cumulative_weights, random() * cumulative_weights[-1])]
            if not remaining_size:  # Prefer an edge that needs no new node.
                closing_ends = [end for end in ends if open_hooks[hook_of_end[end ^ 1]]]
                if not closing_ends and not self._has_multiplicities:  # Equal weights seldom terminate.
                    closing_ends = self._get_shortest_ends(hook)
                if closing_ends:
                    (end,) = self._rng.choices(closing_ends, [self._end_weights[end] for end in closing_ends])

            # The opposite hook is an open one, or else one of the nodes that are still to be added.
            opposite_hook = hook_of_end[end ^ 1]
            opposite_node = self._node_of_hook[opposite_hook]
            open_count = len(open_hooks[opposite_hook])
            future_count = remaining_size * self._node_probabilities[opposite_node]
            if open_count and random() * (open_count + future_count) < open_count:
                target = _pop_random_item(open_hooks[opposite_hook], random())
            elif opposite_hook == hook and not remaining_size:
                target = source  # a folded edge
            else:
                target = add_node(opposite_node, opposite_hook)
            edge_rows.append((target, source, end >> 1) if end & 1 else (source, target, end >> 1))

        if len(node_map) > max_node_count:
            return None
        rows = np.array(edge_rows, np.int64).reshape(-1, 3)
        pattern = PreNetwork.copy_nodes(self._support, node_map).attach_edges(rows[:, 2], rows[:, :2])
        return pattern.build_homomorphism()

    def _get_shortest_ends(self, hook: int) -> list[int]:
        """Return the edge-ends at `hook` with the smallest acyclic completion, or all if there is none."""
        if hook not in self._shortest_ends_by_hook:
            ends = np.array(self._ends_of_hook[hook])
            sizes = self._completion_sizes[ends]
            self._shortest_ends_by_hook[hook] = ends[sizes == sizes.min()].tolist()
        return self._shortest_ends_by_hook[hook]

    @cached_property
    def _completion_sizes(self) -> FloatArray:
        return compute_completion_sizes(self._support).of_ends.ravel()

    def _sample_from_flows(self, target_size: float) -> Homomorphism:
        """Add small flows through random nodes, wire the sum at random, and keep the largest component."""
        support = self._support
        nodes = slice(support.edge_count, None)  # A flow lists the edges, and then the nodes.
        probabilities = [self._node_probabilities[node] for node in self._useful_nodes]
        total_flow = np.zeros(support.edge_count + support.node_count, object)
        while total_flow[nodes].sum() < target_size:
            (node,) = self._rng.choices(self._useful_nodes, probabilities)
            flow = self._get_flow_through(node)
            total_flow += flow * max(int(target_size // FLOW_SUMMAND_COUNT // flow[nodes].sum()), 1)
        generator = np.random.default_rng(self._rng.getrandbits(64))
        return _extract_largest_component(realise_flow(support, total_flow, generator))

    def _get_flow_through(self, node: int) -> IntArray:
        """Return a small flow through `node`, or an earlier one if solving has already cost too much."""
        support = self._support
        if node not in self._flow_by_node:
            if len(self._flow_by_node) * support.edge_count > MAX_FLOW_UNKNOWN_COUNT:
                return self._rng.choice(list(self._flow_by_node.values()))
            required_mask = build_mask(support.edge_count + support.node_count, [support.edge_count + node])
            flow = build_flow_equations(support).find_flow(required_mask)
            assert flow is not None
            self._flow_by_node[node] = flow
        return self._flow_by_node[node]

    @cached_property
    def _useful_nodes(self) -> list[int]:
        nodes = useful_part(self._support).node_map.tolist()
        if not nodes:
            raise BadInput(NO_PATTERN_MESSAGE)
        return nodes


def _extract_largest_component(parse: Homomorphism) -> Homomorphism:
    components = label_components(parse.dom)
    node_mask = components == np.bincount(components).argmax()
    return extract_marked_component(parse, node_mask, np.zeros(parse.dom.edge_count, bool))


def _pop_random_item(items: list[int], variate: float) -> int:
    """Remove and return the item of `items` that the uniform `variate` selects, in constant time."""
    index = int(variate * len(items))
    items[index], items[-1] = items[-1], items[index]
    return items.pop()
