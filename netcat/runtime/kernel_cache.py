"""Numba's disk cache: integrity checks, since it does not validate machine code, and fast loading."""

import os
import zlib
from contextlib import suppress
from pathlib import Path
from types import FunctionType
from typing import Any, Self

import attrs
lazy from numba.core.caching import FunctionCache
lazy from numba.core.compiler_lock import global_compiler_lock
lazy from numba.core.runtime import rtsys

CACHE_SUFFIXES = ".nbi", ".nbc"  # numba's index and data files
CHECKSUM_SUFFIX = ".checksum"


@attrs.frozen
class KernelCache:
    """The cache files of one kernel. Numba names them ``<module>.<qualified name>-<line>.<tag>.nb[ic]``.

    Attributes:
        directory: The directory that numba selected.
        stem: ``<module>.<qualified name>``, where the name ends with ``_<digest>``.
    """

    directory: Path
    stem: str

    @classmethod
    def build_for_function(cls, directory: str, function: FunctionType) -> Self:
        """Return the cache of ``function`` in ``directory``."""
        module_name = Path(function.__code__.co_filename).stem
        function_name = function.__qualname__.replace("<", "").replace(">", "")
        return cls(Path(directory), f"{module_name}.{function_name}")

    def is_intact(self) -> bool:
        """Return whether the kernel has been compiled, and its files have the recorded checksum.

        Raises:
            OSError: If a file cannot be read.
        """
        try:
            return self._checksum_path.read_bytes() == self._compute_checksum()
        except FileNotFoundError:
            return False

    def remove_files(self) -> None:
        """Remove the files of every version of the kernel.

        Raises:
            OSError: If a file cannot be removed.
        """
        unversioned_stem = self.stem.rpartition("_")[0]
        for name in os.listdir(self.directory):
            file_stem = name.partition("-")[0]
            is_complete = name.endswith((*CACHE_SUFFIXES, CHECKSUM_SUFFIX))
            if is_complete and file_stem.rpartition("_")[0] == unversioned_stem:
                (self.directory / name).unlink(missing_ok=True)

    def write_checksum(self) -> None:
        """Record the checksum of the current files. If that fails, the next process compiles again."""
        with suppress(OSError):
            self._checksum_path.write_bytes(self._compute_checksum())

    @property
    def _checksum_path(self) -> Path:
        return self.directory / f"{self.stem}-crc32{CHECKSUM_SUFFIX}"

    def _compute_checksum(self) -> bytes:
        prefix = f"{self.stem}-"
        checksum = 0
        for name in sorted(os.listdir(self.directory)):
            if name.startswith(prefix) and name.endswith(CACHE_SUFFIXES):
                checksum = zlib.crc32((self.directory / name).read_bytes(), checksum)
        return f"{checksum:08x}".encode()


class _LoadingContext:
    """A stand-in for numba's target context, which starts only the runtime that machine code needs."""

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def refresh(self) -> None:
        """Do not import the compiler's implementations, which takes twice as long as importing numba."""
        rtsys.initialize(self._context)


def preload_machine_code(dispatcher: Any, argument_types: tuple[Any, ...]) -> None:
    """Load the cached code of ``dispatcher`` for ``argument_types``, if there is any, faster than numba does.

    numba does not document these names. If a later version changes one, it loads the code itself at the call.

    Raises:
        OSError: If a file cannot be read.
    """
    with suppress(AttributeError, ImportError, TypeError), global_compiler_lock:
        if argument_types not in dispatcher.signatures:
            context = _LoadingContext(dispatcher.targetctx)
            result = FunctionCache(dispatcher.py_func).load_overload(argument_types, context)
            if result is not None:
                dispatcher.add_overload(result)
