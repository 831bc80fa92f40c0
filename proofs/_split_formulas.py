"""The split of a portion with two signs, as a formula."""

from collections.abc import Mapping
from typing import Any, ClassVar

import attrs

from netcat import Homomorphism, Network, Portion, lift, parse, split, string_pattern
from netcat.laws.prover import (
    Element,
    Formula,
    MapTerm,
    all_of,
    assume_hypothesis,
    choose_function,
    exists,
    fixes_labels,
    forall,
    iff,
    implies,
    prove_lemma,
    state_definition,
)

from ._formulas import Predicate, list_orientations


@attrs.frozen
class Split:
    """The split of a portion with two signs (6.2), of which no copy has a bare hook.

    A node outside the portion counts as its own negative copy.
    """

    TYPES: ClassVar[Mapping[str, str]] = frozendict(
        r="N' -> N",
        is_positive_copy="{node of N'}",
        is_governing="{hook of N}",
        is_transparent="{edge of N}",
        is_positive_end="{edge of N, hook of N}",
    )

    r: MapTerm
    is_positive_copy: Predicate
    is_governing: Predicate
    is_transparent: Predicate
    is_positive_end: Predicate

    @staticmethod
    def build_example() -> dict[str, Any]:
        """Return the split of (a|b)c*z in which the loop is transparent."""
        return _build_example(Portion.signed({"n": 2}, ["c"], positive=[("a", 2)], negative=[("b", 2)]))

    def is_in_portion(self, node: Element) -> Formula:
        """Return the statement that ``node``, of N, has a governing hook."""
        return exists(self.r.cod.hooks, lambda h: self.is_governing(h) & (h.node == node))

    def is_consistent(
        self, f: MapTerm, edge: Element, ends: list[tuple[Element, Element]], is_positive: Predicate
    ) -> Formula:
        """Return the statement that ``edge`` gives each governing end the sign that its node has.

        Args:
            f: A map into N.
            edge: An edge of N.
            ends: Each hook of ``f.dom`` that a copy of the edge joins, with the hook at the other end.
            is_positive: The sign of each node of ``f.dom``.
        """
        is_transparent = self.is_transparent(edge)
        conditions = []
        for hook, other_hook in ends:
            sign = (is_transparent & is_positive(other_hook.node)) | (
                ~is_transparent & self.is_positive_end(edge, f(hook))
            )
            conditions.append(implies(self.is_governing(f(hook)), iff(is_positive(hook.node), sign)))
        return all_of(*conditions)

    def state_premises(self) -> None:
        """State that ``r`` is the split."""
        state_definition(all_of(**self.list_clauses()), "split")

    def list_clauses(self) -> dict[str, Formula]:
        """Return the clauses of the statement that ``r`` is the split."""
        r, fine, coarse, is_positive = self.r, self.r.dom, self.r.cod, self.is_positive_copy

        def is_allowed(e: Element, a: Element, b: Element) -> Formula:
            return self.is_consistent(r, e, [(a, b), (b, a)], is_positive)

        def has_copy(e: Element, a: Element, b: Element) -> Formula:
            return exists(fine.edges, lambda d: all_of(r(d) == e, d.first == a, d.second == b))

        return {
            "copies_keep_their_labels": fixes_labels(r),
            "a_node_has_one_governing_hook": forall(
                coarse.hooks,
                coarse.hooks,
                lambda h, k: implies(
                    all_of(self.is_governing(h), self.is_governing(k), h.node == k.node), h == k
                ),
            ),
            "each_node_has_a_negative_copy": forall(
                coarse.nodes, lambda n: exists(fine.nodes, lambda m: (r(m) == n) & ~is_positive(m))
            ),
            "each_portion_node_has_a_positive_copy": forall(
                coarse.hooks,
                lambda h: implies(
                    self.is_governing(h), exists(fine.nodes, lambda m: (r(m) == h.node) & is_positive(m))
                ),
            ),
            "only_portion_nodes_have_one": forall(
                fine.nodes, lambda m: implies(is_positive(m), self.is_in_portion(r(m)))
            ),
            "copies_of_a_node_differ_in_sign": forall(
                fine.nodes,
                fine.nodes,
                lambda m, n: implies((r(m) == r(n)) & iff(is_positive(m), is_positive(n)), m == n),
            ),
            "each_edge_copy_is_allowed": forall(fine.edges, lambda d: is_allowed(r(d), d.first, d.second)),
            "each_allowed_copy_exists": forall(
                coarse.edges,
                fine.hooks,
                fine.hooks,
                lambda e, a, b: implies(
                    all_of(r(a) == e.first, r(b) == e.second, is_allowed(e, a, b)), has_copy(e, a, b)
                ),
            ),
            "copies_of_an_edge_differ_in_hooks": forall(
                fine.edges,
                fine.edges,
                lambda d, e: implies(all_of(r(d) == r(e), d.first == e.first, d.second == e.second), d == e),
            ),
        }

    def is_colouring(self, p: MapTerm, is_positive: Predicate) -> Formula:
        """Return the statement that the signs ``is_positive`` on ``p.dom`` follow the portion."""
        return all_of(
            signs_follow_the_edges=forall(
                p.dom.edges, lambda e: self.is_consistent(p, p(e), list_orientations(e), is_positive)
            ),
            other_nodes_are_negative=forall(
                p.dom.nodes, lambda x: implies(is_positive(x), self.is_in_portion(p(x)))
            ),
        )

    def prove_governing_edges_exist(self, p: MapTerm) -> None:
        """Prove that each node of ``p.dom`` over the portion has a governing hook, with an edge."""
        dom = p.dom

        def state_for_each_node(body: Predicate) -> Formula:
            return forall(
                dom.nodes,
                p.cod.hooks,
                lambda x, k: implies(
                    self.is_governing(k) & (k.node == p(x)),
                    exists(dom.hooks, lambda h: all_of(h.node == x, p(h) == k, body(h))),
                ),
            )

        prove_lemma(
            state_for_each_node(lambda _: all_of()),
            "a portion node has a governing hook",
            using=["is surjective"],
        )
        has_edge = state_for_each_node(lambda h: exists(dom.edges, lambda e: e.is_incident_to(h)))
        prove_lemma(
            has_edge, "a portion node has a governing edge", using=["has a governing hook", "no hook is bare"]
        )

    def lift_colouring(self, p: MapTerm, is_positive: Predicate) -> MapTerm:
        """Construct the map over ``p`` that sends each node to the copy with its sign ``is_positive``."""
        r, pattern, fine = self.r, p.dom, self.r.dom
        map_node = choose_function(
            pattern.nodes,
            fine.nodes,
            lambda x, m: (r(m) == p(x)) & iff(self.is_positive_copy(m), is_positive(x)),
            "node map",
            using=["has a negative copy", "has a positive copy", "other nodes are negative"],
        )
        map_hook = choose_function(
            pattern.hooks, fine.hooks, lambda h, k: (r(k) == p(h)) & (k.node == map_node(h.node)), "hook map"
        )
        map_edge = choose_function(
            pattern.edges,
            fine.edges,
            lambda e, d: all_of(r(d) == p(e), d.first == map_hook(e.first), d.second == map_hook(e.second)),
            "edge map",
            using=["each allowed copy exists", "signs follow the edges", "choice of"],
        )
        return MapTerm(pattern, fine, map_node, map_hook, map_edge)


class NodeSplit(Split):
    """A split with no transparent edge. That of one node is the node split of 3.3."""

    @staticmethod
    def build_example() -> dict[str, Any]:
        """Return the split of (a|b)c*z that separates a from b and c."""
        return _build_example(Portion.signed({"n": 2}, positive=[("a", 2)], negative=[("b", 2), ("c", 2)]))

    def state_premises(self) -> None:
        """State the definition, and the hypothesis that no edge is transparent."""
        super().state_premises()
        assume_hypothesis(
            forall(self.r.cod.edges, lambda e: ~self.is_transparent(e)), "no edge is transparent"
        )


def describe_split(r: Homomorphism, portion: Portion) -> tuple[Any, ...]:
    """Return the values of ``Split.TYPES`` for ``r``, the split of the signed ``portion``."""
    positive_copies = {copy for copy, node in r.nodes.items() if node in portion.governing and copy[1] > 0}
    positive_ends = {end for end, sign in portion.indicators.items() if sign > 0}
    return r, positive_copies, set(portion.governing.values()), set(portion.transparent), positive_ends


def has_every_copy(r: Homomorphism, portion: Portion) -> bool:
    """Return whether the split ``r`` removed no copy for a bare hook, as ``Split`` requires."""
    return r.dom.node_count == r.cod.node_count + len(portion.governing)


def _build_example(portion: Portion) -> dict[str, Any]:
    """Return, by type, a split of (a|b)c*z, the parse of acz and its lift."""
    ends = {"a": (1, 2), "b": (1, 2), "c": (3, 2), "z": (3, 4)}
    grammar = Network({"s": [1], "n": [2, 3], "t": [4]}, {label: (*ends[label], label) for label in ends})
    r = split(grammar, portion)
    p = parse(string_pattern("acz"), grammar)
    assert p is not None
    return dict(zip(Split.TYPES.values(), describe_split(r, portion))) | {
        "P -> N": p,
        "P -> N'": lift(p, along=r),
    }
