"""The fragment parser (section 4), with each of its stages open to inspection."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

import attrs
import numpy as np
from numpy.typing import ArrayLike

from netcat.algebra.prenetwork import PreNetwork
from netcat.core.arrays import FloatArray, IntArray, compute_compact_indices, copy_read_only
from netcat.core.coercion import GrammarLike, convert_to_network
from netcat.core.errors import BadInput
from netcat.core.homomorphism import Homomorphism, build_homomorphism_unchecked
from netcat.core.messages import format_value
from netcat.core.names import Names
from netcat.core.network import Network, require_network
from netcat.parsing.fragments.joining import FragmentArrays, copy_and_join
from netcat.parsing.fragments.pruning import prune_to_parse

_EMPTY = copy_read_only([])


def _freeze_arrays(arrays: Iterable[IntArray]) -> FragmentArrays:
    return FragmentArrays(*map(copy_read_only, arrays))


@attrs.frozen(eq=False, repr=False)
class Fragments:
    """The parse-fragments at one stage. Each is a copy of a grammar element over a pattern element.

    They need not form a network: an edge may lack its hooks, and a hook may lack its node or its edges.

    Attributes:
        grammar: The codomain of the paper's map f.
        pattern: The codomain of the paper's map g.
        arrays: The maps f and g, each hook's node and each edge's hooks, as indices; -1 where there is none.
    """

    grammar: Network
    pattern: Network
    arrays: FragmentArrays = attrs.field(converter=_freeze_arrays)

    @property
    def nodes(self) -> Names:
        """The (grammar node, pattern node) of each node. After the join, a pair may occur several times."""
        grammar_nodes = self.grammar.node_names.take(self.arrays.f_node)
        return Names.build_from_parts(grammar_nodes, self.pattern.node_names.take(self.arrays.g_node))

    @property
    def hooks(self) -> Names:
        """The (grammar hook, pattern hook) of each hook."""
        grammar_hooks = self.grammar.hook_names.take(self.arrays.f_hook)
        return Names.build_from_parts(grammar_hooks, self.pattern.hook_names.take(self.arrays.g_hook))

    @property
    def edges(self) -> Names:
        """The (grammar edge, pattern edge) of each edge."""
        grammar_edges = self.grammar.edge_names.take(self.arrays.f_edge)
        return Names.build_from_parts(grammar_edges, self.pattern.edge_names.take(self.arrays.g_edge))

    def __repr__(self) -> str:
        return f"<fragments: {len(self.nodes):,} nodes, {len(self.hooks):,} hooks, {len(self.edges):,} edges>"


@attrs.frozen(eq=False)
class FragmentParse:
    """A run of the fragment parser.

    Attributes:
        copied_nodes: The fragments after step 3.
        joined: The fragments after step 4.
        parse: The result of step 6, or None if the pattern has no parse.
    """

    copied_nodes: Fragments
    joined: Fragments
    parse: Homomorphism | None = attrs.field(repr=str)

    @property
    def copied_edges(self) -> Fragments:
        """The fragments after step 1."""
        ends = np.full_like(self.copied_nodes.arrays.ends, -1)
        return _replace_arrays(
            self.copied_hooks, f_hook=_EMPTY, g_hook=_EMPTY, node_of_hook=_EMPTY, ends=ends
        )

    @property
    def copied_hooks(self) -> Fragments:
        """The fragments after step 2."""
        node_of_hook = np.full_like(self.copied_nodes.arrays.node_of_hook, -1)
        return _replace_arrays(self.copied_nodes, f_node=_EMPTY, g_node=_EMPTY, node_of_hook=node_of_hook)

    @cached_property
    def pruned(self) -> Fragments:
        """The fragments after step 5: one over each element of the pattern, or none at all."""
        joined, parse = self.joined.arrays, self.parse
        node_mask = np.zeros(len(joined.f_node), bool)
        edge_mask = np.zeros(len(joined.f_edge), bool)
        if parse is not None:
            node_mask = joined.f_node == parse.node_map[joined.g_node]
            node_mask[joined.node_of_hook[joined.f_hook != parse.hook_map[joined.g_hook]]] = False
            has_both_nodes = node_mask[joined.node_of_hook[joined.ends]].all(axis=1)
            edge_mask = (joined.f_edge == parse.edge_map[joined.g_edge]) & has_both_nodes
        hook_mask = node_mask[joined.node_of_hook]
        f_maps, g_maps = _select_maps(joined, node_mask, hook_mask, edge_mask)
        node_of_hook = compute_compact_indices(node_mask)[joined.node_of_hook[hook_mask]]
        ends = compute_compact_indices(hook_mask)[joined.ends[edge_mask]]
        return attrs.evolve(self.joined, arrays=(*f_maps, *g_maps, node_of_hook, ends))

    def span(self, *, pruned: bool = True) -> tuple[Homomorphism, Homomorphism]:
        """Return the paper's f and g, grammar <- fragments -> pattern. A fragment is named by its index.

        Args:
            pruned: If true, use the fragments after step 5. Then g is an isomorphism if there is a parse, and
                the parse is its inverse followed by f. If false, use the joined fragments, less those that
                step 5.6 finds bare. They form the product of the grammar and the pattern, or part of it if
                the run was parsimonious and the pattern has a folded edge.
        """
        stage = self.pruned if pruned else self.joined
        arrays, pattern = stage.arrays, stage.pattern
        names = [Names.build_from_values(range(len(f_map))) for f_map in arrays[:3]]
        hook_counts = pattern.hook_counts[arrays.g_node]
        label_indices = pattern.label_indices[arrays.g_edge]
        fragments = PreNetwork.build_from_arrays(
            hook_counts, arrays.ends, label_indices, pattern.labels, names
        )
        fragments = fragments.remove_bare_hooks()
        apex = fragments.build_network()
        f_maps, g_maps = _select_maps(arrays, *fragments.maps)
        f = build_homomorphism_unchecked(apex, stage.grammar, *f_maps)
        return f, build_homomorphism_unchecked(apex, pattern, *g_maps)


def _select_maps(
    arrays: FragmentArrays, nodes: IntArray, hooks: IntArray, edges: IntArray
) -> tuple[tuple[IntArray, ...], tuple[IntArray, ...]]:
    """Restrict f and g to `nodes`, `hooks` and `edges`, which are masks or index arrays."""
    f_maps = arrays.f_node[nodes], arrays.f_hook[hooks], arrays.f_edge[edges]
    g_maps = arrays.g_node[nodes], arrays.g_hook[hooks], arrays.g_edge[edges]
    return f_maps, g_maps


def _replace_arrays(stage: Fragments, **replacements: IntArray) -> Fragments:
    return attrs.evolve(stage, arrays=stage.arrays._replace(**replacements))


def require_pattern(pattern: Network) -> None:
    """Raise `BadInput` unless `pattern` is a network with one edge at each hook."""
    require_network(pattern, "pattern")
    if not pattern.is_pattern:
        raise BadInput(f"pattern must have one edge at each hook, got {pattern.summary}")


def _convert_edge_multiplicities(n_edges: ArrayLike | None, edge_count: int) -> FloatArray:
    if n_edges is None:
        return np.zeros(edge_count)
    with suppress(TypeError, ValueError):
        values = np.array(n_edges, float)
        if values.shape == (edge_count,) and (np.isfinite(values) & (values >= 0)).all():
            return values
    raise BadInput(
        f"n_edges must have a finite non-negative number for each of the {edge_count:,} edges, "
        f"got {format_value(n_edges)}"
    )


def parse_fragments(
    pattern: Network,
    grammar: GrammarLike,
    *,
    parsimonious: bool = True,
    n_edges: ArrayLike | None = None,
    seed: int = 0,
) -> FragmentParse:
    """Parse as in section 4: copy edges, hooks and nodes, join them, and prune by gradient ascent.

    A parse is found whenever there is one. The time is linear in the number of fragments, unless step 5 has
    to backtrack. A node with k interchangeable hooks has k! fragments.

    Args:
        pattern: A network with one edge at each hook.
        grammar: A network, or a refinement, history or learner's result that ends in one.
        parsimonious: Whether to copy only the edges whose nodes have every label and direction that the
            pattern's nodes have (section 4.3).
        n_edges: The mean multiplicity of each grammar edge, as in `Multiplicities.of_edges`. Among several
            parses, the ascent favours the most used edges. By default, all are 0.
        seed: Seeds the noise that breaks ties.

    Raises:
        TooLarge: If a stage has more than 30 million fragments.

    >>> from netcat import grid_pattern, initial_grammar
    >>> square = grid_pattern([(0, 0, "H"), (0, 1, "H"), (0, 0, "V"), (1, 0, "V")])
    >>> run = parse_fragments(square, initial_grammar([2]))
    >>> run.copied_edges, run.joined
    (<fragments: 0 nodes, 0 hooks, 8 edges>, <fragments: 8 nodes, 16 hooks, 8 edges>)
    >>> f, g = run.span()
    >>> g.is_isomorphism, g >> run.parse == f
    (True, True)
    """
    require_pattern(pattern)
    grammar = convert_to_network(grammar, "grammar")
    edge_multiplicities = _convert_edge_multiplicities(n_edges, grammar.edge_count)
    copied, joined = copy_and_join(pattern, grammar, bool(parsimonious))
    parse, _ = prune_to_parse(joined, pattern, grammar, edge_multiplicities, np.random.default_rng(seed))
    return FragmentParse(Fragments(grammar, pattern, copied), Fragments(grammar, pattern, joined), parse)
