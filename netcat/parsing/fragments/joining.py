"""Steps 1 to 4 of the fragment parser (section 4.2): copy edges, hooks and nodes, and then join them.

As in the paper, `f` maps fragments to the grammar and `g` maps them to the pattern. The fragments over one
element of the pattern are consecutive, and so are the hooks of a joined node.
"""

from typing import Any, NamedTuple

import numpy as np

from netcat.core.arrays import IntArray
from netcat.core.errors import TooLarge
from netcat.core.network import Network
from netcat.runtime.jit import compile_kernel

MAX_FRAGMENT_COUNT = 30_000_000
_LIMIT_MESSAGE = (
    f"the fragment parser is limited to {MAX_FRAGMENT_COUNT:,} fragments, and a node with k interchangeable "
    "hooks has k! of them; `parse` and the default learner have no such limit"
)
LABELS_PER_WORD = 32  # in a signature, where each label takes one bit for each side


class FragmentArrays(NamedTuple):
    """The fragments at one stage.

    Attributes:
        f_node: The grammar node of each node fragment; likewise `f_hook` and `f_edge`.
        g_node: The pattern node of each node fragment; likewise `g_hook` and `g_edge`.
        node_of_hook: The node fragment of each hook fragment, or -1 if it has none yet.
        ends: The two hook fragments of each edge fragment, or -1 if it has none yet.
    """

    f_node: IntArray
    f_hook: IntArray
    f_edge: IntArray
    g_node: IntArray
    g_hook: IntArray
    g_edge: IntArray
    node_of_hook: IntArray
    ends: IntArray


def copy_and_join(
    pattern: Network, grammar: Network, parsimonious: bool
) -> tuple[FragmentArrays, FragmentArrays]:
    """Return the fragments after step 3, and those after step 4.

    Args:
        pattern: The pattern to parse.
        grammar: The grammar to parse it in.
        parsimonious: Whether to copy only the edges that pass the test of section 4.3.

    Raises:
        TooLarge: If a stage has more than `MAX_FRAGMENT_COUNT` fragments.
    """
    label_count = len(grammar.labels)
    index_by_label = {label: index for index, label in enumerate(grammar.labels)}
    label_translation = np.array([index_by_label.get(label, label_count) for label in pattern.labels], int)
    pattern_arrays = pattern.hook_offsets, pattern.ends, pattern.label_indices
    grammar_arrays = grammar.hook_offsets, grammar.ends, grammar.label_indices
    copied, joined = _copy_and_join(
        *pattern_arrays, *grammar_arrays, label_translation, label_count, parsimonious
    )
    return FragmentArrays(*copied), FragmentArrays(*joined)


@compile_kernel
def _copy_and_join(
    pattern_hook_offsets: IntArray,
    pattern_ends: IntArray,
    pattern_labels: IntArray,
    grammar_hook_offsets: IntArray,
    grammar_ends: IntArray,
    grammar_labels: IntArray,
    label_translation: IntArray,
    label_count: int,
    parsimonious: bool,
) -> tuple[Any, Any]:
    """Run steps 1 to 4. `label_translation` maps pattern labels to grammar labels, or to `label_count`."""
    pattern_node_of_hook, pattern_signatures = _compute_signatures(
        pattern_hook_offsets, pattern_ends, pattern_labels, label_translation, label_count
    )
    grammar_node_of_hook, grammar_signatures = _compute_signatures(
        grammar_hook_offsets, grammar_ends, grammar_labels, np.arange(label_count), label_count
    )
    signature_width = grammar_signatures.shape[1] if parsimonious else 1

    # Step 1: copy edges. The grammar edges with one label form a linked list.
    first_edge_of_label = np.full(label_count + 1, -1)
    next_edge = np.empty(len(grammar_ends), np.int32)
    grammar_edge_nodes = np.empty((len(grammar_ends), 2), np.int32)
    for grammar_edge in range(len(grammar_ends) - 1, -1, -1):
        next_edge[grammar_edge] = first_edge_of_label[grammar_labels[grammar_edge]]
        first_edge_of_label[grammar_labels[grammar_edge]] = grammar_edge
        for side in range(2):
            grammar_edge_nodes[grammar_edge, side] = grammar_node_of_hook[grammar_ends[grammar_edge, side]]
    # The upper bound is cheap to allocate, because pages that are never written cost nothing.
    capacity = min(len(grammar_ends) * len(pattern_ends), MAX_FRAGMENT_COUNT + len(grammar_ends)) + 1
    f_edge = np.empty(capacity, np.int32)
    edge_fragment_offsets = np.zeros(len(pattern_ends) + 1, np.int32)
    edge_count = 0
    for pattern_edge in range(len(pattern_ends)):
        source = pattern_node_of_hook[pattern_ends[pattern_edge, 0]]
        target = pattern_node_of_hook[pattern_ends[pattern_edge, 1]]
        grammar_edge = first_edge_of_label[label_translation[pattern_labels[pattern_edge]]]
        while grammar_edge >= 0:
            source_image = grammar_edge_nodes[grammar_edge, 0]
            target_image = grammar_edge_nodes[grammar_edge, 1]
            mismatch = pattern_signatures[source, 0] ^ grammar_signatures[source_image, 0]
            mismatch |= pattern_signatures[target, 0] ^ grammar_signatures[target_image, 0]
            for word in range(1, signature_width):
                mismatch |= pattern_signatures[source, word] & ~grammar_signatures[source_image, word]
                mismatch |= pattern_signatures[target, word] & ~grammar_signatures[target_image, word]
            f_edge[edge_count] = grammar_edge
            edge_count += mismatch == 0
            grammar_edge = next_edge[grammar_edge]
        edge_fragment_offsets[pattern_edge + 1] = edge_count
        if edge_count > MAX_FRAGMENT_COUNT:
            break
    _check_fragment_limit(edge_count)
    f_edge = f_edge[:edge_count]
    g_edge = _compute_run_indices(edge_fragment_offsets)

    f_hook, hook_fragment_offsets, ends = _copy_hooks(
        pattern_ends,
        grammar_ends,
        len(grammar_node_of_hook),
        len(pattern_node_of_hook),
        f_edge,
        edge_fragment_offsets,
    )
    g_hook = _compute_run_indices(hook_fragment_offsets)
    f_node, node_fragment_offsets, node_of_hook = _copy_nodes(
        pattern_hook_offsets, grammar_hook_offsets, grammar_node_of_hook, f_hook, hook_fragment_offsets
    )
    g_node = _compute_run_indices(node_fragment_offsets)
    copied = f_node, f_hook, f_edge, g_node, g_hook, g_edge, node_of_hook, ends

    # Step 4: join. The hooks are matched a second time if the result outgrows the estimated capacity.
    offsets = hook_fragment_offsets, node_fragment_offsets, pattern_hook_offsets
    capacity = 3 * len(f_hook) + len(f_node)
    while True:
        node_origins = np.empty(capacity, np.int32)
        hook_origins = np.empty(capacity, np.int32)
        joined_hook_offsets = np.zeros(capacity + 1, np.int32)
        outputs = node_origins, hook_origins, joined_hook_offsets
        node_count, hook_count = _join_hooks(f_node, g_node, f_hook, grammar_node_of_hook, *offsets, *outputs)
        if node_count + hook_count <= capacity:
            break
        capacity = node_count + hook_count
    node_origins = node_origins[:node_count]
    hook_origins = hook_origins[:hook_count]
    edge_origins, joined_ends = _join_edges(ends, hook_origins, len(f_hook))
    f = (
        _gather_values(f_node, node_origins),
        _gather_values(f_hook, hook_origins),
        _gather_values(f_edge, edge_origins),
    )
    g = (
        _gather_values(g_node, node_origins),
        _gather_values(g_hook, hook_origins),
        _gather_values(g_edge, edge_origins),
    )
    return copied, (*f, *g, _compute_run_indices(joined_hook_offsets[: node_count + 1]), joined_ends)


@compile_kernel
def _copy_hooks(
    pattern_ends: IntArray,
    grammar_ends: IntArray,
    grammar_hook_count: int,
    pattern_hook_count: int,
    f_edge: IntArray,
    edge_fragment_offsets: IntArray,
) -> tuple[IntArray, IntArray, IntArray]:
    """Run step 2. Return `f_hook`, the first fragment of each pattern hook, and `ends`."""
    edge_of_hook = np.empty(pattern_hook_count, np.int32)
    for pattern_edge in range(len(pattern_ends)):
        for side in range(2):
            edge_of_hook[pattern_ends[pattern_edge, side]] = pattern_edge
    ends = np.empty((len(f_edge), 2), np.int32)
    f_hook = np.empty(2 * len(f_edge), np.int32)
    hook_fragment_offsets = np.zeros(pattern_hook_count + 1, np.int32)
    last_fragment = np.full(grammar_hook_count, -1)
    hook_count = 0
    for pattern_hook in range(pattern_hook_count):
        pattern_edge = edge_of_hook[pattern_hook]
        for side in range(2):
            if pattern_ends[pattern_edge, side] != pattern_hook:
                continue
            for edge in range(edge_fragment_offsets[pattern_edge], edge_fragment_offsets[pattern_edge + 1]):
                grammar_hook = grammar_ends[f_edge[edge], side]
                if last_fragment[grammar_hook] < hook_fragment_offsets[pattern_hook]:
                    last_fragment[grammar_hook] = hook_count
                    f_hook[hook_count] = grammar_hook
                    hook_count += 1
                ends[edge, side] = last_fragment[grammar_hook]
        hook_fragment_offsets[pattern_hook + 1] = hook_count
    return f_hook[:hook_count], hook_fragment_offsets, ends


@compile_kernel
def _copy_nodes(
    pattern_hook_offsets: IntArray,
    grammar_hook_offsets: IntArray,
    grammar_node_of_hook: IntArray,
    f_hook: IntArray,
    hook_fragment_offsets: IntArray,
) -> tuple[IntArray, IntArray, IntArray]:
    """Run step 3. Return `f_node`, the first fragment of each pattern node, and `node_of_hook`.

    A node is copied at each fragment of its first hook. Hookless nodes pair with hookless nodes.
    """
    hookless_nodes = np.empty(len(grammar_hook_offsets) - 1, np.int32)
    hookless_count = 0
    for grammar_node in range(len(hookless_nodes)):
        hookless_nodes[hookless_count] = grammar_node
        hookless_count += grammar_hook_offsets[grammar_node] == grammar_hook_offsets[grammar_node + 1]
    pattern_node_count = len(pattern_hook_offsets) - 1
    _check_fragment_limit(hookless_count * pattern_node_count)

    node_of_hook = np.full(len(f_hook), -1, np.int32)
    f_node = np.empty(len(f_hook) + hookless_count * pattern_node_count, np.int32)
    node_fragment_offsets = np.zeros(pattern_node_count + 1, np.int32)
    node_count = 0
    for pattern_node in range(pattern_node_count):
        first_hook = pattern_hook_offsets[pattern_node]
        if first_hook < pattern_hook_offsets[pattern_node + 1]:
            for hook in range(hook_fragment_offsets[first_hook], hook_fragment_offsets[first_hook + 1]):
                node_of_hook[hook] = node_count
                f_node[node_count] = grammar_node_of_hook[f_hook[hook]]
                node_count += 1
        else:
            for rank in range(hookless_count):
                f_node[node_count + rank] = hookless_nodes[rank]
            node_count += hookless_count
        node_fragment_offsets[pattern_node + 1] = node_count
    return f_node[:node_count], node_fragment_offsets, node_of_hook


@compile_kernel
def _join_hooks(
    f_node: IntArray,
    g_node: IntArray,
    f_hook: IntArray,
    grammar_node_of_hook: IntArray,
    hook_fragment_offsets: IntArray,
    node_fragment_offsets: IntArray,
    pattern_hook_offsets: IntArray,
    node_origins: IntArray,
    hook_origins: IntArray,
    joined_hook_offsets: IntArray,
) -> tuple[int, int]:
    """Give each node fragment a fragment of each of its other hooks, in every one-to-one way.

    Returns the numbers of joined nodes and hooks. As far as their capacity allows, the last three arrays
    receive the fragment that each is a copy of, and the first hook of each joined node.
    """
    chosen_hooks = np.empty(len(grammar_node_of_hook) + 1, np.int32)  # the stack of a depth-first search
    is_used = np.zeros(len(grammar_node_of_hook), np.bool_)
    node_count = hook_count = step_count = 0
    for node in range(len(f_node)):
        pattern_node = g_node[node]
        first_hook = pattern_hook_offsets[pattern_node]
        degree = pattern_hook_offsets[pattern_node + 1] - first_hook
        depth = min_depth = min(degree, 1)
        if degree:
            chosen_hooks[0] = hook_fragment_offsets[first_hook] + node - node_fragment_offsets[pattern_node]
            is_used[f_hook[chosen_hooks[0]]] = True
        hook = hook_fragment_offsets[first_hook + depth]
        while depth >= min_depth and step_count + hook_count <= 2 * MAX_FRAGMENT_COUNT:
            if depth == degree:
                node_count += 1
                hook_count += degree
                if node_count + hook_count <= len(hook_origins):
                    node_origins[node_count - 1] = node
                    joined_hook_offsets[node_count] = hook_count
                    for rank in range(degree):
                        hook_origins[hook_count - degree + rank] = chosen_hooks[rank]
            else:
                stop = hook_fragment_offsets[first_hook + depth + 1]
                while hook < stop and (
                    grammar_node_of_hook[f_hook[hook]] != f_node[node] or is_used[f_hook[hook]]
                ):
                    hook += 1
                if hook < stop:
                    chosen_hooks[depth] = hook
                    is_used[f_hook[hook]] = True
                    depth += 1
                    step_count += 1
                    hook = hook_fragment_offsets[first_hook + depth]
                    continue
            depth -= 1
            if depth >= 0:
                is_used[f_hook[chosen_hooks[depth]]] = False
                hook = chosen_hooks[depth] + 1
    _check_fragment_limit(max(hook_count, (step_count + hook_count + 1) // 2))
    return node_count, hook_count


@compile_kernel
def _join_edges(ends: IntArray, hook_origins: IntArray, origin_count: int) -> tuple[IntArray, IntArray]:
    """Copy each edge for each pair of copies of its hooks. Return each copy's origin, and its two hooks."""
    first_copy = np.full(origin_count, -1, np.int32)
    next_copy = np.empty(len(hook_origins), np.int32)
    copy_counts = np.zeros(origin_count, np.int64)
    for hook in range(len(hook_origins) - 1, -1, -1):
        origin = hook_origins[hook]
        next_copy[hook] = first_copy[origin]
        first_copy[origin] = hook
        copy_counts[origin] += 1
    edge_count = 0
    for edge in range(len(ends)):
        edge_count += copy_counts[ends[edge, 0]] * copy_counts[ends[edge, 1]]
    _check_fragment_limit(edge_count)

    edge_origins = np.empty(edge_count, np.int32)
    joined_ends = np.empty((edge_count, 2), np.int32)
    position = 0
    for edge in range(len(ends)):
        first_hook = first_copy[ends[edge, 0]]
        while first_hook >= 0:
            second_hook = first_copy[ends[edge, 1]]
            while second_hook >= 0:
                edge_origins[position] = edge
                joined_ends[position, 0] = first_hook
                joined_ends[position, 1] = second_hook
                position += 1
                second_hook = next_copy[second_hook]
            first_hook = next_copy[first_hook]
    return edge_origins, joined_ends


@compile_kernel
def _compute_signatures(
    hook_offsets: IntArray,
    ends: IntArray,
    label_indices: IntArray,
    label_translation: IntArray,
    label_count: int,
) -> tuple[IntArray, IntArray]:
    """Return each hook's node, and a row for each node: its hook count, then a bit per label and side."""
    node_of_hook = _compute_run_indices(hook_offsets)
    signatures = np.zeros((len(hook_offsets) - 1, 2 + label_count // LABELS_PER_WORD), np.int64)
    for node in range(len(signatures)):
        signatures[node, 0] = hook_offsets[node + 1] - hook_offsets[node]
    for edge in range(len(ends)):
        word, rank = divmod(label_translation[label_indices[edge]], LABELS_PER_WORD)
        for side in range(2):
            signatures[node_of_hook[ends[edge, side]], 1 + word] |= 1 << (2 * rank + side)
    return node_of_hook, signatures


@compile_kernel
def _check_fragment_limit(fragment_count: int) -> None:
    if fragment_count > MAX_FRAGMENT_COUNT:
        raise TooLarge(_LIMIT_MESSAGE)


@compile_kernel
def _compute_run_indices(offsets: IntArray) -> IntArray:
    """Return the run of each item, where run `i` holds the items from `offsets[i]` to `offsets[i + 1]`."""
    run_indices = np.empty(offsets[-1], np.int32)
    for run in range(len(offsets) - 1):
        for item in range(offsets[run], offsets[run + 1]):
            run_indices[item] = run
    return run_indices


@compile_kernel
def _gather_values(values: IntArray, indices: IntArray) -> IntArray:
    """Return `values[indices]`. This loop compiles and runs faster than numba's fancy indexing."""
    result = np.empty(len(indices), np.int32)
    for position in range(len(indices)):
        result[position] = values[indices[position]]
    return result
