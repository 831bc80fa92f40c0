"""Networks under construction, whose hooks may still be bare.

Most constructions copy some nodes, attach edges, and then remove every node with a bare hook.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from netcat.algebra.assembly import Assembly, BaseArrays, assemble_subnetwork
from netcat.algebra.size_limit import check_size_limit
from netcat.core.arrays import INT32, BoolArray, IntArray, compute_offsets, copy_read_only
from netcat.core.homomorphism import Homomorphism, build_homomorphism_unchecked
from netcat.core.names import Name, Names
from netcat.core.network import Network

type ElementIndices = tuple[IntArray, IntArray, IntArray]  # of nodes, of hooks and of edges

NO_INDICES = copy_read_only([], np.intp)
NO_ENDS = NO_INDICES.reshape(0, 2)


class PreNetwork(NamedTuple):
    """The arrays of a network, without the rule that every hook has an edge. Methods return new values.

    Attributes:
        hook_counts: The number of hooks of each node. Hooks are numbered node by node.
        hook_offsets: The first hook of each node, followed by the number of hooks.
        ends: The two hooks of each edge, shape (edge_count, 2).
        label_indices: The index into ``labels`` of each edge.
        labels: The labels.
        maps: The origin of each node, hook and edge: its index in ``base`` or, if there is no base, in the
            arguments of ``build_from_arrays``.
        names: The node, hook and edge names. If ``None``, the finished network is named by its indices.
        base: The network that the elements are copies of.

    >>> loop = Network({"n": ["in", "out"]}, {"e": ("out", "in", "H")})
    >>> copies = PreNetwork.copy_nodes(loop, [0, 0, 0])
    >>> ring = copies.attach_edges_between_copies([0, 0], [[0, 1], [1, 0]]).remove_bare_hooks()
    >>> ring.build_homomorphism().nodes
    {0: 'n', 1: 'n'}
    """

    hook_counts: IntArray
    hook_offsets: IntArray
    ends: IntArray
    label_indices: IntArray
    labels: Sequence[Name]
    maps: ElementIndices
    names: Sequence[Names] | None = None
    base: Network | None = None

    @classmethod
    def build_from_arrays(
        cls,
        hook_counts: IntArray,
        ends: IntArray,
        label_indices: IntArray,
        labels: Sequence[Name],
        names: Sequence[Names] | None = None,
    ) -> Self:
        """Return a pre-network with no base. The arguments are the attributes of the same names."""
        hook_offsets = compute_offsets(hook_counts)
        maps = np.arange(len(hook_counts)), np.arange(hook_offsets.item(-1)), np.arange(len(ends))
        return cls(hook_counts, hook_offsets, ends, label_indices, labels, maps, names)

    @classmethod
    def copy_nodes(cls, base: Network, node_map: ArrayLike) -> Self:
        """Return a copy of node ``node_map[i]`` of ``base``, with its hooks, for each ``i``, and no edges."""
        node_map = np.asarray(node_map, np.intp)
        hook_counts = base.hook_counts[node_map].astype(np.intp)
        hook_offsets = compute_offsets(hook_counts)
        check_size_limit(hook_offsets.item(-1), "hooks")
        hook_map = (base.hook_offsets[node_map] - hook_offsets[:-1]).repeat(hook_counts)
        hook_map += np.arange(len(hook_map))
        maps = node_map, hook_map, NO_INDICES
        return cls(hook_counts, hook_offsets, NO_ENDS, NO_INDICES, base.labels, maps, None, base)

    @property
    def node_of_hook(self) -> IntArray:
        """The node index of each hook."""
        return np.arange(len(self.hook_counts)).repeat(self.hook_counts)

    def locate_hook_copies(self, node_copies: IntArray, base_hooks: IntArray) -> IntArray:
        """Return the copy of each of ``base_hooks`` on the node at the same index of ``node_copies``."""
        shifts = self.hook_offsets[:-1] - self._get_base().hook_offsets[self.maps[0]]
        return shifts[node_copies] + base_hooks

    def attach_edges(self, edge_map: ArrayLike, ends: ArrayLike) -> Self:
        """Append copies of edges of ``base``.

        Args:
            edge_map: The index in ``base`` of each new edge.
            ends: The two hooks of each new edge, shape (len(edge_map), 2).
        """
        edge_map = np.asarray(edge_map, np.intp)
        ends = np.asarray(ends, np.intp).reshape(-1, 2)
        if len(self.ends):
            edge_map = np.concatenate([self.maps[2], edge_map])
            ends = np.concatenate([self.ends, ends])
        base = self._get_base()
        maps = self.maps[0], self.maps[1], edge_map
        label_indices = base.label_indices[edge_map]
        return type(self)(
            self.hook_counts, self.hook_offsets, ends, label_indices, base.labels, maps, None, base
        )

    def attach_edges_between_copies(self, edge_map: ArrayLike, edge_nodes: ArrayLike) -> Self:
        """Append edges as ``attach_edges`` does, given the two nodes of each, shape (len(edge_map), 2)."""
        edge_map = np.asarray(edge_map, np.intp)
        edge_nodes = np.asarray(edge_nodes, np.intp).reshape(-1, 2)
        return self.attach_edges(
            edge_map, self.locate_hook_copies(edge_nodes, self._get_base().ends.take(edge_map, axis=0))
        )

    def remove_bare_hooks(
        self, node_mask: BoolArray | None = None, edge_mask: BoolArray | None = None
    ) -> Self:
        """Remove nodes with a bare hook, and their edges, until there are none. Takes linear time.

        Args:
            node_mask: If given, the nodes where it is false are removed first.
            edge_mask: If given, the edges where it is false are removed first.
        """
        part = self._assemble_subnetwork(node_mask, edge_mask)
        nodes, hooks, edges = part.maps
        maps = self.maps[0][nodes], self.maps[1][hooks], self.maps[2][edges]
        names = self.names and list(map(Names.take_read_only, self.names, part.maps))
        arrays = self.hook_counts[nodes], part.hook_offsets.astype(np.intp), part.ends.astype(np.intp)
        return type(self)(*arrays, self.label_indices[edges], self.labels, maps, names, self.base)

    def find_surviving_elements(self) -> ElementIndices:
        """Return the indices of the nodes, hooks and edges that ``remove_bare_hooks()`` keeps."""
        return self._assemble_subnetwork(None, None).maps

    def build_network(self) -> Network:
        """Return the finished network, or raise ``NotANetwork`` if a hook is bare."""
        names = self.names or ()
        return Network.from_arrays(self.hook_counts, self.ends, self.label_indices, self.labels, *names)

    def build_homomorphism(self) -> Homomorphism:
        """Return the map from the finished network to ``base``."""
        return build_homomorphism_unchecked(self.build_network(), self._get_base(), *self.maps)

    def _assemble_subnetwork(self, node_mask: BoolArray | None, edge_mask: BoolArray | None) -> Assembly:
        removed_nodes = (
            np.zeros(len(self.hook_counts), bool) if node_mask is None else np.logical_not(node_mask)
        )
        removed_edges = np.zeros(len(self.ends), bool) if edge_mask is None else np.logical_not(edge_mask)
        # The labels are to keep their indices, so the assembly is given a single one.
        ends = copy_read_only(self.ends.reshape(-1, 2))
        base = BaseArrays(
            copy_read_only(self.hook_offsets), ends, copy_read_only(np.zeros(len(ends), INT32)), (None,)
        )
        return assemble_subnetwork(
            base, self.node_of_hook.astype(INT32).take(ends), removed_nodes, removed_edges
        )

    def _get_base(self) -> Network:
        assert self.base is not None, "this method requires a pre-network with a base"
        return self.base
