import pickle

import numpy as np
import pytest

from netcat import NetcatError, Network, string_pattern, string_symbols


@pytest.mark.parametrize("symbols", ["", "a", "abbbcd", ["open", 3, ("x", 1), None], "ab" * 600])
def test_string_pattern_equals_the_result_of_the_checked_constructor(symbols):
    pattern = string_pattern(symbols)
    assert pattern == Network(pattern.nodes, pattern.edges) == pickle.loads(pickle.dumps(pattern))
    assert pattern.is_pattern
    assert string_symbols(pattern) == list(symbols)


def test_numpy_symbols_become_python_values():
    assert repr(string_pattern(np.array([2, 1]))) == repr(string_pattern([2, 1]))


def test_string_symbols_ignores_element_order():
    pattern = string_pattern("abca")
    reversed_nodes = dict(reversed(list(pattern.nodes.items())))
    reversed_edges = dict(reversed(list(pattern.edges.items())))
    assert string_symbols(Network(reversed_nodes, reversed_edges)) == list("abca")


@pytest.mark.parametrize(
    "pattern",
    [
        Network({0: [0], 1: [1, 2], 2: [3]}, {0: (0, 1, "a"), 1: (3, 2, "a")}),
        Network({0: [0], 1: [1, 2], 2: [3]}, {0: (1, 0, "a"), 1: (2, 3, "a")}),
        Network({0: [0], 1: [1], 2: [2, 3]}, {0: (0, 1, "a"), 1: (2, 3, "a")}),
        Network({0: [0], 1: [1, 2, 3], 2: []}, {0: (0, 1, "a"), 1: (2, 3, "a")}),
        Network(),
    ],
)
def test_string_symbols_rejects_other_patterns(pattern):
    with pytest.raises(NetcatError, match="not a string"):
        string_symbols(pattern)


@pytest.mark.parametrize("symbols", [3, [["a"]], None])
def test_string_pattern_requires_hashable_symbols(symbols):
    with pytest.raises(NetcatError, match="hashable symbols"):
        string_pattern(symbols)
