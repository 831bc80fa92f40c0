"""The size of a grammar's language, by which hypotheses are ranked."""

import logging
from collections import Counter
from collections.abc import Iterable
from math import prod
from operator import mul

from netcat.categorial.automata import MAX_PHRASE_COUNT, automaton
from netcat.categorial.categories import S, select_applicable_functors
from netcat.categorial.grammars import Grammar
from netcat.core.errors import OutOfBudget


def language_size(grammar: Grammar, length: int, budget: int = MAX_PHRASE_COUNT) -> int:
    """Count the sentences of a grammar.

    Quadratic in ``length`` for a rigid unidirectional grammar, which is unambiguous. The sentences of any
    other grammar are listed, with one representative for each class of words that have equal categories.

    Args:
        grammar: The categorial grammar.
        length: The maximum number of words in a sentence.
        budget: The maximum number of phrases to list.

    Raises:
        OutOfBudget: If more than ``budget`` phrases are required.

    >>> language_size(Grammar({"p": "S", "q": "S", "not": "S/S"}), 10)
    20
    """
    if grammar.is_rigid and grammar.is_unidirectional:
        return count_derivations(grammar, length)
    word_classes = Counter(grammar.lexicon.values())
    class_sizes = {str(index): word_count for index, word_count in enumerate(word_classes.values())}
    class_grammar = Grammar(zip(class_sizes, word_classes))
    sentences = automaton(class_grammar).language(length, budget)
    return sum(prod(map(class_sizes.__getitem__, sentence)) for sentence in sentences)


def count_derivations(grammar: Grammar, length: int) -> int:
    """Count the derivations with at most ``length`` words: an upper bound on the number of sentences."""
    word_counts = Counter(word_category for _, word_category in grammar.entries)
    # counts[category][i] is the number of derivations of the category with i + 1 words.
    counts = {subcategory: [word_counts[subcategory]] for subcategory in grammar.subcategories}
    rules = [
        (counts[functor.result], counts[functor], counts[functor.argument])
        for functor in select_applicable_functors(counts)
    ]
    for index in range(1, length):
        for row in counts.values():
            row.append(0)
        for result_counts, functor_counts, argument_counts in rules:
            result_counts[index] += sum(map(mul, functor_counts, argument_counts[index - 1 :: -1]))
    return sum(counts[S][: max(length, 0)])


def rank(
    hypotheses: Iterable[Grammar], length: int = 8, budget: int = MAX_PHRASE_COUNT
) -> list[tuple[int, Grammar]]:
    """Return (``language_size``, hypothesis) pairs, smallest first. Ties go to the smaller lexicon.

    Args:
        hypotheses: The grammars to rank.
        length: The maximum number of words in a counted sentence.
        budget: The maximum number of phrases to list, over all hypotheses. If it is exceeded, every size
            counts derivations instead, and a warning is logged.
    """
    grammars = list(hypotheses)
    try:
        sizes = [language_size(grammar, length, budget // len(grammars)) for grammar in grammars]
    except OutOfBudget:
        logging.getLogger("netcat").warning(
            "The languages are too large to list, so sizes count derivations."
        )
        sizes = [count_derivations(grammar, length) for grammar in grammars]

    def build_sort_key(pair: tuple[int, Grammar]) -> tuple[int, int]:
        size, grammar = pair
        return size, sum(word_category.size for _, word_category in grammar.entries)

    return sorted(zip(sizes, grammars), key=build_sort_key)
