"""The options that change how a picture looks."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, Literal

import attrs

from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.rendering.graphviz_process import GraphvizConfig
from netcat.rendering.text import format_name

type NameOption = Literal["full", "letters", "none"] | Mapping[Any, str]


@attrs.frozen
class Style:
    """The options of ``draw`` that every view obeys. ``draw`` describes them."""

    names: NameOption = "full"
    monochrome: bool = False
    min_multiplicity: float = 0
    graphviz: GraphvizConfig = attrs.field(factory=GraphvizConfig)

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.names, Mapping) and self.names not in ("full", "letters", "none"):
            raise BadInput(
                f"names must be 'full', 'letters', 'none' or a mapping, got {format_value(self.names)}"
            )
        if not (isinstance(self.min_multiplicity, Real) and self.min_multiplicity >= 0):
            raise BadInput(
                f"min_multiplicity must be a non-negative number, got {format_value(self.min_multiplicity)}"
            )

    @property
    def shows_names(self) -> bool:
        """Whether nodes, hooks, edges and states appear under their names."""
        return self.names not in ("letters", "none")

    def is_renamed(self, name: Any) -> bool:
        """Return whether `names` gives a replacement for `name`."""
        return isinstance(self.names, Mapping) and name in self.names

    def format_name(self, name: Any, max_length: int = 24) -> str:
        """Return `name` or its replacement, in at most `max_length` characters."""
        return format_name(
            self.names.get(name, name) if isinstance(self.names, Mapping) else name, max_length
        )
