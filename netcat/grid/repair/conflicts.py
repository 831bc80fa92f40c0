"""Incremental detection of conflicts in a drawing: small sets of nodes to which no tiles can be assigned.

The parser stops at its first contradiction and records no reasons. The detector records why each tile
was removed, so it can continue past a conflict, and after an edit can undo only the affected removals.
"""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from netcat.core.arrays import IntArray, compute_offsets, expand_runs
from netcat.grid.repair.propagation import (
    CONFLICTING,
    CONSISTENT,
    DIRECTION_COUNT,
    IGNORED,
    MASK_COUNT,
    WORD_BITS,
    NodeState,
    SupportTables,
    propagate_domains,
    reset_domains,
)
from netcat.grid.tiles import TileSet


@lru_cache(maxsize=1)
def _build_support_tables(tiles: TileSet) -> SupportTables:
    masks = np.array(tiles.direction_masks, int)
    # A tile with a value but without all four hooks fits no node, so it goes in a last group that none has.
    cell_groups = np.where(masks == MASK_COUNT - 1, tiles.value_indices, len(tiles.values) + 1) + MASK_COUNT
    group_of_tile = np.where(tiles.value_indices < 0, masks, cell_groups)
    tile_counts = np.bincount(group_of_tile, minlength=MASK_COUNT + len(tiles.values) + 1)
    word_offsets = compute_offsets((tile_counts + WORD_BITS - 1) // WORD_BITS)
    word_count = word_offsets[-1]
    sorted_groups, ranks = expand_runs(tile_counts)
    is_in_full_domain = np.zeros((len(tile_counts), WORD_BITS * np.diff(word_offsets).max(initial=1)), bool)
    is_in_full_domain[sorted_groups, ranks] = True

    sorted_index_of_tile = np.argsort(group_of_tile, kind="stable").argsort()
    bit_of_tile = (WORD_BITS * word_offsets[sorted_groups] + ranks)[sorted_index_of_tile]
    is_compatible = np.zeros((DIRECTION_COUNT, WORD_BITS * word_count, WORD_BITS * word_count), bool)
    is_compatible[:, bit_of_tile[:, None], bit_of_tile] = tiles.edges >= 0
    supports_of_bit = np.packbits(is_compatible, 2, "little")
    supports_of_bit = supports_of_bit.reshape(DIRECTION_COUNT, word_count, WORD_BITS, word_count, 1)
    # Each pass doubles the last axis, which ends with an entry for every value of a word.
    supports = np.zeros((DIRECTION_COUNT, word_count, word_count, 1), np.uint8)
    for bit in range(WORD_BITS):
        supports = np.concatenate([supports, supports | supports_of_bit[:, :, bit]], axis=3)
    full_domains = np.packbits(is_in_full_domain, 1, "little")
    return SupportTables(word_offsets.astype(np.uint32), full_domains, np.ascontiguousarray(supports))


class ConflictDetector:
    """Finds the conflicts of a drawing that is being edited.

    Args:
        neighbours: The `neighbours` of a `GridAdjacency`. The detector owns and modifies the array.
        tiles: The tiles of the grammar.
    """

    def __init__(self, neighbours: IntArray, tiles: TileSet) -> None:
        self._tables = _build_support_tables(tiles)
        node_count = len(neighbours)
        word_count = self._tables.full_domains.shape[1]
        self.state = NodeState(
            neighbours=neighbours,
            values=np.full(node_count, -1, np.int16),
            groups=np.zeros(node_count, np.uint16),
            statuses=np.zeros(node_count, np.uint8),
            flags=np.zeros(node_count, np.uint8),
            domains=np.zeros((node_count, word_count), np.uint8),
            removed=np.zeros((node_count, DIRECTION_COUNT, word_count), np.uint8),
            round_domains=np.zeros((node_count, word_count), np.uint8),
        )
        # None stands for one word. It has its own type, so numba compiles that case without the word loops.
        self._multiword_count = word_count if word_count > 1 else None
        self._stale_nodes: IntArray | None = None  # The nodes to reset in the next call, or None for all.

    def find_conflicts(
        self, edits: Mapping[int, list[int]], ignored_nodes: IntArray
    ) -> tuple[list[int], bool]:
        """Apply edits, and find disjoint conflicts. Short conflicts take precedence.

        Where propagation leaves a choice, a tile is guessed, and a later conflict may be due to that guess.
        The first call is linear in the drawing, and so is a call that follows a guess. Others are local.

        Args:
            edits: The new row of `neighbours` for each edited node. A node may be past the last row.
            ignored_nodes: Nodes that neither have constraints nor impose any.

        Returns:
            The nodes of the conflicts, and whether no guess was made. If there are no such nodes, the drawing
            has a parse except at the ignored nodes.
        """
        edited_nodes = np.array(list(edits), int)
        self._ensure_capacity(int(edited_nodes.max(initial=-1)) + 1)
        state = self.state
        node_count = len(state.neighbours)
        state.neighbours[edited_nodes] = np.reshape(list(edits.values()), (-1, DIRECTION_COUNT))
        if self._stale_nodes is None:
            stale_nodes = np.arange(node_count, dtype=np.uint32)
        else:
            stale_nodes = np.unique(np.concatenate([self._stale_nodes, edited_nodes, ignored_nodes]))
            stale_nodes = stale_nodes.astype(np.uint32)

        queue = np.empty(node_count, np.uint32)
        scratch = np.empty(node_count, np.uint32)
        queue_length = reset_domains(state, self._tables, self._multiword_count, stale_nodes, queue, scratch)
        state.statuses[ignored_nodes] = IGNORED
        is_certain = propagate_domains(
            state, self._tables, self._multiword_count, queue, scratch, queue_length
        )
        inactive_nodes = np.flatnonzero(state.statuses != CONSISTENT)
        self._stale_nodes = inactive_nodes if is_certain else None
        return inactive_nodes[state.statuses[inactive_nodes] == CONFLICTING].tolist(), is_certain

    def _ensure_capacity(self, node_count: int) -> None:
        old_count = len(self.state.neighbours)
        if node_count > old_count:
            arrays = (np.pad(array, [(0, node_count)] + [(0, 0)] * (array.ndim - 1)) for array in self.state)
            self.state = NodeState(*arrays)
            self.state.neighbours[old_count:] = -1
            self.state.values[old_count:] = -1
            self.state.statuses[old_count:] = IGNORED
