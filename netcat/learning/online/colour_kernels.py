"""Steps 2.6 to 2.15 of Choose-Split, compiled: how the colours of one pattern update the running means."""

from typing import NamedTuple

import numpy as np

from netcat.core.arrays import BoolArray, FloatArray, IntArray
from netcat.learning.online.split_state import MIN_DENOMINATOR, ROUNDING_TOLERANCE, UNCOLOURED_AGE, SplitState
from netcat.runtime.jit import compile_kernel
from netcat.runtime.union_find import find_root, unite_sets

MAX_COLOUR_MAGNITUDE = 0.999  # Keeps arctanh finite.


class ParseArrays(NamedTuple):
    """The incidence arrays of a pattern, and the maps of its parse."""

    node_of_hook: IntArray
    ends: IntArray
    node_map: IntArray
    edge_map: IntArray


class _ColourForest(NamedTuple):
    """How colour reaches each pattern node. A node has one governing end, so the dependencies are trees.

    Attributes:
        governing_end: The grammar edge-end at the node's governing hook.
        parent: The pattern node across that edge if the edge is transparent, and otherwise -1.
        delta: The paper's delta (equation 25), summed over the node and its descendants.
        bottom_up_order: The nodes, children first. Nodes on a cycle of transparent edges are absent.
    """

    governing_end: IntArray
    parent: IntArray
    delta: FloatArray
    bottom_up_order: IntArray


@compile_kernel
def update_statistics(
    state: SplitState, node_of_hook: IntArray, ends: IntArray, parse: ParseArrays, learning_rate: float
) -> None:
    """Colour one parsed pattern and update the running means (steps 2.6 to 2.13, and the test of 2.15).

    Args:
        state: Updated in place.
        node_of_hook: The grammar's `node_of_hook`.
        ends: The grammar's `ends`.
        parse: The pattern and its parse.
        learning_rate: The weight of this pattern in the mean multiplicities.
    """
    node_counts = np.zeros(len(state.age))
    edge_counts = np.zeros(len(ends))
    for node in parse.node_map:
        node_counts[node] += 1
    for edge in parse.edge_map:
        edge_counts[edge] += 1
    for node in range(len(node_counts)):
        state.n_nodes[node] += learning_rate * (node_counts[node] - state.n_nodes[node])  # Step 2.6.
        state.age[node] += 1  # Step 2.7.
    for edge in range(len(edge_counts)):
        state.n_edges[edge] += learning_rate * (edge_counts[edge] - state.n_edges[edge])
    _label_portions(state.portion, state.transparent, node_of_hook, ends)

    delta_terms = _compute_delta_terms(state, node_of_hook, ends, edge_counts)
    forest = _build_colour_forest(state, ends, parse, delta_terms)
    _update_indicators(state, node_of_hook, ends, forest)
    colours = _propagate_colours(state.a, forest)
    _update_mean_colours(state, node_of_hook, ends, parse, colours, node_counts, edge_counts)
    _update_theta(state, node_of_hook, ends, forest, colours)
    for pattern_node in range(len(colours)):
        if colours[pattern_node] == 0:  # Step 2.15.
            state.age[state.portion[parse.node_map[pattern_node]]] = UNCOLOURED_AGE


@compile_kernel
def _label_portions(
    portion: IntArray, transparent: BoolArray, node_of_hook: IntArray, ends: IntArray
) -> None:
    """Fill `portion` with a representative of each node's component under the transparent edges."""
    for node in range(len(portion)):
        portion[node] = node
    for edge in range(len(ends)):
        if transparent[edge]:
            unite_sets(portion, node_of_hook[ends[edge, 0]], node_of_hook[ends[edge, 1]])
    for node in range(len(portion)):
        portion[node] = find_root(portion, node)


@compile_kernel
def _compute_delta_terms(
    state: SplitState, node_of_hook: IntArray, ends: IntArray, edge_counts: FloatArray
) -> FloatArray:
    """Return the summand of equation 25 for each non-governing edge-end that the pattern uses."""

    def compute_arctanh(colour: float) -> float:
        return np.arctanh(min(max(colour, -MAX_COLOUR_MAGNITUDE), MAX_COLOUR_MAGNITUDE))

    node_terms = np.empty(len(state.m_nodes))
    for node in range(len(node_terms)):
        node_terms[node] = compute_arctanh(state.m_nodes[node])
    delta_terms = np.zeros(2 * len(ends))
    for end in range(len(delta_terms)):
        hook = ends[end >> 1, end & 1]
        if edge_counts[end >> 1] and not state.governing[hook]:
            delta_terms[end] = compute_arctanh(state.m_ends[end]) - node_terms[node_of_hook[hook]]
    return delta_terms


@compile_kernel
def _build_colour_forest(
    state: SplitState, ends: IntArray, parse: ParseArrays, delta_terms: FloatArray
) -> _ColourForest:
    """Link each pattern node to the source of its colour, and sum delta from the leaves up (step 2.8)."""
    pattern_node_of_hook, pattern_ends, node_map, edge_map = parse
    governing = state.governing
    transparent = state.transparent
    node_count = len(node_map)
    governing_end = np.full(node_count, -1, np.int32)
    parent = np.full(node_count, -1, np.int32)
    child_counts = np.zeros(node_count, np.int32)
    delta = np.zeros(node_count)
    for pattern_edge in range(len(edge_map)):
        edge = edge_map[pattern_edge]
        for side in range(2):
            pattern_node = pattern_node_of_hook[pattern_ends[pattern_edge, side]]
            delta[pattern_node] += delta_terms[2 * edge + side]
            if governing[ends[edge, side]]:
                is_folded = ends[edge, 0] == ends[edge, 1]  # A folded edge is one indicator.
                governing_end[pattern_node] = 2 * edge + (0 if is_folded else side)
                if transparent[edge]:
                    parent[pattern_node] = pattern_node_of_hook[pattern_ends[pattern_edge, 1 - side]]
                    child_counts[parent[pattern_node]] += 1

    queue = np.empty(node_count, np.int32)
    queue_end = 0
    for pattern_node in range(node_count):
        queue[queue_end] = pattern_node
        queue_end += child_counts[pattern_node] == 0 and governing_end[pattern_node] >= 0
    queue_start = 0
    while queue_start < queue_end:
        child = queue[queue_start]
        queue_start += 1
        if parent[child] >= 0:
            delta[parent[child]] += delta[child]
            child_counts[parent[child]] -= 1
            if not child_counts[parent[child]]:
                queue[queue_end] = parent[child]
                queue_end += 1
    return _ColourForest(governing_end, parent, delta, queue[:queue_end])


@compile_kernel
def _update_indicators(
    state: SplitState, node_of_hook: IntArray, ends: IntArray, forest: _ColourForest
) -> None:
    """Update `state.a` at each indicator (step 2.9), then centre it within each portion (step 2.10)."""
    governing_end, parent, delta, bottom_up_order = forest
    a = state.a
    delta_sums = np.zeros(len(a))
    for pattern_node in bottom_up_order:
        if parent[pattern_node] < 0:
            delta_sums[governing_end[pattern_node]] += delta[pattern_node]

    def is_indicator(end: int) -> bool:
        hook = ends[end >> 1, end & 1]
        is_second_end_of_fold = end & 1 == 1 and hook == ends[end >> 1, 0]
        return state.governing[hook] and not state.transparent[end >> 1] and not is_second_end_of_fold

    a_sums = np.zeros(len(state.age))
    multiplicity_sums = np.zeros(len(state.age))
    for end in range(len(a)):
        if is_indicator(end):
            node = node_of_hook[ends[end >> 1, end & 1]]
            a[end] += (delta_sums[end] - a[end]) / state.age[node]
            a_sums[state.portion[node]] += a[end]
            multiplicity_sums[state.portion[node]] += state.n_edges[end >> 1]
    for end in range(len(a)):
        if is_indicator(end):
            portion = state.portion[node_of_hook[ends[end >> 1, end & 1]]]
            total_multiplicity = max(multiplicity_sums[portion], MIN_DENOMINATOR)
            centred = a[end] - state.n_edges[end >> 1] * a_sums[portion] / total_multiplicity
            # The only indicator of a portion centres to 0. Rounding error must not give it a sign.
            a[end] = centred if abs(centred) > ROUNDING_TOLERANCE * abs(a[end]) else 0


@compile_kernel
def _propagate_colours(a: FloatArray, forest: _ColourForest) -> FloatArray:
    """Return the colour of each pattern node: 1, -1, or 0 if no indicator determines it (step 2.11)."""
    governing_end, parent, _, bottom_up_order = forest
    colours = np.zeros(len(parent))
    for index in range(len(bottom_up_order) - 1, -1, -1):
        pattern_node = bottom_up_order[index]
        if parent[pattern_node] < 0:
            colours[pattern_node] = np.sign(a[governing_end[pattern_node]])
        else:
            colours[pattern_node] = colours[parent[pattern_node]]
    return colours


@compile_kernel
def _update_mean_colours(
    state: SplitState,
    node_of_hook: IntArray,
    ends: IntArray,
    parse: ParseArrays,
    colours: FloatArray,
    node_counts: FloatArray,
    edge_counts: FloatArray,
) -> None:
    """Add the colours of the pattern nodes to `state.m_nodes` and `state.m_ends` (step 2.12)."""
    pattern_node_of_hook, pattern_ends, node_map, edge_map = parse
    node_colour_sums = np.zeros(len(node_counts))
    end_colour_sums = np.zeros(2 * len(ends))
    for pattern_node in range(len(colours)):
        node_colour_sums[node_map[pattern_node]] += colours[pattern_node]
    for pattern_edge in range(len(edge_map)):
        for side in range(2):
            pattern_node = pattern_node_of_hook[pattern_ends[pattern_edge, side]]
            end_colour_sums[2 * edge_map[pattern_edge] + side] += colours[pattern_node]

    def update_mean(mean: float, past_count: float, colour_sum: float, count: float) -> float:
        return min(max((past_count * mean + colour_sum) / (past_count + count), -1.0), 1.0) if count else mean

    for node in range(len(node_counts)):
        past_count = state.n_nodes[node] * (state.age[node] - 1)
        state.m_nodes[node] = update_mean(
            state.m_nodes[node], past_count, node_colour_sums[node], node_counts[node]
        )
    for end in range(len(end_colour_sums)):
        edge = end >> 1
        hook = ends[edge, end & 1]
        if not state.governing[hook]:
            past_count = state.n_edges[edge] * (state.age[node_of_hook[hook]] - 1)
            state.m_ends[end] = update_mean(
                state.m_ends[end], past_count, end_colour_sums[end], edge_counts[edge]
            )


@compile_kernel
def _update_theta(
    state: SplitState, node_of_hook: IntArray, ends: IntArray, forest: _ColourForest, colours: FloatArray
) -> None:
    """Update the gain in U of each transparent edge over an indicator in its place (step 2.13)."""
    governing_end, parent, delta, _ = forest
    m_ends = state.m_ends
    gains = np.zeros(len(ends))
    for pattern_node in range(len(colours)):
        if parent[pattern_node] >= 0:
            end = governing_end[pattern_node]
            gains[end >> 1] += (colours[pattern_node] - np.sign(m_ends[end ^ 1])) * delta[pattern_node]
    for edge in range(len(ends)):
        if state.transparent[edge]:
            state.theta[edge] += (gains[edge] - state.theta[edge]) / state.age[node_of_hook[ends[edge, 0]]]
