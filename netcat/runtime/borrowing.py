"""Bare views of arrays, with which kernels run faster and compile in about half the time.

numba updates an array's reference count atomically whenever a closure or another kernel receives the
array, and it generates code for strides and negative indices. A view is only a pointer and a shape.
"""

from netcat.runtime.jit import set_intrinsic
lazy from netcat.runtime.view_type import convert_to_views


@set_intrinsic(lambda: convert_to_views)
def view_arrays[Arrays](arrays: Arrays) -> Arrays:
    """Return views of `arrays`. Outside a compiled kernel, return `arrays` itself.

    A view does not keep its memory allocated. View only the arguments of a kernel, which its caller keeps
    alive, and never return a view to Python. A view has only `len`, `shape`, integer indices and slices
    without a step. An index or a bound must not be negative, and only single elements can be assigned.

    Args:
        arrays: A C-contiguous array of integers or floats, or a tuple of them.
    """
    return arrays
