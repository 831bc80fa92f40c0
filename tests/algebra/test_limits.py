from collections import Counter
from itertools import islice, permutations
from math import factorial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netcat import (
    BadInput,
    DoesNotCommute,
    EndpointMismatch,
    Homomorphism,
    Network,
    TooLarge,
    equaliser,
    identity,
    initial_grammar,
    product,
    pullback,
    relabel,
    strategies,
)
from tests.algebra.cases import (
    LOOP,
    TWO_WAY_LOOP,
    build_rings,
    generate_map_into,
    get_contents,
    remove_bare_hooks_by_brute_force,
)
from tests.oracles import enumerate_homomorphisms_by_brute_force

SWAP = Homomorphism(TWO_WAY_LOOP, TWO_WAY_LOOP, edges={"e": "f", "f": "e"})
RANDOMS = st.randoms(use_true_random=True)  # seeded by Hypothesis


def build_pullback_by_brute_force(r1, r2):
    """Return the apex, and the number of node pairs before bare hooks are removed."""
    left, right = r1.dom, r2.dom
    nodes = {
        (m, n): [(g, h) for g in left.nodes[m] for h in right.nodes[n] if r1.hooks[g] == r2.hooks[h]]
        for m in left.nodes
        for n in right.nodes
        if r1.nodes[m] == r2.nodes[n]
    }
    edges = {
        (left_edge, right_edge): ((left_first, right_first), (left_second, right_second), label)
        for left_edge, (left_first, left_second, label) in left.edges.items()
        for right_edge, (right_first, right_second, _) in right.edges.items()
        if r1.edges[left_edge] == r2.edges[right_edge]
    }
    return remove_bare_hooks_by_brute_force(nodes, edges), len(nodes)


def build_product_by_brute_force(left, right, free_labels):
    nodes = {
        (m, n, bijection): [(hook, right_hooks[rank], bijection) for hook, rank in zip(left_hooks, bijection)]
        for m, left_hooks in left.nodes.items()
        for n, right_hooks in right.nodes.items()
        if len(left_hooks) == len(right_hooks)
        for bijection in permutations(range(len(left_hooks)))
    }
    hooks_by_pair = {}
    for node_hooks in nodes.values():
        for hook in node_hooks:
            hooks_by_pair.setdefault(hook[:2], []).append(hook)
    edges = {
        (left_edge, right_edge, first[2], second[2]): (
            first,
            second,
            (label, right_label) if free_labels else label,
        )
        for left_edge, (left_first, left_second, label) in left.edges.items()
        for right_edge, (right_first, right_second, right_label) in right.edges.items()
        if free_labels or label == right_label
        for first in hooks_by_pair.get((left_first, right_first), ())
        for second in hooks_by_pair.get((left_second, right_second), ())
    }
    return remove_bare_hooks_by_brute_force(nodes, edges)


def assert_mediator_is_recovered(rng, span):
    k = generate_map_into(rng, span.apex, copies=1 if span.apex.edge_count > 99 else 2)
    assert span.mediate(k >> span.left.checked(), k >> span.right.checked()) == k


def test_pullback_matches_brute_force():
    outcomes = Counter()

    @settings(max_examples=200)
    @given(strategies.networks(max_nodes=3, max_hooks=3), RANDOMS)
    def check_pullback(base, rng):
        r1 = generate_map_into(rng, base, 3, 0.4)
        r2 = generate_map_into(rng, base, 2, 0.6)
        square = pullback(r1, r2)
        expected, node_pair_count = build_pullback_by_brute_force(r1, r2)
        assert get_contents(square.apex) == get_contents(expected)
        assert square.left >> r1 == square.right >> r2
        assert_mediator_is_recovered(rng, square)
        outcomes["some nodes removed"] += 0 < expected.node_count < node_pair_count

    check_pullback()
    assert outcomes["some nodes removed"] > 5


def test_pullback_pairs_only_nodes_at_paired_edges():
    count = 50_000
    base = Network.from_arrays([2], [[0, 1]] * count, range(count), range(count))
    loops = Network.from_arrays([2] * count, range(2 * count), range(count), range(count))
    r = Homomorphism.from_arrays(loops, base, [0] * count, [0, 1] * count, range(count))
    assert pullback(r, r).apex.node_count == count


def test_pullback_pairs_labels_only_if_both_maps_change_them():
    network = Network({"n": [1, 2]}, {"e": (1, 2, "a"), "f": (1, 2, "b")})
    forget = relabel(network, {"a": "x", "b": "x"})
    assert pullback(forget, forget).apex.labels == (("a", "a"), ("b", "b"))
    assert pullback(forget, identity(forget.cod)).apex.labels == ("a", "b")
    assert pullback(identity(forget.cod), forget).apex.labels == ("a", "b")


def test_pullback_rejects_mismatched_and_oversized_arguments():
    unit = identity(TWO_WAY_LOOP)
    with pytest.raises(EndpointMismatch):
        pullback(unit, identity(LOOP))
    with pytest.raises(DoesNotCommute, match="hook 'n1' goes to 'n1' and to 'n2'"):
        pullback(unit, unit).mediate(unit, SWAP)
    ring = build_rings(6000)
    covering = Homomorphism(ring, LOOP, edges=dict.fromkeys(ring.edges, "e"))
    with pytest.raises(TooLarge, match="36,000,000 edges"):
        pullback(covering, covering)


@pytest.mark.parametrize("free_labels", [False, True])
def test_product_matches_brute_force(free_labels):
    outcomes = Counter()
    networks = strategies.networks(max_nodes=3, max_hooks=4, labels="ab").filter(lambda n: n.edge_count <= 10)

    @settings(max_examples=150)
    @given(networks, st.none() | networks, RANDOMS)
    def check_product(left, right, rng):
        right = right or left
        span = product(left, right, free_labels)
        assert get_contents(span.apex) == get_contents(build_product_by_brute_force(left, right, free_labels))
        if span.apex.edge_count < 2000:
            assert_mediator_is_recovered(rng, span)
        outcomes["has edges"] += span.apex.edge_count > 0

    check_product()
    assert outcomes["has edges"] > 60


def test_product_builds_only_surviving_bijections():
    hub = Network({"n": range(40)}, {edge: (2 * edge, 2 * edge + 1, edge) for edge in range(20)})
    assert product(hub, hub).apex.node_count == 1
    assert product(TWO_WAY_LOOP, TWO_WAY_LOOP).apex.node_count == 2


@pytest.mark.parametrize(
    ("hook_count", "size"), [(20, f"{factorial(20):,} nodes"), (7, "1,828,915,200 edges on 5,040 nodes")]
)
def test_oversized_product_reports_its_size(hook_count, size):
    grammar = initial_grammar([hook_count])
    with pytest.raises(TooLarge, match=size):
        product(grammar, grammar)


def test_product_mediates_label_maps_only_with_free_labels():
    f = relabel(LOOP, {"H": "V"})
    with pytest.raises(BadInput, match="free_labels"):
        product(LOOP, f.cod).mediate(identity(LOOP), f)
    assert product(LOOP, f.cod, free_labels=True).mediate(identity(LOOP), f).is_isomorphism


def test_equaliser_mediates_exactly_the_equalising_maps():
    outcomes = Counter()

    @settings(max_examples=100)
    @given(strategies.networks(max_nodes=2, max_hooks=2, labels="a"), RANDOMS)
    def check_equaliser(network, rng):
        f = generate_map_into(rng, network)
        for g in islice(enumerate_homomorphisms_by_brute_force(f.dom, f.cod), 3):
            result = equaliser(f, g)
            h = generate_map_into(rng, f.dom, 1, 0.5)
            assert result.arrow >> f == result.arrow >> g
            if h >> f == h >> g:
                assert result.mediate(h) >> result.arrow == h
                outcomes["mediated"] += f != g and h.dom.node_count > 0
            else:
                with pytest.raises(DoesNotCommute):
                    result.mediate(h)
                outcomes["rejected"] += 1

    check_equaliser()
    assert outcomes["mediated"] > 3 and outcomes["rejected"] > 10


def test_equaliser_of_a_hook_swap_is_empty():
    assert equaliser(SWAP, identity(TWO_WAY_LOOP)).apex == Network()
