"""What became of each candidate that a user's operation proposed to the learner."""

from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from typing import Any

import attrs

from netcat.core.messages import format_count
from netcat.rewriting.calls import OperationCall


class CandidateOutcome(StrEnum):
    """Whether a candidate was chosen, or else the first test that it failed. The value is the explanation."""

    CHOSEN = "chosen"
    OUTSCORED = "another candidate rejects more dreams for its size"
    TRUNCATION_BIAS = "its evidence is explained by a limit on the lengths of the examples"
    OVERFITS = "it leaves too many examples as the only user of an edge"
    EXCLUDES_EXAMPLES = "it excludes more examples than `outliers` allows"
    TOO_LARGE = "it adds too many nodes for the dreams that it rejects"
    WEAK_EVIDENCE = "its evidence is too weak for the nodes that it adds"
    REJECTS_NO_DREAM = "it rejects no dream"
    NO_EVIDENCE = "no edge of the new grammar is significantly absent from the examples"
    NO_LIFT = "the examples have no parse in the new grammar that lifts their current parse"
    MERGE_UNDECIDED = "the check of the merge exceeded its budget"
    MERGE_GENERALISES = "the merged grammar accepts a new pattern"
    MERGE_AMBIGUOUS = "the merged grammar is ambiguous or not simple"
    NOT_A_REFINEMENT = "the result is neither a refinement nor a merge that preserves labels"
    UNCHANGED = "the grammar is unchanged"
    NOT_APPLICABLE = "the operation returned None"
    CALL_LIMIT = "this call and later ones were skipped; see WakeDreamConfig.max_operation_calls"


@attrs.frozen
class CandidateReport:
    """The outcome of one call of an operation.

    Attributes:
        call: The operation and its arguments.
        step_index: The call was applied to `history.grammars[step_index]`.
        outcome: Whether the candidate was chosen, or why not.
        evidence: The evidence for the candidate in nats, or 0 if it was not computed.
        rejected_dream_count: The number of dreams that it rejects, or 0 if that was not computed.
    """

    call: OperationCall
    step_index: int
    outcome: CandidateOutcome
    evidence: float = 0.0
    rejected_dream_count: int = 0


@attrs.frozen(repr=False)
class OperationReport(Sequence[CandidateReport]):
    """A `CandidateReport` for every candidate of the user's operations. `str` gives a summary.

    Attributes:
        operation_names: The names of the operations, including any that proposed nothing.
        candidates: The reports, in order of `step_index`.
    """

    operation_names: tuple[str, ...] = ()
    candidates: tuple[CandidateReport, ...] = ()

    def __getitem__(self, index: Any) -> Any:
        return self.candidates[index]

    def __len__(self) -> int:
        return len(self.candidates)

    def __repr__(self) -> str:
        return f"<OperationReport of {format_count(len(self), 'candidate')}>"

    def __str__(self) -> str:
        lines = []
        for name in dict.fromkeys(self.operation_names):
            counts = Counter(
                candidate.outcome for candidate in self.candidates if candidate.call.name == name
            )
            lines.append(f"{name}: {format_count(counts.total(), 'candidate')}")
            lines += [f"{counts[outcome]:7,}  {outcome}" for outcome in CandidateOutcome if counts[outcome]]
            if not counts:
                lines.append(
                    "  It proposed nothing, the examples are too few, or the initial grammar is final."
                )
        return "\n".join(lines)
