"""Moreau's learning by specialisation (section 3.1), with or without types (section 4)."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from itertools import chain, count, islice

from netcat.categorial.extensions import (
    AssignmentSnapshot,
    generate_bidirectional_extensions,
    generate_chart_extensions,
    generate_forward_extensions,
)
from netcat.categorial.grammars import AXIOM_INDEX, Grammar
from netcat.categorial.notation import Sentence, Words, split_sentence
from netcat.categorial.unification import (
    Assignment,
    Term,
    convert_recursion_error,
    convert_terms,
    initial_assignment,
)
from netcat.core.budget import SearchBudget
from netcat.core.errors import BadInput, OutOfBudget, TooLarge
from netcat.core.messages import format_value

DEFAULT_STEP_BUDGET = 20_000_000
MAX_SENTENCE_LENGTH = 1000
MAX_VOCABULARY_SIZE = 100_000
MAX_BRANCH_CANDIDATES = 16  # sentences compared at each branch
MAX_COUNTED_EXTENSIONS = 4  # for each of those sentences
FAILURE_WEIGHT = 0.1  # added to the reciprocal of a sentence's sort key when it has no extension

type ExtensionGenerator = Callable[[Assignment, Words, SearchBudget], Iterator[None]]
type _Frame = tuple[Iterator[None], list[int]]  # one sentence's extensions, and the pending sentences


def specialise(
    sentences: Iterable[Sentence],
    bidirectional: bool = False,
    types: Mapping[str, str] | None = None,
    *,
    most_general: bool = True,
    budget: int | None = DEFAULT_STEP_BUDGET,
) -> Iterator[Grammar]:
    """Yield each hypothesis that is consistent with some sentences, once and in canonical form.

    A rigid grammar generates all the sentences exactly when it is an instance of a hypothesis. The search
    is depth-first, and exponential at worst: n distinct words alone have Catalan(n - 1) hypotheses.

    Args:
        sentences: The positive examples, each a string or a sequence of words.
        bidirectional: Whether a word may take an argument on its left.
        types: The Montague type of each word, such as ``<e,t>``.
        most_general: If false, also yield hypotheses that are instances of others.
        budget: The maximum number of search steps, or None for no limit.

    Raises:
        OutOfBudget: After the hypotheses found so far, if there may be more.

    >>> for hypothesis in specialise(["John runs", "a man runs"]):
    ...     print(repr(hypothesis))
    Grammar({'John': 'S/x1', 'a': 'S/x2', 'man': 'x2/x1', 'runs': 'x1'})
    Grammar({'John': 'S/x1', 'a': '(S/x1)/x2', 'man': 'x2', 'runs': 'x1'})
    """
    corpus = validate_corpus(sentences)
    initial = initial_assignment(chain.from_iterable(corpus), types)
    if len(initial.entries) > MAX_VOCABULARY_SIZE:
        raise TooLarge(
            f"sentences must have at most {MAX_VOCABULARY_SIZE:,} distinct words, "
            f"got {len(initial.entries):,}"
        )
    return _HypothesisSearch(initial, corpus, bidirectional, most_general, budget).generate_hypotheses()


def validate_corpus(sentences: Iterable[Sentence]) -> list[Words]:
    """Return the words of each sentence, after checking that it is neither empty nor too long."""
    if isinstance(sentences, str):
        raise BadInput(f"sentences must be a list of sentences, got the string {format_value(sentences)}")
    corpus = list(map(split_sentence, sentences))
    for number, words in enumerate(corpus, 1):
        if not words:
            raise BadInput(f"sentence {number} is empty, and no categorial grammar generates it")
        if len(words) > MAX_SENTENCE_LENGTH:
            raise TooLarge(
                f"sentence {number} must have at most {MAX_SENTENCE_LENGTH:,} words, got {len(words):,}"
            )
    return corpus


def first_misfit(
    sentences: Iterable[Sentence],
    bidirectional: bool = False,
    types: Mapping[str, str] | None = None,
    *,
    budget: int | None = DEFAULT_STEP_BUDGET,
) -> int | None:
    """Return the index of the first sentence that no rigid grammar fits along with its predecessors.

    Returns None if a rigid grammar fits them all. If the search on a shorter prefix exceeds its part of
    the budget, the result may be a later index, whose prefix no rigid grammar fits either.

    Args:
        sentences: The positive examples, each a string or a sequence of words.
        bidirectional: Whether a word may take an argument on its left.
        types: The Montague type of each word, such as ``<e,t>``.
        budget: The maximum number of steps for the whole corpus, and again for the bisection; or None.

    >>> first_misfit(["p", "not p", "p p", "not not p"])
    2
    """
    corpus = validate_corpus(sentences)
    if any(specialise(corpus, bidirectional, types, budget=budget)):
        return None
    prefix_budget = budget and budget // len(corpus).bit_length()

    def is_inconsistent(last_index: int) -> bool:
        try:
            return not any(specialise(corpus[: last_index + 1], bidirectional, types, budget=prefix_budget))
        except OutOfBudget:
            return False

    return bisect_left(range(len(corpus) - 1), True, key=is_inconsistent)


class _HypothesisSearch:
    """A depth-first search that branches on the sentence with the fewest extensions.

    The candidates are the sentences that are short or have often failed. A sentence that already parses
    is skipped, because its other extensions give only instances.
    """

    def __init__(
        self,
        initial: Grammar,
        corpus: list[Words],
        bidirectional: bool,
        most_general: bool,
        max_steps: int | None,
    ) -> None:
        self.initial = initial
        self.bidirectional = bidirectional
        self.max_steps = max_steps
        self.budget = SearchBudget(max_steps)
        # With one direction a rigid grammar is unambiguous, so no hypothesis is an instance of another.
        self.is_exhaustive = bidirectional and not most_general
        sentences = corpus if self.is_exhaustive else set(corpus)
        self.corpus = sorted(sentences, key=lambda words: (len(words), words))
        self.sort_keys = [float(len(words)) for words in self.corpus]
        # One character for each word, so that `str.translate` can map whole sentences to categories.
        character_by_word = {word: chr(1 + index) for index, word in enumerate(initial)}
        self.encoded_corpus = ["".join(map(character_by_word.__getitem__, words)) for words in self.corpus]
        self.steps_at_last_deduplication = 0

    def generate_hypotheses(self) -> Iterator[Grammar]:
        """Yield the distinct hypotheses."""
        extend = generate_bidirectional_extensions if self.bidirectional else generate_forward_extensions
        seen = set()
        hypothesis_count = 0
        try:
            with convert_recursion_error():
                for grammar in self._generate_solutions(extend):
                    if self.bidirectional:
                        if grammar.entries in seen:
                            continue
                        seen.add(grammar.entries)
                        if not self.is_exhaustive and not self._is_most_general(grammar):
                            continue
                    hypothesis_count += 1
                    yield grammar
        except OutOfBudget:
            raise OutOfBudget(
                f"the search exceeded its budget of {self.max_steps:,} steps, so the result is incomplete "
                f"(hypotheses found: {hypothesis_count:,}). Types for the words or structures for the "
                "sentences would help, and so may short sentences or a larger budget"
            ) from None

    def _is_most_general(self, grammar: Grammar) -> bool:
        """Search only the derivations of ``grammar``, which include those of any more general hypothesis."""
        build_chart = cache(grammar.build_chart)

        def extend(assignment: Assignment, words: Words, budget: SearchBudget) -> Iterator[None]:
            chart = build_chart(words)
            roots = [chart.get_root_item(AXIOM_INDEX)]
            return generate_chart_extensions(assignment, words, chart, roots, budget)

        return all(solution == grammar for solution in self._generate_solutions(extend))

    def _generate_solutions(self, extend: ExtensionGenerator) -> Iterator[Grammar]:
        """Yield the grammar at each leaf of the search tree, where every sentence parses."""
        assignment = Assignment(self.initial)
        steps_per_solution = (32 if self.bidirectional else 8) * len(assignment.terms)
        frames: list[_Frame] = [(iter([None]), list(range(len(self.corpus))))]
        while frames:
            extensions, pending = frames[-1]
            is_exhausted = next(extensions, True)  # an extension is yielded as None
            if is_exhausted:
                frames.pop()
            elif pending:
                frames.append(self._select_branch(assignment, extend, pending))
            else:
                self.budget.spend_steps(steps_per_solution)
                yield assignment.build_grammar()

    def _select_branch(
        self, assignment: Assignment, extend: ExtensionGenerator, pending: list[int]
    ) -> _Frame:
        """Choose the next sentence among the indices ``pending``, and return its frame."""
        snapshot = AssignmentSnapshot(assignment, self.bidirectional, self.budget)
        steps_since_deduplication = self.budget.spent_steps - self.steps_at_last_deduplication
        if not self.is_exhaustive and steps_since_deduplication > (len(pending) + len(snapshot.terms)) // 2:
            pending = self._deduplicate_sentences(pending, snapshot)
        self.budget.spend_steps(8 + len(pending) // 32)

        remaining = iter(sorted(pending, key=self.sort_keys.__getitem__))
        candidates: list[int] = []
        best_index = None
        min_extension_count = MAX_COUNTED_EXTENSIONS + 1
        trail_length = len(assignment.trail)
        for index in remaining:
            if not self.is_exhaustive and snapshot.accepts(self.corpus[index]):
                continue
            candidates.append(index)
            extensions = extend(assignment, self.corpus[index], self.budget)
            count_limit = min(min_extension_count, MAX_COUNTED_EXTENSIONS)
            extension_count = sum(1 for _ in islice(extensions, count_limit))
            assignment.undo_bindings(trail_length)
            if extension_count == 0:
                self.sort_keys[index] = 1 / (1 / self.sort_keys[index] + FAILURE_WEIGHT)
                return iter(()), []
            if extension_count < min_extension_count:
                best_index = index
                min_extension_count = extension_count
            if extension_count == 1 or len(candidates) == MAX_BRANCH_CANDIDATES:
                break
        if best_index is None:
            return iter([None]), []

        candidates.remove(best_index)
        words = self.corpus[best_index]
        extensions = extend(assignment, words, self.budget)
        if self.bidirectional and min_extension_count > 1:
            extensions = _deduplicate_extensions(extensions, [assignment.terms[word] for word in words])
        return extensions, [*candidates, *remaining]

    def _deduplicate_sentences(self, pending: list[int], snapshot: AssignmentSnapshot) -> list[int]:
        """Keep one sentence for each sequence of categories. Words with equal categories remain equal."""
        translation = ["\0", *(chr(1 + snapshot.intern_term(term)) for term in snapshot.terms.values())]
        encoded = "\0".join(map(self.encoded_corpus.__getitem__, pending))
        category_sequences = encoded.translate(translation).split("\0")
        self.budget.spend_steps(len(pending) // 4 + len(translation))
        self.steps_at_last_deduplication = self.budget.spent_steps
        first_index_by_sequence = dict(zip(category_sequences[::-1], pending[::-1]))
        return list(first_index_by_sequence.values())[::-1]


def _deduplicate_extensions(extensions: Iterator[None], terms: list[Term]) -> Iterator[None]:
    """Skip each extension that gives ``terms`` the same categories as an earlier one."""
    seen = set()
    for _ in extensions:
        categories = tuple(convert_terms(terms, {}, count(1)))
        if categories not in seen:
            seen.add(categories)
            yield
