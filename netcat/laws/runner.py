"""One run of a law: its proof, its exhaustive search and its random search."""

import contextlib
import time
from collections import Counter
from collections.abc import Callable, Iterable
from math import inf
from random import Random
from typing import Any, NoReturn, Protocol

import attrs
import hypothesis
from hypothesis.errors import Unsatisfiable
from hypothesis.strategies import SearchStrategy

from netcat.core.errors import BadInput
from netcat.laws.counterexample import Counterexample
from netcat.laws.options import SearchOptions
from netcat.laws.prover.solver import run_exclusively
from netcat.laws.results import ProofResult, Status, Tally, Verdict
from netcat.laws.skipping import INCONCLUSIVE_REASONS, SkipReason, find_skip_reason
from netcat.laws.trial import CaseEvaluator, Trial
from netcat.strategies.bounds import Bounds
from netcat.strategies.choices import CaseRejected, Choices
from netcat.strategies.exhaustive import chooses_one_network, every
from netcat.strategies.sampling import build_sampler
from netcat.strategies.shrinking import ChoiceSequence, shrink_case

type Generator = Callable[[Choices], Any]
type Cases = Generator | SearchStrategy[Any] | Iterable[Any] | None
type Proof = Callable[[], ProofResult]

ONE_NETWORK_MAX_EDGES = 3
# The random search makes this many attempts for each case that meets the hypothesis, and for a few more.
ATTEMPTS_PER_MET_CASE = 20
INITIAL_CASE_ALLOWANCE = 10
STAGE_ATTEMPTS_PER_EXAMPLE = 5
ATTEMPTS_PER_GROWTH_STEP = 40


class Checkable(Protocol):
    """The attributes of ``Law`` that a run reads."""

    @property
    def title(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def check(self) -> Callable[..., object]: ...
    @property
    def over(self) -> Cases: ...
    @property
    def symbolic(self) -> bool: ...
    @property
    def proof(self) -> Proof | None: ...


@attrs.define
class _Stage:
    """A part of the random search with fixed bounds, and how often its cases have met the hypothesis."""

    bounds: Bounds
    met_count: int = 0
    attempt_count: int = 0

    def estimate_success_rate(self) -> float:
        return (self.met_count + 1) / (self.attempt_count + 2)


class _CaseFailed(Exception):
    """Tells Hypothesis that the law failed on the current case."""


class LawRunner:
    """Runs ``law`` once, under ``options``."""

    def __init__(self, law: Checkable, options: SearchOptions) -> None:
        self.law = law
        self.options = options
        self.evaluator = CaseEvaluator(law.check)
        self.rng = Random(options.seed)
        self.deadline = inf if options.time_limit is None else time.monotonic() + options.time_limit
        self.tallies: list[Tally] = []
        self.counterexample: Counterexample | None = None
        self.attempt_count = 0  # of the random search, including duplicates and cases that were not built

    def compute_verdict(self) -> Verdict:
        """Run every method that applies, up to the first counterexample."""
        proof = self._attempt_proof()
        if self.counterexample is None:
            self._search_cases()
        status = self._compute_status(proof)
        return Verdict(self.law.title, self.law.name, status, tuple(self.tallies), self.counterexample, proof)

    def _attempt_proof(self) -> ProofResult | None:
        if self.law.proof is None or self.options.grammar is not None:
            return None
        proof = run_exclusively(self.law.proof)
        if proof.status != "refuted":
            return proof
        # A model of the prover is a counterexample only if the real code fails on it.
        outcome = self.evaluator.evaluate_case(proof.case)
        if isinstance(outcome, Counterexample):
            self.counterexample = outcome
            return proof
        return attrs.evolve(proof, status="undecided", reason="the check passes on the prover's model")

    def _search_cases(self) -> None:
        cases, options = self.law.over, self.options
        if callable(cases):
            if options.grammar is None:
                self._search_exhaustively(cases)
            if options.examples and self.counterexample is None:
                self._search_randomly(cases)
        elif options.grammar is not None:
            return  # Only a generator can build its cases on a given grammar.
        elif cases is None:
            self._try_cases(Trial(self.evaluator, "symbolic" if self.law.symbolic else "worked"), [()])
        elif not isinstance(cases, SearchStrategy):
            self._try_cases(Trial(self.evaluator, "listed"), cases)
        elif options.examples:
            self._search_with_hypothesis(cases)

    def _is_out_of_time(self) -> bool:
        return time.monotonic() >= self.deadline

    def _finish_trial(self, trial: Trial, **fields: Any) -> None:
        self.tallies.append(trial.build_tally(**fields))
        self.counterexample = trial.counterexample

    def _raise_build_error(self, error: Exception) -> NoReturn:
        detail = f"{type(error).__name__}: {error}"
        raise BadInput(f"law {self.law.name} ({self.law.title}) cannot build a case: {detail}") from error

    def _guard_generator(self, generator: Generator, skip_counts: Counter[SkipReason]) -> Generator:
        """Return ``generator`` with skips counted and turned into rejections, and errors naming the law."""

        def build_case(choose: Choices) -> Any:
            try:
                return generator(choose)
            except CaseRejected:
                raise
            except Exception as error:
                reason = find_skip_reason(error)
                if reason is None:
                    self._raise_build_error(error)
                if reason in INCONCLUSIVE_REASONS:
                    skip_counts[reason] += 1
                raise CaseRejected from error

        return build_case

    def _try_cases(self, trial: Trial, cases: Iterable[Any], max_edges: int | None = None) -> None:
        is_complete = True
        for case in cases:
            if trial.tried_count and self._is_out_of_time():
                is_complete = False
                break
            trial.try_case(case)
            if trial.counterexample is not None:
                break
        self._finish_trial(trial, max_edges=max_edges, is_complete=is_complete)

    def _search_exhaustively(self, generator: Generator) -> None:
        max_edges = self.options.exhaustive
        if max_edges is None:
            is_one_network = chooses_one_network(self._guard_generator(generator, Counter()))
            max_edges = ONE_NETWORK_MAX_EDGES if is_one_network else 0
        if max_edges:
            trial = Trial(self.evaluator, "exhaustive")
            self._try_cases(
                trial, every(self._guard_generator(generator, trial.skip_counts), max_edges), max_edges
            )

    def _has_attempts_left(self, trial: Trial) -> bool:
        allowance = INITIAL_CASE_ALLOWANCE
        if self.options.grammar is not None:  # Each attempt on a large grammar is expensive.
            allowance = min(allowance, max(1, self.options.examples // 2))
        return self.attempt_count < ATTEMPTS_PER_MET_CASE * (trial.met_count + allowance)

    def _search_randomly(self, generator: Generator) -> None:
        trial = Trial(self.evaluator, "sampled")

        def may_continue() -> bool:
            return trial.counterexample is None and not self._is_out_of_time()

        stages = []
        for bounds, quota in self.options.list_stages():
            stage = _Stage(bounds)
            stages.append(stage)
            max_attempts = STAGE_ATTEMPTS_PER_EXAMPLE * quota
            while may_continue() and stage.met_count < quota and stage.attempt_count < max_attempts:
                self._sample_case(generator, stage, trial)
        # The stages that meet the hypothesis most often make up for the others. The last is too expensive.
        while may_continue() and trial.met_count < self.options.examples and self._has_attempts_left(trial):
            self._sample_case(generator, max(stages[:-1], key=_Stage.estimate_success_rate), trial)
        is_complete = trial.met_count >= self.options.examples or not self._is_out_of_time()

        bounds = self.options.bounds
        growth_attempt_count = 0
        while self.options.time_limit is not None and may_continue():
            step_count, position = divmod(growth_attempt_count, ATTEMPTS_PER_GROWTH_STEP)
            bounds = self.options.bounds.grow_by(step_count + 1)
            # A rare counterexample may also be a small one, so half of the attempts keep the first bounds.
            stage = stages[position // 2 % len(stages)] if position % 2 else _Stage(bounds)
            self._sample_case(generator, stage, trial)
            growth_attempt_count += 1
        self._finish_trial(trial, bounds=bounds, seed=self.options.seed, is_complete=is_complete)

    def _sample_case(self, generator: Generator, stage: _Stage, trial: Trial) -> None:
        """Build and try one random case within the bounds of ``stage``, and shrink it if it fails."""
        self.attempt_count += 1
        stage.attempt_count += 1
        build_skips = Counter[SkipReason]()
        build_case = build_sampler(
            self._guard_generator(generator, build_skips), stage.bounds, self.options.grammar
        )
        sequence = ChoiceSequence(self.rng)
        try:
            case = build_case(sequence)
        except CaseRejected:
            trial.skip_counts.update(build_skips or [SkipReason.NOT_BUILT])
            return
        stage.met_count += trial.try_random_case(case)
        if trial.counterexample is None:
            return

        def is_failing(candidate: Any) -> bool:
            outcome = self.evaluator.evaluate_case(candidate)
            if isinstance(outcome, Counterexample):
                trial.counterexample = outcome
            return isinstance(outcome, Counterexample)

        shrink_case(build_case, sequence, is_failing, self.options.shrink_attempts)

    def _search_with_hypothesis(self, cases: SearchStrategy[Any]) -> None:
        trial = Trial(self.evaluator, "sampled")
        binding_errors: list[BadInput] = []  # Raised afterwards, so that Hypothesis does not shrink them.

        def try_case(case: Any) -> None:
            if trial.counterexample is not None:  # Hypothesis is shrinking, and ends on the smallest failure.
                outcome = self.evaluator.evaluate_case(case)
                if isinstance(outcome, Counterexample):
                    trial.counterexample = outcome
                    raise _CaseFailed
                hypothesis.assume(outcome is None)
            elif self._has_attempts_left(trial) and not self._is_out_of_time():
                self.attempt_count += 1
                try:
                    is_met = trial.try_random_case(case)
                except BadInput as error:
                    binding_errors.append(error)
                    return
                if trial.counterexample is not None:
                    raise _CaseFailed
                hypothesis.assume(is_met)

        def run_batch(seed: int) -> None:
            try:
                with contextlib.suppress(_CaseFailed, Unsatisfiable):
                    _run_hypothesis_test(try_case, cases, self.options.examples, seed)
            except Exception as error:
                reason = find_skip_reason(error)
                if reason is not None:
                    trial.skip_counts[reason] += 1
                elif trial.counterexample is None:
                    self._raise_build_error(error)
            if binding_errors:
                raise binding_errors[0]

        seed = self.options.seed
        run_batch(seed)
        is_complete = trial.met_count >= self.options.examples or not self._is_out_of_time()
        while (
            self.options.time_limit is not None
            and trial.counterexample is None
            and not self._is_out_of_time()
        ):
            seed += 1
            self.attempt_count = 0
            run_batch(seed)
        self._finish_trial(trial, seed=self.options.seed, is_complete=is_complete)

    def _has_enough_cases(self) -> bool:
        last = self.tallies[-1]
        if last.method == "exhaustive" or (
            last.method == "sampled" and last.met_count >= self.options.examples
        ):
            return last.met_count > 0
        return 0 < last.tried_count <= ATTEMPTS_PER_MET_CASE * last.met_count

    def _compute_status(self, proof: ProofResult | None) -> Status:
        if self.counterexample is not None:
            return "FAILS"
        is_proved = proof is not None and proof.status == "proved"
        if proof is not None and is_proved and not proof.needs_cases:
            return "proved"
        if not self.tallies:
            return "proved" if is_proved else "no case" if proof is None else "undecided"
        if not all(tally.is_complete for tally in self.tallies):
            return "proved" if is_proved else "undecided"
        last = self.tallies[-1]
        inconclusive_count = sum(last.skip_counts.get(reason, 0) for reason in INCONCLUSIVE_REASONS)
        # A fixed list of cases is the whole statement, so one open case leaves the statement open.
        is_fixed_list = last.method not in ("exhaustive", "sampled")
        if inconclusive_count > (0 if is_fixed_list else last.met_count) and not is_proved:
            return "undecided"
        if self.options.grammar is not None:
            return "holds" if last.met_count else "no case"
        if not self._has_enough_cases():
            return "TOO FEW"
        return "proved" if is_proved else "holds"


def _run_hypothesis_test(
    test: Callable[[Any], None], cases: SearchStrategy[Any], examples: int, seed: int
) -> None:
    """Run ``test`` on ``examples`` values of ``cases``, whatever Hypothesis profile is active."""
    settings = hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=examples,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    hypothesis.seed(seed)(settings(hypothesis.given(cases)(lambda case: test(case))))()
