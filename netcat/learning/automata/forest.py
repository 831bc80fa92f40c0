"""Strings and rooted trees as one set of arrays, in which equal prefixes and subtrees can be found."""

import attrs
import numpy as np

from netcat.algebra.batch import Batch
from netcat.core.arrays import BoolArray, IntArray, build_mask, compute_compact_indices, compute_offsets
from netcat.core.errors import BadInput
from netcat.core.names import Name
from netcat.learning.automata.signature_table import SignatureTable
from netcat.patterns.strings import string_pattern
from netcat.runtime.jit import compile_kernel

HASH_MULTIPLIER = 0x5851F42D4C957F2D


@attrs.frozen(eq=False)
class Forest:
    """Rooted trees whose nodes are listed breadth first: the roots, then each node's children in turn.

    Attributes:
        signature_table: The signatures that occur.
        signature: The signature index of each node.
        parent: The parent of each node; -1 for a root.
        slot: The slot of its parent that each node fills; 0 for a root.
        tree: The index of each node's tree.
    """

    signature_table: SignatureTable
    signature: IntArray
    parent: IntArray
    slot: IntArray
    tree: IntArray

    @classmethod
    def build_from_batch(cls, patterns: Batch, *, canonical: bool = False) -> Forest:
        """Convert patterns to a forest.

        Args:
            patterns: Trees whose edges point away from the root.
            canonical: Whether to sort the trees by a hash, so that their order in ``patterns`` has no effect.

        Raises:
            BadInput: If a pattern is not such a tree.
        """
        union = patterns.union
        parents = union.node_of_hook[union.ends[:, 0]]
        children = union.node_of_hook[union.ends[:, 1]]
        roots = _find_roots(patterns, children)
        if canonical:
            hashes = _hash_patterns(
                patterns.node_offsets, patterns.pattern_index_of_node, parents, children, union.label_indices
            )
            roots = roots[hashes.argsort()]
        sorted_edges = (parents * np.int64(len(union.labels)) + union.label_indices).argsort(kind="stable")
        edge_offsets = compute_offsets(np.bincount(parents, minlength=union.node_count))
        tree, parent, child_rank, entry_label = _traverse_breadth_first(
            roots, edge_offsets, children[sorted_edges], union.label_indices[sorted_edges]
        )
        reached_counts = np.bincount(tree)[roots.argsort()]
        _require_trees(is_invalid=reached_counts != np.diff(patterns.node_offsets))

        signature_table, signature = _find_signatures(union.labels, parent, child_rank, entry_label)
        non_roots = slice(len(roots), None)
        slot = np.zeros_like(parent)
        slot[non_roots] = signature_table.get_slots(signature[parent[non_roots]], child_rank[non_roots])
        return cls(signature_table, signature, parent, slot, tree)

    @property
    def node_count(self) -> int:
        """The number of nodes."""
        return len(self.parent)

    @property
    def tree_count(self) -> int:
        """The number of trees."""
        return int(self.parent.searchsorted(0))

    @property
    def first_child(self) -> IntArray:
        """The first child of each node. The value for a leaf is meaningless."""
        return self.tree_count + compute_offsets(self.signature_table.child_counts[self.signature])[:-1]

    def select_trees(self, tree_mask: BoolArray) -> Forest:
        """Return the trees where ``tree_mask`` is true."""
        node_mask = tree_mask[self.tree]
        parent = np.append(compute_compact_indices(node_mask), -1)[self.parent[node_mask]]
        tree = compute_compact_indices(tree_mask)[self.tree[node_mask]]
        return Forest(self.signature_table, self.signature[node_mask], parent, self.slot[node_mask], tree)

    def split_strings(self, max_length: int) -> Forest:
        """Split strings into segments of at most ``max_length`` symbols. Return ``self`` if none is longer.

        A forest with a branching node is never split.
        """
        table = self.signature_table
        node_counts = np.bincount(self.tree)
        if table.child_counts.max() > 1 or node_counts.max() <= max_length + 1:
            return self
        entry_labels = table.label_of_slot[self.slot[self.tree.argsort(kind="stable")]]
        segments = []
        for labels in np.split(entry_labels, node_counts.cumsum()[:-1]):
            for start in range(
                1, max(len(labels), 2), max_length
            ):  # Index 0 is the root, which has no label.
                segment = labels[start : start + max_length].tolist()
                segments.append(string_pattern(table.labels[label] for label in segment))
        return Forest.build_from_batch(Batch.build_from_networks(segments))

    def compute_states(self, transition_table: IntArray) -> IntArray:
        """Return each node's state: 0 for a root, else ``transition_table[slot, parent's state]``."""
        return _run_automaton(self.parent, self.slot, transition_table)

    def label_subtrees(self) -> IntArray:
        """Return a label for each node, which is equal for two nodes exactly if their subtrees are."""
        # The nodes are interned from last to first, as two pairs each: the subtree is (signature, list of
        # children), and the list that starts at the node is (subtree, list of later siblings).
        subtree_pairs = 2 * (self.node_count - 1 - np.arange(self.node_count))
        has_children = self.signature_table.child_counts[self.signature] > 0
        is_last_child = (np.diff(self.parent, append=-1) != 0) | (self.parent < 0)
        child_lists = np.where(has_children, 2 * (self.node_count - self.first_child) - 1, -1)
        sibling_lists = np.where(is_last_child, -1, subtree_pairs - 1)
        left_parts = np.stack([-1 - self.signature, subtree_pairs], axis=1)
        right_parts = np.stack([child_lists, sibling_lists], axis=1)
        return intern_pairs(left_parts[::-1].ravel(), right_parts[::-1].ravel())[subtree_pairs]


def intern_pairs(left_parts: IntArray, right_parts: IntArray) -> IntArray:
    """Return, for each pair, the index of the first structurally equal pair.

    A part is either a negative atom or the index of an earlier pair.
    """
    return _intern_pairs(left_parts.astype(np.int32, copy=False), right_parts.astype(np.int32, copy=False))


def _require_trees(is_invalid: BoolArray) -> None:
    if is_invalid.any():
        raise BadInput(
            "patterns must be strings, or trees whose edges point away from the root, to learn a "
            f"distribution; example {is_invalid.argmax() + 1} is neither"
        )


def _find_roots(patterns: Batch, children: IntArray) -> IntArray:
    """Return each pattern's only node without a parent. Check that nodes and hooks have no second edge in."""
    union = patterns.union
    pattern_of_node = patterns.pattern_index_of_node
    parent_counts = np.bincount(children, minlength=union.node_count)
    roots = (parent_counts == 0).nonzero()[0]
    is_invalid = np.bincount(pattern_of_node[roots], minlength=len(patterns)) != 1
    is_invalid[pattern_of_node[parent_counts > 1]] = True
    if union.hook_count < 2 * union.edge_count:
        is_shared_hook = np.bincount(union.ends.ravel()) > 1
        is_invalid[pattern_of_node[union.node_of_hook[is_shared_hook]]] = True
    _require_trees(is_invalid)
    return roots


def _find_signatures(
    labels: tuple[Name, ...], parent: IntArray, child_rank: IntArray, entry_label: IntArray
) -> tuple[SignatureTable, IntArray]:
    """Return the signature table of a forest, and the signature index of each node."""
    # The key of a signature is the first node that ends the same list of sibling labels; a leaf's is 0.
    previous_sibling = np.where(child_rank, np.arange(len(parent), dtype=np.int32) - 1, -1)
    label_lists = intern_pairs(previous_sibling, np.where(parent < 0, -1, -2 - entry_label))
    is_last_child = (parent >= 0) & (np.roll(child_rank, -1) == 0)
    node_keys = np.zeros_like(parent)
    node_keys[parent[is_last_child]] = label_lists[is_last_child]

    keys = build_mask(len(node_keys), node_keys).nonzero()[0]
    signatures = [tuple(entry_label[key - child_rank[key] : key + 1].tolist()) if key else () for key in keys]
    table = SignatureTable.build_from_signatures(labels, signatures)
    index_by_signature = {signature: index for index, signature in enumerate(table.signatures)}
    index_by_key = np.zeros_like(node_keys)
    index_by_key[keys] = [index_by_signature[signature] for signature in signatures]
    return table, index_by_key[node_keys]


@compile_kernel
def _hash_patterns(
    node_offsets: IntArray, pattern_of_node: IntArray, parents: IntArray, children: IntArray, labels: IntArray
) -> IntArray:
    """Hash each pattern of a batch, from the label and the two nodes of each edge."""
    hashes = np.zeros(len(node_offsets) - 1, np.int64)
    for edge in range(len(parents)):
        pattern = pattern_of_node[parents[edge]]
        first_node = node_offsets[pattern]
        for value in np.int64(labels[edge]), parents[edge] - first_node, children[edge] - first_node:
            mixed = (hashes[pattern] + value + 1) * HASH_MULTIPLIER
            hashes[pattern] = mixed ^ (mixed >> 32)
    return hashes


@compile_kernel
def _run_automaton(parent: IntArray, slot: IntArray, transition_table: IntArray) -> IntArray:
    states = np.zeros(len(parent), np.int64)
    for node in range(len(parent)):
        if parent[node] >= 0:
            states[node] = transition_table[slot[node], states[parent[node]]]
    return states


@compile_kernel
def _intern_pairs(left_parts: IntArray, right_parts: IntArray) -> IntArray:
    representatives = np.empty(len(left_parts), np.int32)
    keys = np.empty(len(left_parts), np.int64)
    # Open addressing is faster than a typed dictionary. A bucket holds a pair's index plus 1, or 0 if empty.
    bucket_count = 2 * len(left_parts) + 1
    buckets = np.zeros(bucket_count, np.int32)
    for pair in range(len(left_parts)):
        left = left_parts[pair] if left_parts[pair] < 0 else representatives[left_parts[pair]]
        right = right_parts[pair] if right_parts[pair] < 0 else representatives[right_parts[pair]]
        keys[pair] = (np.int64(left) << 32) + right
        bucket = (keys[pair] * HASH_MULTIPLIER >> 32 & 0xFFFFFFFF) * bucket_count >> 32
        while buckets[bucket] and keys[buckets[bucket] - 1] != keys[pair]:
            bucket = bucket + 1 if bucket + 1 < bucket_count else 0
        if not buckets[bucket]:
            buckets[bucket] = pair + 1
        representatives[pair] = buckets[bucket] - 1
    return representatives


@compile_kernel
def _traverse_breadth_first(
    roots: IntArray, edge_offsets: IntArray, children: IntArray, labels: IntArray
) -> tuple[IntArray, IntArray, IntArray, IntArray]:
    """Return the tree, parent, rank among siblings and entry label of each reached node, in visiting order.

    The edges ``range(edge_offsets[v], edge_offsets[v + 1])`` of ``children`` and ``labels`` leave node ``v``.
    """
    columns = np.zeros((5, len(edge_offsets) - 1), np.int32)
    queue, tree, parent, child_rank, entry_label = columns[0], columns[1], columns[2], columns[3], columns[4]
    head, tail = 0, len(roots)
    for index in range(tail):
        queue[index] = roots[index]
        tree[index] = index
        parent[index] = -1
    while head < tail:
        first_edge = edge_offsets[queue[head]]
        for edge in range(first_edge, edge_offsets[queue[head] + 1]):
            queue[tail] = children[edge]
            tree[tail] = tree[head]
            parent[tail] = head
            child_rank[tail] = edge - first_edge
            entry_label[tail] = labels[edge]
            tail += 1
        head += 1
    return tree[:tail], parent[:tail], child_rank[:tail], entry_label[:tail]
