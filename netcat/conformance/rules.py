"""The rules that a string breaks, in the user's terms. Each factor of a learnt grammar is one rule."""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache, wraps
from typing import Any, NamedTuple

import attrs

from netcat.core.coercion import GrammarLike
from netcat.core.messages import format_value
from netcat.core.names import Name, sort_names
from netcat.core.network import Network, require_network
from netcat.parsing import explanation
from netcat.patterns.automata import to_automaton
from netcat.patterns.strings import is_string, string_symbols

MAX_QUOTED_SYMBOLS = 4
MAX_ALTERNATIVES = 3  # a longer list of the symbols that a rule would accept is not shown


class BrokenRule(NamedTuple):
    """A factor that rejects a string. `str(rule)` is its message.

    Attributes:
        position: The index of the first symbol that the factor rejects, or the string's length for its end.
        message: What the factor requires there.
        factor: The index of the factor.
    """

    position: int
    message: str
    factor: int

    def __str__(self) -> str:
        return self.message


def find_broken_rules(pattern: Network, learnt: Any) -> list[BrokenRule]:
    """Return the rules that a string breaks, from first to last position.

    A grammar can also reject a string that breaks none, since its factors are only some of its constraints.

    Args:
        pattern: A string.
        learnt: A learner's result, or a sequence of factors as in `Learnt.factors`.

    >>> from netcat import string_pattern
    >>> factor = string_pattern(["open", "close"])
    >>> print(*find_broken_rules(string_pattern(["close", "read", "open"]), [factor]))
    'close' needs an earlier 'open'
    """
    require_network(pattern, "pattern")
    factors = tuple(learnt) if isinstance(learnt, Sequence) else getattr(learnt, "factors", ())
    return check_factors(factors, tuple(string_symbols(pattern)))


def check_factors(factors: tuple[Network, ...], symbols: tuple[Name, ...]) -> list[BrokenRule]:
    """Return the rules of `factors` that `symbols` breaks. At one position, fewer symbols come first."""
    results = ((rule.check_symbols(symbols), index) for index, rule in enumerate(_get_rules(factors)))
    broken_rules = [BrokenRule(*result, index) for result, index in results if result is not None]
    return sorted(broken_rules, key=lambda rule: (rule.position, len(factors[rule.factor].labels)))


def add_broken_rule(rejection: explanation.Rejection, rules: Sequence[BrokenRule]) -> explanation.Rejection:
    """Return `rejection` with the first of `rules`, if any, at the end of its message."""
    return (
        attrs.evolve(rejection, message=f"{rejection.message}; broken rule: {rules[0]}")
        if rules
        else rejection
    )


@wraps(explanation.explain)
def explain(pattern: Network, grammar: GrammarLike, **options: Any) -> explanation.Rejection | None:
    rejection = explanation.explain(pattern, grammar, **options)
    if rejection is None or not getattr(grammar, "factors", ()) or not is_string(pattern):
        return rejection
    return add_broken_rule(rejection, find_broken_rules(pattern, grammar))


@lru_cache(maxsize=4)
def _get_rules(factors: tuple[Network, ...]) -> list[_Rule]:
    return list(map(_Rule, factors))


class _Rule:
    """The minimal automaton of a factor, whose initial state is 0. It ignores all other symbols."""

    def __init__(self, factor: Network) -> None:
        automaton = to_automaton(factor).minimal()
        self._alphabet = frozenset(factor.labels)
        self._final_states = automaton.final
        self._targets: dict[int, dict[Name, int]] = {}
        for source, symbol, target in automaton.transitions:
            self._targets.setdefault(source, {})[symbol] = target
        self._find_later_symbols = cache(self._compute_later_symbols)

    def check_symbols(self, symbols: tuple[Name, ...]) -> tuple[int, str] | None:
        """Return the position at which the factor rejects `symbols`, and why, or None if it accepts them."""
        state = 0
        earlier: list[Name] = []
        for position, symbol in enumerate(symbols):
            if symbol in self._alphabet:
                if symbol not in self._targets.get(state, ()):
                    return position, self._describe_symbol(symbol, state, earlier)
                state = self._targets[state][symbol]
                earlier.append(symbol)
        return None if state in self._final_states else (len(symbols), self._describe_end(state, earlier))

    def _describe_symbol(self, symbol: Name, state: int, earlier: list[Name]) -> str:
        name = format_value(symbol)
        moves = self._targets.get(state, {})
        if enablers := [
            other for other, target in moves.items() if symbol in self._find_later_symbols(target)
        ]:
            if len(enablers) > MAX_ALTERNATIVES:
                return (
                    f"{name} cannot be next after {format_value(earlier[-1])}"
                    if earlier
                    else f"{name} comes too early"
                )
            if set(enablers).isdisjoint(earlier):
                return f"{name} needs an earlier {_join_alternatives(enablers)}"
            return f"{name} needs another {_join_alternatives(enablers)} before it"
        for other in dict.fromkeys(earlier):
            targets = (moves[other] for moves in self._targets.values() if other in moves)
            if not any(symbol in self._find_later_symbols(target) for target in targets):
                return (
                    f"{name} occurs at most once"
                    if other == symbol
                    else f"{name} cannot come after {format_value(other)}"
                )
        if earlier and len(self._alphabet) == 1:
            return f"{name} occurs at most {len(earlier)} times"
        return f"{name} cannot come after {_format_sequence(earlier)}" if earlier else f"{name} cannot occur"

    def _describe_end(self, state: int, earlier: list[Name]) -> str:
        moves = self._targets.get(state, {})
        if earlier and len(moves) > MAX_ALTERNATIVES:
            return f"the string cannot end after {format_value(earlier[-1])}"
        expected = _join_alternatives(moves)
        if not earlier:
            return f"{expected} must occur"
        if earlier[-1] in moves:
            return f"{expected} must follow {_format_sequence(earlier)}"
        return f"{format_value(earlier[-1])} needs a later {expected}"

    def _compute_later_symbols(self, state: int) -> set[Name]:
        """Return the symbols that some continuation from `state` has."""
        states = [state]
        for source in states:
            states += set(self._targets.get(source, {}).values()).difference(states)
        return {symbol for source in states for symbol in self._targets.get(source, ())}


def _join_alternatives(symbols: Iterable[Name]) -> str:
    return " or ".join(map(format_value, sort_names(symbols)))


def _format_sequence(symbols: list[Name]) -> str:
    prefix = "…, " if len(symbols) > MAX_QUOTED_SYMBOLS else ""
    return prefix + ", ".join(map(format_value, symbols[-MAX_QUOTED_SYMBOLS:]))
