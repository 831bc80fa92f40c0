import operator
from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netcat import (
    BadInput,
    Network,
    Portion,
    TooLarge,
    UnknownName,
    copy_nodes,
    split,
    split_node,
    strategies,
)
from tests.algebra.cases import FIGURE_10, get_contents, remove_bare_hooks_by_brute_force


def copy_by_brute_force(network, copy_count, nodes, attachments, links):
    """Return the network that copies `nodes`, given the allowed `(edge, hook, copy)` and `(edge, c, d)`."""

    def list_copies(edge, hook):
        if network.hooks[hook] not in nodes:
            return [None]
        return [copy for copy in range(copy_count) if (edge, hook, copy) in attachments]

    def tag_name(name, *copies):
        return name if set(copies) == {None} else (name, *copies)

    new_nodes = {
        tag_name(node, copy): [tag_name(hook, copy) for hook in hooks]
        for node, hooks in network.nodes.items()
        for copy in (range(copy_count) if node in nodes else [None])
    }
    new_edges = {
        tag_name(edge, c, d): (tag_name(first, c), tag_name(second, d), label)
        for edge, (first, second, label) in network.edges.items()
        for c, d in product(list_copies(edge, first), list_copies(edge, second))
        if None in (c, d) or links is None or (edge, c, d) in links
    }
    return remove_bare_hooks_by_brute_force(new_nodes, new_edges)


def test_formulas_and_concrete_predicates_match_the_definition():
    outcomes = Counter()

    @settings(max_examples=100)
    @given(
        strategies.networks(max_nodes=3, max_hooks=3),
        st.integers(1, 3),
        st.booleans(),
        st.randoms(use_true_random=True),
    )
    def check_copying(network, copy_count, has_link, rng):
        copies = range(copy_count)
        nodes = {node for node in network.nodes if rng.random() < 0.7}
        attachments = {
            (edge, hook, copy)
            for edge, fields in network.edges.items()
            for hook, copy in product(fields[:2], copies)
            if rng.random() < 0.8
        }
        links = (
            {row for row in product(network.edges, copies, copies) if rng.random() < 0.6}
            if has_link
            else None
        )

        def allow_by_formula(end, copy):
            formula = False
            for edge, hook, allowed_copy in attachments:
                formula |= (allowed_copy == copy) & (end.edge == edge) & (network.get_hook(hook) == end.hook)
            return formula

        def link_by_formula(edge, *pair):
            return edge.is_in(row[0] for row in links if row[1:] == pair)

        by_formula = copy_nodes(
            network,
            copy_count,
            lambda node: node.is_in(nodes),
            allow_by_formula,
            link_by_formula if has_link else None,
        )
        by_element = copy_nodes(
            network,
            copy_count,
            lambda node: node in nodes,
            lambda end, copy: (end.edge.name, end.hook.name, copy) in attachments,
            (lambda *row: row in links) if has_link else None,
        )
        expected = copy_by_brute_force(network, copy_count, nodes, attachments, links)
        assert by_formula.checked({}) == by_element
        assert get_contents(by_formula.dom) == get_contents(expected)
        outcomes["grown"] += expected.edge_count > network.edge_count

    check_copying()
    assert outcomes["grown"] > 15


@pytest.mark.parametrize("connective", [operator.and_, operator.or_, operator.eq, operator.ne, operator.xor])
@pytest.mark.parametrize("constant", [True, False, np.True_, None])
def test_connectives_match_python_on_either_side(connective, constant):
    def list_allowed_edges(condition):
        r = copy_nodes(
            FIGURE_10, 1, lambda node: node == "n", lambda end, copy: (end.edge != "c") | condition(end.edge)
        )
        return "c" in r.edges.values()

    for left_value, right_value in product((True, False), repeat=2):

        def build_formula(edge, value):
            return edge.label == "c" if value else ~(edge.first.node == edge.second.node)

        def build_right(edge, value=right_value):
            return build_formula(edge, value) if constant is None else constant

        expected = connective(left_value, right_value if constant is None else bool(constant))
        assert (
            list_allowed_edges(lambda e, v=left_value: connective(build_formula(e, v), build_right(e)))
            == expected
        )
        assert (
            list_allowed_edges(lambda e, v=left_value: connective(build_right(e), build_formula(e, v)))
            == expected
        )


def test_splits_are_instances():
    def select(node):
        return node == "n"

    detached = copy_nodes(
        FIGURE_10, 2, select, lambda end, copy: (end.hook != "in") | ((end.edge == "a") != copy)
    )
    assert detached == split_node(FIGURE_10, "in", ["a"])
    counter = copy_nodes(
        FIGURE_10,
        3,
        select,
        lambda end, copy: (end.hook != "in") | (end.opposite_hook == "out") | (copy == 0),
        lambda edge, first, second: second == (first + 1) % 3,
    )
    portion = Portion({"n": "in"}, {("a", "in"): 0, ("b", "in"): 0}, {"c": {0: 1, 1: 2, 2: 0}})
    assert counter == split(FIGURE_10, portion)


def test_formula_is_built_once_for_each_copy_whatever_the_size():
    edge_count = 5000
    grammar = Network.from_arrays([1, 1], [[0, 1]] * edge_count, np.arange(edge_count) % 2, "ab")
    calls = []

    def allow(end, copy):
        calls.append(copy)
        return (end.edge.label == "b") == (copy == 1)

    assert copy_nodes(grammar, 2, lambda node: node == 1, allow).dom.edge_count == edge_count
    assert calls == [0, 1]


def test_concrete_terms_behave_as_their_names():
    edge = FIGURE_10.get_edge("c")
    assert edge.label == "c" and edge.first.node == edge.second.node == FIGURE_10.get_node("n")
    assert edge.first != edge.second and not edge.is_in(["a", "b"])
    assert FIGURE_10.edges[edge] == ("out", "in", "c") and f"{edge.second}" == "in"
    with pytest.raises(UnknownName, match="no hook named 'c'"):
        FIGURE_10.get_hook("c")


@pytest.mark.parametrize(
    ("allow", "message"),
    [
        (lambda end, copy: None, "in allow: expected a formula or a bool, got None"),
        (lambda end, copy: end.hook == end.edge, "same sort, got hook and edge"),
        (lambda end, copy: end.hook.label == "a", r"\.label requires a term of sort edge"),
        (lambda end, copy: end.hook != end.edge.first | (copy == 0), "parentheses"),
        (lambda end, copy: end.edge == ["a", "b"], "or a name, got a value of type list"),
        (lambda end, copy: end == "a", r"compare its \.edge or its \.hook"),
        (lambda end, copy: (end.edge == "a") == 2, "got 2"),
        ("a", "allow must be a function"),
    ],
)
def test_invalid_predicate_names_the_cause(allow, message):
    with pytest.raises(BadInput, match=message):
        copy_nodes(FIGURE_10, 2, lambda node: True, allow)


def test_invalid_or_huge_copy_count_is_rejected():
    with pytest.raises(BadInput, match="copy_count must be a positive integer, got 0"):
        copy_nodes(FIGURE_10, 0, lambda node: True)
    with pytest.raises(TooLarge, match="at most 316 when link is given"):
        copy_nodes(FIGURE_10, 1000, lambda node: True, link=lambda edge, first, second: True)
    with pytest.raises(TooLarge, match="45,000,000 edges"):
        copy_nodes(FIGURE_10, 3000, lambda node: True)
