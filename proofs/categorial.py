"""Tellier's equivalences, and the bridge from categorial grammars to networks."""

from collections.abc import Sequence
from itertools import product
from typing import Any

from hypothesis import strategies as st

from netcat import homomorphisms, isomorphism
from netcat.categorial import (
    Basic,
    Category,
    Functor,
    Grammar,
    NoRigidGrammar,
    S,
    Structure,
    Substitution,
    Variable,
    as_derivation,
    as_homomorphism,
    as_network,
    as_parse,
    as_pattern,
    automaton,
    category,
    first_misfit,
    generalise,
    initial_assignment,
    language_size,
    merge_structures,
    rank,
    specialise,
    steps,
    structure,
)
from netcat.laws import call_or_none, law, suppose, take_first

WORDS = "abc"
MAX_LENGTH = 3
SENTENCES = [words for length in range(1, MAX_LENGTH + 1) for words in product(WORDS, repeat=length)]
VARIABLES = Variable(1), Variable(2)

directions = st.sampled_from("/\\")
atoms: st.SearchStrategy[Category] = st.sampled_from([S, *VARIABLES, Basic("N")])
categories = atoms | st.builds(
    Functor, atoms, directions, atoms | st.builds(Functor, atoms, directions, atoms)
)
substitutions = st.dictionaries(st.sampled_from(VARIABLES), categories, min_size=1).map(Substitution)


def generate_bracketings(words: st.SearchStrategy[str], length: int) -> st.SearchStrategy[Any]:
    """Return a strategy for nested (direction, left, right) tuples over ``length`` of ``words``."""
    if length == 1:
        return words
    return st.one_of(
        [
            st.tuples(
                directions,
                generate_bracketings(words, left_length),
                generate_bracketings(words, length - left_length),
            )
            for left_length in range(1, length)
        ]
    )


structures = st.one_of([generate_bracketings(st.sampled_from(WORDS), length) for length in (3, 2, 1)]).map(
    structure
)
corpora = st.lists(
    st.one_of([generate_bracketings(st.sampled_from("abcdef"), length) for length in (2, 3, 1)]).map(
        structure
    ),
    min_size=1,
    max_size=4,
)


@st.composite
def grammars(draw: st.DrawFn) -> Grammar:
    """Draw a grammar, seldom rigid, that derives one or two structures and has an extra category a word."""
    entries = [(word, draw(categories)) for word in WORDS]
    for tree in draw(st.lists(structures, min_size=1, max_size=2)):
        category_by_node: dict[int, Category] = {0: S}
        for node, functor, argument in reversed(tree.list_applications()):
            category_by_node[argument] = draw(atoms)
            category_by_node[functor] = Functor(
                category_by_node[node], tree.shape[node], category_by_node[argument]
            )
        entries += [(word, category_by_node[node]) for node, word in tree.iterate_leaves()]
    return Grammar(entries)


@law("Tellier, section 2.3: language", over=grammars(), examples=40)
def a_grammar_and_its_automaton_have_one_language(grammar: Grammar) -> None:
    """The least fixed point, in full or simplified, has exactly the sentences that reduce to S."""
    expected = [words for words in SENTENCES if grammar.accepts(words)]
    for machine in automaton(grammar), automaton(grammar).simplify():
        assert machine.language(MAX_LENGTH) == expected


@law("Tellier, section 2.3: derivations", over=st.tuples(grammars(), structures), examples=40)
def a_grammar_and_its_automaton_have_the_same_derivations(grammar: Grammar, tree: Structure) -> None:
    """The equivalence is strong: runs correspond one to one with derivations."""
    for machine in automaton(grammar), automaton(grammar).simplify():
        for words in tree.words, *machine.language(MAX_LENGTH)[:4]:
            assert sorted(machine.derivations(words), key=str) == sorted(grammar.derivations(words), key=str)


@law("Tellier, section 3.2", over=st.tuples(grammars(), substitutions), examples=40)
def a_constraint_splits_and_merges_states(grammar: Grammar, substitution: Substitution) -> None:
    """Renaming, adding subcategories and merging equal names gives the automaton of the instance."""
    instance = grammar.substitute(substitution)
    assert automaton(grammar).substitute(substitution) == automaton(instance)
    suppose(instance != grammar)


@law("Tellier, section 3.1", over=corpora, examples=30)
def specialisation_covers_generalisation(corpus: list[Structure]) -> None:
    """What structures give is an instance of a hypothesis from the bare sentences, reached by its steps."""
    target = call_or_none(NoRigidGrammar, generalise, corpus)
    suppose(target is not None)
    assert target is not None
    sentences = [tree.words for tree in corpus]
    hypotheses = specialise(sentences, bidirectional=True)
    covering = next((hypothesis for hypothesis in hypotheses if hypothesis.match(target) is not None), None)
    assert covering is not None, f"no hypothesis covers {target!r}"
    assert list(steps(covering, sentences))[-1].after.canonicalise() == covering


def reduce_sentence(grammar: Grammar, words: Sequence[str]) -> set[Category]:
    """Return every category to which ``words`` reduce, by trying each bracketing with both AB rules."""
    if len(words) == 1:
        return set(grammar.lexicon[words[0]])
    results = set()
    for index in range(1, len(words)):
        for left, right in product(
            reduce_sentence(grammar, words[:index]), reduce_sentence(grammar, words[index:])
        ):
            for functor, direction, argument in (left, "/", right), (right, "\\", left):
                if isinstance(functor, Functor) and functor == Functor(functor.result, direction, argument):
                    results.add(functor.result)
    return results


@law("Tellier, section 2.1", over=grammars(), examples=20)
def a_sentence_is_accepted_iff_it_reduces_to_s(grammar: Grammar) -> None:
    """The chart parser agrees with forward and backward application on every bracketing."""
    for words in SENTENCES:
        assert grammar.accepts(words) == (S in reduce_sentence(grammar, words)), f"they differ on {words}"


@law("Tellier, section 3.1", over=st.tuples(corpora, st.booleans()), examples=30)
def specialisation_is_sound(corpus: list[Structure], bidirectional: bool) -> None:
    """Every hypothesis is rigid, derives every sentence, and has no backslash unless that was allowed."""
    sentences = [tree.words for tree in corpus]
    hypotheses = take_first(specialise(sentences, bidirectional=bidirectional), 30)
    for hypothesis in hypotheses:
        assert all(len(hypothesis.lexicon[word]) == 1 for words in sentences for word in words)
        assert all(S in reduce_sentence(hypothesis, words) for words in sentences), (
            f"{hypothesis!r} is unsound"
        )
        assert bidirectional or "\\" not in str(hypothesis)
    suppose(hypotheses)


@law("Tellier, ranking", over=st.lists(grammars(), min_size=1, max_size=2), examples=15)
def hypotheses_are_ranked_by_their_number_of_sentences(hypotheses: list[Grammar]) -> None:
    """A language's size counts the sentences that reduce to S. Each category is read back from its text."""
    sizes = [sum(S in reduce_sentence(grammar, words) for words in SENTENCES) for grammar in hypotheses]
    assert [language_size(grammar, MAX_LENGTH) for grammar in hypotheses] == sizes
    ranking = rank(hypotheses, MAX_LENGTH)
    assert [size for size, _ in ranking] == sorted(sizes)
    assert all(size == sizes[hypotheses.index(grammar)] for size, grammar in ranking)
    assert all(category(str(value)) == value for word in WORDS for value in hypotheses[0].lexicon[word])


def list_structures(words: Sequence[str]) -> list[Any]:
    """Return every bracketing of ``words`` in which each functor is on the left."""
    if len(words) == 1:
        return [words[0]]
    return [
        ("/", left, right)
        for index in range(1, len(words))
        for left, right in product(list_structures(words[:index]), list_structures(words[index:]))
    ]


@law("Tellier, section 3.1", over=st.lists(st.sampled_from(SENTENCES), min_size=2, max_size=4), examples=20)
def the_first_misfit_ends_the_first_prefix_with_no_grammar(sentences: list[tuple[str, ...]]) -> None:
    """A prefix fits iff some bracketing of it unifies. The initial assignment is more general than that."""
    expected = None
    for count in range(1, len(sentences) + 1):
        corpora = (list(map(structure, trees)) for trees in product(*map(list_structures, sentences[:count])))
        fits = (call_or_none(NoRigidGrammar, generalise, corpus) for corpus in corpora)
        grammar = next((grammar for grammar in fits if grammar is not None), None)
        if grammar is None:
            expected = count - 1
            break
        assert initial_assignment(grammar.lexicon).match(grammar) is not None
    assert first_misfit(sentences) == expected


def format_montague_type(category: Category) -> str:
    """Return the type of ``category``: t for S, e for any other atom, and <argument,result> for a functor."""
    if isinstance(category, Functor):
        return f"<{format_montague_type(category.argument)},{format_montague_type(category.result)}>"
    return "t" if category == S else "e"


def list_word_types(grammar: Grammar) -> dict[str, str]:
    """Return the Montague type of each word of a rigid grammar."""
    return {word: format_montague_type(category) for word, category in grammar.entries}


@law("Tellier, section 4")
def types_leave_one_hypothesis_for_a_man_runs() -> None:
    """The paper's typed sentence has one hypothesis: Figure 1 without John. Untyped, it has two."""
    types = {"a": "<<e,t>,<<e,t>,t>>", "man": "<e,t>", "runs": "<e,t>"}
    [hypothesis] = specialise(["a man runs"], types=types)
    assert list_word_types(hypothesis) == types
    [noun], [verb] = hypothesis.lexicon["man"], hypothesis.lexicon["runs"]
    assert noun != verb, "the noun and the verb have one type, but their states must stay apart"
    assert hypothesis.lexicon["a"] == (Functor(Functor(S, "/", verb), "/", noun),)
    assert automaton(hypothesis).language(6) == [("a", "man", "runs")]
    assert len(list(specialise(["a man runs"]))) == 2


@law("Tellier, section 4", over=corpora, examples=30)
def typed_specialisation_is_sound_and_covers_the_target(corpus: list[Structure]) -> None:
    """Each hypothesis has the given types and derives the sentences. One covers the types' source."""
    general = call_or_none(NoRigidGrammar, generalise, corpus)
    suppose(general is not None)
    assert general is not None
    variables = [category for category in general.subcategories if isinstance(category, Variable)]
    target = general.substitute(Substitution(dict.fromkeys(variables, Basic("e"))))
    sentences = [tree.words for tree in corpus]
    types = list_word_types(target)
    hypotheses = list(specialise(sentences, bidirectional=True, types=types))
    for hypothesis in hypotheses:
        assert list_word_types(hypothesis) == types
        assert all(S in reduce_sentence(hypothesis, words) for words in sentences)
    assert any(hypothesis.match(target) is not None for hypothesis in hypotheses)


@law("Bridge: derivations are rooted patterns", over=st.tuples(grammars(), structures), examples=40)
def the_parses_of_a_tree_are_its_derivations(grammar: Grammar, any_tree: Structure) -> None:
    """The parses of a structure's pattern correspond one to one with the derivations of that structure."""
    network = as_network(grammar)
    derivable_tree = next(
        tree for words in SENTENCES[::-1] for tree in map(structure, grammar.derivations(words))
    )
    for tree in derivable_tree, any_tree:
        derivations = [
            derivation for derivation in grammar.derivations(tree.words) if derivation.structure == tree
        ]
        parses = list(homomorphisms(as_pattern(tree), network))
        assert sorted(map(as_derivation, parses), key=str) == sorted(derivations, key=str)
        assert set(parses) == {as_parse(derivation, grammar) for derivation in derivations}


@law("Bridge: substitution", over=st.tuples(grammars(), substitutions, substitutions), examples=40)
def a_substitution_is_a_homomorphism(grammar: Grammar, first: Substitution, second: Substitution) -> None:
    """It maps a grammar's network to its instance's, and composition is preserved."""
    f = as_homomorphism(first, grammar)
    g = as_homomorphism(second, grammar.substitute(first))
    assert f >> g == as_homomorphism(first >> second, grammar)
    suppose(f.dom != f.cod)


@law("Bridge: unification", over=corpora, examples=40)
def unification_is_merging(corpus: list[Structure]) -> None:
    """Merging the structures' patterns fails when unification does, and otherwise gives its network."""
    merged = call_or_none(NoRigidGrammar, merge_structures, corpus)
    unified = call_or_none(NoRigidGrammar, generalise, corpus)
    assert (merged is None) == (unified is None), "only one of the two failed"
    if merged is not None and unified is not None:
        assert isomorphism(merged.cod, as_network(unified)) is not None
    suppose(merged is not None)
