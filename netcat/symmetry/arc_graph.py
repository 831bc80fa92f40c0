"""The graphs on which refinement and canonical labelling work."""

from typing import NamedTuple

from netcat.core.arrays import IntArray
from netcat.runtime.jit import compile_kernel
from netcat.symmetry.array_pool import Pool, allocate_array, allocate_zeros
from netcat.symmetry.packed_pairs import KEY_SHIFT, VALUE_MASK, sort_by_key

NO_ARC = -1


class ArcGraph(NamedTuple):
    """A directed graph with labelled arcs, in which every arc but a loop has a reverse arc.

    Attributes:
        offsets: The first arc that leaves each vertex, shape (vertex_count + 1,).
        arcs: The packed pair (label, target) of each arc. The arcs of a vertex are sorted by label.
    """

    offsets: IntArray
    arcs: IntArray


@compile_kernel
def build_graph(pool: Pool, vertex_count: int, ends: IntArray) -> tuple[ArcGraph, IntArray]:
    """Return the graph with an arc from each end `i` to end `i ^ 1`, and the pair (end, target) of each arc.

    Args:
        pool: The owner of the results.
        vertex_count: The number of vertices.
        ends: The packed pair (label of the arc, vertex) of each end. The label `NO_ARC` omits the arc.
    """
    offsets = allocate_zeros(pool, vertex_count + 1)
    for end in range(len(ends)):
        offsets[ends[end] & VALUE_MASK] += ends[end] >= 0
    for vertex in range(vertex_count):
        offsets[vertex + 1] += offsets[vertex]
    arcs = allocate_array(pool, offsets[vertex_count])
    for end in range(len(ends)):
        if ends[end] >= 0:
            vertex = ends[end] & VALUE_MASK
            offsets[vertex] -= 1
            arcs[offsets[vertex]] = ends[end] - vertex + end
    for vertex in range(vertex_count):
        sort_by_key(arcs, offsets[vertex], offsets[vertex + 1])
    arc_ends = allocate_array(pool, len(arcs))
    for arc in range(len(arcs)):
        end = arcs[arc] & VALUE_MASK
        target = ends[end ^ 1] & VALUE_MASK
        arc_ends[arc] = end << KEY_SHIFT | target
        arcs[arc] += target - end
    return ArcGraph(offsets, arcs), arc_ends


@compile_kernel
def build_certificate(pool: Pool, graph: ArcGraph, vertex_order: IntArray) -> IntArray:
    """Return the pair (label, rank of source) of each arc, sorted by the ranks of its target and its source.

    Two orders that refine one equitable partition have equal certificates if and only if an automorphism
    maps one to the other.
    """
    offsets, arcs = graph
    cursors = allocate_array(pool, len(offsets))
    certificate = allocate_array(pool, len(arcs))
    arc_count = 0
    for rank in range(len(offsets) - 1):
        vertex = vertex_order[rank]
        cursors[vertex] = arc_count
        arc_count += offsets[vertex + 1] - offsets[vertex]
    for rank in range(len(offsets) - 1):
        vertex = vertex_order[rank]
        for arc in range(offsets[vertex], offsets[vertex + 1]):
            target = arcs[arc] & VALUE_MASK
            certificate[cursors[target]] = arcs[arc] - target + rank
            cursors[target] += 1
    return certificate
