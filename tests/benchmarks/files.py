"""Reading and writing files, and constructing and hashing networks."""

import json
import random
import tracemalloc
from collections import deque
from functools import partial

import networkx as nx

import netcat as nc
from netcat.formats.graphs.dot import format_dot
from netcat.formats.graphs.node_link import format_node_link
from netcat.patterns.populations import POPULATIONS
from tests.benchmarks.harness import Row, create_temporary_directory, measure_seconds, write_file
from tests.benchmarks.inputs import format_boxes, format_traces

TO_ASCII = str.maketrans("─│┌┐└┘├┤┬┴┼", "-|+++++++++")


def measure_job(scale, feature, size, job, networkx_job=None, note=""):
    """Return the row of `job`, with `networkx_job` as its peer except at the largest scale."""
    repeat_count = {1: 3, 10: 2, 100: 1}[scale]
    row = Row(feature, size, measure_seconds(job, repeat_count), note=note)
    if networkx_job is None or scale > 10:
        return row
    return row._replace(peer="NetworkX", peer_seconds=measure_seconds(networkx_job, repeat_count - 1))


def measure_peak_bytes(job):
    tracemalloc.start()
    job()
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak_bytes


def consume_entries(path, format=None):
    deque(nc.read_entries(path, format), maxlen=0)


def read_drawing_with_networkx(text):
    characters = {
        (x, -y): character
        for y, line in enumerate(text.split("\n"))
        for x, character in enumerate(line)
        if character != " "
    }
    graph = nx.DiGraph()
    for (x, y), character in characters.items():
        if character in "─┌└├┬┴┼" and characters.get((x + 1, y), " ") in "─┐┘┤┬┴┼":
            graph.add_edge((x, y), (x + 1, y), label="H")
        if character in "│└┘├┤┴┼" and characters.get((x, y + 1), " ") in "│┌┐├┤┬┼":
            graph.add_edge((x, y), (x, y + 1), label="V")
    return graph


def read_node_link_with_networkx(text):
    return nx.node_link_graph(json.loads(text), edges="edges")


def format_table(row_count, cells):
    rng, rules = random.Random(0), ["─" * 12] * 5
    body = ["│" + "│".join(rng.choices(cells, k=5)) + "│" for _ in range(row_count)]
    return "\n".join([f"┌{'┬'.join(rules)}┐", *body, f"└{'┴'.join(rules)}┘"])


def format_graphml(graph):
    lines = [
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
        '<key id="k" for="edge" attr.name="label" attr.type="string"/><graph edgedefault="undirected">',
    ]
    lines += [f'<node id="{vertex}"/>' for vertex in graph]
    for source, target, label in graph.edges(data="label"):
        lines.append(f'<edge source="{source}" target="{target}"><data key="k">{label}</data></edge>')
    return "\n".join([*lines, "</graph></graphml>"])


def measure_drawings(scale, directory):
    measure = partial(measure_job, scale)
    side = round(80 * scale**0.5)
    pattern = POPULATIONS["tessellations"].make(side, side)
    text, size = nc.as_text(pattern), f"{pattern.edge_count:,} edges"
    read_drawing = partial(nc.from_text, text)
    note = f"peak {measure_peak_bytes(read_drawing) / pattern.edge_count:.0f} bytes an edge"
    yield measure("read a drawing", size, read_drawing, partial(read_drawing_with_networkx, text), note)
    yield measure("write a drawing", size, partial(nc.as_text, pattern))

    row_count = 3000 * scale
    ascii_table = format_table(row_count, [" 2020-01-02 ", " a|b -- C++ ", " words      "]).translate(
        TO_ASCII
    )
    yield measure("read an ASCII table", f"{row_count:,} rows", partial(nc.from_text, ascii_table))
    wide_table = format_table(row_count, [" 漢字の表   ", " cafe\u0301       ", " words      "])
    yield measure("read a table of wide text", f"{row_count:,} rows", partial(nc.from_text, wide_table))

    edges = nc.grid_edges(pattern)
    peer_edges = [
        ((x, y), (x + (label == "H"), y + (label == "V")), {"label": label})
        for x, y, label in edges
        if scale <= 10
    ]
    yield measure(
        "construct a grid pattern", size, partial(nc.grid_pattern, edges), partial(nx.DiGraph, peer_edges)
    )
    yield Row("hash a pattern", size, measure_seconds(lambda: hash(pattern), 1))

    count = 10_000 * scale
    text = format_boxes(count)
    yield measure(
        "read small drawings",
        f"{count:,} drawings",
        partial(consume_entries, write_file(directory / "boxes.txt", text)),
        lambda: deque(map(read_drawing_with_networkx, text.split("\n\n")), maxlen=0),
    )


def measure_grammars(scale, directory):
    measure = partial(measure_job, scale)
    rng, node_count = random.Random(0), 1000 * scale
    nodes = {f"n{node}": [f"n{node}.{index}" for index in range(3)] for node in range(node_count)}
    hooks = [hook for node_hooks in nodes.values() for hook in node_hooks]
    edges = {f"e{index}": (hook, rng.choice(hooks), rng.choice("HV")) for index, hook in enumerate(hooks * 3)}
    peer_edges = [(*ends, name, {"label": label}) for name, (*ends, label) in edges.items() if scale <= 10]
    grammar, graph = nc.Network(nodes, edges), nx.MultiDiGraph(peer_edges)
    path, peer_path = directory / "grammar.json", directory / "node-link.json"
    size = f"{node_count:,} nodes, {len(edges):,} edges"
    yield measure(
        "construct a grammar", size, partial(nc.Network, nodes, edges), partial(nx.MultiDiGraph, peer_edges)
    )
    yield measure(
        "save a grammar",
        size,
        partial(nc.save, grammar, path),
        lambda: peer_path.write_text(json.dumps(nx.node_link_data(graph, edges="edges"))),
    )
    yield measure(
        "load a grammar",
        size,
        partial(nc.load, path),
        lambda: read_node_link_with_networkx(peer_path.read_text()),
    )


def measure_large_graph(scale, directory):
    measure = partial(measure_job, scale)
    rng, edge_count = random.Random(0), 4000 * scale
    vertices = range(edge_count // 2)
    graph = nx.Graph((*rng.sample(vertices, 2), {"label": rng.choice("abc")}) for _ in range(edge_count))
    pattern, size = nc.from_networkx(graph), f"{graph.number_of_edges():,} edges"
    yield measure("from_networkx", size, partial(nc.from_networkx, graph))
    yield measure("to_networkx", size, partial(nc.to_networkx, pattern))
    yield measure("write node-link JSON", size, partial(format_node_link, pattern))
    yield measure("write DOT", size, partial(format_dot, pattern))
    edge_list = "\n".join(nx.generate_edgelist(graph, data=["label"]))
    for suffix, text, read_with_networkx in (
        ("graphml", format_graphml(graph), nx.read_graphml),
        ("json", format_node_link(pattern), lambda path: read_node_link_with_networkx(path.read_text())),
        ("edges", edge_list, partial(nx.read_edgelist, data=[("label", str)])),
        ("dot", format_dot(pattern), nx.nx_agraph.read_dot),
    ):
        path = write_file(directory / f"graph.{suffix}", text)
        yield measure(
            f"read a .{suffix} file", size, partial(consume_entries, path), partial(read_with_networkx, path)
        )


def measure_small_graphs(scale, directory):
    measure = partial(measure_job, scale)
    ring = nx.cycle_graph(20)
    nx.set_node_attributes(ring, {vertex: "CCNO"[vertex % 4] for vertex in ring}, "label")
    graph_count = 300 * scale
    size = f"{graph_count:,} graphs of 20 vertices"
    lines = [format_node_link(nc.from_networkx(ring))] * graph_count
    yield measure(
        "read a .jsonl file",
        size,
        partial(consume_entries, write_file(directory / "small.jsonl", "\n".join(lines))),
        lambda: deque(map(read_node_link_with_networkx, lines), maxlen=0),
    )

    set_directory = directory / "set"
    set_directory.mkdir()
    indicators = "".join(f"{index + 1}\n" * 20 for index in range(graph_count))
    arcs = list(ring.to_directed().edges)
    arc_lines = [f"{base + u}, {base + v}\n" for base in range(1, 20 * graph_count, 20) for u, v in arcs]
    write_file(set_directory / "S_graph_indicator.txt", indicators)
    write_file(set_directory / "S_A.txt", "".join(arc_lines))
    yield measure("read a TU set", size, partial(consume_entries, set_directory))


def measure_sequences(scale, directory):
    measure = partial(measure_job, scale)
    line_count = 3000 * scale
    text, size = format_traces(line_count), f"{line_count:,} lines"
    for format, content in ("tokens", text), ("characters", text), ("rows", text.replace(" ", ",")):
        path = write_file(directory / format, content)
        yield measure(f"read {format}", size, partial(consume_entries, path, format))
    path = write_file(directory / "sentences.txt", text)
    yield measure("read sentences", size, partial(nc.read_sentences, path))
    write_file(path, "".join(f"word{index}: (NP\\S)/NP\n" for index in range(line_count // 5)))
    yield measure("read a lexicon", f"{line_count // 5:,} words", partial(nc.read_lexicon, path))


def measure_rows(scale):
    groups = measure_drawings, measure_grammars, measure_large_graph, measure_small_graphs, measure_sequences
    with create_temporary_directory() as directory:
        for measure_group in groups:
            yield from measure_group(scale, directory)
