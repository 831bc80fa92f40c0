"""The three starting points of learning: the examples alone, an earlier history, or a user's grammar."""

import numpy as np

from netcat.algebra.batch import Batch
from netcat.algebra.subnetworks import find_maximal_subnetwork
from netcat.core.arrays import FloatArray
from netcat.core.homomorphism import Homomorphism, build_homomorphism_unchecked
from netcat.core.network import Network
from netcat.learning.config import WakeDreamConfig
from netcat.learning.evidence import evaluate_unused_edges
from netcat.learning.examples import Examples
from netcat.learning.merge_candidates import may_be_ambiguous
from netcat.learning.naming import assign_short_names
from netcat.learning.spaces.protocol import InstanceSpace, SelfRefiningSpace
from netcat.learning.wake_dream.state import LearnerState
from netcat.parsing.search import check_batch_membership
from netcat.patterns.signatures import build_signature_parse
from netcat.rewriting.history import History
from netcat.rewriting.steps import MergeStep, SplitStep


def initialise_from_examples(
    batch: Batch, weights: FloatArray, space: InstanceSpace, config: WakeDreamConfig
) -> LearnerState:
    """Start from the initial grammar of `space`, which forbids only the significantly absent combinations."""
    initial = space.build_initial_parse(batch, weights)
    parse = initial.parse
    if not isinstance(parse, Homomorphism):
        parse = parse.build_parse(config.compute_absence_threshold(parse.combinations))
    grammar = assign_short_names(parse.cod)
    parse = build_homomorphism_unchecked(batch.union, grammar, *parse.maps)
    return LearnerState(
        History(grammar),
        Examples(batch, weights, parse),
        is_final=initial.is_final,
        is_coarse=initial.is_coarse,
    )


def initialise_from_history(
    batch: Batch, weights: FloatArray, space: InstanceSpace, history: History, config: WakeDreamConfig
) -> LearnerState:
    """Start from the last grammar before the first merge of `history` that accepts every example.

    Start from the examples alone if there is none, if they call for a coarse start, or if they now forbid
    combinations that the initial grammar of `history` allows.
    """
    new_state = None
    if not isinstance(space, SelfRefiningSpace):
        new_state = initialise_from_examples(batch, weights, space, config)
        if new_state.is_coarse:
            return new_state
    grammars = history.grammars
    merge_indices = (index for index, step in enumerate(history) if isinstance(step, MergeStep))
    for step_count in range(next(merge_indices, len(history)), -1, -1):
        awaits_pruning = step_count > 0 and isinstance(history[step_count - 1], SplitStep)
        if awaits_pruning or not check_batch_membership(batch, grammars[step_count]).all():
            continue
        examples = Examples.parse_batch(batch, weights, grammars[step_count])
        if (
            new_state is not None
            and _count_unused_edges(batch, weights, history.initial) > (new_state.examples.support == 0).sum()
        ):
            break
        # A history does not record `InitialParse.is_final`, but only a final grammar has unused nodes.
        is_final = not examples.counts.of_nodes.all()
        return LearnerState(History(history.initial, history.steps[:step_count]), examples, is_final=is_final)
    return new_state or initialise_from_examples(batch, weights, space, config)


def _count_unused_edges(batch: Batch, weights: FloatArray, grammar: Network) -> int:
    return int((Examples.parse_batch(batch, weights, grammar).support == 0).sum())


def initialise_from_grammar(
    batch: Batch, weights: FloatArray, grammar: Network, evidence_threshold: float
) -> LearnerState:
    """Start from `grammar`, which accepts the examples, and prune the edges that they significantly avoid.

    An ambiguous grammar is split by signature instead, because its choice among parses is arbitrary.
    """
    examples = Examples.parse_batch(batch, weights, grammar)
    state = LearnerState(History(grammar), examples)
    if may_be_ambiguous(grammar):
        signature_parse = build_signature_parse(batch.union, examples.parse.hook_map)
        refinement = _factor_through(examples.parse, signature_parse)
        state.apply_split(refinement, Examples(batch, weights, signature_parse))
    else:
        evidence = evaluate_unused_edges(examples)
        pruning = find_maximal_subnetwork(grammar, edges=evidence < evidence_threshold)
        state.apply_pruning(pruning, evidence.max(initial=0))
    return state


def _factor_through(coarse_parse: Homomorphism, fine_parse: Homomorphism) -> Homomorphism:
    """Return r with `fine_parse >> r == coarse_parse`, for a surjective `fine_parse` that admits one."""
    maps = []
    for fine_map, coarse_map in zip(fine_parse.maps, coarse_parse.maps):
        induced_map = np.zeros(fine_map.max(initial=-1) + 1, int)
        induced_map[fine_map] = coarse_map
        maps.append(induced_map)
    return build_homomorphism_unchecked(fine_parse.cod, coarse_parse.cod, *maps)
