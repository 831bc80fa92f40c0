"""A theorem: one function that is proved for every size, and evaluated on real values."""

import inspect
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache, lru_cache, update_wrapper
from typing import Any

import attrs

from netcat.core.errors import BadInput
from netcat.laws.prover.concrete import ConcreteInterpreter
from netcat.laws.prover.interpreter import ACTIVE_INTERPRETER, StepKind
from netcat.laws.prover.models import iterate_small_cases
from netcat.laws.prover.obligations import discharge_obligation
from netcat.laws.prover.parameters import bind_networks, list_network_names, parse_parameter
from netcat.laws.prover.solver import DEFAULT_RESOURCE_LIMIT, run_exclusively
from netcat.laws.prover.symbolic import SymbolicInterpreter
from netcat.laws.prover.wrapping import record_axioms
from netcat.laws.results import ProofResult
from netcat.laws.skipping import HypothesisNotMet

METHOD = "Z3"


class Theorem:
    """A first-order statement and the steps of its proof. Calling it evaluates them on real values.

    A call raises ``AssertionError`` if a step is false. If a hypothesis is, it skips the law that called it.

    Attributes:
        function: States the hypotheses, the lemmas and the conclusions, in that order.
        parameters: The parameters of ``function``, with their types.
        example: Returns values that satisfy the premises. By default Z3 searches for some.
    """

    __name__: str

    def __init__(
        self,
        function: Callable[..., None],
        types: dict[str, str],
        example: Callable[[], Sequence[Any]] | None,
    ) -> None:
        update_wrapper(self, function)
        self.function = function
        self.example = example
        declared = inspect.signature(function).parameters.values()
        names = [parameter.name for parameter in declared if parameter.kind != parameter.VAR_KEYWORD]
        if len(names) < len(declared):  # The other types are those of the keywords.
            names += [name for name in types if name not in names]
        if set(types) != set(names):
            expected, given = ", ".join(names), ", ".join(types)
            raise BadInput(f"{self.__name__} needs a type for each of ({expected}), got types for ({given})")
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        self.__signature__ = inspect.Signature([inspect.Parameter(name, kind) for name in names])
        self.parameters = [parse_parameter(name, types[name]) for name in names]
        list_network_names(self.parameters)

    def __repr__(self) -> str:
        return f"<theorem {self.__name__}>"

    def __call__(self, *arguments: Any, **keywords: Any) -> None:
        self.evaluate_steps(
            list(self.__signature__.bind(*arguments, **keywords).arguments.values()), with_axioms=False
        )

    def evaluate_steps(self, values: Sequence[Any], with_axioms: bool) -> None:
        """Evaluate the steps on ``values``, and the axioms of the parameters too if ``with_axioms``."""
        interpreter = ConcreteInterpreter()
        with ACTIVE_INTERPRETER.set(interpreter):
            terms = interpreter.bind_parameters(self.parameters, values)
            if with_axioms:
                record_axioms(self.parameters, terms, interpreter.networks)
            self.function(**dict(zip(self.__signature__.parameters, terms)))

    def collect_steps(self, suppress_triggers: bool = True) -> SymbolicInterpreter:
        """Return a ``SymbolicInterpreter(suppress_triggers)`` that holds the axioms and the steps."""
        interpreter = SymbolicInterpreter(suppress_triggers)
        with ACTIVE_INTERPRETER.set(interpreter):
            terms = interpreter.declare_parameters(self.parameters)
            record_axioms(self.parameters, terms, interpreter.networks)
            self.function(**dict(zip(self.__signature__.parameters, terms)))
        if not any(step.kind == StepKind.CONCLUSION for step in interpreter.steps):
            raise BadInput(f"{self.__name__} has no conclusion: state one with prove_conclusion")
        return interpreter

    def prove(
        self,
        *,
        refute: bool = False,
        without: Collection[str] = (),
        resource_limit: int = DEFAULT_RESOURCE_LIMIT,
    ) -> ProofResult:
        """Prove each lemma and conclusion from the steps before it, and show the premises to be consistent.

        Args:
            refute: If a step is not proved, search for small values on which it is false.
            without: The names of premises, or of their clauses, to leave out.
            resource_limit: Z3's rlimit for each attempt at an obligation.
        """
        return run_exclusively(lambda: self._prove_steps(refute, without, resource_limit))

    def _prove_steps(self, refute: bool, without: Collection[str], resource_limit: int) -> ProofResult:
        interpreter = self.collect_steps()
        steps = interpreter.steps
        has_definitions = any(step.kind == StepKind.DEFINITION for step in steps)
        principles = tuple(dict.fromkeys(step.name for step in steps if step.kind == StepKind.PRINCIPLE))
        result = ProofResult("proved", METHOD, 0, principles, needs_cases=has_definitions)
        get_plain_steps = cache(lambda: self.collect_steps(suppress_triggers=False).steps)
        for index, step in enumerate(steps):
            if not step.needs_proof:
                continue
            script, is_proved = discharge_obligation(steps, get_plain_steps, index, without, resource_limit)
            obligations = (*result.obligations, (f"{self.__name__}: {step}", script))
            result = attrs.evolve(result, obligation_count=len(obligations), obligations=obligations)
            if is_proved:
                continue
            # A model of a definition need not be what the constructor returns, so it refutes nothing.
            if refute and not has_definitions:
                formulas = [*(earlier.formula for earlier in steps[:index]), interpreter.negate(step.formula)]
                for case in iterate_small_cases(interpreter, self.parameters, formulas, resource_limit):
                    if self._classify_case(case) == "false":
                        return attrs.evolve(
                            result, status="refuted", case=case[0] if len(case) == 1 else case
                        )
            return attrs.evolve(result, status="undecided", reason=f"{self.__name__}: {step}")
        examples = self._iterate_examples(interpreter, resource_limit)
        if not any(self._classify_case(case) == "true" for case in examples):
            reason = f"{self.__name__}: no example satisfies the premises"
            return attrs.evolve(result, status="undecided", reason=reason)
        return result

    def _classify_case(self, case: Sequence[Any]) -> str:
        try:
            self.evaluate_steps(case, with_axioms=True)
        except HypothesisNotMet:
            return "skipped"
        except AssertionError:
            return "false"
        return "true"

    def _iterate_examples(
        self, interpreter: SymbolicInterpreter, resource_limit: int
    ) -> Iterator[Sequence[Any]]:
        """Yield candidates for an instance of the premises, in which every network has an edge."""
        if self.example is not None:
            case = self.example()
            if all(network.edge_count for network in bind_networks(self.parameters, case).values()):
                yield case
            return
        premises = [step.formula for step in interpreter.steps if not step.needs_proof]
        for network in interpreter.networks.values():
            has_no_edge = interpreter.quantify_universally(
                [network.edges.raw], lambda _: interpreter.negate(interpreter.conjoin([]))
            )
            premises.append(interpreter.negate(has_no_edge))
        yield from iterate_small_cases(interpreter, self.parameters, premises, resource_limit, minimise=False)


def declare_theorem(
    *, example: Callable[[], Sequence[Any]] | None = None, **types: str
) -> Callable[[Callable[..., None]], Theorem]:
    """Return a decorator that makes a function into a ``Theorem``, which holds for all of its arguments.

    Args:
        example: Returns arguments that satisfy the premises, with an edge in every network. They show that
            the theorem is not vacuous. By default Z3 searches for small ones.
        **types: The type of each parameter: "network"; a homomorphism, "A -> B"; a map that is not assumed
            to be one, "A ~> B"; an element, "edge of A"; a set, "{node of A}"; a relation,
            "{edge of A, hook of A}"; "real"; or "bool". Equal names such as A stand for one network.
            If the function takes ``**keywords``, the types that it does not name come last.
    """
    return lambda function: Theorem(function, types, example)


@lru_cache(256)
def _prove_with_cache(theorem: Theorem, refute: bool) -> ProofResult:
    """Prove ``theorem`` once, although several laws cite it."""
    return theorem.prove(refute=refute)


@attrs.frozen
class TheoremProof:
    """The proof of a law that follows from ``theorems``.

    Attributes:
        theorems: The theorems, all of which must be proved.
        is_the_check: Whether the one theorem is itself the law's check, so that a model is a case of the law.
    """

    theorems: tuple[Theorem, ...]
    is_the_check: bool = False

    def __call__(self) -> ProofResult:
        results = [_prove_with_cache(theorem, self.is_the_check) for theorem in self.theorems]
        obligations = tuple(obligation for result in results for obligation in result.obligations)
        outcome = next((result for result in results if result.status != "proved"), results[0])
        return attrs.evolve(
            outcome,
            obligation_count=len(obligations),
            obligations=obligations,
            assumptions=dict.fromkeys(assumption for result in results for assumption in result.assumptions),
            needs_cases=outcome.needs_cases or not self.is_the_check,
        )
