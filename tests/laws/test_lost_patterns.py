"""`keeps_language` finds patterns that sampling would miss."""

import pytest

from netcat import Network, Portion, parse, prune, split, split_node, string_pattern, string_symbols
from netcat.laws import check_operation, keeps_language
from netcat.laws.lost_patterns import find_lost_pattern

LOOP = Network(
    {"s": ["s"], "m": ["in", "out"], "t": ["t"]},
    {"x": ("s", "in", "x"), "a": ("out", "in", "a"), "y": ("out", "t", "y")},
)


def drop_one_length(grammar, length=11):
    """Return a refinement of `LOOP` that rejects x a^length y and nothing else."""
    successors = {count: count + 1 for count in range(length + 1)}
    r = split(grammar, Portion({"m": "in"}, {("x", "in"): 0}, {"a": successors}))
    return prune(r.dom, edges=[("y", length, None)]) >> r


def test_one_lost_length_is_found_whatever_the_sampled_pattern():
    arrow = drop_one_length(LOOP)
    assert "".join(string_symbols(find_lost_pattern(arrow))) == "x" + "a" * 11 + "y"
    with pytest.raises(AssertionError, match="only the arrow's codomain accepts"):
        keeps_language(arrow, string_pattern("xy"))
    assert check_operation(drop_one_length, keeps_language, grammar=LOOP)[0].status == "FAILS"


def test_nothing_is_lost_by_a_node_split():
    assert find_lost_pattern(split_node(LOOP, "in", ["x"])) is None
    assert find_lost_pattern(split_node(LOOP, "in", ["x"]), max_steps=0) is None


@pytest.mark.parametrize("edge", LOOP.edges)
def test_without_a_budget_a_witness_through_each_edge_is_tried(edge):
    arrow = prune(LOOP, edges=[edge])
    pattern = find_lost_pattern(arrow, max_steps=0)
    assert parse(pattern, LOOP) is not None and parse(pattern, arrow.dom) is None
