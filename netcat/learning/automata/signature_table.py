"""The alphabet of a tree automaton: the signatures of nodes, and the slots that their children fill."""

from functools import cached_property
from typing import Any

import attrs
import numpy as np

from netcat.core.arrays import FloatArray, IntArray, compute_offsets
from netcat.patterns.graphs import EDGE, decode_label
from netcat.patterns.strings import UNKNOWN_SYMBOL


@attrs.frozen(eq=False)
class SignatureTable:
    """The distinct signatures of some tree nodes. A signature is the sorted labels of a node's child edges.

    A *slot* is a signature with one of its labels, so interchangeable hooks share a slot. Signature 0 is a
    leaf's, and its slot 0 stands for stopping. For strings, every other slot is a symbol.

    Attributes:
        labels: The edge labels.
        signatures: Each signature, as indices into ``labels``.
    """

    labels: tuple[Any, ...]
    signatures: tuple[tuple[int, ...], ...]

    @classmethod
    def build_from_signatures(
        cls, labels: tuple[Any, ...], signatures: list[tuple[int, ...]]
    ) -> SignatureTable:
        """Return the table of ``signatures``, shortest first. Strings get one more, for unseen symbols."""
        if _are_string_signatures(labels, signatures) and UNKNOWN_SYMBOL not in labels:
            signatures = [*signatures, (len(labels),)]
            labels = (*labels, UNKNOWN_SYMBOL)
        return cls(labels, tuple(sorted(signatures, key=lambda signature: (len(signature), signature))))

    @property
    def describes_strings(self) -> bool:
        """Whether no node branches, and no edge holds the label of a vertex."""
        return _are_string_signatures(self.labels, list(self.signatures))

    @cached_property
    def slot_index_by_key(self) -> dict[tuple[int, int], int]:
        """The index of each slot, keyed by signature index and label index. A leaf's label index is -1."""
        keys = ((index, label) for index, labels in enumerate(self.signatures) for label in labels or (-1,))
        return {key: slot for slot, key in enumerate(dict.fromkeys(keys))}

    @property
    def slot_count(self) -> int:
        """The number of slots."""
        return len(self.slot_index_by_key)

    @cached_property
    def signature_of_slot(self) -> IntArray:
        """The signature index of each slot."""
        return np.array([signature for signature, _ in self.slot_index_by_key])

    @cached_property
    def label_of_slot(self) -> IntArray:
        """The label index of each slot."""
        return np.array([label for _, label in self.slot_index_by_key])

    @cached_property
    def child_counts(self) -> IntArray:
        """The number of children in each signature."""
        return np.array([len(labels) for labels in self.signatures])

    @cached_property
    def child_slots(self) -> IntArray:
        """The slot of each child of each signature, concatenated."""
        keys = ((index, label) for index, labels in enumerate(self.signatures) for label in labels)
        return np.array([self.slot_index_by_key[key] for key in keys], np.int64)

    @cached_property
    def node_fraction_of_slot(self) -> FloatArray:
        """The fraction of a node that one use of each slot accounts for."""
        return 1 / np.maximum(self.child_counts, 1)[self.signature_of_slot]

    def get_slots(self, signatures: IntArray, child_ranks: IntArray) -> IntArray:
        """Return the slot of child number ``child_ranks[i]`` in signature ``signatures[i]``."""
        return self.child_slots[compute_offsets(self.child_counts)[signatures] + child_ranks]

    def count_signatures(self, slot_counts: FloatArray) -> FloatArray:
        """Convert counts of shape (slot_count, state_count) to shape (signature_count, state_count)."""
        first_slots = np.diff(self.signature_of_slot, prepend=-1).nonzero()[0]
        return np.add.reduceat(slot_counts * self.node_fraction_of_slot[:, None], first_slots)

    def compute_signature_probabilities(self, slot_counts: FloatArray) -> FloatArray:
        """Return the probability of each signature in each state, given ``slot_counts`` by state."""
        signature_counts = self.count_signatures(slot_counts)
        return signature_counts / signature_counts.sum(axis=0)


def _are_string_signatures(labels: tuple[Any, ...], signatures: list[tuple[int, ...]]) -> bool:
    return max(map(len, signatures)) <= 1 and all(decode_label(label)[0] == EDGE for label in labels)
