"""Hard parses: give the formula of `sat_encoding` to SAT solvers.

MiniSat runs first, as it is about twice as fast as CaDiCaL on the formulas that it solves in a moment.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from pysat.solvers import Cadical195, Minisat22

from netcat.core.arrays import IntArray
from netcat.parsing.solver.monitor import ConflictMonitor
from netcat.parsing.solver.sat_encoding import Formula
from netcat.runtime.sat import run_sat_call, solve_interruptibly
lazy from netcat.parsing.solver.problem import ConstraintProblem

# CaDiCaL cannot be stopped, so the solvers run in slices of at most about a second. Between them, signals are
# handled and progress is reported. The slices depend only on the formula, so the parse does not depend on
# the budget.
MIN_SLICE_CONFLICTS = 1_000
MAX_SLICE_CONFLICTS = 10_000
SLICE_WORK = 50_000_000  # conflicts times variables


def iterate_partial_solutions(
    problem: ConstraintProblem, monitor: ConflictMonitor, *, breaks_symmetry: bool = False
) -> Iterator[IntArray]:
    """Yield the domains of each way to decide all nodes but the connectors.

    Args:
        problem: A problem whose domains are arc consistent, and allow every solution.
        monitor: Limits and reports the solvers' conflicts.
        breaks_symmetry: Whether to omit solutions that an automorphism of the grammar maps to another.
    """
    formula = Formula(problem)
    if breaks_symmetry:
        formula.break_symmetry()
    initial_domains = problem.domains.copy()
    slice_size = SLICE_WORK // max(formula.variable_count, 1)
    slice_size = min(max(slice_size, MIN_SLICE_CONFLICTS), MAX_SLICE_CONFLICTS)
    blocking_clauses: list[IntArray] = []
    minisat_slice_count = problem.grammar_index.config.max_minisat_slices
    for solver_class, remaining_slices in (Minisat22, minisat_slice_count), (Cadical195, np.inf):
        with solver_class(bootstrap_with=formula.iterate_clauses()) as solver:
            solver.append_formula(clause.tolist() for clause in blocking_clauses)
            while remaining_slices > 0:
                is_satisfiable = _solve_slice(solver, slice_size, monitor)
                if is_satisfiable is None:
                    remaining_slices -= 1
                    continue
                if not is_satisfiable:
                    return
                options = formula.select_options(solver.get_model())
                domains = initial_domains.copy()
                domains[formula.option_hooks[options]] = formula.option_classes[options]
                yield domains
                if not len(options):
                    return
                blocking_clause = -np.unique(formula.option_literals[options])
                solver.add_clause(blocking_clause.tolist())
                if solver_class is Minisat22:
                    blocking_clauses.append(blocking_clause)


def _solve_slice(solver: Any, slice_size: int, monitor: ConflictMonitor) -> bool | None:
    """Return whether the formula of `solver` is satisfiable, or None after `slice_size` conflicts."""
    previous_count = solver.accum_stats()["conflicts"]
    max_conflicts = monitor.limit_conflicts(slice_size)
    if isinstance(solver, Minisat22):
        is_satisfiable = solve_interruptibly(solver, max_conflicts=max_conflicts)
    else:
        solver.conf_budget(max_conflicts)
        is_satisfiable = run_sat_call(solver.solve_limited)
    conflict_count = solver.accum_stats()["conflicts"] - previous_count
    monitor.record_conflicts(conflict_count, is_finished=is_satisfiable is not None)
    return is_satisfiable
