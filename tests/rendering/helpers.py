"""Small values to draw, and readers for their pictures."""

from xml.etree import ElementTree

import pygraphviz

from netcat import Network, Portion, grid_pattern, picture

SVG_NAMESPACE = "{http://www.w3.org/2000/svg}"
SQUARE_EDGES = [(0, 0, "H"), (0, 1, "H"), (0, 0, "V"), (1, 0, "V")]
SQUARE_GRAMMAR = grid_pattern(SQUARE_EDGES).renamed(["sw", "se", "nw", "ne"], "abcdefgh")
LOOP_GRAMMAR = Network(
    {"s": ["s"], "n": ["in", "out"]}, {"a": ("s", "in", "a"), "c": ("out", "in", "c"), "z": ("out", "s", "z")}
)
PARITY_PORTION = Portion({"n": "in"}, {("a", "in"): "even"}, {"c": {"even": "odd", "odd": "even"}})


def find_svg_elements(value, tag, **options):
    return list(ElementTree.fromstring(picture(value, **options).svg()).iter(SVG_NAMESPACE + tag))


def list_svg_texts(value, **options):
    return [element.text for element in find_svg_elements(value, "text", **options)]


def render_dot_file(path):
    return ElementTree.fromstring(pygraphviz.AGraph(filename=str(path)).draw(format="svg", prog="dot"))
