"""Every kernel gives its compiled results in Python too, as it must under `NUMBA_DISABLE_JIT=1`."""

from collections import Counter
from copy import deepcopy
from itertools import product
from random import Random

import networkx as nx
import numpy as np
import pytest

import netcat as nc
from netcat.patterns.populations import POPULATIONS
from netcat.runtime.interpretation import InterpretationLimits, Interpreter
from netcat.runtime.jit import Kernel
from tests.graphs import build_colouring_grammar, build_cycle_chain

COMPARED_CALL_COUNT = 3  # for each kernel in each test; after the first, only if the input is small
SAT_ONLY = nc.SolverConfig(max_undos_per_hook=0)


def run_parser():
    grammar = build_colouring_grammar(3, [3])
    nc.parse(nc.from_networkx(nx.petersen_graph()), grammar, config=SAT_ONLY)
    nc.parse(grammar, grammar)
    nc.parse_fragments(nc.sample("staircases", 1)[0], nc.initial_grammar([2]))


def run_algebra():
    grammar = nc.read_grammar_text("s -a,b-> m.in; m.out -c-> m.in; m.out -d-> t")
    split = nc.split_node(grammar, "m.in", [0])
    nc.pullback(split, split)
    nc.product(grammar, split.dom)
    nc.pieces(grammar)
    nc.read_rule("?x -?l-> n.p; ?x -?l-> ?y =>").find_matches(grammar)


def run_languages():
    left, right = nc.compile_regex("(a|b)*abb"), nc.compile_regex("a(a|b)*")
    (left & right).check_membership(["abb", "babb"])
    nc.to_automaton(left.grammar).minimal()
    left.find_counterexample(right)
    nc.repair(nc.string_pattern("abab"), left.grammar)


def run_grid_learners():
    grammar = nc.learn(nc.sample("staircases", 6), method="online", halting="paper", rounds=2).grammar
    nc.repair(nc.grid_pattern(nc.grid_edges(POPULATIONS["staircases"].make(12))[1:]), grammar)
    next(nc.generate(nc.build_tile_pattern(["..#", ".##", "#.."]), 3, 3, exact=True))


def run_other_learners():
    words = ["".join(letters) for letters in product("ab", "cd", "ab") if letters[0] == letters[2]]
    strings = [nc.string_pattern(word + suffix) for word, suffix in product(words, ["xy", "yx", "xyxy"])] * 6
    nc.learn(strings)
    rng = Random(0)
    mixture = [nc.string_pattern(rng.choices("ab", [bias, 10 - bias], k=8)) for bias in [1, 9] * 20]
    nc.scores(mixture[:4], nc.learn(mixture, goal="distribution").multiplicities)
    nc.learn([build_cycle_chain([3] * count, length) for count, length in product([1, 2], [1, 2])] * 3)


@pytest.mark.parametrize(
    ("run_job", "expected_packages"),
    [
        (run_parser, {"solver", "fragments", "symmetry"}),
        (run_algebra, {"algebra", "rewriting"}),
        (run_languages, {"patterns", "conformance"}),
        (run_grid_learners, {"online", "repair", "sampling"}),
        (run_other_learners, {"dreaming", "automata", "factors", "distribution", "scoring", "graphs"}),
    ],
    ids=["parser", "algebra", "languages", "grid learners", "other learners"],
)
def test_first_calls_of_each_kernel_agree(run_job, expected_packages, monkeypatch):
    interpreter = Interpreter(InterpretationLimits(max_seconds=np.inf))
    call_counts = Counter()

    def call_in_both_modes(kernel, *arguments):
        if interpreter.thread_state.is_interpreting:
            return kernel.function(*arguments)
        call_counts[kernel] += 1
        if call_counts[kernel] > (COMPARED_CALL_COUNT if interpreter.accepts_arguments(arguments) else 1):
            return kernel.run_compiled(*arguments)
        copies = deepcopy(arguments)
        expected = kernel.run_compiled(*arguments)
        actual = interpreter.run_function(kernel.function, *copies)
        assert_same((actual, copies), (expected, arguments), kernel.__name__)
        return expected

    monkeypatch.setattr(Kernel, "__call__", call_in_both_modes)
    run_job()
    assert {kernel.__module__.split(".")[-2] for kernel in call_counts} >= expected_packages


def assert_same(actual, expected, message):
    """Compare nested sequences of arrays: integers exactly, and floats up to the order of summation."""
    if isinstance(expected, tuple | list):
        for actual_item, expected_item in zip(actual, expected, strict=True):
            assert_same(actual_item, expected_item, message)
    elif np.asarray(expected).dtype.kind == "f":
        np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-9, err_msg=message)
    else:
        np.testing.assert_equal(actual, expected, err_msg=message)
