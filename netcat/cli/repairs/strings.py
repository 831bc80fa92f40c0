"""``repair`` on strings, and the alignments that ``parse --summary`` also uses."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import attrs

from netcat.cli.pattern_output import format_patterns, select_output_format
from netcat.cli.repairs.request import RepairRequest
from netcat.cli.terminal import print_diagnostic
from netcat.conformance.alignment import Alignment
from netcat.conformance.api import align_patterns
from netcat.core.errors import BadInput
from netcat.core.network import Network
from netcat.formats.compression import get_content_suffix
from netcat.formats.entries import Entry
from netcat.formats.event_logs.writer import format_event_table
from netcat.formats.grammars import GrammarDocument
from netcat.formats.options import ReadOptions
from netcat.formats.reading import map_entries
from netcat.formats.registry import FORMATS, get_format_by_suffix
from netcat.patterns.kinds import PatternKind
from netcat.patterns.strings import is_canonical_string, is_string
from netcat.stochastic.multiplicities import Multiplicities

_DELIMITER_BY_SUFFIX = frozendict({".csv": ",", ".tsv": "\t"})


class AlignedEntry(NamedTuple):
    """An entry's alignment, its origin as JSON members, and the subject and line of each edit by position."""

    alignment: Alignment
    origin: dict[str, Any]
    locations: dict[int, tuple[str, int]]


def align_files(
    document: GrammarDocument, files: list[Path], format: str | None, jobs: int, options: ReadOptions
) -> Iterator[AlignedEntry]:
    """Yield the alignment of each string in `files` to the grammar of `document`."""
    aligner = _EntryAligner(document.multiplicities or document.network)
    return map_entries(aligner, files, format, jobs=jobs, options=options)


@attrs.frozen
class _EntryAligner:
    """Aligns entries, possibly in a worker process."""

    model: Network | Multiplicities

    def __call__(self, entries: list[Entry]) -> list[AlignedEntry]:
        for entry in entries:
            if entry.kind is PatternKind.GRID or not is_string(entry.pattern):
                raise BadInput(f"{entry.place()}: only a string can be aligned to a grammar of strings")
        alignments = align_patterns((entry.pattern for entry in entries), self.model)
        return [
            AlignedEntry(alignment, entry.encode_origin(), _locate_edits(entry, alignment))
            for entry, alignment in zip(entries, alignments)
        ]


def _locate_edits(entry: Entry, alignment: Alignment) -> dict[int, tuple[str, int]]:
    positions = [edit.position for edit in alignment.edits]
    if entry.locate is None or not is_canonical_string(entry.pattern):
        return dict.fromkeys(positions, (entry.format_subject(), entry.line))
    return {position: (entry.format_subject(position), entry.locate(position)[0]) for position in positions}


def repair_string_files(request: RepairRequest) -> Iterable[str]:
    """Return the text of each repaired string, or its JSON record, lazily.

    The strings keep their format as far as possible, unless the suffix of the output names another.
    """
    results = _report_alignments(request)
    if request.as_json:
        return map(_encode_result, results)
    input_format = request.format or get_format_by_suffix(request.files[0])
    return _format_strings(results, request.document.network, request.output, input_format)


def _report_alignments(request: RepairRequest) -> Iterator[AlignedEntry]:
    results = align_files(request.document, request.files, request.format, request.jobs, request.read_options)
    for result in results:
        request.record_outcome(bool(result.alignment.edits))
        for edit in () if request.as_json else result.alignment.edits:
            subject, _ = result.locations[edit.position]
            is_appended = edit.position == len(result.alignment.original)
            print_diagnostic(f"{subject}: {edit}{' at the end' if is_appended else ''}")
        yield result


def _format_strings(
    results: Iterator[AlignedEntry], grammar: Network, output: Path | None, input_format: str | None
) -> Iterable[str]:
    first_result = next(results)
    results = chain([first_result], results)
    suffix = "" if output is None else get_content_suffix(output)
    if suffix in _DELIMITER_BY_SUFFIX or (not suffix and "case" in first_result.origin):
        cases = (
            (result.origin.get("case", str(number)), result.alignment.symbols)
            for number, result in enumerate(results, 1)
        )
        return format_event_table(cases, _DELIMITER_BY_SUFFIX.get(suffix, ","))
    format = select_output_format(PatternKind.STRING, grammar.labels, output)
    if format == "characters" != input_format and suffix not in FORMATS[format].suffixes:
        format = "tokens"
    return (f"{text}\n" for text in format_patterns((result.alignment.pattern for result in results), format))


def _encode_result(result: AlignedEntry) -> str:
    alignment = result.alignment
    edits = [attrs.asdict(edit) | {"line": result.locations[edit.position][1]} for edit in alignment.edits]
    record = result.origin | {"symbols": alignment.symbols, "fitness": alignment.fitness, "edits": edits}
    return json.dumps(record, ensure_ascii=False, default=str) + "\n"
