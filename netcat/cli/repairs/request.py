"""The arguments of ``repair``, and the totals of its outcomes."""

from collections import Counter
from enum import StrEnum
from pathlib import Path

import attrs

from netcat.formats.grammars import GrammarDocument
from netcat.formats.options import ReadOptions


class Outcome(StrEnum):
    """What became of one pattern."""

    SOUND = "sound"
    REPAIRED = "repaired"
    UNREPAIRED = "not repaired"


@attrs.frozen
class RepairRequest:
    """One run of the command. `counts` has the outcomes of the patterns so far."""

    document: GrammarDocument
    files: list[Path]
    format: str | None
    as_json: bool
    budget: int
    wrap: bool
    jobs: int
    output: Path | None
    read_options: ReadOptions
    counts: Counter[Outcome] = attrs.field(factory=Counter, init=False)

    def record_outcome(self, has_edits: bool, is_complete: bool = True) -> None:
        """Count a pattern. `is_complete` is false if a fault remains."""
        outcome = Outcome.REPAIRED if has_edits else Outcome.SOUND
        self.counts[outcome if is_complete else Outcome.UNREPAIRED] += 1

    def format_totals(self) -> str:
        """Return the number of patterns with each outcome."""
        return ", ".join(f"{self.counts[outcome]:,} {outcome}" for outcome in Outcome) + "."
