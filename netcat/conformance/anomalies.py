"""Anomaly detection: a threshold on a pattern's greatest surprise, calibrated on held-out examples."""

import math
from collections.abc import Iterable
from itertools import batched, chain
from numbers import Real
from typing import Any, Self

import attrs
import numpy as np

from netcat.core.arrays import FloatArray
from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.patterns.strings import is_canonical_string
from netcat.stochastic.multiplicities import Multiplicities, multiplicities, require_multiplicities
lazy from netcat.learning.result import Learnt
lazy from netcat.parsing.search import parse
lazy from netcat.stochastic.scoring.scorer import DEFAULT_BATCH_SIZE, BatchScores, score_batch

DEFAULT_FALSE_ALARM_RATE = 0.01
FOLD_COUNT = 5
MAX_HELD_OUT_COUNT = 2000
SUFFICIENT_HELD_OUT_COUNT = (
    200  # A distribution is smoothed again for each fold, until this many are held out.
)
SURPRISE_DECIMALS = 4  # Surprises are rounded up to this precision, so that equal patterns tie.


@attrs.frozen
class Calibration:
    """The greatest surprises of normal patterns, each under a model that was fitted without it.

    Attributes:
        surprises: Pairs of a surprise in nats, which is infinite for a rejected pattern, and the number of
            patterns that have it, from the greatest down.
    """

    surprises: tuple[tuple[float, int], ...] = attrs.field(repr=False)

    @property
    def example_count(self) -> int:
        """The number of held-out patterns."""
        return sum(count for _, count in self.surprises)

    def compute_threshold(self, false_alarm_rate: float = DEFAULT_FALSE_ALARM_RATE) -> float:
        """Return the least surprise that at most about `false_alarm_rate` of new normal patterns exceed.

        This is the conformal quantile. The rate cannot be brought below `1 / (example_count + 1)`.

        Args:
            false_alarm_rate: A fraction strictly between 0 and 1.

        >>> Calibration(((9.0, 1), (4.0, 8), (2.0, 90))).compute_threshold(0.05)
        4.0
        """
        if not (isinstance(false_alarm_rate, Real) and 0 < false_alarm_rate < 1):
            raise BadInput(f"false_alarm_rate must be between 0 and 1, got {format_value(false_alarm_rate)}")
        rank = math.floor(round(false_alarm_rate * (self.example_count + 1), 9))
        values, counts = zip(*self.surprises)
        return values[min(int(np.searchsorted(np.cumsum(counts), rank)), len(values) - 1)]

    def encode(self) -> dict[str, Any]:
        """Return the JSON value for the key ``"calibration"`` of a grammar file."""
        return {
            "surprises": [[None if value == math.inf else value, count] for value, count in self.surprises]
        }

    @classmethod
    def decode(cls, value: Any) -> Self | None:
        """Return the calibration that `encode` gave as `value`, or None if it is anything else."""
        pairs = []
        match value:
            case {"surprises": list(items)}:
                for item in items:
                    match item:
                        case [float() | int() | None as surprise, int(count)] if 0 < count < 2**40:
                            pairs.append((math.inf if surprise is None else surprise, count))
                        case _:
                            return None
        return cls(tuple(sorted(pairs, reverse=True))) if pairs else None


def calibrate_threshold(
    learnt: Learnt, examples: Iterable[Network] | None = None, *, seed: int = 0
) -> Calibration:
    """Score held-out examples, a fifth at a time, to find how surprising a normal pattern can be.

    The grammar's nodes stay, and its multiplicities are estimated again without the held-out examples.

    Args:
        learnt: A learner's result.
        examples: The patterns that it was learnt from; by default, `learnt.examples`.
        seed: The seed of the choice of held-out examples.

    Raises:
        BadInput: If there are fewer than five examples.
    """
    if not isinstance(learnt, Learnt):
        raise BadInput(f"learnt must be a learner's result, got {type(learnt).__name__}")
    outliers = set(learnt.outliers)
    examples = learnt.examples if examples is None else examples
    patterns = [pattern for index, pattern in enumerate(examples) if index not in outliers]
    if len(patterns) < FOLD_COUNT:
        raise BadInput(f"examples must have at least {FOLD_COUNT} patterns, got {len(patterns)}")
    patterns.sort(key=_get_sort_key)  # so that the order of the examples has no effect
    order = np.random.default_rng(seed).permutation(len(patterns)).tolist()
    is_distribution = learnt.refit_without is not None
    fold_size = min(len(patterns) // FOLD_COUNT, MAX_HELD_OUT_COUNT)
    required_count = min(
        SUFFICIENT_HELD_OUT_COUNT if is_distribution else MAX_HELD_OUT_COUNT, FOLD_COUNT * fold_size
    )
    surprises = []
    for start in range(0, required_count, fold_size):
        held_out = [patterns[index] for index in order[start : start + fold_size]]
        if learnt.refit_without is not None:
            weights = learnt.refit_without(held_out)
        else:
            weights = _subtract_examples(learnt.multiplicities, len(patterns), held_out)
        surprises.append(compute_max_surprises(score_batch(held_out, weights)))
    scale = 10**SURPRISE_DECIMALS
    values, counts = np.unique(np.ceil(np.concatenate(surprises) * scale) / scale, return_counts=True)
    return Calibration(tuple(zip(values[::-1].tolist(), counts[::-1].tolist())))


def _get_sort_key(pattern: Network) -> tuple[object, ...]:
    labels = pattern.label_indices if is_canonical_string(pattern) else np.sort(pattern.label_indices)
    return labels.tobytes(), repr(pattern.labels)


def _subtract_examples(
    weights: Multiplicities, example_count: int, held_out: list[Network]
) -> Multiplicities:
    """Return the means of the other examples, given the means `weights` of all `example_count`."""
    parse_by_pattern = {pattern: parse(pattern, weights.network) for pattern in set(held_out)}
    parses = [arrow for arrow in map(parse_by_pattern.get, held_out) if arrow is not None]
    if len(parses) < len(held_out):
        raise BadInput("examples must be those that learnt was learnt from, but its grammar rejects one")
    held_out_weights = multiplicities(parses)

    def subtract_counts(means: FloatArray, held_out_means: FloatArray) -> FloatArray:
        counts = np.round(means * example_count - held_out_means * len(held_out), 6)
        return counts.clip(0) / (example_count - len(held_out))

    node_means = subtract_counts(weights.of_nodes, held_out_weights.of_nodes)
    return Multiplicities(
        weights.network, node_means, subtract_counts(weights.of_edges, held_out_weights.of_edges)
    )


def compute_max_surprises(batch: BatchScores) -> FloatArray:
    """Return the greatest surprise in each pattern of `batch`, which is infinite if its score is -inf."""
    scores, surprises, node_offsets = batch
    # A pattern without nodes has an empty run, for which reduceat needs a valid index.
    maxima = np.fmax.reduceat(np.append(surprises, -np.inf), node_offsets[:-1])
    maxima[np.diff(node_offsets) == 0] = -np.inf
    return np.where(scores == -np.inf, np.inf, maxima)


def is_anomalous(max_surprise: float, threshold: float) -> bool:
    """Return whether a pattern's greatest surprise, `max_surprise`, is infinite or above `threshold`."""
    return bool(max_surprise == math.inf or max_surprise > threshold)


def detect_anomalies(
    patterns: Iterable[Network], model: Learnt | Multiplicities, threshold: float | None = None
) -> list[bool]:
    """Return whether each pattern is rejected, or has a surprise above a threshold.

    Args:
        patterns: Any iterable of patterns, which is read lazily.
        model: A learner's result, or multiplicities.
        threshold: The greatest normal surprise, in nats. By default `calibrate_threshold` finds one at which
            about 1% of normal patterns are flagged; to do that only once, call it yourself.

    >>> from netcat import learn, string_pattern
    >>> learnt = learn(map(string_pattern, ["ab", "abab"] * 50), goal="distribution")
    >>> detect_anomalies(map(string_pattern, ["abab", "abba"]), learnt)
    [False, True]
    """
    weights = model.multiplicities if isinstance(model, Learnt) else model
    require_multiplicities(weights, "model")
    if threshold is None and isinstance(model, Learnt):
        threshold = calibrate_threshold(model).compute_threshold()
    if not isinstance(threshold, Real) or math.isnan(threshold):
        raise BadInput(
            f"threshold must be a number, unless model is a learner's result, got {format_value(threshold)}"
        )
    batches = batched(patterns, DEFAULT_BATCH_SIZE, strict=False)
    maxima = (compute_max_surprises(score_batch(batch, weights)) for batch in batches)
    return [is_anomalous(value, threshold) for value in chain.from_iterable(maxima)]
