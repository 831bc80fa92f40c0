"""Lifting a parse along a refinement (Proposition 4)."""

from collections.abc import Iterator

import numpy as np

from netcat.core.arrays import IntArray, copy_read_only
from netcat.core.coercion import ArrowLike, convert_to_homomorphism
from netcat.core.errors import NoLift
from netcat.core.homomorphism import Homomorphism, build_homomorphism_unchecked, require_same_network
from netcat.core.network import Network
from netcat.parsing.solver.config import DEFAULT_SOLVER_CONFIG
from netcat.parsing.solver.expansion import expand_solutions
from netcat.parsing.solver.grammar_index import GrammarIndex
from netcat.parsing.solver.problem import ConstraintProblem
from netcat.parsing.solver.registers import REJECTED

UNASSIGNED = -1


def lifts(parse: ArrowLike, along: ArrowLike) -> Iterator[Homomorphism]:
    """Yield every homomorphism `q` with `q >> along == parse`, lazily.

    Args:
        parse: A homomorphism into the coarse grammar.
        along: A homomorphism, or a `Refinement`, from the fine grammar to the coarse one.

    Raises:
        EndpointMismatch: If `parse` and `along` have different codomains.
    """
    parse = convert_to_homomorphism(parse, "parse")
    along = convert_to_homomorphism(along, "along")
    require_same_network(parse.cod, along.cod, "parse and along must have the same codomain")
    if _merges_labels(along):
        return _iterate_lifts_by_label_map(parse, along)
    # Label every edge on both sides by its image in the coarse grammar. The lifts are then the parses.
    grammar_index = GrammarIndex(along.dom, along.edge_map, along.cod.edge_count, DEFAULT_SOLVER_CONFIG)
    problem = ConstraintProblem(parse.dom, along.dom, grammar_index, parse.edge_map)
    return expand_solutions(problem, problem.iterate_solutions(), node_keys=(parse.node_map, along.node_map))


def lift(parse: ArrowLike, along: ArrowLike) -> Homomorphism:
    """Return a homomorphism `q` with `q >> along == parse`.

    Along a node split there is exactly one, and the time is linear in the pattern.

    Args:
        parse: A homomorphism into the coarse grammar.
        along: A homomorphism, or a `Refinement`, from the fine grammar to the coarse one.

    Raises:
        NoLift: If `parse` uses something that `along` omits, such as a pruned edge.
        EndpointMismatch: If `parse` and `along` have different codomains.
    """
    parse = convert_to_homomorphism(parse, "parse")
    along = convert_to_homomorphism(along, "along")
    result = next(lifts(parse, along), None)
    if result is None:
        raise NoLift(f"no parse of {parse.dom.summary} into {along.dom.summary} lies over the given parse")
    return result


def _merges_labels(arrow: Homomorphism) -> bool:
    image_counts = np.bincount(arrow.cod.label_indices[arrow.edge_map])
    return bool(np.count_nonzero(image_counts) < len(arrow.dom.labels))


def _iterate_lifts_by_label_map(parse: Homomorphism, along: Homomorphism) -> Iterator[Homomorphism]:
    """Yield the lifts along an arrow that merges labels, where each pattern label needs one fine label.

    A depth-first search assigns the pattern's labels in turn, and propagation prunes partial assignments.
    """
    pattern, fine, coarse = parse.dom, along.dom, along.cod
    # The target has two copies of each fine edge. The first is keyed by its coarse edge, and serves pattern
    # edges whose label is unassigned. The second is keyed by its coarse edge and its own label.
    fine_label_count = len(fine.labels)
    pair_codes, pair_indices = np.unique(
        along.edge_map.astype(np.int64) * fine_label_count + fine.label_indices, return_inverse=True
    )
    edge_keys = copy_read_only(np.concatenate([along.edge_map, coarse.edge_count + pair_indices]))
    absent_key = coarse.edge_count + len(pair_codes)
    target = Network.from_arrays(
        fine.hook_counts, np.tile(fine.ends, (2, 1)), np.tile(fine.label_indices, 2), fine.labels
    )
    grammar_index = GrammarIndex(target, edge_keys, absent_key, DEFAULT_SOLVER_CONFIG)

    def build_problem(label_images: list[int]) -> ConstraintProblem:
        """Return the problem in which the first pattern labels have the fine labels `label_images`."""
        label_map = np.full(len(pattern.labels), UNASSIGNED)
        label_map[: len(label_images)] = label_images
        fine_labels = label_map[pattern.label_indices]
        codes = parse.edge_map.astype(np.int64) * fine_label_count + fine_labels
        positions = pair_codes.searchsorted(codes) % len(pair_codes)
        pair_keys = np.where(pair_codes[positions] == codes, coarse.edge_count + positions, absent_key)
        keys = np.where(fine_labels == UNASSIGNED, parse.edge_map, pair_keys)
        return ConstraintProblem(pattern, target, grammar_index, copy_read_only(keys))

    coarse_label_of_fine = _compute_label_map(along)
    coarse_label_of_pattern = _compute_label_map(parse)
    stack: list[list[int]] = [[]]
    while stack:
        label_images = stack.pop()
        problem = build_problem(label_images)
        if len(label_images) == len(pattern.labels):
            for q in expand_solutions(problem, problem.iterate_solutions(), (parse.node_map, along.node_map)):
                edge_map = q.edge_map - fine.edge_count
                yield build_homomorphism_unchecked(pattern, fine, q.node_map, q.hook_map, edge_map)
        elif problem.advance_search(max_undos_per_hook=0)[0] != REJECTED:
            candidates = np.flatnonzero(coarse_label_of_fine == coarse_label_of_pattern[len(label_images)])
            stack += [[*label_images, label] for label in candidates[::-1].tolist()]


def _compute_label_map(arrow: Homomorphism) -> IntArray:
    """Return the index in `arrow.cod` of the image of each label of `arrow.dom`."""
    label_map = np.empty(len(arrow.dom.labels), np.int64)
    label_map[arrow.dom.label_indices] = arrow.cod.label_indices[arrow.edge_map]
    return label_map
