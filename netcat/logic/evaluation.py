"""The meaning of a formula. One evaluator serves NumPy and Z3, which overload the same operators."""

import operator
from collections.abc import Hashable, Mapping
from functools import reduce
from typing import Any, Protocol

import attrs
import numpy as np

from netcat.logic.terms import (
    Application,
    Conjunction,
    Constant,
    Disjunction,
    Equality,
    Equivalence,
    Formula,
    Membership,
    Negation,
    SetVariable,
    Sort,
    Term,
    Variable,
    get_function_table,
    get_names,
    require_concrete_value,
)


class Interpretation(Protocol):
    """A representation of elements and truth values."""

    def build_constant(self, value: bool) -> Any:
        """Return the truth value ``value``."""

    def apply_function(self, function: str, argument: Any) -> Any:
        """Apply ``function``, a key of ``FUNCTION_SORTS``, to the element ``argument``."""

    def test_names(self, sort: Sort, element: Any, names: frozenset[Hashable]) -> Any:
        """Return whether the name of ``element``, which is of ``sort``, is in ``names``."""

    def test_set_variable(self, element: Any, variable: SetVariable) -> Any:
        """Return whether ``element`` is in the unknown set ``variable``."""


def evaluate_formula(formula: Formula, interpretation: Interpretation, bindings: Mapping[str, Any]) -> Any:
    """Return the truth value of ``formula``.

    Args:
        formula: The formula.
        interpretation: The representation of elements and truth values.
        bindings: The element that each variable denotes, by identifier.
    """

    def evaluate_term(term: Term) -> Any:
        if isinstance(term, Application):
            return interpretation.apply_function(term.function, evaluate_term(term.argument))
        assert isinstance(term, Variable)
        if term.identifier not in bindings:
            require_concrete_value()
        return bindings[term.identifier]

    def evaluate(formula: Formula) -> Any:
        match formula:
            case Constant(value):
                return interpretation.build_constant(value)
            case Equality(left_term, right_term):
                return evaluate_term(left_term) == evaluate_term(right_term)
            case Membership(term, SetVariable() as variable):
                return interpretation.test_set_variable(evaluate_term(term), variable)
            case Membership(term, frozenset() as names):
                return interpretation.test_names(term.sort, evaluate_term(term), names)
            case Negation(operand):
                return ~evaluate(operand)
            case Conjunction(operands):
                return reduce(operator.and_, map(evaluate, operands))
            case Disjunction(operands):
                return reduce(operator.or_, map(evaluate, operands))
            case Equivalence(left, right):
                return evaluate(left) == evaluate(right)
        raise TypeError(f"formula must be a Formula, got {type(formula).__name__}")

    return evaluate(formula)


@attrs.frozen
class ArrayInterpretation:
    """Elements as arrays of indices into ``network``, and truth values as masks."""

    network: Any

    def build_constant(self, value: bool) -> Any:
        return np.bool_(value)

    def apply_function(self, function: str, argument: Any) -> Any:
        return get_function_table(self.network, function)[argument]

    def test_names(self, sort: Sort, element: Any, names: frozenset[Hashable]) -> Any:
        all_names = get_names(self.network, sort)
        if sort == Sort.LABEL:
            indices = [index for index, label in enumerate(all_names) if label in names]
        else:
            indices = [all_names.index(name) for name in names if name in all_names]
        return element == indices[0] if len(indices) == 1 else np.isin(element, indices)

    def test_set_variable(self, element: Any, variable: SetVariable) -> Any:
        require_concrete_value()
