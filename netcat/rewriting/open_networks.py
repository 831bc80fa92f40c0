"""Open networks, whose boundary hooks still lack an edge or a node, and injective maps between them."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, Self

import attrs
import numpy as np

from netcat.core.arrays import IntArray, build_mask, compute_offsets, copy_read_only
from netcat.core.errors import BadInput, NotANetwork, Violation
from netcat.core.homomorphism import build_image_mapping
from netcat.core.incidence import Incidence
from netcat.core.messages import format_value
from netcat.core.names import Name, Names, encode_names
from netcat.core.network import MAX_STR_ELEMENT_COUNT, Network
from netcat.core.notation.writer import format_elements
from netcat.core.validation import find_type_violations
lazy from netcat.core.notation.reader import read_description

NO_NODE = -1


@attrs.frozen(init=False, eq=False, repr=False)
class OpenNetwork(Incidence):
    """A network with a boundary: *bare* hooks, which have no edge yet, and *loose* hooks, which have no node.

    Args:
        nodes: The list of hooks of each node.
        edges: The triple ``(first hook, second hook, label)`` of each edge. A hook on no node is loose.
        loose_hooks: Further loose hooks, which need not have an edge.

    Attributes:
        hook_offsets, ends, label_indices, labels, node_names, hook_names, edge_names: As for a `Network`.
            The loose hooks are numbered last.

    >>> OpenNetwork({"m": ["in", "out"]}, {"e": ("?x", "in", "a")}).boundary
    ('out', '?x')
    """

    def __init__(
        self,
        nodes: Mapping[Any, Iterable[Any]] = frozendict(),
        edges: Mapping[Any, Sequence[Any]] = frozendict(),
        loose_hooks: Iterable[Name] = (),
    ) -> None:
        NotANetwork.raise_if_any(find_type_violations(nodes, edges))
        hooks_by_node = list(map(tuple, nodes.values()))
        index_by_hook: dict[Name, int] = {}
        for hook in chain.from_iterable(hooks_by_node):
            if hook in index_by_hook:
                raise NotANetwork(
                    [Violation("a hook must be listed once", hook, f"{format_value(hook)} is not")]
                )
            index_by_hook[hook] = len(index_by_hook)
        end_hooks = [hook for first, second, _ in edges.values() for hook in (first, second)]
        for hook in chain(loose_hooks, end_hooks):
            index_by_hook.setdefault(hook, len(index_by_hook))
        labels, label_indices = encode_names([label for _, _, label in edges.values()])
        self.__attrs_init__(
            copy_read_only(compute_offsets(np.array(list(map(len, hooks_by_node)), np.int32))),
            copy_read_only(np.array([index_by_hook[hook] for hook in end_hooks], np.int32).reshape(-1, 2)),
            copy_read_only(label_indices),
            tuple(labels),
            *map(Names.build_from_values, (nodes, index_by_hook, edges)),
        )

    @classmethod
    def build_from_arrays(cls, *attributes: Any) -> Self:
        """Return the open network with ``attributes``, in their declared order, without validation."""
        open_network = cls.__new__(cls)
        open_network.__attrs_init__(*attributes)
        return open_network

    @cached_property
    def hook_counts(self) -> IntArray:
        """The number of hooks of each node."""
        return np.diff(self.hook_offsets)

    @cached_property
    def node_of_hook(self) -> IntArray:
        """The node index of each hook, or ``NO_NODE`` for a loose one."""
        nodes = np.arange(self.node_count).repeat(self.hook_counts)
        return np.concatenate([nodes, np.full(len(self.hook_names) - len(nodes), NO_NODE)])

    @property
    def loose_hooks(self) -> tuple[Any, ...]:
        """The hooks that have no node."""
        return self.hook_names.values[self.hook_offsets[-1] :]

    @property
    def boundary(self) -> tuple[Any, ...]:
        """The bare hooks, and then the loose hooks."""
        is_boundary = ~build_mask(len(self.hook_names), self.ends.ravel()) | (self.node_of_hook == NO_NODE)
        return self.hook_names.take(np.flatnonzero(is_boundary)).values

    def compose(self, other: OpenNetwork, pairs: Mapping[Any, Any], label: Name = None) -> OpenNetwork:
        """Return the union of two open networks, joined along their boundaries.

        A loose hook is identified with its partner. Two bare hooks are joined by a new edge. If the two
        networks share a name, their elements of that type are named ``(0, x)`` and ``(1, y)``.

        Args:
            other: The second open network.
            pairs: A distinct boundary hook of ``other`` for each of some boundary hooks of this one.
            label: The label of each new edge, which points to ``other`` and is named by its pair of hooks.

        >>> entry, exit = read_open_network("s -a-> ?x"), read_open_network("m[in, out]; m.out -b-> t")
        >>> print(entry.compose(exit, {"?x": "m.in"}).close().nodes)
        {'s': ('s',), 'm': ('m.in', 'm.out'), 't': ('t',)}
        """
        if not isinstance(other, OpenNetwork):
            raise BadInput(f"other must be an OpenNetwork, got {type(other).__name__}")
        _check_boundary_hooks(self, list(pairs), "keys")
        _check_boundary_hooks(other, list(pairs.values()), "values")
        node_names, hook_names, edge_names = map(
            _build_disjoint_names, self.element_names, other.element_names
        )
        left_hooks, right_hooks = hook_names
        left_loose, right_loose = set(self.loose_hooks), set(other.loose_hooks)
        new_edges = {}
        for left, right in pairs.items():
            if right in right_loose:
                right_hooks[right] = left_hooks[left]
            elif left in left_loose:
                left_hooks[left] = right_hooks[right]
            elif label is None:
                raise BadInput(
                    f"label is required to join the bare hooks {format_value((left, right))}, got None"
                )
            else:
                new_edges[left_hooks[left], right_hooks[right]] = left_hooks[left], right_hooks[right], label

        nodes, edges = {}, {}
        for part, new_nodes, new_hooks, renamed_edges in zip(
            (self, other), node_names, hook_names, edge_names
        ):
            for node, hooks in part.nodes.items():
                nodes[new_nodes[node]] = [new_hooks[hook] for hook in hooks]
            for edge, (first, second, edge_label) in part.edges.items():
                edges[renamed_edges[edge]] = new_hooks[first], new_hooks[second], edge_label
        if not edges.keys().isdisjoint(new_edges):
            raise BadInput(f"the new edges need names that are in use, among {format_value(list(new_edges))}")
        return OpenNetwork(nodes, edges | new_edges, chain(left_hooks.values(), right_hooks.values()))

    def close(self) -> Network:
        """Return this as a `Network`.

        Raises:
            NotANetwork: If the boundary is not empty.
        """
        NotANetwork.raise_if_any(
            Violation("every hook needs a node", hook, f"{format_value(hook)} has none")
            for hook in self.loose_hooks
        )
        return Network.from_arrays(
            self.hook_counts, self.ends, self.label_indices, self.labels, *self.element_names
        )

    def _build_key(self) -> tuple[Any, ...]:
        return tuple(self.nodes.items()), tuple(self.edges.items()), self.loose_hooks

    def __eq__(self, other: object) -> bool:
        return self._build_key() == other._build_key() if isinstance(other, OpenNetwork) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._build_key())

    def __str__(self) -> str:
        return format_elements(self.nodes, self.edges) if self._is_small else repr(self)

    def __repr__(self) -> str:
        if not self._is_small:
            return f"<open network of {self.node_count:,} nodes and {self.edge_count:,} edges>"
        return f"OpenNetwork({dict(self.nodes)!r}, {dict(self.edges)!r}, {self.loose_hooks!r})"

    @property
    def _is_small(self) -> bool:
        return self.node_count + self.edge_count <= MAX_STR_ELEMENT_COUNT


def read_open_network(text: str) -> OpenNetwork:
    """Return the open network that a text in the notation describes.

    Args:
        text: As for `read_grammar_text`. A declared hook may have no edge, and ``?x`` is a loose hook.
    """
    description = read_description(text)
    return OpenNetwork({node: list(hooks) for node, hooks in description.nodes.items()}, description.edges)


def _check_boundary_hooks(network: OpenNetwork, hooks: list[Name], role: str) -> None:
    if len(set(hooks)) < len(hooks) or not set(hooks) <= set(network.boundary):
        raise BadInput(
            f"the {role} of pairs must be distinct hooks of the boundary {format_value(network.boundary)}, "
            f"got {format_value(hooks)}"
        )


def _build_disjoint_names(left: Names, right: Names) -> list[dict[Name, Name]]:
    """Return the new name of each name of ``left``, and of each name of ``right``."""
    has_clash = not set(left).isdisjoint(right)
    return [
        {name: (side, name) if has_clash else name for name in names}
        for side, names in enumerate([left, right])
    ]


@attrs.frozen(eq=False, repr=False)
class Embedding:
    """An injective map from an open network that preserves incidence, and every node's number of hooks.

    Attributes:
        dom, cod: The domain and the codomain.
        maps: The index in ``cod`` of the image of each node, of each hook and of each edge.
    """

    dom: OpenNetwork
    cod: Network
    maps: tuple[IntArray, ...]

    @property
    def nodes(self) -> Mapping[Any, Any]:
        """The image of each node."""
        return self._build_mapping(0)

    @property
    def hooks(self) -> Mapping[Any, Any]:
        """The image of each hook."""
        return self._build_mapping(1)

    @property
    def edges(self) -> Mapping[Any, Any]:
        """The image of each edge."""
        return self._build_mapping(2)

    def _build_mapping(self, type_index: int) -> Mapping[Any, Any]:
        dom_names, cod_names = self.dom.element_names[type_index], self.cod.element_names[type_index]
        return build_image_mapping(dom_names, cod_names, self.maps[type_index])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Embedding):
            return NotImplemented
        return (self.dom, self.cod) == (other.dom, other.cod) and all(
            map(np.array_equal, self.maps, other.maps)
        )

    def __hash__(self) -> int:
        return hash(tuple(tuple(indices.tolist()) for indices in self.maps))

    def __repr__(self) -> str:
        return f"<embedding of {format_value(dict(self.hooks))}>"
