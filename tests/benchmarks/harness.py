"""Measurement of CPU time and peak memory.

A topic is a module here whose function `measure_rows(scale)` yields `Row` values. `scale` is 1 by
default; 10 and 100 request inputs that much larger, for which a topic may omit a slow peer. The n-th row of a
feature is the same job at every scale.
"""

import resource
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

PROCESS_STATUS = Path("/proc/self/status")
SAVE_STATUS_AT_EXIT = (
    "import atexit; atexit.register(lambda: open({!r}, 'w').write(open('/proc/self/status').read()))\n"
)
# The peak memory of the last subprocess, which replaces that of this process in the next row.
subprocess_megabytes = []


class Row(NamedTuple):
    feature: str
    size: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    note: str = ""


def run_topic(topic, scale):
    """Return each row of `topic` with the peak memory since the previous row, and log it."""
    results = []
    for row in import_module(f"tests.benchmarks.{topic}").measure_rows(scale):
        megabytes = measure_peak_megabytes()
        results.append((row, megabytes))
        print(scale, *row, f"{megabytes:.0f} MB", sep=" | ", file=sys.stderr, flush=True)
    return results


@contextmanager
def create_temporary_directory():
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def write_file(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def read_peak_megabytes(status_path):
    return int(status_path.read_text().split("VmHWM:")[1].split()[0]) / 2**10


def measure_peak_megabytes():
    """Return the peak memory since the previous call, or since the start on a system without /proc."""
    if not PROCESS_STATUS.exists():
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    megabytes = read_peak_megabytes(PROCESS_STATUS)
    Path("/proc/self/clear_refs").write_text("5")
    return subprocess_megabytes.pop() if subprocess_megabytes else megabytes


def get_cpu_seconds():
    """Return the CPU time of this process and its finished subprocesses."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def measure_call(job):
    """Return the CPU time and the result of one call of `job`."""
    subprocess_megabytes.clear()
    start = get_cpu_seconds()
    result = job()
    return get_cpu_seconds() - start, result


def measure_seconds(job, repeat_count=3):
    """Return the minimum CPU time of `repeat_count` calls of `job`. Repeating excludes compilation."""
    return min(measure_call(job)[0] for _ in range(repeat_count))


def measure_script(code, *arguments, env=None):
    """Return the CPU time of a Python process that runs `code`. Its peak memory goes to the next row."""
    with create_temporary_directory() as directory:
        status_path = directory / "status"
        if PROCESS_STATUS.exists():
            code = SAVE_STATUS_AT_EXIT.format(str(status_path)) + code
        command = [sys.executable, "-c", code, *map(str, arguments)]
        seconds, process = measure_call(
            lambda: subprocess.run(command, capture_output=True, text=True, env=env)
        )
        if process.returncode > 1 or "Traceback" in process.stderr:
            raise RuntimeError(process.stderr)
        if status_path.exists():
            subprocess_megabytes.append(read_peak_megabytes(status_path))
    return seconds


def measure_command(*arguments, env=None):
    """Return the CPU time of one run of the command line."""
    return measure_script("from netcat.cli.app import main; main()", *arguments, env=env)
