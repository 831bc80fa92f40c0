"""The permutations of a grammar's nodes that its automorphisms induce, and their stabilisers."""

from functools import cached_property

import numpy as np

from netcat.core.arrays import IntArray, expand_runs
from netcat.core.errors import OutOfBudget
from netcat.core.network import Network
from netcat.symmetry.isomorphism import automorphisms

AUTOMORPHISM_BRANCH_BUDGET = 10_000
MAX_GENERATOR_COUNT = 64
MAX_SCHREIER_POINTS = 32


class NodeGroup:
    """A group of permutations of a grammar's nodes. To bound the cost, a large group may become a subgroup.

    Args:
        permutations: The generators, shape (generator_count, node_count).
    """

    def __init__(self, permutations: IntArray) -> None:
        self.generators = _reduce_generators(permutations)
        self._first_stabilisers: dict[int, NodeGroup] = {}

    @property
    def is_trivial(self) -> bool:
        """Whether the identity is the only member."""
        return not len(self.generators)

    @cached_property
    def orbit_minima(self) -> IntArray:
        """The least node in the orbit of each node."""
        minima = np.arange(self.generators.shape[1])
        while True:
            lowered = np.minimum(minima, minima[self.generators].min(axis=0, initial=len(minima)))
            if (lowered == minima).all():
                return minima
            np.minimum.at(lowered, minima, lowered)
            minima = lowered[lowered]

    @cached_property
    def orbit_sizes(self) -> IntArray:
        """The size of the orbit of each node."""
        return np.bincount(self.orbit_minima)[self.orbit_minima]

    def get_first_stabiliser(self, orbit_size: int) -> NodeGroup:
        """Return the stabiliser of the least node with `orbit_size`, which other such nodes often share."""
        if orbit_size not in self._first_stabilisers:
            node = int((self.orbit_sizes == orbit_size).argmax())
            self._first_stabilisers.setdefault(orbit_size, self.compute_stabiliser(node))
        return self._first_stabilisers[orbit_size]

    def compute_stabiliser(self, node: int) -> NodeGroup:
        """Return the subgroup that fixes `node`, by Schreier's lemma."""
        node_count = self.generators.shape[1]
        orbit = [node]
        transversal = {node: np.arange(node_count)}  # a member that maps `node` to each point of `orbit`
        for point in orbit:
            for index, image in enumerate(self.generators[:, point].tolist()):
                if image not in transversal:
                    transversal[image] = self.generators[index, transversal[point]]
                    orbit.append(image)
        representatives = np.array(list(transversal.values()))
        row_of_point = np.zeros(node_count, np.int64)
        row_of_point[orbit] = np.arange(len(orbit))
        products = self.generators[:, representatives[:MAX_SCHREIER_POINTS]].reshape(-1, node_count)
        inverses = representatives.argsort(axis=1)
        return NodeGroup(inverses[row_of_point[products[:, node], None], products])


def _reduce_generators(permutations: IntArray) -> IntArray:
    """Remove duplicates and the identity, then multiply pairs until at most MAX_GENERATOR_COUNT are left."""
    index_by_bytes = {row.tobytes(): index for index, row in enumerate(permutations)}
    index_by_bytes.pop(np.arange(permutations.shape[1], dtype=permutations.dtype).tobytes(), None)
    generators = permutations[list(index_by_bytes.values())]
    while (pair_count := min(len(generators) - MAX_GENERATOR_COUNT, len(generators) // 2)) > 0:
        left, right, others = np.split(generators, [pair_count, 2 * pair_count])
        generators = np.vstack([others, np.take_along_axis(left, right, axis=1)])
    return generators


def compute_node_group(grammar_arrays: tuple[IntArray, ...]) -> NodeGroup:
    """Return the node permutations of a grammar's automorphisms, or none if the search is too expensive.

    The search runs on a smaller network, with one hook for each hook class and no hookless node.

    Args:
        grammar_arrays: `GrammarIndex.grammar_arrays`.
    """
    hook_counts, class_offsets, _, class_sizes, transition_offsets, labels, targets = grammar_arrays
    sources, _ = expand_runs(np.diff(transition_offsets))
    is_forward = labels % 2 == 0
    # A folded edge, with an odd label that no forward transition has, records the size of each class.
    classes = np.arange(len(class_sizes))
    ends = np.hstack([[sources[is_forward], targets[is_forward]], [classes, classes]]).T
    edge_labels, label_indices = np.unique(
        np.concatenate([labels[is_forward], 2 * class_sizes + 1]), return_inverse=True
    )
    nodes = hook_counts.nonzero()[0]
    quotient = Network.from_arrays(np.diff(class_offsets)[nodes], ends, label_indices, edge_labels.tolist())
    try:
        generators = automorphisms(quotient, budget=AUTOMORPHISM_BRANCH_BUDGET).generators
    except OutOfBudget:
        generators = ()
    permutations = np.tile(np.arange(len(hook_counts)), (len(generators), 1))
    for permutation, generator in zip(permutations, generators):
        permutation[nodes] = nodes[generator.node_map]
    return NodeGroup(permutations)
