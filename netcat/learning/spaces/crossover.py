"""Dreams for spaces in which every pattern can occur: examples crossed over where their parses agree."""

from collections.abc import Iterator
from random import Random
from typing import ClassVar, NamedTuple

import attrs
import numpy as np

from netcat.algebra.batch import Batch
from netcat.algebra.components import label_components
from netcat.core.arrays import BoolArray, IntArray, compute_offsets, expand_runs, find_unique_rows
from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network
from netcat.learning.config import DEFAULT_CONFIG, WakeDreamConfig
from netcat.learning.examples import Examples
from netcat.learning.noise import NoiseModel
from netcat.learning.spaces.protocol import MergeSafe, MergeUnsafe, MergeVerdict
from netcat.parsing.search import check_batch_membership
from netcat.patterns.kinds import PatternKind

PRELIMINARY_MERGE_DREAM_COUNT = 40  # most unsafe merges fail on this small batch


@attrs.frozen
class CrossoverSpace:
    """The part of `InstanceSpace` that strings and graphs share."""

    allows_cross_signature_merges: ClassVar[bool] = False
    noise_model: ClassVar[NoiseModel] = NoiseModel(has_fixed_cycles=True)

    kind: PatternKind
    config: WakeDreamConfig = DEFAULT_CONFIG

    @property
    def merge_round_count(self) -> int:
        """More than one, because the many signatures divide the evidence until they are merged."""
        return self.config.merge_round_count

    def generate_dreams(self, examples: Examples, count: int, rng: Random) -> Batch:
        """Return about `count` crossovers of pairs of examples."""
        generator = np.random.default_rng(rng.getrandbits(64))
        return cross_over_examples(
            examples.parse, count, generator, max_node_count=self.config.max_dream_node_count
        )

    def generate_extra_dreams(self, examples: Examples, dream_count: int, rng: Random) -> Iterator[Batch]:
        """Yield nothing: crossover has no more thorough variant."""
        yield from ()

    def check_merge(self, merge: Homomorphism, examples: Examples, undecided_count: int = 0) -> MergeVerdict:
        """Test whether `merge.dom` rejects a crossover at the merged hooks. This is a test, not a proof."""
        merged_hook_mask = np.bincount(merge.hook_map) > 1
        merged_parse = examples.parse >> merge
        generator = np.random.default_rng(0)
        for count in PRELIMINARY_MERGE_DREAM_COUNT, self.config.merge_dream_count:
            dreams = cross_over_examples(
                merged_parse,
                count,
                generator,
                merged_hook_mask,
                max_node_count=self.config.max_dream_node_count,
            )
            is_accepted = check_batch_membership(dreams, merge.dom)
            if not is_accepted.all():
                return MergeUnsafe(dreams[int(is_accepted.argmin())])
        return MergeSafe()


class _ComponentCopies(NamedTuple):
    """One sort of element (nodes, hooks or edges) in a sequence of copied components.

    Attributes:
        elements: The original of each copied element.
        offsets: The first element of each copy, followed by the total.
        ranks: The index of each original element within its component.
    """

    elements: IntArray
    offsets: IntArray
    ranks: IntArray


def cross_over_examples(
    parse: Homomorphism,
    count: int,
    rng: np.random.Generator,
    hook_mask: BoolArray | None = None,
    *,
    max_node_count: int = DEFAULT_CONFIG.max_dream_node_count,
) -> Batch:
    """Return about `count` connected patterns that `parse.cod` accepts.

    A crossover takes two hooks with one image, copies the component of each, and swaps their edges. Two
    trees give two trees, and two cycles give one cycle. Every edge-end of the grammar is equally likely to
    be chosen, however rare it is in the parse.

    Args:
        parse: A parse of the disjoint union of the examples.
        count: The number of components to copy.
        rng: The source of randomness.
        hook_mask: Marks the grammar hooks at which a crossover may occur. By default, all.
        max_node_count: No further crossover is added once the result has this many nodes.
    """
    pattern = parse.dom
    end_pairs = _sample_end_pairs(parse, (count + 1) // 2, rng, hook_mask)
    component_of_node = label_components(pattern)
    component_of_hook = component_of_node[pattern.node_of_hook]
    component_of_edge = component_of_hook[pattern.ends[:, 0]]
    node_counts = np.bincount(component_of_node)[component_of_edge[end_pairs // 2]].sum(axis=1)
    end_pairs = end_pairs[node_counts.cumsum() - node_counts < max_node_count]

    edge_pairs, side_pairs = np.divmod(end_pairs, 2)
    components = component_of_edge[edge_pairs.ravel()]
    nodes = _copy_components(component_of_node, components)
    hooks = _copy_components(component_of_hook, components)
    edges = _copy_components(component_of_edge, components)
    hook_shifts = hooks.offsets[:-1].repeat(np.diff(edges.offsets))
    hook_of_end = (hooks.ranks[pattern.ends[edges.elements]] + hook_shifts[:, None]).ravel()
    swapped_ends = 2 * (edges.offsets[:-1].reshape(-1, 2) + edges.ranks[edge_pairs]) + side_pairs
    hook_of_end[swapped_ends] = hook_of_end[swapped_ends[:, ::-1]]
    union = Network.from_arrays(
        pattern.hook_counts[nodes.elements],
        hook_of_end,
        pattern.label_indices[edges.elements],
        pattern.labels,
    )
    return _batch_components(union)


def _sample_end_pairs(
    parse: Homomorphism, count: int, rng: np.random.Generator, hook_mask: BoolArray | None
) -> IntArray:
    """Return `count` pairs of pattern edge-ends whose hooks have one image. Folded edges are excluded."""
    end_hooks = parse.dom.ends
    ends = (end_hooks != end_hooks[:, ::-1]).ravel().nonzero()[0]
    if hook_mask is not None:
        ends = ends[hook_mask[parse.hook_map[end_hooks.ravel()[ends]]]]
    if not len(ends):
        return np.zeros((0, 2), np.int64)
    image_of_end = 2 * parse.edge_map[ends // 2] + ends % 2
    use_counts = np.bincount(image_of_end)
    used_images = use_counts.nonzero()[0]

    # Choose two grammar edge-ends at one hook, and then an occurrence of each.
    _, hook_group = find_unique_rows(parse.cod.ends.ravel()[used_images])
    group_sizes = np.bincount(hook_group)
    first_choices = rng.integers(len(used_images), size=count)
    groups = hook_group[first_choices]
    second_offsets = compute_offsets(group_sizes)[groups] + rng.integers(group_sizes[groups])
    second_choices = hook_group.argsort(kind="stable")[second_offsets]
    image_pairs = used_images[np.stack([first_choices, second_choices], axis=1)]
    occurrence_offsets = compute_offsets(use_counts)[image_pairs] + rng.integers(use_counts[image_pairs])
    return ends[image_of_end.argsort(kind="stable")[occurrence_offsets]]


def _copy_components(component_of_element: IntArray, components: IntArray) -> _ComponentCopies:
    elements_by_component = component_of_element.argsort(kind="stable")
    sizes = np.bincount(component_of_element)
    ranks = np.empty(len(component_of_element), np.int64)
    ranks[elements_by_component] = expand_runs(sizes)[1]
    copy_index, rank_in_copy = expand_runs(sizes[components])
    elements = elements_by_component[compute_offsets(sizes)[components][copy_index] + rank_in_copy]
    return _ComponentCopies(elements, compute_offsets(sizes[components]), ranks)


def _batch_components(pattern: Network) -> Batch:
    """Reorder the nodes of `pattern` so that each connected component is one member of a batch."""
    component_of_node = label_components(pattern)
    hook_counts = pattern.hook_counts[component_of_node.argsort(kind="stable")]
    new_hook_index = component_of_node[pattern.node_of_hook].argsort(kind="stable").argsort()
    union = Network.from_arrays(
        hook_counts, new_hook_index[pattern.ends], pattern.label_indices, pattern.labels
    )
    return Batch(union, compute_offsets(np.bincount(component_of_node)))
