"""Plans for matching an open network, and the backtracking kernel that runs them.

A plan is a table with a row for each *step*, which tries some candidates for the image of one element. Each
element is adjacent to an earlier one where possible, so a connected open network takes time linear in a
network of bounded degree.
"""

from collections.abc import Mapping
from enum import IntEnum
from itertools import accumulate, pairwise

import attrs
import numpy as np

from netcat.core.arrays import IntArray
from netcat.core.notation.names import Variable
from netcat.rewriting.open_networks import NO_NODE, OpenNetwork
from netcat.runtime.borrowing import view_arrays
from netcat.runtime.jit import compile_when_profitable


class ElementType(IntEnum):
    """The position of each type of element in ``element_names`` and in ``maps``."""

    NODE = 0
    HOOK = 1
    EDGE = 2


type Element = tuple[ElementType, int]

NODE_TYPE, EDGE_TYPE = int(ElementType.NODE), int(ElementType.EDGE)  # Kernels use plain integers.
ABSENT = -1

# The columns of a plan.
TYPE = 0
SOURCE = 1  # one of the sources below
SOURCE_STEP = 2
SIDE = 3
FIXED_IMAGE = 4
BINDING_STEP = 5  # an earlier step for the same element, whose image this step only checks
ATTRIBUTE = 6  # a node's number of hooks, or the index of an edge's label unless it is a variable
VARIABLE_STEP = 7  # the first step for an edge with the same variable
COLUMN_COUNT = 8

# The sources of candidates. The last two imply one candidate, and are not charged to the budget.
ANY_ELEMENT, EDGES_AT_HOOK, HOOKS_OF_NODE, HOOK_AT_END, NODE_OF_HOOK = range(5)


@attrs.frozen(eq=False)
class MatchPlan:
    """The order in which to match the elements of an open network.

    Attributes:
        steps: The table, shape (step_count, COLUMN_COUNT).
        element_steps: The step that binds each node, then each hook, then each edge.
        columns: The slice of ``element_steps`` for each type of element.
    """

    steps: IntArray
    element_steps: IntArray
    columns: tuple[slice, ...]


def build_match_plan(dom: OpenNetwork, fixed_images: Mapping[Element, int] = frozendict()) -> MatchPlan:
    """Return a plan for matching ``dom``, given the required images of some elements."""
    counts = list(map(len, dom.element_names))
    elements = [
        (element_type, index) for element_type in ElementType for index in range(counts[element_type])
    ]
    builder = _PlanBuilder(dom, fixed_images)
    while unbound := [element for element in elements if element not in builder.step_by_element]:
        element = min(unbound, key=builder.rank_element)
        builder.add_step(element, *builder.find_source(element))
    return MatchPlan(
        np.array(builder.steps, np.int64).reshape(-1, COLUMN_COUNT),
        np.array([builder.step_by_element[element] for element in elements], np.int64),
        tuple(slice(*bounds) for bounds in pairwise(accumulate(counts, initial=0))),
    )


class _PlanBuilder:
    """The steps of a plan so far, and the elements that they bind."""

    def __init__(self, dom: OpenNetwork, fixed_images: Mapping[Element, int]) -> None:
        self.steps: list[list[int]] = []
        self.step_by_element: dict[Element, int] = {}
        self._dom = dom
        self._fixed_images = fixed_images
        self._step_by_variable: dict[int, int] = {}
        self._edge_hooks = [[(ElementType.HOOK, hook) for hook in hooks] for hooks in dom.ends.tolist()]
        self._hook_nodes = [(ElementType.NODE, node) for node in dom.node_of_hook.tolist()]
        self._attached_hooks = set(dom.ends.ravel().tolist())

    def rank_element(self, element: Element) -> int:
        """Return a rank that is lower for an unbound element that should have fewer candidates."""
        element_type, index = element
        if element in self._fixed_images:
            return 0
        if element_type is ElementType.EDGE:
            return (4, 2, 1)[sum(hook in self.step_by_element for hook in self._edge_hooks[index])]
        if element_type is ElementType.NODE:
            return 5
        return 3 if self._hook_nodes[index] in self.step_by_element and index in self._attached_hooks else 6

    def find_source(self, element: Element) -> tuple[int, int, int]:
        """Return the ``SOURCE``, ``SOURCE_STEP`` and ``SIDE`` for the unbound ``element``."""
        element_type, index = element
        if element in self._fixed_images:
            return ANY_ELEMENT, ABSENT, ABSENT
        if element_type is ElementType.EDGE:
            for side, hook in enumerate(self._edge_hooks[index]):
                if hook in self.step_by_element:
                    return EDGES_AT_HOOK, self.step_by_element[hook], side
        if element_type is ElementType.HOOK and self._hook_nodes[index] in self.step_by_element:
            return HOOKS_OF_NODE, self.step_by_element[self._hook_nodes[index]], ABSENT
        return ANY_ELEMENT, ABSENT, ABSENT

    def add_step(self, element: Element, source: int, source_step: int, side: int) -> None:
        """Add a step for ``element`` and, unless it is already bound, for the elements that it implies."""
        element_type, index = element
        step = len(self.steps)
        row = [element_type, source, source_step, side, self._fixed_images.get(element, ABSENT)]
        row += [self.step_by_element.get(element, ABSENT), ABSENT, ABSENT]
        self.steps.append(row)
        if element in self.step_by_element:
            return
        self.step_by_element[element] = step
        if element_type is ElementType.NODE:
            row[ATTRIBUTE] = self._dom.hook_counts[index]
        elif element_type is ElementType.HOOK:
            if self._hook_nodes[index][1] != NO_NODE:
                self.add_step(self._hook_nodes[index], NODE_OF_HOOK, step, ABSENT)
        else:
            label_index = self._dom.label_indices.item(index)
            if isinstance(self._dom.labels[label_index], Variable):
                row[VARIABLE_STEP] = self._step_by_variable.setdefault(label_index, step)
            else:
                row[ATTRIBUTE] = label_index
            for hook_side, hook in enumerate(self._edge_hooks[index]):
                self.add_step(hook, HOOK_AT_END, step, hook_side)


@compile_when_profitable
def advance_matching(
    network: tuple[IntArray, IntArray, IntArray, IntArray],
    plan: tuple[IntArray, IntArray, IntArray],
    state: tuple[IntArray, IntArray, IntArray],
    step: int,
    max_candidate_count: int,
) -> tuple[int, int, int]:
    """Run a plan that has some steps, until it ends, fills its output or has tried ``max_candidate_count``.

    Args:
        network: ``ends``, ``hook_offsets``, ``node_of_hook`` and ``label_indices`` of the codomain.
        plan: ``steps`` and ``element_steps``, and the index in the codomain of each label, or ``ABSENT``.
        state: Three tables to fill, of which the first two must be kept between calls. They hold each step's
            image and the end of its candidates, shape (2, step_count); for each side, the next edge at the
            same hook and then each hook's first edge, shape (2, edge_count + hook_count); and the output,
            with a row for each match.
        step: ``ABSENT`` in the first call, and then the step that the previous call returned.
        max_candidate_count: The limit on the candidates that this call tries.

    Returns:
        The next step, or ``ABSENT`` at the end, and the numbers of matches found and of candidates tried.
    """
    ends, hook_offsets, node_of_hook, label_indices = view_arrays(network)
    steps, element_steps, label_images = view_arrays(plan)
    cursors, next_edges, output = view_arrays(state)
    images, stops = cursors[0], cursors[1]
    edge_count = len(ends)
    element_counts = len(hook_offsets) - 1, len(node_of_hook), edge_count
    is_new_step = step == ABSENT
    if is_new_step:
        step = 0
        for side in range(2):
            for hook in range(len(node_of_hook)):
                next_edges[side, edge_count + hook] = edge_count
            for edge in range(edge_count - 1, -1, -1):
                next_edges[side, edge] = next_edges[side, edge_count + ends[edge, side]]
                next_edges[side, edge_count + ends[edge, side]] = edge

    match_count = candidate_count = 0
    while step >= 0 and (
        is_new_step or (match_count < len(output) and candidate_count < max_candidate_count)
    ):
        row = steps[step]
        source = row[SOURCE]
        if not is_new_step:
            image = next_edges[row[SIDE], images[step]] if source == EDGES_AT_HOOK else images[step] + 1
        elif source == ANY_ELEMENT:
            image = 0 if row[FIXED_IMAGE] == ABSENT else row[FIXED_IMAGE]
            stops[step] = element_counts[row[TYPE]] if row[FIXED_IMAGE] == ABSENT else image + 1
        elif source == EDGES_AT_HOOK:
            image = next_edges[row[SIDE], edge_count + images[row[SOURCE_STEP]]]
            stops[step] = edge_count
        elif source == HOOKS_OF_NODE:
            image = hook_offsets[images[row[SOURCE_STEP]]]
            stops[step] = hook_offsets[images[row[SOURCE_STEP]] + 1]
        else:
            origin = images[row[SOURCE_STEP]]
            image = ends[origin, row[SIDE]] if source == HOOK_AT_END else node_of_hook[origin]
            stops[step] = image + 1
        is_new_step = False
        if image >= stops[step]:
            step -= 1
            continue
        images[step] = image
        candidate_count += source < HOOK_AT_END

        if row[BINDING_STEP] != ABSENT:
            is_valid = image == images[row[BINDING_STEP]]
        else:
            is_valid = row[FIXED_IMAGE] == ABSENT or row[FIXED_IMAGE] == image
            if row[TYPE] == NODE_TYPE:
                is_valid &= hook_offsets[image + 1] - hook_offsets[image] == row[ATTRIBUTE]
            elif row[VARIABLE_STEP] != ABSENT:
                is_valid &= label_indices[image] == label_indices[images[row[VARIABLE_STEP]]]
            elif row[TYPE] == EDGE_TYPE:
                is_valid &= label_indices[image] == label_images[row[ATTRIBUTE]]
            for earlier_step in range(step if is_valid else 0):
                if images[earlier_step] == image and steps[earlier_step, TYPE] == row[TYPE]:
                    is_valid = False
        if is_valid and step + 1 < len(steps):
            step += 1
            is_new_step = True
        elif is_valid:
            for element in range(len(element_steps)):
                output[match_count, element] = images[element_steps[element]]
            match_count += 1
    return step, match_count, candidate_count
