"""The choice of a sampler for a grammar of strings, trees or graphs."""

from collections.abc import Iterator
from random import Random

import numpy as np

from netcat.core.coercion import GrammarLike, convert_to_network
from netcat.core.network import Network
from netcat.patterns.graphs import are_simple_graphs
from netcat.patterns.kinds import PatternKind
from netcat.patterns.trees import has_tree_labels, is_rooted
from netcat.stochastic.multiplicities import Multiplicities
from netcat.stochastic.sampling.sizes import check_sample_size
from netcat.stochastic.sampling.trees import grow
lazy from netcat.stochastic.sampling.graphs import sample_graphs
lazy from netcat.stochastic.sampling.rooting import build_rooted_weights
lazy from netcat.stochastic.sampling.sized_trees import sample_sized_trees


def sample_patterns(
    grammar: GrammarLike | Multiplicities,
    seed: int = 0,
    size: int | None = None,
    *,
    simple: bool | None = None,
    kind: PatternKind | str | None = None,
) -> Iterator[Network]:
    """Return an endless iterator of random strings, trees or graphs, as the `generate` command prints.

    A rooted grammar gives strings or trees: those of `grow`, which is exact, if it has multiplicities and no
    size is given. For any other, the sampler is `sample_graphs`. For drawings, use `generate`.

    Args:
        grammar: A grammar or its multiplicities. A learner's result stands for its multiplicities,
            without any smoothing.
        seed: Determines the samples.
        size: The approximate number of nodes in each sample. By default, sizes follow the multiplicities.
        simple: Whether graphs avoid loops and parallel edges, as for `sample_graphs`.
        kind: "string" or "tree" asks for those from a grammar that is not rooted, such as the online
            learner's. By default, it is the kind of a learner's result.

    Raises:
        BadInput: If the grammar has no finite pattern, or `size` is not a positive integer.
        TooLarge: If `size` exceeds one million.

    >>> from netcat import string_pattern, string_symbols
    >>> string_symbols(next(sample_patterns(string_pattern("ab"))))
    ['a', 'b']
    """
    check_sample_size(size)
    examples = getattr(grammar, "examples", ())
    kind = kind or getattr(grammar, "kind", None)
    grammar = getattr(grammar, "unsmoothed", None) or getattr(grammar, "multiplicities", grammar)
    if isinstance(grammar, Multiplicities):
        network, weights = grammar.network, grammar
    else:
        network = convert_to_network(grammar, "grammar")
        weights = Multiplicities(network, np.ones(network.node_count), np.ones(network.edge_count))
    has_roots = is_rooted(network)
    is_exact = has_roots and weights is grammar and size is None
    if has_tree_labels(network) or (kind in (PatternKind.STRING, PatternKind.TREE) and not has_roots):
        weights = build_rooted_weights(weights, kind == PatternKind.STRING)
        has_roots = is_rooted(weights.network)
    if has_roots and is_exact:
        return grow(weights, seed)
    if has_roots and (trees := sample_sized_trees(weights, size, Random(seed))) is not None:
        return trees
    simple = are_simple_graphs(examples) if simple is None else simple
    return (parse.dom for parse in sample_graphs(grammar, seed, size, simple=simple))
