import json
import re
import signal
import subprocess
import sys
from itertools import combinations, permutations, product

import networkx as nx
import pytest

from netcat import Network, from_networkx, save, string_pattern
from netcat.formats.graphs.node_link import format_node_link
from tests.cli.helpers import (
    build_command_line,
    run_command,
    spawn_command,
    write_rectangle_grammar,
    write_text_file,
)

TWO_BOXES = "A box\n┌─┐\n└─┘\n\nA broken one\n  ┌────┐\n  │漢字│\n  └── ─┘\n"


def write_colouring_problem(directory, vertex_count=14):
    """Write a grammar and three graphs: one accepted, one hard, and one rejected. Return both paths.

    Parsing the hard one means colouring a clique with too few colours, which is the pigeonhole problem.
    """
    pairs = list(combinations(range(vertex_count), 2))
    colours = range(vertex_count - 1)
    nodes = {
        (vertex, colour): [(vertex, colour, other) for other in range(vertex_count) if other != vertex]
        for vertex, colour in product(range(vertex_count), colours)
    }
    edges = [
        ((source, source_colour, target), (target, target_colour, source), f"{source}-{target}")
        for (source, target), (source_colour, target_colour) in product(pairs, permutations(colours, 2))
    ]
    edges += [
        ((0, colour, 1), "in", f"colour {colour}") for colour in colours
    ]  # so that there is no symmetry
    nodes |= {"start": ["out"], "end": ["in"]}
    save(Network(nodes, dict(enumerate([*edges, ("out", "in", "a")]))), directory / "colouring.json")
    clique = nx.DiGraph((source, target, {"label": f"{source}-{target}"}) for source, target in pairs)
    patterns = string_pattern("a"), from_networkx(clique), string_pattern("b")
    graphs_path = write_text_file(directory / "graphs.jsonl", "\n".join(map(format_node_link, patterns)))
    return directory / "colouring.json", graphs_path


def test_rejection_is_located_explained_and_shown(tmp_path):
    path = write_text_file(tmp_path / "two.txt", TWO_BOXES)
    result = run_command("parse", write_rectangle_grammar(tmp_path), path)
    assert (result.status, result.err) == (1, "1 of 2 accepted.\n")
    assert result.out.splitlines() == [
        f"{path}:2: accepted",
        f"{path}:8:5: rejected: found ╴, which the grammar lacks; here the node to the left allows ─ ┐ ┘",
        "   6    ┌────┐",
        "   7    │漢字│",
        ">  8    └── ─┘",
        "          ^",
    ]


def test_json_from_standard_input(tmp_path):
    result = spawn_command(
        "parse", write_rectangle_grammar(tmp_path), "-", "--json", "--show", input=TWO_BOXES
    )
    accepted, rejected = map(json.loads, result.out.splitlines())
    assert accepted.items() >= {"accepted": True, "file": "<stdin>", "line": 2}.items()
    assert accepted["parse"][0] == [[0, 0], "sw"]
    assert (
        rejected.items() >= {"accepted": False, "start": 6, "line": 8, "column": 5, "reason": "shape"}.items()
    )


def test_excerpt_scrolls_to_a_distant_column(tmp_path):
    path = write_text_file(tmp_path / "wide.txt", f"┌{'─' * 500}┐\n└{'─' * 499}╴╵\n")
    *_, row, caret_row = run_command("parse", write_rectangle_grammar(tmp_path), path).out.splitlines()
    assert len(row) < 100 and row[caret_row.index("^")] == "╴"


def test_show_gives_letters_or_colours(tmp_path):
    path = write_text_file(tmp_path / "box.txt", "┌──┐\n└──┘")
    arguments = "parse", write_rectangle_grammar(tmp_path), path, "--show"
    result = run_command(*arguments)
    assert (result.status, result.out.splitlines()[1:3]) == (0, ["┌──┐  aeeb", "└──┘  cffd"])
    assert "e 'top' ─ ×2" in result.out
    colours = re.findall(r"\x1b\[38;5;(\d+)m[^█]", run_command(*arguments, "--colour", "always").out)
    assert [colours.index(colour) for colour in colours] == [0, 1, 1, 3, 4, 5, 5, 7]


def test_control_characters_in_input_do_not_reach_the_terminal(tmp_path):
    name = "\x1b[2J\u202e[red]"
    grammar = tmp_path / "g.json"
    save(Network({name: [1], "b": [2]}, {"e": (1, 2, "H")}), grammar)
    (tmp_path / "corpus").mkdir()
    path = write_text_file(tmp_path / "corpus" / f"{name}.txt", f"──\n\n─── {name}\x07\x9b\n")
    write_text_file(tmp_path / "corpus" / f"{name}.skipped", "")
    for result in (
        run_command("parse", grammar, path, "--show"),
        run_command("inspect", grammar, "--nodes"),
        run_command("parse", name, path),
        directory_result := spawn_command("parse", grammar, tmp_path / "corpus"),
    ):
        output = result.out + result.err
        assert not set("\x1b\u202e\x07\x9b") & set(output) and "[red]" in output
    assert ".skipped: skipped" in directory_result.err


@pytest.mark.parametrize("options", [[], ["--brief"], ["--show"], ["--show", "--brief"]], ids=str)
def test_pattern_past_the_budget_is_undecided_and_the_others_get_verdicts(options, tmp_path):
    grammar, graphs = write_colouring_problem(tmp_path)
    result = run_command("parse", grammar, graphs, "--budget", 50, "--json", *options)
    records = list(map(json.loads, result.out.splitlines()))
    assert [record["accepted"] for record in records] == [True, None, False]
    assert ("parse" in records[0], "message" in records[2]) == ("--show" in options, "--brief" not in options)
    assert result.status == 2 and result.err.endswith("1 of 3 accepted; 1 undecided within --budget 50.\n")


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_hard_parse_shows_progress_and_stops_at_ctrl_c(tmp_path):
    command_line = build_command_line("parse", *write_colouring_problem(tmp_path))
    options = {"stderr": subprocess.PIPE, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(command_line, encoding="utf-8", **options) as process:
        assert any("graphs.jsonl:2: still searching" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert [line for line in process.stderr if "still searching" not in line] == []
    assert process.returncode == 130
