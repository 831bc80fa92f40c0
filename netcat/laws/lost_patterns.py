"""The search for a pattern that an arrow's codomain accepts and its domain rejects."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice

from netcat.algebra.morphisms import preserves_labels
from netcat.core.errors import OutOfBudget, TooLarge
from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network
from netcat.language.inclusion import excess
from netcat.language.language import Language
from netcat.language.limits import Undecided
from netcat.language.usefulness import useful_part, witness
from netcat.parsing.search import parse

DEFAULT_MAX_STEPS = 300_000  # for each question about one arrow
MAX_ENUMERATED_NODE_COUNT = 4
MAX_MEMBERS_PER_SIZE = 50
INCONCLUSIVE_ERRORS = Undecided, OutOfBudget, TooLarge


@lru_cache(1024)
def find_lost_pattern(arrow: Homomorphism, max_steps: int = DEFAULT_MAX_STEPS) -> Network | None:
    """Return a pattern that only ``arrow.cod`` accepts, or ``None`` if none is found.

    Inclusion is decided if that takes at most ``max_steps``. Otherwise the candidates are the result of
    deciding it for acyclic patterns, the smallest members, and a member through each edge.
    """
    if preserves_labels(arrow):
        with suppress(*INCONCLUSIVE_ERRORS):
            return excess(arrow.cod, arrow, budget=max_steps)
    candidates = _iterate_candidates(arrow.cod, arrow.dom, max_steps)
    return next((pattern for pattern in candidates if parse(pattern, arrow.dom) is None), None)


def _iterate_candidates(source: Network, target: Network, max_steps: int) -> Iterator[Network]:
    """Yield patterns that ``source`` accepts, starting with those that ``target`` most likely rejects."""
    with suppress(*INCONCLUSIVE_ERRORS):
        left, right = (Language(grammar, "acyclic", budget=max_steps) for grammar in (source, target))
        if (pattern := left.find_counterexample(right)) is not None:
            yield pattern
    with suppress(*INCONCLUSIVE_ERRORS):
        language = Language(source, budget=max_steps)
        for node_count in range(1, MAX_ENUMERATED_NODE_COUNT + 1):
            yield from islice(language.enumerate_members(node_count), MAX_MEMBERS_PER_SIZE)
    used_edges: set[object] = set()
    with suppress(*INCONCLUSIVE_ERRORS):
        for edge in useful_part(source).dom.edges:
            if edge not in used_edges and (p := witness(source, edge=edge)) is not None:
                used_edges.update(p.edges.values())
                yield p.dom
