"""The score of a pattern under a stochastic grammar, and the surprise at each of its nodes."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import batched, chain, compress, repeat
from typing import Any, NamedTuple

import numpy as np

from netcat.algebra.components import pieces
from netcat.algebra.subnetworks import find_maximal_subnetwork
from netcat.core.arrays import FloatArray, IntArray, compute_lengths, compute_offsets
from netcat.core.errors import BadInput
from netcat.core.homomorphism import Homomorphism
from netcat.core.messages import format_value
from netcat.core.names import LazyMapping
from netcat.core.network import Network, require_network
from netcat.parsing.trees.matching import generalise_documents
from netcat.patterns.strings import (
    UNKNOWN_SYMBOL,
    find_path_edges,
    is_canonical_string,
    string_pattern,
    string_symbols,
)
from netcat.stochastic.log_probabilities import LogProbabilities, compute_log
from netcat.stochastic.multiplicities import Multiplicities, require_multiplicities
from netcat.stochastic.scoring.forward import WeightedAutomaton, run_forward_algorithm
from netcat.stochastic.scoring.inside import TreeScorer, traverse_tree
lazy from netcat.parsing.rejection import locate_conflict
lazy from netcat.parsing.search import parse

DEFAULT_BATCH_SIZE = 4096


def score(pattern: Network, weights: Multiplicities) -> float:
    """Return the natural logarithm of a pattern's weight, or -inf if it has no parse of positive weight.

    The weight of a parse is the product of its edges' multiplicities, divided by the product of its nodes'
    to the power k - 1. For a tree it is summed over the distinct parses. If the grammar is also rooted, as a
    grammar of strings is, the score is a log probability. A component with a cycle gets the weight of the
    parse that `parse` finds. That is not a probability; its mean over a grammar's examples is Obj.

    Args:
        pattern: A network with one edge at each hook.
        weights: The multiplicities of the grammar.

    Raises:
        TooLarge: If both the children of some tree node and the hooks that they can use are very varied.

    >>> coin = Network({"s": [0], "t": [1]}, {"heads": (0, 1, "h"), "tails": (0, 1, "t")})
    >>> round(score(string_pattern("h"), Multiplicities(coin, [1, 1], [0.25, 0.75])), 3)
    -1.386
    """
    return float(score_batch([pattern], weights).scores[0])


def scores(
    patterns: Iterable[Network], weights: Multiplicities, *, batch_size: int = DEFAULT_BATCH_SIZE
) -> FloatArray:
    """Return the `score` of each pattern. This is faster than scoring them one at a time.

    Args:
        patterns: Any iterable of patterns, which is read lazily.
        weights: The multiplicities of the grammar.
        batch_size: The number of patterns that are held in memory at once.
    """
    require_multiplicities(weights, "weights")
    if not isinstance(batch_size, int) or batch_size < 1:
        raise BadInput(f"batch_size must be a positive integer, got {format_value(batch_size)}")
    batches = batched(patterns, batch_size, strict=False)
    return np.concatenate([np.zeros(0), *(score_batch(batch, weights).scores for batch in batches)])


def surprises(pattern: Network, weights: Multiplicities) -> Mapping[Any, float]:
    """Return the surprise at each node, in nats. It is infinite at the node where the pattern is rejected.

    In a string, it is minus the log probability of the next symbol, or of the end, given the prefix. In
    another tree, it is minus the log weight of joining the node's subtrees, relative to their expected
    separate weights. In both, the surprises sum to minus the score. In a component with a cycle, it is the
    sum of minus the log probability of each edge at the node's hooks.

    Args:
        pattern: A network with one edge at each hook.
        weights: The multiplicities of the grammar.
    """
    values = score_batch([pattern], weights).surprises
    return LazyMapping(pattern.node_names, lambda node: float(values[node]))


class BatchScores(NamedTuple):
    """The scores of patterns, and their nodes' surprises. Those of pattern i start at `node_offsets[i]`."""

    scores: FloatArray
    surprises: FloatArray
    node_offsets: IntArray


def score_batch(patterns: Sequence[Network], weights: Multiplicities) -> BatchScores:
    """Return the scores and surprises of `patterns` under `weights`. One kernel call covers all strings."""
    require_multiplicities(weights, "weights")
    patterns = list(generalise_documents(patterns, weights.network))
    scorer = _get_scorer(weights)
    string_mask = [isinstance(pattern, Network) and is_canonical_string(pattern) for pattern in patterns]
    string_scores = scorer.score_strings(list(compress(patterns, string_mask)))
    if all(string_mask):
        return string_scores

    string_surprises = np.split(string_scores.surprises, string_scores.node_offsets[1:-1])
    string_results = zip(string_scores.scores, string_surprises)
    results = [
        next(string_results) if is_string else scorer.score_pattern(pattern)
        for pattern, is_string in zip(patterns, string_mask)
    ]
    totals, surprise_arrays = zip(*results)
    node_offsets = compute_offsets(compute_lengths(surprise_arrays))
    return BatchScores(np.array(totals), np.concatenate(surprise_arrays), node_offsets)


class _Scorer:
    """The tables that scoring needs for one stochastic grammar."""

    def __init__(self, weights: Multiplicities) -> None:
        grammar = weights.network
        self._weights = weights
        self._log_probabilities = LogProbabilities(weights)
        self._tree_scorer = TreeScorer(self._log_probabilities)
        self._index_by_label = {label: index for index, label in enumerate(grammar.labels)}
        hookless_log_weights = self._log_probabilities.of_nodes[grammar.hook_counts == 0]
        self._single_node_score = float(np.logaddexp.reduce(hookless_log_weights))

    @cached_property
    def _automaton(self) -> WeightedAutomaton:
        return WeightedAutomaton.build_from_log_probabilities(self._log_probabilities)

    @cached_property
    def _support(self) -> Homomorphism:
        """The inclusion of the part of the grammar that has positive weight."""
        weights = self._weights
        return find_maximal_subnetwork(weights.network, weights.of_nodes > 0, weights.of_edges > 0)

    def score_strings(self, patterns: list[Network]) -> BatchScores:
        """Score `patterns`, each of which is a canonical string."""
        if not patterns:
            return BatchScores(np.zeros(0), np.zeros(0), compute_offsets([]))
        alphabets = [pattern.labels for pattern in patterns]
        local_symbols = [pattern.label_indices for pattern in patterns]
        lengths = compute_lengths(local_symbols)

        # Translate the concatenated alphabets, and then index them by each string's own label indices.
        unknown_index = self._index_by_label.get(UNKNOWN_SYMBOL, -1)
        translated_labels = map(
            self._index_by_label.get, chain.from_iterable(alphabets), repeat(unknown_index)
        )
        alphabet_starts = compute_offsets(compute_lengths(alphabets))[:-1]
        label_positions = np.concatenate(local_symbols) + alphabet_starts.repeat(lengths)
        symbols = np.fromiter(translated_labels, np.int64)[label_positions]

        log_probabilities = run_forward_algorithm(symbols, compute_offsets(lengths), *self._automaton)
        node_offsets = compute_offsets(lengths + 1)
        log_probabilities[node_offsets[:-1][lengths == 0]] = self._single_node_score
        totals = np.add.reduceat(log_probabilities, node_offsets[:-1])
        return BatchScores(totals, -log_probabilities, node_offsets)

    def score_pattern(self, pattern: Network) -> tuple[float, FloatArray]:
        """Return the score of any `pattern`, and the surprise at each of its nodes."""
        require_network(pattern, "pattern")
        if pattern.edge_count and not pattern.is_pattern:
            raise BadInput(f"pattern must have one edge at each hook, got {pattern.summary}")
        if not pattern.edge_count and pattern.node_count == 1:
            return self._single_node_score, np.array([-self._single_node_score])

        path_edges = find_path_edges(pattern)
        if path_edges is not None:
            result = self.score_strings([string_pattern(string_symbols(pattern))])
            edge_nodes = pattern.edge_nodes[path_edges]
            path_nodes = np.append(edge_nodes[:, 0], edge_nodes[-1, 1])
            return result.scores[0], result.surprises[path_nodes.argsort()]

        traversal = traverse_tree(pattern)
        if traversal is not None:
            node_surprises = self._tree_scorer.compute_surprises(pattern, traversal)
            return float(-node_surprises.sum()), node_surprises

        total = 0.0
        node_surprises = np.zeros(pattern.node_count)
        for inclusion in pieces(pattern):
            component = inclusion.dom
            is_tree = 2 * component.edge_count == component.hook_count == 2 * (component.node_count - 1)
            score_component = self.score_pattern if is_tree else self._score_cyclic_component
            component_score, component_surprises = score_component(component)
            total += component_score
            node_surprises[inclusion.node_map] = component_surprises
        return total, node_surprises

    def _score_cyclic_component(self, pattern: Network) -> tuple[float, FloatArray]:
        support_parse = parse(pattern, self._support.dom)
        if support_parse is None:
            node_surprises = np.zeros(pattern.node_count)
            node_surprises[locate_conflict(pattern, self._support.dom).node] = np.inf
            return -np.inf, node_surprises
        grammar_parse = support_parse >> self._support
        edge_term = compute_log(self._weights.of_edges[grammar_parse.edge_map]).sum()
        node_term = (1 - pattern.hook_counts) @ compute_log(self._weights.of_nodes[grammar_parse.node_map])
        end_log_probabilities = self._log_probabilities.of_ends[grammar_parse.edge_map].ravel()
        node_surprises = -np.bincount(pattern.edge_nodes.ravel(), end_log_probabilities).astype(float)
        return float(edge_term + node_term), node_surprises


_get_scorer = lru_cache(maxsize=4)(_Scorer)
