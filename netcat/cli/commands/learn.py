"""``netcat-grammar learn``."""

import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import attrs
from typer import Option

from netcat.cli.options import (
    DEFAULT_READ_OPTIONS,
    Cluster,
    Files,
    Format,
    GrammarOutput,
    Jobs,
    Seed,
    Wrap,
    expand_read_options,
)
from netcat.cli.output import check_grammar_output, check_output, find_partial_path, is_standard_output
from netcat.cli.status import raise_on_termination
from netcat.cli.terminal import print_diagnostic, print_result
from netcat.conformance.anomalies import FOLD_COUNT, calibrate_threshold
from netcat.core.errors import BadInput, NetcatError
from netcat.core.messages import format_count
from netcat.core.network import Network
from netcat.formats.entries import Entry
from netcat.formats.grammars import has_notation_suffix, load, save
from netcat.formats.options import ReadOptions
from netcat.formats.reading import read_entries
from netcat.learning.api import learn
from netcat.learning.result import Learnt
from netcat.patterns.kinds import PatternKind
from netcat.patterns.tiles import list_tile_variants
from netcat.rewriting.operations import load_operations
from netcat.rewriting.steps import MergeStep, SplitStep
from netcat.runtime.parallel import use_cluster
lazy from netcat.rendering.api import draw
lazy from netcat.stochastic.smoothing import smooth_multiplicities

PROGRESS_INTERVAL_SECONDS = 1  # when standard error is not a terminal


@expand_read_options()
def run_learn(
    files: Files,
    output: GrammarOutput,
    seed: Seed = 0,
    method: Annotated[
        Literal["wake-dream", "online"], Option(help="online is the paper's own algorithm.")
    ] = "wake-dream",
    goal: Annotated[
        Literal["language", "distribution"], Option(help="distribution learns probabilities, for `score`.")
    ] = "language",
    outliers: Annotated[
        float, Option(min=0, max=0.5, metavar="FRACTION", help="Exclude up to this fraction of the examples.")
    ] = 0.0,
    start: Annotated[Path | None, Option(metavar="GRAMMAR", help="Refine this grammar.")] = None,
    operation_files: Annotated[
        list[Path] | None,
        Option(
            "--operations",
            metavar="FILE",
            help="Run this Python file, and try its operations too. Repeatable.",
        ),
    ] = None,
    tries: Annotated[int, Option(min=1, metavar="N", help="Try N seeds; keep the smallest grammar.")] = 1,
    time_limit: Annotated[
        float | None, Option(min=0, metavar="SECONDS", help="Stop then, and save the best grammar so far.")
    ] = None,
    halting: Annotated[
        Literal["dream", "paper"] | None, Option(help="Online: paper continues while anything can be split.")
    ] = None,
    rounds: Annotated[
        int | None, Option(min=0, metavar="N", help="Online: the maximum number of splits and merges.")
    ] = None,
    history: Annotated[
        Path | None, Option(metavar="PAGE", help="Also draw each step, as an HTML page.")
    ] = None,
    calibrate: Annotated[
        bool | None,
        Option(
            "--calibrate/--no-calibrate",
            help="Calibrate the anomaly threshold of `score`; by default, for strings and distributions.",
            show_default=False,
        ),
    ] = None,
    wrap: Wrap = False,
    symmetry: Annotated[
        int,
        Option(metavar="1|2|4|8", help="Tile maps: add the mirror image, both flips, or all rotations too."),
    ] = 1,
    format: Format = None,
    jobs: Jobs = 1,
    cluster: Cluster = None,
    read_options: ReadOptions = DEFAULT_READ_OPTIONS,
) -> None:
    """Learn a grammar from positive examples."""
    inputs = [*files, start, *(operation_files or ())]
    check_grammar_output(output, inputs)
    check_output(history, inputs)
    if history is not None and (history.suffix.lower() != ".html" or history.resolve() == output.resolve()):
        raise BadInput(f"--history must be a file that ends in .html and is not the output, got {history}")
    if calibrate and has_notation_suffix(output):
        raise BadInput(f"--calibrate needs an output that holds JSON, got {output}")
    start_time = time.monotonic()
    entries = [entry for entry in read_entries(files, format, options=read_options) if entry.positive]
    if wrap or symmetry != 1:
        entries = _list_entry_variants(entries, wrap, symmetry)
    options: dict[str, Any] = {"method": method, "goal": goal, "outliers": outliers, "tries": tries}
    options["time_limit"] = time_limit
    options["kind"] = _get_common_kind(entries)
    options |= {
        name: value for name, value in (("halting", halting), ("rounds", rounds)) if value is not None
    }
    if start is not None:
        options["start"] = load(start)
    if operation_files:
        first_parameters = "grammar", "examples"
        options["operations"] = [
            operation for path in operation_files for operation in load_operations(path, first_parameters)
        ]
    print_diagnostic(f"Learning from {format_count(len(entries), 'example')}.")
    patterns = [entry.pattern for entry in entries]
    progress = _ProgressReporter()
    try:
        with raise_on_termination(), use_cluster(cluster):
            learnt = learn(patterns, seed, jobs=jobs, watch=progress, **options)
            if calibrate is None:
                has_probabilities = goal == "distribution" or learnt.kind is PatternKind.STRING
                calibrate = (
                    has_probabilities and len(patterns) >= FOLD_COUNT and not has_notation_suffix(output)
                )
            save(learnt, output, **_compute_calibration(learnt, patterns, seed) if calibrate else {})
    except KeyboardInterrupt:
        if progress.latest_result is not None:
            _save_partial_result(progress.latest_result, len(patterns), output)
        raise
    print_line = print_diagnostic if is_standard_output(output) else print_result
    _print_summary(learnt, entries, output, time.monotonic() - start_time, print_line)
    if history is not None:
        outlier_indices = set(learnt.outliers)
        inliers = [pattern for index, pattern in enumerate(patterns) if index not in outlier_indices]
        inliers.sort(key=lambda pattern: pattern.edge_count)
        draw(learnt, history, pattern=inliers[len(inliers) // 4])  # a fairly small example


def _compute_calibration(learnt: Learnt, patterns: list[Network], seed: int) -> dict[str, Any]:
    """Return the key of a grammar file that holds the calibration. A failure must not lose the grammar."""
    try:
        return {"calibration": calibrate_threshold(learnt, patterns, seed=seed).encode()}
    except NetcatError as error:
        print_diagnostic(f"The anomaly threshold is not calibrated: {error}")
        return {}


def _list_entry_variants(entries: list[Entry], wrap: bool, symmetry: int) -> list[Entry]:
    if _get_common_kind(entries) is not PatternKind.TILES:
        raise BadInput("--wrap and --symmetry need tile maps, from .tiles or .png files")
    return [
        attrs.evolve(entry, pattern=variant, locate=None)
        for entry in entries
        for variant in list_tile_variants(entry.pattern, wrap=wrap, symmetry=symmetry)
    ]


def _get_common_kind(entries: list[Entry]) -> PatternKind | None:
    """Return the kind that every entry's format gives, or None to let the learner detect it.

    A graph format can hold any kind of pattern, such as strings or rooted trees.
    """
    kinds = {entry.kind for entry in entries}
    return kinds.pop() if len(kinds) == 1 and PatternKind.GRAPH not in kinds else None


def _save_partial_result(learnt: Learnt, example_count: int, output: Path) -> None:
    is_stream = is_standard_output(output) or (output.exists() and not output.is_file())
    partial_path = find_partial_path(Path("grammar.json") if is_stream else output)
    save(learnt, partial_path)
    print_diagnostic(f"\nInterrupted. The grammar so far is in {partial_path}.")
    # Smoothing can be slow, so it comes last: a second interrupt then loses nothing else.
    smoothed = smooth_multiplicities(learnt.multiplicities, example_count)
    if smoothed is not learnt.multiplicities:
        save(attrs.evolve(learnt, multiplicities=smoothed), partial_path)


def _print_summary(
    learnt: Learnt,
    entries: list[Entry],
    output: Path,
    elapsed_seconds: float,
    print_line: Callable[[str], None],
) -> None:
    grammar = learnt.grammar
    step_counts = Counter(step.kind for step in learnt.history)
    steps = f"{format_count(step_counts['split'], 'split')}, {format_count(step_counts['merge'], 'merge')}"
    print_line(f"{output}: {grammar.node_count:,} nodes and {grammar.edge_count:,} edges, after {steps}.")
    accepted_count = len(entries) - len(learnt.outliers)
    print_line(
        f"It accepts {accepted_count:,} of the {len(entries):,} examples. Learnt in {elapsed_seconds:.1f} s."
    )
    for index in learnt.outliers:
        print_line(f"{entries[index].format_subject()}: excluded as an outlier")
    for line in str(learnt.operation_report).splitlines():
        print_line(line)


class _ProgressReporter:
    """Keeps the learner's latest result, and prints a line for its last step."""

    def __init__(self) -> None:
        self.latest_result: Learnt | None = None
        self.last_print_time = float("-inf")

    def __call__(self, learnt: Learnt) -> None:
        self.latest_result = learnt
        step = learnt.history[-1] if learnt.history else None
        if isinstance(step, SplitStep):  # the pruning that follows it is reported instead
            return
        if not sys.stderr.isatty() and time.monotonic() - self.last_print_time < PROGRESS_INTERVAL_SECONDS:
            return
        self.last_print_time = time.monotonic()
        if step is None:
            action, evidence = "start", ""
        else:
            action = "merge" if isinstance(step, MergeStep) else "refine"
            evidence = f", evidence {step.evidence:.0f} nats" if step.evidence else ""
        grammar = learnt.grammar
        print_diagnostic(
            f"  {action:6} {grammar.node_count:4,} nodes, {grammar.edge_count:4,} edges{evidence}"
        )
