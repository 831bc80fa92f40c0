from itertools import islice

import pytest
from hypothesis import strategies as st

from netcat import isomorphism
from netcat.categorial import (
    Grammar,
    NoRigidGrammar,
    as_network,
    automaton,
    first_misfit,
    generalise,
    merge_structures,
    rank,
    specialise,
    steps,
)
from netcat.core.errors import BadInput, OutOfBudget, TooLarge, UnknownName
from tests.categorial import oracles
from tests.language.cases import count_outcomes

ADJECTIVES = ["John runs", "a man runs", "a tall man runs", "a tall tall man runs"]
ADJECTIVE_TYPES = {
    "John": "<<e,t>,t>", "runs": "<e,t>", "a": "<<e,t>,<<e,t>,t>>", "man": "<e,t>", "tall": "<<e,t>,<e,t>>",
}  # fmt: skip
VERBS = ["John runs", "Mary runs", "John loves Mary", "Mary loves John", "John runs fast"]
VERB_TYPES = {"John": "e", "Mary": "e", "runs": "<e,t>", "loves": "<e,<e,t>>", "fast": "<<e,t>,<e,t>>"}


@st.composite
def corpora(draw):
    lengths = draw(st.sampled_from([(2, 3), (4,), (1, 2, 4), (3, 3), (2, 2, 3), (2, 4)]))
    return [draw(st.lists(st.sampled_from("abcd"), min_size=length, max_size=length)) for length in lengths]


@st.composite
def structures(draw):
    words = draw(st.lists(st.sampled_from("abcdef"), min_size=1, max_size=4))
    return draw(st.sampled_from(list(oracles.enumerate_structures(words))))


@pytest.mark.parametrize(
    ("sentences", "options", "expected_counts"),
    [
        (ADJECTIVES, {}, [1, 2, 4, 4]),
        (ADJECTIVES, {"bidirectional": True}, [2, 15, 218, 63]),
        (ADJECTIVES, {"bidirectional": True, "most_general": False}, [2, 15, 220, 72]),
        (ADJECTIVES, {"types": ADJECTIVE_TYPES}, [1, 1, 1, 1]),
        (VERBS, {}, [1, 1, 1, 1, 0]),
        (VERBS, {"bidirectional": True}, [2, 4, 15, 7, 20]),
        (VERBS, {"types": VERB_TYPES}, [0, 0, 0, 0, 0]),
        (VERBS, {"bidirectional": True, "types": VERB_TYPES}, [1, 1, 2, 2, 2]),
        (["maybe p too", "p", "maybe p", "p too"], {"bidirectional": True}, [8, 4, 2, 1]),
        (["a a"], {"bidirectional": True}, [0]),
        (["a b c d e f g"], {}, [132]),
        (["a b c d e"], {"bidirectional": True}, [14 * 16]),
    ],
)
def test_hypothesis_count_after_each_sentence(sentences, options, expected_counts):
    prefixes = [sentences[: index + 1] for index in range(len(expected_counts))]
    assert [len(list(specialise(prefix, **options))) for prefix in prefixes] == expected_counts


@pytest.mark.parametrize("bidirectional", [False, True])
def test_hypotheses_agree_with_enumerating_structures(bidirectional):
    def check(sentences):
        hypotheses = oracles.enumerate_hypotheses(sentences, bidirectional)
        general_hypotheses = {
            grammar
            for grammar in hypotheses
            if all(rival == grammar or rival.match(grammar) is None for rival in hypotheses)
        }
        for expected, most_general in [(hypotheses, False), (general_hypotheses, True)]:
            actual = list(specialise(sentences, bidirectional, most_general=most_general))
            assert len(actual) == len(expected) and set(actual) == expected
        return general_hypotheses != hypotheses, len(general_hypotheses) > 1

    outcomes = list(count_outcomes(check, corpora(), example_count=200).elements())
    assert any(has_instances for has_instances, _ in outcomes) == bidirectional
    assert sum(has_several for _, has_several in outcomes) > 20


def test_large_corpus_ranks_its_own_grammar_first():
    target = oracles.build_lexicon(oracles.PREFIX)
    sentences = oracles.sample_corpus(target, 2000)
    ranking = rank(specialise(sentences), 12)
    sizes = [size for size, _ in ranking]
    assert [size for size, grammar in ranking if grammar.match(target) is not None] == [sizes[0]]
    assert sizes[0] < sizes[-1]
    assert all(grammar.accepts(words) for _, grammar in ranking[::10] for words in sentences[::10])


def test_types_or_structures_recover_a_bidirectional_grammar():
    target = oracles.build_lexicon(oracles.ENGLISH)
    sentences = oracles.sample_corpus(target, 300)
    assert generalise(map(target.parse, sentences)).match(target) is not None
    types = {word: oracles.format_montague_type(word_category) for word, word_category in target.entries}
    held_out = oracles.sample_corpus(target, 50, seed=1)
    hypotheses = list(specialise(sentences, True, types))
    assert any(all(map(grammar.accepts, held_out)) for grammar in hypotheses)


def test_search_is_lazy_and_raises_when_budget_is_exceeded():
    sentences = [[f"w{index}" for index in range(40)]]
    assert len(set(islice(specialise(sentences, True), 3))) == 3
    with pytest.raises(OutOfBudget, match=r"5,000 steps.*incomplete.*Types.*structures"):
        list(specialise(sentences, budget=5000))


def test_invalid_corpus_errors_name_the_cause():
    with pytest.raises(UnknownName, match="'walks' has no type"):
        specialise(["John walks"], types=VERB_TYPES)
    with pytest.raises(BadInput, match="'p' has a malformed type"):
        specialise(["p"], types={"p": "<e,t"})
    with pytest.raises(BadInput, match="sentence 2 is empty"):
        specialise(["p", ""])
    with pytest.raises(BadInput, match="sentences must be a list of sentences, got the string 'John runs'"):
        specialise("John runs")
    with pytest.raises(TooLarge):
        list(specialise([f"w{index} w{index + 1}" for index in range(1200)]))


def test_first_misfit_returns_the_first_inconsistent_index():
    assert first_misfit(VERBS) == 4
    assert first_misfit(VERBS, True) is None
    assert first_misfit(["a a", "b"]) == 0


@pytest.mark.parametrize(
    ("sentences", "types"), [(ADJECTIVES, None), (ADJECTIVES, ADJECTIVE_TYPES), (VERBS, VERB_TYPES)]
)
def test_steps_lead_to_the_hypothesis_on_grammars_and_automata(sentences, types):
    for hypothesis in list(specialise(sentences, True, types))[::5]:
        hypothesis_steps = list(steps(hypothesis, sentences, types))
        assert hypothesis_steps[-1].after.canonicalise() == hypothesis
        for step in hypothesis_steps:
            assert step.before.substitute(step.substitution) == step.after
            assert step.after.accepts(step.structure.words)
            for constraint in step.constraints:
                assert constraint.automaton == automaton(constraint.after)
                removed_count = sum(len(states) - 1 for states in constraint.merges.values())
                expected_count = len(constraint.before.subcategories) - removed_count + len(constraint.added)
                assert len(constraint.after.subcategories) == expected_count


def test_merging_arguments_merges_their_functors():
    sentences = ["a b", "c d", "a d"]
    *_, last_step = steps(next(specialise(sentences)), sentences)
    assert list(map(str, last_step.constraints)) == ["x4 = x2: merge S/x2 and S/x4; merge x2 and x4"]


def test_steps_raises_if_the_hypothesis_rejects_a_sentence():
    with pytest.raises(BadInput, match="'b a'"):
        list(steps(Grammar({"a": "S/N", "b": "N"}), ["b a"]))


def test_unification_and_merging_agree_with_solving_equations():
    def check(trees):
        expected = oracles.solve_structures(trees)
        if expected:
            assert generalise(trees) == expected
            assert isomorphism(merge_structures(trees).cod, as_network(expected)) is not None
            return True
        for learn_grammar in (generalise, merge_structures):
            with pytest.raises(NoRigidGrammar):
                learn_grammar(trees)
        return False

    outcomes = count_outcomes(check, st.lists(structures(), min_size=3, max_size=3), example_count=200)
    assert min(outcomes[True], outcomes[False]) > 20
