"""Checking an operation against claims, by proof where possible and otherwise by testing.

``netcat.rewriting.operations`` defines what an operation may take and return.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import attrs

from netcat.core.errors import BadInput
from netcat.core.network import Network
from netcat.laws.claim_variants import CLAIMS_WITHOUT_ARROW
from netcat.laws.claims import STANDARD_CLAIMS, choose_pattern
from netcat.laws.copy_proofs.prover import OperationProver
from netcat.laws.counterexample import Counterexample
from netcat.laws.definition import Law
from netcat.laws.discovery import verify
from netcat.laws.prover.solver import run_exclusively
from netcat.laws.results import Report, Verdict
from netcat.laws.skipping import HypothesisNotMet, find_skip_reason, suppose
from netcat.laws.trial import CaseEvaluator
from netcat.logic.terms import get_names
from netcat.rewriting.calls import OperationFunction
from netcat.rewriting.operations import Operation, OperationResult
from netcat.strategies.choices import CaseRejected, Choices

type ArgumentChooser = Callable[[Choices, Network], Any]
type Claim = Callable[..., object]

CLAIM_PARAMETERS = "arrow", "before", "after", "pattern"
EXHAUSTIVE_EDGE_COUNT = 2


class _OperationLaw(Law):
    """A claim about an operation. Once it is proved, it is tested only if an option asks for that."""

    __slots__ = ()

    def run(self, **options: Any) -> Verdict:
        law: Law = self
        if self.proof is not None and options.get("grammar") is None:
            result = run_exclusively(self.proof)
            law = attrs.evolve(self, proof=lambda: result)
            if result.status == "proved":
                law = attrs.evolve(law, examples=0, exhaustive=0)
        return Law.run(law, **options)


def claim(
    operation: OperationFunction, predicate: Claim, arguments: Mapping[str, ArgumentChooser] = frozendict()
) -> Law:
    """Return the law that an operation has a property. A case is trivial if the grammar does not change.

    Args:
        operation: A function of a grammar and further arguments.
        predicate: Asserts the property. Its parameters are any of ``arrow``, ``before``, ``after`` and
            ``pattern``, which is a pattern that the arrow's codomain accepts.
        arguments: For a parameter of ``operation``, a function of ``(choose, grammar)`` that chooses it.
    """
    return build_operation_laws(operation, [predicate], arguments)[0]


def check_operation(
    operation: OperationFunction,
    *claims: Claim,
    arguments: Mapping[str, ArgumentChooser] = frozendict(),
    **options: Any,
) -> Report:
    """Check an operation against claims, and return a verdict for each.

    If the operation returns what ``copy_nodes`` builds from formulas, a standard claim is proved for every
    grammar and pattern, or refuted by a small counterexample. Otherwise it is tested.

    Args:
        operation: A function of a grammar. The values of its further parameters follow from their names, or
            from ``declare_arguments``.
        *claims: The properties to check, as for ``claim``; by default, the four standard ones.
        arguments: For a parameter, a function of ``(choose, grammar)`` that chooses it.
            The claims are then only tested.
        **options: The options of ``verify``.

    >>> from netcat import operations, prune
    >>> from netcat.laws import keeps_language
    >>> [verdict.status for verdict in check_operation(operations.detach_edge)]
    ['proved', 'proved', 'proved', 'proved']
    >>> report = check_operation(lambda grammar, edge: prune(grammar, edges=[edge]), keeps_language)
    >>> bool(report), report[0].counterexample.arguments["grammar"].edges
    (False, {'e0': ('h0', 'h0', 'a')})
    """
    return verify(build_operation_laws(operation, claims or STANDARD_CLAIMS, arguments), **options)


def build_operation_laws(
    function: OperationFunction,
    claims: Sequence[Claim] = STANDARD_CLAIMS,
    choosers: Mapping[str, ArgumentChooser] = frozendict(),
) -> list[Law]:
    """Return a law for each of ``claims`` about ``function``. The laws share their proofs."""
    operation = Operation.build_from_function(function, supplied=choosers)
    choose_arguments = partial(_choose_arguments, operation, choosers)
    prover = None if choosers else OperationProver(operation, choose_arguments)
    return [_build_law(operation, predicate, choose_arguments, prover) for predicate in claims]


def _build_law(
    operation: Operation,
    predicate: Claim,
    choose_arguments: Callable[[Choices, Network], dict[str, Any]],
    prover: OperationProver | None,
) -> Law:
    parameters = inspect.signature(predicate).parameters
    if unknown := set(parameters) - set(CLAIM_PARAMETERS):
        raise BadInput(f"a claim takes arrow, before, after or pattern, got {', '.join(sorted(unknown))}")

    def generate_case(choose: Choices) -> tuple[Any, ...]:
        grammar = choose.grammar()
        arguments = choose_arguments(choose, grammar)
        if "pattern" not in parameters:
            return grammar, arguments
        try:
            result = _apply_operation(operation, grammar, arguments)
        except Exception as error:
            if find_skip_reason(error) is not None:
                raise
            return grammar, arguments  # The check raises the error again, and reports it with the arguments.
        if result is None:
            raise CaseRejected
        if result.arrow is None:
            return grammar, arguments, choose.parse(choose.one_of([result.before, result.after])).dom
        return grammar, arguments, choose_pattern(choose, predicate, result.arrow)

    def check(grammar: Network, arguments: dict[str, Any], pattern: Network | None = None) -> None:
        result = _apply_operation(operation, grammar, arguments)
        if result is None:
            raise HypothesisNotMet
        _check_result(predicate, result, pattern)
        suppose(not result.is_trivial)

    def build_failing_case(grammar: Network, arguments: dict[str, Any], pattern: Network) -> Any:
        case = (grammar, arguments, pattern) if "pattern" in parameters else (grammar, arguments)
        return case if isinstance(CaseEvaluator(check).evaluate_case(case), Counterexample) else None

    check.__name__ = predicate.__name__
    check.__doc__ = predicate.__doc__
    proof = None
    if prover is not None and prover.supports_claim(predicate):
        proof = partial(prover.prove_claim, predicate, build_failing_case)
    return _OperationLaw(operation.name, check, generate_case, exhaustive=EXHAUSTIVE_EDGE_COUNT, proof=proof)


def _choose_arguments(
    operation: Operation, choosers: Mapping[str, ArgumentChooser], choose: Choices, grammar: Network
) -> dict[str, Any]:
    arguments = {name: chooser(choose, grammar) for name, chooser in choosers.items()}
    for name, domain in operation.domains.items():
        if domain.is_portion:
            arguments[name] = choose.portion(grammar)
        elif domain.sort is not None and domain.is_list and domain.declared_values is None:
            arguments[name] = choose.few_of(get_names(grammar, domain.sort))
        else:
            arguments[name] = choose.one_of(domain.generate_values(grammar, arguments))
    return arguments


def _apply_operation(
    operation: Operation, grammar: Network, arguments: dict[str, Any]
) -> OperationResult | None:
    """Return the operation's result, after asserting that it is a valid one for ``grammar``."""
    value = operation.function(grammar, **arguments)
    try:
        result = OperationResult.build_from_value(value, grammar, operation.name)
    except BadInput as error:
        raise AssertionError(str(error)) from None
    if result is not None and result.arrow is not None:
        result.arrow.checked({})
    return result


def _check_result(predicate: Claim, result: OperationResult, pattern: Network | None) -> None:
    """Assert ``predicate``. If ``result`` has no arrow, use a form that needs none, or search for one."""
    arrow = result.arrow
    if arrow is None:
        predicate = CLAIMS_WITHOUT_ARROW.get(predicate, predicate)
    parameters = inspect.signature(predicate).parameters
    if arrow is None and "arrow" in parameters:
        arrow = result.find_refinement()
        suppose(arrow)
    values = {"arrow": arrow, "before": result.before, "after": result.after, "pattern": pattern}
    answer = predicate(**{name: values[name] for name in parameters})
    assert answer is None or answer, "the claim returned a false value"
