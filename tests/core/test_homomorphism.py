import pickle
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netcat import (
    BadInput,
    EndpointMismatch,
    Homomorphism,
    Network,
    NotAHomomorphism,
    UnknownName,
    identity,
    strategies,
)

LOOP = Network({"n": ["in", "out"]}, {"e": ("out", "in", "H"), "fold": ("in", "in", "H")})
RING = Network({"x": [1, 2], "y": [3, 4]}, {"xy": (2, 3, "H"), "yx": (4, 1, "H")})


def satisfies_definition(dom, cod, nodes, hooks, edges):
    is_bijective_on_hooks = all(
        Counter(hooks[hook] for hook in node_hooks) == Counter(cod.nodes[nodes[node]])
        for node, node_hooks in dom.nodes.items()
    )
    preserves_edges = all(
        cod.edges[edges[edge]] == (hooks[first], hooks[second], label)
        for edge, (first, second, label) in dom.edges.items()
    )
    return is_bijective_on_hooks and preserves_edges


def test_constructor_accepts_exactly_what_the_definition_does():
    outcomes = Counter()

    @settings(max_examples=150)
    @given(
        strategies.homomorphisms(max_nodes=2, max_hooks=2, move_labels=False),
        st.randoms(use_true_random=True),
    )
    def check_constructor(f, rng):
        for mutation_rate in (0.03, 0.1, 0.3, 1) * 5:
            maps = [
                {
                    name: rng.choice(names) if rng.random() < mutation_rate else image
                    for name, image in images.items()
                }
                for images, names in zip((f.nodes, f.hooks, f.edges), f.cod.element_names)
            ]
            is_valid = satisfies_definition(f.dom, f.cod, *maps)
            if is_valid:
                assert Homomorphism(f.dom, f.cod, *maps).hooks == maps[1]
            else:
                with pytest.raises(NotAHomomorphism):
                    Homomorphism(f.dom, f.cod, *maps)
            outcomes[is_valid] += 1

    check_constructor()
    assert outcomes[True] > 500 and outcomes[False] > 500


def choose_composable_maps(choose):
    g = choose.into(choose.grammar(), fix_labels=True)
    return choose.into(g.dom, fix_labels=True), g


@settings(max_examples=40)
@given(strategies.drawn(choose_composable_maps, max_nodes=2, max_hooks=2))
def test_composition_applies_the_first_map_and_then_the_second(maps):
    f, g = maps
    assert (f >> g).checked({}).edges == {edge: g.edges[f.edges[edge]] for edge in f.dom.edges}
    assert identity(f.dom) >> f == f == f >> identity(f.cod)
    assert g << f == f >> g


def test_pickle_and_repr_round_trip():
    f = Homomorphism(RING, LOOP, edges={"xy": "e", "yx": "e"})
    for copy in pickle.loads(pickle.dumps(f)), eval(repr(f)):
        assert copy == f and hash(copy) == hash(f)
    assert not f.is_injective and not f.is_surjective and identity(RING).is_isomorphism


def test_labels_are_fixed_unless_mapped():
    vertical_loop = Network({"n": ["in", "out"]}, {"e": ("out", "in", "V")})
    with pytest.raises(NotAHomomorphism, match="must keep its label"):
        Homomorphism(RING, vertical_loop, edges={"xy": "e", "yx": "e"})
    f = Homomorphism(RING, vertical_loop, edges={"xy": "e", "yx": "e"}, labels={"H": "V"})
    assert f.labels == {"H": "V"} and eval(repr(f)) == f


def test_errors_name_the_rule_and_the_element():
    with pytest.raises(
        NotAHomomorphism, match="hooks of node 'x' must map one-to-one onto those of 'n'"
    ) as caught:
        Homomorphism(RING, LOOP, edges={"xy": "fold", "yx": "fold"})
    assert [violation.element for violation in caught.value.violations] == ["x", "y"]
    with pytest.raises(NotAHomomorphism, match="'yx' has none"):
        Homomorphism(RING, LOOP, edges={"xy": "e"})
    with pytest.raises(NotAHomomorphism, match="no edge named 'q'"):
        Homomorphism(RING, LOOP, edges={"xy": "e", "yx": "q"})
    with pytest.raises(NotAHomomorphism, match="edges must be a mapping"):
        Homomorphism(RING, LOOP, edges=["xy", "yx"])
    with pytest.raises(BadInput, match="cod must be a Network, got str"):
        Homomorphism(RING, "loop")
    with pytest.raises(EndpointMismatch, match="differ at node 'x'"):
        identity(RING) >> identity(LOOP)
    with pytest.raises(UnknownName):
        identity(RING)("z")


@pytest.mark.parametrize("edge_map", [[0, 0.5], [0, 2**32], [0, 10**30], [0, -1], [0], [[0], []], "00", None])
def test_from_arrays_rejects_an_invalid_map(edge_map):
    with pytest.raises(NotAHomomorphism, match="edge_map must"):
        Homomorphism.from_arrays(RING, LOOP, [0, 0], [0, 1, 0, 1], edge_map)
