import contextlib
import random

import pytest

from netcat import NetcatError
from netcat.categorial import Grammar, structure
from netcat.categorial.notation import format_sentence
from netcat.formats.lexicons import read_lexicon, read_sentences, read_structures, read_types
from netcat.formats.options import ReadOptions

GRAMMAR = Grammar({"John": "N", "fish": ["N", "N\\S"], "loves": "(N\\S)/N"})
LEXICON = "John: N\nfish: N, N\\S\nloves: (N\\S)/N\n"
SENTENCES = "John runs\na man runs\na tall man runs\n"
STRUCTURES = "John \\ runs\n(a / man) \\ runs\n"
SPECIAL_WORDS = [
    "#",
    "a b",
    '"',
    "<b>",
    "|",
    "a\nb",
    "---",
    "```",
    "end.",
    "word",
    "1.",
    "\x1b",
    "a:",
    "\u200b",
    "e\u0301",
    "",
]


@pytest.fixture
def save_text(write_file):
    return lambda text, name="file.txt": write_file(name, text)


def build_variants(text):
    lines = text.splitlines()
    return [
        "\ufeff" + text.replace("\n", "\r\n"),
        text.replace("\n", "\r").rstrip(),
        text.replace(" ", "\u00a0"),
        "".join(f"\t {line}  # a comment\n\n" for line in lines),
        "Examples:\n" + text,
        "Examples\n========\n" + text,
        f"# Notes\nSome prose here.\n```text\n{text}```\nMore prose.\n",
        "".join(f"{number}. {line}\n" for number, line in enumerate(lines, 1)),
        "".join(f"- {line}\n" for line in lines),
    ]


@pytest.mark.parametrize(
    "text",
    [
        *build_variants(LEXICON),
        "My first example\n\n" + LEXICON,
        *(LEXICON.replace(":", separator) for separator in (" =", " :=", " ->", " →", "\t", "", ";", " ::")),
        LEXICON.replace("S", "s"),
        "John, fish: N\nfish: N \\ S\nloves: ( N\\S ) / N",
        'Word,Category,\n"John","N",\n,,\nfish,N,N\\S\nloves,"(N\\S)/N",\n',
        "| word | category |\n|---|---|\n| John | N |\n| fish | N, N\\S |\n| loves | `(N\\S)/N` |\n",
    ],
)
def test_lexicon_is_read_in_any_layout(save_text, text):
    assert read_lexicon(save_text(text)) == GRAMMAR


@pytest.mark.parametrize(
    "text", [*build_variants(SENTENCES), SENTENCES.replace("\n", ".\n"), "sentence\n" + SENTENCES]
)
def test_sentences_are_read_in_any_layout(save_text, text):
    assert read_sentences(save_text(text)) == [line.split() for line in SENTENCES.splitlines()]


@pytest.mark.parametrize("text", [*build_variants(STRUCTURES), "My first example\n\n" + STRUCTURES])
def test_structures_are_read_in_any_layout(save_text, text):
    assert read_structures(save_text(text)) == [structure("John\\runs"), structure("(a/man)\\runs")]


def test_first_sentence_before_a_blank_line_is_kept(save_text):
    assert len(read_sentences(save_text(SENTENCES.replace("\n", "\n\n", 1)))) == 3


def test_directories_csv_and_json_are_read(save_text, tmp_path):
    save_text('"John runs"\na,man,runs,,\n', "a.csv")
    save_text("p", "b.txt")
    save_text("\0", ".hidden")
    assert read_sentences(tmp_path) == [["John", "runs"], ["a", "man", "runs"], ["p"]]
    assert read_lexicon(save_text('{"fish": ["N", "N\\\\S"]}', "l.json")) == Grammar({"fish": ["N", "N\\S"]})
    assert read_types(save_text('word,type\nJohn,e\nruns,"<e,t>"\n')) == {"John": "e", "runs": "<e,t>"}


@pytest.mark.parametrize("word", SPECIAL_WORDS)
def test_any_word_round_trips(save_text, word):
    grammar = Grammar({word: ["S|1|e", "NP[case=acc,sg]", "S"], "~": "S/S"})
    assert read_lexicon(save_text(str(grammar))) == grammar
    assert read_sentences(save_text(f"{format_sentence([word, word])}\nb\n")) == [[word, word], ["b"]]
    tree = structure(["/", word, word])
    assert read_structures(save_text(str(tree))) == [tree]


@pytest.mark.parametrize(
    ("read_function", "text", "message"),
    [
        (read_lexicon, "a: S\nruns: (N\\S", r":2: the word 'runs' has a malformed category.*never closed"),
        (read_lexicon, "runs: N S/N\na: S", r":1: the word 'runs'.*a slash is missing"),
        (read_lexicon, "a: S\nruns", r":2: expected a line like"),
        (read_lexicon, ":- S, NP\nruns => S\\NP", "NLTK"),
        (read_lexicon, "# nothing", "no word in it"),
        (read_types, "a: e\nb: <e t>", r":2: the word 'b' has a malformed type"),
        (read_types, "a: e\na: t", r":2: the word 'a' has a second type"),
        (read_structures, "a / b\na / b / c", r":2: malformed structure.*brackets"),
        (read_sentences, "a " * 600_000, "at most"),
    ],
    ids=range(9),
)
def test_error_names_its_line_and_cause(save_text, read_function, text, message):
    with pytest.raises(NetcatError, match=message):
        read_function(save_text(text))


@pytest.mark.parametrize("read_function", [read_lexicon, read_types, read_sentences, read_structures])
def test_any_text_is_read_or_refused(save_text, read_function):
    rng = random.Random(0)
    success_count = 0
    fragments = [
        *'()/\\|:,;"#<>[]-=. \t\n\n',
        "a: ",
        "S",
        "t",
        "x1",
        "|1|",
        "```",
        "---",
        "\\u",
        "é",
        "²",
        "1. ",
    ]
    for _ in range(600):
        with contextlib.suppress(NetcatError):
            success_count += bool(
                read_function(save_text("".join(rng.choices(fragments, k=rng.randint(1, 8)))))
            )
    assert success_count


@pytest.mark.parametrize(
    "text",
    [
        "word,category,note\nNew York,N,checked\nruns,N\\S,\n",
        "Category;Word\nN;New York\nN\\S;runs\n",
        "| id | word | type |\n|---|---|---|\n| 1 | New York | N |\n| 2 | runs | N\\S |\n",
    ],
)
def test_header_selects_the_columns(text, save_text):
    assert read_lexicon(save_text(text, "l.csv")) == Grammar({"New York": "N", "runs": "N\\S"})


def test_only_the_sentences_of_a_table_are_read(save_text):
    assert read_sentences(save_text("id,sentence\n1,John runs\n", "s.csv")) == [["John", "runs"]]
    with pytest.raises(NetcatError, match=r"s.csv:2: expected a cell for each"):
        read_sentences(save_text("id,sentence\n1,John,runs\n", "s.csv"))


def test_escape_sequences_and_comments_are_removed_but_a_word_with_a_hash_is_kept(save_text):
    text = "#note\n\x1b[32mwe\x1b[0m are #1 now # a note\n"
    assert read_sentences(save_text(text)) == [["we", "are", "#1", "now"]]


def test_header_option_decides_whether_a_first_line_is_a_sentence(save_text):
    path = save_text("My first example\n\n" + SENTENCES)
    with pytest.raises(NetcatError, match=r"file.txt:1: .*--header"):
        read_sentences(path)
    assert len(read_sentences(path, options=ReadOptions(header=True))) == 3
    assert len(read_sentences(path, options=ReadOptions(header=False))) == 4


def test_columns_option_selects_columns_with_other_names(save_text):
    path = save_text("tag,lemma\nN,New York\nN\\S,runs\n", "l.csv")
    expected = Grammar({"New York": "N", "runs": "N\\S"})
    assert read_lexicon(path, options=ReadOptions(columns="lemma,tag")) == expected
