"""Each construction is defined on exactly the arguments of its definition, and raises for any other."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np

import netcat
from netcat import (
    BadInput,
    DoesNotCommute,
    EndpointMismatch,
    Homomorphism,
    Multiplicities,
    NetcatError,
    Network,
    NotAHomomorphism,
    NotANetwork,
    NotAPortion,
    Portion,
    Refinement,
    TooLarge,
    UnknownName,
    identity,
    prune,
    relabel,
    split_node,
)
from netcat.laws import call_or_none, law

GRAMMAR = Network({"s": [1], "t": [2], "n": [3, 4]}, {"a": (1, 2, "a"), "b": (1, 2, "b"), "c": (4, 3, "c")})
SPLIT = split_node(GRAMMAR, 2, ["a"])
SIGNS = Portion.signed({"t": 2}, positive=[("a", 2)], negative=[("b", 2)])
WEIGHTS = Multiplicities(GRAMMAR, [2, 2, 1], [1, 1, 1])
IDENTITY = identity(GRAMMAR)
PARALLEL = Network({"s": [0], "t": [1]}, {0: (0, 1, "a"), 1: (0, 1, "b")})
NUMERIC_TYPES = bool, np.int8, np.uint8, np.int32, np.int64, np.uint64, np.float32, float, object
INVALID_INDICES = 2, 7, -1, 0.5, 1.5, 2**31, 2**32 + 1, float(2**32 + 1), float("inf"), "1", None


@law(
    "Preconditions",
    over=[
        *((np.array([0, 1], dtype), True) for dtype in NUMERIC_TYPES),
        *((np.array([0, value], dtype), False) for value, dtype in product(INVALID_INDICES, [None, object])),
    ],
)
def an_array_of_indices_has_any_numeric_type(indices: Any, is_valid: bool) -> None:
    """Its values must be integers in range. Nothing is rounded, wrapped or parsed."""
    network = PARALLEL if is_valid else None
    build_network = partial(call_or_none, NotANetwork, Network.from_arrays)
    assert build_network([1, 1], [indices, indices], [0, 1], "ab", "st") == network
    assert build_network([1, 1], [[0, 1], [0, 1]], indices, "ab", "st") == network
    assert build_network(indices[[1, 1]], [[0, 1], [0, 1]], [0, 1], "ab", "st") == network
    for position in range(3):
        maps = [indices if index == position else [0, 1] for index in range(3)]
        f = call_or_none(NotAHomomorphism, Homomorphism.from_arrays, PARALLEL, PARALLEL, *maps)
        assert f == (network and identity(network))


def select_all(_: object) -> bool:
    """Select every node."""
    return True


def allow_none(*_: object) -> bool:
    """Allow no edge."""
    return False


# A function and arguments on which it is defined.
VALID_CALLS: list[tuple[Callable[..., Any], tuple[Any, ...]]] = [
    *((function, (GRAMMAR,)) for function in (netcat.pieces, prune)),
    *((function, (GRAMMAR, GRAMMAR)) for function in (netcat.product, netcat.coproduct, netcat.inclusion)),
    *((function, (IDENTITY,)) for function in (netcat.image, netcat.image_factorisation, netcat.inverse)),
    *((function, (SPLIT, SPLIT)) for function in (netcat.pullback, netcat.pushout, netcat.meet, netcat.join)),
    *(
        (function, (SPLIT, SPLIT))
        for function in (netcat.equaliser, netcat.coequaliser, netcat.check_commutes)
    ),
    (netcat.subnetwork, (GRAMMAR, ["n"])),
    (netcat.split, (GRAMMAR, SIGNS)),
    (netcat.merge, (GRAMMAR, "s", "t")),
    (netcat.copy_nodes, (GRAMMAR, 2, select_all)),
    (netcat.fissility, (IDENTITY, WEIGHTS)),
    (relabel, (GRAMMAR, {"a": "b"})),
    (split_node, (GRAMMAR, 2, ["a"])),
    (Multiplicities, (GRAMMAR, [1, 1, 1], [1, 1, 1])),
]


@law("Preconditions", over=VALID_CALLS)
def a_refinement_stands_for_its_grammar_or_arrow(
    function: Callable[..., Any], arguments: tuple[Any, ...]
) -> None:
    """No other value does: an arrow is not a grammar, and a grammar is not an arrow."""
    expected = function(*arguments)
    for index, argument in enumerate(arguments):
        if isinstance(argument, Network | Homomorphism):
            before, after = arguments[:index], arguments[index + 1 :]
            assert function(*before, Refinement.build_from(argument), *after) == expected
            for value in None, "a", [argument], SPLIT if argument is GRAMMAR else GRAMMAR:
                assert_raises(BadInput, partial(function, *before, value, *after))


def assert_raises(error_type: type[NetcatError], call: Callable[[], object]) -> NetcatError:
    """Return the ``error_type`` that ``call`` raises, after asserting that it has a message."""
    try:
        call()
    except error_type as error:
        assert str(error)
        return error
    raise AssertionError(f"{error_type.__name__} was not raised")


INVALID_EDGES: list[Any] = [(1, 1), (1, 1, "a", "b"), 1, (1, 1, []), (1, 1, np.nan)]
INVALID_TEMPLATES: list[Any] = ["{other}", "{", 1]
MOVED_LABEL = relabel(GRAMMAR, {"a": "z"})
INVALID_CALLS: dict[type[NetcatError], list[tuple[Any, ...]]] = {
    NotANetwork: [
        *(
            (Network, nodes, {"e": (1, 1, "a")})
            for nodes in ([1], {"n": 1}, {"n": {1}}, {"n": [[1]]}, {"n": [1, 1]})
        ),
        *((Network, {"n": [1]}, {"e": edge}) for edge in INVALID_EDGES),
        (Network.from_arrays, [1000], [[0, 999]], [0], "a"),
        (Network, {"n": "h"}, {"e": ("h", "h", "a")}),
        (Network, {"n": ["h"]}, {"e": "hha"}),
        (Network, {"n": [1]}, [(1, 1, "a")]),
        *(
            (Network.from_arrays, counts, [[0, 1]], [0], "a")
            for counts in (2, [[1, 1]], [3, -1], [1], [1, 2])
        ),
        *(
            (Network.from_arrays, [2], ends, [0], "a")
            for ends in ([0, 1, 1], [[0], [1]], [[[0, 1]]], [[0, 1], [0]])
        ),
        *((Network.from_arrays, [2], [[0, 1]], indices, "a") for indices in ([], [0, 0], [[0]], 0)),
        *(
            (GRAMMAR.renamed, names)
            for names in ("xy", "xyy", "xyzz", "wxyz", range(2), range(4), [[], 1, 2])
        ),
        *((GRAMMAR.renamed, None, *names) for names in (["xyz"], ["xyzz"], [None, "xyy"], [None, "wxyz"])),
    ],
    NotAHomomorphism: [
        *(
            (Homomorphism, PARALLEL, PARALLEL, None, None, edges)
            for edges in ([0, 1], {0: 0}, {0: 0, 1: 2}, {0: 0, 1: 1, 2: 1})
        ),
        (Homomorphism, Network({"n": []}), Network({"n": []})),
        (Homomorphism, PARALLEL, Network()),
        *(
            (Homomorphism.from_arrays, PARALLEL, PARALLEL, [0, 1], [0, 1], edges)
            for edges in ([0], [0, 1, 1], [[0, 1]], [1, 0])
        ),
        (netcat.inclusion, SPLIT.dom, GRAMMAR),
        (netcat.Equaliser(prune(GRAMMAR, ["n"]), (IDENTITY, IDENTITY)).mediate, IDENTITY),
    ],
    NotAPortion: [
        (Portion.signed, {"t": 2}, (), [("a", 2), ("b", 2)], [("a", 2)]),
        (netcat.split, GRAMMAR, Portion({"t": 2}, SIGNS.indicators, colours=[-1, 1, 1])),
        (netcat.split, GRAMMAR, Portion({"t": 2}, SIGNS.indicators, colours=[1])),
        (netcat.split, GRAMMAR, Portion({"n": 3}, {}, {"c": {0: 5}}, [0, 1])),
        (netcat.split, GRAMMAR, Portion({"absent": 2}, SIGNS.indicators)),
        (netcat.split, GRAMMAR, Portion({"n": 3}, {}, ["absent"], [0])),
        (split_node, GRAMMAR, 2, ["c"]),
        (split_node, GRAMMAR, 2, ["a"], ["a"]),
    ],
    UnknownName: [
        (prune, GRAMMAR, ["absent"]),
        (prune, GRAMMAR, [], [["a"]]),
        (split_node, GRAMMAR, "absent"),
        (relabel, GRAMMAR, {"absent": "a"}),
        (Multiplicities, GRAMMAR, {"absent": 1}, {}),
        (partial(GRAMMAR.find_edges, label="absent"),),
        *((getter, "absent") for getter in (GRAMMAR.get_node, GRAMMAR.get_hook, GRAMMAR.get_edge)),
    ],
    EndpointMismatch: [
        (lambda: SPLIT >> SPLIT,),
        (lambda: IDENTITY >> identity(Network(dict(reversed(list(GRAMMAR.nodes.items()))), GRAMMAR.edges)),),
        (lambda: WEIGHTS >> SPLIT,),
        *(
            (function, SPLIT, MOVED_LABEL)
            for function in (netcat.pullback, netcat.pushout, netcat.meet, netcat.join)
        ),
        *product([netcat.equaliser, netcat.coequaliser], [IDENTITY], [SPLIT, MOVED_LABEL]),
        (netcat.multiplicities, [SPLIT, MOVED_LABEL]),
        *(
            (pair.mediate, *maps)
            for pair in (netcat.product(GRAMMAR, GRAMMAR), netcat.coproduct(GRAMMAR, GRAMMAR))
            for f in (SPLIT, MOVED_LABEL)
            for maps in ((f, IDENTITY), (IDENTITY, f))
        ),
    ],
    BadInput: [
        (identity, Refinement(GRAMMAR)),
        *((Homomorphism, *ends) for ends in ((SPLIT, GRAMMAR), (GRAMMAR, None))),
        (netcat.inverse, SPLIT),
        (netcat.inverse, prune(GRAMMAR, ["n"])),
        (relabel, GRAMMAR, ["a"]),
        *((netcat.merge, GRAMMAR, *nodes) for nodes in ("ss", "sn", "ns")),
        (netcat.split, GRAMMAR, {"t": 2}),
        *((partial(netcat.split, name_format=text), GRAMMAR, SIGNS) for text in INVALID_TEMPLATES),
        *((partial(split_node, names=names), GRAMMAR, 2, ["a"]) for names in ("x", "xyz")),
        *((netcat.copy_nodes, GRAMMAR, count, select_all) for count in (0, 2.0, "2", None)),
        *(
            (netcat.copy_nodes, GRAMMAR, 2, *functions)
            for functions in ([None], [True], [select_all, 1], [select_all, None, 1])
        ),
        (netcat.copy_nodes, GRAMMAR, 2, lambda node: "yes"),
        (partial(netcat.select_edges, colour="a"),),
        *((Multiplicities, GRAMMAR, nodes, {}) for nodes in ([1, 1], [1] * 4, [[1, 1, 1]], 1, "abc")),
        *product([netcat.cost, netcat.obj], [GRAMMAR]),
        (netcat.multiplicities, []),
        (netcat.product(GRAMMAR, MOVED_LABEL.cod).mediate, IDENTITY, MOVED_LABEL),
    ],
    TooLarge: [
        (netcat.copy_nodes, GRAMMAR, 100_001, select_all, allow_none),
        (netcat.copy_nodes, GRAMMAR, 317, select_all, allow_none, allow_none),
        (netcat.count_networks, 65, [0]),
        (netcat.count_networks, 0, [65]),
        (netcat.count_networks, 13, [5]),
        (netcat.count_networks, 1, [2], 1001),
    ],
}


@law(
    "Preconditions",
    over=[(error, call[0], call[1:]) for error, calls in INVALID_CALLS.items() for call in calls],
)
def an_argument_outside_the_definition_raises(
    error_type: type[NetcatError], function: Callable[..., Any], arguments: tuple[Any, ...]
) -> None:
    """The error has the type that names the definition, and there is never a result."""
    assert_raises(error_type, partial(function, *arguments))


@law("Preconditions")
def the_limits_themselves_are_allowed() -> None:
    """The smallest and the largest permitted arguments give results, as do sequences of any type."""
    assert (
        netcat.count_networks(0, [64])
        == netcat.count_networks(1, [0], 1000)
        == netcat.count_networks(1, [0], 0)
        == 1
    )
    assert netcat.count_networks(1, []) == 0
    assert netcat.copy_nodes(GRAMMAR, 316, select_all, allow_none, allow_none).dom == Network()
    assert netcat.copy_nodes(GRAMMAR, 317, select_all, allow_none).dom == Network()
    assert Network({"s": range(1), "t": iter([1])}, {0: [0, 1, "a"], 1: (0, 1, "b")}) == PARALLEL
    assert Network.from_arrays([1, 1], [0, 1, 0, 1], [2, 0], "bca", "st") == PARALLEL
    assert Network.from_arrays([], [], [], []) == Network()
    assert Network.from_arrays([0] * 1000, [], [], []) == Network(dict.fromkeys(range(1000), ()))
    assert netcat.read_grammar_text("(" * 100 + ")" + ",)" * 99 + "[]").node_count == 1
    assert relabel(GRAMMAR, {}) == IDENTITY and relabel(Network(), {"a": "b"}).cod == Network()
    assert list(split_node(GRAMMAR, 2, ["a"], ["b"], names="xy").dom.nodes) == ["s", "x", "y", "n"]


@law("Preconditions")
def an_error_names_the_elements_at_fault() -> None:
    """A violation has the bare hook or the edge, and a disagreement has the element and its two images."""
    error: Any = assert_raises(NotANetwork, partial(Network, {"n": [1, 2, 3, 4]}, {"e": (3, 1, "a")}))
    assert [violation.element for violation in error.violations] == [2, 4]
    error = assert_raises(
        NotANetwork, partial(Network, {"m": [1], "n": [1, 2]}, {"e": (1, 2, "a"), "f": (2, 5, "a")})
    )
    assert [violation.element for violation in error.violations] == [1, "f"]
    error = assert_raises(NotANetwork, partial(Network.from_arrays, [2], [[0, 1], [1, 2]], [0, 0], "a"))
    assert [violation.element for violation in error.violations] == [1]
    cases: list[Any] = [([1], {}, [1]), ({}, [2], [2]), ({"n": 1}, {}, "n"), ({}, {"e": 1}, "e")]
    for nodes, edges, expected in cases:
        error = assert_raises(NotANetwork, partial(Network, nodes, edges))
        assert [violation.element for violation in error.violations] == [expected]
    f = relabel(PARALLEL, {"b": "a"})
    error = assert_raises(NotAHomomorphism, partial(Homomorphism, f.dom, f.cod, edges={0: 0, 1: 1}))
    assert [violation.element for violation in error.violations] == [1]
    g = Homomorphism(f.dom, f.cod, edges={0: 0, 1: 0}, labels=f.labels)
    error = assert_raises(DoesNotCommute, partial(netcat.check_commutes, f, other=g))
    disagreement = error.disagreement
    assert error.paths == ("arrow 1", "other")
    assert (disagreement.kind, disagreement.element, disagreement.images) == ("edge", 1, (1, 0))
