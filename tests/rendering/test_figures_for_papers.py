"""TikZ and PDF output, commutative diagrams, and the style options."""

import re
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageChops, ImageFilter

import netcat
from netcat import Multiplicities, Network, draw, grid_pattern, picture, string_pattern
from netcat.core.errors import TooLarge
from netcat.rendering.tikz import escape_latex
from tests.rendering.helpers import (
    LOOP_GRAMMAR,
    PARITY_PORTION,
    SQUARE_EDGES,
    SQUARE_GRAMMAR,
    find_svg_elements,
    list_svg_texts,
)

SPECIAL_LABELS = [r"\input{x}", "50%", "$a_1^2$", "#&~", "a--b", "<<x>>", "}{", "^^5c", 'say"hi"']
requires_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler")


def has_tex_files(*file_names):
    return shutil.which("kpsewhich") and not subprocess.run(["kpsewhich", *file_names], stdout=-1).returncode


def extract_pdf_text(path):
    return subprocess.run(
        ["pdftotext", "-raw", path, "-"], capture_output=True, encoding="utf-8", check=True
    ).stdout


def measure_ink_mismatch(pdf_path, png_path):
    """Return the fraction of dark pixels in either image that have none nearby in the other."""
    subprocess.run(["pdftoppm", "-r", "192", "-singlefile", "-png", pdf_path, pdf_path], check=True)
    with Image.open(f"{pdf_path}.png") as actual, Image.open(png_path) as expected:
        assert actual.size == pytest.approx(expected.size, abs=3)
        images = actual.resize(expected.size), expected
        masks = [image.convert("L").point(lambda level: 255 * (level < 170)) for image in images]
    dilated_masks = [mask.filter(ImageFilter.MaxFilter(9)) for mask in masks]
    mismatches = map(ImageChops.subtract, masks, dilated_masks[::-1])
    return sum(mismatch.histogram()[255] for mismatch in mismatches) / masks[1].histogram()[255]


@requires_poppler
def test_pdf_matches_the_png_and_keeps_labels_as_text(tmp_path):
    value = [string_pattern(SPECIAL_LABELS), netcat.split(LOOP_GRAMMAR, PARITY_PORTION)]
    draw(value, tmp_path / "a.pdf")
    draw(value, tmp_path / "a.png")
    assert {*SPECIAL_LABELS, "→n"} <= set(extract_pdf_text(tmp_path / "a.pdf").split())
    assert measure_ink_mismatch(tmp_path / "a.pdf", tmp_path / "a.png") < 0.01


def test_pdf_needs_no_program_and_is_reproducible(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    for file_name, symbols in ("a.pdf", "a名"), ("b.pdf", "a名"), ("c.pdf", "a前"):
        draw(string_pattern(symbols), tmp_path / file_name)
    first, second, third = (path.read_bytes() for path in sorted(tmp_path.iterdir()))
    assert first.startswith(b"%PDF") and first == second != third


@requires_poppler
@pytest.mark.skipif(not has_tex_files("standalone.cls", "tikz.sty", "lmodern.sty"), reason="needs TeX Live")
def test_tikz_compiles_matches_the_png_and_keeps_labels_as_text(tmp_path):
    value = [string_pattern([*SPECIAL_LABELS, "é名α"]), netcat.split(LOOP_GRAMMAR, PARITY_PORTION)]
    draw(value, tmp_path / "a.tex")
    draw(value, tmp_path / "a.png")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-interaction=batchmode", "a.tex"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=300)
    assert set(SPECIAL_LABELS) <= set(extract_pdf_text(tmp_path / "a.pdf").split())
    assert measure_ink_mismatch(tmp_path / "a.pdf", tmp_path / "a.png") < 0.15  # the fonts differ


@settings(max_examples=200)
@given(st.text(st.characters(max_codepoint=255)) | st.text())
def test_escaped_latex_has_only_typesetting_commands(text):
    command = r"\\(text[a-z]+|ss|ae|AE|[oOlL])\{\}|\\[{}$&#_% ]|\\[`'^~=u.\"rHvck]\{[A-Za-z]\}"
    symbol = (
        r"\\ensuremath\{\\[A-Za-z]+\}|\\codepoint(\{[0-9A-F]+\}){2}|\\makebox\[0\.6em\]\{(\.\\hss){2}\.\}"
    )
    literal = r"\{[-<>,\"]\}|[A-Za-z0-9!()*+./:;=?@\[\]|]"
    assert re.fullmatch(f"(?:{command}|{symbol}|{literal})*", escape_latex(text))


def test_picture_past_the_limits_of_tex_raises(tmp_path):
    with pytest.raises(TooLarge, match=r"write a \.pdf"):
        draw(string_pattern("a" * 2600), tmp_path / "a.tex")


def test_names_can_be_replaced_lettered_or_hidden():
    edge_labels = {"a", "c", "z"}
    grammar = LOOP_GRAMMAR.renamed(["start", "middle"], ["s", "in", "out"])
    renamed_texts = set(list_svg_texts(grammar, names={"middle": "M", "in": "i"}))
    assert renamed_texts == {"start", "M", "s", "i", "out"} | edge_labels
    assert sorted(list_svg_texts(grammar, names="letters")) == ["a", "a", "b", "c", "z"]
    assert sorted(list_svg_texts(grammar, names="none")) == sorted(edge_labels)
    automaton = netcat.Automaton([("p", "x", "q")], ["p"], ["q"])
    assert set(list_svg_texts(automaton, names={"p": "q0"})) == {"q0", "q", "x"}


def test_monochrome_uses_only_black_and_white_and_loses_no_information(tmp_path):
    damaged = grid_pattern(SQUARE_EDGES[:3])
    svg = picture(damaged, grammar=SQUARE_GRAMMAR, monochrome=True).svg()
    assert set(re.findall("#[0-9a-f]{6}", svg)) == {"#000000", "#ffffff"}
    assert "insert 1 (thick)" in svg
    parity_split = netcat.split(LOOP_GRAMMAR, PARITY_PORTION)
    draw(netcat.pullback(parity_split, parity_split), tmp_path / "a.dot", monochrome=True)
    dot_source = (tmp_path / "a.dot").read_text(encoding="utf-8")
    assert set(re.findall("#[0-9a-f]{6}", dot_source)) == {"#000000", "#ffffff"}
    assert dot_source.count("→n") == 4 + 2 + 2  # the copies of n in the apex and in each side


def test_min_multiplicity_hides_light_edges_and_can_make_a_grammar_drawable():
    nodes = {node: [node] for node in range(20)}
    edges = {(source, target): (source, target, "x") for source in nodes for target in nodes}
    weights = {(source, target): 1 if target == (source + 1) % 20 else 0.01 for source, target in edges}
    multiplicities = Multiplicities(Network(nodes, edges), dict.fromkeys(nodes, 2.38), weights)
    assert "This is too large to draw:" in list_svg_texts(multiplicities.network)
    assert "This is too large to draw:" in list_svg_texts(multiplicities, min_multiplicity=0.001)
    texts = list_svg_texts(multiplicities, min_multiplicity=1)
    assert [text for text in texts if text.startswith("x")] == ["x ×1"] * 20


def test_commutative_diagram_has_a_frame_for_each_corner_and_an_arrow_for_each_map():
    r = netcat.split(LOOP_GRAMMAR, PARITY_PORTION)
    s = netcat.split_node(LOOP_GRAMMAR, "out", ["z"])
    square = netcat.pullback(r, s)
    diagram = {"G": LOOP_GRAMMAR, "P": square.apex, "r": netcat.Refinement(LOOP_GRAMMAR, [r]), "s2": s}
    diagram |= {
        "p1": square.left,
        "p2": square.right,
        "diagonal": square.left >> r,
        "id": netcat.identity(r.cod),
    }
    texts = list_svg_texts(diagram)
    assert [texts.count(name) for name in diagram] == [1] * len(diagram)
    rectangles = find_svg_elements(diagram, "rect")
    assert [rectangle.get("fill") for rectangle in rectangles].count("none") == 4
    corners = LOOP_GRAMMAR, r.dom, s.dom, square.apex
    card_colours = [rectangle.get("stroke") for rectangle in rectangles if len(rectangle)]
    assert len(card_colours) == sum(corner.node_count for corner in corners)
    assert len(set(card_colours)) == LOOP_GRAMMAR.node_count
