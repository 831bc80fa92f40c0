"""Steps: an arrow, typed by the operation that produced it."""

from typing import Any, ClassVar, Literal, Self

import attrs

from netcat.core.display import NotebookDisplayMixin
from netcat.core.errors import BadInput
from netcat.core.homomorphism import Homomorphism
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.rewriting.calls import OperationCall
lazy from netcat.parsing.lifting import lift

type StepKind = Literal["split", "prune", "merge"]


@attrs.frozen(init=False)
class Step(NotebookDisplayMixin):
    """One operation. The arrow of a split or pruning points from new to old; a merge's, from old to new.

    ``Step(kind, arrow)`` constructs the subclass for ``kind``: `SplitStep`, `PruneStep` or `MergeStep`.

    Attributes:
        kind: ``"split"``, ``"prune"`` or ``"merge"``.
        arrow: The homomorphism between the grammars ``before`` and ``after``.
        fissility: The gain in Obj over the gain in Cost; for a merge, its immiscibility.
        evidence: The negative log-probability, in nats, that no example used the pruned edges by chance.
        dreams: The number of dreams that the step rejected.
        operation: The call that made the step, if it is known. ``==`` ignores it.

    >>> from netcat import prune
    >>> grammar = Network({"s": [1], "t": [2]}, {label: (1, 2, label) for label in "ab"})
    >>> step = Step("prune", prune(grammar, edges=["b"]))
    >>> type(step).__name__, step.before == grammar, list(step.after.edges)
    ('PruneStep', True, ['a'])
    """

    kind: ClassVar[StepKind]

    arrow: Homomorphism = attrs.field(repr=str)
    fissility: float = 0.0
    evidence: float = 0.0
    dreams: int = 0
    operation: OperationCall | None = attrs.field(default=None, eq=False)

    def __new__(
        cls,
        kind: StepKind,
        arrow: Homomorphism,
        fissility: float = 0.0,
        evidence: float = 0.0,
        dreams: int = 0,
        operation: OperationCall | None = None,
    ) -> Step:
        for step_type in (SplitStep, PruneStep, MergeStep):
            if step_type.kind == kind:
                return step_type(arrow, fissility, evidence, dreams, operation)
        raise BadInput(f"kind must be 'split', 'prune' or 'merge', got {format_value(kind)}")

    @property
    def before(self) -> Network:
        """The grammar that the step was applied to."""
        raise NotImplementedError

    @property
    def after(self) -> Network:
        """The grammar that the step produced."""
        raise NotImplementedError

    def transport_parse(self, parse: Homomorphism) -> Homomorphism:
        """Convert a parse into ``before`` to a parse of the same pattern into ``after``.

        Args:
            parse: A homomorphism whose codomain is ``before``.

        Raises:
            NoLift: If ``parse`` uses an element that the step removed.
        """
        raise NotImplementedError


class _TypedStep(Step):
    """A step whose class determines ``kind``, so that its constructor does not take one."""

    __slots__ = ()

    def __new__(
        cls,
        arrow: Homomorphism,
        fissility: float = 0.0,
        evidence: float = 0.0,
        dreams: int = 0,
        operation: OperationCall | None = None,
    ) -> Self:
        if not isinstance(arrow, Homomorphism):
            raise BadInput(f"arrow must be a Homomorphism, got {type(arrow).__name__}")
        step = object.__new__(cls)
        step.__attrs_init__(arrow, fissility, evidence, dreams, operation)
        return step

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.arrow, self.fissility, self.evidence, self.dreams, self.operation)


class RefiningStep(_TypedStep):
    """A split or a pruning. Its arrow points from the new grammar to the old."""

    __slots__ = ()

    @property
    def before(self) -> Network:
        """The arrow's codomain."""
        return self.arrow.cod

    @property
    def after(self) -> Network:
        """The arrow's domain."""
        return self.arrow.dom

    def transport_parse(self, parse: Homomorphism) -> Homomorphism:
        """Lift ``parse`` along the arrow."""
        return lift(parse, along=self.arrow)


class SplitStep(RefiningStep):
    """A step that copies nodes and distributes their edges among the copies."""

    __slots__ = ()
    kind = "split"


class PruneStep(RefiningStep):
    """A step that removes nodes and edges. Its arrow is an inclusion."""

    __slots__ = ()
    kind = "prune"


class MergeStep(_TypedStep):
    """A step that identifies nodes. Its arrow points from the old grammar to the new."""

    __slots__ = ()
    kind = "merge"

    @property
    def before(self) -> Network:
        """The arrow's domain."""
        return self.arrow.dom

    @property
    def after(self) -> Network:
        """The arrow's codomain."""
        return self.arrow.cod

    def transport_parse(self, parse: Homomorphism) -> Homomorphism:
        """Compose ``parse`` with the arrow."""
        return parse >> self.arrow


def build_refining_step(arrow: Homomorphism, operation: OperationCall | None = None) -> RefiningStep:
    """Return a `PruneStep` if ``arrow`` is injective, and otherwise a `SplitStep`."""
    if arrow.dom.node_count <= arrow.cod.node_count and arrow.is_injective:
        return PruneStep(arrow, operation=operation)
    return SplitStep(arrow, operation=operation)
