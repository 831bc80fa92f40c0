"""Factorising a map into node splits and prunings: Proposition 6, which holds for some parses only.

Any split that the map lifts through may be made first, because the others can be carried along it. So
greedy splitting either reaches the domain, or stops at two elements that no sequence of splits separates.
"""

from typing import Any

import numpy as np

from netcat.algebra.components import find_representatives
from netcat.algebra.morphisms import preserves_labels
from netcat.algebra.splitting import split_node
from netcat.algebra.subnetworks import corestrict_homomorphism
from netcat.core.arrays import IntArray, build_mask, find_unique_rows
from netcat.core.coercion import ArrowLike, convert_to_homomorphism
from netcat.core.errors import NetcatError, TooLarge
from netcat.core.homomorphism import Homomorphism, build_homomorphism_unchecked, identity
from netcat.core.messages import format_value
from netcat.core.names import Names
from netcat.core.network import Network
from netcat.parsing.lifting import lift
from netcat.rewriting.refinement import Refinement
from netcat.symmetry.colour_refinement import compute_stable_colours

MAX_FACTORISATION_SIZE = 10_000_000


class NoFactoring(NetcatError):
    """No sequence of splits and prunings composes to the map.

    Attributes:
        kind: ``"node"``, ``"edge"`` or ``"label"``.
        elements: Two nodes or edges that no split separates, or a label and its different image.
    """

    def __init__(self, kind: str, elements: tuple[Any, Any]) -> None:
        super().__init__(kind, elements)
        self.kind = kind
        self.elements = elements

    def __str__(self) -> str:
        first, second = map(format_value, self.elements)
        if self.kind == "label":
            return f"splits and prunings keep labels, but the map sends {first} to {second}"
        cause = "look alike from any distance" if self.kind == "node" else "join the same hooks"
        return f"no split separates the {self.kind}s {first} and {second}: they have one image and {cause}"


def factor(f: ArrowLike, *, max_size: int = MAX_FACTORISATION_SIZE) -> Refinement:
    """Return two-way node splits and prunings whose ``arrow`` is exactly ``f``.

    The injective steps are the prunings. There is a split for each node of ``f.dom`` beyond those of the
    image, and every step stores a grammar, so the size of the result is quadratic.

    Args:
        f: A homomorphism, or a refinement.
        max_size: The limit on the number of splits times the number of edges of ``f.dom``.

    Raises:
        NoFactoring: With two elements that no split separates. A parse factors iff colour refinement
            separates the pattern's nodes.
        TooLarge: If the result would exceed ``max_size``.

    >>> loop = Network({"n": ["in", "out"]}, {"e": ("out", "in", "H")})
    >>> ring = Network({"x": [1, 2], "y": [3, 4]}, {"xy": (2, 3, "H"), "yx": (4, 1, "H")})
    >>> factor(Homomorphism(ring, loop, edges={"xy": "e", "yx": "e"}))
    Traceback (most recent call last):
    netcat.rewriting.factorisation.NoFactoring: no split separates the nodes 'x' and 'y': ...
    """
    f = convert_to_homomorphism(f, "f")
    for label, image in f.labels.items():
        if label != image:
            raise NoFactoring("label", (label, image))
    base = f.cod
    inclusion = _build_named_image(f)
    split_count = f.dom.node_count - inclusion.dom.node_count
    if split_count * f.dom.edge_count > max_size:
        if f.dom.is_pattern:
            _require_distinct_colours("node", f.dom.node_names, _compute_stable_colours(f))
        raise TooLarge(
            f"factorising f takes {split_count:,} splits of up to {f.dom.edge_count:,} edges; "
            f"their product must be at most max_size={max_size:,}"
        )
    steps: list[Homomorphism] = []
    while True:
        if not inclusion.is_surjective:
            steps.append(inclusion)
        elif steps:  # The inclusion only renames, so it is absorbed into the previous split.
            steps[-1] = inclusion >> steps[-1]
        if steps:
            f = corestrict_homomorphism(f, inclusion)
        node_split = find_next_split(f)
        if node_split is None:
            break
        steps.append(node_split)
        f = lift(f, along=node_split)
        inclusion = _build_named_image(f)
    _require_distinct_colours("node", f.dom.node_names, f.node_map)
    _require_distinct_colours("edge", f.dom.edge_names, f.edge_map)
    if not steps and f != identity(base):
        steps.append(f)
    return Refinement(base, steps)


def is_node_split(r: Homomorphism) -> bool:
    """Return whether ``r`` is, up to isomorphism, the paper's split of one node in two."""
    if r.dom.node_count != r.cod.node_count + 1 or not preserves_labels(r) or not r.is_surjective:
        return False
    node_split = find_next_split(r)
    return node_split is not None and lift(r, along=node_split).is_isomorphism


def find_next_split(f: Homomorphism) -> Homomorphism | None:
    """Return a two-way node split of ``f.cod`` that the surjective map ``f`` lifts through, or None."""
    ends = f.cod.ends
    # An indicator is an edge at a hook, indexed by its edge-end. A folded edge has only one.
    is_unfolded = ends[:, 0] != ends[:, 1]
    indicators = 2 * np.arange(len(ends))[:, None] + np.outer(is_unfolded, [0, 1])
    # Indicators that meet at one hook of the domain must have the same sign, so they form a block.
    representatives = find_representatives(
        ends.size + f.dom.hook_count, indicators[f.edge_map].ravel(), ends.size + f.dom.ends.ravel()
    )
    block_of_end = representatives[indicators]
    blocks = np.unique(block_of_end)
    hook_of_block = ends.ravel()[blocks]
    block_counts = np.bincount(hook_of_block)
    if block_counts.max(initial=0) < 2:
        return None
    hook = block_counts.argmax()
    positive_blocks = blocks[hook_of_block == hook][::2]
    positive_edges = np.flatnonzero(np.isin(block_of_end, positive_blocks).any(axis=1))
    return split_node(f.cod, f.cod.hook_names[hook], f.cod.edge_names.take(positive_edges))


def _build_named_image(f: Homomorphism) -> Homomorphism:
    """Return the inclusion of the image of ``f``, each element named and ordered as its first preimage."""
    source = f.dom
    nodes = np.sort(find_unique_rows(f.node_map)[0])
    edges = np.sort(find_unique_rows(f.edge_map)[0])
    hooks = np.flatnonzero(build_mask(source.node_count, nodes)[source.node_of_hook])
    image_hook_indices = np.zeros(f.cod.hook_count, np.int64)
    image_hook_indices[f.hook_map[hooks]] = np.arange(len(hooks))
    image = Network.from_arrays(
        source.hook_counts[nodes],
        image_hook_indices[f.hook_map[source.ends[edges]]],
        source.label_indices[edges],
        source.labels,
        source.node_names.take(nodes),
        source.hook_names.take(hooks),
        source.edge_names.take(edges),
    )
    return build_homomorphism_unchecked(image, f.cod, f.node_map[nodes], f.hook_map[hooks], f.edge_map[edges])


def _compute_stable_colours(parse: Homomorphism) -> IntArray:
    """Run colour refinement on a parsed pattern, with each arc labelled by its images under ``parse``.

    An edge over a folded edge has a direction only once its two nodes differ in colour.
    """
    pattern = parse.dom
    # Unfolded edges are listed twice, so that every hook has two arcs.
    edges = np.arange(pattern.edge_count).repeat(1 + (pattern.ends[:, 0] != pattern.ends[:, 1]))
    nodes = pattern.edge_nodes[edges]
    hook_images = parse.hook_map[pattern.ends[edges]]
    colours = parse.node_map
    previous_colour_count = 0
    while (colour_count := len(np.unique(colours))) > previous_colour_count:
        previous_colour_count = colour_count
        is_directed = (hook_images[:, 0] != hook_images[:, 1]) | (
            colours[nodes[:, 0]] != colours[nodes[:, 1]]
        )
        arc_labels = 3 * parse.edge_map[edges, None].astype(np.int64) + np.outer(is_directed, [1, 2])
        _, colours = find_unique_rows(
            compute_stable_colours(pattern.node_count, nodes, arc_labels), parse.node_map
        )
    return colours


def _require_distinct_colours(kind: str, names: Names, colours: IntArray) -> None:
    """Raise ``NoFactoring`` with the ``names`` of the first two elements that have equal ``colours``."""
    first_indices, classes = find_unique_rows(colours)
    if len(first_indices) < len(colours):
        duplicate = (~build_mask(len(colours), first_indices)).argmax()
        raise NoFactoring(kind, (names[first_indices[classes[duplicate]]], names[duplicate]))
