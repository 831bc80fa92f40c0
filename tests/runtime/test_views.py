"""Views of arrays index as the arrays do."""

import numpy as np
import pytest

from netcat.runtime.borrowing import view_arrays
from netcat.runtime.jit import compile_kernel


@compile_kernel
def get_last_item(values):
    view = view_arrays(values)
    return view[len(view) - 1]


@compile_kernel
def mix_arrays(arrays, values, start, stop):
    """Use each operation of a view. `arrays` is only viewed, whereas `values` is also used as an array."""
    table, (row, output) = view_arrays(arrays)
    rows = table[start:stop]
    for index in range(len(rows)):
        rows[index, 1, 0] = 100 + index
        output[index] = rows[index][1][2] + row[start:][index] / 2
    return len(rows), table.shape[2], view_arrays(values)[1] + values[-1] + get_last_item(values)


def build_arguments(start, stop):
    table = np.arange(30, dtype=np.int16).reshape(5, 2, 3)
    return (table, (np.arange(5, dtype=np.uint8), np.zeros(5))), np.array([3, 5, 7]), start, stop


@pytest.mark.parametrize(("start", "stop"), [(0, 5), (1, 3), (2, 2), (3, 9)])
def test_compiled_views_match_numpy(start, stop):
    actual_arguments, expected_arguments = build_arguments(start, stop), build_arguments(start, stop)
    assert mix_arrays(*actual_arguments) == mix_arrays.function(*expected_arguments)
    np.testing.assert_equal(actual_arguments, expected_arguments)


def test_array_with_gaps_cannot_be_viewed():
    with pytest.raises(TypeError, match="view_arrays needs C-contiguous arrays of numbers, got array"):
        get_last_item.run_compiled(np.arange(6)[::2])
