"""Section 6.3. What a split does to Obj and Cost, and the estimates U and V (equations 12 and 13)."""

from collections import Counter
from typing import Any

from sympy import S, log, symbols

from netcat import Multiplicities, Network, Portion, cost, estimate_split, obj, split
from netcat.laws import Bounds, is_ascending, is_close, is_identically_zero, law, suppose
from netcat.stochastic import symbolic
from netcat.stochastic.symbolic import big_lambda
from netcat.strategies import generate_portion, generate_weighted_split

type EdgeCopies = dict[tuple[int, int], Any]  # the multiplicity of each copy, by the colours of its ends


def compute_weighted_lambda(weight_by_colour: dict[Any, Any]) -> Any:
    """Return n Λ(m), for a multiplicity n that is divided among colours whose mean is m."""
    total = sum(weight_by_colour.values(), S.Zero)
    if total == 0:
        return total
    return total * big_lambda(sum(colour * n for colour, n in weight_by_colour.items()) / total)


def compute_marginals(copies: EdgeCopies) -> list[Counter[int]]:
    """Return an edge's multiplicity by the colour of its first end, and by that of its second."""
    marginals: list[Counter[int]] = [Counter(), Counter()]
    for colours, n in copies.items():
        for side in 0, 1:
            marginals[side][colours[side]] += n
    return marginals


def compute_correction(copies: EdgeCopies) -> Any:
    """Return the paper's re-entrant correction R."""
    first, second = compute_marginals(copies)
    total = sum(copies.values())
    return sum(n * log(n * total / (first[c] * second[d])) for (c, d), n in copies.items())


@law("Equation 12", symbolic=True)
def an_edge_contributes_its_ends_and_a_correction() -> None:
    """The copies of an edge change Obj by n Λ(m) at each end, plus R. R is a sum as in Proposition 8."""
    copies = dict(zip([(-1, -1), (-1, 1), (1, -1), (1, 1)], symbols("a b c d", positive=True)))
    first, second = compute_marginals(copies)
    total = sum(copies.values())
    change = sum(n * log(n) for n in copies.values()) - total * log(total)
    end_terms = compute_weighted_lambda(first) + compute_weighted_lambda(second)
    assert is_identically_zero(change - end_terms - compute_correction(copies))
    assert is_identically_zero(sum(first[c] * second[d] / total for c, d in copies) - total)


@law("Equation 13", symbolic=True)
def a_node_contributes_its_term_of_v() -> None:
    """The copies of a node change Cost by -(k - 1) n Λ(m), which is not negative if k ≥ 1."""
    k, plus, minus = symbols("k plus minus", positive=True)
    node_term = compute_weighted_lambda({1: plus, -1: minus})
    change = -(k - 1) * (plus * log(plus) + minus * log(minus) - (plus + minus) * log(plus + minus))
    assert is_identically_zero(change + (k - 1) * node_term)
    entropy = plus * log(1 + minus / plus) + minus * log(1 + plus / minus)
    assert entropy.is_positive
    assert is_identically_zero(entropy + node_term)


def list_doubly_governed_edges(grammar: Network, portion: Portion) -> list[Any]:
    """Return the transparent edges that have a governing hook at both ends."""
    governing_hooks = set(portion.governing.values())
    return [edge for edge in portion.transparent if governing_hooks.issuperset(grammar.edges[edge][:2])]


@law("Equations 12 and 13", over=generate_portion, examples=6, bounds=Bounds(max_nodes=4, max_hooks=4))
def the_gain_for_all_multiplicities(grammar: Network, portion: Portion) -> None:
    """In symbols, ΔCost = V, and ΔObj = U + Σ R + Σ n Λ(m) over transparent edges with two governing ends."""
    r = split(grammar, portion)
    suppose(r.dom.node_count > grammar.node_count)
    suppose(len([edge for edge in r.dom.edges if edge not in grammar.edges]) <= 12)
    weights = symbolic.symbols(r.dom)
    colours = {copy: copy[1] if node in portion.governing else 0 for copy, node in r.nodes.items()}
    node_copies: dict[Any, dict[int, Any]] = {node: {} for node in portion.governing}
    for copy, node in r.nodes.items():
        if node in portion.governing:
            node_copies[node][colours[copy]] = weights.nodes[copy]
    edge_copies: dict[Any, EdgeCopies] = {edge: {} for edge in grammar.edges}
    for copy, (first, second, _) in r.dom.edges.items():
        end_colours = colours[r.dom.hooks[first]], colours[r.dom.hooks[second]]
        edge_copies[r.edges[copy]][end_colours] = weights.edges[copy]

    v = -sum(
        (len(grammar.nodes[node]) - 1) * compute_weighted_lambda(node_copies[node]) for node in node_copies
    )
    u = v + sum(
        compute_weighted_lambda(marginal)
        for edge, copies in edge_copies.items()
        for hook, marginal in zip(grammar.edges[edge], compute_marginals(copies))
        if grammar.hooks[hook] in portion.governing and hook not in portion.governing.values()
    )
    corrections = sum(
        compute_correction(edge_copies[edge]) for edge in edge_copies if edge not in portion.transparent
    )
    omitted_terms = sum(
        compute_weighted_lambda(compute_marginals(edge_copies[edge])[0])
        for edge in list_doubly_governed_edges(grammar, portion)
    )
    assert is_identically_zero(symbolic.price(r) - v)
    assert is_identically_zero(symbolic.gain(r) - u - corrections - omitted_terms)
    suppose(v != 0)


@law("ΔCost = V", over=generate_weighted_split, examples=30)
def v_is_the_change_in_cost(grammar: Network, portion: Portion, weights: Multiplicities) -> None:
    """V is exactly ΔCost, and neither U nor ΔObj exceeds it."""
    r = split(grammar, portion)
    estimate = estimate_split(portion, r, weights)
    assert is_close(estimate.v, cost(weights) - cost(weights >> r))
    assert is_ascending(0, estimate.u, estimate.v)
    assert is_ascending(obj(weights) - obj(weights >> r), estimate.v)
    suppose(estimate.v > 0)


@law("U ≤ ΔObj", over=generate_weighted_split, examples=20)
def u_is_at_most_the_gain(grammar: Network, portion: Portion, weights: Multiplicities) -> None:
    """U ≤ ΔObj, if no transparent edge in use has two governing ends. Only R separates them."""
    r = split(grammar, portion)
    base_weights = weights >> r
    suppose(not any(base_weights.edges[edge] for edge in list_doubly_governed_edges(grammar, portion)))
    estimate = estimate_split(portion, r, weights)
    gain = obj(weights) - obj(base_weights)
    assert is_ascending(estimate.u, gain), f"U is {estimate.u}, and the gain only {gain}"
    assert is_close(estimate.u, gain) or 4 in Counter(r.edges.values()).values()
    suppose(estimate.v > 0)


@law("U ≤ ΔObj, ambiguous split")
def a_doubly_governed_edge_breaks_the_bound() -> None:
    """One transparent edge between two governing hooks has U = 0 and ΔObj = -2 ln 2."""
    grammar = Network({"s": [1], "t": [2]}, {"e": (1, 2, "H")})
    portion = Portion.signed({"s": 1, "t": 2}, ["e"])
    r = split(grammar, portion)
    weights = Multiplicities(r.dom, [1] * 4, [1] * 2)
    assert estimate_split(portion, r, weights).u == 0
    assert is_close(obj(weights) - obj(weights >> r), float(-2 * log(2)))
