"""Formulas that several theorems share, and theorems about a construction.

Each construction is stated once, as a formula. The proofs reason from it, and the laws evaluate it on what
netcat's constructor returns.
"""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Protocol

from netcat import Homomorphism
from netcat.laws.prover import (
    Element,
    Formula,
    MapTerm,
    Theorem,
    all_of,
    declare_theorem,
    exists,
    fixes_labels,
    forall,
    implies,
    is_homomorphism,
)

type Predicate = Callable[..., Formula]

MAX_EVALUATED_ELEMENT_COUNT = 24  # of one type in one network; formulas have up to five nested quantifiers


class Construction(Protocol):
    """The terms of a construction, such as a split or a pullback.

    Attributes:
        TYPES: The type of each term, as ``declare_theorem`` takes it.
    """

    TYPES: ClassVar[Mapping[str, str]]

    @staticmethod
    def build_example() -> dict[str, Any]:
        """Return a value for each type that theorems use. Together they satisfy the premises."""

    def state_premises(self) -> None:
        """State the definition."""


def declare_theorem_about(
    construction: type[Construction], example: Callable[[], Mapping[str, Any]] | None = None, **types: str
) -> Callable[[Callable[..., None]], Theorem]:
    """Return a decorator for a theorem that starts from the definition of ``construction``.

    The function receives the construction, and then the terms of ``types``. The theorem is evaluated on the
    values of ``types``, followed by those of ``construction.TYPES``.

    Args:
        construction: The class of the function's first parameter.
        example: Returns a value for each type, in place of ``construction.build_example``.
        **types: The types of the other parameters.
    """
    all_types = {**types, **construction.TYPES}

    def build_arguments() -> list[Any]:
        value_by_type = (example or construction.build_example)()
        return [value_by_type[text] for text in all_types.values()]

    def build_theorem(function: Callable[..., None]) -> Theorem:
        def state_theorem(**terms: Any) -> None:
            instance = construction(**{name: terms.pop(name) for name in construction.TYPES})
            instance.state_premises()
            function(instance, **terms)

        state_theorem.__name__ = function.__name__
        state_theorem.__doc__ = function.__doc__
        return declare_theorem(example=build_arguments, **all_types)(state_theorem)

    return build_theorem


def evaluate_if_small(theorem: Theorem, *values: Any) -> None:
    """Evaluate ``theorem`` on ``values``, unless one of their networks is too large for that to be quick."""
    networks = [end for f in values if isinstance(f, Homomorphism) for end in (f.dom, f.cod)]
    if all(
        max(network.hook_count, network.edge_count) <= MAX_EVALUATED_ELEMENT_COUNT for network in networks
    ):
        theorem(*values)


def list_domains(f: MapTerm) -> list[tuple[str, Any, Any]]:
    """Return the name of each type of element, and those elements of ``f.dom`` and of ``f.cod``."""
    return [(part, getattr(f.dom, part), getattr(f.cod, part)) for part in ("nodes", "hooks", "edges")]


def list_orientations(edge: Element) -> list[tuple[Element, Element]]:
    """Return each hook of ``edge`` with the hook at the other end."""
    return [(edge.first, edge.second), (edge.second, edge.first)]


def is_parse(p: MapTerm) -> Formula:
    """Return the statement that ``p`` is a homomorphism that fixes labels."""
    return is_homomorphism(p) & fixes_labels(p)


def maps_into_codomain(f: MapTerm) -> Formula:
    """Return the statement that the values of ``f`` are elements of its codomain."""
    return all_of(*(forall(dom, lambda x, cod=cod: cod.contains(f(x))) for _, dom, cod in list_domains(f)))


def keeps_incidence(f: MapTerm) -> Formula:
    """Return the statement that ``f`` commutes with A, F and S."""
    return forall(f.dom.hooks, lambda h: f(h).node == f(h.node)) & forall(
        f.dom.edges, lambda e: (f(e).first == f(e.first)) & (f(e).second == f(e.second))
    )


def distinguishes_elements(*maps: MapTerm) -> Formula:
    """Return the statement that elements of the common domain of ``maps`` with equal images are equal."""

    def are_distinguished(x: Element, y: Element) -> Formula:
        return implies(all_of(*(f(x) == f(y) for f in maps)), x == y)

    return all_of(*(forall(dom, dom, are_distinguished) for _, dom, _ in list_domains(maps[0])))


def is_subnetwork(i: MapTerm) -> Formula:
    """Return the statement that ``i.dom`` is a subnetwork of ``i.cod``, if x is identified with i(x)."""
    return all_of(
        elements_form_subsets=maps_into_codomain(i) & distinguishes_elements(i),
        incidence_is_restricted=keeps_incidence(i),
        labels_are_restricted=fixes_labels(i),
        nodes_keep_all_hooks=forall(
            i.dom.nodes,
            i.cod.hooks,
            lambda n, k: implies(k.node == i(n), exists(i.dom.hooks, lambda h: i(h) == k)),
        ),
    )
