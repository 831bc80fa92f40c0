"""Commutativity of diagrams, with a witness when it fails."""

from collections.abc import Sequence
from typing import Any, ClassVar

import attrs

from netcat.core.coercion import ArrowLike, convert_to_homomorphism
from netcat.core.display import NotebookDisplayMixin
from netcat.core.errors import NetcatError
from netcat.core.homomorphism import Homomorphism, identity, require_same_network
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.core.validation import ELEMENT_TYPES

MAX_PRINTED_PATH_LENGTH = 8


@attrs.frozen
class Disagreement:
    """An element that two parallel maps send to different images.

    Attributes:
        kind: ``"node"``, ``"hook"`` or ``"edge"``.
        element: The name of the element.
        images: The names of its two images.
    """

    kind: str
    element: Any
    images: tuple[Any, Any]

    def __str__(self) -> str:
        first_image, second_image = map(format_value, self.images)
        return f"{self.kind} {format_value(self.element)} goes to {first_image} and to {second_image}"


class DoesNotCommute(NetcatError):
    """Two paths between the same networks differ.

    Attributes:
        paths: A description of each path.
        disagreement: An element on which they differ.
    """

    def __init__(self, paths: tuple[str, str], disagreement: Disagreement) -> None:
        super().__init__(paths, disagreement)
        self.paths = paths
        self.disagreement = disagreement

    def __str__(self) -> str:
        return f"{self.paths[0]} differs from {self.paths[1]}: {self.disagreement}."


def require_parallel(f: Homomorphism, g: Homomorphism) -> None:
    """Raise ``EndpointMismatch`` unless ``f`` and ``g`` have the same domain and the same codomain."""
    require_same_network(f.dom, g.dom, "parallel maps require f.dom == g.dom")
    require_same_network(f.cod, g.cod, "parallel maps require f.cod == g.cod")


def find_disagreement(f: Homomorphism, g: Homomorphism) -> Disagreement | None:
    """Return the first element on which the parallel maps ``f`` and ``g`` differ, or ``None``."""
    require_parallel(f, g)
    columns = zip(ELEMENT_TYPES, f.maps, g.maps, f.dom.element_names, f.cod.element_names)
    for element_type, f_map, g_map, dom_names, cod_names in columns:
        if f_map.tobytes() != g_map.tobytes():
            index = (f_map != g_map).argmax()
            return Disagreement(
                element_type, dom_names[index], (cod_names[f_map[index]], cod_names[g_map[index]])
            )
    return None


def require_equal(f: Homomorphism, g: Homomorphism, paths: tuple[str, str]) -> None:
    """Raise ``DoesNotCommute`` unless ``f == g``. ``paths`` describes the two maps in the message."""
    disagreement = find_disagreement(f, g)
    if disagreement is not None:
        raise DoesNotCommute(paths, disagreement)


@attrs.frozen
class ArrowPair(NotebookDisplayMixin):
    """A span or a cospan: two maps, ``left`` and ``right``, that share one end."""

    APEX_END: ClassVar[str]  # The end that the maps share: "dom" or "cod".

    left: Homomorphism = attrs.field(repr=str)
    right: Homomorphism = attrs.field(repr=str)

    @property
    def apex(self) -> Network:
        """The network that both maps share."""
        return getattr(self.left, self.APEX_END)

    def _convert_cone(self, f: ArrowLike, g: ArrowLike) -> tuple[Homomorphism, Homomorphism]:
        """Convert the arguments of ``mediate``, and check that their ends match ``left`` and ``right``."""
        f = convert_to_homomorphism(f, "f")
        g = convert_to_homomorphism(g, "g")
        outer_end = "cod" if self.APEX_END == "dom" else "dom"
        maps = {"f": f, "g": g, "left": self.left, "right": self.right}
        for first, second, end in (
            ("f", "g", self.APEX_END),
            ("f", "left", outer_end),
            ("g", "right", outer_end),
        ):
            rule = f"mediate(f, g) requires {first}.{end} == {second}.{end}"
            require_same_network(getattr(maps[first], end), getattr(maps[second], end), rule)
        return f, g


def check_commutes(*arrows: ArrowLike, **named: ArrowLike) -> None:
    """Raise ``DoesNotCommute`` unless all paths of the arrows between any two networks are equal.

    Equal networks are one vertex of the diagram, so a path that returns to its start must be the identity.
    Computes one composite for each vertex and arrow, however many paths there are.

    Args:
        *arrows: Arrows that the error message calls "arrow 1", "arrow 2" and so on.
        **named: Arrows that the error message calls by their keywords.

    >>> from netcat import Network, split_node
    >>> r = split_node(Network({"s": [1], "t": [2]}, {"a": (1, 2, "x"), "b": (1, 2, "x")}), 2, ["a"])
    >>> swap = Homomorphism(r.cod, r.cod, edges={"a": "b", "b": "a"})
    >>> check_commutes(r=r, other=r >> swap)
    Traceback (most recent call last):
    netcat.algebra.diagrams.DoesNotCommute: r differs from other: edge ('a', None, 0) goes to 'a' and to 'b'.
    """
    numbered = [(f"arrow {number}", arrow) for number, arrow in enumerate(arrows, 1)]
    arrows_by_domain: dict[Network, list[tuple[str, Homomorphism]]] = {}
    for name, argument in (*numbered, *named.items()):
        arrow = convert_to_homomorphism(argument, name)
        arrows_by_domain.setdefault(arrow.dom, []).append((name, arrow))
    for source in arrows_by_domain:
        # Breadth-first search: every other path to a network must equal the first one found.
        first_paths: dict[Network, tuple[tuple[str, ...], Homomorphism]] = {source: ((), identity(source))}
        queue = [source]
        for network in queue:
            path, composite = first_paths[network]
            for name, arrow in arrows_by_domain.get(network, ()):
                new_path = (*path, name)
                new_composite = composite >> arrow
                if arrow.cod in first_paths:
                    first_path, first_composite = first_paths[arrow.cod]
                    require_equal(
                        first_composite, new_composite, (_format_path(first_path), _format_path(new_path))
                    )
                else:
                    first_paths[arrow.cod] = new_path, new_composite
                    queue.append(arrow.cod)


def _format_path(path: Sequence[str]) -> str:
    if len(path) > MAX_PRINTED_PATH_LENGTH:
        half_length = MAX_PRINTED_PATH_LENGTH // 2
        path = [*path[:half_length], "...", *path[-half_length:]]
    return " >> ".join(path) or "the identity"
