"""Disjoint sets for kernels. `parents[item]` is `item` for a root, and each root is its set's least item."""

from netcat.core.arrays import IntArray
from netcat.runtime.jit import compile_kernel


@compile_kernel
def find_root(parents: IntArray, item: int) -> int:
    """Return the root of the set that contains `item`, and halve the path to it in `parents`."""
    while parents[item] != item:
        parents[item] = parents[parents[item]]
        item = parents[item]
    return item


@compile_kernel
def unite_sets(parents: IntArray, left_item: int, right_item: int) -> None:
    """Merge the sets of `parents` that contain `left_item` and `right_item`."""
    left_root = find_root(parents, left_item)
    right_root = find_root(parents, right_item)
    parents[max(left_root, right_root)] = min(left_root, right_root)
