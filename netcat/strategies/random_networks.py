"""Random networks and patterns. A choice of 0 is always the simplest, so that they shrink."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, combinations, pairwise
from typing import Any

from netcat.core.network import Network
from netcat.strategies.bounds import Bounds
from netcat.strategies.choices import CaseRejected, Choices
from netcat.strategies.construction import EdgeRow, build_from_rows
from netcat.strategies.properties import GrammarProperties

type NodePair = tuple[int, int]

LARGE_SHAPES = "cycle", "cycle", "dense", "path", "tree", "complete", "sparse"


class NetworkSampler:
    """Builds networks within ``bounds``, with edges labelled from ``labels``."""

    def __init__(self, choose: Choices, bounds: Bounds, labels: Sequence[Any]) -> None:
        self.choose = choose
        self.bounds = bounds
        self.labels = labels

    def choose_hook_counts(self, max_nodes: int) -> list[int]:
        """Return the hook counts of 1 to ``max_nodes`` nodes. Equal counts are made likely."""
        sizes = [*range(1, self.bounds.max_hooks + 1)]
        hook_counts = [self.choose.one_of([*sizes, *sizes[:2], *sizes, 0])]
        while len(hook_counts) < max_nodes and self.choose.below(max_nodes + 2):
            hook_counts.append(self.choose.one_of([*hook_counts, *sizes, *sizes, 0]))
        return hook_counts

    def pair_hooks(self, hooks: Iterable[int]) -> list[EdgeRow]:
        """Return a perfect matching of ``hooks``. If their number is odd, one gets a folded edge."""
        remaining = list(hooks)
        edges = []
        while remaining:
            first = remaining.pop(0)
            second = self.choose.pop_item(remaining) if remaining else first
            if self.choose.below(2):
                first, second = second, first
            edges.append((first, second, self.choose.one_of(self.labels)))
        return edges

    def choose_edges(self, hook_count: int, max_count: int, allow_folded: bool = True) -> list[EdgeRow]:
        """Return up to ``max_count`` edges between any hooks with an index below ``hook_count``."""
        edges: list[EdgeRow] = []
        while hook_count and len(edges) < max_count and self.choose.below(max_count):
            first = self.choose.below(hook_count)
            second = self.choose.below(hook_count)
            if allow_folded or first != second:
                edges.append((first, second, self.choose.one_of(self.labels)))
        return edges

    def build_network(self, hook_counts: list[int]) -> Network:
        """Return a network whose nodes have ``hook_counts``."""
        hook_count = sum(hook_counts)
        # Without a matching, folded edges, parallel edges and useless parts are likely.
        has_matching = self.choose.below(3) != 2
        edges = self.pair_hooks(range(hook_count - hook_count % 2)) if has_matching else []
        max_extra_count = self.choose.one_of([4, 2 * self.bounds.max_nodes + 2])
        edges += self.choose_edges(hook_count, max_extra_count, allow_folded=not has_matching)
        attached_hooks = {hook for edge in edges for hook in edge[:2]}
        for hook in range(hook_count):
            if hook not in attached_hooks:
                neighbour = self.choose.below(hook_count)
                edges.append((hook, neighbour, self.choose.one_of(self.labels)))
                attached_hooks.add(neighbour)
        return build_from_rows(hook_counts, list(dict.fromkeys(edges)) if has_matching else edges)

    def build_pattern(self, hook_counts: list[int]) -> Network:
        """Return a pattern whose nodes have ``hook_counts``, and whose hooks are matched at random."""
        hooks = range(sum(hook_counts))
        folded_hooks = self.choose.few_of(hooks) if self.choose.below(8) == 7 else []
        edges = [(hook, hook, self.choose.one_of(self.labels)) for hook in folded_hooks]
        edges += self.pair_hooks(hook for hook in hooks if hook not in folded_hooks)
        return build_from_rows(hook_counts, edges)

    def choose_scale(self, max_scale: int) -> int:
        """Return an integer from 1 to ``max_scale``: from the upper half of that range half of the time."""
        if self.choose.below(2):
            return max(max_scale - self.choose.below(max_scale // 2 + 1), 1)
        return 1 + self.choose.below(max_scale // 2 + 1)

    def build_large_pattern(self) -> Network:
        """Return a cycle, path, tree, complete graph, dense pattern or sparse pattern."""
        max_hooks = self.bounds.max_hooks
        shape = self.choose.one_of(LARGE_SHAPES) if max_hooks > 1 else "dense"
        node_count = self.choose_scale(self.bounds.max_pattern_nodes)
        match shape:
            case "dense":
                return self.build_pattern([max_hooks] * node_count)
            case "sparse":
                return self.build_pattern([1 + self.choose.below(max_hooks) for _ in range(node_count)])
            case "cycle":
                pairs = [*pairwise(range(node_count)), (node_count - 1, 0)]
            case "path":
                pairs = list(pairwise(range(node_count)))
            case "tree":
                pairs = self._choose_tree(node_count)
            case _:
                node_count = min(node_count, max_hooks + 1)
                pairs = list(combinations(range(node_count), 2))
        return self._build_graph_pattern(node_count, pairs)

    def _choose_tree(self, node_count: int) -> list[NodePair]:
        parents = [0] * self.bounds.max_hooks  # Each node is listed once for each hook that it may still get.
        pairs = []
        for node in range(1, node_count):
            pairs.append((self.choose.pop_item(parents), node))
            parents += [node] * (self.bounds.max_hooks - 1)
        return pairs

    def _build_graph_pattern(self, node_count: int, pairs: list[NodePair]) -> Network:
        degrees = [0] * node_count
        hook_ranks = []
        for node in (node for pair in pairs for node in pair):
            hook_ranks.append((node, degrees[node]))
            degrees[node] += 1
        offsets = [0, *accumulate(degrees)]
        hooks = [offsets[node] + rank for node, rank in hook_ranks]
        labels = self.labels[: 1 + self.choose.below(len(self.labels))]
        edges = [
            (first, second, self.choose.one_of(labels)) for first, second in zip(hooks[::2], hooks[1::2])
        ]
        return build_from_rows(degrees, edges)

    def grow_network(self, properties: GrammarProperties) -> Network:
        """Return a network that has ``properties``, grown by random extensions that keep them."""
        hook_counts: list[int] = []
        edges: list[EdgeRow] = []
        network = None
        for _ in range(1 + self.choose.below(2 * self.bounds.max_nodes)):
            extended_counts, new_edges = self._choose_extension(hook_counts)
            extended = build_from_rows(extended_counts, edges + new_edges)
            if properties.are_met_by(extended):
                hook_counts, edges, network = extended_counts, edges + new_edges, extended
        return self._build_single_edge() if network is None else network

    def _choose_extension(self, hook_counts: list[int]) -> tuple[list[int], list[EdgeRow]]:
        """Return hook counts with up to two new nodes, and new edges that reach all of their hooks."""
        old_count = len(hook_counts)
        if sum(hook_counts) and self.choose.below(3) == 2:
            first, second = (self.choose.below(sum(hook_counts)) for _ in range(2))
            return hook_counts, [(first, second, self.choose.one_of(self.labels))]
        if old_count < self.bounds.max_nodes:
            hook_counts = hook_counts + self.choose_hook_counts(min(2, self.bounds.max_nodes - old_count))
        # Matching the hooks of whole nodes adds a pattern to the language, so the new edges are useful.
        nodes = list(range(old_count, len(hook_counts)))
        if old_count:
            nodes += [self.choose.below(old_count) for _ in range(1 + self.choose.below(2))]
        if sum(hook_counts[node] for node in nodes) % 2 and self.choose.below(4) != 3:
            nodes.append(self.choose.one_of(node for node in nodes if hook_counts[node] % 2))
        offsets = [0, *accumulate(hook_counts)]
        hooks = [hook for node in nodes for hook in range(offsets[node], offsets[node + 1])]
        return hook_counts, list(dict.fromkeys(self.pair_hooks(hooks)))

    def _build_single_edge(self) -> Network:
        """Return a network of one edge. It is simple, connected, non-empty and unambiguous."""
        layouts = [[1, 1]] if self.bounds.max_nodes > 1 else []
        if self.bounds.max_hooks > 1:
            layouts.append([2])
        if not layouts:
            raise CaseRejected
        return build_from_rows(self.choose.one_of(layouts), [(0, 1, self.choose.one_of(self.labels))])
