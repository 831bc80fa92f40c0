"""``netcat-grammar compare``."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, NamedTuple

from typer import Argument, Exit, Option

from netcat.cli.domains import (
    DEFAULT_GRID_SIZE,
    MEMBER_NOUNS,
    Budget,
    DomainOrGrid,
    are_grid_grammars,
    select_domain,
)
from netcat.cli.options import Grammar, parse_box_size
from netcat.cli.pattern_output import format_patterns, select_output_format
from netcat.cli.status import ExitStatus
from netcat.cli.terminal import print_diagnostic, print_result
from netcat.core.errors import BadInput, OutOfBudget, TooLarge
from netcat.core.network import Network
from netcat.formats.grammars import load_document
from netcat.language.limits import DEFAULT_MAX_STEPS, Undecided
from netcat.patterns.kinds import PatternKind
lazy from netcat.core.notation.text import format_grammar
lazy from netcat.grid.comparison.search import DEFAULT_COMPARISON_BUDGET, compare
lazy from netcat.language.language import Language

_KIND_BY_DOMAIN = frozendict(grid=PatternKind.GRID, string=PatternKind.STRING)


class _Counterexample(NamedTuple):
    """A pattern that exactly one of two grammars accepts."""

    pattern: Network
    is_accepted_by_left: bool


def run_compare(
    left_path: Grammar,
    right_path: Annotated[Path, Argument(metavar="OTHER", help="Another grammar file.", show_default=False)],
    domain: DomainOrGrid = None,
    size: Annotated[
        str | None,
        Option(metavar="WxH", help=f"For drawings, the grid's columns and rows ({DEFAULT_GRID_SIZE})."),
    ] = None,
    budget: Budget = None,
) -> None:
    """Compare the languages of two grammars. A pattern that distinguishes them is printed, with status 1.

    The status is 2 if the question is undecided.
    """
    documents = load_document(left_path), load_document(right_path)
    left, right = (document.network for document in documents)
    domain_name = domain or ("grid" if size or are_grid_grammars(documents) else select_domain(documents))
    scope = noun = MEMBER_NOUNS[domain_name]
    if domain_name == "grid":
        width, height = parse_box_size(size or DEFAULT_GRID_SIZE)
        scope = f"{noun} within {width}x{height}"
        difference = compare(left, right, width, height, budget=budget or DEFAULT_COMPARISON_BUDGET)
        counterexample = None
        if difference is not None:
            counterexample = _Counterexample(difference.drawing, difference.accepted_by is left)
    elif size:
        raise BadInput(f"--size applies to --domain grid, got --domain {domain_name}")
    else:
        counterexample = _find_counterexample(left, right, domain_name, budget or DEFAULT_MAX_STEPS)
    if counterexample is None:
        print_result(f"Equal on every {scope}.")
        return
    if not counterexample.is_accepted_by_left:
        left_path, right_path = right_path, left_path
    print_diagnostic(f"{left_path} accepts this {noun}, and {right_path} rejects it:")
    print_result(_format_counterexample(counterexample.pattern, domain_name, {*left.labels, *right.labels}))
    raise Exit(ExitStatus.NO)


def _find_counterexample(
    left: Network, right: Network, domain: str, max_steps: int
) -> _Counterexample | None:
    """Return the smaller counterexample of the two directions. One is enough, if the other is undecided."""
    left_language = Language(left, domain, budget=max_steps)
    right_language = Language(right, domain, budget=max_steps)
    counterexamples = []
    errors = []
    for subset, superset in (left_language, right_language), (right_language, left_language):
        try:
            pattern = subset.find_counterexample(superset)
        except (Undecided, OutOfBudget, TooLarge) as error:
            errors.append(error)
            continue
        if pattern is not None:
            counterexamples.append(_Counterexample(pattern, subset is left_language))
    if errors and not counterexamples:
        raise errors[0]
    return min(counterexamples, key=lambda counterexample: counterexample.pattern.node_count, default=None)


def _format_counterexample(pattern: Network, domain: str, labels: set[object]) -> str:
    """Return `pattern` as `generate` prints it or, if no format of patterns can hold it, in the notation."""
    format = select_output_format(_KIND_BY_DOMAIN.get(domain, PatternKind.GRAPH), labels)
    has_folded_edge = (pattern.ends[:, 0] == pattern.ends[:, 1]).any()  # it would read back as a loop
    if not has_folded_edge:
        with suppress(BadInput):
            return next(format_patterns([pattern], format))
    return format_grammar(pattern).rstrip("\n")
