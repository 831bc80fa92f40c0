"""The proof of Proposition 7(f) for a node split r2: π1 is at most two node splits."""

from typing import Any

import attrs

from netcat import Homomorphism, Network, Portion, identity, pullback, split
from netcat.laws.prover import (
    Element,
    Formula,
    MapTerm,
    abbreviate_predicate,
    all_of,
    any_of,
    are_equal,
    assume_hypothesis,
    declare_theorem,
    exists,
    fixes_labels,
    forall,
    iff,
    implies,
    is_homomorphism,
    is_injective,
    prove_conclusion,
    prove_lemma,
)

from ._formulas import Predicate, declare_theorem_about, list_domains
from ._pullback_formulas import Pullback
from ._split_formulas import NodeSplit, Split, describe_split


def prove_seen_signs_are_paired(node_split: NodeSplit, square: Pullback) -> Predicate:
    """Prove that a node of N1 is paired with exactly the copies whose sign it sees, and return that relation.

    A node sees a sign if an edge at its governing hook has that sign.
    """
    r1, r2, left, right = square.r1, square.r2, square.left, square.right
    fine = r1.dom

    def has_sign(e: Element, h: Element, copy: Element) -> Formula:
        return iff(node_split.is_positive_end(r1(e), r1(h)), node_split.is_positive_copy(copy))

    def is_over_seen_sign(n: Element, copy: Element) -> Formula:
        def has_edge_of_sign(h: Element) -> Formula:
            return exists(fine.edges, lambda e: e.is_incident_to(h) & has_sign(e, h, copy))

        is_seen = forall(
            fine.hooks, lambda h: implies((h.node == n) & node_split.is_governing(r1(h)), has_edge_of_sign(h))
        )
        return (r1(n) == r2(copy)) & is_seen

    sees_sign = abbreviate_predicate([fine.nodes, r2.dom.nodes], is_over_seen_sign, "seeing a sign")

    def has_copy_of_its_sign(e: Element, h: Element) -> Formula:
        is_indicator = e.is_incident_to(h) & node_split.is_governing(r1(h))
        return implies(
            is_indicator, exists(r2.dom.nodes, lambda copy: sees_sign(h.node, copy) & has_sign(e, h, copy))
        )

    def is_hook_pair(h: Element, k: Element) -> Formula:
        return (r1(h) == r2(k)) & sees_sign(h.node, k.node)

    def fits(e: Element, h: Element, k: Element) -> Formula:
        return is_hook_pair(h, k) & implies(node_split.is_governing(r1(h)), has_sign(e, h, k.node))

    def has_fitting_hook(e: Element, h: Element) -> Formula:
        return implies(e.is_incident_to(h), exists(r2.dom.hooks, lambda k: fits(e, h, k)))

    def has_fitting_edge(h: Element, k: Element) -> Formula:
        return implies(is_hook_pair(h, k), exists(fine.edges, lambda e: e.is_incident_to(h) & fits(e, h, k)))

    def has_edge_pair(e: Element, a: Element, b: Element) -> Formula:
        has_copy = exists(r2.dom.edges, lambda d: all_of(r1(e) == r2(d), d.first == a, d.second == b))
        return implies(fits(e, e.first, a) & fits(e, e.second, b), has_copy)

    def sees_its_sign(n: Element) -> Formula:
        return sees_sign(left(n), right(n))

    def is_paired(h: Element, n: Element) -> Formula:
        return implies(h.node == left(n), exists(left.dom.hooks, lambda k: (k.node == n) & (left(k) == h)))

    nodes, hooks, edges = fine.nodes, fine.hooks, fine.edges
    copies, copy_hooks = r2.dom.nodes, r2.dom.hooks
    prove_lemma(
        forall(nodes, copies, lambda n, m: implies(sees_sign(n, m), r1(n) == r2(m))),
        "pairs have one image",
        ["seeing"],
    )
    prove_lemma(
        forall(edges, hooks, has_copy_of_its_sign),
        "each indicator has a copy",
        ["seeing", "negative copy", "positive copy"],
    )
    has_copy = forall(nodes, lambda n: exists(copies, lambda copy: sees_sign(n, copy)))
    prove_lemma(has_copy, "no node is lost", ["seeing", "each indicator", "negative copy", "N1 is a network"])
    prove_lemma(
        forall(edges, hooks, has_fitting_hook),
        "a hook fits each end",
        ["each indicator", "no node is lost", "r is a hom"],
    )
    prove_lemma(
        forall(hooks, copy_hooks, has_fitting_edge),
        "an edge fits each pair of hooks",
        ["seeing", "N1 is a network"],
    )
    prove_lemma(
        forall(edges, copy_hooks, copy_hooks, has_edge_pair),
        "fitting hooks are joined",
        ["each allowed copy"],
    )
    square.apply_maximality(
        sees_sign,
        "the nodes paired with the signs that they see",
        ["a hook fits", "an edge fits", "fitting hooks"],
    )
    prove_lemma(
        forall(hooks, left.dom.nodes, is_paired), "each hook is paired", ["of its hook pairs", "r is a hom"]
    )
    prove_lemma(
        forall(left.dom.nodes, sees_its_sign),
        "there is no other pair",
        ["seeing", "each hook is paired", "Apex is a network"],
    )
    return sees_sign


def build_square_example() -> dict[str, Any]:
    """Return a node split, and its pullback along the identity."""
    values = NodeSplit.build_example()
    r = values["N' -> N"]
    square = pullback(identity(r.cod), r)
    return values | {"N1 -> N": identity(r.cod), "Apex -> N1": square.left, "Apex -> N'": square.right}


@declare_theorem_about(NodeSplit, build_square_example, r1="N1 -> N", left="Apex -> N1", right="Apex -> N'")
def the_leg_splits_the_nodes_that_see_both_signs(
    node_split: NodeSplit, r1: MapTerm, left: MapTerm, right: MapTerm
) -> None:
    """Any other node is paired with one copy. The legs are homomorphisms by clause (b)."""
    square = Pullback(r1, node_split.r, left, right)
    square.state_premises()
    assume_hypothesis(fixes_labels(r1), "r1 fixes labels")
    sees_sign = prove_seen_signs_are_paired(node_split, square)
    fine, apex, copies = r1.dom, left.dom, node_split.r.dom.nodes
    is_positive = node_split.is_positive_copy

    def is_positive_end(e: Element, h: Element) -> Formula:
        return node_split.is_positive_end(r1(e), r1(h))

    def has_both_signs(h: Element) -> Formula:
        def has_end(sign: bool) -> Formula:
            return exists(fine.edges, lambda e: e.is_incident_to(h) & iff(is_positive_end(e, h), sign))

        return all_of(node_split.is_governing(r1(h)), has_end(True), has_end(False))

    is_governing = abbreviate_predicate([fine.hooks], has_both_signs, "having both signs")
    is_split_node = abbreviate_predicate(
        [fine.nodes], lambda n: exists(fine.hooks, lambda h: is_governing(h) & (h.node == n)), "being split"
    )

    def is_positive_pair(m: Element) -> Formula:
        return is_positive(right(m)) & is_split_node(left(m))

    def sees_every_copy(h: Element, copy: Element) -> Formula:
        return implies(is_governing(h) & (node_split.r(copy) == r1(h.node)), sees_sign(h.node, copy))

    def has_the_only_sign(m: Element, e: Element, h: Element) -> Formula:
        is_indicator = all_of(h.node == left(m), e.is_incident_to(h), node_split.is_governing(r1(h)))
        return implies(is_indicator & ~is_governing(h), iff(is_positive(right(m)), is_positive_end(e, h)))

    def has_positive_and_negative_pair(h: Element) -> Formula:
        def has_pair(sign: bool) -> Formula:
            return exists(apex.nodes, lambda m: (left(m) == h.node) & iff(is_positive(right(m)), sign))

        return implies(is_governing(h), has_pair(True) & has_pair(False))

    def has_an_indicator(m: Element) -> Formula:
        def is_indicator(e: Element, h: Element) -> Formula:
            return all_of(h.node == left(m), e.is_incident_to(h), node_split.is_governing(r1(h)))

        return implies(is_positive(right(m)), exists(fine.edges, fine.hooks, is_indicator))

    def has_pair_of_edges(e: Element, a: Element, b: Element) -> Formula:
        def is_copy(d: Element) -> Formula:
            return all_of(node_split.r(d) == r1(e), d.first == right(a), d.second == right(b))

        is_allowed = leg_split.is_consistent(left, e, [(a, b), (b, a)], is_positive_pair)
        return implies(
            all_of(left(a) == e.first, left(b) == e.second, is_allowed),
            exists(node_split.r.dom.edges, is_copy),
        )

    leg_split = Split(left, is_positive_pair, is_governing, lambda _: any_of(), is_positive_end)
    prove_lemma(
        forall(
            fine.hooks,
            lambda h: implies(is_governing(h), node_split.is_governing(r1(h)) & is_split_node(h.node)),
        ),
        "a hook with both signs governs",
        ["having both signs", "being split"],
    )
    prove_lemma(
        forall(fine.hooks, copies, sees_every_copy), "both signs are seen", ["having both signs", "seeing"]
    )
    prove_lemma(
        forall(fine.hooks, has_positive_and_negative_pair),
        "both signs are paired",
        ["N contains", "negative copy", "has a positive copy"],
    )
    prove_lemma(
        forall(apex.nodes, fine.edges, fine.hooks, has_the_only_sign),
        "one sign is seen",
        ["having both signs", "seeing"],
    )
    prove_lemma(
        forall(apex.nodes, has_an_indicator),
        "a positive pair has an indicator",
        ["only portion nodes", "r1 is a", "N1 is a network"],
    )
    prove_lemma(
        forall(fine.edges, apex.hooks, apex.hooks, has_pair_of_edges),
        "an allowed copy has a pair",
        ["each allowed copy"],
    )
    hints = {
        "each_node_has_a_negative_copy": [
            "both signs are paired",
            "being split",
            "no node is lost",
            "N contains",
        ],
        "each_portion_node_has_a_positive_copy": ["both signs are paired"],
        "only_portion_nodes_have_one": ["being split"],
        "copies_of_a_node_differ_in_sign": ["a positive pair has"],
        "each_allowed_copy_exists": ["an allowed copy has", "edge pairs between"],
    }
    for clause, formula in leg_split.list_clauses().items():
        prove_conclusion(all_of(**{clause: formula}), "π1 is a split", hints.get(clause, []))


@declare_theorem_about(Split)
def a_node_has_at_most_two_copies(portion_split: Split) -> None:
    """Of three copies, two have one sign. So under a step r1, at most two nodes can see both signs."""
    r, nodes = portion_split.r, portion_split.r.dom.nodes

    def has_repetition(x: Element, y: Element, z: Element) -> Formula:
        return implies((r(x) == r(y)) & (r(y) == r(z)), any_of(x == y, y == z, x == z))

    prove_conclusion(forall(nodes, nodes, nodes, has_repetition), "no node has three copies")


def describe_two_splits(
    r: Homomorphism, portion: Portion, s: Homomorphism, second_portion: Portion
) -> tuple[Any, ...]:
    """Return the arguments of ``two_splits_compose_to_one``. ``s`` splits a node that ``r`` did not copy."""
    *first_values, positive_ends = describe_split(r, portion)
    _, positive_copies, hooks, _, second_ends = describe_split(s, second_portion)
    positive_ends |= {(r.edges[edge], r.hooks[hook]) for edge, hook in second_ends}
    return s, positive_copies, {r.hooks[hook] for hook in hooks}, *first_values, positive_ends


def build_two_splits_example() -> tuple[Any, ...]:
    """Return the splits of both ends of two parallel edges."""
    grammar = Network({"s": [1], "t": [2]}, {label: (1, 2, label) for label in "ab"})
    portion = Portion.signed({"s": 1}, positive=[("a", 1)], negative=[("b", 1)])
    r = split(grammar, portion)
    second_portion = Portion(
        {"t": 2}, {(edge, 2): 1 if image == "a" else -1 for edge, image in r.edges.items()}
    )
    return describe_two_splits(r, portion, split(r.dom, second_portion), second_portion)


@declare_theorem(
    s="N'' -> N'",
    is_second_positive="{node of N''}",
    is_second_governing="{hook of N}",
    **NodeSplit.TYPES,
    example=build_two_splits_example,
)
def two_splits_compose_to_one(
    s: MapTerm, is_second_positive: Predicate, is_second_governing: Predicate, **terms: Any
) -> None:
    """Splitting some nodes, and then other nodes, is the split of them all."""
    first = NodeSplit(**terms)
    first.state_premises()
    r, hooks = first.r, first.r.cod.hooks
    second = Split(
        s,
        is_second_positive,
        lambda h: is_second_governing(r(h)),
        lambda _: any_of(),
        lambda e, h: first.is_positive_end(r(e), r(h)),
    )
    second.state_premises()
    assume_hypothesis(
        forall(
            hooks,
            hooks,
            lambda h, k: implies(first.is_governing(h) & is_second_governing(k), h.node != k.node),
        ),
        "the splits are of different nodes",
    )
    composite = attrs.evolve(
        first,
        r=s >> r,
        is_positive_copy=lambda m: is_second_positive(m) | first.is_positive_copy(s(m)),
        is_governing=lambda h: first.is_governing(h) | is_second_governing(h),
    )
    hints = {
        "a_node_has_one_governing_hook": ["negative copy", "r is a"],
        "each_node_has_a_negative_copy": ["negative copy"],
        "each_portion_node_has_a_positive_copy": ["negative copy", "has a positive copy", "r is a"],
        "each_allowed_copy_exists": ["each allowed copy", "only portion nodes"],
    }
    for clause, formula in composite.list_clauses().items():
        prove_conclusion(
            all_of(**{clause: formula}), "r ∘ s is a split", hints.get(clause, ["only portion nodes"])
        )


def build_equal_splits_example() -> dict[str, Any]:
    """Return one split twice."""
    values = Split.build_example()
    return values | {"N'' -> N": values["N' -> N"], "{node of N''}": values["{node of N'}"]}


@declare_theorem_about(Split, build_equal_splits_example, s="N'' -> N", is_positive="{node of N''}")
def a_split_is_unique_up_to_isomorphism(portion_split: Split, s: MapTerm, is_positive: Predicate) -> None:
    """Send each copy to the copy with the same sign."""
    Split(
        s,
        is_positive,
        portion_split.is_governing,
        portion_split.is_transparent,
        portion_split.is_positive_end,
    ).state_premises()
    prove_lemma(
        portion_split.is_colouring(s, is_positive), "the signs form a colouring", ["only portion nodes"]
    )
    i = portion_split.lift_colouring(s, is_positive)
    prove_conclusion(are_equal(i >> portion_split.r, s), "r ∘ i = s")
    prove_conclusion(is_homomorphism(i), "i is a homomorphism", ["s is a"])
    prove_conclusion(is_injective(i), "i is injective")
    hints = [
        ["negative copy", "has a positive copy", "only portion nodes"],
        ["i is surjective", "i is a homomorphism"],
        ["i is surjective on hooks", "each allowed copy"],
    ]
    for (part, dom, cod), using in zip(list_domains(i), hints):
        has_preimages = forall(cod, lambda y, dom=dom: exists(dom, lambda x: i(x) == y))
        prove_conclusion(has_preimages, f"i is surjective on {part}", using)
