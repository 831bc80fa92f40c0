import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from netcat import BadInput, build_tile_pattern, extract_tiles, picture, read_patterns, save, write_tiles
from tests.cli.helpers import assert_failure, run_command, write_text_file
from tests.grid.test_tile_maps import build_tile_grammar

# Nothing but ground lies under ground, and the bottom row is ground.
TERRAIN = build_tile_grammar({0: ".", 1: "#"}, lambda *edge: edge not in {(0, 1, "V"), (None, 0, "V")})


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(TERRAIN, "g.json")


def read_maps(text):
    return list(map(extract_tiles, read_patterns(write_text_file(Path("in.tiles"), text))))


@pytest.mark.parametrize(
    "text",
    [
        "#~~\n~~~\n\n#.\n",
        "\ufeff\r\n#~~\r\n~~~\r\n\r\n\r\n#.",
        "#~~  \n~~~\t\n \n#. \n",
        "  #~~\n  ~~~\n\n  #.\n",
        "```\n#~~\n~~~\n```\n```\n#.\n```\n",
    ],
)
def test_saved_forms_give_the_same_maps(text):
    assert read_maps(text) == [["#~~", "~~~"], ["#."]]


def test_spaces_and_emoji_are_tiles():
    assert read_maps("   \n# #\n\n a\n") == [["   ", "# #"], [" a"]]
    assert read_maps(" #\n##\n") == [[" #", "##"]]
    assert read_maps("❤️.\n..\n") == [[["❤️", "."], [".", "."]]]


@pytest.mark.parametrize(
    ("text", "message"),
    [("Level\n..\n", "in.tiles:2: .* got 2 after 5; there are no titles"), ("a\tb\n", "tab")],
)
def test_malformed_text_is_an_error(text, message):
    with pytest.raises(BadInput, match=message):
        read_maps(text)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "L", "1", "I;16"])
def test_image_modes_give_the_same_map(mode):
    pixels = np.array([[0, 255, 0], [255, 255, 0]], np.uint8)
    (
        Image.fromarray(pixels * np.uint16(257)) if mode == "I;16" else Image.fromarray(pixels).convert(mode)
    ).save("a.png")
    [pattern] = read_patterns("a.png")
    assert extract_tiles(pattern) == np.where(pixels, "#ffffff", "#000000").tolist()


def test_grey_levels_that_would_merge_are_an_error():
    Image.fromarray(np.array([[1, 2]], np.uint16)).save("a.png")
    with pytest.raises(BadInput, match="differ only in 16 bits"):
        read_patterns("a.png")


def test_images_round_trip_and_damage_is_an_error():
    pattern = build_tile_pattern([["#ff0000", "#00000000"], ["#0000ff80", "#ffffff"]])
    write_tiles(pattern, "a.png")
    assert read_patterns("a.png") == [pattern]
    Path("a.png").write_bytes(Path("a.png").read_bytes()[:50])
    assert_failure(run_command("parse", "g.json", "a.png"), "not a PNG image")


def test_image_among_other_data_is_skipped():
    Path("data").mkdir()
    write_tiles(build_tile_pattern(["ab"]), "data/a.png")
    assert len(read_patterns("data")) == 1
    write_tiles(build_tile_pattern(["ab"]), "data/a.tiles")
    assert list(map(extract_tiles, read_patterns("data"))) == [["ab"]]


def test_generate_and_complete_print_maps_that_parse():
    maps = read_maps(run_command("generate", "g.json", "--size", "7x4", "--exact", "-n", 3).out)
    assert [(len(rows[0]), len(rows)) for rows in maps] == [(7, 4)] * 3
    assert run_command("parse", "g.json", "in.tiles", "--show").status == 0
    write_text_file(Path("in.tiles"), "#.\n??\n?.\n\n#.\n??\n??\n")
    result = run_command("generate", "g.json", "--complete", "in.tiles")
    assert result.status == 1
    assert result.out in ("#.\n#.\n##\n", "#.\n##\n##\n")
    assert "in.tiles:1: no tile map contains this one" in result.err
    assert_failure(run_command("generate", "g.json", "-n", 2, "-o", "a.png"), "an image holds one tile map")


def test_repair_and_parse_locate_the_fault():
    write_text_file(Path("in.tiles"), "#\n\n  ...\n  .#.\n  ...\n  ...\n  ###\n")
    result = run_command("repair", "g.json", "in.tiles")
    assert result.out == "#\n\n  ...\n  ...\n  ...\n  ...\n  ###\n"
    assert "in.tiles:4:4: fault 1: replace '#' by '.'" in result.err
    record = json.loads(run_command("parse", "g.json", "in.tiles", "--json").out.splitlines()[1])
    assert (record["line"], record["column"]) in {(4, 4), (5, 4)}
    assert "Repair: change 1 tile" in picture(read_patterns("in.tiles")[1], grammar=TERRAIN).svg()


def test_single_image_is_learnt_generated_completed_and_repaired():
    red, blue = "#ff0000", "#0000ff"
    write_tiles(build_tile_pattern([[red, blue] * 8, [blue, red] * 8] * 8), "in.png")
    assert run_command("learn", "in.png", "--wrap", "--symmetry", 8, "-o", "c.json").status == 0
    assert_failure(run_command("generate", "c.json"), "FILE.png")
    assert run_command("generate", "c.json", "--size", "6x4", "--wrap", "-o", "out.png").status == 0
    [pattern] = read_patterns("out.png")
    rows = extract_tiles(pattern)
    assert rows[:2] * 2 == rows and {rows[0][0], rows[0][1]} == {rows[0][0], rows[1][0]} == {red, blue}
    rows[1][2] = "#00000000"
    write_tiles(build_tile_pattern(rows), "partial.png")
    assert run_command("generate", "c.json", "--complete", "partial.png", "-o", "a.png").status == 0
    assert run_command("repair", "c.json", "partial.png", "-o", "b.png").status == 0
    assert read_patterns(["a.png", "b.png"]) == [pattern, pattern]


def test_wrap_makes_the_top_row_adjacent_to_the_bottom_row():
    write_text_file(Path("in.tiles"), "..\n#.\n##\n")
    assert run_command("parse", "g.json", "in.tiles").status == 0
    assert run_command("parse", "g.json", "in.tiles", "--wrap").status == 1
    assert run_command("repair", "g.json", "in.tiles", "--wrap").out == "#.\n#.\n#.\n"
    write_text_file(Path("in.tiles"), "??\n??\n#.\n")
    assert run_command("generate", "g.json", "--complete", "in.tiles", "--wrap").out == "#.\n#.\n#.\n"
