"""The numba extension behind `borrowing.view_arrays`: a type that is only a pointer and a shape."""

import operator
from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import (
    intrinsic,
    lower_builtin,
    make_attribute_wrapper,
    models,
    register_model,
)
from numba.extending import type_callable as register_typer

DATA_FIELD, SHAPE_FIELD = range(2)


class ViewType(types.CPointer):
    """The type of a view of a C-contiguous array.

    It is a pointer to its items, which are rows or elements. Numba resolves an integer index into a pointer
    before it tries the many overloads of indexing.
    """

    def __init__(self, element_type: Any, ndim: int) -> None:
        super().__init__(element_type if ndim == 1 else ViewType(element_type, ndim - 1))
        self.element_type = element_type
        self.ndim = ndim
        self.name = f"view({element_type}, {ndim}d)"


@register_model(ViewType)
class _ViewModel(models.StructModel):
    def __init__(self, manager: Any, view: ViewType) -> None:
        fields = [
            ("data", types.CPointer(view.element_type)),
            ("shape", types.UniTuple(types.intp, view.ndim)),
        ]
        super().__init__(manager, view, fields)


make_attribute_wrapper(ViewType, "shape", "shape")


def _get_item_type(view: Any, index: Any) -> Any:
    """Return the type of `view[index]` for a slice or an integer for each axis, and otherwise None."""
    if not isinstance(view, ViewType):
        return None
    if isinstance(index, types.SliceType):
        return None if index.has_step else view
    is_full_index = isinstance(index, types.BaseTuple) and len(index) == view.ndim
    return (
        view.element_type
        if is_full_index and all(isinstance(item, types.Integer) for item in index)
        else None
    )


@register_typer(operator.getitem)
def _type_getitem(_context: Any) -> Callable[..., Any]:
    return _get_item_type


@register_typer(operator.setitem)
def _type_setitem(_context: Any) -> Callable[..., Any]:
    return lambda view, index, value: (
        types.none if _get_item_type(view, index) in types.number_domain else None
    )


@register_typer(len)
def _type_len(_context: Any) -> Callable[..., Any]:
    return lambda view: types.intp if isinstance(view, ViewType) else None


def _locate_item(
    context: Any, builder: Any, view_type: ViewType, view: Any, index_type: Any, index: Any
) -> Any:
    """Return a pointer to the first element of `view[index]`, for an integer or a tuple of integers."""
    indices = [(index, index_type)]
    if not isinstance(index_type, types.Integer):
        indices = [(builder.extract_value(index, axis), item) for axis, item in enumerate(index_type)]
    offset = context.cast(builder, *indices[0], types.intp)
    for axis in range(1, view_type.ndim):
        offset = builder.mul(offset, builder.extract_value(view, [SHAPE_FIELD, axis]))
        if axis < len(indices):
            offset = builder.add(offset, context.cast(builder, *indices[axis], types.intp))
    return builder.gep(builder.extract_value(view, DATA_FIELD), [offset], inbounds=True)


def _build_view(context: Any, builder: Any, view_type: ViewType, data: Any, shape: list[Any]) -> Any:
    view = builder.insert_value(context.get_constant_undef(view_type), data, DATA_FIELD)
    for axis, size in enumerate(shape):
        view = builder.insert_value(view, size, [SHAPE_FIELD, axis])
    return view


def _get_shape(builder: Any, view_type: ViewType, view: Any) -> list[Any]:
    return [builder.extract_value(view, [SHAPE_FIELD, axis]) for axis in range(view_type.ndim)]


@lower_builtin(operator.getitem, ViewType, types.Integer)
@lower_builtin(operator.getitem, ViewType, types.BaseTuple)
def _lower_getitem(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (view_type, index_type), (view, index), item_type = signature.args, arguments, signature.return_type
    pointer = _locate_item(context, builder, view_type, view, index_type, index)
    if not isinstance(item_type, ViewType):
        return builder.load(pointer)
    shape = _get_shape(builder, view_type, view)[-item_type.ndim :]
    return _build_view(context, builder, item_type, pointer, shape)


@lower_builtin(operator.getitem, ViewType, types.SliceType)
def _lower_slice(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (view_type, slice_type), (view, bounds) = signature.args, arguments
    bounds = context.make_helper(builder, slice_type, bounds)
    length, *row_shape = _get_shape(builder, view_type, view)
    stop = builder.select(builder.icmp_signed("<", bounds.stop, length), bounds.stop, length)
    pointer = _locate_item(context, builder, view_type, view, types.intp, bounds.start)
    return _build_view(context, builder, view_type, pointer, [builder.sub(stop, bounds.start), *row_shape])


@lower_builtin(operator.setitem, ViewType, types.Integer, types.Any)
@lower_builtin(operator.setitem, ViewType, types.BaseTuple, types.Any)
def _lower_setitem(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (view_type, index_type, value_type), (view, index, value) = signature.args, arguments
    pointer = _locate_item(context, builder, view_type, view, index_type, index)
    builder.store(context.cast(builder, value, value_type, view_type.element_type), pointer)
    return context.get_dummy_value()


@lower_builtin(len, ViewType)
def _lower_len(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.extract_value(arguments[0], [SHAPE_FIELD, 0])


def get_view_type(value_type: Any) -> Any:
    """Return `value_type` with a view in place of each array."""
    if isinstance(value_type, ViewType):
        return value_type
    if isinstance(value_type, types.BaseTuple):
        item_types: Any = value_type
        tuple_class = getattr(value_type, "instance_class", None)
        return types.BaseTuple.from_types(list(map(get_view_type, item_types)), tuple_class)
    is_supported = isinstance(value_type, types.Array) and value_type.dtype in types.number_domain
    if not (is_supported and value_type.is_c_contig):
        raise TypeError(f"view_arrays needs C-contiguous arrays of numbers, got {value_type}")
    return ViewType(value_type.dtype, value_type.ndim)


def _convert_to_views(context: Any, builder: Any, value_type: Any, value: Any) -> Any:
    view_type = get_view_type(value_type)
    if view_type == value_type:
        return value
    if isinstance(view_type, ViewType):
        model = context.data_model_manager[value_type]
        shape = model.get(builder, value, "shape")
        sizes = [builder.extract_value(shape, axis) for axis in range(view_type.ndim)]
        return _build_view(context, builder, view_type, model.get(builder, value, "data"), sizes)
    views = [
        _convert_to_views(context, builder, item_type, builder.extract_value(value, index))
        for index, item_type in enumerate(value_type)
    ]
    return context.make_tuple(builder, view_type, views)


@intrinsic
def convert_to_views(_typing_context: Any, arrays: Any) -> Any:
    """Return a view of an array, or a tuple of views of a tuple of arrays."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _convert_to_views(context, builder, signature.args[0], arguments[0])

    return get_view_type(arrays)(arrays), generate_code
