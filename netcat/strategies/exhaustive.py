"""Every small network up to isomorphism, and every case that a generator can build from them."""

import contextlib
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain, combinations, islice, permutations, product
from math import comb
from typing import Any

import attrs

from netcat.core.errors import TooLarge
from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network
from netcat.parsing.search import homomorphisms
from netcat.stochastic.multiplicities import Multiplicities, multiplicities
from netcat.strategies.choices import CaseRejected, Choices
from netcat.strategies.construction import build_from_rows
from netcat.strategies.properties import GrammarProperties

MAX_EDGE_COUNT = 4
LABELS = "ab"

type Hook = tuple[int, int]  # a node index, and the rank of the hook on that node
type EdgeList = tuple[tuple[str, Hook, Hook], ...]  # each edge's label, first hook and second hook


@cache
def small_networks(max_edges: int, *, patterns: bool = False) -> tuple[Network, ...]:
    """Return one network of each isomorphism class with the labels "a" and "b", smallest first.

    Args:
        max_edges: The maximum number of edges, at most 4. A hookless node counts as an edge.
        patterns: Return only the patterns.

    >>> [len(small_networks(max_edges)) for max_edges in range(3)]
    [1, 8, 155]
    """
    if max_edges > MAX_EDGE_COUNT:
        raise TooLarge(f"an exhaustive search is limited to {MAX_EDGE_COUNT} edges, got {max_edges}")
    smaller = small_networks(max_edges - 1, patterns=patterns) if max_edges > 0 else ()
    largest = (
        _build_network(edges, hookless_count)
        for hookless_count in range(max_edges + 1)
        for edges in _enumerate_edge_lists(max_edges - hookless_count, patterns)
    )
    return *smaller, *largest


@cache
def _enumerate_edge_lists(edge_count: int, patterns: bool) -> list[EdgeList]:
    """Return the canonical edge list of each network with ``edge_count`` edges and no hookless node."""
    if not edge_count:
        return [()]
    canonical_lists = set()
    for edges in _enumerate_edge_lists(edge_count - 1, patterns):
        hooks = {hook for edge in edges for hook in edge[1:]}
        unavailable = hooks if patterns else set()
        for first in _list_attachment_points(hooks) - unavailable:
            for second, label in product(_list_attachment_points(hooks | {first}) - unavailable, LABELS):
                orders = permutations((*edges, (label, first, second)))
                canonical_lists.add(min(map(_renumber_hooks, orders)))
    return sorted(canonical_lists)


def _list_attachment_points(hooks: set[Hook]) -> set[Hook]:
    """Return where an edge can end: at one of ``hooks``, at a new hook of a node, or at a new node."""
    node_count = len({node for node, _ in hooks})
    return hooks | {(node, rank + 1) for node, rank in hooks} | {(node_count, 0)}


def _renumber_hooks(edges: EdgeList) -> EdgeList:
    """Return ``edges`` with nodes and hooks numbered in order of first occurrence."""
    numbering: dict[int, tuple[int, dict[int, int]]] = {}

    def renumber_hook(node: int, rank: int) -> Hook:
        new_node, new_ranks = numbering.setdefault(node, (len(numbering), {}))
        return new_node, new_ranks.setdefault(rank, len(new_ranks))

    return tuple((label, renumber_hook(*first), renumber_hook(*second)) for label, first, second in edges)


def _build_network(edges: EdgeList, hookless_count: int) -> Network:
    hooks = sorted({hook for edge in edges for hook in edge[1:]})
    hook_counts = [last_rank + 1 for last_rank in dict(hooks).values()] + [0] * hookless_count
    rows = [(hooks.index(first), hooks.index(second), label) for label, first, second in edges]
    return build_from_rows(hook_counts, rows)


@lru_cache(8192)
def _collect_features(network: Network) -> set[Hashable]:
    """Return the hook counts, and each edge's label with those of its nodes. A map preserves them all."""
    labels = map(network.labels.__getitem__, network.label_indices.tolist())
    end_hook_counts = network.hook_counts.take(network.edge_nodes).T.tolist()
    return {*network.hook_counts.tolist(), *zip(labels, *end_hook_counts)}


def _list_maps(pairs: Iterable[tuple[Network, Network]]) -> list[Homomorphism]:
    candidates = ((dom, cod) for dom, cod in pairs if _collect_features(dom) <= _collect_features(cod))
    return [f for dom, cod in candidates for f in homomorphisms(dom, cod)]


@lru_cache(4096)
def _list_maps_into(cod: Network, max_edges: int, patterns: bool) -> list[Homomorphism]:
    return _list_maps((dom, cod) for dom in small_networks(max_edges, patterns=patterns))


@lru_cache(4096)
def _list_maps_out_of(dom: Network, max_edges: int) -> list[Homomorphism]:
    return _list_maps((dom, cod) for cod in small_networks(max_edges, patterns=False))


@cache
def _list_grammars(max_edges: int, properties: GrammarProperties) -> list[Network]:
    return list(filter(properties.are_met_by, small_networks(max_edges, patterns=False)))


@attrs.define
class _ChoicePoint:
    """A choice on the current path: the option taken, and the number of options."""

    index: int
    option_count: int


class _EnumeratedChoices(Choices):
    """One path through the tree of choices: the points of ``path``, and then always the first option.

    Every map that it returns fixes labels.
    """

    def __init__(self, size: int, path: list[_ChoicePoint]) -> None:
        self.size = size
        self.path = path
        self.depth = 0
        self.network_count = 0

    def below(self, count: int) -> int:
        if self.depth == len(self.path):
            self.path.append(_ChoicePoint(0, count))
        self.depth += 1
        return self.path[self.depth - 1].index

    def few_of[Item](self, options: Iterable[Item], min_count: int = 0) -> list[Item]:
        items = list(options)
        sizes = range(min_count, len(items) + 1)
        if not sizes:
            raise CaseRejected
        # The subsets are not listed, since there can be too many even to try the first.
        subset_count = sum(comb(len(items), size) for size in sizes)
        index = self.below(subset_count) if subset_count > 1 else 0
        subsets = chain.from_iterable(combinations(items, size) for size in sizes)
        return list(next(islice(subsets, index, None)))

    def _choose_grammar(self, properties: GrammarProperties) -> Network:
        self.network_count += 1
        return self.one_of(_list_grammars(self.size, properties))

    def network(self) -> Network:
        return self.grammar()

    def pattern(self) -> Network:
        self.network_count += 1
        return self.one_of(small_networks(self.size, patterns=True))

    def grid_pattern(self, max_edges: int | None = None) -> Network:
        return super().grid_pattern(self.size)

    def into(self, network: Network, *, fix_labels: bool = False) -> Homomorphism:
        return self.one_of(_list_maps_into(network, self.size, False))

    def out_of(self, network: Network, *, fix_labels: bool = False) -> Homomorphism:
        return self.one_of(_list_maps_out_of(network, self.size))

    def parse(self, grammar: Network) -> Homomorphism:
        return self.one_of(_list_maps_into(grammar, self.size, True))

    def flow(self, grammar: Network) -> Multiplicities:
        unfolded_parses = (p for p in _list_maps_into(grammar, self.size, True) if p.dom.is_simple)
        return self.one_of(dict.fromkeys(map(multiplicities, unfolded_parses)))


def _iterate_paths(max_edges: int) -> Iterator[_EnumeratedChoices]:
    """Yield each path depth first. The caller makes its choices before it asks for the next one."""
    path: list[_ChoicePoint] = []
    while True:
        yield _EnumeratedChoices(max_edges, path)
        while path and path[-1].index + 1 == path[-1].option_count:
            path.pop()
        if not path:
            return
        path[-1].index += 1


def every(recipe: Callable[[Choices], Any], max_edges: int) -> Iterator[Any]:
    """Yield each case that a generator can build from small networks and from maps that fix labels.

    Every such case occurs up to isomorphism, and some occur more than once.

    Args:
        recipe: The generator: a function that builds one case from ``Choices``.
        max_edges: The maximum number of edges in each network that it chooses.

    >>> list(every(lambda choose: choose.some_of("xy"), 1))
    [[], ['y'], ['x'], ['x', 'y']]
    """
    for choose in _iterate_paths(max_edges):
        with contextlib.suppress(CaseRejected):
            yield recipe(choose)


def chooses_one_network(generator: Callable[[Choices], Any]) -> bool:
    """Return whether ``generator`` chooses one network and nothing else, judged on up to 2 edges."""
    for choose in _iterate_paths(2):
        with contextlib.suppress(CaseRejected):
            generator(choose)
        if (choose.depth, choose.network_count) != (1, 1):
            return False
    return True
