"""Runs the Graphviz that PyGraphviz bundles, in a subprocess, so that a hang or a crash is recoverable."""

import json
import subprocess
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import attrs

from netcat.core.errors import NetcatError, OutOfBudget
from netcat.rendering.text import escape_and_truncate

_LAYOUT_SCRIPT = """
import json, sys, pygraphviz
for engine, dot_source in json.load(sys.stdin):
    sys.stdout.buffer.write(pygraphviz.AGraph(string=dot_source).draw(format="json0", prog=engine) + b"\\0")
"""


class NoGraphviz(NetcatError):
    """The Graphviz subprocess failed."""


class LayoutRequest(NamedTuple):
    """A graph in DOT, and the name of the Graphviz engine that lays it out."""

    engine: str
    dot_source: str


@attrs.frozen
class GraphvizConfig:
    """How to run Graphviz.

    Attributes:
        timeout_seconds: The time allowed for each graph.
        command: A program that reads the requests as JSON, and prints each layout followed by a NUL.
    """

    timeout_seconds: float = 60
    command: tuple[str, ...] = (sys.executable, "-P", "-c", _LAYOUT_SCRIPT)


def run_graphviz(requests: Sequence[LayoutRequest], config: GraphvizConfig) -> list[dict[str, Any]]:
    """Return the layout for each request, in Graphviz's ``json0`` format.

    Raises:
        OutOfBudget: If Graphviz exceeds the timeout of `config`.
        NoGraphviz: If the subprocess fails.
    """
    if not requests:
        return []
    timeout = config.timeout_seconds * len(requests)
    try:
        process = subprocess.run(
            config.command, input=json.dumps(requests).encode(), capture_output=True, timeout=timeout
        )
    except subprocess.TimeoutExpired:
        raise OutOfBudget(f"Graphviz found no layout in {timeout} seconds; a .dot file needs none") from None
    if process.returncode:
        last_line = process.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise NoGraphviz(
            f"Graphviz failed with status {process.returncode}: {escape_and_truncate(last_line)}"
        )
    documents = process.stdout.decode(errors="replace").split("\0")[:-1]
    return [json.loads(document, strict=False) for document in documents]
