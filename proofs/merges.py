"""Section 7. What a merge does to a grammar, and the bound on immiscibility (equations 32 to 35)."""

from collections import Counter
from collections.abc import Mapping
from itertools import combinations, product
from typing import Any

from sympy import log, symbols

from netcat import (
    BadInput,
    Homomorphism,
    Multiplicities,
    Network,
    compute_immiscibility_bound,
    cost,
    fissility,
    is_ambiguous,
    merge,
)
from netcat.laws import (
    Bounds,
    Choices,
    call_or_none,
    is_ascending,
    is_close,
    is_identically_zero,
    law,
    suppose,
    validate_homomorphism,
)
from netcat.stochastic import symbolic

from ._definitions import NameMap

type EdgeParts = dict[
    tuple[Any, Any], Any
]  # the multiplicity of each part of a merged edge, by its two hooks


def generate_merge(choose: Choices) -> tuple[Network, Any, Any, NameMap]:
    """Return a grammar, and the other arguments of ``merge``."""
    grammar = choose.grammar()
    return grammar, *choose.merger(grammar)


@law("Merging", over=generate_merge, exhaustive=2)
def a_merge_is_simple_unless_it_folds_an_edge(grammar: Network, source: Any, target: Any, b: NameMap) -> None:
    """It identifies h with b(h), then parallel edges. It keeps simplicity iff no edge joins h to b(h)."""
    m = validate_homomorphism(merge(grammar, source, target, b))
    assert m.dom == grammar and m.is_surjective
    assert m.nodes == {node: target if node == source else node for node in grammar.nodes}
    assert m.hooks == {hook: b.get(hook, hook) for hook in grammar.hooks}
    images = {
        (b.get(first, first), b.get(second, second), label) for first, second, label in grammar.edges.values()
    }
    assert Counter(m.cod.edges.values()) == Counter(images)
    if list(b.values()) == list(grammar.nodes[target]):
        assert merge(grammar, source, target) == m
    suppose(grammar.is_simple)
    folds_an_edge = any(
        b.get(first) == second or b.get(second) == first for first, second, _ in grammar.edges.values()
    )
    assert m.cod.is_simple != folds_an_edge
    suppose(b)


def generate_hook_function(choose: Choices) -> tuple[Network, Any, Any, NameMap]:
    """Return a grammar, two of its nodes, and any function from the hooks of one to those of the other."""
    grammar = choose.grammar()
    source, target = choose.one_of(grammar.nodes), choose.one_of(grammar.nodes)
    return (
        grammar,
        source,
        target,
        {hook: choose.one_of(grammar.nodes[target]) for hook in grammar.nodes[source]},
    )


@law("Merging", over=generate_hook_function, examples=60)
def only_a_bijection_of_hooks_gives_a_merge(grammar: Network, source: Any, target: Any, b: NameMap) -> None:
    """A merge exists iff the two nodes differ and b is a bijection between their hooks."""
    is_bijection = Counter(b.values()) == Counter(grammar.nodes[target])
    m = call_or_none(BadInput, merge, grammar, source, target, b)
    assert (m is not None) == (source != target and is_bijection)


@law("Merging")
def a_merge_can_create_ambiguity() -> None:
    """A simple, unambiguous grammar can have a merge that is simple and ambiguous."""
    grammar = Network({"m": [1, 2], "n": [3, 4]}, {"e": (2, 3, "V"), "f": (2, 1, "H"), "g": (1, 4, "H")})
    merged = merge(grammar, "m", "n").cod
    assert grammar.is_simple and merged.is_simple
    assert not is_ambiguous(grammar) and is_ambiguous(merged)


def compute_mixing_entropy(left: Any, right: Any) -> Any:
    """Return the paper's C for the multiplicities of two nodes, and its I for those of two edge-ends."""
    return -left * log(left / (left + right)) - right * log(right / (left + right))


@law("Equation 32", symbolic=True)
def a_merge_saves_cost() -> None:
    """Merging two nodes of k hooks lowers Cost by (k - 1) C, and C is positive."""
    k, left, right = symbols("k left right", positive=True)
    saving = -(k - 1) * (left * log(left) + right * log(right) - (left + right) * log(left + right))
    c = left * log(1 + right / left) + right * log(1 + left / right)
    assert is_identically_zero(saving - (k - 1) * c)
    assert is_identically_zero(c - compute_mixing_entropy(left, right))
    assert c.is_positive


def compute_marginals(parts: EdgeParts) -> tuple[Any, Any, Any]:
    """Return the multiplicity of a merged edge by first hook, by second hook, and in total."""
    by_first, by_second = Counter[Any](), Counter[Any]()
    for (first, second), n in parts.items():
        by_first[first] += n
        by_second[second] += n
    return by_first, by_second, sum(parts.values())


def compute_mutual_information(parts: EdgeParts) -> Any:
    """Return the term that (34) drops, which is a sum as in Proposition 8."""
    by_first, by_second, total = compute_marginals(parts)
    return sum(
        n * log(n * total / (by_first[first] * by_second[second])) for (first, second), n in parts.items()
    )


def sum_mutual_information(m: Homomorphism, edge_weights: Mapping[Any, Any]) -> Any:
    """Return the sum of ``compute_mutual_information`` over the edges of the merged grammar ``m.cod``."""
    parts_by_edge: dict[Any, EdgeParts] = {}
    for edge, image in m.edges.items():
        if edge_weights[edge] != 0:
            parts_by_edge.setdefault(image, {})[m.dom.edges[edge][:2]] = edge_weights[edge]
    return sum(compute_mutual_information(parts) for parts in parts_by_edge.values() if len(parts) > 1)


@law("Equations 33 and 34", symbolic=True)
def a_merged_edge_loses_at_most_its_two_ends() -> None:
    """The one to four parts of a merged edge change Obj by (33), which is (34) less a divergence."""
    all_parts = dict(zip(product("12", "34"), symbols("a b c d", positive=True)))
    for hook_pairs in (subset for size in range(1, 5) for subset in combinations(all_parts, size)):
        parts = {hooks: all_parts[hooks] for hooks in hook_pairs}
        by_first, by_second, total = compute_marginals(parts)
        change = sum(n * log(n) for n in parts.values()) - total * log(total)
        assert is_identically_zero(change - sum(n * log(n / total) for n in parts.values()))
        end_terms = sum(n * log(n / by_first[i]) + n * log(n / by_second[j]) for (i, j), n in parts.items())
        assert is_identically_zero(change - end_terms + compute_mutual_information(parts))
        independent_total = sum(by_first[i] * by_second[j] / total for i, j in product(by_first, by_second))
        assert is_identically_zero(independent_total - total)


@law("Equations 32 to 35", over=generate_merge, examples=10, bounds=Bounds(max_nodes=4, max_hooks=4))
def the_loss_for_all_multiplicities(grammar: Network, source: Any, target: Any, b: NameMap) -> None:
    """In symbols, merging in a simple grammar saves (k - 1) C, and loses (35) less the divergences."""
    suppose(grammar.is_simple)
    m = merge(grammar, source, target, b)
    suppose(0 < grammar.edge_count - m.cod.edge_count < 15)
    n = symbolic.symbols(grammar)
    end_weights = {
        (hooks[side], hooks[1 - side], side, label): n.edges[edge]
        for edge, (*hooks, label) in grammar.edges.items()
        for side in (0, 1)
    }
    counterparts = {end: (b[end[0]], *end[1:]) for end in end_weights if end[0] in b}
    matching_ends = [(end, other) for end, other in counterparts.items() if other in end_weights]
    saving = (len(b) - 1) * compute_mixing_entropy(n.nodes[source], n.nodes[target])
    overlap = sum(
        compute_mixing_entropy(end_weights[end], end_weights[other]) for end, other in matching_ends
    )
    assert is_identically_zero(symbolic.price(m) - saving)
    assert is_identically_zero(symbolic.gain(m) - (saving - overlap) + sum_mutual_information(m, n.edges))
    suppose(matching_ends)


def generate_weighted_merge(choose: Choices) -> tuple[Any, Any, NameMap, Multiplicities]:
    """Return the arguments of a merge, and a flow. Copies of a node make matching edge-ends likely."""
    grammar = choose.into(choose.grammar(), fix_labels=True).dom
    return *choose.merger(grammar), choose.flow(grammar)


@law("Bound 35", over=generate_weighted_merge, examples=30, bounds=Bounds(max_nodes=4))
def immiscibility_is_at_most_the_bound(source: Any, target: Any, b: NameMap, weights: Multiplicities) -> None:
    """-1/(k - 1) ≤ immiscibility ≤ I ≤ 1, if k ≥ 2, both nodes are used, and no edges are parallel.

    In a simple grammar, I exceeds the immiscibility by exactly the divergences over (k - 1) C.
    """
    grammar = weights.network
    suppose(len(b) >= 2 and weights.nodes[source] and weights.nodes[target])
    suppose(len(set(grammar.edges.values())) == grammar.edge_count)
    m = merge(grammar, source, target, b)
    immiscibility = fissility(m, weights)
    bound = compute_immiscibility_bound(weights, source, target, b)
    message = f"the immiscibility is {immiscibility}, and the bound {bound}"
    assert is_ascending(-1 / (len(b) - 1), immiscibility, bound, 1), message
    if grammar.is_simple:
        saving = cost(weights) - cost(weights >> m)
        assert is_close(bound - immiscibility, float(sum_mutual_information(m, weights.edges)) / saving), (
            message
        )


@law("Bound 35, with parallel edges")
def parallel_edges_break_the_bound() -> None:
    """With two parallel edges, the immiscibility can be -1.391 and the bound -1.472."""
    edges = {"a": (1, 2, "H"), "b": (1, 2, "H"), "c": (1, 4, "H"), "d": (3, 2, "H"), "e": (3, 4, "H")}
    weights = Multiplicities(Network({"m": [1, 2], "n": [3, 4]}, edges), [3, 2], [1] * 5)
    assert round(fissility(merge(weights.network, "m", "n"), weights), 3) == -1.391
    assert round(compute_immiscibility_bound(weights, "m", "n"), 3) == -1.472


@law("Bound 35")
def the_bound_can_be_loose() -> None:
    """Two separate loops have immiscibility 0 and bound 1."""
    grammar = Network({"m": [1, 2], "n": [3, 4]}, {"e": (1, 2, "H"), "f": (3, 4, "H")})
    weights = Multiplicities(grammar, [1, 1], [1, 1])
    assert is_close(fissility(merge(grammar, "m", "n"), weights), 0)
    assert compute_immiscibility_bound(weights, "m", "n") == 1
