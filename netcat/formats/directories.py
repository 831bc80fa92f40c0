"""The directory walk that every reader shares."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, NoReturn

from netcat.formats.sources import build_source


class DirectoryListing(NamedTuple):
    """The regular files directly in one directory, and each path there that is skipped, with the reason."""

    directory: Path
    files: list[Path]
    skipped: dict[Path, str]


def walk_directory(root: Path) -> Iterator[DirectoryListing]:
    """Yield a listing for `root` and for each visible directory under it, in order of name."""
    for directory, directory_names, file_names in os.walk(root, onerror=raise_error):
        listing = DirectoryListing(Path(directory), [], {})
        names = sorted(directory_names + file_names)
        directory_names.clear()
        for name in names:
            path = listing.directory / name
            if name.startswith("."):
                listing.skipped[path] = "it is hidden"
            elif path.is_file():
                listing.files.append(path)
            elif path.is_dir(follow_symlinks=False):
                directory_names.append(name)
            else:
                listing.skipped[path] = "it is neither a regular file nor a link to one"
        yield listing


def log_skipped_paths(reason_by_path: dict[Path, str]) -> None:
    """Log a warning for each path in `reason_by_path`."""
    for path, reason in sorted(reason_by_path.items()):
        build_source(path).log_warning(f"skipped, because {reason}")


def raise_error(error: Exception) -> NoReturn:
    """Raise `error`, for use as a callback."""
    raise error
