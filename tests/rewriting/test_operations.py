from functools import partial

import pytest

from netcat import (
    BadInput,
    EndpointMismatch,
    Network,
    Refinement,
    Span,
    declare_arguments,
    identity,
    merge,
    operations,
    prune,
    split,
    split_node,
)
from netcat.rewriting.operations import Operation, OperationResult
from tests.algebra.cases import FIGURE_10, LOOP

SPLIT = split_node(FIGURE_10, "in", ["a"])
MERGE = merge(FIGURE_10, "s", "t")
PRUNING = prune(FIGURE_10, edges=["a"])


def list_arguments(function, grammar=FIGURE_10):
    return [dict(call.keywords) for call in Operation.build_from_function(function).generate_calls(grammar)]


def test_parameter_names_imply_domains():
    arguments = list_arguments(lambda grammar, other_node, label, count=1: None)
    assert arguments == [{"other_node": node, "label": label} for node in "snt" for label in "abcde"]
    subsets = [call["hooks"] for call in list_arguments(lambda grammar, hooks: None, LOOP)]
    assert subsets == [(), ("n1",), ("n2",), ("n1", "n2")]
    assert list_arguments(lambda grammar: None) == [{}]
    assert len(list(Refinement(FIGURE_10).generate_applications(split))) == 2 + 3 + 3 + 2


def test_declarations_override_names_and_defaults_and_see_earlier_arguments():
    @declare_arguments(count=iter([2, 3]), hook=lambda grammar, node: grammar.nodes[node][:1])
    def operation(grammar, node, hook, count=1):
        return None

    assert list_arguments(operation, LOOP) == [
        {"node": "n", "hook": "n1", "count": count} for count in (2, 3)
    ]
    assert list_arguments(partial(operation, count=7), LOOP) == [{"node": "n", "hook": "n1"}]


def test_invalid_declaration_names_the_parameter():
    with pytest.raises(BadInput, match=r"'size' of <lambda> has no known values.*@declare_arguments\(size="):
        list_arguments(lambda grammar, size: None)
    with pytest.raises(BadInput, match="has no parameter 'sise'"):
        declare_arguments(sise=[1])(lambda grammar, size: None)
    with pytest.raises(BadInput, match="size must be a list of values or a function, got 3"):
        declare_arguments(size=3)


@pytest.mark.parametrize(
    ("value", "after", "arrow"),
    [
        (SPLIT, SPLIT.dom, SPLIT),
        (MERGE, MERGE.cod, MERGE),
        (Refinement(FIGURE_10, [SPLIT]), SPLIT.dom, SPLIT),
        (Span(SPLIT, identity(SPLIT.dom)), SPLIT.dom, SPLIT),
        (Span(identity(FIGURE_10), MERGE), MERGE.cod, MERGE),
        (Span(PRUNING, PRUNING >> MERGE), MERGE.cod, None),
        (LOOP, LOOP, None),
    ],
)
def test_every_result_type_is_normalised(value, after, arrow):
    assert OperationResult.build_from_value(value, FIGURE_10, "f") == OperationResult(FIGURE_10, after, arrow)


@pytest.mark.parametrize(
    ("value", "message"),
    [(3, "f must return a Homomorphism, .* got 3"), (identity(LOOP), "that starts or ends at the grammar")],
)
def test_invalid_result_names_the_operation(value, message):
    with pytest.raises(BadInput, match=message):
        OperationResult.build_from_value(value, FIGURE_10, "f")


def test_refinement_applies_an_operation_that_returns_a_network():
    assert Refinement(FIGURE_10).apply(lambda grammar: SPLIT.dom).arrow == SPLIT
    with pytest.raises(EndpointMismatch, match="reverse_edges must return an arrow into the grammar"):
        Refinement(FIGURE_10).apply(operations.reverse_edges, "a")


def test_refinement_enumerates_and_records_non_trivial_applications():
    applications = Refinement(FIGURE_10).generate_applications(operations.unroll_loop)
    assert [(repr(r.operations[0]), r.grammar.node_count) for r in applications] == [
        ("unroll_loop(edge='c', copy_count=2)", 4),
        ("unroll_loop(edge='c', copy_count=3)", 5),
    ]
    assert not list(Refinement(Network()).generate_applications(operations.detach_edge))
