"""The weights of a grammar's elements, from which the weight of a pattern is a product."""

from typing import Any, NamedTuple, Protocol, Self

import numpy as np
lazy from scipy.optimize import minimize
lazy from scipy.special import logsumexp, softmax

from netcat.core.arrays import FloatArray, IntArray, find_unique_rows
from netcat.core.coercion import GrammarLike
from netcat.core.network import Network
from netcat.grid.tiles import convert_to_grid_grammar

UNSEEN_MULTIPLICITY = 1e-8  # A learner gives this to what no example uses. Samples treat it as 0.


class HasMultiplicities(Protocol):
    """The attributes of `Multiplicities`, whose package lies above this one."""

    @property
    def network(self) -> Network:
        """The grammar."""

    @property
    def of_nodes(self) -> FloatArray:
        """The multiplicity of each node."""

    @property
    def of_edges(self) -> FloatArray:
        """The multiplicity of each edge."""


type WeightedGrammarLike = GrammarLike | HasMultiplicities


class WeightedGrammar(NamedTuple):
    """A grammar of the grid, with the mean multiplicities that its samples should have.

    Attributes:
        grammar: The grammar.
        node_counts: The multiplicity of each node. All are 1 if none were given.
        edge_counts: The same for the edges. The first of several parallel edges has their sum.
        has_multiplicities: Whether multiplicities were given.
    """

    grammar: Network
    node_counts: FloatArray
    edge_counts: FloatArray
    has_multiplicities: bool

    @classmethod
    def build_from_argument(cls, value: WeightedGrammarLike) -> Self:
        """Convert the `grammar` argument of a public function, which may carry multiplicities."""
        weights: Any = getattr(value, "multiplicities", value)
        if not hasattr(weights, "of_edges"):
            grammar = convert_to_grid_grammar(value, "grammar")
            return cls(grammar, np.ones(grammar.node_count), np.ones(grammar.edge_count), False)
        grammar = convert_to_grid_grammar(getattr(value, "network", value), "grammar")
        first_edges, group_of_edge = find_unique_rows(*grammar.ends.T, grammar.label_indices)
        node_counts, edge_counts = (
            counts * (counts > UNSEEN_MULTIPLICITY) for counts in (weights.of_nodes, weights.of_edges)
        )
        return cls(
            grammar,
            node_counts,
            np.bincount(first_edges[group_of_edge], edge_counts, grammar.edge_count),
            True,
        )

    def compute_edge_factors(self) -> FloatArray:
        """Return each edge's multiplicity divided by those of its two nodes, or 0 if one of them is 0.

        The product of these over a pattern's edges, and of the multiplicities over its nodes, is the
        paper's equation (4).
        """
        node_products = self.node_counts[self.grammar.edge_nodes].prod(axis=1)
        return self.edge_counts / np.where(node_products > 0, node_products, np.inf)


def fit_log_corrections(
    count_rows: IntArray, log_weights: FloatArray, target_counts: FloatArray, ridge: float
) -> FloatArray:
    """Return the tilt of least relative entropy that gives a finite distribution the mean `target_counts`.

    Args:
        count_rows: The multiplicity of each edge in each outcome, shape (outcome_count, edge_count).
        log_weights: The logarithm of each outcome's weight.
        target_counts: The mean multiplicity of each edge.
        ridge: The penalty on the square of the result, which keeps it finite if the mean is out of reach.

    Returns:
        The logarithm of a factor for each edge.
    """
    deviations = count_rows - target_counts

    def compute_loss(corrections: FloatArray) -> tuple[float, FloatArray]:
        scores = log_weights + deviations @ corrections
        loss = logsumexp(scores) + ridge / 2 * corrections @ corrections
        return loss, softmax(scores) @ deviations + ridge * corrections

    return minimize(compute_loss, np.zeros(len(target_counts)), jac=True, method="L-BFGS-B").x
