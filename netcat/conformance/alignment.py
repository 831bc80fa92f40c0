"""The outcome of aligning a string to a grammar."""

from functools import cached_property
from typing import Any, Literal

import attrs

from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.patterns.strings import string_pattern

type EditAction = Literal["insert", "delete", "substitute"]


@attrs.frozen
class StringEdit:
    """The insertion, deletion or substitution of one symbol. `str(edit)` describes it.

    Attributes:
        position: The index of the symbol in the original string. An insertion goes before that symbol.
        action: "insert", "delete" or "substitute".
        found: The symbol that is removed, or None for an insertion.
        expected: The symbol that is added, or None for a deletion.
    """

    position: int
    action: EditAction
    found: Any
    expected: Any

    def __str__(self) -> str:
        return describe_edit(self.action, self.found, self.expected)


def describe_edit(action: EditAction, found: Any, expected: Any) -> str:
    """Return an instruction to make an edit. See `StringEdit` for the arguments.

    >>> describe_edit("substitute", "a", "b")
    "replace 'a' with 'b'"
    """
    if action == "substitute":
        return f"replace {format_value(found)} with {format_value(expected)}"
    return f"{action} {format_value(expected if action == 'insert' else found)}"


@attrs.frozen
class Alignment:
    """The fewest edits that make a grammar accept a string.

    Attributes:
        original: The symbols before the edits.
        edits: The edits, from first to last.
        max_edit_count: The edits that suffice for any string of this length: that length, or else the
            length of the grammar's shortest string.
    """

    original: tuple[Any, ...]
    edits: tuple[StringEdit, ...]
    max_edit_count: int

    @property
    def fitness(self) -> float:
        """One minus the number of edits as a fraction of `max_edit_count`; 1 for an accepted string."""
        return 1 - len(self.edits) / max(self.max_edit_count, 1)

    @cached_property
    def symbols(self) -> tuple[Any, ...]:
        """The symbols after the edits."""
        symbols: list[Any] = []
        position = 0
        for edit in self.edits:
            symbols += self.original[position : edit.position]
            if edit.action != "delete":
                symbols.append(edit.expected)
            position = edit.position + (edit.action != "insert")
        return (*symbols, *self.original[position:])

    @property
    def pattern(self) -> Network:
        """The string after the edits."""
        return string_pattern(self.symbols)
