"""How the sentences lead to a hypothesis: constraints as state splits and merges (section 3.2)."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain, count
from typing import Any

import attrs

from netcat.categorial.automata import Automaton, automaton
from netcat.categorial.categories import Category, Direction, Functor, Substitution, Variable
from netcat.categorial.derivations import Structure
from netcat.categorial.grammars import Grammar
from netcat.categorial.notation import Sentence, format_sentence
from netcat.categorial.specialisation import validate_corpus
from netcat.categorial.unification import (
    Assignment,
    Term,
    convert_recursion_error,
    convert_terms,
    initial_assignment,
    resolve_term,
)
from netcat.core.display import NotebookDisplayMixin
from netcat.core.errors import BadInput
from netcat.core.messages import format_value


@attrs.frozen
class Constraint:
    """The binding of one variable, and its effect on a grammar's automaton.

    Attributes:
        variable: The variable that is bound.
        value: The category or direction that replaces it.
        before: The grammar that the constraint applies to.
    """

    variable: Variable
    value: Category | Direction
    before: Grammar = attrs.field(repr=False)

    @property
    def substitution(self) -> Substitution:
        """The constraint as a substitution."""
        return Substitution({self.variable: self.value})

    @property
    def kind(self) -> str:
        """``split`` if a state becomes an applicable functor, and otherwise ``merge``."""
        return "split" if isinstance(self.value, Functor | str) else "merge"

    @cached_property
    def after(self) -> Grammar:
        """The resulting grammar."""
        return self.before.substitute(self.substitution)

    @property
    def automaton(self) -> Automaton:
        """The resulting automaton."""
        return automaton(self.before).substitute(self.substitution)

    @property
    def splits(self) -> dict[Category, Functor]:
        """The new name of each state that gains an application."""
        new_names = {}
        for new_state, old_states in self._preimages.items():
            if self.kind == "split" and isinstance(new_state, Functor):
                for old_state in old_states:
                    outermost = old_state.direction if isinstance(old_state, Functor) else old_state
                    if outermost == self.variable:
                        new_names[old_state] = new_state
        return new_names

    @property
    def merges(self) -> dict[Category, list[Category]]:
        """The old states of each new state that has more than one. One merge can cause others."""
        return {state: old_states for state, old_states in self._preimages.items() if len(old_states) > 1}

    @property
    def added(self) -> list[Category]:
        """The states of ``after`` that are not the image of a state of ``before``."""
        return [state for state in self.after.subcategories if state not in self._preimages]

    @cached_property
    def _preimages(self) -> dict[Category, list[Category]]:
        """The states of ``before``, grouped by their image."""
        substitution = self.substitution
        preimages = defaultdict(list)
        for state in self.before.subcategories:
            preimages[substitution(state)].append(state)
        return dict(preimages)

    def __str__(self) -> str:
        effects = [f"split {old} into {new.result} and {new.argument}" for old, new in self.splits.items()]
        effects += [f"merge {' and '.join(map(str, states))}" for states in self.merges.values()]
        effects += [f"add {state}" for state in self.added]
        return f"{self.variable} = {self.value}: {'; '.join(effects) or 'states are only renamed'}"


@attrs.frozen
class Step(NotebookDisplayMixin):
    """The effect of one sentence on a hypothesis.

    Attributes:
        structure: The structure chosen for the sentence.
        before: The grammar before the sentence.
        constraints: The constraints that the structure imposes, in the order applied.
    """

    structure: Structure
    before: Grammar = attrs.field(repr=False)
    constraints: tuple[Constraint, ...]

    @property
    def after(self) -> Grammar:
        """The resulting grammar."""
        return self.constraints[-1].after if self.constraints else self.before

    @property
    def substitution(self) -> Substitution:
        """All the constraints as one substitution."""
        return Substitution({constraint.variable: constraint.value for constraint in self.constraints})

    def __str__(self) -> str:
        return "\n  ".join(map(str, (self.structure, *self.constraints)))


def steps(
    hypothesis: Grammar, sentences: Iterable[Sentence], types: Mapping[str, str] | None = None
) -> Iterator[Step]:
    """Yield a step for each sentence, from the initial assignment to a hypothesis, up to renaming.

    Args:
        hypothesis: A grammar that generates the sentences. Unless it is a most general hypothesis, it is
            an instance of the grammar after the last step.
        sentences: The examples, each a string or a sequence of words.
        types: The Montague type of each word, such as ``<e,t>``.

    >>> print(*steps(Grammar({"John": "S/IV", "runs": "IV"}), ["John runs"]))
    John / runs
      x1 = S/x2: split x1 into S and x2
    """
    corpus = validate_corpus(sentences)
    grammar = initial_assignment(chain.from_iterable(corpus), types)
    assignment = Assignment(grammar)
    term_by_variable = {atom: term for atom, term in assignment.atoms.items() if isinstance(atom, Variable)}
    variable_numbers = count(len(term_by_variable) + 1)
    for words in corpus:
        derivation = hypothesis.parse(words)
        trail_length = len(assignment.trail)
        bindings = {}
        with convert_recursion_error():
            if derivation is None or not assignment.impose_structure(derivation.structure):
                raise BadInput(
                    f"hypothesis must generate every sentence, but rejects "
                    f"{format_value(format_sentence(words))}"
                )
            if len(assignment.trail) > trail_length:
                bindings = _collect_bindings(grammar, words, term_by_variable, variable_numbers)
        before = grammar
        constraints = []
        for variable, value in bindings.items():
            constraints.append(Constraint(variable, value, grammar))
            grammar = constraints[-1].after
        yield Step(derivation.structure, before, tuple(constraints))


def _collect_bindings(
    grammar: Grammar,
    words: Iterable[str],
    term_by_variable: dict[Variable, Term],
    variable_numbers: Iterator[int],
) -> dict[Variable, Any]:
    """Return the new values of the variables in the categories of ``words``, outermost first.

    Of two variables that were unified, the one with the lower number remains. New variables are added
    to ``term_by_variable``.
    """
    occurrences = chain.from_iterable(_iterate_outermost_first(grammar[word]) for word in words)
    variables = list(dict.fromkeys(occurrences))
    value_by_term: dict[Term, Any] = {}
    for variable in sorted(variables, key=lambda variable: variable.number):
        term = resolve_term(term_by_variable[variable])
        if not term.result and not term.constant:
            value_by_term.setdefault(term, variable)
    terms = [term_by_variable[variable] for variable in variables]
    values = convert_terms(terms, value_by_term, variable_numbers)
    term_by_variable |= {value: term for term, value in value_by_term.items() if isinstance(value, Variable)}
    return {variable: value for variable, value in zip(variables, values) if value != variable}


def _iterate_outermost_first(term: Category | Direction) -> Iterator[Variable]:
    """Yield each occurrence of a variable: in the direction, in the argument, and then in the result."""
    if isinstance(term, Variable):
        yield term
    elif isinstance(term, Functor):
        for operand in (term.direction, term.argument, term.result):
            yield from _iterate_outermost_first(operand)
