"""The wake-dream learner's state: a history, and the examples parsed in its last grammar."""

import attrs

from netcat.algebra.subnetworks import restrict_network
from netcat.core.arrays import build_mask
from netcat.core.homomorphism import Homomorphism, build_homomorphism_unchecked
from netcat.learning.builder import HistoryBuilder
from netcat.learning.examples import Examples
from netcat.learning.naming import assign_letter_names
from netcat.rewriting.calls import OperationCall
from netcat.rewriting.history import History
from netcat.rewriting.steps import MergeStep, PruneStep, SplitStep, Step
from netcat.stochastic.multiplicities import fissility
lazy from netcat.learning.factors.search import FactorChoice

MAX_NAMED_EDGE_COUNT = 2000  # a larger product keeps its indices as names


class LearnerState:
    """Records each step, and transports the parse of the examples along it.

    Args:
        history: The steps taken so far.
        examples: The examples, parsed in the last grammar of `history`.
        is_final: Whether that grammar is the result, so that no split or merge is tried.
        is_coarse: Whether that grammar is a coarse start; see `InitialParse`.
    """

    def __init__(
        self, history: History, examples: Examples, *, is_final: bool = False, is_coarse: bool = False
    ) -> None:
        self.builder = HistoryBuilder(history, examples.multiplicities)
        self.examples = examples
        self.is_final = is_final
        self.is_coarse = is_coarse

    def apply_split(
        self,
        r: Homomorphism,
        lifted: Examples,
        evidence: float = 0.0,
        dream_count: int = 0,
        call: OperationCall | None = None,
    ) -> None:
        """Refine the grammar along `r`, giving the new nodes short names.

        Args:
            r: A refinement of the current grammar.
            lifted: The examples, parsed in `r.dom`.
            evidence: The evidence for the split, in nats.
            dream_count: The number of dreams that it rejects.
            call: The call of the user's operation that proposed it, if any.
        """
        renamed = assign_letter_names(r) if r.dom.edge_count <= MAX_NAMED_EDGE_COUNT or call is None else r
        step = SplitStep(renamed, fissility(r, lifted.counts), evidence, dream_count, call)
        parse = build_homomorphism_unchecked(lifted.parse.dom, renamed.dom, *lifted.parse.maps)
        self._record_step(step, attrs.evolve(lifted, parse=parse))

    def apply_pruning(self, inclusion: Homomorphism, evidence: float = 0.0) -> None:
        """Keep only the image of `inclusion`, which contains every element that the examples use.

        Only the indices of `inclusion` are read, so its codomain may have the names from before a split.
        """
        if inclusion.is_surjective:
            return
        grammar = self.examples.grammar
        node_mask = build_mask(grammar.node_count, inclusion.node_map)
        edge_mask = build_mask(grammar.edge_count, inclusion.edge_map)
        inclusion = restrict_network(grammar, node_mask, edge_mask)
        self._record_step(PruneStep(inclusion, evidence=evidence), self.examples.corestrict_to(inclusion))

    def apply_merge(self, m: Homomorphism, call: OperationCall | None = None) -> None:
        """Merge the grammar along `m`, which `call` proposed unless it is None."""
        self._record_step(
            MergeStep(m, fissility(m, self.examples.counts), operation=call), self.examples >> m
        )

    def apply_factor(self, step: FactorChoice) -> None:
        """Take the pullback with a factor, and then merge the nodes that have equal futures."""
        factor = step.factor.build_grammar(self.examples.grammar.labels)
        self.builder.factors += (factor,)
        call = OperationCall("factor", factor.labels)
        self.apply_split(step.projection, step.examples, step.evidence, step.dream_count, call)
        if not step.product.representative_mask.all():
            self.apply_merge(step.product.build_merge(self.examples.grammar))

    def _record_step(self, step: Step, examples: Examples) -> None:
        self.examples = examples
        self.builder.apply_step(step, examples.multiplicities)
