"""Unification with an undo trail, and Buszkowski and Penn's learning from structures."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from typing import Any

from netcat.categorial.categories import BACKWARD, FORWARD, Category, Functor, S, Variable, build_size_error
from netcat.categorial.derivations import Structure, structure
from netcat.categorial.grammars import Grammar, build_unknown_word_error
from netcat.categorial.notation import add_word_context, parse_montague_type
from netcat.core.errors import NetcatError
from netcat.core.messages import format_value


class NoRigidGrammar(NetcatError):
    """No rigid grammar generates the examples.

    Attributes:
        index: The index of the first example that conflicts with those before it, if known.
    """

    def __init__(self, message: str, index: int | None = None) -> None:
        super().__init__(message)
        self.index = index


class Term:
    """A category or direction under unification.

    A functor has ``result``, ``direction`` and ``argument``; a constant has ``constant``; a variable has
    neither. ``binding`` is the term that this one has been unified with, or None.
    """

    __slots__ = ("argument", "binding", "constant", "direction", "result")

    def __init__(
        self, result: Any = None, direction: Any = None, argument: Any = None, constant: Any = None
    ) -> None:
        self.result = result
        self.direction = direction
        self.argument = argument
        self.constant = constant
        self.binding: Term | None = None


AXIOM_TERM = Term(constant=S)
DIRECTION_TERMS = {direction: Term(constant=direction) for direction in (FORWARD, BACKWARD)}


def resolve_term(term: Term) -> Term:
    """Follow the bindings of ``term`` to an unbound term."""
    while term.binding:
        term = term.binding
    return term


class Assignment:
    """A rigid grammar whose variables can be bound, with backtracking.

    Attributes:
        terms: The category of each word.
        atoms: The term of each variable and constant of the initial grammar.
        trail: The terms that have been bound, in order.
    """

    def __init__(self, grammar: Grammar) -> None:
        self.atoms: dict[Any, Term] = {S: AXIOM_TERM, **DIRECTION_TERMS}
        self.terms = {word: self._build_term(grammar[word]) for word in grammar}
        self.trail: list[Term] = []

    def _build_term(self, value: Any) -> Term:
        if isinstance(value, Functor):
            return Term(*map(self._build_term, (value.result, value.direction, value.argument)))
        if value not in self.atoms:
            self.atoms[value] = Term(constant=None if isinstance(value, Variable) else value)
        return self.atoms[value]

    def unify(self, left: Term, right: Term) -> bool:
        """Unify two terms, and return whether that succeeded. A failure can leave bindings to undo."""
        # `resolve_term` is inlined, because this is the search's innermost function.
        while left.binding:
            left = left.binding
        while right.binding:
            right = right.binding
        if left is right:
            return True
        if left.result and right.result:
            if not (
                self.unify(left.direction, right.direction)
                and self.unify(left.result, right.result)
                and self.unify(left.argument, right.argument)
            ):
                return False
        else:
            if left.result or left.constant:
                left, right = right, left
            if left.result or left.constant or (right.result and _occurs_in(left, right)):
                return False
        left.binding = right
        self.trail.append(left)
        return True

    def undo_bindings(self, trail_length: int) -> None:
        """Undo the most recent bindings, until the trail has ``trail_length`` entries."""
        trail = self.trail
        while len(trail) > trail_length:
            trail.pop().binding = None

    def impose_structure(self, tree: Structure) -> bool:
        """Apply the most general bindings under which ``tree`` derives S. Return whether they exist."""

        def apply_functor(node: int, left: Term | None, right: Term | None) -> Term | None:
            direction = tree.shape[node]
            functor, argument = (left, right) if direction == FORWARD else (right, left)
            result = Term()
            if (
                functor
                and argument
                and self.unify(Term(result, DIRECTION_TERMS[direction], argument), functor)
            ):
                return result
            return None

        root = tree.fold(lambda _, word: self.terms[word], apply_functor)
        return root is not None and self.unify(root, AXIOM_TERM)

    def build_grammar(self) -> Grammar:
        """Return the grammar under the current bindings, in canonical form."""
        categories = convert_terms(self.terms.values(), {}, count(1))
        return Grammar(zip(self.terms, categories))


def _occurs_in(variable: Term, term: Term) -> bool:
    """Return whether ``variable`` occurs in the functor ``term``. Shared subterms are visited once."""
    functors = [term]
    seen = set()
    for functor in functors:
        for operand in (functor.result, functor.argument):
            while operand.binding:
                operand = operand.binding
            if operand is variable:
                return True
            if operand.result and operand not in seen:
                seen.add(operand)
                functors.append(operand)
    return False


def convert_terms(
    terms: Iterable[Term], value_by_term: dict[Term, Any], variable_numbers: Iterator[int]
) -> list[Any]:
    """Convert terms to categories or directions.

    Args:
        terms: The terms to convert.
        value_by_term: The values of unbound terms that are already converted. Updated in place.
        variable_numbers: The source of numbers for variables that are not in ``value_by_term``.
    """

    def convert_term(term: Term) -> Any:
        term = resolve_term(term)
        if term not in value_by_term:
            if term.result:
                result = convert_term(term.result)
                direction = convert_term(term.direction)
                value_by_term[term] = Functor(result, direction, convert_term(term.argument))
            else:
                value_by_term[term] = term.constant or Variable(next(variable_numbers))
        return value_by_term[term]

    return list(map(convert_term, terms))


@contextmanager
def convert_recursion_error() -> Iterator[None]:
    """Raise ``TooLarge`` for a term too deep to traverse, which also exceeds the limit on categories."""
    try:
        yield
    except RecursionError:
        raise build_size_error() from None


def initial_assignment(words: Iterable[str], types: Mapping[str, str] | None = None) -> Grammar:
    """Return the most general hypothesis: a variable for each word, or its type with variable directions.

    Args:
        words: The vocabulary. Repetitions are ignored.
        types: The Montague type of each word, such as ``<e,t>``.

    >>> initial_assignment(["John", "runs"]), initial_assignment(["runs"], {"runs": "<e,t>"})
    (Grammar({'John': 'x1', 'runs': 'x2'}), Grammar({'runs': 'S|1|e'}))
    """
    variable_numbers = count(1)
    lexicon: dict[str, Category] = {}
    for word in dict.fromkeys(words):
        if types is None:
            lexicon[word] = Variable(next(variable_numbers))
        elif word in types:
            with add_word_context(word):
                lexicon[word] = parse_montague_type(types[word], variable_numbers)
        else:
            raise build_unknown_word_error(word, types, "has no type")
    return Grammar(lexicon)


def generalise(structures: Iterable[Any], types: Mapping[str, str] | None = None) -> Grammar:
    """Return the most general rigid grammar of some structures (Buszkowski and Penn). Near-linear time.

    Args:
        structures: The examples, in any form that `structure` accepts.
        types: The Montague type of each word, such as ``<e,t>``.

    Raises:
        NoRigidGrammar: With the index of the first structure that conflicts with those before it.

    >>> generalise(["John / runs", "(a / man) / runs"])
    Grammar({'John': 'S/x1', 'a': '(S/x1)/x2', 'man': 'x2', 'runs': 'x1'})
    """
    trees = list(map(structure, [structures] if isinstance(structures, str) else structures))
    words = (word for tree in trees for word in tree.words)
    assignment = Assignment(initial_assignment(words, types))
    with convert_recursion_error():
        for index, tree in enumerate(trees):
            if not assignment.impose_structure(tree):
                raise NoRigidGrammar(
                    f"no rigid grammar fits {format_value(str(tree))} along with the structures before it",
                    index,
                )
        return assignment.build_grammar()
