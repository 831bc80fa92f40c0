"""The independent components of a graph under an equitable partition.

Replacing the arcs between two cells by their complement changes no automorphism. Once dense joins are so
replaced, a graph often falls into components that can be labelled separately and then sorted. So twins,
trees, cliques and disjoint copies need no search among themselves.
"""

from typing import NamedTuple

from netcat.core.arrays import IntArray
from netcat.runtime.borrowing import view_arrays
from netcat.runtime.jit import compile_kernel
from netcat.symmetry.arc_graph import ArcGraph, build_certificate
from netcat.symmetry.array_pool import Pool, allocate_array, allocate_table, allocate_zeros
from netcat.symmetry.colour_refinement import (
    CELL,
    POSITION,
    SIZE,
    TOUCHED_COUNT,
    VERTEX,
    combine_hash,
    create_partition,
    individualise_vertex,
)
from netcat.symmetry.orbits import HEADER_SIZE, UNEXAMINED
from netcat.symmetry.packed_pairs import (
    KEY_SHIFT,
    VALUE_MASK,
    compare_arrays,
    find_run_stop,
    sort_by_key,
    to_int64,
)

# The rows of the table of components.
MEMBER = 0  # the vertices, component by component
LOCAL_INDEX = 1  # by vertex: its index within its component
MEMBER_START = 2  # by component
KEY_START = 3  # by component
GENERATOR_START = 4  # by component
GENERATOR_STOP = 5  # by component
SORTED_COMPONENT = 6
ROW_COUNT = 7

UNVISITED = -1


class Components(NamedTuple):
    """The components to label separately.

    Attributes:
        component_count: The number of components.
        table: The rows that are listed above.
        keys: For each component, the pair (first cell, size), and then its certificate unless its vertices
            are in distinct cells. Two components are isomorphic if and only if they have equal keys.
    """

    component_count: int
    table: IntArray
    keys: IntArray


@compile_kernel
def complement_dense_joins(pool: Pool, graph: ArcGraph, partition: IntArray) -> ArcGraph:
    """Return `graph` without loops, and with the complement of each join that has over half of its arcs.

    A join is the set of arcs with one label from one cell to another.
    """
    offsets, arcs = graph
    new_offsets = allocate_zeros(pool, len(offsets))
    new_arcs = allocate_array(pool, len(arcs))
    run_stops = allocate_zeros(pool, len(offsets))  # by vertex: the end of the last run of arcs into it
    arc_count = 0
    for vertex in range(len(offsets) - 1):
        cell = partition[CELL, vertex]
        run_start = offsets[vertex]
        stop = offsets[vertex + 1] if partition[SIZE, cell] > 1 else run_start
        while run_start < stop:
            run_stop = run_stops[vertex] = find_run_stop(arcs, run_start, stop)
            for arc in range(run_start, run_stop):
                target = arcs[arc] & VALUE_MASK
                partition[TOUCHED_COUNT, partition[CELL, target]] += target != vertex
                run_stops[target] = run_stop
            for arc in range(run_start, run_stop):
                target = arcs[arc] & VALUE_MASK
                target_cell = partition[CELL, target]
                join_size = partition[TOUCHED_COUNT, target_cell]
                if 2 * join_size > partition[SIZE, target_cell] - (target_cell == cell):
                    partition[TOUCHED_COUNT, target_cell] = 0
                    for position in range(target_cell, target_cell + partition[SIZE, target_cell]):
                        if run_stops[partition[VERTEX, position]] != run_stop:
                            new_arcs[arc_count] = arcs[arc] - target + partition[VERTEX, position]
                            arc_count += 1
                elif join_size:
                    new_arcs[arc_count] = arcs[arc]
                    arc_count += 1
            for arc in range(run_start, run_stop):
                partition[TOUCHED_COUNT, partition[CELL, arcs[arc] & VALUE_MASK]] = 0
            run_start = run_stop
        new_offsets[vertex + 1] = arc_count
    return ArcGraph(new_offsets, new_arcs[:arc_count])


@compile_kernel
def find_components(pool: Pool, graph: ArcGraph, partition: IntArray, depth: int) -> Components:
    """Return the components of `graph`, which has no dense joins, to separate at `depth` of the search.

    None has over half of the vertices, so searches nest only to a logarithmic depth. The members of each are
    in order of position.
    """
    offsets, arcs = graph
    vertex_count = len(offsets) - 1
    table = allocate_table(pool, to_int64(ROW_COUNT), vertex_count + 1)
    keys = allocate_array(pool, vertex_count + offsets[vertex_count])
    queue = allocate_array(pool, vertex_count)  # pairs (position, vertex)
    unresolved_count = 0
    for vertex in range(vertex_count):
        if partition[SIZE, partition[CELL, vertex]] > 1:
            table[LOCAL_INDEX, vertex] = UNVISITED
            unresolved_count += 1
    # Each branch above a component repeats its nested search, so the largest stays in the current search.
    max_nested_size = (unresolved_count if depth else vertex_count) // 2

    component_count = to_int64(0)
    for position in range(vertex_count):
        root = partition[VERTEX, position]
        if table[LOCAL_INDEX, root] != UNVISITED:
            continue
        start = head = table[MEMBER_START, component_count]
        stop = start + 1
        queue[start] = position << KEY_SHIFT | root
        table[LOCAL_INDEX, root] = 0
        arc_count = 0
        while head < stop:
            vertex = queue[head] & VALUE_MASK
            head += 1
            arc_count += offsets[vertex + 1] - offsets[vertex]
            for arc in range(offsets[vertex], offsets[vertex + 1]):
                target = arcs[arc] & VALUE_MASK
                if table[LOCAL_INDEX, target] == UNVISITED:
                    table[LOCAL_INDEX, target] = 0
                    queue[stop] = partition[POSITION, target] << KEY_SHIFT | target
                    stop += 1
        size = stop - start
        if 2 * size > vertex_count:
            continue

        sort_by_key(queue, start, stop)
        is_discrete = True
        for index in range(start, stop):
            vertex = queue[index] & VALUE_MASK
            table[MEMBER, index] = vertex
            table[LOCAL_INDEX, vertex] = index - start
            if index > start and partition[CELL, vertex] == partition[CELL, table[MEMBER, index - 1]]:
                is_discrete = False
        is_tree = arc_count == 2 * (size - 1)
        if is_discrete or is_tree or size <= max_nested_size:
            key_start = table[KEY_START, component_count]
            keys[key_start] = partition[CELL, root] << KEY_SHIFT | size
            component_count += 1
            table[MEMBER_START, component_count] = stop
            table[KEY_START, component_count] = key_start + 1 + (0 if is_discrete else arc_count)
    return Components(component_count, table, keys)


@compile_kernel
def get_key_length(table: IntArray, component: int) -> int:
    """Return the length of the key of `component`, which is 1 if and only if it needs no search."""
    return table[KEY_START, component + 1] - table[KEY_START, component]


@compile_kernel
def extract_component(
    pool: Pool, graph: ArcGraph, partition: IntArray, table: IntArray, component: int
) -> tuple[ArcGraph, IntArray]:
    """Return the graph and the equitable partition of `component`, on local indices."""
    start = table[MEMBER_START, component]
    size = table[MEMBER_START, component + 1] - start
    offsets = allocate_zeros(pool, size + 1)
    arcs = allocate_array(pool, get_key_length(table, component) - 1)
    colours = allocate_array(pool, size)
    arc_count = 0
    for index in range(size):
        vertex = table[MEMBER, start + index]
        colours[index] = partition[CELL, vertex]
        for arc in range(graph.offsets[vertex], graph.offsets[vertex + 1]):
            target = graph.arcs[arc] & VALUE_MASK
            arcs[arc_count] = graph.arcs[arc] - target + table[LOCAL_INDEX, target]
            arc_count += 1
        offsets[index + 1] = arc_count
    return ArcGraph(offsets, arcs), create_partition(pool, colours)


@compile_kernel
def record_labelling(
    pool: Pool, components: Components, component: int, graph: ArcGraph, order: IntArray, generators: Pool
) -> None:
    """Store the result of the search of `component`, whose graph is `graph`.

    Its canonical `order`, and the `generators` from its `GENERATOR_START` onwards, change from local indices
    to vertices.
    """
    _, table, keys = components
    certificate = build_certificate(pool, graph, order)
    for index in range(len(certificate)):
        keys[table[KEY_START, component] + 1 + index] = certificate[index]
    start = table[MEMBER_START, component]
    table[GENERATOR_STOP, component] = len(generators)
    for generator_index in range(table[GENERATOR_START, component], len(generators)):
        generator = view_arrays(generators[generator_index])
        generator[0] = UNEXAMINED
        for index in range(HEADER_SIZE, len(generator)):
            source = table[MEMBER, start + (generator[index] >> KEY_SHIFT)]
            generator[index] = source << KEY_SHIFT | table[MEMBER, start + (generator[index] & VALUE_MASK)]
    for rank in range(len(graph.offsets) - 1):
        order[rank] = table[MEMBER, start + order[rank]]
    for rank in range(len(graph.offsets) - 1):
        table[MEMBER, start + rank] = order[rank]


@compile_kernel
def _compare_components(table: IntArray, keys: IntArray, left: int, right: int) -> int:
    left_key = keys[table[KEY_START, left] : table[KEY_START, left + 1]]
    return compare_arrays(left_key, keys[table[KEY_START, right] :])


@compile_kernel
def resolve_components(components: Components, partition: IntArray) -> None:
    """Sort the labelled `components` by key, and individualise their members in that order.

    The partition stays equitable, because the components are independent of all other vertices.
    """
    component_count, table, keys = components
    for component in range(component_count):
        table[SORTED_COMPONENT, component] = component
    gap = 1  # Shell sort is fast here, because the components are already in order of their first cell.
    while gap < component_count // 3:
        gap = 3 * gap + 1
    while gap:
        for index in range(gap, component_count):
            component = table[SORTED_COMPONENT, index]
            rank = index
            while rank >= gap:
                previous = table[SORTED_COMPONENT, rank - gap]
                if _compare_components(table, keys, previous, component) <= 0:
                    break
                table[SORTED_COMPONENT, rank] = previous
                rank -= gap
            table[SORTED_COMPONENT, rank] = component
        gap //= 3

    for rank in range(component_count):
        component = table[SORTED_COMPONENT, rank]
        cause = to_int64(0)
        for index in range(table[KEY_START, component], table[KEY_START, component + 1]):
            cause = combine_hash(cause, keys[index])
        for index in range(table[MEMBER_START, component], table[MEMBER_START, component + 1]):
            individualise_vertex(partition, table[MEMBER, index], cause)


@compile_kernel
def record_copy_permutations(components: Components, generators: Pool, factors: list[int]) -> None:
    """Add the permutations of isomorphic `components`, which are sorted, to the group.

    A transposition and a rotation generate them, and make the generators of all copies but one redundant.
    """
    component_count, table, keys = components
    first_rank = to_int64(0)
    empty_generator = generators[0]
    for rank in range(1, component_count + 1):
        component = table[SORTED_COMPONENT, rank]
        first_copy = table[SORTED_COMPONENT, first_rank]
        if rank < component_count and not _compare_components(table, keys, first_copy, component):
            factors.append(rank - first_rank + 1)
            for index in range(table[GENERATOR_START, component], table[GENERATOR_STOP, component]):
                generators[index] = empty_generator
            continue
        copy_count = rank - first_rank
        for cycle_length in range(2, copy_count + 1, copy_count - 2 if copy_count > 2 else 1):
            _record_rotation(table, first_rank, cycle_length, generators)
        first_rank = rank


@compile_kernel
def _record_rotation(table: IntArray, first_rank: int, copy_count: int, generators: Pool) -> None:
    """Append the generator that rotates `copy_count` sorted components, from `first_rank` onwards."""
    last_copy = table[SORTED_COMPONENT, first_rank + copy_count - 1]
    source_start = table[MEMBER_START, last_copy]
    size = table[MEMBER_START, last_copy + 1] - source_start
    generator = allocate_zeros(generators, HEADER_SIZE + copy_count * size)
    for copy in range(copy_count):
        image_start = table[MEMBER_START, table[SORTED_COMPONENT, first_rank + copy]]
        for offset in range(size):
            pair = table[MEMBER, source_start + offset] << KEY_SHIFT | table[MEMBER, image_start + offset]
            generator[HEADER_SIZE + copy * size + offset] = pair
        source_start = image_start
