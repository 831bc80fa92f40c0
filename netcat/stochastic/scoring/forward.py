"""The forward algorithm: the probability of each symbol given its prefix, for many strings at once."""

from typing import NamedTuple, Self

import numpy as np

from netcat.core.arrays import FloatArray, IntArray, build_mask, compute_offsets
from netcat.patterns.automata import compute_successor_hooks
from netcat.runtime.binary_search import find_lower_bound
from netcat.runtime.jit import compile_kernel
from netcat.stochastic.log_probabilities import LogProbabilities

# A weight is stored as mantissa * SCALE ** exponent, so that no parse underflows, however unlikely it is.
SCALE = 1e-100
UNREACHED = -1  # the exponent of a state that has no weight


class WeightedAutomaton(NamedTuple):
    """The strings of a stochastic grammar. A state is a hook by which a string leaves a node.

    Attributes:
        transition_offsets: The first transition of each state. A state's transitions are sorted by label.
        transition_labels: The label index of each transition.
        transition_targets: The state that each transition enters.
        transition_probabilities: The probability of each transition.
        initial_weights: The weight of each state before the first symbol.
        final_state: The state in which a string ends.
    """

    transition_offsets: IntArray
    transition_labels: IntArray
    transition_targets: IntArray
    transition_probabilities: FloatArray
    initial_weights: FloatArray
    final_state: int

    @classmethod
    def build_from_log_probabilities(cls, log_probabilities: LogProbabilities) -> Self:
        """Return the automaton of the grammar that `log_probabilities` belong to."""
        grammar = log_probabilities.weights.network
        source_hooks = grammar.ends[:, 0]
        edge_log_probabilities = log_probabilities.of_ends[:, 0]
        edges = np.lexsort((grammar.label_indices, source_hooks))
        edges = edges[edge_log_probabilities[edges] > -np.inf]
        is_initial = (grammar.hook_counts[grammar.node_of_hook] == 1) & build_mask(
            grammar.hook_count, source_hooks
        )
        hook_weights = is_initial * np.exp(log_probabilities.of_nodes[grammar.node_of_hook])
        initial_weights = np.append(hook_weights, [0, 0])  # for the final state and the dead state
        return cls(
            compute_offsets(np.bincount(source_hooks[edges], minlength=len(initial_weights))),
            grammar.label_indices[edges],
            compute_successor_hooks(grammar)[edges].astype(np.int64),
            np.exp(edge_log_probabilities[edges]),
            initial_weights,
            grammar.hook_count,
        )


@compile_kernel
def run_forward_algorithm(
    symbols: IntArray,
    string_offsets: IntArray,
    transition_offsets: IntArray,
    transition_labels: IntArray,
    transition_targets: IntArray,
    transition_probabilities: FloatArray,
    initial_weights: FloatArray,
    final_state: int,
) -> FloatArray:
    """Return, for each string in turn, the log probability of each of its symbols and then of its end.

    String `i` is `symbols[string_offsets[i]:string_offsets[i + 1]]`. The other arguments are the fields of a
    `WeightedAutomaton`. After an impossible symbol, which gets -inf, the string's entries are 0.
    """
    string_count = len(string_offsets) - 1
    state_count = len(initial_weights)
    result = np.zeros(len(symbols) + string_count)
    initial_states = initial_weights.nonzero()[0]
    # The active states and their weights, by position in the list of active states.
    states = np.empty(state_count, np.int64)
    mantissas = np.empty(state_count)
    exponents = np.empty(state_count, np.int64)
    # The states after the next symbol, and their weights by state.
    next_states = np.empty(state_count, np.int64)
    next_mantissas = np.zeros(state_count)
    next_exponents = np.full(state_count, UNREACHED)

    for string in range(string_count):
        active_count = len(initial_states)
        for rank in range(active_count):
            states[rank] = initial_states[rank]
            mantissas[rank] = initial_weights[initial_states[rank]]
            exponents[rank] = 0

        for position in range(string_offsets[string], string_offsets[string + 1]):
            symbol = symbols[position]
            next_count = 0
            min_exponent = 2**62
            for rank in range(active_count):
                exponent = exponents[rank]
                start, stop = transition_offsets[states[rank]], transition_offsets[states[rank] + 1]
                # The loop below tests the last transition, so the binary search can omit it.
                transition = find_lower_bound(transition_labels, start, stop - 1, symbol)
                while transition < stop and transition_labels[transition] == symbol:
                    target = transition_targets[transition]
                    mantissa = mantissas[rank] * transition_probabilities[transition]
                    min_exponent = min(min_exponent, exponent)
                    if next_exponents[target] == UNREACHED:
                        next_states[next_count] = target
                        next_count += 1
                        next_mantissas[target] = mantissa
                        next_exponents[target] = exponent
                    elif exponent >= next_exponents[target]:
                        next_mantissas[target] += mantissa * _compute_scale(exponent - next_exponents[target])
                    else:
                        rescaled = next_mantissas[target] * _compute_scale(next_exponents[target] - exponent)
                        next_mantissas[target] = mantissa + rescaled
                        next_exponents[target] = exponent
                    transition += 1

            active_count = next_count
            total = 0.0
            for rank in range(active_count):
                state = next_states[rank]
                total += next_mantissas[state] * _compute_scale(next_exponents[state] - min_exponent)
            result[position + string] = np.log(total) + min_exponent * np.log(SCALE)
            if not active_count:
                break

            for rank in range(active_count):  # Normalise the weights to sum to 1.
                state = next_states[rank]
                mantissa = next_mantissas[state] / total
                exponent = next_exponents[state] - min_exponent
                while 0 < mantissa < SCALE:
                    mantissa /= SCALE
                    exponent += 1
                while mantissa > 1 and exponent:
                    mantissa *= SCALE
                    exponent -= 1
                states[rank] = state
                mantissas[rank] = mantissa
                exponents[rank] = exponent
                next_exponents[state] = UNREACHED

        end_position = string_offsets[string + 1] + string
        if active_count:
            result[end_position] = -np.inf
        for rank in range(active_count):
            if states[rank] == final_state:
                result[end_position] = np.log(mantissas[rank]) + exponents[rank] * np.log(SCALE)
    return result


@compile_kernel
def _compute_scale(exponent: int) -> float:
    """Return `SCALE ** exponent`, or 0 where that is negligible beside a mantissa."""
    if exponent == 0:
        return 1.0
    return SCALE if exponent == 1 else 0.0
