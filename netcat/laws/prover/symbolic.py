"""The interpretation of a theorem as Z3 formulas, about networks of every size.

Each network has three uninterpreted sorts. A sort is never empty, so a predicate says which of its values are
elements. Labels are integers, which all networks share.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import count
from typing import Any

import attrs
lazy import z3

from netcat.laws.prover.interpreter import Interpreter, RawDomain, RawFunction, StepKind
from netcat.laws.prover.parameters import Parameter, list_network_names
from netcat.laws.prover.structures import ELEMENT_TYPES, Carrier, Domain, NetworkTerm
from netcat.laws.prover.wrapping import wrap_parameter

TRIGGER_PREFIX = "trigger."


@attrs.frozen(eq=False)
class Step:
    """One clause of a step of a theorem.

    Attributes:
        kind: How the theorem introduced it.
        name: The name of the step.
        clause: The name of the clause, or an empty string.
        formula: The Z3 formula.
        using: If given, the proof uses no earlier step with nested quantifiers but those that these match.
    """

    kind: StepKind
    name: str
    clause: str
    formula: Any
    using: Sequence[str] | None = None

    @cached_property
    def is_nested(self) -> bool:
        """Whether the formula has nested quantifiers. It is known only if triggers were suppressed."""
        return TRIGGER_PREFIX in self.formula.sexpr()

    @property
    def needs_proof(self) -> bool:
        """Whether the step is a lemma or a conclusion, and not a premise."""
        return self.kind in (StepKind.LEMMA, StepKind.CONCLUSION)

    def __str__(self) -> str:
        return ": ".join(filter(None, [self.name or self.kind, self.clause.replace("_", " ")]))


class SymbolicInterpreter(Interpreter):
    """Collects the steps of a theorem.

    Attributes:
        suppress_triggers: Whether nested quantifiers get a trigger that matches nothing. An instance of "each
            hook has an edge" introduces an element with more hooks, so matching on it never ends. Z3 then
            instantiates them only where a candidate model violates them.
        steps: The steps so far.
        networks: The term of each named network.
        raw_values: The Z3 declarations of each parameter, in the form that ``wrap_parameter`` takes.
        labels: The label constants that formulas mention. Each is encoded by its index.
    """

    def __init__(self, suppress_triggers: bool = True) -> None:
        self.suppress_triggers = suppress_triggers
        self.steps: list[Step] = []
        self.networks: dict[str, NetworkTerm] = {}
        self.raw_values: dict[str, Any] = {}
        self.labels: list[Any] = []
        self.counter = count()
        self.quantifier_count = 0

    def declare_parameters(self, parameters: Sequence[Parameter]) -> list[Any]:
        """Return terms that stand for arbitrary values of ``parameters``."""
        self.networks = {name: _declare_network(name) for name in list_network_names(parameters)}
        self.raw_values = {parameter.name: self._declare_value(parameter) for parameter in parameters}
        return [
            wrap_parameter(parameter, self.raw_values[parameter.name], self.networks)
            for parameter in parameters
        ]

    def _declare_value(self, parameter: Parameter) -> Any:
        name = f"given.{parameter.name}"  # The prefix avoids the reserved words of SMT-LIB.
        sorts = [self.networks[network].nodes.carrier.sorts for network in parameter.networks]
        column_sorts = [by_type[part] for by_type, part in zip(sorts, parameter.element_types)]
        match parameter.kind:
            case "homomorphism" | "function":
                return [
                    z3.Function(f"{name}.{part}", sorts[0][part], sorts[1][part]) for part in ELEMENT_TYPES
                ]
            case "element":
                return z3.Const(name, column_sorts[0])
            case "relation":
                return z3.Function(name, *column_sorts, z3.BoolSort())
            case "real":
                return z3.Real(name)
            case "bool":
                return z3.Bool(name)
        return None

    def conjoin(self, values: Sequence[Any]) -> Any:
        if len(values) > 1:
            return z3.And(*values)
        return values[0] if values else z3.BoolVal(True)

    def negate(self, value: Any) -> Any:
        return value.arg(0) if z3.is_not(value) else z3.Not(value)

    def quantify_universally(self, domains: Sequence[RawDomain], body: RawFunction) -> Any:
        # Names depend only on depth, so that a formula that is stated twice is one Z3 term.
        variables = [z3.Const(f"x.{self.depth + index}", domain.sort) for index, domain in enumerate(domains)]
        self.depth += len(variables)
        try:
            members = [domain.contains(variable) for domain, variable in zip(domains, variables)]
            quantifier_count = self.quantifier_count
            guarded_body = z3.Implies(self.conjoin(members), body(*variables))
            patterns = []
            if self.suppress_triggers and self.quantifier_count > quantifier_count:
                sorts = [domain.sort for domain in domains]
                patterns = [
                    z3.Function(TRIGGER_PREFIX + ".".join(map(str, sorts)), *sorts, z3.BoolSort())(*variables)
                ]
            self.quantifier_count += 1
            return z3.ForAll(variables, guarded_body, patterns=patterns)
        finally:
            self.depth -= len(variables)

    def encode_label(self, label: Any) -> Any:
        if label not in self.labels:
            self.labels.append(label)
        return z3.IntVal(self.labels.index(label))

    def choose_function(
        self, name: str, domain: RawDomain, codomain: RawDomain, body: RawFunction
    ) -> RawFunction:
        function = z3.Function(f"chosen.{next(self.counter)}", domain.sort, codomain.sort)
        specification = self.quantify_universally(
            [domain], lambda x: z3.And(codomain.contains(function(x)), body(x, function(x)))
        )
        self.record_step(StepKind.AXIOM, f"choice of {name}", "", specification)
        return function

    def name_predicate(self, name: str, domains: Sequence[RawDomain], body: RawFunction) -> RawFunction:
        sorts = [domain.sort for domain in domains]
        predicate = z3.Function(f"abbreviation.{next(self.counter)}", *sorts, z3.BoolSort())
        equivalence = self.quantify_universally(domains, lambda *values: predicate(*values) == body(*values))
        self.record_step(StepKind.AXIOM, name, "", equivalence)
        return predicate

    def compare_reals(self, left: Any, right: Any) -> Any:
        return left <= right

    def compute_logarithm(self, value: Any) -> Any:
        # A new constant in place of a function keeps the obligations in decidable real arithmetic.
        return z3.Real(f"ln.{next(self.counter)}")

    def record_step(
        self, kind: StepKind, name: str, clause: str, value: Any, using: Sequence[str] | None = None
    ) -> None:
        self.steps.append(Step(kind, name, clause, value, using))


def _declare_network(name: str) -> NetworkTerm:
    prefix = name.replace("'", "!")  # A prime is not a character of an SMT-LIB symbol.
    sorts = {part: z3.DeclareSort(f"{prefix}.{part}") for part in ELEMENT_TYPES}
    carrier = Carrier(
        name,
        sorts,
        node_of_hook=z3.Function(f"{prefix}.node_of_hook", sorts["hook"], sorts["node"]),
        first=z3.Function(f"{prefix}.first", sorts["edge"], sorts["hook"]),
        second=z3.Function(f"{prefix}.second", sorts["edge"], sorts["hook"]),
        label=z3.Function(f"{prefix}.label", sorts["edge"], z3.IntSort()),
    )
    predicates = {
        part: z3.Function(f"{prefix}.has_{part}", sorts[part], z3.BoolSort()) for part in ELEMENT_TYPES
    }
    return NetworkTerm(*(Domain(carrier, part, predicates[part]) for part in ELEMENT_TYPES))
