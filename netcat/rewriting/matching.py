"""The injective matches of an open network in a network."""

from collections.abc import Iterator, Sequence
from typing import Any, overload

import attrs
import numpy as np

from netcat.core.arrays import BoolArray, IntArray
from netcat.core.budget import SearchBudget
from netcat.core.network import Network
from netcat.rewriting.match_plans import ABSENT, ElementType, MatchPlan, advance_matching
from netcat.rewriting.open_networks import Embedding, OpenNetwork

DEFAULT_STEP_BUDGET = 100_000_000  # A step is one candidate image of one element in one partial match.
# A block is one call of the kernel. Blocks start small, since it may be interpreted, and then double.
MIN_BLOCK_SIZE = 128
MAX_BLOCK_SIZE = 1 << 16  # matches
CANDIDATES_PER_MATCH = 16


@attrs.frozen(eq=False, repr=False)
class Matches(Sequence[Embedding]):
    """Embeddings of one open network in one network, stored as arrays.

    Attributes:
        dom, cod: The domain and the codomain of each embedding.
        maps: The images of the nodes, hooks and edges, each of shape (match_count, element_count).
    """

    dom: OpenNetwork
    cod: Network
    maps: tuple[IntArray, ...]

    @classmethod
    def concatenate(cls, dom: OpenNetwork, cod: Network, parts: Sequence[Matches | Embedding]) -> Matches:
        """Return the embeddings of all ``parts``, in order."""
        if len(parts) == 1 and isinstance(parts[0], Matches):
            return cls(dom, cod, parts[0].maps)
        maps = []
        for element_type, names in zip(ElementType, dom.element_names):
            blocks = [np.atleast_2d(part.maps[element_type]) for part in parts]
            maps.append(np.concatenate([np.empty((0, len(names)), np.int32), *blocks]))
        return cls(dom, cod, tuple(maps))

    @overload
    def __getitem__(self, index: int) -> Embedding: ...
    @overload
    def __getitem__(self, index: slice | BoolArray) -> Matches: ...
    def __getitem__(self, index: Any) -> Embedding | Matches:
        result_type = Embedding if isinstance(index, int | np.integer) else Matches
        return result_type(self.dom, self.cod, tuple(images[index] for images in self.maps))

    def __len__(self) -> int:
        return len(self.maps[0])

    def __repr__(self) -> str:
        return f"<{len(self):,} matches>"


def iterate_matches(
    dom: OpenNetwork, cod: Network, plan: MatchPlan, budget: SearchBudget
) -> Iterator[Matches]:
    """Yield every embedding of ``dom`` in ``cod`` exactly once, in blocks that are not empty.

    Args:
        dom: The open network to find. A `Variable` label matches any label, the same at each occurrence.
        cod: The network to search.
        plan: A plan for ``dom``.
        budget: The limit on the candidates examined.
    """
    if not len(plan.steps):
        yield Matches(dom, cod, (np.empty((1, 0), np.int32),) * len(ElementType))
        return
    label_images = [cod.labels.index(label) if label in cod.labels else ABSENT for label in dom.labels]
    network_arrays = cod.ends, cod.hook_offsets, cod.node_of_hook, cod.label_indices
    plan_arrays = plan.steps, plan.element_steps, np.array(label_images, np.int64)
    cursors = np.empty((2, len(plan.steps)), np.int64)
    next_edges = np.empty((2, cod.edge_count + cod.hook_count), np.int32)
    step = ABSENT
    block_size = MIN_BLOCK_SIZE
    while True:
        output = np.empty((block_size, len(plan.element_steps)), np.int32)
        step, match_count, candidate_count = advance_matching(
            network_arrays,
            plan_arrays,
            (cursors, next_edges, output),
            step,
            CANDIDATES_PER_MATCH * block_size,
        )
        budget.spend_steps(candidate_count)
        if match_count:
            yield Matches(dom, cod, tuple([output[:match_count, columns].copy() for columns in plan.columns]))
        if step == ABSENT:
            return
        block_size = min(2 * block_size, MAX_BLOCK_SIZE)
