"""Print benchmarks as Markdown: python -m tests.benchmarks [TOPIC...] [--scale 1,10,100]

Each topic runs in its own process at each scale.
"""

import argparse
import os
import re
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from tests.benchmarks.harness import run_topic

TOPICS = sorted(
    path.stem for path in Path(__file__).parent.glob("[a-z]*.py") if path.stem not in ("harness", "inputs")
)
SCALES = "1", "10", "100"


def format_duration(seconds):
    seconds = float(f"{seconds:.2g}")
    if seconds >= 1:
        return f"{seconds:g} s"
    if seconds >= 1e-3:
        return f"{seconds * 1e3:g} ms"
    return f"{seconds * 1e6:g} µs"


def parse_size(size):
    """Return the area of a size such as "20 x 12", and otherwise the largest number in `size`."""
    numbers = [int(digits.replace(",", "")) for digits in re.findall(r"\d[\d,]*", size)] or [1]
    return numbers[0] * numbers[1] if re.match(r"\d+ x \d", size) else max(numbers)


def format_cell(row, megabytes, expected_size):
    """Return the time, memory and speedup of `row`, with its size unless that is near `expected_size`."""
    parts = [format_duration(row.seconds), f"{megabytes:,.0f} MB"]
    if row.peer_seconds is not None:
        speedup = row.peer_seconds / max(row.seconds, 1e-9)
        parts.append(f"{float(f'{speedup:.2g}'):,g}x")
    has_expected_size = not row.size or 0.7 < parse_size(row.size) / expected_size < 1.4
    return ", ".join(parts) + ("" if has_expected_size else f" ({row.size})")


def print_report(topic, scales):
    results_by_job = defaultdict(dict)
    for scale in scales:
        occurrence_counts = Counter()
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            for row, megabytes in pool.submit(run_topic, topic, scale).result():
                occurrence_counts[row.feature] += 1
                results_by_job[row.feature, occurrence_counts[row.feature]][scale] = row, megabytes

    headings = "Job", "Size", *(f"{scale}x" for scale in scales), "Peer", "Note"
    print(f"## {topic.capitalize()}\n\n|", " | ".join(headings), f"|\n{'|---' * len(headings)}|")
    for results in results_by_job.values():
        first_scale, (row, _) = next(iter(results.items()))
        unit_size = parse_size(row.size) / first_scale
        cells = [
            format_cell(*results[scale], unit_size * scale) if scale in results else "" for scale in scales
        ]
        print("|", " | ".join([row.feature, row.size, *cells, row.peer, row.note]), "|")
    print(flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", choices=TOPICS, metavar="TOPIC", help=", ".join(TOPICS))
    parser.add_argument("--scale", default="1", help="a comma-separated subset of 1, 10 and 100")
    arguments = parser.parse_args()
    scales = arguments.scale.split(",")
    if not set(scales) <= set(SCALES):
        parser.error(f"--scale must be a subset of {', '.join(SCALES)}, got {arguments.scale}")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for topic in arguments.topics or TOPICS:
        print_report(topic, sorted(map(int, scales)))


if __name__ == "__main__":
    main()
