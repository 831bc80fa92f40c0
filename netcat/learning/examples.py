"""A weighted batch of patterns with one parse of their disjoint union."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import attrs
import numpy as np

from netcat.algebra.batch import Batch
from netcat.algebra.subnetworks import corestrict_homomorphism
from netcat.core.arrays import BoolArray, FloatArray, IntArray, find_unique_rows
from netcat.core.errors import BadInput
from netcat.core.homomorphism import Homomorphism, build_homomorphism_unchecked
from netcat.core.network import Network
from netcat.parsing.lifting import lift
from netcat.parsing.search import parse
from netcat.stochastic.multiplicities import Multiplicities

MAX_DENSE_CELLS_PER_EDGE = 8  # a sparser table of edge usage is built by sorting


@attrs.frozen(eq=False)
class Examples:
    """Distinct patterns, their frequencies, and one parse of them all.

    Attributes:
        batch: The patterns.
        weights: How often each pattern was seen, shape (len(batch),). A dream has weight 0.
        parse: A homomorphism from `batch.union` to the grammar.
    """

    batch: Batch
    weights: FloatArray
    parse: Homomorphism

    @classmethod
    def build_from_parses(cls, parses: Sequence[Homomorphism]) -> Self:
        """Combine `parses`, which share one grammar, giving each pattern weight 1."""
        batch = Batch.build_from_networks(pattern_parse.dom for pattern_parse in parses)
        maps = map(np.concatenate, zip(*(pattern_parse.maps for pattern_parse in parses)))
        return cls(
            batch, np.ones(len(batch)), build_homomorphism_unchecked(batch.union, parses[0].cod, *maps)
        )

    @classmethod
    def parse_batch(cls, batch: Batch, weights: FloatArray, grammar: Network) -> Self:
        """Parse `batch` in `grammar`, and give its patterns `weights`.

        Raises:
            BadInput: If `grammar` rejects a pattern.
        """
        union_parse = parse(batch.union, grammar)
        if union_parse is None:
            raise BadInput(f"grammar must accept every pattern of batch, got {grammar.summary}")
        return cls(batch, weights, union_parse)

    @property
    def grammar(self) -> Network:
        """The codomain of the parse."""
        return self.parse.cod

    def lift_along(self, refinement: Homomorphism) -> Self:
        """Return the same examples parsed in `refinement.dom`.

        Raises:
            NoLift: If the parse does not factor through `refinement`.
        """
        return attrs.evolve(self, parse=lift(self.parse, refinement))

    def corestrict_to(self, inclusion: Homomorphism) -> Self:
        """Return the same examples parsed in `inclusion.dom`, which contains every element that they use."""
        return attrs.evolve(self, parse=corestrict_homomorphism(self.parse, inclusion))

    def __rshift__(self, f: Homomorphism) -> Self:
        return attrs.evolve(self, parse=self.parse >> f)

    def select_examples(self, mask: BoolArray) -> Self:
        """Return the examples where `mask` is true."""
        if mask.all():
            return self
        selected_parse = self.batch.build_inclusion(mask) >> self.parse
        return type(self)(self.batch.select_patterns(mask), self.weights[mask], selected_parse)

    @cached_property
    def edge_usage(self) -> tuple[IntArray, IntArray, IntArray]:
        """A table sorted by its three columns: a grammar edge, an example that uses it, and how often."""
        pattern = self.batch.union
        edge_map = self.parse.edge_map
        example_of_edge = self.batch.pattern_index_of_node.take(pattern.node_of_hook.take(pattern.ends[:, 0]))
        if len(self) * self.grammar.edge_count > MAX_DENSE_CELLS_PER_EDGE * pattern.edge_count:
            first_rows, group_index = find_unique_rows(edge_map, example_of_edge)
            return edge_map[first_rows], example_of_edge[first_rows], np.bincount(group_index)
        dense_table = np.bincount(edge_map.astype(np.int64) * len(self) + example_of_edge)
        cells = dense_table.nonzero()[0]
        edges, example_indices = np.divmod(cells, len(self))
        return edges, example_indices, dense_table[cells]

    @cached_property
    def support(self) -> FloatArray:
        """For each grammar edge, the total weight of the examples that use it."""
        edges, example_indices, _ = self.edge_usage
        return np.bincount(edges, self.weights[example_indices], self.grammar.edge_count)

    @property
    def singleton_example_count(self) -> int:
        """The number of examples that are the only user of some edge."""
        edges, example_indices, _ = self.edge_usage
        return len(np.unique(example_indices[self.support[edges] == 1]))

    @cached_property
    def counts(self) -> Multiplicities:
        """The total number of occurrences of each grammar node and edge."""
        edges, example_indices, use_counts = self.edge_usage
        node_weights = self.weights[self.batch.pattern_index_of_node]
        node_counts = np.bincount(self.parse.node_map, node_weights, self.grammar.node_count)
        edge_counts = np.bincount(edges, self.weights[example_indices] * use_counts, self.grammar.edge_count)
        return Multiplicities(self.grammar, node_counts, edge_counts)

    @property
    def multiplicities(self) -> Multiplicities:
        """The mean multiplicities."""
        total_weight = self.weights.sum()
        counts = self.counts
        return Multiplicities(self.grammar, counts.of_nodes / total_weight, counts.of_edges / total_weight)

    @cached_property
    def incidence_arrays(self) -> tuple[IntArray, IntArray]:
        """For each slot, the grammar edge-end used there and the neighbouring pattern node.

        The slots of a pattern node are its hooks, in the order of their images.
        """
        pattern = self.batch.union
        shift_of_node = pattern.hook_offsets[:-1] - self.grammar.hook_offsets.take(self.parse.node_map)
        slot_of_end = (self.parse.hook_map + shift_of_node.take(pattern.node_of_hook)).take(pattern.ends)
        end_of_slot, neighbour_of_slot = np.empty((2, pattern.hook_count), np.int32)
        for side in 1, 0:  # side 0 is written last, so it represents a folded edge
            end_of_slot[slot_of_end[:, side]] = 2 * self.parse.edge_map + side
            neighbour_of_slot[slot_of_end[:, side]] = pattern.node_of_hook.take(pattern.ends[:, 1 - side])
        return end_of_slot, neighbour_of_slot

    def __len__(self) -> int:
        return len(self.batch)
