"""Section 4: the fragment parser builds the product of grammar and pattern, and prunes it to a parse."""

from collections import Counter
from itertools import pairwise
from math import factorial
from typing import Any

from netcat import Network, is_ambiguous, parse_fragments, product, witness
from netcat.laws import Bounds, Choices, law, suppose, validate_homomorphism

from ._definitions import is_accepted, moves_labels

TITLE = "Section 4"
BOUNDS = Bounds(max_nodes=4, max_hooks=4, max_pattern_nodes=12)
MAX_PRODUCT_EDGE_COUNT = 10**5


def generate_parser_input(choose: Choices) -> tuple[Network, Network, bool]:
    """Return a pattern that may be in the language, a grammar, and whether to parse parsimoniously."""
    grammar = choose.grammar()
    pattern = choose.pattern() if choose.below(2) else choose.parse(grammar).dom
    suppose(is_product_small(pattern, grammar))
    return pattern, grammar, not choose.below(2)


def is_product_small(pattern: Network, grammar: Network) -> bool:
    """Return whether a bound on the product's size is small. Two nodes can pair k hooks in k! ways."""
    max_hooks = min(pattern.hook_counts.max(initial=0), grammar.hook_counts.max(initial=0))
    return pattern.edge_count * grammar.edge_count * factorial(max_hooks) ** 2 < MAX_PRODUCT_EDGE_COUNT


@law(TITLE, over=generate_parser_input, examples=60, bounds=BOUNDS)
def the_fragment_parser_agrees_with_parse(pattern: Network, grammar: Network, parsimonious: bool) -> None:
    """It gives a homomorphism from the pattern to the grammar exactly when brute force finds one."""
    run = parse_fragments(pattern, grammar, parsimonious=parsimonious)
    if run.parse is None:
        assert not is_accepted(pattern, grammar), "the fragments give no parse, and there is one"
    else:
        assert (run.parse.dom, run.parse.cod) == (pattern, grammar)
        assert not moves_labels(validate_homomorphism(run.parse))
    suppose(len(run.joined.edges) > 0)


@law(TITLE, over=generate_parser_input, examples=40, bounds=BOUNDS)
def the_joined_fragments_are_the_product(pattern: Network, grammar: Network, parsimonious: bool) -> None:
    """After step 4, and without their bare hooks, the fragments with f and g are grammar x pattern.

    The parsimonious version can have fewer, but only over a pattern with a folded edge.
    """
    suppose(not parsimonious or pattern.is_simple)
    f, g = parse_fragments(pattern, grammar, parsimonious=parsimonious).span(pruned=False)
    comparison = product(grammar, pattern).mediate(f.checked({}), g.checked({}))
    assert comparison.is_isomorphism, f"the fragments are {f.dom}, and the product is {comparison.cod}"
    suppose(f.dom.edge_count > 0)


@law(TITLE, over=generate_parser_input, examples=40, bounds=BOUNDS)
def pruning_leaves_one_copy_of_the_pattern(pattern: Network, grammar: Network, parsimonious: bool) -> None:
    """After step 5, g is an isomorphism and f is g and then the parse. With no parse, nothing is left."""
    run = parse_fragments(pattern, grammar, parsimonious=parsimonious)
    f, g = run.span()
    if run.parse is None:
        assert not run.pruned.nodes, f"{run.pruned} are left"
    else:
        assert g.checked({}).is_isomorphism and g >> run.parse == f, f"{run.pruned} are left"
    suppose(len(run.joined.edges) > len(run.pruned.edges))


def count_edge_fragments(pattern: Network, grammar: Network) -> list[int]:
    """Return the number of edge fragments after step 1, and after each join of step 4, as in section 4.2.

    A node fragment is a grammar node with a distinct hook for each pattern hook joined so far. It has its own
    copy of each of those hook fragments, and an edge fragment is copied with the hooks at its two ends.
    """

    def describe_edge(network: Network, edge: tuple[Any, Any, Any]) -> tuple[Any, ...]:
        return edge[2], *(len(network.nodes[network.hooks[hook]]) for hook in edge[:2])

    edge_fragments = [
        ((grammar_edge[0], pattern_edge[0]), (grammar_edge[1], pattern_edge[1]))
        for grammar_edge in grammar.edges.values()
        for pattern_edge in pattern.edges.values()
        if describe_edge(grammar, grammar_edge) == describe_edge(pattern, pattern_edge)
    ]
    copy_counts = {hook_fragment: 1 for ends in edge_fragments for hook_fragment in ends}
    counts = [len(edge_fragments)]
    for hooks in pattern.nodes.values():
        node_fragments: list[tuple[Any, tuple[Any, ...]]] = [(node, ()) for node in grammar.nodes]
        for joined_count, hook in enumerate(hooks, 1):
            node_fragments = [
                (node, (*images, image))
                for node, images in node_fragments
                for image in grammar.nodes[node]
                if image not in images and (image, hook) in copy_counts
            ]
            uses = Counter(pair for _, images in node_fragments for pair in zip(images, hooks))
            copy_counts |= {pair: uses[pair] for pair in copy_counts if pair[1] in hooks[:joined_count]}
            counts.append(sum(copy_counts[first] * copy_counts[second] for first, second in edge_fragments))
    return counts


def has_distinguishable_hooks(grammar: Network) -> bool:
    """Return whether no two hooks of one node have edge-ends with the same label and direction."""
    ends = {(hook, side, edge[2]) for edge in grammar.edges.values() for side, hook in enumerate(edge[:2])}
    return len({(grammar.hooks[hook], side, label) for hook, side, label in ends}) == len(ends)


def generate_drawing_and_grammar(choose: Choices) -> tuple[Network, Network]:
    """Return a drawing, and a grammar that accepts it, whose nodes have one hook for each direction."""
    drawing = choose.grid_pattern(4 * choose.size)
    directions = {
        hook: (edge[2], side) for edge in drawing.edges.values() for side, hook in enumerate(edge[:2])
    }
    images = {
        node: (tuple(sorted(directions[hook] for hook in hooks)), choose.below(2))
        for node, hooks in drawing.nodes.items()
    }
    hook_images = {hook: (images[node], directions[hook]) for hook, node in drawing.hooks.items()}
    nodes = {image: [(image, direction) for direction in image[0]] for image in images.values()}
    edges = dict.fromkeys(
        (hook_images[first], hook_images[second], label) for first, second, label in drawing.edges.values()
    )
    return drawing, Network(nodes, dict(enumerate(edges)))


@law("Section 4.3, corrected", over=generate_drawing_and_grammar, examples=30)
def fragments_decline_if_hooks_are_distinguishable(pattern: Network, grammar: Network) -> None:
    """No join adds edge fragments, if label and direction distinguish the hooks of each grammar node."""
    suppose(pattern.is_simple and has_distinguishable_hooks(grammar))
    counts = count_edge_fragments(pattern, grammar)
    run = parse_fragments(pattern, grammar, parsimonious=False)
    assert (counts[0], counts[-1]) == (len(run.copied_edges.edges), len(run.joined.edges))
    assert all(before >= after for before, after in pairwise(counts)), f"the counts are {counts}"
    suppose(counts[0] > counts[-1])


@law("Section 4.3, counterexample")
def fragments_can_grow_in_an_unambiguous_grammar() -> None:
    """Hooks x and y differ only two edges away, so a join copies the fragment of the edge at hook z."""
    nodes = {"centre": ["z", "x", "y"], "p": ["p1", "p2"], "q": ["q1", "q2"], "leaf": ["leaf"]}
    edges = [("z", "leaf", "z"), ("x", "p1", "a"), ("y", "q1", "a"), ("p2", "leaf", "p"), ("q2", "leaf", "q")]
    grammar = Network(nodes, dict(enumerate(edges)))
    witnessed = witness(grammar)
    assert witnessed is not None and grammar.is_simple and not is_ambiguous(grammar)
    counts = count_edge_fragments(witnessed.dom, grammar)
    assert any(before < after for before, after in pairwise(counts))
    assert counts[-1] == len(parse_fragments(witnessed.dom, grammar, parsimonious=False).joined.edges)
