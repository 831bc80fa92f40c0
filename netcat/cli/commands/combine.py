"""``netcat-grammar combine``."""

import operator
from functools import reduce
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from netcat.cli.domains import MEMBER_NOUNS, Budget, Domain, select_domain, select_result_kind
from netcat.cli.options import Grammar, GrammarOutput
from netcat.cli.output import STANDARD_STREAM, check_grammar_output
from netcat.cli.terminal import print_diagnostic
from netcat.core.messages import format_count
from netcat.formats.grammars import load_document, save
from netcat.language.language import Language
from netcat.language.limits import DEFAULT_MAX_STEPS

_OPERATORS = frozendict(intersection=operator.and_, union=operator.or_, difference=operator.sub)


def run_combine(
    grammar: Grammar,
    others: Annotated[
        list[Path], Argument(metavar="OTHER...", help="More grammar files.", show_default=False)
    ],
    operation: Annotated[
        Literal["intersection", "union", "difference"],
        Option(help="difference, for strings and trees, is the first language without the others."),
    ] = "intersection",
    output: GrammarOutput = STANDARD_STREAM,
    domain: Domain = None,
    budget: Budget = None,
) -> None:
    """Write a grammar for the intersection, union or difference of the languages of some grammars."""
    paths = [grammar, *others]
    check_grammar_output(output, paths)
    documents = list(map(load_document, paths))
    domain_name = domain or select_domain(documents)
    max_steps = budget or DEFAULT_MAX_STEPS
    languages = [Language(document.network, domain_name, budget=max_steps) for document in documents]
    result = reduce(_OPERATORS[operation], languages).grammar
    save(result, output, kind=select_result_kind(documents, domain_name))
    size = f"{format_count(result.node_count, 'node')} and {format_count(result.edge_count, 'edge')}"
    print_diagnostic(f"The {operation}, on {MEMBER_NOUNS[domain_name]}s, has a grammar of {size}.")
