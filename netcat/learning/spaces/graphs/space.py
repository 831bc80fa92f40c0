"""The instance space of trees and graphs, in which every pattern can occur."""

from collections.abc import Iterator
from random import Random

import attrs
import numpy as np

from netcat.algebra.batch import Batch
from netcat.core.arrays import FloatArray, IntArray, build_mask, find_unique_rows
from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network
from netcat.learning.examples import Examples
from netcat.learning.spaces.crossover import CrossoverSpace
from netcat.learning.spaces.graphs.coarse_start import ShapeCombinations, estimate_signature_novelty
from netcat.learning.spaces.graphs.orientation import orient_hooks
from netcat.learning.spaces.graphs.recursive_splits import propose_recursive_splits
from netcat.learning.spaces.graphs.unrolling import build_unrolled_grammar
from netcat.learning.spaces.protocol import InitialParse
from netcat.learning.spaces.unseen_edges import HookPairs
from netcat.parsing.search import parse
from netcat.patterns.graphs import find_half_edges
from netcat.patterns.signatures import build_signature_parse, compute_directed_labels
from netcat.patterns.strings import is_string, string_pattern, string_symbols
from netcat.symmetry.isomorphism import canonical_form

# The grammar of shapes replaces that of signatures if more of the examples have a signature of their own.
MAX_SIGNATURE_NOVELTY = 0.25
MIN_COARSE_EXAMPLE_COUNT = 5  # fewer examples cannot estimate that fraction


@attrs.frozen
class GraphSpace(CrossoverSpace):
    """The `InstanceSpace` of all patterns."""

    def normalise_pattern(self, pattern: Network) -> Network:
        """Return the canonical form. A path gets the form of a string, which is faster to compute."""
        return string_pattern(string_symbols(pattern)) if is_string(pattern) else canonical_form(pattern)

    def has_interchangeable_hooks(self, pattern: Network) -> bool:
        """Return whether two hooks of some node have the same label and direction."""
        distinct_hooks, _ = find_unique_rows(pattern.node_of_hook, compute_directed_labels(pattern))
        return len(distinct_hooks) < pattern.hook_count

    def build_initial_parse(self, batch: Batch, weights: FloatArray) -> InitialParse:
        """Parse into the unrolled grammar if the cycles have fixed sizes, or else into the signatures.

        If the examples do not cover the signatures, parse into the coarser grammar of shapes.
        """
        repeat_counts = weights.astype(int)[batch.pattern_index_of_node]
        grammar = build_unrolled_grammar(batch.union, repeat_counts, self.config.max_unrolled_size)
        unrolled_parse = None if grammar is None else parse(batch.union, grammar)
        if unrolled_parse is not None:
            # Splits would prune the unused nodes, by which this grammar generalises.
            is_used = build_mask(unrolled_parse.cod.node_count, unrolled_parse.node_map)
            return InitialParse(unrolled_parse, is_final=not is_used.all())

        if (
            weights.sum() >= MIN_COARSE_EXAMPLE_COUNT
            and estimate_signature_novelty(batch, weights) > MAX_SIGNATURE_NOVELTY
        ):
            shapes = ShapeCombinations.build_for_examples(batch, weights, self.config.max_shape_edge_count)
            if shapes is not None:  # Its hooks are interchangeable, so no portion can follow a path.
                return InitialParse(shapes, is_final=True)

        orientation = orient_hooks(batch.union, np.random.default_rng(0))
        hook_colours = _compute_hook_colours(orientation.cod, self.config.evidence_threshold)
        signature_parse = orientation >> build_signature_parse(orientation.cod, hook_colours)
        return InitialParse(HookPairs(Examples(batch, weights, signature_parse)))

    def generate_dreams(self, examples: Examples, count: int, rng: Random) -> Batch:
        """Return at least `config.halting_dream_count` crossovers.

        Interchangeable hooks divide a rule among many paths. With few dreams, a split for only some of those
        often scores best, and leaves too little evidence for the others.
        """
        return super().generate_dreams(examples, max(count, self.config.halting_dream_count), rng)

    def propose_refinements(self, examples: Examples) -> Iterator[Homomorphism]:
        """Yield splits that pass one bit through a recursive part of the grammar."""
        return propose_recursive_splits(examples, self.config.evidence_threshold)

    def confirm_refinement(self, refinement: Homomorphism, examples: Examples) -> bool:
        """Return True: no sampling bias is modelled for graphs."""
        return True


def _compute_hook_colours(pattern: Network, min_expected_count: float) -> IntArray:
    """Colour the middle node of each undirected edge by the signatures that it joins.

    Otherwise a path would pass the same middle node at every step, and no portion could follow it. An edge
    whose pair of signatures is expected under `min_expected_count` times keeps colour 0, so that a rare
    signature is not restricted to the neighbours seen with it.
    """
    vertex_hooks, middle_hooks = pattern.ends[find_half_edges(pattern)].T
    middle_nodes = pattern.node_of_hook[middle_hooks]
    signatures = build_signature_parse(pattern).node_map[pattern.node_of_hook[vertex_hooks]]
    log_frequencies = np.log(np.bincount(signatures)[signatures])
    frequency_products = np.exp(np.bincount(middle_nodes, log_frequencies))[middle_nodes]
    is_frequent = frequency_products / max(len(middle_nodes), 1) >= min_expected_count
    middle_ranks = middle_hooks - pattern.hook_offsets[middle_nodes]
    hook_colours = np.zeros(pattern.hook_count, np.int64)
    hook_colours[middle_hooks] = is_frequent * (1 + signatures + middle_ranks * pattern.node_count)
    return hook_colours
