"""The instance space of drawings, in which a rule matters only if it excludes a pattern of the grid."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from random import Random
from typing import ClassVar, Self

import attrs
import numpy as np

from netcat.algebra.batch import Batch
from netcat.core.arrays import FloatArray, compute_offsets
from netcat.core.errors import OutOfBudget
from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network
from netcat.grid.comparison.search import find_excess_drawing
from netcat.grid.dreams import build_dream_parse, generate_dreams
from netcat.grid.encoding import GridEncoding
from netcat.grid.enumeration import drawings
from netcat.grid.geometry import list_box_points
from netcat.learning.config import DEFAULT_CONFIG, WakeDreamConfig
from netcat.learning.examples import Examples
from netcat.learning.noise import NoiseModel
from netcat.learning.spaces.protocol import (
    InitialParse,
    MergeSafe,
    MergeUndecided,
    MergeUnsafe,
    MergeVerdict,
)
from netcat.learning.spaces.unseen_edges import HookPairs
from netcat.patterns.grid import (
    build_grid_pattern_from_arrays,
    extract_edge_arrays,
    get_coordinate_columns,
    get_grid_embedding,
)
from netcat.patterns.kinds import PatternKind
from netcat.patterns.signatures import build_signature_parse

BOX_SIZE_QUANTILE = 0.1  # of the examples' widths and heights
DREAM_BOX_MARGIN = 6  # nodes added to that quantile
ENUMERATION_BOX_MARGIN = 2  # nodes added to the dream box
MERGE_BOX_MARGIN = 4
BOX_SHRINK_STEP = 3  # nodes removed from a box whose enumeration exceeds its step budget
MAX_CONSECUTIVE_FAILURES = 40  # random walks that give no new dream
ENUMERATION_BATCH_SIZES = 16, 24, None  # None takes the remainder


@attrs.frozen
class GridSpace:
    """The `InstanceSpace` of drawings. Dreams are generated in a box of `width` by `height` nodes."""

    kind: ClassVar[PatternKind] = PatternKind.GRID
    merge_round_count: ClassVar[int] = 1
    allows_cross_signature_merges: ClassVar[bool] = True
    # The grid has only 15 signatures. Its smallest members have one or two adjacencies of their own.
    noise_model: ClassVar[NoiseModel] = NoiseModel(diversity=1.5, min_adjacency_count=3)

    width: int
    height: int
    config: WakeDreamConfig = DEFAULT_CONFIG

    @classmethod
    def build_for_patterns(
        cls, patterns: Sequence[Network], config: WakeDreamConfig = DEFAULT_CONFIG
    ) -> Self:
        """Return the space whose box holds the smaller distinct drawings of `patterns`, with a margin."""
        drawing_by_normal_form = {cls.normalise_pattern(pattern): pattern for pattern in patterns}
        sizes = list(map(_measure_drawing, drawing_by_normal_form.values()))
        sides = np.quantile(sizes, BOX_SIZE_QUANTILE, axis=0) + DREAM_BOX_MARGIN
        width, height = sides.clip(config.min_box_side, config.max_box_side).astype(int).tolist()
        return cls(width, height, config)

    @property
    def is_large(self) -> bool:
        """Whether the box is too large for an exhaustive search."""
        return max(self.width, self.height) > self.config.max_fast_box_side

    @staticmethod
    def normalise_pattern(pattern: Network) -> Network:
        """Return the drawing without its coordinates, with its elements in the order of `grid_pattern`."""
        if get_coordinate_columns(pattern) is None:
            pattern = build_grid_pattern_from_arrays(*extract_edge_arrays(pattern))
        return pattern.renamed()

    def has_interchangeable_hooks(self, pattern: Network) -> bool:
        """Return False, because each hook of a node has a different direction."""
        return False

    def build_initial_parse(self, batch: Batch, weights: FloatArray) -> InitialParse:
        """Parse the examples into the grammar that has a node for each signature."""
        return InitialParse(HookPairs(Examples(batch, weights, build_signature_parse(batch.union))))

    def generate_dreams(self, examples: Examples, count: int, rng: Random) -> Batch:
        """Return up to `count` drawings, each of which contains a random walk in the grammar."""
        max_side = self.config.max_fast_box_side
        return _sample_drawings(
            examples.grammar, min(self.width, max_side), min(self.height, max_side), count, rng
        )

    def generate_extra_dreams(self, examples: Examples, dream_count: int, rng: Random) -> Iterator[Batch]:
        """Yield drawings from a larger box, in small batches because each drawing is expensive."""
        min_count = self.config.min_grid_dream_count
        if dream_count >= min_count:
            return
        if self.is_large:
            yield _sample_drawings(examples.grammar, self.width, self.height, min_count // 2, rng)
            return
        remaining_drawings = islice(self._enumerate_drawings(examples.grammar), min_count)
        for batch_size in ENUMERATION_BATCH_SIZES:
            patterns = list(islice(remaining_drawings, batch_size))
            if patterns:
                yield Batch.build_from_networks(patterns)

    def propose_refinements(self, examples: Examples) -> Iterator[Homomorphism]:
        """Yield nothing: the built-in portions are the only candidates."""
        yield from ()

    def confirm_refinement(self, refinement: Homomorphism, examples: Examples) -> bool:
        """Return True: no sampling bias is modelled for drawings."""
        return True

    def check_merge(self, merge: Homomorphism, examples: Examples, undecided_count: int = 0) -> MergeVerdict:
        """Search a box somewhat larger than the dream box for a drawing that only `merge.cod` accepts."""
        if self.is_large:
            return MergeUndecided()
        # After one undecided check, the next is likely to be as hard.
        budget = self.config.merge_step_budget // self.config.undecided_merge_cost**undecided_count
        width = self.width + MERGE_BOX_MARGIN
        height = self.height + MERGE_BOX_MARGIN
        try:
            witness = find_excess_drawing(merge.cod, merge.dom, width, height, budget=budget)
        except OutOfBudget:
            return MergeUndecided()
        return MergeSafe() if witness is None else MergeUnsafe(witness)

    def _enumerate_drawings(self, grammar: Network) -> Iterator[Network]:
        """Yield every drawing in the enlarged box, restarting in a smaller box if the budget is exceeded."""
        width = self.width + ENUMERATION_BOX_MARGIN
        height = self.height + ENUMERATION_BOX_MARGIN
        budget = self.config.enumeration_step_budget
        for reduction in range(0, min(width, height), BOX_SHRINK_STEP):
            with suppress(OutOfBudget):
                yield from drawings(grammar, width - reduction, height - reduction, budget=budget)
                return


def _measure_drawing(pattern: Network) -> list[int]:
    """Return the width and height of the drawing `pattern`, in nodes."""
    embedding = get_grid_embedding(pattern, embed_strings=True)
    assert embedding is not None
    return [int(axis.max() - axis.min()) + 1 if len(axis) else 0 for axis in embedding]


def _sample_drawings(grammar: Network, width: int, height: int, count: int, rng: Random) -> Batch:
    encoding = GridEncoding(grammar, list_box_points(width, height))
    dreams = generate_dreams(encoding, rng.getrandbits(32), max_consecutive_failures=MAX_CONSECUTIVE_FAILURES)
    parse, drawing_of_node = build_dream_parse(grammar, list(islice(dreams, count)))
    return Batch(parse.dom, compute_offsets(np.bincount(drawing_of_node)))
