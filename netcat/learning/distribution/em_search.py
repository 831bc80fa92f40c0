"""Soft splits and merges of an automaton's states, re-estimated by EM and compared by description length.

A soft split copies a state with all of its transitions, and lets EM separate the copies. The search starts
from random counts, which reaches better optima than starting from a deterministic automaton.
"""

from collections.abc import Iterator

import numpy as np

from netcat.learning.automata.counts import TransitionCounts
from netcat.learning.automata.forest import Forest
from netcat.learning.distribution.config import DistributionConfig
from netcat.learning.distribution.em_trainer import DenseCounts, EMTrainer, Fit
from netcat.stochastic.multiplicities import compute_mixing_entropy, n_log_n

INITIAL_STEP_COUNT = 240
SPLIT_STEP_COUNT = 80
MERGE_STEP_COUNT = 24
SPLIT_NOISE_FRACTION = 0.03
MERGE_NOISE_FRACTION = 0.02
MIN_IMPROVEMENT_NATS = 10  # A round that shortens the description by less counts as a failure.
MERGE_BUDGET_FACTOR = 1.15  # Merges may exceed the work budget by this factor, to finish a round.
MIN_COMPARED_COUNT = 0.05  # Transitions with a lower count are ignored when two states are compared.


def search_automata(
    forest: Forest, max_state_count: int, config: DistributionConfig, rng: np.random.Generator
) -> Iterator[TransitionCounts]:
    """Yield automata with at most ``max_state_count`` states, each describing ``forest`` more briefly."""
    segments = forest.split_strings(config.max_segment_length)
    fits = _search_fits(EMTrainer(segments, config.batch_node_count), max_state_count, config, rng)
    if segments is forest:
        yield from (fit.automaton for fit in fits)
    else:
        *_, best = fits
        yield EMTrainer(forest, config.batch_node_count).converge_model(best.counts, step_count=0).automaton


def _search_fits(
    trainer: EMTrainer, max_state_count: int, config: DistributionConfig, rng: np.random.Generator
) -> Iterator[Fit]:
    """Yield each improvement, starting first with few states and then with many. Neither always wins."""
    best: Fit | None = None
    best_length = np.inf
    state_count = config.initial_state_count
    for max_failures, work_limit in (
        (1, config.work_budget / 4),
        (config.max_consecutive_failures, config.work_budget),
    ):
        counts = _generate_random_counts(
            trainer.signature_table.slot_count, min(state_count, max_state_count), rng
        )
        counts = trainer.run_steps(counts, INITIAL_STEP_COUNT)
        failure_count = 0
        while True:
            failure_count += 1
            for fit in _search_merges(trainer, counts, config.work_budget * MERGE_BUDGET_FACTOR, rng):
                length = fit.automaton.description_length
                if length < best_length - MIN_IMPROVEMENT_NATS:
                    failure_count = 0
                if best is None or length < best_length:
                    best = fit
                    best_length = length
                    yield fit
            assert best is not None
            if failure_count == max_failures or trainer.work > work_limit:
                break
            counts = _split_states(best.counts, max_state_count, rng)
            counts = trainer.run_steps(_add_noise(counts, SPLIT_NOISE_FRACTION, rng), SPLIT_STEP_COUNT)
        state_count = min(5 * best.counts.state_count // 2, config.max_restart_state_count)


def _search_merges(
    trainer: EMTrainer, counts: DenseCounts, work_limit: float, rng: np.random.Generator
) -> Iterator[Fit]:
    """Yield the converged ``counts``, and then each merge of its states that shortens the description."""
    fit = trainer.converge_model(counts)
    yield fit
    merge_count = fit.counts.state_count // 6 + 1
    while merge_count and fit.counts.state_count > 1 and trainer.work < work_limit:
        merged = _add_noise(_merge_states(fit.counts, merge_count), MERGE_NOISE_FRACTION, rng)
        candidate = trainer.converge_model(trainer.run_steps(merged, MERGE_STEP_COUNT))
        if candidate.automaton.description_length < fit.automaton.description_length:
            fit = candidate
            yield fit
        else:
            merge_count //= 3


def _generate_random_counts(slot_count: int, state_count: int, rng: np.random.Generator) -> DenseCounts:
    target_weights = rng.exponential(size=(slot_count, state_count, state_count)) ** 2
    slot_weights = rng.exponential(size=(slot_count, state_count, 1))
    return DenseCounts((target_weights * slot_weights).astype(np.float32), np.ones(state_count))


def _split_states(counts: DenseCounts, max_state_count: int, rng: np.random.Generator) -> DenseCounts:
    """Copy about half of the states, preferring those with a high total entropy, and perturb the copies."""
    transitions = counts.transitions
    state_count = counts.state_count
    entropies = n_log_n(transitions.sum(axis=(0, 2))) - n_log_n(transitions).sum(axis=(0, 2))
    split_count = min(state_count // 2 + 2, max_state_count - state_count)
    split_states = np.argsort(-entropies * rng.exponential(size=state_count))[:split_count]
    origins = np.concatenate([np.arange(state_count), split_states])
    copy_counts = np.bincount(origins)[origins]
    is_copied = copy_counts > 1
    transitions = transitions[:, origins][:, :, origins] / copy_counts[:, None] / copy_counts
    slot_noise = (is_copied * rng.normal(size=transitions.shape[:2]))[:, :, None]
    target_noise = (is_copied[:, None] | is_copied) * rng.normal(size=transitions.shape)
    return DenseCounts(
        transitions * np.exp((slot_noise + target_noise) / 2), counts.starts[origins] / copy_counts
    )


def _merge_states(counts: DenseCounts, merge_count: int) -> DenseCounts:
    """Merge up to ``merge_count`` disjoint pairs of states, those that lose the least likelihood first."""
    state_count = counts.state_count
    rows = counts.transitions.transpose(1, 0, 2).reshape(state_count, -1).astype(float)
    totals = rows.sum(axis=1)
    losses = np.full((state_count, state_count), np.inf)
    for state in range(1, state_count):
        columns = (rows[state] > MIN_COMPARED_COUNT).nonzero()[0]
        transition_entropies = compute_mixing_entropy(rows[state, columns], rows[:state, columns]).sum(axis=1)
        losses[state, :state] = compute_mixing_entropy(totals[state], totals[:state]) - transition_entropies
    representatives = np.arange(state_count)
    for _ in range(min(merge_count, state_count // 2)):
        state, representative = divmod(int(losses.argmin()), state_count)
        representatives[state] = representative
        losses[[state, representative]] = np.inf
        losses[:, [state, representative]] = np.inf
    projection = np.eye(state_count, dtype=np.float32)[representatives][:, np.unique(representatives)]
    return DenseCounts(projection.T @ counts.transitions @ projection, counts.starts @ projection)


def _add_noise(counts: DenseCounts, fraction: float, rng: np.random.Generator) -> DenseCounts:
    """Spread ``fraction`` of the counts over every transition, so that EM can restore dropped ones."""
    transitions, starts = counts
    source_counts = transitions.sum(axis=2, keepdims=True)
    target_counts = transitions.sum(axis=1, keepdims=True) + 1e-9
    target_probabilities = (
        target_counts / target_counts.sum(axis=2, keepdims=True) + 1 / counts.state_count
    ) / 2
    smoothed_source_counts = source_counts + source_counts.mean(axis=0) / 100
    noise = smoothed_source_counts * target_probabilities * rng.exponential(size=transitions.shape)
    return DenseCounts((transitions + fraction * noise).astype(np.float32), starts + fraction * starts.mean())
