"""The choice of the next split: the one with evidence in the examples that rejects the most dreams."""

from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random
from typing import NamedTuple

import attrs
import numpy as np

from netcat.algebra.batch import Batch
from netcat.algebra.splitting import Portion, split
from netcat.core.homomorphism import Homomorphism
from netcat.learning.config import DEFAULT_CONFIG, WakeDreamConfig
from netcat.learning.deadline import check_deadline
from netcat.learning.dreaming.evaluation import EvaluatedFactor, EvaluatedRefinement, evaluate_refinement
from netcat.learning.dreaming.portion_candidates import propose_portions
from netcat.learning.evidence import MAX_EVIDENCE_PER_EXAMPLE, compute_evidence_threshold, detect_overfitting
from netcat.learning.examples import Examples
from netcat.learning.merge_candidates import find_inverse_splits
from netcat.learning.reports import CandidateOutcome
from netcat.learning.spaces.protocol import InstanceSpace
from netcat.learning.spaces.selection import select_instance_space
from netcat.learning.user_operations import OperationRunner, Proposal
from netcat.patterns.kinds import PatternKind
lazy from netcat.learning.factors.search import FactorChoice, FactorSearch

TIED_SCORE_RATIO = 0.95  # a score within this ratio of the best is a tie, which size decides


class OutlierAllowance(NamedTuple):
    """The examples that may still be excluded as outliers.

    Attributes:
        total: Their largest total weight.
        per_edge: The most examples that may use one pruned edge.
        excluded_count: The number of examples excluded so far.
    """

    total: float = 0
    per_edge: float = 0
    excluded_count: float = 0


NO_OUTLIERS = OutlierAllowance()


class _DreamStage(NamedTuple):
    """The penalty limits to search with the current dreams, and the fraction that a split must reject."""

    penalty_limits: Sequence[float]
    min_rejection_rate: float = 0


class _Verdict(NamedTuple):
    """The test that a proposal failed, or None if it is acceptable; and its evaluation, if that completed."""

    failure: CandidateOutcome | None
    candidate: EvaluatedRefinement | None = None


@attrs.define
class RefinementSearch:
    """Chooses successive refinements, and keeps a pool of dreams between them.

    Attributes:
        space: The source of dreams and of further candidates.
        rng: The source of randomness.
        config: The tuning values.
        operations: The user's operations.
        factors: The source of factors, if the space has them.
        is_coarse: Whether the grammar is a coarse start or a product, whose unused nodes must be kept.
        has_deferred_factor: Whether a factor with few dreams was passed over because it would have made the
            grammar coarse. It is a candidate again once `is_coarse` is set.
        dreams: Patterns that the current grammar accepts.
        negative_examples: The dreams that the chosen refinements rejected.
    """

    space: InstanceSpace
    rng: Random
    config: WakeDreamConfig = DEFAULT_CONFIG
    operations: OperationRunner = attrs.field(factory=OperationRunner)
    factors: FactorSearch | None = None
    is_coarse: bool = False
    has_deferred_factor: bool = False
    dreams: Batch = attrs.field(factory=lambda: Batch.build_from_networks([]))
    negative_examples: list[Batch] = attrs.field(factory=list)

    def choose_refinement(
        self, examples: Examples, allowance: OutlierAllowance = NO_OUTLIERS
    ) -> EvaluatedRefinement | None:
        """Return the best refinement of `examples.grammar`, or None if learning has converged.

        The dreams that the result rejects move from `dreams` to `negative_examples`.
        """
        max_evidence = examples.weights.sum() * MAX_EVIDENCE_PER_EXAMPLE
        if max_evidence < self.config.evidence_threshold or not examples.grammar.edge_count:
            return None
        factor = self.factors.propose_factor(examples) if self.factors else None
        # A portion follows paths in the local structure, which a coarse start leaves to the first factors.
        awaits_local_factor = self.is_coarse and factor is not None and factor.is_local
        allows_portions = self.allows_portions(examples) and not awaits_local_factor
        proposals = list(map(Proposal, self.space.propose_refinements(examples))) if allows_portions else []
        proposals += self.operations.propose_refinements(examples)
        if not allows_portions and not proposals:
            return self._record_choice(None, factor)
        threshold = compute_evidence_threshold(examples.grammar, self.config.evidence_threshold)
        verdicts = [_Verdict(CandidateOutcome.REJECTS_NO_DREAM)] * len(proposals)
        chosen: EvaluatedRefinement | None = None
        for stage in self._generate_dream_stages(examples):
            check_deadline()
            if not len(self.dreams):
                continue
            verdicts = [
                self._judge_proposal(proposal, examples, threshold, allowance) for proposal in proposals
            ]
            candidates = [candidate for failure, candidate in verdicts if candidate and not failure]
            factors = [EvaluatedFactor.build_from_choice(factor, self.dreams)] if factor else []
            if (
                factor
                and not self._ends_search(factors)
                and not self.is_coarse
                and not self._is_splittable(factor.examples)
            ):
                self.has_deferred_factor = True
                factor, factors = None, []
            candidates += factors
            if allows_portions and not self._ends_search(factors):
                self._add_portion_candidates(candidates, examples, stage.penalty_limits, threshold, allowance)
            best = _select_best(candidates)
            if best is not None and best.rejected_dream_count >= stage.min_rejection_rate * len(self.dreams):
                chosen = best
                break
        chosen = self._record_choice(chosen, factor)

        for proposal, (failure, candidate) in zip(proposals, verdicts):
            outcome = failure or (
                CandidateOutcome.CHOSEN if candidate is chosen else CandidateOutcome.OUTSCORED
            )
            figures = (candidate.evidence, candidate.rejected_dream_count) if candidate else ()
            self.operations.record_outcome(proposal.call, outcome, *figures)
        return chosen

    def allows_portions(self, examples: Examples) -> bool:
        """Return False for a coarse grammar that is large, or has an unused node that a split would prune."""
        return not self.is_coarse or self._is_splittable(examples)

    def _is_splittable(self, examples: Examples) -> bool:
        is_small = examples.grammar.edge_count <= self.config.max_split_edge_count
        return is_small and bool(examples.counts.of_nodes.all())

    def _record_choice(
        self, chosen: EvaluatedRefinement | None, factor: FactorChoice | None
    ) -> EvaluatedRefinement | None:
        """Return `chosen`, or else the pullback with `factor`, and discard the dreams that it rejects."""
        if chosen is None:
            if factor is None:
                return None
            chosen = EvaluatedFactor.build_from_choice(factor, self.dreams)
        self.negative_examples.append(self.dreams.select_patterns(~chosen.dream_mask))
        self.dreams = self.dreams.select_patterns(chosen.dream_mask)
        if self.factors and isinstance(chosen, EvaluatedFactor):
            self.factors.record_factor(chosen.choice.factor)
            self.is_coarse |= not self._is_splittable(chosen.examples)
        return chosen

    def _ends_search(self, candidates: Sequence[EvaluatedRefinement]) -> bool:
        """Return whether one of `candidates` rejects so many dreams that no costlier portion is sought."""
        early_stop_count = self.config.early_stop_rejection_rate * len(self.dreams)
        return any(candidate.rejected_dream_count >= early_stop_count for candidate in candidates)

    def _generate_dream_stages(self, examples: Examples) -> Iterator[_DreamStage]:
        """Enlarge the pool of dreams in stages of increasing cost, and yield after each."""
        config = self.config
        if len(self.dreams) < config.working_dream_count / 2:
            self._add_dreams(self.space.generate_dreams(examples, config.working_dream_count, self.rng))
        yield _DreamStage(config.search_penalty_limits[:2])
        new_dreams = self.space.generate_dreams(examples, config.halting_dream_count, self.rng)
        self._add_dreams(new_dreams)
        for extra_dreams in self.space.generate_extra_dreams(examples, len(new_dreams), self.rng):
            self._add_dreams(extra_dreams)
            yield _DreamStage(config.search_penalty_limits[:1], config.early_stop_rejection_rate)
        yield _DreamStage(config.search_penalty_limits)

    def _add_dreams(self, new_dreams: Batch) -> None:
        self.dreams = Batch.concatenate_batches([self.dreams, new_dreams])

    def _add_portion_candidates(
        self,
        candidates: list[EvaluatedRefinement],
        examples: Examples,
        penalty_limits: Sequence[float],
        threshold: float,
        allowance: OutlierAllowance,
    ) -> None:
        """Append acceptable portions of increasing penalty to `candidates`, until one rejects many dreams."""
        config = self.config
        parsed_dreams = Examples.parse_batch(self.dreams, np.zeros(len(self.dreams)), examples.grammar)
        evaluated_portions: set[Portion] = set()
        for max_penalty in penalty_limits:
            max_candidate_count = len(candidates) + config.max_accepted_portions
            max_evaluated_count = len(evaluated_portions) + config.max_evaluated_portions
            portions = propose_portions(
                examples,
                parsed_dreams,
                config,
                max_penalty=max_penalty,
                threshold=threshold,
                tolerance=allowance.per_edge,
            )
            # The factor allows for the portions that a lower penalty limit has already evaluated.
            for portion in islice(portions, 2 * config.max_evaluated_portions):
                if portion not in evaluated_portions:
                    evaluated_portions.add(portion)
                    proposal = Proposal(split(examples.grammar, portion))
                    failure, candidate = self._judge_proposal(proposal, examples, threshold, allowance)
                    if candidate and not failure:
                        candidates.append(candidate)
                if len(candidates) == max_candidate_count or len(evaluated_portions) == max_evaluated_count:
                    break
            if self._ends_search(candidates):
                break

    def _judge_proposal(
        self, proposal: Proposal, examples: Examples, threshold: float, allowance: OutlierAllowance
    ) -> _Verdict:
        """Run the tests on `proposal`, in order of cost. `threshold` is the evidence needed to add a node."""
        check_deadline()
        config = self.config
        candidate = evaluate_refinement(
            proposal, examples, self.dreams, config.evidence_threshold, allowance.per_edge
        )
        if isinstance(candidate, CandidateOutcome):
            return _Verdict(candidate)
        size_penalty = config.evidence_per_added_node * max(candidate.added_node_count - 1, 0)
        if candidate.evidence < threshold + size_penalty:
            return _Verdict(CandidateOutcome.WEAK_EVIDENCE, candidate)
        if not candidate.is_proportionate:
            return _Verdict(CandidateOutcome.TOO_LARGE, candidate)
        if candidate.excluded_weight > allowance.total:
            return _Verdict(CandidateOutcome.EXCLUDES_EXAMPLES, candidate)
        if detect_overfitting(examples, candidate.examples, config.max_singleton_fraction):
            return _Verdict(CandidateOutcome.OVERFITS, candidate)
        if not self.space.confirm_refinement(candidate.pruning >> candidate.refinement, examples):
            return _Verdict(CandidateOutcome.TRUNCATION_BIAS, candidate)
        return _Verdict(None, candidate)


def _select_best(candidates: Sequence[EvaluatedRefinement]) -> EvaluatedRefinement | None:
    """Return the candidate with the highest score. Of tied ones, return the smallest after merging."""
    if not candidates:
        return None
    scores = np.array([candidate.compute_score() for candidate in candidates])
    ranking = np.argsort(-scores, kind="stable")
    tied = [candidates[index] for index in ranking if scores[index] >= TIED_SCORE_RATIO * scores.max()]
    return min(tied, key=_count_merged_nodes) if len(tied) > 1 else tied[0]


def _count_merged_nodes(candidate: EvaluatedRefinement) -> int:
    grammar = candidate.pruning.dom
    return min((merge.cod.node_count for merge in find_inverse_splits(grammar)), default=grammar.node_count)


def check_convergence(parses: Sequence[Homomorphism], seed: int = 0, kind: PatternKind | None = None) -> bool:
    """Return whether no split with evidence in `parses` rejects a dream. This is the halting test.

    Args:
        parses: Parses of the examples in one grammar.
        seed: The seed of the dreams.
        kind: The kind of the examples, or None to detect it.
    """
    space = select_instance_space([parse.dom for parse in parses], kind)
    return RefinementSearch(space, Random(seed)).choose_refinement(Examples.build_from_parses(parses)) is None
