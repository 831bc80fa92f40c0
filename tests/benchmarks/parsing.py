"""`parse` beside general solvers, and on large, ambiguous, rejected and small inputs."""

import tracemalloc
from collections import defaultdict
from itertools import combinations, permutations
from random import Random

from ortools.sat.python import cp_model
from pysat.solvers import Cadical195

from netcat import accepts, explain, grid_edges, grid_pattern, initial_grammar, learn, parse, sample
from netcat.patterns.populations import POPULATIONS
from tests.benchmarks.harness import Row, measure_seconds
from tests.benchmarks.inputs import build_rings


def encode_parse(pattern, grammar):
    """Encode parsing with a variable for each placement of a node that fits the labels of its edges.

    Returns:
        The variables of each node, of which exactly one is true, and the support clauses.
    """
    neighbours = defaultdict(set)
    for first, second, label in grammar.edges.values():
        neighbours[first, label, 0].add(second)
        neighbours[second, label, 1].add(first)
    edge_by_hook = {}
    for first, second, label in pattern.edges.values():
        edge_by_hook[first] = second, label, 0
        edge_by_hook[second] = first, label, 1

    placements = [placement for hooks in grammar.nodes.values() for placement in permutations(hooks)]
    groups, candidates, variable_count = [], defaultdict(list), 0
    for hooks in pattern.nodes.values():
        groups.append([])
        for placement in placements:
            pairs = list(zip(hooks, placement))
            if len(placement) == len(hooks) and all(
                neighbours[image, *edge_by_hook[hook][1:]] for hook, image in pairs
            ):
                variable_count += 1
                groups[-1].append(variable_count)
                for hook, image in pairs:
                    candidates[hook].append((variable_count, image))

    supports = []
    for hook, (neighbour, label, side) in edge_by_hook.items():
        for variable, image in candidates[hook]:
            allowed = neighbours[image, label, side]
            supports.append(
                [-variable, *(support for support, target in candidates[neighbour] if target in allowed)]
            )
    return groups, supports


def measure_cadical(groups, supports):
    exclusions = [[-left, -right] for group in groups for left, right in combinations(group, 2)]
    clauses = groups + exclusions + supports

    def solve_formula():
        with Cadical195(bootstrap_with=clauses) as solver:
            assert solver.solve()

    return measure_seconds(solve_formula)


def measure_cp_sat(groups, supports):
    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    solver.parameters.num_workers = 1
    variables = {index: model.new_bool_var("") for group in groups for index in group}
    for group in groups:
        model.add_exactly_one(variables[index] for index in group)
    for head, *body in supports:
        model.add_bool_or([~variables[-head], *(variables[index] for index in body)])
    return measure_seconds(lambda: solver.solve(model), 1)


def measure_on_new_patterns(edges, job):
    """Return the time of `job` on a pattern with `edges` that has no cached data yet."""
    patterns = [grid_pattern(edges) for _ in range(5 if len(edges) < 10**6 else 2)]
    return measure_seconds(lambda: job(patterns.pop()), len(patterns))


def build_row(feature, edge_count, seconds, *peer):
    return Row(
        feature, f"{edge_count:,} edges", seconds, *peer, note=f"{1e9 * seconds / edge_count:.0f} ns an edge"
    )


def measure_rows(scale):
    side = round(scale**0.5)
    sizes = {
        "triangles": (7000 * scale,),
        "trellises": (7000 * scale,),
        "stalagmites": Random(0).choices(range(1, 30), k=500 * scale),
        "carpets": (900 * scale, 300 * scale),
        "tessellations": (45 * side, 55 * side),
        "staircases": (5000 * scale,),
    }
    for name, size in sizes.items():
        grammar = learn(sample(name, 200)).grammar
        edges = grid_edges(POPULATIONS[name].make(*size))
        seconds = measure_on_new_patterns(edges, lambda pattern: parse(pattern, grammar).edge_map)
        if scale > 10:
            yield build_row(f"parse {name}", len(edges), seconds)
            continue
        formula = encode_parse(grid_pattern(edges), grammar)
        yield build_row(f"parse {name}", len(edges), seconds, "CaDiCaL", measure_cadical(*formula))
        if scale == 1 and name == "tessellations":
            yield build_row(f"parse {name}", len(edges), seconds, "CP-SAT", measure_cp_sat(*formula))

    # From here on, `grammar` and `edges` are those of the staircases.
    ambiguous = initial_grammar([2])
    seconds = measure_on_new_patterns(edges, lambda pattern: parse(pattern, ambiguous))
    yield build_row("parse, ambiguous grammar", len(edges), seconds)
    x, y, _ = edges[-9]
    seconds = measure_on_new_patterns(
        [*edges, (x, y, "H"), (x, y, "V")], lambda pattern: explain(pattern, grammar).node
    )
    yield build_row("reject and explain", len(edges), seconds)
    ring_grammar, ring = build_rings(1000), build_rings(100_000 * scale)
    seconds = measure_seconds(lambda: parse(ring, ring_grammar).edge_map)
    yield build_row("parse, 1,000-node grammar", ring.edge_count, seconds)

    patterns = [POPULATIONS["staircases"].make(1 + index % 3) for index in range(100)] * 100 * scale
    size = f"{len(patterns):,} small patterns"
    yield Row("accepts", size, measure_seconds(lambda: accepts(patterns, grammar), 1))
    yield Row(
        "parse, one by one",
        size,
        measure_seconds(lambda: [parse(pattern, grammar) for pattern in patterns], 1),
    )

    edges = grid_edges(POPULATIONS["staircases"].make(10**4 * scale // 6))
    seconds = measure_seconds(lambda: parse(grid_pattern(edges), grammar).edge_map, 2)
    tracemalloc.start()  # NumPy and numba both report to it
    parse(grid_pattern(edges), grammar)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    yield Row(
        "build and parse",
        f"{len(edges):,} edges",
        seconds,
        note=f"{peak_bytes / len(edges):.0f} bytes an edge",
    )
