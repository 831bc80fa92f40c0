"""Merges that undo node splits, and so keep the language on all patterns.

Two hooks are *twins* if their edges have the same labels, directions and opposite hooks. Two nodes can be
merged if all their hooks but one pair off as twins. A parse into the merged grammar then lifts: the edge at
the remaining, governing, hook selects the copy. The exception is an edge between the two governing hooks,
which would become a folded edge and accept a new folded pattern.
"""

from collections import defaultdict
from random import Random

import numpy as np

from netcat.algebra.components import find_representatives
from netcat.algebra.merging import build_quotient
from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network
from netcat.language.links import list_hook_arcs

type _Arc = tuple[int, int]  # a directed label, and the opposite hook


class _MutableGrammar:
    """The arcs at each hook, with a hash of each hook's set that is updated incrementally."""

    def __init__(self, grammar: Network, keep_directions: bool) -> None:
        self.keep_directions = keep_directions
        self.node_of_hook = grammar.node_of_hook.tolist()
        offsets = grammar.hook_offsets.tolist()
        self.hooks = [range(offsets[node], offsets[node + 1]) for node in range(grammar.node_count)]
        self.arcs = list(map(set, list_hook_arcs(grammar, grammar.labels)))
        self.hashes = [sum(map(hash, arcs)) for arcs in self.arcs]
        self.is_merged = [False] * grammar.node_count

    def compute_keys(self, node: int) -> dict[int, tuple[int, int, int]]:
        """Return, for each choice of governing hook, a key that is equal for nodes that can be merged."""
        hooks = self.hooks[node]
        terms = [hash((self.hashes[hook], 0)) for hook in hooks]
        total = sum(terms)
        return {
            hook: (
                len(hooks),
                total - term,
                next(iter(self.arcs[hook]))[0] % 2 if self.keep_directions else 0,
            )
            for hook, term in zip(hooks, terms)
        }

    def pair_hooks(self, left_hook: int, right_hook: int) -> dict[int, int] | None:
        """Return the bijection that undoes a split with these two governing hooks, or None."""
        left_hooks, right_hooks = (
            sorted(set(self.hooks[self.node_of_hook[hook]]) - {hook}, key=lambda h: (self.hashes[h], h))
            for hook in (left_hook, right_hook)
        )
        if any(self.arcs[left] != self.arcs[right] for left, right in zip(left_hooks, right_hooks)):
            return None
        smaller, larger = sorted((left_hook, right_hook), key=lambda hook: len(self.arcs[hook]))
        for label, opposite_hook in self.arcs[smaller]:
            if opposite_hook == larger and not any(
                (label, hook) in self.arcs[hook] for hook in (smaller, larger)
            ):
                return None
        return dict(zip([left_hook, *left_hooks], [right_hook, *right_hooks]))

    def merge_hooks(self, bijection: dict[int, int]) -> set[int]:
        """Move the arcs of each key of ``bijection`` to its value. Return the nodes whose arcs change."""
        changed_nodes = set()
        for source, target in bijection.items():
            self.is_merged[self.node_of_hook[source]] = True
            for label, opposite_hook in self.arcs[source]:
                if opposite_hook not in bijection:
                    self.arcs[opposite_hook].remove((label ^ 1, source))
                    self.hashes[opposite_hook] -= hash((label ^ 1, source))
                new_opposite_hook = bijection.get(opposite_hook, opposite_hook)
                self._add_arc(target, (label, new_opposite_hook))
                self._add_arc(new_opposite_hook, (label ^ 1, target))
                changed_nodes |= {self.node_of_hook[target], self.node_of_hook[new_opposite_hook]}
        return changed_nodes

    def _add_arc(self, hook: int, arc: _Arc) -> None:
        if arc not in self.arcs[hook]:
            self.arcs[hook].add(arc)
            self.hashes[hook] += hash(arc)


def undo_splits(
    grammar: Network, rng: Random | None = None, *, keep_directions: bool = False
) -> Homomorphism:
    """Merge nodes greedily until no merge undoes a split, and merge duplicate edges. Near-linear time.

    Args:
        grammar: The domain of the result.
        rng: If given, merges are tried in random order. Different orders can give different grammars.
        keep_directions: Whether to merge only hooks with equal directions. No hook of ``grammar`` may then
            have edges in both directions.
    """
    mutable = _MutableGrammar(grammar, keep_directions)
    pending = list(range(grammar.node_count))[::-1]
    is_pending = [True] * grammar.node_count
    # The governing hooks of the nodes that are not pending, by key. The inner dictionaries are ordered sets.
    hooks_by_key: dict[tuple[int, int, int], dict[int, None]] = defaultdict(dict)
    keys_by_node: dict[int, dict[int, tuple[int, int, int]]] = {}
    hook_pairs: list[tuple[int, int]] = []
    while pending:
        if rng:
            index = rng.randrange(len(pending))
            pending[index], pending[-1] = pending[-1], pending[index]
        node = pending.pop()
        is_pending[node] = False
        if mutable.is_merged[node]:
            continue
        keys = mutable.compute_keys(node)
        hooks = rng.sample(list(keys), len(keys)) if rng else keys
        bijections = (mutable.pair_hooks(hook, other) for hook in hooks for other in hooks_by_key[keys[hook]])
        bijection = next(filter(None, bijections), None)
        if bijection is None:
            keys_by_node[node] = keys
            for hook, key in keys.items():
                hooks_by_key[key][hook] = None
            continue
        if (
            sum(len(mutable.arcs[source]) - len(mutable.arcs[target]) for source, target in bijection.items())
            > 0
        ):
            bijection = {target: source for source, target in bijection.items()}  # Move the fewer arcs.
        hook_pairs += bijection.items()
        absorbed_node = mutable.node_of_hook[next(iter(bijection))]
        for changed_node in sorted({absorbed_node, *mutable.merge_hooks(bijection)}):
            for hook, key in keys_by_node.pop(changed_node, {}).items():
                del hooks_by_key[key][hook]
            if not is_pending[changed_node]:
                is_pending[changed_node] = True
                pending.append(changed_node)
    sources, targets = np.array(hook_pairs, np.int64).reshape(-1, 2).T
    return merge_hook_pairs(grammar, sources, targets)


def merge_hook_pairs(grammar: Network, sources: np.ndarray, targets: np.ndarray) -> Homomorphism:
    """Identify each of the hooks ``sources`` with its item of ``targets``, and all hookless nodes.

    The pairs must consist of bijections between the hooks of nodes. A class keeps its first member's name.
    """
    hook_representatives = find_representatives(grammar.hook_count, sources, targets)
    node_representatives = np.full(
        grammar.node_count, grammar.hook_counts.argmin() if grammar.node_count else 0
    )
    node_representatives[grammar.node_of_hook] = grammar.node_of_hook[hook_representatives]
    return build_quotient(grammar, node_representatives, hook_representatives)
