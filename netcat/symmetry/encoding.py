"""Networks as graphs with few vertices.

A node is a vertex, and so is a hook with several edges. Any other hook is just an edge-end at its node. Three
kinds of node need no vertex. A *leaf* has one edge, which enters it, and becomes a loop. A *middle node* has
two edges, which enter it and have one label, and becomes an undirected edge. An isolated node is omitted.

The *encoding* is one array. It starts with the *partner* of each edge, which is the other edge into its
middle node, or else the edge itself. The ends for `build_graph` follow: each edge-end, and then two for each
shared hook, which join it to its node. An end at a leaf or middle node has the source vertex of the partner.
"""

from netcat.core.arrays import IntArray
from netcat.runtime.jit import compile_kernel
from netcat.symmetry.arc_graph import NO_ARC, ArcGraph, build_graph
from netcat.symmetry.array_pool import Pool, allocate_array, allocate_zeros, truncate_list
from netcat.symmetry.packed_pairs import KEY_SHIFT, VALUE_MASK, to_int64

# An arc's label is `FIRST_EDGE_LABEL + KIND_COUNT * label index + kind`, or one of the two labels below it.
NODE_TO_HOOK, HOOK_TO_NODE, FIRST_EDGE_LABEL = range(3)
FORWARD, BACKWARD, UNDIRECTED, LOOP, UNDIRECTED_LOOP, FOLDED, LEAF, KIND_COUNT = range(8)

NO_VERTEX = -1
NO_END = -1
SHARED = -2  # This is even, as a first end is.

type NetworkArrays = tuple[IntArray, IntArray, IntArray]  # `ends`, `hook_offsets` and `label_indices`


@compile_kernel
def encode_network(pool: Pool, network: NetworkArrays, factors: list[int]) -> tuple[int, IntArray]:
    """Return the number of vertices, and the encoding, which becomes the last array of `pool`.

    `factors` receives the number of permutations of the isolated nodes.
    """
    ends, hook_offsets, label_indices = network
    edge_count = len(ends)
    # The entry of a hook is first its only end, or SHARED. It then becomes its vertex.
    hook_entries = allocate_array(pool, to_int64(hook_offsets[len(hook_offsets) - 1]))
    for hook in range(len(hook_entries)):
        hook_entries[hook] = NO_END
    end_count = 2 * edge_count
    for edge in range(edge_count):
        for side in range(1 + (ends[edge, 0] != ends[edge, 1])):
            hook = ends[edge, side]
            end_count += 2 * (hook_entries[hook] > NO_END)
            hook_entries[hook] = 2 * edge + side if hook_entries[hook] == NO_END else SHARED

    encoding = allocate_array(pool, edge_count + end_count)
    partners = encoding[:edge_count]
    graph_ends = encoding[edge_count:]
    for edge in range(edge_count):
        partners[edge] = edge
    vertex_count = isolated_count = to_int64(0)
    end = 2 * edge_count
    for node in range(len(hook_offsets) - 1):
        first_hook = to_int64(hook_offsets[node])
        last_hook = to_int64(hook_offsets[node + 1]) - 1
        if last_hook < first_hook:
            isolated_count += 1
            factors.append(isolated_count)
            continue
        first_edge = hook_entries[first_hook] >> 1
        last_edge = hook_entries[last_hook] >> 1
        is_sink = last_hook - first_hook < 2 and hook_entries[first_hook] & hook_entries[last_hook] & 1 == 1
        if is_sink and label_indices[first_edge] == label_indices[last_edge]:
            hook_entries[first_hook] = hook_entries[last_hook] = NO_VERTEX
            partners[first_edge] = last_edge
            partners[last_edge] = first_edge
            continue
        node_vertex = vertex_count
        vertex_count += 1
        for hook in range(first_hook, last_hook + 1):
            if hook_entries[hook] != SHARED:
                hook_entries[hook] = node_vertex
                continue
            hook_entries[hook] = vertex_count
            graph_ends[end] = NODE_TO_HOOK << KEY_SHIFT | node_vertex
            graph_ends[end + 1] = HOOK_TO_NODE << KEY_SHIFT | vertex_count
            end += 2
            vertex_count += 1

    for edge in range(edge_count):
        source = hook_entries[ends[edge, 0]]
        target = hook_entries[ends[edge, 1]]
        if target == NO_VERTEX:
            target = hook_entries[ends[partners[edge], 0]]
            kind = LEAF if partners[edge] == edge else UNDIRECTED_LOOP if source == target else UNDIRECTED
        else:
            kind = FOLDED if ends[edge, 0] == ends[edge, 1] else LOOP if source == target else FORWARD
        base_label = FIRST_EDGE_LABEL + KIND_COUNT * to_int64(label_indices[edge])
        reverse_label = base_label + BACKWARD if kind == FORWARD else NO_ARC
        graph_ends[2 * edge] = (base_label + kind) << KEY_SHIFT | source
        graph_ends[2 * edge + 1] = reverse_label << KEY_SHIFT | target
    return vertex_count, encoding


@compile_kernel
def build_simple_graph(
    pool: Pool, vertex_count: int, encoding: IntArray, edge_count: int, factors: list[int]
) -> tuple[ArcGraph, IntArray]:
    """Return the result of `build_graph` for `encoding`, with distinct labels on parallel arcs.

    `factors` receives the number of permutations of those arcs, which move no vertex.
    """
    graph_ends = encoding[edge_count:]
    graph, arc_ends = build_graph(pool, vertex_count, graph_ends)
    offsets, arcs = graph
    array_count = len(pool)
    copy_indices = allocate_zeros(pool, len(arcs))
    last_arcs = allocate_zeros(pool, vertex_count)  # by target
    has_parallel_arcs = False
    for vertex in range(vertex_count):
        for arc in range(offsets[vertex], offsets[vertex + 1]):
            target = arcs[arc] & VALUE_MASK
            previous_arc = last_arcs[target]
            last_arcs[target] = arc
            if not (arcs[previous_arc] == arcs[arc] and offsets[vertex] <= previous_arc < arc):
                continue
            has_parallel_arcs = True
            copy_indices[arc] = copy_indices[previous_arc] + 1
            kind = ((arcs[arc] >> KEY_SHIFT) - FIRST_EDGE_LABEL) % KIND_COUNT
            # Each undirected loop has two arcs, so k of them have 2 * 4 * ... * 2k automorphisms.
            if vertex < target or (vertex == target and (kind != UNDIRECTED_LOOP or copy_indices[arc] & 1)):
                factors.append(copy_indices[arc] + 1)
    if not has_parallel_arcs:
        truncate_list(pool, array_count)
        return graph, arc_ends

    # Each label gets a range of new labels, with one for each of its arcs.
    max_label = 0
    for arc in range(len(arcs)):
        if arcs[arc] >> KEY_SHIFT > max_label:
            max_label = arcs[arc] >> KEY_SHIFT
    label_offsets = allocate_zeros(pool, max_label + 2)
    for arc in range(len(arcs)):
        label_offsets[(arcs[arc] >> KEY_SHIFT) + 1] += 1
    for label in range(max_label):
        label_offsets[label + 1] += label_offsets[label]
    new_ends = allocate_array(pool, len(graph_ends))
    for end in range(len(graph_ends)):
        new_ends[end] = graph_ends[end]
    for arc in range(len(arcs)):
        end = arc_ends[arc] >> KEY_SHIFT
        label = label_offsets[arcs[arc] >> KEY_SHIFT] + copy_indices[arc]
        new_ends[end] = label << KEY_SHIFT | graph_ends[end] & VALUE_MASK
    return build_graph(pool, vertex_count, new_ends)
