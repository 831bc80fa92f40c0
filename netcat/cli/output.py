"""Output files: the checks that protect existing files, and the names of partial results."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import IO

from netcat.cli.terminal import escape_control_characters
from netcat.core.errors import BadInput, NetcatError
from netcat.formats.atomic_write import require_writable, write_atomically
from netcat.formats.compression import get_codec
lazy from netcat.formats.grammars import load_document

STANDARD_STREAM = Path("-")


def check_output(path: Path | None, inputs: Iterable[Path | None]) -> None:
    """Raise before any work is done if `path` cannot be written, or if writing it would destroy an input.

    Args:
        path: The output file, or None or ``-`` for standard output.
        inputs: Every file and directory that the command reads. ``-`` stands for the file, if any, from
            which standard input is redirected.
    """
    if path is None:
        return
    inputs = list(inputs)
    require_writable(path, inputs)
    if STANDARD_STREAM in inputs and path.is_file() and _is_open_as(path, sys.stdin):
        raise BadInput(f"{path}: writing it would overwrite an input, as it is standard input")


def check_grammar_output(path: Path, inputs: Iterable[Path | None]) -> None:
    """Raise as `check_output` does, and also if `path` is an existing file that is not a grammar."""
    check_output(path, inputs)
    require_replaceable(path, "a grammar", load_document)


def require_replaceable(path: Path, description: str, read: Callable[[Path], object]) -> None:
    """Raise if `path` holds something other than an earlier result of the same command.

    This catches ``-o *.traces``, where the shell makes the first input the output.

    Args:
        path: The output file.
        description: What the command writes, for the message.
        read: A function that returns a false value or raises ``NetcatError`` for any other file.
    """
    if is_standard_output(path) or not path.is_file() or not path.stat().st_size:
        return
    try:
        is_replaceable = bool(read(path))
    except NetcatError:
        is_replaceable = False
    if not is_replaceable:
        raise BadInput(
            f"{path}: writing it would overwrite a file that is not {description};"
            " choose another output, or delete the file first"
        )


def reject_expanded_output(arguments: Sequence[str]) -> None:
    """Raise if `arguments` look like the shell's expansion of ``-o *.txt``.

    This is for a command whose results have the format of its inputs, so that `require_replaceable`
    cannot distinguish them. An expansion is a sorted run of existing files with one directory and suffix.
    """
    for option, output, following in zip(arguments, map(Path, arguments[1:]), map(Path, arguments[2:])):
        is_sibling = (output.parent, output.suffix) == (following.parent, following.suffix)
        is_sorted = output.name < following.name or output.name.lower() < following.name.lower()
        if option in ("-o", "--output") and is_sibling and is_sorted and os.path.isfile(output):
            raise BadInput(
                f"{output}: writing it may overwrite an input, as in -o *{output.suffix};"
                " to replace it, give -o after the inputs"
            )


def write_texts(texts: Iterable[str], path: Path | None) -> None:
    """Stream `texts` to standard output, or write them all to the file `path` atomically."""
    if path is None or is_standard_output(path):
        sys.stdout.writelines(map(escape_control_characters, texts) if sys.stdout.isatty() else texts)
        sys.stdout.flush()
    else:
        write_atomically(path, "".join(texts))


def is_standard_output(path: Path | None) -> bool:
    """Return whether `path` is None, ``-``, or another name for standard output."""
    return path is None or path == STANDARD_STREAM or _is_open_as(path, sys.stdout)


def _is_open_as(path: Path, stream: IO[str]) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(stream.fileno()))
    except OSError:  # the path does not exist, or the stream has no descriptor
        return False


def find_partial_path(path: Path) -> Path:
    """Return an unused path beside `path` for an incomplete result.

    >>> find_partial_path(Path("learnt.json.gz")).name
    'learnt.partial.json.gz'
    """
    suffix = "".join(path.suffixes[-2 if get_codec(path) else -1 :])
    stem = path.name.removesuffix(suffix)
    candidates = (
        path.with_name(f"{stem}.partial{number if number > 1 else ''}{suffix}") for number in count(1)
    )
    return next(candidate for candidate in candidates if not os.path.lexists(candidate))
