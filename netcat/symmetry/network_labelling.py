"""The kernel that finds a canonical form, an isomorphism or an automorphism group, in one call."""

import numpy as np

from netcat.core.arrays import IntArray
from netcat.runtime.borrowing import view_arrays
from netcat.runtime.jit import compile_kernel, compile_when_profitable
from netcat.symmetry.arc_graph import ArcGraph, build_certificate
from netcat.symmetry.array_pool import Pool, allocate_array, create_pool, truncate_list
from netcat.symmetry.canonical_labelling import search_labelling
from netcat.symmetry.colour_refinement import VERTEX, create_unit_partition
from netcat.symmetry.encoding import NetworkArrays, build_simple_graph, encode_network
from netcat.symmetry.packed_pairs import KEY_SHIFT, to_int64

FORM, ISOMORPHISM, GROUP = range(3)  # the goals of a search
SUCCEEDED, NOT_ISOMORPHIC, OUT_OF_BUDGET = range(3)  # its outcomes
UNASSIGNED = -1

type SearchResult = tuple[int, IntArray, list[IntArray], list[int]]


@compile_when_profitable
def search_networks(source: NetworkArrays, target: NetworkArrays, goal: int, budget: int) -> SearchResult:
    """Return the outcome of a search for `goal`, an array and two lists. `goal` determines their contents.

    Args:
        source: The network to search.
        target: For `ISOMORPHISM`, a network with as many nodes, hooks and edges. Otherwise it is ignored.
        goal: For `FORM`, the array concatenates the canonical `hook_offsets`, `ends` and `label_indices`. For
            `ISOMORPHISM`, it concatenates the maps of nodes, hooks and edges. For `GROUP`, the first list has
            generators on vertices and then the encoding, and the product of the second is the group's order.
        budget: The maximum number of branches for each network.
    """
    networks = view_arrays((source, target))
    ends, hook_offsets, _ = networks[0]
    node_count, edge_count = len(hook_offsets) - 1, len(ends)
    pool = create_pool()
    generators = create_pool()
    factors = [to_int64(1)]
    edge_orders = allocate_array(pool, 2 * edge_count)
    outcome = SUCCEEDED
    for index in range(2 if goal == ISOMORPHISM else 1):
        array_count = len(pool)
        vertex_count, encoding = encode_network(pool, networks[index], factors)
        owned_encoding = pool[-1]
        graph, arc_ends = build_simple_graph(pool, vertex_count, encoding, edge_count, factors)
        partition = create_unit_partition(pool, vertex_count)
        if search_labelling(pool, graph, partition, generators, factors, budget, goal != GROUP) < 0:
            outcome = OUT_OF_BUDGET
            break
        if goal == GROUP:
            generators.append(owned_encoding)
        else:
            truncate_list(generators, to_int64(1))
            truncate_list(factors, to_int64(0))
            sorted_ends = build_certificate(pool, ArcGraph(graph.offsets, arc_ends), partition[VERTEX])
            _order_edges(sorted_ends, encoding[:edge_count], edge_orders[index * edge_count :])
        truncate_list(pool, array_count)

    if outcome == OUT_OF_BUDGET or goal == GROUP:
        result = np.empty(0, np.int32)
    elif goal == FORM:
        result = np.empty(node_count + 1 + 3 * edge_count, np.int32)
        _write_form(pool, networks[0], edge_orders, view_arrays(result))
    else:
        result = np.empty(node_count + to_int64(hook_offsets[node_count]) + edge_count, np.int32)
        if not _write_isomorphism(pool, networks[0], networks[1], edge_orders, view_arrays(result)):
            outcome = NOT_ISOMORPHIC
    truncate_list(pool, to_int64(0))
    return outcome, result, generators, factors


@compile_kernel
def _order_edges(sorted_ends: IntArray, partners: IntArray, edge_order: IntArray) -> None:
    """Fill `edge_order` with the edges of the keys of `sorted_ends`, each followed by its partner.

    `partners` is overwritten.
    """
    rank = 0
    for index in range(len(sorted_ends)):
        edge = sorted_ends[index] >> KEY_SHIFT >> 1
        while edge < len(partners) and partners[edge] != UNASSIGNED:
            edge_order[rank] = edge
            rank += 1
            partner = partners[edge]
            partners[edge] = UNASSIGNED
            edge = partner


@compile_kernel
def _find_hook_nodes(pool: Pool, hook_offsets: IntArray) -> IntArray:
    node_of_hook = allocate_array(pool, to_int64(hook_offsets[len(hook_offsets) - 1]))
    node = 0
    for hook in range(len(node_of_hook)):
        while hook_offsets[node + 1] == hook:
            node += 1
        node_of_hook[hook] = node
    return node_of_hook


@compile_kernel
def _write_form(pool: Pool, network: NetworkArrays, edge_order: IntArray, form: IntArray) -> None:
    """Fill `form` with the edges in `edge_order`, and the nodes and hooks in order of first use."""
    ends, hook_offsets, label_indices = network
    node_count = len(hook_offsets) - 1
    new_ends = form[node_count + 1 :]
    for new_edge in range(len(ends)):  # A separate loop lets the processor overlap these cache misses.
        edge = edge_order[new_edge]
        new_ends[2 * new_edge] = ends[edge, 0]
        new_ends[2 * new_edge + 1] = ends[edge, 1]
        new_ends[2 * len(ends) + new_edge] = label_indices[edge]

    hook_entries = _find_hook_nodes(pool, hook_offsets)  # later the complement of the new index
    next_hooks = allocate_array(pool, node_count)
    for node in range(node_count):
        next_hooks[node] = UNASSIGNED
    form[0] = new_node = 0
    for end in range(2 * len(ends)):
        hook = new_ends[end]
        node = hook_entries[hook]
        if node >= 0:
            if next_hooks[node] == UNASSIGNED:
                next_hooks[node] = form[new_node]
                form[new_node + 1] = form[new_node] + (hook_offsets[node + 1] - hook_offsets[node])
                new_node += 1
            hook_entries[hook] = ~next_hooks[node]
            next_hooks[node] += 1
        new_ends[end] = ~hook_entries[hook]
    for isolated_node in range(new_node, node_count):
        form[isolated_node + 1] = form[new_node]


@compile_kernel
def _write_isomorphism(
    pool: Pool, source: NetworkArrays, target: NetworkArrays, edge_orders: IntArray, maps: IntArray
) -> bool:
    """Fill `maps` with the map that pairs the two halves of `edge_orders`. Return whether it is valid.

    It is onto the edges, and so onto the hooks. As the counts are equal, it is then a bijection.
    """
    ends, hook_offsets, label_indices = source
    image_ends, image_offsets, image_label_indices = target
    node_count, edge_count = len(hook_offsets) - 1, len(ends)
    hook_map = maps[node_count:]
    edge_map = maps[len(maps) - edge_count :]
    for index in range(len(maps)):
        maps[index] = UNASSIGNED
    for rank in range(edge_count):
        edge_map[edge_orders[rank]] = edge_orders[edge_count + rank]
    is_valid = True
    for edge in range(edge_count):
        is_valid &= label_indices[edge] == image_label_indices[edge_map[edge]]
        for side in range(2):
            image = image_ends[edge_map[edge], side]
            is_valid &= (hook_map[ends[edge, side]] == UNASSIGNED) | (hook_map[ends[edge, side]] == image)
            hook_map[ends[edge, side]] = image
    if not is_valid:
        return False

    image_nodes = _find_hook_nodes(pool, image_offsets)
    isolated_image = 0
    for node in range(node_count):
        start, stop = to_int64(hook_offsets[node]), to_int64(hook_offsets[node + 1])
        if start == stop:
            while (
                isolated_image < node_count
                and image_offsets[isolated_image] < image_offsets[isolated_image + 1]
            ):
                isolated_image += 1
            maps[node] = isolated_image
            isolated_image += 1
            continue
        image = maps[node] = image_nodes[hook_map[start]]
        is_valid &= image_offsets[image + 1] - image_offsets[image] == stop - start
        for hook in range(start + 1, stop):
            is_valid &= image_nodes[hook_map[hook]] == image
    return is_valid
