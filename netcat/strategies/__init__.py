"""Hypothesis strategies whose values are valid by construction, and shrink to small ones.

Those that build a network take the bounds of ``drawn``: by default ``max_nodes=3``, ``max_hooks=3`` and
``labels="ab"``. Loops, folded edges, parallel edges and hookless nodes all occur.

>>> from hypothesis import find
>>> find(networks(), lambda network: network.edge_count == 1 and network.is_simple).hook_count
2
"""

from typing import Any

from hypothesis.strategies import SearchStrategy

from netcat.algebra.splitting import Portion
from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network
from netcat.stochastic.multiplicities import Multiplicities
from netcat.strategies.choices import Choices
from netcat.strategies.exhaustive import every, small_networks
from netcat.strategies.generators import (
    generate_cospan,
    generate_grammar,
    generate_hard_parse,
    generate_node_split,
    generate_parallel_maps,
    generate_parse,
    generate_portion,
    generate_span,
    generate_weighted_split,
)
from netcat.strategies.hypothesis_adapter import drawn

__all__ = [
    "Choices",
    "cospans",
    "drawn",
    "every",
    "generate_cospan",
    "generate_grammar",
    "generate_hard_parse",
    "generate_node_split",
    "generate_parallel_maps",
    "generate_parse",
    "generate_portion",
    "generate_span",
    "generate_weighted_split",
    "grid_patterns",
    "homomorphisms",
    "multiplicities",
    "networks",
    "parses",
    "patterns",
    "portions",
    "small_networks",
]


def networks(
    *,
    simple: bool = False,
    connected: bool = False,
    nonempty: bool = False,
    unambiguous: bool = False,
    **bounds: Any,
) -> SearchStrategy[Network]:
    """Return a strategy for networks with at least one node.

    Args:
        simple: Require that no edge is folded and no two edges are parallel.
        connected: Require exactly one connected component.
        nonempty: Require that some finite pattern with a node has a parse.
        unambiguous: Require that no finite pattern has two parses.
        **bounds: The bounds of ``drawn``.
    """
    required = {"simple": simple, "connected": connected, "nonempty": nonempty, "unambiguous": unambiguous}
    return drawn(lambda choose: choose.grammar(**required), **bounds)


def patterns(**bounds: Any) -> SearchStrategy[Network]:
    """Return a strategy for patterns, connected or not.

    Args:
        **bounds: The bounds of ``drawn``.
    """
    return drawn(lambda choose: choose.pattern(), **bounds)


def grid_patterns(*, max_edges: int = 12) -> SearchStrategy[Network]:
    """Return a strategy for connected drawings.

    Args:
        max_edges: The maximum number of edges in a drawing.
    """
    return drawn(lambda choose: choose.grid_pattern(max_edges), max_nodes=max_edges)


def homomorphisms(cod: Network | None = None, **bounds: Any) -> SearchStrategy[Homomorphism]:
    """Return a strategy for homomorphisms.

    Args:
        cod: The codomain. By default it is drawn too.
        **bounds: The bounds of ``drawn``, which apply to the codomain.
    """
    return drawn(lambda choose: choose.into(choose.grammar()), grammar=cod, **bounds)


def parses(grammar: Network | None = None, **bounds: Any) -> SearchStrategy[Homomorphism]:
    """Return a strategy for parses. The pattern is empty only if the language is.

    Args:
        grammar: The grammar. By default it is drawn too.
        **bounds: The bounds of ``drawn``.
    """
    return drawn(generate_parse, grammar=grammar, **bounds)


def portions(network: Network, *, colours: int | None = None, max_nodes: int = 3) -> SearchStrategy[Portion]:
    """Return a strategy for portions of a network.

    Args:
        network: The network to split.
        colours: The number of colours, for portions with rules. By default, the paper's two signs.
        max_nodes: The maximum number of nodes in a portion.
    """
    return drawn(lambda choose: choose.portion(network, colours), max_nodes=max_nodes)


def cospans(cod: Network | None = None, **bounds: Any) -> SearchStrategy[tuple[Homomorphism, Homomorphism]]:
    """Return a strategy for pairs of homomorphisms with one codomain, as ``pullback`` takes.

    Args:
        cod: The codomain. By default it is drawn too.
        **bounds: The bounds of ``drawn``, which apply to the codomain.
    """
    return drawn(generate_cospan, grammar=cod, **bounds)


def multiplicities(network: Network | None = None, **bounds: Any) -> SearchStrategy[Multiplicities]:
    """Return a strategy for flows: the edge-ends at each hook sum to its node's multiplicity (equation 11).

    Args:
        network: The grammar. By default it is drawn too.
        **bounds: The bounds of ``drawn``.
    """
    return drawn(lambda choose: choose.flow(choose.grammar()), grammar=network, **bounds)
