"""The product and the equaliser as formulas, and the proofs of their universal properties."""

from collections.abc import Mapping
from typing import Any, ClassVar

import attrs

from netcat import Homomorphism, Network, equaliser, identity, product, prune, string_pattern
from netcat.laws.prover import (
    Element,
    Formula,
    MapTerm,
    abbreviate_predicate,
    all_of,
    are_equal,
    assume_hypothesis,
    assume_principle,
    choose_function,
    declare_theorem,
    exists,
    fixes_labels,
    forall,
    implies,
    is_homomorphism,
    prove_conclusion,
    prove_lemma,
    state_definition,
)

from ._formulas import declare_theorem_about, is_subnetwork, list_domains


@attrs.frozen
class Product:
    """The product of A and B. A node of N is a node of each, with a bijection between their hooks."""

    TYPES: ClassVar[Mapping[str, str]] = frozendict(left="N -> A", right="N -> B")

    left: MapTerm
    right: MapTerm

    @staticmethod
    def build_example() -> dict[str, Any]:
        """Return the product of a string with itself, and the diagonal."""
        i = identity(string_pattern("ab"))
        span = product(i.dom, i.dom)
        return {
            "N -> A": span.left,
            "N -> B": span.right,
            "P -> A": i,
            "P -> B": i,
            "P -> N": span.mediate(i, i),
        }

    def represents(self, node: Element, x: Element, f: MapTerm, g: MapTerm) -> Formula:
        """Return the statement that ``node`` is f(x) and g(x), with the bijection from f(h) to g(h)."""
        left, right = self.left, self.right

        def is_paired_alike(h: Element, k: Element) -> Formula:
            return implies(all_of(h.node == x, k.node == node, left(k) == f(h)), right(k) == g(h))

        return all_of(
            left(node) == f(x), right(node) == g(x), forall(f.dom.hooks, left.dom.hooks, is_paired_alike)
        )

    def state_premises(self) -> None:
        """State the first-order part of the definition. That N is maximal is an instance of coinduction."""
        left, right, apex = self.left, self.right, self.left.dom

        def are_edges_distinguished(d: Element, e: Element) -> Formula:
            return implies(
                all_of(left(d) == left(e), right(d) == right(e), d.first == e.first, d.second == e.second),
                d == e,
            )

        def has_pair(e1: Element, e2: Element, a: Element, b: Element) -> Formula:
            joins_hooks = all_of(
                left(a) == e1.first, right(a) == e2.first, left(b) == e1.second, right(b) == e2.second
            )
            has_edge = exists(
                apex.edges, lambda d: all_of(left(d) == e1, right(d) == e2, d.first == a, d.second == b)
            )
            return implies(joins_hooks & (e1.label == e2.label), has_edge)

        definition = all_of(
            a_node_is_a_pair_and_a_bijection=forall(
                apex.nodes, apex.nodes, lambda m, n: implies(self.represents(m, n, left, right), m == n)
            ),
            an_edge_is_a_pair_and_its_hooks=forall(apex.edges, apex.edges, are_edges_distinguished),
            edges_with_one_label_are_paired=forall(
                left.cod.edges, right.cod.edges, apex.hooks, apex.hooks, has_pair
            ),
            a_pair_has_that_label=fixes_labels(left),
        )
        state_definition(definition, "product")


@declare_theorem_about(Product, f="P -> A", g="P -> B")
def two_parses_have_a_mediator(span: Product, f: MapTerm, g: MapTerm) -> None:
    """Each node x gives a pair of nodes and a bijection. Those have no bare hook, so they are in N."""
    left, right, source, apex = span.left, span.right, f.dom, span.left.dom
    assume_hypothesis(fixes_labels(f) & fixes_labels(g), "f and g fix labels")
    represents = abbreviate_predicate(
        [apex.nodes, source.nodes], lambda n, x: span.represents(n, x, f, g), "representing"
    )
    has_no_bare_hook = forall(
        source.hooks,
        lambda h: exists(source.edges, lambda e: e.is_incident_to(h) & (f(e).label == g(e).label)),
    )
    is_contained = forall(source.nodes, lambda x: exists(apex.nodes, lambda n: represents(n, x)))
    prove_lemma(has_no_bare_hook, "the image of a cone", ["P is a network"])
    assume_principle(
        "coinduction: N is maximal, so it contains the image of a cone",
        implies(has_no_bare_hook, is_contained),
    )
    map_node = choose_function(
        source.nodes, apex.nodes, lambda x, n: represents(n, x), "node map", ["the image of a cone"]
    )
    map_hook = choose_function(
        source.hooks,
        apex.hooks,
        lambda h, k: all_of(k.node == map_node(h.node), left(k) == f(h), right(k) == g(h)),
        "hook map",
        ["representing", "left is a"],
    )
    map_edge = choose_function(
        source.edges,
        apex.edges,
        lambda e, d: all_of(
            left(d) == f(e), right(d) == g(e), d.first == map_hook(e.first), d.second == map_hook(e.second)
        ),
        "edge map",
        ["with one label"],
    )
    k = MapTerm(source, apex, map_node, map_hook, map_edge)
    prove_conclusion(
        are_equal(k >> left, f) & are_equal(k >> right, g), "π1 ∘ k = f and π2 ∘ k = g", ["representing"]
    )
    prove_conclusion(is_homomorphism(k), "k is a homomorphism", ["f is a"])
    prove_conclusion(fixes_labels(k), "k fixes labels")


@declare_theorem_about(Product, k1="P -> N", k2="P -> N")
def two_parses_have_at_most_one_mediator(span: Product, k1: MapTerm, k2: MapTerm) -> None:
    """The composites with the legs determine the pair of nodes, and the bijection."""
    left, right = span.left, span.right
    assume_hypothesis(are_equal(k1 >> left, k2 >> left), "π1 ∘ k1 = π1 ∘ k2")
    assume_hypothesis(are_equal(k1 >> right, k2 >> right), "π2 ∘ k1 = π2 ∘ k2")
    prove_lemma(
        forall(k1.dom.nodes, lambda x: span.represents(k1(x), k2(x), left, right)),
        "the bijections agree",
        ["k2 is a"],
    )
    prove_conclusion(are_equal(k1, k2), "k1 = k2", ["the bijections agree", "a pair and a bijection"])


def build_equaliser_example() -> tuple[Homomorphism, ...]:
    """Return a map h, two maps that agree on its image and differ elsewhere, and their equaliser."""
    network = Network({"s": [1], "t": [2]}, dict.fromkeys("xyz", (1, 2, "a")))
    f, g = identity(network), Homomorphism(network, network, edges={"x": "x", "y": "z", "z": "y"})
    return prune(network, edges=["y", "z"]), f, g, equaliser(f, g).arrow


@declare_theorem(h="P -> A", f="A -> B", g="A -> B", i="E ~> A", example=build_equaliser_example)
def an_equalising_map_has_a_mediator(h: MapTerm, f: MapTerm, g: MapTerm, i: MapTerm) -> None:
    """E is the largest subnetwork on which f and g agree. The image of h is such a subnetwork."""
    network, source = f.dom, h.dom

    def is_in(domain: Any, x: Element, inclusion: MapTerm) -> Formula:
        return exists(domain, lambda y: inclusion(y) == x)

    def is_kept_between(e: Element, inclusion: MapTerm) -> Formula:
        nodes = inclusion.dom.nodes
        return all_of(
            f(e) == g(e), is_in(nodes, e.first.node, inclusion), is_in(nodes, e.second.node, inclusion)
        )

    def has_edge(k: Element) -> Formula:
        return exists(network.edges, lambda e: e.is_incident_to(k) & is_kept_between(e, h))

    state_definition(is_subnetwork(i), "subnetwork")
    has_agreeing_edges = forall(
        network.edges, lambda e: implies(is_kept_between(e, i), is_in(i.dom.edges, e, i))
    )
    state_definition(all_of(agreeing_edges_between_nodes_are_kept=has_agreeing_edges), "equaliser")
    assume_hypothesis(are_equal(h >> f, h >> g), "f ∘ h = g ∘ h")
    is_closed = all_of(
        the_maps_agree_on_its_nodes=forall(source.nodes, lambda x: f(h(x)) == g(h(x))),
        no_hook_is_bare=forall(
            source.nodes, network.hooks, lambda x, k: implies(k.node == h(x), has_edge(k))
        ),
    )
    is_contained = forall(source.nodes, lambda x: is_in(i.dom.nodes, h(x), i))
    prove_lemma(is_closed, "the image of h", ["P is a network", "h is a"])
    assume_principle(
        "coinduction: E is maximal, so it contains the image of h", implies(is_closed, is_contained)
    )
    prove_lemma(is_contained, "E contains the image", ["the image of h"])
    functions = [
        choose_function(
            dom,
            getattr(i.dom, part),
            lambda x, y: i(y) == h(x),
            f"map of {part}",
            ["E contains", "keep all hooks", "agreeing edges"],
        )
        for part, dom, _ in list_domains(h)
    ]
    k = MapTerm(source, i.dom, *functions)
    prove_conclusion(is_homomorphism(k), "k is a homomorphism", ["h is a"])
    prove_conclusion(are_equal(k >> i, h), "i ∘ k = h")
