"""The compression formats, which a file's last suffix selects for reading and for writing."""

import bz2
import gzip
import lzma
import zlib
from compression import zstd
from pathlib import Path
from types import ModuleType

DECOMPRESSION_ERRORS = EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError
_CODEC_BY_SUFFIX = frozendict({".gz": gzip, ".bz2": bz2, ".xz": lzma, ".zst": zstd})


def get_codec(path: Path) -> ModuleType | None:
    """Return the module that compresses `path`, with ``open`` and ``compress``, or None for a plain file."""
    return _CODEC_BY_SUFFIX.get(path.suffix.lower())


def get_content_suffix(path: Path) -> str:
    """Return the suffix of `path` in lower case, ignoring a compression suffix.

    >>> get_content_suffix(Path("roads.Edges.gz"))
    '.edges'
    """
    return Path(path.stem if get_codec(path) else path).suffix.lower()
