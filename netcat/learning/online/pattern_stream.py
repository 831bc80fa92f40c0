"""The source of the online learner's patterns: the paper's environment (section 8)."""

import logging
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, count, islice

import numpy as np

from netcat.core.arrays import FloatArray
from netcat.core.errors import BadInput
from netcat.core.homomorphism import Homomorphism
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.parsing.fragments.joining import copy_and_join
from netcat.parsing.fragments.pruning import prune_to_parse
from netcat.parsing.fragments.stages import require_pattern

PREVIEW_PATTERN_COUNT = 200  # An iterator with at most this many patterns is treated as a collection.
SAMPLING_BATCH_SIZE = 256

logger = logging.getLogger("netcat")


class PatternStream:
    """Patterns, one at a time: those of an iterator in order, or those of a collection at random.

    Args:
        patterns: An iterator or a collection.
        seed: The seed of `rng`.
        recent_parse_count: The maximum length of `recent_parses`.

    Attributes:
        patterns: The iterator to read the next patterns from.
        rng: The source of all randomness in a run of the learner.
        examples: The collection, or an empty sequence for an iterator.
        recent_parses: The most recent parses into the current grammar.
        is_exhausted: Whether the iterator has ended.
    """

    def __init__(self, patterns: Iterable[Network], seed: int, recent_parse_count: int = 0) -> None:
        if not isinstance(patterns, Iterable):
            raise BadInput(f"patterns must be a list or an iterator, got {type(patterns).__name__}")
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise BadInput(f"seed must be a non-negative integer, got {format_value(seed)}")
        self.rng = np.random.default_rng(seed)
        self.examples: Sequence[Network] = ()
        self.recent_parses: deque[Homomorphism] = deque(maxlen=recent_parse_count)
        self.is_exhausted = False
        self._pattern_count = 0
        self._skipped_count = 0
        self._unique_parse_by_id: dict[int, Homomorphism] = {}  # Saves parsing an example on each draw.
        if isinstance(patterns, Collection):
            self.patterns = self._sample_collection(list(patterns))
        else:
            self.patterns = self._read_iterator(patterns)

    def _sample_collection(self, patterns: list[Network]) -> Iterator[Network]:
        if not patterns:
            raise BadInput("patterns must not be empty: there is no pattern to learn from")
        for pattern in patterns:
            require_pattern(pattern)
        interned: dict[Network, Network] = {}
        examples = [interned.setdefault(pattern, pattern) for pattern in patterns]
        self.examples = examples
        batches = (self.rng.integers(len(examples), size=SAMPLING_BATCH_SIZE).tolist() for _ in count())
        return (examples[index] for batch in batches for index in batch)

    def _read_iterator(self, patterns: Iterable[Network]) -> Iterator[Network]:
        for pattern in patterns:
            require_pattern(pattern)
            yield pattern
        self.is_exhausted = True

    def preview_patterns(self) -> Sequence[Network]:
        """Return the collection, or the next patterns of the iterator without consuming them."""
        if self.examples:
            return self.examples
        preview = list(islice(self.patterns, PREVIEW_PATTERN_COUNT + 1))
        if self.is_exhausted:
            self.patterns = self._sample_collection(preview)
            self.is_exhausted = False
        else:
            # A list iterator releases the list when it ends, whereas `chain` would hold on to it.
            self.patterns = chain(iter(preview), self.patterns)
        return preview

    def parse_pattern(self, pattern: Network, grammar: Network, n_edges: FloatArray) -> Homomorphism | None:
        """Parse `pattern` into `grammar` with the parsimonious fragment parser (step 2.5).

        Among several parses, the parser favours the edges with the highest multiplicities in `n_edges`.
        """
        parse = self._unique_parse_by_id.get(id(pattern))
        if parse is None:
            _, joined = copy_and_join(pattern, grammar, True)
            parse, is_unique = prune_to_parse(joined, pattern, grammar, n_edges, self.rng)
            if is_unique and parse is not None and self.examples:
                self._unique_parse_by_id[id(pattern)] = parse
        self._pattern_count += 1
        if parse is None:
            self._skipped_count += 1
        else:
            self.recent_parses.append(parse)
        return parse

    def clear_parses(self) -> None:
        """Discard the stored parses, because the grammar has changed."""
        self.recent_parses.clear()
        self._unique_parse_by_id.clear()

    def report_unused_input(self) -> None:
        """Warn if patterns were skipped or the iterator ended early. Raise `BadInput` if none was parsed."""
        if self._skipped_count == self._pattern_count:
            raise BadInput(f"the grammar parses none of the {self._pattern_count:,} patterns that were read")
        if self._skipped_count:
            logger.warning(
                f"{self._skipped_count:,} of {self._pattern_count:,} patterns had no parse and were skipped."
            )
        if self.is_exhausted:
            logger.warning(
                f"The iterator ran out after {self._pattern_count:,} patterns, before the search finished. "
                "Pass a list to sample its patterns repeatedly."
            )
