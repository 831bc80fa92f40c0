"""A stand-in for an arbitrary grammar. Running an operation on it yields the operation's formulas."""

from collections.abc import Callable, Hashable, Mapping
from itertools import chain
from typing import Any

import attrs

from netcat.logic.terms import (
    CONCRETE_REQUESTS,
    ConcreteValueRequired,
    Conjunction,
    Disjunction,
    EdgeEnd,
    Equivalence,
    Formula,
    Membership,
    Negation,
    Sort,
    Term,
    Variable,
    require_concrete_value,
)

# The variables of the three predicates of `copy_nodes`. No parameter of an operation can have these names.
NODE_VARIABLE = Variable(Sort.NODE, "?node")
EDGE_VARIABLE = Variable(Sort.EDGE, "?edge")
END_VARIABLE = EdgeEnd(EDGE_VARIABLE, Variable(Sort.HOOK, "?hook"), Variable(Sort.HOOK, "?opposite_hook"))


def bind_node(node: Any) -> dict[str, Any]:
    """Return the bindings that give ``NODE_VARIABLE`` the value ``node``."""
    return {"?node": node}


def bind_edge(edge: Any) -> dict[str, Any]:
    """Return the bindings that give ``EDGE_VARIABLE`` the value ``edge``."""
    return {"?edge": edge}


def bind_end(edge: Any, hook: Any, opposite_hook: Any) -> dict[str, Any]:
    """Return the bindings that give the three terms of ``END_VARIABLE`` these values."""
    return {"?edge": edge, "?hook": hook, "?opposite_hook": opposite_hook}


@attrs.frozen(eq=False)
class CopyRule:
    """The predicates of a call of ``copy_nodes``, as formulas.

    Attributes:
        select: A formula in ``NODE_VARIABLE``.
        allow: For each copy, a formula in ``END_VARIABLE``.
        link: For each first copy and each second copy, a formula in ``EDGE_VARIABLE``; or ``None``.
    """

    select: Formula
    allow: tuple[Formula, ...]
    link: tuple[tuple[Formula, ...], ...] | None

    @property
    def copy_count(self) -> int:
        """The number of copies of each selected node."""
        return len(self.allow)

    def list_name_sets(self) -> list[tuple[Sort, frozenset[Hashable]]]:
        """Return the distinct sets of names with which the formulas compare terms, each with its sort."""
        formulas = [self.select, *self.allow, *chain.from_iterable(self.link or ())]
        name_sets: dict[tuple[Sort, frozenset[Hashable]], None] = {}
        for formula in formulas:
            match formula:
                case Membership(term, frozenset() as names):
                    name_sets[term.sort, names] = None
                case Negation(operand):
                    formulas.append(operand)
                case Conjunction(operands) | Disjunction(operands):
                    formulas += operands
                case Equivalence(left, right):
                    formulas += left, right
        return list(name_sets)


class SymbolicGrammar:
    """An unknown grammar, whose only known elements are the variables passed with it."""

    __slots__ = ()

    def get_node(self, name: object) -> Term:
        """Return ``name``, which must be a term of sort node."""
        return _require_term(name, Sort.NODE)

    def get_hook(self, name: object) -> Term:
        """Return ``name``, which must be a term of sort hook."""
        return _require_term(name, Sort.HOOK)

    def get_edge(self, name: object) -> Term:
        """Return ``name``, which must be a term of sort edge."""
        return _require_term(name, Sort.EDGE)

    __getattr__ = __eq__ = __hash__ = __str__ = require_concrete_value


def trace_operation(operation: Callable[..., Any], arguments: Mapping[str, Any]) -> CopyRule | None:
    """Return the rule that ``operation`` passes to ``copy_nodes`` on every grammar.

    Args:
        operation: A function of a grammar.
        arguments: Its other arguments, among which variables stand for any element.

    Returns:
        The rule, or ``None`` if the operation needs concrete values, or does not return what
        ``copy_nodes`` gives it.
    """
    requests: list[bool] = []
    with CONCRETE_REQUESTS.set(requests):
        try:
            result = operation(SymbolicGrammar(), **arguments)
        except ConcreteValueRequired, Exception:  # A real fault recurs when the operation is tested.
            return None
    return result if isinstance(result, CopyRule) and not requests else None


def _require_term(name: object, sort: Sort) -> Term:
    if isinstance(name, Term) and name.sort == sort:
        return name
    require_concrete_value()
