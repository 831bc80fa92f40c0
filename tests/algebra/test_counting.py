from itertools import combinations_with_replacement, compress, permutations, product

import pytest

from netcat import BadInput, Network, TooLarge, canonical_form, count_networks

MODULUS = 10**9 + 7
# Nodes; hooks; the count by the definition and with bare hooks, modulo MODULUS; and the figure in Table 2.
TABLE_2 = [
    (1, (2, 3), 719, 730, "7.3e+02"),
    (2, (2, 3), 705455371, 358973841, "1.6e+16"),
    (3, (2, 3), 108825839, 604614698, "1.7e+40"),
    (4, (2, 3), 67967632, 319925118, "9.5e+74"),
    (5, (2, 3), 247175075, 26800405, "2.9e+120"),
    (1, (2, 4), 703049, 703770, "7.0e+05"),
    (2, (2, 4), 851698958, 768976076, "4.5e+30"),
    (3, (2, 4), 361737689, 901771813, "3.6e+74"),
    (4, (2, 4), 275382310, 199560652, "3.9e+137"),
    (5, (2, 4), 751498163, 109171705, "6.3e+219"),
]


@pytest.mark.parametrize(("node_count", "hook_counts", "expected", "expected_with_bare", "printed"), TABLE_2)
def test_counts_match_table_2(node_count, hook_counts, expected, expected_with_bare, printed):
    count_with_bare = count_networks(node_count, hook_counts, bare_hooks=True)
    assert count_networks(node_count, hook_counts) % MODULUS == expected
    assert count_with_bare % MODULUS == expected_with_bare
    assert f"{count_with_bare:.1e}" == printed


@pytest.mark.parametrize(
    ("node_count", "hook_counts", "label_count"), [(1, [3], 1), (2, [0, 1], 3), (3, [0, 1], 1), (1, [2], 3)]
)
def test_counts_match_enumeration(node_count, hook_counts, label_count):
    canonical_forms = set()
    for counts in combinations_with_replacement(hook_counts, node_count):
        nodes = {node: [(node, rank) for rank in range(count)] for node, count in enumerate(counts)}
        hooks = [hook for node_hooks in nodes.values() for hook in node_hooks]
        possible_edges = [(*ends, label) for ends in permutations(hooks, 2) for label in range(label_count)]
        for edge_mask in product((0, 1), repeat=len(possible_edges)):
            edges = list(compress(possible_edges, edge_mask))
            if {hook for edge in edges for hook in edge[:2]} == set(hooks):
                canonical_forms.add(canonical_form(Network(nodes, dict(enumerate(edges)))))
    assert count_networks(node_count, hook_counts, label_count) == len(canonical_forms)


def test_one_hook_and_one_label_count_digraphs():
    counts = [count_networks(node_count, [1], 1, bare_hooks=True) for node_count in range(7)]
    assert counts == [1, 1, 3, 16, 218, 9608, 1540944]


@pytest.mark.parametrize(
    ("arguments", "parameter"),
    [((-1,), "nodes"), ((1.5,), "nodes"), ((2, "23"), "hooks"), ((2, [2], -1), "labels")],
)
def test_invalid_size_raises_bad_input(arguments, parameter):
    with pytest.raises(BadInput, match=f"{parameter} must be a non-negative integer"):
        count_networks(*arguments)


def test_huge_size_raises_too_large():
    with pytest.raises(TooLarge, match="got 1,000,000 nodes"):
        count_networks(10**6)
