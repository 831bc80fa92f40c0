"""The initial grammar for graphs whose signatures are too varied for the examples to cover.

A *role* is what a hook does at a vertex, whatever the label: it starts or ends a directed edge, starts half
of an undirected edge, or holds the vertex's label. A *shape* is a number of hooks for each role, and a *port*
is a shape with one of its roles. Middle nodes and label leaves keep their labels as part of their roles.
"""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import product
from math import prod
from typing import NamedTuple, Self

import numpy as np

from netcat.algebra.batch import Batch
from netcat.algebra.prenetwork import PreNetwork
from netcat.core.arrays import FloatArray, IntArray, compute_offsets, expand_runs, find_unique_rows
from netcat.core.homomorphism import Homomorphism
from netcat.core.names import Name
from netcat.core.network import Network
from netcat.learning.absence import Combinations, PairTable
from netcat.parsing.search import parse
from netcat.patterns.graphs import END, NODE, decode_label
from netcat.patterns.signatures import build_signature_parse

VERTEX_ROLE_COUNT = 4
MAX_SHAPE_COUNT = 1000
MAX_ROLE_TABLE_SIZE = 20_000_000
VERTEX_LABEL_ROLE = 3
SIMILARITY_DECAY = 0.2  # the similarity of two shapes that differ by one hook
MIN_THRESHOLD = 0.001  # nats; a lower threshold is rounded to 0, which allows only the seen combinations


def estimate_signature_novelty(batch: Batch, weights: FloatArray) -> float:
    """Return the fraction of the examples that have a signature which no other example has."""
    signatures = build_signature_parse(batch.union).node_map
    nodes, _ = find_unique_rows(signatures, batch.pattern_index_of_node)
    example_indices = batch.pattern_index_of_node[nodes]
    support = np.bincount(signatures[nodes], weights[example_indices])
    return len(np.unique(example_indices[support[signatures[nodes]] == 1])) / weights.sum()


class _PortPairs(NamedTuple):
    """A grammar before its ports are expanded: each hook of a source is joined to each hook of its target."""

    shapes: IntArray
    source_ports: IntArray
    target_ports: IntArray
    label_indices: IntArray

    def count_edges(self) -> IntArray:
        port_sizes = self.shapes.ravel()
        return port_sizes[self.source_ports] * port_sizes[self.target_ports]

    def build_grammar(self, labels: Sequence[Name]) -> Network:
        port_sizes = self.shapes.ravel()
        pairs, ranks = expand_runs(self.count_edges())
        source_ranks, target_ranks = np.divmod(ranks, port_sizes[self.target_ports[pairs]])
        port_offsets = compute_offsets(port_sizes)
        source_hooks = port_offsets[self.source_ports[pairs]] + source_ranks
        target_hooks = port_offsets[self.target_ports[pairs]] + target_ranks
        ends = np.column_stack([source_hooks, target_hooks])
        prenetwork = PreNetwork.build_from_arrays(
            self.shapes.sum(axis=1), ends, self.label_indices[pairs], labels
        )
        return prenetwork.remove_bare_hooks().build_network()


class ShapeCombinations:
    """A `CombinationSource` of the shapes, and of each pair among an edge's label and its two shapes.

    Args:
        batch: The examples, which have no folded edge.
        weights: How often each was seen.
        max_edge_count: A grammar with more edges loses the unseen shapes that are least like the seen ones.
    """

    def __init__(self, batch: Batch, weights: FloatArray, max_edge_count: int) -> None:
        pattern = self._pattern = batch.union
        self._max_edge_count = max_edge_count
        label_types = [decode_label(label)[0] for label in pattern.labels]
        self._label_roles = np.array(
            [
                (2 + (label_type == NODE), VERTEX_ROLE_COUNT + label) if label_type in (END, NODE) else (0, 1)
                for label, label_type in enumerate(label_types)
            ]
        )
        role_counts = np.zeros((pattern.node_count, VERTEX_ROLE_COUNT + len(pattern.labels)), np.int32)
        np.add.at(role_counts, (pattern.edge_nodes, self._label_roles[pattern.label_indices]), 1)
        seen_shapes, shape_of_node = np.unique(role_counts, axis=0, return_inverse=True)
        example_of_node = batch.pattern_index_of_node
        self._shapes, evidence = _list_shapes(
            seen_shapes, np.bincount(shape_of_node, weights[example_of_node])
        )
        self._shape_family = Combinations.build_from_occurrences(
            evidence, shape_of_node, example_of_node, weights
        )

        # For each role of a source, the tables that omit the source, the target and the label.
        columns = *shape_of_node[pattern.edge_nodes].T, pattern.label_indices
        sizes = len(self._shapes), len(self._shapes), len(pattern.labels)
        self._tables: dict[tuple[int, int], PairTable] = {}
        for role in np.unique(self._label_roles[:, 0]).tolist():
            edges = (self._label_roles[pattern.label_indices, 0] == role).nonzero()[0]
            example_indices = example_of_node[pattern.edge_nodes[edges, 0]]
            for omitted_axis, (row, column) in enumerate([(1, 2), (0, 2), (0, 1)]):
                shape = sizes[row], sizes[column]
                self._tables[role, omitted_axis] = PairTable(
                    columns[row][edges], columns[column][edges], example_indices, weights, shape
                )
        families = [self._shape_family, *(table.combinations for table in self._tables.values())]
        self.combinations = Combinations.concatenate_families(families)

    @classmethod
    def build_for_examples(cls, batch: Batch, weights: FloatArray, max_edge_count: int) -> Self | None:
        """Return the source, or None if an edge is folded or even the seen combinations are too many."""
        pattern = batch.union
        role_table_size = pattern.node_count * (VERTEX_ROLE_COUNT + len(pattern.labels))
        if (pattern.ends[:, 0] == pattern.ends[:, 1]).any() or role_table_size > MAX_ROLE_TABLE_SIZE:
            return None
        source = cls(batch, weights, max_edge_count)
        return None if source._list_port_pairs(0, 0) is None else source

    def build_parse(self, threshold: float) -> Homomorphism:
        """Parse the examples into a grammar of shapes, with as many of the unseen shapes as fit."""
        threshold = min(threshold, 2 * self.combinations.evidence.max())
        while self._list_port_pairs(threshold, 0) is None:
            threshold = threshold / 2 if threshold > MIN_THRESHOLD else 0
        unseen_counts = range(1, len(self._shapes) + 1)
        unseen_count = bisect_left(
            unseen_counts, True, key=lambda count: self._list_port_pairs(threshold, count) is None
        )
        port_pairs = self._list_port_pairs(threshold, unseen_count)
        assert port_pairs is not None
        grammar = port_pairs.build_grammar(self._pattern.labels)
        shape_parse = parse(self._pattern, grammar)
        assert shape_parse is not None
        return shape_parse

    def _list_port_pairs(self, threshold: float, max_unseen_count: int) -> _PortPairs | None:
        """Return the allowed edges, with up to `max_unseen_count` unseen shapes, or None if too many."""
        is_kept = ~self._shape_family.find_absent_rows(threshold)
        is_kept &= (is_kept & (self._shape_family.support == 0)).cumsum() <= max_unseen_count
        shapes = self._shapes[is_kept]
        labels = self._pattern.labels
        if len(shapes) ** 2 * len(labels) > MAX_ROLE_TABLE_SIZE:
            return None
        is_allowed = np.ones((len(shapes), len(shapes), len(labels)), bool)
        for (role, omitted_axis), table in self._tables.items():
            has_role = self._label_roles[:, 0] == role
            column_mask = is_kept if omitted_axis == 2 else has_role
            is_allowed_pair = table.build_allowed_mask(threshold)[np.ix_(is_kept, column_mask)]
            is_allowed[:, :, has_role] &= np.expand_dims(is_allowed_pair, omitted_axis)

        source_shapes, target_shapes, label_indices = is_allowed.nonzero()
        source_ports = source_shapes * shapes.shape[1] + self._label_roles[label_indices, 0]
        target_ports = target_shapes * shapes.shape[1] + self._label_roles[label_indices, 1]
        port_pairs = _PortPairs(shapes, source_ports, target_ports, label_indices)
        return port_pairs if port_pairs.count_edges().sum() <= self._max_edge_count else None


def _list_shapes(seen_shapes: IntArray, counts: FloatArray) -> tuple[IntArray, FloatArray]:
    """Return `seen_shapes` and then unseen vertex shapes, most similar first, with their expected counts.

    The null hypothesis is that the numbers of hooks in the roles of a vertex are independent.
    """
    is_vertex = ~seen_shapes[:, VERTEX_ROLE_COUNT:].any(axis=1)
    if not is_vertex.any():
        return seen_shapes, counts
    vertex_shapes = seen_shapes[is_vertex, :VERTEX_ROLE_COUNT]
    vertex_counts = counts[is_vertex]
    marginals = [np.bincount(column, vertex_counts) / vertex_counts.sum() for column in vertex_shapes.T]
    marginals[:VERTEX_LABEL_ROLE] = map(_extend_tail, marginals[:VERTEX_LABEL_ROLE])
    ranges = [range(column.min(), len(marginal)) for column, marginal in zip(vertex_shapes.T, marginals)]
    if prod(map(len, ranges)) > MAX_SHAPE_COUNT:
        return seen_shapes, counts
    seen = set(map(tuple, vertex_shapes.tolist()))
    unseen = np.array([shape for shape in product(*ranges) if shape not in seen], seen_shapes.dtype)
    unseen = unseen.reshape(-1, VERTEX_ROLE_COUNT)

    # The balance of outgoing and incoming edges counts too, since it is often the same at every degree.
    differences = unseen[:, None] - vertex_shapes
    distances = abs(differences).sum(axis=2) + abs(differences[:, :, 0] - differences[:, :, 1])
    unseen = unseen[np.argsort(-(SIMILARITY_DECAY**distances) @ np.sqrt(vertex_counts), kind="stable")]
    shapes = np.vstack([seen_shapes, np.pad(unseen, ((0, 0), (0, seen_shapes.shape[1] - VERTEX_ROLE_COUNT)))])
    probabilities = [marginal[column] for marginal, column in zip(marginals, shapes.T)]
    evidence = vertex_counts.sum() * np.prod(probabilities, axis=0)
    evidence[: len(counts)][~is_vertex] = counts[~is_vertex]
    return shapes, evidence


def _extend_tail(probabilities: FloatArray) -> FloatArray:
    """Append the probability of one more hook, by a geometric tail, unless their number is constant."""
    if np.count_nonzero(probabilities) < 2:
        return probabilities
    return np.append(probabilities, probabilities[-1] ** 2 / probabilities[-2:].max())
