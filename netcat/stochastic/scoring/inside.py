"""The inside algorithm: the weight of a tree, summed over its parses."""

from collections import Counter
from math import lgamma, log1p
from operator import add, attrgetter
from typing import Any, NamedTuple

import numpy as np

from netcat.algebra.permanent import sum_group_assignments
from netcat.core.arrays import FloatArray, IntArray, compute_offsets
from netcat.core.network import Network
from netcat.stochastic.log_probabilities import LogProbabilities, compute_log

MAX_PERMANENT_STATES = 20_000  # partial assignments of one node's subtrees to hooks
MAX_MEMO_SIZE = 2**24  # floats stored for the subtrees seen so far
EQUALITY_DECIMALS = 11  # Hooks whose log weights agree to this many decimals are interchangeable.
NO_END = -1


class TreeTraversal(NamedTuple):
    """The nodes of a tree, children first, and for each node the parent's end of the edge to it.

    An end is `2 * edge + side`. The root has NO_END.
    """

    order: list[int]
    parent_ends: list[int]


class _Subtree(NamedTuple):
    """An edge together with the subtree beyond it, or a whole tree.

    Attributes:
        identifier: Equal for isomorphic subtrees.
        message: The log weight at each hook of the grammar.
        expected_log_weight: The log weight at a random hook, chosen by the multiplicity of such edges.
    """

    identifier: int
    message: FloatArray
    expected_log_weight: float


class _EdgeGroup(NamedTuple):
    """The grammar edges of positive weight that have one label, seen from one side.

    Attributes:
        source_hooks: The hook on that side of each edge.
        log_probabilities: The log probability of each edge at that hook.
        target_hooks: The distinct hooks on the other side.
        target_ranks: The index into `target_hooks` of each edge.
        target_log_fractions: The log fraction of the group's multiplicity at each of `target_hooks`.
    """

    source_hooks: IntArray
    log_probabilities: FloatArray
    target_hooks: IntArray
    target_ranks: IntArray
    target_log_fractions: FloatArray


class TreeScorer:
    """Runs the inside algorithm for one stochastic grammar, and memoises each distinct subtree."""

    def __init__(self, log_probabilities: LogProbabilities) -> None:
        self._log_probabilities = log_probabilities
        self._grammar = log_probabilities.weights.network
        self._index_by_label = {label: index for index, label in enumerate(self._grammar.labels)}
        self._subtree_by_key: dict[Any, _Subtree] = {}
        self._edge_groups: dict[tuple[int, int], _EdgeGroup] = {}

    def compute_surprises(self, pattern: Network, traversal: TreeTraversal) -> FloatArray:
        """Return, for each node, the expected log weights of its child subtrees minus that of its own."""
        if len(self._subtree_by_key) * self._grammar.hook_count > MAX_MEMO_SIZE:
            self._subtree_by_key.clear()
        node_of_end = pattern.edge_nodes.ravel().tolist()
        label_translation = np.array([self._index_by_label.get(label, -1) for label in pattern.labels], int)
        label_indices = label_translation[pattern.label_indices].tolist()
        child_subtrees: list[list[_Subtree]] = [[] for _ in range(pattern.node_count)]
        surprises = np.zeros(pattern.node_count)
        get_identifier = attrgetter("identifier")
        order, parent_ends = traversal
        for node in order:
            end = parent_ends[node]
            children = sorted(child_subtrees[node], key=get_identifier)
            directed_label = None if end == NO_END else (label_indices[end >> 1], end & 1)
            key = directed_label, *map(get_identifier, children)
            subtree = self._subtree_by_key.get(key)
            if subtree is None:
                subtree = self._subtree_by_key[key] = self._build_subtree(directed_label, children)
            if end != NO_END:
                child_subtrees[node_of_end[end]].append(subtree)
            children_log_weight = sum(child.expected_log_weight for child in children)
            if children_log_weight > -np.inf:  # Otherwise a descendant already has an infinite surprise.
                surprises[node] = children_log_weight - subtree.expected_log_weight
        return surprises

    def _build_subtree(self, directed_label: tuple[int, int] | None, children: list[_Subtree]) -> _Subtree:
        """Combine `children` below an edge with `directed_label`, or at the root if that is None."""
        grammar = self._grammar
        identifier = len(self._subtree_by_key)
        hook_ranks = np.arange(len(children))
        message = np.full(grammar.hook_count, -np.inf)
        if directed_label is None:
            nodes = (grammar.hook_counts == len(children)).nonzero()[0]
            inside_weights = compute_log_permanent(children, grammar.hook_offsets[nodes, None] + hook_ranks)
            log_weight = np.logaddexp.reduce(self._log_probabilities.of_nodes[nodes] + inside_weights)
            return _Subtree(identifier, message, log_weight)

        group = self._get_edge_group(*directed_label)
        target_nodes = grammar.node_of_hook[group.target_hooks]
        has_degree = grammar.hook_counts[target_nodes] == len(children) + 1
        child_hooks = grammar.hook_offsets[target_nodes[has_degree], None] + hook_ranks
        child_hooks += child_hooks >= group.target_hooks[has_degree, None]  # skips the hook to the parent
        inside_weights = np.full(len(group.target_hooks), -np.inf)
        inside_weights[has_degree] = compute_log_permanent(children, child_hooks)
        edges = (inside_weights[group.target_ranks] > -np.inf).nonzero()[0]
        edge_log_weights = group.log_probabilities[edges] + inside_weights[group.target_ranks[edges]]
        np.logaddexp.at(message, group.source_hooks[edges], edge_log_weights)
        return _Subtree(identifier, message, np.logaddexp.reduce(group.target_log_fractions + inside_weights))

    def _get_edge_group(self, label_index: int, side: int) -> _EdgeGroup:
        if (label_index, side) not in self._edge_groups:
            grammar, edge_weights = self._grammar, self._log_probabilities.weights.of_edges
            edges = ((grammar.label_indices == label_index) & (edge_weights > 0)).nonzero()[0]
            target_hooks, target_ranks = np.unique(grammar.ends[edges, 1 - side], return_inverse=True)
            target_weights = np.bincount(target_ranks, edge_weights[edges])
            self._edge_groups[label_index, side] = _EdgeGroup(
                grammar.ends[edges, side],
                self._log_probabilities.of_ends[edges, side],
                target_hooks,
                target_ranks,
                compute_log(target_weights / (edge_weights[edges].sum() or 1)),
            )
        return self._edge_groups[label_index, side]


def compute_log_permanent(subtrees: list[_Subtree], hook_rows: IntArray) -> FloatArray:
    """Return, for each row of hooks, the log sum of the weights of all assignments of `subtrees` to them.

    Assignments that only permute equal subtrees count once. The time is polynomial if either the subtrees or
    the hooks fall into a bounded number of groups.

    Args:
        subtrees: The children of one node, sorted by identifier.
        hook_rows: The hooks of each candidate grammar node, shape (row_count, len(subtrees)).
    """
    if not subtrees:
        return np.zeros(len(hook_rows))
    if len(subtrees) == 1:
        return subtrees[0].message[hook_rows[:, 0]]

    subtree_counts = list(Counter(subtree.identifier for subtree in subtrees).values())
    distinct_subtrees = [subtrees[index] for index in compute_offsets(subtree_counts)[:-1]]
    entries = np.array([subtree.message[hook_rows] for subtree in distinct_subtrees])  # subtree, row, hook
    is_possible: Any = entries > -np.inf
    covers_hooks = is_possible.any(axis=0).all(axis=1)
    covers_subtrees = is_possible.any(axis=2).all(axis=0)
    rows = (covers_hooks & covers_subtrees).nonzero()[0]
    result = np.full(len(hook_rows), -np.inf)
    if not len(rows):
        return result

    hook_entries = entries[:, rows].transpose(2, 0, 1)  # hook, subtree, row
    hook_groups: dict[bytes, list[int]] = {}
    for hook, column in enumerate(hook_entries.round(EQUALITY_DECIMALS)):
        hook_groups.setdefault(column.tobytes(), []).append(hook)
    hook_counts = [len(group) for group in hook_groups.values()]
    # Group whichever side gives the dynamic programme fewer states.
    if sum(map(log1p, subtree_counts)) <= sum(map(log1p, hook_counts)):
        result[rows] = _sum_log_assignments(hook_entries, subtree_counts)
    else:
        first_hooks = [group[0] for group in hook_groups.values()]
        subtree_entries = hook_entries[first_hooks].transpose(1, 0, 2).repeat(subtree_counts, axis=0)
        log_symmetry_ratio = _sum_log_factorials(hook_counts) - _sum_log_factorials(subtree_counts)
        result[rows] = _sum_log_assignments(subtree_entries, hook_counts) + log_symmetry_ratio
    return result


def _sum_log_factorials(counts: list[int]) -> float:
    return sum(lgamma(count + 1) for count in counts)


def _sum_log_assignments(entries: FloatArray, group_sizes: list[int]) -> FloatArray:
    """Run `sum_group_assignments` in log space, on `entries` of shape (item, group, independent problem)."""
    problem_count = entries.shape[2]
    possible_groups = [np.flatnonzero(row > -np.inf).tolist() for row in entries.max(axis=2)]
    # Items with the same options are taken together, which keeps the number of states low.
    items = sorted(range(len(entries)), key=possible_groups.__getitem__)
    total = sum_group_assignments(
        ([(group, entries[item, group]) for group in possible_groups[item]] for item in items),
        group_sizes,
        unit=np.zeros(problem_count),
        add=np.logaddexp,
        multiply=add,
        max_state_count=MAX_PERMANENT_STATES,
    )
    return np.full(problem_count, -np.inf) if total is None else total


def traverse_tree(pattern: Network) -> TreeTraversal | None:
    """Return a traversal of `pattern`, or None if it is not a tree.

    The root is the only node with no incoming edge, or else the centre, so every automorphism fixes it.
    """
    if pattern.hook_count != 2 * pattern.edge_count or pattern.node_count != pattern.edge_count + 1:
        return None
    end_nodes = pattern.edge_nodes.ravel()
    sources = (np.bincount(end_nodes[1::2], minlength=pattern.node_count) == 0).nonzero()[0].tolist()
    root = sources[0] if len(sources) == 1 else None

    # Remove leaves in turn. Once a node is a leaf, the exclusive or of its remaining ends is its only end.
    xor_array = np.zeros(pattern.node_count, np.int64)
    np.bitwise_xor.at(xor_array, end_nodes, np.arange(len(end_nodes)))
    end_xors = xor_array.tolist()
    node_of_end = end_nodes.tolist()
    degrees = pattern.hook_counts.tolist()
    order = [node for node, degree in enumerate(degrees) if degree == 1 and node != root]
    parent_ends = [NO_END] * pattern.node_count
    for node in order:
        if not degrees[node]:  # the centre
            continue
        parent_end = parent_ends[node] = end_xors[node] ^ 1
        parent = node_of_end[parent_end]
        end_xors[parent] ^= parent_end
        degrees[parent] -= 1
        if degrees[parent] == 1 and parent != root:
            order.append(parent)
    if root is not None:
        order.append(root)
    is_tree = len(order) == pattern.node_count and parent_ends.count(NO_END) == 1
    return TreeTraversal(order, parent_ends) if is_tree else None
