"""Double-pushout rewriting: matches, rewrites and open networks against their definitions."""

from collections import Counter
from itertools import permutations, product
from typing import Any

from netcat import (
    Embedding,
    Network,
    NotANetwork,
    NotApplicable,
    OpenNetwork,
    Rewrite,
    Rule,
    isomorphism,
    read_open_network,
    read_rule,
)
from netcat.laws import Bounds, Choices, call_or_none, law, suppose

from ._definitions import list_isomorphisms

BOUNDS = Bounds(max_nodes=3, max_hooks=3, max_pattern_nodes=4)


def generate_rule(choose: Choices, network: Network, name: str) -> tuple[Rule, dict[str, object]]:
    """Return a rule whose left side is a few edges of ``network``, and those edges as its match.

    The right side keeps some of them, may delete their nodes, and may add the node ``name`` and edges.
    """
    edges = {edge: network.edges[edge] for edge in choose.few_of(list(network.edges))}
    hooks = dict.fromkeys(hook for first, second, _ in edges.values() for hook in (first, second))
    covered_nodes = [node for node, node_hooks in network.nodes.items() if hooks.keys() >= set(node_hooks)]
    deleted_nodes = choose.few_of(covered_nodes)
    left = OpenNetwork({node: network.nodes[node] for node in deleted_nodes}, edges)

    new_hooks = [(name, index) for index in range(choose.below(3))]
    targets = [*left.loose_hooks, *new_hooks]
    right_edges = {
        ("kept", edge): edges[edge]
        for edge in choose.some_of(list(edges))
        if set(edges[edge][:2]) <= set(targets)
    }
    for hook in [*new_hooks, *choose.some_of(list(left.loose_hooks))]:
        right_edges["new", hook] = hook, choose.one_of(targets), "a"
    right = OpenNetwork({name: new_hooks} if new_hooks else {}, right_edges, left.loose_hooks)
    return Rule(left, right), {edge: edge for edge in edges}


def generate_rewrite(choose: Choices) -> tuple[object, ...]:
    """Return a grammar, a rule, and the edges at which it matches."""
    grammar = choose.grammar()
    return grammar, *generate_rule(choose, grammar, "first new node")


def generate_two_rewrites(choose: Choices) -> tuple[object, ...]:
    """Return a grammar, and two rules, each with the edges at which it matches."""
    grammar = choose.grammar()
    return (
        grammar,
        *generate_rule(choose, grammar, "first new node"),
        *generate_rule(choose, grammar, "second new node"),
    )


def apply_or_skip(rule: Rule, match: Embedding, earlier: Rewrite | None = None) -> Rewrite:
    """Apply ``rule`` at ``match``, after ``earlier`` if given. Skip the case if a condition fails."""
    try:
        match = match if earlier is None else earlier.transport_match(match)
        return rule.apply(match.cod, match)
    except NotApplicable:
        suppose(False)
        raise


@law("Rewriting", over=generate_rewrite, examples=50)
def a_rewrite_is_reversible(grammar: Network, rule: Rule, edges: dict[str, object]) -> None:
    """The inverse rule applies at the comatch, and gives the original network up to isomorphism."""
    rewrite = apply_or_skip(rule, rule.find_matches(grammar, edges=edges)[0])
    assert isomorphism(rewrite.reverse().after, grammar)
    suppose(rewrite.after != grammar)


@law("Rewriting", over=generate_two_rewrites, examples=40)
def independent_rewrites_commute(
    grammar: Network, rule: Rule, edges: dict[str, object], other_rule: Rule, other_edges: dict[str, object]
) -> None:
    """If neither rewrite deletes what the other uses, the two orders give isomorphic results."""
    match = rule.find_matches(grammar, edges=edges)[0]
    other_match = other_rule.find_matches(grammar, edges=other_edges)[0]
    first, second = apply_or_skip(rule, match), apply_or_skip(other_rule, other_match)
    first_then_second = apply_or_skip(other_rule, other_match, earlier=first)
    second_then_first = apply_or_skip(rule, match, earlier=second)
    assert isomorphism(first_then_second.after, second_then_first.after)
    suppose(grammar not in (first.after, second.after))


def list_matches(left: OpenNetwork, network: Network) -> list[dict[Any, Any]]:
    """Return the edge map of each match of ``left``, all of whose hooks have an edge, by trying every one."""
    matches = []
    for images in permutations(network.edges, len(left.edges)):
        edge_pairs = [(edge, network.edges[image]) for edge, image in zip(left.edges.values(), images)]
        hook_pairs = {(edge[side], image[side]) for edge, image in edge_pairs for side in (0, 1)}
        hooks = dict(hook_pairs)
        is_injective_function = len(hook_pairs) == len(hooks) == len(set(hooks.values()))
        node_hook_sets = list(map(set, network.nodes.values()))
        keeps_nodes = all(
            set(map(hooks.get, node_hooks)) in node_hook_sets for node_hooks in left.nodes.values()
        )
        if is_injective_function and keeps_nodes and all(edge[2] == image[2] for edge, image in edge_pairs):
            matches.append(dict(zip(left.edges, images)))
    return matches


@law("Rewriting", over=generate_rewrite, examples=40, bounds=BOUNDS)
def a_rewrite_replaces_the_match_by_the_right_side(
    grammar: Network, rule: Rule, _: dict[str, object]
) -> None:
    """The matches are the injective maps. One applies iff deleting it and adding the rest gives a network."""
    suppose(
        rule.left.edges
        and all(rule.left.nodes.values())
        and grammar.edge_count ** len(rule.left.edges) < 1000
    )
    matches = rule.find_matches(grammar)
    actual = Counter(frozenset(match.edges.items()) for match in matches)
    assert actual == Counter(frozenset(edges.items()) for edges in list_matches(rule.left, grammar))
    for match, is_applicable in list(zip(matches, rule.check_applicability(matches)))[:3]:
        hooks = {
            hook: ("new", hook) for node_hooks in rule.right.nodes.values() for hook in node_hooks
        } | dict(match.hooks)
        nodes = {node: grammar.nodes[node] for node in grammar.nodes if node not in match.nodes.values()}
        nodes |= {
            ("new", node): tuple(map(hooks.get, node_hooks)) for node, node_hooks in rule.right.nodes.items()
        }
        edges = {edge: grammar.edges[edge] for edge in grammar.edges if edge not in match.edges.values()}
        edges |= {
            ("new", edge): (hooks[a], hooks[b], label) for edge, (a, b, label) in rule.right.edges.items()
        }
        expected = call_or_none(NotANetwork, Network, nodes, edges)
        rewrite = call_or_none(NotApplicable, rule.apply, grammar, match)
        assert is_applicable == (rewrite is not None) == (expected is not None)
        assert rewrite is None or expected is None or list_isomorphisms(rewrite.after, expected)


@law("Rewriting", over=product(["a", "b", "?l"], ["?x -{0}-> ?y", "?y -{0}-> ?x; ?x -c-> ?x"]))
def a_rule_is_read_as_two_open_networks(label: str, right_text: str) -> None:
    """A hook ?x is loose and a label ?l matches any, so the rule replaces each edge with that label."""
    grammar = Network({"s": [1], "t": [2]}, {name: (1, 2, name) for name in "ab"})
    rule = read_rule(f"?x -{label}-> ?y => {right_text.format(label)}")
    assert rule.left.boundary == read_open_network("?x -a-> ?y").boundary == ("?x", "?y")
    matches = rule.find_matches(grammar)
    assert [match.edges[0] for match in matches] == [edge for edge in "ab" if label in (edge, "?l")]
    for match in matches:
        name = match.edges[0]
        added = [(1, 2, name)] if right_text.startswith("?x") else [(2, 1, name), (1, 1, "c")]
        kept = [edge for edge in grammar.edges.values() if edge[2] != name]
        assert Counter(rule.apply(grammar, match).after.edges.values()) == Counter(kept + added)


def generate_cut(choose: Choices) -> tuple[Network, list[Any]]:
    """Return a pattern, and the nodes on one side of a cut."""
    pattern = choose.pattern()
    return pattern, choose.few_of(pattern.nodes, 1)


@law(
    "Open networks",
    over=generate_cut,
    examples=30,
    bounds=Bounds(max_nodes=6, max_hooks=4, max_pattern_nodes=6),
)
def composing_the_two_sides_of_a_cut_restores_a_pattern(pattern: Network, left_nodes: list[Any]) -> None:
    """Each edge goes with its first hook. A cut edge leaves a loose hook there, and a bare one opposite."""
    sides = []
    for is_left in True, False:
        nodes = {node: hooks for node, hooks in pattern.nodes.items() if (node in left_nodes) == is_left}
        edges = {
            edge: (a, b if pattern.hooks[b] in nodes else ("loose", b), label)
            for edge, (a, b, label) in pattern.edges.items()
            if pattern.hooks[a] in nodes
        }
        sides.append(OpenNetwork(nodes, edges))
    left, right = sides
    pairs = {hook: hook[1] for hook in left.loose_hooks} | {hook[1]: hook for hook in right.loose_hooks}
    assert (set(left.boundary), set(right.boundary)) == (set(pairs), set(pairs.values()))
    restored = left.compose(right, pairs).close()
    assert (restored.nodes, restored.edges) == (pattern.nodes, pattern.edges)
    suppose(pairs)
