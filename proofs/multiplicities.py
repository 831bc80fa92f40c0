"""Multiplicities, Obj, Cost and fissility (equations 1, 5, 6, 8 and 11), against their formulas."""

from collections import Counter
from math import fsum, log
from typing import Any

from netcat import BadInput, Homomorphism, Multiplicities, Network, cost, fissility, multiplicities, obj
from netcat.laws import Choices, call_or_none, is_close, law, suppose
from netcat.stochastic import symbolic

from ._definitions import NameMap


def generate_parses(choose: Choices) -> list[Homomorphism]:
    """Return one to three maps into one grammar."""
    grammar = choose.grammar()
    return [choose.into(grammar) for _ in range(1 + choose.below(3))]


@law("Equation 1", over=generate_parses, examples=40)
def a_multiplicity_is_a_mean_count(parses: list[Homomorphism]) -> None:
    """The multiplicity of an element is the mean, over the parses, of the size of its preimage."""
    weights = multiplicities(iter(parses))
    assert weights.network == parses[0].cod
    for part in "nodes", "edges":
        counts = Counter(image for p in parses for image in getattr(p, part).values())
        assert all(is_close(n, counts[name] / len(parses)) for name, n in getattr(weights, part).items())
    suppose(len(parses) > 1 and any(p.dom.nodes for p in parses))


def generate_parse_and_map(choose: Choices) -> tuple[Homomorphism, Homomorphism]:
    """Return a parse, and a map from its grammar."""
    r = choose.into(choose.grammar())
    return choose.parse(r.dom), r


@law("Equations 8 and 11", over=generate_parse_and_map, exhaustive=1, examples=50)
def multiplicities_add_up(q: Homomorphism, r: Homomorphism) -> None:
    """Multiplicities sum along a map. Those of a pattern with no folded edge are a flow."""
    weights = multiplicities(q)
    assert weights >> r == multiplicities(q >> r)
    suppose(q.dom.is_pattern and q.dom.is_simple)
    hook_totals = dict.fromkeys(q.cod.hooks, 0.0)
    for edge, (first, second, _) in q.cod.edges.items():
        hook_totals[first] += weights.edges[edge]
        hook_totals[second] += weights.edges[edge]
    assert hook_totals == {hook: weights.nodes[node] for hook, node in q.cod.hooks.items()}
    suppose(q.dom.edges)


def choose_weights(choose: Choices, names: Any) -> dict[Any, float]:
    """Return weights for ``names``, zero and fractions among them. They need not form a flow."""
    return {name: choose.one_of([2, 0, 1, 0.25, 0.75, 3, 7.5, 1000]) for name in names}


def generate_weighted_map(choose: Choices) -> tuple[Homomorphism, NameMap, NameMap]:
    """Return a map, and weights for the nodes and for the edges of its domain."""
    r = choose.into(choose.grammar())
    return r, choose_weights(choose, r.dom.nodes), choose_weights(choose, r.dom.edges)


def compute_cost_and_obj(grammar: Network, nodes: NameMap, edges: NameMap) -> tuple[float, float]:
    """Return Cost and Obj by equations 6 and 5, with 0 ln 0 = 0."""
    node_sum = -fsum((len(grammar.nodes[node]) - 1) * n * log(n) for node, n in nodes.items() if n)
    return node_sum, node_sum + fsum(n * log(n) for n in edges.values() if n)


def sum_along_map(weights: NameMap, images: NameMap) -> dict[Any, float]:
    """Return the total weight of the preimage of each image (equation 8)."""
    totals = dict.fromkeys(images.values(), 0.0)
    for name, image in images.items():
        totals[image] += weights[name]
    return totals


@law("Equations 5 and 6", over=generate_weighted_map)
def cost_obj_and_fissility_follow_their_formulas(r: Homomorphism, nodes: NameMap, edges: NameMap) -> None:
    """Cost is -Σ (k - 1) n ln n, Obj adds Σ n ln n over edges, and fissility is ΔObj / ΔCost, or 0."""
    weights = Multiplicities(r.dom, {node: n for node, n in nodes.items() if n}, list(edges.values()))
    assert (weights.nodes, weights.edges) == (nodes, edges)
    expected_cost, expected_obj = compute_cost_and_obj(r.dom, nodes, edges)
    assert is_close(cost(weights), expected_cost)
    assert is_close(obj(weights), expected_obj)
    base_cost, base_obj = compute_cost_and_obj(
        r.cod, sum_along_map(nodes, r.nodes), sum_along_map(edges, r.edges)
    )
    if abs(expected_cost - base_cost) > 1e-3:
        expected = (expected_obj - base_obj) / (expected_cost - base_cost)
        assert abs(fissility(r, weights) - expected) <= 1e-6 * (1 + abs(expected))
    elif abs(expected_cost - base_cost) < 1e-13:
        assert fissility(r, weights) == 0
    suppose(expected_cost)


@law("Equations 5 and 6", over=generate_weighted_map, examples=10)
def symbolic_formulas_evaluate_to_the_same_numbers(r: Homomorphism, nodes: NameMap, edges: NameMap) -> None:
    """The SymPy expressions for Cost and Obj, evaluated at any weights, give the values of the formulas."""
    weights = Multiplicities(r.dom, nodes, edges)
    expressions = symbolic.cost(r.dom), symbolic.obj(r.dom)
    for expression, expected in zip(expressions, compute_cost_and_obj(r.dom, nodes, edges)):
        assert is_close(symbolic.evaluate(expression, weights), expected)
    suppose(nodes)


@law("Equation 1", over=[0, 0.5, 3, -0.5, float("inf"), float("nan")])
def a_multiplicity_is_finite_and_not_negative(n: float) -> None:
    """The constructor accepts exactly such numbers, and multiplicities are equal iff their numbers are."""
    loop = Network({"n": [1, 2]}, {"e": (1, 2, "a")})
    for nodes, edges in ([n], [3]), ([3], [n]):
        weights = call_or_none(BadInput, Multiplicities, loop, nodes, edges)
        assert (weights is not None) == (0 <= n < float("inf"))
        assert (weights == Multiplicities(loop, [3], [3])) == (n == 3)
