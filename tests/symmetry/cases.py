"""Graphs and networks with symmetry, or with regularity that resembles it."""

from itertools import combinations, product
from random import Random

import networkx as nx
from hypothesis import strategies as st

from netcat import Network


def build_shrikhande_graph():
    offsets = [(0, 1), (1, 0), (1, 1)]
    points = product(range(4), repeat=2)
    return nx.Graph(((x, y), ((x + dx) % 4, (y + dy) % 4)) for x, y in points for dx, dy in offsets)


def build_rook_graph(side=4):
    return nx.cartesian_product(nx.complete_graph(side), nx.complete_graph(side))


def build_cfi_graph(base, twisted):
    """Return one of Cai, Fürer and Immerman's two graphs, which colour refinement cannot distinguish."""
    graph = nx.Graph()
    for vertex in base:
        for bits in product((0, 1), repeat=len(base[vertex])):
            if sum(bits) % 2 == (twisted and vertex == 0):
                for neighbour, bit in zip(base[vertex], bits):
                    graph.add_edge((vertex, bits), (frozenset((vertex, neighbour)), bit))
    return graph


def build_latin_square_graph(side, seed):
    """Return the strongly regular graph of a random Latin square. Most have few automorphisms."""
    rng = Random(seed)
    unused = nx.complete_bipartite_graph(side, side)  # joins each column to the symbols that it lacks
    cells = []
    for row in range(side):
        candidates = nx.Graph(rng.sample(list(unused.edges), unused.number_of_edges()))
        columns = rng.sample(range(side), side)
        symbol_by_column = nx.bipartite.maximum_matching(candidates, columns)
        cells += [(row, column, symbol_by_column[column]) for column in columns]
        unused.remove_edges_from(cell[1:] for cell in cells[-side:])
    return nx.Graph(pair for pair in combinations(cells, 2) if any(map(int.__eq__, *pair)))


def build_projective_plane(prime):
    """Return the incidence graph of the points and lines of the plane over the integers modulo `prime`."""
    vectors = [vector for vector in product(range(prime), repeat=3) if next(filter(None, vector), 0) == 1]
    pairs = product(vectors, repeat=2)
    return nx.Graph(
        ((0, point), (1, line)) for point, line in pairs if sum(map(int.__mul__, point, line)) % prime == 0
    )


SEEDS = st.integers(0, 10**6)
CUBIC_GRAPHS = st.builds(nx.random_regular_graph, st.just(3), st.sampled_from([8, 10]), SEEDS)
_SMALL_GRAPHS = st.one_of(
    st.builds(nx.cycle_graph, st.integers(2, 5)),
    st.builds(nx.complete_graph, st.integers(1, 3)),
    st.builds(nx.random_labeled_tree, st.integers(1, 5), seed=SEEDS),
    CUBIC_GRAPHS,
)


@st.composite
def draw_composite_graph(draw):
    """Draw a union, product or complement, whose components appear at various depths of the search."""
    parts = draw(st.lists(_SMALL_GRAPHS, min_size=1, max_size=2))
    graph = nx.disjoint_union_all(draw(st.lists(st.sampled_from(parts), min_size=1, max_size=3)))
    if draw(st.booleans()):
        graph = nx.complement(graph)
    combine = draw(st.sampled_from([nx.cartesian_product, nx.lexicographic_product, nx.corona_product]))
    factor = draw(st.sampled_from([nx.empty_graph(1), nx.path_graph(2), nx.cycle_graph(4)]))
    return nx.convert_node_labels_to_integers(combine(*draw(st.permutations([graph, factor]))))


@st.composite
def draw_multigraph(draw):
    """Draw a labelled multigraph with loops, and few enough edges for brute force."""
    graph = draw(st.sampled_from([nx.MultiGraph, nx.MultiDiGraph]))()
    vertices = st.integers(0, 2)
    graph.add_nodes_from(draw(st.lists(vertices, max_size=3)))
    for source, target, label in draw(
        st.lists(st.tuples(vertices, vertices, st.sampled_from("aab")), max_size=4)
    ):
        graph.add_edge(source, target, label=label)
    return graph


@st.composite
def draw_sparse_network(draw, labels="a"):
    """Draw a network with at most three nodes of two hooks, and few enough edges for brute force."""
    hook_counts = draw(st.lists(st.integers(0, 2), min_size=1, max_size=3))
    nodes = {node: [(node, rank) for rank in range(count)] for node, count in enumerate(hook_counts)}
    hooks = [hook for node_hooks in nodes.values() for hook in node_hooks]
    if not hooks:
        return Network(nodes)
    any_hook, any_label = st.sampled_from(hooks), st.sampled_from(labels)
    edges = draw(st.lists(st.tuples(any_hook, any_hook, any_label), max_size=3))
    for hook in hooks:
        if not any(hook in edge[:2] for edge in edges):
            edges.append((*draw(st.permutations([hook, draw(any_hook)])), draw(any_label)))
    return Network(nodes, dict(enumerate(edges)))


@st.composite
def draw_covering_network(draw):
    """Draw a cover of a small network. It is regular and often symmetric, and may have parallel edges."""
    base = draw(draw_sparse_network())
    sheets = range(draw(st.integers(2, 3)))
    nodes = {
        (node, sheet): [(hook, sheet) for hook in hooks]
        for node, hooks in base.nodes.items()
        for sheet in sheets
    }
    edges = []
    for first, second, label in base.edges.values():
        for permutation in draw(st.lists(st.permutations(sheets), min_size=1, max_size=2)):
            edges += [((first, sheet), (second, image), label) for sheet, image in enumerate(permutation)]
    return Network(nodes, dict(enumerate(edges)))
