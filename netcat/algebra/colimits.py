"""Coproducts, and the coequalisers and pushouts that exist: those that identify no two hooks of one node."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import attrs
import numpy as np
lazy from scipy.sparse.csgraph import breadth_first_order

from netcat.algebra.batch import build_disjoint_union
from netcat.algebra.components import build_sparse_adjacency, find_representatives
from netcat.algebra.diagrams import ArrowPair, require_equal, require_parallel
from netcat.algebra.morphisms import preserves_labels, relabel
from netcat.core.arrays import build_mask, compute_compact_indices, find_unique_rows
from netcat.core.coercion import ArrowLike, GrammarLike, convert_to_homomorphism, convert_to_network
from netcat.core.display import NotebookDisplayMixin
from netcat.core.errors import NetcatError
from netcat.core.homomorphism import (
    Homomorphism,
    build_homomorphism_unchecked,
    identity,
    require_same_network,
)
from netcat.core.messages import format_value
from netcat.core.names import Names
from netcat.core.network import Network

MAX_PRINTED_LINK_COUNT = 5


class NoColimit(NetcatError):
    """The colimit does not exist, because it would identify two hooks of one node.

    Attributes:
        node: The name of the node.
        chain: A list of hooks that starts and ends with those two hooks.
        through: ``chain[i]`` and ``chain[i + 1]`` are the two images of the hook ``through[i]``.
    """

    def __init__(self, node: Any, chain: Sequence[Any], through: Sequence[Any]) -> None:
        super().__init__(node, chain, through)
        self.node = node
        self.chain = tuple(chain)
        self.through = tuple(through)

    def __str__(self) -> str:
        hooks = f"{format_value(self.chain[0])} and {format_value(self.chain[-1])}"
        lines = [f"no map can glue the hooks {hooks}, as both are on node {format_value(self.node)}:"]
        for (first, second), hook in zip(pairwise(self.chain), self.through[:MAX_PRINTED_LINK_COUNT]):
            lines.append(
                f"{format_value(first)} and {format_value(second)} are the images of {format_value(hook)}"
            )
        if len(self.through) > MAX_PRINTED_LINK_COUNT:
            lines.append(f"and {len(self.through) - MAX_PRINTED_LINK_COUNT} more links, in error.chain.")
        return "\n  ".join(lines)


@attrs.frozen
class Cospan(ArrowPair):
    """A network ``apex`` with two maps into it, ``left`` and ``right``: a coproduct or pushout.

    Attributes:
        under: For a pushout, the two maps that it completes to a square.
    """

    APEX_END = "cod"
    under: tuple[Homomorphism, Homomorphism] | None = attrs.field(default=None, repr=False)

    def mediate(self, f: ArrowLike, g: ArrowLike) -> Homomorphism:
        """Return the unique ``k`` with ``left >> k == f`` and ``right >> k == g``.

        Args:
            f: A map out of ``left.dom``.
            g: A map out of ``right.dom``, with the same codomain as ``f``.

        Raises:
            DoesNotCommute: If this is a pushout, and ``f`` and ``g`` do not complete its square.
        """
        f, g = self._convert_cone(f, g)
        if self.under:
            require_equal(self.under[0] >> f, self.under[1] >> g, ("i1 >> f", "i2 >> g"))
        return _build_induced_map([self.left, self.right], [f, g])


@attrs.frozen
class Coequaliser(NotebookDisplayMixin):
    """The finest quotient in which two parallel maps agree.

    Attributes:
        arrow: The map onto the quotient.
        under: The two maps.
    """

    arrow: Homomorphism = attrs.field(repr=str)
    under: tuple[Homomorphism, Homomorphism] = attrs.field(repr=False)

    @property
    def apex(self) -> Network:
        """The quotient."""
        return self.arrow.cod

    def mediate(self, h: ArrowLike) -> Homomorphism:
        """Return the unique ``k`` with ``arrow >> k == h``.

        Args:
            h: A map whose composites with the two maps ``under`` are equal.
        """
        h = convert_to_homomorphism(h, "h")
        require_equal(self.under[0] >> h, self.under[1] >> h, ("f >> h", "g >> h"))
        return _build_induced_map([self.arrow], [h])


def coproduct(one: GrammarLike, other: GrammarLike, free_labels: bool = False) -> Cospan:
    """Build the disjoint union of two networks, whose language is the union of their languages.

    Args:
        one: The network whose elements ``x`` become ``(0, x)``.
        other: The network whose elements ``y`` become ``(1, y)``.
        free_labels: Whether labels are tagged likewise. By default they are shared.

    >>> list(coproduct(Network({"n": []}), Network({"n": []})).apex.nodes)
    [(0, 'n'), (1, 'n')]
    """
    left = convert_to_network(one, "one")
    right = convert_to_network(other, "other")
    summands = [left, right]
    if free_labels:
        summands = [
            relabel(summand, {label: (side, label) for label in summand.labels}).cod
            for side, summand in enumerate(summands)
        ]
    tagged_names = []
    for left_names, right_names in zip(left.element_names, right.element_names):
        sides = Names.build_from_integers(np.repeat([0, 1], [len(left_names), len(right_names)]))
        tagged_names.append(
            Names.build_from_parts(sides, Names.build_from_values((*left_names, *right_names)))
        )
    apex = build_disjoint_union(summands).renamed(*tagged_names)
    right_maps = (indices + offset for indices, offset in zip(identity(right).maps, left.element_counts))
    return Cospan(
        build_homomorphism_unchecked(left, apex, *identity(left).maps),
        build_homomorphism_unchecked(right, apex, *right_maps),
    )


def coequaliser(f: ArrowLike, g: ArrowLike) -> Coequaliser:
    """Identify ``f(x)`` with ``g(x)`` for every x, in near-linear time. A class is named by its first member.

    Args:
        f: A homomorphism.
        g: A homomorphism with the same domain and codomain.

    Raises:
        NoColimit: If that identifies two hooks of one node. No map at all then makes ``f`` and ``g`` equal.

    >>> loop = Network({"n": [1, 2]}, {"e": (1, 2, "H"), "f": (2, 1, "H")})
    >>> coequaliser(identity(loop), Homomorphism(loop, loop, edges={"e": "f", "f": "e"}))
    Traceback (most recent call last):
    netcat.algebra.colimits.NoColimit: no map can glue the hooks 1 and 2, as both are on node 'n':
      1 and 2 are the images of 2
    """
    f = convert_to_homomorphism(f, "f")
    g = convert_to_homomorphism(g, "g")
    require_parallel(f, g)
    network = f.cod
    representatives = list(map(find_representatives, network.element_counts, f.maps, g.maps))
    first_hooks, hook_groups = find_unique_rows(network.node_of_hook, representatives[1])
    if len(first_hooks) < network.hook_count:
        repeated_hook = int((~build_mask(network.hook_count, first_hooks)).argmax())
        raise _build_no_colimit_error(f, g, int(first_hooks[hook_groups[repeated_hook]]), repeated_hook)

    masks = [indices == np.arange(len(indices)) for indices in representatives]
    maps = [compute_compact_indices(mask)[indices] for mask, indices in zip(masks, representatives)]
    node_mask, _, edge_mask = masks
    label_representatives = find_representatives(
        len(network.labels), network.label_indices[f.edge_map], network.label_indices[g.edge_map]
    )
    apex = Network.from_arrays(
        network.hook_counts[node_mask],
        maps[1][network.ends[edge_mask]],
        label_representatives[network.label_indices[edge_mask]],
        network.labels,
        *(names.take(mask.nonzero()[0]) for names, mask in zip(network.element_names, masks)),
    )
    return Coequaliser(build_homomorphism_unchecked(network, apex, *maps), (f, g))


def pushout(i1: ArrowLike, i2: ArrowLike) -> Cospan:
    """Glue two networks along maps from a third. Labels are free if either map changes one.

    Args:
        i1: A homomorphism.
        i2: A homomorphism with the same domain.

    Raises:
        NoColimit: If that identifies two hooks of one node, which cannot happen if either map is injective.
    """
    i1 = convert_to_homomorphism(i1, "i1")
    i2 = convert_to_homomorphism(i2, "i2")
    require_same_network(i1.dom, i2.dom, "a pushout requires i1.dom == i2.dom")
    union = coproduct(i1.cod, i2.cod, free_labels=not (preserves_labels(i1) and preserves_labels(i2)))
    quotient_map = coequaliser(i1 >> union.left, i2 >> union.right).arrow
    return Cospan(union.left >> quotient_map, union.right >> quotient_map, (i1, i2))


def _build_no_colimit_error(
    f: Homomorphism, g: Homomorphism, source_hook: int, target_hook: int
) -> NoColimit:
    """Return the error that shows a shortest chain of identifications between two hooks of ``f.cod``."""
    adjacency = build_sparse_adjacency(f.cod.hook_count, f.hook_map, g.hook_map)
    _, predecessors = breadth_first_order(adjacency, target_hook, directed=False)
    chain = [source_hook]
    while chain[-1] != target_hook:
        chain.append(int(predecessors[chain[-1]]))
    image_pairs = zip(f.hook_map.tolist(), g.hook_map.tolist())
    hook_by_images = {frozenset(images): hook for hook, images in enumerate(image_pairs)}
    through = f.dom.hook_names.take([hook_by_images[frozenset(images)] for images in pairwise(chain)])
    node = f.cod.node_names[f.cod.node_of_hook[source_hook]]
    return NoColimit(node, f.cod.hook_names.take(chain).values, through.values)


def _build_induced_map(legs: list[Homomorphism], arrows: list[Homomorphism]) -> Homomorphism:
    """Return the ``k`` with ``legs[i] >> k == arrows[i]``, where ``legs`` jointly cover their codomain."""
    apex = legs[0].cod
    maps = [np.zeros(count, np.int64) for count in apex.element_counts]
    for leg, arrow in zip(legs, arrows):
        for index_map, leg_map, arrow_map in zip(maps, leg.maps, arrow.maps):
            index_map[leg_map] = arrow_map
    return build_homomorphism_unchecked(apex, arrows[0].cod, *maps).checked()
