"""Canonical forms, isomorphisms and automorphisms, beside igraph's BLISS. Conversion is not timed."""

from functools import partial
from itertools import product
from random import Random

import igraph
import networkx as nx
import numpy as np

from netcat import Network, automorphisms, canonical_form, from_networkx, grid_pattern, isomorphism
from netcat.algebra.batch import build_disjoint_union
from tests.benchmarks.harness import Row, measure_call, measure_seconds
from tests.benchmarks.inputs import grow_random_drawing
from tests.symmetry.cases import build_cfi_graph, build_latin_square_graph, build_projective_plane

SHORT_CALL_SECONDS = 0.05  # A shorter call is repeated.


def build_molecule(rng, atom_count):
    """Return a chain of heavy atoms with branches and rings, saturated with hydrogen."""
    valences = {"C": 4, "N": 3, "O": 2}
    graph = nx.Graph()
    for atom in range(atom_count):
        graph.add_node(atom, label=rng.choice("CCCCCNO"))
        if atom:
            graph.add_edge(atom, rng.randrange(max(atom - 2, 0), atom))
        if atom % 7 == 6:
            graph.add_edge(atom, atom - 5)
    for atom, label in list(graph.nodes(data="label")):
        for rank in range(valences[label] - graph.degree[atom]):
            graph.add_node((atom, rank), label="H")
            graph.add_edge(atom, (atom, rank))
    return graph


def build_random_grammar(rng, node_count):
    """Return two copies of a random network with shared hooks, loops, folded edges and parallel edges."""
    hook_count = 3 * node_count // 2
    ends = [
        (hook, rng.choice([hook, hook - hook % 3, rng.randrange(hook_count)])) for hook in range(hook_count)
    ]
    ends += [(rng.randrange(hook_count), rng.randrange(hook_count)) for _ in range(hook_count)]
    ends += ends[:: node_count // 5]
    half = Network.from_arrays([3] * (node_count // 2), ends, [sum(hooks) % 3 for hooks in ends], "abc")
    return build_disjoint_union([half, half])


def generate_graphs(scale):
    """Yield named NetworkX graphs with about `scale` times the usual number of edges."""
    side = round(10 * scale**0.5)
    yield "Petersen graphs", nx.disjoint_union_all([nx.petersen_graph()] * scale)
    yield "small cubic graph", nx.random_regular_graph(3, 20 * scale, 0)
    yield "cubic graph", nx.random_regular_graph(3, 1000 * scale, 0)
    yield "small tree", nx.random_labeled_tree(30 * scale, seed=0)
    yield "tree", nx.random_labeled_tree(3000 * scale, seed=0)
    yield "sparse graph", nx.gnm_random_graph(5000 * scale, 10_000 * scale, 0)
    yield "dense graph", nx.gnp_random_graph(10 * side, 0.5, 0)
    yield "molecule", build_molecule(Random(0), 20 * scale)
    yield "grid", nx.grid_2d_graph(3 * side, 3 * side)
    yield "hypercube", nx.hypercube_graph(6 + scale.bit_length())
    yield "complete graph", nx.complete_graph(3 * side)
    yield "complete bipartite graph", nx.complete_bipartite_graph(2 * side, 2 * side)
    yield "equal components", nx.disjoint_union_all([nx.cycle_graph(5)] * 30 * scale)
    yield "Paley graph", nx.paley_graph(101 if scale == 1 else 317).to_undirected()
    yield "Latin square graph", build_latin_square_graph(round(8 * scale ** (1 / 3)), 0)
    yield "projective plane", build_projective_plane(7 if scale == 1 else 17)
    yield "CFI graph", build_cfi_graph(nx.random_regular_graph(3, 2 * side, 0), twisted=True)
    yield "CFI ladder", build_cfi_graph(nx.circular_ladder_graph(10 * scale), twisted=True)


def generate_networks(scale):
    """Yield named networks that encode no undirected graph."""
    side = round(30 * scale**0.5)
    horizontal = [(x, y, "H") for x, y in product(range(side - 1), range(side))]
    yield "random drawing", grow_random_drawing(Random(1), 1000 * scale)
    yield "full drawing", grid_pattern(horizontal + [(y, x, "V") for x, y, _ in horizontal])
    yield "grammar", build_random_grammar(Random(0), 100 * scale)


def convert_graph(graph):
    """Return the igraph graph of a NetworkX graph, and the colours of its vertices."""
    graph = nx.convert_node_labels_to_integers(graph)
    labels = [label or "" for _, label in graph.nodes(data="label")]
    colours = np.unique(labels, return_inverse=True)[1].tolist() if any(labels) else None
    return igraph.Graph(len(graph), list(graph.edges)), colours


def convert_network(network):
    """Return a directed igraph graph with a coloured vertex for each node and edge, and each shared hook."""
    end_vertices = network.edge_nodes if network.is_pattern else network.node_count + network.ends
    colours = [0] * network.node_count
    arcs = []
    if not network.is_pattern:
        arcs += zip(network.node_of_hook.tolist(), range(len(colours), len(colours) + network.hook_count))
        colours += [1] * network.hook_count
    for edge, (source, target) in enumerate(end_vertices.tolist(), len(colours)):
        arcs += (source, edge), (edge, target)
    return igraph.Graph(len(colours) + network.edge_count, arcs, True), colours + (
        2 + network.label_indices
    ).tolist()


def shuffle_network(rng, network):
    """Return a copy of `network` with its nodes, hooks and edges in random order."""
    node_index = rng.permutation(network.node_count)
    edge_order = rng.permutation(network.edge_count)
    hook_index = np.lexsort((rng.random(network.hook_count), node_index[network.node_of_hook])).argsort()
    hook_counts = network.hook_counts[node_index.argsort()]
    ends = hook_index[network.ends[edge_order]]
    return Network.from_arrays(hook_counts, ends, network.label_indices[edge_order], network.labels)


def measure_job(job):
    seconds, _ = measure_call(job)
    return measure_seconds(job, 9) if seconds < SHORT_CALL_SECONDS else seconds


def measure_family(name, network, peer_graph, colours):
    rng = np.random.default_rng(0)
    copy = shuffle_network(rng, network)
    peer_graph = peer_graph.copy()
    peer_graph.vs["colour"] = colours or 0
    peer_copy = peer_graph.permute_vertices(rng.permutation(peer_graph.vcount()).tolist())
    copy_colours = colours and peer_copy.vs["colour"]
    del peer_graph.vs["colour"]
    assert isomorphism(network, copy)
    assert automorphisms(network).order == int(peer_graph.count_automorphisms(color=colours))
    jobs = {
        "canonical_form": (
            partial(canonical_form, network),
            lambda: peer_graph.permute_vertices(peer_graph.canonical_permutation(color=colours)),
        ),
        "isomorphism": (
            partial(isomorphism, network, copy),
            partial(peer_graph.isomorphic_bliss, peer_copy, True, color1=colours, color2=copy_colours),
        ),
        "automorphisms": (
            partial(automorphisms, network),
            partial(peer_graph.count_automorphisms, color=colours),
        ),
    }
    size = f"{name}, {network.edge_count:,} edges"
    for feature, (job, peer_job) in jobs.items():
        yield Row(feature, size, measure_job(job), "igraph BLISS", measure_job(peer_job))


def measure_rows(scale):
    canonical_form(from_networkx(nx.path_graph(2000)))  # A large input makes the kernel compile.
    for name, graph in generate_graphs(scale):
        yield from measure_family(name, from_networkx(graph), *convert_graph(graph))
    for name, network in generate_networks(scale):
        yield from measure_family(name, network, *convert_network(network))
