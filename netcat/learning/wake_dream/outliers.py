"""The detection of outliers by their local features, before any grammar is learnt."""

import numpy as np

from netcat.algebra.batch import Batch
from netcat.core.arrays import BoolArray, FloatArray
from netcat.learning.dreaming.refinement_search import OutlierAllowance
from netcat.learning.noise import NoiseModel, RateTail
lazy from netcat.learning.wake_dream.local_features import (
    MIN_SHORTFALL_RATIO,
    FeatureClass,
    extract_cycle_size_classes,
    extract_feature_classes,
)

MIN_FITTED_EXPECTED_COUNT = 5  # the rate of a feature with a smaller expected count is too noisy to fit
MIN_FITTED_SUSPECT_SUPPORT = 3  # a cleared suspect that is rarer than this may still be noise
PRIOR_EXPONENT = 1.5
MAX_EXPONENT = 3
MAX_PART_EXPONENT = 1  # the frequencies of labels and degrees are often heavy-tailed


def find_local_outliers(
    batch: Batch,
    weights: FloatArray,
    allowance: OutlierAllowance,
    model: NoiseModel,
    *,
    labels_only: bool = False,
) -> BoolArray:
    """Mark the examples that have a local feature that is more probably noise than valid.

    Every rare feature is suspected at first. The model of valid features is then fitted to the others, and
    the suspects that it explains are cleared, until none is. In a sample with a long tail, all are cleared.

    Args:
        batch: The examples.
        weights: How often each example was seen.
        allowance: Limits the total weight of the result. The most probable outliers have priority.
        model: How noise appears in the instance space.
        labels_only: Whether to ignore every other class of feature.
    """
    if not batch.union.edge_count:
        return np.zeros(len(batch), bool)
    classes = extract_feature_classes(batch, weights, allowance.total)
    if labels_only:
        classes = classes[:1]
    elif model.has_fixed_cycles:
        classes += extract_cycle_size_classes(batch, weights)
    suspect_masks = [_select_suspects(feature_class, allowance.total) for feature_class in classes]
    doubtful_masks = [
        mask & (feature_class.table.support < MIN_FITTED_SUSPECT_SUPPORT)
        for feature_class, mask in zip(classes, suspect_masks)
    ]
    min_suspect_counts = [
        model.min_adjacency_count if feature_class.is_adjacency else 1 for feature_class in classes
    ]
    while True:
        outlier_mask = np.zeros(len(batch), bool)
        for feature_class, suspect_mask, min_count in zip(classes, suspect_masks, min_suspect_counts):
            outlier_mask |= feature_class.table.sum_by_example(suspect_mask, len(batch)) >= min_count
        outlier_count = allowance.excluded_count + weights[outlier_mask].sum()

        scores = np.zeros(len(batch))
        is_stable = True
        for feature_class, suspect_mask, doubtful_mask in zip(classes, suspect_masks, doubtful_masks):
            log_odds = model.compute_log_frequency(feature_class.repeat_counts, outlier_count)
            log_odds -= _compute_valid_log_frequencies(
                feature_class, suspect_mask | doubtful_mask, outlier_mask
            )
            is_stable &= bool((log_odds[suspect_mask] > 0).all())
            suspect_mask &= log_odds > 0
            scores += feature_class.table.sum_by_example(np.where(suspect_mask, log_odds, 0), len(batch))
        if is_stable:
            break

    ranking = np.argsort(-scores, kind="stable")
    outlier_mask[ranking] &= (weights * outlier_mask)[ranking].cumsum() <= allowance.total
    return outlier_mask


def _select_suspects(feature_class: FeatureClass, max_support: float) -> BoolArray:
    """Mark the features that are rare and, where there is a null model, far rarer than it predicts."""
    table = feature_class.table
    expected_counts = feature_class.expected_counts
    is_rare = table.support <= max_support
    if expected_counts is None:
        return is_rare
    is_fitted = expected_counts >= MIN_FITTED_EXPECTED_COUNT
    median_rate = np.median(table.counts[is_fitted] / expected_counts[is_fitted]) if is_fitted.any() else 1
    is_unexpected = MIN_SHORTFALL_RATIO * table.counts <= median_rate * expected_counts
    if not feature_class.is_adjacency and not is_rare.all():
        is_unexpected |= MIN_SHORTFALL_RATIO * table.support <= np.median(table.support[~is_rare])
    return is_rare & is_unexpected


def _compute_valid_log_frequencies(
    feature_class: FeatureClass, unfitted_mask: BoolArray, outlier_mask: BoolArray
) -> FloatArray:
    """Return, for each feature, ln of the expected number of valid features that are equally rare.

    The model ignores the features in `unfitted_mask`, and those found only in the examples in `outlier_mask`.
    """
    table = feature_class.table
    expected_counts = feature_class.expected_counts
    is_valid = ~unfitted_mask & (np.bincount(table.features, ~outlier_mask[table.example_indices]) > 0)
    if expected_counts is None:
        tail = RateTail.fit_to_rates(table.counts[is_valid], PRIOR_EXPONENT, MAX_PART_EXPONENT)
        return tail.compute_log_frequency(table.support)

    is_fitted = is_valid & (expected_counts >= MIN_FITTED_EXPECTED_COUNT)
    tail = RateTail.fit_to_rates(
        table.counts[is_fitted] / expected_counts[is_fitted], PRIOR_EXPONENT, MAX_EXPONENT
    )
    if feature_class.pooled_counts is not None:
        return tail.compute_log_frequency(table.support, feature_class.pooled_counts)
    # Independence can describe signatures badly, so a gap below the support of all valid ones counts too.
    support_tail = RateTail.fit_to_rates(table.support[is_valid], MAX_PART_EXPONENT, MAX_EXPONENT)
    return np.minimum(
        tail.compute_log_frequency(table.support, expected_counts),
        support_tail.compute_log_frequency(table.support),
    )
