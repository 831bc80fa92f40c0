"""Mean multiplicities (equation 1), and Obj, Cost and fissility (equations 5 and 6)."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

from netcat.core.arrays import FloatArray, copy_read_only
from netcat.core.coercion import ArrowLike, GrammarLike, convert_to_homomorphism, convert_to_network
from netcat.core.display import NotebookDisplayMixin
from netcat.core.errors import BadInput
from netcat.core.homomorphism import Homomorphism, require_same_network
from netcat.core.messages import format_value
from netcat.core.names import LazyMapping, Names
from netcat.core.network import Network

COST_TOLERANCE = 1e-12  # A smaller relative change in Cost is rounding error.
NEGLIGIBLE_WEIGHT = 1e-30  # Dividing by a smaller weight could overflow.


@attrs.frozen(init=False, eq=False, repr=False)
class Multiplicities(NotebookDisplayMixin):
    """A non-negative number for each node and edge of a grammar.

    `weights >> f` sums them along a homomorphism (equation 8).

    Args:
        network: The grammar.
        nodes: A number for each node, in order, or a mapping from names in which a missing node has 0.
        edges: The same for the edges.

    Attributes:
        of_nodes: The node multiplicities as a read-only array, shape (node_count,).
        of_edges: The edge multiplicities as a read-only array, shape (edge_count,).

    >>> loop = Network({"n": ["in", "out"]}, {"e": ("out", "in", "H")})
    >>> obj(Multiplicities(loop, nodes={"n": 2}, edges={"e": 2}))
    0.0
    """

    network: Network
    of_nodes: FloatArray
    of_edges: FloatArray

    def __init__(
        self,
        network: GrammarLike,
        nodes: Mapping[Any, float] | ArrayLike,
        edges: Mapping[Any, float] | ArrayLike,
    ) -> None:
        network = convert_to_network(network, "network")
        node_weights = _convert_weights(nodes, network.node_names, "node")
        edge_weights = _convert_weights(edges, network.edge_names, "edge")
        self.__attrs_init__(network, node_weights, edge_weights)

    @property
    def nodes(self) -> Mapping[Any, float]:
        """The multiplicity of each node, by name."""
        return LazyMapping(self.network.node_names, lambda node: float(self.of_nodes[node]))

    @property
    def edges(self) -> Mapping[Any, float]:
        """The multiplicity of each edge, by name."""
        return LazyMapping(self.network.edge_names, lambda edge: float(self.of_edges[edge]))

    def __rshift__(self, f: ArrowLike) -> Multiplicities:
        f = convert_to_homomorphism(f, "f")
        require_same_network(self.network, f.dom, "in weights >> f, weights must belong to the domain of f")
        node_sums = np.bincount(f.node_map, self.of_nodes, f.cod.node_count)
        edge_sums = np.bincount(f.edge_map, self.of_edges, f.cod.edge_count)
        return Multiplicities(f.cod, node_sums, edge_sums)

    def _build_key(self) -> tuple[Any, ...]:
        return self.of_nodes.tobytes(), self.of_edges.tobytes(), self.network

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Multiplicities):
            return NotImplemented
        return self._build_key() == other._build_key()

    @cached_property
    def _hash(self) -> int:
        return hash(self._build_key())

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return Multiplicities, (self.network, self.of_nodes, self.of_edges)

    def __repr__(self) -> str:
        return f"Multiplicities({self.network!r}, nodes={self.nodes!r}, edges={self.edges!r})"


def _convert_weights(argument: Any, names: Names, element_type: str) -> FloatArray:
    values = argument
    if isinstance(argument, Mapping):
        names.find_indices(argument, element_type)  # raises UnknownName for a stray key
        values = [argument.get(name, 0) for name in names]
    with suppress(TypeError, ValueError, OverflowError):
        weights = copy_read_only(values, np.float64)
        if weights.shape == (len(names),) and np.isfinite(weights).all() and (weights >= 0).all():
            return weights
    raise BadInput(
        f"{element_type}s must have one finite non-negative multiplicity for each of the {len(names):,} "
        f"{element_type}s, got {format_value(argument)}"
    )


def require_multiplicities(value: object, parameter: str) -> None:
    """Raise `BadInput`, naming `parameter`, unless `value` is a `Multiplicities`."""
    if not isinstance(value, Multiplicities):
        hint = "; pass its .multiplicities" if hasattr(value, "multiplicities") else ""
        raise BadInput(f"{parameter} must be a Multiplicities, got {type(value).__name__}{hint}")


def multiplicities(parses: Homomorphism | Iterable[Homomorphism]) -> Multiplicities:
    """Return the mean number of times that the parses use each element of their grammar.

    Args:
        parses: One parse, or several into the same grammar.

    Raises:
        BadInput: If there is no parse, or an item is not a homomorphism.
        EndpointMismatch: If the parses have different codomains.
    """
    items = [parses] if isinstance(parses, Homomorphism) else list(parses)
    if not items:
        raise BadInput("parses must contain at least one parse, got none")
    arrows = [convert_to_homomorphism(item, "each item of parses") for item in items]
    grammar = arrows[0].cod
    for arrow in arrows:
        require_same_network(grammar, arrow.cod, "all parses must have the same codomain")
    node_images = np.concatenate([arrow.node_map for arrow in arrows])
    edge_images = np.concatenate([arrow.edge_map for arrow in arrows])
    node_counts = np.bincount(node_images, minlength=grammar.node_count)
    edge_counts = np.bincount(edge_images, minlength=grammar.edge_count)
    return Multiplicities(grammar, node_counts / len(arrows), edge_counts / len(arrows))


def n_log_n(n: FloatArray) -> FloatArray:
    """Return n ln n elementwise, which is 0 at 0."""
    return n * np.log(np.where(n > 0, n, 1))


def compute_mixing_entropy(left: Any, right: Any) -> Any:
    """Return the increase in n ln n when the weights `left` and `right` are summed, elementwise.

    This is the paper's C for two nodes, and its I for two edge-ends. numba can compile the function as it is.
    """
    left_divisor = left + (left <= NEGLIGIBLE_WEIGHT)
    right_divisor = right + (right <= NEGLIGIBLE_WEIGHT)
    return left * np.log1p(right / left_divisor) + right * np.log1p(left / right_divisor)


def cost(weights: Multiplicities) -> float:
    """Return Cost: the sum of -(k - 1) n ln n over the nodes, for a node with k hooks and multiplicity n.

    Args:
        weights: The multiplicities of a grammar.
    """
    require_multiplicities(weights, "weights")
    return float((1 - weights.network.hook_counts) @ n_log_n(weights.of_nodes))


def obj(weights: Multiplicities) -> float:
    """Return Obj: Cost, plus the sum of n ln n over the edges.

    Args:
        weights: The multiplicities of a grammar.
    """
    return cost(weights) + float(n_log_n(weights.of_edges).sum())


def fissility(r: ArrowLike, weights: Multiplicities) -> float:
    """Return the gain in Obj divided by the gain in Cost from `r.cod` to `r.dom`, or 0 if Cost is unchanged.

    Args:
        r: A split or another refinement. For a merge, the result is the true immiscibility.
        weights: The multiplicities of `r.dom`.
    """
    require_multiplicities(weights, "weights")
    coarse_weights = weights >> convert_to_homomorphism(r, "r")
    coarse_cost = cost(coarse_weights)
    cost_gain = cost(weights) - coarse_cost
    if abs(cost_gain) <= COST_TOLERANCE * (1 + abs(coarse_cost)):
        return 0.0
    return (obj(weights) - obj(coarse_weights)) / cost_gain
