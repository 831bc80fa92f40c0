"""The initial grammar for strings over a rich alphabet, which remembers at most the previous symbol."""

import numpy as np

from netcat.core.arrays import IntArray
from netcat.core.homomorphism import Homomorphism, build_homomorphism_unchecked
from netcat.core.network import Network
from netcat.learning.absence import PairTable
from netcat.learning.factors.traces import Traces

MIN_EDGE_ALLOWANCE = 30_000  # the grammar may have this many edges, or one for each symbol of the examples


class Bigrams:
    """A `CombinationSource` of the pairs of consecutive symbols, including the start and end of a string.

    Args:
        pattern: The disjoint union of normalised strings.
        traces: The same strings, as label indices of `pattern`.
    """

    def __init__(self, pattern: Network, traces: Traces) -> None:
        self._pattern = pattern
        self._boundary = len(pattern.labels)
        self._table = traces.count_bigrams(self._boundary)
        self.combinations = self._table.combinations

    def build_parse(self, threshold: float) -> Homomorphism:
        """Return the parse into a grammar without the unseen 2-grams that have `threshold` nats or more.

        It has a start node, an end node, and a node for the empty string if that is an example. A symbol that
        restricts its successor leads to a node of its own, and all others share one that allows everything.
        """
        pattern = self._pattern
        boundary = self._boundary
        successors, row_of_symbol = self._list_successors(threshold)
        can_end = np.array([row[-1] == boundary for row in successors])[row_of_symbol[:-1]]
        successors = [row[row < boundary] for row in successors]
        has_node = np.array([len(row) > 0 for row in successors])
        can_continue = has_node[row_of_symbol[:-1]]

        # An inner node has an incoming and an outgoing hook. The start and end nodes follow them.
        inner_count = int(has_node[:-1].sum())
        out_hooks = np.append(2 * has_node[:-1].cumsum() - 1, 2 * inner_count)
        rows = np.arange(len(successors)).repeat(list(map(len, successors)))
        symbols = np.concatenate(successors)
        cells, is_last = np.column_stack([can_continue[symbols], can_end[symbols]]).nonzero()
        rows, symbols = rows[cells], symbols[cells]
        targets = np.where(is_last, 2 * inner_count + 1, out_hooks[row_of_symbol[symbols]] - 1)
        ends = np.column_stack([out_hooks[rows], targets])
        has_empty_string = not pattern.hook_counts.all()
        hook_counts = [2] * inner_count + [1, 1] + [0] * has_empty_string
        grammar = Network.from_arrays(hook_counts, ends, symbols, pattern.labels)

        starts_string, ends_string = (pattern.hook_counts[pattern.edge_nodes] == 1).T
        previous = np.where(starts_string, boundary, np.roll(pattern.label_indices, 1))
        keys = 2 * (row_of_symbol[previous] * boundary + pattern.label_indices) + ends_string
        edge_map = (2 * (rows * boundary + symbols) + is_last).searchsorted(keys)
        hook_map = np.empty(pattern.hook_count, np.int64)
        hook_map[pattern.ends] = ends[edge_map]
        node_map = np.full(pattern.node_count, grammar.node_count - 1)
        node_map[pattern.node_of_hook] = grammar.node_of_hook[hook_map]
        return build_homomorphism_unchecked(pattern, grammar, node_map, hook_map, edge_map)

    def _list_successors(self, threshold: float) -> tuple[list[IntArray], IntArray]:
        """Return the successors that each node allows, with the start last, and the node after each symbol.

        The most frequent symbols get nodes first, until the edges would exceed their allowance.
        """
        boundary = self._boundary
        remaining_count = max(MIN_EDGE_ALLOWANCE, self._pattern.edge_count)
        successors_by_symbol = {}
        row_counts = self._table.row_counts[:-1]
        testable_count = np.count_nonzero(row_counts * self._table.column_fractions.max() >= threshold)
        for symbol in np.argsort(-row_counts, kind="stable")[:testable_count].tolist():
            allowed = _list_allowed_columns(self._table, symbol, threshold)
            remaining_count -= len(allowed)
            if remaining_count < 0:
                break
            if len(allowed) <= boundary:
                successors_by_symbol[symbol] = allowed
        symbols = sorted(successors_by_symbol)
        successors = [successors_by_symbol[symbol] for symbol in symbols]
        row_of_symbol = np.full(boundary + 1, len(symbols))
        row_of_symbol[symbols] = np.arange(len(symbols))
        if len(symbols) < boundary:
            successors.append(np.arange(boundary + 1))
        row_of_symbol[boundary] = len(successors)
        return [*successors, _list_allowed_columns(self._table, boundary, threshold)], row_of_symbol


def _list_allowed_columns(table: PairTable, row: int, threshold: float) -> IntArray:
    return table.build_allowed_mask(threshold, slice(row, row + 1))[0].nonzero()[0]
