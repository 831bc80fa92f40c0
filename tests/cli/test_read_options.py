"""The reading options reach the readers from every command that reads."""

import json

import pytest

from netcat import load
from tests.cli.helpers import run_command, write_text_file

CALL_TABLE = "when|callee|caller\n1|read|main\n2|write|main\n"
TABLE_OPTIONS = "--format", "arcs", "--header", "--delimiter", "|", "--columns", "caller,callee"


@pytest.mark.parametrize(
    "command",
    [
        *["learn", "parse", "score", "repair", "generate", "draw"],
        *["categorial learn", "categorial parse", "categorial automaton", "categorial generate"],
    ],
)
def test_every_reading_command_has_the_table_options(command):
    help_text = run_command(*command.split(), "--help").out
    assert all(option in help_text for option in ("--header", "--no-header", "--delimiter", "--columns"))


def test_table_options_select_the_same_graph_in_each_command(tmp_path):
    table = write_text_file(tmp_path / "calls.log", CALL_TABLE)
    clean_table = write_text_file(tmp_path / "calls.arcs", "main read\nmain write\n")
    assert run_command("learn", table, *TABLE_OPTIONS, "-o", tmp_path / "g.json").status == 0
    assert run_command("learn", clean_table, "-o", tmp_path / "clean.json").status == 0
    assert load(tmp_path / "g.json") == load(tmp_path / "clean.json")
    record = json.loads(
        run_command("parse", tmp_path / "g.json", table, *TABLE_OPTIONS, "--json", "--show").out
    )
    assert {node for node, _ in record["parse"]} == {"main", "read", "write"}
    for command in "score", "draw":
        expected = run_command(command, tmp_path / "g.json", clean_table)
        assert expected.status == 0
        assert run_command(command, tmp_path / "g.json", table, *TABLE_OPTIONS) == expected


def test_label_options_choose_the_attributes(tmp_path):
    nodes = [{"id": 0, "element": "carbon"}, {"id": 1, "element": "oxygen"}]
    document = {"nodes": nodes, "edges": [{"source": 0, "target": 1, "bond": "double"}]}
    graph = write_text_file(tmp_path / "molecule.json", json.dumps(document))
    svg = run_command("draw", graph, "--node-label", "element", "--edge-label", "bond").out
    assert all(label in svg for label in ("carbon", "oxygen", "double"))


def test_invalid_delimiter_is_reported(tmp_path):
    result = run_command("draw", write_text_file(tmp_path / "a.edges", "a b\n"), "--delimiter", "::")
    assert result.status == 2 and "delimiter must be" in result.err
