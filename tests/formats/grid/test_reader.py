import pickle
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from wcwidth import wcswidth

from netcat import BadInput, PatternKind, TooLarge, as_text, from_text, grid_edges, grid_pattern, read_entries
from netcat.formats.grid.display_width import normalise_display_width
from netcat.formats.options import ReadLimits, ReadOptions
from tests.formats.helpers import allow_shared_fixtures

STAIRCASE = "        ┌─┐\n      ┌─┘ │\n┌─────┘   ├─┐\n│         │ │\n└─────────┴─┘"
BOX = "+----+\n|    |\n+----+"
ARMS = {
    character: {arm for bit, arm in enumerate("rlud") if mask >> bit & 1}
    for mask, character in enumerate("╶╴─╵└┘┴╷┌┐┬│├┤┼", 1)
}


def read_by_definition(text):
    """Join two neighbours if each has an arm toward the other."""
    arms = {
        (x, -y): ARMS.get(cell, ()) for y, row in enumerate(text.split("\n")) for x, cell in enumerate(row)
    }
    edges = [(x, y, "H") for x, y in arms if "r" in arms[x, y] and "l" in arms.get((x + 1, y), ())]
    edges += [(x, y, "V") for x, y in arms if "u" in arms[x, y] and "d" in arms.get((x, y + 1), ())]
    min_x = min((x for x, _, _ in edges), default=0)
    min_y = min((y for _, y, _ in edges), default=0)
    return grid_pattern([(x - min_x, y - min_y, label) for x, y, label in edges])


def apply_style(text, style):
    return text.translate(str.maketrans("─│┌┐└┘├┤┬┴┼", style))


ROWS = st.text([*ARMS, " ", "a"], max_size=6).map("{}┼".format)


@allow_shared_fixtures
@given(st.lists(st.lists(ROWS, min_size=1, max_size=5).map("\n".join), max_size=8))
def test_blocks_agree_with_the_definition(read_file, blocks):
    blocks = ["──", *blocks]
    expected = [pattern for pattern in map(read_by_definition, blocks) if pattern.edge_count]
    actual = read_file("a.txt", "\n\n".join(blocks), limits=ReadLimits(chunk_size=30))
    assert actual == expected == pickle.loads(pickle.dumps(actual))
    assert list(map(hash, actual)) == list(map(hash, expected))
    assert from_text("\n\n".join(map(as_text, expected))) == expected
    for pattern in actual:
        assert not any(
            array.flags.writeable for array in (pattern.hook_offsets, pattern.ends, pattern.label_indices)
        )


TRANSFORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "indented": lambda text: "   " + text.replace("\n", "\n   "),
    "tab-indented": lambda text: "\t" + text.replace("\n", "\n\t"),
    "tabs": lambda text: (
        text.replace(" " * 8, "\t", 1).replace("│" + " " * 7, "│\t").replace("|" + " " * 7, "|\t")
    ),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0"),
    "trailing whitespace": lambda text: "\n \n" + text.replace("\n", " \t\n") + "\n\u00a0\n\n",
    "title": lambda text: "Figure 1-2 -- a|b, C++ — 1990–1999\n" + text,
    "separate title": lambda text: "== Stairs ==\n\n" + text,
    "underlined title": lambda text: "======\nStairs\n======\n\n" + text,
    "fenced": lambda text: f"# Stairs\n```text\n{text}\n```\n",
    "quoted": lambda text: "> " + text.replace("\n", "\n> "),
    "coloured": lambda text: "\x1b[1;37m" + text.replace("\n", "\x1b[0m\n\x1b[37m"),
}
STYLES = (
    "─│┌┐└┘├┤┬┴┼",
    "─│╭╮╰╯├┤┬┴┼",
    "━┃┏┓┗┛┣┫┳┻╋",
    "═║╔╗╚╝╠╣╦╩╬",
    "┄┆┍┑┕┙┝┥┯┷┿",
    "-|+++++++++",
    "=|+++++++++",
)


@pytest.mark.parametrize("name", TRANSFORMS)
def test_drawing_is_independent_of_how_it_is_saved(read_file, name):
    for style in STYLES:
        text = TRANSFORMS[name](apply_style(STAIRCASE, style))
        assert read_file("stairs.txt", text) == [read_by_definition(STAIRCASE)], style


@pytest.mark.parametrize(
    "sequence",
    [
        "\x1b]8;id=1;file:///a-b|c\x07",
        "\x1b]0;+--+\x1b\\",
        "\x1b(B",
        "\x1b[?25h",
        "\x1b[2J",
        "\x1b7",
        "\x9b0m",
        "\x1bPq--\x1b\\",
    ],
)
def test_any_escape_sequence_is_ignored(sequence):
    assert from_text(sequence.join(BOX)) == from_text(BOX)


@pytest.mark.parametrize("wall", ["+—--+", "+——+", "+-‑--+", "┌─−──┐", "o――o", "+---\x1b[0m–"])
def test_dash_in_a_wall_is_an_error(wall):
    with pytest.raises(BadInput, match=r"text:2: the wall .* contains U\+2"):
        from_text(f"Title\n{wall}\n|    |\n+----+")


@pytest.mark.parametrize("cell", [" —  ", "————", "+/− ", "1–2 ", "−−1 ", "a+−b"])
def test_dash_in_a_cell_is_text(cell):
    assert from_text(BOX.replace("    ", cell)) == from_text(BOX)


@pytest.mark.parametrize(
    "template",
    [
        "---\nauthor: me\n---\n```\n{}\n```\n\n-----\n\n| x | y |\n|---|---|\n",
        "====\n~~~~ text title=box\n{}\n~~~~\n+--+\n",
        "````md\n```\n{}\n```\n````\n---\n",
        "----\n```\n{}\n",
    ],
)
def test_markdown_outside_fences_is_not_a_drawing(write_file, template):
    text = template.format(BOX)
    [entry] = read_entries(write_file("notes.md", text))
    assert [entry.pattern] == from_text(BOX)
    assert text.splitlines()[entry.line - 1] == "+----+"
    assert entry.kind is PatternKind.GRID


def test_markdown_without_fences_is_read_whole_and_an_unfenced_drawing_is_logged(read_file, caplog):
    assert read_file("notes.md", BOX) == from_text(BOX)
    assert read_file("notes.md", f"```\n──\n```\n{BOX}") == from_text("──")
    [message] = caplog.messages
    assert "notes.md:4: lines outside Markdown fences" in message


CELLS = (
    "", "2020-01-02", "a|b", "C++", "x += 1", "--flag", "--", "---", "-1", "a -- b", "| note", "==",
    "int | str", "->", "+1", "+", "-o", "no-op", "o", "1e-5",
    "漢字", "e\u0301", "😀", "❤️", "👩‍👩‍👧", "ｶﾞ", "1️⃣", "a\u200bb", "\u3000",
)  # fmt: skip


def build_table(rows, measure, padding):
    def build_rule(left, middle, right):
        return left + middle.join(["─" * (10 + 2 * len(padding))] * len(rows[0])) + right

    def pad_cell(cell):
        return padding + cell + " " * (10 - measure(cell)) + padding

    header, *body = ["│" + "│".join(map(pad_cell, row)) + "│" for row in rows]
    return "\n".join([build_rule(*"┌┬┐"), header, build_rule(*"├┼┤"), *body, build_rule(*"└┴┘")])


@pytest.mark.parametrize("style", STYLES[1::4])
@pytest.mark.parametrize("padding", ["", " "])
def test_cell_text_is_not_lines_and_moves_no_border(style, padding):
    rng = random.Random(1)
    expected = read_by_definition(build_table([[""] * 3] * 5, len, padding))
    for measure in wcswidth, len:
        tables = []
        for _ in range(200):
            cells = rng.sample(CELLS, 2)
            rows = [[rng.choice(["name", "漢"]), *rng.choices(cells, k=2)] for _ in range(5)]
            tables.append(apply_style(build_table(rows, measure, padding), style))
        for text, pattern in zip(tables, from_text("\n\n".join(tables)), strict=True):
            assert pattern == expected, text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("o--o--o\n|  S  |\no  o--o\n|     |\no--o  o", "┌─────┐\n│     │\n│  ╶──┤\n│     │\n└──╴  ╵"),
        ("+--+--+\n| RED|G\n+--+--+", "┌─────╴\n│\n└─────╴"),
        ("+--+--+\n| a|b |\n| cde |\n+-----+", "┌─────┐\n│     │\n│     │\n└─────┘"),
        ("C++\n+-+\n| |\n+-+", "┌─┐\n│ │\n└─┘"),
        ("+-----+\n|a +-+|\n|  +-+|\n|     |\n+-----+", "┌─────┐\n│  ┌─┐│\n│  └─┘│\n│     │\n└─────┘"),
        (" a | b\n---+---\n 1 | 2", "   ╷\n╶──┼──╴\n   ╵"),
        (" ++\n+++\n++", " ┌┐\n┌┼┘\n└┘"),
        (
            "+-+-+\n|S  |\n+ + +\n| | |\n+ + +\n|  E|\n+-+-+",
            "┌───┐\n│   │\n│ ╷ │\n│ │ │\n│ ╵ │\n│   │\n└───┘",
        ),
        ("----", "╶──╴"),
        ("+-+\n|\n+-+", "┌─╴\n│\n└─╴"),
    ],
)
def test_ascii_is_read_as_it_looks(text, expected):
    assert list(map(as_text, from_text(text))) == [expected]


@pytest.mark.parametrize(
    "text", ["", "A well-known a|b\n", "x += 1\ny += 2", "C++\nC++", "Title\n-----", "│ ─ ╳╳"]
)
def test_text_alone_is_not_a_drawing(text):
    assert from_text(text) == []


def test_fence_or_no_break_space_line_ends_a_drawing():
    assert from_text("```\n┌┐\n└┘\n```\n~~~\n──\n~~~") == from_text("┌┐\n└┘\n\n──")
    assert len(from_text("┌┐\n└┘\n\u00a0\n──")) == 2


def test_every_node_is_located_on_a_line_character(write_file):
    rng = random.Random(2)
    text = "".join(rng.choices([*"-=|+oa ─│┼┌漢\u0301\t\x1b\x0c\x85\u2028`😀", *"\n\n++||--"], k=40_000))
    rows = text.split("\n")
    entries = list(
        read_entries(write_file("noise.txt", text), options=ReadOptions(limits=ReadLimits(chunk_size=500)))
    )
    assert len(entries) > 100
    for entry in entries:
        assert entry.pattern == grid_pattern(grid_edges(entry.pattern))
        assert entry.rows[0] == rows[entry.line - 1].rstrip()
        for line, column in map(entry.locate, range(entry.pattern.node_count)):
            if set(rows[line - 1]).isdisjoint("漢😀\u0301\u2028"):
                assert normalise_display_width(rows[line - 1])[column - 1] in "-=|+o`─│┼┌"


@pytest.mark.parametrize("limit", ["max_drawing_area", "max_drawing_rows", "max_line_characters"])
def test_limits_apply_to_one_drawing_and_not_to_the_file(read_file, limit):
    limits = ReadLimits(chunk_size=10, **{limit: 50})
    assert len(read_file("a.txt", "┌┐\n└┘\n\n" * 100, limits=limits)) == 100
    with pytest.raises(TooLarge, match=r"at most .*50"):
        read_file("a.txt", "│\n" * 60, limits=limits)


@pytest.mark.parametrize(
    "maze",
    [
        " _ _ _\n|_  | |\n|   | |\n|_ _ _|",
        "._._.\n| ._|\n|_._|",
        "#####\n#S  #\n# # E\n#####",
        "# # #\n#   #\n# # #",
    ],
)
def test_maze_whose_walls_are_text_is_logged(maze, caplog):
    assert from_text(f"┌┐\n└┘\n\n{maze}")[0] == from_text("┌┐\n└┘")[0]
    assert caplog.messages[0].startswith("text:4: walls of _, # or █ are text")


def test_banner_or_form_field_is_not_a_maze(caplog):
    text = "#########\n# Title #\n#########\n\n#\n#\n#\n\n+------+\n| ____ |\n| a_b  |\n+------+"
    assert len(from_text(text)) == 1
    assert not caplog.messages


def test_drawing_too_large_to_write_is_refused():
    with pytest.raises(TooLarge):
        as_text(grid_pattern([(0, 0, "H"), (2**28, 0, "H")]))


@pytest.mark.parametrize("corners", ["..''", ",.`'", "/\\\\/", "****", "OOOO"])
def test_other_ascii_corners_make_the_same_box(corners):
    template = "{}---{}\n|a. |\n|   |\n{}---{}"
    assert from_text(template.format(*corners)) == from_text(template.format(*"++++"))


def test_horizontal_line_may_contain_alignment_colons():
    assert from_text("+:--+==:+\n|a:b| : |\n+---+---+") == from_text("+---+---+\n|   |   |\n+---+---+")
