import pickle

import attrs
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from netcat import History, Network, Refinement, merge, parse, prune, split_node, string_pattern
from netcat.core.errors import BadInput, EndpointMismatch
from netcat.rewriting.chain import recover_merge
from netcat.rewriting.steps import MergeStep, PruneStep, SplitStep, Step
from netcat.strategies import networks

GRAMMAR = Network(
    {"s": ["s"], "t": ["t"], "u": ["u"]},
    {"a": ("s", "t", "a"), "b": ("s", "u", "b"), "c": ("s", "u", "c")},
)
MERGE = merge(GRAMMAR, "u", "t")
SPLIT = split_node(MERGE.cod, "t", ["a", "b"])
PRUNING = prune(SPLIT.dom, edges=[("a", None, 0)])
HISTORY = History(GRAMMAR, [MergeStep(MERGE), SplitStep(SPLIT, 0.5, 7.0, 3), PruneStep(PRUNING)])


def test_step_constructor_selects_the_subclass_for_its_kind():
    assert Step("split", SPLIT, 0.5, 7.0, 3) == HISTORY[1] != PruneStep(SPLIT, 0.5, 7.0, 3)
    assert Step(kind="merge", arrow=MERGE) == HISTORY[0]
    assert [step.kind for step in HISTORY] == ["merge", "split", "prune"]
    assert [step.before for step in HISTORY] == [GRAMMAR, MERGE.cod, SPLIT.dom]
    with pytest.raises(BadInput, match=r"kind must be .* got 'join'"):
        Step("join", MERGE)
    with pytest.raises(BadInput, match="arrow must be a Homomorphism, got Network"):
        Step("split", GRAMMAR)


def test_steps_and_histories_are_immutable_values():
    assert {pickle.loads(pickle.dumps(HISTORY))} == {HISTORY}
    assert attrs.evolve(HISTORY[1], dreams=4) == SplitStep(SPLIT, 0.5, 7.0, 4)
    with pytest.raises(AttributeError):
        HISTORY[1].dreams = 4


def test_history_rejects_steps_that_do_not_connect():
    with pytest.raises(EndpointMismatch):
        History(GRAMMAR, HISTORY.steps[1:])
    with pytest.raises(BadInput, match="steps must contain Step values, got Homomorphism"):
        History(GRAMMAR, [MERGE])


def test_carry_transports_a_parse_through_every_step():
    pattern = string_pattern("b")
    expected = [parse(pattern, grammar) for grammar in HISTORY.grammars]
    assert list(HISTORY.carry(expected[0])) == expected


def test_refinement_from_a_history_in_which_a_split_follows_a_merge():
    refinement = HISTORY.build_refinement()
    assert refinement.arrow == HISTORY.span()[0]
    assert refinement.grammar.labels == ("b", "c")
    arrows = [step.arrow for step in HISTORY if step.kind != "merge"]
    assert Refinement(HISTORY.initial, arrows) == refinement


def test_history_from_a_refinement_types_its_arrows():
    refinement = Refinement(MERGE.cod, [SPLIT, PRUNING])
    history = History.build_from_refinement(refinement)
    assert history.steps == (SplitStep(SPLIT), PruneStep(PRUNING))
    assert history.build_refinement() == refinement


def test_refinement_rejects_an_arrow_into_a_grammar_that_is_no_merge():
    subnetwork = prune(GRAMMAR, nodes=["u"]).dom
    for grammar in (subnetwork, MERGE.cod.renamed()):
        with pytest.raises(EndpointMismatch):
            Refinement(GRAMMAR, [prune(grammar)])


@settings(max_examples=40)
@given(networks(max_nodes=4), st.data())
def test_recovered_merge_fixes_the_surviving_names(grammar, data):
    nodes = grammar.nodes
    pairs = [(a, b) for a in nodes for b in nodes if a != b and len(nodes[a]) == len(nodes[b])]
    assume(pairs)
    merged = merge(grammar, *data.draw(st.sampled_from(pairs))).cod
    recovered = recover_merge(grammar, merged).checked({})
    assert all(recovered.nodes[node] == node for node in merged.nodes)
    assert all(recovered.edges[edge] == edge for edge in merged.edges)
