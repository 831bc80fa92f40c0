"""The string grammar of an automaton."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import attrs
import numpy as np

from netcat.core.arrays import (
    build_mask,
    compute_compact_indices,
    compute_offsets,
    find_unique_rows,
)
from netcat.core.names import Name, Names
from netcat.core.network import Network, build_network_unchecked, compact_labels
from netcat.patterns.indexed_automata import IndexedAutomaton


@attrs.frozen(eq=False)
class _StateElementNames:
    """Names computed on demand: `prefix`, then (role, state) for each state and role, then `suffix`."""

    prefix: tuple[Name, ...]
    roles: tuple[str, ...]
    states: Sequence[Name]
    suffix: tuple[Name, ...]

    def __len__(self) -> int:
        return len(self.prefix) + len(self.roles) * len(self.states) + len(self.suffix)

    def __iter__(self) -> Iterator[Name]:
        return chain(
            self.prefix, ((role, state) for state in self.states for role in self.roles), self.suffix
        )

    def __getitem__(self, index: int) -> Name:
        position = range(len(self))[index] - len(self.prefix)
        if position < 0:
            return self.prefix[position]
        state, role = divmod(position, len(self.roles))
        if state < len(self.states):
            return self.roles[role], self.states[state]
        return self.suffix[position - len(self.roles) * len(self.states)]


def build_automaton_grammar(
    automaton: IndexedAutomaton, state_names: Sequence[Name] | None = None
) -> Network:
    """Build the string grammar of a trim automaton, as `from_automaton` describes it."""
    sources, symbols, targets = automaton.transitions
    is_interior = build_mask(automaton.state_count, sources) & build_mask(automaton.state_count, targets)
    entry_hooks = 2 + 2 * compute_compact_indices(is_interior)  # Hooks 0 and 1 are "start" and "end".
    # Each transition gives up to four edges: from the start or its source, to its target or the end.
    has_first_end = (automaton.initial_mask[sources], is_interior[sources])
    has_second_end = (is_interior[targets], automaton.final_mask[targets])
    variant_masks = [first & second for first in has_first_end for second in has_second_end]
    variants = np.flatnonzero(np.column_stack(variant_masks))
    transitions = variants >> 2
    first_hooks = np.where(variants & 2, (entry_hooks[sources] + 1)[transitions], 0)
    second_hooks = np.where(variants & 1, 1, entry_hooks[targets][transitions])
    edge_symbols = symbols[transitions]
    # Only edges at the start or the end can be duplicates.
    edge_mask = (first_hooks != 0) & (second_hooks != 1)
    boundary = np.flatnonzero(~edge_mask)
    first_rows, _ = find_unique_rows(first_hooks[boundary], edge_symbols[boundary], second_hooks[boundary])
    edge_mask[boundary[first_rows]] = True

    states: list[Any] = np.flatnonzero(is_interior).tolist()
    if state_names is not None:
        states = [state_names[state] for state in states]
    end_names = ("start", "end") if len(sources) else ()
    empty_names = ("empty",) if (automaton.initial_mask & automaton.final_mask).any() else ()
    hook_counts = np.repeat([1, 2, 0], [len(end_names), len(states), len(empty_names)])
    ends = np.column_stack([first_hooks, second_hooks]).compress(edge_mask, axis=0)
    label_indices, labels = compact_labels(edge_symbols[edge_mask], automaton.alphabet)
    node_names = _StateElementNames(end_names, ("state",), states, empty_names)
    hook_names = _StateElementNames(end_names, ("in", "out"), states, ())
    names = [Names(((table, None),)) for table in (node_names, hook_names, range(len(ends)))]
    return build_network_unchecked(compute_offsets(hook_counts), ends, label_indices, labels, *names)
