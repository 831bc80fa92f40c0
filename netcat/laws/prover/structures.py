"""Networks, maps and their elements as terms, and quantification over elements."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, NoReturn, Self

import attrs

from netcat.core.errors import BadInput
from netcat.core.messages import format_count, format_value
from netcat.laws.prover.formulas import Formula, FormulaLike, all_of, convert_to_formula
from netcat.laws.prover.interpreter import RawDomain, RawFunction, get_interpreter

type ElementType = Literal["node", "hook", "edge"]

ELEMENT_TYPES: tuple[ElementType, ...] = "node", "hook", "edge"


@attrs.frozen(eq=False)
class Carrier:
    """The sorts of a network's elements, and the paper's functions A, F, S and M as raw functions.

    A subnetwork shares the carrier of the network that contains it.
    """

    name: str
    sorts: Mapping[ElementType, Any]
    node_of_hook: RawFunction
    first: RawFunction
    second: RawFunction
    label: RawFunction


@attrs.frozen(eq=False)
class Label:
    """The label of an edge. It compares with the labels of any network, and with constants."""

    value: Any

    def __eq__(self, other: object) -> Formula:  # type: ignore[override]
        if isinstance(other, Element):
            other.require_type(None, "label")
        return Formula(
            self.value == (other.value if isinstance(other, Label) else get_interpreter().encode_label(other))
        )

    def __ne__(self, other: object) -> Formula:  # type: ignore[override]
        return ~(self == other)


@attrs.frozen(eq=False, repr=False)
class Element:
    """A node, hook or edge. It compares with elements of the same type and network."""

    carrier: Carrier
    element_type: ElementType
    value: Any

    def __repr__(self) -> str:
        return f"<{self.element_type} of {self.carrier.name}>"

    def require_type(self, carrier: Carrier | None, element_type: str) -> Any:
        """Return the raw value. Raise ``BadInput`` unless this is an ``element_type`` of ``carrier``."""
        if self.element_type != element_type or carrier not in (None, self.carrier):
            owner = "" if carrier is None else f" of {carrier.name}"
            raise BadInput(f"expected <{element_type}{owner}>, got {self!r}")
        return self.value

    @property
    def node(self) -> Element:
        """A hook's node: the paper's A."""
        return Element(self.carrier, "node", self.carrier.node_of_hook(self.require_type(None, "hook")))

    @property
    def first(self) -> Element:
        """An edge's first hook: the paper's F."""
        return Element(self.carrier, "hook", self.carrier.first(self.require_type(None, "edge")))

    @property
    def second(self) -> Element:
        """An edge's second hook: the paper's S."""
        return Element(self.carrier, "hook", self.carrier.second(self.require_type(None, "edge")))

    @property
    def label(self) -> Label:
        """An edge's label: the paper's M."""
        return Label(self.carrier.label(self.require_type(None, "edge")))

    def is_incident_to(self, hook: Element) -> Formula:
        """Return the statement that ``hook`` is the first or the second hook of this edge."""
        return (self.first == hook) | (self.second == hook)

    def __eq__(self, other: object) -> Formula:  # type: ignore[override]
        return Formula(self.value == get_raw_element(other, self.carrier, self.element_type))

    def __ne__(self, other: object) -> Formula:  # type: ignore[override]
        return ~(self == other)


def get_raw_element(value: object, carrier: Carrier, element_type: ElementType) -> Any:
    """Return the raw value of ``value``, which must be an ``element_type`` of ``carrier``."""
    if not isinstance(value, Element):
        raise BadInput(f"expected <{element_type} of {carrier.name}>, got {format_value(value)}")
    return value.require_type(carrier, element_type)


@attrs.frozen(eq=False)
class Domain:
    """The nodes, the hooks or the edges of a network, for ``forall`` and ``exists`` to range over."""

    carrier: Carrier
    element_type: ElementType
    has_raw_member: RawFunction

    @cached_property
    def raw(self) -> RawDomain:
        """The domain as an interpreter takes it."""
        return RawDomain(self.carrier.sorts[self.element_type], self.has_raw_member)

    def wrap_element(self, value: Any) -> Element:
        """Return the element with the raw ``value``."""
        return Element(self.carrier, self.element_type, value)

    def contains(self, element: Element) -> Formula:
        """Return the statement that ``element`` is a member."""
        return Formula(self.has_raw_member(get_raw_element(element, self.carrier, self.element_type)))

    def restrict_to(self, predicate: Callable[[Element], FormulaLike]) -> Self:
        """Return the members for which ``predicate`` holds."""

        def has_raw_member(value: Any) -> Any:
            return all_of(Formula(self.has_raw_member(value)), predicate(self.wrap_element(value))).value

        return attrs.evolve(self, has_raw_member=has_raw_member)

    def __iter__(self) -> NoReturn:
        raise BadInput(
            f"the {self.element_type}s of a theorem's network cannot be listed: use forall or exists"
        )


@attrs.frozen(eq=False)
class NetworkTerm:
    """A network in a theorem. It stands for every network in a proof, and for a given one in a test."""

    nodes: Domain
    hooks: Domain
    edges: Domain

    def get_domain(self, element_type: ElementType) -> Domain:
        """Return the elements of ``element_type``."""
        return getattr(self, f"{element_type}s")

    def restrict_to(
        self, has_node: Callable[[Element], FormulaLike], has_edge: Callable[[Element], FormulaLike]
    ) -> NetworkTerm:
        """Return the part with the nodes and edges that satisfy the predicates, and those nodes' hooks."""
        hooks = self.hooks.restrict_to(lambda hook: has_node(hook.node))
        return NetworkTerm(self.nodes.restrict_to(has_node), hooks, self.edges.restrict_to(has_edge))


type ElementFunction = Callable[[Element], Element]


def _return_element(element: Element) -> Element:
    return element


@attrs.frozen(eq=False)
class MapTerm:
    """Functions on the nodes, hooks and edges of ``dom``. They need not form a homomorphism.

    ``f(x)`` applies the function for x's type, and ``f >> g`` is f and then g. A function that is not given
    is the identity, as for the inclusion of a subnetwork.
    """

    dom: NetworkTerm
    cod: NetworkTerm
    map_node: ElementFunction = _return_element
    map_hook: ElementFunction = _return_element
    map_edge: ElementFunction = _return_element

    def __call__(self, element: Element) -> Element:
        if not isinstance(element, Element):
            raise BadInput(f"a map applies to a node, a hook or an edge, got {format_value(element)}")
        return getattr(self, f"map_{element.element_type}")(element)

    def __rshift__(self, other: MapTerm) -> MapTerm:
        def apply_both(element: Element) -> Element:
            return other(self(element))

        return MapTerm(self.dom, other.cod, apply_both, apply_both, apply_both)


def wrap_function(function: RawFunction, domain: Domain, codomain: Domain) -> ElementFunction:
    """Return the raw ``function`` from ``domain`` to ``codomain`` as a function of elements."""
    return lambda element: codomain.wrap_element(
        function(get_raw_element(element, domain.carrier, domain.element_type))
    )


def wrap_predicate(predicate: RawFunction, domains: Sequence[Domain], name: str) -> Callable[..., Formula]:
    """Return the raw ``predicate`` called ``name`` as a predicate of one element of each of ``domains``."""

    def apply_predicate(*elements: Element) -> Formula:
        if len(elements) != len(domains):
            raise BadInput(f"{name} takes {format_count(len(domains), 'element')}, got {len(elements)}")
        values = [
            get_raw_element(x, domain.carrier, domain.element_type) for x, domain in zip(elements, domains)
        ]
        return Formula(predicate(*values))

    return apply_predicate


def unwrap_predicate(predicate: Callable[..., FormulaLike], domains: Sequence[Domain]) -> RawFunction:
    """Return ``predicate``, which takes one element of each of ``domains``, as a raw function."""
    return lambda *values: convert_to_formula(predicate(*map(Domain.wrap_element, domains, values))).value


def forall(*arguments: Any) -> Formula:
    """Return a universal statement, as in ``forall(n.hooks, n.edges, lambda h, e: ...)``.

    Args:
        *arguments: One or more domains, and then a function that takes an element of each.
    """
    *domains, body = arguments
    if not domains or not all(isinstance(domain, Domain) for domain in domains) or not callable(body):
        raise BadInput(
            f"a quantifier takes domains such as n.edges, then a function; got {format_value(arguments)}"
        )

    raw_domains = [domain.raw for domain in domains]
    return Formula(get_interpreter().quantify_universally(raw_domains, unwrap_predicate(body, domains)))


def exists(*arguments: Any) -> Formula:
    """Return an existential statement.

    Args:
        *arguments: As for ``forall``.
    """
    *domains, body = arguments
    return ~forall(
        *domains, (lambda *elements: ~convert_to_formula(body(*elements))) if callable(body) else body
    )
