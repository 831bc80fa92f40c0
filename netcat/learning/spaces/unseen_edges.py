"""The combinations that every kind of pattern has: the two hooks that an edge joins."""

import numpy as np

from netcat.core.arrays import IntArray, compute_offsets, expand_runs, find_unique_rows
from netcat.core.homomorphism import Homomorphism, build_homomorphism_unchecked
from netcat.core.network import Network
from netcat.learning.absence import Combinations
from netcat.learning.examples import Examples

MAX_HOOK_PAIR_COUNT = 30_000  # with more possible edges than this, only the seen ones are listed


class HookPairs:
    """A `CombinationSource` of the edges from any source to any target that one label has in a grammar.

    An edge's evidence is the greater of its expected counts under two null hypotheses: that its hooks are
    independent given its label, and that one of its hooks takes each of its possible edges equally often.

    Args:
        examples: The examples, parsed in a grammar of which they use every edge.
    """

    def __init__(self, examples: Examples) -> None:
        self._parse = examples.parse
        grammar = examples.grammar
        edge_table = np.column_stack([grammar.ends, grammar.label_indices])
        is_unfolded = grammar.ends[:, 0] != grammar.ends[:, 1]
        labels = grammar.label_indices[is_unfolded]
        edge_table = np.vstack([edge_table, _list_hook_pairs(edge_table[is_unfolded], len(grammar.labels))])
        first_rows, _ = find_unique_rows(*edge_table.T)
        # The grammar's own edges keep their indices.
        self._edge_table = edge_table[np.union1d(first_rows, np.arange(grammar.edge_count))]

        pair_hooks = self._edge_table[:, :2]
        edge_counts = examples.counts.of_edges
        hook_counts = np.bincount(grammar.ends.ravel(), edge_counts.repeat(2))
        label_counts = np.bincount(labels, edge_counts[is_unfolded], len(grammar.labels)).clip(1)
        independent_counts = hook_counts[pair_hooks].prod(axis=1) / label_counts[self._edge_table[:, 2]]
        uniform_counts = (hook_counts / np.bincount(pair_hooks.ravel()))[pair_hooks].max(axis=1, initial=0)
        evidence = np.maximum(independent_counts, uniform_counts)
        edges, example_indices, _ = examples.edge_usage
        self.combinations = Combinations.build_from_occurrences(
            evidence, edges, example_indices, examples.weights
        )

    def build_parse(self, threshold: float) -> Homomorphism:
        """Return the parse into the grammar with the unseen edges whose evidence is below `threshold`."""
        grammar = self._parse.cod
        edge_table = self._edge_table[~self.combinations.find_absent_rows(threshold)]
        if len(edge_table) == grammar.edge_count:
            return self._parse
        extended = Network.from_arrays(
            grammar.hook_counts, edge_table[:, :2], edge_table[:, 2], grammar.labels
        )
        return build_homomorphism_unchecked(self._parse.dom, extended, *self._parse.maps)


def _list_hook_pairs(edge_table: IntArray, label_count: int) -> IntArray:
    """Return each (source, target, label) whose two hooks have that label in `edge_table`, or none."""
    sources, targets = (
        edge_table[find_unique_rows(edge_table[:, 2], edge_table[:, side])[0]] for side in (0, 1)
    )
    target_counts = np.bincount(targets[:, 2], minlength=label_count)
    pair_counts = target_counts[sources[:, 2]]
    if pair_counts.sum() > MAX_HOOK_PAIR_COUNT:
        return edge_table[:0]
    source_rows, ranks = expand_runs(pair_counts)
    pairs = sources[source_rows]
    pairs[:, 1] = targets[compute_offsets(target_counts)[pairs[:, 2]] + ranks, 1]
    return pairs
