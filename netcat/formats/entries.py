"""What readers produce: patterns with their locations, and tasks that read them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import attrs

from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.core.network import Network, format_summary
from netcat.patterns.kinds import PatternKind


@attrs.frozen(eq=False)
class Entry:
    """A pattern in a file.

    Attributes:
        pattern: The pattern.
        file: The file's name.
        line: The line at which the pattern starts, or its number in a format without meaningful lines.
        rows: The text of the pattern, starting at `line`.
        locate: A function from a node index to its line and column, both counted from 1.
        positive: True for an example of the language, False for a counterexample, and None if the file
            marks it as unknown.
        kind: The kind of pattern that the file's format holds.
        case: The case id, in an event log.
    """

    pattern: Network = attrs.field(repr=format_summary)
    file: str
    line: int = 1
    rows: Sequence[str] = attrs.field(default=(), repr=False)
    locate: Callable[[int], tuple[int, int]] | None = attrs.field(default=None, repr=False)
    positive: bool | None = True
    kind: PatternKind = attrs.field(kw_only=True)
    case: str | None = attrs.field(default=None, kw_only=True)

    def place(self, node: int | None = None) -> str:
        """Return ``file:line:column`` for the node with index `node`, or ``file:line`` for the pattern."""
        if node is None or self.locate is None:
            return f"{self.file}:{self.line}"
        line, column = self.locate(node)
        return f"{self.file}:{line}:{column}"

    def format_subject(self, node: int | None = None) -> str:
        """Return the start of a message about the node with index `node`: its `place`, and any case id."""
        location = self.place(node)
        return location if self.case is None else f"{location}: case {format_value(self.case)}"

    def encode_origin(self) -> dict[str, str | int]:
        """Return the file, the line and any case id, as the members of a JSON record."""
        return {"file": self.file, "line": self.line, **({} if self.case is None else {"case": self.case})}


class NoPattern(BadInput):
    """A reader's finding that a file has its format's suffix but other contents. The message has no location.

    Such a file is skipped if it was only found in a directory.
    """


class ReadTask(NamedTuple):
    """A part of a file that any process can read.

    Attributes:
        size: The approximate number of hooks in the part.
        read: A picklable function that returns the part's entries.
    """

    size: int
    read: Callable[[], list[Entry]]
