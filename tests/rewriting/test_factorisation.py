import pytest
from hypothesis import assume, given, settings

from netcat import Homomorphism, Network, Refinement, grid_pattern, identity, parse, prune, relabel
from netcat.core.errors import TooLarge
from netcat.rewriting.factorisation import NoFactoring, factor, is_node_split
from netcat.strategies import networks, parses
from tests.algebra.cases import LOOP, PARALLEL, build_rings
from tests.language.cases import RANDOMS, WORDS, count_outcomes, generate_refinement, sparse_networks


def is_separated_by_colour_refinement(pattern_parse):
    pattern = pattern_parse.dom
    colours = dict(pattern_parse.nodes)
    for _ in pattern.nodes:
        signatures = {node: {colour} for node, colour in colours.items()}
        for edge, (first_hook, second_hook, _) in pattern.edges.items():
            for hook, neighbour_hook in [(first_hook, second_hook), (second_hook, first_hook)]:
                node, neighbour = pattern.hooks[hook], pattern.hooks[neighbour_hook]
                is_outgoing = hook == first_hook and colours[node] != colours[neighbour]
                arc = (pattern_parse.hooks[hook], pattern_parse.edges[edge], colours[neighbour], is_outgoing)
                signatures[node].add(arc)
        colour_by_signature = {}
        colours = {
            node: colour_by_signature.setdefault(frozenset(signature), len(colour_by_signature))
            for node, signature in signatures.items()
        }
    return len(set(colours.values())) == len(colours)


def assert_factorisable(arrow):
    refinement = factor(arrow)
    assert refinement.arrow == arrow
    assert all(step.checked({}).is_injective or is_node_split(step) for step in refinement.steps)


def test_parse_factorises_iff_colour_refinement_separates_its_nodes():
    def check(pattern_parse):
        assume(pattern_parse.dom.node_count)
        is_separated = is_separated_by_colour_refinement(pattern_parse)
        if is_separated:
            assert_factorisable(pattern_parse)
        else:
            with pytest.raises(NoFactoring) as caught:
                factor(pattern_parse)
            assert len({pattern_parse.nodes[node] for node in caught.value.elements}) == 1
        with pytest.raises(TooLarge if is_separated else NoFactoring):
            factor(pattern_parse, max_size=-1)
        return is_separated

    outcomes = count_outcomes(check, parses(labels="a") | parses(), example_count=200)
    assert min(outcomes[True], outcomes[False]) > 30


def test_folded_edge_has_a_direction_once_its_ends_differ_in_colour():
    grammar = Network(
        {"n": ["f", "g"]}, {"fold": ("f", "f", "x"), "e": ("g", "g", "x"), "d": ("g", "g", "y")}
    )
    nodes = {node: [node + "f", node + "g"] for node in "abcd"}
    edges = {1: ("af", "cf", "x"), 2: ("df", "bf", "x"), 3: ("ag", "bg", "x"), 4: ("cg", "dg", "y")}
    edge_images = {1: "fold", 2: "fold", 3: "e", 4: "d"}
    assert_factorisable(Homomorphism(Network(nodes, edges), grammar, edges=edge_images))


@settings(max_examples=40)
@given(sparse_networks(extra=9) | networks(), RANDOMS)
def test_composite_of_splits_and_prunings_factorises(base, rng):
    assert_factorisable(generate_refinement(rng, base, 5).arrow)


def test_factor_accepts_a_refinement():
    refinement = Refinement(WORDS).split_node("n1", ["firsta"])
    assert factor(refinement).arrow == refinement.arrow


def test_no_factoring_names_the_inseparable_elements():
    folded = Network({"n": [0]}, {"f": (0, 0, "H")})
    with pytest.raises(NoFactoring, match=r"nodes \(0, 0\) and \(1, 0\)"):
        factor(parse(grid_pattern([(0, 0, "H")]), folded))
    with pytest.raises(NoFactoring, match="edges 'e' and 'f'"):
        factor(parse(PARALLEL, prune(PARALLEL, edges="e").dom))
    with pytest.raises(NoFactoring, match="keep labels"):
        factor(relabel(LOOP, {"H": "V"}))
    with pytest.raises(NoFactoring):
        factor(parse(build_rings(5000), LOOP))
    assert not is_node_split(parse(build_rings(2), LOOP))
    assert not factor(identity(LOOP)).steps
