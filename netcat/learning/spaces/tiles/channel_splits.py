"""The portion split that carries a rule along the runs of a channel."""

import numpy as np
lazy from scipy.sparse.csgraph import dijkstra

from netcat.algebra.components import build_sparse_adjacency
from netcat.core.arrays import BoolArray, FloatArray, IntArray, build_mask
from netcat.grid.geometry import ALL_DIRECTIONS
from netcat.learning.spaces.tiles.cells import CellTable, StateSplit
from netcat.learning.spaces.tiles.channel_rules import ChannelRule, RuleType
from netcat.learning.spaces.tiles.channels import (
    AXIS_COUNT,
    Channel,
    Runs,
    compute_contact_keys,
    find_runs,
)

COLOURING_COUNT = 2**AXIS_COUNT  # A state's colouring has a bit for each of its slots.


def build_channel_split(
    rule: ChannelRule, cells: CellTable, state_values: IntArray, threshold: float
) -> StateSplit:
    """Return the split that carries `rule`. Omit an unseen copy if `threshold` units should have it."""
    channel = rule.channel
    runs = find_runs(channel, cells, state_values)
    is_source = rule.source_mask[runs.contact_keys]
    is_marking, is_orientation = rule.type is RuleType.MARKING, rule.type is RuleType.ORIENTATION
    if is_orientation:
        slot_colours = _orient_slots(channel, runs, cells, is_source)
    elif not is_marking:
        depths = _measure_depths(len(runs.run_of_slot), runs.links, runs.contact_slots[is_source])
        slot_colours = np.nan_to_num(depths, posinf=1) % 2 == 0
    else:
        slot_colours = build_mask(len(runs.run_of_slot), runs.contact_runs[is_source])[runs.run_of_slot]
    node_colourings = np.zeros(len(cells.states), int)
    node_colourings[runs.members] = slot_colours.reshape(-1, AXIS_COUNT) @ (1 << np.arange(AXIS_COUNT))

    keys = COLOURING_COUNT * cells.states + node_colourings
    counts = np.bincount(keys, cells.weights, COLOURING_COUNT * len(state_values)).reshape(
        -1, COLOURING_COUNT
    )
    is_member = channel.has_hook.any(axis=1)
    colouring_counts = 1 + is_member * (1 + 2 * channel.is_crossing)
    is_possible = np.arange(COLOURING_COUNT) < colouring_counts[:, None]
    # The cells of one unit often share a run, so a state counts once for each unit that has it.
    unit_counts = np.count_nonzero(cells.count_states_by_unit(len(state_values)), axis=1)
    expected_counts = np.outer(unit_counts, counts[is_member].sum(axis=0) / counts[is_member].sum())
    has_copy = (counts > 0) | (is_possible & (expected_counts < threshold))
    parents, colourings = has_copy.nonzero()
    new_states = (has_copy.ravel().cumsum() - 1)[keys]

    has_hook = channel.has_hook[parents].T
    slot_axes = (np.array(ALL_DIRECTIONS)[:, None] >> 1) * channel.is_crossing[parents]
    hook_colours = colourings >> slot_axes & 1
    if is_orientation:  # The colour of a hook is whether it points towards the source.
        hook_colours = hook_colours ^ _mark_first_hooks(channel)[parents].T
    touches_source = rule.source_mask[compute_contact_keys(channel, state_values)[:, parents]]
    allows = np.ones((len(ALL_DIRECTIONS), len(parents), len(parents)), bool)
    for direction in ALL_DIRECTIONS:
        colours = hook_colours[direction, :, None]
        allows_link = colours == hook_colours[direction ^ 1] ^ (not is_marking)
        # Where the sources are at a known hook, a run without one has colour 0. Elsewhere it may have either.
        is_determined = is_orientation or (
            is_marking and channel.is_straight and rule.source_mask[direction & 1 :: 2].any()
        )
        allows_contact = (
            colours == touches_source[direction] if is_determined else colours >= touches_source[direction]
        )
        allows[direction] = ~has_hook[direction, :, None] | np.where(
            has_hook[direction ^ 1], allows_link, allows_contact
        )
    return StateSplit(parents, new_states, allows)


def _mark_first_hooks(channel: Channel) -> BoolArray:
    """Mark the first of the two hooks of each slot of each state, in the order of the directions."""
    return channel.has_hook & (channel.has_hook.cumsum(axis=1) % 2 == 1)


def _measure_depths(slot_count: int, links: IntArray, root_slots: IntArray) -> FloatArray:
    """Return the number of `links` from each slot to the nearest of `root_slots`, or infinity."""
    adjacency = build_sparse_adjacency(slot_count, links[0], links[1])
    return dijkstra(adjacency, directed=False, indices=root_slots, unweighted=True, min_only=True)


def _orient_slots(channel: Channel, runs: Runs, cells: CellTable, is_source: BoolArray) -> BoolArray:
    """Return for each slot whether its second hook, and not its first, points towards the source."""
    slot_count = len(runs.run_of_slot)
    first_slots, second_slots, link_directions = runs.links
    # A closed loop has no source. Cutting one of its links gives it a direction.
    has_contact = build_mask(slot_count, runs.contact_runs)
    loop_links = np.flatnonzero(~has_contact[runs.run_of_slot[first_slots]])
    cut_links = loop_links[np.unique(runs.run_of_slot[first_slots[loop_links]], return_index=True)[1]]
    root_slots = np.append(runs.contact_slots[is_source], first_slots[cut_links])
    root_directions = np.append(runs.contact_directions[is_source], link_directions[cut_links])
    links = np.delete(runs.links, cut_links, axis=1)
    first_slots, second_slots, link_directions = links

    depths = _measure_depths(slot_count, links, root_slots)
    is_second_deeper = depths[second_slots] > depths[first_slots]
    slots = np.append(root_slots, np.where(is_second_deeper, second_slots, first_slots))
    directions = np.append(root_directions, link_directions ^ is_second_deeper)
    slot_colours = np.zeros(slot_count, bool)
    slot_colours[slots] = ~_mark_first_hooks(channel)[
        cells.states[runs.members[slots // AXIS_COUNT]], directions
    ]
    return slot_colours
