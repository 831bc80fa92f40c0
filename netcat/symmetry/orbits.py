"""Generators of a graph's automorphism group, and the orbits of those that fix a path of the search.

A generator is an array: a header, and then the packed pair (vertex, image) of each vertex that it moves.
Generators are kept in a pool of their own, whose first array is the identity.
"""

from netcat.core.arrays import IntArray
from netcat.runtime.borrowing import view_arrays
from netcat.runtime.jit import compile_kernel
from netcat.runtime.union_find import unite_sets
from netcat.symmetry.arc_graph import ArcGraph
from netcat.symmetry.array_pool import Pool, allocate_zeros, truncate_list
from netcat.symmetry.packed_pairs import KEY_SHIFT, VALUE_MASK, find_run_stop, to_int64

# The header is one of these values, or else 1 + the depth of the first vertex of the path that is moved.
HEADER_SIZE = 1
UNEXAMINED = 0
MERGED = -1


@compile_kernel
def record_automorphism(
    graph: ArcGraph, source_order: IntArray, image_order: IntArray, buffer: IntArray, generators: Pool
) -> bool:
    """If the map from `source_order` to `image_order` is an automorphism, append it and return true.

    Both orders must refine one equitable partition, so a vertex and its image have equal lists of labels.
    `buffer` is scratch space for two integers per vertex.
    """
    offsets, arcs = graph
    vertex_count = len(offsets) - 1
    images = buffer[:vertex_count]
    run_stops = buffer[vertex_count:]  # by vertex: the end of the last run of arcs that enters it
    index = HEADER_SIZE
    for rank in range(vertex_count):
        images[source_order[rank]] = image_order[rank]
        run_stops[rank] = 0
        index += source_order[rank] != image_order[rank]
    generator = allocate_zeros(generators, to_int64(index))
    for vertex in range(vertex_count):
        if images[vertex] == vertex:
            continue
        index -= 1
        generator[index] = vertex << KEY_SHIFT | images[vertex]
        image_shift = offsets[images[vertex]] - offsets[vertex]
        run_start = offsets[vertex]
        while run_start < offsets[vertex + 1]:
            run_stop = find_run_stop(arcs, run_start, offsets[vertex + 1])
            for arc in range(run_start, run_stop):
                run_stops[arcs[arc + image_shift] & VALUE_MASK] = run_stop
            for arc in range(run_start, run_stop):
                if run_stops[images[arcs[arc] & VALUE_MASK]] != run_stop:
                    truncate_list(generators, len(generators) - 1)
                    return False
            run_start = run_stop
    return True


@compile_kernel
def reset_orbits(parents: IntArray, generators: Pool, start: int) -> None:
    """Make every orbit in `parents` a singleton, and mark `generators[start:]` as unexamined."""
    for generator_index in range(start, len(generators)):
        generator = view_arrays(generators[generator_index])
        if generator[0] == MERGED:
            for index in range(HEADER_SIZE, len(generator)):
                parents[generator[index] & VALUE_MASK] = generator[index] & VALUE_MASK
        generator[0] = UNEXAMINED


@compile_kernel
def merge_orbits(
    parents: IntArray, generators: Pool, start: int, path_depths: IntArray, path: IntArray, depth: int
) -> None:
    """Merge the orbits of those `generators[start:]` that fix the first `depth` vertices of the path.

    Args:
        parents: The orbits, as disjoint sets. Since their last reset, `depth` must not have increased.
        generators: The generators, whose headers are updated.
        start: The index of the first generator to use.
        path_depths: The index of each vertex in `path`, which is arbitrary if it is not there.
        path: The individualised vertices.
        depth: The length of the path.
    """
    for generator_index in range(start, len(generators)):
        generator = view_arrays(generators[generator_index])
        if generator[0] == UNEXAMINED:
            generator[0] = depth + 1
            for index in range(HEADER_SIZE, len(generator)):
                vertex = generator[index] & VALUE_MASK
                if path_depths[vertex] < generator[0] and path[path_depths[vertex]] == vertex:
                    generator[0] = path_depths[vertex] + 1
        if generator[0] > depth:
            generator[0] = MERGED
            for index in range(HEADER_SIZE, len(generator)):
                unite_sets(parents, generator[index] >> KEY_SHIFT, generator[index] & VALUE_MASK)
