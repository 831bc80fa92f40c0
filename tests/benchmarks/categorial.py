"""Categorial grammars, beside NLTK's chart parser and a plain depth-first search."""

import itertools
import sys
import time

from nltk.ccg import chart, lexicon

from netcat.categorial import (
    Grammar,
    as_parse,
    automaton,
    generalise,
    merge_structures,
    rank,
    specialise,
    steps,
)
from tests.benchmarks.harness import (
    Row,
    create_temporary_directory,
    measure_call,
    measure_command,
    measure_seconds,
    write_file,
)
from tests.categorial import oracles

PEER_TIMEOUT_SECONDS = 15
LEXICON = {"John": "N", "a": "N/C", "tall": "C/C", "man": "C", "thinks": "(N\\S)/S", "sees": "(N\\S)/N"}
NLTK_LEXICON = ":- S, N, C\nJohn => N\na => N/C\ntall => C/C\nman => C\nthinks => (S\\N)/S\nsees => (S\\N)/N"


class DepthFirstSearch:
    """Counts hypotheses with an undo trail, shortest sentences first, skipping those that already parse.

    A variable is an integer, and a functor is a pair of its result and its argument.
    """

    def __init__(self, sentences):
        self.sentences = sorted(sentences, key=lambda words: (len(words), words))
        self.bindings = {}
        self.new_variables = itertools.count()
        self.variable_by_word = {word: next(self.new_variables) for words in self.sentences for word in words}
        self.deadline = time.process_time() + PEER_TIMEOUT_SECONDS

    def resolve_term(self, term):
        while type(term) is int and term in self.bindings:
            term = self.bindings[term]
        return term

    def contains_variable(self, term, variable):
        term = self.resolve_term(term)
        if type(term) is tuple:
            return self.contains_variable(term[0], variable) or self.contains_variable(term[1], variable)
        return term == variable

    def unify_terms(self, left, right, may_bind=True):
        left, right = self.resolve_term(left), self.resolve_term(right)
        if left == right:
            return True
        if type(left) is tuple and type(right) is tuple:
            return self.unify_terms(left[0], right[0], may_bind) and self.unify_terms(
                left[1], right[1], may_bind
            )
        if type(right) is int:
            left, right = right, left
        if may_bind and type(left) is int and not self.contains_variable(right, left):
            self.bindings[left] = right
            return True
        return False

    def undo_bindings(self, binding_count):
        while len(self.bindings) > binding_count:
            self.bindings.popitem()

    def has_parse(self, words):
        goals = ["S"]
        for word in words:
            if not goals:
                return False
            goal, arguments = goals.pop(), []
            head = self.resolve_term(self.variable_by_word[word])
            while not self.unify_terms(head, goal, may_bind=False):
                if type(head) is not tuple:
                    return False
                arguments.append(head[1])
                head = self.resolve_term(head[0])
            goals += arguments[::-1]
        return not goals

    def iterate_extensions(self, words, goals):
        """Yield once for each extension of the bindings under which `words` derive `goals`."""
        if not words:
            yield
            return
        initial_count = len(self.bindings)
        head, arguments = self.variable_by_word[words[0]], ()
        while len(arguments) + len(goals) <= len(words):
            binding_count = len(self.bindings)
            remaining_goals = arguments + goals[1:]
            if (remaining_goals or len(words) == 1) and self.unify_terms(head, goals[0]):
                yield from self.iterate_extensions(words[1:], remaining_goals)
            self.undo_bindings(binding_count)
            functor = next(self.new_variables), next(self.new_variables)
            if not self.unify_terms(functor, head):
                break
            head, arguments = functor[0], (*arguments, functor[1])
        self.undo_bindings(initial_count)

    def count_hypotheses(self, index=0):
        if time.process_time() > self.deadline:
            raise TimeoutError
        while index < len(self.sentences) and self.has_parse(self.sentences[index]):
            index += 1
        if index == len(self.sentences):
            return 1
        extensions = self.iterate_extensions(self.sentences[index], ("S",))
        return sum(self.count_hypotheses(index + 1) for _ in extensions)


def count_by_depth_first_search(sentences):
    """Return the number of hypotheses, or None on a timeout."""
    sys.setrecursionlimit(10_000)
    try:
        return DepthFirstSearch(sentences).count_hypotheses()
    except TimeoutError:
        return None


def build_sentence(length):
    return ("a tall man thinks " * (length // 4 - 1) + "John sees a man").split()


def measure_parsing(scale):
    grammar = Grammar(LEXICON)
    peer = chart.CCGChartParser(lexicon.fromstring(NLTK_LEXICON), chart.ApplicationRuleSet)
    for length in (40, 80) if scale == 1 else ():
        words = build_sentence(length)
        assert len(list(peer.parse(words))) == len(list(grammar.derivations(words))) == 1
        seconds = measure_seconds(lambda: list(grammar.derivations(words)), 7)
        peer_seconds = measure_seconds(lambda: list(peer.parse(words)), 7)
        yield Row("parse a sentence", f"{length} words", seconds, "NLTK", peer_seconds)
    words = build_sentence(4000 * scale)
    yield Row(
        "parse a long sentence", f"{len(words):,} words", measure_seconds(lambda: grammar.parse(words), 1)
    )

    words = build_sentence(400 * scale)
    derivation, size = grammar.parse(words), f"{len(words):,} words"
    yield Row("print a derivation", size, measure_seconds(lambda: str(derivation), 1))
    as_parse(grammar.parse(build_sentence(4)), grammar)  # loads the modules
    yield Row("a derivation as a parse", size, measure_seconds(lambda: as_parse(derivation, grammar), 1))
    yield Row("run an automaton", size, measure_seconds(lambda: automaton(grammar).accepts(words), 1))


def measure_unidirectional_learning(sentence_count):
    sentences = oracles.sample_corpus(oracles.build_lexicon(oracles.PREFIX), sentence_count)
    size = f"{sentence_count:,} sentences, 50 words"
    hypotheses = list(specialise(sentences))
    seconds = measure_seconds(lambda: list(specialise(sentences)), 2)
    peer_seconds, peer_count = measure_call(lambda: count_by_depth_first_search(sentences))
    assert peer_count in (None, len(hypotheses))
    note = f"{len(hypotheses)} hypotheses" + ("" if peer_count else "; the peer timed out")
    yield Row("all hypotheses", size, seconds, "plain depth-first search", peer_seconds, note)
    yield Row("rank hypotheses", f"{len(hypotheses)} grammars", measure_seconds(lambda: rank(hypotheses, 12)))
    seconds = measure_seconds(lambda: list(steps(hypotheses[0], sentences)), 1)
    yield Row("the steps to a hypothesis", size, seconds)
    with create_temporary_directory() as directory:
        corpus_path = write_file(directory / "corpus.txt", "\n".join(map(" ".join, sentences)))
        lexicon_path = directory / "lexicon.txt"
        yield Row(
            "`categorial learn`",
            size,
            measure_command("categorial", "learn", corpus_path, "-o", lexicon_path),
        )
        yield Row(
            "`categorial parse`", size, measure_command("categorial", "parse", lexicon_path, corpus_path)
        )


def measure_bidirectional_learning(sentence_count):
    target = oracles.build_lexicon(oracles.ENGLISH)
    sentences = oracles.sample_corpus(target, sentence_count)
    size = f"{sentence_count:,} sentences, 50 words"
    types = {word: oracles.format_montague_type(category) for word, category in target.entries}
    seconds = measure_seconds(lambda: list(specialise(sentences, True, types)), 1)
    yield Row("all typed bidirectional hypotheses", size, seconds)
    derivations = list(map(target.parse, sentences))
    yield Row("learn from structures", size, measure_seconds(lambda: generalise(derivations), 1))
    subset = derivations[: sentence_count // 10]
    yield Row(
        "merge structures", f"{len(subset):,} sentences", measure_seconds(lambda: merge_structures(subset), 1)
    )


def measure_rows(scale):
    yield from measure_parsing(scale)
    yield from measure_unidirectional_learning(2000 * scale)
    yield from measure_bidirectional_learning(2000 * scale)
