"""Parsing (section 3.3): a sound and complete search for label-preserving homomorphisms."""

from collections.abc import Iterable, Iterator

import numpy as np

from netcat.algebra.batch import Batch
from netcat.algebra.components import label_components
from netcat.algebra.subnetworks import restrict_network
from netcat.core.arrays import BoolArray, build_mask, compute_offsets
from netcat.core.coercion import GrammarLike, convert_to_network
from netcat.core.homomorphism import Homomorphism, build_homomorphism_unchecked
from netcat.core.network import Network, require_network
from netcat.parsing.solver.config import DEFAULT_SOLVER_CONFIG, SolverConfig
from netcat.parsing.solver.expansion import expand_solutions
from netcat.parsing.solver.monitor import ConflictMonitor, ProgressCallback, validate_search_options
from netcat.parsing.solver.problem import ConstraintProblem
from netcat.parsing.solver.registers import ACCEPTED, BACKTRACK_LIMIT_REACHED
from netcat.parsing.trees.matching import generalise_document, generalise_documents


def homomorphisms(
    source: GrammarLike,
    target: GrammarLike,
    *,
    budget: int | None = None,
    progress: ProgressCallback | None = None,
    config: SolverConfig = DEFAULT_SOLVER_CONFIG,
) -> Iterator[Homomorphism]:
    """Yield every homomorphism from one network to another, lazily and once each.

    Args:
        source: The domain, which need not be a pattern.
        target: The codomain.
        budget: The maximum number of SAT conflicts for the whole enumeration. By default, unlimited.
        progress: As for `parse`.
        config: The tuning parameters of the parser.

    Raises:
        OutOfBudget: During iteration, if the search exceeds `budget`.
    """
    source = convert_to_network(source, "source")
    target = convert_to_network(target, "target")
    validate_search_options(budget, progress)
    problem = ConstraintProblem.build_from_networks(generalise_document(source, target), target, config)
    return expand_solutions(problem, problem.iterate_solutions(ConflictMonitor(budget, progress)))


def parse(
    pattern: Network,
    grammar: GrammarLike,
    *,
    budget: int | None = None,
    progress: ProgressCallback | None = None,
    config: SolverConfig = DEFAULT_SOLVER_CONFIG,
) -> Homomorphism | None:
    """Return a homomorphism from a pattern to a grammar, or None if there is none.

    The time is linear in the pattern if propagation decides it, as it does for trees and for learnt grammars.
    The general problem is NP-complete, and a SAT solver takes over when backtracking thrashes.
    The parse of a JSON or XML document starts at a copy in which the grammar's wildcards replace values.

    Args:
        pattern: The network to parse.
        grammar: A network, or a refinement, history or learner's result that ends in one.
        budget: The maximum number of SAT conflicts. By default, unlimited. With 0, the SAT solver is not run.
        progress: Called with the number of SAT conflicts so far, about once a second, in a hard parse.
            An exception that it raises stops the search.
        config: The tuning parameters of the parser.

    Raises:
        OutOfBudget: If the search exceeds `budget` before it has an answer.

    >>> loop = Network({"n": ["in", "out"]}, {"e": ("out", "in", "H")})
    >>> ring = Network({"x": [1, 2], "y": [3, 4]}, {"xy": (2, 3, "H"), "yx": (4, 1, "H")})
    >>> parse(ring, loop).edges, parse(loop, ring)
    ({'xy': 'e', 'yx': 'e'}, None)
    """
    require_network(pattern, "pattern")
    grammar = convert_to_network(grammar, "grammar")
    validate_search_options(budget, progress)
    return find_parse(
        generalise_document(pattern, grammar), grammar, ConflictMonitor(budget, progress), config
    )


def find_parse(
    pattern: Network, grammar: Network, monitor: ConflictMonitor, config: SolverConfig
) -> Homomorphism | None:
    """Run `parse` on validated arguments, charging its conflicts to `monitor`."""
    problem = ConstraintProblem.build_from_networks(pattern, grammar, config)
    result = next(expand_solutions(problem, problem.iterate_backtracking_solutions()), None)
    if result is not None or not problem.reached_backtrack_limit:
        return result
    half_mask = _select_largest_components(pattern)
    if not half_mask.any():
        solutions = problem.iterate_sat_solutions(monitor, breaks_symmetry=True)
        return next(expand_solutions(problem, solutions), None)

    # Parse each half by itself, so that one hard component does not take all the others to the SAT solver.
    maps = [np.zeros(size, np.int32) for size in (pattern.node_count, pattern.hook_count, pattern.edge_count)]
    for node_mask in half_mask, ~half_mask:
        inclusion = restrict_network(pattern, node_mask, node_mask[pattern.edge_nodes[:, 0]])
        half_parse = find_parse(inclusion.dom, grammar, monitor, config)
        if half_parse is None:
            return None
        for element_map, elements, images in zip(maps, inclusion.maps, half_parse.maps):
            element_map[elements] = images
    return build_homomorphism_unchecked(pattern, grammar, *maps)


def _select_largest_components(pattern: Network) -> BoolArray:
    """Return a node mask of the largest components, as many as fit within half of the nodes."""
    component_of_node = label_components(pattern)
    sizes = np.bincount(component_of_node)
    largest_first = (-sizes).argsort(kind="stable")
    selected = largest_first[2 * sizes[largest_first].cumsum() <= pattern.node_count]
    return build_mask(len(sizes), selected)[component_of_node]


def accepts(
    patterns: Iterable[Network],
    grammar: GrammarLike,
    *,
    budget: int | None = None,
    progress: ProgressCallback | None = None,
    config: SolverConfig = DEFAULT_SOLVER_CONFIG,
) -> list[bool]:
    """Return whether each pattern has a parse. This is far faster than `parse` on many small patterns.

    Args:
        patterns: The networks to test.
        grammar: A network, or a refinement, history or learner's result that ends in one.
        budget: The maximum number of SAT conflicts for each pattern. By default, unlimited.
        progress: As for `parse`. The count starts again with each pattern.
        config: The tuning parameters of the parser.

    Raises:
        OutOfBudget: If the search exceeds `budget` on some pattern.
    """
    grammar = convert_to_network(grammar, "grammar")
    validate_search_options(budget, progress)
    batch = Batch.build_from_networks(generalise_documents(patterns, grammar))
    return check_batch_membership(batch, grammar, budget=budget, progress=progress, config=config).tolist()


def check_batch_membership(
    batch: Batch,
    grammar: Network,
    *,
    budget: int | None = None,
    progress: ProgressCallback | None = None,
    config: SolverConfig = DEFAULT_SOLVER_CONFIG,
) -> BoolArray:
    """Return whether each pattern of `batch` has a parse. The other arguments are those of `accepts`."""
    problem = ConstraintProblem.build_from_networks(batch.union, grammar, config, batch.node_offsets)
    verdicts = problem.advance_search()
    is_accepted = verdicts == ACCEPTED
    is_hard = verdicts == BACKTRACK_LIMIT_REACHED
    if is_hard.any():
        hard_patterns = batch.select_patterns(is_hard)
        for rank, index in enumerate(is_hard.nonzero()[0]):
            monitor = ConflictMonitor(budget, progress)
            is_accepted[index] = find_parse(hard_patterns[rank], grammar, monitor, config) is not None
    if grammar.hook_counts.all():  # The solver ignores hookless nodes, and this grammar has no image for one.
        hookless_counts = np.diff(compute_offsets(batch.union.hook_counts == 0)[batch.node_offsets])
        is_accepted &= hookless_counts == 0
    return is_accepted
