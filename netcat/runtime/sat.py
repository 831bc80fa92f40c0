"""Calls into PySAT that Ctrl-C interrupts cleanly.

During a call on the main thread, PySAT replaces the SIGINT handler with one that jumps out of the solver.
A jump out of `malloc` corrupts the heap. PySAT then raises an error of its own, and leaves its handler
installed and the signal blocked. It installs no handler on another thread, or in a call of `solve_limited`
with `expect_interrupt=True`, so every such call is made in one of those two ways.
"""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from queue import SimpleQueue
from typing import Any

# Switching threads takes as long as a typical search, so this much work is first done on the calling thread.
MAX_INLINE_CONFLICTS = 5_000
MAX_INLINE_PROPAGATIONS = 5_000_000
NO_LIMIT = -1  # for PySAT's `conf_budget` and `prop_budget`
SIGNAL_POLL_SECONDS = 0.05


def run_sat_call[Result](function: Callable[[], Result], stop: Callable[[], object] | None = None) -> Result:
    """Return `function()`, computed off the main thread, so that Python handles signals in the usual way.

    An exception from a signal handler, such as `KeyboardInterrupt`, propagates once `function` has returned.

    Args:
        function: Calls PySAT. It must return soon, unless `stop` is given.
        stop: Makes a running `function` return early.
    """
    if threading.current_thread() is not threading.main_thread():
        return function()
    results: list[Result] = []
    errors: list[BaseException] = []
    running_lock = threading.Lock()
    pending_lock = threading.Lock()  # held until the worker has finished with this call
    pending_lock.acquire()
    is_cancelled = False

    def run_function() -> None:
        with running_lock:
            try:
                if not is_cancelled:
                    results.append(function())
            except BaseException as error:
                errors.append(error)
        pending_lock.release()

    try:
        _start_worker(os.getpid()).put(run_function)
        _acquire_lock(pending_lock)
    except BaseException:
        # The caller may delete the solver, so wait until the thread has left it, even after another Ctrl-C.
        is_cancelled = True
        while running_lock.locked():
            with suppress(KeyboardInterrupt):
                if stop is not None:
                    stop()
                _acquire_lock(pending_lock)
        raise
    if errors:
        raise errors[0]
    return results[0]


@cache
def _start_worker(_process_id: int) -> SimpleQueue[Callable[[], None]]:
    """Start one thread in each process, and return the queue of functions that it calls.

    A thread for each call would lose some interrupts, which Python ignores in a thread's finalisers.
    """
    tasks = SimpleQueue[Callable[[], None]]()

    def run_tasks() -> None:
        while True:
            tasks.get()()

    threading.Thread(target=run_tasks, name="netcat-sat", daemon=True).start()
    return tasks


def _acquire_lock(lock: threading.Lock) -> None:
    # A signal that arrives just before a blocking wait does not end that wait, so each wait has a timeout.
    while not lock.acquire(timeout=SIGNAL_POLL_SECONDS):
        pass


def solve_interruptibly(
    solver: Any,
    assumptions: Sequence[int] = (),
    max_conflicts: int | None = None,
    max_propagations: int | None = None,
) -> bool | None:
    """Return whether a formula is satisfiable, or None if the search reaches a limit.

    Args:
        solver: A PySAT solver of the MiniSat family.
        assumptions: Literals that must be true.
        max_conflicts: The positive limit on conflicts, or None for no limit.
        max_propagations: The positive limit on propagations, or None for no limit.
    """
    solve = partial(solver.solve_limited, assumptions, expect_interrupt=True)
    inline_conflicts = min(max_conflicts or MAX_INLINE_CONFLICTS, MAX_INLINE_CONFLICTS)
    inline_propagations = min(max_propagations or MAX_INLINE_PROPAGATIONS, MAX_INLINE_PROPAGATIONS)
    solver.conf_budget(inline_conflicts)
    solver.prop_budget(inline_propagations)
    initial_counts = solver.accum_stats()
    is_satisfiable: bool | None = solve()
    if is_satisfiable is not None:
        return is_satisfiable

    counts = solver.accum_stats()
    solver.conf_budget(NO_LIMIT)  # This removes both limits.
    for key, limit, set_limit in (
        ("conflicts", max_conflicts, solver.conf_budget),
        ("propagations", max_propagations, solver.prop_budget),
    ):
        if limit is not None:
            remaining_count = limit - (counts[key] - initial_counts[key])
            if remaining_count <= 0:
                return None
            set_limit(remaining_count)
    try:
        return run_sat_call(solve, stop=solver.interrupt)
    finally:
        solver.clear_interrupt()
