"""Hard parses: the clauses for what propagation leaves undecided.

There is a variable for each image of each undecided node, and for each hook's class where the image leaves
a choice. A *connector* is a node with two edges that could map to its image either way round. It gets no
variable, and only relates the two hooks beyond it. The middle of an undirected edge is a connector, so a
graph problem gets its usual encoding.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

import numpy as np
from pysat.card import CardEnc, EncType

from netcat.core.arrays import (
    BoolArray,
    IntArray,
    build_mask,
    compute_compact_indices,
    compute_offsets,
    expand_runs,
    find_unique_rows,
)
from netcat.parsing.solver.pattern_index import FLAG_BIT_COUNT
from netcat.parsing.solver.revision import GrammarArrays
from netcat.parsing.solver.symmetry_breaking import Assignments, SymmetryBreaker
from netcat.runtime.borrowing import view_arrays
from netcat.runtime.jit import compile_kernel
from netcat.runtime.sat import run_sat_call
lazy from netcat.parsing.solver.problem import ConstraintProblem

NO_CONNECTOR = -1
NO_PAIRS = np.empty((0, 2), np.int64)
END_OF_CLAUSE = 0
SUPPORT_SIZE_GUESS = 24  # literals for each binary constraint; if they suffice, one pass writes the clauses


class Formula:
    """The clauses of a problem. An *option* is a class in the domain of one hook.

    Attributes:
        option_hooks: The hook of each option, in ascending order.
        option_classes: The class of each option.
        option_literals: The variable that is true if the option is chosen.
        variable_count: The largest variable.
    """

    def __init__(self, problem: ConstraintProblem) -> None:
        self._problem = problem
        self.variable_count = 0
        self._clause_arrays: list[IntArray] = []  # with a row for each clause
        self._clause_list: list[list[int]] = []
        index = problem.grammar_index
        node_of_hook = problem.pattern_index.node_of_hook
        domains = problem.domains

        undecided_mask = build_mask(problem.source.node_count, node_of_hook[domains >= index.class_count])
        connector_mask = _find_connectors(problem)
        is_encoded = (undecided_mask & ~connector_mask)[node_of_hook]
        option_counts = np.where(is_encoded, index.set_offsets[domains + 1] - index.set_offsets[domains], 0)
        self.option_hooks, ranks = expand_runs(option_counts)
        self.option_classes = index.set_pool[index.set_offsets[domains[self.option_hooks]] + ranks]
        self._constraints = _list_binary_constraints(problem, connector_mask)
        has_own_variable = self._assign_variables()
        has_only_conflicts = self._encode_edges(compute_offsets(option_counts))
        # If a true variable can only exclude others, then any one of a node's true images will do.
        allows_extra_images = has_only_conflicts and not has_own_variable.any()
        for assignment_rows in _group_by_size(self._assignments.nodes):
            self._clause_arrays.append(assignment_rows + 1)
            if not allows_extra_images:
                self._add_at_most(assignment_rows + 1, 1)
        if has_own_variable.any():
            self._encode_hooks(has_own_variable)

    def iterate_clauses(self) -> Iterator[Sequence[int]]:
        """Yield the clauses. Most are made one at a time, so they trigger no garbage collection."""
        array_clauses = (zip(*literal_rows.T.tolist()) for literal_rows in self._clause_arrays)
        return chain(self._clause_list, chain.from_iterable(array_clauses))

    def select_options(self, model: list[int]) -> IntArray:
        """Return the index of one option for each encoded hook, given the true literals in `model`."""
        options = (np.array(model, np.int64)[self.option_literals - 1] > 0).nonzero()[0]
        return options[np.diff(self.option_hooks[options], prepend=-1) != 0]

    def break_symmetry(self) -> None:
        """Exclude solutions that an automorphism of the grammar maps to a remaining one."""
        index = self._problem.grammar_index
        if self._problem.target.node_count > index.config.max_symmetric_nodes or index.node_group.is_trivial:
            return
        node_pairs = self._problem.pattern_index.node_of_hook[self._constraints[:, :2]]
        conflicts = -np.vstack([NO_PAIRS, *(rows for rows in self._clause_arrays if rows.shape[1] == 2)])
        breaker = SymmetryBreaker(self._assignments, conflicts, self.variable_count)
        self._clause_list += breaker.encode_automaton(index.node_group, node_pairs)
        self.variable_count = breaker.variable_count

        # Loading a clause takes longer than solving it away, so omit those that are already satisfied.
        is_true = np.zeros(2 * self.variable_count + 1, bool)  # by literal, where negative ones wrap
        is_true[[-variable for variable in breaker.false_variables]] = True
        self._clause_arrays = [rows[~is_true[rows.T].any(axis=0)] for rows in self._clause_arrays]

    def _assign_variables(self) -> BoolArray:
        """Number the variables. Return whether each option has one besides that of its node's image."""
        nodes = self._problem.pattern_index.node_of_hook[self.option_hooks]
        images = self._problem.grammar_index.node_of_class[self.option_classes]
        # An *assignment* is a node with one of its images, and a *run* is one hook's options at one image.
        first_options, self._assignment_of_option = find_unique_rows(nodes.astype(np.int64) << 32 | images)
        self._assignments = Assignments(nodes[first_options], images[first_options])
        self._run_of_option = compute_compact_indices(
            np.diff(self.option_hooks << 32 | images, prepend=-1) != 0
        )
        has_own_variable = np.bincount(self._run_of_option)[self._run_of_option] > 1
        own_literals = len(first_options) + 1 + compute_compact_indices(has_own_variable)
        self.option_literals = np.where(has_own_variable, own_literals, self._assignment_of_option + 1)
        self.variable_count = len(first_options) + int(np.count_nonzero(has_own_variable))
        return has_own_variable

    def _encode_hooks(self, has_own_variable: BoolArray) -> None:
        """Require one class for each hook with a choice, and as many hooks as a class has."""
        class_sizes = self._problem.grammar_index.class_sizes
        # A *slot* is a class in one assignment. The hooks without a choice use part of its capacity.
        _, slots = find_unique_rows(self._assignment_of_option, self.option_classes)
        forced_counts = np.bincount(slots, ~has_own_variable).astype(np.int64)
        capacities = (class_sizes[self.option_classes] - forced_counts[slots])[has_own_variable]
        literals = self.option_literals[has_own_variable]
        premises = self._assignment_of_option[has_own_variable] + 1
        runs = self._run_of_option[has_own_variable]
        self._clause_arrays.append(np.column_stack([-literals, premises]))
        self._add_group_bounds(runs, np.ones_like(capacities), literals, premises)
        self._add_group_bounds(slots[has_own_variable], capacities, literals, premises)

    def _add_group_bounds(
        self, group_indices: IntArray, bounds: IntArray, literals: IntArray, premises: IntArray
    ) -> None:
        """Require that each group has at most its bound of true literals, and one if its premise is true.

        Each argument has an entry per option. `bounds` and `premises` are constant within a group.
        """
        for rows in _group_by_size(group_indices):
            first_members = rows[:, 0]
            self._clause_arrays.append(np.column_stack([-premises[first_members], literals[rows]]))
            for bound in np.unique(bounds[first_members]).tolist():
                self._add_at_most(literals[rows[bounds[first_members] == bound]], bound)

    def _add_at_most(self, literal_rows: IntArray, bound: int) -> None:
        """Require that at most `bound` literals are true in each row of `literal_rows`."""
        width = literal_rows.shape[1]
        if bound == 1 and width <= self._problem.grammar_index.config.max_pairwise_literals:
            column_pairs = np.transpose(np.triu_indices(width, 1))
            self._clause_arrays.append(-literal_rows[:, column_pairs].reshape(-1, 2))
        elif bound < width:
            run_sat_call(partial(self._add_sequential_counters, literal_rows, bound))

    def _add_sequential_counters(self, literal_rows: IntArray, bound: int) -> None:
        for literals in literal_rows.tolist():
            counter = CardEnc.atmost(literals, bound, self.variable_count, encoding=EncType.seqcounter)
            self._clause_list += counter.clauses
            self.variable_count = max(self.variable_count, counter.nv)

    def _encode_edges(self, option_offsets: IntArray) -> bool:
        """Require a support for each option, across each edge or connector to an undecided hook.

        Returns:
            Whether all the literals of these clauses are negative.
        """
        index = self._problem.grammar_index
        stamps = np.zeros(index.class_count, np.int64)
        inputs = self._constraints, option_offsets, self.option_classes, self.option_literals, stamps
        literals = np.empty(SUPPORT_SIZE_GUESS * len(self._constraints), np.int32)
        while (size := _write_support_clauses((*inputs, literals), index.grammar_arrays)) > len(literals):
            literals = np.empty(size, np.int32)
            stamps[:] = 0
        clause_stops = (literals[:size] == END_OF_CLAUSE).nonzero()[0]
        clause_sizes = np.diff(clause_stops, prepend=-1) - 1
        for clause_size in np.bincount(clause_sizes).nonzero()[0].tolist():
            stops = clause_stops[clause_sizes == clause_size]
            self._clause_arrays.append(literals[stops - np.arange(clause_size, 0, -1)[:, None]].T)
        return bool(literals[:size].max(initial=0) == 0)


def _find_connectors(problem: ConstraintProblem) -> BoolArray:
    """Return a mask of connector nodes, no two of which are adjacent."""
    source, index, arcs = problem.source, problem.grammar_index, problem.pattern_index
    candidates = ((source.hook_counts == 2) & (np.diff(arcs.arc_offsets) == 2)).nonzero()[0]
    domains, domain_indices = np.unique(problem.domains[source.hook_offsets[candidates]], return_inverse=True)
    image_lists = [index.node_of_class[index.get_classes(domain)].tolist() for domain in domains]
    is_reversible = np.array([len(set(images)) < len(images) for images in image_lists], bool)
    connector_mask = build_mask(source.node_count, candidates[is_reversible[domain_indices]])
    nodes = arcs.node_of_hook[arcs.source_hooks]
    neighbours = arcs.node_of_hook[arcs.neighbour_hooks]
    connector_mask[nodes[connector_mask[neighbours] & (neighbours <= nodes)]] = False
    return connector_mask


def _list_binary_constraints(problem: ConstraintProblem, connector_mask: BoolArray) -> IntArray:
    """Return a row for each edge or connector between two undecided hooks.

    A row holds the two hooks, the directed label out of the first, and the directed label out of the
    connector or else NO_CONNECTOR.
    """
    arcs = problem.pattern_index
    hooks, neighbours = arcs.source_hooks, arcs.neighbour_hooks
    labels = arcs.arc_codes >> FLAG_BIT_COUNT
    is_connector_hook = connector_mask[arcs.node_of_hook]
    is_direct = (hooks < neighbours) & ~is_connector_hook[hooks] & ~is_connector_hook[neighbours]
    no_connectors = np.full_like(labels[is_direct], NO_CONNECTOR)
    edge_columns = [hooks[is_direct], neighbours[is_direct], labels[is_direct], no_connectors]
    entries = arcs.arc_offsets[connector_mask.nonzero()[0]]
    exits = entries + 1
    connector_columns = [neighbours[entries], neighbours[exits], labels[entries] ^ 1, labels[exits]]
    columns = np.hstack([edge_columns, connector_columns])
    is_undecided = problem.domains[columns[:2]] >= problem.grammar_index.class_count
    return np.ascontiguousarray(columns.T[is_undecided.all(axis=0)])


def _group_by_size(group_indices: IntArray) -> Iterator[IntArray]:
    """For each size of group, yield the positions of those groups' members, with one row per group."""
    sort_order = group_indices.argsort(kind="stable")
    group_sizes = np.bincount(group_indices)
    group_starts = compute_offsets(group_sizes)[:-1]
    for size in (np.bincount(group_sizes)[1:].nonzero()[0] + 1).tolist():
        yield sort_order[group_starts[group_sizes == size, None] + np.arange(size)]


@compile_kernel
def _stamp_successors(
    grammar: GrammarArrays, hook_class: int, label: int, exit_label: int, stamps: IntArray, stamp: int
) -> None:
    """Put `stamp` on each class that `hook_class` reaches by `label`, and then through any connector."""
    offsets = grammar.transition_offsets
    for transition in range(offsets[hook_class], offsets[hook_class + 1]):
        if grammar.transition_labels[transition] != label:
            continue
        successor = grammar.transition_targets[transition]
        node = grammar.node_of_class[successor]
        if exit_label == NO_CONNECTOR:
            stamps[successor] = stamp
        elif grammar.hook_counts[node] == 2:
            exit_class = grammar.class_offsets[node] + grammar.class_offsets[node + 1] - 1 - successor
            for exit_transition in range(offsets[exit_class], offsets[exit_class + 1]):
                if grammar.transition_labels[exit_transition] == exit_label:
                    stamps[grammar.transition_targets[exit_transition]] = stamp


@compile_kernel
def _write_support_clauses(arrays: tuple[IntArray, ...], grammar_arrays: tuple[IntArray, ...]) -> int:
    """Write the clauses for some binary constraints as far as they fit, and return their total size.

    Args:
        arrays: The rows of `_list_binary_constraints`; the first option of each hook; the class and the
            literal of each option; a zero for each class; and the output, in which END_OF_CLAUSE follows
            each clause.
        grammar_arrays: The fields of a `GrammarArrays`.
    """
    constraints, option_offsets, option_classes, option_literals, stamps, literals = view_arrays(arrays)
    grammar = GrammarArrays(*view_arrays(grammar_arrays))
    stamp = size = 0
    for row in range(len(constraints)):
        hook, neighbour = constraints[row][0], constraints[row][1]
        label, exit_label = constraints[row][2], constraints[row][3]
        for _ in range(2):
            neighbour_options = range(option_offsets[neighbour], option_offsets[neighbour + 1])
            has_only_conflict_clauses = True
            for option in range(option_offsets[hook], option_offsets[hook + 1]):
                stamp += 1
                _stamp_successors(grammar, option_classes[option], label, exit_label, stamps, stamp)
                conflict_count = 0
                for neighbour_option in neighbour_options:
                    conflict_count += stamps[option_classes[neighbour_option]] != stamp
                if not conflict_count:
                    continue
                # The clause excludes the only conflicting option, or else lists all the supporting ones.
                is_conflict_clause = conflict_count == 1
                has_only_conflict_clauses &= is_conflict_clause
                position = size
                size += 3 if is_conflict_clause else 2 + len(neighbour_options) - conflict_count
                if size > len(literals):
                    continue
                literals[position] = -option_literals[option]
                for neighbour_option in neighbour_options:
                    if (stamps[option_classes[neighbour_option]] != stamp) == is_conflict_clause:
                        position += 1
                        literal = option_literals[neighbour_option]
                        literals[position] = -literal if is_conflict_clause else literal
                literals[size - 1] = END_OF_CLAUSE
            if has_only_conflict_clauses:  # They are symmetric, so the reverse direction adds nothing.
                break
            hook, neighbour = neighbour, hook
            if exit_label == NO_CONNECTOR:
                label ^= 1
            else:
                label, exit_label = exit_label ^ 1, label ^ 1
    return size
