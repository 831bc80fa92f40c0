from math import inf

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from netcat import (
    Automaton,
    Language,
    Network,
    Portion,
    Refinement,
    Undecided,
    combine,
    from_automaton,
    grid_pattern,
    is_ambiguous,
    lifts,
    parse,
    split,
)
from netcat.core.budget import SearchBudget
from netcat.language.antichains import AntichainSearch
from netcat.language.inclusion import excess, is_included
from netcat.language.lift_completeness import find_unliftable_parse
from netcat.language.neighbourhoods import has_local_translation
from netcat.language.unsplitting import undo_splits
from netcat.language.usefulness import generate_random_parses
from netcat.strategies import networks
from tests.algebra.cases import STRINGS, shuffle_network
from tests.language.cases import (
    RANDOMS,
    WORDS,
    assert_connected_parse,
    count_outcomes,
    generate_portion,
    generate_refinement,
    list_small_members,
    sparse_networks,
)


def test_combine_accepts_what_both_grammars_accept():
    verdicts = []

    def check(rng):
        left = generate_refinement(rng, WORDS, 4)
        right = generate_refinement(rng, WORDS, 4)
        span = combine(left, right.grammar.renamed())
        for sample in generate_random_parses(WORDS, 3, rng.getrandbits(32)):
            left_parse = parse(sample.dom, span.left.cod)
            right_parse = parse(sample.dom, span.right.cod)
            verdicts.append(bool(left_parse and right_parse))
            expected = span.mediate(left_parse, right_parse) if verdicts[-1] else None
            assert parse(sample.dom, span.apex) == expected

    count_outcomes(check, RANDOMS, example_count=15)
    assert min(verdicts.count(True), verdicts.count(False)) > 10


def test_portion_split_has_an_unliftable_parse_iff_a_cycle_is_uncolourable():
    def check(grammar, rng):
        arrow = split(grammar, generate_portion(rng, grammar))
        unliftable = find_unliftable_parse(arrow)
        if unliftable:
            assert_connected_parse(unliftable)
            assert unliftable.cod == grammar
            assert not list(lifts(unliftable, along=arrow))
        else:
            samples = generate_random_parses(grammar, 3, rng.getrandbits(32))
            assert all(next(lifts(sample, along=arrow), None) for sample in samples)
        return bool(unliftable)

    grammars = st.just(WORDS) | sparse_networks(nodes=2, extra=4) | sparse_networks(hooks=2)
    outcomes = count_outcomes(check, grammars, RANDOMS, example_count=150)
    assert min(outcomes[True], outcomes[False]) > 15


def test_inclusion_is_decided_along_refinements_of_an_unambiguous_base():
    def check(base, rng):
        assume(not is_ambiguous(base))
        left = generate_refinement(rng, base, 4, 0.6)
        right = generate_refinement(rng, base, 4, 0.3)
        pattern = excess(left, right)
        if pattern:
            assert pattern.is_pattern and parse(pattern, left.grammar) and not parse(pattern, right.grammar)
        else:
            samples = generate_random_parses(left.grammar, 3, rng.getrandbits(32))
            assert all(parse(sample.dom, right.grammar) for sample in samples)
        assert is_included(left.grammar, right.arrow) == (pattern is None)
        return pattern is None

    bases = st.just(WORDS) | sparse_networks(extra=6, labels="abc")
    outcomes = count_outcomes(check, bases, RANDOMS, example_count=90)
    assert min(outcomes[True], outcomes[False]) > 15


def test_surjective_arrow_does_not_imply_equal_languages():
    path = grid_pattern([(x, 0, "H") for x in range(3)])
    arrow = parse(path, STRINGS)
    assert arrow.is_surjective and is_included(path, STRINGS)
    assert not parse(excess(STRINGS, arrow), path)


def test_inclusion_is_decided_after_an_ambiguous_split():
    indicators = {("firsta", "n1"): 0, ("firstb", "n1"): 1}
    refinement = Refinement(WORDS).split(Portion({"n": "n1"}, indicators, ["nexta", "nextb"]))
    assert is_ambiguous(refinement.grammar) and is_included(WORDS, refinement)
    pruned = refinement.prune(edges=[("nexta", 0, 0)])
    assert is_included(pruned, pruned) and not is_included(refinement, pruned)


def build_guessing_grammar():
    """Return a grammar with the language of WORDS, which guesses whether a word has an inner a."""
    nodes = {"s": ["s"], "t": ["t"]} | {n: [n + "<", n + ">"] for n in ("before", "after", "never")}
    links = [("s", "before<", "ab"), ("before>", "before<", "ab"), ("before>", "after<", "a")]
    links += [("after>", "after<", "ab"), ("after>", "t", "ab")]
    links += [("s", "never<", "ab"), ("never>", "never<", "b"), ("never>", "t", "ab")]
    return Network(nodes, dict(enumerate((a, b, x) for a, b, letters in links for x in letters)))


def test_inclusion_is_decided_for_a_nondeterministic_string_grammar():
    guessing = build_guessing_grammar()
    assert is_included(guessing, WORDS) and is_included(WORDS, guessing)


def test_inclusion_raises_undecided_when_budget_is_exceeded():
    with pytest.raises(Undecided, match="budget=10"):
        excess(WORDS, build_guessing_grammar(), budget=10)


def test_equal_automata_differ_on_a_smallest_ring():
    def build_cycle(length):
        transitions = [(state, "a", (state + 1) % length) for state in range(length)]
        return from_automaton(Automaton(transitions, [0], range(length)))

    assert is_included(build_cycle(6), build_cycle(3))
    ring = excess(build_cycle(15), build_cycle(10))
    assert (ring.node_count, ring.edge_count) == (15, 15)


@settings(max_examples=40)
@given(networks() | sparse_networks(extra=8), st.integers(1, 6), RANDOMS)
def test_grammar_is_included_in_any_chain_of_its_splits(grammar, split_count, rng):
    refined = generate_refinement(rng, grammar, split_count, pruning_probability=0)
    assume(all(step.is_surjective for step in refined.steps))
    assert is_included(grammar, shuffle_network(rng, refined.grammar))


def test_excess_is_a_smallest_counterexample():
    def check(left, right):
        pattern = excess(left, right)
        sizes = [member.node_count for member in list_small_members(left) - list_small_members(right)]
        if pattern is None:
            assert not sizes
            return None
        assert pattern in Language(left) and not parse(pattern, right)
        assert pattern.node_count <= min(sizes, default=pattern.node_count)
        return min(pattern.node_count, 3)

    @st.composite
    def related_pairs(draw):
        base = draw(networks() | sparse_networks(extra=8))
        rng = draw(RANDOMS)
        return [generate_refinement(rng, base, 4, probability).grammar for probability in (0.2, 0.3)]

    outcomes = count_outcomes(lambda pair: check(*pair), related_pairs(), example_count=45)
    assert all(outcomes[size] > 1 for size in (None, 1, 2, 3))


def test_antichain_search_finds_a_smallest_pattern_with_at_most_one_cycle():
    def check(left, rng):
        right = generate_refinement(rng, left, 4, 0.3).grammar
        search = AntichainSearch(left, right, SearchBudget(None))
        tree = search.find_tree(allow_folded_edges=True)
        smallest = search.find_cycle(tree.size if tree else inf) or tree
        sizes = [
            pattern.node_count
            for pattern in list_small_members(left) - list_small_members(right)
            if pattern.hook_count - pattern.edge_count <= pattern.node_count  # counts the unfolded edges
        ]
        if smallest is None:
            assert not sizes
            return None
        pattern = smallest.build_pattern()
        assert pattern in Language(left) and not parse(pattern, right)
        assert pattern.node_count == smallest.size <= min(sizes, default=inf)
        return smallest is tree

    outcomes = count_outcomes(check, networks() | sparse_networks(extra=8), RANDOMS, example_count=80)
    assert all(outcomes[is_tree] > 3 for is_tree in (None, True, False))


@settings(max_examples=40)
@given(networks() | sparse_networks(extra=8), RANDOMS)
def test_undoing_splits_keeps_the_language(base, rng):
    grammar = generate_refinement(rng, base, 4, 0.2).grammar
    arrow = undo_splits(grammar, rng).checked({})
    assert arrow.is_surjective
    assert list_small_members(arrow.cod) == list_small_members(grammar)


def test_local_translation_is_sound_and_finds_one_split():
    def check(left, rng):
        split_grammar = generate_refinement(rng, left, 1, 0.3)
        if all(step.is_surjective for step in split_grammar.steps):
            assert has_local_translation(left, split_grammar.grammar, SearchBudget(None))
        right = generate_refinement(rng, left, 3, 0.4).grammar
        has_translation = has_local_translation(left, right, SearchBudget(None))
        assert not has_translation or list_small_members(left) <= list_small_members(right)
        return has_translation

    outcomes = count_outcomes(check, networks() | sparse_networks(extra=8), RANDOMS, example_count=50)
    assert min(outcomes[True], outcomes[False]) > 3
