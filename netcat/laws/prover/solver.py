"""The one interface to Z3. Work is limited by a count of steps, so answers do not depend on the machine."""

import gc
import threading
from collections.abc import Callable, Iterable
from typing import Any, Literal

lazy import z3

type Answer = Literal["sat", "unsat", "unknown"]

DEFAULT_RESOURCE_LIMIT = 1_000_000  # Z3's rlimit: under a second of work

_CONTEXT_LOCK = threading.RLock()


def run_exclusively[Result](use_solver: Callable[[], Result]) -> Result:
    """Call ``use_solver`` under a lock. Z3's global context is not thread-safe."""
    with _CONTEXT_LOCK:
        try:
            return use_solver()
        finally:
            if threading.current_thread() is not threading.main_thread():
                gc.collect()  # Freeing a Z3 term uses the context too.


def format_smtlib(formulas: Iterable[Any]) -> str:
    """Return an SMT-LIB script that asserts the Z3 ``formulas`` and checks their satisfiability."""
    solver = z3.Solver()
    solver.add(*formulas)
    return solver.to_smt2()


def solve_smtlib(
    script: str, resource_limit: int = DEFAULT_RESOURCE_LIMIT, instantiation_depth: int | None = None
) -> Answer:
    """Return Z3's answer to ``script``. A new context keeps it independent of earlier calls.

    Args:
        script: The SMT-LIB script.
        resource_limit: Z3's rlimit.
        instantiation_depth: The limit on how many instantiations of quantifiers may build on one another.
    """
    solver = z3.Solver(ctx=z3.Context())
    solver.from_string(script)
    if instantiation_depth is not None:
        solver.set("qi.eager_threshold", float(instantiation_depth))
        solver.set("qi.lazy_threshold", float(instantiation_depth))
    return _check_solver(solver, resource_limit)


def find_model(formulas: Iterable[Any], resource_limit: int = DEFAULT_RESOURCE_LIMIT) -> Any:
    """Return a Z3 model of ``formulas``, or ``None`` if there is none or the limit is reached first."""
    solver = z3.Solver()
    solver.set(ematching=False)  # Instantiation by triggers does not terminate on satisfiable formulas.
    solver.add(*formulas)
    return solver.model() if _check_solver(solver, resource_limit) == "sat" else None


def _check_solver(solver: Any, resource_limit: int) -> Answer:
    # With its own handler for Ctrl-C, Z3 would answer "unknown" and the interrupt would be lost.
    solver.set(rlimit=resource_limit, ctrl_c=False)
    result = solver.check()
    return "sat" if result == z3.sat else "unsat" if result == z3.unsat else "unknown"
