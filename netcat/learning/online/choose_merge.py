"""Choose-Merge (section 7): search for the least immiscible pair of nodes."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import attrs

from netcat.core.errors import BadInput
from netcat.core.names import Name
from netcat.stochastic.estimates import compute_bound_from_overlap, compute_hook_overlaps
from netcat.stochastic.multiplicities import Multiplicities

type HookPair = tuple[int, int]


@attrs.frozen
class MergeChoice:
    """The result of Choose-Merge. The first three attributes are the arguments for `merge`.

    Attributes:
        one: The node to remove.
        other: The node to merge it into.
        hooks: The hook of `other` for each hook of `one`.
        immiscibility: The upper bound (equation 35) on the immiscibility of the merge.
    """

    one: Name
    other: Name
    hooks: Mapping[Any, Any]
    immiscibility: float


def choose_merge(weights: Multiplicities) -> MergeChoice | None:
    """Find the merge with the lowest bound on its immiscibility, or None if no two nodes are mergeable.

    Two nodes are candidates if they have equally many hooks and a pair of matching edge-ends. Their hooks
    are paired greedily by overlap, and two hooks that an edge joins are never paired.

    Args:
        weights: The grammar, with its multiplicities.

    >>> from netcat import Network
    >>> twins = Network({"s": [0], "x": [1, 2], "y": [3, 4]},
    ...                 {"a": (0, 1, "a"), "b": (2, 0, "b"), "c": (0, 4, "a"), "d": (3, 0, "b")})
    >>> choice = choose_merge(Multiplicities(twins, [4, 1, 1], [1, 1, 1, 1]))
    >>> choice.one, choice.other, dict(choice.hooks), choice.immiscibility
    ('x', 'y', {1: 4, 2: 3}, -1.0)
    """
    if not isinstance(weights, Multiplicities):
        raise BadInput(f"weights must be a Multiplicities, got {type(weights).__name__}")
    grammar = weights.network
    overlaps = compute_hook_overlaps(weights)
    node_of_hook = grammar.node_of_hook.tolist()
    hook_offsets = grammar.hook_offsets.tolist()
    adjacent_hooks = {
        pair for first, second in grammar.ends.tolist() for pair in ((first, second), (second, first))
    }
    candidates = {
        (node_of_hook[source_hook], node_of_hook[target_hook]) for source_hook, target_hook in overlaps
    }

    lowest_bound = float("inf")
    best_merge = None
    for source, target in sorted(candidates):
        source_hooks = range(hook_offsets[source], hook_offsets[source + 1])
        target_hooks = range(hook_offsets[target], hook_offsets[target + 1])
        hook_count = len(source_hooks)
        if source == target or hook_count != len(target_hooks):
            continue
        hook_map = _pair_hooks_greedily(source_hooks, target_hooks, overlaps, adjacent_hooks)
        if len(hook_map) < hook_count:
            continue
        overlap = sum(overlaps.get(pair, 0.0) for pair in hook_map.items())
        bound = compute_bound_from_overlap(
            overlap, hook_count, weights.of_nodes[source], weights.of_nodes[target]
        )
        if bound < lowest_bound:
            lowest_bound = bound
            best_merge = source, target, hook_map
    if best_merge is None:
        return None

    source, target, hook_map = best_merge
    hook_names = grammar.hook_names
    hooks = frozendict((hook_names[hook], hook_names[image]) for hook, image in sorted(hook_map.items()))
    return MergeChoice(grammar.node_names[source], grammar.node_names[target], hooks, lowest_bound)


def _pair_hooks_greedily(
    source_hooks: range,
    target_hooks: range,
    overlaps: Mapping[HookPair, float],
    excluded_pairs: set[HookPair],
) -> dict[int, int]:
    """Return an injective map of hooks, chosen in order of decreasing overlap. It may be partial."""
    pairs = sorted(product(source_hooks, target_hooks), key=lambda pair: -overlaps.get(pair, 0.0))
    hook_map: dict[int, int] = {}
    for source_hook, target_hook in pairs:
        is_available = source_hook not in hook_map and target_hook not in hook_map.values()
        if is_available and (source_hook, target_hook) not in excluded_pairs:
            hook_map[source_hook] = target_hook
    return hook_map
