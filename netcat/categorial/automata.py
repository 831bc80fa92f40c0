"""Recursive automata (Definitions 2 and 3), and the automaton of a grammar (section 2.3)."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import Any

import attrs

from netcat.categorial.categories import (
    BACKWARD,
    FORWARD,
    Category,
    Functor,
    S,
    Substitution,
    collect_subcategories,
    select_applicable_functors,
)
from netcat.categorial.chart import Chart, build_rule_lookup
from netcat.categorial.derivations import Derivation
from netcat.categorial.grammars import AXIOM_INDEX, Grammar
from netcat.categorial.notation import Sentence, Words, category, quote_word, split_sentence
from netcat.core.budget import SearchBudget
from netcat.core.display import NotebookDisplayMixin
from netcat.core.errors import BadInput
from netcat.core.messages import format_value

FINAL = "F"
MAX_PHRASE_COUNT = 2_000_000

State = Category | str  # a category, or FINAL
type _CallSite = tuple[State, int]  # the state called, and the word position of the call
type _EarleyItem = tuple[State, _CallSite]  # the current state, and the call that it completes


def _convert_state(value: State) -> State:
    return FINAL if value == FINAL else category(value)


@attrs.frozen
class Call:
    """A state used as a label, written ``[q]``.

    Attributes:
        state: The called state. The label matches any string that leads from it to the final state.
    """

    state: State = attrs.field(converter=_convert_state)

    def __str__(self) -> str:
        return f"[{self.state}]"


@attrs.frozen(repr=False)
class Transition:
    """A transition of a recursive automaton.

    Attributes:
        source: The state that it leaves: a category, or ``"F"``.
        label: A word or a `Call`.
        target: The state that it enters.
        direction: ``/`` if the label is the functor, and ``\\`` if the target is.
    """

    source: State = attrs.field(converter=_convert_state)
    label: str | Call
    target: State = attrs.field(converter=_convert_state)
    direction: str = attrs.field(default=FORWARD, validator=attrs.validators.in_((FORWARD, BACKWARD)))

    @property
    def is_idle(self) -> bool:
        """Whether this is ``q -[q]-> F``, which adds nothing to the language."""
        return self.target == FINAL and self.label == Call(self.source)

    def __repr__(self) -> str:
        label = quote_word(self.label) if isinstance(self.label, str) else self.label
        return f"{self.source} -{label}-> {self.target}"


def _sort_transitions(values: Iterable[Any]) -> tuple[Transition, ...]:
    transitions = {value if isinstance(value, Transition) else Transition(*value) for value in values}

    def build_sort_key(transition: Transition) -> tuple[str, str, str]:
        return str(transition.source), repr(transition), transition.direction

    return tuple(sorted(transitions, key=build_sort_key))


@attrs.frozen
class Automaton(NotebookDisplayMixin):
    """A recursive automaton whose initial state is S and whose final state is ``"F"``.

    Attributes:
        transitions: `Transition` values, or tuples of their fields. They are stored sorted.

    >>> balanced = Automaton([("S", "a", "A"), ("A", "b", "F"), ("A", Call("S"), "B"), ("B", "b", "F")])
    >>> balanced.language(4)
    [('a', 'b'), ('a', 'a', 'b', 'b')]
    """

    transitions: tuple[Transition, ...] = attrs.field(converter=_sort_transitions)

    @cached_property
    def states(self) -> tuple[State, ...]:
        """S, the other states in order of first occurrence, and F."""
        occurrences: list[State] = [S]
        for transition in self.transitions:
            occurrences += [transition.source, *_list_successor_states(transition)]
        return *(state for state in dict.fromkeys(occurrences) if state != FINAL), FINAL

    @cached_property
    def _transitions_by_source(self) -> dict[State, list[Transition]]:
        """The transitions that leave each state, except the idle ones."""
        transitions_by_source: dict[State, list[Transition]] = {}
        for transition in self.transitions:
            if not transition.is_idle:
                transitions_by_source.setdefault(transition.source, []).append(transition)
        return transitions_by_source

    def simplify(self) -> Automaton:
        """Return the form of the paper's Figure 1, with the same language and derivations.

        Removes idle transitions and unreachable states, and inlines each call to a state that reads
        exactly one word.
        """
        inlined_labels: dict[str | Call, list[str | Call]] = {}
        for state, transitions in self._transitions_by_source.items():
            if state != FINAL and all(map(_is_lexical, transitions)):
                inlined_labels[Call(state)] = [transition.label for transition in transitions]
        simplified = []
        queue: list[State] = [S]
        seen = set(queue)
        for state in queue:
            for transition in self._transitions_by_source.get(state, ()):
                for label in inlined_labels.get(transition.label, [transition.label]):
                    inlined = attrs.evolve(transition, label=label)
                    simplified.append(inlined)
                    new_states = set(_list_successor_states(inlined)) - seen
                    queue += new_states
                    seen |= new_states
        return Automaton(simplified)

    def substitute(self, substitution: Substitution) -> Automaton:
        """Apply ``substitution`` as in section 3.2: rename states, add subcategories, merge equal names."""
        renamed = []
        for transition in self.transitions:
            label = transition.label
            if isinstance(label, Call):
                label = Call(substitution(label.state))
            source = substitution(transition.source)
            target = substitution(transition.target)
            renamed.append(Transition(source, label, target, transition.direction))
        subcategories = collect_subcategories(map(substitution, self.states[:-1]))
        return Automaton([*renamed, *_generate_structural_transitions(subcategories)])

    def language(self, length: int, budget: int = MAX_PHRASE_COUNT) -> list[Words]:
        """List the sentences, shortest first, as the least fixed point of Definition 3.

        Args:
            length: The maximum number of words in a sentence.
            budget: The maximum number of phrases to build.

        Raises:
            OutOfBudget: If more than ``budget`` phrases are required.
        """
        phrase_budget = SearchBudget(budget, activity="listing the phrases of the language")
        # For each label, its phrases by length.
        phrases: dict[Any, list[set[Words]]] = defaultdict(lambda: [set() for _ in range(max(length, 1) + 1)])
        phrases[Call(FINAL)][0].add(())
        rules = [
            (phrases[Call(transition.source)], phrases[transition.label], phrases[Call(transition.target)])
            for transition in self.simplify().transitions
        ]
        for label in phrases:
            if isinstance(label, str):
                phrases[label][1].add((label,))
        for size in range(length + 1):
            prefix_sizes: Iterable[int] = range(size + 1)
            while prefix_sizes:
                previous_count = sum(len(results[size]) for results, _, _ in rules)
                for (results, prefixes, suffixes), prefix_size in product(rules, prefix_sizes):
                    heads = prefixes[prefix_size]
                    tails = suffixes[size - prefix_size]
                    if heads and tails:
                        phrase_budget.spend_steps(len(heads) * len(tails))
                        results[size] |= {head + tail for head in heads for tail in tails}
                has_grown = sum(len(results[size]) for results, _, _ in rules) > previous_count
                # Only phrases of `size` words were added, so only an empty prefix or suffix can use them.
                prefix_sizes = {0, size} if has_grown else ()
        return [words for sentences in phrases[Call(S)][: length + 1] for words in sorted(sentences)]

    def accepts(self, sentence: Sentence) -> bool:
        """Return whether ``sentence`` is in the language, by Earley's algorithm. Cubic time at worst."""
        root_call: _CallSite = (S, 0)
        agenda: list[_EarleyItem] = [(S, root_call)]
        continuations: dict[_CallSite, list[_EarleyItem]] = defaultdict(list)
        for position, word in enumerate((*split_sentence(sentence), None)):
            seen = set()
            scanned = []
            while agenda:
                item = agenda.pop()
                if item in seen:
                    continue
                seen.add(item)
                state, call = item
                if state == FINAL:
                    agenda += continuations[call]
                for transition in self._transitions_by_source.get(state, ()):
                    if isinstance(transition.label, Call):
                        inner_call = (transition.label.state, position)
                        continuation = (transition.target, call)
                        continuations[inner_call].append(continuation)
                        is_complete = (FINAL, inner_call) in seen
                        agenda.append(continuation if is_complete else (transition.label.state, inner_call))
                    elif transition.label == word:
                        scanned.append((transition.target, call))
            agenda = scanned
        return (FINAL, root_call) in seen

    def derivations(self, sentence: Sentence) -> Iterator[Derivation]:
        """Yield every run on ``sentence`` as a derivation. Idle transitions are ignored.

        Raises:
            BadInput: If a transition leaves F, calls F, or enters F with a call to another state.
        """
        symbol_of: dict[Any, int] = defaultdict(lambda: len(symbol_of))
        symbol_of[S] = AXIOM_INDEX
        # The inner dictionaries are ordered sets.
        symbols_by_word: dict[str, dict[int, None]] = defaultdict(dict)
        rules: dict[tuple[int, int], dict[tuple[str, int], None]] = defaultdict(dict)
        for transition in self.transitions:
            if transition.is_idle:
                continue
            label_symbol = symbol_of[_infer_label_category(transition)]
            if isinstance(transition.label, str):
                symbols_by_word[transition.label][label_symbol] = None
            if transition.target != FINAL:
                operands = (label_symbol, symbol_of[transition.target])
                rules[operands][transition.direction, symbol_of[transition.source]] = None
        words = split_sentence(sentence)
        chart = Chart([symbols_by_word[word] for word in words], build_rule_lookup(rules))
        return chart.iterate_derivations(words, AXIOM_INDEX, list(symbol_of))

    def __str__(self) -> str:
        return "\n".join(map(repr, self.transitions))


def _is_lexical(transition: Transition) -> bool:
    return transition.target == FINAL and isinstance(transition.label, str)


def _list_successor_states(transition: Transition) -> list[State]:
    """Return the state that ``transition`` calls, if any, and its target."""
    if isinstance(transition.label, Call):
        return [transition.label.state, transition.target]
    return [transition.target]


def _infer_label_category(transition: Transition) -> Category:
    """Return the category of the phrase that the label of ``transition`` matches."""
    match transition.source, transition.label, transition.target:
        case Category(), Call(Category() as called), Category():
            return called
        case Category() as source, str(), Category() as target if transition.direction == FORWARD:
            return source / target
        case Category(), str(), Functor(argument=argument):
            return argument
        case Category() as source, str(), str():
            return source
    raise BadInput(f"the transition {format_value(transition)} is neither a word nor an application")


def _generate_structural_transitions(subcategories: Sequence[Category]) -> Iterator[Transition]:
    """Yield the idle transition of each state, and the application of each functor."""
    states: list[State] = [*subcategories, FINAL]
    for state in states:
        yield Transition(state, Call(state), FINAL)
    for functor in select_applicable_functors(subcategories):
        if functor.direction == FORWARD:
            yield Transition(functor.result, Call(functor), functor.argument)
        else:
            yield Transition(functor.result, Call(functor.argument), functor, BACKWARD)


def automaton(grammar: Grammar) -> Automaton:
    """Return the strongly equivalent automaton, with a state for each subcategory.

    A word w of category C gives ``C -w-> F``; A/B gives ``A -[A/B]-> B``; and B\\A gives ``A -[B]-> B\\A``.

    Args:
        grammar: The categorial grammar to convert.

    >>> print(automaton(Grammar({"John": "S/IV", "runs": "IV"})).simplify())
    IV -runs-> F
    S -John-> IV
    """
    lexical = [Transition(word_category, word, FINAL) for word, word_category in grammar.entries]
    return Automaton([*lexical, *_generate_structural_transitions(grammar.subcategories)])
