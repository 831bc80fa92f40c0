"""No command overwrites an input, and an interrupted command keeps its work."""

import json
import signal
import subprocess
import sys

import pytest

from netcat import load, read_patterns, sample, save, string_pattern
from netcat.cli.pattern_output import write_patterns
from tests.cli.helpers import (
    BOX_DRAWING,
    assert_failure,
    build_command_line,
    run_command,
    spawn_command,
    write_rectangle_grammar,
    write_text_file,
)

requires_signals = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
INPUT_TEXTS = {
    "box.txt": "Title\n" + BOX_DRAWING,
    "a.dot": "graph { a -- b }",
    "b.dot": "graph { a -- c }",
    "words.txt": "John runs",
    "more.txt": "Mary runs",
    "types.txt": "John: e\nruns: <e,t>",
    "a.traces": "open close\n",
    "b.traces": "open read close\n",
    "graph.json": '{"nodes": [{"id": 0}, {"id": 1}], "edges": [{"source": 0, "target": 1}]}',
    "page.html": BOX_DRAWING,
    "corpus/inner/box.txt": BOX_DRAWING,
}


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "corpus" / "inner").mkdir(parents=True)
    for name, text in INPUT_TEXTS.items():
        write_text_file(tmp_path / name, text)
    write_rectangle_grammar(tmp_path)
    (tmp_path / "link.txt").symlink_to("box.txt")
    return tmp_path


def read_all_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command_line",
    [
        "repair rectangles.json box.txt -o box.txt",
        "repair rectangles.json box.txt -o link.txt",
        "repair rectangles.json box.txt -o ./rectangles.json",
        "repair rectangles.json corpus -o corpus/inner/box.txt",
        "generate rectangles.json -o rectangles.json",
        "generate rectangles.json --complete box.txt -o box.txt",
        "generate rectangles.json --unlike corpus -o corpus/inner/box.txt",
        "draw a.dot -o a.dot",
        "draw -o a.dot b.dot",
        "learn corpus -o corpus/inner/box.txt",
        "learn -o a.traces b.traces",
        "learn -o graph.json b.dot",
        "learn box.txt --start rectangles.json -o rectangles.json",
        "learn page.html -o new.json --history page.html",
        "categorial learn words.txt -o words.txt",
        "categorial learn words.txt --types types.txt -o types.txt",
        "categorial learn -o more.txt words.txt",
    ],
)
def test_no_command_overwrites_an_input(command_line, working_directory):
    original_files = read_all_files(working_directory)
    assert_failure(run_command(*command_line.split()), "overwrite")
    assert read_all_files(working_directory) == original_files


def test_redirected_standard_input_is_not_overwritten(working_directory):
    with open("box.txt") as stdin:
        assert_failure(
            spawn_command("repair", "rectangles.json", "-", "-o", "box.txt", stdin=stdin), "overwrite"
        )
    assert (working_directory / "box.txt").read_text(encoding="utf-8") == INPUT_TEXTS["box.txt"]


@pytest.mark.parametrize(
    "command_line",
    ["learn a.traces -o g.json", "draw a.traces -o g.dot", "categorial learn words.txt -o g.txt"],
)
def test_command_replaces_an_empty_file_and_its_own_output(command_line, working_directory):
    output = write_text_file(working_directory / command_line.split()[-1], "")
    assert [run_command(*command_line.split()).status for _ in range(2)] == [0, 0]
    assert output.stat().st_size


def test_learn_to_standard_output_prints_only_the_grammar():
    result = run_command("learn", "a.traces", "-o", "-")
    assert result.status == 0 and json.loads(result.out)["kind"] == "string"
    assert "It accepts 1 of the 1" in result.err


@requires_signals
@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGTERM"])
def test_signal_saves_a_partial_grammar_beside_the_existing_one(signal_name, working_directory):
    assert run_command("sample", "carpets", "-n", 50, "-o", "carpets.txt").status == 0
    original_grammar = (working_directory / "rectangles.json").read_bytes()
    arguments = "learn", "carpets.txt", "-o", "rectangles.json", "--method=online", "--halting=paper"
    options = {"stderr": subprocess.PIPE, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(build_command_line(*arguments), encoding="utf-8", **options) as process:
        assert any("nodes" in line for line in process.stderr)  # waits for the first progress line
        process.send_signal(signal.Signals[signal_name])
        assert "rectangles.partial.json" in process.stderr.read()
    assert process.returncode == 128 + signal.Signals[signal_name]
    assert load("rectangles.partial.json").node_count
    assert (working_directory / "rectangles.json").read_bytes() == original_grammar


@requires_signals
@pytest.mark.parametrize("format", ["drawing", "tokens"])
def test_interrupted_generation_keeps_its_patterns_and_any_existing_file(format, working_directory):
    patterns = (
        sample("triangles", 3) if format == "drawing" else list(map(string_pattern, ["a", "ab", "abc"]))
    )

    def generate_until_terminated(count):
        yield from patterns[:count]
        signal.raise_signal(signal.SIGTERM)

    for count, expected_name in (1, "new.txt"), (2, "new.partial.txt"), (3, "new.partial2.txt"):
        with pytest.raises(KeyboardInterrupt):
            write_patterns(generate_until_terminated(count), format, working_directory / "new.txt")
        assert read_patterns(expected_name, format) == patterns[:count]
    assert read_patterns("new.txt", format) == patterns[:1]
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


def test_oversized_picture_has_status_2_and_keeps_the_existing_file(working_directory):
    save(string_pattern("ab" * 100).renamed(hooks=[f"h{index}" for index in range(400)]), "long.json")
    picture_path = write_text_file(working_directory / "long.svg", "old")
    assert_failure(run_command("draw", "long.json", "-o", "long.svg"), "too large to draw: 201 nodes")
    assert picture_path.read_text() == "old"
    assert run_command("draw", "long.json", "-o", "long.dot").status == 0
    patterns_path = write_text_file(working_directory / "long.strings", "ab" * 100)
    assert_failure(run_command("draw", "long.json", patterns_path, "-o", "long.svg"), "summary in its place")
    assert picture_path.read_text(encoding="utf-8").count("<title>") == 201


def test_repair_refuses_an_output_that_a_glob_expanded_to(tmp_path):
    grammar = write_rectangle_grammar(tmp_path)
    first, second = tmp_path / "a.txt", tmp_path / "b.txt"
    first.write_text("+--+\n+--+\n")
    second.write_text("+-+\n+-+\n")
    status, _, errors = run_command("repair", grammar, "-o", first, second)
    assert (status, first.read_text()) == (2, "+--+\n+--+\n")
    assert "give -o after the inputs" in errors
    assert run_command("repair", grammar, second, "-o", first).status == 0
    assert first.read_text() == second.read_text()
