"""Proposition 1, about a homomorphism f from N1 to N2."""

from netcat import Homomorphism
from netcat.laws import Choices, law, suppose
from netcat.laws.prover import (
    Element,
    Formula,
    MapTerm,
    declare_theorem,
    exists,
    forall,
    iff,
    prove_conclusion,
)


def generate_map_with_hooks(choose: Choices) -> Homomorphism:
    """Return a homomorphism whose domain has a hook."""
    f = choose.into(choose.grammar())
    suppose(f.dom.hooks)
    return f


@law("Proposition 1", over=generate_map_with_hooks, exhaustive=2)
@declare_theorem(f="N1 -> N2")
def hooks_follow_their_nodes(f: MapTerm) -> None:
    """A hook's image is on its node's image, and the image has all the hooks of its nodes."""
    dom, cod = f.dom, f.cod
    prove_conclusion(forall(dom.hooks, lambda h: cod.hooks.contains(f(h))), "f sends hooks to hooks")
    prove_conclusion(forall(dom.hooks, lambda h: f(h).node == f(h.node)), "A2 ∘ f = f ∘ A1")

    def has_image_iff_its_node_has(k: Element) -> Formula:
        return iff(exists(dom.hooks, lambda h: f(h) == k), exists(dom.nodes, lambda n: f(n) == k.node))

    prove_conclusion(forall(cod.hooks, has_image_iff_its_node_has), "f(H1) = A2⁻¹(f(N1))")
