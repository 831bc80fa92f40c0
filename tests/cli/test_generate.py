import networkx as nx
import pytest

from netcat import (
    Network,
    accepts,
    as_text,
    from_networkx,
    from_text,
    identity,
    multiplicities,
    read_grammar_text,
    read_patterns,
    sample,
    save,
    string_pattern,
)
from netcat.patterns.populations import POPULATIONS
from tests.cli.helpers import assert_failure, run_command, write_text_file
from tests.grid.oracles import STAIRCASES


def format_staircases(*step_counts):
    return "\n\n".join(as_text(POPULATIONS["staircases"].make(count)) for count in step_counts) + "\n"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(STAIRCASES, "g.json")
    save(multiplicities(identity(string_pattern("abc"))), "s.json")
    return tmp_path


def test_generate_drawings(working_directory):
    assert run_command("generate", "g.json", "--size", "9x5", "--exact")[:2] == (0, format_staircases(4))
    assert run_command("generate", "g.json", "--size", "8x5", "--exact")[:2] == (1, "")
    known_path = write_text_file(working_directory / "known.txt", format_staircases(2))
    assert run_command("generate", "g.json", "--size", "5", "--unlike", known_path)[:2] == (
        0,
        format_staircases(1),
    )
    all_drawings = from_text(run_command("generate", "g.json", "--all", "--size", "7x7").out)
    assert set(all_drawings) == set(from_text(format_staircases(1, 2, 3)))
    assert run_command("generate", "g.json", "--all", "-n", 2, "-o", "out.txt").status == 0
    assert accepts(read_patterns("out.txt"), STAIRCASES) == [True, True]


@pytest.mark.parametrize("options", [["--all"], ["--size", "41x21", "--exact"], ["--complete", "in.txt"]])
def test_exhausted_budget_has_status_2(options, working_directory):
    write_text_file(working_directory / "in.txt", "  ┌─╴\n┌─┘\n└─────╴\n")
    result = run_command("generate", "g.json", *options, "--budget", 1)
    assert result.status == 2 and "--budget" in result.err


def test_completion_continues_past_an_impossible_drawing(working_directory):
    write_text_file(working_directory / "in.txt", "╶┬╴\n ╵\n\n  ┌─╴\n┌─┘\n└─────╴\n")
    result = run_command("generate", "g.json", "--complete", "in.txt")
    assert result[:2] == (1, format_staircases(3))
    assert result.err.startswith("in.txt:1: no connected drawing")


def test_generate_strings_and_graphs(working_directory):
    assert run_command("generate", "s.json", "-n", 2).out == "abc\nabc\n"
    fork = from_networkx(nx.DiGraph([(0, 1, {"label": "l"}), (0, 2, {"label": "r"})]))
    for grammar in fork, from_networkx(nx.cycle_graph(3)):
        save(grammar, "graph.json")
        for options, file_name in ((), "out.jsonl"), (("--dot",), "out.dot"):
            text = run_command("generate", "graph.json", "-n", 3, *options).out
            assert (
                accepts(read_patterns(write_text_file(working_directory / file_name, text)), grammar)
                == [True] * 3
            )


def test_grammar_learnt_from_strings_over_h_and_v_generates_strings(working_directory):
    write_text_file(working_directory / "hv.strings", "".join("HV" * count + "\n" for count in range(1, 40)))
    assert run_command("learn", "hv.strings", "-o", "hv.json").status == 0
    lines = run_command("generate", "hv.json", "-n", 3).out.splitlines()
    assert len(lines) == 3 and all(line and line == "HV" * (len(line) // 2) for line in lines)


def test_grammar_learnt_from_drawings_that_are_paths_generates_drawings(working_directory):
    write_text_file(
        working_directory / "paths.txt", "".join(f"╶{'─' * count}╴\n\n" for count in range(1, 30))
    )
    assert run_command("learn", "paths.txt", "-o", "paths.json").status == 0
    assert run_command("generate", "paths.json", "--size", "5x1", "--exact", "-n", 1).out == "╶───╴\n"


@pytest.mark.parametrize("symbols", ["abc", ["open", "my file", "#1"], [1, 2], ["1", "2"]], ids=str)
@pytest.mark.parametrize("suffix", [".strings", ".traces", ".dot", ".jsonl", ".json", ".graphml"])
def test_generated_file_reads_back_or_is_not_written(symbols, suffix, working_directory):
    save(string_pattern(symbols), "s.json")
    output = working_directory / f"out{suffix}"
    result = run_command("generate", "s.json", "-n", 2, "-o", output)
    are_strings = all(isinstance(symbol, str) for symbol in symbols)
    are_characters = are_strings and all(len(symbol) == 1 for symbol in symbols)
    if {".jsonl": True, ".traces": are_strings, ".dot": are_strings, ".strings": are_characters}.get(suffix):
        assert run_command("parse", "s.json", output).err == "2 of 2 accepted.\n"
    else:
        assert_failure(result, "DOT" if suffix == ".dot" else "read back")
        assert not output.exists()


@pytest.mark.parametrize(
    ("command_line", "message"),
    [
        ("generate g.json --size big", "columns by rows"),
        ("generate g.json --size 0x4", "at least 1"),
        ("generate g.json --size 9999x9999", "at most 250,000"),
        ("generate g.json --all --exact", "--exact cannot be used with --all"),
        ("generate s.json --size 3x3", "--size must be a number"),
        ("generate s.json --all", "--all cannot be used with strings"),
        ("generate s.json -o out.json", "end its name in .strings"),
        ("generate s.json --dot -o out.traces", "end its name in .dot"),
        ("sample triangles -o out.traces", "end its name in .txt"),
        ("sample triangles --large --size 3", "mutually exclusive"),
    ],
)
def test_invalid_options(command_line, message):
    result = run_command(*command_line.split())
    assert_failure(result, message)
    assert result.out == ""


def test_sample_prints_what_the_library_returns(working_directory):
    assert run_command("sample", "carpets", "-n", 3, "--seed", 5, "-o", "c.txt").status == 0
    assert read_patterns("c.txt") == sample("carpets", 3, seed=5)
    saved_text = (working_directory / "c.txt").read_text(encoding="utf-8")
    assert run_command("sample", "carpets", "-n", 3, "--seed", 5).out == saved_text
    assert run_command("sample", "triangles", "--size", 1).out == "┌┐\n└┘\n"


def test_pattern_with_a_folded_label_edge_is_reported_as_no_graph():
    save(Network({"n": ["h"]}, {"e": ("h", "h", ("node", "x"))}), "folded.json")
    assert_failure(run_command("generate", "folded.json", "--size", 1), "must encode a graph")


@pytest.mark.parametrize(
    ("text", "noun"), [("s -a-> m.in; m.out -b-> m.in", "string"), ("", "connected pattern")]
)
def test_empty_language_has_status_1(text, noun, working_directory):
    save(read_grammar_text(text), "g.json")
    assert run_command("generate", "g.json") == (1, "", f"The grammar accepts no {noun}.\n")
