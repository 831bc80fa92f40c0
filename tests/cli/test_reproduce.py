import json

from tests.cli.helpers import run_command


def test_reproduce_prints_the_paper_beside_the_result():
    status, output, _ = run_command("reproduce", "Staircases", "--seeds", 2)
    assert status == 0
    assert output.splitlines()[-1].split() == ["staircases", "2/2", *["4", "0", "5"] * 3]


def test_reproduce_prints_table_1_for_carpets():
    status, output, _ = run_command(
        "reproduce", "carpets", "--seeds", 1, "--rounds", 0, "--halting", "paper", "--json"
    )
    run, *table_rows = map(json.loads, output.splitlines())
    assert (status, run["exact"], run["first_exact"], run["paper"]["nodes"]) == (0, False, None, 76)
    assert [row["edges"] for row in table_rows] == [24 * size + 16 for size in (5, 20, 40, 60, 80, 100)]


def test_unknown_population_is_rejected_before_any_run():
    status, output, errors = run_command("reproduce", "triangles", "circles")
    assert (status, output) == (2, "")
    assert "'circles'" in errors and errors.count("\n") == 1
