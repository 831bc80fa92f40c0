"""The odds that a rare feature of the examples is noise, as opposed to a rare part of the language.

A valid feature has a Poisson count. Its rate, relative to its expected count, varies from feature to feature,
and the lower tail of that variation is modelled as a power law. Noise is spread over many features, so it
seldom repeats one, unless there is much of it.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.special import gammaln

from netcat.core.arrays import FloatArray

NOISE_PRIOR = 0.07  # the prior number of noise features, and its increase for each other outlier
MAX_NOISE_PRIOR_FACTOR = 4  # the increase stops here, because further outliers mostly repeat features
PRIOR_SAMPLE_SIZE = 2  # the weight of the prior exponent of a tail, in features


class RateTail(NamedTuple):
    """The lower tail of the rates of valid features: P(rate < x) = (x / median) ** exponent / 2.

    Attributes:
        feature_count: The number of valid features, each of which could have been the rare one.
        median: Their median rate.
        exponent: The larger it is, the less often a valid feature is far rarer than expected.
    """

    feature_count: int
    median: float
    exponent: float

    @classmethod
    def fit_to_rates(cls, rates: FloatArray, prior_exponent: float, max_exponent: float) -> Self:
        """Estimate the tail from the `rates` of the valid features, by Hill's estimator with a prior."""
        median = float(np.median(rates)) if len(rates) else 1.0
        log_shortfall = np.log(median / rates[rates < median]).sum()
        exponent = (len(rates) / 2 + PRIOR_SAMPLE_SIZE) / (log_shortfall + PRIOR_SAMPLE_SIZE / prior_exponent)
        return cls(len(rates), median, min(exponent, max_exponent))

    def compute_log_frequency(self, support: ArrayLike, expected_count: ArrayLike = 1) -> FloatArray:
        """Return ln of the expected number of valid features with this `support`, given `expected_count`."""
        support = np.asarray(support)
        log_mixture = gammaln(support + self.exponent) - gammaln(support + 1)
        log_scale = self.exponent * np.log(self.median * np.asarray(expected_count))
        return np.log((self.feature_count + 1) * self.exponent / 2) + log_mixture - log_scale


class NoiseModel(NamedTuple):
    """How noise appears in an instance space.

    Attributes:
        diversity: The number of outliers at which a noise feature is as likely to repeat as not.
        min_adjacency_count: The unexpected adjacencies that one faulty edge causes. An example with fewer,
            and no other unexpected feature, is not an outlier.
        has_fixed_cycles: Whether the space learns fixed sizes of cycles, so that a rare size can be noise.
    """

    diversity: float = 3
    min_adjacency_count: int = 1
    has_fixed_cycles: bool = False

    def compute_log_frequency(self, repeat_count: ArrayLike, outlier_count: float) -> FloatArray:
        """Return ln of the expected number of noise features that `repeat_count` examples share.

        Args:
            repeat_count: The number of examples with the feature.
            outlier_count: The number of suspected outliers, including those examples.
        """
        repeat_count = np.asarray(repeat_count)
        source_count = 1 + np.maximum(outlier_count - repeat_count, 0)
        repeat_probability = source_count / (source_count + self.diversity)
        feature_count = NOISE_PRIOR * np.minimum(source_count, MAX_NOISE_PRIOR_FACTOR)
        return np.log(feature_count * (1 - repeat_probability)) + (repeat_count - 1) * np.log(
            repeat_probability
        )
