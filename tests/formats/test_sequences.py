import random

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from netcat import BadInput, NetcatError, PatternKind, read_entries, string_pattern
from netcat.formats.lines import SAMPLE_LINE_COUNT
from netcat.formats.sequences import format_string, format_strings
from tests.formats.helpers import allow_shared_fixtures, join_fragments

FORMATS = "characters", "tokens", "rows", "pautomac", "abbadingo", "stamina"
PAUTOMAC = "3 2\n1 0\n0\n3 1 0 1\n"
ABBADINGO = "4 2\n1 0\n0 1 1\n1 3 1 0 1\n-1 1 0\n"
STAMINA = "+\n- 1\n+ 1 0 1\n? 0\n"
TRACES = "get put end\nget end\nget get end\n"


@pytest.mark.parametrize(
    ("format", "text", "expected"),
    [
        ("characters", 'ab\nε\na b\n" a"\n', [["a", "b"], [], ["a", " ", "b"], [" ", "a"]]),
        ("tokens", 'open close\nε\n"a b" "ε" 5"\n', [["open", "close"], [], ["a b", "ε", '5"']]),
        ("rows", 'open,close,\nε,,\n"a, b", c d,e\n', [["open", "close"], [], ["a, b", "c d", "e"]]),
        ("pautomac", PAUTOMAC, [["0"], [], ["1", "0", "1"]]),
        ("abbadingo", ABBADINGO, [[], ["1", "0", "1"]]),
        ("stamina", STAMINA, [[], ["1", "0", "1"]]),
    ],
)
@pytest.mark.parametrize(
    "transform",
    [
        str,
        str.rstrip,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\t" + text.replace("\n", "  \n\t"),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: text.replace(" ", "\u00a0"),
        lambda text: "\x1b[1;32m" + text.replace("\n", "\x1b(B\x1b[0m\n"),
        lambda text: f"# A title\n\n```text\n{text}```\n",
        lambda text: f"########\n## A title\n#\n#------\n{text}",
    ],
)
def test_result_is_independent_of_how_the_file_is_saved(read_strings, format, text, expected, transform):
    assert read_strings(transform(text), format) == expected


@pytest.mark.parametrize("delimiter", ["\t", ",", ";", ", "])
def test_other_delimiters(read_strings, delimiter):
    titled = "Training set\n" + PAUTOMAC.replace(" ", delimiter)
    assert read_strings(titled, "pautomac") == read_strings(PAUTOMAC, "pautomac")
    assert read_strings("a b\nc\n".replace(" ", delimiter), "rows") == [["a", "b"], ["c"]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("p, q, r\tstop\np, q, r\tgo\n", [["p, q, r", "stop"], ["p, q, r", "go"]]),
        ("0,25;0,5\n0,25\n", [["0,25", "0,5"], ["0,25"]]),
        ("max(x,y);z\nmax(x,y)\n", [["max(x,y)", "z"], ["max(x,y)"]]),
        ('fit,3" nail\nfit,2" nail,4" nail\n', [["fit", '3" nail'], ["fit", '2" nail', '4" nail']]),
        ('a,"b\nc",d\n', [["a", "b\nc", "d"]]),
        ("go,a;b\ngo,c\n", [["go", "a;b"], ["go", "c"]]),
        ("a|b,c\nc\n", [["a|b", "c"], ["c"]]),
    ],
)
def test_cells_may_contain_other_delimiters_and_quotes(read_strings, text, expected):
    assert read_strings(text, "rows") == expected


def test_options_select_the_delimiter_and_columns(read_strings):
    assert read_strings("a;b,c\nd;e,f\n", "rows", delimiter=";") == [["a", "b,c"], ["d", "e,f"]]
    assert read_strings("id,one,two\n1,a,b\n2,a,\n", "rows", columns="one,two") == [["a", "b"], ["a"]]
    assert read_strings("+ a,b\n- a\n", "tokens", delimiter="space") == [["+", "a,b"], ["-", "a"]]


def test_accent_is_one_symbol_in_any_normal_form(read_strings):
    assert read_strings("e\u0301\né\n", "characters") == [["é"], ["é"]]


def test_skipped_blank_line_is_logged_once(read_strings, caplog):
    assert read_strings("a\n\nb\n\nc\n\n", "characters") == [["a"], ["b"], ["c"]]
    [message] = caplog.messages
    assert message.endswith(":2: blank lines are skipped; the empty string is written ε")


@pytest.mark.parametrize(("format", "text"), [("abbadingo", ABBADINGO), ("stamina", STAMINA)])
def test_examples_are_positive_negative_or_unknown(write_file, format, text):
    entries = list(read_entries(write_file("file", text), format))
    assert [entry.positive for entry in entries] == [True, False, True, None]
    assert {entry.kind for entry in entries} == {PatternKind.STRING}


@pytest.mark.parametrize("format", ["characters", "tokens", "rows"])
@pytest.mark.parametrize(
    "template", ["My runs\n=======\n{}", "Runs:\n{}", "My runs\n```text\n{}```\nThe end\n"]
)
def test_plain_title_is_skipped_with_a_warning(read_strings, caplog, format, template):
    text = "a b\nb\nb a a\n"
    assert read_strings(template.format(text), format) == read_strings(text, format)
    assert "file:1: " in caplog.text


@pytest.mark.parametrize(
    ("format", "first_line", "text"),
    [
        ("characters", "My runs\n", "ab\nba\n"),
        ("tokens", "erase disk\n", TRACES),
        ("tokens", "Morning sessions", TRACES),
        ("tokens", "trace", TRACES),
        ("tokens", "SESSION LOG", TRACES),
        ("tokens", "reset:", TRACES),
        ("tokens", "training data", "1 2\n2\n"),
        ("rows", "first,second,third", TRACES.replace(" ", ",")),
        ("rows", "0,1,2", TRACES.replace(" ", ",")),
        ("rows", ",0,1", "0,a,b\n1,a,a\n"),
    ],
)
def test_header_option_decides_an_ambiguous_first_line(read_strings, format, first_line, text):
    titled = f"{first_line}\n{text}"
    with pytest.raises(BadInput, match=r"file:1: .*--header .*--no-header"):
        read_strings(titled, format)
    expected = read_strings(text, format)
    assert read_strings(titled, format, header=True) == expected
    assert read_strings(titled, format, header=False) == read_strings(first_line, format) + expected


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("tokens", "get end\n\n" + TRACES),
        ("tokens", "erase disk\n" + TRACES),
        ("tokens", '"Erase" disk:\n\n' + TRACES),
        ("tokens", "take #1\nget - end\n- end\n"),
        ("characters", "abba\n\nab\nba\n"),
        ("characters", "+-+\n---\n++\n"),
        ("characters", "a#b\n#ab\n"),
        ("characters", "xy\n~~~x\n```+y\n"),
    ],
)
def test_unusual_line_is_data(read_strings, format, text):
    assert len(read_strings(text, format)) == len([line for line in text.splitlines() if line])


@pytest.mark.parametrize(
    ("line", "as_comment"),
    [
        ("#get end", []),
        ("#", []),
        ("// saved today", []),
        ("% saved today", []),
        ("=====", []),
        ("* * *", []),
        ("────", []),
        ("; saved today", []),
        ("-- saved today", []),
        ("get end // fine", [["get", "end"]]),
        ("get end # fine", [["get", "end"]]),
        ("get end #fine", [["get", "end"]]),
    ],
)
def test_comments_option_decides_an_ambiguous_comment(read_strings, line, as_comment):
    text = f"{TRACES}{line}\n"
    expected = read_strings(TRACES, "tokens")
    with pytest.raises(BadInput, match=r"file:4: .*--comments .*--no-comments"):
        read_strings(text, "tokens")
    assert read_strings(text, "tokens", comments=True) == expected + as_comment
    assert read_strings(text, "tokens", comments=False) == [*expected, line.split()]


@pytest.mark.parametrize(
    ("format", "text", "message"),
    [
        ("pautomac", ABBADINGO, "file:3: .*use --format abbadingo"),
        ("abbadingo", PAUTOMAC, "file:3: .*use --format pautomac"),
        ("pautomac", "2 2\n1 0\n1 0\n", "could be"),
        ("pautomac", "4 2\n1 1\n", "gives 4 strings, but there are 1"),
        ("pautomac", "1 2\n3 1 1\n", "file:2: .*that many symbols"),
        ("pautomac", "1 2\n3 0 1 2\n", "gives 2 symbols"),
        ("pautomac", "2 0 1\n1 1\n", "starts with the number"),
        ("abbadingo", "words\n", "starts with the number .*got 'words'"),
        ("stamina", "+ a\na\n", "file:2: .*start with"),
        ("tokens", "5 2\n" + "2 0 1\n" * 5, "--format pautomac"),
        ("tokens", "a,b,c\na, c\n", "--format rows"),
        ("tokens", "+ a b\n- b\n", "--format stamina"),
        ("tokens", "1. a b\n2. b\n", "list marker"),
        ("tokens", "erase disk\n---\nget end\n---\nget end\n", "file:2: .*a rule"),
        ("tokens", "a b\n```\nb\n", "file:2: .*fence is never closed"),
        pytest.param(
            "tokens", "a\n" * SAMPLE_LINE_COUNT + "```\nb\n```\n", "fence is too far", id="late fence"
        ),
        ("rows", 'a,"b\nc,d\n', "file:1: a quoted field is not closed"),
        ("rows", "a;b,c\nd;e,f\n", "file:1: .*--delimiter"),
        ("rows", "a, b\tc\nd, e\n", "file:1: .*--delimiter"),
        ("rows", "Case ID,Activity\n7,start\n", "file:1: .*event log"),
        ("tokens", "\n\n", "no pattern"),
    ],
)
def test_error_names_its_cause(read_strings, format, text, message):
    with pytest.raises(BadInput, match=message):
        read_strings(text, format)


@allow_shared_fixtures
@given(st.lists(st.tuples(st.sampled_from("01"), st.text("01", max_size=2)), min_size=1, max_size=3))
def test_no_file_is_both_pautomac_and_abbadingo(read_strings, examples):
    pautomac = [" ".join([str(len(symbols)), *symbols]) for _, symbols in examples]
    abbadingo = [f"{label} {line}" for (label, _), line in zip(examples, pautomac)]
    for lines, wrong_format in (pautomac, "abbadingo"), (abbadingo, "pautomac"):
        with pytest.raises(NetcatError):
            read_strings("\n".join([f"{len(lines)} 9", *lines]), wrong_format)


@pytest.mark.parametrize(
    ("format", "text", "expected_columns"),
    [("tokens", "  日本 a  a\n", [3, 8, 11, 12]), ("abbadingo", "1 2\n1 2 1 2\n", [5, 7, 8])],
)
def test_each_node_has_a_column(write_file, format, text, expected_columns):
    [entry] = read_entries(write_file("file", text), format)
    assert [entry.locate(node)[1] for node in entry.pattern.nodes] == expected_columns


FRAGMENTS = [
    *'ab01 ,;:"#%+>\\\t\nε`\x1b\u0301\u00a0\u2028²',
    "```",
    "---",
    "1 0",
    "\\ud800",
    "-1",
    "sep=",
    "--",
    "//",
    "Abc",
]


@pytest.mark.parametrize("format", ["tokens", "characters"])
@allow_shared_fixtures
@given(
    sequences=st.lists(st.lists(join_fragments(FRAGMENTS, max_size=2), max_size=3), min_size=1, max_size=6)
)
@example(sequences=[["Title:"], ["a"], ["a"]])
@example(sequences=[["Some", "Title"], ["a"], ["a"]])
@example(sequences=[["+", "a"], ["-", "a"]])
@example(sequences=[["5", "2"], *[["1", "0"]] * 5])
@example(sequences=[[first + second] * 2 for first in FRAGMENTS for second in FRAGMENTS])
def test_written_strings_read_back(read_strings, format, sequences):
    characters = format == "characters"
    if characters:
        sequences = [list("".join(tokens)) for tokens in sequences]
    lines = format_strings(map(string_pattern, sequences), characters)
    assert read_strings("\n".join(lines), format) == sequences


def test_plain_strings_are_written_without_quotes():
    assert (
        list(format_strings(string_pattern(line.split()) for line in TRACES.splitlines()))
        == TRACES.splitlines()
    )


@pytest.mark.parametrize(("symbols", "characters"), [([1, 2], False), ([None], False), (["ab"], True)])
def test_symbol_that_would_not_read_back_is_refused(symbols, characters):
    with pytest.raises(BadInput, match=f"got {symbols[0]!r}"):
        format_string(string_pattern(symbols), characters)


@pytest.mark.parametrize("format", FORMATS)
def test_any_text_is_read_or_refused(write_file, format):
    rng = random.Random(2)
    outcomes = set()
    for _ in range(400):
        characters = list(rng.choice([PAUTOMAC, ABBADINGO, STAMINA, ""]))
        for _ in range(rng.randint(0, 6)):
            characters.insert(rng.randint(0, len(characters)), rng.choice(FRAGMENTS))
        try:
            entries = list(read_entries(write_file("file", "".join(characters)), format))
            outcomes |= {entry.locate(node)[1] >= 1 for entry in entries for node in entry.pattern.nodes}
        except NetcatError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}
