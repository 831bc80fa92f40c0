"""``netcat-grammar minimise``."""

from pathlib import Path
from typing import Annotated

from typer import Option

from netcat.cli.domains import MEMBER_NOUNS, Budget, Domain, select_domain, select_result_kind
from netcat.cli.options import Grammar, GrammarOutput
from netcat.cli.output import STANDARD_STREAM, check_grammar_output, check_output, require_replaceable
from netcat.cli.terminal import print_diagnostic
from netcat.core.errors import BadInput
from netcat.core.messages import format_count
from netcat.core.network import Network
from netcat.formats.grammars import load_document, load_homomorphism, save
from netcat.language.language import Language
from netcat.language.limits import DEFAULT_MAX_STEPS
from netcat.language.minimisation import compute_minimisation


def run_minimise(
    grammar: Grammar,
    output: GrammarOutput = STANDARD_STREAM,
    domain: Domain = None,
    arrow: Annotated[
        Path | None, Option(metavar="FILE", help="Also save the homomorphism onto the result, as JSON.")
    ] = None,
    budget: Budget = None,
) -> None:
    """Merge the nodes of a grammar while its language stays the same, and say if the result is minimal."""
    check_grammar_output(output, [grammar])
    if arrow is not None:
        check_output(arrow, [grammar])
        require_replaceable(arrow, "a homomorphism", load_homomorphism)
        if arrow.resolve() == output.resolve():
            raise BadInput(f"--arrow and --output must be different files, got {arrow} for both")
    document = load_document(grammar)
    domain_name = domain or select_domain([document])
    max_steps = budget or DEFAULT_MAX_STEPS
    quotient, is_minimal = compute_minimisation(Language(document.network, domain_name), budget=max_steps)
    if arrow is not None:
        save(quotient, arrow)
    save(quotient.cod, output, kind=select_result_kind([document], domain_name))
    sizes = f"From {_format_size(quotient.dom)} to {_format_size(quotient.cod)}"
    print_diagnostic(f"{sizes}, with the same {MEMBER_NOUNS[domain_name]}s.")
    if is_minimal:
        print_diagnostic("It is minimal: every further merge changes the language.")
    else:
        print_diagnostic(f"It may not be minimal: some merges were undecided with --budget {max_steps}.")
    if document.multiplicities is not None:
        print_diagnostic("The multiplicities are not kept, as merges change the probabilities.")


def _format_size(network: Network) -> str:
    return f"{format_count(network.node_count, 'node')} and {format_count(network.edge_count, 'edge')}"
