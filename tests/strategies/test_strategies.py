"""The public strategies, and the exhaustive enumeration."""

from collections import Counter
from itertools import combinations_with_replacement, product

import hypothesis
import networkx as nx
import numpy as np
import pytest
from hypothesis import given

from netcat import (
    BadInput,
    Network,
    NotANetwork,
    canonical_form,
    grid_edges,
    initial_grammar,
    is_ambiguous,
    is_empty,
    pieces,
    split,
    strategies,
    witness,
)
from netcat.laws import law, validate_homomorphism
from tests.oracles import enumerate_homomorphisms_by_brute_force

PROPERTIES = "simple", "connected", "nonempty", "unambiguous"


def draw_examples(strategy, count=60):
    examples = []
    hypothesis.settings(max_examples=count)(given(strategy)(lambda value: examples.append(value)))()
    return examples


def test_networks_reach_their_bounds():
    networks = draw_examples(strategies.networks(max_nodes=4, max_hooks=2, labels="xyz"))
    assert max(network.node_count for network in networks) == 4
    assert max(network.hook_counts.max() for network in networks) == 2
    assert {label for network in networks for label in network.labels} == set("xyz")


@pytest.mark.parametrize(
    "predicate",
    [
        lambda network: network.is_simple and not network.is_pattern,
        lambda network: len(set(network.edges.values())) < network.edge_count,
        lambda network: any(first == second for first, second, _ in network.edges.values()),
        lambda network: 0 in network.hook_counts,
        is_empty,
    ],
)
def test_degenerate_networks_occur(predicate):
    settings = hypothesis.settings(max_examples=2000, phases=[hypothesis.Phase.generate])
    assert predicate(hypothesis.find(strategies.networks(), predicate, settings=settings))


def has_property(network, name):
    edges = list(network.edges.values())
    graph = nx.MultiGraph([(network.hooks[first], network.hooks[second]) for first, second, _ in edges])
    graph.add_nodes_from(network.nodes)
    match name:
        case "simple":
            return len(set(edges)) == len(edges) and all(first != second for first, second, _ in edges)
        case "connected":
            return nx.number_connected_components(graph) == 1
        case "nonempty":
            return witness(network) is not None and validate_homomorphism(witness(network)).dom.is_pattern
    return not is_ambiguous(network)


@pytest.mark.parametrize("names", [*zip(PROPERTIES), PROPERTIES])
def test_required_properties_hold_by_construction(names):
    grammars = []
    required = dict.fromkeys(names, True)
    collect = law("Any", over=lambda choose: choose.grammar(**required))(lambda g: grammars.append(g))
    verdict = collect.run(examples=40, exhaustive=1)
    assert set(verdict.skip_counts) <= {"duplicate"} and verdict.tallies[-1].met_count == 40
    assert 4 <= max(grammar.node_count for grammar in grammars) <= 8
    assert 4 <= max(grammar.hook_counts.max(initial=0) for grammar in grammars) <= 6
    grammars += draw_examples(strategies.networks(**required), 10)
    assert all(has_property(grammar, name) for grammar in grammars for name in names)


def test_given_grammar_without_a_required_property_has_no_case():
    folded = Network({"n": [1]}, {"e": (1, 1, "a")})
    any_simple = law("Any", over=lambda choose: choose.grammar(simple=True))(lambda grammar: None)
    assert any_simple.run(grammar=folded).status == "no case"


@given(strategies.patterns())
def test_patterns_have_one_edge_at_each_hook(pattern):
    assert pattern.is_pattern and pattern.node_count <= 3


@given(strategies.grid_patterns(max_edges=9))
def test_grid_patterns_are_connected(drawing):
    assert len(pieces(drawing)) == 1 and 1 <= len(grid_edges(drawing)) <= 9


@pytest.mark.parametrize("grammar", [None, initial_grammar([1, 2, 3])])
def test_maps_are_valid_and_fix_labels(grammar):
    for p in draw_examples(strategies.parses(grammar)):
        assert p.checked({}).dom.is_pattern and (p.dom.node_count or is_empty(p.cod))
        assert grammar in (None, p.cod)
    maps = draw_examples(strategies.homomorphisms(grammar))
    assert all(validate_homomorphism(f).checked({}) for f in maps) and any(not f.is_injective for f in maps)
    assert all(f.cod == g.cod for f, g in draw_examples(strategies.cospans(grammar)))


def test_generated_values_pass_the_checked_constructors():
    def generate_maps(choose):
        grammar = choose.grammar()
        return [
            choose.into(grammar),
            choose.out_of(grammar),
            choose.parse(grammar),
            choose.copy(choose.pattern()),
        ]

    check = law("Valid", over=generate_maps)(lambda maps: all(map(validate_homomorphism, maps)))
    assert check.run(examples=60, exhaustive=0, size=5, max_pattern_nodes=30).status == "holds"


def test_choice_without_an_option_names_its_count():
    with pytest.raises(BadInput, match="count must be positive, got 0"):
        law("Any", over=lambda choose: choose.below(0))(lambda index: None).run(exhaustive=0)


def test_maps_move_and_merge_labels_on_request():
    def merges_labels(f):
        return len(set(validate_homomorphism(f).labels.values())) < len(f.labels)

    settings = hypothesis.settings(max_examples=2000, phases=[hypothesis.Phase.generate])
    assert merges_labels(
        hypothesis.find(strategies.homomorphisms(move_labels=True), merges_labels, settings=settings)
    )


@pytest.mark.parametrize(("colour_count", "colours"), [(None, (-1, 1)), (3, (0, 1, 2))])
def test_portions_can_be_split(colour_count, colours):
    grammar = initial_grammar([1, 2], "a")
    portions = draw_examples(strategies.portions(grammar, colours=colour_count))
    assert all(
        validate_homomorphism(split(grammar, portion)) and portion.colours == colours for portion in portions
    )
    assert any(any(portion.transparent.values()) for portion in portions) == (colour_count == 3)


def test_multiplicities_are_flows():
    flows = draw_examples(strategies.multiplicities())
    for weights in flows:
        network = weights.network
        hook_totals = np.bincount(network.ends.ravel(), weights.of_edges.repeat(2), network.hook_count)
        assert (hook_totals == weights.of_nodes[network.node_of_hook]).all()
    assert sum(weights.of_edges.any() for weights in flows) > len(flows) / 2


def enumerate_networks(max_size):
    """Yield every network with up to `max_size` edges and hookless nodes, many times over."""
    for node_count in range(2 * max_size + 1):
        for hook_counts in combinations_with_replacement(range(2 * max_size + 1), node_count):
            hooks = range(sum(hook_counts))
            if len(hooks) > 2 * max_size:
                continue
            for edge_count in range(max_size + 1 - hook_counts.count(0)):
                for edges in combinations_with_replacement(product(hooks, hooks, (0, 1)), edge_count):
                    ends, label_indices = [edge[:2] for edge in edges], [edge[2] for edge in edges]
                    try:
                        yield Network.from_arrays(hook_counts, ends, label_indices, "ab")
                    except NotANetwork:
                        continue


def test_small_networks_has_one_of_each_isomorphism_class():
    classes = set(map(canonical_form, enumerate_networks(2)))
    assert Counter(map(canonical_form, strategies.small_networks(2))) == Counter(classes)
    patterns = Counter(network for network in classes if network.is_pattern)
    assert Counter(map(canonical_form, strategies.small_networks(2, patterns=True))) == patterns


def test_every_yields_each_map_once():
    pairs = product(strategies.small_networks(1), repeat=2)
    expected = Counter(f for dom, cod in pairs for f in enumerate_homomorphisms_by_brute_force(dom, cod))
    assert Counter(strategies.every(lambda choose: choose.into(choose.grammar()), 1)) == expected
    assert Counter(strategies.every(lambda choose: choose.out_of(choose.grammar()), 1)) == expected


def test_every_yields_each_node_split_once():
    leaves = range(1, 5)
    star = Network({"n": [0], **{leaf: [leaf] for leaf in leaves}}, {leaf: (0, leaf, "a") for leaf in leaves})
    portions = list(strategies.every(lambda choose: choose.node_portion(star), 1))
    assert len(portions) == len(set(portions)) == 2**3 - 1


@pytest.mark.parametrize(("name", "value"), [("max_nodes", 0), ("max_hooks", 0), ("labels", "")])
def test_invalid_bound_is_named(name, value):
    with pytest.raises(BadInput, match=name):
        strategies.networks(**{name: value})
