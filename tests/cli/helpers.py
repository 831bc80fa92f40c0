"""Running the command line, in this process or in a new one, and writing its input files."""

import io
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

from netcat import Network, save
from netcat.cli.app import main

BOX_DRAWING = "┌─┐\n└─┘\n\n"


class CommandResult(NamedTuple):
    """The exit status, standard output and standard error of a command."""

    status: int
    out: str
    err: str


def run_command(*arguments):
    """Run a command in this process."""
    stdout = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", newline="")
    with redirect_stdout(stdout), redirect_stderr(io.StringIO()) as stderr:
        try:
            main(list(map(str, arguments)))
        except SystemExit as exit_request:
            return CommandResult(exit_request.code, stdout.buffer.getvalue().decode(), stderr.getvalue())


def build_command_line(*arguments):
    return [sys.executable, "-m", "netcat", *map(str, arguments)]


def spawn_command(*arguments, **options):
    """Run a command in a new process, with `options` for ``subprocess.run``."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 600} | options
    process = subprocess.run(build_command_line(*arguments), encoding="utf-8", **options)
    return CommandResult(process.returncode, process.stdout, process.stderr)


def assert_failure(result, message):
    """Assert that a command exited with status 2 and one line of error that contains `message`."""
    assert (result.status, result.err.count("\n")) == (2, 1), result
    assert message in result.err


def write_rectangle_grammar(directory):
    """Write the grammar of rectangles in `directory`, and return its path."""
    corner_directions = {"nw": "rd", "ne": "ld", "sw": "ru", "se": "lu"}
    directions_by_node = corner_directions | {"top": "lr", "base": "lr", "west": "ud", "east": "ud"}
    sides = ("nw top ne", "rlH"), ("sw base se", "rlH"), ("sw west nw", "udV"), ("se east ne", "udV")
    edges = [
        (f"{source}.{source_direction}", f"{target}.{target_direction}", label)
        for side, (source_direction, target_direction, label) in sides
        for source in side.split()[:2]
        for target in side.split()[1:]
    ]
    nodes = {
        node: [f"{node}.{direction}" for direction in directions]
        for node, directions in directions_by_node.items()
    }
    path = directory / "rectangles.json"
    save(Network(nodes, {f"e{index}": edge for index, edge in enumerate(edges)}), path)
    return path


def write_text_file(path, text):
    path.write_text(text, encoding="utf-8", newline="")
    return path
