"""Each operation is replaced by a faulty one, and a law must fail."""

from itertools import islice
from types import SimpleNamespace

import attrs
import numpy as np
import pytest
import sympy

import netcat
from netcat import (
    Coequaliser,
    Equaliser,
    Homomorphism,
    Multiplicities,
    Network,
    NoColimit,
    NoFactoring,
    NotAHomomorphism,
    Portion,
    Span,
    coproduct,
    identity,
    prune,
)
from netcat.algebra.prenetwork import PreNetwork
from netcat.algebra.subnetworks import find_maximal_subnetwork
from netcat.core.homomorphism import build_homomorphism_unchecked
from netcat.core.names import Names
from netcat.core.network import build_network_unchecked
from netcat.laws import proofs
from netcat.parsing.solver import problem
from netcat.stochastic import symbolic


def remove_last_edge(network):
    return prune(network, edges=list(network.edges)[-1:])


def duplicate_network(network):
    return coproduct(network, network).mediate(identity(network), identity(network))


def duplicate_edges(network):
    edges = {(name, copy): edge for name, edge in network.edges.items() for copy in (0, 1)}
    nodes = {node: node for node in network.nodes}
    return Homomorphism(Network(dict(network.nodes), edges), network, nodes, edges={e: e[0] for e in edges})


def corrupt_pullback(corrupt):
    def pullback(r1, r2):
        square = netcat.pullback(r1, r2)
        fault = corrupt(square.apex)
        return Span(fault >> square.left, fault >> square.right, square.over)

    return pullback


def pullback_without_label_pairs(r1, r2):
    square = netcat.pullback(r1, r2)
    edges = {name: (*edge[:2], r1.dom.edges[name[0]][2]) for name, edge in square.apex.edges.items()}
    apex = Network(dict(square.apex.nodes), edges)
    return Span(
        *(build_homomorphism_unchecked(apex, leg.cod, *leg.maps) for leg in (square.left, square.right))
    )


def corrupt_split(corrupt):
    def split(grammar, portion):
        r = netcat.split(grammar, portion)
        return corrupt(r.dom) >> r

    return split


def corrupt_rules(corrupt):
    def split(grammar, portion):
        rules = {edge: corrupt(rule) for edge, rule in portion.transparent.items()}
        return netcat.split(grammar, Portion(portion.governing, portion.indicators, rules, portion.colours))

    return split


def split_with_one_sign(grammar, portion):
    return netcat.split(grammar, attrs.evolve(portion, indicators=dict.fromkeys(portion.indicators, 1)))


def equalise_nodes_only(f, g):
    return Equaliser(find_maximal_subnetwork(f.dom, f.node_map == g.node_map), (f, g))


def select_edges_with_one_end(network, nodes, edges=None):
    if edges is None:
        edges = [
            name for name, edge in network.edges.items() if any(network.hooks[h] in nodes for h in edge[:2])
        ]
    return netcat.subnetwork(network, nodes, edges)


def construct_without_hook_injectivity(dom, cod, nodes, hooks=None, edges=None, labels=None):
    try:
        return Homomorphism(dom, cod, nodes, hooks, edges, labels)
    except NotAHomomorphism:
        has_equal_sizes = all(len(dom.nodes[node]) == len(cod.nodes[image]) for node, image in nodes.items())
        keeps_nodes = all(cod.hooks[hooks[hook]] == nodes[node] for hook, node in dom.hooks.items())
        keeps_edges = all(
            cod.edges[edges[name]] == (hooks[first], hooks[second], labels.get(label, label))
            for name, (first, second, label) in dom.edges.items()
        )
        if has_equal_sizes and keeps_nodes and keeps_edges:
            return identity(dom)
        raise


def compute_cost_with_three_hooks(weights):
    n = weights.of_nodes
    return float((1 - np.minimum(weights.network.hook_counts, 3)) @ (n * np.log(np.where(n > 0, n, 1))))


def sum_multiplicities(parses):
    parses = list(parses)
    mean = netcat.multiplicities(parses)
    return Multiplicities(mean.network, mean.of_nodes * len(parses), mean.of_edges * len(parses))


def accept_without_hookless_nodes(patterns, grammar):
    trimmed = [prune(p, [node for node, hooks in p.nodes.items() if not hooks]).dom for p in patterns]
    return netcat.accepts(trimmed, grammar)


def scale_estimate(u=1.0, v=1.0):
    def estimate_split(*arguments):
        estimate = netcat.estimate_split(*arguments)
        return attrs.evolve(estimate, u=estimate.u * u, v=estimate.v * v)

    return estimate_split


def always_raise(error_type):
    def raise_error(*_):
        raise error_type.__new__(error_type)

    return raise_error


WRONG_GAIN = SimpleNamespace(symbols=symbolic.symbols, price=symbolic.price, gain=symbolic.price)
# For each fault: a selector whose first law must fail, the name to replace in that law's file, and its value.
FAULTS = {
    "pullback ignores the base": ("7b", "pullback", lambda r1, r2: netcat.product(r1.dom, r2.dom)),
    "pullback doubles edges": ("7a", "pullback", corrupt_pullback(duplicate_edges)),
    "pullback drops an edge": ("7c", "pullback", corrupt_pullback(remove_last_edge)),
    "pullback has two copies": ("7c", "pullback", corrupt_pullback(duplicate_network)),
    "pullback loses patterns": ("7d", "pullback", corrupt_pullback(remove_last_edge)),
    "pullback is ambiguous": ("7e", "pullback", corrupt_pullback(duplicate_network)),
    "pullback prunes after a split": (
        "a_node_split_pulls_back_to_at_most_two",
        "pullback",
        corrupt_pullback(remove_last_edge),
    ),
    "pullback drops label pairs": ("the_pullback_pairs_labels", "pullback", pullback_without_label_pairs),
    "carry does nothing": ("7f", "carry", lambda r, along: netcat.Refinement(along.dom)),
    "split drops an edge": ("4", "split", corrupt_split(remove_last_edge)),
    "split has two copies": ("4", "split", corrupt_split(duplicate_network)),
    "split loses patterns": ("5a", "split", corrupt_split(remove_last_edge)),
    "split is ambiguous": ("5b", "split", corrupt_split(duplicate_network)),
    "split doubles edges": ("5c", "split", corrupt_split(duplicate_edges)),
    "split ignores signs": ("two_signs_give_the_papers_split", "split", split_with_one_sign),
    "split ignores rules": ("each_ring_chooses_a_fixed_colour", "split", corrupt_rules(lambda rule: {})),
    "split inverts rules": (
        "a_ring_applies_its_rules_in_order",
        "split",
        corrupt_rules(lambda rule: {new: old for old, new in rule.items()}),
    ),
    "inverse keeps the arrays": ("2", "inverse", lambda f: Homomorphism.from_arrays(f.cod, f.dom, *f.maps)),
    "image is everything": ("3b", "image_factorisation", lambda f: (f, identity(f.cod))),
    "meet is its first argument": ("subnetworks_form_a_lattice", "meet", lambda i, j: i),
    "prune ignores nodes": (
        "pruning_removes_elements_and_then_bare_hooks",
        "prune",
        lambda network, nodes, edges: prune(network, (), edges),
    ),
    "subnetwork keeps edges with one end": (
        "a_subnetwork_has_exactly_the_named_elements",
        "subnetwork",
        select_edges_with_one_end,
    ),
    "constructor skips injectivity": (
        "only_homomorphisms_are_accepted",
        "Homomorphism",
        construct_without_hook_injectivity,
    ),
    "homomorphisms permutes three hooks": (
        "interchangeable_hooks_are_permuted_in_every_way",
        "homomorphisms",
        lambda source, target: islice(netcat.homomorphisms(source, target), 6),
    ),
    "accepts ignores hookless nodes": (
        "a_pattern_is_accepted_iff_it_has_a_parse",
        "accepts",
        accept_without_hookless_nodes,
    ),
    "lifts stops at one": ("lifting", "lifts", lambda p, along: islice(netcat.lifts(p, along), 1)),
    "factor always raises": ("a_parse_factors_iff_colours_separate", "factor", always_raise(NoFactoring)),
    "equaliser compares only nodes": ("any_two_maps_have_an_equaliser", "equaliser", equalise_nodes_only),
    "equaliser is empty": (
        "any_two_maps_have_an_equaliser",
        "equaliser",
        lambda f, g: Equaliser(prune(f.dom, f.dom.nodes), (f, g)),
    ),
    "coequaliser identifies nothing": (
        "coequaliser",
        "coequaliser",
        lambda f, g: Coequaliser(identity(f.cod), (f, g)),
    ),
    "pushout always raises": ("pushout", "pushout", always_raise(NoColimit)),
    "merge ignores b": (
        "merging",
        "merge",
        lambda grammar, source, target, b=None: netcat.merge(grammar, source, target),
    ),
    "nothing is ambiguous": ("ambiguity", "ambiguity", lambda grammar: None),
    "everything is useful": ("a_useful_edge_has_a_witness", "useful_part", identity),
    "everything is included": ("inclusion_is_decided", "excess", lambda left, right: None),
    "cost caps k at 3": (
        "cost_obj_and_fissility_follow_their_formulas",
        "cost",
        compute_cost_with_three_hooks,
    ),
    "multiplicities are summed": ("a_multiplicity_is_a_mean_count", "multiplicities", sum_multiplicities),
    "obj omits the edges": ("minus_obj_is_the_entropy_of_rooted_trees", "obj", netcat.cost),
    "U is 0": ("u_is_positive_unless_the_colours_agree", "estimate_split", scale_estimate(u=0)),
    "U is too large": ("u_is_at_most_the_gain", "estimate_split", scale_estimate(u=1.01)),
    "V is too large": ("v_is_the_change_in_cost", "estimate_split", scale_estimate(v=1.01)),
    "bound is always 1": (
        "immiscibility_is_at_most_the_bound",
        "compute_immiscibility_bound",
        lambda *_: 1.0,
    ),
    "Λ lacks a term": ("equation 13", "big_lambda", lambda m: (1 + m) / 2 * sympy.log((1 + m) / 2)),
    "gain omits the edges": ("the_gain_for_all_multiplicities", "symbolic", WRONG_GAIN),
    "δ uses x for tanh⁻¹ x": ("theta_is_the_derivative_of_u", "atanh", lambda x: x),
    "a uses x for tanh⁻¹ x": ("a_is_half_the_gain_from_a_positive_sign", "atanh", lambda x: x),
    "specialise reverses the sentences": (
        "specialisation_is_sound",
        "specialise",
        lambda sentences, **options: netcat.categorial.specialise(
            [words[::-1] for words in sentences], **options
        ),
    ),
    "repair deletes everything": (
        "a_repair_is_accepted_and_minimal",
        "repair",
        lambda drawing, grammar: SimpleNamespace(drawing=Network()),
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_faulty_operation_is_refuted(fault, monkeypatch):
    selector, name, replacement = FAULTS[fault]
    law = proofs(selector)[0]
    with monkeypatch.context() as patch:
        patch.setitem(law.check.__globals__, name, replacement)
        verdict = attrs.evolve(law, proof=None).run(shrink_attempts=10)
    assert verdict.status == "FAILS", verdict
    law(**verdict.counterexample.arguments)  # The real operation passes on the same case.


def pullback_with_bare_hooks(r1, r2):
    """Return the pullback, with the pairs of nodes that it removes added back without their edges."""
    square = netcat.pullback(r1, r2)
    apex = square.apex
    node_pairs = np.argwhere(r1.node_map[:, None] == r2.node_map).tolist()
    kept_pairs = np.column_stack([square.left.node_map, square.right.node_map]).tolist()
    removed_pairs = np.array([pair for pair in node_pairs if pair not in kept_pairs], int).reshape(-1, 2)
    copies = [PreNetwork.copy_nodes(r.dom, nodes) for r, nodes in zip((r1, r2), removed_pairs.T)]
    hook_offsets = np.append(apex.hook_offsets, apex.hook_count + copies[0].hook_offsets[1:])
    maps = [
        list(map(np.append, leg.maps, copy.maps)) for leg, copy in zip((square.left, square.right), copies)
    ]
    names = map(
        Names.build_from_parts,
        *(map(Names.take, r.dom.element_names, leg_maps) for r, leg_maps in zip((r1, r2), maps)),
    )
    apex = build_network_unchecked(hook_offsets, apex.ends, apex.label_indices, apex.labels, *names)
    legs = (build_homomorphism_unchecked(apex, r.dom, *leg_maps) for r, leg_maps in zip((r1, r2), maps))
    return Span(*legs, (r1, r2))


def test_pullback_that_keeps_bare_hooks_is_refuted(monkeypatch):
    law = proofs("the_pullback_is_the_pairs_less_bare_hooks")[0]
    monkeypatch.setitem(law.check.__globals__, "pullback", pullback_with_bare_hooks)
    counterexample = law.run(shrink_attempts=200).counterexample
    assert "remove_bare_hooks" in counterexample.reason or "NotANetwork" in counterexample.reason
    assert counterexample.arguments["r1"].cod.edge_count <= 6


def test_parser_that_never_calls_the_sat_solver_is_refuted(monkeypatch):
    monkeypatch.setattr(problem.ConstraintProblem, "reached_backtrack_limit", False)
    verdict = proofs("a_hard_planted_parse_is_found")[0].run(shrink_attempts=0)
    assert "none was found" in verdict.counterexample.reason


def test_parser_that_loses_its_trail_when_it_grows_is_refuted(monkeypatch):
    enlarge_array = problem.enlarge_array
    monkeypatch.setattr(problem, "enlarge_array", lambda *arguments: np.zeros_like(enlarge_array(*arguments)))
    assert proofs("a_cycle_maps_to_the_cycles_that_divide_it")[0].run().status == "FAILS"
