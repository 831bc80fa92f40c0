"""What a view is given besides its value."""

from typing import Any, Self

import attrs

from netcat.core.errors import BadInput
from netcat.core.network import Network
from netcat.patterns.kinds import PatternKind
from netcat.rendering.style import Style
from netcat.stochastic.multiplicities import Multiplicities


@attrs.frozen
class ViewContext:
    """The arguments of ``draw``, validated.

    Attributes:
        style: The options for every view.
        grammar: The grammar for a pattern, a repair or a portion.
        multiplicities: The multiplicities of `grammar`, if it came with any.
        kind: The kind of the grammar's patterns, if it is recorded.
        pattern: The pattern to parse at each stage of a history.
        is_paged: Whether the output shows one stage at a time, as HTML does.
        factors: The factors of a learnt grammar of strings.
    """

    style: Style = attrs.field(factory=Style)
    grammar: Network | None = None
    multiplicities: Multiplicities | None = None
    kind: PatternKind | None = None
    pattern: Network | None = None
    is_paged: bool = False
    factors: tuple[Network, ...] = ()

    @classmethod
    def build_from_arguments(cls, style: Style, grammar: Any, pattern: Network | None) -> Self:
        """Return the context for a `grammar` that is a network, or any value that holds one."""
        if pattern is not None and not isinstance(pattern, Network):
            raise BadInput(f"pattern must be a Network, got {type(pattern).__name__}")
        multiplicities = getattr(grammar, "multiplicities", grammar)
        kind = getattr(grammar, "kind", None)
        if isinstance(multiplicities, Multiplicities):
            return cls(style, multiplicities.network, multiplicities, kind, pattern)
        network = getattr(grammar, "grammar", grammar)
        if network is not None and not isinstance(network, Network):
            raise BadInput(
                f"grammar must be a Network or a value that holds one, got {type(grammar).__name__}"
            )
        return cls(style, network, None, kind, pattern)
