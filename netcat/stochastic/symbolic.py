"""Obj, Cost and a split's gain as SymPy expressions in symbolic multiplicities (equations 5, 6 and 8)."""

from collections.abc import Mapping
from typing import Any

import attrs
import sympy
from sympy import Expr

from netcat.core.coercion import ArrowLike, GrammarLike, convert_to_homomorphism, convert_to_network
from netcat.core.errors import BadInput
from netcat.core.homomorphism import require_same_network
from netcat.core.messages import format_value
from netcat.core.names import Names
from netcat.core.network import Network
from netcat.stochastic.multiplicities import Multiplicities, require_multiplicities

__all__ = ["Symbols", "big_lambda", "cost", "evaluate", "fissility", "gain", "obj", "price", "symbols"]


@attrs.frozen(init=False, eq=False)
class Symbols:
    """An expression for the multiplicity of each node and edge. `weights >> f` sums them along a map.

    Args:
        grammar: The network that the multiplicities belong to.
        nodes: A number or SymPy expression for each node name. A missing node has 0.
        edges: The same for the edges.
    """

    network: Network
    nodes: Mapping[Any, Expr]
    edges: Mapping[Any, Expr]

    def __init__(self, grammar: GrammarLike, nodes: Mapping[Any, Any], edges: Mapping[Any, Any]) -> None:
        network = convert_to_network(grammar, "grammar")
        node_expressions = _convert_expressions(nodes, network.node_names, "node")
        edge_expressions = _convert_expressions(edges, network.edge_names, "edge")
        self.__attrs_init__(network, node_expressions, edge_expressions)

    def __rshift__(self, f: ArrowLike) -> Symbols:
        f = convert_to_homomorphism(f, "f")
        require_same_network(self.network, f.dom, "in weights >> f, weights must belong to the domain of f")
        return Symbols(f.cod, _sum_by_image(self.nodes, f.nodes), _sum_by_image(self.edges, f.edges))


def _convert_expressions(values: Mapping[Any, Any], names: Names, element_type: str) -> Mapping[Any, Expr]:
    names.find_indices(values, element_type)  # raises UnknownName for a stray key
    return frozendict({name: sympy.sympify(values.get(name, 0), strict=True) for name in names})


def _sum_by_image(expressions: Mapping[Any, Expr], images: Mapping[Any, Any]) -> dict[Any, Expr]:
    sums: dict[Any, Expr] = {}
    for name, image in images.items():
        sums[image] = sums.get(image, 0) + expressions[name]
    return sums


def symbols(grammar: GrammarLike) -> Symbols:
    """Return a positive symbol for each multiplicity: `n_x` for node x, and `e_y` for edge y.

    Args:
        grammar: A network, or a refinement, history or learner's result that ends in one.
    """
    grammar = convert_to_network(grammar, "grammar")
    return Symbols(grammar, _build_symbols("n", grammar.node_names), _build_symbols("e", grammar.edge_names))


def _build_symbols(prefix: str, names: Names) -> dict[Any, Expr]:
    subscripts = list(map(_format_subscript, names))
    if len(set(subscripts)) < len(subscripts):
        subscripts = list(map(repr, names))
    return {
        name: sympy.Symbol(f"{prefix}_{subscript}", positive=True)
        for name, subscript in zip(names, subscripts)
    }


def _format_subscript(name: object) -> str:
    if isinstance(name, tuple):
        return "_".join(_format_subscript(part) for part in name if part is not None)
    return str(name)


def _convert_to_symbols(grammar: GrammarLike | Symbols) -> Symbols:
    return grammar if isinstance(grammar, Symbols) else symbols(grammar)


def n_log_n(n: Expr) -> Expr:
    """Return n ln n, which is 0 at 0."""
    return n * sympy.log(n) if n != 0 else n


def big_lambda(m: Expr) -> Expr:
    """Return the paper's Λ: minus the entropy of a colour that is -1 or +1.

    Args:
        m: The mean of the colour.
    """
    probabilities = [sympy.cancel((sympy.S.One + sign * m) / 2) for sign in (1, -1)]
    return sympy.Add(*map(n_log_n, probabilities))


def cost(grammar: GrammarLike | Symbols) -> Expr:
    """Return Cost: the sum of -(k - 1) n ln n over the nodes, for a node with k hooks and multiplicity n.

    Args:
        grammar: The expressions for the multiplicities, or a grammar, which stands for its `symbols`.
    """
    weights = _convert_to_symbols(grammar)
    terms = [(1 - len(hooks)) * n_log_n(weights.nodes[node]) for node, hooks in weights.network.nodes.items()]
    return sympy.Add(*terms)


def obj(grammar: GrammarLike | Symbols) -> Expr:
    """Return Obj: Cost, plus the sum of n ln n over the edges.

    Args:
        grammar: The expressions for the multiplicities, or a grammar, which stands for its `symbols`.

    >>> obj(Network({"x": ["in", "out"]}, {"c": ("out", "in", "H")}))
    e_c*log(e_c) - n_x*log(n_x)
    """
    weights = _convert_to_symbols(grammar)
    return sympy.Add(*map(n_log_n, weights.edges.values()), cost(weights))


def _compute_fine_and_coarse(r: ArrowLike, weights: Symbols | None) -> tuple[Symbols, Symbols]:
    r = convert_to_homomorphism(r, "r")
    fine_weights = symbols(r.dom) if weights is None else weights
    return fine_weights, fine_weights >> r


def gain(r: ArrowLike, weights: Symbols | None = None) -> Expr:
    """Return the gain in Obj from `r.cod` to `r.dom`.

    Args:
        r: A refinement or a merge.
        weights: The multiplicities of `r.dom`. By default, its `symbols`.
    """
    fine_weights, coarse_weights = _compute_fine_and_coarse(r, weights)
    return obj(fine_weights) - obj(coarse_weights)


def price(r: ArrowLike, weights: Symbols | None = None) -> Expr:
    """Return the gain in Cost from `r.cod` to `r.dom`.

    Args:
        r: A refinement or a merge.
        weights: The multiplicities of `r.dom`. By default, its `symbols`.
    """
    fine_weights, coarse_weights = _compute_fine_and_coarse(r, weights)
    return cost(fine_weights) - cost(coarse_weights)


def fissility(r: ArrowLike, weights: Symbols | None = None) -> Expr:
    """Return `gain` divided by `price`, or 0 if Cost cannot change.

    Args:
        r: A refinement or a merge. For a merge, the result is the true immiscibility.
        weights: The multiplicities of `r.dom`. By default, its `symbols`.
    """
    cost_gain = price(r, weights)
    return gain(r, weights) / cost_gain if cost_gain != 0 else cost_gain


def evaluate(expression: Expr, multiplicities: Multiplicities) -> float:
    """Return the value of an expression, in which both 0 ln 0 and a quotient by 0 count as 0.

    Args:
        expression: An expression in `symbols(multiplicities.network)`.
        multiplicities: The value of each symbol.

    Raises:
        BadInput: If `expression` has any other symbol.
    """
    require_multiplicities(multiplicities, "multiplicities")
    variables = symbols(multiplicities.network)
    values = {variables.nodes[node]: sympy.Rational(n) for node, n in multiplicities.nodes.items()}
    values |= {variables.edges[edge]: sympy.Rational(n) for edge, n in multiplicities.edges.items()}
    unknown_symbols = sorted(map(str, expression.free_symbols - values.keys()))
    if unknown_symbols:
        raise BadInput(
            f"expression must use only the symbols of {multiplicities.network.summary}, "
            f"got {format_value(unknown_symbols)}"
        )
    logarithms = {term: sympy.log(term.args[0].xreplace(values) or 1) for term in expression.atoms(sympy.log)}
    value = expression.xreplace(logarithms | values)
    return 0.0 if value.has(sympy.nan, sympy.zoo) else float(value)
