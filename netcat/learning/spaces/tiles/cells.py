"""Parsed tile maps as arrays, and splits of their grammar. A *state* is a node of that grammar."""

from typing import NamedTuple, Self

import numpy as np

from netcat.algebra.prenetwork import PreNetwork
from netcat.core.arrays import (
    BoolArray,
    FloatArray,
    IntArray,
    build_mask,
    compute_compact_indices,
    compute_offsets,
    expand_runs,
)
from netcat.core.homomorphism import Homomorphism, build_homomorphism_unchecked
from netcat.core.network import Network
from netcat.learning.examples import Examples
from netcat.patterns.tiles import decode_edge_labels, find_neighbours

MIN_UNIT_COUNT = 32
MAX_UNIT_COUNT = 256


class CellTable(NamedTuple):
    """The nodes of some parsed tile maps: their cells and their frames.

    Attributes:
        states: The state of each node.
        neighbours: The node in each direction, or -1.
        weights: How often each node's map was seen.
        units: The index of each node's *unit*: a map, or a part of one if there are few. Units are taken to
            be independent observations.
    """

    states: IntArray
    neighbours: IntArray
    weights: FloatArray
    units: IntArray

    @classmethod
    def build_from_examples(cls, examples: Examples) -> Self:
        """Index `examples`, whose patterns list their cells in reading order."""
        batch = examples.batch
        neighbours = find_neighbours(batch.union, decode_edge_labels(batch.union)[1])
        map_of_node = batch.pattern_index_of_node
        units = map_of_node % MAX_UNIT_COUNT
        if len(batch) < MIN_UNIT_COUNT:
            is_cell = (neighbours >= 0).all(axis=1)
            units = compute_compact_indices(is_cell).astype(np.int64) * MIN_UNIT_COUNT // is_cell.sum()
            units[~is_cell] = units[neighbours[~is_cell].max(axis=1)]
        return cls(examples.parse.node_map, neighbours, examples.weights[map_of_node], units)

    def count_states_by_unit(self, state_count: int) -> FloatArray:
        """Return the weight of each state in each unit, shape (state_count, unit_count)."""
        unit_count = int(self.units.max()) + 1
        keys = self.states.astype(np.int64) * unit_count + self.units
        return np.bincount(keys, self.weights, state_count * unit_count).reshape(state_count, unit_count)


def compute_state_values(grammar: Network) -> IntArray:
    """Return an index for the tile of each state. The frame's states have 0, and tiles count from 1."""
    state_values = np.zeros(grammar.node_count, np.int64)
    state_values[grammar.edge_nodes[:, 0]] = decode_edge_labels(grammar)[2] + 1
    return state_values


class StateSplit(NamedTuple):
    """A split of some states, under which the examples have a known parse.

    Attributes:
        parents: The old state of each new state, in ascending order. Every old state occurs.
        states: The new state of each node of the examples.
        allows: `allows[direction, state, neighbour]` is false if the definition of `state` excludes
            `neighbour` in `direction`.
    """

    parents: IntArray
    states: IntArray
    allows: BoolArray

    def build_refinement(self, examples: Examples) -> tuple[Homomorphism, Examples]:
        """Return the refinement of `examples.grammar`, and the examples parsed in its domain."""
        grammar, pattern = examples.grammar, examples.batch.union
        copy_counts = np.bincount(self.parents)
        first_copies = compute_offsets(copy_counts)
        sources, targets = grammar.edge_nodes.T
        pair_counts = copy_counts[sources] * copy_counts[targets]
        edge_map, ranks = expand_runs(pair_counts)
        source_ranks, target_ranks = np.divmod(ranks, copy_counts[targets[edge_map]])
        new_sources = first_copies[sources[edge_map]] + source_ranks
        new_targets = first_copies[targets[edge_map]] + target_ranks
        directions = 2 * decode_edge_labels(grammar)[1][edge_map]
        is_allowed = self.allows[directions, new_sources, new_targets]
        is_allowed &= self.allows[directions ^ 1, new_targets, new_sources]
        edge_nodes = np.column_stack([new_sources, new_targets])[is_allowed]
        copies = PreNetwork.copy_nodes(grammar, self.parents)
        copies = copies.attach_edges_between_copies(edge_map[is_allowed], edge_nodes)
        # A copy that the examples do not use may have a bare hook. The others keep their order.
        bare_copies = PreNetwork.build_from_arrays(copies.hook_counts, copies.ends, copies.label_indices, ())
        is_kept = build_mask(len(self.parents), bare_copies.remove_bare_hooks().maps[0])
        refinement = copies.remove_bare_hooks().build_homomorphism()

        is_allowed &= is_kept[new_sources] & is_kept[new_targets]
        old_edges = examples.parse.edge_map
        source_ranks, target_ranks = (self.states - first_copies[examples.parse.node_map])[
            pattern.edge_nodes
        ].T
        pairs = (
            compute_offsets(pair_counts)[old_edges]
            + source_ranks * copy_counts[targets[old_edges]]
            + target_ranks
        )
        new_edges = compute_compact_indices(is_allowed)[pairs]
        hook_map = np.empty(pattern.hook_count, np.int32)
        hook_map[pattern.ends] = refinement.dom.ends[new_edges]
        node_map = compute_compact_indices(is_kept)[self.states]
        parse = build_homomorphism_unchecked(pattern, refinement.dom, node_map, hook_map, new_edges)
        return refinement, Examples(examples.batch, examples.weights, parse)
