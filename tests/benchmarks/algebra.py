"""Constructions and decisions about a language, beside NetworkX where it can do the job."""

from functools import partial
from random import Random

import networkx as nx
import numpy as np

import netcat as nc
from netcat import Homomorphism, Network
from netcat.patterns.populations import POPULATIONS
from tests.algebra.cases import FIGURE_10, generate_random_grammar
from tests.benchmarks.harness import Row, measure_seconds
from tests.benchmarks.inputs import build_rings, grow_random_drawing
from tests.grid.oracles import STAIRCASES


def double_grammar(rng, base):
    """Return a refinement of `base` with two copies of each node, and three or four of each edge."""
    node_map = np.arange(base.node_count).repeat(2)
    edge_map, copy_pair = np.divmod(np.arange(4 * base.edge_count), 4)
    keep_mask = (copy_pair != 1) | (rng.random(len(copy_pair)) < 0.5)
    edge_map, copy_pair = edge_map[keep_mask], copy_pair[keep_mask]

    base_ends = base.ends[edge_map]
    base_nodes = base.node_of_hook[base_ends]
    end_copies = np.column_stack(np.divmod(copy_pair, 2))
    ends = base_ends + base.hook_offsets[base_nodes] + end_copies * base.hook_counts[base_nodes]
    refined = Network.from_arrays(base.hook_counts[node_map], ends, base.label_indices[edge_map], base.labels)
    hook_map = np.zeros(refined.hook_count, int)
    hook_map[ends] = base_ends
    return Homomorphism.from_arrays(refined, base, node_map, hook_map, edge_map)


def convert_to_dicts(r):
    mappings = {"nodes": r.nodes, "hooks": r.hooks, "edges": r.edges}
    mappings |= {"node_of_hook": r.dom.hooks, "ends": r.dom.edges}
    return {name: dict(mapping) for name, mapping in mappings.items()}


def join_on_images(left, right):
    """Return the pairs of keys that have equal values in the dicts `left` and `right`."""
    preimages = {}
    for element, image in right.items():
        preimages.setdefault(image, []).append(element)
    return [(element, partner) for element, image in left.items() for partner in preimages.get(image, ())]


def compute_pullback_by_hash_join(left, right):
    """Return the pullback of two maps from `convert_to_dicts`, as a NetworkX graph of hooks."""
    graph = nx.MultiDiGraph()
    hooks_by_node = {node: [] for node in join_on_images(left["nodes"], right["nodes"])}
    for hook in join_on_images(left["hooks"], right["hooks"]):
        node = left["node_of_hook"][hook[0]], right["node_of_hook"][hook[1]]
        hooks_by_node[node].append(hook)
        graph.add_node(hook, node=node)
    for edge in join_on_images(left["edges"], right["edges"]):
        first, second, labels = zip(left["ends"][edge[0]], right["ends"][edge[1]])
        graph.add_edge(first, second, edge, label=labels[0])

    bare_hooks = list(nx.isolates(graph))
    while bare_hooks:
        bare_hook = bare_hooks.pop()
        if bare_hook in graph:
            removed = hooks_by_node.pop(graph.nodes[bare_hook]["node"])
            neighbours = {neighbour for hook in removed for neighbour in nx.all_neighbors(graph, hook)}
            graph.remove_nodes_from(removed)
            bare_hooks += [hook for hook in neighbours if hook in graph and not graph.degree(hook)]
    return graph


def measure_pullback(rng, node_count, with_peer):
    base = generate_random_grammar(rng, node_count // 2)
    r1, r2 = double_grammar(rng, base), double_grammar(rng, base)
    seconds = measure_seconds(partial(nc.pullback, r1, r2), 3 if node_count < 100_000 else 1)
    row = Row("pullback", f"{node_count:,} nodes each", seconds)
    if not with_peer:
        return row
    peer = partial(compute_pullback_by_hash_join, convert_to_dicts(r1), convert_to_dicts(r2))
    assert peer().number_of_edges() == nc.pullback(r1, r2).apex.edge_count
    return row._replace(peer="hash join into NetworkX", peer_seconds=measure_seconds(peer, 1))


def repeat_job(job, call_count):
    for _ in range(call_count):
        job()


def measure_small_jobs():
    """Yield the time of 1,000 calls of each construction on a grammar of three nodes."""
    nodes, edges = dict(FIGURE_10.nodes), dict(FIGURE_10.edges)
    node_split = nc.split_node(FIGURE_10, "in", ["a"])
    pruning = nc.prune(FIGURE_10, edges=["b"])
    jobs = {
        "Network": partial(Network, nodes, edges),
        "split_node": partial(nc.split_node, FIGURE_10, "in", ["a"]),
        "prune": partial(nc.prune, FIGURE_10, edges=["b"]),
        "pullback": partial(nc.pullback, node_split, pruning),
    }
    for name, job in jobs.items():
        yield Row(f"{name}, small", "1,000 calls on 3 nodes", measure_seconds(partial(repeat_job, job, 1000)))


def measure_linear_jobs(rng, scale):
    """Yield the jobs that are linear in the edges. Names are already indexed when each is timed."""
    edge_count = 10_000 * scale
    grammar = generate_random_grammar(rng, edge_count // 6, each=4)
    ring, small_rings = build_rings(edge_count), build_rings(*[10] * (edge_count // 10))
    mergeable_node = int(np.flatnonzero(grammar.hook_counts == grammar.hook_counts[0])[1])
    node_split = nc.split_node(grammar, 0, [0])
    pruning = nc.prune(grammar, edges=range(0, grammar.edge_count, 50))
    other_pruning = nc.prune(grammar, edges=range(9, grammar.edge_count, 50))
    square = nc.pullback(node_split, pruning)
    identity = nc.identity(ring)
    rotated_maps = (np.roll(indices, len(indices) // edge_count) for indices in identity.maps)
    rotation = Homomorphism.from_arrays(ring, ring, *rotated_maps)
    drawing = POPULATIONS["staircases"].make(edge_count // 6)
    p = nc.parse(drawing, STAIRCASES)
    edge, (hook, *_) = next(iter(STAIRCASES.edges.items()))
    staircase_split = nc.split_node(STAIRCASES, hook, [edge])
    jobs = {
        "split_node": lambda: nc.split_node(grammar, 0, [0]),
        "copy_nodes": lambda: nc.operations.detach_edge(grammar, 0),
        "prune": lambda: nc.prune(grammar, edges=[0]),
        "prune, until nothing is left": lambda: nc.prune(ring, edges=[0]),
        "merge": lambda: nc.merge(grammar, 0, mergeable_node),
        "lift": lambda: nc.lift(p, along=staircase_split),
        "compose": lambda: square.left >> node_split,
        "equaliser": lambda: nc.equaliser(node_split, node_split),
        "coequaliser": lambda: nc.coequaliser(rotation, identity),
        "coproduct": lambda: nc.coproduct(grammar, grammar),
        "pushout": lambda: nc.pushout(pruning, pruning),
        "mediate": lambda: square.mediate(square.left, square.right),
        "check_commutes": lambda: nc.check_commutes(square.left, square.right, node_split, pruning),
        "carry": lambda: nc.carry(node_split, along=pruning),
        "meet and join": lambda: (nc.meet(pruning, other_pruning), nc.join(pruning, other_pruning)),
        "image_factorisation": lambda: nc.image_factorisation(node_split),
        "inverse": lambda: nc.inverse(rotation),
        "pieces, of ten edges each": lambda: nc.pieces(small_rings),
        "product of a drawing and a grammar": lambda: nc.product(drawing, STAIRCASES),
        "combine a drawing and a grammar": lambda: nc.combine(drawing, STAIRCASES),
        "useful_part of a random grammar": lambda: nc.useful_part(grammar),
        "is_included, along a split": lambda: nc.is_included(pruning, node_split),
    }
    for name, job in jobs.items():
        yield Row(name, f"{edge_count:,} edges", measure_seconds(job, 3 if scale == 1 else 1))


def measure_quadratic_jobs(rng, scale):
    """Yield the jobs that are linear in the pairs of nodes, whose number grows with `scale`."""
    repeat_count = 2 if scale == 1 else 1
    sparse = generate_random_grammar(rng, round(100 * scale**0.5), labels=100, each=4)
    dense = generate_random_grammar(rng, round(10 * scale**0.5), labels=2, each=8)
    jobs = {
        "product with itself": lambda grammar: nc.product(grammar, grammar),
        "is_ambiguous": nc.is_ambiguous,
        "ambiguity": nc.ambiguity,
    }
    for grammar in sparse, dense:
        size = (
            f"{grammar.node_count:,} nodes, {grammar.edge_count:,} random edges, {len(grammar.labels)} labels"
        )
        for name, job in jobs.items():
            yield Row(name, size, measure_seconds(partial(job, grammar), repeat_count))
    node_count = round(50 * scale**0.5)
    p = nc.parse(grow_random_drawing(Random(3), node_count), nc.initial_grammar([1, 2, 3, 4]))
    yield Row("factor", f"{node_count:,} nodes", measure_seconds(partial(nc.factor, p), repeat_count))


def measure_rows(scale):
    rng = np.random.default_rng(0)
    if scale > 1:
        list(measure_linear_jobs(rng, 1))  # loads the libraries and the kernels
    yield measure_pullback(rng, 3000 * scale, with_peer=False)
    if scale == 1:
        yield measure_pullback(rng, 10_000, with_peer=True)
        yield from measure_small_jobs()
    yield from measure_linear_jobs(rng, scale)
    yield from measure_quadratic_jobs(rng, scale)
    if scale == 1:
        seconds = measure_seconds(partial(nc.count_networks, 5, (2, 4)))
        yield Row("count_networks", "5 nodes of 2 or 4 hooks", seconds)
