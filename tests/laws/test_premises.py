"""The theorems of proofs/ are proved, and each of their premises is needed.

A finite countermodel shows that no proof can do without a premise. Where there is no small one, Z3 must fail.
"""

from itertools import product

import attrs
import pytest
import z3

from netcat.laws import proofs
from netcat.laws.prover.concrete import ConcreteInterpreter
from tests.laws.countermodels import CountermodelFinder

THEOREMS = {theorem.__name__: theorem for law in proofs() for theorem in getattr(law.proof, "theorems", ())}
ARITHMETIC_THEOREMS = [name for name, theorem in THEOREMS.items() if theorem.parameters[0].kind == "real"]
NETWORK_THEOREMS = [name for name in THEOREMS if name not in ARITHMETIC_THEOREMS]
MODEL_SIZES = (1, 2, 2), (2, 2, 2)  # nodes, hooks and edges
RESOURCE_LIMIT = 300_000
PREMISES_WITHOUT_SMALL_COUNTERMODEL = {
    "a_parse_has_a_lift": ["no edge is transparent"],
    "two_splits_compose_to_one": ["the splits are of different nodes", "a_node_has_one_governing_hook"],
}


def list_hypotheses(premises):
    return {premise.name for premise in premises if premise.kind in ("hypothesis", "principle")}


def list_clauses(premises):
    assert all(premise.clause for premise in premises if premise.kind == "definition")
    return {premise.clause for premise in premises if premise.kind in ("axiom", "definition")} - {""}


def assert_proof_needs(theorem, premises):
    assert theorem.prove(resource_limit=RESOURCE_LIMIT).status == "proved"
    for premise in premises:
        assert theorem.prove(without=[premise], resource_limit=RESOURCE_LIMIT).status == "undecided", premise


@pytest.mark.parametrize("name", ARITHMETIC_THEOREMS)
def test_arithmetic_theorem_is_proved_and_needs_each_premise(name):
    steps = [step for step in THEOREMS[name].collect_steps().steps if not z3.is_true(step.formula)]
    assert_proof_needs(THEOREMS[name], list_hypotheses(steps) | list_clauses(steps))


@pytest.mark.parametrize("name", NETWORK_THEOREMS)
def test_network_theorem_is_proved_and_needs_each_hypothesis(name):
    larger_premises = PREMISES_WITHOUT_SMALL_COUNTERMODEL.get(name, [])
    assert_proof_needs(THEOREMS[name], larger_premises)

    finder = CountermodelFinder(THEOREMS[name], MODEL_SIZES[0])
    assert not finder.has_countermodel()
    hypotheses = list_hypotheses(finder.premises).difference(larger_premises)
    if remaining := sorted(premise for premise in hypotheses if not finder.has_countermodel(premise)):
        finder = CountermodelFinder(THEOREMS[name], MODEL_SIZES[1])
        assert [premise for premise in remaining if not finder.has_countermodel(premise)] == []


def test_each_clause_of_a_definition_is_evaluated_on_the_real_constructor(monkeypatch):
    evaluated = set()
    monkeypatch.setattr(
        ConcreteInterpreter, "record_step", lambda _, kind, name, clause, *__: evaluated.add((kind, clause))
    )
    for law in proofs():
        if law.proof is not None:
            attrs.evolve(law, proof=None).run(examples=2, exhaustive=0)
    finders = (CountermodelFinder(THEOREMS[name], (1, 1, 1)) for name in NETWORK_THEOREMS)
    premises = {(premise.kind, premise.clause) for finder in finders for premise in finder.premises}
    assert {premise for premise in premises if premise[0] == "definition"} <= evaluated


def test_each_clause_of_a_definition_is_needed_by_some_theorem():
    needed = {premise for premises in PREMISES_WITHOUT_SMALL_COUNTERMODEL.values() for premise in premises}
    clauses_by_theorem = {}
    for sizes, name in product(MODEL_SIZES, NETWORK_THEOREMS):
        if name not in clauses_by_theorem or clauses_by_theorem[name] - needed:
            finder = CountermodelFinder(THEOREMS[name], sizes)
            clauses_by_theorem[name] = list_clauses(finder.premises)
            needed.update(filter(finder.has_countermodel, sorted(clauses_by_theorem[name] - needed)))
    clauses = set().union(*clauses_by_theorem.values())
    assert len(clauses) > 40 and clauses - needed == set()
