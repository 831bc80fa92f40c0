"""An interpreted kernel gives the results, and leaves the state, that the compiled one does."""

import os
import subprocess
import sys
from copy import deepcopy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import netcat as nc
from netcat import strategies
from netcat.runtime.interpretation import InterpretationLimits, Interpreter
from netcat.runtime.jit import Kernel

SHARED_HOOK_RULE = nc.read_rule("?x -?l-> n.p; ?x -?l-> ?y =>")
FIRST_USE_SCRIPT = """
import sys
import netcat as nc
grammar = nc.read_grammar_text("s -a,b-> m.in; m.out -c-> m.in; m.out -d-> t")
refinement = nc.split_node(grammar, "m.in", [0])
assert nc.lift(nc.parse(nc.string_pattern("accd"), grammar), along=refinement)
assert nc.isomorphism(nc.product(grammar, grammar).apex, nc.product(grammar, grammar).apex)
print("numba" in sys.modules)
"""


@pytest.fixture(scope="module")
def compared_kernels():
    """Make every interpretable kernel run in both modes on equal arguments, and collect its name."""
    names = set()
    interpreter = Interpreter(InterpretationLimits())
    interpreting = interpreter.thread_state

    def call_in_both_modes(kernel, *arguments):
        if interpreting.is_interpreting:
            return kernel.function(*arguments)
        if not kernel.is_interpretable:
            return kernel.run_compiled(*arguments)
        copies = deepcopy(arguments)
        actual = interpreter.run_function(kernel.function, *copies)
        expected = kernel.run_compiled(*arguments)
        assert type(actual) is type(expected)
        np.testing.assert_equal((actual, copies), (expected, arguments), err_msg=kernel.__name__)
        names.add(kernel.__name__)
        return expected

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Kernel, "__call__", call_in_both_modes)
        yield names


@given(arrow=strategies.homomorphisms(), network=strategies.networks(), data=st.data())
def test_both_modes_agree(compared_kernels, arrow, network, data):
    assert nc.parse(arrow.dom, arrow.cod).checked()
    nc.parse(data.draw(strategies.patterns()), network)
    assert nc.isomorphism(arrow.dom, arrow.dom.renamed())
    nc.product(arrow.cod, network)
    nc.to_automaton(network)
    SHARED_HOOK_RULE.find_matches(network)
    assert "advance_search" in compared_kernels


def test_both_modes_agree_on_a_search_that_backtracks(compared_kernels):
    ring = nc.read_grammar_text("; ".join(f"{node}.out -a-> {(node + 1) % 9}.in" for node in range(9)))
    even_rings = nc.read_grammar_text("p.out -a-> q.in; q.out -a-> p.in; q.out -a-> r.in; r.out -a-> q.in")
    assert nc.parse(ring, even_rings) is None
    assert "advance_search" in compared_kernels


def test_limits_bound_the_size_and_the_time():
    interpreter = Interpreter(InterpretationLimits(max_input_size=10, max_total_size=20, max_seconds=1e-9))
    assert interpreter.accepts_arguments((np.zeros(10), (np.zeros(10), 5)))
    assert not interpreter.accepts_arguments((np.zeros(11),))
    assert not interpreter.accepts_arguments((np.zeros(1), (np.zeros(20),)))
    interpreter.run_function(sum, range(10**6))
    assert not interpreter.accepts_arguments((np.zeros(1),))


@pytest.mark.parametrize("variables", [{}, {"NUMBA_DISABLE_JIT": "1"}])
def test_a_small_script_does_not_import_numba(variables):
    command = [sys.executable, "-W", "error", "-c", FIRST_USE_SCRIPT]
    assert subprocess.check_output(command, env=os.environ | variables, text=True) == "False\n"
