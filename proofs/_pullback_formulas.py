"""The pullback, as a formula."""

from collections.abc import Mapping
from typing import Any, ClassVar

import attrs

from netcat import Homomorphism, Span, pullback
from netcat.laws.prover import (
    Element,
    Formula,
    MapTerm,
    all_of,
    assume_principle,
    choose_function,
    exists,
    fixes_labels,
    forall,
    iff,
    implies,
    prove_lemma,
    state_definition,
)

from ._formulas import Predicate, distinguishes_elements, keeps_incidence, list_domains, maps_into_codomain
from ._split_formulas import NodeSplit


@attrs.frozen
class Pullback:
    """The construction of Proposition 7. An element x of N is the pair (``left(x)``, ``right(x)``)."""

    TYPES: ClassVar[Mapping[str, str]] = frozendict(
        r1="N1 -> N0", r2="N2 -> N0", left="N ~> N1", right="N ~> N2"
    )

    r1: MapTerm
    r2: MapTerm
    left: MapTerm
    right: MapTerm

    @staticmethod
    def build_example() -> dict[str, Any]:
        """Return the pullback of a node split along itself, with a cone and its mediator."""
        values = NodeSplit.build_example()
        r, q = values["N' -> N"], values["P -> N'"]
        square = pullback(r, r)
        cone = {"P -> N1": q, "P -> N2": q, "P -> N": square.mediate(q, q)}
        return dict(zip(Pullback.TYPES.values(), describe_pullback(square))) | cone

    def has_pair(self, part: str, x1: Element, x2: Element) -> Formula:
        """Return the statement that (``x1``, ``x2``) is among the "nodes", "hooks" or "edges" of N."""
        return exists(getattr(self.left.dom, part), lambda x: (self.left(x) == x1) & (self.right(x) == x2))

    def state_premises(self) -> None:
        """State the first-order part of the definition. ``apply_maximality`` gives the rest."""
        r1, r2, left, right = self.r1, self.r2, self.left, self.right
        apex = left.dom

        def have_equal_labels(f: MapTerm, d: Element, e: Element) -> Formula:
            return f(d).label == f(e).label

        definition = all_of(
            elements_are_pairs=all_of(maps_into_codomain(left), maps_into_codomain(right)),
            equal_pairs_are_equal=distinguishes_elements(left, right),
            pairs_have_one_image=all_of(
                *(forall(dom, lambda x: r1(left(x)) == r2(right(x))) for _, dom, _ in list_domains(left))
            ),
            incidence_is_by_components=keeps_incidence(left) & keeps_incidence(right),
            a_label_is_the_pair_of_labels=forall(
                apex.edges,
                apex.edges,
                lambda d, e: iff(
                    d.label == e.label, have_equal_labels(left, d, e) & have_equal_labels(right, d, e)
                ),
            ),
            fixed_labels_are_kept=implies(fixes_labels(r1) & fixes_labels(r2), fixes_labels(left)),
            a_node_has_all_of_its_hook_pairs=forall(
                apex.nodes,
                r1.dom.hooks,
                r2.dom.hooks,
                lambda n, h1, h2: implies(
                    all_of(h1.node == left(n), h2.node == right(n), r1(h1) == r2(h2)),
                    self.has_pair("hooks", h1, h2),
                ),
            ),
            edge_pairs_between_nodes_are_kept=forall(
                r1.dom.edges,
                r2.dom.edges,
                lambda e1, e2: implies(
                    self.joins_pairs(e1, e2, lambda n1, n2: self.has_pair("nodes", n1, n2)),
                    self.has_pair("edges", e1, e2),
                ),
            ),
        )
        state_definition(definition, "pullback")

    def joins_pairs(self, e1: Element, e2: Element, is_member: Predicate) -> Formula:
        """Return the statement that two edges have one image, and their pairs of nodes are members."""
        return all_of(
            self.r1(e1) == self.r2(e2),
            is_member(e1.first.node, e2.first.node),
            is_member(e1.second.node, e2.second.node),
        )

    def apply_maximality(self, is_member: Predicate, description: str, using: list[str]) -> None:
        """Prove that a set of pairs of nodes has no bare hook, and infer by coinduction that N contains it.

        Args:
            is_member: The set: a predicate of a node of N1 and a node of N2.
            description: The set in words.
            using: The steps that show it to have no bare hook.
        """
        r1, r2 = self.r1, self.r2

        def has_edge(h1: Element, h2: Element) -> Formula:
            def is_edge_at_hooks(e1: Element, e2: Element) -> Formula:
                is_incident = ((e1.first == h1) & (e2.first == h2)) | ((e1.second == h1) & (e2.second == h2))
                return is_incident & self.joins_pairs(e1, e2, is_member)

            return exists(r1.dom.edges, r2.dom.edges, is_edge_at_hooks)

        is_closed = all_of(
            pairs_are_over_one_node=forall(
                r1.dom.nodes, r2.dom.nodes, lambda n1, n2: implies(is_member(n1, n2), r1(n1) == r2(n2))
            ),
            no_hook_pair_is_bare=forall(
                r1.dom.hooks,
                r2.dom.hooks,
                lambda h1, h2: implies(is_member(h1.node, h2.node) & (r1(h1) == r2(h2)), has_edge(h1, h2)),
            ),
        )
        is_contained = forall(
            r1.dom.nodes,
            r2.dom.nodes,
            lambda n1, n2: implies(is_member(n1, n2), self.has_pair("nodes", n1, n2)),
        )
        prove_lemma(is_closed, description, using)
        assume_principle(
            f"coinduction: N is maximal, so it contains {description}", implies(is_closed, is_contained)
        )
        prove_lemma(is_contained, f"N contains {description}", using=[description])

    def mediate(self, f: MapTerm, g: MapTerm) -> MapTerm:
        """Construct the map x -> (``f(x)``, ``g(x)``) into N, for maps that commute with r1 and r2."""
        source = f.dom
        self.apply_maximality(
            lambda n1, n2: exists(source.nodes, lambda x: (f(x) == n1) & (g(x) == n2)),
            "the image of a cone",
            using=[f"{source.nodes.carrier.name} is a network", "is surjective"],
        )
        functions = [
            choose_function(
                dom,
                getattr(self.left.dom, part),
                lambda x, y: (self.left(y) == f(x)) & (self.right(y) == g(x)),
                f"map of {part}",
                using=["N contains", "of its hook pairs", "edge pairs between"],
            )
            for part, dom, _ in list_domains(f)
        ]
        return MapTerm(source, self.left.dom, *functions)


def describe_pullback(square: Span) -> tuple[Homomorphism, ...]:
    """Return the values of ``Pullback.TYPES`` for a result of ``pullback``."""
    assert square.over is not None
    return *square.over, square.left, square.right
