"""The ``netcat-grammar`` program. Each command's module is imported only when that command runs."""

import atexit
import gc
import logging
import os
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import wraps
from typing import Annotated, Any, NamedTuple, NoReturn
lazy from importlib.metadata import PackageNotFoundError, version

import typer

from netcat.cli.status import ExitStatus, exit_on_error, exit_with_failure, flush_or_discard
from netcat.cli.terminal import PROGRAM_NAME, DiagnosticHandler, print_result
lazy from netcat.cli.commands.categorial import CATEGORIAL_COMMANDS
lazy from netcat.cli.commands.combine import run_combine
lazy from netcat.cli.commands.compare import run_compare
lazy from netcat.cli.commands.count import run_count
lazy from netcat.cli.commands.draw import run_draw
lazy from netcat.cli.commands.generate import run_generate
lazy from netcat.cli.commands.inspect import run_inspect
lazy from netcat.cli.commands.learn import run_learn
lazy from netcat.cli.commands.minimise import run_minimise
lazy from netcat.cli.commands.parse import run_parse
lazy from netcat.cli.commands.repair import run_repair
lazy from netcat.cli.commands.reproduce import run_reproduce
lazy from netcat.cli.commands.sample import run_sample
lazy from netcat.cli.commands.score import run_score
lazy from netcat.cli.commands.verify import run_verify
lazy from netcat.cli.output import reject_expanded_output

type CommandFunction = Callable[..., None]


class Command(NamedTuple):
    """A one-line summary, and a loader for the command's function or for its subcommands by name."""

    summary: str
    load: Callable[[], CommandFunction | Mapping[str, CommandFunction]]
    writes_input_format: bool = False


COMMANDS = frozendict(
    learn=Command("Learn a grammar from examples.", lambda: run_learn),
    parse=Command("Say which patterns a grammar accepts, and where the others go wrong.", lambda: run_parse),
    repair=Command("Print the nearest grammatical drawings.", lambda: run_repair, writes_input_format=True),
    score=Command("Print each pattern's log probability.", lambda: run_score),
    generate=Command("Print patterns that a grammar accepts.", lambda: run_generate),
    compare=Command("Compare the languages of two grammars.", lambda: run_compare),
    minimise=Command("Merge a grammar's nodes, keeping its language.", lambda: run_minimise),
    combine=Command("Intersect, unite or subtract the languages of grammars.", lambda: run_combine),
    count=Command("Count the patterns of a size that a grammar accepts.", lambda: run_count),
    draw=Command("Make a picture of a grammar or a parse.", lambda: run_draw),
    inspect=Command("Summarise a grammar.", lambda: run_inspect),
    sample=Command("Print drawings from one of the paper's six populations.", lambda: run_sample),
    verify=Command("Check the paper's propositions.", lambda: run_verify),
    reproduce=Command("Run the paper's experiments: section 9 and Table 1.", lambda: run_reproduce),
    categorial=Command("Learn and use categorial grammars.", lambda: CATEGORIAL_COMMANDS),
)


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run the command in `arguments`, by default those of the process, and exit with an `ExitStatus`."""
    _configure_process()
    with exit_on_error():
        _dispatch_command(list(sys.argv[1:] if arguments is None else arguments))
    sys.exit(ExitStatus.SUCCESS)


def _configure_process() -> None:
    for name in "stdin", "stdout", "stderr":
        if getattr(sys, name) is None:  # the shell closed this descriptor
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115
    for stream in sys.stdout, sys.stderr:
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    gc.set_threshold(200_000)  # imports and readers allocate many objects, and almost no cycles
    atexit.register(_flush_diagnostics)
    atexit.register(gc.freeze)  # skips the final collection
    warnings.filterwarnings("ignore", r"\d+ tasks", module="joblib")  # cancelled by a closed pipe or Ctrl-C
    logging.basicConfig(format="%(message)s", handlers=[DiagnosticHandler()])


def _dispatch_command(arguments: list[str]) -> None:
    if arguments and arguments[0] in COMMANDS:
        name = arguments.pop(0)
        if COMMANDS[name].writes_input_format:
            reject_expanded_output(arguments)
        app, program_name = _build_command_app(COMMANDS[name]), f"{PROGRAM_NAME} {name}"
    else:
        app, program_name = _build_overview_app(), PROGRAM_NAME
    try:
        typer.main.get_command(app).main(arguments, program_name, help_option_names=["-h", "--help"])
    except SystemExit as exit_request:
        if isinstance(exit_request.__context__, BrokenPipeError):  # Typer exits with 1 if help is cut short
            raise exit_request.__context__ from None
        raise


def _build_command_app(command: Command) -> typer.Typer:
    implementation = command.load()
    if callable(implementation):
        app = typer.Typer(add_completion=False)
        app.command()(_guard_command(implementation))
        return app
    app = typer.Typer(add_completion=False, no_args_is_help=True, help=command.summary)
    for name, function in implementation.items():
        app.command(name)(_guard_command(function))
    return app


def _guard_command(function: CommandFunction) -> CommandFunction:
    """Wrap `function` so that its errors never reach Typer, which would report some with status 1."""

    @wraps(function)
    def run_guarded(**arguments: Any) -> None:
        with exit_on_error():
            try:
                function(**arguments)
            except SystemExit as exit_request:  # from a library, or from a Python file that the command ran
                exit_with_failure(f"the command was stopped by a call to sys.exit({exit_request.code!r})")

    return run_guarded


def _build_overview_app() -> typer.Typer:
    """Return an app that lists the commands, and loads none of them."""
    app = typer.Typer(add_completion=False, no_args_is_help=True)

    @app.callback(epilog=f"`{PROGRAM_NAME} COMMAND --help` describes a command.")
    def accept_global_options(
        show_version: Annotated[
            bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
        ] = False,
    ) -> None:
        """Learn regular graph grammars from drawings, sequences and graphs, and use them."""

    for name, command in COMMANDS.items():
        app.command(name, help=command.summary)(_reject_misplaced_command)
    return app


def _reject_misplaced_command() -> None:
    exit_with_failure("the command must be the first argument")


def _print_version(is_requested: bool) -> None:
    if not is_requested:
        return
    try:
        print_result(f"{PROGRAM_NAME} {version(PROGRAM_NAME)}")
    except PackageNotFoundError:
        print_result(f"{PROGRAM_NAME} (not installed)")
    raise typer.Exit


def _flush_diagnostics() -> None:
    with suppress(OSError):
        flush_or_discard(sys.stderr)
