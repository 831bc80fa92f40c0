"""``netcat-grammar verify``: run laws, and print their verdicts."""

import json
import os
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from netcat.cli.options import Cluster, Json, Seed
from netcat.cli.status import ExitStatus
from netcat.cli.terminal import print_diagnostic, print_result
from netcat.core.errors import BadInput
lazy from netcat.formats.atomic_write import write_atomically
lazy from netcat.formats.grammars import load
lazy from netcat.laws.definition import Law
lazy from netcat.laws.discovery import iterate_verdicts, proofs, select_laws
lazy from netcat.laws.operations import build_operation_laws
lazy from netcat.laws.results import Report, Verdict
lazy from netcat.rewriting.operations import load_operations
lazy from netcat.runtime.parallel import use_cluster

STORAGE_VARIABLE = "HYPOTHESIS_STORAGE_DIRECTORY"


def run_verify(
    grammar_path: Annotated[
        Path | None, Argument(metavar="[GRAMMAR]", help="Check the laws on this grammar.", show_default=False)
    ] = None,
    selectors: Annotated[
        list[str] | None,
        Option("--law", "-l", metavar="NAME", help="A title such as 7 or 7c, a name, or a file. Repeatable."),
    ] = None,
    law_files: Annotated[
        list[Path] | None,
        Option(
            "--from", metavar="FILE", help="Run this Python file, and check its laws instead. Repeatable."
        ),
    ] = None,
    operation_files: Annotated[
        list[Path] | None,
        Option(
            "--operations",
            metavar="FILE",
            help="Run this Python file, and check its operations instead. Repeatable.",
        ),
    ] = None,
    list_only: Annotated[bool, Option("--list", help="State the laws, and check none.")] = False,
    examples: Annotated[
        int | None,
        Option(min=0, metavar="N", help="Random cases that must meet each law; usually 30 to 100."),
    ] = None,
    exhaustive: Annotated[
        int | None,
        Option(min=0, max=4, metavar="N", help="Try all networks of up to N edges; 0 to 3 by law."),
    ] = None,
    size: Annotated[
        int | None, Option(min=1, max=100, metavar="N", help="Maximum nodes in a random grammar; usually 8.")
    ] = None,
    max_hooks: Annotated[
        int | None, Option(min=1, max=100, metavar="N", help="Maximum hooks on a random node; usually 6.")
    ] = None,
    max_labels: Annotated[
        int | None,
        Option(min=1, max=1000, metavar="N", help="Maximum labels in a random network; usually 4."),
    ] = None,
    max_pattern_nodes: Annotated[
        int | None,
        Option(min=1, max=100_000, metavar="N", help="Maximum nodes in a random pattern; usually 300."),
    ] = None,
    time_limit: Annotated[
        float | None, Option(metavar="SECONDS", help="Search for this long in total, with growing bounds.")
    ] = None,
    smtlib_directory: Annotated[
        Path | None, Option("--smt-lib", metavar="DIRECTORY", help="Write each proof obligation there.")
    ] = None,
    seed: Seed = 0,
    as_json: Json = False,
    jobs: Annotated[
        int | None,
        Option(
            "--jobs",
            "-j",
            min=-1,
            max=1024,
            metavar="N",
            help="Processes to use; -1 is one for each core. By default -1, or 1 with --law or --from.",
        ),
    ] = None,
    cluster: Cluster = None,
) -> None:
    """Check the paper's propositions, and the laws of netcat's operations.

    A count such as 100/140 says that 100 of 140 distinct cases met the law's hypothesis non-trivially.
    The status is 1 if a law fails or too few cases meet it, and otherwise 2 if one is undecided.
    A counterexample is printed as Python.
    """
    if grammar_path and not grammar_path.exists() and not grammar_path.suffix:
        raise BadInput(f"there is no grammar file {str(grammar_path)!r}; to choose a law, use --law")
    if grammar_path and exhaustive:
        raise BadInput("--exhaustive enumerates all small grammars, so it takes no grammar file")
    grammar = load(grammar_path) if grammar_path else None
    if jobs is None:
        jobs = 1 if selectors or law_files or operation_files else -1
    with _use_temporary_storage():
        laws = [
            law
            for law in _collect_laws(selectors or [], law_files, operation_files)
            if grammar is None or callable(law.over)
        ]
        if list_only:
            _print_statements(laws, as_json)
            return
        if smtlib_directory is not None:
            smtlib_directory.mkdir(parents=True, exist_ok=True)
        with use_cluster(cluster):
            verdicts = iterate_verdicts(
                laws,
                jobs,
                time_limit,
                examples=examples,
                exhaustive=exhaustive,
                size=size,
                max_hooks=max_hooks,
                max_labels=max_labels,
                max_pattern_nodes=max_pattern_nodes,
                seed=seed,
                grammar=grammar,
            )
            report = _print_verdicts(verdicts, laws, as_json)
    if smtlib_directory is not None:
        _write_obligations(report, smtlib_directory)
    statuses = {verdict.status for verdict in report}
    if statuses <= {"no case"}:
        raise BadInput("nothing was checked: none of the chosen laws has a case under these options")
    print_diagnostic(report.format_summary())
    if statuses & {"FAILS", "TOO FEW"}:
        raise typer.Exit(ExitStatus.NO)
    if not report:
        raise typer.Exit(ExitStatus.FAILURE)


def _collect_laws(
    selectors: list[str], law_files: list[Path] | None, operation_files: list[Path] | None
) -> list[Law]:
    """Return the selected laws of the given files or, if there is none, of proofs/."""
    if not operation_files:
        return proofs(*selectors, files=law_files)
    entries = [(law, path.stem) for path in law_files or () for law in proofs(files=[path])]
    for path in operation_files:
        entries += [
            (law, path.stem) for operation in load_operations(path) for law in build_operation_laws(operation)
        ]
    return select_laws(entries, selectors)


@contextmanager
def _use_temporary_storage() -> Iterator[None]:
    """Keep Hypothesis from creating its storage directory in the working directory."""
    if STORAGE_VARIABLE in os.environ:
        yield
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        os.environ[STORAGE_VARIABLE] = directory
        try:
            yield
        finally:
            del os.environ[STORAGE_VARIABLE]


def _write_obligations(report: Report, directory: Path) -> None:
    """Write an SMT-LIB script for each obligation, named by its law and its position in the proof."""
    counts = Counter[str]()
    for verdict in report:
        stem = re.sub(r"\W", "_", verdict.name)
        for name, script in verdict.proof.obligations if verdict.proof else ():
            counts[stem] += 1
            comment = " ".join(f"{verdict.title}: {name}".split())
            write_atomically(directory / f"{stem}-{counts[stem]:03}.smt2", f"; {comment}\n{script}")


def _print_statements(laws: Iterable[Law], as_json: bool) -> None:
    for law in laws:
        statement = " ".join(law.statement.split())
        if as_json:
            print_result(json.dumps({"title": law.title, "name": law.name, "statement": statement}))
        else:
            print_result(f"{law.title}: {law.name}\n    {statement}")


def _print_verdicts(verdicts: Iterable[Verdict], laws: Sequence[Law], as_json: bool) -> Report:
    """Print each verdict as it arrives, then the counterexamples, even if an error or Ctrl-C ends the run."""
    title_width = max((len(law.title) for law in laws), default=0)
    name_width = max((len(law.name) for law in laws), default=0)
    received = []
    try:
        for verdict in verdicts:
            received.append(verdict)
            if as_json:
                print_result(json.dumps(verdict.build_json_object()))
            else:
                print_result(verdict.format_row(title_width, name_width))
            sys.stdout.flush()
    finally:
        report = Report(tuple(received))
        if not as_json:
            for paragraph in report.format_counterexamples():
                print_result(f"\n{paragraph}")
    return report
