"""The outliers of a concurrent process: examples that break the order of one of its sequential components."""

import numpy as np

from netcat.core.arrays import BoolArray, IntArray, build_mask
from netcat.learning.evidence import compute_exclusion_threshold
from netcat.learning.factors.components import ConcurrencyRelation
from netcat.learning.factors.traces import Traces

# Noise is spread over many 2-grams. One is kept if its support exceeds this multiple of 1 plus their median.
MAX_SUPPORT_RATIO = 3
MIN_SUSPECT_COUNT = 4  # with fewer, their median says nothing about noise


def find_component_outliers(traces: Traces, max_support: float, max_weight: float) -> BoolArray:
    """Mark the examples whose projection onto a component has a 2-gram that is far rarer than expected.

    Args:
        traces: The examples.
        max_support: The most examples that may have such a 2-gram.
        max_weight: Limits the total weight of the result. The examples with the rarest 2-grams have priority.
    """
    suspects: list[tuple[float, IntArray]] = []
    covered_symbols: set[int] = set()
    for symbols in ConcurrencyRelation(traces).list_components():
        if covered_symbols.issuperset(symbols):  # Its own orders may be valid, and only rare.
            continue
        covered_symbols.update(symbols)
        table = traces.project_onto(symbols).count_bigrams(len(symbols))
        seen = table.seen_combinations
        is_suspect = (seen.support <= max_support) & (
            seen.evidence >= compute_exclusion_threshold(seen.support)
        )
        suspects += [
            (seen.support[cell], table.list_examples(cell)) for cell in is_suspect.nonzero()[0].tolist()
        ]

    suspects.sort(key=lambda suspect: suspect[0])
    typical_support = suspects[(len(suspects) - 1) // 2][0] if len(suspects) >= MIN_SUSPECT_COUNT else 0
    outlier_mask = np.zeros(len(traces), bool)
    for support, example_indices in suspects:
        extended_mask = outlier_mask | build_mask(len(traces), example_indices)
        if (
            support <= MAX_SUPPORT_RATIO * (typical_support + 1)
            and traces.weights @ extended_mask <= max_weight
        ):
            outlier_mask = extended_mask
    return outlier_mask
