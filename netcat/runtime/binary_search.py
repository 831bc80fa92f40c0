"""Binary search for use inside kernels."""

from netcat.core.arrays import IntArray
from netcat.runtime.jit import compile_kernel, to_unsigned_index


@compile_kernel
def find_lower_bound(keys: IntArray, start: int, stop: int, key: int) -> int:
    """Return the first index in `[start, stop)` whose key is at least `key`, or `stop` if there is none.

    Args:
        keys: An array in which `keys[start:stop]` is sorted in ascending order.
        start: The first index to search.
        stop: The index after the last one to search.
        key: The value to locate.
    """
    while start < stop:
        middle = (start + stop) >> 1
        is_below = keys[to_unsigned_index(middle)] < key
        # Conditional expressions compile to conditional moves, which cannot be mispredicted.
        start = middle + 1 if is_below else start
        stop = stop if is_below else middle
    return start
