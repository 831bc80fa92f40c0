"""The arrays that the compiled search for absent paths reads and writes.

An edge-end has the index `2 * edge + side`, so `end >> 1` is its edge and `end ^ 1` is the opposite end.
"""

from typing import NamedTuple, Self

import numpy as np

from netcat.core.arrays import FloatArray, IntArray, compute_offsets, copy_read_only
from netcat.learning.examples import Examples

MAX_MOVE_COUNT = 40
MAX_LAP_COUNT = 64
MAX_PERIOD = 12

# Columns of `SearchState.frames`: the lengths of three lists, and the depth of the move that counts laps.
NODE_COUNT, END_COUNT, VISIT_COUNT, COUNTER_DEPTH = range(4)

# Columns of `visits`: a pattern node that the colour reaches, the laps made on the way, the
# depth of the move that counted them, a hash of the route, the node's image, and the index of its pattern.
PATTERN_NODE, LAP_COUNT, LAP_COUNTER, ROUTE_HASH, GRAMMAR_NODE, PATTERN_INDEX, VISIT_COLUMN_COUNT = range(7)


class GrammarArrays(NamedTuple):
    """A grammar, indexed by edge-end.

    Attributes:
        hook_offsets: The first hook of each node, followed by the number of hooks.
        node_of_hook: The node of each hook.
        hook_of_end: The hook of each edge-end.
        end_offsets: The offset in `ends_by_hook` of each hook's edge-ends.
        ends_by_hook: The edge-ends, sorted by hook.
        rank_of_end: The index of each edge-end among those of its hook.
        edge_counts: The total number of occurrences of each edge in the examples.
        edge_support: The number of examples that use each edge.
    """

    hook_offsets: IntArray
    node_of_hook: IntArray
    hook_of_end: IntArray
    end_offsets: IntArray
    ends_by_hook: IntArray
    rank_of_end: IntArray
    edge_counts: FloatArray
    edge_support: FloatArray

    @classmethod
    def build_from_examples(cls, examples: Examples) -> Self:
        """Return the arrays of `examples.grammar`."""
        grammar = examples.grammar
        hook_of_end = grammar.ends.ravel()
        ends_by_hook = hook_of_end.argsort(kind="stable")
        end_offsets = compute_offsets(np.bincount(hook_of_end))
        return cls(
            hook_offsets=copy_read_only(grammar.hook_offsets),
            node_of_hook=copy_read_only(grammar.node_of_hook),
            hook_of_end=copy_read_only(hook_of_end),
            end_offsets=copy_read_only(end_offsets),
            ends_by_hook=copy_read_only(ends_by_hook),
            rank_of_end=copy_read_only(ends_by_hook.argsort() - end_offsets[hook_of_end]),
            edge_counts=examples.counts.of_edges,
            edge_support=examples.support,
        )


class PatternArrays(NamedTuple):
    """The examples followed by the dreams, as one parsed pattern.

    Attributes:
        slot_offsets: The first slot of each pattern node; see `Examples.incidence_arrays`.
        end_of_slot: The grammar edge-end used at each slot.
        neighbour_of_slot: The pattern node at the other end of each slot's edge.
        image_of_node: The grammar node of each pattern node.
        pattern_of_node: The index of each node's example or dream.
        seed_offsets: The offset in `seed_nodes` for each grammar edge-end.
        seed_nodes: The pattern nodes that use each grammar edge-end.
        weights: The weight of each example, followed by 0 for each dream.
    """

    slot_offsets: IntArray
    end_of_slot: IntArray
    neighbour_of_slot: IntArray
    image_of_node: IntArray
    pattern_of_node: IntArray
    seed_offsets: IntArray
    seed_nodes: IntArray
    weights: FloatArray

    @classmethod
    def build_from_examples(cls, examples: Examples, dreams: Examples) -> Self:
        """Concatenate `examples` and `dreams`, which are parsed in the same grammar."""

        def concatenate(example_part: IntArray, dream_part: IntArray) -> IntArray:
            return copy_read_only(np.concatenate([example_part, dream_part]))

        example_union = examples.batch.union
        dream_union = dreams.batch.union
        node_shift = example_union.node_count
        example_ends, example_neighbours = examples.incidence_arrays
        dream_ends, dream_neighbours = dreams.incidence_arrays
        end_count = 2 * examples.grammar.edge_count
        end_of_slot = concatenate(example_ends, dream_ends)
        node_of_slot = np.concatenate([example_union.node_of_hook, dream_union.node_of_hook + node_shift])
        # NumPy sorts 8-bit and 16-bit keys by radix sort.
        slots_by_end = end_of_slot.astype(np.min_scalar_type(end_count)).argsort(kind="stable")
        return cls(
            slot_offsets=concatenate(
                example_union.hook_offsets[:-1], dream_union.hook_offsets + example_union.hook_count
            ),
            end_of_slot=end_of_slot,
            neighbour_of_slot=concatenate(example_neighbours, dream_neighbours + node_shift),
            image_of_node=concatenate(examples.parse.node_map, dreams.parse.node_map),
            pattern_of_node=concatenate(
                examples.batch.pattern_index_of_node, dreams.batch.pattern_index_of_node + len(examples)
            ),
            seed_offsets=copy_read_only(compute_offsets(np.bincount(end_of_slot, minlength=end_count))),
            seed_nodes=copy_read_only(node_of_slot[slots_by_end]),
            weights=np.concatenate([examples.weights, dreams.weights]),
        )


class SearchState(NamedTuple):
    """The current portion of the depth-first search.

    Attributes:
        frames: For each depth, the valid lengths of `nodes`, `transparent_ends` and `visits`.
        nodes: The grammar nodes of the portion, padded with the number of grammar nodes.
        governing_hooks: The governing hook of each grammar node, or -1. The last cell is for that padding.
        transparent_ends: The transparent edges, each as the edge-end by which the colour leaves a node.
        opening_depths: For each such edge-end, the depth of the move that added it; otherwise 0.
        has_new_end: For each grammar node, whether the last move made one of its edge-ends transparent.
        visits: One row for each pattern node that the colour reaches.
        outgoing_ends: Scratch space for a list of edge-ends.
        next_hooks: Scratch space for a list of hooks.
        is_listed: Whether each hook is in that list. It is all 0 between uses.
    """

    frames: IntArray
    nodes: IntArray
    governing_hooks: IntArray
    transparent_ends: IntArray
    opening_depths: IntArray
    has_new_end: IntArray
    visits: IntArray
    outgoing_ends: IntArray
    next_hooks: IntArray
    is_listed: IntArray

    @classmethod
    def allocate_empty(cls, grammar: GrammarArrays, patterns: PatternArrays) -> Self:
        """Return the state of an empty portion."""
        end_count = len(grammar.hook_of_end)
        return cls(
            frames=np.zeros((MAX_MOVE_COUNT + 1, 4), np.int64),
            nodes=np.full(MAX_MOVE_COUNT, len(grammar.hook_offsets) - 1),
            governing_hooks=np.full(len(grammar.hook_offsets), -1),
            transparent_ends=np.zeros(end_count, np.int32),
            opening_depths=np.zeros(end_count, np.int32),
            has_new_end=np.zeros(len(grammar.hook_offsets), np.int64),
            visits=np.zeros((len(patterns.image_of_node), VISIT_COLUMN_COUNT), np.int32),
            outgoing_ends=np.empty(end_count, np.int32),
            next_hooks=np.empty(len(grammar.node_of_hook), np.int32),
            is_listed=np.zeros(len(grammar.node_of_hook), np.int32),
        )


class EvidenceScratch(NamedTuple):
    """Scratch space for the evaluation of the paths that leave a portion at one hook.

    Attributes:
        visits: The visits to the hook's node.
        exit_of_visit: The exit that each of those takes.
        pattern_evidence: The evidence from each pattern. It is all 0 between uses.
        exit_weights: Three rows with a number for each exit.
        residue_evidence: The evidence from a visit, by its lap count modulo the period.
        absent: Marks the absent paths by exit and residue.
        absent_by_period: Such a table for each period.
        lap_table: The weight of the visits by exit and lap count, and a row for the sum over the exits.
    """

    visits: IntArray
    exit_of_visit: IntArray
    pattern_evidence: FloatArray
    exit_weights: FloatArray
    residue_evidence: FloatArray
    absent: IntArray
    absent_by_period: IntArray
    lap_table: FloatArray

    @classmethod
    def allocate_empty(cls, grammar: GrammarArrays, patterns: PatternArrays) -> Self:
        """Return enough space for any hook of `grammar`."""
        exit_count = np.diff(grammar.end_offsets).max(initial=0)
        return cls(
            visits=np.empty((len(patterns.image_of_node), VISIT_COLUMN_COUNT), np.int32),
            exit_of_visit=np.empty(len(patterns.image_of_node), np.int32),
            pattern_evidence=np.zeros(len(patterns.weights)),
            exit_weights=np.empty((3, exit_count)),
            residue_evidence=np.empty(MAX_PERIOD),
            absent=np.empty((exit_count, MAX_PERIOD), np.int32),
            absent_by_period=np.empty((MAX_PERIOD + 1, exit_count, MAX_PERIOD), np.int32),
            lap_table=np.empty((exit_count + 1, MAX_LAP_COUNT)),
        )
