"""Operations and generators that supply candidates to the learner, and the report of their outcomes."""

import pickle
import random
from functools import cache, partial

import pytest

from netcat import (
    BadInput,
    CandidateOutcome,
    Network,
    Portion,
    Refinement,
    Span,
    WakeDreamConfig,
    WakeDreamLearner,
    accepts,
    declare_arguments,
    identity,
    isomorphism,
    learn,
    load_history,
    merge,
    parse,
    prune,
    relabel,
    save,
    split,
    string_pattern,
)
from netcat.operations import count_modulo, detach_edge, reverse_edges

PERIOD = 13  # longer than any that the learner tries
WORDS = [
    string_pattern(first + "c" * length + last) for first, last in ("ad", "be") for length in range(6)
] * 10


@cache
def build_periodic_words():
    rng = random.Random(0)
    return [string_pattern("a" + "b" * PERIOD * rng.randint(1, 4) + "c") for _ in range(200)]


def list_accepted_lengths(grammar):
    return [length for length in range(100) if parse(string_pattern("a" + "b" * length + "c"), grammar)]


def count_laps(grammar, edge):
    """Count the uses of the loop `edge` modulo `PERIOD`."""
    first_hook, hook, _ = grammar.edges[edge]
    if grammar.hooks[first_hook] != grammar.hooks[hook]:
        return None
    entries = {(name, hook): 0 for name, ends in grammar.edges.items() if ends[1] == hook and name != edge}
    increment = {lap: (lap + 1) % PERIOD for lap in range(PERIOD)}
    return split(grammar, Portion({grammar.hooks[hook]: hook}, entries, {edge: increment}))


@declare_arguments(
    hook=lambda grammar: [b for a, b, _ in grammar.edges.values() if grammar.hooks[a] == grammar.hooks[b]]
)
def count_loop_label(grammar, hook, label):
    return count_modulo(grammar, hook, label, PERIOD)


def list_outcomes(operation, patterns=WORDS, **config_fields):
    config = WakeDreamConfig(**config_fields)
    result = WakeDreamLearner(operations=[operation], config=config).learn_grammar(patterns)
    return {candidate.outcome for candidate in result.operation_report}


def test_period_is_not_learnt_without_an_operation():
    assert list_accepted_lengths(learn(build_periodic_words()).grammar) != list(range(PERIOD, 100, PERIOD))


@pytest.mark.parametrize(
    "convert_arrow",
    [
        lambda arrow: arrow,
        Refinement.build_from,
        lambda arrow: Span(arrow, identity(arrow.dom)),
        lambda arrow: arrow.dom,
    ],
    ids=["arrow", "refinement", "span", "network"],
)
def test_every_type_of_result_is_a_candidate(convert_arrow):
    def count(grammar, edge):
        arrow = count_laps(grammar, edge)
        return None if arrow is None else convert_arrow(arrow)

    result = learn(build_periodic_words(), operations=[count])
    assert list_accepted_lengths(result.grammar) == list(range(PERIOD, 100, PERIOD))
    assert result.history[0].operation.name == "count"


def test_generator_of_the_examples_is_a_source_of_candidates():
    def generate_candidates(examples):
        for edge in examples.grammar.edges:
            yield count_laps(examples.grammar, edge)
            yield prune(examples.grammar, edges=[edge])

    result = learn(build_periodic_words(), operations=[generate_candidates])
    assert list_accepted_lengths(result.grammar) == list(range(PERIOD, 100, PERIOD))
    assert result.grammar.node_count < PERIOD + 6
    assert result.history[0].operation.name == "generate_candidates"
    outcomes = {candidate.outcome for candidate in result.operation_report}
    assert {CandidateOutcome.CHOSEN, CandidateOutcome.NO_LIFT, CandidateOutcome.NOT_APPLICABLE} <= outcomes


@pytest.mark.parametrize(
    "function",
    [
        lambda sample: [count_laps(sample.grammar, edge) for edge in sample.grammar.edges],
        lambda g: next(filter(None, (count_laps(g, edge) for edge in g.edges)), None),
        partial(count_loop_label, label="b"),
    ],
    ids=["list from examples", "grammar under another name", "partial"],
)
def test_form_of_a_function_is_recognised(function):
    grammar = learn(build_periodic_words(), operations=[function]).grammar
    assert list_accepted_lengths(grammar) == list(range(PERIOD, 100, PERIOD))


def test_step_records_a_call_that_reproduces_it(tmp_path):
    result = learn(build_periodic_words(), operations=[count_laps])
    [(index, step)] = [(index, step) for index, step in enumerate(result.history) if step.operation]
    assert isomorphism(count_laps(step.before, **step.operation.keywords).dom, step.after)
    [report] = [candidate for candidate in result.operation_report if candidate.outcome == "chosen"]
    assert (report.call, report.step_index) == (step.operation, index)
    assert (report.evidence, report.rejected_dream_count) == (step.evidence, step.dreams)
    save(result.history, tmp_path / "history.json")
    assert load_history(tmp_path / "history.json")[index].operation == step.operation
    assert pickle.loads(pickle.dumps(result)).operation_report == result.operation_report


def test_every_call_on_a_grammar_is_reported_once():
    result = learn(WORDS, operations=[detach_edge])
    edges_by_step = {}
    for candidate in result.operation_report:
        edges_by_step.setdefault(candidate.step_index, []).append(candidate.call.keywords["edge"])
    assert len(edges_by_step) > 1
    for index, edges in edges_by_step.items():
        assert sorted(edges) == sorted(result.history.grammars[index].edges)


@pytest.mark.parametrize(
    ("operation", "expected"),
    [
        (lambda grammar: None, CandidateOutcome.NOT_APPLICABLE),
        (lambda grammar: identity(grammar), CandidateOutcome.UNCHANGED),
        (lambda grammar, edge: prune(grammar, edges=[edge]), CandidateOutcome.NO_LIFT),
        (lambda grammar: reverse_edges(grammar, "a"), CandidateOutcome.NOT_A_REFINEMENT),
        (lambda grammar: relabel(grammar, {"a": "b"}), CandidateOutcome.NOT_A_REFINEMENT),
    ],
)
def test_unusable_result_is_reported_and_changes_nothing(operation, expected):
    result = learn(WORDS, operations=[operation])
    assert {candidate.outcome for candidate in result.operation_report} == {expected}
    assert result.history == learn(WORDS).history


def test_statistical_failures_are_distinguished():
    expected = {
        CandidateOutcome.NO_EVIDENCE,
        CandidateOutcome.REJECTS_NO_DREAM,
        CandidateOutcome.TRUNCATION_BIAS,
    }
    assert expected <= list_outcomes(detach_edge)
    outcomes = list_outcomes(count_laps, build_periodic_words(), evidence_per_added_node=1000)
    assert CandidateOutcome.WEAK_EVIDENCE in outcomes


def test_only_one_of_two_equal_candidates_is_chosen():
    result = learn(build_periodic_words(), operations=[count_laps, partial(count_laps)])
    outcomes = [candidate.outcome for candidate in result.operation_report if candidate.step_index == 0]
    assert (outcomes.count(CandidateOutcome.CHOSEN), outcomes.count(CandidateOutcome.OUTSCORED)) == (1, 1)


def test_exponential_domain_is_cut_off_and_reported():
    grammars = []

    def record_call(grammar, edges):
        grammars.append(grammar)

    assert CandidateOutcome.CALL_LIMIT in list_outcomes(record_call, max_operation_calls=5)
    assert grammars.count(grammars[0]) == 5


def test_merges_are_applied_only_if_they_accept_nothing_new():
    @declare_arguments(other_node=lambda grammar, node: [other for other in grammar.nodes if other > node])
    def merge_nodes(grammar, node, other_node):
        has_equal_degree = len(grammar.nodes[node]) == len(grammar.nodes[other_node])
        return merge(grammar, node, other_node) if has_equal_degree else None

    result = learn(WORDS, operations=[merge_nodes])
    assert any(step.kind == "merge" and step.operation for step in result.history)
    assert {CandidateOutcome.CHOSEN, CandidateOutcome.MERGE_GENERALISES} <= {
        candidate.outcome for candidate in result.operation_report
    }
    words = [first + "c" * length + last for first in "ab" for length in (0, 1, 2, 9) for last in "de"]
    assert accepts(map(string_pattern, words), result.grammar) == [
        word[0] + word[-1] in ("ad", "be") for word in words
    ]


def test_summary_counts_outcomes_and_explains_an_operation_that_never_ran():
    report = learn(WORDS, operations=[detach_edge]).operation_report
    title, *rows = str(report).splitlines()
    assert title == f"detach_edge: {len(report)} candidates"
    assert sum(int(row.split()[0]) for row in rows) == len(report)
    assert "too few" in str(learn(WORDS[:2], operations=[detach_edge]).operation_report)


@pytest.mark.parametrize(
    ("operations", "message"),
    [
        (detach_edge, "operations must be a list of functions"),
        ([3], "must be a function, got 3"),
        ([lambda grammar, size: None], "parameter 'size'"),
        ([lambda grammar: 3], "must return a Homomorphism"),
        ([lambda grammar: identity(Network())], "starts or ends at the grammar"),
    ],
)
def test_invalid_operation_is_named(operations, message):
    with pytest.raises(BadInput, match=message):
        learn(WORDS, operations=operations)


def test_exception_in_an_operation_propagates_with_the_call():
    def fail(grammar, edge):
        raise KeyError(edge)

    with pytest.raises(KeyError, match=r"raised by the operation fail\(edge='e0'\)"):
        learn(WORDS, operations=[fail])
    with pytest.raises(AttributeError, match="grammer"):
        learn(WORDS, operations=[lambda examples: examples.grammer])
