import pickle
from collections import Counter
from itertools import combinations, islice, pairwise

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netcat import (
    DoesNotCommute,
    Homomorphism,
    NoColimit,
    NotAHomomorphism,
    UnknownName,
    coequaliser,
    coproduct,
    identity,
    image,
    join,
    meet,
    pullback,
    pushout,
    relabel,
    strategies,
)
from tests.algebra.cases import LOOP, TWO_WAY_LOOP, generate_map_into
from tests.oracles import enumerate_homomorphisms_by_brute_force

SWAP = Homomorphism(TWO_WAY_LOOP, TWO_WAY_LOOP, edges={"e": "f", "f": "e"})


def find_classes(f, g, attribute):
    """Return the classes of the nodes, hooks or edges of `f.cod` when `f(x)` is identified with `g(x)`."""
    f_images, g_images = getattr(f, attribute), getattr(g, attribute)
    graph = nx.Graph((f_images[name], g_images[name]) for name in f_images)
    graph.add_nodes_from(getattr(f.cod, attribute))
    return list(nx.connected_components(graph))


def assert_coequaliser_is_universal(f, g):
    result = coequaliser(f, g)
    assert f >> result.arrow.checked({}) == g >> result.arrow and result.arrow.is_surjective
    assert result.apex.node_count == len(find_classes(f, g, "nodes"))
    assert result.apex.edge_count == len(find_classes(f, g, "edges"))
    k = coproduct(LOOP, result.apex).right
    assert result.mediate(result.arrow >> k) == k


def assert_coequaliser_reports_a_chain(f, g):
    with pytest.raises(NoColimit) as caught:
        coequaliser(f, g)
    error = pickle.loads(pickle.dumps(caught.value))
    end_hooks = {error.chain[0], error.chain[-1]}
    assert len(end_hooks) == 2 and end_hooks <= set(f.cod.nodes[error.node])
    assert [{f.hooks[hook], g.hooks[hook]} for hook in error.through] == list(map(set, pairwise(error.chain)))


def test_coequaliser_exists_iff_no_two_hooks_of_a_node_are_identified():
    outcomes = Counter()
    small_parses = strategies.parses(max_nodes=3, max_hooks=3, labels="a", max_pattern_nodes=2)

    @settings(max_examples=200)
    @given(small_parses.filter(lambda p: p.dom.node_count <= 3))
    def check_coequalisers(p):
        maps = islice(enumerate_homomorphisms_by_brute_force(p.dom, p.cod), 0, 30, 3)
        for f, g in islice(combinations(maps, 2), 3):
            hook_classes = find_classes(f, g, "hooks")
            exists = all(len({p.cod.hooks[hook] for hook in hooks}) == len(hooks) for hooks in hook_classes)
            if exists:
                assert_coequaliser_is_universal(f, g)
            else:
                assert_coequaliser_reports_a_chain(f, g)
            outcomes[exists] += 1

    check_coequalisers()
    assert outcomes[True] > 15 and outcomes[False] > 15


def test_pushout_along_the_meet_covers_the_join():
    outcomes = Counter()

    @settings(max_examples=100)
    @given(strategies.networks(max_nodes=4, max_hooks=3), st.randoms(use_true_random=True))
    def check_pushout(network, rng):
        left, right = (image(generate_map_into(rng, network, 1, 0.9)) for _ in range(2))
        square = pullback(left, right)
        assert image(square.left >> left) == meet(left, right)
        glued = pushout(square.left, square.right)
        k = glued.mediate(left, right)
        assert glued.left >> k == left and glued.right >> k == right and image(k) == join(left, right)
        assert square.left >> glued.left == square.right >> glued.right
        outcomes["overlap"] += square.apex.edge_count > 0

    check_pushout()
    assert outcomes["overlap"] > 20


def test_pushout_rejects_a_non_commuting_cocone():
    with pytest.raises(DoesNotCommute):
        pushout(SWAP, SWAP).mediate(SWAP, identity(TWO_WAY_LOOP))


def test_pushout_fails_if_it_identifies_hooks_of_one_node():
    union = coproduct(TWO_WAY_LOOP, TWO_WAY_LOOP)
    unit = identity(TWO_WAY_LOOP)
    with pytest.raises(NoColimit, match="both are on node"):
        pushout(union.mediate(unit, unit), union.mediate(unit, SWAP))


def test_coproduct_shares_labels_unless_they_are_free():
    rotation = relabel(LOOP, {"H": "V"})
    assert coproduct(LOOP, LOOP).apex.labels == ("H",)
    union = coproduct(LOOP, rotation.cod)
    with pytest.raises(NotAHomomorphism):
        coproduct(LOOP, LOOP).mediate(union.left, rotation >> union.right)
    assert coproduct(LOOP, LOOP, free_labels=True).mediate(union.left, rotation >> union.right).is_isomorphism
    assert pushout(identity(LOOP), rotation).right.is_isomorphism
    with pytest.raises(UnknownName):
        relabel(LOOP, {"h": "V"})
