"""Random choices of networks, maps and flows. A choice of 0 is always the simplest, so that they shrink."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np

from netcat.algebra.morphisms import relabel
from netcat.core.arrays import IntArray, build_mask
from netcat.core.homomorphism import Homomorphism, build_homomorphism_unchecked, wrap_homomorphism_arrays
from netcat.core.network import Network
from netcat.language.flows.realisation import check_witness_size
from netcat.language.usefulness import build_flow_equations
from netcat.stochastic.multiplicities import Multiplicities
from netcat.strategies.bounds import Bounds
from netcat.strategies.choices import CaseRejected, Choices
from netcat.strategies.construction import EdgeCopy, EdgeRow, NodeCopies, build_from_rows, list_edge_rows
from netcat.strategies.hard_parses import build_colouring_grammar, list_hard_scales, plant_colouring
from netcat.strategies.properties import GrammarProperties
from netcat.strategies.random_networks import NetworkSampler
from netcat.strategies.shrinking import ChoiceSequence

MAX_FLOW_EDGE_COUNT = 10_000  # The smallest pattern through an edge can be exponentially large.
HARD_GRAMMAR_ODDS = 4  # If the bounds allow hard parses, one grammar in this many has them.
SINGLE_FLOW_MIN_EDGE_COUNT = 100  # In a grammar of this size, finding even one flow is expensive.

_build_equations_with_cache = lru_cache(16)(build_flow_equations)


def build_sampler[Case](
    generator: Callable[[Choices], Case],
    bounds: Bounds,
    grammar: Network | None = None,
    labels: Sequence[Any] | None = None,
) -> Callable[[ChoiceSequence], Case]:
    """Return the function that runs a generator on a sequence of choices.

    Args:
        generator: Builds one case.
        bounds: The size of random networks.
        grammar: The network that ``choose.grammar()`` returns. A case that does not use it is rejected.
        labels: The labels to draw from, if ``grammar`` has none; by default, those of ``bounds``.
    """
    if grammar is not None and grammar.labels:
        labels = grammar.labels
    labels = labels or bounds.labels

    def build_case(sequence: ChoiceSequence) -> Case:
        choose = _RandomChoices(sequence, bounds, labels, grammar)
        case = generator(choose)
        if grammar is not None and not choose.has_chosen_grammar:
            raise CaseRejected
        return case

    return build_case


class _RandomChoices(Choices):
    """Choices that are read from a ``ChoiceSequence``."""

    def __init__(
        self, sequence: ChoiceSequence, bounds: Bounds, labels: Sequence[Any], given_grammar: Network | None
    ) -> None:
        self.sequence = sequence
        self.bounds = bounds
        self.size = bounds.max_nodes
        self.labels = labels
        self.given_grammar = given_grammar
        self.has_chosen_grammar = False

    @property
    def _networks(self) -> NetworkSampler:
        return NetworkSampler(self, self.bounds, self.labels)

    def below(self, count: int) -> int:
        return self.sequence.choose_below(count)

    def _choose_grammar(self, properties: GrammarProperties) -> Network:
        self.has_chosen_grammar = True
        if self.given_grammar is not None:
            if not properties.are_met_by(self.given_grammar):
                raise CaseRejected
            return self.given_grammar
        if not properties:
            if list_hard_scales(self.bounds) and self.below(HARD_GRAMMAR_ODDS) == HARD_GRAMMAR_ODDS - 1:
                return build_colouring_grammar(self.labels[0])
            return self.network()
        with self.sequence:
            return self._networks.grow_network(properties)

    def network(self) -> Network:
        with self.sequence:
            hook_counts = self._networks.choose_hook_counts(self.size)
        with self.sequence:
            return self._networks.build_network(hook_counts)

    def _choose_large(self) -> bool:
        """Return whether to build a large pattern. It makes no choice if the bounds allow none."""
        return self.bounds.max_pattern_nodes > self.size and self.below(4) > 0

    def pattern(self) -> Network:
        with self.sequence:
            if self._choose_large():
                return self._networks.build_large_pattern()
            hook_counts = self._networks.choose_hook_counts(min(self.size, self.bounds.max_pattern_nodes))
        with self.sequence:
            return self._networks.build_pattern(hook_counts)

    def _choose_to_move_labels(self, fix_labels: bool) -> bool:
        return self.bounds.move_labels and not fix_labels and self.below(4) == 3

    def into(self, network: Network, *, fix_labels: bool = False) -> Homomorphism:
        with self.sequence:
            f = self._shuffle_copies(*self._choose_covering(network), "mgd")
        with self.sequence:
            return self._relabel_domain(f) if self._choose_to_move_labels(fix_labels) else f

    def _choose_covering(self, network: Network) -> tuple[NodeCopies, list[EdgeCopy]]:
        """Return some copies of the nodes of ``network``, joined by some copies of its edges."""
        copy_counts = [1] * network.node_count
        for node in self.few_of(range(network.node_count)):
            copy_counts[node] = self.one_of([2, 2, 2, 3, 0])
        copies = NodeCopies.build_from_counts(network, copy_counts)
        hook_copies = copies.list_hook_copies()
        irregular_edges = self.few_of(range(network.edge_count))
        edges = [
            (*pair, edge)
            for edge, (first, second) in enumerate(network.ends.tolist())
            for pair in self._join_copies(hook_copies[first], hook_copies[second], edge in irregular_edges)
        ]
        return copies.remove_bare_hooks(edges)

    def _join_copies(
        self, firsts: list[int], seconds: list[int], is_irregular: bool
    ) -> list[tuple[int, int]]:
        """Return the ends of an edge's copies: any pairs if ``is_irregular``, else pairs that reach all."""
        pairs = list(product(firsts, seconds))
        if is_irregular:
            return [pair for pair in pairs for _ in range(self.one_of([0, 1, 1, 0, 2]))]
        shift = self.below(3) if min(len(firsts), len(seconds)) > 1 else 0
        if not shift:
            return pairs
        indices = range(max(len(firsts), len(seconds)))
        return [(firsts[index % len(firsts)], seconds[(index + shift) % len(seconds)]) for index in indices]

    def _relabel_domain(self, f: Homomorphism) -> Homomorphism:
        """Return ``f`` from a domain with other labels, several of which may have one image."""
        dom = f.dom
        if not dom.labels:
            return f
        sources = self.order(dict.fromkeys([*dom.labels, *self.labels]))
        images = [*dom.labels, *(self.one_of(dom.labels) for _ in sources[len(dom.labels) :])]
        preimages: dict[Any, list[Any]] = {}
        for source, image in zip(sources, images):
            preimages.setdefault(image, []).append(source)
        edges = [
            (first, second, self.one_of(preimages[label])) for first, second, label in list_edge_rows(dom)
        ]
        return wrap_homomorphism_arrays(
            build_from_rows(dom.hook_counts.tolist(), edges, "mgd"), f.cod, *f.maps
        )

    def out_of(self, network: Network, *, fix_labels: bool = False) -> Homomorphism:
        with self.sequence:
            hook_counts, node_map, hook_map = self._merge_nodes(network)
            edges, edge_map = self._merge_edges(network, hook_map)
            image_hook_count = sum(hook_counts)
            if self.below(4) == 3:
                hook_counts.append(self.below(self.bounds.max_hooks + 1))
            edges += self._networks.pair_hooks(range(image_hook_count, sum(hook_counts)))
        with self.sequence:
            edges += self._networks.choose_edges(sum(hook_counts), 3)
        cod = build_from_rows(hook_counts, edges, "ojf")
        f = build_homomorphism_unchecked(network, cod, node_map, hook_map, edge_map)
        with self.sequence:
            if self._choose_to_move_labels(fix_labels):
                return f >> relabel(cod, {label: self.one_of(self.labels) for label in cod.labels})
            return f

    def _merge_nodes(self, network: Network) -> tuple[list[int], list[int], list[int]]:
        """Return the hook counts of a quotient of ``network``, and the node and hook maps onto it."""
        hook_counts: list[int] = []
        offsets = [0]
        node_map, hook_map = [], []
        merged_nodes = self.few_of(range(network.node_count))
        for node, hook_count in enumerate(network.hook_counts.tolist()):
            if node in merged_nodes and hook_count in hook_counts:
                image = self.one_of(index for index, count in enumerate(hook_counts) if count == hook_count)
            else:
                image = len(hook_counts)
                hook_counts.append(hook_count)
                offsets.append(offsets[-1] + hook_count)
            node_map.append(image)
            hook_map += self.order(range(offsets[image], offsets[image + 1]))
        return hook_counts, node_map, hook_map

    def _merge_edges(self, network: Network, hook_map: list[int]) -> tuple[list[EdgeRow], list[int]]:
        """Return the images of the edges under ``hook_map``, with some parallel ones merged, and the map."""
        edges: list[EdgeRow] = []
        index_by_edge: dict[EdgeRow, int] = {}
        edge_map = []
        for first, second, label in list_edge_rows(network):
            edge = hook_map[first], hook_map[second], label
            if edge in index_by_edge and not self.below(2):
                edge_map.append(index_by_edge[edge])
            else:
                index_by_edge.setdefault(edge, len(edges))
                edge_map.append(len(edges))
                edges.append(edge)
        return edges, edge_map

    def _sum_flows(self, grammar: Network, max_count: int, weights: range) -> IntArray:
        """Return a weighted sum of up to ``max_count`` small flows: edge multiplicities, then node ones."""
        total = np.zeros(grammar.edge_count + grammar.node_count, np.int64)
        useful_elements = _find_useful_elements(grammar)
        if grammar.edge_count >= SINGLE_FLOW_MIN_EDGE_COUNT:
            max_count = 1
        for _ in range(1 + self.below(max_count) if useful_elements else 0):
            total += self.one_of(weights) * _find_flow_through(grammar, self.one_of(useful_elements))
        return total

    def flow(self, grammar: Network) -> Multiplicities:
        with self.sequence:
            total = self._sum_flows(grammar, 3 * min(self.size, 3), range(1, 9)) / self.one_of([1, 2, 8])
        return Multiplicities(grammar, total[grammar.edge_count :], total[: grammar.edge_count])

    def parse(self, grammar: Network) -> Homomorphism:
        if (scales := list_hard_scales(self.bounds)) and grammar is build_colouring_grammar(self.labels[0]):
            with self.sequence:
                return plant_colouring(self, self.one_of(scales), self.labels[0])
        with self.sequence:
            flow = self._sum_flows(grammar, min(self.size, 4), range(1, 2))
            if self._choose_large():
                node_count = int(flow[grammar.edge_count :].sum())
                flow *= self._networks.choose_scale(self.bounds.max_pattern_nodes // max(node_count, 1))
        with self.sequence:
            check_witness_size(int(flow[: grammar.edge_count].sum()))
            copies = NodeCopies.build_from_counts(grammar, flow[grammar.edge_count :].tolist())
            edge_map = np.arange(grammar.edge_count).repeat(flow[: grammar.edge_count])
            return self._shuffle_copies(copies, self._wire_pattern(copies, edge_map), "xyz")

    def _wire_pattern(self, copies: NodeCopies, edge_map: IntArray) -> list[EdgeCopy]:
        """Return copies of the edges ``edge_map``, a few of them folded, one at each hook of ``copies``."""
        end_images = copies.network.ends.take(edge_map, axis=0).ravel().tolist()
        free_hooks = [iter(self.order(hooks)) for hooks in copies.list_hook_copies()]
        ends = [next(free_hooks[image]) for image in end_images]
        edges = list(zip(ends[::2], ends[1::2], edge_map.tolist()))
        # An edge over a folded edge can be replaced by a folded edge at each of its two hooks.
        for index in self.few_of(
            index for index in range(len(edges)) if end_images[2 * index] == end_images[2 * index + 1]
        ):
            first, second, image = edges[index]
            edges[index] = first, first, image
            edges.append((second, second, image))
        return edges


@lru_cache(256)
def _find_useful_elements(grammar: Network) -> list[int]:
    """Return the indices, among the edges and then the nodes, of the elements that some flow uses."""
    return _build_equations_with_cache(grammar).compute_support().nonzero()[0].tolist()


@lru_cache(1024)
def _find_flow_through(grammar: Network, element: int) -> IntArray:
    required_mask = build_mask(grammar.edge_count + grammar.node_count, [element])
    flow = _build_equations_with_cache(grammar).find_flow(required_mask)
    if flow is None or sum(flow[: grammar.edge_count]) > MAX_FLOW_EDGE_COUNT:
        raise CaseRejected
    return flow.astype(np.int64)
