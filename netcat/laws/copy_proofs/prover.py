"""The reduction of each standard claim to theorems, and the search for counterexamples."""

from collections.abc import Callable, Iterator
from enum import Enum, auto
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from netcat.core.errors import NetcatError
from netcat.core.network import Network
from netcat.laws import claims
from netcat.laws.claim_variants import lifts_acyclic_uniquely
from netcat.laws.copy_proofs import theorems
from netcat.laws.copy_proofs.encoding import TracedOperation
from netcat.laws.copy_proofs.tracing import ArgumentGenerator, trace_rules, validate_rules
from netcat.laws.prover import Theorem
from netcat.laws.prover.interpreter import StepKind
from netcat.laws.prover.models import iterate_small_cases
from netcat.laws.prover.solver import format_smtlib, solve_smtlib
from netcat.laws.prover.symbolic import Step, SymbolicInterpreter
from netcat.laws.prover.theorems import METHOD
from netcat.laws.results import ProofResult
from netcat.logic.symbolic import CopyRule
from netcat.rewriting.operations import Operation

RESOURCE_LIMIT = 400_000  # Z3's rlimit for one attempt at an obligation, or one size of model
RESOURCE_LIMIT_PER_COPY = 100_000  # for an obligation, if that gives more
MAX_MODEL_COUNT = 3  # of increasing size, to run on the real code
MAX_COPY_COUNT = 32
MAX_LINKED_COPY_COUNT = 6
MAX_NAME_SET_COUNT = 32

type CaseBuilder = Callable[[Network, dict[str, Any], Network], Any]


class _Attempt(NamedTuple):
    """One way to give an obligation to Z3. Omitting axioms and limiting instantiation are both sound.

    Attributes:
        has_existential_axioms: Whether to include axioms such as "each hook has an edge". Each instance
            introduces elements to which the axioms apply again, so matching them need not terminate.
        instantiation_depth: See ``solve_smtlib``.
    """

    has_existential_axioms: bool
    instantiation_depth: int


ATTEMPTS_WITHOUT_LINK = _Attempt(False, 2), _Attempt(True, 4), _Attempt(True, 2)
ATTEMPTS_WITH_LINK = _Attempt(True, 4), _Attempt(True, 2)


class Property(Enum):
    """A property of an operation's arrow, which one theorem establishes."""

    EXISTENCE = auto()  # Every parse has a lift.
    UNIQUENESS = auto()  # No parse has two lifts.
    ACYCLIC_LIFTING = auto()  # Every parse of an acyclic pattern has exactly one lift.
    SIMPLICITY = auto()


# The properties that imply each claim. A lift shows that the new grammar accepts the pattern. Two parses in
# the new grammar either have different images, so that the old one is ambiguous, or lift the same parse.
PROPERTIES_BY_CLAIM: frozendict[Callable[..., object], tuple[Property, ...]] = frozendict(
    {
        claims.keeps_language: (Property.EXISTENCE,),
        claims.lifts_uniquely: (Property.EXISTENCE, Property.UNIQUENESS),
        claims.keeps_simplicity: (Property.SIMPLICITY,),
        claims.keeps_unambiguity: (Property.UNIQUENESS,),
        lifts_acyclic_uniquely: (Property.ACYCLIC_LIFTING,),
    }
)
# A parse with no lift, or with two, refutes these only if the pattern has no other parse in the old grammar.
LANGUAGE_CLAIMS = claims.keeps_language, claims.keeps_unambiguity


class OperationProver:
    """Proves claims about one operation. Claims share the proofs of their properties.

    Args:
        operation: The operation.
        choose_arguments: Chooses the operation's arguments for a grammar.
    """

    def __init__(self, operation: Operation, choose_arguments: ArgumentGenerator) -> None:
        self._operation = operation
        self._choose_arguments = choose_arguments
        self._results: dict[tuple[int, Property], ProofResult] = {}

    @cached_property
    def traced_operations(self) -> list[TracedOperation]:
        """The operation's rules. There are none if it is not built with ``copy_nodes`` from formulas."""
        return trace_rules(self._operation) or []

    def supports_claim(self, claim: Callable[..., object]) -> bool:
        """Return whether a proof of ``claim`` can be attempted."""
        return claim in PROPERTIES_BY_CLAIM and bool(self.traced_operations)

    def prove_claim(self, claim: Callable[..., object], build_failing_case: CaseBuilder) -> ProofResult:
        """Prove ``claim`` for every rule of the operation, or refute it.

        Args:
            claim: A claim that this prover supports.
            build_failing_case: Given a grammar, arguments and a pattern, returns the law's case if the real
                code fails the claim on it, and otherwise ``None``.
        """
        if self._obstacle is not None:
            return ProofResult("undecided", METHOD, 0, reason=self._obstacle)
        goals = [
            (index, goal)
            for index in range(len(self.traced_operations))
            for goal in PROPERTIES_BY_CLAIM[claim]
        ]
        results = []
        for index, goal in goals:
            if (index, goal) not in self._results:
                self._results[index, goal] = _prove_property(self.traced_operations[index], goal)
            results.append(self._results[index, goal])
            if results[-1].status != "proved":
                models = _generate_models(self.traced_operations[index], goal, claim in LANGUAGE_CLAIMS)
                for grammar, arguments, pattern in models:
                    if self._operation.admits_arguments(grammar, arguments):
                        case = build_failing_case(grammar, arguments, pattern)
                        if case is not None:
                            return ProofResult("refuted", METHOD, case=case)
        for result in results:
            if result.status != "proved":
                return result
        obligations = tuple(obligation for result in results for obligation in result.obligations)
        assumptions = tuple(dict.fromkeys(item for result in results for item in result.assumptions))
        return ProofResult(
            "proved", METHOD, len(obligations), assumptions, obligations=obligations, needs_cases=False
        )

    @cached_property
    def _obstacle(self) -> str | None:
        """The reason why no claim can be proved, or ``None``."""
        for traced in self.traced_operations:
            max_copy_count = MAX_COPY_COUNT if traced.rule.link is None else MAX_LINKED_COPY_COUNT
            if traced.rule.copy_count > max_copy_count:
                return f"more than {max_copy_count} copies"
            if len(traced.name_sets) > MAX_NAME_SET_COUNT:
                return f"more than {MAX_NAME_SET_COUNT} comparisons with names"
        return validate_rules(self._operation, self.traced_operations, self._choose_arguments)


def _list_theorems(
    traced: TracedOperation, goal: Property, hypothesis: theorems.Hypothesis | None = None
) -> list[Theorem]:
    """Return theorems, any one of which establishes ``goal``."""
    sides = [1] if traced.rule.link is None else [1, 0]
    match goal:
        case Property.EXISTENCE:
            return [theorems.build_existence_theorem(traced, side, hypothesis) for side in sides]
        case Property.UNIQUENESS:
            return [theorems.build_uniqueness_theorem(traced, hypothesis)]
        case Property.ACYCLIC_LIFTING:
            return [theorems.build_induction_theorem(traced, side, hypothesis) for side in sides]
        case Property.SIMPLICITY:
            return [theorems.copies_of_a_simple_grammar_are_simple]


def _prove_property(traced: TracedOperation, goal: Property) -> ProofResult:
    """Return the proof of the first theorem for ``goal`` that Z3 proves, or else an undecided result.

    Unlike ``Theorem.prove``, this searches for no instance of the premises: ``validate_rules`` has found one.
    """
    for theorem in _list_theorems(traced, goal):
        interpreter = theorem.collect_steps(suppress_triggers=False)
        obligations = []
        for conclusion in (step for step in interpreter.steps if step.needs_proof):
            script = _find_unsatisfiable_script(traced.rule, interpreter, conclusion)
            if script is None:
                break
            obligations.append((f"{theorem.__name__}: {conclusion}", script))
        else:
            principles = tuple(step.name for step in interpreter.steps if step.kind == StepKind.PRINCIPLE)
            return ProofResult("proved", METHOD, len(obligations), principles, obligations=tuple(obligations))
    return ProofResult("undecided", METHOD, reason=theorem.__name__)


def _find_unsatisfiable_script(
    rule: CopyRule, interpreter: SymbolicInterpreter, conclusion: Step
) -> str | None:
    """Return an SMT-LIB script that shows ``conclusion`` to follow from the premises, or ``None``."""
    resource_limit = max(RESOURCE_LIMIT, RESOURCE_LIMIT_PER_COPY * rule.copy_count)
    for attempt in ATTEMPTS_WITHOUT_LINK if rule.link is None else ATTEMPTS_WITH_LINK:
        script = format_smtlib(_negate_conclusion(interpreter, conclusion, attempt.has_existential_axioms))
        if solve_smtlib(script, resource_limit, attempt.instantiation_depth) == "unsat":
            return script
    return None


def _negate_conclusion(
    interpreter: SymbolicInterpreter, conclusion: Step, has_existential_axioms: bool
) -> list[Any]:
    """Return the premises, and the negation of ``conclusion``."""
    premises = [step for step in interpreter.steps if not step.needs_proof]
    if not has_existential_axioms:
        premises = [step for step in premises if not (step.kind == StepKind.AXIOM and step.is_nested)]
    return [*(step.formula for step in premises), interpreter.negate(conclusion.formula)]


def _generate_models(
    traced: TracedOperation, goal: Property, prefer_distinct_labels: bool
) -> Iterator[tuple[Network, dict[str, Any], Network]]:
    """Yield small grammars, arguments and patterns on which the first theorem for ``goal`` is false."""
    if goal == Property.SIMPLICITY:  # Its theorem does not mention the rule.
        return
    for hypothesis in (theorems.assume_distinct_labels, None) if prefer_distinct_labels else (None,):
        theorem = _list_theorems(traced, goal, hypothesis)[0]
        interpreter = theorem.collect_steps()
        formulas = _negate_conclusion(interpreter, interpreter.steps[-1], has_existential_axioms=True)
        models = iterate_small_cases(interpreter, theorem.parameters, formulas, RESOURCE_LIMIT)
        for values in islice(models, MAX_MODEL_COUNT):
            try:
                yield traced.decode_model(values)
            except NetcatError:  # A name that the rule mentions is also one of the model's own names.
                continue
