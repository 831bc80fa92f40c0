"""From an operation to its rules, with a check that the rules describe what the real operation returns."""

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from itertools import islice, product
from random import Random
from typing import Any

import attrs

from netcat.algebra.copying import copy_nodes
from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network
from netcat.laws.copy_proofs.encoding import TracedOperation
from netcat.logic import terms
from netcat.logic.evaluation import evaluate_formula
from netcat.logic.symbolic import bind_edge, bind_end, bind_node, trace_operation
from netcat.logic.terms import SetVariable, Sort, Variable, get_names
from netcat.rewriting.operations import Operation
from netcat.strategies.bounds import Bounds
from netcat.strategies.choices import CaseRejected, Choices
from netcat.strategies.sampling import build_sampler
from netcat.strategies.shrinking import ChoiceSequence

MAX_RULE_COUNT = 32  # one for each combination of the arguments that have a fixed list of values
MIN_VALIDATION_CASE_COUNT = 20
MAX_VALIDATION_CASE_COUNT = 300  # tried only while the operation has changed no grammar
VALIDATION_BOUNDS = Bounds(max_nodes=3, max_hooks=3, max_labels=2)

type ArgumentGenerator = Callable[[Choices, Network], dict[str, Any]]


def trace_rules(operation: Operation) -> list[TracedOperation] | None:
    """Return rules that together cover all arguments of ``operation``, or ``None`` if there are none."""
    variables: dict[str, Variable | SetVariable] = {}
    fixed_values: dict[str, Any] = {}
    for name, domain in operation.domains.items():
        if domain.declared_values is not None and not callable(domain.declared_values):
            fixed_values[name] = domain.declared_values
        elif domain.sort is None:
            return None
        else:
            variables[name] = (SetVariable if domain.is_list else Variable)(domain.sort, name)
    combinations = list(islice(product(*fixed_values.values()), MAX_RULE_COUNT + 1))
    if not 0 < len(combinations) <= MAX_RULE_COUNT:
        return None
    traced_operations = []
    for combination in combinations:
        constants = dict(zip(fixed_values, combination))
        rule = trace_operation(operation.function, constants | variables)
        if rule is None:
            return None
        traced_operations.append(TracedOperation(rule, variables, constants))
    return traced_operations


def validate_rules(
    operation: Operation, traced_operations: list[TracedOperation], choose_arguments: ArgumentGenerator
) -> str | None:
    """Compare the real operation with its rules on random grammars. Return the problem, or ``None``.

    Tracing cannot observe every way in which Python code may treat a variable unlike a name, such as a test
    of its type. The grammars use the rules' own names and labels, and one of them must be changed, which
    shows that a proof is not vacuous.
    """
    names_by_sort: dict[Sort, dict[Hashable, None]] = {sort: {} for sort in Sort}
    for traced in traced_operations:
        for sort, names in traced.rule.list_name_sets():
            names_by_sort[sort] |= dict.fromkeys(sorted(names, key=repr))
    labels = list(names_by_sort[Sort.LABEL] | dict.fromkeys(VALIDATION_BOUNDS.labels))

    def generate_case(choose: Choices) -> tuple[Network, dict[str, Any]]:
        grammar = choose.grammar()
        element_names = []
        for sort in Sort.NODE, Sort.HOOK, Sort.EDGE:
            old_names = get_names(grammar, sort)
            other_names = choose.one_of([old_names, range(len(old_names)), zip(old_names)])
            element_names.append(list(names_by_sort[sort] | dict.fromkeys(other_names))[: len(old_names)])
        grammar = grammar.renamed(*map(choose.order, element_names))
        return grammar, choose_arguments(choose, grammar)

    build_case = build_sampler(generate_case, VALIDATION_BOUNDS, labels=labels)
    rng = Random(0)
    has_changed_a_grammar = False
    for case_count in range(MAX_VALIDATION_CASE_COUNT):
        if has_changed_a_grammar and case_count >= MIN_VALIDATION_CASE_COUNT:
            return None
        with suppress(CaseRejected):
            grammar, arguments = build_case(ChoiceSequence(rng))
            traced = next(
                t for t in traced_operations if all(arguments[k] is v for k, v in t.constants.items())
            )
            try:
                expected = _apply_rule(traced, grammar, arguments)
                is_faithful = operation.function(grammar, **arguments) == expected
            except Exception:  # The tests that follow report the exception, with its arguments.
                is_faithful = False
            if not is_faithful:
                return "the operation does not follow its formulas on a real grammar"
            has_changed_a_grammar |= not expected.is_isomorphism
    return None if has_changed_a_grammar else "the operation changed no grammar"


@attrs.frozen
class _Substitution:
    """The ``Interpretation`` that replaces variables by terms. ``sets`` gives each unknown set."""

    sets: Mapping[str, Any]

    def build_constant(self, value: bool) -> terms.Formula:
        return terms.convert_to_formula(value)

    def apply_function(self, function: str, argument: terms.Term) -> terms.Term:
        return getattr(argument, function)

    def test_names(self, sort: Sort, element: terms.Term, names: frozenset[Hashable]) -> terms.Formula:
        return element.is_in(names)

    def test_set_variable(self, element: terms.Term, variable: SetVariable) -> terms.Formula:
        return element.is_in(self.sets[variable.identifier])


def _apply_rule(traced: TracedOperation, grammar: Network, arguments: Mapping[str, Any]) -> Homomorphism:
    """Return what ``copy_nodes`` makes of the rule, when its variables have the values in ``arguments``."""
    rule = traced.rule
    elements = {
        name: terms.Element(variable.sort, grammar, get_names(grammar, variable.sort).index(arguments[name]))
        for name, variable in traced.variables.items()
        if isinstance(variable, Variable)
    }

    def substitute(formula: terms.Formula, bindings: Mapping[str, Any]) -> terms.Formula:
        return evaluate_formula(formula, _Substitution(arguments), elements | dict(bindings))

    def link(edge: terms.Term, first_copy: int, second_copy: int) -> terms.Formula:
        return (
            terms.TRUE
            if rule.link is None
            else substitute(rule.link[first_copy][second_copy], bind_edge(edge))
        )

    return copy_nodes(
        grammar,
        rule.copy_count,
        lambda node: substitute(rule.select, bind_node(node)),
        lambda end, copy: substitute(rule.allow[copy], bind_end(end.edge, end.hook, end.opposite_hook)),
        None if rule.link is None else link,
    )
