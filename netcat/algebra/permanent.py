"""The permanent of a matrix whose columns form groups of equal columns, over any commutative semiring."""

from collections.abc import Callable, Iterable, Sequence

from netcat.core.errors import TooLarge


def sum_group_assignments[Value](
    rows: Iterable[Sequence[tuple[int, Value]]],
    group_sizes: Sequence[int],
    *,
    unit: Value,
    add: Callable[[Value, Value], Value],
    multiply: Callable[[Value, Value], Value],
    max_state_count: int,
) -> Value | None:
    """Sum the product of the entries over all assignments of ``group_sizes[j]`` rows to each group ``j``.

    The permanent is this sum times the factorials of ``group_sizes``. The state of the dynamic programme is
    the remaining capacity of each group, so the time is polynomial for a fixed number of groups.

    Args:
        rows: The non-zero entries of each row, as pairs ``(group index, entry)``.
        group_sizes: The number of columns in each group. Their sum is the number of rows.
        unit: The identity of ``multiply``.
        add: The addition of the semiring.
        multiply: The multiplication of the semiring.
        max_state_count: The limit on the number of states after any row.

    Returns:
        The sum, or ``None`` if there is no assignment.

    Raises:
        TooLarge: If the number of states exceeds ``max_state_count``.

    >>> from operator import add, mul
    >>> rows = [[(0, 1), (1, 2)], [(0, 3), (1, 4)]]
    >>> sum_group_assignments(rows, [1, 1], unit=1, add=add, multiply=mul, max_state_count=10)
    10
    """
    sums = {tuple(group_sizes): unit}
    for row in rows:
        previous_sums, sums = sums, {}
        for capacities, partial_sum in previous_sums.items():
            for group, entry in row:
                if capacities[group]:
                    state = (*capacities[:group], capacities[group] - 1, *capacities[group + 1 :])
                    term = multiply(partial_sum, entry)
                    sums[state] = add(sums[state], term) if state in sums else term
            if len(sums) > max_state_count:
                raise TooLarge(
                    f"summing over the bijections between two sets of {sum(group_sizes)} hooks requires "
                    f"more than {max_state_count:,} states"
                )
    return next(iter(sums.values()), None)
