"""Values that stand for a grammar, and values that do not."""

import pytest

import netcat
from netcat.core.errors import BadInput
from tests.algebra.cases import PARALLEL

HISTORY = netcat.History(PARALLEL)
GRAMMAR_VALUES = [
    netcat.Refinement(PARALLEL),
    HISTORY,
    netcat.Learnt(HISTORY, netcat.Multiplicities(PARALLEL, {}, {})),
]
FUNCTION_NAMES = [
    "useful_part",
    "is_empty",
    "witness",
    "ambiguity",
    "is_ambiguous",
    "to_automaton",
    "minimise_grammar",
]


@pytest.mark.parametrize("value", GRAMMAR_VALUES, ids=lambda value: type(value).__name__)
@pytest.mark.parametrize("name", FUNCTION_NAMES)
def test_value_with_a_grammar_stands_for_it(name, value):
    function = getattr(netcat, name)
    assert function(value) == function(PARALLEL)


@pytest.mark.parametrize("name", FUNCTION_NAMES)
def test_error_names_the_parameter_and_the_type(name):
    with pytest.raises(BadInput, match=r"grammar must be a Network, got str"):
        getattr(netcat, name)("grammar.json")


@pytest.mark.parametrize("name", ["combine", "excess", "is_included"])
def test_error_names_the_second_parameter(name):
    with pytest.raises(BadInput, match=r"other must be a Network, got int"):
        getattr(netcat, name)(PARALLEL, 3)
