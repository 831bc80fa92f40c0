"""Bridge components, which remain when every bridge is removed, and tests for fixed sizes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

import attrs
import numpy as np

from netcat.algebra.components import pieces
from netcat.core.arrays import IntArray, find_unique_rows
from netcat.core.network import Network
from netcat.learning.spaces.graphs.orientation import traverse_depth_first
from netcat.patterns.graphs import build_pattern_from_edge_list
from netcat.symmetry.isomorphism import canonical_form

MIN_PEAK_RATIO = 4  # the frequency of a fixed size, over the geometric mean of those of the adjacent sizes
MAX_UNSEEN_PROBABILITY = 0.1  # a list is complete if the next item is less likely than this to be new


@attrs.frozen(eq=False)
class BridgeComponent:
    """A 2-edge-connected component of the examples.

    Attributes:
        pattern: The component, without the hooks of its bridges.
        nodes: The index in the examples of each node of `pattern`.
        hooks: The index in the examples of each hook of `pattern`.
    """

    pattern: Network
    nodes: IntArray
    hooks: IntArray


def find_bridge_components(pattern: Network) -> list[BridgeComponent]:
    """Return every bridge component of `pattern` that has a cycle, in near-linear time."""
    _, is_on_cycle = traverse_depth_first(pattern, np.arange(pattern.node_count))
    edge_mask = is_on_cycle[pattern.ends[:, 0]]
    if not edge_mask.any():
        return []
    hook_of_end = pattern.ends[edge_mask].ravel()
    nodes, node_of_end = np.unique(pattern.node_of_hook[hook_of_end], return_inverse=True)
    cycles = build_pattern_from_edge_list(
        len(nodes), node_of_end, pattern.label_indices[edge_mask], pattern.labels
    )
    hooks = hook_of_end[node_of_end.argsort(kind="stable")]
    return [
        BridgeComponent(inclusion.dom.renamed(), nodes[inclusion.node_map], hooks[inclusion.hook_map])
        for inclusion in pieces(cycles)
    ]


def partition_by_size_rule(
    components: Sequence[BridgeComponent],
) -> tuple[list[BridgeComponent], list[list[BridgeComponent]]]:
    """Return the components whose sizes are fixed, and the families of the others.

    A family consists of the components with one set of labels. It is fixed if its sizes have a peak, or if
    its labels include those of such a family, whose cycles it would otherwise accept at any size. No family
    is fixed unless most components are in families with a peak.
    """
    families = defaultdict(list)
    for component in components:
        families[frozenset(component.pattern.labels)].append(component)
    peaked_label_sets = [
        labels
        for labels, family in families.items()
        if has_peak(len(component.nodes) for component in family)
    ]
    if 2 * sum(len(families[labels]) for labels in peaked_label_sets) <= len(components):
        peaked_label_sets = []
    fixed_components = []
    free_families = []
    for labels, family in families.items():
        if any(peaked_labels <= labels for peaked_labels in peaked_label_sets):
            fixed_components += family
        else:
            free_families.append(family)
    return fixed_components, free_families


def has_peak(sizes: Iterable[int]) -> bool:
    """Return whether the mode of `sizes` is much more frequent than the adjacent sizes.

    >>> has_peak([5] * 30 + [6] * 60 + [9] * 20), has_peak([3] * 40 + [4] * 20 + [5] * 10)
    (True, False)
    """
    counts = Counter(sorted(sizes))
    [(mode, mode_count)] = counts.most_common(1)
    spacing = min((abs(size - mode) for size in counts if size != mode), default=0)
    adjacent_sizes = {mode - spacing, mode + spacing} - {mode}
    adjacent_counts = [counts[size] + 1 for size in adjacent_sizes if min(counts) <= size <= max(counts)]
    return mode_count**2 > MIN_PEAK_RATIO**2 * min(adjacent_counts, default=1) * max(
        adjacent_counts, default=1
    )


def group_by_isomorphism(
    components: Sequence[BridgeComponent], node_colours: IntArray | None = None
) -> list[list[BridgeComponent]]:
    """Return the isomorphism classes of `components`.

    Args:
        components: The components to group.
        node_colours: A colour for each node of the examples, which an isomorphism must preserve.
    """
    compute_canonical_form = cache(canonical_form)
    classes = defaultdict(list)
    for component in components:
        pattern = component.pattern
        if node_colours is not None:
            pattern = _add_colours_to_labels(pattern, node_colours[component.nodes])
        classes[compute_canonical_form(pattern)].append(component)
    return list(classes.values())


def _add_colours_to_labels(pattern: Network, node_colours: IntArray) -> Network:
    columns = pattern.label_indices, *node_colours[pattern.edge_nodes].T
    first_rows, label_indices = find_unique_rows(*columns)
    labels = list(zip(*(column[first_rows].tolist() for column in columns)))
    return Network.from_arrays(pattern.hook_counts, pattern.ends, label_indices, labels)


def has_high_coverage(classes: Sequence[Sequence[BridgeComponent]]) -> bool:
    """Return whether the next component will probably be in one of `classes`, by the Good-Turing estimate."""
    singleton_count = sum(len(members) == 1 for members in classes)
    return 1 + singleton_count < MAX_UNSEEN_PROBABILITY * sum(map(len, classes))
