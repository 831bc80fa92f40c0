"""``netcat-grammar count``."""

from decimal import Decimal
from typing import Annotated

from typer import Option

from netcat.cli.domains import Budget, DomainOrGrid, are_grid_grammars, select_domain
from netcat.cli.options import Grammar, parse_box_size, parse_member_size, reject_options
from netcat.cli.terminal import print_result
from netcat.core.errors import BadInput
from netcat.formats.grammars import load_document
from netcat.language.limits import DEFAULT_MAX_STEPS
from netcat.patterns.kinds import PatternKind
lazy from netcat.grid.encoding import DEFAULT_STEP_BUDGET
lazy from netcat.grid.enumeration import drawings
lazy from netcat.language.language import Language


def run_count(
    grammar: Grammar,
    size: Annotated[
        str | None,
        Option(
            metavar="N|WxH",
            help="A string's length, or the number of vertices or nodes; for drawings and tile maps, a box.",
        ),
    ] = None,
    max_size: Annotated[
        int | None, Option(min=0, max=10**9, metavar="N", help="Print each size up to N, with its count.")
    ] = None,
    generating_function: Annotated[
        bool,
        Option("--generating-function", help="For strings and trees, print the generating function in z."),
    ] = False,
    domain: DomainOrGrid = None,
    budget: Budget = None,
) -> None:
    """Count exactly the patterns of a size that a grammar accepts, up to isomorphism."""
    questions: dict[str, object] = {"--size": size is not None, "--max-size": max_size is not None}
    questions["--generating-function"] = generating_function
    if sum(map(bool, questions.values())) != 1:
        raise BadInput("exactly one of --size, --max-size and --generating-function is required")
    document = load_document(grammar)
    is_grid = document.kind is PatternKind.TILES or are_grid_grammars([document])
    domain_name = domain or ("grid" if is_grid else select_domain([document]))
    if domain_name == "grid":
        reject_options(questions, "drawings and tile maps, which are counted within --size WxH", "--size")
        members = drawings(document.network, *parse_box_size(str(size)), budget=budget or DEFAULT_STEP_BUDGET)
        print_result(sum(1 for _ in members))
        return
    language = Language(document.network, domain_name, budget=budget or DEFAULT_MAX_STEPS)
    if size is not None:
        print_result(_format_integer(language.count_members(parse_member_size(size))))
    elif max_size is not None:
        for member_size in range(max_size + 1):
            print_result(f"{member_size}\t{_format_integer(language.count_members(member_size))}")
    else:
        print_result(language.compute_generating_function())


def _format_integer(number: int) -> str:
    """Return all the digits of `number`. ``str`` raises an error past 4,300 of them."""
    return str(Decimal(number))
