"""A grammar of ordered trees as readable rules: a regular expression for the children of each label."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

from netcat.core.coercion import GrammarLike, convert_to_network
from netcat.core.errors import BadInput
from netcat.core.names import sort_names
from netcat.parsing.trees.matching import get_tree_matcher
from netcat.patterns.documents import decode_document_label, format_vertex_label
from netcat.patterns.tree_automata import EMPTY, START, TreeAutomaton
from netcat.patterns.trees import has_tree_labels

MIN_NAMED_CHOICE_SIZE = 7  # a choice among this many labels gets a rule of its own
END = -1  # in place of a state: the end of the children
_BARE_LABEL = re.compile(r"\w[\w.-]*")

type Symbol = tuple[Any, int]
"""A label, and the state of its children."""


class _Regex(NamedTuple):
    """A regular expression. The operands of a "choice" are symbols, and those of the others expressions."""

    operator: Literal["choice", "sequence", "union", "?", "*", "+"]
    operands: Any


_EPSILON = _Regex("sequence", ())


def format_tree_rules(grammar: GrammarLike) -> str:
    """Return a grammar of ordered trees as rules, one a line, such as ``If -> test body orelse?``.

    A label without a rule is a leaf. One whose children depend on its context has a rule for each case,
    numbered ``#2``, ``#3`` and so on. ``$1`` names a long choice, and ``&1`` a shared end of a rule.

    Args:
        grammar: A grammar of the patterns that `build_tree_pattern` builds.

    >>> from netcat import build_tree_pattern
    >>> print(format_tree_rules(build_tree_pattern(("call", [("f", []), ("x", [])]))))
    $root -> call
    call -> f x
    """
    network = convert_to_network(grammar, "grammar")
    if not has_tree_labels(network):
        raise BadInput(f"grammar must have the labels of build_tree_pattern, got {network.summary}")
    return "\n".join(_RulePrinter(get_tree_matcher(network).automaton).generate_lines())


def _concatenate_regexes(*parts: _Regex) -> _Regex:
    items: list[_Regex] = []
    for item in (item for part in parts for item in _list_factors(part)):
        repeated = _list_factors(item.operands) if item.operator == "*" else ()
        if repeated and tuple(items[-len(repeated) :]) == repeated:
            items[-len(repeated) :] = [_Regex("+", item.operands)]
        elif items and items[-1] == _Regex("*", item):
            items[-1] = _Regex("+", item)
        else:
            items.append(item)
    return items[0] if len(items) == 1 else _Regex("sequence", tuple(items))


def _list_factors(regex: _Regex) -> tuple[_Regex, ...]:
    return regex.operands if regex.operator == "sequence" else (regex,)


def _unite_regexes(left: _Regex | None, right: _Regex) -> _Regex:
    if left is None or left == right:
        return right
    if _EPSILON in (left, right):
        other = right if left == _EPSILON else left
        if other.operator in ("?", "*", "+"):
            return _Regex("?" if other.operator == "?" else "*", other.operands)
        return _Regex("?", other)
    (*left_start, left_end), (*right_start, right_end) = _list_factors(left), _list_factors(right)
    if left_end == right_end:
        return _concatenate_regexes(
            _unite_regexes(_concatenate_regexes(*left_start), _concatenate_regexes(*right_start)), left_end
        )
    (left_first, *left_rest), (right_first, *right_rest) = _list_factors(left), _list_factors(right)
    if left_first == right_first:
        return _concatenate_regexes(
            left_first, _unite_regexes(_concatenate_regexes(*left_rest), _concatenate_regexes(*right_rest))
        )
    if left.operator == right.operator == "choice":
        return _Regex("choice", left.operands | right.operands)
    alternatives = [part.operands if part.operator == "union" else (part,) for part in (left, right)]
    return _Regex("union", alternatives[0] + alternatives[1])


def _solve_equations(automaton: TreeAutomaton, start: int) -> dict[int, dict[int, _Regex]]:
    """Return, for `start` and the states that cannot be inlined, what leads to each state or to `END`."""
    states = automaton.list_sibling_states([start])
    moves: dict[int, set[Any]] = {
        state: {*automaton.rules[state], *[END] * automaton.is_nullable[state]} for state in states
    }
    equations: dict[int, dict[int, _Regex]] = {}
    for state in states:
        # A state that has all the moves of another is that one after an optional prefix.
        included = [other for other in states if moves[other] < moves[state]]
        largest = max(included, key=lambda other: len(moves[other]), default=None)
        own_moves = moves[state] if largest is None else moves[state] - moves[largest]
        symbols_by_target = defaultdict(set)
        for label, child, sibling in own_moves - {END}:
            symbols_by_target[sibling].add((label, child))
        equation = {
            target: _Regex("choice", frozenset(symbols_by_target[target]))
            for target in sorted(symbols_by_target)
        }
        for target in [END] * (END in own_moves) + [largest] * (largest is not None):
            equation[target] = _unite_regexes(equation.get(target), _EPSILON)
        equations[state] = equation

    users = defaultdict[int, set[int]](set)
    for state, equation in equations.items():
        _remove_self_loop(state, equation)
        for target in equation:
            users[target].add(state)
    has_changed = True
    while has_changed:
        has_changed = False
        for state in [state for state in equations if state != start]:
            if len(users[state]) > 1 and any(regex != _EPSILON for regex in equations[state].values()):
                continue
            inlined = equations.pop(state)
            for target in inlined:
                users[target].discard(state)
            for user in sorted(users.pop(state)):
                prefix = equations[user].pop(state)
                for target, regex in inlined.items():
                    equations[user][target] = _unite_regexes(
                        equations[user].get(target), _concatenate_regexes(prefix, regex)
                    )
                    users[target].add(user)
                _remove_self_loop(user, equations[user])
                users[user].discard(user)
            has_changed = True
    return equations


def _remove_self_loop(state: int, equation: dict[int, _Regex]) -> None:
    """Apply Arden's rule to the equation of `state`."""
    loop = equation.pop(state, None)
    if loop is not None:
        star = _Regex("*", loop.operands if loop.operator in ("?", "*", "+") else loop)
        equation.update({target: _concatenate_regexes(star, regex) for target, regex in equation.items()})


def _format_key(label: Any) -> str:
    """Return the text of a member or an attribute up to its value, or else the empty string."""
    fields = decode_document_label(label)
    if fields is None or not fields.is_keyed:
        return ""
    return format_vertex_label(label).removesuffix(fields.format_content())


class _RulePrinter:
    """Names the symbols, long choices and shared states as the rules first mention them."""

    def __init__(self, automaton: TreeAutomaton) -> None:
        self._automaton = automaton
        self._symbol_names: dict[Symbol, str] = {}
        self._variant_counts = Counter[str]()
        self._pending_symbols: list[Symbol] = []
        self._choices: list[frozenset[Symbol]] = []
        self._state_names: dict[int, str] = {}

    def generate_lines(self) -> Iterator[str]:
        roots = [(label, child) for label, child, _ in self._automaton.rules[START]]
        yield f"$root -> {' | '.join(self._name_symbols(roots)) or '(no tree)'}"
        for symbol in self._pending_symbols:
            name, state = self._symbol_names[symbol], symbol[1]
            if state != EMPTY:
                yield from self._generate_rules(name, state)
        for number, symbols in enumerate(self._choices, 1):
            yield f"${number} -> {' | '.join(self._name_symbols(symbols))}"

    def _generate_rules(self, name: str, start: int) -> Iterator[str]:
        equations = _solve_equations(self._automaton, start)
        targets = {target for equation in equations.values() for target in equation} - {END}
        new_states = [state for state in equations if state in targets and state not in self._state_names]
        for state in new_states:
            self._state_names[state] = f"&{len(self._state_names) + 1}"
        yield f"{name} -> {self._format_equation(equations[start])}"
        for state in new_states:
            yield f"{self._state_names[state]} -> {self._format_equation(equations[state])}"

    def _format_equation(self, equation: dict[int, _Regex]) -> str:
        terms = []
        for target, regex in equation.items():
            suffix = [] if target == END else [self._state_names[target]]
            prefix = [] if regex == _EPSILON and suffix else [self._format_regex(regex, 1 if suffix else 0)]
            terms.append(" ".join(prefix + suffix))
        return " | ".join(terms)

    def _format_regex(self, regex: _Regex, precedence: int) -> str:
        """Return `regex` as an alternative (`precedence` 0), a factor (1) or the operand of a suffix (2)."""
        match regex.operator:
            case "choice":
                text, own_precedence = self._format_choice(regex.operands)
            case "union":
                text, own_precedence = " | ".join(self._format_regex(item, 0) for item in regex.operands), 0
            case "sequence" if regex.operands:
                text, own_precedence = " ".join(self._format_regex(item, 1) for item in regex.operands), 1
            case "sequence":
                return "()"
            case _:
                return self._format_regex(regex.operands, 2) + regex.operator
        return f"({text})" if own_precedence < precedence else text

    def _format_choice(self, symbols: frozenset[Symbol]) -> tuple[str, int]:
        names = self._name_symbols(symbols)
        keys = {_format_key(label) for label, _ in symbols}
        if len(names) > 1 and len(keys) == 1 and (key := keys.pop()):
            return f"{key}({' | '.join(name.removeprefix(key) for name in names)})", 0 if " " in key else 2
        if len(names) < MIN_NAMED_CHOICE_SIZE:
            return " | ".join(names), 2 if len(names) == 1 and " " not in names[0] else 0
        nearest = min(self._choices, key=lambda choice: len(choice ^ symbols), default=frozenset())
        if len(nearest ^ symbols) >= min(MIN_NAMED_CHOICE_SIZE, len(symbols) / 2):
            nearest = symbols
            self._choices.append(symbols)
        text = " - ".join([f"${self._choices.index(nearest) + 1}", *self._name_symbols(nearest - symbols)])
        return " | ".join([text, *self._name_symbols(symbols - nearest)]), 2 if nearest == symbols else 0

    def _name_symbols(self, symbols: Iterable[Symbol]) -> list[str]:
        symbols = sort_names(symbols)
        for symbol in symbols:
            if symbol not in self._symbol_names:
                label = symbol[0]
                text = (
                    label
                    if isinstance(label, str) and _BARE_LABEL.fullmatch(label)
                    else format_vertex_label(label)
                )
                self._variant_counts[text] += 1
                number = self._variant_counts[text]
                self._symbol_names[symbol] = text if number == 1 else f"{text}#{number}"
                self._pending_symbols.append(symbol)
        return [self._symbol_names[symbol] for symbol in symbols]
