"""Variants of the standard claims: for acyclic patterns, and for a result that determines no arrow."""

from collections.abc import Callable

from netcat.algebra.components import label_graph_components
from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network
from netcat.laws.checks import take_first
from netcat.laws.claims import MAX_LIFTED_PARSE_COUNT, keeps_language, lifts_uniquely
from netcat.laws.skipping import suppose
from netcat.parsing.search import homomorphisms, parse


def lifts_acyclic_uniquely(arrow: Homomorphism, pattern: Network) -> None:
    """Each parse of a pattern with no directed cycle, such as a string, tree or drawing, has one lift."""
    suppose(_has_no_directed_cycle(pattern))
    lifts_uniquely(arrow, pattern)


def _has_no_directed_cycle(pattern: Network) -> bool:
    sources, targets = pattern.edge_nodes.T
    components = label_graph_components(pattern.node_count, sources, targets, strong=True)
    return bool((components[sources] != components[targets]).all())


def _check_membership(before: Network, after: Network, pattern: Network) -> None:
    """Assert that both grammars accept ``pattern``, or neither does."""
    was_accepted = parse(pattern, before) is not None
    is_accepted = parse(pattern, after) is not None
    assert was_accepted == is_accepted, (
        f"only the {'new' if is_accepted else 'old'} grammar accepts the pattern"
    )
    suppose(is_accepted and pattern.node_count)


def _check_parse_counts(before: Network, after: Network, pattern: Network) -> None:
    """Assert that ``pattern`` has equally many parses in both grammars, as unique lifts would imply."""
    old_count, new_count = (
        len(take_first(homomorphisms(pattern, grammar), MAX_LIFTED_PARSE_COUNT))
        for grammar in (before, after)
    )
    assert old_count == new_count, (
        f"the pattern has {'more' if new_count > old_count else 'fewer'} parses than before"
    )
    suppose(0 < new_count < MAX_LIFTED_PARSE_COUNT and pattern.node_count)


def _check_acyclic_parse_counts(before: Network, after: Network, pattern: Network) -> None:
    suppose(_has_no_directed_cycle(pattern))
    _check_parse_counts(before, after, pattern)


CLAIMS_WITHOUT_ARROW: frozendict[Callable[..., object], Callable[..., object]] = frozendict(
    {
        keeps_language: _check_membership,
        lifts_uniquely: _check_parse_counts,
        lifts_acyclic_uniquely: _check_acyclic_parse_counts,
    }
)
