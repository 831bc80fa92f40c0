"""``parse --summary``."""

import json
from collections.abc import Iterable

import attrs

from netcat.cli.repairs.strings import AlignedEntry
from netcat.cli.terminal import print_result
from netcat.conformance.summary import Conformance, ConformanceBuilder
from netcat.core.messages import format_count
from netcat.core.network import Network

MAX_LISTED_DEVIATIONS = 20


def print_summary(
    results: Iterable[AlignedEntry], factors: tuple[Network, ...], as_json: bool
) -> Conformance:
    """Print the fitness and the deviations of `results`, each with its first location, and return them."""
    builder = ConformanceBuilder(factors)
    subjects: dict[tuple[int, int], str] = {}
    for case_index, result in enumerate(results):
        for position in builder.add_alignment(result.alignment):
            subjects[case_index, position], _ = result.locations[position]
    summary = builder.build_summary()
    first_subjects = [subjects[item.first_case, item.first_position] for item in summary.deviations]
    if as_json:
        record = attrs.asdict(summary, recurse=False)
        record["deviations"] = [
            deviation._asdict() | {"first_location": subject}
            for deviation, subject in zip(summary.deviations, first_subjects)
        ]
        print_result(json.dumps(record, default=str))
        return summary
    print_result(
        f"{summary.accepted_count:,} of {summary.case_count:,} accepted; "
        f"fitness {summary.fitness:.4f}, with {format_count(summary.edit_count, 'edit')}."
    )
    if summary.deviations:
        print_result(f"{'cases':>7} {'edits':>7}  repair")
    for deviation, subject in zip(summary.deviations[:MAX_LISTED_DEVIATIONS], first_subjects):
        print_result(f"{deviation.case_count:7,} {deviation.edit_count:7,}  {deviation}, first at {subject}")
    if (omitted_count := len(summary.deviations) - MAX_LISTED_DEVIATIONS) > 0:
        print_result(f"--json also lists {format_count(omitted_count, 'rarer deviation')}.")
    if summary.broken_rules:
        print_result(f"{'cases':>7}  commonest broken rules")
    for message, case_count in summary.broken_rules[:MAX_LISTED_DEVIATIONS]:
        print_result(f"{case_count:7,}  {message}")
    return summary
