"""The size of the search space (section 9.6, Table 2), by Burnside's lemma."""

from collections import Counter
from collections.abc import Iterable
from math import comb, factorial, gcd
from numbers import Integral

from netcat.core.errors import BadInput, TooLarge
from netcat.core.messages import format_value

MAX_HOOK_COUNT = 64  # in one network; the work grows with the number of partitions of this number
MAX_TERM_COUNT = 2_000_000  # in one sum
MAX_LABEL_COUNT = 1000

# A polynomial maps cycle types to coefficients. A cycle type is an integer whose byte l is the number of
# cycles of length l, so adding two cycle types multiplies their monomials.
type Polynomial = Counter[int]


def count_networks(
    nodes: int, hooks: Iterable[int] = (2, 3), labels: int = 2, bare_hooks: bool = False
) -> int:
    """Count the simple networks of a given size, up to isomorphism.

    Args:
        nodes: The number of nodes.
        hooks: The numbers of hooks that a node may have.
        labels: The number of labels that an edge may have.
        bare_hooks: Whether a hook may lack an edge. That breaks the definition, but is how Table 2 counts.

    >>> count_networks(1), count_networks(1, bare_hooks=True), count_networks(2)
    (719, 730, 16013165817547526)
    """
    hook_counts = list(hooks) if isinstance(hooks, Iterable) else [hooks]
    for parameter, value in (
        ("nodes", nodes),
        ("labels", labels),
        *(("each of hooks", count) for count in hook_counts),
    ):
        if not isinstance(value, Integral) or value < 0:
            raise BadInput(f"{parameter} must be a non-negative integer, got {format_value(value)}")
    node_count = int(nodes)
    max_hook_count = int(max(hook_counts, default=0))
    if max(node_count, max_hook_count, node_count * max_hook_count) > MAX_HOOK_COUNT:
        raise TooLarge(
            f"nodes and the total number of hooks must be at most {MAX_HOOK_COUNT}, "
            f"got {node_count:,} nodes with up to {max_hook_count:,} hooks each"
        )
    if labels > MAX_LABEL_COUNT:
        raise TooLarge(f"labels must be at most {MAX_LABEL_COUNT:,}, got {labels:,}")

    # Subtracting 1 from each cycle excludes the cycles of bare hooks, by inclusion and exclusion.
    constant_term = 0 if bare_hooks else -1
    hook_cycles = [Counter({1 << 8 * length: 1, 0: constant_term}) for length in range(MAX_HOOK_COUNT + 1)]
    denominator = factorial(max_hook_count)  # Scaling by it keeps every coefficient an integer.
    node_cycles: list[Polynomial] = []
    for length in range(1, node_count + 1):  # A cycle of nodes multiplies the length of each cycle of hooks.
        sums_by_hook_count = _sum_over_permutations(hook_cycles[length::length], max_hook_count, 1)
        node_cycle: Polynomial = Counter()
        for hook_count in set(hook_counts):
            for cycle_type, coefficient in sums_by_hook_count[hook_count].items():
                node_cycle[cycle_type] += coefficient * denominator // factorial(hook_count)
        node_cycles.append(node_cycle)

    coefficients_by_orbit_count = Counter[int]()
    for cycle_type, coefficient in _sum_over_permutations(node_cycles, node_count, denominator)[-1].items():
        coefficients_by_orbit_count[_count_edge_orbits(cycle_type)] += coefficient
    fixed_point_count = sum(
        coefficient << int(labels) * orbit_count
        for orbit_count, coefficient in coefficients_by_orbit_count.items()
    )
    return fixed_point_count // (factorial(node_count) * denominator**node_count)


def _sum_over_permutations(cycles: list[Polynomial], max_size: int, scale: int) -> list[Polynomial]:
    """Return, for each size up to ``max_size``, the sum over its permutations of the product of their cycles.

    A cycle of length m stands for ``cycles[m - 1] * scale ** (m - 1)``.
    """
    sums = [Counter({0: 1})]
    for size in range(1, max_size + 1):
        if sum(len(cycle) * len(rest) for cycle, rest in zip(cycles, reversed(sums))) > MAX_TERM_COUNT:
            raise TooLarge(f"counting these networks requires a sum of more than {MAX_TERM_COUNT:,} terms")
        total: Polynomial = Counter()
        for length in range(1, size + 1):  # The length of the cycle that contains the first item.
            multiplier = comb(size - 1, length - 1) * factorial(length - 1) * scale ** (length - 1)
            for cycle_type, coefficient in cycles[length - 1].items():
                if coefficient:
                    for rest_type, rest_coefficient in sums[size - length].items():
                        total[cycle_type + rest_type] += multiplier * coefficient * rest_coefficient
        sums.append(total)
    return sums


def _count_edge_orbits(cycle_type: int) -> int:
    """Count the orbits of ordered pairs of different hooks under a permutation of ``cycle_type``."""
    counts_by_length = enumerate(cycle_type.to_bytes(MAX_HOOK_COUNT + 1, "little"))
    cycles = [(length, count) for length, count in counts_by_length if count]
    return sum(
        count * (sum(other_count * gcd(length, other_length) for other_length, other_count in cycles) - 1)
        for length, count in cycles
    )
