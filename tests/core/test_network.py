import os
import pickle
import random
import subprocess
import sys

import attrs
import numpy as np
import pytest
from hypothesis import given, settings

from netcat import Network, NotANetwork, grid_pattern, isomorphism, strategies
from tests.oracles import generate_random_network


def test_mappings_return_the_constructor_arguments():
    nodes = {"bare": (), ("n", 1): ("a", "b"), 7: (None,)}
    edges = {"loop": ("a", "b", "H"), "twin": ("a", "b", "H"), "fold": (None, None, 3)}
    network = Network(nodes, edges)
    assert (dict(network.nodes), dict(network.edges), network.hooks[None]) == (nodes, edges, 7)
    assert not network.is_pattern and not network.is_simple
    assert Network().is_pattern and Network().is_simple and Network() == Network({}, {})


def test_is_pattern_and_is_simple_follow_their_definitions():
    combinations = set()

    @settings(max_examples=300)
    @given(
        strategies.networks(max_nodes=2, max_hooks=3) | strategies.patterns(max_nodes=2, max_pattern_nodes=2)
    )
    def check_properties(network):
        edges = list(network.edges.values())
        assert network.is_pattern == all(
            sum(hook in edge[:2] for edge in edges) == 1 for hook in network.hooks
        )
        has_folded_edge = any(first == second for first, second, _ in edges)
        assert network.is_simple == (len(set(edges)) == len(edges) and not has_folded_edge)
        edge_nodes = [[network.node_names[node] for node in nodes] for nodes in network.edge_nodes]
        assert edge_nodes == [[network.hooks[hook] for hook in edge[:2]] for edge in edges]
        combinations.add((network.is_pattern, network.is_simple))

    check_properties()
    assert len(combinations) == 4


@pytest.mark.parametrize(
    "network", [generate_random_network(random.Random(5)), grid_pattern([(3, -1, "V")]), Network()]
)
def test_network_is_immutable_and_round_trips(network):
    for copy in pickle.loads(pickle.dumps(network)), eval(repr(network)):
        assert copy == network and hash(copy) == hash(network)
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        network.labels = ()
    with pytest.raises(ValueError, match="WRITEABLE"):
        network.ends.flags.writeable = True
    with pytest.raises(TypeError):
        network.nodes["new"] = ()


def test_equality_is_exact():
    network = Network({"s": [1], "t": [2]}, {"e": (1, 2, "a")})
    variants = [
        Network({"s": [1], "t": [2]}, {name: edge})
        for name, edge in (("f", (1, 2, "a")), ("e", (2, 1, "a")), ("e", (1, 2, "b")))
    ]
    assert len({network, *variants}) == 4
    assert grid_pattern([(0, 0, "H")]) != grid_pattern([(1, 0, "H")])


def build_folded_edges(*labels):
    return Network(
        {"n": iter(range(len(labels)))}, {hook: (hook, hook, label) for hook, label in enumerate(labels)}
    )


@pytest.mark.parametrize(
    ("left_labels", "right_labels"),
    [
        ((0, 1), (0, True)),
        ((1, 2), (1, 2.0)),
        ((2, 10), np.array([2, 10])),
        (("a", "b"), (np.str_("a"), "b")),
        ((("end", 1), ("end", 2)), (("end", np.int64(1)), ("end", 2))),
    ],
)
def test_equal_labels_of_different_types_make_equal_networks(left_labels, right_labels):
    left, right = build_folded_edges(*left_labels), build_folded_edges(*right_labels)
    assert len({left, right}) == 1 and isomorphism(left, right)


def test_pickle_is_independent_of_the_hash_seed():
    network = build_folded_edges(*map(frozenset, ["az", "by", "cx", "dw"]))
    code = "import pickle, sys; n = pickle.load(sys.stdin.buffer); "
    code += "print(n.label_indices, n in {type(n)(n.nodes, n.edges)})"
    for seed in "123":
        environment = os.environ | {"PYTHONHASHSEED": seed}
        output = subprocess.check_output(
            [sys.executable, "-c", code], input=pickle.dumps(network), env=environment
        )
        assert output.decode().strip() == "[0 1 2 3] True"


def test_unpickled_names_are_read_only():
    names = pickle.loads(pickle.dumps(grid_pattern([(0, 0, "H")]))).node_names
    assert not any(indices.flags.writeable for _, indices in names.columns)
    with pytest.raises(TypeError):
        names.index_by_name[5, 5] = 0


def test_network_copies_a_writable_array_that_is_backed_by_bytes():
    ends = pickle.loads(pickle.dumps(np.arange(2000, dtype=np.int32).reshape(-1, 2), protocol=4))
    network = Network.from_arrays([2000], ends, [0] * 1000, ["a"])
    ends[0] = 1, 0
    assert network.edges[0] == (0, 1, "a")


@given(strategies.networks())
def test_views_of_a_mapping_agree_with_its_lookups(network):
    for mapping in network.nodes, network.hooks, network.edges:
        expected = {name: mapping[name] for name in mapping}
        assert list(mapping.items()) == list(expected.items()) and mapping.items() == expected.items()
        assert list(mapping.values()) == list(expected.values()) and "absent" not in mapping


def test_network_copies_its_array_arguments():
    ends = np.array([[0, 1]], np.int32)
    network = Network.from_arrays([1, 1], ends, [0], ["a"])
    ends[0] = 1, 0
    assert network.edges[0] == (0, 1, "a")


@pytest.mark.parametrize(
    ("nodes", "edges", "message"),
    [
        ({"n": ["a", "b"]}, {"e": ("a", "a", "H")}, "every hook needs an edge: 'b' has none"),
        ({"n": ["a"], "m": ["a"]}, {"e": ("a", "a", "H")}, "one node: 'a' is on 'n' and again on 'm'"),
        ({"n": ["a"]}, {"e": ("a", "z", "H")}, "'e' ends at 'z', which no node has"),
        ({"n": ["a"]}, {"e": ("a", "a")}, "first hook, second hook, label"),
        ({"n": "ab"}, {}, "a node must have a list of hooks: 'n'"),
        ({"n": ["a"]}, {"e": ("a", "a", [])}, "hashable"),
        (["n"], {}, "mappings"),
    ],
)
def test_error_names_the_rule_and_the_element(nodes, edges, message):
    with pytest.raises(NotANetwork, match=message) as caught:
        Network(nodes, edges)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize(
    "arguments",
    [
        ([1], [[0, 1]], [0], "a"),
        ([2], [[0, -1]], [0], "a"),
        ([2], [[0, 1]], [1], "a"),
        ([1, 1], [[0, 1]], [0], "a", "nn"),
        ([1, 1], [[0, 1]], [0], "a", [[], [0]]),
        ([1, 1], [[0, 1]], [0], "a", 2),
        ([1, 1], [[0, 1]], [0], [[]]),
        ([1, 1], [[0, 1]], [0], [float("nan")]),
        ([1, 1], [[0, 1.5]], [0], "a"),
        ([1, 1], [[0, float("nan")]], [0], "a"),
        ([1, 1], np.array([[0, 2**32 + 1]]), [0], "a"),
        ([1, 1], [[0, 10**30]], [0], "a"),
        ([1, 1], [["0", "1"]], [0], "a"),
        ([1, 1], [[0, 1], [0]], [0, 0], "a"),
        ([1, 1], [[0, 1, 0], [1, 0, 1]], [0, 0, 0], "a"),
        ([1, 1], [0, 1, 0], [0], "a"),
        ([1, 1], [[0, 1]], [[0]], "a"),
        ([1.5, 1], [[0, 1]], [0], "a"),
        ([3, -1], [[0, 1]], [0], "a"),
        ([2**31 - 1] * 999, [[0, 1]], [0], "a"),
        (None, None, None, "a"),
    ],
)
def test_from_arrays_rejects_invalid_arguments(arguments):
    with pytest.raises(NotANetwork):
        Network.from_arrays(*arguments)


def test_importing_netcat_loads_no_heavy_library():
    heavy_modules = {"numba", "scipy", "sympy", "networkx", "hypothesis", "matplotlib", "z3"}
    code = f"import sys, netcat; netcat.Network(); print(sorted({heavy_modules} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
