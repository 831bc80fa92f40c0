"""The tuning values of the wake-dream learner."""

from math import isfinite
from numbers import Integral, Real
from typing import Any

import attrs

from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.learning.absence import EVIDENCE_THRESHOLD, Combinations, compute_absence_threshold


def _check_count(_config: object, field: attrs.Attribute[Any], value: Any) -> None:
    if not isinstance(value, Integral) or value < 1:
        raise BadInput(f"{field.name} must be a positive integer, got {format_value(value)}")


def _check_amount(_config: object, field: attrs.Attribute[Any], value: Any) -> None:
    if not isinstance(value, Real) or not isfinite(value) or value < 0:
        raise BadInput(f"{field.name} must be a finite non-negative number, got {format_value(value)}")


def _check_positive_amount(_config: object, field: attrs.Attribute[Any], value: Any) -> None:
    if not isinstance(value, Real) or not isfinite(value) or value <= 0:
        raise BadInput(f"{field.name} must be a finite positive number, got {format_value(value)}")


def _check_amounts(config: object, field: attrs.Attribute[Any], values: Any) -> None:
    if not isinstance(values, tuple) or not values:
        raise BadInput(f"{field.name} must be a non-empty tuple of numbers, got {format_value(values)}")
    for value in values:
        _check_amount(config, field, value)


@attrs.frozen(kw_only=True)
class WakeDreamConfig:
    """The tuning values of `WakeDreamLearner`. Evidence is in nats, and a box side is in nodes.

    Attributes:
        evidence_threshold: The evidence that a split needs.
        evidence_per_added_node: The further evidence needed for each added node after the first.
        max_singleton_fraction: The fraction of the examples that one split may leave as the only user of
            some edge, and that the test of absence may reject if each is left out in turn.
        working_dream_count: The dreams generated when the pool runs low.
        halting_dream_count: The fresh dreams that no split may reject if the learner is to halt.
        search_penalty_limits: The largest penalty of a portion in each successive search.
        early_stop_rejection_rate: A split that rejects this fraction of the dreams ends the search.
        max_accepted_portions: The acceptable portions that one search compares.
        max_evaluated_portions: The portions that one search evaluates.
        search_steps_per_hook: The step budget of one search, for each hook of the examples and dreams.
        sample_hook_count: The total hooks of the examples that the search for portions reads.
        sample_examples_per_edge: The examples of each grammar edge that it reads in addition.
        max_operation_calls: The calls of one of the user's operations on one grammar.
        min_rich_label_count: Strings with this many symbols, and `min_rich_edge_count` edges between their
            signatures, may start from the coarse grammar.
        min_rich_edge_count: See `min_rich_label_count`.
        max_split_edge_count: The edges of a product of factors above which no portion is split.
        min_factor_support: The examples in which each part of a factor must occur.
        factor_dream_count: The edited examples on which factors are compared.
        nodes_per_factor_dream: The nodes that a factor may add for each such dream that it rejects.
        max_product_edge_count: The edges of a product of factors.
        factor_edge_budget: The total edges of all the products that are evaluated.
        max_merge_candidates: The candidate pairs considered in each stage of merging.
        max_merge_failures: The failed checks after which a stage of merging stops.
        undecided_merge_cost: The failures that an undecided check counts as. It also divides
            `merge_step_budget` for later checks.
        merge_round_count: The rounds of merging and splitting again, off the grid.
        merge_dream_count: The dreams on which a merge is tested, off the grid.
        min_box_side: The smallest side of the grid's dream box.
        max_box_side: The largest side of the dream box.
        max_fast_box_side: The largest side of a box that is searched routinely.
        min_grid_dream_count: If random walks give fewer dreams, the drawings in the box are enumerated.
        merge_step_budget: The search steps for checking one merge on the grid.
        enumeration_step_budget: The search steps for enumerating one more drawing.
        max_dream_node_count: The nodes in one batch of dreams, off the grid.
        max_shape_edge_count: The edges of the coarse grammar for graphs with many signatures.
        max_unrolled_size: The nodes or edges at which a grammar of unrolled cycles is not built.
    """

    evidence_threshold: float = attrs.field(default=EVIDENCE_THRESHOLD, validator=_check_positive_amount)
    evidence_per_added_node: float = attrs.field(default=2.5, validator=_check_amount)
    max_singleton_fraction: float = attrs.field(default=0.05, validator=_check_amount)

    working_dream_count: int = attrs.field(default=60, validator=_check_count)
    halting_dream_count: int = attrs.field(default=300, validator=_check_count)
    search_penalty_limits: tuple[float, ...] = attrs.field(default=(1.5, 4.0, 8.0), validator=_check_amounts)
    early_stop_rejection_rate: float = attrs.field(default=0.2, validator=_check_amount)
    max_accepted_portions: int = attrs.field(default=4, validator=_check_count)
    max_evaluated_portions: int = attrs.field(default=20, validator=_check_count)
    search_steps_per_hook: int = attrs.field(default=1000, validator=_check_count)
    sample_hook_count: int = attrs.field(default=100_000, validator=_check_count)
    sample_examples_per_edge: int = attrs.field(default=300, validator=_check_count)
    max_operation_calls: int = attrs.field(default=2000, validator=_check_count)

    min_rich_label_count: int = attrs.field(default=5, validator=_check_count)
    min_rich_edge_count: int = attrs.field(default=100, validator=_check_count)
    max_split_edge_count: int = attrs.field(default=600, validator=_check_count)
    min_factor_support: int = attrs.field(default=5, validator=_check_count)
    factor_dream_count: int = attrs.field(default=10_000, validator=_check_count)
    nodes_per_factor_dream: int = attrs.field(default=500, validator=_check_count)
    max_product_edge_count: int = attrs.field(default=100_000, validator=_check_count)
    factor_edge_budget: int = attrs.field(default=10_000_000, validator=_check_count)

    max_merge_candidates: int = attrs.field(default=2000, validator=_check_count)
    max_merge_failures: int = attrs.field(default=30, validator=_check_count)
    undecided_merge_cost: int = attrs.field(default=8, validator=_check_count)
    merge_round_count: int = attrs.field(default=4, validator=_check_count)
    merge_dream_count: int = attrs.field(default=1000, validator=_check_count)

    min_box_side: int = attrs.field(default=14, validator=_check_count)
    max_box_side: int = attrs.field(default=48, validator=_check_count)
    max_fast_box_side: int = attrs.field(default=24, validator=_check_count)
    min_grid_dream_count: int = attrs.field(default=100, validator=_check_count)
    merge_step_budget: int = attrs.field(default=3000, validator=_check_count)
    enumeration_step_budget: int = attrs.field(default=20_000, validator=_check_count)

    max_dream_node_count: int = attrs.field(default=200_000, validator=_check_count)
    max_shape_edge_count: int = attrs.field(default=200_000, validator=_check_count)
    max_unrolled_size: int = attrs.field(default=400_000, validator=_check_count)

    def __attrs_post_init__(self) -> None:
        if self.min_box_side > self.max_box_side:
            raise BadInput(
                f"min_box_side must be at most max_box_side ({self.max_box_side}), got {self.min_box_side}"
            )

    def compute_absence_threshold(self, combinations: Combinations) -> float:
        """Return the least evidence at which an unseen one of `combinations` is forbidden."""
        return compute_absence_threshold(combinations, self.evidence_threshold, self.max_singleton_fraction)


DEFAULT_CONFIG = WakeDreamConfig()
