import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from netcat import (
    BadInput,
    Multiplicities,
    Network,
    Refinement,
    UnknownName,
    cost,
    fissility,
    identity,
    obj,
    split_node,
    strategies,
)
from netcat.stochastic import symbolic

LOOPS = Network({"n": [1, 2]}, {"e": (1, 2, "x"), "f": (1, 2, "y")})


@settings(max_examples=30)
@given(strategies.networks(max_nodes=2, max_hooks=2), st.data())
def test_expressions_evaluate_to_the_numeric_values(grammar, data):
    if not grammar.edges:
        assert symbolic.obj(grammar) == symbolic.cost(grammar)
        return
    edge = data.draw(st.sampled_from(list(grammar.edges)))
    r = split_node(grammar, grammar.edges[edge][0], [edge])
    weight = st.sampled_from([1, 0, 1 / 3, 2 / 3])
    weights = Multiplicities(
        r.dom, [data.draw(weight) for _ in r.nodes], [data.draw(weight) for _ in r.edges]
    )
    cases = [
        (symbolic.obj(r.dom), obj(weights)),
        (symbolic.cost(r.dom), cost(weights)),
        (symbolic.gain(r), obj(weights) - obj(weights >> r)),
        (symbolic.price(r), cost(weights) - cost(weights >> r)),
        (symbolic.fissility(r), fissility(r, weights)),
    ]
    for expression, expected in cases:
        assert symbolic.evaluate(expression, weights) == pytest.approx(expected)


def test_names_with_equal_text_get_distinct_symbols():
    symbols = symbolic.symbols(Network({1: [1], "1": [2], ("a", "b"): [], "a_b": []}, {1: (1, 2, "x")}))
    assert len({*symbols.nodes.values(), *symbols.edges.values()}) == 5


def test_multiplicities_can_be_arbitrary_expressions():
    t = sympy.Symbol("t", positive=True)
    assert symbolic.obj(symbolic.Symbols(LOOPS, {"n": t}, {"e": t})) == 0
    assert symbolic.fissility(identity(LOOPS)) == 0
    with pytest.raises(UnknownName, match="'g'"):
        symbolic.Symbols(LOOPS, {"n": t}, {"g": t})
    with pytest.raises(BadInput, match=r"expression must use only the symbols of .*, got \['t'\]"):
        symbolic.evaluate(t, Multiplicities(LOOPS, {}, {}))


def test_refinement_stands_for_its_grammar_or_its_arrow():
    r = split_node(LOOPS, 1, ["e"])
    refinement = Refinement(LOOPS, [r])
    assert symbolic.obj(refinement) == symbolic.obj(r.dom)
    assert symbolic.gain(refinement) == symbolic.gain(r)
    weights = Multiplicities(refinement, range(1, r.dom.node_count + 1), range(1, r.dom.edge_count + 1))
    assert weights >> refinement == weights >> r
    assert fissility(refinement, weights) == fissility(r, weights) != 0


def test_lambda_of_a_constant_colour_is_zero_before_simplification():
    a, b = sympy.symbols("a b", positive=True)
    assert symbolic.big_lambda((-a - b) / (a + b)) == symbolic.big_lambda(1) == 0
    assert symbolic.big_lambda(0) == -sympy.log(2)
