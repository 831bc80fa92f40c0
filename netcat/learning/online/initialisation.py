"""The grammar that the online learner starts from."""

from collections.abc import Sequence
from itertools import chain
from math import factorial

import numpy as np

from netcat.core.errors import TooLarge
from netcat.core.names import Name, sort_names
from netcat.core.network import Network
from netcat.patterns.initial_grammar import initial_grammar

MAX_MEAN_FRAGMENT_COUNT = 2_000_000
_FACTORIALS = np.array([factorial(hook_count) for hook_count in range(21)], float)


def build_initial_grammar(patterns: Sequence[Network]) -> Network:
    """Build the initial grammar of section 5 for `patterns`, with the folded edges that they need.

    Raises:
        TooLarge: If a pattern would have more than `MAX_MEAN_FRAGMENT_COUNT` fragments on average.
    """
    hook_counts: set[int] = set()
    labels: set[Name] = set()
    folded_edges: set[tuple[int, Name]] = set()  # The hook count of the node, and the label.
    mean_fragment_count = 0.0
    for pattern in patterns:
        hook_counts.update(pattern.hook_counts.tolist())
        labels.update(pattern.labels)
        end_hook_counts = pattern.hook_counts[pattern.edge_nodes]
        # Two adjacent one-hook nodes both map to the only one-hook node, so their edge is folded too.
        needs_folded_edge = (pattern.ends[:, 0] == pattern.ends[:, 1]) | (end_hook_counts.max(axis=1) == 1)
        for edge in needs_folded_edge.nonzero()[0]:
            folded_edges.add((int(end_hook_counts[edge, 0]), pattern.labels[pattern.label_indices[edge]]))
        hook_orderings = _FACTORIALS[end_hook_counts.clip(max=len(_FACTORIALS) - 1)]
        mean_fragment_count += hook_orderings.prod(axis=1).sum() / len(patterns)
    if mean_fragment_count > MAX_MEAN_FRAGMENT_COUNT:
        raise TooLarge(
            f"the online learner allows a mean of {MAX_MEAN_FRAGMENT_COUNT:,} parse fragments per pattern, "
            f"got {mean_fragment_count:.1e} with up to {max(hook_counts)} hooks on a node; "
            "use the default learner"
        )

    if 1 in hook_counts:
        hook_counts.add(2)
    grammar = initial_grammar(hook_counts, labels)
    folds = (
        (hook, hook, label)
        for hook_count, label in sort_names(folded_edges)
        for hook in grammar.nodes[f"n{hook_count}"]
    )
    edges = chain(grammar.edges.values(), folds)
    return Network(grammar.nodes, {f"e{index}": edge for index, edge in enumerate(edges)})
