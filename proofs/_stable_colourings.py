"""The proof of the corrected Proposition 6, through the colourings that refinement leaves unchanged."""

from itertools import product
from typing import Any

from netcat import Homomorphism, identity
from netcat.laws.prover import (
    Element,
    Formula,
    MapTerm,
    all_of,
    assume_hypothesis,
    assume_principle,
    declare_theorem,
    exists,
    fixes_labels,
    forall,
    iff,
    implies,
    is_injective,
    is_isomorphism,
    is_pattern,
    is_surjective,
    prove_conclusion,
    prove_lemma,
)

from ._formulas import Predicate, declare_theorem_about, list_orientations
from ._split_formulas import NodeSplit


def refine_colours(p: Homomorphism) -> dict[Any, Any]:
    """Return the colour of each node of ``p.dom`` when colour refinement ends."""
    pattern = p.dom
    colours = dict(p.nodes)
    colour_count = -1
    while colour_count < len(set(colours.values())):
        colour_count = len(set(colours.values()))
        neighbourhoods: dict[object, set[object]] = {node: set() for node in colours}
        for edge, (*hooks, _) in pattern.edges.items():
            for side in 0, 1:
                node, neighbour = pattern.hooks[hooks[side]], pattern.hooks[hooks[1 - side]]
                direction = side if colours[node] != colours[neighbour] else None
                neighbourhoods[node].add((p.hooks[hooks[side]], p.edges[edge], colours[neighbour], direction))
        keys = {node: (colours[node], frozenset(neighbourhoods[node])) for node in colours}
        index_by_key = {key: index for index, key in enumerate(keys.values())}
        colours = {node: index_by_key[key] for node, key in keys.items()}
    return colours


def do_colours_separate(p: Homomorphism) -> bool:
    """Return whether colour refinement gives every node of ``p.dom`` a colour of its own."""
    return len(set(refine_colours(p).values())) == p.dom.node_count


def is_stable(p: MapTerm, is_same_colour: Predicate) -> Formula:
    """Return the statement that a round of colour refinement separates no two nodes of one colour."""
    return survives_round(p, is_same_colour, is_same_colour)


def survives_round(p: MapTerm, is_pair: Predicate, is_same_colour: Predicate) -> Formula:
    """Return the statement that a round of refining ``is_same_colour`` separates no ``is_pair``."""

    def have_equal_neighbourhoods(d: Element, e: Element) -> Formula:
        conditions = []
        for (side, (a, far_a)), (other_side, (b, far_b)) in product(
            enumerate(list_orientations(d)), enumerate(list_orientations(e))
        ):
            is_direction_ignored = side == other_side or is_same_colour(a.node, far_a.node)
            are_alike = all_of(p(d) == p(e), is_same_colour(far_a.node, far_b.node), is_direction_ignored)
            conditions.append(implies(is_pair(a.node, b.node) & (p(a) == p(b)), are_alike))
        return all_of(*conditions)

    nodes, edges = p.dom.nodes, p.dom.edges
    return all_of(
        a_colour_has_one_image=forall(nodes, nodes, lambda x, y: implies(is_pair(x, y), p(x) == p(y))),
        a_colour_has_one_neighbourhood=forall(edges, edges, have_equal_neighbourhoods),
    )


COLOURS = "{node of P, node of P}"


def list_equal_pairs(colours: dict[Any, Any]) -> set[tuple[Any, Any]]:
    """Return the pairs of nodes that have one colour."""
    return {(x, y) for x, y in product(colours, repeat=2) if colours[x] == colours[y]}


def build_colouring_example() -> dict[str, Any]:
    """Return the values of ``NodeSplit.build_example``, and the stable colouring of its lift."""
    values = NodeSplit.build_example()
    return values | {COLOURS: list_equal_pairs(refine_colours(values["P -> N'"]))}


@declare_theorem_about(NodeSplit, build_colouring_example, q="P -> N'", is_same_colour=COLOURS)
def a_split_keeps_a_colouring_stable(node_split: NodeSplit, q: MapTerm, is_same_colour: Predicate) -> None:
    """Nodes of one colour have governing edges with one image, so they go to one copy."""
    assume_hypothesis(is_stable(q >> node_split.r, is_same_colour), "the colouring is stable for r ∘ q")
    is_positive, nodes, hooks = node_split.is_positive_copy, q.dom.nodes, q.dom.hooks
    r = node_split.r
    node_split.prove_governing_edges_exist(q >> r)

    def has_equal_edge_images(a: Element, b: Element) -> Formula:
        edges = q.dom.edges
        return exists(
            edges, edges, lambda d, e: all_of(d.is_incident_to(a), e.is_incident_to(b), r(q(d)) == r(q(e)))
        )

    def correspond(a: Element, b: Element) -> Formula:
        return is_same_colour(a.node, b.node) & (r(q(a)) == r(q(b)))

    prove_lemma(
        forall(hooks, hooks, lambda a, b: implies(correspond(a, b), has_equal_edge_images(a, b))),
        "edges correspond",
    )
    prove_lemma(
        forall(
            hooks,
            nodes,
            lambda a, y: implies(
                is_same_colour(a.node, y), exists(hooks, lambda b: (b.node == y) & correspond(a, b))
            ),
        ),
        "hooks correspond",
    )
    prove_lemma(
        forall(
            nodes,
            hooks,
            lambda x, b: implies(
                is_same_colour(x, b.node), exists(hooks, lambda a: (a.node == x) & correspond(a, b))
            ),
        ),
        "hooks correspond backwards",
    )
    prove_lemma(
        forall(
            nodes,
            nodes,
            lambda x, y: implies(is_same_colour(x, y), iff(is_positive(q(x)), is_positive(q(y)))),
        ),
        "signs agree",
        using=["edges correspond", "hooks correspond", "has a governing edge", "only portion nodes"],
    )
    prove_conclusion(is_stable(q, is_same_colour), "it is stable for q")


@declare_theorem(q="P -> N'", is_same_colour=COLOURS, i="N' -> N")
def a_pruning_keeps_a_colouring_stable(q: MapTerm, is_same_colour: Predicate, i: MapTerm) -> None:
    """An injective map distinguishes whatever q does."""
    assume_hypothesis(is_injective(i), "i is injective")
    assume_hypothesis(is_stable(q >> i, is_same_colour), "the colouring is stable for i ∘ q")
    prove_conclusion(is_stable(q, is_same_colour), "it is stable for q")


@declare_theorem(p="P -> N", is_same_colour=COLOURS, is_same_so_far=COLOURS)
def refinement_ends_at_the_coarsest_stable_colouring(
    p: MapTerm, is_same_colour: Predicate, is_same_so_far: Predicate
) -> None:
    """If the rounds so far separate no two nodes of a stable colour, then neither does the next."""
    nodes = p.dom.nodes
    assume_hypothesis(is_stable(p, is_same_colour), "the colouring is stable")
    assume_principle(
        "induction on the rounds of colour refinement",
        forall(nodes, nodes, lambda x, y: implies(is_same_colour(x, y), is_same_so_far(x, y))),
    )
    prove_conclusion(survives_round(p, is_same_colour, is_same_so_far), "the next round separates none")


def separates_nodes(q: MapTerm, is_same_colour: Predicate) -> Formula:
    """Return the statement that no two nodes of ``q.dom`` have one colour."""
    return forall(q.dom.nodes, q.dom.nodes, lambda x, y: implies(is_same_colour(x, y), x == y))


@declare_theorem(q="P -> N'", is_same_colour=COLOURS, r="N' -> N")
def a_composite_of_steps_separates_the_nodes(q: MapTerm, is_same_colour: Predicate, r: MapTerm) -> None:
    """Only if. Let r be the composite, so that q is an isomorphism. Each step keeps a colouring stable."""
    assume_hypothesis(is_stable(q >> r, is_same_colour), "the colouring is stable for r ∘ q")
    assume_hypothesis(is_injective(q), "q is injective")
    assume_principle(
        "induction on the number of steps in r",
        implies(is_stable(q >> r, is_same_colour), is_stable(q, is_same_colour)),
    )
    prove_conclusion(separates_nodes(q, is_same_colour), "it separates the nodes")


def build_surjective_example() -> dict[str, Any]:
    """Return a node split, and the identity of the split grammar."""
    values = NodeSplit.build_example()
    return values | {"P -> N'": identity(values["N' -> N"].dom)}


@declare_theorem_about(NodeSplit, build_surjective_example, q="P -> N'")
def a_split_of_the_image_adds_a_node_to_it(node_split: NodeSplit, q: MapTerm) -> None:
    """An edge of each sign is an image, and so is its copy of the node. So there are under |P| splits."""
    r, pattern, fine = node_split.r, q.dom, q.cod
    assume_hypothesis(is_surjective(q >> r), "r ∘ q is surjective")
    node_split.prove_governing_edges_exist(r)

    def has_edge_over(d: Element) -> Formula:
        return exists(pattern.edges, lambda e: r(q(e)) == r(d))

    def is_image(m: Element) -> Formula:
        return exists(pattern.nodes, lambda x: q(x) == m)

    def governs_an_image(d: Element, k: Element) -> Formula:
        return implies(d.is_incident_to(k) & node_split.is_governing(r(k)), is_image(k.node))

    prove_lemma(
        forall(fine.edges, has_edge_over), "each edge has a copy in the image", ["r ∘ q is surjective"]
    )
    prove_lemma(
        forall(fine.edges, fine.hooks, governs_an_image),
        "a governed copy is an image",
        ["each edge has a copy in"],
    )
    prove_conclusion(
        forall(fine.nodes, is_image),
        "each copy is an image",
        ["a governed copy", "has a governing edge", "only portion nodes", "is surjective on nodes"],
    )


@declare_theorem(q="P -> N'", r="N' -> N")
def steps_end_at_an_isomorphism(q: MapTerm, r: MapTerm) -> None:
    """If. Prune to the image and split, while a hook has two edges. Colouring by the lift q is stable."""

    def have_one_image(x: Element, y: Element) -> Formula:
        return q(x) == q(y)

    assume_hypothesis(is_pattern(q.dom), "P is a pattern")
    assume_hypothesis(fixes_labels(q), "q fixes labels")
    assume_hypothesis(
        implies(is_stable(q >> r, have_one_image), separates_nodes(q, have_one_image)),
        "a stable colouring separates the nodes, for the colouring by q",
    )
    assume_principle(
        "induction on the number of nodes that P has more than its image",
        is_pattern(q.cod) & is_surjective(q),
    )
    prove_lemma(is_stable(q, have_one_image), "colouring by images is stable for q")
    prove_lemma(is_stable(q >> r, have_one_image), "it is stable for r ∘ q")
    prove_conclusion(is_isomorphism(q), "q is an isomorphism")
