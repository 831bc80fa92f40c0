"""Refinements as values: chains of splits and prunings that can be extended and carried."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from operator import lshift
from typing import Any, overload

import attrs

from netcat.algebra.limits import Span, pullback
from netcat.algebra.splitting import Portion, split, split_node
from netcat.algebra.subnetworks import prune
from netcat.core.coercion import GrammarLike, convert_to_network
from netcat.core.display import NotebookDisplayMixin
from netcat.core.errors import BadInput, EndpointMismatch, NetcatError
from netcat.core.homomorphism import Homomorphism, identity, require_same_network
from netcat.core.messages import format_value
from netcat.core.names import Name, convert_to_tuple
from netcat.core.network import Network, format_summary
from netcat.core.selection import EdgeSelector, EdgesLike
from netcat.rewriting.calls import OperationCall, OperationFunction
from netcat.rewriting.chain import StepChain, recover_merge
from netcat.rewriting.operations import Operation, run_call
from netcat.rewriting.steps import MergeStep, Step, build_refining_step


@attrs.frozen
class Refinement(NotebookDisplayMixin):
    """A grammar ``base`` and the steps that refine it, each an arrow from the new grammar to the old.

    An arrow may also map into a merge of the previous grammar, as a split that follows a merge in a
    `History` does. It is then replaced by its pullback along that merge.

    Attributes:
        base: The grammar that the first step refines.
        steps: The arrows, in the order applied.
        operations: The call that made each step, or None for a bare arrow. ``==`` ignores them.

    >>> base = Network({"s": [1], "t": [2]}, {label: (1, 2, label) for label in "abc"})
    >>> chain = Refinement(base).prune(edges=["c"]).split_node(2, ["a"])
    >>> len(chain.steps), chain.arrow.nodes
    (2, {'s': 's', ('t', 0): 't', ('t', 1): 't'})
    """

    base: Network = attrs.field(repr=format_summary)
    steps: tuple[Homomorphism, ...] = attrs.field(
        converter=convert_to_tuple, default=(), repr=lambda steps: f"<{len(steps)} steps>"
    )
    operations: tuple[OperationCall | None, ...] = attrs.field(
        converter=convert_to_tuple, kw_only=True, eq=False, repr=False
    )

    @operations.default
    def _list_unknown_operations(self) -> list[None]:
        return [None] * len(self.steps)

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.base, Network):
            raise BadInput(f"base must be a Network, got {format_value(self.base)}")
        for arrow in self.steps:
            if not isinstance(arrow, Homomorphism):
                raise BadInput(f"steps must contain Homomorphism values, got {format_value(arrow)}")
        if len(self.operations) != len(self.steps):
            raise BadInput(f"operations must have {len(self.steps)} items, got {len(self.operations)}")
        grammars = [self.base, *(arrow.dom for arrow in self.steps)]
        if any(grammar != arrow.cod for grammar, arrow in zip(grammars, self.steps)):
            refining_arrows, _ = _build_chain(self.base, self.steps).commute_merges()
            object.__setattr__(self, "steps", tuple(refining_arrows))

    @classmethod
    def build_from(cls, value: Refinement | Homomorphism | Network) -> Refinement:
        """Convert a value to a refinement.

        Args:
            value: A refinement, which is returned unchanged; an arrow, which becomes the only step; or a
                grammar, which becomes the base of a refinement without steps.
        """
        if isinstance(value, Refinement):
            return value
        if isinstance(value, Homomorphism):
            return cls(value.cod, [value])
        return cls(value)

    @cached_property
    def chain(self) -> StepChain:
        """The same arrows as typed steps."""
        return StepChain(self.base, map(build_refining_step, self.steps, self.operations))

    @property
    def grammar(self) -> Network:
        """The grammar after the last step."""
        return self.steps[-1].dom if self.steps else self.base

    @cached_property
    def arrow(self) -> Homomorphism:
        """The composite of the steps: a map from ``grammar`` to ``base``."""
        return self.chain.span()[0]

    def then(self, more: Refinement | Homomorphism) -> Refinement:
        """Return this refinement followed by further steps.

        Args:
            more: An arrow into ``grammar``, or a refinement whose base is ``grammar``.
        """
        suffix = Refinement.build_from(more)
        require_same_network(self.grammar, suffix.base, "a.then(b) requires b to refine a.grammar")
        return Refinement(
            self.base, self.steps + suffix.steps, operations=self.operations + suffix.operations
        )

    def apply(self, operation: OperationFunction, /, *arguments: Any, **keywords: Any) -> Refinement:
        """Return this refinement followed by one step, which records the call that made it.

        Args:
            operation: An operation whose new grammar maps into the old one. If it returns None, the step
                is the identity.
            *arguments, **keywords: The operation's arguments after the grammar.
        """
        call = OperationCall.build_from_function(operation, *arguments, **keywords)
        result = run_call(call, self.grammar)
        arrow = identity(self.grammar) if result is None else result.find_refinement()
        if arrow is None:
            raise EndpointMismatch(
                f"{call.name} must return an arrow into the grammar, or a grammar with one"
            )
        return self._append_step(arrow, call)

    def generate_applications(self, operation: OperationFunction) -> Iterator[Refinement]:
        """Yield this refinement followed by each call of an operation that refines the grammar non-trivially.

        Args:
            operation: An operation. Its arguments range over their domains; see `declare_arguments`.
        """
        for call in Operation.build_from_function(operation).generate_calls(self.grammar):
            result = run_call(call, self.grammar)
            arrow = None if result is None or result.is_trivial else result.find_refinement()
            if arrow is not None:
                yield self._append_step(arrow, call)

    def _append_step(self, arrow: Homomorphism, call: OperationCall) -> Refinement:
        return Refinement(self.base, (*self.steps, arrow), operations=(*self.operations, call))

    def split(self, portion: Portion, *, name_format: str | None = None) -> Refinement:
        """Return this refinement followed by a portion split.

        Args:
            portion: The part of ``grammar`` to copy.
            name_format: A template for the names of the copies, as for `netcat.split`.
        """
        keywords = {} if name_format is None else {"name_format": name_format}
        return self.apply(split, portion, **keywords)

    def split_node(self, hook: Name, *groups: EdgesLike, names: Sequence[Name] | None = None) -> Refinement:
        """Return this refinement followed by a node split.

        Args:
            hook: The governing hook of the node to split.
            *groups: The edges at ``hook`` that each copy receives. One more copy receives the rest.
            names: A name for each copy, as for `netcat.split_node`.
        """
        keywords = {} if names is None else {"names": names}
        return self.apply(split_node, hook, *map(_freeze_edges, groups), **keywords)

    def prune(self, nodes: Iterable[Name] = (), edges: EdgesLike = ()) -> Refinement:
        """Return this refinement followed by a pruning.

        Args:
            nodes: The nodes of ``grammar`` to remove.
            edges: The edges of ``grammar`` to remove, as names or a selector.
        """
        keywords = {"nodes": tuple(nodes), "edges": _freeze_edges(edges)}
        return self.apply(prune, **{key: value for key, value in keywords.items() if value != ()})

    def replay(self, grammar: GrammarLike, operations: Iterable[OperationFunction] = ()) -> Refinement:
        """Return the refinement of another grammar by the same operations, with the same arguments.

        Args:
            grammar: The new base. It must have the elements that the arguments name.
            operations: The user's functions that a loaded refinement calls. They are matched by name.

        Raises:
            BadInput: If a step was given as a bare arrow. `carry` moves such steps along an arrow.
        """
        operations = tuple(operations)
        result = Refinement(convert_to_network(grammar, "grammar"))
        for index, call in enumerate(self.operations):
            if call is None:
                raise BadInput(
                    f"step {index} is a bare arrow with no operation to replay; see apply and carry"
                )
            try:
                result = result.apply(call.resolve_function(operations), *call.arguments, **call.keywords)
            except NetcatError as error:
                error.add_note(f"while replaying step {index}: {call}")
                raise
        return result

    def __rshift__(self, more: Refinement | Homomorphism) -> Refinement:
        """Return ``self.then(more)``. The steps compose in the order applied, and their arrows in reverse."""
        return self.then(more) if isinstance(more, Refinement | Homomorphism) else NotImplemented

    @overload
    def __getitem__(self, index: int) -> Homomorphism: ...
    @overload
    def __getitem__(self, index: slice) -> Refinement: ...
    def __getitem__(self, index: int | slice) -> Homomorphism | Refinement:
        """Return the arrow of one step, or a slice of the steps as a refinement."""
        if not isinstance(index, slice):
            return self.steps[index]
        start, _, stride = index.indices(len(self))
        if stride != 1:
            raise BadInput(f"a slice of a refinement must have consecutive steps, got the stride {stride}")
        base = self.steps[start - 1].dom if start else self.base
        return Refinement(base, self.steps[index], operations=self.operations[index])

    def __len__(self) -> int:
        return len(self.steps)

    def __bool__(self) -> bool:
        return True  # An operation signals "does not apply" by None, and never by a chain without steps.


def _freeze_edges(edges: EdgesLike) -> EdgesLike:
    return edges if isinstance(edges, EdgeSelector) else tuple(edges)


def _build_chain(base: Network, arrows: Sequence[Homomorphism]) -> StepChain:
    """Convert ``arrows`` to typed steps, restoring each merge that was omitted between two of them."""
    steps: list[Step] = []
    grammar = base
    for arrow in arrows:
        merge = None if grammar == arrow.cod else recover_merge(grammar, arrow.cod)
        if merge is not None:
            steps.append(MergeStep(merge))
        steps.append(build_refining_step(arrow))
        grammar = arrow.dom
    return StepChain(base, steps)


def extract_grammar(value: GrammarLike | Homomorphism, parameter: str) -> Network:
    """Return the domain of an arrow, and otherwise ``convert_to_network(value, parameter)``."""
    return value.dom if isinstance(value, Homomorphism) else convert_to_network(value, parameter)


def carry(refinement: Refinement | Homomorphism, along: Refinement | Homomorphism) -> Refinement:
    """Apply the steps of one refinement to the result of another with the same base (Proposition 7(f)).

    A pruning becomes a pruning, and a node split becomes a split of each copy that has both signs.
    The result is ``pullback(along, refinement).left`` in steps, so either order gives the same grammar
    up to isomorphism: the Church-Rosser property. Computes one pullback for each step.

    Args:
        refinement: The steps to apply.
        along: A refinement of ``refinement.base``, or an arrow into it. Its domain is the result's base.

    >>> base = Network({"s": [1], "t": [2]}, {label: (1, 2, label) for label in "abc"})
    >>> carried = carry(split_node(base, 2, ["a"]), along=prune(base, edges=["c"]))
    >>> list(carried.grammar.nodes)
    [('s', 's'), ('t', ('t', 0)), ('t', ('t', 1))]
    """
    refinement = Refinement.build_from(refinement)
    along_arrow = Refinement.build_from(along).arrow
    require_same_network(refinement.base, along_arrow.cod, "along must map into the base of refinement")
    carried_steps = []
    previous_square: Span | None = None
    for step, composite in zip(refinement.steps, accumulate(refinement.steps, lshift)):
        square = pullback(along_arrow, composite)
        if previous_square is None:
            carried_steps.append(square.left)
        else:
            carried_steps.append(previous_square.mediate(square.left, square.right >> step))
        previous_square = square
    return Refinement(along_arrow.dom, carried_steps)
