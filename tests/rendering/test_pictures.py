import itertools
import sys

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import netcat
from netcat import Network, categorial, draw, grid_pattern, strategies, string_pattern
from netcat.core.errors import BadInput, OutOfBudget
from netcat.laws.results import Counterexample
from netcat.rendering.graphviz_layout import lay_out_diagrams
from netcat.rendering.graphviz_process import GraphvizConfig, NoGraphviz
from netcat.rendering.notebook import build_mime_bundle
from netcat.rendering.output import encode_figure
from netcat.rendering.palette import GREEN, RED, compute_node_colour
from netcat.rendering.primitives import Shape
from netcat.rendering.style import Style
from netcat.rendering.views.grammars import render_grammar
from tests.cli.helpers import write_text_file
from tests.rendering.helpers import (
    LOOP_GRAMMAR,
    PARITY_PORTION,
    SQUARE_EDGES,
    SQUARE_GRAMMAR,
    SVG_NAMESPACE,
    find_svg_elements,
    list_svg_texts,
    render_dot_file,
)

LEXICON = categorial.Grammar({"John": "N", "runs": "N\\S"})


def list_drawable_cases():
    """Return a value of each type, with options for `draw` and texts that its picture must contain."""
    parity_split = netcat.split(LOOP_GRAMMAR, PARITY_PORTION)
    node_split = netcat.split_node(LOOP_GRAMMAR, "out", ["z"])
    doubled = netcat.coproduct(LOOP_GRAMMAR, LOOP_GRAMMAR)
    ring = nx.cycle_graph(12)
    nx.set_node_attributes(ring, "carbon", "label")
    counterexample = Counterexample({"g": LOOP_GRAMMAR, "p": PARITY_PORTION, "k": 3}, "no")
    repair = netcat.repair(grid_pattern(SQUARE_EDGES[:3]), SQUARE_GRAMMAR)
    return [
        (netcat.Multiplicities(LOOP_GRAMMAR, [1, 2.5], [1, 1.5, 1]), {}, {"in", "out", "×2.5", "c ×1.5"}),
        (parity_split, {}, {"(n,odd)", "→n"}),
        (PARITY_PORTION, {"grammar": LOOP_GRAMMAR}, {"even", "c even→odd odd→even", "(n,even)"}),
        (netcat.pullback(parity_split, node_split), {}, {"r1", "r2", "((n,odd),(n,1))"}),
        (netcat.product(LOOP_GRAMMAR, LOOP_GRAMMAR), {}, {"left", "right", "n"}),
        (netcat.pushout(parity_split, parity_split), {}, {"f", "g"}),
        (netcat.equaliser(parity_split, parity_split), {}, {"equaliser"}),
        (doubled, {}, {"(1,n)"}),
        (netcat.ambiguity(doubled.apex), {}, {"first", "second"}),
        (counterexample, {}, {"Counterexample: no", "k = 3", "split"}),
        (netcat.Refinement(LOOP_GRAMMAR, [parity_split]), {}, {"(n,odd)"}),
        (netcat.from_networkx(ring), {}, {"carbon"}),
        (string_pattern("axz"), {"grammar": LOOP_GRAMMAR}, {"x"}),
        (Network(), {}, set()),
        (repair, {}, {"Repair: insert 1 (green), delete 0 (dashed)"}),
        (netcat.Automaton([("p", "a", "q"), ("p", "b", "q")], ["p"], ["q"]), {}, {"p", "q", "a, b"}),
        ({"G": LOOP_GRAMMAR, "r": parity_split}, {}, {"G", "r", "(n,odd)"}),
        (netcat.Language(LOOP_GRAMMAR, "acyclic"), {}, {"in", "out", "c"}),
        (LEXICON, {}, {"John", "N\\S", "F"}),
        (LEXICON.parse("John runs"), {}, {"runs", "S"}),
        (next(categorial.steps(LEXICON, ["John runs"])), {}, {"x2", "x1\\S", "[x1]"}),
    ]


def test_every_type_of_value_shows_its_parts_and_exports_dot(tmp_path):
    for value, options, expected_texts in list_drawable_cases():
        assert expected_texts <= set(list_svg_texts(value, **options))
        draw(value, tmp_path / "a.dot", **options)
        assert render_dot_file(tmp_path / "a.dot").tag == SVG_NAMESPACE + "svg"


def test_subclass_is_drawn_as_its_base_class():
    class AnnotatedHistory(netcat.History):
        pass

    assert "Step 1: the initial grammar (2 nodes, 3 edges)" in list_svg_texts(AnnotatedHistory(LOOP_GRAMMAR))


def test_parse_has_the_colours_of_the_grammar():
    pattern = grid_pattern(SQUARE_EDGES + [(x + 3, y, label) for x, y, label in SQUARE_EDGES])
    strokes = [
        element.get("stroke") for element in find_svg_elements(pattern, "rect", grammar=SQUARE_GRAMMAR)
    ]
    assert [strokes.count(compute_node_colour(node)) for node in range(4)] == [3] * 4


def test_grammar_of_strings_over_h_and_v_has_no_grid_glyphs():
    def count_paths(symbols):
        automaton = netcat.Automaton([(0, symbols[0], 1), (1, symbols[1], 0)], [0], [0])
        return len(find_svg_elements(netcat.from_automaton(automaton), "path"))

    assert count_paths("HV") == count_paths("ab")


@settings(max_examples=2)
@given(st.permutations(range(30)))
def test_thirty_cards_do_not_overlap(permutation):
    nodes = {node: [(node, "in"), (node, "out")] for node in range(30)}
    edges = {
        (node, label): ((node, "out"), (target, "in"), label)
        for node in nodes
        for label, target in (("a", (node + 1) % 30), ("b", permutation[node]))
    }
    (result,) = lay_out_diagrams([render_grammar(Network(nodes, edges), Style())], GraphvizConfig())
    cards = [shape for shape in result.groups[0].primitives if isinstance(shape, Shape) and shape.tooltip]
    assert len(cards) == 30
    for left, right in itertools.combinations(cards, 2):
        are_apart_in_x = 2 * abs(left.centre[0] - right.centre[0]) > left.width + right.width
        are_apart_in_y = 2 * abs(left.centre[1] - right.centre[1]) > left.height + right.height
        assert are_apart_in_x or are_apart_in_y


@settings(max_examples=20)
@given(strategies.grid_patterns())
def test_drawing_has_a_line_for_each_edge_and_a_dot_for_each_node(pattern):
    if pattern.edge_count:
        assert len(find_svg_elements(pattern, "path")) == pattern.edge_count
        assert len(find_svg_elements(pattern, "rect")) == pattern.node_count + 1  # the background


@pytest.mark.parametrize(
    "name", ["<b>&amp;", '"]; x [y="', "a\\N|{b}\\", "</svg><script>", "a\nb\x1b", "名前#", "$x"]
)
def test_names_stay_text(tmp_path, name):
    network = Network({name: [name, 0]}, {name: (name, 0, name)})
    escaped_name = name.replace("\n", "\\n").replace("\x1b", "\\x1b")
    assert list_svg_texts(network).count(escaped_name) == 3
    draw(network, tmp_path / "a.dot")
    dot_texts = [element.text for element in render_dot_file(tmp_path / "a.dot").iter(SVG_NAMESPACE + "text")]
    assert dot_texts.count(escaped_name) == 3
    draw(network, tmp_path / "a.html")
    assert (tmp_path / "a.html").read_text(encoding="utf-8").count("<script>") == 1


def test_repair_is_drawn_with_no_program_on_the_path(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    damaged = grid_pattern([*SQUARE_EDGES[:3], (5, 5, "H")])
    paths = find_svg_elements(damaged, "path", grammar=SQUARE_GRAMMAR)
    strokes = [(path.get("stroke"), path.get("stroke-dasharray")) for path in paths]
    assert strokes.count((GREEN, None)) == strokes.count((RED, "5 4")) == 1
    rectangles = find_svg_elements(damaged, "rect", grammar=SQUARE_GRAMMAR)
    assert [rectangle.get("stroke") for rectangle in rectangles].count(RED) == 1
    draw(damaged, tmp_path / "a.PNG", grammar=SQUARE_GRAMMAR)
    with Image.open(tmp_path / "a.PNG") as image:
        colours = {colour for _, colour in image.convert("RGB").getcolors(2**24)}
    assert tuple(bytes.fromhex(GREEN[1:])) in colours


def test_png_shows_text(tmp_path):
    draw(string_pattern("a"), tmp_path / "a.png")
    draw(string_pattern("b"), tmp_path / "b.png")
    assert (tmp_path / "a.png").read_bytes() != (tmp_path / "b.png").read_bytes()


def test_graphviz_failure_and_timeout_are_reported():
    figure = render_grammar(LOOP_GRAMMAR, Style())
    failing = Style(graphviz=GraphvizConfig(command=(sys.executable, "-c", "raise SystemExit('no memory')")))
    with pytest.raises(NoGraphviz, match="no memory"):
        encode_figure(figure, "svg", failing)
    assert "no memory" in build_mime_bundle(LOOP_GRAMMAR, failing)["text/plain"]
    with pytest.raises(OutOfBudget, match="needs none"):
        encode_figure(figure, "svg", Style(graphviz=GraphvizConfig(timeout_seconds=0)))


def test_graphviz_failure_keeps_the_existing_file(tmp_path, monkeypatch):
    write_text_file(tmp_path / "pygraphviz.py", "raise SystemExit('broken installation')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    path = write_text_file(tmp_path / "a.svg", "old")
    with pytest.raises(NoGraphviz, match="broken installation"):
        draw(LOOP_GRAMMAR, path)
    assert path.read_text() == "old"


def test_oversized_value_is_summarised_with_a_warning_but_its_dot_is_complete(tmp_path, caplog):
    line = grid_pattern([(x, 0, "H") for x in range(100_000)])
    for value in line, netcat.identity(line), grid_pattern([(0, 0, "H"), (10**8, 0, "H")]):
        svg = value._repr_mimebundle_()["image/svg+xml"]
        assert "too large to draw" in svg and len(svg) < 5000
    ring = Network(
        {node: [node] for node in range(200)}, {node: (node, (node + 1) % 200, "a") for node in range(200)}
    )
    draw(ring, tmp_path / "a.dot")
    assert (tmp_path / "a.dot").read_text(encoding="utf-8").count("->") == 200
    assert not caplog.text
    draw(ring, tmp_path / "a.svg")
    assert "too large to draw" in caplog.text and "200 nodes" in caplog.text


@pytest.mark.parametrize(
    ("value", "file_name", "options", "message"),
    [
        (LOOP_GRAMMAR, "a.jpg", {}, "got 'jpg'"),
        (3, "a.svg", {}, "type int"),
        (PARITY_PORTION, "a.svg", {}, "grammar is required"),
        ([], "a.svg", {}, "from 1 to 100"),
        ({}, "a.svg", {}, "from 1 to 100"),
        ({"f": 3}, "a.svg", {}, "entry 'f' must be a Homomorphism"),
        (LOOP_GRAMMAR, "a.svg", {"grammar": "g"}, "grammar must be a Network"),
        (LOOP_GRAMMAR, "a.svg", {"names": "short"}, "names must be"),
        (LOOP_GRAMMAR, "a.svg", {"min_multiplicity": -1}, "non-negative"),
    ],
)
def test_invalid_arguments_raise_and_write_nothing(tmp_path, value, file_name, options, message):
    with pytest.raises(BadInput, match=message):
        draw(value, tmp_path / file_name, **options)
    assert not list(tmp_path.iterdir())


def test_shared_link_names_its_heaviest_edges_and_counts_the_rest():
    loops = Network({"n": ["in", "out"]}, {symbol: ("out", "in", symbol * 5) for symbol in "abcdefg"})
    multiplicities = netcat.Multiplicities(loops, {"n": 16}, dict.fromkeys("abcdef", 1) | {"g": 10})
    assert "ggggg ×10, aaaaa ×1, bbbbb ×1, ccccc ×1, +3 more" in list_svg_texts(multiplicities)


def test_each_value_of_a_list_gets_its_own_layout():
    values = [LOOP_GRAMMAR, grid_pattern(SQUARE_EDGES), netcat.initial_grammar([2, 3]), SQUARE_GRAMMAR]
    expected = [
        text for rank, value in enumerate(values, 1) for text in (f"{rank} of 4", *list_svg_texts(value))
    ]
    assert list_svg_texts(values) == expected
