"""The learning algorithm of section 8. Each round runs Choose-Split, prunes, and then merges or splits."""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import Literal

import attrs
import numpy as np

from netcat.algebra.batch import Batch
from netcat.algebra.merging import merge
from netcat.algebra.splitting import Portion, split
from netcat.algebra.subnetworks import corestrict_homomorphism, find_maximal_subnetwork
from netcat.core.arrays import FloatArray, IntArray, build_mask
from netcat.core.coercion import GrammarLike, convert_to_network
from netcat.core.errors import BadInput
from netcat.core.homomorphism import Homomorphism
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.learning.builder import HistoryBuilder
from netcat.learning.naming import assign_letter_names
from netcat.learning.online.choose_merge import choose_merge
from netcat.learning.online.choose_split import SplitChoice, search_portions
from netcat.learning.online.halting import RECENT_PARSE_COUNT, DreamingTest
from netcat.learning.online.initialisation import build_initial_grammar
from netcat.learning.online.parameters import PAPER_PARAMETERS, Parameters, require_parameters
from netcat.learning.online.pattern_stream import PatternStream, logger
from netcat.learning.protocol import LearningCallback
from netcat.learning.result import Learnt
from netcat.parsing.fragments.stages import parse_fragments
from netcat.parsing.search import check_batch_membership
from netcat.patterns.kinds import PatternKind, detect_pattern_kind
from netcat.rewriting.history import History
from netcat.rewriting.steps import MergeStep, PruneStep, SplitStep, Step
from netcat.stochastic.multiplicities import Multiplicities
from netcat.stochastic.smoothing import smooth_multiplicities

type HaltingRule = Literal["dream", "paper"]

DEFAULT_MAX_ROUNDS = 200


def _convert_initial_grammar(initial: GrammarLike | None) -> Network | None:
    return None if initial is None else convert_to_network(initial, "initial")


@attrs.frozen(kw_only=True)
class OnlineLearner:
    """The paper's own `Learner`. Its memory use does not grow with the number of patterns read.

    Attributes:
        parameters: The numeric parameters of sections 6.9 and 8.
        halting: "paper" continues until there is nothing to merge or split, which may never happen.
            "dream" also stops once the dreaming test finds nothing left to learn.
        max_rounds: The limit on the total number of merges and splits.
        initial: The grammar to start from. By default, the initial grammar of section 5 for the examples,
            or for the first patterns of an iterator.
    """

    parameters: Parameters = PAPER_PARAMETERS
    halting: HaltingRule = "dream"
    max_rounds: int = DEFAULT_MAX_ROUNDS
    initial: Network | None = attrs.field(default=None, converter=_convert_initial_grammar)

    def __attrs_post_init__(self) -> None:
        require_parameters(self.parameters)
        if self.halting not in ("dream", "paper"):
            raise BadInput(f"halting must be 'dream' or 'paper', got {format_value(self.halting)}")
        if not isinstance(self.max_rounds, int | np.integer) or self.max_rounds < 0:
            raise BadInput(
                f"the limit on rounds must be a non-negative integer, got {format_value(self.max_rounds)}"
            )

    def learn_grammar(
        self,
        patterns: Iterable[Network],
        *,
        seed: int = 0,
        kind: PatternKind | None = None,
        callback: LearningCallback | None = None,
    ) -> Learnt:
        """Learn a grammar from positive examples.

        Args:
            patterns: An iterator, which may be infinite. Or a collection, which is sampled at random, and
                whose examples all stay in the language.
            seed: The seed of every random choice.
            kind: The kind of the patterns, or None to detect it. An iterator is not read ahead if `initial`
                is given, so the result then records no detected kind.
            callback: Called with the intermediate result after each step.
        """
        stream = PatternStream(patterns, seed, RECENT_PARSE_COUNT if self.halting == "dream" else 0)
        grammar, detected_kind = self._initialise(stream)
        result_kind = kind or detected_kind
        builder = HistoryBuilder(
            History(grammar), Multiplicities(grammar, {}, {}), kind=result_kind, callback=callback
        )
        # The first patterns of an iterator do not determine the kind of its later ones.
        dreaming_test = DreamingTest(int(seed), result_kind if stream.examples else kind)
        self._run_rounds(stream, builder, dreaming_test)
        result = dreaming_test.converged_result
        if result is None:
            builder.flush_callbacks()
            result = builder.build_result()
        stream.report_unused_input()
        weights = smooth_multiplicities(result.multiplicities, self.parameters.num_patterns)
        return attrs.evolve(result, multiplicities=weights)

    def _initialise(self, stream: PatternStream) -> tuple[Network, PatternKind | None]:
        """Return the initial grammar, and the kind of the patterns that are available in advance."""
        known_patterns = stream.preview_patterns() if self.initial is None else stream.examples
        grammar = build_initial_grammar(known_patterns) if self.initial is None else self.initial
        return grammar, detect_pattern_kind(dict.fromkeys(known_patterns)) if known_patterns else None

    def _run_rounds(
        self, stream: PatternStream, builder: HistoryBuilder, dreaming_test: DreamingTest
    ) -> None:
        """Apply steps to `builder` until a halting condition holds."""
        examples = _build_example_batch(stream.examples, builder.grammar)

        def apply_step(step: Step) -> None:
            # Steps that follow a pass of the test are discarded if they only confirm it.
            is_provisional = dreaming_test.converged_result is not None
            multiplicities = _transport_multiplicities(builder.multiplicities, step)
            builder.apply_step(step, multiplicities, defer_callback=is_provisional)

        for round_index in count():
            choice = search_portions(
                builder.grammar, builder.multiplicities.of_edges, stream, self.parameters
            )
            if stream.is_exhausted or not choice.multiplicities.of_nodes.any():
                return
            builder.multiplicities = choice.multiplicities
            inclusion = _find_used_subnetwork(choice.multiplicities, examples)
            if not inclusion.is_surjective:
                apply_step(PruneStep(inclusion))
            step = self._choose_step(builder.multiplicities, choice)
            if step is None:
                return
            if self.halting == "dream" and isinstance(step, SplitStep):
                parses = _corestrict_parses(stream.recent_parses, inclusion)
                if dreaming_test.should_halt(builder.build_result(), parses, step.arrow):
                    return
                del parses  # Releases their patterns before the next round reads more.
            if round_index == self.max_rounds:
                if self.halting == "dream" and dreaming_test.converged_result is None:
                    logger.warning(
                        f"Stopped after {self.max_rounds:,} rounds, with merges or splits remaining."
                    )
                return
            apply_step(step)

    def _choose_step(self, multiplicities: Multiplicities, split_choice: SplitChoice) -> Step | None:
        """Return the best merge if it is below μ0, or else the best split if it is above σ0."""
        grammar = multiplicities.network
        merge_choice = choose_merge(multiplicities)
        if merge_choice is not None and merge_choice.immiscibility < self.parameters.mu:
            arrow = merge(grammar, merge_choice.one, merge_choice.other, merge_choice.hooks)
            return MergeStep(arrow, merge_choice.immiscibility)
        if split_choice.portion is not None and split_choice.fissility > self.parameters.sigma:
            arrow = split(grammar, _restrict_portion(split_choice.portion, grammar))
            return SplitStep(assign_letter_names(arrow), split_choice.fissility)
        return None


def learn_online(
    patterns: Iterable[Network],
    *,
    seed: int = 0,
    halting: HaltingRule = "dream",
    rounds: int = DEFAULT_MAX_ROUNDS,
    parameters: Parameters = PAPER_PARAMETERS,
    initial: GrammarLike | None = None,
    watch: LearningCallback | None = None,
) -> Learnt:
    """Learn a grammar by the paper's own algorithm, in memory that does not grow with the patterns read.

    Each round runs Choose-Split, prunes the unused elements, runs Choose-Merge, and merges or splits once.

    Args:
        patterns: An iterator, which may be infinite. Or a collection, which is sampled at random, and whose
            examples all stay in the language.
        seed: The seed of every random choice.
        halting: "paper" continues until there is nothing to merge or split, which may never happen.
            "dream" also stops once the dreaming test finds nothing left to learn.
        rounds: The limit on the total number of merges and splits.
        parameters: The numeric parameters of sections 6.9 and 8.
        initial: The grammar to start from. By default, the initial grammar of section 5 for the examples,
            or for the first 200 patterns of an iterator.
        watch: Called with the intermediate result after each step.

    >>> from netcat.patterns.populations import samples
    >>> learnt = learn_online(samples("staircases"))
    >>> print(learnt.grammar.summary, [step.kind for step in learnt.history].count("split"))
    <network of 5 nodes and 9 edges> 4
    """
    learner = OnlineLearner(parameters=parameters, halting=halting, max_rounds=rounds, initial=initial)
    return learner.learn_grammar(patterns, seed=seed, callback=watch)


def _build_example_batch(examples: Sequence[Network], initial: Network) -> Batch:
    """Return the distinct `examples` as a batch. Raise `BadInput` if the grammar `initial` rejects one."""
    distinct_examples = list(dict.fromkeys(examples))
    batch = Batch.build_from_networks(distinct_examples)
    rejected_indices = (~check_batch_membership(batch, initial)).nonzero()[0]
    if len(rejected_indices):
        index = examples.index(distinct_examples[rejected_indices[0]])
        raise BadInput(f"the initial grammar must accept every example, but it rejects patterns[{index}]")
    return batch


def _find_used_subnetwork(multiplicities: Multiplicities, examples: Batch) -> Homomorphism:
    """Return the inclusion of the elements that this round used or that `examples` need (step 2.3)."""
    grammar = multiplicities.network
    node_mask = multiplicities.of_nodes > 0
    edge_mask = multiplicities.of_edges > 0
    while True:
        inclusion = find_maximal_subnetwork(grammar, node_mask, edge_mask)
        if inclusion.is_surjective:
            return inclusion
        is_rejected = ~check_batch_membership(examples, inclusion.dom)
        if not is_rejected.any():
            return inclusion
        examples = examples.select_patterns(is_rejected)
        parse = parse_fragments(examples[0], grammar, n_edges=multiplicities.of_edges).parse
        assert parse is not None
        node_mask[parse.node_map] = True
        edge_mask[parse.edge_map] = True


def _corestrict_parses(parses: Iterable[Homomorphism], inclusion: Homomorphism) -> list[Homomorphism]:
    """Return `parses` as parses into `inclusion.dom`, omitting any that uses a pruned element.

    A recent parse can use a pruned element if the multiplicities decay quickly.
    """
    if inclusion.is_surjective:
        return list(parses)
    node_mask = build_mask(inclusion.cod.node_count, inclusion.node_map)
    edge_mask = build_mask(inclusion.cod.edge_count, inclusion.edge_map)
    return [
        corestrict_homomorphism(parse, inclusion)
        for parse in parses
        if node_mask[parse.node_map].all() and edge_mask[parse.edge_map].all()
    ]


def _restrict_portion(portion: Portion, grammar: Network) -> Portion:
    """Return the part of `portion` whose nodes and edges are in the pruned `grammar`."""
    return Portion(
        {node: hook for node, hook in portion.governing.items() if node in grammar.nodes},
        {
            (edge, hook): colour
            for (edge, hook), colour in portion.indicators.items()
            if edge in grammar.edges
        },
        [edge for edge in portion.transparent if edge in grammar.edges],
        portion.colours,
    )


def _transport_multiplicities(multiplicities: Multiplicities, step: Step) -> Multiplicities:
    """Estimate the multiplicities after `step`. Those of a split are only a prior for the next round."""
    if isinstance(step, MergeStep):
        return multiplicities >> step.arrow
    node_multiplicities = _divide_among_copies(multiplicities.of_nodes, step.arrow.node_map)
    edge_multiplicities = _divide_among_copies(multiplicities.of_edges, step.arrow.edge_map)
    return Multiplicities(step.after, node_multiplicities, edge_multiplicities)


def _divide_among_copies(values: FloatArray, original_of_copy: IntArray) -> FloatArray:
    return values[original_of_copy] / np.bincount(original_of_copy)[original_of_copy]
