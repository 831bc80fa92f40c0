"""The interface between the wake-dream learner and a kind of pattern."""

from collections.abc import Callable, Iterator
from random import Random
from typing import Protocol, runtime_checkable

import attrs

from netcat.algebra.batch import Batch
from netcat.core.arrays import FloatArray
from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network
from netcat.learning.absence import Combinations
from netcat.learning.examples import Examples
from netcat.learning.noise import NoiseModel
from netcat.patterns.kinds import PatternKind
from netcat.stochastic.multiplicities import Multiplicities
lazy from netcat.learning.factors.search import FactorSearch
lazy from netcat.learning.factors.traces import Traces


class CombinationSource(Protocol):
    """The combinations that an initial grammar can allow or forbid. The learner tests their absence."""

    @property
    def combinations(self) -> Combinations:
        """The seen and unseen combinations."""

    def build_parse(self, threshold: float) -> Homomorphism:
        """Parse the examples into a grammar that forbids the unseen ones with `threshold` nats or more."""


@attrs.frozen
class InitialParse:
    """A parse of the examples into the grammar that learning starts from.

    Attributes:
        parse: A homomorphism from the disjoint union of the examples to the initial grammar, or the source
            that builds one from the result of the test of absence.
        is_final: Whether the grammar was generalised by other means, so that no split or merge is tried.
        is_coarse: Whether the grammar ignores most signatures, so that factors are learnt before any portion.
    """

    parse: Homomorphism | CombinationSource
    is_final: bool = False
    is_coarse: bool = False


@attrs.frozen
class MergeSafe:
    """The space's check completed, and found no pattern that only the merged grammar accepts."""


@attrs.frozen
class MergeUnsafe:
    """The merged grammar accepts `witness`, which the original grammar rejects."""

    witness: Network


@attrs.frozen
class MergeUndecided:
    """The check exceeded its step budget or size limit."""


type MergeVerdict = MergeSafe | MergeUnsafe | MergeUndecided


class InstanceSpace(Protocol):
    """The set of patterns that can occur, with the algorithms that depend on it."""

    @property
    def kind(self) -> PatternKind:
        """The kind of the examples."""

    @property
    def merge_round_count(self) -> int:
        """The most rounds of merging. The grammar is split again between rounds."""

    @property
    def allows_cross_signature_merges(self) -> bool:
        """Whether to try merges that enlarge the language, possibly only outside the space."""

    @property
    def noise_model(self) -> NoiseModel:
        """How noise appears in the local features of an example."""

    def normalise_pattern(self, pattern: Network) -> Network:
        """Return the representative of the isomorphism class of `pattern`."""

    def has_interchangeable_hooks(self, pattern: Network) -> bool:
        """Return whether the initial parse of `pattern` is partly random, so each repeat needs its own."""

    def build_initial_parse(self, batch: Batch, weights: FloatArray) -> InitialParse:
        """Build the initial grammar for the normalised patterns in `batch`, weighted by `weights`."""

    def generate_dreams(self, examples: Examples, count: int, rng: Random) -> Batch:
        """Return about `count` varied patterns of the space that `examples.grammar` accepts."""

    def generate_extra_dreams(self, examples: Examples, dream_count: int, rng: Random) -> Iterator[Batch]:
        """Yield batches from a more expensive search, if `generate_dreams` found too few (`dream_count`)."""

    def propose_refinements(self, examples: Examples) -> Iterator[Homomorphism]:
        """Yield the candidate refinements of `examples.grammar` that are specific to this space."""

    def confirm_refinement(self, refinement: Homomorphism, examples: Examples) -> bool:
        """Return whether the evidence for a pruned `refinement` survives the sampling bias of this space."""

    def check_merge(self, merge: Homomorphism, examples: Examples, undecided_count: int = 0) -> MergeVerdict:
        """Search for a pattern of the space that `merge.cod` accepts and `merge.dom` rejects.

        Args:
            merge: A merge of `examples.grammar`.
            examples: The examples.
            undecided_count: The number of earlier checks that were undecided. Each lowers the step budget.
        """


@attrs.frozen
class SpaceStep:
    """A split and the pruning that follows it, chosen by a `SelfRefiningSpace`.

    Attributes:
        refinement: The arrow from the split grammar to the current one, or None to prune only.
        examples: The examples, parsed in the split grammar.
        pruning: The inclusion of the pruned grammar in the split one. Or a combination for each edge of the
            split grammar, of which the learner prunes those that are significantly absent.
        split_evidence: The evidence for the split, in nats.
        pruning_evidence: The most evidence against a pruned edge, if `pruning` is an inclusion.
        dream_count: The violations in dreams that the step excludes.
    """

    refinement: Homomorphism | None
    examples: Examples
    pruning: Homomorphism | Combinations
    split_evidence: float = 0
    pruning_evidence: float = 0
    dream_count: int = 0


@runtime_checkable
class SelfRefiningSpace(Protocol):
    """An instance space whose patterns are too dense in cycles for the search for absent paths.

    Its steps replace that search and the merges.
    """

    def generate_steps(
        self, get_examples: Callable[[], Examples], rng: Random
    ) -> Iterator[SpaceStep | Homomorphism]:
        """Yield steps and merges. `get_examples` returns the examples as those so far have parsed them."""

    def estimate_multiplicities(self, examples: Examples) -> Multiplicities:
        """Return mean multiplicities under which every accepted pattern of the space has a finite score."""


@runtime_checkable
class FactorisingSpace(Protocol):
    """An instance space in which independent rules can be learnt separately, and combined by pullback."""

    def build_factor_search(self, examples: Examples, seed: int) -> FactorSearch | None:
        """Return the search for factors of `examples.grammar`, or None if it can have none."""

    def find_concurrent_traces(self, batch: Batch, weights: FloatArray) -> Traces | None:
        """Return the examples as traces if they interleave several threads, and otherwise None."""
