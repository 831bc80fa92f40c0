import json
from pathlib import Path

import pytest

from tests.cli.helpers import spawn_command

EXAMPLES_DIRECTORY = Path(__file__).parents[2] / "docs" / "examples"


def run_categorial(*arguments, stdin_text=""):
    return spawn_command("categorial", *arguments, input=stdin_text, cwd=EXAMPLES_DIRECTORY)


def test_a_learnt_lexicon_parses_its_sentences(tmp_path):
    status, output, _ = run_categorial(
        "learn", "sentences.txt", "--types", "types.txt", "--steps", "-o", tmp_path / "l.txt"
    )
    assert status == 0 and "hypothesis 1 of 1" in output and "merge" in output
    status, output, _ = run_categorial(
        "parse", tmp_path / "l.txt", "-", "--json", stdin_text="a man runs\nman a runs\n"
    )
    assert status == 1 and [json.loads(line)["count"] for line in output.splitlines()] == [1, 0]


def test_exhausted_budget_prints_the_hypotheses_found_and_has_status_2():
    status, output, errors = run_categorial("learn", "-", "--budget", 2000, stdin_text="a b c d e f g h i j")
    assert status == 2 and "+: size" in output and "incomplete" in errors


@pytest.mark.parametrize(
    ("arguments", "stdin_text", "message"),
    [
        (["parse", "lexicon.txt", "-"], "John runs\nJohn walks", ":2: the word 'walks'"),
        (["parse", "-", "sentences.txt"], "John: S/", ":1: the word 'John' has a malformed category"),
        (["learn", "-"], "p\nnot p\np p\nnot not p", ":3: no rigid grammar fits 'p p'"),
        (["learn", "-", "--structures"], "a / b\nb \\ a", ":2: no rigid grammar fits"),
        (["learn", "-", "--types", "types.txt"], "John runs\nMary runs", ":2: the word 'Mary' has no type"),
    ],
)
def test_messages_name_the_word_or_sentence(arguments, stdin_text, message):
    status, _, errors = run_categorial(*arguments, stdin_text=stdin_text)
    assert status == 2 and message in errors and "Traceback" not in errors


def test_a_lexicon_saved_as_json_reads_back(tmp_path):
    assert run_categorial("learn", "sentences.txt", "-o", tmp_path / "l.json")[0] == 0
    assert run_categorial("parse", tmp_path / "l.json", "sentences.txt")[0] == 0


def test_likely_mistakes_get_a_warning():
    assert "--structures" in run_categorial("learn", "-", stdin_text="John / runs")[2]
    assert run_categorial("generate", "lexicon.txt", "--length", 1) == (
        1,
        "",
        "There is no sentence within --length 1.\n",
    )
