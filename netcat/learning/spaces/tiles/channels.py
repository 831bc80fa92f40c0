"""Channels: sets of hooks along which a colour may pass over any distance.

Two cells are *linked* if the hooks between them are both in the channel. Linked cells form a *run*: a stalk,
a pipe with bends, the floor of a room. A channel hook that meets any other hook is a *contact* of its run.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array

from netcat.algebra.components import label_graph_components
from netcat.core.arrays import BoolArray, IntArray, compute_compact_indices
from netcat.grid.geometry import ALL_DIRECTIONS, RIGHT, UP
from netcat.learning.spaces.tiles.cells import CellTable

AXIS_COUNT = 2
MAX_SINGLE_TILE_COUNT = 24  # The most frequent tiles each make a channel, and
MAX_PAIRED_TILE_COUNT = 8  # this many make one in pairs.
MAX_BACKGROUND_COUNT = 2
MAX_GROUND_COUNT = 3  # The next most frequent tiles are each tried as a ground, which joins no objects.
MIN_FILLER_COUNT, MAX_FILLER_COUNT = 3, 6  # The tiles in a larger straight channel.
MIN_EXPECTED_RUN_COUNT = 6
FRAME_VALUE = 0


class Channel(NamedTuple):
    """The hooks of a channel.

    Attributes:
        has_hook: Whether each state's hook in each direction is in the channel, shape (state_count, 4).
        is_crossing: Whether each state keeps its two axes apart, as where two pipes cross.
        is_straight: Whether the channel has only one axis, so that a run has a distinct start and end.
        is_keyed_by_state: Whether contacts are told apart by their states, and not only by their tiles.
    """

    has_hook: BoolArray
    is_crossing: BoolArray
    is_straight: bool
    is_keyed_by_state: bool = False

    @property
    def added_state_count(self) -> int:
        """An upper bound on the states that a split along the channel adds."""
        return int(self.has_hook.any(axis=1) @ (1 + 2 * self.is_crossing))

    def compute_key(self, state_counts: IntArray) -> bytes:
        """Return a summary of the channel's cells that a split keeps, given the cells with each state."""
        columns = np.column_stack([self.has_hook, self.is_crossing])
        return np.append(state_counts @ columns, self.is_keyed_by_state).tobytes()


class Runs(NamedTuple):
    """The runs of a channel in some maps. A *slot*, `2 * member + axis`, is a member's part in one run.

    Attributes:
        members: The nodes that have a hook in the channel.
        run_of_slot: The run of each slot. Only a crossing uses its second slot.
        links: The two slots of each link, and its direction. Shape (3, link_count).
        contact_slots: The slot of each contact.
        contact_directions: Its direction.
        contact_keys: What it touches, as an entry of `compute_contact_keys`.
    """

    members: IntArray
    run_of_slot: IntArray
    links: IntArray
    contact_slots: IntArray
    contact_directions: IntArray
    contact_keys: IntArray

    @property
    def contact_runs(self) -> IntArray:
        """The run of each contact."""
        return self.run_of_slot[self.contact_slots]

    def compute_contact_lengths(self) -> IntArray:
        """Return the number of slots in the run of each contact."""
        return np.bincount(self.run_of_slot)[self.contact_runs]


def compute_contact_keys(channel: Channel, state_values: IntArray) -> IntArray:
    """Return the key of a contact in each direction with each state, shape (4, state_count).

    A key identifies the tile, or the state if the channel has that tile too, as a wall has its corners. In a
    straight channel, it is odd at the start of a run and even at the end; in any other, it is even.
    """
    is_channel_tile = np.isin(state_values, state_values[channel.has_hook.any(axis=1)])
    is_channel_tile |= channel.is_keyed_by_state
    identifiers = np.where(
        is_channel_tile, state_values.max() + 1 + np.arange(len(state_values)), state_values
    )
    sides = np.array(ALL_DIRECTIONS)[:, None] & channel.is_straight
    return 2 * identifiers + sides


def find_runs(channel: Channel, cells: CellTable, state_values: IntArray) -> Runs:
    """Find the runs of `channel` in `cells`, in linear time."""
    members = np.flatnonzero(channel.has_hook.any(axis=1).take(cells.states))
    member_states = cells.states.take(members)
    first_slots = np.empty(len(cells.states), np.int32)
    first_slots[members] = AXIS_COUNT * np.arange(len(members))
    keys = compute_contact_keys(channel, state_values)
    links, contacts = [], []
    for direction in ALL_DIRECTIONS:
        indices = np.flatnonzero(channel.has_hook[:, direction].take(member_states))
        neighbours = cells.neighbours[:, direction].take(members.take(indices))
        neighbour_states = cells.states.take(neighbours)
        slot_offsets = (direction >> 1) * channel.is_crossing
        slots = AXIS_COUNT * indices + slot_offsets.take(member_states.take(indices))
        is_link = channel.has_hook[:, direction ^ 1].take(neighbour_states)
        contact_keys = keys[direction].take(neighbour_states[~is_link])
        contacts.append([slots[~is_link], np.full(len(contact_keys), direction), contact_keys])
        if not direction & 1:
            targets = first_slots.take(neighbours[is_link]) + slot_offsets.take(neighbour_states[is_link])
            links.append([slots[is_link], targets, np.full(len(targets), direction)])
    link_table = np.hstack(links)
    run_of_slot = label_graph_components(AXIS_COUNT * len(members), *link_table[:2])
    return Runs(members, run_of_slot, link_table, *np.hstack(contacts))


def count_pairs(runs: IntArray, keys: IntArray, key_count: int) -> csr_array:
    """Return the sparse table of how often each of the distinct `runs` occurs with each of `keys`."""
    is_used = np.bincount(runs) > 0
    rows = compute_compact_indices(is_used)[runs]
    return csr_array((np.ones(len(rows)), (rows, keys)), (int(is_used.sum()), key_count))


def rank_values(cells: CellTable, state_values: IntArray) -> list[int]:
    """Return the tiles of `state_values`, from the most frequent in `cells` to the least."""
    value_counts = np.bincount(state_values[cells.states], cells.weights, state_values.max() + 1)
    return (np.argsort(-value_counts[1:], kind="stable") + 1).tolist()


def list_channels(cells: CellTable, state_values: IntArray) -> list[Channel]:
    """Return distinct channels: straight ones, areas of one or two tiles, pipes, and whole objects."""
    state_count = len(state_values)
    is_adjacent = np.zeros((len(ALL_DIRECTIONS), state_count, state_count), bool)
    nodes, directions = (cells.neighbours >= 0).nonzero()
    is_adjacent[directions, cells.states[nodes], cells.states[cells.neighbours[nodes, directions]]] = True
    frequent_values = rank_values(cells, state_values)
    value_sets: list[tuple[int, ...]] = [(value,) for value in frequent_values[:MAX_SINGLE_TILE_COUNT]]
    value_sets += combinations(frequent_values[:MAX_PAIRED_TILE_COUNT], 2)
    state_masks = [np.isin(state_values, values) for values in value_sets]
    no_crossings = np.zeros(state_count, bool)

    has_split_tile = np.count_nonzero(state_values) > len(frequent_values)

    channels = []
    for direction in RIGHT, UP:
        axis_mask = np.array(ALL_DIRECTIONS) >> 1 == direction >> 1
        cyclic_masks = _list_cyclic_groups(is_adjacent[direction], state_values)
        for group_mask in list(cyclic_masks):
            group = Channel(group_mask[:, None] & axis_mask, no_crossings, True)
            cyclic_masks += _list_filler_masks(group, cells, state_values, frequent_values)
        for state_mask in state_masks + cyclic_masks:
            if _is_linked(is_adjacent[direction], state_mask, state_values):
                channels.append(Channel(state_mask[:, None] & axis_mask, no_crossings, True))
        for state_mask in state_masks[1 : min(len(frequent_values), MAX_SINGLE_TILE_COUNT)]:
            if has_split_tile and _is_linked(is_adjacent[direction], state_mask, state_values):
                channels.append(Channel(state_mask[:, None] & axis_mask, no_crossings, True, True))
    for state_mask in state_masks:
        if _is_linked(is_adjacent.any(axis=0), state_mask, state_values):
            channels.append(Channel(state_mask[:, None].repeat(len(ALL_DIRECTIONS), 1), no_crossings, False))
    for background in frequent_values[:MAX_BACKGROUND_COUNT]:
        for open_values in [background], [background, FRAME_VALUE]:
            touches_background = is_adjacent[:, :, np.isin(state_values, open_values)].any(axis=2).T
            is_pipe_state = is_adjacent.any(axis=2).all(axis=0) & (state_values != background)
            channels += _list_pipes(~touches_background & is_pipe_state[:, None])
    channels += _list_objects(cells, state_values, is_adjacent, frequent_values)
    channel_by_key = {
        (item.has_hook.tobytes(), item.is_crossing.tobytes(), item.is_keyed_by_state): item
        for item in reversed(channels)
    }
    return [channel for channel in reversed(channel_by_key.values()) if channel.has_hook.any()]


def _is_linked(is_adjacent: BoolArray, state_mask: BoolArray, state_values: IntArray) -> bool:
    """Return whether some states of `state_mask` are adjacent and, if it has two tiles, whether those are."""
    sources, targets = (
        state_values[state_mask][side] for side in is_adjacent[state_mask][:, state_mask].nonzero()
    )
    return bool(len(sources)) and bool((sources != targets).any() or np.ptp(state_values[state_mask]) == 0)


def _list_cyclic_groups(is_adjacent: BoolArray, state_values: IntArray) -> list[BoolArray]:
    """Return the strongly connected sets of states along one axis: of any tiles, and of one tile."""
    sources, targets = is_adjacent.nonzero()
    groups = []
    for arc_mask in np.ones(len(sources), bool), state_values[sources] == state_values[targets]:
        components = label_graph_components(
            len(state_values), sources[arc_mask], targets[arc_mask], strong=True
        )
        is_cyclic = components[sources[arc_mask]] == components[targets[arc_mask]]
        groups += [
            components == component for component in np.unique(components[sources[arc_mask][is_cyclic]])
        ]
    return groups


def _list_filler_masks(
    group: Channel, cells: CellTable, state_values: IntArray, frequent_values: list[int]
) -> list[BoolArray]:
    """Return subsets of the states of `group` that may fill the space between its other tiles.

    They have its most frequent tiles, or else all those that exclude no other.
    """
    is_member = group.has_hook.any(axis=1)
    values = [value for value in frequent_values if value in state_values[is_member]]
    if len(values) <= MIN_FILLER_COUNT:
        return []
    counts = range(MIN_FILLER_COUNT, min(len(values), MAX_FILLER_COUNT + 1))
    masks = [np.isin(state_values, values[:count]) for count in counts]
    masks.append(~_find_exclusive_values(group, cells, state_values)[state_values])
    return [is_member & mask for mask in masks]


def _list_objects(
    cells: CellTable, state_values: IntArray, is_adjacent: BoolArray, frequent_values: list[int]
) -> Iterator[Channel]:
    """Yield channels through whole objects, of any tiles and shape, without the tiles that vary among them.

    An object is what the background, and possibly a ground, leave connected. It includes a background state
    that lies between two of its cells, as on a diagonal.
    """
    background, *other_values = frequent_values
    no_crossings = np.zeros(len(state_values), bool)
    is_background = state_values == background
    is_joint = is_adjacent.any(axis=2).T & ~is_adjacent[:, :, is_background].any(axis=2).T
    is_joint &= ~is_adjacent[:, :, state_values == FRAME_VALUE].any(axis=2).T
    is_joint &= (is_background & (is_joint.sum(axis=1) > 1))[:, None]
    for ground in [background, *other_values[:MAX_GROUND_COUNT]]:
        is_object = ~np.isin(state_values, [FRAME_VALUE, background, ground])
        object_hooks = is_object[:, None].repeat(len(ALL_DIRECTIONS), 1)
        for has_hook in [object_hooks, object_hooks | is_joint] if is_joint.any() else [object_hooks]:
            is_terminal = _find_exclusive_values(Channel(has_hook, no_crossings, False), cells, state_values)
            if is_terminal.any():
                yield Channel(has_hook & ~is_terminal[state_values, None], no_crossings, False)


def _find_exclusive_values(channel: Channel, cells: CellTable, state_values: IntArray) -> BoolArray:
    """Mark the tiles of `channel` that share no run with some other tile, although many are expected."""
    runs = find_runs(channel, cells, state_values)
    member_values = state_values[cells.states[runs.members]]
    incidence = count_pairs(runs.run_of_slot[::AXIS_COUNT], member_values, state_values.max() + 1).sign()
    joint_counts = (incidence.T @ incidence).toarray()
    count_products = np.outer(joint_counts.diagonal(), joint_counts.diagonal())
    return ((joint_counts == 0) & (count_products > MIN_EXPECTED_RUN_COUNT * incidence.shape[0])).any(axis=1)


def _list_pipes(is_joint: BoolArray) -> list[Channel]:
    """Return channels of the hooks in `is_joint`: without junctions, with crossings, and with forks."""
    joint_counts = is_joint.sum(axis=1)
    no_crossings = np.zeros(len(is_joint), bool)
    variants = (
        ([2], no_crossings),
        ([2, 4], joint_counts == 4),
        ([2, 3], no_crossings),
        ([2, 3, 4], no_crossings),
    )
    return [
        Channel(is_joint & np.isin(joint_counts, counts)[:, None], is_crossing, False)
        for counts, is_crossing in variants
    ]
