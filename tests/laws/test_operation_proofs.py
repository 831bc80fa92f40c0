"""Proofs about copying operations, compared with brute force on the real code."""

import pickle
from collections import Counter
from contextlib import suppress
from functools import partial
from itertools import product
from random import Random

import pytest
from hypothesis import given, settings

from netcat import (
    Network,
    copy_nodes,
    declare_arguments,
    operations,
    parse,
    prune,
    strategies,
    string_pattern,
)
from netcat.laws import (
    check_operation,
    keeps_language,
    keeps_simplicity,
    keeps_unambiguity,
    lifts_acyclic_uniquely,
    lifts_uniquely,
)
from netcat.laws.copy_proofs.theorems import copies_of_a_simple_grammar_are_simple
from tests.algebra.cases import FIGURE_10
from tests.oracles import enumerate_homomorphisms_by_brute_force

QUICK_SEARCH = {"examples": 10, "exhaustive": 1, "shrink_attempts": 10}


def list_statuses(operation, *claims, **options):
    return [verdict.status for verdict in check_operation(operation, *claims, **options)]


def copy_entry_node(grammar, edge, allow):
    target = grammar.get_edge(edge)
    return copy_nodes(
        grammar, 2, lambda node: node == target.second.node, lambda end, copy: allow(end, copy, target)
    )


def is_detached(end, copy, target):
    return (end.hook != target.second) | ((end.edge == target) == (copy == 1))


def split_by_sets(grammar, hook, edges, labels):
    entry = grammar.get_hook(hook)

    def allow(end, copy):
        return (end.hook != entry) | ((end.edge.is_in(edges) | end.edge.label.is_in(labels)) == copy)

    return copy_nodes(grammar, 2, lambda node: node == entry.node, allow)


@pytest.mark.parametrize(
    "operation",
    [
        operations.detach_edge,
        operations.split_by_label,
        operations.split_by_neighbour,
        operations.unroll_loop,
        split_by_sets,
    ],
)
def test_correct_operation_is_proved_without_testing(operation):
    report = check_operation(operation)
    assert [(verdict.status, verdict.tallies, verdict.assumptions) for verdict in report] == [
        ("proved", (), ())
    ] * 4


def test_counting_is_proved_by_induction_on_acyclic_patterns_and_refuted_on_a_ring():
    acyclic, simplicity, language = check_operation(
        operations.count_modulo, lifts_acyclic_uniquely, keeps_simplicity, keeps_language
    )
    assert (acyclic.status, simplicity.status, language.status) == ("proved", "proved", "FAILS")
    assert "induction" in acyclic.assumptions[0]
    ring = language.counterexample.arguments["pattern"]
    assert ring.node_count == ring.edge_count == 1


def test_library_operations_that_return_networks_are_tested():
    claims = keeps_simplicity, keeps_unambiguity, keeps_language
    assert list_statuses(operations.reverse_edges, *claims, examples=10) == ["holds", "holds", "FAILS"]
    assert list_statuses(operations.subdivide_edge, keeps_simplicity, lifts_uniquely, examples=10) == [
        "holds",
        "FAILS",
    ]
    subdivided = operations.subdivide_edge(FIGURE_10, "c")
    assert [parse(string_pattern(word), subdivided) is not None for word in ("ad", "acd", "accd")] == [
        True,
        False,
        True,
    ]
    assert operations.reverse_edges(FIGURE_10, "c").edges["c"] == ("in", "out", "c")


def test_fault_at_rare_names_gets_a_counterexample_that_the_real_code_confirms():
    def lose_rare_edges(grammar, edge):
        def allow(end, copy, target):
            is_rare = (end.edge.label == "rare") & (end.opposite_hook.node == ("node", 7))
            return is_detached(end, copy, target) & ~is_rare

        return copy_entry_node(grammar, edge, allow)

    (verdict,) = check_operation(lose_rare_edges, keeps_language, examples=0, exhaustive=0)
    grammar, arguments, pattern = verdict.counterexample.arguments.values()
    assert grammar.edge_count <= 2 and "rare" in grammar.labels and ("node", 7) in grammar.nodes
    assert parse(pattern, grammar) and not parse(pattern, lose_rare_edges(grammar, **arguments).dom)


def test_hookless_node_refutes_uniqueness():
    def duplicate_node(grammar, node):
        def select(other):
            return other == grammar.get_node(node)

        return copy_nodes(grammar, 2, select, lambda end, copy: copy == 0)

    language, lifting = check_operation(duplicate_node, keeps_language, lifts_uniquely)
    assert language.status == "proved"
    assert lifting.counterexample.arguments["grammar"] == Network({"n0": []})


def test_every_declared_value_is_proved_and_a_model_must_be_in_the_domain():
    def detach_into(grammar, edge, copy_count):
        target = grammar.get_edge(edge)
        return copy_nodes(
            grammar, copy_count, lambda node: node == target.second.node, partial(is_detached, target=target)
        )

    assert list_statuses(declare_arguments(copy_count=[2])(detach_into), lifts_uniquely) == ["proved"]
    (verdict,) = check_operation(declare_arguments(copy_count=[2, 3])(detach_into), lifts_uniquely)
    assert verdict.counterexample.arguments["arguments"]["copy_count"] == 3

    @declare_arguments(
        edge=lambda grammar: [e for e, (first, second, _) in grammar.edges.items() if first != second]
    )
    def detach_unless_folded(grammar, edge):
        return copy_entry_node(
            grammar, edge, lambda end, copy, e: is_detached(end, copy, e) & (e.first != e.second)
        )

    assert list_statuses(detach_unless_folded, keeps_language, **QUICK_SEARCH) == ["holds"]


def detach_with_branch(grammar, edge):
    target = grammar.get_edge(edge)
    return None if target.first == target.second else operations.detach_edge(grammar, edge)


def detach_with_python_connectives(grammar, edge):
    return copy_entry_node(
        grammar, edge, lambda end, copy, e: end.hook != e.second or (end.edge == e) == copy
    )


def detach_with_swallowed_error(grammar, edge):
    with suppress(BaseException):
        if grammar.node_count > 1000:
            return prune(grammar, edges=[edge])
    return operations.detach_edge(grammar, edge)


def detach_by_text(grammar, edge):
    return prune(grammar, edges=[edge]) if repr(edge) == "'secret'" else operations.detach_edge(grammar, edge)


def detach_by_type(grammar, edge):
    return None if isinstance(edge, tuple) else operations.detach_edge(grammar, edge)


@pytest.mark.parametrize(
    "operation",
    [
        detach_with_branch,
        detach_with_python_connectives,
        detach_with_swallowed_error,
        detach_by_text,
        detach_by_type,
    ],
)
def test_operation_that_inspects_concrete_values_is_only_tested(operation):
    assert list_statuses(operation, lifts_uniquely, **QUICK_SEARCH) == ["holds"]


def test_operation_that_selects_nothing_is_not_proved():
    def copy_nothing(grammar):
        return copy_nodes(grammar, 2, lambda node: False)

    assert list_statuses(copy_nothing, keeps_simplicity, **QUICK_SEARCH) == ["TOO FEW"]


def test_options_still_test_a_proved_claim():
    (verdict,) = check_operation(operations.detach_edge, lifts_uniquely, examples=5)
    assert (verdict.status, verdict.tallies[-1].met_count) == ("proved", 5)
    assert list_statuses(operations.detach_edge, lifts_uniquely, grammar=FIGURE_10) == ["holds"]
    assert pickle.loads(pickle.dumps(verdict)).status == "proved"


def generate_operation(rng, fault_rate):
    """Return a node split by a random truth table, each entry of which is inverted with `fault_rate`."""
    table = {}
    for is_entry, is_target, has_label in product((False, True), repeat=3):
        chosen_copy = rng.randrange(2)
        for copy in range(2):
            is_correct_value = copy == chosen_copy or not is_entry
            table[is_entry, is_target, has_label, copy] = is_correct_value != (rng.random() < fault_rate)

    def allow(end, copy, target):
        atoms = end.hook == target.second, end.edge == target, end.edge.label == target.label
        formula = False
        for (*values, row_copy), is_allowed in table.items():
            if is_allowed and row_copy == copy:
                formula |= (atoms[0] == values[0]) & (atoms[1] == values[1]) & (atoms[2] == values[2])
        return formula

    return lambda grammar, edge: copy_entry_node(grammar, edge, allow)


@pytest.mark.parametrize("seed", range(3))
def test_counterexample_to_a_random_faulty_operation_is_confirmed_by_brute_force(seed):
    operation = generate_operation(Random(seed), fault_rate=0.4)
    (verdict,) = check_operation(operation, lifts_uniquely, examples=0, exhaustive=0)
    grammar, arguments, pattern = verdict.counterexample.arguments.values()
    assert set(count_lifts(operation(grammar, **arguments), pattern)) - {1}


@pytest.mark.parametrize("seed", range(2))
def test_proof_of_a_random_correct_operation_is_confirmed_by_brute_force(seed):
    operation = generate_operation(Random(seed), fault_rate=0)
    assert list_statuses(operation, lifts_uniquely) == ["proved"]

    @settings(max_examples=30)
    @given(strategies.parses(max_nodes=2, max_hooks=2).filter(lambda p: p.dom.node_count <= 3))
    def check_lifts(p):
        for edge in list(p.cod.edges)[:2]:
            assert set(count_lifts(operation(p.cod, edge), p.dom)) == {1}

    check_lifts()


def count_lifts(r, pattern):
    """Return the number of lifts along `r` of each parse of `pattern`."""
    counts = Counter(q >> r for q in enumerate_homomorphisms_by_brute_force(pattern, r.dom))
    return [counts[p] for p in enumerate_homomorphisms_by_brute_force(pattern, r.cod)]


@settings(max_examples=20)
@given(strategies.networks(simple=True, max_nodes=3).filter(lambda network: network.edge_count))
def test_real_copies_satisfy_the_definition_in_the_simplicity_theorem(grammar):
    r = copy_nodes(grammar, 2, lambda node: node != grammar.node_names[-1])
    copies_of_a_simple_grammar_are_simple(r)
    assert r.dom.is_simple
