"""Copying nodes and distributing their edges: the construction behind ``copy_nodes`` and every split."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from netcat.algebra.assembly import ArrayGroup, Assembly, assemble_copies
from netcat.algebra.size_limit import check_size_limit
from netcat.core.arrays import INT32, IntArray
from netcat.core.homomorphism import Homomorphism
from netcat.core.names import DeferredNames, Name
from netcat.core.network import Network
from netcat.runtime.borrowing import view_arrays
from netcat.runtime.jit import compile_when_profitable

EMPTY = np.empty(0, INT32)  # It is writable, so that a kernel has one signature.
EMPTY_LINKS = np.empty((0, 3), INT32)


class CopyPlan(NamedTuple):
    """The nodes of a network to copy, and the copies that each edge joins.

    An edge is copied once for each pair of copies to which its two ends attach, unless it is *linked*, in
    which case its pairs are listed explicitly.

    Attributes:
        network: The network.
        nodes: The indices of the nodes to copy.
        tags: The tag of each copy of a node, which becomes part of the copy's name.
        attachments: Sorted rows ``(edge-end, copy)``, where an edge-end is ``2 * edge + side``. An end that
            has no row attaches to every copy of its node.
        linked_edges: The indices of the linked edges, if there are any.
        links: Rows ``(edge, first copy, second copy)`` for the linked edges, sorted by edge.
    """

    network: Network
    nodes: IntArray
    tags: tuple[Any, ...]
    attachments: ArrayLike
    linked_edges: IntArray | None = None
    links: ArrayLike = ()

    def build_refinement(self) -> Homomorphism:
        """Return the map from the new network to ``network``, in time linear in the copies made.

        A copied node or hook ``x`` becomes ``(x, tag)``, and an edge at one becomes ``(e, tag, tag)``, with
        ``None`` for an end at another node. Other names stay, unless they would clash. Copies with a bare
        hook are removed, which loses no parse.
        """
        network = self.network
        copy_counts = np.zeros(network.node_count, INT32)
        copy_counts[self.nodes] = len(self.tags)
        is_linked = np.zeros(network.edge_count, np.int8)
        links = EMPTY_LINKS
        if self.linked_edges is not None:
            is_linked[self.linked_edges] = 1
            links = np.array(self.links, INT32, order="C").reshape(-1, 3)
        attachments = np.array(self.attachments, INT32, order="C").reshape(-1, 2)
        first_copies = np.empty(len(copy_counts) + 1, np.int64)
        plan = network.hook_offsets, network.node_of_hook, network.ends, attachments, links, first_copies

        node_count, hook_count, edge_count = _write_copies((copy_counts, is_linked, *(EMPTY,) * 4), plan)
        check_size_limit(max(node_count, hook_count), "nodes or hooks")
        check_size_limit(edge_count, "edges")
        node_map, tag_indices = np.empty(node_count, INT32), np.empty(node_count, INT32)
        edge_map, node_of_end = np.empty(edge_count, INT32), np.empty(2 * edge_count, INT32)
        _write_copies((copy_counts, is_linked, node_map, tag_indices, edge_map, node_of_end), plan)
        assembly = assemble_copies(network, node_map, edge_map, node_of_end, hook_count)

        # Reading the old names now keeps a chain of splits from deferring them to any depth.
        build_names = partial(_build_names, assembly, (None, *self.tags), tag_indices)
        names = [
            DeferredNames(len(origins), partial(build_names, type_index, old_names.values))
            for type_index, (origins, old_names) in enumerate(zip(assembly.maps, network.element_names))
        ]
        return assembly.build_homomorphism(network, names)


@compile_when_profitable
def _write_copies(elements: ArrayGroup, plan: ArrayGroup) -> tuple[int, int, int]:
    """Count the new nodes, hooks and edges, and write them unless the output arrays are empty.

    Args:
        elements: The number of copies of each node, or 0 if it is not copied, and whether each edge is
            linked. Then the outputs: each new node's original, and its copy plus 1, or else 0; each new
            edge's original; and each new edge-end's node.
        plan: Three arrays of the network, ``attachments``, ``links``, and a table with a row for each node.
    """
    copy_counts, is_linked, node_map, tag_indices, edge_map, node_of_end = view_arrays(elements)
    hook_offsets, node_of_hook, ends, attachments, links, first_copies = view_arrays(plan)
    first_copies[0] = hook_count = 0
    for node in range(len(copy_counts)):
        first_copies[node + 1] = first_copies[node] + (copy_counts[node] or 1)
        hook_count += (first_copies[node + 1] - first_copies[node]) * (
            hook_offsets[node + 1] - hook_offsets[node]
        )
        if len(node_map):
            for copy in range(first_copies[node + 1] - first_copies[node]):
                node_map[first_copies[node] + copy] = node
                tag_indices[first_copies[node] + copy] = copy + 1 if copy_counts[node] else 0

    edge_count = row = link = 0
    for edge in range(len(ends)):
        first_node, second_node = node_of_hook[ends[edge, 0]], node_of_hook[ends[edge, 1]]
        first_row = row
        while row < len(attachments) and attachments[row, 0] == 2 * edge:
            row += 1
        second_row = row
        while row < len(attachments) and attachments[row, 0] == 2 * edge + 1:
            row += 1
        first_link = link
        while link < len(links) and links[link, 0] == edge:
            link += 1
        first_count = second_row - first_row or first_copies[first_node + 1] - first_copies[first_node]
        second_count = row - second_row or first_copies[second_node + 1] - first_copies[second_node]
        pair_count = link - first_link if is_linked[edge] else first_count * second_count

        for pair in range(pair_count if len(edge_map) else 0):
            if is_linked[edge]:
                first_copy, second_copy = links[first_link + pair, 1], links[first_link + pair, 2]
            else:
                first_copy, second_copy = pair // second_count, pair % second_count
                if second_row > first_row:
                    first_copy = attachments[first_row + first_copy, 1]
                if row > second_row:
                    second_copy = attachments[second_row + second_copy, 1]
            edge_map[edge_count + pair] = edge
            node_of_end[2 * (edge_count + pair)] = first_copies[first_node] + first_copy
            node_of_end[2 * (edge_count + pair) + 1] = first_copies[second_node] + second_copy
        edge_count += pair_count
    return first_copies[len(copy_counts)], hook_count, edge_count


def _build_names(
    assembly: Assembly, tags: Sequence[Any], tag_indices: IntArray, type_index: int, old_names: Sequence[Name]
) -> list[Name]:
    """Return the names of the nodes, hooks or edges of ``assembly``, for ``type_index`` 0, 1 or 2.

    ``tag_indices`` has the index into ``tags`` of each node before removal, which is 0 if it is not a copy.
    """
    if len(tag_indices) > len(assembly.maps[0]):
        tag_indices = tag_indices[assembly.is_node_removed == 0]
    if type_index > 0:
        tag_indices = tag_indices.repeat(assembly.hook_offsets[1:] - assembly.hook_offsets[:-1])
    if type_index == 2:
        tag_indices = tag_indices.take(assembly.ends)
        tag_columns = [tag_indices[:, 0], tag_indices[:, 1]]
        tagged_indices = (tag_columns[0] | tag_columns[1]).nonzero()[0]
    else:
        tag_columns = [tag_indices]
        tagged_indices = tag_indices.nonzero()[0]
    names = list(map(old_names.__getitem__, assembly.maps[type_index].tolist()))

    def build_tagged_names(indices: IntArray) -> list[Name]:
        columns = [map(tags.__getitem__, column[indices].tolist()) for column in tag_columns]
        return list(zip(map(names.__getitem__, indices.tolist()), *columns))

    tagged_names = build_tagged_names(tagged_indices)
    if not set(tagged_names).isdisjoint(old_names):
        return build_tagged_names(np.arange(len(names)))
    for index, name in zip(tagged_indices.tolist(), tagged_names):
        names[index] = name
    return names
