import pytest

from netcat import (
    Homomorphism,
    NetcatError,
    Network,
    Refinement,
    Span,
    identity,
    merge,
    prune,
    split,
    split_node,
    useful_part,
)
from netcat.core.homomorphism import build_homomorphism_unchecked
from netcat.laws import check_operation, claim, keeps_language, keeps_simplicity, lifts_uniquely
from netcat.laws.claims import STANDARD_CLAIMS


def list_statuses(operation, *claims, **options):
    return [
        verdict.status
        for verdict in check_operation(operation, *claims, examples=10, shrink_attempts=20, **options)
    ]


def isolate_edge(grammar, edge):
    return split_node(grammar, grammar.edges[edge][0], [edge])


def merge_equal_sized_nodes(grammar, node, other_node):
    if node != other_node and len(grammar.nodes[node]) == len(grammar.nodes[other_node]):
        return merge(grammar, node, other_node)
    return None


@pytest.mark.parametrize("claim_index", range(4))
@pytest.mark.parametrize(
    ("operation", "exhaustive", "statuses"),
    [
        (isolate_edge, 1, ["holds"] * 4),
        (lambda grammar, edges: prune(grammar, edges=edges), 2, ["FAILS", "FAILS", "holds", "holds"]),
        (lambda network, portion: split(network, portion), 1, ["holds", "FAILS", "holds", "FAILS"]),
        (merge_equal_sized_nodes, 2, ["FAILS"] * 4),
    ],
    ids=["split_node", "prune", "split", "merge"],
)
def test_operations_of_the_paper_get_the_expected_statuses(operation, exhaustive, statuses, claim_index):
    assert list_statuses(operation, STANDARD_CLAIMS[claim_index], exhaustive=exhaustive) == [
        statuses[claim_index]
    ]


def test_operation_without_arguments_is_checked():
    assert list_statuses(useful_part, keeps_simplicity) == ["holds"]


def test_operation_that_changes_nothing_has_too_few_cases():
    assert list_statuses(identity, keeps_language, exhaustive=1) == ["TOO FEW"]
    assert list_statuses(lambda grammar: None, keeps_language, exhaustive=1) == ["TOO FEW"]


@pytest.mark.parametrize(
    ("operation", "reason"),
    [
        (lambda grammar, edge: [edge], "must return a Homomorphism"),
        (lambda grammar, edge: identity(Network()), "starts or ends at the grammar"),
        (lambda grammar, edge: grammar.nodes[edge], "KeyError"),
        (
            lambda grammar, edge: build_homomorphism_unchecked(
                grammar, grammar, *(0 * m for m in identity(grammar).maps)
            ),
            "NotAHom",
        ),
    ],
)
def test_faulty_operation_is_reported_with_its_arguments(operation, reason):
    counterexample = claim(operation, keeps_language).run(shrink_attempts=20).counterexample
    assert reason in counterexample.reason and counterexample.arguments["arguments"] == {"edge": "e0"}


@pytest.mark.parametrize(
    "convert",
    [lambda r: Refinement(r.cod, [r]), lambda r: Span(r, identity(r.dom)), lambda r: r.dom],
    ids=["refinement", "span", "network"],
)
def test_every_result_type_is_checked(convert):
    claims = keeps_language, lifts_uniquely
    assert (
        list_statuses(lambda grammar, edge: convert(isolate_edge(grammar, edge)), *claims, exhaustive=1)
        == ["holds"] * 2
    )
    assert (
        list_statuses(lambda grammar, edge: convert(prune(grammar, edges=[edge])), *claims) == ["FAILS"] * 2
    )


def test_custom_arguments_and_claims():
    def keep_first_edges(grammar, count, unused=None) -> Homomorphism:
        return prune(grammar, edges=list(grammar.edges)[count:])

    def adds_no_edge(before, after):
        return after.edge_count <= before.edge_count

    def removes_no_edge(before, after):
        return after.edge_count >= before.edge_count

    count = {"count": lambda choose, grammar: choose.below(3)}
    assert list_statuses(keep_first_edges, adds_no_edge, removes_no_edge, arguments=count) == [
        "holds",
        "FAILS",
    ]
    with pytest.raises(NetcatError, match="parameter 'count' of keep_first_edges has no known values"):
        check_operation(keep_first_edges)
    with pytest.raises(NetcatError, match="a claim takes"):
        check_operation(isolate_edge, lambda network: None)
