"""The formulas of a ``CopyRule`` in the language of the theorem prover."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import attrs

from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network
from netcat.laws.prover import (
    Element,
    Formula,
    MapTerm,
    Theorem,
    all_of,
    any_of,
    assume_hypothesis,
    exists,
    fixes_labels,
    forall,
    implies,
    is_pattern,
)
from netcat.logic.evaluation import evaluate_formula
from netcat.logic.symbolic import CopyRule, bind_edge, bind_end, bind_node
from netcat.logic.terms import SetVariable, Sort, Variable, get_names

type NameSet = tuple[Sort, frozenset[Hashable]]
type NodeSet = Callable[[Element], Formula]


@attrs.frozen(eq=False)
class TracedOperation:
    """An operation's rule, for fixed values of the arguments that are not elements of the grammar.

    Attributes:
        rule: The formulas.
        variables: The arguments that stand for any element, or any set of elements.
        constants: The other arguments.
    """

    rule: CopyRule
    variables: Mapping[str, Variable | SetVariable]
    constants: Mapping[str, Any]

    @property
    def name_sets(self) -> list[NameSet]:
        """The sets of node, hook and edge names that the rule mentions."""
        return [(sort, names) for sort, names in self.rule.list_name_sets() if sort != Sort.LABEL]

    def build_theorem(self, name: str, state: Callable[..., None], node_set_count: int = 0) -> Theorem:
        """Return a theorem about every parse ``p`` of every pattern, and all values of the variables.

        Args:
            name: The name of the theorem.
            state: States the theorem, given a ``RuleEncoding`` and ``node_set_count`` sets of pattern nodes.
            node_set_count: The number of those sets, over which the theorem is quantified too.
        """
        name_sets = self.name_sets
        types = {"p": "Pattern -> Grammar"}
        for index, variable in enumerate(self.variables.values()):
            element_type = f"{_get_carrier_sort(variable.sort)} of Grammar"
            types[f"argument{index}"] = (
                f"{{{element_type}}}" if isinstance(variable, SetVariable) else element_type
            )
        types |= {f"names{index}": f"{{{sort} of Grammar}}" for index, (sort, _) in enumerate(name_sets)}
        types |= {f"nodes{index}": "{node of Pattern}" for index in range(node_set_count)}

        def state_theorem(p: MapTerm, **values: Any) -> None:
            remaining_values = iter(values.values())
            arguments = {
                identifier: value.label
                if isinstance(variable, Variable) and variable.sort == Sort.LABEL
                else value
                for (identifier, variable), value in zip(self.variables.items(), remaining_values)
            }
            encoding = RuleEncoding(self.rule, p, arguments, dict(zip(name_sets, remaining_values)))
            encoding.assume_premises()
            state(encoding, *remaining_values)

        state_theorem.__name__ = name
        return Theorem(state_theorem, types, None)

    def decode_model(self, values: Sequence[Any]) -> tuple[Network, dict[str, Any], Network]:
        """Return the grammar, the arguments and the pattern, given ``values`` of a theorem's parameters."""
        p: Homomorphism = values[0]
        new_names: dict[tuple[Sort, Any], Any] = {}
        for (sort, names), members in zip(self.name_sets, values[1 + len(self.variables) :]):
            for member, name in zip(sorted(members), sorted(names, key=repr)):
                new_names[sort, member] = name

        def decode_element(sort: Sort, element: Any) -> Any:
            return p.cod.edges[element][2] if sort == Sort.LABEL else new_names.get((sort, element), element)

        grammar = p.cod.renamed(
            *(
                map(partial(decode_element, sort), get_names(p.cod, sort))
                for sort in (Sort.NODE, Sort.HOOK, Sort.EDGE)
            )
        )
        arguments = dict(self.constants)
        for (identifier, variable), value in zip(self.variables.items(), values[1:]):
            if isinstance(variable, SetVariable):
                arguments[identifier] = [decode_element(variable.sort, member) for member in sorted(value)]
            else:
                arguments[identifier] = decode_element(variable.sort, value)
        return grammar, arguments, p.dom


def _get_carrier_sort(sort: Sort) -> Sort:
    """Return the sort that represents ``sort``. A label is represented by an edge that has it."""
    return Sort.EDGE if sort == Sort.LABEL else sort


@attrs.frozen(eq=False)
class RuleEncoding:
    """A rule's predicates, applied to the elements of a pattern through its parse.

    It is also the ``Interpretation`` in which the rule's formulas are evaluated.

    Attributes:
        rule: The formulas.
        p: The parse.
        arguments: The value of each variable.
        name_predicates: For each set of names in the rule, the predicate of having one of those names.
    """

    rule: CopyRule
    p: MapTerm
    arguments: Mapping[str, Any]
    name_predicates: Mapping[NameSet, NodeSet]

    def assume_premises(self) -> None:
        """Assume that ``p`` is a parse, and that names are unique."""
        assume_hypothesis(is_pattern(self.p.dom), "the domain is a pattern")
        assume_hypothesis(fixes_labels(self.p), "the parse fixes labels")
        for (sort, names), has_name in self.name_predicates.items():
            if len(names) == 1:
                domain = getattr(self.p.cod, f"{sort}s")
                assume_hypothesis(
                    forall(domain, domain, lambda x, y, test=has_name: implies(test(x) & test(y), x == y)),
                    "a name denotes one element",
                )
        for ((sort, names), left), ((other_sort, other_names), right) in combinations(
            self.name_predicates.items(), 2
        ):
            if sort == other_sort and names.isdisjoint(other_names):
                domain = getattr(self.p.cod, f"{sort}s")
                assume_hypothesis(
                    forall(domain, lambda x, left=left, right=right: ~(left(x) & right(x))),
                    "an element has one name",
                )

    @property
    def copies(self) -> range:
        """The numbers of the copies."""
        return range(self.rule.copy_count)

    def is_selected(self, node: Element) -> Formula:
        """Return the statement that the image of the pattern's ``node`` is copied."""
        return self._evaluate(self.rule.select, bind_node(self.p(node)))

    def is_allowed(self, edge: Element, side: int, copy: int) -> Formula:
        """Return the statement that end ``side`` of the image of ``edge`` attaches to ``copy``."""
        image = self.p(edge)
        return self._evaluate(
            self.rule.allow[copy], bind_end(image, get_hook(image, side), get_hook(image, 1 - side))
        )

    def is_linked(self, edge: Element, first_copy: int, second_copy: int) -> Formula:
        """Return the statement that the image of the pattern's ``edge`` joins the two copies."""
        if self.rule.link is None:
            return all_of()
        return self._evaluate(self.rule.link[first_copy][second_copy], bind_edge(self.p(edge)))

    def _evaluate(self, formula: Any, bindings: Mapping[str, Any]) -> Formula:
        return evaluate_formula(formula, self, {**self.arguments, **bindings})

    def build_constant(self, value: bool) -> Formula:
        return all_of(value)

    def apply_function(self, function: str, argument: Any) -> Any:
        return getattr(argument, function)

    def test_names(self, sort: Sort, element: Any, names: frozenset[Hashable]) -> Formula:
        if sort == Sort.LABEL:
            return any_of(*(element == name for name in sorted(names, key=repr)))
        return self.name_predicates[sort, names](element)

    def test_set_variable(self, element: Any, variable: SetVariable) -> Formula:
        is_member = self.arguments[variable.identifier]
        if variable.sort == Sort.LABEL:
            return exists(self.p.cod.edges, lambda edge: is_member(edge) & (edge.label == element))
        return is_member(element)


def get_hook(edge: Element, side: int) -> Element:
    """Return the first hook of ``edge`` if ``side`` is 0, and the second if it is 1."""
    return edge.second if side else edge.first
