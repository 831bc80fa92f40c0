"""The interface through which a generator builds a case.

A generator is a function of ``Choices``. One generator gives random cases, or every small case, according
to the implementation that it is called with.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from netcat.algebra.splitting import EdgeEndName, Portion, split
from netcat.algebra.subnetworks import prune
from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network
from netcat.patterns.grid import DIRECTION_VECTORS, GRID_LABELS, grid_pattern
from netcat.stochastic.multiplicities import Multiplicities
from netcat.strategies.construction import EdgeCopy, NodeCopies
from netcat.strategies.properties import GrammarProperties

# An exhaustive search rebuilds each case from its first choice.
_prune_with_cache = lru_cache(256)(prune)
_split_with_cache = lru_cache(256)(split)


class CaseRejected(Exception):
    """A generator cannot complete the current case, because a choice has no option."""


class Choices(ABC):
    """The source of a generator's choices. Every value is valid, and earlier options are simpler.

    Attributes:
        size: The maximum number of nodes in a random grammar, or of edges in an exhaustive search.
    """

    size: int

    @abstractmethod
    def below(self, count: int) -> int:
        """Return an integer from 0 to ``count - 1``. ``count`` must be positive."""

    @abstractmethod
    def network(self) -> Network:
        """Return any network."""

    @abstractmethod
    def pattern(self) -> Network:
        """Return any pattern, connected or not."""

    @abstractmethod
    def into(self, network: Network, *, fix_labels: bool = False) -> Homomorphism:
        """Return a homomorphism to ``network``. A random one may move labels, unless ``fix_labels``."""

    @abstractmethod
    def out_of(self, network: Network, *, fix_labels: bool = False) -> Homomorphism:
        """Return a homomorphism from ``network``. A random one may move labels, unless ``fix_labels``."""

    @abstractmethod
    def parse(self, grammar: Network) -> Homomorphism:
        """Return a parse into ``grammar``. The pattern may be disconnected or empty."""

    @abstractmethod
    def flow(self, grammar: Network) -> Multiplicities:
        """Return multiplicities on ``grammar`` whose edge-ends at each hook sum to that of its node."""

    @abstractmethod
    def _choose_grammar(self, properties: GrammarProperties) -> Network:
        """Return the network that a case starts from, which has ``properties``."""

    def grammar(
        self,
        *,
        simple: bool = False,
        connected: bool = False,
        nonempty: bool = False,
        unambiguous: bool = False,
    ) -> Network:
        """Return the network that a case starts from: the user's grammar, if one was given.

        A random grammar has the required properties by construction, so no case is skipped for them.

        Args:
            simple: Require that no edge is folded and no two edges are parallel.
            connected: Require exactly one connected component.
            nonempty: Require that some finite pattern with a node has a parse.
            unambiguous: Require that no finite pattern has two parses.
        """
        return self._choose_grammar(GrammarProperties(simple, connected, nonempty, unambiguous))

    def one_of[Item](self, options: Iterable[Item]) -> Item:
        """Return one of ``options``. If there is none, the case is rejected."""
        options = options if isinstance(options, (list, tuple, Sequence)) else list(options)
        if not options:
            raise CaseRejected
        return options[self.below(len(options)) if len(options) > 1 else 0]

    def some_of[Item](self, options: Iterable[Item]) -> list[Item]:
        """Return any subset of ``options``."""
        return [option for option in options if self.below(2)]

    def few_of[Item](self, options: Iterable[Item], min_count: int = 0) -> list[Item]:
        """Return between ``min_count`` and ``size`` of ``options``, however many options there are."""
        remaining = list(options)
        chosen: list[Item] = []
        while len(chosen) < min_count or (remaining and len(chosen) < self.size and self.below(3)):
            chosen.append(self.pop_item(remaining))
        return chosen

    def order[Item](self, items: Iterable[Item]) -> list[Item]:
        """Return a permutation of ``items``."""
        remaining = list(items)
        return [remaining.pop(self.below(count)) for count in range(len(remaining), 1, -1)] + remaining

    def pop_item[Item](self, items: list[Item]) -> Item:
        """Remove one of ``items`` and return it. If there is none, the case is rejected."""
        if not items:
            raise CaseRejected
        return items.pop(self.below(len(items)) if len(items) > 1 else 0)

    def copy(self, network: Network, prefixes: str = "mgd") -> Homomorphism:
        """Return an isomorphism to ``network`` from a copy with other names, listed in another order.

        Args:
            network: The codomain.
            prefixes: One character each for the names of the copy's nodes, hooks and edges.
        """
        copies = NodeCopies.build_from_counts(network, [1] * network.node_count)
        edges = [(first, second, edge) for edge, (first, second) in enumerate(network.ends.tolist())]
        return self._shuffle_copies(copies, edges, prefixes)

    def _shuffle_copies(self, copies: NodeCopies, edges: list[EdgeCopy], prefixes: str) -> Homomorphism:
        """Return the map from the network of ``copies`` and ``edges``, with its elements in any order."""
        nodes = self.order(copies.nodes)
        edges = self.order(edges)
        return copies.build_homomorphism(
            [(node, self.order(hooks)) for node, hooks in nodes], edges, prefixes
        )

    def grid_pattern(self, max_edges: int | None = None) -> Network:
        """Return a connected drawing with 1 to ``max_edges`` edges; by default, up to twice ``size``."""
        points = [(0, 0)]
        edges = []
        for _ in range(1 + self.below(max_edges or 2 * self.size)):
            x, y = self.one_of(points[::-1])
            direction = self.below(4)
            step_x, step_y = DIRECTION_VECTORS[direction]
            neighbour = x + step_x, y + step_y
            edges.append((*min((x, y), neighbour), GRID_LABELS[direction >> 1]))
            if neighbour not in points:
                points.append(neighbour)
        return grid_pattern(edges)

    def portion(self, grammar: Network, colours: int | None = None, *, cycles: bool = True) -> Portion:
        """Return a portion, connected or not.

        Args:
            grammar: The network to split.
            colours: The number of colours, for a portion with rules. By default, the paper's two signs.
            cycles: Whether transparent edges may form a cycle.
        """
        nodes = self.few_of((node for node, hooks in grammar.nodes.items() if hooks), min_count=1)
        if not cycles:
            nodes = self.order(nodes)  # Colour will pass only from earlier nodes to later ones.
        governing = {node: self.one_of(grammar.nodes[node]) for node in nodes}
        rank_by_hook = {hook: rank for rank, node in enumerate(nodes) for hook in grammar.nodes[node]}
        palette: tuple[int, ...] = (-1, 1) if colours is None else tuple(range(colours))
        indicators: dict[Any, int] = {}
        transparent = {}
        for edge, (first, second, _) in grammar.edges.items():
            governed = [hook for hook in dict.fromkeys((first, second)) if hook in governing.values()]
            may_be_transparent = bool(governed) and first in rank_by_hook and second in rank_by_hook
            if may_be_transparent and not cycles:
                source_rank = min(rank_by_hook[first], rank_by_hook[second])
                may_be_transparent = all(rank_by_hook[hook] > source_rank for hook in governed)
            if may_be_transparent and self.below(2):
                transparent[edge] = {} if colours is None else self._choose_rule(colours)
            else:
                indicators |= {(edge, hook): self.one_of(palette) for hook in governed}
        return Portion(governing, indicators, transparent, palette)

    def _choose_rule(self, colour_count: int) -> dict[int, int]:
        images = [(colour + self.below(colour_count)) % colour_count for colour in range(colour_count)]
        return {colour: image for colour, image in enumerate(images) if colour != image}

    def node_portion(self, grammar: Network) -> Portion:
        """Return the portion of a node split of ``grammar``: one node, with indicators of both signs."""
        node, hook, (first_end, *other_ends) = self.one_of(_list_shared_hooks(grammar))
        # The first end is always negative, so that an exhaustive search meets each partition once.
        first_positive = self.below(len(other_ends))
        positive = [other_ends[first_positive], *self.some_of(other_ends[first_positive + 1 :])]
        negative = [first_end, *(end for end in other_ends if end not in positive)]
        return Portion.signed({node: hook}, (), positive, negative)

    def pruning(self, network: Network) -> Homomorphism:
        """Return the inclusion of a subnetwork of ``network``."""
        hookless_nodes = (
            network.node_names[node] for node, count in enumerate(network.hook_counts.tolist()) if not count
        )
        return _prune_with_cache(
            network, tuple(self.some_of(hookless_nodes)), tuple(self.few_of(network.edge_names))
        )

    def refinement(self, network: Network) -> Homomorphism:
        """Return a pruning or a node split of ``network``."""
        return (
            _split_with_cache(network, self.node_portion(network)) if self.below(2) else self.pruning(network)
        )

    def merger(self, network: Network) -> tuple[Any, Any, dict[Any, Any]]:
        """Return arguments for ``merge``: two nodes of ``network``, and a bijection between their hooks."""
        hooks = dict(network.nodes.items())
        hook_counts = network.hook_counts.tolist()
        source = self.one_of(node for node, count in zip(hooks, hook_counts) if hook_counts.count(count) > 1)
        targets = [node for node in hooks if node != source and len(hooks[node]) == len(hooks[source])]
        target = self.one_of(targets)
        return source, target, dict(zip(hooks[source], self.order(hooks[target])))


@lru_cache(16)
def _list_shared_hooks(grammar: Network) -> list[tuple[Any, Any, list[EdgeEndName]]]:
    """Return the node, the name and the edge-ends of each hook that has several edges."""
    ends_by_hook: dict[Any, list[EdgeEndName]] = {}
    for edge, (first, second, _) in grammar.edges.items():
        for hook in dict.fromkeys((first, second)):
            ends_by_hook.setdefault(hook, []).append((edge, hook))
    node_by_hook = grammar.hooks
    return [(node_by_hook[hook], hook, ends) for hook, ends in ends_by_hook.items() if len(ends) > 1]
