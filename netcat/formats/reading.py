"""Read patterns from files, directories and standard input, in any format."""

import stat
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from netcat.core.errors import BadInput, NetcatError
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.formats.compression import get_content_suffix
from netcat.formats.directories import log_skipped_paths, raise_error, walk_directory
from netcat.formats.entries import Entry, NoPattern, ReadTask
from netcat.formats.options import ReadOptions
from netcat.formats.registry import DEFAULT_FORMAT, FORMATS, detect_directory_format, get_format_by_suffix
from netcat.formats.sources import Paths, Source, build_source, build_sources
from netcat.runtime.garbage_collection import pause_garbage_collection
from netcat.runtime.parallel import batch_by_weight, map_in_parallel

TASK_OVERHEAD = 30  # the fixed cost of a task, in hooks


class InputFile(NamedTuple):
    """A file to read, with the name of its format and the file or directory that the caller named."""

    source: Source
    format: str
    argument: Source


def read_patterns(
    path: Paths, format: str | None = None, *, options: ReadOptions | None = None
) -> list[Network]:
    """Return the patterns in files or directories, except those marked as negative or unknown.

    Args:
        path: A file or directory, or an iterable of them. ``-`` is standard input.
        format: The name of a format. By default each file's suffix selects one, and a file with an
            unknown suffix is a drawing.
        options: The header, delimiter, columns and label attributes, where a file leaves them ambiguous.
    """
    return [entry.pattern for entry in read_entries(path, format, options=options) if entry.positive]


def read_entries(
    path: Paths, format: str | None = None, *, options: ReadOptions | None = None
) -> Iterator[Entry]:
    """Yield each pattern with its kind and location, reading the files incrementally.

    Args:
        path: A file or directory, or an iterable of them. ``-`` is standard input.
        format: The name of a format; by default each file's suffix selects one.
        options: The reading options.
    """
    return map_entries(list, path, format, options=options)


def map_entries[Result](
    function: Callable[[list[Entry]], Sequence[Result]],
    path: Paths,
    format: str | None = None,
    *,
    jobs: int = 1,
    options: ReadOptions | None = None,
) -> Iterator[Result]:
    """Stream a corpus of any size through `function`, and yield the results in the corpus's order.

    Args:
        function: A function that returns one result for each entry in a list.
        path: A file or directory, or an iterable of them. ``-`` is standard input.
        format: The name of a format; by default each file's suffix selects one.
        jobs: The number of processes. If joblib is using a Dask cluster, the cluster does the work.
        options: The reading options.
    """
    for _, result in map_input_files(function, find_input_files(path, format, options), jobs):
        yield result


def find_input_files(path: Paths, format: str | None, options: ReadOptions | None) -> list[InputFile]:
    """Return the files that `path` stands for, and log each one that is skipped. See `read_patterns`."""
    if format is not None:
        format = format.lower()
        if format not in FORMATS:
            raise BadInput(f"format must be one of {', '.join(FORMATS)}, got {format_value(format)}")
    files = []
    for argument in build_sources(path, options):
        if argument.path and stat.S_ISDIR(argument.path.stat().st_mode):
            files += _find_directory_files(argument, argument.path, format)
        else:
            suffix_format = get_format_by_suffix(argument.path) if argument.path else None
            files.append(InputFile(argument, format or suffix_format or DEFAULT_FORMAT, argument))
    return files


def map_input_files[Result](
    function: Callable[[list[Entry]], Sequence[Result]], files: list[InputFile], jobs: int
) -> Iterator[tuple[int, Result]]:
    """Yield each result of `function` with the index of its file in `files`. See `map_entries`."""
    if not files:
        return
    job_size = files[0].source.options.limits.job_size
    empty_reasons: dict[int, str] = {}
    report_empty_files = partial(_report_empty_files, files, empty_reasons)
    tasks = _generate_tasks(files, empty_reasons)
    batches = batch_by_weight(tasks, job_size, lambda task: TASK_OVERHEAD + task[1].size)
    previous_index = -1  # the last file that had a pattern
    for results, counts, error in map_in_parallel(partial(_run_tasks, function), batches, jobs):
        remaining_results = iter(results)
        for file_index, count in counts.items():
            if count:
                report_empty_files(previous_index, file_index)
                previous_index = file_index
            for result in islice(remaining_results, count):
                yield file_index, result
        if error is not None:
            report_empty_files(previous_index, next(reversed(counts)))
            raise error
    report_empty_files(previous_index, len(files))


def _find_directory_files(argument: Source, root: Path, format: str | None) -> list[InputFile]:
    format_by_path: dict[Path, str | None] = {}
    skipped: dict[Path, str] = {}
    for listing in walk_directory(root):
        skipped |= listing.skipped
        directory_format = detect_directory_format(listing.directory)
        if directory_format and format in (None, directory_format):
            format_by_path[listing.directory] = directory_format
        else:
            format_by_path |= {path: get_format_by_suffix(path) for path in listing.files}
    if format is not None and format not in format_by_path.values():
        format_by_path = dict.fromkeys(format_by_path, format)
    image_paths = {path for path in format_by_path if get_content_suffix(path) == ".png"}
    if format is None and any(format_by_path[path] for path in format_by_path.keys() - image_paths):
        # Beside other data, an image is more likely to be a picture of it than a tile map.
        skipped |= dict.fromkeys(sorted(image_paths), "it is an image among other data")
        format_by_path = {path: name for path, name in format_by_path.items() if path not in image_paths}
    files = []
    for path, path_format in format_by_path.items():
        if path_format and format in (None, path_format):
            files.append(InputFile(build_source(path, argument.options), path_format, argument))
        else:
            skipped[path] = f"its suffix is not that of {format or 'any format'}"
    if not files:
        raise argument.build_error("this directory has no file with a known suffix; give a format (--format)")
    log_skipped_paths(skipped)
    return files


def _generate_tasks(files: list[InputFile], empty_reasons: dict[int, str]) -> Iterator[tuple[int, ReadTask]]:
    """Yield each task with its file's index. An error becomes a task, so that it is raised in order.

    The message of a `NoPattern` goes into `empty_reasons` instead, by file index.
    """
    for file_index, file in enumerate(files):
        reader = FORMATS[file.format].load_reader()
        try:
            for task in reader(file.source):
                yield file_index, task
        except NoPattern as error:
            empty_reasons[file_index] = str(error)
        except (NetcatError, OSError) as error:
            yield file_index, ReadTask(0, partial(raise_error, error))
            return


def _run_tasks[Result](
    function: Callable[[list[Entry]], Sequence[Result]], tasks: list[tuple[int, ReadTask]]
) -> tuple[Sequence[Result], Counter[int], Exception | None]:
    """Return the results up to the first error, the entry count of each file reached, and that error."""
    entries: list[Entry] = []
    counts = Counter[int]()
    first_error = None
    try:
        with pause_garbage_collection():
            for file_index, task in tasks:
                counts.setdefault(file_index, 0)
                new_entries = task.read()
                entries += new_entries
                counts[file_index] += len(new_entries)
    except (NetcatError, OSError) as error:
        first_error = error
    return function(entries) if entries else [], counts, first_error


def _report_empty_files(
    files: list[InputFile], reasons: dict[int, str], previous_index: int, next_index: int
) -> None:
    """Report the files strictly between two indices, which have no pattern.

    Each is skipped with a warning if its directory also holds the file at either index, and is otherwise
    an error.
    """
    arguments = [files[index].argument for index in (previous_index, next_index) if 0 <= index < len(files)]
    for index in range(previous_index + 1, next_index):
        file = files[index]
        if file.format == DEFAULT_FORMAT:
            reason = (
                "there is no drawing in it, with lines of - | + or box-drawing characters; for another "
                "kind of pattern, give a format (--format), such as tokens, characters, rows or edges"
            )
        else:
            reason = reasons.get(index, "there is no pattern in it")
        if file.source is file.argument or file.argument not in arguments:
            raise (file.source if index in reasons else file.argument).build_error(reason)
        file.source.log_warning(f"skipped, because {reason}")
