"""Learning a stochastic grammar that gives unseen strings or rooted trees a high likelihood."""

from collections.abc import Iterable, Iterator
from importlib import import_module

import attrs
import numpy as np
lazy from threadpoolctl import threadpool_limits

from netcat.algebra.batch import Batch
from netcat.core.errors import BadInput, TooLarge
from netcat.core.network import Network, require_network
from netcat.learning.automata.counts import TransitionCounts
from netcat.learning.automata.forest import Forest
from netcat.learning.automata.state_merging import learn_deterministic_counts
from netcat.learning.distribution.config import DistributionConfig, validate_positive_integer
from netcat.learning.distribution.conversion import compute_signature_groups, convert_to_result
from netcat.learning.distribution.em_search import search_automata
from netcat.learning.distribution.independence_test import detect_residual_dependence
from netcat.learning.protocol import LearningCallback
from netcat.learning.result import Learnt
from netcat.patterns.grid import has_grid_labels
from netcat.patterns.kinds import PatternKind, detect_pattern_kind


@attrs.frozen
class DistributionLearner:
    """Learns a smoothed stochastic grammar from strings, or trees whose edges point away from the root.

    Statistical state merging gives a deterministic automaton. If the examples have dependences that it
    misses, EM searches for a nondeterministic one, and the shortest description wins.

    Attributes:
        max_state_count: The limit on the number of states, before smoothing adds two.
        config: The other limits.

    >>> from netcat import score, string_pattern
    >>> learnt = DistributionLearner().learn_grammar(map(string_pattern, ["ab", "abab"] * 50))
    >>> round(score(string_pattern("abab"), learnt.multiplicities), 1)
    -0.7
    """

    max_state_count: int = attrs.field(default=2000, validator=validate_positive_integer)
    config: DistributionConfig = attrs.field(factory=DistributionConfig)

    def learn_grammar(
        self,
        patterns: Iterable[Network],
        *,
        seed: int = 0,
        kind: PatternKind | None = None,
        callback: LearningCallback | None = None,
    ) -> Learnt:
        """Learn a grammar and its multiplicities.

        Args:
            patterns: The examples. Their order has no effect.
            seed: The seed of every random choice.
            kind: The kind that the result records; by default, it is detected.
            callback: Called with each result that is the best so far.

        Raises:
            BadInput: If there is no example, or one is not a string or a rooted tree.
            TooLarge: If the examples' nodes have too many distinct signatures.
        """
        patterns = list(patterns)
        if not patterns:
            raise BadInput("patterns must contain at least one example, got none")
        for number, pattern in enumerate(patterns, 1):
            if not isinstance(pattern, Network):
                require_network(pattern, f"example {number}")
        batch = Batch.build_from_networks(patterns)
        forest = Forest.build_from_batch(batch, canonical=True)
        if kind is None and forest.signature_table.describes_strings:
            kind = PatternKind.STRING
        elif kind is None:  # The patterns are rooted trees, so only drawings need a further test.
            kind = detect_pattern_kind(patterns) if has_grid_labels(batch.union) else PatternKind.TREE

        best: TransitionCounts | None = None
        result: Learnt | None = None
        for automaton in self._generate_candidates(forest, np.random.default_rng(seed)):
            if best is None or automaton.description_length < best.description_length:
                best = automaton
                if callback is not None:
                    result = convert_to_result(best, kind)
                    callback(result)
        assert best is not None
        return attrs.evolve(result or convert_to_result(best, kind), examples=tuple(patterns))

    def _generate_candidates(self, forest: Forest, rng: np.random.Generator) -> Iterator[TransitionCounts]:
        """Yield the deterministic automaton and then, if it misses a dependence, nondeterministic ones."""
        config = self.config
        table = forest.signature_table
        edges_per_state = len(table.child_slots) * (int(compute_signature_groups(table)[-1]) + 1)
        if edges_per_state > config.max_edge_count:
            raise TooLarge(
                f"the examples' nodes have {len(table.signatures):,} distinct signatures, which require "
                f"{edges_per_state:,} edges; the limit is {config.max_edge_count:,}"
            )
        max_state_count = min(max(config.target_edge_count // edges_per_state, 1), self.max_state_count)
        deterministic = learn_deterministic_counts(forest, max_state_count)
        yield deterministic
        if max_state_count > 1 and detect_residual_dependence(forest, deterministic, rng):
            max_dense_state_count = int((config.target_edge_count / table.slot_count) ** 0.5) + 1
            max_state_count = min(max_state_count, config.max_em_state_count, max_dense_state_count)
            import_module("scipy.linalg")  # The kernels use its BLAS, which must be loaded to be limited.
            with threadpool_limits(1):  # The matrices are too small to gain from threads.
                yield from search_automata(forest, max_state_count, config, rng)
