"""Régin's filter: the edges of a bipartite graph that lie in some perfect matching.

One side is the hooks of a node. The other is a list of hook classes, each of which takes as many hooks as its
capacity. An *option* is a pair of a hook and a class that it may take.
"""

from netcat.core.arrays import IntArray
from netcat.runtime.jit import compile_kernel

WORKSPACE_ROW_COUNT = 14


@compile_kernel
def filter_options(
    option_classes: IntArray,
    option_starts: IntArray,
    option_stops: IntArray,
    first_class: int,
    class_count: int,
    capacities: IntArray,
    keep_mask: IntArray,
    workspace: IntArray,
    arcs: IntArray,
) -> bool:
    """Return whether there is a perfect matching and, if so, mark the options that occur in one.

    Args:
        option_classes: The class of each option.
        option_starts: The first option of each hook.
        option_stops: The end of each hook's options.
        first_class: The least class.
        class_count: The number of classes, which are consecutive.
        capacities: The capacity of each class. Their sum over the classes is the number of hooks.
        keep_mask: The output, by option. It is unchanged if there is no perfect matching.
        workspace: Scratch memory, with ``WORKSPACE_ROW_COUNT`` rows and more columns than hooks.
        arcs: Scratch memory, as long as ``option_classes``.
    """
    hook_count = len(option_starts)
    # Class c has the slots range(slot_offsets[c], slot_offsets[c + 1]), filled up to next_free_slot[c].
    slot_offsets = workspace[0]
    next_free_slot = workspace[1]
    hook_in_slot = workspace[2]
    slot_of_hook = workspace[3]
    class_of_hook = workspace[4]
    predecessor_hook = workspace[5]
    visit_stamp = workspace[6]
    queue = workspace[7]
    arc_offsets = workspace[8]
    slot_offsets[0] = 0
    for hook_class in range(class_count):
        slot_offsets[hook_class + 1] = slot_offsets[hook_class] + capacities[first_class + hook_class]
        next_free_slot[hook_class] = slot_offsets[hook_class]
        visit_stamp[hook_class] = -1

    for new_hook in range(hook_count):
        # Breadth-first search for an augmenting path: each hook on it takes the slot of the next.
        queue[0] = new_hook
        head, tail = 0, 1
        free_class = -1
        while head < tail and free_class < 0:
            hook = queue[head]
            head += 1
            for option in range(option_starts[hook], option_stops[hook]):
                hook_class = option_classes[option] - first_class
                if visit_stamp[hook_class] == new_hook:
                    continue
                visit_stamp[hook_class] = new_hook
                predecessor_hook[hook_class] = hook
                if next_free_slot[hook_class] < slot_offsets[hook_class + 1]:
                    free_class = hook_class
                    break
                for slot in range(slot_offsets[hook_class], slot_offsets[hook_class + 1]):
                    queue[tail] = hook_in_slot[slot]
                    tail += 1
        if free_class < 0:
            return False
        hook_class = free_class
        slot = next_free_slot[free_class]
        next_free_slot[free_class] += 1
        hook = -1
        while hook != new_hook:
            hook = predecessor_hook[hook_class]
            hook_in_slot[slot] = hook
            class_of_hook[hook], hook_class = hook_class, class_of_hook[hook]
            slot_of_hook[hook], slot = slot, slot_of_hook[hook]

    # An unmatched option is in another perfect matching exactly when it lies on an alternating cycle.
    arc_count = arc_offsets[0] = 0
    for slot in range(hook_count):
        hook = hook_in_slot[slot]
        for option in range(option_starts[hook], option_stops[hook]):
            arcs[arc_count] = option_classes[option] - first_class
            arc_count += 1
        arc_offsets[class_of_hook[hook] + 1] = arc_count
    components = workspace[9]
    _label_strong_components(
        class_count, arc_offsets, arcs, components, workspace[10], workspace[11], workspace[12], workspace[13]
    )
    for hook in range(hook_count):
        for option in range(option_starts[hook], option_stops[hook]):
            keep_mask[option] = (
                components[option_classes[option] - first_class] == components[class_of_hook[hook]]
            )
    return True


@compile_kernel
def _label_strong_components(
    vertex_count: int,
    arc_offsets: IntArray,
    arcs: IntArray,
    components: IntArray,
    low_links: IntArray,
    next_arcs: IntArray,
    path: IntArray,
    stack: IntArray,
) -> None:
    """Write a positive label for each strong component into ``components`` (Tarjan, without recursion).

    The last four arguments are scratch memory. A low link is the least stack position, counted from 1, that
    a vertex is known to reach, or 0 if the vertex has not been visited.
    """
    for vertex in range(vertex_count):
        components[vertex] = low_links[vertex] = 0
        next_arcs[vertex] = arc_offsets[vertex]
    stack_size = 0
    for root in range(vertex_count):
        path[0] = root
        depth = 0 if low_links[root] else 1
        while depth:
            vertex = path[depth - 1]
            if not low_links[vertex]:
                stack[stack_size] = vertex
                stack_size += 1
                low_links[vertex] = stack_size
            if next_arcs[vertex] == arc_offsets[vertex + 1]:
                depth -= 1
                while not components[vertex] and stack[low_links[vertex] - 1] == vertex:
                    stack_size -= 1
                    components[stack[stack_size]] = vertex + 1
                continue
            successor = arcs[next_arcs[vertex]]
            if low_links[successor]:
                next_arcs[vertex] += 1
                if not components[successor]:
                    low_links[vertex] = min(low_links[vertex], low_links[successor])
            else:
                path[depth] = successor
                depth += 1
