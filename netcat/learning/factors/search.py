"""The best factor for a grammar: the one with evidence that rejects most dreams for the growth it causes."""

from collections.abc import Iterator
from functools import cached_property
from math import inf, log
from typing import NamedTuple

import attrs
import numpy as np

from netcat.core.arrays import BoolArray, IntArray
from netcat.core.homomorphism import Homomorphism, build_homomorphism_unchecked
from netcat.learning.config import WakeDreamConfig
from netcat.learning.deadline import check_deadline
from netcat.learning.examples import Examples
from netcat.learning.factors.automata import Factor, build_bigram_factor
from netcat.learning.factors.choices import ChoiceModel
from netcat.learning.factors.components import ConcurrencyRelation
from netcat.learning.factors.dreams import cross_over_traces, generate_edited_traces
from netcat.learning.factors.product import Product, StringGraph, compute_product
from netcat.learning.factors.projections import propose_pair_factors
from netcat.learning.factors.traces import Traces
from netcat.parsing.search import check_batch_membership

BASE_LOG_GROWTH = 0.02  # the cost of a factor that adds no node
STALE_SCORE_RATIO = 0.7  # a factor is chosen if its exact score is this close to the best estimate
UNMERGED_SIZE_RATIO = 3  # a product may have this multiple of the limit on edges before it is merged
EDITS_PER_CROSSOVER = 10
MIN_BENEFIT_RATIO = 2
MIN_JOINT_BENEFIT_RATIO = 10  # for 2-grams whose absences are significant only together


@attrs.define(eq=False)
class _Candidate:
    """A factor, and what is known of its effect.

    Attributes:
        factor: The factor.
        singletons: The examples that alone use some part of it, and that it would reject if they were unseen.
        is_local: See `FactorChoice`. Local factors are ranked by their dreams alone, whatever the growth.
        min_benefit_ratio: The least ratio of the fraction of edits that it rejects to that of `singletons`.
        log_growth: The logarithm of the growth in nodes when it was last evaluated; infinite if it failed.
    """

    factor: Factor
    singletons: IntArray = attrs.field(factory=lambda: np.zeros(0, int))
    is_local: bool = False
    min_benefit_ratio: float = MIN_BENEFIT_RATIO
    log_growth: float = 0


class FactorChoice(NamedTuple):
    """The pullback with one factor.

    Attributes:
        factor: The factor.
        product: The pullback, as arrays.
        projection: Its leg into the current grammar.
        examples: The examples, parsed in `projection.dom`.
        evidence: The evidence for the factor, in nats.
        dream_count: The number of dreams that it rejects.
        is_local: Whether it constrains consecutive symbols of a thread, as signatures do in other grammars.
    """

    factor: Factor
    product: Product
    projection: Homomorphism
    examples: Examples
    evidence: float
    dream_count: int
    is_local: bool


class _CurrentGrammar:
    """The views of one grammar that the evaluation of its candidates shares."""

    def __init__(self, examples: Examples, traces: Traces) -> None:
        grammar = examples.grammar
        self.examples = examples
        self.traces = traces
        self.graph = StringGraph.build_from_arrays(
            grammar.node_count, grammar.edge_nodes, grammar.label_indices
        )

    @cached_property
    def choices(self) -> ChoiceModel:
        return ChoiceModel(self.graph, self.traces, len(self.examples.grammar.labels))


class FactorSearch:
    """Proposes factors for successive refinements of a rooted string grammar.

    The candidates come in stages: sequential components, 2-grams, and pairs of symbols. Concurrency makes
    some orders rare, and only after the components are those no longer mistaken for rules.

    Args:
        examples: Normalised strings, parsed in the grammar to refine. At least one is not empty.
        config: The tuning values.
        seed: The seed of the dreams.
    """

    def __init__(self, examples: Examples, config: WakeDreamConfig, seed: int) -> None:
        self._config = config
        self._rng = np.random.default_rng(seed)
        self._labels = examples.grammar.labels
        self._traces = Traces.build_from_batch(examples.batch, examples.weights)
        self._current = _CurrentGrammar(examples, self._traces)
        self._dreams = generate_edited_traces(self._traces, config.factor_dream_count, self._rng)
        self._edit_count = len(self._dreams)
        self._is_pool_stale = True
        self._is_singleton = np.zeros(len(examples), bool)
        self._stages = self._generate_stages()
        self._candidates: list[_Candidate] = []
        self._rejections = np.zeros((0, len(self._dreams)), bool)  # by candidate and dream
        self._spent_edge_count = 0

    def propose_factor(self, examples: Examples) -> FactorChoice | None:
        """Return the pullback of `examples.grammar` with the best factor, or None if none is acceptable."""
        self._current = _CurrentGrammar(examples, self._traces)
        if self._is_pool_stale:
            dream_batch = self._dreams.build_batch(self._labels)
            self._keep_dreams(check_batch_membership(dream_batch, examples.grammar))
        self._is_pool_stale = True
        while (choice := self._choose_candidate()) is None:
            candidates = next(self._stages, None)
            if candidates is None:
                return None
            self._candidates = candidates
            self._rejections = np.zeros((len(candidates), len(self._dreams)), bool)
            for row, candidate in zip(self._rejections, candidates):
                check_deadline()
                row[:] = ~candidate.factor.run_on_traces(self._dreams, len(self._labels))[0]
        return choice

    def record_factor(self, factor: Factor) -> None:
        """Note that the last proposal, `factor`, is the only change to the grammar before the next one."""
        index = [candidate.factor for candidate in self._candidates].index(factor)
        self._is_singleton[self._candidates[index].singletons] = True
        self._keep_dreams(~self._rejections[index])
        self._is_pool_stale = False

    def _keep_dreams(self, mask: BoolArray) -> None:
        self._dreams = self._dreams.select_traces(mask.nonzero()[0])
        self._rejections = self._rejections[:, mask]

    def _generate_stages(self) -> Iterator[list[_Candidate]]:
        traces = self._traces
        config = self._config
        candidates = []
        for symbols in ConcurrencyRelation(traces).list_components():
            table = traces.project_onto(symbols).count_bigrams(len(symbols))
            threshold = config.compute_absence_threshold(table.combinations)
            factor = build_bigram_factor(symbols, table.build_allowed_mask(threshold))
            candidates.append(
                _Candidate(factor, table.combinations.find_singletons(threshold), is_local=True)
            )
        yield candidates
        yield self._propose_bigram_factors(is_joint=False)
        examples = self._current.examples
        nodes = examples.grammar.edge_nodes[examples.parse.edge_map, 0]
        crossover_count = config.factor_dream_count // EDITS_PER_CROSSOVER
        self._dreams += cross_over_traces(traces, nodes, crossover_count, self._rng)
        yield list(map(_Candidate, propose_pair_factors(traces, config.min_factor_support)))
        yield self._propose_bigram_factors(is_joint=True)

    def _propose_bigram_factors(self, *, is_joint: bool) -> list[_Candidate]:
        """Forbid the unseen 2-grams that are significantly absent, or all of them if `is_joint`."""
        symbols = self._traces.frequent_symbols
        if len(symbols) < len(self._labels):  # The initial grammar has decided the 2-grams.
            return []
        bigrams = self._current.choices.list_bigrams()
        threshold = 0 if is_joint else self._config.compute_absence_threshold(bigrams)
        is_allowed = ~bigrams.find_absent_rows(threshold).reshape(len(symbols) + 1, -1)
        factor = build_bigram_factor(symbols, is_allowed)
        min_ratio = MIN_JOINT_BENEFIT_RATIO if is_joint else MIN_BENEFIT_RATIO
        return [_Candidate(factor, bigrams.find_singletons(threshold), not is_joint, min_ratio)]

    def _choose_candidate(self) -> FactorChoice | None:
        """Evaluate candidates in order of estimated score, until one's exact score is near the best."""
        gains = self._rejections.sum(axis=1)
        scores = gains / (
            BASE_LOG_GROWTH + np.array([candidate.log_growth for candidate in self._candidates])
        )
        while scores.max(initial=0) and self._spent_edge_count < self._config.factor_edge_budget:
            check_deadline()
            index = int(scores.argmax())
            candidate = self._candidates[index]
            result = self._evaluate_candidate(candidate, gains[index])
            scores[index] = gains[index] / (BASE_LOG_GROWTH + candidate.log_growth)
            if result is not None and scores[index] >= STALE_SCORE_RATIO * scores.max():
                product, evidence = result
                projection = product.build_projection(self._current.examples.grammar)
                lifted = self._lift_examples(candidate.factor, product, projection)
                gain = int(gains[index])
                return FactorChoice(
                    candidate.factor, product, projection, lifted, evidence, gain, candidate.is_local
                )
        return None

    def _evaluate_candidate(self, candidate: _Candidate, gain: int) -> tuple[Product, float] | None:
        """Return the product and the evidence if `candidate`, which rejects `gain` dreams, is acceptable."""
        config = self._config
        graph = self._current.graph
        candidate.log_growth = inf
        singleton_fraction = (~self._is_singleton[candidate.singletons]).sum() / self._traces.weights.sum()
        if gain / self._edit_count < candidate.min_benefit_ratio * singleton_fraction:
            return None
        evidence = self._current.choices.compute_evidence(candidate.factor)
        if evidence < config.evidence_threshold + log(len(self._candidates)):
            return None
        max_unmerged_count = UNMERGED_SIZE_RATIO * config.max_product_edge_count
        product = compute_product(graph, candidate.factor, len(self._labels), max_unmerged_count)
        self._spent_edge_count += max_unmerged_count if product is None else len(product.edge_map)
        if product is None or product.count_merged_edges() > config.max_product_edge_count:
            return None
        node_count = product.representative_mask.sum()
        if node_count - len(graph.is_root) > config.nodes_per_factor_dream * gain:
            return None
        candidate.log_growth = 0 if candidate.is_local else max(log(node_count / len(graph.is_root)), 0)
        return product, evidence

    def _lift_examples(self, factor: Factor, product: Product, projection: Homomorphism) -> Examples:
        """Lift the parse by running `factor` along each example, which is faster than a general lift."""
        examples = self._current.examples
        pattern = examples.batch.union
        _, states = factor.run_on_traces(self._traces, len(self._labels))
        states = states[np.arange(pattern.edge_count) + self._traces.trace_of_position]
        edge_by_state = np.zeros((examples.grammar.edge_count, len(factor.is_final)), np.int32)
        source_states = product.node_states[product.edge_nodes[:, 0]]
        edge_by_state[product.edge_map, source_states] = np.arange(len(product.edge_map))
        edge_map = edge_by_state[examples.parse.edge_map, states]
        hook_map = np.empty(pattern.hook_count, np.int32)
        hook_map[pattern.ends] = projection.dom.ends[edge_map]
        some_copy = np.zeros(examples.grammar.node_count, np.int32)
        some_copy[product.node_map] = np.arange(len(product.node_map))
        node_map = some_copy[examples.parse.node_map]  # final for the empty string, whose node has one copy
        node_map[pattern.node_of_hook] = projection.dom.node_of_hook[hook_map]
        parse = build_homomorphism_unchecked(pattern, projection.dom, node_map, hook_map, edge_map)
        return Examples(examples.batch, examples.weights, parse)
