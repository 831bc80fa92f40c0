"""The stochastic grammar of section 3.3 on trees: a first node, and then an edge for each open hook."""

from functools import cached_property

import attrs
import numpy as np

from netcat.core.arrays import BoolArray, FloatArray
from netcat.patterns.trees import count_parent_hooks, is_rooted
from netcat.stochastic.multiplicities import Multiplicities


def compute_log(values: FloatArray) -> FloatArray:
    """Return the natural logarithm of `values`, with -inf at 0 and no warning."""
    return np.log(values, out=np.full(np.shape(values), -np.inf), where=values > 0)


@attrs.frozen(eq=False)
class LogProbabilities:
    """The logarithms of the factors in the weight of a parsed tree.

    The weight is the first node's multiplicity, times each edge's probability at the hook from which it is
    reached. For mean multiplicities, that is the product of n_e divided by the product of n_v^(k-1).

    Attributes:
        weights: The multiplicities of the grammar.
    """

    weights: Multiplicities

    @cached_property
    def of_ends(self) -> FloatArray:
        """The log probability of each edge among those at each of its hooks, shape (edge_count, 2)."""
        grammar, edge_weights = self.weights.network, self.weights.of_edges
        hook_totals = np.bincount(grammar.ends.ravel(), edge_weights.repeat(2), grammar.hook_count)
        end_totals = hook_totals[grammar.ends]
        return compute_log(edge_weights[:, None] / np.where(end_totals > 0, end_totals, 1))

    @cached_property
    def root_mask(self) -> BoolArray:
        """Whether each node has no incoming edge."""
        return count_parent_hooks(self.weights.network) == 0

    @cached_property
    def of_nodes(self) -> FloatArray:
        """The log multiplicity of each node. In a rooted grammar, the roots are normalised to sum to 1."""
        node_weights = self.weights.of_nodes
        total = node_weights[self.root_mask].sum() if is_rooted(self.weights.network) else 1
        return compute_log(node_weights / (total or 1))
