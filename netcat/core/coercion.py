"""Conversion of arguments that stand for a grammar or an arrow, such as a ``Refinement``.

A public function annotates such a parameter as ``GrammarLike`` or ``ArrowLike``, and converts it first.
"""

from typing import Protocol, cast

from netcat.core.errors import BadInput
from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network, build_network_type_error
lazy from netcat.logic.symbolic import SymbolicGrammar


class HasGrammar(Protocol):
    """A value that stands for its final grammar: a refinement, a history or a learner's result."""

    @property
    def grammar(self) -> Network:
        """The final grammar."""


class HasArrow(Protocol):
    """A value that stands for one homomorphism: a refinement, a step, an equaliser or a coequaliser."""

    @property
    def arrow(self) -> Homomorphism:
        """The homomorphism."""


type GrammarLike = Network | HasGrammar
type ArrowLike = Homomorphism | HasArrow


def convert_to_network(value: object, parameter: str) -> Network:
    """Return ``value`` if it is a network, and otherwise its ``grammar``.

    Args:
        value: The argument.
        parameter: The name of the parameter, for the error message.

    Raises:
        BadInput: If ``value`` has no grammar, or has a ``domain`` that restricts the grammar's language.

    >>> from netcat import Refinement
    >>> convert_to_network(Refinement(Network({"n": []})), "grammar")
    Network(nodes={'n': ()}, edges={})
    """
    if isinstance(value, Network):
        return value
    if isinstance(value, SymbolicGrammar):  # An operation is being traced for a proof.
        return cast(Network, value)
    grammar = getattr(value, "grammar", None)
    if not isinstance(grammar, Network) or getattr(value, "domain", "all") != "all":
        raise build_network_type_error(value, parameter)
    return grammar


def convert_to_homomorphism(value: object, parameter: str) -> Homomorphism:
    """Return ``value`` if it is a homomorphism, and otherwise its ``arrow``.

    Args:
        value: The argument.
        parameter: The name of the parameter, for the error message.

    Raises:
        BadInput: If ``value`` has no arrow.

    >>> convert_to_homomorphism(Network(), "f")
    Traceback (most recent call last):
    netcat.core.errors.BadInput: f must be a Homomorphism or a Refinement, got Network; see identity and parse
    """
    if isinstance(value, Homomorphism):
        return value
    arrow = getattr(value, "arrow", None)
    if isinstance(arrow, Homomorphism):
        return arrow
    if isinstance(value, Network):
        hint = "; see identity and parse"
    elif isinstance(getattr(value, "left", None), Homomorphism):
        hint = "; pass its .left or .right"
    elif hasattr(value, "build_refinement"):
        hint = "; pass its .build_refinement()"
    elif hasattr(value, "history"):
        hint = "; pass its .history.build_refinement()"
    else:
        hint = ""
    raise BadInput(f"{parameter} must be a Homomorphism or a Refinement, got {type(value).__name__}{hint}")
