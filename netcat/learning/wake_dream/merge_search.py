"""The learner's last stage: merges that accept no new pattern of the space and add no ambiguity."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np

from netcat.algebra.batch import Batch
from netcat.core.homomorphism import Homomorphism, identity
from netcat.core.network import Network
from netcat.learning.config import WakeDreamConfig
from netcat.learning.deadline import check_deadline
from netcat.learning.examples import Examples
from netcat.learning.merge_candidates import (
    NodeGroup,
    find_equal_signature_pairs,
    find_inverse_splits,
    find_shared_neighbour_pairs,
    may_be_ambiguous,
    merge_node_groups,
    merge_parallel_paths,
    preserves_simplicity,
)
from netcat.learning.reports import CandidateOutcome
from netcat.learning.spaces.protocol import InstanceSpace, MergeSafe, MergeUndecided, MergeUnsafe
from netcat.learning.user_operations import OperationRunner, Proposal
from netcat.parsing.search import check_batch_membership, homomorphisms


class MergeSearch:
    """Generates successive merges: within signatures, then across them, and the exact ones first in each.

    Args:
        examples: The examples, parsed in the grammar to merge.
        space: Checks the merges that are not exact.
        negative_examples: Patterns that the grammar rejects. Most unsafe merges accept one of them.
        config: The tuning values.
        operations: The user's operations. Their merges are tried first.
    """

    def __init__(
        self,
        examples: Examples,
        space: InstanceSpace,
        negative_examples: Sequence[Batch],
        config: WakeDreamConfig,
        operations: OperationRunner,
    ) -> None:
        self._examples = examples
        self._space = space
        self._config = config
        self._operations = operations
        self._negative_examples = Batch.concatenate_batches(negative_examples)
        self._started_unambiguous = not may_be_ambiguous(examples.grammar)
        self._failure_count = 0
        self._undecided_count = 0

    def generate_merges(self) -> Iterator[Proposal]:
        """Yield merges, each of which starts at the codomain of the previous one."""
        while (proposal := self._choose_user_merge()) is not None:
            self._examples >>= proposal.arrow
            yield proposal
        is_unambiguous = self._started_unambiguous or self._has_unique_parse(self._examples.grammar)
        stages: list[Callable[[Network], Iterator[Homomorphism]]] = []
        stages.append(partial(find_inverse_splits, across_signatures=False))
        if is_unambiguous:
            stages.append(self._merge_equal_signatures)
        stages.append(find_inverse_splits)
        if is_unambiguous and self._space.allows_cross_signature_merges:
            stages.append(self._merge_across_signatures)
        for generate_stage_merges in stages:
            self._failure_count = 0
            for merge in generate_stage_merges(self._examples.grammar):
                self._examples >>= merge
                yield Proposal(merge)

    def _choose_user_merge(self) -> Proposal | None:
        """Return the first acceptable merge that the user's operations propose."""
        for proposal in self._operations.propose_merges(self._examples):
            outcome = self._judge_merge(proposal.arrow)
            self._operations.record_outcome(proposal.call, outcome)
            if outcome is CandidateOutcome.CHOSEN:
                return proposal
        return None

    def _merge_equal_signatures(self, grammar: Network) -> Iterator[Homomorphism]:
        current_node = np.arange(grammar.node_count)
        for left, right in find_equal_signature_pairs(grammar)[: self._config.max_merge_candidates]:
            if current_node[left] == current_node[right]:
                continue
            merge = merge_parallel_paths(self._examples.grammar, current_node[left], current_node[right])
            if self._judge_merge(merge) is CandidateOutcome.CHOSEN:
                current_node = merge.node_map[current_node]
                yield merge

    def _merge_across_signatures(self, grammar: Network) -> Iterator[Homomorphism]:
        """Yield merges that enlarge the language, but only by patterns outside the space."""
        pairs = [
            pair
            for pair in find_shared_neighbour_pairs(grammar)[: self._config.max_merge_candidates]
            if self._run_quick_checks(merge_node_groups(grammar, pair)) is None
        ]
        # A node can seldom merge with two others, so the nodes with the fewest candidates go first.
        candidate_counts = Counter(grammar.node_of_hook[hooks[0]] for pair in pairs for hooks in pair)

        def get_min_candidate_count(pair: NodeGroup) -> int:
            return min(candidate_counts[grammar.node_of_hook[hooks[0]]] for hooks in pair)

        composite = identity(grammar)
        for pair in sorted(pairs, key=get_min_candidate_count):
            left_hooks, right_hooks = composite.hook_map[np.array(pair)].tolist()
            if set(left_hooks) == set(right_hooks):
                continue
            merge = merge_node_groups(composite.cod, (left_hooks, right_hooks))
            if self._judge_merge(merge) is CandidateOutcome.CHOSEN:
                composite >>= merge
                yield merge

    def _has_unique_parse(self, grammar: Network) -> bool:
        return len(list(islice(homomorphisms(self._examples.batch.union, grammar), 2))) == 1

    def _adds_ambiguity(self, merge: Homomorphism) -> bool:
        """Test the whole language if it was unambiguous, and otherwise only the examples.

        Splitting a loop gives two parses to cycles that no example contains.
        """
        return (
            may_be_ambiguous(merge.cod)
            if self._started_unambiguous
            else not self._has_unique_parse(merge.cod)
        )

    def _run_quick_checks(self, merge: Homomorphism) -> CandidateOutcome | None:
        """Return the reason if `merge` folds an edge or accepts a negative example."""
        check_deadline()
        if not preserves_simplicity(merge):
            return CandidateOutcome.MERGE_AMBIGUOUS
        if check_batch_membership(self._negative_examples, merge.cod).any():
            return CandidateOutcome.MERGE_GENERALISES
        return None

    def _judge_merge(self, merge: Homomorphism) -> CandidateOutcome:
        """Run every check on `merge`, in order of cost, and count a failure of the space's check."""
        if self._failure_count >= self._config.max_merge_failures:
            return CandidateOutcome.MERGE_UNDECIDED
        failure = self._run_quick_checks(merge)
        if failure is not None:
            return failure
        if self._adds_ambiguity(merge):
            return CandidateOutcome.MERGE_AMBIGUOUS
        match self._space.check_merge(merge, self._examples, self._undecided_count):
            case MergeSafe():
                return CandidateOutcome.CHOSEN
            case MergeUnsafe(witness):
                self._failure_count += 1
                witnesses = Batch.build_from_networks([witness])
                self._negative_examples = Batch.concatenate_batches([self._negative_examples, witnesses])
                return CandidateOutcome.MERGE_GENERALISES
            case MergeUndecided():
                self._failure_count += self._config.undecided_merge_cost
                self._undecided_count += 1
                return CandidateOutcome.MERGE_UNDECIDED
