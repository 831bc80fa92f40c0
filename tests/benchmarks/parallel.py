"""Two jobs against one, by the wall clock, and memory while streaming. This needs two idle cores.

A job has to outlast the start of its workers even at scale 1, so sizes grow as the scale's square root.
"""

import hashlib
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

from tests.benchmarks.harness import Row, create_temporary_directory, subprocess_megabytes, write_file
from tests.benchmarks.inputs import format_boxes, format_traces
from tests.cli.helpers import write_rectangle_grammar

INSTRUMENTED_COMMAND = """
import atexit, sys, time
from netcat.cli.app import main
from tests.benchmarks.harness import measure_peak_megabytes
atexit.register(lambda: print(time.process_time(), measure_peak_megabytes(), file=sys.stderr))
main()
"""


class Run(NamedTuple):
    """One run of a command. The CPU time and the memory are those of its main process."""

    wall_seconds: float
    cpu_seconds: float
    megabytes: float
    output_digest: bytes


def run_command(*arguments):
    command = [sys.executable, "-c", INSTRUMENTED_COMMAND, *map(str, arguments)]
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True)
        wall_seconds = time.perf_counter() - start
        assert process.returncode == 0, process.stderr
        output.seek(0)
        cpu_seconds, megabytes = map(float, process.stderr.split()[-2:])
        subprocess_megabytes[:] = [megabytes]
        return Run(wall_seconds, cpu_seconds, megabytes, hashlib.file_digest(output, "sha256").digest())


def compare_job_counts(size, *arguments, output_path=None):
    """Return the row for two jobs, and the runs with one and two, whose outputs must be equal."""
    runs, outputs = [], set()
    for job_count in 1, 2:
        runs.append(run_command(*arguments, "--jobs", job_count))
        outputs.add(output_path.read_bytes() if output_path else runs[-1].output_digest)
    assert len(outputs) == 1
    serial, parallel = runs
    note = f"the main process keeps {parallel.cpu_seconds / serial.cpu_seconds:.0%} of the work"
    return Row(
        f"{arguments[0]} --jobs 2", size, parallel.wall_seconds, "1 job", serial.wall_seconds, note
    ), runs


def measure_empty_loop(process_count):
    command = [sys.executable, "-c", f"for i in range({20_000_000 // process_count}): i * i"]
    start = time.perf_counter()
    for process in [subprocess.Popen(command) for _ in range(process_count)]:
        process.wait()
    return time.perf_counter() - start


def measure_streaming(command, grammar_path, corpus_path, format_corpus, count, noun):
    arguments = command, grammar_path, corpus_path
    write_file(corpus_path, format_corpus(count // 10))
    run_command(*arguments)  # compiles the kernels
    short_run = run_command(*arguments)
    write_file(corpus_path, format_corpus(count))
    row, (serial, parallel) = compare_job_counts(f"{count:,} {noun}", *arguments)
    yield row
    note = f"{short_run.megabytes:.0f} MB on a tenth, and {serial.megabytes:.0f} MB on all"
    note += f"; with 2 jobs, {parallel.megabytes:.0f} MB in the main process"
    subprocess_megabytes[:] = [serial.megabytes]
    yield Row(f"{command}, streaming", row.size, serial.wall_seconds, note=note)


def measure_rows(scale):
    growth = round(scale**0.5)
    loop_seconds = measure_empty_loop(2)
    yield Row(
        "an empty loop in 2 processes",
        "",
        loop_seconds,
        "1 process",
        measure_empty_loop(1),
        "the upper bound",
    )
    with create_temporary_directory() as directory:
        grammar_path = write_rectangle_grammar(directory)
        boxes_path = directory / "boxes.txt"
        yield from measure_streaming(
            "parse", grammar_path, boxes_path, format_boxes, 200_000 * growth, "drawings"
        )

        traces_path = write_file(directory / "a.traces", format_traces(1000))
        run_command("learn", traces_path, "-o", grammar_path, "--goal", "distribution")
        yield from measure_streaming(
            "score", grammar_path, traces_path, format_traces, 100_000 * growth, "strings"
        )

        verify = "verify", "--law", 3, "--law", 4, "--law", 5, "--law", 6, "--exhaustive", 0
        yield compare_job_counts(f"{150 * growth} cases a law", *verify, "--examples", 150 * growth)[0]

        examples_path = directory / "examples.txt"
        run_command("sample", "stalagmites", "-o", examples_path)
        learn = "learn", examples_path, "-o", grammar_path
        run_command(*learn)
        yield compare_job_counts(
            f"{4 * growth} seeds", *learn, "--tries", 4 * growth, output_path=grammar_path
        )[0]
