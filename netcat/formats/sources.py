"""Sources of text: files, compressed files, standard input and strings."""

import io
import logging
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

import attrs

from netcat.core.errors import BadInput, NetcatError, TooLarge
from netcat.core.messages import format_value
from netcat.formats.compression import DECOMPRESSION_ERRORS, get_codec, get_content_suffix
from netcat.formats.options import ReadOptions

type PathLike = str | os.PathLike[str]
type Paths = PathLike | Iterable[PathLike]

# Control characters other than line feeds and tabs, and the characters that reorder bidirectional text.
CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_BINARY_MESSAGE = "this is a binary file, or text that must be saved as UTF-8"


@attrs.frozen
class Source:
    """UTF-8 text, with the options for reading it.

    Attributes:
        name: The name that messages show.
        path: The file, or None for standard input or a string.
        options: The reading options.
        content: The text itself, if it is already in memory.
    """

    name: str
    path: Path | None = None
    options: ReadOptions = attrs.field(factory=ReadOptions)
    content: str | None = attrs.field(default=None, repr=False)

    @property
    def suffix(self) -> str:
        """The file's suffix in lower case, ignoring a compression suffix."""
        return get_content_suffix(self.path) if self.path else ""

    def format_location(self, line: int | None = None) -> str:
        """Return ``name:line``, or the name alone if `line` is None."""
        return self.name if line is None else f"{self.name}:{line}"

    def build_error(self, message: str, line: int | None = None) -> BadInput:
        """Return an error with `message`, prefixed by the location of `line`."""
        return BadInput(f"{self.format_location(line)}: {message}")

    @contextmanager
    def locate_errors(self, line: int | None = None) -> Iterator[None]:
        """Prefix the location of `line` to any `NetcatError` that the block raises."""
        try:
            yield
        except NetcatError as error:
            error_class = TooLarge if isinstance(error, TooLarge) else BadInput
            raise error_class(f"{self.format_location(line)}: {error}") from None

    def log_warning(self, message: str, line: int | None = None) -> None:
        """Log `message`, prefixed by the location of `line`."""
        logging.getLogger("netcat").warning("%s: %s", self.format_location(line), message)

    def read_text(self) -> str:
        """Return the whole text, with line feeds as line endings."""
        max_size = self.options.limits.max_file_size
        chunks = []
        size = 0
        for chunk in self._read_chunks(max_line_remainder=0):
            size += len(chunk)
            if size > max_size:
                raise TooLarge(f"{self.name}: a file of this format may hold at most {max_size:,} characters")
            chunks.append(chunk)
        return "".join(chunks)

    def read_line_blocks(self) -> Iterator[list[str]]:
        """Yield lists of consecutive lines, without their endings, from a text of any length."""
        max_length = self.options.limits.max_line_length
        for chunk in self._read_chunks(max_line_remainder=max_length + 1):
            lines = chunk.removesuffix("\n").split("\n")
            if len(lines[-1]) > max_length:
                raise TooLarge(f"{self.name}: a line may hold at most {max_length:,} characters")
            yield lines

    def read_lines(self) -> Iterator[str]:
        """Yield each line, without its ending."""
        return chain.from_iterable(self.read_line_blocks())

    def make_rereadable(self) -> Source:
        """Return a source that can be read twice: the text of standard input or a pipe is kept in memory."""
        if self.content is not None or (self.path and self.path.is_file()):
            return self
        return attrs.evolve(self, content=self.read_text())

    def read_byte_chunks(self) -> Iterator[bytes]:
        """Yield the decompressed bytes of a file or standard input, for a format with its own encoding."""
        with self._open("rb") as file:
            while chunk := file.read(self.options.limits.chunk_size):
                yield chunk

    @contextmanager
    def _open(self, mode: str, encoding: str | None = None) -> Iterator[IO]:
        codec = self.path and get_codec(self.path)
        if self.content is not None:
            file: IO = io.StringIO(self.content.removeprefix("\ufeff"), newline=None)
        elif self.path is None:
            file = open(sys.stdin.fileno(), mode, encoding=encoding, closefd=False)  # noqa: SIM115
        else:
            file = (codec or io).open(self.path, mode, encoding=encoding)
        with file:
            try:
                yield file
            except DECOMPRESSION_ERRORS as error:
                if not (self.path and codec):
                    raise
                raise self.build_error(f"not a valid {self.path.suffix} file: {error}") from None

    def _read_chunks(self, max_line_remainder: int) -> Iterator[str]:
        """Yield chunks, each extended by up to `max_line_remainder` characters to the end of its line."""
        with self._open("rt", "utf-8-sig") as file:
            try:
                while chunk := file.read(self.options.limits.chunk_size) + file.readline(max_line_remainder):
                    if "\0" in chunk:
                        raise self.build_error(_BINARY_MESSAGE)
                    yield chunk
            except UnicodeDecodeError:
                raise self.build_error(_BINARY_MESSAGE) from None


def build_source(path: PathLike, options: ReadOptions | None = None) -> Source:
    """Return the source for `path`, to be read with `options`. The path ``-`` is standard input."""
    if not isinstance(options, ReadOptions | None):
        raise BadInput(f"options must be a ReadOptions or None, got {format_value(options)}")
    name = os.fspath(path)
    options = options or ReadOptions()
    return Source("<stdin>", None, options) if name == "-" else Source(name, Path(name), options)


def build_sources(paths: Paths, options: ReadOptions | None = None) -> list[Source]:
    """Return a source for `paths` if it is one path, and otherwise a source for each of its items."""
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    return [build_source(path, options) for path in paths]
