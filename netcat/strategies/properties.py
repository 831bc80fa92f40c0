"""Properties that a case can require of its grammar."""

import attrs

from netcat.algebra.components import label_components
from netcat.core.network import Network
from netcat.language.ambiguity import is_ambiguous
from netcat.language.usefulness import is_empty


@attrs.frozen
class GrammarProperties:
    """The properties that are required, as in ``Choices.grammar``. A false field requires nothing."""

    simple: bool = False
    connected: bool = False
    nonempty: bool = False
    unambiguous: bool = False

    def __bool__(self) -> bool:
        return self.simple or self.connected or self.nonempty or self.unambiguous

    def are_met_by(self, grammar: Network) -> bool:
        """Return whether ``grammar`` has every required property. The cheapest tests run first."""
        if self.simple and not grammar.is_simple:
            return False
        if self.connected and set(label_components(grammar).tolist()) != {0}:
            return False
        if self.nonempty and is_empty(grammar):
            return False
        return not (self.unambiguous and is_ambiguous(grammar))
