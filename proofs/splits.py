"""The general split: any number of colours, and transparent edges whose rules map colour to colour.

In a parsed pattern, a node of the portion has one edge at its governing hook. That edge is an indicator,
which gives the node its colour, or it is transparent, and its rule applies to the colour of the node at its
other end. Following those edges back from any node reaches an indicator or enters a ring. A transparent edge
with two governing ends is a ring of two, or of one if it is folded in the pattern.

So a lift is a choice, for each ring, of a colour that is a fixed point of the ring's rules.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

from netcat import (
    Homomorphism,
    Network,
    NotAPortion,
    Portion,
    accepts,
    factor,
    homomorphisms,
    identity,
    image_factorisation,
    is_ambiguous,
    lifts,
    pullback,
    split,
    split_node,
)
from netcat.laws import (
    Bounds,
    Choices,
    call_or_none,
    is_same_refinement,
    keeps_simplicity,
    law,
    suppose,
    take_first,
    validate_homomorphism,
)
from netcat.strategies import generate_parse, generate_portion

from ._definitions import assert_has_copies

type Rule = Mapping[Any, Any]

MAX_LIFT_COUNT = 256
# The number of lifts is exponential in the number of rings, which grows with the pattern.
RING_BOUNDS = Bounds(max_pattern_nodes=40)


def generate_general_portion(choose: Choices) -> tuple[Network, Portion]:
    """Return a grammar, and a portion with rules over two to four colours."""
    grammar = choose.grammar()
    return grammar, choose.portion(grammar, colours=2 + choose.one_of(range(min(choose.size, 3))))


def generate_signed_portion_and_parse(choose: Choices) -> tuple[Portion, Homomorphism]:
    """Return a portion with two signs, and a parse into the grammar that it splits."""
    grammar, portion = generate_portion(choose)
    return portion, choose.parse(grammar)


def generate_general_portion_and_parse(choose: Choices) -> tuple[Portion, Homomorphism]:
    """Return a portion with rules, and a parse into the grammar that it splits."""
    grammar, portion = generate_general_portion(choose)
    return portion, choose.parse(grammar)


def list_colour_sources(f: Homomorphism, portion: Portion) -> list[tuple[Any, Any, Rule]]:
    """Return each node of ``f.dom`` that is coloured through a transparent edge, its source, and the rule."""
    return [
        (f.dom.hooks[hook], f.dom.hooks[source_hook], portion.transparent[f.edges[edge]])
        for edge, (first, second, _) in f.dom.edges.items()
        for hook, source_hook in dict.fromkeys([(first, second), (second, first)])
        if f.edges[edge] in portion.transparent and f.hooks[hook] in portion.governing.values()
    ]


def list_rings(p: Homomorphism, portion: Portion) -> list[list[Rule]]:
    """Return, for each ring of a parsed pattern, its rules in the order in which they apply."""
    unvisited = {node: (source, rule) for node, source, rule in list_colour_sources(p, portion)}
    rings = []
    for node in list(unvisited):
        path, rules = [], []
        while node in unvisited:
            path.append(node)
            node, rule = unvisited.pop(node)
            rules.append(rule)
        if node in path:
            rings.append(rules[path.index(node) :][::-1])
    return rings


def count_fixed_colours(portion: Portion, rules: Sequence[Rule]) -> int:
    """Return the number of colours of ``portion`` that the composite of ``rules`` leaves unchanged."""
    images = list(portion.colours)
    for rule in rules:
        images = [rule.get(colour, colour) for colour in images]
    return sum(colour == image for colour, image in zip(portion.colours, images))


def assert_lift_count(p: Homomorphism, portion: Portion, expected: int) -> None:
    """Assert that ``p`` has ``expected`` lifts along the split of ``portion``."""
    suppose(p.dom.is_pattern and expected <= MAX_LIFT_COUNT)
    r = validate_homomorphism(split(p.cod, portion))
    actual = len(take_first(lifts(p, along=r), expected + 1))
    assert actual == expected, f"the parse has {actual} lifts, expected {expected}"


@law("General split", over=generate_general_portion_and_parse, exhaustive=1, examples=40, bounds=RING_BOUNDS)
def each_ring_chooses_a_fixed_colour(portion: Portion, p: Homomorphism) -> None:
    """The number of lifts is the product, over the rings, of how many colours each leaves fixed."""
    rings = list_rings(p, portion)
    assert_lift_count(p, portion, prod(count_fixed_colours(portion, rules) for rules in rings))
    suppose(any(any(rules) for rules in rings))


@law("General split", over=generate_general_portion, exhaustive=1, examples=50)
def a_general_split_keeps_simplicity(grammar: Network, portion: Portion) -> None:
    """The split of a simple grammar is simple, whatever the rules."""
    keeps_simplicity(grammar, split(grammar, portion).dom)
    suppose(portion.transparent)


def has_transparent_cycle(grammar: Network, portion: Portion) -> bool:
    """Return whether colour can pass around a cycle of transparent edges of ``grammar``."""
    arcs = [(node, source) for node, source, _ in list_colour_sources(identity(grammar), portion)]
    while True:
        targets = {node for node, _ in arcs}
        remaining_arcs = [(node, source) for node, source in arcs if source in targets]
        if len(remaining_arcs) == len(arcs):
            return bool(arcs)
        arcs = remaining_arcs


def generate_acyclic_portion_and_parse(choose: Choices) -> tuple[Portion, Homomorphism]:
    """Return a portion with no transparent cycle, and a surjective parse into the grammar that it splits."""
    p, _ = image_factorisation(generate_parse(choose))
    return choose.portion(p.cod, colours=3, cycles=False), p


@law(
    "General split",
    over=generate_acyclic_portion_and_parse,
    examples=20,
    bounds=Bounds(max_nodes=5, max_hooks=4),
)
def without_a_cycle_it_is_like_a_node_split(portion: Portion, p: Homomorphism) -> None:
    """If no transparent edges of the grammar form a cycle, Propositions 4 and 5 hold as they stand."""
    suppose(not has_transparent_cycle(p.cod, portion))
    assert_lift_count(p, portion, 1)
    suppose(list_colour_sources(p, portion))
    assert is_ambiguous(split(p.cod, portion).dom) == is_ambiguous(p.cod)


def generate_portion_and_map(choose: Choices) -> tuple[Portion, Homomorphism]:
    """Return a portion with rules, and a map into the grammar that it splits."""
    grammar, portion = generate_general_portion(choose)
    return portion, choose.into(grammar)


@law("General split", over=generate_portion_and_map, exhaustive=1, examples=50)
def a_split_pulls_back_to_a_split(portion: Portion, f: Homomorphism) -> None:
    """Along any map, a split pulls back to the split of the portion's preimage. This extends 7(f)."""
    ends = [(edge, hook) for edge, (*hooks, _) in f.dom.edges.items() for hook in hooks]
    images = {(edge, hook): (f.edges[edge], f.hooks[hook]) for edge, hook in ends}
    preimage = Portion(
        {node: hook for hook, node in f.dom.hooks.items() if f.hooks[hook] in portion.governing.values()},
        {end: portion.indicators[image] for end, image in images.items() if image in portion.indicators},
        {edge: portion.transparent[image] for edge, image in f.edges.items() if image in portion.transparent},
        portion.colours,
    )
    assert is_same_refinement(pullback(f, split(f.cod, portion)).left, split(f.dom, preimage))
    suppose(preimage.transparent)


def generate_edge_groups(choose: Choices) -> tuple[Network, Any, list[list[Any]]]:
    """Return a grammar, one of its hooks, and three disjoint groups of the edges at that hook."""
    grammar = choose.grammar()
    hook = choose.one_of(grammar.hooks)
    edges = choose.order(edge for edge, (*hooks, _) in grammar.edges.items() if hook in hooks)
    group_by_edge = {edge: (index + choose.below(2)) % 4 for index, edge in enumerate(edges)}
    return grammar, hook, [[edge for edge in edges if group_by_edge[edge] == group] for group in range(3)]


@law("General split", over=generate_edge_groups, examples=15)
def many_colours_are_repeated_node_splits(grammar: Network, hook: Any, groups: list[list[Any]]) -> None:
    """A node split into k colours is a composite of the paper's two-way node splits and prunings."""
    r = split_node(grammar, hook, *groups)
    colours = {(edge, hook): len(groups) for edge, (*hooks, _) in grammar.edges.items() if hook in hooks}
    colours |= {(edge, hook): colour for colour, group in enumerate(groups) for edge in group}
    assert_is_split(r, grammar, Portion({grammar.hooks[hook]: hook}, colours))
    assert r.is_surjective
    assert factor(r).arrow == r
    suppose(r.dom.node_count > grammar.node_count + 1)


def build_loops(labels: Iterable[Any]) -> Network:
    """Return the grammar of one node that has a loop for each of ``labels``."""
    return Network({"n": ["in", "out"]}, {label: ("out", "in", label) for label in labels})


def build_ring_parse(word: Sequence[Any]) -> Homomorphism:
    """Return the parse into ``build_loops(word)`` of a ring whose edges spell ``word``."""
    nodes = {index: [(index, "in"), (index, "out")] for index in range(len(word))}
    edges = {index: ((index, "out"), ((index + 1) % len(word), "in"), word[index]) for index in nodes}
    return Homomorphism(Network(nodes, edges), build_loops(word), edges=dict(enumerate(word)))


def generate_rules(choose: Choices) -> list[dict[int, int]]:
    """Return two or more functions on three colours."""
    return [{colour: choose.below(3) for colour in range(3)} for _ in range(2 + choose.below(choose.size))]


@law("General split", over=generate_rules, examples=50)
def a_ring_applies_its_rules_in_order(rules: list[dict[int, int]]) -> None:
    """Rules need not be permutations, nor commute. One constant rule is enough to give a ring one lift."""
    portion = Portion({"n": "in"}, {}, dict(enumerate(rules)))
    expected = count_fixed_colours(portion, rules)
    assert_lift_count(build_ring_parse(range(len(rules))), portion, expected)
    assert expected == 1 or all(len(set(rule.values())) > 1 for rule in rules)
    suppose(expected != 1)


@law("General split", over=product(range(1, 5), range(1, 9)))
def counting_rejects_rings_of_other_lengths(modulus: int, length: int) -> None:
    """A loop that adds 1 modulo k gives a ring k lifts if k divides its length, and otherwise none.

    So a split whose rules move colours can shrink the language, and can make the grammar ambiguous.
    """
    portion = Portion({"n": "in"}, {}, {"c": {colour: (colour + 1) % modulus for colour in range(modulus)}})
    p = build_ring_parse("c" * length)
    assert_lift_count(p, portion, 0 if length % modulus else modulus)
    assert accepts([p.dom], split(p.cod, portion).dom) == [length % modulus == 0]


def copy_portion(grammar: Network, portion: Portion) -> tuple[dict[Any, Any], dict[Any, Any]]:
    """Return the nodes and edges of the construction of 6.2, with rules, before bare hooks are removed."""
    colours = {node: portion.colours if node in portion.governing else (None,) for node in grammar.nodes}

    def is_allowed(edge: Any, hook: Any, colour: Any, source_colour: Any) -> bool:
        if hook not in portion.governing.values():
            return True
        if edge in portion.transparent:
            return colour == portion.transparent[edge].get(source_colour, source_colour)
        return colour == portion.indicators[edge, hook]

    nodes = {
        (node, c): [(hook, c) for hook in grammar.nodes[node]] for node in colours for c in colours[node]
    }
    edges = {
        (edge, c, d): ((first, c), (second, d), label)
        for edge, (first, second, label) in grammar.edges.items()
        for c, d in product(colours[grammar.hooks[first]], colours[grammar.hooks[second]])
        if is_allowed(edge, first, c, d) and is_allowed(edge, second, d, c)
    }
    return nodes, edges


def assert_is_split(r: Homomorphism, grammar: Network, portion: Portion) -> None:
    """Assert that ``r`` is ``copy_portion`` without its bare hooks, under the names that ``split`` states."""
    assert_has_copies(r, grammar, *copy_portion(grammar, portion))


@law("General split", over=generate_general_portion, exhaustive=1)
def a_split_copies_the_portion_for_each_colour(grammar: Network, portion: Portion) -> None:
    """An edge joins the copies whose colours its indicators and its rule allow. Then bare hooks go."""
    r = split(grammar, portion)
    assert_is_split(r, grammar, portion)
    suppose(not r.is_isomorphism)


def generate_edited_portion(choose: Choices) -> tuple[Network, Portion]:
    """Return a grammar, and a portion after one edit, which may violate the definition."""
    grammar, portion = generate_general_portion(choose)
    governing, indicators = dict(portion.governing), dict(portion.indicators)
    transparent, colours = dict(portion.transparent), list(portion.colours)
    edge = choose.one_of(grammar.edges)
    match choose.below(5):
        case 0:
            del indicators[choose.one_of(indicators)]
        case 1:
            indicators[edge, choose.one_of(grammar.edges[edge][:2])] = 0
        case 2:
            transparent[edge] = {}
            indicators = {end: colour for end, colour in indicators.items() if end[0] != edge}
        case 3:
            governing[choose.one_of(grammar.nodes)] = choose.one_of(governing.values())
        case _:
            colours[choose.below(len(colours))] = choose.below(len(colours) + 1)
    return grammar, Portion(governing, indicators, transparent, colours)


@law("General split", over=generate_edited_portion)
def only_portions_are_split(grammar: Network, portion: Portion) -> None:
    """A portion has a governing hook on each node, and each edge-end there is transparent or has a colour."""
    governing_hooks = set(portion.governing.values())
    ends = {(edge, hook) for edge, (*hooks, _) in grammar.edges.items() for hook in hooks}
    rules = portion.transparent.values()
    named_colours = {*portion.indicators.values(), *(c for rule in rules for c in (*rule, *rule.values()))}
    conditions = [
        all(grammar.hooks[hook] == node for node, hook in portion.governing.items()),
        all(governing_hooks.intersection(grammar.edges[edge][:2]) for edge in portion.transparent),
        all(grammar.hooks[hook] in portion.governing for edge, hook in ends if edge in portion.transparent),
        set(portion.indicators)
        == {
            (edge, hook) for edge, hook in ends if hook in governing_hooks and edge not in portion.transparent
        },
        named_colours <= set(portion.colours) and len(set(portion.colours)) == len(portion.colours),
    ]
    assert (call_or_none(NotAPortion, split, grammar, portion) is not None) == all(conditions)


@law("Portion split", over=generate_portion, exhaustive=1, examples=50)
def two_signs_give_the_papers_split(grammar: Network, portion: Portion) -> None:
    """With two signs, the split is the construction of 6.2, less the copies that have a bare hook.

    No copy has one iff each governing hook has a transparent edge or indicator ends of both signs.
    """
    r = split(grammar, portion)
    assert_is_split(r, grammar, portion)
    transparent_hooks = {hook for edge in portion.transparent for hook in grammar.edges[edge][:2]}
    signed_hooks = {(hook, sign) for (_, hook), sign in portion.indicators.items()}
    receives_both_signs = all(
        hook in transparent_hooks or {(hook, -1), (hook, 1)} <= signed_hooks
        for hook in portion.governing.values()
    )
    assert (r.dom.node_count == grammar.node_count + len(portion.governing)) == receives_both_signs
    suppose(not r.is_isomorphism)


@law(
    "Portion split",
    over=generate_signed_portion_and_parse,
    exhaustive=1,
    examples=50,
    bounds=RING_BOUNDS,
)
def each_ring_doubles_the_lifts(portion: Portion, p: Homomorphism) -> None:
    """A parse with z rings has 2^z lifts along the paper's split. So the language is always kept."""
    assert_lift_count(p, portion, 2 ** len(list_rings(p, portion)))
    suppose(list_colour_sources(p, portion))


@law("Portion split, counterexample")
def a_split_need_not_be_a_network() -> None:
    """Both signs occur in this portion, yet no edge gives m the sign -1. That copy has a bare hook."""
    edges = {"a": (1, 2, "H"), "c": (3, 4, "H"), "b": (1, 4, "H")}
    grammar = Network({"s": [1], "m": [2, 3], "n": [4]}, edges)
    r = split(grammar, Portion.signed({"m": 2, "n": 4}, ["c"], positive=[("a", 2)], negative=[("b", 4)]))
    assert set(r.dom.nodes) == {"s", ("m", 1), ("n", -1), ("n", 1)}


@law("Portion split, counterexample")
def a_transparent_loop_creates_ambiguity() -> None:
    """The paper's split of (a|b)c*(d|e) gives two parses to a closed ring of c edges."""
    ends = {"a": (1, 2), "b": (1, 2), "c": (3, 2), "d": (3, 4), "e": (3, 4)}
    grammar = Network({"s": [1], "n": [2, 3], "t": [4]}, {edge: (*ends[edge], edge) for edge in ends})
    r = split(grammar, Portion.signed({"n": 2}, ["c"], positive=[("a", 2)], negative=[("b", 2)]))
    assert not is_ambiguous(grammar)
    assert len(take_first(homomorphisms(build_loops("c"), r.dom))) == 2
