"""The instance space of strings."""

from collections.abc import Iterator
from math import inf

import attrs

from netcat.algebra.batch import Batch
from netcat.core.arrays import FloatArray
from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network
from netcat.learning.examples import Examples
from netcat.learning.factors.components import ConcurrencyRelation
from netcat.learning.factors.search import FactorSearch
from netcat.learning.factors.traces import Traces
from netcat.learning.spaces.crossover import CrossoverSpace
from netcat.learning.spaces.protocol import InitialParse
from netcat.learning.spaces.strings.automaton_splits import propose_automaton_splits
from netcat.learning.spaces.strings.coarse_start import Bigrams
from netcat.learning.spaces.strings.truncation_test import check_length_conditioned_evidence
from netcat.learning.spaces.unseen_edges import HookPairs
from netcat.patterns.signatures import build_signature_parse
from netcat.patterns.strings import string_pattern, string_symbols
from netcat.patterns.trees import count_child_hooks, is_rooted

MIN_FACTOR_LABEL_COUNT = 3  # with fewer symbols, a projection onto two is the string itself
MAX_SINGLETON_FRACTION = 0.03  # estimates the fraction of valid strings that the signatures would reject


@attrs.frozen
class StringSpace(CrossoverSpace):
    """The `InstanceSpace` of directed paths."""

    def normalise_pattern(self, pattern: Network) -> Network:
        """Return the string with its elements in order from first to last."""
        return string_pattern(string_symbols(pattern))

    def has_interchangeable_hooks(self, pattern: Network) -> bool:
        """Return False, because a node has at most one incoming and one outgoing edge."""
        return False

    def build_initial_parse(self, batch: Batch, weights: FloatArray) -> InitialParse:
        """Parse the examples into the grammar that has a node for each pair of adjacent symbols.

        With a rich alphabet, it has a node for each symbol instead if the examples are too few to cover those
        pairs. If many symbols are concurrent, it allows every string, and factors decide the 2-grams.
        """
        config = self.config
        examples = Examples(batch, weights, build_signature_parse(batch.union))
        grammar = examples.grammar
        if (
            len(grammar.labels) < config.min_rich_label_count
            or grammar.edge_count < config.min_rich_edge_count
        ):
            return InitialParse(HookPairs(examples))
        traces = Traces.build_from_batch(batch, weights)
        bigrams = Bigrams(batch.union, traces)
        is_concurrent = self.find_concurrent_traces(batch, weights) is not None
        if is_concurrent and len(traces.frequent_symbols) == len(grammar.labels):
            return InitialParse(bigrams.build_parse(inf), is_coarse=True)
        if is_concurrent or examples.singleton_example_count > MAX_SINGLETON_FRACTION * weights.sum():
            return InitialParse(bigrams, is_coarse=True)
        return InitialParse(HookPairs(examples))

    def build_factor_search(self, examples: Examples, seed: int) -> FactorSearch | None:
        """Return the search, unless the alphabet is tiny or a user's grammar is not one of these strings."""
        grammar = examples.grammar
        if len(grammar.labels) < MIN_FACTOR_LABEL_COUNT or grammar.labels != examples.batch.union.labels:
            return None
        if not is_rooted(grammar) or count_child_hooks(grammar).max() > 1:
            return None
        return FactorSearch(examples, self.config, seed)

    def find_concurrent_traces(self, batch: Batch, weights: FloatArray) -> Traces | None:
        """Return the examples as traces if they have a rich alphabet and much concurrency."""
        if len(batch.union.labels) < self.config.min_rich_label_count:
            return None
        traces = Traces.build_from_batch(batch, weights)
        return traces if ConcurrencyRelation(traces).is_prevalent else None

    def propose_refinements(self, examples: Examples) -> Iterator[Homomorphism]:
        """Yield splits by the states of automata that the examples suggest."""
        return propose_automaton_splits(examples, self.config.evidence_threshold)

    def confirm_refinement(self, refinement: Homomorphism, examples: Examples) -> bool:
        """Return whether the evidence for `refinement` is more than an effect of a limit on length."""
        return check_length_conditioned_evidence(refinement, examples, self.config.evidence_threshold)
