"""Joins and distinct pairs of small non-negative integers, in linear time."""

import numpy as np

from netcat.algebra.size_limit import check_size_limit
from netcat.core.arrays import INT32, IntArray
from netcat.core.network import Network
from netcat.runtime.borrowing import view_arrays
from netcat.runtime.jit import compile_when_profitable

type ArrayPair = tuple[IntArray, IntArray]


def join_on_equal_keys(left_keys: IntArray, right_keys: IntArray, noun: str) -> ArrayPair:
    """Return every ``i`` and ``j`` with ``left_keys[i] == right_keys[j]``, in lexicographic order.

    The keys are small non-negative integers. ``noun`` names the pairs if there are too many.

    >>> [array.tolist() for array in join_on_equal_keys(np.array([1, 0, 2]), np.array([0, 1, 0]), "edges")]
    [[0, 1, 1], [1, 0, 2]]
    """
    keys = left_keys.astype(INT32), right_keys.astype(INT32)
    key_count = left_keys.item(keys[0].argmax()) + 1 if len(left_keys) else 0
    right_counts = np.bincount(right_keys, minlength=key_count)
    match_count = int(np.add.reduce(right_counts.take(left_keys)))
    check_size_limit(match_count, noun)
    matches = np.empty(match_count, INT32), np.empty(match_count, INT32)
    _write_matches((*keys, *matches), np.zeros(len(right_counts), INT32), np.empty(len(right_keys), INT32))
    return matches


@compile_when_profitable
def _write_matches(arrays: tuple[IntArray, ...], list_heads: IntArray, list_links: IntArray) -> None:
    """Given the two key arrays and two output arrays in ``arrays``, write the matching indices."""
    left_keys, right_keys, left_matches, right_matches = view_arrays(arrays)
    # The right indices of a key form an ascending linked list. A link is an index plus 1; 0 ends a list.
    heads, links = view_arrays((list_heads, list_links))
    link = len(right_keys)
    while link:
        links[link - 1] = heads[right_keys[link - 1]]
        heads[right_keys[link - 1]] = link
        link -= 1
    match_count = 0
    for left_index in range(len(left_keys)):
        link = heads[left_keys[left_index]]
        while link:
            left_matches[match_count] = left_index
            right_matches[match_count] = link - 1
            match_count += 1
            link = links[link - 1]


def pair_hookless_nodes(
    left: Network, right: Network, left_keys: IntArray, right_keys: IntArray
) -> ArrayPair:
    """Return the pairs of hookless nodes of ``left`` and ``right`` that have equal keys."""
    left_nodes = (left.hook_counts == 0).nonzero()[0]
    right_nodes = (right.hook_counts == 0).nonzero()[0]
    if not len(left_nodes) or not len(right_nodes):
        return left_nodes[:0], right_nodes[:0]
    left_indices, right_indices = join_on_equal_keys(left_keys[left_nodes], right_keys[right_nodes], "nodes")
    return left_nodes.take(left_indices), right_nodes.take(right_indices)


def find_unique_pairs(
    left_items: IntArray, right_items: IntArray, left_count: int, right_count: int
) -> tuple[ArrayPair, IntArray]:
    """Return the two columns of the sorted distinct pairs, and the index of each given pair among them.

    Args:
        left_items: The first item of each pair, as writable 32-bit integers below ``left_count``.
        right_items: The second item of each pair, likewise below ``right_count``.
        left_count: The number of possible first items.
        right_count: The number of possible second items.
    """
    pair_indices = np.empty(len(left_items), INT32)
    columns = np.empty((2, len(left_items)), INT32)
    tables = np.zeros((2, left_count), INT32), np.zeros(right_count, INT32)
    pair_count = _number_pairs((left_items, right_items, *tables), pair_indices, columns)
    return (columns[0, :pair_count], columns[1, :pair_count]), pair_indices


@compile_when_profitable
def _number_pairs(arrays: tuple[IntArray, ...], indices: IntArray, columns: IntArray) -> int:
    """Write the results of ``find_unique_pairs`` into ``indices`` and ``columns``, and count the pairs."""
    left_items, right_items, left_tables, heads = view_arrays(arrays)
    pair_indices, pairs = view_arrays((indices, columns))
    last_partners, partner_counts = left_tables[0], left_tables[1]
    # The rows with one right item form a linked list. A link is an index plus 1, or 0 at the end.
    links = pairs[0]
    for row in range(len(right_items)):
        links[row] = heads[right_items[row]]
        heads[right_items[row]] = row + 1

    # Visiting the right items in order ranks each among the distinct partners of its left item.
    for right_item in range(len(heads)):
        link = heads[right_item]
        while link:
            left_item = left_items[link - 1]
            if last_partners[left_item] != right_item + 1:
                last_partners[left_item] = right_item + 1
                partner_counts[left_item] += 1
            pair_indices[link - 1] = partner_counts[left_item] - 1
            link = links[link - 1]

    first_pairs = last_partners
    pair_count = 0
    for left_item in range(len(first_pairs)):
        first_pairs[left_item] = pair_count
        pair_count += partner_counts[left_item]
    for row in range(len(left_items)):
        pair_indices[row] += first_pairs[left_items[row]]
        pairs[0, pair_indices[row]] = left_items[row]
        pairs[1, pair_indices[row]] = right_items[row]
    return pair_count
