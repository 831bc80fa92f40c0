"""Size bounds for random cases."""

from functools import cached_property
from string import ascii_lowercase
from typing import Any, Self

import attrs

from netcat.core.errors import BadInput
from netcat.core.messages import format_value


def require_integer(name: str, value: Any, minimum: int) -> None:
    """Raise ``BadInput`` unless the argument called ``name`` is an integer of at least ``minimum``."""
    if not hasattr(value, "__index__") or value < minimum:
        raise BadInput(f"{name} must be an integer of at least {minimum}, got {format_value(value)}")


def _validate_positive(_: object, field: attrs.Attribute[int], value: int) -> None:
    require_integer(field.name, value, 1)


@attrs.frozen(kw_only=True)
class Bounds:
    """The size of the random networks in a case. A network derived from one of them can be larger.

    Attributes:
        max_nodes: The maximum number of nodes in a grammar.
        max_hooks: The maximum number of hooks on a node.
        max_labels: The maximum number of distinct labels.
        max_pattern_nodes: The maximum number of nodes in a pattern. If it exceeds ``max_nodes``, then long
            cycles, trees and dense patterns occur, and parses are scaled up to it.
        move_labels: Whether ``Choices.into`` and ``Choices.out_of`` may return maps that move labels.
    """

    max_nodes: int = attrs.field(default=8, validator=_validate_positive)
    max_hooks: int = attrs.field(default=6, validator=_validate_positive)
    max_labels: int = attrs.field(default=4, validator=_validate_positive)
    max_pattern_nodes: int = attrs.field(default=300, validator=_validate_positive)
    move_labels: bool = True

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The labels to draw from: letters, and numbered letters after ``z``."""
        positions = (divmod(index, len(ascii_lowercase)) for index in range(self.max_labels))
        return tuple(f"{ascii_lowercase[letter]}{cycle or ''}" for cycle, letter in positions)

    def limit_to(self, **limits: int) -> Self:
        """Return these bounds with each field named in ``limits`` lowered to at most that value."""
        lowered: dict[str, Any] = {name: min(limit, getattr(self, name)) for name, limit in limits.items()}
        return attrs.evolve(self, **lowered)

    def grow_by(self, step_count: int) -> Self:
        """Return these bounds after ``step_count`` steps of linear growth."""
        return attrs.evolve(
            self,
            max_nodes=self.max_nodes + step_count,
            max_hooks=self.max_hooks + step_count // 3,
            max_labels=self.max_labels + step_count // 3,
            max_pattern_nodes=self.max_pattern_nodes + step_count * max(1, self.max_pattern_nodes // 6),
        )
