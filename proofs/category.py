"""Networks and homomorphisms form a category (3.3). Its pullback is in proposition_7.py.

The paper says that it has products, and neither equalisers nor a terminal object. It does have equalisers.
The limits are checked against their definitions in limits.py, and the colimits in colimits.py.
"""

from netcat import DoesNotCommute, Homomorphism, Network, equaliser, identity, lifts, product
from netcat.laws import (
    Bounds,
    Choices,
    are_jointly_injective,
    call_or_none,
    law,
    suppose,
    take_first,
    validate_homomorphism,
)
from netcat.laws.prover import (
    MapTerm,
    all_of,
    are_equal,
    declare_theorem,
    fixes_labels,
    implies,
    is_homomorphism,
    prove_conclusion,
    state_definition,
)
from netcat.strategies import generate_parallel_maps, generate_span

from ._formulas import evaluate_if_small
from ._limit_formulas import (
    an_equalising_map_has_a_mediator,
    two_parses_have_a_mediator,
    two_parses_have_at_most_one_mediator,
)
from .proposition_3 import at_most_one_map_into_the_image_gives_f


@declare_theorem(i="A ~> A")
def the_identity_is_a_homomorphism(i: MapTerm) -> None:
    """The function that sends each element to itself is a homomorphism."""
    state_definition(all_of(the_identity_moves_nothing=are_equal(i, MapTerm(i.dom, i.dom))))
    prove_conclusion(is_homomorphism(i), "id is a homomorphism")


@declare_theorem(f="A -> B", before="A ~> A", after="B ~> B")
def identities_are_units(f: MapTerm, before: MapTerm, after: MapTerm) -> None:
    """f ∘ id = f = id ∘ f."""
    for i in before, after:
        state_definition(all_of(the_identity_moves_nothing=are_equal(i, MapTerm(i.dom, i.dom))))
    prove_conclusion(are_equal(before >> f, f) & are_equal(f >> after, f), "f ∘ id = f = id ∘ f")


@law(
    "Category",
    over=lambda choose: choose.into(choose.grammar()),
    exhaustive=1,
    proof=[the_identity_is_a_homomorphism, identities_are_units],
)
def identities_change_nothing(f: Homomorphism) -> None:
    """f ∘ id = f = id ∘ f."""
    identities_are_units(f, identity(f.dom), identity(f.cod))
    assert identity(f.dom) >> f == f == f >> identity(f.cod)
    suppose(f.dom.edges)


def define_composite(composite: MapTerm, f: MapTerm, g: MapTerm) -> None:
    """State that ``composite`` is what ``>>`` gives for real maps: it applies ``f`` and then ``g``."""
    state_definition(all_of(a_composite_applies_both_maps=are_equal(composite, f >> g)))


@declare_theorem(f="A -> B", g="B -> C", composite="A ~> C")
def a_composite_is_a_homomorphism(f: MapTerm, g: MapTerm, composite: MapTerm) -> None:
    """g ∘ f is a homomorphism, and fixes labels if f and g do."""
    define_composite(composite, f, g)
    prove_conclusion(is_homomorphism(composite), "g ∘ f is a homomorphism")
    prove_conclusion(
        implies(fixes_labels(f) & fixes_labels(g), fixes_labels(composite)), "it fixes labels if they do"
    )


@declare_theorem(f="A -> B", g="B -> C", h="C -> D", fg="A -> C", gh="B -> D")
def composites_associate(f: MapTerm, g: MapTerm, h: MapTerm, fg: MapTerm, gh: MapTerm) -> None:
    """h ∘ (g ∘ f) = (h ∘ g) ∘ f."""
    define_composite(fg, f, g)
    define_composite(gh, g, h)
    prove_conclusion(are_equal(fg >> h, f >> gh), "h ∘ (g ∘ f) = (h ∘ g) ∘ f")


def generate_composable_maps(choose: Choices) -> tuple[Homomorphism, ...]:
    """Return f, g and h for which ``f >> g >> h`` is defined."""
    g = choose.into(choose.grammar())
    return choose.into(g.dom), g, choose.out_of(g.cod)


@law(
    "Category",
    over=generate_composable_maps,
    exhaustive=1,
    examples=60,
    proof=[a_composite_is_a_homomorphism, composites_associate],
)
def composition_is_associative(f: Homomorphism, g: Homomorphism, h: Homomorphism) -> None:
    """A composite is the homomorphism that applies one map and then the other, and it is associative."""
    composite = validate_homomorphism(f >> g)
    for part in "nodes", "hooks", "edges", "labels":
        assert getattr(composite, part) == {x: getattr(g, part)[y] for x, y in getattr(f, part).items()}
    assert composite >> h == f >> (g >> h)
    assert g << f == composite
    evaluate_if_small(a_composite_is_a_homomorphism, f, g, composite)
    evaluate_if_small(composites_associate, f, g, h, composite, g >> h)
    suppose(f.dom.edges)


# Two nodes with k interchangeable hooks give k! nodes of the product.
PRODUCT_BOUNDS = Bounds(max_nodes=5, max_hooks=4, max_pattern_nodes=12, move_labels=False)


@law(
    "Product",
    over=generate_span,
    exhaustive=1,
    examples=50,
    bounds=PRODUCT_BOUNDS,
    proof=[two_parses_have_a_mediator, two_parses_have_at_most_one_mediator],
)
def two_maps_factor_through_the_product(f: Homomorphism, g: Homomorphism) -> None:
    """Exactly one k has π1 ∘ k = f and π2 ∘ k = g. So the product's language is the intersection."""
    suppose(f.cod.edge_count * g.cod.edge_count < 2000 and f.cod.hook_counts.max(initial=0) <= 4)
    span = product(f.cod, g.cod)
    suppose(span.apex.edge_count < 5000)
    k = validate_homomorphism(span.mediate(f, g))
    assert k >> validate_homomorphism(span.left) == f
    assert k >> validate_homomorphism(span.right) == g
    assert are_jointly_injective(span.left, span.right)
    evaluate_if_small(two_parses_have_a_mediator, f, g, span.left, span.right)
    suppose(f.dom.edges)


def generate_parallel_maps_and_part(choose: Choices) -> tuple[Homomorphism, ...]:
    """Return two parallel maps, and a parse or an inclusion into their domain."""
    f, g = generate_parallel_maps(choose)
    return f, g, choose.pruning(f.dom) if choose.below(2) else choose.parse(f.dom)


@law(
    "Equaliser, corrected",
    over=generate_parallel_maps_and_part,
    examples=40,
    bounds=Bounds(max_pattern_nodes=24),
    proof=[an_equalising_map_has_a_mediator, at_most_one_map_into_the_image_gives_f],
)
def any_two_maps_have_an_equaliser(f: Homomorphism, g: Homomorphism, h: Homomorphism) -> None:
    """A map h factors through the equaliser of f and g, in one way, iff f ∘ h = g ∘ h."""
    result = equaliser(f, g)
    assert validate_homomorphism(result.arrow) >> f == result.arrow >> g
    assert result.arrow.is_injective
    k = call_or_none(DoesNotCommute, result.mediate, h)
    assert (k is not None) == (h >> f == h >> g)
    expected = [] if k is None else [k]
    assert take_first(lifts(h, along=result.arrow)) == expected
    if k is not None:
        evaluate_if_small(an_equalising_map_has_a_mediator, h, f, g, result.arrow)
    suppose(result.apex.nodes)


SYMMETRIC = Network({"n": [1, 2]}, {"e": (1, 2, "H"), "f": (2, 1, "H")})
SWAP = Homomorphism(SYMMETRIC, SYMMETRIC, edges={"e": "f", "f": "e"})


@law("Equaliser, corrected")
def agreeing_on_a_node_is_not_enough() -> None:
    """These two maps agree on a node but not on its hooks. Their equaliser exists, and is empty."""
    assert SWAP.nodes == {"n": "n"}
    assert equaliser(SWAP, identity(SYMMETRIC)).apex == Network()


@law("No terminal object", over=lambda choose: choose.out_of(SYMMETRIC), examples=30)
def no_network_is_terminal(t: Homomorphism) -> None:
    """A symmetry s exchanges two hooks of a node. So for any map t out of that network, t ∘ s differs."""
    assert validate_homomorphism(SWAP >> t) != t
