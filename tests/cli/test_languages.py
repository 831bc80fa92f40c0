"""The commands on the languages of grammars: compare, minimise, combine and count."""

import re
from decimal import Decimal
from itertools import batched, product
from math import comb

import networkx as nx
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from netcat import (
    Automaton,
    Network,
    accepts,
    build_tile_pattern,
    build_tree_pattern,
    from_automaton,
    from_networkx,
    initial_grammar,
    load,
    load_homomorphism,
    load_pattern_kind,
    read_grammar_text,
    read_patterns,
    save,
    split_node,
    string_pattern,
)
from tests.cli.helpers import assert_failure, run_command, write_text_file
from tests.grid.oracles import STAIRCASES

WORDS = ["".join(symbols) for length in range(7) for symbols in product("ab", repeat=length)]
# For each regular expression, the transitions and the final states of an automaton that starts at state 0.
AUTOMATA = {
    "a*": ("0a0", "0"),
    "b*": ("0b0", "0"),
    "(a|b)*": ("0a0 0b0", "0"),
    "(a*b*)*": ("0a0 0b1 1a0 1b1", "01"),
    "(aa)*": ("0a1 1a0", "0"),
    "(ab)*": ("0a1 1b0", "0"),
    "a(ba)*b": ("0a1 1b2 2a1 1b3", "3"),
    "(a|b)*abb": ("0a0 0b0 0a1 1b2 2b3", "3"),
    "(a*b*)*abb": ("0a1 0b0 1a1 1b2 2a1 2b3 3a1 3b0", "3"),
    "ab?": ("0a1 1b2", "12"),
}
REGULAR_EXPRESSIONS = st.sampled_from(list(AUTOMATA))
RING = Network({"n": ["in", "out"]}, {"e": ("out", "in", "x")})
EVEN_RING = Network({0: ["a", "b"], 1: ["c", "d"]}, {"e": ("b", "c", "x"), "f": ("d", "a", "x")})
ORDERED_TREES = Network(
    {"top": ["top"], "root": ["root.in", "root.child"], "vertex": ["in", "child", "sibling"], "end": ["end"]},
    dict(
        enumerate(
            [
                ("top", "root.in", ("root", "v")),
                *((hook, "in", ("child", "v")) for hook in ("root.child", "child")),
                *((hook, "end", "leaf") for hook in ("root.child", "child")),
                ("sibling", "in", ("sibling", "v")),
                ("sibling", "end", "last"),
            ]
        )
    ),
)
reuse_directory = settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def save_regex(expression, path):
    """Save the grammar of `expression`, and return the short words that Python's `re` matches with it."""
    transitions, final_states = AUTOMATA[expression]
    save(from_automaton(Automaton(map(tuple, transitions.split()), ["0"], list(final_states))), path)
    return {word for word in WORDS if re.fullmatch(expression, word)}


def list_accepted_words(path):
    verdicts = accepts(list(map(string_pattern, WORDS)), load(path))
    return {word for word, is_accepted in zip(WORDS, verdicts) if is_accepted}


def test_compare_grammars_of_drawings():
    save(STAIRCASES, "g.json")
    save(initial_grammar([2]), "loops.json")
    assert run_command("compare", "g.json", "g.json")[:2] == (0, "Equal on every drawing within 14x14.\n")
    expected = 1, "┌┐\n└┘\n", "loops.json accepts this drawing, and g.json rejects it:\n"
    assert run_command("compare", "g.json", "loops.json") == expected
    assert run_command("compare", "loops.json", "g.json") == expected


@reuse_directory
@given(REGULAR_EXPRESSIONS, REGULAR_EXPRESSIONS)
def test_compare_prints_a_shortest_string_that_only_one_grammar_accepts(left, right):
    left_words, right_words = save_regex(left, "left.json"), save_regex(right, "right.grammar")
    result = run_command("compare", "left.json", "right.grammar")
    if left_words == right_words:
        assert result == (0, "Equal on every string.\n", "")
        return
    word = result.out.strip().replace("ε", "")
    assert result.status == 1 and word in left_words ^ right_words
    assert len(word) == min(map(len, left_words ^ right_words))
    assert result.err.startswith("left.json accepts" if word in left_words else "right.grammar accepts")


@pytest.mark.parametrize(
    ("larger", "smaller", "noun"),
    [
        (ORDERED_TREES, build_tree_pattern(("v", [])), "tree"),
        (RING, EVEN_RING, "connected pattern"),
        (from_networkx(nx.cycle_graph(3)), from_networkx(nx.cycle_graph(6)), "connected pattern"),
        (string_pattern([1, 2]), Network(), "string"),
    ],
    ids=["trees", "directed graphs", "undirected graphs", "integer symbols"],
)
def test_counterexample_reads_back_and_distinguishes_the_grammars(larger, smaller, noun, working_directory):
    save(larger, "larger.json")
    save(smaller, "smaller.json")
    assert run_command("compare", "larger.json", "larger.json")[:2] == (0, f"Equal on every {noun}.\n")
    result = run_command("compare", "smaller.json", "larger.json")
    assert (result.status, result.err) == (
        1,
        f"larger.json accepts this {noun}, and smaller.json rejects it:\n",
    )
    patterns = read_patterns(write_text_file(working_directory / "counterexample.jsonl", result.out))
    assert (accepts(patterns, larger), accepts(patterns, smaller)) == ([True], [False])


@pytest.mark.parametrize(
    "grammar",
    [Network({"n": ["h"]}, {"e": ("h", "h", "x")}), Network({"n": [0, 1]}, {"e": (0, 1, ("node", "x"))})],
    ids=["folded edge", "invalid encoding"],
)
def test_counterexample_that_is_no_graph_is_printed_in_the_notation(grammar):
    save(grammar, "g.json")
    save(Network(), "empty.json")
    result = run_command("compare", "g.json", "empty.json")
    assert result.status == 1 and accepts([read_grammar_text(result.out)], grammar) == [True]


def test_domain_option_decides_which_patterns_count():
    save(RING, "ring.json")
    save(EVEN_RING, "even.json")
    assert run_command("compare", "ring.json", "even.json", "--domain", "acyclic").status == 0
    assert run_command("count", "even.json", "--max-size", 4).out == "0\t0\n1\t0\n2\t1\n3\t0\n4\t1\n"


@reuse_directory
@given(REGULAR_EXPRESSIONS, REGULAR_EXPRESSIONS, st.sampled_from(["intersection", "union", "difference"]))
def test_combine_agrees_with_the_operation_on_sets(left, right, operation):
    expected = getattr(save_regex(left, "left.json"), operation)(save_regex(right, "right.json"))
    result = run_command("combine", "left.json", "right.json", "--operation", operation, "-o", "out.grammar")
    assert result.status == 0 and list_accepted_words("out.grammar") == expected
    assert load_pattern_kind("out.grammar") == "string"


def test_combined_grammar_of_drawings_generates_drawings():
    save(STAIRCASES, "g.json")
    save(initial_grammar([2]), "loops.json")
    assert run_command("combine", "g.json", "loops.json", "g.json", "-o", "out.json").status == 0
    assert run_command("compare", "out.json", "g.json", "--size", 7)[:2] == (
        0,
        "Equal on every drawing within 7x7.\n",
    )


def test_minimise_undoes_a_split_and_saves_the_arrow():
    grammar = read_grammar_text("s -a,b-> m.in; m.out -c-> m.in; m.out -d,e-> t")
    split_grammar = split_node(grammar, grammar.nodes["m"][0], list(grammar.edges)[:1]).dom
    save(split_grammar, "split.json")
    result = run_command("minimise", "split.json", "-o", "small.json", "--arrow", "arrow.json")
    assert result.status == 0 and "to 3 nodes and 5 edges" in result.err and "It is minimal" in result.err
    arrow = load_homomorphism("arrow.json")
    assert (arrow.dom, arrow.cod) == (split_grammar, load("small.json"))
    assert list_accepted_words("small.json") == list_accepted_words("split.json")
    assert run_command("compare", "split.json", "small.json").status == 0


def test_minimise_says_when_the_budget_leaves_merges_undecided():
    save(EVEN_RING, "even.json")
    assert "It is minimal" in run_command("minimise", "even.json").err
    assert "may not be minimal" in run_command("minimise", "even.json", "--budget", 1).err


@reuse_directory
@given(REGULAR_EXPRESSIONS)
def test_count_agrees_with_enumeration(expression):
    lengths = list(map(len, save_regex(expression, "g.json")))
    expected = "".join(f"{length}\t{lengths.count(length)}\n" for length in range(7))
    assert run_command("count", "g.json", "--max-size", 6)[:2] == (0, expected)


def test_count_of_tile_maps_agrees_with_parsing_every_map(working_directory):
    rows = map("".join, product(".#", repeat=6))
    write_text_file(working_directory / "a.tiles", "".join(f"......\n{row}\n######\n\n" for row in rows))
    assert run_command("learn", "a.tiles", "-o", "g.json").status == 0
    maps = [
        build_tile_pattern(batched(tiles, width, strict=True))
        for width, height in product([1, 2], [1, 2, 3])
        for tiles in product(".#", repeat=width * height)
    ]
    expected_count = sum(accepts(maps, load("g.json")))
    assert 0 < expected_count < len(maps)
    assert run_command("count", "g.json", "--size", "2x3")[:2] == (0, f"{expected_count}\n")


def test_count_gives_large_numbers_generating_functions_trees_and_drawings():
    save_regex("(a|b)*", "words.json")
    assert Decimal(run_command("count", "words.json", "--size", 15_000).out) == 2**15_000
    assert run_command("count", "words.json", "--generating-function").out in (
        "-1/(2*z - 1)\n",
        "1/(1 - 2*z)\n",
    )
    save(ORDERED_TREES, "trees.json")
    assert int(run_command("count", "trees.json", "--size", 31).out) == comb(60, 30) // 31  # Catalan
    save(STAIRCASES, "stairs.json")
    assert run_command("count", "stairs.json", "--size", "7x7").out == "3\n"


@pytest.mark.parametrize(
    ("command_line", "message"),
    [
        ("compare a.json b.json --budget 1", "budget"),
        ("compare a.json b.json --domain string --size 3x3", "--size applies to --domain grid"),
        ("compare a.json b.json --size 3x3", "H and V"),
        ("combine ring.json ring.json --operation difference", "requires the domain 'string' or 'tree'"),
        ("combine a.json b.json -o b.json", "overwrite"),
        ("minimise a.json -o a.json", "overwrite"),
        ("minimise a.json --arrow a.json", "overwrite"),
        ("minimise a.json --arrow b.json", "not a homomorphism"),
        ("minimise a.json --arrow c.json -o c.json", "different files"),
        ("count a.json", "exactly one of"),
        ("count a.json --size 3x3", "--size must be a number"),
        ("count ring.json --generating-function", "requires the domain"),
    ],
)
def test_failure_has_status_2_and_prints_no_result(command_line, message):
    save_regex("(a|b)*abb", "a.json")
    save_regex("(a*b*)*abb", "b.json")
    save(RING, "ring.json")
    result = run_command(*command_line.split())
    assert_failure(result, message)
    assert result.out == ""
