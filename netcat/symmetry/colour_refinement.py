"""Colour refinement: split the cells of a partition until the members of each have equivalent neighbours.

A partition lists the vertices cell by cell, and identifies a cell by its first position. The order of the
cells depends only on the structure, so isomorphic graphs get corresponding partitions. Refinement is exact.

Each split appends a pair (new cell, hash of the cause) to the *trace*, which is also the undo log. Refinement
stops early if the trace shows that the search can prune the current node.

A partition is one table, because numba compiles and passes that far faster than a tuple of arrays.
"""

import numpy as np

from netcat.core.arrays import IntArray
from netcat.runtime.borrowing import view_arrays
from netcat.runtime.jit import compile_kernel, compile_when_profitable
from netcat.symmetry.arc_graph import ArcGraph, build_graph
from netcat.symmetry.array_pool import (
    Pool,
    allocate_array,
    allocate_table,
    allocate_zeros,
    create_pool,
    truncate_list,
)
from netcat.symmetry.packed_pairs import KEY_SHIFT, VALUE_MASK, is_last_of_key, sort_by_key, to_int64

# The rows of a partition.
VERTEX = 0  # by position
POSITION = 1  # by vertex
CELL = 2  # by vertex
SIZE = 3  # by cell
HIT_COUNT = 4  # by vertex: its arcs from the splitter
TOUCHED_COUNT = 5  # by cell: its vertices with a hit
QUEUE = 6  # a ring buffer of the cells that have yet to be splitters
IS_QUEUED = 7  # by cell
TRACE = 8  # by the number of cells before the split
FIRST_TRACE = 9  # the trace of the search's first leaf
BEST_TRACE = 10  # the least trace of any leaf so far
COUNTERS = 11
ROW_COUNT = 12

# The columns of the row COUNTERS.
CELL_COUNT = 0
QUEUE_HEAD = 1
QUEUE_SIZE = 2
FIRST_MATCH = 3  # the length of the common prefix of TRACE and FIRST_TRACE
BEST_MATCH = 4  # likewise for BEST_TRACE
COUNTER_COUNT = 5

MAX_TRACE_ENTRY = 2**63 - 1
HASH_MULTIPLIER = 1_540_483_477  # below 2**31, so that no product overflows


@compile_kernel
def create_partition(pool: Pool, colours: IntArray) -> IntArray:
    """Return the partition whose cells are the runs of equal `colours`, with an empty queue."""
    partition = allocate_table(pool, to_int64(ROW_COUNT), len(colours) + COUNTER_COUNT)
    cell = 0
    for vertex in range(len(colours)):
        if colours[vertex] != colours[cell]:
            cell = vertex
        partition[VERTEX, vertex] = partition[POSITION, vertex] = vertex
        partition[CELL, vertex] = cell
        partition[SIZE, cell] += 1
        partition[BEST_TRACE, vertex] = MAX_TRACE_ENTRY
        partition[COUNTERS, CELL_COUNT] += cell == vertex
    partition[COUNTERS, FIRST_MATCH] = partition[COUNTERS, BEST_MATCH] = partition[COUNTERS, CELL_COUNT]
    return partition


@compile_kernel
def combine_hash(hash_value: int, item: int) -> int:
    """Return a positive 31-bit hash of the 31-bit `hash_value` and the non-negative `item`."""
    return ((hash_value + (item & VALUE_MASK)) * HASH_MULTIPLIER >> 8) + (item >> KEY_SHIFT) & VALUE_MASK | 1


@compile_kernel
def enqueue_cell(partition: IntArray, cell: int) -> None:
    """Add `cell` to the queue of splitters. A singleton is cheap to process, so it goes first."""
    capacity = partition.shape[1]
    if partition[SIZE, cell] == 1:
        index = (partition[COUNTERS, QUEUE_HEAD] or capacity) - 1
        partition[COUNTERS, QUEUE_HEAD] = index
    else:
        index = partition[COUNTERS, QUEUE_HEAD] + partition[COUNTERS, QUEUE_SIZE]
    partition[QUEUE, index - capacity if index >= capacity else index] = cell
    partition[IS_QUEUED, cell] = True
    partition[COUNTERS, QUEUE_SIZE] += 1


@compile_kernel
def move_vertex(partition: IntArray, vertex: int, position: int) -> None:
    """Exchange `vertex` with the vertex at `position`, which is in the same cell."""
    displaced_vertex = partition[VERTEX, position]
    partition[VERTEX, partition[POSITION, vertex]] = displaced_vertex
    partition[POSITION, displaced_vertex] = partition[POSITION, vertex]
    partition[VERTEX, position] = vertex
    partition[POSITION, vertex] = position


@compile_kernel
def split_cell(partition: IntArray, cell: int, new_cell: int, cause: int) -> None:
    """Move the positions of `cell` from `new_cell` onwards into a new cell, and trace the hash `cause`."""
    stop = cell + partition[SIZE, cell]
    partition[SIZE, cell] = new_cell - cell
    partition[SIZE, new_cell] = stop - new_cell
    for position in range(new_cell, stop):
        partition[CELL, partition[VERTEX, position]] = new_cell
    index = partition[COUNTERS, CELL_COUNT]
    entry = new_cell << KEY_SHIFT | cause
    partition[TRACE, index] = entry
    partition[COUNTERS, CELL_COUNT] += 1
    if partition[COUNTERS, FIRST_MATCH] == index and partition[FIRST_TRACE, index] == entry:
        partition[COUNTERS, FIRST_MATCH] += 1
    if partition[COUNTERS, BEST_MATCH] == index and partition[BEST_TRACE, index] == entry:
        partition[COUNTERS, BEST_MATCH] += 1


@compile_kernel
def individualise_vertex(partition: IntArray, vertex: int, cause: int) -> None:
    """Give `vertex` a cell of its own at the end of its cell, unless it has one. Trace the hash `cause`."""
    cell = partition[CELL, vertex]
    last_position = cell + partition[SIZE, cell] - 1
    if last_position > cell:
        move_vertex(partition, vertex, last_position)
        split_cell(partition, cell, last_position, cause)


@compile_kernel
def undo_splits(partition: IntArray, cell_count: int) -> None:
    """Undo the latest splits, until there are `cell_count` cells."""
    for index in range(partition[COUNTERS, CELL_COUNT] - 1, cell_count - 1, -1):
        new_cell = partition[TRACE, index] >> KEY_SHIFT
        cell = partition[CELL, partition[VERTEX, new_cell - 1]]
        partition[SIZE, cell] += partition[SIZE, new_cell]
        for position in range(new_cell, new_cell + partition[SIZE, new_cell]):
            partition[CELL, partition[VERTEX, position]] = cell
    partition[COUNTERS, CELL_COUNT] = cell_count
    for counter in FIRST_MATCH, BEST_MATCH:
        if partition[COUNTERS, counter] > cell_count:
            partition[COUNTERS, counter] = cell_count


@compile_kernel
def exceeds_best_trace(partition: IntArray) -> bool:
    """Return whether the trace is lexicographically greater than the best one."""
    index = partition[COUNTERS, BEST_MATCH]
    return index < partition[COUNTERS, CELL_COUNT] and partition[TRACE, index] > partition[BEST_TRACE, index]


@compile_kernel
def is_pruned(partition: IntArray) -> bool:
    """Return whether no leaf below `partition` can be the best leaf, or be equivalent to the first one."""
    return partition[COUNTERS, FIRST_MATCH] < partition[COUNTERS, CELL_COUNT] and exceeds_best_trace(
        partition
    )


@compile_kernel
def create_buffer(pool: Pool, graph: ArcGraph) -> IntArray:
    """Return the scratch array that `refine_partition` needs for `graph`."""
    return allocate_array(pool, len(graph.arcs) + 2 * len(graph.offsets))


@compile_kernel
def refine_partition(graph: ArcGraph, partition: IntArray, buffer: IntArray) -> None:
    """Empty the queue of splitters by Hopcroft's algorithm, in O(m log n) time for m arcs and n vertices.

    The partition is then equitable, unless it is pruned. `buffer` holds the arcs of a splitter, then the
    cells that they touch, and then the vertices of one such cell.
    """
    offsets, arcs = graph
    while partition[COUNTERS, QUEUE_SIZE]:
        head = partition[COUNTERS, QUEUE_HEAD]
        splitter = partition[QUEUE, head]
        partition[COUNTERS, QUEUE_HEAD] = head + 1 if head + 1 < partition.shape[1] else 0
        partition[COUNTERS, QUEUE_SIZE] -= 1
        partition[IS_QUEUED, splitter] = False
        if partition[COUNTERS, CELL_COUNT] == len(offsets) - 1 or is_pruned(partition):
            continue

        start = arc_count = to_int64(0)
        for position in range(splitter, splitter + partition[SIZE, splitter]):
            vertex = partition[VERTEX, position]
            for arc in range(offsets[vertex], offsets[vertex + 1]):
                buffer[arc_count] = arcs[arc]
                arc_count += partition[SIZE, partition[CELL, arcs[arc] & VALUE_MASK]] > 1
        sort_by_key(buffer, start, arc_count)

        touched_stop = arc_count
        for index in range(arc_count):
            vertex = buffer[index] & VALUE_MASK
            partition[HIT_COUNT, vertex] += 1
            if partition[HIT_COUNT, vertex] == 1:
                cell = partition[CELL, vertex]
                if not partition[TOUCHED_COUNT, cell]:
                    buffer[touched_stop] = cell << KEY_SHIFT
                    touched_stop += 1
                partition[TOUCHED_COUNT, cell] += 1
                move_vertex(partition, vertex, cell + partition[SIZE, cell] - partition[TOUCHED_COUNT, cell])
            if is_last_of_key(buffer, index, arc_count):
                cause = combine_hash(splitter, buffer[index] - vertex)
                sort_by_key(buffer, arc_count, touched_stop)
                for touched in range(arc_count, touched_stop):
                    _split_by_hit_count(partition, buffer[touched] >> KEY_SHIFT, cause, buffer, touched_stop)
                touched_stop = arc_count


@compile_kernel
def _split_by_hit_count(partition: IntArray, cell: int, cause: int, buffer: IntArray, start: int) -> None:
    """Split `cell`, whose touched vertices come last, and reset its counts. Use `buffer` from `start`."""
    last_position = cell + partition[SIZE, cell] - 1
    stop = start + partition[TOUCHED_COUNT, cell]
    partition[TOUCHED_COUNT, cell] = 0
    for index in range(start, stop):
        vertex = partition[VERTEX, last_position - (index - start)]
        buffer[index] = partition[HIT_COUNT, vertex] << KEY_SHIFT | vertex
        partition[HIT_COUNT, vertex] = 0
    sort_by_key(buffer, start, stop)
    for index in range(start, stop):
        position = last_position - (index - start)
        vertex = buffer[index] & VALUE_MASK
        partition[VERTEX, position] = vertex
        partition[POSITION, vertex] = position
        if position > cell and is_last_of_key(buffer, index, stop):
            split_cell(partition, cell, position, combine_hash(cause, buffer[index] - vertex))
            # Unless the old cell is still queued, only the smaller part needs to be a splitter.
            is_smaller = partition[SIZE, position] <= partition[SIZE, cell]
            enqueue_cell(partition, position if is_smaller or partition[IS_QUEUED, cell] else cell)


@compile_kernel
def create_unit_partition(pool: Pool, vertex_count: int) -> IntArray:
    """Return the partition with all vertices in one cell, which is queued."""
    partition = create_partition(pool, allocate_zeros(pool, vertex_count))
    enqueue_cell(partition, to_int64(0))
    return partition


def compute_stable_colours(vertex_count: int, edge_vertices: IntArray, end_labels: IntArray) -> IntArray:
    """Return each vertex's cell in the coarsest equitable partition of a multigraph.

    Args:
        vertex_count: The number of vertices.
        edge_vertices: The two vertices of each edge, shape (edge_count, 2).
        end_labels: The label of the arc that leaves each of those vertices, in the same shape.
    """
    return _refine_unit_partition(
        (end_labels.astype(np.int64) << KEY_SHIFT | edge_vertices).ravel(), vertex_count
    )


@compile_when_profitable
def _refine_unit_partition(ends: IntArray, vertex_count: int) -> IntArray:
    pool = create_pool()
    graph, _ = build_graph(pool, vertex_count, view_arrays(ends))
    partition = create_unit_partition(pool, vertex_count)
    refine_partition(graph, partition, create_buffer(pool, graph))
    colours = np.empty(vertex_count, np.int64)
    for vertex in range(vertex_count):
        colours[vertex] = partition[CELL, vertex]
    truncate_list(pool, to_int64(0))
    return colours
