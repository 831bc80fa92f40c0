"""Rewrite the drawings in text files, and keep the titles, captions and prose around them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby, islice
from operator import itemgetter

from netcat.formats.entries import Entry
from netcat.formats.options import ReadOptions
from netcat.formats.reading import find_input_files, map_input_files
from netcat.formats.registry import DEFAULT_FORMAT
from netcat.formats.sources import Paths

type Rewriter[Result] = Callable[[list[Entry]], Sequence[tuple[str | None, Result]]]


def rewrite_drawings[Result](
    function: Rewriter[Result],
    path: Paths,
    format: str | None = None,
    *,
    jobs: int = 1,
    options: ReadOptions | None = None,
) -> Iterator[tuple[str, Result | None]]:
    """Stream files of drawings through `function`, and yield their text with the drawings replaced.

    Args:
        function: A function that returns, for each entry in a list, the text that replaces its rows, or
            None to keep them, and a result.
        path: A file or directory, or an iterable of them. ``-`` is standard input.
        format: The name of a format; by default each file's suffix selects one. It must be ``drawing``
            or ``tiles``.
        jobs: The number of processes.
        options: The reading options.

    Yields:
        Consecutive pieces of the output, with their line endings. A piece that ends with a drawing comes
        with its result, and any other with None. A blank line separates two files.
    """
    files = []
    for file in find_input_files(path, format, options):
        if file.format not in (DEFAULT_FORMAT, "tiles"):
            raise file.source.build_error(
                f"only drawings and tile maps can be repaired with this grammar, got format {file.format}"
            )
        source = file.source.make_rereadable()
        argument = source if file.argument is file.source else file.argument
        files.append(file._replace(source=source, argument=argument))
    results = map_input_files(partial(_add_row_ranges, function), files, jobs)
    separator = ""
    for file_index, file_results in groupby(results, itemgetter(0)):
        lines = (line + "\n" for line in files[file_index].source.read_lines())
        next_line = 1
        for _, (first_line, row_count, replacement, result) in file_results:
            preceding_text = "".join(islice(lines, first_line - next_line))
            text = "".join(islice(lines, row_count))
            next_line = first_line + row_count
            if replacement is not None:
                text = replacement + "\n" if replacement else ""
            yield separator + preceding_text + text, result
            separator = ""
        if remaining_text := "".join(lines):
            yield remaining_text, None
        separator = "\n"


def _add_row_ranges[Result](
    function: Rewriter[Result], entries: list[Entry]
) -> list[tuple[int, int, str | None, Result]]:
    return [(entry.line, len(entry.rows), *output) for entry, output in zip(entries, function(entries))]
