"""The learner's built-in candidates: portions whose splits expose absent paths."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from netcat.algebra.splitting import Portion
from netcat.core.arrays import IntArray, build_mask, expand_runs, find_unique_rows
from netcat.learning.config import WakeDreamConfig
from netcat.learning.dreaming.absent_paths import (
    RECORD_END_COUNT,
    RECORD_HEADER_SIZE,
    RECORD_SCORE,
    search_absent_paths,
)
from netcat.learning.dreaming.path_arrays import GrammarArrays, PatternArrays, SearchState
from netcat.learning.examples import Examples
from netcat.learning.portions import build_portion, compute_exit_table

RECORD_CAPACITY = 2**20
BASE_HOOK_ALLOWANCE = 20_000  # added to the hook count, so that a small corpus has a useful step budget


class AbsentPath(NamedTuple):
    """One record of `search_absent_paths`.

    Attributes:
        score: Proportional to the dreams rejected for each node that the split adds.
        indicator: The edge-end at which the path starts.
        exit_hook: The hook by which the path leaves the portion.
        period: The modulus of the lap count, or 1 if laps are not counted.
        entry_ends: The edge-end by which each transparent edge enters a governing hook.
        is_counting: Whether each transparent edge increments the lap count.
    """

    score: int
    indicator: int
    exit_hook: int
    period: int
    entry_ends: IntArray
    is_counting: IntArray


def propose_portions(
    examples: Examples,
    dreams: Examples,
    config: WakeDreamConfig,
    *,
    max_penalty: float,
    threshold: float,
    tolerance: float = 0,
) -> Iterator[Portion]:
    """Yield distinct portions, starting with those that reject the most dreams for their size.

    Args:
        examples: The examples.
        dreams: The dreams, with weight 0, parsed in the same grammar.
        config: The limits of the search.
        max_penalty: The largest penalty of a portion.
        threshold: The evidence that a path needs beyond its penalty.
        tolerance: The largest weight of examples on a path that counts as absent.
    """
    sampled_examples = subsample_examples(examples, config)
    limits = float(max_penalty), float(threshold), float(tolerance)
    seen = set()
    for path in _find_absent_paths(sampled_examples, dreams, limits, config.search_steps_per_hook):
        for portion in _generate_colourings(examples, path, config.evidence_threshold, tolerance):
            if portion not in seen:
                seen.add(portion)
                yield portion


def subsample_examples(examples: Examples, config: WakeDreamConfig) -> Examples:
    """Return a random subset of about `config.sample_hook_count` hooks, plus the examples of rare edges.

    Only the search uses the subset. Each candidate is then evaluated on all the examples.
    """
    union = examples.batch.union
    if union.hook_count <= config.sample_hook_count:
        return examples
    hook_counts = np.diff(union.hook_offsets[examples.batch.node_offsets])
    order = np.random.default_rng(0).permutation(len(examples))
    is_selected = build_mask(len(examples), order[hook_counts[order].cumsum() <= config.sample_hook_count])
    edges, example_indices, _ = examples.edge_usage
    examples_by_edge = example_indices[np.lexsort((order.argsort()[example_indices], edges))]
    _, rank_within_edge = expand_runs(np.bincount(edges))
    is_selected[examples_by_edge[rank_within_edge < config.sample_examples_per_edge]] = True
    return examples.select_examples(is_selected)


def _find_absent_paths(
    examples: Examples, dreams: Examples, limits: tuple[float, float, float], steps_per_hook: int
) -> Iterator[AbsentPath]:
    """Run the compiled search, and yield its records in descending order of score."""
    grammar = GrammarArrays.build_from_examples(examples)
    patterns = PatternArrays.build_from_examples(examples, dreams)
    state = SearchState.allocate_empty(grammar, patterns)
    total_steps = steps_per_hook * (len(patterns.end_of_slot) + BASE_HOOK_ALLOWANCE)
    steps_per_indicator = total_steps // len(grammar.hook_of_end)
    cells = np.zeros(RECORD_CAPACITY, np.int32)
    cell_count = search_absent_paths(grammar, patterns, state, limits, steps_per_indicator, cells)

    records = []
    offset = 0
    while offset < cell_count:
        record_size = RECORD_HEADER_SIZE + int(cells[offset + RECORD_END_COUNT])
        records.append(cells[offset : offset + record_size])
        offset += record_size
    for record in sorted(records, key=lambda record: -record[RECORD_SCORE]):
        score, indicator, exit_hook, period, _ = record[:RECORD_HEADER_SIZE].tolist()
        encoded_ends = record[RECORD_HEADER_SIZE:]
        yield AbsentPath(score, indicator, exit_hook, period, (encoded_ends >> 1) ^ 1, encoded_ends & 1)


def _generate_colourings(
    examples: Examples, path: AbsentPath, evidence_threshold: float, tolerance: float
) -> Iterator[Portion]:
    """Yield the portion of `path`, with one or two colourings of its indicator ends."""
    grammar = examples.grammar
    hook_of_end = grammar.ends.ravel()
    governing_mask = build_mask(grammar.hook_count, hook_of_end[[path.indicator, *path.entry_ends]])
    is_transparent_end = build_mask(grammar.edge_count, path.entry_ends >> 1).repeat(2)
    indicator_ends = (governing_mask[hook_of_end] & ~is_transparent_end).nonzero()[0]
    increment = {residue: (residue + 1) % path.period for residue in range(path.period)}
    colour_rules = {
        end >> 1: increment if is_counting else {}
        for end, is_counting in zip(path.entry_ends.tolist(), path.is_counting)
    }
    colours = np.full(len(hook_of_end), path.period)

    if path.period > 1:
        # A parse may permute interchangeable hooks, so the count starts at each equivalent edge-end.
        ends = np.arange(len(hook_of_end))
        neighbour_nodes = grammar.node_of_hook[hook_of_end[ends ^ 1]]
        _, end_class = find_unique_rows(
            hook_of_end, neighbour_nodes, grammar.label_indices[ends >> 1], ends & 1
        )
        colours[end_class == end_class[path.indicator]] = 0
        yield build_portion(grammar, governing_mask, indicator_ends, colours, colour_rules)
        return

    exit_table = compute_exit_table(examples, governing_mask, path.entry_ends, path.exit_hook)
    is_absent = exit_table <= tolerance
    exit_probabilities = exit_table.sum(axis=0) / exit_table.sum()
    expected_absent_visits = exit_table.sum(axis=1) * (is_absent @ exit_probabilities)

    # Two colours: the indicators that lack every exit that `path.indicator` lacks, and the others.
    lacks_same_exits = is_absent[:, is_absent[path.indicator]].all(axis=1)
    colours[path.indicator] = 0
    colours[(expected_absent_visits >= 1) & lacks_same_exits] = 0
    yield build_portion(grammar, governing_mask, indicator_ends, colours, colour_rules)

    # Three or more colours: one for each significant set of absent exits.
    is_significant = expected_absent_visits >= evidence_threshold
    _, exit_set_index = np.unique(is_absent[is_significant], axis=0, return_inverse=True)
    colours[:] = 0
    colours[is_significant] = 1 + exit_set_index.ravel()
    if len(set(colours[indicator_ends].tolist())) >= 3:
        yield build_portion(grammar, governing_mask, indicator_ends, colours, colour_rules)
