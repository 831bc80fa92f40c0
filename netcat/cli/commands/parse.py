"""``netcat-grammar parse``."""

import json
import os
import sys
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from functools import partial
from typing import Annotated, Any, Literal, NamedTuple

import attrs
from typer import Exit, Option

from netcat.cli.options import (
    DEFAULT_READ_OPTIONS,
    MAX_BUDGET,
    Cluster,
    Files,
    Format,
    Grammar,
    Jobs,
    Json,
    Wrap,
    expand_read_options,
    reject_options,
)
from netcat.cli.status import ExitStatus
from netcat.cli.terminal import escape_control_characters, print_diagnostic
from netcat.core.errors import OutOfBudget
from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network
from netcat.formats.entries import Entry
from netcat.formats.grammars import load_document
from netcat.formats.options import ReadOptions
from netcat.formats.reading import map_entries
from netcat.patterns.documents import detect_document_format
from netcat.runtime.parallel import use_cluster
lazy from netcat.cli.log_summary import print_summary
lazy from netcat.cli.repairs.strings import align_files
lazy from netcat.conformance.rules import add_broken_rule, find_broken_rules
lazy from netcat.formats.grid.tile_text import wrap_entry
lazy from netcat.parsing.explanation import Rejection, explain_rejection
lazy from netcat.parsing.search import accepts, parse
lazy from netcat.parsing.solver.monitor import ConflictMonitor
lazy from netcat.patterns.strings import is_string
lazy from netcat.rendering.terminal import format_excerpt, format_parse

SCREENING_BUDGET = 1_000  # conflicts; a pattern that needs more is parsed alone, with progress
_encode_json = json.JSONEncoder(default=str).encode


class _Verdict(StrEnum):
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    UNDECIDED = "undecided"


class _Outcome(NamedTuple):
    """The verdict on one pattern, with its parse or its rejection if that was requested and found."""

    verdict: _Verdict
    parse: Homomorphism | None = None
    rejection: Rejection | None = None


@expand_read_options()
def run_parse(
    grammar: Grammar,
    files: Files,
    format: Format = None,
    as_json: Json = False,
    show: Annotated[bool, Option("--show", help="Show each parse, coloured by grammar node.")] = False,
    brief: Annotated[bool, Option("--brief", help="Give verdicts without explaining them.")] = False,
    summary: Annotated[
        bool, Option("--summary", help="For strings: print the fitness and the commonest deviations.")
    ] = False,
    colour: Annotated[
        Literal["auto", "always", "never"],
        Option("--colour", "--color", help="Without colour, --show uses letters."),
    ] = "auto",
    budget: Annotated[
        int | None,
        Option(
            min=1,
            max=MAX_BUDGET,
            metavar="N",
            help="Conflicts of search for each pattern; by default, no limit.",
        ),
    ] = None,
    wrap: Wrap = False,
    jobs: Jobs = 1,
    cluster: Cluster = None,
    read_options: ReadOptions = DEFAULT_READ_OPTIONS,
) -> None:
    """Say which patterns a grammar accepts, and where the others go wrong.

    The status is 1 if a pattern is rejected, and 2 if one is undecided within --budget.
    """
    document = load_document(grammar)
    format = format or detect_document_format(document.network.labels)
    if summary:
        reject_options({"--show": show, "--brief": brief, "--budget": budget, "--wrap": wrap}, "--summary")
        with use_cluster(cluster):
            conformance = print_summary(
                align_files(document, files, format, jobs, read_options), document.factors, as_json
            )
        raise Exit(ExitStatus.NO if conformance.edit_count else ExitStatus.SUCCESS)
    use_colour = _is_colour_terminal() if colour == "auto" else colour == "always"
    reporter = _ParseReporter(
        document.network, document.factors, as_json, show, brief, use_colour, budget, wrap
    )
    counts = Counter[_Verdict]()
    with use_cluster(cluster):
        for verdict, text in map_entries(reporter, files, format, jobs=jobs, options=read_options):
            sys.stdout.write(text + "\n")
            counts[verdict] += 1
    sys.stdout.flush()
    totals = f"{counts[_Verdict.ACCEPTED]:,} of {counts.total():,} accepted"
    if counts[_Verdict.UNDECIDED]:
        print_diagnostic(f"{totals}; {counts[_Verdict.UNDECIDED]:,} undecided within --budget {budget}.")
        raise Exit(ExitStatus.FAILURE)
    print_diagnostic(f"{totals}.")
    raise Exit(ExitStatus.NO if counts[_Verdict.REJECTED] else ExitStatus.SUCCESS)


def _is_colour_terminal() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


@attrs.frozen
class _ParseReporter:
    """Computes each entry's verdict and the text to print for it, possibly in a worker process."""

    grammar: Network
    factors: tuple[Network, ...]
    as_json: bool
    show: bool
    brief: bool
    use_colour: bool
    budget: int | None
    wrap: bool

    def __call__(self, entries: list[Entry]) -> list[tuple[_Verdict, str]]:
        if self.wrap:
            entries = list(map(wrap_entry, entries))
        format_report = self._format_json if self.as_json else self._format_text
        outcomes = map(self._decide_entry, entries, self._screen_entries(entries))
        return [(outcome.verdict, format_report(entry, outcome)) for entry, outcome in zip(entries, outcomes)]

    def _screen_entries(self, entries: list[Entry]) -> Sequence[bool | None]:
        """Return whether each entry is accepted, in one fast batch, or None for each if any is hard."""
        budget = min(self.budget or SCREENING_BUDGET, SCREENING_BUDGET)
        try:
            return accepts([entry.pattern for entry in entries], self.grammar, budget=budget)
        except OutOfBudget:
            return [None] * len(entries)

    def _decide_entry(self, entry: Entry, is_accepted: bool | None) -> _Outcome:
        """Return the outcome for `entry`, searching only for what the screening left open."""
        homomorphism = None
        try:
            if is_accepted is None or (is_accepted and self.show):
                progress = partial(_print_progress, entry)
                homomorphism = parse(entry.pattern, self.grammar, budget=self.budget, progress=progress)
                is_accepted = homomorphism is not None
        except OutOfBudget:
            return _Outcome(_Verdict.UNDECIDED)
        if is_accepted:
            return _Outcome(_Verdict.ACCEPTED, homomorphism if self.show else None)
        return _Outcome(_Verdict.REJECTED, rejection=None if self.brief else self._explain_entry(entry))

    def _explain_entry(self, entry: Entry) -> Rejection | None:
        """Return why `entry` is rejected, or None if locating the cause exceeds the budget."""
        monitor = ConflictMonitor(self.budget, partial(_print_progress, entry))
        try:
            rejection = explain_rejection(entry.pattern, self.grammar, monitor)
        except OutOfBudget:
            return None
        if self.factors and is_string(entry.pattern):
            return add_broken_rule(rejection, find_broken_rules(entry.pattern, self.factors))
        return rejection

    def _format_text(self, entry: Entry, outcome: _Outcome) -> str:
        location = _locate_outcome(entry, outcome)
        heading = f"{entry.format_subject(_find_rejected_node(entry, outcome))}: {outcome.verdict}"
        if entry.positive is False:
            heading += " (a negative example)"
        details = ""
        if outcome.rejection is not None:
            heading += f": {outcome.rejection.message}"
            details = format_excerpt(entry, *location) if len(location) == 2 else ""
        elif outcome.parse is not None:
            details = format_parse(outcome.parse, self.use_colour)
        return escape_control_characters(heading) + (f"\n{details}" if details else "")

    def _format_json(self, entry: Entry, outcome: _Outcome) -> str:
        accepted = None if outcome.verdict is _Verdict.UNDECIDED else outcome.verdict is _Verdict.ACCEPTED
        record: dict[str, Any] = {"accepted": accepted, **entry.encode_origin()}
        if entry.positive is False:
            record["negative"] = True
        if (rejection := outcome.rejection) is not None:
            record |= zip(("line", "column"), _locate_outcome(entry, outcome))
            record |= {"start": entry.line, "node": rejection.node, "reason": rejection.reason}
            record["message"] = rejection.message
            if rejection.path is not None:
                record["path"] = rejection.path
        if outcome.parse is not None:
            record["parse"] = list(outcome.parse.nodes.items())
        return _encode_json(record)


def _print_progress(entry: Entry, conflict_count: int) -> None:
    print_diagnostic(
        f"{entry.format_subject()}: still searching, after {conflict_count:,} conflicts;"
        " --budget sets a limit"
    )


def _locate_outcome(entry: Entry, outcome: _Outcome) -> tuple[int, ...]:
    """Return the line and column of a rejection or, where there is none, the first line of `entry`."""
    node = _find_rejected_node(entry, outcome)
    return (entry.line,) if node is None or entry.locate is None else entry.locate(node)


def _find_rejected_node(entry: Entry, outcome: _Outcome) -> int | None:
    return None if outcome.rejection is None else entry.pattern.node_names.index(outcome.rejection.node)
