"""The standard claims about an operation. Each is a function of the arrow, grammars or pattern it needs."""

from collections.abc import Callable

from netcat.core.homomorphism import Homomorphism
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.language.ambiguity import ambiguity, is_ambiguous
from netcat.laws.checks import take_first
from netcat.laws.lost_patterns import find_lost_pattern
from netcat.laws.skipping import suppose
from netcat.parsing.lifting import lifts
from netcat.parsing.search import homomorphisms, parse
from netcat.strategies.choices import Choices

MAX_LIFTED_PARSE_COUNT = 20  # for each pattern


def keeps_language(arrow: Homomorphism, pattern: Network) -> None:
    """The old grammar and the new accept the same patterns."""
    # The codomain accepts whatever the domain does, so only the converse can fail.
    lost_pattern = find_lost_pattern(arrow)
    is_accepted = parse(pattern, arrow.cod) is not None
    if is_accepted:
        assert parse(pattern, arrow.dom), "the arrow's codomain accepts the pattern, and its domain does not"
    assert lost_pattern is None, f"only the arrow's codomain accepts {lost_pattern!r}"
    suppose(is_accepted and pattern.node_count)


def lifts_uniquely(arrow: Homomorphism, pattern: Network) -> None:
    """Exactly one parse into the arrow's domain lies over each parse into its codomain."""
    parses = take_first(homomorphisms(pattern, arrow.cod), MAX_LIFTED_PARSE_COUNT)
    for p in parses:
        lift_count = len(take_first(lifts(p, along=arrow), 2))
        problem = "several lifts" if lift_count else "no lift"
        assert lift_count == 1, f"the parse {format_value(dict(p.edges))} has {problem}"
    suppose(parses and pattern.node_count)


def keeps_simplicity(before: Network, after: Network) -> None:
    """A simple grammar stays simple."""
    suppose(before.is_simple)
    assert after.is_simple, "the new grammar has a folded edge or parallel edges"


def keeps_unambiguity(before: Network, after: Network) -> None:
    """An unambiguous grammar stays unambiguous."""
    suppose(not is_ambiguous(before))
    parses = ambiguity(after)
    assert parses is None, f"the new grammar has two parses of {parses.pattern!r}"


STANDARD_CLAIMS = keeps_language, lifts_uniquely, keeps_simplicity, keeps_unambiguity


def choose_pattern(choose: Choices, predicate: Callable[..., object], arrow: Homomorphism) -> Network:
    """Return a pattern that ``arrow.cod`` accepts, on which to check the claim ``predicate``.

    For ``keeps_language`` it is a counterexample if one is found, so that the verdict shows it.
    """
    lost_pattern = find_lost_pattern(arrow) if predicate is keeps_language else None
    return choose.parse(arrow.cod).dom if lost_pattern is None else lost_pattern
