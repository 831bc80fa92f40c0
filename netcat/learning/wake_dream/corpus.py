"""The learner's input, validated, deduplicated and put in an order that does not depend on the caller's."""

from collections import defaultdict
from collections.abc import Sequence

import attrs
import numpy as np

from netcat.algebra.batch import Batch
from netcat.core.arrays import FloatArray, IntArray
from netcat.core.errors import BadInput
from netcat.core.network import Network
from netcat.learning.config import WakeDreamConfig
from netcat.learning.spaces.protocol import InstanceSpace
from netcat.learning.spaces.selection import select_instance_space
from netcat.patterns.kinds import PatternKind


@attrs.frozen(eq=False)
class Corpus:
    """Normalised examples and their instance space.

    Attributes:
        space: The instance space.
        batch: The distinct normalised patterns. One with interchangeable hooks appears once for each repeat.
        weights: The number of input patterns that each member of `batch` represents.
        batch_indices: The index in `batch` of each input pattern.
    """

    space: InstanceSpace
    batch: Batch
    weights: FloatArray
    batch_indices: IntArray


def check_examples(patterns: Sequence[Network]) -> None:
    """Raise `BadInput` unless `patterns` is a non-empty sequence of patterns."""
    if not patterns:
        raise BadInput("patterns must contain at least one pattern, got no examples")
    for number, pattern in enumerate(patterns, 1):
        if not isinstance(pattern, Network) or not pattern.is_pattern:
            description = pattern if isinstance(pattern, Network) else type(pattern).__name__
            raise BadInput(
                f"example {number} is not a pattern, with one edge at each hook: got {description}; "
                "build one with string_pattern, grid_pattern, from_networkx or read_patterns"
            )


def build_corpus(patterns: Sequence[Network], kind: PatternKind | None, config: WakeDreamConfig) -> Corpus:
    """Group `patterns` by isomorphism, in the instance space of `kind` (None detects it)."""
    indices_by_pattern = defaultdict(list)
    for index, pattern in enumerate(patterns):
        indices_by_pattern[pattern].append(index)
    repeat_counts = list(map(len, indices_by_pattern.values()))
    space = select_instance_space(list(indices_by_pattern), kind, config, repeat_counts)
    indices_by_normal_form = defaultdict[Network, list[int]](list)
    for pattern, indices in indices_by_pattern.items():
        indices_by_normal_form[space.normalise_pattern(pattern)] += indices

    members: list[Network] = []
    batch_indices = np.zeros(len(patterns), int)
    for pattern in sorted(indices_by_normal_form, key=_compute_sort_key):
        indices = indices_by_normal_form[pattern]
        copy_count = len(indices) if space.has_interchangeable_hooks(pattern) else 1
        batch_indices[indices] = len(members) + np.arange(copy_count)
        members += [pattern] * copy_count
    return Corpus(
        space, Batch.build_from_networks(members), np.bincount(batch_indices).astype(float), batch_indices
    )


def _compute_sort_key(pattern: Network) -> tuple[bytes, bytes, bytes, str]:
    return (
        pattern.hook_offsets.tobytes(),
        pattern.ends.tobytes(),
        pattern.label_indices.tobytes(),
        repr(pattern.labels),
    )
