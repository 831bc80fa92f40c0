"""Predicates and helpers for writing laws."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import islice, pairwise
from math import isclose
from typing import Any

lazy import sympy

from netcat.core.errors import NetcatError
from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network
from netcat.symmetry.isomorphism import isomorphism


def take_first[Item](items: Iterable[Item], max_count: int = 12) -> list[Item]:
    """Return the first ``max_count`` of ``items``, which may be exponentially many."""
    return list(islice(items, max_count))


def validate_homomorphism(f: Homomorphism) -> Homomorphism:
    """Return ``f``, after asserting that the checked constructors rebuild it and its networks from names."""
    dom, cod = _rebuild_network(f.dom), _rebuild_network(f.cod)
    assert f == Homomorphism(dom, cod, f.nodes, f.hooks, f.edges, f.labels)
    return f


@lru_cache(256)
def _rebuild_network(network: Network) -> Network:
    return Network(dict(network.nodes), dict(network.edges))


def are_jointly_injective(*legs: Homomorphism) -> bool:
    """Return whether a map into the common domain of ``legs`` is determined by its composites with them.

    That is so if the legs distinguish nodes by the images of their hooks, and distinguish edges that join
    the same hooks. A mediating map is then unique.
    """
    apex = legs[0].dom
    hook_images = {hook: tuple(leg.hooks[hook] for leg in legs) for hook in apex.hooks}
    node_keys = {
        (frozenset(map(hook_images.get, hooks)), *(leg.nodes[node] for leg in legs))
        for node, hooks in apex.nodes.items()
    }
    edge_keys = {(*ends, *(leg.edges[edge] for leg in legs)) for edge, (*ends, _) in apex.edges.items()}
    return len(node_keys) == apex.node_count and len(edge_keys) == apex.edge_count


def is_same_refinement(f: Homomorphism, g: Homomorphism) -> bool:
    """Return whether ``f == i >> g`` for some isomorphism ``i``."""
    if f.cod != g.cod or sorted(f.node_map) != sorted(g.node_map):
        return False
    return isomorphism(_label_by_image(f), _label_by_image(g)) is not None


def _label_by_image(f: Homomorphism) -> Network:
    return Network.from_arrays(f.dom.hook_counts, f.dom.ends, f.edge_map, range(f.cod.edge_count))


def call_or_none[Result](
    error_type: type[NetcatError], function: Callable[..., Result], *arguments: Any
) -> Result | None:
    """Return ``function(*arguments)``, or ``None`` if that raises ``error_type``."""
    try:
        return function(*arguments)
    except error_type:
        return None


def is_close(left: float, right: float) -> bool:
    """Return whether ``left`` and ``right`` are equal up to rounding error."""
    return isclose(left, right, rel_tol=1e-9, abs_tol=1e-7)


def is_ascending(*values: float) -> bool:
    """Return whether each of ``values`` is at most the next, up to rounding error."""
    return all(left <= right or is_close(left, right) for left, right in pairwise(values))


def is_identically_zero(expression: Any) -> bool:
    """Return whether SymPy reduces ``expression`` to zero.

    Args:
        expression: A linear combination of logarithms of positive rational functions.

    >>> from sympy import log, symbols
    >>> a, b = symbols("a b", positive=True)
    >>> is_identically_zero(log(1 - b / (a + b)) + log(a + b) - log(a))
    True
    >>> is_identically_zero(log(a + b) - log(a))
    False
    """
    expression = sympy.sympify(expression)
    factored = {
        term: sympy.expand_log(sympy.log(term.args[0].factor())) for term in expression.atoms(sympy.log)
    }
    expression = expression.xreplace(factored)
    variables = {term: sympy.Dummy() for term in expression.atoms(sympy.log)}
    linear_form = expression.xreplace(variables)
    constant_term = linear_form.xreplace(dict.fromkeys(variables.values(), 0))
    coefficients = [linear_form.diff(variable) for variable in variables.values()]
    return all(sympy.cancel(part) == 0 for part in (constant_term, *coefficients))
