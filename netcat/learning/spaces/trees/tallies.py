"""Counts of events among the children of vertices, and the evidence that an unseen event is impossible."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from math import log
from typing import Any, NamedTuple, Self

import attrs

from netcat.learning.evidence import MAX_EVIDENCE_PER_EXAMPLE, MIN_PROBABILITY

EXAMPLE_BIT_COUNT = 2048  # examples share bits beyond this number, which far exceeds any threshold


@attrs.define
class Tally:
    """The occurrences of an event.

    Attributes:
        count: Their number.
        example_bits: The set of the examples that contain one.
    """

    count: float = 0
    example_bits: int = 0

    @property
    def support(self) -> int:
        """The number of examples that contain an occurrence."""
        return self.example_bits.bit_count()

    def add_tally(self, other: Tally) -> None:
        """Count the occurrences of `other` too."""
        self.count += other.count
        self.example_bits |= other.example_bits

    def compute_absence_evidence(self, probability: float) -> float:
        """Return -ln P(no success), with one trial of `probability` at each occurrence."""
        evidence = -self.count * log(max(1 - probability, MIN_PROBABILITY))
        return min(evidence, MAX_EVIDENCE_PER_EXAMPLE * self.support)


type Sample = Mapping[tuple[int, ...], Tally]
"""The occurrences of each sequence of children. A symbol is the index of a vertex label."""


def build_example_tallies(weights: Iterable[int]) -> list[Tally]:
    """Return the tally of one occurrence in each example, which is repeated as often as `weights` says."""
    tallies = []
    first_bit = 0
    for weight in weights:
        bits = ((1 << min(weight, EXAMPLE_BIT_COUNT)) - 1) << first_bit
        wrapped_bits = (bits | bits >> EXAMPLE_BIT_COUNT) & ((1 << EXAMPLE_BIT_COUNT) - 1)
        tallies.append(Tally(weight, wrapped_bits))
        first_bit = (first_bit + weight) % EXAMPLE_BIT_COUNT
    return tallies


def sum_tallies(tallies: Iterable[Tally]) -> Tally:
    """Return the occurrences of any of the disjoint events in `tallies`."""
    total = Tally()
    for tally in tallies:
        total.add_tally(tally)
    return total


def group_tallies[Key: Hashable](pairs: Iterable[tuple[Key, Tally]]) -> dict[Key, Tally]:
    """Return the sum of the tallies with each key in `pairs`."""
    totals = defaultdict[Key, Tally](Tally)
    for key, tally in pairs:
        totals[key].add_tally(tally)
    return dict(totals)


class Profile(NamedTuple):
    """A set of vertices, and the occurrences among them of features such as a child with a given label."""

    total: Tally
    features: dict[Any, Tally]

    @classmethod
    def build_from_sample(
        cls, sample: Sample, get_features: Callable[[tuple[int, ...]], Iterable[Hashable]]
    ) -> Self:
        """Count the distinct features that `get_features` returns for each sequence of `sample`."""
        pairs = ((feature, tally) for sequence, tally in sample.items() for feature in get_features(sequence))
        return cls(sum_tallies(sample.values()), group_tallies(pairs))

    @classmethod
    def merge_profiles(cls, profiles: Iterable[Profile]) -> Self:
        """Return the profile of the union of the disjoint sets that `profiles` describe."""
        profiles = list(profiles)
        features = group_tallies(pair for profile in profiles for pair in profile.features.items())
        return cls(sum_tallies(profile.total for profile in profiles), features)

    def find_constant_features(self, other: Profile, threshold: float) -> dict[Any, bool]:
        """Return the features that no vertex has (False) or all have (True), unlike those of `other`."""
        total_count = self.total.count + other.total.count
        constants = {}
        for feature in self.features | other.features:
            own_count = self.features[feature].count if feature in self.features else 0
            if 0 < own_count < self.total.count:
                continue
            other_count = other.features[feature].count if feature in other.features else 0
            exception_count = other.total.count - other_count if own_count else other_count
            exceptions = Tally(
                exception_count, (other.total if own_count else other.features[feature]).example_bits
            )
            evidence = min(
                self.total.compute_absence_evidence(exception_count / total_count),
                exceptions.compute_absence_evidence(self.total.count / total_count),
                MAX_EVIDENCE_PER_EXAMPLE * exception_count,
            )
            if evidence >= threshold:
                constants[feature] = bool(own_count)
        return constants


def cluster_profiles[Key](profiles: Mapping[Key, Profile], threshold: float) -> list[list[Key]]:
    """Group the keys of `profiles`, keeping two groups apart only if a feature is constant in just one.

    The largest group comes first. `threshold` is the evidence needed before allowing for the number of tests.
    """
    feature_count = len({feature for profile in profiles.values() for feature in profile.features})
    threshold += log(max(feature_count * (len(profiles) - 1), 1))
    clusters: list[list[Key]] = []
    pooled: list[Profile] = []
    for key in sorted(profiles, key=lambda key: -profiles[key].total.count):
        profile = profiles[key]
        compatible = [
            index
            for index, other in enumerate(pooled)
            if not profile.find_constant_features(other, threshold)
            and not other.find_constant_features(profile, threshold)
        ]
        if not compatible:
            clusters.append([key])
            pooled.append(profile)
            continue
        index = min(compatible, key=lambda index: _measure_distance(profile, pooled[index]))
        clusters[index].append(key)
        pooled[index] = Profile.merge_profiles([pooled[index], profile])
    return clusters


def _measure_distance(left: Profile, right: Profile) -> float:
    """Return the L1 distance between the relative frequencies of the features."""
    empty = Tally()
    return sum(
        abs(
            left.features.get(feature, empty).count / left.total.count
            - right.features.get(feature, empty).count / right.total.count
        )
        for feature in left.features | right.features
    )
