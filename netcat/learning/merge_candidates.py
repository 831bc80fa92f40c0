"""Candidate merges of a grammar, chosen by its structure alone."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations, pairwise, permutations

import numpy as np

from netcat.algebra.merging import build_quotient
from netcat.core.errors import OutOfBudget, TooLarge
from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network
from netcat.language.ambiguity import is_ambiguous
from netcat.patterns.signatures import compute_node_signatures, find_hook_neighbours

MAX_NODES_PER_SIGNATURE = 200  # bounds the quadratic number of candidate pairs

type NodePair = tuple[int, int]
type NodeGroup = Sequence[Sequence[int]]
"""Nodes to merge, each as a list of its hooks. Hooks at equal indices are identified."""


def _compute_jaccard_similarity[T](left: set[T], right: set[T]) -> float:
    return len(left & right) / len(left | right)


def find_equal_signature_pairs(grammar: Network) -> list[NodePair]:
    """Return the pairs of nodes with equal signatures, in descending similarity of their neighbours."""
    neighbours = find_hook_neighbours(grammar)
    neighbours_by_node = [neighbours[start:stop] for start, stop in pairwise(grammar.hook_offsets.tolist())]
    nodes_by_signature = defaultdict(list)
    for node, signature in enumerate(compute_node_signatures(grammar)):
        nodes_by_signature[signature].append(node)

    def compute_similarity(pair: NodePair) -> float:
        left, right = (neighbours_by_node[node] for node in pair)
        return sum(map(_compute_jaccard_similarity, left, right)) / max(len(left), 1)

    pairs = [
        pair
        for nodes in nodes_by_signature.values()
        for pair in combinations(nodes[:MAX_NODES_PER_SIGNATURE], 2)
    ]
    return sorted(pairs, key=compute_similarity, reverse=True)


def find_shared_neighbour_pairs(grammar: Network) -> list[tuple[list[int], list[int]]]:
    """Return pairings of two nodes' hooks in which all but at most one pair share a neighbour.

    The most similar pairings come first.
    """
    neighbours = find_hook_neighbours(grammar)
    hooks_by_node = [list(range(start, stop)) for start, stop in pairwise(grammar.hook_offsets.tolist())]
    ranked_pairings = []
    for left_hooks, right_hooks in combinations(hooks_by_node, 2):
        if len(left_hooks) != len(right_hooks) or len(left_hooks) < 2:
            continue
        if not any(neighbours[left] & neighbours[right] for left in left_hooks for right in right_hooks):
            continue
        for permuted_hooks in permutations(right_hooks):
            similarities = [
                _compute_jaccard_similarity(neighbours[left], neighbours[right])
                for left, right in zip(left_hooks, permuted_hooks)
            ]
            if similarities.count(0) <= 1:
                sort_key = -sum(similarities) / (len(left_hooks) - 1)
                ranked_pairings.append((sort_key, left_hooks, list(permuted_hooks)))
    return [(left_hooks, right_hooks) for _, left_hooks, right_hooks in sorted(ranked_pairings)]


def merge_parallel_paths(grammar: Network, left_node: int, right_node: int) -> Homomorphism:
    """Merge two nodes of equal signature, and the parallel paths that would otherwise cause ambiguity."""
    root_pair = left_node, right_node
    adjacent_pairs = _find_parallel_pairs(grammar, root_pair)
    representative = np.arange(grammar.node_count)
    queue = [root_pair]
    for pair in queue:
        kept, replaced = sorted(representative[node] for node in pair)
        representative[representative == replaced] = kept
        successors = sorted(set().union(*adjacent_pairs[pair]))
        queue += [
            successor for successor in successors if successor in adjacent_pairs and successor not in queue
        ]
    hook_ranks = np.arange(grammar.hook_count) - grammar.hook_offsets[grammar.node_of_hook]
    hook_representative = grammar.hook_offsets[representative[grammar.node_of_hook]] + hook_ranks
    return build_quotient(grammar, representative, hook_representative)


def _find_parallel_pairs(grammar: Network, root_pair: NodePair) -> dict[NodePair, list[set[NodePair]]]:
    """Return the node pairs on parallel paths from `root_pair`, with the adjacent pairs at each hook.

    Apart from `root_pair`, a pair is kept only if each hook leads to a kept pair or to a common node.
    """
    neighbours = find_hook_neighbours(grammar)
    signatures = compute_node_signatures(grammar)
    hook_offsets = grammar.hook_offsets.tolist()
    node_of_hook = grammar.node_of_hook.tolist()

    def find_adjacent_pairs(left: int, right: int) -> list[set[NodePair]]:
        return [
            {
                (node_of_hook[left_hook], node_of_hook[right_hook])
                for left_label, left_hook in neighbours[hook_offsets[left] + rank]
                for right_label, right_hook in neighbours[hook_offsets[right] + rank]
                if left_label == right_label
                and signatures[node_of_hook[left_hook]] == signatures[node_of_hook[right_hook]]
                and left_hook - hook_offsets[node_of_hook[left_hook]]
                == right_hook - hook_offsets[node_of_hook[right_hook]]
            }
            for rank in range(len(signatures[left]))
        ]

    adjacent_pairs = {root_pair: find_adjacent_pairs(*root_pair)}
    queue = [root_pair]
    for pair in queue:
        for left, right in sorted(set().union(*adjacent_pairs[pair])):
            if left != right and (left, right) not in adjacent_pairs:
                adjacent_pairs[left, right] = find_adjacent_pairs(left, right)
                queue.append((left, right))

    def is_supported(pairs_at_hook: set[NodePair]) -> bool:
        return any(left == right or (left, right) in adjacent_pairs for left, right in pairs_at_hook)

    while unsupported_pairs := [
        pair
        for pair, pairs_by_hook in adjacent_pairs.items()
        if pair != root_pair and not all(map(is_supported, pairs_by_hook))
    ]:
        for pair in unsupported_pairs:
            del adjacent_pairs[pair]
    return adjacent_pairs


def preserves_simplicity(merge: Homomorphism) -> bool:
    """Return whether `merge.cod` is simple whenever `merge.dom` is."""
    return merge.cod.is_simple or not merge.dom.is_simple


def merge_node_groups(grammar: Network, *groups: NodeGroup) -> Homomorphism:
    """Merge the nodes of each group, skipping a group that shares a node with an earlier one."""
    node_representative = np.arange(grammar.node_count)
    hook_representative = np.arange(grammar.hook_count)
    merged_nodes: set[int] = set()
    for group in groups:
        nodes = [grammar.node_of_hook[hooks[0]] for hooks in group]
        if merged_nodes.isdisjoint(nodes):
            merged_nodes.update(nodes)
            node_representative[nodes] = nodes[0]
            hook_representative[np.array(group)] = group[0]
    return build_quotient(grammar, node_representative, hook_representative)


def find_inverse_splits(grammar: Network, across_signatures: bool = True) -> Iterator[Homomorphism]:
    """Yield successive merges that invert node splits, and so preserve the language and unambiguity.

    Args:
        grammar: The domain of the first merge.
        across_signatures: Whether nodes with different signatures may merge.
    """
    while groups := _find_split_copies(grammar, across_signatures):
        selections = [groups, *([group] for group in groups)]
        merges = (merge_node_groups(grammar, *selection) for selection in selections)
        merge = next(filter(preserves_simplicity, merges), None)
        if merge is None:
            return
        yield merge
        grammar = merge.cod


def _find_split_copies(grammar: Network, across_signatures: bool) -> list[NodeGroup]:
    """Return the groups of nodes whose hooks have equal neighbours, except for one governing hook each."""
    neighbours = find_hook_neighbours(grammar)
    class_by_neighbours: dict[frozenset[tuple[int, int]], int] = {}
    hook_classes = [
        class_by_neighbours.setdefault(frozenset(hook_neighbours), len(class_by_neighbours))
        for hook_neighbours in neighbours
    ]
    groups: dict[Hashable, list[list[int]]] = defaultdict(list)
    for start, stop in pairwise(grammar.hook_offsets.tolist()):
        hooks = sorted(range(start, stop), key=hook_classes.__getitem__)
        hook_by_class = {hook_classes[hook]: hook for hook in hooks}
        for governing_hook in hook_by_class.values():
            other_hooks = [hook for hook in hooks if hook != governing_hook]
            # Nodes with one hook have nothing else in common, so they merge only within a signature.
            ignores_labels = across_signatures and other_hooks
            labels = () if ignores_labels else frozenset(label for label, _ in neighbours[governing_hook])
            groups[labels, *(hook_classes[hook] for hook in other_hooks)].append(
                [governing_hook, *other_hooks]
            )
    return [group for group in groups.values() if len(group) > 1]


def may_be_ambiguous(grammar: Network) -> bool:
    """Return `is_ambiguous(grammar)`, or True if that test exceeds its step budget or size limit."""
    try:
        return is_ambiguous(grammar)
    except OutOfBudget, TooLarge:
        return True
