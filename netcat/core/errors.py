"""The exceptions that netcat raises. Each is a ``ValueError`` with a short message."""

from collections.abc import Iterable
from itertools import chain, islice

import attrs


class NetcatError(ValueError):
    """The base class of netcat's errors."""


@attrs.frozen
class Violation:
    """A rule of a definition that one element breaks.

    Attributes:
        rule: The rule, in words.
        element: The name of the offending element, or ``None`` if no single element is at fault.
        found: A description of the offending value.
    """

    rule: str
    element: object
    found: str


class RuleBroken(NetcatError):
    """A value that breaks its definition.

    Attributes:
        violations: The first ``MAX_VIOLATION_COUNT`` violations.
    """

    MAX_VIOLATION_COUNT = 100

    def __init__(self, violations: Iterable[Violation]) -> None:
        self.violations = tuple(islice(violations, self.MAX_VIOLATION_COUNT))
        super().__init__(self.violations)

    def __str__(self) -> str:
        first, *others = self.violations
        suffix = f"\n  {len(others)} more in error.violations." if others else ""
        return f"{first.rule}: {first.found}.{suffix}"

    @classmethod
    def raise_if_any(cls, violations: Iterable[Violation]) -> None:
        """Raise this error if ``violations`` is not empty."""
        violations = iter(violations)
        for first in violations:
            raise cls(chain([first], violations))


class NotANetwork(RuleBroken):
    """The nodes and edges do not form a network."""


class NotAHomomorphism(RuleBroken):
    """The maps do not form a homomorphism."""


class NotAPortion(RuleBroken):
    """The hooks, edges and colours do not describe a split."""


class UnknownName(NetcatError):
    """A network has no element with the given name."""


class EndpointMismatch(NetcatError):
    """Two arrows that must share a network do not."""


class NoLift(NetcatError):
    """A parse does not factor through a refinement."""


class BadInput(NetcatError):
    """A file or an argument is invalid."""


class NotationError(BadInput):
    """A text breaks the notation of grammars, rules or regular expressions.

    Attributes:
        cause: What is wrong.
        line, column: Where, both counted from 1.
    """

    def __init__(self, cause: str, line: int, column: int) -> None:
        super().__init__(cause, line, column)
        self.cause = cause
        self.line = line
        self.column = column

    def __str__(self) -> str:
        return f"line {self.line}, column {self.column}: {self.cause}"


class TooLarge(NetcatError):
    """An input or a result exceeds a documented size limit."""


class OutOfBudget(NetcatError):
    """A search exhausted its budget before it reached an answer."""
