"""The numbers that Choose-Split (section 6.9) stores in the grammar.

Every node is in one portion at a time, and all portions are evaluated at once. Edge-end `2 * edge + side`
is at hook `ends[edge, side]`, so `end ^ 1` is the other end of the same edge.
"""

from typing import NamedTuple, Self

import numpy as np

from netcat.core.arrays import BoolArray, FloatArray, IntArray
from netcat.core.network import Network

MIN_DENOMINATOR = 1e-300
ROUNDING_TOLERANCE = 1e-12
UNCOLOURED_AGE = -1  # The age of a portion in which some pattern node got no colour.


class SplitState(NamedTuple):
    """The numbers that the paper stores in the grammar, under the paper's symbols.

    Attributes:
        n_nodes: The mean multiplicity of each node.
        m_nodes: The mean colour of each node.
        age: For each node, the number of patterns since its portion was formed.
        best_fissility: For each node, the highest fissility of a portion that contained it at MaxAge.
        u: Each node's contribution to U, the estimated gain in Obj.
        v: Each node's contribution to V, the gain in Cost.
        portion: For each node, the representative node of its portion.
        governing: Whether each hook governs its node.
        n_edges: The mean multiplicity of each edge.
        transparent: Whether each edge is transparent.
        theta: The contribution of each transparent edge to U.
        m_ends: The mean colour of each edge-end.
        a: For each edge-end that is an indicator, the gradient whose sign is its colour.
    """

    n_nodes: FloatArray
    m_nodes: FloatArray
    age: IntArray
    best_fissility: FloatArray
    u: FloatArray
    v: FloatArray
    portion: IntArray
    governing: BoolArray
    n_edges: FloatArray
    transparent: BoolArray
    theta: FloatArray
    m_ends: FloatArray
    a: FloatArray

    @classmethod
    def build_initial(cls, grammar: Network) -> Self:
        """Return the state of step 1 for `grammar`, in which every number is 0."""
        return cls(
            n_nodes=np.zeros(grammar.node_count),
            m_nodes=np.zeros(grammar.node_count),
            age=np.zeros(grammar.node_count, int),
            best_fissility=np.zeros(grammar.node_count),
            u=np.zeros(grammar.node_count),
            v=np.zeros(grammar.node_count),
            portion=np.zeros(grammar.node_count, int),
            governing=np.zeros(grammar.hook_count, bool),
            n_edges=np.zeros(grammar.edge_count),
            transparent=np.zeros(grammar.edge_count, bool),
            theta=np.zeros(grammar.edge_count),
            m_ends=np.zeros(2 * grammar.edge_count),
            a=np.zeros(2 * grammar.edge_count),
        )
