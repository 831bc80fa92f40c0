import os
import subprocess
import sys
from functools import partial

import networkx as nx
import pytest

from netcat import BadInput, OutOfBudget, SolverConfig, accepts, explain, from_networkx, homomorphisms, parse
from netcat.algebra.batch import build_disjoint_union
from tests.graphs import build_colouring_grammar
from tests.parsing.cases import build_clique, build_directed_colouring_grammar, build_ring, remove_symmetry

SAT_ONLY = SolverConfig(max_undos_per_hook=0)
SEARCHES = {
    "parse": parse,
    "explain": explain,
    "accepts": lambda pattern, grammar, **options: accepts([pattern], grammar, **options),
    "homomorphisms": lambda pattern, grammar, **options: next(
        homomorphisms(pattern, grammar, **options), None
    ),
}


def build_pigeonhole_problem(colour_count):
    """Return a clique with one vertex too many for the colours, which is hard for any resolution proof."""
    grammar = remove_symmetry(build_directed_colouring_grammar(colour_count, colour_count))
    return build_clique(colour_count + 1), grammar


def find_minimal_budget(search):
    low, high = 0, 4096
    while low < high:
        middle = (low + high) // 2
        try:
            search(budget=middle)
            high = middle
        except OutOfBudget:
            low = middle + 1
    return low


@pytest.mark.parametrize("search", SEARCHES.values(), ids=SEARCHES)
@pytest.mark.parametrize("budget", [0, 100])
def test_exhausted_budget_raises_and_gives_no_verdict(search, budget):
    with pytest.raises(OutOfBudget, match=f"the search for a parse exceeded its budget of {budget} steps"):
        search(*build_pigeonhole_problem(8), budget=budget)


def test_sufficient_budget_does_not_change_the_parse():
    pattern, grammar = from_networkx(nx.random_regular_graph(5, 100, 1)), build_colouring_grammar(3, [5])
    search = partial(parse, pattern, grammar, config=SAT_ONLY)
    budget = find_minimal_budget(search)
    assert 1 < budget < 4096
    assert search(budget=budget) == search().checked({})


def test_budget_applies_to_each_pattern_but_is_shared_by_its_components():
    pattern, grammar = from_networkx(nx.random_regular_graph(5, 100, 1)), build_colouring_grammar(3, [5])
    budget = find_minimal_budget(partial(accepts, [pattern], grammar, config=SAT_ONLY))
    assert accepts([pattern] * 4, grammar, budget=budget, config=SAT_ONLY) == [True] * 4
    with pytest.raises(OutOfBudget):
        parse(build_disjoint_union([pattern] * 4), grammar, budget=budget, config=SAT_ONLY)


def test_progress_reports_increasing_conflict_counts():
    conflict_counts = []
    with pytest.raises(OutOfBudget):
        parse(*build_pigeonhole_problem(11), budget=11_000, progress=conflict_counts.append)
    assert len(conflict_counts) == 2
    assert 0 < conflict_counts[0] < 11_000 <= conflict_counts[1] < 11_100


def test_easy_parse_reports_no_progress_and_needs_no_budget():
    conflict_counts = []
    assert parse(build_ring(10), build_ring(5), budget=0, progress=conflict_counts.append)
    assert conflict_counts == []


def test_exception_from_the_progress_callback_stops_the_search():
    def cancel_search(conflict_count):
        raise TimeoutError

    with pytest.raises(TimeoutError):
        parse(*build_pigeonhole_problem(8), budget=50, progress=cancel_search)
    assert parse(*build_pigeonhole_problem(6)) is None


@pytest.mark.parametrize("search", SEARCHES.values(), ids=SEARCHES)
@pytest.mark.parametrize(
    ("option", "value"), [("budget", -1), ("budget", 1.5), ("budget", True), ("progress", 3)]
)
def test_invalid_option_is_named(search, option, value):
    with pytest.raises(BadInput, match=f"{option} must be .*, got {value}"):
        search(build_ring(1), build_ring(1), **{option: value})


# A child process signals its parent, because no thread of the parent runs while the solver holds the GIL.
INTERRUPT_SCRIPT = """
import os, signal, subprocess, sys, time
from pysat.examples.genhard import PHP
from pysat.solvers import Minicard
from netcat import parse
from netcat.runtime.sat import run_sat_call, solve_interruptibly
from tests.parsing.test_budget import build_pigeonhole_problem

signal.signal(signal.SIGINT, signal.default_int_handler)
parse(*build_pigeonhole_problem(6))
hard_problem, hard_formula = build_pigeonhole_problem(13), PHP(13)

def solve_formula():
    with Minicard(bootstrap_with=hard_formula) as solver:
        solve_interruptibly(solver)

def propagate_repeatedly():
    with Minicard(bootstrap_with=hard_formula) as solver:
        while True:
            run_sat_call(lambda: solver.propagate([1]))

for action in (
    solve_formula,
    propagate_repeatedly,
    lambda: parse(*hard_problem),
    lambda: parse(*hard_problem),
    lambda: time.sleep(60),
):
    try:
        sender = subprocess.Popen(["sh", "-c", f"sleep 0.4; kill -INT {os.getpid()}"])
        action()
    except KeyboardInterrupt:
        print("interrupted, blocked:", signal.SIGINT in signal.pthread_sigmask(signal.SIG_BLOCK, []))
    sender.wait()
print(parse(*build_pigeonhole_problem(6)))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_every_interrupt_in_a_sat_call_raises_keyboard_interrupt():
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", INTERRUPT_SCRIPT]
    process = subprocess.run(command, capture_output=True, text=True, timeout=300, env=environment)
    assert process.stdout == "interrupted, blocked: False\n" * 5 + "None\n", process.stderr
    assert process.returncode == 0
