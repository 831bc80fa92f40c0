"""Finite automata, and the string grammars that accept the same strings (section 3.1)."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property, reduce
from itertools import chain, compress, count, cycle
from operator import getitem
from typing import Any

import attrs
import numpy as np

from netcat.core.arrays import IntArray, build_mask
from netcat.core.budget import SearchBudget
from netcat.core.coercion import GrammarLike, convert_to_network
from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.core.names import Name, sort_names
from netcat.core.network import Network
from netcat.patterns.automaton_grammars import build_automaton_grammar
from netcat.patterns.indexed_automata import IndexedAutomaton
from netcat.runtime.garbage_collection import pause_garbage_collection

type Transition = tuple[Any, Any, Any]

DEFAULT_MAX_STATE_COUNT = 200_000
EPSILON = ""


@attrs.frozen(init=False)
class Automaton:
    """A finite automaton, deterministic or not.

    Args:
        transitions: Triples (state, symbol, state) of hashable values. A transition on `""` reads no
            symbol. It is replaced by ordinary transitions that accept the same strings.
        initial: One initial state, or a collection of them.
        final: One final state, or a collection of them.
        empty_is_symbol: Whether `""` is an ordinary symbol, as it is in a list of tokens.

    >>> even = Automaton([(0, "a", 1), (1, "a", 0)], initial=[0], final=[0])
    >>> even.accepts("aa"), to_automaton(from_automaton(even)).minimal() == even
    (True, True)
    >>> Automaton([("q0", "", "q1"), ("q1", "a", "q2")], initial="q0", final="q2").accepts("a")
    True
    """

    transitions: frozenset[Transition]
    initial: frozenset[Any]
    final: frozenset[Any]
    empty_is_symbol: bool = attrs.field(eq=False)
    # The transitions in order of allocation, which is several times faster to traverse than the set.
    _transition_list: Sequence[Transition] = attrs.field(eq=False, repr=False)

    def __init__(
        self,
        transitions: Iterable[Iterable[Name]],
        initial: Any,
        final: Any,
        *,
        empty_is_symbol: bool = False,
    ) -> None:
        transition_list, triples = _convert_transitions(transitions)
        initial = _convert_states(initial, "initial", triples)
        final = _convert_states(final, "final", triples)
        if not empty_is_symbol and any(_is_epsilon(symbol) for _, symbol, _ in triples):
            triples, final = _remove_epsilon_transitions(triples, initial, final)
            transition_list = tuple(triples)
        self.__attrs_init__(triples, initial, final, empty_is_symbol, transition_list)

    @cached_property
    def transition_table(self) -> Mapping[Any, Mapping[Any, set[Any]]]:
        """The target states by source state and symbol. A state with no outgoing transition is absent."""
        table: dict[Any, dict[Any, set[Any]]] = {}
        for source, symbol, target in self.transitions:
            table.setdefault(source, {}).setdefault(symbol, set()).add(target)
        return table

    def compute_successors(self, states: Iterable[Any], symbol: Name) -> frozenset[Any]:
        """Return the states that a transition on `symbol` reaches from any of `states`."""
        table = self.transition_table
        return frozenset(target for state in states for target in table.get(state, {}).get(symbol, ()))

    def accepts(self, symbols: Iterable[Name]) -> bool:
        """Return whether some path from an initial state to a final state spells `symbols`."""
        return not self.final.isdisjoint(reduce(self.compute_successors, symbols, self.initial))

    def trimmed(self) -> Automaton:
        """Return the automaton without the states that no accepted string passes through."""
        indexed, states = self._build_indexed(trim=True)
        return self._build_from_indexed(indexed, states)

    def deterministic(self, *, max_state_count: int = DEFAULT_MAX_STATE_COUNT) -> Automaton:
        """Apply the subset construction. States are numbered from 0, breadth first and by symbol.

        Args:
            max_state_count: The largest number of states that the result may have.

        Raises:
            TooLarge: If the result has more than `max_state_count` states.
        """
        indexed, _ = self._build_indexed(trim=False)
        return self._build_from_indexed(indexed.determinise(SearchBudget(None), max_state_count))

    def minimal(self, *, max_state_count: int = DEFAULT_MAX_STATE_COUNT) -> Automaton:
        """Return the minimal deterministic automaton, with no dead state. Equal languages give equal values.

        Takes O(n log n) time in the size of the deterministic automaton.

        Args:
            max_state_count: The limit on the deterministic automaton that is built first.

        Raises:
            TooLarge: If that automaton has more than `max_state_count` states.
        """
        indexed, _ = self._build_indexed(trim=True)
        return self._build_from_indexed(indexed.minimise(SearchBudget(None), max_state_count))

    def _build_indexed(self, *, trim: bool) -> tuple[IndexedAutomaton, list[Any]]:
        """Return this automaton as arrays, and the names of its states there, which are sorted."""
        # One pass numbers states and symbols in order of occurrence. They are sorted afterwards.
        state_codes: dict[Any, int] = defaultdict(count().__next__)
        symbol_codes: dict[Any, int] = defaultdict(count().__next__)
        tables = cycle([state_codes, symbol_codes, state_codes])
        fields = map(getitem, tables, chain.from_iterable(self._transition_list))
        sources, symbols, targets = (
            np.fromiter(fields, np.int64, 3 * len(self._transition_list)).reshape(-1, 3).T
        )
        initial = [state_codes[state] for state in self.initial]
        final = [state_codes[state] for state in self.final]
        states = sort_names(state_codes)
        alphabet = tuple(sort_names(symbol_codes))
        state_indices = np.argsort(list(map(state_codes.__getitem__, states)))
        symbol_indices = np.argsort(list(map(symbol_codes.__getitem__, alphabet)))
        transitions = [state_indices[sources], symbol_indices[symbols], state_indices[targets]]
        initial_mask = build_mask(len(states), state_indices[initial])
        final_mask = build_mask(len(states), state_indices[final])
        indexed = IndexedAutomaton.build_from_arrays(
            transitions, initial_mask, final_mask, alphabet, trim=trim
        )
        return indexed, list(compress(states, indexed.keep_mask.tolist()))

    def _build_from_indexed(
        self, indexed: IndexedAutomaton, states: Sequence[Any] | None = None
    ) -> Automaton:
        return _convert_indexed(indexed, states, self.empty_is_symbol)


def _convert_indexed(
    indexed: IndexedAutomaton, states: Sequence[Any] | None, empty_is_symbol: bool
) -> Automaton:
    """Return `indexed` as an `Automaton` whose states are named by `states`, or by their indices."""
    states = list(range(indexed.state_count)) if states is None else states
    sources, symbols, targets = (column.tolist() for column in indexed.transitions)
    get_state = states.__getitem__
    triples = zip(
        map(get_state, sources), map(indexed.alphabet.__getitem__, symbols), map(get_state, targets)
    )
    automaton = Automaton.__new__(Automaton)
    with pause_garbage_collection():
        transition_list = tuple(triples)
        automaton.__attrs_init__(
            frozenset(transition_list),
            frozenset(compress(states, indexed.initial_mask.tolist())),
            frozenset(compress(states, indexed.final_mask.tolist())),
            empty_is_symbol,
            transition_list,
        )
    return automaton


def _is_epsilon(symbol: object) -> bool:
    return isinstance(symbol, str) and symbol == EPSILON


def _convert_transitions(
    transitions: Iterable[Iterable[Name]],
) -> tuple[tuple[Transition, ...], frozenset[Transition]]:
    """Return `transitions` as triples, in order and as a set."""
    try:
        triples = tuple([(source, symbol, target) for source, symbol, target in transitions])
        return triples, frozenset(triples)
    except TypeError, ValueError:
        raise BadInput(
            f"transitions must be hashable triples (state, symbol, state), got {format_value(transitions)}"
        ) from None


def _convert_states(argument: Any, parameter: str, transitions: Collection[Transition]) -> frozenset[Any]:
    """Return the set of states that `argument` denotes: either itself or its items."""
    try:
        is_single_state = _denotes_single_state(argument, parameter, transitions)
        return frozenset([argument] if is_single_state else argument)
    except TypeError:
        raise BadInput(f"{parameter} must contain hashable states, got {format_value(argument)}") from None


def _denotes_single_state(argument: Any, parameter: str, transitions: Collection[Transition]) -> bool:
    """Return whether `argument` is one state. For a hashable collection, the known states decide."""
    if not isinstance(argument, Iterable):
        return True
    if not isinstance(argument, str | bytes | tuple | frozenset):
        return False
    states = {source for source, _, _ in transitions} | {target for _, _, target in transitions}
    is_state = argument in states
    has_only_states = states.issuperset(argument)
    if isinstance(argument, frozenset):  # The attributes of an automaton must convert to themselves.
        return is_state and not has_only_states
    if isinstance(argument, tuple):
        is_ambiguous = is_state and has_only_states
    else:
        is_ambiguous = not is_state and has_only_states
    if is_ambiguous:
        raise BadInput(
            f"{parameter} could be one state or a collection of states, got {format_value(argument)}; "
            "pass a list of states"
        )
    return is_state or not isinstance(argument, tuple)


def _remove_epsilon_transitions(
    transitions: Collection[Transition], initial: frozenset[Any], final: frozenset[Any]
) -> tuple[frozenset[Transition], frozenset[Any]]:
    """Return transitions and final states that accept the same strings without transitions on `EPSILON`.

    Each state in which a string can start or arrive takes over the transitions of its epsilon closure.
    """
    epsilon_successors = defaultdict(list)
    outgoing_by_state = defaultdict(list)
    entry_states = set(initial)
    for source, symbol, target in transitions:
        if _is_epsilon(symbol):
            epsilon_successors[source].append(target)
        else:
            outgoing_by_state[source].append((symbol, target))
            entry_states.add(target)
    new_transitions: set[Transition] = set()
    new_final = set(final)
    for state in entry_states:
        closure = _find_reachable([state], epsilon_successors)
        for member in closure:
            new_transitions.update((state, symbol, target) for symbol, target in outgoing_by_state[member])
        if not closure.isdisjoint(final):
            new_final.add(state)
    return frozenset(new_transitions), frozenset(new_final)


def _find_reachable(start_states: Collection[Any], successors: Mapping[Any, list[Any]]) -> set[Any]:
    reached = set(start_states)
    stack = list(start_states)
    while stack:
        for state in successors.get(stack.pop(), ()):
            if state not in reached:
                reached.add(state)
                stack.append(state)
    return reached


def from_automaton(automaton: Automaton) -> Network:
    """Build the string grammar that accepts the same strings as an automaton.

    The grammar has a node `("state", q)` for each state that a string passes through. The ends of a string
    have one hook, so there are also the nodes "start" and "end", and "empty" for the empty string.

    Args:
        automaton: Any automaton.

    >>> list(from_automaton(Automaton([(0, "a", 1), (1, "b", 2)], [0], [2])).edges.values())
    [('start', ('in', 1), 'a'), (('out', 1), 'end', 'b')]
    """
    if not isinstance(automaton, Automaton):
        raise BadInput(f"automaton must be an Automaton, got {type(automaton).__name__}")
    indexed, states = automaton._build_indexed(trim=True)
    return build_automaton_grammar(indexed, states)


def compute_successor_hooks(grammar: Network) -> IntArray:
    """Return, for each edge of `grammar`, the hook by which a string leaves the node that the edge enters.

    The value is `hook_count` if the string ends there, and `hook_count + 1` if no string can use that node.
    """
    nodes = grammar.node_of_hook
    hook_counts = grammar.hook_counts[nodes]
    opposite_hooks = 2 * grammar.hook_offsets[nodes] + 1 - np.arange(len(nodes))
    successors = np.where(hook_counts == 2, opposite_hooks, grammar.hook_count + (hook_counts > 2))
    return successors[grammar.ends[:, 1]]


def build_indexed_automaton(grammar: Network) -> IndexedAutomaton:
    """Build the trim automaton of the strings that `grammar` accepts, from its hooks and one final state."""
    final_state = grammar.hook_count
    initial_mask = np.zeros(final_state + 2, bool)
    initial_mask[:final_state] = grammar.hook_counts[grammar.node_of_hook] == 1
    initial_mask[final_state] = not grammar.hook_counts.all()  # A hookless node is the empty string.
    transitions = (grammar.ends[:, 0], grammar.label_indices, compute_successor_hooks(grammar))
    final_mask = build_mask(final_state + 2, [final_state])
    return IndexedAutomaton.build_from_arrays(transitions, initial_mask, final_mask, grammar.labels)


def to_automaton(grammar: GrammarLike) -> Automaton:
    """Build an automaton, with integer states, for the strings that a grammar accepts. Linear.

    Args:
        grammar: Any grammar, or a `Language` of strings. Patterns that are not strings are ignored.
    """
    if getattr(grammar, "domain", None) == "string":
        grammar = grammar.grammar  # type: ignore[union-attr]
    grammar = convert_to_network(grammar, "grammar")
    indexed = build_indexed_automaton(grammar)
    hooks = np.flatnonzero(indexed.keep_mask).tolist()
    return _convert_indexed(indexed, hooks, any(map(_is_epsilon, grammar.labels)))
