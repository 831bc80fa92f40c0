"""A factor as a transition table: a rule about the projection of a string onto some symbols.

The projection is what remains of the string when all other symbols are deleted.
"""

from collections.abc import Sequence

import attrs
import numpy as np

from netcat.core.arrays import BoolArray, IntArray
from netcat.core.names import Name
from netcat.core.network import Network
from netcat.learning.factors.traces import Traces
from netcat.patterns.automata import Automaton, from_automaton
from netcat.runtime.jit import compile_kernel

REJECT = -1


@attrs.frozen(eq=False)
class Factor:
    """A deterministic automaton that reads only some symbols. Its initial state is 0.

    Attributes:
        symbols: The label indices that it reads.
        transitions: The next state or `REJECT`, shape (state_count, len(symbols)).
        is_final: Marks the accepting states.
    """

    symbols: tuple[int, ...]
    transitions: IntArray
    is_final: BoolArray

    def build_table(self, label_count: int) -> IntArray:
        """Return the transitions on all `label_count` labels, in which the other labels are loops."""
        table = np.arange(len(self.is_final), dtype=np.int32).repeat(label_count).reshape(-1, label_count)
        table[:, self.symbols] = self.transitions
        return table

    def run_on_traces(self, traces: Traces, label_count: int) -> tuple[BoolArray, IntArray]:
        """Return whether each of `traces` is accepted, and if so the state after each of its prefixes."""
        return _run_automaton(traces.symbols, traces.offsets, self.build_table(label_count), self.is_final)

    def build_grammar(self, labels: Sequence[Name]) -> Network:
        """Return the string grammar of the accepted projections, given the names of all `labels`."""
        transitions = [
            (state, labels[symbol], target)
            for state, row in enumerate(self.transitions.tolist())
            for symbol, target in zip(self.symbols, row)
            if target != REJECT
        ]
        automaton = Automaton(transitions, [0], self.is_final.nonzero()[0].tolist(), empty_is_symbol=True)
        return from_automaton(automaton.minimal())


@compile_kernel
def _run_automaton(
    symbols: IntArray, offsets: IntArray, table: IntArray, is_final: BoolArray
) -> tuple[BoolArray, IntArray]:
    is_accepted = np.zeros(len(offsets) - 1, np.bool_)
    states = np.zeros(len(symbols) + len(is_accepted), np.int32)
    for trace in range(len(is_accepted)):
        state = 0
        for position in range(offsets[trace], offsets[trace + 1]):
            state = table[state, symbols[position]]
            states[position + trace + 1] = state
            if state == REJECT:
                break
        is_accepted[trace] = state != REJECT and is_final[state]
    return is_accepted, states


def build_bigram_factor(symbols: tuple[int, ...], is_allowed: BoolArray) -> Factor:
    """Return the automaton of the 2-grams in `is_allowed`, whose last row and column are the boundary."""
    is_allowed = np.roll(is_allowed, 1, axis=0)
    transitions = np.where(is_allowed[:, :-1], np.arange(1, len(symbols) + 1), REJECT)
    return minimise_factor(Factor(symbols, transitions, is_allowed[:, -1]))


def minimise_factor(factor: Factor) -> Factor:
    """Merge the equivalent states by Moore's algorithm, numbering the classes in order of appearance."""
    rows = factor.transitions.tolist()
    classes = [*factor.is_final.tolist(), REJECT]  # the last item is the class of the state `REJECT`
    while True:
        class_by_key: dict[tuple[int, ...], int] = {}
        keys = [(classes[state], *(classes[target] for target in row)) for state, row in enumerate(rows)]
        refined = [*(class_by_key.setdefault(key, len(class_by_key)) for key in keys), REJECT]
        if refined == classes:
            _, first_states = np.unique(refined[:-1], return_index=True)
            transitions = np.array(refined)[factor.transitions[first_states]]
            return Factor(factor.symbols, transitions, factor.is_final[first_states])
        classes = refined
