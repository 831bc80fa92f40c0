"""The other parts of step 2 of Choose-Split, compiled: how portions are formed, reviewed and simplified."""

import numpy as np

from netcat.core.arrays import FloatArray, IntArray
from netcat.core.network import Network
from netcat.learning.online.split_state import MIN_DENOMINATOR, ROUNDING_TOLERANCE, UNCOLOURED_AGE, SplitState
from netcat.runtime.jit import compile_kernel

MAX_CONFLICT_REPAIRS = 20  # Step 2.3 may not terminate without a limit.
# The range of the fissility that a portion needs at a check (step 2.17).
MIN_REQUIRED_FISSILITY = 0.05
MAX_REQUIRED_FRACTION_OF_BEST = 0.95


def count_random_draws(grammar: Network) -> int:
    """Return an upper bound on the random numbers that `recycle_portions` consumes for `grammar`."""
    return 3 * MAX_CONFLICT_REPAIRS + grammar.node_count + 3 * grammar.edge_count


@compile_kernel
def recycle_portions(
    state: SplitState, hook_offsets: IntArray, node_of_hook: IntArray, ends: IntArray, draws: FloatArray
) -> None:
    """Form new portions from the nodes of age 0 (steps 2.1 to 2.3).

    Args:
        state: Updated in place.
        hook_offsets: The grammar's `hook_offsets`.
        node_of_hook: The grammar's `node_of_hook`.
        ends: The grammar's `ends`.
        draws: `count_random_draws(grammar)` numbers, uniform on [0, 1).
    """
    age = state.age
    governing = state.governing
    transparent = state.transparent

    def set_governing_hook(node: int, rank: int) -> None:
        for hook in range(hook_offsets[node], hook_offsets[node + 1]):
            governing[hook] = hook - hook_offsets[node] == rank

    draw_index = 0
    for node in range(len(age)):
        if not age[node]:  # Step 2.2.
            set_governing_hook(node, int(draws[draw_index] * (hook_offsets[node + 1] - hook_offsets[node])))
            draw_index += 1
            state.m_nodes[node] = 0

    new_transparent_edges = np.empty(len(ends), np.int64)
    new_transparent_count = 0
    mean_colour_of_hook = np.zeros(len(node_of_hook))
    for edge in range(len(ends)):
        if not age[node_of_hook[ends[edge, 0]]] and not age[node_of_hook[ends[edge, 1]]]:  # Step 2.1.
            transparent[edge] = draws[draw_index] < 0.5
            draw_index += 1
            state.theta[edge] = 0
            new_transparent_edges[new_transparent_count] = edge
            new_transparent_count += transparent[edge]
        for side in range(2):
            hook = ends[edge, side]
            end = 2 * edge + side
            if not age[node_of_hook[hook]]:
                state.a[end] = 0
                state.m_ends[end] = 0.2 * draws[draw_index] - 0.1
                draw_index += 1
                node_multiplicity = max(state.n_nodes[node_of_hook[hook]], MIN_DENOMINATOR)
                mean_colour_of_hook[hook] += state.n_edges[edge] * state.m_ends[end] / node_multiplicity
    for end in range(len(state.m_ends)):
        state.m_ends[end] -= mean_colour_of_hook[ends[end >> 1, end & 1]]

    # Step 2.3: a transparent edge needs exactly one governing end. The last pass makes the others opaque.
    conflicting_edges = np.empty(new_transparent_count, np.int64)
    for repair_count in range(MAX_CONFLICT_REPAIRS + 1):
        conflict_count = 0
        for edge in new_transparent_edges[:new_transparent_count]:
            if governing[ends[edge, 0]] == governing[ends[edge, 1]]:
                conflicting_edges[conflict_count] = edge
                conflict_count += 1
                transparent[edge] = repair_count < MAX_CONFLICT_REPAIRS
        if not conflict_count or repair_count == MAX_CONFLICT_REPAIRS:
            break
        edge = conflicting_edges[int(draws[draw_index] * conflict_count)]
        hook = ends[edge, int(2 * draws[draw_index + 1])]
        node = node_of_hook[hook]
        hook_count = hook_offsets[node + 1] - hook_offsets[node]
        rank = hook - hook_offsets[node]
        other_rank = (rank + 1 + int(draws[draw_index + 2] * (hook_count - 1))) % hook_count
        draw_index += 3
        set_governing_hook(node, other_rank if governing[hook] else rank)


@compile_kernel
def review_portions(state: SplitState, max_age: int, check_interval: int) -> int:
    """Compute each portion's fissility, and reset the age of those to recycle (steps 2.14.2 to 2.18).

    Args:
        state: Updated in place. `state.u` and `state.v` must be current.
        max_age: The paper's MaxAge.
        check_interval: The paper's CheckInterval.

    Returns:
        A node of a portion that has just set a new highest fissility, or -1.
    """
    node_count = len(state.age)
    portion_u = np.zeros(node_count)
    portion_v = np.zeros(node_count)
    highest_fissility = 0.0
    for node in range(node_count):
        portion_u[state.portion[node]] += state.u[node]
        portion_v[state.portion[node]] += state.v[node]
        highest_fissility = max(highest_fissility, state.best_fissility[node])

    best_node = -1
    is_expired = np.zeros(node_count, np.bool_)
    for node in range(node_count):
        portion = state.portion[node]
        age = state.age[portion]
        fissility = (
            portion_u[portion] / portion_v[portion] if portion_v[portion] > ROUNDING_TOLERANCE else 0.0
        )
        if age == max_age:  # Step 2.16.
            state.best_fissility[node] = max(state.best_fissility[node], fissility)
            if fissility > highest_fissility:
                highest_fissility = fissility
                best_node = node
        required_fraction = min(MAX_REQUIRED_FRACTION_OF_BEST, 2 * age / max_age)  # Step 2.17.
        required_fissility = max(MIN_REQUIRED_FISSILITY, state.best_fissility[node] * required_fraction)
        fails_check = age % check_interval == 0 and fissility < required_fissility
        is_expired[portion] |= age <= UNCOLOURED_AGE or age == max_age or fails_check
    for node in range(node_count):
        if is_expired[state.portion[node]]:
            state.age[node] = 0  # Step 2.18.
    return best_node


@compile_kernel
def simplify_portions(
    state: SplitState, node_of_hook: IntArray, ends: IntArray, min_theta: float, check_interval: int
) -> None:
    """Turn each transparent edge whose theta is below `min_theta` into an indicator (step 2.19).

    An unused edge gets no sign. Otherwise step 2.10 could give the opposite sign to every indicator in use.
    """
    for edge in range(len(ends)):
        age = state.age[node_of_hook[ends[edge, 0]]]
        if state.transparent[edge] and age and age % check_interval == 0 and state.theta[edge] < min_theta:
            governing_end = 2 * edge + state.governing[ends[edge, 1]]
            state.transparent[edge] = False
            state.a[governing_end] = state.m_ends[governing_end ^ 1] * (state.n_edges[edge] > 0)
