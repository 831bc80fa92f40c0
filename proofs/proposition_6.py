"""Proposition 6. "Any parse is a composite of node splits and prunings." This is false.

Colour each node of the pattern by its image. Then recolour it repeatedly by its colour and, for each hook,
the images of the hook and its edge, the colour of the neighbour and, if that differs from its own, the edge's
direction. Nodes of one colour stay together under every split. The proof is in _stable_colourings.py.
"""

from collections import Counter
from functools import reduce
from operator import rshift

from netcat import (
    Homomorphism,
    Network,
    NoFactoring,
    Portion,
    factor,
    grid_pattern,
    identity,
    image_factorisation,
    lift,
    parse,
    split,
    split_node,
)
from netcat.laws import Bounds, Choices, call_or_none, is_same_refinement, law, suppose, validate_homomorphism
from netcat.strategies import every, generate_parse

from ._formulas import evaluate_if_small
from ._split_formulas import describe_split
from ._stable_colourings import (
    a_composite_of_steps_separates_the_nodes,
    a_pruning_keeps_a_colouring_stable,
    a_split_keeps_a_colouring_stable,
    a_split_of_the_image_adds_a_node_to_it,
    do_colours_separate,
    list_equal_pairs,
    refine_colours,
    refinement_ends_at_the_coarsest_stable_colouring,
    steps_end_at_an_isomorphism,
)
from .proposition_4 import a_parse_has_a_lift


def generate_parse_and_node_split(choose: Choices) -> tuple[Homomorphism, Portion]:
    """Return a parse, and the portion of a node split of its grammar."""
    p = generate_parse(choose)
    return p, choose.node_portion(p.cod)


@law(
    "Proposition 6, induction steps",
    over=generate_parse_and_node_split,
    examples=30,
    bounds=Bounds(max_nodes=4, max_hooks=4, max_pattern_nodes=12),
)
def steps_keep_the_stable_colourings(p: Homomorphism, portion: Portion) -> None:
    """A node split, and the pruning to the image, change no colour that colour refinement ends with."""
    same_colour = list_equal_pairs(refine_colours(p))
    r = split(p.cod, portion)
    q = lift(p, along=r)
    surjection, i = image_factorisation(p)
    assert list_equal_pairs(refine_colours(q)) == list_equal_pairs(refine_colours(surjection)) == same_colour
    evaluate_if_small(a_split_keeps_a_colouring_stable, q, same_colour, *describe_split(r, portion))
    evaluate_if_small(a_pruning_keeps_a_colouring_stable, surjection, same_colour, i)
    evaluate_if_small(
        refinement_ends_at_the_coarsest_stable_colouring, p, same_colour, list_equal_pairs(dict(p.nodes))
    )
    if p.is_surjective:
        evaluate_if_small(a_split_of_the_image_adds_a_node_to_it, q, *describe_split(r, portion))
    suppose(p.dom.edges)


def is_node_split(r: Homomorphism) -> bool:
    """Return whether ``r`` is, up to isomorphism, the split of one node in two at one of its hooks."""
    copied_nodes = [node for node, count in Counter(r.nodes.values()).items() if count > 1]
    if len(copied_nodes) != 1:
        return False
    copy = next(node for node, image in r.nodes.items() if image == copied_nodes[0])
    for hook in r.dom.nodes[copy]:
        group = {r.edges[edge] for edge, (*hooks, _) in r.dom.edges.items() if hook in hooks}
        if is_same_refinement(r, split_node(r.cod, r.hooks[hook], group)):
            return True
    return False


LOOP = Network({"n": ["in", "out"]}, {"e": ("out", "in", "H")})
RING = Network({"x": [1, 2], "y": [3, 4]}, {"xy": (2, 3, "H"), "yx": (4, 1, "H")})
FOLDED_EDGE = Network({"n": ["h"]}, {"f": ("h", "h", "H")})


@law("Proposition 6, counterexample", over=[(RING, LOOP), (grid_pattern([(0, 0, "H")]), FOLDED_EDGE)])
def some_parses_have_no_factoring(pattern: Network, grammar: Network) -> None:
    """A ring of two covers a loop, and a grid edge covers a folded edge. Neither grammar can be split."""
    p = parse(pattern, grammar)
    assert p is not None and pattern.node_count > grammar.node_count
    steps = list(every(lambda choose: choose.refinement(grammar), 1))
    assert {step.dom for step in steps} == {grammar, Network()}
    assert not do_colours_separate(p)
    assert call_or_none(NoFactoring, factor, p) is None


# A factoring has a step for each node of the pattern, and the law validates every step.
FACTORING_BOUNDS = Bounds(max_nodes=4, max_hooks=4, max_pattern_nodes=12)


@law(
    "Proposition 6, corrected",
    over=generate_parse,
    exhaustive=1,
    examples=40,
    bounds=FACTORING_BOUNDS,
    proof=[
        refinement_ends_at_the_coarsest_stable_colouring,
        a_parse_has_a_lift,
        a_split_keeps_a_colouring_stable,
        a_pruning_keeps_a_colouring_stable,
        a_composite_of_steps_separates_the_nodes,
        a_split_of_the_image_adds_a_node_to_it,
        steps_end_at_an_isomorphism,
    ],
)
def a_parse_factors_iff_colours_separate(p: Homomorphism) -> None:
    """A parse is a composite of node splits and prunings iff colour refinement separates its nodes."""
    suppose(p.dom.is_pattern and p.dom.node_count <= 30)
    refinement = call_or_none(NoFactoring, factor, p)
    assert (refinement is not None) == do_colours_separate(p)
    if refinement is not None:
        assert all(
            validate_homomorphism(step).is_injective or is_node_split(step) for step in refinement.steps
        )
        assert reduce(rshift, [*reversed(refinement.steps), identity(p.cod)]) == p
        evaluate_if_small(steps_end_at_an_isomorphism, identity(p.dom), p)
    suppose(not p.is_injective)


@law("Proposition 6, corrected")
def a_split_shows_the_direction_of_a_folded_edge() -> None:
    """Here a differs from b only in the direction of an edge over a folded one. The parse does factor."""
    grammar_edges = {"fold": ("f", "f", "x"), "e": ("g", "g", "x"), "d": ("g", "g", "y")}
    grammar = Network({"n": ["f", "g"]}, grammar_edges)
    pattern_edges = {1: ("af", "cf", "x"), 2: ("df", "bf", "x"), 3: ("ag", "bg", "x"), 4: ("cg", "dg", "y")}
    pattern = Network({node: [f"{node}f", f"{node}g"] for node in "abcd"}, pattern_edges)
    p = Homomorphism(pattern, grammar, edges={1: "fold", 2: "fold", 3: "e", 4: "d"})
    assert do_colours_separate(p)
    assert a_parse_factors_iff_colours_separate(p)


def generate_parse_of_drawing(choose: Choices) -> Homomorphism:
    """Return a parse of a connected drawing."""
    p = choose.out_of(choose.grid_pattern(), fix_labels=True)
    return p >> choose.out_of(p.cod, fix_labels=True)


@law("Proposition 6, in the grid", over=generate_parse_of_drawing, examples=40)
def a_drawing_factors(p: Homomorphism) -> None:
    """The parse of a connected drawing does factor, if the grammar has no folded edge."""
    suppose(all(first != second for first, second, _ in p.cod.edges.values()))
    assert do_colours_separate(p)
    assert factor(p).arrow == p
    suppose(not p.is_injective)
