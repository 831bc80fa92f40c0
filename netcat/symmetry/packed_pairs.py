"""Arrays of pairs `key << KEY_SHIFT | value`, where both parts are non-negative and below 2**31.

These routines compile far faster than NumPy's sorts and comparisons.
"""

from collections.abc import Callable
from typing import cast

import numpy as np

from netcat.core.arrays import IntArray
from netcat.runtime.jit import compile_kernel

KEY_SHIFT = 32
VALUE_MASK = 2**31 - 1
MAX_INSERTION_SORT_SIZE = 24

# Widens an interpreted 32-bit value. It also hides a literal, for which numba compiles a callee again.
to_int64 = cast(Callable[[int], int], np.int64)


@compile_kernel
def sort_by_key(pairs: IntArray, start: int, stop: int) -> None:
    """Sort `pairs[start:stop]` in place by key, with one pass for each bit in which the keys differ."""
    if stop - start > MAX_INSERTION_SORT_SIZE:
        _run_radix_exchange_sort(pairs, start, stop)
        return
    for index in range(start + 1, stop):
        pair = pairs[index]
        position = index
        while position > start and pairs[position - 1] > pair | VALUE_MASK:
            pairs[position] = pairs[position - 1]
            position -= 1
        pairs[position] = pair


@compile_kernel
def _run_radix_exchange_sort(pairs: IntArray, start: int, stop: int) -> None:
    varying_bits = 0
    for index in range(start, stop):
        varying_bits |= pairs[index] ^ pairs[start]
    for bit in range(62, KEY_SHIFT - 1, -1):
        if not varying_bits >> bit & 1:
            continue
        prefix = pairs[start] >> bit + 1
        boundary = start  # In the current run of equal prefixes, the pairs before it have `bit` clear.
        for index in range(start, stop):
            pair = pairs[index]
            if pair >> bit + 1 != prefix:
                prefix = pair >> bit + 1
                boundary = index
            pairs[index] = pairs[boundary]
            pairs[boundary] = pair
            boundary += ~pair >> bit & 1


@compile_kernel
def is_last_of_key(pairs: IntArray, index: int, stop: int) -> bool:
    """Return whether `pairs[index]` ends a run of equal keys in `pairs[:stop]`."""
    return index + 1 == stop or pairs[index] ^ pairs[index + 1] > VALUE_MASK


@compile_kernel
def find_run_stop(pairs: IntArray, start: int, stop: int) -> int:
    """Return the end of the run of equal keys that begins at `start`, within `pairs[:stop]`."""
    index = start
    while not is_last_of_key(pairs, index, stop):
        index += 1
    return index + 1


@compile_kernel
def compare_arrays(left: IntArray, right: IntArray) -> int:
    """Return the first non-zero `left[i] - right[i]`, or 0. `right` must not be a proper prefix of `left`."""
    for index in range(len(left)):
        if left[index] != right[index]:
            return left[index] - right[index]
    return 0
