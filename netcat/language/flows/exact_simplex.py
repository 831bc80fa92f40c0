"""Flows by the simplex method in exact integers: always correct, but slow on large systems."""

from collections.abc import Iterable
from heapq import heappop, heappush
from math import gcd, lcm

import numpy as np

from netcat.core.arrays import BoolArray, IntArray
from netcat.core.budget import SearchBudget

type Entry = tuple[int, int, int]  # row, column, and a term of that coefficient


class _Tableau:
    """Sparse integer equations, each solved for one basic unknown that occurs in no other.

    Attributes:
        rows: The non-zero coefficients of each equation, by column.
        rows_by_column: The rows in which each column has a non-zero coefficient.
        basic_columns: The basic unknown of each row.
    """

    def __init__(
        self, entries: Iterable[Entry], row_count: int, column_count: int, budget: SearchBudget
    ) -> None:
        self.rows: list[dict[int, int]] = [{} for _ in range(row_count)]
        self.rows_by_column: list[set[int]] = [set() for _ in range(column_count)]
        self.basic_columns: dict[int, int] = {}
        self.budget = budget
        for row_index, column, term in entries:
            row = self.rows[row_index]
            row[column] = row.get(column, 0) + term
            self.rows_by_column[column].add(row_index)
        for row_index, row in enumerate(self.rows):
            if row:
                self.pivot(row_index, min(row, key=lambda column: len(self.rows_by_column[column])))

    def pivot(self, pivot_index: int, pivot_column: int) -> set[int]:
        """Make ``pivot_column`` the basic unknown of row ``pivot_index``. Return the changed rows."""
        rows, rows_by_column = self.rows, self.rows_by_column
        self.basic_columns[pivot_index] = pivot_column
        changed_rows = set(rows_by_column[pivot_column])
        if rows[pivot_index][pivot_column] < 0:
            rows[pivot_index] = {column: -value for column, value in rows[pivot_index].items()}
        pivot_row = rows[pivot_index]
        pivot_value = pivot_row[pivot_column]
        for row_index in changed_rows - {pivot_index}:
            row = rows[row_index]
            multiplier = row[pivot_column]
            self.budget.spend_steps((len(row) + len(pivot_row)) * (1 + multiplier.bit_length() // 64))
            if pivot_value != 1:
                row = {column: value * pivot_value for column, value in row.items()}
            for column, value in pivot_row.items():
                difference = row.get(column, 0) - multiplier * value
                if difference:
                    row[column] = difference
                    rows_by_column[column].add(row_index)
                else:
                    del row[column]
                    rows_by_column[column].remove(row_index)
            divisor = gcd(*row.values())
            if divisor > 1:
                row = {column: value // divisor for column, value in row.items()}
            rows[row_index] = row
        return changed_rows

    def remove_column(self, column: int) -> set[int]:
        """Fix the unknown ``column`` at zero. Return the changed rows."""
        changed_rows = self.rows_by_column[column]
        self.rows_by_column[column] = set()
        for row_index in changed_rows:
            del self.rows[row_index][column]
        return changed_rows


def solve_exact_flow(
    entries: Iterable[Entry], row_count: int, target_mask: BoolArray, max_steps: int
) -> IntArray:
    """Return a flow, as Python integers, that is positive at each target that is positive in any flow.

    A non-basic unknown stays at its lower bound: 1 for a target, and otherwise 0. Bland's rule raises the
    basic unknowns to theirs. A row whose coefficients have one sign forces all its unknowns to zero.

    Args:
        entries: The terms of the coefficient matrix.
        row_count: The number of equations.
        target_mask: The unknowns to make positive, shape (column_count,).
        max_steps: The budget, in operations on machine words.
    """
    budget = SearchBudget(max_steps, activity=f"solving for a flow in {len(target_mask):,} unknowns exactly")
    tableau = _Tableau(entries, row_count, len(target_mask), budget)
    rows, basic_columns = tableau.rows, tableau.basic_columns
    lower_bounds = target_mask.astype(int).tolist()
    unchecked_rows = sorted((column, row_index) for row_index, column in basic_columns.items())
    while unchecked_rows:
        basic_column, row_index = heappop(unchecked_rows)
        row = rows[row_index]
        if basic_columns[row_index] != basic_column:
            continue
        if sum(value * lower_bounds[column] for column, value in row.items()) <= 0:
            continue  # The basic unknown satisfies its lower bound.
        entering_columns = [column for column, value in row.items() if value < 0]
        if entering_columns:
            changed_rows = tableau.pivot(row_index, min(entering_columns))
        else:
            changed_rows = set()
            for column in list(row):
                lower_bounds[column] = 0
                changed_rows |= tableau.remove_column(column)
        for changed_index in changed_rows:
            heappush(unchecked_rows, (basic_columns[changed_index], changed_index))

    solved_rows = [(rows[index], column) for index, column in basic_columns.items() if rows[index]]
    scale = lcm(*(row[basic_column] for row, basic_column in solved_rows))
    flow = [bound * scale for bound in lower_bounds]
    for row, basic_column in solved_rows:
        rest = sum(value * lower_bounds[column] for column, value in row.items() if column != basic_column)
        flow[basic_column] = -rest * (scale // row[basic_column])
    return np.array(flow, object) // (gcd(*flow) or 1)
