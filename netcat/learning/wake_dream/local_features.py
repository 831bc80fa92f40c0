"""The local features of a set of examples, with their observed and expected numbers of occurrences.

The classes are cycle sizes, edge labels, node degrees, node signatures, and adjacencies of two signatures.
The last two have expected counts under independence of their parts. None depends on the order of hooks.
"""

from collections import defaultdict
from typing import Self

import attrs
import numpy as np

from netcat.algebra.batch import Batch
from netcat.core.arrays import BoolArray, FloatArray, IntArray
from netcat.core.network import Network
from netcat.patterns.graphs import group_edges_by_link
from netcat.patterns.signatures import build_signature_parse, compute_directed_labels
lazy from netcat.learning.spaces.graphs.bridge_components import find_bridge_components, has_peak

MIN_SHORTFALL_RATIO = 5  # of the expected to the observed count of a feature that may be noise
MIN_LOG_PROBABILITY = -500  # keeps the probability of a signature with many hooks from underflowing


@attrs.frozen(eq=False)
class FeatureTable:
    """The occurrences of one class of features, which are numbered from 0 without gaps.

    Attributes:
        features: The feature of each distinct pair of a feature and an example that has it.
        example_indices: The example of each such pair.
        counts: The weighted number of occurrences of each feature.
        support: The total weight of the examples that have each feature.
    """

    features: IntArray
    example_indices: IntArray
    counts: FloatArray
    support: FloatArray

    @classmethod
    def build_from_occurrences(
        cls, features: IntArray, example_indices: IntArray, weights: FloatArray
    ) -> Self:
        """Tabulate each `features[i]` as occurring in `example_indices[i]`, given the examples' `weights`."""
        cells = np.unique(features.astype(np.int64) * len(weights) + example_indices)
        pair_features, pair_examples = np.divmod(cells, len(weights))
        counts = np.bincount(features, weights[example_indices])
        return cls(pair_features, pair_examples, counts, np.bincount(pair_features, weights[pair_examples]))

    def sum_by_example(self, feature_values: FloatArray, example_count: int) -> FloatArray:
        """Return, for each example, the sum of `feature_values` over its distinct features."""
        return np.bincount(self.example_indices, feature_values[self.features], example_count)


@attrs.frozen(eq=False)
class FeatureClass:
    """One class of features, with the statistics that decide whether a rare one is noise.

    Attributes:
        table: The occurrences.
        repeat_counts: The support of each feature's most common form. A label or a degree has one form for
            each signature in which it occurs. Any other feature has a single form.
        expected_counts: The expected occurrences of each feature, or None if the class has no null model.
        pooled_counts: For adjacencies only. The expected counts again, but an unexpectedly rare adjacency
            has the total over all the ports that otherwise have the same neighbours as its own.
    """

    table: FeatureTable
    repeat_counts: FloatArray
    expected_counts: FloatArray | None = None
    pooled_counts: FloatArray | None = None

    @property
    def is_adjacency(self) -> bool:
        """Whether the features are adjacencies."""
        return self.pooled_counts is not None


def extract_feature_classes(batch: Batch, weights: FloatArray, max_rare_support: float) -> list[FeatureClass]:
    """Return the labels, degrees, signatures and adjacencies of the patterns in `batch`.

    Args:
        batch: The examples. At least one has an edge.
        weights: How often each example was seen.
        max_rare_support: The most examples that may have a feature that is noise.
    """
    pattern = batch.union
    nodes = pattern.hook_counts.nonzero()[0]  # an isolated node has no parts from which to predict it
    signature_of_node = np.zeros(pattern.node_count, np.int64)
    signature_of_node[nodes] = _compact_values(build_signature_parse(pattern).node_map[nodes])
    signature_of_hook = signature_of_node[pattern.node_of_hook]
    example_of_node = batch.pattern_index_of_node
    example_of_hook = example_of_node[pattern.node_of_hook]
    directed_labels = compute_directed_labels(pattern)
    label_of_hook = _compact_values(directed_labels)
    signatures = FeatureTable.build_from_occurrences(
        signature_of_node[nodes], example_of_node[nodes], weights
    )

    def build_part_class(
        parts: IntArray, example_indices: IntArray, part_signatures: IntArray
    ) -> FeatureClass:
        table = FeatureTable.build_from_occurrences(parts, example_indices, weights)
        repeat_counts = np.zeros(len(table.counts))
        np.maximum.at(repeat_counts, parts, signatures.support[part_signatures])
        return FeatureClass(table, repeat_counts)

    degree_of_node = _compact_values(pattern.hook_counts[nodes])
    labels = build_part_class(_compact_values(directed_labels // 3), example_of_hook, signature_of_hook)
    degrees = build_part_class(degree_of_node, example_of_node[nodes], signature_of_node[nodes])

    # Under the null hypothesis, the labels at a node of a given degree have a multinomial distribution.
    label_counts = np.bincount(label_of_hook, weights[example_of_hook])
    port_of_hook = _compact_values(signature_of_hook * len(label_counts) + label_of_hook)
    _, port_hooks = np.unique(port_of_hook, return_index=True)
    _, signature_nodes = np.unique(signature_of_node[nodes], return_index=True)
    port_signatures = signature_of_hook[port_hooks]
    port_sizes = np.bincount(port_of_hook) // np.bincount(signature_of_node[nodes])[port_signatures]
    log_factorials = np.log(np.arange(pattern.hook_counts.max() + 1).clip(min=1)).cumsum()
    log_frequencies = np.log(label_counts / label_counts.sum())
    port_terms = port_sizes * log_frequencies[label_of_hook[port_hooks]] - log_factorials[port_sizes]
    log_probabilities = log_factorials[pattern.hook_counts[nodes[signature_nodes]]]
    log_probabilities += np.bincount(port_signatures, port_terms)
    expected_counts = degrees.table.counts[degree_of_node[signature_nodes]] * np.exp(
        log_probabilities.clip(min=MIN_LOG_PROBABILITY)
    )

    return [
        labels,
        degrees,
        FeatureClass(signatures, signatures.support, expected_counts),
        _build_adjacency_class(
            pattern, port_of_hook, label_of_hook, example_of_hook, weights, max_rare_support
        ),
    ]


def extract_cycle_size_classes(batch: Batch, weights: FloatArray) -> list[FeatureClass]:
    """Return the sizes of the bridge components as one class, or no class if those sizes vary freely."""
    components = find_bridge_components(batch.union)
    sizes = np.array([len(component.nodes) for component in components], int)
    example_indices = batch.pattern_index_of_node[[component.nodes[0] for component in components]]
    if not components or not has_peak(sizes.repeat(weights[example_indices].astype(int)).tolist()):
        return []
    table = FeatureTable.build_from_occurrences(_compact_values(sizes), example_indices, weights)
    return [FeatureClass(table, table.support)]


def _compact_values(values: IntArray) -> IntArray:
    """Return the rank of each of `values` among the distinct ones."""
    return np.unique(values, return_inverse=True)[1].astype(np.int64)


def _list_adjacent_hooks(pattern: Network) -> IntArray:
    """Return the two hooks of each edge. An undirected edge gives its two vertices' hooks, in both orders."""
    directed_edges, half_edge_pairs = group_edges_by_link(pattern)
    vertex_hooks = pattern.ends[half_edge_pairs, 0]
    return np.concatenate([pattern.ends[directed_edges], vertex_hooks, vertex_hooks[:, ::-1]])


def _build_adjacency_class(
    pattern: Network,
    port_of_hook: IntArray,
    label_of_hook: IntArray,
    example_of_hook: IntArray,
    weights: FloatArray,
    max_rare_support: float,
) -> FeatureClass:
    """Tabulate the pairs of adjacent ports, where a port is a signature with one of its directed labels.

    Under the null hypothesis, the two ports of an edge are independent given its label.
    """
    hook_pairs = _list_adjacent_hooks(pattern)
    keys = port_of_hook[hook_pairs[:, 0]] * (port_of_hook.max() + 1) + port_of_hook[hook_pairs[:, 1]]
    _, first_rows, features = np.unique(keys, return_index=True, return_inverse=True)
    table = FeatureTable.build_from_occurrences(features, example_of_hook[hook_pairs[:, 0]], weights)
    sources, targets = port_of_hook[hook_pairs[first_rows]].T
    labels = label_of_hook[hook_pairs[first_rows, 0]]

    def sum_counts_by(groups: IntArray) -> FloatArray:
        return np.bincount(groups, table.counts)[groups]

    expected_counts = sum_counts_by(sources) * sum_counts_by(targets) / sum_counts_by(labels)
    is_regular = (table.support > max_rare_support) | (MIN_SHORTFALL_RATIO * table.counts > expected_counts)
    pooled_sources = sum_counts_by(_group_by_neighbours(sources, targets, is_regular))
    pooled_targets = sum_counts_by(_group_by_neighbours(targets, sources, is_regular))
    pooled_counts = np.where(
        is_regular, expected_counts, pooled_sources * pooled_targets / sum_counts_by(labels)
    )
    return FeatureClass(table, table.support, expected_counts, pooled_counts)


def _group_by_neighbours(ports: IntArray, neighbours: IntArray, mask: BoolArray) -> IntArray:
    """Return a representative of each of `ports`, shared by ports with equal `neighbours` within `mask`."""
    neighbour_sets = defaultdict(set)
    for port, neighbour in zip(ports[mask].tolist(), neighbours[mask].tolist()):
        neighbour_sets[port].add(neighbour)
    first_ports: dict[frozenset[int], int] = {}
    representatives = np.arange(ports.max(initial=-1) + 1)
    for port, neighbour_set in neighbour_sets.items():
        representatives[port] = first_ports.setdefault(frozenset(neighbour_set), port)
    return representatives[ports]
