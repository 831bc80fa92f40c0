"""Read-only index arrays, and common operations on them.

On a small network the cost is the number of NumPy calls, so ``core`` and ``algebra`` prefer the calls with
the least overhead: ``take`` and ``put`` for 32-bit indices and for rows, ``np.add.accumulate`` to ``cumsum``,
``are_all_true`` to ``all``, and ``item`` to ``int``.
"""

from collections.abc import Sequence, Sized
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

# The aliases document what an array holds. NumPy's type stubs lose the dtype too often to check it.
IntArray = NDArray[Any]
BoolArray = NDArray[Any]
FloatArray = NDArray[Any]

INT32 = np.dtype(np.int32)


def copy_read_only(values: ArrayLike, dtype: DTypeLike = INT32) -> NDArray[Any]:
    """Return ``values`` in an array that is backed by ``bytes``, and so cannot be made writable.

    If ``values`` is already such an array, it is returned itself.
    """
    array = values.astype(dtype, copy=False) if type(values) is np.ndarray else np.asarray(values, dtype)
    if type(array.base) is bytes and not array.flags.writeable:  # An unpickled array is writable.
        return array
    if array.ndim == 1:
        return np.frombuffer(array.tobytes(), dtype)
    return np.ndarray(array.shape, dtype, array.tobytes())


def convert_to_int32(values: ArrayLike) -> IntArray | None:
    """Return ``values`` as 32-bit integers, or ``None`` if the conversion would change any of them.

    >>> convert_to_int32([1, 2.0]).tolist()
    [1, 2]
    >>> [convert_to_int32([value]) for value in (1.5, 2**32, "1")]
    [None, None, None]
    """
    try:
        array = np.asarray(values)
        if array.dtype == np.int32:
            return array
        is_integral = array.dtype.kind in "biu"
        if is_integral or (array.dtype.kind in "fO" and (abs(array) < 2**31).all()):
            converted = array.astype(np.int32)
            return converted if are_all_true(converted == array) else None
    except TypeError, ValueError:
        pass
    return None


def are_indices_below(indices: IntArray, limit: int) -> bool:
    """Return whether every entry of the 32-bit array ``indices`` is in ``range(limit)``.

    >>> [are_indices_below(np.array([0, index], np.int32), 2) for index in (-1, 1, 2)]
    [False, True, False]
    """
    unsigned = indices.view(np.uint32)  # A negative index becomes one of at least 2**31.
    return not unsigned.size or unsigned.item(unsigned.argmax()) < min(limit, 2**31)


def compute_lengths(collections: Sequence[Sized]) -> IntArray:
    """Return the length of each of ``collections``."""
    return np.fromiter(map(len, collections), np.int64, len(collections))


def compute_offsets(sizes: ArrayLike) -> IntArray:
    """Return the start of each consecutive run with the given ``sizes``, followed by the total size.

    >>> compute_offsets([2, 0, 3]).tolist()
    [0, 2, 2, 5]
    """
    sizes = np.asarray(sizes, np.int64)
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.add.accumulate(sizes, out=offsets[1:])
    return offsets


def expand_runs(sizes: ArrayLike) -> tuple[IntArray, IntArray]:
    """Return the run index, and the rank within the run, of each item of runs with the given ``sizes``.

    >>> [array.tolist() for array in expand_runs([2, 0, 3])]
    [[0, 0, 2, 2, 2], [0, 1, 0, 1, 2]]
    """
    sizes = np.asarray(sizes, np.int64)
    run_indices = np.arange(len(sizes)).repeat(sizes)
    ranks = np.arange(len(run_indices)) - (np.add.accumulate(sizes) - sizes)[run_indices]
    return run_indices, ranks


def build_mask(size: int, indices: ArrayLike) -> BoolArray:
    """Return a mask of length ``size`` that is true exactly at ``indices``."""
    mask = np.zeros(size, bool)
    mask[np.asarray(indices, np.intp)] = True
    return mask


def are_all_true(mask: BoolArray) -> bool:
    """Return ``mask.all()``, with less overhead."""
    return 0 not in mask.tobytes()


def compute_compact_indices(mask: BoolArray) -> IntArray:
    """Return the index of each item among the items where ``mask`` is true."""
    return np.add.accumulate(mask.astype(np.int64)) - 1


def invert_indices(indices: IntArray, size: int) -> IntArray:
    """Return the position in ``indices`` of each value below ``size``. An absent value gets position 0.

    >>> invert_indices(np.array([3, 0, 1]), 4).tolist()
    [1, 2, 0, 0]
    """
    positions = np.zeros(size, INT32)
    positions[indices] = np.arange(len(indices), dtype=INT32)
    return positions


def find_unique_rows(*columns: IntArray) -> tuple[IntArray, IntArray]:
    """Group the equal rows of the table formed by ``columns``.

    Returns:
        The index of each group's first row, in lexicographic order, and each row's group index.

    >>> [array.tolist() for array in find_unique_rows(np.array([7, 3, 7]), np.array([1, 1, 1]))]
    [[1, 0], [1, 0, 1]]
    """
    sort_order = np.lexsort(columns[::-1])
    starts_group = np.zeros(len(sort_order), bool)
    differs = starts_group[1:]
    for column in columns:
        sorted_column = column[sort_order]
        differs |= sorted_column[1:] != sorted_column[:-1]
    group_indices = np.empty(len(sort_order), np.int64)
    group_indices[sort_order] = np.add.accumulate(starts_group.astype(np.int64))
    starts_group[:1] = True
    return sort_order[starts_group], group_indices
