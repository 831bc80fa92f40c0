"""The extensions of an assignment: the sets of bindings under which it parses one more sentence.

Each generator yields once for each structure that unifies, with its bindings in effect, and undoes them
when it is resumed.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from netcat.categorial.categories import BACKWARD, FORWARD
from netcat.categorial.chart import Chart, Item, build_rule_lookup
from netcat.categorial.grammars import AXIOM_INDEX
from netcat.categorial.unification import AXIOM_TERM, DIRECTION_TERMS, Assignment, Term, resolve_term
from netcat.core.budget import SearchBudget

FORWARD_TERM = DIRECTION_TERMS[FORWARD]
STEP_BATCH_SIZE = 1000  # steps counted locally before they are charged to the budget


class AssignmentSnapshot:
    """A parser for an assignment under its current bindings. Equal categories get equal chart symbols."""

    def __init__(self, assignment: Assignment, bidirectional: bool, budget: SearchBudget) -> None:
        self.terms = assignment.terms
        self.bidirectional = bidirectional
        self.budget = budget
        self._symbols: dict[Any, int] = {AXIOM_TERM: AXIOM_INDEX}
        self._rules: dict[tuple[int, int], list[tuple[str, int]]] = {}
        # For each symbol and each goal that it can reduce to, the arguments that it takes on the way.
        self._arguments_by_goal: list[dict[int, tuple[int, ...]]] = [{AXIOM_INDEX: ()}]

    def intern_term(self, term: Term) -> int:
        """Return the symbol of the category that ``term`` denotes, assigning one on first use."""
        if term not in self._symbols:
            resolved = resolve_term(term)
            key: Any = resolved
            if resolved.result:
                result = self.intern_term(resolved.result)
                argument = self.intern_term(resolved.argument)
                key = (result, resolve_term(resolved.direction), argument)
            if key not in self._symbols:
                symbol = len(self._arguments_by_goal)
                self._symbols[key] = symbol
                self._arguments_by_goal.append({symbol: ()})
                if resolved.result:
                    self._add_functor_rule(symbol, *key)
            self._symbols[term] = self._symbols[key]
        return self._symbols[term]

    def _add_functor_rule(self, functor: int, result: int, direction: Term, argument: int) -> None:
        if direction.constant is None:
            return
        operands = (functor, argument) if direction.constant == FORWARD else (argument, functor)
        self._rules[operands] = [(direction.constant, result)]
        for goal, arguments in self._arguments_by_goal[result].items():
            self._arguments_by_goal[functor][goal] = (*arguments, argument)

    def accepts(self, words: Sequence[str]) -> bool:
        """Return whether ``words`` parses without a further binding."""
        if self.bidirectional:
            leaf_symbols = [[self.intern_term(self.terms[word])] for word in words]
            chart = Chart(leaf_symbols, build_rule_lookup(self._rules))
            self.budget.spend_steps(chart.step_count)
            return chart.get_root_item(AXIOM_INDEX) in chart.backpointers
        # With forward application only, the next goal determines how many arguments a word takes.
        self.budget.spend_steps(1)
        symbols, terms, arguments_by_goal = self._symbols, self.terms, self._arguments_by_goal
        goals = [AXIOM_INDEX]
        for word in words:
            if not goals:
                return False
            symbol = symbols.get(terms[word]) or self.intern_term(terms[word])
            arguments = arguments_by_goal[symbol].get(goals.pop())
            if arguments is None:
                return False
            goals += arguments
        return not goals


def generate_forward_extensions(
    assignment: Assignment, words: Sequence[str], budget: SearchBudget
) -> Iterator[None]:
    """Use forward application only: each word takes some arguments, and then unifies with the next goal."""
    unify, undo_bindings, trail = assignment.unify, assignment.undo_bindings, assignment.trail
    terms = [assignment.terms[word] for word in words]
    initial_trail_length = len(trail)
    choice_points: list[Any] = []  # the states in which a word could take one more argument
    goals: tuple[Term, ...] = (AXIOM_TERM,)
    position = 0
    arguments: tuple[Term, ...] = ()  # those that the word at `position` has taken
    head = terms[0]  # the category of that word after it has taken them
    step_count = 0
    while True:
        step_count += 1
        while head.binding:
            head = head.binding
        pending_argument_count = len(arguments) + len(goals) - 1
        remaining_word_count = len(terms) - position - 1
        if pending_argument_count < remaining_word_count and not head.constant:
            choice_points.append((position, head, goals, arguments, len(trail)))
        if (
            0 < pending_argument_count <= remaining_word_count
            or pending_argument_count == remaining_word_count
        ) and (head is goals[0] or unify(head, goals[0])):
            if remaining_word_count:
                position += 1
                head = terms[position]
                goals = arguments + goals[1:]
                arguments = ()
                continue
            budget.spend_steps(step_count)
            step_count = 0
            yield
        if step_count > STEP_BATCH_SIZE or not choice_points:
            budget.spend_steps(step_count)
            step_count = 0
        while choice_points:
            position, head, goals, arguments, trail_length = choice_points.pop()
            if len(trail) > trail_length:
                undo_bindings(trail_length)
            if not head.result:
                functor = Term(Term(), FORWARD_TERM, Term())
                trail.append(head)
                head.binding = functor
                head = functor
            if head.direction is FORWARD_TERM or unify(head.direction, FORWARD_TERM):
                arguments = (*arguments, head.argument)
                head = head.result
                break
        else:
            undo_bindings(initial_trail_length)
            budget.spend_steps(step_count)
            return


def generate_bidirectional_extensions(
    assignment: Assignment, words: Sequence[str], budget: SearchBudget
) -> Iterator[None]:
    """Use both applications. Only structures whose applications each unify in isolation are tried."""
    wildcard = Term()  # the chart symbol of every variable

    def get_symbol(term: Term) -> Term:
        term = resolve_term(term)
        return term if term.result or term.constant else wildcard

    @cache
    def find_rules(left: Term, right: Term) -> list[tuple[str, Term]]:
        rules = []
        trail_length = len(assignment.trail)
        for direction, functor, argument in [(FORWARD, left, right), (BACKWARD, right, left)]:
            if functor is wildcard:
                rules.append((direction, wildcard))
            elif functor.result:
                is_applicable = assignment.unify(functor.direction, DIRECTION_TERMS[direction]) and (
                    argument is wildcard or assignment.unify(functor.argument, argument)
                )
                assignment.undo_bindings(trail_length)
                if is_applicable:
                    rules.append((direction, get_symbol(functor.result)))
        return rules

    chart = Chart(([get_symbol(assignment.terms[word])] for word in words), find_rules)
    budget.spend_steps(chart.step_count)
    roots = [chart.get_root_item(AXIOM_TERM), chart.get_root_item(wildcard)]
    return generate_chart_extensions(assignment, words, chart, roots, budget)


def generate_chart_extensions(
    assignment: Assignment, words: Sequence[str], chart: Chart, roots: list[Item], budget: SearchBudget
) -> Iterator[None]:
    """Try the structures that ``chart`` contains below ``roots``, unifying top-down."""
    initial_trail_length = len(assignment.trail)
    # A choice point has the pending goals, as a linked list (item, category, rest), and a trail length.
    choice_points: list[tuple[Any, int]] = [
        ((root, AXIOM_TERM, None), initial_trail_length) for root in roots if root in chart.backpointers
    ]
    while choice_points:
        goals, trail_length = choice_points.pop()
        assignment.undo_bindings(trail_length)
        while goals:
            item, goal, goals = goals
            backpointers = chart.backpointers[item]
            budget.spend_steps(2 + len(backpointers))
            if not backpointers and assignment.unify(goal, assignment.terms[words[item[0]]]):
                continue
            for direction, left, right in backpointers:
                functor_item, argument_item = (left, right) if direction == FORWARD else (right, left)
                argument_goal = Term()
                functor_goal = Term(goal, DIRECTION_TERMS[direction], argument_goal)
                subgoals = (functor_item, functor_goal, (argument_item, argument_goal, goals))
                choice_points.append((subgoals, len(assignment.trail)))
            break
        else:
            yield
    assignment.undo_bindings(initial_trail_length)
