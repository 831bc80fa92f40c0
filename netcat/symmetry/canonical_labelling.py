"""Canonical labelling of a graph, by individualisation and refinement.

A node of the search tree is an equitable partition, and its children individualise the vertices of one cell.
The leaf with the least trace and certificate is canonical. Two leaves with equal certificates give an
automorphism, which prunes equivalent subtrees. Independent components are labelled by nested searches.
"""

import numpy as np

from netcat.core.arrays import IntArray
from netcat.runtime.jit import compile_kernel
from netcat.runtime.signals import check_signals
from netcat.runtime.union_find import find_root
from netcat.symmetry.arc_graph import ArcGraph, build_certificate
from netcat.symmetry.array_pool import Pool, allocate_table, truncate_list
from netcat.symmetry.colour_refinement import (
    BEST_MATCH,
    BEST_TRACE,
    CELL,
    CELL_COUNT,
    COUNTERS,
    FIRST_MATCH,
    FIRST_TRACE,
    SIZE,
    TRACE,
    VERTEX,
    combine_hash,
    create_buffer,
    enqueue_cell,
    exceeds_best_trace,
    individualise_vertex,
    is_pruned,
    refine_partition,
    undo_splits,
)
from netcat.symmetry.components import (
    GENERATOR_START,
    complement_dense_joins,
    extract_component,
    find_components,
    get_key_length,
    record_copy_permutations,
    record_labelling,
    resolve_components,
)
from netcat.symmetry.orbits import merge_orbits, record_automorphism, reset_orbits
from netcat.symmetry.packed_pairs import compare_arrays, to_int64

# The rows of the state of a search.
TARGET_CELL = 0  # by depth
TARGET_SIZE = 1  # by depth
NODE_CELL_COUNT = 2  # by depth
CHILD = 3  # by depth: the vertex that is individualised
PATH_DEPTH = 4  # by vertex: the depth at which it was last individualised
ORBIT_PARENT = 5  # by vertex
FIRST_ORDER = 6  # the vertices in the order of the first leaf
BEST_ORDER = 7
DEVIATIONS = 8  # a bit set of hashes
SCALARS = 9
ROW_COUNT = 10

# The columns of the row SCALARS.
HAS_LEAF = 0
FIRST_DEPTH = 1  # the depth of the last common ancestor of the current node and the first leaf
BEST_DEPTH = 2  # likewise for the best leaf
ORBIT_DEPTH = 3  # the length of the path that the orbits fix
OWN_GENERATOR_START = 4  # Earlier generators belong to enclosing searches.
EXAMINED_GENERATOR_STOP = 5
SCALAR_COUNT = 6

NO_VERTEX = -1
BRANCH_CAUSE = 0  # No hash is 0, so leaves with equal traces have corresponding paths.


@compile_kernel
def search_labelling(
    pool: Pool,
    graph: ArcGraph,
    partition: IntArray,
    generators: Pool,
    factors: list[int],
    budget: int,
    is_canonical: bool | np.bool_,
) -> int:
    """Put the row `VERTEX` of `partition` in canonical order. Return the budget left, or -1 if it ran out.

    Args:
        pool: The owner of the scratch arrays, which the caller releases.
        graph: A graph with no two equal arcs from one vertex, whose loops have labels of their own.
        partition: A partition that is equitable once its queue has been processed.
        generators: Receives generators of the automorphism group. Some may be empty.
        factors: Receives integers whose product is the order of the group.
        budget: The maximum number of branches. The first child of a node is not counted.
        is_canonical: Whether the order is needed. If not, only the group is computed, which is faster.
    """
    if budget < 0:  # Numba infers the type of the recursive call from this statement.
        return budget
    vertex_count = len(graph.offsets) - 1
    buffer = create_buffer(pool, graph)
    search = _create_search(pool, vertex_count, len(generators))
    depth = to_int64(0)
    while True:
        check_signals()
        refine_partition(graph, partition, buffer)
        # Finding components takes linear time, so it is done only at depths 0, 1, 2, 4, 8 and so on.
        if not depth & (depth - 1) and _is_inner_node(partition, vertex_count):
            array_count, generator_count, factor_count = len(pool), len(generators), len(factors)
            reduced_graph = complement_dense_joins(pool, graph, partition)
            components = find_components(pool, reduced_graph, partition, depth)
            table = components.table
            for component in range(components.component_count):
                if get_key_length(table, component) > 1:
                    table[GENERATOR_START, component] = len(generators)
                    shared_array_count = len(pool)
                    subgraph, subpartition = extract_component(
                        pool, reduced_graph, partition, table, component
                    )
                    budget = search_labelling(
                        pool, subgraph, subpartition, generators, factors, budget, np.bool_(True)
                    )
                    if budget < 0:
                        return budget
                    record_labelling(pool, components, component, subgraph, subpartition[VERTEX], generators)
                    truncate_list(pool, shared_array_count)
            resolve_components(components, partition)
            if search[SCALARS, HAS_LEAF]:  # The components on the first path already account for the group.
                truncate_list(generators, generator_count)
                truncate_list(factors, factor_count)
            else:
                record_copy_permutations(components, generators, factors)
            truncate_list(pool, array_count)

        if _is_inner_node(partition, vertex_count):
            _open_node(partition, search, depth, vertex_count)
        elif not depth:
            return budget
        else:
            if not is_pruned(partition):
                depth = _process_leaf(pool, graph, partition, search, buffer, generators, depth) + 1
            elif not is_canonical and _is_parent_inequivalent(partition, search, depth):
                depth -= 1
            if not is_canonical:  # Every trace then exceeds the best, so only the first one is followed.
                partition[COUNTERS, BEST_MATCH] = 0
                partition[BEST_TRACE, 0] = -1
            depth = _select_next_branch(partition, search, generators, factors, depth - 1, vertex_count)
            if depth < 0:
                break
            budget -= 1
            if budget < 0:
                return budget
        vertex = search[CHILD, depth]
        search[PATH_DEPTH, vertex] = depth
        individualise_vertex(partition, vertex, to_int64(BRANCH_CAUSE))
        enqueue_cell(partition, partition[CELL, vertex])
        depth += 1
    for rank in range(vertex_count):
        partition[VERTEX, rank] = search[BEST_ORDER, rank]
    return budget


@compile_kernel
def _create_search(pool: Pool, vertex_count: int, generator_count: int) -> IntArray:
    search = allocate_table(pool, to_int64(ROW_COUNT), vertex_count + SCALAR_COUNT)
    for vertex in range(vertex_count):
        search[ORBIT_PARENT, vertex] = vertex
    search[SCALARS, OWN_GENERATOR_START] = generator_count
    return search


@compile_kernel
def _is_inner_node(partition: IntArray, vertex_count: int) -> bool:
    return partition[COUNTERS, CELL_COUNT] < vertex_count and not is_pruned(partition)


@compile_kernel
def _open_node(partition: IntArray, search: IntArray, depth: int, vertex_count: int) -> None:
    """Select the first largest cell as the target of the node at `depth`, and select its first child."""
    # No cell is larger than the parent's target, and those before it are smaller, so the scan resumes there.
    target = cell = search[TARGET_CELL, depth - 1] if depth else 0
    max_size = search[TARGET_SIZE, depth - 1] if depth else vertex_count
    first_cell = cell
    while partition[SIZE, target] < max_size:
        cell += partition[SIZE, cell]
        if cell == vertex_count:
            cell = 0
        if cell == first_cell:
            break
        size_difference = partition[SIZE, cell] - partition[SIZE, target]
        if size_difference > 0 or (size_difference == 0 and cell < target):
            target = cell
    search[TARGET_CELL, depth] = target
    search[TARGET_SIZE, depth] = partition[SIZE, target]
    search[NODE_CELL_COUNT, depth] = partition[COUNTERS, CELL_COUNT]
    search[CHILD, depth] = _find_next_child(partition, search, target, to_int64(NO_VERTEX), vertex_count)


@compile_kernel
def _find_next_child(partition: IntArray, search: IntArray, cell: int, child: int, vertex_count: int) -> int:
    """Return the least vertex of `cell` after `child` that is the least of its orbit, or `NO_VERTEX`."""
    size = partition[SIZE, cell]
    if child != NO_VERTEX:  # In a large cell the next child is near, which avoids a quadratic total.
        for vertex in range(child + 1, child + 1 + size):
            if vertex == vertex_count:
                return NO_VERTEX
            if partition[CELL, vertex] == cell and search[ORBIT_PARENT, vertex] == vertex:
                return vertex
    next_child = vertex_count
    for position in range(cell, cell + size):
        vertex = partition[VERTEX, position]
        if child < vertex < next_child and (child == NO_VERTEX or search[ORBIT_PARENT, vertex] == vertex):
            next_child = vertex
    return next_child if next_child < vertex_count else NO_VERTEX


@compile_kernel
def _process_leaf(
    pool: Pool,
    graph: ArcGraph,
    partition: IntArray,
    search: IntArray,
    buffer: IntArray,
    generators: Pool,
    depth: int,
) -> int:
    """Compare the leaf at `depth` with the first and the best. Return the depth at which to continue."""
    vertex_count = len(graph.offsets) - 1
    order = partition[VERTEX]
    has_first_trace = partition[COUNTERS, FIRST_MATCH] == vertex_count
    if has_first_trace and record_automorphism(graph, search[FIRST_ORDER], order, buffer, generators):
        return search[SCALARS, FIRST_DEPTH]
    if partition[COUNTERS, BEST_MATCH] == vertex_count:
        if record_automorphism(graph, search[BEST_ORDER], order, buffer, generators):
            return search[SCALARS, BEST_DEPTH]
        array_count = len(pool)
        certificate = build_certificate(pool, graph, order)
        difference = compare_arrays(certificate, build_certificate(pool, graph, search[BEST_ORDER]))
        truncate_list(pool, array_count)
        if difference > 0:
            return depth - 1
    elif exceeds_best_trace(partition):
        return depth - 1

    for index in range(vertex_count):
        search[BEST_ORDER, index] = order[index]
        partition[BEST_TRACE, index] = partition[TRACE, index]
    partition[COUNTERS, BEST_MATCH] = vertex_count
    search[SCALARS, BEST_DEPTH] = depth - 1
    if not search[SCALARS, HAS_LEAF]:
        for index in range(vertex_count):
            search[FIRST_ORDER, index] = order[index]
            partition[FIRST_TRACE, index] = partition[TRACE, index]
        partition[COUNTERS, FIRST_MATCH] = vertex_count
        search[SCALARS, FIRST_DEPTH] = depth - 1
        search[SCALARS, HAS_LEAF] = True
    return depth - 1


@compile_kernel
def _is_parent_inequivalent(partition: IntArray, search: IntArray, depth: int) -> bool:
    """Return whether the node at `depth` deviates from the first trace unlike any child of the first path.

    No automorphism then maps its parent onto the first path. If it is such a child, record its deviation.
    """
    deviation = partition[COUNTERS, FIRST_MATCH]
    for index in range(deviation, partition[COUNTERS, CELL_COUNT]):
        deviation = combine_hash(deviation, partition[TRACE, index])
    word = (deviation >> 6) % search.shape[1]
    bit = 1 << (deviation >> 1 & 31)
    if depth - 1 == search[SCALARS, FIRST_DEPTH]:
        search[DEVIATIONS, word] |= bit
    return not search[DEVIATIONS, word] & bit


@compile_kernel
def _select_next_branch(
    partition: IntArray,
    search: IntArray,
    generators: Pool,
    factors: list[int],
    max_depth: int,
    vertex_count: int,
) -> int:
    """Select the next child of the last node up to `max_depth` that has one. Return its depth, or -1."""
    parents = search[ORBIT_PARENT]
    start = search[SCALARS, OWN_GENERATOR_START]
    for depth in range(max_depth, -1, -1):
        undo_splits(partition, search[NODE_CELL_COUNT, depth])
        if depth > search[SCALARS, ORBIT_DEPTH]:
            reset_orbits(parents, generators, start)
        if (
            depth != search[SCALARS, ORBIT_DEPTH]
            or len(generators) > search[SCALARS, EXAMINED_GENERATOR_STOP]
        ):
            merge_orbits(parents, generators, start, search[PATH_DEPTH], search[CHILD], depth)
            search[SCALARS, ORBIT_DEPTH] = depth
            search[SCALARS, EXAMINED_GENERATOR_STOP] = len(generators)
        for scalar in FIRST_DEPTH, BEST_DEPTH:
            if search[SCALARS, scalar] > depth:
                search[SCALARS, scalar] = depth

        cell = search[TARGET_CELL, depth]
        search[CHILD, depth] = _find_next_child(partition, search, cell, search[CHILD, depth], vertex_count)
        if search[CHILD, depth] != NO_VERTEX:
            return depth
        if depth == search[SCALARS, FIRST_DEPTH]:  # The orbit of the first child is now complete.
            first_child = _find_next_child(partition, search, cell, to_int64(NO_VERTEX), vertex_count)
            orbit_size = 0
            for position in range(cell, cell + partition[SIZE, cell]):
                orbit_size += find_root(parents, partition[VERTEX, position]) == first_child
            factors.append(orbit_size)
    return -1
