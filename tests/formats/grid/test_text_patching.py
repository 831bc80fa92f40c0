from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from netcat import as_text, from_text, grid_edges, grid_pattern, read_entries
from netcat.formats.grid.text_patching import patch_drawing_text
from tests.formats.helpers import allow_shared_fixtures
from tests.grid.oracles import list_edge_slots
from tests.populations import translate_to_origin

TABLES = [
    "+------+-----+\n| name | age |\n+======+=====+\n| a-b  | C++ |\n| x|y  | --  |\n+------+-----+",
    "  ╔════╤═════╗\n  ║漢字│ é 👍║\n  ╟────┼─────╢\n  ║ ab │ o * ║ note\n  ╚════╧═════╝",
    "\t╭─────┬──╮\n\t│ \x1b[1mbig\x1b[0m │\u200bab│\n\t╰─────┴──╯",
    "o--o--.\n|ab|  |\no--o--'",
]


@pytest.fixture
def read_entry(write_file):
    def read_text(text):
        [entry] = read_entries(write_file("in.txt", text))
        return entry

    return read_text


@pytest.mark.parametrize(
    ("broken", "repaired"),
    [
        ("+--+--+\n|ab cd|\n+== ==+", "+--+--+\n|ab|cd|\n+==+==+"),
        ("  ╔═╴╶╤═╗\n  ║ 漢  ║\n  ╚═══╧═╝ ok", "  ╔═══╤═╗\n  ║ 漢│ ║\n  ╚═══╧═╝ ok"),
        ("╭──╮\n│hi│\n╰──", "╭──╮\n│hi│\n╰──╯"),
        ("┏━━┳┓\n┃no┃┃\n┗━━┻┛", "┏━━━┓\n┃no ┃\n┗━━━┛"),
        ("+----+---+\n| abc | d |\n+----+---+", "+----+---+\n| abc| d |\n+----+---+"),
        ("+---+---+--+\n| a  | 3 | 1|\n+---+---+--+", "+---+---+--+\n| a | 3 | 1|\n+---+---+--+"),
        ("+---+---+--+\n|a | 3 | 1|\n+---+---+--+", "+---+---+--+\n|a  | 3 | 1|\n+---+---+--+"),
        ("\t+--+\n\t|ab\n\t+--+", "\t+--+\n\t|ab|\n\t+--+"),
        ("╔════╦══\n║漢字║ o║\n╚════╩══╝", "╔════╦══╕\n║漢字║ o║\n╚════╩══╝"),
        ("+-----+-+\n| ab cd| |\n+-----+-+", "+-----+-+\n|ab cd| |\n+-----+-+"),
    ],
)
def test_text_and_style_are_kept(read_entry, broken, repaired):
    entry = read_entry(broken)
    toggled_edges = set(grid_edges(entry.pattern)) ^ set(grid_edges(*from_text(repaired)))
    assert patch_drawing_text(entry, toggled_edges) == (repaired, [])


def test_moved_text_does_not_join_another_word(read_entry):
    entry = read_entry("+---+-----+\n|  3.5  12|\n+---+-----+")
    text, _ = patch_drawing_text(entry, [(4, 0, "V"), (4, 1, "V")])
    assert {"3.5", "12"} <= set(text.replace("|", " ").split())


def test_text_that_does_not_fit_moves_to_the_end_of_its_row(read_entry):
    entry = read_entry("A title\n\n+--+--+\n|a-bcd|\n+--+--+")
    expected = "+--+--+\n|  |  |  a\u02d7bcd\n+--+--+"
    assert patch_drawing_text(entry, [(3, 0, "V"), (3, 1, "V")]) == (expected, [4])


def build_edge_sets(xs, ys, **sizes):
    slots = sorted(list_edge_slots({(x, y) for x in xs for y in ys}))
    return st.sets(st.sampled_from(slots), **sizes)


@pytest.mark.parametrize("table", TABLES)
@allow_shared_fixtures
@given(toggled_edges=build_edge_sets(range(-3, 15), range(-2, 7), max_size=12), data=st.data())
def test_any_edits_read_back_and_lose_no_letter(read_entry, table, toggled_edges, data):
    entry = read_entry(table)
    plain_table = table.replace("\x1b[1m", "").replace("\x1b[0m", "")
    assert patch_drawing_text(entry, []) == (plain_table, [])
    edges = set(grid_edges(entry.pattern))
    toggled_edges = toggled_edges | data.draw(st.sets(st.sampled_from(sorted(edges)), max_size=9))
    text, _ = patch_drawing_text(entry, toggled_edges)
    assert from_text(text) == [grid_pattern(translate_to_origin(edges ^ toggled_edges))]
    assert not Counter(filter(str.isalpha, plain_table.replace("o", ""))) - Counter(text)


@allow_shared_fixtures
@given(
    build_edge_sets(range(5), range(5), min_size=1, max_size=20),
    build_edge_sets(range(-1, 4), range(-1, 4), max_size=4),
)
def test_drawing_without_text_is_patched_as_as_text_draws_it(read_entry, edges, toggled_edges):
    entry = read_entry(as_text(grid_pattern(edges)))
    edited = grid_pattern(set(grid_edges(entry.pattern)) ^ toggled_edges)
    assert patch_drawing_text(entry, toggled_edges) == (as_text(edited), [])
