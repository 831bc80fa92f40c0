"""Homomorphisms (section 3.2). ``f >> g`` is f and then g, which the paper writes g ∘ f."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import chain
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

from netcat.core.arrays import (
    IntArray,
    are_all_true,
    are_indices_below,
    build_mask,
    convert_to_int32,
    copy_read_only,
)
from netcat.core.display import NotebookDisplayMixin
from netcat.core.errors import EndpointMismatch, NotAHomomorphism, UnknownName, Violation
from netcat.core.messages import format_value
from netcat.core.names import LazyMapping, Name, Names
from netcat.core.network import MAX_REPR_ELEMENT_COUNT, Network, require_network
from netcat.core.validation import ELEMENT_TYPES


@attrs.frozen(init=False, eq=False, repr=False)
class Homomorphism(NotebookDisplayMixin):
    """A map that preserves incidence, and sends each node's hooks bijectively onto those of its image.

    Args:
        dom: The domain.
        cod: The codomain.
        nodes: The image of each node. A node that is omitted follows its edges.
        hooks: The image of each hook. A hook that is omitted follows its edges.
        edges: The image of each edge.
        labels: The image of each label. A label that is omitted maps to itself.

    Attributes:
        node_map, hook_map, edge_map: For each element of ``dom``, the index of its image in ``cod``.

    Raises:
        NotAHomomorphism: If the arguments break the definition.

    >>> loop = Network({"n": ["in", "out"]}, {"e": ("out", "in", "H")})
    >>> ring = Network({"x": [1, 2], "y": [3, 4]}, {"xy": (2, 3, "H"), "yx": (4, 1, "H")})
    >>> f = Homomorphism(ring, loop, edges={"xy": "e", "yx": "e"})
    >>> f.nodes, f(3), f >> identity(loop) == f
    ({'x': 'n', 'y': 'n'}, 'in', True)
    """

    dom: Network
    cod: Network
    node_map: IntArray
    hook_map: IntArray
    edge_map: IntArray

    def __init__(
        self,
        dom: Network,
        cod: Network,
        nodes: Mapping[Any, Any] | None = None,
        hooks: Mapping[Any, Any] | None = None,
        edges: Mapping[Any, Any] | None = None,
        labels: Mapping[Any, Any] | None = None,
    ) -> None:
        require_network(dom, "dom")
        require_network(cod, "cod")
        edge_map = np.full(dom.edge_count, -1, np.int32)
        _assign_images(edge_map, edges, dom.edge_names, cod.edge_names, "edge")
        hook_map = np.zeros(dom.hook_count, np.int32)
        hook_map.put(dom.ends, cod.ends.take(edge_map, axis=0))
        node_map = np.full(dom.node_count, -1, np.int32)
        node_map.put(dom.node_of_hook, cod.node_of_hook.take(hook_map))
        _assign_images(hook_map, hooks, dom.hook_names, cod.hook_names, "hook")
        _assign_images(node_map, nodes, dom.node_names, cod.node_names, "node")
        self.__attrs_init__(dom, cod, *map(copy_read_only, (node_map, hook_map, edge_map)))
        _check_structure(self, labels or {})

    @classmethod
    def from_arrays(
        cls,
        dom: Network,
        cod: Network,
        node_map: ArrayLike,
        hook_map: ArrayLike,
        edge_map: ArrayLike,
        labels: Mapping[Any, Any] | None = None,
    ) -> Homomorphism:
        """Build and validate a homomorphism from index arrays.

        Args:
            dom: The domain.
            cod: The codomain.
            node_map: The index in ``cod`` of each node's image.
            hook_map: The index in ``cod`` of each hook's image.
            edge_map: The index in ``cod`` of each edge's image.
            labels: The image of each label. A label that is omitted maps to itself.
        """
        require_network(dom, "dom")
        require_network(cod, "cod")
        maps = []
        for element_type, argument in zip(ELEMENT_TYPES, (node_map, hook_map, edge_map)):
            indices = convert_to_int32(argument)
            if indices is None:
                rule = f"{element_type}_map must be a sequence of indices"
                raise NotAHomomorphism([Violation(rule, None, f"got {format_value(argument)}")])
            maps.append(indices)
        return build_homomorphism_unchecked(dom, cod, *maps).checked(labels or {})

    def checked(self, labels: Mapping[Any, Any] | None = None) -> Homomorphism:
        """Validate this map against the definition, and return it.

        Args:
            labels: The required image of each label, where an omitted label maps to itself. If ``None``,
                any consistent label map is accepted.

        Raises:
            NotAHomomorphism: If the map breaks the definition.
        """
        NotAHomomorphism.raise_if_any(_find_range_violations(self))
        _check_structure(self, self.labels if labels is None else labels)
        return self

    @property
    def nodes(self) -> Mapping[Any, Any]:
        """The image of each node."""
        return build_image_mapping(self.dom.node_names, self.cod.node_names, self.node_map)

    @property
    def hooks(self) -> Mapping[Any, Any]:
        """The image of each hook."""
        return build_image_mapping(self.dom.hook_names, self.cod.hook_names, self.hook_map)

    @property
    def edges(self) -> Mapping[Any, Any]:
        """The image of each edge."""
        return build_image_mapping(self.dom.edge_names, self.cod.edge_names, self.edge_map)

    @cached_property
    def labels(self) -> Mapping[Any, Any]:
        """The image of each label."""
        label_map = np.zeros(len(self.dom.labels), np.int32)
        label_map.put(self.dom.label_indices, self.cod.label_indices.take(self.edge_map))
        return frozendict(zip(self.dom.labels, map(self.cod.labels.__getitem__, label_map.tolist())))

    @property
    def maps(self) -> tuple[IntArray, IntArray, IntArray]:
        """``node_map``, ``hook_map`` and ``edge_map``."""
        return self.node_map, self.hook_map, self.edge_map

    @property
    def is_injective(self) -> bool:
        """Whether no two nodes, edges or labels have the same image."""
        if self._count_images() != (self.dom.node_count, self.dom.edge_count):
            return False
        return len(set(self.labels.values())) == len(self.dom.labels)

    @property
    def is_surjective(self) -> bool:
        """Whether every element of the codomain is an image."""
        return self._count_images() == (self.cod.node_count, self.cod.edge_count)

    @property
    def is_isomorphism(self) -> bool:
        """Whether the map is a bijection."""
        return self.is_injective and self.is_surjective

    def _count_images(self) -> tuple[int, int]:
        """Return the numbers of nodes and of edges in the image."""
        node_mask = build_mask(self.cod.node_count, self.node_map)
        edge_mask = build_mask(self.cod.edge_count, self.edge_map)
        return int(np.count_nonzero(node_mask)), int(np.count_nonzero(edge_mask))

    def __call__(self, name: Name) -> Any:
        """Return the image of the node, hook or edge called ``name``."""
        images = {mapping[name] for mapping in (self.nodes, self.hooks, self.edges) if name in mapping}
        if not images:
            raise UnknownName(f"{format_value(name)} is not in the domain")
        if len(images) > 1:
            raise UnknownName(f"{format_value(name)} names several elements; use .nodes, .hooks or .edges")
        return images.pop()

    def __rshift__(self, other: Any) -> Homomorphism:
        """Return this map followed by ``other``, a homomorphism or a value with an ``arrow``."""
        other = getattr(other, "arrow", other)
        if not isinstance(other, Homomorphism):
            return NotImplemented
        require_same_network(self.cod, other.dom, "f >> g requires f.cod == g.dom")
        return build_homomorphism_unchecked(self.dom, other.cod, *map(np.ndarray.take, other.maps, self.maps))

    def __lshift__(self, other: Any) -> Homomorphism:
        """Return ``other``, a homomorphism or a value with an ``arrow``, followed by this map."""
        other = getattr(other, "arrow", other)
        return other >> self if isinstance(other, Homomorphism) else NotImplemented

    __rrshift__ = __lshift__
    __rlshift__ = __rshift__

    def _build_key(self) -> tuple[Any, ...]:
        return self.node_map.tobytes(), self.edge_map.tobytes(), self.dom, self.cod

    def __eq__(self, other: object) -> bool:
        return self._build_key() == other._build_key() if isinstance(other, Homomorphism) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._build_key())

    def __reduce__(self) -> tuple[Any, ...]:
        return build_homomorphism_unchecked, (self.dom, self.cod, *self.maps)

    def __str__(self) -> str:
        return f"<homomorphism from {self.dom.summary} to {self.cod.summary}>"

    def __repr__(self) -> str:
        if any(end.node_count + end.edge_count > MAX_REPR_ELEMENT_COUNT for end in (self.dom, self.cod)):
            return str(self)
        arguments = (
            f"{self.dom!r}, {self.cod!r}, nodes={self.nodes!r}, hooks={self.hooks!r}, edges={self.edges!r}"
        )
        changed_labels = {label: image for label, image in self.labels.items() if label != image}
        if changed_labels:
            arguments += f", labels={changed_labels!r}"
        return f"Homomorphism({arguments})"


def build_homomorphism_unchecked(dom: Network, cod: Network, *maps: ArrayLike) -> Homomorphism:
    """Build a homomorphism, without validation, from three maps that are valid by construction."""
    return wrap_homomorphism_arrays(dom, cod, *map(copy_read_only, maps))


def wrap_homomorphism_arrays(*attributes: Any) -> Homomorphism:
    """Build a homomorphism as ``build_homomorphism_unchecked`` does, from results of ``copy_read_only``."""
    homomorphism = Homomorphism.__new__(Homomorphism)
    homomorphism.__attrs_init__(*attributes)
    return homomorphism


def build_image_mapping(dom_names: Names, cod_names: Names, index_map: IntArray) -> Mapping[Any, Any]:
    """Return the mapping from ``dom_names[i]`` to ``cod_names[index_map[i]]``."""
    return LazyMapping(dom_names, lambda index: cod_names.values[index_map.item(index)])


def identity(network: Network) -> Homomorphism:
    """Return the map that sends every element to itself.

    Args:
        network: The domain and codomain.
    """
    require_network(network, "network")
    return build_homomorphism_unchecked(network, network, *map(np.arange, network.element_counts))


def require_same_network(left: Network, right: Network, rule: str) -> None:
    """Raise ``EndpointMismatch``, quoting ``rule`` and one difference, unless ``left == right``."""
    if left is right or left == right:
        return
    comparisons = ("node", left.nodes, right.nodes), ("edge", left.edges, right.edges)
    for element_type, left_elements, right_elements in comparisons:
        for name in (*left_elements, *right_elements):
            if left_elements.get(name) != right_elements.get(name):
                raise EndpointMismatch(
                    f"{rule}, but {left} and {right} differ at {element_type} {format_value(name)}"
                )
    raise EndpointMismatch(f"{rule}, but the two networks list their elements in different orders")


def _assign_images(
    index_map: IntArray,
    images: Mapping[Any, Any] | None,
    dom_names: Names,
    cod_names: Names,
    element_type: str,
) -> None:
    """Write the named ``images`` into ``index_map``, and check that no entry remains -1."""
    if images is not None:
        if not isinstance(images, Mapping):
            rule = f"{element_type}s must be a mapping from names"
            raise NotAHomomorphism([Violation(rule, images, f"got {format_value(images)}")])
        try:
            image_indices = cod_names.find_indices(images.values(), element_type)
            index_map[dom_names.find_indices(images, element_type)] = image_indices
        except UnknownName as error:
            rule = f"{element_type}s must map {element_type}s of dom to {element_type}s of cod"
            raise NotAHomomorphism([Violation(rule, images, str(error))]) from None
    if not are_indices_below(index_map, len(cod_names)):
        raise NotAHomomorphism(
            Violation(f"every {element_type} needs an image", name, f"{format_value(name)} has none")
            for name in map(dom_names.__getitem__, np.flatnonzero(index_map < 0))
        )


def _check_structure(f: Homomorphism, label_images: Mapping[Any, Any]) -> None:
    """Raise ``NotAHomomorphism`` unless ``f``, whose indices are in range, preserves nodes and edges."""
    NotAHomomorphism.raise_if_any(chain(_find_node_violations(f), _find_edge_violations(f, label_images)))


def _find_range_violations(f: Homomorphism) -> Iterator[Violation]:
    """Yield the maps of ``f`` that have the wrong shape or an index out of range."""
    for element_type, indices, size, limit in zip(
        ELEMENT_TYPES, f.maps, f.dom.element_counts, f.cod.element_counts
    ):
        if indices.shape != (size,) or not are_indices_below(indices, limit):
            rule = f"{element_type}_map must have {size} non-negative indices below {limit}"
            yield Violation(rule, None, f"got {format_value(indices)}")


def _find_node_violations(f: Homomorphism) -> Iterator[Violation]:
    """Yield the nodes whose hooks do not map bijectively onto the hooks of their image."""
    dom, cod = f.dom, f.cod
    # Shift the hooks of each node's image onto its own. The map is a bijection there if it covers them all.
    shifts = dom.hook_offsets[:-1] - cod.hook_offsets.take(f.node_map)
    is_on_image = cod.node_of_hook.take(f.hook_map) == f.node_map.take(dom.node_of_hook)
    is_valid = dom.hook_counts == cod.hook_counts.take(f.node_map)
    is_on_image &= is_valid.take(dom.node_of_hook)
    is_covered = build_mask(dom.hook_count, (f.hook_map + shifts.take(dom.node_of_hook))[is_on_image])
    if are_all_true(is_covered) and are_all_true(is_valid):
        return
    is_valid[dom.node_of_hook[~is_covered]] = False
    for index in np.flatnonzero(~is_valid):
        node = dom.node_names[index]
        image = cod.node_names[f.node_map[index]]
        rule = (
            f"the hooks of node {format_value(node)} must map one-to-one onto those of {format_value(image)}"
        )
        hook_images = {hook: f.hooks[hook] for hook in dom.nodes[node]}
        yield Violation(
            rule, node, f"got {format_value(hook_images)}, not onto {format_value(cod.nodes[image])}"
        )


def _find_edge_violations(f: Homomorphism, label_images: Mapping[Any, Any]) -> Iterator[Violation]:
    """Yield the edges whose image has the wrong ends or the wrong label."""
    dom, cod = f.dom, f.cod
    index_by_label = {label: index for index, label in enumerate(cod.labels)}
    label_map = np.array(
        [index_by_label.get(label_images.get(label, label), -1) for label in dom.labels], np.int32
    )
    is_end_kept = cod.ends.take(f.edge_map, axis=0) == f.hook_map[dom.ends]
    is_label_kept = cod.label_indices.take(f.edge_map) == label_map.take(dom.label_indices)
    if are_all_true(is_end_kept) and are_all_true(is_label_kept):
        return
    has_wrong_ends = ~is_end_kept.all(axis=1)
    for index in np.flatnonzero(has_wrong_ends | ~is_label_kept):
        edge = dom.edge_names[index]
        image = cod.edge_names[f.edge_map[index]]
        first, second, label = dom.edges[edge]
        expected = f.hooks[first], f.hooks[second], label_images.get(label, label)
        rule = f"an edge must keep its {'ends' if has_wrong_ends[index] else 'label'}"
        actual = f"{format_value(image)} is {format_value(cod.edges[image])}"
        yield Violation(rule, edge, f"{format_value(edge)} requires {format_value(expected)}, but {actual}")
