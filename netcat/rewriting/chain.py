"""The chain of arrows that underlies both `History` and `Refinement`."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import product
from operator import lshift
from typing import Any

import attrs
import numpy as np

from netcat.algebra.limits import pullback
from netcat.core.display import NotebookDisplayMixin
from netcat.core.errors import BadInput
from netcat.core.homomorphism import (
    Homomorphism,
    build_homomorphism_unchecked,
    identity,
    require_same_network,
)
from netcat.core.names import convert_to_tuple, encode_names
from netcat.core.network import Network, format_summary
from netcat.rewriting.steps import MergeStep, Step
lazy from netcat.parsing.search import parse as find_homomorphism


@attrs.frozen
class StepChain(NotebookDisplayMixin, Sequence[Step]):
    """An initial grammar and a sequence of steps, each starting where the last one ended.

    Attributes:
        initial: The grammar that the first step applies to.
        steps: The steps, in the order applied.
    """

    initial: Network = attrs.field(repr=format_summary)
    steps: tuple[Step, ...] = attrs.field(converter=convert_to_tuple, default=())

    def __attrs_post_init__(self) -> None:
        grammar = self.initial
        if not isinstance(grammar, Network):
            raise BadInput(f"initial must be a Network, got {type(grammar).__name__}")
        for step in self.steps:
            if not isinstance(step, Step):
                raise BadInput(f"steps must contain Step values, got {type(step).__name__}")
            require_same_network(grammar, step.before, "each step must start where the previous one ended")
            grammar = step.after

    @property
    def grammars(self) -> list[Network]:
        """The initial grammar, then the grammar after each step."""
        return [self.initial, *(step.after for step in self.steps)]

    @property
    def grammar(self) -> Network:
        """The grammar after the last step."""
        return self.steps[-1].after if self.steps else self.initial

    def commute_merges(self) -> tuple[list[Homomorphism], Homomorphism | None]:
        """Move every merge to the end of the chain, by pulling later steps back along it (Proposition 7).

        Returns:
            One arrow for each split or pruning, which together refine ``initial``; and the merge from the
            last of their domains to ``grammar``, or None if the chain has no merge.
        """
        refining_arrows = []
        merge: Homomorphism | None = None
        for step in self.steps:
            if isinstance(step, MergeStep):
                merge = step.arrow if merge is None else merge >> step.arrow
            elif merge is None:
                refining_arrows.append(step.arrow)
            else:
                square = pullback(merge, step.arrow)
                refining_arrows.append(square.left)
                merge = square.right
        return refining_arrows, merge

    def span(self) -> tuple[Homomorphism, Homomorphism]:
        """Compose all the steps into one refinement and one merge: initial <- finest -> final."""
        refining_arrows, merge = self.commute_merges()
        refinement = reduce(lshift, refining_arrows, identity(self.initial))
        return refinement, identity(refinement.dom) if merge is None else merge

    def carry(self, parse: Homomorphism) -> Iterator[Homomorphism]:
        """Yield ``parse``, and then the parse of the same pattern after each step.

        Args:
            parse: A homomorphism into ``initial``.

        Raises:
            NoLift: At the first step that removes an element which the parse uses.
        """
        yield parse
        for step in self.steps:
            parse = step.transport_parse(parse)
            yield parse

    def __getitem__(self, index: Any) -> Any:
        return self.steps[index]

    def __len__(self) -> int:
        return len(self.steps)


def recover_merge(source: Network, target: Network) -> Homomorphism | None:
    """Return a merge from ``source`` onto ``target``, or None if ``target`` is not the result of one.

    A merge keeps the name of one element of each class. So ``target`` must have fewer nodes, each of its
    names must occur in ``source``, and the map must fix those names.
    """
    keeps_names = all(
        name in source_names
        for source_names, target_names in [
            (source.node_names, target.node_names),
            (source.hook_names, target.hook_names),
            (source.edge_names, target.edge_names),
        ]
        for name in target_names
    )
    if target.node_count >= source.node_count or not keeps_names:
        return None

    # The constraints become labels: an edge's label also lists the names that it has to keep.
    source_labels = [
        (
            label,
            (name,) if name in target.edge_names else None,
            (first,) if first in target.hook_names else None,
            (second,) if second in target.hook_names else None,
        )
        for name, (first, second, label) in source.edges.items()
    ]
    target_edges, target_labels = [], []
    for index, (name, (first, second, label)) in enumerate(target.edges.items()):
        for kept_names in product([(name,), None], [(first,), None], [(second,), None]):
            target_edges.append(index)
            target_labels.append((label, *kept_names))
    labels, label_indices = encode_names(source_labels + target_labels)
    label_codes = range(len(labels))
    source_indices, target_indices = np.split(label_indices, [source.edge_count])
    constrained = find_homomorphism(
        Network.from_arrays(source.hook_counts, source.ends, source_indices, label_codes),
        Network.from_arrays(target.hook_counts, target.ends[target_edges], target_indices, label_codes),
    )
    if constrained is None:
        return None
    node_map = constrained.node_map.copy()
    for node in np.flatnonzero(source.hook_counts == 0).tolist():
        namesake = target.node_names.index_by_name.get(source.node_names[node])
        if namesake is not None and target.hook_counts[namesake] == 0:
            node_map[node] = namesake
    edge_map = np.array(target_edges, np.int64)[constrained.edge_map]
    merge = build_homomorphism_unchecked(source, target, node_map, constrained.hook_map, edge_map)
    return merge if merge.is_surjective else None
