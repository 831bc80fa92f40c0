"""Formulas, and the propositional connectives."""

from collections.abc import Mapping
from typing import Any, NoReturn

from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.laws.prover.interpreter import get_interpreter

type FormulaLike = Formula | bool


class Formula:
    """A statement. Combine statements with ``&``, ``|`` and ``~``, which bind more tightly than ``==``.

    Attributes:
        value: The raw value.
        clauses: If the formula is a conjunction of named clauses, the raw value of each.
    """

    __slots__ = "clauses", "value"

    def __init__(self, value: Any, clauses: Mapping[str, Any] | None = None) -> None:
        self.value = value
        self.clauses = clauses

    def __and__(self, other: FormulaLike) -> Formula:
        return Formula(get_interpreter().conjoin([self.value, convert_to_formula(other).value]))

    def __or__(self, other: FormulaLike) -> Formula:
        return any_of(self, other)

    def __invert__(self) -> Formula:
        return Formula(get_interpreter().negate(self.value))

    __rand__ = __and__
    __ror__ = __or__

    def __eq__(self, other: FormulaLike) -> Formula:  # type: ignore[override]
        return iff(self, other)

    def __ne__(self, other: FormulaLike) -> Formula:  # type: ignore[override]
        return ~iff(self, other)

    def __bool__(self) -> NoReturn:
        raise BadInput("a formula has no truth value in Python: use &, | and ~, and state it as a step")


def convert_to_formula(value: object) -> Formula:
    """Return ``value``, which must be a formula or a ``bool``, as a formula."""
    if isinstance(value, Formula):
        return value
    if not isinstance(value, bool):
        raise BadInput(f"expected a formula or a bool, got {format_value(value)}")
    truth = Formula(get_interpreter().conjoin([]))
    return truth if value else ~truth


def all_of(*formulas: FormulaLike, **clauses: FormulaLike) -> Formula:
    """Return the conjunction of the arguments.

    Args:
        *formulas: Conjuncts.
        **clauses: Conjuncts with names. If all have one, a step proves or assumes each separately.
    """
    values = [convert_to_formula(formula).value for formula in formulas]
    if not clauses:
        return Formula(get_interpreter().conjoin(values))
    clause_values = {name: convert_to_formula(clause).value for name, clause in clauses.items()}
    conjunction = get_interpreter().conjoin([*values, *clause_values.values()])
    return Formula(conjunction, None if formulas else clause_values)


def any_of(*formulas: FormulaLike) -> Formula:
    """Return the disjunction of ``formulas``."""
    return ~all_of(*(~convert_to_formula(formula) for formula in formulas))


def implies(premise: FormulaLike, conclusion: FormulaLike) -> Formula:
    """Return the statement that ``premise`` is false or ``conclusion`` is true."""
    return Formula(
        get_interpreter().imply(convert_to_formula(premise).value, convert_to_formula(conclusion).value)
    )


def iff(left: FormulaLike, right: FormulaLike) -> Formula:
    """Return the statement that ``left`` and ``right`` are both true or both false."""
    return Formula(convert_to_formula(left).value == convert_to_formula(right).value)
