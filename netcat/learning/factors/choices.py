"""The null hypothesis of a factor: a symbol has one weight, wherever the grammar allows it (Luce's model).

The multiplicities of a product cannot serve, because most of its nodes have few examples or none. A factor
has evidence only where an example could have violated it, so one that earlier steps explain has none.
Products of matrices use `einsum`, because at these sizes the threads of BLAS cost more than they save.
"""

import numpy as np

from netcat.core.arrays import FloatArray, IntArray
from netcat.learning.absence import Combinations
from netcat.learning.evidence import MAX_EVIDENCE_PER_EXAMPLE, MIN_PROBABILITY
from netcat.learning.factors.automata import REJECT, Factor
from netcat.learning.factors.product import StringGraph
from netcat.learning.factors.traces import Traces
from netcat.runtime.binary_search import find_lower_bound
from netcat.runtime.jit import compile_kernel

FITTING_ROUND_COUNT = 30


class ChoiceModel:
    """The probability of each option at each choice that the examples make.

    There is a choice before each symbol and at the end of each string. The options are the frequent symbols,
    then the end, then all other symbols together.

    Args:
        graph: The grammar.
        traces: The examples, which it accepts.
        label_count: The number of its labels.
    """

    def __init__(self, graph: StringGraph, traces: Traces, label_count: int) -> None:
        self._traces = traces
        self._label_count = label_count
        self._end_option = len(traces.frequent_symbols)
        option_count = self._end_option + 2
        self._option_of_label = np.full(label_count, option_count - 1)
        self._option_of_label[list(traces.frequent_symbols)] = np.arange(self._end_option)
        self._chosen = np.insert(self._option_of_label[traces.symbols], traces.offsets[1:], self._end_option)
        self._trace_of_choice = np.arange(len(traces)).repeat(np.diff(traces.offsets) + 1)
        self._weights = traces.weights[self._trace_of_choice]

        bits = _list_options(graph, traces.symbols, traces.offsets, self._option_of_label, self._end_option)
        distinct_bits, self._set_of_choice = np.unique(bits, return_inverse=True)
        is_option = distinct_bits[:, None] >> np.arange(option_count) & 1
        self._probabilities = _fit_probabilities(
            is_option.astype(float),
            np.bincount(self._set_of_choice, self._weights),
            np.bincount(self._chosen, self._weights, option_count),
        )

    def compute_evidence(self, factor: Factor) -> float:
        """Return -ln P(no example violates `factor`), with a limit for each example."""
        is_forbidden = np.zeros((len(factor.is_final), self._probabilities.shape[1]))
        is_forbidden[:, self._option_of_label[list(factor.symbols)]] = factor.transitions == REJECT
        is_forbidden[:, self._end_option] = ~factor.is_final
        violation_probabilities = np.einsum("so,qo->sq", self._probabilities, is_forbidden)
        evidence_table = -np.log(np.maximum(1 - violation_probabilities, MIN_PROBABILITY))
        _, states = factor.run_on_traces(self._traces, self._label_count)
        evidence = np.bincount(self._trace_of_choice, evidence_table[self._set_of_choice, states])
        return float(self._traces.weights @ np.minimum(evidence, MAX_EVIDENCE_PER_EXAMPLE))

    def list_bigrams(self) -> Combinations:
        """Return the 2-grams in row-major order, with the boundary last, if every symbol is frequent."""
        side = self._end_option + 1
        previous = np.roll(self._chosen, 1)
        set_count = len(self._probabilities)
        set_counts = np.bincount(previous * set_count + self._set_of_choice, self._weights, side * set_count)
        evidence = np.einsum("ps,so->po", set_counts.reshape(side, set_count), self._probabilities[:, :side])
        return Combinations.build_from_occurrences(
            evidence.ravel(), previous * side + self._chosen, self._trace_of_choice, self._traces.weights
        )


def _fit_probabilities(
    is_option: FloatArray, set_counts: FloatArray, option_counts: FloatArray
) -> FloatArray:
    """Return the probability of each option in each set, by Hunter's minorisation-maximisation."""
    weights = option_counts
    for _ in range(FITTING_ROUND_COUNT):
        exposures = np.einsum("s,so->o", set_counts / np.einsum("so,o->s", is_option, weights), is_option)
        weights = option_counts / np.maximum(exposures, MIN_PROBABILITY)
    return is_option * weights / np.einsum("so,o->s", is_option, weights)[:, None]


@compile_kernel
def _list_options(
    graph: StringGraph, symbols: IntArray, offsets: IntArray, option_of_label: IntArray, end_option: int
) -> IntArray:
    """Return the options at each choice as a bit set, by following all paths that spell the prefix."""
    edge_offsets = graph.edge_offsets
    sorted_labels = graph.label_indices[graph.edge_order]
    node_count = len(graph.is_root)
    bits = np.zeros(len(symbols) + len(offsets) - 1, np.int64)
    active_nodes = np.empty((3, node_count), np.int64)  # at even and odd choices, and the roots
    root_count = 0
    for node in range(node_count):
        if graph.is_root[node]:
            active_nodes[2, root_count] = node
            root_count += 1
    node_bits = np.zeros(node_count, np.int64)
    for node in range(node_count):
        if edge_offsets[node] == edge_offsets[node + 1]:
            node_bits[node] = 1 << end_option
        for rank in range(edge_offsets[node], edge_offsets[node + 1]):
            node_bits[node] |= 1 << option_of_label[sorted_labels[rank]]

    last_choices = np.full(node_count, -1, np.int64)
    for trace in range(len(offsets) - 1):
        row = 2
        active_count = root_count
        for position in range(offsets[trace], offsets[trace + 1] + 1):
            choice = position + trace
            symbol = symbols[position] if position < offsets[trace + 1] else -1
            next_count = 0
            for index in range(active_count):
                node = active_nodes[row, index]
                bits[choice] |= node_bits[node]
                stop = edge_offsets[node + 1]
                for rank in range(find_lower_bound(sorted_labels, edge_offsets[node], stop, symbol), stop):
                    if sorted_labels[rank] != symbol:
                        break
                    target = graph.targets[graph.edge_order[rank]]
                    if last_choices[target] != choice:
                        last_choices[target] = choice
                        active_nodes[choice & 1, next_count] = target
                        next_count += 1
            row = choice & 1
            active_count = next_count
    return bits
