from collections import defaultdict
from itertools import combinations, islice
from math import factorial
from random import Random

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy.combinatorics import Permutation, PermutationGroup

from netcat import (
    Network,
    OutOfBudget,
    Refinement,
    automorphisms,
    canonical_form,
    from_networkx,
    grid_pattern,
    initial_grammar,
    isomorphism,
    strategies,
)
from netcat.algebra.batch import build_disjoint_union
from tests.algebra.cases import build_rings, shuffle_network
from tests.oracles import enumerate_homomorphisms_by_brute_force
from tests.symmetry.cases import (
    CUBIC_GRAPHS,
    SEEDS,
    build_cfi_graph,
    build_latin_square_graph,
    build_projective_plane,
    build_rook_graph,
    build_shrikhande_graph,
    draw_composite_graph,
    draw_covering_network,
    draw_multigraph,
    draw_sparse_network,
)


def find_isomorphisms_by_brute_force(source, target):
    return {f for f in enumerate_homomorphisms_by_brute_force(source, target) if f.is_isomorphism}


def encode_graph(graph):
    """Return a pattern with the automorphisms of a simple graph: it has two opposite edges for each edge."""
    nodes = {
        vertex: [(vertex, neighbour, side) for neighbour in graph[vertex] for side in (0, 1)]
        for vertex in graph
    }
    arcs = graph.to_directed().edges
    return Network(nodes, {(tail, head): ((tail, head, 0), (head, tail, 1), "x") for tail, head in arcs})


def count_automorphisms_with_networkx(network):
    graph = nx.DiGraph((("node", node), ("hook", hook)) for hook, node in network.hooks.items())
    graph.add_nodes_from(("node", node) for node in network.nodes)
    nx.set_node_attributes(graph, {vertex: vertex[0] for vertex in graph}, "colour")
    for edge, (first, second, label) in network.edges.items():
        graph.add_node(("edge", edge), colour=("edge", label))
        nx.add_path(graph, [("hook", first), ("edge", edge), ("hook", second)])
    return len(list(nx.isomorphism.DiGraphMatcher(graph, graph, dict.__eq__).isomorphisms_iter()))


def assert_shuffled_copy_is_isomorphic(network, seed=0):
    copy = shuffle_network(Random(seed), network)
    f = isomorphism(network, copy)
    assert f.checked({}).is_isomorphism
    assert (f.dom, f.cod) == (network, copy)
    form = canonical_form(copy)
    assert isomorphism(copy, form).checked({}).is_isomorphism
    assert canonical_form(network) == form == form.renamed()


SMALL_NETWORKS = st.one_of(
    strategies.patterns(labels="a"), draw_sparse_network("a"), draw_sparse_network("ab")
)


def test_automorphisms_match_brute_force():
    orders = []

    @settings(max_examples=250)
    @given(SMALL_NETWORKS, st.integers(0, 1000))
    def check_network(network, seed):
        group, expected = automorphisms(network), find_isomorphisms_by_brute_force(network, network)
        assert set(group) == expected
        assert group.order == len(expected) == len(list(group))
        assert_shuffled_copy_is_isomorphic(network, seed)
        orders.append(group.order)

    check_network()
    assert sum(order > 1 for order in orders) > 50


def test_isomorphism_and_canonical_forms_match_brute_force():
    networks_by_size = defaultdict(list)
    verdicts = []

    @settings(max_examples=300)
    @given(SMALL_NETWORKS)
    def collect_network(network):
        networks_by_size[*sorted(network.hook_counts), network.edge_count].append(network)

    collect_network()
    for networks in networks_by_size.values():
        for left, right in combinations(networks[:6], 2):
            expected = bool(find_isomorphisms_by_brute_force(left, right))
            assert bool(isomorphism(left, right)) == expected
            assert (canonical_form(left) == canonical_form(right)) == expected
            verdicts.append(expected)
    assert min(verdicts.count(True), verdicts.count(False)) > 50


KNOWN_GROUP_ORDERS = {
    "petersen": (nx.petersen_graph(), 120),
    "frucht": (nx.frucht_graph(), 1),
    "dodecahedron": (nx.dodecahedral_graph(), 120),
    "hypercube": (nx.hypercube_graph(6), 2**6 * factorial(6)),
    "hoffman-singleton": (nx.hoffman_singleton_graph(), 252_000),
    "paley": (nx.paley_graph(29).to_undirected(), 29 * 14),
    "complete": (nx.complete_graph(25), factorial(25)),
    "bipartite": (nx.complete_bipartite_graph(9, 9), 2 * factorial(9) ** 2),
    "star": (nx.star_graph(500), factorial(500)),
    "doubled path": (nx.lexicographic_product(nx.path_graph(600), nx.empty_graph(2)), 2**601),
    "binary tree": (nx.balanced_tree(2, 7), 2**127),
    "shrikhande": (build_shrikhande_graph(), 192),
    "rook": (build_rook_graph(), 1152),
    "join": (nx.complement(nx.disjoint_union(build_shrikhande_graph(), build_rook_graph())), 192 * 1152),
    "projective plane": (build_projective_plane(3), 2 * 5616),
    "cfi": (build_cfi_graph(nx.petersen_graph(), twisted=False), 120 * 2**6),
}


@pytest.mark.parametrize(("graph", "order"), KNOWN_GROUP_ORDERS.values(), ids=KNOWN_GROUP_ORDERS)
def test_automorphism_groups_of_known_graphs(graph, order):
    assert automorphisms(from_networkx(graph)).order == order
    network = encode_graph(graph)
    group = automorphisms(network)
    assert group.order == order
    assert all(f.checked({}).is_isomorphism for f in group.generators)
    if 1 < order < 10**12:
        assert PermutationGroup([Permutation(f.node_map.tolist()) for f in group.generators]).order() == order
    assert len(list(islice(group, 200))) == min(order, 200)
    assert_shuffled_copy_is_isomorphic(network)


@settings(max_examples=40)
@given(CUBIC_GRAPHS, CUBIC_GRAPHS)
def test_cubic_graphs_match_networkx(left, right):
    assert bool(isomorphism(encode_graph(left), encode_graph(right))) == nx.is_isomorphic(left, right)
    assert automorphisms(encode_graph(left)).order == len(list(nx.vf2pp_all_isomorphisms(left, left)))
    assert_shuffled_copy_is_isomorphic(encode_graph(left))


@settings(max_examples=150)
@given(draw_covering_network(), st.integers(0, 1000))
def test_covers_of_small_networks_match_networkx(cover, seed):
    assert_shuffled_copy_is_isomorphic(cover, seed)
    order = automorphisms(cover).order
    if order < 50 and cover.edge_count < 13:
        assert order == count_automorphisms_with_networkx(cover)


@settings(max_examples=100)
@given(draw_multigraph(), SEEDS)
def test_multigraphs_match_networkx(graph, seed):
    network = from_networkx(graph)
    assert_shuffled_copy_is_isomorphic(network, seed)
    group = automorphisms(network)
    assert all(f.checked({}).is_isomorphism for f in group.generators)
    assert group.order == len(list(group)) == count_automorphisms_with_networkx(network)


@settings(max_examples=60)
@given(draw_composite_graph(), SEEDS)
def test_composite_graphs_have_invariant_forms_and_consistent_groups(graph, seed):
    network = from_networkx(graph)
    assert_shuffled_copy_is_isomorphic(network, seed)
    group = automorphisms(network)
    assert all(f.checked({}).is_isomorphism for f in group.generators)
    assert (
        group.order == automorphisms(shuffle_network(Random(seed), from_networkx(nx.complement(graph)))).order
    )
    if group.order < 10**5:
        permutations = [Permutation(f.node_map[: len(graph)].tolist()) for f in group.generators]
        assert PermutationGroup(permutations).order() == group.order


@pytest.mark.parametrize("seed", range(6))
def test_latin_square_graphs_have_invariant_forms_and_orders(seed):
    graph = build_latin_square_graph(6, seed)
    network = from_networkx(graph)
    assert_shuffled_copy_is_isomorphic(network, seed)
    # Two copies are labelled by nested searches, which do not prune by deviations from the first path.
    assert automorphisms(build_disjoint_union([network] * 2)).order == 2 * automorphisms(network).order ** 2


def test_graphs_that_colour_refinement_cannot_distinguish():
    assert isomorphism(encode_graph(build_shrikhande_graph()), encode_graph(build_rook_graph())) is None
    plain, twisted = (
        encode_graph(build_cfi_graph(nx.petersen_graph(), twisted)) for twisted in (False, True)
    )
    assert isomorphism(plain, twisted) is None
    assert isomorphism(build_rings(*[3] * 50, 3, 5), build_rings(*[3] * 50, 4, 4)) is None


def test_networks_with_many_components():
    assert_shuffled_copy_is_isomorphic(build_rings(*range(1, 20), *range(1, 20)))
    corners = [grid_pattern([(0, 0, "H"), (x, 0, "V")]) for x in Random(4).choices((0, 1), k=500)]
    assert_shuffled_copy_is_isomorphic(build_disjoint_union(corners))
    assert automorphisms(build_rings(3, 3, 5)).order == 3 * 3 * 2 * 5


def test_regular_components_need_few_branches():
    union = nx.disjoint_union_all(nx.random_regular_graph(3, 12, seed) for seed in range(10))
    # The copies of the Frucht graph become components only once the search has fixed the hypercube.
    corona = nx.corona_product(nx.hypercube_graph(4), nx.frucht_graph())
    for graph, budget in (union, 1000), (nx.complement(union), 1000), (corona, 100_000):
        network = from_networkx(graph)
        assert canonical_form(network, budget=budget) == canonical_form(shuffle_network(Random(0), network))


@pytest.mark.parametrize("seed", range(3))
def test_cfi_graphs_over_rigid_graphs_need_few_branches(seed):
    network = from_networkx(build_cfi_graph(nx.random_regular_graph(3, 200, seed), twisted=True))
    assert canonical_form(network, budget=5000) == canonical_form(shuffle_network(Random(seed), network))


def test_many_twins_have_two_generators():
    group = automorphisms(from_networkx(nx.star_graph(3000)))
    assert (group.order, len(group.generators)) == (factorial(3000), 2)


def test_search_has_no_depth_limit():
    rung_count = 300  # Each rung adds a cycle to the base graph, and so a level to the search.
    network = from_networkx(build_cfi_graph(nx.circular_ladder_graph(rung_count), twisted=False))
    assert automorphisms(network).order == 4 * rung_count * 2 ** (rung_count + 1)


def test_automorphisms_permute_the_hooks_of_a_grammar():
    assert automorphisms(initial_grammar([2, 3, 7])).order == 2 * 6 * factorial(7)


def test_empty_network():
    assert automorphisms(Network()).order == 1
    assert isomorphism(Network(), Network())


def test_refinement_stands_for_its_grammar():
    grammar = build_rings(3)
    refinement = Refinement(grammar)
    assert isomorphism(refinement, refinement) == isomorphism(grammar, grammar)
    assert canonical_form(refinement) == canonical_form(grammar)
    assert automorphisms(refinement).order == 3


def test_search_raises_when_budget_is_exceeded():
    network = encode_graph(nx.frucht_graph())
    for search in canonical_form, automorphisms:
        with pytest.raises(OutOfBudget, match="budget of 3 steps"):
            search(network, budget=3)
    assert canonical_form(network, budget=None) == canonical_form(network)
    with pytest.raises(OutOfBudget):
        isomorphism(encode_graph(build_shrikhande_graph()), encode_graph(build_rook_graph()), budget=1)


def test_nodes_whose_summed_hashes_collide_are_distinguished():
    # Weighted by the hashes of their labels, these differences of edge counts sum to 0 modulo 2**60.
    count_differences = [21, -13, 36, 24, -14, 18, 15, 15, 6, -1]

    def build_hubs(*signs):
        hooks = [
            (sign, label, rank)
            for sign in signs
            for label, difference in enumerate(count_differences)
            for rank in range(1 + max(sign * difference, 0))
        ]
        nodes = {sign: [hook for hook in hooks if hook[0] == sign] for sign in signs}
        return Network(nodes, {hook: (hook, hook, hook[1]) for hook in hooks})

    assert isomorphism(build_hubs(1, -1), build_hubs(-1, 1)).checked({}).nodes == {1: 1, -1: -1}
    assert canonical_form(build_hubs(1, -1)) == canonical_form(build_hubs(-1, 1))
