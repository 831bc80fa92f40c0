"""Signal handling inside a long-running kernel, so that Ctrl-C interrupts it."""

from functools import cache
from typing import Any

lazy from llvmlite import ir
lazy from numba import types
lazy from numba.core import cgutils
lazy from numba.extending import intrinsic

from netcat.runtime.jit import set_intrinsic


@cache
def _build_intrinsic() -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function_type = ir.FunctionType(ir.IntType(32), [])
        function = cgutils.get_or_insert_function(builder.module, function_type, "PyErr_CheckSignals")
        with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, builder.call(function, []))):
            context.call_conv.return_exc(builder)
        return context.get_dummy_value()

    def select_signature(typing_context: Any) -> Any:
        return types.none(), generate_code

    return intrinsic(select_signature)


@set_intrinsic(_build_intrinsic)
def check_signals() -> None:
    """Run the handlers of pending signals, and propagate their exception. Outside a kernel, do nothing.

    The kernel must hold the GIL. As with any exception in a kernel, numba does not free its local arrays.
    """
