"""A second test of a split of a string grammar, conditioned on the lengths of the examples.

Samples are often truncated at some length. A context that takes most of that length to reach then appears
to forbid every long continuation, although the language does not.
"""

from math import log

import numpy as np

from netcat.core.arrays import FloatArray
from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network
from netcat.learning.evidence import MIN_PROBABILITY
from netcat.learning.examples import Examples
from netcat.patterns.trees import is_rooted
from netcat.stochastic.log_probabilities import LogProbabilities

MIN_DISTINCT_LENGTHS = 4  # with fewer, the lengths are taken to be part of the language
MAX_TESTED_LENGTH = 100  # in longer strings, few contexts are close enough to the limit to matter
SMOOTHING_KERNEL = 1, 2, 3, 2, 1  # spreads weight to adjacent lengths, so that a gap among them is evidence


def check_length_conditioned_evidence(refinement: Homomorphism, examples: Examples, threshold: float) -> bool:
    """Return whether `refinement` rejects a significant fraction of strings as long as the examples.

    The strings are drawn from the stochastic grammar, given their length. The result is True where the test
    does not apply.

    Args:
        refinement: A pruned refinement of `examples.grammar`.
        examples: Strings.
        threshold: The evidence required. It is raised for a large sample, which lets more splits be tried.
    """
    grammar = examples.grammar
    if grammar.hook_counts.max() > 2 or not is_rooted(grammar):
        return True
    lengths = np.diff(examples.batch.node_offsets) - 1
    max_length = lengths.max()
    if max_length > MAX_TESTED_LENGTH or len(np.unique(lengths)) < MIN_DISTINCT_LENGTHS:
        return True

    edge_probabilities = np.exp(LogProbabilities(examples.counts).of_ends[:, 0])
    node_counts = examples.counts.of_nodes
    mass_before = _compute_mass_by_length(grammar, node_counts, edge_probabilities, max_length)
    mass_after = _compute_mass_by_length(
        refinement.dom, node_counts[refinement.node_map], edge_probabilities[refinement.edge_map], max_length
    )
    radius = len(SMOOTHING_KERNEL) // 2
    length_weights = np.convolve(np.bincount(lengths, examples.weights), SMOOTHING_KERNEL)[radius:-radius]
    length_weights[: lengths.min()] = 0
    is_tested = (length_weights > 0) & (mass_before > 0)
    acceptance_rates = mass_after[is_tested] / mass_before[is_tested]
    acceptance_rate = np.average(acceptance_rates, weights=length_weights[is_tested])

    example_count = examples.weights.sum()
    evidence = example_count * -log(max(acceptance_rate, MIN_PROBABILITY))
    return evidence >= threshold + log(max(example_count / 10, 1))


def _compute_mass_by_length(
    grammar: Network, node_counts: FloatArray, edge_probabilities: FloatArray, max_length: int
) -> FloatArray:
    """Return the total weight of the strings of each length from 0 to `max_length`."""
    sources, targets = grammar.edge_nodes.T
    is_start = np.bincount(targets, minlength=grammar.node_count) == 0
    is_end = np.bincount(sources, minlength=grammar.node_count) == 0
    forward_weights = node_counts * is_start
    mass_by_length = np.zeros(max_length + 1)
    for length in range(max_length + 1):
        mass_by_length[length] = forward_weights[is_end].sum()
        forward_weights = np.bincount(
            targets, forward_weights[sources] * edge_probabilities, grammar.node_count
        )
    return mass_by_length
