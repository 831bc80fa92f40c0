"""Networks (section 3.2): nodes that own hooks, and labelled edges from hook to hook."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, chain, count
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

from netcat.core import validation
from netcat.core.arrays import (
    IntArray,
    are_all_true,
    build_mask,
    compute_offsets,
    copy_read_only,
    find_unique_rows,
    invert_indices,
)
from netcat.core.display import NotebookDisplayMixin
from netcat.core.errors import BadInput, NetcatError, NotANetwork
from netcat.core.incidence import Incidence
from netcat.core.names import LazyMapping, Name, Names, encode_labels
from netcat.core.selection import find_edge_indices, select_edges
lazy from netcat.core.notation.writer import format_elements
lazy from netcat.logic.terms import Element, Sort, Term

MAX_REPR_ELEMENT_COUNT = 2000  # The repr of a larger value is a summary.
MAX_STR_ELEMENT_COUNT = 100  # Likewise for str, which otherwise gives the notation.


@attrs.frozen(init=False, eq=False, repr=False)
class Network(Incidence, NotebookDisplayMixin):
    """Nodes with hooks, and labelled edges between hooks. Every hook has an edge.

    A name or label is any hashable value. ``==`` compares names, labels and the order in which
    elements are listed; ``isomorphism`` ignores names and order.

    Args:
        nodes: The list of hooks of each node.
        edges: The triple ``(first hook, second hook, label)`` of each edge.

    Attributes:
        hook_offsets: Node ``i`` has the hooks ``range(hook_offsets[i], hook_offsets[i + 1])``.
        ends: The two hooks of each edge, shape (edge_count, 2). Edge-end ``2e + side`` is ``ends[e, side]``.
        label_indices: The index into ``labels`` of each edge.
        labels: The distinct labels of the edges, sorted.
        node_names, hook_names, edge_names: The name of each element, by index.

    Raises:
        NotANetwork: If the arguments break the definition.

    >>> ring = Network(nodes={"n": ["in", "out"]}, edges={"e": ("out", "in", "H")})
    >>> ring.nodes["n"], ring.edges["e"], ring.is_pattern
    (('in', 'out'), ('out', 'in', 'H'), True)
    """

    def __init__(
        self,
        nodes: Mapping[Any, Iterable[Any]] | None = None,
        edges: Mapping[Any, Sequence[Any]] | None = None,
    ) -> None:
        nodes = {} if nodes is None else nodes
        edges = {} if edges is None else edges
        NotANetwork.raise_if_any(validation.find_type_violations(nodes, edges))
        hooks_by_node = list(map(tuple, nodes.values()))
        hook_names = tuple(chain.from_iterable(hooks_by_node))
        edge_fields = list(chain.from_iterable(edges.values()))
        try:
            index_by_hook = dict(zip(hook_names, count()))
            label_indices, labels = encode_labels(edge_fields[2::3])
            del edge_fields[2::3]  # Only the hooks remain.
            ends = np.fromiter(map(index_by_hook.__getitem__, edge_fields), np.int32, len(edge_fields))
        except TypeError as error:
            raise validation.build_unhashable_error(error) from None
        except KeyError:
            ends = None
        if ends is None or len(index_by_hook) < len(hook_names):
            raise NotANetwork(validation.find_incidence_violations(dict(zip(nodes, hooks_by_node)), edges))
        element_names = list(map(Names.build_from_values, (nodes, hook_names, edges)))
        hook_offsets = np.fromiter(accumulate(map(len, hooks_by_node), initial=0), np.int32, len(nodes) + 1)
        self._set_attributes(hook_offsets, ends.reshape(-1, 2), label_indices, labels, element_names)

    @classmethod
    def from_arrays(
        cls,
        hook_counts: ArrayLike,
        ends: ArrayLike,
        label_indices: ArrayLike,
        labels: Sequence[Name],
        node_names: Iterable[Name] | None = None,
        hook_names: Iterable[Name] | None = None,
        edge_names: Iterable[Name] | None = None,
    ) -> Network:
        """Build and validate a network whose hooks are numbered node by node.

        Args:
            hook_counts: The number of hooks of each node.
            ends: The two hook indices of each edge, shape (edge_count, 2).
            label_indices: The index into ``labels`` of each edge.
            labels: The labels, which may include unused and repeated ones.
            node_names: The name of each node; by default, its index.
            hook_names: The name of each hook; by default, its index.
            edge_names: The name of each edge; by default, its index.

        >>> Network.from_arrays([1, 1], [[0, 1]], [0], ["a"])
        Network(nodes={0: (0,), 1: (1,)}, edges={0: (0, 1, 'a')})
        """
        hook_counts, ends, label_indices = validation.convert_network_arrays(hook_counts, ends, label_indices)
        hook_offsets = compute_offsets(hook_counts)
        hook_count = hook_offsets.item(-1)
        element_counts = len(hook_counts), hook_count, len(ends)
        try:
            element_names = [
                Names.build_from_values(range(element_count) if names is None else names)
                for element_count, names in zip(element_counts, (node_names, hook_names, edge_names))
            ]
            violations = chain(
                validation.find_name_violations(element_counts, element_names),
                validation.find_index_violations(ends, hook_count, "hook"),
                validation.find_index_violations(label_indices, len(labels), "label"),
            )
            NotANetwork.raise_if_any(violations)
            label_indices, labels = compact_labels(label_indices, labels)
        except TypeError as error:
            raise validation.build_unhashable_error(error) from None
        network = cls.__new__(cls)
        network._set_attributes(hook_offsets, ends, label_indices, labels, element_names)
        return network

    def _set_attributes(
        self,
        hook_offsets: IntArray,
        ends: IntArray,
        label_indices: IntArray,
        labels: tuple[Name, ...],
        element_names: Sequence[Names],
    ) -> None:
        """Make the checks that both constructors need, and store read-only copies of the arrays."""
        validation.check_labels(labels)
        validation.check_bare_hooks(ends, element_names[1])
        self.__attrs_init__(
            copy_read_only(hook_offsets),
            copy_read_only(ends),
            copy_read_only(label_indices),
            labels,
            *element_names,
        )

    @property
    def hooks(self) -> Mapping[Any, Any]:
        """The node of each hook."""
        return LazyMapping(self.hook_names, lambda hook: self.node_names.values[self.node_of_hook.item(hook)])

    @property
    def hook_count(self) -> int:
        """The number of hooks."""
        return self.hook_offsets.item(-1)

    @property
    def element_counts(self) -> tuple[int, int, int]:
        """``node_count``, ``hook_count`` and ``edge_count``."""
        return self.node_count, self.hook_count, self.edge_count

    @cached_property
    def hook_counts(self) -> IntArray:
        """The number of hooks of each node: the paper's k."""
        return copy_read_only(self.hook_offsets[1:] - self.hook_offsets[:-1])

    @cached_property
    def node_of_hook(self) -> IntArray:
        """The node index of each hook: the paper's A."""
        return copy_read_only(np.arange(self.node_count, dtype=np.int32).repeat(self.hook_counts))

    @property
    def edge_nodes(self) -> IntArray:
        """The node indices at the two ends of each edge, shape (edge_count, 2). Computed on each access."""
        return self.node_of_hook.take(self.ends)

    @cached_property
    def is_pattern(self) -> bool:
        """Whether every hook has exactly one edge."""
        unfolded_count = int(np.count_nonzero(self.ends[:, 0] != self.ends[:, 1]))
        return self.edge_count + unfolded_count == self.hook_count

    @cached_property
    def is_simple(self) -> bool:
        """Whether no edge is folded, and no two edges have the same hooks and label."""
        first_hooks, second_hooks = self.ends[:, 0], self.ends[:, 1]
        if np.count_nonzero(first_hooks == second_hooks):
            return False
        distinct_edges, _ = find_unique_rows(first_hooks, second_hooks, self.label_indices)
        return len(distinct_edges) == self.edge_count

    @property
    def summary(self) -> str:
        """The size in one line, for messages."""
        return f"<network of {self.node_count:,} nodes and {self.edge_count:,} edges>"

    def find_edges(self, **criteria: Any) -> list[Any]:
        """Return the names of the edges that meet all of ``criteria``, such as the edges at a hook.

        Args:
            **criteria: ``label``, ``hook``, ``node``, ``source`` or ``target``, as for `select_edges`.

        >>> Network({"s": [1], "t": [2]}, {"x": (1, 2, "a"), "y": (1, 2, "b")}).find_edges(hook=2)
        ['x', 'y']
        """
        return list(self.edge_names.take(find_edge_indices(self, select_edges(**criteria))))

    def get_node(self, name: Name) -> Term:
        """Return a node as a term, for the predicates of ``copy_nodes``.

        Args:
            name: The name of the node.
        """
        return Element(Sort.NODE, self, self.node_names.index(name, "node"))

    def get_hook(self, name: Name) -> Term:
        """Return a hook as a term, which has the attribute ``node``.

        Args:
            name: The name of the hook.
        """
        return Element(Sort.HOOK, self, self.hook_names.index(name, "hook"))

    def get_edge(self, name: Name) -> Term:
        """Return an edge as a term, which has the attributes ``first``, ``second`` and ``label``.

        Args:
            name: The name of the edge.

        >>> Network({"n": ["in", "out"]}, {"e": ("out", "in", "H")}).get_edge("e").second.node
        <node 'n'>
        """
        return Element(Sort.EDGE, self, self.edge_names.index(name, "edge"))

    def renamed(
        self,
        nodes: Iterable[Name] | None = None,
        hooks: Iterable[Name] | None = None,
        edges: Iterable[Name] | None = None,
    ) -> Network:
        """Return the same structure with new names.

        Args:
            nodes: The new node names, in order; by default, the indices.
            hooks: The new hook names, in order; by default, the indices.
            edges: The new edge names, in order; by default, the indices.
        """
        return Network.from_arrays(
            self.hook_counts, self.ends, self.label_indices, self.labels, nodes, hooks, edges
        )

    def _build_key(self) -> tuple[Any, ...]:
        arrays = self.hook_offsets.tobytes(), self.ends.tobytes(), self.label_indices.tobytes()
        return *arrays, self.labels, self.node_names, self.hook_names, self.edge_names

    @cached_property
    def _hash(self) -> int:
        return hash(self._build_key()[:-2])  # Hook and edge names rarely distinguish two networks.

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Network):
            return NotImplemented
        return self is other or self._build_key() == other._build_key()

    def __reduce__(self) -> tuple[Any, ...]:
        arrays = self.hook_offsets, self.ends, self.label_indices
        return build_network_unchecked, (*arrays, self.labels, *self.element_names)

    def __str__(self) -> str:
        if not 0 < self.node_count + self.edge_count <= MAX_STR_ELEMENT_COUNT:
            return self.summary
        try:
            return format_elements(self.nodes, self.edges)
        except NetcatError:  # A name has no notation.
            return self.summary

    def __repr__(self) -> str:
        if self.node_count + self.edge_count > MAX_REPR_ELEMENT_COUNT:
            return self.summary
        return f"Network(nodes={self.nodes!r}, edges={self.edges!r})"


def format_summary(network: Network) -> str:
    """Return ``network.summary``. This is the ``repr`` option of an attrs field that holds a network."""
    return network.summary


def require_network(value: object, parameter: str) -> None:
    """Raise ``BadInput``, naming ``parameter``, unless ``value`` is a network.

    Use this for a pattern. For a grammar use ``convert_to_network``, which also accepts a refinement.
    """
    if not isinstance(value, Network):
        raise build_network_type_error(value, parameter)


def build_network_type_error(value: object, parameter: str) -> BadInput:
    """Return the error for passing ``value`` as the network ``parameter``, with a hint if one applies."""
    if isinstance(getattr(value, "grammar", None), Network):
        hint = "; pass its .grammar"
    elif isinstance(getattr(value, "apex", None), Network):
        hint = "; pass its .apex"
    elif isinstance(getattr(value, "dom", None), Network):
        hint = "; pass its .dom or .cod"
    elif isinstance(value, str):
        hint = "; see string_pattern, from_text and read_patterns"
    elif isinstance(value, list):
        hint = "; pass one of its items"
    else:
        hint = ""
    return BadInput(f"{parameter} must be a Network, got {type(value).__name__}{hint}")


def compact_labels(label_indices: IntArray, labels: Sequence[Name]) -> tuple[IntArray, tuple[Name, ...]]:
    """Return ``label_indices`` and ``labels`` in normal form: the labels are used, distinct and sorted."""
    label_indices, used_labels = remove_unused_labels(label_indices, labels)
    new_indices, sorted_labels = encode_labels(used_labels)
    return label_indices if sorted_labels == used_labels else new_indices[label_indices], sorted_labels


def remove_unused_labels(
    label_indices: IntArray, labels: Sequence[Name]
) -> tuple[IntArray, tuple[Name, ...]]:
    """Return ``label_indices`` and ``labels`` without the labels that no index refers to."""
    is_used = build_mask(len(labels), label_indices)
    if are_all_true(is_used):
        return label_indices, tuple(labels)
    used_indices = is_used.nonzero()[0]
    used_labels = tuple(map(labels.__getitem__, used_indices.tolist()))
    return invert_indices(used_indices, len(labels)).take(label_indices), used_labels


def build_network_unchecked(
    hook_offsets: IntArray, ends: IntArray, label_indices: IntArray, labels: tuple[Name, ...], *names: Names
) -> Network:
    """Build a network, without validation, from attributes that are valid by construction."""
    return wrap_network_arrays(
        copy_read_only(hook_offsets), copy_read_only(ends), copy_read_only(label_indices), labels, *names
    )


def wrap_network_arrays(*attributes: Any) -> Network:
    """Build a network as ``build_network_unchecked`` does, sharing arrays that are already read-only."""
    network = Network.__new__(Network)
    network.__attrs_init__(*attributes)
    return network
