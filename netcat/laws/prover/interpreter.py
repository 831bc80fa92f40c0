"""The operations that give formulas a meaning. One interpreter builds Z3 terms, and another uses arrays.

A raw value is a Z3 expression for the first, and a NumPy array with an axis for each enclosing quantified
variable for the second.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from enum import StrEnum
from typing import Any, NamedTuple

from netcat.core.errors import BadInput

type RawFunction = Callable[..., Any]


class StepKind(StrEnum):
    """How a theorem introduces a formula."""

    AXIOM = "axiom"  # true of every value of a parameter's type
    HYPOTHESIS = "hypothesis"
    DEFINITION = "definition"  # what a constructor is specified to return
    PRINCIPLE = "principle"  # an instance of induction or coinduction
    LEMMA = "lemma"
    CONCLUSION = "conclusion"


class RawDomain(NamedTuple):
    """A set of elements: a Z3 sort or a number of indices, and the predicate of membership."""

    sort: Any
    contains: RawFunction


class Interpreter(ABC):
    """Interprets the formulas and steps of one run of a theorem.

    Attributes:
        depth: The number of quantified variables that are in scope.
    """

    depth = 0

    @abstractmethod
    def conjoin(self, values: Sequence[Any]) -> Any:
        """Return the conjunction of ``values``, which is true if there are none."""

    @abstractmethod
    def negate(self, value: Any) -> Any:
        """Return the negation of ``value``."""

    def imply(self, premise: Any, conclusion: Any) -> Any:
        """Return the statement that ``premise`` is false or ``conclusion`` is true."""
        return self.negate(self.conjoin([premise, self.negate(conclusion)]))

    @abstractmethod
    def quantify_universally(self, domains: Sequence[RawDomain], body: RawFunction) -> Any:
        """Return the statement that ``body`` holds of every tuple of members of ``domains``."""

    @abstractmethod
    def encode_label(self, label: Any) -> Any:
        """Return the raw value of a label that is given as a constant."""

    @abstractmethod
    def choose_function(
        self, name: str, domain: RawDomain, codomain: RawDomain, body: RawFunction
    ) -> RawFunction:
        """Return a function with ``body(x, function(x))`` for each x. One must have been shown to exist."""

    @abstractmethod
    def name_predicate(self, name: str, domains: Sequence[RawDomain], body: RawFunction) -> RawFunction:
        """Return a new predicate that is equivalent to ``body`` on the members of ``domains``."""

    @abstractmethod
    def compare_reals(self, left: Any, right: Any) -> Any:
        """Return the statement that ``left`` is at most ``right``."""

    @abstractmethod
    def compute_logarithm(self, value: Any) -> Any:
        """Return the natural logarithm of ``value`` if that is positive, and otherwise any number."""

    @abstractmethod
    def record_step(
        self, kind: StepKind, name: str, clause: str, value: Any, using: Sequence[str] | None = None
    ) -> None:
        """Record one clause of a step. ``clause`` may be empty. See ``prove_lemma`` for ``using``."""


ACTIVE_INTERPRETER: ContextVar[Interpreter] = ContextVar("ACTIVE_INTERPRETER")


def get_interpreter() -> Interpreter:
    """Return the interpreter of the theorem that is running."""
    interpreter = ACTIVE_INTERPRETER.get(None)
    if interpreter is None:
        raise BadInput("formulas and proof steps can be used only inside a function with @declare_theorem")
    return interpreter
