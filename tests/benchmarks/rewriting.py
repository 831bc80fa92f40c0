"""Matching a rule beside rustworkx's VF2 subgraph search, applying it, and the text notation."""

from functools import partial
from operator import eq

import rustworkx

import netcat as nc
from netcat.patterns.populations import POPULATIONS
from tests.benchmarks.harness import Row, measure_seconds
from tests.benchmarks.inputs import build_string_grammar

RULE_TEXTS = {
    "a corner": "a[x, y]; ?p -H-> a.x; a.y -V-> ?q",
    "two steps": "?p -H-> a.x; a.y -V-> b.x; b.y -H-> c.x; c.y -V-> ?q",
}


def convert_to_rustworkx(network):
    """Return the digraph of the nodes, labelled by their numbers of hooks. A loose hook is labelled None."""
    graph = rustworkx.PyDiGraph()
    vertex_by_hook = {}
    for hooks in network.nodes.values():
        vertex_by_hook |= dict.fromkeys(hooks, graph.add_node(len(hooks)))
    for hook in getattr(network, "loose_hooks", ()):
        vertex_by_hook[hook] = graph.add_node(None)
    for first, second, label in network.edges.values():
        graph.add_edge(vertex_by_hook[first], vertex_by_hook[second], label)
    return graph


def count_rustworkx_matches(graph, subgraph):
    def match_nodes(hook_count, expected):
        return expected is None or hook_count == expected

    options = {"subgraph": True, "induced": False, "id_order": False}
    return sum(1 for _ in rustworkx.vf2_mapping(graph, subgraph, match_nodes, eq, **options))


def measure_rows(scale):
    nc.read_rule("?x -H-> ?y =>").find_matches(
        POPULATIONS["staircases"].make(1000)
    )  # This compiles the kernel.
    for step_count in 20, 300 * scale:
        pattern = POPULATIONS["staircases"].make(step_count)
        size = f"{pattern.edge_count:,} edges"
        for name, text in RULE_TEXTS.items():
            rule = nc.read_rule(f"{text} =>")
            row = Row(f"match {name}", size, measure_seconds(partial(rule.find_matches, pattern), 5))
            if scale < 100:
                graphs = convert_to_rustworkx(pattern), convert_to_rustworkx(rule.left)
                peer_seconds = measure_seconds(partial(count_rustworkx_matches, *graphs))
                assert count_rustworkx_matches(*graphs) == len(rule.find_matches(pattern))
                row = row._replace(peer="rustworkx", peer_seconds=peer_seconds)
            yield row
    subdivide = nc.read_rule("?x -?l-> ?y => ?x -?l-> m.in; m.out -?l-> ?y")
    seconds = measure_seconds(lambda: subdivide.apply(pattern, subdivide.find_matches(pattern)))
    yield Row("subdivide every edge", size, seconds)

    grammar = build_string_grammar(100 * scale)
    size = f"{grammar.edge_count:,} edges"
    yield Row("format_grammar", size, measure_seconds(partial(nc.format_grammar, grammar)))
    yield Row(
        "read_grammar_text", size, measure_seconds(partial(nc.read_grammar_text, nc.format_grammar(grammar)))
    )
