"""Theorems as users state them: proofs, counterexamples, and what must not count as a proof."""

from concurrent.futures import ThreadPoolExecutor

import hypothesis
import pytest
from hypothesis import given

from netcat import BadInput, Homomorphism, Network, TooLarge, identity, strategies, string_pattern
from netcat.laws import law
from netcat.laws.prover import (
    abbreviate_predicate,
    assume_hypothesis,
    assume_principle,
    choose_function,
    declare_theorem,
    exists,
    forall,
    iff,
    implies,
    is_homomorphism,
    is_injective,
    is_pattern,
    is_simple,
    is_surjective,
    prove_conclusion,
    prove_lemma,
    state_definition,
)
from netcat.laws.prover.solver import solve_smtlib

PATH = string_pattern("ab")


def prove(statement, **options):
    return law("Claim")(statement).run(examples=0, exhaustive=0, **options)


@declare_theorem(f="A -> B")
def injections_reflect_simplicity(f):
    assume_hypothesis(is_injective(f), "f is injective")
    assume_hypothesis(is_simple(f.cod), "B is simple")
    prove_conclusion(is_simple(f.dom))


def test_true_claim_is_proved_and_its_obligations_are_unsatisfiable_scripts():
    verdict = law("Claim")(injections_reflect_simplicity).run(examples=5)
    assert verdict.status == "proved" and not verdict.assumptions and verdict.tallies[0].met_count == 5
    assert [solve_smtlib(script) for _, script in verdict.proof.obligations] == ["unsat"] * 2


def test_threads_can_prove_at_once():
    with ThreadPoolExecutor(4) as executor:
        futures = [executor.submit(injections_reflect_simplicity.prove) for _ in range(4)]
    assert [future.result().status for future in futures] == ["proved"] * 4


def test_false_claim_gets_a_minimal_counterexample():
    @declare_theorem(f="A -> B")
    def maps_reflect_simplicity(f):
        assume_hypothesis(is_simple(f.cod))
        prove_conclusion(is_simple(f.dom))

    verdict = prove(maps_reflect_simplicity)
    f = verdict.counterexample.arguments["f"]
    assert verdict.status == "FAILS" and f.cod.is_simple and not f.dom.is_simple
    assert (f.dom.node_count, f.dom.edge_count, f.cod.node_count, f.cod.edge_count) == (1, 2, 1, 1)


def test_counterexample_has_elements_relations_labels_and_numbers():
    @declare_theorem(
        n="network",
        e="edge of n",
        marked="{hook of n}",
        linked="{edge of n, node of n}",
        x="real",
        flag="bool",
    )
    def is_impossible(n, e, marked, linked, x, flag):
        assume_hypothesis((e.label == "x") & marked(e.first) & ~marked(e.second) & linked(e, e.first.node))
        prove_conclusion(~flag | (2 * x != 3))

    n, e, marked, linked, x, flag = prove(is_impossible).counterexample.arguments.values()
    first, second, label = n.edges[e]
    assert (label, x, flag) == ("x", 1.5, True)
    assert first in marked and second not in marked and (e, n.hooks[first]) in linked


@pytest.mark.parametrize("part", ["nodes", "hooks", "edges"])
def test_a_network_may_be_empty_although_a_sort_may_not(part):
    statement = declare_theorem(n="network")(
        lambda n: prove_conclusion(exists(getattr(n, part), lambda x: x == x))
    )
    assert prove(statement).counterexample.arguments == {"n": Network()}


def test_inconsistent_hypotheses_prove_nothing():
    @declare_theorem(n="network", e="edge of n")
    def is_vacuous(n, e):
        assume_hypothesis(is_simple(n) & (e.first == e.second))
        prove_conclusion(False)

    verdict = prove(is_vacuous)
    assert verdict.status == "undecided" and "no example satisfies the premises" in repr(verdict)


@pytest.mark.parametrize("example", [Network(), Network({"n": [1]}, {"e": (1, 1, "a")})])
def test_trivial_or_failing_example_proves_nothing(example):
    @declare_theorem(n="network", example=lambda: (example,))
    def is_tautology(n):
        assume_hypothesis(is_simple(n))
        prove_conclusion(is_simple(n))

    assert prove(is_tautology).status == "undecided"


def test_unknown_is_neither_a_proof_nor_a_refutation():
    assert injections_reflect_simplicity.prove(refute=True, resource_limit=20).status == "undecided"


def test_claim_that_holds_only_of_finite_networks_is_tested_and_not_proved():
    @declare_theorem(f="A -> A")
    def injections_are_surjective(f):
        assume_hypothesis(is_injective(f))
        prove_conclusion(is_surjective(f))

    assert injections_are_surjective.prove(refute=True, resource_limit=50_000).status == "undecided"
    injections_are_surjective(identity(PATH))


def test_definition_that_the_code_violates_fails_the_law():
    @declare_theorem(f="A -> B")
    def is_specified_as_injective(f):
        state_definition(is_injective(f))
        prove_conclusion(forall(f.dom.nodes, f.dom.nodes, lambda m, n: implies(f(m) == f(n), m == n)))

    verdict = law("Claim")(is_specified_as_injective).run(shrink_attempts=5)
    assert verdict.proof.status == "proved" and verdict.status == "FAILS"
    assert "a definition is false" in verdict.counterexample.reason


def test_principle_is_listed_and_evaluated():
    @declare_theorem(n="network")
    def patterns_are_patterns(n):
        assume_principle("every network is a pattern", is_pattern(n))
        prove_conclusion(is_pattern(n))

    assert prove(patterns_are_patterns).assumptions == ("every network is a pattern",)
    assert law("Claim")(patterns_are_patterns).run().status == "FAILS"


def test_choice_needs_a_proof_of_existence():
    def build_theorem(relation):
        @declare_theorem(n="network")
        def hooks_have_edges(n):
            get_edge = choose_function(n.hooks, n.edges, relation)
            has_edge = abbreviate_predicate(
                [n.hooks], lambda h: exists(n.edges, lambda e: relation(h, e)), "having an edge"
            )
            prove_lemma(forall(n.hooks, lambda h: relation(h, get_edge(h))))
            prove_conclusion(forall(n.hooks, has_edge), using=["having an edge"])

        return hooks_have_edges

    assert prove(build_theorem(lambda h, e: e.is_incident_to(h))).status == "proved"
    assert prove(build_theorem(lambda h, e: e.first == h)).status == "FAILS"


@declare_theorem(f="A -> B", expected="bool", index="real")
def evaluate_definition(f, expected, index):
    formulas = is_simple(f.dom), is_pattern(f.dom), is_injective(f), is_surjective(f), is_homomorphism(f)
    for position, formula in enumerate(formulas):
        prove_conclusion(implies(index == position, iff(formula, expected)))


@hypothesis.settings(max_examples=40)
@given(strategies.homomorphisms(move_labels=True))
def test_formulas_agree_with_the_predicates_of_real_values(f):
    for index, expected in enumerate(
        [f.dom.is_simple, f.dom.is_pattern, f.is_injective, f.is_surjective, True]
    ):
        evaluate_definition(f, expected, index)
        with pytest.raises(AssertionError):
            evaluate_definition(f, not expected, index)


def test_evaluation_on_a_large_network_is_refused():
    with pytest.raises(TooLarge):
        injections_reflect_simplicity(identity(string_pattern("a" * 5000)))


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        (lambda f: prove_conclusion(is_simple(f.dom) and is_simple(f.cod)), "no truth value"),
        (
            lambda f: prove_conclusion(forall(f.dom.edges, lambda e: f(e) == e)),
            "expected <edge of B>, got <edge of A>",
        ),
        (
            lambda f: prove_conclusion(forall(f.dom.nodes, lambda n: n.first == n)),
            "expected <edge>, got <node of A>",
        ),
        (
            lambda f: prove_conclusion(forall(f.dom.edges, lambda e: assume_hypothesis(e == e))),
            "inside forall",
        ),
        (lambda f: prove_conclusion(all(e == e for e in f.dom.edges)), "use forall or exists"),
        (lambda f: prove_conclusion(forall(f.dom, lambda e: True)), "a quantifier takes domains"),
        (lambda f: prove_conclusion(None), "expected a formula"),
        (lambda f: prove_conclusion(True, using=["absent"]), "using must name steps"),
        (lambda f: assume_hypothesis(True), "has no conclusion"),
    ],
)
def test_malformed_statement_raises(statement, message):
    with pytest.raises(BadInput, match=message):
        declare_theorem(f="A -> B")(statement).prove()


@pytest.mark.parametrize(
    ("types", "message"),
    [
        ({"x": "A => B"}, "must be written like"),
        ({"y": "real"}, "needs a type for each"),
        ({"x": "edge of A"}, "mentions A"),
    ],
)
def test_malformed_type_raises(types, message):
    with pytest.raises(BadInput, match=message):
        declare_theorem(**types)(lambda x: None)


def test_arguments_must_agree_with_their_types():
    statement = declare_theorem(f="A -> B", g="B -> C")(
        lambda f, g: prove_conclusion(is_homomorphism(f >> g))
    )
    with pytest.raises(BadInput, match="disagree on the network B"):
        statement(identity(PATH), identity(Network()))
    with pytest.raises(BadInput, match=f"f must be a {Homomorphism.__name__}"):
        statement(PATH, PATH)
