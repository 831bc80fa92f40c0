"""Mean multiplicities for a tree grammar whose hooks share states, and whose edges often have no example."""

import numpy as np
lazy from scipy.sparse import coo_array, eye_array
lazy from scipy.sparse.linalg import spsolve

from netcat.core.arrays import find_unique_rows
from netcat.learning.examples import Examples
from netcat.learning.spaces.trees.slots import SlotGrammar
from netcat.patterns.trees import count_parent_hooks
from netcat.stochastic.multiplicities import Multiplicities
from netcat.stochastic.smoothing import smooth_multiplicities

PRIOR_COUNT = 0.5  # the pseudo-occurrences of each state, shared by its edges
MAX_SIZE_RATIO = 2  # the prior may enlarge the mean tree by this factor


def estimate_tree_multiplicities(examples: Examples) -> Multiplicities:
    """Return the expected uses of each element, if the hooks of one state choose their edges alike.

    The prior follows the overall frequency of each label, so every accepted tree has a finite score.
    """
    network = examples.grammar
    grammar = SlotGrammar(network)
    edge_counts = examples.counts.of_edges
    hooks, target_hooks = network.ends.T
    _, choices = find_unique_rows(grammar.states, grammar.symbols, target_hooks)
    priors = np.bincount(grammar.symbols, edge_counts)[grammar.symbols] + PRIOR_COUNT
    weights = (
        np.bincount(choices, edge_counts)[choices] + PRIOR_COUNT * priors / np.bincount(hooks, priors)[hooks]
    )
    probabilities = weights / np.bincount(hooks, weights)[hooks]

    observed = examples.multiplicities
    sources, targets = network.edge_nodes.T
    transitions = coo_array((probabilities, (targets, sources)), shape=(network.node_count,) * 2)
    root_counts = observed.of_nodes * (count_parent_hooks(network) == 0)
    node_counts = spsolve((eye_array(network.node_count) - transitions).tocsc(), root_counts)
    if not (node_counts > 0).all() or node_counts.sum() > MAX_SIZE_RATIO * observed.of_nodes.sum():
        return smooth_multiplicities(observed, examples.weights.sum())
    return Multiplicities(network, node_counts, node_counts[sources] * probabilities)
