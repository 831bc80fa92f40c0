"""Unweighted MaxSAT on a grid encoding, by the core-guided OLL algorithm, within a step budget.

PySAT's own RC2 takes no limit on conflicts, and builds its own solver.
"""

from collections.abc import Iterable

from pysat.card import ITotalizer

from netcat.core.budget import SearchBudget
from netcat.grid.encoding import GridEncoding
from netcat.runtime.sat import run_sat_call


class _ViolationCounter:
    """An incremental totalizer in `encoding` that counts the false literals of `core`."""

    def __init__(self, encoding: GridEncoding, core: list[int]) -> None:
        self._encoding = encoding
        self._literal_count = len(core)
        self._bound = 0
        self._added_clause_count = 0
        violations = [-literal for literal in core]
        self._totalizer = run_sat_call(lambda: ITotalizer(violations, 0, encoding.variable_count))
        self._add_new_clauses()

    def relax_bound(self) -> int | None:
        """Allow one more violation. Return the literal for the new bound, or None if it is vacuous."""
        self._bound += 1
        if self._bound >= self._literal_count:
            return None
        run_sat_call(lambda: self._totalizer.increase(self._bound, self._encoding.variable_count))
        self._add_new_clauses()
        return -self._totalizer.rhs[self._bound]

    def _add_new_clauses(self) -> None:
        formula = self._totalizer.cnf
        self._encoding.variable_count = max(self._encoding.variable_count, formula.nv)
        self._encoding.add_clauses(formula.clauses[self._added_clause_count :])
        self._added_clause_count = len(formula.clauses)


def solve_maxsat(encoding: GridEncoding, soft_literals: Iterable[int], budget: SearchBudget) -> None:
    """Leave `encoding` at a model in which the fewest of `soft_literals` are false.

    Each unsatisfiable core is replaced by the soft constraint that only one of its literals is false, then
    two, and so on. The cost therefore depends on the number of false literals, and little on the others.

    Args:
        encoding: A satisfiable encoding.
        soft_literals: The literals to satisfy. One that is repeated counts each time.
        budget: The budget to charge.

    Raises:
        OutOfBudget: If `budget` is exhausted first.
    """
    # The current assumptions. One that bounds a counter maps to that counter.
    counter_by_assumption: dict[int, _ViolationCounter | None] = {}
    for literal in soft_literals:
        assumption = literal
        if literal in counter_by_assumption:
            assumption = encoding.add_variable()
            encoding.add_clause([literal, -assumption])
        counter_by_assumption[assumption] = None

    while not encoding.solve_within_budget(budget, list(counter_by_assumption)):
        core = _trim_core(encoding, budget)
        removed_counters = [counter_by_assumption.pop(assumption) for assumption in core]
        counters = [counter for counter in removed_counters if counter is not None]
        if len(core) > 1:
            counters.append(_ViolationCounter(encoding, core))
        for counter in counters:
            bound_literal = counter.relax_bound()
            if bound_literal is not None:
                counter_by_assumption[bound_literal] = counter


def _trim_core(encoding: GridEncoding, budget: SearchBudget) -> list[int]:
    """Return the last unsatisfiable core of `encoding`, solved again for as long as that shrinks it."""
    core = encoding.get_unsatisfiable_core()
    while len(core) > 1 and not encoding.solve_within_budget(budget, core):
        trimmed_core = encoding.get_unsatisfiable_core()
        if len(trimmed_core) >= len(core):
            break
        core = trimmed_core
    return core
