"""The statistical evidence, in nats, that an edge without examples is absent from the population."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from netcat.core.arrays import BoolArray, FloatArray, build_mask, expand_runs, find_unique_rows
from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network
from netcat.learning.absence import EVIDENCE_THRESHOLD
from netcat.learning.examples import Examples
from netcat.patterns.signatures import compute_node_signatures

MAX_EVIDENCE_PER_EXAMPLE = 1.0  # the nodes of one example are not independent
MIN_PROBABILITY = 1e-9  # keeps logarithms finite
MIN_SINGLETON_ALLOWANCE = 2
# An edge that outliers use is pruned only with this much evidence, plus a further amount for each of them.
BASE_OUTLIER_EVIDENCE = 4.0
EVIDENCE_PER_OUTLIER = 8.0


def compute_evidence_threshold(grammar: Network, base_threshold: float) -> float:
    """Return the evidence needed to split `grammar`: `base_threshold`, scaled up past two nodes a signature.

    Real data have long tails, in which a long enough search always finds another absent path.
    """
    signature_count = len(set(compute_node_signatures(grammar)))
    return base_threshold * max(1, grammar.node_count / (2 * signature_count))


def detect_overfitting(before: Examples, after: Examples, max_singleton_fraction: float) -> bool:
    """Return whether the split from `before` to `after` adds too many singleton examples.

    A singleton is the only example that uses some edge, so leave-one-out validation would reject it.
    """
    added_singleton_count = after.singleton_example_count - before.singleton_example_count
    allowance = max(MIN_SINGLETON_ALLOWANCE, max_singleton_fraction * before.weights.sum())
    return added_singleton_count > allowance


class AbsenceEvidence(NamedTuple):
    """The evidence that each edge of a refined grammar never occurs.

    Attributes:
        certain: The joint evidence at the edge's hook, provided that the edge alone has half the threshold,
            and enough to exclude any examples that use it. Otherwise 0.
        likely: The same, without that proviso at a hook that has an edge which no other copy has. Such a
            copy has a distinct role, so it is unlikely to share even the rare edges.
        total: The most evidence against one original edge-end, summed over the copies that lack it.
    """

    certain: FloatArray
    likely: FloatArray
    total: float


def evaluate_absent_edges(
    r: Homomorphism, examples: Examples, tolerance: float = 0, threshold: float = EVIDENCE_THRESHOLD
) -> AbsenceEvidence:
    """Test each rare edge of `r.dom` against equation (4): a copy chooses edges as its original does.

    The edges missing at one hook are tested jointly.

    Args:
        r: A refinement.
        examples: The examples, parsed in `r.dom`.
        tolerance: The most examples that may use an edge that counts as absent.
        threshold: The evidence below which a hook is skipped.
    """
    hook_of_end = r.dom.ends.ravel()
    end_counts = examples.counts.of_edges.repeat(2)
    original_end = (2 * r.edge_map[:, None] + np.arange(2)).ravel()
    # A choice is an edge-end of the original grammar at one copy of its hook.
    first_end_of_choice, choice_of_end = find_unique_rows(hook_of_end, original_end)

    # Random damage seldom repeats, so an edge of an example that was seen twice is never rare.
    edges, example_indices, _ = examples.edge_usage
    in_repeated_example = build_mask(r.dom.edge_count, edges[examples.weights[example_indices] > 1])
    end_support = examples.support.repeat(2)
    is_rare = ((examples.support <= tolerance) & ~in_repeated_example).repeat(2)
    is_missing = (np.bincount(choice_of_end, ~is_rare) == 0)[choice_of_end]

    choice_counts = np.bincount(choice_of_end, end_counts)[choice_of_end]
    original_end_counts = np.bincount(original_end, end_counts)[original_end]
    hook_counts = np.bincount(hook_of_end, end_counts, r.dom.hook_count)
    original_hook_counts = np.bincount(r.hook_map, hook_counts)[r.hook_map]
    missing_ends = first_end_of_choice[is_missing[first_end_of_choice]]
    missing_counts = np.bincount(
        hook_of_end[missing_ends], original_end_counts[missing_ends], r.dom.hook_count
    )

    certain_by_end, likely_by_end = np.zeros((2, len(hook_of_end)))
    hook_bounds = _bound_disjointness_evidence(hook_counts, missing_counts, original_hook_counts)
    for hook in (hook_bounds >= threshold).nonzero()[0]:
        at_hook = hook_of_end == hook
        total = original_hook_counts[hook]
        missing_originals = np.unique(original_end[at_hook & is_missing])
        copies_of_missing = build_mask(2 * r.cod.edge_count, missing_originals)[original_end]
        joint_evidence = _compute_disjointness_evidence(examples, at_hook, copies_of_missing, total)
        if joint_evidence < threshold:
            continue
        has_exclusive_edge = (at_hook & ~is_rare & (choice_counts == original_end_counts)).any()
        for end in missing_originals:
            is_copy = original_end == end
            support = end_support[at_hook & is_copy].sum()
            own_evidence = _compute_disjointness_evidence(examples, at_hook, is_copy, total)
            is_certain = own_evidence >= max(threshold / 2, float(compute_exclusion_threshold(support)))
            is_likely = is_certain or (has_exclusive_edge and not support)
            certain_by_end[at_hook & is_copy] = joint_evidence * is_certain
            likely_by_end[at_hook & is_copy] = joint_evidence * is_likely
    certain = certain_by_end.reshape(-1, 2).max(axis=1, initial=0)
    likely = likely_by_end.reshape(-1, 2).max(axis=1, initial=0)

    # An edge is also absent if each of its two choices occurs, but never together with the other.
    has_both_choices = is_rare[::2] & ~is_missing[::2] & ~is_missing[1::2]
    edge_bounds = _bound_disjointness_evidence(
        choice_counts[::2], choice_counts[1::2], original_end_counts[::2]
    )
    for edge in (has_both_choices & (edge_bounds >= threshold)).nonzero()[0]:
        shares_first = choice_of_end == choice_of_end[2 * edge]
        shares_second = np.roll(choice_of_end == choice_of_end[2 * edge + 1], -1)
        total = original_end_counts[2 * edge]
        evidence = _compute_disjointness_evidence(examples, shares_first, shares_second, total)
        if evidence >= compute_exclusion_threshold(examples.support[edge]):
            certain[edge] = likely[edge] = evidence

    evidence_by_original = np.bincount(original_end[first_end_of_choice], certain_by_end[first_end_of_choice])
    return AbsenceEvidence(certain, likely, max(evidence_by_original.max(initial=0), certain.max(initial=0)))


def evaluate_unused_edges(examples: Examples) -> FloatArray:
    """Return the evidence against each edge of `examples.grammar`, if a hook's edges are equally likely."""
    hook_of_end = examples.grammar.ends.ravel()
    is_unused = examples.support.repeat(2) == 0
    evidence = np.zeros(len(hook_of_end))
    for hook in np.unique(hook_of_end[is_unused]):
        at_hook = hook_of_end == hook
        evidence[at_hook & is_unused] = _compute_absence_evidence(
            examples, at_hook, is_unused[at_hook].mean()
        )
    return evidence.reshape(-1, 2).max(axis=1, initial=0)


def compute_exclusion_threshold(support: ArrayLike) -> FloatArray:
    """Return the evidence needed to prune an edge that `support` examples use, which makes them outliers."""
    return np.where(support, BASE_OUTLIER_EVIDENCE + EVIDENCE_PER_OUTLIER * np.asarray(support), 0)


def _bound_disjointness_evidence(
    left_count: FloatArray, right_count: FloatArray, total: FloatArray
) -> FloatArray:
    """Return an upper bound on `_compute_disjointness_evidence`, from the occurrence counts alone."""
    return -left_count * np.log(np.maximum(1 - right_count / np.maximum(total, 1), MIN_PROBABILITY))


def _compute_disjointness_evidence(
    examples: Examples, left_mask: BoolArray, right_mask: BoolArray, total: float
) -> float:
    """Return the evidence that two sets of edge-ends never coincide, among `total` occurrences."""
    end_counts = examples.counts.of_edges.repeat(2)
    evidence = min(
        _compute_absence_evidence(examples, left_mask, end_counts[right_mask].sum() / max(total, 1)),
        _compute_absence_evidence(examples, right_mask, end_counts[left_mask].sum() / max(total, 1)),
    )
    violation_count = end_counts[left_mask & right_mask].sum()
    if not violation_count:
        return evidence
    # The Chernoff bound on the lower tail of a Poisson distribution whose mean is `evidence`.
    return evidence - violation_count * (1 + np.log(max(evidence / violation_count, 1)))


def _compute_absence_evidence(examples: Examples, end_mask: BoolArray, probability: float) -> float:
    """Return -ln P(no success), with one trial of `probability` at each use of an edge-end in `end_mask`."""
    edges, example_indices, use_counts = examples.edge_usage
    selected_edges = end_mask.nonzero()[0].astype(edges.dtype) >> 1
    first_rows = edges.searchsorted(selected_edges)
    run, rank = expand_runs(edges.searchsorted(selected_edges, "right") - first_rows)
    rows = first_rows[run] + rank
    trial_counts = np.bincount(example_indices[rows], use_counts[rows], len(examples))
    evidence_by_example = -trial_counts * np.log(max(1 - probability, MIN_PROBABILITY))
    return float(examples.weights @ np.minimum(MAX_EVIDENCE_PER_EXAMPLE, evidence_by_example))
