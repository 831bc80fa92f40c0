"""The theorems from which the claims about a copying operation follow.

The new grammar has one edge for each old edge and each pair of copies that the rule permits at its ends.
So a lift of a parse is exactly an *assignment* of a copy to each selected node of the pattern, such that the
rule permits the pair at every edge. Removing bare hooks removes nothing that a lift uses.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import batched, product

from netcat.laws.copy_proofs.encoding import NodeSet, RuleEncoding, TracedOperation, get_hook
from netcat.laws.prover import (
    Element,
    Formula,
    MapTerm,
    Theorem,
    all_of,
    any_of,
    assume_hypothesis,
    assume_principle,
    declare_theorem,
    fixes_labels,
    forall,
    iff,
    implies,
    is_simple,
    prove_conclusion,
    state_definition,
)

type Assignment = Callable[[Element, int], Formula]  # whether a node of the pattern has a given copy
type Hypothesis = Callable[[RuleEncoding], None]


def build_existence_theorem(
    operation: TracedOperation, side: int = 1, hypothesis: Hypothesis | None = None
) -> Theorem:
    """Return the theorem that every parse has a lift.

    Without ``link`` the nodes are independent, so each needs only some copy that fits. With it, the lift is
    constructed in rounds, one for each copy: every node takes the least copy that fits the copies that its
    neighbours had in the round before.

    Args:
        operation: The operation.
        side: The end of an edge, 0 or 1, whose copy is determined by the copy at the other end.
        hypothesis: States a further hypothesis, to restrict the search for a counterexample.
    """
    copy_count = operation.rule.copy_count
    round_count = 0 if operation.rule.link is None else copy_count

    def state(encoding: RuleEncoding, *node_sets: NodeSet) -> None:
        if hypothesis is not None:
            hypothesis(encoding)
        assignment = _build_assignment([])
        if not round_count:

            def fits_some_copy(node: Element) -> Formula:
                return any_of(
                    *(_fits_copy(encoding, assignment, side, copy, node) for copy in encoding.copies)
                )

            prove_conclusion(
                forall(encoding.p.dom.nodes.restrict_to(encoding.is_selected), fits_some_copy), "a copy fits"
            )
            return
        for round_sets in batched(node_sets, max(copy_count - 1, 1), strict=True):
            # These hypotheses only define new sets in terms of earlier ones, so every parse satisfies them.
            for copy, node_set in enumerate(round_sets):
                fits = partial(_fits_copy, encoding, assignment, side, copy)
                definition = forall(encoding.p.dom.nodes, lambda n, s=node_set, fits=fits: iff(s(n), fits(n)))
                assume_hypothesis(definition, f"the definition of the nodes that fit copy {copy}")
            assignment = _build_assignment(round_sets)
        prove_conclusion(_is_lift(encoding, assignment), "a lift exists")

    return operation.build_theorem("every_parse_lifts", state, round_count * (copy_count - 1))


def build_uniqueness_theorem(operation: TracedOperation, hypothesis: Hypothesis | None = None) -> Theorem:
    """Return the theorem that no parse has two lifts. The arguments are as for the existence theorem."""
    set_count = operation.rule.copy_count - 1

    def state(encoding: RuleEncoding, *node_sets: NodeSet) -> None:
        if hypothesis is not None:
            hypothesis(encoding)
        left = _build_assignment(node_sets[:set_count])
        right = _build_assignment(node_sets[set_count:])
        assume_hypothesis(_is_lift(encoding, left) & _is_lift(encoding, right), "both assignments are lifts")

        def has_equal_copies(node: Element) -> Formula:
            return any_of(*(left(node, copy) & right(node, copy) for copy in encoding.copies))

        selected_nodes = encoding.p.dom.nodes.restrict_to(encoding.is_selected)
        prove_conclusion(forall(selected_nodes, has_equal_copies), "the lifts are equal")

    return operation.build_theorem("no_parse_has_two_lifts", state, 2 * set_count)


def build_induction_theorem(
    operation: TracedOperation, side: int = 1, hypothesis: Hypothesis | None = None
) -> Theorem:
    """Return the induction step for acyclic patterns: the earlier neighbours' copies determine a node's copy.

    The arguments are as for the existence theorem.
    """

    def state(encoding: RuleEncoding, *node_sets: NodeSet) -> None:
        if hypothesis is not None:
            hypothesis(encoding)
        pattern = encoding.p.dom
        assume_hypothesis(
            forall(pattern.edges, lambda edge: edge.first.node != edge.second.node), "there is no loop"
        )
        assume_principle(f"induction along a {'' if side else 'reverse '}topological order of the pattern")
        earlier = _build_assignment(node_sets)

        def fits_exactly_one_copy(node: Element) -> Formula:
            fits = [_fits_copy(encoding, earlier, side, copy, node) for copy in encoding.copies]
            is_second_fit = (fit & any_of(*fits[:copy]) for copy, fit in enumerate(fits))
            return any_of(*fits) & ~any_of(*is_second_fit)

        prove_conclusion(
            forall(pattern.nodes.restrict_to(encoding.is_selected), fits_exactly_one_copy), "the step"
        )

    return operation.build_theorem("an_acyclic_parse_lifts_uniquely", state, operation.rule.copy_count - 1)


@declare_theorem(r="New -> Old")
def copies_of_a_simple_grammar_are_simple(r: MapTerm) -> None:
    """Whatever the rule, an edge has at most one copy for each pair of ends, so simplicity is kept."""

    def is_determined_by_its_ends(edge: Element, other: Element) -> Formula:
        return implies(
            all_of(r(edge) == r(other), edge.first == other.first, edge.second == other.second), edge == other
        )

    state_definition(fixes_labels(r), "a copy keeps its label")
    state_definition(
        forall(r.dom.edges, r.dom.edges, is_determined_by_its_ends), "one copy for each pair of ends"
    )
    assume_hypothesis(is_simple(r.cod), "the old grammar is simple")
    prove_conclusion(is_simple(r.dom), "the new grammar is simple")


def assume_distinct_labels(encoding: RuleEncoding) -> None:
    """Assume that no two edges of the grammar have the same label, so that the parse of an edge is unique."""
    edges = encoding.p.cod.edges
    assume_hypothesis(
        forall(edges, edges, lambda edge, other: implies(edge.label == other.label, edge == other))
    )


def _build_assignment(node_sets: Sequence[NodeSet]) -> Assignment:
    """Assign to each node the index of the first of ``node_sets`` that contains it, or else their number."""

    def has_copy(node: Element, copy: int) -> Formula:
        if copy > len(node_sets):
            return any_of()
        is_member = node_sets[copy](node) if copy < len(node_sets) else True
        return all_of(is_member, *(~node_set(node) for node_set in node_sets[:copy]))

    return has_copy


def _is_lift(encoding: RuleEncoding, assignment: Assignment) -> Formula:
    """Return the statement that the rule permits the copies of ``assignment`` at every edge."""

    def is_end_permitted(edge: Element, side: int) -> Formula:
        node = get_hook(edge, side).node
        conditions = (
            implies(assignment(node, copy), encoding.is_allowed(edge, side, copy)) for copy in encoding.copies
        )
        return implies(encoding.is_selected(node), all_of(*conditions))

    def is_pair_permitted(edge: Element) -> Formula:
        if encoding.rule.link is None:
            return all_of()
        first, second = edge.first.node, edge.second.node
        conditions = (
            implies(assignment(first, c) & assignment(second, d), encoding.is_linked(edge, c, d))
            for c, d in product(encoding.copies, repeat=2)
        )
        return implies(encoding.is_selected(first) & encoding.is_selected(second), all_of(*conditions))

    return forall(
        encoding.p.dom.edges,
        lambda e: all_of(is_end_permitted(e, 0), is_end_permitted(e, 1), is_pair_permitted(e)),
    )


def _fits_copy(
    encoding: RuleEncoding, neighbours: Assignment, side: int, copy: int, node: Element
) -> Formula:
    """Return the statement that ``node`` can take ``copy``.

    Every end at the node must be allowed, and each edge whose end ``side`` is at the node must be linked to
    the copy that ``neighbours`` assigns at its other end.
    """

    def is_linked_to_neighbour(edge: Element) -> Formula:
        neighbour = get_hook(edge, 1 - side).node
        conditions = (
            implies(
                neighbours(neighbour, other),
                encoding.is_linked(edge, *((other, copy) if side else (copy, other))),
            )
            for other in encoding.copies
        )
        return implies(
            (get_hook(edge, side).node == node) & encoding.is_selected(neighbour), all_of(*conditions)
        )

    def is_edge_permitted(edge: Element) -> Formula:
        is_allowed = [
            implies(get_hook(edge, end).node == node, encoding.is_allowed(edge, end, copy)) for end in (0, 1)
        ]
        return all_of(*is_allowed, encoding.rule.link is None or is_linked_to_neighbour(edge))

    return forall(encoding.p.dom.edges, is_edge_permitted)
