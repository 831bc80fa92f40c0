"""``copy_nodes``: a refinement defined by predicates on nodes, edge-ends and edges."""

from collections.abc import Callable, Iterable, Mapping
from itertools import product
from numbers import Integral
from typing import Any, cast

import numpy as np

from netcat.algebra.copy_plan import CopyPlan
from netcat.algebra.size_limit import check_size_limit
from netcat.core.arrays import BoolArray, IntArray, build_mask
from netcat.core.coercion import GrammarLike, convert_to_network
from netcat.core.errors import BadInput, TooLarge
from netcat.core.homomorphism import Homomorphism
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.logic.evaluation import ArrayInterpretation, evaluate_formula
from netcat.logic.symbolic import (
    EDGE_VARIABLE,
    END_VARIABLE,
    NODE_VARIABLE,
    CopyRule,
    SymbolicGrammar,
    bind_edge,
    bind_end,
    bind_node,
)
from netcat.logic.terms import (
    ConcreteValueRequired,
    EdgeEnd,
    Element,
    Formula,
    Sort,
    Term,
    TermError,
    convert_to_formula,
)

MAX_PREDICATE_CALL_COUNT = 100_000  # One call for each copy and, with `link`, for each pair of copies.

type Condition = Formula | bool


def copy_nodes(
    grammar: GrammarLike,
    copy_count: int,
    select: Callable[[Term], Condition],
    allow: Callable[[EdgeEnd, int], Condition] | None = None,
    link: Callable[[Term, int, int], Condition] | None = None,
) -> Homomorphism:
    """Copy some nodes, distribute their edges among the copies, and return the refinement.

    The predicates receive terms: ``end.edge``, ``end.hook``, ``end.opposite_hook``, ``edge.first``,
    ``edge.second``, ``edge.label`` and ``hook.node``. Compare those with names or other terms by ``==``,
    ``!=`` and ``term.is_in(...)``, and combine the results by ``&``, ``|`` and ``~``. Each predicate is
    then called once for each copy and evaluated on arrays, and ``laws.check_operation`` can prove claims
    about it. A predicate that uses ``if``, ``and``, ``or``, ``not`` or ``term.name`` is called for each
    element instead. Copies are named as by ``split``, and copies with a bare hook are removed.

    Args:
        grammar: The old grammar.
        copy_count: The number of copies of each selected node. They are numbered from 0.
        select: ``select(node)`` is whether to copy a node.
        allow: ``allow(end, copy)`` is whether an edge-end at a selected node attaches to that copy. By
            default every end attaches to every copy.
        link: ``link(edge, first_copy, second_copy)`` is whether an edge between two selected nodes joins
            those copies, if ``allow`` permits both. By default it does.

    >>> grammar = Network({"s": [1], "t": [2]}, {"x": (1, 2, "a"), "y": (1, 2, "b")})
    >>> r = copy_nodes(
    ...     grammar, 2, lambda node: node == "t", lambda end, copy: (end.edge.label == "b") == (copy == 1)
    ... )
    >>> list(r.dom.edges)
    [('x', None, 0), ('y', None, 1)]
    """
    _check_arguments(copy_count, select, allow, link)
    copy_count = int(copy_count)
    allow = allow or (lambda end, copy: True)
    if isinstance(grammar, SymbolicGrammar):
        return cast(Homomorphism, _trace_rule(copy_count, select, allow, link))
    network = convert_to_network(grammar, "grammar")

    nodes = np.arange(network.node_count)
    node_mask = _Predicate.build_on_nodes("select", select, network, nodes).evaluate()
    is_end_selected = node_mask.take(network.edge_nodes)
    linked_edge_mask = is_end_selected[:, 0] & is_end_selected[:, 1] & (link is not None)
    linked_edges = linked_edge_mask.nonzero()[0]

    ends = is_end_selected.ravel().nonzero()[0]
    allow_predicate = _Predicate.build_on_ends("allow", allow, network, ends)
    linked_end_positions = linked_edge_mask[ends >> 1].nonzero()[0]
    attachments = _RowCollector(2, "edge-ends")
    linked_end_masks = []
    for copy in range(copy_count):
        is_allowed = allow_predicate.evaluate(copy)
        attachments.append_rows(ends[is_allowed], copy)
        linked_end_masks.append(is_allowed[linked_end_positions].reshape(-1, 2))

    links = _RowCollector(3, "edges")
    if link is not None and len(linked_edges):
        link_predicate = _Predicate.build_on_edges("link", link, network, linked_edges)
        for first_copy, second_copy in product(range(copy_count), repeat=2):
            is_allowed = linked_end_masks[first_copy][:, 0] & linked_end_masks[second_copy][:, 1]
            if is_allowed.any():
                is_linked = is_allowed & link_predicate.evaluate(first_copy, second_copy)
                links.append_rows(linked_edges[is_linked], first_copy, second_copy)

    attachment_rows = attachments.build_table()
    # An edge with an end that attaches to no copy is treated as a linked edge with no links.
    is_attached = build_mask(is_end_selected.size, attachment_rows[:, 0])
    linked_edge_mask[ends[~is_attached[ends]] >> 1] = True
    tags = tuple(range(copy_count))
    plan = CopyPlan(
        network,
        node_mask.nonzero()[0],
        tags,
        attachment_rows,
        linked_edge_mask.nonzero()[0],
        links.build_table(),
    )
    return plan.build_refinement()


def _check_arguments(copy_count: object, select: object, allow: object, link: object) -> None:
    if not isinstance(copy_count, Integral) or copy_count < 1:
        raise BadInput(f"copy_count must be a positive integer, got {format_value(copy_count)}")
    for parameter, predicate in ("select", select), ("allow", allow), ("link", link):
        if not callable(predicate) and (predicate is not None or parameter == "select"):
            raise BadInput(f"{parameter} must be a function, got {format_value(predicate)}")
    max_copy_count = MAX_PREDICATE_CALL_COUNT if link is None else int(MAX_PREDICATE_CALL_COUNT**0.5)
    if int(copy_count) > max_copy_count:
        condition = "" if link is None else " when link is given"
        raise TooLarge(f"copy_count must be at most {max_copy_count:,}{condition}, got {int(copy_count):,}")


def _trace_rule(
    copy_count: int, select: Callable[..., Any], allow: Callable[..., Any], link: Callable[..., Any] | None
) -> CopyRule:
    """Return the formulas that the predicates build from variables."""
    copies = range(copy_count)
    link_formulas = None
    if link is not None:
        link_formulas = tuple(
            tuple(_call_predicate("link", link, EDGE_VARIABLE, first, second) for second in copies)
            for first in copies
        )
    allow_formulas = tuple(_call_predicate("allow", allow, END_VARIABLE, copy) for copy in copies)
    return CopyRule(_call_predicate("select", select, NODE_VARIABLE), allow_formulas, link_formulas)


def _call_predicate(parameter: str, function: Callable[..., Any], *arguments: object) -> Formula:
    try:
        return convert_to_formula(function(*arguments))
    except TermError as error:
        raise BadInput(f"in {parameter}: {error}") from error


class _Predicate:
    """A predicate of ``copy_nodes``, with the rows of elements on which it is evaluated.

    Args:
        parameter: The name of the predicate, for error messages.
        function: The predicate.
        network: The network that contains the elements.
        variable: The argument that stands for every row at once.
        bindings: The index array of each variable in ``variable``.
        generate_arguments: A function that yields the concrete argument for each row.
    """

    def __init__(
        self,
        parameter: str,
        function: Callable[..., Any],
        network: Network,
        variable: object,
        bindings: Mapping[str, IntArray],
        generate_arguments: Callable[[], Iterable[object]],
    ) -> None:
        self._parameter = parameter
        self._function = function
        self._interpretation = ArrayInterpretation(network)
        self._variable = variable
        self._bindings = bindings
        self._generate_arguments = generate_arguments
        self._row_count = len(next(iter(bindings.values())))

    @classmethod
    def build_on_nodes(
        cls, parameter: str, function: Callable[..., Any], network: Network, nodes: IntArray
    ) -> _Predicate:
        """Return the predicate ``function`` on the node indices ``nodes``."""
        return cls(
            parameter,
            function,
            network,
            NODE_VARIABLE,
            bind_node(nodes),
            lambda: _generate_elements(Sort.NODE, network, nodes),
        )

    @classmethod
    def build_on_edges(
        cls, parameter: str, function: Callable[..., Any], network: Network, edges: IntArray
    ) -> _Predicate:
        """Return the predicate ``function`` on the edge indices ``edges``."""
        return cls(
            parameter,
            function,
            network,
            EDGE_VARIABLE,
            bind_edge(edges),
            lambda: _generate_elements(Sort.EDGE, network, edges),
        )

    @classmethod
    def build_on_ends(
        cls, parameter: str, function: Callable[..., Any], network: Network, ends: IntArray
    ) -> _Predicate:
        """Return the predicate ``function`` on the edge-ends ``ends``, each ``2 * edge + side``."""
        hook_of_end = network.ends.ravel()
        columns = ends >> 1, hook_of_end[ends], hook_of_end[ends ^ 1]

        def generate_ends() -> Iterable[EdgeEnd]:
            sorts = Sort.EDGE, Sort.HOOK, Sort.HOOK
            return map(
                EdgeEnd, *(_generate_elements(sort, network, column) for sort, column in zip(sorts, columns))
            )

        return cls(parameter, function, network, END_VARIABLE, bind_end(*columns), generate_ends)

    def evaluate(self, *copies: int) -> BoolArray:
        """Return the value of the predicate on each row, with ``copies`` as its further arguments."""
        try:
            formula = _call_predicate(self._parameter, self._function, self._variable, *copies)
            mask = evaluate_formula(formula, self._interpretation, self._bindings)
        except ConcreteValueRequired:
            arguments = self._generate_arguments()
            formulas = (_call_predicate(self._parameter, self._function, row, *copies) for row in arguments)
            return np.fromiter(map(bool, formulas), bool, self._row_count)
        return mask if np.ndim(mask) else np.full(self._row_count, mask)


def _generate_elements(sort: Sort, network: Network, indices: IntArray) -> Iterable[Element]:
    return (Element(sort, network, index) for index in indices.tolist())


class _RowCollector:
    """A table of integer rows, which raises ``TooLarge`` as soon as it exceeds the size limit."""

    def __init__(self, column_count: int, noun: str) -> None:
        self._blocks = [np.empty((0, column_count), np.int32)]
        self._row_count = 0
        self._noun = noun

    def append_rows(self, items: IntArray, *copies: int) -> None:
        """Append the row ``(item, *copies)`` for each of ``items``."""
        self._row_count += len(items)
        check_size_limit(self._row_count // 2, f"{self._noun} or more")
        block = np.empty((len(items), 1 + len(copies)), np.int32)
        block[:, 0] = items
        block[:, 1:] = copies
        self._blocks.append(block)

    def build_table(self) -> IntArray:
        """Return all rows, stably sorted by item."""
        table = np.concatenate(self._blocks)
        return table.take(table[:, 0].argsort(kind="stable"), axis=0)
