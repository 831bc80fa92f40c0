"""The removal of loops and parallel links from a sampled graph, by exchanges that keep its parse valid."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from random import Random

import numpy as np

from netcat.core.homomorphism import Homomorphism, build_homomorphism_unchecked
from netcat.core.network import Network
from netcat.patterns.graphs import group_edges_by_link

type EdgeIndex = Mapping[tuple[int, int, int], int]

MAX_FAILED_EXCHANGES = 100  # for one link
MAX_FAILED_LINK_COUNT = 3


def build_edge_index(grammar: Network) -> EdgeIndex:
    """Return an edge of `grammar` for each triple of its first hook, second hook and label index."""
    keys = zip(*grammar.ends.T.tolist(), grammar.label_indices.tolist())
    return dict(zip(keys, range(grammar.edge_count)))


def remove_non_simple_links(parse: Homomorphism, edge_index: EdgeIndex, rng: Random) -> Homomorphism:
    """Return a parse of a pattern with the same nodes, and fewer loops and parallel links. It may fall apart.

    One end of such a link is exchanged with an end of another, if the grammar has both new edges and both
    links are then simple. One exchange takes constant time.

    Args:
        parse: The parse of a sample.
        edge_index: The result of `build_edge_index` for its codomain.
        rng: The source of all random choices.
    """
    links = _LinkTable(parse, edge_index)
    failed_link_count = 0
    for link in range(len(links.ends_of_link)):
        if not links.is_simple(link):
            exchanges = (links.try_exchange(link, rng) for _ in range(MAX_FAILED_EXCHANGES))
            failed_link_count += not any(exchanges)
            if failed_link_count == MAX_FAILED_LINK_COUNT:
                break
    pattern = parse.dom
    rewired = Network.from_arrays(
        pattern.hook_counts, links.hook_of_end, pattern.label_indices, pattern.labels
    )
    return build_homomorphism_unchecked(
        rewired, parse.cod, parse.node_map, parse.hook_map, np.array(links.edge_map, int)
    )


class _LinkTable:
    """The links of a parsed graph, as their ends are exchanged. End `2 * edge + side` is opposite `end ^ 1`.

    Attributes:
        ends_of_link: The two edge-ends at which each link meets its vertices.
        hook_of_end: The current hook of each edge-end.
        edge_map: The current image of each edge.
    """

    def __init__(self, parse: Homomorphism, edge_index: EdgeIndex) -> None:
        pattern = parse.dom
        directed_edges, half_edge_pairs = group_edges_by_link(pattern)
        self._directed_count = len(directed_edges)
        self.ends_of_link = np.vstack([2 * directed_edges[:, None] + [0, 1], 2 * half_edge_pairs]).tolist()
        self.hook_of_end = pattern.ends.ravel().tolist()
        self.edge_map = parse.edge_map.tolist()
        self._edge_index = edge_index
        self._labels = parse.cod.label_indices[parse.edge_map].tolist()
        self._hook_map = parse.hook_map.tolist()
        self._node_of_hook = pattern.node_of_hook.tolist()
        self._link_counts = Counter(map(self._get_vertices, range(len(self.ends_of_link))))
        self._link_of_end = {end: link for link, ends in enumerate(self.ends_of_link) for end in ends}
        self._movable_ends = [end for end in self._link_of_end if not self._is_folded(end)]
        # Ends whose hooks have one image can always be exchanged.
        self._ends_by_image = defaultdict[int, list[int]](list)
        for end in self._movable_ends:
            self._ends_by_image[self._hook_map[self.hook_of_end[end]]].append(end)

    def _is_folded(self, end: int) -> bool:
        return self.hook_of_end[end] == self.hook_of_end[end ^ 1]

    def _get_vertices(self, link: int) -> tuple[int, int]:
        source, target = (self._node_of_hook[self.hook_of_end[end]] for end in self.ends_of_link[link])
        return (source, target) if link < self._directed_count or source < target else (target, source)

    def _find_image(self, end: int) -> int | None:
        source, target = self.hook_of_end[end & ~1], self.hook_of_end[end | 1]
        return self._edge_index.get((self._hook_map[source], self._hook_map[target], self._labels[end >> 1]))

    def _swap_hooks(self, end: int, other_end: int) -> None:
        links = self._link_of_end[end], self._link_of_end[other_end]
        self._link_counts.subtract(map(self._get_vertices, links))
        self.hook_of_end[end], self.hook_of_end[other_end] = (
            self.hook_of_end[other_end],
            self.hook_of_end[end],
        )
        self._link_counts.update(map(self._get_vertices, links))

    def is_simple(self, link: int) -> bool:
        """Return whether `link` is neither a loop nor parallel to another."""
        source, target = self._get_vertices(link)
        return source != target and self._link_counts[source, target] == 1

    def try_exchange(self, link: int, rng: Random) -> bool:
        """Exchange a random end of `link` with another, and return whether that was kept."""
        end = rng.choice(self.ends_of_link[link])
        if self._is_folded(end):
            return False
        similar_ends = self._ends_by_image[self._hook_map[self.hook_of_end[end]]]
        other_end = rng.choice(rng.choice([similar_ends, self._movable_ends]))
        other_link = self._link_of_end[other_end]
        if other_link == link:
            return False
        self._swap_hooks(end, other_end)
        images = self._find_image(end), self._find_image(other_end)
        if None in images or not (self.is_simple(link) and self.is_simple(other_link)):
            self._swap_hooks(end, other_end)
            return False
        self.edge_map[end >> 1], self.edge_map[other_end >> 1] = images
        return True
