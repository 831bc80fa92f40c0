"""Portions in terms of indices, and the statistics that determine their colourings."""

import numpy as np

from netcat.algebra.splitting import Portion
from netcat.core.arrays import BoolArray, FloatArray, IntArray, build_mask
from netcat.core.network import Network
from netcat.learning.examples import Examples


def compute_exit_table(
    examples: Examples, governing_mask: BoolArray, entry_ends: IntArray, exit_hook: int
) -> FloatArray:
    """Return n_ij of equation (20): how often the colour from indicator i leaves by edge-end j.

    Args:
        examples: The parsed examples.
        governing_mask: Marks the governing hooks, shape (hook_count,).
        entry_ends: The edge-end by which each transparent edge enters a governing hook.
        exit_hook: The hook whose edge-ends are the columns.

    Returns:
        A row for every edge-end of the grammar, and a column for each one used at `exit_hook`.
    """
    grammar = examples.grammar
    slot_offsets = examples.batch.union.hook_offsets
    image_of_node = examples.parse.node_map
    end_of_slot, neighbour_of_slot = examples.incidence_arrays
    end_count = 2 * grammar.edge_count

    governed_nodes = grammar.node_of_hook[governing_mask]
    governing_rank = np.zeros(grammar.node_count, int)
    governing_rank[governed_nodes] = governing_mask.nonzero()[0] - grammar.hook_offsets[governed_nodes]
    governing_slot = np.minimum(slot_offsets[:-1] + governing_rank[image_of_node], len(end_of_slot) - 1)

    # Follow the transparent edges back to each node's indicator, by pointer jumping.
    is_transparent = build_mask(end_count, entry_ends)[end_of_slot[governing_slot]]
    origin = np.where(is_transparent, neighbour_of_slot[governing_slot], np.arange(len(image_of_node)))
    for _ in range(len(image_of_node).bit_length()):
        next_origin = origin[origin]
        if np.array_equal(origin, next_origin):
            break
        origin = next_origin

    exit_node = grammar.node_of_hook[exit_hook]
    nodes = (image_of_node == exit_node).nonzero()[0]
    exit_slots = slot_offsets[nodes] + exit_hook - grammar.hook_offsets[exit_node]
    exits, columns = np.unique(end_of_slot[exit_slots], return_inverse=True)
    rows = end_of_slot[governing_slot[origin[nodes]]]
    weights = examples.weights[examples.batch.pattern_index_of_node[nodes]]
    return np.bincount(rows * len(exits) + columns, weights, end_count * len(exits)).reshape(-1, len(exits))


def build_portion(
    grammar: Network,
    governing_mask: BoolArray,
    indicator_ends: IntArray,
    colours: IntArray,
    colour_rules: dict[int, dict[int, int]],
) -> Portion:
    """Convert a portion from indices to names.

    Args:
        grammar: The grammar to split.
        governing_mask: Marks the governing hooks, shape (hook_count,).
        indicator_ends: The indicator edge-ends.
        colours: The colour of every edge-end, shape (2 * edge_count,). Only the indicators' are read.
        colour_rules: For each transparent edge, the colours that it changes.
    """
    nodes, hooks, edges = grammar.node_names, grammar.hook_names, grammar.edge_names
    return Portion(
        {nodes[grammar.node_of_hook[hook]]: hooks[hook] for hook in governing_mask.nonzero()[0]},
        {(edges[end >> 1], hooks[grammar.ends.flat[end]]): int(colours[end]) for end in indicator_ends[::-1]},
        {edges[edge]: rule for edge, rule in colour_rules.items()},
    )
