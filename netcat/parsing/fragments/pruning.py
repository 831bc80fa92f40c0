"""Steps 5 and 6 of the fragment parser: gradient ascent on ρ, and then a search that always terminates.

As printed, step 5 deletes a fragment when its ρ reaches 0. That may never happen, or may happen to every
parse. Here the ascent deletes nothing. It ranks the fragments, and a search fixes them in that order.
"""

from typing import Any, NamedTuple

import numpy as np

from netcat.core.arrays import FloatArray, IntArray
from netcat.core.homomorphism import Homomorphism, build_homomorphism_unchecked
from netcat.core.network import Network
from netcat.parsing.fragments.joining import FragmentArrays
from netcat.parsing.search import parse
from netcat.runtime.jit import compile_kernel

ETA = 0.01  # the paper's η, the step size of the ascent
SWEEP_COUNT = 20
MIN_RHO = 1e-12  # keeps the logarithm finite
MAX_DEAD_END_COUNT = 200  # after these, `parse` takes over the search

# The outcomes of a search among the fragments.
PARSED = 0
REJECTED = 1
UNDECIDED = 2
_EMPTY_ORDER = np.empty(0, np.int64)


class FragmentSearchResult(NamedTuple):
    """The result of `search_fragments`.

    Attributes:
        outcome: PARSED, REJECTED, or UNDECIDED after `MAX_DEAD_END_COUNT` dead ends.
        is_forced: Whether step 5.6 decided the outcome by itself, with no choice.
        maps: The node, hook and edge maps of the parse, if the outcome is PARSED.
    """

    outcome: int
    is_forced: bool
    maps: list[IntArray]


def prune_to_parse(
    joined: FragmentArrays, pattern: Network, grammar: Network, n_edges: FloatArray, rng: np.random.Generator
) -> tuple[Homomorphism | None, bool]:
    """Return a parse or None, and whether step 5.6 decided it by itself.

    Args:
        joined: The fragments after step 4.
        pattern: The pattern that they lie over.
        grammar: The grammar that they are copies of.
        n_edges: The multiplicity of each grammar edge. Among several parses, high ones are favoured.
        rng: Breaks ties.
    """
    outcome, is_forced, maps = search_fragments(joined, pattern, n_edges, rng)
    if outcome == UNDECIDED:
        return parse(pattern, grammar), False
    if outcome == REJECTED:
        return None, is_forced
    return build_homomorphism_unchecked(pattern, grammar, *maps), is_forced


def search_fragments(
    joined: FragmentArrays, pattern: Network, n_edges: FloatArray, rng: np.random.Generator
) -> FragmentSearchResult:
    """Run steps 5 and 6 with a limit on backtracking. The arguments are those of `prune_to_parse`."""
    sizes = pattern.node_count, pattern.hook_count, pattern.edge_count
    outcome, active_mask, *maps = _select_fragments(*joined, *sizes, _EMPTY_ORDER)
    if outcome != UNDECIDED:
        return FragmentSearchResult(outcome, True, maps)

    active_edges = active_mask.nonzero()[0]
    rho_noise = rng.uniform(0.99, 1.01, len(active_edges))
    gain_noise = rng.uniform(0.7, 1.4, len(n_edges))
    structure = joined.f_edge, joined.g_edge, joined.ends, joined.node_of_hook
    rho = _run_gradient_ascent(active_edges, *structure, n_edges, rho_noise, gain_noise)
    outcome, _, *maps = _select_fragments(*joined, *sizes, active_edges[(-rho).argsort()])
    return FragmentSearchResult(outcome, False, maps)


@compile_kernel
def _run_gradient_ascent(
    active_edges: IntArray,
    f_edge: IntArray,
    g_edge: IntArray,
    ends: IntArray,
    node_of_hook: IntArray,
    n_edges: FloatArray,
    rho: FloatArray,
    gain_noise: FloatArray,
) -> FloatArray:
    """Return the ρ of each of `active_edges` after `SWEEP_COUNT` sweeps of steps 5.1 to 5.5 and 5.7.

    `rho` holds a random factor for each initial value, and is overwritten. `gain_noise` holds a random
    factor for each grammar edge, which perturbs the first sweep.
    """
    # Renumber the active hooks and nodes. Unsigned indices spare numba a sign test at each use.
    degrees = np.zeros(len(node_of_hook))
    for fragment in active_edges:
        degrees[ends[fragment, 0]] += 1
        degrees[ends[fragment, 1]] += 1
    hook_indices = np.empty(len(node_of_hook), np.uint32)
    hook_offsets = np.zeros(len(node_of_hook) + 1, np.uint32)
    hook_count = node_count = 0
    for hook in range(len(node_of_hook)):
        if degrees[hook]:
            node_count += hook == 0 or node_of_hook[hook] != node_of_hook[hook - 1]
            hook_indices[hook] = hook_count
            degrees[hook_count] = degrees[hook]
            hook_count += 1
            hook_offsets[node_count] = hook_count

    edge_offsets = np.zeros(g_edge[-1] + 2, np.uint32)  # the first active fragment of each pattern edge
    grammar_edges = np.empty(len(active_edges), np.uint32)
    first_hooks = np.empty(len(active_edges), np.uint32)
    second_hooks = np.empty(len(active_edges), np.uint32)
    for edge, fragment in enumerate(active_edges):
        grammar_edges[edge] = f_edge[fragment]
        first_hooks[edge] = hook_indices[ends[fragment, 0]]
        second_hooks[edge] = hook_indices[ends[fragment, 1]]
        edge_offsets[g_edge[fragment] + 1] = edge + 1
    grammar_rho = n_edges.copy()
    for edge, fragment in enumerate(active_edges):
        rho[edge] /= edge_offsets[g_edge[fragment] + 1] - edge_offsets[g_edge[fragment]]
        grammar_rho[grammar_edges[edge]] += rho[edge]

    gains = np.empty(len(n_edges))
    hook_rho = np.zeros(hook_count)
    positive_counts = np.zeros(hook_count)
    corrections = np.empty(hook_count)
    for sweep in range(SWEEP_COUNT):
        for grammar_edge in range(len(grammar_rho)):
            noise = 1 if sweep else gain_noise[grammar_edge]
            gains[grammar_edge] = ETA * (np.log(max(grammar_rho[grammar_edge] * noise, MIN_RHO)) + 1)
            grammar_rho[grammar_edge] = n_edges[grammar_edge]

        for pattern_edge in range(len(edge_offsets) - 1):
            total = maximum = 0.0
            positive_count = 0
            for fragment_index in range(edge_offsets[pattern_edge], edge_offsets[pattern_edge + 1]):
                value = rho[fragment_index] + gains[grammar_edges[fragment_index]]  # step 5.1
                rho[fragment_index] = value
                total += value
                maximum = max(maximum, value)
                positive_count += value > 0
            excess = max((total - 1) / max(positive_count, 1), maximum - 1)
            for fragment_index in range(edge_offsets[pattern_edge], edge_offsets[pattern_edge + 1]):
                value = max(rho[fragment_index] - excess, 0.0)  # step 5.2
                rho[fragment_index] = value
                hook_rho[first_hooks[fragment_index]] += value  # step 5.3
                hook_rho[second_hooks[fragment_index]] += value
                positive_counts[first_hooks[fragment_index]] += value > 0
                positive_counts[second_hooks[fragment_index]] += value > 0

        for node in range(node_count):
            total = 0.0
            for hook_index in range(hook_offsets[node], hook_offsets[node + 1]):
                total += hook_rho[hook_index]
            node_rho = total / (hook_offsets[node + 1] - hook_offsets[node])  # step 5.4
            for hook_index in range(hook_offsets[node], hook_offsets[node + 1]):
                excess = hook_rho[hook_index] - node_rho
                divisor = positive_counts[hook_index] if excess > 0 else degrees[hook_index]
                corrections[hook_index] = excess / divisor
                hook_rho[hook_index] = positive_counts[hook_index] = 0

        for edge in range(len(rho)):
            value = max(rho[edge] - corrections[first_hooks[edge]], 0.0)  # step 5.5
            value = max(value - corrections[second_hooks[edge]], 0.0)
            rho[edge] = value
            grammar_rho[grammar_edges[edge]] += value  # step 5.7
    return rho


@compile_kernel
def _select_fragments(
    f_node: IntArray,
    f_hook: IntArray,
    f_edge: IntArray,
    g_node: IntArray,
    g_hook: IntArray,
    g_edge: IntArray,
    node_of_hook: IntArray,
    ends: IntArray,
    pattern_node_count: int,
    pattern_hook_count: int,
    pattern_edge_count: int,
    edge_order: IntArray,
) -> Any:
    """Delete unsupported fragments (step 5.6), then fix undecided edges in `edge_order`, with backtracking.

    Returns the outcome, a mask of the remaining edge fragments, and the three maps of the parse.
    """
    is_edge_active = np.ones(len(ends), np.bool_)
    is_node_active = np.ones(len(f_node), np.bool_)
    candidate_counts = np.zeros(pattern_edge_count, np.int32)  # the active fragments of each pattern edge
    first_candidates = np.zeros(pattern_edge_count, np.int32)
    support_counts = np.zeros(len(node_of_hook), np.int32)  # the active edge-ends at each hook fragment
    first_ends = np.full(len(node_of_hook), -1, np.int32)  # the ends at one hook form a linked list
    next_ends = np.empty(2 * len(ends), np.int32)
    for edge in range(len(ends)):
        first_candidates[g_edge[edge]] = edge - candidate_counts[g_edge[edge]]
        candidate_counts[g_edge[edge]] += 1
        for side in range(2):
            hook = ends[edge, side]
            next_ends[2 * edge + side] = first_ends[hook]
            first_ends[hook] = 2 * edge + side
            support_counts[hook] += 1
    first_hooks = np.zeros(len(f_node), np.int32)
    for hook in range(len(node_of_hook) - 1, -1, -1):
        first_hooks[node_of_hook[hook]] = hook
    trail = np.empty(len(ends), np.int32)  # the deleted edges, in order

    # Each of the next two functions takes the length of the trail, and returns its new length.
    def delete_edge_fragment(edge: Any, trail_length: int) -> int:
        is_edge_active[edge] = False
        trail[trail_length] = edge
        candidate_counts[g_edge[edge]] -= 1
        support_counts[ends[edge, 0]] -= 1
        support_counts[ends[edge, 1]] -= 1
        return trail_length + 1

    def delete_node_fragment(node: Any, trail_length: int) -> int:
        is_node_active[node] = False
        hook = first_hooks[node]
        while hook < len(node_of_hook) and node_of_hook[hook] == node:
            end = first_ends[hook]
            while end >= 0:
                if is_edge_active[end >> 1]:
                    trail_length = delete_edge_fragment(end >> 1, trail_length)
                end = next_ends[end]
            hook += 1
        return trail_length

    def restore_edge_fragment(edge: Any) -> None:
        is_edge_active[edge] = True
        candidate_counts[g_edge[edge]] += 1
        for side in range(2):
            support_counts[ends[edge, side]] += 1
            is_node_active[node_of_hook[ends[edge, side]]] = True

    def is_undecided(edge: Any) -> bool:
        return is_edge_active[edge] and candidate_counts[g_edge[edge]] > 1

    trail_length = 0
    for edge in range(len(ends)):
        source, target = node_of_hook[ends[edge, 0]], node_of_hook[ends[edge, 1]]
        if source != target and g_node[source] == g_node[target]:  # No parse uses two fragments of one node.
            trail_length = delete_edge_fragment(edge, trail_length)
    for hook in range(len(node_of_hook)):
        if not support_counts[hook] and is_node_active[node_of_hook[hook]]:
            trail_length = delete_node_fragment(node_of_hook[hook], trail_length)

    choice_points = np.empty((pattern_edge_count, 2), np.int64)  # a position in the order, and a trail length
    propagated_count = depth = position = dead_end_count = 0
    has_conflict = False
    for pattern_edge in range(pattern_edge_count):
        has_conflict |= candidate_counts[pattern_edge] == 0
    while True:
        while propagated_count < trail_length and not has_conflict:
            edge = trail[propagated_count]
            propagated_count += 1
            has_conflict = candidate_counts[g_edge[edge]] == 0
            for side in range(2):
                hook = ends[edge, side]
                if not support_counts[hook] and is_node_active[node_of_hook[hook]]:
                    trail_length = delete_node_fragment(node_of_hook[hook], trail_length)

        if has_conflict:  # Undo the last choice, and delete the fragment that it fixed.
            dead_end_count += 1
            if not depth or dead_end_count > MAX_DEAD_END_COUNT:
                break
            depth -= 1
            position = choice_points[depth, 0]
            propagated_count = choice_points[depth, 1]
            has_conflict = False
            for trail_position in range(propagated_count, trail_length):
                restore_edge_fragment(trail[trail_position])
            trail_length = delete_edge_fragment(edge_order[position], propagated_count)
            continue

        while position < len(edge_order) and not is_undecided(edge_order[position]):
            position += 1
        if position == len(edge_order):
            break
        choice_points[depth, 0] = position
        choice_points[depth, 1] = trail_length
        depth += 1
        chosen_edge = edge_order[position]
        edge = first_candidates[g_edge[chosen_edge]]
        while candidate_counts[g_edge[chosen_edge]] > 1:
            if is_edge_active[edge] and edge != chosen_edge:
                trail_length = delete_edge_fragment(edge, trail_length)
            edge += 1

    # Step 6: the parse is the inverse of g, followed by f.
    node_map = np.full(pattern_node_count, -1, np.int32)
    hook_map = np.empty(pattern_hook_count, np.int32)
    edge_map = np.empty(pattern_edge_count, np.int32)
    for node in range(len(f_node)):
        if is_node_active[node]:
            node_map[g_node[node]] = f_node[node]
    for edge in range(len(ends)):
        if is_edge_active[edge]:
            edge_map[g_edge[edge]] = f_edge[edge]
            for side in range(2):
                hook_map[g_hook[ends[edge, side]]] = f_hook[ends[edge, side]]

    outcome = PARSED if len(ends) - trail_length == pattern_edge_count and not has_conflict else UNDECIDED
    for pattern_node in range(pattern_node_count):
        has_conflict |= node_map[pattern_node] < 0
    if has_conflict and not depth:
        outcome = REJECTED
    return outcome, is_edge_active, node_map, hook_map, edge_map
