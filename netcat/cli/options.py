"""The arguments and options that commands share."""

import inspect
import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.formats.options import ReadOptions
from netcat.formats.registry import FORMATS

MAX_BUDGET = 10**9
_READING_PANEL = "Reading"

# Typer ignores the metadata inside a `type` statement, so these are plain aliases.
Grammar = Annotated[Path, Argument(metavar="GRAMMAR", help="A grammar file.", show_default=False)]
Files = Annotated[
    list[Path],
    Argument(
        metavar="FILE", help="Files or directories of patterns; - is standard input.", show_default=False
    ),
]
Format = Annotated[
    str | None,
    Option(
        "--format",
        metavar="NAME",
        help=f"One of {', '.join(FORMATS)}. By default the suffix decides.",
        rich_help_panel=_READING_PANEL,
    ),
]
Output = Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="The file to write.")]
GrammarOutput = Annotated[
    Path, Option("--output", "-o", metavar="GRAMMAR", help="The grammar file to write; - is standard output.")
]
Seed = Annotated[int, Option("--seed", min=0, metavar="N", help="The same seed gives the same result.")]
Json = Annotated[bool, Option("--json", help="Print JSON, one result a line.")]
Wrap = Annotated[bool, Option("--wrap", help="Tile maps: opposite sides are adjacent.")]
Jobs = Annotated[
    int,
    Option("--jobs", "-j", min=-1, max=1024, metavar="N", help="Processes to use; -1 is one for each core."),
]
Cluster = Annotated[
    str | None, Option("--cluster", metavar="ADDRESS", help="Run on the Dask scheduler at this address.")
]
DEFAULT_READ_OPTIONS = ReadOptions()


def _annotate_read_option(value_type: Any, flag: str, help: str, metavar: str | None = None) -> Any:
    option = Option(flag, metavar=metavar, help=help, show_default=False, rich_help_panel=_READING_PANEL)
    return Annotated[value_type | None, option]


# The command-line option for each field of `ReadOptions`.
_READ_OPTION_ANNOTATIONS = frozendict(
    header=_annotate_read_option(bool, "--header/--no-header", "Whether the first row is a header or title."),
    delimiter=_annotate_read_option(str, "--delimiter", "A character, tab or space, between fields.", "TEXT"),
    columns=_annotate_read_option(str, "--columns", "The columns to read, by name or number from 1.", "A,B"),
    comments=_annotate_read_option(bool, "--comments/--no-comments", "Whether text like #rain is a comment."),
    node_label=_annotate_read_option(str, "--node-label", "The attribute that labels a vertex.", "NAME"),
    edge_label=_annotate_read_option(
        str, "--edge-label", "The attribute or column that labels an edge.", "NAME"
    ),
    case_column=_annotate_read_option(str, "--case-column", "An event log's case id.", "NAME"),
    activity_column=_annotate_read_option(str, "--activity-column", "Its activity; + joins several.", "NAME"),
    time_column=_annotate_read_option(str, "--time-column", "Its timestamp; '' keeps the order.", "NAME"),
    time_format=_annotate_read_option(
        str, "--time-format", "day-first, month-first, year-first or a strptime format.", "TEXT"
    ),
    time_zone=_annotate_read_option(str, "--time-zone", "The zone of timestamps without an offset.", "NAME"),
)
TEXT_READ_OPTIONS = "header", "delimiter", "columns", "comments"


def expand_read_options(*field_names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Return a decorator that replaces a command's ``read_options`` parameter with an option for each field.

    Args:
        field_names: The fields of `ReadOptions` that apply to the command; by default, all.
    """
    annotations = {name: _READ_OPTION_ANNOTATIONS[name] for name in field_names or _READ_OPTION_ANNOTATIONS}

    def decorate_command(function: Callable[..., None]) -> Callable[..., None]:
        @wraps(function)
        def run_with_read_options(**arguments: Any) -> None:
            fields = {name: arguments.pop(name) for name in annotations}
            function(**arguments, read_options=ReadOptions(**fields))

        signature = inspect.signature(function)
        parameters = [parameter for name, parameter in signature.parameters.items() if name != "read_options"]
        parameters += (
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            for name, annotation in annotations.items()
        )
        vars(run_with_read_options)["__signature__"] = signature.replace(parameters=parameters)
        return run_with_read_options

    return decorate_command


def parse_box_size(text: str) -> tuple[int, int]:
    """Return the column and row counts in a ``--size`` such as ``20x10``, or ``20`` for a square.

    >>> parse_box_size("20 X 10"), parse_box_size("7")
    ((20, 10), (7, 7))
    """
    match = re.fullmatch(r"\s*(\d{1,9})(?:\s*[xX×,*]\s*(\d{1,9}))?\s*", text)
    if match is None:
        raise BadInput(f"--size must be columns by rows, such as 20x10, got {format_value(text)}")
    return int(match[1]), int(match[2] or match[1])


def parse_member_size(text: str) -> int:
    """Return the ``--size`` of a string, tree or graph."""
    if not (text.isdecimal() and len(text) < 10):
        raise BadInput(f"--size must be a number for strings, trees and graphs, got {format_value(text)}")
    return int(text)


def reject_options(is_given_by_option: dict[str, object], mode: str, *allowed_options: str) -> None:
    """Raise ``BadInput`` if an option is given that is not one of the `allowed_options` for `mode`."""
    for option, is_given in is_given_by_option.items():
        if is_given and option not in allowed_options:
            raise BadInput(f"{option} cannot be used with {mode}")
