"""The verify command."""

import json

import pytest
import z3

from tests.cli.helpers import run_command, spawn_command, write_rectangle_grammar, write_text_file

HEADER = "from netcat import OutOfBudget\nfrom netcat.laws import law, suppose\n"
FALSE_LAW = """
@law("Wrong", over=lambda choose: choose.grammar(), exhaustive=1)
def all_are_simple(network):
    assert network.is_simple, "not \\x1b[2J simple"
"""
VACUOUS_LAW = """
@law("Empty", over=[1, 2])
def never_applies(n):
    suppose(n > 2)
"""
RAISING_LAW = """
@law("Open", over=[1, 2])
def never_finishes(n):
    raise {}
"""


def verify_source(tmp_path, source, *arguments):
    return run_command("verify", "--from", write_text_file(tmp_path / "laws.py", HEADER + source), *arguments)


def test_table_has_a_row_for_each_selected_law():
    selection = "--law", "pruning_removes_elements_and_then_bare_hooks", "-l", "equation 32"
    result = run_command("verify", *selection, "--examples", "7", "--size", "4", "--seed", "3")
    symbolic_row, sampled_row = result.out.splitlines()
    assert symbolic_row.startswith("Equation 32") and symbolic_row.endswith("holds    symbolic proof")
    assert "exhaustive(1) " in sampled_row and ", sampled 7/" in sampled_row
    assert "; bounds 4 nodes, 6 hooks, 4 labels; " in sampled_row and " hypothesis not met" in sampled_row
    assert (result.status, result.err) == (0, "2 held\n")


def test_laws_run_on_a_grammar_file(tmp_path):
    result = run_command("verify", write_rectangle_grammar(tmp_path), "--law", "5", "--examples", "4")
    assert (result.status, result.err) == (0, "2 held, 2 had no case\n")
    assert "exhaustive" not in result.out


def test_failure_exits_with_1_and_prints_python(tmp_path):
    result = verify_source(tmp_path, FALSE_LAW + VACUOUS_LAW)
    assert (result.status, result.err) == (1, "1 failed, 1 met too few cases\n") and "\x1b" not in result.out
    namespace = {}
    exec(result.out.partition("\n\n")[2], namespace)
    assert not namespace["network"].is_simple


def test_undecided_law_exits_with_2(tmp_path):
    result = verify_source(tmp_path, RAISING_LAW.format("OutOfBudget"))
    assert (result.status, result.err) == (2, "1 undecided\n") and "skipped 2 out of budget" in result.out


def test_interrupt_keeps_the_counterexamples_found_before_it(tmp_path):
    result = verify_source(tmp_path, FALSE_LAW + RAISING_LAW.format("KeyboardInterrupt"))
    assert result.status == 130
    assert "# A counterexample to all_are_simple" in result.out and "never_finishes" not in result.out


def test_json_has_one_object_for_each_law(tmp_path):
    any_law = "any_law = law('Any', over=lambda choose: choose.pattern())(lambda pattern: None)"
    bounds = "--size", 2, "--max-hooks", 3, "--max-labels", 5, "--max-pattern-nodes", 9, "--exhaustive", 1
    result = verify_source(tmp_path, FALSE_LAW + any_law, "--json", "--examples", 10, *bounds)
    failed, held = map(json.loads, result.out.splitlines())
    assert (failed["title"], failed["name"], failed["status"]) == ("Wrong", "all_are_simple", "FAILS")
    assert "network = Network(" in failed["counterexample"] and result.status == 1
    assert held["status"] == "holds" and held["counterexample"] is None
    assert held["bounds"] == {
        "max_exhaustive_edges": 1,
        "max_nodes": 2,
        "max_hooks": 3,
        "max_labels": 5,
        "max_pattern_nodes": 9,
        "move_labels": True,
    }
    assert [search["method"] for search in held["searches"]] == ["exhaustive", "sampled"]


def test_proved_law_lists_its_assumptions_and_exports_its_obligations(tmp_path):
    result = run_command("verify", "--law", "7c", "--examples", 2, "--smt-lib", tmp_path / "obligations")
    row, assumption = result.out.splitlines()
    assert (result.status, result.err) == (0, "1 proved\n") and assumption.startswith(
        "    assumes coinduction"
    )
    paths = sorted((tmp_path / "obligations").glob("a_cone_factors_uniquely-*.smt2"))
    assert f"proved   Z3 proof ({len(paths)} obligations, 1 assumption)" in row
    for path in paths[0], paths[-1]:
        solver = z3.Solver()
        solver.from_file(str(path))
        assert solver.check() == z3.unsat and path.read_text(encoding="utf-8").startswith(
            "; Proposition 7(c)"
        )


def test_time_limit_extends_the_search(tmp_path):
    source = "small = law('Small', over=lambda choose: choose.below(choose.size))(lambda n: n < 9)"
    assert verify_source(tmp_path, source).status == 0
    assert verify_source(tmp_path, source, "--time-limit", 600).status == 1


def test_jobs_give_the_same_rows_and_leave_no_files(tmp_path):
    arguments = "verify", "--law", "3a", "--law", "bridge: substitution", "--examples", "5"
    result = spawn_command(*arguments, "--jobs", "2", cwd=tmp_path)
    assert result.status == 0 and not list(tmp_path.iterdir())
    assert result.out.splitlines()[0] == run_command(*arguments).out.splitlines()[0]


def test_list_prints_the_statements():
    expected = "Proposition 5(c): a_node_split_keeps_simplicity\n    N' is simple if N is.\n"
    assert run_command("verify", "--list", "--law", "5c") == (0, expected, "")
    row = json.loads(run_command("verify", "--list", "--law", "5c", "--json").out)
    assert row["statement"] == "N' is simple if N is."


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--law 11", "no law is called '11'"),
        ("7c", "use --law"),
        ("absent.json", "absent.json"),
        ("rectangles.json --exhaustive 1", "takes no grammar file"),
        ("rectangles.json --law 8", "nothing was checked"),
        ("--law relabelling --examples 0 --exhaustive 0", "nothing was checked"),
        ("--law relabelling --time-limit 0", "time_limit must be a positive number"),
        ("--from absent.py", "cannot be loaded"),
        ("--from rectangles.json", "there is no law in"),
    ],
)
def test_invalid_arguments_exit_with_2(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(write_rectangle_grammar(tmp_path).parent)
    result = run_command("verify", *arguments.split())
    assert result.status == 2 and message in result.err
