import json
from textwrap import indent

import pytest

from netcat import as_text, from_text, read_patterns, save, string_pattern
from netcat.patterns.populations import POPULATIONS
from tests.cli.helpers import assert_failure, run_command, write_text_file
from tests.grid.oracles import STAIRCASES

DAMAGED_STAIRCASE = "Two faults\n\n\n        ┌─┐\n      ┌─┘ │\n    ┌─┘   ├╴\n  ┌─┘     │\n  └──╴╶───┘\n"


def format_staircase(step_count):
    return as_text(POPULATIONS["staircases"].make(step_count)) + "\n"


@pytest.fixture
def run_repair(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(STAIRCASES, "g.json")

    def run_on_text(text, *options, grammar="g.json", file_name="in.txt"):
        write_text_file(tmp_path / file_name, text)
        return run_command("repair", grammar, file_name, *options)

    return run_on_text


def test_repair_prints_the_document_and_the_location_of_each_edit(run_repair):
    result = run_repair(f"{DAMAGED_STAIRCASE}\n{format_staircase(1)}\n╶╴\n")
    expected = (
        f"Two faults\n\n\n{indent(format_staircase(4), '  ')}\n{format_staircase(1)}\n(nothing is left)\n"
    )
    assert (result.status, result.out) == (0, expected)
    assert result.err.splitlines() == [
        "in.txt:6:11: fault 1: delete the edge to the right",
        "in.txt:8:6: fault 2: insert the edge to the right",
        "in.txt:13:1: fault 1: delete the edge to the right",
        "1 sound, 2 repaired, 0 not repaired.",
    ]


def test_repair_keeps_titles_captions_and_prose(run_repair, tmp_path):
    document = "# Steps\n\nSome prose.\n\nFigure 2\n  ┌─┐\n┌─┘ │\n└─ ─┘\nIts caption\n\nThe end.\n"
    assert run_repair(document, "-o", "out.md", file_name="in.md").status == 0
    assert (tmp_path / "out.md").read_text(encoding="utf-8") == document.replace("└─ ─┘", "└───┘")


def test_repair_keeps_the_text_inside_a_drawing(run_repair):
    table = "+----+-----+\n| id | age |\n+====+=====+\n| 7  | 30  |\n+----+-----+\n"
    save(from_text(table)[0], "table.json")
    assert run_repair(table.replace("7  |", "7   "), grammar="table.json")[:2] == (0, table)
    result = run_repair(table.replace("7  | 30 ", "overflow"), grammar="table.json")
    assert result.out.splitlines()[3] == "|    |     |  overflow"
    assert "in.txt:4: text in the way" in result.err


def test_edit_is_located_inside_the_page(run_repair):
    faults = json.loads(run_repair("╶─┐\n╶─┘\n", "--json").out)["faults"]
    assert faults == [[{"line": 1, "column": 1, "action": "insert", "towards": "down"}]]
    faults = json.loads(run_repair(" ┌─┐\n╶┘ │\n╶──┘\n", "--json").out)["faults"]
    edits = {(edit["line"], edit["column"], edit["towards"]) for fault in faults for edit in fault}
    assert {(2, 1, "left"), (3, 1, "left")} <= edits


def test_exhausted_budget_marks_the_suspect_region_and_has_status_2(run_repair):
    result = run_repair(DAMAGED_STAIRCASE, "--budget", 5, "-o", "out.txt")
    assert (
        result.status == 2 and "suspect lines 8 to 8, columns 6 to 7" in result.err and ">  8" in result.err
    )
    assert read_patterns("out.txt") == from_text(DAMAGED_STAIRCASE)


def test_pattern_must_have_the_kind_of_the_grammar(run_repair):
    assert_failure(run_repair("abc\n", file_name="in.strings"), "only drawings")
    save(string_pattern("abc"), "s.json")
    assert_failure(run_repair(DAMAGED_STAIRCASE, grammar="s.json"), "only a string can be aligned")
    save(string_pattern("abc"), "s.json", kind="graph")
    assert_failure(run_repair("abc\n", grammar="s.json"), "needs a grammar of drawings, tile maps, strings")
