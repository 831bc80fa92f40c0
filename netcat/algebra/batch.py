"""Many networks stored as one disjoint union, so that array operations can process them together."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain

import attrs
import numpy as np

from netcat.algebra.subnetworks import restrict_network
from netcat.core.arrays import BoolArray, IntArray, build_mask, compute_lengths, compute_offsets
from netcat.core.homomorphism import Homomorphism
from netcat.core.names import encode_names
from netcat.core.network import Network, require_network


def build_disjoint_union(networks: Sequence[Network]) -> Network:
    """Return the disjoint union of ``networks``, with shared labels and elements numbered in order."""
    if not networks:
        return Network()
    # The networks are often many and tiny, so the work per network is limited to attribute reads.
    offset_arrays = [network.hook_offsets for network in networks]
    end_arrays = [network.ends for network in networks]
    label_tuples = [network.labels for network in networks]
    edge_counts = compute_lengths(end_arrays)

    hook_offsets = np.concatenate(offset_arrays)
    last_positions = compute_lengths(offset_arrays).cumsum() - 1
    hook_counts = np.delete(np.diff(hook_offsets), last_positions[:-1])

    first_hooks = compute_offsets(hook_offsets[last_positions])[:-1].astype(np.int32)
    ends = np.concatenate(end_arrays)
    ends += first_hooks.repeat(edge_counts)[:, None]

    labels, shared_label_indices = encode_names(list(chain.from_iterable(label_tuples)))
    first_labels = compute_offsets(compute_lengths(label_tuples))[:-1].astype(np.int32)
    label_positions = np.concatenate([network.label_indices for network in networks])
    label_positions += first_labels.repeat(edge_counts)
    return Network.from_arrays(hook_counts, ends, shared_label_indices[label_positions], labels)


@attrs.frozen(eq=False)
class Batch:
    """A sequence of patterns.

    Attributes:
        union: The disjoint union of the patterns.
        node_offsets: The first node of each pattern in ``union``, followed by the number of nodes.
    """

    union: Network
    node_offsets: IntArray

    @classmethod
    def build_from_networks(cls, networks: Iterable[Network]) -> Batch:
        """Return the batch of ``networks``, in order."""
        networks = list(networks)
        for network in networks:
            require_network(network, "each pattern")
        node_counts = [len(network.hook_offsets) - 1 for network in networks]
        return cls(build_disjoint_union(networks), compute_offsets(node_counts))

    @classmethod
    def concatenate_batches(cls, batches: Sequence[Batch]) -> Batch:
        """Return the batch of all patterns of ``batches``, in order."""
        node_counts = [count for batch in batches for count in np.diff(batch.node_offsets).tolist()]
        return cls(build_disjoint_union([batch.union for batch in batches]), compute_offsets(node_counts))

    @cached_property
    def pattern_index_of_node(self) -> IntArray:
        """The index of the pattern that contains each node of ``union``."""
        return np.arange(len(self), dtype=np.int32).repeat(np.diff(self.node_offsets))

    def build_inclusion(self, pattern_mask: BoolArray) -> Homomorphism:
        """Return the inclusion into ``union`` of the patterns where ``pattern_mask`` is true."""
        node_mask = pattern_mask[self.pattern_index_of_node]
        edge_mask = node_mask[self.union.node_of_hook[self.union.ends[:, 0]]]
        return restrict_network(self.union, node_mask, edge_mask)

    def select_patterns(self, pattern_mask: BoolArray) -> Batch:
        """Return the batch of the patterns where ``pattern_mask`` is true."""
        node_counts = np.diff(self.node_offsets)[pattern_mask]
        return Batch(self.build_inclusion(pattern_mask).dom, compute_offsets(node_counts))

    def __getitem__(self, index: int) -> Network:
        return self.build_inclusion(build_mask(len(self), [index])).dom

    def __len__(self) -> int:
        return len(self.node_offsets) - 1
