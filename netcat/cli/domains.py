"""What the commands on languages share: the choice of a domain from the kinds of their grammars."""

from collections.abc import Sequence
from typing import Annotated, Literal

from typer import Option

from netcat.cli.options import MAX_BUDGET
from netcat.formats.grammars import GrammarDocument
from netcat.patterns.grid import has_grid_labels
from netcat.patterns.kinds import PatternKind
from netcat.patterns.trees import get_tree_role

DEFAULT_GRID_SIZE = "14x14"
MEMBER_NOUNS = frozendict(
    grid="drawing", string="string", tree="tree", acyclic="acyclic pattern", all="connected pattern"
)
_DOMAIN_HELP = "The patterns that count. By default the kind of the grammars decides."

Domain = Annotated[Literal["string", "tree", "acyclic", "all"] | None, Option(help=_DOMAIN_HELP)]
DomainOrGrid = Annotated[
    Literal["grid", "string", "tree", "acyclic", "all"] | None, Option(help=_DOMAIN_HELP)
]
Budget = Annotated[int | None, Option(min=1, max=MAX_BUDGET, metavar="N", help="Steps of search.")]


def are_grid_grammars(documents: Sequence[GrammarDocument]) -> bool:
    """Return whether one of `documents` describes drawings, and the labels of all allow that."""
    has_grid_kind = any(document.kind is PatternKind.GRID for document in documents)
    return has_grid_kind and all(has_grid_labels(document.network) for document in documents)


def select_domain(documents: Sequence[GrammarDocument]) -> str:
    """Return the narrowest domain of `Language` that holds the patterns that `documents` describe.

    A grammar without nodes describes no pattern, so it has no influence.
    """
    kinds = {document.kind for document in documents if document.network.node_count}
    if not kinds or not kinds <= {PatternKind.STRING, PatternKind.TREE}:
        return "all"
    labels = [label for document in documents for label in document.network.labels]
    if any(isinstance(label, tuple) for label in labels) and all(map(get_tree_role, labels)):
        return "tree"
    return "string" if kinds == {PatternKind.STRING} else "acyclic"


def select_result_kind(documents: Sequence[GrammarDocument], domain: str) -> PatternKind:
    """Return the kind to record for a grammar that is computed from `documents` on `domain`."""
    if domain in (PatternKind.STRING, PatternKind.TREE):
        return PatternKind(domain)
    if are_grid_grammars(documents):
        return PatternKind.GRID
    kinds = {document.kind for document in documents}
    if len(kinds) == 1:
        return kinds.pop()
    return PatternKind.TREE if kinds == {PatternKind.STRING, PatternKind.TREE} else PatternKind.GRAPH
