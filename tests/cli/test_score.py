import json

import pytest

from netcat import Multiplicities, Network, save
from tests.cli.helpers import (
    assert_failure,
    run_command,
    spawn_command,
    write_rectangle_grammar,
    write_text_file,
)


@pytest.fixture
def coin_grammar(tmp_path):
    grammar = Network({"s": [0], "t": [1]}, {"h": (0, 1, "heads"), "t": (0, 1, "\x07tails")})
    save(Multiplicities(grammar, [1, 1], [0.25, 0.75]), tmp_path / "coin.json")
    return tmp_path / "coin.json"


def test_score_prints_one_log_probability_per_line(coin_grammar, tmp_path):
    result = run_command("score", coin_grammar, write_text_file(tmp_path / "a.traces", "heads\n\x07tails\n"))
    assert result == (0, "-1.386294\n-0.287682\n", "")


def test_surprises_are_located(coin_grammar, tmp_path):
    path = write_text_file(tmp_path / "a.traces", "heads heads\n  \x07tails\nε\n")
    assert run_command("score", coin_grammar, path, "--surprises", 2) == (
        1,
        f"-inf\n  {path}:1:7: inf nats at symbol 'heads'\n  {path}:1:1: 1.39 nats at symbol 'heads'\n"
        f"-0.287682\n  {path}:2:3: 0.29 nats at symbol '\\x07tails'\n"
        f"-inf\n  {path}:3:1: inf nats at the end\n",
        "",
    )
    first = json.loads(
        run_command("score", coin_grammar, path, "--surprises", 1, "--json").out.splitlines()[0]
    )
    assert first["score"] is None
    assert first["surprises"] == [{"nats": None, "symbol": "heads", "line": 1, "column": 7}]


def test_processes_give_the_same_output(coin_grammar, tmp_path):
    path = write_text_file(tmp_path / "a.traces", "heads\nheads\n\x07tails\n" * 3000)
    assert spawn_command("score", coin_grammar, path, "--jobs", 2) == run_command("score", coin_grammar, path)


def test_drawings_get_weights_and_a_warning(tmp_path):
    path, grammar = write_text_file(tmp_path / "a.txt", "┌─┐\n└─┘\n\n┌──┐\n└──┘\n"), tmp_path / "g.json"
    assert run_command("learn", path, "-o", grammar).status == 0
    result = run_command("score", grammar, path)
    assert (result.status, len(result.out.split())) == (0, 2)
    assert "not log probabilities" in result.err
    assert "no multiplicities" in run_command("score", write_rectangle_grammar(tmp_path), path).err


def test_negative_examples_are_scored_but_not_learnt(tmp_path):
    path = write_text_file(tmp_path / "a.abbadingo", "40 2\n" + "1 2 0 1\n0 2 1 1\n" * 20)
    assert run_command("learn", path, "--goal", "distribution", "-o", tmp_path / "g.json").status == 0
    positive_score, negative_score = map(
        float, run_command("score", tmp_path / "g.json", path).out.split()[:2]
    )
    assert positive_score > -0.1
    assert -20 < negative_score < -3


def test_threshold_flags_a_greater_surprise(coin_grammar, tmp_path):
    path = write_text_file(tmp_path / "a.traces", "heads\n\x07tails\n")
    status, output, errors = run_command("score", coin_grammar, path, "--threshold", 1)
    assert (status, output) == (1, "-1.386294\n-0.287682\n")
    expected_alarm = f"{path}:1:1: anomalous: 1.39 nats at symbol 'heads'"
    assert errors.splitlines() == [expected_alarm, "1 of 2 anomalous, at a threshold of 1.00 nats."]
    assert run_command("score", coin_grammar, path, "--threshold", 2).status == 0
    assert_failure(run_command("score", coin_grammar, path, "--false-alarm-rate", 0.1), "give --threshold")


def test_learnt_distribution_is_calibrated_and_generates_without_smoothing(tmp_path):
    examples = write_text_file(tmp_path / "a.traces", "open close\nopen read close\n" * 20)
    suspects = write_text_file(tmp_path / "b.traces", "open read close\nread close\n")
    model = tmp_path / "model.json"
    assert run_command("learn", examples, "--goal", "distribution", "-o", model).status == 0
    status, output, _ = run_command("score", model, suspects, "--json")
    assert (status, [json.loads(line)["anomalous"] for line in output.splitlines()]) == (0, [False, True])
    status, _, errors = run_command("score", model, suspects, "--false-alarm-rate", 0.001)
    assert status == 1 and "Only 40 examples were held out" in errors
    assert set(run_command("generate", model, "-n", 500).out.splitlines()) == {
        "open close",
        "open read close",
    }
    for arguments in [model, "--no-calibrate"], [tmp_path / "model.grammar"]:
        assert run_command("learn", examples, "--goal", "distribution", "-o", *arguments).status == 0
        assert run_command("score", arguments[0], suspects).err == ""
