"""The vertices of the examples, and their types: labels, divided where the parent affects the children."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.cluster.hierarchy import DisjointSet

from netcat.algebra.batch import Batch
from netcat.core.arrays import FloatArray
from netcat.core.names import encode_names
from netcat.learning.spaces.trees.particles import find_strong_components
from netcat.learning.spaces.trees.slots import find_origins
from netcat.learning.spaces.trees.tallies import (
    Profile,
    Sample,
    Tally,
    build_example_tallies,
    cluster_profiles,
    group_tallies,
)
from netcat.patterns.trees import NO_VERTEX, SIBLING, get_tree_role

MAX_ANCESTOR_COUNT = 3  # the ancestors on which a vertex's type can depend
NO_TYPE = -1  # the type of a root's parent

type Context = tuple[int, int]  # the type of a vertex, and that of its parent


class Vertices(NamedTuple):
    """The vertices of all examples. Each list has an item for each vertex.

    Attributes:
        symbols: The index of its label.
        parents: Its parent, or `NO_VERTEX`.
        children: The symbols of its children.
        tallies: The single occurrence that it is, weighted as its example.
    """

    symbols: list[int]
    parents: list[int]
    children: list[tuple[int, ...]]
    tallies: list[Tally]


def collect_vertices(batch: Batch, weights: FloatArray, labels: Sequence[Any]) -> Vertices:
    """Return the vertices of the examples in `batch`, whose edges are in preorder, given their `labels`."""
    union = batch.union
    symbol_of_label = {label: symbol for symbol, label in enumerate(labels)}
    symbols = np.array(
        [symbol_of_label[label[1]] if isinstance(label, tuple) else -1 for label in union.labels]
    )
    is_sibling = np.array([get_tree_role(label) == SIBLING for label in union.labels])
    edges = (symbols[union.label_indices] >= 0).nonzero()[0]
    label_indices = union.label_indices[edges]
    sources, targets = union.edge_nodes[edges].T
    vertex_of_node = np.full(union.node_count, NO_VERTEX)
    vertex_of_node[targets] = np.arange(len(edges))
    predecessors = vertex_of_node[sources]
    parents = predecessors[find_origins(predecessors, ~is_sibling[label_indices])].tolist()
    vertex_symbols = symbols[label_indices].tolist()

    children: list[list[int]] = [[] for _ in range(len(edges) + 1)]  # The last list collects the roots.
    for symbol, parent in zip(vertex_symbols, parents):
        children[parent].append(symbol)
    distinct_sequences: dict[tuple[int, ...], tuple[int, ...]] = {}
    sequences = [distinct_sequences.setdefault(sequence, sequence) for sequence in map(tuple, children[:-1])]
    example_tallies = build_example_tallies(weights.astype(int).tolist())
    tallies = [example_tallies[index] for index in batch.pattern_index_of_node[targets].tolist()]
    return Vertices(vertex_symbols, parents, sequences, tallies)


def collect_samples[Key: Hashable](vertices: Vertices, keys: Sequence[Key]) -> dict[Key, Sample]:
    """Return the sequences of children of the vertices with each of `keys`."""
    samples = defaultdict[Key, dict[tuple[int, ...], Tally]](dict)
    for (key, sequence), tally in group_tallies(zip(zip(keys, vertices.children), vertices.tallies)).items():
        samples[key][sequence] = tally
    return dict(samples)


def assign_types(vertices: Vertices, threshold: float) -> list[int]:
    """Return a type for each vertex: its label, divided by its parent's type where the children differ."""
    types = vertices.symbols
    for _ in range(MAX_ANCESTOR_COUNT):
        parent_types = [*types, NO_TYPE]
        contexts = list(zip(types, map(parent_types.__getitem__, vertices.parents)))
        recursive_contexts = _find_recursive_contexts(contexts, vertices.parents)
        profiles = defaultdict[int, dict[Context, Profile]](dict)
        for context, sample in collect_samples(vertices, contexts).items():
            profiles[context[0]][context] = Profile.build_from_sample(sample, _list_features)
        clusters = [
            cluster
            for type_profiles in profiles.values()
            for cluster in _cluster_contexts(type_profiles, recursive_contexts, threshold)
        ]
        if len(clusters) == len(profiles):
            break
        type_of_context = {context: index for index, cluster in enumerate(clusters) for context in cluster}
        types = [type_of_context[context] for context in contexts]
    return types


def _find_recursive_contexts(contexts: Sequence[Context], parents: Sequence[int]) -> set[Context]:
    """Return the contexts that can occur below themselves."""
    distinct_contexts, indices = encode_names(contexts)
    arcs = {
        (int(indices[parent]), index)
        for index, parent in zip(indices.tolist(), parents)
        if parent != NO_VERTEX
    }
    components = find_strong_components(
        len(distinct_contexts), np.array([*arcs], int).reshape(-1, 2)
    ).tolist()
    return {distinct_contexts[lower] for upper, lower in arcs if components[upper] == components[lower]}


def _cluster_contexts(
    profiles: Mapping[Context, Profile], recursive_contexts: set[Context], threshold: float
) -> list[list[Context]]:
    """Group the contexts of one type.

    A recursive type is not divided where one group merely restricts another. That would unroll the first
    levels of a rule that holds at any depth, and hide its evidence from the search for colourings.
    """
    clusters = cluster_profiles(profiles, threshold)
    pooled = [Profile.merge_profiles(map(profiles.__getitem__, cluster)) for cluster in clusters]
    groups = DisjointSet(range(len(clusters)))
    for left, right in permutations(range(len(clusters)), 2):
        if recursive_contexts.isdisjoint(clusters[left]):
            continue
        is_superset = all(pooled[left].find_constant_features(pooled[right], threshold).values())
        if is_superset:
            groups.merge(left, right)
    return [[context for index in sorted(group) for context in clusters[index]] for group in groups.subsets()]


def _list_features(sequence: tuple[int, ...]) -> list[Hashable]:
    """Return the distinct symbols of `sequence`, and whether it has any children or exactly two."""
    return [*dict.fromkeys(sequence), *["parent"] * bool(sequence), *["pair"] * (len(sequence) == 2)]
