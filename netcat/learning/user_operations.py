"""The adapter between a user's operations and the wake-dream learner.

Two forms are accepted: an operation on a grammar, as in `rewriting.operations`, which is called with every
combination of its arguments; and a function of the `Examples` that yields any number of results.
"""

import inspect
from annotationlib import Format
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from netcat.algebra.morphisms import preserves_labels
from netcat.core.errors import BadInput
from netcat.core.homomorphism import Homomorphism
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.learning.examples import Examples
from netcat.learning.reports import CandidateOutcome, CandidateReport, OperationReport
from netcat.rewriting.calls import OperationCall, OperationFunction, get_operation_name
lazy from netcat.rewriting.operations import Operation, OperationResult, run_call


class Proposal(NamedTuple):
    """A candidate refinement or merge, and the call of a user's operation that made it, if any."""

    arrow: Homomorphism
    call: OperationCall | None = None


def check_operations(operations: Iterable[OperationFunction]) -> tuple[OperationFunction, ...]:
    """Return `operations` as a tuple.

    Raises:
        BadInput: If an item is not a function, or has a required parameter without known values.
    """
    if not isinstance(operations, Iterable):
        raise BadInput(f"operations must be a list of functions, got {format_value(operations)}")
    functions = tuple(operations)
    for function in functions:
        Operation.build_from_function(function)
    return functions


class OperationRunner:
    """Runs the user's operations on successive grammars, and records the outcome of each candidate.

    Args:
        functions: The operations, in either form.
        max_call_count: The most calls of one operation on one grammar.
        get_step_index: Returns the index in the history of the current grammar.
    """

    def __init__(
        self,
        functions: Iterable[OperationFunction] = (),
        max_call_count: int = 0,
        get_step_index: Callable[[], int] = int,
    ) -> None:
        self._operations = list(map(Operation.build_from_function, functions))
        self._takes_grammar = list(map(_expects_grammar, self._operations))
        self._max_call_count = max_call_count
        self._get_step_index = get_step_index
        self._reports: list[CandidateReport] = []
        self._known_merges: dict[Network, list[Proposal]] = {}  # for the last grammar that was to be refined

    def __bool__(self) -> bool:
        return bool(self._operations)

    def propose_refinements(self, examples: Examples) -> Iterator[Proposal]:
        """Yield the refinements of `examples.grammar`, and record every other result except a merge."""
        merges = []
        for call, result in self._generate_results(examples):
            if isinstance(result, CandidateOutcome):
                self.record_outcome(call, result)
            elif result.is_trivial:
                self.record_outcome(call, CandidateOutcome.UNCHANGED)
            elif result.arrow is not None and _is_merge(result):
                merges.append(Proposal(result.arrow, call))
            else:
                arrow = result.find_refinement()
                if arrow is not None and preserves_labels(arrow):
                    yield Proposal(arrow, call)
                else:
                    self.record_outcome(call, CandidateOutcome.NOT_A_REFINEMENT)
        self._known_merges = {examples.grammar: merges}

    def propose_merges(self, examples: Examples) -> Iterator[Proposal]:
        """Yield the merges of `examples.grammar`."""
        if examples.grammar in self._known_merges:
            yield from self._known_merges[examples.grammar]
            return
        for call, result in self._generate_results(examples):
            if isinstance(result, OperationResult) and result.arrow is not None and _is_merge(result):
                yield Proposal(result.arrow, call)

    def record_outcome(
        self,
        call: OperationCall | None,
        outcome: CandidateOutcome,
        evidence: float = 0.0,
        rejected_dream_count: int = 0,
    ) -> None:
        """Record the `outcome` of `call` on the current grammar. A built-in candidate has no `call`."""
        if call is not None:
            self._reports.append(
                CandidateReport(call, self._get_step_index(), outcome, evidence, rejected_dream_count)
            )

    def build_report(self) -> OperationReport:
        """Return the outcomes recorded so far."""
        return OperationReport(tuple(operation.name for operation in self._operations), tuple(self._reports))

    def _generate_results(
        self, examples: Examples
    ) -> Iterator[tuple[OperationCall, OperationResult | CandidateOutcome]]:
        """Yield each call with its result, or with the reason that it has none."""
        for index, operation in enumerate(self._operations):
            if not self._takes_grammar[index]:
                try:
                    yield from _run_on_examples(operation, examples)
                    continue
                except AttributeError as error:
                    # Its signature did not show its form, but it has used its argument as a grammar.
                    if error.obj is not examples or not hasattr(examples.grammar, error.name or ""):
                        raise
                    self._takes_grammar[index] = True
            yield from self._run_on_grammar(operation, examples.grammar)

    def _run_on_grammar(
        self, operation: Operation, grammar: Network
    ) -> Iterator[tuple[OperationCall, OperationResult | CandidateOutcome]]:
        for call_index, call in enumerate(operation.generate_calls(grammar)):
            if call_index == self._max_call_count:
                yield call, CandidateOutcome.CALL_LIMIT
                return
            yield call, run_call(call, grammar) or CandidateOutcome.NOT_APPLICABLE


def _expects_grammar(operation: Operation) -> bool:
    """Return whether `operation` has arguments to enumerate, or calls its first parameter `grammar`."""
    parameters = inspect.signature(operation.function, annotation_format=Format.STRING).parameters
    return bool(operation.domains) or next(iter(parameters), None) == "grammar"


def _run_on_examples(
    operation: Operation, examples: Examples
) -> Iterator[tuple[OperationCall, OperationResult | CandidateOutcome]]:
    """Call a function of the examples, which returns one result or an iterable of them."""
    call = OperationCall(get_operation_name(operation.function))
    returned = operation.function(examples)
    is_collection = isinstance(returned, Iterable) and not hasattr(returned, "arrow")
    for value in returned if is_collection else [returned]:
        result = OperationResult.build_from_value(value, examples.grammar, call.name)
        yield call, result or CandidateOutcome.NOT_APPLICABLE


def _is_merge(result: OperationResult) -> bool:
    """Return whether `result` is a label-preserving surjection onto a smaller grammar."""
    arrow = result.arrow
    if arrow is None or arrow.cod == result.before:
        return False
    return arrow.is_surjective and not arrow.is_injective and preserves_labels(arrow)
