"""`repair`, for each kind of pattern that has one, and `check_conformance`."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from netcat.conformance.alignment import Alignment
from netcat.conformance.summary import MAX_CACHED_VARIANTS, Conformance, ConformanceBuilder
from netcat.core.coercion import GrammarLike, convert_to_network
from netcat.core.errors import BadInput
from netcat.core.network import Network, require_network
from netcat.grid.encoding import DEFAULT_STEP_BUDGET
from netcat.patterns.kinds import PatternKind, detect_grammar_kind, detect_pattern_kind
from netcat.patterns.strings import string_symbols
from netcat.patterns.trees import has_tree_labels
from netcat.stochastic.multiplicities import Multiplicities
lazy from netcat.conformance.aligner import get_aligner
lazy from netcat.conformance.tree_repair import TreeRepair, repair_tree
lazy from netcat.grid.repair.result import Repair
lazy from netcat.grid.repair.search import repair as repair_drawing


def repair(
    drawing: Network, grammar: GrammarLike | Multiplicities, *, budget: int = DEFAULT_STEP_BUDGET
) -> Repair | Alignment | TreeRepair:
    """Find the fewest edits that make a grammar accept a drawing, a string or an ordered tree.

    A drawing gets a `Repair`, of edge insertions and deletions. It may become disconnected or empty. The cost
    is about one parse, plus a search around each fault.

    A tile map gets a `Repair` too, of changes to its tiles. It keeps its size.

    A string gets an `Alignment`, of insertions, deletions and substitutions, in time linear in its length.
    Ties go to the fewest substitutions, and then to the likeliest result if `grammar` has multiplicities.

    A tree gets a `TreeRepair`. Relabelling a vertex costs 1, and so does each vertex of a subtree that is
    deleted or inserted.

    Args:
        drawing: The drawing, string or tree to repair.
        grammar: A grammar, its multiplicities, or a refinement or result that has one.
        budget: For a drawing, the limit on search steps for each region around a fault. Each region that
            exceeds it halves the limit for the remaining regions. For a tree, the limit for the whole search.

    Raises:
        Unrepaired: If some region exceeds `budget`. This is a subclass of `OutOfBudget`.

    >>> from netcat import string_pattern
    >>> repair(string_pattern("ac"), string_pattern("abc")).edits
    (StringEdit(position=1, action='insert', found=None, expected='b'),)
    """
    require_network(drawing, "drawing")
    model = _convert_to_model(grammar)
    network = model.network if isinstance(model, Multiplicities) else model
    if has_tree_labels(drawing):
        return repair_tree(drawing, network, budget)
    if detect_pattern_kind([drawing]) is PatternKind.STRING:
        grammar_kind = getattr(grammar, "kind", None) or _get_grammar_kind(network)
        if grammar_kind is not PatternKind.GRID:
            return get_aligner(model).align_symbols(string_symbols(drawing))
    return repair_drawing(drawing, network if isinstance(grammar, Multiplicities) else grammar, budget=budget)


def check_conformance(patterns: Iterable[Network], grammar: GrammarLike | Multiplicities) -> Conformance:
    """Align each string of a log to a grammar, and return its fitness and its deviations by frequency.

    Args:
        patterns: Any iterable of strings, which is read lazily.
        grammar: A grammar, its multiplicities, or a refinement or result that has one.

    >>> from netcat import string_pattern
    >>> summary = check_conformance(map(string_pattern, ["ab", "a", "a", "abb"]), string_pattern("ab"))
    >>> round(summary.fitness, 2), [(str(item), item.case_count) for item in summary.deviations]
    (0.67, [("insert 'b'", 2), ("delete 'b'", 1)])
    """
    if isinstance(patterns, Network):
        raise BadInput("patterns must be a list of patterns, got one Network")
    builder = ConformanceBuilder(getattr(grammar, "factors", ()))
    for alignment in align_patterns(patterns, _convert_to_model(grammar)):
        builder.add_alignment(alignment)
    return builder.build_summary()


def align_patterns(patterns: Iterable[Network], model: Network | Multiplicities) -> Iterator[Alignment]:
    """Yield the alignment of each of the strings `patterns` to `model`, reusing those of recent variants."""
    align_symbols = lru_cache(MAX_CACHED_VARIANTS)(get_aligner(model).align_symbols)
    for pattern in patterns:
        require_network(pattern, "each item of patterns")
        yield align_symbols(tuple(string_symbols(pattern)))


def _convert_to_model(grammar: GrammarLike | Multiplicities) -> Network | Multiplicities:
    weights = getattr(grammar, "multiplicities", grammar)
    return weights if isinstance(weights, Multiplicities) else convert_to_network(grammar, "grammar")


_get_grammar_kind = lru_cache(maxsize=4)(detect_grammar_kind)
