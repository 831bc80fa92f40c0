"""The evaluation of one candidate refinement against the examples and the dreams."""

from math import log
from typing import Self, override

import attrs
import numpy as np

from netcat.algebra.batch import Batch
from netcat.algebra.subnetworks import find_maximal_subnetwork
from netcat.core.arrays import BoolArray, build_mask
from netcat.core.errors import NoLift
from netcat.core.homomorphism import Homomorphism, identity
from netcat.learning.evidence import MAX_EVIDENCE_PER_EXAMPLE, MIN_PROBABILITY, evaluate_absent_edges
from netcat.learning.examples import Examples
from netcat.learning.reports import CandidateOutcome
from netcat.learning.user_operations import Proposal
from netcat.parsing.search import check_batch_membership
from netcat.rewriting.calls import OperationCall
from netcat.stochastic.multiplicities import fissility
lazy from netcat.learning.factors.search import FactorChoice

# A split may add `BASE_NODE_ALLOWANCE` nodes, and `NODES_PER_REJECTED_DREAM` more for each dream it rejects.
BASE_NODE_ALLOWANCE = 4
NODES_PER_REJECTED_DREAM = 2


@attrs.frozen
class EvaluatedRefinement:
    """A refinement, with the pruning that the examples support and its effect on the dreams.

    Attributes:
        refinement: The arrow from the split grammar to the current one.
        examples: The examples, parsed in `refinement.dom`.
        pruning: The inclusion of the pruned grammar in `refinement.dom`.
        example_mask: Marks the examples that survive the pruning: all, unless the tolerance is positive.
        dream_mask: Marks the dreams that the pruned grammar accepts.
        rejected_dream_count: The dreams rejected when only the certainly absent edges are pruned.
        evidence: The evidence for the pruning, in nats.
        call: The call of the user's operation that proposed the refinement, if any.
    """

    refinement: Homomorphism
    examples: Examples
    pruning: Homomorphism
    example_mask: BoolArray
    dream_mask: BoolArray
    rejected_dream_count: int
    evidence: float
    call: OperationCall | None = None

    @property
    def added_node_count(self) -> int:
        """The net number of nodes added, or 0 if the grammar shrinks."""
        return max(self.pruning.dom.node_count - self.refinement.cod.node_count, 0)

    @property
    def excluded_weight(self) -> float:
        """The total weight of the examples that do not survive the pruning."""
        return self.examples.weights[~self.example_mask].sum()

    @property
    def is_proportionate(self) -> bool:
        """Whether enough dreams are rejected to justify the added nodes."""
        return (
            self.added_node_count
            <= BASE_NODE_ALLOWANCE + NODES_PER_REJECTED_DREAM * self.rejected_dream_count
        )

    def compute_score(self) -> float:
        """Return the dreams rejected for each added node, weighted by up to 2 for a high fissility."""
        bounded_fissility = min(max(fissility(self.refinement, self.examples.counts), 0), 1)
        return self.rejected_dream_count * (1 + bounded_fissility) / (self.added_node_count + 2)


@attrs.frozen(kw_only=True)
class EvaluatedFactor(EvaluatedRefinement):
    """The pullback with a factor. It prunes nothing, and the nodes with equal futures are then merged.

    Attributes:
        choice: The factor and its product.
    """

    choice: FactorChoice

    @classmethod
    def build_from_choice(cls, choice: FactorChoice, dreams: Batch) -> Self:
        """Count the `dreams` that the pullback rejects, to rank it with the other candidates."""
        grammar = choice.projection.dom
        dream_mask = check_batch_membership(dreams, grammar) if len(dreams) else np.zeros(0, bool)
        return cls(
            choice.projection,
            choice.examples,
            identity(grammar),
            np.ones(len(choice.examples), bool),
            dream_mask,
            int((~dream_mask).sum()),
            choice.evidence,
            choice=choice,
        )

    @property
    @override
    def added_node_count(self) -> int:
        return max(int(self.choice.product.representative_mask.sum()) - self.refinement.cod.node_count, 0)


def evaluate_refinement(
    proposal: Proposal, examples: Examples, dreams: Batch, threshold: float, tolerance: float = 0
) -> EvaluatedRefinement | CandidateOutcome:
    """Lift `examples` along a proposed refinement, and prune the edges whose absence is significant.

    Args:
        proposal: A refinement of `examples.grammar`.
        examples: The examples.
        dreams: Patterns that `examples.grammar` accepts.
        threshold: The evidence needed to prune an edge.
        tolerance: The most examples that may use a pruned edge.

    Returns:
        The reason instead, if there is no lift, the evidence is below `threshold`, or no dream is rejected.
    """
    r = proposal.arrow
    try:
        lifted = examples.lift_along(r)
    except NoLift:
        return CandidateOutcome.NO_LIFT
    absence = evaluate_absent_edges(r, lifted, tolerance, threshold)
    is_certainly_absent = absence.certain >= threshold
    is_likely_absent = absence.likely >= threshold
    pruning = find_maximal_subnetwork(r.dom, edges=~is_certainly_absent)
    dream_mask = check_batch_membership(dreams, pruning.dom)
    rejected_dream_count = int((~dream_mask).sum())
    if is_certainly_absent.any():
        evidence = absence.total
    else:
        # Under the null hypothesis, `r` itself rejects an example as often as it rejects a dream.
        evidence_per_example = -log(max(dream_mask.mean(), MIN_PROBABILITY))
        evidence = examples.weights.sum() * min(MAX_EVIDENCE_PER_EXAMPLE, evidence_per_example)
    if evidence < threshold:
        return CandidateOutcome.NO_EVIDENCE
    if not rejected_dream_count:
        return CandidateOutcome.REJECTS_NO_DREAM

    is_node_used = lifted.counts.of_nodes > 0
    if (is_likely_absent != is_certainly_absent).any() or not is_node_used[pruning.node_map].all():
        pruning = find_maximal_subnetwork(r.dom, is_node_used, ~is_likely_absent)
        dream_mask = check_batch_membership(dreams, pruning.dom)
    edges, example_indices, _ = lifted.edge_usage
    is_pruned = ~build_mask(r.dom.edge_count, pruning.edge_map)
    example_mask = ~build_mask(len(lifted), example_indices[is_pruned[edges]])
    return EvaluatedRefinement(
        r, lifted, pruning, example_mask, dream_mask, rejected_dream_count, float(evidence), proposal.call
    )
