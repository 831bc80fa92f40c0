import pickle
from collections import Counter
from itertools import product
from math import log

import pytest
from hypothesis import given, settings

from netcat import (
    BadInput,
    Multiplicities,
    Network,
    NoLift,
    NotAPortion,
    Portion,
    cost,
    fissility,
    lift,
    merge,
    multiplicities,
    obj,
    parse,
    prune,
    split,
    split_node,
    strategies,
    string_pattern,
)
from tests.algebra.cases import FIGURE_10, get_contents, remove_bare_hooks_by_brute_force

FIGURE_10_PORTION = Portion.signed({"n": "in"}, ["c"], positive=[("a", "in")], negative=[("b", "in")])


def split_by_brute_force(network, portion):
    """Return the network of section 6.2, generalised to any colours and rules."""
    governing_hooks = set(portion.governing.values())

    def list_colours(hook):
        return portion.colours if network.hooks[hook] in portion.governing else [None]

    def is_consistent(edge, hook, colour, opposite_colour):
        if hook not in governing_hooks:
            return True
        if edge in portion.transparent:
            return colour == portion.transparent[edge].get(opposite_colour, opposite_colour)
        return colour == portion.indicators[edge, hook]

    def tag_name(name, *colours):
        return name if set(colours) == {None} else (name, *colours)

    edges = {
        tag_name(edge, c, d): (tag_name(first, c), tag_name(second, d), label)
        for edge, (first, second, label) in network.edges.items()
        for c, d in product(list_colours(first), list_colours(second))
        if is_consistent(edge, first, c, d) and is_consistent(edge, second, d, c)
    }
    nodes = {
        tag_name(node, colour): [tag_name(hook, colour) for hook in hooks]
        for node, hooks in network.nodes.items()
        for colour in (portion.colours if node in portion.governing else [None])
    }
    return remove_bare_hooks_by_brute_force(nodes, edges)


@pytest.mark.parametrize(("colour_count", "min_transparent_count"), [(None, 150), (3, 30)])
def test_split_matches_the_definition(colour_count, min_transparent_count):
    outcomes = Counter()

    def choose_case(choose):
        network = choose.grammar()
        return network, choose.portion(network, colour_count)

    @settings(max_examples=min_transparent_count * 5 // 2)
    @given(strategies.drawn(choose_case, max_nodes=3, max_hooks=2))
    def check_split(case):
        network, portion = case
        actual = split(network, portion).checked({}).dom
        assert get_contents(actual) == get_contents(split_by_brute_force(network, portion))
        outcomes["has transparent edge"] += bool(portion.transparent)

    check_split()
    assert outcomes["has transparent edge"] >= min_transparent_count


def test_figure_10_split_correlates_a_with_d():
    r = split(FIGURE_10, FIGURE_10_PORTION)
    parses = [lift(parse(string_pattern(word), FIGURE_10), along=r) for word in ("ad", "accd", "bce", "bce")]
    assert parses[1].nodes[2] == ("n", 1)
    weights = multiplicities(parses)
    # The hook "out" has 4 uses of c, 2 of d and 2 of e. The colour decides only between d and e.
    assert fissility(r, weights) == pytest.approx(0.5)
    assert cost(weights) - cost(weights >> r) == pytest.approx(2 * log(2))
    pruning = prune(r.dom, edges=[("d", -1, None), ("e", 1, None)])
    with pytest.raises(NoLift):
        lift(parse(string_pattern("ace"), FIGURE_10), along=pruning >> r)


def test_obj_is_the_negative_entropy_of_strings():
    weights = Multiplicities(
        FIGURE_10, {"s": 1, "n": 2, "t": 1}, {"a": 0.5, "b": 0.5, "c": 1, "d": 0.5, "e": 0.5}
    )
    probabilities = [0.5 ** (loop_count + 3) for loop_count in range(200)]  # Each is that of 4 strings.
    assert -obj(weights) == pytest.approx(-sum(4 * p * log(p) for p in probabilities))
    with pytest.raises(BadInput):
        Multiplicities(FIGURE_10, {"s": -1}, {})


def test_merge_undoes_a_node_split():
    split_grammar = split_node(FIGURE_10, "in", ["a"]).dom
    m = merge(split_grammar, ("n", 0), ("n", 1))
    assert m.is_surjective and m.nodes["n", 0] == ("n", 1)
    assert sorted(label for _, _, label in m.cod.edges.values()) == list("abcde")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("s", "s"), "different nodes"),
        (("s", "n"), "got 1 and 2"),
        (("s", "t", {"s": "s"}), "hooks must map"),
    ],
)
def test_invalid_merge_names_the_cause(arguments, message):
    with pytest.raises(BadInput, match=message):
        merge(FIGURE_10, *arguments)


def test_split_tags_every_name_if_names_would_clash():
    network = Network({"n": [1], ("n", 0): [2]}, {"a": (2, 1, "a"), "b": (2, 1, "b")})
    assert list(split_node(network, 1, ["a"]).dom.nodes) == [("n", 0), ("n", 1), (("n", 0), None)]


@pytest.mark.parametrize(
    ("portion", "message"),
    [
        (Portion({"n": "s"}, {}), "governing hook must be on its node"),
        (Portion({"n": "in"}, {("a", "in"): 0}, ["c"]), r"\('b', 'in'\) has no colour"),
        (Portion({"n": "in"}, {("b", "in"): 0, ("c", "in"): 1}, ["a"]), "transparent edge"),
        (Portion({"t": "t"}, {("d", "t"): 0, ("e", "t"): 1}, colours=[0]), "each listed once"),
        (Portion({"t": "t"}, {("d", "t"): 0, ("e", "t"): 1}, colours=[2, 1, 2]), "each listed once"),
    ],
)
def test_invalid_portion_names_the_rule(portion, message):
    with pytest.raises(NotAPortion, match=message):
        split(FIGURE_10, portion)


def test_split_node_rejects_an_edge_in_two_groups():
    with pytest.raises(NotAPortion, match="'a' is in two"):
        split_node(FIGURE_10, "in", ["a"], ["b", "a"])


def test_names_are_readable_after_a_long_chain_of_splits():
    grammar = FIGURE_10
    hook = "s"
    for _ in range(400):
        r = split_node(grammar, hook)
        grammar, hook = r.dom, (hook, 0)
    assert grammar.nodes[grammar.hooks[hook]] == (hook,) and grammar.element_counts == (3, 4, 5)


def test_split_is_immutable_and_pickles_before_its_names_are_read():
    r = split(FIGURE_10, FIGURE_10_PORTION)
    assert list(pickle.loads(pickle.dumps(r)).dom.nodes) == ["s", ("n", -1), ("n", 1), "t"]
    for array in r.dom.hook_offsets, r.dom.ends, r.dom.label_indices, *r.maps:
        with pytest.raises(ValueError, match="WRITEABLE"):
            array.setflags(write=True)
