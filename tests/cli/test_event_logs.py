"""Event logs on the command line."""

import json

import pytest

from netcat import (
    Automaton,
    from_automaton,
    multiplicities,
    parse,
    read_entries,
    save,
    string_pattern,
    string_symbols,
)
from tests.cli.helpers import assert_failure, run_command, write_text_file

LOG = "Auftrag;Schritt;Zeit\nA;pay;01/02/2024\nB;pay;03/03/2024\nA;open;02/01/2024\n"
OPTIONS = "--case-column", "Auftrag", "--activity-column", "Schritt", "--time-format", "day-first"


@pytest.fixture
def paths(tmp_path):
    grammar = from_automaton(Automaton([(0, "open", 1), (1, "pay", 2)], [0], [2]))
    save(multiplicities(parse(string_pattern(["open", "pay"]), grammar)), tmp_path / "orders.json")
    return tmp_path / "orders.json", write_text_file(tmp_path / "log.csv", LOG)


def test_case_ids_reach_the_verdicts(paths):
    first, second = run_command("parse", *paths, *OPTIONS).out.splitlines()
    assert first.endswith("log.csv:2: case 'A': accepted")
    assert "log.csv:3:1: case 'B': rejected" in second
    for command in "parse", "score":
        lines = run_command(command, *paths, *OPTIONS, "--json").out.splitlines()
        assert [json.loads(line)["case"] for line in lines] == ["A", "B"]
    assert run_command("score", *paths, *OPTIONS).out.startswith("0.000000\tcase 'A'\n-inf\tcase 'B'")


def test_ambiguous_date_is_a_failure(paths):
    assert_failure(run_command("parse", *paths, *OPTIONS[:4]), "--time-format day-first or month-first")


def test_summary_has_the_fitness_and_the_deviations(paths):
    status, output, _ = run_command("parse", *paths, *OPTIONS, "--summary")
    assert status == 1
    assert output.startswith("1 of 2 accepted; fitness 0.7500, with 1 edit.\n")
    assert output.endswith(f"1  insert 'open', first at {paths[1]}:3:1: case 'B'\n")
    record = json.loads(run_command("parse", *paths, *OPTIONS, "--summary", "--json").out)
    assert (record["fitness"], record["deviations"][0]["expected"]) == (0.75, "open")
    assert_failure(run_command("parse", *paths, *OPTIONS, "--summary", "--show"), "--show cannot be used")


@pytest.mark.parametrize("name", ["fixed.csv", "fixed.tsv.gz", "fixed.traces"])
def test_repaired_log_reads_back_and_is_accepted(paths, tmp_path, name):
    status, _, errors = run_command("repair", *paths, *OPTIONS, "-o", tmp_path / name)
    assert status == 0
    assert errors.endswith("log.csv:3:1: case 'B': insert 'open'\n1 sound, 1 repaired, 0 not repaired.\n")
    entries = list(read_entries(tmp_path / name))
    assert [string_symbols(entry.pattern) for entry in entries] == [["open", "pay"]] * 2
    assert [entry.case for entry in entries] == ([None, None] if "traces" in name else ["A", "B"])


def test_repair_locates_each_edit_in_a_line_of_tokens(paths, tmp_path):
    traces = write_text_file(tmp_path / "a.traces", "open wait\nopen\n")
    _, output, errors = run_command("repair", paths[0], traces)
    assert output == "open pay\nopen pay\n"
    assert f"{traces}:1:6: replace 'wait' with 'pay'\n{traces}:2:5: insert 'pay' at the end\n" in errors
    record = json.loads(run_command("repair", paths[0], traces, "--json").out.splitlines()[0])
    expected_edit = {"position": 1, "action": "substitute", "found": "wait", "expected": "pay", "line": 1}
    assert (record["edits"], record["symbols"], record["fitness"]) == ([expected_edit], ["open", "pay"], 0.5)


def test_repair_refuses_a_table_that_would_change_its_meaning(paths, tmp_path):
    log = write_text_file(tmp_path / "formula.csv", "case,activity\n=1+1,open\n=1+1,pay\n")
    assert_failure(run_command("repair", paths[0], log, "-o", tmp_path / "out.csv"), "would not stay text")
    log = write_text_file(tmp_path / "sound.csv", "case,activity\n1,open\n1,pay\n")
    assert_failure(run_command("repair", paths[0], log, log, "-o", tmp_path / "out.csv"), "occurs twice")
    assert not (tmp_path / "out.csv").exists()
