"""Clauses that exclude parses which differ from an allowed parse only by an automorphism of the grammar.

Take some pattern nodes in a fixed order. Any parse can be composed with an automorphism that makes the first
node's image the least of its orbit. The automorphisms that fix that image can then do the same for the
second node, and so on. The clauses require that form, so they keep a parse if there is one.

Which group acts at a node depends on the images of the earlier nodes, so the clauses run an automaton whose
states are groups. Omitting a state or using a subgroup only excludes fewer parses.
"""

from collections.abc import Iterator
from itertools import product
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from netcat.core.arrays import BoolArray, IntArray
lazy from netcat.parsing.solver.node_groups import NodeGroup

MAX_STATES_PER_NODE = 8
MAX_STABILISER_COUNT = 64
MAX_IDLE_STEPS = 4  # the nodes that may leave a state's group unchanged before the state is omitted


class Assignments(NamedTuple):
    """The possible images of the undecided pattern nodes. Variable `i + 1` is true if row `i` is chosen.

    Attributes:
        nodes: The pattern node of each row, in ascending order.
        images: The grammar node of each row.
    """

    nodes: IntArray
    images: IntArray


class _State(NamedTuple):
    """A variable that is true if `group` fixes the images so far, and the steps that left it unchanged."""

    variable: int
    group: NodeGroup
    idle_step_count: int


class SymmetryBreaker:
    """Builds the clauses for one formula.

    Args:
        assignments: The variables for the images of the nodes.
        conflicts: Pairs of literals that cannot both be true, shape (conflict_count, 2).
        variable_count: The largest variable of the formula.

    Attributes:
        variable_count: The largest variable, including those of the automaton.
        false_variables: Variables that the clauses state to be false.
    """

    def __init__(self, assignments: Assignments, conflicts: IntArray, variable_count: int) -> None:
        self.variable_count = variable_count
        self.false_variables: set[int] = set()
        self._assignments = assignments
        self._literals = conflicts.T.ravel()
        self._conflicting_literals = conflicts.T[::-1].ravel()
        self._stabilisers = _StabiliserCache()

    def encode_automaton(self, group: NodeGroup, node_pairs: IntArray) -> list[list[int]]:
        """Return clauses that some parse satisfies, if there is a parse.

        Args:
            group: Permutations of the grammar's nodes that map parses to parses.
            node_pairs: The two pattern nodes of each binary constraint, shape (constraint_count, 2).
        """
        nodes, images = self._assignments
        is_movable = np.bincount(nodes, group.orbit_sizes[images] > 1, node_pairs.max(initial=0) + 1) > 0
        states = [self._create_state(group, 0)]
        clauses = [[states[0].variable]]
        is_forced = True  # whether every node so far has had only one allowed image
        for node in _iterate_nodes_by_connectivity(node_pairs, is_movable):
            start, stop = nodes.searchsorted([node, node + 1]).tolist()
            rows = enumerate(images[start:stop].tolist(), start + 1)
            choices = {variable: image for variable, image in rows if variable not in self.false_variables}
            if is_forced:
                is_forced = self._propagate_first_state(states[0].group, choices)
            states = self._encode_step(states, choices, clauses)
            if not states:
                break
        return [[-variable] for variable in self.false_variables] + clauses

    def _propagate_first_state(self, group: NodeGroup, choices: dict[int, int]) -> bool:
        """Return whether `group` allows just one of `choices`. If so, exclude what conflicts with it."""
        allowed = [variable for variable, image in choices.items() if group.orbit_minima[image] == image]
        if len(allowed) != 1:
            return False
        literals = self._conflicting_literals[(self._literals == allowed[0]).nonzero()[0]]
        self.false_variables.update(literals[literals > 0].tolist(), choices.keys() - allowed)
        return True

    def _encode_step(
        self, states: list[_State], choices: dict[int, int], clauses: list[list[int]]
    ) -> list[_State]:
        """Add to `clauses` the transitions on `choices`, the image by variable. Return the next states."""
        next_states: dict[NodeGroup, _State] = {}
        for state, (variable, image) in product(states, choices.items()):
            if state.group.orbit_minima[image] != image:
                clauses.append([-state.variable, -variable])
                continue
            next_group = self._stabilisers.get_stabiliser(state.group, image)
            idle_step_count = state.idle_step_count + (next_group is state.group)
            if next_group is None or idle_step_count > MAX_IDLE_STEPS:
                continue
            if next_group not in next_states and len(next_states) < MAX_STATES_PER_NODE:
                next_states[next_group] = self._create_state(next_group, idle_step_count)
            if next_group in next_states:
                clauses.append([-state.variable, -variable, next_states[next_group].variable])
        return sorted(next_states.values(), key=attrgetter("idle_step_count"))

    def _create_state(self, group: NodeGroup, idle_step_count: int) -> _State:
        self.variable_count += 1
        return _State(self.variable_count, group, idle_step_count)


class _StabiliserCache:
    """Gives equal stabilisers one identity, so that the automaton's paths merge."""

    def __init__(self) -> None:
        self._subgroups: dict[tuple[NodeGroup, int], list[NodeGroup]] = {}  # by group and orbit size
        self._subgroup_count = 0

    def get_stabiliser(self, group: NodeGroup, node: int) -> NodeGroup | None:
        """Return the subgroup of `group` that fixes `node`, or None if it is trivial or over the limit."""
        orbit_size = int(group.orbit_sizes[node])
        if orbit_size == 1:
            return group
        subgroups = self._subgroups.setdefault((group, orbit_size), [group.get_first_stabiliser(orbit_size)])
        stabiliser = next((subgroup for subgroup in subgroups if subgroup.orbit_sizes[node] == 1), None)
        if stabiliser is None and self._subgroup_count < MAX_STABILISER_COUNT:
            stabiliser = group.compute_stabiliser(node)
            subgroups.append(stabiliser)
            self._subgroup_count += 1
        return None if stabiliser is None or stabiliser.is_trivial else stabiliser


def _iterate_nodes_by_connectivity(node_pairs: IntArray, node_mask: BoolArray) -> Iterator[int]:
    """Yield the nodes of `node_mask`, each time one with the most constraints to those already yielded.

    Nodes that constrain each other tend to need different images, so each one reduces the group. A tie goes
    to the node whose neighbours have the most constraints, where other tied nodes count double.
    """
    node_count = len(node_mask)
    nodes, neighbours = node_pairs.T.ravel().astype(np.intp), node_pairs.T[::-1].ravel().astype(np.intp)
    degrees = np.bincount(nodes, minlength=node_count)
    earlier_counts = np.where(node_mask, 0.0, -np.inf)
    for _ in range(np.count_nonzero(node_mask)):
        is_tied = earlier_counts == earlier_counts.max()
        priorities = np.bincount(nodes, (degrees * (1 + is_tied))[neighbours], node_count)
        node = int(np.where(is_tied, priorities, -1).argmax())
        yield node
        earlier_counts[node] = -np.inf
        earlier_counts[neighbours[(nodes == node).nonzero()[0]]] += 1
