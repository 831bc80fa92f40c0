"""Graphs: hard parses beside a SAT solver, nodes of high degree, sampling and learning."""

import random
from functools import partial
from itertools import islice

import networkx as nx
from pysat.solvers import Cadical195

from netcat import Network, accepts, from_networkx, learn, parse, sample_graphs, scores
from netcat.formats.graphs.node_link import format_node_link
from tests.benchmarks.harness import (
    Row,
    create_temporary_directory,
    measure_call,
    measure_command,
    measure_seconds,
    write_file,
)
from tests.graphs import build_colouring_grammar, build_cycle_chain
from tests.planted import sample_planted_pattern


def solve_colouring(graph, colour_count, fixes_clique):
    """Decide colourability with CaDiCaL, on a variable for each vertex and colour.

    With `fixes_clique`, the colours of one maximum clique are fixed, which breaks their symmetry.
    """
    colours = range(1, colour_count + 1)
    clique = max(nx.find_cliques(graph), key=len) if fixes_clique else []
    with Cadical195() as solver:
        solver.append_formula([vertex * colour_count + colour for colour in colours] for vertex in graph)
        solver.append_formula(
            [-u * colour_count - colour, -v * colour_count - colour]
            for u, v in graph.edges
            for colour in colours
        )
        solver.append_formula([vertex * colour_count + colour] for vertex, colour in zip(clique, colours))
        return solver.solve()


def sample_examples(name, count):
    rng = random.Random(0)
    return [sample_planted_pattern(rng, name, False) for _ in range(count)]


def measure_colourings(scale):
    cases = [(2, 1000 * scale, 0.9), (3, 500 * scale, 3), (4, 400 * scale, 6), (5, 200 * scale, 8)]
    # These are near the threshold of colourability. Only they repay the peer's search for a clique.
    hard_cases = [(3, 220, 4.6), (4, 100, 8.4), (5, 70, 13)] if scale == 1 else []
    graph_count = {1: 20, 10: 5, 100: 1}[scale]
    for colour_count in 7, 8:  # loads the solver
        parse(from_networkx(nx.complete_graph(8)), build_colouring_grammar(colour_count, [7]))
    for case in cases + hard_cases:
        colour_count, vertex_count, mean_degree = case
        edge_count = int(vertex_count * mean_degree / 2)
        graphs = [nx.gnm_random_graph(vertex_count, edge_count, seed) for seed in range(graph_count)]
        patterns = [from_networkx(graph) for graph in graphs]
        grammar = build_colouring_grammar(
            colour_count, {degree for graph in graphs for _, degree in graph.degree}
        )
        # One run only: a second would find the nodes of these graphs in the parser's memo.
        seconds, actual = measure_call(lambda: [parse(pattern, grammar) is not None for pattern in patterns])
        peer_seconds, expected = measure_call(
            lambda: [solve_colouring(graph, colour_count, case in hard_cases) for graph in graphs]
        )
        assert actual == expected
        size = f"{graph_count} graphs of {vertex_count:,} vertices, mean degree {mean_degree}"
        note = f"{sum(actual)} colourable"
        peer = "CaDiCaL, a clique fixed" if case in hard_cases else "CaDiCaL"
        yield Row(f"parse as {colour_count}-colouring", size, seconds, peer, peer_seconds, note)


def measure_stars(scale):
    for leaf_count in 300 * scale, 3000 * scale:
        job = partial(
            parse, from_networkx(nx.star_graph(leaf_count)), build_colouring_grammar(3, {1, leaf_count})
        )
        yield Row("parse a star with interchangeable hooks", f"{leaf_count:,} hooks", measure_seconds(job))
    if scale > 10:
        return

    # Each hook of the centre allows a few labels, so a parse is a perfect matching.
    rng, hooks = random.Random(0), range(300 * scale)
    allowed = [(hook, label) for hook in hooks for label in sorted({hook, *rng.sample(hooks, 4)})]
    edges = {(hook, label): (hook, "in", label) for hook, label in allowed}
    grammar = Network({"centre": hooks, "leaf": ["in"]}, edges)
    labels = rng.sample(hooks, len(hooks))
    pattern = from_networkx(nx.DiGraph(("centre", label, {"label": label}) for label in labels))
    seconds = measure_seconds(lambda: parse(pattern, grammar).dom, 1)  # a second run would hit the memo
    yield Row("parse a star with distinct hooks", f"{len(hooks):,} hooks", seconds)


def measure_learning(scale):
    example_count = 100 * scale
    size = f"{example_count:,} graphs"
    learn(sample_examples("binary trees", 30))  # loads the kernels
    for name in "red-black trees", "rings of aabb", "series-parallel":
        examples = sample_examples(name, example_count)
        seconds, learnt = measure_call(partial(learn, examples))
        larger = [sample_planted_pattern(random.Random(seed), name, False, 15, 120) for seed in range(50)]
        note = f"accepts {sum(accepts(larger, learnt.grammar))} of 50 larger ones"
        yield Row(f"learn undirected {name}", size, seconds, note=note)
    weights = learnt.multiplicities
    yield Row("score graphs with cycles", size, measure_seconds(partial(scores, examples, weights), 1))
    yield Row(
        "sample graphs", size, measure_seconds(lambda: list(islice(sample_graphs(weights), example_count)), 1)
    )

    rng = random.Random(0)
    examples = [
        build_cycle_chain(rng.choices([5] + [6] * 8, k=rng.randint(1, 4)), rng.randint(1, 3))
        for _ in range(example_count)
    ]
    yield Row("learn rings of fixed sizes", size, measure_seconds(partial(learn, examples), 1))
    cubic, node_count = build_colouring_grammar(3, {3}), 10_000 * scale
    seconds = measure_seconds(lambda: next(sample_graphs(cubic, size=node_count)), 1)
    yield Row("sample a graph", f"{node_count:,} nodes", seconds)


def measure_commands(scale):
    count = 100 * scale
    size = f"{count:,} red-black trees"
    text = "".join(f"{format_node_link(tree)}\n" for tree in sample_examples("red-black trees", count))
    with create_temporary_directory() as directory:
        corpus_path, grammar_path = write_file(directory / "trees.jsonl", text), directory / "grammar.json"
        yield Row("`learn`", size, measure_command("learn", corpus_path, "-o", grammar_path))
        yield Row("`parse`", size, measure_command("parse", grammar_path, corpus_path))
        yield Row("`score`", size, measure_command("score", grammar_path, corpus_path))
        yield Row("`generate`", size, measure_command("generate", grammar_path, "--count", count))


def measure_rows(scale):
    for measure_group in measure_colourings, measure_stars, measure_learning, measure_commands:
        yield from measure_group(scale)
