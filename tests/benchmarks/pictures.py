"""Pictures, from small ones up to the largest that are drawn. The times include Graphviz's."""

from functools import partial

import networkx as nx

import netcat as nc
from netcat.patterns.populations import POPULATIONS
from netcat.rendering.terminal import format_parse
from tests.benchmarks.harness import Row, create_temporary_directory, measure_seconds
from tests.benchmarks.inputs import build_string_grammar


def generate_cases(scale):
    """Yield the subject, size, formats, value and options of each picture."""
    learnt, staircases = nc.learn(nc.sample("staircases", 100)), POPULATIONS["staircases"]
    side = round(4.5 * scale**0.5)
    drawing = POPULATIONS["tessellations"].make(side, side)
    yield (
        "a parse",
        f"{drawing.node_count:,} nodes",
        "svg png",
        nc.parse(drawing, nc.initial_grammar([2, 3, 4])),
        {},
    )
    rejected = nc.grid_pattern(nc.grid_edges(staircases.make(2 * scale))[1:])
    yield (
        "a fault and its repair",
        f"{rejected.node_count:,} nodes",
        "svg",
        rejected,
        {"grammar": learnt.grammar},
    )
    string = nc.string_pattern("abc" * 60 * scale)
    yield "a string", f"{string.edge_count:,} symbols", "svg png", string, {}
    yield "a grammar", f"{300 * scale:,} nodes", "dot", build_string_grammar(300 * scale), {}

    count = {1: 10, 10: 30, 100: 100}[scale]
    yield "a grammar", f"{count} nodes", "svg png pdf tex", build_string_grammar(count), {}
    yield "a graph", f"{count} vertices", "svg", nc.from_networkx(nx.random_regular_graph(3, count, 0)), {}
    lexicon = nc.categorial.Grammar({"John": "N", "old": "N/N", "runs": "N\\S"})
    yield (
        "a derivation",
        f"{2 * count} words",
        "svg",
        lexicon.parse("old " * (2 * count - 2) + "John runs"),
        {},
    )
    example = staircases.make(2 * scale)
    size = f"{len(learnt.history)} steps, {example.node_count:,} nodes"
    yield "a history", size, "html", learnt.history, {"pattern": example}


def measure_rows(scale):
    with create_temporary_directory() as directory:
        for subject, size, formats, value, options in generate_cases(scale):
            for format in formats.split():
                seconds = measure_seconds(
                    partial(nc.draw, value, directory / f"picture.{format}", **options), 2
                )
                yield Row(f"draw {subject} as {format.upper()}", size, seconds)
            if subject == "a parse":
                yield Row(
                    "show a parse in the terminal",
                    size,
                    measure_seconds(partial(format_parse, value, True), 2),
                )
