import json

import pytest

from tests.cli.helpers import assert_failure, run_command, write_text_file

OPERATIONS_SOURCE = """
from netcat import copy_nodes, prune
from netcat.operations import detach_edge

def duplicate_edge(grammar, edge):
    target = grammar.get_edge(edge)
    return copy_nodes(grammar, 2, lambda node: node == target.second.node, _build_allow(grammar, target))

def _build_allow(grammar, target):
    return lambda end, copy: (end.hook != target.second) | (end.edge == target) | (copy == 0)
"""


@pytest.fixture
def operations_path(tmp_path):
    return write_text_file(tmp_path / "custom.py", OPERATIONS_SOURCE)


def test_verify_checks_each_operation_of_a_file(operations_path):
    result = run_command("verify", "--operations", operations_path, "--law", "lifts_uniquely", "--json")
    rows = [json.loads(line) for line in result.out.splitlines()]
    assert [(row["title"], row["status"]) for row in rows] == [
        ("detach_edge", "proved"),
        ("duplicate_edge", "FAILS"),
    ]
    assert result.status == 1
    result = run_command("verify", "--operations", operations_path, "--law", "detach_edge")
    assert (result.status, result.out.count("proved")) == (0, 4)


def test_learn_reports_on_each_operation_of_a_file(operations_path, tmp_path):
    examples_path = write_text_file(tmp_path / "words.strings", "ad\nacd\naccd\nbe\nbce\nbcce\n" * 20)
    result = run_command("learn", examples_path, "-o", tmp_path / "g.json", "--operations", operations_path)
    assert result.status == 0
    assert "detach_edge: " in result.out and "duplicate_edge: " in result.out and "candidates" in result.out


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def f(grammar:", "cannot be loaded: SyntaxError"),
        ("x = 1", "has no operation"),
        ("def f(grammar, size): pass", "parameter 'size' of f has no known values"),
        (None, "cannot be loaded: FileNotFoundError"),
    ],
)
def test_invalid_file_names_the_cause(tmp_path, source, message):
    path = tmp_path / "invalid.py"
    if source is not None:
        write_text_file(path, source)
    assert_failure(run_command("verify", "--operations", path), message)


def test_learn_names_the_operation_that_raised(tmp_path):
    examples_path = write_text_file(tmp_path / "words.strings", "ad\nacd\nbe\nbce\n" * 20)
    path = write_text_file(tmp_path / "faulty.py", "def divide(grammar, edge):\n    return 1 / 0\n")
    result = run_command("learn", examples_path, "-o", tmp_path / "g.json", "--operations", path)
    assert result.status == 2 and "divide(edge=" in result.err and "ZeroDivisionError" in result.err
