import os

from netcat import Multiplicities, Refinement, picture, save
from tests.cli.helpers import assert_failure, run_command, spawn_command, write_text_file
from tests.rendering.helpers import LOOP_GRAMMAR, PARITY_PORTION, SQUARE_GRAMMAR


def test_picture_does_not_depend_on_the_hash_seed(tmp_path):
    save(SQUARE_GRAMMAR, tmp_path / "g.json")
    first, second = (
        spawn_command(
            "draw",
            tmp_path / "g.json",
            "-",
            input="┌┐\n└┘\n\n┌┐\n└╴\n",
            env=os.environ | {"PYTHONHASHSEED": seed},
        )
        for seed in "12"
    )
    assert first.out == second.out and "Repair: insert 1" in first.out


def test_grammar_is_distinguished_from_a_graph_by_its_content(tmp_path):
    grammar = tmp_path / "boxes.saved"
    save(SQUARE_GRAMMAR, grammar)
    box = write_text_file(tmp_path / "box.txt", "┌┐\n└┘")
    graph = write_text_file(tmp_path / "g.json", '{"nodes": [{"id": 0, "label": "carbon"}], "edges": []}')
    for files, expected in ([grammar], ">sw<"), ([box, grammar], ">sw<"), ([graph], "carbon"):
        result = run_command("draw", *files)
        assert result.status == 0 and expected in result.out


def test_style_options_reach_the_picture(tmp_path):
    grammar = tmp_path / "g.json"
    save(Multiplicities(LOOP_GRAMMAR, [1, 1.25], [1, 0.25, 1]), grammar)
    default_svg = run_command("draw", grammar).out
    assert ">c ×0.25<" in default_svg and ">out<" in default_svg
    styled_svg = run_command(
        "draw", grammar, "--min-multiplicity", 0.5, "--names", "none", "--monochrome"
    ).out
    assert ">a ×1<" in styled_svg and ">c ×0.25<" not in styled_svg and ">out<" not in styled_svg
    assert styled_svg.count('"#') == styled_svg.count('"#000000"') + styled_svg.count('"#ffffff"')
    assert_failure(run_command("draw", grammar, "--min-multiplicity", 0.5, "--plain"), "needs a grammar with")


def test_notation_files_homomorphisms_and_refinements_are_drawn(tmp_path):
    refinement = Refinement(LOOP_GRAMMAR).split(PARITY_PORTION)
    for value, file_name in (LOOP_GRAMMAR, "g.grammar"), (refinement.arrow, "f.json"), (refinement, "r.json"):
        save(value, tmp_path / file_name)
    assert run_command("draw", tmp_path / "g.grammar").out == picture(LOOP_GRAMMAR).svg()
    assert run_command("draw", tmp_path / "f.json").out == picture(refinement.arrow).svg()
    assert run_command("draw", tmp_path / "r.json").out == picture(refinement.grammar).svg()
    assert run_command("draw", tmp_path / "r.json", "--steps").out == picture(refinement).svg()
    assert_failure(run_command("draw", tmp_path / "f.json", tmp_path / "r.json"), "drawn alone")
