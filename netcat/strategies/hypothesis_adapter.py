"""A generator as a Hypothesis strategy."""

from collections.abc import Callable, Iterable
from random import Random
from typing import Any

import hypothesis
from hypothesis import strategies as st

from netcat.core.errors import BadInput
from netcat.core.network import Network
from netcat.core.validation import check_labels
from netcat.strategies.bounds import Bounds
from netcat.strategies.choices import CaseRejected, Choices
from netcat.strategies.sampling import build_sampler
from netcat.strategies.shrinking import ChoiceSequence

MAX_DRAW_COUNT = 300  # Hypothesis limits the size of a case, so later choices come from one drawn seed.


class _DrawnSequence(ChoiceSequence):
    """A choice sequence whose choices are drawn from Hypothesis."""

    def __init__(self, draw: st.DrawFn) -> None:
        super().__init__(Random(0))
        self.draw = draw
        self.draw_count = 0

    def choose_below(self, count: int) -> int:
        self.draw_count += 1
        if self.draw_count < MAX_DRAW_COUNT:
            return self.draw(st.integers(0, count - 1))
        if self.draw_count == MAX_DRAW_COUNT:
            self.rng.seed(self.draw(st.integers(min_value=0)))
        return super().choose_below(count)


def drawn[Case](
    recipe: Callable[[Choices], Case],
    *,
    max_nodes: int = 3,
    max_hooks: int = 3,
    labels: Iterable[Any] = "ab",
    max_pattern_nodes: int | None = None,
    move_labels: bool = False,
    grammar: Network | None = None,
) -> st.SearchStrategy[Case]:
    """Return the strategy whose values a generator builds.

    Args:
        recipe: The generator: a function that builds one case from ``Choices``.
        max_nodes: The maximum number of nodes in a grammar.
        max_hooks: The maximum number of hooks on a node.
        labels: The labels to draw from.
        max_pattern_nodes: The maximum number of nodes in a pattern; by default, ``max_nodes``.
        move_labels: Whether ``into`` and ``out_of`` may return maps that move labels.
        grammar: The network that ``choose.grammar()`` returns. Its labels replace ``labels``.
    """
    labels = tuple(labels)
    if not labels:
        raise BadInput("labels must contain at least one label, got none")
    check_labels(labels)
    bounds = Bounds(
        max_nodes=max_nodes,
        max_hooks=max_hooks,
        max_labels=len(labels),
        max_pattern_nodes=max_nodes if max_pattern_nodes is None else max_pattern_nodes,
        move_labels=move_labels,
    )
    build_case = build_sampler(recipe, bounds, grammar, labels)

    @st.composite
    def cases(draw: st.DrawFn) -> Case:
        try:
            return build_case(_DrawnSequence(draw))
        except CaseRejected:
            hypothesis.reject()

    return cases()
