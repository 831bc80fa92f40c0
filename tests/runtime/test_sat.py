import signal
import sys
import threading

import pytest
from pysat.examples.genhard import PHP
from pysat.solvers import Minicard

from netcat.runtime.sat import MAX_INLINE_CONFLICTS, run_sat_call, solve_interruptibly


def test_call_runs_on_another_thread_and_passes_on_its_error():
    assert run_sat_call(threading.current_thread) is not threading.current_thread()
    with pytest.raises(ZeroDivisionError):
        run_sat_call(lambda: 1 / 0)


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_interrupts_are_raised_only_after_the_call_has_returned():
    stop_requests = threading.Semaphore(0)
    events = []

    def interrupt_twice():
        for _ in range(2):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            events.append(stop_requests.acquire(timeout=60))

    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            run_sat_call(interrupt_twice, stop=stop_requests.release)
    finally:
        signal.signal(signal.SIGINT, previous_handler)
    assert events == [True, True]


@pytest.mark.parametrize("max_conflicts", [100, MAX_INLINE_CONFLICTS + 2000])
def test_conflict_limit_covers_the_whole_search(max_conflicts):
    with Minicard(bootstrap_with=PHP(11)) as solver:
        assert solve_interruptibly(solver, max_conflicts=max_conflicts) is None
        assert max_conflicts <= solver.accum_stats()["conflicts"] < max_conflicts + 100


def test_unlimited_search_continues_past_the_inline_limit():
    with Minicard(bootstrap_with=PHP(8)) as solver:
        assert solve_interruptibly(solver, max_propagations=1000) is None
        assert solve_interruptibly(solver) is False
        assert solver.accum_stats()["conflicts"] > MAX_INLINE_CONFLICTS
