"""Allocation of arrays for kernels that work on views, which compile and run far faster than arrays.

A view owns no memory. A *pool* is the list of the arrays behind the views, used as a stack.
"""

import numpy as np

from netcat.core.arrays import IntArray
from netcat.runtime.borrowing import view_arrays
from netcat.runtime.jit import compile_kernel

type Pool = list[IntArray]


@compile_kernel
def create_pool() -> Pool:
    """Return a pool with the one array `[0]`. Its owner keeps it alive by a final `truncate_list`."""
    array = np.empty(1, np.int64)
    array[0] = 0
    return [array]


@compile_kernel
def allocate_array(pool: Pool, size: int) -> IntArray:
    """Return a view of `size` uninitialised integers, which is valid until it is removed from `pool`."""
    array = np.empty(size, np.int64)
    pool.append(array)
    return view_arrays(array)


@compile_kernel
def allocate_zeros(pool: Pool, size: int) -> IntArray:
    """Return a view of `size` zeros, as `allocate_array` does."""
    array = allocate_array(pool, size)
    for index in range(size):
        array[index] = 0
    return array


@compile_kernel
def allocate_table(pool: Pool, row_count: int, column_count: int) -> IntArray:
    """Return a two-dimensional view of zeros, as `allocate_array` does."""
    allocate_zeros(pool, row_count * column_count)
    return view_arrays(pool[-1].reshape(row_count, column_count))


@compile_kernel
def truncate_list[Item](items: list[Item], length: int) -> None:
    """Remove `items[length:]`. If `items` is a pool, that invalidates the views of those arrays."""
    while len(items) > length:
        items.pop()
