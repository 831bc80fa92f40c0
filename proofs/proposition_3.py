"""Proposition 3, about inclusions and images."""

from netcat import Homomorphism, Network, image, image_factorisation, inclusion, lifts
from netcat.laws import Choices, law, suppose, take_first, validate_homomorphism
from netcat.laws.prover import (
    MapTerm,
    all_of,
    are_equal,
    assume_hypothesis,
    choose_function,
    declare_theorem,
    exists,
    forall,
    iff,
    is_homomorphism,
    is_network,
    prove_conclusion,
    state_definition,
)

from ._formulas import is_subnetwork, list_domains


@declare_theorem(i="N1 ~> N2")
def the_inclusion_function_is_a_homomorphism(i: MapTerm) -> None:
    """A subnetwork has all the hooks of its nodes, and its A, F, S and M are restrictions."""
    state_definition(is_subnetwork(i), "subnetwork")
    prove_conclusion(is_homomorphism(i), "i is a homomorphism")


def generate_subnetwork(choose: Choices) -> tuple[Network, Network]:
    """Return a subnetwork, and the network that contains it."""
    network = choose.grammar()
    return choose.pruning(network).dom, network


@law(
    "Proposition 3(a)", over=generate_subnetwork, exhaustive=2, proof=the_inclusion_function_is_a_homomorphism
)
def an_inclusion_is_a_homomorphism(part: Network, network: Network) -> None:
    """The function that sends each element of a subnetwork to itself is a homomorphism."""
    suppose(part.nodes.items() <= network.nodes.items() and part.edges.items() <= network.edges.items())
    i = validate_homomorphism(inclusion(part, network))
    the_inclusion_function_is_a_homomorphism(i)
    assert (i.dom, i.cod) == (part, network)
    assert all(x == y for mapping in (i.nodes, i.hooks, i.edges) for x, y in mapping.items())
    suppose(part.nodes and part != network)


@declare_theorem(f="N1 -> N2")
def the_image_is_a_subnetwork(f: MapTerm) -> None:
    """The images of the nodes, hooks and edges form a network, with all the hooks of those nodes."""
    part = f.cod.restrict_to(
        lambda n: exists(f.dom.nodes, lambda x: f(x) == n), lambda e: exists(f.dom.edges, lambda x: f(x) == e)
    )
    has_image_hooks = forall(
        f.cod.hooks, lambda k: iff(part.hooks.contains(k), exists(f.dom.hooks, lambda h: f(h) == k))
    )
    prove_conclusion(has_image_hooks, "f(H1) = A2⁻¹(f(N1))")
    prove_conclusion(is_network(part), "the image is a network")


@declare_theorem(f="N1 -> N2", i="Image ~> N2")
def a_map_into_the_image_gives_f(f: MapTerm, i: MapTerm) -> None:
    """There is a homomorphism f' into the image with i ∘ f' = f."""
    state_definition(is_subnetwork(i), "subnetwork")
    contains_images = all_of(
        *(
            forall(dom, lambda x, part=part: exists(getattr(i.dom, part), lambda y: i(y) == f(x)))
            for part, dom, _ in list_domains(f)
        )
    )
    state_definition(all_of(the_image_has_every_image=contains_images))
    functions = [
        choose_function(dom, getattr(i.dom, part), lambda x, y: i(y) == f(x), f"map of {part}")
        for part, dom, _ in list_domains(f)
    ]
    corestriction = MapTerm(f.dom, i.dom, *functions)
    prove_conclusion(is_homomorphism(corestriction), "f' is a homomorphism")
    prove_conclusion(are_equal(corestriction >> i, f), "i ∘ f' = f")


@declare_theorem(i="Image ~> N2", g="N1 -> Image", h="N1 -> Image")
def at_most_one_map_into_the_image_gives_f(i: MapTerm, g: MapTerm, h: MapTerm) -> None:
    """If i ∘ g = i ∘ h then g = h."""
    state_definition(is_subnetwork(i), "subnetwork")
    assume_hypothesis(are_equal(g >> i, h >> i), "i ∘ g = i ∘ h")
    prove_conclusion(are_equal(g, h), "g = h")


@law(
    "Proposition 3(b)",
    over=lambda choose: choose.out_of(choose.grammar()),
    exhaustive=1,
    proof=[the_image_is_a_subnetwork, a_map_into_the_image_gives_f, at_most_one_map_into_the_image_gives_f],
)
def a_map_factors_uniquely_through_its_image(f: Homomorphism) -> None:
    """The image is a subnetwork, and exactly one map to it, followed by the inclusion, gives f."""
    surjection, i = image_factorisation(f)
    the_image_is_a_subnetwork(f)
    a_map_into_the_image_gives_f(f, i)
    assert set(i.dom.nodes) == set(f.nodes.values())
    assert set(i.dom.edges) == set(f.edges.values())
    assert i == inclusion(i.dom, f.cod) == image(f)
    assert validate_homomorphism(surjection) >> i == f
    assert take_first(lifts(f, along=i)) == [surjection]
    suppose(f.dom.nodes and not f.is_isomorphism)
