"""Revision of one node: compute the new domains of its hooks from the domains at both ends of its arcs.

Sets of hook classes are interned, so a domain is one integer, and set `i` is `{i}` for every class `i`.
`grammar_index` and `pattern_index` describe the arrays.

A revision is stored as an entry of the memo: a header, and then one cell for each arc of the node.
"""

from typing import Any, NamedTuple

import numpy as np

from netcat.algebra.bipartite_matching import filter_options
from netcat.core.arrays import IntArray
from netcat.parsing.solver.pattern_index import FLAG_BIT_COUNT, IS_FOLDED, STARTS_HOOK
from netcat.runtime.binary_search import find_lower_bound
from netcat.runtime.jit import compile_into_callers, compile_kernel

# The fields of an entry's header.
ARC_COUNT = 0
NEXT_ENTRY = 1  # the entry that was last used directly after this one
HEADER_SIZE = 2

# The fields of a cell. The first three are the key, and the others are the result.
ARC_CODE = 0
OLD_DOMAIN = 1
NEIGHBOUR_DOMAIN = 2  # from `twin_sets`
NEW_DOMAIN = 3  # EMPTY_DOMAIN if no class is left
NARROWS_NEIGHBOUR = 4  # whether the new domain leaves some class of the neighbour unsupported
CELL_SIZE = 5

# The indices into `GrammarIndex.counters`.
SET_COUNT = 0
ENTRY_COUNT = 1
MEMO_LENGTH = 2  # the number of integers that the entries occupy
STAMP_COUNT = 3
REQUIRED_SCRATCH_SIZE = 4  # for the last revision
COUNTER_COUNT = 5

EMPTY_DOMAIN = -1
NO_ENTRY = 0  # also the memo offset of the permanent entry for a hookless node
NO_SET = 0  # in `set_slots`, which holds no singleton
TABLE_FULL = -1
HASH_MULTIPLIER = 0x2545F4914F6CDD1D


class GrammarArrays(NamedTuple):
    """The constant arrays of a `GrammarIndex`.

    Attributes:
        hook_counts: The number of hooks of each node.
        class_offsets: The first class of each node, shape (node_count + 1,).
        node_of_class: The node of each class.
        class_sizes: The number of hooks in each class.
        transition_offsets: The first transition of each class. A class's transitions are sorted by label.
        transition_labels: The directed label of each transition.
        transition_targets: The class to which each transition leads.
    """

    hook_counts: IntArray
    class_offsets: IntArray
    node_of_class: IntArray
    class_sizes: IntArray
    transition_offsets: IntArray
    transition_labels: IntArray
    transition_targets: IntArray


class RevisionTables(NamedTuple):
    """The arrays of a `GrammarIndex` that searches change.

    Attributes:
        counters: The scalars, at the indices above.
        set_offsets: The start of each set in `set_pool`.
        set_pool: The classes of the interned sets.
        set_slots: The hash table of the sets.
        twin_sets: For each domain, the set with each class replaced by its first twin. A key has that set
            for a neighbour, so that neighbours which allow the same classes share an entry.
        memo: The entries.
        memo_slots: The hash table of the entries.
        stamps: Two marks for each class, shape (2, class_count).
        scratch: Scratch space for one revision.
        matching_workspace: Scratch space for `filter_options`.
    """

    counters: IntArray
    set_offsets: IntArray
    set_pool: IntArray
    set_slots: IntArray
    twin_sets: IntArray
    memo: IntArray
    memo_slots: IntArray
    stamps: IntArray
    scratch: IntArray
    matching_workspace: IntArray


@compile_kernel
def intern_set(tables: RevisionTables, classes: IntArray) -> Any:
    """Return the index of the non-empty set `classes`, or TABLE_FULL if it cannot be added."""
    size = len(classes)
    if size == 1:
        return classes[0]
    set_offsets = tables.set_offsets
    set_slots = tables.set_slots
    set_pool = tables.set_pool
    new_set = tables.counters[SET_COUNT]
    if new_set + 3 > len(set_offsets) or set_offsets[new_set] + 2 * size > len(set_pool):
        return TABLE_FULL

    # Intern the set and then, if it is new, its twins. Each is written at the end of the pool in case it is.
    domain = NO_SET
    while True:
        start = set_offsets[new_set]
        hash_code = np.int64(size)
        for rank in range(size):
            set_pool[start + rank] = classes[rank] if domain == NO_SET else tables.twin_sets[classes[rank]]
            hash_code = (hash_code ^ set_pool[start + rank]) * HASH_MULTIPLIER
        slot = hash_code >> 32
        is_found = False
        while not is_found:
            slot = (slot + 1) & (len(set_slots) - 1)
            candidate = set_slots[slot]
            if candidate == NO_SET:
                break
            is_found = set_offsets[candidate + 1] - set_offsets[candidate] == size
            for rank in range(size * is_found):
                is_found &= set_pool[set_offsets[candidate] + rank] == set_pool[start + rank]
        if not is_found:
            set_offsets[new_set + 1] = start + size
            set_slots[slot] = tables.twin_sets[new_set] = new_set
            new_set += 1
            tables.counters[SET_COUNT] = new_set
        if domain != NO_SET:
            tables.twin_sets[domain] = set_slots[slot]
            return domain
        domain = set_slots[slot]
        if is_found:
            return domain


@compile_into_callers
def _get_classes(tables: RevisionTables, domain: Any) -> IntArray:
    return tables.set_pool[tables.set_offsets[domain] : tables.set_offsets[domain + 1]]


@compile_kernel
def _select_supported(
    grammar: GrammarArrays,
    tables: RevisionTables,
    classes: IntArray,
    arc_code: Any,
    neighbour_classes: IntArray,
    output: IntArray,
) -> int:
    """Copy those of `classes` with a transition to `neighbour_classes` into `output`, and count them."""
    supported_stamps = tables.stamps[0]
    neighbour_stamps = tables.stamps[1]
    labels = grammar.transition_labels
    tables.counters[STAMP_COUNT] += 1
    stamp = tables.counters[STAMP_COUNT]
    is_folded = arc_code & IS_FOLDED
    # Follow the transitions of whichever side has fewer classes.
    is_outward = len(classes) < len(neighbour_classes) and not is_folded
    for rank in range(len(neighbour_classes) * is_outward):
        neighbour_stamps[neighbour_classes[rank]] = stamp
    label = (arc_code >> FLAG_BIT_COUNT) ^ (not is_outward)
    origins = classes if is_outward else neighbour_classes
    for rank in range(len(origins)):
        origin = origins[rank]
        transition: Any = np.int64(grammar.transition_offsets[origin])
        transition_stop = grammar.transition_offsets[origin + 1]
        if labels[transition] != label:
            transition = find_lower_bound(labels, transition, transition_stop, label)
        while transition < transition_stop and labels[transition] == label:
            destination = grammar.transition_targets[transition]
            if is_outward and neighbour_stamps[destination] == stamp:
                supported_stamps[origin] = stamp
                break
            if not is_outward and (destination == origin or not is_folded):
                supported_stamps[destination] = stamp
            transition += 1
    supported_count = 0
    for rank in range(len(classes)):
        if supported_stamps[classes[rank]] == stamp:
            output[supported_count] = classes[rank]
            supported_count += 1
    return supported_count


@compile_kernel
def revise_node(grammar: GrammarArrays, tables: RevisionTables, slot: int) -> bool:
    """Complete the entry whose key is at the end of the memo, and put it in the hash table at `slot`.

    Returns:
        False if a table is too small.
    """
    counters = tables.counters
    memo = tables.memo
    node_of_class = grammar.node_of_class
    entry = counters[MEMO_LENGTH] + HEADER_SIZE
    cell_stop = entry + HEADER_SIZE + CELL_SIZE * memo[entry + ARC_COUNT]
    cells = range(entry + HEADER_SIZE, cell_stop, CELL_SIZE)

    # Divide the scratch space. An *option* is a class in the domain of one hook.
    hook_count = 0
    option_count = 0
    for cell in cells:
        if memo[cell + ARC_CODE] & STARTS_HOOK:
            hook_count += 1
            option_count += len(_get_classes(tables, memo[cell + OLD_DOMAIN]))
    counters[REQUIRED_SCRATCH_SIZE] = 3 * (option_count + hook_count) + 1 + len(node_of_class)
    if counters[REQUIRED_SCRATCH_SIZE] > len(tables.scratch) or 2 * counters[ENTRY_COUNT] >= len(
        tables.memo_slots
    ):
        return False
    options = tables.scratch
    keep_mask = options[option_count:]
    option_offsets = keep_mask[option_count:]
    run_starts = option_offsets[hook_count + 1 : 2 * hook_count + 1]
    run_stops = option_offsets[2 * hook_count + 1 :]
    spare_scratch = run_stops[hook_count:]

    # Step 1: list the options of each hook that all its neighbours support.
    hook = -1
    option_offsets[0] = 0
    for cell in cells:
        if memo[cell + ARC_CODE] & STARTS_HOOK:
            hook += 1
            run_stops[hook] = option_offsets[hook]
            classes = _get_classes(tables, memo[cell + OLD_DOMAIN])
        else:
            classes = options[option_offsets[hook] : option_offsets[hook + 1]]
        neighbour_classes = _get_classes(tables, memo[cell + NEIGHBOUR_DOMAIN])
        option_offsets[hook + 1] = option_offsets[hook] + _select_supported(
            grammar,
            tables,
            classes,
            memo[cell + ARC_CODE],
            neighbour_classes,
            options[option_offsets[hook] :],
        )
    for option in range(option_offsets[hook_count]):
        keep_mask[option] = 0

    # Step 2: options are sorted by target node. For each target node in turn, find each hook's run of
    # options there, and keep those that lie in a perfect matching of the hooks.
    while hook_count and run_stops[0] < option_offsets[1]:
        node = node_of_class[options[run_stops[0]]]
        is_candidate = grammar.hook_counts[node] == hook_count
        run_total = 0
        for hook in range(hook_count):
            option = run_starts[hook] = run_stops[hook]
            while option < option_offsets[hook + 1] and node_of_class[options[option]] <= node:
                run_starts[hook] += node_of_class[options[option]] < node
                option += 1
            run_stops[hook] = option
            is_candidate &= run_starts[hook] < option
            run_total += option - run_starts[hook]
        first_class = grammar.class_offsets[node]
        class_count = grammar.class_offsets[node + 1] - first_class
        if not is_candidate:
            continue
        if run_total == hook_count * class_count:  # Every hook can have every class.
            for hook in range(hook_count):
                for option in range(run_starts[hook], run_stops[hook]):
                    keep_mask[option] = 1
        elif hook_count == 2:  # The hooks take the two classes in order, or in reverse.
            for hook in range(2):
                lower = run_starts[hook]
                upper = run_stops[1 - hook] - 1
                if options[lower] < options[upper]:
                    keep_mask[lower] = keep_mask[upper] = 1
        else:
            filter_options(
                options,
                run_starts,
                run_stops,
                first_class,
                class_count,
                grammar.class_sizes,
                keep_mask,
                tables.matching_workspace,
                spare_scratch,
            )

    # Step 3: intern the new domains, and record which neighbours they narrow.
    hook = -1
    kept_count = 0
    new_domain = 0
    for cell in cells:
        old_domain = memo[cell + OLD_DOMAIN]
        if memo[cell + ARC_CODE] & STARTS_HOOK:
            hook += 1
            kept_count = 0
            for option in range(option_offsets[hook], option_offsets[hook + 1]):
                if keep_mask[option]:
                    options[kept_count] = options[option]
                    kept_count += 1
            if kept_count == 0:
                new_domain = EMPTY_DOMAIN
            elif kept_count > 1 and kept_count == len(_get_classes(tables, old_domain)):
                new_domain = old_domain
            else:
                new_domain = intern_set(tables, options[:kept_count])
                if new_domain == TABLE_FULL:
                    return False
        memo[cell + NEW_DOMAIN] = new_domain
        memo[cell + NARROWS_NEIGHBOUR] = 0
        # Every remaining option supports a neighbour with one class, so such a neighbour needs no check.
        if kept_count and new_domain != old_domain and memo[cell + NEIGHBOUR_DOMAIN] >= len(node_of_class):
            classes = _get_classes(tables, memo[cell + NEIGHBOUR_DOMAIN])
            reverse_code = np.int32(memo[cell + ARC_CODE] ^ (1 << FLAG_BIT_COUNT))
            count = _select_supported(
                grammar, tables, classes, reverse_code, options[:kept_count], spare_scratch
            )
            memo[cell + NARROWS_NEIGHBOUR] = count < len(classes)

    memo[entry + NEXT_ENTRY] = NO_ENTRY
    tables.memo_slots[slot] = entry
    counters[MEMO_LENGTH] = cell_stop - HEADER_SIZE
    counters[ENTRY_COUNT] += 1
    return True
