"""AB grammars (Definition 1), and parsing with them."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any
lazy from difflib import get_close_matches

import attrs

from netcat.categorial.categories import (
    BACKWARD,
    FORWARD,
    Category,
    S,
    Substitution,
    Variable,
    collect_subcategories,
    iterate_variables,
    match_categories,
    select_applicable_functors,
)
from netcat.categorial.chart import Chart, RuleLookup, build_rule_lookup
from netcat.categorial.derivations import Derivation
from netcat.categorial.notation import Sentence, add_word_context, category, quote_word, split_sentence
from netcat.core.display import NotebookDisplayMixin
from netcat.core.errors import BadInput, UnknownName
from netcat.core.messages import format_value

AXIOM_INDEX = 0  # the chart symbol of S
MAX_COMPARED_WORD_LENGTH = 100
MIN_SUGGESTION_SIMILARITY = 0.75


@attrs.frozen(init=False, repr=False)
class Grammar(NotebookDisplayMixin):
    """A finite relation between words and categories. ``str`` gives the text of its lexicon file.

    In parsing, a variable counts as one more basic category. Each method that takes a ``sentence`` accepts
    a string or a sequence of words, and raises ``UnknownName`` for a word that is not in the lexicon.

    Args:
        lexicon: A mapping, or pairs, from each word to a category or a list of categories.

    Attributes:
        entries: The (word, category) pairs, sorted.

    >>> grammar = Grammar({"John": "N", "runs": "N\\\\S", "fish": ["N", "N\\\\S"]})
    >>> grammar.accepts("fish fish"), grammar.is_rigid, grammar["John"]
    (True, False, category('N'))
    """

    entries: tuple[tuple[str, Category], ...]

    def __init__(self, lexicon: Mapping[str, Any] | Iterable[tuple[str, Any]] = ()) -> None:
        if isinstance(lexicon, str):
            raise BadInput(
                f"lexicon must map words to categories, got {format_value(lexicon)}; "
                "use read_lexicon to read a file"
            )
        categories_by_word: dict[str, set[Category]] = {}
        for word, value in lexicon.items() if isinstance(lexicon, Mapping) else lexicon:
            if not isinstance(word, str):
                raise BadInput(f"each word of lexicon must be a string, got {format_value(word)}")
            categories = categories_by_word.setdefault(word, set())
            if isinstance(value, Category):
                categories.add(value)
                continue
            with add_word_context(word):
                categories.update(map(category, value if isinstance(value, list | tuple | set) else [value]))
        entries = tuple(
            (word, word_category)
            for word, categories in sorted(categories_by_word.items())
            for word_category in (sorted(categories, key=str) if len(categories) > 1 else categories)
        )
        self.__attrs_init__(entries)

    @cached_property
    def lexicon(self) -> Mapping[str, tuple[Category, ...]]:
        """The categories of each word."""
        categories_by_word: dict[str, tuple[Category, ...]] = {}
        for word, word_category in self.entries:
            categories_by_word[word] = (*categories_by_word.get(word, ()), word_category)
        return frozendict(categories_by_word)

    @cached_property
    def subcategories(self) -> tuple[Category, ...]:
        """S, and then every subcategory of a word's category."""
        return tuple(collect_subcategories([S, *(word_category for _, word_category in self.entries)]))

    @property
    def is_rigid(self) -> bool:
        """Whether no word has two categories."""
        return len(self.lexicon) == len(self.entries)

    @property
    def is_unidirectional(self) -> bool:
        """Whether no functor takes an argument on its left."""
        functors = select_applicable_functors(self.subcategories)
        return all(functor.direction != BACKWARD for functor in functors)

    def __getitem__(self, word: str) -> Category:
        """Return the only category of ``word``."""
        self._require_known_words([word])
        categories = self.lexicon[word]
        if len(categories) > 1:
            raise BadInput(
                f"the word {format_value(word)} has {len(categories)} categories; use .lexicon to list them"
            )
        return categories[0]

    def __iter__(self) -> Iterator[str]:
        return iter(self.lexicon)

    def items(self) -> tuple[tuple[str, Category], ...]:
        """Return ``entries``."""
        return self.entries

    def accepts(self, sentence: Sentence) -> bool:
        """Return whether ``sentence`` reduces to S."""
        chart = self.build_chart(sentence)
        return chart.get_root_item(AXIOM_INDEX) in chart.backpointers

    def count(self, sentence: Sentence) -> int:
        """Count the derivations of ``sentence`` without listing them. Cubic in its length at worst."""
        chart = self.build_chart(sentence)
        return chart.derivation_counts.get(chart.get_root_item(AXIOM_INDEX), 0)

    def derivations(self, sentence: Sentence) -> Iterator[Derivation]:
        """Yield every derivation of ``sentence``."""
        words = split_sentence(sentence)
        return self.build_chart(words).iterate_derivations(words, AXIOM_INDEX, self.subcategories)

    def parse(self, sentence: Sentence) -> Derivation | None:
        """Return one derivation of ``sentence``, or None."""
        return next(self.derivations(sentence), None)

    def phrases(self, sentence: Sentence) -> list[tuple[tuple[str, ...], Category]]:
        """Return the fewest (words, category) phrases that ``sentence`` reduces to.

        For a rejected sentence, they show where no further application is possible.
        """
        words = split_sentence(sentence)
        cover = self.build_chart(words).find_shortest_cover()
        return [(words[start:end], self.subcategories[symbol]) for start, end, symbol in cover]

    def build_chart(self, sentence: Sentence) -> Chart:
        """Return the chart of ``sentence``, whose symbols index ``subcategories``."""
        words = split_sentence(sentence)
        self._require_known_words(words)
        symbols_by_word, find_rules = self._chart_tables
        return Chart(map(symbols_by_word.__getitem__, words), find_rules)

    @cached_property
    def _chart_tables(self) -> tuple[dict[str, list[int]], RuleLookup]:
        """The symbols of each word, and the application rules on symbols."""
        symbol_of = {subcategory: index for index, subcategory in enumerate(self.subcategories)}
        rules = {}
        for functor in select_applicable_functors(symbol_of):
            operands = (symbol_of[functor], symbol_of[functor.argument])
            key = operands if functor.direction == FORWARD else operands[::-1]
            rules[key] = [(str(functor.direction), symbol_of[functor.result])]
        symbols_by_word = {
            word: [symbol_of[word_category] for word_category in categories]
            for word, categories in self.lexicon.items()
        }
        return symbols_by_word, build_rule_lookup(rules)

    def _require_known_words(self, words: Iterable[str]) -> None:
        for word in words:
            if word not in self.lexicon:
                raise build_unknown_word_error(word, self.lexicon, "is not in the lexicon")

    def substitute(self, substitution: Substitution) -> Grammar:
        """Return the instance of this grammar under ``substitution``."""
        return Grammar((word, substitution(word_category)) for word, word_category in self.entries)

    def match(self, instance: Grammar) -> Substitution | None:
        """Return the substitution that gives each word its category in ``instance``, or None.

        Args:
            instance: A grammar. Both it and this grammar must be rigid.
        """
        if not self.lexicon.keys() <= instance.lexicon.keys():
            return None
        return match_categories((self[word], instance[word]) for word in self)

    def canonicalise(self) -> Grammar:
        """Renumber the variables in order of first occurrence, which makes rigid renamings equal."""
        variables = dict.fromkeys(
            variable for _, word_category in self.entries for variable in iterate_variables(word_category)
        )
        renumbering = {variable: Variable(number) for number, variable in enumerate(variables, 1)}
        return self.substitute(Substitution(renumbering))

    def __reduce__(self) -> tuple[Any, ...]:
        return Grammar, (self.entries,)

    def __str__(self) -> str:
        return "\n".join(
            f"{quote_word(word)}: {', '.join(map(str, categories))}"
            for word, categories in self.lexicon.items()
        )

    def __repr__(self) -> str:
        lexicon = {
            word: list(map(str, categories)) if len(categories) > 1 else str(categories[0])
            for word, categories in self.lexicon.items()
        }
        return f"Grammar({lexicon!r})"


def build_unknown_word_error(word: str, known_words: Iterable[str], problem: str) -> UnknownName:
    """Return the error "the word ``word`` ``problem``", with the most similar of ``known_words``."""
    word_by_casefold = {known_word.casefold(): known_word for known_word in known_words}
    query = word.casefold()[:MAX_COMPARED_WORD_LENGTH]
    matches = get_close_matches(query, word_by_casefold, 1, MIN_SUGGESTION_SIMILARITY)
    hint = f"; did you mean {format_value(word_by_casefold[matches[0]])}?" if matches else ""
    return UnknownName(f"the word {format_value(word)} {problem}{hint}")
