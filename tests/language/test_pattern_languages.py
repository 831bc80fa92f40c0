from itertools import combinations, permutations
from random import Random

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netcat import (
    Automaton,
    Language,
    Network,
    Refinement,
    compute_minimisation,
    coproduct,
    from_automaton,
    initial_grammar,
    is_included,
    isomorphism,
    merge,
    minimise_grammar,
    parse,
    string_pattern,
)
from netcat.core.errors import BadInput, OutOfBudget, TooLarge
from netcat.language.antichains import find_spare_ranks
from netcat.patterns.trees import is_rooted
from netcat.strategies import networks
from tests.algebra.cases import LOOP, STRINGS, build_binary_tree_grammar, build_rings
from tests.language.cases import (
    RANDOMS,
    SMALL_EDGE_COUNT,
    WORDS,
    count_outcomes,
    generate_refinement,
    list_small_members,
    list_small_patterns,
    sparse_networks,
)

GRAMMARS = networks() | sparse_networks(extra=8)


def is_tree(pattern):
    graph = nx.MultiGraph(pattern.edge_nodes.tolist())
    graph.add_nodes_from(range(pattern.node_count))
    return nx.is_tree(graph)


def list_members(grammar, domain):
    return {member for member in list_small_members(grammar) if domain == "all" or is_tree(member)}


@pytest.mark.parametrize("domain", ["all", "acyclic"])
@settings(max_examples=20)
@given(left=GRAMMARS, right=GRAMMARS)
def test_membership_of_intersection_and_union(domain, left, right):
    left_members, right_members = list_members(left, domain), list_members(right, domain)
    for language, expected in [
        (Language(left, domain) & Language(right, domain), left_members & right_members),
        (Language(left, domain) | Language(right, domain), left_members | right_members),
    ]:
        patterns = list_small_patterns()
        assert language.check_membership(patterns) == [pattern in expected for pattern in patterns]


@pytest.mark.parametrize(("domain", "max_size"), [("all", 2), ("acyclic", SMALL_EDGE_COUNT + 1)])
@settings(max_examples=20)
@given(grammar=GRAMMARS)
def test_enumeration_agrees_with_brute_force(domain, max_size, grammar):
    language = Language(grammar, domain)
    members = [member for size in range(max_size + 1) for member in language.enumerate_members(size)]
    assert len(set(members)) == len(members) and all(language.check_membership(members))
    expected = {member for member in list_members(grammar, domain) if member.node_count <= max_size}
    assert {member for member in members if member.edge_count <= SMALL_EDGE_COUNT} == expected


def test_counts_of_known_families():
    oriented_trees = Language(initial_grammar(range(1, 6), "a"), "acyclic")
    assert [oriented_trees.count_members(size) for size in range(3, 7)] == [3, 8, 27, 91]
    necklaces = Language(Network({"n": [0, 1]}, {label: (1, 0, label) for label in "ab"}))
    assert [necklaces.count_members(size) for size in range(9)] == [0, 2, 3, 4, 6, 8, 14, 20, 36]
    # Connected Eulerian multidigraphs, loops included, in which every node has two incoming edges.
    edges = {(first, second): (first, second, "a") for first in (0, 1) for second in (2, 3)}
    regular_digraphs = Language(Network({"n": [0, 1, 2, 3]}, edges))
    assert [regular_digraphs.count_members(size) for size in range(1, 6)] == [1, 2, 5, 14, 50]


def test_acyclic_counterexample_is_a_smallest_tree():
    def check(left, rng):
        right = generate_refinement(rng, left, 5, 0.4).grammar
        pattern = Language(left, "acyclic").find_counterexample(Language(right, "acyclic"))
        sizes = [
            member.node_count for member in list_members(left, "acyclic") - list_members(right, "acyclic")
        ]
        if pattern is None:
            assert not sizes
            return False
        assert is_tree(pattern) and parse(pattern, left) and not parse(pattern, right)
        assert pattern.node_count == min(sizes, default=pattern.node_count)
        return True

    outcomes = count_outcomes(check, GRAMMARS, RANDOMS, example_count=80)
    assert min(outcomes[True], outcomes[False]) > 10


@given(st.integers(1, 4).flatmap(lambda count: st.tuples(*[st.integers(0, 2 ** (count + 1) - 1)] * count)))
def test_spare_ranks_agree_with_trying_every_bijection(rank_masks):
    expected = {
        ranks[-1]
        for ranks in permutations(range(len(rank_masks) + 1))
        if all(mask >> rank & 1 for mask, rank in zip(rank_masks, ranks))
    }
    assert set(find_spare_ranks(rank_masks)) == expected


def test_domain_decides_whether_rings_and_disconnected_networks_are_members():
    networks_to_test = [build_rings(3), build_rings(2, 2), Network(), STRINGS, string_pattern("HHH")]
    assert Language(STRINGS).check_membership(networks_to_test) == [True, False, False, False, True]
    assert Language(STRINGS, "acyclic").check_membership(networks_to_test) == [False] * 4 + [True]
    assert Language(LOOP) and not Language(LOOP, "acyclic")
    assert Language(LOOP).find_smallest_member().node_count == 1
    assert Language(LOOP).check_membership([]) == []
    with pytest.raises(BadInput, match="must be a Network"):
        Language(LOOP).check_membership(["HH"])


def test_verdict_needs_no_pattern_when_the_smallest_is_exponential():
    deep, deeper = (Language(build_binary_tree_grammar(depth), "acyclic") for depth in (40, 41))
    assert deep and not deep <= deeper
    with pytest.raises(TooLarge):
        deep.find_smallest_member()


def test_search_raises_when_budget_is_exceeded():
    language = Language(initial_grammar([1, 3]), "acyclic", budget=50)
    with pytest.raises(OutOfBudget, match="counting the members"):
        language.count_members(10)
    with pytest.raises(OutOfBudget, match="the inclusion test"):
        language.find_counterexample(language)


@settings(max_examples=15)
@given(sparse_networks(extra=5, hooks=2) | networks(max_hooks=2), RANDOMS)
def test_minimisation_keeps_the_language_and_leaves_no_merge(base, rng):
    grammar = generate_refinement(rng, base, 3, 0.2).grammar
    arrow, is_minimal = compute_minimisation(grammar)
    minimised = arrow.checked({}).cod
    assert arrow.dom == grammar and arrow.is_surjective and is_minimal
    assert list_small_members(minimised) == list_small_members(grammar)
    for first, second in combinations(minimised.nodes, 2):
        if len(minimised.nodes[first]) == len(minimised.nodes[second]):
            for hooks in permutations(minimised.nodes[second]):
                merged = merge(minimised, first, second, dict(zip(minimised.nodes[first], hooks))).cod
                assert (is_rooted(minimised) and not is_rooted(merged)) or not is_included(merged, grammar)


def test_minimisation_undoes_splits_and_removes_copies():
    refinement = generate_refinement(Random(0), WORDS, 6, pruning_probability=0)
    assert isomorphism(minimise_grammar(refinement).cod, WORDS)
    pruned = Refinement(WORDS).prune(edges=["nexta"]).grammar
    assert isomorphism(minimise_grammar(coproduct(WORDS, pruned).apex).cod, WORDS)


def test_minimisation_on_strings_may_add_rings():
    cycle = Automaton([(state, "a", (state + 1) % 6) for state in range(6)], [0], [0, 2, 4])
    grammar = from_automaton(cycle)
    assert minimise_grammar(grammar).is_isomorphism
    assert isomorphism(minimise_grammar(Language(grammar, "string")).cod, from_automaton(cycle.minimal()))


def test_minimisation_warns_when_budget_is_exceeded(caplog):
    grammar = coproduct(LOOP, build_rings(2)).apex
    assert minimise_grammar(grammar).cod.node_count == 1 and not caplog.text
    assert minimise_grammar(grammar, budget=0).cod.node_count == 3
    assert "may not be minimal" in caplog.text
