"""Pullbacks, products and equalisers, against their constructions on sets (Proposition 7 and 3.3).

Their universal properties are in proposition_7.py and category.py.
"""

import itertools
from math import factorial
from typing import Any

from netcat import (
    BadInput,
    DoesNotCommute,
    Homomorphism,
    Network,
    NoColimit,
    TooLarge,
    coequaliser,
    equaliser,
    identity,
    product,
    prune,
    pullback,
    pushout,
)
from netcat.laws import Bounds, Choices, call_or_none, law, suppose, validate_homomorphism
from netcat.strategies import generate_cospan, generate_parallel_maps, generate_span

from ._definitions import ELEMENT_TYPES, moves_labels, remove_bare_hooks


def generate_overlapping_cospan(choose: Choices) -> tuple[Homomorphism, Homomorphism]:
    """Return two maps into one grammar. Often, no edge at some hook is in the image of both."""
    if choose.below(2):
        return generate_cospan(choose)
    base = choose.grammar()
    signs = choose.node_portion(base).indicators
    left = prune(base, edges=[edge for (edge, _), sign in signs.items() if sign < 0])
    right = prune(base, edges=[edge for (edge, _), sign in signs.items() if sign > 0])
    return left, choose.into(right.dom) >> right


def assert_is_pullback(r1: Homomorphism, r2: Homomorphism) -> int:
    """Assert that ``pullback`` follows its definition, and return the number of paired edges."""
    pairs = {}
    for part in ELEMENT_TYPES:
        left_images, right_images = dict(getattr(r1, part)), dict(getattr(r2, part))
        pairs[part] = [(x, y) for x in left_images for y in right_images if left_images[x] == right_images[y]]
    nodes: dict[Any, set[Any]] = {pair: set() for pair in pairs["nodes"]}
    for x, y in pairs["hooks"]:
        nodes[r1.dom.hooks[x], r2.dom.hooks[y]].add((x, y))
    # The label is the pair of labels. A map that fixes labels adds nothing to the pair, and is left out.
    left_moves, right_moves = moves_labels(r1), moves_labels(r2)
    edges = {}
    for x, y in pairs["edges"]:
        first, second, labels = zip(r1.dom.edges[x], r2.dom.edges[y])
        edges[x, y] = first, second, labels if left_moves and right_moves else labels[right_moves]
    square = pullback(r1, r2)
    actual_nodes = {node: set(hooks) for node, hooks in square.apex.nodes.items()}
    assert (actual_nodes, dict(square.apex.edges)) == remove_bare_hooks(nodes, edges)
    for side, leg in enumerate([square.left, square.right]):
        assert all(
            pair[side] == image for part in ELEMENT_TYPES for pair, image in getattr(leg, part).items()
        )
    return len(edges)


@law("Pullback", over=generate_overlapping_cospan, examples=60)
def the_pullback_is_the_pairs_less_bare_hooks(r1: Homomorphism, r2: Homomorphism) -> None:
    """N pairs the elements that have one image. Then each node with a bare hook goes, with its edges."""
    suppose(assert_is_pullback(r1, r2))


def generate_label_merging_cospan(choose: Choices) -> tuple[Homomorphism, Homomorphism]:
    """Return two maps into one grammar that each send several labels to one."""
    maps = []
    for r in generate_cospan(choose):
        edges = {name: (*ends, (label, choose.below(2))) for name, (*ends, label) in r.dom.edges.items()}
        labels = {label: r.labels[label[0]] for _, _, label in edges.values()}
        maps.append(Homomorphism(Network(dict(r.dom.nodes), edges), r.cod, r.nodes, r.hooks, r.edges, labels))
    return maps[0], maps[1]


@law("Pullback", over=generate_label_merging_cospan, examples=20)
def the_pullback_pairs_labels(r1: Homomorphism, r2: Homomorphism) -> None:
    """If both maps move labels, the label of a pair of edges is the pair of their labels."""
    suppose(assert_is_pullback(r1, r2))


@law(
    "Limits and colimits",
    over=generate_parallel_maps,
    examples=15,
    bounds=Bounds(max_nodes=3, max_pattern_nodes=6),
)
def a_diagram_that_does_not_commute_has_no_mediator(f: Homomorphism, g: Homomorphism) -> None:
    """If f and g differ, they are no cone over two identities, and no cocone under two."""
    suppose(f != g)
    on_dom, on_cod = identity(f.dom), identity(f.cod)
    for square in pullback(on_cod, on_cod), pushout(on_dom, on_dom):
        assert call_or_none(DoesNotCommute, square.mediate, f, g) is None
    assert call_or_none(DoesNotCommute, equaliser(f, g).mediate, on_dom) is None
    if (quotient := call_or_none(NoColimit, coequaliser, f, g)) is not None:
        assert call_or_none(DoesNotCommute, quotient.mediate, on_cod) is None


def generate_factors(choose: Choices) -> tuple[Network, Network, bool]:
    """Return two networks that often accept a common pattern, and whether labels are free."""
    left = choose.grammar()
    right = choose.out_of(left).cod if choose.below(3) else choose.network()
    return left, right, bool(choose.below(2))


@law("Product", over=generate_factors, exhaustive=1, examples=50, bounds=Bounds(max_nodes=3, max_hooks=4))
def the_product_pairs_nodes_by_bijections(left: Network, right: Network, free_labels: bool) -> None:
    """A node is two nodes and a bijection of their hooks, an edge is two edges, and bare hooks go."""
    nodes = {}
    copies_by_hook_pair: dict[Any, list[Any]] = {}
    for (x, x_hooks), (y, y_hooks) in itertools.product(left.nodes.items(), right.nodes.items()):
        if len(x_hooks) == len(y_hooks):
            suppose(len(x_hooks) <= 4)
            for b in itertools.permutations(range(len(y_hooks))):
                nodes[x, y, b] = tuple((hook, y_hooks[rank], b) for hook, rank in zip(x_hooks, b))
                for hook in nodes[x, y, b]:
                    copies_by_hook_pair.setdefault(hook[:2], []).append(hook)
    edges = {}
    for (x, x_edge), (y, y_edge) in itertools.product(left.edges.items(), right.edges.items()):
        first_pair, second_pair, labels = zip(x_edge, y_edge)
        if free_labels or labels[0] == labels[1]:
            first_copies, second_copies = (copies_by_hook_pair.get(p, []) for p in (first_pair, second_pair))
            for first, second in itertools.product(first_copies, second_copies):
                edges[x, y, first[2], second[2]] = first, second, labels if free_labels else labels[0]
    suppose(len(edges) < 3000)
    span = product(left, right, free_labels)
    assert (dict(span.apex.nodes), dict(span.apex.edges)) == remove_bare_hooks(nodes, edges)
    for side, leg in enumerate([span.left, span.right]):
        assert all(
            name[side] == image for part in ELEMENT_TYPES for name, image in getattr(leg, part).items()
        )
    suppose(span.apex.nodes)


@law("Product", over=generate_span, examples=25, bounds=Bounds(max_nodes=3, max_hooks=3, max_pattern_nodes=6))
def maps_that_move_labels_need_the_free_product(f: Homomorphism, g: Homomorphism) -> None:
    """Any two maps factor through the product with free labels, and through the other iff labels agree."""
    for free_labels in True, False:
        span = product(f.cod, g.cod, free_labels)
        k = call_or_none(BadInput, span.mediate, f, g)
        assert (k is not None) == (free_labels or f.labels == g.labels)
        assert k is None or (validate_homomorphism(k) >> span.left, k >> span.right) == (f, g)
    suppose(f.labels != g.labels)


@law("Product", over=[(13, 1), (12, 2)])
def a_product_too_large_to_build_is_counted(hook_count: int, label_count: int) -> None:
    """A node whose k hooks each have a folded edge, all with one label, gives k! nodes of its square."""
    edges = {hook: (hook, hook, "a") for hook in range(hook_count)}
    hub = Network(
        {"hub": range(hook_count)},
        edges | {("b", hook): (hook, hook, "b") for hook in edges if label_count > 1},
    )
    try:
        product(hub, hub)
    except TooLarge as error:
        assert f"{factorial(hook_count):,} nodes" in str(error)
    else:
        raise AssertionError("the product was built")


@law("Equaliser, corrected", over=generate_parallel_maps, examples=30, bounds=Bounds(max_pattern_nodes=24))
def the_equaliser_is_where_the_maps_agree(f: Homomorphism, g: Homomorphism) -> None:
    """Keep the edges on which the maps agree, and the nodes on which and on whose hooks they agree."""
    nodes = {
        node: hooks
        for node, hooks in f.dom.nodes.items()
        if f.nodes[node] == g.nodes[node] and all(f.hooks[hook] == g.hooks[hook] for hook in hooks)
    }
    edges = {name: edge for name, edge in f.dom.edges.items() if f.edges[name] == g.edges[name]}
    apex = validate_homomorphism(equaliser(f, g).arrow).dom
    assert (dict(apex.nodes), dict(apex.edges)) == remove_bare_hooks(nodes, edges)
    suppose(nodes)
