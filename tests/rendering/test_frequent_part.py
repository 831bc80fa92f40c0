import networkx as nx
import numpy as np

from netcat import (
    Automaton,
    Multiplicities,
    Network,
    PatternKind,
    draw,
    from_automaton,
    multiplicities,
    parse,
    picture,
    string_pattern,
)
from netcat.rendering.style import Style
from netcat.rendering.views.frequent_part import render_weighted_grammar


def build_weighted_log():
    """Return a grammar in which a heavy loop lies on a light path, beside 60 lighter paths."""
    rare_words = [["open", f"rare{index}", "close"] for index in range(60)]
    transitions = [(0, "open", 1), (1, "retry", 2), (2, "poll", 2), (2, "done", 3), (3, "close", 4)]
    transitions += [(1, word[1], 3) for word in rare_words]
    grammar = from_automaton(Automaton(transitions, [0], [4]))
    words = rare_words * 2 + [["open", "retry", *["poll"] * 50, "done", "close"]]
    return multiplicities(parse(string_pattern(word), grammar) for word in words)


def test_frequent_edges_of_a_string_grammar_lie_on_complete_paths():
    panel = render_weighted_grammar(build_weighted_log(), Style(), PatternKind.STRING)
    links = panel.body.links
    assert {"open", "retry", "poll", "done", "close"} < {link.label.split()[0] for link in links}
    assert panel.caption.startswith(f"The frequent part: 5 of 5 nodes and {len(links)} of 65 edges")
    graph = nx.DiGraph((link.source, link.target) for link in links)
    graph.add_edge(
        *(next(node for node, degree in view if not degree) for view in (graph.out_degree, graph.in_degree))
    )
    assert nx.is_strongly_connected(graph)


def test_threshold_selects_the_edges_and_dot_has_them_all(tmp_path):
    weights = build_weighted_log()
    svg = picture(weights, min_multiplicity=0.3).svg()
    assert svg.count(" ×") == 3 and "poll" in svg and "rare" not in svg
    draw(weights, tmp_path / "all.dot")
    assert (
        "retry" in (tmp_path / "all.dot").read_text() and "frequent" not in (tmp_path / "all.dot").read_text()
    )


def test_other_large_grammar_shows_its_heaviest_cards(tmp_path, caplog):
    count = 200
    nodes = {f"n{index}": [(index, side) for side in range(3)] for index in range(count)}
    edges = {
        (index, side): ((index, side), ((index + 1) % count, side), "e")
        for index in range(count)
        for side in range(3)
    }
    node_weights = 1 / np.arange(1, count + 1)
    weights = Multiplicities(Network(nodes, edges), node_weights, node_weights.repeat(3))
    panel = render_weighted_grammar(weights, Style(), None)
    assert [box.title for box in panel.body.boxes] == [f"n{index}" for index in range(21)]
    draw(weights, tmp_path / "part.svg")
    assert "21 of 200 nodes and 60 of 600 edges" in (tmp_path / "part.svg").read_text()
    assert not caplog.messages
