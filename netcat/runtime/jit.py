"""JIT compilation of numeric kernels with numba, which is imported when the first kernel is compiled.

A kernel calls another kernel by a global name. It cannot call one through a module (``module.kernel``).
"""

import linecache
import logging
import os
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache, update_wrapper
from hashlib import blake2b
from operator import methodcaller
from types import CodeType, FunctionType
from typing import Any, cast

import numpy as np
lazy import numba
lazy from numba.core import event

from netcat.runtime.garbage_collection import pause_garbage_collection
from netcat.runtime.interpretation import InterpretationLimits, Interpreter
from netcat.runtime.kernel_cache import KernelCache, preload_machine_code

# Numba omits the check for a negative index if the index is unsigned.
to_unsigned_index = np.uint32

INTRINSIC_ATTRIBUTE = "build_intrinsic"


class Kernel:
    """A function that is compiled when it is needed.

    Args:
        function: The Python function.
        options: Keyword arguments for ``numba.njit``.
        is_interpretable: Whether the Python function gives the compiled results on small inputs.
    """

    def __init__(
        self, function: FunctionType, options: dict[str, Any], is_interpretable: bool = False
    ) -> None:
        update_wrapper(self, function)
        self.function = function
        self.options = options
        self.is_interpretable = is_interpretable
        self._dispatcher: Any = None  # set by the first call that runs machine code

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if _INTERPRETER.thread_state.is_interpreting:  # The caller is an interpreted kernel.
            return self.function(*arguments, **keywords)
        if self._dispatcher is not None:  # Small parses make many calls, so this path adds no frame.
            try:
                return self._dispatcher(*arguments, **keywords)
            except OSError:  # The cache failed for a new signature. `run_compiled` recovers below.
                self._dispatcher = None
            finally:
                if _COMPILER.modified_caches:
                    _COMPILER.write_checksums()
        if _IS_JIT_DISABLED:
            return _INTERPRETER.run_function(self.function, *arguments, **keywords)
        if keywords or not self._should_interpret(arguments):
            result = self.run_compiled(*arguments, **keywords)
            self._dispatcher = _COMPILER.get_dispatcher(self)
            return result
        result = _INTERPRETER.run_function(self.function, *arguments)
        _COMPILER.deferred_calls[self] = arguments
        if _INTERPRETER.is_exhausted:
            _COMPILER.compile_deferred_calls()
        return result

    def run_compiled(self, *arguments: Any, **keywords: Any) -> Any:
        """Call the machine code, which is first compiled or loaded if necessary."""
        return _COMPILER.use_dispatcher(
            self, arguments, lambda dispatcher: dispatcher(*arguments, **keywords)
        )

    def is_deferred(self, *arguments: Any) -> bool:
        """Return whether a call with ``arguments`` would now be interpreted, to put off compilation."""
        return self._dispatcher is None and not _IS_JIT_DISABLED and self._should_interpret(arguments)

    def _should_interpret(self, arguments: tuple[Any, ...]) -> bool:
        return (
            self.is_interpretable
            and not _COMPILER.is_available(self)
            and _INTERPRETER.accepts_arguments(arguments)
        )

    def __reduce__(self) -> str:
        return self.function.__qualname__


def compile_kernel[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile ``function`` on its first call, and cache the machine code if a cache directory is writable.

    Args:
        function: A function in the subset of Python that numba supports.
        **options: Keyword arguments for ``numba.njit``.
    """
    return cast(Function, Kernel(cast(FunctionType, function), options))


def compile_when_profitable[Function: Callable[..., Any]](function: Function) -> Function:
    """Run ``function`` in Python while its inputs are small, and then as ``compile_kernel`` does.

    The size of its first argument must measure its work. It and its callees must give the same results in
    both modes, so they convert to ``np.int64`` before any arithmetic that can exceed 32 bits.
    """
    return cast(Function, Kernel(cast(FunctionType, function), {}, is_interpretable=True))


def set_intrinsic[Function](build_intrinsic: Callable[[], Any]) -> Callable[[Function], Function]:
    """Return a decorator that makes compiled kernels call ``build_intrinsic()`` in place of a function."""

    def decorate(function: Function) -> Function:
        setattr(function, INTRINSIC_ATTRIBUTE, build_intrinsic)
        return function

    return decorate


def compile_into_callers[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile ``function`` as ``compile_kernel`` does, and make LLVM inline it into its callers."""
    return compile_kernel(function, forceinline=True)


def compile_with_fastmath[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile ``function`` as ``compile_kernel`` does, and allow reordering of floating-point arithmetic."""
    return compile_kernel(function, fastmath=True)


class _Compiler:
    """The numba dispatchers of all kernels, and the state of their caches."""

    def __init__(self) -> None:
        self.modified_caches: list[KernelCache] = []
        self.deferred_calls: dict[Kernel, tuple[Any, ...]] = {}  # the last interpreted call of each kernel
        self._available_kernels: set[Kernel] = set()
        self._lock = threading.RLock()
        self._is_cache_enabled = True
        self._has_logged_notice = False
        self._dispatchers: dict[Kernel, Any] = {}
        self._callee_dispatchers: dict[Kernel, Any] = {}
        self._cache_by_dispatcher: dict[Any, KernelCache] = {}

    def use_dispatcher(self, kernel: Kernel, arguments: tuple[Any, ...], action: Callable[[Any], Any]) -> Any:
        """Return ``action(dispatcher)``, which needs ``kernel`` for ``arguments``. Retry without a cache."""
        self._available_kernels.add(kernel)
        try:
            dispatcher = self.get_dispatcher(kernel)
            if dispatcher in self._cache_by_dispatcher and not dispatcher.signatures:
                preload_machine_code(dispatcher, tuple(map(numba.typeof, arguments)))
            return action(dispatcher)
        except OSError:  # Kernels do no I/O, so the cache failed, before the kernel started.
            self.disable_cache()
            return action(self.get_dispatcher(kernel))
        finally:
            if self.modified_caches:
                self.write_checksums()

    def is_available(self, kernel: Kernel) -> bool:
        """Return whether ``kernel`` can run compiled at once: numba is loaded, and has its machine code."""
        if kernel not in self._available_kernels and "numba" in sys.modules:
            self.get_dispatcher(kernel)
        return kernel in self._available_kernels

    def compile_deferred_calls(self) -> None:
        """Compile the kernels that were interpreted, so that the calls made so far serve as a warm-up."""
        with self._lock:
            while self.deferred_calls:
                kernel, arguments = self.deferred_calls.popitem()
                argument_types = tuple(map(numba.typeof, arguments))
                self.use_dispatcher(kernel, arguments, methodcaller("compile", argument_types))

    def get_dispatcher(self, kernel: Kernel) -> Any:
        """Return the dispatcher of ``kernel``, and create it if necessary."""
        dispatcher = self._dispatchers.get(kernel)
        if dispatcher is None:
            with self._lock:
                _register_compilation_listener()
                dispatcher = self._dispatchers[kernel] = self._create_dispatcher(kernel)
        return dispatcher

    def disable_cache(self) -> None:
        """Discard all dispatchers, and create later ones without a disk cache."""
        with self._lock:
            self._is_cache_enabled = False
            self._dispatchers.clear()

    def record_compilation(self, dispatcher: Any) -> None:
        """Note that the cache of ``dispatcher`` is about to change, and log once why this run is slow."""
        if dispatcher in self._cache_by_dispatcher:
            self.modified_caches.append(self._cache_by_dispatcher[dispatcher])
        if not self._has_logged_notice and dispatcher.py_func.__module__.startswith("netcat."):
            self._has_logged_notice = True
            logging.getLogger("netcat").warning("Compiling netcat's inner loops; later runs reuse them.")

    def write_checksums(self) -> None:
        """Write the checksum of each cache that has changed."""
        with self._lock:
            while self.modified_caches:
                self.modified_caches.pop().write_checksum()

    def _link_function(self, function: FunctionType) -> None:
        """Put dispatchers and intrinsics in place of the kernels in the globals of ``function``, a copy."""
        for name, value in _find_dependencies(function).items():
            if isinstance(value, Kernel):
                function.__globals__[name] = self._get_callee_dispatcher(value)
            elif isinstance(value, FunctionType) and hasattr(value, INTRINSIC_ATTRIBUTE):
                function.__globals__[name] = getattr(value, INTRINSIC_ATTRIBUTE)()

    def _get_callee_dispatcher(self, kernel: Kernel) -> Any:
        """Return a dispatcher that only kernels can call. Their caches contain its machine code."""
        if kernel not in self._callee_dispatchers:
            function = _copy_function(kernel.function)
            options = _build_options(kernel, no_cpython_wrapper=True)
            self._callee_dispatchers[kernel] = numba.njit(**options)(function)
            self._link_function(function)  # after the assignment, since a kernel may call itself
        return self._callee_dispatchers[kernel]

    def _create_dispatcher(self, kernel: Kernel) -> Any:
        """Return a dispatcher with a validated disk cache or, if no directory is writable, without one."""
        function = _copy_function(kernel.function)
        self._link_function(function)
        # Numba checks only the function's own file for changes, although callees and constants from other
        # files are compiled into it. It names cache files after the function, so the name includes a digest.
        function.__qualname__ = f"{kernel.function.__qualname__}_{_compute_digest(kernel)}"
        options = _build_options(kernel)
        if not self._is_cache_enabled:
            return numba.njit(**options)(function)
        try:
            dispatcher = numba.njit(cache=True, **options)(function)
            kernel_cache = KernelCache.build_for_function(dispatcher.stats.cache_path, function)
            if kernel_cache.is_intact():
                self._available_kernels.add(kernel)
            else:
                kernel_cache.remove_files()
        except RuntimeError, OSError:  # Numba raises RuntimeError if it finds no writable directory.
            return numba.njit(**options)(function)
        self._cache_by_dispatcher[dispatcher] = kernel_cache
        return dispatcher


_COMPILER = _Compiler()
_INTERPRETER = Interpreter(InterpretationLimits())
_IS_JIT_DISABLED = os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0")


@cache
def _register_compilation_listener() -> None:
    pauses: list[ExitStack] = []  # one for each nested compilation; numba runs them under one lock

    class CompilationListener(event.Listener):
        def on_start(self, compilation: Any) -> None:
            pauses.append(ExitStack())
            pauses[-1].enter_context(pause_garbage_collection())  # It would take a fifth of the time.
            _COMPILER.record_compilation(compilation.data["dispatcher"])

        def on_end(self, compilation: Any) -> None:
            pauses.pop().close()

    event.register("numba:compile", CompilationListener())


def _build_options(kernel: Kernel, **options: Any) -> dict[str, Any]:
    """Return the keyword arguments of ``numba.njit`` for ``kernel``, with ``options`` added."""
    common_options = {"error_model": "numpy", "no_cfunc_wrapper": True}
    return common_options | kernel.options | options


def _copy_function(source: FunctionType) -> FunctionType:
    """Return a copy of ``source`` that has its own globals."""
    namespace = dict(source.__globals__)
    return FunctionType(source.__code__, namespace, None, source.__defaults__, source.__closure__)


def _list_code_objects(code: CodeType) -> list[CodeType]:
    """Return ``code`` and the code of all functions nested in it."""
    code_objects = [code]
    for code_object in code_objects:
        code_objects.extend(value for value in code_object.co_consts if isinstance(value, CodeType))
    return code_objects


def _find_dependencies(function: FunctionType) -> dict[str, Any]:
    """Return the globals that ``function`` names."""
    names = {name for code in _list_code_objects(function.__code__) for name in code.co_names}
    return {name: function.__globals__[name] for name in sorted(names & function.__globals__.keys())}


def _compute_digest(root: Kernel) -> str:
    """Return a digest of the bytecode, options and constants of ``root`` and of every kernel it can reach."""
    parts: list[object] = [root.function.__code__.co_firstlineno]
    kernels = [root]
    for kernel in kernels:
        parts += [kernel.options, kernel.function.__defaults__]
        for code in _list_code_objects(kernel.function.__code__):
            parts += [code.co_code, code.co_names, _describe_constant(code.co_consts)]
        for name, value in _find_dependencies(kernel.function).items():
            if isinstance(value, Kernel) and value not in kernels:
                kernels.append(value)
            parts += [name, kernels.index(value) if isinstance(value, Kernel) else _describe_constant(value)]
    return blake2b(repr(parts).encode(), digest_size=8).hexdigest()


def _describe_constant(value: object) -> object:
    """Return data whose ``repr`` identifies a compile-time constant, and is the same in every process."""
    match value:
        case int() | float() | complex() | str() | bytes() | np.generic() | None:
            return value
        case tuple():
            return [_describe_constant(item) for item in value]
        case frozenset():
            return sorted(map(repr, value))
        case np.ndarray():
            return value.dtype.str, value.shape, value.tobytes()
        case type():
            return value.__qualname__, getattr(value, "_fields", None)
        case FunctionType() if hasattr(value, INTRINSIC_ATTRIBUTE):
            return _describe_constant(getattr(value, INTRINSIC_ATTRIBUTE)().__wrapped__)
        case FunctionType():  # An overload or intrinsic, which is implemented in the same file.
            return "".join(linecache.getlines(value.__code__.co_filename, value.__globals__))
        case _:
            return type(value).__name__
