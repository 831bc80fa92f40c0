"""One search for homomorphisms: the state that the kernels work on, and the enumeration of solutions."""

from collections.abc import Iterator
from hashlib import sha256
from itertools import islice
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from netcat.core.arrays import IntArray, copy_read_only
from netcat.core.network import Network
from netcat.parsing.solver.config import DEFAULT_SOLVER_CONFIG, SolverConfig
from netcat.parsing.solver.grammar_index import GrammarIndex, enlarge_array, get_grammar_index
from netcat.parsing.solver.monitor import ConflictMonitor
from netcat.parsing.solver.pattern_index import build_pattern_index
from netcat.parsing.solver.registers import (
    ACCEPTED,
    BACKTRACK_LIMIT_REACHED,
    CONFLICT_NODE,
    HAS_CONFLICT,
    REGISTER_COUNT,
    TRAIL_LENGTH,
    UNDO_COUNT,
)
lazy from netcat.parsing.solver.propagation import advance_search
lazy from netcat.parsing.solver.sat_search import iterate_partial_solutions

# The SAT solver would have to find every solution again, so each one raises the limit by this many times
# its initial value.
UNDO_LIMIT_GROWTH_PER_SOLUTION = 20


class ConstraintProblem:
    """The problem of assigning a hook class of `target` to each hook of `source`.

    Hookless nodes have no variable, so a solution says nothing about them.

    Args:
        source: The domain of the homomorphisms.
        target: Their codomain.
        grammar_index: The index of `target`. Its config applies to this search.
        target_label_indices: The label, in `grammar_index`, that each source edge's image must have.
        node_offsets: Divides the nodes into patterns that each get a verdict; no edge may join two of them.
            By default, `source` is one pattern.

    Attributes:
        domains: The interned set of classes that each hook may still have.
        verdicts: The verdict on each pattern, after `advance_search`.
    """

    def __init__(
        self,
        source: Network,
        target: Network,
        grammar_index: GrammarIndex,
        target_label_indices: IntArray,
        node_offsets: ArrayLike | None = None,
    ) -> None:
        self.source = source
        self.target = target
        self.grammar_index = grammar_index
        self.target_label_indices = target_label_indices
        node_count = source.node_count
        self.node_offsets = np.array((0, node_count) if node_offsets is None else node_offsets, np.int32)
        self.pattern_index, self.domains = build_pattern_index(
            source, target_label_indices, grammar_index.class_count
        )
        self.verdicts = np.zeros(len(self.node_offsets) - 1, np.int8)
        self._registers = np.zeros(REGISTER_COUNT, np.int64)
        self._queue = np.empty(1 << node_count.bit_length(), np.int32)
        self._is_queued = np.zeros(node_count, np.int8)
        self._trail = np.empty((grammar_index.config.initial_capacity, 2), np.int32)
        self._choice_points = np.empty(self._trail.shape, np.int32)

    @classmethod
    def build_from_networks(
        cls,
        source: Network,
        target: Network,
        config: SolverConfig = DEFAULT_SOLVER_CONFIG,
        node_offsets: ArrayLike | None = None,
    ) -> Self:
        """Return the problem of finding the label-preserving homomorphisms from `source` to `target`."""
        label_indices = source.label_indices
        if source.labels != target.labels:
            index_by_label = {label: index for index, label in enumerate(target.labels)}
            absent_index = len(index_by_label)
            translation = copy_read_only([index_by_label.get(label, absent_index) for label in source.labels])
            label_indices = copy_read_only(translation[label_indices])
        return cls(source, target, get_grammar_index(target, config), label_indices, node_offsets)

    @property
    def conflict_node(self) -> int:
        """The source node at which a domain last became empty."""
        return int(self._registers[CONFLICT_NODE])

    @property
    def reached_backtrack_limit(self) -> bool:
        """Whether backtracking gave up on the first pattern."""
        return bool(self.verdicts[0] == BACKTRACK_LIMIT_REACHED)

    def advance_search(
        self, max_undos_per_hook: float | None = None, visible_domains: IntArray | None = None
    ) -> IntArray:
        """Start or resume the compiled search, and return the verdicts.

        Args:
            max_undos_per_hook: Overrides the config. With 0, the search propagates and makes no choice.
            visible_domains: A snapshot from which to read the domains of neighbours, so that each change
                is seen only at its own node. By default, the current domains.
        """
        index = self.grammar_index
        if max_undos_per_hook is None:
            max_undos_per_hook = index.config.max_undos_per_hook
        if visible_domains is None:
            visible_domains = self.domains
        pattern_arrays = tuple(self.pattern_index)
        state = self._registers, self.domains, visible_domains
        with index.lock:
            while not advance_search(
                pattern_arrays,
                (*state, self._queue, self._is_queued, self._trail, self._choice_points),
                index.grammar_arrays,
                index.table_arrays,
                (self.node_offsets, self.verdicts),
                float(max_undos_per_hook),
            ):
                self._ensure_capacity()
        return self.verdicts

    def _ensure_capacity(self) -> None:
        max_arc_count = int(np.diff(self.pattern_index.arc_offsets).max(initial=0))
        self.grammar_index.ensure_capacity(max_arc_count)
        if self._registers[TRAIL_LENGTH] + max_arc_count >= len(self._trail):
            row_count = 4 * (len(self._trail) + max_arc_count) + 2 * len(self.domains)
            self._trail = enlarge_array(self._trail, row_count)
            self._choice_points = enlarge_array(self._choice_points, row_count)

    def revise_single_node(self, node: int) -> int:
        """Narrow the domains at `node` only, by the initial domains of its neighbours. Return the verdict.

        The problem must be new, and cannot be searched afterwards.
        """
        self.node_offsets[:] = node, node + 1
        self._is_queued[:] = 1  # so that no neighbour enters the queue
        return int(self.advance_search(0, self.domains.copy())[0])

    def restart_search(self) -> None:
        """Undo every choice, and keep the domain changes that were made before the first."""
        hooks, old_domains = self._trail[: self._registers[TRAIL_LENGTH]].T
        first_changes = np.full(len(self.domains), len(hooks))
        np.minimum.at(first_changes, hooks, np.arange(len(hooks)))
        self.domains[hooks] = old_domains[first_changes[hooks]]
        self._registers[:] = 0

    def iterate_solutions(self, monitor: ConflictMonitor | None = None) -> Iterator[IntArray]:
        """Yield each assignment of classes that extends to a homomorphism, once. The array is reused.

        Args:
            monitor: Limits and reports the work of the SAT solver. By default, there is no limit.
        """
        solution_count = 0
        for solution in self.iterate_backtracking_solutions():
            solution_count += 1
            yield solution
        if not self.reached_backtrack_limit:
            return

        # The SAT solver finds those solutions too. Backtracking is deterministic, so replay it to list them.
        replay = ConstraintProblem(self.source, self.target, self.grammar_index, self.target_label_indices)
        replayed_solutions = islice(replay.iterate_backtracking_solutions(), solution_count)
        yielded_digests = set(map(_compute_digest, replayed_solutions))
        for solution in self.iterate_sat_solutions(monitor or ConflictMonitor()):
            if not yielded_digests or _compute_digest(solution) not in yielded_digests:
                yield solution

    def iterate_sat_solutions(
        self, monitor: ConflictMonitor, *, breaks_symmetry: bool = False
    ) -> Iterator[IntArray]:
        """Restart the search, and yield the solutions that the SAT solver finds. The array is reused.

        Args:
            monitor: Limits and reports the work of the SAT solver.
            breaks_symmetry: Whether to omit solutions that an automorphism of `target` maps to another.
                Backtracking must not have found a solution, since it excludes those that it has found.
        """
        self.restart_search()
        for partial_solution in iterate_partial_solutions(self, monitor, breaks_symmetry=breaks_symmetry):
            # Only connector nodes are undecided. No two are adjacent, so backtracking cannot thrash.
            self.domains = partial_solution
            self._registers[:] = 0
            while self.advance_search(np.inf)[0] == ACCEPTED:
                yield self.domains
                self._registers[HAS_CONFLICT] = 1

    def iterate_backtracking_solutions(self) -> Iterator[IntArray]:
        """Yield solutions until none is left or `reached_backtrack_limit` holds. The array is reused."""
        initial_limit = self.grammar_index.config.max_undos_per_hook
        max_undos_per_hook = initial_limit
        while self.advance_search(max_undos_per_hook)[0] == ACCEPTED:
            yield self.domains
            max_undos_per_hook += UNDO_LIMIT_GROWTH_PER_SOLUTION * initial_limit
            self._registers[HAS_CONFLICT] = 1  # makes the search backtrack from the solution
            self._registers[UNDO_COUNT] = 0


def _compute_digest(solution: IntArray) -> bytes:
    return sha256(solution.data).digest()
