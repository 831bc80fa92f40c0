"""The order and number of a vertex's children, as a chain of particles such as `a (b | c)* d?`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from heapq import heappop, heappush
from itertools import pairwise

import attrs
import numpy as np
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components

from netcat.core.arrays import IntArray
from netcat.learning.spaces.trees.tallies import Sample, Tally, group_tallies, sum_tallies

MAX_FIXED_COUNT = 64  # a particle that repeats more often has no bounds
MAX_BOUNDED_COUNTS = 2  # a particle with more distinct positive counts is a list, and has no upper bound
MAX_LIST_MIN_COUNT = 2  # a list's larger minimum is taken for a property of the sample
PRIOR_PROBABILITY = 0.5  # of omitting or repeating a particle, if no example does


@attrs.frozen
class Particle:
    """A run of consecutive children.

    Attributes:
        symbols: The labels that the examples have in the run.
        is_optional: Whether the run may be empty.
        min_count: The least length of a run that is not empty.
        max_count: The greatest length, or None if there is no bound.
    """

    symbols: frozenset[int]
    is_optional: bool
    min_count: int
    max_count: int | None

    @property
    def last_position(self) -> int:
        """The index that stands for every later index in the run."""
        return self.min_count if self.max_count is None else self.max_count - 1


def fit_particles(sample: Sample, keys: Mapping[int, str], threshold: float) -> list[Particle]:
    """Return a chain of particles with disjoint symbols that matches every sequence of `sample`.

    Args:
        sample: The sequences of children.
        keys: The key of each symbol that is sorted before the others and occurs at most once.
        threshold: The evidence needed for an order or a bound.
    """
    symbols_by_key = defaultdict(set)
    for symbol in {symbol for sequence in sample for symbol in sequence} & keys.keys():
        symbols_by_key[keys[symbol]].add(symbol)
    groups = [frozenset(symbols_by_key[key]) for key in sorted(symbols_by_key)]
    keyed_count = len(groups)
    ordered_sample = group_tallies(
        (tuple(symbol for symbol in sequence if symbol not in keys), tally)
        for sequence, tally in sample.items()
    )
    ordered_sample.pop((), None)
    groups += _group_symbols(ordered_sample, threshold)

    group_of_symbol = {symbol: index for index, group in enumerate(groups) for symbol in group}
    tallies_by_count = [defaultdict[int, Tally](Tally) for _ in groups]
    for sequence, tally in sample.items():
        counts = defaultdict[int, int](int)
        for symbol in sequence:
            counts[group_of_symbol[symbol]] += 1
        for index, count in counts.items():
            tallies_by_count[index][count].add_tally(tally)
    total_count = sum(tally.count for tally in sample.values())
    particles = [
        _bound_particle(group, tallies, total_count, threshold)
        for group, tallies in zip(groups, tallies_by_count)
    ]
    particles[:keyed_count] = [attrs.evolve(particle, max_count=1) for particle in particles[:keyed_count]]
    return particles


def _bound_particle(
    symbols: frozenset[int], tally_by_count: Mapping[int, Tally], total_count: float, threshold: float
) -> Particle:
    """Return the particle with those bounds on the positive counts in `tally_by_count` that have evidence."""
    present = sum_tallies(tally_by_count.values())
    is_frequent = present.compute_absence_evidence(PRIOR_PROBABILITY) >= threshold
    is_optional = present.count < total_count or not is_frequent
    min_count, max_count = min(tally_by_count), max(tally_by_count)
    is_bounded = len(tally_by_count) <= MAX_BOUNDED_COUNTS and max_count <= MAX_FIXED_COUNT
    if is_bounded:
        longest = tally_by_count[max_count]
        repeat_probability = longest.count / present.count if min_count < max_count else PRIOR_PROBABILITY
        is_bounded = longest.compute_absence_evidence(repeat_probability) >= threshold
    if not is_frequent or (min_count > MAX_LIST_MIN_COUNT and not is_bounded):
        min_count = 1
    return Particle(symbols, is_optional, min_count, max_count if is_bounded else None)


def _group_symbols(sample: Sample, threshold: float) -> list[frozenset[int]]:
    """Partition the symbols of the non-empty sequences in `sample` into groups that occur in order."""
    if not sample:
        return []
    total = sum_tallies(sample.values())
    has_fixed_length = len(set(map(len, sample))) == 1
    if has_fixed_length or total.compute_absence_evidence(PRIOR_PROBABILITY) < threshold:
        return [frozenset(symbol for sequence in sample for symbol in sequence)]

    tallies = list(sample.values())
    occurrences = defaultdict(set)  # the indices of the sequences that contain each symbol
    for index, sequence in enumerate(sample):
        for symbol in sequence:
            occurrences[symbol].add(index)

    def find_sequences(group: frozenset[int]) -> set[int]:
        return set().union(*map(occurrences.__getitem__, group))

    def sum_sequences(indices: set[int]) -> Tally:
        return sum_tallies(map(tallies.__getitem__, indices))

    # Runs of components that never occur together are alternatives, if that is more than chance.
    components = _sort_components(sample)
    runs: list[list[frozenset[int]]] = []
    covered: set[int] = set()
    for component in components:
        sequences = find_sequences(component)
        if not runs or not covered.isdisjoint(sequences):
            runs.append([])
            covered = set()
        runs[-1].append(component)
        covered |= sequences
    groups: list[frozenset[int]] = []
    for run in runs:
        union = frozenset[int]().union(*run)
        run_tally = sum_sequences(find_sequences(union))
        largest_count = max(sum_sequences(find_sequences(component)).count for component in run)
        others = Tally(run_tally.count - largest_count, run_tally.example_bits)
        is_exclusive = others.compute_absence_evidence(largest_count / total.count) >= threshold
        groups += [union] if is_exclusive or run_tally.count == total.count else run

    # A mixed list absorbs its neighbours, unless enough examples show that they keep their side of it.
    lists = {component for component in components if len(component) > 1}
    index = 0
    while index + 1 < len(groups):
        left, right = groups[index : index + 2]
        has_list = any(component <= left or component <= right for component in lists)
        shared = sum_sequences(find_sequences(left) & find_sequences(right))
        if has_list and shared.compute_absence_evidence(PRIOR_PROBABILITY) < threshold:
            groups[index : index + 2] = [left | right]
            index = max(index - 1, 0)
        else:
            index += 1
    return groups


def find_strong_components(vertex_count: int, arcs: IntArray) -> IntArray:
    """Return the strongly connected component of each vertex of the digraph with `arcs`, shape (n, 2)."""
    adjacency = coo_array((np.ones(len(arcs)), arcs.T), shape=(vertex_count, vertex_count))
    return connected_components(adjacency, connection="strong")[1]


def _sort_components(sample: Sample) -> list[frozenset[int]]:
    """Return the strongly connected components of the successor relation, in topological order.

    Ties go to the component that occurs earlier on average, so alternatives end up adjacent.
    """
    symbols = sorted({symbol for sequence in sample for symbol in sequence})
    arcs = np.searchsorted(symbols, [*{arc for sequence in sample for arc in pairwise(sequence)}]).reshape(
        -1, 2
    )
    component_indices = find_strong_components(len(symbols), arcs)
    component_of_symbol = dict(zip(symbols, component_indices.tolist()))
    members = defaultdict(list)
    for symbol, component in component_of_symbol.items():
        members[component].append(symbol)
    positions = defaultdict(list)
    for sequence in sample:
        for position, symbol in enumerate(sequence):
            positions[component_of_symbol[symbol]].append(position)
    sorter = TopologicalSorter[int](dict.fromkeys(members, ()))
    for earlier, later in component_indices[arcs].tolist():
        if earlier != later:
            sorter.add(later, earlier)
    sorter.prepare()

    ready: list[tuple[float, Sequence[int], int]] = []
    components = []
    while sorter.is_active():
        for component in sorter.get_ready():
            heappush(ready, (float(np.mean(positions[component])), members[component], component))
        _, component_symbols, component = heappop(ready)
        components.append(frozenset(component_symbols))
        sorter.done(component)
    return components
