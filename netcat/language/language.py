"""Languages as values: a grammar, and the domain of the patterns that count."""

from collections.abc import Iterable, Iterator
from numbers import Integral
from random import Random
from typing import Any

from netcat.core.budget import SearchBudget
from netcat.core.coercion import GrammarLike, convert_to_network
from netcat.core.errors import BadInput, OutOfBudget
from netcat.core.messages import format_value
from netcat.core.names import Name, sort_names
from netcat.core.network import Network
from netcat.language.domains.base import RankedRepresentation, Representation
from netcat.language.limits import DEFAULT_MAX_STEPS, Undecided
from netcat.patterns.indexed_automata import IndexedAutomaton
lazy from netcat.language.domains.patterns import AcyclicRepresentation, PatternRepresentation
lazy from netcat.language.domains.strings import StringRepresentation
lazy from netcat.language.domains.trees import TreeRepresentation

DOMAINS = ("all", "acyclic", "string", "tree")


class Language:
    """The patterns of one domain that a grammar accepts, as an immutable set.

    ``in``, ``<=``, ``<``, ``==``, ``&``, ``|`` and ``bool`` are those of a set. ``-`` and ``^`` require
    strings or trees, and ``+`` concatenates strings. Both operands must have the same domain. The size of a
    member is a string's length, a tree's number of vertices, and otherwise its number of nodes.

    On the domain ``"all"`` a comparison can raise ``Undecided``. On the others it is always decided, unless
    it raises ``OutOfBudget``.

    Args:
        grammar: A grammar, a refinement or a learner's result.
        domain: ``"all"`` for finite connected patterns; ``"acyclic"`` for those without a cycle or a folded
            edge; ``"string"``; or ``"tree"`` for the patterns of `build_tree_pattern`.
        budget: The limit on steps for each operation. One with two operands has the larger of their budgets.

    >>> from netcat import Automaton, from_automaton, string_symbols
    >>> even = Language(from_automaton(Automaton([(0, "a", 1), (1, "a", 0)], [0], [0])), "string")
    >>> every = Language(from_automaton(Automaton([(0, "a", 0)], [0], [0])), "string")
    >>> "aa" in even, even <= every, string_symbols(every.find_counterexample(even))
    (True, True, ['a'])
    """

    __slots__ = ("_budget", "_grammar", "_representation")
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, grammar: GrammarLike, domain: str = "all", *, budget: int = DEFAULT_MAX_STEPS) -> None:
        network = convert_to_network(grammar, "grammar")
        self._representation = build_representation(network, domain)
        self._grammar: Network | None = network
        self._budget = _convert_natural_number(budget, "budget")

    def _derive(self, representation: Representation, other: Language | None = None) -> Language:
        """Return the result of an operation on this language and ``other``. Its grammar is built on use."""
        language = Language.__new__(Language)
        language._representation = representation
        language._grammar = None
        language._budget = max(self._budget, other._budget if other is not None else 0)
        return language

    def _create_budget(self, activity: str, other: Language | None = None) -> SearchBudget:
        budget = max(self._budget, other._budget if other is not None else 0)
        return SearchBudget(budget, activity=activity)

    @property
    def grammar(self) -> Network:
        """A grammar of this language. It may also accept patterns outside the domain."""
        if self._grammar is None:
            self._grammar = self._representation.build_grammar(self._create_budget("building the grammar"))
        return self._grammar

    @property
    def domain(self) -> str:
        """``"all"``, ``"acyclic"``, ``"string"`` or ``"tree"``."""
        return self._representation.domain

    @property
    def budget(self) -> int:
        """The limit on steps for each operation."""
        return self._budget

    def _get_operand(self, other: object) -> Any:
        """Return the representation of ``other``, which must be a language over the same domain."""
        if not isinstance(other, Language):
            raise BadInput(f"other must be a Language, got {type(other).__name__}")
        if other.domain != self.domain:
            raise BadInput(
                f"both languages must have the same domain, got {self.domain!r} and {other.domain!r}"
            )
        return other._representation

    def _get_ranked(self, operation: str) -> RankedRepresentation:
        if not isinstance(self._representation, RankedRepresentation):
            raise BadInput(f"{operation} requires the domain 'string' or 'tree', got {self.domain!r}")
        return self._representation

    def _get_automaton(self, operation: str) -> IndexedAutomaton:
        if not isinstance(self._representation, StringRepresentation):
            raise BadInput(f"{operation} requires the domain 'string', got {self.domain!r}")
        return self._representation.automaton

    def check_membership(self, items: Iterable[Any]) -> list[bool]:
        """Return whether each item is a member. This is much faster than ``in`` on many items.

        Args:
            items: Patterns. For strings, also plain sequences of symbols; for trees, also nested pairs.
        """
        if isinstance(items, str | Network) or not isinstance(items, Iterable):
            raise BadInput(f"items must be a collection, got {type(items).__name__}; use `in` for one item")
        return self._representation.check_membership(list(items))

    def __contains__(self, item: object) -> bool:
        return self.check_membership([item])[0]

    def find_counterexample(self, other: Language) -> Network | None:
        """Return a smallest member of this language that is not in ``other``, or None if there is none.

        Runs an antichain search, which is exponential in ``other`` in the worst case. On the domain
        ``"all"`` this is `excess`, whose pattern is a smallest one if the budget allows.

        Args:
            other: A language over the same domain.
        """
        operand = self._get_operand(other)
        return self._representation.find_counterexample(
            operand, self._create_budget("the inclusion test", other)
        )

    def find_smallest_member(self) -> Network | None:
        """Return a smallest member, as `find_counterexample` does, or None if the language is empty."""
        return self.find_counterexample(Language(Network(), self.domain, budget=0))

    def __bool__(self) -> bool:
        return not self._representation.is_empty(self._create_budget("the emptiness test"))

    def is_finite(self) -> bool:
        """Return whether this language of strings or trees has finitely many members."""
        return self._get_ranked("is_finite").is_finite()

    def __le__(self, other: Language) -> bool:
        if not isinstance(other, Language):
            return NotImplemented
        operand = self._get_operand(other)
        return self._representation.is_included(operand, self._create_budget("the inclusion test", other))

    def __lt__(self, other: Language) -> bool:
        if not isinstance(other, Language):
            return NotImplemented
        return self <= other and not other <= self

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Language):
            return NotImplemented
        is_equal = self._representation.try_equality(self._get_operand(other))
        if is_equal is not None:
            return is_equal
        try:
            is_included = self <= other
        except Undecided, OutOfBudget:
            if other <= self:  # Otherwise the languages differ, whatever the first answer is.
                raise
            return False
        return is_included and other <= self

    def __and__(self, other: Language) -> Language:
        if not isinstance(other, Language):
            return NotImplemented
        budget = self._create_budget("the intersection", other)
        return self._derive(self._representation.intersect(self._get_operand(other), budget), other)

    def __or__(self, other: Language) -> Language:
        if not isinstance(other, Language):
            return NotImplemented
        return self._derive(self._representation.unite(self._get_operand(other)), other)

    def __sub__(self, other: Language) -> Language:
        if not isinstance(other, Language):
            return NotImplemented
        budget = self._create_budget("the difference", other)
        return self._derive(
            self._get_ranked("a difference").subtract(self._get_operand(other), budget), other
        )

    def __xor__(self, other: Language) -> Language:
        if not isinstance(other, Language):
            return NotImplemented
        return (self - other) | (other - self)

    def __add__(self, other: Language) -> Language:
        if not isinstance(other, Language):
            return NotImplemented
        automaton = self._get_automaton("a concatenation").concatenate(self._get_operand(other).automaton)
        return self._derive(StringRepresentation(automaton), other)

    def build_closure(self) -> Language:
        """Return the Kleene star of this language of strings."""
        return self._derive(StringRepresentation(self._get_automaton("build_closure").repeat()))

    def build_reversal(self) -> Language:
        """Return the language of the reversed strings."""
        return self._derive(StringRepresentation(self._get_automaton("build_reversal").reverse()))

    def build_complement(self, alphabet: Iterable[Name]) -> Language:
        """Return the language of the strings that are not members.

        Args:
            alphabet: The symbols that those strings may contain.
        """
        automaton = self._get_automaton("build_complement")
        try:
            symbols = tuple(sort_names(set(alphabet)))
        except TypeError:
            raise BadInput(f"alphabet must contain hashable symbols, got {format_value(alphabet)}") from None
        complement = IndexedAutomaton.build_universal(symbols).subtract(
            automaton, self._create_budget("the complement")
        )
        return self._derive(StringRepresentation(complement))

    def enumerate_members(self, size: int) -> Iterator[Network]:
        """Yield each member of one size once, up to isomorphism.

        Args:
            size: The length, the number of vertices or the number of nodes, according to the domain.
        """
        size = _convert_natural_number(size, "size")
        return self._representation.enumerate_members(size, self._create_budget("the enumeration"))

    def count_members(self, size: int) -> int:
        """Count the members of one size exactly, up to isomorphism.

        For strings and trees this is polynomial in ``size``. On the other domains it enumerates them.

        Args:
            size: The length, the number of vertices or the number of nodes, according to the domain.
        """
        size = _convert_natural_number(size, "size")
        return self._representation.count_members(size, self._create_budget("counting the members"))

    def sample_members(self, size: int, count: int, seed: int = 0) -> list[Network]:
        """Return independent, exactly uniform samples from the strings or trees of one size.

        Args:
            size: The length of each string, or the number of vertices of each tree.
            count: The number of samples.
            seed: The seed of the random numbers.

        Raises:
            BadInput: If no member has that size.
        """
        return self._get_ranked("sample_members").sample_members(
            _convert_natural_number(size, "size"),
            _convert_natural_number(count, "count"),
            Random(_convert_natural_number(seed, "seed")),
            self._create_budget("counting the members"),
        )

    def compute_generating_function(self) -> Any:
        """Return the SymPy expression in ``z`` whose coefficient of ``z**n`` is ``count_members(n)``.

        For strings it is a rational function in lowest terms. For trees it is a closed form, if one is
        found with square roots. Otherwise it is a ``sympy.Tuple`` of equations, which has one solution
        in power series, and whose first unknown ``F`` is the generating function.
        """
        budget = self._create_budget("computing the generating function")
        return self._get_ranked("compute_generating_function").compute_generating_function(budget)

    def __repr__(self) -> str:
        return f"Language({self.grammar!r}, {self.domain!r})"


def build_representation(grammar: Network, domain: str) -> Representation:
    """Return the representation of the language of ``grammar`` over ``domain``."""
    match domain:
        case "all":
            return PatternRepresentation(grammar)
        case "acyclic":
            return AcyclicRepresentation(grammar)
        case "string":
            return StringRepresentation(grammar)
        case "tree":
            return TreeRepresentation(grammar)
    raise BadInput(f"domain must be one of {', '.join(map(repr, DOMAINS))}, got {format_value(domain)}")


def _convert_natural_number(value: object, parameter: str) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < 0:
        raise BadInput(f"{parameter} must be a non-negative integer, got {format_value(value)}")
    return int(value)
