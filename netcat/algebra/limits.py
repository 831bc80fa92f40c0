"""Pullbacks (Proposition 7) and equalisers."""

from typing import Any

import attrs
import numpy as np

from netcat.algebra.assembly import assemble_copies
from netcat.algebra.diagrams import ArrowPair, require_equal, require_parallel
from netcat.algebra.morphisms import preserves_labels
from netcat.algebra.pairing import find_unique_pairs, join_on_equal_keys, pair_hookless_nodes
from netcat.algebra.size_limit import check_size_limit
from netcat.algebra.subnetworks import corestrict_homomorphism, find_maximal_subnetwork
from netcat.core.arrays import INT32, IntArray, copy_read_only, find_unique_rows
from netcat.core.coercion import ArrowLike, convert_to_homomorphism
from netcat.core.display import NotebookDisplayMixin
from netcat.core.errors import BadInput
from netcat.core.homomorphism import (
    Homomorphism,
    build_homomorphism_unchecked,
    require_same_network,
    wrap_homomorphism_arrays,
)
from netcat.core.names import Names
from netcat.core.network import Network, remove_unused_labels


@attrs.frozen
class Span(ArrowPair):
    """A network ``apex`` with two maps out of it, ``left`` and ``right``, such as a product or pullback.

    Attributes:
        over: For a pullback, the two maps that it completes to a square.
    """

    APEX_END = "dom"
    over: tuple[Homomorphism, Homomorphism] | None = attrs.field(default=None, repr=False)

    def mediate(self, f: ArrowLike, g: ArrowLike) -> Homomorphism:
        """Return the unique ``k`` with ``k >> left == f`` and ``k >> right == g``.

        Args:
            f: A map into ``left.cod``.
            g: A map into ``right.cod``, with the same domain as ``f``.

        Raises:
            DoesNotCommute: If this is a pullback, and ``f`` and ``g`` do not complete its square.
        """
        f, g = self._convert_cone(f, g)
        if self.over:
            require_equal(f >> self.over[0], g >> self.over[1], ("f >> r1", "g >> r2"))
        source = f.dom
        node_map = np.zeros(source.node_count, np.int64)
        for hook_count in np.bincount(source.hook_counts).nonzero()[0].tolist():
            source_nodes, source_keys = _build_node_keys(f, g, hook_count)
            apex_nodes, apex_keys = _build_node_keys(self.left, self.right, hook_count)
            rows = _look_up_rows(source_keys, apex_keys)
            if rows is None:
                raise self._build_mediation_error(f, g)
            node_map[source_nodes] = apex_nodes[rows]
        hook_map = (
            self.apex.hook_offsets[node_map[source.node_of_hook]] + compute_hook_ranks(f.cod)[f.hook_map]
        )
        edge_map = _look_up_rows(
            [f.edge_map, g.edge_map, *hook_map[source.ends].T],
            [self.left.edge_map, self.right.edge_map, *self.apex.ends.T],
        )
        if edge_map is None:
            raise self._build_mediation_error(f, g)
        return build_homomorphism_unchecked(source, self.apex, node_map, hook_map, edge_map)

    def _build_mediation_error(self, f: Homomorphism, g: Homomorphism) -> BadInput:
        if f.labels != g.labels and self.left.labels == self.right.labels:
            return BadInput(
                "f and g must map labels alike, unless the product is built with free_labels=True"
            )
        return BadInput("f and g use a pair of elements that the apex lacks, such as one removed as useless")


@attrs.frozen
class Equaliser(NotebookDisplayMixin):
    """The largest subnetwork on which two parallel maps agree.

    Attributes:
        arrow: The inclusion of the subnetwork.
        over: The two maps.
    """

    arrow: Homomorphism = attrs.field(repr=str)
    over: tuple[Homomorphism, Homomorphism] = attrs.field(repr=False)

    @property
    def apex(self) -> Network:
        """The subnetwork."""
        return self.arrow.dom

    def mediate(self, h: ArrowLike) -> Homomorphism:
        """Return the unique ``k`` with ``k >> arrow == h``.

        Args:
            h: A map whose composites with the two maps ``over`` are equal.
        """
        h = convert_to_homomorphism(h, "h")
        require_equal(h >> self.over[0], h >> self.over[1], ("h >> f", "h >> g"))
        return corestrict_homomorphism(h, self.arrow)


def pullback(r1: ArrowLike, r2: ArrowLike) -> Span:
    """Combine two refinements of one grammar (Proposition 7).

    Pairs the elements that have the same image, then removes nodes with a bare hook until there are none.
    Only edges, and the nodes that paired edges meet, are ever paired, so the cost is linear in the
    inputs and those pairs. An element is named by its pair. So is a label, if both maps change labels.

    Args:
        r1: A homomorphism or a refinement.
        r2: Another with the same codomain.

    Raises:
        TooLarge: If there are over 30 million pairs of nodes, hooks or edges.

    >>> from netcat import identity, prune, split_node
    >>> grammar = Network({"s": [1], "t": [2]}, {label: (1, 2, label) for label in "abc"})
    >>> r1, r2 = split_node(grammar, 2, ["a"]), prune(grammar, edges=["a"])
    >>> square = pullback(r1, r2)
    >>> list(square.apex.nodes), square.left >> r1 == square.right >> r2
    ([('s', 's'), (('t', 1), 't')], True)
    >>> square.mediate(square.left, square.right) == identity(square.apex)
    True
    """
    r1 = convert_to_homomorphism(r1, "r1")
    r2 = convert_to_homomorphism(r2, "r2")
    require_same_network(r1.cod, r2.cod, "a pullback requires r1.cod == r2.cod")
    left, right = r1.dom, r2.dom
    left_edges, right_edges = join_on_equal_keys(r1.edge_map, r2.edge_map, "edges")
    right_ends = right.ends.take(right_edges, axis=0)
    left_nodes = left.node_of_hook.take(left.ends.take(left_edges, axis=0)).ravel()
    right_nodes = right.node_of_hook.take(right_ends).ravel()
    if np.count_nonzero(left.hook_counts) < left.node_count:
        left_hookless, right_hookless = pair_hookless_nodes(left, right, r1.node_map, r2.node_map)
        left_nodes = np.concatenate([left_nodes, left_hookless], dtype=INT32)
        right_nodes = np.concatenate([right_nodes, right_hookless], dtype=INT32)
    (left_nodes, right_nodes), pair_indices = find_unique_pairs(
        left_nodes, right_nodes, left.node_count, right.node_count
    )

    # The apex is built as copies of the nodes of `left`.
    hook_count = int(np.add.reduce(left.hook_counts.take(left_nodes)))
    check_size_limit(hook_count, "hooks")
    pairs = assemble_copies(left, left_nodes, left_edges, pair_indices[: right_ends.size], hook_count)
    left_maps = pairs.maps
    if len(left_maps[0]) < len(left_nodes):
        kept_edges = np.logical_not(pairs.is_edge_removed)
        right_nodes = right_nodes[np.logical_not(pairs.is_node_removed)]
        right_edges, right_ends = right_edges[kept_edges], right_ends.compress(kept_edges, axis=0)
    right_hooks = np.empty(len(left_maps[1]), INT32)
    right_hooks.put(pairs.ends, right_ends)
    right_maps = list(map(copy_read_only, (right_nodes, right_hooks, right_edges)))

    if not preserves_labels(r2):
        if preserves_labels(r1):
            label_indices, labels = remove_unused_labels(right.label_indices.take(right_edges), right.labels)
        else:
            label_indices, labels = build_pair_labels(left, right, left_maps[2], right_edges)
        pairs = pairs._replace(label_indices=copy_read_only(label_indices), labels=labels)
    names = map(Names, zip(zip(left.element_names, left_maps), zip(right.element_names, right_maps)))
    left_leg = pairs.build_homomorphism(left, names)
    return Span(left_leg, wrap_homomorphism_arrays(left_leg.dom, right, *right_maps), (r1, r2))


def equaliser(f: ArrowLike, g: ArrowLike) -> Equaliser:
    """Find the largest subnetwork on which two maps agree, which may be empty. Takes linear time.

    Args:
        f: A homomorphism.
        g: A homomorphism with the same domain and codomain.
    """
    f = convert_to_homomorphism(f, "f")
    g = convert_to_homomorphism(g, "g")
    require_parallel(f, g)
    arrow = find_maximal_subnetwork(f.dom, f.node_map == g.node_map, f.edge_map == g.edge_map)
    return Equaliser(arrow, (f, g))


def compute_hook_ranks(network: Network) -> IntArray:
    """Return the index of each hook among the hooks of its node."""
    return np.arange(network.hook_count) - network.hook_offsets.take(network.node_of_hook)


def build_pair_labels(
    left: Network, right: Network, left_edges: IntArray, right_edges: IntArray
) -> tuple[IntArray, tuple[Any, ...]]:
    """Return the ``label_indices`` and ``labels`` that label each pair of edges with its pair of labels."""
    left_labels = left.label_indices[left_edges]
    right_labels = right.label_indices[right_edges]
    first_edges, label_indices = find_unique_rows(left_labels, right_labels)
    labels = ((left.labels[left_labels[edge]], right.labels[right_labels[edge]]) for edge in first_edges)
    return label_indices, tuple(labels)


def _build_node_keys(f: Homomorphism, g: Homomorphism, hook_count: int) -> tuple[IntArray, list[IntArray]]:
    """Return the nodes with ``hook_count`` hooks, and columns with their two images and hook bijections."""
    nodes = (f.dom.hook_counts == hook_count).nonzero()[0]
    hooks = f.dom.hook_offsets[nodes, None] + np.arange(hook_count)
    bijections = g.hook_map[hooks[:, :1] + f.hook_map[hooks].argsort(axis=1)]
    return nodes, [f.node_map[nodes], g.node_map[nodes], *bijections.T]


def _look_up_rows(key_columns: list[IntArray], table_columns: list[IntArray]) -> IntArray | None:
    """Return the index of the table row that equals each row of keys, or ``None`` if one is missing."""
    table_size = len(table_columns[0])
    first_rows, groups = find_unique_rows(*map(np.concatenate, zip(table_columns, key_columns)))
    rows = first_rows[groups[table_size:]]
    return None if np.count_nonzero(rows >= table_size) else rows
