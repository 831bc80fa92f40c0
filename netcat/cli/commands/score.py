"""``netcat-grammar score``."""

import json
import math
import sys
from collections import Counter
from itertools import pairwise
from typing import Annotated, Any

import attrs
import numpy as np
from typer import Exit, Option

from netcat.cli.options import (
    DEFAULT_READ_OPTIONS,
    Cluster,
    Files,
    Format,
    Grammar,
    Jobs,
    Json,
    expand_read_options,
    reject_options,
)
from netcat.cli.status import ExitStatus
from netcat.cli.terminal import escape_control_characters, print_diagnostic
from netcat.conformance.anomalies import (
    DEFAULT_FALSE_ALARM_RATE,
    Calibration,
    compute_max_surprises,
    is_anomalous,
)
from netcat.core.arrays import FloatArray
from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.formats.entries import Entry
from netcat.formats.grammars import GrammarDocument, load_document
from netcat.formats.options import ReadOptions
from netcat.formats.reading import map_entries
from netcat.patterns.documents import detect_document_format, format_vertex_path
from netcat.patterns.kinds import PatternKind
from netcat.patterns.trees import decode_ordered_tree, find_vertex_of_node, is_rooted
from netcat.runtime.parallel import use_cluster
from netcat.stochastic.multiplicities import Multiplicities
lazy from netcat.stochastic.scoring.scorer import score_batch


@expand_read_options()
def run_score(
    grammar: Grammar,
    files: Files,
    format: Format = None,
    surprises: Annotated[
        int, Option(min=0, metavar="N", help="Show the N most surprising locations in each pattern.")
    ] = 0,
    threshold: Annotated[
        float | None,
        Option(
            metavar="NATS", help="Flag a greater surprise as an anomaly; by default, as `learn` calibrated."
        ),
    ] = None,
    false_alarm_rate: Annotated[
        float | None,
        Option(
            metavar="FRACTION",
            help=f"The fraction of normal patterns to flag; by default {DEFAULT_FALSE_ALARM_RATE}.",
        ),
    ] = None,
    as_json: Json = False,
    jobs: Jobs = 1,
    cluster: Cluster = None,
    read_options: ReadOptions = DEFAULT_READ_OPTIONS,
) -> None:
    """Print each pattern's natural-log probability, a line each, and on standard error any anomalies.

    Only strings and rooted trees have probabilities. Other patterns get a log weight.
    The status is 1 for any -inf and, with --threshold or --false-alarm-rate, for any anomaly.
    """
    document = load_document(grammar)
    multiplicities = document.multiplicities
    if multiplicities is None:
        raise BadInput(f"{grammar}: the grammar has no multiplicities; `learn` saves them")
    format = format or detect_document_format(document.network.labels)
    anomalies_set_status = threshold is not None or false_alarm_rate is not None
    threshold = _choose_threshold(document, threshold, false_alarm_rate)
    if not is_rooted(multiplicities.network):
        print_diagnostic(
            "These are log weights, not log probabilities: the grammar is not one of strings or rooted trees."
        )
    reporter = _ScoreReporter(multiplicities, surprises, as_json, threshold)
    status = ExitStatus.SUCCESS
    counts = Counter[bool]()
    with use_cluster(cluster):
        for score, text, alarm in map_entries(reporter, files, format, jobs=jobs, options=read_options):
            sys.stdout.write(text + "\n")
            counts[bool(alarm)] += 1
            if alarm and not as_json:
                print_diagnostic(alarm)
            if score == -math.inf or (alarm and anomalies_set_status):
                status = ExitStatus.NO
    sys.stdout.flush()
    if threshold is not None:
        print_diagnostic(
            f"{counts[True]:,} of {counts.total():,} anomalous, at a threshold of {threshold:.2f} nats."
        )
    raise Exit(status)


def _choose_threshold(
    document: GrammarDocument, threshold: float | None, false_alarm_rate: float | None
) -> float | None:
    """Return `threshold`, or else the one that the calibration in `document` gives, if it has one."""
    if threshold is not None:
        reject_options({"--false-alarm-rate": false_alarm_rate is not None}, "--threshold")
        if math.isnan(threshold):
            raise BadInput("--threshold must be a number, got nan")
        return threshold
    calibration = Calibration.decode(document.extra.get("calibration"))
    if false_alarm_rate is None:
        return None if calibration is None else calibration.compute_threshold()
    if calibration is None:
        raise BadInput("--false-alarm-rate needs a grammar that `learn` calibrated; give --threshold instead")
    threshold = calibration.compute_threshold(false_alarm_rate)
    if false_alarm_rate * (calibration.example_count + 1) < 1:
        print_diagnostic(
            f"Only {calibration.example_count:,} examples were held out, so the false alarm rate"
            f" may reach {1 / (calibration.example_count + 1):.2g}."
        )
    return threshold


@attrs.frozen
class _ScoreReporter:
    """Computes each entry's score, the text to print for it, and any alarm, possibly in a worker process."""

    multiplicities: Multiplicities
    surprise_count: int
    as_json: bool
    threshold: float | None

    def __call__(self, entries: list[Entry]) -> list[tuple[float, str, str]]:
        batch = score_batch([entry.pattern for entry in entries], self.multiplicities)
        scores = (batch.scores + 0.0).tolist()  # adding zero turns -0.0 into 0.0
        max_surprises = compute_max_surprises(batch).tolist()
        node_ranges = pairwise(batch.node_offsets.tolist())
        reports = []
        for entry, score, max_surprise, (start, stop) in zip(entries, scores, max_surprises, node_ranges):
            surprises = batch.surprises[start:stop]
            alarm = ""
            if self.threshold is not None and is_anomalous(max_surprise, self.threshold):
                node = int(np.nanargmax(surprises))
                alarm = (
                    f"{entry.format_subject(node)}: anomalous: {_format_surprise(entry, node, max_surprise)}"
                )
            if self.as_json:
                text = self._format_json(entry, score, surprises, max_surprise, bool(alarm))
            else:
                text = self._format_text(entry, score, surprises)
            reports.append((score, text, alarm))
        return reports

    def _select_surprising_nodes(self, surprises: FloatArray) -> list[int]:
        if not self.surprise_count:
            return []
        ranked_nodes = (-surprises).argsort(kind="stable")[: self.surprise_count].tolist()
        return [node for node in ranked_nodes if surprises[node] > 0]

    def _format_text(self, entry: Entry, score: float, surprises: FloatArray) -> str:
        lines = [f"{score:.6f}" + ("" if entry.case is None else f"\tcase {format_value(entry.case)}")]
        for node in self._select_surprising_nodes(surprises):
            lines.append(f"  {entry.place(node)}: {_format_surprise(entry, node, surprises[node])}")
        return "\n".join(map(escape_control_characters, lines))

    def _format_json(
        self, entry: Entry, score: float, surprises: FloatArray, max_surprise: float, has_alarm: bool
    ) -> str:
        record: dict[str, Any] = {"score": _encode_number(score), **entry.encode_origin()}
        if self.threshold is not None:
            record |= {"anomalous": has_alarm, "max_surprise": _encode_number(max_surprise)}
        if self.surprise_count:
            nodes = self._select_surprising_nodes(surprises)
            record["surprises"] = [_encode_surprise(entry, node, surprises[node]) for node in nodes]
        return json.dumps(record, default=str)


def _format_surprise(entry: Entry, node: int, nats: float) -> str:
    element_type, name = _describe_node(entry, node)
    element = "the end" if element_type == "end" else f"{element_type} {format_value(name)}"
    return f"{nats:.2f} nats at {name if element_type == 'path' else element}"


def _encode_surprise(entry: Entry, node: int, nats: float) -> dict[str, Any]:
    element_type, name = _describe_node(entry, node)
    record = {"nats": _encode_number(nats), element_type: name}
    if entry.locate is not None:
        record["line"], record["column"] = entry.locate(node)
    return record


def _describe_node(entry: Entry, node: int) -> tuple[str, Any]:
    """Return a pair: "node" and its name, "path" in a tree, or the next "symbol" or "end" of a string."""
    pattern = entry.pattern
    if (tree := decode_ordered_tree(pattern)) is not None:
        return "path", format_vertex_path(tree, find_vertex_of_node(pattern, tree.edges, node))
    if entry.kind is not PatternKind.STRING:
        return "node", pattern.node_names[node]
    if node == pattern.edge_count:
        return "end", True
    return "symbol", pattern.labels[pattern.label_indices[node]]


def _encode_number(value: float) -> float | None:
    """Return `value` for JSON, which has no infinity."""
    return float(value) if math.isfinite(value) else None
