"""A halting rule for the online learner, which the paper lacks: the dreaming test."""

from collections.abc import Sequence
from random import Random

from netcat.algebra.batch import Batch
from netcat.core.homomorphism import Homomorphism
from netcat.learning.absence import EVIDENCE_THRESHOLD
from netcat.learning.dreaming.refinement_search import check_convergence
from netcat.learning.evidence import evaluate_absent_edges
from netcat.learning.examples import Examples
from netcat.learning.merge_candidates import may_be_ambiguous
from netcat.learning.result import Learnt
from netcat.learning.spaces.protocol import InstanceSpace
from netcat.learning.spaces.selection import select_instance_space
from netcat.parsing.fragments.stages import parse_fragments
from netcat.parsing.lifting import lift
from netcat.parsing.search import check_batch_membership
from netcat.patterns.kinds import PatternKind

RECENT_PARSE_COUNT = 200  # The parses that supply the evidence.
DREAM_POOL_SIZE = 24  # The dreams kept from one round to the next.
# An ambiguous grammar may need several splits before it rejects any dream, so it must pass repeatedly.
REQUIRED_PASS_COUNT = 3


class DreamingTest:
    """Decides that learning has converged when no split with evidence rejects a dream.

    The full test is expensive. Most rounds fail a cheap one first, which tries the next split on a pool of
    earlier dreams.

    Args:
        seed: The seed of the dreams.
        kind: The kind of the patterns, or None to detect it from the recent parses.

    Attributes:
        converged_result: The learner's result at the first of the current run of passes, or None if the
            last test failed.
    """

    def __init__(self, seed: int, kind: PatternKind | None) -> None:
        self.converged_result: Learnt | None = None
        self._rng = Random(seed)
        self._kind = kind
        self._space: InstanceSpace | None = None
        self._dreams = Batch.build_from_networks([])
        self._pass_count = 0

    def should_halt(self, result: Learnt, parses: Sequence[Homomorphism], next_split: Homomorphism) -> bool:
        """Return whether the learner should stop instead of applying `next_split`.

        Args:
            result: The learner's current result.
            parses: Recent parses into the current grammar.
            next_split: The refinement of the current grammar that Choose-Split proposes.
        """
        if self._rejects_pooled_dream(parses, next_split) or not self._run_full_test(parses):
            self.converged_result = None
            self._pass_count = 0
            return False
        if self.converged_result is None:
            self.converged_result = result
        self._pass_count += 1
        return self._pass_count == REQUIRED_PASS_COUNT or not may_be_ambiguous(next_split.cod)

    def _run_full_test(self, parses: Sequence[Homomorphism]) -> bool:
        return check_convergence(parses, self._rng.getrandbits(32), kind=self._kind)

    def _rejects_pooled_dream(self, parses: Sequence[Homomorphism], split: Homomorphism) -> bool:
        """Return whether the preferred parse of some dream lifts to an edge that the evidence rules out."""
        grammar = split.cod
        examples = Examples.build_from_parses(parses)
        self._refill_dream_pool(parses, examples)
        is_absent_edge = (
            evaluate_absent_edges(split, examples.lift_along(split)).certain >= EVIDENCE_THRESHOLD
        )
        if not is_absent_edge.any():
            return False
        for index in range(len(self._dreams)):
            parse = parse_fragments(
                self._dreams[index], grammar, n_edges=examples.multiplicities.of_edges
            ).parse
            if parse is not None and is_absent_edge[lift(parse, along=split).edge_map].any():
                return True
        return False

    def _refill_dream_pool(self, parses: Sequence[Homomorphism], examples: Examples) -> None:
        """Drop the dreams that the current grammar rejects, and add new ones if under half remain."""
        if self._space is None:
            self._space = select_instance_space([parse.dom for parse in parses], kind=self._kind)
        self._dreams = self._dreams.select_patterns(check_batch_membership(self._dreams, examples.grammar))
        if len(self._dreams) < DREAM_POOL_SIZE // 2:
            new_dreams = self._space.generate_dreams(examples, DREAM_POOL_SIZE, self._rng)
            self._dreams = Batch.concatenate_batches([self._dreams, new_dreams])
