"""Terms, which denote nodes, hooks, edges and labels, and the formulas that compare them.

Python's operators build formulas. Whatever does not depend on a variable is evaluated at once, so a
comparison of concrete elements can also be used as an ordinary condition.
"""

from collections.abc import Hashable, Iterable
from contextvars import ContextVar
from enum import StrEnum, auto
from typing import Any, NoReturn

import attrs
import numpy as np


class Sort(StrEnum):
    """The type of a term."""

    NODE = auto()
    HOOK = auto()
    EDGE = auto()
    LABEL = auto()


FUNCTION_SORTS = frozendict(
    first=(Sort.EDGE, Sort.HOOK),
    second=(Sort.EDGE, Sort.HOOK),
    label=(Sort.EDGE, Sort.LABEL),
    node=(Sort.HOOK, Sort.NODE),
)


# While an operation is traced, this list gets an item for each request of a value that is not known.
CONCRETE_REQUESTS: ContextVar[list[bool] | None] = ContextVar("concrete_requests", default=None)


class TermError(TypeError):
    """An operator or attribute was applied to a term or formula of the wrong type."""


class ConcreteValueRequired(BaseException):
    """Python asked for the value of something that depends on a variable, as ``if`` does.

    The code that introduced the variable catches this, and continues with concrete values. It is not an
    ``Exception``, so that a handler in the traced function does not hide it.
    """


def require_concrete_value(*_: object) -> NoReturn:
    """Raise ``ConcreteValueRequired``. This implements the special methods that a variable cannot support."""
    _record_concrete_request()
    raise ConcreteValueRequired


def _record_concrete_request() -> None:
    requests = CONCRETE_REQUESTS.get()
    if requests is not None:
        requests.append(True)


class Term:
    """A node, hook, edge or label. ``==`` and ``!=`` compare it with another term, or with a name."""

    __slots__ = ()
    __array_ufunc__ = None  # NumPy scalars then defer to this class's operators.
    sort: Sort

    @property
    def first(self) -> Term:
        """The first hook of this edge."""
        return self._apply_checked("first")

    @property
    def second(self) -> Term:
        """The second hook of this edge."""
        return self._apply_checked("second")

    @property
    def label(self) -> Term:
        """The label of this edge."""
        return self._apply_checked("label")

    @property
    def node(self) -> Term:
        """The node of this hook."""
        return self._apply_checked("node")

    @property
    def name(self) -> Any:
        """The name of this element. An operation that reads it can be tested, but not proved."""
        require_concrete_value()

    def is_in(self, members: Iterable[Any] | SetVariable) -> Formula:
        """Return the formula that this term is one of ``members``, which are names or terms."""
        if isinstance(members, SetVariable):
            self._require_sort(members.sort)
            return Membership(self, members)
        names = []
        formula: Formula = FALSE
        for member in members:
            if isinstance(member, Term):
                self._require_sort(member.sort)
            if isinstance(member, Element):
                names.append(member.name)
            elif isinstance(member, Term):
                formula |= member == self if isinstance(self, Element) else Equality(self, member)
            elif isinstance(member, Formula | EdgeEnd) or not isinstance(member, Hashable):
                raise TermError(
                    f"expected a term of sort {self.sort} or a name, got {_describe_value(member)}"
                )
            else:
                names.append(member)
        return formula | self._test_names(frozenset(names))

    def _test_names(self, names: frozenset[Hashable]) -> Formula:
        return Membership(self, names) if names else FALSE

    def _apply_checked(self, function: str) -> Term:
        argument_sort, result_sort = FUNCTION_SORTS[function]
        if self.sort != argument_sort:
            raise TermError(
                f".{function} requires a term of sort {argument_sort}, got one of sort {self.sort}"
            )
        return self._apply_function(function, result_sort)

    def _apply_function(self, function: str, result_sort: Sort) -> Term:
        return Application(result_sort, function, self)

    def _require_sort(self, sort: Sort) -> None:
        if sort != self.sort:
            raise TermError(f"compared terms must have the same sort, got {self.sort} and {sort}")

    def __eq__(self, other: object) -> Formula:  # type: ignore[override]
        return self.is_in([other])

    def __ne__(self, other: object) -> Formula:  # type: ignore[override]
        return ~self.is_in([other])

    def __and__(self, other: object) -> NoReturn:
        raise TermError(
            f"& and | require formulas, got a term of sort {self.sort}; put each comparison in parentheses"
        )

    __or__ = __rand__ = __ror__ = __and__

    def __hash__(self) -> int:
        return hash(self.name)

    def __bool__(self) -> bool:
        return bool(self.name)

    def __str__(self) -> str:
        return str(self.name)


@attrs.frozen(eq=False, repr=False)
class Variable(Term):
    """An unknown element, to which an interpretation gives a value by its ``identifier``."""

    sort: Sort
    identifier: str

    def __repr__(self) -> str:
        _record_concrete_request()  # The traced function may compute with this text.
        return f"<unknown {self.sort} {self.identifier}>"


@attrs.frozen(eq=False)
class Application(Term):
    """One of the functions of ``FUNCTION_SORTS``, applied to a term that contains a variable."""

    sort: Sort
    function: str
    argument: Term


@attrs.frozen(eq=False, repr=False)
class Element(Term):
    """The element at ``index`` of a concrete ``network``."""

    sort: Sort
    network: Any
    index: int

    @property
    def name(self) -> Any:
        """The name of this element."""
        return get_names(self.network, self.sort)[self.index]

    def _test_names(self, names: frozenset[Hashable]) -> Formula:
        return TRUE if self.name in names else FALSE

    def _apply_function(self, function: str, result_sort: Sort) -> Term:
        return Element(result_sort, self.network, int(get_function_table(self.network, function)[self.index]))

    def __repr__(self) -> str:
        return f"<{self.sort} {self.name!r}>"


@attrs.frozen(eq=False)
class SetVariable:
    """An unknown set of elements of one ``sort``, for use with ``Term.is_in``."""

    sort: Sort
    identifier: str

    __bool__ = __contains__ = __eq__ = __hash__ = __iter__ = __len__ = require_concrete_value


@attrs.frozen(eq=False)
class EdgeEnd:
    """The incidence of an edge with a hook. The two ends of a folded edge are the same.

    Attributes:
        edge: The edge.
        hook: The hook.
        opposite_hook: The hook at the other end of the edge.
    """

    edge: Term
    hook: Term
    opposite_hook: Term

    def __eq__(self, other: object) -> NoReturn:
        raise TermError("an edge-end cannot be compared; compare its .edge or its .hook")


def get_names(network: Any, sort: Sort) -> Any:
    """Return the sequence of the names of the elements of ``sort`` in ``network``."""
    return network.labels if sort == Sort.LABEL else getattr(network, f"{sort}_names")


def get_function_table(network: Any, function: str) -> np.ndarray:
    """Return ``function``, a key of ``FUNCTION_SORTS``, as an array over the indices of ``network``."""
    match function:
        case "first":
            return network.ends[:, 0]
        case "second":
            return network.ends[:, 1]
        case "label":
            return network.label_indices
        case _:
            return network.node_of_hook


class Formula:
    """A condition on terms. Combine it, also with a ``bool``, by ``&``, ``|``, ``~``, ``==`` and ``!=``."""

    __slots__ = ()
    __array_ufunc__ = None

    def __and__(self, other: object) -> Formula:
        return _combine_formulas(Conjunction, self, convert_to_formula(other), neutral=TRUE)

    def __or__(self, other: object) -> Formula:
        return _combine_formulas(Disjunction, self, convert_to_formula(other), neutral=FALSE)

    def __invert__(self) -> Formula:
        return Negation(self)

    def __eq__(self, other: object) -> Formula:  # type: ignore[override]
        other = convert_to_formula(other)
        for constant, formula in (self, other), (other, self):
            if isinstance(constant, Constant):
                return formula if constant.value else ~formula
        return Equivalence(self, other)

    def __ne__(self, other: object) -> Formula:  # type: ignore[override]
        return ~(self == other)

    __rand__ = __and__
    __ror__ = __or__
    __xor__ = __rxor__ = __ne__

    def __bool__(self) -> bool:
        require_concrete_value()

    def __hash__(self) -> int:
        return hash(bool(self))

    def __int__(self) -> int:
        return int(bool(self))


@attrs.frozen(eq=False, repr=False)
class Constant(Formula):
    """A formula whose truth ``value`` is known. The only instances are ``TRUE`` and ``FALSE``."""

    value: bool

    def __invert__(self) -> Formula:
        return FALSE if self.value else TRUE

    def __bool__(self) -> bool:
        return self.value

    def __repr__(self) -> str:
        return repr(self.value)


TRUE = Constant(True)
FALSE = Constant(False)


@attrs.frozen(eq=False)
class Equality(Formula):
    """The formula that two terms, each of which contains a variable, denote the same element."""

    left: Term
    right: Term


@attrs.frozen(eq=False)
class Membership(Formula):
    """The formula that ``term`` is in ``members``, a set of names or an unknown set."""

    term: Term
    members: frozenset[Hashable] | SetVariable


@attrs.frozen(eq=False)
class Negation(Formula):
    """The formula that ``operand`` is false."""

    operand: Formula


@attrs.frozen(eq=False)
class Conjunction(Formula):
    """The formula that all ``operands`` are true."""

    operands: tuple[Formula, ...]


@attrs.frozen(eq=False)
class Disjunction(Formula):
    """The formula that at least one of ``operands`` is true."""

    operands: tuple[Formula, ...]


@attrs.frozen(eq=False)
class Equivalence(Formula):
    """The formula that ``left`` and ``right`` have the same truth value."""

    left: Formula
    right: Formula


def convert_to_formula(value: object) -> Formula:
    """Return ``value``, a formula or a truth value, as a formula.

    Python's ``~`` turns ``True`` into -2 and ``False`` into -1. Those are read as the negations intended.
    """
    if isinstance(value, Formula):
        return value
    if isinstance(value, int | np.integer | np.bool_) and -2 <= value <= 1:
        return TRUE if int(value) & 1 else FALSE
    raise TermError(f"expected a formula or a bool, got {_describe_value(value)}")


def _combine_formulas(
    connective: type[Conjunction | Disjunction], left: Formula, right: Formula, neutral: Formula
) -> Formula:
    """Apply ``connective``, whose identity is ``neutral``. Long chains stay flat, not nested."""
    operands: list[Formula] = []
    for operand in left, right:
        if operand is ~neutral:
            return operand
        if isinstance(operand, connective):
            operands += operand.operands
        elif operand is not neutral:
            operands.append(operand)
    if len(operands) > 1:
        return connective(tuple(operands))
    return operands[0] if operands else neutral


def _describe_value(value: object) -> str:
    if isinstance(value, Term):
        return f"a term of sort {value.sort}; put each comparison in parentheses"
    if isinstance(value, Formula):
        return "a formula; put each comparison in parentheses"
    return repr(value) if isinstance(value, int | None) else f"a value of type {type(value).__name__}"
