"""Repair beside whole-drawing MaxSAT; listing, comparing and generating beside a plain SAT encoding."""

from functools import partial
from itertools import islice, product
from random import Random

import networkx as nx
import numpy as np
from pysat.solvers import Cadical195

import netcat as nc
from netcat.patterns.grid import build_grid_pattern_from_arrays, extract_edge_arrays
from netcat.patterns.populations import POPULATIONS
from tests.benchmarks.harness import (
    Row,
    create_temporary_directory,
    measure_command,
    measure_seconds,
    write_file,
)
from tests.grid.oracles import compute_maxsat_distance, encode_drawings, get_edge_target
from tests.populations import POPULATIONS as TEST_POPULATIONS
from tests.populations import build_role_grammar, translate_to_origin

FAULT_COUNT = 3


def build_member(name, edge_count):
    """Return a member of the population `name` with about `edge_count` edges."""
    if name == "staircases":
        return POPULATIONS[name].make(edge_count // 6)
    side = round((edge_count / 10) ** 0.5) if name == "tessellations" else edge_count // 24
    return POPULATIONS[name].make(side, side)


def corrupt_drawing(drawing, fault_count):
    """Return `drawing` with `fault_count` random edges deleted or inserted."""
    rng = Random(0)
    edges = np.array(extract_edge_arrays(drawing))
    for _ in range(fault_count):
        point = edges[:2, rng.randrange(edges.shape[1])]
        edge = np.array([[*point, rng.randrange(2)]]).T
        match_mask = (edges == edge).all(axis=0)
        edges = edges[:, ~match_mask] if match_mask.any() else np.hstack([edges, edge])
    return build_grid_pattern_from_arrays(*edges)


def enumerate_with_cadical(grammar, side):
    """Yield connected drawings from the plain encoding, blocking each all along the left side of the box."""
    clauses, variable_by_edge = encode_drawings(grammar, set(product(range(side), repeat=2)))
    with Cadical195(bootstrap_with=clauses) as solver:
        solver.add_clause([variable for (x, _, _), variable in variable_by_edge.items() if x == 0])
        while solver.solve():
            model = solver.get_model()
            edges = [edge for edge, variable in variable_by_edge.items() if model[variable - 1] > 0]
            graph = nx.Graph((edge[:2], get_edge_target(*edge)) for edge in edges)
            points = nx.node_connected_component(graph, min(edges)[:2])
            component = {edge for edge in edges if edge[:2] in points}
            incident_edges = {
                edge
                for x, y in points
                for edge in [(x, y, "H"), (x, y, "V"), (x - 1, y, "H"), (x, y - 1, "V")]
            }
            for dy in range(-min(y for _, y in points), side - max(y for _, y in points)):
                clause = []
                for x, y, label in incident_edges:
                    if variable := variable_by_edge.get((x, y + dy, label)):
                        clause.append(-variable if (x, y, label) in component else variable)
                solver.add_clause(clause)
            yield nc.grid_pattern(translate_to_origin(component))


def measure_repair(name, grammar, scale):
    drawing = build_member(name, 10_000 * scale)
    corrupted = corrupt_drawing(drawing, FAULT_COUNT)
    assert nc.repair(corrupted, grammar).drawing == drawing
    seconds = measure_seconds(partial(nc.repair, corrupted, grammar))
    row = Row(f"repair {FAULT_COUNT} faults, {name}", f"{drawing.edge_count:,} edges", seconds)
    if scale > 1 or name != "staircases":
        return row
    peer_seconds = measure_seconds(partial(compute_maxsat_distance, corrupted, grammar, 1), 1)
    return row._replace(peer="RC2 MaxSAT, on edits within 1 of the drawing", peer_seconds=peer_seconds)


def measure_enumeration(name, grammar, side, max_count):
    is_small = max_count <= 1000
    seconds = measure_seconds(
        lambda: list(islice(nc.drawings(grammar, side, side), max_count)), 3 if is_small else 1
    )
    row = Row(f"list {name}", f"{side} x {side}, up to {max_count:,}", seconds)
    if not is_small:
        return row
    peer_seconds = measure_seconds(lambda: list(islice(enumerate_with_cadical(grammar, side), max_count)), 1)
    return row._replace(peer="CaDiCaL, a variable an edge", peer_seconds=peer_seconds)


def format_table(row_count):
    """Return an ASCII table with text in its cells."""
    rule = "+----------+------+"
    return "\n".join([rule, *(f"| row{index:5} | a-b  |\n{rule}" for index in range(row_count))])


def measure_commands(grammars, scale, box_size, side):
    with create_temporary_directory() as directory:
        paths = {name: directory / f"{name}.json" for name in grammars}
        for name, grammar in grammars.items():
            nc.save(grammar, paths[name])
        corrupted = corrupt_drawing(build_member("tessellations", 10_000 * scale), FAULT_COUNT)
        input_path = write_file(directory / "input.txt", nc.as_text(corrupted))
        seconds = measure_command("repair", paths["tessellations"], input_path)
        yield Row("`repair` command", f"{corrupted.edge_count:,} edges", seconds)
        write_file(input_path, format_table(300 * scale).replace("7 |", "7  ", FAULT_COUNT))
        seconds = measure_command("repair", paths["tables"], input_path)
        yield Row("`repair` command, keeping a table's text", f"{300 * scale:,} rows", seconds)
        size = "{}x{}".format(*box_size)
        seconds = measure_command("generate", paths["combs"], "--size", size)
        yield Row("`generate` command", f"5 combs, {size}", seconds)
        seconds = measure_command("generate", paths["combs"], "--all", "--size", 14, "-n", 100 * scale)
        yield Row("`generate --all` command", f"{100 * scale:,} combs", seconds)
        seconds = measure_command("compare", paths["combs"], paths["striped"], "--size", side)
        yield Row("`compare` command", f"{side} x {side}", seconds)


def measure_rows(scale):
    grammars = {
        name: nc.learn(nc.sample(name, 200)).grammar for name in ("staircases", "tessellations", "carpets")
    }
    tessellations = grammars["tessellations"]
    for name, grammar in grammars.items():
        yield measure_repair(name, grammar, scale)
    corrupted = corrupt_drawing(build_member("tessellations", 10_000 * scale), 10 * scale)
    seconds = measure_seconds(lambda: nc.repair(corrupted, tessellations).drawing, 1)
    yield Row(
        "repair many faults, and build the result",
        f"{10 * scale:,} in {corrupted.edge_count:,} edges",
        seconds,
    )

    combs = TEST_POPULATIONS["combs"].build_grammar()
    if scale == 1:
        yield measure_enumeration("tessellations", tessellations, 14, 1000)
    yield measure_enumeration("combs", combs, 14, 300 * scale)
    rng = Random(0)
    striped = build_role_grammar(
        [TEST_POPULATIONS["combs"].draw(rng) for _ in range(100)], lambda _, x, y: y % 2
    )
    side = {1: 14, 10: 18, 100: 22}[scale]
    seconds = measure_seconds(lambda: nc.compare(combs, striped, side, side), 1)
    yield Row("compare two equal grammars of combs", f"{side} x {side}", seconds)

    box_size = round(14 * scale**0.5), round(8 * scale**0.5)
    for name in "staircases", "tessellations":
        seconds = measure_seconds(lambda: next(nc.generate(grammars[name], *box_size)), 1)
        yield Row(f"generate one of the {name}", "{} x {}".format(*box_size), seconds)
    drawing = build_member("tessellations", 100 * scale)
    keep_mask = np.random.default_rng(0).random(drawing.edge_count) < 0.8
    incomplete = build_grid_pattern_from_arrays(*np.array(extract_edge_arrays(drawing))[:, keep_mask])
    seconds = measure_seconds(lambda: nc.complete(incomplete, tessellations), 1)
    yield Row("complete a tessellation", f"four fifths of {drawing.edge_count:,} edges", seconds)

    tables = build_role_grammar(
        nc.from_text(format_table(3)),
        lambda pattern, x, y: (x, len(pattern.nodes[x, y]), y % 2, y == 0, y == 6),
    )
    grammars |= {"combs": combs, "striped": striped, "tables": tables}
    yield from measure_commands(grammars, scale, box_size, side)
