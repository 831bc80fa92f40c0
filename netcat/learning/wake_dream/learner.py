"""The default learner, from the examples to the last merge."""

from collections.abc import Iterable, Iterator
from itertools import compress, islice
from numbers import Real
from random import Random

import attrs
import numpy as np

from netcat.algebra.batch import Batch
from netcat.algebra.subnetworks import find_maximal_subnetwork
from netcat.core.arrays import BoolArray, FloatArray
from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.learning.absence import Combinations
from netcat.learning.config import DEFAULT_CONFIG, WakeDreamConfig
from netcat.learning.dreaming.evaluation import EvaluatedFactor
from netcat.learning.dreaming.refinement_search import (
    NO_OUTLIERS,
    OutlierAllowance,
    RefinementSearch,
)
from netcat.learning.examples import Examples
from netcat.learning.protocol import LearningCallback
from netcat.learning.result import Learnt
from netcat.learning.spaces.protocol import FactorisingSpace, InstanceSpace, SelfRefiningSpace, SpaceStep
from netcat.learning.spaces.selection import has_pattern_kind
from netcat.learning.user_operations import OperationRunner, check_operations
from netcat.learning.wake_dream.corpus import Corpus, build_corpus, check_examples
from netcat.learning.wake_dream.initialisation import (
    initialise_from_examples,
    initialise_from_grammar,
    initialise_from_history,
)
from netcat.learning.wake_dream.merge_search import MergeSearch
from netcat.learning.wake_dream.state import LearnerState
from netcat.parsing.search import check_batch_membership
from netcat.patterns.kinds import PatternKind
from netcat.rewriting.calls import OperationFunction
from netcat.stochastic.smoothing import smooth_multiplicities
lazy from netcat.learning.factors.outliers import find_component_outliers
lazy from netcat.learning.wake_dream.outliers import find_local_outliers

MAX_OUTLIER_FRACTION = 0.5
MIN_EDGE_TOLERANCE = 3  # examples that may use a pruned edge, if that many outliers are allowed


def check_outlier_fraction(value: object, parameter: str) -> None:
    """Raise `BadInput`, naming `parameter`, unless `value` is a valid fraction of outliers."""
    if not isinstance(value, Real) or not 0 <= float(value) <= MAX_OUTLIER_FRACTION:
        raise BadInput(
            f"{parameter} must be a fraction between 0 and {MAX_OUTLIER_FRACTION}, got {format_value(value)}"
        )


@attrs.frozen(kw_only=True)
class WakeDreamLearner:
    """The default `Learner`. It splits while a split with evidence rejects a dream, and then merges.

    Attributes:
        outlier_fraction: The largest fraction of the examples that may be excluded, from 0 to 0.5.
        initial: A grammar to refine, or an earlier result to resume from, whose examples then count too.
        operations: Operations, or functions of the `Examples`, whose results are further candidates.
        config: The tuning values.

    >>> from netcat import sample
    >>> cautious_learner = WakeDreamLearner(config=WakeDreamConfig(evidence_threshold=500))
    >>> history = cautious_learner.learn_grammar(sample("triangles", 100)).history
    >>> [step.kind for step in history].count("split")
    0
    """

    outlier_fraction: float = 0.0
    initial: Network | Learnt | None = None
    operations: tuple[OperationFunction, ...] = attrs.field(default=(), converter=check_operations)
    config: WakeDreamConfig = DEFAULT_CONFIG

    def __attrs_post_init__(self) -> None:
        check_outlier_fraction(self.outlier_fraction, "outlier_fraction")
        if not isinstance(self.initial, Network | Learnt | None):
            raise BadInput(f"initial must be a Network, a Learnt or None, got {type(self.initial).__name__}")
        if not isinstance(self.config, WakeDreamConfig):
            raise BadInput(f"config must be a WakeDreamConfig, got {type(self.config).__name__}")

    def learn_grammar(
        self,
        patterns: Iterable[Network],
        *,
        seed: int = 0,
        kind: PatternKind | None = None,
        callback: LearningCallback | None = None,
    ) -> Learnt:
        """Learn a grammar that accepts every example except the outliers.

        Args:
            patterns: The examples. Their order does not affect the grammar.
            seed: The seed of the dreams.
            kind: The kind of the examples. None keeps the kind of a resumed result, or else detects it.
            callback: Called with the initial grammar, and with the intermediate result after each step.
        """
        resumed = self.initial if isinstance(self.initial, Learnt) else None
        examples = (*(resumed.examples if resumed else ()), *patterns)
        check_examples(examples)
        if kind is not None:
            kind = PatternKind(kind)
        elif (
            resumed
            and resumed.kind
            and all(has_pattern_kind(pattern, resumed.kind) for pattern in set(examples))
        ):
            kind = resumed.kind
        corpus = build_corpus(examples, kind, self.config)
        max_outlier_count = int(self.outlier_fraction * len(examples) + 1e-9)
        inlier_mask = self._select_accepted_examples(corpus, max_outlier_count)
        if max_outlier_count:
            inlier_mask = self._select_inliers(corpus, inlier_mask, max_outlier_count, seed, callback)
        inlier_corpus = corpus
        if not inlier_mask.all():
            inliers = list(compress(examples, inlier_mask[corpus.batch_indices]))
            inlier_corpus = build_corpus(inliers, kind, self.config)

        state = self._initialise_state(
            inlier_corpus.space, inlier_corpus.batch, inlier_corpus.weights, callback
        )
        search = self._build_search(inlier_corpus.space, state, seed)
        if isinstance(search.space, SelfRefiningSpace):
            _apply_space_steps(state, search.space, search.rng, self.config)
            if self.operations:
                _split_until_converged(state, search)
            multiplicities = search.space.estimate_multiplicities(state.examples)
        else:
            _split_and_merge(state, search)
            multiplicities = smooth_multiplicities(state.builder.multiplicities, len(examples))

        # An excluded example is not reported if the grammar of the others accepts it.
        if not inlier_mask.all():
            inlier_mask = check_batch_membership(corpus.batch, state.examples.grammar)
        outliers = (~inlier_mask)[corpus.batch_indices].nonzero()[0]
        return attrs.evolve(
            state.builder.build_result(),
            multiplicities=multiplicities,
            outliers=tuple(outliers.tolist()),
            examples=examples,
            operation_report=search.operations.build_report(),
        )

    def _select_accepted_examples(self, corpus: Corpus, max_outlier_count: int) -> BoolArray:
        """Mark the examples that a user's initial grammar accepts, or raise if it rejects too many."""
        if not isinstance(self.initial, Network):
            return np.ones(len(corpus.batch), bool)
        is_accepted = check_batch_membership(corpus.batch, self.initial)
        if corpus.weights[~is_accepted].sum() > max_outlier_count:
            number = int(is_accepted[corpus.batch_indices].argmin()) + 1
            raise BadInput(
                f"the starting grammar rejects example {number}; learning only narrows it, "
                "so to widen it learn from the old and new examples together"
            )
        return is_accepted

    def _select_inliers(
        self,
        corpus: Corpus,
        mask: BoolArray,
        max_outlier_count: int,
        seed: int,
        callback: LearningCallback | None,
    ) -> BoolArray:
        """Return `mask` without the outliers. Outliers can hide one another, so the search is repeated."""
        mask = mask.copy()
        while True:
            excluded_count = corpus.weights[~mask].sum()
            remaining_count = max_outlier_count - excluded_count
            if not remaining_count:
                return mask
            tolerance = min(remaining_count, max(MIN_EDGE_TOLERANCE, max_outlier_count // 2))
            allowance = OutlierAllowance(remaining_count, tolerance, excluded_count)
            batch = corpus.batch.select_patterns(mask)
            weights = corpus.weights[mask]
            outlier_mask = _find_feature_outliers(corpus.space, batch, weights, allowance)
            if not outlier_mask.any():
                outlier_mask = self._find_rule_outliers(
                    corpus.space, batch, weights, allowance, seed, callback
                )
            if not outlier_mask.any():
                return mask
            mask[mask] = ~outlier_mask

    def _find_rule_outliers(
        self,
        space: InstanceSpace,
        batch: Batch,
        weights: FloatArray,
        allowance: OutlierAllowance,
        seed: int,
        callback: LearningCallback | None,
    ) -> BoolArray:
        """Mark the examples that break a rule which the others obey."""
        state = self._initialise_state(space, batch, weights, callback)
        if state.is_coarse:  # portions alone would take too many splits to reach any rule
            return np.zeros(len(batch), bool)
        suspect_mask = _find_path_outliers(state, self._build_search(space, state, seed), allowance)
        if not suspect_mask.any():
            return suspect_mask

        # A valid path can look rare in an unfinished grammar. The finished grammar of all the examples must
        # confirm an outlier: it has an edge mainly for the suspects, or a further split still excludes one.
        state = self._initialise_state(space, batch, weights, None)
        search = self._build_search(space, state, seed)
        _split_and_merge(state, search)
        if _has_suspect_edge(state.examples, suspect_mask):
            return suspect_mask
        return _split_until_converged(state, search, allowance)

    def _build_search(self, space: InstanceSpace, state: LearnerState, seed: int) -> RefinementSearch:
        runner = OperationRunner(
            self.operations, self.config.max_operation_calls, lambda: state.builder.step_count
        )
        factors = None
        if isinstance(space, FactorisingSpace):
            factors = space.build_factor_search(state.examples, seed % 2**64)
        return RefinementSearch(space, Random(seed), self.config, runner, factors, state.is_coarse)

    def _initialise_state(
        self, space: InstanceSpace, batch: Batch, weights: FloatArray, callback: LearningCallback | None
    ) -> LearnerState:
        """Return the starting state for the examples in `batch`, and report it to `callback`."""
        if self.initial is None:
            state = initialise_from_examples(batch, weights, space, self.config)
        elif isinstance(self.initial, Learnt):
            state = initialise_from_history(batch, weights, space, self.initial.history, self.config)
        else:
            state = initialise_from_grammar(batch, weights, self.initial, self.config.evidence_threshold)
        state.builder.kind = space.kind
        state.builder.callback = callback
        state.builder.report_result()
        return state


def _alternate_rounds(state: LearnerState, space: InstanceSpace) -> Iterator[bool]:
    """Yield True for each round of splitting and False for each of merging, until a round takes no step.

    The first round of splitting is always followed by merging.
    """
    if state.is_final:
        return
    for round_index in range(2 * space.merge_round_count):
        step_count = state.builder.step_count
        yield round_index % 2 == 0
        if round_index and state.builder.step_count == step_count:
            return


def _split_and_merge(state: LearnerState, search: RefinementSearch) -> None:
    for is_split_round in _alternate_rounds(state, search.space):
        if is_split_round:
            _split_until_converged(state, search)
        else:
            _merge_until_converged(state, search)
    if search.has_deferred_factor:
        search.is_coarse = True
        _split_until_converged(state, search)


def _apply_space_steps(
    state: LearnerState, space: SelfRefiningSpace, rng: Random, config: WakeDreamConfig
) -> None:
    for step in space.generate_steps(lambda: state.examples, rng):
        if not isinstance(step, SpaceStep):
            state.apply_merge(step)
            continue
        if step.refinement is not None:
            state.apply_split(step.refinement, step.examples, step.split_evidence, step.dream_count)
        if isinstance(step.pruning, Combinations):
            is_absent = step.pruning.find_absent_rows(config.compute_absence_threshold(step.pruning))
            pruning = find_maximal_subnetwork(state.examples.grammar, edges=~is_absent)
            state.apply_pruning(pruning, float(step.pruning.evidence[is_absent].max(initial=0)))
        else:
            state.apply_pruning(step.pruning, step.pruning_evidence)


def _merge_until_converged(state: LearnerState, search: RefinementSearch) -> None:
    if not search.operations and not search.allows_portions(state.examples):
        return
    merge_search = MergeSearch(
        state.examples, search.space, search.negative_examples, search.config, search.operations
    )
    for merge, call in merge_search.generate_merges():
        state.apply_merge(merge, call)


def _split_until_converged(
    state: LearnerState, search: RefinementSearch, allowance: OutlierAllowance = NO_OUTLIERS
) -> BoolArray:
    """Split and prune until no candidate remains or the best one excludes examples, and mark those."""
    while (best := search.choose_refinement(state.examples, allowance)) is not None:
        if best.excluded_weight:
            return ~best.example_mask
        if isinstance(best, EvaluatedFactor):
            state.apply_factor(best.choice)
            continue
        state.apply_split(best.refinement, best.examples, best.evidence, best.rejected_dream_count, best.call)
        state.apply_pruning(best.pruning, best.evidence)
    return np.zeros(len(state.examples), bool)


def _find_feature_outliers(
    space: InstanceSpace, batch: Batch, weights: FloatArray, allowance: OutlierAllowance
) -> BoolArray:
    """Mark the examples with a noisy local feature. With concurrency, only a thread's order is one."""
    traces = space.find_concurrent_traces(batch, weights) if isinstance(space, FactorisingSpace) else None
    if traces is None:
        return find_local_outliers(batch, weights, allowance, space.noise_model)
    outlier_mask = find_component_outliers(traces, allowance.per_edge, allowance.total)
    if outlier_mask.any():
        return outlier_mask
    return find_local_outliers(batch, weights, allowance, space.noise_model, labels_only=True)


def _has_suspect_edge(examples: Examples, suspect_mask: BoolArray) -> bool:
    """Return whether some grammar edge has at least half of its support from the marked examples."""
    edges, example_indices, _ = examples.edge_usage
    suspect_support = np.bincount(edges, (examples.weights * suspect_mask)[example_indices])[edges]
    return bool((2 * suspect_support >= examples.support[edges]).any())


def _find_path_outliers(
    state: LearnerState, search: RefinementSearch, allowance: OutlierAllowance
) -> BoolArray:
    """Learn with splits that may prune rarely used paths, and mark the first examples excluded."""
    outlier_mask = np.zeros(len(state.examples), bool)
    round_count = 2 * search.space.merge_round_count - 1  # the last round only merges
    for is_split_round in islice(_alternate_rounds(state, search.space), round_count):
        if not is_split_round:
            _merge_until_converged(state, search)
            continue
        outlier_mask = _split_until_converged(state, search, allowance)
        if outlier_mask.any():
            break
    return outlier_mask
