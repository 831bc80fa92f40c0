"""Kernels that weigh the evidence for the absent paths that leave a portion at one hook.

An *exit* is one of the hook's edge-ends, identified by its rank. A set of absent paths is a table of
shape (exit_count, period) that marks each absent combination of an exit and a lap count modulo `period`.
"""

from typing import Any

import numpy as np

from netcat.core.arrays import FloatArray, IntArray
from netcat.learning.dreaming.path_arrays import (
    LAP_COUNT,
    MAX_LAP_COUNT,
    MAX_PERIOD,
    PATTERN_INDEX,
    PATTERN_NODE,
    ROUTE_HASH,
    EvidenceScratch,
    GrammarArrays,
    PatternArrays,
)
from netcat.learning.evidence import MAX_EVIDENCE_PER_EXAMPLE, MIN_PROBABILITY
from netcat.runtime.jit import compile_kernel

MIN_DISTINCT_LAP_COUNTS = 3  # needed at an exit before its period is considered
LONGER_PERIOD_FACTOR = 1.2  # a longer period must explain this much more than a shorter one


@compile_kernel
def _find_period(lap_table: FloatArray, tolerance: float, absent_by_period: IntArray) -> int:
    """Return the period that best explains the lap counts at which each exit is taken, or 0 if none does.

    Only laps after the first period are evidence, and each residue in use needs two distinct lap counts.
    So neither a bound on a loop nor a small set of lengths is mistaken for a period.

    Args:
        lap_table: The weight of the visits by exit and lap count. The last row sums over the exits.
        tolerance: The largest weight that counts as absent.
        absent_by_period: Output. Marks the absent paths by period, exit and residue.
    """
    best_period = 0
    best_gain = 0.0
    visit_weights = lap_table[len(lap_table) - 1]
    for period in range(2, MAX_PERIOD + 1):
        gain = 0.0
        for exit_rank in range(len(lap_table) - 1):
            exit_weight = total_weight = missed_weight = 0.0
            distinct_lap_count = single_lap_residue_count = 0.0
            for residue in range(period):
                residue_weight = residue_lap_count = late_weight = 0.0
                for lap in range(residue, MAX_LAP_COUNT, period):
                    residue_weight += lap_table[exit_rank][lap]
                    residue_lap_count += lap_table[exit_rank][lap] > 0
                    total_weight += visit_weights[lap]
                    late_weight += visit_weights[lap] * (lap >= period)
                is_absent = residue_weight <= tolerance
                absent_by_period[period][exit_rank][residue] = is_absent
                exit_weight += residue_weight
                distinct_lap_count += residue_lap_count
                single_lap_residue_count += residue_lap_count == 1 and not is_absent
                missed_weight += late_weight * is_absent
            if distinct_lap_count < MIN_DISTINCT_LAP_COUNTS or single_lap_residue_count:
                for residue in range(period):
                    absent_by_period[period][exit_rank][residue] = 0
            else:
                gain += missed_weight * exit_weight / total_weight
        if gain > LONGER_PERIOD_FACTOR * best_gain:
            best_period = period
            best_gain = gain
    return best_period


@compile_kernel
def _compute_path_evidence(
    weights: FloatArray, scratch: EvidenceScratch, visits: IntArray, period: Any, exit_weights: FloatArray
) -> tuple[float, int]:
    """Return the evidence for the paths marked in `scratch.absent`, and the number of dreams that take one.

    An example counts only on the routes by which some dream reaches an absent path.

    Args:
        weights: The weight of each pattern.
        scratch: Holds the absent paths and the exit of each visit.
        visits: The visits to the node.
        period: The number of columns of `scratch.absent` in use.
        exit_weights: Proportional to the probability of each exit.
    """
    pattern_evidence = scratch.pattern_evidence
    total_weight = 0.0
    for exit_rank in range(len(exit_weights)):
        total_weight += exit_weights[exit_rank]
    for residue in range(period):
        present_probability = 1.0
        for exit_rank in range(len(exit_weights)):
            present_probability -= scratch.absent[exit_rank][residue] * (
                exit_weights[exit_rank] / total_weight
            )
        scratch.residue_evidence[residue] = -np.log(max(present_probability, MIN_PROBABILITY))

    dream_route_bits = np.int64(0)
    dream_count = 0
    for index in range(len(visits)):
        visit = visits[index]
        pattern = visit[PATTERN_INDEX]
        if not weights[pattern] and scratch.absent[scratch.exit_of_visit[index]][visit[LAP_COUNT] % period]:
            dream_count += pattern_evidence[pattern] == 0
            dream_route_bits |= 1 << np.int64(visit[ROUTE_HASH])
            pattern_evidence[pattern] = MAX_EVIDENCE_PER_EXAMPLE

    evidence = 0.0
    for index in range(len(visits)):
        visit = visits[index]
        if dream_route_bits >> np.int64(visit[ROUTE_HASH]) & 1 and (
            period == 1 or visit[LAP_COUNT] >= period
        ):
            pattern = visit[PATTERN_INDEX]
            remaining = MAX_EVIDENCE_PER_EXAMPLE - pattern_evidence[pattern]
            increment = min(scratch.residue_evidence[visit[LAP_COUNT] % period], remaining)
            pattern_evidence[pattern] += increment
            evidence += weights[pattern] * increment

    for index in range(len(visits)):
        pattern_evidence[visits[index][PATTERN_INDEX]] = 0
    return evidence, dream_count


@compile_kernel
def evaluate_absent_paths(
    grammar: GrammarArrays,
    patterns: PatternArrays,
    scratch: EvidenceScratch,
    visits: IntArray,
    hook: Any,
    threshold: float,
    tolerance: float,
) -> tuple[int, int]:
    """Find the significant set of absent paths at `hook` that rejects the most dreams.

    Args:
        grammar: The grammar.
        patterns: The examples and dreams.
        scratch: Scratch space.
        visits: The visits to the node of `hook`.
        hook: The grammar hook whose edge-ends are the exits.
        threshold: The evidence required, before the penalties for the choice of exit and period.
        tolerance: The largest weight of examples on a path that counts as absent.

    Returns:
        The number of dreams rejected, and the period, which is 1 if laps are not counted.
    """
    ends = grammar.ends_by_hook[grammar.end_offsets[hook] : grammar.end_offsets[hook + 1]]
    hook_rank = hook - grammar.hook_offsets[grammar.node_of_hook[hook]]
    exit_count = len(ends)
    weights = patterns.weights
    absent = scratch.absent
    example_weights = scratch.exit_weights[0][:exit_count]
    exit_totals = scratch.exit_weights[1][:exit_count]
    dream_visit_counts = scratch.exit_weights[2]
    for exit_rank in range(exit_count):
        example_weights[exit_rank] = dream_visit_counts[exit_rank] = 0.0
    has_laps = False
    for index in range(len(visits)):
        visit = visits[index]
        slot = patterns.slot_offsets[visit[PATTERN_NODE]] + hook_rank
        exit_rank = scratch.exit_of_visit[index] = grammar.rank_of_end[patterns.end_of_slot[slot]]
        weight = weights[visit[PATTERN_INDEX]]
        example_weights[exit_rank] += weight
        dream_visit_counts[exit_rank] += weight == 0
        has_laps |= visit[LAP_COUNT] > 1
    threshold += np.log(exit_count / 2)

    # An exit unused by dreams too is excluded by the instance space, so its absence is not evidence.
    absent_support = violation_weight = 0.0
    for exit_rank in range(exit_count):
        edge = ends[exit_rank] >> 1
        exit_totals[exit_rank] = grammar.edge_counts[edge]
        is_absent = example_weights[exit_rank] <= tolerance and dream_visit_counts[exit_rank] > 0
        absent[exit_rank][0] = is_absent
        if is_absent:
            absent_support += grammar.edge_support[edge]
            violation_weight += example_weights[exit_rank]
    best_dream_count = 0
    if MAX_EVIDENCE_PER_EXAMPLE * absent_support >= threshold:
        evidence, dream_count = _compute_path_evidence(weights, scratch, visits, np.int64(1), exit_totals)
        if violation_weight:
            evidence -= violation_weight * (1 + np.log(max(evidence / violation_weight, 1.0)))
        best_dream_count = dream_count * (evidence >= threshold)
    if not has_laps:
        return best_dream_count, 1

    lap_table = scratch.lap_table[: exit_count + 1]
    for exit_rank in range(exit_count + 1):
        for lap_count in range(MAX_LAP_COUNT):
            lap_table[exit_rank][lap_count] = 0.0
    for index in range(len(visits)):
        lap_count = visits[index][LAP_COUNT]
        if lap_count < MAX_LAP_COUNT:
            weight = weights[visits[index][PATTERN_INDEX]]
            lap_table[scratch.exit_of_visit[index]][lap_count] += weight
            lap_table[exit_count][lap_count] += weight
    period = _find_period(lap_table, tolerance, scratch.absent_by_period)
    if not period:
        return best_dream_count, 1

    for exit_rank in range(exit_count):
        for residue in range(period):
            absent[exit_rank][residue] = 0
    for index in range(len(visits)):
        if not weights[visits[index][PATTERN_INDEX]]:  # Again, only the paths of some dream count.
            exit_rank = scratch.exit_of_visit[index]
            residue = visits[index][LAP_COUNT] % period
            absent[exit_rank][residue] = scratch.absent_by_period[period][exit_rank][residue]
    evidence, dream_count = _compute_path_evidence(weights, scratch, visits, period, example_weights)
    if evidence >= threshold + 2 * np.log(period) and dream_count > best_dream_count:
        return dream_count, period
    return best_dream_count, 1
