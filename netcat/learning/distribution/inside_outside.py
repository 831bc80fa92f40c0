"""The expectation step of EM: inside and outside passes over the distinct subtrees of the examples."""

import attrs
import numpy as np
from numpy.typing import NDArray

from netcat.core.arrays import FloatArray, IntArray, compute_offsets, expand_runs
from netcat.learning.automata.forest import Forest
from netcat.runtime.jit import compile_kernel, compile_with_fastmath

type Float32Array = NDArray[np.float32]

BLOCK_SIZE = 256  # subtrees per matrix product
MIN_BLAS_ROW_COUNT = 6  # For fewer rows, a loop is faster than a call of BLAS.
VECTOR_WIDTH = 8  # Each row is padded with unused states to a multiple of this.
MIN_PROBABILITY = np.float32(1e-12)  # Keeps every value out of the slow subnormal range.
CACHE_LINE_BYTES = 64


class Workspace:
    """Memory that many passes reuse, because mapping new pages takes as long as filling them."""

    def __init__(self) -> None:
        self._memory = np.empty(0, np.float32)

    def allocate_rows(self, row_count: int, width: int) -> Float32Array:
        """Return an uninitialised table that is aligned to a cache line, and overlaps the previous one."""
        size = row_count * width
        if len(self._memory) < size:
            memory = np.empty(size + CACHE_LINE_BYTES // self._memory.itemsize, np.float32)
            self._memory = memory[-memory.ctypes.data % CACHE_LINE_BYTES // memory.itemsize :]
        return self._memory[:size].reshape(row_count, width)


@attrs.frozen(eq=False)
class SubtreeBatch:
    """Distinct subtrees, children before parents, in blocks of equal height and signature.

    A *run* lists one child, of a fixed rank, for every subtree of a block.

    Attributes:
        blocks: Rows ``(first subtree, size, signature, first run, end of runs)``.
        runs: Rows ``(slot, first position in children)``.
        children: The subtrees of all runs, sorted by slot.
        slot_offsets: Slot ``s`` has ``children[slot_offsets[s] : slot_offsets[s + 1]]``.
        parent_counts: For each of ``children``, the number of occurrences of its parent.
        root_counts: For each subtree, the number of examples that equal it.
    """

    blocks: IntArray
    runs: IntArray
    children: IntArray
    slot_offsets: IntArray
    parent_counts: FloatArray
    root_counts: FloatArray

    @classmethod
    def build_from_forest(cls, forest: Forest) -> SubtreeBatch:
        """Return the distinct subtrees of ``forest``."""
        table = forest.signature_table
        _, nodes, subtree_of_node = np.unique(forest.label_subtrees(), return_index=True, return_inverse=True)
        keys = (
            _compute_heights(forest.parent.astype(np.int32, copy=False)) * len(table.signatures)
            + forest.signature
        )[nodes]
        subtree_order = keys.argsort(kind="stable")
        nodes = nodes[subtree_order]  # one root node for each subtree
        subtree_of_node = subtree_order.argsort()[subtree_of_node]

        _, ranks_within_key = expand_runs(np.unique(keys, return_counts=True)[1])
        block_starts = (ranks_within_key % BLOCK_SIZE == 0).nonzero()[0]
        block_sizes = np.diff(block_starts, append=len(nodes))
        block_signatures = forest.signature[nodes[block_starts]]
        run_offsets = compute_offsets(table.child_counts[block_signatures])
        blocks = np.stack(
            [block_starts, block_sizes, block_signatures, run_offsets[:-1], run_offsets[1:]], axis=1
        )

        block_of_run, child_ranks = expand_runs(table.child_counts[block_signatures])
        slots = table.get_slots(block_signatures[block_of_run], child_ranks)
        run_order = slots.argsort(kind="stable")
        sorted_run_sizes = block_sizes[block_of_run[run_order]]
        runs = np.stack([slots, compute_offsets(sorted_run_sizes)[run_order.argsort()]], axis=1)

        sorted_runs, rows = expand_runs(sorted_run_sizes)
        run_of_child = run_order[sorted_runs]
        parents = block_starts[block_of_run[run_of_child]] + rows
        children = subtree_of_node[forest.first_child[nodes[parents]] + child_ranks[run_of_child]]
        slot_offsets = compute_offsets(np.bincount(slots[run_of_child], minlength=table.slot_count))
        occurrence_counts = np.bincount(subtree_of_node, minlength=len(nodes)).astype(float)
        root_counts = np.bincount(subtree_of_node[: forest.tree_count], minlength=len(nodes)).astype(float)
        return cls(blocks, runs, children, slot_offsets, occurrence_counts[parents], root_counts)

    def compute_expected_counts(
        self, emission: Float32Array, transition: Float32Array, start: Float32Array, workspace: Workspace
    ) -> tuple[float, Float32Array, Float32Array]:
        """Run the inside and outside passes. All probabilities must be positive.

        Args:
            emission: The probability of each signature in each state, shape (signature_count, state_count).
            transition: The probability of a child's state, shape (slot_count, state_count, state_count).
            start: The probability of each state at a root.
            workspace: Scratch memory.

        Returns:
            The log likelihood, and the expected counts in the shapes of ``transition`` and ``start``.
        """
        state_count = len(start)
        subtree_count = len(self.root_counts)
        width = state_count + -state_count % VECTOR_WIDTH
        emission = _pad_array(emission, len(emission), width)
        transition = _pad_array(transition, len(transition), width, width)
        memory = workspace.allocate_rows(2 * subtree_count + len(self.children), width)
        inside = memory[:subtree_count]
        outside = memory[subtree_count : 2 * subtree_count]
        messages = memory[2 * subtree_count :]
        layout = self.blocks, self.runs, self.children
        scales = _run_inside_pass(*layout, emission, transition.transpose(0, 2, 1).copy(), inside, messages)

        roots = self.root_counts.nonzero()[0]
        root_inside = inside[roots, :state_count]
        scaled_likelihoods = root_inside @ start
        root_weights = (self.root_counts[roots] / scaled_likelihoods).astype(np.float32)
        outside.fill(0)
        outside[roots, :state_count] = root_weights[:, None] * start
        _run_outside_pass(*layout, transition, inside, outside, messages)

        counts = transition * _sum_outer_products(self.slot_offsets, self.children, messages, inside)
        counts[0, :, 0] = inside[0] * outside[0]  # Subtree 0 is the leaf.
        log_likelihood = self.root_counts[roots] @ np.log(scaled_likelihoods) + self.parent_counts @ np.log(
            scales
        )
        start_counts = (root_weights @ root_inside) * start
        return float(log_likelihood), counts[:, :state_count, :state_count], start_counts


def _pad_array(array: Float32Array, *shape: int) -> Float32Array:
    padded = np.full(shape, MIN_PROBABILITY)
    padded[tuple(map(slice, array.shape))] = array
    return padded


@compile_kernel
def _compute_heights(parent: IntArray) -> IntArray:
    heights = np.zeros(len(parent), np.int64)
    for node in range(len(parent) - 1, -1, -1):
        if parent[node] >= 0:
            heights[parent[node]] = max(heights[parent[node]], heights[node] + 1)
    return heights


@compile_with_fastmath
def _run_inside_pass(
    blocks: IntArray,
    runs: IntArray,
    children: IntArray,
    emission: Float32Array,
    transposed_transition: Float32Array,
    inside: Float32Array,
    messages: Float32Array,
) -> Float32Array:
    """Write each subtree's probability by state into ``inside``, and each child's by its parent's state.

    After each child, a row of ``inside`` is scaled to sum to 1. Returns the divisors.
    """
    width = inside.shape[1]
    child_rows = np.empty((BLOCK_SIZE, width), np.float32)
    scales = np.empty(len(children), np.float32)
    for first, size, signature, first_run, run_stop in blocks:
        for subtree in range(first, first + size):
            for state in range(width):
                inside[subtree, state] = emission[signature, state]
        for slot, offset in runs[first_run:run_stop]:
            _gather_rows(inside, children[offset : offset + size], child_rows)
            _multiply_matrices(
                child_rows[:size], transposed_transition[slot], messages[offset : offset + size]
            )
            for row in range(size):
                total = np.float32(0)
                for state in range(width):
                    total += inside[first + row, state] * messages[offset + row, state]
                for state in range(width):
                    product = inside[first + row, state] * messages[offset + row, state]
                    inside[first + row, state] = product / total + MIN_PROBABILITY
                scales[offset + row] = total
    return scales


@compile_with_fastmath
def _run_outside_pass(
    blocks: IntArray,
    runs: IntArray,
    children: IntArray,
    transition: Float32Array,
    inside: Float32Array,
    outside: Float32Array,
    messages: Float32Array,
) -> None:
    """Propagate the log likelihood's gradient to ``outside``, and replace each message by its gradient."""
    width = inside.shape[1]
    child_gradients = np.empty((BLOCK_SIZE, width), np.float32)
    for first, size, _, first_run, run_stop in blocks[::-1]:
        for slot, offset in runs[first_run:run_stop]:
            for row in range(size):
                for state in range(width):
                    expected_count = inside[first + row, state] * outside[first + row, state]
                    messages[offset + row, state] = (
                        expected_count / messages[offset + row, state] + MIN_PROBABILITY
                    )
            _multiply_matrices(messages[offset : offset + size], transition[slot], child_gradients[:size])
            for row in range(size):
                child = children[offset + row]
                for state in range(width):
                    outside[child, state] += child_gradients[row, state]


@compile_with_fastmath
def _sum_outer_products(
    slot_offsets: IntArray, children: IntArray, gradients: Float32Array, inside: Float32Array
) -> Float32Array:
    """For each slot, sum the outer products of its children's rows of ``gradients`` and of ``inside``."""
    width = inside.shape[1]
    sums = np.zeros((len(slot_offsets) - 1, width, width), np.float32)
    child_rows = np.empty((BLOCK_SIZE, width), np.float32)
    block_sum = np.empty((width, width), np.float32)
    for slot in range(len(sums)):
        for offset in range(slot_offsets[slot], slot_offsets[slot + 1], BLOCK_SIZE):
            size = min(BLOCK_SIZE, slot_offsets[slot + 1] - offset)
            _gather_rows(inside, children[offset : offset + size], child_rows)
            np.dot(gradients[offset : offset + size].T, child_rows[:size], block_sum)
            for source in range(width):
                for target in range(width):
                    sums[slot, source, target] += block_sum[source, target]
    return sums


@compile_with_fastmath
def _multiply_matrices(rows: Float32Array, matrix: Float32Array, output: Float32Array) -> None:
    """Write ``rows @ matrix`` into ``output``. ``matrix`` is square, and its size is a multiple of 4."""
    if len(rows) >= MIN_BLAS_ROW_COUNT:
        np.dot(rows, matrix, output)
        return
    for i in range(len(rows)):
        output[i] = 0
        for k in range(0, len(matrix), 4):
            a, b, c, d = rows[i, k], rows[i, k + 1], rows[i, k + 2], rows[i, k + 3]
            for j in range(len(matrix)):
                output[i, j] += (
                    a * matrix[k, j] + b * matrix[k + 1, j] + c * matrix[k + 2, j] + d * matrix[k + 3, j]
                )


@compile_kernel
def _gather_rows(table: Float32Array, indices: IntArray, output: Float32Array) -> None:
    for position, index in enumerate(indices):
        for column in range(table.shape[1]):
            output[position, column] = table[index, column]
