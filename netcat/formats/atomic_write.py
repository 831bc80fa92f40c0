"""Write files completely or not at all, and never over an input."""

import errno
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from netcat.core.errors import BadInput
from netcat.formats.compression import get_codec
from netcat.formats.directories import walk_directory
from netcat.formats.sources import PathLike


def require_writable(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> None:
    """Check an output path before a long job starts.

    Args:
        path: The output file, or ``-`` for standard output.
        inputs: The job's input files and directories. ``None`` items are ignored.

    Raises:
        BadInput: If `path` is one of `inputs`, or an existing file in one of those directories.
        OSError: If `path` cannot be written.
    """
    if os.fspath(path) == "-" or _is_device_or_pipe(path):
        return
    target = Path(os.path.realpath(path))
    if target.is_file():
        for input_file in _list_input_files(inputs):
            if target.samefile(input_file):
                raise BadInput(f"{path}: writing it would overwrite an input; choose another output")
    if target.is_dir():
        error_code = errno.EISDIR
    elif not target.parent.is_dir():
        error_code = errno.ENOENT
    elif not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        error_code = errno.EACCES
    else:
        return
    raise OSError(error_code, os.strerror(error_code), os.fspath(path))


def write_atomically(path: PathLike, content: str | bytes) -> None:
    """Write a file completely, or leave the existing file unchanged.

    Args:
        path: The output file, or ``-`` for standard output. A device or a pipe is written directly.
            A compression suffix, such as ``.gz``, compresses the content.
        content: Bytes, or text to encode as UTF-8.
    """
    require_writable(path)
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    if codec := get_codec(Path(path)):
        data = codec.compress(data)
    if os.fspath(path) == "-":
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
    elif _is_device_or_pipe(path):
        Path(path).write_bytes(data)
    else:
        try:
            _replace_file(Path(os.path.realpath(path)), data)
        except OSError as error:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def _replace_file(target: Path, data: bytes) -> None:
    temporary_path = target.with_name(f".netcat-{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary_path, "xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, temporary_path)
        temporary_path.replace(target)
    finally:
        temporary_path.unlink(missing_ok=True)


def _is_device_or_pipe(path: PathLike) -> bool:
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


def _list_input_files(inputs: Iterable[PathLike | None]) -> Iterator[PathLike]:
    for path in filter(None, inputs):
        if os.path.isdir(path):
            for listing in walk_directory(Path(path)):
                yield from listing.files
        elif os.path.isfile(path):
            yield path
