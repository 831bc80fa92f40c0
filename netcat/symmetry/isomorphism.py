"""Isomorphisms, automorphisms and canonical forms. Labels are preserved; names and order are ignored."""

from collections.abc import Iterator
from functools import cached_property
from math import prod
from typing import Any

import attrs

from netcat.core.arrays import IntArray, copy_read_only
from netcat.core.budget import SearchBudget
from netcat.core.coercion import GrammarLike, convert_to_network
from netcat.core.homomorphism import Homomorphism, identity, wrap_homomorphism_arrays
from netcat.core.names import Names
from netcat.core.network import Network, format_summary, wrap_network_arrays
from netcat.symmetry.group_generators import build_generators
from netcat.symmetry.network_labelling import (
    FORM,
    GROUP,
    ISOMORPHISM,
    NOT_ISOMORPHIC,
    OUT_OF_BUDGET,
    SearchResult,
    search_networks,
)

DEFAULT_BRANCH_BUDGET = 1_000_000
UNLIMITED_BUDGET = 2**62
MAX_INTERPRETED_WORK = 256  # A search is compiled once its branches times the edges exceed this.
MAX_SEQUENTIAL_FACTOR_COUNT = 64
MAX_PRINTED_ORDER = 10**40


def isomorphism(
    one: GrammarLike, other: GrammarLike, *, budget: int | None = DEFAULT_BRANCH_BUDGET
) -> Homomorphism | None:
    """Return an isomorphism between two networks, or None if there is none.

    Both are labelled canonically, which takes near-linear time for drawings, trees and nearly all networks.

    Args:
        one: The domain: a network, or a refinement, history or learner's result that ends in one.
        other: The codomain, likewise.
        budget: The maximum number of branches in each canonical labelling, or None for no limit.

    Raises:
        OutOfBudget: If a labelling exceeds `budget`.

    >>> loop = Network({"n": ["in", "out"]}, {"e": ("out", "in", "H")})
    >>> isomorphism(loop, Network({0: [1, 2]}, {3: (1, 2, "H")})).hooks
    {'in': 2, 'out': 1}
    """
    source = convert_to_network(one, "one")
    target = convert_to_network(other, "other")
    node_count, hook_count, _ = element_counts = source.element_counts
    if element_counts != target.element_counts or source.labels != target.labels:
        return None
    outcome, maps, _, _ = _run_search(source, target, ISOMORPHISM, budget)
    if outcome == NOT_ISOMORPHIC:
        return None
    maps = copy_read_only(maps)
    first_edge = node_count + hook_count
    return wrap_homomorphism_arrays(
        source, target, maps[:node_count], maps[node_count:first_edge], maps[first_edge:]
    )


def canonical_form(network: GrammarLike, *, budget: int | None = DEFAULT_BRANCH_BUDGET) -> Network:
    """Return a copy with integer names that is equal for two networks if and only if they are isomorphic.

    Args:
        network: A network, or a refinement, history or learner's result that ends in one.
        budget: The maximum number of branches in the search, or None for no limit.

    Raises:
        OutOfBudget: If the search exceeds `budget`.

    >>> canonical_form(Network({"n": ["in", "out"]}, {"e": ("out", "in", "H")}))
    Network(nodes={0: (0, 1)}, edges={0: (0, 1, 'H')})
    """
    network = convert_to_network(network, "network")
    node_count, hook_count, edge_count = network.element_counts
    form = copy_read_only(_run_search(network, network, FORM, budget)[1])
    labels_start = node_count + 1 + 2 * edge_count
    return wrap_network_arrays(
        form[: node_count + 1],
        form[node_count + 1 : labels_start].reshape(edge_count, 2),
        form[labels_start:],
        network.labels,
        Names.build_from_values(range(node_count)),
        Names.build_from_values(range(hook_count)),
        Names.build_from_values(range(edge_count)),
    )


def _format_order(order: int) -> str:
    return str(order) if order < MAX_PRINTED_ORDER else f"over 2^{order.bit_length() - 1}"


@attrs.frozen
class Automorphisms:
    """The group of a network's isomorphisms onto itself. Iteration yields each once, the identity first.

    Attributes:
        network: The network.
        order: The number of automorphisms.
    """

    network: Network = attrs.field(repr=format_summary)
    order: int = attrs.field(repr=_format_order)
    _encoding: IntArray = attrs.field(repr=False, eq=False)
    _vertex_generators: list[IntArray] = attrs.field(repr=False, eq=False)

    @cached_property
    def generators(self) -> tuple[Homomorphism, ...]:
        """Automorphisms that generate the group."""
        return tuple(build_generators(self.network, self._encoding, self._vertex_generators))

    def __iter__(self) -> Iterator[Homomorphism]:
        queue = [identity(self.network)]
        visited = set(queue)
        yield queue[0]
        for automorphism in queue:
            for generator in self.generators:
                composite = automorphism >> generator
                if composite not in visited:
                    visited.add(composite)
                    queue.append(composite)
                    yield composite


def automorphisms(network: GrammarLike, *, budget: int | None = DEFAULT_BRANCH_BUDGET) -> Automorphisms:
    """Return the automorphism group of a network. Its order is computed without listing the members.

    Args:
        network: A network, or a refinement, history or learner's result that ends in one.
        budget: The maximum number of branches in the search, or None for no limit.

    Raises:
        OutOfBudget: If the search exceeds `budget`.

    >>> automorphisms(Network({n: [] for n in range(20)})).order
    2432902008176640000
    """
    network = convert_to_network(network, "network")
    _, _, generators, factors = _run_search(network, network, GROUP, budget)
    encoding = generators.pop()
    return Automorphisms(network, _multiply_factors(factors), encoding, generators)


def _run_search(source: Network, target: Network, goal: int, budget: int | None) -> SearchResult:
    """Return the result of `search_networks`, or raise `OutOfBudget`."""
    arguments = (
        (source.ends, source.hook_offsets, source.label_indices),
        (target.ends, target.hook_offsets, target.label_indices),
        goal,
    )
    max_branches = UNLIMITED_BUDGET if budget is None or budget > UNLIMITED_BUDGET else max(int(budget), 0)
    kernel: Any = search_networks
    if kernel.is_deferred(*arguments):
        # The size of a network does not bound the work, so the interpreter gets only a few branches.
        trial_branches = min(max_branches, MAX_INTERPRETED_WORK // (source.edge_count + 1))
        result = kernel(*arguments, trial_branches)
        if result[0] == OUT_OF_BUDGET and trial_branches < max_branches:
            result = kernel.run_compiled(*arguments, max_branches)
    else:
        result = kernel(*arguments, max_branches)
    if result[0] == OUT_OF_BUDGET:
        raise SearchBudget(budget, activity="the search for a canonical form").build_error()
    return result


def _multiply_factors(factors: list[int]) -> int:
    """Return the product of `factors`. Halving the list avoids quadratic time for a long product."""
    if len(factors) <= MAX_SEQUENTIAL_FACTOR_COUNT:
        return prod(map(int, factors))
    middle = len(factors) // 2
    return _multiply_factors(factors[:middle]) * _multiply_factors(factors[middle:])
